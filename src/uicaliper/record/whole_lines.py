"""Find the whole lines of text in which a frame has changed, each up to its caret, without reading them.

Unlike `new_ink`, this does not mind what else has changed: a border, a background, or the place of the line.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.masks import widened
from uicaliper.model.pixels import Pixels, runs_of
from uicaliper.record.new_ink import INKED, LEAST_CONTRAST, Glyphs, Grey, box_of, gain_between, grey_of

FindInks = Callable[[Pixels, Rect], Sequence[tuple[Rect, NDArray[np.float32]]]]
"""The type of `ocr.read.inks_in`."""

_MARGIN_PX = 16  # above and below a change, so that its line is seen whole
_REACH_PX = 240  # to either side of it. Some forty letters
_BESIDE_PX = 6  # a change this near to a line's glyphs is in that line, as its caret is
_CARET_PX = (11, 48)  # the heights of a caret, from the smallest text to a heading
_OVERHANG_PX = 2  # a caret reaches this far below the baseline, which a letter's stem does not
_CARET_GAP = 0.25  # of its height. A wall or a prompt's cursor stands further from the text
_SERIF_PX = 3  # the bars of a caret that is shaped like an I reach this far to the side
_BLOCK_PX = 4  # a cursor this wide is a block or a selection
_RIM_PX = 3  # of background around a glyph, before a border
_MID_GREY = 128
_SAME_GLYPH = 0.8  # the correlation of a glyph with itself, when a caret or a neighbour has touched it


class WholeLine(NamedTuple):
    """In the pixels of its frame."""

    glyphs: Glyphs
    caret: Rect | None = None
    """The caret that ends it, or the edge of a selected completion. What follows that is left out."""
    has_block: bool = False


def changed_lines(before: Frame, frame: Frame, find_inks: FindInks) -> list[WholeLine]:
    """Those with a caret come first."""
    grey = grey_of(frame, frame.rect)
    changed = cv2.absdiff(grey_of(before, frame.rect), grey) >= LEAST_CONTRAST
    lines = []
    for top, bottom in runs_of(np.asarray(widened(changed, (_MARGIN_PX, 1)).any(axis=1))):
        area = box_of(changed[top:bottom])
        for line in lines_at(frame, area.moved(0, top), find_inks) if area else ():
            box = line.glyphs.box
            if changed[box.y : box.bottom, max(box.x - _BESIDE_PX, 0) : box.right + _BESIDE_PX].any():
                lines.append(
                    line if line.caret and changed[line.caret.slices].any() else WholeLine(line.glyphs)
                )
    return sorted(lines, key=lambda line: line.caret is None)


def lines_at(frame: Frame, area: Rect, find_inks: FindInks) -> Iterator[WholeLine]:
    """The lines that touch the area. One with a caret is given up to each thing that may be it, and then whole."""
    whole = Rect(0, 0, frame.rect.w, frame.rect.h)
    wide = Rect(area.x - _REACH_PX, area.y - _MARGIN_PX, area.w + 2 * _REACH_PX, area.h + 2 * _MARGIN_PX)
    if not (crop := wide.intersection(whole)):
        return
    grey = grey_of(frame, frame.rect)
    wanted = boxes.grown(area, _BESIDE_PX).moved(-crop.x, -crop.y)
    for box, strength in find_inks(_in_one_colour(frame.rgb[crop.slices]), wanted):
        glyphs = Glyphs(box.moved(crop.x, crop.y), strength)
        parts = list(_up_to_carets(glyphs, grey))
        yield from parts
        # A caret at the end is never left in, since it would be read as `l` or `1`.
        if not any(part.caret and part.caret.right + _SERIF_PX >= glyphs.box.right for part in parts):
            yield WholeLine(glyphs)


def lone_glyphs(before: Frame, start: Frame, line: WholeLine, frame: Frame) -> list[WholeLine]:
    """What `start` has gained within the line that `frame` has later. A lone glyph is often not found as a line."""
    spots = gain_between(grey_of(before, frame.rect), grey_of(start, frame.rect)).spots
    return [WholeLine(spot.new) for spot in spots if spot.new.box.intersection(line.glyphs.box)]


def _in_one_colour(pixels: Pixels) -> Pixels:
    """Each pixel by its strongest channel, or coloured words would be too faint beside black or white ones."""
    is_dark = np.median(pixels) < _MID_GREY
    return np.dstack([pixels.max(axis=2) if is_dark else pixels.min(axis=2)] * 3)


def _up_to_carets(glyphs: Glyphs, grey: Grey) -> Iterator[WholeLine]:
    box = glyphs.box
    lowest, highest = _CARET_PX
    top = max(box.y - highest, 0)
    band = grey[top : box.bottom + highest, box.x : box.right + box.h].astype(np.int16)
    middle = box.y + box.h // 2 - top
    # Around the first glyph, since the rest may be selected. A filled mask covers most of its own box.
    ground = np.median(grey[boxes.grown(Rect(box.x, box.y, box.h // 2, box.h), _RIM_PX).slices])
    inked = np.abs(band - ground) >= 2 * LEAST_CONTRAST
    # For each column, how far its ink goes up and down from the middle of the line.
    ups, downs = inked[middle::-1].cumprod(axis=0).sum(axis=0), inked[middle:].cumprod(axis=0).sum(axis=0)
    heights = ups + downs - 1
    is_tall = (heights >= lowest) & (heights <= highest)
    for x in np.flatnonzero(is_tall[1:] & (heights[1:] >= heights[:-1] + _OVERHANG_PX)) + 1:
        caret = Rect(box.x + int(x), top + middle + 1 - int(ups[x]), 1, int(heights[x]))
        if (left := _left_of(glyphs, caret)) and _is_caret_of(left, caret):
            yield WholeLine(left, caret, has_block=bool(is_tall[x : x + _BLOCK_PX].all()))


def _left_of(glyphs: Glyphs, caret: Rect) -> Glyphs | None:
    box = glyphs.box
    strength = glyphs.strength[:, : caret.x - box.x].copy()
    rows = np.arange(box.y, box.bottom)
    strength[(rows <= caret.y) | (rows >= caret.bottom - 1), max(caret.x - box.x - _SERIF_PX, 0) :] = 0
    own = box_of(strength > INKED)
    return Glyphs(own.moved(box.x, box.y), strength[own.slices]) if own else None


def _is_caret_of(glyphs: Glyphs, caret: Rect) -> bool:
    """Whether it stands right after them, and reaches from their top to below their baseline."""
    box, ink = glyphs.box, glyphs.strength > INKED
    baseline = box.bottom - np.median(ink[::-1].argmax(axis=0)[ink.any(axis=0)])
    return bool(
        caret.y <= box.y
        and caret.bottom >= max(baseline + _OVERHANG_PX, box.bottom)
        and caret.h >= box.h + _OVERHANG_PX
        and caret.x - box.right <= _CARET_GAP * caret.h
    )


def starts_alike(earlier: Glyphs, later: Glyphs) -> bool:
    """Whether the first glyph is drawn as it was, and has not turned into a mask."""
    first = earlier.strength[:, : earlier.box.h]
    room = np.pad(later.strength[:, : first.shape[1] + 1], ((earlier.box.h,) * 2, (1, first.shape[1])))
    return bool(
        cv2.matchTemplate(room, np.ascontiguousarray(first), cv2.TM_CCORR_NORMED).max() >= _SAME_GLYPH
    )
