"""The analysis cache's timed searches: level 8's move, hints, the coach and variations."""

import random
import re
from itertools import count

import pytest
from hypothesis import given, settings

import icebreaker as game
from tests.support.cases import (
    OPEN_BOARD,
    RULES,
    TACTICAL_POSITION,
    generate_related_positions,
    get_move_value,
    parse_position,
    small_positions,
    solve_generic,
    solve_to_depth,
    use_fake_clock,
)
from tests.support.rounds import (
    analyse_position,
    coach_move,
    create_record,
    find_variation,
    review_round,
)

# Only a step to (3, 0) wins, in 13, and only with a break at (6, 3).
NARROW_WIN = parse_position("......../..xRBx.x/...xx.../.xxx.x../...x..../........")
SMALL_WIN = parse_position("R.../..x./...B")  # Red wins in 5
SMALL_BLUNDER = ((0, 1), (0, 0))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return use_fake_clock(monkeypatch)


@pytest.fixture
def fast_clock(monkeypatch):
    return use_fake_clock(monkeypatch, tick=0.002)


@pytest.fixture
def cache():
    return game.AnalysisCache()


def get_best_value(values):
    return max(values, key=lambda value: (value[0], -value[1] if value[0] == "w" else value[1]))


def stop_periodically(period):
    """Return a stop condition that is true at every `period`th call only."""
    polls = count(1)
    return lambda: next(polls) % period == 0


def add_refutation(cache, position, move, remoteness=20, is_exact=True):
    """Add a proof, which need not be true, that `move` loses in `remoteness` plies."""
    after = game.do_move(position, move)
    proof = game.create_proved_result(after, "w", remoteness - 1, (game.NO_SQUARE,) * 2)
    cache.add_proof(after, proof._replace(is_exact=is_exact))


# ---- Hints ----


@settings(max_examples=40)
@given(small_positions().filter(game.generate_moves))
def test_a_hint_is_true_in_either_half_of_a_turn(position):
    moves, cache = game.generate_moves(position), game.AnalysisCache()
    for move_prefix in moves[0][:1], (), moves[-1][:1]:
        index = len(move_prefix)
        values = {m: get_move_value(position, m) for m in moves if m[:index] == move_prefix}
        result, value, squares = analyse_position(cache, position, game.HINT_SECONDS, move_prefix)
        assert result[:2] == values[result.move] == get_best_value(values.values())
        assert result.is_exact
        winning = {move[index] for move in values if values[move][0] == "w"}
        ticks, crosses = winning - {result.move[index]}, {move[index] for move in values} - winning
        if ticks:
            assert (value, set(squares)) == ("w", ticks)
        elif winning and crosses:
            assert (value, set(squares)) == ("l", crosses)
        else:
            assert (value, squares) == ("", ())


@pytest.mark.parametrize("rules", RULES)
def test_one_cache_serves_changing_boards_and_rules(cache, rules):
    rng = random.Random(2)
    for _ in range(20):
        for other_rules in rules, rng.choice(RULES):
            for position in generate_related_positions(rng, other_rules)[:3]:
                result = analyse_position(cache, position, game.MOVE_TIME_SECONDS).result
                assert result[:2] == solve_generic(position)


def test_only_a_hint_marks_squares_whatever_the_time_limit(cache):
    while not cache.is_analysed(SMALL_WIN, (), game.HINT_SECONDS):
        cache.analyse(SMALL_WIN, (), game.HINT_SECONDS, game.never_stop)
    assert cache.get_hint(SMALL_WIN, ()).marked_squares == ()
    assert analyse_position(cache, SMALL_WIN, game.HINT_SECONDS).marked_squares != ()


def test_too_many_squares_are_not_marked(cache):
    position = parse_position("R...../....../....xx/....xB")  # Blue has no exit: every break wins
    hint = analyse_position(cache, position, game.HINT_SECONDS, [(1, 1)])
    assert (hint.result.value, hint.marked_squares) == ("w", ())


def test_a_first_hint_avoids_a_quick_loss(cache):
    hint = analyse_position(cache, TACTICAL_POSITION, game.MOVE_TIME_SECONDS)
    assert solve_to_depth(game.do_move(TACTICAL_POSITION, hint.result.move), 9) is None


def test_a_hint_ends_when_every_square_is_proved(cache, clock):
    result, value, squares = analyse_position(cache, NARROW_WIN, game.HINT_SECONDS)
    assert result[:3] == ("w", 13, ((3, 0), (6, 3)))
    assert (value, squares) == ("l", ((2, 0), (2, 2), (4, 0)))
    assert clock() < game.HINT_SECONDS


