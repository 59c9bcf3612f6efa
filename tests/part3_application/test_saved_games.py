"""Continue, the history of rounds, and saving, copying and opening games from the windows."""

import pytest

import icebreaker
from tests.support.bots import FIRST_MOVE, write_bot
from tests.support.headless import (
    RUN_ONE_JOB,
    RUN_UNTIL_IDLE,
    get_captions,
    get_status,
    get_texts,
    play,
)
from tests.support.scripts import (
    BLUE_WIN,
    LOW_NODE_LIMITS,
    OPENING,
    QUIT_TO_SCORE,
    RED_WIN,
    SMALL_POSITION_TEXT,
    WIN_IN_5,
    get_squares,
    get_state,
    play_best_moves,
)

UNFINISHED_GAME = "1. (1, 2) (5, 5)\n2. (8, 2) (5, 6)\n"
UNFINISHED_MOVES = ((1, 2), (5, 5)), ((8, 2), (5, 6))


@pytest.fixture(autouse=True)
def save_path(tmp_path, monkeypatch):
    path = tmp_path / "saved" / "match.txt"
    monkeypatch.setenv("ICEBREAKER_SAVE", str(path))
    return path


def read_history():
    """Return the moves of each round in the history."""
    return [game.moves for game in icebreaker.read_game_file(icebreaker.get_history_path())]


def play_actions(actions, *arguments, clipboard=None):
    """Start the game, perform `actions`, close the window, and return the module."""

    def script(game):
        game.clipboard = clipboard
        yield from actions

    return play(script, *arguments, **LOW_NODE_LIMITS)


def get_match_state(game):
    return get_state(game), game.undo_stack, game.redo_stack, game.setup


@pytest.mark.parametrize(
    "last_actions",
    [[], [(1, 0)], [(1, 0), "UNDO"], RED_WIN, ["UNDO"], ["UNDO", "UNDO"], [(1, 0), "QUIT"]],
    ids=str,
)
def test_continue_restores_the_whole_match(last_actions):
    actions = ["Play Game", *RED_WIN, "RESET", RUN_UNTIL_IDLE, "RESET", *last_actions]
    expected = play_actions(
        actions, "--position", SMALL_POSITION_TEXT, "--blue", "8", "--no-diagonals"
    )
    assert get_match_state(play_actions(["Continue"])) == get_match_state(expected)
    assert any(expected.scores.values()) and expected.undo_stack


def test_continued_match_goes_on_with_its_board_levels_and_score():
    def script(game):
        yield from ["Continue", RUN_UNTIL_IDLE, "CONTINUE", "Play Again"]
        assert game.get_current_position() == game.read_position(SMALL_POSITION_TEXT)
        assert (game.scores, game.record.controllers[1]) == ({"Red": 1, "Blue": 1}, "Level 8")
        yield from [*QUIT_TO_SCORE, "Set Up", "Play Game"]
        assert game.scores == {"Red": 1, "Blue": 1}

    actions = ["Play Game", *RED_WIN, "CONTINUE", "Play Again"]
    play_actions(actions, "--position", SMALL_POSITION_TEXT, "--blue", "8")
    play(script)


def test_computer_plays_its_whole_turn_again_if_it_was_saved_after_its_step():
    saved = play_actions(["Play Game", RUN_ONE_JOB, RUN_ONE_JOB], "--red", "1")
    assert saved.task == saved.BREAK
    game = play_actions(["Continue", RUN_UNTIL_IDLE])
    assert (len(game.record.moves), game.player) == (1, "Blue")


def test_match_is_saved_after_every_click():
    def script(game):
        yield "Play Game"
        for action in *get_squares(OPENING[:2]), "UNDO", "REDO", "RESET":
            yield action
            assert game.load_match().record == game.record

    play(script)


