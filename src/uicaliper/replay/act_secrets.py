"""What `act` has typed into an app and must not be quoted. The app may show it after a later call, such as a click."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from uicaliper.desktop.markdown import escaping
from uicaliper.desktop.tree.secrets import SECRET_PREFIX
from uicaliper.model.actions import MASK
from uicaliper.model.window import Window
from uicaliper.record.repeats import KnownSecrets

_LEAST_CHARS = 4  # a shorter password is many a word or number by chance


@dataclass
class Typed:
    passwords: set[str] = field(default_factory=set)
    unseen: set[str] = field(default_factory=set)
    """It was typed where no tree tells, and did not appear."""

    @property
    def all(self) -> set[str]:
        return self.passwords | self.unseen


# By pid, since a password that is typed in one window may show in the next.
_typed = defaultdict[int, Typed](Typed)


def typed_into(window: Window) -> Typed:
    return _typed[window.pid]


def typed_passwords() -> set[str]:
    """Into any app, since one that is started again may remember them."""
    return set[str]().union(*(typed.passwords for typed in list(_typed.values())))


def passwords_in_variables() -> set[str]:
    """An app may show a password in answer to a later command, which can know it only from these."""
    return {value for name, value in os.environ.items() if name.startswith(SECRET_PREFIX) and value}


def mask_of(passwords: set[str]) -> Callable[[str], str]:
    """It knows each password as Markdown, JSON and `repr` spell it. A short word or number must stand alone."""
    forms = passwords | {
        form
        for text in passwords
        for form in (
            escaping.inline(text),
            escaping.cell(escaping.inline(text)),
            repr(text)[1:-1],
            repr(f'"{text}')[2:-1],
            json.dumps(text, ensure_ascii=False)[1:-1],
        )
    }
    anywhere = KnownSecrets(forms).out_of_text
    words = "|".join(re.escape(text) for text in passwords if len(text) >= _LEAST_CHARS)
    alone = re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])")
    return (lambda text: alone.sub(MASK, anywhere(text))) if words else anywhere
