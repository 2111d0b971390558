"""Read one line of an image, or all the lines in a part of it.

`pixels` are rows x columns x RGB or RGBA, such as `Frame.rgb`. Results are in their coordinates. A line takes
about 40 ms and a window some seconds, so read no more than is needed. Any thread may call these.
"""

import functools
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.progress import counted
from uicaliper.model.text_lines import TextLine, folded
from uicaliper.ocr import networks, scripts, words
from uicaliper.ocr.faint import faint_inks
from uicaliper.ocr.finding import cores_in
from uicaliper.ocr.ink import Ink, ink_in, inks_along

_CONTEXT_PX = 32  # above and below a region, so that the detector sees whole the lines that only touch it
_SMALLEST_TEXT_PX = 5  # flatter ink is a rule or a row of dots
# In heights of a line.
_APART = 1.3  # what stands further apart is read apart
_WORD_GAP, _WORD_WIDTH = 0.2, 1.5  # the narrowest space, and the narrowest ink that is a word and not an icon
_SURE_SPACE = 0.3  # letters are closer, unless they are spaced out
_LEAST_LEGIBLE = 1 / 3  # of a line's width, for its parts to count
_MOST_CUTS = 3  # in turn, so an illegible line is tried in at most eight parts
# The script around a line is judged by this many others, which are at most this many of its heights away.
_NEIGHBOURS, _NEIGHBOURHOOD = 12, 12
_SLACK_PX = 2  # between the boxes of two readings of one line
_MANY_LINES = 400  # more take long enough to show their progress
_PICTURES_REMEMBERED = 4  # the check for secrets may need all of a picture for each of its lines
_LINES_REMEMBERED = 1024  # a window that is read again and again has few new lines


class Page(NamedTuple):
    lines: list[TextLine]
    """From the top down."""
    illegible: list[Rect]
    """What looks like text, and could not be read."""


def read_line(pixels: Pixels, box: Rect) -> TextLine | None:
    """`box` holds one line and no other ink. None if that is no text, or is in a script that cannot be read."""
    line = _read(ink) if (ink := ink_in(pixels, box)) else None
    return None if line is None or _is_foreign_by_neighbours(pixels, line) else line


def skim(ink: Ink) -> str | None:
    """For a search: a word of another script may come out as the Latin one that it looks like. None if illegible."""
    return line.text if (line := _read(ink)) else None


def skim_in_parts(ink: Ink) -> list[str]:
    """As `skim`, but all that is legible of a line that has an icon in it."""
    return [line.text for line in _labels_in(ink)]


def words_of(ink: Ink) -> list[Ink]:
    """Without reading them, the parts of a line that are surely apart. Narrow spaces are overlooked."""
    return list(_parts(ink, _SURE_SPACE))


def read_lines(pixels: Pixels, region: Rect | None = None) -> list[TextLine]:
    """The lines that touch `region`, from the top down. Each is read whole, even where it runs out of the region."""
    return read_page(pixels, region).lines


def read_page(pixels: Pixels, region: Rect | None = None) -> Page:
    """As `read_lines`, and says what it left out."""
    region = region or Rect(0, 0, pixels.shape[1], pixels.shape[0])
    inks = inks_in(pixels, region)
    read, whole_words = list[TextLine](), list[TextLine | None]()
    for ink in counted(inks, "Reading text") if len(inks) > _MANY_LINES else inks:
        read += _labels_in(ink)
        whole_words += [_read(ink)] if _is_word(ink) else []  # now, while its reading is remembered
    lines = _without_repeats(read)
    if _are_mostly_illegible(whole_words):
        lines = list(filter(scripts.holds_among_illegible, lines))
    elif len(inks) < _NEIGHBOURS:
        lines = [line for line in lines if not _is_foreign_by_neighbours(pixels, line)]
    places = boxes.corners(line.box for line in lines)
    missed = [ink.box for ink in filter(_is_word, inks) if not _shared_areas(ink.box, places).any()]
    wanted = (line for line in lines if line.box.intersection(region))
    return Page(sorted(wanted, key=lambda line: (line.box.y, line.box.x)), missed)


def read_faint(pixels: Pixels, known: Sequence[TextLine]) -> list[TextLine]:
    """The lines that `read_lines` missed for their low contrast, given those that it found."""
    sure = [line.box for line in known if line.is_sure]
    inks = faint_inks(pixels)
    missed = (ink for ink in inks if not any(boxes.encloses(box, ink.box, _SLACK_PX) for box in sure))
    return [line for ink in missed for line in _labels_in(ink)]


def can_read(text: str) -> bool:
    """Whether the recogniser has all the characters of a text."""
    return set(networks.alphabet()).issuperset(folded(text))


