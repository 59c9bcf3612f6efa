"""Bots' source code, and helpers for the tests that run bots. They work on Windows too."""

import os
import re
import sys
import textwrap
import time
from pathlib import Path

from tests import GAME, ROOT, run_python

TIMEOUT_SECONDS = 60  # for anything that is expected to finish
RANDOM_MOVE = "return random.choice(game.generate_moves(position))"
FIRST_MOVE = "return game.generate_moves(position)[0]"
FIRST_BODY_LINE = 4  # the line number at which write_bot() puts `body`


def write_bot(path, body=RANDOM_MOVE, top_level=""):
    """Write a bot whose get_move() has `body`, followed by `top_level` code. Return its path."""
    header = "import os, random, subprocess, sys, time\nimport icebreaker as game\n"
    function = f"def get_move(position):\n{textwrap.indent(body, '    ')}\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{header}{function}{top_level}\n", "utf-8")
    return str(path)


def read_readme_bot():
    """Return the source of the bot in README.md."""
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))
    (source,) = (block for block in blocks if "def get_move(" in block)
    return source


def get_headless_environment(**variables):
    """Return this process's environment without a display, and with `variables`."""
    return {name: value for name, value in os.environ.items() if name != "DISPLAY"} | variables


def run_game(*arguments, game_path=GAME, **variables):
    """Run the game with no display and the environment `variables`, and wait for it."""
    return run_python(game_path, *map(str, arguments), env=get_headless_environment(**variables))


def get_output(*arguments, **options):
    """Return the stdout of run_game(), which must succeed and leave stderr empty."""
    process = run_game(*arguments, **options)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def parse_standings(output):
    """Return (wins, losses, forfeits) by player, in the order of the table in `output`."""
    rows = re.findall(r"(?m)^(\S.*?)  +(\d+) +(\d+) +(\d+)(?: .*%)?$", output.split("interval")[-1])
    return {name: tuple(map(int, counts)) for name, *counts in rows}


def wait_until(predicate):
    """Return the first true value of `predicate()`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := predicate()):
        assert time.monotonic() < deadline, f"timed out after {TIMEOUT_SECONDS} s"
        time.sleep(0.01)
    return value


def is_process_running(process_id):
    """Return whether the process exists and has not exited, on Linux or Windows."""
    if sys.platform == "win32":
        from ctypes import windll

        synchronize_access, wait_timeout = 0x100000, 0x102
        handle = windll.kernel32.OpenProcess(synchronize_access, False, process_id)
        is_running = windll.kernel32.WaitForSingleObject(handle, 0) == wait_timeout
        windll.kernel32.CloseHandle(handle)
        return is_running
    try:
        status = Path(f"/proc/{process_id}/stat").read_text()
    except OSError:
        return False
    return status.rpartition(") ")[2][0] not in "ZX"  # a zombie has exited
