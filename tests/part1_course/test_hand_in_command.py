"""`python -m tests.hand_in` never loses a good zip, and never reports a bad one as written."""

import ast
import codecs
import os
import shutil
import unicodedata
import zipfile

import pytest

from tests import ROOT, run_python
from tests.hand_in.archive import write_hand_in
from tests.support.student_game import add_function, copy_game, read_game

PREVIOUS_ZIP = b"the previous zip"


@pytest.fixture
def game_path(tmp_path):
    """Return the game in a copy of the project, which also has the tool."""
    for package in "hand_in", "proj_readme":
        shutil.copytree(ROOT / "tests" / package, tmp_path / "tests" / package)
    shutil.copy(ROOT / "tests/__init__.py", tmp_path / "tests")
    return copy_game(tmp_path, read_game())


def run_command(game_path, *arguments, **variables):
    """Run the tool with no display and no installed packages."""
    environment = os.environ | {"DISPLAY": ""} | variables
    command = "-S", "-m", "tests.hand_in", *arguments
    return run_python(*command, cwd=game_path.parent, env=environment)


def get_error_message(game_path):
    """Run the tool, check that it fails and changes no file, and return its one line of error."""
    zip_path = game_path.with_name("Proj_MS3_AB.zip")
    zip_path.write_bytes(PREVIOUS_ZIP)
    file_names = set(os.listdir(game_path.parent))
    result = run_command(game_path, "3", "Ann Bell")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result
    assert zip_path.read_bytes() == PREVIOUS_ZIP
    assert set(os.listdir(game_path.parent)) - {"__pycache__"} == file_names
    return result.stderr


@pytest.mark.parametrize(
    ("words", "initials", "author"),
    [
        (["ann", "bell"], "AB", "ann bell"),
        (['  Zoë  """Z" O\'Neil\\\n'], "ZZO", 'Zoë """Z" O\'Neil\\'),
        (["Ann {Bell}"], "AB", "Ann {Bell}"),
        ([unicodedata.normalize("NFD", "Émile Ñúñez")], "ÉÑ", "Émile Ñúñez"),
        (["प्रिया शर्मा"], "पश", "प्रिया शर्मा"),
    ],
    ids=ascii,
)
def test_any_name_works_even_on_an_ascii_console(game_path, words, initials, author):
    result = run_command(game_path, "1", *words, PYTHONIOENCODING="ascii")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Wrote Proj_MS1_") and result.stdout.count("\n") == 1
    with zipfile.ZipFile(game_path.with_name(f"Proj_MS1_{initials}.zip")) as archive:
        tree = ast.parse(archive.read(f"Proj_MS1_{initials}.py"))
        readme = archive.read(f"Proj_ReadMe_{initials}.txt").decode()
    assert f"AUTHOR = {author!r}" in map(ast.unparse, tree.body)
    assert f" {author}\n" in ast.get_docstring(tree) and f" {author}\n" in readme


def test_a_name_without_letters_is_refused(game_path):
    result = run_command(game_path, "1", " 42 ")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert list(game_path.parent.glob("*.zip")) == []


def test_an_image_dated_1970_is_zipped_and_every_file_is_readable_by_all(game_path):
    os.utime(game_path.parent / "images/44/fox.png", (0, 0))
    zip_path, _ = write_hand_in(game_path, 1, "Ann Bell", game_path.parent)
    with zipfile.ZipFile(zip_path) as archive:
        assert "images/44/fox.png" in archive.namelist()
        assert {entry.external_attr >> 16 for entry in archive.infolist()} == {0o100644}


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(game_path):
    def read_program():
        with zipfile.ZipFile(write_hand_in(game_path, 2, "Ann Bell", game_path.parent)[0]) as file:
            return file.read("Proj_MS2_AB.py")

    expected = read_program()
    game_path.write_bytes(codecs.BOM_UTF8 + game_path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_program() == expected


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_while_writing_leaves_the_previous_zip(game_path, monkeypatch, error):
    def write_entry(archive, entry, *arguments):
        if entry.filename.endswith(".png"):
            raise error
        original_writestr(archive, entry, *arguments)

    original_writestr = zipfile.ZipFile.writestr
    monkeypatch.setattr(zipfile.ZipFile, "writestr", write_entry)
    zip_path = game_path.parent / "output/Proj_MS1_AB.zip"
    zip_path.parent.mkdir()
    zip_path.write_bytes(PREVIOUS_ZIP)
    with pytest.raises(type(error)):
        write_hand_in(game_path, 1, "Ann Bell", zip_path.parent)
    assert (list(zip_path.parent.iterdir()), zip_path.read_bytes()) == ([zip_path], PREVIOUS_ZIP)


@pytest.mark.parametrize(
    ("constants", "expected"),
    [
        ({"RED_IMAGE": "missing.gif"}, "missing.gif"),
        ({"RED_IMAGE": "get_graphics.py"}, "get_graphics.py is not a GIF or PNG"),
        ({"BLUE_IMAGE": str(ROOT / "images/60/fox.png")}, "outside the game's directory"),
        ({"START_WATER": (4, 3)}, "START_WATER"),
        ({"RED_START": (10, 0)}, "RED_START"),
        ({"WINDOW_HEIGHT": 400}, "WINDOW_HEIGHT is 400"),
        ({"WINDOW_WIDTH": 500}, "WINDOW_WIDTH is 500"),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_a_constant_that_cannot_work_is_refused(game_path, constants, expected):
    game_path.write_text(read_game(**constants), "utf-8")
    assert expected in get_error_message(game_path)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(:", "icebreaker.py, line "),
        ("X = 1 / 0", "ZeroDivisionError"),
        ("def f():\n    return best_move", "f() uses best_move, which Part 1 does not define"),
        ("def f():\n    Image(Point(0, 0), 'cat.gif')", "cannot find the image cat.gif"),
    ],
)
def test_code_that_cannot_work_is_refused(game_path, code, expected):
    game_path.write_text(add_function(read_game(), code), "utf-8")
    assert expected in get_error_message(game_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [('__version__ = "5.0"', ""), ("def color_rgb", "def other"), ("class Image", "class (")],
)
def test_an_old_or_damaged_graphics_py_is_refused(game_path, old, new):
    path = game_path.with_name("graphics.py")
    path.write_text(path.read_text().replace(old, new))
    assert "will fetch version 5" in get_error_message(game_path)


def test_a_window_too_large_for_a_small_laptop_gets_a_warning(game_path):
    game_path.write_text(read_game(SQUARE_SIZE=80), "utf-8")
    result = run_command(game_path, "1", "Ann Bell")
    assert result.stdout.startswith("Wrote Proj_MS1_AB.zip\nWarning: the window is 900x766 pixels")
