"""The rules and the solver, when DIRECTIONS is edited."""

import random

import pytest

import icebreaker as game
from tests.support.cases import RULES, generate_related_positions, solve_generic, solve_to_depth

KING_DIRECTIONS = list(game.DIRECTIONS)
KNIGHT_DIRECTIONS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
EDITED_DIRECTIONS = {
    "knight": KNIGHT_DIRECTIONS,
    "16 offsets": KING_DIRECTIONS + KNIGHT_DIRECTIONS,
    "24 offsets": [(dx, dy) for dx in range(-2, 3) for dy in range(-2, 3) if dx or dy],
    "asymmetric": [(1, 0), (0, 1), (1, 1), (-2, 0), (1, -1)],
    "vertical": [(0, 1), (0, -1), (0, 2)],
    "degenerate": [(0, 0), (1, 0), (1, 0), (-1, 0), (0, -1), (40, 0), (0, -40)],
}


@pytest.fixture(autouse=True, params=EDITED_DIRECTIONS)
def edited_directions(request, monkeypatch):
    monkeypatch.setattr(game, "DIRECTIONS", EDITED_DIRECTIONS[request.param])
    solve_generic.cache_clear()
    yield
    solve_generic.cache_clear()


def test_neighbour_masks_agree_with_the_rules():
    rng = random.Random(1)
    for rules in 3 * RULES:
        for position in generate_related_positions(rng, rules):
            geometry = game.Search(position.board_state, game.never_stop).geometry
            own_index, _, free_mask = game.encode_position(geometry, position)
            indexes = game.get_bit_indexes(geometry.neighbour_masks[own_index] & free_mask)
            assert {geometry.square_by_index[i] for i in indexes} == set(
                game.get_legal_steps(position)
            )


def test_solver_agrees_with_the_generic_solver(monkeypatch):
    monkeypatch.setattr(game, "DECOMPOSITION_DEPTH", 3)  # so that small positions use it
    rng = random.Random(1)
    for rules in 3 * RULES:
        table = {}
        for position in filter(game.generate_moves, generate_related_positions(rng, rules)[:6]):
            expected = solve_generic(position)
            assert game.solve(position) == solve_to_depth(position, 9, table) == expected
