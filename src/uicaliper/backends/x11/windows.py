"""The desktop's top-level windows and monitors, by their ICCCM and EWMH properties."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Literal

import psutil
from Xlib import X, Xatom, Xutil, error
from Xlib.ext import res

from uicaliper.backends.processes import process_name
from uicaliper.backends.x11.connection import Connection, lost_display_as_error
from uicaliper.model.errors import WindowGone
from uicaliper.model.geometry import Rect
from uicaliper.model.window import FULL_SCALE_DPI, Monitor, Window, format_handle

_LARGEST_ID = 0x1FFFFFFF  # X resource ids have 29 bits

_ONLY_XWAYLAND = (
    "This is a Wayland session, but WAYLAND_DISPLAY does not name it, so only XWayland windows can be seen. "
    "Pass it and XDG_RUNTIME_DIR on from a terminal on the desktop."
)

_FRAME_DEPTH = 3  # window managers nest an app's window at most this deep in their frame
_MOTIF_DECORATIONS = 2  # in _MOTIF_WM_HINTS: the flag that says that they are given, and their place


class X11Windows:
    def __init__(self) -> None:
        self._connection = Connection()

    @lost_display_as_error()
    def list(self) -> Sequence[Window]:
        windows = []
        for client in self._clients_back_to_front():
            with contextlib.suppress(error.XError):  # it closed meanwhile
                if not has_type(self._connection, client, "DESKTOP", "DOCK"):
                    windows.append(describe(self._connection, client))
        return windows[::-1]

    @lost_display_as_error()
    def get(self, handle: int) -> Window:
        """Also takes the id of a window's frame, or of a child."""
        connection = self._connection
        with contextlib.suppress(error.XError):
            if 0 < handle <= _LARGEST_ID and handle != connection.root.id:
                client = client_in(connection, toplevel_of(connection, handle))
                return describe(connection, client)
        raise WindowGone(
            f"There is no window {format_handle(handle)}. See what is open with `uicaliper inspect list`."
        )

    @lost_display_as_error()
    def monitors(self) -> Sequence[Monitor]:
        root, dpi = self._connection.root, self._dpi()
        found = root.xrandr_get_monitors().monitors if hasattr(root, "xrandr_get_monitors") else []
        if not found:
            rect = rect_of(self._connection, root.id)
            return [Monitor(index=0, primary=True, rect=rect, dpi=dpi)]
        primary = next((index for index, monitor in enumerate(found) if monitor.primary), 0)
        rects = [Rect(m.x, m.y, m.width_in_pixels, m.height_in_pixels) for m in found]
        return [Monitor(index=i, primary=i == primary, rect=rect, dpi=dpi) for i, rect in enumerate(rects)]

    @lost_display_as_error()
    def client_area(self, window: Window) -> Rect | None:
        with contextlib.suppress(error.XError):
            return on_screen(self._connection, window.handle).intersection(window.rect)
        return None

    @lost_display_as_error()
    def pop_ups(self, pid: int) -> Sequence[Rect]:
        connection, found = self._connection, []
        for top in connection.root.query_tree().children:
            with contextlib.suppress(error.XError):  # it closed meanwhile
                attributes = top.get_attributes()
                is_open = attributes.override_redirect and attributes.map_state == X.IsViewable
                if is_open and _pid_of(connection, top.id) == pid:
                    found.append(rect_of(connection, top.id))
        return found

    @lost_display_as_error()
    def is_splash(self, window: Window) -> Literal["yes", "maybe", "no"]:
        connection, client = self._connection, window.handle
        try:
            if has_type(connection, client, "SPLASH"):
                return "yes"
            hints = connection.numbers(client, "_MOTIF_WM_HINTS")
            is_bare = (
                len(hints) > _MOTIF_DECORATIONS
                and hints[0] & _MOTIF_DECORATIONS
                and not hints[_MOTIF_DECORATIONS]
            )
            return "maybe" if is_bare and not _is_for_work(connection, client) else "no"
        except error.XError:
            return "yes"  # it has closed already

    def explain_absence(self) -> str | None:
        return _ONLY_XWAYLAND if self._connection.has("XWAYLAND") else None

    @lost_display_as_error()
    def pids(self) -> set[int]:
        """The processes that have a window, even one that is not shown yet."""
        connection, found = self._connection, set()
        for window_id in (
            *(top.id for top in connection.root.query_tree().children),
            *self._clients_back_to_front(),
        ):
            with contextlib.suppress(error.XError):  # it closed meanwhile
                if connection.read(window_id, "WM_CLASS"):
                    found.add(_pid_of(connection, window_id))
        return found

    def close(self) -> None:
        self._connection.close()

    def _clients_back_to_front(self) -> Iterator[int]:
        connection = self._connection
        if listed := connection.numbers(connection.root.id, "_NET_CLIENT_LIST_STACKING"):
            yield from listed
            return
        # No window manager, or one that keeps no list.
        for top in connection.root.query_tree().children:
            with contextlib.suppress(error.XError):
                client = client_in(connection, top.id)
                attributes = connection.window(client).get_attributes()
                shown = attributes.map_state == X.IsViewable and not attributes.override_redirect
                if is_managed(connection, client) or (shown and connection.read(client, "WM_NAME")):
                    yield client

    def _dpi(self) -> int:
        """X has one scale for all monitors: the Xft.dpi resource, which desktops set for their toolkits."""
        resources = self._connection.read(self._connection.root.id, "RESOURCE_MANAGER")
        found = resources and re.search(rb"^Xft\.dpi:\s*(\d+)", bytes(resources.value), re.MULTILINE)
        return int(found[1]) if found else FULL_SCALE_DPI


