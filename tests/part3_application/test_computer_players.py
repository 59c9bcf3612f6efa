"""Levels and bots in the main window: interruptions, pausing, openings and forfeits."""

import pytest

from tests.support.bots import FIRST_MOVE, write_bot
from tests.support.headless import (
    RUN_ONE_JOB,
    RUN_UNTIL_IDLE,
    Wait,
    get_captions,
    get_prompt,
    get_status,
    get_texts,
    play,
)
from tests.support.scripts import (
    LONG_TIMEOUTS,
    LOW_NODE_LIMITS,
    OPENING,
    SMALL_POSITION_TEXT,
    WIN_IN_5,
    get_state,
    solve_position,
)


def play_squares(game, square_count):
    """Run the scheduler until the round has `square_count` steps and breaks."""
    while game.count_squares(game.record) < square_count:
        yield RUN_ONE_JOB


def test_clicks_do_not_restart_the_computers_search():
    def script(game):
        yield "Play Game"
        for move_count in 2, 4:  # an opening move, and then one from the analysis cache
            yield from game.generate_moves(game.get_current_position())[-1]
            for _ in range(2):
                yield from [Wait(0.4), (5, 5)]
                assert get_status(game)[1] == "NOT VALID: it is the computer's turn"
            yield Wait(0.25)
            assert len(game.record.moves) == move_count

    play(script, "--blue", "8")


def test_computer_waits_before_its_step_and_before_its_break():
    def script(game):
        yield "Play Game"
        square_counts = []
        for _ in range(3):
            yield Wait(0.32)
            square_counts.append(game.count_squares(game.record))
        assert square_counts == [0, 1, 2]

    play(script, "--red", "1", COMPUTER_MOVE_DELAY_SECONDS=0.4, FRAME_SECONDS=0.01)


@pytest.mark.parametrize("keys", [["q", "escape"], ["HELP", "HELP"], ["f1", "space"]], ids=str)
def test_pause_survives_quit_and_help(keys):
    def script(game):
        yield from ["Play Game", "PAUSE", *keys, RUN_UNTIL_IDLE]
        assert game.count_squares(game.record) == 0 and get_prompt(game).startswith("Paused")
        yield from ["RESUME", RUN_UNTIL_IDLE]
        assert game.winner is not None

    play(script, "--red", "1", "--blue", "1", "--size", "3x3")


@pytest.mark.parametrize("caption", ["HELP", "QUIT"])
def test_computer_does_not_play_behind_the_help_or_after_quit(caption):
    def script(game):
        yield from ["Play Game", RUN_ONE_JOB, caption, RUN_UNTIL_IDLE]
        assert game.turn.pending_move and game.count_squares(game.record) == 0

    play(script, "--red", "1")


def test_level_keeps_its_own_break_after_quit_is_cancelled():
    def get_first_move(*keys):
        def script(game):
            yield "Play Game"
            yield from play_squares(game, 1)
            yield from [*keys, RUN_UNTIL_IDLE]

        return play(script, "--red", "1", **LOW_NODE_LIMITS).record.moves[0]

    assert get_first_move("q", "escape") == get_first_move()


@pytest.mark.parametrize(("option", "level"), [("--red", 7), ("--red", 8), ("--blue", 8)])
def test_opening_varies_on_a_board_with_water(option, level):
    first_moves = set()

    def script(game):
        yield "Play Game"
        for _ in range(10):
            yield from [(0, 2), (0, 3)] if option == "--blue" else []
            while game.is_computer_turn():
                yield RUN_ONE_JOB
            first_moves.add(game.record.moves[-1])
            yield "RESET"

    play(script, option, level, START_WATER=[(4, 3), (5, 3)], MOVE_TIME_SECONDS=0.2)
    assert len(first_moves) >= 3


def test_strongest_level_keeps_a_forced_win_from_its_first_turn():
    def script(game):
        yield "Play Game"
        for _ in range(10):
            yield from play_squares(game, 2)
            assert solve_position(game.get_current_position()) == ("l", 4)
            yield "RESET"

    play(script, "--position", "R.../..x./...B", "--red", "8", **LONG_TIMEOUTS)


