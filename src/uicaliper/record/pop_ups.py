"""Add to each frame what only time can tell of its pop-ups: that one is a tooltip, or that it is not yet drawn."""

import math

import numpy as np
from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.frame import TALLEST_TOOLTIP_PX, Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Input, KeyInput, MouseInput
from uicaliper.model.ports import Frames

# GTK 4, Tk and others show a tooltip as they do a menu. But it is small, and opens by itself above or below a
# pointer that has come to rest. A submenu opens beside the pointer, and a menu in answer to a click.
_NEAR_PX, _BESIDE_PX = 48, 4
_ONE_LINE_PX = 32  # too low for a menu
_RESTED_S = 0.3
_SLOWEST_MENU_S = 1.2  # after a click, on a busy machine


class MarkedFrames:
    """The frames of `source`, so marked. One thread may call `note` while another grabs."""

    def __init__(self, source: Frames) -> None:
        self._source = source
        self.wait, self.wake, self.close = source.wait, source.wake, source.close
        self._pointer: tuple[float, Rect] | None = None
        self._input_at = -math.inf
        self._previous: Frame | None = None
        self._tooltips: set[Rect] = set()
        self._undrawn: set[Rect] = set()

    def note(self, event: Input) -> None:
        if isinstance(event, MouseInput):
            self._pointer = event.at, Rect(event.sx, event.sy, 1, 1)
        if isinstance(event, KeyInput) or (isinstance(event, MouseInput) and event.action != "Move"):
            self._input_at = event.at

    def grab(self) -> Frame:
        frame = self._source.grab()
        previous, self._previous = self._previous or frame, frame
        new = set(frame.pop_ups) - set(previous.pop_ups)
        self._tooltips = self._tooltips & {*frame.pop_ups} | {
            box for box in new if self._is_tooltip(box, frame.at)
        }
        self._undrawn = {
            box for box in self._undrawn & {*frame.pop_ups} | new if _is_unchanged(box, previous, frame)
        }
        if not (self._tooltips or self._undrawn):
            return frame
        return replace(
            frame,
            tooltips=(*frame.tooltips, *self._tooltips),
            pop_ups=tuple(box for box in frame.pop_ups if box not in self._tooltips),
            # Its place still shows what lies under it, which is not what a click there would reach.
            occluded=frame.occluded or bool(self._undrawn - self._tooltips),
        )

    def _is_tooltip(self, box: Rect, at: float) -> bool:
        if self._pointer is None:
            return False
        moved_at, pointer = self._pointer
        return (
            box.h <= TALLEST_TOOLTIP_PX
            and boxes.gap(box, pointer) <= _NEAR_PX
            and not box.y - _BESIDE_PX <= pointer.y < box.bottom
            and at - moved_at >= _RESTED_S
            and (moved_at > self._input_at or at - self._input_at >= _SLOWEST_MENU_S or box.h <= _ONE_LINE_PX)
        )


def _is_unchanged(box: Rect, earlier: Frame, later: Frame) -> bool:
    part = (inside := box.intersection(earlier.rect)) and inside.intersection(later.rect)
    if not part:
        return False
    was, now = (frame.packed[part.moved(-frame.rect.x, -frame.rect.y).slices] for frame in (earlier, later))
    return bool(np.array_equal(was, now))
