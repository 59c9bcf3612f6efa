"""The review's window: what it opens on, its graph, mistake navigation and variations."""

import pytest

from icebreaker import format_position
from tests.support.cases import RULES, create_round_with_blunder
from tests.support.headless import (
    RUN_ONE_JOB,
    RUN_UNTIL_IDLE,
    Click,
    Wait,
    get_captions,
    get_texts,
    play,
)
from tests.support.rounds import review_round
from tests.support.scripts import (
    LONG_TIMEOUTS,
    LOSING_MOVE,
    LOW_NODE_LIMITS,
    OPENING,
    QUIT_TO_SCORE,
    WIN_IN_5,
    get_squares,
    solve_position,
)

OPEN_REVIEW = "Play Game", *get_squares(OPENING), *QUIT_TO_SCORE, "Review"
BETTER_MOVE = (0, 2), (5, 5)
EVEN = 50, 50, ""
THREE_MISTAKES = (80, 30, "INACCURACY"), (0, 100, "BLUNDER"), EVEN, (20, 90, "INACCURACY")
NEXT_MISTAKE, PREVIOUS_MISTAKE = "NEXT\nMISTAKE", "PREVIOUS\nMISTAKE"


def open_stubbed_review(game, rows):
    """Review OPENING. Each of `rows` is Red's best and played percentages, and a classification."""
    yield from OPEN_REVIEW
    review = game.analysis_cache.get_review(game.record)
    for index, (best, played, classification) in enumerate(rows):
        results = []
        for percentage, move in (best, BETTER_MOVE), (played, OPENING[index]):
            value = "w" if (percentage == 100) == (index % 2 == 0) else "l"
            value = value if percentage in (0, 100) else None
            results.append(game.SearchResult(value, 7, move, percentage))
        classification = classification and getattr(game, classification)
        review.annotations[index] = game.MoveAnnotation(*results, classification)
    review.remaining_count = 0
    yield "f2"  # a key that does nothing, after which the window is updated


def get_headline(game):
    (headline,) = (
        item.getText()
        for item in game.window.items
        if isinstance(item, game.Text)
        and game.HEADLINE_BOUNDS.contains((item.anchor.x, item.anchor.y))
    )
    return headline


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rules", RULES)
def test_review_opens_on_the_blunder(rules, seed):
    start, squares, index, remoteness = create_round_with_blunder(rules, seed)

    def script(game):
        yield from ["Play Game", *squares, "CONTINUE", "Review", RUN_UNTIL_IDLE]
        position = game.record.positions[index]
        assert game.get_current_position() == position
        headline = f"Turn {index + 1}: {position.player} threw away a win in {remoteness}"
        assert get_headline(game) == headline
        annotation, report = game.review.get_report()
        step, break_square = report.better_move
        assert {f"Winning: move to {step}, break {break_square}", annotation.reason} <= set(
            get_texts(game)
        )
        assert solve_position(game.do_move(position, report.better_move))[0] == "l"

    play(script, "--position", format_position(start))


@pytest.mark.parametrize(
    ("rows", "expected_texts"),
    [
        (
            [EVEN, EVEN, (80, 30, "INACCURACY"), (30, 30, "")],
            [
                "Turn 3: Red probably slipped",
                "Played: move to (2, 3), break (4, 2). Red: about 30%",
                "Likely better: move to (0, 2), break (5, 5). Red: about 80%",
            ],
        ),
        (
            [EVEN, (20, 70, "INACCURACY"), (70, 70, ""), (70, 70, "")],
            ["Played: move to (8, 3), break (4, 1). Blue: about 30%"],
        ),
        (
            [EVEN, (40, 100, "MISTAKE"), (100, 100, ""), (100, 100, "")],
            [
                "Turn 2: Blue walked into a loss in 7",
                "Lasts longer, and may hold: move to (0, 2), break (5, 5)",
            ],
        ),
        (
            [EVEN, EVEN, (70, 70, ""), (100, 100, "")],
            ["No clear mistake", "By our estimate, Red was ahead from turn 3 on"],
        ),
        ([EVEN] * 4, ["No clear mistake", "Neither player was found to be clearly ahead"]),
        ([(None, None, "")] * 4, ["No clear mistake"]),
    ],
)
def test_opening_text_is_as_certain_as_the_evidence(rows, expected_texts):
    def script(game):
        yield from open_stubbed_review(game, rows)
        assert set(expected_texts) <= set(get_texts(game))

    play(script)


def test_proved_win_that_was_not_played_is_shown_without_classification():
    def script(game):
        yield from open_stubbed_review(game, [(100, 80, ""), EVEN, EVEN, EVEN])
        yield "home"
        assert get_headline(game) == "Turn 1: Red wins in 7"
        assert "Surer, as it is proved: move to (0, 2), break (5, 5)" in get_texts(game)

    play(script)


