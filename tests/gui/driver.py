"""Run the game in real windows on an X display, and operate it as a user would.

Clicks and keys go through the X server's XTEST extension. The window is read with Tk's `send`,
so the program under test needs no hooks.
"""

import math
import os
import subprocess
import sys
import time
import tkinter
from contextlib import suppress

from PIL import Image
from Xlib import XK, X, protocol
from Xlib.ext.xtest import fake_input

import icebreaker as game
from tests import GAME
from tests.gui.screens import get_screen
from tests.gui.snapshot import SNAPSHOT_SCRIPT, Snapshot, parse_snapshot

TIMEOUT_SECONDS = 60
DOUBLE_CLICK_SECONDS = game.DOUBLE_CLICK_MILLISECONDS / 1000 + 0.05
KEY_ALIASES = {"ctrl": "Control_L", "shift": "Shift_L", "altgr": "Alt_R"}
LEFT_BUTTON, RIGHT_BUTTON, WHEEL_UP, WHEEL_DOWN, WHEEL_LEFT, WHEEL_RIGHT = 1, 3, 4, 5, 6, 7


def get_key_code(name):
    """Return the code of the key called `name` on a US keyboard, whatever a screen's layout."""
    keysym = ord(name) if len(name) == 1 else XK.string_to_keysym(KEY_ALIASES.get(name, name))
    return get_screen().display.keysym_to_keycode(keysym)


