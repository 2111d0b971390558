"""Find typed text in a line that was read from pixels. A letter may be misread, but never missing."""

import difflib
import unicodedata
from typing import NamedTuple

from uicaliper.model.node import DOTS

# Signs that fonts draw alike, or that the reader confuses, each as the first of its group.
_GROUPS = "l1i|!ı", "o0ø°", "bßβ", "-–—−_一", "'`‘’´", '"“”', ":;", "x×", "*∗★☆水米", ".,·" + "".join(DOTS)
_ALIKE = {sign: group[0] for group in _GROUPS for sign in group}
CARETS = frozenset("l-")  # how a caret that was not cut out is read
# Old text that a field cuts off, or that a cursor covers, may have one wrong character in so many.
_CHARS_A_STRAY = 5
_FEWEST_TO_MISREAD = 3  # characters, for one of them to be read wrongly
_OPENED_BY = {")": "(", "]": "[", "}": "{"}

MASKS = frozenset("*.x")
"""Dots and stars, as they are read."""
MAY_BE_MASKS = MASKS | frozenset("o#?+-")
"""A field may draw these for a secret, or its mask may be read as these."""


class Reading(NamedTuple):
    """The glyphs of a line that changed, as `comparable` gives them."""

    new: str
    old: str
    is_without_caret: bool
    """The caret was found and cut out, so it cannot be one of the new glyphs."""
    is_cut_off: bool
    """The caret, or the border of a full field, may hide a part of the last glyph."""


def comparable(text: str) -> str:
    """Without spaces, case and accents, which are not read reliably. The other functions take such text."""
    signs = unicodedata.normalize("NFKD", "".join(_ALIKE.get(sign, sign) for sign in text)).lower()
    return "".join(_ALIKE.get(s, s) for s in signs if not (s.isspace() or unicodedata.combining(s)))


def is_distinctive(text: str) -> bool:
    """Whether it can be neither a mask, nor a mask with the last character that is shown for a moment."""
    return len(set(text) - MASKS) > 1 and not MAY_BE_MASKS.issuperset(text)


def may_hide(reading: str, ahead: str) -> bool:
    """Whether what took a character's place may be a mask, such as one of the signs `ahead` of it.

    A lone star is often illegible, or read as a kanji. So only a plain letter or digit is surely none.
    """
    masks = MASKS | MAY_BE_MASKS.intersection(ahead)
    return not any(sign.isascii() and sign.isalnum() and sign not in masks for sign in reading)


def closes_brackets(text: str, rest: str) -> bool:
    """Whether `rest` is nothing but brackets, each of which closes one that `text` has left open."""
    return bool(rest) and all(
        sign in _OPENED_BY and (text + rest).count(sign) <= text.count(_OPENED_BY[sign]) for sign in rest
    )


def text_before(
    text: str, line: Reading, typed_before: str, *, typed_after: str = "", may_misread: bool = False
) -> str | None:
    """What stands before `text` in the line. None unless it is new, and only the typing around it is new too."""
    for at in range(len(line.new) - len(text) + 1):
        ahead, seen, behind = line.new[:at], line.new[at : at + len(text)], line.new[at + len(text) :]
        if seen != text and not (may_misread and _is_misreading(seen, text, line)):
            continue
        if line.new.count(seen) <= line.old.count(seen) and not (line.new == seen != line.old):
            continue
        if typed_after.startswith(behind) or (behind in CARETS and not line.is_without_caret):
            behind = ""
        # A word that no longer fits its line takes its first letters along to the next.
        rest = behind if typed_before.endswith(ahead) else ahead + behind
        blocks = difflib.SequenceMatcher(None, rest, line.old, autojunk=False).get_matching_blocks()
        strays = len(rest) - sum(block.size for block in blocks)
        if strays <= (len(rest) + _CHARS_A_STRAY - 2) // _CHARS_A_STRAY:
            return ahead
    return None


def _is_misreading(seen: str, text: str, line: Reading) -> bool:
    """Whether they differ only in one letter, which is there all the same. It is no mask, caret or older text."""
    wrong = [at for at in range(len(text)) if seen[at] != text[at]]
    if len(wrong) != 1 or len(text) < _FEWEST_TO_MISREAD:
        return False
    letter, is_inside = seen[wrong[0]], 0 < wrong[0] < len(text) - 1
    if not (letter.isascii() and letter.isalnum()) or letter in MAY_BE_MASKS:
        return False
    return is_inside or (
        wrong[0] > 0 and line.is_cut_off and letter not in CARETS and seen[-2:] not in line.old
    )
