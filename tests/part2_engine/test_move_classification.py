"""The review's annotations: true, blamed only with evidence, and a pure function of the record."""

import random
from collections import Counter
from itertools import count, pairwise

import pytest

import icebreaker as game
from tests.support.cases import (
    OPEN_BOARD,
    RULES,
    TACTICAL_POSITION,
    create_round_with_blunder,
    get_move_value,
    parse_position,
    solve_generic,
    solve_to_depth,
    use_fake_clock,
)
from tests.support.claims import check_annotation, solve_exhaustively
from tests.support.rounds import analyse_position, create_record, play_round, review_round

EDGE_MOVE = ((0, 2), (1, 3))  # on the open board, it stays on the edge and breaks its own best exit
LOSING_MOVE = ((2, 1), (4, 1))  # in the tactical position, it loses in 12


@pytest.fixture(autouse=True)
def forbid_rng(monkeypatch):
    monkeypatch.setattr(game, "dice", None)


def set_node_limits(monkeypatch, shallow, deep, checkpoint=game.CHECKPOINT_NODE_COUNT):
    monkeypatch.setattr(game, "SHALLOW_NODE_LIMIT", shallow)
    monkeypatch.setattr(game, "DEEP_NODE_LIMIT", deep)
    monkeypatch.setattr(game, "PROOF_NODE_LIMIT", deep)
    monkeypatch.setattr(game, "CHECKPOINT_NODE_COUNT", checkpoint)


def play_small_round(rules, rng):
    """Return a round on 9 squares, in which at least half of the moves keep their value."""

    def choose_move(position):
        moves, value = game.generate_moves(position), solve_generic(position)[0]
        good_moves = [move for move in moves if get_move_value(position, move)[0] == value]
        return rng.choice(rng.choice([moves, good_moves]))

    start = parse_position("R.xx/.x../.x.B", rng.choice(game.PLAYER_NAMES), rules)
    return play_round(start, choose_move)


def play_random_round(seed, text="R...../....../....../....../.....B"):
    rng = random.Random(seed)
    return play_round(parse_position(text), lambda p: rng.choice(game.generate_moves(p)))


def get_turns(record):
    return zip(record.positions, record.moves, review_round(record), strict=False)


def annotate_single_move(position, move):
    return review_round(create_record(position, [move]))[0]


# ---- Against an independent solver ----


@pytest.mark.parametrize("rules", RULES)
def test_exactly_the_blunders_are_marked_and_the_correct_step_or_break_is_kept(rules):
    rng, kept_halves = random.Random(1), Counter()
    for _ in range(50):
        record = play_small_round(rules, rng)
        if rng.random() < 0.3:  # an unfinished round
            record = create_record(record.positions[0], record.moves[:-1])
        for position, move, annotation in get_turns(record):
            check_annotation(solve_exhaustively, position, move, annotation)
            assert annotation.played[:2] == get_move_value(position, move)
            assert annotation.played.is_exact
            is_blunder = solve_generic(position)[0] != annotation.played.value
            assert annotation.classification == (game.BLUNDER if is_blunder else "")
            if not is_blunder:
                assert annotation.best[:2] == solve_generic(position) and annotation.best.is_exact
                continue
            moves = game.generate_moves(position)
            wins = [other for other in moves if get_move_value(position, other)[0] == "w"]
            for half in 0, 1:
                if any(win[half] == move[half] for win in wins):
                    assert annotation.best.move[half] == move[half]
                    kept_halves[half] += 1
                    break
    assert kept_halves[0] and kept_halves[1]


@pytest.mark.parametrize("node_limit", [2, 20, 60])
@pytest.mark.parametrize("rules", RULES)
def test_claims_stay_true_when_node_limits_cut_proofs_short(monkeypatch, rules, node_limit):
    set_node_limits(monkeypatch, node_limit, node_limit)
    rng = random.Random(node_limit)
    for _ in range(15):
        for position, move, annotation in get_turns(play_small_round(rules, rng)):
            check_annotation(solve_exhaustively, position, move, annotation)


