"""README.md and Proj_ReadMe.txt are true of the program."""

import doctest
import os
import re

import pytest

import icebreaker as game
from tests import ROOT, run_python
from tests.proj_readme import README_PATH
from tests.proj_readme.document import create_full_document
from tests.support.headless import RUN_UNTIL_IDLE, play

README = (ROOT / "README.md").read_text("utf-8")
# README.md's spelling of the key names that differ from the game's
KEY_SPELLINGS = {
    "question": "?",
    "prior": "page up",
    "next": "page down",
    "wheel up": "wheel",
    "wheel down": "wheel",
}


@pytest.fixture(scope="module")
def document():
    return create_full_document()


def test_proj_readme_is_up_to_date(document):
    is_up_to_date = README_PATH.read_text("utf-8") == document
    assert is_up_to_date, "run: python -m tests.proj_readme"


def test_proj_readmes_prose_names_only_functions_that_exist(document):
    names = set(re.findall(r"(\w+)\(\)", document.partition("3. CONSTANTS")[0]))
    assert {name for name in names if not hasattr(game, name)} == {"setText", "setFill", "move"}


def test_every_entry_in_proj_readme_gives_a_purpose(document):
    listings = document.partition("3. CONSTANTS")[2]
    assert re.findall(r"(?m)^  \S.*[)\w]:$(?!\n {6})", listings) == []


def test_every_checklist_item_in_proj_readme_has_a_check(document):
    items = set(re.findall(r"(?m)^  MS(\d)\.(\w+) ", document))
    source = (ROOT / "tests/gui/part1_course/test_checklists.py").read_text("utf-8")
    checked_items = {
        (milestone, item)
        for milestone, names in re.findall(r"def check_ms(\d)((?:_\d[a-z]?)+)_", source)
        for item in names.split("_")[1:]
    }
    assert items == checked_items and len(items) == 22


def test_the_readme_lists_every_option(capsys):
    with pytest.raises(SystemExit):
        game.main(["--help"])
    options = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    assert options - set(re.findall(r"--[\w-]+", README)) == set()


def test_the_readmes_tables_list_the_keys_of_every_screen():
    def script(game):
        round_actions = ["Play Game", (1, 0), (2, 2), "CONTINUE"]
        for action in [*round_actions, "Review", RUN_UNTIL_IDLE, "FIRST", "RETRY", RUN_UNTIL_IDLE]:
            keys.update(key for button in game.get_buttons() for key in button.keys)
            yield action
        keys.update(key for button in game.get_buttons() for key in button.keys)

    keys = set()
    play(script, "--position", "R.../..xx/...B")
    tables = " ".join(re.findall(r"(?m)^\|.*", README)).lower()
    assert "ctrl+z" in keys
    spellings = {KEY_SPELLINGS.get(key, key) for key in keys}
    pattern = r"(?<![\w+'’]){}(?![\w+])"
    assert {
        key for key in spellings if not re.search(pattern.format(re.escape(key)), tables)
    } == set()


def test_the_readmes_examples_run_with_no_display():
    assert len(doctest.DocTestParser().get_examples(README)) > 5
    environment = os.environ | {"DISPLAY": ""}
    result = run_python("-m", "doctest", ROOT / "README.md", cwd=ROOT, env=environment)
    assert result.returncode == 0, result.stdout
