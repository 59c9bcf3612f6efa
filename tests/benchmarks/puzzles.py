"""Time puzzle generation, and check each puzzle with version 3.0's solver.

python -m tests.benchmarks.puzzles [--count N] [--seed N] [--sizes SIZE...] [--rules RULES...]
"""

import argparse
import gc
import time
from collections import Counter
from itertools import cycle, islice, product
from statistics import median, quantiles

import icebreaker as game
from tests.benchmarks.limits import PauseRecorder
from tests.benchmarks.match import PROCESSOR_TIME
from tests.benchmarks.previous import convert_position, load_previous_version
from tests.support.cases import RULES, get_rule_options


def check_puzzle(puzzle):
    """Exit unless version 3.0 confirms the remoteness, the move and the number of solutions."""
    previous, depth = load_previous_version(), puzzle.result.remoteness
    position = convert_position(previous, puzzle.position)
    search = previous.Search(position.sheet, previous.never)
    moves = previous.generate_moves(position)
    solutions = [move for move in moves if previous.prove_move(search, position, move, depth)]
    has_few_solutions = puzzle.result.move in solutions and len(solutions) <= 2
    if previous.solve(position) != ("w", depth) or not has_few_solutions:
        raise SystemExit(f"incorrect puzzle: {puzzle}")


def report_puzzles(options, rules):
    durations, depth_misses, subtlety_count, max_pause = [], Counter(), 0, 0
    for size, difficulty in islice(cycle(product(options.sizes, game.DIFFICULTIES)), options.count):
        board_state = game.read_board_size(size)._replace(**get_rule_options(rules))
        puzzle_search, recorder = game.PuzzleSearch(board_state, difficulty), PauseRecorder()
        start_time = time.process_time()
        puzzle_search.run(recorder)
        durations.append(time.process_time() - start_time)
        max_pause = max(max_pause, recorder.max_pause)
        puzzle = puzzle_search.puzzle
        if puzzle:
            check_puzzle(puzzle)
            subtlety_count += puzzle.is_subtle == puzzle_search.prefers_subtle
        if not puzzle or puzzle.result.remoteness != puzzle_search.depth:
            depth_misses[size, difficulty] += 1
    print(
        f"{rules}: {options.count - depth_misses.total()} of {options.count} have the requested"
        f" depth, {subtlety_count} the requested subtlety; median {median(durations):.2f} s,"
        f" 95th percentile {quantiles(durations, n=20)[-1]:.2f} s,"
        f" longest pause {1000 * max_pause:.0f} ms; misses: {dict(depth_misses)}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=72, help="under each set of rules")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--sizes", nargs="+", default=["10x7", "7x7", "8x6", "5x5"])
    parser.add_argument("--rules", nargs="+", choices=RULES, default=RULES)
    options = parser.parse_args()
    game.time = PROCESSOR_TIME
    load_previous_version()
    gc.freeze()  # as the game does at start-up
    game.dice.seed(options.seed)
    for rules in options.rules:
        report_puzzles(options, rules)


if __name__ == "__main__":
    main()
