"""Tell a text caret from a real change, by its shape."""

import numpy as np
from numpy.typing import NDArray

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels

# A caret spans a whole line of text, which is 12 px or more; the stem of an `l` in such a line is shorter.
_HEIGHTS_PX = range(12, 129)
_MIN_SLENDERNESS = 8  # height over width: 1x15 at 1x, up to 4x45 at 3x
_ANY_HEIGHT_WIDTH_PX = 2  # Tk draws it this wide, however small the font
_MIN_FILL = 0.6  # of its box: over a letter of its own colour, a caret changes fewer pixels than it covers
_INK_LEVELS = 64  # of grey, between a stroke and its ground
_BELOW_BASELINE_PX = 2  # a caret reaches this far under the letters, and the stem of an `l` does not
_COLOUR_BITS = 0x00FFFFFF


def has_caret_size(width: int, height: int) -> bool:
    return height in _HEIGHTS_PX and width <= max(_ANY_HEIGHT_WIDTH_PX, height // _MIN_SLENDERNESS)


def is_caret(before: NDArray[np.uint32], after: NDArray[np.uint32]) -> bool:
    """Whether two crops, cut to the box of their differences, differ by a caret turning on or off.

    Block and underline cursors are not recognised: they count as change.
    """
    height, width = before.shape
    if not has_caret_size(width, height):
        return False
    differs = before != after
    if differs.mean() < _MIN_FILL:
        return False
    # Qt and Windows invert what is under the caret. Corners of different colours mean that the
    # box holds two bars side by side: a caret that has moved by a pixel.
    if ((before ^ after) & _COLOUR_BITS == _COLOUR_BITS).all():
        return bool(before[0, 0] == before[-1, 0] == before[-1, -1])
    # Other toolkits draw a bar of one colour on a mostly plain ground. A letter's smoothed stem has several.
    return any(
        _is_plain(bar) and _is_mostly_plain(ground) for bar, ground in ((before, after), (after, before))
    )


def without_carets(rgb: Pixels) -> Pixels:
    """A copy without the bars that reach above and below the text beside them, which spoil its reading."""
    pixels, grey = rgb.copy(), rgb.mean(axis=2)
    side, least = _ANY_HEIGHT_WIDTH_PX, _HEIGHTS_PX.start
    left, right, above = (np.roll(grey, by, axis) for by, axis in ((side, 1), (-side, 1), (1, 0)))
    is_top = (np.abs(grey - above) > _INK_LEVELS) & (left == above) & (right == above)
    for down in range(1, least):
        is_top &= grey == np.roll(grey, -down, 0)
    for y, x in np.argwhere(is_top[:-least]).tolist():
        height = int(np.argmax(np.append(grey[y : y + _HEIGHTS_PX.stop, x] != grey[y, x], True)))
        start = max(x - height // 2, 0)
        inked = np.abs(grey[y : y + height, start : x + height // 2] - above[y, x]) > _INK_LEVELS
        rows = np.flatnonzero(inked[:, ~inked.all(axis=0)].any(axis=1))
        if rows.size and rows[0] >= 1 and rows[-1] < height - _BELOW_BASELINE_PX:
            pixels[y : y + height, x] = rgb[y - 1, x]
    return pixels


def differ_by_a_caret(one: Pixels, other: Pixels) -> bool:
    """Whether two RGB pictures differ only where one has a caret beside a text."""
    if one.shape != other.shape or not (differs := (one != other).any(axis=2)).any():
        return False
    rows, columns = np.nonzero(differs)
    if not has_caret_size(int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1):
        return False
    return any((without_carets(pixels) != pixels)[differs].any() for pixels in (one, other))


def stands_out(pixels: Pixels, bar: Rect) -> int:
    """How unlike the columns beside it a bar is: more with the caret on than off."""
    rows = pixels[bar.slices[0]].astype(np.int32)
    beside = [x for x in (bar.x - 1, bar.right) if 0 <= x < pixels.shape[1]]
    own = rows[:, bar.x : bar.right]
    # Each row is compared with the more similar of its two neighbours, since a letter may touch one side.
    gaps = [np.abs(own - rows[:, x : x + 1]).sum(axis=(1, 2)) for x in beside]
    return int(np.min(gaps, axis=0).sum()) if gaps else 0


def _is_plain(pixels: NDArray[np.uint32]) -> bool:
    return bool((pixels == pixels[0, 0]).all())


def _is_mostly_plain(pixels: NDArray[np.uint32]) -> bool:
    return bool(np.unique(pixels, return_counts=True)[1].max() >= _MIN_FILL * pixels.size)
