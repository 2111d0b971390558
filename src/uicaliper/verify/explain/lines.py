"""Join marks into lines of text, and find each line's counterpart in the other image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, commonest, differs
from uicaliper.verify.claims.view import crop
from uicaliper.verify.explain import inks
from uicaliper.verify.explain.elements import ImageElement, Kind
from uicaliper.verify.explain.matches import Match, Matching
from uicaliper.verify.explain.motion import Motion
from uicaliper.verify.explain.naming import Names
from uicaliper.verify.explain.text_runs import is_walled_off, peel, word_on

# The words of a line are closer than this share of its height, and are of one height to within this ratio.
_SPACE, _SAME_HEIGHT = 0.85, 1.7
# A ground with a gradient stays within this many levels around one line.
_GROUND_LEVELS = 16
# A caret is a bar no wider than this share of its height.
_CARET_ASPECT = 0.15


@dataclass(eq=False)
class Line:
    """Marks that stand side by side. It may be text, or an icon on its own."""

    names: Names
    marks: Sequence[ImageElement]

    @cached_property
    def box(self) -> Rect:
        return boxes.joint(piece.box for piece in self.pieces)

    @cached_property
    def pieces(self) -> list[ImageElement]:
        return [piece for mark in self.marks for piece in _caption(mark)]

    @cached_property
    def patch(self) -> inks.Patch:
        return inks.lift(self.names.layout, ImageElement(Kind.MARK, self.box))

    @cached_property
    def is_text(self) -> bool:
        if any(self.names.thing(mark)[0] == "text" for mark in self.marks):
            return True
        is_one_mark = len(self.pieces) == len(self.marks[0].pieces)
        return not is_one_mark and self.names.thing(self.names.layout.run(self.pieces))[0] == "text"

    @property
    def may_be_text(self) -> bool:
        return self.is_text or all(map(self.names.may_be_a_letter, self.marks))

    @cached_property
    def is_clear(self) -> bool:
        """Whether it stands free on its ground. If not, part of it may be cut off, covered or joined to a border."""
        layout, box = self.names.layout, self.box
        if not boxes.encloses(Rect(0, 0, layout.width, len(layout.pixels)), box.inset(-1)):
            return False
        side = max(box.h // 3, 2)
        around = crop(layout.pixels, Rect(box.x - side, box.y - 1, box.w + 2 * side, box.h + 2))
        inked = differs(around, np.array([[commonest(around[[0, -1]])[0]]], np.uint8), _GROUND_LEVELS)
        if inked[[0, -1], side:-side].any() or self._has_a_caret():
            return False
        return all(map(_is_free, (inked[:, side - 1 :: -1], inked[:, -side:])))

    def _has_a_caret(self) -> bool:
        """It would be read as a letter, but none reaches both above and below all the others."""
        bar = max(self.pieces, key=lambda piece: piece.box.h)
        rest = [piece.box for piece in self.pieces if piece is not bar]
        is_bar = bar.box.w <= max(_CARET_ASPECT * bar.box.h, 1)
        return is_bar and all(bar.box.y <= box.y and box.bottom < bar.box.bottom for box in rest)


def _is_free(beside: Mask) -> bool:
    """The columns go outward from a line. A straight border may follow after a gap, but no part of a letter."""
    inked = np.flatnonzero(beside.any(axis=0))
    return not inked.size or bool(inked[0] > 0 and beside[1:-1, inked[0]].all())


@dataclass(eq=False)
class Counterparts:
    """The lines of both images that take each other's place. One side is empty for what came or went."""

    old: list[Line]
    new: list[Line]
    is_found: bool
    """The matcher found every old mark again."""

    @property
    def is_untouched(self) -> bool:
        """Whether both are the very same pixels, wherever they are."""
        old, new = (sorted(m.look for line in side for m in line.marks) for side in (self.old, self.new))
        return old == new


