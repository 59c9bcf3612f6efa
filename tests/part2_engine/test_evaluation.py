"""The static evaluation, and the alpha-beta search that uses it."""

import math
import random

import pytest

import icebreaker as game
from tests.support.cases import OPEN_BOARD, RULES, parse_position


def create_search(position):
    return game.Search(position.board_state, game.never_stop)


def get_distances(position, source, squares):
    """Return the step count from `source` to each of `squares`, by breadth-first search."""
    offsets = game.get_step_offsets(position.board_state.diagonal)
    distances, queue = {source: 0}, [source]
    for x, y in queue:
        for square in ((x + dx, y + dy) for dx, dy in offsets):
            if square in squares and square not in distances:
                distances[square] = distances[x, y] + 1
                queue.append(square)
    del distances[source]
    return distances


def evaluate_with_sets(position):
    """Return (proximity, score) from the features' definitions, without bitboards or tables."""
    board_state = position.board_state
    ice = set(game.get_all_squares(board_state.row_count, board_state.column_count))
    ice -= board_state.water
    offsets = [(0, 0), *game.get_step_offsets(board_state.diagonal)]

    def get_walk_ends(square):
        return ice & {(square[0] + dx, square[1] + dy) for dx, dy in offsets}

    def count_walks(square):
        return sum(len(get_walk_ends(middle)) for middle in get_walk_ends(square))

    names = position.player, game.get_opponent(position)
    pieces = [game.get_player_square(position, name) for name in names]
    own, opponent = (get_distances(position, piece, ice - set(pieces)) for piece in pieces)
    values = []
    for piece, distances, other in (pieces[0], own, opponent), (pieces[1], opponent, own):
        exits = [square for square in distances if distances[square] == 1]
        *_, second, best = mobilities = sorted([0, 0, *map(count_walks, exits)])
        values += count_walks(piece), best, second, sum(mobilities)
        values += [sum(other.get(square, 99) > steps for square in exits) for steps in (1, 2)]
        values.append(sum(d <= 3 and d < other.get(square, 99) for square, d in distances.items()))
        values.append(sum(d <= 4 for d in distances.values()))
    paths = [own[square] + opponent[square] for square in own if square in opponent]
    proximity = 0 if pieces[1] in get_walk_ends(pieces[0]) else min([4, *paths]) - 1
    column = game.WEIGHT_COLUMNS[board_state.diagonal, board_state.misere][proximity]
    terms = [1, *(term for n in values for term in (math.log(1 + n), 40 / (8 + n)))]
    return proximity, sum(row[column] * term for row, term in zip(game.WEIGHTS, terms, strict=True))


@pytest.mark.parametrize("rules", RULES)
def test_evaluation_matches_the_feature_definitions(rules):
    rng, proximities = random.Random(1), set()
    for _ in range(150):
        row_count, column_count = rng.choice([(3, 4), (5, 5), (7, 10), (12, 3)])
        squares = game.get_all_squares(row_count, column_count)
        red, blue, *water = rng.sample(squares, rng.randint(2, len(squares) // 2))
        options = {"diagonal": "no-diagonals" not in rules, "misere": "misere" in rules}
        board_state = game.make_board(row_count, column_count, (red, blue), water, **options)
        position = game.make_position(rng.choice(game.PLAYER_NAMES), board_state)
        geometry = create_search(position).geometry
        proximity, expected = evaluate_with_sets(position)
        score = game.evaluate_position(geometry, *game.encode_position(geometry, position))
        assert score == pytest.approx(expected)
        proximities.add(proximity)
    assert proximities == {0, 1, 2, 3}


def test_term_tables_cover_the_largest_open_board():
    board_state = game.make_board(32, 32, [(10, 10), (21, 21)])
    position = game.make_position(game.RED, board_state)
    geometry = create_search(position).geometry
    score = game.evaluate_position(geometry, *game.encode_position(geometry, position))
    assert score == pytest.approx(evaluate_with_sets(position)[1])
    assert abs(score) < 1


@pytest.mark.parametrize(("rules", "sign"), [("standard", -1), ("misere", 1)])
def test_a_trapped_player_has_a_terminal_score(rules, sign):
    position = parse_position("Rx./xx./..B", rules=rules)
    search = create_search(position)
    root = game.encode_position(search.geometry, position)
    score = game.AlphaBetaSearch(search).search_node(root, 3, -math.inf, math.inf)
    assert score == sign * (game.WIN_SCORE + 4)


def test_a_repeated_search_is_answered_by_the_transposition_table():
    search = create_search(OPEN_BOARD)
    alpha_beta = game.AlphaBetaSearch(search)
    root = game.encode_position(search.geometry, OPEN_BOARD)
    score = alpha_beta.search_node(root, 4, -math.inf, math.inf)
    node_count = search.node_count
    assert alpha_beta.search_node(root, 4, -math.inf, math.inf) == score
    assert search.node_count == node_count + 1
    alpha_beta.search_node(root, 5, -math.inf, math.inf)
    assert search.node_count > node_count + 100


@pytest.mark.parametrize("offset", [-0.5, 0.5])
def test_a_stored_bound_is_not_returned_as_an_exact_score(offset):
    search = create_search(OPEN_BOARD)
    root = game.encode_position(search.geometry, OPEN_BOARD)
    expected = game.AlphaBetaSearch(search).search_node(root, 2, -math.inf, math.inf)
    alpha_beta = game.AlphaBetaSearch(search)
    alpha_beta.search_node(root, 2, expected + offset - 0.01, expected + offset)
    _, _, lower_bound, upper_bound = alpha_beta.table[root]
    assert upper_bound == math.inf if offset < 0 else lower_bound == -math.inf
    node_count = search.node_count
    alpha_beta.search_node(root, 2, -math.inf, math.inf)
    assert search.node_count > node_count + 1
