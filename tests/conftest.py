"""Settings that all the tests share."""

import os
import signal

from hypothesis import settings

# Saving is off for every test and its subprocesses, unless a test names a temporary file.
os.environ["ICEBREAKER_SAVE"] = ""

# A shell's background jobs ignore SIGINT, and the tests' subprocesses would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
