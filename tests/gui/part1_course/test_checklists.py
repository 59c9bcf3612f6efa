"""The course's three checklists, line by line, on the full game and on each unzipped hand-in.

A function check_msN_... is a check for milestone N and later ones. Each takes an Edition.
"""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import CodeType

import pytest

import icebreaker as game
from tests.gui.driver import TIMEOUT_SECONDS
from tests.gui.part1_course.editions import (
    FULL_GAME,
    NEARLY_WON,
    Edition,
    click_and_wait,
    play_squares,
)
from tests.gui.screens import get_screen
from tests.proj_readme.document import select_prose
from tests.support.student_game import MILESTONES

RED_TO_MOVE = "Red at (0, 3): move"


def get_piece_squares(snapshot):
    return snapshot.get_image_squares("fox"), snapshot.get_image_squares("penguin")


def wait_for_pieces(app, red_square, blue_square):
    return app.wait_for_snapshot(lambda s: get_piece_squares(s) == ({red_square}, {blue_square}))


def win_round(edition):
    app = edition.open_board(**NEARLY_WON)
    play_squares(app, (1, 0), (2, 2))
    app.wait_for_messages("Red wins!", "Red broke the ice at (2, 2)")
    return app


# Milestone 1


def check_ms1_1_constants_define_the_window_the_board_and_the_gap(edition):
    snapshot = edition.open_board(ROWS=5, COLUMNS=12, SQUARE_SIZE=80, GAP=7).snapshot
    assert max(snapshot.squares) == (11, 4)
    first, second = snapshot.squares[0, 0].box, snapshot.squares[1, 0].box
    assert first[2] - first[0] in (79, 80) and second[0] - first[0] == 87
    assert snapshot.size[0] == 12 * 80 + 11 * 7 + 2 * game.MARGIN
    assert any(image.box[2] - image.box[0] == 80 for image in snapshot.get_images("fox"))


def check_ms1_2_there_is_a_current_player_and_each_has_a_square_and_a_piece(edition):
    snapshot = edition.open_board(FIRST_PLAYER="Blue", RED_START=(4, 1), BLUE_START=(2, 6)).snapshot
    assert snapshot.messages[0].startswith("Blue at (2, 6)")
    assert get_piece_squares(snapshot) == ({(4, 1)}, {(2, 6)})


def check_ms1_3_4_5_6_the_window_has_its_title_board_messages_and_buttons(edition):
    app = edition.open_board()
    snapshot = app.snapshot
    assert re.fullmatch(r"Ann Bell - Icebreaker - version \d\.\d - \d{4}-\d\d-\d\d", snapshot.title)
    assert (len(snapshot.squares), snapshot.water) == (70, set())
    assert get_piece_squares(snapshot) == ({(0, 3)}, {(9, 3)})
    assert snapshot.messages[0].startswith("Red at (0, 3)") and snapshot.messages[1]
    assert {"QUIT", "RESET"} <= {item.text for item in snapshot.panel_items}

    def count_dark_pixels():
        x, y = snapshot.gap_pixel
        screenshot = app.take_screenshot()
        return sum(sum(screenshot.getpixel((x + dx, y))) < 200 for dx in range(-8, 9))

    # An outline is centred on its rectangle's edge, so it may cover one pixel of the gap.
    app.wait_until(lambda: count_dark_pixels() in (game.GAP - 1, game.GAP))


def check_ms1_7a_7c_7d_7e_the_loop_waits_for_each_click_and_reports_it(edition):
    app = edition.open_board()
    snapshot = app.snapshot
    assert app.get_snapshot_after_delay().items == snapshot.items
    play_squares(app, (7, 1), (9, 6), (0, 0))
    assert ("NOT VALID" in app.snapshot.messages[1]) == (edition.milestone > 1)
    left, top, _, _ = snapshot.squares[0, 0].box
    _, _, right, bottom = snapshot.squares[9, 6].box
    outside_pixels = [[left - 1, top], [left, top - 1], [right + 2, bottom], [right, bottom + 2]]
    for target in snapshot.gap_pixel, *outside_pixels, snapshot.messages[0]:
        assert click_and_wait(app, "RESET", "RESET").messages[1] == "RESET"
        assert click_and_wait(app, target, "NOT VALID").messages[0] == snapshot.messages[0]


