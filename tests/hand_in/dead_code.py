"""Dead code elimination: delete the definitions, comments and sections that are not needed."""

import ast
import itertools
import re

from tests.hand_in import editing

BANNER_PATTERN = r"^# ={20,}\n(?:# (?!=).*\n)+# ={20,}\n"


def remove_unused_global_names(source):
    """Return `source` without the names in `global` statements that their function never uses."""
    lines = editing.split_lines(source)
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    for function in reversed(functions):
        for node in reversed(function.body):
            if isinstance(node, ast.Global):
                names = [name for name in node.names if name in editing.get_names(function)]
                indentation = editing.get_indentation(lines[node.lineno - 1])
                if not names:
                    editing.delete_lines(lines, node.lineno - 1, node.end_lineno)
                elif names != node.names:
                    lines[node.lineno - 1] = f"{indentation}global {', '.join(names)}\n"
    return "".join(lines)


def find_dead_statements(statements, root_names):
    """Return the definitions that neither `root_names` nor the other `statements` reach."""
    reachable_names = set(root_names)
    dead_statements = list(statements)
    while live_statements := [
        node
        for node in dead_statements
        if not (names := editing.get_defined_names(node)) or names & reachable_names
    ]:
        for node in live_statements:
            dead_statements.remove(node)
            reachable_names |= editing.get_names(node)
    return dead_statements


def remove_unreachable(source, root_names):
    """Return `source` without the definitions that `root_names` do not reach, or their comments."""
    lines = editing.split_lines(source)
    statements = ast.parse(source).body
    code_indexes = {index for node in statements for index in editing.get_line_range(node)}
    dead_indexes = {
        index
        for node in find_dead_statements(statements, root_names)
        for index in editing.get_line_range(node)
    }

    def is_separator(index):
        return not lines[index].strip() and index not in code_indexes

    # A comment belongs to the next statement, unless it is the heading of a whole paragraph.
    for _, group in itertools.groupby(range(len(lines)), is_separator):
        paragraph = list(group)
        code = [index for index in paragraph if index in code_indexes]
        if code and dead_indexes.issuperset(code):
            dead_indexes.update(paragraph)
        for index, next_index in itertools.pairwise(code):
            if next_index in dead_indexes:
                dead_indexes.update(range(index + 1, next_index))
    return "".join(line for index, line in enumerate(lines) if index not in dead_indexes)


def remove_empty_sections(source):
    """Return `source` without the banners that have no code below them."""
    return re.sub(rf"(?m){BANNER_PATTERN}\s*(?={BANNER_PATTERN}|\Z)", "", source)


def normalise_blank_lines(source):
    """Return `source` with two blank lines around each function, and one between paragraphs."""
    lines = editing.split_lines(source)
    statements = ast.parse(source).body
    owners = {index: node for node in statements for index in editing.get_line_range(node)}
    paragraphs = []
    for is_blank, group in itertools.groupby(
        range(len(lines)), lambda index: not lines[index].strip() and index not in owners
    ):
        if not is_blank:
            paragraphs.append(list(group))

    text = ""
    was_definition = False
    for paragraph in paragraphs:
        nodes = [owners.get(index) for index in paragraph]
        is_definition = any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in nodes)
        if text:
            text += "\n\n" if is_definition or was_definition else "\n"
        text += "".join(lines[index] for index in paragraph)
        was_definition = is_definition
    return text
