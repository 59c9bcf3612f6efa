"""The module's structure: its sections' dependencies, and the style of Part 1."""

import ast
import graphlib
import re
import symtable

import pytest

import icebreaker as game
from tests import GAME, ROOT
from tests.hand_in.editing import get_defined_names, get_read_names
from tests.hand_in.folding import fold_guards
from tests.proj_readme.outline import get_sections

SOURCE = GAME.read_text("utf-8")
SECTIONS = get_sections(SOURCE)
TK_MODULES = "tkinter", "graphics"


def get_statements(*parts):
    return [node for section in SECTIONS if section.part in parts for node in section.statements]


def find_nodes(statements, node_type):
    nodes = [node for statement in statements for node in ast.walk(statement)]
    return [node for node in nodes if isinstance(node, node_type)]


def get_used_globals(statement):
    """Return the module-level names that `statement` uses, without locals of the same name."""
    module_table = symtable.symtable(ast.unparse(statement), "statement", "exec")
    names = {symbol.get_name() for symbol in module_table.get_symbols() if symbol.is_referenced()}
    tables = module_table.get_children()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        names |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return names


def get_dependencies(sections):
    """Return the names that each section uses from another, by (user index, definer index)."""
    definer_indexes = {
        name: index
        for index, section in enumerate(sections)
        for node in section.statements
        for name in get_defined_names(node)
    }
    dependencies = {}
    for index, section in enumerate(sections):
        for node in section.statements:
            for name in get_used_globals(node):
                if definer_indexes.get(name, index) != index:
                    dependencies.setdefault((index, definer_indexes[name]), set()).add(name)
    return dependencies


def find_forward_uses(source):
    """Return each use of a later section, except within Part 1 or under its `if EXTRAS:`."""
    sections = get_sections(fold_guards(source, {"EXTRAS": False}))
    return [
        f"{sections[user].title!r} uses {sorted(names)} of {sections[definer].title!r}"
        for (user, definer), names in get_dependencies(sections).items()
        if definer > user and sections[definer].part > 1
    ]


def find_part_1_cycle(source):
    """Return the titles of sections of Part 1 that depend on each other in a cycle, or []."""
    sections = [section for section in get_sections(source) if section.part == 1]
    sorter = graphlib.TopologicalSorter()
    for user, definer in get_dependencies(sections):
        sorter.add(sections[user].title, sections[definer].title)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def find_engine_violations(source):
    """Return the game state and the Tk names that Part 2 reaches, directly or through Part 1."""
    sections = get_sections(source)
    statements = [node for section in sections for node in section.statements]
    definitions = {name: node for node in statements for name in get_defined_names(node)}
    (state_section,) = [s for s in sections if s.part == 1 and "state variables" in s.title]
    forbidden_names = {name for n in state_section.statements for name in get_defined_names(n)}
    for node in find_nodes([ast.parse(source)], ast.Import | ast.ImportFrom):
        for alias in node.names:
            if getattr(node, "module", alias.name).startswith(TK_MODULES):
                forbidden_names.add(alias.asname or alias.name)

    pending = [node for section in sections if section.part == 2 for node in section.statements]
    imports = find_nodes(pending, ast.Import | ast.ImportFrom)
    reached_names = set()
    while pending:
        new_names = get_used_globals(pending.pop()) - reached_names
        reached_names |= new_names
        pending += [definitions[name] for name in new_names & definitions.keys() - forbidden_names]
    tk_imports = {m for m in TK_MODULES for node in imports if m in ast.unparse(node)}
    return sorted(reached_names & forbidden_names | tk_imports)


def insert_before(function_name, code):
    """Return SOURCE with `code` above the function `function_name`."""
    return SOURCE.replace(f"\ndef {function_name}(", f"\n{code}\ndef {function_name}(")


def test_no_section_uses_a_later_one():
    assert find_forward_uses(SOURCE) == []


def test_the_sections_of_part_1_form_no_cycle():
    assert find_part_1_cycle(SOURCE) == []


def test_the_engine_uses_no_game_state_and_no_tk():
    assert find_engine_violations(SOURCE) == []


