"""Which text in a picture of a window belongs to a point: its caption, or the label of its field.

A picture has no controls, so it goes by the areas that `surfaces.py` finds.
Sizes are in text heights, so that any scale works.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.steps import TextKind
from uicaliper.model.text_lines import TextLine, folded
from uicaliper.steps.surfaces import (
    CARET_PX,
    EDGE_LEVELS,
    INK_LEVELS,
    LARGEST_CONTROL_PX,
    LEAST_FIELD_PX,
    Surface,
    Surfaces,
    edges,
)

Point = tuple[int, int]
ReadLines = Callable[[Pixels, Rect | None], Sequence[TextLine]]
MayBeSecret = Callable[[Pixels, Rect], bool]

_WHITE = 250
_LEAST_TEXT_PX = 11  # the height that a word with no tall letter is taken to have
_BORDER_PX = 6  # the thickest, with its shadow
_LARGEST_SQUARE_PX = 14  # the inside of a check box; a larger square may be a button with an icon
# These limit what is read, so they are in pixels, and wide enough for 200%.
_TICK_REACH_PX, _LABEL_REACH_PX, _ABOVE_REACH_PX = 64, 400, 32
_SPACE_PX, _MARGIN_PX = 20, 140
# In text heights:
_NEAR = 1.0  # this far beside its text is still on a caption that has no border
_WIDEST_SPACE = 0.85  # that of a typewriter font; the titles of a menu bar stand further apart
_LARGEST_TICK, _WIDEST_TICK_GAP = 1.9, 1.6
_TALLEST_BUTTON, _TALLEST_ROW, _WIDEST_CONTROL = 6, 3.2, 32
_FARTHEST_LABEL, _HIGHEST_LABEL = 16, 1.5
_LARGEST_ARROW = 3
_NARROWEST_ICON, _WIDEST_ICONS = 0.8, 3  # a tree has two before a row: its arrow and its picture
_ICON_SIGNS, _MOST_CUTS = 2, 3  # what they read as at most, and how many gaps are tried as their end
_MOST = 0.6  # of an area's pixels
_BAR_SHARE = (
    0.8  # of the window's width: a strip this long is a menu bar or a status bar, and no entry of a list
)
_SIGN_WIDTH = 0.85  # of its height. A lone letter or digit is narrower; an icon that reads as one is square.
_SHORTCUT = re.compile(r"(Ctrl|Strg|Alt|Shift|Umschalt|Meta|Super|Cmd) ?[-+].+|F\d\d?", re.IGNORECASE)
_DOTS = ("..", "…")
_COLONS = (":", "：")


class Caption(NamedTuple):
    line: TextLine
    kind: TextKind

    @property
    def text(self) -> str:
        return self.line.text.rstrip(":： ") if self.kind == "label" else self.line.text


class Picture:
    """A shot or a frame in RGB. Only the places that a question needs are read."""

    def __init__(self, pixels: Pixels, read: ReadLines, may_be_secret: MayBeSecret) -> None:
        self.pixels, self._read, self._may_be_secret = np.ascontiguousarray(pixels), read, may_be_secret
        self.whole = Rect(0, 0, pixels.shape[1], pixels.shape[0])
        self.surfaces = Surfaces(self.pixels)
        self._lines: dict[Rect, Sequence[TextLine]] = {}

    def lines(self, region: Rect | None = None) -> list[TextLine]:
        """Those that touch the region. Ask `quotable` before one is printed or stored."""
        if (wanted := (region or self.whole).intersection(self.whole)) is None:
            return []
        known = next((done for done in self._lines if boxes.encloses(done, wanted)), wanted)
        if known not in self._lines:
            self._lines[known] = self._phrases(self._read_around(known))
        return [line for line in self._lines[known] if line.box.intersection(wanted)]

    def quotable(self, lines: Sequence[TextLine]) -> list[TextLine]:
        """Those of which no word may be a secret."""
        if len(lines) > 1 and not self._may_be_secret(self.pixels, boxes.joint(line.box for line in lines)):
            return list(lines)  # asked once, since each answer takes some reading
        return [line for line in lines if not self._may_be_secret(self.pixels, line.box)]

    def caption_at(self, point: Point, after: Pixels | None = None) -> Caption | None:
        """What names a click there. `after` shows what the click did, which ties a row's blank part to its text."""
        x, y = point
        if not self.whole.contains(x, y):
            return None
        near = self.lines(Rect(x - _SPACE_PX, y - _BORDER_PX, _SPACE_PX + _TICK_REACH_PX, 2 * _BORDER_PX))
        hit = [line for line in near if line.box.inset(-1).contains(x, y)]
        if len(hit) > 1:
            return None
        under = hit[0] if hit else None
        if not under and (ticked := next((line for line in near if self._is_on_tick(point, line)), None)):
            return Caption(ticked, "caption")
        face = self.surfaces.under(under.box.inset(-2) if under else Rect(x, y, 1, 1).inset(-_BORDER_PX))
        if face and not (under and self._hugs(face, under)) and (label := self._label_of(face)):
            return Caption(label, "label")
        line = under or (face and self._caption_on(face, point, near, after))
        if line and is_shortcut(line):
            line = (face and self._before(face, (line.box.x - 1, y))) or line
        if face and not (line and is_name(line)):
            line = self._read_alone(face, point) or line
        if line and not line.is_sure:
            line = self._without_dots(line) if line.text.endswith(_DOTS) else self._without_icon(line)
        if line and is_name(line):
            return Caption(line, "caption")
        choice = face and self._choice_beside(face)
        return Caption(choice, "choice") if choice else None

    def line_at(self, point: Point) -> TextLine | None:
        """The text that is drawn right under the point."""
        hit = [
            line for line in self.lines(Rect(*point, 1, 1).inset(-1)) if line.box.inset(-1).contains(*point)
        ]
        return hit[0] if len(hit) == 1 else None

    def text_before(self, point: Point, control: Rect | None) -> TextLine | None:
        """The nearest text to the left of a control, whatever it belongs to. Without one, of the field at the point."""
        if control is None:
            face = self.surfaces.under(Rect(*point, 1, 1).inset(-2))
            is_field = (
                face
                and LEAST_FIELD_PX[1] <= face.box.h <= 2 * _ABOVE_REACH_PX
                and face.box.w > 2 * face.box.h
            )
            if not (face and is_field and self.surfaces.colour(face.box).min() >= _WHITE):
                return None
            control = face.box
        row = self.lines(Rect(control.x - _LABEL_REACH_PX // 2, point[1] - 1, _LABEL_REACH_PX // 2, 3))
        line = max((ln for ln in row if ln.box.right <= control.x), key=lambda ln: ln.box.right, default=None)
        is_word = line and is_name(line) and any(map(str.isalpha, line.text)) and not line.may_have_caret
        return line if is_word else None

    def field_around(self, box: Rect) -> tuple[Rect, TextLine] | None:
        """The field that holds the box, and its label."""
        face = self.surfaces.under(box.inset(-2))
        label = face and boxes.encloses(face.box, box, _BORDER_PX) and self._label_of(face)
        return (face.box, label) if face and label else None

    def field_of(self, label: TextLine) -> Rect | None:
        """The field that this line is the label of."""
        box, size = label.box, _size(label)
        after = Rect(box.right, box.y + box.h // 2, round(_FARTHEST_LABEL * size) + _BORDER_PX, 1)
        below = Rect(box.x + size, box.bottom, 1, round((_HIGHEST_LABEL + 1) * size))
        for face in (*self.surfaces.all_in(after), *self.surfaces.all_in(below)):
            if (own := self._label_of(face)) and own.box.intersection(box):
                return face.box
        return None

    # Reading

    def _read_around(self, region: Rect) -> Sequence[TextLine]:
        """With the neighbours that may be of the same phrase. The time goes by the width that is searched for lines."""
        if region == self.whole:
            return self._read(self.pixels, None)
        wanted = Rect(region.x - _SPACE_PX, region.y, region.w + 2 * _SPACE_PX, region.h)
        left, right = max(wanted.x - _MARGIN_PX, 0), min(wanted.right + _MARGIN_PX, self.whole.w)
        part = self._read(self.pixels[:, left:right], wanted.moved(-left, 0))
        lines = [line.moved(left, 0) for line in part]
        first, last = left and left + _SPACE_PX, right - _SPACE_PX * (right < self.whole.w)
        if all(first <= line.box.x and line.box.right <= last for line in lines):
            return lines
        return self._read(self.pixels, wanted)  # one may have been cut

    def _read_alone(self, face: Surface, point: Point) -> TextLine | None:
        """The text under the point on a small surface. Among others, light text on a highlight is missed."""
        box, holes = face.box, self.surfaces.holes(face)
        if (
            box.w > LARGEST_CONTROL_PX[0]
            or box.h > _ABOVE_REACH_PX * 2
            or not (holes and holes.contains(*point))
        ):
            return None
        under = [line for line in self._read_cut_out(box) if line.box.inset(-1).contains(*point)]
        return under[0] if len(under) == 1 and not is_shortcut(under[0]) else None

    def _without_dots(self, line: TextLine) -> TextLine:
        """The reader is often unsure only of how many dots end a caption. Then the rest reads the same by itself."""
        box = line.box
        upper = Rect(box.x, box.y, box.w, box.h * 2 // 3)
        inked = np.flatnonzero(
            self.surfaces.differs(upper, self.surfaces.colour(box.inset(-2)), INK_LEVELS).any(axis=0)
        )
        again = (
            self._read_cut_out(Rect(box.x - 1, box.y - 1, int(inked[-1]) + 3, box.h + 2))
            if inked.size
            else []
        )
        is_same = [other.text for other in again] == [line.text.rstrip(".… ")]
        return TextLine(again[0].words, box) if is_same else line

    def _without_icon(self, line: TextLine) -> TextLine:
        """An icon that stands close before a text is read as its first sign or two, and makes the whole unsure."""
        box = line.box
        inked = self.surfaces.differs(box, self.surfaces.colour(box.inset(-2)), INK_LEVELS).sum(axis=0) > 0
        gaps = np.flatnonzero(~inked[:-1] & inked[1:]).tolist()
        for gap in [gap for gap in gaps if _NARROWEST_ICON * box.h <= gap <= _WIDEST_ICONS * box.h][
            :_MOST_CUTS
        ]:
            again = self._read_cut_out(Rect(box.x + gap, box.y - 1, box.w - gap + 1, box.h + 2))
            whole, rest = folded(line.text), folded(again[0].text) if len(again) == 1 else ""
            if (
                rest
                and is_name(again[0])
                and whole.endswith(rest)
                and 0 < len(whole) - len(rest) <= _ICON_SIGNS
            ):
                return again[0]
        return line

    def _read_cut_out(self, part: Rect) -> list[TextLine]:
        box = part.intersection(self.whole) or self.whole
        ground, margin = self.surfaces.colour(box).tolist(), (_SPACE_PX,) * 4
        alone = cv2.copyMakeBorder(self.pixels[box.slices], *margin, cv2.BORDER_CONSTANT, value=ground)
        lines = [
            line.moved(box.x - _SPACE_PX, box.y - _SPACE_PX) for line in self._read(np.asarray(alone), None)
        ]
        return self._phrases(lines)

    def _read_up_to(self, field: Rect, x: int, rows: slice) -> list[TextLine]:
        """The lines that end at `x`. The field is left out, since its border and its caret are no part of them."""
        ground = self.surfaces.under(Rect(x - _SPACE_PX, rows.start, _SPACE_PX, rows.stop - rows.start))
        behind = np.flatnonzero(
            (self.surfaces.numbers[rows, : field.x] == (ground and ground.number)).any(axis=0)
        )
        right = int(behind[-1]) + 2 if behind.size else 0  # the last column of a surface counts as its edge
        left = max(x - _LABEL_REACH_PX, 0)
        region = Rect(x - left - 2 * _SPACE_PX, rows.start, 2 * _SPACE_PX + 1, rows.stop - rows.start)
        lines = self._read(self.pixels[:, left:right], region) if left < right else ()
        return self._phrases([line.moved(left, 0) for line in lines])

    def _phrases(self, lines: Sequence[TextLine]) -> list[TextLine]:
        """Lines that only a space parts are one name. Half a name is another control's, as "Save" of "Save As"."""
        joined: list[TextLine] = []
        for line in sorted(lines, key=lambda line: line.box.x):
            for index, start in enumerate(joined):
                gap = Rect(start.box.right + 1, _middle(line.box), line.box.x - start.box.right - 3, 1)
                is_near = -2 <= line.box.x - start.box.right <= _WIDEST_SPACE * max(_size(start), _size(line))
                if is_near and start.box.y <= gap.y < start.box.bottom and self._is_blank(gap, start, line):
                    joined[index] = TextLine((*start.words, *line.words), start.box.union(line.box))
                    break
            else:
                joined.append(line)
        return sorted(joined, key=lambda line: (line.box.y, line.box.x))

    def _is_blank(self, gap: Rect, *sides: TextLine) -> bool:
        grounds = {self.surfaces.under(side.box.inset(-2)) for side in sides}
        numbers = {ground.number for ground in grounds if ground}
        return len(numbers) == 1 and (
            gap.w <= 0 or set(self.surfaces.numbers[gap.slices].ravel().tolist()) == numbers
        )

    # Captions

    def _is_on_tick(self, point: Point, line: TextLine) -> bool:
        """Whether the point is on a small mark that stands free before the text, as a check box or an icon does."""
        box, size = line.box, _size(line)
        reach, middle = round((_LARGEST_TICK + _WIDEST_TICK_GAP) * size) + 2, box.y + box.h // 2
        area = Rect(box.x - reach, middle - 2 * size, reach, 4 * size).intersection(self.whole)
        if area is None or not area.contains(*point):
            return False
        for mark in filter(None, (self._last_mark(area, line), self._square_at(point))):
            is_small = size / 2 <= min(mark.w, mark.h) and max(mark.w, mark.h) <= _LARGEST_TICK * size
            is_before = 0 <= box.x - mark.right <= _WIDEST_TICK_GAP * size and mark.y <= middle < mark.bottom
            if is_small and is_before and mark.union(box).inset(-2).contains(*point):
                words = self.lines(Rect(mark.x, point[1], mark.w, 1))
                return not any(
                    other != line and other.box.intersection(mark) and is_name(other) for other in words
                )
        return False

    def _last_mark(self, area: Rect, line: TextLine) -> Rect | None:
        """The last thing in the area that is level with the line, and not of the colour behind the line."""
        ink = self.surfaces.differs(area, self.surfaces.colour(line.box.inset(-2)), EDGE_LEVELS)
        parts = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:].tolist()
        marks = [Rect(area.x + x, area.y + y, w, h) for x, y, w, h, _ in parts]
        level = [mark for mark in marks if mark.y <= _middle(line.box) < mark.bottom]
        last = max((mark for mark in level if mark.w > 2), key=lambda mark: mark.right, default=None)
        return last and boxes.joint(mark for mark in level if mark.right >= last.x - 1)

    def _square_at(self, point: Point) -> Rect | None:
        """The inside of a check box, whose outline may touch that of the highlight under the pointer."""
        face = self.surfaces.under(Rect(*point, 1, 1).inset(-2))
        is_square = face and abs(face.box.w - face.box.h) <= 1 and face.box.h <= _LARGEST_SQUARE_PX
        return face.box if face and is_square else None

    def _caption_on(
        self, face: Surface, point: Point, near: Sequence[TextLine], after: Pixels | None
    ) -> TextLine | None:
        """For a point beside the text."""
        held = self._lines_on(face)
        if len(held) == 1 and self._is_button(face, held[0]):
            return held[0]
        close = [
            (gap, line)
            for line in near
            if (gap := boxes.gap(line.box, Rect(*point, 1, 1))) <= _NEAR * _size(line)
            if _is_level(line, point[1]) and self._is_on(line, face) and self._is_clear(face, line, point)
        ]
        if close:
            return min(close, key=lambda both: both[0])[1]
        line = self._before(face, point)
        if line is None or not self._is_clear(face, line, point):
            return None
        return line if self._is_row(face, line) or self._was_repainted(line.box, after) else None

    def _lines_on(self, face: Surface) -> list[TextLine]:
        """Empty for a surface that is too large to be one control."""
        if face.box.w > LARGEST_CONTROL_PX[0] or face.box.h > LARGEST_CONTROL_PX[1]:
            return []
        holes = self.surfaces.holes(face)
        return [
            line for line in (self.lines(holes) if holes else ()) if boxes.encloses(face.box, line.box, 3)
        ]

    def _is_button(self, face: Surface, line: TextLine) -> bool:
        """Or a tab or a cell: a small surface with nothing on it but the text, and perhaps an icon."""
        size = _size(line)
        if face.box.h > _TALLEST_BUTTON * size or face.box.w > _WIDEST_CONTROL * size:
            return False
        holes = self.surfaces.holes(face)
        return holes is not None and (_is_centred(holes, face.box) or self._is_row(face, line))

    def _is_row(self, face: Surface, line: TextLine) -> bool:
        """Such as the highlight in a menu."""
        widest = min(_WIDEST_CONTROL * _size(line), _BAR_SHARE * self.whole.w)
        return face.box.h <= _TALLEST_ROW * _size(line) and face.box.w <= widest

    def _before(self, face: Surface, point: Point) -> TextLine | None:
        """The last text before the point on its surface, apart from a menu's shortcut."""
        x, y = point
        row = self.lines(
            boxes.from_corners(face.box.x, y - _BORDER_PX, max(x, face.box.x + 1), y + _BORDER_PX)
        )
        own = [
            line
            for line in row
            if line.box.right <= x and _is_level(line, y) and not is_shortcut(line)
            if self._is_on(line, face)
        ]
        return min(
            own, key=lambda line: (abs(_middle(line.box) - y) // _BORDER_PX, -line.box.x), default=None
        )

    def _was_repainted(self, box: Rect, after: Pixels | None) -> bool:
        """Whether the text got another background, as a row does that is selected."""
        if after is None or after.shape != self.pixels.shape:
            return False
        old, new = self.pixels[box.slices], after[box.slices]
        strokes = [edges(part, INK_LEVELS) for part in (old, new)]
        is_same_text = (strokes[0] & strokes[1]).sum() >= _MOST * (strokes[0] | strokes[1]).sum()
        return bool(is_same_text and (old != new).any(axis=2).mean() >= _MOST)

    def _choice_beside(self, face: Surface) -> TextLine | None:
        """What a drop-down shows, if the surface is its arrow."""
        box, holes = face.box, self.surfaces.holes(face)
        if (
            holes is None
            or box.w > 2 * box.h
            or box.h > LARGEST_CONTROL_PX[1]
            or not self._points_down(holes)
        ):
            return None
        shown = self.surfaces.under(Rect(box.x - 2 * _BORDER_PX, box.y, _BORDER_PX, box.h))
        held = self._lines_on(shown) if shown else []
        if len(held) != 1 or not is_name(held[0]) or box.h > _LARGEST_ARROW * _size(held[0]):
            return None
        return held[0]

    def _points_down(self, box: Rect) -> bool:
        ink = self.surfaces.differs(box, self.surfaces.colour(box.inset(-2)), INK_LEVELS)
        spans = [int(np.ptp(np.flatnonzero(row))) for row in ink if row.any()]
        narrows = len(spans) > 2 and spans[1:] == sorted(spans[1:], reverse=True)
        return narrows and spans[0] > 2 * spans[-1] and spans[0] >= len(spans)

    # Fields

    def _label_of(self, face: Surface) -> TextLine | None:
        """None unless it is a field. A button, a cell or a list's highlight may have a text before it too."""
        box = face.box
        if box.w < LEAST_FIELD_PX[0] or box.h < LEAST_FIELD_PX[1] or box.h == self.whole.h:
            return None
        holes, is_white = self.surfaces.holes(face), bool(self.surfaces.colour(box).min() >= _WHITE)
        is_tall = box.h > LARGEST_CONTROL_PX[1] // 2
        if (is_tall and (holes or not is_white)) or box.w < box.h:
            return None
        if holes and _is_centred(holes, box) and holes.x - box.x > _BORDER_PX:
            return None
        if self._is_highlight(face, is_empty=not holes):
            return None
        label = None
        for line, ground in self._texts_facing(face):
            has_colon = line.text.endswith(_COLONS)
            if holes and box.h > _TALLEST_ROW * _size(line):
                continue
            stands_free = self._is_surrounded(box, self.surfaces.colour(line.box.inset(-2)))
            is_boxed = ground.box.h <= box.h + 2 * _BORDER_PX and not boxes.encloses(
                ground.box, box, _BORDER_PX
            )
            is_plain = is_white or not holes
            if (stands_free and has_colon) or (is_plain and (has_colon or not is_boxed)):
                if has_colon:
                    return line
                label = label or line
        return label

    def _hugs(self, face: Surface, line: TextLine) -> bool:
        """Whether it is a tight button, or the highlight around a check box and its text, and so no field."""
        is_tinted = bool(self.surfaces.colour(face.box).min() < _WHITE)
        return is_tinted and face.box.right - line.box.right <= _size(line) / 2

    def _is_highlight(self, face: Surface, *, is_empty: bool) -> bool:
        """Whether it is the lit entry of a menu or a list, which goes on above or below it in another colour."""
        box = face.box
        least = box.h + _BORDER_PX if is_empty else LEAST_FIELD_PX[1]  # a disabled field may be next to it
        strips = (Rect(box.x, y, box.w, _BORDER_PX - 1) for y in (box.y - _BORDER_PX - 1, box.bottom + 2))
        return any(
            np.abs(self.surfaces.colour(rest.box) - self.surfaces.colour(box)).max() > EDGE_LEVELS
            for rest in filter(None, map(self.surfaces.under, strips))
            if rest.box.h >= least and abs(rest.box.w - box.w) <= 2 * _BORDER_PX
        )

    def _texts_facing(self, face: Surface) -> Iterator[tuple[TextLine, Surface]]:
        """The text before the surface and that above it, each with its own, where nothing lies between."""
        box, first_row = face.box, min(face.box.h, _ABOVE_REACH_PX)
        rows = slice(box.y + first_row // 4, box.y + first_row * 3 // 4)
        left, end = max(box.x - _LABEL_REACH_PX, 0), max(box.x - _BORDER_PX - CARET_PX, 0)
        inked = np.flatnonzero(edges(self.pixels[rows, left : end + 1], INK_LEVELS).any(axis=0))
        before = self._read_up_to(box, left + int(inked[-1]), rows) if inked.size else []
        if line := max(before, key=lambda line: line.box.right, default=None):
            ground = self.surfaces.under(line.box.inset(-2))
            # A menu cuts off the text that it lies over, which then runs right up to it.
            least = 0 if line.text.endswith(_COLONS) else CARET_PX
            is_near = least <= box.x + 1 - line.box.right <= _FARTHEST_LABEL * _size(line)
            if (
                ground
                and is_near
                and is_name(line)
                and self._is_clear(ground, line, (end, _middle(line.box)))
            ):
                yield line, ground
        corner = Rect(box.x, box.y - _ABOVE_REACH_PX, _ABOVE_REACH_PX, _ABOVE_REACH_PX - 1)
        # The ground runs on beside a field. That of a cell, a column's title or a menu bar ends above it.
        ground = self.surfaces.under(Rect(box.x, box.y - 3 * _BORDER_PX, _ABOVE_REACH_PX, 2 * _BORDER_PX))
        if ground is None or ground == face or ground.box.bottom <= _middle(box):
            return
        above = [line for line in self.lines(corner) if line.box.bottom <= box.y + 1]
        if line := max(above, key=lambda line: line.box.bottom, default=None):
            size = _size(line)
            is_near = box.y - line.box.bottom <= _HIGHEST_LABEL * size and abs(line.box.x - box.x) <= size
            if is_near and is_name(line) and self._is_on(line, ground):
                yield line, ground

    def _is_surrounded(self, box: Rect, colour: NDArray[np.int16]) -> bool:
        strips = (Rect(box.x, y, box.w, _BORDER_PX) for y in (box.y - _BORDER_PX, box.bottom))
        seen = [strip.intersection(self.whole) for strip in strips]
        return all(
            strip and self.surfaces.differs(strip, colour, EDGE_LEVELS).mean(axis=1).min() < 1 - _MOST
            for strip in seen
        )

    # A text and its surface

    def _is_on(self, line: TextLine, face: Surface) -> bool:
        """A highlight that fits the text tightly, or a tag, lies on the surface too."""
        return face in (
            self.surfaces.under(line.box.inset(-2)),
            self.surfaces.under(line.box.inset(-_size(line))),
        )

    def _is_clear(self, face: Surface, line: TextLine, point: Point) -> bool:
        """Whether nothing but the surface lies between the end of the text and the point."""
        x, box = point[0], line.box
        left, right = (box.right + _BORDER_PX, x) if x > box.x else (x, box.x - _BORDER_PX)
        return left >= right or bool((self.surfaces.numbers[_middle(box), left:right] == face.number).all())


def is_name(line: TextLine) -> bool:
    """Whether it is surely text, and no icon."""
    signs = [sign for sign in line.text if sign.isalnum()]
    if len(signs) == 1:
        return (
            line.is_sure
            and (len(line.text) > 1 or line.box.w < _SIGN_WIDTH * line.box.h)
            and signs[0].isascii()
        )
    is_row_of_icons = len(line.words) > 1 and all(
        len(word.text) == 1 and word.text.isascii() for word in line.words
    )
    return line.is_sure and bool(signs) and not is_row_of_icons


def is_shortcut(line: TextLine) -> bool:
    return _SHORTCUT.fullmatch(line.text) is not None


def _size(line: TextLine) -> int:
    return max(line.box.h, _LEAST_TEXT_PX)


def _middle(box: Rect) -> int:
    return box.y + box.h // 2


def _is_level(line: TextLine, y: int) -> bool:
    return abs(_middle(line.box) - y) <= _size(line) * 3 / 4


def _is_centred(inner: Rect, outer: Rect) -> bool:
    left, right = inner.x - outer.x, outer.right - inner.right
    return abs(left - right) <= max(_BORDER_PX, (left + right) / 5)
