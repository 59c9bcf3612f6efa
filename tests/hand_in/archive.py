"""Name, fill and write a hand-in's zip."""

import os
import re
import stat
import time
import unicodedata
import zipfile

import get_graphics
from tests.hand_in import validation
from tests.hand_in.constants import choose_constants
from tests.hand_in.loading import load_graphics, load_module, read_source
from tests.hand_in.program import create_program
from tests.hand_in.resources import find_images, find_modules
from tests.proj_readme.document import create_document

FILE_MODE = stat.S_IFREG | 0o644


def get_initials(author):
    """Return the first letter of each word of `author`, in upper case."""
    letters = "".join(c for c in author if not unicodedata.category(c).startswith("M"))
    initials = "".join(word[0] for word in re.findall(r"[^\W\d_][\w'’]*", letters)).upper()
    if not initials or not author.isprintable():
        raise ValueError(f'{author!r} is not a name; give one such as "Ann Bell"')
    return initials


def write_zip(path, contents):
    """Write `contents`, a dict of bytes by file name, to `path` completely or not at all."""
    temporary_path = path.with_name(f".hand-in-{os.getpid()}.tmp")
    try:
        with zipfile.ZipFile(temporary_path, "w") as archive:
            for file_name, data in contents.items():
                entry = zipfile.ZipInfo(file_name, time.localtime()[:6])
                entry.external_attr = FILE_MODE << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        temporary_path.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path} ({error.strerror})") from error
    finally:
        temporary_path.unlink(missing_ok=True)


def write_hand_in(game_path, milestone, author, output_directory):
    """Write the zip of the game at `game_path`. Return the zip's path and a list of warnings."""
    author = unicodedata.normalize("NFC", " ".join(author.split()))
    initials = get_initials(author)
    program_name = f"Proj_MS{milestone}_{initials}.py"

    # Check the full game.
    graphics_path = game_path.with_name("graphics.py")
    if not graphics_path.exists() and (error_message := get_graphics.fetch()):
        raise ValueError(error_message)
    graphics = load_graphics(graphics_path)
    source = read_source(game_path)
    game = load_module(source, game_path, graphics)
    validation.validate_game(game)

    # Make the program, and check it.
    constants = choose_constants(source, game, milestone, author)
    program_source = create_program(source, game, constants, graphics)
    program = load_module(program_source, game_path.with_name(program_name), graphics)
    validation.validate_names(program_source, program)
    validation.validate_layout(program)
    validation.validate_colours(program)

    readme = create_document(program_source, vars(program), program_name, milestone)
    contents = {
        program_name: program_source.encode(),
        f"Proj_ReadMe_{initials}.txt": readme.encode(),
    }
    directory = game_path.parent
    paths = find_modules(program_source, directory) + find_images(program_source, program)
    for path in paths:
        contents[path.relative_to(directory).as_posix()] = path.read_bytes()
    zip_path = output_directory / f"Proj_MS{milestone}_{initials}.zip"
    write_zip(zip_path, contents)
    return zip_path, validation.get_warnings(program)
