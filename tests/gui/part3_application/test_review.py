"""The review, in real windows."""

import subprocess

import pytest

import icebreaker as game
from tests.gui.driver import WHEEL_DOWN, WHEEL_UP
from tests.gui.part3_application.helpers import (
    UNLIMITED_SEARCH,
    WINNING_CLICKS,
    copy_position,
    get_advised_move,
    get_played_move,
    open_review,
    paste_text,
    wait_for_hint,
    wait_for_water,
)
from tests.support.cases import RULES, create_round_with_blunder, solve_generic
from tests.support.rounds import create_record, review_round

# Red's first break throws away a win in 5.
BLUNDER_RECORD = create_record(game.read_position("R.../..x./...B"), [((0, 1), (0, 0))])


def wait_for_position(app, position):
    return wait_for_water(app, game.get_water(position))


@pytest.mark.parametrize("rules", RULES)
def test_review_opens_on_the_blunder_and_retry_practises_it(launch_hosted, rules):
    start_position, squares, turn_index, remoteness = create_round_with_blunder(rules, seed=1)
    record = create_record(start_position, zip(squares[::2], squares[1::2], strict=True))
    position = record.positions[turn_index]
    mover, source = position.player, game.get_player_square(position)
    app = launch_hosted("--position", game.format_position(start_position), **UNLIMITED_SEARCH)
    app.start_game()
    app.click(*squares)
    scores = app.wait_for_texts(f"{game.OPPONENT[mover]} wins!").scores

    open_review(app)
    headline = f"Turn {turn_index + 1}: {mover} threw away a win in {remoteness}"
    snapshot = app.wait_for_texts(headline)
    assert snapshot.water == game.get_water(position)
    assert snapshot.get_image_squares("fox") == {game.get_player_square(position, "Red")}
    assert get_played_move(snapshot) == (source, *record.moves[turn_index])
    better_move = get_advised_move(snapshot)[1:]
    assert solve_generic(game.do_move(position, better_move))[0] == "l"

    for key, caption, index in ("Home", "FIRST", 0), ("Right", "NEXT", 1), ("End", "LAST", -1):
        app.press(key)
        wait_for_position(app, record.positions[index])
        app.press("Left")
        app.click(caption)
        wait_for_position(app, record.positions[index])
    assert app.snapshot.is_disabled("NEXT") and app.snapshot.is_disabled("RETRY")
    app.click("BACK")
    wait_for_position(app, record.positions[-2])
    for button, index in (WHEEL_UP, -3), (WHEEL_DOWN, -2):
        app.click_at_pointer(button)
        wait_for_position(app, record.positions[index])
    app.click("??")
    app.wait_for_texts(headline)
    assert copy_position(app) == position

    app.press("Escape")
    score_texts = app.wait_for_screen(game.SCORE_SCREEN).texts
    assert {f"{game.OPPONENT[mover]} wins!", "1", "0"} <= set(score_texts)
    app.press("r")
    app.wait_for_texts(headline)
    app.click("RETRY")
    snapshot = app.wait_for_screen(game.GAME_SCREEN)
    assert snapshot.messages[0] == f"{mover} at {source}: move"
    assert snapshot.water == game.get_water(position)
    app.click("HINT")
    assert wait_for_hint(app)[1:] == better_move
    app.click("HINT", "QUIT")
    assert app.wait_for_screen(game.REVIEW_SCREEN).messages[0] == headline
    app.press("q")
    app.wait_for_screen(game.SCORE_SCREEN)
    assert app.start_game().scores == scores


def wait_for_bars(app, count):
    def get_bars(snapshot):
        return [item for item in snapshot.items if item.outline in game.BAR_COLOURS.values()]

    return get_bars(app.wait_for_snapshot(lambda snapshot: len(get_bars(snapshot)) == count))


def test_unproved_round_has_hollow_bars_and_claims_no_result(app):
    app.click((1, 3), (5, 5), (8, 3), (4, 4), (2, 3), "QUIT")
    open_review(app)
    assert [bar.fill for bar in wait_for_bars(app, 3)] == [""] * 3
    assert not any(word in app.snapshot.messages[0] for word in ("wins", "won", "threw"))
    app.click("SCORE")
    app.wait_for_texts("Round ended early")


def test_proved_bars_are_solid_and_rise_for_red(nearly_won_app):
    app = nearly_won_app
    app.click(*WINNING_CLICKS)
    open_review(app)
    bars = wait_for_bars(app, 2)
    assert [bar.fill for bar in bars] == [game.BAR_COLOURS["Red"]] * 2
    axis_y = sum(app.snapshot.get_text_item(name).centre[1] for name in ("Red", "Blue")) / 2
    assert all(bar.centre[1] < axis_y - 5 for bar in bars)


