"""The saved match, the history and puzzle progress, including every way that a disk can fail."""

import errno
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

import icebreaker as game
from tests import ROOT
from tests.support.text_cases import (
    KNIGHT_DIRECTIONS,
    SAMPLE_DIRECTORY,
    create_long_round,
    create_random_round,
    game_records,
    mutate_text,
    read_sample,
)

ROUNDS = [create_random_round(seed, "5x5") for seed in range(3)]
BOARD = game.read_board_size("10x7")
# Arguments: a name, and the number of saves. It prints each index after saving under it.
WRITER_SOURCE = """
import sys
import icebreaker as game

record = game.read_game(sys.stdin.read())
for index in range(int(sys.argv[2])):
    record = record._replace(controllers=(sys.argv[1], "Human"), scores=(index, 0))
    game.save_match(game.SavedMatch((), record, (), record.positions[0]))
    game.append_history(record)
    game.save_puzzle_progress(record.positions[0].board_state, game.PuzzleProgress(1, index))
    print(index, flush=True)
"""


@pytest.fixture(autouse=True)
def save_path(tmp_path, monkeypatch):
    """Direct storage to a directory that does not exist yet, as in a new process."""
    path = tmp_path / "storage" / "match.txt"
    monkeypatch.setenv("ICEBREAKER_SAVE", str(path))
    monkeypatch.setattr(game, "storage_warnings", {})
    monkeypatch.setattr(game, "puzzle_progress_cache", {})
    return path


def create_match(record):
    """Return a match whose undo stack holds each earlier turn of `record`."""
    counts = range(0, 2 * len(record.moves), 2)
    undo_stack = tuple(game.get_record_prefix(record, count) for count in counts)
    return game.SavedMatch(undo_stack, record, (), record.positions[0])


def write_file(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)


def read_all_history(directory, on_skip=pytest.fail):
    paths = [path for path in directory.glob("history*.txt") if path.stat().st_size]
    return [record for path in paths for record in game.read_game_file(path, on_skip)]


