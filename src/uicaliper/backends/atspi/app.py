"""Find one application on the accessibility bus, and call its objects, directly where it allows that.

GTK 3, Chromium and others load the ATK bridge, which switches off when its last client leaves. If the app is
handling a key just then, the bridge frees the list of key listeners that it is iterating over, and the app
crashes. So we register each app as a client of itself. Its bridge then stays on after we leave, as it does
under a screen reader.
"""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

from dbus_fast import Variant

from uicaliper.backends.dbus import BusCall, BusConnection, daemon_call, session_address
from uicaliper.model.errors import NoTree
from uicaliper.model.window import Window

Ref = tuple[str, str]
"""An object: its owner's bus name, and its path."""

_PREFIX = "org.a11y.atspi."

ROOT_PATH = "/org/a11y/atspi/accessible/root"
REGISTRY = "org.a11y.atspi.Registry"

_CHROMIUM_REMEDY = (
    "If a page is loading, try again. Otherwise quit it and start it again with "
    "--force-renderer-accessibility, and ACCESSIBILITY_ENABLED=1 in its environment."
)
_GENERAL_REMEDY = (
    "Tk, xterm and Motif have none. GTK 2 apps need the packages libgail-common and libatk-adaptor, and Java apps "
    "the ATK wrapper (see `uicaliper doctor`). Without --launch, which turns a tree on, Qt apps also need "
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1, Chromium and Electron apps --force-renderer-accessibility, and GTK apps "
    "NO_AT_BRIDGE unset."
)

# The signal that registers a client. The bridge reads only the client's name from it, and adds each name
# once. It does not make the app send keys to anyone.
_NEW_CLIENT = (
    "/org/a11y/atspi/registry/deviceeventcontroller",
    "org.a11y.atspi.DeviceEventListener",
    "KeystrokeListenerRegistered",
)


def method(ref: Ref, name: str, signature: str = "", *arguments: Any) -> BusCall:
    """A call of a method. `name` is the interface and the member, such as `Text.GetText`."""
    interface, _, member = name.partition(".")
    return BusCall(ref[0], ref[1], _PREFIX + interface, member, signature, arguments)


def prop(ref: Ref, name: str) -> BusCall:
    """A read of a property. `name` is the interface and the member, such as `Accessible.Name`."""
    interface, _, member = name.partition(".")
    return BusCall(
        ref[0], ref[1], "org.freedesktop.DBus.Properties", "Get", "ss", (_PREFIX + interface, member)
    )


def as_ref(answer: Sequence[str] | None) -> Ref | None:
    """The object in an answer. None for AT-SPI's null object, and for a refused call."""
    return (answer[0], answer[1]) if answer and answer[0] and not answer[1].endswith("/null") else None


class AtspiApp:
    """One app on the bus. Every call must be answered by `deadline`, which the owner sets before each job."""

    def __init__(self, bus: BusConnection, name: str, deadline: float) -> None:
        self.root: Ref = (name, ROOT_PATH)
        self.deadline = deadline
        self.passwords: set[Ref] = set()
        """Every password field seen so far. It stays secret even if a "show password" box makes it plain."""
        self._bus = bus
        self._direct: BusConnection | None = None
        toolkit = str(self.ask_one(prop(self.root, "Application.ToolkitName")) or "")
        # Only the case tells the versions apart: GTK 4 calls itself "GTK", and GTK 3 "gtk".
        self.toolkit = "gtk4" if toolkit == "GTK" else toolkit.casefold()
        _keep_bridges_on(bus, [name], deadline)
        # A direct socket to the app avoids the bus daemon. Asking for its address also makes GTK and Chromium
        # fill their cache. Qt has no such socket, and complains if it is asked.
        if self.toolkit != "qt" and (
            address := self.ask_one(method(self.root, "Application.GetApplicationBusAddress"))
        ):
            with contextlib.suppress(OSError):  # a sandbox hides the socket; the bus still works
                self._direct = BusConnection(address, deadline, peer=True)

    def ask(self, calls: Sequence[BusCall]) -> list[Any]:
        """The answers, in order. None for a call that was refused, as when its object no longer exists."""
        # An embedded part of the window may belong to another process, which only the bus can reach.
        direct = self._direct if all(call.destination == self.root[0] for call in calls) else None
        answers = (direct or self._bus).call_all(calls, self.deadline)
        return [answer.value if isinstance(answer, Variant) else answer for answer in answers]

    def ask_one(self, call: BusCall) -> Any:
        return self.ask([call])[0]

    def catch_up(self) -> None:
        """Return once every event that the app has sent so far has arrived. An answer cannot overtake them."""
        if self._bus.call(method(self.root, "Accessible.GetRole"), self.deadline) is None:
            raise ConnectionResetError("the app has left the bus")

    def close(self) -> None:
        if self._direct:
            self._direct.close()


def open_bus(deadline: float) -> BusConnection:
    try:
        return BusConnection(bus_address(deadline), deadline)
    except OSError as error:
        raise NoTree(
            f"Cannot reach the accessibility bus: {str(error) or 'it did not answer'}. "
            "Run this as the desktop's user, with its DBUS_SESSION_BUS_ADDRESS."
        ) from error


def bus_address(deadline: float) -> str:
    if given := os.environ.get("AT_SPI_BUS_ADDRESS"):
        return given
    if not (address := session_address()):
        raise NoTree(
            "Cannot reach the accessibility bus: DBUS_SESSION_BUS_ADDRESS is not set. Copy it from a "
            "terminal on the desktop."
        )
    session = BusConnection(address, deadline)
    try:
        found = session.call(BusCall("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress"), deadline)
    finally:
        session.close()
    if not found:
        raise NoTree("This desktop has no accessibility bus. Install at-spi2-core, then restart the app.")
    return str(found)


def _app_names(bus: BusConnection, deadline: float) -> list[str]:
    listed = bus.call(BusCall(REGISTRY, ROOT_PATH, "org.a11y.atspi.Accessible", "GetChildren"), deadline)
    return [name for name, _ in listed or ()]


def apps_by_pid(bus: BusConnection, deadline: float) -> dict[int, str]:
    """Each app's bus name. Only the registry and the bus daemon are asked, so a frozen app cannot block this."""
    names = _app_names(bus, deadline)
    pids = bus.call_all([daemon_call("GetConnectionUnixProcessID", name) for name in names], deadline)
    return {pid: name for pid, name in zip(pids, names, strict=True) if pid}


def bus_ended(window: Window) -> NoTree:
    return NoTree(
        f"The desktop's accessibility bus ended, so the controls of {window.title!r} can no longer be read. "
        "Apps join the bus when they start: restart the app, or log in again."
    )


def no_tree(window: Window, *, chromium: bool = False) -> NoTree:
    chromium = chromium or "chrom" in window.process.casefold()
    return NoTree(
        f"{window.process or 'The app'} publishes no accessibility tree for {window.title!r}. "
        f"{_CHROMIUM_REMEDY if chromium else _GENERAL_REMEDY}"
    )


def _keep_bridges_on(bus: BusConnection, names: Sequence[str], deadline: float) -> None:
    """Register each of these apps as a client of itself. The module's docstring says why."""
    bus.emit([BusCall(name, *_NEW_CLIENT, "(s)", [(name,)]) for name in names], deadline)


def keep_all_bridges_on(bus: BusConnection, deadline: float) -> None:
    """Protect every app, because registering for events makes us a client of all apps, not only the target."""
    _keep_bridges_on(bus, _app_names(bus, deadline), deadline)
