"""Constant folding and dead code elimination, on small programs."""

import itertools
from textwrap import dedent

import pytest

from tests.hand_in import dead_code
from tests.hand_in.folding import fold_guards

CONDITIONS = ["EXTRAS", "not EXTRAS", "MILESTONE >= 2", "flag", "MILESTONE < 3 and (flag or not 1)"]
BANNER = "# " + "=" * 30 + "\n# {}\n# " + "=" * 30 + "\n"


def run_function(source, constants, flag):
    namespace = dict(constants)
    exec(source, namespace)
    return namespace["function"](flag, [])


@pytest.mark.parametrize("has_else", [False, True])
def test_folding_preserves_the_behaviour_of_every_chain_of_three_branches(has_else):
    for first, second, third in itertools.product(CONDITIONS, repeat=3):
        source = dedent(f"""\
            def function(flag, trace):
                if {first}:
                    # first
                    trace.append(1)
                elif {second}:
                    if {third}:
                        trace.append(2)
                elif {third}:
                    trace.append(3)
                {"else:" if has_else else "if flag:"}
                    trace.append(4)
                return trace
            """)
        for milestone in 1, 3:
            constants = {"MILESTONE": milestone, "EXTRAS": False}
            folded = fold_guards(source, constants)
            assert ("# first" in folded) == ("append(1)" in folded)
            for flag in False, True:
                assert run_function(folded, {}, flag) == run_function(source, constants, flag)


def test_folding_deletes_only_the_comments_of_a_deleted_guard():
    source = dedent("""\
        def function():
            # Only the guard
            if EXTRAS:
                first()

            # The guard and the call
            if EXTRAS:
                second()
            third()
        """)
    expected = "def function():\n    # The guard and the call\n    third()\n"
    assert fold_guards(source, {"EXTRAS": False}) == expected


def test_folding_keeps_the_text_of_a_multi_line_string():
    source = 'def function(*_):\n\tif not EXTRAS:\n\t\treturn """é\n\t\tb"""\n'
    assert run_function(fold_guards(source, {"EXTRAS": False}), {}, None) == "é\n\t\tb"


def test_an_unreachable_definition_is_deleted_with_its_comment():
    source = dedent("""\
        # Heading
        A = 1
        # about B
        B = 2
        C = 3

        # Unused heading
        D = B

        print(C)
        def main(): return A
        """)
    expected = "# Heading\nA = 1\nC = 3\n\nprint(C)\ndef main(): return A\n"
    result = dead_code.remove_unreachable(source, {"main"})
    assert dead_code.normalise_blank_lines(result) == expected.replace("\n\n", "\n\n\n")


def test_only_empty_sections_are_deleted():
    empty, full = BANNER.format("Empty") + "\n", BANNER.format("Full") + "A = 1\n"
    assert dead_code.remove_empty_sections(empty + empty + full + empty) == full


def test_a_global_statement_keeps_only_the_names_that_its_function_uses():
    source = "def f():\n    global a, b\n    a = 1\ndef g():\n    global b\n\n    pass\n"
    expected = "def f():\n    global a\n    a = 1\ndef g():\n    pass\n"
    assert dead_code.remove_unused_global_names(source) == expected
