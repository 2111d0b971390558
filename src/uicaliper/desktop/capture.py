"""Grab frames of a window: one, or many from a source that stays open."""

import logging
import threading
from contextlib import closing
from typing import Self, cast

from msgspec.structs import replace

from uicaliper.desktop import connect
from uicaliper.model.errors import BadInput, NoPicture
from uicaliper.model.frame import MAY_BE_STALE, Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.ports import Frames, SightTest
from uicaliper.model.window import Window

log = logging.getLogger(__name__)


def capture(window: Window) -> Frame:
    """One frame of the window, with its open menus and dialogs, even if it is covered.

    Raises `WindowMinimised` or `WindowGone`, and `Unavailable` for a native Wayland window that is out of sight.
    For many frames, `WindowCapture` is far cheaper.
    """
    with WindowCapture(window) as source:
        return source.grab()


def capture_unasked(window: Window) -> Frame:
    """For reading text, which must never put a dialog before the user. Raises `NoPicture` where it would,
    and where the pixels may be old.
    """
    if connect.would_ask_for_frames(window):
        raise NoPicture(
            f"Part of {window.title!r} can be read only from its pixels, which the desktop shares only when asked. "
            "Run `uicaliper capture --once` on it first."
        )
    with closing(connect.open_frames(window)) as frames:
        frame = frames.grab()
    if frame.may_be_stale:
        raise NoPicture(MAY_BE_STALE)
    return frame


def current(window: Window, frame: Frame) -> Frame:
    """Raises `NoPicture` if it may be an old one. Finding out may move the pointer, so it is not for every frame."""
    if not frame.may_be_stale:
        return frame
    with closing(connect.open_injector(window)) as injector:
        if not cast("SightTest", injector).is_in_sight():
            raise NoPicture(MAY_BE_STALE)
    return replace(frame, may_be_stale=False)


class StaleWarning:
    """For a run of frames. It warns once, at the first that may be an old one."""

    def __init__(self, window: Window) -> None:
        self._title, self._has_warned = window.title, False

    def see(self, frame: Frame) -> Frame:
        if frame.may_be_stale and not self._has_warned:
            self._has_warned = True
            log.warning(
                "%r is not the active window, so keep it in sight. Wayland does not tell when a window is hidden, "
                "and its picture then stays as it was.",
                self._title,
            )
        return frame


def cropped(frame: Frame, region: Rect) -> Frame:
    """`region` is in the frame's own pixels."""
    inside = Rect(0, 0, frame.rect.w, frame.rect.h).intersection(region)
    if inside is None:
        raise BadInput(
            f"The region lies outside the {frame.rect.w}x{frame.rect.h} px window, or is empty. "
            "Give [x, y, w, h] from its top left corner."
        )
    pixels = frame.pixels[inside.slices].copy()
    return replace(frame, pixels=pixels, rect=inside.moved(frame.rect.x, frame.rect.y))


class WindowCapture:
    """Frames of one window for as long as it is open. Threads may share it."""

    def __init__(self, window: Window) -> None:
        self._frames: Frames | None = connect.open_frames(window)
        self._window, self._lock, self._has_grabbed = window, threading.Lock(), False

    def grab(self) -> Frame:
        """As `capture`. Only the first looks whether the window is in sight; later frames say `may_be_stale`."""
        with self._lock:
            if self._frames is None:
                raise BadInput("This WindowCapture has been closed. Open a new one.")
            frame = self._frames.grab() if self._has_grabbed else current(self._window, self._frames.grab())
            self._has_grabbed = True
            return frame

    def close(self) -> None:
        with self._lock:
            frames, self._frames = self._frames, None
        if frames:
            frames.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
