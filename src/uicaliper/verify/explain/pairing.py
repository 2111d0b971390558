"""Pair up elements of the two images one to one, the least surprising pairs first.

Rows keep their order. That tells which of many like things is which, however far they have drifted.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from uicaliper.model import boxes
from uicaliper.verify.explain.elements import ImageElement, Kind
from uicaliper.verify.explain.matches import Match, by_boxes
from uicaliper.verify.explain.motion import Motion

Compare = Callable[[ImageElement, ImageElement], Match | None]

# The partners that one element tries, out of this many above and below its likely place.
_TRIES, _SEARCHED = 3, 200
# A pixel of growth is this surprising beside a pixel of movement.
_GROWTH_COST = 0.25

# Fewer like things than this in a line are not a list.
_LEAST_ROWS = 3
# The steps of one smoothed edge lie this close together, and may be paired in either order.
_SMOOTHED_PX = 2


def grouped(
    before: Iterable[ImageElement], after: Iterable[ImageElement], key: Callable[[ImageElement], Hashable]
) -> list[tuple[list[ImageElement], list[ImageElement]]]:
    """The elements of both images that share each key, where both have some."""
    groups: dict[Hashable, tuple[list[ImageElement], list[ImageElement]]] = defaultdict(lambda: ([], []))
    for side, elements in enumerate((before, after)):
        for element in elements:
            groups[key(element)][side].append(element)
    return [group for group in groups.values() if all(group)]


def pair_up(
    before: Sequence[ImageElement],
    after: Sequence[ImageElement],
    motion: Motion,
    compare: Compare,
    *,
    max_surprise: float,
    max_growth: float = np.inf,
) -> list[Match]:
    if not (before and after):
        return []
    after = sorted(after, key=lambda element: element.box.y)
    sides = boxes.corners(element.box for element in after)
    places, (widths, heights) = sides[:, :2].T.copy(), (sides[:, 2:] - sides[:, :2]).T.copy()
    tops = places[1]
    offers = []
    for number, element in enumerate(before):
        box = element.box
        middle = int(tops.searchsorted(motion.carried(box).y)) if len(after) > _SEARCHED else 0
        first = max(middle - _SEARCHED, 0)
        near = slice(first, middle + _SEARCHED)
        growth = np.maximum(np.abs(widths[near] - box.w), np.abs(heights[near] - box.h))
        (fitting,) = (growth <= max_growth).nonzero()
        if fitting.size:
            xs, ys = places[:, near].take(fitting, axis=1)
            costs = motion.surprise(box, xs - box.x, ys - box.y)
            ranks = costs + _GROWTH_COST * growth[fitting]
            for best in ranks.argsort()[:_TRIES].tolist():
                if costs[best] <= max_surprise:
                    offers.append((float(ranks[best]), number, int(fitting[best]) + first))
    matches: list[Match] = []
    taken: set[ImageElement] = set()
    for _, one, other in sorted(offers):
        if (
            before[one] not in taken
            and after[other] not in taken
            and (match := compare(before[one], after[other]))
        ):
            matches.append(match)
            taken.update((before[one], after[other]))
    return matches


class Order:
    """Where the things that are matched already lie, in both images."""

    def __init__(self, matches: Iterable[Match]) -> None:
        settled = [match for match in matches if match.before.kind is not Kind.JOINT]
        # Left, top, right and bottom, each for the before image and the after image.
        sides = boxes.corners(m.before.box for m in settled), boxes.corners(m.after.box for m in settled)
        self._sides = np.stack(sides).transpose(2, 0, 1).astype(np.int32, order="C")

    def is_broken_by(self, before: ImageElement, after: ImageElement) -> bool:
        """Whether going from one place to the other passes a thing in the same column or row."""
        own = boxes.corners((before.box, after.box)).T[..., None].astype(np.int32)
        # For x and y, how far past the element each of the others lies. It is 0 where they overlap.
        apart = np.maximum(self._sides[:2] - own[2:], 0) + np.minimum(self._sides[2:] - own[:2], 0)
        old, new = apart[:, 0], apart[:, 1]
        passed = (np.minimum(old, new) < -_SMOOTHED_PX) & (np.maximum(old, new) > _SMOOTHED_PX)
        return bool((passed & ((old | new) == 0)[::-1]).any())

    def guarding(self, compare: Compare) -> Compare:
        return lambda before, after: None if self.is_broken_by(before, after) else compare(before, after)


def match_lists(old: Sequence[ImageElement], new: Sequence[ImageElement], order: Order) -> list[Match]:
    """Pair equal things, first with first, in each line that has as many of them in both images."""
    vertical, found = old[0].kind is not Kind.COLUMN_LINE, []
    for lane in grouped(old, new, lambda element: element.box.x if vertical else element.box.y):
        if len(lane[0]) == len(lane[1]) >= _LEAST_ROWS:
            ours, theirs = (sorted(side, key=lambda e: (e.box.y, e.box.x)) for side in lane)
            matches = list(map(by_boxes, ours, theirs))
            if _adds_up(matches) and not any(order.is_broken_by(m.before, m.after) for m in matches):
                found += matches
    return found


def _adds_up(matches: Sequence[Match]) -> bool:
    """Whether the moves start small and only grow. A list that lost one end and gained another fails this."""
    deltas = [match.dx + match.dy for match in matches]
    pitch = min(
        b.before.box.x + b.before.box.y - a.before.box.x - a.before.box.y for a, b in pairwise(matches)
    )
    return deltas in (sorted(deltas), sorted(deltas, reverse=True)) and 2 * min(map(abs, deltas)) < pitch