def describe(connection: Connection, client: int) -> Window:
    """`client` is the app's own window, as opposed to the frame that the window manager puts around it."""
    top = toplevel_of(connection, client)
    pid = _pid_of(connection, client)
    names = _text(connection, client, "WM_CLASS").split("\0")
    return Window(
        handle=client,
        title=_text(connection, client, "_NET_WM_NAME") or _text(connection, client, "WM_NAME"),
        process=process_name(pid) or names[0],
        pid=pid,
        rect=without_shadow(rect_of(connection, top), shadow_of(connection, top, client)),
        class_name=names[1] if len(names) > 1 else names[0],
        owner=owner_of(connection, client),
        minimised=is_hidden(connection, client),
        modal=_has_state(connection, client, "_NET_WM_STATE_MODAL"),
    )


def gone(window: Window) -> WindowGone:
    return WindowGone(f"The window {window.title!r} has closed. Open it again, then name it anew.")


def toplevel_of(connection: Connection, window_id: int) -> int:
    """The child of the root that holds this window: the window manager's frame, if there is one."""
    while (parent := connection.window(window_id).query_tree().parent) and parent.id != connection.root.id:
        window_id = parent.id
    return window_id


def client_in(connection: Connection, top: int) -> int:
    """The app's own window inside a frame; a window with no frame is its own."""
    level = [top]
    for _ in range(_FRAME_DEPTH + 1):
        for window_id in level:
            if is_managed(connection, window_id):
                return window_id
        level = [child.id for parent in level for child in connection.window(parent).query_tree().children]
    return top


def rect_of(connection: Connection, top: int) -> Rect:
    return outer_rect(connection.window(top).get_geometry())


def on_screen(connection: Connection, window_id: int) -> Rect:
    """Where the inside of a window is on the screen, however deeply the window is nested."""
    window = connection.window(window_id)
    size, corner = window.get_geometry(), connection.root.translate_coords(window, 0, 0)
    return Rect(corner.x, corner.y, size.width, size.height)


def outer_rect(geometry: object) -> Rect:
    """From anything with X's five geometry fields, whose size leaves out the border."""
    x, y, w, h, border = (getattr(geometry, name) for name in ("x", "y", "width", "height", "border_width"))
    return Rect(x, y, w + 2 * border, h + 2 * border)


