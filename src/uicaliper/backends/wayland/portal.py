"""One session of the desktop portal, which shares a window's pixels and takes input for it."""

import contextlib
import itertools
import re
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dbus_fast import Message, Variant

from uicaliper.backends.dbus import BusCall, BusConnection, daemon_call, session_address
from uicaliper.backends.native import XWAYLAND_REMEDY
from uicaliper.model import stopping
from uicaliper.model.errors import Unavailable

_PORTAL, _PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
_PREFIX = "org.freedesktop.portal."
_STORE = "org.freedesktop.impl.portal.PermissionStore"
_GNOME, _GNOME_SESSIONS = "org.gnome.Mutter.RemoteDesktop", "/org/gnome/Mutter/RemoteDesktop/Session"
_PROPERTIES = "org.freedesktop.DBus.Properties"
_KEYBOARD_AND_POINTER, _WINDOW_SOURCE, _POINTER_AS_METADATA, _UNTIL_REVOKED = 3, 2, 4, 2
_ANSWER_S = 25.0  # for a call that asks the user nothing; the first one may have to start the portal
_SILENT_S = 2.0  # a session that needs no dialog has started by then
_STOP_CHECK_S = 0.1  # how long a request to stop can go unnoticed

_MISSING = (
    "This desktop has no portal that shares a window and takes input for it, as GNOME's does, "
    f"so install xdg-desktop-portal-gnome there, or {XWAYLAND_REMEDY}."
)


class Unanswered(Unavailable):
    """The dialog was still open when the time ran out."""


class Grant(NamedTuple):
    node: int | None
    """The window's PipeWire stream. None if no window was shared, as when a token's window no longer exists."""
    takes_input: bool
    token: str | None
    """Starts the next session without the dialog. None if the user did not let it be remembered."""


