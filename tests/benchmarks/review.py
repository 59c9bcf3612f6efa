"""Measure hints, the review and --solve beside version 3.0, on positions from played games.

python -m tests.benchmarks.review [--seed N] [--count N] REPORT... [--sizes SIZE...]

reasons  check every claim of the review against 3.0's solver, under all four sets of rules
speed    the time to review 16x16 and 10x7 rounds, from cold and after background work
marks    how many marks a longer search confirms, and how far neighbouring bars differ
hints    how many turns from the end a hint first proves the result on 10x7
safety   how many unproved first hints 3.0's solver refutes in 0.3 s
solve    the time that --solve takes on positions that are won in 9 to 13 turns
pauses   the longest time without a call of the stop condition, and the slowest query

Both versions run on processor time, so that other processes take nothing from either.
"""

import argparse
import gc
import io
import random
import time
from collections import Counter
from contextlib import redirect_stdout
from itertools import cycle, islice, pairwise, product
from statistics import geometric_mean, mean, median
from types import SimpleNamespace

import icebreaker as game
from tests.benchmarks.previous import convert_position, load_previous_version
from tests.support.claims import check_annotation
from tests.support.rounds import analyse_position, play_round, review_round

SOLVER_TIMEOUT_SECONDS = 2  # for one call of 3.0's solver in the `reasons` report

previous = load_previous_version()


def create_start(size, diagonal=True, misere=False):
    board_state = game.read_board_size(size)._replace(diagonal=diagonal, misere=misere)
    return game.make_position(game.RED, board_state)


def play_previous_round(start, level, rng, random_share=0):
    """Return a round of 3.0's `level` after two random moves, with `random_share` more of them."""

    def choose_move(position):
        if len(game.get_water(position)) < 2 or rng.random() < random_share:
            return rng.choice(game.generate_moves(position))
        return previous.best_move(
            convert_position(previous, position), game.MOVE_TIME_SECONDS, level
        )

    previous.dice.seed(rng.random())
    return play_round(start, choose_move)


def generate_rounds(options, sizes, level):
    rng = random.Random(options.seed)
    for size in cycle(sizes):
        yield play_previous_round(create_start(size), level, rng)


def measure_seconds(function, *arguments):
    start_time = time.process_time()
    function(*arguments)
    return time.process_time() - start_time


def create_previous_solver():
    """Return 3.0's solver as `solve(position, depth)`, for one board size and set of rules."""
    table = {}

    def solve(position, max_depth):
        converted = convert_position(previous, position)
        if value := previous.primitive_position(converted):
            return value, 0
        should_stop = game.create_deadline(SOLVER_TIMEOUT_SECONDS)
        search = previous.Search(previous.get_board(converted), should_stop, table)
        for depth in range(1, max_depth + 1):
            is_success = previous.prove_move(search, converted, (), depth) is not None
            if is_success == ((depth % 2 == 1) != position.board_state.misere):
                return "w" if is_success else "l", depth
        return None

    return solve


def report_reasons(options):
    rng = random.Random(options.seed)
    for diagonal, misere in product((True, False), (False, True)):
        kinds, classifications, lengths, turn_count = Counter(), Counter(), [], 0
        timeout_count = 0
        for size in cycle(options.sizes):
            record = play_previous_round(create_start(size, diagonal, misere), 3, rng, 0.3)
            solve = create_previous_solver()
            turns = zip(record.positions, record.moves, review_round(record), strict=False)
            for position, move, annotation in reversed(list(turns)):
                try:
                    kind = check_annotation(solve, position, move, annotation)
                except previous.SearchStopped:
                    timeout_count += 1
                    continue
                turn_count += 1
                if kind:
                    kinds[kind] += 1
                    classifications[annotation.classification] += 1
                    lengths.append(len(annotation.reason))
            if turn_count >= (options.count or 1000) / 4:
                break
        print(game.format_rules(record.positions[0].board_state))
        print(f"  {turn_count} turns have no false claim; the solver timed out on {timeout_count}")
        print(f"  {dict(classifications)}\n  {dict(kinds)}")
        print(f"  reasons: median {median(lengths)} characters, longest {max(lengths)}", flush=True)


