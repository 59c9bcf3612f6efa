"""Game text: writing, reading, and files of games."""

import os
import random
import textwrap
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import icebreaker as game
from tests.support.rounds import create_record
from tests.support.text_cases import (
    KNIGHT_DIRECTIONS,
    SAMPLE_DIRECTORY,
    create_long_round,
    create_random_round,
    game_records,
    load_with_names,
    mutate_text,
    read_sample,
)

MOVES = [((1, 3), (5, 5)), ((8, 3), (4, 4)), ((2, 2), (0, 3))]
BARE_RECORD = create_record(game.get_default_position(), MOVES)
BARE_TEXT = "1. (1, 3) (5, 5)\n2. (8, 3) (4, 4)\n3. (2, 2) (0, 3)\n"
RECORD = BARE_RECORD._replace(controllers=("Zoë O'Neil", "Level 4"), date="2027-01-08")
TEXT = game.format_game(RECORD)
FINISHED_TEXT = read_sample("games_v1.txt").split("\n\n[")[0]
GREETING = "On 8 Jan 2027, 10:39, Sam wrote:\n[External] Hi! Was turn 2 a mistake in game 3?\n\n"
SIGNATURE = "\nThanks,\nSam (room 3, 4th floor)\n--\n(780) 555 1234\n2027-01-08 10:39\n"


@given(st.lists(game_records(), min_size=1, max_size=3))
def test_games_round_trip(records):
    text = game.format_games(records)
    assert game.read_games(text.encode().decode()) == records
    assert game.is_game_text(text)


@pytest.mark.parametrize("record", [create_long_round(224), create_random_round(1, "16x3")])
def test_long_game_round_trips(record):
    assert game.read_game(game.format_game(record)) == record


def test_single_row_board_round_trips():
    record = create_record(game.read_position("|R...B|"), [((1, 0), (3, 0))])
    assert game.read_game(game.format_game(record)) == record


def test_default_values_are_omitted():
    tags = [line.split()[0] for line in game.format_game(BARE_RECORD).splitlines() if "[" in line]
    assert tags == ["[Icebreaker", "[Position", "[Rules", "[Turns", "[Result"]
    assert game.format_game(BARE_RECORD).endswith("]\n\n" + BARE_TEXT)


def test_version_1_sample_is_read():
    finished, pending, forfeited = game.read_game_file(SAMPLE_DIRECTORY / "games_v1.txt")
    assert finished[2:] == (("Human", "Level 4"), (2, 1), None, "", "2027-01-08")
    assert finished.positions[-1] == game.read_position("x.x/xRx/Bx. Blue to move")
    assert finished.get_winner() == "Red"
    assert pending.positions[0] == game.read_position(read_sample("position_v2.txt"))
    assert (pending.moves, pending.get_pending_step()) == ((((2, 2), (3, 2)),), ((0, 1),))
    assert forfeited.controllers == ("bots\\Zoë [2].py", "Level 8")
    assert (forfeited.forfeit, forfeited.get_winner()) == ("it ran out of time", "Blue")


