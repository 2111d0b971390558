"""A connection to the X server, with workarounds for python-xlib's faults."""

import contextlib
import logging
import os
import select
import threading
from collections.abc import Iterator
from typing import Any

from Xlib import X, display, error, xauth
from Xlib.protocol import event

from uicaliper.model.errors import Unavailable

log = logging.getLogger(__name__)

_FAMILY_WILD = 0xFFFF  # an Xauthority entry that holds for any host, as containers use
# Connections open one at a time, because python-xlib imports and sets up its extensions as it connects.
_opening = threading.Lock()


class _WildcardAuthority(xauth.Xauthority):  # type: ignore[misc]
    """Falls back to a wildcard entry of the Xauthority file, which python-xlib would ignore."""

    def get_best_auth(self, family: int, address: bytes, *args: Any) -> Any:
        try:
            return super().get_best_auth(family, address, *args)
        except error.XNoAuthError:
            self.entries: list[Any] = [
                (family, address, *e[2:]) for e in self.entries if e[0] == _FAMILY_WILD
            ]
            return super().get_best_auth(family, address, *args)


class _OwnTables(display._BaseDisplay):  # type: ignore[misc]
    """Gives each connection its own tables of extension codes.

    python-xlib shares them between connections, which breaks with two servers that number extensions
    differently.
    """

    def __init__(self, *args: Any) -> None:
        self.extension_major_opcodes: dict[str, int] = {}
        self.event_classes, self.error_classes = dict(event.event_class), dict(error.xerror_class)
        super().__init__(*args)


display._BaseDisplay = _OwnTables
xauth.Xauthority = _WildcardAuthority
xauth.print = log.debug  # python-xlib prints warnings to stdout, which carries our data


@contextlib.contextmanager
def lost_display_as_error() -> Iterator[None]:
    try:
        yield
    except error.ConnectionClosedError as cause:
        raise Unavailable(
            "The X server closed the connection. Start the desktop and the app again."
        ) from cause


class Connection:
    """For one thread at a time, except `wake`. Closing it frees all that it made in the server."""

    def __init__(self) -> None:
        self.display = _open_display()
        # python-xlib registers RandR's errors under the codes of core errors, and then crashes when one
        # arrives.
        self.display.display.error_classes = dict(error.xerror_class)
        # Windows often vanish between two requests, so errors are only logged. Requests that matter are
        # checked.
        self.display.set_error_handler(lambda failure, _: log.debug("X error: %s", failure))
        self.root = self.display.screen().root
        self._wake_fd = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
        self._closing = threading.Lock()

    def has(self, extension: str) -> bool:
        return self.display.query_extension(extension) is not None

    def window(self, window_id: int) -> Any:
        return self.display.create_resource_object("window", window_id)

    def create_unseen_window(self, **attributes: int) -> Any:
        """A window of our own that is never shown, for requests that need one."""
        return self.root.create_window(0, 0, 1, 1, 0, 0, X.InputOnly, **attributes)

    @contextlib.contextmanager
    def server_grabbed(self) -> Iterator[None]:
        """Make the server serve only this connection meanwhile, so that no other client changes anything."""
        self.display.grab_server()
        try:
            yield
        finally:
            self.display.ungrab_server()
            self.display.flush()

    def atom(self, name: str) -> int:
        return int(self.display.get_atom(name))

    def client_of(self, resource_id: int) -> int:
        """The same number for all resources that one X client made."""
        return int(resource_id & ~self.display.display.info.resource_id_mask)

    def read(self, window_id: int, name: str) -> Any:
        """A property's reply, or None if it is not set. Raises `XError` if the window is gone."""
        return self.window(window_id).get_full_property(self.atom(name), X.AnyPropertyType, 1024)

    def numbers(self, window_id: int, name: str) -> list[int]:
        found = self.read(window_id, name)
        return list(found.value) if found and found.format == 32 else []

    def events(self) -> Iterator[Any]:
        """The events that have arrived, without blocking."""
        while count := self.display.pending_events():
            for _ in range(count):
                yield self.display.next_event()

    def sleep(self, timeout_s: float | None, *others: "Connection") -> bool:
        """Block until the server sends something on this or another connection. False if woken instead."""
        poll = select.poll()
        for fd in (self._wake_fd, self.display.fileno(), *(other.display.fileno() for other in others)):
            poll.register(fd, select.POLLIN)
        ready = poll.poll(None if timeout_s is None else max(timeout_s, 0) * 1000)
        if any(fd == self._wake_fd for fd, _ in ready):
            os.eventfd_read(self._wake_fd)
            return False
        return True

    def wake(self) -> None:
        with self._closing:
            if self._wake_fd >= 0:
                os.eventfd_write(self._wake_fd, 1)

    def close(self) -> None:
        with self._closing:
            if self._wake_fd >= 0:
                os.close(self._wake_fd)
                self._wake_fd = -1
        with contextlib.suppress(error.ConnectionClosedError):
            self.display.close()


def _open_display() -> Any:
    name = os.environ.get("DISPLAY")
    try:
        if name:
            with _opening:
                return display.Display(name)
    except (error.DisplayError, error.ConnectionClosedError, OSError, OverflowError) as cause:
        reason = getattr(cause, "msg", cause)
        reason = reason.decode(errors="replace") if isinstance(reason, bytes) else str(reason)
        raise Unavailable(
            f"Cannot open the X display {name} ({reason.strip()}); "
            "check that it is running and that DISPLAY and XAUTHORITY are those of the app's desktop. "
            "With no screen, put `uicaliper desktop --` in front of the command."
        ) from cause
    if os.environ.get("WAYLAND_DISPLAY"):
        raise Unavailable(
            "There is no display (DISPLAY is not set, and WAYLAND_DISPLAY names no running compositor); pass it and "
            "XDG_RUNTIME_DIR on from the desktop. With no screen, put `uicaliper desktop --` in front of the command."
        )
    raise Unavailable(
        "There is no display (DISPLAY is not set); run this inside a desktop session, or pass DISPLAY and "
        "XAUTHORITY on from one. With no screen, put `uicaliper desktop --` in front of the command."
    )
