"""What a student learnt in class works in the full game, after a resize too, and in a hand-in."""

import os

import pytest
from PIL import Image

import icebreaker as game
from tests import run_python
from tests.gui.part1_course.editions import (
    FULL_GAME,
    NEARLY_WON,
    Edition,
    click_and_wait,
    get_layout_errors,
    play_squares,
)
from tests.gui.screens import get_screen
from tests.support.student_game import add_button, add_import, insert_after, read_game

LARGE_SCREEN = 1920, 1080
RESIZE_FACTOR = 1.5
KNIGHT_OFFSETS = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]


@pytest.fixture(params=[FULL_GAME, 3])
def edition_name(request):
    return request.param


@pytest.fixture
def open_board(edition_name, tmp_path):
    """Start the edited game, or the hand-in made from it, and wait for its main window."""

    def open_edited_board(source, files=()):
        editions.append(Edition(edition_name, tmp_path, source, files))
        return editions[-1].open_board({"screen": get_screen(*LARGE_SCREEN)})

    editions = []
    yield open_edited_board
    for edition in editions:
        edition.close()


def enlarge_window(app):
    """Resize the full game's window, and wait until it is redrawn. Return the scale factor."""
    if app.snapshot.is_plain:
        return 1
    width, height = app.snapshot.size
    previous_x, _ = app.snapshot.get_text_item("QUIT").centre
    app.resize_window(round(width * RESIZE_FACTOR), round(height * RESIZE_FACTOR), x=0, y=0)
    app.wait_for_snapshot(
        lambda s: s.screen and s.get_text_item("QUIT").centre[0] > 1.4 * previous_x
    )
    return RESIZE_FACTOR


def get_side(item):
    return item.box[2] - item.box[0]


def test_a_text_and_a_circle_are_drawn_where_the_student_put_them(open_board):
    drawing = (
        '    Text(Point(50, 50), "hi").draw(window)\n    Circle(Point(90, 20), 10).draw(window)'
    )
    app = open_board(insert_after(read_game(), "    draw_panel()", drawing))
    for get_scale in lambda app: 1, enlarge_window:
        scale = get_scale(app)
        (circle,) = [item for item in app.snapshot.items if item.kind == "oval"]
        assert circle.box == pytest.approx([scale * n for n in (80, 10, 100, 30)], abs=1)
        text = app.snapshot.get_text_item("hi")
        assert text.centre == pytest.approx((50 * scale, 50 * scale), abs=1)
        assert text.font_size == 12 * scale


def test_a_star_import_and_color_rgb_work_in_a_colour_constant(open_board):
    source = add_import(read_game(ICE_COLOUR="PLACEHOLDER"), "from graphics import *")
    app = open_board(source.replace("'PLACEHOLDER'", "color_rgb(255, 240, 200)"))
    enlarge_window(app)
    assert {item.fill for item in app.snapshot.squares.values()} == {"#fff0c8"}


MOUSE_REPORT = 'click_message.setText(f"Got {get_clicked_square(result)}")'
KEY_REPORT = 'click_message.setText(f"Got {result}")'
INPUT_CALLS = {
    "GETMOUSE": ["result = window.getMouse()", MOUSE_REPORT],
    "CHECKMOUSE": ["while not (result := window.checkMouse()): update(50)", MOUSE_REPORT],
    "GETKEY": ["result = window.getKey()", KEY_REPORT],
    "CHECKKEY": ["while not (result := window.checkKey()): update(50)", KEY_REPORT],
}


@pytest.mark.parametrize("caption", INPUT_CALLS)
def test_graphics_pys_input_methods_set_text_and_the_windows_x_work(open_board, caption):
    body = ['click_message.setText("Waiting")', *INPUT_CALLS[caption]]
    app = open_board(add_button(read_game(), caption, body))
    enlarge_window(app)
    click_and_wait(app, caption, "Waiting")
    app.get_snapshot_after_delay()  # getMouse() discards a click that arrives as it starts
    if "MOUSE" in caption:
        app.click((1, 2))
        app.wait_for_messages("Red at (0, 3): move", "Got (1, 2)")
    else:
        app.press("r")
        app.wait_for_messages("Red at (0, 3): move", "Got r")
    play_squares(app, (1, 3))
    click_and_wait(app, caption, "Waiting")
    app.close_window()
    assert app.wait_for_exit() == 0


