"""Make the source code of a hand-in from the source code of the full game."""

import ast
import itertools
import json
import re

from tests.hand_in import dead_code, editing, imports, propagation
from tests.hand_in.folding import fold_guards

PART_BANNER_PATTERN = r"(?m)^# #{20,}\n# PART \d.*\n(?:# .*\n)*?# #{20,}\n"
COPIES_PATTERN = r"(?m)^# Copies of constants.*\n(?:.+\n)+"
GUARD_NAMES = "MILESTONE", "EXTRAS", "CUSTOM_IMAGES"
DEFAULT_OPTIONS = {"START_WATER": [], "DIAGONAL": True, "MISERE": False}  # the course's rules
ENTRY_POINT = "run_game"
DESCRIPTIONS = {
    1: "Draws the board, the two game pieces, the status messages and the buttons, and reports\n"
    "where each mouse click lands.",
    2: "Two players take turns on a board of ice. A turn is two tasks: move to an adjacent square\n"
    "of ice, then break any free square.",
    3: "Two players take turns on a board of ice. A turn is two tasks: move to an adjacent square\n"
    "of ice, then break any free square. The round ends when a player cannot move. A splash\n"
    "screen starts the game, and a score screen follows each round.",
}
HEADER = '''"""{GAME_NAME}, a CMPT 103 project.

{description}

Author:    {AUTHOR}
Milestone: {MILESTONE}
Version:   {VERSION}
Date:      {DATE}
"""
'''
FOOTER = '\n\nif __name__ == "__main__":\n    main()\n'


def split_source(source):
    """Return the text of `source` above Part 1, and the text of Part 1."""
    parts = re.split(PART_BANNER_PATTERN, source)
    if len(parts) != 4:
        raise ValueError("the game needs its three banners, PART 1 to PART 3; restore them")
    return parts[0], parts[1]


def split_preamble(preamble):
    """Return the import statements in `preamble`, and the text of any code that a student added."""
    lines = editing.split_lines(preamble)
    import_statements = []
    added_code = ""
    for node in ast.parse(preamble).body:
        if imports.is_import(node):
            import_statements.append(node)
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            import_statements += filter(imports.is_import, node.body)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            added_code += "".join(lines[index] for index in editing.get_line_range(node)) + "\n"
    return import_statements, added_code


def set_constants(source, constants):
    """Return `source` with the values in `constants` assigned to their names."""
    for node in reversed(ast.parse(source).body):
        for name in editing.get_defined_names(node) & constants.keys():
            value = constants[name]
            literal = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else value
            source = editing.replace_node(source, node.value, str(literal))
    return source


def inline_copies(source):
    """Return `source` with each variable that copies a constant replaced by that constant."""
    for paragraph in re.findall(COPIES_PATTERN, source):
        for node in ast.parse(paragraph).body:
            if isinstance(node, ast.AnnAssign) and isinstance(node.value, ast.Name):
                source = re.sub(rf"(?m)^{node.target.id}:.*\n", "", source)
                source = re.sub(rf"(?<![\w.]){node.target.id}\b", node.value.id, source)
    return re.sub(r"(?m)^# Copies of constants.*\n", "", source)


def remove_redundant_conversions(source, game):
    """Return `source` without tuple() around each constant that is already a tuple in `game`."""
    for name in re.findall(r"\btuple\(([A-Z_]+)\)", source):
        if isinstance(getattr(game, name, None), tuple):
            source = source.replace(f"tuple({name})", name)
    return source


def get_unused_options(source, game):
    """Return those of DEFAULT_OPTIONS that `game` has, and that no code in `source` changes."""
    return {
        name: value
        for name, value in DEFAULT_OPTIONS.items()
        if getattr(game, name) == value
        and not re.search(rf"global .*\b{name}\b|\b{name}(\.\w|\[)", source)
    }


def specialise_source(source, constants, root_names):
    """Return `source` with only the code that `root_names` can run, given `constants`."""
    source = dead_code.remove_unreachable(fold_guards(source, constants), root_names)
    source = propagation.remove_constant_parameters(source, constants.keys())
    source = propagation.inline_constant_functions(fold_guards(source, constants))
    source = dead_code.remove_unused_global_names(source)
    return dead_code.remove_unreachable(source, root_names)


def renumber_steps(source):
    """Return `source` with the numbered comments of the main GUI loop in sequence."""
    numbers = itertools.count(1)

    def renumber_function(match):
        return re.sub(r"(?m)^( +# )\d+\. ", lambda step: f"{step[1]}{next(numbers)}. ", match[0])

    return re.sub(r"(?m)^def run_main_loop\(.*\n(?:[ \t].*\n|\n)+", renumber_function, source)


def format_header(game, constants):
    """Return the hand-in's module docstring."""
    values = vars(game) | constants
    fields = {name: str(values[name]) for name in re.findall(r"{([A-Z_]+)}", HEADER)}
    for name, text in fields.items():
        fields[name] = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return HEADER.format(description=DESCRIPTIONS[constants["MILESTONE"]], **fields)


def create_program(source, game, constants, graphics):
    """Return a hand-in's source code.

    `source` and `game` are the full game's text and module, `constants` holds the values that
    differ in the hand-in, and `graphics` is graphics.py's module.
    """
    preamble, part_1 = split_source(source)
    import_statements, added_code = split_preamble(preamble)
    body = set_constants(inline_copies(added_code + part_1), constants)
    body = remove_redundant_conversions(body, game)

    # The game reads every name that it defines, so an unread name is a student's, and is kept.
    names = {imports.get_bound_name(alias) for node in import_statements for alias in node.names}
    for node in ast.parse(body).body:
        names |= editing.get_defined_names(node)
    added_names = names - editing.get_read_names(ast.parse(source))

    guards = {name: constants[name] for name in GUARD_NAMES} | get_unused_options(body, game)
    body = specialise_source(body, guards, {ENTRY_POINT, *added_names})
    body = dead_code.normalise_blank_lines(dead_code.remove_empty_sections(body))
    body = re.sub(rf"\b{ENTRY_POINT}\b", "main", renumber_steps(body))

    # The full game provides all of graphics.py's classes and functions without an import.
    tree = ast.parse(body)
    read_names = editing.get_read_names(tree)
    defined_names = {name for node in tree.body for name in editing.get_defined_names(node)}
    for name in sorted(read_names - defined_names):
        if callable(getattr(graphics, name, None)):
            import_statements.append(ast.ImportFrom("graphics", [ast.alias(name)]))
    import_block = imports.format_imports(import_statements, read_names | added_names)
    return f"{format_header(game, constants)}\n{import_block}\n{body}{FOOTER}"
