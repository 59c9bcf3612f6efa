"""A minimal getMouse() program, or with --keys a getKey() one: a grid, and a count of input."""

import sys

from graphics import GraphWin, Point, Rectangle, Text

window = GraphWin("Baseline", 700, 650)
for x in range(32, 672, 64):
    for y in range(32, 480, 64):
        Rectangle(Point(x, y), Point(x + 60, y + 60)).draw(window)
message = Text(Point(120, 540), "0").draw(window)
window.focus_force()
while True:
    window.getKey() if "--keys" in sys.argv else window.getMouse()
    message.setText(str(int(message.getText()) + 1))
