"""Write one milestone's zip, with its program and ReadMe, in the current directory."""

import argparse
import sys
from pathlib import Path

from tests import GAME

MIN_PYTHON_VERSION = 3, 10


def main():
    """Parse the command line, write the zip, and print its name or one line of error."""
    parser = argparse.ArgumentParser(prog="python -m tests.hand_in", description=__doc__)
    parser.add_argument("milestone", type=int, choices=[1, 2, 3])
    parser.add_argument("name", nargs="+", help='your name, such as "Ann Bell"')
    options = parser.parse_args()
    if sys.version_info < MIN_PYTHON_VERSION:
        sys.exit(f"{parser.prog}: needs Python 3.10 or later")
    from tests.hand_in.archive import write_hand_in  # an older Python cannot parse it

    sys.stdout.reconfigure(errors="backslashreplace")  # the console may lack the name's letters
    try:
        path, warnings = write_hand_in(GAME, options.milestone, " ".join(options.name), Path())
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: wrote nothing: {error}")
    except KeyboardInterrupt:
        sys.exit(f"{parser.prog}: interrupted")
    print(f"Wrote {path}")
    for warning in warnings:
        print(f"Warning: {warning}")


if __name__ == "__main__":
    main()