def test_the_checker_rejects_false_claims():
    position, move = parse_position("R.../..x./...B"), ((0, 1), (0, 0))
    annotation = annotate_single_move(position, move)
    check_annotation(solve_exhaustively, position, move, annotation)
    for change in (
        {"reason": annotation.reason.replace("break", "step")},
        {"reason": "The break was wrong: it left Red 1 exit; Blue takes it"},
        {"reason": annotation.reason + ", and being trapped wins"},
        {"reason": annotation.reason.replace("wins in 5", "wins in 7")},
        {"reason": annotation.reason.replace("wins in 5", "wins within 3")},
        {"squares": ((0, 2),)},
        {"best": annotation.best._replace(remoteness=7)},
        {"best": annotation.best._replace(move=((0, 1), (0, 2)))},
    ):
        with pytest.raises(AssertionError):
            check_annotation(solve_exhaustively, position, move, annotation._replace(**change))


@pytest.mark.parametrize("rules", RULES)
def test_the_review_opens_on_the_only_blunder(rules):
    start, squares, turn_index, _ = create_round_with_blunder(rules, seed=1)
    record = create_record(start, zip(squares[::2], squares[1::2], strict=True))
    assert game.summarise_review(record, review_round(record)) == (turn_index, "")


# ---- Reasons ----


def test_the_advice_keeps_a_good_step():
    annotation = annotate_single_move(parse_position("R.../..x./...B"), ((0, 1), (0, 0)))
    assert annotation.best[:2] == ("w", 5) and annotation.best.move[0] == (0, 1)
    assert annotation.reason.startswith("The break was wrong: ")


@pytest.mark.parametrize(
    ("text", "rules", "move", "better", "reply", "expected", "squares"),
    [
        (
            ".R../x.B./....", "standard", ((0, 0), (3, 2)), ((1, 1), (3, 2)), ((1, 1), (1, 0)),
            "it left Red 2 exits; Blue takes one and breaks the other", [(1, 0), (1, 1)],
        ),
        (
            ".R../xx../...B", "standard", ((0, 0), (0, 2)), ((2, 1), (0, 2)), ((2, 2), (1, 0)),
            "it left Red 1 exit; Blue breaks it", [(1, 0)],
        ),
        (
            ".R../xxB./....", "standard", ((0, 0), (0, 2)), ((2, 0), (0, 2)), ((1, 0), (3, 2)),
            "it left Red 1 exit; Blue takes it", [(1, 0)],
        ),
        (
            ".R../xx../...B", "standard", ((0, 0), (1, 0)), ((2, 1), (1, 0)), ((2, 2), (0, 2)),
            "it left Red no exit", [(0, 0)],
        ),
        (
            "R.../..xx/...B", "misere", ((0, 1), (2, 2)), ((0, 1), (0, 0)), None,
            "it trapped Blue, and the trapped player wins", [(3, 2)],
        ),
        (
            "R.../..../...B", "standard", ((1, 0), (0, 2)), ((1, 0), (2, 1)), ((2, 1), (0, 0)),
            "it left (2, 1) open; Blue steps there and wins in 7", [(2, 1)],
        ),
        (
            "R.x../...../..x.B", "standard", ((0, 1), (0, 0)), ((1, 1), (0, 0)), ((3, 1), (2, 1)),
            "after Blue's (3, 1) (2, 1), Red is shut in with 4 squares",
            [(0, 2), (1, 0), (1, 1), (1, 2)],
        ),
        (
            "R..../...../....B", "standard", ((1, 1), (4, 0)), ((1, 1), (3, 1)), None,
            "it left Blue 3 exits instead of 2", [(3, 1), (3, 2), (4, 1)],
        ),
        (
            "R..../...../....B", "misere", ((1, 1), (3, 1)), ((1, 1), (4, 0)), None,
            "it left Blue 2 exits instead of 3, and being trapped wins", [(3, 2), (4, 1)],
        ),
        (
            "R.x../..x../....B", "misere", ((0, 1), (0, 0)), ((1, 1), (0, 0)), ((4, 1), (2, 2)),
            "Blue's (4, 1) (2, 2) leaves Blue 5 squares, and being trapped wins",
            [(3, 0), (3, 1), (3, 2), (4, 0), (4, 2)],
        ),
        (
            "R......../........B", "standard", ((0, 1), (2, 0)), ((0, 1), (4, 0)), ((7, 0), (8, 0)),
            "Blue now steps to (7, 0), breaks (8, 0) and wins in 7", [(7, 0), (8, 0)],
        ),
        (
            "......./...R.../......./......./......B", "standard",
            ((3, 2), (1, 0)), ((3, 2), (0, 0)), None,
            "it left Red 23 squares within 2 steps instead of 24",
            sorted({(x, y) for x in range(1, 6) for y in range(5)} - {(3, 2), (1, 0)}),
        ),
        (
            "R......../........B", "standard", ((0, 1), (2, 0)), ((0, 1), (4, 0)), None,
            "it left Red 4 squares within 2 steps instead of 5", [(0, 0), (1, 0), (1, 1), (2, 1)],
        ),
        (
            "R.........../...........B", "standard", ((0, 1), (5, 0)), ((0, 1), (6, 0)), None,
            "it broke (5, 0) and left (6, 0) open", [(5, 0), (6, 0)],
        ),
    ],
)  # fmt: skip
def test_the_most_instructive_fact_is_chosen(text, rules, move, better, reply, expected, squares):
    position = parse_position(text, rules=rules)
    result = game.SearchResult("w" if reply else None, 7, reply, None)
    fact = next(game.generate_facts(position, move, better, result))
    assert (fact.text, list(fact.squares)) == (expected, squares)