class Portal:
    """For any thread. The session ends when it is closed, or when the process does."""

    def __init__(self) -> None:
        """Raises `Unavailable` unless the desktop can share a single window, with input."""
        self._using, self._numbers = threading.RLock(), itertools.count()
        self._responses: dict[str, list[Any]] = {}
        self._session, self._is_closed = "", False
        try:
            self._bus = BusConnection(session_address() or "", time.perf_counter() + _ANSWER_S, files=True)
        except OSError as error:
            raise Unavailable(
                "The desktop portal is on the session bus, which does not answer, so run this as the desktop's "
                "user, with its DBUS_SESSION_BUS_ADDRESS."
            ) from error
        self._bus.on_signal = self._on_signal
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._call(daemon_call("AddMatch", f"type='signal',sender='{_PORTAL}'"))
            needs = {
                ("RemoteDesktop", "AvailableDeviceTypes"): _KEYBOARD_AND_POINTER,
                ("ScreenCast", "AvailableSourceTypes"): _WINDOW_SOURCE,
                ("ScreenCast", "AvailableCursorModes"): _POINTER_AS_METADATA,
            }
            if any(self._property(*name) & bits != bits for name, bits in needs.items()):
                raise Unavailable(_MISSING)
            on_failure.pop_all()

    def start(self, token: str | None, timeout_s: float, on_dialog: Callable[[], None]) -> Grant | None:
        """None if the user refuses. `on_dialog` is called once it is plain that the user is being asked."""
        created = self._request("RemoteDesktop.CreateSession", session_handle_token=Variant("s", "uicaliper"))
        self._session = (created or {}).get("session_handle", "")
        kept = {"restore_token": Variant("s", token)} if token else {}
        devices = {"types": Variant("u", _KEYBOARD_AND_POINTER), "persist_mode": Variant("u", _UNTIL_REVOKED)}
        sources = {"types": Variant("u", _WINDOW_SOURCE), "cursor_mode": Variant("u", _POINTER_AS_METADATA)}
        if (
            not self._session
            or self._request("RemoteDesktop.SelectDevices", "o", self._session, **devices, **kept) is None
            or self._request("ScreenCast.SelectSources", "o", self._session, **sources) is None
        ):
            raise Unavailable(_MISSING)
        request = self._begin("RemoteDesktop.Start", "os", self._session, "")
        try:
            granted = self._await(request, _SILENT_S)
        except Unanswered:
            on_dialog()
            granted = self._await(request, timeout_s, stopping.check)
        if granted is None:
            return None
        windows = [
            node
            for node, about in granted.get("streams", ())
            if "source_type" in about and about["source_type"].value == _WINDOW_SOURCE
        ]
        if granted.get("streams") and not windows:  # as KDE does, whatever was asked for
            raise Unavailable(_MISSING)
        takes_input = granted.get("devices", 0) & _KEYBOARD_AND_POINTER == _KEYBOARD_AND_POINTER
        return Grant(next(iter(windows), None), takes_input, granted.get("restore_token"))

    def remembered_title(self, token: str) -> str | None:
        """That of the window which the token stands for, as GNOME noted it. The portal itself never tells."""
        path = "/" + _STORE.replace(".", "/")
        entry = self._call(BusCall(_STORE, path, _STORE, "Lookup", "ss", ("remote-desktop", token)))
        return next(_titles(entry[1]), None) if entry else None

    def has_caps_lock(self) -> bool | None:
        """None if unknown. The portal never tells, but GNOME shows it on each session, and all have one keyboard."""
        listing = self._call(
            BusCall(_GNOME, _GNOME_SESSIONS, "org.freedesktop.DBus.Introspectable", "Introspect")
        )
        wanted = f"{_GNOME}.Session", "CapsLockState"
        for name in re.findall(r'<node name="(\w+)"', listing or ""):
            if state := self._call(
                BusCall(_GNOME, f"{_GNOME_SESSIONS}/{name}", _PROPERTIES, "Get", "ss", wanted)
            ):
                return bool(state.value)
        return None

    def open_pipewire(self) -> int:
        call = _method("ScreenCast.OpenPipeWireRemote", "oa{sv}", self._session, {})
        if (descriptor := self._call(call)) is None:
            raise Unavailable("The desktop portal cannot reach PipeWire, so log in again.")
        return int(descriptor)

    def notify(self, event: str, signature: str, *values: Any) -> bool:
        """Send input, such as a `PointerButton`. False if the portal does not take it."""
        call = _method(f"RemoteDesktop.Notify{event}", f"oa{{sv}}{signature}", self._session, {}, *values)
        return self._call(call) is not None

    def has_ended(self) -> bool:
        with self._using:
            try:
                self._bus.take_signals()
            except OSError:
                return True
            return self._is_closed

    def close(self) -> None:
        """The portal ends the session, and any dialog, of a client that leaves."""
        with self._using:
            self._bus.close()

    def _property(self, interface: str, name: str) -> int:
        call = BusCall(_PORTAL, _PATH, _PROPERTIES, "Get", "ss", (_PREFIX + interface, name))
        return int(answer.value) if (answer := self._call(call)) else 0

    def _request(
        self, name: str, signature: str = "", *values: Any, **options: Variant
    ) -> dict[str, Any] | None:
        return self._await(self._begin(name, signature, *values, **options), _ANSWER_S)

    def _begin(self, name: str, signature: str, *values: Any, **options: Variant) -> str | None:
        """The call gives the path of a request, whose answer comes later as a signal."""
        options["handle_token"] = Variant("s", f"request{next(self._numbers)}")
        request: str | None = self._call(_method(name, signature + "a{sv}", *values, options))
        return request

    def _await(
        self, request: str | None, timeout_s: float, check: Callable[[], None] = lambda: None
    ) -> dict[str, Any] | None:
        if request is None:
            return None
        deadline = time.perf_counter() + timeout_s
        try:
            while request not in self._responses:
                check()
                if (now := time.perf_counter()) >= deadline:
                    raise TimeoutError
                with contextlib.suppress(TimeoutError):  # only if we were held up
                    self._bus.answers(now + _STOP_CHECK_S)
        except OSError as error:
            raise Unanswered("The desktop portal does not answer, so log in again.") from error
        code, results = self._responses.pop(request)
        return None if code else {name: value.value for name, value in results.items()}

    def _call(self, call: BusCall) -> Any:
        try:
            with self._using:
                return self._bus.call(call, time.perf_counter() + _ANSWER_S)
        except OSError as error:
            raise Unavailable("The desktop portal does not answer, so log in again.") from error

    def _on_signal(self, signal: Message) -> None:
        if signal.member == "Response":
            self._responses[signal.path or ""] = signal.body
        self._is_closed |= signal.member == "Closed" and signal.path == self._session


def read_settings(namespace: str) -> dict[str, str]:
    """Those that the portal shows to every app. Empty without a portal. Raises `OSError` without a bus."""
    deadline = time.perf_counter() + _ANSWER_S
    with contextlib.closing(BusConnection(session_address() or "", deadline)) as bus:
        found = bus.call(_method("Settings.ReadAll", "as", [namespace]), deadline) or {}
    return {name: str(value.value) for name, value in found.get(namespace, {}).items()}


def _method(name: str, signature: str, *values: Any) -> BusCall:
    interface, _, member = name.partition(".")
    return BusCall(_PORTAL, _PATH, _PREFIX + interface, member, signature, values)


def _titles(data: Any) -> Iterator[str]:
    """GNOME notes a window as a pair of strings, its app's id and its title, deep in a structure of its own."""
    if isinstance(data, Variant):
        yield from [data.value[1]] if data.signature == "(ss)" else _titles(data.value)
    elif isinstance(data, list | tuple):
        for part in data:
            yield from _titles(part)
