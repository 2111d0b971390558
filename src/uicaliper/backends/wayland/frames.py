"""The frames port on Wayland, from the window's stream."""

import time

import numpy as np
from msgspec.structs import replace

from uicaliper.backends.native import NativeWindow
from uicaliper.backends.wayland.picture import frame_of
from uicaliper.backends.wayland.pipewire import Picture
from uicaliper.backends.wayland.share import acquire
from uicaliper.model.frame import Frame

# While pictures follow each other this closely, the latest is as good as a new one. After that it may be stale.
_LIVE_S = 0.05
_ASK_APP_S = 0.1  # between looks for a menu or a dialog, which changes no pixel of the stream


class PortalFrames:
    def __init__(self, window: NativeWindow) -> None:
        """`window` is closed with it."""
        self._window = window
        try:
            self._share = acquire(window)
        except BaseException:
            window.close()
            raise
        self._grabbed: Picture | None = None
        self._is_woken = self._is_closed = False

    def wait(self, timeout_s: float | None) -> bool:
        share, deadline = (
            self._share,
            time.perf_counter() + (float("inf") if timeout_s is None else timeout_s),
        )
        while True:
            with share.changed:
                if self._is_woken:
                    self._is_woken = False
                    return False
            latest, now = share.stream.picture, time.perf_counter()
            if share.stream.has_ended or not self._was_grabbed(latest) or self._window.may_have_changed():
                return True
            if latest and latest is not share.confirmed and now >= min(latest.at + _LIVE_S, deadline):
                if not self._was_grabbed(share.refresh()):
                    return True
            elif now >= deadline:
                return False
            else:
                with share.changed:
                    share.changed.wait_for(
                        lambda seen=latest: self._is_woken or share.stream.picture is not seen,  # type: ignore[misc]
                        min(deadline - now, _ASK_APP_S if latest is share.confirmed else _LIVE_S),
                    )

    def grab(self) -> Frame:
        above, latest = self._window.above(), self._share.stream.picture
        is_good = latest and (latest is self._share.confirmed or time.perf_counter() < latest.at + _LIVE_S)
        view = self._share.view(self._window, latest if is_good else None)
        self._grabbed = view.picture
        frame = frame_of(view.picture.pixels, view.visible, view.place, above, time.perf_counter())
        # Apps stop drawing a hidden window, and only these two signs show that it is not.
        is_current = self._window.is_active() or self._share.stream.pointer is not None
        return replace(frame, may_be_stale=not is_current)

    def wake(self) -> None:
        with self._share.changed:
            self._is_woken = True
            self._share.changed.notify_all()

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._share.release()
            self._window.close()

    def _was_grabbed(self, picture: Picture | None) -> bool:
        if picture and self._grabbed and picture is not self._grabbed:
            if not np.array_equal(picture.pixels, self._grabbed.pixels):
                return False
            self._grabbed = picture
        return picture is not None and picture is self._grabbed
