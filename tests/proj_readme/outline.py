"""Find the part and the section that hold each module-level statement."""

import ast
import re
from typing import NamedTuple

BANNER_PATTERN = r"(?m)^# PART (\d)|^# ={20,}\n# (?!=)([^:\n]+)"


class Section(NamedTuple):
    """The statements between one banner and the next."""

    part: int  # 0 in a program that has no parts
    title: str  # the banner's text up to its colon
    statements: list


def get_sections(source):
    """Return the sections of `source` in order. Statements above the first banner are omitted."""
    sections_by_line = {}
    part = 0
    for match in re.finditer(BANNER_PATTERN, source):
        if match[1]:
            part = int(match[1])
        else:
            sections_by_line[source.count("\n", 0, match.start())] = Section(part, match[2], [])
    for node in ast.parse(source).body:
        if banner_lines := [line for line in sections_by_line if line < node.lineno]:
            sections_by_line[banner_lines[-1]].statements.append(node)
    return list(sections_by_line.values())
