"""Position text and board sizes."""

import random
import textwrap
from contextlib import suppress

import pytest
from hypothesis import given

import icebreaker as game
from tests.support.cases import small_positions
from tests.support.text_cases import load_with_names, mutate_text, read_sample

BOARD = game.make_board(3, 4, [(0, 0), (3, 2)], [(2, 1)])
PRINTED = read_sample("position_v2.txt")
ROWS, NOTES = PRINTED[: PRINTED.index("Blue")], PRINTED[PRINTED.index("Blue") :]


@pytest.mark.parametrize(
    "text",
    [
        read_sample("position_v1.txt"),
        "r.../..X./...b/",
        " R... / ..x. / ...B ",
        "R . . .\n. . x .\n. . . B\n",
        "\r\nR.../\r\n..x./\r\n\t...B\r\n\r\n",
        "\ufeffR...\r..x.\r...B",
        "1___/__#_/___2",
        "1 . . .\n. . ~ .\n. . . 2",
        PRINTED[: PRINTED.index("Blue")],
        "R…/..x./…B",
        "> R...\n> ..x.\n> ...B",
        "```text\nR...\n..x.\n...B\n```",
        "```\r\nR...\r\n..x.\r\n...B\r\n```",
        "`R.../..x./...B`",
        '"R.../..x./...B"',
        "“R…/..x./…B”",
        "Rules: standard\nR...\n..x.\n...B",
        "```r\nR...\n..x.\n...B\n```",
        "~~~\nR.../..x./...B\n~~~",
        "~~~~\nR.../..x./...B\n~~~~",
        "~~~ text\nR...\n..x.\n...B\n~~~",
        "Hi Bob,\n\nR...\n..x.\n...B\n\nThanks...\n--\nRob | CMPT 103\nhttp://x.org/b",
        "Try this: R.../..x./...B\nBob",
        "3 |R...|\n2 |..x.|\n1 |...B|",
        "Ｒ．．．／．．ｘ．／．．．Ｂ",
    ],
)
def test_read_position_accepts_typed_variants(text):
    assert game.read_position(text) == game.make_position("Red", BOARD)


@pytest.mark.parametrize(
    "text",
    [
        PRINTED,
        PRINTED.upper(),
        "Hi Sam, can Red win this?\n" + PRINTED,
        PRINTED + "\nThanks\nxx",
        PRINTED.replace("-", "–"),
        PRINTED.replace("---", "—"),
        PRINTED.replace("\n", "/"),
        PRINTED.replace(" ", "\xa0"),
        f"~~~\n{PRINTED}~~~",
        PRINTED.replace("\n", "\r\n"),
        PRINTED.replace("\n", " "),
        PRINTED.replace("R  .", "1  _").replace(" B ", " 2 "),
        textwrap.indent(PRINTED, ">> "),
        f"```\n{PRINTED}```",
        f'"{PRINTED.strip()}"',
        PRINTED.replace("'.'", "‘.’").replace("'~'", "‘~’"),
        *(ROWS + textwrap.fill(NOTES, width, break_long_words=False) for width in range(1, 100, 7)),
        "R.../..x./...B\nblue to move\nrules: Misère, no-diagonals",
        "Blue to move: R.../..x./...B Rules: no diagonals, misere",
    ],
)
def test_read_position_reads_mover_and_rules(text):
    assert game.read_position(text) == ("Blue", BOARD._replace(diagonal=False, misere=True))


@given(small_positions())
def test_position_text_round_trips(position):
    assert game.read_position(game.format_position(position)) == position
    standard_board = position.board_state._replace(diagonal=True, misere=False)
    assert game.read_position(game.format_rows(position.board_state)) == ("Red", standard_board)


def test_print_position_matches_version_2(capsys):
    game.print_position(game.read_position(PRINTED))
    assert capsys.readouterr().out == PRINTED


@pytest.mark.parametrize(
    "text", ["~~~/R../..B/~~~", "~ ~ ~\nR . .\n. . B\n~ ~ ~", "~~~\nR..\n..B\nxxx"]
)
def test_rows_of_water_are_not_code_fences(text):
    assert game.read_position(text) == game.read_position("xxx/R../..B/xxx")


@pytest.mark.parametrize(("red", "blue"), [("Blue", "Red"), (0, 1), ("Al", "B"), ("Zoë", "Jo-Zoë")])
def test_position_text_round_trips_with_edited_names(red, blue):
    renamed = load_with_names(red, blue)
    for name in red, blue:
        position = renamed.make_position(name, renamed.read_board_size("4x3"))
        assert renamed.read_position(renamed.format_position(position)) == position
    assert renamed.read_position("R../..B").player == red