@pytest.mark.parametrize(
    "text",
    [
        BARE_TEXT,
        "(1, 3) (5, 5) (8, 3) (4, 4) (2, 2) (0, 3)",
        "1,3 5,5\n8,3 4,4\n2,2 0,3",
        "1,3,5,5\n8,3,4,4\n2,2,0,3",
        "1\t3\t5\t5\n8\t3\t4\t4\n2\t2\t0\t3",
        "1. 1 3 5 5\n2. 8 3 4 4\n3. 2 2 0 3",
        "1)(1 3)(5 5) 2)( 8 , 3 )-(4;4) 3 [2, 2] [0, 3]",
        "Turn 1: (1,3) (5,5)\nTurn 2: (8,3) (4,4)\nTurn 3: (2,2) (0,3)",
        "Red: move to (1, 3), break (5, 5)\nBlue: (8, 3) (4, 4)\nSam: (2, 2) then (0, 3)",
        "1. (1,3) (5,5) {not (1,2) (4,4)}\n2. (8,3) (4,4) ?? bad\n3. (2,2) (0,3) wins in 5",
        "Here is my game 1. (1,3) (5,5) 2. (8,3) (4,4) 3. (2,2) (0,3) Thanks",
        str(MOVES),
        textwrap.indent(BARE_TEXT, "- "),
        GREETING + BARE_TEXT + SIGNATURE,
        f"`{BARE_TEXT}`",
        f"“{BARE_TEXT}”",
        BARE_TEXT.replace("(", "（").replace(", ", "，"),
        *(textwrap.fill(BARE_TEXT, width) for width in range(3, 30, 2)),
    ],
)
def test_bare_turns_are_the_default_game(text):
    assert game.read_game(text) == BARE_RECORD
    assert game.is_game_text(text)


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\n\n"),
        TEXT.replace("\n", " "),
        TEXT.replace(" ", "\xa0"),
        TEXT.replace('"', ""),
        TEXT.replace(' "', " “").replace('"]', "”]"),
        TEXT.replace("...", "…"),
        TEXT.replace("[Result", "[RESULT:").replace("unfinished", "*"),
        TEXT.replace("[Date", '[Event "Club night"]\n[Date'),
        "\ufeff" + TEXT,
        textwrap.indent(TEXT, "> > "),
        f"```text\n{TEXT}```",
        f"~~~\n{TEXT}~~~",
        GREETING + TEXT + SIGNATURE,
        *(textwrap.fill(TEXT, width) for width in (20, 40, 72)),
        "[Red Zoë O'Neil] [blue 'Level 4'] [Date 2027-01-08]\n" + BARE_TEXT,
    ],
)
def test_header_survives_editors_and_email(text):
    assert game.read_game(text) == RECORD


def test_turns_may_be_added_below_an_unfinished_header():
    finished = game.read_game(FINISHED_TEXT)
    text = game.format_game(game.get_record_prefix(finished, 8)) + "5. (1, 1) (2, 0)"
    assert game.read_game(text) == finished


@pytest.mark.parametrize(
    "reply",
    [
        "I step to (8, 2)\nand break (7, 2)",
        "I go to (8, 2).\nThen I break (7, 2).",
        "I play (8, 2) (7, 2)",
        "I’ll move to 8,2 and break 7,2",
        "My move is (8, 2) x (7, 2)",
        "Step: (8, 2)\nBreak: (7, 2)",
        "[11:44, 08/01/2027] Ann: 4. (8, 2) (7, 2)",
        "08/01/2027, 11:44 - Ann (work): (8, 2) (7, 2)",
        "4. (8, 2) (7, 2) good luck!\nAnn\nRoom 4, 12 High St\n8. Januar 2027",
        "{What if I play (8, 4)\n(3, 3)?} (8, 2) (7, 2)",
    ],
)
def test_plain_statement_of_a_turn_is_read(reply):
    assert game.read_game(BARE_TEXT + reply).moves == (*MOVES, ((8, 2), (7, 2)))


@pytest.mark.parametrize(
    "line",
    [
        "Blue to (8, 2) this time",
        "Blue to 8,2 this time",
        "4. 8-2 3-3",
        "4. 8.2 3.3",
        "4 8-2 3-3",
        "4. i3 d4",
        "Turn 4: i3 d4",
        "Ann: 4. i3 d4",
        "(8. 2) (3. 3)",
        "What if I play (8, 2) (3, 3)?",
        "Should I have broken (7, 4)?",
        "(8, 2) (3, 3) would be bad {I think}",
        "My mistake: (8, 2)",
        "I break (8, 2)",
        "I break (8, 2) and move to (8, 4)",
    ],
)
@pytest.mark.parametrize("suffix", ["", "\nbreak (7, 2)"])
def test_unreadable_line_is_quoted_with_the_fix(line, suffix):
    with pytest.raises(ValueError, match="put remarks in {braces}") as error:
        game.read_game(BARE_TEXT + line + suffix)
    assert str(error.value).startswith(f"turn 4: cannot read {line!r}")


