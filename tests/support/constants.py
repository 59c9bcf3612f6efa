"""Edit the constants in the game's source, as a student would."""

import re


def set_constants(source, **constants):
    """Return `source` with new values for `constants`, each of which is defined on one line."""
    for name, value in constants.items():
        line = f"{name} = {value!r}  # edited"
        source, count = re.subn(rf"(?m)^{name}(: .+?)? = .*", lambda _, line=line: line, source)
        assert count == 1, f"{name} is defined {count} times"
    return source
