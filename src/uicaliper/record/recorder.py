"""`record`: connect the hook, the camera, the scheduler and the writer, and run them from start line to stop line.

    hook thread     input, with its time     ─┐
    camera thread   the last few frames      ─┴─> scheduler ─> writer ─> shots, then their lines

The scheduler decides when, and does nothing slow. The writer does all that is slow, such as waiting for the masker.
"""

import functools
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import PurePath
from typing import Literal, get_args

from msgspec.structs import replace

from uicaliper import __version__
from uicaliper.desktop import connect
from uicaliper.desktop.app_watch import AppWatch
from uicaliper.desktop.clock import WallClock
from uicaliper.desktop.environment import read_environment
from uicaliper.desktop.launch import LaunchedApp
from uicaliper.desktop.motion import FrameChange, changed_parts
from uicaliper.desktop.system import system_name
from uicaliper.desktop.tree.addresses import masked_address
from uicaliper.desktop.tree.reading import open_tree
from uicaliper.desktop.windows import command_line
from uicaliper.files.ndjson import LineWriter, check_unused
from uicaliper.model.capture_options import CaptureOptions
from uicaliper.model.errors import BadInput, Unavailable, WindowGone
from uicaliper.model.events import (
    SCHEMA_VERSION,
    Event,
    LastShot,
    MouseEvent,
    OtherWindow,
    SessionEvent,
    SystemEvent,
    WindowEvent,
)
from uicaliper.model.frame import Frame
from uicaliper.model.inputs import Input, KeyInput, MouseInput, WindowInput
from uicaliper.model.keys import KEY_CODES, MODIFIER_KEYS
from uicaliper.model.ports import Frames, Windows
from uicaliper.model.window import Window, format_handle
from uicaliper.record.activity import Activity
from uicaliper.record.camera import Camera
from uicaliper.record.masking import FocusWatcher, Masker
from uicaliper.record.planner import InputCues, ShotPlanner
from uicaliper.record.pop_ups import MarkedFrames
from uicaliper.record.repeats import PossibleTexts, with_hidden_titles
from uicaliper.record.rest_planner import RestPlanner
from uicaliper.record.scheduler import Inbox, Scheduler, TimedInput
from uicaliper.record.screen_watcher import ScreenWatcher
from uicaliper.record.window_log import WindowLog
from uicaliper.record.writer import OpenLog, ShotSaver, Writer

log = logging.getLogger(__name__)

InputFilter = Literal["all", "mouse", "keyboard"]

_STOP_CHECK_S = 0.2  # also lets Ctrl+C through on Windows, where a wait without a time limit does not


class Recording:
    """A recording in progress, as `record` yields it."""

    def __init__(self, ended: threading.Event, masker: Masker, activity: Activity) -> None:
        self._ended, self._masker, self._activity = ended, masker, activity

    @property
    def ended(self) -> bool:
        """Whether it has stopped by itself: the window closed, or something failed."""
        return self._ended.is_set()

    def wait(self, stop: threading.Event | None = None) -> None:
        """Block until it ends by itself or `stop` is set."""
        while not self._ended.wait(_STOP_CHECK_S) and not (stop and stop.is_set()):
            pass


