"""Decide which texts of a page or a widget are covered in its picture, and which are kept out of its tree."""

import bisect
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from uicaliper.model.secret_names import names_a_secret

# x, y, width and height in the screen's own units: CSS pixels, or Qt's device-independent ones.
Area = tuple[float, float, float, float]

_FEWEST_LETTERS = 3  # A shorter text is part of many a word by chance, and is no password.


class Text(NamedTuple):
    """A `field` has it as its value and a `caption` inside a field's frame. A `password` is drawn as dots."""

    kind: Literal["text", "typed", "field", "caption", "password"]
    text: str
    areas: Sequence[Area]
    labels: Sequence[str] = ()
    """Of a field that could hold a password."""

    @property
    def is_in_a_field(self) -> bool:
        return self.kind in ("field", "caption")


def holding(texts: Sequence[Text], secrets: Iterable[str]) -> list[Text]:
    """Those that show a secret, or a part of one that goes on in the next text."""
    shown = [text for text in texts if text.areas and text.kind != "password"]
    parts = [_squeezed(text.text) for text in shown]
    whole, ends = "".join(parts), list(itertools.accumulate(map(len, parts)))
    found = set[int]()
    for secret in secrets:
        if len(letters := _squeezed(secret)) < _FEWEST_LETTERS:
            word = finder([secret])
            found.update(at for at, text in enumerate(shown) if word.search(spaced(text.text)))
            continue
        for match in re.finditer(re.escape(letters), whole):
            found.update(range(bisect.bisect(ends, match.start()), bisect.bisect_left(ends, match.end()) + 1))
    return [shown[at] for at in sorted(found)]


def suspected_label(text: Text) -> str | None:
    """The label by which a field seems to show a password in clear."""
    labels = text.labels if text.areas and len(text.text) >= _FEWEST_LETTERS else ()
    return next((spaced(label) for label in labels if names_a_secret(label)), None)


def spaced(text: str) -> str:
    """As in an accessible name."""
    return " ".join(re.sub("[\u200b\u00ad]", "", text).split())


def finder(texts: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them in a text that is `spaced`. A short one counts only as a word."""
    forms = (
        re.escape(text) if len(text) >= _FEWEST_LETTERS else rf"(?<!\w){re.escape(text)}(?!\w)"
        for text in set(map(spaced, texts))
        if text
    )
    return re.compile("|".join(forms) or "(?!)")


def _squeezed(text: str) -> str:
    return spaced(text).replace(" ", "")
