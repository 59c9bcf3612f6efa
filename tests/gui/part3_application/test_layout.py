"""Layout, scaling and animation, on screens of every size."""

from itertools import combinations

import pytest
from Xlib import Xatom

import icebreaker as game
from tests.gui.part3_application.helpers import (
    LONG_SECONDS,
    WIN_IN_1_POSITION,
    WINNING_CLICKS,
    wait_for_hint,
)
from tests.gui.screens import get_screen

LOW_NODE_LIMITS = {"SHALLOW_NODE_LIMIT": 300, "DEEP_NODE_LIMIT": 600, "PROOF_NODE_LIMIT": 900}
TITLE_AND_TASK_BAR_HEIGHT = 80
US_POSITION_OR_P_POSITION = 0b101  # the flags of WM_NORMAL_HINTS that request a position


def assert_valid_layout(snapshot, first_item=None):
    """Assert that the items are centred in the window, and that no text overflows or overlaps.

    Texts behind `first_item` are ignored.
    """
    items, (width, height) = snapshot.items, snapshot.size
    lefts, tops, rights, bottoms = zip(*(item.box for item in items), strict=True)
    assert min(lefts + tops) >= 0 and max(rights) <= width and max(bottoms) <= height
    assert abs(min(lefts) + max(rights) - width) < 0.02 * width + 2
    if snapshot.screen == game.SPLASH_SCREEN:
        assert abs(min(tops) + max(bottoms) - height) < 0.03 * height + 2
    if snapshot.screen == game.SCORE_SCREEN:  # it has an empty line for a notice at the bottom
        bottom = max(item.box[3] for item in items if item.kind != "text")
        assert abs(min(tops) + bottom - height) < 0.03 * height + 2
    visible_items = items[items.index(first_item) if first_item else 0 :]
    labels = [item for item in visible_items if item.kind == "text" and item.text]
    for label in labels:
        backgrounds = [
            item
            for item in items[: items.index(label)]
            if item.fill and item.outline and item.contains(label.centre)
        ]
        if backgrounds and label.text not in game.ANNOTATION_SYMBOLS.values():
            left, top, right, bottom = backgrounds[-1].box
            assert left <= label.box[0] and top <= label.box[1], label
            assert label.box[2] <= right + 1 and label.box[3] <= bottom + 1, label
    for first, second in combinations(labels, 2):
        assert any(
            first.box[axis + 2] <= second.box[axis] or second.box[axis + 2] <= first.box[axis]
            for axis in (0, 1)
        ), (first, second)


def get_font_pixels(app, text):
    """Return the font size of `text` in pixels, which unlike its box is the same in any font."""
    return app.snapshot.get_text_item(text).font_size * app.tk.winfo_fpixels("1p")


def get_square_size(snapshot):
    left, _, right, _ = snapshot.squares[0, 0].box
    return right - left


def visit_all_screens(app):
    """Yield a snapshot of the splash, main, score and review windows, using only clicks."""
    yield app.snapshot
    app.click("Play Game")
    yield app.wait_for_screen(game.GAME_SCREEN)
    step, break_square = min(app.snapshot.get_image_squares("dot")), max(app.snapshot.squares)
    app.click(step, break_square)
    app.wait_for_snapshot(lambda snapshot: snapshot.water == {break_square})
    app.click("QUIT", (0, 0))
    yield app.wait_for_screen(game.SCORE_SCREEN)
    app.click("Review")
    app.wait_for_screen(game.REVIEW_SCREEN)
    app.click("FIRST")
    yield app.wait_for_texts("SHOW LINE")


@pytest.mark.parametrize(
    ("screen_options", "expected_size"),
    [
        ((800, 600, 96), (524, 488)),
        ((1366, 768, 96), (700, 652)),
        ((1366, 768, 120), (674, 628)),
        ((3840, 2160, 192), (1400, 1304)),
    ],
    ids=str,
)
def test_window_size_suits_the_screen(launch, screen_options, expected_size):
    app = launch("--misere", "--no-diagonals", screen=get_screen(*screen_options))
    for snapshot in visit_all_screens(app):
        assert snapshot.size == expected_size
        bottom = snapshot.geometry[1] + expected_size[1]
        assert bottom + TITLE_AND_TASK_BAR_HEIGHT <= app.screen.size[1]
        assert_valid_layout(snapshot)


