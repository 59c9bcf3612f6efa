"""Send random events to real windows, play many rounds, and check that memory levels off.

python -m tests.benchmarks.soak [STAGE_COUNT]
"""

import random
import subprocess
import sys

import psutil

import icebreaker as game
from tests.gui.driver import App

KEYS = ["Left", "Right", "Up", "Down", "space", "Return", "Tab", "u", "ctrl+y", "ctrl+r", "F1", "h"]
KEYS += ["q", "Escape", "ctrl+c", "ctrl+v", "Home", "End", "p", "m", "l", "b", "c"]
EVENTS_PER_STAGE = 1500
ROUNDS_PER_STAGE = 75


def send_random_events(app, rng):
    """Click, point, press and resize at random, in whichever windows that leads to."""
    for _ in range(EVENTS_PER_STAGE):
        snapshot = app.wait_for_snapshot(lambda snapshot: snapshot.screen)
        if snapshot.dialog_path:
            app.press("Escape")
            app.get_snapshot_after_delay()
        elif rng.random() < 0.02:
            app.resize_window(rng.randrange(400, 1366), rng.randrange(400, 768))
            app.get_snapshot_after_delay(0.1)
        elif snapshot.screen == game.SCORE_SCREEN:  # any button but Quit
            app.click(rng.choice(["Play Again", "Set Up", "Review"]))
            app.get_snapshot_after_delay()
        elif rng.random() < 0.3:
            app.press(rng.choice(KEYS))
        else:
            rng.choice([app.click, app.click, app.move_pointer])(
                list(map(rng.randrange, snapshot.size))
            )
        if snapshot.screen != game.GAME_SCREEN or "RESET" not in snapshot.texts:
            app.get_snapshot_after_delay(0.05)  # the event may have opened another window


def start_small_match(app):
    """Go from any window to a round between two people on 5x5, under the standard rules."""
    while (snapshot := app.get_snapshot_after_delay()).screen != game.SPLASH_SCREEN:
        if snapshot.screen == game.SCORE_SCREEN:
            app.click("Set Up")
        else:
            app.press("Escape" if snapshot.dialog_path else "q")
    if snapshot.dialog_path:
        app.press("Escape")
    app.resize_window(700, 652)
    snapshot = app.get_snapshot_after_delay()
    human_buttons = [list(item.centre) for item in snapshot.items if item.text == game.HUMAN]
    rule_buttons = [text for text in snapshot.get_captions(game.SELECTED_STYLE) if " " in text]
    app.click("5x5", *human_buttons, "Red", *rule_buttons, "Play Game")
    return app.wait_for_screen(game.GAME_SCREEN)


def play_rounds(app, rng):
    """Play random rounds, each through the score window."""
    snapshot = start_small_match(app)
    for _ in range(ROUNDS_PER_STAGE):
        position = game.make_position(snapshot.messages[0].split()[0], game.read_board_size("5x5"))
        while moves := game.generate_moves(position):
            app.click(*(move := rng.choice(moves)))
            position = game.do_move(position, move)
        app.wait_for_substring("wins!")
        app.press("space")
        app.wait_for_screen(game.SCORE_SCREEN)
        app.press("Return")
        snapshot = app.wait_for_screen(game.GAME_SCREEN)


def measure_resources(app):
    """Return the canvas item count, the Tk image count and the resident megabytes."""
    start_small_match(app)
    app.move_pointer([1, 1])
    item_count = len(app.get_snapshot_after_delay().items)
    image_count = int(app.send_script("llength [image names]"))
    return item_count, image_count, psutil.Process(app.process.pid).memory_info().rss / 1e6


def main(stage_count=7):
    rng = random.Random(1)
    with App(stdout=subprocess.DEVNULL) as app:  # it checks that stderr stays empty
        for stage in range(int(stage_count)):
            send_random_events(app, rng)
            play_rounds(app, rng)
            resources = "{} canvas items, {} images, {:.1f} MB".format(*measure_resources(app))
            print(f"stage {stage + 1}: {resources}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
