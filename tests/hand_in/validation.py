"""Reject a hand-in that could not run, and warn of one that may not fit a marker's screen."""

import builtins
import symtable
import tkinter

from tests.hand_in.constants import MAX_WINDOW_HEIGHT, MAX_WINDOW_WIDTH


def validate_game(game):
    """Raise ValueError with the full game's own message if one of its constants is invalid."""
    try:
        game.validate_constants()
    except SystemExit as error:
        raise ValueError(error.code) from error
    except TypeError as error:
        raise ValueError(f"a constant has the wrong type ({error})") from error


def validate_names(source, program):
    """Raise ValueError if a function in `source` reads a global that `program` lacks."""
    defined_names = {*vars(program), *vars(builtins)}
    readers = {}
    tables = symtable.symtable(source, program.__file__, "exec").get_children()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() and symbol.is_assigned():
                defined_names.add(symbol.get_name())
            elif symbol.is_global() and not symbol.get_name().startswith("__"):
                readers[symbol.get_name()] = table.get_name()
    for name in sorted(readers.keys() - defined_names):
        raise ValueError(
            f"{readers[name]}() uses {name}, which Part 1 does not define; "
            "define it in Part 1, or use it only under `if EXTRAS:`"
        )


def validate_layout(program):
    """Raise ValueError if the hand-in's window, which does not scale, would crop its contents."""
    minimum_sizes = {
        "WINDOW_WIDTH": max(program.MIN_WINDOW_WIDTH, program.BOARD_WIDTH + 2 * program.MARGIN),
        "WINDOW_HEIGHT": program.MARGIN + program.BOARD_HEIGHT + program.PANEL_HEIGHT,
    }
    for name, minimum in minimum_sizes.items():
        if (size := getattr(program, name)) < minimum:
            raise ValueError(
                f"{name} is {size}, but a hand-in's window does not scale, and needs {minimum}"
            )


def validate_colours(program):
    """Raise ValueError if Tk does not know the value of a colour constant."""
    try:
        root = tkinter.Tk()
    except tkinter.TclError:
        return  # Tk looks up colour names only on a display, and the tool does not require one.
    root.withdraw()
    try:
        for name, colour in vars(program).items():
            if name.endswith("_COLOUR") and colour:
                root.winfo_rgb(colour)
    except tkinter.TclError as error:
        raise ValueError(f"{name} is not a colour: {colour!r}") from error
    finally:
        root.destroy()


def get_warnings(program):
    """Return a list of messages about constants that work, but not on every screen."""
    if program.WINDOW_WIDTH <= MAX_WINDOW_WIDTH and program.WINDOW_HEIGHT <= MAX_WINDOW_HEIGHT:
        return []
    return [
        f"the window is {program.WINDOW_WIDTH}x{program.WINDOW_HEIGHT} pixels, and a small laptop "
        f"shows only {MAX_WINDOW_WIDTH}x{MAX_WINDOW_HEIGHT}; "
        "reduce SQUARE_SIZE, GAP, ROWS, COLUMNS or PANEL_HEIGHT"
    ]
