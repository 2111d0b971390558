"""The scheduler's thread: put input and shots in order of time, and pass them to the writer.

It does nothing slow, so that it takes each frame while the camera still has it.
"""

import contextlib
import enum
import logging
import queue
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from uicaliper.desktop.change import TransitionDetector
from uicaliper.desktop.motion import FrameChange
from uicaliper.model.errors import WindowGone
from uicaliper.model.frame import Frame
from uicaliper.record.camera import Camera, NoFrame
from uicaliper.record.planner import Cue, PlannedShot, ShotPlanner
from uicaliper.record.rest_planner import RestPlanner
from uicaliper.record.writer import LineMaker, ShotRequest, Writer

log = logging.getLogger(__name__)

_SCAN_S = 0.5  # how long after a change to check whether it was a transition
_LAST_SHOT_WAIT_S = 2.0  # on stop, the pending after shot gets its delay, up to this
_LEAVING_S = 0.15  # a window may be drawn as inactive this long before the hook reports that it is


class TimedInput(NamedTuple):
    """One input: the cue that it gives the planner, and how to make its line."""

    at: float
    cue: Cue | None = None
    line: LineMaker | None = None
    user: Literal["leaves", "returns"] | None = None
    """Whether the user may be turning to another window, or has come back."""
    pointer: tuple[int, int] | None = None
    """Where it is, on the screen."""


class _Signal(enum.Enum):
    CHANGED = enum.auto()
    STOP = enum.auto()


class Inbox:
    """The scheduler's queue, which all other threads put into. Each call returns at once."""

    def __init__(self) -> None:
        self.items: queue.SimpleQueue[TimedInput | FrameChange | Exception | _Signal] = queue.SimpleQueue()
        self.put = self.items.put

    def camera_changed(self, failure: Exception | None) -> None:
        self.put(failure or _Signal.CHANGED)

    def stop(self) -> None:
        self.put(_Signal.STOP)


