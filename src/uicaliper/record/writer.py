"""The writer's thread: decide which frames to save, save them, and write the lines, all in order.

Because one thread does both, a line never names a file that is not yet whole.
"""

import logging
import queue
import threading
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.change import Baseline, check_threshold
from uicaliper.desktop.clock import WallClock
from uicaliper.files.shots import Shot, ShotFolder
from uicaliper.model.capture_options import LEVEL_ALWAYS, CaptureOptions
from uicaliper.model.errors import Unavailable
from uicaliper.model.events import Event, ScreenshotEvent, Timing
from uicaliper.model.frame import Frame
from uicaliper.record.camera import NoFrame
from uicaliper.record.planner import Unrest

log = logging.getLogger(__name__)

# On a slow disk, input waits however long it takes. Frames beyond this (60 at 1920x1080) are dropped instead.
_BACKLOG_BYTES = 512 << 20
_FILE_LABELS = {"once": "manual", "interval": "periodic"}  # for the timings whose files have another name

LineMaker = Callable[[str], Event | None]
"""Builds a line from its timestamp. It runs on the writer's thread, and may wait."""

OpenLog = Callable[[], Callable[[Event], None]]
"""Opens the output. It is called last, so that a run that cannot start leaves an earlier file alone."""


class ShotRequest(NamedTuple):
    """A frame to be saved if it shows a change, or the reason why there is none. See `PlannedShot` for the rest."""

    frame: Frame | NoFrame
    timing: Timing
    trigger: str
    typed: bool = False
    action: int | None = None
    unrest: Unrest = Unrest()
    still_since: float | None = None


class ShotSaver:
    """Saves the frames that show a change. For one thread.

    It compares with the last frame saved, and not the last one seen, so that slow change adds up.
    """

    def __init__(self, options: CaptureOptions, clock: WallClock) -> None:
        check_threshold(options.threshold)
        self._folder = ShotFolder(options.folder, options.image)
        self._threshold, self._clock = options.threshold, clock
        self._saves_all = options.keep_unchanged or options.level == LEVEL_ALWAYS
        self._saved: tuple[Baseline, Shot] | None = None
        self._saved_action: int | None = None
        self._afters = 0  # saved for that action

    def save(
        self,
        frame: Frame | NoFrame,
        timing: Timing,
        *,
        ts: str,
        trigger: str,
        typed: bool = False,
        action: int | None = None,
    ) -> ScreenshotEvent:
        """The shot's line, whether the frame was saved, unchanged or missing. Shots of one `action` share a number."""
        if isinstance(frame, str):
            return ScreenshotEvent(ts=ts, timing=timing, skipped=True, reason=frame, trigger=trigger)
        newer, ratio, number = Baseline(frame), 1.0, None
        if self._saved:
            baseline, shot = self._saved
            change = baseline.compare(newer, threshold=self._threshold, typed=typed)
            ratio = change.ratio
            if not (change.changed or self._saves_all or timing == "transition"):
                return self._line(frame, timing, ts, trigger, ratio, shot, reused=True)
            if action is not None and action == self._saved_action:
                number = shot.number
        self._afters = (self._afters if number else 0) + (timing == "after")
        label = f"after_{self._afters}" if self._afters > 1 else _FILE_LABELS.get(timing, timing)
        shot = self._folder.save(frame, label, number=number)
        self._saved, self._saved_action = (newer, shot), action
        return self._line(frame, timing, ts, trigger, ratio, shot, reused=False)

    def _line(
        self, frame: Frame, timing: Timing, ts: str, trigger: str, ratio: float, shot: Shot, *, reused: bool
    ) -> ScreenshotEvent:
        path = shot.path.as_posix()
        return ScreenshotEvent(
            ts=ts,
            timing=timing,
            file=None if reused else path,
            w=None if reused else shot.width,
            h=None if reused else shot.height,
            size=None if reused else shot.size,
            skipped=reused,
            reuse_from=path if reused else None,
            diff=round(ratio, 4),
            trigger=trigger,
            rect=frame.rect,
            scale=round(shot.scale, 6),
            occluded=frame.occluded,
            may_be_stale=frame.may_be_stale,
            frame_ts=self._clock.stamp(frame.at),
            pop_ups=frame.pop_ups,
            tooltips=frame.tooltips,
        )


class Writer:
    """Runs the thread. `on_failure` is called once, on it. After a shot fails to save, lines are still written."""

    def __init__(
        self,
        write: Callable[[Event], None],
        saver: ShotSaver | None,
        clock: WallClock,
        on_failure: Callable[[Exception], None],
    ) -> None:
        self._write, self._saver, self._clock, self._on_failure = write, saver, clock, on_failure
        self._jobs: queue.SimpleQueue[tuple[float, LineMaker | ShotRequest] | None] = queue.SimpleQueue()
        self._waiting: dict[Frame, int] = {}  # how many jobs hold each frame
        self._lock = threading.Lock()
        self._latest = float("-inf")
        self._cannot_save = self._has_warned = False
        self.failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="uicaliper-writer", daemon=True)
        self._thread.start()

    def add(self, at: float, job: LineMaker | ShotRequest) -> None:
        """Queue a line or a shot, and return at once. For one thread at a time."""
        if isinstance(job, ShotRequest) and isinstance(job.frame, Frame) and not self._hold(job.frame):
            job = job._replace(frame="backlog")
        # Clocks that disagree by a millisecond must not put lines out of order.
        self._latest = max(self._latest, at)
        self._jobs.put((self._latest, job))

    def close(self) -> None:
        """Return once everything added has been written."""
        self._jobs.put(None)
        self._thread.join()

    def _hold(self, frame: Frame) -> bool:
        """Count the frame into the backlog. False if that is full."""
        with self._lock:
            if frame in self._waiting or sum(held.pixels.nbytes for held in self._waiting) < _BACKLOG_BYTES:
                self._waiting[frame] = self._waiting.get(frame, 0) + 1
                return True
        if not self._has_warned:
            self._has_warned = True
            log.warning("The disk cannot keep up, so some shots are skipped. All input is still written.")
        return False

    def _release(self, frame: Frame) -> None:
        with self._lock:
            self._waiting[frame] -= 1
            if not self._waiting[frame]:
                del self._waiting[frame]

    def _run(self) -> None:
        try:
            while job := self._jobs.get():
                at, work = job
                ts = self._clock.stamp(at)
                if line := (self._shot_line(work, ts) if isinstance(work, ShotRequest) else work(ts)):
                    self._write(line)
        except Exception as failure:
            self._fail(failure)

    def _shot_line(self, request: ShotRequest, ts: str) -> Event:
        assert self._saver is not None
        frame, timing, trigger, typed, action, unrest, still_since = request
        try:
            if not self._cannot_save:
                line = self._saver.save(frame, timing, ts=ts, trigger=trigger, typed=typed, action=action)
                still_ts = None if still_since is None else self._clock.stamp(still_since)
                return replace(line, still_ts=still_ts, **unrest._asdict())
        except Unavailable as failure:
            self._cannot_save = True
            self._fail(failure)
        finally:
            if isinstance(frame, Frame):
                self._release(frame)
        return self._saver.save("write_failed", timing, ts=ts, trigger=trigger)

    def _fail(self, failure: Exception) -> None:
        if self.failure is None:
            self.failure = failure
            self._on_failure(failure)
