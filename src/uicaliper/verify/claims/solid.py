"""A solid colour that is gone. Fills and rules must keep their exact colour, so no claim excuses it."""

from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from uicaliper.model.pixels import Mask, Pixels, Points, as_pixels, differs, packed
from uicaliper.verify.claims.view import SEARCH_PX, View, around, offsets, pick
from uicaliper.verify.tolerances import SHADING_LEVELS, SOLID_RUN_PX, Tolerances

# A fill or a thick stroke has one colour over a square of this side. Smoothing never makes such a square.
_SOLID_PX = 3
# A rule stands out from both its sides by more than this. The darkest row of a shadow does not.
_RULE_LEVELS = 10
# A step above this is the edge of a thing, and the faint steps right beside it are its smoothing.
_CLEAR_STEP_LEVELS = 24
# The last band of a wide shadow has one colour for up to twice this far.
_BAND_PX = 12
# A faint difference with one sign over a square of this side is a tint, since rounding goes both ways.
_TINT_PX = 32
# Under a large tolerance, a colour is looked for at this many distances in each direction.
_GRID_STEPS = 10
# Most colours that a move uncovers lie in one of these directions.
_COMPASS = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
# Past this share of an image, one test of the whole image is quicker than a search around each pixel.
_MANY_SHARE = 0.1
# How far these tests look around a pixel.
MARGIN_PX = _TINT_PX


def suspects(view: View, points: Points, on_edges: Mask) -> Points:
    """Those that may be solid, and whose exact colour is not within reach. Few are left for `find` to examine.

    Every fill has pixels that lie on no edge, so of those `on_edges` only the ones in long runs count.
    """
    flat, sure = points[~on_edges], points[:0]
    if len(flat) > _MANY_SHARE * view.own[..., 0].size:
        absent = out_of_range(view.own, view.other, view.tolerances.px + 1, view.tolerances.levels)
        flat, sure = flat[~absent.take(flat)], flat[absent.take(flat)]
    flat = _lacking(view, flat, _COMPASS * (view.reach + 1))

    far = SOLID_RUN_PX // 2 - 1
    ys, xs = view.places(flat)
    is_plain = _repeats(view.own, ys, xs, 1).all(axis=0)
    # A tinted gradient is solid nowhere, but it differs all around a pixel, which the fringe of a letter does not.
    corners = ys, xs, *(_CORNERS.T * far)
    is_plain |= differs(around(view.own, *corners), around(view.other, *corners)).all(axis=0)
    thin = np.concatenate([flat[~is_plain], points[on_edges]])
    in_a_run = _repeats(view.own, *view.places(thin), far).any(axis=0)
    points = np.concatenate([flat[is_plain], thin[in_a_run]])
    return np.concatenate([sure, _lacking(view, points, _within(view.tolerances.px))])


def _repeats(image: Pixels, ys: Points, xs: Points, px: int) -> Mask:
    """Down, and then across: whether each pixel's colour is also this far to one side or the other."""
    same = packed(around(image, ys, xs, *(_COMPASS.T * px))) == packed(pick(image, ys, xs))
    return np.asarray(same[:2] | same[2:])


def find(own: Pixels, other: Pixels, wanted: Mask, tolerances: Tolerances) -> tuple[Mask, Mask]:
    """Among the `wanted` pixels, whose exact colour is not within reach in `other`, those of fills and of rules.

    Thick strokes count as fills. Shadows and gradients count as neither, unless a wide area of them is tinted.
    """
    values, reach = packed(own), tolerances.px + 1  # A smoothed edge takes up one more pixel.
    as_left, as_above = np.zeros((2, *values.shape), np.uint8)
    np.equal(values[:, 1:], values[:, :-1], out=as_left[:, 1:].view(np.bool_))
    np.equal(values[1:], values[:-1], out=as_above[1:].view(np.bool_))
    square = _runs(as_left, _SOLID_PX, _SOLID_PX - 1) & _runs(as_above, _SOLID_PX - 1, _SOLID_PX)
    fills = wanted & _grown(square, _SOLID_PX, _SOLID_PX).view(np.bool_)
    grey = np.asarray(cv2.cvtColor(own, cv2.COLOR_RGBA2GRAY), np.uint8)
    rules = wanted & _lines(as_left & _stands_out(grey, 3, 1), as_above & _stands_out(grey, 1, 3))
    steps = np.asarray(cv2.absdiff(own, other), np.uint8)
    faint = (packed(steps) != 0) & ~_exceeds(steps, SHADING_LEVELS + tolerances.edge_levels)
    if not (wanted & faint).any():
        return fills, rules
    # A line that is too faint to be an edge counts as a fill, if the other image is plain there.
    if (lines := wanted & faint & _lines(as_left, as_above)).any():
        fills |= lines & ~has_step(other, 0) & ~has_step(own, _RULE_LEVELS)
    if (faint & fills).any():
        in_shadow = _near_a_slope(own, tolerances.edge_levels) & _near_a_slope(other, tolerances.edge_levels)
        fills &= ~(faint & in_shadow)
    tinted = wanted & _tinted(own, other, faint, reach, tolerances.levels)
    return fills | tinted, rules


