"""A window's pixels in memory."""

import collections

import msgspec
import numpy as np
from numpy.typing import NDArray

from uicaliper.model.geometry import Rect

Pixels = NDArray[np.uint8]
Packed = NDArray[np.uint32]
"""One number a pixel: 0xAARRGGBB."""
OPAQUE = np.uint32(0xFF000000)

BACKDROP = 0xFF808080  # the grey, packed, around a window whose menu overhangs
TALLEST_TOOLTIP_PX = 100  # a few lines; a taller pop-up is a menu or a list
LACKS_POP_UPS = (
    "A menu or a dialog is open, which this desktop leaves out of the window's picture, so close it, "
    "or start the app with --launch."
)
MAY_BE_STALE = "The window may be hidden, and then its app stops drawing it, so bring it to the front."
_GRABS_REMEMBERED = 3  # only this many slow grabs in a row show that the display itself is slow


class Frame(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """The outer frame of a window at physical pixels, with its menus and dialogs drawn in place."""

    pixels: Pixels
    """Height x width x 4, in the order blue, green, red, 255. Contiguous, and never written to again."""
    rect: Rect
    """Where the pixels are on the screen. Larger than the window when a menu overhangs."""
    at: float
    """When the grab had finished, in `time.perf_counter()` seconds."""
    occluded: bool = False
    """Whether another window may show in it."""
    pop_ups: tuple[Rect, ...] = ()
    """Where its menus and dialogs are drawn in it, on the screen, from back to front."""
    tooltips: tuple[Rect, ...] = ()
    """Where the app's tooltips are drawn in it, on the screen. A back end knows only those that the system calls so."""
    lacks_pop_ups: bool = False
    """Whether the desktop withholds the pixels of `pop_ups`, which are then grey. No verdict may rest on it."""
    may_be_stale: bool = False
    """Whether the window may be out of sight, and its app may have stopped drawing it for that reason."""

    @property
    def rgb(self) -> Pixels:
        """A height x width x 3 view in the order red, green, blue."""
        return self.pixels[:, :, 2::-1]

    @property
    def packed(self) -> Packed:
        """A height x width view with one number a pixel, which compares many times faster."""
        return self.pixels.view(np.uint32)[:, :, 0]


class GrabCost:
    """How long a grab usually takes, for loops that pause in proportion to it.

    It is the quickest of the last few. One grab that a busy machine held up must not lengthen the pause
    after it: a change in that time would be missing from the next before shot.
    """

    def __init__(self) -> None:
        self._recent_s = collections.deque([0.0], maxlen=_GRABS_REMEMBERED)

    def note(self, took_s: float) -> None:
        self._recent_s.append(took_s)

    @property
    def usual_s(self) -> float:
        return min(self._recent_s)
