"""Measure the solver's pauses, memory and correctness, on processor time.

python -m tests.benchmarks.limits [pauses] [memory] [solved] [correctness]
"""

import gc
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count

import icebreaker as game
from tests.benchmarks.match import PROCESSOR_TIME
from tests.support.cases import (
    RULES,
    SOLVED,
    get_rule_options,
    read_known_results,
    solve_generic,
    solve_to_depth,
)

PAUSE_SEARCH_SECONDS = 4
MEMORY_SEARCH_SECONDS = 30
SOLVE_TIMEOUT_SECONDS = 5


class PauseRecorder:
    """A stop condition that is never true, and records the longest time between its calls."""

    def __init__(self):
        self.last_time, self.max_pause = time.process_time(), 0

    def __call__(self):
        now = time.process_time()
        self.last_time, self.max_pause = now, max(self.max_pause, now - self.last_time)
        return False


def create_empty_position(size):
    """Return the start position on a board of any `size` that make_board() accepts."""
    column_count, row_count = map(int, size.split("x"))
    pieces = (0, (row_count - 1) // 2), (column_count - 1, row_count // 2)
    return game.make_position(game.RED, game.make_board(row_count, column_count, pieces))


def report_pauses():
    for size in "6x6", "10x7", "16x16", "32x32":
        position = create_empty_position(size)
        search = game.Search(position.board_state, game.never_stop)
        search.should_stop = recorder = PauseRecorder()
        with search.stop_when(game.create_deadline(PAUSE_SEARCH_SECONDS)):
            for depth in count(1):
                game.prove_move(search, position, (), depth)
        start_time = time.process_time()
        search.transposition_table.clear()
        clear_seconds = time.process_time() - start_time
        poll_seconds = PAUSE_SEARCH_SECONDS * game.NODES_PER_POLL / search.node_count
        print(
            f"{size}: a poll every {1000 * poll_seconds:.2f} ms,"
            f" longest pause {1000 * recorder.max_pause:.0f} ms,"
            f" table freed in {1000 * clear_seconds:.0f} ms"
        )


def measure_peak_megabytes(size):
    game.solve(create_empty_position(size), MEMORY_SEARCH_SECONDS)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000


def report_memory():
    for size in "6x6", "16x16":
        with ProcessPoolExecutor(1) as executor:
            megabytes = executor.submit(measure_peak_megabytes, size).result()
        print(f"solve for {MEMORY_SEARCH_SECONDS} s on {size}: {megabytes} MB")


def report_solved():
    cases, solved_count = SOLVED + read_known_results("played_positions.txt"), 0
    for position, expected in cases:
        result = game.solve(position, SOLVE_TIMEOUT_SECONDS)
        if result not in (None, expected):
            raise SystemExit(f"got {result}, expected {expected} for {position}")
        solved_count += result is not None
    print(f"{solved_count} of {len(cases)} solved within {SOLVE_TIMEOUT_SECONDS} s, none wrongly")


def report_correctness():
    """Compare with the generic solver. Each batch shares ten squares and a transposition table."""
    rng, checked_count = random.Random(2027), 0
    for rules in 10 * RULES:
        size, table = rng.choice([(3, 4), (4, 4), (3, 5), (4, 5), (2, 7)]), {}
        squares = set(game.get_all_squares(*size))
        pool = rng.sample(sorted(squares), 10)
        for _ in range(500):
            ice = rng.sample(pool, rng.randint(3, 10))
            board_state = game.make_board(
                *size, ice[:2], squares - {*ice}, **get_rule_options(rules)
            )
            position = game.make_position(game.RED, board_state)
            if not game.primitive_position(position):
                result, expected = solve_to_depth(position, 10, table), solve_generic(position)
                if result != expected:
                    raise SystemExit(f"got {result}, expected {expected} for {position}")
                checked_count += 1
        solve_generic.cache_clear()
    print(f"{checked_count} positions agree with the generic solver")


REPORTS = {
    "pauses": report_pauses,
    "memory": report_memory,
    "solved": report_solved,
    "correctness": report_correctness,
}

if __name__ == "__main__":
    game.time = PROCESSOR_TIME
    gc.freeze()  # as the game does at start-up
    for name in sys.argv[1:] or REPORTS:
        REPORTS[name]()