def shadow_of(connection: Connection, top: int, client: int) -> list[int]:
    """Left, right, top and bottom margins that a window draws its own shadow in; empty if none."""
    return connection.numbers(top, "_GTK_FRAME_EXTENTS") or connection.numbers(client, "_GTK_FRAME_EXTENTS")


def without_shadow(rect: Rect, shadow: list[int]) -> Rect:
    if len(shadow) != 4:
        return rect
    left, right, top, bottom = shadow
    inner = Rect(rect.x + left, rect.y + top, rect.w - left - right, rect.h - top - bottom)
    return rect.intersection(inner) or rect


def is_managed(connection: Connection, window_id: int) -> bool:
    return connection.read(window_id, "WM_STATE") is not None


def is_hidden(connection: Connection, client: int) -> bool:
    # Compositing window managers keep minimised windows mapped, for their previews.
    viewable = connection.window(client).get_attributes().map_state == X.IsViewable
    return not viewable or _has_state(connection, client, "_NET_WM_STATE_HIDDEN")


def owner_of(connection: Connection, client: int) -> int | None:
    owner = next(iter(connection.numbers(client, "WM_TRANSIENT_FOR")), 0)
    return None if owner in (0, client, connection.root.id) else owner


def has_type(connection: Connection, client: int, *types: str) -> bool:
    wanted = {connection.atom(f"_NET_WM_WINDOW_TYPE_{name}") for name in types}
    return not wanted.isdisjoint(connection.numbers(client, "_NET_WM_WINDOW_TYPE"))


def _pid_of(connection: Connection, window_id: int) -> int:
    # The server is asked first, because Tk and Xt set no _NET_WM_PID and a sandboxed app sets the pid that it
    # has inside its sandbox.
    pid = connected_pid(connection, window_id)
    if pid and psutil.pid_exists(pid):
        return pid
    return next(iter(connection.numbers(window_id, "_NET_WM_PID")), 0)


def connected_pid(connection: Connection, resource_id: int) -> int:
    """The process at the other end of the connection that made a resource; 0 if the server cannot tell."""
    if not connection.display.has_extension("X-Resource"):
        return 0
    reply = connection.display.res_query_client_ids([{"client": resource_id, "mask": res.LocalClientPIDMask}])
    return next((int(found.value[0]) for found in reply.ids if found.value), 0)


def _is_for_work(connection: Connection, client: int) -> bool:
    """Whether a window without a frame fills the screen, or can be resized, as one that draws its own frame."""
    if any(
        _has_state(connection, client, f"_NET_WM_STATE_{name}") for name in ("FULLSCREEN", "MAXIMIZED_VERT")
    ):
        return True
    sizes = connection.window(client).get_wm_normal_hints()
    if not (sizes and sizes.flags & Xutil.PMinSize and sizes.min_width > 1):
        return False
    is_fixed = sizes.flags & Xutil.PMaxSize and sizes.max_width == sizes.min_width
    return not is_fixed and not _has_state(connection, client, "_NET_WM_STATE_SKIP_TASKBAR")


def _has_state(connection: Connection, client: int, state: str) -> bool:
    return connection.atom(state) in connection.numbers(client, "_NET_WM_STATE")


def _text(connection: Connection, window_id: int, name: str) -> str:
    found = connection.read(window_id, name)
    if not found or found.format != 8:
        return ""
    raw = bytes(found.value).rstrip(b"\0")
    if found.property_type == connection.atom("COMPOUND_TEXT"):
        return _compound_text(raw)
    try:
        return raw.decode()  # many apps put UTF-8 where the standard asks for Latin-1
    except UnicodeDecodeError:
        return raw.decode("latin-1" if found.property_type == Xatom.STRING else "utf-8", errors="replace")


def _compound_text(raw: bytes) -> str:
    """X's subset of ISO 2022, in which older Japanese apps write their titles."""
    if b"\x1b" not in raw:
        return raw.decode("latin-1")
    return raw.replace(b"\x1b$(B", b"\x1b$B").decode("iso2022_jp_2", errors="replace")