def review_with_previous(record):
    """Return 3.0's classification of each move, from the last to the first."""
    table, later, classifications = {}, None, []
    for position, move in reversed(list(zip(record.positions, record.moves, strict=False))):
        converted = convert_position(previous, position)
        later = previous.judge_turn(converted, move, later, table, previous.never)
        classifications.append(later.fault)
    return classifications


def measure_opening_delay(record):
    """Return the review's time after the round, given up to 1 s of work after each earlier move."""
    cache = game.AnalysisCache()
    for length in range(1, len(record.moves)):
        prefix = game.GameRecord(record.positions[: length + 1], record.moves[:length])
        should_stop = game.create_deadline(1)
        while not cache.is_reviewed(prefix) and not should_stop():
            cache.review(prefix, should_stop)
    return measure_seconds(review_round, record, cache)


def report_speed(options):
    for size in "16x16", "10x7":
        for record in islice(generate_rounds(options, [size], 4), options.count or 3):
            before = measure_seconds(review_with_previous, record)
            now = measure_seconds(review_round, record)
            text = f"{size}, {len(record.moves)} turns: {now:.1f} s against {before:.1f} s"
            if size == "10x7":
                text += f"; {measure_opening_delay(record):.2f} s after background work"
            print(text, flush=True)


def is_confirmed(position, annotation):
    """Return whether 2 s on each of the two moves puts the better one 10 points ahead."""
    results = []
    for result in annotation.best, annotation.played:
        search = game.Search(position.board_state, game.never_stop)
        root_search = game.RootSearch(search, position, result.move)
        root_search.run(seconds=2)
        results.append(root_search.get_result())
    return game.get_percentage_loss(position, *results) >= 10


def report_marks(options):
    marks, previous_marks, confirmed, changes = Counter(), Counter(), Counter(), []
    for record in islice(generate_rounds(options, ["10x7"], 5), options.count or 10):
        annotations = review_round(record)
        previous_marks.update(filter(None, review_with_previous(record)))
        for position, annotation in zip(record.positions, annotations, strict=False):
            if classification := annotation.classification:
                marks[classification] += 1
                is_proved = classification == game.BLUNDER
                confirmed[classification] += is_proved or is_confirmed(position, annotation)
        changes += [
            abs(first.best.red_win_percentage - second.best.red_win_percentage)
            for first, second in pairwise(annotations)
            if not first.classification
        ]
    print(f"3.0: {dict(previous_marks)}")
    for classification, mark_count in marks.items():
        print(f"{classification}: {mark_count} marks, {confirmed[classification]} confirmed")
    print(
        f"{len(changes)} unmarked turns move the bar {mean(changes):.1f} points on average,", end=""
    )
    print(f" and {max(changes)} at most")


def find_previous_hints(position):
    """Yield the results of 3.0's first hint and of its better ones."""
    for hint in previous.advise(convert_position(previous, position), (), previous.never):
        yield hint.verdict


def find_current_hints(position):
    """Yield the result of the first hint, and then the result after each later slice."""
    cache = game.AnalysisCache()
    yield analyse_position(cache, position, game.MOVE_TIME_SECONDS).result
    while not cache.is_analysed(position, (), game.HINT_SECONDS, marks_squares=True):
        cache.analyse(position, (), game.HINT_SECONDS, game.never_stop, marks_squares=True)
        yield cache.get_hint(position, ()).result


HINT_FINDERS = {"3.0": find_previous_hints, "now": find_current_hints}


