"""What the compositor tells every client without asking the user: its monitors, and the keyboard's layouts."""

import mmap
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.window import FULL_SCALE_DPI, Monitor

_TIMEOUT_S = 5.0
_HEADER = struct.Struct("IHH")  # of a message: its object, its number in that interface, and its size
# The requests and events that we use, by their numbers in wayland.xml.
_DISPLAY, _SYNC, _GET_REGISTRY, _BIND, _GET_KEYBOARD = 1, 0, 1, 0, 1
_GLOBAL, _GEOMETRY, _MODE, _SCALE, _CAPABILITIES, _KEYMAP = 0, 0, 1, 3, 0, 0
_OUTPUT_VERSION = 2  # the first that tells its scale
_CURRENT_MODE, _HAS_KEYBOARD = 1, 2


class _Event(NamedTuple):
    sender: int
    number: int
    body: bytes


def is_wayland() -> bool:
    return _socket_path().is_socket()


def _socket_path() -> Path:
    return Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("WAYLAND_DISPLAY", ""))


def read_monitors() -> list[Monitor]:
    with closing(_Connection()) as connection:
        outputs = connection.bind_all("wl_output", _OUTPUT_VERSION)
        events = connection.round_trip()
    monitors = []
    for index, output in enumerate(outputs):
        x, y, w, h, scale = 0, 0, 0, 0, 1
        for _, number, body in (event for event in events if event.sender == output):
            if number == _GEOMETRY:
                x, y = struct.unpack_from("ii", body)
            elif number == _MODE and body[0] & _CURRENT_MODE:
                w, h = struct.unpack_from("4xii", body)
            elif number == _SCALE:
                (scale,) = struct.unpack("i", body)
        monitors.append(
            Monitor(index=index, primary=not index, rect=Rect(x, y, w, h), dpi=FULL_SCALE_DPI * scale)
        )
    return monitors


def read_keymap() -> bytes | None:
    """In XKB's text format. None if there is no keyboard."""
    with closing(_Connection()) as connection:
        seats = connection.bind_all("wl_seat", 1)
        for sender, number, body in connection.round_trip():
            if sender in seats and number == _CAPABILITIES and body[0] & _HAS_KEYBOARD:
                keyboard = connection.create(sender, _GET_KEYBOARD)
                if any(event[:2] == (keyboard, _KEYMAP) for event in connection.round_trip()):
                    with mmap.mmap(connection.files[0], 0, mmap.MAP_PRIVATE, mmap.PROT_READ) as text:
                        return text[:]
    return None


class _Connection:
    def __init__(self) -> None:
        self.files: list[int] = []
        self._last_id, self._unread = _DISPLAY, b""
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(_TIMEOUT_S)
        try:
            self._socket.connect(str(_socket_path()))
        except OSError as error:
            self._socket.close()
            raise _lost() from error

    def bind_all(self, interface: str, version: int) -> list[int]:
        """An object for each of the compositor's globals of this kind."""
        registry, name = self.create(_DISPLAY, _GET_REGISTRY), interface.encode() + b"\0"
        text = struct.pack("I", len(name)) + name + bytes(-len(name) % 4)
        return [
            self.create(registry, _BIND, body[:4] + text + struct.pack("I", version))
            for sender, number, body in self.round_trip()
            if (sender, number) == (registry, _GLOBAL) and body[4:].startswith(text)
        ]

    def create(self, sender: int, request: int, arguments: bytes = b"") -> int:
        """Send a request whose last argument is a new object, and return that."""
        self._last_id += 1
        body = arguments + struct.pack("I", self._last_id)
        try:
            self._socket.sendall(_HEADER.pack(sender, request, _HEADER.size + len(body)) + body)
        except OSError as error:
            raise _lost() from error
        return self._last_id

    def round_trip(self) -> list[_Event]:
        """The events that answer all requests so far."""
        marker, events = self.create(_DISPLAY, _SYNC), []
        for event in self._events():
            if event.sender == marker:
                break
            events.append(event)
        return events

    def close(self) -> None:
        self._socket.close()
        for descriptor in self.files:
            os.close(descriptor)

    def _events(self) -> Iterator[_Event]:
        while True:
            sender, number, size = _HEADER.unpack(self._take(_HEADER.size))
            yield _Event(sender, number, self._take(size - _HEADER.size))

    def _take(self, count: int) -> bytes:
        while len(self._unread) < count:
            try:
                data, files, *_ = socket.recv_fds(self._socket, 4096, 4)
            except OSError as error:
                raise _lost() from error
            if not data:
                raise _lost()
            self._unread += data
            self.files += files
        taken, self._unread = self._unread[:count], self._unread[count:]
        return taken


def _lost() -> Unavailable:
    return Unavailable(
        "The Wayland compositor does not answer. Check that WAYLAND_DISPLAY is that of the desktop."
    )