def test_a_third_button_takes_its_place_in_the_row(open_board):
    app = open_board(add_button(read_game(), "HELLO", ['click_message.setText("Hello!")']))
    enlarge_window(app)
    centres = [app.snapshot.get_text_item(text).centre for text in ("RESET", "QUIT", "HELLO")]
    (first_x, first_y), (second_x, _), (third_x, third_y) = centres
    assert third_x - second_x == pytest.approx(second_x - first_x, abs=2) and third_y == first_y
    assert get_layout_errors(app.snapshot) == []
    click_and_wait(app, "HELLO", "Hello!")
    assert app.get_snapshot_after_delay().messages[1] == "Hello!"


def test_a_smaller_panel_keeps_its_messages_and_buttons(open_board):
    app = open_board(read_game(PANEL_HEIGHT=100))
    scale = enlarge_window(app)
    # A text's box includes a few blank pixels above and below its letters.
    assert get_layout_errors(app.snapshot, tolerance=4 * scale) == []
    click_and_wait(app, "RESET", "RESET")


def test_squares_can_be_written_as_lists(open_board):
    app = open_board(read_game(RED_START=[1, 1], BLUE_START=[3, 1], START_WATER=[[2, 0]]))
    enlarge_window(app)
    assert app.snapshot.water == {(2, 0)}
    play_squares(app, (2, 1))
    click_and_wait(app, (3, 1), "NOT VALID: (3, 1) is occupied by Blue")


def test_the_full_game_names_a_constant_that_is_not_a_list_of_squares(tmp_path):
    edition = Edition(FULL_GAME, tmp_path, read_game(START_WATER=(4, 3)))
    result = run_python(edition.path, env=os.environ | {"DISPLAY": get_screen().name})
    assert result.stderr.count("\n") == 1 and "START_WATER" in result.stderr


def test_with_no_gap_and_small_squares_the_grid_is_visible_and_the_pieces_fit(open_board):
    app = open_board(read_game(GAP=0, SQUARE_SIZE=30))
    scale = enlarge_window(app)
    first, second = app.snapshot.squares[0, 3], app.snapshot.squares[1, 3]
    assert second.box[0] - first.box[0] == 30 * scale
    (piece,) = [item for item in app.snapshot.get_images("fox") if first.contains(item.centre)]
    assert 26 * scale <= get_side(piece) <= 30 * scale

    def is_grid_line_visible():
        x, y = app.snapshot.gap_pixel
        screenshot = app.take_screenshot()
        colours = [screenshot.getpixel((x + dx, y)) for dx in range(-5, 6)]
        return colours[0] == colours[-1] == (255, 255, 255) and len(set(colours)) > 1

    app.wait_until(is_grid_line_visible)
    play_squares(app, (1, 2))


def test_names_images_colours_and_the_start_can_change(open_board):
    source = read_game(
        RED="Popeye",
        BLUE="Brutus",
        RED_IMAGE="red_dot.gif",
        BLUE_IMAGE="blue_dot.gif",
        RED_COLOUR="orange",
        BLUE_COLOUR="purple",
        ICE_COLOUR="snow",
        WATER_COLOUR="navy",
        FIRST_PLAYER="Brutus",
        RED_START=(2, 2),
        BLUE_START=(5, 0),
    )
    files = {f"{colour}_dot.gif": Image.new("RGB", (40, 40), colour) for colour in ("red", "blue")}
    app = open_board(source, files)
    enlarge_window(app)
    assert app.snapshot.get_framed_squares("purple") == {(5, 0)}
    snapshot = play_squares(app, (4, 0), (0, 0))
    assert snapshot.messages == ("Popeye at (2, 2): move", "Brutus broke the ice at (0, 0)")
    assert snapshot.get_framed_squares("orange") == {(2, 2)}
    assert (snapshot.squares[0, 0].fill, snapshot.squares[1, 0].fill) == ("navy", "snow")
    centres = snapshot.squares[2, 2].centre, snapshot.squares[4, 0].centre
    expected = [(255, 0, 0), (0, 0, 255)]
    app.wait_until(lambda: list(map(app.take_screenshot().getpixel, centres)) == expected)


