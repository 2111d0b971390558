"""The tree port on Windows: deadlines, dialogs, changes and the focus, around a UIA or MSAA reader."""

import contextlib
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from uicaliper.backends.tree_building import blank_node
from uicaliper.backends.win32.focus import AppEvents, FocusTracker
from uicaliper.backends.win32.readers import Reader, ReaderChain, ReaderMaker
from uicaliper.backends.win32.threads import WorkerThread
from uicaliper.backends.win32.windows import (
    RelatedWindows,
    client_area_of,
    describe,
    explain_elevation,
    gone,
    is_application_window,
    is_elevated_above_us,
    is_shown,
    is_xaml_pop_up,
)
from uicaliper.backends.win32_api import SMTO_ERRORONEXIT, send_message
from uicaliper.model.errors import NoTree
from uicaliper.model.geometry import Rect
from uicaliper.model.node import BETWEEN_CONTROLS, GRID_TYPES, Node
from uicaliper.model.ports import Budget, Focused, NotAnswering
from uicaliper.model.window import Window

Result = TypeVar("Result")

_WM_NULL = 0
# The reader stops after this share of the time. The rest lets its last call finish, so that a cut tree is
# returned instead of a time-out.
_READING_SHARE = 0.85
# How many nodes to read to learn whether an app publishes any controls. The first few nearly always tell.
_PROBE_NODES = (10, 1000)

_GENERIC_TYPES = frozenset({"Window", "Pane", "Custom", "Group"})
"""The only types that Windows reports for an app whose toolkit publishes no controls."""
_FRAME_TYPES = ("TitleBar", "MenuBar", "ScrollBar")  # Windows publishes these for any window
_LABELLED_TYPES = ("Edit", "ComboBox")
_WINFORMS = "WindowsForms"
# What a DataGridView gives as the value of an empty cell, in each language of .NET.
_EMPTY_CELLS = ("(null)", "(NULL)", "(nulo)", "(なし)")
_UNNAMED_GRID = "DataGridView"  # what .NET Framework calls a grid with no name, in every language
# The classes of Delphi and C++Builder, such as TEdit, and of Visual Basic 6. Their labels are no windows.
_DRAWS_ITS_LABELS = re.compile(r"T[A-Z][a-z]|Thunder(RT\d)?[A-Z]")


