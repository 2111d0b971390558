"""A colour that is foreign to its place. Redrawing only mixes the colours that were there, so no claim excuses it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model.pixels import Mask, Pixels, Points, as_pixels, packed
from uicaliper.verify.claims.view import View, around, channels, offsets, pick
from uicaliper.verify.tolerances import Tolerances

Levels = NDArray[np.int16]

# Gamma tints the edge of coloured ink by up to this share of the contrast.
_HUE_SHARE = 0.12
# Subpixel smoothing adds this share to green. The opposite fringes of a text are at most this far apart.
_FRINGE_SHARE, _FRINGE_GAP_PX = 0.2, 24
_BATCH = 16384  # pixels at a time, to bound the memory


def suspects(view: View, points: Points) -> Points:
    """Those that differ in hue from the other image's pixel in the same place, and that no mix close by gives.

    Grey text on white has none. Few are left for `find` to examine.
    """
    found = [points[:0]]
    for batch in np.split(points, range(_BATCH, len(points), _BATCH)) if points.size else ():
        own, other = (_opposites(as_pixels(packed(image).take(batch))) for image in (view.own, view.other))
        left = batch.compress((np.abs(own - other)[1:] > view.tolerances.edge_levels).any(axis=0))
        # More colours only excuse more, so what a few of those within reach give is no suspect.
        for steps in (offsets(1), offsets(1) * (view.tolerances.px + 1)):
            if left.size:
                ys, xs = view.places(left)
                mine = _opposites(pick(view.own, ys, xs))
                near = _opposites(around(view.other, ys, xs, *steps.T))
                excess, _, _ = _excess(mine, near.min(axis=1), near.max(axis=1), view.tolerances)
                left = left.compress(excess.max(axis=0) > 0)
        found.append(left)
    return np.concatenate(found)


def find(own: Pixels, other: Pixels, tolerances: Tolerances) -> Mask:
    """The pixels with a colour that no mix of those within reach in the other image gives.

    A range for each of red, green and blue would not do: between black and white it holds every colour.
    """
    window, wide = (np.ones((2 * reach + 1,) * 2, np.uint8) for reach in (tolerances.px + 1, _FRINGE_GAP_PX))
    mine = _opposites(own)
    theirs, (low, high) = _opposites(other), np.empty((2, *mine.shape), np.int16)
    for plane, least, most in zip(theirs, low, high, strict=True):
        cv2.erode(plane, window, dst=least)
        cv2.dilate(plane, window, dst=most)
    excess, slack, contrast = _excess(mine, low, high, tolerances)
    # Subpixel smoothing puts opposite fringes on the two sides of a stroke. A speck has only one hue.
    warm, green = (
        cv2.dilate((mine[axis] > high[axis] + slack).view(np.uint8), wide).view(np.bool_)
        & cv2.dilate((mine[axis] < low[axis] - slack).view(np.uint8), wide).view(np.bool_)
        for axis in (1, 2)
    )
    excess[1] -= warm * contrast
    excess[2] -= (warm | green) * (_FRINGE_SHARE * contrast).astype(np.int16)
    return np.asarray(excess.max(axis=0) > 0)


def _excess(mine: Levels, low: Levels, high: Levels, tolerances: Tolerances) -> tuple[Levels, Levels, Levels]:
    """How far each colour lies outside what its range allows, with the slack and the contrast of that range."""
    # Sharper smoothing makes thin ink up to twice as strong as its softer twin.
    overshoot = high - low
    contrast = overshoot[:3].max(axis=0)
    slack = (_HUE_SHARE * contrast).astype(np.int16) + (tolerances.edge_levels + tolerances.levels)
    np.minimum(overshoot[1:3], np.maximum(high[1:3], -low[1:3]), out=overshoot[1:3])
    return np.maximum(mine - high, low - mine) - overshoot - slack, slack, contrast


def _opposites(pixels: Pixels) -> Levels:
    """Brightness, red against blue, green against both, and alpha, along a new first axis."""
    levels = channels(pixels).astype(np.int16)
    red, green, blue, _ = levels
    both = red + blue
    levels[0], levels[1], levels[2] = (both + 2 * green) >> 2, red - blue, green - (both >> 1)
    return levels
