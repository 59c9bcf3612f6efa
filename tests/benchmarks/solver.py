"""Time `solve` beside earlier versions and easyAI, in one run, on processor time.

python -m tests.benchmarks.solver [--seed N] [--count N] [--timeout SECONDS] [--rules R] REPORT...

speed   beside version 3.0, on the last positions of `count` games that it plays at level 5
boards  the empty boards, with 4x4 beside versions 2.0 and 3.0
easyai  beside easyAI's iterative-deepening solver, on `count` random endgames
"""

import argparse
import gc
import random
import time
from collections import defaultdict
from itertools import cycle, islice
from statistics import geometric_mean

from easyAI import TranspositionTable, TwoPlayerGame, solve_with_iterative_deepening

import icebreaker as game
from tests.benchmarks.match import PROCESSOR_TIME
from tests.benchmarks.previous import VERSION_2_COMMIT, convert_position, load_previous_version
from tests.support.cases import RULES, get_rule_options, solve_to_depth

GAME_SIZES = "5x5", "7x7", "10x7", "6x6", "8x6", "12x12"
SMALL_BOARD_AREA = 36
MAX_REMOTENESS = 15


class EasyIcebreaker(TwoPlayerGame):
    """The standard game for easyAI: make and unmake, on a mask of free squares."""

    def __init__(self, position):
        geometry = game.Search(position.board_state, game.never_stop).geometry
        own_index, opponent_index, self.free_mask = game.encode_position(geometry, position)
        self.bits = [1 << index for index in geometry.square_by_index]
        self.neighbour_masks = {
            1 << i: geometry.neighbour_masks[i] for i in geometry.square_by_index
        }
        self.neighbour_bits = {
            bit: [other for other in self.bits if other & mask]
            for bit, mask in self.neighbour_masks.items()
        }
        self.piece_bits = {1: 1 << own_index, 2: 1 << opponent_index}
        self.players, self.current_player = None, 1

    def possible_moves(self):
        origin = self.piece_bits[self.current_player]
        break_bits = [bit for bit in self.bits if bit & self.free_mask or bit == origin]
        step_bits = [bit for bit in self.neighbour_bits[origin] if bit & self.free_mask]
        return [(origin, step, bit) for step in step_bits for bit in break_bits if bit != step]

    def make_move(self, move):
        origin, step_bit, break_bit = move
        self.piece_bits[self.current_player] = step_bit
        self.free_mask ^= origin ^ step_bit ^ break_bit

    def unmake_move(self, move):
        origin, step_bit, break_bit = move
        self.piece_bits[self.current_player] = origin
        self.free_mask ^= origin ^ step_bit ^ break_bit

    def is_over(self):
        return not self.neighbour_masks[self.piece_bits[self.current_player]] & self.free_mask

    def scoring(self):
        return -100 if self.is_over() else 0

    def ttentry(self):
        return self.free_mask, self.piece_bits[1], self.piece_bits[2], self.current_player


def time_solve(module, position, timeout=None):
    """Return the result and the seconds of `module.solve`, started with empty caches."""
    for value in vars(module).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()
    module.time = PROCESSOR_TIME
    position = convert_position(module, position)
    start_time = time.process_time()
    return module.solve(position, timeout), time.process_time() - start_time


def check_agreement(position, result, expected):
    if result != expected:
        raise SystemExit(f"got {result}, expected {expected} for {position}")


def play_game(previous, board_state, rng):
    """Return the unfinished positions of a game: three random moves, then `previous` at level 5."""
    positions = [game.make_position(game.RED, board_state)]
    while moves := game.generate_moves(positions[-1]):
        move = rng.choice(moves)
        if len(positions) > 3:
            move = previous.best_move(convert_position(previous, positions[-1]), 60, 5)
        positions.append(game.do_move(positions[-1], move))
    return positions[:-1]


def get_position_classes(position, value, remoteness):
    """Return the names of the report's rows that include `position`."""
    lengths = "1 to 5" if remoteness <= 5 else "6 to 10" if remoteness <= 10 else "11 to 15"
    name = f"{'wins' if value == 'w' else 'losses'} in {lengths}"
    area = game.get_num_rows(position) * game.get_num_cols(position)
    return name, f"{name}, {'small' if area <= SMALL_BOARD_AREA else 'large'} boards"


