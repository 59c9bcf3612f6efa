"""The levels' turns, pausing, and hints, in real windows."""

import re

import pytest

from tests.gui.part3_application.helpers import (
    LONG_SECONDS,
    UNLIMITED_SEARCH,
    get_advised_move,
    get_played_move,
    open_review,
    wait_for_hint,
    wait_for_water,
)


def play_red_turn(app):
    app.start_game()
    app.click((1, 3), (5, 0))
    return app.wait_for_texts("Blue is thinking...")


def play_computer_turn(app):
    """Allow a computer's step and then its break, and return the snapshot after them."""
    app.allow_computer_click()
    water = app.wait_for_substring(": break ice").water
    app.allow_computer_click()
    return app.wait_for_snapshot(lambda snapshot: snapshot.water > water)


def assert_computer_stays_idle(app):
    before = app.snapshot
    app.set_constants(COMPUTER_MOVE_DELAY_SECONDS=0, MOVE_TIME_SECONDS=0.01)
    after = app.get_snapshot_after_delay()
    assert (after.messages, after.water) == (before.messages, before.water)


def test_computer_shows_its_step_and_then_its_break(launch_hosted):
    app = launch_hosted("--blue", "easy")
    play_red_turn(app)
    app.allow_computer_click()
    assert app.wait_for_substring("Blue moved").water == {(5, 0)}
    app.allow_computer_click()
    app.wait_for_texts("Red at (1, 3): move")
    snapshot = app.wait_for_snapshot(lambda s: s.get_image_squares("penguin") - {(9, 3)})
    (break_square,), (step,) = snapshot.water - {(5, 0)}, snapshot.get_image_squares("penguin")
    assert get_played_move(snapshot) == ((9, 3), step, break_square)
    assert snapshot.messages[1] == f"Blue broke the ice at {break_square}"

    app.click("UNDO")
    assert app.wait_for_texts("Red at (0, 3): move").water == set()
    app.click("REDO")
    assert app.wait_for_messages("Red at (1, 3): move", "REDO").water == {(5, 0), break_square}


def test_computer_waits_for_the_move_delay(launch):
    app = launch("--red", "easy", constants={"COMPUTER_MOVE_DELAY_SECONDS": LONG_SECONDS})
    app.start_game()
    assert app.get_snapshot_after_delay().messages[0] == "Red at (0, 3): move"


def test_each_colour_plays_at_its_own_level(launch_hosted):
    """With no time limit, level 8 does not finish its search here, but level 2 does."""
    position = "R........./...x....../........../......x.../........../.........B"
    options = "--position", position, "--red", "easy", "--blue", "hard"
    app = launch_hosted(*options, MOVE_TIME_SECONDS=LONG_SECONDS, COMPUTER_MOVE_DELAY_SECONDS=0)
    app.start_game()
    app.wait_for_texts("Blue is thinking...")
    snapshot = app.get_snapshot_after_delay(1)
    assert (len(snapshot.water), snapshot.prompt) == (3, "Blue is thinking...")


@pytest.fixture
def searching_app(launch_hosted):
    """Red has played a turn, and Blue's search has no time limit."""
    app = launch_hosted("--blue", "hard", MOVE_TIME_SECONDS=LONG_SECONDS)
    play_red_turn(app)
    return app


def test_redo_restores_a_turn_that_was_undone_during_the_search(searching_app):
    searching_app.press("u")
    assert searching_app.wait_for_messages("Red at (0, 3): move", "UNDO").water == set()
    searching_app.press("ctrl+y")
    snapshot = searching_app.wait_for_messages("Blue at (9, 3): move", "REDO")
    assert (snapshot.water, snapshot.prompt) == ({(5, 0)}, "Blue is thinking...")


def test_redo_restores_a_new_round_after_the_computer_moves_in_the_old_one(launch_hosted):
    app = launch_hosted("--blue", "easy")
    play_red_turn(app)
    app.click("RESET", (0, 2), "UNDO", "UNDO")
    app.wait_for_messages("Blue at (9, 3): move", "UNDO")
    play_computer_turn(app)
    app.click("REDO", "REDO")
    assert app.wait_for_messages("Red at (0, 2): break ice", "REDO").water == set()


def test_clicks_during_the_search_are_answered_but_play_nothing(searching_app):
    searching_app.click("HINT", (8, 3))
    message = "NOT VALID: it is the computer's turn"
    snapshot = searching_app.wait_for_messages("Blue at (9, 3): move", message)
    assert list(map(snapshot.is_disabled, ["REDO", "HINT", "UNDO"])) == [True, True, False]


def test_continual_clicks_do_not_restart_the_search(launch):
    app = launch("--blue", "hard")
    play_red_turn(app)

    def has_moved_after_clicks():
        app.click((5, 0), (6, 6))  # neither is a valid step for Red
        return len(app.get_snapshot_after_delay(0.1).water) == 2

    app.wait_until(has_moved_after_clicks)


