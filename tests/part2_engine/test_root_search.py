"""RootSearch and best_move: proofs, refutations, limits, resumption and estimates."""

import random
from itertools import count

import pytest

import icebreaker as game
from tests.support.cases import (
    OPEN_BOARD,
    RULES,
    TACTICAL_POSITION,
    TIMEOUT_SECONDS,
    generate_related_positions,
    get_move_value,
    parse_position,
    solve_generic,
    solve_to_depth,
    use_fake_clock,
)

LOSING_MOVE = (2, 1), (4, 1)  # plausible in TACTICAL_POSITION, but it loses by force


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return use_fake_clock(monkeypatch)


def create_root_search(position):
    return game.RootSearch(game.Search(position.board_state, game.never_stop), position)


def encode_move(root_search, move):
    return tuple(root_search.search.geometry.index_by_square[square] for square in move)


# Proofs


@pytest.mark.parametrize("rules", RULES)
def test_best_move_is_the_quickest_win_or_the_longest_defence(rules):
    rng = random.Random(1)
    for _ in range(10):
        for position in filter(game.generate_moves, generate_related_positions(rng, rules)):
            move = game.best_move(position, TIMEOUT_SECONDS)
            assert get_move_value(position, move) == solve_generic(position)


def test_best_move_finds_a_win_that_breaks_far_from_the_opponent():
    position = parse_position("....../.x.x../.xBRx./..xxx./....../...x..")
    move = game.best_move(position, game.MOVE_TIME_SECONDS)
    assert game.solve(game.do_move(position, move)) == ("l", 10)


def test_a_proof_ends_the_search_before_its_time_limit(clock):
    root_search = create_root_search(parse_position("R.../..../..../...B"))
    assert root_search.run(seconds=TIMEOUT_SECONDS)
    assert root_search.get_result()[:2] == ("w", 7)
    assert clock() < TIMEOUT_SECONDS / 20


@pytest.mark.parametrize("rules", RULES)
def test_check_refutation_drops_exactly_the_losing_moves(rules):
    rng = random.Random(4)
    for _ in range(10):
        for position in filter(game.generate_moves, generate_related_positions(rng, rules)[:4]):
            root_search, refuted_moves = create_root_search(position), set()
            while not root_search.value and root_search.get_max_loss_depth() < 10:
                move = root_search.get_result().move
                depth = root_search.get_min_loss_depth(root_search.moves[0])
                assert move not in refuted_moves
                root_search.check_refutation()
                if get_move_value(position, move) == ("l", depth):
                    refuted_moves.add(move)
                else:
                    assert root_search.get_result().move == move
            assert (root_search.value == "l") == (solve_generic(position)[0] == "l")


def test_the_solver_replaces_a_best_move_that_loses():
    root_search = create_root_search(TACTICAL_POSITION)
    root_search.moves.sort(key=encode_move(root_search, LOSING_MOVE).__ne__)
    assert root_search.get_result().move == LOSING_MOVE
    root_search.run(node_limit=15_000, max_alpha_beta_share=0)
    move = root_search.get_result().move
    assert move != LOSING_MOVE
    assert solve_to_depth(game.do_move(TACTICAL_POSITION, move), 9) is None


def test_a_move_refuted_during_an_iteration_is_not_searched_again():
    root_search = create_root_search(OPEN_BOARD)
    root_search.search_to_depth(3)
    with root_search.search.stop_when(root_search.search.create_node_limit(30)):
        root_search.search_to_depth(4)
    assert root_search.pending_moves
    step_index, _ = root_search.moves[0]
    root_search.refute(root_search.moves[0], 20, root_search.breakable_mask)
    root_search.search_to_depth(4)
    assert all(move[0] != step_index for move in root_search.moves)


# Limits and resumption


def test_a_search_returns_at_the_first_poll_that_is_true():
    position = parse_position("R...../....../....../....../.....B")
    for limit in range(0, 200, 13):
        root_search, polls = create_root_search(position), count()
        assert not root_search.run(lambda polls=polls, limit=limit: next(polls) == limit)
        assert next(polls) == limit + 1
        assert root_search.get_result().move in game.generate_moves(position)


def test_the_stop_condition_is_polled_throughout():
    root_search, node_counts = create_root_search(TACTICAL_POSITION), [0]
    root_search.run(lambda: node_counts.append(root_search.search.node_count), node_limit=5000)
    gaps = [later - earlier for earlier, later in zip(node_counts, node_counts[1:], strict=False)]
    assert node_counts[-1] > 4900 and max(gaps) <= 2 * game.NODES_PER_POLL


