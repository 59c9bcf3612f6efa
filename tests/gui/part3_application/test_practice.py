"""Puzzles and the coach, in real windows."""

import pytest

import icebreaker as game
from tests.gui.part3_application.helpers import (
    LONG_SECONDS,
    UNLIMITED_SEARCH,
    copy_position,
    get_advised_move,
    wait_for_hint,
)

EASIER, HARDER = "\N{MINUS SIGN}", "+"


@pytest.fixture
def puzzle_app(launch_hosted):
    """The first puzzle, on 7x7 with no diagonal steps."""
    constants = {"HARD_TIMEOUT_SECONDS": LONG_SECONDS, "COMPUTER_MOVE_DELAY_SECONDS": 0}
    app = launch_hosted(**constants, **UNLIMITED_SEARCH)
    app.click("7x7", "No diagonal steps", "Puzzle")
    wait_for_puzzle(app, number=1, depth=1)
    return app


def wait_for_puzzle(app, number, depth):
    def is_displayed(snapshot):
        is_ready = f"PUZZLE {number}/9" in snapshot.texts and "Making" not in snapshot.messages[1]
        return is_ready and f"to play and win in {depth}" in snapshot.prompt

    return app.wait_for_snapshot(is_displayed)


def test_solving_a_puzzle_leads_to_a_harder_one(puzzle_app):
    app = puzzle_app
    app.click(*game.best_move(copy_position(app), LONG_SECONDS))
    assert app.wait_for_texts("Solved in a row: 1").primary_captions == ["NEXT ONE"]
    app.press("space")
    snapshot = wait_for_puzzle(app, number=2, depth=3)
    assert snapshot.is_disabled("UNDO")

    position = copy_position(app)
    assert snapshot.prompt.startswith(position.player)
    assert (game.solve(position), position.board_state.diagonal) == (("w", 3), False)
    assert (max(snapshot.squares), snapshot.water) == ((6, 6), game.get_water(position))
    app.click(*game.best_move(position, LONG_SECONDS))
    app.wait_for_texts("Still winning: 1 turn to go")
    app.click(*game.best_move(copy_position(app), LONG_SECONDS))
    app.wait_for_texts("Solved in a row: 2")

    app.click("QUIT")
    assert "7x7" in app.wait_for_screen(game.SPLASH_SCREEN).get_captions(game.SELECTED_STYLE)
    snapshot = app.start_game()
    assert (snapshot.water, snapshot.scores) == (set(), (0, 0))


def test_puzzle_hint_shows_the_step_then_the_break_and_then_plays(puzzle_app):
    app = puzzle_app
    position = copy_position(app)
    app.click("HINT")
    source, step = wait_for_hint(app)
    assert source == game.get_player_square(position)
    assert app.snapshot.messages[1] == f"HINT: move to {step}"
    app.press("h")
    *_, break_square = get_advised_move(app.wait_for_substring(f"HINT: move to {step}, break"))
    assert game.primitive_position(game.do_move(position, (step, break_square))) == "l"
    app.press("h")
    assert "Solved in a row: 0" in app.wait_for_substring(game.ASSISTED).texts


def test_buttons_and_keys_change_the_difficulty(puzzle_app):
    app = puzzle_app
    assert app.snapshot.is_disabled(EASIER)
    app.click(HARDER)
    wait_for_puzzle(app, number=2, depth=3)
    app.press("minus")
    wait_for_puzzle(app, number=1, depth=1)
    app.press("shift+equal")
    wait_for_puzzle(app, number=2, depth=3)
    app.click(EASIER)
    wait_for_puzzle(app, number=1, depth=1)


def test_coach_explains_a_mistake_that_undo_takes_back(launch_hosted):
    app = launch_hosted("--position", "R.x/xxx/x.B", **UNLIMITED_SEARCH)
    app.press("p")
    app.wait_for_substring("Red to play and win in 1")
    app.click((1, 0), (0, 0))
    snapshot = app.wait_for_substring("That lets Blue win: UNDO to try again\nThe break was wrong")
    assert snapshot.primary_captions == ["UNDO"]
    assert snapshot.get_framed_squares(game.REASON_COLOUR) != set()
    app.press("u")
    snapshot = app.wait_for_messages("Red at (0, 0): move", "UNDO")
    assert snapshot.get_framed_squares(game.REASON_COLOUR) == set()
    app.click((1, 0), (1, 2))
    assert app.wait_for_texts("Red wins!").primary_captions == ["AGAIN"]


def test_window_responds_while_a_puzzle_is_generated(launch_hosted):
    app = launch_hosted(MAX_SOLUTION_COUNT=0, HARD_TIMEOUT_SECONDS=LONG_SECONDS)
    app.click("Puzzle")
    app.wait_for_texts("Making a puzzle...")
    app.click("Play Game")
    assert app.wait_for_screen(game.GAME_SCREEN).scores == (0, 0)
