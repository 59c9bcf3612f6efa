"""Exiting, freeing closed windows, installing, and running inside another program."""

import signal
import subprocess
import sys
import zipfile

import pytest

import icebreaker as game
from tests import ROOT, run_python
from tests.gui.part3_application.helpers import open_review

START = ("Return", "RESET")
FIRST_TURN = [START, *((key, "RESET") for key in ("Right", "space", "Left", "space"))]
# How to reach each state: the options, then each key with a text that is visible after it
STATES = {
    "splash": ([], []),
    "game": ([], [START]),
    "animation": ([], FIRST_TURN[:3]),
    "search": (["--red", "hard", "--blue", "hard"], [("Return", "PAUSE")]),
    "hint": ([], [START, ("h", "RESET")]),
    "won": (["--position", "RB./xx./..."], [("Return", "Blue wins!")]),
    "quitting": ([], [START, ("q", "BYE BYE !!")]),
    "review": ([], [*FIRST_TURN, ("q", "BYE BYE !!"), ("q", "Review"), ("r", "RETRY")]),
    "practice": (["--position", "R.../..../...B"], [("p", "PRACTICE")]),
    "score": ([], [START, ("q", "BYE BYE !!"), ("space", "Play Again")]),
    "game list": (["--game", ROOT / "tests/data/formats/games_v1.txt"], []),
}


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("method", ["X", "Ctrl-C"])
def test_program_exits_silently_in_any_state(launch, state, method):
    options, steps = STATES[state]
    app = launch(*options)
    for key, text in steps:
        app.press(key)
        app.wait_for_texts(text)
    if method == "X":
        app.close_window()
    else:
        app.process.send_signal(signal.SIGINT)
    assert app.wait_for_exit() == (0 if method == "X" else 130)


def test_ctrl_c_raises_keyboard_interrupt_from_main(launch):
    host_program = "import icebreaker\ntry: icebreaker.main([])\nexcept KeyboardInterrupt: exit(7)"
    app = launch(command=[sys.executable, "-c", host_program], cwd=ROOT)
    app.process.send_signal(signal.SIGINT)
    assert app.wait_for_exit() == 7


TWO_GAMES_PROGRAM = """
import random, signal
import icebreaker as game

def get_host_state():
    return random.getstate(), signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGPIPE)

initial_state = get_host_state()
game.main(["--position", "R.../..xx/...B", "--misere", "--red", "easy"])
assert get_host_state() == initial_state
game.main([])
"""


def test_each_call_of_main_is_a_fresh_game_and_preserves_the_host_state(launch):
    app = launch(command=[sys.executable, "-c", TWO_GAMES_PROGRAM], cwd=ROOT)
    app.start_game()
    app.wait_for_texts("Blue at (3, 2): move")
    app.press("ctrl+q")
    assert "Custom" not in app.wait_for_screen(game.SPLASH_SCREEN).texts
    snapshot = app.start_game()
    assert (snapshot.messages[0], snapshot.water) == ("Red at (0, 3): move", set())
    assert "misere" not in snapshot.prompt
    assert snapshot.texts.count("Human") == 2 and snapshot.is_disabled("UNDO")
    app.press("ctrl+q")
    assert app.wait_for_exit() == 0


def count_resources(app):
    """Return the numbers of GraphWins, graphics objects, Tk images and Tcl commands."""
    app.evaluate("gc.collect()")
    object_counts = [
        int(app.evaluate(f"sum(isinstance(o, graphics.{name}) for o in gc.get_objects())"))
        for name in ("GraphWin", "GraphicsObject")
    ]
    scripts = "llength [image names]", "llength [info commands]"
    return *object_counts, *(int(app.send_script(script)) for script in scripts)


def test_closed_windows_are_freed(launch_hosted):
    app = launch_hosted("--position", "R.x/xxx/x.B", MOVE_ANIMATION_SECONDS=1e-9)
    counts = []
    for _ in range(3):
        app.start_game()
        app.click((1, 0), (0, 0), "QUIT")
        open_review(app)
        app.press("Home")
        app.wait_for_texts("SHOW LINE")
        app.press("q")
        app.wait_for_screen(game.SCORE_SCREEN)
        counts.append(count_resources(app))
    assert counts[1] == counts[2]
    assert counts[2][0] == 1


def test_wheel_installs_a_command_that_runs_in_any_directory(launch, tmp_path):
    run_python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    top_level_names = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert top_level_names == {"icebreaker", f"icebreaker-{game.VERSION}.dist-info"}
    run_python("-m", "venv", "--without-pip", tmp_path / "env", check=True)
    pip_command = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    subprocess.run([*pip_command, "install", "--quiet", wheel], check=True)
    app = launch(command=[tmp_path / "env/bin/icebreaker"], cwd="/")
    assert app.start_game().get_image_squares("fox") == {(0, 3)}