class App:
    """A running Tk program. As a context manager, it is killed, and its stderr must be empty."""

    def __init__(self, *arguments, command=(sys.executable, GAME), screen=None, env=(), **options):
        self.screen = screen or get_screen()
        self.tk, self.display = self.screen.tk, self.screen.display
        self.move_pointer_to_pixel(*self.screen.size)
        env = {"ICEBREAKER_SAVE": ""} | os.environ | {"DISPLAY": self.screen.name} | dict(env)
        self.process = subprocess.Popen(
            [*command, *arguments], stderr=subprocess.PIPE, text=True, env=env, **options
        )
        self.interpreter_name = ""
        self.snapshot = Snapshot()  # the latest one that a wait returned
        self.last_click = (0, 0), 0  # its screen pixel and its time
        try:
            self.connect()
        except BaseException:
            self.kill()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        errors = self.kill()
        assert errors == "", errors

    def kill(self):
        """Kill the program, and return what it has written to stderr since the previous call."""
        self.process.kill()
        return "" if self.process.stderr.closed else self.process.communicate()[1]

    def connect(self):
        """Wait for the program's next Tk interpreter, and for its first complete window."""
        self.interpreter_name = self.wait_until(self.find_interpreter)
        self.wait_for_snapshot(lambda snapshot: snapshot.is_plain or snapshot.screen)

    def find_interpreter(self):
        """Return the name of the program's Tk interpreter, or None."""
        # `winfo interps` would delete the entry of an interpreter that is still registering.
        atom = self.display.intern_atom("InterpRegistry")
        registry = self.display.screen().root.get_full_property(atom, X.AnyPropertyType)
        for entry in reversed(registry.value.decode().split("\0")[:-1]):
            _, name = entry.split(" ", 1)
            with suppress(tkinter.TclError):  # Tk reuses the names of dead programs
                if int(self.tk.tk.call("send", name, "pid")) == self.process.pid:
                    return name
        return None

    # Reading the window

    def send_script(self, script):
        """Evaluate a Tcl `script`, or a tuple of words, in the program, and return its result."""
        return self.tk.tk.call("send", self.interpreter_name, script)

    def has_focus(self):
        focus = self.display.get_input_focus().focus
        return focus not in (X.NONE, X.PointerRoot, self.display.screen().root)

    def get_snapshot(self):
        """Return a snapshot, which is empty unless exactly one window is ready for input."""
        try:
            snapshot = parse_snapshot(self.tk.tk.splitlist, self.send_script(SNAPSHOT_SCRIPT))
        except tkinter.TclError:
            return Snapshot()
        return snapshot if snapshot.is_plain or self.has_focus() else Snapshot()

    def get_pixels(self, left, top, width, height):
        corner = self.snapshot.geometry[0] + left, self.snapshot.geometry[1] + top
        root = self.display.screen().root
        return root.get_image(*corner, width, height, X.ZPixmap, 2**32 - 1).data

    def take_screenshot(self):
        size = self.snapshot.size
        return Image.frombytes("RGB", size, self.get_pixels(0, 0, *size), "raw", "BGRX")

    # Waiting

    def wait_until(self, predicate):
        """Poll `predicate` until it returns a true value, and return that value."""
        start_time = time.monotonic()
        while not (result := predicate()):
            elapsed_seconds = time.monotonic() - start_time
            assert self.process.poll() is None, f"the program exited; stderr: {self.kill()}"
            assert elapsed_seconds < TIMEOUT_SECONDS, (
                f"timed out after {TIMEOUT_SECONDS} s; visible texts: {self.get_snapshot().texts}"
            )
            time.sleep(0.01 + elapsed_seconds / 10)  # back off, as snapshots slow the program
        return result

    def wait_for_snapshot(self, predicate=bool):
        """Return the first snapshot that satisfies `predicate`, and store it in self.snapshot."""

        def is_satisfied():
            self.snapshot = self.get_snapshot()
            return self.snapshot.items and predicate(self.snapshot)

        self.wait_until(is_satisfied)
        return self.snapshot

    def wait_for_texts(self, *texts):
        return self.wait_for_snapshot(lambda snapshot: set(texts) <= set(snapshot.texts))

    def wait_for_substring(self, substring):
        return self.wait_for_snapshot(lambda snapshot: substring in "\n".join(snapshot.texts))

    def wait_for_screen(self, screen):
        return self.wait_for_snapshot(lambda snapshot: snapshot.screen == screen)

    def wait_for_messages(self, *messages):
        return self.wait_for_snapshot(lambda snapshot: snapshot.messages == messages)

    def get_snapshot_after_delay(self, seconds=DOUBLE_CLICK_SECONDS):
        """Sleep, only to let a double-click expire or to check that nothing happens."""
        time.sleep(seconds)
        return self.wait_for_snapshot()

    def wait_for_exit(self):
        """Return the program's exit status."""
        return self.process.wait(TIMEOUT_SECONDS)

    # The mouse

    def move_pointer_to_pixel(self, x, y):
        fake_input(self.display, X.MotionNotify, x=x, y=y)
        self.display.sync()

    def move_pointer(self, target):
        """Point at a text, a square (column, row) or a pixel [x, y]. Return the screen pixel."""
        if isinstance(target, str):
            target = self.snapshot.get_text_item(target).centre
        elif isinstance(target, tuple):
            target = self.snapshot.squares[target].centre
        pixel = self.snapshot.geometry[0] + target[0], self.snapshot.geometry[1] + target[1]
        self.move_pointer_to_pixel(*pixel)
        return pixel

    def send_button_event(self, event_type, button=LEFT_BUTTON):
        fake_input(self.display, event_type, button)
        self.display.sync()

    def click_at_pointer(self, button=LEFT_BUTTON, delays=(0,)):
        """Click once after each of `delays`, in milliseconds that the X server counts."""
        for delay in delays:
            fake_input(self.display, X.ButtonPress, button, time=delay)
            fake_input(self.display, X.ButtonRelease, button)
        self.display.sync()

    def click(self, *targets):
        """Click each of `targets` in self.snapshot, never soon enough to make a double-click."""
        for target in targets:
            pixel, (last_pixel, last_time) = self.move_pointer(target), self.last_click
            if math.dist(pixel, last_pixel) < game.DOUBLE_CLICK_PIXELS:
                time.sleep(max(0, last_time + DOUBLE_CLICK_SECONDS - time.monotonic()))
            self.click_at_pointer()
            self.last_click = pixel, time.monotonic()

    # The keyboard

    def send_key_event(self, event_type, name):
        fake_input(self.display, event_type, get_key_code(name))
        self.display.sync()

    def press(self, *chords, delay_seconds=0.005):
        """Press each of `chords`, such as "Return" or "ctrl+z"."""
        if self.snapshot.is_plain and self.snapshot.items:  # it does not take the focus itself
            self.frame.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        for chord in chords:
            key_codes = list(map(get_key_code, chord.split("+")))
            for key_code in key_codes:
                fake_input(self.display, X.KeyPress, key_code)
            for key_code in reversed(key_codes):
                fake_input(self.display, X.KeyRelease, key_code)
            self.display.sync()  # only now, so that no key is down long enough to auto-repeat
            time.sleep(delay_seconds)  # an immediate second press would count as auto-repeat

    def start_game(self):
        """Press Play Game, and return the main window's snapshot."""
        if self.snapshot.is_plain:
            self.click("Play Game")
        else:
            self.press("Return")
        return self.wait_for_screen(game.GAME_SCREEN)

    # The window manager

    @property
    def frame(self):
        """Return the X window that Tk wraps around the Toplevel."""
        return self.display.create_resource_object("window", self.snapshot.id).query_tree().parent

    def create_client_message(self, type_name, *values):
        data = 32, [*values, 0, 0, 0, 0][:5]
        message_type = self.display.intern_atom(type_name)
        return protocol.event.ClientMessage(window=self.frame, client_type=message_type, data=data)

    def close_window(self):
        """Send what a window manager sends when the window's X is clicked."""
        atom = self.display.intern_atom("WM_DELETE_WINDOW")
        self.frame.send_event(self.create_client_message("WM_PROTOCOLS", atom))
        self.display.sync()

    def resize_window(self, width, height, **position):
        """Resize the window, and move it to any `x` and `y` in `position`."""
        self.move_pointer([50, 50])  # with no window manager, the focus may follow the pointer
        self.frame.configure(width=width, height=height, **position)
        self.display.sync()
        return self.wait_for_snapshot(lambda snapshot: snapshot.size == (width, height))

    def set_maximised(self, is_maximised=True):
        """Ask the window manager to maximise or restore the window."""
        names = "_NET_WM_STATE_MAXIMIZED_VERT", "_NET_WM_STATE_MAXIMIZED_HORZ"
        atoms = map(self.display.intern_atom, names)
        request = self.create_client_message("_NET_WM_STATE", int(is_maximised), *atoms)
        self.display.screen().root.send_event(request, X.SubstructureRedirectMask)
        self.display.sync()
        screen_width, _ = self.screen.size
        return self.wait_for_snapshot(lambda s: (s.size[0] == screen_width) == is_maximised)
