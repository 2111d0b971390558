"""Hinted: a line of small text is the same ink, once its columns and its rows have each slid a little.

Hinting snaps each letter sideways by itself, but the heights of all letters alike. So the second line is bent onto
the first, column by column and row by row. What is left is ink that the other line has nowhere near.
"""

from functools import reduce
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from uicaliper.model.pixels import runs_of
from uicaliper.verify.claims.glyph import Ink

Slides = NDArray[np.float32]

# Limits on a `Misfit`. Of 600 texts of 9 to 14 px in five fonts, another hinting kept 99% within the first share,
# all within the second, and all but one within the tail. A comma in place of a full stop nearly always exceeds that.
SHARE, OTHER_SHARE, TAIL_PX = 0.19, 0.33, 0.5
# Hinting changed the width of no such letter by a pixel in 320 texts. O for 0 exceeds this five times in six.
STRETCH_PX = 1.25
# Of 1,076 texts under another hinting, most of them with accents, 3 exceeded this.
BARENESS = 1.5

_MARGIN_PX = 3
# Enough blur to hide where a stroke falls on the pixel grid. Before the rows are level, it is greater downwards.
_BLUR_PX, _UNLEVEL_BLUR_PX = 0.6, 1.5
_STEPS_PER_PX = 4
# Rounded advances add up, so a column slides this far and this share of the width, up to a limit. A row slides less.
_ACROSS_PX, _ACROSS_SHARE, _MOST_ACROSS_PX, _DOWN_PX = 3, 0.04, 8, 2
# Changing the slide by a pixel costs this many wrong pixels: between columns, and for each column between rows.
_COLUMN_COST, _ROW_COST = 0.5, 0.015
# Single strokes are snapped too, by these (dx, dy), and a hairline that is snapped gains this much ink.
_NUDGES, _GAIN = ((0, 0), (0.25, 0), (-0.25, 0), (0, 0.35), (0, -0.35), (0, 0.7), (0, -0.7)), 1.2
# Differences count partly against the ink at that spot, so that a faint accent matters.
_LOCAL_SHARE = 0.6
# A column belongs to a letter from this share of the full ink.
_INKED = 0.35
# Below a baseline, a row keeps less than this share of the ink. Kana stand on none.
_BASELINE_DROP = 0.4
# A comma or a full stop stays within this share of the height above the baseline.
_LOW_SHARE = 0.4
# Hinting can make a tail this many times as heavy.
_TAIL_GAIN = 2
# A capital or a digit has this share of the line's height, and is between these shares as wide as it is high.
# What is wider is several letters that touch, which slide one by one.
_CAPITAL_HEIGHT, _CAPITAL_WIDTHS = 0.65, (0.5, 1.15)
# An accent has a pixel with this share of the full ink, and at most this share of its letter's height.
_FAINT_ACCENT, _ACCENT_HEIGHT = 0.15, 1 / 3
# A pixel with this share of the full ink is part of a stem, such as that of a t.
_STEM = 0.6
# Over a narrower letter, such as i, hinting often joins the dot to the stem.
_ACCENTED_WIDTH_PX = 4
# Letters are compared this many standard deviations above and below their middles. They always differ by the second.
_SPREADS, _LEAST_GAP = np.linspace(-2.5, 2.5, 41), 0.03


class Misfit(NamedTuple):
    share: float
    """The worst local difference left, as a share of the ink's contrast."""
    tail_px: float
    """The ink that hangs below the baseline under a dot in one line only, in full pixels."""
    stretch_px: float
    """The most by which a capital or a digit had to be widened or narrowed."""
    bareness: float
    """How many times better a letter with an accent fits the other line once the accent is taken off."""


def misfit(first: Ink, second: Ink) -> Misfit:
    """Each is cropped to its ink. The order makes no difference."""
    frame = np.maximum(first.shape, second.shape) + 2 * _MARGIN_PX
    one, other = (_centred(ink, frame) for ink in (first, second))
    peak = np.float32(max(_blurred(one).max(), _blurred(other).max()) or 1)
    one, other = one / peak, other / peak
    return Misfit(*map(max, _lacking(one, other), _lacking(other, one)))


