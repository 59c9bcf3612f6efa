"""One bot in its own process: its moves, its faults and its environment."""

import multiprocessing
import random
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import icebreaker as game
from tests.support.bots import (
    FIRST_MOVE,
    RANDOM_MOVE,
    TIMEOUT_SECONDS,
    is_process_running,
    read_readme_bot,
    wait_until,
    write_bot,
)

POSITION = game.read_position("R.../..x./...B")
MOVES = game.generate_moves(POSITION)
NEXT_POSITION = game.do_move(POSITION, MOVES[0])


@pytest.fixture
def bot_path(tmp_path):
    return tmp_path / "My Bot.py"


@pytest.fixture
def create_bot(bot_path):
    """Return a function that writes a bot and returns its BotProcess."""
    with ExitStack() as stack:

        def create(body=RANDOM_MOVE, top_level="", seed=None):
            bot = game.BotProcess(write_bot(bot_path, body, top_level), seed)
            return stack.enter_context(closing(bot))

        yield create
    assert multiprocessing.active_children() == []


def get_forfeit(bot, seconds=TIMEOUT_SECONDS):
    with pytest.raises(game.ForfeitError) as error:
        bot.get_move(POSITION, seconds)
    return error.value


def test_the_readme_bot_beats_a_random_player(create_bot, bot_path):
    bot, rng = create_bot(seed=1), random.Random(1)
    bot_path.write_text(read_readme_bot())
    players = [
        lambda position: bot.get_move(position, TIMEOUT_SECONDS),
        lambda position: rng.choice(game.generate_moves(position)),
    ]
    results = list(game.play_match(players, game.read_position("R..../...../...../....B"), 40, 1))
    assert not any(result.game_record.forfeit for result in results)
    win_count = sum(result.winner_index == 0 for result in results)
    assert game.get_score_interval(win_count, 40)[0] > 0.5


def test_poll_move_returns_none_until_the_bot_has_moved(create_bot, tmp_path):
    flag_path = tmp_path / "flag"
    bot = create_bot(
        f"while not os.path.exists({str(flag_path)!r}): time.sleep(0.01)\n{FIRST_MOVE}"
    )
    assert bot.poll_move() is None
    bot.request_move(POSITION, TIMEOUT_SECONDS)
    assert bot.poll_move() is None
    flag_path.touch()
    assert wait_until(bot.poll_move) == MOVES[0]
    assert bot.poll_move() is None


def test_a_new_request_supersedes_one_that_is_running(create_bot, tmp_path):
    flag_path = tmp_path / "flag"
    hang = f"if position.player == 'Red': open({str(flag_path)!r}, 'w').close(); time.sleep(999)"
    bot = create_bot(f"{hang}\n{FIRST_MOVE}")
    bot.request_move(POSITION, 999)
    wait_until(flag_path.exists)
    bot.request_move(NEXT_POSITION, TIMEOUT_SECONDS)
    assert wait_until(bot.poll_move) == game.generate_moves(NEXT_POSITION)[0]


def test_a_new_request_discards_an_unread_move(create_bot):
    bot = create_bot(FIRST_MOVE)
    bot.request_move(POSITION, TIMEOUT_SECONDS)
    assert bot.child.connection.poll(TIMEOUT_SECONDS)
    assert bot.get_move(NEXT_POSITION, TIMEOUT_SECONDS) == game.generate_moves(NEXT_POSITION)[0]


@pytest.mark.parametrize(
    "expression",
    ["[[1, 0], [0, 0]]", "(Index(1), Index(0)), (0, 0)"],
)
def test_squares_of_other_types_become_tuples_of_int(create_bot, expression):
    index_class = "class Index:\n def __init__(s, n): s.n = n\n def __index__(s): return s.n"
    move = create_bot(f"return {expression}", index_class).get_move(POSITION, TIMEOUT_SECONDS)
    assert repr(move) == "((1, 0), (0, 0))"


