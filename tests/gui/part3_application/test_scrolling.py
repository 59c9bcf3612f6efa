"""Scrolling steps through the review once for each notch or comparable swipe."""

import pytest

from tests.gui.driver import WHEEL_DOWN, WHEEL_LEFT, WHEEL_RIGHT, WHEEL_UP
from tests.gui.part3_application.helpers import paste_text, wait_for_water

MOVE_COUNT = 8
STEPS = [(1, 3), (8, 3), (0, 3), (9, 3)] * 2
GAME_TEXT = " ".join(f"{step} {(column, 0)}" for column, step in enumerate(STEPS))


@pytest.fixture
def app(launch_hosted):
    """The review of a round of MOVE_COUNT turns, at its end."""
    app = launch_hosted()
    paste_text(app, GAME_TEXT)
    app.wait_for_texts("PLAY ON")
    app.move_pointer((5, 5))
    return app


def assert_turn_index(app, index):
    wait_for_water(app, {(column, 0) for column in range(index)})
    assert len(app.get_snapshot_after_delay(0.1).water) == index


def generate_events(app, name, deltas, start_milliseconds=1000, interval=10, state=0):
    for index, delta in enumerate(deltas):
        options = "-delta", delta, "-time", start_milliseconds + index * interval, "-state", state
        app.send_script(("event", "generate", app.send_script("focus"), name, *options))


def test_each_wheel_notch_is_one_step_and_sideways_is_none(app):
    app.click_at_pointer(WHEEL_UP, delays=[0] * 3)
    assert_turn_index(app, MOVE_COUNT - 3)
    for button in WHEEL_LEFT, WHEEL_LEFT, WHEEL_RIGHT, WHEEL_DOWN:
        app.click_at_pointer(button)
    assert_turn_index(app, MOVE_COUNT - 2)


def test_fine_deltas_accumulate_until_the_direction_changes(app):
    generate_events(app, "<MouseWheel>", [240])
    assert_turn_index(app, MOVE_COUNT - 2)
    generate_events(app, "<MouseWheel>", [12] * 29)
    assert_turn_index(app, MOVE_COUNT - 4)
    generate_events(app, "<MouseWheel>", [-40] * 3)
    assert_turn_index(app, MOVE_COUNT - 3)
    generate_events(app, "<MouseWheel>", [120] * 2, state=1)  # Shift means horizontal
    assert_turn_index(app, MOVE_COUNT - 3)


def test_macos_notch_is_one_step_and_a_swipe_is_few(app):
    app.evaluate("setattr(sys, 'platform', 'darwin'), setattr(game.tkinter, 'TkVersion', 8.6)")
    generate_events(app, "<MouseWheel>", [1, 1], interval=200)
    assert_turn_index(app, MOVE_COUNT - 2)
    generate_events(app, "<MouseWheel>", [1] * 25, start_milliseconds=2000)
    assert_turn_index(app, MOVE_COUNT - 5)


def swipe_touchpad(app, dx, dy, count):
    delta = dx << 16 | dy & 0xFFFF
    if app.send_script("info tclversion") >= "9":
        generate_events(app, "<TouchpadScroll>", [delta] * count)
    else:  # Tk 8.6 rejects the event's name, so call its handler
        event = f"types.SimpleNamespace(delta={delta}, state=0, time=0)"
        app.evaluate(f"[game.window.on_touchpad_scroll({event}) for _ in range({count})]")


def test_touchpad_swipe_steps_by_its_vertical_distance(app):
    swipe_touchpad(app, dx=-1, dy=5, count=40)
    assert_turn_index(app, MOVE_COUNT - 3)
    swipe_touchpad(app, dx=1, dy=-6, count=10)
    assert_turn_index(app, MOVE_COUNT - 2)
    swipe_touchpad(app, dx=-20, dy=8, count=20)
    assert_turn_index(app, MOVE_COUNT - 2)
