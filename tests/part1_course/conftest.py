"""Fixtures for the tests of the hand-in tool."""

import pytest

from tests import ROOT, run_python


@pytest.fixture(scope="session", autouse=True)
def fetch_graphics():
    run_python(ROOT / "get_graphics.py", check=True)