def report_hints(options):
    distances = {(name, stage): [] for name in HINT_FINDERS for stage in ("first", "finished")}
    for record in islice(generate_rounds(options, ["10x7"], 7), options.count or 8):
        for name, find_hints in HINT_FINDERS.items():
            first_distance = finished_distance = 0
            # Backwards from the end, until the finished hint fails twice in a row.
            for distance in range(9, len(record.moves) + 1):
                hints = find_hints(record.positions[-1 - distance])
                if next(hints).value:
                    first_distance = finished_distance = distance
                elif any(result.value for result in hints):
                    finished_distance = distance
                elif distance > max(finished_distance, 9) + 1:
                    break
            distances[name, "first"].append(first_distance)
            distances[name, "finished"].append(finished_distance)
    for (name, stage), values in distances.items():
        print(f"{name}, {stage} hint: proved {mean(values):.1f} turns from the end: {values}")


def report_safety(options):
    rng, totals, refuted = random.Random(options.seed), Counter(), Counter()
    for record in generate_rounds(options, ["7x7", "8x6", "10x7"], 5):
        for position in rng.sample(record.positions[-18:-11], 3) if len(record.moves) > 17 else ():
            for name, find_hints in HINT_FINDERS.items():
                value, _, move, red_percentage, _ = next(find_hints(position))
                percentage = red_percentage if position.player == game.RED else 100 - red_percentage
                if not value and percentage >= 25:
                    after = convert_position(previous, game.do_move(position, move))
                    totals[name] += 1
                    refuted[name] += (previous.solve(after, 0.3) or "?")[0] == "w"
        if totals["now"] >= (options.count or 100):
            break
    for name in HINT_FINDERS:
        print(
            f"{name}: {refuted[name]} of {totals[name]} first hints rated 25% or more are refuted"
        )


def report_solve(options):
    ratios = []
    for record in islice(generate_rounds(options, ["6x5", "7x7", "10x7"], 5), options.count or 12):
        for position in record.positions[-14:-9]:
            converted = convert_position(previous, position)
            if (previous.solve(converted, 2) or (None, 0))[1] in range(9, 14):
                with redirect_stdout(io.StringIO()):
                    before = measure_seconds(previous.print_solution, converted, 10)
                    ratios.append(before / measure_seconds(game.print_solution, position, 10))
                break
    print(f"{len(ratios)} positions: {geometric_mean(ratios):.2f} times as fast as 3.0,", end=" ")
    print(f"least {min(ratios):.2f}")


def report_pauses(options):
    gc.freeze()  # so that the collector does not traverse 3.0 and the test libraries
    cache, pauses, query_seconds, last_time = game.AnalysisCache(), [], [], 0

    def record_pause():
        nonlocal last_time
        now = time.process_time()
        if now - last_time > 0.002:
            pauses.append(now - last_time)
        last_time = now
        return False

    for record in islice(generate_rounds(options, ["10x7", "16x16", "6x6"], 4), options.count or 3):
        last_time = time.process_time()
        review_round(record, cache, record_pause)
        for position in record.positions[-20:-10:3]:
            for move_prefix in (), cache.get_result(position).move[:1]:
                analyse_position(cache, position, game.HINT_SECONDS, move_prefix, record_pause)
                query_seconds.append(measure_seconds(cache.get_hint, position, move_prefix))
        query_seconds.append(measure_seconds(cache.get_annotations, record))
    long_count = sum(pause > 0.02 for pause in pauses)
    print(f"{time.process_time():.0f} s: longest pause {1000 * max(pauses):.0f} ms;", end=" ")
    print(f"{long_count} over 20 ms; slowest query {1000 * max(query_seconds):.2f} ms")


REPORTS = {
    "reasons": report_reasons,
    "speed": report_speed,
    "marks": report_marks,
    "hints": report_hints,
    "safety": report_safety,
    "solve": report_solve,
    "pauses": report_pauses,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("reports", nargs="+", choices=REPORTS)
    parser.add_argument("--seed", type=int, default=2031)
    parser.add_argument("--count", type=int, help="the number of turns, positions or rounds")
    parser.add_argument(
        "--sizes", nargs="+", default=["4x4", "5x4", "5x5", "6x5"], help="the boards for `reasons`"
    )
    options = parser.parse_args()
    game.time = previous.time = SimpleNamespace(perf_counter=time.process_time)
    for name in options.reports:
        REPORTS[name](options)


if __name__ == "__main__":
    main()
