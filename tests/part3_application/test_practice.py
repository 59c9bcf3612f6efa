"""Practice from a position, and when the coach speaks."""

import random
import re

import pytest

from icebreaker import format_position
from tests.support.cases import RULES, create_round_with_blunder, parse_position
from tests.support.headless import (
    RUN_UNTIL_IDLE,
    get_captions,
    get_prompt,
    get_status,
    get_texts,
    play,
)
from tests.support.scripts import (
    LONG_TIMEOUTS,
    LOSING_MOVE,
    LOW_NODE_LIMITS,
    QUIT_TO_SCORE,
    RED_WIN,
    SHORT_TIMEOUTS,
    SMALL_POSITION_TEXT,
    UNPROVED_POSITION,
    WIN_IN_5,
    get_state,
    play_best_moves,
    solve_position,
)

# Red wins in 11, which takes the solver some thousands of nodes
WIN_IN_11 = "......./...xx../..x.R../.xx.xx./..xx.x./..x.Bx./......."


def get_verdict(game):
    """Return the prompt without its second line, which holds the coach's reason."""
    return get_prompt(game).partition("\n")[0]


def get_expected_feedback(position, next_position, reply_count):
    """Return what the coach must say of a move, according to the generic solver."""
    value, remoteness = solve_position(position)
    next_value, next_remoteness = solve_position(next_position)
    turn_count = next_remoteness - reply_count
    to_go = f"{turn_count} turn{'s' * (turn_count != 1)} to go"
    if next_value == "l" and next_remoteness + 1 == remoteness:
        return f"Still winning: {to_go}"
    if next_value == "l":
        return f"That wins too, but more slowly: {to_go}"
    if value == "w":
        return f"That lets {next_position.player} win: UNDO to try again"
    if next_remoteness + 1 < remoteness:
        return f"{next_position.player} was winning already, but you could have held out longer"
    return f"{next_position.player} was winning already, and that holds out longest: {to_go}"


@pytest.mark.parametrize("mover", ["Red", "Blue"])
@pytest.mark.parametrize("rules", RULES)
def test_feedback_matches_the_solver_and_the_computer_replies_optimally(rules, mover):
    rng, verdicts = random.Random(1), set()

    def script(game):
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        for _ in range(25):
            position = game.get_current_position()
            moves = [game.best_move(position, 600), rng.choice(game.generate_moves(position))]
            move = rng.choice(moves)
            yield from [*move, RUN_UNTIL_IDLE]
            next_position, current = game.do_move(position, move), game.get_current_position()
            if has_reply := current != next_position:
                value, remoteness = solve_position(next_position)
                assert solve_position(current) == ({"w": "l", "l": "w"}[value], remoteness - 1)
            if game.winner is None:
                assert get_verdict(game) == get_expected_feedback(
                    position, next_position, has_reply
                )
                verdicts.add(get_verdict(game))
            else:
                yield from ["RESET", RUN_UNTIL_IDLE]

    start = format_position(parse_position("R..x/.x../...B", mover, rules))
    play(script, "--position", start, "--blue", "1", "--red", "1", **LONG_TIMEOUTS)
    assert len(verdicts) >= 2


@pytest.mark.parametrize("rules", RULES)
def test_retry_leaves_the_match_and_the_review_unchanged(rules):
    start, squares, turn_index, remoteness = create_round_with_blunder(rules, 1)

    def get_snapshot(game):
        return game.setup, game.record, dict(game.scores), game.screen, sorted(get_texts(game))

    def script(game):
        yield from ["Play Game", *squares, "CONTINUE", "Review", RUN_UNTIL_IDLE]
        expected = get_snapshot(game)
        position = game.record.positions[turn_index]
        advice = game.review.get_annotations()[turn_index].best.move
        yield "RETRY"
        assert get_prompt(game).startswith(f"{position.player} to play and win in {remoteness}")
        assert "PRACTICE" in get_texts(game) and game.record.controllers == ("Human", "Human")
        for _ in range(2):
            assert game.get_current_position() == position
            yield from ["HINT", RUN_UNTIL_IDLE]
            assert game.turn.hint.result.move == advice
            yield "HINT"
            while game.winner is None:
                yield from ["HINT", RUN_UNTIL_IDLE, "HINT"]
            assert game.winner == position.player
            yield "RESET"
        yield "QUIT"
        assert get_snapshot(game) == expected and not any(game.generate_jobs())
        yield from ["SCORE", "Play Again"]
        assert game.player == game.OPPONENT[start.player] and sum(game.scores.values()) == 1

    play(script, "--position", format_position(start), **LONG_TIMEOUTS)


@pytest.mark.parametrize(
    ("red", "blue", "expected"),
    [
        ("human", "1", ("Human", "Level 8")),
        ("2", "human", ("Level 8", "Human")),
        ("1", "1", ("Human", "Level 8")),
    ],
)
def test_people_keep_their_colours_and_any_computer_becomes_the_strongest(red, blue, expected):
    def script(game):
        yield from ["Play Game", RUN_UNTIL_IDLE]
        yield from play_best_moves(game)
        yield from ["CONTINUE", "Review", "home", "RETRY"]
        assert game.record.controllers == expected

    play(script, "--size", "3x3", "--red", red, "--blue", blue)


def test_custom_position_is_practised_repeatedly_with_its_own_mover():
    def script(game):
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        for action in "AGAIN", (0, 0), "space":
            assert game.get_current_position() == parse_position(WIN_IN_5, "Blue")
            assert get_prompt(game).startswith("Blue to play and win in 5")
            yield from play_best_moves(game)
            yield action

    play(script, "--position", f"{WIN_IN_5} Blue to move", **LONG_TIMEOUTS)


