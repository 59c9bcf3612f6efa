"""Check every claim of an annotation against an independent solver and a plain flood fill.

A solver is a function `solve(position, depth)`. It returns (value, remoteness) if the game ends
within `depth` plies of perfect play, and None otherwise.
"""

import re
from ast import literal_eval

import icebreaker as game
from tests.support.cases import solve_generic

SQUARE = r"(\(\d+, \d+\))"
REPLY = rf"(\w+)'s {SQUARE} {SQUARE}"
WINS = r"and wins (in|within) (\d+)"
MISERE_SUFFIX = ", and being trapped wins"
FACT_PATTERNS = {
    "no exit": r"it left (\w+) no exit",
    "one exit": r"it left (\w+) 1 exit; (\w+) (takes|breaks) it",
    "two exits": r"it left (\w+) 2 exits; (\w+) takes one and breaks the other",
    "trapped": r"it trapped (\w+), and the trapped player wins",
    "open square": rf"it left {SQUARE} open; (\w+) steps there {WINS}",
    "shut in": rf"after {REPLY}, (\w+) is shut in with (\d+) squares?",
    "shut in, misere": rf"{REPLY} leaves (\w+) (\d+) squares?",
    "space": r"it left (\w+) (\d+) (?:exits?|squares? within (\d) steps) instead of (\d+)",
    "winning reply": rf"(\w+) now steps to {SQUARE}, breaks {SQUARE} {WINS}",
    "other break": rf"it broke {SQUARE} and left {SQUARE} open",
    "other step": rf"it went to {SQUARE} instead of {SQUARE}",
}


def solve_exhaustively(position, depth):
    value, remoteness = solve_generic(position)
    return (value, remoteness) if remoteness <= depth else None


def solve_move(solve, position, move, depth):
    """Return (value, remoteness) of `move` if the game ends within `depth` plies, or None."""
    reply = solve(game.do_move(position, move), depth - 1)
    return reply and ({"w": "l", "l": "w"}[reply[0]], reply[1] + 1)


def flood_fill(position, name, max_distance=1):
    """Return the set of squares within `max_distance` steps of the player called `name`."""
    state = position.board_state
    free = {(x, y) for x in range(state.column_count) for y in range(state.row_count)}
    free -= {*state.water, *state.pieces}
    reached = {state.pieces[name == game.BLUE]}
    for _ in range(max_distance):
        reached |= {
            (x + dx, y + dy)
            for x, y in reached
            for dx in (-1, 0, 1)
            for dy in (-1, 0, 1)
            if state.diagonal or not (dx and dy)
        } & free
    return reached & free


def check_proof(result, expected):
    assert expected, f"the solver finds no result within {result.remoteness} plies"
    assert result.value == expected[0]
    assert result.remoteness == expected[1] or not result.is_exact


