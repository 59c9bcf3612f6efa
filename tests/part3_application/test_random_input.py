"""Seeded random input on every screen: nothing raises, and the state and the prompt stay true."""

import random

from tests.support.headless import (
    CLICK_OFF_BOARD,
    FAST_CONSTANTS,
    RUN_ONE_JOB,
    RUN_UNTIL_IDLE,
    Click,
    Drag,
    Wait,
    get_captions,
    get_prompt,
    load_game,
    run_script,
)
from tests.support.scripts import (
    LOW_NODE_LIMITS,
    SHORT_TIMEOUTS,
    SMALL_POSITION_TEXT,
    WIN_IN_5,
    get_state,
)

ACTION_COUNT = 500  # in each call of main()
KEYS = "left", "right", "up", "down", "tab", "shift+tab", "space", "return", "escape", "button 3"
EXIT_KEYS = "ctrl+q", "q", "space", "return"  # on the score screen, these may end the program
UNFINISHED_GAME = (
    '[Icebreaker "1"]\n[Blue "bot.py"]\n[Position "R.../..../...B"]\n1. (1, 1) (2, 1)\n'
)
FINISHED_GAME = (
    f'[Icebreaker "1"]\n[Score "2-1"]\n[Position "{SMALL_POSITION_TEXT}"]\n1. (1, 0) (1, 2)\n'
)
CLIPBOARD_TEXTS = (
    *(None, "hello", SMALL_POSITION_TEXT, WIN_IN_5, "Rx./xx./..B", UNFINISHED_GAME, FINISHED_GAME),
    f"{UNFINISHED_GAME}2. (3, 1)",
    f'[Icebreaker "1"]\n[Red "Level 2"]\n[Blue "Level 8"]\n[Position "{WIN_IN_5}"]\n1. (1, 1)',
    f'[Icebreaker "1"]\n[Position "{WIN_IN_5}"]\n[Forfeit "timeout"]\n[Result "Blue wins"]',
    f"{UNFINISHED_GAME}\n{FINISHED_GAME}\n" * 7,
)


def create_fake_bot_class(game, rng):
    """Return a BotProcess without a process, which moves at random and sometimes forfeits."""

    class FakeBot:
        def __init__(self, *_, **__):
            self.position = None

        def request_move(self, position, seconds):
            self.position = position

        def poll_move(self):
            position, self.position = self.position, None
            assert position == game.record.positions[-1], "the bot was not asked for this move"
            if rng.random() < 0.15:
                raise game.ForfeitError("bot.py: it failed", position)
            return rng.choice(game.generate_moves(position))

        def close(self):
            pass

    return FakeBot


def choose_action(game, rng):
    """Return any input that does not end the program, or else time for the scheduler."""
    buttons = [button for button in game.get_buttons() if button.caption != "Quit"]
    keys = [*KEYS, *(key for button in buttons for key in button.keys)]
    excluded_keys = EXIT_KEYS if game.screen == game.SCORE_SCREEN else EXIT_KEYS[:1]
    clicks = [Click(*button.bounds.get_centre()) for button in buttons if button.caption]
    weighted_choices = [
        (5, clicks),
        (3, [key for key in keys if key not in excluded_keys]),
        (3, [RUN_ONE_JOB, Wait(0.02), Wait(0.2), RUN_UNTIL_IDLE]),
        (1, [Click(rng.randrange(700), rng.randrange(400))]),
    ]
    if game.screen == game.SPLASH_SCREEN:
        weighted_choices.append((4, [*clicks[:4], "ctrl+v"]))
    if game.screen == game.GAME_SCREEN:
        squares = game.get_all_squares(len(game.board), len(game.board[0]))
        drag = Drag(game.players[game.player]["square"], rng.choice(squares))
        valid_squares = [square for square in squares if game.is_valid_square(square)]
        weighted_choices.append((1, [drag, rng.choice(squares)]))
        weighted_choices.append((12, [RUN_ONE_JOB] if game.is_computer_turn() else valid_squares))
    weights, choices = zip(*(pair for pair in weighted_choices if pair[1]), strict=True)
    return rng.choice(rng.choices(choices, weights)[0])


def check_main_window(game):
    """Assert that Part 1's variables, the record and the saved match agree."""
    record = game.record
    assert game.get_current_position() == (record.step_position or record.positions[-1])
    assert (game.task == game.BREAK) == (record.step_position is not None)
    assert game.winner == record.get_winner()
    if record.moves:
        assert record.positions[-1] == game.do_move(record.positions[-2], record.moves[-1])
    if not game.session.practice:
        has_scored = game.winner is not None and bool(record.moves or record.forfeit)
        assert sum(game.scores.values()) == sum(record.scores) + has_scored
        is_just_resumed = game.get_current_match() == game.session.resumed_match
        if game.count_squares(record) and not is_just_resumed:
            assert game.load_match().record == record


