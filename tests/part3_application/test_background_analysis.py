"""The analysis that runs while people think: it is ready in time, ends, and changes nothing."""

import pytest

from tests.support.headless import RUN_ONE_JOB, RUN_UNTIL_IDLE, Wait, get_status, get_texts, play
from tests.support.rounds import review_round
from tests.support.scripts import LOW_NODE_LIMITS, OPENING, QUIT_TO_SCORE, get_squares

PENDING_HEADLINE = "Judging the round..."


def has_job(game):
    return any(game.generate_jobs())


def test_review_is_complete_when_it_opens():
    def script(game):
        yield "Play Game"
        for move in OPENING:
            yield from [*move, RUN_UNTIL_IDLE]
        yield from [*QUIT_TO_SCORE, "Review"]
        assert PENDING_HEADLINE not in get_texts(game) and not has_job(game)

    play(script, **LOW_NODE_LIMITS)


def test_review_is_not_computed_again_when_it_is_reopened():
    def script(game):
        yield from ["Play Game", *get_squares(OPENING), *QUIT_TO_SCORE, "Review"]
        assert PENDING_HEADLINE in get_texts(game)
        yield RUN_UNTIL_IDLE
        expected = set(get_texts(game))
        yield from ["SCORE", "Review"]
        assert set(get_texts(game)) == expected and not has_job(game)

    play(script, **LOW_NODE_LIMITS)


@pytest.mark.parametrize("blue", ["human", "1"])
def test_later_hints_are_ready_once_hint_has_been_used(blue):
    def script(game):
        yield from ["Play Game", RUN_UNTIL_IDLE, "HINT", Wait(0.1)]
        assert game.turn.hint is None  # nothing is analysed ahead for someone who uses no hints
        yield from [*OPENING[0], RUN_UNTIL_IDLE, "HINT", Wait(0.1)]
        assert get_status(game)[1].startswith("HINT: move to ")
        hint_step = game.turn.hint.result.move[0]
        yield next(step for step in game.get_valid_moves() if step != hint_step)
        yield from [RUN_UNTIL_IDLE, "HINT", Wait(0.1)]
        assert get_status(game)[1].startswith("HINT: break ")
        yield from [*QUIT_TO_SCORE, "Set Up", "7x7", "Play Game"]
        assert not has_job(game)  # this is another match

    play(script, "--blue", blue, **LOW_NODE_LIMITS)


def test_next_hint_is_analysed_while_the_computer_plays_out_its_move():
    def script(game):
        yield from ["Play Game", "HINT", *OPENING[0]]
        while len(game.record.moves) < 2:
            yield RUN_ONE_JOB
        yield from ["HINT", Wait(0.1)]
        assert game.turn.hint

    play(script, "--blue", "1", COMPUTER_MOVE_DELAY_SECONDS=0.6, **LOW_NODE_LIMITS)


def test_work_for_a_position_is_bounded_and_input_does_not_renew_it():
    def script(game):
        yield from ["Play Game", *OPENING[0], RUN_UNTIL_IDLE, "HINT"]
        start_time = game.time.now
        yield RUN_UNTIL_IDLE
        assert game.HINT_SECONDS <= game.time.now - start_time < game.HINT_SECONDS * 1.2
        for action in (0, 0), "left", "HELP", "HELP", "q", "escape", "UNDO", "REDO":
            yield action
            assert action == "UNDO" or not has_job(game)

    play(script, **LOW_NODE_LIMITS)


@pytest.mark.parametrize("setup_actions", [["Puzzle"], ["Play Game", *OPENING[0]]], ids=str)
def test_input_interrupts_a_job(setup_actions):
    def script(game):
        yield from setup_actions
        for _ in range(5):
            start_time = game.time.now
            yield Wait(0.01)
            assert has_job(game) and game.time.now - start_time < 0.1

    play(script, "--size", "10x7", PUZZLE_DEPTHS=(9,))


@pytest.mark.parametrize("level", [1, 4, 5])
def test_background_analysis_does_not_change_a_levels_moves(level):
    def script(game):
        yield "Play Game"
        for turn_index in range(3):
            yield from ["HINT", RUN_UNTIL_IDLE, "HINT"]
            position, random_state = game.get_current_position(), game.dice.getstate()
            expected = game.get_level_move(position, level, game.MOVE_TIME_SECONDS, turn_index == 0)
            game.dice.setstate(random_state)
            yield RUN_UNTIL_IDLE
            assert game.record.moves[-1] == expected

    play(script, "--size", "7x7", "--blue", level, HINT_SECONDS=1, **LOW_NODE_LIMITS)


def test_hints_and_interruptions_do_not_change_the_reviews_verdicts():
    def script(game):
        yield "Play Game"
        while game.winner is None:
            move = game.dice.choice(game.generate_moves(game.get_current_position()))
            yield from [Wait(0.1), "HINT", Wait(0.5), move[0], Wait(0.05), move[1]]
        yield from ["CONTINUE", Wait(0.05), "Review", RUN_UNTIL_IDLE]
        expected = review_round(game.record, game.AnalysisCache(), game.never_stop)
        assert game.review.get_annotations() == expected
        assert any(annotation.classification for annotation in expected)

    play(script, "--size", "5x4", **LOW_NODE_LIMITS)
