"""Fakes of graphics.py's objects, of the game's window and of the clock. None needs tkinter."""

import os
import time
from collections import deque
from itertools import count

TICK_SECONDS = 0.002  # the time that passes at each reading of a FakeClock


class FakeClock:
    """A substitute for the time module. It advances only when it is read, or by sleep()."""

    strftime = staticmethod(time.strftime)

    def __init__(self):
        self.now = 0.0

    def perf_counter(self):
        self.now += TICK_SECONDS
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class GraphicsError(Exception):
    pass


class TclError(Exception):
    pass


class GraphicsObject:
    """Like graphics.py's, it can be drawn only once at a time, and only in an open window."""

    ids = count(1)

    def __init__(self, *points):
        self.points = [point.clone() for point in points]
        self.config, self.canvas, self.id = {}, None, None

    def draw(self, window):
        if window.is_closed or (self.canvas and not self.canvas.is_closed):
            raise GraphicsError("the window is closed, or the object is already drawn")
        self.canvas, self.id = window, next(self.ids)
        window.items.append(self)
        return self

    def undraw(self):
        if self.canvas:
            self.canvas.items.remove(self)
        self.canvas = self.id = None

    def move(self, dx, dy):
        for point in self.points:
            point.move(dx, dy)

    def setFill(self, colour):
        self.config["fill"] = colour

    def setOutline(self, colour):
        self.config["outline"] = colour

    def setWidth(self, width):
        self.config["width"] = width


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def getX(self):
        return self.x

    def getY(self):
        return self.y

    def clone(self):
        return Point(self.x, self.y)

    def move(self, dx, dy):
        self.x, self.y = self.x + dx, self.y + dy


class Line(GraphicsObject):
    pass


class Rectangle(GraphicsObject):
    def getP1(self):
        return self.points[0]

    def getP2(self):
        return self.points[1]


class AnchoredObject(GraphicsObject):
    def __init__(self, anchor):
        super().__init__()
        self.anchor = anchor.clone()

    def getAnchor(self):
        return self.anchor.clone()

    def move(self, dx, dy):
        self.anchor.move(dx, dy)


class Text(AnchoredObject):
    def __init__(self, anchor, text):
        super().__init__(anchor)
        self.setText(text)

    def setText(self, text):
        self.config["text"] = text

    def getText(self):
        return self.config["text"]

    def setFace(self, _):
        pass

    setSize = setStyle = setFace
    setTextColor = GraphicsObject.setFill


class Photo:
    """A PhotoImage without pixels."""

    def __init__(self, path):
        if not os.path.isfile(path):
            raise TclError(f"there is no file {path}")
        self.file_name = os.path.basename(path)


class Image(AnchoredObject):
    def __init__(self, anchor, path_or_width, height=None):
        super().__init__(anchor)
        self.img = Photo(path_or_width) if height is None else None


class FakeWindow:
    """A GameWindow at a scale of 1. A subclass has the attribute `game`, the game's module."""

    master = None

    def __init__(self, title, *_, **__):
        self.title, self.is_closed = title, False
        self.items, self.events = [], deque()
        self.pointer = self.game.POINTER_OUTSIDE
        self.input_time = float("inf")  # when input arrives, by the game's clock

    def init_scaling(self, viewport, *_):
        self.viewport = viewport

    def ignore(self, *_):
        pass

    init_events = setBackground = focus_force = update_idletasks = tag_lower = tag_raise = ignore

    def isOpen(self):
        return not self.is_closed

    def close(self):
        self.is_closed = True

    def toWorld(self, x, y):
        return x, y

    def clipboard_clear(self):
        self.game.clipboard = None

    def clipboard_append(self, text):
        self.game.clipboard = (self.game.clipboard or "") + text

    def clipboard_get(self):
        if self.game.clipboard is None:
            raise TclError("the clipboard is empty")
        return self.game.clipboard

    def has_input(self):
        is_exiting = self.game.exit_status is not None
        return bool(self.events) or is_exiting or self.game.time.now >= self.input_time

    def pop_event(self, timeout=0):
        if self.events:
            return self.events.popleft()
        if self.game.exit_status is not None:
            self.close()
            raise GraphicsError("the window is closed")
        self.game.time.sleep(max(0, min(timeout, self.input_time - self.game.time.now)))
        self.input_time = float("inf")
        return None
