"""Time the text readers and storage on small and large input, in processor time.

python -m tests.benchmarks.text
"""

import os
import tempfile
import time
from contextlib import suppress
from functools import partial
from statistics import median

import icebreaker as game
from tests.benchmarks.previous import load_previous_version
from tests.support.text_cases import create_long_round, create_random_round


def measure_milliseconds(function, repeat_count=21):
    """Return the median processor time of `function`, which may raise ValueError."""
    times = []
    for _ in range(repeat_count):
        start_time = time.process_time()
        with suppress(ValueError):
            function()
        times.append(1000 * (time.process_time() - start_time))
    return median(times)


def report_position_text():
    previous = load_previous_version()
    largest = game.make_position(game.RED, game.make_board(32, 32, [(0, 0), (31, 31)]))
    for label, text, repeat_count in [
        ("R.../..x./...B", "R.../..x./...B", 101),
        ("printed 10x7", game.format_position(game.get_default_position()), 101),
        ("printed 32x32", game.format_position(largest), 101),
        ("10,000 backticks", "`" * 10_000, 1),
    ]:
        now, before = (
            measure_milliseconds(partial(module.read_position, text), repeat_count)
            for module in (game, previous)
        )
        print(f"read_position, {label}: {now:.2f} ms (version 3.0: {before:.2f} ms)")


def report_game_text():
    records = [create_random_round(seed) for seed in range(100)]
    for games in records[:1], records, records * 10, records * 100:
        text = game.format_games(games)
        elapsed = measure_milliseconds(partial(game.read_games, text), 1 + 200 // len(games))
        rate = 1000 * elapsed / sum(len(record.moves) for record in games)
        size = f"{len(games):,} games, {len(text):,} characters"
        print(f"read_games, {size}: {elapsed:.1f} ms, {rate:.0f} microseconds a turn")
    oversized_text = " " * (game.MAX_GAME_TEXT_LENGTH + 1)
    elapsed = measure_milliseconds(partial(game.read_games, oversized_text))
    print(f"read_games, over the limit: {elapsed:.3f} ms")


def report_storage():
    for turn_count in 20, 200:
        record = create_long_round(turn_count)
        undo_stack = tuple(game.get_record_prefix(record, 2 * turn) for turn in range(turn_count))
        match = game.SavedMatch(undo_stack, record, (), record.positions[0])
        distinct_records = (record._replace(scores=(score, 0)) for score in range(100))
        for label, function in [
            ("save_match", partial(game.save_match, match)),
            ("load_match", game.load_match),
            ("append_history", lambda records=distinct_records: game.append_history(next(records))),
        ]:
            print(f"{label}, {turn_count} turns on 16x16: {measure_milliseconds(function):.2f} ms")


if __name__ == "__main__":
    report_position_text()
    report_game_text()
    with tempfile.TemporaryDirectory() as storage_directory:
        os.environ["ICEBREAKER_SAVE"] = os.path.join(storage_directory, "match.txt")
        report_storage()