@contextmanager
def start_writer(name, save_count):
    command = [sys.executable, "-c", WRITER_SOURCE, name, str(save_count)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as process:
        try:
            process.stdin.write(game.format_game(create_long_round(20)))
            process.stdin.close()
            yield process
        finally:
            process.kill()


def assert_quarantined(path, data, cause):
    """Assert that `path` was renamed with its `data` intact, and reported once, with `cause`."""
    [kept_path] = path.parent.iterdir()
    assert kept_path != path and kept_path.read_bytes() == data
    warning = game.pop_storage_warning()
    assert kept_path.name in warning and cause in warning and "\n" not in warning
    assert game.pop_storage_warning() == ""


@st.composite
def saved_matches(draw):
    """Matches whose stacks mix prefixes of several rounds, in any order."""
    rounds = draw(st.lists(game_records(), min_size=1, max_size=3))
    prefixes = st.builds(
        lambda record, count: game.get_record_prefix(
            record, count % (game.count_squares(record) + 1)
        ),
        st.sampled_from(rounds),
        st.integers(0, 20),
    )
    stacks = st.lists(prefixes, max_size=6).map(tuple)
    start_position = draw(st.sampled_from(rounds)).positions[0]
    start_position = start_position._replace(player=draw(st.sampled_from(game.PLAYER_NAMES)))
    return game.SavedMatch(draw(stacks), draw(prefixes), draw(stacks), start_position)


@given(saved_matches())
def test_saved_match_round_trips(match):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(game, "SIDE_LENGTHS", range(1, 17))  # small_positions() has narrow boards
        assert game.read_saved_match(game.format_saved_match(match)) == match


def test_match_is_saved_loaded_and_removed(save_path):
    assert game.load_match() is None
    game.save_match(None)
    assert not save_path.parent.exists()
    game.save_match(create_match(ROUNDS[0]))
    assert game.load_match() == create_match(ROUNDS[0])
    assert game.read_game_file(save_path) == [ROUNDS[0]]
    game.save_match(None)
    assert list(save_path.parent.iterdir()) == []
    assert game.pop_storage_warning() == ""


def test_prefixes_are_stored_as_counts():
    record = create_long_round(200)
    records = [game.get_record_prefix(record, count) for count in range(401)]
    match = game.SavedMatch(
        tuple(records[:300]), records[300], tuple(records[:300:-1]), record.positions[0]
    )
    text = game.format_saved_match(match)
    assert len(text) < 2 * len(game.format_game(record))
    assert game.read_saved_match(text) == match


def test_version_1_samples_are_read(save_path):
    save_path.parent.mkdir()
    for name in "match", "history", "puzzles":
        shutil.copy(SAMPLE_DIRECTORY / f"{name}_v1.txt", save_path.with_name(f"{name}.txt"))
    finished, pending, _ = game.read_games(read_sample("games_v1.txt"))

    match = game.load_match()
    assert [len(record.moves) for record in match.undo_stack] == [0, 1, 0, 1]
    assert match.undo_stack[1].moves == (((0, 1), (0, 0)),)
    assert match.record.moves == finished.moves[:1]
    assert match.record.get_pending_step() == ((1, 2),)
    assert (match.record.controllers, match.record.scores) == (("Human", "Level 4"), (2, 1))
    assert [record.moves for record in match.redo_stack] == [finished.moves[:3], finished.moves[:2]]
    assert match.start_position == game.read_position("R../.../..B Blue to move")
    assert read_all_history(save_path.parent) == [finished, pending._replace(step_position=None)]
    assert game.load_puzzle_progress(BOARD) == (3, 1)
    assert game.load_puzzle_progress(pending.positions[0].board_state) == (1, 2)


def test_default_directory_is_in_the_home_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("ICEBREAKER_SAVE")
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    assert game.get_storage_directory() == str(tmp_path / ".icebreaker")
    assert game.get_history_path() == str(tmp_path / ".icebreaker" / "history.txt")


@pytest.mark.parametrize("value", ["", " ", os.devnull])
def test_empty_variable_disables_all_file_access(value, monkeypatch):
    monkeypatch.setenv("ICEBREAKER_SAVE", value)
    monkeypatch.setattr(game, "open", lambda *_, **__: pytest.fail("opened a file"), raising=False)
    game.save_match(create_match(ROUNDS[0]))
    game.append_history(ROUNDS[0])
    game.save_puzzle_progress(BOARD, game.PuzzleProgress(2, 1))
    assert game.load_puzzle_progress(BOARD) == (2, 1)
    assert game.load_match() is game.get_storage_directory() is game.get_history_path() is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('breaker "1"', 'breaker "2"', "needs a later Icebreaker"),
        ("3. (1, 0)", "3. (1, 1)", "turn 3"),
        ('SavedIndex "4"', 'SavedIndex "7"', "cut off"),
        ('"0 2"', '"0 2 4"', "SavedPrefixes"),
        ('[Position "R../.../..B"]', '[Position "R../.../..B' + "/..." * 14 + '"]', "3x17"),
        ('SavedPosition "R../.../..B"', 'SavedPosition "R../..B"', "3x2"),
    ],
)
def test_unusable_save_is_kept_and_reported_once(old, new, cause, save_path):
    data = read_sample("match_v1.txt").replace(old, new).encode()
    write_file(save_path, data)
    assert game.load_match() is None
    assert game.load_match() is None
    assert_quarantined(save_path, data, cause)


def test_save_with_other_directions_is_kept(save_path, monkeypatch):
    game.save_match(create_match(ROUNDS[0]))
    data = save_path.read_bytes()
    monkeypatch.setattr(game, "DIRECTIONS", KNIGHT_DIRECTIONS)
    assert game.load_match() is None
    assert_quarantined(save_path, data, "other DIRECTIONS")