class Win32Tree:
    """`makers` are in order of preference, and are called on the tree's own thread."""

    def __init__(self, window: Window, makers: Sequence[ReaderMaker]) -> None:
        self._window, self._related = window, RelatedWindows(window)
        self._is_elevated_above_us = is_elevated_above_us(window.pid)
        self._readers = ReaderChain(makers)
        self._events: AppEvents | None = None
        self._focus: FocusTracker | None = None
        self._has_controls = False
        self._signal = threading.Condition()
        self._changed = self._woken = False
        self._worker = WorkerThread("uicaliper-tree", self._on_worker)

    def read(self, budget: Budget) -> Node:
        self._changed = False
        return self._ask(lambda deadline: self._read(budget, deadline), budget.timeout_s)

    def wait(self, timeout_s: float | None) -> bool:
        if self._events is None:
            self._listen()
            return True  # changes from before we listened are unknown
        with self._signal:
            self._signal.wait_for(lambda: self._changed or self._woken, timeout_s)
            woken, self._woken = self._woken, False
            return self._changed and not woken

    def follow_focus(self, timeout_s: float) -> Sequence[Focused]:
        tracker = self._focus = self._focus or FocusTracker(self._related, self._listen())
        self._changed = False

        def follow(deadline: float) -> list[Focused]:
            for max_nodes in _PROBE_NODES:
                if not self._has_controls:
                    self._read(Budget(max_nodes=max_nodes, max_value_chars=1), deadline)
            return self._readers.attempt(tracker.follow, excused=lambda: self._related.closed)

        visits = self._ask(follow, timeout_s)
        tracker.delivered = True
        return visits

    def wake(self) -> None:
        with self._signal:
            self._woken = True
            self._signal.notify_all()

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._worker.close()

    @contextlib.contextmanager
    def _on_worker(self) -> Iterator[None]:
        with self._readers.apartment():
            yield
            if self._focus:
                self._focus.forget()

    def _listen(self) -> AppEvents:
        self._events = self._events or AppEvents(self._related, self._window.pid, self._on_change)
        return self._events

    def _on_change(self) -> None:
        with self._signal:
            self._changed = True
            self._signal.notify_all()

    def _ask(self, job: Callable[[float], Result], timeout_s: float) -> Result:
        """`job` runs on the worker, and is given the time by which it should have finished."""
        deadline = time.perf_counter() + timeout_s

        def left_s() -> float:
            return max(deadline - time.perf_counter(), 0)

        if self._is_elevated_above_us and not self._related.closed:
            raise NoTree(explain_elevation(self._window))
        # A COM call cannot be cancelled, so none is made to an app that does not even answer a message.
        with contextlib.suppress(TimeoutError):
            if self._worker.wait_until_idle(left_s()) and self._answers(left_s()):
                finish_by = time.perf_counter() + left_s() * _READING_SHARE
                return self._worker.call(lambda: job(finish_by), left_s())
        if self._related.closed:
            raise gone(self._window)
        hint = (
            f" {explain_elevation(self._window, certain=False)}" if self._is_elevated_above_us is None else ""
        )
        raise NotAnswering(
            f"{self._window.process or 'The app'} ({self._window.title!r}) did not answer within "
            f"{round(timeout_s, 1):g} s: it is frozen or busy. Try again when it responds.{hint}"
        )

    def _answers(self, timeout_s: float) -> bool:
        timeout_ms = max(round(timeout_s * 1000), 1)
        if self._related.closed:
            return False
        return (
            send_message(self._window.handle, _WM_NULL, flags=SMTO_ERRORONEXIT, timeout_ms=timeout_ms)
            is not None
        )

    def _read(self, budget: Budget, deadline: float) -> Node:
        root = self._readers.attempt(
            lambda reader: self._read_with_related(reader, budget, deadline),
            excused=lambda: self._related.closed,
        )
        if is_empty(root):
            raise NoTree(
                f"{self._window.process or 'The app'} ({root.name!r}) publishes no controls to screen readers. "
                "If it is a Chromium or Electron app, start it with --force-renderer-accessibility."
            )
        if _shows_controls(root):
            self._has_controls = True
        elif root.cut == "time":
            raise TimeoutError
        return root

    def _read_with_related(self, reader: Reader, budget: Budget, deadline: float) -> Node:
        above = self._related.shown_above()
        nodes_left = budget.max_nodes

        def read(handle: int, max_depth: int, max_nodes: int) -> Node:
            timeout_s = deadline - time.perf_counter()
            part = replace(budget, max_nodes=max(max_nodes, 1), max_depth=max_depth, timeout_s=timeout_s)
            node = tidy(reader.read(handle, part, set(above) - {handle}))
            return _as_window(with_drawn_labels(node, client_area_of(handle)), handle)

        # Dialogs and menus matter most, so they are read first, before a budget can run out.
        extras: list[Node] = []
        for top in above if budget.max_depth else ():
            with _unless_it_closed(top):
                extra = read(top, budget.max_depth - 1, nodes_left - 1)
                # A window that closed meanwhile is left out, because only pieces of it may have been read.
                if is_shown(top):
                    extras.append(extra)
                    nodes_left -= sum(1 for _ in extra.walk())
        root = read(self._window.handle, budget.max_depth, nodes_left)
        if self._related.closed:
            raise TimeoutError
        return replace(
            root,
            control_type="Window",
            children=(*root.children, *(replace(node, cut=None) for node in extras if node.children)),
            children_omitted=root.children_omitted or bool(above and not budget.max_depth),
            cut=next((node.cut for node in (root, *extras) if node.cut), None),
        )