@pytest.mark.parametrize("square_count", [3, 4])
def test_undo_redo_and_hint_work_while_two_computers_are_paused(square_count):
    def script(game):
        yield "Play Game"
        yield from play_squares(game, square_count)
        assert "HINT" not in get_captions(game)
        yield "PAUSE"
        expected = get_state(game)
        yield from ["UNDO", RUN_UNTIL_IDLE]
        assert game.count_squares(game.record) == 2
        yield from ["HINT", RUN_UNTIL_IDLE]
        hint = game.turn.hint.result
        assert (hint.value, hint.remoteness) == solve_position(game.get_current_position())
        yield from ["REDO", RUN_UNTIL_IDLE]
        assert get_state(game) == expected
        yield from ["UNDO", "HINT", RUN_UNTIL_IDLE]
        move = game.turn.hint.result.move
        yield from ["HINT", RUN_UNTIL_IDLE]
        assert game.record.moves[1:] == (move,)
        yield from ["RESUME", RUN_UNTIL_IDLE]
        assert game.winner is not None

    play(script, "--position", "R..x/..../...B", "--red", "1", "--blue", "1", **LONG_TIMEOUTS)


def test_undo_pauses_two_computers_and_reset_restarts_them():
    def script(game):
        yield from ["Play Game", RUN_UNTIL_IDLE, "UNDO", RUN_UNTIL_IDLE]
        assert game.winner is None and "RESUME" in get_captions(game)
        yield from ["RESET", RUN_UNTIL_IDLE]
        assert game.winner is not None

    play(script, "--position", WIN_IN_5, "--red", "1", "--blue", "1")


def test_resume_removes_the_hint():
    def script(game):
        yield from ["Play Game", "PAUSE", "HINT", RUN_UNTIL_IDLE, "RESUME"]
        assert get_prompt(game) == "Red is thinking..."

    play(script, "--position", SMALL_POSITION_TEXT, "--red", "1", "--blue", "1")


def test_bot_plays_under_its_file_name_and_is_reviewed(tmp_path):
    def script(game):
        assert "My Bot" in get_captions(game, game.SELECTED_STYLE)
        yield from ["Play Game", RUN_UNTIL_IDLE]
        assert "My Bot" in get_texts(game) and game.winner is not None
        assert game.record.moves[0] == game.generate_moves(game.record.positions[0])[0]
        yield from ["CONTINUE", "Review", RUN_UNTIL_IDLE, "home"]
        assert any(text.startswith("Turn 1: ") for text in get_texts(game))

    path = write_bot(tmp_path / "My Bot.py", FIRST_MOVE)
    game = play(script, "--position", WIN_IN_5, "--red", path, "--blue", "1", "--seconds", "60")
    assert [bot.child for bot in game.session.bot_processes.values()] == [None]


def test_forfeit_loses_only_the_round(tmp_path, capsys):
    def script(game):
        yield from ["Play Game", *OPENING[0], RUN_UNTIL_IDLE]
        assert (game.winner, game.scores) == ("Red", {"Red": 1, "Blue": 0})
        assert get_prompt(game).startswith("Blue forfeits: bot.py, line 4: ZeroDivisionError")
        assert game.format_position(game.get_current_position()) in capsys.readouterr().err
        yield "UNDO"
        assert (game.winner, game.scores) == (None, {"Red": 0, "Blue": 0})
        yield from ["REDO", "CONTINUE"]
        assert {"Red wins!", "Blue forfeits"} <= set(get_texts(game))
        yield from ["Play Again", RUN_UNTIL_IDLE]
        assert game.scores == {"Red": 2, "Blue": 0}
        yield from ["RESET", "UNDO"]
        assert game.record.forfeit

    path = write_bot(tmp_path / "bot.py", "return 1 / 0")
    play(script, "--blue", path, "--seconds", "60", **LOW_NODE_LIMITS)