def test_play_game_is_the_courses_game_although_a_match_is_saved():
    def script(game):
        assert get_captions(game, game.PRIMARY_STYLE) == ["Play Game"]
        assert "Continue" in get_captions(game)
        yield "return"
        assert get_match_state(game) == expected

    expected = get_match_state(play_actions(["Play Game"]))
    play_actions(["Play Game", *RED_WIN, "RESET"], "--position", SMALL_POSITION_TEXT, "--blue", "8")
    play(script)


@pytest.mark.parametrize(
    ("actions", "is_offered"),
    [
        ([], False),
        (["Play Game"], False),
        (["Puzzle", (1, 0)], False),
        (["Play Game", (1, 0)], True),
        (["Play Game", (1, 0), *QUIT_TO_SCORE, "Quit"], True),
        (["Play Game", *RED_WIN, "CONTINUE", "Play Again"], True),
        (["Play Game", *RED_WIN, "CONTINUE", "Quit"], False),
    ],
    ids=str,
)
def test_continue_is_offered_only_for_an_unfinished_match(actions, is_offered):
    def script(game):
        assert ("Continue" in get_captions(game)) == is_offered
        yield from ()

    play_actions(actions, "--position", SMALL_POSITION_TEXT)
    play(script)


@pytest.mark.parametrize(
    "actions",
    [
        ["Play Game"],
        ["Puzzle", RUN_UNTIL_IDLE, "HINT", RUN_UNTIL_IDLE, "HINT", "HINT"],
        ["ctrl+v", "home", "RETRY", (1, 3), (0, 0), "QUIT", "CLOSE"],
    ],
    ids=str,
)
def test_saved_match_survives_until_another_has_a_move(actions):
    expected = play_actions(["Play Game", *get_squares(OPENING)])
    play_actions(actions, "--size", "5x5", clipboard=UNFINISHED_GAME)
    assert get_match_state(play_actions(["Continue"])) == get_match_state(expected)


def test_set_up_after_a_win_offers_nothing_to_continue():
    def script(game):
        yield from ["Play Game", *RED_WIN, "CONTINUE", "Set Up"]
        assert "Continue" not in get_captions(game)

    play(script, "--position", SMALL_POSITION_TEXT)


def test_continue_is_not_paused():
    actions = ["Play Game", RUN_UNTIL_IDLE, "UNDO", *QUIT_TO_SCORE, "Set Up", "Continue"]
    arguments = "--position", WIN_IN_5, "--red", "1", "--blue", "1"
    assert play_actions([*actions, RUN_UNTIL_IDLE], *arguments).winner is not None


def test_continue_after_a_practice_restores_the_undo_history():
    def script(game):
        yield from ["Play Game", *get_squares(OPENING)]
        expected = get_state(game), list(game.undo_stack)
        yield from [*QUIT_TO_SCORE, "Review", "home", "RETRY", (1, 2), (0, 0), "QUIT", "SCORE"]
        yield from ["Set Up", "Continue"]
        assert (get_state(game), game.undo_stack) == expected

    play(script)


def test_damaged_save_is_reported_and_stops_nothing(save_path):
    def script(game):
        assert any(text.startswith("match.txt was kept as ") for text in get_texts(game))
        assert "Continue" not in get_captions(game)
        yield from ["Play Game", *OPENING[0]]
        assert game.load_match().record == game.record

    save_path.parent.mkdir()
    save_path.write_text("1. (9, 9)")
    play(script)


