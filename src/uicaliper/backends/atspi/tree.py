"""The tree port over AT-SPI."""

import contextlib
import itertools
import select
import socket
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from uicaliper.backends.atspi import gtk4, java, native_tree, qt_menus
from uicaliper.backends.atspi.accessible import Accessible
from uicaliper.backends.atspi.app import (
    AtspiApp,
    Ref,
    apps_by_pid,
    bus_ended,
    keep_all_bridges_on,
    no_tree,
    open_bus,
)
from uicaliper.backends.atspi.focus import AppEvents, FocusTracker
from uicaliper.backends.atspi.gnome_shell import read_stage
from uicaliper.backends.atspi.native_windows import AtspiWindows
from uicaliper.backends.atspi.nodes import NodeBuilder
from uicaliper.backends.atspi.reader import Walk, objects_at
from uicaliper.backends.atspi.roles import Role
from uicaliper.backends.atspi.windows import find_toplevels, still_open
from uicaliper.backends.dbus import BusConnection
from uicaliper.backends.tree_building import blank_node
from uicaliper.model.errors import NoTree
from uicaliper.model.node import Node
from uicaliper.model.ports import Budget, Focused, InnerBounds, NotAnswering, Windows
from uicaliper.model.window import Window

# The time limit for starting to listen in `wait`, and for leaving the bus.
_SUBSCRIBE_TIMEOUT_S = 1.0
_SEARCH = Budget(max_value_chars=1)  # a search for the focus needs no text