def test_slower_win_is_unclassified_but_the_quicker_one_is_shown():
    def script(game):
        yield from ["Play Game", (1, 0), (0, 0), *QUIT_TO_SCORE, "Review", RUN_UNTIL_IDLE]
        yield from ["end", "home"]
        annotation, report = game.review.get_report()
        assert annotation.classification == ""
        assert f"That wins too. Quicker: {game.format_move(report.better_move)}" in get_texts(game)
        after_better_move = game.do_move(game.record.positions[0], report.better_move)
        assert game.primitive_position(after_better_move) == "l"

    play(script, "--position", "R.../..xx/...B")


def test_each_symbol_is_in_its_turns_column_and_its_players_row():
    def script(game):
        yield from open_stubbed_review(game, THREE_MISTAKES)
        labels = [item for item in game.window.items if isinstance(item, game.Text)]
        names_by_y = {label.anchor.y: label.getText() for label in labels if label.anchor.x < 30}
        symbols = [
            (index, names_by_y[label.anchor.y], label.getText())
            for index in range(5)
            for label in labels
            if game.get_graph_column(index).contains((label.anchor.x, label.anchor.y))
        ]
        assert symbols == [(0, "Red", "?"), (1, "Blue", "??"), (3, "Blue", "?")]

    play(script)


def test_browsing_neither_loses_nor_changes_an_annotation():
    start, squares, _, _ = create_round_with_blunder("standard", 1)

    def script(game):
        yield from ["Play Game", *squares, "CONTINUE", "Review"]
        while not game.analysis_cache.is_reviewed(game.record):
            yield from [Wait(0.005), "home", "end", RUN_ONE_JOB]
        assert game.review.get_annotations() == review_round(game.record, game.AnalysisCache())

    play(script, "--position", format_position(start))


def test_buttons_keys_and_the_graph_select_a_turn():
    def script(game):
        yield from open_stubbed_review(game, [EVEN] * 4)
        third_column = Click(*game.get_graph_column(2).get_centre())
        actions = ["FIRST", "left", "NEXT", "wheel down", "LAST", "right", "BACK", third_column]
        for action, index in zip(actions, [0, 0, 1, 2, 4, 4, 3, 2], strict=True):
            yield action
            assert game.get_current_position() == game.record.positions[index]
        yield "ctrl+c"
        assert game.read_position(game.clipboard) == game.record.positions[2]
        yield "escape"
        assert (
            game.screen == game.SCORE_SCREEN
            and game.get_current_position() == game.record.positions[4]
        )

    play(script)


@pytest.mark.parametrize(
    ("forward", "backward"), [(NEXT_MISTAKE, PREVIOUS_MISTAKE), ("m", "shift+m"), ("next", "prior")]
)
def test_mistake_navigation_visits_only_the_marked_turns(forward, backward):
    def script(game):
        yield from open_stubbed_review(game, THREE_MISTAKES)
        yield "end"
        for action, turn_numbers in (backward, [4, 2, 1, 1]), (forward, [2, 4, 4]):
            for turn_number in turn_numbers:
                yield action
                assert get_headline(game).startswith(f"Turn {turn_number}: ")
        assert NEXT_MISTAKE not in get_captions(game) and PREVIOUS_MISTAKE in get_captions(game)

    play(script)


@pytest.mark.parametrize(
    ("key", "title", "winner"),
    [("l", "After the turn played", "Blue"), ("b", "The better line", "Red")],
)
def test_proved_variation_is_played_to_the_end_and_returns_to_the_game(key, title, winner):
    def script(game):
        yield from ["Play Game", *LOSING_MOVE, *QUIT_TO_SCORE, "Review", RUN_UNTIL_IDLE, "home"]
        expected = sorted(get_texts(game)), game.get_current_position()
        yield from [key, RUN_UNTIL_IDLE]
        assert get_headline(game).startswith(f"{title}: 1 of ")
        assert any(text.startswith(f"Proved: {winner} wins") for text in get_texts(game))
        while "NEXT" in get_captions(game):
            previous = game.get_current_position()
            yield "NEXT"
            position = game.get_current_position()
            assert position in [game.do_move(previous, m) for m in game.generate_moves(previous)]
            assert game.get_winner_from_value(position, solve_position(position)[0]) == winner
        assert get_headline(game) == f"{title}: the end" and game.primitive_position(position)
        yield from ["BACK", "RETRY"]
        assert game.get_current_position() == previous
        yield from ["QUIT", "TO GAME"]
        assert (sorted(get_texts(game)), game.get_current_position()) == expected

    play(script, "--position", WIN_IN_5, **LONG_TIMEOUTS)


def test_estimated_variation_is_labelled():
    def script(game):
        yield from [*OPEN_REVIEW, RUN_UNTIL_IDLE, "home", "SHOW LINE"]
        assert get_headline(game) == "Finding the line..."
        yield RUN_UNTIL_IDLE
        assert "This line is only an estimate of best play" in get_texts(game)
        yield "escape"
        assert get_headline(game).startswith("Turn 1: ")

    play(script, **LOW_NODE_LIMITS)


def test_help_lists_the_keys_and_takes_the_next_click():
    def script(game):
        yield from [*OPEN_REVIEW, "f1"]
        assert {"The review", "next mistake"} <= set(get_texts(game))
        yield "SCORE"
        assert game.screen == game.REVIEW_SCREEN and "The review" not in get_texts(game)

    play(script)
