"""Write the import statements that a hand-in needs."""

import ast
import sys
from collections import defaultdict

from tests.hand_in import editing


def get_bound_name(alias):
    """Return the variable name that the import of `alias` defines."""
    return alias.asname or alias.name.partition(".")[0]


def is_import(node):
    """Return whether `node` is an import statement."""
    return isinstance(node, ast.Import | ast.ImportFrom)


def format_from_import(module_name, names):
    """Return one statement that imports `names` from `module_name`."""
    if "*" in names:
        renamings = [f"from {module_name} import {name}\n" for name in names if " as " in name]
        return f"from {module_name} import *\n" + "".join(sorted(renamings))
    names = sorted(names)
    statement = f"from {module_name} import {', '.join(names)}"
    if len(statement) <= editing.MAX_LINE_LENGTH:
        return statement + "\n"
    return f"from {module_name} import (\n" + "".join(f"    {name},\n" for name in names) + ")\n"


def format_imports(statements, kept_names):
    """Return the imports of `kept_names` in `statements`: the standard library's, then others."""
    plain_imports = set()
    from_imports = defaultdict(set)
    for node in statements:
        for alias in node.names:
            if alias.name != "*" and get_bound_name(alias) not in kept_names:
                continue
            if isinstance(node, ast.Import):
                plain_imports.add(ast.unparse(alias))
            elif node.module != "__future__":
                from_imports[node.module].add(ast.unparse(alias))

    lines = [(name.split()[0], f"import {name}\n") for name in sorted(plain_imports)]
    lines += [(name, format_from_import(name, from_imports[name])) for name in sorted(from_imports)]
    groups = {True: "", False: ""}
    for module_name, line in lines:
        groups[module_name.partition(".")[0] in sys.stdlib_module_names] += line
    return "\n".join(groups.values())
