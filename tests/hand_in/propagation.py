"""Constant propagation: remove the parameters and functions that only pass a constant along."""

import ast
import re

from tests.hand_in import editing


def find_calls(tree):
    """Return (function, calls) for each function that is only ever called, and by position."""
    nodes = list(ast.walk(tree))
    read_names = [node.id for node in nodes if isinstance(node, ast.Name)]
    calls_by_name = {}
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            calls_by_name.setdefault(node.func.id, []).append(node)
    return [
        (node, calls_by_name[node.name])
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
        and 0 < len(calls_by_name.get(node.name, [])) == read_names.count(node.name)
    ]


def replace_nodes(source, replacements):
    """Return `source` with each of `replacements`, which are (node, text) and do not overlap."""
    for node, text in sorted(replacements, key=lambda pair: (-pair[0].lineno, -pair[0].col_offset)):
        source = editing.replace_node(source, node, text)
    return source


def format_call(source, call, omitted_index):
    """Return the text of `call` without its argument at `omitted_index`."""
    arguments = [ast.get_source_segment(source, argument) for argument in call.args]
    del arguments[omitted_index]
    return f"{call.func.id}({', '.join(arguments)})"


def remove_declaration(source, function_name, parameter):
    """Return `source` without `parameter` in the signature and the docstring of one function."""
    substitutions = [
        (rf", {parameter}: \w+|\b{parameter}: \w+(, )?", ""),
        (rf"\n +{parameter} - .*", ""),
        (rf"(?<=Parameters: ){parameter} - .*(?=\n +Returns)", "None"),
        (rf"(?<=Parameters: ){parameter} - .*\n +", ""),
    ]
    header = re.search(rf'(?ms)^def {function_name}\(.*?""".*?"""', source)[0]
    new_header = header
    for pattern, replacement in substitutions:
        new_header = re.sub(pattern, replacement, new_header, count=1)
    return source.replace(header, new_header)


def remove_constant_parameters(source, constant_names):
    """Return `source` without each parameter that always receives one of `constant_names`."""
    for function, calls in find_calls(ast.parse(source)):
        for index, parameter in enumerate(function.args.args):
            arguments = {ast.unparse(call.args[index : index + 1]).strip() for call in calls}
            names = [node for node in ast.walk(function) if getattr(node, "id", 0) == parameter.arg]
            is_constant = len(arguments) == 1 and arguments <= constant_names
            is_read_only = all(isinstance(name.ctx, ast.Load) for name in names)
            # A student's function may declare and describe its parameters in any other way.
            is_standard = (
                isinstance(parameter.annotation, ast.Name)
                and not function.args.defaults
                and f"{parameter.arg} - " in (ast.get_docstring(function) or "")
            )
            if is_constant and is_read_only and is_standard:
                (constant_name,) = arguments
                replacements = [(name, constant_name) for name in names]
                replacements += [(call, format_call(source, call, index)) for call in calls]
                source = replace_nodes(source, replacements)
                source = remove_declaration(source, function.name, parameter.arg)
                return remove_constant_parameters(source, constant_names)
    return source


def inline_constant_locals(source, constant_names):
    """Return `source` without each local variable that copies a constant and is read once."""
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    for function in reversed(functions):
        for statement in function.body:
            if isinstance(statement, ast.Assign) and ast.unparse(statement.value) in constant_names:
                variable = ast.unparse(statement.targets[0])
                names = [node for node in ast.walk(function) if getattr(node, "id", 0) == variable]
                reads = [name for name in names if isinstance(name.ctx, ast.Load)]
                if (len(names), len(reads)) == (2, 1):
                    source = editing.replace_node(source, reads[0], statement.value.id)
                    lines = editing.split_lines(source)
                    del lines[statement.lineno - 1]
                    return inline_constant_locals("".join(lines), constant_names)
    return source


def inline_constant_functions(source):
    """Return `source` with each call of a function that only returns a constant replaced by it."""
    replacements = []
    for function, calls in find_calls(ast.parse(source)):
        body = ast.unparse(function.body[bool(ast.get_docstring(function)) :]).strip()
        match = re.fullmatch(r"return ([A-Z_]+)|(\w+) = ([A-Z_]+)\nreturn \2", body)
        if match and not function.args.args:
            replacements += [(call, match[1] or match[3]) for call in calls]
    return inline_constant_locals(replace_nodes(source, replacements), dict(replacements).values())