def test_interrupted_deepening_costs_few_extra_nodes():
    uninterrupted, interrupted = create_root_search(OPEN_BOARD), create_root_search(OPEN_BOARD)
    uninterrupted.search_to_depth(7)
    search = interrupted.search
    while interrupted.depth < 7 and search.node_count < 2 * uninterrupted.node_count:
        with search.stop_when(search.create_node_limit(500)):
            interrupted.search_to_depth(7)
    assert uninterrupted.node_count > 5000
    assert interrupted.node_count < 1.3 * uninterrupted.node_count


@pytest.mark.parametrize("position", [OPEN_BOARD, TACTICAL_POSITION])
def test_the_node_limit_is_a_total_over_all_calls(position):
    root_search, call_count = create_root_search(position), 1
    while not root_search.run(root_search.search.create_node_limit(300), node_limit=3000):
        call_count += 1
    assert 9 <= call_count <= 11
    assert 3000 <= root_search.search.node_count <= 3000 + game.NODES_PER_POLL
    assert root_search.run(node_limit=4000)
    assert 4000 <= root_search.search.node_count <= 4000 + game.NODES_PER_POLL


def test_the_time_between_calls_is_not_counted(clock):
    root_search, search_seconds, is_finished = create_root_search(OPEN_BOARD), 0, False
    while not is_finished:
        start_time = clock()
        is_finished = root_search.run(game.create_deadline(0.02), seconds=0.1)
        search_seconds += clock() - start_time
        for _ in range(1000):
            clock()
    assert search_seconds == pytest.approx(0.1, abs=0.01)


def test_deepening_ends_when_the_table_is_full(monkeypatch):
    monkeypatch.setattr(game, "MAX_TABLE_SIZE", 100)
    root_search = create_root_search(OPEN_BOARD)
    root_search.run(node_limit=3000)
    assert 100 < len(root_search.alpha_beta.table) < 130


# Estimates


@pytest.mark.parametrize("mover", game.PLAYER_NAMES)
def test_a_large_unproved_lead_is_not_reported_as_certain(mover):
    text = "R..x....../...x....../..xx....../xxx...B.../........../........../.........."
    root_search = create_root_search(parse_position(text, mover))
    root_search.search_to_depth(2)
    result = root_search.get_result()
    assert result.value is None
    assert 1 <= result.red_win_percentage < 10


@pytest.mark.parametrize("rules", RULES)
def test_only_the_standard_rules_have_a_percentage(rules):
    result = create_root_search(parse_position("R....../......./......B", rules=rules)).get_result()
    assert result.value is None
    assert (result.red_win_percentage is not None) == (rules == "standard")


def test_the_win_percentage_is_symmetric_and_monotonic():
    scores = [-game.WIN_SCORE, *(tenths / 10 for tenths in range(-50, 51)), game.WIN_SCORE]
    percentages = [game.get_win_percentage(game.TEMPO_BIAS + score) for score in scores]
    assert percentages == sorted(percentages) == [100 - value for value in reversed(percentages)]
    assert (percentages[0], percentages[-1]) == (1, 99)


@pytest.mark.parametrize("depth", [3, 4])
def test_the_estimates_of_neighbouring_turns_agree_on_average(depth):
    swings = []
    for position in game.generate_openings(OPEN_BOARD, 30, seed=1):
        percentages, sign = [], 1 if position.player == game.RED else -1
        for _ in range(2):
            root_search = create_root_search(position)
            root_search.search_to_depth(depth)
            percentages.append(root_search.get_result().red_win_percentage)
            position = game.do_move(position, root_search.get_result().move)
        swings.append(sign * (percentages[0] - percentages[1]))
    assert abs(sum(swings) / len(swings)) < 4


def test_after_a_refutation_the_estimate_is_that_of_the_next_best_move():
    root_search = create_root_search(OPEN_BOARD)
    root_search.search_to_depth(4)
    before = root_search.get_result()
    root_search.refute(root_search.moves[0], 20, 1 << root_search.moves[0][1])
    root_search.moves.reverse()
    worst_move = root_search.get_result().move
    root_search.run(node_limit=root_search.node_count + 2000, max_alpha_beta_share=0)
    after = root_search.get_result()
    assert after.move not in (before.move, worst_move)
    assert before.red_win_percentage - 10 <= after.red_win_percentage <= before.red_win_percentage


def test_the_estimate_falls_when_only_poor_moves_are_unrefuted():
    root_search = create_root_search(parse_position("......./.R...../......./....B../......."))
    root_search.search_to_depth(4)
    before = root_search.get_result()
    corner_index = root_search.search.geometry.index_by_square[0, 0]
    for move in list(root_search.moves):
        if move[0] != corner_index:
            root_search.refute(move, 20, root_search.breakable_mask)
    root_search.replace_refuted_move()
    assert root_search.get_result().red_win_percentage < before.red_win_percentage - 15
