"""Known positions, random positions, and a reference solver."""

import random
from functools import cache
from itertools import combinations, count
from pathlib import Path
from types import SimpleNamespace

from hypothesis import strategies as st

import icebreaker as game

RULES = ["standard", "misere", "no-diagonals", "misere,no-diagonals"]
TIMEOUT_SECONDS = 60  # a limit that no search in the tests reaches


def read_data_lines(name):
    lines = (Path(__file__).parents[1] / "data" / name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def get_rule_options(rules):
    """Return make_board()'s keyword arguments for one of RULES."""
    return {"diagonal": "no-diagonals" not in rules, "misere": "misere" in rules}


def parse_position(text, player=game.RED, rules="standard"):
    board_state = game.read_position(text).board_state._replace(**get_rule_options(rules))
    return game.make_position(player, board_state)


def read_known_results(name):
    """Return (position, (value, remoteness)) for every line of the data file `name`."""
    return [
        (parse_position(text, player, rules), (value, int(remoteness)))
        for text, player, rules, value, remoteness in map(str.split, read_data_lines(name))
    ]


OPEN_BOARD = parse_position("/".join(3 * [".........."] + ["R........B"] + 3 * [".........."]))
# The plausible move (2, 1), (4, 1) loses by force.
TACTICAL_POSITION = parse_position(
    "...B....../...R.xx.../.xx......./..xxxxxx../..x....x../........../.........."
)
SOLVED = read_known_results("solved_positions.txt")


@cache
def solve_generic(position):
    """Return (value, remoteness) by minimax, using only Gamesman's procedures."""
    if value := game.primitive_position(position):
        return value, 0
    replies = [solve_generic(game.do_move(position, m)) for m in game.generate_moves(position)]
    if wins := [remoteness for value, remoteness in replies if value == "l"]:
        return "w", 1 + min(wins)
    return "l", 1 + max(remoteness for _, remoteness in replies)


def get_move_value(position, move):
    """Return the (value, remoteness) of `position` if `move` is played."""
    value, remoteness = solve_generic(game.do_move(position, move))
    return {"w": "l", "l": "w"}[value], remoteness + 1


def solve_to_depth(position, max_depth, transposition_table=None):
    """Return (value, remoteness) of an unfinished `position`, or None beyond `max_depth`."""
    search = game.Search(position.board_state, game.never_stop, transposition_table)
    for depth in range(1, max_depth + 1):
        succeeds = game.prove_move(search, position, (), depth) is not None
        if succeeds == ((depth % 2 == 1) != position.board_state.misere):
            return "w" if succeeds else "l", depth
    return None


def use_fake_clock(monkeypatch, tick=0.0002):
    """Replace the clock with one that advances by `tick` at each call, and seed `dice`.

    Return the clock. With the default `tick`, a second holds about as many nodes as a real one.
    """
    ticks = count()
    clock = SimpleNamespace(perf_counter=lambda: next(ticks) * tick)
    monkeypatch.setattr(game, "time", clock)
    game.dice.seed(1)
    return clock.perf_counter


def generate_related_positions(rng, rules):
    """Return positions that differ only in their free squares, and so may share table entries.

    They have one to six free squares. On the longer boards the pieces are often disconnected from
    each other, and some of the ice from both.
    """
    row_count, column_count = rng.choice([(3, 3), (3, 4), (3, 4), (4, 4), (2, 5), (2, 6), (1, 9)])
    squares = game.get_all_squares(row_count, column_count)
    red, blue, *pool = rng.sample(squares, 9)
    options = get_rule_options(rules)
    water_sets = [set(squares) - {red, blue, *ice} for ice in combinations(pool, rng.randint(1, 6))]
    rng.shuffle(water_sets)
    boards = [
        game.make_board(row_count, column_count, (red, blue), water, **options)
        for water in water_sets
    ]
    return [game.make_position(game.RED, board_state) for board_state in boards]


def create_round_with_blunder(rules, seed):
    """Return (start, squares, ply, remoteness) for a round of perfect play with one blunder."""
    rng = random.Random(seed)
    while True:
        start = position = parse_position("R..x/.x../...B", rng.choice(game.PLAYER_NAMES), rules)
        squares, blunder, min_ply = [], None, rng.randrange(4)
        while not game.primitive_position(position):
            (value, remoteness), moves = solve_generic(position), game.generate_moves(position)
            replies = {move: solve_generic(game.do_move(position, move)) for move in moves}
            sound_moves = [move for move in moves if value == "l" or replies[move][0] == "l"]
            losing_moves = [move for move in moves if move not in sound_moves]
            if losing_moves and not blunder and len(squares) // 2 >= min_ply:
                blunder, sound_moves = (len(squares) // 2, remoteness), losing_moves
            squares += (move := rng.choice(sound_moves))
            position = game.do_move(position, move)
        if blunder:
            return start, tuple(squares), *blunder


@st.composite
def small_positions(draw):
    """Positions with 4 to 10 unbroken squares, under every rule change."""
    row_count, column_count = draw(
        st.sampled_from([(3, 3), (3, 4), (4, 3), (4, 4), (2, 5), (10, 1)])
    )
    squares = draw(st.permutations(game.get_all_squares(row_count, column_count)))
    rules = {"diagonal": draw(st.booleans()), "misere": draw(st.booleans())}
    board_state = game.make_board(
        row_count, column_count, squares[:2], squares[draw(st.integers(4, 10)) :], **rules
    )
    return game.make_position(draw(st.sampled_from(game.PLAYER_NAMES)), board_state)
