"""Keep a window's last few frames, so that the frame from before an input exists when the input is reported."""

import collections
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from uicaliper.model.errors import WindowMinimised
from uicaliper.model.frame import Frame, GrabCost
from uicaliper.model.ports import Frames

NoFrame = Literal["minimised", "no_frame", "backlog", "write_failed"]
"""Why a shot is missing, as its line says it."""

_MIN_INTERVAL_S = 0.025  # an animation would otherwise take a whole core
_HURRIED_INTERVAL_S, _HURRY_S = 0.004, 0.05  # the interval after a key, and for how long
_PAUSE_PER_GRAB_TIME = 2  # where grabs are slow (a remote display), leave the app two thirds of the time
# Input reaches us within milliseconds; this much history covers a machine that stalls.
_HISTORY_S = 2.0
_HISTORY_BYTES = 256 << 20  # about 30 frames at 1920x1080
_LONGEST_PAUSE_S = _HISTORY_S / 4  # a change during a pause is missing from the next before shot
_GRAB_DEADLINE_S = 10.0  # only a frozen app or display holds a grab this long
# If our process is stalled, it hears of no changes, and its last frame would pass for current. So the camera
# wakes this often to confirm that it is still watching. A shorter time would cost an idle recorder more.
_HEARTBEAT_S = 0.25
_STALL_S = 0.25  # a heartbeat later than this means a stall; a machine that is only busy delays a thread less


@dataclass
class _Grab:
    """What the window showed from `at` on."""

    at: float
    frame: Frame | None  # None while minimised
    until: float
    """When the camera's next heartbeat was due. After that, it may have missed a change."""


class Camera:
    """Grabs on a thread of its own whenever the window changes. Raises at once if there is no first frame.

    `on_change` is called on that thread after each grab, with the error if one ended it. `on_frame` is given each
    frame, in order.
    """

    def __init__(
        self,
        frames: Frames,
        on_change: Callable[[Exception | None], None],
        on_frame: Callable[[Frame], object] = lambda _: None,
    ) -> None:
        self._frames, self._on_change, self._on_frame = frames, on_change, on_frame
        self.last_frame = frames.grab()
        """The newest frame, even if the window has been minimised or closed since."""
        on_frame(self.last_frame)
        first = _Grab(self.last_frame.at, self.last_frame, until=self.last_frame.at + _HEARTBEAT_S)
        self._history = collections.deque([first])
        self._state = threading.Condition()
        self._asked = self._answered = 0  # how many calls of `refresh` were made, and served
        self._cost = GrabCost()
        self._running = True
        self._hurry_until = float("-inf")
        self._thread = threading.Thread(target=self._run, name="uicaliper-camera", daemon=True)
        self._thread.start()

    def frame_at(self, at: float) -> Frame | NoFrame:
        """The newest frame whose grab had finished by then, unless the camera was stalled at that time."""
        with self._state:
            grab = next((grab for grab in reversed(self._history) if grab.at <= at), None)
        if grab is None or at > grab.until + _STALL_S:
            return "no_frame"
        return grab.frame or "minimised"

    def refresh(self) -> None:
        """Return once a grab that began after this call has finished, and `on_frame` has had it."""
        with self._state:
            deadline_s = self._wait_limit_s()
            request = self._asked = self._asked + 1
            self._state.notify_all()
            self._frames.wake()
            self._state.wait_for(lambda: self._answered >= request or not self._running, deadline_s)

    def hurry(self) -> None:
        """A key was typed. Its letter may be on the screen only until the next key, so grab more often."""
        self._hurry_until = time.perf_counter() + _HURRY_S

    def close(self) -> None:
        self._halt()
        self._frames.wake()
        self._thread.join(self._wait_limit_s())

    def _wait_limit_s(self) -> float:
        """If an earlier `refresh` is still unserved, the grab hangs, and waiting again would not help."""
        return 0 if self._asked > self._answered else _GRAB_DEADLINE_S

    def _halt(self) -> None:
        with self._state:
            self._running = False
            self._state.notify_all()

    def _is_needed(self) -> bool:
        return self._asked > self._answered or not self._running

    def _run(self) -> None:
        try:
            while self._running:
                if self._is_needed() or self._sees_change():
                    pause_s = self._grab()
                    with self._state:
                        self._state.wait_for(self._is_needed, pause_s)
        except Exception as failure:
            self._on_change(failure)
        finally:
            self._halt()

    def _sees_change(self) -> bool:
        started = time.perf_counter()
        if self._frames.wait(_HEARTBEAT_S):
            return True
        seen_until = min(time.perf_counter(), started + _HEARTBEAT_S)
        self._history[-1].until = seen_until + _HEARTBEAT_S
        return False

    def _grab(self) -> float:
        """Returns how long to pause before the next grab."""
        request, started = self._asked, time.perf_counter()
        try:
            frame = self.last_frame = self._frames.grab()
        except WindowMinimised:
            frame = None
        at = frame.at if frame else time.perf_counter()
        work_s = time.perf_counter() - started
        self._cost.note(work_s)
        interval_s = _HURRIED_INTERVAL_S if at < self._hurry_until else _MIN_INTERVAL_S
        pause_s = min(max(interval_s - work_s, self._cost.usual_s * _PAUSE_PER_GRAB_TIME), _LONGEST_PAUSE_S)
        grab = _Grab(at, frame, until=at + pause_s + _HEARTBEAT_S)
        with self._state:
            history = self._history
            history.append(grab)
            # The oldest frame stands for all the time until the second, so the second's age decides.
            while len(history) > 2 and (
                history[1].at < grab.at - _HISTORY_S or self._bytes() > _HISTORY_BYTES
            ):
                history.popleft()
        if frame:
            self._on_frame(frame)
        with self._state:
            self._answered = request
            self._state.notify_all()
        self._on_change(None)
        return pause_s

    def _bytes(self) -> int:
        return sum(grab.frame.pixels.nbytes for grab in self._history if grab.frame)