def test_unwritable_directory_is_reported_once(save_path):
    def script(game):
        yield from ["Play Game", (1, 3)]
        assert get_status(game)[1].startswith("Games cannot be saved in ")
        yield (5, 5)
        assert get_status(game)[1] == "Red broke the ice at (5, 5)"

    save_path.parent.write_text("a file where the directory should be")
    play(script)


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ([], [(RED_WIN,)]),
        (["UNDO", "REDO", "CONTINUE", "Review", "SCORE", "Play Again"], [(RED_WIN,)]),
        (["CONTINUE", "Review", "home", "RETRY", (1, 0), (0, 0), "RESET", "QUIT"], [(RED_WIN,)]),
        (["RESET", *BLUE_WIN], [(RED_WIN,), (BLUE_WIN,)]),
        (["RESET", *BLUE_WIN, "UNDO", "UNDO", "REDO", "REDO"], [(RED_WIN,), (BLUE_WIN,)]),
        (["RESET", (1, 2), "RESET"], [(RED_WIN,)]),
        (["UNDO", (1, 0), (0, 0), "RESET"], [(RED_WIN,), (((1, 0), (0, 0)),)]),
    ],
    ids=str,
)
def test_each_round_with_a_turn_reaches_the_history_once(actions, expected):
    play_actions(["Play Game", *RED_WIN, *actions], "--position", SMALL_POSITION_TEXT)
    assert read_history() == expected
    play_actions(["Play Game"])
    assert read_history() == expected


def test_undoing_part_of_a_finished_round_adds_nothing_to_the_history():
    def script(game):
        yield "Play Game"
        yield from play_best_moves(game)
        expected = [game.record.moves]
        yield from ["UNDO", "RESET"]
        assert read_history() == expected

    play(script, "--position", WIN_IN_5)


@pytest.mark.parametrize(
    "actions",
    [
        ["Play Game"],
        ["Continue", "RESET"],
        ["Continue", *QUIT_TO_SCORE],
        ["Continue", *QUIT_TO_SCORE, "Set Up", "5x5", "Play Game"],
        ["ctrl+v", "PLAY ON"],
        ["ctrl+v", "home", "RETRY", (1, 3), (0, 0), "QUIT", "CLOSE", "Play Game"],
    ],
    ids=str,
)
def test_unfinished_round_reaches_the_history_when_it_is_replaced(actions):
    play_actions(["Play Game", *get_squares(OPENING)])
    play_actions(actions, clipboard=UNFINISHED_GAME)
    assert read_history() == [OPENING]


def test_continued_round_reaches_the_history_only_when_it_ends():
    play_actions(["Play Game", *get_squares(OPENING[:2])])
    play_actions(["Continue", *get_squares(OPENING[2:]), "RESET"])
    assert read_history() == [OPENING]


def test_open_starts_at_the_history_and_lists_its_rounds_latest_first(save_path):
    def script(game):
        game.dialog_path = game.get_history_path()
        yield "ctrl+o"
        assert game.dialog_options["initialdir"] == str(save_path.parent)
        assert get_captions(game) == ["Game 2", "Game 1", "CLOSE"]
        assert {"unfinished", "Red won"} <= set(get_texts(game))
        yield "Game 1"
        assert game.review.game.moves == (RED_WIN,) and "PLAY ON" not in get_captions(game)
        yield from ["CLOSE", "Game 2", "PLAY ON"]
        assert (game.screen, game.scores) == (game.GAME_SCREEN, {"Red": 1, "Blue": 0})
        yield "RESET"
        assert game.player == "Blue"

    actions = ["Play Game", *RED_WIN, "RESET", (1, 2), (2, 2), "RESET"]
    play_actions(actions, "--position", SMALL_POSITION_TEXT)
    play(script)
    assert len(read_history()) == 2


def test_opened_game_can_be_played_on_and_undone(tmp_path):
    def script(game):
        yield from ["PLAY ON", (2, 2), (0, 0)]
        assert game.record.moves == (*UNFINISHED_MOVES, ((2, 2), (0, 0)))
        for move_count in 2, 1, 0:
            yield "UNDO"
            assert len(game.record.moves) == move_count

    (tmp_path / "game.txt").write_text(UNFINISHED_GAME)
    play(script, "--game", tmp_path / "game.txt")


def test_undo_in_an_opened_game_skips_the_computers_replies():
    text = f'[Icebreaker "1"]\n[Blue "Level 1"]\n{UNFINISHED_GAME}'
    assert play_actions(["ctrl+v", "PLAY ON", "UNDO"], clipboard=text).record.moves == ()


