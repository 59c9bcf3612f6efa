"""The wording of results, annotations, the coach's feedback, the summary and --review."""

import io
import sys

import pytest

import icebreaker as game
from tests.support.cases import OPEN_BOARD, parse_position
from tests.support.rounds import coach_move, create_record

BETTER, PLAYED = ((0, 2), (5, 5)), ((1, 3), (4, 0))
BETTER_TEXT, PLAYED_TEXT = "move to (0, 2), break (5, 5)", "Played: move to (1, 3), break (4, 0)"
BLUE_TO_MOVE = OPEN_BOARD._replace(player=game.BLUE)


def create_result(position, outcome, move):
    """Return the result for `outcome`: Red's percentage, None, "w7", or "l<8" for a bound."""
    if not isinstance(outcome, str):
        return game.SearchResult(None, 7, move, outcome)
    result = game.create_proved_result(position, outcome[0], int(outcome.strip("wl<")), move)
    return result._replace(is_exact="<" not in outcome)


def create_annotation(position, best, played, classification=""):
    results = create_result(position, best, BETTER), create_result(position, played, PLAYED)
    return game.MoveAnnotation(*results, classification)


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("w5", "Blue wins in 5"),
        ("l4", "Red wins in 4"),
        ("w<9", "Blue wins within 9"),
        (31, "Blue is ahead: about 70%"),
        (99, "Red is ahead: about 95%"),
        (48, "It is about even"),
        (None, "No result is proved"),
    ],
)
def test_an_evaluation_claims_no_more_than_is_proved(outcome, expected):
    result = create_result(BLUE_TO_MOVE, outcome, BETTER)
    assert game.format_evaluation(BLUE_TO_MOVE, result) == expected


@pytest.mark.parametrize(
    ("outcomes", "verdict", "played_suffix", "advice"),
    [
        (("w7", "l4", game.BLUNDER), "Blue threw away a win in 7", "", "Winning: {}"),
        (("w<7", "l4", game.BLUNDER), "Blue threw away a win within 7", "", "Winning: {}"),
        (
            (40, "l8", game.MISTAKE),
            "Blue walked into a loss in 8", "", "Lasts longer, and may hold: {}",
        ),
        (
            (20, 70, game.INACCURACY),
            "Blue probably slipped", ". Blue: about 30%",
            "Likely better: {}. Blue: about 80%",
        ),
        (
            ("w7", 70, game.INACCURACY),
            "Blue probably slipped", ". Blue: about 30%", "Wins in 7: {}",
        ),
        (("w5", "w7"), "Blue wins in 5", "", "That wins too. Quicker: {}"),
        (("w5", "w<7"), "Blue wins in 5", "", ""),
        (("w5", "w5"), "Blue wins in 5", "", ""),
        (("w7", 20), "Blue wins in 7", ". Blue: about 80%", "Surer, as it is proved: {}"),
        (("l6", "l2"), "Red wins in 6", "", "Every move loses here"),
        ((60, 65), "Red is ahead: about 60%", "", ""),
    ],
)  # fmt: skip
def test_move_report(outcomes, verdict, played_suffix, advice):
    report = game.describe_move(3, BLUE_TO_MOVE, create_annotation(BLUE_TO_MOVE, *outcomes))
    better_move = BETTER if "{}" in advice else None
    texts = f"Turn 4: {verdict}", PLAYED_TEXT + played_suffix, advice.format(BETTER_TEXT)
    assert report == (*texts, better_move)


@pytest.mark.parametrize(
    ("best", "played", "reply_count", "expected"),
    [
        ("w7", "w7", 0, "Still winning: 6 turns to go"),
        ("w3", "w3", 1, "Still winning: 1 turn to go"),
        ("w5", "w7", 1, "That wins too, but more slowly: 5 turns to go"),
        ("w5", "w<7", 1, "Still winning: at most 5 turns to go"),
        ("w7", "l6", 1, "That lets Blue win"),
        (50, "l8", 1, "Now Blue wins in 6"),
        (50, "l<8", 0, "Now Blue wins within 7"),
        ("l8", "l4", 0, "Blue was winning already, but you could have held out longer"),
        ("l8", "l8", 1, "Blue was winning already, and that holds out longest: 6 turns to go"),
        ("l<8", "l4", 0, "Blue was winning already: 3 turns to go"),
        ("l8", "l<8", 0, "Blue was winning already: at most 7 turns to go"),
        ("w7", 70, 0, "That wins more slowly, if at all. Red is ahead: about 70%"),
        ("w9", 70, 0, "Nothing is proved yet. Red is ahead: about 70%"),
        (None, None, 0, "Nothing is proved yet"),
    ],
)
def test_coach_feedback(best, played, reply_count, expected):
    annotation = create_annotation(OPEN_BOARD, best, played)
    assert game.format_feedback(OPEN_BOARD, annotation, reply_count) == expected


