"""Whose grab the keyboard or the pointer is under: the target's, for its own pop-up, or another app's.

A screen lock and an open menu both take the keys without moving the focus, and Swing's menus are not even
windows. X does not say who holds a grab, so the RECORD extension is asked to tell us of each one that it grants.
"""

import contextlib
import struct
import time
from typing import Any, Literal

from Xlib import X
from Xlib.ext import record, xinput

from uicaliper.backends.x11.connection import Connection
from uicaliper.backends.x11.record_stream import (
    EVENT_BYTES,
    GRAB_KEYBOARD,
    XI_GRAB_DEVICE,
    enable_context,
    record_range,
    requests_in,
)
from uicaliper.backends.x11.stack import WindowStack

Device = Literal["keyboard", "pointer"]

_CORE_GRABS: dict[int, Device] = {26: "pointer", GRAB_KEYBOARD: "keyboard"}
_XI_DEVICE_AT, _XI_STATUS_AT, _CORE_STATUS_AT = 16, 8, 1  # offsets in a request to grab, and in its reply
_REPLY = 1  # the first byte of one
_CATCH_UP_DEADLINE_S = 2.0  # the server sends its record at once, unless it is overloaded


class Grabs:
    """Follows the grabs from its construction on. It may be asked while `connection` has the server grabbed."""

    def __init__(self, connection: Connection, stack: WindowStack) -> None:
        self._connection, self._display, self._stack = connection, connection.display, stack
        self._unseen = connection.create_unseen_window()
        self._holders: dict[Device, int] = {}  # the client that was last granted each
        self._asked: dict[int, tuple[Device | None, int]] = {}  # by client: for what, and where the status is
        self._got_motion: int | None = None
        self._own_probes = 0  # that the record has yet to show
        self._replies: list[Any] = []
        self._stream: Connection | None = None
        if self._display.has_extension("RECORD"):
            with contextlib.ExitStack() as resources:
                self._stream = resources.enter_context(contextlib.closing(Connection()))
                self._start(self._stream)
                resources.pop_all()

    def is_keyboard_free(self) -> bool:
        return not self._is_grabbed("keyboard")

    def another_app_has_keyboard(self) -> bool:
        """True also if that cannot be ruled out."""
        if not self._is_grabbed("keyboard"):
            return False
        if (holder := self._holders.get("keyboard")) is None:
            # The grab is older than we are. A pop-up takes the pointer along with it, and that can be traced.
            if "pointer" in self._holders or (holder := self._pointer_holder()) is None:
                return True
            if self._stream:  # which tells when it changes hands
                self._holders["keyboard"] = holder
        return not self._stack.is_same_app(holder)

    def another_app_has_pointer(self) -> bool:
        """False if that is not known: a window manager has the pointer for a moment at each click."""
        holder = self._pointer_holder()
        return holder is not None and not self._stack.is_same_app(holder)

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _start(self, stream: Connection) -> None:
        display = self._display
        self._ranges = [record_range(core_requests=(n, n), core_replies=(n, n)) for n in _CORE_GRABS]
        self._xi_devices: dict[int, Device] = {}
        if display.has_extension(xinput.extname):  # GTK and Qt grab through it
            major = display.display.get_extension_major(xinput.extname)
            grab = major, major, XI_GRAB_DEVICE, XI_GRAB_DEVICE
            self._ranges.append(record_range(ext_requests=grab, ext_replies=grab))
            for master in display.xinput_query_device(xinput.AllMasterDevices).devices:
                self._xi_devices[master.deviceid] = (
                    "keyboard" if master.use == xinput.MasterKeyboard else "pointer"
                )
        self._context = display.record_create_context(0, [record.AllClients], self._ranges)
        display.sync()
        enable_context(stream, self._context, self._replies)

    def _pointer_holder(self) -> int | None:
        """An id of the client that has grabbed the pointer. None if none has, or if it is not known which."""
        if not self._is_grabbed("pointer"):
            return None
        if "pointer" in self._holders:
            return self._holders["pointer"]
        menu = self._stack.menu_in_front()
        return menu.client if menu else self._trace_pointer()

    def _trace_pointer(self) -> int | None:
        """Move the grabbed pointer by nothing, and see which client is told."""
        if not self._stream:
            return None
        motion = record_range(delivered_events=(X.MotionNotify, X.MotionNotify))
        self._got_motion = None
        self._display.record_register_clients(self._context, 0, [record.AllClients], [*self._ranges, motion])
        self._display.warp_pointer(0, 0)
        self._display.sync()
        self._display.record_register_clients(self._context, 0, [record.AllClients], self._ranges)
        return self._got_motion if self._is_grabbed("pointer") else None

    def _is_grabbed(self, device: Device) -> bool:
        """Asks for a grab on an unmapped window. That always fails, so it disturbs nobody, but the reason given
        is AlreadyGrabbed if another client has the device."""
        modes = X.GrabModeAsync, X.GrabModeAsync
        if device == "keyboard":
            status = self._unseen.grab_keyboard(False, *modes, X.CurrentTime)
        else:
            status = self._unseen.grab_pointer(False, 0, *modes, X.NONE, X.NONE, X.CurrentTime)
        if self._stream:
            self._own_probes += 1
            self._catch_up(self._stream)
        if status != X.AlreadyGrabbed:
            self._holders.pop(device, None)
        return bool(status == X.AlreadyGrabbed)

    def _catch_up(self, stream: Connection) -> None:
        """Read the record up to our own last probe."""
        deadline = time.perf_counter() + _CATCH_UP_DEADLINE_S
        while True:
            for _ in stream.events():
                pass
            for reply in self._replies:
                self._note(reply)
            self._replies.clear()
            if self._own_probes <= 0:
                return
            if time.perf_counter() > deadline:
                self._holders.clear()  # they may have changed
                return
            stream.sleep(deadline - time.perf_counter())

    def _note(self, reply: Any) -> None:
        client, order = reply.id_base, ">" if reply.client_swapped else "<"
        if reply.category == record.FromClient:
            for request in requests_in(reply.data, order):
                if request[0] in _CORE_GRABS:
                    self._asked[client] = _CORE_GRABS[request[0]], _CORE_STATUS_AT
                elif len(request) >= _XI_DEVICE_AT + 2:
                    (number,) = struct.unpack_from(order + "H", request, _XI_DEVICE_AT)
                    self._asked[client] = self._xi_devices.get(number), _XI_STATUS_AT
        elif reply.category == record.FromServer:
            for offset in range(0, len(reply.data) - EVENT_BYTES + 1, EVENT_BYTES):
                if reply.data[offset] == X.MotionNotify:
                    self._got_motion = client
                elif reply.data[offset] == _REPLY and client in self._asked:
                    device, status_at = self._asked.pop(client)
                    self._own_probes -= client == self._connection.client_of(self._unseen.id)
                    if device and reply.data[offset + status_at] == X.GrabSuccess:
                        self._holders[device] = client
