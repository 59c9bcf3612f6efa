"""Measure the strongest level and its estimates, beside an earlier version.

    python -m tests.benchmarks.targets [OPTION ...] REPORT ...

score        a match against the earlier version
safety       how many unproved, hopeful moves `solve` refutes in 0.3 s
overrun      how late `best_move` returns at 50 ms a move
calibration  the observed win rate for each tenth of the estimated percentage

Time is processor time, so that other load on the machine weakens neither version.
"""

import argparse
import random
import time
from collections import Counter
from itertools import cycle, islice
from statistics import mean

import icebreaker as game
from tests.benchmarks.match import PROCESSOR_TIME, count_wins, format_score
from tests.benchmarks.previous import VERSION_3_COMMIT, convert_position, load_previous_version
from tests.benchmarks.selfplay import create_level_player

SIZES = ("7x7", "8x6", "10x7")
SOURCE_LEVEL = 6  # the level whose games supply the positions
REFUTATION_SECONDS = 0.3
MIN_PERCENTAGE = 25  # `safety` skips a move with a lower estimate


def create_boards(options, sizes=SIZES):
    rules = {"misere": options.misere, "diagonal": not options.no_diagonals}
    return [game.read_board_size(size)._replace(**rules) for size in sizes]


def generate_games(options, sizes=SIZES):
    """Yield the GameRecord of each of an endless series of seeded self-play games."""
    rng = random.Random(options.seed)
    for board_state in cycle(create_boards(options, sizes)):
        start_position = game.make_position(game.RED, board_state)
        [opening] = game.generate_openings(start_position, 1, rng.getrandbits(32))
        yield game.play_game(opening, 2 * [create_level_player(options.level)])


def create_players(options, seconds):
    """Return the strongest level of this version and of the earlier one, by name."""
    old = load_previous_version(options.commit)
    old.time = PROCESSOR_TIME
    return {
        "now": lambda position: game.best_move(position, seconds),
        options.commit: lambda position: old.best_move(convert_position(old, position), seconds),
    }


def search_position(position, **limits):
    root_search = game.RootSearch(game.Search(position.board_state, game.never_stop), position)
    root_search.run(**limits)
    return root_search.get_result()


def get_mover_percentage(position, result):
    percentage = result.red_win_percentage
    return percentage if position.player == game.RED else 100 - percentage


def report_score(options):
    players = list(create_players(options, (options.ms or 100) / 1000).values())
    pair_count = (options.count or 400) // 2
    total = 0
    for index, board_state in enumerate(create_boards(options)):
        game_count = 2 * len(range(index, pair_count, len(SIZES)))
        win_count = count_wins(players, board_state, game_count, options.seed)
        print(f"{SIZES[index]}: {format_score(win_count, game_count)}", flush=True)
        total += win_count
    print(f"against {options.commit}: {format_score(total, 2 * pair_count)}")


def report_safety(options):
    """Use positions 9 to 15 plies from the end. Count a move only if its search rated it well."""
    rng, counts = random.Random(options.seed), Counter()
    seconds = options.ms / 1000 if options.ms else game.MOVE_TIME_SECONDS
    for record in generate_games(options):
        position = rng.choice(record.positions[-16:-9] or record.positions[:1])
        result = search_position(position, seconds=seconds)
        has_estimate = result.red_win_percentage is not None
        if result.value or has_estimate and get_mover_percentage(position, result) < MIN_PERCENTAGE:
            continue
        reply = game.solve(game.do_move(position, result.move), REFUTATION_SECONDS)
        counts[reply is not None and reply[0] == "w"] += 1
        if counts.total() == (options.count or 200):
            break
    print(f"refuted: {counts[True]} of {counts.total()}")


def report_overrun(options):
    records = generate_games(options, ("7x7", "10x7", "16x16"))
    positions = (position for record in records for position in record.positions[:-1][:20])
    positions = list(islice(positions, options.count or 300))
    for name, choose_move in create_players(options, 0.05).items():
        overruns = []
        for position in positions:
            start_time = time.process_time()
            choose_move(position)
            overruns.append(1000 * (time.process_time() - start_time - 0.05))
        late_count = sum(milliseconds > 10 for milliseconds in overruns)
        print(f"{name}: at worst {max(overruns):.1f} ms late; {late_count} over 10 ms")


def report_calibration(options):
    """Estimate every fifth position, so that both players' are used. Skip proved positions."""
    rng, samples, mover_errors = random.Random(options.seed), [], []
    for record in islice(generate_games(options), options.count or 400):
        for position in record.positions[rng.randrange(5) : -1 : 5]:
            result = search_position(position, node_limit=options.nodes)
            if not result.value and result.red_win_percentage is not None:
                estimate = get_mover_percentage(position, result)
                outcome = 100 * (record.get_winner() == position.player)
                mover_errors.append(estimate - outcome)
                is_favourite = estimate >= 50
                samples.append(
                    (estimate, outcome) if is_favourite else (100 - estimate, 100 - outcome)
                )
    for tenth in range(5, 10):
        if rows := [sample for sample in samples if sample[0] // 10 == tenth]:
            estimate, outcome = map(mean, zip(*rows, strict=True))
            print(
                f"{len(rows):4} positions gave the favourite {estimate:.1f}%; it won {outcome:.1f}%"
            )
    if mover_errors:
        print(f"bias towards the player to move: {mean(mover_errors):+.1f} points")


REPORTS = {
    "score": report_score,
    "safety": report_safety,
    "overrun": report_overrun,
    "calibration": report_calibration,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("reports", nargs="+", choices=REPORTS)
    parser.add_argument("--commit", default=VERSION_3_COMMIT, help="the earlier version")
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--count", type=int, help="how many games or positions")
    parser.add_argument("--ms", type=int, help="the time for a move in `score` and `safety`")
    parser.add_argument("--level", type=int, default=SOURCE_LEVEL, help="plays the source games")
    parser.add_argument("--nodes", type=int, default=game.SHALLOW_NODE_LIMIT, help="per estimate")
    parser.add_argument("--misere", action="store_true")
    parser.add_argument("--no-diagonals", action="store_true")
    options = parser.parse_args()
    game.time = PROCESSOR_TIME
    for name in options.reports:
        game.dice.seed(options.seed)
        REPORTS[name](options)


if __name__ == "__main__":
    main()
