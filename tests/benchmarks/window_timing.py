"""Start the game or the baseline in a real window, and time its responses from outside."""

import random
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path

import icebreaker as game
from tests import ROOT
from tests.gui.driver import App
from tests.gui.screens import get_screen

BASELINE_COMMAND = [sys.executable, ROOT / "tests/benchmarks/baseline.py"]
BASELINE_ENVIRONMENT = {"PYTHONPATH": str(ROOT)}
RESPONSE_TIMEOUT_SECONDS = 5
rng = random.Random(1)


def start_baseline(*arguments):
    app = App(*arguments, command=BASELINE_COMMAND, env=BASELINE_ENVIRONMENT)
    app.get_snapshot_after_delay()
    return app


@contextmanager
def start_game(*arguments, is_maximised=False):
    """Yield the game on its main window, saving after every click as it does for users."""
    screen = get_screen(1920, 1080, has_window_manager=True) if is_maximised else None
    with tempfile.TemporaryDirectory() as directory:
        env = {"ICEBREAKER_SAVE": str(Path(directory, "match.txt"))}
        with App(*arguments, screen=screen, env=env) as app:
            app.start_game()
            if is_maximised:
                app.set_maximised()
            app.get_snapshot_after_delay()
            yield app


def measure_response(app, send_input, box):
    """Return the milliseconds from send_input() until the screen's pixels in `box` change."""
    left, top, _, bottom = box
    get_pixels = partial(app.get_pixels, left, top, 200, bottom - top)
    pixels, start_time = get_pixels(), time.perf_counter()
    send_input()
    while get_pixels() == pixels:
        assert time.perf_counter() < start_time + RESPONSE_TIMEOUT_SECONDS, "no response"
        time.sleep(0.0001)
    return 1000 * (time.perf_counter() - start_time)


def generate_valid_clicks(column_count, row_count):
    """Return the squares of legal moves that fill the middle of the board with water."""
    red, blue = game.read_board_size(f"{column_count}x{row_count}").pieces
    steps = cycle([(1, red[1]), (column_count - 2, blue[1]), red, blue])
    breaks = [(column, row) for column in range(2, column_count - 2) for row in range(row_count)]
    return [square for move in zip(steps, breaks, strict=False) for square in move]


def click_at_intervals(app, targets, interval_seconds):
    for target in targets:
        app.move_pointer(target)
        app.click_at_pointer()
        time.sleep(interval_seconds)
