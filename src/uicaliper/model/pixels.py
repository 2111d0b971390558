"""The pixel arrays that the comparison works on, and their colours."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from uicaliper.model.geometry import Rect

# Rows x columns x RGBA, contiguous, with no colour under alpha 0.
Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
# Pixels as offsets into the flattened image.
Points = NDArray[np.intp]
Color = tuple[int, ...]

# Whole-image passes go a strip at a time, to keep their temporaries in the cache.
STRIP_ROWS = 64


@dataclass(frozen=True)
class Pair:
    """Images in one colour space, with how far their pixels can be trusted.

    `rounding` is the levels by which a conversion may have moved any pixel; `lossy` means JPEG or the like.
    `doubt` says why the pair cannot pass even if these pixels do.
    """

    before: Pixels
    after: Pixels
    reference: Pixels | None = None
    rounding: int = 0
    lossy: bool = False
    notes: tuple[str, ...] = ()
    doubt: str | None = None

    @property
    def shared(self) -> Rect:
        """The area that both images have."""
        height, width, _ = map(min, self.before.shape, self.after.shape)
        return Rect(0, 0, width, height)


def packed(pixels: Pixels) -> NDArray[np.uint32]:
    """A view with one number a pixel, which compares far faster than four channels."""
    return pixels.view("<u4")[..., 0]


def as_pixels(values: NDArray[np.uint32]) -> Pixels:
    """The opposite of `packed`."""
    return values[..., None].view(np.uint8)


def places(points: Points, width: int) -> tuple[Points, Points]:
    """The rows and the columns. `np.divmod` takes several times as long."""
    ys = points // width
    return ys, points - ys * width


def distinct(values: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Each value once, ascending. For colours, `np.unique` takes many times as long as a sort."""
    ordered = np.sort(values, axis=None)
    return np.concatenate([ordered[:1], ordered[1:].compress(ordered[1:] != ordered[:-1])])


def apart(first: Pixels, second: Pixels) -> Pixels:
    """The absolute difference of each channel."""
    if second.size == 4 < first.size:  # NumPy is slow to repeat four channels, but quick to repeat a number.
        second = as_pixels(np.full(first.shape[:-1], packed(second).item(), "<u4"))
    distance = np.maximum(first, second)
    distance -= np.minimum(first, second)
    return distance


def differs(first: Pixels, second: Pixels, levels: int = 0) -> Mask:
    """Where any channel is more than `levels` apart."""
    if levels:
        return np.not_equal((apart(first, second) > levels).view(np.uint32)[..., 0], 0)
    return np.not_equal(packed(first), packed(second))


def runs_of(flags: Mask | np.bool_) -> list[tuple[int, int]]:
    """The first index, and one past the last, of each unbroken run in a row of flags."""
    ends = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(ends[::2], ends[1::2], strict=True))


def distance(first: Color, second: Color) -> int:
    return max(abs(a - b) for a, b in zip(first, second, strict=True))


def commonest(pixels: Pixels) -> tuple[Color, int]:
    """The most frequent colour among any array of pixels, and its count."""
    values, counts = np.unique(packed(pixels), return_counts=True)
    best = int(counts.argmax())
    return unpacked(int(values[best])), int(counts[best])


@lru_cache(maxsize=4096)  # A screen has few colours, and thousands of lines between them.
def unpacked(value: int) -> Color:
    return tuple(value.to_bytes(4, "little"))


def to_hex(color: Color) -> str:
    return "#" + bytes(color[:3]).hex().upper()
