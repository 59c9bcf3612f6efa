"""The options and the console commands, with no display."""

import ast
import errno
import io
import os
import re
import runpy
import subprocess
import sys

import pytest

import icebreaker as game
from tests import GAME
from tests.support.bots import get_headless_environment, get_output, run_game, write_bot
from tests.support.cases import parse_position, solve_generic, use_fake_clock

MATCH = ["--red", "1", "--blue", "2", "--games", "2"]
SMALL_GAME = game.play_game(
    game.read_position("R../.../..B"), [lambda position: game.generate_moves(position)[0]] * 2
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in a directory that holds a bot and some game files."""
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path / "My Bot.py")
    (tmp_path / "game.txt").write_text(game.format_games([SMALL_GAME] * 2))
    (tmp_path / "illegal.txt").write_text("1. (1, 3) (5, 5)\n2. (0, 0) (1, 1)")
    wide_position = game.read_position("RB" + "x" * 18 + "/" + "x" * 20)
    (tmp_path / "wide.txt").write_text(game.format_game(game.GameRecord((wide_position,))))
    (tmp_path / "directory.py").mkdir()


def get_rule_options(rules):
    return [] if rules == "standard" else [f"--{rules}"]


def test_help_version_and_rules():
    assert "--position TEXT" in get_output("--help")
    assert get_output("--version") == f"Icebreaker {game.VERSION}\n"
    standard = " ".join(get_output("--rules").split())
    changed = " ".join(get_output("--rules", "--misere", "--no-diagonals").split())
    assert "even diagonally" in standard and "you lose" in standard
    assert "not diagonally" in changed and "you win" in changed


def test_no_arguments_give_the_default_game_in_a_window():
    options = game.parse_arguments([])
    assert options.start_position == game.get_default_position()
    assert (options.controllers, options.bot_paths) == ((game.HUMAN, game.HUMAN), {})
    assert (options.is_custom_position, options.seconds, options.games) == (False, None, [])
    assert game.run_console_command(options) is False


def test_values_ignore_case_and_spaces():
    arguments = ["--first", " BLUE ", "--red", "Hard\n", "--blue", "level 3", "--size", "5 X 4"]
    options = game.parse_arguments([*arguments, "--solve", "--seconds", " 2.5 "])
    assert (options.controllers, options.seconds) == (("Level 8", "Level 3"), 2.5)
    assert options.start_position == parse_position("...../R..../....B/.....", game.BLUE)


@pytest.mark.parametrize("text", ["My Bot.py", ' "My Bot.py" ', "./My Bot.py", "~/My Bot.py"])
def test_a_bot_path_keeps_its_case_and_spaces(tmp_path, monkeypatch, text):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    options = game.parse_arguments(["--blue", text, "--seconds", "3"])
    assert (options.controllers, options.seconds) == ((game.HUMAN, "My Bot.py"), 3)
    assert options.bot_paths == {"My Bot.py": str(tmp_path / "My Bot.py")}
    assert game.run_console_command(options) is False


def test_size_keeps_the_edited_rules_and_first_player(monkeypatch):
    for name, value in {"DIAGONAL": False, "MISERE": True, "FIRST_PLAYER": game.BLUE}.items():
        monkeypatch.setattr(game, name, value)
    options = game.parse_arguments(["--size", "3x3"])
    assert options.start_position == parse_position(".../R.B/...", game.BLUE, "misere,no-diagonals")
    assert not options.is_custom_position


def test_position_text_sets_the_player_and_rules_unless_options_override_them():
    position = parse_position("R../.x./..B", "Blue", "misere")
    arguments = ["--position", game.format_position(position)]
    options = game.parse_arguments(arguments)
    assert (options.start_position, options.is_custom_position) == (position, True)
    options = game.parse_arguments([*arguments, "--first", "red", "--no-diagonals"])
    assert options.start_position == parse_position("R../.x./..B", "Red", "misere,no-diagonals")


def test_game_opens_a_window_on_its_records():
    options = game.parse_arguments(["--game", "game.txt", "--blue", "My Bot.py"])
    assert options.games == [SMALL_GAME] * 2
    assert game.run_console_command(options) is False


def test_review_prints_each_turn_of_each_game():
    output = get_output("--game", "game.txt", "--review")
    turns = re.findall(r"(?m)^ +\d+\. \w+ +(\(\d, \d\)) (\(\d, \d\))", output)
    assert turns == [tuple(map(str, move)) for move in SMALL_GAME.moves] * 2


def test_review_accepts_a_board_that_no_window_can_show():
    assert "Blue won" in get_output("--game", "wide.txt", "--review")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--position", "R.../.../...B"], "row 1 has 3 squares and row 0 has 4"),
        (["--position", "R../.../..."], "Blue's piece, B, is missing"),
        (["--position", ""], "Red's piece, R, is missing"),
        (["--position", "R.r/.../..B"], "Red's piece, R, appears 2 times"),
        (["--position", "R../.?./..B"], "unknown character '?'"),
        (["--position", "R../..B"], "is 3x2, but"),
        (["--position", "RB." + "/..." * 16], "is 3x17, but"),
        (["--size", "17x5"], "from 3 to 16"),
        (["--size", "5x2"], "from 3 to 16"),
        (["--size", ""], "not COLUMNSxROWS"),
        (["--size", "9" * 5000 + "x5"], "not COLUMNSxROWS"),
        (["--size", "five\nby five"], "not COLUMNSxROWS"),
        (["--size", "5x5", "--position", "R../.../..B"], "not allowed with"),
        (["--first", "green"], "invalid choice"),
        *((["--blue", text], "invalid choice") for text in ("expert", "0", "9", "2.5", "")),
        (["--red", "game.txt"], "or a .py file"),
        (["--red", "missing\n.py"], "there is no file"),
        (["--red", "directory.py"], "there is no file"),
        (["--tournament", "1", "missing*.py"], "there is no file"),
        (["--seconds", "5"], "time limit of --solve"),
        (["--blue", "4", "--seconds", "5"], "time limit of --solve"),
        *((["--solve", "--seconds", s], "not a positive") for s in ("0", "-1", "nan", "inf", "x")),
        *((["--games", text], "not an integer") for text in ("0", "2.5", "10001", "game.txt")),
        (["--games", "2", "--red", "1"], "both --red and --blue"),
        (["--tournament", "1"], "two or more players"),
        (["--tournament", "1", "human"], "each a level or a bot"),
        (["--tournament", "1", "2", "--red", "3"], "not allowed with --red"),
        ([*MATCH, "--solve"], "not allowed with --solve"),
        ([*MATCH, "--game", "game.txt"], "--games is not allowed with --game"),
        ([*MATCH, "--seed", "x"], "invalid int"),
        ([*MATCH, "--output", "missing/games.txt"], "not in a writable directory"),
        ([*MATCH, "--output", "."], "is a directory"),
        ([*MATCH, "--output", "My Bot.py"], "is a Python file"),
        ([*MATCH, "--position", "RB./xx./..."], "distinct openings"),
        (["--seed", "0"], "--seed needs"),
        (["--output", "games.txt"], "--output needs"),
        (["--review"], "--review needs --game"),
        (["--gam", "2"], "ambiguous option"),
        (["--game", "10"], "10: the file cannot be read"),
        (["--game", "illegal.txt", "--review"], "turn 2: Blue cannot move to (0, 0)"),
        (["--game", "wide.txt"], "is 20x2, but"),
        (["--game", "game.txt", "--no-diagonals"], "not allowed with --no-diagonals"),
        (["--game", "game.txt", "--review", "--red", "1"], "not allowed with --red"),
        (["un\nknown"], "unrecognized arguments"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gives_one_line_with_the_cause_and_status_2(arguments, cause, capsys):
    with pytest.raises(SystemExit) as error:
        game.parse_arguments(arguments)
    output = capsys.readouterr()
    assert (error.value.code, output.out, output.err.count("\n")) == (2, "", 1)
    assert cause in output.err


def test_a_missing_bot_ends_the_command_with_status_2():
    process = run_game("--red", "missing.py")
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("text", "first", "rules", "winner", "remoteness"),
    [
        ("R.../..../..../...B", "Red", "standard", "Red", 7),
        ("R../.../..B", "Red", "misere", "Blue", 7),
        (".RB/.../.../.../...", "Blue", "no-diagonals", "Red", 4),
        ("RB./xx./...", "Red", "standard", "Blue", 0),
    ],
)
def test_solve_prints_the_result_and_a_legal_line_to_it(text, first, rules, winner, remoteness):
    output = get_output("--solve", "--position", text, "--first", first, *get_rule_options(rules))
    position = parse_position(text, first, rules)
    assert output.startswith(game.format_position(position))
    assert f"{winner} wins in {remoteness}" in output
    line = re.findall(r"steps to (\(\d, \d\)), breaks (\(\d, \d\))", output)
    assert len(line) == remoteness
    for squares in line:
        move = tuple(map(ast.literal_eval, squares))
        assert move in game.generate_moves(position)
        position = game.do_move(position, move)
    assert game.get_winner_from_value(position, game.primitive_position(position)) == winner


@pytest.mark.parametrize("rules", ["standard", "misere", "no-diagonals"])
def test_solve_lists_each_step_with_its_value_and_remoteness(rules):
    text = "x.../.Rx./x..B"
    position, outcomes_by_step = parse_position(text, "Red", rules), {}
    for move in game.generate_moves(position):
        value, remoteness = solve_generic(game.do_move(position, move))
        outcome = ("win" if value == "l" else "lose", remoteness + 1)
        outcomes_by_step.setdefault(move[0], []).append(outcome)
    output = get_output("--solve", "--position", text, *get_rule_options(rules))
    rows = re.findall(r"(\(\d, \d\)), break .*: (\w+) in (\d+)", output)
    assert len(rows) == len(outcomes_by_step) > 2
    for step, value, remoteness in rows:
        outcomes = outcomes_by_step[ast.literal_eval(step)]
        wins = [outcome for outcome in outcomes if outcome[0] == "win"]
        assert (value, int(remoteness)) == (min(wins) if wins else max(outcomes))


def test_solve_reports_each_depth_once_and_gives_an_estimate_on_timeout(monkeypatch, capsys):
    use_fake_clock(monkeypatch)
    monkeypatch.setattr(game, "REPORT_SECONDS", 0)
    monkeypatch.setattr(game, "SEARCH_SLICE_SECONDS", 0.005)  # depths are reported between slices
    assert game.run_console_command(game.parse_arguments(["--solve", "--seconds", "1"])) is True
    output = capsys.readouterr().out
    depths = re.findall(r"s: looking (\d+) turns ahead", output)
    assert len(depths) == len(set(depths)) > 2
    assert re.search(r"No forced result within \d+ turns\nStopped after 1 s", output)
    assert re.search(r"Estimate: (\w+ is ahead: about \d+%|It is about even)", output)
    assert "Estimated best move: step to" in output and "wins" not in output
    assert output.count("not proved") == 5


def test_a_full_disk_gives_one_line(monkeypatch):
    class FullStream(io.StringIO):
        def flush(self):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(sys, "stdout", FullStream())
    monkeypatch.setattr(sys, "argv", ["icebreaker.py", "--solve", "--size", "3x3"])
    with pytest.raises(SystemExit, match="^Icebreaker cannot finish: No space left on device$"):
        game.run_as_command()


def test_an_old_python_parses_the_file_and_gets_a_plain_message(monkeypatch):
    ast.parse(GAME.read_text("utf-8"), feature_version=(3, 8))
    monkeypatch.setattr(sys, "version_info", (3, 9, 6))
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SystemExit, match="^Icebreaker needs Python 3.10 or later"):
        runpy.run_path(GAME)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["--rules"],
        ["--solve", "--size", "4x4"],
        ["--game", "game.txt", "--review"],
        MATCH,
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_closed_pipe_gives_no_traceback(arguments):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    environment = get_headless_environment(PYTHONUNBUFFERED="")
    with open(write_descriptor, "wb") as pipe:
        command = [sys.executable, GAME, *arguments]
        process = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, env=environment)
    assert (process.returncode, process.stderr) == (1, b"")
