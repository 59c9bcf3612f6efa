"""A fixture that runs the game inside a host program, through which a test can reach its state."""

import sys

import pytest

from tests import ROOT
from tests.gui.driver import App

HOST_PROGRAM = """
import gc, sys, types
import graphics, icebreaker
namespace = vars(icebreaker) | {"gc": gc, "types": types, "graphics": graphics, "game": icebreaker}
graphics._root.createcommand("evaluate", lambda expression: repr(eval(expression, namespace)))
vars(icebreaker).update(eval(sys.argv[1]))
icebreaker.main(sys.argv[2:])
"""


class HostedApp(App):
    """A game whose computer players click only when the test lets them."""

    def __init__(self, *arguments, **constants):
        constants = {"COMPUTER_MOVE_DELAY_SECONDS": 600} | constants
        command = sys.executable, "-c", HOST_PROGRAM, repr(constants)
        super().__init__(*arguments, command=command, cwd=ROOT)

    def evaluate(self, expression):
        """Return the repr() of a Python `expression`, in which `game` is the running module."""
        return self.send_script(("evaluate", expression))

    def set_constants(self, **constants):
        self.evaluate(f"vars(game).update({constants!r})")

    def allow_computer_click(self):
        """End the delay before the computer's next step or break."""
        self.evaluate("setattr(game.turn, 'task_start_time', -math.inf)")


@pytest.fixture
def launch_hosted(exit_stack):
    """Start a HostedApp. It is killed after the test."""
    return lambda *arguments, **constants: exit_stack.enter_context(
        HostedApp(*arguments, **constants)
    )