def test_xft_dpi_sets_the_window_size(launch):
    screen = get_screen(3840, 2160, 96)
    root = screen.display.screen().root
    root.change_property(Xatom.RESOURCE_MANAGER, Xatom.STRING, 8, b"Xft.dpi: 192")
    snapshot = launch(screen=screen).snapshot
    assert snapshot.size == (1400, 1304)
    assert_valid_layout(snapshot)


def get_content_width(snapshot):
    return max(i.box[2] for i in snapshot.items) - min(i.box[0] for i in snapshot.items)


@pytest.mark.parametrize(
    ("screen_options", "sizes"),
    [
        ((800, 600, 96), [(800, 500), (400, 560), (640, 480), (500, 400)]),
        ((3840, 2160, 192), [(3840, 2100), (3800, 2000), (900, 2000), (2000, 1500)]),
    ],
    ids=["small", "4K"],
)
def test_each_window_scales_on_resize_and_the_next_inherits_its_geometry(
    launch, screen_options, sizes
):
    app = launch(screen=get_screen(*screen_options))
    geometry = app.snapshot.geometry
    background_bgr = bytes.fromhex(game.BACKGROUND_COLOUR[1:])[::-1]
    for snapshot, (width, height) in zip(visit_all_screens(app), sizes, strict=True):
        assert snapshot.geometry == geometry
        app.resize_window(width, height, x=0, y=height % 37)
        zoom = min(width / 700, height / 652)
        snapshot = app.wait_for_snapshot(lambda s, z=zoom: abs(get_content_width(s) / z - 650) < 45)
        assert_valid_layout(snapshot)
        geometry = snapshot.geometry
        assert geometry[1] == height % 37
        if snapshot.screen == game.GAME_SCREEN:
            (piece,) = snapshot.get_images("penguin")
            assert abs(get_square_size(snapshot) - 60 * zoom) <= 1
            assert 0.85 * 60 * zoom <= piece.box[2] - piece.box[0] <= 60 * zoom + 1
            assert abs(get_font_pixels(app, "UNDO") - 13.3 * zoom) <= 2
            app.wait_until(lambda: app.get_pixels(0, 0, 1, 1).startswith(background_bgr))


def test_window_manager_positions_the_first_window_and_the_rest_keep_its_state(launch):
    app = launch(screen=get_screen(1920, 1080, has_window_manager=True))
    assert app.frame.get_wm_class()[1] == "Icebreaker"
    assert app.frame.get_full_property(app.display.intern_atom("_NET_WM_ICON"), Xatom.CARDINAL)
    assert not app.frame.get_wm_normal_hints().flags & US_POSITION_OR_P_POSITION
    app.wait_for_snapshot(lambda s: abs(2 * s.geometry[0] + s.geometry[2] - 1920) < 10)
    geometry = app.resize_window(458, 400).geometry
    app.start_game()
    app.wait_for_snapshot(lambda snapshot: snapshot.geometry == geometry)
    maximised_size = app.set_maximised().size
    for keys, screen in (["q", "q"], game.SCORE_SCREEN), (["Return"], game.GAME_SCREEN):
        app.press(*keys)
        app.wait_for_screen(screen)
        app.wait_for_snapshot(lambda snapshot: snapshot.size == maximised_size)
    app.set_maximised(False)
    app.wait_for_snapshot(lambda snapshot: snapshot.geometry == geometry)


def open_help(app):
    """Open the help, and return its card's rectangle."""
    app.press("F1")
    colours = game.PANEL_COLOUR, game.ACCENT_COLOUR
    return next(i for i in app.wait_for_texts("Keys").items if (i.fill, i.outline) == colours)


@pytest.mark.parametrize("size", ["3x3", "16x16"])
def test_hint_and_help_fit_on_any_board(launch_hosted, size):
    options = "--size", size, "--misere", "--no-diagonals", "--blue", "medium"
    app = launch_hosted(*options, MOVE_TIME_SECONDS=0.1, HINT_SECONDS=0.1)
    assert_valid_layout(app.snapshot)
    assert_valid_layout(app.start_game())
    app.press("h")
    wait_for_hint(app)
    assert_valid_layout(app.snapshot)
    card = open_help(app)
    assert_valid_layout(app.snapshot, card)


