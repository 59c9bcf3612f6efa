"""Run a program, and log each of its line numbers: `python trace_lines.py LOG PROGRAM`."""

import os
import runpy
import sys


def main():
    _, log_path, program_path = sys.argv
    logged_lines = set()

    def trace(frame, event, argument):
        if frame.f_code.co_filename != program_path:
            return None
        if frame.f_lineno not in logged_lines:
            logged_lines.add(frame.f_lineno)
            print(frame.f_lineno, file=log, flush=True)  # the process may be killed at any time
        return trace

    sys.path[0] = os.path.dirname(program_path)
    with open(log_path, "a") as log:
        sys.settrace(trace)
        runpy.run_path(program_path, run_name="__main__")


if __name__ == "__main__":
    main()