class AtspiTree:
    """Connects on first use and after a failure, so it may be made before the app has published a tree."""

    def __init__(self, window: Window, windows: Windows) -> None:
        """`windows` gives the window's present title, place and dialogs. It is closed with the tree."""
        self._window, self._windows = window, windows
        self._bus: BusConnection | None = None
        self._app: AtspiApp | None = None
        self._events: AppEvents | None = None
        self._focus: FocusTracker | None = None
        self._scale = 1.0
        self._pages: Sequence[Accessible] = ()  # Chromium's pages in the last read, for hit tests
        self._qt_menus: Sequence[Ref] | None = None  # searched for in a native window
        self._bus_ended = False
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)

    def read(self, budget: Budget) -> Node:
        with self.connected(budget.timeout_s) as app:
            if self._events and self._bus:
                self._bus.take_signals()
                self._events.changed = False
            root, read = self._read(app, budget)
            return self._read(app, budget)[0] if self._finds_qt_menus(app, root, read) else root

    def _finds_qt_menus(self, app: AtspiApp, root: Node, read: Sequence[Accessible]) -> bool:
        """It is done once, when we have begun to listen. Events tell of later ones."""
        is_due = self._events is not None and self._qt_menus is None and root.cut != "time"
        if not (is_due and self._bus and app.toolkit == "qt" and isinstance(self._windows, AtspiWindows)):
            return False
        active = next(iter(self._windows.active()), None)  # a menu closes when its app loses the focus
        self._qt_menus = (
            qt_menus.unlisted_menus(app, read, active.box, self._scale, read_stage(self._bus, app))
            if active
            else ()
        )
        return bool(self._qt_menus)

    def _read(self, app: AtspiApp, budget: Budget) -> tuple[Node, Sequence[Accessible]]:
        self._window = self._windows.get(self._window.handle)
        # Do not copy `lately_shown` here. A busy app announces a new menu only just before it answers the first
        # call of `find_toplevels`, so the menu joins the queue during that call, and a copy would lack it.
        shown = itertools.chain(self._events.lately_shown if self._events else (), self._qt_menus or ())
        tops = find_toplevels(app, self._window, self._windows.list(), shown)
        if tops is None:
            app.catch_up()
            raise no_tree(self._window, chromium=app.toolkit == "chromium")
        # Dialogs and menus matter most, so they are read first, before a budget can run out.
        dialogs = [top for top in tops.above if budget.max_depth]
        for top in dialogs:
            top.depth = 1
        walk = Walk(app, budget)
        cut = walk.run([*dialogs, tops.window])
        if not tops.window.complete or (cut == "time" and len(walk.read) <= 1 + len(dialogs)):
            raise TimeoutError
        try:
            dialogs = still_open(app, dialogs)  # of one that closed meanwhile, only pieces may have been read
            if app.toolkit == java.TOOLKIT:
                java.mend(app, walk.read)
            elif app.toolkit == "gtk4" and isinstance(self._windows, AtspiWindows):
                native_tree.mark_popovers(app, walk.read)
        except TimeoutError:
            cut = cut or "time"
        self._scale = tops.scale
        if isinstance(self._windows, AtspiWindows):
            self._scale = native_tree.place(app.toolkit, [tops.window, *dialogs], self._windows.survey())
        elif app.toolkit == "gtk4" and isinstance(self._windows, InnerBounds):
            pop_ups = self._windows.pop_ups(self._window.pid)
            for top in (tops.window, *dialogs):
                if (window := tops.windows.get(top.ref)) and (area := self._windows.client_area(window)):
                    gtk4.place(top, area, pop_ups)
        builder = NodeBuilder(app.toolkit, self._scale, identities=budget.identities)
        root = builder.build(tops.window)
        if root.control_type != "Window":  # in Qt any widget, such as a table, can be a window by itself
            root = replace(blank_node("Window"), children=(replace(root, name=""),))
        if app.toolkit == "chromium" and not cut and _is_empty(root):
            raise no_tree(self._window, chromium=True)
        if app.toolkit == "chromium":
            self._pages = [page for page in walk.read if page.role == Role.DOCUMENT_WEB and not page.in_page]
        above = [
            self._with_title_bar(
                _as_window(node, tops.windows.get(top.ref), app.toolkit), tops.windows.get(top.ref)
            )
            for top in dialogs
            if top.complete and _is_really_open(top, node := builder.build(top))
        ]
        children = (*root.children, *above)
        # The root gets the desktop's bounds, because Qt leaves the frame out and GTK includes its shadow.
        root = replace(
            root, name=root.name or self._window.title, rect=self._window.rect, cut=cut, children=children
        )
        return self._with_title_bar(root, self._window), walk.read

    def _with_title_bar(self, node: Node, window: Window | None) -> Node:
        inside = window and self._windows.client_area(window)
        return replace(node, title_bar_px=inside.y - window.rect.y) if window and inside else node

    def controls_at(self, x: int, y: int, timeout_s: float) -> Sequence[Node]:
        page = next((page for page in self._pages if page.rect and page.rect.contains(x, y)), None)
        if page is None:
            return ()
        with self.connected(timeout_s) as app:
            builder = NodeBuilder(app.toolkit, self._scale)
            return [builder.alone(obj) for obj in objects_at(app, page, x, y)]

    def wait(self, timeout_s: float | None) -> bool:
        deadline = None if timeout_s is None else time.perf_counter() + timeout_s
        if self._app and not self._events:
            with contextlib.suppress(OSError):
                self._app.deadline = time.perf_counter() + _SUBSCRIBE_TIMEOUT_S
                self._listen(self._app)
                return True  # changes from before we listened are unknown
        while True:
            if self._events and self._bus:
                try:
                    self._bus.take_signals()
                except OSError:
                    self._disconnect()
                    return True
                if self._events.changed:
                    return True
            poll = select.poll()
            poll.register(self._woken, select.POLLIN)
            if self._events and self._bus:
                poll.register(self._bus, select.POLLIN)
            ready = dict(
                poll.poll(None if deadline is None else max(deadline - time.perf_counter(), 0) * 1000)
            )
            if self._woken.fileno() in ready:
                self._woken.recv(4096)
                return False
            if not ready or (
                deadline is not None and time.perf_counter() > deadline and not self._has_changed()
            ):
                return False

    def _has_changed(self) -> bool:
        return self._events is not None and self._events.changed

    def follow_focus(self, timeout_s: float) -> Sequence[Focused]:
        with self.connected(timeout_s) as app:
            self._focus = self._focus or FocusTracker(
                app, self._listen(app), lambda: self._read(app, _SEARCH)[1]
            )
            return self._focus.follow(lambda: NodeBuilder(app.toolkit, self._scale))

    def wake(self) -> None:
        with contextlib.suppress(OSError):  # already woken, or closed
            self._waker.send(b"!")

    def close(self) -> None:
        self._disconnect()
        self._woken.close()
        self._waker.close()
        self._windows.close()

    def _listen(self, app: AtspiApp) -> AppEvents:
        assert self._bus is not None
        if self._events is None:
            self._events, self._qt_menus = AppEvents(self._bus, app), None
        return self._events

    @contextlib.contextmanager
    def connected(self, timeout_s: float) -> Iterator[AtspiApp]:
        """Give the app for one job, and turn a failed or late call into an error that names the cause."""
        deadline = time.perf_counter() + timeout_s
        try:
            yield self._connect(deadline)
        except NoTree as error:
            if self._bus_ended:  # a new bus starts on demand, but the app is not on it
                raise bus_ended(self._window) from error
            raise
        except OSError as error:
            timed_out = isinstance(error, TimeoutError)
            if not timed_out:
                self._disconnect()
            window = self._windows.get(self._window.handle)
            if self._bus_ended:
                raise bus_ended(window) from error
            reason = (
                f"did not answer within {round(timeout_s, 1):g} s"
                if timed_out
                else "broke off the connection"
            )
            raise NotAnswering(
                f"{window.process or 'The app'} ({window.title!r}) {reason}: it is frozen or busy. "
                "Try again when it responds."
            ) from error

    def _connect(self, deadline: float) -> AtspiApp:
        if self._app is None:
            self._windows.get(self._window.handle)
            self._bus = self._bus or open_bus(deadline)
            name = apps_by_pid(self._bus, deadline).get(self._window.pid)
            if name is None:
                raise no_tree(self._window)
            self._app, self._bus_ended = AtspiApp(self._bus, name, deadline), False
        self._app.deadline = deadline
        return self._app

    def _disconnect(self) -> None:
        if self._events and self._bus:
            # A bridge is the library in an app that publishes its controls on the bus. It switches off when its
            # last client leaves, which can crash the app (see app.py). The apps that were running when we began
            # to listen are already protected, so this is for those that started since.
            with contextlib.suppress(OSError):
                keep_all_bridges_on(self._bus, time.perf_counter() + _SUBSCRIBE_TIMEOUT_S)
        if self._app and self._bus and self._bus.has_ended():
            self._bus_ended = True
        for connection in (self._app, self._bus):
            if connection:
                connection.close()
        self._bus = self._app = self._events = self._focus = None


def _as_window(node: Node, window: Window | None, toolkit: str) -> Node:
    """For what lies above the target. `window` is the desktop's, where it lists one."""
    rect = window.rect if window and toolkit == java.TOOLKIT else node.rect
    return replace(node, rect=rect, is_window=node.control_type not in ("Window", "Menu"))


def _is_really_open(top: Accessible, node: Node) -> bool:
    """Chromium keeps nameless frames that claim to be showing when they are not. Its open menus are nameless
    frames too, and differ only in having items."""
    if top.role == Role.FRAME and not top.name:
        return any(below.control_type == "MenuItem" for below in node.walk())
    return bool(node.children)


def _is_empty(root: Node) -> bool:
    """Without --force-renderer-accessibility, Chromium publishes an empty frame, or a toolbar and an empty
    page."""
    pages = [node for node in root.walk() if node.control_type == "Document"]
    parts = pages or [root]
    return not any(part.url or part.children or part.children_omitted for part in parts)
