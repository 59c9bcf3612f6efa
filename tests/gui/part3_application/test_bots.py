"""A student's bot as a player in real windows."""

import signal

import pytest

import icebreaker as game
from tests.gui.part3_application.helpers import LONG_SECONDS, open_review, paste_text
from tests.support.bots import (
    FIRST_BODY_LINE,
    FIRST_MOVE,
    is_process_running,
    wait_until,
    write_bot,
)

# Writes the bot's process id to a file beside it, and never returns a move.
ENDLESS_LOOP = "print(os.getpid(), file=open(__file__ + '.pid', 'w'), flush=True)\nwhile True: pass"


@pytest.fixture
def play_against(launch, tmp_path):
    """Start a round against a Blue bot with the given body, and play Red's first turn."""

    def play(body, seconds=LONG_SECONDS):
        path = write_bot(tmp_path / "My Bot.py", body)
        app = launch("--blue", path, "--seconds", str(seconds))
        assert any("My Bot" in text for text in app.snapshot.get_captions(game.SELECTED_STYLE))
        app.start_game()
        app.click((1, 3), (5, 5))
        return app

    return play


def wait_for_bot_id(directory):
    path = directory / "My Bot.py.pid"
    return int(wait_until(lambda: path.exists() and path.read_text()))


def test_bot_plays_under_its_file_name_and_is_reviewed(play_against):
    app = play_against("return [8, 2], [0, 0]")
    snapshot = app.wait_for_messages("Red at (1, 3): move", "Blue broke the ice at (0, 0)")
    assert any(item.text.startswith("My Bot") for item in snapshot.panel_items)
    app.press("q")
    open_review(app)
    app.press("End", "Left")
    app.wait_for_substring("Turn 2:")
    app.wait_for_substring("Played: move to (8, 2), break (0, 0)")


@pytest.mark.parametrize(
    ("body", "seconds", "cause"),
    [
        ("return {}['step']", LONG_SECONDS, f"line {FIRST_BODY_LINE}: KeyError: 'step'"),
        ("return (0, 0), (4, 4)", LONG_SECONDS, "(0, 0)"),
        ("while True: pass", 0.1, "timed out"),
    ],
    ids=["exception", "illegal move", "timeout"],
)
def test_failing_bot_forfeits_the_round_and_the_match_goes_on(play_against, body, seconds, cause):
    app = play_against(body, seconds)
    snapshot = app.wait_for_texts("Red wins!")
    assert snapshot.prompt.startswith("Blue forfeits: My Bot.py") and cause in snapshot.prompt
    assert snapshot.scores == (1, 0)
    open_review(app)
    app.press("Home", "End")
    app.wait_for_substring("Blue forfeited: My Bot.py")
    app.press("q")
    app.wait_for_screen(game.SCORE_SCREEN)
    app.start_game()
    app.wait_for_texts("Red wins!")  # Blue starts, and forfeits again
    errors = app.kill()
    assert cause in errors and "Blue to move from (9, 3)" in errors and "Traceback" not in errors


def test_window_responds_during_a_bot_move_and_undo_cancels_it(play_against, tmp_path):
    app = play_against(f"if (5, 5) not in game.get_water(position): {FIRST_MOVE}\n{ENDLESS_LOOP}")
    process_id = wait_for_bot_id(tmp_path)
    app.click((8, 3))
    app.wait_for_texts("NOT VALID: it is the computer's turn", "Blue is thinking...")
    app.click("UNDO")
    app.wait_for_messages("Red at (0, 3): move", "UNDO")
    app.click((1, 3), (4, 4))
    assert len(app.wait_for_texts("Red at (1, 3): move").water) == 2
    assert not is_process_running(process_id)


@pytest.mark.parametrize("method", ["X", signal.SIGINT, signal.SIGKILL], ids=str)
def test_no_bot_process_outlives_the_game(play_against, tmp_path, method):
    app = play_against(ENDLESS_LOOP)
    process_id = wait_for_bot_id(tmp_path)
    if method == "X":
        app.close_window()
    else:
        app.process.send_signal(method)
    app.wait_for_exit()
    wait_until(lambda: not is_process_running(process_id))


def test_person_takes_over_from_a_bot_that_only_game_text_names(launch, tmp_path):
    write_bot(tmp_path / "bot.py", FIRST_MOVE, top_level="open('loaded', 'w')")
    record = game.read_game("1. (1, 3) (5, 5)")._replace(controllers=("Human", "bot.py"))
    app = launch(cwd=tmp_path)
    paste_text(app, game.format_game(record))
    app.wait_for_texts("PLAY ON")
    app.press("p")
    assert app.wait_for_screen(game.GAME_SCREEN).texts.count("Human") == 2
    app.click((8, 3))
    app.wait_for_texts("Blue moved to (8, 3)")
    assert not (tmp_path / "loaded").exists()
