"""Run main(), with its GUI loop, input translation and scheduler, on a script and no display.

A script is a generator function of the game's module. It may assert anything, and it yields:

    (column, row)       a click on that square
    "RESET"             a click on the first visible button with that caption
    "ctrl+z"            otherwise a key, by its name from get_key_name()
    Click, Drag         other mouse input
    RUN_UNTIL_IDLE      run the scheduler until it has no work, including the computer's moves
    RUN_ONE_JOB         run one slice of the scheduler's most urgent job
    Wait(seconds)       run the scheduler for that long, and then interrupt it as input does

The scheduler runs only when the script says so. The clock is fake, so every run is the same.
`game.clipboard` is the clipboard's text, and `game.dialog_path` is any file dialog's result.
"""

import sys
import time
from dataclasses import dataclass
from functools import cache
from itertools import count
from types import ModuleType, SimpleNamespace
from unittest.mock import Mock

import pytest

from tests import GAME
from tests.support import fake_graphics
from tests.support.constants import set_constants

RUN_UNTIL_IDLE = "run until idle"
RUN_ONE_JOB = "run one job"
MAX_BUSY_SECONDS = 3000  # by the fake clock: RUN_UNTIL_IDLE fails if the scheduler takes longer
BOT_TIMEOUT_SECONDS = 60  # by the real clock: the longest wait for a bot's process
EVENT_MILLISECONDS = 2000  # the interval between the time stamps of clicks: no double-clicks
# Constants that play() sets unless it is given others, so that it draws few frames
FAST_CONSTANTS = {"COMPUTER_MOVE_DELAY_SECONDS": 0, "FRAME_SECONDS": 0.1}


@dataclass(frozen=True)
class Click:
    """A click at window coordinates."""

    x: float
    y: float


@dataclass(frozen=True)
class Drag:
    """A press on one square, and a release on another."""

    source: tuple
    target: tuple


@dataclass(frozen=True)
class Wait:
    seconds: float


CLICK_OFF_BOARD = Click(2, 2)


@cache
def compile_source(source):
    return compile(source, str(GAME), "exec")


def load_game(source=None, **constants):
    """Return a fresh module of the game, or of `source`, with a fake clock and fake graphics."""
    game = ModuleType("headless_game")
    game.__file__ = str(GAME)
    source = set_constants(source or GAME.read_text("utf-8"), **constants)
    exec(compile_source(source), vars(game))
    for name in "GraphicsError", "Image", "Line", "Point", "Rectangle", "Text":
        setattr(game, name, getattr(fake_graphics, name))
    window_class = type("GameWindow", (fake_graphics.FakeWindow,), {"game": game})
    game.get_game_window_class = lambda: window_class
    game.load_graphics = game.init_display = game.restore_window_geometry = Mock()
    game.tkinter = SimpleNamespace(TclError=fake_graphics.TclError)
    game.time = fake_graphics.FakeClock()
    game.clipboard, game.dialog_path = None, ""
    game.dice.seed(1)
    return game


def get_texts(game):
    """Return every text in the window."""
    return [item.getText() for item in game.window.items if isinstance(item, game.Text)]


def get_image_names(game):
    """Return the file name of every image in the window."""
    return [item.img.file_name for item in game.window.items if isinstance(item, game.Image)]


def get_status(game):
    """Return the main window's player status message and mouse click status message."""
    return game.player_message.getText(), game.click_message.getText()


def get_prompt(game):
    return game.prompt_message.getText()


def get_captions(game, style=None):
    """Return the captions of the enabled buttons, or else of those that have `style`."""
    return [
        button.caption
        for button in game.get_buttons()
        if button.caption
        and (button.style == style if style else button.style != game.DISABLED_STYLE)
    ]


class ScriptRunner:
    """Takes the place of run_next_job(), which the game calls whenever it has no input."""

    def __init__(self, game):
        self.game, self.run_next_job = game, game.run_next_job
        self.time_stamps = count(0, EVENT_MILLISECONDS)

    def run_script(self, script):
        """Perform each action of `script`. Yield what run_next_job() should return."""
        game = self.game
        for action in script(game):
            if action == RUN_UNTIL_IDLE:
                yield from self.run_until_idle()
            elif action == RUN_ONE_JOB:
                yield self.run_job()
            elif isinstance(action, Wait):
                deadline = game.time.now + action.seconds
                while game.time.now < deadline:
                    game.window.input_time = deadline
                    yield self.run_job()
            else:
                yield from self.send_input(action)

    def run_job(self):
        """Call the real run_next_job(). Wait for a bot, whose process has the real clock."""
        deadline = time.monotonic() + BOT_TIMEOUT_SECONDS
        while True:
            timeout = self.run_next_job()
            if not timeout or not self.game.is_awaiting_bot_move() or self.game.session.click_queue:
                return timeout
            assert time.monotonic() < deadline, f"no bot move in {BOT_TIMEOUT_SECONDS} s"
            time.sleep(0.002)

    def run_until_idle(self):
        deadline = self.game.time.now + MAX_BUSY_SECONDS
        while (timeout := self.run_job()) != self.game.IDLE_TIMEOUT_SECONDS:
            assert self.game.time.now < deadline, f"still busy after {MAX_BUSY_SECONDS} s"
            yield timeout + fake_graphics.TICK_SECONDS
        yield 0

    def get_coordinates(self, action):
        """Return the point that `action` clicks, or None if it is a key."""
        if isinstance(action, Click):
            return action.x, action.y
        if isinstance(action, tuple):
            return self.game.get_square_bounds(action).get_centre()
        for button in self.game.get_buttons():
            if button.caption == action:
                return button.bounds.get_centre()
        assert action == action.lower(), f"no button {action!r} among {get_texts(self.game)}"
        return None

    def send_input(self, action):
        game = self.game
        ends = (action.source, action.target) if isinstance(action, Drag) else (action, action)
        points = [self.get_coordinates(end) for end in ends]
        if points[0] is None:
            game.window.events.append(game.InputEvent(game.KEY, None, action))
            yield 0
            return
        window = game.window
        for kind, (x, y) in zip((game.PRESS, game.RELEASE), points, strict=True):
            if window.is_closed:  # the press has closed it
                return
            event = SimpleNamespace(x=x, y=y, x_root=x, y_root=y, time=next(self.time_stamps))
            window.pointer = x, y
            window.events.append(game.InputEvent(kind, event))
            yield 0


def run_script(game, script, *arguments):
    """Call `game.main(arguments)` with `script` as its input, and then close the window.

    If the game exits first, the rest of the script is still run, and must yield no action.
    """
    runner, is_finished = ScriptRunner(game), False
    timeouts = runner.run_script(script)

    def run_next_step():
        nonlocal is_finished
        timeout = next(timeouts, None)
        if is_finished := timeout is None:
            game.request_exit()
        return timeout or 0

    def ask_for_path(**options):
        game.dialog_options = options
        return str(game.dialog_path)

    dialogs = SimpleNamespace(askopenfilename=ask_for_path, asksaveasfilename=ask_for_path)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setitem(sys.modules, "tkinter.filedialog", dialogs)
        monkeypatch.setattr(game, "run_next_job", run_next_step)
        game.main([str(argument) for argument in arguments])
    assert is_finished or next(timeouts, None) is None, "the game exited before the script ended"
    return game


def play(script, *arguments, **constants):
    """Run `script` on load_game(**constants), with command-line `arguments`. Return the module."""
    return run_script(load_game(**FAST_CONSTANTS | constants), script, *arguments)
