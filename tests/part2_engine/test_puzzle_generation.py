"""Puzzle generation: depths, solutions, timeouts and resumption."""

from itertools import count

import pytest

import icebreaker as game
from tests.support.cases import (
    RULES,
    get_move_value,
    get_rule_options,
    parse_position,
    solve_generic,
    use_fake_clock,
)


@pytest.fixture(autouse=True)
def fake_clock(monkeypatch):
    return use_fake_clock(monkeypatch)


def generate_puzzle(board_state, difficulty):
    puzzle_search = game.PuzzleSearch(board_state, difficulty)
    assert puzzle_search.run(game.never_stop)
    return puzzle_search.puzzle


def test_depths_rise_from_the_shortest_win():
    assert [game.get_puzzle_depth(d, False) for d in game.DIFFICULTIES][::2] == [1, 3, 5, 7, 9]
    assert [game.get_puzzle_depth(d, True) for d in game.DIFFICULTIES][::2] == [2, 2, 4, 6, 8]


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("difficulty", [0, 1, 3, 5])
def test_puzzle_has_the_requested_depth_and_few_solutions(rules, difficulty):
    board_state = game.read_board_size("6x5")._replace(**get_rule_options(rules))
    position, result, _ = generate_puzzle(board_state, difficulty)
    depth = game.get_puzzle_depth(difficulty, board_state.misere)
    assert game.solve(position) == (result.value, result.remoteness) == ("w", depth)
    assert position.board_state[2:] == board_state[2:]
    search = game.Search(board_state, game.never_stop)
    moves = game.generate_moves(position)
    solutions = [move for move in moves if game.prove_move(search, position, move, depth)]
    assert result.move in solutions and len(solutions) <= 2


@pytest.mark.parametrize("rules", RULES)
def test_tiny_board_falls_back_to_a_shallower_puzzle(monkeypatch, rules):
    monkeypatch.setattr(game, "HARD_TIMEOUT_SECONDS", 0.5)
    board_state = parse_position("R.x/.../x.B", rules=rules).board_state
    position, result, _ = generate_puzzle(board_state, game.DIFFICULTIES[-1])
    expected = "w", result.remoteness
    assert solve_generic(position) == get_move_value(position, result.move) == expected
    assert result.remoteness < 8


def test_board_without_a_win_gives_no_puzzle(monkeypatch):
    monkeypatch.setattr(game, "HARD_TIMEOUT_SECONDS", 0.05)
    assert generate_puzzle(parse_position("Rx./xxx/.xB").board_state, 0) is None


@pytest.mark.parametrize(("difficulty", "expected"), [(3, False), (4, True)])
def test_second_difficulty_of_a_depth_is_subtle(monkeypatch, difficulty, expected):
    monkeypatch.setattr(game, "SOFT_TIMEOUT_SECONDS", 60)
    for _ in range(3):
        assert generate_puzzle(game.read_board_size("5x5"), difficulty).is_subtle == expected


def test_interrupted_search_resumes_and_finishes():
    puzzle_search, poll_counter = game.PuzzleSearch(game.read_board_size("6x6"), 5), count(1)
    is_finished = [puzzle_search.run(lambda: next(poll_counter) % 5 == 0) for _ in range(500)]
    assert not is_finished[0] and is_finished[-1]
    assert game.solve(puzzle_search.puzzle.position) == ("w", 7)


def test_timeout_counts_only_the_time_inside_run(fake_clock, monkeypatch):
    monkeypatch.setattr(game, "HARD_TIMEOUT_SECONDS", 0.05)  # 250 ticks
    puzzle_search = game.PuzzleSearch(parse_position("Rx./xxx/.xB").board_state, 0)
    run_count = 0
    while run_count < 250 and not puzzle_search.run(lambda: True):
        run_count += 1
        for _ in range(1000):
            fake_clock()
    assert 50 < run_count < 250