@pytest.fixture
def blunder_app(launch):
    """The review of BLUNDER_RECORD, on its first turn."""
    app = launch(stdout=subprocess.PIPE)
    paste_text(app, game.format_game(BLUNDER_RECORD))
    app.wait_for_screen(game.REVIEW_SCREEN)
    app.press("Home")
    app.wait_for_texts("Turn 1: Red threw away a win in 5")
    return app


def test_reason_names_the_wrong_half_and_its_squares_are_framed(blunder_app):
    snapshot, (annotation,) = blunder_app.snapshot, review_round(BLUNDER_RECORD)
    assert annotation.reason.startswith("The break was wrong: ")
    assert annotation.reason in snapshot.texts
    assert snapshot.get_framed_squares(game.REASON_COLOUR) == set(annotation.squares) != set()
    assert get_advised_move(snapshot)[:2] == ((0, 0), (0, 1))


@pytest.mark.parametrize(
    ("button_index", "title", "style", "expected_winner"),
    [
        (0, "After the turn played", game.PLAYED_STYLE, "Blue"),
        (1, "The better line", game.ADVISED_STYLE, "Red"),
    ],
    ids=["played", "better"],
)
def test_show_line_steps_through_legal_moves_to_the_proved_result(
    blunder_app, button_index, title, style, expected_winner
):
    app, position = blunder_app, BLUNDER_RECORD.positions[0]
    buttons = [item for item in app.snapshot.items if item.text == "SHOW LINE"]
    app.click(list(buttons[button_index].centre))
    app.wait_for_substring(f"Proved: {expected_winner} wins")
    while not game.primitive_position(position):
        move = wait_for_position(app, position).get_marked_move(style)[1:]
        assert app.snapshot.messages[0].startswith(title) and move in game.generate_moves(position)
        position = game.do_move(position, move)
        app.press("Right")
    assert game.get_opponent(position) == expected_winner
    assert app.wait_for_texts(f"{title}: the end").water == game.get_water(position)
    app.click("TO GAME")
    assert app.wait_for_texts("Turn 1: Red threw away a win in 5").water == {(2, 1)}


def test_estimated_line_is_labelled_as_an_estimate(launch):
    app = launch()
    paste_text(app, "1. (1, 3) (5, 5)")
    app.wait_for_screen(game.REVIEW_SCREEN)
    app.press("Home")
    app.wait_for_texts("SHOW LINE")
    app.press("l")
    app.wait_for_texts("This line is only an estimate of best play")
    app.press("Escape")
    app.wait_for_texts("SHOW LINE")


def test_keys_and_buttons_go_to_the_next_and_previous_mistake(launch):
    start_position, moves = game.read_position("R.../..x./...B"), []
    position = start_position
    for is_blunder in True, True, False, False, True:  # a loser's move is never a blunder
        move = next(
            move
            for move in game.generate_moves(position)
            if (solve_generic(game.do_move(position, move))[0] == "w") == is_blunder
            or solve_generic(position)[0] == "l"
        )
        moves.append(move)
        position = game.do_move(position, move)
    record = create_record(start_position, moves)
    assert [bool(a.classification) for a in review_round(record)] == [1, 1, 0, 0, 1]
    app = launch()
    paste_text(app, game.format_game(record))
    app.wait_for_snapshot(lambda snapshot: snapshot.texts.count("??") == 1 + 3)  # and the legend
    app.press("Home")
    assert app.wait_for_substring("Turn 1:").is_disabled("PREVIOUS\nMISTAKE")
    for send, control, turn_number in [
        (app.press, "m", 2),
        (app.click, "NEXT\nMISTAKE", 5),
        (app.press, "shift+m", 2),
        (app.click, "PREVIOUS\nMISTAKE", 1),
        (app.press, "Next", 2),
        (app.press, "Next", 5),
    ]:
        send(control)
        app.wait_for_substring(f"Turn {turn_number}:")
    assert app.snapshot.is_disabled("NEXT\nMISTAKE")


def test_review_help_opens_with_f1_and_escape_closes_only_the_help(blunder_app):
    app = blunder_app
    app.press("F1")
    app.wait_for_texts("The review", "Keys", "next mistake")
    app.press("Right", "Escape")
    snapshot = app.wait_for_snapshot(lambda snapshot: "Keys" not in snapshot.texts)
    assert snapshot.messages[0] == "Turn 1: Red threw away a win in 5"


def test_copy_button_copies_and_prints_the_game_text(blunder_app):
    blunder_app.click("COPY")
    blunder_app.wait_for_texts("Game copied as text")
    text = blunder_app.tk.clipboard_get()
    assert game.read_game(text) == BLUNDER_RECORD
    assert blunder_app.process.stdout.read(len(text)) == text
