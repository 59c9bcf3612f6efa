"""Play by mouse and keyboard on Windows Python under Wine, at 100% and 125% on a 1366x768 screen.

python -m tests.gui.on_wine PYTHON_DIRECTORY [SCREENSHOT_DIRECTORY]

Tk on Windows has no `send`, so the game is read through its titles, Ctrl+C and its saved files.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tkinter
from contextlib import suppress
from functools import partial
from pathlib import Path

from Xlib import X, error

import icebreaker as game
from tests import GAME
from tests.gui.driver import WHEEL_UP, App
from tests.gui.screens import get_screen
from tests.gui.snapshot import Snapshot
from tests.support.rounds import create_record

# The clicks of a quick win for Red
WINNING_CLICKS = [(1, 3), (8, 1), (9, 2), (5, 5), (2, 3), (8, 0), (9, 1), (5, 4), (3, 3), (8, 2)]
WINNING_CLICKS += [(9, 0), (9, 1), (4, 3), (0, 0)]
TASK_BAR_HEIGHT = 40


class WineApp(App):
    """The game under Wine. Its snapshots have a title and a geometry, but no items."""

    def connect(self):
        self.wait_for_snapshot()

    def get_snapshot(self):
        root = self.display.screen().root
        atom = self.display.intern_atom("_NET_ACTIVE_WINDOW")
        with suppress(error.XError, AttributeError):
            window_id = root.get_full_property(atom, X.AnyPropertyType).value[0]
            window = self.display.create_resource_object("window", window_id)
            size, corner = window.get_geometry(), root.translate_coords(window, 0, 0)
            geometry = corner.x, corner.y, size.width, size.height
            return Snapshot(window_id, window.get_wm_name(), geometry)
        return Snapshot()

    def wait_for_snapshot(self, predicate=bool):
        def get_matching_snapshot():
            snapshot = self.get_snapshot()
            return snapshot.title and predicate(snapshot) and snapshot

        self.snapshot = self.wait_until(get_matching_snapshot)
        return self.snapshot

    @property
    def frame(self):
        return self.display.create_resource_object("window", self.snapshot.id)

    def wait_for_title(self, substring):
        """Wait for a window's title, and then for its drawing, which cannot be observed."""
        self.wait_for_snapshot(lambda snapshot: substring in snapshot.title)
        return self.get_snapshot_after_delay(1)

    def press(self, *chords):
        super().press(*chords, delay_seconds=0.04)  # the clock of Windows ticks every 16 ms

    def click_point(self, x, y):
        """Click the point (`x`, `y`) in the coordinates of the game's drawing."""
        width, height = self.snapshot.size
        zoom = min(width / game.WINDOW_WIDTH, height / game.WINDOW_HEIGHT)
        pixel_x = width / 2 + zoom * (x - game.WINDOW_WIDTH / 2)
        pixel_y = height / 2 + zoom * (y - game.WINDOW_HEIGHT / 2)
        self.click([round(pixel_x), round(pixel_y)])
        self.get_snapshot_after_delay(0.1)  # Tk on Windows misplaces clicks that are 1 ms apart

    def click_square(self, square):
        column, row = square
        x = game.BOARD_LEFT + (column + 0.5) * game.SQUARE_SPACING
        self.click_point(x, game.BOARD_TOP + (row + 0.5) * game.SQUARE_SPACING)

    def assert_position(self, first_player, squares):
        """Assert that Ctrl+C copies the position after `squares`, where `first_player` began."""
        start_position = game.get_default_position()._replace(player=first_player)
        record = create_record(start_position, zip(squares[::2], squares[1::2], strict=True))

        def is_copied():
            self.tk.update()
            with suppress(tkinter.TclError):
                return game.read_position(self.tk.clipboard_get()) == record.positions[-1]

        self.press("ctrl+c")
        self.wait_until(is_copied)


def play_by_mouse(app):
    """Win a round, review it and retry a turn. Yield the name of each state to capture."""
    geometry = app.wait_for_title("Welcome").geometry
    assert geometry[1] + geometry[3] < app.screen.size[1] - TASK_BAR_HEIGHT
    yield "splash"
    app.click_point(game.START_ROW.x + 50, game.START_ROW.y + 20)
    assert app.wait_for_title("version").geometry == geometry
    for square in WINNING_CLICKS:
        app.click_square(square)
    app.assert_position(game.RED, WINNING_CLICKS)
    yield "won"
    app.send_key_event(X.KeyPress, "space")  # while it is held, it must not press Play Again
    app.wait_for_title("score")
    assert "score" in app.get_snapshot_after_delay(2).title
    app.send_key_event(X.KeyRelease, "space")
    yield "score"
    app.press("r")
    app.wait_for_title("review")
    app.press("Home", "Right")
    app.assert_position(game.RED, WINNING_CLICKS[:2])
    yield "review"
    app.press("ctrl+r")
    app.wait_for_title("version")
    app.assert_position(game.RED, WINNING_CLICKS[:2])
    app.press("h")
    yield "practice"
    app.press("q")
    app.wait_for_title("review")
    app.click_at_pointer(WHEEL_UP)
    app.assert_position(game.RED, [])
    app.press("Escape")
    app.wait_for_title("score")