def check_fact(solve, position, annotation, text):
    """Assert that the clause `text` is true and has its squares marked. Return its kind."""
    [(kind, groups)] = [
        (kind, match.groups())
        for kind, pattern in FACT_PATTERNS.items()
        if (match := re.fullmatch(pattern, text.removesuffix(MISERE_SUFFIX)))
    ]
    misere = position.board_state.misere
    assert text.endswith(MISERE_SUFFIX) == (misere and kind in ("shut in, misere", "space"))
    best, played, _, _, squares = annotation
    name, opponent = position.player, game.get_opponent(position)
    after = game.do_move(position, played.move)
    exits = flood_fill(after, name)

    def is_winning_reply(reply):
        outcome = solve_move(solve, after, reply, played.remoteness - 1)
        return outcome is not None and outcome[0] == "w"

    def check_stated_win(replies):
        """Assert that the quickest of `replies` wins "in" or "within" the stated plies."""
        preposition, remoteness = groups[-2], int(groups[-1])
        outcomes = (solve_move(solve, after, reply, remoteness) for reply in replies)
        wins = [outcome for outcome in outcomes if outcome and outcome[0] == "w"]
        assert wins and (min(wins)[1] == remoteness or preposition == "within")

    if kind in ("no exit", "one exit", "two exits"):
        assert groups[0] == name and groups[1:2] in ((), (opponent,))
        assert len(exits) == ["no exit", "one exit", "two exits"].index(kind)
        assert set(squares) == (exits or {played.move[0]})
        replies = game.generate_moves(after)
        traps = [reply for reply in replies if not flood_fill(game.do_move(after, reply), name)]
        if kind == "one exit":
            traps = [trap for trap in traps if trap[groups[2] == "breaks"] in exits]
        assert traps and not misere
    elif kind == "trapped":
        assert groups == (opponent,) and misere
        assert not flood_fill(after, opponent)
    elif kind == "open square":
        square = literal_eval(groups[0])
        assert groups[1] == opponent and squares == (square,) and square in best.move
        replies = [reply for reply in game.generate_moves(after) if reply[0] == square]
        check_stated_win(replies)
    elif kind in ("shut in", "shut in, misere"):
        reply = literal_eval(groups[1]), literal_eval(groups[2])
        assert groups[0] == opponent and reply in game.generate_moves(after)
        assert is_winning_reply(reply) and misere == (kind == "shut in, misere")
        assert groups[3] == (opponent if misere else name)
        region = flood_fill(game.do_move(after, reply), groups[3], 99)
        assert len(region) == int(groups[4]) and set(squares) == region
    elif kind == "winning reply":
        reply = literal_eval(groups[1]), literal_eval(groups[2])
        assert groups[0] == opponent and reply in game.generate_moves(after) and squares == reply
        check_stated_win([reply])
    elif kind == "space":
        owner, distance = groups[0], int(groups[2] or 1)
        region = flood_fill(after, owner, distance)
        better_region = flood_fill(game.do_move(position, best.move), owner, distance)
        assert (len(region), len(better_region)) == (int(groups[1]), int(groups[3]))
        is_fewer = len(region) < len(better_region)
        assert is_fewer == ((owner == name) != misere)
        low, high = sorted([len(region), len(better_region)])
        assert low < high and (3 * low <= 2 * high or not played.value)
        assert set(squares) == (region or {game.get_player_square(after, owner)})
    else:
        assert not played.value  # a proved loss always has a more instructive fact
        half = kind == "other break"
        assert tuple(map(literal_eval, groups)) == squares == (played.move[half], best.move[half])
    return kind


def check_annotation(solve, position, move, annotation):
    """Assert that all that `annotation` claims as fact is true. Return its kind of fact, if any."""
    best, played, classification, reason, squares = annotation
    assert played.move == move and best.move in game.generate_moves(position)
    if best.value:
        check_proof(best, solve(position, best.remoteness))
        check_proof(best, solve_move(solve, position, best.move, best.remoteness))
    if played.value:
        check_proof(played, solve_move(solve, position, move, played.remoteness))
    if not classification:
        assert (reason, squares) == ("", ()) and (best.value, played.value) != ("w", "l")
        return None
    if classification == game.BLUNDER:
        assert (best.value, played.value) == ("w", "l")
    elif classification == game.MISTAKE:
        assert (best.value, played.value) == (None, "l")
        outcome = solve_move(solve, position, best.move, played.remoteness)
        assert outcome is None or outcome[0] == "w"
    else:
        assert not played.value and "probably" in reason
    assert len(reason) <= 110 and squares and best.move != move
    half, hedge, text = re.fullmatch(r"The (\w+) was (probably )?wrong: (.*)", reason).groups()
    assert half == ("break" if best.move[0] == move[0] else "step")
    if not hedge and best.move[0] != move[0] and best.move[1] != move[1]:
        same_step = [other for other in game.generate_moves(position) if other[0] == move[0]]
        assert all(solve_move(solve, position, other, 99)[0] == "l" for other in same_step)
    return check_fact(solve, position, annotation, text)
