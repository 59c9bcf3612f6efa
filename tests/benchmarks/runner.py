"""Measure the cost of running bots, against its targets. It needs Linux and two idle cores.

python -m tests.benchmarks.runner [--games N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import icebreaker as game
from tests import GAME
from tests.support.bots import parse_standings, read_readme_bot, write_bot

MAX_OVERHEAD_MILLISECONDS = 1.0
MAX_SECONDS_PER_1000_GAMES = 30.0
MIN_TWO_CORE_SPEEDUP = 1.7
TOURNAMENT_BOT_COUNT = 4
# A bot that costs almost nothing and plays a whole game, so that a move's time is the runner's.
TRIVIAL_MOVE = "return game.get_legal_steps(position)[0], game.get_player_square(position)"


def measure_overhead(directory):
    """Return the mean milliseconds of a move, for two bots that do no work."""
    path = write_bot(directory / "trivial.py", TRIVIAL_MOVE)
    start_position = game.get_default_position()
    with closing(game.BotProcess(path)) as red, closing(game.BotProcess(path)) as blue:
        move_functions = [partial(bot.get_move, seconds=1) for bot in (red, blue)]
        game.play_game(start_position, move_functions)  # starts the processes
        measurements = []
        for opening in game.generate_openings(start_position, 200, 1):
            start_time = time.perf_counter()
            record = game.play_game(opening, move_functions)
            measurements.append((1000 * (time.perf_counter() - start_time), len(record.moves)))
            assert not record.forfeit, record.forfeit
    total_milliseconds, total_move_count = map(sum, zip(*measurements, strict=True))
    return total_milliseconds / total_move_count


def time_command(arguments, core_count):
    """Return the seconds that the game takes with `arguments` on `core_count` cores."""
    cores = sorted(os.sched_getaffinity(0))[:core_count]
    start_time = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, GAME, *arguments, "--seed", "1"],
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        text=True,
    )
    assert {forfeits for _, _, forfeits in parse_standings(output).values()} == {0}, output
    return time.perf_counter() - start_time


def report_result(text, is_met):
    print(f"{text}: {'met' if is_met else 'MISSED'}", flush=True)
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", default="20", help="for each pair of the tournament")
    options = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("this benchmark needs two cores")
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        mean = measure_overhead(directory)
        text = f"Runner: {mean:.2f} ms a move"
        limit = MAX_OVERHEAD_MILLISECONDS
        results = [report_result(f"{text}, target under {limit:g}", mean < limit)]

        path = write_bot(directory / "random_bot.py")
        seconds = time_command(["--red", path, "--blue", path, "--games", "1000"], 2)
        text = f"1,000 games of random bots on 10x7, two cores: {seconds:.1f} s"
        limit = MAX_SECONDS_PER_1000_GAMES
        results.append(report_result(f"{text}, target under {limit:g}", seconds < limit))

        paths = [directory / f"bot{index}.py" for index in range(TOURNAMENT_BOT_COUNT)]
        for path in paths:
            path.write_text(read_readme_bot())
        arguments = ["--tournament", *paths, "--games", options.games]
        one_core, two_cores = time_command(arguments, 1), time_command(arguments, 2)
        speedup, limit = one_core / two_cores, MIN_TWO_CORE_SPEEDUP
        text = f"Tournament: {one_core:.1f} s on one core, {two_cores:.1f} s on two"
        results.append(report_result(f"{text}, {speedup:.2f}x, target {limit:g}", speedup >= limit))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