def report_speed(options):
    """Walk back through each game until 3.0 times out, so our own speed selects no position."""
    previous, rng, ratios = load_previous_version(), random.Random(options.seed), defaultdict(list)
    previous.dice.seed(options.seed)
    gc.freeze()  # so that neither version pays for collecting the other's module
    for size in islice(cycle(GAME_SIZES), options.count):
        board_state = game.read_board_size(size)._replace(**get_rule_options(options.rules))
        for position in reversed(play_game(previous, board_state, rng)):
            expected, previous_seconds = time_solve(previous, position, options.timeout)
            if expected is None or expected[1] > MAX_REMOTENESS:
                break
            result, seconds = time_solve(game, position)
            check_agreement(position, result, expected)
            for name in get_position_classes(position, *result):
                ratios[name].append(previous_seconds / seconds)
    for name, values in sorted(ratios.items()):
        speed = f"{geometric_mean(values):.2f} times as fast, least {min(values):.2f}"
        print(f"{options.rules}, {name}: {len(values)} positions, {speed}")


def report_boards(options):
    position = game.make_position(game.RED, game.read_board_size("4x4"))
    versions = {"2.0": load_previous_version(VERSION_2_COMMIT), "3.0": load_previous_version()}
    for name, module in {**versions, game.VERSION: game}.items():
        seconds = min(time_solve(module, position)[1] for _ in range(3))
        print(f"4x4, version {name}: {seconds:.3f} s, best of 3")
    for size in "3x3", "4x3", "5x3", "4x4", "5x4", "5x5":
        board_state = game.read_board_size(size)
        corners = (0, 0), (board_state.column_count - 1, board_state.row_count - 1)
        for name, pieces in ("start squares", board_state.pieces), ("corners", corners):
            position = game.make_position(game.RED, board_state._replace(pieces=pieces))
            result, seconds = time_solve(game, position)
            print(f"{size}, {name}: {result}, {seconds:.3f} s", flush=True)
    for size in "7x7", "10x7":
        board_state = game.read_board_size(size)._replace(diagonal=False)
        result, seconds = time_solve(game, game.make_position(game.RED, board_state))
        print(f"{size}, no diagonals: {result}, {seconds:.3f} s")


def generate_endgames(rng):
    """Yield positions from random play with up to 17 unbroken squares and 7 to 9 plies left."""
    while True:
        row_count, column_count = rng.choice([(4, 5), (5, 5), (5, 6), (6, 6), (7, 7)])
        pieces = rng.sample(game.get_all_squares(row_count, column_count), 2)
        position = game.make_position(game.RED, game.make_board(row_count, column_count, pieces))
        for _ in range(row_count * column_count - rng.randint(11, 17)):
            if moves := game.generate_moves(position):
                position = game.do_move(position, rng.choice(moves))
        # Selection is by remoteness. Selection by solving time would bias the ratio.
        if not game.primitive_position(position):
            result = solve_to_depth(position, 9)
            if result and result[1] >= 7:
                yield position


def report_easyai(options):
    ratios = []
    for position in islice(generate_endgames(random.Random(options.seed)), options.count):
        result, seconds = time_solve(game, position)
        start_time = time.process_time()
        score, depth, _ = solve_with_iterative_deepening(
            EasyIcebreaker(position), range(1, 40), 100, tt=TranspositionTable(), verbose=False
        )
        ratios.append((time.process_time() - start_time) / seconds)
        check_agreement(position, result, ({1: "w", -1: "l"}[score], depth))
    speed = f"{geometric_mean(ratios):.0f} times as fast, least {min(ratios):.0f}"
    print(f"{len(ratios)} endgames: {speed}")


def main():
    reports = {"speed": report_speed, "boards": report_boards, "easyai": report_easyai}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("reports", nargs="+", choices=reports)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--timeout", type=float, default=3, help="for version 3.0, per position")
    parser.add_argument("--rules", choices=RULES, default="standard")
    options = parser.parse_args()
    for name in options.reports:
        reports[name](options)


if __name__ == "__main__":
    main()
