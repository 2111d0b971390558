"""What every claim works on: one image, and the other one that has to predict it."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels, Points, as_pixels, packed, places
from uicaliper.verify.tolerances import Tolerances

# Claims search this far by themselves. Under a larger tolerance, the matcher proposes where to start.
SEARCH_PX = 3
# Up to this many pixels, looking each one up by itself is quickest.
_FEW_PIXELS = 4096


@dataclass(frozen=True)
class View:
    """The pixel at x, y of `own` is looked for around x + dx, y + dy of `other`."""

    own: Pixels
    other: Pixels
    tolerances: Tolerances
    dx: int = 0
    dy: int = 0

    @property
    def reach(self) -> int:
        return min(self.tolerances.px, SEARCH_PX)

    def places(self, points: Points) -> tuple[Points, Points]:
        """The rows and the columns of flat offsets."""
        return places(points, self.own.shape[1])

    def points(self, ys: Points, xs: Points) -> Points:
        """The flat offsets of those places that lie in the image."""
        height, width, _ = self.own.shape
        return np.compress((ys >= 0) & (ys < height) & (xs >= 0) & (xs < width), ys * width + xs)

    def crops(self, area: Rect) -> tuple[Pixels, Pixels]:
        """That area of `own`, and what lies under it in `other`."""
        return crop(self.own, area), crop(self.other, area.moved(self.dx, self.dy))


def pick(image: Pixels, ys: Points, xs: Points) -> Pixels:
    """The pixels at these places. Past the border, the outermost pixels repeat."""
    height, width, _ = image.shape
    rows, columns = np.minimum(np.maximum(ys, 0), height - 1), np.minimum(np.maximum(xs, 0), width - 1)
    return as_pixels(packed(image).take(rows * width + columns))


def around(image: Pixels, ys: Points, xs: Points, dy: Points, dx: Points) -> Pixels:
    """As `pick`, at each of these offsets from each place. The offsets, of one shape, make the first axes."""
    height, width, _ = image.shape
    dy, dx = dy[..., None], dx[..., None]
    if dy.size * len(ys) <= _FEW_PIXELS:
        return pick(image, ys + dy, xs + dx)
    # Away from the border an offset is one number, so only the few places near it need more work.
    found = packed(image).take((dy * width + dx) + (ys * width + xs), mode="clip")
    is_cut = (ys < -dy.min()) | (ys >= height - dy.max()) | (xs < -dx.min()) | (xs >= width - dx.max())
    if (cut := np.flatnonzero(is_cut)).size:
        found[..., cut] = packed(pick(image, ys[cut] + dy, xs[cut] + dx))
    return as_pixels(found)


def channels(pixels: Pixels) -> Pixels:
    """Red, green, blue and alpha along a new first axis. NumPy is slow along a last axis of four."""
    planes = np.empty((4, *pixels.shape[:-1]), np.uint8)
    if pixels.size:
        cv2.split(pixels.reshape(1, -1, 4), list(planes.reshape(4, 1, -1)))
    return planes


def distinct_columns(*tables: Pixels) -> tuple[Points, Points]:
    """Screens repeat themselves, along a rule or from cell to cell, and what is alike need be judged only once.

    Each table has a column of pixels for each place. Returns the places to judge, and which of them stands
    for each place.
    """
    values = np.concatenate([packed(table).reshape(-1, table.shape[-2]) for table in tables])
    # The sums only bring like columns together. They are then compared in full.
    order = np.einsum("r,rn->n", _weights(len(values)), values).argsort()
    values = values.take(order, axis=1)
    is_new = np.ones(len(order), np.bool_)
    (values[:, 1:] != values[:, :-1]).any(axis=0, out=is_new[1:])
    copies = np.empty_like(order)
    copies[order] = is_new.cumsum() - 1
    return order[is_new], copies


@cache
def _weights(count: int) -> NDArray[np.uint32]:
    """Powers of a large odd number, which wrap around."""
    return np.full(count, 0x9E3779B1, np.uint32).cumprod(dtype=np.uint32)


def crop(image: Pixels, area: Rect) -> Pixels:
    """A contiguous copy. Past the border, the outermost pixels repeat."""
    height, width, _ = image.shape
    if area.x >= 0 and area.y >= 0 and area.right <= width and area.bottom <= height:
        return np.ascontiguousarray(image[area.slices])
    if inside := area.intersection(Rect(0, 0, width, height)):
        rims = inside.y - area.y, area.bottom - inside.bottom, inside.x - area.x, area.right - inside.right
        return np.asarray(cv2.copyMakeBorder(image[inside.slices], *rims, cv2.BORDER_REPLICATE))
    return pick(image, np.arange(area.y, area.bottom)[:, None], np.arange(area.x, area.right))


@cache
def offsets(reach: int) -> NDArray[np.intp]:
    """Every (dy, dx) within reach, the shortest first."""
    span = range(-reach, reach + 1)
    return np.array(sorted(((dy, dx) for dy in span for dx in span), key=lambda step: np.hypot(*step)))
