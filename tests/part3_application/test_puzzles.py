"""Puzzles in the windows: their difficulty, their outcomes and their controls."""

import re

import pytest

from tests.support.headless import (
    RUN_ONE_JOB,
    RUN_UNTIL_IDLE,
    Wait,
    get_captions,
    get_image_names,
    get_prompt,
    get_status,
    get_texts,
    play,
)
from tests.support.scripts import LONG_TIMEOUTS, find_losing_move, play_best_moves

EASIER, HARDER = "\N{MINUS SIGN}", "+"
CONSTANTS = LONG_TIMEOUTS | {"SOFT_TIMEOUT_SECONDS": 0}


def play_puzzles(script, *arguments, **constants):
    """Run `script` once the first puzzle on 4x4 has started."""

    def start_and_run(game):
        game.HARD_TIMEOUT_SECONDS = 600
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        yield from script(game)

    play(start_and_run, "--size", "4x4", *arguments, **CONSTANTS | constants)


def get_depth(game):
    return int(re.match(r"\w+ to play and win in (\d+)", get_prompt(game))[1])


def get_progress(game):
    """Return the displayed difficulty, which counts from 1, and the displayed streak."""
    texts = "\n".join(get_texts(game))
    return int(re.search(r"PUZZLE (\d+)/", texts)[1]), int(re.search(r"row: (\d+)", texts)[1])


def test_difficulty_rises_after_success_stays_after_help_and_falls_after_failure():
    def script(game):
        for streak, action in enumerate(["NEXT ONE", "space", (0, 0), "return"], 1):
            assert get_depth(game) == [1, 3, 3, 5][streak - 1]
            yield from play_best_moves(game)
            assert get_prompt(game).startswith("Solved!")
            assert get_captions(game, game.PRIMARY_STYLE) == ["NEXT ONE"]
            assert get_progress(game) == (streak + 1, streak)
            yield from [action, RUN_UNTIL_IDLE]
        for caption in "HINT", "UNDO", "RESET":
            yield from game.get_valid_moves()[: caption != "HINT"]
            yield caption
            yield from play_best_moves(game)
            assert get_prompt(game).startswith("Solved, with a hint or a takeback")
            assert get_progress(game) == (5, 4)
            yield from ["NEXT ONE", RUN_UNTIL_IDLE]
        yield from [*find_losing_move(game), RUN_UNTIL_IDLE]
        assert get_progress(game) == (4, 0)
        yield "UNDO"
        yield from [*find_losing_move(game), RUN_UNTIL_IDLE, "UNDO"]
        yield from play_best_moves(game)
        assert get_prompt(game).startswith("Solved, on another try")
        assert get_progress(game) == (4, 0)
        yield from ["QUIT", "Puzzle", RUN_UNTIL_IDLE]
        assert get_depth(game) == 5
        yield from ["QUIT", "No diagonal steps", "Puzzle", RUN_UNTIL_IDLE]
        assert get_progress(game) == (1, 0)

    play_puzzles(script)


def test_failure_after_a_hint_still_counts():
    def script(game):
        yield from [HARDER, RUN_UNTIL_IDLE, "HINT"]
        yield from [*find_losing_move(game), RUN_UNTIL_IDLE]
        assert get_progress(game) == (1, 0)

    play_puzzles(script)


def test_reset_before_any_step_is_not_a_takeback():
    def script(game):
        yield "RESET"
        yield from play_best_moves(game)
        assert get_progress(game) == (2, 1)

    play_puzzles(script)


def test_difficulty_stays_within_its_range():
    def script(game):
        yield from [HARDER, RUN_UNTIL_IDLE]
        yield from play_best_moves(game)
        assert get_progress(game) == (2, 1) and HARDER not in get_captions(game)
        yield from [EASIER, RUN_UNTIL_IDLE]
        assert get_progress(game) == (1, 1) and EASIER not in get_captions(game)
        game.record_puzzle_outcome(game.FAILED)
        assert game.load_puzzle_progress(game.get_puzzle_board()) == (0, 0)
        yield from [HARDER, RUN_UNTIL_IDLE]
        game.record_puzzle_outcome(game.SOLVED)
        assert game.load_puzzle_progress(game.get_puzzle_board()) == (1, 1)
        game.save_puzzle_progress(game.get_puzzle_board(), game.PuzzleProgress(99, 0))
        yield "f2"
        assert get_progress(game) == (2, 0)

    play_puzzles(script, PUZZLE_DEPTHS=(1, 3))