# ---- Classification thresholds ----


def test_a_move_in_a_lost_position_is_not_marked():
    digits = "12 03 22 30 21 00 12 31 11 33 22 10 12 11 32 21 22 23"
    squares = [(int(column), int(row)) for column, row in digits.split()]
    moves = list(zip(squares[::2], squares[1::2], strict=True))
    start = create_record(parse_position("..../R.../...B/...."), moves[:2]).positions[-1]
    annotations = review_round(create_record(start, moves[2:]))
    assert annotations[0].played[:2] == ("l", 12)  # as does every other move
    assert [annotation.classification for annotation in annotations[:5]] == 5 * [""]


def classify_losing_move():
    played = game.create_proved_result(TACTICAL_POSITION, "l", 12, LOSING_MOVE)
    best = game.SearchResult(None, 0, LOSING_MOVE, 50)
    return game.classify_move(game.ReviewSearch(), TACTICAL_POSITION, best, played)


def test_a_mistake_has_a_better_move_that_is_proved_to_last_longer():
    annotation = classify_losing_move()
    assert annotation.classification == game.MISTAKE
    assert solve_to_depth(game.do_move(TACTICAL_POSITION, annotation.best.move), 11) is None


def test_a_losing_move_is_not_marked_if_the_others_score_below_the_threshold(monkeypatch):
    set_node_limits(monkeypatch, 1000, 20_000)
    monkeypatch.setattr(game, "MIN_ALTERNATIVE_SCORE", 5)
    annotation = classify_losing_move()
    assert (annotation.played.value, annotation.classification) == ("l", "")
    assert annotation.best.red_win_percentage < game.INACCURACY_THRESHOLD


def test_a_losing_move_is_not_marked_until_another_is_proved_to_last_longer(monkeypatch):
    set_node_limits(monkeypatch, 50, 50)
    monkeypatch.setattr(game, "MIN_ALTERNATIVE_SCORE", -game.WIN_SCORE)
    assert classify_losing_move().classification == ""


def test_a_move_into_a_corner_is_an_inaccuracy_with_a_hedged_reason(monkeypatch):
    set_node_limits(monkeypatch, 300, 1000)
    position = game.make_position(game.RED, game.make_board(7, 10, [(1, 1), (8, 5)]))
    move = (0, 0), (1, 1)
    annotation = annotate_single_move(position, move)
    assert annotation.classification == game.INACCURACY
    assert game.is_inaccuracy(position, annotation.best, annotation.played)
    assert check_annotation(None, position, move, annotation) == "space"


def create_estimate(red_win_percentage, move=((1, 3), (8, 3))):
    return game.SearchResult(None, 3, move, red_win_percentage)


@pytest.mark.parametrize(
    ("hindsight", "shallow", "deep", "expected"),
    [(20, 20, 20, True), (55, 20, 20, False), (20, 55, 20, False), (20, 20, 55, False)],
)
def test_an_inaccuracy_must_show_in_hindsight_and_at_both_limits(
    hindsight, shallow, deep, expected
):
    review_search, after = game.ReviewSearch(), game.do_move(OPEN_BOARD, EDGE_MOVE)
    for node_limit, percentage in (game.SHALLOW_NODE_LIMIT, shallow), (game.DEEP_NODE_LIMIT, deep):
        review_search.results[game.ReviewQuery(OPEN_BOARD, node_limit)] = game.QueryResult(
            create_estimate(60)
        )
        review_search.results[game.ReviewQuery(after, node_limit)] = game.QueryResult(
            create_estimate(percentage)
        )
    results = create_estimate(60), create_estimate(hindsight)
    assert game.confirm_inaccuracy(review_search, OPEN_BOARD, EDGE_MOVE, *results)[2] == expected