def _centred(ink: Ink, frame: NDArray[np.int64]) -> Ink:
    """Scaled to a fixed amount of ink, which the gamma of a renderer changes."""
    canvas, ink = np.zeros(frame, np.float32), ink.clip(0)
    y, x = (frame - ink.shape) // 2
    canvas[y : y + ink.shape[0], x : x + ink.shape[1]] = ink / (ink.sum() or 1)
    return canvas


def _lacking(own: Ink, other: Ink) -> Misfit:
    """What `own` has and `other` has not."""
    fixed, moving = _blurred(own), _blurred(other)
    height, width = own.shape
    reach = min(_ACROSS_PX + int(_ACROSS_SHARE * width), _MOST_ACROSS_PX)
    across = _slides(_blurred(own, _UNLEVEL_BLUR_PX), _blurred(other, _UNLEVEL_BLUR_PX), reach, _COLUMN_COST)
    down = _slides(fixed.T, _bent(moving, across, np.zeros(height)).T, _DOWN_PX, _ROW_COST * width)
    across = _slides(fixed, _bent(moving, np.zeros(width), down), reach, _COLUMN_COST)
    near = reduce(np.maximum, (_bent(moving, across + dx, down + dy) for dx, dy in _NUDGES))
    left = (fixed - _GAIN * near).clip(0) / (_LOCAL_SHARE * fixed + 1 - _LOCAL_SHARE)
    share = float(cv2.blur(left, (2, 2)).max())
    return Misfit(
        share, _extra_tail(own, other, across, down), _stretch(own, across), _bareness(own, other, across)
    )


def _blurred(ink: Ink, down_px: float = _BLUR_PX) -> Ink:
    return cast(Ink, cv2.GaussianBlur(ink, (5, 5), _BLUR_PX, sigmaY=down_px, borderType=cv2.BORDER_CONSTANT))


def _slides(fixed: Ink, moving: Ink, reach: int, bend_cost: float) -> Slides:
    """For each column of `fixed`, how far to the right it lies in `moving`. By dynamic programming."""
    height, width = fixed.shape
    count = 2 * reach * _STEPS_PER_PX + 1
    columns = np.arange((width + 2 * reach) * _STEPS_PER_PX) / _STEPS_PER_PX - reach
    fine = _sampled(np.ascontiguousarray(moving), columns, np.arange(height))
    misses = sliding_window_view(fine, count, axis=1)[:, ::_STEPS_PER_PX][:, :width] - fixed[..., None]
    # With a change of more than a pixel, columns would swap places. So each slide follows one of a few.
    bends = (bend_cost * (np.arange(-_STEPS_PER_PX, _STEPS_PER_PX + 1) / _STEPS_PER_PX) ** 2).astype(
        np.float32
    )
    padded = np.full((width, count + 2 * _STEPS_PER_PX), np.inf, np.float32)
    costs = padded[:, _STEPS_PER_PX:-_STEPS_PER_PX]
    costs[:] = np.einsum("yxs,yxs->xs", misses, misses)
    offers, prices = sliding_window_view(padded, count, axis=1), bends[:, None].repeat(count, axis=1)
    for column, offer in zip(costs[1:], offers, strict=False):
        np.add(column, np.minimum.reduce(offer + prices), out=column)
    chosen = [at := int(costs[-1].argmin())]
    for column in padded[-2::-1]:
        chosen.append(at := at - _STEPS_PER_PX + int((column[at : at + len(bends)] + bends).argmin()))
    return np.asarray(np.array(chosen[::-1]) / _STEPS_PER_PX - reach, np.float32)


def _bent(ink: Ink, across: NDArray[np.floating], down: NDArray[np.floating]) -> Ink:
    return _sampled(ink, np.arange(len(across)) + across, np.arange(len(down)) + down)


def _sampled(ink: Ink, xs: NDArray[np.number], ys: NDArray[np.number]) -> Ink:
    columns, rows = np.empty((2, len(ys), len(xs)), np.float32)
    columns[:], rows[:] = xs.astype(np.float32), ys.astype(np.float32)[:, None]
    return cast(Ink, cv2.remap(ink, columns, rows, cv2.INTER_CUBIC))


