"""Text from pixels that may be printed or stored, because what is labelled as a secret is left out.

`ocr/read.py` gives everything, for comparing in memory.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np

from uicaliper.desktop.secret_lines import FIELD_GAP, TITLE_WORDS, may_end_a_label, without_secrets
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels
from uicaliper.model.secret_names import LABEL_WORDS, sounds_secret
from uicaliper.model.text_lines import Places, PlacesIn, TextLine
from uicaliper.ocr.faint import faint_inks
from uicaliper.ocr.ink import Ink, ink_in
from uicaliper.ocr.read import inks_in, read_faint, read_lines, skim, skim_in_parts, words_of
from uicaliper.ocr.words import LABEL_GAP

# In heights of a line.
_TITLE_REACH = 10  # a column's title lies no further to the side of a cell
_NARROWEST_WORD = 1.3  # PIN is wider, and most icons are not
_WIDEST_SPACE = 1.3  # between the words of a label

_FAINT_CONTEXT_PX = 16  # around a region, so that a faint line which only touches it is seen whole
_SAME_BAND_PX = (
    64  # places this close are given to the detector together, since it looks half as far around each
)


def printable(lines: Sequence[TextLine], pixels: Pixels, mark: str = "") -> list[TextLine]:
    """The lines of a whole picture, without the words that may be a secret, or with `mark` in their place."""
    return without_secrets(lines, pixels, read_faint(pixels, lines) if lines else (), mark)


def printable_lines(pixels: Pixels, region: Rect) -> list[TextLine]:
    """As `read_lines`, without the words that may be a secret."""
    lines = read_lines(pixels, region)
    if not (lines and _has_a_sensitive_label(pixels, [line.box for line in lines], _anywhere)):
        return lines
    return [line for line in printable(read_lines(pixels), pixels) if line.box.intersection(region)]


def may_be_secret(pixels: Pixels, box: Rect, places_in: PlacesIn | None = None) -> bool:
    """Whether any text in the box is labelled as a secret. It reads the row, and the column above.

    A caller that knows where the text is spares the detector, which takes longer than the reading.
    """
    if not _has_a_sensitive_label(pixels, [box], places_in or _anywhere):
        return False
    lines = read_lines(pixels)
    kept = {word for line in printable(lines, pixels) for word in line.words}
    words = [word for line in lines for word in line.words if word.box.intersection(box)]
    return not (words and kept.issuperset(words))  # what was not read this time cannot be cleared


def _anywhere(region: Rect) -> Places:
    """For a caller that does not know where the text is."""
    return Places([], [region])


def _has_a_sensitive_label(pixels: Pixels, values: Sequence[Rect], places_in: PlacesIn) -> bool:
    """Seldom so, which spares reading the whole window. Only what could be a label or a title of theirs is read."""
    box, height = boxes.joint(values), min(value.h for value in values)
    rows, column = _rows_around(box, height), _column_above(box, height)
    near, may_label = places_in(rows), partial(_may_label, value=box)
    texts, unclear = ([], near.unclear) if near.unclear else _skimmed(pixels, near, may_label)
    # The detector gets all the rows, since it parts a label from its icon or border better with more to go by.
    inks = inks_in(pixels, rows) if unclear else []
    inks += _faint_in(pixels, rows, [ink.box for ink in inks] if unclear else near.lines)
    if _has_a_sensitive_word(texts, filter(may_label, inks)):
        return True
    if not _may_be_a_cell(values, [*near.lines, *near.unclear, *(ink.box for ink in inks)]):
        return False
    above = places_in(Rect(0, 0, column.right, column.h))
    may_be_a_title = partial(_may_be_a_title, others=[*above.lines, *above.unclear])
    texts, unclear = _skimmed(pixels, places_in(column), may_be_a_title)
    faint = _faint_in(pixels, column, [] if unclear else above.lines)
    titles = filter(may_be_a_title, _detected(pixels, column, unclear))
    return _has_a_sensitive_word(texts, chain(titles, filter(_is_short, faint)))


def _faint_in(pixels: Pixels, region: Rect, read: Sequence[Rect]) -> list[Ink]:
    """Without the lines that are read anyway, which have the same box."""

    def is_read(box: Rect) -> bool:
        return any(boxes.encloses(box, other, 1) and boxes.encloses(other, box, 1) for other in read)

    around = boxes.grown(region, _FAINT_CONTEXT_PX)
    inks = (ink._replace(box=ink.box.moved(around.x, around.y)) for ink in faint_inks(pixels[around.slices]))
    return [ink for ink in inks if ink.box.intersection(region) and not is_read(ink.box)]


def _has_a_sensitive_word(texts: Iterable[str], inks: Iterable[Ink]) -> bool:
    """An icon or a border before a word may be read as a letter, as in OPIN."""
    more = (text for ink in inks for text in skim_in_parts(ink))
    return any(sounds_secret(text) or sounds_secret(text[1:]) for text in chain(texts, more))


def _rows_around(box: Rect, height: int) -> Rect:
    rise = round((FIELD_GAP + 1) * height)
    return Rect(0, box.y - rise, box.right + _TITLE_REACH * height, rise + box.h)


def _column_above(box: Rect, height: int) -> Rect:
    reach = _TITLE_REACH * height
    return boxes.from_corners(max(box.x - reach, 0), 0, box.right + reach, box.y)


def _may_be_a_cell(places: Sequence[Rect], near: Sequence[Rect]) -> bool:
    """Only a table has its titles further up, and its first column does not count."""
    top, last = min(place.y for place in places), max(place.x for place in places)
    return any(line.bottom <= top for line in near) and any(
        line.bottom > top and line.right <= last for line in near
    )


def _skimmed(pixels: Pixels, places: Places, matters: Callable[[Ink], bool]) -> tuple[list[str], list[Rect]]:
    """What the lines say that matter, and the places that are left to the detector."""
    unclear, texts = list(places.unclear), []
    for label in _side_by_side(places.lines):
        words = []
        for line in label:
            is_a_word, ink = line.w >= _NARROWEST_WORD * line.h, ink_in(pixels, line)
            if len(label) == 1 and not (is_a_word and (ink is None or matters(ink))):
                continue
            if ink and (text := skim(ink)):
                words.append(text)
            else:
                unclear.append(line)
        texts.append(" ".join(words))
    return texts, unclear


def _detected(pixels: Pixels, column: Rect, places: Sequence[Rect]) -> Iterator[Ink]:
    """The lines of the column that touch the places, or stand beside them as their other words would."""
    near = [Rect(place.x - 2 * place.h, place.y, place.w + 4 * place.h, place.h) for place in places]
    strip = pixels[:, column.x : column.right]
    for group in boxes.clusters(boxes.corners(near), pixels.shape[1], _SAME_BAND_PX):
        band = boxes.joint(near[at] for at in group)
        for found in inks_in(strip, Rect(0, band.y, column.w, band.h)):
            ink = found._replace(box=found.box.moved(column.x, 0))
            if any(ink.box.intersection(near[at]) for at in group):
                yield ink


def _side_by_side(lines: Sequence[Rect]) -> list[list[Rect]]:
    """From left to right, the lines that may be the words of one label, as in a font of fixed width."""

    def joins(first: boxes.Corners, second: boxes.Corners) -> Mask:
        gap = np.maximum(first[:, 0], second[:, 0]) - np.minimum(first[:, 2], second[:, 2])
        return np.asarray(
            gap <= _WIDEST_SPACE * np.maximum(first[:, 3] - first[:, 1], second[:, 3] - second[:, 1])
        )

    reach = round(_WIDEST_SPACE * max((line.h for line in lines), default=0))
    groups = boxes.clusters(boxes.corners(lines), reach, -1, joins)
    return [sorted((lines[at] for at in group), key=lambda line: line.x) for group in groups]


def _may_label(ink: Ink, value: Rect) -> bool:
    """Nothing that follows it in its row does, and a sentence above it only if that ends as a label does."""
    if ink.box.intersection(value) or boxes.share_a_row(ink.box, value):
        return ink.box.x < value.right
    if not _is_one_text(words := words_of(ink)) or _count(words) <= LABEL_WORDS:
        return True
    last = ink.between(words[-2].box.x - ink.box.x, ink.box.w)
    return not (last and (end := skim(last))) or may_end_a_label(end)


def _may_be_a_title(ink: Ink, others: Sequence[Rect]) -> bool:
    """A title is short, and the first of its row does not count."""
    if not _is_one_text(words := words_of(ink)):
        return True
    is_first = not any(
        other.x < ink.box.x - ink.box.h / 2 and boxes.share_a_row(other, ink.box) for other in others
    )
    return _count(words) <= TITLE_WORDS and not is_first


def _is_short(ink: Ink) -> bool:
    return _count(words_of(ink)) <= TITLE_WORDS


def _is_one_text(words: Sequence[Ink]) -> bool:
    """A wide gap may part two labels."""
    height = max((word.box.h for word in words), default=0)
    return all(b.box.x - a.box.right < LABEL_GAP * height for a, b in pairwise(words))


def _count(words: Sequence[Ink]) -> int:
    """Without the narrow ones, which may be icons, or letters that are spaced out."""
    height = max((word.box.h for word in words), default=0)
    return sum(word.box.w >= _NARROWEST_WORD * height for word in words)
