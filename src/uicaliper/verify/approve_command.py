"""Word the `approve` command that a failure offers, and stamp the pictures that it may take.

The review page builds the same command in the browser, from `command_line` and `screen_word`.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence

from uicaliper.model.findings import Comparison
from uicaliper.verify.causes import cause_ids, status_of

# 30 bits. A changed picture is taken for one of 100 reviewed ones once in ten million times, and the
# stamps of 1,000 screens still fit the command line of Windows.
STAMP_CHARS = 6
STAMP_PREFIX = "stamp:"

_BARE = re.compile(r"[\w./:=+-]+")
# Between double quotes, only these mean something to sh, cmd or PowerShell, which takes curly quotes too.
_ACTIVE_IN_QUOTES = re.compile('["“”„$`%!\\\\]')


def stamp_of(name: str, fingerprint: str) -> str:
    """Tells one screen's picture from any other."""
    import base64
    import hashlib  # slow to load, and a pass needs none

    digest = hashlib.sha256(f"{name}\0{fingerprint}".encode(errors="backslashreplace")).digest()
    return base64.b32encode(digest).decode()[:STAMP_CHARS].lower()


def screen_word(result: Comparison) -> str:
    """The screen as a word of the command. A name that some shell or `approve` would misread gives way to its stamp."""
    name = result.name
    is_plain = name.isprintable() and not (_ACTIVE_IN_QUOTES.search(name) or re.search(r"^-|[*?]", name))
    return _quoted(name) if is_plain or not result.stamp else f"{STAMP_PREFIX}{result.stamp}"


def command_line(arguments: Iterable[str]) -> str:
    """`arguments` are BEFORE, AFTER and the flags of the check. Names and more flags can follow."""
    return " ".join(["uicaliper", "approve", *map(_quoted, arguments)])


def approve_command(
    arguments: Sequence[str],
    results: Sequence[Comparison],
    *,
    causes: Collection[str] = (),
    screens: Collection[str] = (),
) -> str:
    """The command that takes these screens, and those whose only changes are these causes, as they are now."""
    named = [result for result in results if result.name in screens]
    touched = [r for r in results if r.name in screens or not cause_ids(r).isdisjoint(causes)]
    words = [command_line(arguments), *map(screen_word, named), *(f"--cause {id}" for id in causes)]
    if any(status_of(result) == "missing" for result in touched):
        words.append("--delete")
    if touched and all(result.stamp for result in touched):
        words.append(f"--reviewed {''.join(result.stamp for result in touched)}")
    return " ".join(words)


def _quoted(word: str) -> str:
    """For sh, cmd and PowerShell alike where that can be done, and otherwise for sh."""
    if _BARE.fullmatch(word):
        return word
    return shlex.quote(word) if _ACTIVE_IN_QUOTES.search(word) else f'"{word}"'
