"""Compose a ReadMe from prose.txt and the listings of a program.

In prose.txt, a tag at the start of a line limits that line to some programs: [12] to the hand-ins
for milestones 1 and 2, [F] to the full game, [3F] to both milestone 3 and the full game, and
[MISERE] to any program that defines that name. A name in braces is replaced by its value.
"""

import importlib
import re
from pathlib import Path

from tests import GAME
from tests.proj_readme import listings
from tests.proj_readme.outline import get_sections

PROSE_PATH = Path(__file__).with_name("prose.txt")
FULL_GAME = "F"
FIRST_LISTING_NUMBER = 3


def select_prose(edition, defined_names=()):
    """Return the lines of prose.txt for `edition`, a milestone or FULL_GAME, with those names."""
    text = ""
    for line in PROSE_PATH.read_text("utf-8").splitlines(keepends=True):
        tags, content = re.fullmatch(r"(?s)(?:\[(\w+)\])?(.*)", line).groups()
        if tags is None or tags in defined_names or str(edition) in tags:
            text += content
    return text


def create_document(source, namespace, file_name, edition):
    """Return the ReadMe of the program `source`, whose global variables are in `namespace`."""
    text = select_prose(edition, namespace).format_map(
        {**namespace, "FILE": file_name, "EDITION": edition}
    )
    sections = get_sections(source)
    groups = {"": [section for section in sections if section.part <= 1]}
    if edition == FULL_GAME:
        groups[" OF PARTS 2 AND 3"] = [section for section in sections if section.part > 1]
    number = FIRST_LISTING_NUMBER
    for suffix, group in groups.items():
        for listing in listings.CONSTANTS, listings.VARIABLES, listings.FUNCTIONS:
            title = f"{number}. {listing}{suffix}"
            text += f"\n\n{title}\n{'=' * len(title)}\n"
            text += listings.format_listing(listing, group, source, namespace)
            number += 1
    return text


def create_full_document():
    """Return the ReadMe of the full game."""
    namespace = vars(importlib.import_module(GAME.stem))
    return create_document(GAME.read_text("utf-8-sig"), namespace, GAME.name, FULL_GAME)
