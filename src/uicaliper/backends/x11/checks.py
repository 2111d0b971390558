"""What this X server and machine can do, for `doctor`."""

from contextlib import closing

from uicaliper.backends.x11.connection import Connection
from uicaliper.backends.x11.keyboard import Keymap
from uicaliper.backends.x11.look import window_manager_name
from uicaliper.backends.x11.pixels import ImageReader
from uicaliper.backends.x11.record_stream import RecordStream
from uicaliper.model.errors import Unavailable
from uicaliper.model.ports import Check


def check_x11() -> list[Check]:
    try:
        connection = Connection()
    except Unavailable as failure:
        return [Check("display", False, str(failure))]
    with closing(connection):
        screen = connection.display.screen()
        size = f"{screen.width_in_pixels}x{screen.height_in_pixels}, {screen.root_depth} bits"
        kind = "XWayland" if connection.has("XWAYLAND") else "X11"
        checks = [Check("display", True, f"{kind} on {connection.display.get_display_name()}, {size}")]
        return [*checks, _window_manager(connection), *_capture(connection), _input(connection), _keyboard()]


def _window_manager(connection: Connection) -> Check:
    name = window_manager_name(connection)
    remedy = (
        "There is none, so windows have no frame or focus, and a recording from a desktop will not replay. "
        "Put `uicaliper desktop --` in front of the command."
    )
    return Check("window manager", name is not None, name or remedy, required=False)


def _capture(connection: Connection) -> list[Check]:
    def optional(name: str, ok: bool, extension: str, remedy: str) -> Check:
        return Check(name, ok, extension if ok else remedy, required=False)

    # Each remedy is written out, because the self-test prints only whole phrases of ours.
    return [
        optional(
            "covered windows",
            connection.has("Composite"),
            "Composite",
            "No Composite: what covers a window shows in its shots. "
            "Use a local X server started with `+extension Composite`.",
        ),
        optional(
            "fast capture",
            ImageReader(connection).shares_memory,
            "MIT-SHM",
            "No MIT-SHM: pixels travel over the socket. Use a local X server started with `+extension MIT-SHM`.",
        ),
        optional(
            "change events",
            connection.has("DAMAGE"),
            "DAMAGE",
            "No DAMAGE: windows are polled. Use a local X server started with `+extension DAMAGE`.",
        ),
    ]


def _input(connection: Connection) -> Check:
    try:
        RecordStream(connection).close()
    except Unavailable as failure:
        return Check("input recording", False, str(failure))
    return Check("input recording", True, "RECORD")


def _keyboard() -> Check:
    try:
        with closing(Keymap()) as keymap:
            if keymap.composes:
                return Check("keyboard layouts", True, "libxkbcommon, with dead keys")
    except Unavailable as failure:
        return Check("keyboard layouts", False, str(failure))
    remedy = "Dead keys are not composed. Install X's Compose tables (Debian: libx11-data)."
    return Check("keyboard layouts", False, remedy, required=False)