@pytest.mark.parametrize("caption", ["RESET", "UNDO", "QUIT"])
@pytest.mark.parametrize("has_stepped", [False, True])
def test_no_stale_move_is_played_after_a_button(launch_hosted, caption, has_stepped):
    app = launch_hosted("--blue", "hard", MOVE_TIME_SECONDS=0.05 if has_stepped else LONG_SECONDS)
    play_red_turn(app)
    if has_stepped:
        app.allow_computer_click()
        app.wait_for_substring("Blue moved")
    app.click(caption)
    app.wait_for_snapshot(lambda snapshot: snapshot.messages[1] in (caption, "BYE BYE !!"))
    assert_computer_stays_idle(app)


def test_two_computers_finish_a_round_that_can_be_reviewed(launch_hosted):
    options = "--position", "R../.../..B", "--red", "hard", "--blue", "hard"
    app = launch_hosted(
        *options, COMPUTER_MOVE_DELAY_SECONDS=0, OPENING_CANDIDATE_COUNT=99, **UNLIMITED_SEARCH
    )
    app.start_game()
    app.wait_for_texts("Red wins!")
    open_review(app)
    app.wait_for_texts("No clear mistake", "Red had a proved win from turn 1 on")
    app.press("Right")
    app.wait_for_texts("Turn 2: Red wins in 4", "Every move loses here")


def test_space_pauses_and_resumes_two_computers(launch_hosted):
    app = launch_hosted("--red", "1", "--blue", "1")
    app.start_game()
    water = play_computer_turn(app).water
    app.press("space", "q", "Escape")  # taking QUIT back does not resume
    assert app.wait_for_texts("Play on").primary_captions == ["RESUME"]
    assert app.snapshot.prompt.startswith("Paused. Press Space to resume")
    assert_computer_stays_idle(app)
    app.press("space")
    app.wait_for_snapshot(lambda snapshot: snapshot.water > water)


def test_undo_redo_and_hint_work_while_two_computers_are_paused(launch_hosted):
    app = launch_hosted("--red", "1", "--blue", "1", MOVE_TIME_SECONDS=0.1, HINT_SECONDS=0.1)
    assert app.start_game().is_disabled("HINT")
    first_water, second_water = play_computer_turn(app).water, play_computer_turn(app).water
    app.click("PAUSE")
    app.wait_for_texts("RESUME")
    for caption, water in ("UNDO", first_water), ("UNDO", set()), ("REDO", first_water):
        app.click(caption)
        assert "RESUME" in wait_for_water(app, water).texts
    app.click("REDO")
    assert wait_for_water(app, second_water).is_disabled("REDO")
    app.press("u", "h")
    source, step, break_square = wait_for_hint(app)
    assert source == (9, 3)
    app.press("h")
    wait_for_water(app, first_water | {break_square})
    assert get_played_move(app.snapshot) == (source, step, break_square)
    assert_computer_stays_idle(app)


def test_hint_keeps_its_break_after_its_step_and_a_second_press_plays_it(launch_hosted):
    app = launch_hosted("--position", "R../.../..B", **UNLIMITED_SEARCH)
    app.start_game()
    app.press("h")
    source, step, break_square = wait_for_hint(app)
    assert app.snapshot.prompt.startswith("Red wins in 5")
    assert app.snapshot.messages[1] == f"HINT: move to {step}, break {break_square}"
    assert (source, app.snapshot.primary_captions) == ((0, 0), ["HINT"])
    app.click(step)
    assert get_advised_move(app.wait_for_texts(f"Red at {step}: break ice")) == (break_square,)
    app.click("HINT")
    snapshot = app.wait_for_texts("Blue at (2, 2): move")
    assert snapshot.water == {break_square}
    assert (get_advised_move(snapshot), snapshot.primary_captions) == ((), [])
    app.press("h")
    _, step, second_break_square = wait_for_hint(app)
    app.press("h")
    wait_for_water(app, {break_square, second_break_square})
    app.wait_for_snapshot(lambda snapshot: snapshot.get_image_squares("penguin") == {step})


def test_unproved_hint_says_who_is_ahead(launch_hosted):
    position = "R...x...../....x...../x........./........../......B.../........../.........."
    app = launch_hosted("--position", position, MOVE_TIME_SECONDS=0.2)
    app.start_game()
    app.press("h")
    wait_for_hint(app)
    assert re.match(r"Blue is ahead: about [5-9][05]%", app.snapshot.prompt)


def test_hint_marks_no_squares_when_all_lose(launch_hosted):
    app = launch_hosted("--position", "R.x..../xxx..../....B..", **UNLIMITED_SEARCH)
    app.start_game()
    app.click((1, 0), "HINT")
    prompt = "Blue wins in 2. This holds out longest. HINT again plays this turn"
    assert app.wait_for_texts(prompt).get_images("cross") == []


def test_click_during_a_hint_search_plays_and_cancels_the_hint(launch_hosted):
    app = launch_hosted(**UNLIMITED_SEARCH)
    app.start_game()
    app.press("h")
    app.wait_for_texts("Thinking about a hint...")
    app.click((1, 3))
    app.wait_for_messages("Red at (1, 3): break ice", "Red moved to (1, 3)")
    app.set_constants(MOVE_TIME_SECONDS=0.01)
    snapshot = app.get_snapshot_after_delay()
    assert snapshot.prompt == "Click any empty square of ice to break it"
    assert get_advised_move(snapshot) == ()
