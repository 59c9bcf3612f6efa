"""The set-up, the scores, and taking back RESET and QUIT, in real windows."""

import subprocess

import pytest

import icebreaker as game
from tests.gui.part3_application.helpers import (
    NO_CLICK_MESSAGE,
    WIN_IN_1_POSITION,
    WINNING_CLICKS,
    paste_text,
    return_to_splash,
)


def test_splash_choices_set_the_board_and_rules(launch):
    app = launch()
    app.click("8x6", "No diagonal steps", "Misere (trapped wins)", "Play Game")
    snapshot = app.wait_for_screen(game.GAME_SCREEN)
    assert snapshot.messages[0] == "Red at (0, 2): move"
    assert snapshot.prompt.endswith("Rules: no diagonal steps, misere (trapped wins)")
    assert (max(snapshot.squares), snapshot.get_image_squares("penguin")) == ((7, 5), {(7, 3)})
    app.click((1, 1))
    app.wait_for_texts("NOT VALID: (1, 1) is a diagonal step")


@pytest.mark.parametrize(
    ("option", "value", "caption"),
    [("--size", "4x9", "4x9"), ("--position", "R../.x./..B", "Custom")],
)
def test_command_line_adds_a_board_choice_and_selects_it(launch, option, value, caption):
    snapshot = launch(option, value).snapshot
    assert {"5x5", "7x7", "8x6", "10x7"} <= set(snapshot.texts)
    assert snapshot.get_captions(game.SELECTED_STYLE) == ["Human", "Human", caption, "Red"]


@pytest.mark.parametrize(
    ("clicks", "scores", "first_player"),
    [
        (["RESET"], (1, 0), "Blue"),
        (["QUIT", (0, 0)], (1, 0), "Blue"),
        (["UNDO", "REDO", "UNDO", "REDO", (0, 0)], (1, 0), "Blue"),
        (["UNDO", "QUIT", (0, 0)], (0, 0), "Red"),
        (["UNDO", "RESET"], (0, 0), "Red"),
    ],
)
def test_win_scores_once_unless_it_is_undone(nearly_won_app, clicks, scores, first_player):
    app = nearly_won_app
    app.click(*WINNING_CLICKS)
    app.wait_for_texts("Red wins!")
    app.click(*clicks)
    if clicks[-1] != "RESET":
        app.wait_for_screen(game.SCORE_SCREEN)
        app.start_game()
    snapshot = app.wait_for_snapshot(lambda s: s.messages[1] in ("RESET", NO_CLICK_MESSAGE))
    assert snapshot.scores == scores
    assert snapshot.messages[0].startswith(f"{first_player} at")


@pytest.mark.parametrize(
    ("choices", "pasted_text", "scores", "message"),
    [
        ([], "", (1, 0), "Blue at (3, 2): move"),
        (["5x5", "Custom"], "", (1, 0), "Blue at (3, 2): move"),
        (["5x5"], "", (0, 0), "Red at (0, 2): move"),
        ([], WIN_IN_1_POSITION, (1, 0), "Blue at (3, 2): move"),
        ([], f"{WIN_IN_1_POSITION} Blue to move", (1, 0), "Blue at (3, 2): move"),
        ([], "R.../...x/...B", (0, 0), "Red at (0, 0): move"),
    ],
)
def test_only_a_changed_setup_starts_a_new_match(
    nearly_won_app, choices, pasted_text, scores, message
):
    app = nearly_won_app
    app.click(*WINNING_CLICKS)
    return_to_splash(app)
    app.click(*choices)
    if pasted_text:
        paste_text(app, pasted_text)
    snapshot = app.start_game()
    assert (snapshot.scores, snapshot.messages[0]) == (scores, message)


def test_undo_restores_the_round_and_score_after_two_resets(nearly_won_app):
    app = nearly_won_app
    app.click(*WINNING_CLICKS, "RESET", "RESET")
    app.wait_for_messages("Blue at (3, 2): move", "RESET")
    for chord, message, scores in [
        ("u", "Red wins!", (1, 0)),
        ("u", "Red at (0, 0): move", (0, 0)),
        ("ctrl+y", "Red wins!", (1, 0)),
        ("ctrl+y", "Blue at (3, 2): move", (1, 0)),
    ]:
        app.press(chord)
        assert app.wait_for_texts(message).scores == scores