@contextmanager
def record(
    target: Window | LaunchedApp,
    out: str | os.PathLike[str] | Callable[[Event], None] | None = None,
    *,
    capture: CaptureOptions | None = None,
    only: InputFilter = "all",
    mouse_moves: bool = True,
    mask_text: bool = False,
    keep_text: bool = False,
    overwrite: bool = False,
) -> Iterator[Recording]:
    """Record for the length of a `with` block, which is entered once recording is live.

    `out` is the NDJSON file to write, None for stdout, or a function that is given each line's event on
    another thread: an object whose attributes are the line's fields, in snake case. Leaving the block writes
    the pending after shot and the stop line, and raises the error, if one ended the recording.
    `mouse_moves=False` still keeps the moves of a drag. A file that has content is replaced only with `overwrite`.

    Typed text is written only if it is known not to be secret. `mask_text` masks all of it, and `keep_text`
    masks only what goes to a known password field.
    """
    if mask_text and keep_text:
        raise BadInput("Typed text cannot be both masked and kept. Choose mask_text or keep_text.")
    if only not in get_args(InputFilter):
        raise BadInput(f"There is no input filter {only!r}. Choose all, mouse or keyboard.")
    if not (out is None or callable(out) or overwrite):
        check_unused(out)
    window = target if isinstance(target, Window) else target.window
    connect.check_can_record(window)
    capture = capture or CaptureOptions(level=0)
    with ExitStack() as resources:

        def open_log() -> Callable[[Event], None]:
            return (
                out if callable(out) else resources.enter_context(LineWriter(out, overwrite=overwrite)).write
            )

        exit_code = target.exit_code if isinstance(target, LaunchedApp) else lambda: None
        windows = resources.enter_context(closing(connect.open_windows()))
        keys = only != "mouse"
        screen = ScreenWatcher() if keys and not (mask_text or keep_text) else None
        recorder = _Recorder(
            window,
            start_line=_start_line(
                window, windows, keep_text=keep_text, waits_for_rest=capture.wait_for_rest
            ),
            frames=resources.enter_context(closing(connect.open_frames(window)))
            if capture.level or screen
            else None,
            screen=screen,
            masker=resources.enter_context(
                closing(_masker(window, screen, keys=keys, mask_text=mask_text, keep_text=keep_text))
            ),
            capture=capture,
            only=only,
            mouse_moves=mouse_moves,
            app=resources.enter_context(closing(AppWatch(window, windows, exit_code))),
        )
        recording = recorder.start(open_log)
        with closing(recorder):
            if capture.level and not recorder.has_exact_shots:
                log.info(
                    "These shots are scaled or lossy, so `replay` will refuse this recording. "
                    "To replay it, record with --capture-quality high."
                )
            yield recording


def masked_texts(recording: Recording, decided_until: float) -> tuple[PossibleTexts, ...]:
    """See `Masker.masked_texts`. It is no method of `Recording`, so that secrets stay out of the public API."""
    return recording._masker.masked_texts(decided_until)


def follow_use(recording: Recording, on_use: Callable[[], None]) -> None:
    """Calls it now, and at each use from now on; see `Activity`. Only for a recording that waits for rest."""
    recording._activity.on_use = on_use
    on_use()


def _masker(
    window: Window, screen: ScreenWatcher | None, *, keys: bool, mask_text: bool, keep_text: bool
) -> Masker:
    if mask_text or not keys:
        return Masker(None, records_keys=keys)
    return Masker(FocusWatcher(open_tree(window), screen, keep_text=keep_text))


def _start_line(window: Window, windows: Windows, *, keep_text: bool, waits_for_rest: bool) -> SessionEvent:
    window, monitors = windows.get(window.handle), list(windows.monitors())
    return SessionEvent(
        ts="",
        action="start",
        schema_version=SCHEMA_VERSION,
        tool_version=__version__,
        process=window.process,
        pid=window.pid,
        hwnd=format_handle(window.handle),
        title=masked_address(window.title),
        rect=window.rect,
        cmdline=command_line(window.pid),
        monitors=monitors,
        keep_text=keep_text,
        waits_for_rest=waits_for_rest,
        environment=read_environment(window),
        system=system_name(),
        utc_offset=time.localtime().tm_gmtoff // 60,
    )