class Scheduler:
    """Reads the inbox, asks the planner which shots are due, and gives their frames and all lines to the writer.

    `drain` returns once all input so far is in the inbox.
    """

    def __init__(
        self,
        inbox: Inbox,
        writer: Writer,
        *,
        planner: ShotPlanner,
        camera: Camera | None,
        drain: Callable[[], None] = lambda: None,
        transitions: bool = False,
    ) -> None:
        self._inbox, self._writer, self._planner = inbox, writer, planner
        self._camera, self._drain = camera, drain
        self._rest = planner if isinstance(planner, RestPlanner) else None
        self._transitions = TransitionDetector(camera.last_frame) if camera and transitions else None
        self._scan_at: float | None = None
        self._stop_by: float | None = None
        self._ended_by: Exception | None = None
        self._has_warned = False
        self._shot_at = float("inf")  # the time of the newest shot; infinite until there is one
        # When the user began to turn to another window, and the frame from just before.
        self._on_leaving: tuple[float, Frame | NoFrame] | None = None
        self.last_seen: tuple[float, Frame] | None = None
        """After `run`: the last time that the window had the focus, and its frame. None unless later than all shots."""

    def run(self) -> Exception | None:
        """Until told to stop (None), the window closes (`WindowGone`) or something fails (that error)."""
        while self._ended_by is None and not self._may_stop():
            times = (self._planner.due_at, None if self._planner.busy else self._scan_at, self._stop_by)
            next_at = min((at for at in times if at is not None), default=None)
            wait_s = None if next_at is None else next_at - time.perf_counter()
            if wait_s is not None and wait_s <= 0:
                self._on_time()
                continue
            with contextlib.suppress(queue.Empty):
                self._handle(self._inbox.items.get(timeout=wait_s))
        now = time.perf_counter()
        self._handle_all_input()
        self._request(self._planner.finish(now))
        if self._camera and self._ended_by is None:
            self._request(self._rest.again(now) if self._rest else [])
            at, frame = self._on_leaving or (now, self._camera.frame_at(now))
            if isinstance(frame, Frame) and at > self._shot_at:
                self.last_seen = at, frame
        return self._ended_by

    def _may_stop(self) -> bool:
        return self._stop_by is not None and (
            self._planner.due_at is None or time.perf_counter() >= self._stop_by
        )

    def _on_time(self) -> None:
        """Take the after shot, or check for a transition, whichever is due.

        The frame comes first, and then all input made before it. A press that was still on its way from the
        hook would otherwise have its effect shown in the after shot of the action before it.
        """
        if self._camera and self._planner.busy:
            self._camera.refresh()
            now = time.perf_counter()
            self._handle_all_input(now, lambda: self._request(self._planner.tick(now)))
        elif frame := self._scan(now := time.perf_counter()):
            self._handle_all_input(now, lambda: self._request_transition(frame, now))

    def _handle_all_input(self, until: float = float("inf"), then: Callable[[], None] = lambda: None) -> None:
        """Drain the hook and handle the inbox in order. Calls `then` between the input up to `until` and the rest."""
        self._drain()
        waiting = [self._inbox.items.get() for _ in range(self._inbox.items.qsize())]
        split = next(
            (i for i, item in enumerate(waiting) if isinstance(item, TimedInput) and item.at > until),
            len(waiting),
        )
        for item in waiting[:split]:
            self._handle(item)
        then()
        for item in waiting[split:]:
            self._handle(item)

    def _handle(self, item: TimedInput | FrameChange | Exception | _Signal) -> None:
        if isinstance(item, TimedInput):
            if item.cue or item.user == "returns":
                self._on_leaving = None
            elif item.user == "leaves" and self._camera and not self._on_leaving:
                self._on_leaving = item.at - _LEAVING_S, self._camera.frame_at(item.at - _LEAVING_S)
            shots = self._planner.note(item.cue) if item.cue else []
            shots += self._note_for_rest(self._rest, item) if self._rest else []
            self._request([shot for shot in shots if shot.timing == "after"])
            if item.line:
                self._writer.add(item.at, item.line)
            self._request([shot for shot in shots if shot.timing == "before"])
        elif isinstance(item, FrameChange):
            assert self._rest is not None
            self._rest.see(item)
        elif isinstance(item, Exception):
            self._ended_by = self._ended_by or item
        elif item is _Signal.STOP and self._stop_by is None:
            self._stop_by = time.perf_counter() + _LAST_SHOT_WAIT_S
            self._handle_all_input()
        elif item is _Signal.CHANGED and self._transitions and self._scan_at is None:
            self._scan_at = time.perf_counter() + _SCAN_S

    @staticmethod
    def _note_for_rest(rest: RestPlanner, item: TimedInput) -> list[PlannedShot]:
        if item.user == "returns":
            rest.note_return(item.at)
        elif item.user == "leaves":
            return rest.note_leaving(item.at - _LEAVING_S)
        return rest.note_pointer(item.at, *item.pointer) if item.pointer else []

    def _scan(self, now: float) -> Frame | None:
        """The frame at this time, if it shows a transition to another screen."""
        if not (self._camera and self._transitions):
            return None
        frame = self._camera.frame_at(now)
        # A frame newer than `now` may have been announced already, so schedule its scan here.
        self._scan_at = None if self._camera.last_frame.at <= now else now + _SCAN_S
        return frame if isinstance(frame, Frame) and self._transitions.check(frame) is not None else None

    def _request_transition(self, frame: Frame, at: float) -> None:
        if self._rest and self._rest.follows_action:  # it is that action's result, however late
            self._request(self._rest.again(at))
        elif not self._planner.busy:  # otherwise an action caused the change, and has its own shots
            self._writer.add(at, ShotRequest(frame, "transition", "periodic_scan"))

    def _request(self, shots: list[PlannedShot]) -> None:
        for shot in shots:
            assert self._camera is not None
            frame = self._camera.frame_at(shot.at)
            if frame == "minimised" and isinstance(self._ended_by, WindowGone):
                frame = self._camera.last_frame  # a closing window is hidden first
            if frame == "no_frame" and not self._has_warned:
                self._has_warned = True
                log.warning("Capturing fell behind, so some shots are skipped. Give this machine less to do.")
            if self._transitions and isinstance(frame, Frame):
                self._transitions.reset(frame)
            request = ShotRequest(
                frame, shot.timing, shot.trigger, shot.typed, shot.action, shot.unrest, shot.still_since
            )
            self._writer.add(shot.at, request)
            self._shot_at = shot.at