def test_a_large_image_is_shrunk_to_fit_its_square(open_board):
    files = {"My cat.PNG": Image.new("RGB", (1500, 900), "#00ff00")}
    app = open_board(read_game(RED_IMAGE="My cat.PNG"), files)
    enlarge_window(app)
    square = app.snapshot.squares[0, 3]
    images = [item for item in app.snapshot.items if item.kind == "image"]
    (piece,) = [item for item in images if square.contains(item.centre)]
    assert 0.9 <= get_side(piece) / (get_side(square) + 1) <= 1
    app.wait_until(lambda: app.take_screenshot().getpixel(square.centre) == (0, 255, 0))


def test_the_rule_variations_work_together(open_board):
    constants = NEARLY_WON | {"DIRECTIONS": game.DIRECTIONS, "START_WATER": [(3, 1)]}
    app = open_board(read_game(DIAGONAL=False, MISERE=True, **constants))
    enlarge_window(app)
    click_and_wait(app, (1, 1), "NOT VALID: (1, 1) is a diagonal step")
    play_squares(app, (1, 0), (2, 2))
    assert app.wait_for_texts("Blue wins!").prompt.startswith("Blue cannot move, and so wins. ")


@pytest.mark.parametrize(
    ("constants", "expected_steps"),
    [
        ({"DIRECTIONS": KNIGHT_OFFSETS, "ROWS": 3, "COLUMNS": 16}, {(2, 0), (2, 2)}),
        ({"DIAGONAL": False, "ROWS": 16, "COLUMNS": 3, "GAP": 10}, {(0, 6), (1, 7), (0, 8)}),
        (
            {"WINDOW_WIDTH": 900, "WINDOW_HEIGHT": 700, "ROWS": 3},
            {(0, 0), (1, 0), (1, 1), (1, 2), (0, 2)},
        ),
    ],
    ids=["knight", "orthogonal", "window"],
)
def test_the_steps_and_the_dimensions_can_change(open_board, constants, expected_steps):
    app = open_board(read_game(**constants))
    rows, columns = constants["ROWS"], constants.get("COLUMNS", game.COLUMNS)
    assert max(app.snapshot.squares) == (columns - 1, rows - 1)
    if "WINDOW_WIDTH" in constants:
        assert app.snapshot.size == (900, 700)
    if rows == 3 and columns < 16:  # the larger windows already fill the screen
        enlarge_window(app)
    assert app.snapshot.get_image_squares("dot") == expected_steps
    assert get_layout_errors(app.snapshot) == []
    assert "moved" in play_squares(app, max(expected_steps)).messages[1]


@pytest.mark.parametrize(
    ("constants", "expected_message"),
    [
        ({"MILESTONE": 1}, "Clicked (1, 2)"),
        ({"MILESTONE": 2}, "Red moved to (1, 2)"),
        ({"EXTRAS": False}, "Red moved to (1, 2)"),
    ],
    ids=str,
)
def test_the_full_games_file_also_plays_each_milestone(tmp_path, constants, expected_message):
    with Edition(FULL_GAME, tmp_path) as edition:
        edition.milestone = constants.get("MILESTONE", 3)
        app = edition.open_board(**constants)
        assert app.snapshot.is_plain
        assert play_squares(app, (1, 2)).messages[1] == expected_message
        app.close_window()
        assert app.wait_for_exit() == 0