def _as_window(node: Node, handle: int) -> Node:
    """Set a window's title, bounds and modality from Win32. Readers give the client area or include the
    invisible border, and know little of modality."""
    window = describe(handle)
    if window is None or is_xaml_pop_up(handle) or not (window.title or is_application_window(handle)):
        return node
    states = {*node.states, *(["modal"] if window.modal else [])}
    return replace(
        node,
        name=window.title,
        control_type="Window",
        rect=window.rect,
        states=tuple(sorted(states)),
        title_bar_px=max(client_area_of(handle).y - window.rect.y, 0),
    )


@contextlib.contextmanager
def _unless_it_closed(handle: int) -> Iterator[None]:
    """Ignore a reader's failure if the window that it was reading has closed."""
    try:
        yield
    except OSError as failure:
        if isinstance(failure, TimeoutError) or is_shown(handle):
            raise


def _shows_controls(root: Node) -> bool:
    return any(node.control_type not in _GENERIC_TYPES for node in _content(root))


def is_empty(root: Node) -> bool:
    """Whether it was read whole, and still has no controls."""
    return not (root.cut or _shows_controls(root) or any(node.children_omitted for node in _content(root)))


def _content(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        if child.control_type not in _FRAME_TYPES:
            yield from _content(child)


def with_drawn_labels(window: Node, client_area: Rect) -> Node:
    """Give a window that draws its own labels a canvas behind its controls, so that they are read from pixels.

    Without it, the tree would seem to say that such a text is not there.
    """
    if not (window.children and any(_DRAWS_ITS_LABELS.match(node.class_name) for node in window.walk())):
        return window
    canvas = replace(blank_node("Pane"), class_name=BETWEEN_CONTROLS, rect=client_area)
    return replace(window, children=(*window.children, canvas))


def tidy(node: Node) -> Node:
    """Label the unnamed fields, put WinForms controls into reading order, and blank their empty cells."""
    if node.control_type in GRID_TYPES and node.class_name.startswith(_WINFORMS):
        node = _without_placeholders(replace(node, name="") if node.name == _UNNAMED_GRID else node)
    if not node.children:
        return node
    children = [tidy(child) for child in node.children]
    if node.control_type in _GENERIC_TYPES:
        children = [_labelled(child, children) for child in children]
        if node.class_name.startswith(_WINFORMS):  # the WinForms designer lists controls in reverse order
            children = _in_reading_order(children)
    return replace(node, children=tuple(children))


def _without_placeholders(node: Node) -> Node:
    """An empty cell that is a button has the placeholder as its caption."""
    return replace(
        node,
        name="" if node.name in _EMPTY_CELLS else node.name,
        value="" if node.value in _EMPTY_CELLS else node.value,
        children=tuple(map(_without_placeholders, node.children)),
    )


def _labelled(field: Node, siblings: Sequence[Node]) -> Node:
    """A field without a name takes the nearest text to its left, or else the one right above it."""
    if field.name or field.control_type not in _LABELLED_TYPES or (box := field.rect) is None:
        return field
    texts = [(node.rect, node.name) for node in siblings if node.control_type == "Text" and node.rect]
    beside = [(rect.x, name) for rect, name in texts if rect.x < box.x and _share_a_line(rect, box)]
    over = Rect(box.x, box.y - box.h, box.w, box.h)
    above = [(rect.y, name) for rect, name in texts if rect.intersection(over)]
    return replace(field, name=max(beside or above, default=(0, ""))[1])


def _share_a_line(one: Rect, other: Rect) -> bool:
    return one.y <= other.y + other.h // 2 < one.bottom or other.y <= one.y + one.h // 2 < other.bottom


def _in_reading_order(nodes: Sequence[Node]) -> list[Node]:
    lines: list[list[tuple[Rect, Node]]] = []
    for rect, node in sorted(((n.rect, n) for n in nodes if n.rect), key=lambda placed: placed[0].y):
        if not lines or not all(_share_a_line(rect, other) for other, _ in lines[-1]):
            lines.append([])
        lines[-1].append((rect, node))
    placed = [node for line in lines for _, node in sorted(line, key=lambda placed: placed[0].x)]
    return placed + [node for node in nodes if not node.rect]
