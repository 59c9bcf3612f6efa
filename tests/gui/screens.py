"""Virtual X screens, so that the window tests never take over the real mouse."""

import atexit
import os
import secrets
import subprocess
import tempfile
import time
import tkinter
from functools import cache
from typing import NamedTuple

from Xlib import X
from Xlib.display import Display

NO_STREAMS = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Screen(NamedTuple):
    name: str  # the value for DISPLAY
    size: tuple
    tk: tkinter.Tk  # this process's Tk connection to the screen
    display: Display  # this process's Xlib connection to the screen


@cache
def create_auth_cookie():
    """Set XAUTHORITY, and return a cookie. Tk refuses `send` on a screen without access control."""
    descriptor, os.environ["XAUTHORITY"] = tempfile.mkstemp()
    os.close(descriptor)
    atexit.register(os.remove, os.environ["XAUTHORITY"])
    return secrets.token_hex(16)


def authorise_display(name):
    subprocess.run(["xauth", "-q", "add", name, ".", create_auth_cookie()], check=True)


def start_window_manager(name, display):
    """Start openbox on the display called `name`, and wait until it manages windows."""
    environment = os.environ | {"DISPLAY": name}
    process = subprocess.Popen(
        ["openbox"], env=environment, stdout=subprocess.DEVNULL, **NO_STREAMS
    )
    atexit.register(process.kill)
    work_area_atom = display.intern_atom("_NET_WORKAREA")
    while not display.screen().root.get_full_property(work_area_atom, X.AnyPropertyType):
        assert process.poll() is None, "openbox exited"
        time.sleep(0.01)


@cache
def get_screen(width=1366, height=768, dpi=96, has_window_manager=False, layout="us"):
    """Return a screen with the keyboard `layout`. Its X server exits with this process."""
    authorise_display(":0")  # the server accepts every cookie in the file, whatever its display
    command = ["Xvfb", "-displayfd", "1", "-terminate", "-auth", os.environ["XAUTHORITY"]]
    command += ["-screen", "0", f"{width}x{height}x24", "-dpi", str(dpi)]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **NO_STREAMS)
    name = f":{int(server.stdout.readline())}"
    authorise_display(name)
    display = Display(name)
    subprocess.run(["setxkbmap", "-display", name, layout], check=True)
    if has_window_manager:
        start_window_manager(name, display)
    tk = tkinter.Tk(name, className="Driver")
    tk.withdraw()
    return Screen(name, (width, height), tk, display)
