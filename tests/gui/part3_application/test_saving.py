"""Continue, the history, and saving and opening games, in real windows."""

import pytest

import icebreaker as game
from tests.gui.part3_application.helpers import (
    WIN_IN_1_POSITION,
    WINNING_CLICKS,
    copy_position,
    open_review,
    paste_text,
    return_to_splash,
    wait_for_water,
)
from tests.support.rounds import create_record

MOVES = ((1, 3), (5, 5)), ((8, 3), (4, 4))
UNFINISHED_RECORD = create_record(game.get_default_position(), MOVES)
FINISHED_RECORD = create_record(game.read_position(WIN_IN_1_POSITION), [WINNING_CLICKS])


@pytest.fixture
def save_path(tmp_path):
    return tmp_path / "saved" / "match.txt"


@pytest.fixture
def launch(launch, save_path, tmp_path):
    """Start the game in `tmp_path`, with saving on."""
    env = {"ICEBREAKER_SAVE": str(save_path)}
    return lambda *arguments: launch(*arguments, env=env, cwd=tmp_path)


def wait_for_dialog(app):
    """Wait until the file name entry of Tk's dialog has the focus, and return the entry's path."""
    entry_path = app.wait_for_snapshot(lambda s: s.dialog_path).dialog_path + ".contents.f2.ent"
    app.wait_until(lambda: app.send_script("focus") == entry_path)
    return entry_path


def enter_file_name(app, file_name):
    wait_for_dialog(app)
    app.press("ctrl+/", *file_name, "Return")  # Ctrl+/ selects the suggested name


@pytest.mark.parametrize("method", ["X", "kill"])
def test_continue_restores_the_board_score_and_undo_history(launch, method):
    app = launch("--position", WIN_IN_1_POSITION, "--no-diagonals")
    assert "Continue" not in app.snapshot.texts
    app.start_game()
    app.click(*WINNING_CLICKS, "RESET", (2, 2), (3, 0), (1, 0))
    app.wait_for_texts("Red at (1, 0): break ice")
    if method == "X":
        app.close_window()
        assert app.wait_for_exit() == 0
    else:
        assert app.kill() == ""

    app = launch()
    app.click("Continue")
    snapshot = app.wait_for_screen(game.GAME_SCREEN)
    assert (snapshot.messages[0], snapshot.scores) == ("Red at (1, 0): break ice", (1, 0))
    assert snapshot.water == {(2, 1), (3, 1), (3, 0)} and "no diagonal" in snapshot.prompt
    for message in "Red at (0, 0): move", "Blue at (3, 2): move", "Red wins!":
        app.press("u")
        app.wait_for_messages(message, "UNDO")


def test_continued_match_keeps_its_computer_player(launch):
    app = launch("--blue", "2")
    app.start_game()
    app.click(*MOVES[0])
    water = app.wait_for_texts("Red at (1, 3): move").water
    app.kill()

    app = launch()
    app.press("c")
    snapshot = app.wait_for_texts("Level 2", "Red at (1, 3): move")
    assert snapshot.water == water
    app.click(min(snapshot.get_image_squares("dot")), (1, 3))
    app.wait_for_snapshot(lambda snapshot: len(snapshot.water) == 4)


def test_quit_after_a_finished_round_leaves_only_the_history(launch, save_path):
    app = launch("--position", WIN_IN_1_POSITION)
    app.start_game()
    app.click(*WINNING_CLICKS, (0, 0))
    app.wait_for_screen(game.SCORE_SCREEN)
    app.click("Quit")
    assert app.wait_for_exit() == 0
    assert "Continue" not in launch().snapshot.texts
    (record,) = game.read_game_file(save_path.with_name(game.HISTORY_FILE_NAME))
    assert record.moves == FINISHED_RECORD.moves


def test_play_game_moves_the_saved_round_to_the_history_that_ctrl_o_lists(launch):
    app = launch("--size", "8x7")
    app.start_game()
    app.click(*MOVES[0])
    wait_for_water(app, {(5, 5)})
    app.kill()

    app = launch("--position", WIN_IN_1_POSITION)
    assert app.start_game().water == {(2, 1), (3, 1)}
    app.click(*WINNING_CLICKS)
    return_to_splash(app)
    app.press("ctrl+o")
    assert app.send_script((wait_for_dialog(app), "get")) == game.HISTORY_FILE_NAME
    app.press("Return")
    texts = app.wait_for_screen(game.GAME_LIST_SCREEN).texts
    expected = ["2 games", "4x3", "Red won", "8x7", "unfinished", "Game 2", "Game 1"]
    assert [text for text in texts if text in expected] == expected
    app.click("unfinished")
    app.wait_for_texts("PLAY ON")
    app.click("PLAY ON")
    assert app.wait_for_texts("Blue at (7, 3): move", "RESET").water == {(5, 5)}


