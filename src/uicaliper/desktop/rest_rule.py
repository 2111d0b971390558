"""The rule for when a window is at rest. Timed frames go in; `desktop/rest.py` has the loop that grabs them."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from uicaliper.desktop.caret import has_caret_size, stands_out
from uicaliper.desktop.change import changed_box_outside, changed_cells, differing_pixels
from uicaliper.desktop.motion import parts_of
from uicaliper.model import boxes
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect

# A caret turns on or off at least this often. The slowest is GTK's, which stays on for 0.8 s.
LONGEST_BLINK_S = 1.0

# An app that has just started changes all over, which says nothing about what keeps changing.
_START_UP_S = 1.0
_ROUNDING_PX = 8  # about the width of a digit


class RestRule:
    """A window is at rest once nothing but its caret has changed for `quiet_s`.

    A thin bar counts as the caret only once it has changed twice. Until then it is a change like any other,
    since it may be a typed `|` or the first stroke of a redraw.

    The `ignored` boxes, in the frame's pixels, may change freely. So may less than `threshold` of the cells
    of the monitor's grid; such small changes add up until they reach it.
    """

    def __init__(
        self, first: Frame, quiet_s: float, *, ignored: Sequence[Rect] = (), threshold: float = 0.0
    ) -> None:
        self._quiet_s, self._ignored, self._threshold = quiet_s, ignored, threshold
        self._started_at, self._changing = first.at, ChangingParts()
        self.latest = first
        self._start_again(first)

    def _start_again(self, frame: Frame) -> None:
        self._compared, self._since = frame, frame.at
        self._phases = [
            frame
        ]  # the frames from before and after a bar changed; for a caret, the one with it off
        self._bar: Rect | None = None
        self._bar_at = frame.at
        self.caret: Rect | None = None

    def see(self, frame: Frame) -> None:
        """Take the next frame: the same, a blink of the known bar, a new bar, or a real change."""
        earlier, self.latest = self._compared, frame
        box = changed_box_outside(earlier, frame, self._ignored)
        if box is None or self._is_below_threshold(earlier, frame):
            return
        self._compared = frame
        if box == self._bar:  # it has blinked, or is fading
            self.caret = box
            self._phases = [min(*self._phases, frame, key=lambda phase: stands_out(phase.pixels, box))]
        elif _may_be_caret(earlier, frame, box):
            if self._bar:  # either the bar before this one was no caret, or the caret has moved
                self._since = self._bar_at
            self._phases, self._bar, self._bar_at, self.caret = [earlier, frame], box, frame.at, None
        else:
            if frame.at > self._started_at + _START_UP_S:
                self._changing.see(earlier, frame, self._ignored)
            self._start_again(frame)

    @property
    def has_unproven_bar(self) -> bool:
        """Whether the last change was a thin bar that has not yet been seen to blink."""
        return self._bar is not None and self.caret is None

    @property
    def changed_at(self) -> float:
        """The time of the last change, or of the first frame. It moves back when a bar proves to be the caret."""
        return self._bar_at if self.has_unproven_bar else self._since

    @property
    def reached_at(self) -> float:
        """The time from which the window is at rest if nothing more happens."""
        return self.changed_at + self._quiet_s

    @property
    def is_reached(self) -> bool:
        return self.latest.at >= self.reached_at

    @property
    def frame(self) -> Frame:
        """The latest frame, with the caret off if one was seen to blink."""
        if not (caret := self.caret):
            return self.latest
        pixels = self.latest.pixels.copy()
        pixels[caret.slices] = self._phases[0].pixels[caret.slices]
        return replace(self.latest, pixels=pixels)

    @property
    def changing_parts(self) -> list[Rect]:
        """Where the window has changed since its first second, from the top down."""
        return self._changing.parts

    def _is_below_threshold(self, earlier: Frame, later: Frame) -> bool:
        if not self._threshold or earlier.packed.shape != later.packed.shape:
            return False
        change = changed_cells(differing_pixels(earlier, later, self._ignored))
        return change is None or change.ratio < self._threshold


def differs_by_more_than_a_bar(earlier: Frame, later: Frame, ignored: Sequence[Rect] = ()) -> bool:
    """Two frames cannot prove that a bar is the caret. Use this to decide how long to wait, never for a verdict."""
    box = changed_box_outside(earlier, later, ignored)
    return box is not None and not _may_be_caret(earlier, later, box)


def _may_be_caret(earlier: Frame, later: Frame, box: Rect) -> bool:
    """By size alone, since a caret may lie over letters, or be half faded."""
    return earlier.packed.shape == later.packed.shape and has_caret_size(box.w, box.h)


class ChangingParts:
    """Gathers the pixels that changed from frame to frame into a few boxes. A new size starts it afresh."""

    def __init__(self) -> None:
        self._changed: NDArray[np.bool_] = np.zeros((0, 0), np.bool_)

    def see(self, earlier: Frame, later: Frame, ignored: Sequence[Rect] = ()) -> None:
        if self._changed.shape != later.packed.shape:
            self._changed = np.zeros(later.packed.shape, np.bool_)
        if earlier.packed.shape == later.packed.shape:
            self._changed |= differing_pixels(earlier, later, ignored)

    @property
    def parts(self) -> list[Rect]:
        """From the top down. They are rounded outwards, so that a clock's next digit fits in too."""
        height, width = self._changed.shape
        return [
            boxes.from_corners(
                box.x - box.x % _ROUNDING_PX,
                box.y - box.y % _ROUNDING_PX,
                min(box.right + -box.right % _ROUNDING_PX, width),
                min(box.bottom + -box.bottom % _ROUNDING_PX, height),
            )
            for box, _ in parts_of(self._changed)
        ]
