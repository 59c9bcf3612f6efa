"""get_graphics.py works whatever the user's pip settings, and keeps their index and proxy."""

import json
import os
import shutil

from tests import ROOT, run_python

# A substitute for pip, which records its environment and fails
RECORDING_PIP = """
import json, os, sys
json.dump(dict(os.environ), open("environment.json", "w"))
sys.exit("pip was replaced")
"""


def run_fetch(directory, variables):
    shutil.copy(ROOT / "get_graphics.py", directory)
    return run_python("get_graphics.py", cwd=directory, env=os.environ | variables)


def test_the_fetch_overrides_settings_that_break_pip_install_target(tmp_path):
    variables = {
        "PIP_REQUIRE_VIRTUALENV": "1",
        "PIP_PREFIX": str(tmp_path / "prefix"),
        "PIP_ROOT": str(tmp_path / "root"),
        "PIP_TARGET": str(tmp_path / "target"),
        "PIP_ONLY_BINARY": ":all:",
        "PIP_USER": "1",
        "PIP_NO_CACHE_DIR": "1",
    }
    result = run_fetch(tmp_path, variables)
    assert (result.stdout, result.stderr) == ("graphics.py is ready.\n", "")
    assert sorted(os.listdir(tmp_path)) == ["get_graphics.py", "graphics.py"]
    assert (tmp_path / "graphics.py").read_bytes() == (ROOT / "graphics.py").read_bytes()


def test_pip_gets_the_users_index_and_proxy_but_does_not_require_a_virtualenv(tmp_path):
    (tmp_path / "pip.py").write_text(RECORDING_PIP)
    kept = {"PIP_INDEX_URL": "index", "PIP_PROXY": "proxy", "HTTPS_PROXY": "other proxy"}
    result = run_fetch(tmp_path, kept | {"PIP_REQUIRE_VIRTUALENV": "1"})
    assert "could not fetch graphics.py (pip was replaced)" in result.stderr
    environment = json.loads((tmp_path / "environment.json").read_text())
    assert environment.items() >= (kept | {"PIP_REQUIRE_VIRTUALENV": "0"}).items()
