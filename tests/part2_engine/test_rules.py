"""Gamesman's procedures."""

import itertools

import pytest

import icebreaker as game
from tests.support.cases import SOLVED, parse_position, read_data_lines, solve_generic


def count_unbroken_squares(position):
    return sum(row.count(game.ICE) for row in position.board_state.grid)


def test_generic_solver_agrees_with_the_small_solved_positions():
    small = [case for case in SOLVED if count_unbroken_squares(case[0]) <= 8]
    assert len(small) > 30
    for position, expected in small:
        assert solve_generic(position) == expected, position


@pytest.mark.parametrize(
    "line", read_data_lines("endings.txt"), ids=lambda line: line.split(" |")[0]
)
def test_endings(line):
    _, turns, result = line.split(" | ")
    position = game.make_position("Red", game.make_board(5, 5, [(0, 0), (4, 4)]))
    for turn in turns.split():
        move = tuple((int(square[0]), int(square[1])) for square in turn.split("/"))
        assert game.primitive_position(position) is None
        assert move in game.generate_moves(position)
        position = game.do_move(position, move)
    ending = game.whose_move(position), game.primitive_position(position)
    assert ending == {"Blue wins": ("Red", "l"), "Blue to move": ("Blue", None)}[result]


def test_accessors():
    board = game.make_board(3, 4, [(0, 0), (3, 2)])
    position = game.make_position("Blue", board)
    assert game.get_board(position) == board
    assert (game.get_num_rows(position), game.get_num_cols(position)) == (3, 4)
    assert game.whose_move(position) == "Blue"


def test_equivalent_positions_are_equal_and_have_equal_hashes():
    one = game.make_board(3, 3, [[0, 0], [2, 2]], [(1, 0), (1, 1), (1, 0)], diagonal=1)
    other = game.make_board(3, 3, ((0, 0), (2, 2)), iter([[1, 1], [1, 0]]))
    assert len({game.make_position("Red", one), game.make_position("Red", other)}) == 1
    assert one != game.make_board(3, 3, [(0, 0), (2, 2)], [(1, 0), (1, 1)], misere=True)


def test_vacated_square_is_breakable_and_occupied_squares_are_not():
    assert game.generate_moves(parse_position("R.x/xxx/xxB")) == [((1, 0), (0, 0))]


def test_misere_inverts_the_terminal_value():
    assert game.primitive_position(parse_position("RB./xx./...")) == "l"
    assert game.primitive_position(parse_position("RB./xx./...", rules="misere")) == "w"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 3, [(0, 0), (1, 0)]), "from 1 to 32"),
        ((200, 200, [(0, 0), (1, 0)], itertools.repeat((2, 2))), "from 1 to 32"),
        ((2.5, 3, [(0, 0), (1, 0)]), "whole numbers"),
        ((3, 3, [(0, 0)]), "two pieces"),
        ((3, 3, [(0, 0), (0, 0)]), "both pieces"),
        ((3, 4, [(0, 0), (0, 3)]), r"\(0, 3\) is not a square of a 4x3"),
        ((3, 3, [(0, 0), (1, 1, 1)]), "not a square"),
        ((3, 3, [(0, 0), (1, 1)], [(-1, 0)]), "not a square"),
        ((3, 3, [(0, 0), (1, 1)], [(1, 1)]), "in water"),
    ],
)
def test_make_board_error_names_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        game.make_board(*arguments)


def test_make_position_rejects_unknown_player():
    with pytest.raises(ValueError, match="'Pork'"):
        game.make_position("Pork", game.read_board_size("3x3"))


def test_print_position_shows_the_rules_of_the_position(capsys):
    game.print_position(parse_position("R.../..x./...B", "Blue", "misere,no-diagonals"))
    assert capsys.readouterr().out.splitlines() == [
        "     0  1  2  3",
        "   +------------+",
        " 0 | R  .  .  . |",
        " 1 | .  .  ~  . |",
        " 2 | .  .  .  B |",
        "   +------------+",
        "Blue to move from (3, 2).  Ice is '.' and water is '~'.",
        "Rules: no diagonal steps, misere (trapped wins)",
    ]


def test_print_help_prints_the_rules_of_its_position_or_of_the_constants(monkeypatch, capsys):
    monkeypatch.setattr(game, "DIAGONAL", False)
    game.print_help(parse_position("R../.../..B", rules="misere"))
    given = " ".join(capsys.readouterr().out.split())
    game.print_help()
    current = " ".join(capsys.readouterr().out.split())
    assert "even diagonally" in given and "you win" in given
    assert "not diagonally" in current and "you lose" in current
