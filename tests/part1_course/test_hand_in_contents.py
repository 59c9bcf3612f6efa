"""What each milestone's zip holds: a program and a ReadMe for that milestone, and nothing else."""

import ast
import re

import pytest

import icebreaker as game
from tests import GAME, run_python
from tests.hand_in import constants
from tests.hand_in.editing import get_defined_names, get_read_names
from tests.hand_in.loading import load_graphics, load_module
from tests.hand_in.program import DEFAULT_OPTIONS
from tests.support import student_game
from tests.support.student_game import MILESTONES, copy_game, read_game, unzip_hand_in

EXPECTED_IMAGES = {
    1: {"fox", "penguin"},
    2: {"fox", "penguin", "dot", "hammer"},
    3: {"fox", "penguin", "dot", "hammer", "crown", "lifebuoy"},
}
# Words that would show the source code to be derived from a later milestone or the full game
LATER_WORDS = {
    1: r"task|trapped|marker|move_player|diagonal|opponent|winner|splash|score",
    2: r"winner|splash|score|report_click",
    3: r"report_click",
}
OPTION_WORDS = r"START_WATER|(?-i:DIAGONAL)|misere|custom|shrink|beside the program"
FULL_GAME_WORDS = r"extras|part \d|hand-in|run_game|future|floe|undo|hint|computer|review|puzzle"
GRAPHICS_METHODS = {"getMouse", "checkMouse", "setText", "setFill", "setSize", "move"}


@pytest.fixture(scope="module", params=MILESTONES)
def milestone(request):
    return request.param


@pytest.fixture(scope="module")
def path(milestone, tmp_path_factory):
    return unzip_hand_in(GAME, milestone, tmp_path_factory.mktemp("hand_in"))


@pytest.fixture
def source(path):
    return path.read_text("utf-8")


@pytest.fixture
def readme(path):
    return path.with_name("Proj_ReadMe_AB.txt").read_text("utf-8")


def load_program(path):
    return load_module(path.read_text("utf-8"), path, load_graphics(path.with_name("graphics.py")))


def assert_lint_free(path):
    # RET finds a needless else, ARG an unused parameter, and PLW0602 an unused global name.
    rules = "E,F,W,B,SIM,RET,ARG,PIE,D1,PLW0602,PLR5501"
    for command in ["check", "--select", rules], ["format", "--diff"]:
        options = "--isolated", "--no-cache", "--line-length", "100", "--target-version", "py310"
        result = run_python("-m", "ruff", *command, *options, path)
        assert result.returncode == 0, result.stdout + result.stderr


def make_program(directory, source, milestone=1):
    return unzip_hand_in(copy_game(directory / "game", source), milestone, directory / "hand_in")


def test_the_zip_holds_only_the_files_that_the_program_uses(path, milestone):
    expected = {f"Proj_MS{milestone}_AB.py", "Proj_ReadMe_AB.txt", "graphics.py", "images"}
    assert {child.name for child in path.parent.iterdir()} == expected
    images = {(int(image.parent.name), image.stem) for image in path.parent.glob("images/*/*")}
    sizes = load_program(path).IMAGE_SIZES
    assert images == {(size, name) for size in sizes for name in EXPECTED_IMAGES[milestone]}


def test_every_documented_square_size_gets_the_same_image_size_as_in_the_full_game(path):
    program = load_program(path)
    for size in range(constants.MIN_SQUARE_SIZE, constants.MAX_SQUARE_SIZE + 1):
        expected = game.get_image_path("fox.png", size).removeprefix(game.BASE_DIRECTORY)
        assert program.get_image_path("fox.png", size) == program.BASE_DIRECTORY + expected


def test_the_header_gives_the_author_milestone_version_and_date(source, milestone):
    fields = dict(re.findall(r"(?m)^(\w+): +(.+)", ast.get_docstring(ast.parse(source))))
    assert fields == {
        "Author": "Ann Bell",
        "Milestone": str(milestone),
        "Version": f"{milestone}.0",
        "Date": game.DATE,
    }
    assert source.endswith('\n\n\nif __name__ == "__main__":\n    main()\n')


def test_the_program_mentions_nothing_beyond_its_milestone(source, readme, milestone):
    assert (
        re.findall(f"(?i){LATER_WORDS[milestone]}|{OPTION_WORDS}|{FULL_GAME_WORDS}", source) == []
    )
    assert re.findall(f"(?i){OPTION_WORDS}|{FULL_GAME_WORDS}", readme) == []
    assert not re.search(r"MILESTONE|square_size|\bpass\n", source)


def test_every_name_that_the_program_defines_is_read(source):
    tree = ast.parse(source)
    assert {name for node in tree.body for name in get_defined_names(node)} <= get_read_names(tree)


def test_the_program_passes_a_strict_linter_and_the_formatter(path):
    assert_lint_free(path)


def test_the_main_loop_and_the_readme_number_the_same_steps(source, readme):
    steps = [int(number) for number in re.findall(r"(?m)^ +# (\d)\. ", source)]
    assert steps == list(range(1, len(steps) + 1))
    loop_text = readme[readme.index("The main GUI loop") :]
    assert steps == [int(number) for number in re.findall(r"(?m)^  (\d)\. ", loop_text)]


