"""Turn the recogniser's answer into words, and check them against the ink.

The recogniser always answers. It skips the glyphs that it does not know, or takes them for Latin ones, and is often
sure of the result. So a reading counts only if it has a character for each glyph.
"""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import TextLine, Word, folded, is_wide
from uicaliper.ocr.ink import Ink
from uicaliper.ocr.scripts import is_other_script

_INPUT_HEIGHT, _INPUT_STEP = (
    48,
    8,
)  # the recogniser takes lines this high, and answers once for this many columns
_MARGIN = 0.3  # of the ink's height, around it, as in the lines that the recogniser learnt from
_LEAST_HEIGHT = (
    9  # pixels: flatter ink, such as `=` or small letters alone, is not stretched to fill the line
)
_STEPS_A_LETTER = 2  # narrow text is widened to this, or it loses letters
_LAG = 0.35  # in steps: it names a character this much after its middle

# In widths of the line's average character.
_SPACE, _FAINT_SPACE = 0.8, 0.45  # a gap this wide is a space; a narrower one if the recogniser suspects one
_BETWEEN_LABELS, _AFTER_PUNCTUATION = 1.5, 2.0  # no space is this wide, even in a font of fixed width
_SET_WIDE = frozenset(".,:;")  # a font of fixed width leaves such a gap beside these
_SUSPECTED = 0.02  # the probability of a space
# In heights of the ink.
LABEL_GAP = 0.75  # nor are two labels any closer, however narrow their letters
_ICON_GAP = 0.3  # an icon stands at least this far from its label
_ICON_HEIGHT = 0.7  # and is at least this tall, unlike the word `a`
_REACH, _NARROWEST_LETTER = 0.75, 0.3  # a letter's ink lies this near to where it was read
_WIDE, _MOST_PARTS = 1.5, 4  # a kanji or an M reaches this many times as far, and may be in this many pieces

_ICON_SHAPE = (0.75, 1.35)  # width over height
_LIKE_A_BOX = "O口ロ厂一"  # how a radio button, a check box or a grip is read, often with certainty
_DRAWN_ALIKE = str.maketrans("i1|0", "lllo")
_LEGIBLE = 0.9  # the characters' mean; small or blurred Latin text is above, and most of other scripts below
_LONE_GLYPH = 0.95  # arrows and icons read as one character, and nothing around it tells them from one


class _Character(NamedTuple):
    text: str
    x: float
    """Its middle in the image, to within two pixels or so."""
    probability: float
    legibility: float
    """The probability of it and of the characters that are drawn alike."""
    space_before: float
    """A probability."""


def picture_of(ink: Ink) -> Pixels:
    """Black on white, at the size that the recogniser takes."""
    down, across = _margins(ink)
    padded = np.pad(ink.strength, ((down, down), (across, across)))
    natural = round(padded.shape[1] * _INPUT_HEIGHT / len(padded) / _INPUT_STEP)
    steps = max(natural, _STEPS_A_LETTER * max(len(ink.letters()), 1))
    scaled = cv2.resize(padded, (steps * _INPUT_STEP, _INPUT_HEIGHT), interpolation=cv2.INTER_CUBIC)
    return np.dstack([(255 - 255 * scaled.clip(0, 1)).astype(np.uint8)] * 3)


def line_of(ink: Ink, answer: NDArray[np.float32], alphabet: Sequence[str]) -> TextLine | None:
    """`answer` is the recogniser's, for `picture_of(ink)`. None unless the ink is legible text."""
    ink, characters = _without_icon(ink, _characters(ink, answer, alphabet))
    if not characters or not _is_legible(ink, characters):
        return None
    words, spans, start, first = [], ink.spans(), 0, 0
    advance = _advance(ink.box.w, "".join(c.text for c in characters))
    for at, (before, after) in enumerate(pairwise(characters), start=1):
        gap = _widest_gap(spans, before.x - ink.box.x, after.x - ink.box.x)
        if _is_space(before, after, (gap[1] - gap[0]) / advance):
            words.append(_word(ink, start, gap[0], characters[first:at]))
            start, first = gap[1], at
    words.append(_word(ink, start, ink.box.w, characters[first:]))
    line = TextLine(tuple(words), ink.box)
    return None if is_other_script(line, ink) else line


def labels_in(line: TextLine) -> list[TextLine]:
    """Parted where a gap is too wide for a space, as between the titles of a menu bar."""
    advance = _advance(sum(word.box.w for word in line.words), line.text.replace(" ", ""))
    groups = [[line.words[0]]]
    for before, after in pairwise(line.words):
        widest = _BETWEEN_LABELS if (before.text[-1] + after.text[0]).isalnum() else _AFTER_PUNCTUATION
        if after.box.x - before.box.right > max(widest * advance, LABEL_GAP * line.box.h):
            groups.append([])
        groups[-1].append(after)
    return [TextLine(tuple(words), boxes.joint(word.box for word in words)) for words in groups]


