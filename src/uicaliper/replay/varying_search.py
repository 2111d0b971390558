"""Find the narrowest parts in which two runs of one step differ: words of the tree, and regions of the picture."""

import difflib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect, overlap
from uicaliper.model.node import Node
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.varying import FIELDS, VaryingWords, counterparts, kind_of, place_of, twins, words_of

ReadLines = Callable[[Pixels, Rect], Sequence[TextLine]]

_INK_LEVELS = 24  # from the background: less is a gradient or a tint
_ROOM = 1.6  # heights of the ink, which is two more digits
_LONG_ROOM = 0.4  # of a long word's width, since its letters may all be wider ones next time
_DESCENT = 0.4  # heights of the ink: how far other letters may reach above and below digits
_FRINGE_PX = 3  # a wide digit reaches this far past a 1
_SPACE = 0.4  # heights of the ink: a narrower gap lies within a word
_LEAST_SPACE_PX = 4  # a narrower gap is that beside a 1 or a full stop
_ONE_LINE_PX = 48  # a taller thing is a picture, and is not taken for a word that could not be read
_CONTEXT = 5  # heights of a region: this much beside it tells where it went
_SAME_REGION = 0.5  # two regions that overlap this much are around one word
_JOIN_PX = 3, 9  # differing pixels this close, down and across, are of one thing


class VariedWords(NamedTuple):
    words: VaryingWords
    now: str
    control: Node
    """The recorded one."""


class VariedText(NamedTuple):
    """Words that were read from pixels, and the region that holds just them, with room to grow."""

    region: Rect
    was: str
    now: str
    region_now: Rect
    """The same in the new picture."""


class _Piece(NamedTuple):
    """A word or a sign in a picture."""

    text: str
    box: Rect


def varied_words(recorded: Node, live: Node) -> Iterator[VariedWords]:
    """Words that were replaced. Those that came or went are no variation."""
    for old, new in twins(recorded, live):
        for field in FIELDS:
            was, now = getattr(old, field) or "", getattr(new, field) or ""
            if was == now:
                continue
            a, b = words_of(was), words_of(now)
            for first, end, live_first, live_end in _replaced([w[0] for w in a], [w[0] for w in b]):
                text = was[a[first].start() : a[end - 1].end()]
                other = now[b[live_first].start() : b[live_end - 1].end()]
                place, kind = place_of(old, recorded), kind_of(text, other)
                words = VaryingWords(control=place, field=field, at=a[first].start(), text=text, kind=kind)
                yield VariedWords(words, other, old)


