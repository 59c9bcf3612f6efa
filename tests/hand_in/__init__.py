"""The tool that makes a milestone's hand-in from the full game: `python -m tests.hand_in`.

archive      writes the zip, from the results of the modules below
program      makes the hand-in's source code, with folding, propagation, dead_code and imports
constants    chooses the constants that differ in a hand-in
resources    finds the images and modules that the hand-in needs
loading      executes source code without a display
validation   rejects a hand-in that could not start
editing      edits source code line by line, which preserves comments
"""
