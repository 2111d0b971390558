"""Find the lines of ink that a frame has gained since an earlier one, without reading them.

Only the glyphs that changed are cut out, so a prompt or a label is never read. Borders and the caret are left out,
and what only scrolled or changed its colour is not new.
"""

import collections
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.boxes import share_a_row
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.masks import fitting, widened
from uicaliper.model.pixels import Mask, Pixels, runs_of

Grey = NDArray[np.uint8]

LEAST_CONTRAST = 24  # in grey levels. Less is noise, or a highlight under the pointer
INKED = 0.35  # a pixel is part of a glyph when it has this share of the strongest ink
_CHANGED_SHARE = 0.25  # of a glyph's pixels. With less, a caret or a neighbour has only touched it
_REACH = (5, 25)  # changes this near are one group. It spans the dot of an i, and two spaces
_STROKE_PX = (3, 3)  # wider than the strokes of ordinary text
_MARGIN_PX = 8  # around a group, so that the glyphs and borders at its edge are seen whole
_BORDER_PX = (5, 32)  # a stroke that is thinner and longer than this is a border, and no glyph
_MOST_GROUPS = 60  # with more, the whole screen has changed
_MARK_SHARE = 0.4  # rows of ink lower than this share of their neighbours are dots or accents, and not a line
_SAME_SHAPE = 0.85  # the correlation of the same glyphs in other colours
_STRIP_PX = 64  # scrolling is looked for in strips, since a scroll bar or a margin does not move along
_LEAST_SCROLLED_ROWS = 6  # of pixels: those of one short word
_BLOCK_PX = 4  # a cursor this wide is a block, which shows the letter under it in reverse
_FILLED = 0.65  # of its box. A disc fills 0.79, and a small one somewhat less


@dataclass(frozen=True, slots=True, eq=False)
class Glyphs:
    """One line, without its caret."""

    box: Rect
    strength: NDArray[np.float32]
    """For each pixel of the box, from 0 on the background to 1."""

    def picture(self, times: int = 1) -> tuple[Pixels, Rect]:
        """Black on white, so many times in a row, with the box to read."""
        gap = 1 + self.box.h // 8
        row = np.tile(np.pad(self.strength, ((0, 0), (0, gap))), times)[:, :-gap]
        grey = np.pad((255 - 255 * row).astype(np.uint8), _MARGIN_PX, constant_values=255)
        return np.dstack([grey] * 3), Rect(_MARGIN_PX, _MARGIN_PX, row.shape[1], self.box.h)

    def count_dots(self) -> int:
        """0 unless each glyph is a filled disc or square, which a reader could take for `o` or `0`."""
        ink = self.strength > INKED
        _, stats = _parts(ink)
        for x, y, w, h, area in stats[1:].tolist():
            has_gaps = any(len(runs_of(row)) > 1 for row in ink[y : y + h, x : x + w])
            if has_gaps or area < _FILLED * w * h or abs(w - h) > 1 + h // 4:
                return 0
        return len(stats) - 1

    def after_dots(self) -> "tuple[int, Glyphs | None]":
        """How many dots it starts with, and the rest. Before a letter, a dot is all the more read as one."""
        if count := self.count_dots():
            return count, None
        for count, (left, right) in enumerate(runs_of(np.asarray((self.strength > INKED).any(axis=0)))):
            if self.between(left, right).count_dots() != 1:
                return count, self.between(left, self.box.w) if count else self
        return 0, self

    def between(self, left: int, right: int) -> "Glyphs":
        """Those between two of its own columns."""
        strength = self.strength[:, left:right]
        own = box_of(strength > INKED) or Rect(0, 0, right - left, self.box.h)
        return Glyphs(own.moved(self.box.x + left, self.box.y), strength[own.slices])


class Spot(NamedTuple):
    """A line's new glyphs, and those that they replaced."""

    new: Glyphs
    old: Glyphs | None
    caret_before: bool
    """The caret stood where the new glyphs start."""
    caret_after: bool
    """It stands among them, or at their end."""
    is_under_caret: bool
    """The caret touches the last glyph, and may hide a part of it."""
    has_block: bool
    """The caret is a block, as in a terminal."""
    is_alone: bool
    """Nothing has changed on any other line."""
    was_selected: bool
    """The background has changed too."""
    scrolled_in: bool = False
    """The earlier frame did not show this line."""


