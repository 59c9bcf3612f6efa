"""Load an earlier version of the game from git, for side-by-side measurements."""

import subprocess
from functools import cache
from types import ModuleType

from tests import GAME, ROOT

VERSION_2_COMMIT = "279ce15"
VERSION_3_COMMIT = "2e6b5f9"


@cache
def load_previous_version(commit=VERSION_3_COMMIT):
    """Return icebreaker.py at `commit`, as a module."""
    command = ["git", "show", f"{commit}:icebreaker.py"]
    module = ModuleType(f"icebreaker_{commit}")
    module.__file__ = str(GAME)
    exec(subprocess.check_output(command, cwd=ROOT, encoding="utf-8"), vars(module))
    return module


def convert_position(module, position):
    """Return the current version's `position` as a position of `module`."""
    state = position.board_state
    rules = {"diagonal": state.diagonal, "misere": state.misere}
    board = module.make_board(
        state.row_count, state.column_count, state.pieces, state.water, **rules
    )
    return module.make_position(position.player, board)
