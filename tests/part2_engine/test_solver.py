"""The solver and its relevance zones, against known results and the generic solver."""

import math
import random
from functools import cache
from itertools import combinations, count, permutations, product

import pytest
from hypothesis import given, settings

import icebreaker as game
from tests.support.cases import (
    OPEN_BOARD,
    RULES,
    SOLVED,
    generate_related_positions,
    get_move_value,
    parse_position,
    read_known_results,
    small_positions,
    solve_generic,
    solve_to_depth,
    use_fake_clock,
)

KING_DIRECTIONS = list(game.DIRECTIONS)
ASYMMETRIC_DIRECTIONS = [(1, 0), (0, 1), (1, 1), (-1, 0), (1, -1), (-2, -1)]


@pytest.fixture(autouse=True)
def fake_clock(monkeypatch):
    use_fake_clock(monkeypatch)


@pytest.fixture(params=[KING_DIRECTIONS, ASYMMETRIC_DIRECTIONS], ids=["king", "asymmetric"])
def directions(request, monkeypatch):
    monkeypatch.setattr(game, "DIRECTIONS", request.param)
    solve_generic.cache_clear()
    yield
    solve_generic.cache_clear()


def is_success(position, result, depth):
    """Return whether the player to move succeeds at `depth`, given the true `result`."""
    value, remoteness = result
    is_attacker = (depth % 2 == 1) != position.board_state.misere
    return value == "w" if remoteness <= depth else not is_attacker


def create_search(position):
    return game.Search(position.board_state, game.never_stop)


def test_solve_agrees_with_known_results_of_up_to_nine_plies():
    for position, expected in SOLVED + read_known_results("played_positions.txt"):
        if expected[1] <= 9:
            assert game.solve(position) == expected, position


def test_longer_positions_are_undecided_at_depth_seven():
    for position, (_, remoteness) in SOLVED:
        if remoteness > 9:
            assert solve_to_depth(position, 7) is None, position


@settings(max_examples=10)
@given(small_positions())
def test_solve_agrees_with_the_generic_solver(position):
    assert game.solve(position) == solve_generic(position)


@pytest.mark.parametrize("rules", RULES)
def test_result_holds_for_every_position_that_matches_its_relevance_zone(rules):
    rng = random.Random(1)
    for _ in range(25):
        positions = generate_related_positions(rng, rules)
        search = create_search(positions[0])
        nodes = {game.encode_position(search.geometry, p): p for p in positions}
        for depth in range(8):
            expected = {n[2]: is_success(p, solve_generic(p), depth) for n, p in nodes.items()}
            for node, position in nodes.items():
                success, zone, _ = game.prove_position(search, *node, depth)
                matches = {expected[mask] for mask in expected if mask & zone == node[2] & zone}
                assert matches == {success}, (position, depth)


def test_result_holds_with_the_other_piece_on_any_equivalent_square(directions):
    rng, checked_count = random.Random(3), 0
    for _ in range(5):
        size = rng.choice([(2, 5), (3, 3), (3, 4)])
        squares = set(game.get_all_squares(*size))
        positions = [
            game.make_position(game.RED, game.make_board(*size, pieces, squares - {*ice}))
            for ice in combinations(rng.sample(sorted(squares), 8), rng.randint(5, 7))
            for pieces in permutations(ice, 2)
        ]
        search = create_search(positions[0])
        nodes = {game.encode_position(search.geometry, p): p for p in positions}
        for node, depth in product(nodes, range(1, 5)):
            success, zone, equivalent_mask = game.prove_position(search, *node, depth)
            fixed, moved = (0, 1) if success else (1, 0)
            for other, position in nodes.items() if equivalent_mask else ():
                is_match = (other[2] | 1 << other[moved]) & zone == node[2] & zone
                if is_match and other[fixed] == node[fixed] and equivalent_mask >> other[moved] & 1:
                    assert is_success(position, solve_generic(position), depth) == success
                    checked_count += 1
    assert checked_count > 1000


def create_minimax(geometry):
    """Return an unpruned depth-limited search on bitboards, for the standard ending."""

    @cache
    def search_minimax(own_index, opponent_index, free_mask, depth):
        steps = game.get_bit_indexes(geometry.neighbour_masks[own_index] & free_mask)
        if not steps or depth == 0:
            return bool(steps)
        for step in steps:
            child_mask = free_mask ^ 1 << own_index ^ 1 << step
            for index in game.get_bit_indexes(child_mask):
                if not search_minimax(opponent_index, step, child_mask ^ 1 << index, depth - 1):
                    return True
        return False

    return search_minimax


