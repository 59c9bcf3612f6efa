"""Run the tests of bots, matches and tournaments on Windows Python, under Wine.

python -m tests.benchmarks.bots_on_wine DIRECTORY_OF_PYTHON_EXE [PYTEST_OPTION ...]

It needs no display, and installs pytest for that Python in a temporary directory.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests import ROOT

TEST_PATHS = ["tests/part2_engine/test_bots.py", "tests/part3_application/test_tournaments.py"]
REQUIREMENTS = [f"pytest=={pytest.__version__}", "colorama"]  # pytest needs colorama on Windows


def main(python_directory, *pytest_options):
    with tempfile.TemporaryDirectory() as directory:
        install = ["install", "--quiet", "--no-compile", "--target", f"{directory}/packages"]
        subprocess.run([sys.executable, "-m", "pip", *install, *REQUIREMENTS], check=True)
        environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"} | {
            "WINEPREFIX": f"{directory}/wine",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "PYTHONPATH": f"Z:{directory}/packages",
        }
        command = ["wine", Path(python_directory, "python.exe").resolve(), "-m", "pytest"]
        # The shared settings need xdist and hypothesis, which these tests do not.
        command += ["--noconftest", "-o", "addopts=", "-p", "no:cacheprovider"]
        # Python under Wine needs pipes for its standard streams.
        pipes = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command += [*pytest_options, *TEST_PATHS]
        process = subprocess.run(command, env=environment, cwd=ROOT, **pipes)
        subprocess.run(["wineserver", "-w"], env=environment, check=True)
    print(process.stdout.decode(errors="replace"))
    sys.exit(process.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