def test_largest_board_round_trips():
    position = game.make_position("Blue", game.make_board(32, 32, [(31, 0), (0, 31)], [(12, 12)]))
    assert game.read_position(game.format_position(position)) == position


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PRINTED.replace("misere", "sudden death"), "the rules must be"),
        (PRINTED + "Red to move", "both players are said to move"),
        (PRINTED[: PRINTED.index("B |") + 1], "cut off"),
        (PRINTED[PRINTED.index(" 1 |") :], "cut off"),
        (PRINTED[: PRINTED.index(" move")], "the mover is cut off"),
        (PRINTED[: PRINTED.index(" and water")], "the rules are cut off"),
        (PRINTED[: PRINTED.index(" no diagonal")], "the rules must be"),
        (PRINTED.replace(" 1 | .  .  ~  . |\n", ""), "a row is missing"),
        (PRINTED + PRINTED, "more than one position"),
        ("~~~\nR..\n...\n..B\n~~~", "may be water or a code fence"),
        ("Blue's turn\nR../.../..B", "the mover is cut off or unclear"),
        ("R...\n...B\n..o.", "unknown character 'o'"),
        ("oooo\nR...\n...B", "unknown character 'o'"),
        ("R...\n...B\n.... Thanks", "unknown character 'T'"),
        ("Hello\nR../.?./..B", "unknown character '?'"),
        ("R.../..B", "row 1 has 3 squares and row 0 has 4"),
        ("R..B", "only one row"),
        ("", "Red's piece, R, is missing"),
        ("R1./.../..B", "appears 2 times"),
        ("RB" + "." * 31 + "/" + "." * 33, "from 1 to 32"),
        ("R.../..x./...B Blue to move, misere", "the rules are cut off or unclear"),
        ("R.../..x./...B\nBlue to move (no diagonals)", "the rules are cut off or unclear"),
        ("|1|_|_|\n|_|#|_|\n|_|_|2|", "unknown character '|'"),
        ("1" * 10**6, "too long"),
    ],
    ids=lambda value: value[-24:],
)
def test_read_position_error_names_the_cause(text, cause):
    with pytest.raises(ValueError) as error:
        game.read_position(text)
    assert cause in str(error.value)


@pytest.mark.parametrize("text", ["8x6", " 8 X 6\n", "8×6", "08x06"])
def test_read_board_size_accepts_typed_variants(text):
    assert game.read_board_size(text) == game.make_board(6, 8, [(0, 2), (7, 3)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("8 by 6", "is not COLUMNSxROWS"), ("2x6", "the board is 2x6"), ("6x17", "from 3 to 16")],
)
def test_read_board_size_error_names_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        game.read_board_size(text)


def test_read_playable_position_rejects_undisplayable_board():
    assert game.read_playable_position("R.../..x./...B").board_state == BOARD
    with pytest.raises(ValueError, match="the board is 4x2"):
        game.read_playable_position("R.../...B")


def test_printed_position_truncated_among_its_rows_is_rejected():
    text = game.format_position(game.do_move(game.get_default_position(), ((1, 3), (5, 5))))
    for length in range(text.rindex("+") + 1):
        with pytest.raises(ValueError):
            game.read_position(text[:length])
    with pytest.raises(ValueError, match="cut off"):
        game.read_position("\n".join(text.splitlines()[:7]))


def test_fuzzed_text_gives_a_valid_position_or_value_error():
    rng, accepted_count = random.Random(1), 0
    for text in [PRINTED, "R.../..x./...B", "~~~\nR...\n..x.\n...B\n~~~"] * 2000:
        position = None
        with suppress(ValueError):
            position = game.read_position(mutate_text(text, rng))
        if position:
            accepted_count += 1
            assert game.read_position(game.format_position(position)) == position
    assert accepted_count > 300


@pytest.mark.parametrize(
    "unit", ["`", "~", "~~~a", "+-", "1", "1|", "/", " ", "rules:", "red to move/", "\u0301\u0316"]
)
def test_repetitive_text_is_rejected_in_linear_time(unit, monkeypatch):
    """At 300,000 characters, a quadratic reader would run for many minutes."""
    monkeypatch.setattr(game, "MAX_POSITION_TEXT_LENGTH", 10**6)
    with pytest.raises(ValueError, match="^(?!the text is too long)"):
        game.read_position("rules:" + unit * (300_000 // len(unit)) + "!")
    with pytest.raises(ValueError):
        game.read_position(unit * (300_000 // len(unit)) + "!")