def test_no_bracketed_square_is_silently_dropped():
    rng, accepted_count = random.Random(2), 0
    separators = ["\n", "\n", "I", "to", "break", "Blue", "this time", "Ann:", "?", "4.", "(", "@"]
    separators += ["\n> ", "[11:44, 08/01/2027]", "{not (1, 1)}", "room 1,2", "Thanks\n"]
    for seed in range(100):
        moves = create_random_round(seed).moves
        for _ in range(30):
            squares = [square for move in moves for square in move][: rng.randint(1, 5)]
            words = [rng.choice(["({}, {})", "[{} {}]"]).format(*square) for square in squares]
            for separator in rng.choices(separators, k=rng.randint(1, 5)):
                words.insert(rng.randint(0, len(words)), separator)
            try:
                record = game.read_game(" ".join(words))
            except ValueError as error:
                assert "holds no game" not in str(error), words
                continue
            accepted_count += 1
            played_squares = [square for move in record.moves for square in move]
            assert [*played_squares, *record.get_pending_step()] == squares, words
    assert accepted_count > 500


def test_bare_games_are_split_where_the_numbering_restarts():
    assert game.read_games(BARE_TEXT + BARE_TEXT + TEXT) == [BARE_RECORD, BARE_RECORD, RECORD]
    with pytest.raises(ValueError, match="^game 2: turn 2: Blue cannot move"):
        game.read_games(TEXT + TEXT.replace("(8, 3)", "(7, 3)"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no game"),
        (GREETING + SIGNATURE, "holds no game"),
        (TEXT + TEXT, "holds 2 games"),
        ("Rules: misere\n" + BARE_TEXT, "write the rules and the start position as tags"),
        ("R../.../..B\n1. (1, 1) (0, 0)", "write the rules and the start position as tags"),
        (
            "(2,3) (5,5)",
            "turn 1: Red cannot move to (2, 3), because it is not one step from (0, 3)",
        ),
        ("(-1,3) (5,5)", "because it is outside the 10x7 board"),
        ("(1,3) (5,7)", "turn 1: Red cannot break (5, 7), because it is outside"),
        ("(1,3) (1,3)", "because it is occupied by Red"),
        ("(1,3) (9,3)", "because it is occupied by Blue"),
        ("(1,3) (8,3) (8,3)", "turn 2: Blue cannot move to (8, 3), because it is water"),
        ('[Rules "no diagonals"] (1,2) (5,5)', "because it is a diagonal step"),
        (
            FINISHED_TEXT + "\n6. (0, 1) (1, 0)",
            "turn 6: Blue cannot move to (0, 1), because the ro",
        ),
        (
            BARE_TEXT.replace("2. (8, 3) (4, 4)", ""),
            "turn 2: it is missing, or is misnumbered as 3",
        ),
        (BARE_TEXT.replace(" (4, 4)", ""), "turn 2: it needs two squares"),
        (BARE_TEXT.replace("(0, 3)", "(o, 3)"), "turn 3: cannot read '3. (2, 2) (o, 3)'"),
        (BARE_TEXT.replace("(0, 3)", "a3"), "turn 3: cannot read '3. (2, 2) a3'"),
        (BARE_TEXT[:-2], "turn 3: cannot read '3. (2, 2) (0, 3'"),
        (BARE_TEXT + "I played (7, 3) (1, 1)", "turn 4: cannot read 'I played"),
        ("1. (1,3) (5,5) or (1,2) (5,5)", "turn 1: cannot read '1. (1,3) (5,5) or"),
        ("1. (1. 1) (1, 2)", "turn 1: cannot read"),
        ("Was (5, 5) a mistake?\n" + BARE_TEXT, "put remarks in {braces}"),
        (BARE_TEXT + "4.", "turn 4: it is cut off"),
        ("4. (8, 2) (3, 3)\n" + textwrap.indent(BARE_TEXT, "> "), "must go below the game"),
        ("My move: (8, 2) (3, 3)\n" + TEXT, "must go below the game"),
        ("1. (1,3) (5,5) 2.", "turn 2: it is cut off"),
        (TEXT[: TEXT.index("3. (")], "cut off: its Turns tag is 3, but it has 2"),
        (TEXT.replace("unfinished", "Red wins"), "is 'Red wins', but its turns give 'unfinished'"),
        (FINISHED_TEXT.replace("Red wins", "0-1"), "its turns give 'Red wins'"),
        (FINISHED_TEXT.replace("Red wins", "unfinished"), "its turns give 'Red wins'"),
        (TEXT.replace('breaker "1"', 'breaker "2"'), "version '2' of game text"),
        (TEXT.replace("[Position", "[Postion"), "the tag 'Postion' is unknown"),
        (TEXT.replace("[Blue", "[Red"), "the tag 'Red' appears twice"),
        (TEXT.replace('standard"]', "standard"), "the tag 'Rules' is cut off"),
        (TEXT.replace("standard", "sudden death"), "the rules must be"),
        (TEXT.replace("R...", "...."), "in the Position tag, Red's piece, R, is missing"),
        (TEXT.replace('Turns "3', 'Turns "three'), "the Turns tag must be a number"),
        ('[First "Green"]' + BARE_TEXT, "the First tag must be Red or Blue"),
        ('[Score "2"]' + BARE_TEXT, "the Score tag must be like 2-1"),
    ],
    ids=lambda value: value[-24:],
)
def test_read_game_error_names_the_cause(text, cause):
    with pytest.raises(ValueError) as error:
        game.read_game(text)
    assert cause in str(error.value)
    assert game.is_game_text(text) == (cause != "holds no game")