def _replaced(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """The start and the end of each differing part, on each side."""
    if len(old) == len(new):
        differing = [at for at, (one, other) in enumerate(zip(old, new, strict=True)) if one != other]
        parts = [(at, at + 1, at, at + 1) for at in differing]
        if not any(b - a == 1 and (old[a] + old[b]).isalpha() for a, b in itertools.pairwise(differing)):
            return parts
    else:
        changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        parts = [(a, a_end, b, b_end) for tag, a, a_end, b, b_end in changes if tag != "equal"]
    # Two sentences share a word here and there by chance. A number that stayed is no chance.
    joined = parts[:1]
    for part in parts[1:]:
        if any(map(str.isdigit, "".join(old[joined[-1][1] : part[0]]))):
            joined.append(part)
        else:
            joined[-1] = joined[-1][0], part[1], joined[-1][2], part[3]
    return [part for part in joined if part[0] < part[1] and part[2] < part[3]]


def differing_areas(old: Pixels, new: Pixels, known: Sequence[Rect]) -> list[Rect]:
    """Around each thing that differs outside the `known` boxes."""
    differs = ((old != new).any(axis=2) & ~boxes.covered(known, old.shape)).astype(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(differs, np.ones(_JOIN_PX, np.uint8))
    )
    loose = (Rect(*stats[label, :4].tolist()) for label in range(1, count))
    return [
        Rect(*cv2.boundingRect(differs[box.slices] & (labels[box.slices] == label))).moved(box.x, box.y)
        for label, box in enumerate(loose, 1)
    ]


def varied_texts(
    old: Pixels, new: Pixels, areas: Sequence[Rect], read: ReadLines
) -> tuple[list[VariedText], list[Rect]]:
    """The words in these areas that were replaced, and the boxes of those that stayed, came or went."""
    was, now = ({line for area in areas for line in read(pixels, area)} for pixels in (old, new))
    varied, others = [], []
    for row in _rows(was | now):
        a, b = (_pieces([line for line in row if line in side]) for side in (was, now))
        if not (a and b):  # unless the other side is blank, it just could not be read
            blank = new if a else old
            others += [
                piece.box for piece in a + b if not _ink_around(blank, piece.box)[piece.box.slices].any()
            ]
            continue
        height = boxes.joint(piece.box for piece in a + b)
        taken: set[_Piece] = set()
        for first, end, live_first, live_end in _replaced(*_as_compared(a, b, old, new)):
            these, those = a[first:end], b[live_first:live_end]
            word, other = (
                replace(boxes.joint(piece.box for piece in side), y=height.y, h=height.h)
                for side in (these, those)
            )
            if any(map(word.intersection, areas)):
                taken.update(these, those)
                word, other = _without_same_ends(old, word, new, other)
                texts = [" ".join(piece.text for piece in side) for side in (these, those)]
                region = with_room(old, word, max(other.w - word.w, 0))
                varied.append(VariedText(region, texts[0], texts[1], with_room(new, other)))
        others += [piece.box for piece in a + b if piece not in taken and piece.text[0].isalnum()]
    return varied, others


def _without_same_ends(old: Pixels, was: Rect, new: Pixels, now: Rect) -> tuple[Rect, Rect]:
    """The reader may miss a space, and take a total for the end of the number before it. The pixels tell."""
    a, b = _between_spaces(old, was), _between_spaces(new, now)
    for end in (0, -1):
        while len(a) > 1 < len(b) and _look_alike(old[a[end].slices], new[b[end].slices]):
            del a[end], b[end]
    return boxes.joint(a), boxes.joint(b)


def _between_spaces(pixels: Pixels, box: Rect) -> list[Rect]:
    inked = np.flatnonzero(_ink_around(pixels, box)[box.slices].any(axis=0))
    gaps = np.flatnonzero(np.diff(inked) > max(_SPACE * box.h, _LEAST_SPACE_PX))
    starts, ends = [0, *inked[gaps + 1].tolist()], [*(inked[gaps] + 1).tolist(), box.w]
    return [Rect(box.x + start, box.y, end - start, box.h) for start, end in zip(starts, ends, strict=True)]


def _look_alike(one: Pixels, other: Pixels) -> bool:
    """Whether one is the other, give or take a column at each end."""
    narrow, wide = sorted((one, other), key=lambda pixels: pixels.shape[1])
    core, spare = narrow[:, 1:-1], wide.shape[1] - narrow.shape[1]
    fits = (np.array_equal(core, wide[:, at : at + core.shape[1]]) for at in range(spare + 3))
    return core.size > 0 and spare <= _FRINGE_PX and any(fits)


def _rows(lines: set[TextLine]) -> list[list[TextLine]]:
    rows: list[list[TextLine]] = []
    for line in sorted(lines, key=lambda line: (line.box.y, line.box.x)):
        if rows and boxes.share_a_row(rows[-1][0].box, line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _pieces(lines: Sequence[TextLine]) -> list[_Piece]:
    """Within a word such as `No.12`, where a piece lies is reckoned from its letters, to a letter's width."""
    pieces = []
    for word in sorted((word for line in lines for word in line.words), key=lambda word: word.box.x):
        box, letters = word.box, len(word.text)
        for part in words_of(word.text):
            left, right = max(part.start() - 1, 0), min(part.end() + 1, letters)
            x, end = (box.x + round(box.w * at / letters) for at in (left, right))
            pieces.append(_Piece(part[0], Rect(x, box.y, max(end - x, 1), box.h)))
    return pieces


def _as_compared(
    a: Sequence[_Piece], b: Sequence[_Piece], old: Pixels, new: Pixels
) -> tuple[list[str], list[str]]:
    """The texts of both sides. The same pixels count as the same text, however they were read."""
    drawn = {(piece.box.w, old[piece.box.slices].tobytes()): piece.text for piece in a}
    return [p.text for p in a], [drawn.get((p.box.w, new[p.box.slices].tobytes()), p.text) for p in b]


def _ink_around(pixels: Pixels, box: Rect) -> NDArray[np.bool_]:
    """For the whole picture. Each row has its own background, as it is near the box, for the sake of gradients."""
    near = boxes.grown(box, box.h)
    # In a gradient the commonest colour of all is the text's, so the rows are asked one by one.
    paper = np.median([_commonest(row) for row in pixels[boxes.grown(box, _FRINGE_PX).slices]], axis=0)
    ink = np.ones(pixels.shape[:2], np.bool_)
    for y, row in enumerate(pixels[near.y : near.bottom], near.y):
        own = _commonest(row[near.x : near.right])
        is_shade = np.abs(own - paper).max() <= 2 * _INK_LEVELS  # and not a rule or a stroke
        ink[y] = np.abs(row - (own if is_shade else paper)).max(axis=1) > _INK_LEVELS
    return ink


def _commonest(pixels: Pixels) -> NDArray[np.int16]:
    """Not the median colour, which bold text turns grey."""
    colours, counts = np.unique(pixels.reshape(-1, 3), axis=0, return_counts=True)
    return np.asarray(colours[counts.argmax()], np.int16)


def _run_of(flags: NDArray[np.bool_]) -> int:
    """How many in a row are set, from the first."""
    return len(flags) if flags.all() else int(flags.argmin())


def with_room(pixels: Pixels, word: Rect, wider: int = 0) -> Rect:
    """Grown over blank background only, and not up to the next word. It has been seen to be `wider` by so much."""
    ink, most = _ink_around(pixels, word), wider + round(max(_ROOM * word.h, _LONG_ROOM * word.w))

    def room(outwards: NDArray[np.bool_], *, is_across: bool) -> int:
        fringe = min(_run_of(outwards), _FRINGE_PX)  # the reader's box ends short of a letter's faint edge
        blank = _run_of(~outwards[fringe:])
        if not is_across:
            return fringe + min(round(_DESCENT * word.h), blank) if blank else 0
        return fringe + max(min(_FRINGE_PX, blank // 2), min(most, blank - word.h))

    columns = np.asarray(ink[word.y : word.bottom].any(axis=0))
    rows = np.asarray(ink[:, word.x : word.right].any(axis=1))
    left, right = (room(side, is_across=True) for side in (columns[: word.x][::-1], columns[word.right :]))
    above, below = (room(side, is_across=False) for side in (rows[: word.y][::-1], rows[word.bottom :]))
    return boxes.from_corners(word.x - left, word.y - above, word.right + right, word.bottom + below)


def whole_thing(pixels: Pixels, area: Rect) -> Rect:
    """For what could not be read. It may be a word, of which only some letters happened to differ."""
    if area.h > _ONE_LINE_PX:
        return boxes.grown(area, _FRINGE_PX)
    columns = np.asarray(_ink_around(pixels, area)[area.y : area.bottom].any(axis=0))
    space = max(round(_SPACE * area.h), 2)

    def reach(outwards: NDArray[np.bool_]) -> int:
        """As far as the first space. Ink with none is a bar or a picture, and not a word."""
        at = outwards[: _CONTEXT * area.h].tobytes().find(bytes(space))
        return max(at, 0)

    left, right = reach(columns[: area.x][::-1]), reach(columns[area.right :])
    return with_room(pixels, Rect(area.x - left, area.y, area.w + left + right, area.h))


def carried_words(varying: Sequence[VaryingWords], recorded: Node, live: Node) -> Iterator[VaryingWords]:
    """The same words as the live tree has them, for when that becomes the one to expect."""
    for old, new in twins(recorded, live):
        for field in FIELDS:
            own = [words for words in varying if words.field == field and words.is_in(old, recorded)]
            text = getattr(new, field) or ""
            for words, start, end in counterparts(own, getattr(old, field) or "", text) if own else ():
                yield replace(words, control=place_of(new, live), at=start, text=text[start:end])


def carried_region(
    region: Rect, old: Pixels, new: Pixels, changes: Sequence[Rect], read: ReadLines
) -> Rect | None:
    """Its place in a new picture, which differs by these `changes`. None if that cannot be told."""
    is_undisturbed = old.shape == new.shape and not any(
        map(boxes.grown(region, region.h).intersection, changes)
    )
    if (place := region if is_undisturbed else _found_again(region, old, new)) is None:
        return None
    # The new word may be wider or narrower, and the line laid out around that.
    dy, width = place.y - region.y, min(old.shape[1], new.shape[1])
    top = max(region.y - region.h, -dy, 0)
    bottom = min(region.bottom + region.h, old.shape[0], new.shape[0] - dy)
    bands = (
        np.ascontiguousarray(pixels[top + by : bottom + by, :width]) for pixels, by in ((old, 0), (new, dy))
    )
    in_band = region.moved(0, -top)
    texts, _ = varied_texts(next(bands), next(bands), [in_band, place.moved(0, -top - dy)], read)
    for text in texts:
        fitted = text.region_now.moved(0, top + dy)
        if overlap(text.region, in_band) >= _SAME_REGION and fitted.intersection(place):
            return fitted
    return place


def _found_again(region: Rect, old: Pixels, new: Pixels) -> Rect | None:
    """By what stands beside, above and below it."""
    reach = _CONTEXT * min(region.h, _ONE_LINE_PX)
    sides = (
        Rect(region.x - reach, region.y, reach, region.h),
        Rect(region.right, region.y, reach, region.h),
        Rect(region.x, region.y - reach, region.w, reach),
        Rect(region.x, region.bottom, region.w, reach),
    )
    whole = Rect(0, 0, old.shape[1], old.shape[0])
    strips = [(part := side.intersection(whole)) and _has_marks(old[part.slices]) and part for side in sides]
    if not any(strips):
        return region if old.shape == new.shape else None
    left, right, *others = (_shift_of(strip, old, new) if strip else None for strip in strips)
    if (shift := next(filter(None, (left, right, *others)), None)) is None:
        return None
    if left and right and left[1] == right[1] and 0 < region.w + right[0] - left[0] <= region.w + reach:
        return Rect(region.x + left[0], region.y + left[1], region.w + right[0] - left[0], region.h)
    return region.moved(*shift).intersection(Rect(0, 0, new.shape[1], new.shape[0]))


def _has_marks(strip: Pixels) -> bool:
    """Rules alone are the same in every row or column of a table."""
    edges = np.abs(np.diff(np.diff(strip.astype(np.int16), axis=0), axis=1)) > _INK_LEVELS
    return bool(edges.any(axis=2).sum() > min(strip.shape[:2]))


def _shift_of(strip: Rect, old: Pixels, new: Pixels) -> tuple[int, int] | None:
    wanted = old[strip.slices]
    if np.array_equal(wanted, new[strip.slices]):
        return 0, 0
    if strip.h > new.shape[0] or strip.w > new.shape[1]:
        return None
    errors = cv2.matchTemplate(np.ascontiguousarray(new), np.ascontiguousarray(wanted), cv2.TM_SQDIFF)
    best = np.unravel_index(np.argsort(errors, axis=None)[:2], errors.shape)
    found = [
        (int(x) - strip.x, int(y) - strip.y)
        for y, x in zip(*best, strict=True)
        if np.array_equal(wanted, new[y : y + strip.h, x : x + strip.w])
    ]
    return found[0] if len(found) == 1 else None
