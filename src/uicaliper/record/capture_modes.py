"""The modes of the `capture` command: save shots once, at an interval, or when lines of events say so."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import msgspec

from uicaliper.desktop import connect
from uicaliper.desktop.capture import StaleWarning, WindowCapture, capture, current
from uicaliper.desktop.clock import WallClock
from uicaliper.files.text import FollowedFile
from uicaliper.model.capture_options import CaptureOptions
from uicaliper.model.errors import WindowGone, WindowMinimised
from uicaliper.model.frame import Frame
from uicaliper.model.window import Window
from uicaliper.record.camera import Camera, NoFrame
from uicaliper.record.planner import ShotPlanner, cue_for_line
from uicaliper.record.scheduler import Inbox, Scheduler, TimedInput
from uicaliper.record.writer import OpenLog, ShotSaver, Writer

log = logging.getLogger(__name__)

_FILE_POLL_S = 0.05  # well within the delay of an after shot
_STOP_CHECK_S = 0.1  # how long a request to stop can go unnoticed
_LIVE_LINE_AGE_S = 1.0  # an older line is from a stored recording, so it counts from its arrival
_CLOSED = "The window has closed."


def capture_once(window: Window, options: CaptureOptions, open_log: OpenLog) -> None:
    frame, clock = capture(window), WallClock()
    saver, write = ShotSaver(options, clock), open_log()
    write(saver.save(frame, "once", ts=clock.stamp(frame.at), trigger="manual"))


def capture_every(
    window: Window, interval_s: float, options: CaptureOptions, open_log: OpenLog, stop: threading.Event
) -> None:
    """Until `stop` is set or the window closes. Being minimised is an error only at the start."""
    clock, warning = WallClock(), StaleWarning(window)
    with WindowCapture(window) as source:
        frame: Frame | NoFrame = source.grab()
        saver, write, started = ShotSaver(options, clock), open_log(), time.monotonic()
        while True:
            write(saver.save(frame, "interval", ts=clock.now(), trigger="interval"))
            # Keep to multiples of the interval, and skip those that a slow save has missed.
            if stop.wait(interval_s - (time.monotonic() - started) % interval_s):
                return
            try:
                frame = warning.see(source.grab())
            except WindowMinimised as hidden:
                if frame != "minimised":
                    log.warning("%s", hidden)
                frame = "minimised"
            except WindowGone:
                log.info(_CLOSED)
                return


def followed_lines(file: FollowedFile, stop: threading.Event) -> Iterator[str]:
    """The lines that are added to the file until `stop` is set."""
    while True:
        stopping = stop.wait(_FILE_POLL_S)
        yield from file.new_lines()
        if stopping:
            return


def capture_on_lines(
    window: Window, lines: Iterable[str], options: CaptureOptions, open_log: OpenLog, stop: threading.Event
) -> None:
    """Until the lines end, `stop` is set or the window closes. The pending after shot is still taken."""
    clock, inbox = WallClock(), Inbox()
    planner = ShotPlanner(level=options.level, delay_s=options.delay_s)
    with ExitStack() as opened:
        frames = opened.enter_context(closing(connect.open_frames(window)))
        current(window, frames.grab())
        camera = opened.enter_context(closing(Camera(frames, inbox.camera_changed, StaleWarning(window).see)))
        saver = ShotSaver(options, clock)
        writer = Writer(open_log(), saver, clock, inbox.put)
        scheduler = Scheduler(inbox, writer, planner=planner, camera=camera)
        outcomes: list[Exception | None] = []

        def run_scheduler() -> None:
            try:
                outcomes.append(scheduler.run())
            except Exception as failure:
                outcomes.append(failure)

        log.info("Watching for events to capture %r.", window.title)
        threading.Thread(target=_post_cues, args=(lines, inbox), name="uicaliper-lines", daemon=True).start()
        thread = threading.Thread(target=run_scheduler, name="uicaliper-scheduler", daemon=True)
        thread.start()
        while thread.is_alive():
            thread.join(_STOP_CHECK_S)
            if stop.is_set():
                inbox.stop()
        writer.close()
    ended_by = writer.failure or outcomes[0]
    if isinstance(ended_by, WindowGone):
        log.info(_CLOSED)
    elif ended_by:
        raise ended_by


def _post_cues(lines: Iterable[str], inbox: Inbox) -> None:
    """Their times never go backwards, whatever the lines say."""
    latest = time.perf_counter()
    try:
        for text in lines:
            if cue := cue_for_line(text, datetime.now(UTC)):
                age_s = -cue.at if -cue.at < _LIVE_LINE_AGE_S else 0
                latest = max(latest, time.perf_counter() - age_s)
                inbox.put(TimedInput(latest, msgspec.structs.replace(cue, at=latest)))
    except Exception as failure:
        inbox.put(failure)
    inbox.stop()
