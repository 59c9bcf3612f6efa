"""A match: who starts, the score, the offer of another level, and the buttons' shortcuts."""

import pytest

from tests import GAME
from tests.support.headless import (
    FAST_CONSTANTS,
    RUN_UNTIL_IDLE,
    Drag,
    get_captions,
    get_status,
    get_texts,
    load_game,
    play,
    run_script,
)
from tests.support.scripts import (
    BLUE_WIN,
    OPENING,
    QUIT_TO_SCORE,
    RED_WIN,
    SMALL_POSITION_TEXT,
    WIN_IN_5,
)


def get_level_offers(game):
    return [caption for caption in get_captions(game) if "Start a match" in caption]


def lose_round(game):
    """Lose a round of SMALL_POSITION_TEXT as Red, whoever starts, and go to the score screen."""
    yield RUN_UNTIL_IDLE
    if game.winner is None:
        yield from [(1, 0), (0, 0), RUN_UNTIL_IDLE]
    assert game.winner == "Blue"
    yield "CONTINUE"


def test_two_consecutive_losses_offer_the_level_below():
    def script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE", "Play Again"]
        yield from lose_round(game)
        assert get_level_offers(game) == []
        yield from ["Review", "SCORE"]
        assert get_level_offers(game) == []
        yield from ["Play Again", *QUIT_TO_SCORE]
        assert get_level_offers(game) == []
        yield "Play Again"
        yield from lose_round(game)
        assert get_level_offers(game) == ["Too tough? Start a match at level 7"]
        yield "Too tough? Start a match at level 7"
        assert game.record.controllers == ("Human", "Level 7")
        assert game.scores == {"Red": 0, "Blue": 0}
        yield from lose_round(game)
        assert get_level_offers(game) == []

    play(script, "--position", SMALL_POSITION_TEXT, "--blue", "8")


@pytest.mark.parametrize(
    ("blue", "expected"),
    [("1", ["Well played! Start a match at level 2"]), ("8", []), ("human", [])],
)
def test_win_offers_the_level_above_if_there_is_one(blue, expected):
    def script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE"]
        assert get_level_offers(game) == expected

    play(script, "--position", SMALL_POSITION_TEXT, "--blue", blue)


def test_losses_in_a_practice_or_another_match_do_not_count_towards_the_offer():
    def script(game):
        start = game.read_position(f"{SMALL_POSITION_TEXT} Blue to move")
        opened_game = game.GameRecord((start,), (), ("Human", "Level 7"), scores=(1, 0))
        game.clipboard = game.format_game(opened_game)
        yield "Play Game"
        yield from lose_round(game)
        yield from ["Set Up", "ctrl+v", "PLAY ON"]
        yield from lose_round(game)
        assert get_level_offers(game) == []
        yield from ["Review", "home", "RETRY", RUN_UNTIL_IDLE, "QUIT", "SCORE"]
        assert get_level_offers(game) == []

    play(script, "--position", SMALL_POSITION_TEXT, "--blue", "8")


def test_round_without_a_turn_offers_no_level():
    def script(game):
        yield from ["Play Game", "CONTINUE"]
        assert game.winner == "Blue" and get_level_offers(game) == []

    play(script, "--position", "Rx./xx./..B", "--red", "1")


def test_first_turn_alternates_after_each_round_that_is_won():
    def script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE", "Play Again"]
        assert game.player == "Blue"
        yield from [*QUIT_TO_SCORE, "Play Again", *BLUE_WIN, "RESET"]
        assert (game.player, game.scores) == ("Red", {"Red": 1, "Blue": 1})

    play(script, "--position", SMALL_POSITION_TEXT)


def test_player_who_would_start_trapped_does_not_start():
    def script(game):
        yield "Play Game"
        for win_count in 1, 2:
            yield from [(1, 0), (0, 0)]
            assert game.scores == {"Red": win_count, "Blue": 0}
            yield from ["CONTINUE", "Play Again"]

    play(script, "--position", "R.xB/..xx/....")


def test_round_without_a_turn_scores_nothing():
    def script(game):
        yield "Play Game"
        assert (game.winner, game.scores) == ("Blue", {"Red": 0, "Blue": 0})

    play(script, "--position", "Rx./xx./..B")