def test_help_covers_both_pieces(app):
    app.click((1, 3), (5, 5))
    card = open_help(app)
    front_items = app.snapshot.items[app.snapshot.items.index(card) :]
    pieces = [item for item in front_items if item.text in ("fox", "penguin")]
    assert [piece.box[2] - piece.box[0] for piece in pieces] == [26]  # the one in the legend


def test_small_board_fills_the_board_area(launch):
    app = launch()
    app.click("5x5")
    squares = app.start_game().squares
    assert 440 <= squares[4, 4].box[3] - squares[0, 0].box[1] <= 444


@pytest.mark.parametrize(
    ("board_size", "screen_size", "expected_size"),
    [("14x7", (1920, 1080), (956, 652)), ("16x16", (1366, 768), (700, 656))],
)
def test_large_board_gets_as_large_a_window_as_it_can_use(
    launch, board_size, screen_size, expected_size
):
    snapshot = launch("--size", board_size, screen=get_screen(*screen_size)).snapshot
    assert snapshot.size == expected_size
    assert snapshot.squares[1, 0].box[0] - snapshot.squares[0, 0].box[2] > 1  # a visible gap


@pytest.mark.parametrize(
    ("constants", "window_size", "square_size"),
    [
        ({"WINDOW_WIDTH": 500}, (500, 652), 43),
        ({"WINDOW_WIDTH": 1000, "WINDOW_HEIGHT": 400}, (1000, 400), 37),
        ({"ROWS": 3, "COLUMNS": 3, "SQUARE_SIZE": 30, "GAP": 0}, (700, 652), 30),
        ({"ROWS": 3, "COLUMNS": 16, "SQUARE_SIZE": 80, "GAP": 0}, (1344, 652), 80),
        ({"ROWS": 16, "COLUMNS": 16, "SQUARE_SIZE": 80, "GAP": 10}, (700, 656), 23),
    ],
    ids=str,
)
def test_every_window_is_valid_with_edited_dimensions(launch, constants, window_size, square_size):
    author = "Zoë [the] $Marker with a very long name, of section AS01 in the spring term of 2027"
    app = launch(constants={"AUTHOR": author, **LOW_NODE_LIMITS, **constants}, cwd="/")
    for snapshot in visit_all_screens(app):
        assert snapshot.size == window_size
        assert_valid_layout(snapshot)
        if snapshot.screen == game.GAME_SCREEN:
            assert snapshot.title.startswith(author)
            assert abs(get_square_size(snapshot) - square_size) <= 1
            assert get_font_pixels(app, "UNDO") >= 13 * min(*window_size, 652) / 700 - 1


def test_piece_slides_and_ice_cracks(launch_hosted):
    app = launch_hosted(MOVE_ANIMATION_SECONDS=60)
    squares = app.start_game().squares
    start_x, end_x = squares[0, 3].centre[0], squares[1, 3].centre[0]
    app.click((1, 3))
    app.wait_for_snapshot(lambda s: start_x < s.get_images("fox")[0].centre[0] < end_x)
    app.click((5, 5))
    app.wait_for_snapshot(lambda snapshot: snapshot.get_image_squares("crack-0") == {(5, 5)})


def test_confetti_starts_on_the_winner_and_delays_no_click(launch_hosted):
    app = launch_hosted("--position", WIN_IN_1_POSITION, WIN_ANIMATION_SECONDS=10 * LONG_SECONDS)
    app.start_game()
    app.click(*WINNING_CLICKS)
    snapshot = app.wait_for_texts("Red wins!")
    particles = [i for i in snapshot.items if i.fill == i.outline == game.ERROR_COLOUR]
    assert len(particles) == game.CONFETTI_COUNT / 4
    assert {snapshot.get_nearest_square(particle.centre) for particle in particles} == {(1, 0)}
    app.click("CONTINUE")
    app.wait_for_screen(game.SCORE_SCREEN)
