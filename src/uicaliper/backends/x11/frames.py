"""The frames port on X11: follow which windows make up the target's frame, and when they change."""

import time

from Xlib import X, error

from uicaliper.backends.x11.connection import Connection, lost_display_as_error
from uicaliper.backends.x11.pixels import Layer, OffscreenCopy, Painter
from uicaliper.backends.x11.stack import Toplevel, WindowStack
from uicaliper.backends.x11.windows import gone, has_type, is_hidden, on_screen, rect_of
from uicaliper.model.errors import Unavailable, WindowMinimised
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.window import Window

# When we start to keep a window off screen, its covered part has no pixels until the app repaints it. A
# healthy app takes some milliseconds. One that is silent this long is frozen, and its frames are marked
# occluded.
_REPAINT_DEADLINE_S = 2.0
_REPAINT_QUIET_S = 0.06  # a repaint comes in parts; it is over after a few display frames of silence
# The wait when silence cannot mark the end: during an animation, or on a server without Damage.
_REPAINT_USUAL_S = 0.4
_POLL_S = 0.05  # how often to grab on a server without Damage
_GRAB_DEADLINE_S = 2.0  # for a window that keeps being resized while we read it
_WATCHED_STATE = ("_NET_WM_STATE", "WM_STATE")


class X11Frames:
    @lost_display_as_error()
    def __init__(self, window: Window, *, tooltips: bool = True) -> None:
        self._window, self._draws_tooltips = window, tooltips
        self._connection = connection = Connection()
        try:
            self._has_damage = connection.display.has_extension("DAMAGE")
            if self._has_damage:
                connection.display.damage_query_version()
            self._state_atoms = {connection.atom(name) for name in _WATCHED_STATE}
            self._painter = Painter(connection)
            self._stack = WindowStack(connection, window)
            connection.window(window.handle).change_attributes(
                event_mask=X.StructureNotifyMask | X.PropertyChangeMask
            )
        except BaseException:
            connection.close()
            raise
        self._copies: dict[int, OffscreenCopy] = {}
        self._unpainted: set[int] = set()
        self._layout: list[Layer] = []
        self._tooltips: set[int] = set()
        self._screen = Rect(0, 0, 0, 0)
        self._stale = True  # the layout must be worked out again
        self._lost_a_window = False
        self._damaged = True
        self._grabbed_layout: list[Layer] | None = None
        self._grabbed_at = 0.0
        self._reported: Rect | None = None  # damaged since the last `_reset_damage`

    @lost_display_as_error()
    def wait(self, timeout_s: float | None) -> bool:
        deadline = None if timeout_s is None else time.perf_counter() + timeout_s
        while True:
            self._catch_up()
            if self._stack.closed or self._layout != self._grabbed_layout or (self._damaged and self._layout):
                return True
            now = time.perf_counter()
            limits = [] if deadline is None else [deadline]
            if not self._has_damage and self._layout:
                limits.append(self._grabbed_at + _POLL_S)
                if now >= limits[-1]:
                    return True
            if deadline is not None and now >= deadline:
                return False
            if not self._connection.sleep(min(limits) - now if limits else None):
                return False

    @lost_display_as_error()
    def grab(self) -> Frame:
        deadline = time.perf_counter() + _GRAB_DEADLINE_S
        while True:
            self._damaged = False
            self._reset_damage()
            self._connection.display.sync()  # makes the events for all changes until now arrive
            self._catch_up()
            layout = self._grabbed_layout = self._layout
            if self._stack.closed:
                raise gone(self._window)
            if self._lost_a_window and time.perf_counter() < deadline:
                self._connection.sleep(_POLL_S)  # until the window manager has taken its frame away
                self._stale = True
                continue
            if not layout:
                raise WindowMinimised(
                    f"The window {self._window.title!r} is minimised or on another desktop, "
                    "so it has no picture. Restore it first."
                )
            try:
                frame = self._compose(layout)
            except error.XError:
                frame, self._stale = None, True
            # Events from before the read arrived with its reply. They show whether the layout changed
            # meanwhile.
            self._catch_up()
            late = time.perf_counter() > deadline
            if frame is not None and self._layout and (late or _same_sizes(self._layout, layout)):
                return frame
            if late:
                raise Unavailable(
                    f"The X server would not give the pixels of {self._window.title!r}. Try again."
                )

    def wake(self) -> None:
        self._connection.wake()

    def close(self) -> None:
        self._connection.close()
        self._copies.clear()
        self._painter.close()

    def _catch_up(self) -> None:
        self._read_events()
        while self._stale:
            self._stale = self._lost_a_window = False
            try:
                self._lay_out()
            except error.XError:  # a window closed meanwhile, which may be only a dialog
                self._layout, self._lost_a_window = [], True
                self._connection.display.sync()
            self._read_events()

    def _read_events(self) -> None:
        for event in self._connection.events():
            if self._has_damage and event.type == self._connection.display.extension_event.DamageNotify:
                self._damaged = True
                self._unpainted.discard(event.drawable.id)
                area, origin = event.area, event.drawable_geometry
                box = Rect(origin.x + area.x, origin.y + area.y, area.width, area.height)
                self._reported = box.union(self._reported or box)
                self._painter.invalidate(box)
            elif event.type == X.PropertyNotify:
                self._stale |= event.atom in self._state_atoms
            elif X.CreateNotify <= event.type <= X.CirculateNotify:
                self._stack.apply(event)
                self._stale = True
                if copy := self._copies.get(event.window.id):
                    copy.forget_pixmap()
                    self._damaged |= event.type == X.MapNotify
                    self._painter.invalidate()

    def _lay_out(self) -> None:
        connection = self._connection
        self._screen = rect_of(connection, connection.root.id)
        visible = self._stack.target is not None and not is_hidden(connection, self._window.handle)
        shown = [top for top in self._stack.shown if top.draws] if visible else []
        self._layout = []
        self._tooltips = {top.id for top in shown if top.ours and self._is_tooltip(top)}
        for index, top in enumerate(shown):
            # Toolkits park helper windows off screen.
            if self._is_drawn(top) and (
                top.client == self._window.handle or top.frame.intersection(self._screen)
            ):
                hidden = self._is_hidden(top.frame, shown[index:])
                self._layout.append(Layer(top.id, top.rect, top.frame, hidden))
        wanted = {layer.id for layer in self._layout}
        for window_id in self._copies.keys() - wanted:
            self._copies.pop(window_id).close()
            self._unpainted.discard(window_id)
        if new := [layer for layer in self._layout if layer.id not in self._copies]:
            self._add_copies(new)
        self._layout = [p._replace(outline=self._copies[p.id].outline(p.rect)) for p in self._layout]

    def _is_tooltip(self, top: Toplevel) -> bool:
        return top.client != self._window.handle and has_type(self._connection, top.client, "TOOLTIP")

    def _is_drawn(self, top: Toplevel) -> bool:
        return top.ours and (self._draws_tooltips or top.id not in self._tooltips)

    def _is_hidden(self, area: Rect, above: list[Toplevel]) -> bool:
        """Whether any of it is covered or off screen."""
        covered = any(not self._is_drawn(top) and top.rect.intersection(area) for top in above)
        return covered or area.intersection(self._screen) != area

    def _needing_a_repaint(self, new: list[Layer]) -> set[int]:
        """The windows that we must wait for. If only the window manager's frame is hidden, the app has
        nothing to repaint, and waiting would run to the deadline."""
        shown = [top for top in self._stack.shown if top.draws]
        hidden = {layer.id for layer in new if layer.hidden_in_part}
        return {
            top.id
            for index, top in enumerate(shown)
            if top.id in hidden
            and self._is_hidden(on_screen(self._connection, top.client or top.id), shown[index:])
        }

    def _add_copies(self, new: list[Layer]) -> None:
        needing = self._needing_a_repaint(new) if self._has_damage else set()
        # The grab ensures that any later damage is the app's repaint, and that none of it is missed.
        with self._connection.server_grabbed():
            for layer in new:
                self._copies[layer.id] = OffscreenCopy(self._connection, layer.id)
            self._connection.display.sync()
            self._read_events()
        self._damaged = True
        self._painter.invalidate()
        hidden = [p.id for p in new if p.hidden_in_part and self._copies[p.id].pixmap() is not None]
        if hidden:
            self._unpainted |= {i for i in needing.intersection(hidden) if not self._copies[i].was_redirected}
            self._await_repaint()

    def _await_repaint(self) -> None:
        """Wait until the apps have repainted their hidden parts and then gone quiet."""
        started = last_damage = time.perf_counter()
        quiet_s = _REPAINT_QUIET_S if self._has_damage else _REPAINT_USUAL_S
        woken = False
        while True:
            self._damaged, awaited = False, bool(self._unpainted)
            self._read_events()
            now = time.perf_counter()
            if self._damaged:
                last_damage = now
                started = now if awaited and not self._unpainted else started
                self._reset_damage()
                self._connection.display.flush()
            settled = min(last_damage + quiet_s, started + _REPAINT_USUAL_S)
            end = started + _REPAINT_DEADLINE_S if self._unpainted else settled
            if now >= end or self._stack.closed:
                break
            woken |= not self._connection.sleep(end - now)
        self._damaged = True
        # A `wake` that came during this wait was meant for `wait`, so it is passed on.
        if woken:
            self._connection.wake()

    def _reset_damage(self) -> None:
        # The server does not report further changes inside a reported box, so the box is redrawn once more.
        if self._reported:
            self._painter.invalidate(self._reported)
            self._reported = None
        for copy in self._copies.values():
            copy.reset_damage()

    def _compose(self, layout: list[Layer]) -> Frame:
        if not self._has_damage:
            self._painter.invalidate()
        pixmaps = [self._copies[layer.id].pixmap() for layer in layout]
        pixels, bounds = self._painter.paint(layout, pixmaps, self._screen)
        self._grabbed_at = time.perf_counter()
        occluded = any(
            layer.hidden_in_part if pixmap is None else layer.id in self._unpainted
            for layer, pixmap in zip(layout, pixmaps, strict=True)
        )
        tooltips = tuple(layer.frame for layer in layout if layer.id in self._tooltips)
        pop_ups = tuple(layer.frame for layer in layout[1:] if layer.frame not in tooltips)
        return Frame(
            pixels=pixels,
            rect=bounds,
            at=self._grabbed_at,
            occluded=occluded,
            pop_ups=pop_ups,
            tooltips=tooltips,
        )


def _same_sizes(one: list[Layer], other: list[Layer]) -> bool:
    """Positions are ignored, because a window that only moved while it was read still gave the right pixels."""
    return [(p.id, p.rect.w, p.rect.h) for p in one] == [(p.id, p.rect.w, p.rect.h) for p in other]
