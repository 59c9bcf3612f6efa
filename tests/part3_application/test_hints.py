"""HINT in the main window."""

import pytest

from tests.support.headless import (
    RUN_ONE_JOB,
    RUN_UNTIL_IDLE,
    Wait,
    get_captions,
    get_image_names,
    get_prompt,
    get_status,
    play,
)
from tests.support.rounds import analyse_position
from tests.support.scripts import (
    LONG_TIMEOUTS,
    LOW_NODE_LIMITS,
    OPENING,
    RED_WIN,
    SHORT_TIMEOUTS,
    SMALL_POSITION_TEXT,
    UNPROVED_POSITION,
    WIN_IN_5,
    solve_position,
)

EXPECTED_HINT = "HINT: move to (1, 0), break (1, 2)"


def test_second_press_plays_the_hint_and_undo_takes_it_back():
    def script(game):
        yield from ["Play Game", "HINT", RUN_UNTIL_IDLE]
        assert get_status(game)[1] == EXPECTED_HINT
        assert get_prompt(game) == "Red wins in 1. HINT again plays this turn"
        yield "HINT"
        assert game.record.moves == (RED_WIN,)
        yield "UNDO"
        assert (game.record.moves, game.turn.hint) == ((), None)

    play(script, "--position", SMALL_POSITION_TEXT)


def test_hint_stays_only_after_its_own_step():
    def script(game):
        yield from ["Play Game", "HINT", RUN_UNTIL_IDLE]
        move = game.turn.hint.result.move
        yield next(step for step in game.get_valid_moves() if step != move[0])
        assert game.turn.hint is None and "break-advised.png" not in get_image_names(game)
        yield from ["UNDO", "HINT", RUN_UNTIL_IDLE, move[0]]
        assert "break-advised.png" in get_image_names(game)
        yield "HINT"
        assert game.record.moves == (move,)

    play(script, "--position", WIN_IN_5, **LONG_TIMEOUTS)


def test_hint_after_a_step_suggests_a_break_for_that_step():
    def script(game):
        yield from ["Play Game", (0, 1), "HINT", RUN_UNTIL_IDLE]
        step, break_square = game.turn.hint.result.move
        assert (step, get_status(game)[1]) == ((0, 1), f"HINT: break {break_square}")
        yield "HINT"
        assert solve_position(game.get_current_position())[0] == "l"

    play(script, "--position", "R.../..x./...B", **LONG_TIMEOUTS)


@pytest.mark.parametrize(
    ("value", "image_name", "sentence"),
    [("w", "tick.png", "Ticks win too"), ("l", "cross.png", "Crosses lose")],
)
def test_hint_marks_its_proved_squares(value, image_name, sentence):
    def script(game):
        yield from ["Play Game", (1, 3)]
        result = game.SearchResult("w", 5, OPENING[0], 100)
        game.show_hint(game.Hint(result, value, ((5, 5), (5, 6))))
        yield "f2"
        marks = [name for name in get_image_names(game) if name in ("tick.png", "cross.png")]
        assert marks == [image_name] * 2
        assert get_prompt(game) == f"Red wins in 5. {sentence}. HINT again plays this turn"

    play(script)


def test_hint_follows_its_analysis_until_that_ends():
    def script(game):
        yield from ["Play Game", "HINT"]
        assert get_prompt(game) == "Thinking about a hint..."
        yield Wait(game.MOVE_TIME_SECONDS + 0.1)
        assert get_prompt(game).endswith(". Still checking...")
        position, refuted_move = game.get_current_position(), game.turn.hint.result.move
        refutation = game.SearchResult("w", 9, OPENING[1], 0)
        game.analysis_cache.add_proof(game.do_move(position, refuted_move), refutation)
        yield RUN_UNTIL_IDLE
        move = game.turn.hint.result.move
        assert move != refuted_move and get_status(game)[1] == f"HINT: {game.format_move(move)}"
        assert get_prompt(game).endswith(". HINT again plays this turn")

    play(script, "--position", UNPROVED_POSITION)


def test_second_press_plays_only_a_hint_that_was_displayed():
    def script(game):
        yield from ["Play Game", "HINT"]
        analyse_position(game.analysis_cache, game.get_current_position(), game.MOVE_TIME_SECONDS)
        game.improve_hint(lambda: True)  # the hint is ready, but the second press is queued
        yield "HINT"
        assert (game.record.moves, game.task) == ((), game.MOVE)

    play(script, "--position", SMALL_POSITION_TEXT)


def test_hint_is_not_played_behind_the_help():
    def script(game):
        yield from ["Play Game", "HINT", RUN_UNTIL_IDLE, "HELP", "h"]
        assert (game.record.moves, game.task) == ((), game.MOVE)

    play(script, "--position", SMALL_POSITION_TEXT)


def test_invalid_click_does_not_cancel_a_requested_hint():
    def script(game):
        yield from ["Play Game", "HINT", Wait(0.001), (2, 0), RUN_UNTIL_IDLE]
        assert get_status(game)[1] == EXPECTED_HINT

    play(script, "--position", SMALL_POSITION_TEXT)


def test_hint_is_disabled_on_the_computers_turn():
    def script(game):
        yield from ["Play Game", *OPENING[0], "h", RUN_ONE_JOB]
        assert "HINT" not in get_captions(game) and not game.turn.is_hint_requested

    play(script, "--blue", "1")


def test_hint_never_suggests_a_move_that_the_coach_has_refuted():
    """The refutation is a stub, in a position where the hint's own search finds none."""

    def script(game):
        yield from ["Puzzle", "HINT", RUN_UNTIL_IDLE]
        position, refuted_move = game.get_current_position(), game.turn.hint.result.move
        yield "HINT"
        refutation = game.SearchResult("w", 9, game.generate_moves(game.record.positions[1])[0], 0)
        game.analysis_cache.add_proof(game.record.positions[1], refutation)
        yield RUN_UNTIL_IDLE
        assert "UNDO to try again" in get_prompt(game)
        yield from ["UNDO", "HINT", RUN_UNTIL_IDLE]
        assert game.get_current_position() == position
        assert game.turn.hint.result.move != refuted_move

    play(script, "--position", UNPROVED_POSITION, **SHORT_TIMEOUTS, **LOW_NODE_LIMITS)
