"""Download John Zelle's graphics.py to the game's directory. The game's first start does this."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGE = "graphics.py==5.0.1.post1"  # the pip requirement
SHA256 = "583561cc577447e452fb2b1352c0fc615396b12b30dfbbce48e8190d2e330a97"  # its archive's hash
TARGET_PATH = Path(__file__).resolve().with_name("graphics.py")  # where the game imports it from

# Overrides of the user's pip settings that break `pip install --target` of a source archive. pip
# ignores an empty variable. All other settings, such as the index and the proxy, still apply.
PIP_OVERRIDES = {
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_REQUIRE_VENV": "0",
    "PIP_ONLY_BINARY": ":none:",
    "PIP_USER": "0",
    "PIP_PREFIX": "",
    "PIP_ROOT": "",
    "PIP_TARGET": "",
}


def install_package(output_directory: Path) -> str:
    """Have pip verify SHA256 and install PACKAGE in `output_directory`. Return any error, or ""."""
    requirements_path = output_directory / "requirements.txt"
    requirements_path.write_text(f"{PACKAGE} --hash=sha256:{SHA256}\n", "ascii")
    command = [sys.executable, "-m", "pip", "install", "--require-hashes", "--no-deps"]
    command += ["--requirement", str(requirements_path), "--target", str(output_directory)]
    # With colour, the last line of stderr may be only an escape code.
    command += ["--disable-pip-version-check", "--no-color"]
    environment = os.environ | PIP_OVERRIDES
    result = subprocess.run(
        command, env=environment, capture_output=True, text=True, errors="replace"
    )
    if result.returncode == 0:
        return ""
    if "DO NOT MATCH THE HASHES" in result.stderr:
        return "the download is not the expected one"
    return result.stderr.strip().rpartition("\n")[2] or "pip failed"


def fetch() -> str:
    """Write TARGET_PATH atomically. Return an error message with a suggested fix, or ""."""
    # A rename is atomic only within one file system, so this directory is beside TARGET_PATH. On
    # Windows, tempfile.mkdtemp() would retry almost endlessly if that location is read-only.
    temporary_directory = TARGET_PATH.with_name(f".fetching-{os.getpid()}")
    try:
        temporary_directory.mkdir(exist_ok=True)
        if cause := install_package(temporary_directory):
            suggested_fix = f"Check pip and the network, or copy the course's to {TARGET_PATH}"
            return f"could not fetch graphics.py ({cause}). {suggested_fix}"
        Path(temporary_directory, "graphics", "__init__.py").replace(TARGET_PATH)
    except OSError as error:
        suggested_fix = "Move the game to a writable directory."
        return f"could not save {TARGET_PATH} ({error.strerror}). {suggested_fix}"
    except KeyboardInterrupt:
        return "was stopped before it had fetched graphics.py. Start it again to fetch that."
    finally:
        # A virus scanner may still hold one of its files open.
        shutil.rmtree(temporary_directory, ignore_errors=True)
    return ""


def main() -> None:
    """Fetch graphics.py, unless TARGET_PATH exists."""
    if TARGET_PATH.exists():
        print("graphics.py is already here.")
    elif error_message := fetch():
        sys.exit(f"Icebreaker {error_message}")
    else:
        print("graphics.py is ready.")


if __name__ == "__main__":
    main()
