"""Stretched: across a straight edge or rule, the same colours follow each other, in runs of other lengths."""

import numpy as np
from numpy.typing import NDArray

from uicaliper.model.pixels import Mask, Pixels, Points, as_pixels, differs, packed
from uicaliper.verify.claims.view import SEARCH_PX, View, around, channels, distinct_columns
from uicaliper.verify.tolerances import NOISE_LEVELS

# An edge is straight where it runs unchanged this far. Small letters have no such stroke.
_STRAIGHT_PX = 9
_SIDES = np.array([-1, 1])
# A colour beside an edge is part of it if it is also these two distances along it, one way or the other.
_ALONG_PX = np.array([[0], [-1], [-3], [1], [3]])
_WAYS = (0, 1), (1, 0)  # Along a row and along a column, as (dy, dx).
# A hairline that is spread over more rows keeps at least this share of its contrast.
_LEAST_PEAK = 0.3


def claim(view: View, points: Points, on_lines: Mask) -> tuple[Mask, Mask]:
    """Which pixels are part of a stretched edge or rule, and which of a hairline that was spread otherwise.

    A pixel at a corner lies on two edges, and both must hold. `on_lines` marks the pixels that belong to no
    text or icon. Only there may one of the two be short, as the end of a rule is. In a letter, a longer stem
    makes an h of an n.
    """
    levels = NOISE_LEVELS + view.tolerances.levels
    ys, xs = view.places(points)
    straight = [_is_straight(view.own, ys, xs, along, levels) for along in _WAYS]
    holds = straight[0] | straight[1]
    on_an_edge, edges = np.zeros(len(points), np.bool_), []
    for along, is_long, is_end in zip(_WAYS, straight, straight[::-1], strict=True):
        chosen = np.flatnonzero(holds)
        across = np.arange(-1, 2)
        beside = around(view.own, ys[chosen], xs[chosen], across * along[1], across * along[0])
        chosen = chosen[differs(beside[1:], beside[:-1], levels).any(axis=0)]
        # Both sides of a long edge must be straight, or it is only the plain ground beside a letter.
        long = chosen[is_long[chosen]]
        y, x = ys[long] + _SIDES[:, None] * along[1], xs[long] + _SIDES[:, None] * along[0]
        holds[chosen] = is_end[chosen] & on_lines[chosen]
        holds[long] = _is_straight(view.own, y.ravel(), x.ravel(), along, levels).reshape(2, -1).all(axis=0)
        on_an_edge[long] = True
        edges.append(chosen)
    holds &= on_an_edge
    edges = [chosen[holds[chosen]] for chosen in edges]
    chosen, spread = np.concatenate(edges), np.zeros(len(points), np.bool_)
    same, hairline = _across(view, ys[chosen], xs[chosen], len(edges[0]), levels)
    holds[chosen[~(same | hairline)]] = False
    spread[chosen[hairline]] = True
    return holds & ~spread, holds & spread


def _across(view: View, ys: Points, xs: Points, rows: int, levels: int) -> tuple[Mask, Mask]:
    """Whether the colours across each edge keep their order, or else their ink.

    The first `rows` of the edges run along a row, and the others along a column.
    """
    same, hairline = np.zeros((2, len(ys)), np.bool_)
    left, reach = np.arange(len(ys)), SEARCH_PX + view.reach
    own = _profiles(view.own, ys, xs, rows, reach, levels, (0,)) if left.size else view.own[:0]
    # The rule may have moved along itself too, and end before this place.
    for slides in ((0,), (view.reach, -view.reach))[: 2 if view.reach else 1]:
        if not left.size:
            break
        y, x = ys[left] + view.dy, xs[left] + view.dx
        other = _profiles(view.other, y, x, int(left.searchsorted(rows)), reach, levels, slides)
        mine = _columns(own, np.tile(left, len(slides)))
        judged, copies = distinct_columns(mine, other)
        mine, other, copies = _columns(mine, judged), _columns(other, judged), copies.reshape(len(slides), -1)
        in_order = _same_order(mine, other, view.reach, levels)[copies]
        same_ink = _same_ink(mine, other, view.reach, levels)[copies]
        first_holds = in_order[0] | same_ink[0]
        same[left], hairline[left] = (
            np.where(first_holds, fits[0], fits[-1]) for fits in (in_order, same_ink)
        )
        left = left[~first_holds]
    return same, hairline


def _columns(profiles: Pixels, chosen: Points) -> Pixels:
    return as_pixels(packed(profiles).take(chosen, axis=1))


def _is_straight(image: Pixels, ys: Points, xs: Points, along: tuple[int, int], levels: int) -> Mask:
    """Whether each pixel lies in a long run of its colour."""
    steps = np.arange(_STRAIGHT_PX)[:, None] * _SIDES
    run = around(image, ys, xs, steps * along[0], steps * along[1])
    same = ~differs(run[1:], run[:1], levels)
    for step in range(1, len(same)):
        same[step] &= same[step - 1]
    return np.asarray(same.sum(axis=(0, 1), dtype=np.uint8) >= _STRAIGHT_PX - 1)