@pytest.mark.parametrize(
    ("find_violations", "function_name", "expression"),
    [
        (find_forward_uses, "is_free", "generate_moves"),
        (find_forward_uses, "generate_moves", "main"),
        (find_part_1_cycle, "is_free", "is_trapped"),
        (find_engine_violations, "generate_moves", "scores"),
        (find_engine_violations, "generate_moves", "is_trapped()"),
        (find_engine_violations, "generate_moves", "Point(0, 0)"),
    ],
)
def test_the_dependency_checks_detect_an_added_violation(
    find_violations, function_name, expression
):
    source = insert_before(function_name, f"def violate(): return {expression}")
    assert find_violations(source) != []


def test_no_name_is_defined_twice():
    names = [name for node in get_statements(1, 2, 3) for name in get_defined_names(node)]
    assert sorted({name for name in names if names.count(name) > 1}) == []


def test_every_name_in_part_1_is_read():
    # The hand-in tool keeps an unread name, on the assumption that a student added it.
    names = {name for node in get_statements(1) for name in get_defined_names(node)}
    assert names - get_read_names(ast.parse(SOURCE)) == set()


def test_part_1_has_constants_then_state_variables_then_functions():
    constants, variables, *function_sections = [s for s in SECTIONS if s.part == 1]
    assert all(name[0].isupper() for n in constants.statements for name in get_defined_names(n))
    assert all(name.islower() for n in variables.statements for name in get_defined_names(n))
    functions = [node for section in function_sections for node in section.statements]
    assert all(isinstance(node, ast.FunctionDef) for node in functions)
    assert [node.name for node in functions[:2]] == ["run_game", "run_main_loop"]


def test_no_parameter_in_part_1_shadows_a_global():
    global_names = {name for node in get_statements(1) for name in get_defined_names(node)}
    assert {node.arg for node in find_nodes(get_statements(1), ast.arg)} & global_names == set()


def test_part_1_uses_only_first_year_python():
    advanced = ast.ClassDef | ast.Yield | ast.GeneratorExp | ast.NamedExpr | ast.Match
    assert find_nodes(get_statements(1), advanced | ast.Starred | ast.Lambda) == []


def test_the_functions_of_part_1_contain_no_unnamed_layout_number():
    functions = find_nodes(get_statements(1), ast.FunctionDef)
    values = {node.value for node in find_nodes(functions, ast.Constant)}
    assert {value for value in values if isinstance(value, int | float)} <= {0, 1, 2, 3}


def test_no_statement_in_part_1_does_two_things():
    statements = get_statements(1)
    assignments = [n for n in find_nodes(statements, ast.Assign) if isinstance(n.value, ast.Tuple)]
    nodes = [node for node in assignments if isinstance(node.targets[0], ast.Tuple)]
    nodes += [n for n in find_nodes(statements, ast.Expr) if isinstance(n.value, ast.IfExp)]
    assert [ast.unparse(node) for node in nodes] == []


def test_each_docstring_in_part_1_lists_the_parameters_and_the_return_value():
    for function in find_nodes(get_statements(1), ast.FunctionDef):
        pattern = r"(?s)[^\n]+\n\nParameters: (.+)\nReturns: (.+)"
        parameters, result = re.fullmatch(pattern, ast.get_docstring(function)).groups()
        listed_names = ", ".join(re.findall(r"(?m)^ *(.+?) - ", parameters)) or parameters
        assert listed_names == (", ".join(node.arg for node in function.args.args) or "None")
        assert (result == "None") == (ast.unparse(function.returns) == "None"), function.name


def test_every_function_and_class_has_a_docstring():
    definitions = find_nodes(get_statements(1, 2, 3), ast.FunctionDef | ast.ClassDef)
    assert [node.name for node in definitions if not ast.get_docstring(node)] == []


def test_the_author_is_named_once():
    assert SOURCE.count(game.AUTHOR) == 1


def test_every_image_is_used_and_exists_in_every_size():
    names = set(re.findall(r'"([\w-]+\.png)"', SOURCE))
    expected = {ROOT / "images" / str(size) / name for size in game.IMAGE_SIZES for name in names}
    assert set(ROOT.glob("images/*/*.png")) == expected


def test_no_font_is_smaller_than_10_points():
    sizes = {name: value for name, value in vars(game).items() if name.endswith("_FONT_SIZE")}
    assert [name for name, size in sizes.items() if size < 10] == ["MIN_FONT_SIZE"]