def test_an_unproved_hint_is_checked_in_short_slices_up_to_each_total(cache, fast_clock):
    for seconds in game.MOVE_TIME_SECONDS, game.COACH_SECONDS, game.HINT_SECONDS:
        while not cache.is_analysed(OPEN_BOARD, (), seconds):
            start_time = fast_clock()
            cache.analyse(OPEN_BOARD, (), seconds, game.never_stop)
            assert fast_clock() - start_time < 0.35
        assert fast_clock() == pytest.approx(seconds, rel=0.15)
    result, value, _ = cache.get_hint(OPEN_BOARD, ())
    assert (result.value, value) == (None, "") and 20 < result.red_win_percentage < 80


def test_frequent_interruptions_do_not_restart_the_search(cache, fast_clock):
    analyse_position(cache, OPEN_BOARD, game.MOVE_TIME_SECONDS, (), stop_periodically(20))
    assert fast_clock() < 1.5 * game.MOVE_TIME_SECONDS


def test_a_stop_condition_that_is_true_once_ends_the_slice(cache, fast_clock):
    call_count = 0
    while not cache.is_analysed(NARROW_WIN, (), game.HINT_SECONDS, marks_squares=True):
        polls, limit = count(), 5 + call_count % 40
        cache.analyse(
            NARROW_WIN,
            (),
            game.HINT_SECONDS,
            lambda p=polls, n=limit: next(p) == n,
            marks_squares=True,
        )
        assert next(polls) <= limit + 1
        call_count += 1
    assert call_count > 5


def test_the_stop_condition_may_read_results(cache):
    def read_results():
        assert cache.get_hint(SMALL_WIN, ()).result.move in game.generate_moves(SMALL_WIN)
        return False

    hint = analyse_position(cache, SMALL_WIN, game.HINT_SECONDS, (), read_results)
    assert (hint.result[:2], hint.marked_value) == (("w", 5), "w")


def test_the_break_stays_the_same_after_the_suggested_step(cache, fast_clock):
    result = analyse_position(cache, OPEN_BOARD, game.MOVE_TIME_SECONDS).result
    assert cache.is_analysed(OPEN_BOARD, result.move[:1], game.MOVE_TIME_SECONDS)
    assert cache.get_result(OPEN_BOARD, result.move[:1])[2:] == result[2:]
    other_step = next(step for step in game.get_legal_steps(OPEN_BOARD) if step != result.move[0])
    assert not cache.is_analysed(OPEN_BOARD, [other_step], game.MOVE_TIME_SECONDS)
    assert cache.get_result(OPEN_BOARD, [other_step]).move[0] == other_step


@pytest.mark.parametrize(("rules", "value"), [("standard", "l"), ("misere", "w")])
def test_a_finished_position_is_analysed(cache, rules, value):
    position = parse_position("Rx./xx./..B", rules=rules)
    cache.analyse(position, (), game.HINT_SECONDS, game.never_stop)
    assert cache.is_analysed(position, (), game.HINT_SECONDS)
    assert cache.get_hint(position, ()).result[:2] == (value, 0)


def test_the_breaks_that_solve_lists_are_checked_too(capsys):
    game.print_solution(TACTICAL_POSITION, 1.5)
    pattern = r"\((\d), (\d)\), break \((\d), (\d)\): not proved"
    rows = [list(map(int, digits)) for digits in re.findall(pattern, capsys.readouterr().out)]
    assert len(rows) > 2
    for row in rows:
        move = tuple(row[:2]), tuple(row[2:])
        assert solve_to_depth(game.do_move(TACTICAL_POSITION, move), 7) is None


# ---- Proofs persist in the cache ----


def test_a_refuted_move_is_not_suggested_again(cache, fast_clock):
    move = analyse_position(cache, OPEN_BOARD, game.HINT_SECONDS).result.move
    add_refutation(cache, OPEN_BOARD, move)
    for move_prefix in (), move[:1]:
        assert cache.get_result(OPEN_BOARD, move_prefix).move != move
    cache.analyses.clear()  # as after many other positions
    assert analyse_position(cache, OPEN_BOARD, game.MOVE_TIME_SECONDS).result.move != move


def test_a_break_refuted_after_the_step_is_not_suggested_before_it(cache, fast_clock):
    move = analyse_position(cache, OPEN_BOARD, game.MOVE_TIME_SECONDS).result.move
    loss = game.create_proved_result(OPEN_BOARD, "l", 20, move)
    game.apply_refutation(cache.get_analysis(OPEN_BOARD, move[:1]).root_search, loss)
    assert cache.get_result(OPEN_BOARD).move != move


def test_a_move_that_the_coach_refutes_is_not_suggested(cache):
    move = cache.get_result(NARROW_WIN, [(4, 0)]).move
    annotation = coach_move(cache, NARROW_WIN, move)
    assert annotation.played.value == "l"
    assert cache.get_result(NARROW_WIN).move != move


