"""Time the window beside a getMouse() program, in one run, from outside both.

python -m tests.benchmarks.window [start] [latency] [resize] [busy] [review] [hint] [lost] [idle]
"""

import os
import subprocess
import sys
import time
from functools import partial
from itertools import chain, cycle, islice, product
from statistics import median, quantiles

import psutil
from Xlib import X

import icebreaker as game
from tests import GAME
from tests.benchmarks.window_timing import (
    BASELINE_COMMAND,
    BASELINE_ENVIRONMENT,
    RESPONSE_TIMEOUT_SECONDS,
    click_at_intervals,
    generate_valid_clicks,
    measure_response,
    rng,
    start_baseline,
    start_game,
)
from tests.gui.driver import App
from tests.gui.screens import get_screen

SAMPLE_COUNT = 100


def measure_latency(app, inputs, box):
    """Return (median, 95th percentile, maximum) for clicks on targets, or lower-case keys."""
    times = []
    for target in islice(cycle(inputs), SAMPLE_COUNT):
        if isinstance(target, str) and not target.isupper():
            send_input = partial(app.press, target, delay_seconds=0)
        else:
            app.move_pointer(target)
            send_input = app.click_at_pointer
        time.sleep(rng.uniform(0.12, 0.22))  # long enough for getMouse() to be waiting again
        times.append(measure_response(app, send_input, box))
    return median(times), quantiles(times, n=20)[-1], max(times)


def report_latency():
    template = "median {:.1f} ms, p95 {:.1f} ms, maximum {:.1f} ms"
    baseline = {}
    for kind, options, inputs in ("clicks", [], [[50, 50]]), ("keys", ["--keys"], ["a"]):
        with start_baseline(*options) as app:
            baseline[kind] = measure_latency(app, inputs, app.snapshot.get_text_item("0").box)
        print(f"baseline, {kind}: {template.format(*baseline[kind])}", flush=True)
    for is_maximised, size in product([False, True], [(10, 7), (16, 16)]):
        size_text = "{}x{}".format(*size)
        with start_game("--size", size_text, is_maximised=is_maximised) as app:
            box = app.snapshot.panel_items[1].box
            results = {
                "clicks": measure_latency(app, [*generate_valid_clicks(*size), "RESET"], box)
            }
            app.send_key_event(X.KeyPress, "ctrl")
            results["keys"] = measure_latency(app, ["z", "y"], box)
            app.send_key_event(X.KeyRelease, "ctrl")
        for kind, result in results.items():
            name = f"{size_text}{' maximised' * is_maximised}, {kind}"
            ratio = baseline[kind][1] / result[1]
            print(f"{name}: {template.format(*result)}, {ratio:.0f} times sooner", flush=True)


def report_resize():
    """Time a resize until the last object to be drawn, QUIT, is on the screen."""
    for size_text in "10x7", "16x16":
        with App("--size", size_text, screen=get_screen(1920, 1080)) as app:
            app.start_game()
            probes, times = {}, []
            for width, height in (1920, 1080), (900, 700):
                app.resize_window(width, height, x=0, y=0)
                left, top, right, bottom = app.get_snapshot_after_delay().get_text_item("QUIT").box
                get_pixels = partial(app.get_pixels, left, top, right - left, bottom - top)
                probes[width, height] = get_pixels, get_pixels()
            for (width, height), (get_pixels, expected) in islice(cycle(probes.items()), 40):
                start_time = time.perf_counter()
                app.frame.configure(width=width, height=height)
                while get_pixels() != expected:
                    assert time.perf_counter() < start_time + RESPONSE_TIMEOUT_SECONDS
                    time.sleep(0.001)
                times.append(1000 * (time.perf_counter() - start_time))
                time.sleep(0.2)
        print(f"resize, {size_text}: median {median(times):.0f} ms, maximum {max(times):.0f} ms")


def report_busy_latency():
    """Time a click, which is refused, while level 8 plays itself."""
    with start_game("--size", "16x16", "--red", "8", "--blue", "8") as app:
        box, times = app.snapshot.panel_items[1].box, []
        app.move_pointer((0, 0))
        for _ in range(40):
            app.wait_for_snapshot(lambda snapshot: "broke" in snapshot.messages[1])
            time.sleep(rng.uniform(0.05, 0.35))
            times.append(measure_response(app, app.click_at_pointer, box))
            if "wins" in app.wait_for_snapshot().messages[0] or len(times) == 20:
                app.press("ctrl+r")
    print(f"while level 8 searches: median {median(times):.1f} ms, maximum {max(times):.1f} ms")