class Gain(NamedTuple):
    spots: list[Spot]
    """From the top down."""
    scrolled_px: int = 0
    """How far down the rest has moved."""


def grey_of(frame: Frame, rect: Rect) -> Grey:
    """What the frame shows in that part of the screen. A frame of that size is the same window, moved."""
    grey: Grey = np.asarray(cv2.cvtColor(frame.pixels, cv2.COLOR_BGRA2GRAY), np.uint8)
    if (frame.rect.w, frame.rect.h) == (rect.w, rect.h):
        return grey
    placed = np.zeros((rect.h, rect.w), np.uint8)
    if shared := rect.intersection(frame.rect):
        placed[shared.moved(-rect.x, -rect.y).slices] = grey[
            shared.moved(-frame.rect.x, -frame.rect.y).slices
        ]
    return placed


def gain_between(before: Grey, after: Grey) -> Gain:
    """The frames are of one size."""
    changed = cv2.absdiff(before, after) >= LEAST_CONTRAST
    if (area := box_of(changed)) is None:
        return Gain([])
    scrolled, fresh, whole = before, None, Rect(0, 0, after.shape[1], after.shape[0])
    if dy := _scroll(before[area.slices], after[area.slices]):
        scrolled = before.copy()
        scrolled[area.slices] = _background(after[area.slices])
        # From outside the area too: a prompt has scrolled away even if the next one looks just the same.
        if source := area.moved(0, -dy).intersection(whole):
            scrolled[source.moved(0, dy).slices] = before[source.slices]
        fresh = Rect(area.x, area.y if dy > 0 else area.bottom + dy, area.w, abs(dy))
        changed &= cv2.absdiff(scrolled, after) >= LEAST_CONTRAST
    spots = []
    for found in _groups(_without_borders(changed[area.slices])):
        group = found.moved(area.x, area.y)
        region = boxes.grown(group, _MARGIN_PX).intersection(whole) or group
        # Whether this line has scrolled shows in what stands beside the change.
        beside = np.s_[group.y : group.bottom, np.r_[area.x : group.x, group.right : area.right]]
        earlier = min(scrolled, before, key=lambda one: np.count_nonzero(one[beside] != after[beside]))
        for spot in _spots(earlier, after, region, group, area):
            # A terminal has no part that stays, so its last line has scrolled even if it starts as it did.
            came_along = not spot.caret_before if earlier is scrolled else spot.has_block
            is_fresh = fresh and share_a_row(fresh, spot.new.box) and came_along
            spots.append(spot._replace(scrolled_in=bool(is_fresh)))
    return Gain(sorted(spots, key=lambda spot: (spot.new.box.y, spot.new.box.x)), dy)


def _scroll(before: Grey, after: Grey) -> int:
    """The distance by which most rows have moved. Only rows that occur once before have a say."""
    votes: collections.Counter[int] = collections.Counter()
    for left in range(0, before.shape[1], _STRIP_PX):
        old, new = ([row.tobytes() for row in one[:, left : left + _STRIP_PX]] for one in (before, after))
        counts = collections.Counter(old)
        places = {row: y for y, row in enumerate(old) if counts[row] == 1}
        votes.update(
            y - places[row] for y, row in enumerate(new) if row in places and row != new[places[row]]
        )
    dy, count = votes.most_common(1)[0] if votes else (0, 0)
    return dy if count >= _LEAST_SCROLLED_ROWS else 0


def _without_borders(changed: Mask) -> Mask:
    """Without the focus rings and rules that came or went."""
    thin, long = _BORDER_PX
    strokes = fitting(changed, (1, long)) | fitting(changed, (2 * long, 1))
    strokes &= ~fitting(changed, (thin, thin))
    labels, stats = _parts(changed)
    is_border = np.bincount(labels[strokes], minlength=len(stats)) * 2 > np.bincount(labels.ravel())
    return changed & ~is_border[labels]


def _groups(changed: Mask) -> list[Rect]:
    labels, stats = _parts(widened(changed, _REACH))
    found = []
    for label, (x, y, w, h, _) in enumerate(stats[1:].tolist() if len(stats) <= _MOST_GROUPS else (), 1):
        wide = Rect(x, y, w, h)
        if box := box_of(changed[wide.slices] & (labels[wide.slices] == label)):
            found.append(box.moved(x, y))
    return found