@pytest.mark.parametrize("text", [TEXT, FINISHED_TEXT])
def test_every_truncation_is_rejected(text):
    for length in range(len(text.rstrip())):
        with pytest.raises(ValueError):
            game.read_game(text[:length])


def test_tag_value_cannot_inject_tags_or_turns():
    record = BARE_RECORD._replace(controllers=('"]\n[Icebreaker "1"]\n1. (1, 2) (0, 0)', "Human"))
    assert game.read_games(game.format_game(record)) == [record]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Hello",
        "R.../..x./...B",
        "1___\n__#_\n___2",
        "1.x./..x./...2",
        "1...\n..x.\n...2",
        "Is (1, 1) a good step?\nR.../..x./...B",
        read_sample("position_v2.txt"),
        read_sample("position_v2.txt").replace("R ", "? "),
        read_sample("position_v2.txt").split("Blue")[0].replace("-", "–"),
        "Blue to move from\n(3, 2).\nR.../..x./...B",
    ],
)
def test_position_text_is_not_game_text(text):
    assert not game.is_game_text(text)


@pytest.mark.parametrize(("red", "blue"), [("Popeye", "Brutus"), ("Blue", "Red"), (0, 1)])
def test_game_text_does_not_depend_on_edited_names(red, blue):
    renamed, text = load_with_names(red, blue), read_sample("games_v1.txt")
    records = renamed.read_games(text)
    assert [record.get_winner() for record in records] == [red, None, blue]
    assert [record.positions[0].player for record in records] == [red, blue, red]
    assert renamed.format_games(records) == game.format_games(game.read_games(text))


def test_game_text_does_not_depend_on_edited_start(monkeypatch):
    monkeypatch.setattr(game, "RED_START", (5, 0))
    monkeypatch.setattr(game, "MISERE", True)
    assert game.read_game(TEXT) == RECORD
    assert game.read_game("(5, 1) (0, 0)").positions[0] == game.get_default_position()


