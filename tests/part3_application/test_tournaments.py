"""Matches and tournaments from the command line, with real worker and bot processes."""

import io
import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest

import icebreaker as game
from tests import GAME, ROOT, run_python
from tests.support.bots import (
    FIRST_MOVE,
    TIMEOUT_SECONDS,
    get_headless_environment,
    get_output,
    is_process_running,
    parse_standings,
    run_game,
    wait_until,
    write_bot,
)

SMALL_BOARD = ("--size", "4x4", "--seconds", str(TIMEOUT_SECONDS))
# Creates a file named for the id of the bot's process, and one for its parent's, beside the bot.
RECORD_PROCESS_IDS = (
    "for n in os.getpid(), os.getppid(): open(f'{os.path.dirname(__file__)}/{n}.id', 'w').close()"
)


@pytest.fixture
def random_bot(tmp_path):
    return write_bot(tmp_path / "Random Bot.py")


def get_process_ids(directory):
    return [int(path.stem) for path in directory.glob("*.id")]


@contextmanager
def start_python(*arguments, **options):
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=get_headless_environment(), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_match_honours_the_options_and_writes_every_game(random_bot, tmp_path):
    output_path = tmp_path / "games.txt"
    players = ("--red", random_bot, "--blue", "1", "--games", 6, "--output", output_path)
    output = get_output(*players, *SMALL_BOARD, "--misere", "--no-diagonals", "--first", "blue")
    records = game.read_game_file(output_path)
    controllers = ("Random Bot.py", "Level 1")
    assert [record.controllers for record in records] == [controllers, controllers[::-1]] * 3
    openings = [record.positions[0] for record in records]
    assert openings[::2] == openings[1::2] and len(set(openings)) == 3
    for player, board_state in openings:
        assert (player, board_state.row_count, board_state.column_count) == (game.BLUE, 4, 4)
        assert board_state.misere and not board_state.diagonal
    wins = Counter(record.get_controller(record.get_winner()) for record in records)
    assert parse_standings(output) == {
        name: (wins[name], 6 - wins[name], 0) for name in controllers
    }


def test_the_printed_seed_repeats_a_match(random_bot, tmp_path):
    def play(*options):
        path = tmp_path / "games.txt"
        players = ("--red", random_bot, "--blue", random_bot, "--games", 4)
        output = get_output(*players, *SMALL_BOARD, "--output", path, *options)
        return output, [record.moves for record in game.read_game_file(path)]

    output, games = play()
    assert play("--seed", output.split("seed ")[1].split()[0]) == (output, games)
    assert play("--seed", -5)[1] != games


def test_games_do_not_depend_on_the_worker_count(random_bot):
    arguments = ["--tournament", random_bot, "1", "2", "--games", "4", "--seed", "1", *SMALL_BOARD]
    tournament = game.parse_arguments(arguments).tournament

    def play(worker_count):
        results = game.play_tournament(tournament, worker_count)
        return {result.scheduled_game: result.game_record.moves for result in results}

    games = play(1)
    assert games == play(3) and len(games) == 12


def test_a_tournament_continues_after_forfeits_and_keeps_equal_file_names_apart(tmp_path):
    write_bot(tmp_path / "ann/bot.py", f"print('thinking')\n{FIRST_MOVE}")
    write_bot(tmp_path / "bob/bot.py", "1 / 0")
    output_path = tmp_path / "games.txt"
    options = ("--games", 2, "--output", output_path, "--seconds", TIMEOUT_SECONDS)
    process = run_game("--tournament", tmp_path / "*" / "bot.py", "easy", *options)
    assert (process.returncode, set(process.stderr.split())) == (0, {"thinking"})
    standings = parse_standings(process.stdout)
    assert list(standings.items())[-1] == ("bob/bot.py", (0, 4, 4))
    assert [(wins + losses, forfeits) for wins, losses, forfeits in standings.values()] == [
        (4, 0),
        (4, 0),
        (4, 4),
    ]
    cause = "bob/bot.py, line 4: ZeroDivisionError: division by zero"
    records = [record for record in game.read_game_file(output_path) if record.forfeit == cause]
    assert len(records) == 4
    assert (
        f"4 forfeits: {cause}\n{game.format_position(records[0].positions[-1])}" in process.stdout
    )


def test_a_bot_named_in_game_text_is_never_run(tmp_path):
    bot_path = write_bot(tmp_path / "bot.py", top_level=RECORD_PROCESS_IDS)
    record = game.GameRecord((game.read_position("R../.../..B"),), controllers=(bot_path,) * 2)
    game_path = tmp_path / "game.txt"
    game_path.write_text(game.format_game(record))
    options = game.parse_arguments(["--game", str(game_path)])
    assert (options.games, options.bot_paths) == ([record], {})
    assert "bot.py" in get_output("--game", game_path, "--review")
    assert get_process_ids(tmp_path) == []


@pytest.mark.parametrize("game_name", ["P3 AB.py", "icebreaker/__init__.py"])
def test_a_bot_imports_a_renamed_or_installed_game_with_its_edits(tmp_path, game_name):
    game_path = tmp_path / "game" / game_name
    game_path.parent.mkdir(parents=True)
    game_path.write_text(GAME.read_text("utf-8").replace('\nRED = "Red"', '\nRED = "Fox"'), "utf-8")
    bot_path = write_bot(tmp_path / "bots/bot.py", top_level="assert game.RED == 'Fox'")
    arguments = ["--red", bot_path, "--blue", "1", "--games", "2", *SMALL_BOARD]
    if game_path.name == "__init__.py":
        program = "import icebreaker; icebreaker.run_as_command()"
        output = run_python("-c", program, *arguments, cwd=tmp_path / "game").stdout
    else:
        output = get_output(*arguments, game_path=game_path)
    wins, losses, forfeits = parse_standings(output)["bot.py"]
    assert (wins + losses, forfeits) == (2, 0)


