"""Our own copy of the stack of top-level windows, and which of them are the target's related windows.

It is updated from the server's events in order, so it tells how things stood at an event. Asking the server
would be too late: by the time we hear of a click, the menu that took it has usually closed.
"""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from Xlib import X, error
from Xlib.ext import shape

from uicaliper.backends.x11.connection import Connection
from uicaliper.backends.x11.windows import (
    client_in,
    connected_pid,
    gone,
    has_type,
    is_managed,
    outer_rect,
    owner_of,
    rect_of,
    shadow_of,
    toplevel_of,
    without_shadow,
)
from uicaliper.model.geometry import Rect
from uicaliper.model.window import Window

_HELPER_TYPES = ("DIALOG", "MENU", "POPUP_MENU", "DROPDOWN_MENU", "COMBO", "UTILITY", "TOOLBAR")


@dataclass(eq=False)
class Toplevel:
    """A child of the root window. The fields after `mapped` are filled in when it is shown."""

    id: int
    rect: Rect
    mapped: bool = False
    client: int = 0  # the app's own window inside the window manager's frame
    ours: bool = False  # the target, or a menu or dialog of it
    draws: bool = True  # False for an InputOnly window
    shadow: list[int] = field(default_factory=list)

    @property
    def frame(self) -> Rect:
        return without_shadow(self.rect, self.shadow)


