"""Positions, constants and parts of scripts that the tests of the headless game share."""

import icebreaker
from tests.support.cases import solve_generic
from tests.support.headless import RUN_UNTIL_IDLE

# Whoever starts here wins, by stepping towards the other and breaking their last exit.
SMALL_POSITION_TEXT = "R.x/xxx/x.B"
RED_WIN = (1, 0), (1, 2)  # that move, when Red starts
BLUE_WIN = (1, 2), (1, 0)  # and when Blue starts
WIN_IN_5 = "R../.../..B"  # the player to move wins in 5
LOSING_MOVE = (0, 1), (0, 0)  # Red's move there that is a blunder
UNPROVED_POSITION = "R......./......../...x..../......../.......B"  # too open for a quick proof
# Legal moves from the start of the course's game
OPENING = ((1, 3), (4, 0)), ((8, 3), (4, 1)), ((2, 3), (4, 2)), ((7, 3), (4, 3))
QUIT_TO_SCORE = "QUIT", "space"

# Constants with which every search of a small board ends in a proof
LONG_TIMEOUTS = {"MOVE_TIME_SECONDS": 600, "COACH_SECONDS": 700, "HINT_SECONDS": 800}
# Constants with which every timed search is quick
SHORT_TIMEOUTS = {"MOVE_TIME_SECONDS": 0.1, "COACH_SECONDS": 0.15, "HINT_SECONDS": 0.2}
# Constants with which the review of a large board is quick
LOW_NODE_LIMITS = {"SHALLOW_NODE_LIMIT": 40, "DEEP_NODE_LIMIT": 80, "PROOF_NODE_LIMIT": 160}


def get_squares(moves):
    return [square for move in moves for square in move]


def solve_position(position):
    """Return solve_generic() of a position from any copy of the game's module."""
    return solve_generic(icebreaker.Position(position.player, icebreaker.BoardState(*position[1])))


def play_best_moves(game):
    """Play the people's turns perfectly until the round ends."""
    while game.winner is None:
        yield from [*game.best_move(game.get_current_position(), 600), RUN_UNTIL_IDLE]


def find_losing_move(game):
    """Return a move after which the opponent has a forced win."""
    position = game.get_current_position()
    moves = game.generate_moves(position)
    return next(move for move in moves if game.solve(game.do_move(position, move))[0] == "w")


def get_state(game):
    """Return all of the round that UNDO, REDO and Continue restore."""
    return game.get_current_position(), game.task, game.winner, dict(game.scores), game.record