def test_the_coach_announces_a_win_that_only_the_move_proved():
    annotation = game.reconcile_results(OPEN_BOARD, *create_annotation(OPEN_BOARD, 60, "w9")[:2])
    assert game.format_feedback(OPEN_BOARD, annotation, 1) == "That wins: 7 turns to go"


EVEN, LOST = (50, 50), ("w5", "w5")  # LOST is for Blue's moves: Red has lost
INACCURACY = game.INACCURACY


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], (0, "Neither player was found to be clearly ahead")),
        ([(70, 70), (70, 52)], (2, "Neither player was found to be clearly ahead")),
        ([(None, None)] * 2, (2, "Neither player was found to be clearly ahead")),
        ([(70, 70), (70, 30)], (2, "Only at the end was Blue clearly ahead")),
        (
            [(70, 50), EVEN, (60, 80), (80, 90)],
            (2, "By our estimate, Red was ahead from turn 3 on"),
        ),
        ([(30, 20), LOST], (0, "By our estimate, Blue was ahead from turn 1 on")),
        ([(None, None), LOST], (1, "Blue had a proved win from turn 2 on")),
        ([(50, 25, INACCURACY), EVEN, (70, 30, INACCURACY), LOST], (2, "")),
        ([(50, 25, INACCURACY), (25, 80, INACCURACY), EVEN, LOST], (0, "")),  # the loser's
        ([(90, 25, INACCURACY), EVEN, (30, "l6", game.MISTAKE), LOST], (2, "")),
        ([("w9", "l8", game.BLUNDER), ("w7", "l6", game.BLUNDER), ("w5", "w5")], (1, "")),
        ([None, None], (2, "")),
        ([None, EVEN, (70, 30, INACCURACY), LOST], (4, "")),  # an earlier error may outrank it
        ([None, EVEN, (30, "l6", game.MISTAKE), LOST], (2, "")),
    ],
)
def test_review_summary(rows, expected):
    positions = tuple((OPEN_BOARD, BLUE_TO_MOVE)[index % 2] for index in range(len(rows) + 1))
    annotations = [
        row and create_annotation(position, *row)
        for position, row in zip(positions, rows, strict=False)
    ]
    record = game.GameRecord(positions, (PLAYED,) * len(rows))
    assert game.summarise_review(record, annotations) == expected


def test_print_review_has_one_line_for_each_move_and_the_reason_that_the_coach_gives(capsys):
    position, blunder = parse_position("R.../..x./...B"), ((0, 1), (0, 0))
    first = create_record(position, [blunder])._replace(controllers=(game.HUMAN, "a\x1b[2J\nb.py"))
    second = create_record(parse_position("R.x/.../x.B"), [((1, 1), (2, 1)), ((1, 2), (0, 1))])
    game.print_review([first, second._replace(forfeit="timed\nout"), create_record(position, [])])
    output, errors = capsys.readouterr()
    blocks = [block.splitlines() for block in output.split("\n\n")]
    annotation = coach_move(game.AnalysisCache(), position, blunder)
    assert blocks[0][1:] == [
        f"  1. Red  (0, 1) (0, 0) ?? Red threw away a win in 5. {annotation.reason}. "
        f"Winning: {game.format_move(annotation.best.move)}",
        "The round is unfinished. The key mistake was turn 1",
    ]
    assert blocks[1][0] == "Game 2: Red (Human) against Blue (Human). Rules: standard"
    assert blocks[1][2].startswith("  2. Blue (1, 2) (0, 1) ")
    assert blocks[1][3:] == ["Blue won by forfeit: timed out"]
    assert len(blocks[2]) == 2 and "\x1b" not in output and errors == ""


def test_print_review_accepts_0_and_1_as_player_names(monkeypatch, capsys):
    for constant, value in ("RED", 0), ("BLUE", 1), ("PLAYER_NAMES", (0, 1)):
        monkeypatch.setattr(game, constant, value)
    monkeypatch.setattr(game, "OPPONENT", {0: 1, 1: 0})
    start = game.make_position(0, game.make_board(1, 4, [(0, 0), (3, 0)]))
    game.print_review([create_record(start, [((1, 0), (2, 0))])])
    assert capsys.readouterr().out.splitlines()[1:] == [
        "  1. 0 (1, 0) (2, 0)    0 wins in 1",
        "0 won. No clear mistake. 0 had a proved win from turn 1 on",
    ]


def test_progress_is_shown_on_a_terminal_and_then_erased(monkeypatch, capsys):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    game.print_review([create_record(parse_position("R.../..x./...B"), [((0, 1), (0, 0))])])
    lines = [line.strip() for line in terminal.getvalue().split("\r") if line]
    assert lines == ["Game 1 of 1: 0 of 1 turns", ""]
    assert "\r" not in capsys.readouterr().out