def test_damaged_save_is_kept_and_reported_and_play_goes_on(launch, save_path):
    save_path.parent.mkdir()
    save_path.write_text("1. (1, 3) (5, 5) 2. (0, 0)")
    app = launch()
    (kept_path,) = save_path.parent.iterdir()
    assert kept_path.read_text() == "1. (1, 3) (5, 5) 2. (0, 0)"
    assert "Continue" not in app.wait_for_substring(f"was kept as {kept_path.name}").texts
    app.start_game()
    app.click(*MOVES[0])
    app.wait_until(save_path.exists)


def test_unwritable_directory_is_reported_once(launch, save_path):
    save_path.parent.write_text("a file where the directory should be")
    app = launch()
    app.start_game()
    app.click((1, 3))
    app.wait_for_substring("Games cannot be saved in")
    app.click((5, 5))
    app.wait_for_texts("Red broke the ice at (5, 5)")
    assert app.get_snapshot_after_delay(0.1).messages[1] == "Red broke the ice at (5, 5)"


def test_ctrl_s_saves_a_round_that_ctrl_o_opens(launch, tmp_path):
    app = launch()
    app.start_game()
    app.click(*MOVES[0], *MOVES[1])
    app.press("ctrl+s")
    enter_file_name(app, "quarry")  # its letters are shortcuts, which must not reach the game
    app.wait_for_messages("Red at (1, 3): move", "Saved as quarry.txt")
    assert game.read_game((tmp_path / "quarry.txt").read_text()).moves == MOVES
    app.press("q")  # the main window has the focus again
    return_to_splash(app)
    app.click("Open")
    enter_file_name(app, "../quarry.txt")
    assert app.wait_for_screen(game.REVIEW_SCREEN).water == {(5, 5), (4, 4)}


def test_review_save_button_opens_one_dialog_even_if_double_clicked(launch, tmp_path):
    app = launch("--position", WIN_IN_1_POSITION)
    app.start_game()
    app.click(*WINNING_CLICKS)
    open_review(app)
    app.move_pointer("SAVE")
    app.click_at_pointer(delays=(0, 0))
    enter_file_name(app, "won.txt")
    app.wait_for_texts("Saved as won.txt")
    assert game.read_game((tmp_path / "won.txt").read_text()).get_winner() == "Red"
    app.press("Escape")
    app.wait_for_screen(game.SCORE_SCREEN)


def test_cancelled_dialog_does_nothing_and_a_bad_file_is_reported(launch, tmp_path):
    (tmp_path / "bad.txt").write_text("1. (1, 3) (5, 5) 2. (0, 0) (4, 4)")
    app = launch()
    texts = app.snapshot.texts
    app.press("ctrl+o")
    wait_for_dialog(app)
    app.press("Escape")
    app.wait_until(lambda: "gamewindow" in app.send_script("focus"))
    assert app.wait_for_snapshot().texts == texts
    app.press("ctrl+o")
    enter_file_name(app, "bad.txt")
    assert app.wait_for_substring("Cannot open bad.txt: turn 2").screen == game.SPLASH_SCREEN


def test_pasted_unfinished_game_can_be_played_on_and_undone(launch):
    app = launch()
    paste_text(app, "Hi,\n> 1. (1, 3) (5, 5)\n> 2. (8, 3) (4, 4)\nThanks")
    assert app.wait_for_texts("The round is unfinished").primary_captions == ["PLAY ON"]
    app.press("Return")
    app.wait_for_screen(game.GAME_SCREEN)
    assert copy_position(app) == UNFINISHED_RECORD.positions[-1]
    app.click((2, 3), (0, 0))
    wait_for_water(app, {(5, 5), (4, 4), (0, 0)})
    app.press("u", "u")
    assert app.wait_for_messages("Blue at (9, 3): move", "UNDO").water == {(5, 5)}


def test_game_option_opens_a_finished_game_in_the_review(launch, tmp_path):
    (tmp_path / "my game.txt").write_text(game.format_game(FINISHED_RECORD))
    app = launch("--game", "my game.txt")
    assert "PLAY ON" not in app.wait_for_texts("No clear mistake").texts
    app.click("CLOSE")
    app.wait_for_screen(game.SPLASH_SCREEN)
    snapshot = app.start_game()
    assert (max(snapshot.squares), snapshot.water, snapshot.scores) == ((9, 6), set(), (0, 0))


def test_game_list_has_pages_and_keeps_its_page_during_a_review(launch, tmp_path):
    records = [FINISHED_RECORD] + [UNFINISHED_RECORD] * game.GAMES_PER_PAGE
    (tmp_path / "games.txt").write_text(game.format_games(records))
    app = launch("--game", "games.txt")
    snapshot = app.wait_for_texts("13 games", "Game 13", "Game 2")
    assert snapshot.is_disabled("LATER") and "Game 1" not in snapshot.texts
    app.click("EARLIER")
    assert app.wait_for_texts("Game 1", "Red won").is_disabled("EARLIER")
    app.press("Return")
    assert max(app.wait_for_screen(game.REVIEW_SCREEN).squares) == (3, 2)
    app.press("Escape")
    app.wait_for_texts("Game 1")
    app.press("Prior")
    app.wait_for_texts("Game 13")
    app.click("CLOSE")
    app.wait_for_screen(game.SPLASH_SCREEN)