def test_square_that_the_strategy_must_break_is_not_an_equivalent_square():
    """Red survives 6 plies by breaking (2, 1), which is impossible if Blue stands there."""
    position = parse_position("Rx../...B/..x./....", rules="no-diagonals")
    moved_position = parse_position("Rx../..B./..x./....", rules="no-diagonals")
    search = create_search(position)
    search_minimax = create_minimax(search.geometry)
    assert not search_minimax(*game.encode_position(search.geometry, moved_position), 6)
    node = game.encode_position(search.geometry, position)
    success, zone, equivalent_mask = game.prove_position(search, *node, 6)
    assert success
    assert not equivalent_mask & ~zone & 1 << search.geometry.index_by_square[2, 1]


def test_decomposition_agrees_with_minimax_on_every_position_that_it_covers(directions):
    rng, outcomes = random.Random(1), []
    search = create_search(parse_position("R....../......./......B"))
    search_minimax = create_minimax(search.geometry)
    indexes = list(search.geometry.square_by_index)
    for _ in range(800):
        attacker, defender, *free_indexes = rng.sample(indexes, rng.randint(6, 15))
        free_mask, depth = sum(1 << i for i in free_indexes), rng.choice([3, 3, 5])
        result = game.prove_by_decomposition(search, attacker, defender, free_mask, depth)
        if result is None:
            continue
        success, zone, equivalent_mask = result
        outcomes.append(success)
        assert success == search_minimax(attacker, defender, free_mask, depth)
        # Shuffle the ice outside the zone, and move the attacker to an equivalent square.
        equivalent_mask &= ~(zone | 1 << defender)
        attacker = rng.choice(game.get_bit_indexes(equivalent_mask) or [attacker])
        outside = [i for i in indexes if i not in (attacker, defender) and not zone >> i & 1]
        shuffled_indexes = rng.sample(outside, (free_mask & ~zone).bit_count())
        shuffled_mask = free_mask & zone | sum(1 << i for i in shuffled_indexes)
        assert success == search_minimax(attacker, defender, shuffled_mask, depth)
    assert min(outcomes.count(True), outcomes.count(False)) > 20


def test_decomposition_reduces_the_node_count_of_separated_pieces(monkeypatch):
    position = parse_position("....x...../.R..x...B./....x...../xxxxx...../xxxxx.....", game.BLUE)
    node_counts = []
    for min_depth in game.DECOMPOSITION_DEPTH, math.inf:
        monkeypatch.setattr(game, "DECOMPOSITION_DEPTH", min_depth)
        search = create_search(position)
        assert game.prove_position(search, *game.encode_position(search.geometry, position), 11)[0]
        node_counts.append(search.node_count)
    assert 3 * node_counts[0] < node_counts[1]


@pytest.mark.parametrize("rules", RULES)
def test_prove_move_respects_its_prefix_with_a_shared_table(rules):
    rng = random.Random(2)
    for _ in range(15):
        positions = generate_related_positions(rng, rules)
        search = create_search(positions[0])
        for position in filter(game.generate_moves, positions[:8]):
            moves = game.generate_moves(position)
            for depth, length in product(range(1, 7), range(3)):
                prefix = rng.choice(moves)[:length]
                expected = [
                    move
                    for move in moves
                    if move[:length] == prefix
                    and is_success(position, get_move_value(position, move), depth)
                ]
                assert game.prove_move(search, position, prefix, depth) in (expected or [None])


def test_tiny_table_stays_bounded_and_exact(monkeypatch):
    monkeypatch.setattr(game, "MAX_TABLE_BUCKETS", 20)
    monkeypatch.setattr(game, "MAX_BUCKET_SIZE", 2)
    table = {}
    assert solve_to_depth(parse_position("R.../..../..../...B"), 7, table) == ("w", 7)
    assert (len(table), max(map(len, table.values()))) == (20, 2)


def test_interrupted_proof_resumes_from_the_table():
    position, poll_counter = parse_position("R..../...../...../....B"), count()
    search = game.Search(position.board_state, lambda: next(poll_counter) == 10)
    with pytest.raises(game.SearchStopped):
        game.prove_move(search, position, (), 9)
    assert search.node_count == 10 * game.NODES_PER_POLL
    assert solve_to_depth(position, 9, search.transposition_table) == ("w", 9)


def test_solve_returns_none_on_timeout():
    assert game.solve(OPEN_BOARD, 0.05) is None


@pytest.mark.parametrize("seconds", [-1, math.nan])
def test_solve_rejects_invalid_seconds(seconds):
    with pytest.raises(ValueError, match="seconds must be"):
        game.solve(OPEN_BOARD, seconds)
