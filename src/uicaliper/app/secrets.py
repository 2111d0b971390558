"""Text from the environment that no message or picture may show."""

import os
import re

from uicaliper.desktop.tree.secrets import SECRET_PREFIX, check_secret
from uicaliper.model.actions import MASK
from uicaliper.model.errors import BadInput

_SHORTEST_PART = 4  # a shorter secret is part of many a text by chance


class Secret(str):
    """pytest prints a test's variables by their `repr`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(MASK)


def secrets_in(text: str) -> list[str]:
    """Also those in a text that was made from one, as by adding a line break, which is a plain `str` again."""
    given = {value for name, value in os.environ.items() if name.startswith(SECRET_PREFIX) and value}
    found = [
        value for value in given if value == text.strip() or (len(value) >= _SHORTEST_PART and value in text)
    ]
    return [text] if isinstance(text, Secret) else found


def secret(variable: str) -> str:
    """The value of an environment variable, for `App` to type and then keep out of its messages and pictures.

    `secret("PASSWORD")` is short for `secret("UICALIPER_SECRET_PASSWORD")`. Where a name such as
    `UICALIPER_SECRET_SIGN_IN__TEXT` is not set, `UICALIPER_SECRET_TEXT` serves, as it does for a replay.
    """
    __tracebackhide__ = True
    if not re.fullmatch(r"[A-Z0-9_]+", variable):
        # It is not quoted, since it may be the password itself.
        raise BadInput("secret() takes the name of a variable, in capitals, such as PASSWORD.")
    name = variable.removeprefix(SECRET_PREFIX)
    own, shared = SECRET_PREFIX + name, SECRET_PREFIX + name.rpartition("__")[2]
    if not (text := os.environ.get(own, os.environ.get(shared))):
        raise BadInput(f"The environment variable {own} is not set. Set it to the text to type.")
    check_secret(own if own in os.environ else shared, text := Secret(text))
    return text
