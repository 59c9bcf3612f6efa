"""Render the game's images in every size: `python -m images.draw` (needs Pillow).

Each is drawn on a large canvas of 100 by 100 units, and downsampled to anti-alias its edges.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PIL import Image, ImageDraw

import icebreaker as game

PIXELS_PER_UNIT = 16  # resolution of the canvas, before downsampling

# Colours
DARK = game.BACKGROUND_COLOUR
WHITE = game.TEXT_COLOUR
YELLOW = game.ACCENT_COLOUR
RED = "#d5352b"
ORANGE = "#f58a1f"
GREY = "#7f9db8"
LIGHT_GREY = "#aab8c4"

Canvas = ImageDraw.ImageDraw
Points = Sequence[tuple[float, float]]


def scale_points(points: Points) -> list[tuple[float, float]]:
    """Convert `points` from units to pixels."""
    return [(x * PIXELS_PER_UNIT, y * PIXELS_PER_UNIT) for x, y in points]


def mirror_points(points: Points) -> Points:
    """Return `points` reflected horizontally, in reverse order."""
    return [(100 - x, y) for x, y in reversed(points)]


def draw_ellipse(
    canvas: Canvas, x: float, y: float, x_radius: float, y_radius: float, fill: str
) -> None:
    """Fill the ellipse whose centre is (`x`, `y`)."""
    canvas.ellipse(scale_points([(x - x_radius, y - y_radius), (x + x_radius, y + y_radius)]), fill)


def draw_polyline(canvas: Canvas, points: Points, width: float, colour: str) -> None:
    """Draw a line through `points`, with round caps and joins."""
    canvas.line(scale_points(points), colour, round(width * PIXELS_PER_UNIT))
    for x, y in points:
        draw_ellipse(canvas, x, y, width / 2, width / 2, colour)


def draw_polygon(
    canvas: Canvas, points: Points, fill: str, outline: str = "", width: float = 4
) -> None:
    """Fill a polygon, and round its corners with an outline that defaults to `fill`."""
    canvas.polygon(scale_points(points), fill)
    draw_polyline(canvas, [*points, points[0]], width, outline or fill)


def draw_fox(canvas: Canvas) -> None:
    """Draw Red's game piece, which has an angular silhouette."""
    head = [(50, 88), (25, 73), (11, 57), (19, 42), (18, 13), (39, 28), (50, 27)]
    ear = [(24, 24), (33, 31), (24, 38)]
    cheek = [(17, 58), (35, 60), (50, 76), (50, 84), (27, 70)]
    draw_polygon(canvas, [*head, *mirror_points(head)], RED, "#8f1c15", 4)
    for transform in (list, mirror_points):
        draw_polygon(canvas, transform(ear), "#5e120e", width=2)
        draw_polygon(canvas, transform(cheek), "#fff1e2", width=2)
    for x in (36, 64):
        draw_ellipse(canvas, x, 51, 4.2, 5, DARK)
        draw_ellipse(canvas, x + 1.2, 49, 1.4, 1.4, WHITE)
    draw_ellipse(canvas, 50, 79, 6.5, 5, DARK)


def draw_penguin(canvas: Canvas) -> None:
    """Draw Blue's game piece, which has a round silhouette."""
    draw_ellipse(canvas, 50, 51, 40, 40, "#0f2a70")
    draw_ellipse(canvas, 50, 51, 36.5, 36.5, "#2a62dd")
    draw_ellipse(canvas, 50, 64, 26, 19, "#f2f8ff")
    for x in (38, 62):
        draw_ellipse(canvas, x, 50, 14, 18, "#f2f8ff")
    for x in (38, 62):
        draw_ellipse(canvas, x, 49, 4.2, 5, DARK)
        draw_ellipse(canvas, x + 1.2, 47, 1.4, 1.4, WHITE)
    draw_polygon(canvas, [(42, 60), (58, 60), (50, 70)], ORANGE)


def draw_dot(canvas: Canvas) -> None:
    """Draw the marker of a legal step."""
    draw_ellipse(canvas, 50, 50, 11, 11, GREY)


def draw_lifebuoy(canvas: Canvas) -> None:
    """Draw the ring around a piece that cannot move."""
    canvas.ellipse(scale_points([(0, 0), (100, 100)]), outline=DARK, width=18 * PIXELS_PER_UNIT)
    bounds = scale_points([(2, 2), (98, 98)])
    for index in range(8):
        colour = ORANGE if index % 2 else WHITE
        canvas.arc(bounds, 45 * index - 22, 45 * index + 24, colour, 14 * PIXELS_PER_UNIT)


