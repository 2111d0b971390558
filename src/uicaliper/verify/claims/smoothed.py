"""Smoothed: slightly blurred, the surroundings are those of the other image at a fraction of a pixel."""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from uicaliper.model.pixels import Mask, Pixels, Points, as_pixels, packed, places
from uicaliper.verify.claims.view import View, around, channels, distinct_columns, offsets
from uicaliper.verify.tolerances import NOISE_LEVELS

Ink = NDArray[np.float32]

# What may be left after the best fit, as a share of the contrast there.
SHARE = 0.25
# A small shape has little to differ in: an arrow of 8x4 px that was turned over leaves only about 0.2.
# So does a changed digit on a photograph, where no shapes are known.
STRICT_SHARE = 0.17
# Letters that only slid against each other leave less than this on most of their pixels.
_FAR_OFF_SHARE = 0.6
# Where text is this tall, as at 2x, another renderer may add half a pixel to an outline, which has no finer detail.
LARGE_TEXT_PX, COARSE_SHARE = 18, 0.4
# Enough blur to hide where an edge falls on the pixel grid, too little to close the gap in a 6.
_BLUR_PX, _SOFTER_PX, _BLUR_REACH = 0.8, 0.95, 2
# Pixels are judged in squares of this side, each with this much around it.
_CORE_PX, _AROUND_PX = 2, 2
# The fit moves by at most this fraction of a pixel. The rest is the whole offset.
_FRACTION_PX = 0.75
# Smoothing leaves thin ink at least this share of its contrast.
_LEAST_PEAK = 0.4
_BATCH = 2048  # squares at a time, to bound the memory


def claim(view: View, points: Points, share: Ink | float = SHARE) -> Mask:
    """Each pixel's surroundings may have moved by themselves."""
    return np.less_equal(_residues_at(view, points), share)


def claim_whole(view: View, points: Points, shapes: Points) -> Mask:
    """All pixels with one number in `shapes` move as one. Else an arrow could be rebuilt upside down from its parts."""
    found = np.zeros(len(points), np.bool_)
    order = np.argsort(shapes, kind="stable")
    # A batch ends where a shape does.
    ends = np.unique(np.searchsorted(shapes[order], shapes[order][_BATCH::_BATCH]))
    for batch in np.split(order, ends):
        if batch.size:
            numbers = np.unique(shapes[batch], return_inverse=True)[1]
            found[batch] = _residues(view, *view.places(points[batch]), numbers) <= STRICT_SHARE
    return found


def is_far_off(view: View, points: Points) -> Mask:
    return np.greater(_residues_at(view, points), _FAR_OFF_SHARE)


