"""The first start's fetch of graphics.py, and each start-up error."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import time

import pytest

import get_graphics
from tests import ROOT, run_python
from tests.gui.screens import get_screen


def get_startup_error(path, *arguments, **variables):
    """Run a game that must fail to start, and return its one-line error message."""
    result = run_python(
        path, *arguments, env=os.environ | {"DISPLAY": get_screen().name} | variables
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    return result.stderr


@pytest.fixture
def game_path(copy_game):
    """A copy of the game with no graphics.py beside it."""
    path = copy_game()
    path.with_name("graphics.py").unlink()
    return path


def get_sibling_names(path):
    return {sibling.name for sibling in path.parent.iterdir()} - {"__pycache__", path.name}


def test_first_start_fetches_graphics_py_and_prints_one_line(launch, game_path):
    assert run_python(game_path, "--solve", "--size", "3x3").returncode == 0
    assert run_python("-c", f"import {game_path.stem}", cwd=game_path.parent).returncode == 0
    assert get_sibling_names(game_path) == {"get_graphics.py", "images"}
    app = launch(command=[sys.executable, game_path], cwd="/", stdout=subprocess.PIPE)
    app.press("ctrl+q")
    assert re.fullmatch(r"Fetching graphics\.py.*\n", app.process.stdout.read())
    assert get_sibling_names(game_path) == {"get_graphics.py", "graphics.py", "images"}
    assert game_path.with_name("graphics.py").read_bytes() == (ROOT / "graphics.py").read_bytes()


def test_failed_fetch_suggests_a_fix_and_leaves_no_files(game_path, tmp_path):
    message = get_startup_error(game_path, PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path))
    assert "copy the course's" in message and get_sibling_names(game_path) == {
        "get_graphics.py",
        "images",
    }
    game_path.with_name("get_graphics.py").unlink()
    assert "No module named 'graphics'). It needs version 5 beside it" in get_startup_error(
        game_path
    )


def test_archive_with_the_wrong_hash_is_never_run(game_path, tmp_path):
    marker_path, setup_path = tmp_path / "it ran", tmp_path / "setup.py"
    setup_path.write_text(f"open({str(marker_path)!r}, 'w')")
    with tarfile.open(tmp_path / "graphics.py-5.0.1.post1.tar.gz", "w:gz") as archive:
        archive.add(setup_path, "graphics.py-5.0.1.post1/setup.py")
    message = get_startup_error(game_path, PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path))
    assert "not the expected one" in message and not marker_path.exists()


def test_ctrl_c_during_the_fetch_prints_one_line(game_path, tmp_path):
    marker_path = tmp_path / "started"
    (tmp_path / "pip.py").write_text(
        f"import time; open({str(marker_path)!r}, 'w'); time.sleep(60)"
    )
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, game_path], cwd=tmp_path, **streams) as process:
        while not marker_path.exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert re.fullmatch(r"Icebreaker was stopped .*\n", process.stderr.read())
    assert get_sibling_names(game_path) == {"get_graphics.py", "images"}


LIBRARY_EDITS = {
    "empty": lambda source: "",
    "cut between classes": lambda source: source[: source.index("class Image")],
    "cut in a line": lambda source: source[: source.index("def color_rgb") + 16],
    "older": lambda source: source.replace('__version__ = "5.0"', '__version__ = "4.3"'),
    "another program": lambda source: "name = 1 / 0",
}


@pytest.mark.parametrize("edit_name", LIBRARY_EDITS)
def test_invalid_graphics_py_is_reported_and_not_replaced(copy_game, edit_name):
    path = copy_game()
    library = path.with_name("graphics.py")
    library.write_text(text := LIBRARY_EDITS[edit_name](library.read_text()))
    assert re.search(r"cannot load graphics.py \(.+\). It needs version 5", get_startup_error(path))
    assert run_python(path.with_name("get_graphics.py")).returncode == 0
    assert library.read_text() == text


def test_missing_display_image_or_tkinter_is_reported_with_a_fix(copy_game):
    path = copy_game()
    assert re.search("display.* a desktop", get_startup_error(path, DISPLAY=""))
    for image_path in path.parent.glob("images/*/dot.png"):
        image_path.write_bytes(b"")
    assert "cannot read dot.png" in get_startup_error(path)
    path.with_name("tkinter.py").write_text("raise ImportError('no _tkinter')")
    assert re.search("no _tkinter.* a Python with tkinter", get_startup_error(path))


def test_missing_images_directory_suggests_extracting_the_zip(copy_game, tmp_path):
    assert "extract the whole zip first" in get_startup_error(shutil.copy(copy_game(), tmp_path))


def test_fetch_handles_an_undeletable_or_uncreatable_temporary_directory(monkeypatch, tmp_path):
    def raise_permission_error(*_, **__):
        raise PermissionError(13, "Access is denied")

    def install_package(directory):
        (directory / "graphics").mkdir()
        (directory / "graphics/__init__.py").write_text("fetched")
        return ""

    monkeypatch.setattr(get_graphics, "TARGET_PATH", tmp_path / "graphics.py")
    monkeypatch.setattr(get_graphics, "install_package", install_package)
    with monkeypatch.context() as context:
        context.setattr(os, "rmdir", raise_permission_error)
        assert get_graphics.fetch() == "" and get_graphics.TARGET_PATH.read_text() == "fetched"
    monkeypatch.setattr(os, "mkdir", raise_permission_error)
    monkeypatch.setattr(get_graphics, "TARGET_PATH", tmp_path / "locked/graphics.py")
    assert "(Access is denied). Move the game" in get_graphics.fetch()


@pytest.mark.parametrize(
    ("constants", "cause"),
    [
        ({"ROWS": 20}, "ROWS and COLUMNS from 3 to 16"),
        ({"RED_START": (10, 0)}, "RED_START: (10, 0) is not a square"),
        ({"START_WATER": [(3, 7)]}, "START_WATER: (3, 7) is not a square"),
        ({"START_WATER": [(0, 3)]}, "on ice"),
        ({"BLUE_START": (1, 2)}, "a square between RED_START and BLUE_START"),
        ({"BLUE": "Red"}, "two different names"),
        ({"FIRST_PLAYER": "blue"}, "one of them in FIRST_PLAYER"),
        ({"SQUARE_SIZE": 0}, "SQUARE_SIZE of 10 or more"),
        ({"GAP": -60}, "GAP of 0 or more"),
        ({"PANEL_HEIGHT": 20}, "PANEL_HEIGHT of 100 or more"),
        ({"START_WATER": (4, 3)}, "cannot use START_WATER"),
        ({"WINDOW_WIDTH": 0}, "WINDOW_HEIGHT of 120 or more"),
        ({"BLUE_IMAGE": "brutus.gif"}, "cannot read brutus.gif"),
        ({"WATER_COLOUR": "ligth blue"}, "ligth blue"),
    ],
    ids=str,
)
def test_invalid_constant_is_reported_in_one_line(copy_game, constants, cause):
    assert cause in get_startup_error(copy_game(**constants))
