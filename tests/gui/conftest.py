"""Fixtures that start the game in real windows."""

import shutil
import sys
from contextlib import ExitStack

import pytest

from tests import GAME, ROOT, run_python
from tests.gui.driver import App
from tests.support.constants import set_constants


@pytest.fixture(scope="session", autouse=True)
def fetch_graphics():
    run_python(ROOT / "get_graphics.py", check=True)


@pytest.fixture
def copy_game(tmp_path):
    """Copy the game to a path with unusual characters, with some constants edited."""

    def copy(**constants):
        directory = tmp_path / "mes jeux [d'été] {$1}"
        shutil.copytree(ROOT / "images", directory / "images", dirs_exist_ok=True)
        shutil.copy(ROOT / "graphics.py", directory)
        shutil.copy(ROOT / "get_graphics.py", directory)
        path = directory / "Proj_MS3_AB.py"
        path.write_text(set_constants(GAME.read_text("utf-8"), **constants), "utf-8")
        return path

    return copy


@pytest.fixture
def exit_stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def launch(copy_game, exit_stack):
    """Start an App, from a copy if there are `constants` to edit. It is killed after the test."""

    def launch_app(*arguments, constants=None, **options):
        if constants:
            options["command"] = sys.executable, copy_game(**constants)
        return exit_stack.enter_context(App(*arguments, **options))

    return launch_app


@pytest.fixture
def app(launch):
    """The default game, in its main window."""
    app = launch()
    app.start_game()
    return app


@pytest.fixture
def nearly_won_app(launch):
    """A game that Red wins by clicking (1, 0) and then (2, 2)."""
    app = launch("--position", "R.../..xx/...B")
    app.start_game()
    return app
