"""Take a screenshot of every window and state, and list any text that had to shrink to fit.

python -m tests.gui.gallery DIRECTORY [maximised]

Whether text fits depends on the fonts, so this is not a test. Run it with Arial or Liberation Sans.
"""

import sys
import tempfile
from pathlib import Path

import icebreaker as game
from tests import ROOT
from tests.gui.driver import App
from tests.gui.screens import get_screen
from tests.support.bots import write_bot
from tests.support.rounds import create_record

# Runs the game, and prints each text whose font shrink_to_fit() has reduced.
SHRINK_REPORTER = """
import sys
import icebreaker
shrink_to_fit, reported = icebreaker.ScalingMixin.shrink_to_fit, set()
def report_shrinking(window, item):
    shrink_to_fit(window, item)
    if hasattr(item, "max_height"):
        full_size = window.scale_options(item.config)["font"][1]
        size = int(window.tk.splitlist(window.itemcget(item.id, "font"))[1])
        if size < full_size and item.getText() not in reported:
            reported.add(item.getText())
            print(f"shrunk from {full_size} to {size} points: {item.getText()!r}", flush=True)
icebreaker.ScalingMixin.shrink_to_fit = report_shrinking
icebreaker.main(sys.argv[1:])
"""
MIDDLE_POSITION = "........../......x.../...x.B..x./...xR.xx../x..x.x.x../........../.........."
WON_POSITION = "....../.x.x../.xBRx./..xxx./....../...x.."
# The clicks of a round on 10x7, which Red wins
ROUND = [(1, 3), (7, 3), (8, 4), (2, 3), (2, 2), (7, 4), (8, 3), (3, 2), (3, 3), (7, 2), (8, 2)]
ROUND += [(4, 3), (4, 4), (7, 1), (9, 2), (5, 4), (4, 5), (8, 3), (8, 1), (5, 5), (3, 4), (8, 2)]
ROUND += [(9, 1), (2, 4), (3, 3), (0, 0), (8, 1), (4, 2), (2, 2), (7, 0), (9, 1), (1, 1), (2, 1)]
ROUND += [(9, 2), (9, 0), (1, 2), (3, 1), (8, 1), (8, 0), (4, 1), (2, 1), (9, 1), (9, 0), (2, 0)]
ROUND += [(2, 2), (8, 0)]
BLUNDER_GAME = create_record(game.read_position("R.../..x./...B"), [((0, 1), (0, 0))])


def click_slowly(app, *targets):
    app.get_snapshot_after_delay()  # a new window may still be being maximised
    for target in targets:
        app.click(target)
        app.get_snapshot_after_delay(0.1)  # openbox misplaces clicks with no interval between them


def wait_for_hint(app):
    return app.wait_for_snapshot(lambda s: s.get_marked_move(game.ADVISED_STYLE))


def visit_match(app):
    yield "splash"
    app.start_game()
    yield "start"
    click_slowly(app, *ROUND[:9], ROUND[7])
    yield "invalid"
    click_slowly(app, *ROUND[9:])
    app.wait_for_texts("Red wins!")
    yield "celebration"
    app.get_snapshot_after_delay(game.WIN_ANIMATION_SECONDS)
    yield "won"
    app.click("CONTINUE")
    app.wait_for_screen(game.SCORE_SCREEN)
    yield "score"
    app.click("Review")
    app.wait_for_texts("SHOW LINE")
    yield "review"
    app.press("End")
    yield "review-end"


def visit_blunder(app):
    app.press("Home")
    app.wait_for_substring("threw away")
    yield "blunder"
    app.press("b")
    app.wait_for_substring("The better line")
    yield "better-line"
    app.press("Escape", "l")
    app.wait_for_substring("After the turn played")
    app.press("Right")
    yield "played-line"
    app.press("Escape", "F1")
    yield "review-help"
    app.press("Escape", "ctrl+r")
    app.wait_for_screen(game.GAME_SCREEN)
    app.press("h")
    wait_for_hint(app)
    yield "retry"


def visit_hints(app):
    app.start_game()
    app.press("h")
    wait_for_hint(app)
    yield "hint"
    app.press("h")
    app.wait_for_substring("Blue broke")
    app.press("Right")
    yield "reply"
    app.press("F1")
    yield "help"
    app.press("Escape", "q")
    yield "bye"


