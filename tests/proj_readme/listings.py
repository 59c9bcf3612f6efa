"""List a program's constants, global variables and functions, from its comments and docstrings."""

import ast
import textwrap
from itertools import takewhile

CONSTANTS = "CONSTANTS"
VARIABLES = "GLOBAL VARIABLES"
FUNCTIONS = "FUNCTIONS"
LINE_WIDTH = 100


def get_comment(node, lines):
    """Return the comment at the end of the assignment `node`, or else the one above it."""
    comment = lines[node.end_lineno - 1].encode()[node.end_col_offset :].decode().strip("# ")
    above = takewhile(lambda line: line.startswith("# "), reversed(lines[: node.lineno - 1]))
    return comment or " ".join(line[2:] for line in reversed(list(above)) if "# fmt:" not in line)


def describe_definition(node, prefix=""):
    """Return the heading of a function or a class, and the first line of its docstring."""
    if isinstance(node, ast.ClassDef):
        heading = f"class {node.name}"
    else:
        parameters = [child.arg for child in ast.walk(node.args) if isinstance(child, ast.arg)]
        parameters = [name for name in parameters if name != "self"]
        heading = f"{prefix}{node.name}({', '.join(parameters)})"
    return heading, (ast.get_docstring(node) or "").partition("\n")[0].replace("`", "")


def describe_assignment(node, name, lines, namespace):
    """Return the listing, the heading and the purpose of `name`, which `node` assigns."""
    value = namespace.get(name)
    if isinstance(node, ast.AnnAssign):
        type_name = ast.unparse(node.annotation)
    elif name[0].isupper() and not name.isupper():
        return CONSTANTS, f"{name} (type: {ast.unparse(node.value)})", get_comment(node, lines)
    else:
        type_name = "function" if callable(value) else type(value).__name__
    listing = CONSTANTS if name.isupper() else VARIABLES
    return listing, f"{name} ({type_name})", get_comment(node, lines)


def generate_entries(node, lines, namespace):
    """Yield (listing, heading, purpose) for each name that the statement `node` defines."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            for name in target.elts if isinstance(target, ast.Tuple) else [target]:
                if isinstance(name, ast.Name):
                    yield describe_assignment(node, name.id, lines, namespace)
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield FUNCTIONS, *describe_definition(node)
        for method in node.body if isinstance(node, ast.ClassDef) else []:
            if isinstance(method, ast.FunctionDef):
                yield FUNCTIONS, *describe_definition(method, f"{node.name}.")


def format_listing(listing, sections, source, namespace):
    """Return the entries of `sections` that belong in `listing`, under their sections' titles."""
    lines = source.split("\n")
    paragraphs = {}
    for section in sections:
        text = ""
        for node in section.statements:
            for entry_listing, heading, purpose in generate_entries(node, lines, namespace):
                if entry_listing == listing:
                    entry = f"  {heading}: {purpose}"
                    text += textwrap.fill(entry, LINE_WIDTH, subsequent_indent=" " * 6) + "\n"
        if text:
            paragraphs[section.title] = paragraphs.get(section.title, "") + text
    if len(paragraphs) == 1:
        return "\n" + "".join(paragraphs.values())
    return "".join(f"\n{title}\n{text}" for title, text in paragraphs.items())
