"""The tool that writes the course's ReadMe from the source code: `python -m tests.proj_readme`.

document    joins prose.txt and the listings
listings    lists the constants, global variables and functions
outline     finds the part and the section of each statement
"""

from tests import ROOT

README_PATH = ROOT / "Proj_ReadMe.txt"