def visit_proofs(app):
    app.start_game()
    app.press("h")
    app.wait_for_substring("wins in")
    app.get_snapshot_after_delay(game.HINT_SECONDS)
    yield "proved"
    click_slowly(app, (2, 1), "UNDO", (2, 1), "HINT")
    app.get_snapshot_after_delay(game.HINT_SECONDS)
    yield "break"


def visit_puzzles(app):
    click_slowly(app, "5x5", "3")
    app.press("Tab")
    yield "choices"
    app.click("Puzzle")
    app.wait_for_screen(game.GAME_SCREEN)
    app.press("equal")
    app.wait_for_substring("win in 3")
    yield "puzzle"
    for screenshot_name, feedback in ("coach", "1 turn to go"), ("solved", "Solved, "):
        app.wait_for_snapshot(lambda s: not s.is_disabled("HINT"))
        app.press("h")
        wait_for_hint(app)
        yield "puzzle-hint"
        app.press("h", "h")
        app.wait_for_substring(feedback)
        app.get_snapshot_after_delay(game.WIN_ANIMATION_SECONDS)
        yield screenshot_name


def visit_coach(app):
    app.press("p")
    app.wait_for_screen(game.GAME_SCREEN)
    click_slowly(app, (0, 1), (0, 0))
    app.wait_for_substring(game.TRY_AGAIN)
    yield "coach-reason"


def visit_level_offer(app):
    app.start_game()
    click_slowly(app, (1, 0), (2, 2))
    app.press("space")
    app.wait_for_screen(game.SCORE_SCREEN)
    yield "offer"
    app.press("r")
    app.wait_for_texts("No clear mistake")
    yield "calm"


def visit_large_board(app):
    yield "large-splash"
    app.start_game()
    app.wait_for_snapshot(lambda s: s.water)
    app.press("space")
    app.wait_for_texts("RESUME")
    yield "large"


def visit_bot(app):
    yield "bot-splash"
    app.start_game()
    click_slowly(app, *ROUND[:2])
    app.wait_for_substring("forfeits")
    yield "forfeit"


def visit_history(app):
    yield "game-list"
    app.click("Game 2")
    app.wait_for_texts("PLAY ON")
    yield "unfinished"


def visit_damaged_save(app):
    yield "damaged-save"


def generate_scenarios(directory):
    """Yield each scenario's function and options. They share the saved files in `directory`."""
    yield visit_match, []
    (directory / "blunder.txt").write_text(game.format_game(BLUNDER_GAME))
    yield visit_blunder, ["--game", directory / "blunder.txt"]
    yield visit_hints, ["--position", MIDDLE_POSITION, "--blue", "4"]
    yield visit_proofs, ["--position", WON_POSITION]
    yield visit_puzzles, []
    yield visit_coach, ["--position", "R.../..x./...B"]
    yield visit_level_offer, ["--position", "R.../..xx/...B", "--blue", "3"]
    rule_options = ["--misere", "--no-diagonals"]
    yield visit_large_board, ["--size", "16x16", *rule_options, "--red", "8", "--blue", "8"]
    yield visit_bot, ["--blue", write_bot(directory / "my_first_bot.py", "return {}['step']")]
    yield visit_history, ["--game", directory / game.HISTORY_FILE_NAME]
    (directory / "match.txt").write_text("1. (1, 3) (5, 5) 2. (0, 0) (4, 4)")
    yield visit_damaged_save, []


def main(output_directory, is_maximised=False):
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    screen = get_screen(1920, 1080, has_window_manager=True) if is_maximised else None
    command = [sys.executable, "-c", SHRINK_REPORTER]
    with tempfile.TemporaryDirectory() as directory:
        env = {"ICEBREAKER_SAVE": str(Path(directory, "match.txt"))}
        for visit, options in generate_scenarios(Path(directory)):
            with App(*options, command=command, screen=screen, env=env, cwd=ROOT) as app:
                if is_maximised:
                    app.set_maximised()
                    app.get_snapshot_after_delay()
                for name in visit(app):
                    app.get_snapshot_after_delay()
                    app.take_screenshot().save(Path(output_directory, f"{name}.png"))
                if visit is visit_bot:
                    assert "KeyError" in app.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