def play_by_keyboard(app, squares):
    """From the score screen, play `squares` in a maximised window, undo a turn, and exit."""
    app.set_maximised()
    app.press("Return")
    assert app.wait_for_title("version").size[0] == app.screen.size[0]
    pieces = [game.BLUE_START, game.RED_START]
    for index, square in enumerate(squares):
        mover_index = index // 2 % 2
        dx, dy = (end - start for start, end in zip(pieces[mover_index], square, strict=True))
        app.press(*["Right"] * dx, *["Left"] * -dx, *["Down"] * dy, *["Up"] * -dy, "space")
        if index % 2 == 0:
            pieces[mover_index] = square
    app.assert_position(game.BLUE, squares)
    app.press("ctrl+z")
    app.assert_position(game.BLUE, squares[:-2])
    yield "maximised"
    app.press("ctrl+q")
    assert app.wait_for_exit() == 0


def continue_and_save(app, squares, home_directory):
    """Continue the saved match, which ends with `squares`, and save it through the dialog."""
    app.wait_for_title("Welcome")
    app.press("c")
    app.wait_for_title("version")
    app.assert_position(game.BLUE, squares[:-2])
    app.press("ctrl+y", "ctrl+s")
    app.wait_for_title("Save the round")
    app.press("Return")
    app.wait_for_title("version")
    (path,) = home_directory.glob("icebreaker-*.txt")
    (record,) = game.read_game_file(path)
    path.unlink()
    assert [square for move in record.moves for square in move] == squares
    app.assert_position(game.BLUE, squares)
    yield "continued"
    app.close_window()
    assert app.wait_for_exit() == 0


def set_dpi(dpi):
    key = r"HKCU\Control Panel\Desktop"
    command = [
        "wine",
        "reg",
        "add",
        key,
        "/v",
        "LogPixels",
        "/t",
        "REG_DWORD",
        "/f",
        "/d",
        str(dpi),
    ]
    subprocess.run(command, check=True, capture_output=True)
    subprocess.run(["wineserver", "-w"], check=True)


def check_game(launch, directory, dpi):
    """Yield (app, name) for each state to capture, while checking the game at `dpi`."""
    set_dpi(dpi)
    env = {"ICEBREAKER_SAVE": f"saved-{dpi}/match.txt"}
    mirrored_clicks = [(game.COLUMNS - 1 - column, row) for column, row in WINNING_CLICKS]
    with launch("python.exe", GAME, env=env) as app:
        for states in play_by_mouse(app), play_by_keyboard(app, mirrored_clicks):
            yield from ((app, name) for name in states)
    with launch("python.exe", GAME, env=env) as app:
        states = continue_and_save(app, mirrored_clicks, directory)
        yield from ((app, name) for name in states)


def launch_on_wine(python_directory, directory, screen, executable, script, **options):
    command = ["wine", Path(python_directory, executable).resolve(), script]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    return WineApp(command=command, screen=screen, cwd=directory, **streams, **options)


def main(python_directory, output_directory=None):
    screen = get_screen(has_window_manager=True)
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= {
            "WINEPREFIX": f"{directory}/wine",
            "HOME": directory,  # where the save dialog starts
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "DISPLAY": screen.name,
        }
        launch = partial(launch_on_wine, python_directory, directory, screen)
        for dpi in 96, 120:
            for app, name in check_game(launch, Path(directory), dpi):
                if output_directory:
                    app.get_snapshot_after_delay(2)
                    app.take_screenshot().save(Path(output_directory, f"{dpi}-{name}.png"))
            print(f"{dpi} dpi: played by mouse and keyboard, reviewed, continued and saved")
        app = launch("pythonw.exe", shutil.copy(GAME, directory))
        assert app.get_snapshot_after_delay(1).title == game.GAME_NAME
        app.press("Return")
        assert app.wait_for_exit() == 1
        print("pythonw with no images directory: showed an error dialog")
        subprocess.run(["wineserver", "-w"], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