def test_the_readme_has_the_five_required_sections(readme, milestone):
    assert re.findall(r"(?m)^\d\. (.+)\n=", readme) == [
        "GAME RULES",
        "PROGRAM STRUCTURE AND GAME LOGIC",
        "CONSTANTS",
        "GLOBAL VARIABLES",
        "FUNCTIONS",
    ]
    assert set(re.findall(r"(?m)^  MS(\d)\.", readme)) == {str(milestone)}
    assert max(map(len, readme.splitlines())) <= 100


def test_the_readme_and_the_comments_name_only_what_the_program_defines(source, readme):
    defined_names = [name for node in ast.parse(source).body for name in get_defined_names(node)]
    listings = readme[readme.index("3. CONSTANTS") :]
    assert re.findall(r"(?m)^  (\w+) ?\(.*\):\s+\S", listings) == defined_names
    pattern = r"\b\w+(?=\(\))|\b[A-Za-z]+_\w+"
    comments = " ".join(re.findall(r"# .*", source))
    mentioned_names = set(re.findall(pattern, readme[readme.index("1. GAME") :] + comments))
    assert mentioned_names - GRAPHICS_METHODS <= set(re.findall(r"\w+", re.sub("# .*", "", source)))


def test_the_default_sizes_that_the_tool_replaces_are_the_games():
    assert game.SQUARE_SIZE == constants.DEFAULT_SQUARE_SIZE
    assert game.PANEL_HEIGHT == constants.DEFAULT_PANEL_HEIGHT


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, (46, 150)),
        ({"ROWS": 3, "COLUMNS": 4}, (60, 150)),
        ({"ROWS": 10, "COLUMNS": 16}, (30, 150)),
        ({"ROWS": 4, "COLUMNS": 16, "GAP": 10}, (54, 150)),
        ({"SQUARE_SIZE": 41, "PANEL_HEIGHT": 120}, (41, 120)),
    ],
    ids=str,
)
def test_the_window_fits_a_small_laptop_and_keeps_the_students_sizes(tmp_path, edits, expected):
    program = load_program(make_program(tmp_path, read_game(**edits)))
    assert expected == (program.SQUARE_SIZE, program.PANEL_HEIGHT)
    assert program.WINDOW_WIDTH <= 1093 and program.WINDOW_HEIGHT <= 535


def test_a_students_imports_statements_and_unused_functions_are_kept(tmp_path):
    source = student_game.add_import(
        read_game(), "import decimal as d\nimport my_rules\nLIMIT = d.Decimal(3)"
    )
    source = student_game.add_function(
        source,
        "def draw_later():\n"
        "    if EXTRAS and record.forfeit:\n"
        "        return solve\n"
        "    return Oval, random.random(), LIMIT\n\n\n"
        "START_WATER.append(my_rules.SQUARE)",
    )
    game_path = copy_game(tmp_path / "game", source)
    game_path.with_name("my_rules.py").write_text("from my_square import SQUARE")
    game_path.with_name("my_square.py").write_text("SQUARE = (4, 3)")
    program = load_program(unzip_hand_in(game_path, 1, tmp_path / "hand_in"))
    shape_class, _, limit = program.draw_later()
    assert (shape_class.__name__, limit, program.START_WATER) == ("Oval", 3, [(4, 3)])


def test_the_program_uses_no_attribute_that_graphics_py_does_not_document(source, path):
    def find_attributes(text):
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Attribute)]

    library_attributes = find_attributes(path.with_name("graphics.py").read_text("utf-8"))
    fields = {node.attr for node in library_attributes if isinstance(node.ctx, ast.Store)}
    fields -= {"setFill", "setOutline"}  # methods that some of its classes rebind
    assert fields & {node.attr for node in find_attributes(source)} == set()


@pytest.mark.parametrize(
    ("name", "value", "expected_rule"),
    [
        ("DIAGONAL", False, "but not diagonally"),
        ("MISERE", True, "you win (misere)"),
        ("START_WATER", [(4, 3)], None),
    ],
)
def test_only_the_option_that_a_student_edits_is_included(tmp_path, name, value, expected_rule):
    path = make_program(tmp_path, read_game(**{name: value}), milestone=3)
    assert_lint_free(path)
    program = load_program(path)
    assert vars(program).keys() & DEFAULT_OPTIONS.keys() == {name}
    readme = path.with_name("Proj_ReadMe_AB.txt").read_text("utf-8")
    assert [name in line for line in re.findall("As a variation.*", readme)] == [True]
    if expected_rule:
        assert expected_rule in program.get_rules_text(value)


def test_an_option_that_a_students_code_changes_is_not_folded(tmp_path):
    body = ["global is_misere", "is_misere = True", "START_WATER.append((4, 3))"]
    source = student_game.add_button(read_game(), "VARY", body)
    program = load_program(make_program(tmp_path, source, milestone=3))
    program.on_vary()
    program.set_up_board()
    program.declare_winner()
    assert (program.winner, program.board[3][4]) == (program.player, program.WATER)