def _spots(before: Grey, after: Grey, region: Rect, group: Rect, area: Rect) -> list[Spot]:
    """`region` is the `group` with a margin, and `area` holds all changes."""
    old, new = before[region.slices], after[region.slices]
    changed = np.zeros(new.shape, np.bool_)
    inner = group.moved(-region.x, -region.y).slices
    changed[inner] = cv2.absdiff(old, new)[inner] >= LEAST_CONTRAST
    was_selected = bool(changed[inner].mean() > 0.5)
    grounds = _background(old[inner]), _background(new[inner])
    if group.w <= 2 * group.h:  # a caret or a block may fill most of it, but not in both frames
        around = boxes.grown(group, 1).intersection(region) or group
        grounds = (_background(np.stack([before[around.slices], after[around.slices]])),) * 2
    # A border that touches a letter would be taken for part of it, or for a caret.
    sizes = (max(group.h + 2, 2 * _MARGIN_PX), 1), (1, group.w + _MARGIN_PX)
    same = (np.abs(new.astype(np.int16) - grounds[1]) >= LEAST_CONTRAST) & ~changed
    borders = fitting(same, sizes[0]) | fitting(same, sizes[1])
    old, new = np.where(borders, np.uint8(grounds[0]), old), np.where(borders, np.uint8(grounds[1]), new)
    # Where a selection has gone, a glyph may have kept its pixels while all around them changed.
    changed = ~widened(~widened(changed, _STROKE_PX), _STROKE_PX)
    olds = _lines(old, grounds[0], changed, region)
    for _, cursor in olds:
        if (
            cursor and cursor.w >= _BLOCK_PX
        ):  # a letter that is drawn where a block stood keeps the block's pixels
            changed[cursor.moved(-region.x, -region.y).slices] = True
    spots = []
    for glyphs, caret in _lines(new, grounds[1], changed, region):
        if glyphs is None:
            continue
        box = glyphs.box
        replaced = next((line for line, _ in olds if line and share_a_row(line.box, box)), None)
        # Typing over a selection may start with the same letters. But then the rest has gone.
        is_retyped = caret and replaced and replaced.box.right > caret.right + box.h / 2
        if not is_retyped and same_shape(before[box.slices], after[box.slices]):
            continue
        stood_there = [c for _, c in olds if c and share_a_row(c, box) and abs(c.x - box.x) <= c.h]
        spots.append(
            Spot(
                glyphs,
                replaced,
                caret_before=bool(stood_there),
                caret_after=caret is not None,
                is_under_caret=bool(caret and caret.w < _BLOCK_PX and 0 <= caret.x - box.right <= 1),
                has_block=any(c and c.w >= _BLOCK_PX for c in (caret, *stood_there)),
                is_alone=area.h <= (caret.h + _BLOCK_PX if caret else box.h + 2 * _MARGIN_PX),
                was_selected=was_selected,
            )
        )
    return spots