def test_the_review_supplies_its_proofs_and_its_advice(cache):
    [annotation] = review_round(create_record(SMALL_WIN, [SMALL_BLUNDER]), cache)
    for position in SMALL_WIN, game.do_move(SMALL_WIN, SMALL_BLUNDER):
        assert cache.is_analysed(position, (), game.COACH_SECONDS)
        assert cache.get_result(position)[:2] == solve_generic(position)
    assert annotation.best.move != cache.get_result(SMALL_WIN).move  # it keeps the step played
    for move_prefix in (), SMALL_BLUNDER[:1]:
        assert cache.get_hint(SMALL_WIN, move_prefix).result == annotation.best


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_loss_is_as_exact_as_its_refutations(cache, is_exact):
    position = parse_position("R.xx/xxxx/...B")
    for move in game.generate_moves(position):
        add_refutation(cache, position, move, 6, is_exact)
    result = cache.get_result(position)
    assert (result.value, result.remoteness, result.is_exact) == ("l", 6, is_exact)


def test_a_bound_is_inexact_until_a_search_tightens_it(cache):
    bound = game.create_proved_result(SMALL_WIN, "w", 9, ((1, 1), (2, 2)))._replace(is_exact=False)
    cache.add_proof(SMALL_WIN, bound)
    assert analyse_position(cache, SMALL_WIN, game.MOVE_TIME_SECONDS).result == bound
    result = analyse_position(cache, SMALL_WIN, game.HINT_SECONDS).result
    assert (result.remoteness, result.is_exact) == (5, True)
    cache.add_proof(SMALL_WIN, bound)
    assert cache.get_result(SMALL_WIN) == result


def test_every_step_of_a_lost_position_is_known_to_lose(cache):
    move = (1, 3), (5, 5)
    cache.add_proof(OPEN_BOARD, game.create_proved_result(OPEN_BOARD, "l", 30, move))
    result = cache.get_result(OPEN_BOARD, [(0, 2)])
    assert (result[:2], result.move[0], result.is_exact) == (("l", 30), (0, 2), False)


def test_every_store_is_bounded(monkeypatch, cache):
    for name in "MAX_CACHED_RESULTS", "MAX_CACHED_POSITIONS", "MAX_CACHED_REVIEWS":
        monkeypatch.setattr(game, name, 4)
    rng = random.Random(5)
    for _ in range(12):
        for position in filter(game.generate_moves, generate_related_positions(rng, RULES[0])[:9]):
            move = rng.choice(game.generate_moves(position))
            review_round(create_record(position, [move]), cache)
            coach_move(cache, position, move)
            find_variation(cache, position, move)
    stores = {name: store for name, store in vars(cache).items() if isinstance(store, dict)}
    del stores["transposition_table"]  # the solver bounds it
    assert {len(store) for store in [*stores.values(), cache.review_search.results]} == {4}


# ---- The coach and variations ----


@pytest.mark.parametrize("rules", RULES)
def test_the_coach_and_the_review_agree_and_variations_are_perfect_play(rules):
    rng, reason_count = random.Random(3), 0
    for _ in range(12):
        for position in filter(game.generate_moves, generate_related_positions(rng, rules)[:8]):
            move, cache = rng.choice(game.generate_moves(position)), game.AnalysisCache()
            annotation = coach_move(cache, position, move)
            assert (annotation,) == review_round(create_record(position, [move]))
            reason_count += bool(annotation.reason)
            for result in annotation.best, annotation.played:
                moves, is_proved = find_variation(cache, position, result.move)
                assert is_proved and moves[0] == result.move and len(moves) == result.remoteness
                positions = create_record(position, moves).positions
                for current, reply in zip(positions[1:], moves[1:], strict=False):
                    assert get_move_value(current, reply) == solve_generic(current)
    assert reason_count


def test_an_interrupted_annotation_is_not_stored(cache):
    for position in SMALL_WIN, game.do_move(SMALL_WIN, SMALL_BLUNDER):
        analyse_position(cache, position, game.COACH_SECONDS)
    cache.annotate(SMALL_WIN, SMALL_BLUNDER, lambda: True)
    assert cache.get_annotation(SMALL_WIN, SMALL_BLUNDER) is None


def test_an_estimated_variation_is_short_and_legal_and_expires_on_a_proof(cache, fast_clock):
    move = (1, 3), (8, 3)
    moves, is_proved = find_variation(cache, OPEN_BOARD, move)
    assert not is_proved and moves[0] == move and len(moves) == game.ESTIMATED_VARIATION_LENGTH
    assert fast_clock() < 1.2
    record = create_record(OPEN_BOARD, moves)
    assert all(m in game.generate_moves(p) for p, m in zip(record.positions, moves, strict=False))
    add_refutation(cache, OPEN_BOARD, move)
    assert cache.get_variation(OPEN_BOARD, move) is None


def test_an_illegal_move_has_no_variation_and_no_classification(cache):
    move = (3, 0), (0, 1)
    assert find_variation(cache, SMALL_WIN, move) == ((move,), False)
    cache.annotate(SMALL_WIN, move, game.never_stop)
    assert cache.get_annotation(SMALL_WIN, move).played.value is None
