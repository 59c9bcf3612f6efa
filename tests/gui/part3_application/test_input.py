"""The mouse and the keyboard in real windows: no click is lost, and none counts twice."""

import random
import signal

import pytest
from Xlib import X

import icebreaker as game
from tests.gui.driver import RIGHT_BUTTON
from tests.gui.part3_application.helpers import (
    NO_CLICK_MESSAGE,
    WIN_IN_1_POSITION,
    WINNING_CLICKS,
    get_played_move,
)
from tests.gui.screens import get_screen
from tests.support.model import ARROW_OFFSETS, OFF_BOARD, Model


def test_no_click_of_a_burst_is_lost_or_reordered(launch):
    app = launch("--size", "16x16")
    app.start_game()
    break_squares = [(column, row) for column in range(3, 13) for row in range(10)]
    steps = [(1, 7), (14, 8), (0, 7), (15, 8)] * 25
    app.click(*(square for move in zip(steps, break_squares, strict=True) for square in move))
    snapshot = app.wait_for_messages("Red at (0, 7): move", "Blue broke the ice at (12, 9)")
    assert snapshot.water == set(break_squares)


def assert_double_click_result(app, target, predicate):
    app.move_pointer(target)
    app.click_at_pointer(delays=(0, 100))
    app.wait_for_snapshot(predicate)
    assert predicate(app.get_snapshot_after_delay())


def test_second_press_of_a_double_click_is_ignored(launch):
    app = launch("--position", WIN_IN_1_POSITION)
    initial = "Red at (0, 0): move", NO_CLICK_MESSAGE
    assert_double_click_result(app, "Play Game", lambda s: s.messages == initial)
    app.press("F1")
    app.wait_for_texts("Keys")
    for target, predicate in [
        ((1, 0), lambda s: "Keys" not in s.texts and s.messages == initial),
        ((1, 0), lambda s: s.messages[1] == "Red moved to (1, 0)"),
        ((2, 2), lambda s: s.screen == game.GAME_SCREEN and s.messages[0] == "Red wins!"),
        ("QUIT", lambda s: "BYE BYE !!" in s.texts),
        ((0, 0), lambda s: s.screen == game.SCORE_SCREEN),
        ("Play Again", lambda s: NO_CLICK_MESSAGE in s.texts),
    ]:
        assert_double_click_result(app, target, predicate)


def test_double_click_presses_undo_twice(app):
    app.click((1, 3), (5, 5), (8, 3), (4, 4))
    assert_double_click_result(app, "UNDO", lambda s: s.messages == ("Red at (0, 3): move", "UNDO"))


def test_click_queued_for_one_window_never_reaches_the_next(nearly_won_app):
    app = nearly_won_app
    app.press("q", "q")
    quit_pixel = list(app.wait_for_screen(game.SCORE_SCREEN).get_text_item("Quit").centre)
    app.start_game()
    app.process.send_signal(signal.SIGSTOP)  # so that the clicks are queued
    app.click(*WINNING_CLICKS, (0, 0), quit_pixel)
    app.process.send_signal(signal.SIGCONT)
    app.wait_for_screen(game.SCORE_SCREEN)
    assert app.get_snapshot_after_delay().screen == game.SCORE_SCREEN


def wait_for_red_piece(app, square):
    return app.wait_for_snapshot(lambda snapshot: snapshot.get_image_squares("fox") == {square})


def start_drag(app, source, target):
    app.move_pointer(source)
    app.send_button_event(X.ButtonPress)
    app.move_pointer(target)


def test_dropping_the_piece_is_a_click_on_the_square_under_it(app):
    start_drag(app, (0, 3), (4, 4))
    assert wait_for_red_piece(app, (4, 4)).messages[1] == NO_CLICK_MESSAGE
    app.send_button_event(X.ButtonRelease)
    snapshot = app.wait_for_texts("NOT VALID: (4, 4) is not one move away")
    assert snapshot.get_image_squares("fox") == {(0, 3)}
    start_drag(app, (0, 3), "QUIT")
    app.send_button_event(X.ButtonRelease)
    app.wait_for_messages("Red at (0, 3): move", "NOT VALID: that is not a square")
    app.click((0, 3))
    app.wait_for_texts("NOT VALID: (0, 3) is you, so click a dotted square")
    start_drag(app, (0, 3), (1, 2))
    app.send_button_event(X.ButtonRelease)
    snapshot = app.wait_for_messages("Red at (1, 2): break ice", "Red moved to (1, 2)")
    assert snapshot.get_image_squares("fox") == {(1, 2)}


