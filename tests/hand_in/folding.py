"""Constant folding: replace each guard with the branch that it selects.

A guard is an `if` or `elif` whose condition reads only the given constants, such as
`MILESTONE >= 2`, or starts with such a condition followed by `and`. A `for` loop over an empty
constant is deleted too.
"""

import ast
import re

from tests.hand_in import editing


def get_constant_condition(node, constants):
    """Return the part of the condition of `node` that reads only `constants`, or None."""
    if not isinstance(node, ast.If) or node.body[0].lineno == node.test.end_lineno:
        return None
    is_conjunction = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
    for condition in [node.test, node.test.values[0]] if is_conjunction else [node.test]:
        names = editing.get_names(condition)
        if names and names <= constants.keys():
            return condition
    return None


def get_block_start(lines, statements):
    """Return the index of the first line of a block, including the comments that precede it."""
    index = editing.get_line_range(statements[0]).start
    while editing.is_comment(lines[index - 1]) or not lines[index - 1].strip():
        index -= 1
    return index


def dedent_block(source, statements, indentation):
    """Return the lines of the block `statements`, moved left to `indentation`."""
    lines = editing.split_lines(source)
    block_indentation = editing.get_indentation(lines[statements[0].lineno - 1])
    string_indexes = editing.get_string_line_indexes(source)
    for index, line in enumerate(lines):
        if line.startswith(block_indentation) and index not in string_indexes:
            lines[index] = indentation + line.removeprefix(block_indentation)
    return lines[get_block_start(lines, statements) : statements[-1].end_lineno]


def delete_statement(lines, node, tree):
    """Delete the statement `node` from `lines`, with any comment that describes only it."""
    start, stop = node.lineno - 1, node.end_lineno
    indentation = editing.get_indentation(lines[start])
    blocks = [block for parent in ast.walk(tree) for _, block in ast.iter_fields(parent)]
    if [node] in blocks and tree.body != [node]:
        lines[start:stop] = [f"{indentation}pass\n"]
        return
    next_line = "".join(lines[stop : stop + 1])
    if editing.is_comment(next_line) or editing.get_indentation(next_line) != indentation:
        while start > 0 and editing.is_comment(lines[start - 1]):
            start -= 1
    editing.delete_lines(lines, start, stop)


def fold_guard(source, tree, node, is_true):
    """Return `source` with the guard `node` resolved, given that its whole condition `is_true`."""
    lines = editing.split_lines(source)
    start, stop = node.lineno - 1, node.end_lineno
    indentation = editing.get_indentation(lines[start])
    is_elif = lines[start].lstrip().startswith("elif")
    if is_true and is_elif:
        body = lines[get_block_start(lines, node.body) : node.body[-1].end_lineno]
        lines[start:stop] = [f"{indentation}else:\n", *body]
    elif is_true:
        lines[start:stop] = dedent_block(source, node.body, indentation)
    elif is_elif:
        del lines[start : node.body[-1].end_lineno]
    elif not node.orelse:
        delete_statement(lines, node, tree)
    elif (next_branch := lines[node.orelse[0].lineno - 1]).lstrip().startswith("elif"):
        lines[start : node.orelse[0].lineno] = [next_branch.replace("elif", "if", 1)]
    else:
        lines[start:stop] = dedent_block(source, node.orelse, indentation)
    return "".join(lines)


def fold_statement(source, constants):
    """Return `source`, which is one module-level statement, with each of its guards resolved."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        is_plain_loop = isinstance(node, ast.For) and not node.orelse
        if is_plain_loop and constants.get(ast.unparse(node.iter)) == []:
            lines = editing.split_lines(source)
            delete_statement(lines, node, tree)
            return fold_statement("".join(lines), constants)
        if condition := get_constant_condition(node, constants):
            is_true = eval(ast.unparse(condition), dict(constants))
            if is_true and condition is not node.test:
                text = ast.get_source_segment(source, node.test)
                remainder = re.split(r"\band\b\s*", text, maxsplit=1)[1]
                return fold_statement(editing.replace_node(source, node.test, remainder), constants)
            return fold_statement(fold_guard(source, tree, node, is_true), constants)
    return source


def fold_guards(source, constants):
    """Return `source` with every guard on `constants`, a dict of values by name, resolved."""
    lines = editing.split_lines(source)
    for node in reversed(ast.parse(source).body):
        text = "".join(lines[node.lineno - 1 : node.end_lineno])
        if any(name in text for name in constants):
            folded_text = fold_statement(text, constants)
            lines[node.lineno - 1 : node.end_lineno] = editing.split_lines(folded_text)
    return "".join(lines)