class LineIndex:
    """Finds lines by their place. A long page has too many to try each for each change."""

    def __init__(self, lines: Sequence[Counterparts]) -> None:
        self._lines = lines

    @cached_property
    def _spans(self) -> boxes.Corners:
        return boxes.corners(boxes.joint(line.box for line in (*b.old, *b.new)) for b in self._lines)

    def at(self, places: Iterable[Rect]) -> list[Counterparts]:
        """At least those that touch a place, in either image."""
        left, top, right, bottom = self._spans.T
        touch = np.zeros(len(self._lines), np.bool_)
        for box in places:
            touch |= (top <= box.bottom) & (bottom >= box.y) & (left <= box.right) & (right >= box.x)
        return [self._lines[at] for at in np.flatnonzero(touch).tolist()]


def counterparts(matching: Matching, motion: Motion, names: tuple[Names, Names]) -> list[Counterparts]:
    """Call it before the explanation, which drops the matches that it has told of."""
    old, new = map(_lines, names)
    found, starts = {match.before: match for match in matching.matches}, {(n.box.x, n.box.y) for n in new}
    places = [_new_place(line, found, starts, motion) for line in old] + [line.box for line in new]

    def on_one_row(first: boxes.Corners, second: boxes.Corners) -> Mask:
        short, tall = np.sort([first[:, 3] - first[:, 1], second[:, 3] - second[:, 1]], axis=0)
        shared = np.minimum(first[:, 3], second[:, 3]) - np.maximum(first[:, 1], second[:, 1])
        return np.asarray((2 * shared >= short) & (tall <= _SAME_HEIGHT * short.clip(matching.unit)))

    groups = boxes.clusters(boxes.corners(places), -1, -1, on_one_row)
    sides = (
        ([old[at] for at in group if at < len(old)], [new[at - len(old)] for at in group if at >= len(old)])
        for group in groups
    )
    return [Counterparts(was, now, all(m in found for line in was for m in line.marks)) for was, now in sides]


def _new_place(
    line: Line, found: dict[ImageElement, Match], starts: set[tuple[int, int]], motion: Motion
) -> Rect:
    matches = [found[mark] for mark in line.marks if mark in found]
    if 2 * sum(match.before.box.w for match in matches) > line.box.w:
        widest = max(matches, key=lambda match: match.before.box.w)
        return line.box.moved(widest.dx, widest.dy)
    carried = motion.carried(line.box)
    # Where the rows moved, the line that starts at the same place is another row's.
    has_stayed = (line.box.x, line.box.y) in starts and abs(carried.y - line.box.y) < line.box.h
    return line.box if has_stayed else carried


def _lines(names: Names) -> list[Line]:
    layout = names.layout
    marks = [e for e in layout.elements if e.kind is Kind.MARK]
    walls = boxes.corners(e.box for e in layout.elements if e.kind is Kind.COLUMN_LINE)

    def joins(first: boxes.Corners, second: boxes.Corners) -> Mask:
        across, down = (np.maximum(first[:, :2], second[:, :2]) - np.minimum(first[:, 2:], second[:, 2:])).T
        short, tall = np.sort([first[:, 3] - first[:, 1], second[:, 3] - second[:, 1]], axis=0)
        height = short.clip(layout.unit)
        beside: Mask = (down < 0) & (across <= _SPACE * height) & (tall < _SAME_HEIGHT * height)
        beside[beside] = ~is_walled_off(first[beside], second[beside], walls)
        return beside

    groups = boxes.clusters(boxes.corners(mark.box for mark in marks), 2 * layout.unit, -1, joins)
    return [Line(names, [marks[at] for at in group]) for group in groups]


def _caption(mark: ImageElement) -> Sequence[ImageElement]:
    """Its pieces. Of a small button or badge, only what is drawn on it."""
    cut = peel(mark.pieces) if len(mark.pieces) > 2 else None
    return cut.right if cut else word_on(mark) or mark.pieces or [mark]
