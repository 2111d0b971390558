"""The windows of a Wayland session in one list: the native ones, and those of XWayland."""

from collections.abc import Sequence
from typing import Literal, Protocol

from uicaliper.backends.native import is_native
from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.ports import Windows
from uicaliper.model.window import Monitor, Window


class NativeWindows(Windows, Protocol):
    def has_active(self) -> bool:
        """Whether the first window of the last list has the focus."""


class MixedWindows:
    def __init__(self, native: NativeWindows, x11: Windows) -> None:
        """`native` must leave out the processes that have an X11 window. Both are closed with it."""
        self._native, self._x11 = native, x11
        self._failure: str | None = None

    def list(self) -> Sequence[Window]:
        on_x11 = self._x11.list()
        try:
            native, self._failure = self._native.list(), None
        except Unavailable as error:  # XWayland's windows need no accessibility bus
            native, self._failure = (), str(error)
        native = [
            window for window in native if not any(_is_through_proxy(window, other) for other in on_x11)
        ]
        in_front = 1 if native and self._native.has_active() else 0
        return [*native[:in_front], *on_x11, *native[in_front:]]

    def get(self, handle: int) -> Window:
        return self._of(handle).get(handle)

    def client_area(self, window: Window) -> Rect | None:
        return self._of(window.handle).client_area(window)

    def monitors(self) -> Sequence[Monitor]:
        return self._x11.monitors()

    def is_splash(self, window: Window) -> Literal["yes", "maybe", "no"]:
        return self._of(window.handle).is_splash(window)

    def explain_absence(self) -> str | None:
        return self._failure or self._native.explain_absence()

    def close(self) -> None:
        self._native.close()
        self._x11.close()

    def _of(self, handle: int) -> Windows:
        return self._native if is_native(handle) else self._x11


def _is_through_proxy(listed: Window, on_x11: Window) -> bool:
    """A Flatpak app is on the accessibility bus under the pid of its sandbox's proxy."""
    return listed.process == "xdg-dbus-proxy" and listed.title == on_x11.title
