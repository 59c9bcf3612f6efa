"""Edits to Part 1's constants also work in the engine and in Part 3's features."""

import pytest

from tests.support.headless import (
    FAST_CONSTANTS,
    RUN_UNTIL_IDLE,
    get_status,
    get_texts,
    load_game,
    play,
    run_script,
)
from tests.support.student_game import add_button, read_game

NAME_PAIRS = [
    ("red", "blue"),
    ("Popeye", "Brutus"),
    ("Bob", "Bill"),
    ("Blue", "Red"),
    (0, 1),
    ("Olive Oyl", "O'Neil (Jr.)"),
    ("Zoë", "Jo-Zoë"),
]
KNIGHT_OFFSETS = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]


@pytest.mark.parametrize(("red", "blue"), NAME_PAIRS)
def test_any_two_names_round_trip_in_position_text_and_can_be_typed(red, blue, capsys):
    game = load_game(RED=red, BLUE=blue)
    for name in red, blue:
        position = game.make_position(name, game.read_board_size("4x3"))
        assert game.read_position(game.format_position(position)) == position
        game.main(["--solve", "--size", "3x3", "--first", f" {name} ".upper()])
        assert f"\n{name} wins in 5\n" in capsys.readouterr().out
    if red != "Blue":
        assert game.read_position("R../.../..B\nBlue to move").player == blue


@pytest.mark.parametrize(
    "constants",
    [*({"RED": red, "BLUE": blue} for red, blue in NAME_PAIRS[3:]), {"DIRECTIONS": KNIGHT_OFFSETS}],
    ids=str,
)
def test_an_edited_game_has_hints_a_computer_player_a_review_and_practice(constants):
    def script(game):
        yield from ["Play Game", RUN_UNTIL_IDLE]
        while game.winner is None:
            yield from ["HINT", RUN_UNTIL_IDLE, "HINT", RUN_UNTIL_IDLE]
        winner = game.winner
        assert f"{winner} wins!" in get_texts(game) and game.scores[winner] == 1
        yield "CONTINUE"
        assert f"{winner} wins!" in get_texts(game)
        yield from ["Review", RUN_UNTIL_IDLE, "FIRST"]
        claims = f"{winner} wins in", f"{winner} had a proved win"
        assert any(claim in str(text) for claim in claims for text in get_texts(game))
        yield from ["RETRY", RUN_UNTIL_IDLE]
        assert "PRACTICE" in get_texts(game)

    play(script, "--size", "4x3", "--blue", "2", **constants)


def test_the_constants_set_the_first_player_the_water_and_the_rules():
    def script(game):
        yield from ["Play Game", (8, 2)]
        assert get_status(game)[1] == "NOT VALID: (8, 2) is a diagonal step"
        yield from [(8, 3), (0, 0), "RESET"]
        assert get_status(game) == ("Blue at (9, 3): move", "RESET")
        assert game.board[3][4] == game.WATER and game.board[0][0] == game.ICE
        assert game.is_misere

    play(script, FIRST_PLAYER="Blue", START_WATER=[(4, 3)], DIAGONAL=False, MISERE=True)


def test_three_added_buttons_fit_in_the_full_games_row():
    source = read_game()
    for caption in "ONE", "TWO", "THREE":
        source = add_button(source, caption, [f'set_click_message("{caption} was clicked")'])

    def script(game):
        yield from ["Play Game", "TWO"]
        assert get_status(game)[1] == "TWO was clicked"
        row = [b.bounds for b in game.get_buttons() if b.caption and b.bounds != game.NO_BOUNDS]
        edges = [x for left, _, width, _ in sorted(row) for x in (left, left + width)]
        assert edges == sorted(set(edges)) and 0 < edges[0] < edges[-1] < game.WINDOW_WIDTH

    run_script(load_game(source, **FAST_CONSTANTS), script)
