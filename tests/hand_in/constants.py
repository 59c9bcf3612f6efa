"""Choose the values of the constants that differ between the full game and a hand-in."""

from tests.hand_in.resources import has_custom_images

# The largest fixed window that fits a 1366x768 screen at 125%, with a title bar and a task bar
MAX_WINDOW_WIDTH = 1093
MAX_WINDOW_HEIGHT = 535

# The full game's values. Any other value is the student's choice, and is kept.
DEFAULT_SQUARE_SIZE = 60
DEFAULT_PANEL_HEIGHT = 176

COMPACT_PANEL_HEIGHT = 150
COMPACT_WINDOW_HEIGHT = 528
SCORE_PROMPT_SPACE = 20  # taken from the score cards, as the full game has no prompt below them

# The documented range of SQUARE_SIZE, which a marker may edit in the hand-in
MIN_SQUARE_SIZE = 30
MAX_SQUARE_SIZE = 80


def fit_square_size(game, panel_height):
    """Return the largest even SQUARE_SIZE, up to the default, at which the window fits."""
    column_spacing = (MAX_WINDOW_WIDTH - 2 * game.MARGIN + game.GAP) // game.COLUMNS
    row_spacing = (MAX_WINDOW_HEIGHT - game.MARGIN - panel_height + game.GAP) // game.ROWS
    size = min(DEFAULT_SQUARE_SIZE, column_spacing - game.GAP, row_spacing - game.GAP)
    return max(MIN_SQUARE_SIZE, size - size % 2)


def choose_image_sizes(game, milestone):
    """Return the image sizes for any documented SQUARE_SIZE, and for the milestone's screens."""
    max_size = max(MAX_SQUARE_SIZE, game.SQUARE_SIZE)
    sizes = {size for size in game.IMAGE_SIZES if MIN_SQUARE_SIZE <= size <= max_size}
    if milestone >= 3:
        sizes |= {game.TITLE_IMAGE_SIZE, game.CARD_IMAGE_SIZE} & set(game.IMAGE_SIZES)
    return tuple(sorted(sizes))


def choose_constants(source, game, milestone, author):
    """Return the hand-in's constants by name, given the full game's `source` and module."""
    constants = {
        "AUTHOR": author,
        "VERSION": f"{milestone}.0",
        "MILESTONE": milestone,
        "EXTRAS": False,
        "MIN_WINDOW_HEIGHT": min(game.MIN_WINDOW_HEIGHT, COMPACT_WINDOW_HEIGHT),
        "CARD_HEIGHT": game.CARD_HEIGHT - SCORE_PROMPT_SPACE,
        "CUSTOM_IMAGES": has_custom_images(source, game),
        "IMAGE_SIZES": choose_image_sizes(game, milestone),
    }
    if game.PANEL_HEIGHT == DEFAULT_PANEL_HEIGHT:
        constants["PANEL_HEIGHT"] = COMPACT_PANEL_HEIGHT
    if game.SQUARE_SIZE == DEFAULT_SQUARE_SIZE:
        panel_height = constants.get("PANEL_HEIGHT", game.PANEL_HEIGHT)
        constants["SQUARE_SIZE"] = fit_square_size(game, panel_height)
    return constants