def check_prompt(game, rng):
    """Do what the prompt says, if it says anything, and assert the effect that it promises."""
    prompt, state = get_prompt(game), get_state(game)
    move_count, hint = len(game.record.moves), game.turn.hint
    squares = game.get_all_squares(len(game.board), len(game.board[0]))
    if "UNDO" in prompt:
        assert "UNDO" in get_captions(game), prompt
    if "close the help" in prompt:
        yield rng.choice(["RESET", CLICK_OFF_BOARD, *squares])
        assert (game.session.is_help_visible, get_state(game)) == (False, state)
    elif "anywhere else to see the score" in prompt:
        yield rng.choice(["RESET", CLICK_OFF_BOARD, *squares])
        assert game.screen == game.SCORE_SCREEN
    elif "CONTINUE to see the score" in prompt:
        yield "CONTINUE"
        assert game.screen == game.SCORE_SCREEN
    elif "dotted square to move" in prompt:
        yield (step := rng.choice(game.get_valid_moves()))
        assert game.record.get_pending_step() == (step,)
    elif "empty square of ice to break" in prompt:
        yield (square := rng.choice([square for square in squares if game.is_valid_square(square)]))
        assert game.record.moves[move_count][1] == square
    elif "HINT again plays this turn" in prompt:
        yield "HINT"
        assert game.record.moves[move_count:] == (hint.result.move,)
    elif "HINT again shows the break" in prompt:
        yield "HINT"
        assert "break" in game.click_message.getText() and get_state(game) == state
    elif "Click the board or press Space for the next" in prompt:
        yield rng.choice(["space", rng.choice(squares)])
        assert game.session.puzzle_search
    elif "Space to resume" in prompt:
        yield "space"
        assert not game.session.is_paused
    elif "is thinking" in prompt:
        yield rng.choice(squares)
        assert get_state(game) == state
    else:  # only the coach and a hint in progress may leave the next click unsaid
        assert game.session.practice or game.turn.is_hint_requested, prompt


def get_state_labels(game):
    """Return the names of the features that are in use."""
    is_in_use = {
        "practice": game.session.practice,
        "puzzle": game.get_puzzle(),
        "forfeit": game.record.forfeit,
        "pause": game.session.is_paused,
        "hint": game.turn.hint,
        "variation": game.screen == game.REVIEW_SCREEN and game.review.get_variation(),
        "continue": game.screen == game.SPLASH_SCREEN and game.session.saved_match,
    }
    return {game.screen, *(name for name, value in is_in_use.items() if value)}


def run_random_input(seed, directory):
    """Start the game several times with one saved match. Return the situations that occurred."""
    rng, situations = random.Random(seed), set()
    bot_path = directory / "bot.py"
    bot_path.touch()

    def script(game):
        for _ in range(ACTION_COUNT):
            situations.update(get_state_labels(game))
            game.clipboard = rng.choice(CLIPBOARD_TEXTS)
            game.dialog_path = rng.choice(["", directory, directory / "round.txt"])
            if game.screen == game.SPLASH_SCREEN and rng.random() < 0.5:
                game.dialog_path = game.get_history_path()
            if game.screen == game.GAME_SCREEN:
                check_main_window(game)
                if rng.random() < 0.2:
                    yield from check_prompt(game, rng)
                    continue
            yield choose_action(game, rng)

    for red, blue in ("human", bot_path), (bot_path, "2"), ("human", "human"):
        game = load_game(
            **FAST_CONSTANTS, **SHORT_TIMEOUTS, **LOW_NODE_LIMITS, BOARD_SIZES=("3x3", "4x3", "4x4")
        )
        game.BotProcess = create_fake_bot_class(game, rng)
        game.HARD_TIMEOUT_SECONDS = 0.5
        run_script(game, script, "--size", "4x3", "--red", red, "--blue", blue)
    return situations


def test_random_input_on_every_screen(tmp_path, monkeypatch):
    situations = set()
    for seed in range(3):
        directory = tmp_path / str(seed)
        directory.mkdir()
        monkeypatch.setenv("ICEBREAKER_SAVE", str(directory / "match.txt"))
        situations |= run_random_input(seed, directory)
        assert not list(directory.glob("*unreadable*"))
    screens = {"splash", "game", "score", "review", "game list"}
    features = {"practice", "puzzle", "forfeit", "pause", "hint", "variation", "continue"}
    assert situations == screens | features
