"""Start the full game or an unzipped hand-in, and play it with clicks that both accept."""

import sys
from contextlib import ExitStack
from itertools import combinations

import icebreaker as game
from tests.gui.driver import App
from tests.support.constants import set_constants
from tests.support.student_game import AUTHOR, copy_game, read_game, unzip_hand_in

FULL_GAME = "full game"
# With only horizontal moves, Red wins on this board by clicking (1, 0) and then (2, 2).
NEARLY_WON = {
    "ROWS": 3,
    "COLUMNS": 4,
    "RED_START": (0, 0),
    "BLUE_START": (3, 2),
    "DIRECTIONS": [(-1, 0), (1, 0)],
}


class Edition(ExitStack):
    """The full game, or a milestone's hand-in. Leaving the context ends every App it started."""

    def __init__(self, name, directory, source=None, files=()):
        """Copy the game `source`, with `files` beside it, to `directory`; make any hand-in."""
        super().__init__()
        self.is_full_game = name == FULL_GAME
        self.milestone = 3 if self.is_full_game else name
        self.command = [sys.executable]
        self.path = copy_game(directory / "game", source or read_game(AUTHOR=AUTHOR))
        for file_name, image in dict(files).items():
            image.save(self.path.with_name(file_name))
        if not self.is_full_game:
            self.path = unzip_hand_in(self.path, name, directory / "hand-in é")
        self.source = self.path.read_text("utf-8")

    def edit_constants(self, **constants):
        """Restore the program's file, and change `constants` in it, as a marker would."""
        self.path.write_text(set_constants(self.source, **constants), "utf-8")

    def launch(self, options=(), **constants):
        """Start the program with `constants` edited, and with `options` for its App."""
        self.close()
        self.edit_constants(**constants)
        return self.enter_context(App(command=[*self.command, self.path], cwd="/", **dict(options)))

    def open_board(self, options=(), **constants):
        """Start the program, and wait for its main window."""
        app = self.launch(options, **constants)
        if self.milestone == 3:
            app.wait_for_screen(game.SPLASH_SCREEN)
            app.click("Play Game")
        app.wait_for_snapshot(lambda s: s.screen == game.GAME_SCREEN and s.prompt)
        return app


def click_and_wait(app, target, expected):
    """Click `target`, and wait until the mouse click status message contains `expected`."""
    app.click(target)
    return app.wait_for_snapshot(lambda snapshot: expected in "".join(snapshot.messages[1:]))


def play_squares(app, *squares):
    """Click each of `squares`, waiting for its message, and return the last snapshot."""
    for square in squares:
        click_and_wait(app, square, str(square))
    return app.snapshot


def get_layout_errors(snapshot, tolerance=0):
    """Return the texts that leave the window, and pairs that overlap by more than `tolerance`."""
    width, height = snapshot.size
    items = [item for item in snapshot.items if item.kind == "text" and item.text]
    faults = [i.text for i in items if min(*i.box[:2], width - i.box[2], height - i.box[3]) < 0]
    for first, second in combinations(items, 2):
        overlaps = [
            min(first.box[axis + 2], second.box[axis + 2]) - max(first.box[axis], second.box[axis])
            for axis in (0, 1)
        ]
        if min(overlaps) > tolerance:
            faults.append((first.text, second.text))
    return faults
