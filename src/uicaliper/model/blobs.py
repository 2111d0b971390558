"""Connected groups of pixels, kept as lists of points because screens are mostly empty."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from uicaliper.model.boxes import Corners
from uicaliper.model.pixels import Points


@dataclass(frozen=True)
class Blobs:
    """`points` ascend, and `labels` gives each one's blob. `boxes` end at each blob's last pixel."""

    points: Points
    labels: NDArray[np.int32]
    boxes: Corners

    def label_at(self, points: Points) -> NDArray[np.int32]:
        """-1 where there is no blob."""
        if not self.points.size:
            return np.full(points.shape, -1, np.int32)
        at = np.searchsorted(self.points, points).clip(max=len(self.points) - 1)
        return np.where(self.points[at] == points, self.labels[at], -1)

    def where(self, keep: NDArray[np.bool_]) -> "Blobs":
        """Only these blobs, numbered anew."""
        if keep.all():
            return self
        at = np.flatnonzero(keep.take(self.labels))
        numbers = keep.cumsum(dtype=np.int32) - 1
        return Blobs(self.points.take(at), numbers.take(self.labels.take(at)), self.boxes[keep])

    def split(self) -> list[Points]:
        """The points of each blob."""
        narrow = self.labels.astype(np.min_scalar_type(len(self.boxes)))  # NumPy radix-sorts up to 16 bits.
        ordered = self.points.take(np.argsort(narrow, kind="stable"))
        ends = np.bincount(self.labels, minlength=len(self.boxes)).cumsum().tolist()
        return [ordered[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def find_blobs(points: Points, width: int) -> Blobs:
    """Points that touch, even at a corner, are one blob.

    It works on runs, the stretches of adjacent points in a row, so empty parts of the image cost nothing.
    """
    if not points.size:
        return Blobs(points, np.empty(0, np.int32), np.empty((0, 4), np.int64))
    spaced = points + points // width  # A gap after each row keeps a run from going on into the next.
    firsts = np.flatnonzero(np.diff(spaced, prepend=-2) != 1)
    starts, lengths = spaced[firsts], np.diff(firsts, append=len(points))
    roots = _first_runs(starts, starts + lengths, width + 1)
    numbers = np.cumsum(roots == np.arange(len(roots)), dtype=np.int32) - 1
    labels = numbers[roots]
    ys = starts // (width + 1)
    xs = starts - ys * (width + 1)
    sides = np.zeros((4, numbers[-1] + 1), np.int64)
    sides[:2] = spaced[-1]
    ends = xs, ys, xs + lengths - 1, ys
    for side, extreme, values in zip(sides, [np.minimum] * 2 + [np.maximum] * 2, ends, strict=True):
        extreme.at(side, labels, values)
    return Blobs(points, labels.repeat(lengths), sides.T)


def _first_runs(starts: Points, stops: Points, stride: int) -> Points:
    """For each run, the index of the first run of its blob."""
    # The runs from `low` up to `high` are those that touch it from the row above.
    low, high = stops.searchsorted(starts - stride), starts.searchsorted(stops - stride, "right")
    roots = _followed(np.where(low < high, low, np.arange(len(starts))))
    # Several runs that touch the same run from above belong to one blob, so neighbours among them are linked.
    forks = np.flatnonzero(high - low > 1)
    counts = (high - low - 1)[forks]
    left = np.arange(counts.sum()) + np.repeat(low[forks] - (counts.cumsum() - counts), counts)
    links = np.stack([left, left + 1])
    while (links := roots[links][:, roots[links[0]] != roots[links[1]]]).size:
        np.minimum.at(roots, links.max(axis=0), links.min(axis=0))
        roots = _followed(roots)
    return roots


def _followed(parents: Points) -> Points:
    """The root of each index, found by following its parents."""
    while not np.array_equal(further := parents[parents], parents):
        parents = further
    return parents
