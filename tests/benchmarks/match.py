"""Play `best_move` against an outside engine, and report the score.

    python -m tests.benchmarks.match --games 200 --ms 100 -- ENGINE [ARGUMENT ...]

The engine is started once. For each move it is sent the line `ROWS COLS CELLS MS`, where
CELLS is row-major (`.` ice, `#` water, `M` the side to move, `O` the opponent), and it
answers `STEP_INDEX BREAK_INDEX`.
"""

import argparse
import subprocess
import time
from statistics import mean
from types import SimpleNamespace

import icebreaker as game

# A replacement for the game's `time` module, with which a search counts only its processor time.
PROCESSOR_TIME = SimpleNamespace(perf_counter=time.process_time)


def count_wins(move_functions, board_state, game_count, seed):
    """Return how many games the first of `move_functions` wins. Raise ValueError on a forfeit."""
    start_position = game.make_position(game.RED, board_state)
    win_count = 0
    for result in game.play_match(move_functions, start_position, game_count, seed):
        if result.game_record.forfeit:
            raise ValueError(f"player {result.loser_index} forfeited: {result.game_record.forfeit}")
        win_count += result.winner_index == 0
    return win_count


def format_score(win_count, game_count):
    """Return the score with its 95% Wilson interval."""
    lower, upper = game.get_score_interval(win_count, game_count)
    score = f"{win_count}-{game_count - win_count}, {win_count / game_count:.1%}"
    return f"{score} (95% interval {lower:.1%} to {upper:.1%})"


def request_move(engine, position, milliseconds):
    """Return the move of the subprocess `engine`."""
    row_count, column_count = game.get_num_rows(position), game.get_num_cols(position)
    symbols = dict.fromkeys(game.get_water(position), "#")
    symbols[game.get_player_square(position)] = "M"
    symbols[game.get_player_square(position, game.get_opponent(position))] = "O"
    squares = game.get_all_squares(row_count, column_count)
    cells = "".join(symbols.get(square, ".") for square in squares)
    print(row_count, column_count, cells, milliseconds, file=engine.stdin, flush=True)
    reply = engine.stdout.readline().split()
    if len(reply) != 2:
        raise ValueError(f"the engine replied {reply} to {cells}")
    return tuple(divmod(int(index), column_count)[::-1] for index in reply)


def record_durations(move_function, durations):
    """Return `move_function`, wrapped to append each call's milliseconds to `durations`."""

    def choose_move(position):
        start_time = time.perf_counter()
        move = move_function(position)
        durations.append(1000 * (time.perf_counter() - start_time))
        return move

    return choose_move


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--ms", type=int, default=100, help="best_move's time for a move")
    parser.add_argument("--odds", type=int, default=1, help="multiplies the engine's time")
    parser.add_argument("--size", type=game.read_board_size, default="7x7", metavar="COLUMNSxROWS")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    durations = {"best_move": [], "engine": []}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    try:
        with subprocess.Popen(options.command, **pipes) as engine:
            move_functions = (
                lambda position: game.best_move(position, options.ms / 1000),
                lambda position: request_move(engine, position, options.ms * options.odds),
            )
            timed_functions = list(map(record_durations, move_functions, durations.values()))
            win_count = count_wins(timed_functions, options.size, options.games, options.seed)
    except (OSError, ValueError) as error:
        raise SystemExit(f"match: {error}") from None
    print(format_score(win_count, options.games))
    for name, milliseconds in durations.items():
        print(f"{name}: {mean(milliseconds):.0f} ms a move, at most {max(milliseconds):.0f}")


if __name__ == "__main__":
    main()