def test_right_click_cancels_a_drag(app):
    start_drag(app, (0, 3), (1, 3))
    wait_for_red_piece(app, (1, 3))
    app.click_at_pointer(RIGHT_BUTTON)
    wait_for_red_piece(app, (0, 3))
    app.send_button_event(X.ButtonRelease)
    assert app.get_snapshot_after_delay().messages[0] == "Red at (0, 3): move"


def test_key_cancels_a_drag(app):
    start_drag(app, (0, 3), (1, 3))
    app.press("q")
    app.wait_for_texts("BYE BYE !!")
    app.send_button_event(X.ButtonRelease)
    assert app.get_snapshot_after_delay().messages == ("Red at (0, 3): move", "BYE BYE !!")


def test_held_return_key_acts_in_one_window_only(launch):
    app = launch("--position", "RB./xx./...")
    app.send_key_event(X.KeyPress, "Return")
    try:
        app.wait_for_screen(game.GAME_SCREEN)
        snapshot = app.get_snapshot_after_delay(1.2)
    finally:
        app.send_key_event(X.KeyRelease, "Return")
    assert (snapshot.screen, snapshot.messages[0]) == (game.GAME_SCREEN, "Blue wins!")
    app.get_snapshot_after_delay(0.05)
    app.press("Return")
    app.wait_for_screen(game.SCORE_SCREEN)


def test_match_can_be_played_by_keyboard_alone(launch):
    app = launch("--position", WIN_IN_1_POSITION)
    app.press("shift+Tab", "space")
    app.wait_for_substring("you win (misere)")
    app.press("space", "Up", "Left", "Return")  # Return on a selected choice starts the round
    app.wait_for_screen(game.GAME_SCREEN)
    app.press("Up", "Left", "Right")
    app.wait_for_snapshot(lambda snapshot: snapshot.get_image_squares("cursor") == {(1, 0)})
    app.press("space", "Right", "Down", "Down", "Down", "Return")
    app.wait_for_texts("Red wins!")
    app.press("space")
    app.wait_for_screen(game.SCORE_SCREEN)
    assert app.start_game().get_image_squares("cursor") == {(3, 2)}
    app.press("q", "Return")
    app.wait_for_texts("Round ended early", "1", "Quit")
    app.press("Tab", "Tab", "Tab", "Return")
    assert app.wait_for_exit() == 0


@pytest.mark.parametrize(
    ("layout", "uses_caps_lock", "us_key_by_letter"),
    [
        ("us", False, {}),
        ("us", True, {}),
        ("ru", False, {}),
        ("gr", False, {}),
        ("fr", False, {"q": "a", "z": "w"}),
        ("de", False, {"y": "z", "z": "y"}),
    ],
)
def test_shortcuts_use_latin_letters_or_else_key_positions(
    launch, layout, uses_caps_lock, us_key_by_letter
):
    app = launch(screen=get_screen(layout=layout))
    app.start_game()
    app.press(*["Caps_Lock"] * uses_caps_lock)
    try:
        app.click((1, 3))
        for chord, *messages in [
            ("u", "Red at (0, 3): move", "UNDO"),
            ("ctrl+y", "Red at (1, 3): break ice", "REDO"),
            ("ctrl+z", "Red at (0, 3): move", "UNDO"),
            ("ctrl+shift+z", "Red at (1, 3): break ice", "REDO"),
            ("ctrl+r", "Red at (0, 3): move", "RESET"),
            ("q", "Red at (0, 3): move", "BYE BYE !!"),
        ]:
            app.press(chord[:-1] + us_key_by_letter.get(chord[-1], chord[-1]))
            app.wait_for_messages(*messages)
        app.press("Escape", "h")
        app.wait_for_snapshot(lambda snapshot: snapshot.messages[1].startswith("HINT"))
        app.press("ctrl+" + us_key_by_letter.get("q", "q"))
        assert app.wait_for_exit() == 0
    finally:
        app.press(*["Caps_Lock"] * uses_caps_lock)


@pytest.mark.parametrize("layout", ["de", "pl"])  # AltGr+Q types "@", and a Greek letter
def test_alt_gr_q_is_not_a_shortcut(launch, layout):
    app = launch(screen=get_screen(layout=layout))
    app.start_game()
    app.press("altgr+q")
    app.click((1, 3))
    app.wait_for_texts("Red moved to (1, 3)")


