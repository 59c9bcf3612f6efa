"""Seeded random clicks and keys through the main GUI loop, against an independent model."""

import random

import pytest

from tests.support.headless import CLICK_OFF_BOARD, get_status, play
from tests.support.model import OFF_BOARD, Model


@pytest.mark.parametrize(
    "rule_options", [[], ["--misere"], ["--no-diagonals"], ["--misere", "--no-diagonals"]], ids=str
)
@pytest.mark.parametrize(("column_count", "row_count"), [(3, 3), (4, 3), (3, 6), (5, 4)])
def test_state_and_messages_match_the_model(column_count, row_count, rule_options):
    diagonal, misere = "--no-diagonals" not in rule_options, "--misere" in rule_options
    model, rng = Model(column_count, row_count, diagonal, misere), random.Random(row_count)
    winners = []

    def script(game):
        yield "Play Game"
        for _ in range(500):
            assert get_status(game) == model.get_status()
            assert game.get_piece_squares() == model.piece_squares
            assert game.get_water(game.get_current_position()) == model.water
            assert list(game.scores.values()) == model.scores
            assert game.get_cursor_square() == model.cursor
            winners.append(game.winner)
            model.apply_action(action := model.choose_action(rng))
            yield CLICK_OFF_BOARD if action == OFF_BOARD else action

    play(script, "--size", f"{column_count}x{row_count}", *rule_options)
    assert any(winners)