class _Recorder:
    """Building it checks the options and the folder for shots. `start` makes it live, and `close` ends it."""

    def __init__(
        self,
        window: Window,
        *,
        masker: Masker,
        start_line: SessionEvent,
        frames: Frames | None,
        screen: ScreenWatcher | None,
        capture: CaptureOptions,
        only: InputFilter,
        mouse_moves: bool,
        app: AppWatch,
    ) -> None:
        self._window, self._masker, self._start_line, self._frames = window, masker, start_line, frames
        self._only, self._mouse_moves, self._app, self._screen = only, mouse_moves, app, screen
        self._clock, self._inbox, self._cues = WallClock(), Inbox(), InputCues()
        self._waits_for_rest = capture.wait_for_rest and capture.level > 0
        planner = RestPlanner if self._waits_for_rest else ShotPlanner
        self._planner = planner(level=capture.level, delay_s=capture.delay_s)
        self._last_frame: Frame | None = None
        self._activity = Activity()
        self._marked = MarkedFrames(frames) if frames and self._waits_for_rest else None
        self._saver = ShotSaver(capture, self._clock) if capture.level else None
        image = capture.image
        self.has_exact_shots = image.extension == "png" and image.scale_for(window.rect.w or 1) == 1
        """Whether shots are neither scaled nor lossy, as a replay needs them."""
        self._window_log: WindowLog | None = None
        self._camera: Camera | None = None
        self._ended = threading.Event()
        self._ended_by: Exception | None = None

    def start(self, open_log: OpenLog) -> Recording:
        with ExitStack() as opened:
            if self._frames and (camera := self._open_camera(self._marked or self._frames)):
                self._camera = opened.enter_context(closing(camera))
            self._started_at = time.perf_counter()
            self._hook = opened.enter_context(closing(connect.open_input(self._window, self._on_input)))
            write = open_log()
            self._writer = Writer(
                lambda event: write(with_hidden_titles(event, self._masker.masked_texts)),
                self._saver,
                self._clock,
                self._inbox.put,
            )
            opened.pop_all()
        self._window_log = WindowLog(self._app, self._clock)
        self._writer.add(self._started_at, lambda ts: replace(self._start_line, ts=ts))
        scheduler = Scheduler(
            self._inbox,
            self._writer,
            planner=self._planner,
            camera=self._camera if self._saver else None,
            drain=self._hook.drain,
            transitions=True,
        )
        self._thread = threading.Thread(
            target=self._run, args=[scheduler], name="uicaliper-scheduler", daemon=True
        )
        self._thread.start()
        return Recording(self._ended, self._masker, self._activity)

    def close(self) -> None:
        """Write the pending after shot and the stop line. Raises what ended the recording, if it failed."""
        self._inbox.stop()
        self._thread.join()
        failure = self._writer.failure or self._ended_by
        if failure and not isinstance(failure, WindowGone):
            raise failure

    def _run(self, scheduler: Scheduler) -> None:
        try:
            with closing(self._hook):
                self._ended_by = scheduler.run()
        except Exception as failure:
            self._ended_by = failure
        now = time.perf_counter()
        closed = isinstance(self._ended_by, WindowGone)
        others = self._window_log.finish(closed=closed) if self._window_log else None
        stop_line = functools.partial(self._stop_line, now - self._started_at, others, scheduler.last_seen)
        self._writer.add(now, stop_line)
        if self._screen:
            self._screen.end_input()
        self._writer.close()
        if self._camera:  # only now, since the last keys may have had to wait for their frames
            self._camera.close()
        self._ended.set()

    def _open_camera(self, frames: Frames) -> Camera | None:
        """A recording without shots needs frames only to keep more of the typing, so it can go without."""
        try:
            return Camera(frames, self._on_camera_change, self._on_frame)
        except Unavailable:
            if self._saver:
                raise
            return None

    def _on_frame(self, frame: Frame) -> None:
        """On the camera's thread."""
        if self._screen:
            self._screen.add(frame)
        if self._waits_for_rest:
            if self._last_frame and (parts := changed_parts(self._last_frame, frame)):
                self._inbox.put(FrameChange(frame.at, parts))
                self._activity.note_change(parts)
            self._last_frame = frame

    def _on_camera_change(self, failure: Exception | None) -> None:
        if failure and self._screen:
            self._screen.end_frames()
        # The hook reports a closed window too, and only after the last input, which must not be lost.
        if self._saver and not isinstance(failure, WindowGone):
            self._inbox.camera_changed(failure)

    def _on_input(self, event: Input | Exception) -> None:
        """On the hook's thread, so it must not wait."""
        if isinstance(event, Exception):
            self._inbox.put(event)
            return
        self._masker.note(event)
        self._activity.on_use()
        if self._marked:
            self._marked.note(event)
        if self._screen and self._camera and isinstance(event, KeyInput) and event.char:
            self._camera.hurry()
        pointer = (event.sx, event.sy) if isinstance(event, MouseInput) else None
        if not self._is_wanted(event):
            self._inbox.put(TimedInput(event.at, pointer=pointer))
        else:
            cue, line = self._cues.cue_for(event), functools.partial(self._input_line, event)
            self._inbox.put(TimedInput(event.at, cue, line, _leaving_or_returning(event), pointer))
            if self._window_log and (cue or isinstance(event, WindowInput)):
                self._window_log.note_activity()
        closed = event.window if isinstance(event, WindowInput) and event.action == "closed" else None
        if closed and closed.handle == self._window.handle:
            self._inbox.put(WindowGone())

    def _is_wanted(self, event: Input) -> bool:
        if isinstance(event, MouseInput):
            return self._only != "keyboard" and (self._mouse_moves or event.action != "Move" or event.drag)
        return not isinstance(event, KeyInput) or (self._only != "mouse" and not _switches_windows(event))

    def _input_line(self, event: Input, ts: str) -> Event | None:
        """On the writer's thread, as are the methods below."""
        if isinstance(event, KeyInput):
            return self._masker.key_line(event, ts)
        if isinstance(event, MouseInput):
            monitors = self._start_line.monitors or ()
            monitor = next((found for found in monitors if found.rect.contains(event.sx, event.sy)), None)
            return MouseEvent(
                ts=ts,
                action=event.action,
                sx=event.sx,
                sy=event.sy,
                rx=event.rx,
                ry=event.ry,
                drag=event.drag,
                delta=event.delta,
                modifiers=event.modifiers,
                dpi=monitor.dpi if monitor else None,
                monitor=monitor.index if monitor else None,
            )
        if isinstance(event, WindowInput):
            window = event.window
            return WindowEvent(
                ts=ts,
                action=event.action,
                hwnd=format_handle(window.handle),
                title=masked_address(window.title),
                class_name=window.class_name,
                modal=window.modal,
            )
        return SystemEvent(ts=ts, action="hook_lost", hook_type=event.hook, gap=round(event.gap_s, 3))

    def _stop_line(
        self,
        duration_s: float,
        others: list[OtherWindow] | None,
        last_seen: tuple[float, Frame] | None,
        ts: str,
    ) -> SessionEvent:
        last_shot = self._last_shot(*last_seen) if last_seen and self.has_exact_shots else None
        ended_by = self._writer.failure or self._ended_by
        closed = isinstance(ended_by, WindowGone)
        return SessionEvent(
            ts=ts,
            action="stop",
            reason="target_exited" if closed else "error" if ended_by else "user_interrupt",
            duration=round(duration_s, 3),
            exit_code=self._app.exit_code() if closed else None,
            still_running=closed and self._app.is_running(),
            other_windows=others,
            last_shot=last_shot,
        )

    def _last_shot(self, at: float, frame: Frame) -> LastShot | None:
        """How the window looked at the end, which only a replay uses. It is saved only if it shows a change."""
        assert self._saver is not None
        try:
            shot = self._saver.save(frame, "after", ts=self._clock.stamp(at), trigger="stop")
        except Unavailable as failure:
            self._ended_by = failure
            return None
        return LastShot(ts=shot.ts, file=PurePath(shot.file or shot.reuse_from or "").name, rect=frame.rect)


def _switches_windows(key: KeyInput) -> bool:
    """The desktop takes it, as when the tester turns to the terminal. As a step, it would wreck a replay."""
    return key.vk == KEY_CODES["Tab"] and not {"Alt", "Win"}.isdisjoint(key.modifiers)


def _leaving_or_returning(event: Input) -> Literal["leaves", "returns"] | None:
    if isinstance(event, WindowInput):
        return (
            "returns" if event.action == "activated" else "leaves" if event.action == "deactivated" else None
        )
    # A modifier may be the Alt of Alt+Tab, which changes how the window is drawn well before the focus goes.
    return "leaves" if isinstance(event, KeyInput) and event.down and event.vk in MODIFIER_KEYS else None
