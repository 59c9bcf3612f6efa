"""The computer's levels. tests/benchmarks/selfplay.py measures them with more games."""

import math
import random

import pytest

import icebreaker as game
from tests.benchmarks.match import count_wins
from tests.benchmarks.selfplay import choose_adjacent_break, choose_random_move, create_level_player
from tests.support.cases import OPEN_BOARD, parse_position, use_fake_clock

TOP_LEVEL = game.LEVELS[-1]
SOLVER_LEVELS = [level for level in game.LEVELS if not game.LIMITS_BY_LEVEL[level].candidate_count]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return use_fake_clock(monkeypatch)


def count_level_wins(level, other_level, board_state, game_count, seconds=game.MOVE_TIME_SECONDS):
    players = create_level_player(level, seconds), create_level_player(other_level, seconds)
    return count_wins(players, board_state, game_count, seed=1)


@pytest.mark.parametrize(
    ("beginner", "min_wins", "max_wins"),
    [(choose_random_move, 25, 50), (choose_adjacent_break, 60, 97)],
)
def test_a_beginner_often_beats_level_one(beginner, min_wins, max_wins):
    random.seed(1)
    wins = count_wins([beginner, create_level_player(1)], OPEN_BOARD.board_state, 100, seed=1)
    assert min_wins <= wins <= max_wins


def test_level_one_breaks_next_to_the_opponent_or_behind_itself():
    breaks = [game.get_level_move(OPEN_BOARD, 1, 1)[1] for _ in range(100)]
    vacated_count = breaks.count(game.get_player_square(OPEN_BOARD))
    exits = game.get_legal_steps(OPEN_BOARD, game.BLUE)
    assert 30 < sum(square in exits for square in breaks) == 100 - vacated_count < 70


@pytest.mark.parametrize("level", game.LEVELS)
def test_every_level_takes_a_win_in_one_ply(level):
    position = parse_position("...../.R.../...x./...xB")
    assert {game.get_level_move(position, level, 0)[1] for _ in range(10)} == {(4, 2)}


@pytest.mark.parametrize("level", [2, 3, 4, 5])
def test_each_low_level_beats_the_one_below_but_not_always(level):
    assert 42 <= count_level_wins(level, level - 1, OPEN_BOARD.board_state, 60) <= 58


@pytest.mark.parametrize(("diagonal", "misere"), [(False, False), (True, True), (False, True)])
def test_strength_rises_with_the_level_under_each_rule_change(diagonal, misere):
    board_state = game.read_board_size("6x6")._replace(diagonal=diagonal, misere=misere)
    assert count_level_wins(5, 1, board_state, 30) >= 22


def test_the_top_level_beats_a_middle_one():
    assert count_level_wins(TOP_LEVEL, 5, game.read_board_size("7x7"), 10, seconds=0.02) >= 8


def test_only_the_top_level_uses_all_its_time(clock):
    durations = []
    for level in game.LEVELS:
        start_time = clock()
        game.get_level_move(OPEN_BOARD, level, 0.3)
        durations.append(clock() - start_time)
    assert durations[-1] == pytest.approx(0.3, abs=0.01)
    assert max(durations[:-1]) < 0.15


@pytest.mark.parametrize("level", game.LEVELS[:-1])
def test_a_lower_level_searches_the_same_on_a_slower_machine(monkeypatch, level):
    outcomes = set()
    for tick in 0.00001, 0.001:
        use_fake_clock(monkeypatch, tick)
        level_search = game.LevelSearch(OPEN_BOARD, level, game.MOVE_TIME_SECONDS)
        outcomes.add((level_search.run(), level_search.root_search.node_count))
    assert len(outcomes) == 1


def test_with_little_time_a_level_searches_no_less_than_the_one_below():
    node_counts = []
    for level in game.LEVELS[-3:]:
        level_search = game.LevelSearch(OPEN_BOARD, level, 0.02)
        level_search.run()
        node_counts.append(level_search.root_search.node_count)
    assert node_counts == sorted(node_counts)
    assert node_counts[-2] == node_counts[-1]


@pytest.mark.parametrize("interval", [0.4, 0.05])
def test_a_search_that_is_often_interrupted_ends_within_its_time(clock, interval):
    level_search, start_time = game.LevelSearch(OPEN_BOARD, TOP_LEVEL, 0.9), clock()
    call_count = math.ceil(0.9 / interval)
    moves = [level_search.run(game.create_deadline(interval)) for _ in range(call_count + 1)]
    assert moves[: call_count - 1] == (call_count - 1) * [None]
    assert moves[-1] in game.generate_moves(OPEN_BOARD)
    assert clock() - start_time < 0.95


@pytest.mark.parametrize("level", game.LEVELS[:-2])
def test_an_interruption_does_not_change_a_sampled_move(level):
    for seed in range(10):
        game.dice.seed(seed)
        expected = game.get_level_move(OPEN_BOARD, level, 1)
        game.dice.seed(seed)
        level_search = game.LevelSearch(OPEN_BOARD, level, 1)
        assert level_search.run(lambda: True) is None
        assert level_search.run() == expected


@pytest.mark.parametrize("level", game.LEVELS)
def test_openings_vary_with_water_and_leave_the_global_generator_alone(level):
    position = parse_position("...x....../........../R........B/........../.x......x.")
    state = random.getstate()
    moves = {game.get_level_move(position, level, 0.01, is_opening=True) for _ in range(20)}
    assert len(moves) >= 3
    assert random.getstate() == state


@pytest.mark.parametrize("level", SOLVER_LEVELS)
def test_later_moves_are_not_randomised(level):
    assert len({game.get_level_move(OPEN_BOARD, level, 0.01) for _ in range(5)}) == 1


@pytest.mark.parametrize("level", SOLVER_LEVELS)
def test_a_varied_opening_keeps_a_proved_win(level):
    position = parse_position("R.../..../...B")
    for _ in range(5):
        move = game.get_level_move(position, level, game.MOVE_TIME_SECONDS, is_opening=True)
        assert game.solve(game.do_move(position, move))[0] == "l"


@pytest.mark.parametrize("size", ["3x3", "16x3", "3x16", "9x9"])
@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("misere", [True, False])
def test_every_level_moves_legally_to_the_end_of_a_game(size, diagonal, misere):
    rng = random.Random(1)
    board_state = game.read_board_size(size)._replace(diagonal=diagonal, misere=misere)

    def choose_move(position):
        return game.best_move(position, rng.choice([0, 0.002]), level=rng.choice(game.LEVELS))

    record = game.play_game(game.make_position(game.RED, board_state), 2 * [choose_move])
    assert not record.forfeit


def test_the_named_levels_are_in_order_and_hard_is_the_strongest():
    easy, medium, hard = game.NAMED_LEVELS.values()
    assert game.LEVELS[0] <= easy < medium < hard == TOP_LEVEL
    assert list(game.LIMITS_BY_LEVEL) == list(game.LEVELS)


def test_best_move_names_the_invalid_argument():
    with pytest.raises(ValueError, match=f"{game.RED} cannot step"):
        game.best_move(parse_position("RB./xx./..."), 1)
    for seconds in -1, math.nan:
        with pytest.raises(ValueError, match="seconds must be"):
            game.best_move(OPEN_BOARD, seconds)
    for level in 0, 9, 2.5, "hard", None:
        with pytest.raises(ValueError, match="level must be from 1 to 8"):
            game.best_move(OPEN_BOARD, 1, level=level)