def inks_in(pixels: Pixels, region: Rect) -> list[Ink]:
    """The glyphs of each line that touches `region`, without reading them."""
    height, width, _ = pixels.shape
    band = Rect(0, region.y - _CONTEXT_PX, width, region.h + 2 * _CONTEXT_PX).intersection(
        Rect(0, 0, width, height)
    )
    if band is None:
        return []
    strip = pixels[band.slices]
    cores = [core.moved(0, band.y) for core in _cores_once(strip.shape, strip.tobytes())]
    near = (core for core in cores if boxes.gap(core, region) <= 2 * core.h)
    parts = (part for core in near for ink in inks_along(pixels, core) for part in _parts(ink))
    return [part for part in parts if part.box.intersection(region)]


@functools.lru_cache(_PICTURES_REMEMBERED)
def _cores_once(shape: tuple[int, ...], pixels: bytes) -> list[Rect]:
    return cores_in(np.frombuffer(pixels, np.uint8).reshape(shape), networks.detect)


def _parts(ink: Ink, gap: float = _APART) -> Iterator[Ink]:
    cuts = [after[0] for before, after in pairwise(ink.spans()) if after[0] - before[1] > gap * ink.box.h]
    return filter(None, (ink.between(left, right) for left, right in pairwise([0, *cuts, ink.box.w])))


def _labels_in(ink: Ink) -> list[TextLine]:
    """An icon within a line spoils its reading. But if most of it stays illegible, the rest is only a guess."""
    parts = _read_in_parts(ink, _MOST_CUTS)
    if sum(part.box.w for part in parts) < _LEAST_LEGIBLE * ink.box.w:
        return []
    read = tuple(word for part in parts for word in part.words)
    return words.labels_in(TextLine(read, boxes.joint(part.box for part in parts)))


def _read_in_parts(ink: Ink, cuts_left: int) -> list[TextLine]:
    """What is illegible is cut at its widest gap, and each side is read alone."""
    if line := _read(ink):
        return [line]
    gap, cut = max(((b[0] - a[1], b[0]) for a, b in pairwise(ink.spans())), default=(0, 0))
    if not cuts_left or gap <= _WORD_GAP * ink.box.h + 1:
        return []
    sides = ink.between(0, cut), ink.between(cut, ink.box.w)
    return [
        line for side in sides if side for line in _read_in_parts(side, cuts_left - 1) if len(line.text) > 1
    ]


def _without_repeats(lines: list[TextLine]) -> list[TextLine]:
    """The end of one line may also have been taken as the start of the next."""
    lines = sorted(lines, key=lambda line: -line.box.w)
    places, is_kept = boxes.corners(line.box for line in lines), np.zeros(len(lines), np.bool_)
    for at, line in enumerate(lines):
        is_kept[at] = not (2 * _shared_areas(line.box, places)[is_kept] > line.box.area).any()
    return list(compress(lines, is_kept))


def _shared_areas(box: Rect, others: boxes.Corners) -> NDArray[np.int64]:
    sides = np.minimum(others[:, 2:], (box.right, box.bottom)) - np.maximum(others[:, :2], (box.x, box.y))
    return np.asarray(sides.clip(0).prod(axis=1))


def _is_foreign_by_neighbours(pixels: Pixels, line: TextLine) -> bool:
    if not scripts.may_be_other_script(line):
        return False
    reach = _NEIGHBOURHOOD * line.box.h
    around = inks_in(pixels, Rect(0, line.box.y - reach, pixels.shape[1], 2 * reach))
    nearest = sorted(filter(_is_word, around), key=lambda ink: boxes.gap(ink.box, line.box))[:_NEIGHBOURS]
    return _are_mostly_illegible(list(map(_read, nearest)))


def _are_mostly_illegible(lines: Sequence[TextLine | None]) -> bool:
    """Numbers are the same in every script, so they do not count."""
    legible = sum(any(map(str.isalpha, line.text)) for line in lines if line)
    return scripts.is_mostly_illegible(legible, lines.count(None))


def _is_word(ink: Ink) -> bool:
    return ink.box.w >= _WORD_WIDTH * ink.box.h and ink.box.h >= _SMALLEST_TEXT_PX


def _read(ink: Ink) -> TextLine | None:
    line = _read_once(ink.box.w, ink.box.h, ink.strength.tobytes())
    return line.moved(ink.box.x, ink.box.y) if line else None


@functools.lru_cache(_LINES_REMEMBERED)
def _read_once(width: int, height: int, strength: bytes) -> TextLine | None:
    ink = Ink(Rect(0, 0, width, height), np.frombuffer(strength, np.float32).reshape(height, width))
    return words.line_of(ink, networks.recognise(words.picture_of(ink)), networks.alphabet())
