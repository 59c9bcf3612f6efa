"""Write Proj_ReadMe.txt, the ReadMe of the full game."""

import sys

from tests import GAME
from tests.proj_readme import README_PATH
from tests.proj_readme.document import create_full_document

if __name__ == "__main__":
    try:
        README_PATH.write_text(create_full_document(), "utf-8")
    except OSError as error:
        sys.exit(f"python -m tests.proj_readme: cannot describe {GAME.name}: {error}")