@pytest.mark.parametrize(("harder", "easier"), [(HARDER, EASIER), ("plus", "minus")])
def test_player_chooses_the_difficulty(harder, easier):
    def script(game):
        yield from [harder, harder, harder, RUN_UNTIL_IDLE]
        assert (get_progress(game), get_depth(game)) == ((4, 0), 5)
        yield from [easier, RUN_UNTIL_IDLE]
        assert (get_progress(game), get_depth(game)) == ((3, 0), 3)
        assert "UNDO" not in get_captions(game)

    play_puzzles(script)


def test_hint_shows_the_step_then_the_break_and_then_plays():
    def script(game):
        yield from ["HINT", RUN_UNTIL_IDLE]
        step, break_square = move = game.turn.hint.result.move
        assert get_status(game)[1] == f"HINT: move to {step}"
        assert get_prompt(game).endswith("HINT again shows the break")
        assert not {"break-advised.png", "tick.png", "cross.png"} & set(get_image_names(game))
        yield "HINT"
        assert get_status(game)[1] == f"HINT: move to {step}, break {break_square}"
        assert "break-advised.png" in get_image_names(game) and game.task == game.MOVE
        yield "HINT"
        assert game.record.moves == (move,)

    play_puzzles(script)


def test_playing_the_hinted_step_does_not_reveal_the_break():
    def script(game):
        yield from ["HINT", RUN_UNTIL_IDLE]
        step, break_square = game.turn.hint.result.move
        yield from [step, RUN_UNTIL_IDLE]
        assert "break-advised.png" not in get_image_names(game)
        yield from ["HINT", RUN_UNTIL_IDLE]
        assert get_status(game)[1] == f"HINT: break {break_square}"

    play_puzzles(script)


def test_slow_win_does_not_count_as_solved():
    def script(game):
        position = game.read_position("R.../..xx/...B")
        result = game.SearchResult("w", 1, game.best_move(position, 600), 100)
        yield "QUIT"
        game.session.click_queue.append(
            game.create_click(lambda: game.start_puzzle(game.Puzzle(position, result, False)))
        )
        moves = game.generate_moves(position)
        slow_move = next(m for m in moves if game.solve(game.do_move(position, m)) == ("l", 2))
        yield from ["f2", *slow_move, RUN_UNTIL_IDLE]
        yield from play_best_moves(game)
        assert get_prompt(game).startswith("Won, but not the quickest way")
        assert get_progress(game) == (1, 0)

    play_puzzles(script)


def test_goal_names_the_depth_and_the_rule_changes():
    def script(game):
        assert get_prompt(game).endswith("to play and win in 2. Rules: misere (trapped wins)")
        yield from [HARDER, HARDER, HARDER]
        while game.session.puzzle_search:
            yield RUN_ONE_JOB
        assert get_depth(game) == 4  # at once, from the puzzle's own proof

    play_puzzles(script, "--misere")


def test_clicks_do_not_restart_the_search_for_the_next_puzzle():
    def script(game):
        yield from play_best_moves(game)
        yield "NEXT ONE"
        puzzle_search = game.session.puzzle_search
        yield from [Wait(0.001), (0, 0)]
        assert puzzle_search and game.session.puzzle_search is puzzle_search

    play_puzzles(script)


def test_board_with_no_puzzle_is_reported():
    def script(game):
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        assert "No puzzle was found for this board and these rules" in get_texts(game)
        assert game.screen == game.SPLASH_SCREEN

    play(script, DIRECTIONS=[(0, 9)])


def test_setup_is_the_same_after_a_puzzle():
    def script(game):
        yield from ["5x5", "3"]
        expected = game.setup
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        assert len(game.board) == 5 and game.setup != expected
        yield "QUIT"
        assert (game.screen, game.setup) == (game.SPLASH_SCREEN, expected)

    play(script)


@pytest.mark.parametrize(
    "actions", [["5x5"], ["Play Game"], ["ctrl+v"], ["ctrl+v", "CLOSE"]], ids=str
)
def test_another_choice_cancels_the_puzzle_that_is_being_generated(actions):
    def script(game):
        game.clipboard = '[Icebreaker "1"]\n[Position "R.x/xxx/x.B"]\n1. (1, 0) (1, 2)'
        yield "Puzzle"
        for action in actions:
            yield from [action, RUN_UNTIL_IDLE]
        assert game.session.practice is None

    play(script)