def generate_round():
    """Return the moves of a round of 30 to 32 turns on 10x7 between two level 5 players."""
    choose_move = partial(game.best_move, seconds=1, level=5)
    while True:
        moves = game.play_game(game.get_default_position(), [choose_move] * 2).moves
        if 30 <= len(moves) <= 32:
            return moves


def count_bars(snapshot):
    return sum(item.outline in game.BAR_COLOURS.values() for item in snapshot.items)


def report_review():
    """Play rounds at 1 s a turn, go straight to the review, and time its last bar."""
    game.dice.seed(1)
    for moves in (generate_round() for _ in range(3)):
        with start_game() as app:
            click_at_intervals(app, chain(*moves), 0.5)
            app.press("space")
            app.wait_for_screen(game.SCORE_SCREEN)
            start_time = time.perf_counter()
            app.press("r")
            app.wait_for_snapshot(lambda snapshot, moves=moves: count_bars(snapshot) > len(moves))
        print(f"review of {len(moves)} turns: complete in {time.perf_counter() - start_time:.2f} s")


def report_hint():
    """Time the hints after the first, each requested 1.5 s into its turn."""
    game.dice.seed(2)
    with start_game() as app:
        times = []
        for move in generate_round()[:21]:
            time.sleep(1.5)
            start_time = time.perf_counter()
            app.press("h", delay_seconds=0)
            app.wait_for_snapshot(lambda snapshot: snapshot.messages[1].startswith("HINT: "))
            times.append(1000 * (time.perf_counter() - start_time))
            click_at_intervals(app, move, 0.05)
    later = f"median {median(times[1:]):.0f} ms, maximum {max(times[1:]):.0f} ms"
    print(f"first hint: {times[0]:.0f} ms; later hints: {later}")


def report_lost_clicks():
    with start_baseline() as app:
        click_at_intervals(app, [[50, 50]] * SAMPLE_COUNT, 0.01)
        baseline_count = SAMPLE_COUNT - int(app.get_snapshot_after_delay().texts[0])
    with start_game("--size", "16x16") as app:
        click_at_intervals(app, generate_valid_clicks(16, 16)[:SAMPLE_COUNT], 0.01)
        lost_count = SAMPLE_COUNT - 2 * len(app.get_snapshot_after_delay().water)
    print(f"lost of {SAMPLE_COUNT} clicks 10 ms apart: {lost_count}; baseline {baseline_count}")


def report_idle():
    """Measure processor use once a hint and four turns have been analysed."""
    with start_game() as app:
        app.press("h")
        click_at_intervals(app, generate_valid_clicks(10, 7)[:8], 0.1)
        time.sleep(8)
        percentage = psutil.Process(app.process.pid).cpu_percent(10)
    with start_baseline() as app:
        baseline_percentage = psutil.Process(app.process.pid).cpu_percent(10)
    print(f"idle: {percentage:.1f}% of a core; baseline {baseline_percentage:.1f}%")


def measure_start_up(command):
    """Return the milliseconds until the program's window is on the screen, fully drawn."""
    screen = get_screen()
    env = os.environ | BASELINE_ENVIRONMENT | {"DISPLAY": screen.name, "ICEBREAKER_SAVE": ""}
    time.sleep(0.1)  # for the X server to remove the previous window
    samples, start_time = [], time.perf_counter()
    with subprocess.Popen(command, env=env) as process:
        while time.perf_counter() < start_time + 0.8:
            image = screen.display.screen().root.get_image(120, 0, 1, 768, X.ZPixmap, 2**32 - 1)
            samples.append((time.perf_counter() - start_time, image.data))
            time.sleep(0.001)
        process.kill()
    assert samples[-1][1] != samples[0][1], "no window"
    return 1000 * next(seconds for seconds, pixels in samples if pixels == samples[-1][1])


def report_start_up():
    commands = {
        "baseline": BASELINE_COMMAND,
        "python icebreaker.py": [sys.executable, GAME],
    }
    runs = [list(map(measure_start_up, commands.values())) for _ in range(15)]
    medians = list(map(median, zip(*runs, strict=True)))
    for name, milliseconds in zip(commands, medians, strict=True):
        print(f"first window, {name}: {milliseconds:.0f} ms, {milliseconds / medians[0]:.2f} times")


REPORTS = {
    "start": report_start_up,
    "latency": report_latency,
    "resize": report_resize,
    "busy": report_busy_latency,
    "review": report_review,
    "hint": report_hint,
    "lost": report_lost_clicks,
    "idle": report_idle,
}

if __name__ == "__main__":
    for report_name in sys.argv[1:] or REPORTS:
        REPORTS[report_name]()
