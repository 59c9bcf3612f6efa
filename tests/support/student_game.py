"""Copy the game, edit it as a student would, and make hand-ins from the copy."""

import shutil
import zipfile

from tests import GAME, ROOT
from tests.hand_in.archive import write_hand_in
from tests.support.constants import set_constants

AUTHOR = "Ann Bell"
MILESTONES = 1, 2, 3


def insert_after(source, line, new_lines):
    """Return `source` with the text `new_lines` below the first occurrence of `line`."""
    assert f"\n{line}\n" in source, line
    return source.replace(f"\n{line}\n", f"\n{line}\n{new_lines}\n", 1)


def add_import(source, statement):
    return insert_after(source, "import os", statement)


def add_function(source, code):
    """Return `source` with `code` among the functions of Part 1."""
    return source.replace("\ndef reset_round(", f"\n{code}\n\n\ndef reset_round(", 1)


def add_button(source, caption, body):
    """Return `source` with a button that runs the statements `body`."""
    name = f"on_{caption.lower()}"
    source = add_function(source, f"def {name}():\n    " + "\n    ".join(body))
    return insert_after(source, '        ("QUIT", quit_round),', f'        ("{caption}", {name}),')


def read_game(**constants):
    return set_constants(GAME.read_text("utf-8"), **constants)


def copy_game(directory, source):
    """Write `source` and the files that it needs to `directory`, and return the game's path."""
    shutil.copytree(ROOT / "images", directory / "images", dirs_exist_ok=True)
    for file_name in "graphics.py", "get_graphics.py":
        shutil.copy(ROOT / file_name, directory)
    path = directory / GAME.name
    path.write_text(source, "utf-8")
    return path


def unzip_hand_in(game_path, milestone, output_directory):
    """Make a hand-in by AUTHOR, extract it to `output_directory`, and return its program's path."""
    output_directory.mkdir(parents=True, exist_ok=True)
    zip_path, _ = write_hand_in(game_path, milestone, AUTHOR, output_directory)
    with zipfile.ZipFile(zip_path) as archive:
        archive.extractall(output_directory)
    zip_path.unlink()
    return zip_path.with_suffix(".py")
