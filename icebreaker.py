"""Icebreaker: trap the other player on a shrinking sheet of ice.

A CMPT 103 project. Two players take turns. A turn is two tasks: move to an adjacent square of ice,
then break any free square. A player who cannot move when their turn starts has lost.

    Part 1, the course's game   constants, state variables, the main GUI loop, rules and drawing
    Part 2, the engine          positions, text formats, search, analysis, puzzles and matches
    Part 3, the application     a better window, undo, saving, computer players, review, practice

Part 1 holds all that the course asks for, and calls Part 3 only under `if EXTRAS:`. The last line
of the file starts the program: main() loads graphics.py, and calls Part 1's run_game().
"""

from __future__ import annotations  # this must be the first import, so add yours below it

import argparse
import copy
import errno
import gc
import importlib.util
import io
import math
import operator
import os
import random
import re
import signal
import sys
import time
import unicodedata
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stderr, suppress
from copy import deepcopy
from functools import lru_cache, partial, reduce
from itertools import accumulate, combinations, count, islice, pairwise, product
from operator import itemgetter
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

if TYPE_CHECKING:  # load_graphics() imports these, because importing graphics.py needs a display
    import tkinter
    from tkinter.font import Font

    from graphics import (
        GraphicsError,
        GraphWin,
        Image,
        Line,
        Point,
        Rectangle,
        Text,
        Transform,
        update,
    )
elif sys.version_info < (3, 10):  # noqa: UP036
    sys.exit(
        f"Icebreaker needs Python 3.10 or later, not {sys.version.split()[0]}. See python.org."
    )

# ##################################################################################################
# PART 1: THE COURSE'S GAME
# ##################################################################################################

# ==================================================================================================
# Constants
# ==================================================================================================

# Type aliases
Square = tuple[int, int]  # (column, row), where (0, 0) is the top left square
Grid = Sequence[Sequence[str]]  # a board: a 2-D list of ICE and WATER
Action = Callable[[], None]  # a function that a button calls

# The project
GAME_NAME = "Icebreaker"  # the project's name
AUTHOR = "Team Floe"  # the author's name
VERSION = "4.0"  # the program's version
DATE = "2027-01-08"  # the date of this version
MILESTONE = 3  # which of the course's three milestones this program is
EXTRAS = MILESTONE >= 3  # whether to add Part 3's features; False plays the course's game alone

# Dimensions
ROWS = 7  # number of rows on the board, from 3 to 16
COLUMNS = 10  # number of columns on the board, from 3 to 16
SQUARE_SIZE = 60  # side of a square in pixels, from 30 to 80
GAP = 4  # pixels between adjacent squares, from 0 to 10
MARGIN = 32  # pixels around the board, for the row and column numbers
PANEL_HEIGHT = 176  # pixels below the board, for the messages and buttons; 100 or more
MIN_WINDOW_WIDTH = 700  # pixels that the messages and buttons need; no window is narrower
MIN_WINDOW_HEIGHT = 652  # minimum height of the main window in pixels
SQUARE_SPACING = SQUARE_SIZE + GAP  # pixels from one square to the next
BOARD_WIDTH = COLUMNS * SQUARE_SPACING - GAP  # width of the board in pixels
BOARD_HEIGHT = ROWS * SQUARE_SPACING - GAP  # height of the board in pixels
WINDOW_WIDTH = max(MIN_WINDOW_WIDTH, BOARD_WIDTH + 2 * MARGIN)  # main window width
WINDOW_HEIGHT = max(MIN_WINDOW_HEIGHT, MARGIN + BOARD_HEIGHT + PANEL_HEIGHT)  # main window height

# Layout of the main window, in pixels
PADDING = 10  # space around the panel, and between buttons
CENTRE_X = WINDOW_WIDTH // 2  # x of the centre of the main window
PANEL_TOP = WINDOW_HEIGHT - PANEL_HEIGHT  # y at which the space below the board starts
BOARD_LEFT = CENTRE_X - BOARD_WIDTH // 2  # x of the board's left edge
BOARD_TOP = (MARGIN + PANEL_TOP - BOARD_HEIGHT) // 2  # y of the board's top edge
PANEL_LINES = 5  # lines of space in the panel: three for the messages, two for the buttons
LINE_HEIGHT = (PANEL_HEIGHT - 2 * PADDING) // PANEL_LINES  # height of one line of the panel
# y of the player status message, three quarters of a line below the panel's top edge
PLAYER_MESSAGE_Y = PANEL_TOP + PADDING + LINE_HEIGHT * 3 // 4
CLICK_MESSAGE_Y = PLAYER_MESSAGE_Y + LINE_HEIGHT  # y of the mouse click status message
PROMPT_Y = CLICK_MESSAGE_Y + LINE_HEIGHT  # y of the prompt
BUTTON_WIDTH = 150  # width of a button
BUTTON_HEIGHT = LINE_HEIGHT * 6 // 5  # height of a button: a fifth more than a line
# y of the main window's buttons, three quarters of a button above the panel's bottom edge
BUTTON_Y = WINDOW_HEIGHT - PADDING - BUTTON_HEIGHT * 3 // 4
FRAME_WIDTH = 3  # thickness of a highlighting frame

# Layout of the splash screen, in pixels
DIALOG_CENTRE_X = MIN_WINDOW_WIDTH // 2  # x of the centre of the splash and score screens
SPLASH_HEIGHT = 380  # height of the splash screen
TITLE_Y = 46  # y of the title of the splash and score screens
SUBTITLE_Y = 92  # y of the subtitle of the splash and score screens
TITLE_IMAGE_SIZE = 70  # side of the game pieces beside the title
TITLE_IMAGE_OFFSET = 205  # distance from the centre of the title to each game piece
RULES_Y = 205  # y of the rules
PLAY_BUTTON_Y = 330  # y of the Play Game button

# Layout of the score screen, in pixels
SCORE_HEIGHT = 510  # height of the score screen
CARD_WIDTH = 302  # width of a player's score card
CARD_HEIGHT = 296  # height of a score card
CARD_OFFSET = 159  # distance from the centre of the screen to the centre of each card
CARD_Y = 274  # y of the centre of the cards
CARD_IMAGE_SIZE = 104  # side of the game piece on a card
CARD_IMAGE_Y = 200  # y of the game piece on a card
CARD_NAME_Y = 282  # y of the player's name on a card
CARD_CAPTION_Y = 326  # y of the caption above the score
CARD_SCORE_Y = 370  # y of the score on a card
SCORE_PROMPT_Y = 432  # y of the score screen's prompt
SCORE_BUTTON_Y = 466  # y of the score screen's buttons

# Fonts
FONT_FAMILY = "arial"  # typeface of all text
TITLE_FONT_SIZE = 36  # point size of titles and scores
HEADLINE_FONT_SIZE = min(20, LINE_HEIGHT * 4 // 5)  # point size of headlines: at most 4/5 of a line
LARGE_FONT_SIZE = 15  # point size of subtitles
NORMAL_FONT_SIZE = 12  # point size of most text
SMALL_FONT_SIZE = 10  # point size of the row and column numbers
MIN_FONT_SIZE = 5  # smallest size that Text.setSize() accepts
MAX_FONT_SIZE = 36  # largest size that Text.setSize() accepts
POINTS_PER_INCH = 72  # point size of a font that is one inch high
STANDARD_DPI = 96  # pixels per inch of the screen for which the font sizes were chosen

# Colours
ICE_COLOUR = "#ffffff"  # colour of a solid square: white
WATER_COLOUR = "#74bff0"  # colour of a broken square: light blue
RED_COLOUR = "#d5352b"  # colour of the frame around Red on Red's turn
BLUE_COLOUR = "#2a70ee"  # colour of the frame around Blue on Blue's turn
BACKGROUND_COLOUR = "#10283f"  # colour of a window's background
PANEL_COLOUR = "#1d3e5c"  # colour of a panel
BUTTON_COLOUR = "#345f85"  # colour of a button
TEXT_COLOUR = "#ffffff"  # colour of important text
SECONDARY_TEXT_COLOUR = "#b4cde0"  # colour of other text, and of the squares' outlines
ACCENT_COLOUR = "#ffcb52"  # colour of emphasis, such as the prompt
ERROR_COLOUR = "#ffab9e"  # colour of the message for an invalid click

# Images
RED_IMAGE = "fox.png"  # image file of Red's game piece
BLUE_IMAGE = "penguin.png"  # image file of Blue's game piece
MOVE_IMAGE = "dot.png"  # marks a square to which the current player can move
BREAK_IMAGE = "hammer.png"  # marks the player who must break ice
TRAPPED_IMAGE = "lifebuoy.png"  # marks the player who cannot move
WINNER_IMAGE = "crown.png"  # marks the winner
CUSTOM_IMAGES = True  # whether an image can be any GIF or PNG file beside the program
BASE_DIRECTORY = os.path.dirname(os.path.abspath(__file__))  # the program's directory
# the sizes, in pixels, of the supplied images; each size has a directory in "images"
IMAGE_SIZES = (8, 12, 16, 20, 26, 30, 36, 44, 52, 60, 70, 80, 90, 104, 120, 140, 164, 190, 250)

# The players and how they play
RED = "Red"  # name of the player who starts on the left
BLUE = "Blue"  # name of the player who starts on the right
PLAYER_NAMES = (RED, BLUE)  # both players' names
OPPONENT = {RED: BLUE, BLUE: RED}  # each player's opponent
PLAYER_IMAGES = {RED: RED_IMAGE, BLUE: BLUE_IMAGE}  # each player's image file
PLAYER_COLOURS = {RED: RED_COLOUR, BLUE: BLUE_COLOUR}  # each player's frame colour
FIRST_PLAYER = RED  # who has the very first turn
RED_START = (0, (ROWS - 1) // 2)  # Red's starting square, as (column, row)
BLUE_START = (COLUMNS - 1, ROWS // 2)  # Blue's starting square, as (column, row)
START_WATER: list[Square] = []  # squares that are broken at the start, such as [(4, 3), (5, 3)]
# the (dx, dy) offsets by which a piece can move
DIRECTIONS = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)]
DIAGONAL = True  # whether a piece can move diagonally
MISERE = False  # True reverses the goal: the player who cannot move wins
# the rules, as the splash screen displays them
RULES_TEXT = """Trap the other player! On your turn:

1. Move one square on the ice, even diagonally.

2. Break any empty square of ice into water.

Water and the other player block your way.
If you cannot move, you lose."""

# Values of the state variables
ICE = "ice"  # state of a solid square
WATER = "water"  # state of a broken square
SQUARE_COLOURS = {ICE: ICE_COLOUR, WATER: WATER_COLOUR}  # colour of each state
MOVE = "move"  # first task of a turn
BREAK = "break ice"  # second task of a turn
SPLASH_SCREEN = "splash"  # the window with the title and the rules
GAME_SCREEN = "game"  # the main window
SCORE_SCREEN = "score"  # the window with the scores
NO_SCREEN = "none"  # no window: the program ends

# Mouse input
NO_SQUARE = (-1, -1)  # result of a click that is not on a square
NOT_VALID = "NOT VALID"  # message for an invalid click
POLLS_PER_SECOND = 100  # how often to check for a click

# ==================================================================================================
# Global state variables
# ==================================================================================================

# The state of the game
player: str = FIRST_PLAYER  # whose turn it is
task: str = MOVE  # what the current player must do next: MOVE or BREAK
# each player's location, and the Image that is their game piece once it is drawn
players: dict[str, dict[str, Any]] = {
    RED: {"square": RED_START, "piece": None},
    BLUE: {"square": BLUE_START, "piece": None},
}
board: list[list[str]] = []  # board[row][column] is ICE or WATER
winner: str | None = None  # who has won this round, or None during play
scores: dict[str, int] = {RED: 0, BLUE: 0}  # how many rounds each player has won
pending_clicks: list[Point] = []  # the clicks that have not been handled yet, oldest first
is_quitting: bool = False  # whether QUIT was clicked, so that the next click is the last
screen: str = SPLASH_SCREEN  # which window to show

# The graphics objects, which are None or empty until they are drawn
window: GraphWin = None  # the open window
player_message: Text = None  # the player status message
click_message: Text = None  # the mouse click status message
prompt_message: Text = None  # the prompt, which says what the next click does
rectangles: list[list[Rectangle]] = []  # rectangles[row][column] displays that square
markers: list[Rectangle | Image] = []  # the frame and the images drawn over the squares
buttons: list[tuple[Rectangle, Text, Action]] = []  # each button's box, caption and function
font_scale: float = 1  # the factor that corrects font sizes for the screen's resolution

# Copies of constants, which Part 3 changes for other boards and rules. A hand-in has no copies.
board_left: float = BOARD_LEFT  # x of the board's left edge
board_top: float = BOARD_TOP  # y of the board's top edge
square_size: float = SQUARE_SIZE  # side of a square
square_spacing: float = SQUARE_SPACING  # distance from one square to the next
is_diagonal_allowed: bool = DIAGONAL  # whether a piece can move diagonally
is_misere: bool = MISERE  # whether the player who cannot move wins

# ==================================================================================================
# The main program
# ==================================================================================================


def run_game() -> None:
    """Run the game until the user quits or closes the window.

    Parameters: None
    Returns: None
    """
    try:
        if MILESTONE >= 3:
            # Show one window after another. Each window's buttons choose the next screen.
            while screen != NO_SCREEN:
                if screen == SPLASH_SCREEN:
                    show_splash_screen()
                elif screen == GAME_SCREEN:
                    run_main_loop()
                elif screen == SCORE_SCREEN:
                    show_score_screen()
                elif EXTRAS:
                    show_extra_screen()
        else:
            set_up_board()
            run_main_loop()
    except GraphicsError:
        # Closing the window with its X causes this error. Any other cause is a real error.
        if window.isOpen():
            raise
    except KeyboardInterrupt:
        # Ctrl+C in the terminal ends the program.
        window.close()


def run_main_loop() -> None:
    """Open the main window, and run the main GUI loop until that window closes.

    Parameters: None
    Returns: None
    """
    create_main_window()
    while window.isOpen():
        # 1. If the current player cannot move, declare the winner.
        if MILESTONE >= 3 and winner is None and is_trapped():
            declare_winner()

        # 2. Display the state of the game, and wait for a mouse click.
        update_window()
        click = wait_for_click()
        action = get_clicked_action(click)
        square = get_clicked_square(click)

        if EXTRAS and action is not None:
            # Part 3 has buttons that work even when the round is over.
            action()
        elif MILESTONE < 3 and is_quitting:
            # 3. The click after QUIT is the last one, and closes the window.
            window.close()
        elif MILESTONE >= 3 and is_round_over():
            # 3. Any click after QUIT or a win is the last one of the round.
            end_round()
        elif action is not None:
            # 4. RESET calls reset_round(), and QUIT calls quit_round().
            action()
        elif MILESTONE == 1:
            # 5. Any other click displays its square, or NOT VALID.
            report_click(square)
        elif not is_valid_square(square):
            # 5. An invalid click leaves the task unchanged, so the player can click again.
            reject_click(square)
        elif task == MOVE:
            # 6. The first task: move the player's piece.
            move_player(square)
            if EXTRAS:
                record_step()
        else:
            # 7. The second task: break a square of ice.
            break_ice(square)
            # 8. Both tasks are complete, so change player.
            change_player()
            if EXTRAS:
                record_break(square)


# ==================================================================================================
# The splash screen and the score screen
# ==================================================================================================


def show_splash_screen() -> None:
    """Display the title, the author and the rules in a new window, until Play Game is clicked.

    Parameters: None
    Returns: None
    """
    create_window(f"Welcome to {GAME_NAME}", MIN_WINDOW_WIDTH, SPLASH_HEIGHT)

    # The title, between the two game pieces
    draw_titles(GAME_NAME, f"by {AUTHOR}")
    draw_image(Point(DIALOG_CENTRE_X - TITLE_IMAGE_OFFSET, TITLE_Y), RED_IMAGE, TITLE_IMAGE_SIZE)
    draw_image(Point(DIALOG_CENTRE_X + TITLE_IMAGE_OFFSET, TITLE_Y), BLUE_IMAGE, TITLE_IMAGE_SIZE)

    # The rules, and the button that launches the game
    if not EXTRAS:
        rules = get_rules_text(is_diagonal_allowed, is_misere)
        draw_text(Point(DIALOG_CENTRE_X, RULES_Y), rules, NORMAL_FONT_SIZE, TEXT_COLOUR)
    create_button_row(PLAY_BUTTON_Y, [("Play Game", start_round)])
    run_button_loop()


def show_score_screen() -> None:
    """Display the result and the scores in a new window, until Play Again or Quit is clicked.

    Parameters: None
    Returns: None
    """
    create_window(f"{GAME_NAME}: the score", MIN_WINDOW_WIDTH, SCORE_HEIGHT)

    # How the round ended
    if winner is None:
        draw_titles("Round ended early", "An unfinished round scores nothing")
    else:
        draw_titles(f"{winner} wins!", get_win_reason())

    # The scores
    draw_score_card(RED, DIALOG_CENTRE_X - CARD_OFFSET)
    draw_score_card(BLUE, DIALOG_CENTRE_X + CARD_OFFSET)

    # The choice of what to do next
    if not EXTRAS:
        centre = Point(DIALOG_CENTRE_X, SCORE_PROMPT_Y)
        draw_text(centre, "Play another round, or quit?", NORMAL_FONT_SIZE, ACCENT_COLOUR)
    create_button_row(SCORE_BUTTON_Y, [("Play Again", start_round), ("Quit", exit_game)])
    run_button_loop()


def draw_titles(title: str, subtitle: str) -> None:
    """Draw the two lines at the top of the splash screen or the score screen.

    Parameters: title - the first line
                subtitle - the second line
    Returns: None
    """
    draw_text(Point(DIALOG_CENTRE_X, TITLE_Y), title, TITLE_FONT_SIZE, TEXT_COLOUR, "bold")
    draw_text(Point(DIALOG_CENTRE_X, SUBTITLE_Y), subtitle, LARGE_FONT_SIZE, SECONDARY_TEXT_COLOUR)


def draw_score_card(name: str, x: float) -> None:
    """Draw one player's card on the score screen.

    Parameters: name - the player, RED or BLUE
                x - the x coordinate of the card's centre
    Returns: None
    """
    # The background, which is framed for the winner
    card = draw_rectangle(Point(x, CARD_Y), CARD_WIDTH, CARD_HEIGHT, PANEL_COLOUR)
    if name == winner:
        card.setOutline(ACCENT_COLOUR)
        card.setWidth(FRAME_WIDTH)

    # The player's game piece, name and score
    draw_image(Point(x, CARD_IMAGE_Y), PLAYER_IMAGES[name], CARD_IMAGE_SIZE)
    draw_text(Point(x, CARD_NAME_Y), name, HEADLINE_FONT_SIZE, TEXT_COLOUR, "bold")
    if not EXTRAS:
        draw_text(Point(x, CARD_CAPTION_Y), "Rounds won", NORMAL_FONT_SIZE, SECONDARY_TEXT_COLOUR)
    draw_text(Point(x, CARD_SCORE_Y), str(scores[name]), TITLE_FONT_SIZE, ACCENT_COLOUR, "bold")


def run_button_loop() -> None:
    """Call the function of each button that is clicked, until one closes the window.

    Parameters: None
    Returns: None
    """
    while window.isOpen():
        action = get_clicked_action(wait_for_click())
        if action is not None:
            action()


def switch_screen(next_screen: str) -> None:
    """Close the window, clear is_quitting, and set the screen that the main program shows next.

    Parameters: next_screen - the screen to show, or NO_SCREEN to end the program
    Returns: None
    """
    global screen, is_quitting
    screen = next_screen
    is_quitting = False
    window.close()


def start_round() -> None:
    """Respond to Play Game and Play Again: start a round in the main window.

    Parameters: None
    Returns: None
    """
    set_up_board()
    switch_screen(GAME_SCREEN)


def end_round() -> None:
    """Close the main window, and set screen to SCORE_SCREEN.

    Parameters: None
    Returns: None
    """
    switch_screen(SCORE_SCREEN)


def exit_game() -> None:
    """Respond to the score screen's Quit button: end the program.

    Parameters: None
    Returns: None
    """
    switch_screen(NO_SCREEN)


# ==================================================================================================
# Playing: these functions set up the game, and respond to clicks in the main window
# ==================================================================================================


def set_up_board() -> None:
    """Set the state variables to the starting position.

    Parameters: None
    Returns: None
    """
    global board, player, task, winner

    # Fill the board with solid ice.
    board = []
    for _ in range(ROWS):
        board.append([ICE] * COLUMNS)

    # Break the squares that start as water.
    for column, row in START_WATER:
        board[row][column] = WATER

    # Put the players on their starting squares.
    players[RED]["square"] = tuple(RED_START)
    players[BLUE]["square"] = tuple(BLUE_START)
    player = FIRST_PLAYER
    if MILESTONE >= 2:
        task = MOVE
    if MILESTONE >= 3:
        winner = None

        # The first turn alternates between the players after each round that is won.
        if (scores[RED] + scores[BLUE]) % 2 == 1:
            player = OPPONENT[FIRST_PLAYER]
    if EXTRAS:
        record_new_round()


def reset_round() -> None:
    """Respond to RESET: restore the starting position, and display RESET.

    Parameters: None
    Returns: None
    """
    set_up_board()
    set_click_message("RESET")


def quit_round() -> None:
    """Respond to QUIT: display BYE BYE !!, and make the next click the last.

    Parameters: None
    Returns: None
    """
    global is_quitting
    is_quitting = True
    set_click_message("BYE BYE !!")


def report_click(square: Square) -> None:
    """Display the (column, row) of a clicked square, or NOT VALID.

    Parameters: square - the clicked square, or NO_SQUARE
    Returns: None
    """
    if square == NO_SQUARE:
        set_click_message(NOT_VALID, ERROR_COLOUR)
    else:
        set_click_message(f"Clicked {square}")


def reject_click(square: Square) -> None:
    """Display NOT VALID, with the reason why the current task cannot use a square.

    Parameters: square - the clicked square, or NO_SQUARE
    Returns: None
    """
    column, row = square
    if square == NO_SQUARE:
        reason = "that is not a square"
    elif EXTRAS and task == MOVE and square == players[player]["square"]:
        reason = f"{square} is you, so click a dotted square"
    elif square == players[RED]["square"]:
        reason = f"{square} is occupied by {RED}"
    elif square == players[BLUE]["square"]:
        reason = f"{square} is occupied by {BLUE}"
    elif board[row][column] == WATER:
        reason = f"{square} is water"
    elif not is_diagonal_allowed and square in get_moves_with_diagonals():
        reason = f"{square} is a diagonal step"
    else:
        reason = f"{square} is not one move away"
    set_click_message(f"{NOT_VALID}: {reason}", ERROR_COLOUR)


def move_player(square: Square) -> None:
    """Move the current player, whose next task is then to break ice.

    Parameters: square - the destination, which must be valid
    Returns: None
    """
    global task
    players[player]["square"] = square
    task = BREAK
    set_click_message(f"{player} moved to {square}")


def break_ice(square: Square) -> None:
    """Change a square from ice to water.

    Parameters: square - the square to break, which must be valid
    Returns: None
    """
    column, row = square
    board[row][column] = WATER
    set_click_message(f"{player} broke the ice at {square}")


def change_player() -> None:
    """Pass the turn to the other player, whose first task is to move.

    Parameters: None
    Returns: None
    """
    global player, task
    player = OPPONENT[player]
    task = MOVE


def declare_winner() -> None:
    """Set winner, given that the current player is trapped, and increment the winner's score.

    Parameters: None
    Returns: None
    """
    global winner
    winner = get_winner(player, is_misere)
    scores[winner] += 1
    if EXTRAS:
        record_win()


# ==================================================================================================
# Queries: these functions read the state variables, and change nothing
# ==================================================================================================


def get_piece_squares() -> list[Square]:
    """List the squares that the game pieces occupy.

    Parameters: None
    Returns: Red's square, then Blue's square
    """
    return [players[RED]["square"], players[BLUE]["square"]]


def get_valid_moves() -> list[Square]:
    """List the squares to which the current player can move.

    Parameters: None
    Returns: the free squares that are one move from the current player
    """
    origin = players[player]["square"]
    return get_free_neighbours(board, get_piece_squares(), origin, is_diagonal_allowed)


def get_moves_with_diagonals() -> list[Square]:
    """List the squares to which the current player could move if diagonal moves were allowed.

    Parameters: None
    Returns: the free squares that are one move from the current player in any direction
    """
    return get_free_neighbours(board, get_piece_squares(), players[player]["square"], True)


def is_valid_square(square: Square) -> bool:
    """Check whether the current player can perform the current task on a square.

    Parameters: square - the clicked square, or NO_SQUARE
    Returns: True if the click is valid
    """
    if task == MOVE:
        return square in get_valid_moves()
    return is_free(board, get_piece_squares(), square)


def is_trapped() -> bool:
    """Check whether the current player must move but cannot.

    Parameters: None
    Returns: True if the task is MOVE and there is no valid move
    """
    return task == MOVE and len(get_valid_moves()) == 0


def is_round_over() -> bool:
    """Check whether the round is waiting for its last click.

    Parameters: None
    Returns: True if QUIT was clicked or a player has won
    """
    return is_quitting or winner is not None


# ==================================================================================================
# Rules: these functions use only their parameters and the constants
# ==================================================================================================


def is_free(grid: Grid, piece_squares: Sequence[Square], square: Square) -> bool:
    """Check whether a square is on the board, unbroken and unoccupied.

    Parameters: grid - the board
                piece_squares - the squares of the game pieces
                square - the square to check
    Returns: True if the square is free
    """
    column, row = square
    is_on_board = 0 <= row < len(grid) and 0 <= column < len(grid[row])
    return is_on_board and grid[row][column] == ICE and square not in piece_squares


def get_step_offsets(diagonal: bool) -> list[tuple[int, int]]:
    """List the directions in which a piece can move.

    Parameters: diagonal - whether to include the diagonal directions
    Returns: a (dx, dy) offset for each direction
    """
    if not diagonal:
        return [(dx, dy) for dx, dy in DIRECTIONS if abs(dx) != abs(dy)]
    return DIRECTIONS


def get_free_neighbours(
    grid: Grid, piece_squares: Sequence[Square], origin: Square, diagonal: bool
) -> list[Square]:
    """List the free squares that are one move from a square.

    Parameters: grid - the board
                piece_squares - the squares of the game pieces
                origin - the square from which the move starts
                diagonal - whether a move can be diagonal
    Returns: the squares to which a piece on origin can move
    """
    column, row = origin
    neighbours = []
    for dx, dy in get_step_offsets(diagonal):
        square = (column + dx, row + dy)
        if is_free(grid, piece_squares, square):
            neighbours.append(square)
    return neighbours


def get_winner(trapped_player: str, misere: bool) -> str:
    """Find the winner of a finished round.

    Parameters: trapped_player - the player who cannot move
                misere - whether the trapped player wins
    Returns: RED or BLUE
    """
    if misere:
        return trapped_player
    return OPPONENT[trapped_player]


def get_rules_text(diagonal: bool, misere: bool) -> str:
    """Describe the rules for the players.

    Parameters: diagonal - whether a move can be diagonal
                misere - whether the trapped player wins
    Returns: the rules, as several lines of text
    """
    text = RULES_TEXT
    if not diagonal:
        text = text.replace("even diagonally", "but not diagonally")
    if misere:
        text = text.replace("Trap the other player", "Get yourself trapped")
        text = text.replace("you lose", "you win (misere)")
    return text


# ==================================================================================================
# Creating the main window: these functions run when it opens
# ==================================================================================================


def create_main_window() -> None:
    """Open the main window, and draw the board, the messages and the buttons.

    Parameters: None
    Returns: None
    """
    title = f"{AUTHOR} - {GAME_NAME} - version {VERSION} - {DATE}"
    create_window(title, WINDOW_WIDTH, WINDOW_HEIGHT)
    draw_board()
    draw_coordinates()
    draw_panel()

    # The caption and the function of each button, from left to right
    button_definitions = [
        ("RESET", reset_round),
        ("QUIT", quit_round),
    ]
    create_button_row(BUTTON_Y, button_definitions)


def draw_board() -> None:
    """Draw the squares, separated by gaps, and the two game pieces.

    Parameters: None
    Returns: None
    """
    # Clear the rectangles of the previous round's window.
    if MILESTONE >= 3:
        rectangles.clear()

    # One Rectangle for each square, outlined so that the grid is visible even with no gap
    for row in range(len(board)):
        rectangles.append([])
        for column in range(len(board[row])):
            centre = get_square_centre((column, row))
            colour = SQUARE_COLOURS[board[row][column]]
            rectangle = draw_rectangle(centre, square_size, square_size, colour)
            rectangle.setOutline(SECONDARY_TEXT_COLOUR)
            rectangles[row].append(rectangle)

    # One Image for each player's game piece
    for name in PLAYER_NAMES:
        centre = get_square_centre(players[name]["square"])
        players[name]["piece"] = draw_image(centre, PLAYER_IMAGES[name], square_size)


def draw_coordinates() -> None:
    """Number the columns and the rows of the board.

    Parameters: None
    Returns: None
    """
    # Column numbers, above the board
    for column in range(len(board[0])):
        centre = Point(get_square_centre((column, 0)).getX(), board_top - MARGIN / 2)
        draw_text(centre, str(column), SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR)

    # Row numbers, to the left of the board
    for row in range(len(board)):
        centre = Point(board_left - MARGIN / 2, get_square_centre((0, row)).getY())
        draw_text(centre, str(row), SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR)


def draw_panel() -> None:
    """Draw the panel below the board, with the two status messages and the prompt.

    Parameters: None
    Returns: None
    """
    global player_message, click_message, prompt_message

    # The background
    centre = Point(CENTRE_X, PANEL_TOP + PANEL_HEIGHT / 2)
    width = MIN_WINDOW_WIDTH - 2 * PADDING
    draw_rectangle(centre, width, PANEL_HEIGHT - 2 * PADDING, PANEL_COLOUR)

    # The three lines of text, which change during the game
    centre = Point(CENTRE_X, PLAYER_MESSAGE_Y)
    player_message = draw_text(centre, "", HEADLINE_FONT_SIZE, TEXT_COLOUR, "bold")
    centre = Point(CENTRE_X, CLICK_MESSAGE_Y)
    click_message = draw_text(centre, "No click yet", NORMAL_FONT_SIZE, SECONDARY_TEXT_COLOUR)
    centre = Point(CENTRE_X, PROMPT_Y)
    prompt_message = draw_text(centre, "", NORMAL_FONT_SIZE, ACCENT_COLOUR)
    if EXTRAS:
        align_messages()


# ==================================================================================================
# Updating the main window: these functions change its graphics objects
# ==================================================================================================


def update_window() -> None:
    """Update the parts of the main window that depend on the progress of the game.

    Parameters: None
    Returns: None
    """
    player_message.setText(get_player_status())
    if not EXTRAS:
        prompt_message.setText(get_prompt_text())
    if MILESTONE >= 2:
        update_board()
        update_markers()
    if EXTRAS:
        update_game_extras()
    elif MILESTONE >= 3 and winner is not None:
        remove_buttons()


def update_board() -> None:
    """Colour each square according to its state, and move each game piece to its square.

    Parameters: None
    Returns: None
    """
    # The squares
    for row in range(len(board)):
        for column in range(len(board[row])):
            rectangles[row][column].setFill(SQUARE_COLOURS[board[row][column]])

    # The game pieces. Image.move() takes the distance from the image's current anchor point.
    for name in PLAYER_NAMES:
        piece = players[name]["piece"]
        anchor = piece.getAnchor()
        centre = get_square_centre(players[name]["square"])
        piece.move(centre.getX() - anchor.getX(), centre.getY() - anchor.getY())


def update_markers() -> None:
    """Replace the markers on the board with those for the current state of the game.

    Parameters: None
    Returns: None
    """
    # Erase the previous markers.
    while len(markers) > 0:
        markers.pop().undraw()

    # A frame around the current player
    centre = get_square_centre(players[player]["square"])
    markers.append(draw_frame(centre, PLAYER_COLOURS[player]))

    if MILESTONE >= 3 and winner is not None:
        # A lifebuoy on the trapped player, and a crown above the winner
        markers.append(draw_image(centre, TRAPPED_IMAGE, square_size))
        crown_centre = get_square_centre(players[winner]["square"])
        crown_centre.move(0, -square_size / 2)
        markers.append(draw_image(crown_centre, WINNER_IMAGE, square_size))
    elif task == BREAK and not is_quitting:
        # A hammer on the player who must break ice
        markers.append(draw_image(centre, BREAK_IMAGE, square_size))
    elif task == MOVE and not is_quitting:
        # A dot on each square to which the player can move
        for square in get_valid_moves():
            markers.append(draw_image(get_square_centre(square), MOVE_IMAGE, square_size))


def remove_buttons() -> None:
    """Remove the buttons, as a round that has been won cannot be reset or abandoned.

    Parameters: None
    Returns: None
    """
    for rectangle, label, _ in buttons:
        rectangle.undraw()
        label.undraw()
    buttons.clear()


def get_player_status() -> str:
    """Compose the player status message.

    Parameters: None
    Returns: the text of the message
    """
    if MILESTONE >= 3 and winner is not None:
        return f"{winner} wins!"
    if not EXTRAS and is_quitting:
        return "Game over"
    square = players[player]["square"]
    if MILESTONE == 2 and is_trapped():
        return f"{player} at {square}: cannot move"
    if MILESTONE >= 2:
        return f"{player} at {square}: {task}"
    else:
        return f"{player} at {square} goes first"


def get_prompt_text() -> str:
    """Describe what the next click does.

    Parameters: None
    Returns: the text of the prompt
    """
    if MILESTONE >= 3:
        if is_quitting:
            return "Click anywhere to see the score"
        if winner is not None:
            return f"{get_win_reason()}. Click anywhere to see the score, then play again or quit"
    if MILESTONE < 3 and is_quitting:
        return "Click anywhere to close the game"
    if MILESTONE == 2 and is_trapped():
        return "Click RESET to start again, or QUIT"
    if MILESTONE >= 2:
        if task == MOVE:
            return "Click a dotted square to move there"
        return "Click any empty square of ice to break it"
    else:
        return "Click a square to see its (column, row)"


def get_win_reason() -> str:
    """Explain why the round was won.

    Parameters: None
    Returns: a sentence that names the trapped player
    """
    if EXTRAS and record.forfeit:
        return f"{player} forfeits"
    if is_misere:
        return f"{player} cannot move, and so wins"
    return f"{player} cannot move"


def set_click_message(text: str, colour: str = SECONDARY_TEXT_COLOUR) -> None:
    """Change the mouse click status message.

    Parameters: text - the new message
                colour - the colour of the message
    Returns: None
    """
    click_message.setText(text)
    click_message.setTextColor(colour)
    if EXTRAS:
        window.update_idletasks()  # acknowledge the click before the board is redrawn


# ==================================================================================================
# Drawing: these functions create the window and its graphics objects
# ==================================================================================================


def create_window(title: str, width: int, height: int) -> None:
    """Open an empty window, and store it in the global variable window.

    Parameters: title - the text of the title bar
                width, height - the size of the window in pixels
    Returns: None
    """
    global window, font_scale
    if EXTRAS:
        window = open_game_window(title, width, height)
    else:
        window = GraphWin(title, width, height, autoflush=False)
        font_scale = STANDARD_DPI / measure_dpi()
    window.setBackground(BACKGROUND_COLOUR)
    if MILESTONE >= 3:
        buttons.clear()
        pending_clicks.clear()


def measure_dpi() -> int:
    """Measure the screen's resolution. A higher one makes text larger, but not shapes.

    Parameters: None
    Returns: the number of pixels per inch
    """
    # The em dash is as wide as its font is high, so in this font it is one inch wide.
    one_inch_font = Font(family=FONT_FAMILY, size=POINTS_PER_INCH)
    return one_inch_font.measure("\N{EM DASH}")


def create_button_row(y: float, definitions: Sequence[tuple[str, Action]]) -> None:
    """Create buttons side by side, centred in the window.

    Parameters: y - the y coordinate of the buttons' centres
                definitions - the caption and the function of each button, from left to right
    Returns: None
    """
    if EXTRAS:
        course_buttons[:] = definitions  # Part 3 draws them, among its own buttons
    else:
        spacing = BUTTON_WIDTH + PADDING
        x = (window.getWidth() - spacing * (len(definitions) - 1)) / 2
        for caption, action in definitions:
            create_button(Point(x, y), caption, action)
            x += spacing


def create_button(centre: Point, caption: str, action: Action) -> None:
    """Draw a button, and add it to the list of buttons.

    Parameters: centre - the centre of the button
                caption - the text on the button
                action - the function to call when it is clicked
    Returns: None
    """
    rectangle = draw_rectangle(centre, BUTTON_WIDTH, BUTTON_HEIGHT, BUTTON_COLOUR)
    label = draw_text(centre, caption, NORMAL_FONT_SIZE, TEXT_COLOUR, "bold")
    buttons.append((rectangle, label, action))


def draw_rectangle(centre: Point, width: float, height: float, colour: str) -> Rectangle:
    """Draw a rectangle of one colour.

    Parameters: centre - the centre of the rectangle
                width, height - its size in pixels
                colour - the colour of its fill and its outline
    Returns: the Rectangle
    """
    left = centre.getX() - width / 2
    top = centre.getY() - height / 2
    rectangle = Rectangle(Point(left, top), Point(left + width, top + height))
    rectangle.setFill(colour)
    rectangle.setOutline(colour)
    rectangle.draw(window)
    return rectangle


def draw_frame(centre: Point, colour: str) -> Rectangle:
    """Draw a thick outline just inside a square.

    Parameters: centre - the centre of the square
                colour - the colour of the outline
    Returns: the Rectangle
    """
    # Make the outer edge of this outline meet that of the square's own, which is 1 pixel wide.
    side = square_size - FRAME_WIDTH + 1
    frame = draw_rectangle(centre, side, side, colour)
    frame.setFill("")  # transparent
    frame.setWidth(FRAME_WIDTH)
    return frame


def draw_text(centre: Point, text: str, size: int, colour: str, style: str = "normal") -> Text:
    """Draw centred text.

    Parameters: centre - the centre of the text
                text - the string to display
                size - the font size in points, at STANDARD_DPI
                colour - the colour of the text
                style - "normal" or "bold"
    Returns: the Text
    """
    # Correct the size for the screen's resolution, within the limits of Text.setSize().
    size = round(size * font_scale)
    size = max(size, MIN_FONT_SIZE)
    size = min(size, MAX_FONT_SIZE)

    label = Text(centre, text)
    label.setFace(FONT_FAMILY)
    label.setSize(size)
    label.setStyle(style)
    label.setTextColor(colour)
    label.draw(window)
    return label


def draw_image(centre: Point, file_name: str, size: float) -> Image:
    """Draw an image that fits in a square area.

    Parameters: centre - the centre of the image
                file_name - the name of a GIF or PNG file
                size - the side of the area in pixels
    Returns: the Image
    """
    if EXTRAS:
        image = create_cached_image(centre, file_name, size)
    else:
        image = Image(centre, get_image_path(file_name, size))
        if CUSTOM_IMAGES:
            # graphics.py cannot shrink a large image, so tkinter does, by keeping every nth pixel.
            longest_side = max(image.getWidth(), image.getHeight())
            image.img = image.img.subsample(math.ceil(longest_side / size))
    image.draw(window)
    return image


def get_image_path(file_name: str, max_size: float) -> str:
    """Find the file of an image, in the largest available size that fits.

    Parameters: file_name - the name of a GIF or PNG file
                max_size - the largest acceptable side in pixels
    Returns: the path of the file
    """
    # A file beside the program takes precedence over the supplied images.
    if CUSTOM_IMAGES:
        path = os.path.join(BASE_DIRECTORY, file_name)
        if os.path.isfile(path):
            return path

    best_size = IMAGE_SIZES[0]
    for size in IMAGE_SIZES:
        if size <= max_size:
            best_size = size
    return os.path.join(BASE_DIRECTORY, "images", str(best_size), file_name)


# ==================================================================================================
# Mouse input and coordinates
# ==================================================================================================


def wait_for_click() -> Point:
    """Return the oldest click that has not been handled, waiting for one if necessary.

    Parameters: None
    Returns: the position of the click
    """
    if EXTRAS:
        return wait_for_input()
    else:
        # A GraphWin stores only its latest click, so have it append every click to a list.
        window.setMouseHandler(pending_clicks.append)
        while len(pending_clicks) == 0:
            update(POLLS_PER_SECOND)
            window.checkMouse()  # raises GraphicsError if the window has been closed
        window.setMouseHandler(None)
        return pending_clicks.pop(0)


def get_clicked_action(click: Point) -> Action | None:
    """Find the function of the button that was clicked.

    Parameters: click - the position of the click
    Returns: the function, or None if no button was clicked
    """
    if EXTRAS:
        return get_input_action(click)
    else:
        for rectangle, _, action in buttons:
            if is_inside(click, rectangle):
                return action
        return None


def is_inside(point: Point, rectangle: Rectangle) -> bool:
    """Check whether a point is inside a rectangle.

    Parameters: point - the position to check
                rectangle - a Rectangle from draw_rectangle()
    Returns: True if the rectangle contains the point
    """
    top_left = rectangle.getP1()
    bottom_right = rectangle.getP2()
    is_within_width: bool = top_left.getX() <= point.getX() <= bottom_right.getX()
    is_within_height: bool = top_left.getY() <= point.getY() <= bottom_right.getY()
    return is_within_width and is_within_height


def get_clicked_square(click: Point) -> Square:
    """Find the square that was clicked.

    Parameters: click - the position of the click
    Returns: the square's (column, row), or NO_SQUARE for a click in a gap or off the board
    """
    column = int((click.getX() - board_left) // square_spacing)
    row = int((click.getY() - board_top) // square_spacing)
    is_on_board = 0 <= row < len(board) and 0 <= column < len(board[row])
    if is_on_board and is_inside(click, rectangles[row][column]):
        return (column, row)
    return NO_SQUARE


def get_square_centre(square: Square) -> Point:
    """Convert board coordinates to window coordinates.

    Parameters: square - a (column, row) tuple
    Returns: the position of the square's centre
    """
    column, row = square
    x = board_left + column * square_spacing + square_size / 2
    y = board_top + row * square_spacing + square_size / 2
    return Point(x, y)


# ##################################################################################################
# PART 2: THE ENGINE. It uses Part 1's constants and rules, but no state variable and no window.
# Here a move is a whole turn, or one ply: a step, then a break.
# ##################################################################################################

# ==================================================================================================
# Positions: the procedures by which Gamesman, a system for solving games, describes a game
# ==================================================================================================

MAX_SIDE_LENGTH = 32  # the most rows or columns that make_board() accepts
SIDE_LENGTHS = range(3, 17)  # the row and column counts that a window can display

Move = tuple[Square, Square]  # (step_square, break_square)


class BoardState(NamedTuple):
    """An immutable board, with its pieces and its rules."""

    grid: tuple[tuple[str, ...], ...]  # grid[row][column] is ICE or WATER
    pieces: tuple[Square, ...]  # Red's square, then Blue's
    diagonal: bool = True  # whether a step may be diagonal
    misere: bool = False  # whether the trapped player wins

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.grid)

    @property
    def column_count(self) -> int:
        """The number of columns."""
        return len(self.grid[0])

    @property
    def water(self) -> frozenset[Square]:
        """The broken squares."""
        return frozenset(
            (column, row)
            for row, states in enumerate(self.grid)
            for column, state in enumerate(states)
            if state != ICE
        )


class Position(NamedTuple):
    """A board, and the player to move."""

    player: str
    board_state: BoardState


def make_board(
    num_rows: int,
    num_cols: int,
    pieces: Iterable[Square],
    water: Iterable[Square] = (),
    *,
    diagonal: bool = True,
    misere: bool = False,
) -> BoardState:
    """Return a board, or raise ValueError if it is impossible.

    `pieces` is Red's square, then Blue's, and `water` is the broken squares. `diagonal` allows
    diagonal steps, and `misere` makes the trapped player the winner.
    """
    for length in (num_rows, num_cols):
        if not isinstance(length, int) or not 1 <= length <= MAX_SIDE_LENGTH:
            raise ValueError(f"rows and columns must be whole numbers from 1 to {MAX_SIDE_LENGTH}")
    pieces = tuple(validate_squares(pieces, num_rows, num_cols))
    water = set(validate_squares(water, num_rows, num_cols))
    if len(pieces) != 2:
        raise ValueError(f"a board needs two pieces, not {len(pieces)}")
    if pieces[0] == pieces[1]:
        raise ValueError(f"both pieces stand on {pieces[0]}")
    for piece in pieces:
        if piece in water:
            raise ValueError(f"the piece on {piece} stands in water")
    grid = tuple(
        tuple(WATER if (column, row) in water else ICE for column in range(num_cols))
        for row in range(num_rows)
    )
    return BoardState(grid, pieces, bool(diagonal), bool(misere))


def validate_squares(squares: Iterable[Square], row_count: int, column_count: int) -> list[Square]:
    """Return `squares` as tuples, or raise ValueError if one is not a square of the board."""
    validated = []
    for square in squares:
        is_pair = isinstance(square, Sequence) and len(square) == 2
        if not is_pair or square[0] not in range(column_count) or square[1] not in range(row_count):
            raise ValueError(f"{square} is not a square of a {column_count}x{row_count} board")
        validated.append((int(square[0]), int(square[1])))
    return validated


def validate_player_name(name: str) -> str:
    """Return `name`, or raise ValueError if it is neither RED nor BLUE."""
    if name not in PLAYER_NAMES:
        raise ValueError(f"the player must be {RED!r} or {BLUE!r}, not {name!r}")
    return name


def make_position(player: str, board: BoardState) -> Position:
    """Return the position in which `player`, RED or BLUE, is to move on `board`."""
    return Position(validate_player_name(player), board)


def get_default_position() -> Position:
    """Return the start position that Part 1's constants describe."""
    pieces = (RED_START, BLUE_START)
    board_state = make_board(ROWS, COLUMNS, pieces, START_WATER, diagonal=DIAGONAL, misere=MISERE)
    return Position(FIRST_PLAYER, board_state)


def get_board(position: Position) -> BoardState:
    """Return the board of `position`."""
    return position.board_state


def get_num_rows(position: Position) -> int:
    """Return the number of rows in `position`."""
    return position.board_state.row_count


def get_num_cols(position: Position) -> int:
    """Return the number of columns in `position`."""
    return position.board_state.column_count


def whose_move(position: Position) -> str:
    """Return the name of the player to move in `position`."""
    return position.player


def get_opponent(position: Position) -> str:
    """Return the name of the player who is not to move in `position`."""
    return OPPONENT[position.player]


def get_player_square(position: Position, name: str | None = None) -> Square:
    """Return the square of the player called `name`, by default the player to move."""
    index = PLAYER_NAMES.index(position.player if name is None else validate_player_name(name))
    return position.board_state.pieces[index]


def get_water(position: Position) -> frozenset[Square]:
    """Return the broken squares of `position`."""
    return position.board_state.water


def get_legal_steps(position: Position, name: str | None = None) -> list[Square]:
    """Return the squares to which `name`, by default the player to move, can step."""
    grid, pieces, diagonal, _ = position.board_state
    return get_free_neighbours(grid, pieces, get_player_square(position, name), diagonal)


def get_all_squares(row_count: int, column_count: int) -> list[Square]:
    """Return every square of a board, in row-major order."""
    return [(column, row) for row in range(row_count) for column in range(column_count)]


def generate_moves(position: Position) -> list[Move]:
    """Return every legal move in `position`."""
    grid, pieces, _, _ = position.board_state
    squares = get_all_squares(len(grid), len(grid[0]))
    # The vacated square may be broken; the step's destination may not.
    break_squares = [get_player_square(position)]
    break_squares += [square for square in squares if is_free(grid, pieces, square)]
    return [
        (step, break_square)
        for step in get_legal_steps(position)
        for break_square in break_squares
        if break_square != step
    ]


def do_step(position: Position, step: Square) -> Position:
    """Return `position` after the first half of a move: the same player has yet to break."""
    grid, (red_square, blue_square), diagonal, misere = position.board_state
    pieces = (step, blue_square) if position.player == RED else (red_square, step)
    return Position(position.player, BoardState(grid, pieces, diagonal, misere))


def do_move(position: Position, move: Move) -> Position:
    """Return the position after `move`, which must be legal."""
    step, (column, row) = move
    grid, pieces, diagonal, misere = do_step(position, step).board_state
    changed_row = (*grid[row][:column], WATER, *grid[row][column + 1 :])
    grid = (*grid[:row], changed_row, *grid[row + 1 :])
    return Position(get_opponent(position), BoardState(grid, pieces, diagonal, misere))


def primitive_position(position: Position) -> str | None:
    """Return "w" or "l" if the player to move has won or lost, or None if play continues."""
    if get_legal_steps(position):
        return None
    is_won = get_winner(position.player, position.board_state.misere) == position.player
    return "w" if is_won else "l"


def get_winner_from_value(position: Position, value: str | None) -> str:
    """Return the winner of `position`, given its `value` for the player to move: "w" or "l"."""
    return position.player if value == "w" else get_opponent(position)


def print_help(position: Position | None = None) -> None:
    """Print the rules of `position`, by default those that the constants describe."""
    _, _, diagonal, misere = (position or get_default_position()).board_state
    print(f"{GAME_NAME}\n\n{get_rules_text(diagonal, misere)}")


# ==================================================================================================
# Text normalisation: undoes what editors, e-mail and chat do to position text and game text
# ==================================================================================================

COLOUR_WORDS = {RED: "Red", BLUE: "Blue"}  # the players in files, even if RED or BLUE is edited


def normalise_character(character: str) -> str:
    """Return the plain equivalent of `character`: "-" for a dash, "..." for an ellipsis, etc."""
    category = unicodedata.category(character)  # Pd: dash; Pi, Pf: curly quote; Cf: invisible
    replacements = {"Pd": "-", "Pi": '"', "Pf": '"', "Cf": ""}
    return replacements.get(category, unicodedata.normalize("NFKC", character))


def normalise_text(text: str) -> str:
    """Return `text` in plain characters, without blank lines, repeated spaces or ">" quoting."""
    # One character at a time, because NFKC takes quadratic time on a run of combining accents.
    text = text.translate({ord(each): normalise_character(each) for each in set(text)})
    lines = (" ".join(line.split()).lstrip("> ") for line in text.splitlines())
    return "\n".join(line for line in lines if line)


def remove_spaces_and_quotes(text: str) -> str:
    """Return the normalised `text` without its spaces and quotation marks."""
    return re.sub("[ >`'\"]", "", text)


def normalise_word(text: str) -> str:
    """Return `text` in the form in which keywords are compared: lower case, without spaces."""
    return remove_spaces_and_quotes(normalise_text(text)).lower()


def get_players_by_word() -> dict[str, str]:
    """Return the player that each normalised word means: a player's name, or else red or blue."""
    words = {word.lower(): name for name, word in COLOUR_WORDS.items()}
    return words | {normalise_word(str(name)): name for name in PLAYER_NAMES}


def quote_excerpt(text: str) -> str:
    """Return the start of `text` for an error message, quoted, with control characters escaped."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


# ==================================================================================================
# Position text: writes and reads one position, and reads a board size
# ==================================================================================================

MAX_POSITION_TEXT_LENGTH = 100_000  # in characters; the largest board prints in under 4,000
PIECE_LETTERS = {RED: "R", BLUE: "B"}  # each piece's letter in position text
SYMBOLS = {"R": "rR1", "B": "bB2", WATER: "xX~#", ICE: "_."}  # the characters for each square state
ROW_CHARACTERS = "".join(SYMBOLS.values()) + "/"  # everything that a line of rows may contain
# a Markdown code fence, then the name of a language, which cannot be a row
FENCE_LANGUAGE_PATTERN = r"(?m)(```|^~~~+(?! ?[xXrRbB12_]+$)) ?[\w-]+$"
# The patterns below match text without spaces. In them, a space is where a line may have wrapped.
MOVER_PATTERN = r" to move(?: from \(\d+, \d+\))?[.:,]?"  # what follows the mover's name
LEGEND_PATTERN = r"ice is \. and water is [~x]\.?"  # the printed legend
# the name of one rule variant
RULE_PATTERN = r"standard|no-? diagonal(?: steps|s)?|mis(?:e\u0300?|è)re|\(trapped wins\)"
# the line that lists the rule variants in play
RULES_PATTERN = (
    rf"rules:((?: (?:{RULE_PATTERN})|[,.])*)([^/\n]*)"  # known rules, then any other text
)
# prose that mentions a rule, or that remains of a printed position's last lines
UNCLEAR_RULES_PATTERN = r"(?m)mis[eè]\W?re|diagonal|^rul|^iceis|^from\("
BORDER_PATTERN = r"\+[-−]+\+"  # the printed line above and below the rows
FRAMED_ROW_PATTERN = r"(?m)((?<!\d)\d+|^)\|([^|\n]*)\|(?=\d|$)"  # a row's number, and its squares


def format_rules(board_state: BoardState) -> str:
    """Return one line that names the rule variants of `board_state`."""
    variants = {
        "no diagonal steps": not board_state.diagonal,
        "misere (trapped wins)": board_state.misere,
    }
    names = [name for name, is_enabled in variants.items() if is_enabled]
    return f"Rules: {', '.join(names) or 'standard'}"


def format_move(move: Move) -> str:
    """Return `move` in words."""
    step, break_square = move
    return f"move to {step}, break {break_square}"


def format_position(position: Position) -> str:
    """Return `position` as print_position() prints it."""
    mover, board_state = position
    symbols = dict.fromkeys(board_state.water, "~")
    symbols.update(zip(board_state.pieces, PIECE_LETTERS.values(), strict=True))
    columns = range(board_state.column_count)
    border = "   +" + "---" * board_state.column_count + "+"
    lines = ["   " + "".join(f"{column:3}" for column in columns), border]
    for row in range(board_state.row_count):
        squares = "".join(f" {symbols.get((column, row), '.')} " for column in columns)
        lines.append(f"{row:2} |{squares}|")
    lines.append(border)
    lines.append(
        f"{mover} to move from {get_player_square(position, mover)}.  Ice is '.' and water is '~'."
    )
    lines.append(format_rules(board_state))
    return "\n".join(lines)


def print_position(position: Position) -> None:
    """Print the board of `position` with its coordinates, the player to move and the rules."""
    print(format_position(position))


def format_rows(board_state: BoardState) -> str:
    """Return the squares of `board_state` on one line, such as "R.../..x./...B"."""
    rows = [["." if state == ICE else "x" for state in row] for row in board_state.grid]
    for (column, row), letter in zip(board_state.pieces, PIECE_LETTERS.values(), strict=True):
        rows[row][column] = letter
    text = "/".join(map("".join, rows))
    return text if len(rows) > 1 else f"|{text}|"  # a single row is read only inside a frame


def read_position(text: str) -> Position:
    """Return the position in `text`, such as "R.../..x./...B" or what print_position() prints.

    Unless `text` says otherwise, Red is to move under the standard rules. Lines of prose before
    and after the position are ignored. Any other text raises ValueError with the cause.
    """
    if len(text) > MAX_POSITION_TEXT_LENGTH:
        raise ValueError(f"the text is too long: over {MAX_POSITION_TEXT_LENGTH:,} characters")
    text = re.sub(FENCE_LANGUAGE_PATTERN, r"\1", normalise_text(text))
    text = re.sub(r"(?<!~)~ ", "x", text)  # "~ ~ ~" is water, whereas "~~~" may be a code fence
    text = remove_spaces_and_quotes(text)

    players_by_word = get_players_by_word()
    names = "|".join(map(re.escape, players_by_word))
    mover_words, text = extract_matches(f"({names}){MOVER_PATTERN}", text)
    _, text = extract_matches(LEGEND_PATTERN, text)
    rule_matches, text = extract_matches(RULES_PATTERN, text)

    movers = {players_by_word.get(word.lower(), RED) for word in mover_words}
    if len(movers) > 1:
        raise ValueError("both players are said to move")
    board_state = read_rows(find_rows(text))

    # Prose is ignored, unless it may have been meant to replace the default mover or rules.
    prose = "\n".join(line for line in text.lower().split() if line.strip(ROW_CHARACTERS + "|"))
    if not movers and any(name == BLUE and word in prose for word, name in players_by_word.items()):
        raise ValueError(f'the mover is cut off or unclear: write it as in "{BLUE} to move"')
    if rule_matches:
        board_state = apply_rules(board_state, "".join(map("".join, rule_matches)))
    elif re.search(UNCLEAR_RULES_PATTERN, prose):
        raise ValueError('the rules are cut off or unclear: write them as in "Rules: misere"')
    return Position(movers.pop() if movers else RED, board_state)


def extract_matches(pattern: str, text: str) -> tuple[list[Any], str]:
    """Return the groups of every match of `pattern`, and `text` without those matches."""
    regex = re.compile(pattern.replace(" ", r"[/\n]*"), re.IGNORECASE)
    return regex.findall(text), regex.sub("\n", text)


def apply_rules(board_state: BoardState, text: str) -> BoardState:
    """Return `board_state` under the rules that `text` lists, or raise ValueError."""
    rules, remainder = extract_matches(RULE_PATTERN, normalise_word(text))
    if not rules or remainder.strip("\n,./"):
        raise ValueError("the rules must be standard, or no diagonal steps, misere or both")
    names = "".join(rules)
    return board_state._replace(diagonal="diagonal" not in names, misere="mis" in names)


def find_rows(text: str) -> list[str]:
    """Return the board's rows in `text`, which has no spaces, mover, legend or rules."""
    text = re.sub(r"(?<=[|+])/+|/(?=\|)", "\n", text)  # slashes may separate framed rows too
    parts = re.split(BORDER_PATTERN, text)
    if len(parts) > 3:
        raise ValueError("the text holds more than one position")
    has_both_borders = len(parts) == 3
    text = parts[1] if has_both_borders else parts[0]
    labels = [label for label, _ in re.findall(FRAMED_ROW_PATTERN, text)]
    if len(parts) == 2 and labels[:1] not in ([""], ["0"]):
        raise ValueError("the position is cut off: a border above or below its rows is missing")
    numbers = [int(label[-9:]) for label in labels if label]
    if any(abs(below - above) != 1 for above, below in pairwise(numbers)):
        raise ValueError("a row is missing: the row numbers are not consecutive")

    # A colon ends a line, so that prose such as "Try this:" may precede the rows.
    lines = re.sub(FRAMED_ROW_PATTERN, r"\n\2\n", text).replace(":", ":\n").split()
    if not has_both_borders:
        lines = remove_prose(lines)
    if not labels:
        lines = remove_tilde_fences(lines)
    rows = "/".join(lines).replace("/", " ").split()
    if len(rows) == 1 and not labels:
        read_rows(rows)  # an unknown character or a missing piece is the better explanation
        raise ValueError("there is only one row: put / between the rows")
    return rows


def remove_prose(lines: list[str]) -> list[str]:
    """Return `lines` without the greeting before the rows and the signature after them."""
    indexes = [index for index, line in enumerate(lines) if not line.strip(ROW_CHARACTERS)]
    if not indexes:  # keep the likeliest line, so that the error names its unknown character
        return sorted(lines, key=lambda line: sum(map(line.count, "._/")))[-1:]
    start, end = indexes[0], indexes[-1] + 1
    width = max(len(row) for row in lines[start].split("/"))
    if start > 0 and is_mistyped_row(lines[start - 1][::-1], width):  # it may end in a row
        start -= 1
    if end < len(lines) and is_mistyped_row(lines[end], width):
        end += 1
    return lines[start:end]


def is_mistyped_row(line: str, width: int) -> bool:
    """Return whether `line`, which has an unknown character, resembles a row of `width` squares."""
    unknown_characters = [character for character in line if character not in ROW_CHARACTERS]
    is_mostly_squares = 2 * len(unknown_characters) <= len(line) and not line.isalpha()
    similarities = [len(line) == width, len(set(unknown_characters)) == 1, is_mostly_squares]
    return sum(similarities) >= 2 or not line[:width].strip(ROW_CHARACTERS)


def remove_tilde_fences(lines: list[str]) -> list[str]:
    """Return `lines` without a Markdown fence of "~~~" at each end, which resembles water."""
    if len(lines) < 3 or not all(re.fullmatch("~~~+", line) for line in (lines[0], lines[-1])):
        return lines
    if all(len(line) == len(lines[0]) and "/" not in line for line in lines):
        raise ValueError(f"{lines[0]} may be water or a code fence: write water as x, or delete it")
    return lines[1:-1]


def read_rows(rows: list[str]) -> BoardState:
    """Return the board that has one character of `rows` for each square, or raise ValueError."""
    states = {symbol: state for state, symbols in SYMBOLS.items() for symbol in symbols}
    squares: dict[str, list[Square]] = {state: [] for state in SYMBOLS}
    for row, line in enumerate(rows):
        for column, symbol in enumerate(line):
            if symbol not in states:
                raise ValueError(f"unknown character {symbol!r}: use . x R B and /")
            squares[states[symbol]].append((column, row))
    for row, line in enumerate(rows):
        if len(line) != len(rows[0]):
            lengths = f"row {row} has {len(line)} squares and row 0 has {len(rows[0])}"
            raise ValueError(f"the rows differ in length: {lengths}")
    for name, letter in PIECE_LETTERS.items():
        if len(squares[letter]) != 1:
            problem = f"appears {len(squares[letter])} times" if squares[letter] else "is missing"
            raise ValueError(f"{name}'s piece, {letter}, {problem}")
    return make_board(len(rows), len(rows[0]), squares["R"] + squares["B"], squares[WATER])


def validate_side_lengths(column_count: int, row_count: int) -> None:
    """Raise ValueError unless `column_count` and `row_count` are both in SIDE_LENGTHS."""
    if column_count not in SIDE_LENGTHS or row_count not in SIDE_LENGTHS:
        limits = f"columns and rows must each be from {SIDE_LENGTHS[0]} to {SIDE_LENGTHS[-1]}"
        raise ValueError(f"the board is {column_count}x{row_count}, but {limits}")


def validate_board_size(board_state: BoardState) -> None:
    """Raise ValueError if a window cannot display `board_state`."""
    validate_side_lengths(board_state.column_count, board_state.row_count)


def read_playable_position(text: str) -> Position:
    """Return the position in `text`, or raise ValueError if a window cannot display it."""
    position = read_position(text)
    validate_board_size(position.board_state)
    return position


def read_board_size(text: str) -> BoardState:
    """Return the start board for a size such as "8x6", or raise ValueError with the cause."""
    match = re.fullmatch(r"(\d{1,9})[x×*](\d{1,9})", normalise_word(text))
    if not match:
        raise ValueError(f"{quote_excerpt(text)} is not COLUMNSxROWS, such as 8x6")
    column_count, row_count = map(int, match.groups())
    validate_side_lengths(column_count, row_count)
    if column_count == COLUMNS and row_count == ROWS:
        return get_default_position().board_state._replace(diagonal=True, misere=False)
    pieces = [(0, (row_count - 1) // 2), (column_count - 1, row_count // 2)]
    return make_board(row_count, column_count, pieces)


# ==================================================================================================
# The game record: one immutable value for undo, practice, the review, matches and saved files
# ==================================================================================================

HUMAN = "Human"  # the controller of a colour that a person plays


class GameRecord(NamedTuple):
    """A round so far. A record with no moves is a set-up."""

    positions: tuple[Position, ...]  # the start position, then the position after each move
    moves: tuple[Move, ...] = ()
    controllers: tuple[str, ...] = (HUMAN, HUMAN)  # Red's and Blue's: HUMAN, "Level 4" or "bot.py"
    scores: tuple[int, ...] = (0, 0)  # Red's and Blue's rounds won before this round
    step_position: Position | None = None  # the position between a step and its break
    forfeit: str = ""  # why the player to move forfeited, if they did
    date: str = ""  # when the round began, as YYYY-MM-DD

    def get_controller(self, name: str) -> str:
        """Return who plays the colour called `name`."""
        return self.controllers[PLAYER_NAMES.index(name)]

    def get_pending_step(self) -> tuple[Square, ...]:
        """Return the move prefix of the turn in progress: (step,), or () before the step."""
        return (get_player_square(self.step_position),) if self.step_position else ()

    def get_winner(self) -> str | None:
        """Return the winner, or None if the round is unfinished."""
        position = self.positions[-1]
        value = "l" if self.forfeit else primitive_position(position)
        return get_winner_from_value(position, value) if value else None

    def add_move(self, move: Move, position: Position) -> GameRecord:
        """Return this record extended by `move`, which led to `position`."""
        positions = (*self.positions, position)
        return self._replace(positions=positions, moves=(*self.moves, move), step_position=None)


# ==================================================================================================
# Writing game text: a header of tags, as in chess's PGN, then numbered turns
# ==================================================================================================

GAME_TEXT_VERSION = "1"  # the value of the Icebreaker tag, which starts each game
# the values of the Result tag for each winner; the first is the one that is written
RESULT_SPELLINGS = {
    RED: ("Red wins", "Red", "1-0"),
    BLUE: ("Blue wins", "Blue", "0-1"),
    None: ("unfinished", "*"),
}
# the Directions tag that is left out: the eight offsets of an unedited DIRECTIONS
STANDARD_DIRECTIONS = "(-1, -1) (-1, 0) (-1, 1) (0, -1) (0, 1) (1, -1) (1, 0) (1, 1)"


def format_directions() -> str:
    """Return DIRECTIONS as the value of the Directions tag."""
    return " ".join(f"({dx}, {dy})" for dx, dy in sorted({(dx, dy) for dx, dy in DIRECTIONS}))


def escape_tag_value(value: str) -> str:
    r"""Return `value` with an escape such as \u{5b} for each character that reading would alter."""

    def escape(match: re.Match[str]) -> str:
        """Return the matched character, or its escape."""
        character = match[0]
        is_safe = character.isalpha() and normalise_character(character) == character
        return character if is_safe else f"\\u{{{ord(character):x}}}"

    # Non-ASCII and control characters, brackets, repeated spaces, and what resembles an escape.
    return re.sub(r"[^ -~]|[\[\]]|(?<= ) |\\(?=u\{)", escape, value)


def get_position_tags(position: Position) -> dict[str, str]:
    """Return the tags that describe the start `position`."""
    tags = {"Position": format_rows(position.board_state)}
    if position.player != RED:
        tags["First"] = COLOUR_WORDS[position.player]
    tags["Rules"] = format_rules(position.board_state).removeprefix("Rules: ")
    return tags


def get_game_tags(game: GameRecord) -> dict[str, str]:
    """Return the tags of `game` that follow the version, leaving out those with default values."""
    tags = {}
    for word, controller in zip(COLOUR_WORDS.values(), game.controllers, strict=True):
        if controller != HUMAN:
            tags[word] = controller
    if game.date:
        tags["Date"] = game.date
    if any(game.scores):
        tags["Score"] = "-".join(map(str, game.scores))
    # The position is always written, because the reader's constants may have been edited.
    tags |= get_position_tags(game.positions[0])
    if format_directions() != STANDARD_DIRECTIONS:
        tags["Directions"] = format_directions()
    if reduce(do_move, game.moves, game.positions[0]) != game.positions[-1]:
        tags["Final"] = format_rows(game.positions[-1].board_state)  # Part 1's rules were edited
    if game.forfeit:
        tags["Forfeit"] = game.forfeit
    return tags | {"Turns": str(len(game.moves)), "Result": RESULT_SPELLINGS[game.get_winner()][0]}


def format_game(game: GameRecord, storage_tags: dict[str, str] | None = None) -> str:
    """Return `game` as game text. `storage_tags` are added to the header by saved files."""
    tags = {"Icebreaker": GAME_TEXT_VERSION, **(storage_tags or {}), **get_game_tags(game)}
    lines = [f'[{name} "{escape_tag_value(value)}"]' for name, value in tags.items()]
    turns = [f"{step} {break_square}" for step, break_square in game.moves]
    turns += map(str, game.get_pending_step())
    if turns:
        lines += ["", *(f"{number}. {turn}" for number, turn in enumerate(turns, 1))]
    return "\n".join(lines) + "\n"


def format_games(games: Iterable[GameRecord]) -> str:
    """Return `games` as game text, separated by blank lines."""
    return "\n".join(map(format_game, games))


# ==================================================================================================
# Parsing game text: splits it into each game's tags and squares, without applying any rule
# ==================================================================================================

MAX_GAME_TEXT_LENGTH = 32_000_000  # characters, or bytes of a file: about 27,000 rounds on 10x7
# Tags that may appear in a header. The last four are ignored, as are those that start "Saved".
TAG_NAMES = (
    "Icebreaker Red Blue Date Score Position First Rules Directions Final Forfeit Turns Result "
    "Event Site Round Comment"
)
# A tag's name, value and closing bracket. An unknown name counts only if its value is quoted.
TAG_PATTERN = (
    rf"(?i)\[ ?({TAG_NAMES.replace(' ', '|')}|[a-z]+(?=\s?\"))\b(?! ?\])[:=]?([^\[\]]*)(\]?)"
)
# A square as people type it: (1, 3), [1 3] or 1,3, but not part of a time such as 11:44, 08.
SQUARE_PATTERN = (
    r"[(\[]\s?(-?\d{1,9})(?:\s?[,;]\s?|\s)(-?\d{1,9})\s?[)\]]"
    r"|(?<![\d(])(?<!\( )(?!(?<=\d:)\d\d)(\d\d?) ?,\s?(\d\d?)(?!:?\d)"
)
COMMENT_PATTERN = r"\{[^{}]*\}"  # a comment in braces, as in PGN
# the words of a plain statement of a turn, such as "I move to (1, 3) and break (5, 5)"
TURN_WORDS = "red|blue|i(?:.ll)?|my|turn|move is|moves?|plays?|go|steps?|to|and|then|breaks?|x"
# Text that is never ignored as prose: two numbers in brackets, or a square after a turn word.
REQUIRED_SQUARE_PATTERN = (
    rf"[(\[] ?-?\d+[ ,;.-]+\d+ ?[)\]]|\b(?:{TURN_WORDS}):? \d\d? ?, ?\d\d?\b(?!:\d)"
)
# Text before a turn number, or a label before a whole turn, such as "Sam:". Each square is "@".
INTRODUCTION_PATTERN = (
    r"^(?:[^@(]|\([^@()]*\)){0,200}(?:\b(?=\d{1,9}[.):][^\w@]*@)|(?<!\d):(?=[^\w@:]*@[^\w@]*@))"
)

Token = Square | int | str  # a square, a turn number, or a line that cannot be parsed


class ParsedGame(NamedTuple):
    """One game's text, split up but not yet validated."""

    tags: list[tuple[str, str | None]]  # (lower-case name, value); None if the tag is not closed
    tokens: list[Token]


def parse_games(text: str) -> list[ParsedGame]:
    """Return the games in `text`. Raise ValueError only if it exceeds MAX_GAME_TEXT_LENGTH."""
    if len(text) > MAX_GAME_TEXT_LENGTH:
        raise ValueError(f"the text is too long: over {MAX_GAME_TEXT_LENGTH:,} characters")
    games = [ParsedGame([], [])]
    parts = re.split(TAG_PATTERN, normalise_text(text))  # text, then a tag's 3 groups, then text...
    for index in range(0, len(parts), 4):
        if index > 0:
            name, value, closing_bracket = parts[index - 3 : index]
            if games[-1].tokens or name.lower() == "icebreaker":
                games.append(ParsedGame([], []))
            games[-1].tags.append(
                (name.lower(), read_tag_value(value) if closing_bracket else None)
            )
        for token in generate_tokens(parts[index]):
            if token == 1 and games[-1].tokens:  # the numbering starts again
                games.append(ParsedGame([], []))
            games[-1].tokens.append(token)
    return [game for game in games if game.tags or game.tokens]


def read_tag_value(text: str) -> str:
    """Return the value that `text` spells, without its quotes, line wrapping and escapes."""
    value = text.replace("\n", " ").strip()
    if len(value) > 1 and value[0] in "\"'„" and value[-1] in "\"'":
        value = value[1:-1]
    return re.sub(r"\\u\{((?:10|[0-9a-f])?[0-9a-f]{1,4})\}", lambda m: chr(int(m[1], 16)), value)


def generate_tokens(text: str) -> Iterator[Token]:
    """Yield the turn numbers and squares in the normalised `text`, and each unreadable line.

    Outside comments, a line with a bracketed square or the next turn number is never ignored.
    """
    if not re.search(r"\d", text):
        return
    # Undo line wrapping inside a comment or a square.
    text = re.sub(f"{COMMENT_PATTERN}|{SQUARE_PATTERN}", lambda m: m[0].replace("\n", " "), text)
    square_count = 0  # since the start of the game
    for line in text.splitlines():
        for token in tokenise_line(line, square_count):
            square_count = 0 if token == 1 else square_count + isinstance(token, tuple)
            yield token


def tokenise_line(line: str, square_count: int) -> list[Token]:
    """Return the tokens in `line`, which follows `square_count` squares of its game.

    The result is [] if the line is prose, and [line] if it must be read as turns but cannot be.
    """
    text = re.sub(f"{COMMENT_PATTERN}|@", " ", line).strip().lower()
    # Four bare numbers at the end of a line are two squares.
    text = re.sub(r"(?<![^\s.)])(\d\d?) (\d\d?) (\d\d?) (\d\d?)$", r"\1,\2 \3,\4", text)
    squares = [(int(m[1] or m[3]), int(m[2] or m[4])) for m in re.finditer(SQUARE_PATTERN, text)]
    template = re.sub(SQUARE_PATTERN, "@", text)
    has_break_as_step = "break" in " ".join(template.split("@")[square_count % 2 : -1 : 2])
    names = [re.escape(str(name).lower()) for name in PLAYER_NAMES if str(name)[:1].isalpha()]
    template = re.sub(rf"\b(?:{'|'.join([TURN_WORDS, *names])})\b", "", template)

    next_number = (square_count + 1) // 2 + 1
    has_next_number = re.search(rf"(?:^[ *-]*|: +){next_number}(?:[.)]|:(?!\d)| \w?\d\b)", template)
    symbols = split_template(template)
    if symbols and not has_break_as_step and (squares or has_next_number):
        square_iterator = iter(squares)
        return [next(square_iterator) if symbol == "@" else int(symbol) for symbol in symbols]
    is_required = has_next_number or len(squares) > 1 or re.search(REQUIRED_SQUARE_PATTERN, text)
    return [line] if is_required else []


def split_template(template: str) -> list[str]:
    """Return each turn number and "@" (a square) in `template`, or [] if it is not plain turns."""
    turns, *remark = re.split(r"[^\W\d_]", re.sub(INTRODUCTION_PATTERN, "", template), maxsplit=1)
    # A remark may only follow a whole numbered turn, and may not contain a square.
    if remark and ("@" in remark[0] or not re.search(r"\d[^\d@]*@[^\d@]*@[^\d@]*$", turns)):
        return []
    if re.search(r"\((?![(@])|\d[^\d@]+\d", turns):  # a mistyped square, such as (1, 3 or 1-3
        return []
    return re.findall(r"@|\d{1,9}", turns)


def is_game_text(text: str) -> bool:
    """Return whether `text` is meant as game text, valid or not, rather than as position text."""
    text = normalise_text(text[:MAX_POSITION_TEXT_LENGTH])
    # A printed position's column numbers, and its mover's square, could be parsed as turns.
    is_printed_position = re.search(rf"(?i){BORDER_PATTERN}|to\smove\sfrom", text)
    # So could a row such as 1.x., or a remark beside the rows, but neither gives a square.
    has_rows = re.search(r"(?i)[.x_~#rb12]{3}[/\n][.x_~#rb12]{3}", text)
    games = parse_games(text)
    has_square = any(isinstance(token, tuple) for game in games for token in game.tokens)
    has_turns = not is_printed_position and (has_square or not has_rows)
    return any(game.tags or has_turns for game in games)


# ==================================================================================================
# Reading game text: replays each parsed game under the rules, and checks it against its header
# ==================================================================================================

# prose that names a rule variant, or that holds the rows of a position
UNTAGGED_SETUP_PATTERN = r"(?i)mis[eè]re|no[ -]?diagonal|[.xrb]{3}/[.xrb]{3}"


def read_game(text: str) -> GameRecord:
    """Return the one game in `text`, or raise ValueError with the cause."""
    games = read_games(text)
    if len(games) > 1:
        raise ValueError(f"the text holds {len(games)} games, not one")
    return games[0]


def read_games(text: str, on_skip: Callable[[str], object] = lambda _: None) -> list[GameRecord]:
    """Return the games in `text`, of which there is at least one, or raise ValueError.

    Only in a history file is an invalid game skipped; `on_skip` then receives the cause.
    """
    parsed_games = parse_games(text)
    has_header = any(game.tags for game in parsed_games)
    if parsed_games and not has_header and re.search(UNTAGGED_SETUP_PATTERN, text):
        examples = '[Rules "misere"] or [Position "R../.../..B"]'
        raise ValueError(f"write the rules and the start position as tags, such as {examples}")
    is_history = any(("savedin", "history") in game.tags for game in parsed_games)
    games = []
    message = "the text holds no game: write turns such as 1. (1, 3) (5, 5)"
    for number, parsed_game in enumerate(parsed_games, 1):
        try:
            games.append(build_game(parsed_game))
        except ValueError as error:
            message = f"game {number}: {error}" if len(parsed_games) > 1 else str(error)
            if not is_history:
                is_above_game = number == 1 and len(parsed_games) > 1 and not parsed_game.tags
                has_square = any(isinstance(token, tuple) for token in parsed_game.tokens)
                if is_above_game and has_square and 1 not in parsed_game.tokens:
                    message = f"{error}; a new turn must go below the game, not above it"
                raise ValueError(message) from None
            on_skip(message)
    if not games:
        raise ValueError(message)
    return games


def build_game(parsed_game: ParsedGame) -> GameRecord:
    """Return the record of `parsed_game`, or raise ValueError with the cause."""
    tags = validate_tags(parsed_game.tags)
    if "result" not in tags and not parsed_game.tokens:
        raise ValueError("the game is cut off: its header has no Result tag, and no turn follows")
    scores = re.fullmatch(r"(\d{1,9})[-:,](\d{1,9})", normalise_word(tags.get("score", "0-0")))
    if not scores:
        raise ValueError(f"the Score tag must be like 2-1, not {quote_excerpt(tags['score'])}")
    game = replay_squares(read_position_tags(tags), get_squares(parsed_game.tokens))._replace(
        controllers=(tags.get("red", HUMAN), tags.get("blue", HUMAN)),
        scores=(int(scores[1]), int(scores[2])),
        forfeit=tags.get("forfeit", ""),
        date=tags.get("date", ""),
    )
    validate_outcome(game, tags)
    return game


def validate_tags(pairs: list[tuple[str, str | None]]) -> dict[str, str]:
    """Return the tags in `pairs` by name, or raise ValueError if this program cannot obey them."""
    tags: dict[str, str] = {}
    for name, value in pairs:
        tag = f"the tag {quote_excerpt(name.title())}"
        if value is None:
            raise ValueError(f"{tag} is cut off: it has no closing ]")
        if name == "icebreaker" and value.strip() != GAME_TEXT_VERSION:
            version = f"version {quote_excerpt(value)} of game text"
            raise ValueError(f"the game is in {version}, which needs a later {GAME_NAME}")
        if name in tags:
            raise ValueError(f"{tag} appears twice")
        if name not in TAG_NAMES.lower().split() and not name.startswith("saved"):
            raise ValueError(f"{tag} is unknown: check its spelling, or delete it")
        tags[name] = value
    # A game typed without the version tag is taken to be under this program's DIRECTIONS.
    default_directions = STANDARD_DIRECTIONS if "icebreaker" in tags else format_directions()
    directions = tags.get("directions", default_directions)
    if directions.replace(" ", "") != format_directions().replace(" ", ""):
        raise ValueError("the game was played with other DIRECTIONS than this program's")
    if "final" in tags:
        raise ValueError("the game was played under edited rules, so its turns cannot be replayed")
    return tags


def read_position_tags(tags: dict[str, str]) -> Position:
    """Return the start position that `tags` describe: by default, that of the course's game."""
    try:
        position = read_position(tags["position"]) if "position" in tags else get_default_position()
    except ValueError as error:
        raise ValueError(f"in the Position tag, {error}") from None
    if "rules" in tags:
        position = position._replace(board_state=apply_rules(position.board_state, tags["rules"]))
    if "first" in tags:
        players_by_word = get_players_by_word() | {"red": RED, "blue": BLUE}
        word = normalise_word(tags["first"])
        if word not in players_by_word:
            raise ValueError(f"the First tag must be Red or Blue, not {quote_excerpt(word)}")
        position = position._replace(player=players_by_word[word])
    return position


def get_squares(tokens: list[Token]) -> list[Square]:
    """Return the squares in `tokens`, or raise ValueError if a turn is malformed or misnumbered."""
    squares: list[Square] = []
    for token in tokens:
        number = len(squares) // 2 + 1
        if isinstance(token, tuple):
            squares.append(token)
        elif isinstance(token, str):
            advice = "write a step and a break, such as (1, 3) (5, 5), and put remarks in {braces}"
            raise ValueError(f"turn {number}: cannot read {quote_excerpt(token)}: {advice}")
        elif len(squares) % 2:
            raise ValueError(f"turn {number}: it needs two squares, a step and a break")
        elif token != number:
            raise ValueError(f"turn {number}: it is missing, or is misnumbered as {token}")
    if tokens and isinstance(tokens[-1], int):
        raise ValueError(f"turn {tokens[-1]}: it is cut off after its number")
    return squares


def replay_squares(start_position: Position, squares: list[Square]) -> GameRecord:
    """Return the record in which `squares` are the steps and breaks, or raise ValueError."""
    positions, moves, step_position = [start_position], [], None
    for index, square in enumerate(squares):
        position = step_position or positions[-1]
        cause = get_illegal_square_cause(position, square, is_step=not step_position)
        if cause:
            action = f"{position.player} cannot {'break' if step_position else 'move to'} {square}"
            raise ValueError(f"turn {len(positions)}: {action}, because {cause}")
        if step_position:
            moves.append((squares[index - 1], square))
            positions.append(do_move(positions[-1], moves[-1]))
        step_position = None if step_position else do_step(position, square)
    return GameRecord(tuple(positions), tuple(moves), step_position=step_position)


def get_illegal_square_cause(position: Position, square: Square, is_step: bool) -> str:
    """Return why the mover in `position` cannot step to `square` or break it; "" if they can."""
    grid, pieces, _, _ = position.board_state
    if square in get_legal_steps(position) if is_step else is_free(grid, pieces, square):
        return ""
    if is_step and primitive_position(position):
        return "the round is over"
    if square in pieces:
        return f"it is occupied by {PLAYER_NAMES[pieces.index(square)]}"
    if square in get_water(position):
        return "it is water"
    if not is_free(grid, pieces, square):
        return f"it is outside the {len(grid[0])}x{len(grid)} board"
    origin = get_player_square(position)
    if square in get_free_neighbours(grid, pieces, origin, True):
        return "it is a diagonal step"
    return f"it is not one step from {origin}"


def get_illegal_move_cause(position: Position, move: Move) -> str:
    """Return why `move` is illegal in `position`, or "" if it is legal."""
    step, break_square = move
    if cause := get_illegal_square_cause(position, step, is_step=True):
        return f"cannot step to {step}, because {cause}"
    if cause := get_illegal_square_cause(do_step(position, step), break_square, is_step=False):
        return f"cannot break {break_square} after the step to {step}, because {cause}"
    return ""


def validate_outcome(game: GameRecord, tags: dict[str, str]) -> None:
    """Raise ValueError if the turns of `game` contradict the Turns or Result tag in `tags`."""
    digits = normalise_word(tags.get("turns", str(len(game.moves))))
    if not re.fullmatch(r"\d{1,9}", digits):
        raise ValueError(f"the Turns tag must be a number, not {quote_excerpt(digits)}")
    if len(game.moves) < int(digits):
        counts = f"its Turns tag is {digits}, but it has {len(game.moves)}"
        raise ValueError(f"the game is cut off: {counts}")
    # Someone may have typed more turns below a header that was written while it was unfinished.
    winners = {game.get_winner(), None} if len(game.moves) > int(digits) else {game.get_winner()}
    spellings = [normalise_word(each) for winner in winners for each in RESULT_SPELLINGS[winner]]
    if "result" in tags and normalise_word(tags["result"]) not in spellings:
        stated, actual = quote_excerpt(tags["result"]), RESULT_SPELLINGS[game.get_winner()][0]
        results = f"its Result tag is {stated}, but its turns give {actual!r}"
        raise ValueError(f"the game is cut off or altered: {results}")


# ==================================================================================================
# Text files: reading within the size limit, and atomic writing
# ==================================================================================================


def read_text_file(path: str | os.PathLike[str]) -> str:
    """Return the text of the file at `path`, or raise ValueError with the cause."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_GAME_TEXT_LENGTH + 1)
    except OSError as error:
        raise ValueError(f"the file cannot be read: {error.strerror}") from None
    if len(data) > MAX_GAME_TEXT_LENGTH:
        raise ValueError(f"the file is too large: over {MAX_GAME_TEXT_LENGTH:,} bytes")
    # Notepad saves UTF-16 with a byte order mark, UTF-8, or "ANSI", which is taken as Western.
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", errors="replace")
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    return data.decode("cp1252", errors="replace")


def read_game_file(
    path: str | os.PathLike[str], on_skip: Callable[[str], object] = lambda _: None
) -> list[GameRecord]:
    """Return the games in the file at `path`, as read_games() does, or raise ValueError."""
    return read_games(read_text_file(path), on_skip)


def write_text_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Replace the file at `path` with `text`, or raise OSError and leave it unchanged."""
    if os.path.exists(path) and not os.path.isfile(path):  # a device or pipe must not be replaced
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        return
    path = os.path.realpath(path)  # replace the target of a symbolic link, not the link
    temporary_path = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary_path, "w", encoding="utf-8") as file:
            file.write(text)
        with suppress(FileNotFoundError):  # keep the permissions of a file that is replaced
            os.chmod(temporary_path, os.stat(path).st_mode)
        os.replace(temporary_path, path)
    finally:
        with suppress(OSError):
            os.remove(temporary_path)


# ==================================================================================================
# Bitboards: the search's representation of a position
#
# The search identifies a square by its index, and stores a set of squares as a mask: an integer
# with one bit for each square. Each row ends with padding, so that no step wraps around an edge.
# On a board of three columns, the indexes are:
#
#     0  1  2  (3)        The mask of square 5 alone is 1 << 5.
#     4  5  6  (7)        a & b is the intersection, a | b the union, and a & ~b the difference.
#     8  9 10 (11)        a ^ b toggles the squares of b, and a & -a is the lowest bit of a.
#
# A position is three integers: `own_index` is the piece of the player to move, `opponent_index` is
# the other piece, and `free_mask` is the unoccupied ice. A name that ends in `_bit` is a mask of
# one square. A piece's exits are its free neighbours.
# ==================================================================================================

CACHE_SIZE = 2**10  # entries in each lru_cache: more would lengthen garbage collection pauses
# The (dx, dy) offsets of the standard rules, whatever DIRECTIONS has been edited to.
KING_STEPS = frozenset([(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)])

IndexMove = tuple[int, int]  # a move as indexes: (step_index, break_index)


class BitboardGeometry:
    """The indexes and precomputed masks for one board size and one set of rules."""

    def __init__(
        self, row_count: int, column_count: int, steps: frozenset[Square], misere: bool
    ) -> None:
        """Index the squares, and compute their neighbours from the (dx, dy) offsets in `steps`."""
        self.misere = misere
        self.has_standard_steps = steps == KING_STEPS
        self.step_count = len(steps)
        self.width = column_count + max((abs(dx) for dx, _ in steps), default=0)
        squares = get_all_squares(row_count, column_count)
        self.index_by_square = {(x, y): y * self.width + x for x, y in squares}
        self.square_by_index = {index: square for square, index in self.index_by_square.items()}
        self.board_mask = sum(1 << index for index in self.square_by_index)
        # A step adds an offset to an index. The margin keeps every shift count non-negative.
        offsets = [dy * self.width + dx for dx, dy in steps | {(0, 0)}]
        self.margin = max(map(abs, offsets))
        forward_shifts = {self.margin + offset for offset in offsets}
        self.shifts = forward_shifts | {self.margin - offset for offset in offsets}
        # By index: the mask of the squares one step away, and of those within two steps.
        pattern = sum(1 << shift for shift in forward_shifts - {self.margin})
        self.neighbour_masks = [
            pattern << index >> self.margin & self.board_mask
            for index in range(row_count * self.width)
        ]
        self.radius_two_masks = [dilate_mask(self, mask) for mask in self.neighbour_masks]
        # For get_mobility(): a 1 in every byte, and a kernel with a 1 for the centre and for each
        # of at most eight steps. More steps would overflow a byte.
        self.byte_lsb_mask = int.from_bytes(b"\1" * len(self.neighbour_masks), "big")
        shortest = sorted(offsets, key=abs)[:9]
        self.convolution_kernel = sum(1 << 8 * (self.margin - offset) for offset in shortest)


# The memoised constructor. The other caches are keyed by geometry, so reusing one preserves them.
get_geometry = lru_cache(maxsize=4)(BitboardGeometry)


def encode_position(geometry: BitboardGeometry, position: Position) -> tuple[int, int, int]:
    """Return `position` as (own_index, opponent_index, free_mask)."""
    mover, board_state = position
    own_index = geometry.index_by_square[get_player_square(position, mover)]
    opponent_index = geometry.index_by_square[get_player_square(position, OPPONENT[mover])]
    blocked_squares = board_state.water.union(board_state.pieces)
    blocked_mask = sum(1 << geometry.index_by_square[square] for square in blocked_squares)
    return own_index, opponent_index, geometry.board_mask ^ blocked_mask


def decode_move(geometry: BitboardGeometry, step_index: int, break_index: int) -> Move:
    """Convert `step_index` and `break_index` to a Move."""
    return geometry.square_by_index[step_index], geometry.square_by_index[break_index]


@lru_cache(CACHE_SIZE)
def get_bit_indexes(mask: int) -> tuple[int, ...]:
    """Return the indexes of the set bits of `mask`, in ascending order."""
    indexes = []
    while mask:
        indexes.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return tuple(indexes)


def get_lowest_bits(mask: int, bit_count: int) -> int:
    """Return the lowest `bit_count` set bits of `mask`."""
    remainder = mask
    for _ in range(bit_count):
        remainder &= remainder - 1  # clears the lowest set bit
    return mask ^ remainder


@lru_cache(CACHE_SIZE)
def dilate_mask(geometry: BitboardGeometry, mask: int) -> int:
    """Return `mask` together with every square that is one step from it, in either direction."""
    if geometry.has_standard_steps:  # separable: dilate horizontally, then vertically
        wide = mask | mask << 1 | mask >> 1
        return (wide | wide << geometry.width | wide >> geometry.width) & geometry.board_mask
    shifted = 0
    for shift in geometry.shifts:
        shifted |= mask << shift
    return shifted >> geometry.margin & geometry.board_mask


# ==================================================================================================
# Search state: the tables, node count and stop condition that a search carries
# ==================================================================================================

NODES_PER_POLL = 16  # nodes searched between two calls of the stop condition

StopCondition = Callable[[], bool]  # a search polls it, and stops when it returns True
ProofResult = tuple[bool, int, int]  # (success, relevance_zone, equivalent_mask)
TableEntry = tuple[int, int, bool, int]  # (relevance_zone, the ice in it, success, equivalent_mask)
TranspositionTable = dict[tuple[int, ...], tuple[TableEntry, ...]]  # the solver's stored proofs

dice = random.Random()  # the engine's random number generator


class SearchStopped(Exception):
    """Raised to unwind a search when its stop condition is true."""


class Search:
    """The state of one search: its geometry, stop condition, tables and node count."""

    def __init__(
        self,
        board_state: BoardState,
        should_stop: StopCondition,
        transposition_table: TranspositionTable | None = None,
    ) -> None:
        """Start a search. Searches of one board size and rules may share `transposition_table`."""
        steps = frozenset(get_step_offsets(board_state.diagonal))
        self.geometry = get_geometry(
            board_state.row_count, board_state.column_count, steps, board_state.misere
        )
        self.should_stop = should_stop
        self.transposition_table = {} if transposition_table is None else transposition_table
        self.node_count = 0

    def count_node(self) -> None:
        """Count a node. Every NODES_PER_POLL nodes, raise SearchStopped if should_stop()."""
        if self.node_count % NODES_PER_POLL == 0 and self.should_stop():
            raise SearchStopped
        self.node_count += 1

    def create_node_limit(self, node_budget: float) -> StopCondition:
        """Return a stop condition that is true after `node_budget` more nodes."""
        limit = self.node_count + node_budget
        return lambda: self.node_count >= limit

    @contextmanager
    def stop_when(self, is_limit_reached: StopCondition) -> Iterator[None]:
        """Run the body of a `with` statement until `is_limit_reached()` or `should_stop()`."""
        should_stop = self.should_stop
        self.should_stop = lambda: is_limit_reached() or should_stop()
        with suppress(SearchStopped):
            yield
        self.should_stop = should_stop


def never_stop() -> bool:
    """Return False: the stop condition of a search that runs to completion."""
    return False


def create_deadline(seconds: float, should_stop: StopCondition = never_stop) -> StopCondition:
    """Return a stop condition that is true after `seconds`, or when `should_stop()` is."""
    deadline = time.perf_counter() + seconds
    return lambda: time.perf_counter() >= deadline or should_stop()


def validate_seconds(seconds: float) -> float:
    """Return the time limit `seconds`, or raise ValueError if it is negative or NaN."""
    if not seconds >= 0:
        raise ValueError(f"seconds must be zero or more, not {seconds}")
    return seconds


# ==================================================================================================
# Static evaluation: a position's score, as the log-odds that the player to move wins
#
# Each piece has eight features, which are counts. A feature with the value n adds two weighted
# terms to the score: log(1 + n) and 40 / (8 + n). Both flatten as n grows, because one more square
# matters most to a piece that has few. A square's mobility is the number of two-step walks from it.
# ==================================================================================================

MAX_MOBILITY = 81  # the walks from an open square: two steps, each in 8 directions or stationary
# By (diagonal, misere): the column of WEIGHTS for each proximity. See evaluate_position().
WEIGHT_COLUMNS = {
    (True, False): (0, 1, 2, 3),
    (False, False): (4, 5, 5, 5),
    (True, True): (6, 7, 7, 7),
    (False, True): (8, 9, 9, 9),
}
# fmt: off
# The output of `python -m tests.benchmarks.fit --seed 1`. Two rows for each feature: the weights of
# its logarithmic term, then of its reciprocal term.
WEIGHTS = (
    #    standard, by proximity     no diagonals      misere      both changes
    #   0      1      2      3      0    other     0    other     0    other
    ( -2.86, -4.89, -4.37, -4.64, -0.60, -0.45, -1.00, -1.62, -4.38, -8.07), # tempo
    ( -4.24, -4.83, -5.65, -5.32, -4.69, -4.21, -1.34, -0.68, -9.91,-17.23), # own mobility
    (  0.39, -3.11, -0.59, -3.52,  5.63,  6.26, -0.88, -0.94,-11.33,-16.00),
    ( -1.04, -0.51, -1.24, -1.96, -0.51, -2.81,  0.99,  1.66, -1.98, -3.11), # own best exit
    ( -3.59, -1.25, -4.11, -6.66, -6.53, -8.71,  0.33, -0.18, -2.51, -3.17),
    ( -0.43,  0.63,  0.13,  2.57,  3.36,  5.16,  0.39,  0.58,  3.58,  6.20), # own second exit
    ( -0.46,  0.13, -0.61,  2.14,  2.43,  4.39,  0.24,  0.16,  3.14,  5.43),
    (  3.41,  3.27,  3.52,  0.82,  4.82,  4.63, -1.06, -2.69, -2.43, -2.00), # own all exits
    (  0.85,  2.65, -1.11,  1.01, -3.52, -3.86, -0.19,  0.44,  1.80,  1.19),
    (  0.94, -1.57, -0.64, -0.70, -3.15, -3.29,  0.07,  0.47,  2.25,  1.48), # own safe exits
    (  0.69, -1.04, -1.22, -0.77, -0.91, -1.02, -0.30, -0.73, -0.72,  0.99),
    ( -0.04, -1.68, -0.47, -1.47,  0.97,  0.54, -0.33, -0.62, -3.32, -6.44), # own safer exits
    (  0.42, -1.54, -0.45, -1.86, -3.73, -3.79, -0.89, -1.42, -3.18, -6.62),
    ( -1.93, -1.86, -2.21, -1.17, -1.21, -2.80,  1.36,  2.12,  2.11,  3.94), # own territory
    ( -1.20, -1.65, -2.01, -1.35, -1.26, -2.03,  1.04,  1.53,  0.53,  2.46),
    (  3.01,  3.37,  1.67,  1.46,  2.47,  3.14, -1.22, -2.30,  1.68,  1.52), # own range
    (  1.34,  2.05, -0.42, -1.17,  0.15,  0.57, -0.72, -1.18,  3.33,  2.28),
    (  8.26,  5.71,  6.33,  7.47,  2.21,  5.57,  0.66, -1.24,  4.49,  2.03), # opp. mobility
    (  6.38,  7.16,  8.13, 10.96,  2.03,  2.02, -1.02, -0.03,  0.19,  5.81),
    ( -1.82, -0.27, -0.42, -1.26, -5.12, -8.62, -1.48, -2.37,  1.93,  2.59), # opp. best exit
    ( -1.26, -0.99,  0.06, -3.17, -4.39, -7.42, -1.39, -0.47, -0.12,  2.32),
    ( -0.98, -1.08, -0.80, -0.78,  4.72,  8.18, -0.04, -0.52, -0.78,  0.56), # opp. second exit
    ( -0.01,  1.31,  0.81,  3.66,  8.69, 13.20,  0.00,  0.18, -1.11,  0.52),
    ( -2.10, -1.54, -1.54, -0.95,  1.56,  1.69,  0.65,  3.78, -0.74,  4.71), # opp. all exits
    ( -1.33,  0.39, -0.39, -3.58,  4.22,  5.56,  1.25, -0.21,  3.17,  0.79),
    (  0.87,  0.40,  1.25,  0.31, -4.41, -5.78,  0.03,  0.34,  2.21,  4.77), # opp. safe exits
    (  1.42,  0.82,  1.38,  0.68,  1.43,  2.56,  1.05,  1.35,  2.35,  3.02),
    (  0.25,  1.88,  1.39, -0.28,  0.98,  0.15,  0.67, -0.03,  2.60,  3.36), # opp. safer exits
    ( -0.43,  0.59,  0.36, -1.10, -3.42, -3.83,  0.97,  0.94,  5.99,  4.57),
    ( -2.49,  0.82,  0.88,  3.65, -1.90, -1.11,  0.82,  0.88,  4.15,  4.95), # opp. territory
    ( -1.50,  1.54,  1.33,  4.59,  1.74,  2.26,  0.79,  0.84,  2.77,  3.88),
    ( -2.27, -2.60, -1.72, -1.06, -2.53, -3.71,  0.11,  0.79, -4.34, -5.62), # opp. range
    ( -1.40, -1.40,  0.12,  1.15, -2.87, -3.60, -0.32, -0.04, -3.70, -5.31),
)
# fmt: on

TermTables = list[list[float]]  # for one piece: by feature, the score of each value

dilate_uncached = dilate_mask.__wrapped__  # faster here, where few masks recur


def get_feature_terms(value: int) -> tuple[float, float]:
    """Return the logarithmic and reciprocal terms of a feature's `value`."""
    return math.log1p(value), 40 / (8 + value)


@lru_cache(16)
def create_term_tables(column: int, size: int) -> tuple[float, TermTables, TermTables]:
    """Return a column's tempo bonus, own tables and opponent's tables, for values below `size`."""
    tempo, *weights = (row[column] for row in WEIGHTS)
    terms = [get_feature_terms(value) for value in range(size)]
    tables = [
        [log_weight * log_term + weight * term for log_term, term in terms]
        for log_weight, weight in zip(weights[::2], weights[1::2], strict=True)
    ]
    return tempo, tables[: len(tables) // 2], tables[len(tables) // 2 :]


@lru_cache(4)
def get_term_tables(geometry: BitboardGeometry) -> list[tuple[float, TermTables, TermTables]]:
    """Return the tables for each proximity. Edited steps use the weights of the nearest rules."""
    size = max(MAX_MOBILITY * geometry.step_count, len(geometry.square_by_index), MAX_MOBILITY) + 1
    columns = WEIGHT_COLUMNS[geometry.step_count > 4, geometry.misere]
    return [create_term_tables(column, size) for column in columns]


@lru_cache(CACHE_SIZE)
def get_mobility(geometry: BitboardGeometry, ice_mask: int) -> bytes:
    """Return the mobility of each index within `ice_mask`, and a final 0.

    The mask is expanded to a byte for each square, so that it can hold counts. Multiplying by the
    kernel is a convolution: it adds each count to its neighbours, extending every walk at once.
    """
    kernel, centre = geometry.convolution_kernel, 8 * geometry.margin
    walks = (
        int.from_bytes(bin(ice_mask)[2:].encode(), "big") & geometry.byte_lsb_mask
    )  # ord("1") is odd
    walks = (walks * kernel >> centre) & walks * 255
    byte_count = len(geometry.neighbour_masks) + geometry.margin + 1
    return (walks * kernel >> centre).to_bytes(byte_count, "little")


@lru_cache(4 * CACHE_SIZE)
def create_mobility_getter(mask: int) -> Callable[[bytes], tuple[int, ...]]:
    """Return a function that picks two zeros and the mobility of each square in `mask`."""
    return itemgetter(-1, -1, *get_bit_indexes(mask))


def get_reachable_masks(
    geometry: BitboardGeometry, index: int, free_mask: int
) -> tuple[int, int, int]:
    """Return the free squares within one, two and three steps of `index`."""
    one = geometry.neighbour_masks[index] & free_mask
    two = dilate_uncached(geometry, one) & free_mask
    return one, two, dilate_uncached(geometry, two) & free_mask


@lru_cache(4 * CACHE_SIZE)
def evaluate_position(
    geometry: BitboardGeometry, own_index: int, opponent_index: int, free_mask: int
) -> float:
    """Return the static score of a position, for the player to move."""
    opponent_bit = 1 << opponent_index
    mobility = get_mobility(geometry, free_mask | 1 << own_index | opponent_bit)
    own_masks = get_reachable_masks(geometry, own_index, free_mask)
    opponent_masks = get_reachable_masks(geometry, opponent_index, free_mask)
    if geometry.neighbour_masks[own_index] & opponent_bit:
        proximity = 0  # adjacent
    elif own_masks[0] & opponent_masks[0]:
        proximity = 1  # two steps apart
    elif own_masks[1] & opponent_masks[0]:
        proximity = 2  # three steps apart
    else:
        proximity = 3
    score, own_tables, opponent_tables = get_term_tables(geometry)[proximity]
    for tables, index, (one, two, three), (other_one, other_two, other_three) in (
        (own_tables, own_index, own_masks, opponent_masks),
        (opponent_tables, opponent_index, opponent_masks, own_masks),
    ):
        exits = sorted(create_mobility_getter(one)(mobility))
        safe_mask = one & ~other_one
        territory_mask = safe_mask | two & ~other_two | three & ~other_three
        range_mask = dilate_uncached(geometry, three) & free_mask
        score += (
            tables[0][mobility[index]]
            + tables[1][exits[-1]]  # the mobility of the best exit
            + tables[2][exits[-2]]  # of the second best, for when the best is broken
            + tables[3][sum(exits)]  # of all exits
            + tables[4][safe_mask.bit_count()]  # exits that the other piece cannot step to
            + tables[5][(one & ~other_two).bit_count()]  # safer exits: nor reach in two steps
            + tables[6][territory_mask.bit_count()]  # squares that this piece reaches first
            + tables[7][range_mask.bit_count()]  # squares within four steps
        )
    return score


# ==================================================================================================
# Alpha-beta search: a selective search that estimates a position's score, and proves nothing
# ==================================================================================================

WIN_SCORE = 1000  # the base score of a won position, far above any evaluation
FUTILITY_MARGIN = 0.6  # per ply of depth: an evaluation this far above beta is not searched
RAZORING_MARGIN = 0.4  # added to that margin, for an evaluation below alpha
LATE_MOVE_PRUNING_FACTOR = 2.5  # per ply of depth: how many steps, and breaks, are searched

IndexPosition = tuple[int, int, int]  # (own_index, opponent_index, free_mask)


def sort_by_mobility(geometry: BitboardGeometry, mobility: bytes, mask: int) -> list[int]:
    """Return the indexes in `mask` by descending `mobility`, or ascending under misere."""
    return sorted(get_bit_indexes(mask), key=mobility.__getitem__, reverse=not geometry.misere)


def get_candidate_squares(
    geometry: BitboardGeometry, own_index: int, opponent_index: int, free_mask: int
) -> tuple[list[int], list[int]]:
    """Return the indexes of every legal step and of the candidate breaks, each best first."""
    free_mask |= 1 << own_index
    mobility = get_mobility(geometry, free_mask | 1 << opponent_index)
    own_mask = geometry.neighbour_masks[own_index] | 1 << own_index
    # The opponent's best steps are the best breaks.
    target_mask = geometry.neighbour_masks[opponent_index] & free_mask
    if geometry.misere:
        target_mask |= own_mask & free_mask
    breaks = sort_by_mobility(geometry, mobility, target_mask)
    # With few candidates, add the squares one step further out, and then any square at all.
    if len(breaks) < 3 or not geometry.misere and (target_mask & ~own_mask).bit_count() < 3:
        outer_mask = dilate_mask(geometry, target_mask) & free_mask ^ target_mask
        breaks += sort_by_mobility(geometry, mobility, outer_mask)
    if len(breaks) < 3:
        distant_mask = free_mask & ~own_mask
        breaks += sort_by_mobility(
            geometry, mobility, distant_mask & -distant_mask | 1 << own_index
        )
    step_mask = geometry.neighbour_masks[own_index] & free_mask
    return sort_by_mobility(geometry, mobility, step_mask), breaks


class AlphaBetaSearch:
    """A fail-soft negamax search, with its transposition table and killer moves."""

    def __init__(self, search: Search) -> None:
        """Start with empty tables. `search` counts the nodes and holds the stop condition."""
        self.search = search
        self.geometry = search.geometry
        # By position: (best move, depth, lower bound, upper bound).
        self.table: dict[IndexPosition, tuple[IndexMove, float, float, float]] = {}
        # By (own_index, opponent_index): the latest move to cause a beta cutoff.
        self.killer_moves: dict[tuple[int, int], IndexMove] = {}

    def generate_ordered_moves(
        self, position: IndexPosition, best_move: list[int], rank_count: int, is_pv_node: bool
    ) -> Iterator[tuple[int, int, int]]:
        """Yield (rank, step_index, break_index), from rank 0 up. Moves may repeat or be illegal.

        Steps and breaks are nearly independent, so each step is paired only with the best break so
        far, and each break with the best step. The caller keeps that pair in `best_move`, which
        starts as the hash move or empty. A principal variation node tries other pairs too.
        """
        if best_move:
            yield 0, best_move[0], best_move[1]
        steps, breaks = get_candidate_squares(self.geometry, *position)
        if killer_move := self.killer_moves.get(position[:2]):
            steps.sort(key=killer_move[0].__ne__)  # moves it to the front, as False < True
            breaks.sort(key=killer_move[1].__ne__)
        if not best_move:
            best_move += steps[0], breaks[0]
        for rank in range(min(rank_count, max(len(steps), len(breaks)))):
            if rank < len(steps):
                break_index = best_move[1]
                if break_index == steps[rank]:
                    break_index = breaks[1] if break_index == breaks[0] else breaks[0]
                yield rank, steps[rank], break_index
            if rank < len(breaks):
                yield rank, best_move[0], breaks[rank]
        if is_pv_node:
            for step_rank, step_index in enumerate(steps[:rank_count]):
                for rank, break_index in enumerate(breaks[: rank_count - step_rank], step_rank):
                    yield rank, step_index, break_index

    def search_node(
        self, position: IndexPosition, depth: float, alpha: float, beta: float
    ) -> float:
        """Return the score of `position` for the player to move, searched `depth` plies deep.

        A score outside the window from `alpha` to `beta` is only a bound. A null window has
        `alpha` equal to `beta`.
        """
        geometry = self.geometry
        own_index, opponent_index, free_mask = position
        self.search.count_node()
        if not geometry.neighbour_masks[own_index] & free_mask:
            score: float = WIN_SCORE + free_mask.bit_count()  # an earlier end scores more
            return score if geometry.misere else -score
        if depth <= 0:
            return evaluate_position(geometry, own_index, opponent_index, free_mask)
        best_move: list[int] = []
        if entry := self.table.get(position):
            hash_move, stored_depth, lower_bound, upper_bound = entry
            if stored_depth >= depth:
                if lower_bound >= beta or lower_bound == upper_bound:
                    return lower_bound
                if upper_bound <= alpha:
                    return upper_bound
            best_move += hash_move
        if alpha == beta:  # reverse futility pruning, and razoring
            score = evaluate_position(geometry, own_index, opponent_index, free_mask)
            margin = FUTILITY_MARGIN * depth
            if score > beta + margin or score < alpha - margin - RAZORING_MARGIN:
                return score
        original_alpha = alpha
        best_score = -math.inf
        searched: set[IndexMove] = set()
        rank_count = int(LATE_MOVE_PRUNING_FACTOR * depth) + 1  # late move pruning
        moves = self.generate_ordered_moves(position, best_move, rank_count, alpha < beta)
        for rank, step_index, break_index in moves:
            if step_index == break_index or (step_index, break_index) in searched:
                continue
            child_mask = free_mask ^ 1 << own_index ^ 1 << step_index ^ 1 << break_index
            child = opponent_index, step_index, child_mask
            # Late move reduction: a null window at reduced depth, re-searched if score > alpha.
            score = math.inf
            if searched and depth > 1:
                score = -self.search_node(child, depth - 1 - rank / 2, -alpha, -alpha)
            if score > alpha:
                score = -self.search_node(child, depth - 1, -beta, -alpha)
            searched.add((step_index, break_index))
            if score > best_score:
                best_score = score
                best_move[:] = step_index, break_index
                alpha = max(alpha, score)
                if score >= beta:
                    self.killer_moves[own_index, opponent_index] = step_index, break_index
                    break
        lower_bound = best_score if best_score > original_alpha else -math.inf
        upper_bound = best_score if best_score < beta else math.inf
        self.table[position] = (best_move[0], best_move[1]), depth, lower_bound, upper_bound
        return best_score


# ==================================================================================================
# Move ordering for the solver. It affects the speed of a proof, and never its result.
# ==================================================================================================

PATTERN_CACHE_SIZE = 2**12  # entries in the caches that are keyed by a piece's neighbourhood
BLOCKING_BONUS = 3.5  # the score, in exits, of a step onto one of the opponent's exits
DEEP_ORDERING_DEPTH = 7  # from this depth, ordering by mobility saves net time
MIN_DEEP_ORDERING_ICE = 16  # the fewest unbroken squares for ordering by mobility
# In that ordering, a step's score is its mobility, adjusted by the next three constants.
DEEP_BLOCKING_BONUS = 36  # for standing on one of the opponent's exits
SHARED_EXIT_PENALTY = 8  # for each exit that the opponent could then block
DISTANCE_PENALTY = 15  # for each square of distance from the opponent: for the attacker only


@lru_cache(PATTERN_CACHE_SIZE)
def order_exits(
    geometry: BitboardGeometry, index: int, free_mask: int, blocking_mask: int
) -> tuple[int, ...]:
    """Return the exits of `index` as bits, those with the most exits first (last under misere).

    Exits in `blocking_mask` get a bonus. Callers restrict `free_mask` to the squares within one
    or two steps of `index`, which raises the cache's hit rate.
    """
    neighbour_masks = geometry.neighbour_masks
    scored_exits = []
    for exit_index in get_bit_indexes(neighbour_masks[index] & free_mask):
        score: float = (neighbour_masks[exit_index] & free_mask).bit_count()
        if blocking_mask >> exit_index & 1:
            score += BLOCKING_BONUS
        scored_exits.append((score, 1 << exit_index))
    scored_exits.sort(reverse=not geometry.misere)
    return tuple([exit_bit for _, exit_bit in scored_exits])


def order_steps(
    geometry: BitboardGeometry,
    mobility: bytes,
    own_index: int,
    opponent_index: int,
    free_mask: int,
    depth: int,
) -> list[int]:
    """Return the legal steps as bits, by `mobility` and by their effect on the opponent."""
    neighbour_masks = geometry.neighbour_masks
    opponent_exits = neighbour_masks[opponent_index] & (free_mask | 1 << own_index)
    opponent_square = geometry.square_by_index[opponent_index]

    def score_step(index: int) -> float:
        """Return the ordering score of a step to `index`."""
        score: float = mobility[index] + DEEP_BLOCKING_BONUS * (opponent_exits >> index & 1)
        score -= SHARED_EXIT_PENALTY * (neighbour_masks[index] & opponent_exits).bit_count()
        if depth % 2 == 1:
            score -= DISTANCE_PENALTY * math.dist(geometry.square_by_index[index], opponent_square)
        return score

    step_indexes = get_bit_indexes(neighbour_masks[own_index] & free_mask)
    return [1 << index for index in sorted(step_indexes, key=score_step, reverse=True)]


def order_breaks(
    geometry: BitboardGeometry, mobility: bytes, index: int, ice_mask: int
) -> list[int]:
    """Return as bits the exits of `index`, then the ice two steps away, each by `mobility`."""
    exit_mask = geometry.neighbour_masks[index] & ice_mask
    outer_mask = dilate_mask(geometry, exit_mask) & ice_mask ^ exit_mask
    indexes = sort_by_mobility(geometry, mobility, exit_mask)
    indexes += sort_by_mobility(geometry, mobility, outer_mask)
    return [1 << break_index for break_index in indexes]


def order_moves(
    geometry: BitboardGeometry, own_index: int, opponent_index: int, free_mask: int, depth: int
) -> tuple[Sequence[int], Sequence[int]]:
    """Return every legal step and the most promising breaks, as bits, each best first."""
    ice_mask = free_mask | 1 << own_index
    target_index = own_index if geometry.misere else opponent_index  # the piece to be trapped
    is_deep = depth >= DEEP_ORDERING_DEPTH and ice_mask.bit_count() >= MIN_DEEP_ORDERING_ICE
    if is_deep and not geometry.misere:
        mobility = get_mobility(geometry, ice_mask)
        step_bits = order_steps(geometry, mobility, own_index, opponent_index, free_mask, depth)
        return step_bits, order_breaks(geometry, mobility, target_index, ice_mask)
    neighbour_masks, local_masks = geometry.neighbour_masks, geometry.radius_two_masks
    blocking_mask = neighbour_masks[own_index] & neighbour_masks[opponent_index] & free_mask
    return (
        order_exits(geometry, own_index, free_mask & local_masks[own_index], blocking_mask),
        order_exits(geometry, target_index, ice_mask & local_masks[target_index], 0),
    )


# ==================================================================================================
# Relevance zones: how one proof applies to many positions
#
# In a proof of a given depth, the attacker must win within that many plies, and the defender need
# only survive them. One of the two succeeds, by some strategy. The strategy's *relevance zone* is
# the squares that it depends on: ice that it may step to, and water that confines the other piece.
# It also needs spare ice to break. So it succeeds in every position with the same pieces, the same
# ice inside the zone, and the same number of free squares. It may even succeed with the other piece
# on other squares, which are its *equivalent squares*. This prunes the search in three ways:
#
#   - Transpositions: a stored result applies to every position that matches it inside its zone.
#   - Break pruning: if the refutation of a move does not depend on the broken square, it refutes
#     every break outside its zone. A few refutations usually leave no break to search.
#   - Step pruning: a refutation also applies after a step to any of its equivalent squares.
# ==================================================================================================

MAX_TABLE_BUCKETS = 10_000  # the most keys in a transposition table
MAX_BUCKET_SIZE = 64  # the most entries for one key


def store_result(search: Search, key: tuple[int, ...], ice_mask: int, result: ProofResult) -> None:
    """Add `result`, proved on `ice_mask`, to the transposition table. Evict the oldest if full."""
    table = search.transposition_table
    success, relevance_zone, equivalent_mask = result
    entry = relevance_zone, relevance_zone & ice_mask, success, equivalent_mask
    table[key] = (entry,) + table.pop(key, ())[: MAX_BUCKET_SIZE - 1]
    if len(table) > MAX_TABLE_BUCKETS:
        del table[next(iter(table))]  # a dict keeps its keys in insertion order


# ==================================================================================================
# The escape game: a relaxation that gives the solver bounds
#
# One piece, the runner, must make `step_count` steps. Its opponent, the breaker, has no piece and
# breaks one square between steps. When the two real pieces cannot interfere with each other, the
# real game decomposes into two escape games, whose costs add where they would have multiplied.
#
# A result is (escapes, relevance_zone, touched_mask). If the runner escapes, the zone is the ice
# it may step to. If not, the zone is the water that confines it, and touched_mask is every square
# that it may visit or that the breaker may break. `ice_mask` includes the squares under pieces.
# ==================================================================================================

DEEP_ESCAPE_STEP_COUNT = 4  # from this many steps, order_breaks() saves net time


def solve_runner_turn(search: Search, index: int, ice_mask: int, step_count: int) -> ProofResult:
    """Solve the escape game for a runner on `index`, with the runner to move."""
    geometry = search.geometry
    water_zone = geometry.neighbour_masks[index] & ~ice_mask
    touched_mask = 1 << index
    for step_bit in order_exits(geometry, index, ice_mask & geometry.neighbour_masks[index], 0):
        escapes, relevance_zone, child_touched_mask = solve_breaker_turn(
            search, step_bit.bit_length() - 1, ice_mask, step_count - 1
        )
        if escapes:
            return True, relevance_zone | step_bit, 0
        water_zone |= relevance_zone
        touched_mask |= child_touched_mask
    return False, water_zone, touched_mask


def solve_breaker_turn(search: Search, index: int, ice_mask: int, step_count: int) -> ProofResult:
    """Solve the escape game for a runner on `index`, with the breaker to move."""
    geometry = search.geometry
    exit_mask = geometry.neighbour_masks[index] & ice_mask
    if exit_mask.bit_count() < 2:
        return False, geometry.neighbour_masks[index] ^ exit_mask, exit_mask | 1 << index
    if step_count == 1:
        return True, get_lowest_bits(exit_mask, 2), 0
    key = index, step_count
    for relevance_zone, zone_ice, escapes, touched_mask in search.transposition_table.get(key, ()):
        if relevance_zone & ice_mask == zone_ice:
            return escapes, relevance_zone, touched_mask
    search.count_node()
    break_bits: Sequence[int]
    if step_count >= DEEP_ESCAPE_STEP_COUNT:
        break_bits = order_breaks(geometry, get_mobility(geometry, ice_mask), index, ice_mask)
    else:
        break_bits = order_exits(geometry, index, ice_mask & geometry.radius_two_masks[index], 0)
    unrefuted_mask = ice_mask & ~(1 << index)
    escape_zone = 0
    while unrefuted_mask:
        for break_bit in break_bits:
            if unrefuted_mask & break_bit:
                break
        else:
            break_bit = unrefuted_mask & -unrefuted_mask
        escapes, relevance_zone, touched_mask = solve_runner_turn(
            search, index, ice_mask ^ break_bit, step_count
        )
        if not escapes:
            result = False, relevance_zone & ~break_bit, touched_mask | break_bit
            break
        unrefuted_mask &= relevance_zone  # break pruning
        escape_zone |= relevance_zone
    else:
        result = True, escape_zone, 0
    store_result(search, key, ice_mask, result)
    return result


def flood_fill(geometry: BitboardGeometry, mask: int, passable_mask: int, step_count: int) -> int:
    """Return the squares of `passable_mask` within `step_count` steps of `mask`, through it."""
    for _ in range(step_count):
        mask = dilate_mask(geometry, mask) & passable_mask
    return mask


def prove_by_decomposition(
    search: Search, attacker_index: int, defender_index: int, free_mask: int, depth: int
) -> ProofResult | None:
    """Return the result for the attacker, who is to move, or None if escape games do not decide it.

    This is not valid under misere.
    """
    geometry = search.geometry
    ice_mask = free_mask | 1 << attacker_index | 1 << defender_index
    attacker_neighbours = geometry.neighbour_masks[attacker_index]
    defender_area = geometry.neighbour_masks[defender_index] & ice_mask | 1 << defender_index
    if attacker_neighbours & defender_area:  # pieces this close almost always interfere
        return None
    step_count = (depth + 1) // 2  # for each piece
    # The defender succeeds if it escapes without any square that the attacker reaches.
    attacker_reach = flood_fill(geometry, 1 << attacker_index, ice_mask, step_count - 1)
    attacker_reach = dilate_mask(geometry, attacker_reach)
    water_zone = attacker_reach & ~ice_mask
    escapes, ice_zone, _ = solve_breaker_turn(
        search, defender_index, ice_mask & ~attacker_reach, step_count
    )
    if not escapes:
        # The attacker succeeds if breaks alone trap the defender, and it survives elsewhere.
        escapes, water_zone, touched_mask = solve_breaker_turn(
            search, defender_index, ice_mask, step_count
        )
        if escapes:
            return None
        survives, ice_zone, _ = solve_runner_turn(
            search, attacker_index, ice_mask & ~touched_mask, step_count
        )
        if not survives:
            return None
    # A real player must break a square on every ply, so there must be enough outside the zone.
    if (ice_mask & ~ice_zone).bit_count() <= depth:
        return None
    equivalent_mask = 0
    if escapes:  # the attacker may start anywhere that is too far from the defender's ice
        interference_mask = flood_fill(geometry, ice_zone, ~water_zone, step_count)
        equivalent_mask = geometry.board_mask ^ interference_mask
    piece_mask = ice_mask ^ free_mask
    return not escapes, (ice_zone | water_zone) & ~piece_mask, equivalent_mask


# ==================================================================================================
# The solver: an exhaustive depth-limited search, pruned by relevance zones
#
# A result is (success, relevance_zone, equivalent_mask): whether the player to move succeeds, then
# the zone and the equivalent squares of the strategy of whichever player does. The player to move
# is the attacker if `depth` is odd, or under misere if it is even.
# ==================================================================================================

DECOMPOSITION_DEPTH = 5  # from this depth, prove_by_decomposition() saves net time
DEPTH_REORDER_NODE_RATIO = 3  # the ratio of node counts at which generate_depths() reorders depths
TWO_PASS_DEPTH = 6  # from this depth, a first pass searches each step with only its best break


@lru_cache(PATTERN_CACHE_SIZE)
def find_safe_exits(
    geometry: BitboardGeometry, exit_mask: int, blockable_mask: int
) -> tuple[int, int] | None:
    """Return (relevance_zone, equivalent_mask) if one move cannot remove all of `exit_mask`.

    A move can break one exit, and step onto one that is in `blockable_mask`.
    """
    if (exit_mask ^ blockable_mask).bit_count() >= 2:
        relevance_zone = get_lowest_bits(exit_mask ^ blockable_mask, 2)
        return relevance_zone, geometry.board_mask ^ dilate_mask(geometry, relevance_zone)
    if exit_mask.bit_count() >= 3:
        return get_lowest_bits(exit_mask, 3), geometry.board_mask
    return None


def prove_statically(
    geometry: BitboardGeometry, own_index: int, opponent_index: int, free_mask: int, depth: int
) -> ProofResult | None:
    """Return the result if counting exits decides it, or None. This is not valid under misere."""
    neighbour_masks = geometry.neighbour_masks
    own_bit = 1 << own_index
    step_mask = neighbour_masks[own_index] & free_mask
    exit_mask = neighbour_masks[opponent_index] & (free_mask | own_bit)
    blockable_mask = exit_mask & step_mask
    safe_exits = find_safe_exits(geometry, exit_mask, blockable_mask)
    if safe_exits is None:  # a win in 1
        step_mask = blockable_mask or step_mask
        return True, neighbour_masks[opponent_index] ^ exit_mask | step_mask & -step_mask, 0
    if depth == 1:
        relevance_zone, equivalent_mask = safe_exits
        if relevance_zone & own_bit:  # the defender needs the square that the attacker vacates
            return False, relevance_zone ^ own_bit, 0
        return False, relevance_zone, equivalent_mask
    # The defender survives if it has a step with safe exits, and a square to break besides those 4.
    if depth == 2 and free_mask.bit_count() > 4:
        local_mask = free_mask & geometry.radius_two_masks[own_index]
        for step_bit in order_exits(geometry, own_index, local_mask, blockable_mask):
            exit_mask = neighbour_masks[step_bit.bit_length() - 1] & (free_mask | own_bit)
            blockable_mask = exit_mask & neighbour_masks[opponent_index]
            if safe_exits := find_safe_exits(geometry, exit_mask, blockable_mask):
                relevance_zone, equivalent_mask = safe_exits
                return True, (relevance_zone | step_bit) & free_mask, equivalent_mask & ~step_bit
    return None


def prove_position(
    search: Search, own_index: int, opponent_index: int, free_mask: int, depth: int
) -> ProofResult:
    """Return the result of a position at `depth`, by the cheapest method that decides it."""
    geometry = search.geometry
    step_mask = geometry.neighbour_masks[own_index] & free_mask
    if not step_mask:
        return geometry.misere, geometry.neighbour_masks[own_index] & ~(1 << opponent_index), 0
    if depth == 0:  # one exit proves that the player to move is not trapped
        return not geometry.misere, step_mask & -step_mask, 0
    if depth == 1 and geometry.misere:
        # The defender survives if a step leaves the opponent an exit: it breaks the vacated square.
        step_bit = step_mask & -step_mask
        if exit_mask := geometry.neighbour_masks[opponent_index] & free_mask & ~step_bit:
            return True, step_bit | exit_mask & -exit_mask, 0
    if not geometry.misere and (
        depth <= 2 or (geometry.neighbour_masks[opponent_index] & free_mask).bit_count() <= 2
    ):
        result = prove_statically(geometry, own_index, opponent_index, free_mask, depth)
        if result:
            return result
    key = own_index, opponent_index, depth, free_mask.bit_count()
    bucket = search.transposition_table.get(key, ())
    for relevance_zone, zone_ice, success, equivalent_mask in bucket:
        if relevance_zone & free_mask == zone_ice:
            return success, relevance_zone, equivalent_mask
    search.count_node()
    result = None
    if depth >= DECOMPOSITION_DEPTH and depth % 2 == 1 and not geometry.misere:
        result = prove_by_decomposition(search, own_index, opponent_index, free_mask, depth)
    if result is None:
        _, result = search_moves(search, own_index, opponent_index, free_mask, depth)
    store_result(search, key, free_mask, result)
    return result


def search_moves(
    search: Search,
    own_index: int,
    opponent_index: int,
    free_mask: int,
    depth: int,
    refuted_mask: int = 0,
) -> tuple[IndexMove | None, ProofResult]:
    """Return a successful move or None, and the result.

    `refuted_mask` is the steps that count as failing with every break, and so are not searched.
    """
    geometry = search.geometry
    ice_mask = free_mask | 1 << own_index
    step_bits, break_bits = order_moves(geometry, own_index, opponent_index, free_mask, depth)
    total_zone = 0  # the union of the refutations' zones
    refutations: list[tuple[int, int]] = []  # each is (remaining_breaks, equivalent_mask)
    for is_exhaustive in (False, True) if depth >= TWO_PASS_DEPTH else (True,):
        for step_bit in step_bits:
            if refuted_mask & step_bit:
                continue
            step_index = step_bit.bit_length() - 1
            unrefuted_breaks = child_mask = ice_mask ^ step_bit
            common_equivalents = geometry.board_mask
            for remaining_breaks, equivalent_mask in refutations:
                if equivalent_mask & step_bit:  # step pruning
                    unrefuted_breaks &= remaining_breaks
                    common_equivalents &= equivalent_mask
            while unrefuted_breaks:
                for break_bit in break_bits:
                    if unrefuted_breaks & break_bit:
                        break
                else:  # prefer a square on which an earlier refutation depends
                    break_bit = unrefuted_breaks & total_zone or unrefuted_breaks
                    break_bit &= -break_bit
                is_refuted, relevance_zone, equivalent_mask = prove_position(
                    search, opponent_index, step_index, child_mask ^ break_bit, depth - 1
                )
                remaining_breaks = relevance_zone  # break pruning
                if relevance_zone & break_bit:  # the strategy depends on this particular break
                    relevance_zone ^= break_bit
                    remaining_breaks = ~break_bit
                    equivalent_mask &= remaining_breaks  # an occupied square cannot be broken
                if not is_refuted:
                    relevance_zone = (relevance_zone | step_bit) & ~(1 << own_index)
                    move = step_index, break_bit.bit_length() - 1
                    return move, (True, relevance_zone, equivalent_mask & ~step_bit)
                unrefuted_breaks &= remaining_breaks
                common_equivalents &= equivalent_mask
                total_zone |= relevance_zone
                if equivalent_mask:
                    refutations.append((remaining_breaks, equivalent_mask))
                if not is_exhaustive:
                    break
            if not unrefuted_breaks:
                refuted_mask |= common_equivalents
    return None, merge_refutations(
        geometry, own_index, opponent_index, free_mask, total_zone, refuted_mask
    )


def merge_refutations(
    geometry: BitboardGeometry,
    own_index: int,
    opponent_index: int,
    free_mask: int,
    relevance_zone: int,
    refuted_mask: int,
) -> ProofResult:
    """Return the result of a position in which every move is refuted.

    `relevance_zone` is the union of the refutations' zones. They refute a step to any square of
    `refuted_mask`, with every break.
    """
    neighbour_mask = geometry.neighbour_masks[own_index]
    if relevance_zone & 1 << own_index:  # they need the vacated square, so the piece must be on it
        relevance_zone ^= 1 << own_index
        refuted_mask = 0
    # Any other neighbour must be blocked. Under misere, the piece must also have an exit.
    relevance_zone |= neighbour_mask & ~(free_mask | refuted_mask | 1 << opponent_index)
    if geometry.misere:
        step_mask = neighbour_mask & free_mask
        relevance_zone |= step_mask & -step_mask
    if not refuted_mask:
        return False, relevance_zone, 0
    # A square is equivalent if every step from it is refuted or blocked.
    closed_mask = refuted_mask | relevance_zone & ~free_mask | 1 << opponent_index
    open_mask = geometry.board_mask & ~closed_mask
    return False, relevance_zone, geometry.board_mask ^ dilate_mask(geometry, open_mask)


def prove_move(
    search: Search, position: Position, move_prefix: Sequence[Square], depth: int
) -> Move | None:
    """Return a move that starts with `move_prefix` and succeeds at `depth`, or None."""
    geometry = search.geometry
    own_index, opponent_index, free_mask = encode_position(geometry, position)
    prefix_indexes = [geometry.index_by_square[square] for square in move_prefix]
    if len(prefix_indexes) == 2:
        step_index, break_index = prefix_indexes
        child_mask = free_mask ^ 1 << own_index ^ 1 << step_index ^ 1 << break_index
        is_refuted, _, _ = prove_position(search, opponent_index, step_index, child_mask, depth - 1)
        return None if is_refuted else decode_move(geometry, step_index, break_index)
    skipped_mask = 0
    if move_prefix:
        skipped_mask = geometry.board_mask ^ 1 << prefix_indexes[0]
    elif not prove_position(search, own_index, opponent_index, free_mask, depth)[0]:
        return None
    move, _ = search_moves(search, own_index, opponent_index, free_mask, depth, skipped_mask)
    return decode_move(geometry, *move) if move else None


def generate_depths(search: Search) -> Iterator[int]:
    """Yield every depth for iterative deepening, with those of each parity in ascending order.

    Each parity tests one player's win. If one took far more nodes to disprove, that player is
    probably the winner, and its next depth goes first: if that is a win, the other's is not needed.
    """
    if search.geometry.misere or not search.geometry.has_standard_steps:
        yield from count(1)  # under these rules, node counts do not predict the winner
    next_depths = [2, 1]  # by parity
    node_counts = [0, 0]  # by parity: the nodes of its last iteration
    while True:
        depth, other_depth = sorted(next_depths)
        threshold = DEPTH_REORDER_NODE_RATIO * node_counts[depth % 2]
        if other_depth == depth + 1 and node_counts[other_depth % 2] > threshold:
            depth = other_depth
        start_count = search.node_count
        yield depth
        node_counts[depth % 2] = search.node_count - start_count
        next_depths[depth % 2] += 2


def solve(position: Position, seconds: float | None = None) -> tuple[str, int] | None:
    """Return ("w" or "l" for the player to move, remoteness), or None after `seconds`."""
    timeout = math.inf if seconds is None else validate_seconds(seconds)
    search = Search(position.board_state, create_deadline(timeout))
    if value := primitive_position(position):
        return value, 0
    root = encode_position(search.geometry, position)
    with suppress(SearchStopped):
        for depth in generate_depths(search):
            search.count_node()
            success, _, _ = prove_position(search, *root, depth)
            is_attacker = (depth % 2 == 1) != position.board_state.misere
            if success == is_attacker:
                return "w" if success else "l", depth
    return None


# ==================================================================================================
# Search results: a proved value, or an estimated win rate
# ==================================================================================================

# The win rate model is logistic, and fitted to games between level 6 players. Stronger players
# convert a lead more often than it says.
WIN_RATE_SLOPE = 0.8  # the log-odds of a win, per unit of score
TEMPO_BIAS = 0.1  # the mean amount by which a search overrates the player to move


class SearchResult(NamedTuple):
    """What is proved about a position, and the best move found."""

    value: str | None  # "w" or "l" for the player to move; None while unproved
    remoteness: int  # plies to the end; while unproved, the depth with no forced result
    move: Move
    red_win_percentage: int | None  # 0 or 100 only if proved; None if the rules have no model
    is_exact: bool = True  # False if `remoteness` is only an upper bound


def create_proved_result(
    position: Position, value: str, remoteness: int, move: Move
) -> SearchResult:
    """Return the result that `move` wins ("w") or loses ("l") in `remoteness` plies."""
    is_red_win = get_winner_from_value(position, value) == RED
    return SearchResult(value, remoteness, move, 100 if is_red_win else 0)


def get_win_percentage(score: float) -> int:
    """Return the win rate of the player to move, given `score`: 1 to 99, as it is unproved."""
    log_odds = WIN_RATE_SLOPE * (score - TEMPO_BIAS)
    return min(max(round(50 + 50 * math.tanh(log_odds / 2)), 1), 99)


# ==================================================================================================
# Root search: a resumable search of one position, which alternates alpha-beta with the solver
# ==================================================================================================

LATE_MOVE_REDUCTION = 0.65  # plies taken from a root move's depth, per square root of its rank
MAX_TABLE_SIZE = 50_000  # the alpha-beta table entries at which iterative deepening ends
MIN_SPACE_SQUARE_COUNT = 8  # squares within three steps at which alpha-beta's share would be 0
MAX_SPACE_SQUARE_COUNT = 21  # squares within three steps at which alpha-beta's share would be 1
MIN_ALPHA_BETA_SHARE = 0.2  # the least fraction of the budget in which alpha-beta deepens
MAX_ALPHA_BETA_SHARE = 0.95  # the greatest such fraction, by default
MIN_PROOF_SLICE = 100  # the node limit of the first attempt at a proof
# The nodes for the likelier of a win and a loss, per node for the other. A score above 1 scales it.
LIKELY_PROOF_RATIO = 2
RE_SEARCH_DEPTH = 4  # the depth of the search that replaces a refuted best move
DECISIVE_SCORE = 3.0  # the lead beyond which the likely result is treated as settled


class RootSearch:
    """The search of one position. Any method that is stopped resumes at its next call.

    Alpha-beta orders the root moves. The solver defends, by trying to refute the first of them,
    and attacks, by trying to prove a win.
    """

    def __init__(
        self, search: Search, position: Position, move_prefix: Sequence[Square] = ()
    ) -> None:
        """Prepare to search the moves that start with `move_prefix`: none, one or two squares."""
        geometry = search.geometry
        self.search = search
        self.alpha_beta = AlphaBetaSearch(search)
        self.position = position
        self.move_prefix = move_prefix
        self.root = encode_position(geometry, position)
        own_index, _, free_mask = self.root
        steps, breaks = get_candidate_squares(geometry, *self.root)
        self.breakable_mask = free_mask | 1 << own_index
        if move_prefix:
            steps = [geometry.index_by_square[move_prefix[0]]]
        if len(move_prefix) == 2:
            breaks = [geometry.index_by_square[move_prefix[1]]]
            self.breakable_mask = 1 << breaks[0]
        # By step: the breaks with which it is not proved to lose.
        self.unrefuted_masks = {step: self.breakable_mask & ~(1 << step) for step in steps}
        # The root moves, best first.
        self.moves = [(step, index) for step in steps for index in breaks if index != step]
        # Iterative deepening: the score at each completed depth, and the iteration in progress.
        self.scores = [evaluate_position(geometry, *self.root)]
        self.pending_moves: list[tuple[int, IndexMove]] = []  # (rank, move), last to first
        self.iteration_depth = 0
        self.iteration_score = -math.inf
        self.is_best_move_refuted = False  # whether `scores` belong to a refuted move
        self.score_bonuses: dict[IndexMove, float] = {}  # added to root moves' scores
        # The proofs. The trapped player wins under misere, so there a win takes an even depth.
        self.uses_solver = True  # if False, run() gives alpha-beta the whole budget
        self.value: str | None = None
        self.min_win_depth = 2 if geometry.misere else 1
        self.first_loss_depth = 1 if geometry.misere else 2
        self.min_loss_depths: dict[IndexMove, int] = {}  # for each move that has been checked
        # The budget used.
        self.alpha_beta_node_count = 0
        self.refutation_node_count = 0
        self.win_proof_node_count = 0
        self.elapsed_seconds = 0.0  # inside run()

    @property
    def depth(self) -> int:
        """The depth of the last completed iteration."""
        return len(self.scores) - 1

    @property
    def node_count(self) -> int:
        """The nodes searched by run_iteration() and prove()."""
        return self.alpha_beta_node_count + self.refutation_node_count + self.win_proof_node_count

    def get_child(self, move: IndexMove) -> IndexPosition:
        """Return the position after `move`."""
        own_index, opponent_index, free_mask = self.root
        step_index, break_index = move
        child_mask = free_mask ^ 1 << own_index ^ 1 << step_index ^ 1 << break_index
        return opponent_index, step_index, child_mask

    def search_to_depth(self, depth: int) -> None:
        """Deepen iteratively until `depth` is complete, keeping the best move first."""
        while self.depth < depth:
            if self.depth == 0 and not self.pending_moves:
                geometry = self.search.geometry
                self.moves.sort(key=lambda move: evaluate_position(geometry, *self.get_child(move)))
            self.scores.append(self.run_iteration(self.depth + 1))

    def replace_refuted_move(self) -> None:
        """Order the unrefuted moves by a shallow search, and cap the scores at its score."""
        score = self.run_iteration(min(self.depth + 1, RE_SEARCH_DEPTH))
        self.scores = [min(score, old_score) for old_score in self.scores]

    def run_iteration(self, depth: int) -> float:
        """Search every root move to `depth`, or those left by a stop. Return the best score."""
        if not self.pending_moves or depth != self.iteration_depth:
            self.pending_moves = list(enumerate(self.moves))[::-1]
            self.iteration_depth, self.iteration_score = depth, -math.inf
        start_count = self.search.node_count
        try:
            while self.pending_moves:
                self.search_root_move(*self.pending_moves[-1])
                self.pending_moves.pop()
        finally:
            self.alpha_beta_node_count += self.search.node_count - start_count
        self.is_best_move_refuted = False
        return self.iteration_score

    def search_root_move(self, rank: int, move: IndexMove) -> None:
        """Search `move` for the iteration in progress, and put it first if it is the best yet."""
        child, depth = self.get_child(move), self.iteration_depth - 1
        bonus = self.score_bonuses.get(move, 0)
        alpha = self.iteration_score - bonus
        score = math.inf
        if rank > 0:  # late move reduction
            reduced_depth = depth - LATE_MOVE_REDUCTION * math.sqrt(rank)
            score = -self.alpha_beta.search_node(child, reduced_depth, -alpha, -alpha)
        if score > alpha:
            score = -self.alpha_beta.search_node(child, depth, -math.inf, -alpha)
        if score > alpha:
            self.iteration_score = score + bonus
            self.moves.remove(move)
            self.moves.insert(0, move)

    def get_min_loss_depth(self, move: IndexMove) -> int:
        """Return the least depth at which `move` is not proved safe."""
        return self.min_loss_depths.get(move, self.first_loss_depth)

    def get_max_loss_depth(self) -> int:
        """Return the least depth at which no move is proved safe."""
        return max(self.min_loss_depths.values(), default=self.first_loss_depth)

    def check_refutation(self) -> None:
        """Prove the first move safe for two more plies, or else refute it."""
        move = self.moves[0]
        break_mask = 1 << move[1]
        depth = self.get_min_loss_depth(move)
        self.search.count_node()
        is_refuted, relevance_zone, _ = prove_position(
            self.search, *self.get_child(move), depth - 1
        )
        if not is_refuted:
            self.min_loss_depths[move] = depth + 2
        elif relevance_zone & break_mask:
            self.refute(move, depth, break_mask)
        else:  # the proof does not use this break, so it holds for every break outside its zone
            self.refute(move, depth, ~relevance_zone)

    def refute(self, move: IndexMove, depth: int, break_mask: int) -> None:
        """Record that `move` loses in `depth` plies, and drop its step with `break_mask`."""
        self.min_loss_depths[move] = depth
        self.unrefuted_masks[move[0]] &= ~break_mask
        if move == self.moves[0]:
            self.is_best_move_refuted = True
        self.pending_moves = []  # the iteration restarts with the moves that are left
        masks = self.unrefuted_masks
        self.moves = [(step, index) for step, index in self.moves if masks[step] & 1 << index]
        if not self.moves:  # every candidate loses, so try the other legal moves
            self.moves = [(step, index) for step in masks for index in get_bit_indexes(masks[step])]
        if not self.moves:
            self.value = "l"
            self.moves = [max(self.min_loss_depths, key=self.get_min_loss_depth)]

    def prove_win(self) -> None:
        """Find a win at `min_win_depth`, or else prove that there is none and raise that depth."""
        self.search.count_node()
        geometry = self.search.geometry
        for move_prefix in decode_move(geometry, *self.moves[0]), self.move_prefix:
            if move := prove_move(self.search, self.position, move_prefix, self.min_win_depth):
                self.value = "w"
                self.moves = [
                    (geometry.index_by_square[move[0]], geometry.index_by_square[move[1]])
                ]
                self.pending_moves = []
                return
        self.min_win_depth += 2

    def is_win_proof_due(self) -> bool:
        """Return whether the attack is below its share of nodes, and shallower than the defence."""
        score = self.get_score()
        likely_ratio = LIKELY_PROOF_RATIO * min(max(abs(score), 1), DECISIVE_SCORE)
        ratio = likely_ratio if score > 0 else 1 / likely_ratio
        is_refutation_deeper = self.get_min_loss_depth(self.moves[0]) > self.min_win_depth
        return (
            is_refutation_deeper and self.win_proof_node_count < ratio * self.refutation_node_count
        )

    def prove(self, is_limit_reached: StopCondition) -> None:
        """Alternate defence and attack until the value is proved or `is_limit_reached()`.

        Each attempt has a node limit, so that a slow proof cannot starve the other. The limits
        grow, and the solver's transposition table saves most of a stopped attempt's work.
        """
        search = self.search
        with search.stop_when(is_limit_reached):
            while not self.value and not search.should_stop():
                start_count = search.node_count
                proof_node_count = self.refutation_node_count + self.win_proof_node_count
                is_slice_over = search.create_node_limit(MIN_PROOF_SLICE + proof_node_count / 8)
                if self.is_win_proof_due():
                    with search.stop_when(is_slice_over):
                        self.prove_win()
                    self.win_proof_node_count += search.node_count - start_count
                else:
                    with search.stop_when(is_slice_over):
                        self.check_refutation()
                    self.refutation_node_count += search.node_count - start_count

    def is_re_search_due(self) -> bool:
        """Return whether the best move was refuted in a position that is not far behind."""
        return self.is_best_move_refuted and self.get_score() > -DECISIVE_SCORE

    def get_alpha_beta_share(self) -> float:
        """Return the budget fraction for deepening: less if either piece has little space."""
        own_index, opponent_index, free_mask = self.root
        square_count = min(
            get_reachable_masks(self.search.geometry, index, free_mask)[-1].bit_count()
            for index in (own_index, opponent_index)
        )
        share = (square_count - MIN_SPACE_SQUARE_COUNT) / (
            MAX_SPACE_SQUARE_COUNT - MIN_SPACE_SQUARE_COUNT
        )
        return max(share, MIN_ALPHA_BETA_SHARE)

    def run(
        self,
        should_stop: StopCondition = never_stop,
        node_limit: float = math.inf,
        seconds: float = math.inf,
        max_alpha_beta_share: float = MAX_ALPHA_BETA_SHARE,
    ) -> bool:
        """Search until the value is proved or a limit is reached. Return False if stopped first.

        `node_limit` and `seconds` are totals over all calls. Alpha-beta deepens in the first part
        of that budget, at most `max_alpha_beta_share`, and the solver has the rest.
        """
        search = self.search
        start_count = search.node_count - self.node_count
        start_time = time.perf_counter() - self.elapsed_seconds
        share = min(self.get_alpha_beta_share(), max_alpha_beta_share) if self.uses_solver else 1
        is_stopped = False

        def is_budget_used(fraction: float) -> bool:
            """Return whether `fraction` of either limit is used, or should_stop() has been true."""
            nonlocal is_stopped
            self.elapsed_seconds = time.perf_counter() - start_time
            is_over_nodes = search.node_count - start_count >= fraction * node_limit
            if is_over_nodes or self.elapsed_seconds >= fraction * seconds:
                return True
            is_stopped = is_stopped or should_stop()
            return is_stopped

        with search.stop_when(
            lambda: is_budget_used(share) or len(self.alpha_beta.table) > MAX_TABLE_SIZE
        ):
            while not self.value and abs(self.scores[-1]) < WIN_SCORE:
                self.search_to_depth(self.depth + 1)
                # The solver runs after every iteration, so that a short proof ends the search.
                proof_node_count = self.refutation_node_count + self.win_proof_node_count
                node_budget = (1 - share) * self.alpha_beta_node_count - proof_node_count
                self.prove(search.create_node_limit(node_budget))
        with search.stop_when(lambda: is_budget_used(1)):
            while self.uses_solver and not self.value and not search.should_stop():
                if self.is_re_search_due():
                    self.replace_refuted_move()
                self.prove(self.is_re_search_due)
        return bool(self.value) or not is_stopped

    def get_score(self) -> float:
        """Return the estimated score of the first move, for the player to move."""
        deepest = self.scores[-2:]  # averaging two depths cancels the odd-even effect
        return sum(deepest) / len(deepest)

    def get_result(self) -> SearchResult:
        """Return the result so far."""
        geometry = self.search.geometry
        move = decode_move(geometry, *self.moves[0])
        loss_depth = self.get_max_loss_depth()
        if self.value:
            remoteness = self.min_win_depth if self.value == "w" else loss_depth
            return create_proved_result(self.position, self.value, remoteness, move)
        red_win_percentage = None
        if (
            geometry.has_standard_steps and not geometry.misere
        ):  # the model is fitted to these rules
            percentage = get_win_percentage(self.get_score())
            red_win_percentage = percentage if self.position.player == RED else 100 - percentage
        proof_depth = min(self.min_win_depth, loss_depth) - 1
        return SearchResult(None, proof_depth, move, red_win_percentage)


# ==================================================================================================
# Levels: the computer's strengths, and the search for a level's move
# ==================================================================================================

MOVE_TIME_SECONDS = 0.9  # the time limit of a computer's move or a first hint
LEVELS = range(1, 9)  # the computer's levels, from the weakest to the strongest
NAMED_LEVELS = {"easy": 3, "medium": 5, "hard": 8}  # the levels that have names
OPENING_NOISE = 0.25  # the greatest random bonus for a first move, so that rounds vary


class LevelLimits(NamedTuple):
    """What limits the strength of a level."""

    node_limit: float
    candidate_count: int = 0  # if not 0, it samples this many root moves, and uses no solver
    vacated_break_rate: float = 0  # the probability that a sample breaks the vacated square


# By level. Only the strongest uses all its time: for the others, the time is a ceiling.
LIMITS_BY_LEVEL = {
    1: LevelLimits(16, candidate_count=1, vacated_break_rate=0.5),
    2: LevelLimits(16, candidate_count=2, vacated_break_rate=0.55),
    3: LevelLimits(16, candidate_count=3, vacated_break_rate=0.35),
    4: LevelLimits(16, candidate_count=4),
    5: LevelLimits(48, candidate_count=11),
    6: LevelLimits(450, candidate_count=33),
    7: LevelLimits(3000),
    8: LevelLimits(math.inf),
}


def sample_root_moves(root_search: RootSearch, limits: LevelLimits) -> None:
    """Replace the root moves by a random sample, drawn with replacement.

    Breaking the vacated square is a beginner's error, except under misere, where it is not used.
    """
    vacated_index = root_search.root[0]
    rate = 0 if root_search.search.geometry.misere else limits.vacated_break_rate
    sample = [
        (step_index, vacated_index if dice.random() < rate else break_index)
        for step_index, break_index in dice.choices(root_search.moves, k=limits.candidate_count)
    ]
    root_search.moves = list(dict.fromkeys(sample))


class LevelSearch:
    """The resumable search for one move by one of the LEVELS."""

    def __init__(
        self, position: Position, level: int, seconds: float, is_opening: bool = False
    ) -> None:
        """Prepare a search of at most `seconds` in all.

        If `is_opening`, the choice among moves with nearly equal scores is random.
        """
        root_search = RootSearch(Search(position.board_state, never_stop), position)
        self.root_search, self.limits, self.seconds = root_search, LIMITS_BY_LEVEL[level], seconds
        if self.limits.candidate_count:
            sample_root_moves(root_search, self.limits)
            root_search.uses_solver = False
        if is_opening:
            root_search.score_bonuses = {
                move: dice.uniform(0, OPENING_NOISE) for move in root_search.moves
            }
        if not position.board_state.misere:
            root_search.prove_win()  # every level takes a win in one ply

    def run(self, should_stop: StopCondition = never_stop) -> Move | None:
        """Return the move, or None if `should_stop()` interrupts. The next call resumes."""
        if self.root_search.run(should_stop, self.limits.node_limit, self.seconds):
            return self.root_search.get_result().move
        return None


def get_level_move(
    position: Position, level: int, seconds: float, is_opening: bool = False
) -> Move:
    """Return the move of `level` in `position`, from an uninterrupted LevelSearch."""
    level_search = LevelSearch(position, level, seconds, is_opening)
    level_search.run()
    return level_search.root_search.get_result().move


def best_move(position: Position, seconds: float, level: int = LEVELS[-1]) -> Move:
    """Return the move that `level`, by default the strongest, finds within `seconds`."""
    if level not in LEVELS:
        raise ValueError(f"the level must be from {LEVELS[0]} to {LEVELS[-1]}, not {level!r}")
    if primitive_position(position):
        raise ValueError(f"{position.player} cannot step, so there is no move to find")
    return get_level_move(position, level, validate_seconds(seconds))


# ==================================================================================================
# Review search: node-limited searches, whose results depend on neither machine nor interruptions
# ==================================================================================================

SHALLOW_NODE_LIMIT = 3000  # the node limit of a reviewed position's first search
DEEP_NODE_LIMIT = 12_000  # nodes to confirm an INACCURACY
PROOF_NODE_LIMIT = 40_000  # nodes for a position that is next to a proved one
CHECKPOINT_NODE_COUNT = 3000  # nodes between checkpoints: the most that an interruption loses
MAX_CACHED_RESULTS = 2000  # the entries in each cache of results
MIN_ALTERNATIVE_SCORE = -1.0  # the score below which a move is not offered in place of a losing one

Key = TypeVar("Key")  # the key type of a cache
Value = TypeVar("Value")  # the value type of a cache


def store_bounded(cache: dict[Key, Value], key: Key, value: Value, max_size: int) -> Value:
    """Store and return `value`. Above `max_size` entries, evict the least recently stored."""
    cache.pop(key, None)
    cache[key] = value
    if len(cache) > max_size:
        del cache[next(iter(cache))]
    return value


def create_latch(should_stop: StopCondition) -> StopCondition:
    """Return a stop condition that stays true once `should_stop()` has been."""
    is_stopped = False

    def poll() -> bool:
        """Call should_stop(), unless it has already returned True."""
        nonlocal is_stopped
        is_stopped = is_stopped or should_stop()
        return is_stopped

    return poll


def get_terminal_result(position: Position) -> SearchResult | None:
    """Return the result of `position` if the game is over, or else None."""
    value = primitive_position(position)
    return create_proved_result(position, value, 0, (NO_SQUARE, NO_SQUARE)) if value else None


def get_move_result(move: Move, reply: SearchResult) -> SearchResult:
    """Return the result of `move`, given `reply`, the result of the position after it."""
    value = {"w": "l", "l": "w", None: None}[reply.value]
    return reply._replace(value=value, remoteness=reply.remoteness + 1, move=move)


def apply_refutation(root_search: RootSearch, loss: SearchResult) -> None:
    """Remove `loss.move`, which is proved to lose, from `root_search`."""
    step_index, break_index = (
        root_search.search.geometry.index_by_square[square] for square in loss.move
    )
    root_search.refute((step_index, break_index), loss.remoteness, 1 << break_index)


def copy_root_search(root_search: RootSearch) -> RootSearch:
    """Return an independent copy of `root_search`, sharing only what is immutable."""
    search = root_search.search
    tables = search.transposition_table, root_search.alpha_beta.table
    memo: dict[int, Any] = {id(table): table.copy() for table in tables}
    memo |= {id(shared): shared for shared in (search.geometry, root_search.position)}
    return deepcopy(root_search, memo)


class ReviewQuery(NamedTuple):
    """Everything on which the result of one review search depends."""

    position: Position
    node_limit: int
    move_prefix: tuple[Square, ...] = ()
    loss: SearchResult | None = None  # a move that is proved to lose, and so is not searched


class QueryResult(NamedTuple):
    """The result of a query."""

    result: SearchResult
    is_longer_defence: bool = False  # whether result.move is proved to outlast the query's `loss`


class ReviewSearch:
    """A memoised, resumable search. Each query has its own tables, so order does not matter."""

    def __init__(self) -> None:
        """Start with no results."""
        self.should_stop: StopCondition = never_stop  # must stay true once it has been
        self.results: dict[ReviewQuery, QueryResult] = {}
        self.checkpoint: tuple[ReviewQuery, RootSearch] | None = None  # the search in progress
        self.node_count = 0  # in all finished queries

    def get_result(self, position: Position, node_limit: int) -> SearchResult:
        """Return the result of `position`, which may be finished, at `node_limit`."""
        return (
            get_terminal_result(position)
            or self.run_query(ReviewQuery(position, node_limit)).result
        )

    def run_query(self, query: ReviewQuery) -> QueryResult:
        """Return the result of `query`, or raise SearchStopped and resume at the next call."""
        if cached := self.results.get(query):
            return cached
        position, _, move_prefix, loss = query
        if not self.checkpoint or self.checkpoint[0] != query:
            search = Search(position.board_state, never_stop)
            self.checkpoint = query, RootSearch(search, position, move_prefix)
            if loss and loss.move[: len(move_prefix)] == move_prefix:
                apply_refutation(self.checkpoint[1], loss)
        is_finished = False
        while not is_finished:
            # Each slice runs on a copy, so that an interrupted one leaves no trace.
            root_search = copy_root_search(self.checkpoint[1])
            root_search.search.should_stop = self.should_stop
            is_finished = run_query_slice(query, root_search)
            if self.should_stop():
                raise SearchStopped
            self.checkpoint = query, root_search
        self.checkpoint = None
        self.node_count += root_search.search.node_count
        result = root_search.get_result()
        if loss and result.value == "l" and result.move == loss.move:
            result = loss  # its remoteness may be only an upper bound
        query_result = QueryResult(result, check_longer_defence(root_search, loss) is True)
        return store_bounded(self.results, query, query_result, MAX_CACHED_RESULTS)


def run_query_slice(query: ReviewQuery, root_search: RootSearch) -> bool:
    """Search for up to CHECKPOINT_NODE_COUNT nodes, and return whether `query` is finished.

    A query with a `loss` has up to twice its node limit to prove that another move lasts longer.
    """
    search = root_search.search
    is_slice_over = search.create_node_limit(CHECKPOINT_NODE_COUNT)
    if not root_search.run(is_slice_over, query.node_limit):
        return False
    with search.stop_when(is_slice_over):
        while check_longer_defence(root_search, query.loss) is None:
            if root_search.is_re_search_due():
                root_search.replace_refuted_move()
            else:
                root_search.check_refutation()
    is_decided = check_longer_defence(root_search, query.loss) is not None
    return is_decided or search.node_count >= 2 * query.node_limit


def check_longer_defence(root_search: RootSearch, loss: SearchResult | None) -> bool | None:
    """Return whether the best move is unproved, not far behind, and lasts longer than `loss`.

    Return None if check_refutation() has yet to decide how long it lasts.
    """
    if not loss or root_search.value or root_search.get_score() <= MIN_ALTERNATIVE_SCORE:
        return False
    return True if root_search.get_min_loss_depth(root_search.moves[0]) > loss.remoteness else None


# ==================================================================================================
# Reasons: what a move did, as a fact that a player can check on the board
# ==================================================================================================

MAX_REASON_SQUARES = 12  # the most squares that a reason asks a player to count
CLEAR_COUNT_RATIO = 1.5  # the least ratio between two counts that explains a proved loss
MISERE_SUFFIX = ", and being trapped wins"  # why less space is better under misere


class Fact(NamedTuple):
    """A clause about a move, and the squares that it refers to."""

    text: str
    squares: Sequence[Square]


def format_count(number: int, noun: str) -> str:
    """Return `number` and `noun`, as in "1 exit" or "2 exits"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def format_remoteness(result: SearchResult) -> str:
    """Return "in N" for an exact proof, or "within N" for an upper bound."""
    return f"{'in' if result.is_exact else 'within'} {result.remoteness}"


def get_exits(position: Position, name: str) -> list[Square]:
    """Return the distinct squares to which the player called `name` can step, sorted."""
    return sorted(set(get_legal_steps(position, name)))


def get_region(position: Position, name: str, max_distance: float = math.inf) -> list[Square]:
    """Return the sorted squares that the player called `name` reaches within `max_distance`."""
    grid, pieces, diagonal, _ = position.board_state
    region: set[Square] = set()
    frontier, distance = {get_player_square(position, name)}, 0
    while frontier and distance < max_distance:
        steps = (get_free_neighbours(grid, pieces, square, diagonal) for square in frontier)
        frontier = set().union(*steps) - region
        region |= frontier
        distance += 1
    return sorted(region)


def generate_reply_facts(
    position: Position, better_move: Move, result: SearchResult
) -> Iterator[Fact]:
    """Yield the facts about the winning reply in `result`, the proof of `position`."""
    opponent, name, reply = position.player, get_opponent(position), result.move
    after_reply, exits = do_move(position, reply), get_exits(position, name)
    if not position.board_state.misere and not get_exits(after_reply, name):
        action = "takes it" if reply[0] in exits else "breaks it"
        endings = ["no exit", f"1 exit; {opponent} {action}"]
        endings.append(f"2 exits; {opponent} takes one and breaks the other")
        squares = exits or [get_player_square(position, name)]
        yield Fact(f"it left {name} {endings[len(exits)]}", squares)
    if reply[0] in better_move:
        text = f"it left {reply[0]} open; {opponent} steps there"
        yield Fact(f"{text} and wins {format_remoteness(result)}", [reply[0]])
    confined = opponent if position.board_state.misere else name
    region = get_region(after_reply, confined)
    if 0 < len(region) <= min(MAX_REASON_SQUARES, len(get_region(position, confined)) // 2):
        amount = format_count(len(region), "square")
        text = f"after {opponent}'s {reply[0]} {reply[1]}, {name} is shut in with {amount}"
        if position.board_state.misere:
            text = f"{opponent}'s {reply[0]} {reply[1]} leaves {opponent} {amount}{MISERE_SUFFIX}"
        yield Fact(text, region)


def generate_space_facts(
    position: Position, move: Move, better_move: Move, min_ratio: float, max_count: float
) -> Iterator[Fact]:
    """Yield each count of a piece's nearby squares that is worse after `move` than `better_move`.

    The count is at most `max_count`, and differs by a factor of at least `min_ratio`.
    """
    after, after_better = do_move(position, move), do_move(position, better_move)
    misere = position.board_state.misere
    for distance, name in product((1, 2, 3), (position.player, get_opponent(position))):
        region = get_region(after, name, distance)
        better_count = len(get_region(after_better, name, distance))
        low, high = len(region), better_count
        if (name == position.player) == misere:  # the mover gains if this piece has less space
            low, high = high, low
        if low < high and low * min_ratio <= high and len(region) <= max_count:
            amount = format_count(len(region), "exit")
            if distance > 1:
                amount = f"{format_count(len(region), 'square')} within {distance} steps"
            text = f"it left {name} {amount} instead of {better_count}"
            squares = region or [get_player_square(after, name)]
            yield Fact(text + MISERE_SUFFIX if misere else text, squares)


def generate_facts(
    position: Position, move: Move, better_move: Move, reply: SearchResult
) -> Iterator[Fact]:
    """Yield at least one fact that tells `move` from `better_move`, the most instructive first.

    `reply` is the result of the position after `move`.
    """
    opponent, after = get_opponent(position), do_move(position, move)
    if primitive_position(after) == "w":
        text = f"it trapped {opponent}, and the trapped player wins"
        yield Fact(text, [get_player_square(after)])
    elif reply.value == "w":
        yield from generate_reply_facts(after, better_move, reply)
    yield from generate_space_facts(
        position, move, better_move, CLEAR_COUNT_RATIO, MAX_REASON_SQUARES
    )
    if reply.value == "w":
        text = f"{opponent} now steps to {reply.move[0]}, breaks {reply.move[1]}"
        yield Fact(f"{text} and wins {format_remoteness(reply)}", reply.move)
    for max_count in MAX_REASON_SQUARES, math.inf:
        yield from generate_space_facts(position, move, better_move, 1, max_count)
    if move[0] == better_move[0]:
        yield Fact(f"it broke {move[1]} and left {better_move[1]} open", [move[1], better_move[1]])
    else:
        yield Fact(f"it went to {move[0]} instead of {better_move[0]}", [move[0], better_move[0]])


# ==================================================================================================
# Move classification: one verdict on a move, for the review, the coach and --review
# ==================================================================================================

BLUNDER = "blunder"  # a move that is proved to lose, where another is proved to win
MISTAKE = "mistake"  # a move that is proved to lose, where another is proved to last longer
INACCURACY = "inaccuracy"  # a move that shallow and deep estimates agree is much worse
INACCURACY_THRESHOLD = 15  # the percentage points that an inaccuracy costs, at least
LEAD_PERCENTAGE = 55  # the win percentage from which a player is ahead


class MoveAnnotation(NamedTuple):
    """The results of the best move and of the move played, and the verdict on the latter."""

    best: SearchResult
    played: SearchResult
    classification: str = ""  # BLUNDER, MISTAKE, INACCURACY or ""
    reason: str = ""  # for a classified move: which half was wrong, and what it did
    squares: tuple[Square, ...] = ()  # the squares that `reason` refers to


def get_leader(result: SearchResult) -> str | None:
    """Return the player who is ahead in `result`, or None if neither clearly is."""
    percentage = result.red_win_percentage
    if percentage is None or 100 - LEAD_PERCENTAGE < percentage < LEAD_PERCENTAGE:
        return None
    return RED if percentage >= LEAD_PERCENTAGE else BLUE


def get_percentage_loss(position: Position, best: SearchResult, played: SearchResult) -> int:
    """Return the mover's win percentage in `best` minus that in `played`, or 0 if one has none."""
    if best.red_win_percentage is None or played.red_win_percentage is None:
        return 0
    red_loss = best.red_win_percentage - played.red_win_percentage
    return red_loss if position.player == RED else -red_loss


def is_inaccuracy(position: Position, best: SearchResult, played: SearchResult) -> bool:
    """Return whether the unproved `played` is far below `best`, and leaves the mover no lead."""
    is_costly = get_percentage_loss(position, best, played) >= INACCURACY_THRESHOLD
    return is_costly and not played.value and get_leader(played) != position.player


def reconcile_results(
    position: Position, best: SearchResult, played: SearchResult
) -> MoveAnnotation:
    """Return the annotation of an unclassified move, with each result bounding the other."""
    if played.value == "w" and (best.value != "w" or played.remoteness < best.remoteness):
        return MoveAnnotation(played._replace(is_exact=False), played)
    if best.value and not played.value and best.move == played.move:
        return MoveAnnotation(best, best)
    if best.value == "l" and not played.value:
        return MoveAnnotation(best, best._replace(move=played.move, is_exact=False))
    if best.value or played.red_win_percentage is None or best.red_win_percentage is None:
        return MoveAnnotation(best, played)
    # `played` comes from a later position, so clamp `best` to just above it.
    loss = min(get_percentage_loss(position, best, played), INACCURACY_THRESHOLD - 1)
    if loss <= 0 or best.move == played.move:
        loss, best = 0, best._replace(move=played.move)
    percentage = played.red_win_percentage + (loss if position.player == RED else -loss)
    return MoveAnnotation(best._replace(red_win_percentage=percentage), played)


def confirm_inaccuracy(
    review_search: ReviewSearch,
    position: Position,
    move: Move,
    best: SearchResult,
    reply: SearchResult,
) -> tuple[SearchResult, SearchResult, bool]:
    """Search before and after `move` with equal effort, at two node limits, while it is inaccurate.

    Returns: the revised `best` and `reply`, and whether every comparison shows an inaccuracy
    """
    played = get_move_result(move, reply)
    if not is_inaccuracy(position, best, played):
        return best, reply, False
    for node_limit in SHALLOW_NODE_LIMIT, DEEP_NODE_LIMIT:
        best = best if best.value else review_search.get_result(position, node_limit)
        new_reply = review_search.get_result(do_move(position, move), node_limit)
        if new_reply.value:
            return best, new_reply, False
        estimates = played, get_move_result(move, new_reply)
        if not all(is_inaccuracy(position, best, estimate) for estimate in estimates):
            return best, reply, False
    return best, reply, best.move != move


def classify_move(
    review_search: ReviewSearch, position: Position, best: SearchResult, played: SearchResult
) -> MoveAnnotation:
    """Return the annotation of `played`, classified only as far as proofs allow."""
    if played.value and not best.value:
        loss = played if played.value == "l" else None
        best, is_longer_defence = review_search.run_query(
            ReviewQuery(position, PROOF_NODE_LIMIT, (), loss)
        )
        if is_longer_defence:
            return MoveAnnotation(best, played, MISTAKE)
    if best.value == "w" and played.value == "l":
        return MoveAnnotation(best, played, BLUNDER)
    return reconcile_results(position, best, played)


# ==================================================================================================
# Move annotation: the classification, better move and reason, for one move or a whole round
# ==================================================================================================


def find_minimal_correction(
    review_search: ReviewSearch, position: Position, annotation: MoveAnnotation
) -> tuple[MoveAnnotation, bool]:
    """Prefer a better move with the step played, or else with the break played.

    Returns: the annotation, and whether the step played is proved to lose with every break
    """
    best, played, classification = annotation[:3]
    step, break_square = played.move
    if best.move[0] == step:
        return annotation, False
    loss = played if classification == MISTAKE else None
    node_limit = DEEP_NODE_LIMIT if classification == INACCURACY else PROOF_NODE_LIMIT // 2
    queries = [ReviewQuery(position, node_limit, (step,), loss)]
    if best.move[1] != break_square:
        other_steps = get_exits(position, position.player) if played.value else []
        queries += [
            ReviewQuery(position, node_limit // 4, (other_step, break_square), loss)
            for other_step in dict.fromkeys([best.move[0], *other_steps])
            if other_step not in played.move
        ]
    for query in queries:
        result, is_longer_defence = review_search.run_query(query)
        if result.value == "w":
            is_quickest = best[:2] == result[:2] and best.is_exact
            best = result._replace(is_exact=is_quickest)
            return MoveAnnotation(best, played, BLUNDER if played.value else INACCURACY), False
        is_comparable = get_percentage_loss(position, best, result) < INACCURACY_THRESHOLD / 2
        is_better = is_longer_defence or is_inaccuracy(position, result, played)
        if is_comparable and is_better and not best.value and result.move != played.move:
            return annotation._replace(best=result), False
    return annotation, review_search.run_query(queries[0]).result.value == "l"


def explain_move(
    review_search: ReviewSearch, position: Position, annotation: MoveAnnotation, reply: SearchResult
) -> MoveAnnotation:
    """Add the reason to the classified `annotation`. `reply` is the next position's result."""
    annotation, is_step_lost = find_minimal_correction(review_search, position, annotation)
    move, better = annotation.played.move, annotation.best.move
    half = "break" if move[0] == better[0] else "step"
    is_isolated = is_step_lost or move[0] == better[0] or move[1] == better[1]
    verdict = "wrong" if is_isolated and annotation.played.value else "probably wrong"
    text, squares = next(generate_facts(position, move, better, reply))
    return annotation._replace(reason=f"The {half} was {verdict}: {text}", squares=tuple(squares))


def is_legal_move(position: Position, move: Move) -> bool:
    """Return whether `move` is in generate_moves(position), without listing them all."""
    return not get_illegal_move_cause(position, move)


def annotate_move(
    review_search: ReviewSearch,
    position: Position,
    move: Move,
    best: SearchResult,
    get_reply: Callable[[Position], SearchResult],
) -> tuple[MoveAnnotation, dict[Position, SearchResult]]:
    """Annotate `move`, or raise SearchStopped if `review_search` is interrupted.

    Parameters: best - the result of `position` so far
                get_reply - returns the result so far of the position after `move`
    Returns: the annotation, and the revised results of those two positions
    """
    if not is_legal_move(position, move):  # possible after an edit to Part 1's rules
        return MoveAnnotation(best, SearchResult(None, 0, move, None)), {position: best}
    after = do_move(position, move)
    best, reply, is_confirmed = confirm_inaccuracy(
        review_search, position, move, best, get_reply(after)
    )
    annotation = MoveAnnotation(best, get_move_result(move, reply), INACCURACY)
    if not is_confirmed:
        annotation = classify_move(review_search, position, best, annotation.played)
    best = annotation.best
    if annotation.classification:
        annotation = explain_move(review_search, position, annotation, reply)
    # A win that keeps the played step or break may be slower than the position's own.
    return annotation, {position: best if best.value else annotation.best, after: reply}


class Review:
    """The annotations of one round. They are made backwards, as each builds on the next."""

    def __init__(self, record: GameRecord, review_search: ReviewSearch) -> None:
        """Start with no move of `record` annotated."""
        self.positions, self.moves, self.review_search = (
            record.positions,
            record.moves,
            review_search,
        )
        self.annotations: list[MoveAnnotation | None] = [None] * len(record.moves)
        self.remaining_count = len(record.moves)
        self.results: dict[Position, SearchResult] = {}  # from the latest annotate_move()

    def get_result(self, position: Position, index: int) -> SearchResult:
        """Return the result of `position`, which comes after `index` moves of the round."""
        if position in self.results:
            return self.results[position]
        result = self.review_search.get_result(position, SHALLOW_NODE_LIMIT)
        if result.value or index == 0:
            return result
        if self.review_search.get_result(self.positions[index - 1], SHALLOW_NODE_LIMIT).value:
            return self.review_search.get_result(position, PROOF_NODE_LIMIT)
        return result

    def annotate_next_move(self) -> tuple[Position, MoveAnnotation]:
        """Annotate the last move that has no annotation. Return its position and annotation."""
        index = self.remaining_count - 1
        position, move = self.positions[index], self.moves[index]
        best, get_reply = (
            self.get_result(position, index),
            partial(self.get_result, index=index + 1),
        )
        annotation, self.results = annotate_move(
            self.review_search, position, move, best, get_reply
        )
        self.annotations[index], self.remaining_count = annotation, index
        return position, annotation


# ==================================================================================================
# Position analysis: the timed, resumable search behind level 8, hints and the coach
# ==================================================================================================

COACH_SECONDS = 2.5  # the total time in which the coach seeks a proof
HINT_SECONDS = 5.0  # the total time in which a hint checks its move and marks other squares
SEARCH_SLICE_SECONDS = 0.25  # the longest slice of a search for the best move
MARKING_SLICE_SECONDS = 0.05  # the longest slice of a search for a hint's ticks and crosses
UNPROVED_MARKING_SECONDS = 0.3  # the total time for those slices while the result is unproved
VERIFICATION_DEPTH = 8  # the plies for which a move is checked before it is suggested
VERIFICATION_NODE_LIMIT = 1000  # the most nodes that this check adds to a search
MAX_MARKED_SQUARES = 8  # the most ticks or crosses that a hint shows


class Hint(NamedTuple):
    """The best move, and the other squares of the current task that are proved."""

    result: SearchResult
    marked_value: str = ""  # "w" if marked_squares win, "l" if they lose, "" if there are none
    marked_squares: tuple[Square, ...] = ()


def merge_results(old: SearchResult | None, new: SearchResult) -> SearchResult:
    """Return `new`, unless `old` is a proof of the same position that `new` does not tighten."""
    if not old or not old.value:
        return new
    is_tighter = (new.remoteness, not new.is_exact) < (old.remoteness, not old.is_exact)
    return new if new.value and is_tighter else old


class Analysis:
    """The search of the moves that start with a prefix, and of each square that may follow it."""

    def __init__(
        self,
        search: Search,
        position: Position,
        move_prefix: tuple[Square, ...],
        proofs: dict[Position, SearchResult],
    ) -> None:
        """Prepare to search the unfinished `position`. `proofs` is read, and may grow."""
        self.root_search = RootSearch(search, position, move_prefix)
        self.position, self.move_prefix, self.proofs = position, move_prefix, proofs
        self.result = self.root_search.get_result()
        self.children: dict[Square, Analysis] = {}  # by the next square of the move
        self.unproved_squares: deque[Square] | None = None  # a queue, made when marking starts
        self.marking_seconds = 0.0
        self.is_loss_exact = True  # False once a move is refuted by an inexact proof
        self.is_running = False

    def get_child(self, square: Square) -> Analysis:
        """Return the analysis of the moves whose next square is `square`."""
        if square not in self.children:
            search, move_prefix = self.root_search.search, (*self.move_prefix, square)
            self.children[square] = Analysis(search, self.position, move_prefix, self.proofs)
        return self.children[square]

    def inherit_result(self, parent: Analysis) -> None:
        """Continue from the search of `parent`, whose best move starts with this move prefix."""
        own_search, parent_search = self.root_search, parent.root_search
        if parent.result.value:
            self.result = merge_results(self.result, parent.result)
        elif not own_search.elapsed_seconds and not own_search.value:
            step_index, _ = parent_search.moves[0]
            break_mask = own_search.unrefuted_masks[step_index]
            moves = [move for move in parent_search.moves if move[0] == step_index]
            moves = [move for move in moves if break_mask >> move[1] & 1]
            own_search.moves = moves or own_search.moves
            own_search.scores = list(parent_search.scores)
            own_search.is_best_move_refuted = parent_search.is_best_move_refuted
            own_search.elapsed_seconds = min(parent_search.elapsed_seconds, MOVE_TIME_SECONDS)

    def import_refutations(self, other: Analysis) -> bool:
        """Drop the best move if `other`, a parent or child, has refuted it. Return whether so."""
        own_search, other_search = self.root_search, other.root_search
        move = step_index, break_index = own_search.moves[0]
        break_mask = other_search.breakable_mask & ~other_search.unrefuted_masks[step_index]
        if not break_mask >> break_index & 1:
            return False
        for checked, depth in other_search.min_loss_depths.items():
            if checked[0] == step_index:
                own_depth = own_search.get_min_loss_depth(checked)
                own_search.min_loss_depths[checked] = max(depth, own_depth)
        own_search.refute(move, own_search.get_min_loss_depth(move), break_mask)
        self.is_loss_exact = self.is_loss_exact and other.is_loss_exact
        return True

    def update_result(self, parent: Analysis | None = None) -> SearchResult:
        """Combine the search with the proofs of the cache, the children and `parent`."""
        if self.is_running:  # called from the stop condition, in the middle of a search
            return self.result
        while not (result := self.root_search.get_result()).value:
            child = self.children.get(result.move[1] if self.move_prefix else result.move[0])
            if any(other and self.import_refutations(other) for other in (child, parent)):
                continue
            reply = self.proofs.get(do_move(self.position, result.move))
            if not reply:
                break
            result = get_move_result(result.move, reply)
            if result.value == "w":
                result = result._replace(is_exact=False)  # another move may win sooner
                break
            apply_refutation(self.root_search, result)
            self.is_loss_exact = self.is_loss_exact and result.is_exact
        if result.value == "l":
            result = result._replace(is_exact=self.is_loss_exact)
        for child in self.children.values():
            if child.result.value == "w":
                result = merge_results(result, child.result._replace(is_exact=False))
        if parent and parent.result.value == "l":
            self.result = merge_results(self.result, parent.result._replace(is_exact=False))
        self.result = merge_results(self.result, result)
        if self.result.value == "l" and not self.result.is_exact:
            self.result = self.result._replace(move=result.move)  # the bound holds for every move
        return self.result

    def is_solved(self) -> bool:
        """Return whether the result is a proof that the root search cannot tighten."""
        return bool(self.root_search.value or (self.result.value and self.result.is_exact))

    def is_analysed(self, seconds: float, marks_squares: bool) -> bool:
        """Return whether the search has had `seconds`, or has nothing left to find in them."""
        if self.root_search.elapsed_seconds + self.marking_seconds >= seconds:
            return True
        if self.result.value != "w":
            return self.is_solved()
        return not marks_squares or (self.is_solved() and self.unproved_squares == deque())

    def run_slice(self, seconds: float, should_stop: StopCondition, marks_squares: bool) -> None:
        """Search for one slice of a total of `seconds`. `should_stop` must stay true once it is."""
        root_search = self.root_search
        is_slice_over = create_deadline(SEARCH_SLICE_SECONDS, should_stop)
        self.is_running = True
        try:
            # The first MOVE_TIME_SECONDS are best_move()'s search. The solver has the rest.
            if root_search.elapsed_seconds < MOVE_TIME_SECONDS and not self.result.value:
                root_search.run(is_slice_over, seconds=min(seconds, MOVE_TIME_SECONDS))
            else:
                root_search.alpha_beta.table.clear()
                is_marking_due = self.marking_seconds < UNPROVED_MARKING_SECONDS
                if marks_squares and (is_marking_due or self.result.value == "w"):
                    self.mark_squares(should_stop)
                if not self.is_solved():
                    own_seconds = seconds - self.marking_seconds
                    root_search.run(is_slice_over, seconds=own_seconds, max_alpha_beta_share=0)
            if self.is_analysed(seconds, marks_squares) and not self.result.value:
                self.verify_best_move(should_stop)
        finally:
            self.is_running = False
        self.update_result()

    def verify_best_move(self, should_stop: StopCondition) -> None:
        """Check the best move to VERIFICATION_DEPTH, as it may have only just become best."""
        root_search, search = self.root_search, self.root_search.search
        is_over_limit = search.create_node_limit(VERIFICATION_NODE_LIMIT)
        with search.stop_when(should_stop), search.stop_when(is_over_limit):
            while not root_search.value:
                if root_search.get_min_loss_depth(root_search.moves[0]) > VERIFICATION_DEPTH:
                    break
                root_search.check_refutation()

    def mark_squares(self, should_stop: StopCondition) -> None:
        """Try to prove each square that may follow the move prefix, in turn, for one slice."""
        if self.unproved_squares is None:
            index = len(self.move_prefix)
            moves = generate_moves(self.position)
            squares = (move[index] for move in moves if move[:index] == self.move_prefix)
            self.unproved_squares = deque(dict.fromkeys(squares))
        search, start_time = self.root_search.search, time.perf_counter()
        with search.stop_when(create_deadline(MARKING_SLICE_SECONDS, should_stop)):
            while self.unproved_squares and not search.should_stop():
                square = self.unproved_squares.popleft()
                child = self.get_child(square)
                node_budget = MIN_PROOF_SLICE + child.root_search.refutation_node_count
                child.root_search.prove(search.create_node_limit(node_budget))
                if not child.update_result().value:
                    self.unproved_squares.append(square)
        self.marking_seconds += time.perf_counter() - start_time

    def create_hint(self, result: SearchResult) -> Hint:
        """Return `result` with ticks on the other winning squares, or else crosses, if few."""
        suggested = result.move[len(self.move_prefix)]
        others = {square: child for square, child in self.children.items() if square != suggested}
        for value in () if result.value == "l" else ("w", "l"):
            squares = [square for square, child in others.items() if child.result.value == value]
            if 0 < len(squares) <= MAX_MARKED_SQUARES:
                return Hint(result, value, tuple(sorted(squares)))
        return Hint(result)


# ==================================================================================================
# The analysis cache: every search result that the windows and the command line use
# ==================================================================================================

MAX_CACHED_POSITIONS = 50  # the most cached analyses, and the most cached variations
MAX_CACHED_REVIEWS = 50  # the most reviews that are cached
ESTIMATED_VARIATION_LENGTH = 6  # the moves in a variation that is not proved
ESTIMATED_MOVE_SECONDS = 0.15  # the search time for each move of such a variation


class Variation(NamedTuple):
    """A move and the best play after it: to the end of the game if `is_proved`."""

    moves: tuple[Move, ...]
    is_proved: bool


class AnalysisCache:
    """Resumable analyses, proofs, reviews and variations, in bounded memory.

    A method with a `should_stop` parameter does one slice of work, and resumes at its next call.
    The other methods do not search. The review adds to the proofs but never reads them, so its
    annotations depend only on the record.
    """

    def __init__(self) -> None:
        """Start empty."""
        self.proofs: dict[Position, SearchResult] = {}
        self.analyses: dict[Position, Analysis] = {}
        self.transposition_table: TranspositionTable = {}  # shared by all analyses
        self.latest_search: RootSearch | None = None  # the last to use that table
        self.review_search = ReviewSearch()
        self.reviews: dict[tuple[Position, tuple[Move, ...]], Review] = {}
        self.advice: dict[
            Position, SearchResult
        ] = {}  # the review's wins that keep the played step or break
        self.annotations: dict[tuple[Position, Move], MoveAnnotation] = {}  # the coach's
        self.variations: dict[tuple[Position, Move, bool], Variation] = {}

    def add_proof(self, position: Position, result: SearchResult) -> None:
        """Keep `result` for `position` if it is a proof, and no tighter one is known."""
        if result.value:
            known = self.proofs.get(position, result)
            store_bounded(self.proofs, position, merge_results(result, known), MAX_CACHED_RESULTS)

    def get_analysis(self, position: Position, move_prefix: Sequence[Square]) -> Analysis:
        """Return the analysis of the unfinished `position`, updated with the known proofs."""
        analysis = self.analyses.get(position)
        if not analysis:
            search = Search(position.board_state, never_stop, self.transposition_table)
            analysis = Analysis(search, position, (), self.proofs)
        store_bounded(self.analyses, position, analysis, MAX_CACHED_POSITIONS)
        analysis.result = merge_results(self.proofs.get(position), analysis.result)
        self.add_proof(position, analysis.update_result())
        for step in move_prefix:
            parent, analysis = analysis, analysis.get_child(step)
            if parent.result.move[0] == step:
                analysis.inherit_result(parent)
            analysis.update_result(parent)
        return analysis

    def analyse(
        self,
        position: Position,
        move_prefix: Sequence[Square],
        seconds: float,
        should_stop: StopCondition,
        marks_squares: bool = False,
    ) -> None:
        """Search the moves that start with `move_prefix`, towards a total of `seconds`.

        If `marks_squares`, some of that time goes to the proofs for a hint's ticks and crosses.
        """
        if self.is_analysed(position, move_prefix, seconds, marks_squares):
            return
        should_stop = create_latch(should_stop)
        analysis = self.get_analysis(position, move_prefix)
        root_search, latest = analysis.root_search, self.latest_search
        if latest and latest is not root_search:
            latest.alpha_beta.table.clear()
            # The entries hold for one geometry only. Freeing them all at once would be a pause.
            is_new_geometry = latest.search.geometry is not root_search.search.geometry
            while is_new_geometry and self.transposition_table:
                self.transposition_table.popitem()
                if should_stop():
                    return
        self.latest_search = root_search
        analysis.run_slice(seconds, should_stop, marks_squares)
        self.add_proof(position, self.get_result(position))
        # A full table frees as many objects as it allocates, which never triggers the garbage
        # collector. Young objects would then accumulate, and make its next pass a long pause.
        if not should_stop():
            gc.collect(generation=1)

    def is_analysed(
        self,
        position: Position,
        move_prefix: Sequence[Square],
        seconds: float,
        marks_squares: bool = False,
    ) -> bool:
        """Return whether analyse() has had `seconds` in all, or has nothing left to find."""
        if primitive_position(position):
            return True
        return self.get_analysis(position, move_prefix).is_analysed(seconds, marks_squares)

    def get_result(self, position: Position, move_prefix: Sequence[Square] = ()) -> SearchResult:
        """Return the result so far of the moves that start with `move_prefix`."""
        return get_terminal_result(position) or self.get_analysis(position, move_prefix).result

    def get_hint(self, position: Position, move_prefix: Sequence[Square]) -> Hint:
        """Return the hint so far. Where the review has proved a better move, it is that move."""
        if result := get_terminal_result(position):
            return Hint(result)
        analysis, advice = self.get_analysis(position, move_prefix), self.advice.get(position)
        if advice and advice.move[: len(move_prefix)] == tuple(move_prefix):
            return analysis.create_hint(advice)
        return analysis.create_hint(analysis.result)

    def get_review(self, record: GameRecord) -> Review:
        """Return the review of `record`, however incomplete."""
        key = record.positions[0], record.moves  # hashing every position would be slow
        review = self.reviews.get(key)
        if not review or review.positions != record.positions:
            review = Review(record, self.review_search)
        return store_bounded(self.reviews, key, review, MAX_CACHED_REVIEWS)

    def review(self, record: GameRecord, should_stop: StopCondition) -> None:
        """Annotate the moves of `record` backwards, until one has needed a new search."""
        review, review_search = self.get_review(record), self.review_search
        review_search.should_stop, start_count = create_latch(should_stop), review_search.node_count
        with suppress(SearchStopped):
            while review.remaining_count and review_search.node_count == start_count:
                position, annotation = review.annotate_next_move()
                for proved_position, result in review.results.items():
                    self.add_proof(proved_position, result)
                if annotation.classification and annotation.best.value:
                    store_bounded(self.advice, position, annotation.best, MAX_CACHED_RESULTS)
                if review_search.should_stop():
                    return

    def is_reviewed(self, record: GameRecord) -> bool:
        """Return whether every move of `record` is annotated."""
        return self.get_review(record).remaining_count == 0

    def get_annotations(self, record: GameRecord) -> Sequence[MoveAnnotation | None]:
        """Return the annotation of each move of `record`, or None where it is still due."""
        return tuple(self.get_review(record).annotations)

    def annotate(self, position: Position, move: Move, should_stop: StopCondition) -> None:
        """Annotate `move` for the coach, from the analyses before and after it."""
        review_search = self.review_search
        review_search.should_stop = create_latch(should_stop)

        def get_known_result(target: Position) -> SearchResult:
            """Prefer the review's proof, so that both choose alike among equally good moves."""
            result = review_search.get_result(target, SHALLOW_NODE_LIMIT)
            return result if result.value else self.get_result(target)

        with suppress(SearchStopped):
            best = get_known_result(position)
            annotation, results = annotate_move(
                review_search, position, move, best, get_known_result
            )
            for proved_position, result in results.items():
                self.add_proof(proved_position, result)
            store_bounded(self.annotations, (position, move), annotation, MAX_CACHED_RESULTS)

    def get_annotation(self, position: Position, move: Move) -> MoveAnnotation | None:
        """Return the coach's annotation of `move`, or None until annotate() has finished."""
        return self.annotations.get((position, move))

    def get_variation_key(self, position: Position, move: Move) -> tuple[Position, Move, bool]:
        """Return the key of a variation, which changes when the position after `move` is proved."""
        is_proved = is_legal_move(position, move) and do_move(position, move) in self.proofs
        return position, move, is_proved

    def find_variation(
        self,
        position: Position,
        move: Move,
        should_stop: StopCondition,
        seconds: float = COACH_SECONDS,
    ) -> None:
        """Extend the variation after `move`. In a proved one, each move may take `seconds`."""
        moves, is_proved = [move], False
        if is_legal_move(position, move):
            current = do_move(position, move)
            known = self.get_result(position), self.get_hint(position, ()).result
            is_proved = any(result.value and result.move == move for result in known)
            while True:
                move_seconds = seconds if is_proved else ESTIMATED_MOVE_SECONDS
                if not self.is_analysed(current, (), move_seconds):
                    self.analyse(current, (), move_seconds, should_stop)
                    return
                result = self.get_result(current)
                is_proved = result.value is not None and (is_proved or len(moves) == 1)
                is_long_enough = not is_proved and len(moves) >= ESTIMATED_VARIATION_LENGTH
                if is_long_enough or primitive_position(current):
                    break
                moves.append(result.move)
                current = do_move(current, result.move)
        key, variation = self.get_variation_key(position, move), Variation(tuple(moves), is_proved)
        store_bounded(self.variations, key, variation, MAX_CACHED_POSITIONS)

    def get_variation(self, position: Position, move: Move) -> Variation | None:
        """Return the variation that starts with `move`, or None until it has been found."""
        return self.variations.get(self.get_variation_key(position, move))


# ==================================================================================================
# Analysis text: results and annotations in words that claim no more than is proved
# ==================================================================================================

ANNOTATION_SYMBOLS = {BLUNDER: "??", MISTAKE: "?", INACCURACY: "?"}  # by classification


class MoveReport(NamedTuple):
    """What the review shows for one move."""

    headline: str
    played_text: str
    advice: str = ""
    better_move: Move | None = None


def format_percentage(percentage: int) -> str:
    """Return an estimated `percentage`, rounded to a multiple of 5 from 5 to 95."""
    return f"about {min(max(5, 5 * round(percentage / 5)), 95)}%"


def format_win_percentage(position: Position, result: SearchResult) -> str:
    """Return the mover's name and win percentage as a suffix, or "" if `result` has none."""
    percentage = result.red_win_percentage
    if result.value or percentage is None:
        return ""
    own_percentage = percentage if position.player == RED else 100 - percentage
    return f". {position.player}: {format_percentage(own_percentage)}"


def format_evaluation(position: Position, result: SearchResult) -> str:
    """Return who wins `position` or is ahead in it, according to `result`."""
    if result.value:
        return f"{get_winner_from_value(position, result.value)} wins {format_remoteness(result)}"
    percentage = result.red_win_percentage
    if percentage is None:
        return "No result is proved"
    lead = format_percentage(max(percentage, 100 - percentage))
    if lead == format_percentage(50):
        return "It is about even"
    return f"{RED if percentage > 50 else BLUE} is ahead: {lead}"


def is_slower_win(best: SearchResult, played: SearchResult) -> bool:
    """Return whether `played` is proved to win, but in more moves than `best`."""
    is_later = played.is_exact and played.remoteness > best.remoteness
    return best.value == played.value == "w" and is_later


def describe_move(turn_index: int, position: Position, annotation: MoveAnnotation) -> MoveReport:
    """Return the review's text for the move at `turn_index`, which was played in `position`."""
    best, played, classification = annotation[:3]
    verdict, advice = format_evaluation(position, best), ""
    if classification == BLUNDER:
        verdict, advice = f"{position.player} threw away a win {format_remoteness(best)}", "Winning"
    elif classification == MISTAKE:
        verdict = f"{position.player} walked into a loss {format_remoteness(played)}"
        advice = "Lasts longer, and may hold"
    elif classification == INACCURACY:
        verdict = f"{position.player} probably slipped"
        advice = f"Wins {format_remoteness(best)}" if best.value else "Likely better"
    elif is_slower_win(best, played):
        advice = "That wins too. Quicker"
    elif best.value == "w" and not played.value:
        advice = "Surer, as it is proved"
    headline, played_text = (
        f"Turn {turn_index + 1}: {verdict}",
        f"Played: {format_move(played.move)}",
    )
    if not advice:
        return MoveReport(
            headline, played_text, "Every move loses here" if best.value == "l" else ""
        )
    advice += f": {format_move(best.move)}"
    if classification == INACCURACY:
        advice += format_win_percentage(position, best)
    return MoveReport(
        headline, played_text + format_win_percentage(position, played), advice, best.move
    )


def format_feedback(position: Position, annotation: MoveAnnotation, reply_count: int) -> str:
    """Return the coach's text for a move in `position`, once `reply_count` replies are played."""
    best, played = annotation[:2]
    opponent = get_opponent(position)
    remaining = played._replace(remoteness=played.remoteness - 1 - reply_count)
    to_go = (
        f"{'' if played.is_exact else 'at most '}{format_count(remaining.remoteness, 'turn')} to go"
    )
    if is_slower_win(best, played):
        return f"That wins too, but more slowly: {to_go}"
    if played.value == "w":
        is_new_proof = best == played._replace(is_exact=False)
        return f"{'That wins' if is_new_proof else 'Still winning'}: {to_go}"
    if played.value == "l" and best.value == "w":
        return f"That lets {opponent} win"
    if played.value == "l" and not best.value:
        return f"Now {opponent} wins {format_remoteness(remaining)}"
    if played.value == "l":
        if best.is_exact and played.remoteness < best.remoteness:
            return f"{opponent} was winning already, but you could have held out longer"
        longest = ", and that holds out longest" if best.is_exact and played.is_exact else ""
        return f"{opponent} was winning already{longest}: {to_go}"
    is_win_missed = best.value == "w" and played.remoteness >= best.remoteness
    text = "That wins more slowly, if at all" if is_win_missed else "Nothing is proved yet"
    if played.red_win_percentage is None:
        return text
    return f"{text}. {format_evaluation(position, played)}"


def summarise_review(
    record: GameRecord, annotations: Sequence[MoveAnnotation | None]
) -> tuple[int, str]:
    """Return the index of the move on which the review opens, and a summary if it is unmarked.

    That is the last proved error, or else the loser's worst inaccuracy, or else the move from which
    one player led. An index past the last move means the end, where an incomplete review waits.
    """
    known = {index: annotation for index, annotation in enumerate(annotations) if annotation}
    end = len(annotations)
    proved_errors = [index for index in known if known[index].classification in (BLUNDER, MISTAKE)]
    if proved_errors:
        return proved_errors[-1], ""
    if len(known) < end:
        return end, ""
    leader = get_leader(known[end - 1].played) if known else None
    losses = {
        index: get_percentage_loss(record.positions[index], annotation.best, annotation.played)
        for index, annotation in known.items()
        if annotation.classification and record.positions[index].player != leader
    }
    if losses:
        return max(losses, key=losses.__getitem__), ""
    if leader is None:
        return end, "Neither player was found to be clearly ahead"
    start = end
    while start > 0 and get_leader(known[start - 1].best) == leader:
        start -= 1
    if start == end:
        return end, f"Only at the end was {leader} clearly ahead"
    if all(known[index].best.value for index in range(start, end)):
        return start, f"{leader} had a proved win from turn {start + 1} on"
    return start, f"By our estimate, {leader} was ahead from turn {start + 1} on"


# ==================================================================================================
# Console reports: the output of --solve and --review
# ==================================================================================================

SOLVE_SECONDS = 30.0  # the default time limit of --solve
ROOT_TIME_SHARE = 0.8  # the fraction of that limit in which the position itself is searched
REPORT_SECONDS = 2.0  # the least time between two reports of its depth
PROGRESS_WIDTH = 79  # the columns that a progress line overwrites


def format_single_line(text: str) -> str:
    """Return `text` with a space for each line break and other unprintable character."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


def print_progress(text: str) -> None:
    """Replace the progress line on stderr with `text`, if stderr is a terminal. "" erases it."""
    if sys.stderr and sys.stderr.isatty():
        line = text[:PROGRESS_WIDTH].ljust(PROGRESS_WIDTH)
        print(f"\r{line}\r", end="", file=sys.stderr, flush=True)


def search_with_progress(cache: AnalysisCache, position: Position, seconds: float) -> SearchResult:
    """Analyse `position` for `seconds` and return the result, printing each new depth if slow."""
    start_time = time.perf_counter()
    is_report_due, reported_depth = create_deadline(REPORT_SECONDS), 0
    while not cache.is_analysed(position, (), seconds):
        depth = cache.get_result(position).remoteness + 1
        if is_report_due() and depth > reported_depth:
            elapsed_seconds = time.perf_counter() - start_time
            print(f"  {elapsed_seconds:.0f} s: looking {depth} turns ahead...", flush=True)
            is_report_due, reported_depth = create_deadline(REPORT_SECONDS), depth
        cache.analyse(position, (), seconds, never_stop)
    return cache.get_result(position)


def print_principal_variation(
    cache: AnalysisCache, position: Position, should_stop: StopCondition
) -> None:
    """Print the best line from the proved `position`, as far as it is found before the stop."""
    move = cache.get_result(position).move
    while not cache.get_variation(position, move) and not should_stop():
        cache.find_variation(position, move, should_stop, math.inf)
    print("Best line:")
    for number in count(1):
        result = cache.get_result(position)
        if not result.value:
            print("  ... and the time ran out before the rest of the line was found")
        if not result.value or result.remoteness == 0:
            return
        print(f"{number:3}. {position.player} steps to {result.move[0]}, breaks {result.move[1]}")
        position = do_move(position, result.move)


def print_solution(position: Position, seconds: float) -> None:
    """Print `position`, its result, the best line and each step's result, within `seconds`."""
    print_position(position)
    if result := get_terminal_result(position):
        print(f"{format_evaluation(position, result)}: the round is over")
        return
    cache, deadline = AnalysisCache(), time.perf_counter() + seconds
    best = search_with_progress(cache, position, ROOT_TIME_SHARE * seconds)
    if best.value:
        print(format_evaluation(position, best))
        remaining_seconds = deadline - time.perf_counter()
        print_principal_variation(cache, position, create_deadline(0.9 * remaining_seconds))
    else:
        step, break_square = best.move
        print(f"No forced result within {format_count(best.remoteness, 'turn')}")
        move_text = f"step to {step}, break {break_square}"
        print(f"Stopped after {seconds:g} s. Estimated best move: {move_text}")
        if best.red_win_percentage is not None:
            print(f"Estimate: {format_evaluation(position, best)}")
    print(f"Each step for {position.player}, with its best break:", flush=True)
    steps = get_exits(position, position.player)
    for index, step in enumerate(steps):
        step_seconds = (deadline - time.perf_counter()) / (len(steps) - index)
        while step != best.move[0] and not cache.is_analysed(position, [step], step_seconds):
            cache.analyse(position, [step], step_seconds, never_stop)
        result = cache.get_result(position, [step])
        outcome = {"w": "win", "l": "lose", None: "not proved"}[result.value]
        if result.value:
            outcome += f" {format_remoteness(result)}"
        print(f"  {step}, break {result.move[1]}: {outcome}")


def format_review_line(turn_index: int, position: Position, annotation: MoveAnnotation) -> str:
    """Return one line of --review: a move as in game text, its symbol, and the review's text."""
    report = describe_move(turn_index, position, annotation)
    verdict = report.headline.partition(": ")[2]
    sentences = ". ".join(filter(None, [verdict, annotation.reason, report.advice]))
    step, break_square = annotation.played.move
    symbol = ANNOTATION_SYMBOLS.get(annotation.classification, "")
    name = str(position.player).ljust(max(len(str(other)) for other in PLAYER_NAMES))
    return f"{turn_index + 1:3}. {name} {step} {break_square} {symbol:2} {sentences}"


def format_review_outcome(game: GameRecord, annotations: Sequence[MoveAnnotation | None]) -> str:
    """Return the last line of --review: the result of `game`, and what decided it."""
    name = game.get_winner()
    if game.forfeit:
        return f"{name} won by forfeit: {format_single_line(game.forfeit)}"
    outcome = "The round is unfinished" if name is None else f"{name} won"
    index, summary = summarise_review(game, annotations)
    if summary:
        return f"{outcome}. No clear mistake. {summary}"
    return f"{outcome}. The key mistake was turn {index + 1}"


def print_review(records: Sequence[GameRecord]) -> None:
    """Print the review of each of `records`, one move on each line."""
    cache = AnalysisCache()
    for number, game in enumerate(records, 1):
        while not cache.is_reviewed(game):
            done_count = sum(map(bool, cache.get_annotations(game)))
            print_progress(
                f"Game {number} of {len(records)}: {done_count} of {len(game.moves)} turns"
            )
            cache.review(game, never_stop)
        print_progress("")
        names = " against ".join(f"{name} ({game.get_controller(name)})" for name in PLAYER_NAMES)
        if number > 1:
            print()
        rules_text = format_rules(game.positions[0].board_state)
        print(f"Game {number}: {format_single_line(names)}. {rules_text}")
        annotations = cache.get_annotations(game)
        for index, annotation in enumerate(filter(None, annotations)):
            print(format_review_line(index, game.positions[index], annotation))
        print(format_review_outcome(game, annotations), flush=True)


# ==================================================================================================
# Puzzle generation: finding forced wins with few solutions near the ends of self-play games
# ==================================================================================================

PUZZLE_DEPTHS = (1, 3, 3, 5, 5, 7, 7, 9, 9)  # by difficulty: the plies in which a puzzle is won
DIFFICULTIES = range(len(PUZZLE_DEPTHS))  # of two with one depth, the second prefers subtle puzzles
MAX_SOLUTION_COUNT = 2  # the most first moves that may solve a puzzle
SELF_PLAY_LEVEL = 4  # the level that plays the games in which puzzles are found
BASELINE_LEVEL = 5  # a puzzle is subtle if this level's move does not solve it
CANDIDATE_MARGIN = 5  # candidates are at most this many plies, plus the depth, from a game's end
CANDIDATE_NODE_LIMIT = 1500  # a candidate that needs more nodes than this is discarded
SOFT_TIMEOUT_SECONDS = 0.5  # after this time, accept any puzzle of the requested depth
HARD_TIMEOUT_SECONDS = 6.0  # after this time, accept the deepest puzzle found, if any


class Puzzle(NamedTuple):
    """A won position, its remoteness and a solution, and whether the solution is subtle."""

    position: Position
    result: SearchResult
    is_subtle: bool


def get_puzzle_depth(difficulty: int, misere: bool) -> int:
    """Return the remoteness of a puzzle of `difficulty`. Under `misere` a win's is even."""
    depth = PUZZLE_DEPTHS[difficulty]
    return max(depth - 1, 2) if misere else depth


def find_win_depth(search: Search, position: Position, max_depth: int) -> int | None:
    """Return the remoteness of `position` if it is won within `max_depth` plies, or None."""
    root = encode_position(search.geometry, position)
    for depth in range(2 if position.board_state.misere else 1, max_depth + 1, 2):
        if prove_position(search, *root, depth)[0]:
            return depth
    return None


def generate_solutions(search: Search, position: Position, depth: int) -> Iterator[Move]:
    """Yield every move that wins `position` within `depth` plies."""
    geometry = search.geometry
    own_index, opponent_index, free_mask = encode_position(geometry, position)
    for step_index in get_bit_indexes(geometry.neighbour_masks[own_index] & free_mask):
        untested_breaks = child_mask = free_mask ^ 1 << own_index ^ 1 << step_index
        while untested_breaks:
            break_bit = untested_breaks & -untested_breaks
            untested_breaks ^= break_bit
            is_refuted, relevance_zone, _ = prove_position(
                search, opponent_index, step_index, child_mask ^ break_bit, depth - 1
            )
            if not is_refuted:
                yield decode_move(geometry, step_index, break_bit.bit_length() - 1)
            elif not relevance_zone & break_bit:
                untested_breaks &= relevance_zone  # break pruning


class PuzzleSearch:
    """A resumable search for a puzzle. When it has finished, `puzzle` is the result, or None."""

    def __init__(self, board_state: BoardState, difficulty: int) -> None:
        """Prepare to find a puzzle of `difficulty` in games that start from `board_state`."""
        self.board_state = board_state
        self.depth = get_puzzle_depth(difficulty, board_state.misere)
        self.prefers_subtle = difficulty > 0 and difficulty % 2 == 0
        self.search = Search(board_state, never_stop)
        self.game_positions: list[Position] = []  # the self-play game in progress
        self.candidates: list[Position] = []  # untested positions of the last game
        self.is_candidate_expired = self.search.create_node_limit(CANDIDATE_NODE_LIMIT)
        self.elapsed_seconds = 0.0  # the time spent in run()
        self.puzzle: Puzzle | None = None  # the best so far

    def run(self, should_stop: StopCondition) -> bool:
        """Search until finished and return True, or until `should_stop()` and return False."""
        start_time = time.perf_counter() - self.elapsed_seconds

        def is_finished() -> bool:
            """Update `elapsed_seconds`, and return whether the search has finished."""
            self.elapsed_seconds = time.perf_counter() - start_time
            return self.elapsed_seconds >= self.get_timeout()

        self.search.should_stop = create_latch(should_stop)
        with self.search.stop_when(is_finished):
            while not self.search.should_stop():
                if not self.candidates:
                    self.extend_game()
                elif self.is_candidate_expired():
                    self.set_candidates([])  # earlier positions would need even more nodes
                else:
                    with self.search.stop_when(self.is_candidate_expired):
                        self.test_last_candidate()
        return is_finished()

    def get_timeout(self) -> float:
        """Return the total search time, in seconds, after which `puzzle` is accepted."""
        if self.puzzle is None or self.puzzle.result.remoteness < self.depth:
            return HARD_TIMEOUT_SECONDS
        return 0 if self.puzzle.is_subtle == self.prefers_subtle else SOFT_TIMEOUT_SECONDS

    def extend_game(self) -> None:
        """Play one move of the self-play game. At its end, take the winner's last positions."""
        positions = self.game_positions
        if not positions:
            positions.append(Position(dice.choice(PLAYER_NAMES), self.board_state))
        if primitive_position(positions[-1]):
            winner_name = get_winner(positions[-1].player, self.board_state.misere)
            ending = positions[-self.depth - CANDIDATE_MARGIN : -1]
            self.set_candidates([position for position in ending if position.player == winner_name])
            positions.clear()
        else:
            move = get_level_move(positions[-1], SELF_PLAY_LEVEL, MOVE_TIME_SECONDS)
            positions.append(do_move(positions[-1], move))

    def set_candidates(self, candidates: list[Position]) -> None:
        """Replace the candidates, and restart the node limit for the last, which is tested next."""
        self.candidates = candidates
        self.is_candidate_expired = self.search.create_node_limit(CANDIDATE_NODE_LIMIT)

    def test_last_candidate(self) -> None:
        """Solve the last candidate and remove it. Replace too fast a win with a slower variant."""
        *candidates, position = self.candidates
        if depth := find_win_depth(self.search, position, self.depth):
            if self.puzzle is None or depth >= self.puzzle.result.remoteness:
                self.update_puzzle(position, depth)
            if depth < self.depth and (variant := self.restore_square(position)):
                candidates.append(variant)
        self.set_candidates(candidates)

    def update_puzzle(self, position: Position, depth: int) -> None:
        """Make `position`, which is won in `depth` plies, the puzzle if it has few solutions."""
        all_solutions = generate_solutions(self.search, position, depth)
        solutions = list(islice(all_solutions, MAX_SOLUTION_COUNT + 1))
        if len(solutions) <= MAX_SOLUTION_COUNT:
            result = create_proved_result(position, "w", depth, solutions[0])
            is_subtle = get_level_move(position, BASELINE_LEVEL, MOVE_TIME_SECONDS) not in solutions
            self.puzzle = Puzzle(position, result, is_subtle)

    def restore_square(self, position: Position) -> Position | None:
        """Return `position` with one break undone near the piece to be trapped, if there is one."""
        geometry = self.search.geometry
        own_index, opponent_index, _ = encode_position(geometry, position)
        local_mask = geometry.radius_two_masks[own_index if geometry.misere else opponent_index]
        state = position.board_state
        broken_squares = sorted(state.water - self.board_state.water)
        squares = [s for s in broken_squares if local_mask >> geometry.index_by_square[s] & 1]
        if not squares:
            return None
        water = state.water - {dice.choice(squares)}
        grid = make_board(state.row_count, state.column_count, state.pieces, water).grid
        return Position(position.player, state._replace(grid=grid))


# ==================================================================================================
# Controllers: the names of the levels and bots that play a colour
# ==================================================================================================

BOT_EXTENSIONS = (".py", ".pyw")  # the file name extensions of a bot


def format_level(level: int) -> str:
    """Return the controller for one of the LEVELS."""
    return f"Level {level}"


def get_level(controller: str) -> int | None:
    """Return the level that `controller` names, or None for a person or a bot."""
    return next((level for level in LEVELS if format_level(level) == controller), None)


def get_bot_name(path: str, all_paths: Iterable[str] = ()) -> str:
    """Return the controller for the bot at `path`: its file name.

    Parent directories are prefixed until the name differs from the others in `all_paths`.
    """
    parts = path.split(os.sep)
    other_parts = [other.split(os.sep) for other in all_paths if other != path]
    part_count = 1
    while any(other[-part_count:] == parts[-part_count:] for other in other_parts):
        part_count += 1
    return format_single_line("/".join(parts[-part_count:]))


# ==================================================================================================
# The match loop: games between two functions, from seeded openings with the colours swapped
# ==================================================================================================

OPENING_DEPTH = 2  # the random plies in an opening, unless too few distinct openings result
MAX_OPENING_DEPTH = 6  # the most random plies in an opening
MAX_OPENING_ATTEMPTS = 200  # the consecutive rejected openings after which the depth increases
CONFIDENCE_Z_SCORE = 1.96  # the standard deviations on each side of a 95% interval

MoveFunction = Callable[[Position], Move]  # a player: a level, a bot or any other function


class ForfeitError(Exception):
    """The player to move has lost by a fault. str() gives the cause and the position."""

    def __init__(self, cause: str, position: Position) -> None:
        """Store `cause`, one line for GameRecord.forfeit, and describe `position` below it."""
        super().__init__(f"{cause}\n{format_position(position)}")
        self.cause = cause


class ScheduledGame(NamedTuple):
    """One game of a match."""

    number: int  # from 0, within the match
    opening: Position
    player_indexes: tuple[int, ...]  # Red's and Blue's indexes in the list of players


class GameResult(NamedTuple):
    """A finished game of a match."""

    scheduled_game: ScheduledGame
    game_record: GameRecord

    @property
    def winner_index(self) -> int:
        """The winner's index in the list of players."""
        red_index, blue_index = self.scheduled_game.player_indexes
        return red_index if self.game_record.get_winner() == RED else blue_index

    @property
    def loser_index(self) -> int:
        """The loser's index in the list of players."""
        red_index, blue_index = self.scheduled_game.player_indexes
        return blue_index if self.game_record.get_winner() == RED else red_index


def generate_openings(start_position: Position, opening_count: int, seed: int) -> list[Position]:
    """Return distinct, unfinished positions that random moves reach from `start_position`.

    Raises ValueError if fewer than `opening_count` are found.
    """
    rng = random.Random(seed)
    openings: dict[Position, None] = {}  # an ordered set
    depth, rejected_count = OPENING_DEPTH, 0
    while len(openings) < opening_count:
        position = start_position
        for _ in range(depth):
            if moves := generate_moves(position):
                position = do_move(position, rng.choice(moves))
        if position not in openings and not primitive_position(position):
            openings[position] = None
            rejected_count = 0
        elif rejected_count < MAX_OPENING_ATTEMPTS:
            rejected_count += 1
        elif depth < MAX_OPENING_DEPTH:
            depth, rejected_count = depth + 1, 0
        else:
            raise ValueError(
                f"the board has too few distinct openings for {2 * opening_count} games"
            )
    return list(openings)


def schedule_match(
    openings: Sequence[Position], game_count: int, player_indexes: tuple[int, ...] = (0, 1)
) -> list[ScheduledGame]:
    """Return `game_count` games in which two players play each opening from both sides."""
    colour_orders = (player_indexes, player_indexes[::-1])
    return [
        ScheduledGame(number, openings[number // 2], colour_orders[number % 2])
        for number in range(game_count)
    ]


def play_game(opening: Position, move_functions: Sequence[MoveFunction]) -> GameRecord:
    """Return the game that Red's and Blue's `move_functions` play from `opening`.

    A function forfeits by returning an illegal move or by raising ForfeitError.
    """
    game_record = GameRecord((opening,))
    position = opening
    while not primitive_position(position):
        try:
            move = move_functions[PLAYER_NAMES.index(position.player)](position)
        except ForfeitError as error:
            return game_record._replace(forfeit=error.cause)
        if cause := get_illegal_move_cause(position, move):
            return game_record._replace(forfeit=cause)
        position = do_move(position, move)
        game_record = game_record.add_move(move, position)
    return game_record


def play_match(
    move_functions: Sequence[MoveFunction], start_position: Position, game_count: int, seed: int
) -> Iterator[GameResult]:
    """Play two `move_functions` against each other in this process, and yield each result."""
    openings = generate_openings(start_position, math.ceil(game_count / 2), seed)
    for game in schedule_match(openings, game_count):
        ordered_functions = [move_functions[index] for index in game.player_indexes]
        yield GameResult(game, play_game(game.opening, ordered_functions))


def get_score_interval(win_count: int, game_count: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of the probability of a win."""
    z_squared = CONFIDENCE_Z_SCORE**2
    variance = win_count * (game_count - win_count) / game_count
    centre = (win_count + z_squared / 2) / (game_count + z_squared)
    radius = CONFIDENCE_Z_SCORE * math.sqrt(variance + z_squared / 4) / (game_count + z_squared)
    return max(0.0, centre - radius), min(1.0, centre + radius)


# ==================================================================================================
# Child processes: running one function of this file in another Python process
# ==================================================================================================

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

GAME_PATH = os.path.abspath(__file__)  # the file that a child process imports as `icebreaker`
CHILD_EXIT_SECONDS = 2.0  # how long a child process may take to exit before it is killed
# A child's program. It imports GAME_PATH whatever the file's name, and leaves Ctrl-C to its parent.
CHILD_PROGRAM = """
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
import importlib.machinery, importlib.util, sys
loader = importlib.machinery.SourceFileLoader("icebreaker", game_path)
module = importlib.util.module_from_spec(importlib.util.spec_from_loader("icebreaker", loader))
sys.modules["icebreaker"] = module
loader.exec_module(module)
module.run_child_process(*arguments)
"""


class ChildProcess:
    """A process that runs a function of this file, and exits when its parent does.

    Messages must hold built-in types only, since the parent's module may have another name.
    """

    def __init__(self, function: Callable[..., None], *arguments: object) -> None:
        """Start `function(connection, *arguments)` in a new process, without waiting for it."""
        import multiprocessing

        context = multiprocessing.get_context("spawn")  # the only start method on every system
        self.connection, child_connection = context.Pipe()
        # Nothing is sent on this pipe: the child exits when the parent's end closes.
        child_exit_pipe, self.exit_pipe = context.Pipe(duplex=False)
        arguments = (child_exit_pipe, function.__name__, child_connection, *arguments)
        variables = {"game_path": GAME_PATH, "arguments": arguments}
        self.process = context.Process(target=exec, args=(CHILD_PROGRAM, variables), daemon=True)
        # Hide the main script, which "spawn" would run again in the child.
        main_module = sys.modules["__main__"]
        sys.modules["__main__"] = ModuleType("__main__")
        try:
            self.process.start()
        finally:
            sys.modules["__main__"] = main_module
            child_connection.close()
            child_exit_pipe.close()

    def send_message(self, message: object) -> None:
        """Send `message`. If the child has exited, receive_messages() reports that."""
        with suppress(OSError):
            self.connection.send(message)

    def close(self, timeout: float = CHILD_EXIT_SECONDS) -> int | None:
        """Make the child exit, killing it after `timeout` seconds, and return its exit status."""
        self.exit_pipe.close()
        self.process.join(timeout)
        kill_process_group(self.process)
        self.connection.close()
        return self.process.exitcode


def receive_messages(
    children: Collection[ChildProcess], timeout: float | None
) -> dict[ChildProcess, Any]:
    """Wait up to `timeout` seconds for any of `children` to send a message or to exit.

    Returns the next message of each that has sent one, and None for each that has exited.
    """
    from multiprocessing.connection import wait

    connections = [child.connection for child in children]
    ready = wait([*connections, *(child.process.sentinel for child in children)], timeout)
    messages: dict[ChildProcess, Any] = {}
    for child in children:
        if child.connection in ready or child.process.sentinel in ready:
            messages[child] = None
            with suppress(EOFError, OSError):
                if child.connection in ready or child.connection.poll():
                    messages[child] = child.connection.recv()
    return messages


def create_process_group() -> None:
    """Make this process lead a group, so that the processes that it starts end when it does."""
    if sys.platform == "win32":
        from ctypes import c_uint32, c_void_p, sizeof, windll

        # A job object with JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, whose only handle closes at exit
        limits = (c_uint32 * (36 if sizeof(c_void_p) == 8 else 28))()
        limits[4] = 0x2000  # the LimitFlags of JOBOBJECT_EXTENDED_LIMIT_INFORMATION, class 9
        job = windll.kernel32.CreateJobObjectW(None, None)
        windll.kernel32.SetInformationJobObject(job, 9, limits, sizeof(limits))
        windll.kernel32.AssignProcessToJobObject(job, c_void_p(-1))  # -1 is the current process
        windll.kernel32.SetConsoleCtrlHandler(None, True)  # the group ignores Ctrl-C
    else:
        os.setsid()


def kill_process_group(process: BaseProcess) -> None:
    """Kill `process` and, if it has called create_process_group(), the rest of its group."""
    import signal

    if sys.platform != "win32" and process.is_alive() and process.pid:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.join()


def exit_child_process() -> NoReturn:
    """In a child: end this process and all that it has started."""
    import multiprocessing

    if sys.platform != "win32":  # on Windows, the job object does this
        for process in (*multiprocessing.active_children(), multiprocessing.current_process()):
            kill_process_group(process)
    os._exit(0)


def run_child_process(exit_pipe: Connection, function_name: str, *arguments: object) -> None:
    """In a child: call the function named `function_name`, and exit once `exit_pipe` closes."""
    import threading

    def exit_with_parent() -> None:
        """Wait for the parent's end of `exit_pipe` to close, and exit."""
        with suppress(EOFError, OSError):
            exit_pipe.recv()
        exit_child_process()

    create_process_group()
    threading.Thread(target=exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has closed the connection
        globals()[function_name](*arguments)
    exit_child_process()


def pack_position(position: Position) -> tuple[Any, ...]:
    """Return `position` as built-in types, for a message."""
    return (position.player, *position.board_state)


def unpack_position(fields: tuple[Any, ...]) -> Position:
    """Return the position that pack_position() converted to `fields`."""
    return Position(fields[0], BoardState(*fields[1:]))


# ==================================================================================================
# The bot server: loads a student's file in a child process, and answers requests for moves
# ==================================================================================================

BOT_LOAD_SECONDS = 10.0  # the time limit for a bot's top-level code, including its imports
TIMEOUT_MARGIN_SECONDS = 0.1  # added to a bot's time limit, for scheduling delays
BOT_KILL_DELAY_SECONDS = 2.0  # how long after its time limit an uninterruptible bot is ended
WATCHDOG_INTERVAL_SECONDS = 0.05  # the time between checks of a running bot's limits
MAX_OUTPUT_BYTES = 100_000  # the most that a bot may print in one move
MAX_CAUSE_LENGTH = 120  # the most characters of a forfeit's cause, after the file name and line


class BotError(Exception):
    """A fault of a bot that is not an exception in its own code."""


def convert_bot_move(value: Any) -> Move:
    """Return `value`, two pairs of integers of any type, as a Move, or raise BotError."""
    import reprlib

    with suppress(TypeError, ValueError):
        (step_column, step_row), (break_column, break_row) = value
        step = operator.index(step_column), operator.index(step_row)
        break_square = operator.index(break_column), operator.index(break_row)
        if all(abs(coordinate) <= sys.maxsize for coordinate in (*step, *break_square)):
            return step, break_square
    raise BotError(f"get_move returned {reprlib.repr(value)}, not (step_square, break_square)")


def reject_input(prompt: object = "") -> NoReturn:
    """Replace input() in a bot's process, which has no console to read."""
    raise BotError("called input()")


class BotServer:
    """A bot in its own process. Each reply is (move, cause, line_number, output).

    After a fault, move is None and the process exits.
    """

    def __init__(self, connection: Connection, path: str) -> None:
        """Capture this process's output, and start the thread that enforces the limits."""
        import builtins
        import threading

        self.connection = connection
        self.path = path
        self.deadline = math.inf  # when the running call times out, by time.perf_counter()
        self.seconds = 0.0  # the time limit of the running call
        self.reply_lock = threading.Lock()
        self.output = io.BytesIO()
        self.null_descriptor = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(self.null_descriptor, descriptor)
        sys.stdout = sys.stderr = self.output_stream = io.TextIOWrapper(
            self.output, "utf-8", "backslashreplace", newline="\n", write_through=True
        )
        builtins.input = reject_input
        threading.Thread(
            target=self.run_watchdog, args=[threading.get_ident()], daemon=True
        ).start()

    def load_bot(self) -> Callable[[Position], object]:
        """Run the bot's file as a module, and return its get_move function."""
        sys.path.insert(0, os.path.dirname(self.path))
        sys.argv = [self.path]
        module = sys.modules["__bot__"] = ModuleType("__bot__")
        module.__file__ = self.path
        with open(self.path, "rb") as file:
            code = compile(file.read(), self.path, "exec", dont_inherit=True)
        exec(code, vars(module))
        get_move: Callable[[Position], object] | None = vars(module).get("get_move")
        if not callable(get_move):
            raise BotError("defines no function get_move(position)")
        return get_move

    @contextmanager
    def enforce_limits(self, seconds: float) -> Iterator[None]:
        """Run a block of the bot's code for up to `seconds`. Any fault ends the process."""
        import faulthandler
        import traceback

        # The watchdog cannot run during one long operation such as 9**9**9; this timer can.
        hard_timeout = seconds + BOT_KILL_DELAY_SECONDS
        faulthandler.dump_traceback_later(hard_timeout, exit=True, file=self.null_descriptor)
        self.seconds = seconds
        self.deadline = time.perf_counter() + seconds + TIMEOUT_MARGIN_SECONDS
        try:
            yield
        except BaseException as error:
            frames = reversed(list(traceback.walk_tb(error.__traceback__)))
            line_number = self.find_line_number(frames)
            if isinstance(error, BotError):
                self.report_fault(str(error), line_number)
            if isinstance(error, SystemExit):
                self.report_fault("called sys.exit()", line_number)
            if isinstance(error, SyntaxError) and error.filename == self.path:
                self.report_fault(f"{type(error).__name__}: {error.msg}", error.lineno)
            self.report_fault(f"{type(error).__name__}: {error}".removesuffix(": "), line_number)
        if cause := self.get_exceeded_limit():
            self.report_fault(cause, None)
        self.deadline = math.inf
        faulthandler.cancel_dump_traceback_later()

    def get_exceeded_limit(self) -> str:
        """Return the cause of a forfeit if the bot has exceeded a limit, or else ""."""
        if self.output.tell() > MAX_OUTPUT_BYTES:
            return f"printed more than {MAX_OUTPUT_BYTES:,} bytes in one move"
        if time.perf_counter() > self.deadline:
            return f"timed out after {self.seconds:g} s"
        return ""

    def run_watchdog(self, thread_id: int) -> None:
        """Report a fault as soon as the bot, which runs in thread `thread_id`, exceeds a limit."""
        import traceback

        while not (cause := self.get_exceeded_limit()):
            time.sleep(WATCHDOG_INTERVAL_SECONDS)
        frames = traceback.walk_stack(sys._current_frames()[thread_id])
        self.report_fault(cause, self.find_line_number(frames))

    def find_line_number(self, frames: Iterable[tuple[Any, int]]) -> int | None:
        """Return the line number of the first of `frames` that is in the bot's file."""
        return next((line for frame, line in frames if frame.f_code.co_filename == self.path), None)

    def send_reply(self, move: Move | None, cause: str = "", line: int | None = None) -> None:
        """Send a reply, with the bot's output since the last one unless it exceeds the limit."""
        output = self.output.getvalue() if self.output.tell() <= MAX_OUTPUT_BYTES else b""
        self.output.seek(0)
        self.output.truncate()
        self.connection.send((move, cause, line, output.decode(errors="replace")))

    def report_fault(self, cause: str, line_number: int | None) -> NoReturn:
        """Send the `cause` of a forfeit, and exit."""
        with self.reply_lock:
            try:
                self.send_reply(None, cause, line_number)
            finally:
                exit_child_process()


def seed_random_generators(seed: int | str | None) -> None:
    """Seed the `random` module and the search's `dice`, unless `seed` is None."""
    if seed is not None:
        random.seed(seed)
        dice.seed(f"dice {seed}")


def serve_bot(connection: Connection, path: str, load_seed: int | str | None) -> None:
    """In a child: load the bot at `path`, then answer each (position, seconds, seed) request."""
    server = BotServer(connection, path)
    seed_random_generators(load_seed)
    with server.enforce_limits(BOT_LOAD_SECONDS):
        get_move = server.load_bot()
    while True:
        position_fields, seconds, seed = connection.recv()
        seed_random_generators(seed)
        with server.enforce_limits(seconds):
            move = convert_bot_move(get_move(unpack_position(position_fields)))
        with server.reply_lock:
            server.send_reply(move)


# ==================================================================================================
# Bots: asking a bot's process for a move
# ==================================================================================================

MAX_MOVE_SECONDS = 86_400.0  # a longer time limit is reduced to this, which every timer can hold


def print_bot_output(output: str) -> None:
    """Print a bot's `output` on stderr, apart from any results. A failure to print is ignored."""
    if output:
        with suppress(OSError, ValueError):
            print_progress("")
            print(output.removesuffix("\n"), file=sys.stderr, flush=True)


class BotProcess:
    """A student's bot. Its process starts at the first request, and again after a forfeit."""

    def __init__(self, path: str, seed: int | str | None = None, name: str = "") -> None:
        """Prepare the bot at `path`. Forfeits call it `name`, by default its file name."""
        self.path = os.path.abspath(path)
        self.name = name or get_bot_name(self.path)
        self.load_seed = seed  # seeds the bot's random numbers before its file is loaded
        self.next_seed: int | str | None = None  # if set, seeds them again at the next request
        self.child: ChildProcess | None = None
        self.position: Position | None = None  # the position of the outstanding request
        self.seconds = 0.0  # the time limit of that request
        self.request_time = 0.0  # when it was sent, by time.perf_counter()

    def request_move(self, position: Position, seconds: float) -> None:
        """Ask for a move in `position` within `seconds`, cancelling any outstanding request."""
        if self.position:
            self.close()
        self.position, self.seconds = position, min(seconds, MAX_MOVE_SECONDS)
        self.request_time = time.perf_counter()
        with suppress(OSError):  # poll_move() reports a process that could not start
            self.child = self.child or ChildProcess(serve_bot, self.path, self.load_seed)
            self.child.send_message((pack_position(position), self.seconds, self.next_seed))
        self.next_seed = None

    def poll_move(self, timeout: float | None = 0) -> Move | None:
        """Return the requested move, or None if there is none after `timeout` seconds.

        Raises ForfeitError if the bot has failed or its move is illegal.
        """
        position = self.position
        if not position:
            return None
        if not self.child:
            self.raise_forfeit(position, "its process could not be started")
        if not (replies := receive_messages([self.child], timeout)):
            return None
        reply: tuple[Move | None, str, int | None, str] | None = replies[self.child]
        if not reply:
            exit_status = self.child.close()
            elapsed_seconds = time.perf_counter() - self.request_time
            if exit_status == 1 and elapsed_seconds > self.seconds + BOT_KILL_DELAY_SECONDS:
                self.raise_forfeit(position, f"timed out after {self.seconds:g} s")
            self.raise_forfeit(position, f"its process exited with status {exit_status}")
        move, cause, line_number, output = reply
        print_bot_output(output)
        if not move or (cause := get_illegal_move_cause(position, move)):
            self.raise_forfeit(position, cause, line_number)
        self.position = None
        return move

    def get_move(self, position: Position, seconds: float) -> Move:
        """Request a move in `position` and wait for it, or raise ForfeitError."""
        self.request_move(position, seconds)
        move = self.poll_move(timeout=None)
        assert move, "poll_move() returns None only after a timeout"
        return move

    def raise_forfeit(self, position: Position, cause: str, line: int | None = None) -> NoReturn:
        """End the bot's process, and raise ForfeitError with its name, `line` and `cause`."""
        self.close()
        if len(cause) > MAX_CAUSE_LENGTH:
            cause = f"{cause[:MAX_CAUSE_LENGTH]}..."
        location = f"{self.name}, line {line}" if line else self.name
        raise ForfeitError(f"{location}: {format_single_line(cause)}", position)

    def close(self) -> None:
        """End the bot's process, and cancel any outstanding request."""
        if self.child:
            self.child.close(timeout=0)
        self.child = self.position = None


# ==================================================================================================
# Tournaments: a match between each pair of levels and bots, with one game at a time on each core
# ==================================================================================================

MAX_WORKER_COUNT = 30  # Windows waits for at most 63 handles, and each worker has two
INTERRUPT_CHECK_SECONDS = 0.25  # the longest wait for workers, since IDLE's Ctrl-C cannot end one


class Tournament(NamedTuple):
    """The settings of a round robin. A match is a tournament of two players."""

    controllers: Sequence[str]
    bot_paths: dict[str, str]  # the file of each controller that is a bot
    openings: Sequence[Position]  # every pair plays the same openings
    game_count: int  # for each pair
    seconds: float  # for each move
    seed: int  # for the players' random numbers


def get_core_count() -> int:
    """Return the number of processor cores that this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def serve_games(
    connection: Connection,
    controllers: Sequence[str],
    bot_paths: dict[str, str],
    seconds: float,
    seed: int,
) -> None:
    """In a child: play each ScheduledGame that is sent, and reply with (moves, forfeit, output)."""
    import multiprocessing

    multiprocessing.current_process().daemon = False  # a daemon may not start the bots' processes
    bots = {
        index: BotProcess(bot_paths[controller], f"{seed} {index}", controller)
        for index, controller in enumerate(controllers)
        if controller in bot_paths
    }
    while True:
        number, opening_fields, player_indexes = connection.recv()
        for index in bots.keys() - player_indexes:
            bots[index].close()
        # A game's seeds do not depend on which worker plays it, or on that worker's earlier games.
        game_seed = f"{seed} {number} {player_indexes}"
        dice.seed(game_seed)
        move_functions: list[MoveFunction] = []
        for index in player_indexes:
            if level := get_level(controllers[index]):
                move_functions.append(partial(get_level_move, level=level, seconds=seconds))
            else:
                bots[index].next_seed = f"{game_seed} {index}"
                move_functions.append(partial(bots[index].get_move, seconds=seconds))
        with redirect_stderr(io.StringIO()) as bot_output:
            game_record = play_game(unpack_position(opening_fields), move_functions)
        connection.send((game_record.moves, game_record.forfeit, bot_output.getvalue()))


def create_game_result(
    tournament: Tournament, game: ScheduledGame, moves: Sequence[Move], forfeit: str
) -> GameResult:
    """Return the result of `game`, given the `moves` and `forfeit` in a worker's reply."""
    positions = tuple(accumulate(moves, do_move, initial=game.opening))
    controllers = tuple(tournament.controllers[index] for index in game.player_indexes)
    date = time.strftime("%Y-%m-%d")
    game_record = GameRecord(positions, tuple(moves), controllers, forfeit=forfeit, date=date)
    return GameResult(game, game_record)


def play_tournament(tournament: Tournament, worker_count: int) -> Generator[GameResult, None, None]:
    """Yield the result of each game as it ends. Closing the generator ends the workers.

    Raises ChildProcessError if a worker exits.
    """
    controllers, bot_paths, openings, game_count, seconds, seed = tournament
    pairs = combinations(range(len(controllers)), 2)
    unplayed_games = {frozenset(pair): schedule_match(openings, game_count, pair) for pair in pairs}
    running_games: dict[ChildProcess, ScheduledGame] = {}
    workers: list[ChildProcess] = []

    def assign_game(worker: ChildProcess, previous_indexes: Sequence[int] = ()) -> None:
        """Send `worker` a game: if possible of its previous pair, whose bots are still loaded."""
        games = unplayed_games.get(frozenset(previous_indexes))
        if games := games or max(unplayed_games.values(), key=len):
            game = running_games[worker] = games.pop(0)
            worker.send_message((game.number, pack_position(game.opening), game.player_indexes))

    try:
        for _ in range(min(worker_count, MAX_WORKER_COUNT, len(unplayed_games) * game_count)):
            workers.append(ChildProcess(serve_games, controllers, bot_paths, seconds, seed))
            assign_game(workers[-1])
        while running_games:
            for worker, reply in receive_messages(running_games, INTERRUPT_CHECK_SECONDS).items():
                if not reply:
                    raise ChildProcessError(f"a worker process exited with status {worker.close()}")
                game = running_games.pop(worker)
                assign_game(worker, game.player_indexes)
                moves, forfeit, bot_output = reply
                print_bot_output(bot_output)
                yield create_game_result(tournament, game, moves, forfeit)
    finally:
        for worker in workers:
            worker.close()


# ==================================================================================================
# Match reports: progress, forfeits and the table of results
# ==================================================================================================

MAX_REPORTED_FORFEITS = 3  # the most distinct causes that are printed for one player


def format_forfeits(results: Sequence[GameResult], player_index: int) -> list[str]:
    """Return a report on each distinct cause of a player's forfeits, with one position for it."""
    positions_by_cause: dict[str, list[Position]] = {}
    for result in results:
        if result.game_record.forfeit and result.loser_index == player_index:
            positions = positions_by_cause.setdefault(result.game_record.forfeit, [])
            positions.append(result.game_record.positions[-1])
    reports = []
    for cause, positions in list(positions_by_cause.items())[:MAX_REPORTED_FORFEITS]:
        heading = format_count(len(positions), "forfeit")
        reports.append(f"{heading}: {cause}\n{format_position(positions[0])}\n")
    return reports


def format_standings(controllers: Sequence[str], results: Sequence[GameResult]) -> str:
    """Return a table with a row for each of `controllers`, in descending order of score."""
    win_counts, loss_counts, forfeit_counts = ([0] * len(controllers) for _ in range(3))
    for result in results:
        win_counts[result.winner_index] += 1
        loss_counts[result.loser_index] += 1
        forfeit_counts[result.loser_index] += bool(result.game_record.forfeit)
    name_width = max(map(len, ("Player", *controllers)))
    rows = []
    for name, wins, losses, forfeits in zip(
        controllers, win_counts, loss_counts, forfeit_counts, strict=True
    ):
        row = f"{name:{name_width}} {wins:6} {losses:7} {forfeits:9}"
        score = -1.0  # sorts a player with no finished game last
        if game_count := wins + losses:
            score = wins / game_count
            lower_bound, upper_bound = get_score_interval(wins, game_count)
            row += f" {score:7.1%}  {lower_bound:.1%} to {upper_bound:.1%}"
        rows.append((score, row))
    rows.sort(key=operator.itemgetter(0), reverse=True)
    heading = f"{'Player':{name_width}}   Wins  Losses  Forfeits   Score  95% interval"
    return "\n".join([heading, *(row for _, row in rows)])


def run_tournament(tournament: Tournament, output_path: str | None) -> None:
    """Play `tournament`, print its results, and write its games to any `output_path`.

    After Ctrl-C or an error, the finished games are still printed and written.
    """
    controllers = tournament.controllers
    total_text = format_count(math.comb(len(controllers), 2) * tournament.game_count, "game")
    results: list[GameResult] = []
    try:
        print_progress(f"0 of {total_text}")
        with closing(play_tournament(tournament, get_core_count())) as result_iterator:
            for result in result_iterator:
                results.append(result)
                print_progress(f"{len(results)} of {total_text}")
    finally:
        results.sort(key=get_schedule_order)
        try:
            if output_path and results:
                game_records = [result.game_record for result in results]
                write_text_atomically(output_path, format_games(game_records))
        finally:
            print_progress("")
            for index in range(len(controllers)):
                for report in format_forfeits(results, index):
                    print(report)
            settings = f"{tournament.seconds:g} s a move, seed {tournament.seed}"
            print(f"{len(results)} of {total_text}, {settings}")
            print(format_standings(controllers, results))


def get_schedule_order(result: GameResult) -> tuple[list[int], int]:
    """Return a key that sorts results by pair, then by game number."""
    return sorted(result.scheduled_game.player_indexes), result.scheduled_game.number


# ##################################################################################################
# PART 3: THE APPLICATION. Control flows one way: a Tk handler queues an event, the event becomes a
# click, Part 1's loop changes the state, and the window is updated from the state.
# ##################################################################################################


# ==================================================================================================
# Storage: the saved match, the history of rounds and puzzle progress. Failures become warnings
# ==================================================================================================

DEFAULT_SAVE_PATH = "~/.icebreaker/match.txt"  # the saved match, unless ICEBREAKER_SAVE is set
HISTORY_FILE_NAME = "history.txt"  # the latest rounds, beside the saved match
MAX_HISTORY_BYTES = 250_000  # a larger history is archived, so that each file opens quickly
PUZZLE_FILE_NAME = "puzzles.txt"  # the puzzle progress, beside the saved match
PUZZLE_FILE_HEADER = "Icebreaker puzzle progress, version 1"  # that file's first line


class SavedMatch(NamedTuple):
    """Everything that Continue restores. Each stack has its nearest record last."""

    undo_stack: tuple[GameRecord, ...]
    record: GameRecord
    redo_stack: tuple[GameRecord, ...]
    start_position: Position  # the match's set-up, whose mover may differ from this round's


class PuzzleProgress(NamedTuple):
    """The player's progress in the puzzles of one board size and rule set."""

    difficulty: int = 0
    streak: int = 0  # consecutive puzzles solved


storage_warnings: dict[str, str] = {}  # each warning by its subject; "" once it has been shown
puzzle_progress_cache: dict[str, PuzzleProgress] = {}  # progress in this process, by puzzle key


def get_save_path() -> str | None:
    """Return the absolute path of the saved match, or None if saving is off."""
    path = os.environ.get("ICEBREAKER_SAVE", DEFAULT_SAVE_PATH).strip()
    return os.path.abspath(os.path.expanduser(path)) if path not in ("", os.devnull) else None


def get_storage_directory() -> str | None:
    """Return the directory of the saved files, which may not exist yet; None if saving is off."""
    path = get_save_path()
    return os.path.dirname(path) if path else None


def get_storage_path(file_name: str) -> str | None:
    """Return the path of `file_name` in the storage directory, or None if saving is off."""
    directory = get_storage_directory()
    return os.path.join(directory, file_name) if directory else None


def get_history_path() -> str | None:
    """Return the path of the history file, which may not exist yet; None if saving is off."""
    return get_storage_path(HISTORY_FILE_NAME)


def pop_storage_warning() -> str:
    """Return one line about a damaged file or a failing disk that has not been shown yet, or ""."""
    for subject, warning in storage_warnings.items():
        if warning:
            storage_warnings[subject] = ""
            return warning
    return ""


@contextmanager
def handle_write_errors(path: str) -> Iterator[None]:
    """Turn the first OSError of any block that writes to `path` into a warning; ignore the rest."""
    try:
        with suppress(OSError):  # if this fails, so will the write
            os.makedirs(os.path.dirname(path), exist_ok=True)
        yield
    except OSError as error:
        warning = f"Games cannot be saved in {os.path.dirname(path)}: {error.strerror}"
        storage_warnings.setdefault("disk", warning)


def archive_file(path: str, label: str) -> str:
    """Rename the file at `path` by adding `label` and a unique suffix; return its new name."""
    stem, extension = os.path.splitext(path)
    new_path = f"{stem}-{label}-{os.urandom(3).hex()}{extension}"
    os.rename(path, new_path)
    return os.path.basename(new_path)


def quarantine_file(path: str, error: ValueError) -> None:
    """Keep the file at `path` under another name, and warn that `error` made it unreadable."""
    outcome = "cannot be used"
    with suppress(OSError):
        outcome = f"was kept as {archive_file(path, 'unreadable')}"
    storage_warnings.setdefault(path, f"{os.path.basename(path)} {outcome}: {error}")


def count_squares(game: GameRecord) -> int:
    """Return the number of steps and breaks in `game`."""
    return 2 * len(game.moves) + bool(game.step_position)


def get_record_prefix(game: GameRecord, square_count: int) -> GameRecord:
    """Return `game` as it was after its first `square_count` steps and breaks."""
    if square_count == count_squares(game):
        return game
    move_count, has_step = divmod(square_count, 2)
    positions = game.positions[: move_count + 1]
    step_position = do_step(positions[-1], game.moves[move_count][0]) if has_step else None
    return game._replace(
        positions=positions, moves=game.moves[:move_count], step_position=step_position
    )


def format_saved_match(match: SavedMatch) -> str:
    """Return `match` as game text, in which a record that is a prefix of the next is only a count.

    Each game's SavedPrefixes tag lists the records that it stands for, by their square counts.
    The last game's other tags hold the index of the current record, and the match's set-up.
    """
    games: list[tuple[GameRecord, list[int]]] = []  # latest first, as are the counts
    for game in (*match.redo_stack, match.record, *reversed(match.undo_stack)):
        square_count = count_squares(game)
        is_shorter = games and square_count <= count_squares(games[-1][0])
        if not is_shorter or get_record_prefix(games[-1][0], square_count) != game:
            games.append((game, []))
        games[-1][1].append(square_count)
    tags = {f"Saved{name}": text for name, text in get_position_tags(match.start_position).items()}
    tags["SavedIndex"] = str(len(match.undo_stack))
    texts = []
    for game, square_counts in games:
        tags["SavedPrefixes"] = " ".join(map(str, reversed(square_counts)))
        texts.append(format_game(game, tags))
        tags = {}
    return "\n".join(reversed(texts))


def read_saved_match(text: str) -> SavedMatch:
    """Return the match that format_saved_match() wrote as `text`, or raise ValueError."""
    records: list[GameRecord] = []
    tags: dict[str, str] = {}
    for parsed_game in parse_games(text):
        game = build_game(parsed_game)
        validate_board_size(game.positions[0].board_state)
        tags = {name[5:]: text or "" for name, text in parsed_game.tags if name.startswith("saved")}
        square_counts = [int(digits) for digits in re.findall(r"\d{1,9}", tags.get("prefixes", ""))]
        if max(square_counts, default=None) != count_squares(game):
            raise ValueError("its SavedPrefixes tag does not match its turns")
        records += [get_record_prefix(game, square_count) for square_count in square_counts]
    if "position" not in tags or tags.get("index", "") not in map(str, range(len(records))):
        raise ValueError("it is cut off, or is not a saved match")
    start_position, index = read_position_tags(tags), int(tags["index"])
    validate_board_size(start_position.board_state)
    redo_stack = tuple(reversed(records[index + 1 :]))
    return SavedMatch(tuple(records[:index]), records[index], redo_stack, start_position)


def save_match(match: SavedMatch | None) -> None:
    """Replace the saved match with `match`. None means that there is no match to continue."""
    path = get_save_path()
    if path and match:
        with handle_write_errors(path):
            write_text_atomically(path, format_saved_match(match))
    elif path and os.path.isfile(path):
        with handle_write_errors(path), suppress(FileNotFoundError):
            os.remove(path)  # unless another copy has removed it


def load_match() -> SavedMatch | None:
    """Return the saved match, or None if there is none or it cannot be continued."""
    path = get_save_path()
    if path and os.path.isfile(path):
        try:
            return read_saved_match(read_text_file(path))
        except ValueError as error:
            quarantine_file(path, error)
    return None


def append_history(record: GameRecord) -> None:
    """Add the whole turns of `record` to the history, unless it has none or is there already."""
    path = get_history_path()
    if not path or not record.moves:
        return
    text = format_game(record._replace(step_position=None), {"SavedIn": "history"})
    entry = f"\n{text}".encode()
    with suppress(OSError):  # there is no history yet, or another copy has just archived it
        with open(path, "rb") as file:
            if entry in file.read():
                return
        if os.path.getsize(path) > MAX_HISTORY_BYTES:
            archive_file(path, f"to-{time.strftime('%Y-%m-%d')}")
    # One write in append mode does not interleave with another process's. If it is cut short,
    # the next entry still starts on a new line, and read_games() skips the partial one.
    with handle_write_errors(path), open(path, "ab") as appended_file:
        appended_file.write(entry)


def get_puzzle_key(board_state: BoardState) -> str:
    """Return the name of the size and rules of `board_state` in the puzzle progress file."""
    key = f"{board_state.column_count}x{board_state.row_count} {format_rules(board_state)}"
    return key if format_directions() == STANDARD_DIRECTIONS else f"{key} {format_directions()}"


def load_puzzle_file() -> dict[str, PuzzleProgress]:
    """Return the progress in the puzzle progress file, by puzzle key; {} if it is unusable."""
    path = get_storage_path(PUZZLE_FILE_NAME)
    if not path or not os.path.isfile(path):
        return {}
    try:
        header, _, body = normalise_text(read_text_file(path)).partition("\n")
        entries = re.findall(r"(?m)^(.*): difficulty (\d{1,9}), streak (\d{1,9})$", body)
        if header != PUZZLE_FILE_HEADER or len(entries) != len(body.splitlines()):
            raise ValueError(f"it is damaged, or needs a later {GAME_NAME}")
    except ValueError as error:
        quarantine_file(path, error)
        return {}
    return {key: PuzzleProgress(*map(int, numbers)) for key, *numbers in entries}


def load_puzzle_progress(board_state: BoardState) -> PuzzleProgress:
    """Return the puzzle progress for the size and rules of `board_state`."""
    key = get_puzzle_key(board_state)
    return puzzle_progress_cache.get(key) or load_puzzle_file().get(key, PuzzleProgress())


def save_puzzle_progress(board_state: BoardState, progress: PuzzleProgress) -> None:
    """Store `progress` for the size and rules of `board_state`, keeping that of the others."""
    key = get_puzzle_key(board_state)
    puzzle_progress_cache[key] = progress
    path = get_storage_path(PUZZLE_FILE_NAME)
    if path:
        lines = [
            f"{name}: difficulty {difficulty}, streak {streak}\n"
            for name, (difficulty, streak) in (load_puzzle_file() | {key: progress}).items()
        ]
        with handle_write_errors(path):
            write_text_atomically(path, "".join([PUZZLE_FILE_HEADER, "\n", *lines]))


# ==================================================================================================
# The application's state, and its relation to Part 1's state variables
# ==================================================================================================


class TurnState:
    """What belongs to one turn, and is discarded when the turn ends or a record is restored."""

    def __init__(self) -> None:
        """Start a turn."""
        self.task_start_time = time.perf_counter()  # when the current task began
        self.level_search: LevelSearch | None = None  # the computer's search in progress
        self.is_bot_move_requested = False  # whether the bot has been sent this position
        self.pending_move: Move | None = None  # the move that the computer has chosen
        self.is_hint_requested = False
        self.is_break_hidden = False  # whether the hint shows only its step, as in a puzzle
        self.hint: Hint | None = None  # the hint on display
        self.cursor: Square | None = None  # the keyboard's square; None means the player's own


class AnimationState:
    """When the latest step and break were played, and whether a piece is being dragged."""

    step_time = -math.inf
    break_time = -math.inf
    is_dragging = False


class Practice:
    """Play from one position, and the match that is suspended meanwhile."""

    def __init__(self) -> None:
        """Suspend the current screen, set-up and round."""
        self.return_screen = screen
        self.suspended_setup = setup
        self.suspended_record = record
        self.puzzle: Puzzle | None = None  # the puzzle being solved, if this is one
        self.outcome = ""  # how that puzzle counts, once this is decided


class Session:
    """The state of one call of main(), apart from Part 1's variables and the game record."""

    def __init__(self) -> None:
        """Start with no match."""
        self.board_presets: dict[str, BoardState] = {}  # the splash's boards, by caption
        self.match_setup: GameRecord | None = None  # the set-up to which the scores belong
        self.round_winners: dict[int, str] = {}  # by the number of rounds won before each
        self.resumed_match: SavedMatch | None = None  # not saved until it changes
        self.saved_match: SavedMatch | None = None  # what the saved match file holds
        self.archived_positions: Sequence[Position] = ()  # the latest round sent to the history
        self.computer_moves: dict[Position | None, Move] = {}  # by the position after their step
        self.practice: Practice | None = None  # the practice that has suspended the match
        self.bot_paths: dict[str, str] = {}  # by controller, from the command line only
        self.bot_processes: dict[tuple[str, str], BotProcess] = {}  # by colour and controller
        self.bot_seconds = 0.0  # a bot's time for a move
        self.puzzle_search: PuzzleSearch | None = None  # the puzzle that is being generated
        self.is_hint_used = False  # whether to analyse ahead for hints in this match
        self.is_paused = False  # whether a round between two computers is paused
        self.is_help_visible = False
        self.is_keyboard_in_use = False  # whether to display the cursor and the focus
        self.notice = ""  # the status message of a screen other than the main window
        self.click_queue: deque[Point] = deque()  # clicks that the program itself has made


session: Session = Session()  # the state of the application
turn: TurnState = TurnState()  # the state of the current turn
animation: AnimationState = AnimationState()  # the state of the board's animations
analysis_cache: AnalysisCache = AnalysisCache()  # every search result that the windows use
setup: GameRecord = GameRecord(())  # the start position and controllers of the next round
record: GameRecord = GameRecord(())  # the current round
undo_stack: list[GameRecord] = []  # the records that UNDO restores, the nearest last
redo_stack: list[GameRecord] = []  # the records that REDO restores, the nearest last
course_buttons: list[tuple[str, Action]] = []  # the buttons that Part 1 defines for this screen


def get_current_position() -> Position:
    """Return an immutable copy of Part 1's state variables."""
    grid = tuple(map(tuple, board))
    pieces = tuple((column, row) for column, row in get_piece_squares())
    return Position(player, BoardState(grid, pieces, is_diagonal_allowed, is_misere))


def load_position(position: Position) -> None:
    """Set Part 1's state variables to the start of a turn in `position`."""
    global player, task, board, winner, is_diagonal_allowed, is_misere
    player, (grid, pieces, is_diagonal_allowed, is_misere) = position
    board = list(map(list, grid))
    for name, square in zip(PLAYER_NAMES, pieces, strict=True):
        players[name]["square"] = square
    task = MOVE
    winner = None


def set_scores(new_scores: Sequence[int]) -> None:
    """Set Red's and Blue's scores."""
    scores.update(zip(PLAYER_NAMES, new_scores, strict=True))


def is_computer(game: GameRecord, name: str) -> bool:
    """Return whether a level or a bot plays the colour called `name` in `game`."""
    controller = game.get_controller(name)
    return get_level(controller) is not None or controller in session.bot_paths


def is_computer_match() -> bool:
    """Return whether computers play both colours."""
    return is_computer(record, RED) and is_computer(record, BLUE)


def is_computer_turn() -> bool:
    """Return whether the round is waiting for a computer."""
    return is_computer(record, player) and not is_round_over()


def show_notice(text: str) -> None:
    """Display a status message on the current screen."""
    if screen == GAME_SCREEN:
        set_click_message(text)
    else:
        session.notice = text


def create_click(action: Action | None, square: Square = NO_SQUARE) -> Point:
    """Return a click that makes Part 1's loop call `action`, or if that is None play `square`."""
    click = get_square_centre(square)
    click.action = action
    return click


# ==================================================================================================
# Fatal errors
# ==================================================================================================

ERROR_ICON = 0x10  # MB_ICONERROR, the icon of a Windows error dialog


def exit_with_error(error_message: str) -> NoReturn:
    """Exit with `error_message` on one line, and on Windows in a dialog too."""
    message = f"{GAME_NAME} {error_message}"
    # pythonw has no console, and the console of a double-click closes before it can be read.
    if sys.platform == "win32" and ("pythonw" in sys.executable.lower() or sys.stderr.isatty()):
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, message, GAME_NAME, ERROR_ICON)
    sys.exit(message)


# ==================================================================================================
# Images: each file is read once for each size
# ==================================================================================================

MAX_ZOOMED_SIZE = 1024  # the largest side, in pixels, of a temporary copy in resize_image()


def resize_image(photo: Any, size: int) -> Any:
    """Return a copy of the PhotoImage `photo` whose longest side is at most `size`."""
    longest_side = max(photo.width(), photo.height(), 1)
    # Tk scales only by integers, so find the zoom / subsample ratio that is nearest to `size`.
    zooms = range(1, max(1, MAX_ZOOMED_SIZE // longest_side) + 1)
    ratios = [(zoom, math.ceil(zoom * longest_side / size)) for zoom in zooms]
    zoom, subsample = max(ratios, key=lambda ratio: ratio[0] / ratio[1])
    return photo.zoom(zoom).subsample(subsample)


@lru_cache(maxsize=64)
def load_image(file_name: str, size: int) -> Any:
    """Return the PhotoImage of `file_name`, no larger than `size`. Its `source` is these two."""
    path = get_image_path(file_name, size)
    try:
        photo = Image(Point(0, 0), path).img
    except tkinter.TclError:
        suggested_fix = "Put that GIF or PNG beside the game, or restore its images."
        exit_with_error(f"cannot read {file_name}. {suggested_fix}")
    if path == os.path.join(BASE_DIRECTORY, file_name):  # a student's file has only one size
        photo = resize_image(photo, size)
    photo.source = (file_name, size)
    return photo


@lru_cache(maxsize=1)
def get_blank_image() -> Image:
    """Return an empty Image to copy, because Image() would create a PhotoImage at each call."""
    return Image(Point(0, 0), 0, 0)


def create_cached_image(centre: Point, file_name: str, size: float) -> Image:
    """Return an undrawn Image that shares its pixels with the others of its file and `size`."""
    image = copy.copy(get_blank_image())
    image.anchor = centre.clone()
    image.img = load_image(file_name, max(1, round(size)))
    return image


# ==================================================================================================
# Scaling: graphics objects keep their coordinates, and the window fits them to its size in pixels
# ==================================================================================================

Coordinates = tuple[float, float]  # (x, y) in a window
if TYPE_CHECKING:
    MixinBase = Any  # a mixin's other base class is GraphWin, which has no type annotations
else:
    MixinBase = object


class Bounds(NamedTuple):
    """A rectangular area of a window."""

    x: float
    y: float
    width: float
    height: float

    def contains(self, point: Coordinates) -> bool:
        """Return whether `point` is inside this area."""
        x, y = point
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def get_centre(self) -> Coordinates:
        """Return the centre of this area."""
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, margin: float) -> Bounds:
        """Return this area with `margin` removed from every side."""
        width, height = self.width - 2 * margin, self.height - 2 * margin
        return Bounds(self.x + margin, self.y + margin, width, height)

    def translate(self, dx: float, dy: float) -> Bounds:
        """Return this area moved by (`dx`, `dy`)."""
        return Bounds(self.x + dx, self.y + dy, self.width, self.height)

    def split(self, width: float, gap: float) -> tuple[Bounds, Bounds]:
        """Return the leftmost `width` of this area, and the remainder after `gap`."""
        remainder = Bounds(self.x + width + gap, self.y, self.width - width - gap, self.height)
        return self._replace(width=width), remainder


class ScalingMixin(MixinBase):  # type: ignore[misc]
    """Makes a GraphWin resizable, by scaling every object that is drawn in it."""

    def init_scaling(self, viewport: Bounds, size: tuple[int, int], dpi: int) -> None:
        """Display the area `viewport` in `size` pixels, on a screen of resolution `dpi`."""
        self.viewport = viewport
        self.dpi = dpi
        self.item_configs: dict[int, tuple[Any, dict[str, Any]]] = {}  # by canvas item id
        self.scaled_images: dict[int, Any] = {}  # by item id; Tk needs a reference to each
        self.set_transform(*size)
        self.bind("<Configure>", self.on_resize)

    def set_transform(self, width: int, height: int) -> None:
        """Centre the viewport in `width` by `height` pixels, at the largest scale that fits."""
        viewport = self.viewport
        self.pixel_size = (width, height)
        self.zoom = min(width / viewport.width, height / viewport.height)
        left = viewport.x - (width / self.zoom - viewport.width) // 2
        top = viewport.y - (height / self.zoom - viewport.height) // 2
        right = left + (width - 1) / self.zoom
        bottom = top + (height - 1) / self.zoom
        self.trans = Transform(width, height, left, bottom, right, top)

    def on_resize(self, event: Any) -> None:
        """Redraw every object at the new scale, in the same stacking order."""
        if (event.width, event.height) == self.pixel_size or min(event.width, event.height) < 2:
            return
        self.set_transform(event.width, event.height)
        for item_id in self.find_all():
            if item_id in self.item_configs:  # plot() draws lines that have no object
                item, _ = self.item_configs[item_id]
                item.undraw()
                item.draw(self)

    def scale_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return a copy of the canvas item `options`, with lengths and the font scaled."""
        scaled = dict(options)
        if "font" in options:
            family, size, style = options["font"]
            points = max(1, round(size * self.zoom * STANDARD_DPI / self.dpi))
            scaled["font"] = (family, points, style)
        if self.zoom != 1 and float(options.get("width", 0)) > 0:
            scaled["width"] = max(1, round(float(options["width"]) * self.zoom))
        if "arrowshape" in options:
            scaled["arrowshape"] = [length * self.zoom for length in options["arrowshape"]]
        return scaled

    def shrink_to_fit(self, item: Any) -> None:
        """Reduce the font size of a Text until it fits the viewport, and any `max_height`."""
        max_width = self.viewport.width * self.zoom
        max_height = getattr(item, "max_height", math.inf) * self.zoom + 1
        family, size, style = self.scale_options(item.config)["font"]
        while size > 1:
            left, top, right, bottom = self.bbox(item.id)
            if right - left <= max_width and bottom - top <= max_height:
                break
            size -= 1
            self.itemconfigure(item.id, font=(family, size, style))

    def create_text(self, x: float, y: float, options: dict[str, Any]) -> Any:
        """Create a text item with scaled `options`, so that Tk loads no other font size."""
        return super().create_text(x, y, self.scale_options(options))

    def addItem(self, item: Any) -> None:
        """Scale an object that has just been drawn. Every draw() method calls this."""
        super().addItem(item)
        self.item_configs[item.id] = (item, dict(item.config))
        if isinstance(item, Text):
            self.shrink_to_fit(item)
        elif isinstance(item, Image) and self.zoom != 1:
            self.scaled_images[item.id] = self.scale_image(item.img)
            self.itemconfigure(item.id, image=self.scaled_images[item.id])
        elif (options := self.scale_options(item.config)) != item.config:
            self.itemconfigure(item.id, options)

    def scale_image(self, photo: Any) -> Any:
        """Return the PhotoImage `photo` at the window's scale."""
        if hasattr(photo, "source"):
            file_name, size = photo.source
            return load_image(file_name, math.ceil(size * self.zoom))
        return resize_image(photo, math.ceil(max(photo.width(), photo.height(), 1) * self.zoom))

    def delItem(self, item: Any) -> None:
        """Release an object that has just been undrawn. Every undraw() method calls this."""
        super().delItem(item)
        del self.item_configs[item.id]
        self.scaled_images.pop(item.id, None)

    def itemconfig(self, item_id: int, options: dict[str, Any]) -> None:
        """Scale and apply `options` if they have changed. setFill() and the like call this."""
        item, applied_options = self.item_configs[item_id]
        if options != applied_options:
            changes = dict(options.items() - applied_options.items())
            applied_options.update(changes)
            if "text" in changes:
                changes["font"] = options["font"]  # reverse any shrinking for the previous text
            self.itemconfigure(item_id, self.scale_options(changes))
            if "font" in changes:
                self.shrink_to_fit(item)


# ==================================================================================================
# The event queue: Tk's handlers only append to it, so no input is lost and none acts out of order
# ==================================================================================================

PRESS = "press"  # the kind of event when the left mouse button goes down
RELEASE = "release"  # the kind of event when the left mouse button goes up
KEY = "key"  # the kind of event for a key, the wheel or another mouse button
POINTER_OUTSIDE = (-1e9, -1e9)  # coordinates that are outside every window
IDLE_TIMEOUT_SECONDS = 0.25  # the longest sleep, because Ctrl-C is handled between Tcl calls
DONT_WAIT = 2  # TCL_DONT_WAIT, the flag that stops dooneevent() from blocking

SHIFT_MASK = 0x1  # the bit of an event's state for Shift
CONTROL_MASK = 0xC if sys.platform == "darwin" else 0x4  # the bits for Ctrl, and Command on macOS
# the bit for the modifier that types a key's third symbol; Windows reports AltGr as Ctrl+Alt
ALT_GR_MASK = {"win32": 0x20000, "darwin": 0x10}.get(sys.platform, 0x80)
MIN_NON_LATIN_KEYSYM = 0x400  # the keysyms of other alphabets start here
SHORTCUT_LETTERS = "bchlmopqrsuvyz"  # the letters that shortcuts use
# the key code of each of SHORTCUT_LETTERS, for keyboard layouts that have another alphabet
LETTER_KEY_CODES = {
    "win32": tuple(SHORTCUT_LETTERS.upper().encode()),
    "darwin": (11, 8, 4, 37, 46, 31, 35, 12, 15, 1, 32, 9, 16, 6),
}.get(sys.platform, (56, 54, 43, 46, 58, 32, 33, 24, 27, 39, 30, 55, 29, 52))
# the longest interval at which Windows repeats a held key, with no release in between
REPEAT_MILLISECONDS = 1100 if sys.platform == "win32" else 0
# the time after a release within which X11 and macOS repeat a held key
RELEASE_MILLISECONDS = 0 if sys.platform == "win32" else 2

WHEEL_BUTTONS = {4: 1, 5: -1}  # the notches for each mouse button by which X11 reports the wheel
NOTCH_DELTA = 120  # the delta of one wheel notch, except with Tk 8.6 on macOS
SWIPE_DELTA = 120 if sys.platform == "win32" else 60  # the <TouchpadScroll> delta for one step
MACOS_SWIPE_DELTA = 10  # the delta for one step within a swipe, with Tk 8.6 on macOS
SWIPE_MILLISECONDS = 50  # the longest interval between two events of one swipe

exit_status: int | None = None  # set once the window's X or Ctrl-C has asked the program to end


class InputEvent(NamedTuple):
    """A mouse or keyboard event."""

    kind: str  # PRESS, RELEASE or KEY
    tk_event: Any
    key: str = ""  # a name such as "ctrl+z", "wheel up" or "button 3"
    is_repeat: bool = False  # whether the key is being held down


def request_exit(status: int = 0) -> None:
    """Make the window close once it has no queued events."""
    global exit_status
    exit_status = status


def get_key_name(event: Any) -> str:
    """Return a name such as "ctrl+z", which neither Caps Lock nor another alphabet changes."""
    if event.state & ALT_GR_MASK:
        return ""
    key: str = event.keysym.lower().removeprefix("kp_").removeprefix("iso_left_")
    # Key codes identify letters on Windows, but physical keys elsewhere, so there they serve only
    # for other alphabets. Greek and Hebrew layouts have ";" and "/" on the Q key.
    is_non_latin = event.keysym_num >= MIN_NON_LATIN_KEYSYM or chr(event.keysym_num) in ";/"
    if is_non_latin or (sys.platform == "win32" and event.char != "@"):  # "@" is AltGr+Q
        code = event.keycode >> 24 if sys.platform == "darwin" else event.keycode
        if code in LETTER_KEY_CODES:
            key = SHORTCUT_LETTERS[LETTER_KEY_CODES.index(code)]
    if key == "enter":
        key = "return"
    if event.state & SHIFT_MASK and key in ("z", "m", "tab"):
        key = "shift+" + key
    if event.state & CONTROL_MASK:
        key = "ctrl+" + key
    return key


class EventQueueMixin(MixinBase):  # type: ignore[misc]
    """Gives a GraphWin a queue of input events, and waits for them without polling."""

    repeat_deadlines: dict[int, int] = {}  # by key code; shared, as a key is held across windows

    def init_events(self) -> None:
        """Bind the handlers."""
        self.events: deque[InputEvent] = deque()
        self.pointer: Coordinates = POINTER_OUTSIDE
        self.scroll_notches = 0.0  # the scrolling that has not yet made a whole step
        self.scroll_time = 0
        self.bind("<ButtonPress-1>", partial(self.on_left_button, PRESS))
        self.bind("<ButtonRelease-1>", partial(self.on_left_button, RELEASE))
        self.bind("<ButtonPress>", self.on_other_button)
        self.bind("<Motion>", self.on_pointer_motion)
        self.bind("<Leave>", self.on_pointer_motion)
        self.master.bind("<KeyPress>", self.on_key_press)
        self.master.bind("<KeyRelease>", self.on_key_release)
        self.master.bind("<MouseWheel>", self.on_wheel)
        if tkinter.TkVersion >= 9:
            self.master.bind("<TouchpadScroll>", self.on_touchpad_scroll)
        self.master.protocol("WM_DELETE_WINDOW", request_exit)

    def on_pointer_motion(self, event: Any) -> None:
        """Store the pointer's coordinates."""
        is_outside = event.type == tkinter.EventType.Leave
        self.pointer = POINTER_OUTSIDE if is_outside else self.toWorld(event.x, event.y)

    def on_left_button(self, kind: str, event: Any) -> None:
        """Queue a PRESS or a RELEASE."""
        self.on_pointer_motion(event)
        self.events.append(InputEvent(kind, event))

    def on_other_button(self, event: Any) -> None:
        """Queue another mouse button, or X11's wheel, as a key."""
        if event.num in WHEEL_BUTTONS:
            self.queue_scroll(event, WHEEL_BUTTONS[event.num])
        else:
            self.events.append(InputEvent(KEY, event, f"button {event.num}"))

    def on_wheel(self, event: Any) -> None:
        """Convert a <MouseWheel> delta to notches."""
        notches = event.delta / NOTCH_DELTA
        if sys.platform == "darwin" and tkinter.TkVersion < 9:
            # A notch is an isolated delta of 1, and a swipe is a rapid series of small deltas.
            is_swipe = 0 <= event.time - self.scroll_time < SWIPE_MILLISECONDS
            notches = event.delta / MACOS_SWIPE_DELTA if is_swipe else math.copysign(1, event.delta)
        self.queue_scroll(event, notches)

    def on_touchpad_scroll(self, event: Any) -> None:
        """Convert a <TouchpadScroll> delta, which packs dx and dy in 16 bits each, to notches."""
        packed = (event.delta & 0xFFFFFFFF).to_bytes(4, "big")
        dx, dy = (int.from_bytes(half, "big", signed=True) for half in (packed[:2], packed[2:]))
        if abs(dy) > abs(dx):
            self.queue_scroll(event, dy / SWIPE_DELTA)

    def queue_scroll(self, event: Any, notches: float) -> None:
        """Queue a key for each whole notch of vertical scrolling. Positive `notches` are upward."""
        if event.state & SHIFT_MASK:  # Tk reports horizontal scrolling as Shift
            return
        if notches * self.scroll_notches < 0:
            self.scroll_notches = 0
        self.scroll_time = event.time
        steps = int(round(self.scroll_notches + notches, 6))  # so that three thirds make a step
        self.scroll_notches += notches - steps
        key = "wheel up" if steps > 0 else "wheel down"
        self.events.extend([InputEvent(KEY, event, key)] * abs(steps))

    def on_key_press(self, event: Any) -> None:
        """Queue a key, and store it for checkKey()."""
        time_left = self.repeat_deadlines.get(event.keycode, event.time) - event.time
        is_repeat = event.time != 0 and 0 < time_left <= REPEAT_MILLISECONDS + RELEASE_MILLISECONDS
        self.repeat_deadlines[event.keycode] = event.time + REPEAT_MILLISECONDS
        self.events.append(InputEvent(KEY, event, get_key_name(event), is_repeat))
        self.lastKey = event.keysym

    def on_key_release(self, event: Any) -> None:
        """Store the time of a release, which may be part of an auto-repeat."""
        self.repeat_deadlines[event.keycode] = event.time + RELEASE_MILLISECONDS

    def has_input(self) -> bool:
        """Run Tk's pending handlers until one queues an event. Return whether input is waiting."""
        while not self.events and exit_status is None:
            if not self.tk.dooneevent(DONT_WAIT):
                return False
        return True

    def pop_event(self, timeout: float = 0) -> InputEvent | None:
        """Return the next event, or None after sleeping for at most `timeout` seconds.

        Like GraphWin's methods, raise GraphicsError if the user has closed the window.
        """
        if timeout > 0 and not self.has_input():
            timer = self.tk.createtimerhandler(math.ceil(1000 * timeout), lambda: None)
            self.tk.dooneevent()
            timer.deletetimerhandler()
        if self.isOpen() and not self.has_input():
            return None
        if self.isOpen() and self.events:
            return self.events.popleft()
        self.close()
        raise GraphicsError("the window is closed")

    def checkMouse(self) -> Point | None:
        """Return the next queued click, or None. Discard the events before it."""
        while event := self.pop_event():
            if event.kind == PRESS:
                return Point(*self.toWorld(event.tk_event.x, event.tk_event.y))
        return None

    def getMouse(self) -> Point:
        """Wait for a click, and return it."""
        while True:
            event = self.pop_event(IDLE_TIMEOUT_SECONDS)
            if event and event.kind == PRESS:
                return Point(*self.toWorld(event.tk_event.x, event.tk_event.y))

    def checkKey(self) -> str:
        """Return the name of the last key pressed since the previous call, or ""."""
        self.update()
        if exit_status is not None:
            self.close()
        key: str = super().checkKey()
        return key

    def getKey(self) -> str:
        """Wait for a key press, and return the key's name."""
        self.lastKey = ""
        while not self.lastKey:
            self.pop_event(IDLE_TIMEOUT_SECONDS)
        return self.checkKey()


# ==================================================================================================
# The game window: a GraphWin with both mixins, which opens where the previous one was left
# ==================================================================================================

REVIEW_SCREEN = "review"  # the window that evaluates each turn of a round
GAME_LIST_SCREEN = "game list"  # the window that lists the games of a file
IS_X11 = sys.platform not in ("win32", "darwin")  # whether this is neither Windows nor macOS
LAYOUT_HEIGHT = 652  # the height for which the screens other than the main window are laid out
SCORE_VIEWPORT_TOP = -62  # the y at the top of the score screen, which centres its contents
DESKTOP_BARS_HEIGHT = 112  # the height to leave for a title bar and a task bar
MIN_WINDOW_SIDE = 120  # the least width and height to which a window can be resized
NORMAL = "normal"  # the state of a window that has a size of its own
MAXIMISING = "maximising"  # the state of a new window until the desktop has maximised it
MAXIMISED = "maximised"  # the state of a window that fills the screen


class Desktop:
    """The screen's measurements, and the geometry that each window inherits from the last."""

    dpi = STANDARD_DPI
    dpi_scale = 1.0  # pixels per unit of length, at which objects have their usual size
    initial_size = (WINDOW_WIDTH, WINDOW_HEIGHT)
    size = initial_size
    offset = ""  # such as "+40+20", or "" to let the desktop choose
    window_state = NORMAL


desktop: Desktop = Desktop()  # the screen, and the windows' size and position on it


@lru_cache(maxsize=1)
def get_game_window_class() -> Any:
    """Return the class GameWindow, which cannot be defined until graphics.py is loaded."""

    class GameWindow(EventQueueMixin, ScalingMixin, GraphWin):  # type: ignore[misc]
        """A resizable GraphWin with an event queue."""

        def pack(self) -> None:
            """Fill the frame, and hide it until it has its geometry. GraphWin() calls this."""
            self.master.withdraw()
            super().pack(fill="both", expand=True)

        def bind_all(self, *_: Any) -> None:
            """Skip GraphWin's global key binding, which would keep a closed window in memory."""

        def close(self) -> None:
            """Close the window, and undraw its objects so that graphics.py frees their images."""
            super().close()
            for item in self.items:
                item.undraw()

    return GameWindow


def get_required_size(board_state: BoardState) -> tuple[int, int]:
    """Return the size in which the main window can display `board_state` at SQUARE_SIZE."""
    width = board_state.column_count * SQUARE_SPACING - GAP + 2 * MARGIN
    height = board_state.row_count * SQUARE_SPACING - GAP + MARGIN + PANEL_HEIGHT
    return max(width, WINDOW_WIDTH, MIN_WINDOW_WIDTH), max(height, WINDOW_HEIGHT, MIN_WINDOW_HEIGHT)


def get_zoom(width: float, height: float) -> float:
    """Return the least scale for a window of this size: the board shrinks before the panel."""
    return min(desktop.dpi_scale, width / MIN_WINDOW_WIDTH, height / MIN_WINDOW_HEIGHT)


def measure_desktop(root: Any, board_state: BoardState) -> None:
    """Choose the windows' initial geometry, for `board_state` on the screen of the Tk `root`."""
    global desktop
    desktop = Desktop()
    desktop.dpi = measure_dpi()
    desktop.dpi_scale = max(1, round(4 * desktop.dpi / STANDARD_DPI) / 4)  # in steps of 25%
    max_width = root.winfo_screenwidth()
    max_height = root.winfo_screenheight() - round(DESKTOP_BARS_HEIGHT * desktop.dpi_scale)
    width, height = WINDOW_WIDTH, WINDOW_HEIGHT
    if board_state.column_count > COLUMNS or board_state.row_count > ROWS:
        width, height = get_required_size(board_state)
    zoom = get_zoom(max_width, max_height)
    if round(zoom * height) > max_height:  # the squares will shrink, and so need less width
        spacing = (max_height / zoom - MARGIN - PANEL_HEIGHT) / board_state.row_count
        board_width = round(spacing * board_state.column_count)
        width = min(width, max(board_width + 2 * MARGIN, MIN_WINDOW_WIDTH))
    width, height = min(round(zoom * width), max_width), min(round(zoom * height), max_height)
    desktop.size = desktop.initial_size = (width, height)
    if not IS_X11:  # X11 counts all monitors as one screen, so there the desktop must choose
        desktop.offset = f"+{(max_width - width) // 2}+{(max_height - height) // 2}"


def save_window_geometry(event: Any) -> None:
    """Store the window's geometry for the next window, unless the desktop has imposed it."""
    frame = event.widget.winfo_toplevel()
    if not frame.winfo_ismapped():
        return
    is_zoomed = frame.attributes("-zoomed") if IS_X11 else frame.state() == "zoomed"
    if is_zoomed or frame.attributes("-fullscreen"):
        desktop.window_state = MAXIMISED
    elif desktop.window_state != MAXIMISING:  # X11 maximises the height, and then the width
        desktop.window_state = NORMAL
        desktop.size = (frame.winfo_width(), frame.winfo_height())
        desktop.offset = re.sub(r"^\d+x\d+", "", frame.geometry())


def restore_window_geometry(frame: Any) -> None:
    """Show the Toplevel `frame` with the previous window's geometry."""
    frame.resizable(True, True)
    frame.minsize(MIN_WINDOW_SIDE, MIN_WINDOW_SIDE)
    frame.geometry("{}x{}".format(*desktop.size) + desktop.offset)
    frame.update_idletasks()
    frame.deiconify()
    if desktop.window_state != NORMAL:
        desktop.window_state = MAXIMISING
        if IS_X11:
            frame.attributes("-zoomed", True)
        else:
            frame.state("zoomed")
    frame.bind("<Configure>", save_window_geometry)
    frame.bind("<Expose>", save_window_geometry)  # a desktop may resize before it sets the state


def fit_board(area: Bounds) -> None:
    """Set Part 1's layout variables so that the board is centred in `area`."""
    global board_left, board_top, square_size, square_spacing
    row_count, column_count = len(board), len(board[0])
    square_spacing = min((area.width + GAP) // column_count, (area.height + GAP) // row_count)
    if (row_count, column_count) == (ROWS, COLUMNS):  # the constants' board is never enlarged
        square_spacing = min(square_spacing, SQUARE_SPACING)
    # Small squares have small gaps. An outline covers one pixel of each gap.
    gap = min(GAP, 1 + math.ceil(GAP * square_spacing / SQUARE_SPACING))
    square_size = square_spacing - gap
    board_left = area.x + (area.width + gap - column_count * square_spacing) // 2
    board_top = area.y + (area.height + gap - row_count * square_spacing) // 2


def get_viewport(board_state: BoardState) -> Bounds:
    """Return the area that the current screen displays."""
    if screen != GAME_SCREEN:
        top = SCORE_VIEWPORT_TOP if screen == SCORE_SCREEN else 0
        return Bounds(0, top, MIN_WINDOW_WIDTH, LAYOUT_HEIGHT)
    # The panel is at the bottom centre. The viewport extends from it as far as the board needs,
    # unless that would make the panel's text too small.
    zoom = get_zoom(*desktop.initial_size)
    width, height = get_required_size(board_state)
    width = min(width, round(desktop.initial_size[0] / zoom))
    height = min(height, round(desktop.initial_size[1] / zoom))
    return Bounds(CENTRE_X - width // 2, WINDOW_HEIGHT - height, width, height)


def open_game_window(title: str, width: int, height: int) -> GraphWin:
    """Open a GameWindow for the current screen. The parameters are those of GraphWin()."""
    viewport = get_viewport(get_current_position().board_state)
    if screen == GAME_SCREEN:
        area = viewport.inset(MARGIN)
        fit_board(area._replace(height=max(PANEL_TOP - area.y, MARGIN)))
    game_window = get_game_window_class()(title, width, height, autoflush=False)
    game_window.overlays = {}  # see update_overlays()
    game_window.focus_index = 0  # see get_focusable_buttons()
    game_window.init_scaling(viewport, desktop.size, desktop.dpi)
    game_window.init_events()
    restore_window_geometry(game_window.master)
    game_window.focus_force()
    return game_window


# ==================================================================================================
# Recording the round, and undo and redo. They restore stored positions, and replay no move.
# ==================================================================================================


def reset_turn_state() -> None:
    """Discard the hint, the computer's move and the cursor."""
    global turn
    turn = TurnState()


def reset_transient_state() -> None:
    """Discard all that belonged to a position that has been replaced."""
    global animation
    animation = AnimationState()
    reset_turn_state()


def set_setup(new_setup: GameRecord) -> None:
    """Choose the start position and controllers of the next round."""
    global setup
    setup = new_setup
    session.puzzle_search = None  # it was for the previous board and rules
    session.notice = ""


def clear_undo_history() -> None:
    """Empty both stacks, and the computer's moves that their records may need."""
    undo_stack.clear()
    redo_stack.clear()
    session.computer_moves.clear()


def archive_record() -> None:
    """Append the current round to the history, unless it is a practice or has been appended."""
    is_archived = any(position is record.positions[-1] for position in session.archived_positions)
    if not session.practice and not is_archived:
        session.archived_positions = record.positions
        append_history(record)


def record_new_round() -> None:
    """Apply the set-up to the round that set_up_board() has begun, and start its record."""
    global record, player, is_diagonal_allowed, is_misere
    archive_record()
    if screen != GAME_SCREEN:
        clear_undo_history()
    elif record.moves or record.step_position or record.forfeit:  # RESET, which UNDO reverses
        undo_stack.append(record)
        redo_stack.clear()
    start_position = setup.positions[0]
    is_diagonal_allowed, is_misere = DIAGONAL, MISERE
    if start_position != get_default_position():  # otherwise keep any edits to set_up_board()
        load_position(start_position)
        if sum(scores.values()) % 2 == 1:
            player = OPPONENT[player]
    if is_trapped():  # if that player started, no round could ever score again
        player = start_position.player
    session.is_paused = False
    record = setup._replace(
        positions=(get_current_position(),),
        scores=(scores[RED], scores[BLUE]),
        date=time.strftime("%Y-%m-%d"),
    )
    reset_transient_state()


def is_automatic_reply(game: GameRecord) -> bool:
    """Return whether a computer is to move in `game` against a person. UNDO skips such a turn."""
    mover = game.positions[-1].player
    return is_computer(game, mover) and not is_computer(game, OPPONENT[mover])


def record_step() -> None:
    """Record the step that move_player() has made, and start its animation."""
    global record
    if not is_automatic_reply(record):
        undo_stack.append(record)
        redo_stack.clear()
    record = record._replace(step_position=get_current_position())
    if not animation.is_dragging:
        animation.step_time = time.perf_counter()
    animation.is_dragging = False

    # A hint or a computer's move remains valid for the break if this was its step.
    step = players[player]["square"]
    previous_turn = turn
    reset_turn_state()
    if previous_turn.pending_move and previous_turn.pending_move[0] == step:
        turn.pending_move = previous_turn.pending_move
        session.computer_moves[record.step_position] = turn.pending_move
    hint = previous_turn.hint
    if hint and hint.result.move[0] == step and not previous_turn.is_break_hidden:
        turn.hint = Hint(hint.result)


def record_break(square: Square) -> None:
    """Record the move that ended with breaking `square`, and start its animation."""
    global record
    if not is_automatic_reply(record):
        redo_stack.clear()
    position = get_current_position()
    step = get_player_square(position, record.positions[-1].player)
    record = record.add_move((step, square), position)
    animation.break_time = time.perf_counter()
    reset_turn_state()


def record_win() -> None:
    """Record who has won, and take back the point if no turn was played."""
    if not record.moves:
        set_scores(record.scores)
    elif winner is not None and not session.practice:
        session.round_winners[sum(record.scores)] = winner


def restore_record(target_record: GameRecord) -> None:
    """Make `target_record` the current round, and set Part 1's state variables from it."""
    global record, task, winner, is_quitting
    record = target_record
    reset_transient_state()
    if is_computer(record, record.positions[-1].player):
        turn.pending_move = session.computer_moves.get(record.step_position)
        if not turn.pending_move:  # a computer chooses whole moves, so it must step again
            record = record._replace(step_position=None)
    load_position(record.step_position or record.positions[-1])
    set_scores(record.scores)
    is_quitting = False
    if record.step_position:
        task = BREAK
    elif record.forfeit:
        winner = OPPONENT[player]
        scores[winner] += 1
    elif is_trapped():
        declare_winner()


def transfer_record(source: list[GameRecord], target: list[GameRecord], message: str) -> None:
    """Push the current record on the stack `target`, and restore the top of the stack `source`."""
    target.append(record)
    restore_record(source.pop())
    session.is_paused = is_computer_match()
    set_click_message(message)


def undo_turn() -> None:
    """Respond to UNDO."""
    transfer_record(undo_stack, redo_stack, "UNDO")


def redo_turn() -> None:
    """Respond to REDO."""
    transfer_record(redo_stack, undo_stack, "REDO")


def cancel_quit() -> None:
    """Take QUIT back."""
    global is_quitting
    is_quitting = False
    set_click_message("Play on")


def select_match(new_setup: GameRecord) -> None:
    """Choose `new_setup`. Any set-up but the current match's starts a new match."""
    set_setup(new_setup)
    if setup != session.match_setup:
        session.match_setup = setup
        session.round_winners.clear()
        session.is_hint_used = False
        set_scores((0, 0))


def start_match(new_setup: GameRecord) -> None:
    """Play a round with `new_setup`."""
    select_match(new_setup)
    start_round()


def get_current_match() -> SavedMatch:
    """Return the match in progress."""
    return SavedMatch(tuple(undo_stack), record, tuple(redo_stack), setup.positions[0])


def get_missing_bots(game: GameRecord) -> list[str]:
    """Return the bots that play in `game` but that the command line does not name."""
    bots = [name for name in game.controllers if name.lower().endswith(BOT_EXTENSIONS)]
    return [name for name in bots if name not in session.bot_paths]


def resume_match(match: SavedMatch) -> None:
    """Play on from `match`. A person takes over from any missing bot."""
    missing_bots = get_missing_bots(match.record)
    controllers = tuple(
        HUMAN if name in missing_bots else name for name in match.record.controllers
    )
    if match.record != record:
        archive_record()
    clear_undo_history()
    select_match(GameRecord((match.start_position,), controllers=controllers))
    undo_stack[:] = [game._replace(controllers=controllers) for game in match.undo_stack]
    redo_stack[:] = [game._replace(controllers=controllers) for game in match.redo_stack]
    restore_record(match.record._replace(controllers=controllers))
    session.is_paused = False
    session.resumed_match = get_current_match()
    switch_screen(GAME_SCREEN)


def resume_game(game: GameRecord) -> None:
    """Play on from the end of `game`, with each person's turn as a stop for UNDO."""
    game = game._replace(date=game.date or time.strftime("%Y-%m-%d"))
    prefixes = [get_record_prefix(game, length) for length in range(0, count_squares(game), 2)]
    undo_records = tuple(prefix for prefix in prefixes if not is_automatic_reply(prefix))
    start_position = game.positions[0]
    if sum(game.scores) % 2 == 1:  # the first turn has alternated since the match began
        start_position = start_position._replace(player=get_opponent(start_position))
    resume_match(SavedMatch(undo_records, game, (), start_position))


# ==================================================================================================
# Saving and copying: the match after every click, and games and positions on request
# ==================================================================================================

GAME_FILE_TYPES = (("Game text", "*.txt"), ("All files", "*"))  # the file dialogs' filters


def save_progress() -> None:
    """Save the match if it has changed, and add a round that has ended to the history."""
    if screen == SCORE_SCREEN or (screen == GAME_SCREEN and winner is not None):
        archive_record()
    if screen == GAME_SCREEN and not session.practice:
        match = get_current_match()
        has_begun = count_squares(record) or undo_stack or redo_stack or any(record.scores)
        if has_begun and match not in (session.saved_match, session.resumed_match):
            session.saved_match, session.resumed_match = match, None
            save_match(match)
    if warning := pop_storage_warning():
        show_notice(warning)


def end_match(exit_action: Action) -> None:
    """Respond to the score screen's Quit: after a finished round, leave nothing to continue."""
    if winner is not None and session.saved_match:
        save_match(None)
    exit_action()


def copy_text(text: str, notice: str) -> None:
    """Put `text` on the clipboard, and display `notice`."""
    window.clipboard_clear()
    window.clipboard_append(text)
    with suppress(OSError, ValueError):  # Tk empties the clipboard at exit, so print a copy too
        print(text, end="", flush=True)
    show_notice(notice)


def copy_position(position: Position) -> None:
    """Respond to Ctrl+C: copy `position` as position text."""
    copy_text(format_position(position) + "\n", "Position copied as text")


def copy_game(game: GameRecord) -> None:
    """Respond to the review's COPY: copy `game` as game text."""
    copy_text(format_game(game), "Game copied as text")


def ask_file_path(show_dialog: Callable[..., Any], **options: str | None) -> str:
    """Call `show_dialog` with `options`. Return the chosen path, or "" if it is cancelled."""
    path = show_dialog(parent=window.master, filetypes=GAME_FILE_TYPES, **options)
    window.events.clear()  # otherwise a double-click would open the dialog again
    window.focus_force()
    return path or ""


def save_game_as(game: GameRecord) -> None:
    """Respond to Ctrl+S: write `game` to a file that the user chooses."""
    from tkinter.filedialog import asksaveasfilename

    file_name = time.strftime("icebreaker-%Y-%m-%d-%H%M.txt")
    path = ask_file_path(
        asksaveasfilename, title="Save the round", initialfile=file_name, defaultextension=".txt"
    )
    if path:
        try:
            write_text_atomically(path, format_game(game))
            show_notice(f"Saved as {os.path.basename(path)}")
        except OSError as error:
            show_notice(f"Cannot save {os.path.basename(path)}: {error.strerror}")


# ==================================================================================================
# Practice: play from one position, or from a series of puzzles, while the match is suspended
# ==================================================================================================

SOLVED = "Solved!"  # the outcome of a puzzle that is won unaided, within its depth
SOLVED_SLOWLY = "Won, but not the quickest way."  # the outcome of a puzzle won in more turns
ASSISTED = "Solved, with a hint or a takeback."  # the outcome after HINT, UNDO or RESET
FAILED = "Solved, on another try."  # the outcome of a puzzle after a losing turn


def start_practice(position: Position, human_names: Sequence[str]) -> Practice:
    """Practise from `position`. The strongest level plays any colour not in `human_names`."""
    practice = session.practice = session.practice or Practice()
    practice.outcome = ""
    computer = format_level(LEVELS[-1])
    controllers = tuple(HUMAN if name in human_names else computer for name in PLAYER_NAMES)
    set_setup(GameRecord((position,), controllers=controllers))
    set_scores((0, 0))
    set_up_board()
    clear_undo_history()
    if screen == GAME_SCREEN:
        set_click_message("")
    else:
        switch_screen(GAME_SCREEN)
    return practice


def leave_practice(practice: Practice) -> None:
    """Respond to QUIT in `practice`: restore the match, and return to the previous screen."""
    session.practice = None
    set_setup(practice.suspended_setup)
    clear_undo_history()
    restore_record(practice.suspended_record)
    switch_screen(practice.return_screen)


def is_practice_won() -> bool:
    """Return whether a person has won the round."""
    return winner is not None and not is_computer(record, winner)


def get_puzzle() -> Puzzle | None:
    """Return the puzzle that is being solved, if any."""
    return session.practice.puzzle if session.practice else None


def get_puzzle_board() -> BoardState:
    """Return the board from which puzzles are generated: the one chosen on the splash screen."""
    match_setup = session.practice.suspended_setup if session.practice else setup
    return match_setup.positions[0].board_state


def get_puzzle_progress() -> PuzzleProgress:
    """Return the difficulty and the streak for the puzzles' board size and rules."""
    difficulty, streak = load_puzzle_progress(get_puzzle_board())
    return PuzzleProgress(min(difficulty, DIFFICULTIES[-1]), streak)


def update_puzzle_progress(difficulty_change: int, streak: int) -> None:
    """Add `difficulty_change` to the difficulty, within DIFFICULTIES, and set the `streak`."""
    difficulty = get_puzzle_progress().difficulty + difficulty_change
    difficulty = max(DIFFICULTIES[0], min(difficulty, DIFFICULTIES[-1]))
    save_puzzle_progress(get_puzzle_board(), PuzzleProgress(difficulty, streak))


def request_puzzle() -> None:
    """Have the scheduler generate a puzzle of the current difficulty, unless it is doing so."""
    if not session.puzzle_search:
        session.puzzle_search = PuzzleSearch(get_puzzle_board(), get_puzzle_progress().difficulty)
    show_notice("Making a puzzle...")


def change_difficulty(difficulty_change: int) -> None:
    """Respond to the minus and plus buttons: request a puzzle of another difficulty."""
    update_puzzle_progress(difficulty_change, get_puzzle_progress().streak)
    session.puzzle_search = None
    request_puzzle()


def start_puzzle(puzzle: Puzzle | None) -> None:
    """Practise `puzzle`, or report that none was found."""
    if puzzle is None:
        show_notice("No puzzle was found for this board and these rules")
    else:
        analysis_cache.add_proof(puzzle.position, puzzle.result)
        start_practice(puzzle.position, [puzzle.position.player]).puzzle = puzzle


def record_puzzle_outcome(outcome: str) -> None:
    """Count a puzzle by its first `outcome`, except that FAILED replaces ASSISTED."""
    practice = session.practice
    if practice is None or practice.puzzle is None:
        return
    if not practice.outcome or (practice.outcome == ASSISTED and outcome == FAILED):
        practice.outcome = outcome
        if outcome == SOLVED:
            update_puzzle_progress(1, get_puzzle_progress().streak + 1)
        elif outcome == FAILED:
            update_puzzle_progress(-1, 0)


def update_puzzle_outcome() -> None:
    """Record the outcome of a puzzle that has been won, or is proved to be lost."""
    puzzle, position = get_puzzle(), record.positions[-1]
    if puzzle is None:
        return
    value = analysis_cache.get_result(position).value
    if value and get_winner_from_value(position, value) != puzzle.position.player:
        record_puzzle_outcome(FAILED)
    elif winner is not None:
        is_slow = len(record.moves) > puzzle.result.remoteness
        record_puzzle_outcome(SOLVED_SLOWLY if is_slow else SOLVED)


def run_takeback(action: Action) -> None:
    """Call `action`, which is UNDO's or RESET's, and count a puzzle in progress as assisted."""
    if count_squares(record) > 0:
        record_puzzle_outcome(ASSISTED)
    if session.practice:
        set_scores((0, 0))  # so that RESET keeps the first player
    action()


# ==================================================================================================
# The coach: what to say about each turn that a person plays in practice
# ==================================================================================================

TRY_AGAIN = "UNDO to try again"  # the end of the feedback on a losing turn


def get_human_turn_indexes() -> list[int]:
    """Return the index of each move in the record that a person played."""
    movers = [position.player for position in record.positions[:-1]]
    return [index for index, name in enumerate(movers) if not is_computer(record, name)]


def get_coached_move() -> tuple[Position, Move] | None:
    """Return a person's latest move in practice and its position, or None straight after UNDO."""
    if session.practice and not redo_stack and (indexes := get_human_turn_indexes()):
        return record.positions[indexes[-1]], record.moves[indexes[-1]]
    return None


def get_coach_annotation() -> MoveAnnotation | None:
    """Return the annotation of the coached move, if it is ready."""
    coached_move = get_coached_move()
    return analysis_cache.get_annotation(*coached_move) if coached_move else None


def was_loss_avoidable() -> bool:
    """Return whether a person has moved in a position that is not proved to be lost."""
    positions = [record.positions[index] for index in get_human_turn_indexes()]
    return any(analysis_cache.get_result(position).value != "l" for position in positions)


def get_feedback() -> str:
    """Return the coach's verdict on a person's latest turn, and on a second line its reason."""
    annotation = get_coach_annotation()
    if annotation is None:
        return "The coach is looking..."
    index = get_human_turn_indexes()[-1]
    feedback = format_feedback(record.positions[index], annotation, len(record.moves) - index - 1)
    if annotation.played.value == "l" and annotation.best.value != "l":
        feedback += f": {TRY_AGAIN}"
    return f"{feedback}\n{annotation.reason}".strip()


def get_practice_goal() -> str:
    """Return what the player to move should aim for."""
    position = record.positions[-1]
    result = analysis_cache.get_result(position)
    if is_computer_turn():
        return f"{player} is thinking..."
    if result.value == "l" and was_loss_avoidable():
        return f"{format_evaluation(position, result)} from here too: {TRY_AGAIN}"
    goal, note = f"Find {player}'s best turn", ""
    if result.value == "l":
        goal = f"{format_evaluation(position, result)}, so hold out"
        note = " for as long as you can"
    elif result.value == "w":
        goal = f"{player} to play and win {format_remoteness(result)}"
        note = " (counting both players' turns)" if result.remoteness > 1 else ""
    if is_misere or not is_diagonal_allowed:
        note = f". {format_rules(position.board_state)}"
    return goal + note


def get_practice_prompt(practice: Practice) -> str:
    """Return how `practice` ended, or the feedback on the latest turn, or else the goal."""
    if winner is None:
        return get_feedback() if get_coached_move() else get_practice_goal()
    if is_practice_won() and practice.puzzle:
        return f"{practice.outcome or SOLVED} Click the board or press Space for the next"
    if is_practice_won():
        return f"{player} is trapped. Play it AGAIN, or QUIT to go back"
    if was_loss_avoidable():
        reason = annotation.reason if (annotation := get_coach_annotation()) else ""
        return f"{player} is trapped: {TRY_AGAIN}\n{reason}".strip()
    return f"{winner} was winning from the start: QUIT, and try an earlier turn"


# ==================================================================================================
# Computer players and hints: the jobs that choose a move, and the clicks that play it
# ==================================================================================================

COMPUTER_MOVE_DELAY_SECONDS = 0.4  # the least time before a computer's step, and before its break


def is_play_suspended() -> bool:
    """Return whether the computer must not play now."""
    return screen != GAME_SCREEN or session.is_paused or session.is_help_visible


def is_awaiting_bot_move() -> bool:
    """Return whether the round is waiting for a bot's move."""
    is_waiting = not is_play_suspended() and is_computer_turn() and not turn.pending_move
    return is_waiting and record.get_controller(player) in session.bot_paths


def is_computer_click_due() -> bool:
    """Return whether the computer has chosen its move, and has waited long enough to play it."""
    is_ready = turn.pending_move is not None and is_computer_turn() and not is_play_suspended()
    return is_ready and time.perf_counter() >= turn.task_start_time + COMPUTER_MOVE_DELAY_SECONDS


def get_analysis_seconds() -> float:
    """Return the time for the strongest analysis: longer in practice, after a proof."""
    positions = record.positions[-3:] if session.practice else ()
    has_proof = any(analysis_cache.get_result(position).value for position in positions)
    return COACH_SECONDS if has_proof else MOVE_TIME_SECONDS


def choose_level_move(should_stop: StopCondition) -> None:
    """Continue a level's search, and store its move when it has one."""
    position, level = record.positions[-1], get_level(record.get_controller(player)) or LEVELS[-1]
    is_opening = len(record.moves) < 2 and not session.practice
    if level < LEVELS[-1] or is_opening:  # these must not depend on the analysis cache
        if turn.level_search is None:
            turn.level_search = LevelSearch(position, level, MOVE_TIME_SECONDS, is_opening)
        turn.pending_move = turn.level_search.run(should_stop)
    elif analysis_cache.is_analysed(position, (), seconds := get_analysis_seconds()):
        turn.pending_move = analysis_cache.get_result(position).move
    else:
        analysis_cache.analyse(position, (), seconds, should_stop)


def poll_bot() -> None:
    """Ask the current player's bot for a move, and store the move or the forfeit once it comes."""
    controller = record.get_controller(player)
    if (player, controller) not in session.bot_processes:
        path = session.bot_paths[controller]
        session.bot_processes[player, controller] = BotProcess(path, name=controller)
    bot = session.bot_processes[player, controller]
    try:
        if not turn.is_bot_move_requested:
            turn.is_bot_move_requested = True
            bot.request_move(record.positions[-1], session.bot_seconds)
        turn.pending_move = bot.poll_move()
    except ForfeitError as error:
        with suppress(OSError, ValueError):
            print(error, file=sys.stderr, flush=True)
        session.click_queue.append(create_click(partial(forfeit_round, error.cause)))


def forfeit_round(cause: str) -> None:
    """End the round as a loss for the current player, whose bot has failed for this `cause`."""
    restore_record(record._replace(forfeit=cause))
    set_click_message("The terminal has the details and the position")


def toggle_pause() -> None:
    """Respond to PAUSE and RESUME."""
    session.is_paused = not session.is_paused
    turn.hint, turn.is_hint_requested = None, False


def show_hint(hint: Hint) -> None:
    """Put `hint` on the board, and its move in the mouse click status message."""
    turn.hint = hint
    step, break_square = hint.result.move
    if task == BREAK:
        set_click_message(f"HINT: break {break_square}")
    elif turn.is_break_hidden:
        set_click_message(f"HINT: move to {step}")
    else:
        set_click_message(f"HINT: {format_move(hint.result.move)}")


def request_hint() -> None:
    """Respond to HINT: ask for a hint, or reveal the rest of it, or else play it."""
    record_puzzle_outcome(ASSISTED)
    session.is_hint_used = True
    if turn.hint is None:
        turn.is_hint_requested = True
        turn.is_break_hidden = task == MOVE and get_puzzle() is not None
        set_click_message("HINT")
    elif turn.is_break_hidden:
        turn.is_break_hidden = False
        show_hint(turn.hint)
    else:
        squares = turn.hint.result.move[len(record.get_pending_step()) :]
        session.click_queue.extend(create_click(None, square) for square in squares)


def is_hint_due() -> bool:
    """Return whether a hint has been requested, and is missing, outdated or still being checked."""
    if not turn.is_hint_requested or is_round_over():
        return False
    position, move_prefix = record.positions[-1], record.get_pending_step()
    is_final = analysis_cache.is_analysed(position, move_prefix, HINT_SECONDS, marks_squares=True)
    return not is_final or turn.hint != analysis_cache.get_hint(position, move_prefix)


def improve_hint(should_stop: StopCondition) -> None:
    """Continue the requested hint's analysis, and display the hint once it is reliable."""
    position, move_prefix = record.positions[-1], record.get_pending_step()
    if turn.hint:
        analysis_cache.analyse(position, move_prefix, HINT_SECONDS, should_stop, marks_squares=True)
    elif not analysis_cache.is_analysed(position, move_prefix, MOVE_TIME_SECONDS):
        analysis_cache.analyse(position, move_prefix, MOVE_TIME_SECONDS, should_stop)
    if analysis_cache.is_analysed(position, move_prefix, MOVE_TIME_SECONDS):
        hint = analysis_cache.get_hint(position, move_prefix)
        if turn.hint and hint.result.move == turn.hint.result.move:
            turn.hint = hint
        elif not should_stop():  # otherwise a waiting HINT would play a move that was not shown
            show_hint(hint)


# ==================================================================================================
# Overlays: groups of graphics objects that the extras draw in front of Part 1's
# ==================================================================================================

Overlay = tuple[Any, ...]  # a drawing function, followed by its arguments, which must be hashable
# by alignment: the anchor's position across a label's bounds, and Tk's name for that anchor
ALIGNMENTS = {"left": (0, "w"), "center": (0.5, "center"), "right": (1, "e")}


def update_overlays(overlays: Sequence[Overlay]) -> None:
    """Display `overlays`, back to front. Each is drawn once, and kept while it is listed."""
    drawn: dict[Overlay, list[Any]] = window.overlays
    for overlay in drawn.keys() - set(overlays):
        for item in drawn.pop(overlay):
            item.undraw()
    item_in_front = None
    for overlay in reversed(overlays):
        if overlay not in drawn:
            first_index = len(window.items)
            draw, *arguments = overlay
            draw(*arguments)
            drawn[overlay] = window.items[first_index:]
            for item in drawn[overlay] if item_in_front else ():
                window.tag_lower(item.id, item_in_front)
        if drawn[overlay]:
            item_in_front = drawn[overlay][0].id


def draw_box(bounds: Bounds, fill: str, outline: str = "", thickness: int = 1) -> None:
    """Draw a rectangle that fills `bounds`. A `fill` of "" is transparent."""
    x, y, width, height = bounds
    rectangle = Rectangle(Point(x, y), Point(x + width - 1, y + height - 1))
    rectangle.config.update(fill=fill, outline=outline or fill, width=thickness)
    rectangle.draw(window)


def align_label(label: Text, bounds: Bounds, alignment: str) -> None:
    """Make the undrawn `label` align, wrap and if necessary shrink within `bounds`."""
    fraction, anchor = ALIGNMENTS[alignment]
    label.anchor = Point(bounds.x + fraction * bounds.width, bounds.y + bounds.height // 2)
    label.config.update(anchor=anchor, justify=alignment, width=bounds.width)
    label.max_height = bounds.height


def draw_label(
    bounds: Bounds,
    text: str,
    size: int = NORMAL_FONT_SIZE,
    colour: str = TEXT_COLOUR,
    style: str = "normal",
    alignment: str = "left",
) -> None:
    """Draw `text` within `bounds`, at `size` points or as much smaller as it needs."""
    label = Text(Point(0, 0), text)
    label.config.update(font=(FONT_FAMILY, size, style), fill=colour)
    align_label(label, bounds, alignment)
    label.draw(window)


def draw_icon(bounds: Bounds, file_name: str) -> None:
    """Draw the image `file_name` in the centre of `bounds`, as tall as they are."""
    draw_image(Point(*bounds.get_centre()), file_name, bounds.height)


# ==================================================================================================
# Buttons: an action, with the area and the keys that trigger it
# ==================================================================================================


class ButtonStyle(NamedTuple):
    """A button's colours."""

    fill: str
    hover_fill: str
    text_colour: str


DEFAULT_STYLE = ButtonStyle(BUTTON_COLOUR, "#41719c", TEXT_COLOUR)  # an ordinary button
PRIMARY_STYLE = ButtonStyle(ACCENT_COLOUR, "#ffe29e", BACKGROUND_COLOUR)  # the suggested button
SELECTED_STYLE = ButtonStyle(TEXT_COLOUR, "#dcecf8", BACKGROUND_COLOUR)  # an option that is on
TOGGLE_OFF_STYLE = ButtonStyle(PANEL_COLOUR, BUTTON_COLOUR, TEXT_COLOUR)  # a rule that is off
DISABLED_STYLE = ButtonStyle(PANEL_COLOUR, PANEL_COLOUR, "#93aec4")  # a button that does nothing
NO_BOUNDS = Bounds(0, 0, 0, 0)  # the bounds of a button that only its keys can press
FULL_WINDOW_BOUNDS = Bounds(-1e6, -1e6, 2e6, 2e6)  # the bounds of a button that takes any click
BUTTON_GAP = 8  # the space between buttons
LARGE_BUTTON_HEIGHT = 52  # the height from which a button has a large caption
CONFIRM_KEYS = ("space", "return")  # the keys that choose a square or the focused button
HELP_KEYS = ("f1", "question", "?")  # the keys that open and close the help


class Button(NamedTuple):
    """An action that a click within `bounds`, or any of `keys`, triggers."""

    caption: str  # "" for an invisible button
    action: Action
    keys: tuple[str, ...] = ()
    style: ButtonStyle = DEFAULT_STYLE
    bounds: Bounds = NO_BOUNDS


def get_button_style(is_enabled: bool, style: ButtonStyle = DEFAULT_STYLE) -> ButtonStyle:
    """Return `style`, or DISABLED_STYLE unless `is_enabled`."""
    return style if is_enabled else DISABLED_STYLE


def layout_buttons(group: Sequence[Button], bounds: Bounds, dx: float, dy: float) -> list[Button]:
    """Return the buttons of `group` in `bounds`, each (`dx`, `dy`) from the one before."""
    return [
        Button(caption, action, keys, style, bounds.translate(index * dx, index * dy))
        for index, (caption, action, keys, style, _) in enumerate(group)
    ]


def layout_button_row(
    row_buttons: Sequence[Button], row: Bounds, max_width: float = math.inf
) -> list[Button]:
    """Return `row_buttons` with equal bounds of at most `max_width`, from the left of `row`."""
    spacing = min(max_width + BUTTON_GAP, (row.width + BUTTON_GAP) // len(row_buttons))
    first_bounds = row._replace(width=spacing - BUTTON_GAP)
    return layout_buttons(row_buttons, first_bounds, spacing, 0)


def layout_button_column(column_buttons: Sequence[Button], first_bounds: Bounds) -> list[Button]:
    """Return `column_buttons` one below another, starting with `first_bounds`."""
    return layout_buttons(column_buttons, first_bounds, 0, first_bounds.height + BUTTON_GAP)


def draw_button(caption: str, bounds: Bounds, style: ButtonStyle, is_hovered: bool) -> None:
    """Draw a button's rectangle and `caption`."""
    outline = BUTTON_COLOUR if style.fill == PANEL_COLOUR else ""
    draw_box(bounds, style.hover_fill if is_hovered else style.fill, outline)
    size = LARGE_FONT_SIZE if bounds.height >= LARGE_BUTTON_HEIGHT else SMALL_FONT_SIZE
    draw_label(bounds.inset(3), caption, size, style.text_colour, "bold", "center")


# ==================================================================================================
# Move markers: an arrow for the step and a marker for the break, dark if played and gold if advised
# ==================================================================================================

ARROW_CLEARANCE = 0.4  # the distance from a piece's centre to an arrow's end, in squares
ARROW_OVERSHOOT = 0.15  # how far an arrow passes the centre of an empty square, in squares
DOT_CLEARANCE = 0.25  # the distance from a dot or a marker to an arrow's tail, in squares
PROOF_IMAGES = {"w": "tick.png", "l": "cross.png"}  # the marker of a square with each proved value
REASON_COLOUR = "#b03ad1"  # the frame on each square that a reason refers to


class MarkerStyle(NamedTuple):
    """How a move is drawn."""

    arrow_layers: tuple[tuple[str, float], ...]  # (colour, width in squares), outermost first
    break_image: str


PLAYED_STYLE = MarkerStyle(((BUTTON_COLOUR, 0.08),), "break-played.png")  # a move that was played
# a move that is advised
ADVISED_STYLE = MarkerStyle(((BACKGROUND_COLOUR, 0.21), (ACCENT_COLOUR, 0.14)), "break-advised.png")


def get_square_bounds(square: Square) -> Bounds:
    """Return the area of `square`."""
    centre = get_square_centre(square)
    return Bounds(centre.getX(), centre.getY(), 0, 0).inset(-square_size / 2)


def move_towards(source: Coordinates, target: Coordinates, distance: float) -> Coordinates:
    """Return the point at `distance` from `source` in the direction of `target`."""
    fraction = distance / (math.dist(source, target) or 1)
    return (
        source[0] + (target[0] - source[0]) * fraction,
        source[1] + (target[1] - source[1]) * fraction,
    )


def draw_arrow(tail: Coordinates, tip: Coordinates, size: float, style: MarkerStyle) -> None:
    """Draw an arrow in `style` for squares of side `size`. Each layer is inset in the last."""
    _, outer_width = style.arrow_layers[0]
    for colour, width in style.arrow_layers:
        border = size * (outer_width - width) / 2
        head_length = size * (0.16 + 1.3 * outer_width) - 3.2 * border
        barb_width = max(0, 0.55 * head_length - size * width / 2)
        start, end = move_towards(tail, tip, border), move_towards(tip, tail, 2.2 * border)
        line = Line(Point(*start), Point(*end))
        line.config.update(fill=colour, width=max(1, round(size * width)), arrow="last")
        line.config["arrowshape"] = (head_length, head_length, barb_width)
        line.draw(window)


def draw_step(
    source: Square, target: Square, style: MarkerStyle, tail_gap: float, tip_gap: float
) -> None:
    """Draw an arrow between two squares. The gaps from their centres are measured in squares."""
    start, end = get_square_bounds(source).get_centre(), get_square_bounds(target).get_centre()
    tail = move_towards(start, end, tail_gap * square_size)
    draw_arrow(tail, move_towards(end, start, tip_gap * square_size), square_size, style)


def draw_break(square: Square, style: MarkerStyle, is_occupied: bool = False) -> None:
    """Draw the marker on a square to break, in its corner if a piece is still on it."""
    bounds = get_square_bounds(square)
    if is_occupied:
        bounds = bounds.inset(0.15 * square_size).translate(-0.24 * square_size, 0.24 * square_size)
    draw_icon(bounds, style.break_image)


def draw_move(position: Position, squares: Sequence[Square], style: MarkerStyle) -> None:
    """Draw a move that is yet to be played in `position`. `squares` is the move, or its step."""
    draw_step(get_player_square(position), squares[0], style, ARROW_CLEARANCE, -ARROW_OVERSHOOT)
    for break_square in squares[1:]:
        draw_break(break_square, style, break_square in position.board_state.pieces)


def draw_square_frame(square: Square, colour: str) -> None:
    """Draw a frame of `colour` on `square`."""
    draw_frame(get_square_centre(square), colour)


def draw_marker_legend(bounds: Bounds, style: MarkerStyle) -> None:
    """Draw a small arrow and marker on a strip of ice, as a legend for `style`."""
    draw_box(bounds, ICE_COLOUR)
    arrow_bounds, break_marker_bounds = bounds.split(bounds.width - bounds.height, 0)
    _, y = bounds.get_centre()
    tail, tip = (bounds.x + 0.15 * bounds.height, y), (bounds.x + arrow_bounds.width, y)
    draw_arrow(tail, tip, 1.4 * bounds.height, style)
    draw_icon(break_marker_bounds, style.break_image)


def draw_hint(position: Position, hint: Hint, shown_task: str, is_break_hidden: bool) -> None:
    """Draw `hint` for `shown_task` in `position`, with its ticks or crosses."""
    move = hint.result.move
    marked_squares = () if is_break_hidden else hint.marked_squares
    for square in (move[0], *marked_squares) if shown_task == MOVE else ():
        draw_box(get_square_bounds(square).inset(square_size / 3), ICE_COLOUR)  # hide its dot
    for square in marked_squares:
        draw_icon(get_square_bounds(square), PROOF_IMAGES[hint.marked_value])
    if shown_task == MOVE:
        draw_move(position, move[:1] if is_break_hidden else move, ADVISED_STYLE)
    else:
        draw_break(move[1], ADVISED_STYLE)


def get_last_step() -> tuple[Square, Square]:
    """Return the squares from which and to which the round's latest step went."""
    if record.step_position:
        return get_player_square(record.positions[-1]), get_player_square(record.step_position)
    return get_player_square(record.positions[-2]), record.moves[-1][0]


def get_last_move_overlays() -> list[Overlay]:
    """Return the markers of the latest move, or of its step if the break is still to come."""
    if count_squares(record) == 0:
        return []
    source, target = get_last_step()
    if record.step_position:
        return [(draw_step, source, target, PLAYED_STYLE, 0, ARROW_CLEARANCE)]
    _, break_square = record.moves[-1]
    tail_gap = DOT_CLEARANCE if source == break_square or is_valid_square(source) else 0
    arrow = (draw_step, source, target, PLAYED_STYLE, tail_gap, ARROW_CLEARANCE)
    break_marker = (draw_break, break_square, PLAYED_STYLE)
    return [arrow, break_marker] if winner is None else [break_marker]


# ==================================================================================================
# Animation: a piece slides or is dragged, ice cracks, and the winner hops amid confetti
# ==================================================================================================

FRAME_SECONDS = 0.01  # the time between two frames
MOVE_ANIMATION_SECONDS = 0.16  # the duration of a slide or a crack
WIN_ANIMATION_SECONDS = 1.5  # the duration of the winner's hops and the confetti
HOP_COUNT = 3  # the number of bounces in the win animation
CONFETTI_COUNT = 28  # the number of particles
CRACK_IMAGES = ("crack-0.png", "crack-1.png", "crack-2.png")  # the frames of a breaking square
HOVER_COLOUR = "#13794a"  # the frame on a valid square under the pointer


def get_progress(start_time: float, seconds: float) -> float:
    """Return the elapsed fraction, from 0 to 1, of an animation that lasts `seconds`."""
    return min(1.0, (time.perf_counter() - start_time) / seconds)


def get_win_progress() -> float:
    """Return the progress of the win animation, which is 1 if there is none."""
    if winner is None or (session.practice and not is_practice_won()):
        return 1
    return get_progress(animation.break_time, WIN_ANIMATION_SECONDS)


def is_animating() -> bool:
    """Return whether the main window needs another frame."""
    seconds = MOVE_ANIMATION_SECONDS if winner is None else WIN_ANIMATION_SECONDS
    start_time = max(animation.step_time, animation.break_time)
    return screen == GAME_SCREEN and get_progress(start_time, seconds + 2 * FRAME_SECONDS) < 1


def start_drag() -> None:
    """Respond to a press on the current player's piece."""
    animation.is_dragging = True


def get_piece_centre(name: str) -> Coordinates:
    """Return where the piece of the player called `name` is in this frame."""
    square = players[name]["square"]
    x, y = get_square_bounds(square).get_centre()
    pointer: Coordinates = window.pointer
    if animation.is_dragging and name == player and not get_square_bounds(square).contains(pointer):
        return pointer
    remaining = (1 - get_progress(animation.step_time, MOVE_ANIMATION_SECONDS)) ** 2  # ease out
    if remaining > 0 and get_last_step()[1] == square:
        source_x, source_y = get_square_bounds(get_last_step()[0]).get_centre()
        return x + (source_x - x) * remaining, y + (source_y - y) * remaining
    if name == winner:
        progress = get_win_progress()
        y -= abs(math.sin(HOP_COUNT * math.pi * progress)) * (1 - progress) * square_size / 3
    return x, y


def move_pieces() -> None:
    """Move each piece to its position in this frame, with the hammer or the crown that it has."""
    for name in PLAYER_NAMES:
        piece = players[name]["piece"]
        x, y = get_piece_centre(name)
        dx, dy = x - piece.anchor.x, y - piece.anchor.y
        if dx or dy:
            piece.move(dx, dy)
            if name == winner or (name == player and task == BREAK):
                markers[-1].move(dx, dy)
            if animation.is_dragging:
                window.tag_raise(piece.id)


def draw_confetti(origin: Square, progress: float, colour: str) -> None:
    """Draw particles that fly from `origin`, fall and shrink as `progress` goes from 0 to 1."""
    colours = (ACCENT_COLOUR, colour, ERROR_COLOUR, HOVER_COLOUR)
    side = square_size / 5 * (1 - progress**3)
    start = get_square_bounds(origin).inset((square_size - side) / 2)
    fall = square_size * progress**2
    for index in range(CONFETTI_COUNT):
        angle = 2 * math.pi * index / CONFETTI_COUNT
        distance = square_size * (1.2 + 0.6 * (index % 3)) * (1 - (1 - progress) ** 3)
        bounds = start.translate(distance * math.cos(angle), distance * math.sin(angle) + fall)
        if bounds.y + side < PANEL_TOP:
            draw_box(bounds, colours[index % len(colours)])


def get_animation_overlays() -> list[Overlay]:
    """Return this frame's cracking ice and confetti."""
    overlays: list[Overlay] = []
    progress = get_progress(animation.break_time, MOVE_ANIMATION_SECONDS)
    if progress < 1:
        file_name = CRACK_IMAGES[int(progress * len(CRACK_IMAGES))]
        overlays.append((draw_icon, get_square_bounds(record.moves[-1][1]), file_name))
    if winner is not None and (progress := get_win_progress()) < 1:
        square = players[winner]["square"]
        overlays.append((draw_confetti, square, progress, PLAYER_COLOURS[winner]))
    return overlays


# ==================================================================================================
# The help card: some text, a legend of the markers, and the keys
# ==================================================================================================

HELP_CARD_HEIGHT = 464  # the height of the card, which covers the board
HELP_LINE_HEIGHT = 28  # the distance between its lines
HELP_TEXT_BOUNDS = Bounds(20, 42, 354, 186)  # the text, relative to the card
HELP_LEGEND_BOUNDS = Bounds(20, 234, 340, 26)  # the heading of the legend, relative to the card
HELP_KEYS_BOUNDS = Bounds(380, 14, 294, 26)  # the heading of the keys, relative to the card
HELP_ICON_WIDTH = 56  # the width of the legend's column of markers
HELP_KEY_WIDTH = 152  # the width of the column of key names


class HelpPage(NamedTuple):
    """The contents of the help card."""

    title: str
    text: str
    legend: tuple[tuple[MarkerStyle | str, str], ...]  # a style, image or colour, and its meaning
    keys: tuple[tuple[str, str], ...]


def toggle_help() -> None:
    """Show or hide the help."""
    session.is_help_visible = not session.is_help_visible


def get_help_buttons(row_buttons: Sequence[Button]) -> list[Button]:
    """Return the buttons while the help is open: any click, and a few keys, only close it."""
    keys = (*HELP_KEYS, *CONFIRM_KEYS, "escape", "q")
    modal_button = Button("", toggle_help, keys, bounds=FULL_WINDOW_BOUNDS)
    return [modal_button, *(button._replace(style=DISABLED_STYLE) for button in row_buttons)]


def draw_legend_icon(bounds: Bounds, marker: MarkerStyle | str) -> None:
    """Draw `marker` on a strip of ice."""
    if isinstance(marker, MarkerStyle):
        draw_marker_legend(bounds, marker)
        return
    draw_box(bounds, ICE_COLOUR)
    if marker == BREAK_IMAGE:  # a piece always holds it
        draw_icon(bounds, RED_IMAGE)
    if marker == REASON_COLOUR:
        draw_box(bounds.inset(1), "", marker, FRAME_WIDTH)
    else:
        draw_icon(bounds, marker)


def draw_help(page: HelpPage, bottom: float) -> None:
    """Cover the viewport as far down as `bottom`, and draw `page` on a card just above that."""
    viewport = window.viewport
    draw_box(viewport._replace(height=bottom - viewport.y), BACKGROUND_COLOUR)
    x = viewport.get_centre()[0] - MIN_WINDOW_WIDTH // 2 + PADDING
    y = bottom - HELP_CARD_HEIGHT
    card = Bounds(x, y, MIN_WINDOW_WIDTH - 2 * PADDING, HELP_CARD_HEIGHT)
    draw_box(card, PANEL_COLOUR, ACCENT_COLOUR, 2)
    draw_heading = partial(draw_label, size=LARGE_FONT_SIZE, colour=ACCENT_COLOUR, style="bold")

    # The text, and below it the legend
    line = HELP_LEGEND_BOUNDS.translate(x, y)
    draw_heading(line._replace(y=y + HELP_KEYS_BOUNDS.y), page.title)
    draw_label(HELP_TEXT_BOUNDS.translate(x, y), page.text)
    draw_heading(line, "Marks")
    for marker, meaning in page.legend:
        line = line.translate(0, HELP_LINE_HEIGHT)
        icon_bounds, text_bounds = line.split(HELP_ICON_WIDTH, PADDING)
        draw_legend_icon(icon_bounds, marker)
        draw_label(text_bounds, meaning, SMALL_FONT_SIZE)

    # The keys
    line = HELP_KEYS_BOUNDS.translate(x, y)
    draw_heading(line, "Keys")
    for key_names, meaning in page.keys:
        line = line.translate(0, HELP_LINE_HEIGHT)
        key_bounds, text_bounds = line.split(HELP_KEY_WIDTH, 0)
        draw_label(key_bounds, key_names, SMALL_FONT_SIZE, style="bold")
        draw_label(text_bounds, meaning, SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR)


# ==================================================================================================
# The main window's extra buttons
# ==================================================================================================

PANEL_LEFT = CENTRE_X - MIN_WINDOW_WIDTH // 2 + PADDING  # x of the panel's left edge
BUTTON_ROW = Bounds(PANEL_LEFT + 20, BUTTON_Y - BUTTON_HEIGHT // 2, 640, BUTTON_HEIGHT)  # buttons
# the panel's top right corner, which holds the first row of the scoreboard or the practice badge
CORNER_ROW = Bounds(PANEL_LEFT + 500, PANEL_TOP + PADDING + LINE_HEIGHT // 4, 160, LINE_HEIGHT - 6)
CORNER_SECOND_ROW = CORNER_ROW.translate(0, LINE_HEIGHT - 3)  # the row below that
DIFFICULTY_BUTTON_WIDTH = 26  # the width of the buttons on either side of a puzzle's badge
UNDO_KEYS = ("u", "ctrl+z")  # the keys of UNDO, which repeat while held
REDO_KEYS = ("ctrl+y", "ctrl+shift+z")  # the keys of REDO, which repeat while held
# the keys of Part 1's buttons, by the function that each calls
COURSE_BUTTON_KEYS = {reset_round: ("ctrl+r",), quit_round: ("q",), exit_game: ("q",)}


def get_course_buttons(replacements: dict[Action, Action]) -> list[Button]:
    """Return Part 1's buttons for this screen, with any action in `replacements` replaced."""
    return [
        Button(
            caption,
            replacements.get(action, action),
            COURSE_BUTTON_KEYS.get(action, ()),
            PRIMARY_STYLE if action is start_round else DEFAULT_STYLE,
        )
        for caption, action in course_buttons
    ]


def get_play_buttons() -> list[Button]:
    """Return the buttons that depend on the stage of the round, such as HINT and CONTINUE."""
    if winner is not None and not session.practice:
        return [Button("CONTINUE", end_round, CONFIRM_KEYS, PRIMARY_STYLE)]
    if winner is not None:
        keys, style = (CONFIRM_KEYS, PRIMARY_STYLE) if is_practice_won() else ((), DEFAULT_STYLE)
        if get_puzzle():
            return [Button("NEXT ONE", request_puzzle, keys, style)]
        return [Button("AGAIN", partial(run_takeback, reset_round), keys, style)]
    is_allowed = session.is_paused or not is_computer(record, player)
    style = get_button_style(is_allowed, PRIMARY_STYLE if turn.hint else DEFAULT_STYLE)
    play_buttons = [Button("HINT", request_hint, ("h",), style)]
    if session.is_paused:
        play_buttons.append(Button("RESUME", toggle_pause, ("space",), PRIMARY_STYLE))
    elif is_computer_match():
        play_buttons.append(Button("PAUSE", toggle_pause, ("space",)))
    return play_buttons


def get_difficulty_buttons() -> list[Button]:
    """Return the two buttons that lower and raise a puzzle's difficulty."""
    difficulty = get_puzzle_progress().difficulty
    left_bounds = CORNER_ROW._replace(width=DIFFICULTY_BUTTON_WIDTH)
    right_bounds = left_bounds.translate(CORNER_ROW.width - DIFFICULTY_BUTTON_WIDTH, 0)
    definitions = [
        ("\N{MINUS SIGN}", -1, ("minus", "subtract", "-"), left_bounds),
        ("+", 1, ("plus", "equal", "add", "+", "="), right_bounds),
    ]
    difficulty_buttons = []
    for caption, change, keys, bounds in definitions:
        action = partial(change_difficulty, change)
        style = get_button_style(difficulty + change in DIFFICULTIES)
        difficulty_buttons.append(Button(caption, action, keys, style, bounds))
    return difficulty_buttons


def get_board_buttons(play_button: Button) -> list[Button]:
    """Return any invisible button that takes clicks which would otherwise play a square."""
    if session.practice and is_practice_won():
        action = play_button.action
    elif session.practice and winner is not None:
        action = partial(set_click_message, f"{NOT_VALID}: the round is over", ERROR_COLOUR)
    elif is_computer_turn():
        action = partial(set_click_message, f"{NOT_VALID}: it is the computer's turn", ERROR_COLOUR)
    elif winner is None and task == MOVE:
        return [Button("", start_drag, bounds=get_square_bounds(players[player]["square"]))]
    else:
        return []
    return [Button("", action, bounds=FULL_WINDOW_BOUNDS)]


def get_game_buttons() -> list[Button]:
    """Return the main window's buttons. Where two overlap or share a key, the first one counts."""
    replacements: dict[Action, Action] = {}
    undo_style = DEFAULT_STYLE
    if session.practice:
        replacements[reset_round] = partial(run_takeback, reset_round)
        replacements[quit_round] = partial(leave_practice, session.practice)
        if TRY_AGAIN in get_practice_prompt(session.practice):
            undo_style = PRIMARY_STYLE
    undo_action = partial(run_takeback, undo_turn)
    play_buttons = get_play_buttons()
    row_buttons = [
        Button("HELP", toggle_help, HELP_KEYS),
        Button("UNDO", undo_action, UNDO_KEYS, get_button_style(bool(undo_stack), undo_style)),
        Button("REDO", redo_turn, REDO_KEYS, get_button_style(bool(redo_stack))),
        *play_buttons,
        *get_course_buttons(replacements),
    ]
    row_buttons = layout_button_row(row_buttons, BUTTON_ROW)
    if get_puzzle():
        row_buttons += get_difficulty_buttons()
    if session.is_help_visible:
        return get_help_buttons(row_buttons)
    file_buttons = [
        Button("", partial(copy_position, record.positions[-1]), ("ctrl+c",)),
        Button("", partial(save_game_as, record), ("ctrl+s",)),
    ]
    if is_quitting:  # UNDO takes QUIT back, and any other click is the last
        return [
            Button("UNDO", cancel_quit, (*UNDO_KEYS, "escape"), bounds=row_buttons[1].bounds),
            Button("", end_round, ("q", *CONFIRM_KEYS), bounds=FULL_WINDOW_BOUNDS),
            *(b._replace(style=DISABLED_STYLE) for b in row_buttons if b.action is not undo_action),
        ]
    return row_buttons + file_buttons + get_board_buttons(play_buttons[0])


# ==================================================================================================
# The main window's extra display: the prompt, the scoreboard and the markers
# ==================================================================================================

MESSAGE_LEFT = PANEL_LEFT + 82  # x of the left edge of the three messages
MESSAGE_WIDTH = 412  # the width of the two status messages
PROMPT_WIDTH = 580  # the width of the prompt
PORTRAIT_SIZE = min(52, 2 * LINE_HEIGHT)  # the side of the current player's image in the panel
# the area of that image
PORTRAIT_BOUNDS = Bounds(PANEL_LEFT + 18, CORNER_ROW.y + 2, PORTRAIT_SIZE, PORTRAIT_SIZE)
SCOREBOARD_NAME_WIDTH = 52  # the width of the scoreboard's column of names
SCOREBOARD_CONTROLLER_WIDTH = 80  # the width of its column of controllers
# the markers that the main window's help explains
GAME_LEGEND = (
    (MOVE_IMAGE, "click or drag here to step"),
    (BREAK_IMAGE, "this player must break ice"),
    (PLAYED_STYLE, "the step and break just played"),
    (ADVISED_STYLE, "a hint's step and break"),
    (PROOF_IMAGES["w"], "proved to win too"),
    (PROOF_IMAGES["l"], "proved to lose"),
    (REASON_COLOUR, "a square that the coach speaks of"),
)
# the keys that the main window's help lists
GAME_KEYS = (
    ("Arrows", "move the cursor"),
    ("Space, Return", "choose its square"),
    ("U, Ctrl+Z", "undo"),
    ("Ctrl+Y, Ctrl+Shift+Z", "redo"),
    ("H", "hint; again to play it"),
    ("Space", "pause computers"),
    ("+, \N{MINUS SIGN}", "harder, easier puzzle"),
    ("Ctrl+C", "copy the position"),
    ("Ctrl+S", "save the round"),
    ("Ctrl+R", "reset"),
    ("Q", "quit the round"),
    ("Escape", "back to the round"),
    ("Ctrl+Q", "exit at once"),
    ("F1, ?", "this help"),
)


def align_messages() -> None:
    """Left-align Part 1's three messages, and make each shrink if it is too long."""
    lines = [
        (player_message, MESSAGE_WIDTH, LINE_HEIGHT + 4),
        (click_message, MESSAGE_WIDTH, LINE_HEIGHT - 2),
        (prompt_message, PROMPT_WIDTH, LINE_HEIGHT + 1),
    ]
    for label, width, height in lines:
        bounds = Bounds(MESSAGE_LEFT, label.getAnchor().getY() - height // 2, width, height)
        label.undraw()
        align_label(label, bounds, "left")
        label.draw(window)


def get_hint_prompt(hint: Hint) -> str:
    """Return the evaluation of `hint`, what its markers mean, and what HINT does next."""
    sentences = [format_evaluation(record.positions[-1], hint.result)]
    if turn.is_break_hidden:
        return f"{sentences[0]}. HINT again shows the break"
    if hint.result.value == "l" and hint.result.is_exact:
        sentences.append("This holds out longest")
    elif hint.marked_value:
        sentences.append("Ticks win too" if hint.marked_value == "w" else "Crosses lose")
    is_checking = not hint.result.value and is_hint_due()
    sentences.append("Still checking..." if is_checking else "HINT again plays this turn")
    return ". ".join(sentences)


def get_extra_prompt() -> str:
    """Return the prompt: the most urgent of the extras' messages, or else Part 1's."""
    if session.is_help_visible:
        return "Click anywhere to close the help"
    if is_quitting:
        return "Click UNDO to play on, or anywhere else to see the score"
    if turn.hint:
        return get_hint_prompt(turn.hint)
    if turn.is_hint_requested:
        return "Thinking about a hint..."
    if session.practice:
        return get_practice_prompt(session.practice)
    if record.forfeit:
        return f"{get_win_reason()}: {record.forfeit}\nCONTINUE to see the score"
    if winner is not None and not record.moves:
        return (
            f"{get_win_reason()}. No turn was played, so nobody scores. CONTINUE to see the score"
        )
    if winner is not None:
        reason = get_win_reason()
        return f"{reason}. CONTINUE to see the score, then play again or quit"
    if session.is_paused:
        return "Paused. Press Space to resume" + (", or UNDO to step back" if undo_stack else "")
    prompt = f"{player} is thinking..." if is_computer_turn() else get_prompt_text()
    if is_misere or not is_diagonal_allowed:
        prompt = f"{prompt.rstrip('.')}. {format_rules(record.positions[0].board_state)}"
    return prompt


def draw_scoreboard(controllers: Sequence[str], points: Sequence[int]) -> None:
    """Draw each colour's name, controller and score in the corner of the panel."""
    rows = zip((CORNER_ROW, CORNER_SECOND_ROW), PLAYER_NAMES, controllers, points, strict=True)
    for bounds, name, controller, score in rows:
        name_bounds, bounds = bounds.split(SCOREBOARD_NAME_WIDTH, 2)
        controller_bounds, score_bounds = bounds.split(SCOREBOARD_CONTROLLER_WIDTH, 0)
        draw_label(name_bounds, name, style="bold")
        controller = controller.removesuffix(".py")
        draw_label(controller_bounds, controller, SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR)
        draw_label(score_bounds, str(score), NORMAL_FONT_SIZE, ACCENT_COLOUR, "bold", "right")


def draw_practice_badge(progress: PuzzleProgress | None) -> None:
    """Draw what replaces the scoreboard in practice. `progress` is None unless it is a puzzle."""
    bounds, caption, note = CORNER_ROW, "PRACTICE", "It does not score"
    if progress:
        margin = DIFFICULTY_BUTTON_WIDTH + 3
        bounds = bounds.translate(margin, 0)._replace(width=bounds.width - 2 * margin)
        caption = f"PUZZLE {progress.difficulty + 1}/{len(DIFFICULTIES)}"
        note = f"Solved in a row: {progress.streak}"
    draw_box(bounds, SECONDARY_TEXT_COLOUR)
    draw_label(bounds, caption, SMALL_FONT_SIZE, BACKGROUND_COLOUR, "bold", "center")
    draw_label(CORNER_SECOND_ROW, note, SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR, alignment="center")


def get_cursor_square() -> Square:
    """Return the square that Space or Return would choose."""
    square: Square = turn.cursor or players[player]["square"]
    return square


def get_game_overlays() -> list[Overlay]:
    """Return all that the extras add to the main window, apart from the buttons."""
    portrait = PLAYER_IMAGES[player if winner is None else winner]
    overlays: list[Overlay] = [(draw_icon, PORTRAIT_BOUNDS, portrait)]
    if session.practice:
        overlays.append((draw_practice_badge, get_puzzle_progress() if get_puzzle() else None))
    else:
        overlays.append((draw_scoreboard, record.controllers, tuple(scores.values())))

    # The hint, or else the latest move and the squares of the coach's reason
    if turn.hint:
        overlays.append((draw_hint, record.positions[-1], turn.hint, task, turn.is_break_hidden))
    else:
        if annotation := get_coach_annotation():
            overlays += [(draw_square_frame, s, REASON_COLOUR) for s in annotation.squares]
        overlays += get_last_move_overlays()

    # The squares under the pointer and the cursor, if a person may choose one
    if not is_round_over() and not is_computer_turn():
        square = get_clicked_square(Point(*window.pointer))
        if is_valid_square(square):
            overlays.append((draw_square_frame, square, HOVER_COLOUR))
        if session.is_keyboard_in_use:
            overlays.append((draw_icon, get_square_bounds(get_cursor_square()), "cursor.png"))
    overlays += get_animation_overlays()
    if session.is_help_visible:
        rules = get_rules_text(is_diagonal_allowed, is_misere)
        page = HelpPage("How to play", rules, GAME_LEGEND, GAME_KEYS)
        overlays.append((draw_help, page, max(PANEL_TOP, window.viewport.y + HELP_CARD_HEIGHT) + 2))
    return overlays


# ==================================================================================================
# The review: which turn or variation is selected, and the buttons that change that
# ==================================================================================================

REVIEW_BUTTON_ROW = Bounds(30, 597, 640, 37)  # the review's main buttons
REVIEW_LEFT_BUTTON = Bounds(10, 32, 84, 32)  # the first of the buttons to the left of the board
REVIEW_RIGHT_BUTTON = Bounds(606, 32, 84, 32)  # the first of the buttons to the right of the board
GRAPH_BOUNDS = Bounds(76, 356, 614, 84)  # the graph, with its two rows of symbols
PLAYED_LINE = Bounds(92, 490, 590, 26)  # the panel's line for the move played
ADVICE_LINE = PLAYED_LINE.translate(0, 30)  # the panel's line for the better move
LINE_BUTTON_WIDTH = 86  # the width of the button at the end of each of those lines


class ReviewState:
    """The round under review, and the position selected in it."""

    def __init__(self, game: GameRecord, return_screen: str) -> None:
        """Review `game`, and afterwards return to `return_screen`."""
        self.game = game
        self.return_screen = return_screen
        self.selected_index: int | None = None  # None until the user chooses a turn
        self.variation_move: Move | None = None  # the first move of the variation being shown
        self.variation_index = 0  # how many of that variation's moves have been played

    def get_annotations(self) -> Sequence[MoveAnnotation | None]:
        """Return the annotation of each move, or None where it is not ready."""
        return analysis_cache.get_annotations(self.game)

    def get_summary(self) -> tuple[int, str]:
        """Return the index of the turn on which the review opens, and any summary."""
        if self.is_resumable() or self.game.forfeit:
            return len(self.game.moves), ""
        return summarise_review(self.game, self.get_annotations())

    def is_resumable(self) -> bool:
        """Return whether this is an unfinished game that was opened from text."""
        return self.return_screen != SCORE_SCREEN and self.game.get_winner() is None

    def get_turn_index(self) -> int:
        """Return the index of the selected turn. One past the last move is the final position."""
        return self.get_summary()[0] if self.selected_index is None else self.selected_index

    def get_report(self) -> tuple[MoveAnnotation, MoveReport] | None:
        """Return the selected turn's annotation and its description, if it has them."""
        index = self.get_turn_index()
        annotation = (*self.get_annotations(), None)[index]
        if annotation is None:
            return None
        return annotation, describe_move(index, self.game.positions[index], annotation)

    def get_variation(self) -> Variation | None:
        """Return the variation being shown, once it has been found."""
        position, move = self.game.positions[self.get_turn_index()], self.variation_move
        return analysis_cache.get_variation(position, move) if move else None

    def get_position(self) -> Position:
        """Return the position to display."""
        position, variation = self.game.positions[self.get_turn_index()], self.get_variation()
        for move in variation.moves[: self.variation_index] if variation else ():
            position = do_move(position, move)
        return position


review: ReviewState = ReviewState(record, SCORE_SCREEN)  # the latest review


def start_review(game: GameRecord) -> None:
    """Open the review of `game`."""
    global review
    review = ReviewState(game, screen)
    session.notice, session.puzzle_search = "", None
    switch_screen(REVIEW_SCREEN)


def leave_review() -> None:
    """Return to the screen from which the review was opened."""
    restore_record(record)  # the review has loaded other positions into the state variables
    session.notice = ""
    switch_screen(review.return_screen)


def select_turn(index: int, variation_move: Move | None = None) -> None:
    """Show the turn at `index`, or else the variation that starts there with `variation_move`."""
    review.selected_index = index
    review.variation_move = variation_move
    review.variation_index = 0
    session.notice = ""


def select_variation_move(index: int) -> None:
    """Show the position after `index` moves of the variation."""
    review.variation_index = index
    session.notice = ""


def retry_position() -> None:
    """Respond to RETRY: practise from the displayed position. People keep their colours."""
    position = review.get_position()
    if not analysis_cache.is_reviewed(review.game):  # more annotations could move the selection
        review.selected_index = review.get_turn_index()
    human_names = [name for name in PLAYER_NAMES if not is_computer(review.game, name)]
    start_practice(position, human_names or [position.player])


def get_graph_column(index: int) -> Bounds:
    """Return the part of the graph that belongs to the turn at `index`."""
    width = GRAPH_BOUNDS.width / len(review.game.positions)
    return GRAPH_BOUNDS.translate(index * width, 0)._replace(width=width)


def select_graph_column() -> None:
    """Respond to a click on the graph: show the turn under the pointer."""
    index = int((window.pointer[0] - GRAPH_BOUNDS.x) // get_graph_column(0).width)
    select_turn(max(0, min(index, len(review.game.moves))))


def get_navigation_buttons() -> list[Button]:
    """Return FIRST, BACK, NEXT and LAST, which move through the game or else the variation."""
    select: Callable[[int], None] = select_turn
    index, last_index = review.get_turn_index(), len(review.game.moves)
    if review.variation_move:
        variation = review.get_variation()
        select = select_variation_move
        index, last_index = review.variation_index, len(variation.moves) if variation else 0
    back_style, next_style = get_button_style(index > 0), get_button_style(index < last_index)
    return [
        Button("FIRST", partial(select, 0), ("home",), back_style),
        Button("BACK", partial(select, index - 1), ("left", "wheel up"), back_style),
        Button("NEXT", partial(select, index + 1), ("right", "wheel down"), next_style),
        Button("LAST", partial(select, last_index), ("end",), next_style),
    ]


def get_mistake_buttons() -> list[Button]:
    """Return the buttons that go to the previous and the next marked turn."""
    turn_index = review.get_turn_index()
    annotations = enumerate(review.get_annotations())
    marked = [
        index for index, annotation in annotations if annotation and annotation.classification
    ]
    previous_index = max((index for index in marked if index < turn_index), default=turn_index)
    next_index = min((index for index in marked if index > turn_index), default=turn_index)
    definitions = [
        ("PREVIOUS\nMISTAKE", previous_index, ("shift+m", "prior")),
        ("NEXT\nMISTAKE", next_index, ("m", "next")),
    ]
    return [
        Button(caption, partial(select_turn, index), keys, get_button_style(index != turn_index))
        for caption, index, keys in definitions
    ]


def get_variation_buttons() -> list[Button]:
    """Return a button to show how play goes on after the move played, and after a better one."""
    report = review.get_report()
    if report is None or review.variation_move:
        return []
    annotation, move_report = report
    definitions = [(PLAYED_LINE, annotation.played.move, "l")]
    if move_report.better_move:
        definitions.append((ADVICE_LINE, move_report.better_move, "b"))
    variation_buttons = []
    for line, move, key in definitions:
        _, bounds = line.split(line.width - LINE_BUTTON_WIDTH, 0)
        action = partial(select_turn, review.get_turn_index(), move)
        if is_legal_move(review.get_position(), move):  # a student may have edited the rules
            variation_buttons.append(Button("SHOW LINE", action, (key,), bounds=bounds))
    return variation_buttons


def get_review_buttons() -> list[Button]:
    """Return the review's buttons."""
    game, position = review.game, review.get_position()
    can_retry = primitive_position(position) is None
    caption = "SCORE" if review.return_screen == SCORE_SCREEN else "CLOSE"
    leave_button = Button(caption, leave_review, ("escape", "q"))
    if review.variation_move:
        action = partial(select_turn, review.get_turn_index())
        leave_button = Button("TO GAME", action, ("escape", "q", "l", "b"))
    row_buttons = [
        *get_navigation_buttons(),
        Button("RETRY", retry_position, ("ctrl+r",), get_button_style(can_retry)),
        leave_button,
    ]
    primary_index = -2 if can_retry and not review.variation_move else -1
    if review.is_resumable():
        row_buttons.insert(-1, Button("PLAY ON", partial(resume_game, game), ("p",)))
        primary_index = -1 if review.variation_move else -2
    row_buttons[primary_index] = row_buttons[primary_index]._replace(style=PRIMARY_STYLE)
    left_buttons = [
        Button("HELP", toggle_help, HELP_KEYS),
        Button("SAVE", partial(save_game_as, game), ("ctrl+s",)),
        Button("COPY", partial(copy_game, game)),
    ]
    row_buttons = layout_button_row(row_buttons, REVIEW_BUTTON_ROW)
    if session.is_help_visible:
        return get_help_buttons(row_buttons)
    return [
        *row_buttons,
        *get_variation_buttons(),
        *layout_button_column(left_buttons, REVIEW_LEFT_BUTTON),
        *layout_button_column(get_mistake_buttons(), REVIEW_RIGHT_BUTTON._replace(height=44)),
        Button("", partial(copy_position, position), ("ctrl+c",)),
        Button("", select_graph_column, bounds=GRAPH_BOUNDS),
    ]


# ==================================================================================================
# The review's display: the board, a graph of the round, and a report on the selected turn
# ==================================================================================================

REVIEW_BOARD_BOUNDS = Bounds(128, 32, 466, 296)  # the area in which the review's board is centred
GRAPH_LEGEND_ROW = Bounds(76, 333, 614, 20)  # the graph's legend
SYMBOL_HEIGHT = 20  # the height of each player's row of symbols in the graph
SYMBOL_ROW_YS = {RED: 0, BLUE: GRAPH_BOUNDS.height - SYMBOL_HEIGHT}  # relative to the graph
BAR_COLOURS = {RED: ERROR_COLOUR, BLUE: "#74bff0"}  # the colour of a bar for each player's lead
REVIEW_PANEL = Bounds(10, 446, 680, 196)  # the panel below the graph
REVIEW_PORTRAIT_BOUNDS = Bounds(28, 458, 52, 52)  # the image of the player to move
HEADLINE_BOUNDS = Bounds(92, 452, 578, 34)  # the verdict on the selected turn
REASON_LINE = Bounds(92, 552, 578, 40)  # the reason for that verdict, or a notice
MARKER_LEGEND_WIDTH = 54  # the width of the legend at the start of a line about a move
# the text of the review's help
REVIEW_HELP_TEXT = (
    "Each turn is compared with the best that the computer finds in the same position.\n\n"
    "The graph has a bar for each turn: up if Red leads, down if Blue does.\n\n"
    "SHOW LINE plays out what follows a turn. RETRY lets you practise from the position."
)
# the markers that the review's help explains
REVIEW_LEGEND = (
    (PLAYED_STYLE, "the step and break that were played"),
    (ADVISED_STYLE, "a better step and break"),
    (REASON_COLOUR, "a square that the reason speaks of"),
)
# the keys that the review's help lists
REVIEW_KEYS = (
    ("Left, Right, wheel", "previous, next turn"),
    ("Home, End", "first, last turn"),
    ("M, Page Down", "next mistake"),
    ("Shift+M, Page Up", "previous mistake"),
    ("L", "line of the turn played"),
    ("B", "line of the better turn"),
    ("Ctrl+R", "retry from here"),
    ("Ctrl+C", "copy the position"),
    ("Ctrl+S", "save the round"),
    ("Escape, Q", "go back"),
    ("Ctrl+Q", "exit at once"),
    ("F1, ?", "this help"),
)


def draw_graph_background() -> None:
    """Draw the graph's panel, rows, axis and legend."""
    background = GRAPH_BOUNDS._replace(x=REVIEW_PANEL.x, width=REVIEW_PANEL.width)
    draw_box(background, PANEL_COLOUR)
    for name, y in SYMBOL_ROW_YS.items():
        row = background.translate(0, y)._replace(height=SYMBOL_HEIGHT)
        draw_box(row, BUTTON_COLOUR)
        name_bounds = row._replace(x=row.x + BUTTON_GAP, width=GRAPH_BOUNDS.x - 2 * PADDING)
        draw_label(name_bounds, name, SMALL_FONT_SIZE, style="bold")
    draw_box(GRAPH_BOUNDS._replace(y=GRAPH_BOUNDS.get_centre()[1], height=1), SECONDARY_TEXT_COLOUR)

    # The legend has a bar's fill, or a symbol, before each meaning.
    legend = [
        (TEXT_COLOUR, "a proved win"),
        ("", "a likely lead"),
        (ANNOTATION_SYMBOLS[MISTAKE], "a likely mistake"),
        (ANNOTATION_SYMBOLS[BLUNDER], "a win thrown away"),
    ]
    cell = GRAPH_LEGEND_ROW._replace(width=GRAPH_LEGEND_ROW.width / len(legend))
    for marker, meaning in legend:
        icon_bounds, text_bounds = cell.split(cell.height, 4)
        if marker in ANNOTATION_SYMBOLS.values():
            draw_label(icon_bounds, marker, SMALL_FONT_SIZE, ACCENT_COLOUR, "bold", "right")
        else:
            draw_box(icon_bounds.inset(4), marker, TEXT_COLOUR)
        draw_label(text_bounds, meaning, SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR)
        cell = cell.translate(cell.width, 0)


def draw_bar(index: int, result: SearchResult) -> None:
    """Draw the bar of the position at `index`: up for Red, down for Blue, and solid if proved."""
    if result.red_win_percentage is not None:
        x, _, width, height = get_graph_column(index)
        _, axis_y = GRAPH_BOUNDS.get_centre()
        rise = (result.red_win_percentage - 50) / 50 * (height / 2 - SYMBOL_HEIGHT)
        colour = BAR_COLOURS[RED if rise > 0 else BLUE]
        bounds = Bounds(x + width / 6, min(axis_y, axis_y - rise), width * 2 / 3, abs(rise) + 1)
        draw_box(bounds, colour if result.value else "", colour)


def draw_annotation(index: int, annotation: MoveAnnotation) -> None:
    """Draw the bar of the move at `index`, and its symbol in the row of the player who made it."""
    draw_bar(index, annotation.best)
    if index + 1 == len(review.game.moves):
        draw_bar(index + 1, annotation.played)
    if annotation.classification:
        x, _ = get_graph_column(index).get_centre()
        y = GRAPH_BOUNDS.y + SYMBOL_ROW_YS[review.game.positions[index].player]
        bounds = Bounds(x - SYMBOL_HEIGHT, y, 2 * SYMBOL_HEIGHT, SYMBOL_HEIGHT)
        symbol = ANNOTATION_SYMBOLS[annotation.classification]
        draw_label(bounds, symbol, NORMAL_FONT_SIZE, ACCENT_COLOUR, "bold", "center")


def draw_move_line(line: Bounds, text: str, style: MarkerStyle | None) -> None:
    """Draw `text` on a `line` of the panel, after a legend for `style` if there is one."""
    if style:
        key_bounds, line = line.split(MARKER_LEGEND_WIDTH, PADDING)
        draw_marker_legend(key_bounds, style)
        line = line._replace(width=line.width - LINE_BUTTON_WIDTH - 4)
    colour = SECONDARY_TEXT_COLOUR if style == PLAYED_STYLE else ACCENT_COLOUR
    draw_label(line, text, NORMAL_FONT_SIZE, colour)


def describe_end(game: GameRecord) -> tuple[str, str]:
    """Return a headline and an explanation for the final position of `game`."""
    name, game_winner = game.positions[-1].player, game.get_winner()
    if game_winner is None:
        return "The round is unfinished", f"{name} is to move"
    reason = f"{name} forfeited: {game.forfeit}" if game.forfeit else f"{name} could not move"
    return f"The end: {game_winner} won", reason


def describe_turn() -> tuple[str, str, list[Overlay]]:
    """Return the selected turn's headline and reason, and the overlays for its moves."""
    game, index, report = review.game, review.get_turn_index(), review.get_report()
    position = game.positions[index]
    summary = review.get_summary()[1] if review.selected_index is None else ""
    is_pending = review.selected_index is None and not analysis_cache.is_reviewed(game)
    headline, reason = "Judging the round...", "It goes backwards from the last turn"
    overlays: list[Overlay] = []
    if index < len(game.moves):
        played_text = (
            report[1].played_text if report else f"Played: {format_move(game.moves[index])}"
        )
        overlays.append((draw_move, position, game.moves[index], PLAYED_STYLE))
        overlays.append((draw_move_line, PLAYED_LINE, played_text, PLAYED_STYLE))
    elif review.is_resumable() or game.forfeit or not is_pending:
        headline, reason = describe_end(game)
    if report:
        annotation, (headline, _, advice, better_move) = report
        reason = annotation.reason
        overlays[:0] = [(draw_square_frame, s, REASON_COLOUR) for s in annotation.squares]
        if better_move:
            overlays.insert(-2, (draw_move, position, better_move, ADVISED_STYLE))
        if advice:
            overlays.append((draw_move_line, ADVICE_LINE, advice, better_move and ADVISED_STYLE))
    return ("No clear mistake", summary, overlays) if summary else (headline, reason, overlays)


def describe_variation(position: Position) -> tuple[str, str, list[Overlay]]:
    """Return a headline, a note and the overlays for `position` in the selected variation."""
    variation, index = review.get_variation(), review.variation_index
    if variation is None:
        return "Finding the line...", "", []
    is_played = variation.moves[0] == review.game.moves[review.get_turn_index()]
    title = "After the turn played" if is_played else "The better line"
    note = "This line is only an estimate of best play"
    if variation.is_proved:
        final_position = position
        for move in variation.moves[index:]:
            final_position = do_move(final_position, move)
        name = get_winner_from_value(final_position, primitive_position(final_position))
        note = f"Proved: {name} wins, whatever {OPPONENT[name]} plays. This is one way"
    if index == len(variation.moves):
        return f"{title}: the end", note, []
    move = variation.moves[index]
    style = PLAYED_STYLE if is_played else ADVISED_STYLE
    overlays: list[Overlay] = [
        (draw_move, position, move, style),
        (draw_move_line, PLAYED_LINE, f"{position.player}: {format_move(move)}", style),
    ]
    return f"{title}: {index + 1} of {len(variation.moves)}", note, overlays


def get_review_overlays() -> list[Overlay]:
    """Load the selected position onto Part 1's board, and return the rest of the review."""
    position, index = review.get_position(), review.get_turn_index()
    if position != get_current_position():
        load_position(position)
        update_board()
    if review.variation_move:
        headline, reason, move_overlays = describe_variation(position)
    else:
        headline, reason, move_overlays = describe_turn()
    line_count = sum(overlay[0] is draw_move_line for overlay in move_overlays)
    reason_line = (PLAYED_LINE, ADVICE_LINE, REASON_LINE)[line_count]  # the first that is free
    value = primitive_position(position)
    if review.game.forfeit and index == len(review.game.moves):
        value = "l"
    name = get_winner_from_value(position, value) if value else player
    overlays: list[Overlay] = [
        (draw_square_frame, get_player_square(position), PLAYER_COLOURS[player]),
        (draw_box, get_graph_column(index), "", ACCENT_COLOUR, 2),
        *((draw_annotation, *pair) for pair in enumerate(review.get_annotations()) if pair[1]),
        (draw_icon, REVIEW_PORTRAIT_BOUNDS, PLAYER_IMAGES[name]),
        (draw_label, HEADLINE_BOUNDS, headline, HEADLINE_FONT_SIZE, TEXT_COLOUR, "bold"),
        (draw_label, reason_line, session.notice or reason),
        *move_overlays,
    ]
    if session.is_help_visible:
        page = HelpPage("The review", REVIEW_HELP_TEXT, REVIEW_LEGEND, REVIEW_KEYS)
        overlays.append((draw_box, REVIEW_PANEL, PANEL_COLOUR))
        overlays.append((draw_help, page, PADDING + HELP_CARD_HEIGHT))
        overlays.append((draw_move_line, ADVICE_LINE, "Click anywhere to close the help", None))
    return overlays


def show_review_screen() -> None:
    """Display the review in a new window, until the user leaves it."""
    create_window(f"{GAME_NAME}: the review", MIN_WINDOW_WIDTH, LAYOUT_HEIGHT)
    load_position(review.get_position())
    fit_board(REVIEW_BOARD_BOUNDS)
    draw_board()
    draw_coordinates()
    draw_graph_background()
    draw_box(REVIEW_PANEL, PANEL_COLOUR)
    run_button_loop()


# ==================================================================================================
# Opening games: one goes straight to the review, and several are listed first
# ==================================================================================================

GAMES_PER_PAGE = 12  # the rows of the game list
GAME_LIST_ROW = Bounds(30, 104, 640, 32)  # the first row of the game list
GAME_BUTTON_WIDTH = 96  # the width of the button at the start of each row
GAME_COLUMN_WIDTHS = (82, 214, 52, 72, 84)  # for the date, players, size, length and result
MAX_FIELD_LENGTH = 20  # the most characters of a date or a controller that the list displays
GAME_LIST_TITLE_BOUNDS = Bounds(30, 18, 640, 44)  # the game list's title
GAME_LIST_NOTE_BOUNDS = Bounds(30, 64, 640, 30)  # the line below that title


class GameList:
    """The games of the file that was opened, and the page of them that is displayed."""

    games: Sequence[GameRecord] = ()
    page_index = 0


game_list: GameList = GameList()  # the latest list of games


def open_game(game: GameRecord) -> None:
    """Review `game`, or report why a window cannot display it."""
    try:
        validate_board_size(game.positions[0].board_state)
    except ValueError as error:
        show_notice(f"Cannot open the game: {error}")
    else:
        start_review(game)


def open_games(games: Sequence[GameRecord]) -> None:
    """Open the only one of `games`, or else list them."""
    if len(games) == 1:
        open_game(games[0])
    else:
        game_list.games = games
        select_page(0)
        switch_screen(GAME_LIST_SCREEN)


def open_game_file() -> None:
    """Respond to Open: let the user choose a file of games, starting beside the history."""
    from tkinter.filedialog import askopenfilename

    has_history = os.path.isfile(get_history_path() or "")
    path = ask_file_path(
        askopenfilename,
        title="Open a game",
        initialdir=get_storage_directory() if has_history else None,
        initialfile=HISTORY_FILE_NAME if has_history else None,
    )
    if path:
        skipped_causes: list[str] = []
        try:
            open_games(read_game_file(path, on_skip=skipped_causes.append))
        except ValueError as error:
            show_notice(f"Cannot open {os.path.basename(path)}: {error}")
        if skipped_causes:
            show_notice(f"Skipped {format_count(len(skipped_causes), 'damaged game')}")


def close_game_list() -> None:
    """Return to the splash screen."""
    session.notice = ""
    switch_screen(SPLASH_SCREEN)


def select_page(page_index: int) -> None:
    """Display another page of the game list."""
    game_list.page_index = page_index
    session.notice = ""


def get_page_rows() -> dict[int, Bounds]:
    """Return the row of each game on the page, by the game's index. The last game comes first."""
    indexes = range(len(game_list.games) - 1 - game_list.page_index * GAMES_PER_PAGE, -1, -1)
    spacing = GAME_LIST_ROW.height + BUTTON_GAP
    return {
        game_index: GAME_LIST_ROW.translate(0, row_index * spacing)
        for row_index, game_index in enumerate(indexes[:GAMES_PER_PAGE])
    }


def get_game_list_buttons() -> list[Button]:
    """Return the buttons that open each game on the page, and those that turn the page."""
    rows, page_index = get_page_rows(), game_list.page_index
    game_buttons = []
    for index, row in rows.items():
        action = partial(open_game, game_list.games[index])
        button_bounds, fields_bounds = row.split(GAME_BUTTON_WIDTH, 0)
        game_buttons.append(Button(f"Game {index + 1}", action, bounds=button_bounds))
        game_buttons.append(Button("", action, bounds=fields_bounds))
    later_style = get_button_style(page_index > 0)
    earlier_style = get_button_style(0 not in rows)
    row_buttons = [
        Button("LATER", partial(select_page, page_index - 1), ("prior", "wheel up"), later_style),
        Button(
            "EARLIER", partial(select_page, page_index + 1), ("next", "wheel down"), earlier_style
        ),
        Button("CLOSE", close_game_list, ("escape", "q")),
    ]
    return game_buttons + layout_button_row(row_buttons, REVIEW_BUTTON_ROW)


def draw_game_row(index: int, row: Bounds) -> None:
    """Draw the date, players, board size, length and result of the game at `index`."""
    game = game_list.games[index]
    start_position, game_winner = game.positions[0], game.get_winner()
    fields = [
        game.date[:MAX_FIELD_LENGTH],
        " v ".join(controller[:MAX_FIELD_LENGTH] for controller in game.controllers),
        f"{get_num_cols(start_position)}x{get_num_rows(start_position)}",
        "forfeit" if game.forfeit else format_count(len(game.moves), "turn"),
        "unfinished" if game_winner is None else f"{game_winner} won",
    ]
    draw_box(row, PANEL_COLOUR)
    _, row = row.split(GAME_BUTTON_WIDTH, BUTTON_GAP)
    for text, width in zip(fields, GAME_COLUMN_WIDTHS, strict=True):
        bounds, row = row.split(width, BUTTON_GAP)
        draw_label(bounds, format_single_line(text), SMALL_FONT_SIZE)


def get_game_list_overlays() -> list[Overlay]:
    """Return the game list's title, its instruction or a notice, and the rows of the page."""
    title = format_count(len(game_list.games), "game")
    note = session.notice or "Click one to review it, or to play on if it is unfinished"
    return [
        (draw_label, GAME_LIST_TITLE_BOUNDS, title, HEADLINE_FONT_SIZE, TEXT_COLOUR, "bold"),
        (draw_label, GAME_LIST_NOTE_BOUNDS, note, NORMAL_FONT_SIZE, ACCENT_COLOUR),
        *((draw_game_row, index, row) for index, row in get_page_rows().items()),
    ]


def show_extra_screen() -> None:
    """Display the current screen, which is not one of the course's three."""
    if screen == REVIEW_SCREEN:
        show_review_screen()
    else:
        create_window(f"{GAME_NAME}: open a game", MIN_WINDOW_WIDTH, LAYOUT_HEIGHT)
        run_button_loop()


# ==================================================================================================
# The set-up: the splash screen's choices of players, board and rules
# ==================================================================================================

BOARD_SIZES = ("5x5", "7x7", "8x6", f"{COLUMNS}x{ROWS}")  # the sizes that the splash offers
CUSTOM = "Custom"  # the caption of a board that was pasted, or given by --position
PREVIEW_BOUNDS = Bounds(24, 118, 250, 174)  # the picture of the start position
RULES_BOUNDS = Bounds(296, 112, 388, 186)  # the rules
START_ROW = Bounds(20, 304, 660, LARGE_BUTTON_HEIGHT)  # Play Game and the buttons beside it
SETUP_PANEL = Bounds(20, 376, 660, 196)  # the panel of choices
SETUP_HEADING = Bounds(36, 0, 90, 28)  # the heading of a row of choices, at y = 0
SETUP_ROW = Bounds(132, 0, 532, 28)  # a row of choices, at y = 0
LEVELS_NOTE_Y = 380  # y of the note above the levels
CONTROLLER_ROW_YS = {RED: 408, BLUE: 442}  # y of each colour's row of controllers
BOARD_ROW_Y = 494  # y of the row of boards
FIRST_TURN_ROW_Y = 528  # y of the row that chooses who starts
RULES_ROW_Y = 582  # y of the row of rule changes
CHOICE_WIDTH = 82  # the width of a choice other than a level or a rule
RULE_CHOICE_WIDTH = 172  # the width of a rule change
SPLASH_NOTICE_BOUNDS = Bounds(20, 614, 660, 34)  # a tip or a notice


def replace_rules(
    board_state: BoardState, diagonal: bool = True, misere: bool = False
) -> BoardState:
    """Return `board_state` with other rules, by default the standard ones."""
    return board_state._replace(diagonal=diagonal, misere=misere)


def replace_start_position(position: Position) -> GameRecord:
    """Return the set-up with `position` as its start."""
    return setup._replace(positions=(position,))


def add_board_preset(caption: str, board_state: BoardState) -> None:
    """Offer `board_state` on the splash screen under `caption`, unless it is offered already."""
    if replace_rules(board_state) not in session.board_presets.values():
        session.board_presets[caption] = replace_rules(board_state)


def paste_position(position: Position) -> None:
    """Make `position` the start position."""
    notice = "The copied position is now the board"
    match_start = session.match_setup.positions[0] if session.match_setup else None
    if match_start and match_start.board_state == position.board_state and any(scores.values()):
        position, notice = match_start, "That is the board of this match, so the score stays"
    add_board_preset(CUSTOM, position.board_state)
    set_setup(replace_start_position(position))
    show_notice(notice)


def paste_text() -> None:
    """Respond to Ctrl+V: open the clipboard's games or use its position, or report why not."""
    try:
        text = window.clipboard_get()
        if is_game_text(text):
            open_games(read_games(text))
        else:
            paste_position(read_playable_position(text))
    except tkinter.TclError:
        show_notice("Cannot paste: the clipboard holds no text")
    except ValueError as error:
        show_notice(f"Cannot paste: {error}")


def start_puzzles() -> None:
    """Respond to Puzzle: practise the custom position if it is chosen, or else a new puzzle."""
    position = setup.positions[0]
    if replace_rules(position.board_state) != session.board_presets.get(CUSTOM):
        request_puzzle()
    elif primitive_position(position):
        show_notice("That position is over, so there is nothing to practise")
    else:
        start_practice(position, [position.player])


def get_choice_buttons(choices: dict[str, GameRecord], row: Bounds) -> list[Button]:
    """Return a `row` of buttons, each of which chooses the set-up that its caption maps to."""
    choice_buttons = []
    for caption, choice in choices.items():
        style = SELECTED_STYLE if choice == setup else DEFAULT_STYLE
        action = partial(set_setup, choice)
        choice_buttons.append(Button(caption.removesuffix(".py"), action, style=style))
    return layout_button_row(choice_buttons, row, CHOICE_WIDTH)


def replace_controller(name: str, controller: str) -> GameRecord:
    """Return the set-up in which `controller` plays the colour called `name`."""
    controllers = dict(zip(PLAYER_NAMES, setup.controllers, strict=True)) | {name: controller}
    return setup._replace(controllers=tuple(controllers.values()))


def get_controller_buttons(name: str, row: Bounds) -> list[Button]:
    """Return a `row` of the choices of who plays `name`: a person, any bots, or a level."""
    named = {
        controller: replace_controller(name, controller)
        for controller in (HUMAN, *session.bot_paths)
    }
    levels = {str(level): replace_controller(name, format_level(level)) for level in LEVELS}
    named_row, levels_row = row.split(len(named) * (CHOICE_WIDTH + BUTTON_GAP), 0)
    return get_choice_buttons(named, named_row) + get_choice_buttons(levels, levels_row)


def get_rule_buttons() -> list[Button]:
    """Return a button for each rule change, which turns it on or off."""
    first_player, board_state = setup.positions[0]
    _, _, diagonal, misere = board_state
    rule_changes = [
        ("No diagonal steps", not diagonal, replace_rules(board_state, not diagonal, misere)),
        ("Misere (trapped wins)", misere, replace_rules(board_state, diagonal, not misere)),
    ]
    rule_buttons = []
    for caption, is_on, toggled in rule_changes:
        action = partial(set_setup, replace_start_position(Position(first_player, toggled)))
        style = SELECTED_STYLE if is_on else TOGGLE_OFF_STYLE
        rule_buttons.append(Button(caption, action, style=style))
    return layout_button_row(rule_buttons, SETUP_ROW._replace(y=RULES_ROW_Y), RULE_CHOICE_WIDTH)


def get_splash_buttons() -> list[Button]:
    """Return the splash screen's buttons."""
    start_buttons = get_course_buttons({start_round: partial(start_match, setup)})
    if session.saved_match:
        start_buttons.append(Button("Continue", partial(resume_match, session.saved_match), ("c",)))
    start_buttons.append(Button("Puzzle", start_puzzles, ("p",)))
    start_buttons.append(Button("Open", open_game_file, ("o", "ctrl+o")))
    splash_buttons = layout_button_row(start_buttons, START_ROW)
    for name, y in CONTROLLER_ROW_YS.items():
        splash_buttons += get_controller_buttons(name, SETUP_ROW._replace(y=y))
    first_player, board_state = setup.positions[0]
    _, _, diagonal, misere = board_state
    boards = {
        caption: replace_start_position(
            Position(first_player, replace_rules(preset, diagonal, misere))
        )
        for caption, preset in session.board_presets.items()
    }
    first_players = {
        str(name): replace_start_position(Position(name, board_state)) for name in PLAYER_NAMES
    }
    splash_buttons += get_choice_buttons(boards, SETUP_ROW._replace(y=BOARD_ROW_Y))
    splash_buttons += get_choice_buttons(first_players, SETUP_ROW._replace(y=FIRST_TURN_ROW_Y))
    return [*splash_buttons, *get_rule_buttons(), Button("", paste_text, ("ctrl+v",))]


def draw_preview(position: Position) -> None:
    """Draw the start `position` with Part 1's functions, and its rules beside it."""
    load_position(position)
    fit_board(PREVIEW_BOUNDS)
    draw_board()
    update_markers()
    draw_label(RULES_BOUNDS, get_rules_text(is_diagonal_allowed, is_misere))


def draw_setup_panel() -> None:
    """Draw the panel behind the choices, and their headings."""
    draw_box(SETUP_PANEL, PANEL_COLOUR)
    note = f"or the computer, from level {LEVELS[0]} (gentle) to {LEVELS[-1]} (strongest)"
    note_bounds = SETUP_ROW._replace(y=LEVELS_NOTE_Y)
    draw_label(note_bounds, note, SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR, alignment="right")
    rows = [*CONTROLLER_ROW_YS.items(), ("Board", BOARD_ROW_Y), ("First turn", FIRST_TURN_ROW_Y)]
    for heading, y in rows:
        draw_label(SETUP_HEADING._replace(y=y), heading, style="bold")
    rules_heading = SETUP_HEADING._replace(y=RULES_ROW_Y)
    draw_label(rules_heading, "Rule changes", SMALL_FONT_SIZE, SECONDARY_TEXT_COLOUR)


def draw_notice(bounds: Bounds, notice: str, tip: str = "") -> None:
    """Draw `notice`, or if that is empty the less prominent `tip`."""
    colour = ACCENT_COLOUR if notice else SECONDARY_TEXT_COLOUR
    draw_label(bounds, notice or tip, SMALL_FONT_SIZE, colour, alignment="center")


def get_splash_overlays() -> list[Overlay]:
    """Return all that the extras add to the splash screen, apart from the buttons."""
    tip = "Ctrl+V opens a copied game, or makes a copied position the board"
    if session.saved_match and (bots := get_missing_bots(session.saved_match.record)):
        tip = f"Continue gives {bots[0]}'s turns to a person, unless --red or --blue names that bot"
    elif session.match_setup and any(scores.values()):
        tip = "A change starts a new match. With none, the score stays"
    return [
        (draw_preview, setup.positions[0]),
        (draw_setup_panel,),
        (draw_notice, SPLASH_NOTICE_BOUNDS, session.notice, tip),
    ]


# ==================================================================================================
# The score screen's extras: the review, the set-up, and an offer of another level
# ==================================================================================================

SCORE_BUTTON_ROW = Bounds(40, SCORE_BUTTON_Y - 24, 620, 56)  # the score screen's buttons
LEVEL_OFFER_BOUNDS = Bounds(160, 512, 380, 38)  # the button that offers another level
SCORE_NOTICE_BOUNDS = Bounds(20, 556, 660, 34)  # a notice
CARD_CONTROLLER_Y = 302  # the top of the line that says who plays each card's colour


def get_level_offer_buttons() -> list[Button]:
    """Return a button for the next level up after a win, or down after two losses in a row."""
    computer_names = [name for name in PLAYER_NAMES if is_computer(record, name)]
    if len(computer_names) != 1 or winner is None or not record.moves:
        return []
    name = computer_names[0]
    level = get_level(record.get_controller(name))
    previous_winner = session.round_winners.get(sum(record.scores) - 1)
    if level is None or (winner == name and previous_winner != name):
        return []
    greeting, level = ("Too tough?", level - 1) if winner == name else ("Well played!", level + 1)
    if level not in LEVELS:
        return []
    action = partial(start_match, replace_controller(name, format_level(level)))
    return [Button(f"{greeting} Start a match at level {level}", action, bounds=LEVEL_OFFER_BOUNDS)]


def show_setup() -> None:
    """Respond to Set Up: return to the splash screen."""
    if winner is not None:  # Play Game goes on with the score, so there is nothing to continue
        session.saved_match = None
    session.notice = ""
    switch_screen(SPLASH_SCREEN)


def get_score_buttons() -> list[Button]:
    """Return the score screen's buttons."""
    score_buttons = get_course_buttons({exit_game: partial(end_match, exit_game)})
    score_buttons[-1:-1] = [
        Button(
            "Review", partial(start_review, record), ("r",), get_button_style(bool(record.moves))
        ),
        Button("Set Up", show_setup),
    ]
    return layout_button_row(score_buttons, SCORE_BUTTON_ROW) + get_level_offer_buttons()


def draw_card_controllers() -> None:
    """Draw who plays each colour, on its score card."""
    for controller, offset in zip(record.controllers, (-CARD_OFFSET, CARD_OFFSET), strict=True):
        left = DIALOG_CENTRE_X + offset - CARD_WIDTH // 2
        bounds = Bounds(left, CARD_CONTROLLER_Y, CARD_WIDTH, 26)
        text = f"{controller} computer" if get_level(controller) else controller
        draw_label(bounds, text, colour=SECONDARY_TEXT_COLOUR, alignment="center")


def get_score_overlays() -> list[Overlay]:
    """Return all that the extras add to the score screen, apart from the buttons."""
    return [(draw_card_controllers,), (draw_notice, SCORE_NOTICE_BOUNDS, session.notice)]


# ==================================================================================================
# Updating the display: each screen's buttons and overlays, from the state
# ==================================================================================================

# by screen: the function that returns its buttons, and the one that returns its other overlays
SCREEN_CONTENTS = {
    SPLASH_SCREEN: (get_splash_buttons, get_splash_overlays),
    GAME_SCREEN: (get_game_buttons, get_game_overlays),
    SCORE_SCREEN: (get_score_buttons, get_score_overlays),
    REVIEW_SCREEN: (get_review_buttons, get_review_overlays),
    GAME_LIST_SCREEN: (get_game_list_buttons, get_game_list_overlays),
}
FOCUS_RING_MARGIN = 4  # the space between the focused button and its ring


def get_buttons() -> list[Button]:
    """Return the current screen's buttons."""
    get_screen_buttons, _ = SCREEN_CONTENTS[screen]
    return [Button("", request_exit, ("ctrl+q",)), *get_screen_buttons()]


def get_focusable_buttons() -> list[Button]:
    """Return the buttons that Tab cycles through, starting with the primary one."""
    visible = [button for button in get_buttons() if button.caption]
    styles = [button.style for button in visible]
    first_index = styles.index(PRIMARY_STYLE) if PRIMARY_STYLE in styles else 0
    return visible[first_index:] + visible[:first_index]


def update_display() -> None:
    """Make the window show the extras' current state."""
    _, get_screen_overlays = SCREEN_CONTENTS[screen]
    overlays = get_screen_overlays()
    for caption, _, _, style, bounds in get_buttons():
        if caption:
            overlays.append((draw_button, caption, bounds, style, bounds.contains(window.pointer)))
    if screen == GAME_SCREEN:
        prompt_message.setText(get_extra_prompt())
        move_pieces()
    elif session.is_keyboard_in_use and not session.is_help_visible:
        focusable = get_focusable_buttons()
        ring = focusable[window.focus_index % len(focusable)].bounds.inset(-FOCUS_RING_MARGIN)
        overlays.append((draw_box, ring, "", ACCENT_COLOUR, 2))
    update_overlays(overlays)
    window.update_idletasks()


def update_game_extras() -> None:
    """Finish Part 1's update_window(): put its pieces and new markers behind the overlays."""
    while record.forfeit and len(markers) > 3:  # keep the frame, the lifebuoy and the crown
        markers.pop(1).undraw()
    anchor_id = prompt_message.id  # the last object of Part 1's that is drawn only once
    for item in reversed([players[RED]["piece"], players[BLUE]["piece"], *markers]):
        window.tag_raise(item.id, anchor_id)
    update_display()


# ==================================================================================================
# Input: mouse and keyboard events become the clicks that Part 1's loops wait for
# ==================================================================================================

DOUBLE_CLICK_MILLISECONDS = 400  # the longest interval between the presses of a double-click
DOUBLE_CLICK_PIXELS = 6  # the greatest distance between those presses
ARROW_OFFSETS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}  # by key
TAB_OFFSETS = {"tab": 1, "shift+tab": -1}  # how far each key moves the focus
# the keys that act again and again while they are held
REPEATING_KEYS = (*ARROW_OFFSETS, *TAB_OFFSETS, *UNDO_KEYS, *REDO_KEYS)


class MousePress(NamedTuple):
    """Where and when the left button went down, and on what."""

    screen_pixel: tuple[int, int]
    milliseconds: int
    screen: str
    caption: str  # the caption of the button that was pressed, or ""


last_press: MousePress | None = None  # the previous press, for double-click detection


def find_button(point: Coordinates) -> Button | None:
    """Return the first of the screen's buttons that contains `point`."""
    return next((button for button in get_buttons() if button.bounds.contains(point)), None)


def get_input_action(click: Point) -> Action | None:
    """Return the action of `click`, which comes from wait_for_input() or window.getMouse()."""
    if hasattr(click, "action"):
        action: Action | None = click.action
        return action
    button = find_button((click.getX(), click.getY()))
    if button is None:
        return None
    return update_display if button.style == DISABLED_STYLE else button.action


def create_button_click(button: Button) -> Point | None:
    """Return a click that calls the action of `button`, or None if it is disabled."""
    return None if button.style == DISABLED_STYLE else create_click(button.action)


def is_double_click(first: MousePress, second: MousePress) -> bool:
    """Return whether `second` completes a double-click with `first`, and so must be ignored."""
    # Otherwise a double-click on QUIT would also be its last click, and one on a valid square
    # would end in NOT VALID. Only a button that is still there can be pressed twice.
    is_within_distance = math.dist(first.screen_pixel, second.screen_pixel) < DOUBLE_CLICK_PIXELS
    is_within_interval = 0 <= second.milliseconds - first.milliseconds < DOUBLE_CLICK_MILLISECONDS
    is_same_button = first.screen == second.screen and first.caption == second.caption != ""
    return is_within_distance and is_within_interval and not is_same_button


def translate_press(event: Any) -> Point | None:
    """Return the click for a press of the left mouse button, unless it is to be ignored."""
    global last_press
    session.is_keyboard_in_use = False
    window.focus_index = 0
    point = window.toWorld(event.x, event.y)
    button = find_button(point)
    caption = button.caption if button else ""
    press = MousePress((event.x_root, event.y_root), event.time, screen, caption)
    if last_press and is_double_click(last_press, press):
        return None
    last_press = press
    return create_button_click(button) if button else Point(*point)


def translate_release(event: Any) -> Point | None:
    """Return a click on the square where a dragged piece is dropped."""
    global last_press
    if not animation.is_dragging:
        return None
    last_press = None
    square = get_clicked_square(Point(*window.toWorld(event.x, event.y)))
    animation.is_dragging = is_valid_square(square)  # record_step() ends a valid drag
    return create_click(None, square)


def translate_board_key(key: str) -> Point | None:
    """Move the cursor within the board, or return a click on its square."""
    column, row = get_cursor_square()
    if key in ARROW_OFFSETS:
        dx, dy = ARROW_OFFSETS[key]
        if 0 <= column + dx < len(board[0]) and 0 <= row + dy < len(board):
            turn.cursor = (column + dx, row + dy)
    elif key in CONFIRM_KEYS:
        button = find_button(get_square_bounds((column, row)).get_centre())
        action = button.action if button and button.action is not start_drag else None
        return create_click(action, (column, row))
    return None


def translate_focus_key(key: str) -> Point | None:
    """Move the focus among the buttons, or return a click on the focused one."""
    focusable = get_focusable_buttons()
    focused = focusable[window.focus_index % len(focusable)]
    if key in TAB_OFFSETS:
        window.focus_index += TAB_OFFSETS[key]
    elif key in ARROW_OFFSETS:
        dx, dy = ARROW_OFFSETS[key]
        x, y = focused.bounds.get_centre()
        distances = {}  # by index, for each button in the arrow's direction
        for index, button in enumerate(focusable):
            other_x, other_y = button.bounds.get_centre()
            if (other_y - y) * dy > 0 or (other_y == y and (other_x - x) * dx > 0):
                distances[index] = (abs(other_y - y), abs(other_x - x))
        window.focus_index = min(distances, key=distances.__getitem__, default=window.focus_index)
    elif key == "return" and focused.style == SELECTED_STYLE:  # already selected, so proceed
        return create_button_click(focusable[0])
    else:
        return create_button_click(focused)
    return None


def translate_key(key: str) -> Point | None:
    """Return the click of the button that has `key`, or else operate the cursor or the focus."""
    global last_press
    last_press = None
    animation.is_dragging = False  # a right click, like any key, cancels a drag
    is_navigation_key = key in (*ARROW_OFFSETS, *TAB_OFFSETS, *CONFIRM_KEYS)
    session.is_keyboard_in_use |= is_navigation_key
    for button in get_buttons():
        if key in button.keys:
            return create_button_click(button)
    if not is_navigation_key:
        return None
    return translate_board_key(key) if screen == GAME_SCREEN else translate_focus_key(key)


def translate_event(event: InputEvent) -> Point | None:
    """Return the click that `event` stands for, if any."""
    if event.kind == PRESS:
        return translate_press(event.tk_event)
    if event.kind == RELEASE:
        return translate_release(event.tk_event)
    if event.is_repeat and event.key not in REPEATING_KEYS:
        return None
    return translate_key(event.key)


# ==================================================================================================
# The scheduler: while it waits for input, it runs the most urgent search, a slice at a time
# ==================================================================================================

Job = Callable[[StopCondition], None]  # a slice of work, which a later call resumes


def get_analysis_job(
    position: Position, move_prefix: tuple[Square, ...], seconds: float
) -> Job | None:
    """Return the job that analyses `position`, or None if it has had its `seconds`."""
    if analysis_cache.is_analysed(position, move_prefix, seconds):
        return None
    return partial(analysis_cache.analyse, position, move_prefix, seconds)


def generate_puzzle(puzzle_search: PuzzleSearch, should_stop: StopCondition) -> None:
    """Continue `puzzle_search`, and when it has finished queue a click that starts its puzzle."""
    if puzzle_search.run(should_stop):
        session.puzzle_search = None
        session.click_queue.append(create_click(partial(start_puzzle, puzzle_search.puzzle)))


def generate_game_jobs() -> Iterator[Job | None]:
    """Yield the main window's jobs in order of priority, with None for one that is not due."""
    position = record.positions[-1]
    if is_computer_turn() and not turn.pending_move and not is_play_suspended():
        yield choose_level_move
    if is_hint_due():
        yield improve_hint

    # The coach needs the current position, and those before and after a person's latest move.
    if session.practice:
        for coached_position in reversed(record.positions[-3:]):
            yield get_analysis_job(coached_position, (), get_analysis_seconds())
        coached_move = get_coached_move()
        if coached_move and analysis_cache.get_annotation(*coached_move) is None:
            yield partial(analysis_cache.annotate, *coached_move)

    # Analyse ahead for the next hint, even while the computer plays out its move.
    if session.is_hint_used and not is_round_over():
        if turn.pending_move and not is_computer_match():
            yield get_analysis_job(do_move(position, turn.pending_move), (), MOVE_TIME_SECONDS)
        elif session.is_paused or not is_computer_turn():
            yield get_analysis_job(position, record.get_pending_step(), MOVE_TIME_SECONDS)


def generate_jobs() -> Iterator[Job | None]:
    """Yield every job in order of priority, with None for one that is not due."""
    if is_awaiting_bot_move():  # leave the processor to it
        return
    if session.puzzle_search and screen in (SPLASH_SCREEN, GAME_SCREEN):
        yield partial(generate_puzzle, session.puzzle_search)
    if screen == GAME_SCREEN:
        yield from generate_game_jobs()
    game = review.game if screen == REVIEW_SCREEN else record
    if screen == REVIEW_SCREEN and review.variation_move and review.get_variation() is None:
        position = game.positions[review.get_turn_index()]
        yield partial(analysis_cache.find_variation, position, review.variation_move)
    is_reviewable = screen in (GAME_SCREEN, SCORE_SCREEN, REVIEW_SCREEN) and not session.practice
    if is_reviewable and not analysis_cache.is_reviewed(game):
        yield partial(analysis_cache.review, game)


def create_event_poller() -> StopCondition:
    """Return a job's stop condition, which also keeps animations and hover effects running."""
    is_frame_due, pointer = create_deadline(FRAME_SECONDS), window.pointer

    def should_stop() -> bool:
        """Return whether input or a computer's click is waiting. Draw a frame if one is due."""
        nonlocal is_frame_due, pointer
        if window.has_input() or is_computer_click_due():
            return True
        if is_frame_due():
            if is_animating() or pointer != window.pointer:
                update_display()
            is_frame_due, pointer = create_deadline(FRAME_SECONDS), window.pointer
        return False

    return should_stop


def run_next_job() -> float:
    """Do the most urgent piece of work. Return how many seconds to wait for input afterwards."""
    if is_awaiting_bot_move():
        poll_bot()
    if is_computer_click_due() and turn.pending_move:
        square = turn.pending_move[len(record.get_pending_step())]
        session.click_queue.append(create_click(None, square))
    elif job := next(filter(None, generate_jobs()), None):
        job(create_event_poller())
    elif is_animating() or (is_computer_turn() and not is_play_suspended()):
        return FRAME_SECONDS
    else:
        return IDLE_TIMEOUT_SECONDS
    return 0


def wait_for_input() -> Point:
    """Return the next click for Part 1's loops, and meanwhile save, draw and run jobs."""
    while not session.click_queue:
        update_puzzle_outcome()
        save_progress()
        timeout = 0.0
        if not window.has_input():
            update_display()
            timeout = run_next_job()
        event = None if session.click_queue else window.pop_event(timeout)
        if event and (click := translate_event(event)):
            return click
    return session.click_queue.popleft()


# ==================================================================================================
# The command line: parsing and validating the options
# ==================================================================================================

DEFAULT_MOVE_SECONDS = 1.0  # the default of --seconds in a match or tournament
TOURNAMENT_GAME_COUNT = 10  # the default of --games in a tournament, for each pair
MAX_GAME_COUNT = 10_000  # the largest value of --games
MAX_RANDOM_SEED = 999_999  # the largest seed that is chosen when --seed is not given
# Options, each with the others that are not allowed with it
INCOMPATIBLE_OPTIONS = {
    "game": ("size", "position", "first", "no_diagonals", "misere", "rules", "solve"),
    "review": ("red", "blue"),
    "tournament": ("red", "blue", "game", "rules", "solve"),
    "games": ("game", "rules", "solve"),
    "position": ("size",),
}


class SingleLineParser(argparse.ArgumentParser):
    """An argument parser whose error messages are one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        """Print `message` on stderr, and exit with status 2."""
        self.exit(2, f"{self.prog}: {format_single_line(message)}\n")


@contextmanager
def handle_console_errors() -> Iterator[None]:
    """Flush stdout after the block. After an OSError, exit with status 1 and no traceback."""
    try:
        try:
            yield
        finally:
            flush_stdout()
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # a closed pipe, on Unix and on Windows
            sys.exit(1)
        sys.exit(f"{GAME_NAME} cannot finish: {error.strerror or error}")


def flush_stdout() -> None:
    """Flush stdout. If that fails, close it, or Python would flush it again at exit."""
    try:
        print(end="", flush=True)  # unlike sys.stdout.flush(), this allows stdout to be None
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
        raise


def parse_seconds(text: str) -> float:
    """Return the positive number of seconds in `text`."""
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{quote_excerpt(text)} is not a positive number, such as 2.5")


def parse_game_count(text: str) -> int:
    """Return the number of games in `text`."""
    with suppress(ValueError):
        if 1 <= int(text) <= MAX_GAME_COUNT:
            return int(text)
    raise argparse.ArgumentTypeError(
        f"{quote_excerpt(text)} is not an integer from 1 to {MAX_GAME_COUNT}"
    )


def parse_player_name(text: str) -> str:
    """Return RED or BLUE, given that name or its colour."""
    names = get_players_by_word()
    if (word := normalise_word(text)) in names:
        return names[word]
    choices = ", ".join(names)
    raise argparse.ArgumentTypeError(
        f"invalid choice: {quote_excerpt(text)} (choose from {choices})"
    )


def parse_path(text: str) -> str:
    """Return the absolute path in `text`, which may start with ~ or have stray spaces or quotes."""
    if not os.path.exists(text):
        text = os.path.expanduser(text.strip().strip("'\"‘’“”"))
    return os.path.abspath(text)


def parse_controller(text: str) -> str:
    """Return HUMAN, a level's controller or a bot's absolute path."""
    levels = {str(level): level for level in LEVELS} | NAMED_LEVELS
    keyword = normalise_word(text)
    if keyword == "human":
        return HUMAN
    if level := levels.get(keyword.removeprefix("level")):
        return format_level(level)
    path = parse_path(text)
    if not path.lower().endswith(BOT_EXTENSIONS):
        choices = f"human, {LEVELS[0]} to {LEVELS[-1]}, {', '.join(NAMED_LEVELS)} or a .py file"
        raise argparse.ArgumentTypeError(
            f"invalid choice: {quote_excerpt(text)} (choose from {choices})"
        )
    if not os.path.isfile(path):
        raise argparse.ArgumentTypeError(f"there is no file {path}")
    return path


def parse_controller_pattern(text: str) -> list[str]:
    """Return parse_controller() of each match of a wildcard, which Windows does not expand."""
    import glob

    paths = [] if os.path.exists(text) else sorted(glob.glob(os.path.expanduser(text)))
    return [parse_controller(path) for path in paths or [text]]


def create_parser() -> SingleLineParser:
    """Return the parser of the command line."""
    parser = SingleLineParser(
        description=f"{GAME_NAME}: step, break ice, and trap the other player.",
        # A fixed width saves importing shutil for the terminal's size, at every start.
        formatter_class=partial(argparse.HelpFormatter, width=79),
    )
    parser.add_argument("--version", action="version", version=f"{GAME_NAME} {VERSION}")

    add = parser.add_argument_group("the board and the players").add_argument
    add("--size", metavar="COLUMNSxROWS", help=f"{SIDE_LENGTHS[0]} to {SIDE_LENGTHS[-1]} each way")
    add("--position", metavar="TEXT", help="such as R.../..x./...B, or a copied position")
    add("--no-diagonals", action="store_true", help="step only across, up and down")
    add("--misere", action="store_true", help="whoever cannot step wins")
    add("--first", type=parse_player_name, metavar="red|blue", help="who starts")
    who = f"human, a level from {LEVELS[0]} to {LEVELS[-1]}, easy, medium, hard or a bot's .py file"
    add("--red", type=parse_controller, metavar="WHO", help=who)
    add("--blue", type=parse_controller, metavar="WHO", help="likewise")
    add("--game", type=parse_path, metavar="FILE", help="open a file of game text")

    add = parser.add_argument_group("commands that need no display").add_argument
    add("--rules", action="store_true", help="print the rules in play")
    add("--solve", action="store_true", help="print who wins, a best line and each step's value")
    add("--review", action="store_true", help="print the review of each game in --game FILE")
    games_help = f"play --red against --blue, or each pair (default {TOURNAMENT_GAME_COUNT})"
    add("--games", type=parse_game_count, metavar="N", help=games_help)
    tournament_help = "play a round robin of levels and bots"
    add(
        "--tournament",
        type=parse_controller_pattern,
        nargs="+",
        metavar="WHO",
        help=tournament_help,
    )
    seconds_help = (
        f"the time for a move of a bot or in a match (default {DEFAULT_MOVE_SECONDS:g}), "
        f"or for --solve (default {SOLVE_SECONDS:g})"
    )
    add("--seconds", type=parse_seconds, help=seconds_help)
    add("--seed", type=int, metavar="N", help="repeat a match's openings and random numbers")
    add("--output", type=parse_path, metavar="FILE", help="write a match's games as game text")
    return parser


def validate_option_combination(options: argparse.Namespace) -> None:
    """Raise ValueError if one of `options` contradicts another, or lacks one it needs."""
    given = {
        name for name, value in vars(options).items() if value is not None and value is not False
    }
    for name, other_names in INCOMPATIBLE_OPTIONS.items():
        for other_name in other_names:
            if name in given and other_name in given:
                raise ValueError(f"--{name} is not allowed with --{other_name.replace('_', '-')}")
    if options.review and not options.game:
        raise ValueError("--review needs --game FILE")
    is_match = options.games or options.tournament
    for name in ("seed", "output"):
        if name in given and not is_match:
            raise ValueError(f"--{name} needs --games or --tournament")
    has_bot = any(os.path.isabs(value or "") for value in (options.red, options.blue))
    if options.seconds and not (options.solve or is_match or has_bot):
        raise ValueError("--seconds is the time limit of --solve, --games, --tournament or a bot")


def get_start_position(options: argparse.Namespace) -> Position:
    """Return the position that the board and rule `options` describe, or raise ValueError."""
    first_player, board_state = get_default_position()
    if options.position is not None:
        first_player, board_state = read_playable_position(options.position)
    if options.size is not None:
        board_state = read_board_size(options.size)._replace(diagonal=DIAGONAL, misere=MISERE)
    if options.no_diagonals:
        board_state = board_state._replace(diagonal=False)
    if options.misere:
        board_state = board_state._replace(misere=True)
    return Position(first_player if options.first is None else options.first, board_state)


def get_controllers(options: argparse.Namespace) -> tuple[tuple[str, ...], dict[str, str]]:
    """Return the controller of each player in `options`, and the path of each that is a bot."""
    values = [options.red or HUMAN, options.blue or HUMAN]
    if options.tournament:
        values = [value for matches in options.tournament for value in matches]
    paths = [value for value in values if os.path.isabs(value)]
    names = {path: get_bot_name(path, paths) for path in paths}
    controllers = tuple(names.get(value, value) for value in values)
    return controllers, {name: path for path, name in names.items()}


def read_games_option(options: argparse.Namespace) -> list[GameRecord]:
    """Return the games in the file of --game, or raise ValueError with the cause."""

    def report_skipped_game(cause: str) -> None:
        """Print why a game in a history file was left out."""
        print(f"{options.game}: skipped {cause}", file=sys.stderr)

    try:
        game_records = read_game_file(options.game, report_skipped_game)
        if not options.review:
            for game_record in game_records:
                validate_board_size(game_record.positions[0].board_state)
    except ValueError as error:
        raise ValueError(f"{options.game}: {error}") from None
    return game_records


def validate_output_path(path: str) -> None:
    """Raise ValueError if the games of a match could not, or should not, be written to `path`."""
    directory = os.path.dirname(path)
    if path.lower().endswith(BOT_EXTENSIONS):
        raise ValueError(f"--output {path} is a Python file: use a name such as games.txt")
    if os.path.isdir(path):
        raise ValueError(f"--output {path} is a directory")
    if not os.path.isdir(directory) or not os.access(directory, os.W_OK):
        raise ValueError(f"--output {path} is not in a writable directory")


def create_tournament(options: argparse.Namespace, game_count: int) -> Tournament:
    """Return the settings of --games or --tournament, or raise ValueError with the cause."""
    if not options.tournament and HUMAN in options.controllers:
        raise ValueError("--games needs a level or a bot for both --red and --blue")
    if len(options.controllers) < 2 or HUMAN in options.controllers:
        raise ValueError("--tournament needs two or more players, each a level or a bot")
    if options.output:
        validate_output_path(options.output)
    seed = random.Random().randint(0, MAX_RANDOM_SEED) if options.seed is None else options.seed
    openings = generate_openings(options.start_position, math.ceil(game_count / 2), seed)
    seconds = options.seconds or DEFAULT_MOVE_SECONDS
    return Tournament(options.controllers, options.bot_paths, openings, game_count, seconds, seed)


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Return the options in `arguments`, by default sys.argv's, or exit with status 2.

    The result also has start_position, is_custom_position, controllers and bot_paths. Its
    `games` are the records in --game FILE, and its `tournament` is a Tournament or None.
    """
    parser = create_parser()
    with handle_console_errors():  # for --help and --version
        options = parser.parse_args(arguments)
    try:
        validate_option_combination(options)
        options.start_position = get_start_position(options)
        options.is_custom_position = options.position is not None
        options.controllers, options.bot_paths = get_controllers(options)
        if options.games or options.tournament:
            options.tournament = create_tournament(options, options.games or TOURNAMENT_GAME_COUNT)
        options.games = read_games_option(options) if options.game else []
    except ValueError as error:
        parser.error(str(error))
    return options


# ==================================================================================================
# Console commands: the options that need no display
# ==================================================================================================


def run_console_command(options: argparse.Namespace) -> bool:
    """Run the console command in `options` and return True, or return False if there is none."""
    if not (options.rules or options.solve or options.review or options.tournament):
        return False
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a character of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    with handle_console_errors():
        if options.rules:
            print_help(options.start_position)
        elif options.solve:
            print_solution(options.start_position, options.seconds or SOLVE_SECONDS)
        elif options.review:
            print_review(options.games)
        else:
            run_tournament(options.tournament, options.output)
    return True


# ==================================================================================================
# Starting and stopping
# ==================================================================================================

MIN_SQUARE_SIZE = 10  # the least SQUARE_SIZE that can be drawn
MIN_PANEL_HEIGHT = 100  # the least PANEL_HEIGHT that holds the messages and the buttons
ICON_SIZE = 120  # the side of the windows' icon
CTRL_C_STATUS = 130  # the conventional exit status after Ctrl-C


def validate_constants() -> None:
    """Exit with the cause if Part 1's constants have been edited into an impossible game."""
    if ROWS not in SIDE_LENGTHS or COLUMNS not in SIDE_LENGTHS:
        exit_with_error(f"needs ROWS and COLUMNS from {SIDE_LENGTHS[0]} to {SIDE_LENGTHS[-1]}.")
    if SQUARE_SIZE < MIN_SQUARE_SIZE or GAP < 0:
        exit_with_error(
            f"needs a SQUARE_SIZE of {MIN_SQUARE_SIZE} or more, and a GAP of 0 or more."
        )
    if PANEL_HEIGHT < MIN_PANEL_HEIGHT:
        exit_with_error(f"needs a PANEL_HEIGHT of {MIN_PANEL_HEIGHT} or more.")
    if min(WINDOW_WIDTH, WINDOW_HEIGHT) < MIN_WINDOW_SIDE:
        exit_with_error(f"needs a WINDOW_WIDTH and a WINDOW_HEIGHT of {MIN_WINDOW_SIDE} or more.")
    if RED == BLUE or FIRST_PLAYER not in PLAYER_NAMES:
        exit_with_error(
            "needs two different names in RED and BLUE, and one of them in FIRST_PLAYER."
        )
    constants = {"RED_START": [RED_START], "BLUE_START": [BLUE_START], "START_WATER": START_WATER}
    for name, squares in constants.items():
        try:
            validate_squares(squares, ROWS, COLUMNS)
        except (TypeError, ValueError) as error:
            example = "[(1, 2)]" if name == "START_WATER" else "(1, 2)"
            exit_with_error(f"cannot use {name}: {error}. Write it like {example}.")
    if {tuple(RED_START), tuple(BLUE_START)} & set(map(tuple, START_WATER)):
        exit_with_error("needs RED_START and BLUE_START on ice, not in START_WATER.")
    if math.dist(RED_START, BLUE_START) < 2:
        exit_with_error("needs a square between RED_START and BLUE_START.")


def fetch_graphics() -> None:
    """Fetch graphics.py if there is none to import, and the script that fetches it is here."""
    if importlib.util.find_spec("graphics") is None and importlib.util.find_spec("get_graphics"):
        import get_graphics

        print("Fetching graphics.py, for this first start only...", flush=True)
        if error_message := get_graphics.fetch():
            exit_with_error(error_message)
        importlib.invalidate_caches()


def load_graphics() -> Any:
    """Import graphics.py's names as `from graphics import *` would, and return its Tk root."""
    global tkinter, Font
    if not os.path.isdir(os.path.join(BASE_DIRECTORY, "images")):
        suggested_fix = "If it came in a zip, extract the whole zip first."
        exit_with_error(f"cannot find its images folder. {suggested_fix}")
    fetch_graphics()
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.shcore.SetProcessDpiAwareness(1)  # the window scales itself, without blur
    try:
        import tkinter
        from tkinter.font import Font

        import graphics

        if graphics.__version__ < "5" or not hasattr(graphics, "color_rgb"):  # its last function
            raise ImportError("it is old, or cut short")
    except Exception as error:
        suggested_fix = "It needs version 5 beside it, a Python with tkinter, and a desktop."
        exit_with_error(f"cannot load graphics.py ({error}). {suggested_fix}")
    for name, value in vars(graphics).items():
        globals().setdefault(name, value)
    return graphics._root


def init_display(root: Any, board_state: BoardState) -> None:
    """Check the colours, and prepare the Tk `root` for windows that display `board_state`."""
    for colour in (RED_COLOUR, BLUE_COLOUR, ICE_COLOUR, WATER_COLOUR):
        try:
            root.winfo_rgb(colour)
        except tkinter.TclError:
            suggested_fix = 'Try one such as "red" or "#74bff0".'
            exit_with_error(f"does not know the colour {colour}. {suggested_fix}")
    measure_desktop(root, board_state)
    root.option_add("*Class", GAME_NAME)
    root.iconphoto(True, load_image(RED_IMAGE, ICON_SIZE))
    root.tk.createcommand("::tk::mac::Quit", request_exit)  # macOS's own Command+Q


def init_session(options: argparse.Namespace) -> None:
    """Reset all state, and apply the command line's `options` and the saved match."""
    global session, screen, exit_status, review
    session, screen, exit_status = Session(), SPLASH_SCREEN, None
    session.bot_paths = options.bot_paths
    session.bot_seconds = options.seconds or DEFAULT_MOVE_SECONDS
    session.board_presets = {size: read_board_size(size) for size in BOARD_SIZES}
    board_state = options.start_position.board_state
    size = f"{board_state.column_count}x{board_state.row_count}"
    add_board_preset(CUSTOM if options.is_custom_position else size, board_state)
    set_setup(GameRecord((options.start_position,), controllers=tuple(options.controllers)))
    clear_undo_history()

    # The saved round is the current one, so that a new round archives it before replacing it.
    session.saved_match = load_match() if EXTRAS else None
    restore_record(session.saved_match.record if session.saved_match else setup)
    if not EXTRAS:
        load_position(get_default_position())
        set_scores((0, 0))
    elif len(options.games) == 1:
        screen, review = REVIEW_SCREEN, ReviewState(options.games[0], SPLASH_SCREEN)
    elif options.games:
        screen, game_list.games, game_list.page_index = GAME_LIST_SCREEN, options.games, 0


def show_windows(options: argparse.Namespace) -> None:
    """Run Part 1's game with `options`, and release its window and bots however it ends."""
    root = load_graphics()
    init_display(root, options.start_position.board_state)
    init_session(options)
    # Tk would print a traceback for a KeyboardInterrupt in a handler, so Ctrl-C is deferred.
    previous_handler = signal.getsignal(signal.SIGINT)
    with suppress(ValueError):  # only the main thread receives signals
        if EXTRAS:
            signal.signal(signal.SIGINT, lambda *_: request_exit(CTRL_C_STATUS))
    gc.freeze()  # otherwise each full garbage collection would delay input by scanning the modules
    try:
        run_game()
    finally:
        gc.unfreeze()
        with suppress(ValueError):
            signal.signal(signal.SIGINT, previous_handler)
        for bot in session.bot_processes.values():
            bot.close()
        if window is not None:
            window.close()
        root.update()  # otherwise macOS leaves the window frozen while an editor's Python runs on
    if exit_status == CTRL_C_STATUS:
        raise KeyboardInterrupt


def main(arguments: Sequence[str] | None = None) -> None:
    """Play a fresh game, or run a console command. `arguments` default to the command line's."""
    validate_constants()
    options = parse_arguments(arguments)
    if not run_console_command(options):
        show_windows(options)


def run_as_command() -> None:
    """Call main() for a user at a shell, who should see no traceback after Ctrl-C."""
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(CTRL_C_STATUS)


if __name__ == "__main__":
    run_as_command()