@pytest.mark.parametrize("control", ["Escape", "u", "UNDO"])
def test_quit_can_be_taken_back(app, control):
    app.click((1, 3), (5, 5), (8, 3), "QUIT")
    assert app.wait_for_texts("BYE BYE !!").get_captions(game.DEFAULT_STYLE) == ["UNDO"]
    (app.click if control == "UNDO" else app.press)(control)
    assert app.wait_for_messages("Blue at (8, 3): break ice", "Play on").water == {(5, 5)}
    app.click((4, 4))
    app.wait_for_messages("Red at (1, 3): move", "Blue broke the ice at (4, 4)")


def test_after_quit_only_undo_is_not_the_last_click(app):
    app.click("QUIT", "UNDO")  # UNDO works although there is no turn to undo
    app.wait_for_texts("Play on")
    app.click("QUIT", "RESET")
    app.wait_for_texts("Round ended early")


def test_round_with_no_turn_scores_nothing(launch):
    app = launch("--position", "Rx./xxx/.xB")
    snapshot = app.start_game()
    assert snapshot.messages[0] == "Blue wins!"
    assert "No turn was played, so nobody scores" in snapshot.prompt
    app.click("RESET", (0, 0))
    snapshot = app.wait_for_screen(game.SCORE_SCREEN)
    assert snapshot.texts.count("0") == 2 and snapshot.is_disabled("Review")


def test_score_screen_names_the_controllers_and_explains_misere(launch):
    app = launch("--position", "R.x/xxx/xxB", "--misere", "--red", "4")
    assert {"Level 4", "Human"} <= set(app.start_game().texts)
    app.wait_for_texts("Blue wins!")
    app.press("space")
    snapshot = app.wait_for_screen(game.SCORE_SCREEN)
    assert snapshot.texts[1].startswith("Blue cannot move") and "win" in snapshot.texts[1]
    for name, controller in ("Red", "Level 4 computer"), ("Blue", "Human"):
        name_x, controller_x = (snapshot.get_text_item(t).centre[0] for t in (name, controller))
        assert abs(name_x - controller_x) <= 1
    colours = game.PANEL_COLOUR, game.ACCENT_COLOUR
    (winner_card,) = [item for item in snapshot.items if (item.fill, item.outline) == colours]
    assert winner_card.contains(snapshot.get_text_item("Blue").centre)


def test_copied_position_can_be_pasted_on_the_splash(launch):
    app = launch("--size", "4x3", "--misere", stdout=subprocess.PIPE)
    app.start_game()
    app.click((1, 1), (2, 0), (2, 2))  # the last step has no break yet, so it is not copied
    app.press("ctrl+c")
    app.wait_for_texts("Position copied as text")
    board = game.make_board(3, 4, [(1, 1), (3, 1)], [(2, 0)], misere=True)
    text = game.format_position(game.make_position("Blue", board)) + "\n"
    assert app.tk.clipboard_get() == text == app.process.stdout.read(len(text))
    app.press("q")
    return_to_splash(app)
    app.click("7x7", "Misere (trapped wins)")
    app.press("ctrl+v")
    snapshot = app.wait_for_texts("Custom")
    assert snapshot.water == {(2, 0)}
    assert snapshot.get_image_squares("dot") == {(3, 0), (2, 1), (2, 2), (3, 2)}
    snapshot = app.start_game()
    assert snapshot.messages[0] == "Blue at (3, 1): move"
    assert snapshot.prompt.endswith("Rules: misere (trapped wins)")
    assert (snapshot.water, snapshot.get_image_squares("fox")) == ({(2, 0)}, {(1, 1)})


def test_winner_is_offered_the_next_level(launch):
    app = launch("--position", WIN_IN_1_POSITION, "--blue", "3")
    app.start_game()
    app.click(*WINNING_CLICKS, (0, 0))
    app.wait_for_screen(game.SCORE_SCREEN)
    app.click("Well played! Start a match at level 4")
    assert app.wait_for_texts("Level 4", "Red at (0, 0): move").scores == (0, 0)


def test_splash_reports_why_it_cannot_paste(launch):
    app = launch()
    app.press("ctrl+v")
    app.wait_for_texts("Cannot paste: the clipboard holds no text")
    for text, cause in [
        ("[exit] $x", "unknown character '[': use . x R B and /"),
        ("R./.B", "the board is 2x2, but columns and rows must each be from 3 to 16"),
        ("1. (1, 3) (5, 5) 2. (0, 0) (4, 4)", "turn 2"),
    ]:
        paste_text(app, text)
        assert "Custom" not in app.wait_for_substring(f"Cannot paste: {cause}").texts