@pytest.mark.parametrize(
    ("choices", "red_score"),
    [([], 1), (["3"], 0), (["3", "Human"], 1), (["5x5"], 0), (["Misere (trapped wins)"], 0)],
)
def test_score_lasts_until_the_setup_changes(choices, red_score):
    def script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE", "Set Up", *choices, "Play Game"]
        assert game.scores == {"Red": red_score, "Blue": 0}

    play(script, "--position", SMALL_POSITION_TEXT)


def test_second_call_of_main_starts_with_no_score():
    def first_script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE", "Set Up"]

    def second_script(game):
        yield from ["Puzzle", "QUIT", "Play Game"]
        assert (game.scores, game.player) == ({"Red": 0, "Blue": 0}, "Red")

    run_script(
        play(first_script, "--position", SMALL_POSITION_TEXT),
        second_script,
        "--position",
        SMALL_POSITION_TEXT,
    )


def test_splash_choices_set_up_the_round():
    def script(game):
        yield from ["2", "8x6", "Blue", "No diagonal steps", "Misere (trapped wins)", "Play Game"]
        expected = game.make_board(6, 8, [(0, 2), (7, 3)], diagonal=False, misere=True)
        assert game.get_current_position() == ("Blue", expected)
        assert game.record.controllers == ("Level 2", "Human")

    play(script)


def test_copied_position_can_be_pasted_as_the_board():
    def script(game):
        yield from ["Play Game", *OPENING[0], "ctrl+c"]
        expected = game.get_current_position()
        yield from [*QUIT_TO_SCORE, "Set Up", "ctrl+v", "Play Game"]
        assert (game.get_current_position(), game.record.moves) == (expected, ())

    play(script)


def test_pasting_the_board_of_the_match_keeps_the_score():
    def script(game):
        yield from ["Play Game", *RED_WIN, "RESET", "ctrl+c", *QUIT_TO_SCORE, "Set Up", "ctrl+v"]
        yield "Play Game"
        assert (game.scores, game.player) == ({"Red": 1, "Blue": 0}, "Blue")

    play(script, "--position", SMALL_POSITION_TEXT)


@pytest.mark.parametrize("text", [None, "", "hello", "R../...", "1. (5, 5) (0, 0)"])
def test_unusable_clipboard_is_reported_and_changes_nothing(text):
    def script(game):
        expected, game.clipboard = game.setup, text
        yield "ctrl+v"
        assert any(shown.startswith("Cannot paste: ") for shown in get_texts(game))
        assert (game.screen, game.setup) == (game.SPLASH_SCREEN, expected)

    play(script)


def test_drag_to_a_valid_square_is_a_step():
    def script(game):
        yield from ["Play Game", Drag((0, 0), (2, 0))]
        assert get_status(game) == ("Red at (0, 0): move", "NOT VALID: (2, 0) is not one move away")
        yield Drag((0, 0), (1, 1))
        assert get_status(game) == ("Red at (1, 1): break ice", "Red moved to (1, 1)")
        assert not game.animation.is_dragging

    play(script, "--position", WIN_IN_5)


def test_shortcuts_do_not_depend_on_captions():
    buttons = '("AGAIN", reset_round), ("NEXT", exit_game), ("BACK", end_round),'
    source = GAME.read_text("utf-8").replace('("RESET", reset_round),', buttons)

    def script(game):
        yield "Play Game"
        assert {"AGAIN", "NEXT", "BACK"} <= set(get_captions(game))
        yield from ["right", "right", "left", "space"]
        assert get_status(game)[1] == "Red moved to (1, 3)"
        yield "ctrl+r"
        assert get_status(game) == ("Red at (0, 3): move", "RESET")

    run_script(load_game(source, **FAST_CONSTANTS), script)


def test_round_starts_as_an_edit_to_set_up_board_leaves_it():
    line = "    for column, row in START_WATER:\n"
    source = GAME.read_text("utf-8").replace(line, f"    board[0][0] = WATER\n{line}")

    def script(game):
        yield from ["Play Game", *OPENING[0], "UNDO"]
        assert game.get_water(game.get_current_position()) == {(0, 0)}

    run_script(load_game(source, **FAST_CONSTANTS), script)
