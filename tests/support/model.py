"""An independent model of the main window, for two people. It shares no code with the game."""

ARROW_OFFSETS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
PLAYER_NAMES = ("Red", "Blue")
OFF_BOARD = "off the board"  # the action of clicking on neither a square nor a button


class Model:
    """A state is the scores at the start of a round, and its valid clicks. The rest is derived."""

    def __init__(self, column_count, row_count, diagonal, misere, scores=(0, 0)):
        self.column_count, self.row_count = column_count, row_count
        self.diagonal, self.misere = diagonal, misere
        self.history, self.index = [(scores, [])], 0  # the states that UNDO and REDO traverse
        self.load_state("No click yet")

    def load_state(self, click_message):
        start_scores, self.clicks = self.history[self.index]
        first_mover = sum(start_scores) % 2
        width, height = self.column_count, self.row_count
        self.piece_squares = [(0, (height - 1) // 2), (width - 1, height // 2)]
        for turn_index, step in enumerate(self.clicks[::2]):
            self.piece_squares[(first_mover + turn_index) % 2] = step
        self.water = set(self.clicks[1::2])
        self.mover = (first_mover + len(self.water)) % 2
        self.is_breaking = len(self.clicks) % 2 == 1
        self.cursor, self.click_message = self.piece_squares[self.mover], click_message
        squares = [(x, y) for x in range(width) for y in range(height)]
        self.valid_squares = [square for square in squares if not self.get_rejection_reason(square)]
        self.winner = None
        if not self.valid_squares:
            self.winner = self.mover if self.misere else 1 - self.mover
        self.scores = [wins + (self.winner == side) for side, wins in enumerate(start_scores)]

    def get_rejection_reason(self, square):
        dx, dy = (abs(a - b) for a, b in zip(square, self.piece_squares[self.mover], strict=True))
        if square == self.piece_squares[self.mover] and not self.is_breaking:
            return "is you, so click a dotted square"
        if square in self.piece_squares:
            return f"is occupied by {PLAYER_NAMES[self.piece_squares.index(square)]}"
        if square in self.water:
            return "is water"
        if not self.is_breaking and max(dx, dy) > 1:
            return "is not one move away"
        if not self.is_breaking and dx and dy and not self.diagonal:
            return "is a diagonal step"
        return None

    def get_status(self):
        """Return the player status message and the mouse click status message."""
        if self.winner is not None:
            return f"{PLAYER_NAMES[self.winner]} wins!", self.click_message
        name, square = PLAYER_NAMES[self.mover], self.piece_squares[self.mover]
        task = "break ice" if self.is_breaking else "move"
        return f"{name} at {square}: {task}", self.click_message

    def choose_action(self, rng):
        """Return a square, a button, a key or OFF_BOARD, but nothing that closes the window."""
        commands = ["UNDO", "u", "REDO", "ctrl+y", *ARROW_OFFSETS] * 2 + ["RESET", "ctrl+r"]
        if self.winner is not None:
            return rng.choice(commands)
        any_square = rng.randrange(self.column_count), rng.randrange(self.row_count)
        valid_square = rng.choice(self.valid_squares)
        return rng.choice([*commands, OFF_BOARD, *["space", any_square] * 4, *[valid_square] * 25])

    def store_state(self, state, is_undo_stop, click_message):
        """Make `state` the last in the history: a new entry, or else instead of the current one."""
        self.index += is_undo_stop
        self.history[self.index :] = [state]
        self.load_state(click_message)

    def apply_action(self, action):
        if action in ("UNDO", "u"):
            if self.index > 0:
                self.index -= 1
                self.load_state("UNDO")
        elif action in ("REDO", "ctrl+y"):
            if self.index + 1 < len(self.history):
                self.index += 1
                self.load_state("REDO")
        elif action in ("RESET", "ctrl+r"):
            if self.clicks:
                self.store_state((self.scores, []), True, "RESET")
            self.load_state("RESET")
        elif action in ARROW_OFFSETS:
            x, y = (a + b for a, b in zip(self.cursor, ARROW_OFFSETS[action], strict=True))
            if 0 <= x < self.column_count and 0 <= y < self.row_count:
                self.cursor = x, y
        elif action == OFF_BOARD:
            self.click_message = "NOT VALID: that is not a square"
        else:
            self.click_square(self.cursor if action == "space" else action)

    def click_square(self, square):
        if reason := self.get_rejection_reason(square):
            self.click_message = f"NOT VALID: {square} {reason}"
        else:
            verb = "broke the ice at" if self.is_breaking else "moved to"
            state = self.history[self.index][0], [*self.clicks, square]
            message = f"{PLAYER_NAMES[self.mover]} {verb} {square}"
            self.store_state(state, not self.is_breaking, message)
