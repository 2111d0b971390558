"""Text that was read from pixels."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels

# Icons mostly read below this. Of the edits of small text that are read above it, one in fifty has a wrong character.
SURE = 0.8


class Word(msgspec.Struct, frozen=True):
    text: str
    box: Rect
    confidence: float
    """The probability of its least sure character."""


class TextLine(msgspec.Struct, frozen=True):
    """Words that stand side by side, such as a label, a cell or a line of a paragraph. There is at least one."""

    words: tuple[Word, ...]
    box: Rect
    """Around the ink, in the pixels that were read."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def confidence(self) -> float:
        return min(word.confidence for word in self.words)

    @property
    def is_sure(self) -> bool:
        """Whether it may be quoted. Even then it may have l for I, or O for 0, which many fonts draw alike."""
        return self.confidence >= SURE

    @property
    def may_have_caret(self) -> bool:
        """A caret at either end is read, with confidence, as a bar. A table that is made of text has several."""
        return self.text.count("|") == 1 and "|" in (self.text[0], self.text[-1])

    def moved(self, dx: int, dy: int) -> "TextLine":
        words = tuple(Word(word.text, word.box.moved(dx, dy), word.confidence) for word in self.words)
        return TextLine(words, self.box.moved(dx, dy))


ReadLine = Callable[[Pixels, Rect], TextLine | None]
"""The type of `ocr.read.read_line`, for pure code that is given it."""


class Places(NamedTuple):
    """Where all the text is that touches a region, as far as that is known without the detector."""

    lines: list[Rect]
    """Each holds one whole line, or an icon, and no other ink."""
    unclear: list[Rect]
    """These may hold any text, or a part of one."""


PlacesIn = Callable[[Rect], Places]


def folded(text: str) -> str:
    """For comparing a reading with another text. Spaces and the width of characters are not read reliably."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def holds(reading: str, wanted: str) -> bool:
    """Whether text from pixels holds `wanted`. No letter or digit may differ, but for l and I, which look the same.

    A space may be missed anywhere, but is invented only beside a sign or a Japanese character.
    """
    reading, wanted = (unicodedata.normalize("NFKC", text).replace("I", "l") for text in (reading, wanted))
    wanted = " ".join(wanted.split())
    pattern = ""
    for before, character in zip(" " + wanted, wanted, strict=False):
        pair = before + character
        if character == " ":
            pattern += r"(?:\s+|(?<!\d)|(?!\d))"  # but `1 2` is not 12
        elif before == " " or (pair.isalnum() and not any(map(is_wide, pair))):
            pattern += re.escape(character)
        else:
            pattern += " ?" + re.escape(character)
    return re.search(pattern, reading) is not None


def is_wide(character: str) -> bool:
    """As kana and kanji are."""
    return unicodedata.east_asian_width(character) in "WF"