def check_ms1_7b_quit_says_bye_and_one_last_click_closes_the_window(edition):
    for last_click in (5, 5), "RESET":
        app = edition.open_board()
        click_and_wait(app, "QUIT", "BYE BYE !!")
        snapshot = app.get_snapshot_after_delay()
        assert snapshot.get_images("dot") == []
        outcome = "see the score" if edition.milestone == 3 else "close the game"
        assert "anywhere" in snapshot.prompt and snapshot.prompt.endswith(outcome)
        app.click(last_click)
        if edition.milestone == 3:
            assert "Round ended early" in app.wait_for_screen(game.SCORE_SCREEN).texts
            app.click("Quit")
        assert app.wait_for_exit() == 0


def check_ms1_the_windows_x_ends_the_program(edition):
    app = edition.open_board()
    app.close_window()
    assert app.wait_for_exit() == 0


# Milestone 2


def check_ms2_1_the_round_starts_with_its_messages_and_the_valid_steps(edition):
    snapshot = edition.open_board().snapshot
    assert snapshot.get_image_squares("dot") == {(0, 2), (1, 2), (1, 3), (1, 4), (0, 4)}
    assert snapshot.messages[0] == RED_TO_MOVE


def check_ms2_2a_2d_2e_2f_each_player_moves_and_breaks_ice_as_the_messages_say(edition):
    app = edition.open_board()
    colours = {"Red": game.RED_COLOUR, "Blue": game.BLUE_COLOUR}
    for target, outcome, name, square, task in [
        ((1, 2), "Red moved to (1, 2)", "Red", (1, 2), "break ice"),
        (app.snapshot.gap_pixel, "NOT VALID: that is not a square", "Red", (1, 2), "break ice"),
        ((4, 0), "Red broke the ice at (4, 0)", "Blue", (9, 3), "move"),
        ((8, 4), "Blue moved to (8, 4)", "Blue", (8, 4), "break ice"),
        ((9, 3), "Blue broke the ice at (9, 3)", "Red", (1, 2), "move"),
    ]:
        app.click(target)
        snapshot = app.wait_for_messages(f"{name} at {square}: {task}", outcome)
        assert snapshot.get_framed_squares(colours[name]) == {square}
        assert len(snapshot.get_images("hammer")) == (task == "break ice")
        assert task.split()[0] in snapshot.prompt
        assert (snapshot.panel_items[1].fill == game.ERROR_COLOUR) == ("NOT VALID" in outcome)
    snapshot = wait_for_pieces(app, (1, 2), (8, 4))
    assert snapshot.water == {(4, 0), (9, 3)}

    def is_light_blue():
        left, top, _, _ = snapshot.squares[4, 0].box
        red, green, blue = app.take_screenshot().getpixel((left + 8, top + 8))
        return 100 < red < green < blue and blue - red > 80

    app.wait_until(is_light_blue)


def check_ms2_2b_reset_and_quit_work_in_the_middle_of_a_turn(edition):
    app = edition.open_board()
    play_squares(app, (1, 2), (5, 5), (8, 3))
    app.click("RESET")
    app.wait_for_messages(RED_TO_MOVE, "RESET")
    assert wait_for_pieces(app, (0, 3), (9, 3)).water == set()
    play_squares(app, (1, 2))
    click_and_wait(app, "QUIT", "BYE BYE !!")


def check_ms2_2c_invalid_clicks_change_nothing_and_the_player_clicks_again(edition):
    app = edition.open_board()
    play_squares(app, (1, 3), (8, 3))
    for square, reason in [
        ((8, 3), "water"),
        ((9, 3), "you, so click a dotted square" if edition.is_full_game else "occupied by Blue"),
        ((7, 3), "not one move away"),
    ]:
        app.click(square)
        app.wait_for_messages("Blue at (9, 3): move", f"NOT VALID: {square} is {reason}")
    play_squares(app, (9, 2))
    for square, reason in [
        ((8, 3), "water"),
        ((1, 3), "occupied by Red"),
        ((9, 2), "occupied by Blue"),
    ]:
        app.click(square)
        app.wait_for_messages("Blue at (9, 2): break ice", f"NOT VALID: {square} is {reason}")
    assert wait_for_pieces(app, (1, 3), (9, 2)).water == {(8, 3)}


def check_ms2_a_player_who_cannot_move_is_told_so(edition):
    app = edition.open_board(**NEARLY_WON)
    play_squares(app, (1, 0), (2, 2))
    app.wait_for_substring("cannot move")


# Milestone 3


def check_ms3_1_the_winner_is_detected_when_a_piece_fills_the_last_exit(edition):
    app = edition.open_board(**NEARLY_WON | {"RED_START": (1, 2)})
    play_squares(app, (2, 2), (0, 0))
    assert app.wait_for_texts("Red wins!").get_image_squares("lifebuoy") == {(3, 2)}