@pytest.mark.parametrize(
    ("best", "played", "expected"),
    [(50, 35, True), (50, 36, False), (95, 54, True), (95, 55, False)],
)
def test_an_inaccuracy_costs_fifteen_points_and_leaves_no_lead(best, played, expected):
    for name, percentages in (game.RED, (best, played)), (game.BLUE, (100 - best, 100 - played)):
        results = map(create_estimate, percentages)
        assert game.is_inaccuracy(OPEN_BOARD._replace(player=name), *results) == expected


def test_neighbouring_estimates_agree_unless_the_move_between_is_marked(monkeypatch):
    set_node_limits(monkeypatch, 150, 400)
    losses = []
    for seed in range(4):
        record = play_random_round(seed)
        pairs = pairwise(review_round(record))
        for position, (first, second) in zip(record.positions, pairs, strict=False):
            if not first.classification and not first.best.value:
                losses.append(game.get_percentage_loss(position, first.best, second.best))
    assert min(losses) >= 0 and max(losses) == game.INACCURACY_THRESHOLD - 1


# ---- The annotations depend only on the record ----


def test_interruptions_change_nothing_and_cannot_starve_the_review(monkeypatch):
    set_node_limits(monkeypatch, 200, 1500, checkpoint=100)
    record = play_random_round(seed=2)
    expected = review_round(record)
    assert any(annotation.classification for annotation in expected)
    for period in 61, 157:
        cache, polls, call_count = game.AnalysisCache(), count(1), 0
        while not cache.is_reviewed(record):
            cache.review(record, lambda polls=polls, period=period: next(polls) % period == 0)
            assert set(cache.get_annotations(record)) <= {None, *expected}
            call_count += 1
            assert call_count < 2000
        assert cache.get_annotations(record) == expected


def test_background_order_hints_and_clock_speed_change_nothing(monkeypatch):
    set_node_limits(monkeypatch, 200, 1500)
    record = play_random_round(seed=2)
    expected, cache = review_round(record), game.AnalysisCache()
    monkeypatch.setattr(game, "dice", random.Random())
    use_fake_clock(monkeypatch, tick=0.005)
    for length, position in enumerate(record.positions):
        analyse_position(cache, position, game.MOVE_TIME_SECONDS)
        review_round(create_record(record.positions[0], record.moves[:length]), cache)
    assert review_round(record, cache) == expected


def test_background_work_is_reused_and_a_second_review_needs_none(monkeypatch):
    set_node_limits(monkeypatch, 200, 1500)
    record, cache = play_random_round(seed=2), game.AnalysisCache()
    for length in range(len(record.moves)):
        review_round(create_record(record.positions[0], record.moves[:length]), cache)
    background_count = cache.review_search.node_count
    review_round(record, cache)
    assert cache.review_search.node_count - background_count < background_count / 20
    assert cache.is_reviewed(create_record(record.positions[0], record.moves))


def test_a_record_with_no_moves_is_reviewed():
    cache, record = game.AnalysisCache(), create_record(OPEN_BOARD, [])
    assert cache.is_reviewed(record) and cache.get_annotations(record) == ()


@pytest.mark.parametrize("rules", RULES)
def test_a_record_from_edited_rules_gets_no_false_proof(rules):
    rng = random.Random(3)
    for _ in range(15):
        first, second = play_small_round(rules, rng), play_small_round(rules, rng)
        cache = game.AnalysisCache()
        review_round(first, cache)
        # The same moves, but the stored positions come from another round, and may be finished.
        later = rng.choices(second.positions, k=len(first.moves))
        record = first._replace(positions=(first.positions[0], *later))
        turns = zip(record.positions, record.moves, review_round(record, cache), strict=False)
        for position, move, annotation in turns:
            if move in game.generate_moves(position):
                check_annotation(solve_exhaustively, position, move, annotation)
            else:
                assert annotation.best[:2] == solve_generic(position)
                assert (annotation.played.value, annotation.classification) == (None, "")