def _profiles(
    image: Pixels, ys: Points, xs: Points, rows: int, reach: int, levels: int, slides: tuple[int, ...]
) -> Pixels:
    """The colours across an edge, a column for each slide along it and each place.

    Text close to the edge is no part of it, and is left out.
    """
    across, along = np.broadcast_arrays(np.arange(-reach, reach + 1)[:, None], _ALONG_PX[..., None] + slides)
    parts = (
        around(image, ys[:rows], xs[:rows], across, along),
        around(image, ys[rows:], xs[rows:], along, across),
    )
    seen = as_pixels(np.concatenate([packed(part) for part in parts], axis=-1).reshape(*across.shape[:2], -1))
    changes = differs(seen[1:], seen[:1], levels)
    hidden, profiles = (changes[0] | changes[1]) & (changes[2] | changes[3]), packed(seen[0])
    for way in (-1, 1) if hidden.any() else ():
        hidden[reach + way] = False
        for row in range(reach + 2 * way, len(profiles) if way > 0 else -1, way):
            hidden[row] |= hidden[row - way]
            np.copyto(profiles[row], profiles[row - way], where=hidden[row])
    return as_pixels(profiles)


def _same_order(own: Pixels, other: Pixels, reach: int, levels: int) -> Mask:
    """Whether the middle of each column of `own` can be laid along `other` with no colour left out.

    Each bit of `reached` is a row of `other` on which the current row of `own` can lie.
    """
    middle, bits = len(own) // 2, (1 << np.arange(len(own), dtype=np.int16))[:, None]
    rows = range(middle - SEARCH_PX, middle + SEARCH_PX + 1)
    same = (~differs(own[rows.start : rows.stop, None], other[None], levels) * bits).sum(
        axis=1, dtype=np.int16
    )
    # A smoothed edge has one row of a blend, which the other image need not have.
    own_blends = _blends(own, levels)[rows.start : rows.stop]
    other_blends = (_blends(other, levels) * bits).sum(axis=0)
    reached = passable = np.full(own.shape[1], bits.sum())
    for row, fits, is_blend in zip(rows, same, own_blends, strict=True):
        reached = _slid(reached, passable | other_blends)
        reached = np.where(is_blend, reached, (reached | reached << 1) & fits)
        passable = np.where(is_blend, 0, fits)
        if row == middle:
            reached = _slid(reached, passable) & bits[middle - reach : middle + reach + 1].sum()
    return np.asarray(reached != 0)


def _slid(reached: NDArray[np.intp], passable: NDArray[np.intp]) -> NDArray[np.intp]:
    """With all the higher bits that follow a reached one through passable ones. An addition carries through them."""
    starts = (reached << 1) & passable
    return reached | starts | (((passable + starts) ^ passable) & passable)


def _blends(profiles: Pixels, levels: int) -> Mask:
    """The single rows whose colour is a mix of the rows on their two sides."""
    found = np.zeros(profiles.shape[:2], np.bool_)
    steps = differs(profiles[1:], profiles[:-1])
    single = np.flatnonzero(steps[1:] & steps[:-1])
    trios = packed(profiles).take(single + np.arange(3)[:, None] * profiles.shape[1])
    first, here, second = channels(as_pixels(trios)).astype(np.float32).swapaxes(0, 1)
    span = second - first
    share = ((here - first) * span).sum(axis=0) / np.maximum((span * span).sum(axis=0), 1)
    miss = np.abs(first + share.clip(0, 1) * span - here).max(axis=0)
    found[1:-1].reshape(-1)[single] = miss <= levels + 0.05 * np.abs(span).max(axis=0)
    return found


def _same_ink(own: Pixels, other: Pixels, reach: int, levels: int) -> Mask:
    """Whether a rule holds the same ink as before, shared differently between the rows."""
    found = ~(differs(own[0], other[0], levels) | differs(own[-1], other[-1], levels))
    if not (on_its_ground := np.flatnonzero(found)).size:
        return found
    first, second = (channels(_columns(side, on_its_ground)).astype(np.int16) for side in (own, other))
    low, high = np.minimum(first[:, :1], first[:, -1:]), np.maximum(first[:, :1], first[:, -1:])
    inks = [side - np.minimum(np.maximum(side, low), high) for side in (first, second)]
    amounts = [np.abs(ink).max(axis=0) for ink in inks]
    peaks = [amount.max(axis=0) for amount in amounts]
    faint, strong = np.minimum(*peaks), np.maximum(*peaks)
    gained = np.abs((inks[0] - inks[1]).sum(axis=1)).max(axis=0)
    single = _is_one_band(amounts[0] > levels) & _is_one_band(amounts[1] > levels)
    # A change of colour changes the sum of the ink by at least as much as its peak.
    spread = (faint >= _LEAST_PEAK * strong) & (gained < (strong - faint) / 2)
    # A translucent rule between two stripes takes on some of the one that it lies on.
    centres = [np.arange(len(own)) @ amount / np.maximum(amount.sum(axis=0), 1) for amount in amounts]
    moved_px, stripes = np.abs(centres[0] - centres[1]), (high - low).max(axis=(0, 1))
    crossed = (moved_px >= 0.5) & (gained <= stripes) & (stripes < faint)
    found[on_its_ground] = single & (spread | crossed) & (moved_px <= reach + 0.5)
    return found


def _is_one_band(inked: Mask) -> Mask:
    return np.asarray((inked[1:] & ~inked[:-1]).sum(axis=0) == 1)