def _within(tolerance_px: int) -> Points:
    """The offsets at which a colour is looked for. A smoothed edge takes up one pixel more than a move."""
    near = offsets(min(tolerance_px, SEARCH_PX) + 1)
    far = np.rint(offsets(_GRID_STEPS) * (tolerance_px + 1) / _GRID_STEPS).astype(np.intp)
    return near if tolerance_px <= SEARCH_PX else np.concatenate([near, far])


def _lacking(view: View, points: Points, steps: Points) -> Points:
    """The pixels whose colour the other image has at none of these offsets."""
    # Most colours are found at once, so the later offsets are tried on few pixels.
    for start, stop in pairwise([0, 2, *range(4, len(steps), 20), len(steps)]):
        if points.size:
            there = around(view.other, *view.places(points), *steps[start:stop].T)
            own = as_pixels(packed(view.own).take(points))
            points = points.compress(differs(own[None], there, view.tolerances.levels).all(axis=0))
    return points


def has_step(pixels: Pixels, levels: int) -> Mask:
    """The pixels that differ from one of their four neighbours by more than this."""
    found = np.zeros(pixels.shape[:2], np.bool_)
    for first, second in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        if not pixels[first].size:
            continue
        step = _exceeds(cv2.absdiff(pixels[first], pixels[second]), levels)
        found[first] |= step
        found[second] |= step
    return found


def _exceeds(steps: MatLike, levels: int) -> Mask:
    """Where any channel is above `levels`."""
    return np.not_equal(
        packed(np.asarray(cv2.threshold(steps, levels, 1, cv2.THRESH_BINARY)[1], np.uint8)), 0
    )


def _lines(as_left: Pixels, as_above: Pixels) -> Mask:
    """The pixels of long runs of one colour, from those that repeat their neighbour."""
    rows = _grown(_runs(as_left, 1, SOLID_RUN_PX - 1), 1, SOLID_RUN_PX)
    columns = _grown(_runs(as_above, SOLID_RUN_PX - 1, 1), SOLID_RUN_PX, 1)
    return (rows | columns).view(np.bool_)


def _runs(same: Pixels, height: int, width: int) -> Pixels:
    """The bottom right corner of every box of this size that is all set."""
    shape, corner = np.ones((height, width), np.uint8), (width - 1, height - 1)
    return np.asarray(cv2.erode(same, shape, anchor=corner, borderType=cv2.BORDER_CONSTANT, borderValue=0))


def _grown(corners: Pixels, height: int, width: int) -> Pixels:
    """The boxes of this size that have these bottom right corners."""
    return np.asarray(cv2.dilate(corners, np.ones((height, width), np.uint8), anchor=(0, 0)))


def _stands_out(grey: Pixels, height: int, width: int) -> Mask:
    """Where a line up to two pixels thick is darker or lighter than both its sides, and so no blend of them."""
    shape = np.ones((height, width), np.uint8)
    lighter, darker = (
        cv2.morphologyEx(grey, way, shape, borderType=cv2.BORDER_REPLICATE)
        for way in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    )
    return np.greater(cv2.max(lighter, darker), _RULE_LEVELS)


def _near_a_slope(pixels: Pixels, edge_levels: int) -> Mask:
    """Within a band's width of a faint step, with no edge in between."""
    square = np.ones((3, 3), np.uint8)
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square)
    clear = _exceeds(steps, _CLEAR_STEP_LEVELS).view(np.uint8)
    gentle = (~_exceeds(steps, 2 * edge_levels)).view(np.uint8)
    near = (_exceeds(steps, 0) & (cv2.dilate(clear, square) == 0)).view(np.uint8) & gentle
    for _ in range(_BAND_PX):
        near = np.asarray(cv2.dilate(near, square), np.uint8) & gentle
    return np.greater(cv2.dilate(near, square), 0)


def _tinted(own: Pixels, other: Pixels, faint: Mask, reach: int, levels: int) -> Mask:
    tinted = np.zeros(faint.shape, np.uint8)
    if not _runs(faint.view(np.uint8), _TINT_PX, _TINT_PX).any():
        return tinted.view(np.bool_)
    for first, second in ((own, other), (other, own)):
        for channel in cv2.split(cv2.subtract(first, second)):
            tinted |= _runs((faint & (channel > 0)).view(np.uint8), _TINT_PX, _TINT_PX)
    # A gradient that moved also differs one way, but keeps most of its colours within reach.
    absent, corner = out_of_range(own, other, reach, levels), (_TINT_PX - 1,) * 2
    tinted &= np.asarray(cv2.blur(absent.view(np.uint8), (_TINT_PX, _TINT_PX), anchor=corner), np.uint8)
    return _grown(tinted, _TINT_PX, _TINT_PX).view(np.bool_)


def out_of_range(own: Pixels, other: Pixels, reach: int, levels: int) -> Mask:
    """The pixels with a channel that is darker or lighter than any within reach in the other image."""
    window = np.ones((2 * reach + 1,) * 2, np.uint8)
    darker, lighter = cv2.erode(other, window), cv2.dilate(other, window)
    cv2.subtract(darker, own, dst=darker)  # Below 0, it gives 0.
    cv2.subtract(own, lighter, dst=lighter)
    return _exceeds(cv2.max(darker, lighter, dst=darker), levels)