def test_undo_in_an_opened_game_first_takes_back_its_unfinished_turn():
    game = play_actions(["ctrl+v", "PLAY ON", "UNDO"], clipboard=f"{UNFINISHED_GAME}3. (2, 2)")
    assert (game.record.moves, game.task) == (UNFINISHED_MOVES, game.MOVE)


def test_round_is_saved_and_copied_as_game_text(tmp_path):
    def script(game):
        game.dialog_path = tmp_path / "round.txt"
        yield from ["Play Game", *OPENING[0], "ctrl+s"]
        assert game.read_game(game.dialog_path.read_text()) == game.record
        yield from [*OPENING[1], *QUIT_TO_SCORE, "Review", "SAVE", "COPY"]
        assert game.read_game(game.dialog_path.read_text()) == game.record
        assert game.read_game(game.clipboard) == game.record

    play(script)


def test_file_dialog_errors_are_reported(tmp_path):
    def script(game):
        game.dialog_path = tmp_path
        yield "Open"
        assert any(text.startswith(f"Cannot open {tmp_path.name}: ") for text in get_texts(game))
        yield from ["Play Game", "ctrl+s"]
        assert get_status(game)[1].startswith(f"Cannot save {tmp_path.name}: ")

    play(script)


def test_bot_named_in_a_saved_match_or_in_game_text_is_not_run(tmp_path, monkeypatch):
    def script(game):
        game.clipboard = f'[Icebreaker "1"]\n[Red "bot.py"]\n[Blue "{path}"]\n{UNFINISHED_GAME}'
        for actions in ["Continue", "UNDO", "REDO", "REDO"], ["ctrl+v", "PLAY ON"]:
            yield from [*actions, RUN_UNTIL_IDLE]
            assert game.record.controllers == ("Human", "Human")
            yield from [*QUIT_TO_SCORE, "Play Again", RUN_UNTIL_IDLE, *QUIT_TO_SCORE, "Set Up"]
        yield from ["ctrl+v", "RETRY", RUN_UNTIL_IDLE]
        assert game.session.bot_processes == {}

    monkeypatch.chdir(tmp_path)
    path = write_bot(tmp_path / "bot.py", FIRST_MOVE, "open(__file__ + '.loaded', 'w').close()")
    play_actions(["Play Game", *OPENING[0], "RESET", "UNDO"], "--blue", path)
    play(script, **LOW_NODE_LIMITS, MOVE_TIME_SECONDS=0.1)
    assert not (tmp_path / "bot.py.loaded").exists()

    # The same saved name does play once the command line gives its path.
    play_actions(["Play Game", *OPENING[0]], "--blue", path)
    game = play_actions(["Continue", RUN_UNTIL_IDLE], "--red", path, "--seconds", "60")
    assert len(game.record.moves) == 2 and (tmp_path / "bot.py.loaded").exists()


def test_resuming_leaves_the_saved_match_until_a_move_is_played(tmp_path, save_path):
    def script(game):
        assert any("gives bot.py's turns to a person" in text for text in get_texts(game))
        yield from ["Continue", RUN_UNTIL_IDLE]

    play_actions(["Play Game", *OPENING[0]], "--blue", write_bot(tmp_path / "bot.py", FIRST_MOVE))
    expected = save_path.read_text()
    play(script, **LOW_NODE_LIMITS)
    play_actions(["ctrl+v", "PLAY ON"], clipboard=UNFINISHED_GAME)
    assert save_path.read_text() == expected
    play_actions(["ctrl+v", "PLAY ON", (2, 2)], clipboard=UNFINISHED_GAME)
    assert icebreaker.load_match().record.moves == UNFINISHED_MOVES


def test_puzzle_progress_is_kept():
    def first_script(game):
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        yield from play_best_moves(game)

    def second_script(game):
        yield from ["Puzzle", RUN_UNTIL_IDLE]
        assert {"PUZZLE 2/9", "Solved in a row: 1"} <= set(get_texts(game))

    play(first_script, "--size", "4x4")
    play(second_script, "--size", "4x4")
