"""Turn a window's frames into change events, at a limited rate."""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple

from uicaliper.desktop import connect
from uicaliper.desktop.capture import StaleWarning
from uicaliper.desktop.change import GridChange, grid_change, whole_grid
from uicaliper.desktop.clock import WallClock
from uicaliper.desktop.windows import find_window
from uicaliper.model.change_event import (
    DEFAULT_INTERVAL_S,
    DEFAULT_SENSITIVITY,
    ChangeEvent,
    EventTag,
    threshold_of,
)
from uicaliper.model.errors import BadInput, WindowGone, WindowMinimised
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.ports import Frames
from uicaliper.model.window import Window

_LEAST_GAP_S = 0.02  # between grabs: an animation would otherwise take a whole core
_GAP_PER_WORK = 2  # where grabs are slow, leave the app two thirds of the time
_LONGEST_GAP_S = 0.1  # also the gap while a change is already waiting to be reported
CLOSING_S = 0.1  # a closing window is hidden first, for less than this


class _Observation(NamedTuple):
    tag: EventTag
    change: GridChange
    frame: Frame
    window_size: tuple[int, int]


class ChangeMonitor:
    """Takes over `frames`; `locate` gives the window's present bounds. For one thread at a time, except `wake`.

    Each frame is compared with the last one reported, so slow change adds up. Picture changes are at least
    `interval_s` apart, and one that comes and goes in between is still reported. `Hidden`, `Shown` and
    `Closed` do not wait.
    """

    def __init__(
        self,
        frames: Frames,
        window: Window,
        locate: Callable[[], Rect],
        *,
        threshold: float,
        interval_s: float,
    ) -> None:
        self.id = str(uuid.uuid4())
        self.closed = False
        """The window has closed, and that was the last event."""
        self._frames, self._handle, self._locate = frames, window.handle, locate
        self._threshold, self._interval_s = threshold, interval_s
        self._clock = WallClock()
        self._reported_at = self._sleep_until = float("-inf")
        self._held: _Observation | None = None
        self._grab_again = self._woken = False
        self._baseline: Frame | None = None
        self._warning = StaleWarning(window)
        with contextlib.suppress(WindowMinimised):
            self._baseline = self._warning.see(frames.grab())
        self.hidden = self._baseline is None
        as_listed = self._baseline is None or self._baseline.rect == window.rect
        self._window_size = (window.rect.w, window.rect.h) if as_listed else self._size()

    def next_event(self, timeout_s: float | None) -> ChangeEvent | None:
        """None on time-out or `wake`, and after `Closed`."""
        deadline = None if timeout_s is None else time.perf_counter() + timeout_s
        while not self.closed:
            if self._woken:
                self._woken = False
                return None
            now, due_at = time.perf_counter(), self._reported_at + self._interval_s
            if self._held and now >= due_at:
                return self._report(self._held)
            ends = [end for end in (deadline, due_at if self._held else None) if end is not None]
            if now < self._sleep_until:
                time.sleep(max(min([self._sleep_until, *ends]) - now, 0))
            changed = self._grab_again or self._frames.wait(
                max(min(ends) - time.perf_counter(), 0) if ends else None
            )
            if changed and (event := self._check()):
                return event
            if deadline is not None and time.perf_counter() >= deadline:
                return None
        return None

    def wake(self) -> None:
        """End the current or the next `next_event`, from any thread."""
        self._woken = True
        self._frames.wake()

    def close(self) -> None:
        self._frames.close()
        self._baseline = self._held = None

    def _check(self) -> ChangeEvent | None:
        self._grab_again, began = False, time.perf_counter()
        try:
            try:
                frame = self._warning.see(self._frames.grab())
            except WindowMinimised:
                return None if self.hidden else self._hide()
            if self.hidden or self._baseline is None:
                self.hidden = False
                return self._report(
                    _Observation("Shown", whole_grid(frame.rect.w, frame.rect.h), frame, self._size())
                )
            seen = self._compare(self._baseline, frame)
        except WindowGone:
            self.closed = True
            return self._whole_window("Closed")
        now = time.perf_counter()
        work_s = now - began
        self._sleep_until = now + min(max(_LEAST_GAP_S, work_s * _GAP_PER_WORK), _LONGEST_GAP_S)
        if seen and now >= self._reported_at + self._interval_s:
            return self._report(seen)
        self._held = seen or self._held
        if self._held:
            self._sleep_until = now + _LONGEST_GAP_S
        return None

    def _compare(self, baseline: Frame, frame: Frame) -> _Observation | None:
        size = self._window_size if frame.packed.shape == baseline.packed.shape else self._size()
        if size != self._window_size:
            return _Observation("Dimension Change", whole_grid(frame.rect.w, frame.rect.h), frame, size)
        change = grid_change(baseline, frame)
        return (
            _Observation("Scene Change", change, frame, size)
            if change and change.ratio >= self._threshold
            else None
        )

    def _size(self) -> tuple[int, int]:
        rect = self._locate()
        return rect.w, rect.h

    def _hide(self) -> ChangeEvent:
        self._grab_again = self._frames.wait(CLOSING_S)
        self._size()  # raises if it has closed
        self.hidden = True
        return self._whole_window("Hidden")

    def _report(self, seen: _Observation) -> ChangeEvent:
        # A change that waited for the interval may have been undone since, so the window is grabbed again.
        self._grab_again = seen is self._held
        self._baseline, self._window_size = seen.frame, seen.window_size
        self._held, self._reported_at = None, time.perf_counter()
        return self._event(seen.tag, seen.change)

    def _whole_window(self, tag: EventTag) -> ChangeEvent:
        self._held = None
        return self._event(tag, whole_grid(*self._window_size))

    def _event(self, tag: EventTag, change: GridChange) -> ChangeEvent:
        box = change.box
        return ChangeEvent(
            ts=self._clock.now(),
            session_id=self.id,
            hwnd=self._handle,
            event_tag=tag,
            change_ratio=change.ratio,
            changed_box=(box.x, box.y, box.w, box.h),
            changed_grid_indices=change.cells,
        )


def open_monitor(
    window: Window, *, sensitivity: str = DEFAULT_SENSITIVITY, interval_s: float = DEFAULT_INTERVAL_S
) -> ChangeMonitor:
    """It has its first frame on return, so no later change is missed. Close it when done.

    `sensitivity` is `Any`, `High`, `Medium` or `Low`; `interval_s` is the least time between picture changes.
    """
    threshold = threshold_of(sensitivity)
    if not interval_s >= 0:
        raise BadInput(f"The interval is {interval_s} s. Give 0 or more.")
    with ExitStack() as opened:
        frames = opened.enter_context(closing(connect.open_frames(window)))
        monitor = ChangeMonitor(
            frames,
            window,
            lambda: find_window(hwnd=window.handle).rect,
            threshold=threshold,
            interval_s=interval_s,
        )
        opened.pop_all()
    return monitor


def events_until(monitor: ChangeMonitor, stop: threading.Event) -> Iterator[ChangeEvent]:
    """Its events, until the window closes or `stop` is set. `stop` is left set."""

    def wake_on_stop() -> None:
        stop.wait()
        monitor.wake()

    waker = threading.Thread(target=wake_on_stop, name="uicaliper-stop", daemon=True)
    waker.start()
    try:
        while not (stop.is_set() or monitor.closed):
            if event := monitor.next_event(None):
                yield event
    finally:
        stop.set()
        waker.join()
