"""Execute source code without a display, to read the values that it defines."""

import io
import sys
import tokenize
import traceback
from contextlib import redirect_stdout
from types import ModuleType
from unittest import mock

GRAPHICS_VERSION = "5."


def read_source(path):
    """Return the text of the Python file at `path`, without any byte-order mark."""
    try:
        with tokenize.open(path) as file:
            return file.read().rstrip("\n") + "\n"
    except (SyntaxError, UnicodeDecodeError) as error:
        raise ValueError(f"cannot decode {path.name}; save it as UTF-8") from error


def load_module(source, path, graphics=None):
    """Return the module that `source` defines. Raise ValueError if executing it fails."""
    module = ModuleType("hand_in_subject")
    module.__file__ = str(path)
    modules = {module.__name__: module, "graphics": graphics}
    try:
        with (
            mock.patch("tkinter.Tk"),  # graphics.py creates a Tk root when it is imported
            mock.patch.dict(sys.modules, modules),
            mock.patch.object(sys, "path", [str(path.parent), *sys.path]),
            redirect_stdout(io.StringIO()),
        ):
            exec(compile(source, path.name, "exec"), vars(module))
    except SyntaxError as error:
        raise ValueError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == path.name]
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"{path.name}{''.join(lines[-1:])}: {cause}") from error
    return module


def load_graphics(path):
    """Return graphics.py as a module. Raise ValueError unless it is a complete version 5."""
    suggested_fix = "delete it, and this command will fetch version 5"
    try:
        graphics = load_module(read_source(path), path)
    except ValueError as error:
        raise ValueError(f"cannot load {path} ({error}); {suggested_fix}") from error
    version = str(getattr(graphics, "__version__", ""))
    if not version.startswith(GRAPHICS_VERSION) or not hasattr(graphics, "color_rgb"):
        raise ValueError(f"{path} is not a complete version 5; {suggested_fix}")
    return graphics