def test_game_with_other_directions_is_rejected(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(game, "DIRECTIONS", KNIGHT_DIRECTIONS)
        record = game.read_game("1. (2, 4) (5, 5)")
        knight_text = game.format_game(record)
        assert game.read_game(knight_text) == record
        with pytest.raises(ValueError, match="other DIRECTIONS"):
            game.read_game(TEXT)
    with pytest.raises(ValueError, match="other DIRECTIONS"):
        game.read_game(knight_text)
    monkeypatch.setattr(game, "DIRECTIONS", game.DIRECTIONS[::-1])
    assert game.read_game(TEXT) == RECORD


def test_fuzzed_text_gives_legal_games_or_value_error():
    rng, accepted_count = random.Random(1), 0
    for original in [BARE_TEXT, TEXT, read_sample("games_v1.txt"), read_sample("history_v1.txt")]:
        for _ in range(600):
            text, records = mutate_text(original, rng), []
            with suppress(ValueError):
                records = game.read_games(text)
            assert game.is_game_text(text) or not records
            accepted_count += bool(records)
            for record in records:
                assert game.read_game(game.format_game(record)) == record
                for position, move in zip(record.positions, record.moves, strict=False):
                    assert move[0] in game.get_legal_steps(position)
    assert accepted_count > 200


@pytest.mark.parametrize(
    "unit",
    [
        "`",
        "1",
        "(",
        "(1,",
        "(1,1)-",
        "[",
        "[a",
        "[Red ",
        "{",
        ":",
        " to ",
        ":(1,1)a",
        ": ",
        "1.",
        "(a)",
        "1.(1,1)(1,1)",
        "\u0301\u0316",
    ],
)
def test_repetitive_text_is_rejected_in_linear_time(unit):
    """At half a million characters, a quadratic reader would run for many minutes."""
    with pytest.raises(ValueError):
        game.read_games("1 " + unit * (500_000 // len(unit)) + "a")


def test_each_turn_is_replayed_once(monkeypatch):
    record, replayed_moves, do_move = create_long_round(200), [], game.do_move
    text = game.format_games([record] * 5)
    monkeypatch.setattr(game, "do_move", lambda *args: replayed_moves.append(1) or do_move(*args))
    assert len(game.read_games(text)) == 5
    assert len(replayed_moves) == 1000


def test_size_limit_is_checked_before_parsing(tmp_path, monkeypatch):
    assert 5 * 1000 * len(game.format_game(create_long_round(224))) < game.MAX_GAME_TEXT_LENGTH
    monkeypatch.delattr(game, "normalise_text")
    with pytest.raises(ValueError, match="too long"):
        game.read_games(" " * (game.MAX_GAME_TEXT_LENGTH + 1))
    with open(tmp_path / "large.txt", "wb") as file:
        file.truncate(game.MAX_GAME_TEXT_LENGTH + 1)
    with pytest.raises(ValueError, match="too large"):
        game.read_game_file(tmp_path / "large.txt")


@pytest.mark.parametrize(
    ("prefix", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
    + [("", "cp1252")],
)
def test_read_game_file_accepts_notepad_encodings(prefix, encoding, tmp_path):
    text = prefix + TEXT.replace("\n", "\r\n").replace('"standard"', "“standard”")
    (tmp_path / "game.txt").write_bytes(text.encode(encoding))
    assert game.read_game_file(tmp_path / "game.txt") == [RECORD]


def test_read_game_file_raises_value_error_for_unusable_files(tmp_path):
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    for name, cause in ("missing", "No such file"), ("", "cannot be read"), ("binary", "no game"):
        with pytest.raises(ValueError, match=cause):
            game.read_game_file(tmp_path / name)


def test_failed_write_leaves_the_file_unchanged(tmp_path, monkeypatch):
    def fail(*_):
        raise PermissionError

    game.write_text_atomically(tmp_path / "game.txt", TEXT)
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(PermissionError):
        game.write_text_atomically(tmp_path / "game.txt", BARE_TEXT)
    assert os.listdir(tmp_path) == ["game.txt"]
    assert (tmp_path / "game.txt").read_text("utf-8") == TEXT


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and named pipes")
def test_write_keeps_symbolic_links_and_pipes(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    game.write_text_atomically(tmp_path / "link", "text")
    assert (tmp_path / "target").read_text() == "text"

    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        game.write_text_atomically(tmp_path / "pipe", "text")
        assert pipe.read() == "text"


def test_atomic_write_keeps_the_permissions_of_the_replaced_file(tmp_path):
    path = tmp_path / "game.txt"
    path.touch(0o600)
    expected_mode = path.stat().st_mode
    game.write_text_atomically(path, TEXT)
    assert (path.read_text(), path.stat().st_mode) == (TEXT, expected_mode)
