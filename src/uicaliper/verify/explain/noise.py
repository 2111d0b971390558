"""Take out the differences that mean nothing, before they can break an edge or pose as an element."""

from collections.abc import Sequence

import cv2
import numpy as np

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import STRIP_ROWS, Mask, Pixels, as_pixels, differs, packed
from uicaliper.verify.claims.noise import BLOCK_PX, compression
from uicaliper.verify.claims.view import channels
from uicaliper.verify.tolerances import NOISE_LEVELS, Tolerances

# The side of the square in which a faint difference is compared with its neighbours.
_AROUND_PX = 5
# The reach and the height, summed over three channels, of the ripples that compression leaves around edges.
_RIPPLE_PX, _RIPPLE_LEVELS = 7, 60


def quieten(
    before: Pixels, after: Pixels, mask: Mask, ignored: Sequence[Rect], tolerances: Tolerances
) -> Pixels:
    """A copy of `after` that has the pixels of `before` wherever it differs by noise or is ignored."""
    height, width = mask.shape
    quiet = after
    for top in range(0, height, STRIP_ROWS):
        rows = slice(max(top - BLOCK_PX, 0), top + STRIP_ROWS + BLOCK_PX)
        own = slice(top - rows.start, top - rows.start + STRIP_ROWS)
        if tolerances.lossy:
            noise = compression(before[rows], after[rows], tolerances.levels)[own]
        elif mask[top : top + STRIP_ROWS].any():
            noise = _rounding(before[rows], after[rows], mask[rows])[own]
        else:
            noise = np.zeros((1, width), np.bool_)
        strip = slice(top, top + STRIP_ROWS)
        if tolerances.levels:
            noise = noise | ~mask[strip]
        if noise.any():
            quiet = after.copy() if quiet is after else quiet
            np.copyto(packed(quiet[strip]), packed(before[strip]), where=noise)
    for rect in ignored:
        quiet = after.copy() if quiet is after else quiet
        quiet[rect.slices] = before[rect.slices]
    return quiet


def without_ringing(pixels: Pixels) -> Pixels:
    """Flatten the ripples that compression leaves around edges, and keep the edges."""
    smooth = pixels.copy()
    smooth[..., :3] = cv2.bilateralFilter(
        np.ascontiguousarray(pixels[..., :3]), _RIPPLE_PX, _RIPPLE_LEVELS, _RIPPLE_PX
    )
    return smooth


def _rounding(before: Pixels, after: Pixels, mask: Mask) -> Mask:
    """Faint differences that stand alone or go both ways, with no stronger one near. A new colour goes one way."""
    faint = mask & ~differs(before, after, NOISE_LEVELS)
    if not faint.any():
        return faint

    def count_around(pixels: Mask) -> Pixels:
        window = (_AROUND_PX, _AROUND_PX)
        return np.asarray(cv2.boxFilter(pixels.view(np.uint8), -1, window, normalize=False), np.uint8)

    faint &= count_around(mask & ~faint) == 0
    if not (at := np.flatnonzero(faint)).size:
        return faint
    old, new = (
        channels(as_pixels(packed(image).take(at))).sum(axis=0, dtype=np.int16) for image in (before, after)
    )
    lighter, darker = np.zeros((2, *mask.shape), np.bool_)
    lighter.reshape(-1)[at], darker.reshape(-1)[at] = new > old, new < old
    both_ways = (count_around(lighter) > 0) & (count_around(darker) > 0)
    return np.asarray(faint & ((count_around(faint) == 1) | both_ways))