def _letters(ink: Ink) -> list[tuple[int, int]]:
    """The first column of each, and the one after its last. Letters that touch count as one."""
    return runs_of((ink > _INKED).any(axis=0))


def _bareness(own: Ink, other: Ink, across: Slides) -> float:
    """Sliding rows can squeeze the dots of an Ö into its O. So each letter's rows are compared without that."""
    beside, most = _bent(other, across, np.zeros(len(own))).clip(0), 0.0
    for left, right in _letters(own):
        ours, theirs = (ink[:, left:right].sum(axis=1) for ink in (own, beside))
        if right - left < _ACCENTED_WIDTH_PX or not theirs.any():
            continue
        top, bottom = np.flatnonzero(own[:, left:right].max(axis=1) > _FAINT_ACCENT)[[0, -1]].tolist()
        for cut in range(top + 1, top + 1 + int(_ACCENT_HEIGHT * (bottom + 1 - top))):
            is_lighter = ours[cut] < min(ours[top:cut].max(), ours[cut + 1])
            if is_lighter and own[cut, left:right].max() < _STEM:  # The gap under an accent.
                bare = np.where(np.arange(len(ours)) < cut, 0, ours)
                most = max(most, _gap(ours, theirs) / (_gap(bare, theirs) + _LEAST_GAP))
    return most


def _gap(first: Ink, second: Ink) -> float:
    """How differently two letters share their ink among their rows, whatever their places and heights."""
    return float(np.abs(_rows_to_scale(first) - _rows_to_scale(second)).sum() * (_SPREADS[1] - _SPREADS[0]))


def _rows_to_scale(rows: Ink) -> Ink:
    ys, shares = np.arange(len(rows)), rows / rows.sum()
    middle = shares @ ys
    spread = np.sqrt(shares @ np.square(ys - middle))
    soft = np.convolve(shares, (0.15, 0.7, 0.15), "same")
    return np.asarray(spread * np.interp(middle + spread * _SPREADS, ys, soft), np.float32)


def _stretch(own: Ink, across: Slides) -> float:
    """Sliding columns can squeeze O into 0, which hinting does not."""
    inked, most = own > _INKED, 0.0
    for left, right in _letters(own):
        height = np.ptp(np.flatnonzero(inked[:, left:right].any(axis=1))) + 1
        is_tall = height >= _CAPITAL_HEIGHT * (len(own) - 2 * _MARGIN_PX)
        if is_tall and _CAPITAL_WIDTHS[0] <= (right - left) / height <= _CAPITAL_WIDTHS[1]:
            most = max(most, abs(float(across[right - 1] - across[left])))
    return most


def _extra_tail(own: Ink, other: Ink, across: Slides, down: Slides) -> float:
    """Sliding rows can squeeze the tail of a comma away. But hinting keeps the baseline, so that is measured from."""
    rows = own.sum(axis=1)
    middle = int(rows @ np.arange(len(rows)) / (rows.sum() or 1))
    below = middle + int(np.diff(rows[middle:], append=0).argmin()) + 1
    if rows[below] > _BASELINE_DROP * rows[below - 1]:
        return 0
    top = int((own.max(axis=1) > _INKED).argmax())
    is_low = own[: below - max(2, round(_LOW_SHARE * (below - top)))].max(axis=0, initial=0) < _INKED
    # The slide of the last rows above the baseline is known to half a pixel.
    whole, share = divmod(round(2 * float(down[below - 2 : below].mean())) / 2, 1)
    hanging = other[below + int(whole) :]
    theirs = hanging.sum(axis=0) - share * hanging[:1].sum(axis=0)
    ours, theirs = (
        np.convolve(tail, np.ones(3), "same") for tail in (own[below:].sum(axis=0) * is_low, theirs)
    )
    xs = np.arange(len(ours))
    near = np.max([np.interp(xs + across + dx, xs, theirs) for dx in (-1, 0, 1)], axis=0)
    return float((ours - _TAIL_GAIN * near).max())
