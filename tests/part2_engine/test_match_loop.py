"""Controllers, openings, the match loop and the table of results, all in one process."""

import os
import random

import pytest

import icebreaker as game
from tests.support.bots import parse_standings

START_POSITION = game.get_default_position()
SMALL_POSITION = game.read_position("R../.../..B")


def get_first_move(position):
    return game.generate_moves(position)[0]


def raise_forfeit(position):
    raise game.ForfeitError("bad.py: timed out", position)


def test_get_level_inverts_format_level():
    assert [game.get_level(game.format_level(level)) for level in game.LEVELS] == list(game.LEVELS)
    for controller in (game.HUMAN, "Level 4.py", "Level 0", "Level 99", "4", ""):
        assert game.get_level(controller) is None


def test_bot_names_are_the_shortest_distinct_path_suffixes():
    paths = ["a/ann/bot.py", "a/bob/bot.py", "b/bob/bot.py", "a/My Bot.py", "a/My Bot.py"]
    paths = [os.path.abspath(path) for path in paths]
    expected = ["ann/bot.py", "a/bob/bot.py", "b/bob/bot.py", "My Bot.py", "My Bot.py"]
    assert [game.get_bot_name(path, paths) for path in paths] == expected


@pytest.mark.parametrize(("position", "count"), [(START_POSITION, 100), (SMALL_POSITION, 500)])
def test_openings_are_seeded_distinct_and_unfinished(position, count):
    openings = game.generate_openings(position, count, 1)
    assert len(set(openings)) == count
    assert not any(map(game.primitive_position, openings))
    assert len(game.get_water(openings[0])) == game.OPENING_DEPTH
    assert game.generate_openings(position, 10, 1) == openings[:10]
    assert game.generate_openings(position, 10, 2) != openings[:10]


@pytest.mark.parametrize("text", ["RB./xx./...", "R.x/xxx/x.B"])
def test_a_position_with_too_few_openings_is_refused(text):
    with pytest.raises(ValueError, match="distinct openings"):
        game.generate_openings(game.read_position(text), 5, 1)


def test_each_opening_is_played_from_both_sides():
    results = list(game.play_match([get_first_move, raise_forfeit], START_POSITION, 5, 1))
    openings = game.generate_openings(START_POSITION, 3, 1)
    assert [result.game_record.positions[0] for result in results] == [
        openings[index] for index in (0, 0, 1, 1, 2)
    ]
    assert [result.game_record.get_winner() for result in results[:4]] == [game.RED, game.BLUE] * 2
    assert {(result.winner_index, result.loser_index) for result in results} == {(0, 1)}
    assert {result.game_record.forfeit for result in results} == {"bad.py: timed out"}


@pytest.mark.parametrize("misere", [False, True])
def test_the_winner_follows_the_rules(misere):
    position = game.Position(game.RED, SMALL_POSITION.board_state._replace(misere=misere))
    record = game.play_game(position, [get_first_move, get_first_move])
    last_position = record.positions[-1]
    assert game.generate_moves(last_position) == [] and not record.forfeit
    assert (record.get_winner() == last_position.player) == misere


def test_a_move_is_legal_exactly_when_it_is_generated():
    rng = random.Random(1)
    squares = [(column, row) for column in range(-1, 4) for row in range(-1, 4)]
    for position in game.generate_openings(SMALL_POSITION, 10, 1):
        board_state = position.board_state._replace(diagonal=rng.random() < 0.5)
        position = position._replace(board_state=board_state)
        moves = [(step, break_square) for step in squares for break_square in squares]
        legal_moves = {move for move in moves if not game.get_illegal_move_cause(position, move)}
        assert legal_moves == set(game.generate_moves(position))


def test_an_illegal_move_forfeits():
    record = game.play_game(SMALL_POSITION, [get_first_move, lambda _: ((0, 2), (1, 1))])
    assert (record.get_winner(), len(record.moves)) == (game.RED, 1)
    assert record.forfeit.startswith("cannot step to (0, 2)")


@pytest.mark.parametrize(
    ("win_count", "game_count", "expected"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_score_interval_matches_known_values(win_count, game_count, expected):
    assert game.get_score_interval(win_count, game_count) == pytest.approx(expected, abs=1e-4)


def test_standings_are_sorted_by_score_and_include_a_player_with_no_games():
    results = list(game.play_match([raise_forfeit, get_first_move], START_POSITION, 20, 1))
    table = game.format_standings(["bad.py", "good.py", "idle.py"], results)
    expected = [("good.py", (20, 0, 0)), ("bad.py", (0, 20, 20)), ("idle.py", (0, 0, 0))]
    assert list(parse_standings(table).items()) == expected
    assert "100.0%  83.9% to 100.0%" in table and " 0.0%  0.0% to 16.1%" in table


def test_forfeits_are_grouped_by_cause_with_a_readable_position():
    results = list(game.play_match([raise_forfeit, get_first_move], START_POSITION, 4, 1))
    (report,) = game.format_forfeits(results, 0)
    heading, position_text = report.split("\n", 1)
    assert heading == "4 forfeits: bad.py: timed out"
    assert game.read_position(position_text) == results[0].game_record.positions[-1]
    assert game.format_forfeits(results, 1) == []
