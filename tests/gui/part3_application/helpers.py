"""Constants and sequences of actions that several files of window tests use."""

import icebreaker as game

LONG_SECONDS = 600  # longer than any test, so that a state lasts until the test ends it
# Constants with which a search ends at its proof, however slow the machine is
UNLIMITED_SEARCH = {"MOVE_TIME_SECONDS": 600, "COACH_SECONDS": 700, "HINT_SECONDS": 800}
WIN_IN_1_POSITION = "R.../..xx/...B"
WINNING_CLICKS = (1, 0), (2, 2)  # Red's win in WIN_IN_1_POSITION
NO_CLICK_MESSAGE = "No click yet"


def get_advised_move(snapshot):
    return snapshot.get_marked_move(game.ADVISED_STYLE)


def get_played_move(snapshot):
    return snapshot.get_marked_move(game.PLAYED_STYLE)


def wait_for_hint(app):
    """Return the squares of the hint's markers, once there are any."""
    return get_advised_move(app.wait_for_snapshot(get_advised_move))


def wait_for_water(app, water):
    return app.wait_for_snapshot(lambda snapshot: snapshot.water == water)


def copy_position(app):
    """Return the position that Ctrl+C copies."""
    app.press("ctrl+c")
    app.wait_for_texts("Position copied as text")
    return game.read_position(app.tk.clipboard_get())


def paste_text(app, text):
    app.send_script(("clipboard", "clear"))
    app.send_script(("clipboard", "append", "--", text))
    app.press("ctrl+v")


def open_review(app):
    """Go from a round that has ended, through the score screen, to the review."""
    app.press("space")
    app.wait_for_screen(game.SCORE_SCREEN)
    app.click("Review")
    return app.wait_for_screen(game.REVIEW_SCREEN)


def return_to_splash(app):
    """Go from a round that has ended, through the score screen, to the splash screen."""
    app.press("space")
    app.wait_for_screen(game.SCORE_SCREEN)
    app.click("Set Up")
    return app.wait_for_screen(game.SPLASH_SCREEN)