class WindowStack:
    def __init__(self, connection: Connection, target: Window, extra_events: int = 0) -> None:
        """`extra_events` are selected on the root and on the target, beside those needed here."""
        self._connection, self._target = connection, target
        self._adopted: dict[int, int] = {}  # by frame id: the app's window that was put into that frame
        self._tops: list[Toplevel] = []  # back to front
        self.closed = False
        connection.root.change_attributes(event_mask=X.SubstructureNotifyMask | extra_events)
        connection.window(target.handle).change_attributes(event_mask=X.StructureNotifyMask | extra_events)
        try:
            connection.window(target.handle).get_attributes()
        except error.XError:
            raise gone(target) from None
        for child in connection.root.query_tree().children:
            with contextlib.suppress(error.XError):
                self._tops.append(top := Toplevel(child.id, rect_of(connection, child.id)))
                if child.get_attributes().map_state != X.IsUnmapped:
                    self._show(top)

    @property
    def shown(self) -> list[Toplevel]:
        """Back to front."""
        return [top for top in self._tops if top.mapped]

    @property
    def target(self) -> Toplevel | None:
        return next((top for top in self.shown if top.client == self._target.handle), None)

    def apply(self, event: Any) -> None:
        if event.send_event or not X.CreateNotify <= event.type <= X.CirculateNotify:
            return
        window_id = event.window.id
        top = self._find(window_id)
        if event.type == X.DestroyNotify:
            self.closed |= window_id == self._target.handle
            self._adopted.pop(window_id, None)
            self._remove(top)
        elif event.type == X.CreateNotify and top is None:
            self._tops.append(Toplevel(window_id, outer_rect(event)))
        elif event.type == X.ReparentNotify:
            self._remove(top)
            self._reparent(window_id, event.parent.id)
        elif top is None:
            return
        elif event.type == X.MapNotify:
            self._show(top)
        elif event.type == X.UnmapNotify:
            top.mapped = False
        elif event.type == X.ConfigureNotify:
            self._configure(top, event)
        elif event.type == X.CirculateNotify:
            self._tops.remove(top)
            self._tops.insert(len(self._tops) if event.place == X.PlaceOnTop else 0, top)

    def at(self, x: int, y: int) -> Toplevel | None:
        """The window that takes a click here."""
        for top in reversed(self._tops):
            if top.mapped and top.rect.contains(x, y) and (top.ours or self.takes_input_at(top, x, y)):
                return top
        return None

    def menu_in_front(self) -> Toplevel | None:
        """The foremost window, if it is a pop-up of the target's and no tooltip."""
        front = next((top for top in reversed(self.shown) if top.draws), None)
        with contextlib.suppress(error.XError):
            if front and front.ours and not has_type(self._connection, front.client, "TOOLTIP"):
                return (
                    front
                    if self._connection.window(front.client).get_attributes().override_redirect
                    else None
                )
        return None

    def holding(self, window_id: int) -> Toplevel | None:
        """The toplevel that a window is, or is inside. Raises `XError` if the window no longer exists."""
        known = next((top for top in self._tops if window_id in (top.id, top.client)), None)
        return known or self._find(toplevel_of(self._connection, window_id))

    def is_same_app(self, resource_id: int) -> bool:
        connection = self._connection
        if connection.client_of(resource_id) == connection.client_of(self._target.handle):
            return True
        with contextlib.suppress(error.XError):
            # Apps forwarded over one ssh connection all have ssh's pid, so for them an equal pid proves
            # nothing.
            return self._target.process != "ssh" and 0 < self._target.pid == connected_pid(
                connection, resource_id
            )
        return False

    def _find(self, window_id: int) -> Toplevel | None:
        return next((top for top in self._tops if top.id == window_id), None)

    def _remove(self, top: Toplevel | None) -> None:
        if top:
            self._tops.remove(top)

    def _reparent(self, window_id: int, parent: int) -> None:
        with contextlib.suppress(error.XError):
            if parent == self._connection.root.id:
                self._tops.append(Toplevel(window_id, rect_of(self._connection, window_id)))
                return
            frame = self._find(parent) or self.holding(parent)
            if frame:
                self._adopted[frame.id] = window_id
                if frame.mapped:
                    self._show(frame)

    def _configure(self, top: Toplevel, event: Any) -> None:
        old, top.rect = top.rect, outer_rect(event)
        self._tops.remove(top)
        below = self._find(getattr(event.above_sibling, "id", 0))
        self._tops.insert(self._tops.index(below) + 1 if below else 0, top)
        if top.ours and (old.w, old.h) != (top.rect.w, top.rect.h):
            with contextlib.suppress(error.XError):  # maximising drops the shadow
                top.shadow = shadow_of(self._connection, top.id, top.client)

    def _show(self, top: Toplevel) -> None:
        connection = self._connection
        top.mapped = True
        top.client = self._adopted.get(top.id, top.id)
        try:
            top.draws = connection.window(top.id).get_attributes().win_class == X.InputOutput
            if top.id not in self._adopted:
                top.client = client_in(connection, top.id)
            top.ours = self._belongs(top.client)
            top.shadow = shadow_of(connection, top.id, top.client) if top.ours else []
        except error.XError:
            # It came and went before we could ask, as a quickly dismissed menu does.
            top.ours = self.is_same_app(top.client)

    def _belongs(self, client: int) -> bool:
        """Whether it is the target, or a menu or dialog of it. Another main window of the app is not."""
        connection, chain = self._connection, [client]
        while chain[-1] != self._target.handle:
            owner = owner_of(connection, chain[-1])
            if owner is None or owner in chain:
                head = chain[-1]
                return self.is_same_app(head) and not self._is_main_window(head)
            chain.append(owner)
        return True

    def _is_main_window(self, client: int) -> bool:
        connection = self._connection
        attributes = connection.window(client).get_attributes()
        is_group_leader = attributes.map_state == X.IsUnmapped and not (
            client in self._adopted.values() or is_managed(connection, client)
        )
        if attributes.override_redirect or is_group_leader:
            return False
        return not has_type(connection, client, *_HELPER_TYPES)

    def takes_input_at(self, top: Toplevel, x: int, y: int) -> bool:
        """False where clicks pass through it: overlays, and the shadows of other windows."""
        if not self._connection.display.has_extension("SHAPE"):
            return True
        window = self._connection.window(top.id)
        try:
            return all(
                any(Rect(r.x, r.y, r.width, r.height).contains(x - top.rect.x, y - top.rect.y) for r in parts)
                for parts in (
                    window.shape_get_rectangles(k).rectangles for k in (shape.SK.Input, shape.SK.Bounding)
                )
            )
        except error.XError:
            return True
