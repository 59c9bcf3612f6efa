"""Fit WEIGHTS by logistic regression on self-play, and print the table.

    python -m tests.benchmarks.fit [--seed N] [--scale FRACTION] [--rules NAME ...]

The fit starts from zeros, and each generation plays with the weights of the one before. It uses
neither the clock, the solver nor the present WEIGHTS, so a seed always prints the same table. A
change to the evaluation or to the alpha-beta search changes the output.
"""

import argparse
import random
import sys
from contextlib import contextmanager
from unittest.mock import patch

import numpy

import icebreaker as game

SIZES = ("7x7", "10x7", "8x6", "6x6", "7x7", "10x7", "8x6", "10x10")  # played in rotation
# By name: (diagonal, misere, game count multiplier, score weight multiplier, L2 penalty).
# Under misere a shallow search's score predicts little, so the targets rely on the games' results.
RULES = {
    "standard": (True, False, 1, 1, 1e-5),
    "no-diagonals": (False, False, 0.5, 1, 1e-5),
    "misere": (True, True, 0.3, 0.35, 1e-4),
    "both": (False, True, 0.2, 1, 1e-5),
}
# (game count, search depth, the weight of the search's score in the target, against the result's)
GENERATIONS = (
    (200, 1, 0),
    (200, 1, 0.3),
    (300, 2, 0.6),
    (300, 2, 0.7),
    (400, 3, 0.8),
    (600, 3, 0.8),
    (1000, 4, 0.85),
    (1200, 4, 0.85),
)
FEATURES = (
    "mobility",
    "best exit",
    "second exit",
    "all exits",
    "safe exits",
    "safer exits",
    "territory",
    "range",
)
ROW_COUNT = 1 + 4 * len(FEATURES)
COLUMN_COUNT = 1 + max(map(max, game.WEIGHT_COLUMNS.values()))
HEADER = """\
    #    standard, by proximity     no diagonals      misere      both changes
    #   0      1      2      3      0    other     0    other     0    other"""


def sigmoid(score):
    return 0.5 + 0.5 * numpy.tanh(score / 2)


def clear_caches():
    for function in game.create_term_tables, game.get_term_tables, game.evaluate_position:
        function.cache_clear()


@contextmanager
def use_weights(table):
    """Make the game evaluate with `table` inside a `with` statement."""
    clear_caches()
    try:
        with patch.object(game, "WEIGHTS", table.tolist()):
            yield
    finally:
        clear_caches()


class RecordingTable(list):
    """A term table that scores 0, and stores each value that is looked up."""

    def __getitem__(self, value):
        self.append(value)
        return 0


def extract_features(geometry, index_position):
    """Return (proximity, the feature values) that evaluate_position() uses for a position."""
    values = RecordingTable()
    tables = [values] * len(FEATURES)
    by_proximity = [(proximity, tables, tables) for proximity in range(4)]
    original, game.get_term_tables = game.get_term_tables, lambda _: by_proximity
    try:
        return game.evaluate_position.__wrapped__(geometry, *index_position), list(values)
    finally:
        game.get_term_tables = original


def generate_samples(position, depth, score_weight, rng):
    """Play one game from `position`. Yield (proximity, terms, target win rate) for each search.

    Each search is `depth` or `depth + 1` plies deep, so that the odd-even effect averages out. A
    few moves are random, so that the samples include bad positions.
    """
    searches, first_unbiased_index = [], 0
    random_plies = {0, 1, rng.randrange(2, 6), rng.randrange(2, 18)}

    def choose_move(position):
        nonlocal first_unbiased_index
        if len(game.get_water(position)) in random_plies:
            first_unbiased_index = len(searches)
            return rng.choice(game.generate_moves(position))
        search = game.Search(position.board_state, game.never_stop)
        root_search = game.RootSearch(search, position)
        root_search.search_to_depth(depth + rng.randrange(2))
        searches.append(
            (position.player, search.geometry, root_search.root, root_search.scores[-1])
        )
        return game.decode_move(search.geometry, *root_search.moves[0])

    winner = game.play_game(position, [choose_move, choose_move]).get_winner()
    for index, (mover, geometry, root, score) in enumerate(searches):
        target = sigmoid(score)
        if index >= first_unbiased_index:  # the result does not apply before a random move
            target = score_weight * target + (1 - score_weight) * (mover == winner)
        proximity, values = extract_features(geometry, root)
        terms = [term for value in values for term in game.get_feature_terms(value)]
        yield proximity, numpy.array([1, *terms]), target


def fit_logistic(terms, targets, prior, penalty):
    """Return the weights that minimise cross-entropy plus `penalty` * |weights - prior|^2 / 2."""
    weights = numpy.zeros(len(prior))
    for _ in range(15):  # Newton's method
        predictions = sigmoid(terms @ weights)
        gradient = terms.T @ (predictions - targets) + penalty * (weights - prior)
        hessian = (terms.T * predictions * (1 - predictions)) @ terms
        weights -= numpy.linalg.solve(hessian + penalty * numpy.eye(len(prior)), gradient)
    return weights


def fit_rules(name, seed, scale):
    """Return a table of WEIGHTS in which only the columns for the rules `name` are not zero."""
    diagonal, misere, multiplier, score_multiplier, l2_penalty = RULES[name]
    columns = numpy.array(game.WEIGHT_COLUMNS[diagonal, misere])
    boards = [
        game.read_board_size(size)._replace(diagonal=diagonal, misere=misere) for size in SIZES
    ]
    table, rng, previous_samples = numpy.zeros((ROW_COUNT, COLUMN_COUNT)), random.Random(seed), []
    for game_count, depth, score_weight in GENERATIONS:
        samples = []
        with use_weights(table):
            for number in range(round(game_count * multiplier * scale)):
                position = game.make_position(game.RED, boards[number % len(boards)])
                samples += generate_samples(position, depth, score_weight * score_multiplier, rng)
        proximities, terms, targets = map(
            numpy.array, zip(*previous_samples, *samples, strict=True)
        )
        previous_samples = samples
        # Each column is pulled towards the fit to all samples, as some proximities are rare.
        penalty = l2_penalty * len(targets)
        prior = fit_logistic(terms, targets, numpy.zeros(ROW_COUNT), penalty)
        for column in set(columns):
            rows = columns[proximities] == column
            table[:, column] = fit_logistic(terms[rows], targets[rows], prior, penalty).round(2)
        print(f"{name}: depth {depth}, {len(samples)} positions", file=sys.stderr, flush=True)
    return table


def format_table(table):
    """Return `table` as the lines of WEIGHTS."""
    labels = ["tempo"]
    for side in "own", "opp.":
        for feature in FEATURES:
            labels += [f"{side} {feature}", ""]
    lines = [HEADER]
    for row, label in zip(table, labels, strict=True):
        numbers = ",".join(f"{weight + 0.0:6.2f}" for weight in row)  # + 0.0 turns -0.0 into 0.0
        lines.append(f"    ({numbers})," + (f" # {label}" if label else ""))
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rules", nargs="+", choices=RULES, default=list(RULES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every game count")
    options = parser.parse_args()
    print(format_table(sum(fit_rules(name, options.seed, options.scale) for name in options.rules)))


if __name__ == "__main__":
    main()