def test_save_with_edited_break_ice_is_kept(save_path):
    """The edit breaks a second square, so every move is legal but the position differs."""
    start_position = game.read_position("R../.../..B")
    position = game.read_position("x.x/.R./..B Blue to move")
    record = game.GameRecord((start_position,)).add_move(((1, 1), (0, 0)), position)
    game.save_match(create_match(record))
    data = save_path.read_bytes()
    assert game.load_match() is None
    assert_quarantined(save_path, data, "edited rules")


def test_second_damaged_save_does_not_replace_the_first(save_path):
    for data in b"", b"\x00\xff":
        write_file(save_path, data)
        assert game.load_match() is None
    assert {path.read_bytes() for path in save_path.parent.iterdir()} == {b"", b"\x00\xff"}


def test_every_truncation_of_a_save_is_rejected():
    text = read_sample("match_v1.txt")
    for length in range(len(text.rstrip())):
        with pytest.raises(ValueError):
            game.read_saved_match(text[:length])


def test_fuzzed_save_is_loaded_or_set_aside(save_path):
    rng, loaded_count = random.Random(1), 0
    for _ in range(500):
        write_file(save_path, mutate_text(read_sample("match_v1.txt"), rng).encode())
        match = game.load_match()
        loaded_count += match is not None
        assert save_path.exists() == (match is not None)
    assert loaded_count > 10


@pytest.mark.parametrize("error_number", [errno.EROFS, errno.ENOSPC])
def test_failing_disk_is_reported_once_and_keeps_the_old_save(error_number, save_path, monkeypatch):
    @contextmanager
    def open_failing(path, mode, **options):
        """Refuse to open for writing (EROFS), or fail after a partial write (ENOSPC)."""
        if mode != "rb" and error_number == errno.EROFS:
            raise OSError(error_number, os.strerror(error_number))
        with open(path, mode, **options) as file:
            size = os.path.getsize(path)
            yield file
            if mode != "rb":
                file.truncate(size + 30)
                raise OSError(error_number, os.strerror(error_number))

    game.save_match(create_match(ROUNDS[0]))
    game.append_history(ROUNDS[0])
    with monkeypatch.context() as patch:
        patch.setattr(game, "open", open_failing, raising=False)
        for expected_count in 1, 0:
            game.save_match(create_match(ROUNDS[1]))
            game.append_history(ROUNDS[1])
            game.save_puzzle_progress(BOARD, game.PuzzleProgress(2, 1))
            warnings = list(iter(game.pop_storage_warning, ""))
            assert len(warnings) == expected_count
            assert all(os.strerror(error_number) in warning for warning in warnings)
    assert game.load_match() == create_match(ROUNDS[0])
    assert game.load_puzzle_progress(BOARD) == (2, 1)
    assert sorted(os.listdir(save_path.parent)) == ["history.txt", "match.txt"]
    game.append_history(ROUNDS[2])
    assert game.read_game_file(game.get_history_path()) == [ROUNDS[0], ROUNDS[2]]


@pytest.mark.parametrize("obstruction", ["file as directory", "directory as file"])
def test_unusable_path_is_reported_and_left_unchanged(obstruction, save_path):
    if obstruction == "file as directory":
        save_path.parent.write_text("notes")
    else:
        save_path.mkdir(parents=True)
    assert game.load_match() is None
    game.save_match(create_match(ROUNDS[0]))
    game.save_match(None)
    assert "cannot be saved" in game.pop_storage_warning()
    assert save_path.is_dir() or save_path.parent.read_text() == "notes"


def test_history_skips_empty_rounds_repeats_and_pending_steps(save_path):
    empty, pending = (game.get_record_prefix(ROUNDS[0], count) for count in (1, 3))
    for record in empty, pending, ROUNDS[1], ROUNDS[1], ROUNDS[2]:
        game.append_history(record)
    expected = [game.get_record_prefix(ROUNDS[0], 2), ROUNDS[1], ROUNDS[2]]
    assert read_all_history(save_path.parent) == expected