def test_main_runs_once_from_an_unguarded_script(random_bot, tmp_path):
    arguments = ["--red", random_bot, "--blue", "1", "--games", "2", *SMALL_BOARD]
    script = tmp_path / "script.py"
    script.write_text(f"import icebreaker\nprint('started')\nicebreaker.main({arguments!r})")
    output = get_output(game_path=script, PYTHONPATH=str(ROOT))
    assert output.count("started") == output.count("2 of 2 games") == 1


def test_a_match_needs_no_standard_streams(tmp_path, monkeypatch):
    bot_path = write_bot(tmp_path / "bot.py", f"print('thinking')\n{FIRST_MOVE}")
    output_path = str(tmp_path / "games.txt")
    monkeypatch.setattr(sys, "stdout", None)  # as under pythonw
    monkeypatch.setattr(sys, "stderr", None)
    game.main(["--tournament", bot_path, "1", "--output", output_path, *SMALL_BOARD])
    forfeits = [record.forfeit for record in game.read_game_file(output_path)]
    assert forfeits == [""] * game.TOURNAMENT_GAME_COUNT


def test_a_name_that_the_console_cannot_encode_is_escaped(tmp_path):
    bot_path = write_bot(tmp_path / "Zoë.py")
    output = get_output("--tournament", bot_path, "1", *SMALL_BOARD, PYTHONIOENCODING="ascii")
    assert "Zo\\xeb.py" in parse_standings(output)


def test_progress_is_shown_on_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdout", Terminal())
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    game.main(["--red", "1", "--blue", "2", "--games", "2", *SMALL_BOARD])
    assert "1 of 2 games" in sys.stdout.getvalue()


def test_an_interrupt_prints_and_writes_the_finished_games(tmp_path, monkeypatch, capsys):
    def interrupt_after_three_games(text):
        if text.startswith("3 of"):
            raise KeyboardInterrupt

    monkeypatch.setattr(game, "print_progress", interrupt_after_three_games)
    bot_path = write_bot(tmp_path / "bot.py", top_level=RECORD_PROCESS_IDS)
    output_path = str(tmp_path / "games.txt")
    with pytest.raises(KeyboardInterrupt):
        game.main(["--tournament", bot_path, "1", "--output", output_path, *SMALL_BOARD])
    output = capsys.readouterr().out
    assert "3 of 10 games" in output and sum(parse_standings(output)["bot.py"]) == 3
    assert len(game.read_game_file(output_path)) == 3
    assert get_process_ids(tmp_path)
    wait_until(lambda: not any(map(is_process_running, get_process_ids(tmp_path))))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups to signal")
def test_ctrl_c_exits_with_status_130_and_no_traceback(tmp_path):
    bot_path = write_bot(tmp_path / "bot.py", f"{RECORD_PROCESS_IDS}\nwhile True: pass")
    arguments = ("--red", bot_path, "--blue", 1, "--games", 1, "--seconds", 99, *SMALL_BOARD)
    with start_python(GAME, *arguments, start_new_session=True) as process:
        wait_until(lambda: len(get_process_ids(tmp_path)) == 2)
        os.killpg(process.pid, signal.SIGINT)
        output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
    assert (process.returncode, errors) == (130, "")
    assert parse_standings(output) == {"bot.py": (0, 0, 0), "Level 1": (0, 0, 0)}
    assert not any(map(is_process_running, get_process_ids(tmp_path)))


@pytest.mark.parametrize("hang", ["while True: pass", "sum(range(10**15))"])
def test_no_process_outlives_a_killed_match(tmp_path, hang):
    bot_path = write_bot(tmp_path / "bot.py", f"{RECORD_PROCESS_IDS}\n{hang}")
    with start_python(
        GAME, "--red", bot_path, "--blue", 1, "--games", 1, "--seconds", 99
    ) as process:
        wait_until(lambda: len(get_process_ids(tmp_path)) == 2)
        process.kill()
        wait_until(lambda: not any(map(is_process_running, get_process_ids(tmp_path))))
        assert process.communicate(timeout=TIMEOUT_SECONDS) == ("", "")


def test_no_bot_outlives_a_killed_parent_that_has_no_workers(tmp_path):
    bot_path = write_bot(tmp_path / "bot.py", f"{RECORD_PROCESS_IDS}\nwhile True: pass")
    call = f"game.BotProcess({bot_path!r}).get_move(game.get_default_position(), 99)"
    with start_python("-c", f"import icebreaker as game; {call}", cwd=ROOT) as process:
        wait_until(lambda: len(get_process_ids(tmp_path)) == 2)
        process.kill()
        wait_until(lambda: not any(map(is_process_running, get_process_ids(tmp_path))))


def test_a_killed_worker_ends_the_match_with_one_line(tmp_path):
    bot_path = write_bot(tmp_path / "bot.py", "os.kill(os.getppid(), 9); time.sleep(99)")
    process = run_game("--red", bot_path, "--blue", 1, "--games", 1, "--seconds", TIMEOUT_SECONDS)
    assert (process.returncode, process.stderr.count("\n")) == (1, 1)
    assert "a worker process exited" in process.stderr and "0 of 1 game," in process.stdout


def test_a_failed_write_still_prints_the_results(tmp_path, monkeypatch, capsys):
    def fail_to_write(path, text):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(game, "write_text_atomically", fail_to_write)
    with pytest.raises(SystemExit, match="No space left on device"):
        game.main(["--tournament", "1", "2", "--output", str(tmp_path / "out"), *SMALL_BOARD])
    assert "10 of 10 games" in capsys.readouterr().out
