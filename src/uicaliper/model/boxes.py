"""Questions about several rectangles at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from uicaliper.model.findings import Box
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import places

# One row a rectangle: left, top, right, bottom.
Corners = NDArray[np.int64]
Indexes = NDArray[np.intp]

_CHUNK = 128  # Boxes compared with their neighbours at once, which bounds the temporary arrays.


def joint(rects: Iterable[Rect]) -> Rect:
    """The smallest rectangle around them all."""
    first, *others = rects
    left, top, right, bottom = first.x, first.y, first.x + first.w, first.y + first.h
    for rect in others:  # Several times as fast as `min` and `max`, and a screen asks thousands of times.
        x, y = rect.x, rect.y
        if x < left:
            left = x
        if y < top:
            top = y
        if x + rect.w > right:
            right = x + rect.w
        if y + rect.h > bottom:
            bottom = y + rect.h
    return Rect(left, top, right - left, bottom - top)


def grown(rect: Rect, by: int) -> Rect:
    """Clipped at the top and the left only, since slicing clips the other two sides."""
    x, y = max(rect.x - by, 0), max(rect.y - by, 0)
    return Rect(x, y, max(rect.x + rect.w + by - x, 0), max(rect.y + rect.h + by - y, 0))


def frame(outer: Rect, inner: Rect) -> list[Rect]:
    """The parts of `outer` above, below and beside a rectangle that lies in it."""
    parts = (
        from_corners(outer.x, outer.y, outer.right, inner.y),
        from_corners(outer.x, inner.bottom, outer.right, outer.bottom),
        from_corners(outer.x, inner.y, inner.x, inner.bottom),
        from_corners(inner.right, inner.y, outer.right, inner.bottom),
    )
    return [part for part in parts if part.area]


def encloses(outer: Rect, inner: Rect, slack: int = 0) -> bool:
    return (
        outer.y - slack <= inner.y
        and outer.x - slack <= inner.x
        and inner.y + inner.h <= outer.y + outer.h + slack
        and inner.x + inner.w <= outer.x + outer.w + slack
    )


def gap(first: Rect, second: Rect) -> int:
    """The clear pixels between two rectangles; negative when they overlap."""
    across, down = first.x - second.x, first.y - second.y
    return max(across - second.w, -across - first.w, down - second.h, -down - first.h)


def within_gap(others: Corners, rect: Rect, most: int) -> list[int]:
    """The indexes of those whose `gap` to the rectangle is at most this."""
    left, top, right, bottom = others.T
    is_near = (top <= rect.bottom + most) & (bottom >= rect.y - most)
    is_near &= (left <= rect.right + most) & (right >= rect.x - most)
    return list(is_near.nonzero()[0].tolist())


def share_a_row(one: Rect, other: Rect) -> bool:
    """Whether half of the lower one's rows are the other's too."""
    return 2 * (min(one.bottom, other.bottom) - max(one.y, other.y)) >= min(one.h, other.h)


def share_a_column(one: Rect, other: Rect) -> bool:
    """Whether any column of pixels crosses both."""
    return one.x < other.right and other.x < one.right


def as_box(rect: Rect) -> Box:
    """At least one pixel wide and high, since a rectangle that stands for an edge has no thickness."""
    return rect.x, rect.y, max(rect.w, 1), max(rect.h, 1)


def corners(rects: Iterable[Rect]) -> Corners:
    sides = np.fromiter(chain.from_iterable(map(astuple, rects)), np.int64).reshape(-1, 4)
    sides[:, 2:] += sides[:, :2]
    return sides


def from_corners(left: int, top: int, right: int, bottom: int) -> Rect:
    return Rect(left, top, right - left, bottom - top)


def close_pairs(boxes: Corners, across: int, down: int) -> Iterator[tuple[Indexes, Indexes]]:
    """Batches of the pairs with at most these gaps between them, found by a sweep from the top."""
    order = np.argsort(boxes[:, 1], kind="stable")
    left, top, right, bottom = boxes[order].T.astype(np.int32, order="C")
    for start in range(0, len(order), _CHUNK):
        own = slice(start, start + _CHUNK)
        rest = slice(start, int(np.searchsorted(top, bottom[own].max() + down, "right")))
        near = top[rest] <= bottom[own, None] + down
        near &= (left[rest] <= right[own, None] + across) & (right[rest] >= left[own, None] - across)
        first, second = places(np.flatnonzero(near), near.shape[1] or 1)
        later = second > first
        yield order[first[later] + start], order[second[later] + start]


def clusters(
    boxes: Corners,
    across: int,
    down: int,
    joins: Callable[[Corners, Corners], NDArray[np.bool_]] | None = None,
) -> list[list[int]]:
    """The indexes of boxes linked by chains of close pairs, of which `joins` may refuse some."""
    if len(boxes) < 2:
        return [[0]] * len(boxes)
    parent = list(range(len(boxes)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for first, second in close_pairs(boxes, across, down):
        keep = joins(boxes.take(first, 0), boxes.take(second, 0)) if joins else slice(None)
        for one, other in zip(first[keep].tolist(), second[keep].tolist(), strict=True):
            parent[root(one)] = root(other)
    groups: dict[int, list[int]] = {}
    for index in range(len(parent)):
        groups.setdefault(root(index), []).append(index)
    return list(groups.values())


def covered(rects: Sequence[Rect], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """A mask of the pixels that lie in any of the rectangles."""
    mask = np.zeros(shape[:2], np.bool_)
    for rect in rects:
        mask[grown(rect, 0).slices] = True
    return mask


def travel(old: Rect, new: Rect) -> tuple[int, int]:
    """How far both ends went the same way. A thing that only grew has not moved."""
    ends = (new.x - old.x, new.right - old.right), (new.y - old.y, new.bottom - old.bottom)
    dx, dy = (min(pair, key=abs) if pair[0] * pair[1] > 0 else 0 for pair in ends)
    return dx, dy
