"""UNDO, REDO, RESET and taking QUIT back."""

import random

import pytest

from tests import GAME
from tests.support.headless import (
    CLICK_OFF_BOARD,
    FAST_CONSTANTS,
    RUN_ONE_JOB,
    RUN_UNTIL_IDLE,
    get_captions,
    get_prompt,
    get_status,
    load_game,
    play,
    run_script,
)
from tests.support.scripts import LOW_NODE_LIMITS, OPENING, RED_WIN, SMALL_POSITION_TEXT, get_state


@pytest.mark.parametrize("controllers", ["human human", "human 2", "1 human", "2 1"])
def test_redo_exactly_reverses_undo(controllers):
    rng, (red, blue), redone_states = random.Random(1), controllers.split(), []

    def script(game):
        yield "Play Game"
        for _ in range(300):
            squares = [s for s in game.get_all_squares(3, 4) if game.is_valid_square(s)]
            moves = squares[: game.winner is None]
            if game.is_computer_turn():
                moves = ["RESUME" if game.session.is_paused else RUN_ONE_JOB]
            yield rng.choice(["UNDO", "REDO", "RESET", *moves * 24])
            while game.is_computer_turn() and not game.session.is_paused and rng.random() < 0.6:
                yield RUN_ONE_JOB
            states = [get_state(game)]
            while game.undo_stack and len(states) < 4 and rng.random() < 0.3:
                yield "UNDO"
                states.append(get_state(game))
            for expected in reversed(states[:-1]):
                yield "REDO"
                assert get_state(game) == expected
                redone_states.append(expected)

    play(script, "--size", "4x3", "--red", red, "--blue", blue)
    assert len(redone_states) > 50 and any(winner for _, _, winner, _, _ in redone_states)


def test_turn_played_after_an_undone_reset_is_kept():
    def script(game):
        yield from ["Play Game", (1, 3), (5, 5), "RESET", "UNDO", (8, 3), (5, 6), "UNDO", "REDO"]
        assert game.get_water(game.get_current_position()) == {(5, 5), (5, 6)}
        assert get_status(game)[0] == "Red at (1, 3): move"

    play(script)


def test_break_after_an_undone_reset_disables_redo():
    def script(game):
        yield from ["Play Game", (1, 3), "RESET", "UNDO"]
        assert "REDO" in get_captions(game)
        yield (5, 5)
        assert "REDO" not in get_captions(game)

    play(script)


def test_undo_history_can_be_deeper_than_the_recursion_limit():
    def script(game):
        yield from ["Play Game", *[(1, 0), "ctrl+r"] * 1100, "UNDO"]
        assert get_status(game)[0] == "Red at (1, 0): break ice"

    play(script, "--position", SMALL_POSITION_TEXT)


def test_undo_history_ends_with_the_window():
    def script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE", "Play Again"]
        assert not {"UNDO", "REDO"} & set(get_captions(game))

    play(script, "--position", SMALL_POSITION_TEXT)


def test_undo_skips_the_computers_reply():
    def script(game):
        yield "Play Game"
        expected = get_state(game)
        yield from [*OPENING[0], RUN_UNTIL_IDLE]
        assert len(game.record.moves) == 2
        yield from ["UNDO", RUN_UNTIL_IDLE]
        assert get_state(game) == expected

    play(script, "--blue", "1", **LOW_NODE_LIMITS)


def test_redo_survives_a_computers_reply_in_the_previous_round():
    def script(game):
        yield from ["Play Game", *OPENING[0], "RESET", (0, 2), "UNDO", "UNDO", RUN_UNTIL_IDLE]
        assert len(game.record.moves) == 2
        yield from ["REDO", "REDO"]
        assert get_status(game)[0] == "Red at (0, 2): break ice"

    play(script, "--blue", "1", **LOW_NODE_LIMITS)


def test_computer_finishes_the_half_turn_that_redo_restores():
    def script(game):
        yield from ["Play Game", *OPENING[0], RUN_ONE_JOB, RUN_ONE_JOB]
        expected = game.turn.pending_move
        yield from ["UNDO", "REDO"]
        assert get_status(game)[0] == f"Blue at {expected[0]}: break ice"
        yield RUN_UNTIL_IDLE
        assert game.record.moves == (OPENING[0], expected)

    play(script, "--blue", "1", **LOW_NODE_LIMITS)


def test_undo_redo_and_review_follow_an_edit_to_break_ice():
    line = '    set_click_message(f"{player} broke the ice at {square}")\n'
    source = GAME.read_text("utf-8").replace(line, f"{line}    board[row][column + 1] = WATER\n")

    def script(game):
        yield from ["Play Game", *OPENING[0], *OPENING[1], "UNDO"]
        assert game.get_water(game.get_current_position()) == {(4, 0), (5, 0)}
        yield "REDO"
        expected = game.get_current_position()
        assert game.get_water(expected) == {(4, 0), (5, 0), (4, 1), (5, 1)}
        yield from ["QUIT", "space", "Review", RUN_UNTIL_IDLE, "home", "LAST"]
        assert game.get_current_position() == expected

    run_script(load_game(source, **FAST_CONSTANTS, **LOW_NODE_LIMITS), script)


@pytest.mark.parametrize("action", ["UNDO", "u", "ctrl+z", "escape"])
@pytest.mark.parametrize("squares", [[], [(1, 3)], OPENING[0]], ids=str)
def test_undo_after_quit_takes_back_only_the_quit(squares, action):
    def script(game):
        yield from ["Play Game", *squares]
        expected = get_state(game), get_prompt(game)
        yield "QUIT"
        assert (get_status(game)[1], get_captions(game)) == ("BYE BYE !!", ["UNDO"])
        yield action
        assert (get_state(game), get_prompt(game)) == expected

    play(script)


@pytest.mark.parametrize("action", ["RESET", "QUIT", "HELP", "REDO", (1, 3), CLICK_OFF_BOARD, "q"])
def test_any_other_click_after_quit_is_the_last(action):
    def script(game):
        yield from ["Play Game", "QUIT", action]
        assert game.screen == game.SCORE_SCREEN

    play(script)