def test_finished_position_cannot_be_practised():
    def script(game):
        yield "Puzzle"
        assert "That position is over, so there is nothing to practise" in get_texts(game)

    play(script, "--position", "Rx./xx./..B")


def test_coach_has_the_reviews_proofs():
    def script(game):
        yield from ["Play Game", (3, 3), (4, 0), *QUIT_TO_SCORE, "Review", RUN_UNTIL_IDLE, "home"]
        best = game.review.get_annotations()[0].best
        assert best[:2] == ("w", 11)
        yield "RETRY"
        assert get_prompt(game).startswith("Red to play and win in 11")
        yield from [*best.move, RUN_UNTIL_IDLE]
        assert re.fullmatch("Still winning: (at most )?10 turns to go", get_prompt(game))

    play(script, "--position", WIN_IN_11, MOVE_TIME_SECONDS=0.01, COACH_SECONDS=0.02)


def test_coach_searches_longer_next_to_a_proof():
    def script(game):
        cache = game.analysis_cache
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        position = game.get_current_position()
        assert get_prompt(game) == "Find Red's best turn"
        assert not cache.is_analysed(position, (), game.COACH_SECONDS)
        cache.add_proof(position, game.SearchResult("w", 21, ((1, 1), (5, 3)), 100, is_exact=False))
        yield RUN_UNTIL_IDLE
        assert get_prompt(game).startswith("Red to play and win within 21")
        yield from [(1, 0), (0, 0), RUN_UNTIL_IDLE]
        assert cache.is_analysed(game.get_current_position(), (), game.COACH_SECONDS)

    play(script, "--position", UNPROVED_POSITION, **SHORT_TIMEOUTS, **LOW_NODE_LIMITS)


def test_computers_first_reply_is_its_best_and_not_a_random_opening():
    def script(game):
        yield from ["Play Game", (1, 0), (0, 0), *QUIT_TO_SCORE, "Review", "home", "RETRY"]
        replies = set()
        for _ in range(4):
            yield from [(1, 1), (0, 0), RUN_UNTIL_IDLE]
            replies.add(game.record.moves[1])
            yield "RESET"
        assert len(replies) == 1

    arguments = "--position", UNPROVED_POSITION, "--blue", "1"
    play(script, *arguments, **SHORT_TIMEOUTS, **LOW_NODE_LIMITS)


def test_coach_gives_the_reviews_reason():
    def script(game):
        yield from ["Puzzle", *LOSING_MOVE]
        assert get_prompt(game) == "The coach is looking..."
        yield RUN_UNTIL_IDLE
        verdict, reason = get_prompt(game).split("\n")
        assert verdict == "That lets Blue win: UNDO to try again"
        yield from ["QUIT", "Play Game", *LOSING_MOVE, *QUIT_TO_SCORE, "Review", RUN_UNTIL_IDLE]
        assert reason in get_texts(game)

    play(script, "--position", WIN_IN_5, **LONG_TIMEOUTS)


def test_coach_asks_for_undo_until_the_position_is_not_lost():
    def script(game):
        yield from ["Puzzle", RUN_UNTIL_IDLE, *LOSING_MOVE, RUN_UNTIL_IDLE]
        assert get_captions(game, game.PRIMARY_STYLE) == ["UNDO"]
        yield from [*game.best_move(game.get_current_position(), 600), RUN_UNTIL_IDLE]
        yield from ["UNDO", RUN_UNTIL_IDLE]
        assert re.fullmatch(r"Blue wins in \d from here too: UNDO to try again", get_prompt(game))
        yield "UNDO"
        assert get_prompt(game).startswith("Red to play and win in 5")
        assert get_captions(game, game.PRIMARY_STYLE) == []
        yield from ["HINT", RUN_UNTIL_IDLE, "HINT"]
        assert solve_position(game.get_current_position()) == ("l", 4)

    play(script, "--position", WIN_IN_5, **LONG_TIMEOUTS)


def test_practice_with_no_turn_to_take_back_does_not_ask_for_undo():
    def script(game):
        yield from ["Play Game", RUN_UNTIL_IDLE, "CONTINUE", "Review", "home", "RETRY"]
        yield RUN_UNTIL_IDLE
        assert get_prompt(game) == "Red was winning from the start: QUIT, and try an earlier turn"

    play(script, "--position", SMALL_POSITION_TEXT, "--red", "8")


def test_practice_of_a_lost_position_does_not_ask_for_undo():
    def script(game):
        yield from ["Puzzle", RUN_UNTIL_IDLE, (1, 0), "RESET", RUN_UNTIL_IDLE]
        assert get_prompt(game) == "Blue wins in 4, so hold out for as long as you can"
        yield from play_best_moves(game)
        assert get_prompt(game).startswith("Blue was winning from the start")
        assert get_captions(game, game.PRIMARY_STYLE) == []
        expected = get_state(game)
        yield (3, 0)
        assert get_status(game)[1] == "NOT VALID: the round is over"
        assert get_state(game) == expected

    play(script, "--position", "R.x../xx.../....B", **LONG_TIMEOUTS)


def test_practice_does_not_count_as_a_round_of_the_match():
    def script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE", "Set Up", "Puzzle", *RED_WIN, "QUIT"]
        yield "Play Game"
        assert (game.scores, game.player) == ({"Red": 1, "Blue": 0}, "Blue")

    play(script, "--position", SMALL_POSITION_TEXT)