def _margins(ink: Ink) -> tuple[int, int]:
    height = max(ink.box.h, _LEAST_HEIGHT)
    margin = round(_MARGIN * height)
    return margin + (height - ink.box.h) // 2, margin + 1


def _characters(ink: Ink, answer: NDArray[np.float32], alphabet: Sequence[str]) -> list[_Character]:
    """A character may be named in several steps in a row. Index 0 parts two equal ones, and the last is a space."""
    across = _margins(ink)[1]
    step = (ink.box.w + 2 * across) / len(answer)
    best = answer.argmax(axis=1)
    found, last_end = [], 0
    for start, end in pairwise([*np.flatnonzero(np.diff(best, prepend=-1)).tolist(), len(best)]):
        if not (text := alphabet[best[start]].strip()):
            continue
        peak = answer[start + answer[start:end, best[start]].argmax()]
        rivals = [(alphabet[n], float(peak[n])) for n in np.flatnonzero(peak > _SUSPECTED).tolist()]
        found.append(
            _Character(
                text,
                x=ink.box.x - across + ((start + end) / 2 - _LAG) * step,
                probability=sum(share for rival, share in rivals if folded(rival) == folded(text)),
                legibility=sum(share for rival, share in rivals if _shape_of(rival) == _shape_of(text)),
                space_before=float(answer[last_end:start, -1].max(initial=0)),
            )
        )
        last_end = end
    return found


def _shape_of(character: str) -> str:
    return folded(character).lower().translate(_DRAWN_ALIKE)


def _without_icon(ink: Ink, characters: list[_Character]) -> tuple[Ink, list[_Character]]:
    """Without the check box, radio button or icon that the line starts with, if any."""
    gaps = ((a[1], b[0]) for a, b in pairwise(ink.spans()) if b[0] - a[1] >= _ICON_GAP * ink.box.h)
    end, start = next(gaps, (0, 0))
    icon, label = ink.between(0, end), ink.between(start, ink.box.w)
    if not (icon and label and _ICON_SHAPE[0] <= icon.box.w / icon.box.h <= _ICON_SHAPE[1]):
        return ink, characters
    read = [c for c in characters if c.x < ink.box.x + (end + start) / 2]
    if icon.box.h < label.box.h * _ICON_HEIGHT:
        return ink, characters
    if not read or (len(read) == 1 and _may_be_icon(read[0])):
        return label, characters[len(read) :]
    return ink, characters


def _may_be_icon(character: _Character) -> bool:
    is_symbol = unicodedata.category(character.text[0]) == "So"
    return character.legibility < _LONE_GLYPH or is_symbol or character.text in _LIKE_A_BOX


def _is_legible(ink: Ink, characters: Sequence[_Character]) -> bool:
    if len(characters) == 1 and _may_be_icon(characters[0]):
        return False
    return fmean(c.legibility for c in characters) >= _LEGIBLE and not _skips_a_glyph(ink, characters)


def _skips_a_glyph(ink: Ink, characters: Sequence[_Character]) -> bool:
    """Whether there are more letters than were read, or a letter's worth of ink is far from all that were."""
    if len(ink.letters()) > sum(1 if _is_narrow(c.text) else _MOST_PARTS for c in characters):
        return True
    missed = np.asarray(ink.mask.any(axis=0))
    for character in characters:
        reach = _REACH * max(ink.box.h, _LEAST_HEIGHT) * (1 if _is_narrow(character.text) else _WIDE)
        middle = character.x - ink.box.x
        missed[max(0, round(middle - reach)) : max(0, round(middle + reach) + 1)] = False
    window = max(2, round(_NARROWEST_LETTER * ink.box.h))
    return bool((np.convolve(missed, np.ones(window)) >= window).any())


def _is_narrow(character: str) -> bool:
    """Whether it is of ordinary width, and drawn in one piece."""
    return not is_wide(character[0]) and character not in "MWmw@%…—«»½¼¾©®"


def _advance(width: int, text: str) -> float:
    """The width of a letter. Kana and kanji count as two."""
    return width / sum(1 + is_wide(character) for character in text)


def _widest_gap(spans: Sequence[tuple[int, int]], left: float, right: float) -> tuple[int, int]:
    """Among those between two characters' middles. It is empty if their glyphs touch."""
    gaps = [(a[1], b[0]) for a, b in pairwise(spans) if left <= (a[1] + b[0]) / 2 < right]
    return max(gaps, key=lambda gap: gap[1] - gap[0], default=(round((left + right) / 2),) * 2)


def _is_space(before: _Character, after: _Character, gap: float) -> bool:
    if after.space_before > 0.5 or gap >= _BETWEEN_LABELS:
        return True
    pair = before.text + after.text
    if after.space_before > _SUSPECTED and gap >= _FAINT_SPACE and _SET_WIDE.isdisjoint(pair):
        return True
    return gap >= _SPACE and pair.isascii() and pair.isalnum()


def _word(ink: Ink, left: int, right: int, characters: Sequence[_Character]) -> Word:
    part = ink.between(left, right) or ink
    return Word("".join(c.text for c in characters), part.box, min(c.probability for c in characters))
