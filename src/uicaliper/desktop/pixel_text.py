"""Text from pixels that may be printed or stored, because what is labelled as a secret is left out.

`ocr/read.py` gives everything, for comparing in memory.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from uicaliper.desktop.secret_lines import FIELD_GAP, ends_a_label, without_secrets
from uicaliper.desktop.tree.secrets import LABEL_WORDS, sounds_secret
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import Places, PlacesIn, TextLine
from uicaliper.ocr.ink import Ink, ink_in
from uicaliper.ocr.read import inks_in, read_lines, skim, skim_in_parts, words_of
from uicaliper.ocr.words import LABEL_GAP

# In heights of a line.
_TITLE_REACH = 10  # a column's title lies no further to the side of a cell
_NARROWEST_WORD = 1.3  # PIN is wider, and most icons are not
_WORD_REACH = 6  # a sensitive word ends this near to any part of it


def printable_lines(pixels: Pixels, region: Rect) -> list[TextLine]:
    """As `read_lines`, without the words that may be a secret."""
    lines = read_lines(pixels, region)
    if not (lines and _is_near_a_sensitive_word(pixels, [line.box for line in lines])):
        return lines
    return [line for line in without_secrets(read_lines(pixels), pixels) if line.box.intersection(region)]


def may_be_secret(pixels: Pixels, box: Rect, places_in: PlacesIn | None = None) -> bool:
    """Whether any text in the box is labelled as a secret. It reads the row, and the column above.

    A caller that knows where the text is spares the detector, which takes longer than the reading.
    """
    if not _is_near_a_sensitive_word(pixels, [box], places_in):
        return False
    lines = read_lines(pixels)
    kept = {word for line in without_secrets(lines, pixels) for word in line.words}
    words = [word for line in lines for word in line.words if word.box.intersection(box)]
    return not (words and kept.issuperset(words))  # what was not read this time cannot be cleared


def _is_near_a_sensitive_word(
    pixels: Pixels, places: Sequence[Rect], places_in: PlacesIn | None = None
) -> bool:
    """Seldom so, which spares reading the whole window."""
    box, height = boxes.joint(places), min(place.h for place in places)
    rise, reach = round((FIELD_GAP + 1) * height), _TITLE_REACH * height
    around = Rect(0, box.y - rise, box.right + reach, rise + box.h)
    if places_in:
        known = places_in(around)
        near = [*known.lines, *known.unclear]
        texts = _texts_at(pixels, known, height, lambda ink: _may_label(ink, box))
    else:
        lines = read_lines(pixels, around)
        near, texts = [line.box for line in lines], (line.text for line in lines)
    if any(map(sounds_secret, texts)):
        return True
    # Only a table has its titles further up, and its first column does not count.
    has_row_above = any(line.bottom <= box.y for line in near)
    has_cell_before = any(line.bottom > box.y and line.right <= max(p.x for p in places) for line in near)
    if not (has_row_above and has_cell_before):
        return False
    column = boxes.from_corners(max(box.x - reach, 0), 0, box.right + reach, box.y)
    if places_in:
        known = places_in(column)
        known = known._replace(unclear=list(filter(None, map(column.intersection, known.unclear))))
        texts = _texts_at(pixels, known, height, lambda ink: not _is_a_sentence(words_of(ink)))
    else:
        texts = (line.text for line in read_lines(pixels[column.slices]))
    return any(map(sounds_secret, texts))


def _texts_at(pixels: Pixels, places: Places, height: int, matters: Callable[[Ink], bool]) -> Iterator[str]:
    """What is unclear or illegible is left to the detector."""
    unclear = list(places.unclear)
    for line in (line for line in places.lines if line.w >= _NARROWEST_WORD * line.h):
        if (ink := ink_in(pixels, line)) and not matters(ink):
            continue
        if ink and (text := skim(ink)):
            yield text
        else:
            unclear.append(line)
    side = _WORD_REACH * height  # A place may hold only a part of a word.
    areas = [Rect(box.x - side, box.y - height, box.w + 2 * side, box.h + 2 * height) for box in unclear]
    for group in boxes.clusters(boxes.corners(areas), 0, 0):
        area = boxes.grown(boxes.joint(areas[at] for at in group), 0)
        for found in inks_in(pixels[area.slices], Rect(0, 0, area.w, area.h)):
            ink = found._replace(box=found.box.moved(area.x, area.y))
            if any(ink.box.intersection(unclear[at]) for at in group) and matters(ink):
                yield from skim_in_parts(ink)


def _may_label(ink: Ink, value: Rect) -> bool:
    """Nothing that follows it in its row does, and a sentence above it only if that ends as a label does."""
    if boxes.share_a_row(ink.box, value):
        return ink.box.x < value.right
    if not _is_a_sentence(words := words_of(ink)):
        return True
    last = ink.between(words[-2].box.x - ink.box.x, ink.box.w)
    return not (last and (end := skim(last))) or ends_a_label(end)


def _is_a_sentence(words: Sequence[Ink]) -> bool:
    """Letters that are spaced out are no words, and a wide gap may part two labels."""
    height = max((word.box.h for word in words), default=0)
    is_one_text = all(b.box.x - a.box.right < LABEL_GAP * height for a, b in pairwise(words))
    return is_one_text and sum(word.box.w >= _NARROWEST_WORD * height for word in words) > LABEL_WORDS
