"""A hand-in's plain GraphWin: its size, its text at any dpi, and rapid clicks."""

import signal

import pytest

import icebreaker as game
from tests.gui.part1_course.editions import NEARLY_WON, Edition, get_layout_errors, play_squares
from tests.gui.screens import get_screen
from tests.hand_in.validation import validate_colours
from tests.support.student_game import read_game


def visit_all_screens(edition, options):
    """Return snapshots of the splash screen, the main window after a win, and the score screen."""
    app = edition.launch(options, **NEARLY_WON)
    snapshots = [app.wait_for_screen(game.SPLASH_SCREEN)]
    app.start_game()
    play_squares(app, (1, 0), (2, 2))
    snapshots.append(app.wait_for_texts("Red wins!"))
    app.click((0, 0))
    return [*snapshots, app.wait_for_screen(game.SCORE_SCREEN)]


def test_every_window_fits_a_small_laptop_and_has_the_same_text_at_144_dpi(tmp_path):
    resource_path = tmp_path / "resources"
    resource_path.write_text("Xft.dpi: 144\n")
    with Edition(3, tmp_path) as edition:
        expected_snapshots = visit_all_screens(edition, {})
        for options in {"screen": get_screen(dpi=144)}, {"env": {"XENVIRONMENT": resource_path}}:
            snapshots = visit_all_screens(edition, options)
            for snapshot, expected in zip(snapshots, expected_snapshots, strict=True):
                assert snapshot.size == expected.size
                assert snapshot.size[0] <= 1093 and snapshot.size[1] <= 535
                assert get_layout_errors(snapshot) == get_layout_errors(expected) == []
                for text in snapshot.texts:
                    item, expected_item = snapshot.get_text_item(text), expected.get_text_item(text)
                    assert item.font_size < expected_item.font_size
                    assert item.box == pytest.approx(expected_item.box, abs=8)


def test_clicks_that_arrive_while_the_program_is_busy_are_all_handled(tmp_path):
    with Edition(2, tmp_path) as edition:
        app = edition.open_board()
        app.process.send_signal(signal.SIGSTOP)
        app.click((1, 2), (5, 5), (8, 3), (4, 4), (2, 2))
        app.process.send_signal(signal.SIGCONT)
        snapshot = app.wait_for_messages("Red at (2, 2): break ice", "Red moved to (2, 2)")
        assert snapshot.water == {(5, 5), (4, 4)}


def test_on_a_display_the_tool_refuses_an_unknown_colour(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", get_screen().name)
    validate_colours(game)
    with pytest.raises(ValueError, match="WATER_COLOUR is not a colour: 'ligth blue'"):
        Edition(1, tmp_path, read_game(WATER_COLOUR="ligth blue"))