def draw_crown(canvas: Canvas) -> None:
    """Draw the winner's marker, which the game centres half a square above the piece."""
    left_half = [(50, 74), (29, 74), (23, 44), (39, 57), (50, 38)]
    draw_polygon(canvas, [*left_half, *mirror_points(left_half)], YELLOW, DARK)
    draw_ellipse(canvas, 50, 64, 4, 4, RED)


def draw_cursor(canvas: Canvas) -> None:
    """Draw the keyboard cursor: a bracket in each corner of a square."""
    for colour, width in (DARK, 14), (YELLOW, 7):
        for x, y in (7, 7), (7, 93), (93, 7), (93, 93):
            draw_polyline(canvas, [(x, (y + 25) / 1.5), (x, y), ((x + 25) / 1.5, y)], width, colour)


def draw_hammer(canvas: Canvas) -> None:
    """Draw the marker of a piece whose task is to break ice."""
    handle = [(79, 70), (94, 93)]
    draw_polyline(canvas, handle, 9.5, DARK)
    draw_polyline(canvas, handle, 3.5, ORANGE)
    draw_polygon(canvas, [(59, 69), (83, 53), (92, 65), (67, 81)], LIGHT_GREY, DARK, 3)


def draw_break_marker(canvas: Canvas, radius: float, fill: str, outline: str) -> None:
    """Draw the star on the square that a move breaks."""
    points = []
    for index in range(16):
        distance = radius * (1, 0.5, 0.8, 0.5)[index % 4]
        angle = index * math.pi / 8 + 0.3
        points.append((50 + distance * math.sin(angle), 50 - distance * math.cos(angle)))
    draw_polygon(canvas, points, fill, outline, 3.5)


def draw_tick(canvas: Canvas) -> None:
    """Draw the marker of a square that is proved to win."""
    draw_ellipse(canvas, 50, 50, 23, 23, game.HOVER_COLOUR)
    draw_polyline(canvas, [(39, 51), (47, 60), (61, 41)], 7, WHITE)


def draw_cross(canvas: Canvas) -> None:
    """Draw the marker of a square that is proved to lose."""
    draw_polyline(canvas, [(37, 37), (63, 63)], 9, "#a3170f")
    draw_polyline(canvas, [(63, 37), (37, 63)], 9, "#a3170f")


def draw_crack(canvas: Canvas, scale: float) -> None:
    """Draw one frame of breaking ice: four fragments, each scaled by `scale` about its centre."""
    perimeter = [(0, 0), (45, 0), (100, 0), (100, 58), (100, 100), (38, 100), (0, 100), (0, 46)]
    for index in range(0, 8, 2):
        fragment = [(54, 47), perimeter[index - 1], perimeter[index], perimeter[index + 1]]
        centre_x, centre_y = (sum(point[axis] for point in fragment) / 4 for axis in (0, 1))
        offsets = [((x - centre_x) * scale, (y - centre_y) * scale) for x, y in fragment]
        draw_polygon(canvas, [(dx + centre_x, dy + centre_y) for dx, dy in offsets], WHITE, width=1)


# The function that draws each image, by the stem of its file name
DRAW_FUNCTIONS: dict[str, Callable[[Canvas], None]] = {
    "fox": draw_fox,
    "penguin": draw_penguin,
    "dot": draw_dot,
    "lifebuoy": draw_lifebuoy,
    "crown": draw_crown,
    "cursor": draw_cursor,
    "hammer": draw_hammer,
    "tick": draw_tick,
    "cross": draw_cross,
    "break-played": partial(
        draw_break_marker, radius=22, fill=game.BUTTON_COLOUR, outline=game.BUTTON_COLOUR
    ),
    "break-advised": partial(draw_break_marker, radius=42, fill=YELLOW, outline=DARK),
    "crack-0": partial(draw_crack, scale=0.88),
    "crack-1": partial(draw_crack, scale=0.6),
    "crack-2": partial(draw_crack, scale=0.3),
}


def main() -> None:
    """Write every image in each of the game's IMAGE_SIZES."""
    for name, draw_function in DRAW_FUNCTIONS.items():
        image = Image.new("RGBA", (100 * PIXELS_PER_UNIT, 100 * PIXELS_PER_UNIT))
        draw_function(ImageDraw.Draw(image))
        for size in game.IMAGE_SIZES:
            path = Path(__file__).with_name(str(size)) / f"{name}.png"
            path.parent.mkdir(exist_ok=True)
            image.resize((size, size), Image.Resampling.BOX).save(path, optimize=True)


if __name__ == "__main__":
    main()
