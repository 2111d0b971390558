"""The RECORD extension's stream: all input, with the focus, stacking and keymap changes that explain it.

It is in the server's own order, so each input can be judged by how things stood when it was made.
"""

import contextlib
import struct
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from Xlib import X
from Xlib.ext import record

from uicaliper.backends.x11.connection import Connection
from uicaliper.backends.x11.relay import Relay
from uicaliper.model.errors import Unavailable

_START_DEADLINE_S = 10.0
EVENT_BYTES = 32
GRAB_KEYBOARD, _CHANGE_KEYBOARD_MAPPING = 31, 100
XI_GRAB_DEVICE = 51
_XKB_SET_MAP, _XKB_GET_KBD_BY_NAME = 9, 23


class DeviceEvent(NamedTuple):
    """A key, a button or a pointer move. `detail` is the key code or the button, and `state` the modifiers."""

    type: int
    detail: int
    time_ms: int
    x: int
    y: int
    state: int


class FocusEvent(NamedTuple):
    gained: bool
    window_id: int
    mode: int
    detail: int
    time_ms: int


class ControlEvent(NamedTuple):
    """An event that was sent to the control connection."""

    event: Any
    time_ms: int


class GrabRequest(NamedTuple):
    """A client asked to grab the keyboard or another device."""

    client: int


class RemapRequest(NamedTuple):
    """A client gave new keysyms to the keys from `first` on."""

    first: int
    keysyms: list[tuple[int, ...]]


class LayoutRequest(NamedTuple):
    """A client loaded another keyboard layout."""


StreamItem = DeviceEvent | FocusEvent | ControlEvent | GrabRequest | RemapRequest | LayoutRequest


class RecordStream:
    """Records from the moment it is constructed. The events that `control` gets are included in the stream."""

    def __init__(self, control: Connection) -> None:
        if not control.display.has_extension("RECORD"):
            raise Unavailable(
                "This X server lacks the RECORD extension, so input cannot be recorded. "
                "Start it with `+extension RECORD`; over ssh, use -Y rather than -X."
            )
        self._control = control
        self._xkb, self._xinput = (
            getattr(control.display.query_extension(name), "major_opcode", None)
            for name in ("XKEYBOARD", "XInputExtension")
        )
        self._replies: list[Any] = []
        with contextlib.ExitStack() as resources:
            self.connection = resources.enter_context(contextlib.closing(Connection()))
            wire = self.connection.display.display
            wire.socket = resources.enter_context(contextlib.closing(Relay(wire.socket))).socket
            self._start()
            self._resources = resources.pop_all()

    def read(self) -> Iterator[StreamItem]:
        """All that has arrived, without blocking."""
        for _ in self.connection.events():
            pass
        replies = self._replies.copy()
        self._replies.clear()
        for reply in replies:
            order = ">" if reply.client_swapped else "<"
            if reply.category == record.FromServer:
                yield from self._events(reply, order)
            elif reply.category == record.FromClient:
                yield from self._requests(reply, order)

    def close(self) -> None:
        self._resources.close()

    def _start(self) -> None:
        display = self._control.display
        extension_requests = [
            (self._xkb, _XKB_SET_MAP),
            (self._xkb, _XKB_GET_KBD_BY_NAME),
            (self._xinput, XI_GRAB_DEVICE),
        ]
        from_everyone = [
            record_range(delivered_events=(X.FocusIn, X.FocusOut)),
            record_range(device_events=(X.KeyPress, X.MotionNotify)),
            *(record_range(core_requests=(code, code)) for code in (GRAB_KEYBOARD, _CHANGE_KEYBOARD_MAPPING)),
            *(
                record_range(ext_requests=(major, major, minor, minor))
                for major, minor in extension_requests
                if major
            ),
        ]
        context = display.record_create_context(0, [record.AllClients], from_everyone)
        # This must be a single range: given several, the X.Org server never records an event numbered above
        # 31, and we would miss MappingNotify.
        ours = [record_range(delivered_events=(X.FocusIn, X.MappingNotify))]
        display.record_register_clients(context, 0, [display.display.info.resource_id_base], ours)
        display.sync()
        enable_context(self.connection, context, self._replies)

    def _events(self, reply: Any, order: str) -> Iterator[StreamItem]:
        data, wire = reply.data, self._control.display.display
        for offset in range(0, len(data) - EVENT_BYTES + 1, EVENT_BYTES):
            kind = data[offset]
            if X.KeyPress <= kind <= X.MotionNotify:
                yield DeviceEvent(*struct.unpack_from("=BB2xI12xhh4xH", data, offset))
            elif kind in (X.FocusIn, X.FocusOut):
                detail, window_id, mode = struct.unpack_from(order + "xB2xIB", data, offset)
                yield FocusEvent(kind == X.FocusIn, window_id, mode, detail, reply.server_time)
            elif X.CreateNotify <= kind <= X.MappingNotify:
                raw = data[offset : offset + EVENT_BYTES]
                yield ControlEvent(wire.event_classes[kind](display=wire, binarydata=raw), reply.server_time)

    def _requests(self, reply: Any, order: str) -> Iterator[StreamItem]:
        for request in requests_in(reply.data, order):
            major, count = request[:2]
            if major == _CHANGE_KEYBOARD_MAPPING and len(request) >= 8:
                first, width = request[4:6]
                if width and len(request) == 8 + 4 * count * width:
                    yield RemapRequest(first, list(struct.iter_unpack(f"{order}{width}I", request[8:])))
            elif major == self._xkb:
                yield LayoutRequest()
            else:
                yield GrabRequest(reply.id_base)


def enable_context(connection: Connection, context: int, replies: list[Any]) -> None:
    """Give the connection over to a context's record. Reading its events then adds to `replies`."""
    wire = connection.display.display
    opcode = wire.get_extension_major("RECORD")
    record.EnableContext(replies.append, display=wire, defer=True, opcode=opcode, context=context)
    connection.display.flush()
    deadline = time.perf_counter() + _START_DEADLINE_S
    while not replies:  # the first reply says that recording has begun
        if time.perf_counter() > deadline:
            raise Unavailable("The X server did not start recording input. Check that it is not frozen.")
        connection.sleep(deadline - time.perf_counter())
        connection.display.pending_events()


def requests_in(data: bytes, order: str) -> Iterator[bytes]:
    offset = 0
    while offset + 4 <= len(data):
        (words,) = struct.unpack_from(order + "H", data, offset + 2)
        # A length of 0 marks a big request, whose real length follows.
        size = 4 * max(words or struct.unpack_from(order + "I", data, offset + 4)[0], 1)
        yield data[offset : offset + size]
        offset += size


def record_range(**wanted: tuple[int, ...]) -> dict[str, object]:
    nothing = dict.fromkeys(
        ("core_requests", "core_replies", "delivered_events", "device_events", "errors"), (0, 0)
    )
    no_extension = dict.fromkeys(("ext_requests", "ext_replies"), (0, 0, 0, 0))
    return {**nothing, **no_extension, "client_started": False, "client_died": False, **wanted}