@pytest.mark.parametrize("state", [0x4, 0x20004], ids=["Ctrl", "Ctrl+Alt"])
def test_alt_gr_q_as_windows_reports_it_does_not_exit(launch_hosted, state):
    key_codes = tuple(game.SHORTCUT_LETTERS.upper().encode())
    app = launch_hosted(LETTER_KEY_CODES=key_codes, ALT_GR_MASK=0x20000)
    app.start_game()
    app.evaluate("setattr(sys, 'platform', 'win32')")

    def send_q_key(**fields):
        event = f"types.SimpleNamespace(keycode=ord('Q'), time=0, **{fields})"
        app.evaluate(f"game.window.on_key_press({event})")

    send_q_key(state=state, keysym="at", keysym_num=ord("@"), char="@")
    app.click((1, 3))
    app.wait_for_texts("Red moved to (1, 3)")
    send_q_key(state=0x4, keysym="q", keysym_num=ord("q"), char="\x11")
    assert app.wait_for_exit() == 0


def test_help_shows_the_current_rules_and_closing_it_plays_nothing(launch):
    app = launch("--misere")
    app.start_game()
    for open_help, close_help in [
        (lambda: app.press("F1"), lambda: app.click((1, 3))),
        (lambda: app.press("shift+slash"), lambda: app.press("Escape")),
        (lambda: app.click("HELP"), lambda: app.press("Right", "space")),
    ]:
        open_help()
        assert "you win (misere)" in " ".join(app.wait_for_texts("Keys", "Ctrl+R", "Marks").texts)
        close_help()
        snapshot = app.wait_for_snapshot(lambda snapshot: "Keys" not in snapshot.texts)
        assert snapshot.messages[0] == "Red at (0, 3): move"


def wait_for_hover_squares(app, squares):
    return app.wait_for_snapshot(lambda s: s.get_framed_squares(game.HOVER_COLOUR) == squares)


def test_valid_squares_and_buttons_are_highlighted_under_the_pointer(app):
    for square, expected in ((1, 3), {(1, 3)}), ((5, 5), set()):
        app.move_pointer(square)
        wait_for_hover_squares(app, expected)
    app.move_pointer("QUIT")
    app.wait_for_snapshot(lambda s: any(i.fill == game.DEFAULT_STYLE.hover_fill for i in s.items))


def test_pointer_motion_keeps_the_focus_ring_and_cursor_but_a_click_resets_them(launch):
    app = launch()
    app.press("Down", "Down", "Left", "Right", "space")  # Blue: level 1
    app.move_pointer("Icebreaker")
    app.wait_for_snapshot(lambda snapshot: "1" in snapshot.get_captions(game.SELECTED_STYLE))
    snapshot = app.get_snapshot_after_delay(0.1)
    (ring,) = [i for i in snapshot.items if (i.outline, i.fill) == (game.ACCENT_COLOUR, "")]
    assert ring.contains(snapshot.get_text_item("1").centre)
    app.press("Tab")
    app.click("Icebreaker")
    app.start_game()
    app.press("Right")
    app.move_pointer((1, 2))
    assert wait_for_hover_squares(app, {(1, 2)}).get_image_squares("cursor") == {(1, 3)}


def test_arrow_and_break_marker_show_the_last_turn(app):
    for square, *expected in [
        ((1, 3), (0, 3), (1, 3)),
        ((5, 5), (0, 3), (1, 3), (5, 5)),
        ((8, 2), (9, 3), (8, 2)),
        ((9, 3), (9, 3), (8, 2), (9, 3)),
    ]:
        app.click(square)
        app.wait_for_snapshot(lambda s, expected=expected: list(get_played_move(s)) == expected)


@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("misere", [False, True])
def test_real_window_follows_the_model(launch, diagonal, misere):
    app = launch("--size", "4x3", *["--no-diagonals"] * (not diagonal), *["--misere"] * misere)
    app.start_game()
    model, rng = Model(4, 3, diagonal, misere), random.Random(1)
    for _ in range(100):
        model.apply_action(action := model.choose_action(rng))
        if isinstance(action, tuple) or action.isupper():
            app.click(action)
        elif action == OFF_BOARD:
            app.click(app.snapshot.gap_pixel)
        else:
            app.press(action.title() if action in ARROW_OFFSETS else action)
        app.wait_for_snapshot(lambda s: (s.messages, s.water) == (model.get_status(), model.water))
