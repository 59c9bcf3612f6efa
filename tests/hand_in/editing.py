"""Edit source code line by line, so that its comments and layout are preserved."""

import ast
import io
import tokenize

MAX_LINE_LENGTH = 100


def split_lines(source):
    """Return the lines of `source` with their line ends, numbered as Python numbers them."""
    return io.StringIO(source).readlines()


def get_indentation(line):
    """Return the leading whitespace of `line`."""
    return line[: len(line) - len(line.lstrip(" \t"))]


def is_comment(line):
    """Return whether `line` holds only a comment."""
    return line.lstrip().startswith("#")


def get_line_range(node):
    """Return the indexes of the lines of the statement `node`, including its decorators."""
    first_node = [*getattr(node, "decorator_list", []), node][0]
    return range(first_node.lineno - 1, node.end_lineno)


def get_string_line_indexes(source):
    """Return the indexes of the lines that start inside a string literal."""
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    return {index for token in tokens for index in range(token.start[0], token.end[0])}


def replace_node(source, node, text):
    """Return `source` with `text` in place of `node`."""
    lines = [line.encode() for line in split_lines(source)]  # ast counts columns in bytes
    before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    return before.decode() + text + after.decode()


def delete_lines(lines, start, stop):
    """Delete lines[start:stop] from a block, and a blank line that then separates nothing."""
    previous_line = lines[start - 1].rstrip()
    if not previous_line and stop == len(lines):
        start -= 1
    is_paragraph_start = not previous_line or previous_line.endswith((":", '"""'))
    if is_paragraph_start and stop < len(lines) and not lines[stop].strip():
        stop += 1
    del lines[start:stop]


def get_defined_names(node):
    """Return the names that the module-level statement `node` defines, if it does nothing else."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if all(isinstance(target, ast.Name) for target in targets):
            return {target.id for target in targets}
    return set()


def get_names(node):
    """Return every variable name that `node` reads or assigns."""
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def get_read_names(node):
    """Return every variable name that `node` reads."""
    names = [child for child in ast.walk(node) if isinstance(child, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}