@pytest.mark.parametrize(
    ("body", "top_level", "expected"),
    [
        ("return (3, 0), (0, 0)", "", ": cannot step to (3, 0), because it is not one step"),
        ("return (1, 0), (2, 1)", "", ": cannot break (2, 1) after the step to (1, 0), because"),
        ("return (1, 0), (-1, 0)", "", ": cannot break (-1, 0)"),
        ("pass", "", ": get_move returned None, not (step_square, break_square)"),
        ("return 1, 0", "", ": get_move returned (1, 0), not"),
        ("return (1.5, 0), (0, 0)", "", ": get_move returned ((1.5, 0), (0, 0)), not"),
        ("return game.generate_moves(position)", "", ": get_move returned [((1, 0), (0, 0)), "),
        ("return divide()", "def divide(): 1 / 0", ", line 5: ZeroDivisionError: division by zero"),
        ("random.choice([])", "", ", line 4: IndexError: "),
        ("return get_move(position)", "", ", line 4: RecursionError: "),
        ("raise ValueError('a\\nb' * 999)", "", ", line 4: ValueError: a ba b"),
        ("raise KeyboardInterrupt", "", ", line 4: KeyboardInterrupt"),
        ("pass", "import no_such_module", ", line 5: ModuleNotFoundError: "),
        ("return (", "", ", line 4: SyntaxError: "),
        ("pass", "del get_move", ": defines no function get_move(position)"),
        ("sys.exit()", "", ", line 4: called sys.exit()"),
        ("pass", "exit()", ", line 5: called sys.exit()"),
        ("input('Move? ')", "", ", line 4: called input()"),
        ("while True: print('x' * 99)", "", ", line 4: printed more than 100,000 bytes"),
        ("os._exit(3)", "", ": its process exited with status 3"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_forfeits_with_its_file_line_cause_and_position(
    create_bot, body, top_level, expected
):
    error = get_forfeit(create_bot(body, top_level))
    assert error.cause.startswith(f"My Bot.py{expected}")
    assert error.cause.isprintable() and len(error.cause) < 150
    cause, position_text = str(error).split("\n", 1)
    assert (cause, game.read_position(position_text)) == (error.cause, POSITION)


def test_one_long_print_before_a_legal_move_forfeits(create_bot, capsys):
    assert "printed more than" in get_forfeit(create_bot(f"print('x' * 10**6)\n{FIRST_MOVE}")).cause
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("body", ["while True: pass", "time.sleep(999)"])
def test_a_timeout_names_the_running_line(create_bot, body):
    assert get_forfeit(create_bot(body), 0.1).cause == "My Bot.py, line 4: timed out after 0.1 s"


def test_an_uninterruptible_operation_times_out(create_bot):
    bot = create_bot("sum(range(10**15))")
    assert get_forfeit(bot, 0.1).cause == "My Bot.py: timed out after 0.1 s"


def test_loading_is_not_charged_to_a_move(create_bot):
    assert create_bot(FIRST_MOVE, "time.sleep(1.5)").get_move(POSITION, 1) == MOVES[0]


def test_any_time_limit_is_accepted(create_bot):
    assert create_bot(FIRST_MOVE).get_move(POSITION, 1e300) == MOVES[0]


def test_a_bot_is_loaded_once_and_again_after_a_forfeit(create_bot):
    bot = create_bot("return game.generate_moves(position)[indexes.pop()]", "indexes = [1, 0]")
    for _ in range(2):
        assert [bot.get_move(POSITION, TIMEOUT_SECONDS) for _ in range(2)] == MOVES[:2]
        assert "IndexError" in get_forfeit(bot).cause


def test_a_deleted_file_forfeits(create_bot, bot_path):
    bot = create_bot()
    bot_path.unlink()
    assert "FileNotFoundError" in get_forfeit(bot).cause


def test_a_process_that_cannot_start_forfeits(create_bot, monkeypatch):
    def fail_to_start(*arguments):
        raise BlockingIOError

    monkeypatch.setattr(game, "ChildProcess", fail_to_start)
    assert get_forfeit(create_bot()).cause == "My Bot.py: its process could not be started"


def test_output_goes_to_stderr_even_before_a_forfeit(create_bot, capfd):
    bot = create_bot("print('é'); print('b', file=sys.stderr); os.write(1, b'raw'); 1 / 0")
    get_forfeit(bot)
    output = capfd.readouterr()
    assert (output.out, output.err.split()) == ("", ["é", "b"])


def test_a_bot_imports_sibling_modules_and_the_running_game(create_bot, tmp_path):
    (tmp_path / "helper.py").write_text("import icebreaker\nPATH = icebreaker.__file__")
    (tmp_path / "icebreaker.py").write_text("raise ImportError('an old copy of the game')")
    top_level = f"import helper\nassert helper.PATH == {game.GAME_PATH!r}\n"
    top_level += "if __name__ == '__main__': input()"
    assert create_bot(FIRST_MOVE, top_level).get_move(POSITION, TIMEOUT_SECONDS) == MOVES[0]


def test_a_seed_repeats_the_moves_and_leaves_the_games_generators_unchanged(create_bot):
    def get_moves(seed):
        bot = create_bot(seed=seed)
        return [bot.get_move(POSITION, TIMEOUT_SECONDS) for _ in range(12)]

    states = random.getstate(), game.dice.getstate()
    assert get_moves(1) == get_moves(1) != get_moves(2)
    assert (random.getstate(), game.dice.getstate()) == states


@pytest.mark.parametrize("last_line", [FIRST_MOVE, "1 / 0"])
def test_a_process_that_a_bot_starts_ends_with_it(create_bot, tmp_path, last_line):
    id_path = str(tmp_path / "id")
    start = "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])"
    bot = create_bot(
        f"{start}\nwith open({id_path!r}, 'w') as f: print(child.pid, file=f)\n{last_line}"
    )
    bot.request_move(POSITION, TIMEOUT_SECONDS)
    assert bot.child.connection.poll(TIMEOUT_SECONDS)
    bot.close()
    wait_until(lambda: not is_process_running(int(Path(id_path).read_text())))


@pytest.mark.parametrize("accessor", [game.get_legal_steps, game.get_player_square])
def test_accessor_names_the_valid_players_for_a_wrong_name(accessor):
    with pytest.raises(ValueError, match="must be 'Red' or 'Blue', not 'red'"):
        accessor(game.get_default_position(), "red")