def test_truncated_history_entry_hides_no_other(save_path):
    path = save_path.with_name("history.txt")
    game.append_history(ROUNDS[0])
    first_length = path.stat().st_size
    game.append_history(ROUNDS[1]._replace(controllers=("Zoë", "Level 4")))
    data = path.read_bytes()
    for length in range(first_length, len(data) - 1):
        path.write_bytes(data[:length])
        game.append_history(ROUNDS[2])
        causes = []
        assert game.read_game_file(path, causes.append) == [ROUNDS[0], ROUNDS[2]]
        assert len(causes) == (b"[Icebreaker" in data[first_length:length])


def test_large_history_is_archived_without_loss(save_path, monkeypatch):
    monkeypatch.setattr(game, "MAX_HISTORY_BYTES", 2000)
    records = [ROUNDS[0]._replace(scores=(index, 0)) for index in range(50)]
    for record in records:
        game.append_history(record)
    assert sorted(read_all_history(save_path.parent), key=lambda each: each.scores) == records
    assert max(path.stat().st_size for path in save_path.parent.iterdir()) < 3000
    assert game.read_game_file(game.get_history_path())[-1] == records[-1]


def test_puzzle_progress_is_kept_per_size_and_rules(monkeypatch):
    boards = [BOARD, BOARD._replace(misere=True), BOARD._replace(diagonal=False)]
    boards.append(game.read_board_size("7x10"))
    for index, board_state in enumerate(boards):
        assert game.load_puzzle_progress(board_state) == (0, 0)
        game.save_puzzle_progress(board_state, game.PuzzleProgress(index + 1, index))
    game.puzzle_progress_cache.clear()
    assert list(map(game.load_puzzle_progress, boards)) == [(1, 0), (2, 1), (3, 2), (4, 3)]
    monkeypatch.setattr(game, "DIRECTIONS", KNIGHT_DIRECTIONS)
    assert game.load_puzzle_progress(BOARD) == (0, 0)


@pytest.mark.parametrize(("old", "new"), [("version 1", "version 2"), ("streak 1", "streak -")])
def test_unusable_puzzle_file_is_kept_and_reported_once(old, new, save_path):
    path = save_path.with_name("puzzles.txt")
    data = read_sample("puzzles_v1.txt").replace(old, new).encode()
    write_file(path, data)
    assert game.load_puzzle_progress(BOARD) == (0, 0)
    assert_quarantined(path, data, "damaged, or needs a later")


@pytest.mark.parametrize("seed", range(12))
def test_kill_at_a_random_moment_loses_at_most_one_save(seed, save_path):
    with start_writer("killed", 10**6) as process:
        output = process.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.02))
        process.kill()
        last_index = int((output + process.stdout.read()).split()[-1])
    expected = (last_index, last_index + 1)
    record = game.load_match().record
    assert record.scores[0] in expected
    assert game.load_puzzle_progress(record.positions[0].board_state).streak in expected
    history = read_all_history(save_path.parent, on_skip=lambda _: None)
    indexes = sorted(each.scores[0] for each in history)
    assert indexes == list(range(len(indexes))) and indexes[-1] in expected
    assert game.pop_storage_warning() == ""


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot replace a file that is being read")
def test_two_writers_corrupt_nothing(save_path):
    save_count = 300  # enough for the history to be archived meanwhile
    with start_writer("A", save_count) as first, start_writer("B", save_count) as second:
        for _ in zip(first.stdout, second.stdout, strict=True):
            record = game.load_match().record
            assert game.load_puzzle_progress(record.positions[0].board_state).difficulty == 1
    entries = [(each.controllers[0], each.scores[0]) for each in read_all_history(save_path.parent)]
    assert sorted(entries) == [(name, index) for name in "AB" for index in range(save_count)]
    assert list(save_path.parent.glob("history-*.txt"))
    assert game.pop_storage_warning() == ""
