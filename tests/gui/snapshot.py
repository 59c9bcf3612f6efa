"""Read a window's canvas with a Tcl script, and query the result."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import icebreaker as game

# Returns the only open window's id, title, canvas path, geometry, open dialog and canvas items.
SNAPSHOT_SCRIPT = """apply {{} {
    lassign [winfo children .] top other
    if {$top eq "" || $other ne "" || ![winfo viewable $top]} {error "not exactly one window"}
    lassign [winfo children $top] c dialog
    if {![winfo viewable $c] || [winfo width $c] < 2} {error "the canvas is not mapped"}
    list [winfo id $top] [wm title $top] $c \
        [list [winfo rootx $c] [winfo rooty $c] [winfo width $c] [winfo height $c]] \
        [expr {$dialog ne "" && [winfo viewable $dialog] ? $dialog : ""}] \
        [lmap i [$c find all] {
            set kind [$c type $i]
            set box [expr {$kind in {rectangle line oval} ? [$c coords $i] : [$c bbox $i]}]
            switch $kind {
                text {list $kind $box [$c itemcget $i -text] [$c itemcget $i -fill] {} \
                    [lindex [$c itemcget $i -font] 1]}
                image {list $kind $box [[$c itemcget $i -image] cget -file] {} {} 0}
                line {list $kind $box {} [$c itemcget $i -fill] {} 0}
                window {list $kind $box {} {} {} 0}
                default {list $kind $box {} [$c itemcget $i -fill] [$c itemcget $i -outline] 0}
            }
        }]
}}"""
# The screen that each caption identifies. Buttons are drawn last, so the screen is then complete.
SCREENS_BY_CAPTION = {
    "Play Game": game.SPLASH_SCREEN,
    "RESET": game.GAME_SCREEN,
    "QUIT": game.GAME_SCREEN,
    "Play Again": game.SCORE_SCREEN,
    "FIRST": game.REVIEW_SCREEN,
    "EARLIER": game.GAME_LIST_SCREEN,
}


class Item(NamedTuple):
    """A canvas item."""

    kind: str  # "text", "image", "rectangle", "line", "oval"...
    box: tuple  # (left, top, right, bottom); for an arrow, its tail and then its tip
    text: str  # a text item's string, or an image's file name without directory or extension
    fill: str
    outline: str
    font_size: int  # in points

    @property
    def centre(self):
        return (self.box[0] + self.box[2]) // 2, (self.box[1] + self.box[3]) // 2

    def contains(self, point):
        left, top, right, bottom = self.box
        return left < point[0] < right and top < point[1] < bottom


@dataclass
class Snapshot:
    """The contents of a window at one time. With no arguments, it stands for no window."""

    id: int = 0
    title: str = ""
    geometry: tuple = ()  # the canvas's (left, top, width, height) on the screen
    items: list = field(default_factory=list)  # in stacking order, from back to front
    is_plain: bool = True  # whether this is a plain GraphWin, as in a hand-in
    dialog_path: str = ""  # the Tk path of the open file dialog, if any

    @property
    def size(self):
        return self.geometry[2:]

    @property
    def texts(self):
        return [item.text for item in self.items if item.kind == "text"]

    @property
    def screen(self):
        return next(filter(None, map(SCREENS_BY_CAPTION.get, self.texts)), None)

    def get_text_item(self, text):
        """Return the frontmost text item whose string is `text`."""
        return [item for item in self.items if item.kind == "text" and item.text == text][-1]

    def get_images(self, name):
        return [item for item in self.items if item.kind == "image" and item.text == name]

    @cached_property
    def squares(self):
        """Return the board's rectangles by (column, row)."""
        rectangles = [
            item
            for item in self.items
            if item.outline == game.SECONDARY_TEXT_COLOUR != item.fill != ""
        ]
        lefts, tops = (sorted({item.box[axis] for item in rectangles}) for axis in (0, 1))
        return {(lefts.index(item.box[0]), tops.index(item.box[1])): item for item in rectangles}

    @property
    def water(self):
        return {square for square, item in self.squares.items() if item.fill == game.WATER_COLOUR}

    @property
    def gap_pixel(self):
        """Return a pixel [x, y] in the gap between the first two squares."""
        first, second = self.squares[0, 0], self.squares[1, 0]
        return [(first.box[2] + second.box[0]) // 2, first.centre[1]]

    def get_nearest_square(self, point):
        return min(self.squares, key=lambda square: math.dist(self.squares[square].centre, point))

    def get_image_squares(self, name):
        """Return the squares on which the image called `name` is centred."""
        return {
            square
            for square, item in self.squares.items()
            if any(math.dist(image.centre, item.centre) <= 2 for image in self.get_images(name))
        }

    def get_board_items(self):
        """Return the items whose centres are on the board."""
        first, last = self.squares[0, 0], self.squares[max(self.squares)]
        board = first._replace(box=first.box[:2] + last.box[2:])
        return [item for item in self.items if board.contains(item.centre)]

    def get_framed_squares(self, colour):
        """Return the squares that have a frame of `colour`."""
        frames = [i for i in self.get_board_items() if (i.outline, i.fill) == (colour, "")]
        return {self.get_nearest_square(frame.centre) for frame in frames}

    def get_marked_move(self, style):
        """Return the squares of the arrow's tail, its tip and the break marker, in `style`."""
        arrow_colour, _ = style.arrow_layers[-1]
        arrow_points, break_points = [], []
        for item in self.get_board_items():
            if item.kind == "line" and item.fill == arrow_colour:
                arrow_points += item.box[:2], item.box[2:]
            elif item.text == Path(style.break_image).stem:
                break_points.append(item.centre)
        return tuple(map(self.get_nearest_square, arrow_points + break_points))

    @property
    def panel_items(self):
        """Return the text items in the bottom panel, in stacking order."""
        panels = [item for item in self.items if item.fill == item.outline == game.PANEL_COLOUR]
        top = max((panel.box[1] for panel in panels), default=math.inf)
        return [item for item in self.items if item.kind == "text" and item.centre[1] > top]

    @property
    def messages(self):
        """Return the player status and click status messages; in the review, verdict and reason."""
        return tuple(item.text for item in self.panel_items[:2])

    @property
    def prompt(self):
        return self.panel_items[2].text

    @property
    def scores(self):
        """Return the numbers on the main window's scoreboard."""
        return tuple(int(item.text) for item in self.panel_items if item.text.isdigit())

    def get_captions(self, style):
        """Return the captions of the buttons that have the ButtonStyle `style`."""
        return [
            label.text
            for box, label in zip(self.items, self.items[1:], strict=False)
            if box.fill in (style.fill, style.hover_fill) and box.kind == "rectangle"
            if label.fill == style.text_colour and label.kind == "text"
            if math.dist(box.centre, label.centre) < 4
        ]

    @property
    def primary_captions(self):
        return self.get_captions(game.PRIMARY_STYLE)

    def is_disabled(self, caption):
        return self.get_text_item(caption).fill == game.DISABLED_STYLE.text_colour


def parse_snapshot(split_list, result):
    """Return the Snapshot for the `result` of SNAPSHOT_SCRIPT. `split_list` splits a Tcl list."""
    window_id, title, canvas_path, geometry, dialog_path, item_lists = split_list(result)
    items = []
    for kind, box, text, fill, outline, font_size in map(split_list, split_list(item_lists)):
        box = tuple(round(float(number)) for number in split_list(box))
        text = Path(text).stem if kind == "image" else text
        items.append(Item(kind, box, text, fill, outline, int(font_size or 0)))
    geometry = tuple(map(int, split_list(geometry)))
    is_plain = "gamewindow" not in canvas_path
    return Snapshot(int(window_id, 16), title, geometry, items, is_plain, dialog_path)