def _lines(
    crop: Grey, background: int, changed: Mask, region: Rect
) -> list[tuple[Glyphs | None, Rect | None]]:
    """The changed glyphs of each line, and its caret."""
    distance = np.abs(crop.astype(np.float32) - background)
    if (strongest := distance[changed].max(initial=0)) < LEAST_CONTRAST:
        return []
    strength = _changed_glyphs((distance / strongest).clip(max=1), changed)
    lines: list[tuple[Glyphs | None, Rect | None]] = []
    blocks = _blocks(strength > INKED)
    for block in blocks:  # it fills its line from top to bottom, and would join it to the next
        strength[block.slices] = 0
    for top, bottom in _rows_of_lines(strength > INKED):
        line = strength[top:bottom]
        caret = next((block for block in blocks if block.y <= (top + bottom) // 2 < block.bottom), None)
        bare = _without_serifs(line)
        if not caret and (caret := _caret(bare > INKED)):
            line = bare
            cell = line[caret.slices]
            cell[:] = cell.max() - cell if caret.w >= _BLOCK_PX else 0
            line = _changed_glyphs(line, changed[top:bottom])  # the caret may have joined an old glyph
            caret = caret.moved(0, top)
        box = box_of(line > INKED)
        glyphs = Glyphs(box.moved(region.x, region.y + top), line[box.slices]) if box else None
        lines.append((glyphs, caret.moved(region.x, region.y) if caret else None))
    return lines + [(None, block.moved(region.x, region.y)) for block in blocks]


def _blocks(ink: Mask) -> list[Rect]:
    """The block cursors that cover no letter."""
    _, stats = _parts(ink)
    return [
        Rect(x, y, w, h)
        for x, y, w, h, area in stats[1:].tolist()
        if area == w * h and w >= _BLOCK_PX and h >= 1.5 * max(w, _BLOCK_PX + 2)
    ]


def _changed_glyphs(strength: NDArray[np.float32], changed: Mask) -> NDArray[np.float32]:
    """What reaches through the crop, which has a margin, is a box around the text."""
    labels, stats = _parts(strength > INKED)
    keep = np.bincount(labels[changed], minlength=len(stats)) >= _CHANGED_SHARE * stats[:, cv2.CC_STAT_AREA]
    keep &= stats[:, cv2.CC_STAT_WIDTH] < strength.shape[1] - _MARGIN_PX
    keep[0] = False
    edges = widened(keep[labels], (3, 3)) & (labels == 0)
    return np.where(keep[labels] | edges, strength, np.float32(0))


def _rows_of_lines(ink: Mask) -> list[tuple[int, int]]:
    rows = runs_of(np.asarray(ink.any(axis=1)))
    while len(rows) > 1:
        marks = [
            (lower - bottom, index)
            for index, ((top, bottom), (lower, end)) in enumerate(pairwise(rows))
            for low, high in [sorted((bottom - top, end - lower))]
            if low <= max(_MARK_SHARE * high, _BLOCK_PX - 1) and lower - bottom <= max(high, _MARGIN_PX) / 2
        ]
        if not marks:
            break
        _, index = min(marks)
        rows[index : index + 2] = [(rows[index][0], rows[index + 1][1])]
    return rows


def _without_serifs(line: NDArray[np.float32]) -> NDArray[np.float32]:
    """A copy in which a caret that is shaped like an I, as those of FOX and Motif are, is a plain bar."""
    ink, bare = line > INKED, line.copy()
    for left, right in runs_of(ink[0] & ink[-1]):
        stem = (left + right) // 2
        if left < stem < right - 1 and np.flatnonzero(ink[:, left:right].all(axis=0)).tolist() == [
            stem - left
        ]:
            bare[[0, -1], left:stem] = bare[[0, -1], stem + 1 : right] = 0
    return bare


def _caret(ink: Mask) -> Rect | None:
    """A bar or a block that stands alone, or reaches from above the letters to below their baseline."""
    height = len(ink)
    for left, right in reversed(runs_of(ink[0] & ink[-1])):
        cell, rest = ink[:, left:right], np.delete(ink, np.s_[left:right], axis=1)
        is_solid = cell.all() if right - left < _BLOCK_PX else cell.mean() > 0.5 and cell.all(axis=0).any()
        if not is_solid or height < max(_MARGIN_PX, right - left):
            continue
        columns = rest[:, rest.any(axis=0)]
        if not columns.size:
            return Rect(left, 0, right - left, height) if cell.all() else None
        above, below, across = columns.argmax(axis=0), columns[::-1].argmax(axis=0), columns.sum(axis=1)
        is_clear = below.min() >= 2 and (above > 0).mean() > 0.5  # an accent may reach the top
        # Unlike the baseline, the rows of descenders hold little ink.
        is_past_descenders = below.min() >= 1 or across[-2:].max() <= across.max() / 3
        if is_clear or (above.min() >= 2 and (is_past_descenders or right - left >= _BLOCK_PX)):
            return Rect(left, 0, right - left, height)
    return None


def same_shape(old: Grey, new: Grey) -> bool:
    """As when a selection is lifted, or a field is greyed out."""
    if not (old.std() and new.std()):
        return False
    return bool(abs(np.corrcoef(old.ravel(), new.ravel())[0, 1]) >= _SAME_SHAPE)


def starts_its_line(frame: Grey, box: Rect) -> bool:
    """Whether no prompt or label stands right before the box. A border is the same all the way down."""
    left = frame[box.y : box.bottom, max(box.x - 4 * box.h, 0) : max(box.x - 1, 0)]
    return not left.size or bool(np.ptp(left, axis=0).max() < LEAST_CONTRAST)


def _background(crop: Grey) -> int:
    return int(np.bincount(crop.ravel()).argmax())


def _parts(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each pixel's label, and each label's box and area. Label 0 is the background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return np.asarray(labels, np.int32), np.asarray(stats, np.int32)


def box_of(mask: Mask) -> Rect | None:
    box = Rect(*cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8)))
    return box if box.area else None
