"""Sample files, random records and text mutations for the tests of text and storage."""

import random
import re
from types import ModuleType

from hypothesis import strategies as st

import icebreaker as game
from tests import GAME, ROOT
from tests.support.cases import small_positions
from tests.support.rounds import create_record, play_round

# Files as released versions wrote them. Every later version must read them: never edit one.
SAMPLE_DIRECTORY = ROOT / "tests" / "data" / "formats"
KNIGHT_DIRECTIONS = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]
# Fragments of both grammars, and characters that need normalisation.
FRAGMENTS = [*'RBx.~/|+-()[]{},:"`>\\ \n019é—\u0301\ufeff\x00²٣', "9" * 5000, "~~~", "```", "1. "]
FRAGMENTS += ["Blue to move", "Rules:", "misere", "[Turns ", "[Icebreaker 1]", "\\u{110000}"]


def read_sample(name):
    return (SAMPLE_DIRECTORY / name).read_text("utf-8")


def load_with_names(red, blue):
    """Return the game as a module in which a student has edited RED and BLUE."""
    source = re.sub(r'(?m)^RED = "Red"', f"RED = {red!r}", GAME.read_text("utf-8"))
    source = re.sub(r'(?m)^BLUE = "Blue"', f"BLUE = {blue!r}", source)
    module = ModuleType("renamed")
    module.__file__ = str(GAME)
    exec(source, vars(module))
    assert (red, blue) == module.PLAYER_NAMES
    return module


def create_random_round(seed, size="10x7"):
    """Return the record of a finished round of random moves."""
    rng = random.Random(seed)
    position = game.make_position(game.RED, game.read_board_size(size))
    return play_round(position, lambda position: rng.choice(game.generate_moves(position)))


def create_long_round(turn_count):
    """Return an unfinished round on 16x16, of up to 224 turns, in which both pieces oscillate."""
    position = game.make_position(game.RED, game.make_board(16, 16, [(0, 0), (15, 0)]))
    steps = [(1, 0), (14, 0), (0, 0), (15, 0)]
    moves = [(steps[index % 4], (index % 16, 2 + index // 16)) for index in range(turn_count)]
    return create_record(position, moves)


def mutate_text(text, rng):
    """Return `text` after a few random insertions, deletions and duplications."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(text))
        end = start + rng.choice([0, 1, 1, 5, 40])
        text = text[:start] + rng.choice(["", 2 * text[start:end], *FRAGMENTS]) + text[end:]
    return text


@st.composite
def game_records(draw):
    """Records, finished or not, with arbitrary text in every field that holds text."""
    record = game.GameRecord((draw(small_positions()),))
    for _ in range(draw(st.integers(0, 8))):
        if moves := game.generate_moves(record.positions[-1]):
            move = draw(st.sampled_from(moves))
            record = record.add_move(move, game.do_move(record.positions[-1], move))
    steps = game.get_legal_steps(record.positions[-1])
    if step := draw(st.sampled_from([None, *steps])):
        record = record._replace(step_position=game.do_step(record.positions[-1], step))
    fragments = st.lists(st.sampled_from([*FRAGMENTS, "u{", "'", "\ud800"])).map("".join)
    text = st.text() | fragments
    controller = st.sampled_from([game.HUMAN, "Level 4"]) | text
    return record._replace(
        controllers=draw(st.tuples(controller, controller)),
        scores=draw(st.tuples(st.integers(0, 1000), st.integers(0, 1000))),
        forfeit=draw(st.just("") | text),
        date=draw(st.just("") | st.dates().map(str) | text),
    )
