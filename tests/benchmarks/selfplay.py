"""Play each level against the one below, and level 1 against two models of a beginner.

    python -m tests.benchmarks.selfplay [--levels N ...] [--games N] [--ms N] [--sizes SIZE ...]

Time is processor time, so that other load on the machine weakens neither player.
"""

import argparse
import random

import icebreaker as game
from tests.benchmarks.match import PROCESSOR_TIME, count_wins, format_score


def choose_random_move(position):
    """Return a uniformly random legal move."""
    step = random.choice(game.get_legal_steps(position))
    squares = game.get_all_squares(game.get_num_rows(position), game.get_num_cols(position))
    grid, pieces, _, _ = game.do_step(position, step).board_state
    return step, random.choice([square for square in squares if game.is_free(grid, pieces, square)])


def choose_adjacent_break(position):
    """Return a random step, with a random break next to the opponent if there is one."""
    step, break_square = choose_random_move(position)
    exits = game.get_legal_steps(game.do_step(position, step), game.get_opponent(position))
    return step, random.choice(exits or [break_square])


def create_level_player(level, seconds=game.MOVE_TIME_SECONDS):
    return lambda position: game.get_level_move(position, level, seconds)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--levels", type=int, nargs="+", choices=game.LEVELS, default=game.LEVELS)
    parser.add_argument("--games", type=int, default=100, help="on each size")
    parser.add_argument(
        "--ms", type=int, default=round(1000 * game.MOVE_TIME_SECONDS), help="per move"
    )
    parser.add_argument("--sizes", nargs="+", default=["10x7"], metavar="COLUMNSxROWS")
    parser.add_argument("--misere", action="store_true")
    parser.add_argument("--no-diagonals", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    game.time = PROCESSOR_TIME
    rules = {"misere": options.misere, "diagonal": not options.no_diagonals}
    boards = [game.read_board_size(size)._replace(**rules) for size in options.sizes]
    seconds = options.ms / 1000
    for level in options.levels:
        opponents = {"random moves": choose_random_move, "adjacent breaks": choose_adjacent_break}
        if level > 1:
            opponents = {f"level {level - 1}": create_level_player(level - 1, seconds)}
        for name, opponent in opponents.items():
            random.seed(options.seed)
            game.dice.seed(options.seed)
            players = create_level_player(level, seconds), opponent
            wins = sum(count_wins(players, board, options.games, options.seed) for board in boards)
            score = format_score(wins, options.games * len(boards))
            print(f"level {level} against {name}: {score}", flush=True)


if __name__ == "__main__":
    main()