def _residues_at(view: View, points: Points) -> Ink:
    ys, xs = view.places(points)
    width = view.own.shape[1]
    squares, square_of = np.unique(ys // _CORE_PX * width + xs // _CORE_PX, return_inverse=True)
    tops, lefts = (side * _CORE_PX for side in places(squares, width))
    found = [
        _residues(view, tops[at : at + _BATCH], lefts[at : at + _BATCH]) for at in range(0, len(tops), _BATCH)
    ]
    return np.concatenate([np.empty(0, np.float32), *found])[square_of]


def _pooled(values: Ink, shapes: Points | None) -> Ink:
    """The last axis holds the squares. Each gets the sum over the squares of its shape. `shapes` ascend from 0."""
    if shapes is None:
        return values
    sums = np.add.reduceat(values, shapes.searchsorted(np.arange(shapes[-1] + 1)), axis=-1)
    return sums.take(shapes, axis=-1)


def _residues(view: View, tops: Points, lefts: Points, shapes: Points | None = None) -> Ink:
    own = _windows(view.own, tops, lefts, _AROUND_PX + _BLUR_REACH)
    other = _windows(view.other, tops + view.dy, lefts + view.dx, _AROUND_PX + _BLUR_REACH + view.reach + 1)
    if shapes is not None:
        return _left_over(view, own, other, shapes)
    judged, copies = distinct_columns(own, other)
    own, other = (as_pixels(packed(windows).take(judged, axis=2)) for windows in (own, other))
    return _left_over(view, own, other, None)[copies]


def _left_over(view: View, own: Pixels, other: Pixels, shapes: Points | None) -> Ink:
    side, reach, count = _CORE_PX + 2 * _AROUND_PX, view.reach, own.shape[2]
    own, other = channels(own), channels(other)
    hue = _main_hue(own)
    sharp, others = _levels(own, hue), _levels(other, hue)
    fixed, moving = _blurred(sharp), _blurred(others)
    steps = offsets(reach) + reach + 1
    costs = np.empty((2 * reach + 1, 2 * reach + 1, count), np.float32)
    offers = np.moveaxis(sliding_window_view(moving[1:-1, 1:-1], (side, side), axis=(0, 1)), 2, -1)
    for row, offer in zip(costs, offers, strict=True):
        misses = (offer - fixed).reshape(len(row), -1, count)
        np.einsum("spn,spn->sn", misses, misses, out=row)
    y, x = steps[_pooled(costs[*(steps - 1).T], shapes).argmin(axis=0)].T
    span = np.arange(-1, side + 1) * count
    near = moving.take(
        (span[:, None] * len(moving) + span)[..., None] + ((y * len(moving) + x) * count + np.arange(count))
    )
    fitted, fraction = _fitted(fixed, near, shapes)
    # A sharp line that moved by half a pixel is a soft one, and no move of the soft one makes it sharp again.
    softer = _blurred(sharp, _SOFTER_PX)
    left = np.maximum(fitted - np.maximum(fixed, softer), np.minimum(fixed, softer) - fitted).max(axis=(0, 1))
    left -= NOISE_LEVELS + view.tolerances.levels
    # An edge just outside the square is blurred into it, with its own contrast.
    peak = np.ptp(sharp, axis=(0, 1))
    contrast = np.minimum(np.maximum(np.ptp(fixed, axis=(0, 1)), peak / 2), np.ptp(moving, axis=(0, 1)))
    # Blurring makes little of a lone speck, so the other image must have something of its contrast nearby.
    is_speck = peak - NOISE_LEVELS - view.tolerances.levels > np.ptp(others, axis=(0, 1)) / _LEAST_PEAK
    is_too_far = np.abs(np.stack([x, y]) - reach - 1 + fraction).max(axis=0) > max(reach + 0.5, _FRACTION_PX)
    return np.where(is_speck | is_too_far, np.float32(np.inf), left / np.maximum(contrast, 1e-3))


def _windows(image: Pixels, tops: Points, lefts: Points, margin: int) -> Pixels:
    """Rows x columns x squares x channels."""
    return around(image, tops, lefts, *(np.indices((_CORE_PX + 2 * margin,) * 2) - margin))


def _main_hue(planes: Pixels) -> Ink:
    """For each square, the weights that turn colours into levels along its strongest contrast."""
    flat = planes.reshape(4, -1, planes.shape[-1]).astype(np.int16)
    apart = flat - flat[:, flat.shape[1] // 2, None]
    strongest = np.abs(apart).sum(axis=0, dtype=np.int16).argmax(axis=0)
    hue = apart[:, strongest, np.arange(len(strongest))].astype(np.float32, order="C")
    hue[:3] += ~hue.any(axis=0)
    hue /= np.abs(hue).max(axis=0)
    return np.asarray(hue / np.square(hue).sum(axis=0), np.float32)


def _levels(planes: Pixels, hue: Ink) -> Ink:
    levels: Ink = planes[0] * hue[0]
    for plane, weights in zip(planes[1:], hue[1:], strict=True):
        if weights.any():
            levels += plane * weights
    return levels


def _blurred(windows: Ink, sigma_px: float = _BLUR_PX) -> Ink:
    band = _band(len(windows), sigma_px)
    rows = (band @ windows.reshape(len(windows), -1)).reshape(len(band), *windows.shape[1:])
    return np.asarray(band @ rows)


@cache
def _band(size: int, sigma_px: float) -> Ink:
    """The matrix that blurs this many rows, and leaves out those at the ends."""
    weights = cv2.getGaussianKernel(2 * _BLUR_REACH + 1, sigma_px, cv2.CV_32F).ravel()
    band = np.zeros((size - 2 * _BLUR_REACH, size), np.float32)
    for row in range(len(band)):
        band[row, row : row + len(weights)] = weights
    return band


def _fitted(fixed: Ink, near: Ink, shapes: Points | None) -> tuple[Ink, Ink]:
    """`near` is a pixel larger all round. Returns it moved by the best fraction of a pixel, and that (dx, dy)."""
    middle = near[1:-1, 1:-1]
    across, down = (near[1:-1, 2:] - near[1:-1, :-2]) / 2, (near[2:, 1:-1] - near[:-2, 1:-1]) / 2
    error = fixed - middle
    xx, xy, yy, xe, ye = (
        _pooled((a * b).sum(axis=(0, 1)), shapes)
        for a, b in ((across, across), (across, down), (down, down), (across, error), (down, error))
    )
    damping = 0.01 * (xx + yy) + 1e-3
    xx, yy = (xx + damping).astype(np.float32), (yy + damping).astype(np.float32)
    fraction = np.stack([yy * xe - xy * ye, xx * ye - xy * xe]) / (xx * yy - xy * xy)
    dx, dy = fraction.clip(-_FRACTION_PX, _FRACTION_PX)
    rows = _between(near[:, :-2], near[:, 1:-1], near[:, 2:], dx)
    return _between(rows[:-2], rows[1:-1], rows[2:], dy), fraction


def _between(before: Ink, middle: Ink, after: Ink, share: Ink) -> Ink:
    """On the parabola through three neighbours."""
    return np.asarray(middle + share * (after - before) / 2 + share**2 * (after + before - 2 * middle) / 2)