def check_ms3_1_the_readmes_quick_win_ends_on_its_last_click(edition):
    prose = select_prose(3).partition("quick win")[2]
    squares = [(int(column), int(row)) for column, row in re.findall(r"\((\d), (\d)\)", prose)]
    app = edition.open_board()
    assert play_squares(app, *squares[:-1]).messages[0] == "Red at (4, 3): break ice"
    play_squares(app, squares[-1])
    app.wait_for_texts("Red wins!")


def check_ms3_2_the_winner_is_announced_until_a_click(edition):
    app = win_round(edition)
    snapshot = app.get_snapshot_after_delay()
    assert snapshot.messages[0] == "Red wins!" and len(snapshot.get_images("crown")) == 1
    assert snapshot.prompt.endswith("to see the score, then play again or quit")
    assert edition.is_full_game or not {"RESET", "QUIT"} & set(snapshot.texts)
    app.click((0, 0))
    assert {"Red wins!", "Blue cannot move"} <= set(app.wait_for_screen(game.SCORE_SCREEN).texts)


def check_ms3_3_a_splash_screen_in_its_own_window_launches_the_game(edition):
    app = edition.launch()
    splash = app.wait_for_texts("Icebreaker", "by Ann Bell", "Play Game")
    assert any("If you cannot move, you lose." in text for text in splash.texts)
    app.click("Play Game")
    assert app.wait_for_screen(game.GAME_SCREEN).title != splash.title


def check_ms3_4_a_score_screen_in_its_own_window_starts_a_new_round(edition):
    app = win_round(edition)
    main_title = app.get_snapshot_after_delay().title
    app.click((0, 0))
    snapshot = app.wait_for_screen(game.SCORE_SCREEN)
    assert snapshot.title != main_title
    for name, score in ("Red", "1"), ("Blue", "0"):
        name_item, score_item = map(snapshot.get_text_item, (name, score))
        assert abs(name_item.centre[0] - score_item.centre[0]) <= 1
    app.click("Play Again")
    assert app.wait_for_texts("Blue at (3, 2): move").water == set()


def check_ms3_the_x_of_the_splash_or_score_screen_ends_the_program(edition):
    app = edition.launch()
    app.close_window()
    assert app.wait_for_exit() == 0
    app = win_round(edition)
    app.get_snapshot_after_delay()
    app.click((0, 0))
    app.wait_for_screen(game.SCORE_SCREEN)
    app.close_window()
    assert app.wait_for_exit() == 0


# Hand-ins only: the full game has its own handling of these.


def check_hand_in_ctrl_c_ends_the_program(edition):
    app = edition.open_board()
    # Python ignores KeyboardInterrupt in a Tk callback, so the window must be idle.
    app.get_snapshot_after_delay()
    app.process.send_signal(signal.SIGINT)
    assert app.wait_for_exit() == 0


def check_hand_in_a_misuse_of_graphics_py_is_not_hidden(edition):
    edition.edit_constants(FONT_FAMILY="not a face")
    result = subprocess.run(
        [*edition.command, edition.path],
        env=os.environ | {"DISPLAY": get_screen().name},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert result.stderr.endswith("GraphicsError: Illegal option value\n")


def get_checks(*prefixes):
    return [function for name, function in globals().items() if name.startswith(prefixes)]


def get_executable_lines(code):
    """Return the numbers of the lines that have instructions in `code` or in code within it."""
    lines = {line for _, _, line in code.co_lines() if line}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            lines |= get_executable_lines(constant)
    return lines


@pytest.mark.parametrize("check", get_checks("check_ms"), ids=lambda check: check.__name__)
def test_the_full_game_passes(check, tmp_path):
    with Edition(FULL_GAME, tmp_path) as edition:
        check(edition)


@pytest.mark.parametrize("milestone", MILESTONES)
def test_a_hand_in_passes_its_checks_and_they_run_all_its_lines(milestone, tmp_path, subtests):
    log_path = tmp_path / "lines.log"
    edition = Edition(milestone, tmp_path)
    edition.command = [sys.executable, Path(__file__).with_name("trace_lines.py"), log_path]
    for check in get_checks("check_hand_in", *(f"check_ms{n}" for n in MILESTONES[:milestone])):
        with subtests.test(check.__name__), edition:
            check(edition)
    executable_lines = get_executable_lines(compile(edition.source, edition.path, "exec"))
    missed_lines = executable_lines - set(map(int, log_path.read_text().split()))
    assert [edition.source.splitlines()[line - 1] for line in sorted(missed_lines)] == []
