"""Read a window's accessibility tree: once, at a point, or whenever it changes."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from uicaliper.desktop import connect
from uicaliper.desktop.tree.addresses import with_masked_addresses, with_masked_page_address
from uicaliper.desktop.tree.cells import tables_in
from uicaliper.desktop.tree.controls import hit_test, to_depth
from uicaliper.desktop.tree.passwords import masked_tree
from uicaliper.desktop.tree.secret_fields import TreeWithSecretFields
from uicaliper.desktop.tree.secrets import SecretFields, with_secrets_marked, without_typed_text
from uicaliper.desktop.tree.window_use import WindowUse
from uicaliper.model.errors import NoTree, WindowGone, WindowNotFound
from uicaliper.model.node import Node
from uicaliper.model.ports import DEEPEST, SCREENFUL_ROWS, Budget, NotAnswering, Tree
from uicaliper.model.window import Window

log = logging.getLogger(__name__)

# Between reads while a new window has no tree yet.
_START_UP_RETRY_S = 0.1
# Reads every cell that a frame of the window can show.
VISIBLE_ROWS = Budget(max_rows=SCREENFUL_ROWS)

# One action makes the app announce a burst of changes. The read waits this long for the burst to end.
_BURST_S = 0.02
# The app answers on its own UI thread. Pausing this many times as long as a read took leaves that mostly free.
_PAUSE_PER_READ_TIME = 2
_LONGEST_PAUSE_S = 2.0
# How long a request to stop can go unnoticed.
_STOP_CHECK_S = 0.1
# An app can put its window up a moment before it publishes its tree.
START_UP_S = 1.5
# Between reads while the app has no tree, or does not answer.
_RETRY_S = 0.25
# The read after a request to stop gets this long, so that a frozen app does not hold up the stop. An app that
# answered the read before it gets the usual time, since it may only be slow.
_LAST_READ_TIMEOUT_S = 1.0

# The limits on reading cells. A spreadsheet that fills a 1920x1080 screen shows about 1,100.
_MOST_CELLS = 1500
# With slower reads, changes would be credited to later steps, which is worse than not naming a clicked cell.
_LONGEST_READ_S = 1.0
_MOST_TRIES = 3  # in a row, since an app may be busy for a moment


class TreeRead(NamedTuple):
    began: float
    ended: float
    root: Node | None
    """None if the read gave the same tree as the one before."""
    is_whole: bool
    """It did not run out of time."""


def open_tree(window: Window, backend: str = "auto") -> Tree:
    """The back end's tree, in which the plain fields that show a password are marked."""
    return TreeWithSecretFields(connect.open_tree(window, backend))


def read_tree(window: Window, budget: Budget | None = None, *, backend: str = "auto") -> Node:
    """As the back end gives it, which may include secrets. Waits a moment for a new window to get its tree."""
    give_up_at = time.perf_counter() + START_UP_S
    with closing(open_tree(window, backend)) as tree:
        while True:
            try:
                return tree.read(budget or Budget())
            except NoTree:
                if time.perf_counter() > give_up_at:
                    raise
                time.sleep(_START_UP_RETRY_S)


def read_tree_to_print(window: Window, budget: Budget, *, backend: str = "auto") -> Node:
    """Without the text of any field or cell that is named like a password, even if it is on show."""
    return with_masked_page_address(with_secrets_marked(read_tree(window, budget, backend=backend)))


def tree_to_depth(window: Window, depth: int | None, *, backend: str = "auto") -> Node:
    # A paragraph takes its text from its children, so one more level is read than is kept.
    budget = Budget(max_depth=DEEPEST if depth is None else depth + 1)
    root = masked_tree(read_tree_to_print(window, budget, backend=backend))
    if root.cut:
        log.warning("The window is too large or too slow to read whole; `childrenOmitted` marks the gaps.")
    return root if depth is None else to_depth(root, depth)


def controls_at(window: Window, x: int, y: int, *, backend: str = "auto") -> tuple[Node, ...]:
    """From the window down to the control at a point of the screen."""
    chain = hit_test(masked_tree(read_tree_to_print(window, VISIBLE_ROWS, backend=backend)), x, y)
    if not chain:
        rect = window.rect
        raise WindowNotFound(
            f"{window.title!r} has nothing at {x},{y}. The point is in screen pixels, and the window spans "
            f"{rect.x},{rect.y} to {rect.right - 1},{rect.bottom - 1}."
        )
    return chain


def watch_tree(
    window: Window,
    stop: threading.Event,
    *,
    interval_s: float = 1.0,
    backend: str = "auto",
    cells: bool = False,
    use: WindowUse | None = None,
) -> Iterator[TreeRead]:
    """Each read of the tree. It has the tree, without secrets, at the start and whenever that has changed.

    Ends when the window closes or, after one last read, when `stop` is set. A frozen app is only a warning.
    Raises `NoTree` if the app has none. `interval_s` is the longest time between reads.
    With `cells`, tables have their rows where that is cheap. Iterate on one thread.

    A caller who tells of the window's `use` gets a read whenever it has come to rest. In return, a slow app is
    read less often in between, and an idle one seldom. To end that sleep, note a use after setting `stop`.
    """
    secrets = SecretFields()
    with closing(open_tree(window, backend)) as tree:
        for read in _reads(tree, stop, interval_s=interval_s, cells=cells, use=use):
            safe = read.root and without_typed_text(secrets.hide(read.root), everywhere=False)
            yield read._replace(root=safe and with_masked_addresses(safe))


def _reads(
    tree: Tree, stop: threading.Event, *, interval_s: float, cells: bool, use: WindowUse | None
) -> Iterator[TreeRead]:
    """Read when the app announces a change, and every `interval_s` regardless. Secrets are still in the trees."""
    last: Node | None = None
    read = CellReader(tree).read if cells else tree.read
    has_warned = False
    changed_at = time.perf_counter()
    give_up_at = changed_at + START_UP_S
    while True:
        stopping, began = stop.is_set(), time.perf_counter()
        try:
            is_hasty = stopping and (has_warned or last is None)
            root = read(Budget(timeout_s=_LAST_READ_TIMEOUT_S) if is_hasty else Budget())
        except WindowGone:
            return
        except (NotAnswering, NoTree) as error:
            if isinstance(error, NoTree) and last is None:
                if began > give_up_at or stopping:
                    raise
            elif not has_warned:
                if not _still_open(tree, stop):
                    return
                log.warning("%s", error)
                has_warned = True
        else:
            has_warned = False
            # A read that ran out of time once is dropped, or it would seem that controls had vanished.
            is_partial = root.cut == "time" and last is not None and last.cut is None
            ended, is_same = time.perf_counter(), root == last
            changed_at = changed_at if is_same else ended
            if not is_partial:
                yield TreeRead(began, ended, None if is_same else root, root.cut != "time")
                last = root
        if stopping:
            return
        if use and last and not has_warned:
            if _await_rest(tree, stop, use, interval_s, last_read_at=began, changed_at=changed_at):
                changed_at = time.perf_counter()
        else:
            await_change(tree, stop, interval_s if last and not has_warned else _RETRY_S, last_read_at=began)


def _still_open(tree: Tree, stop: threading.Event) -> bool:
    """An app that is closing drops its tree just before its window, which deserves no warning."""
    stop.wait(_STOP_CHECK_S)
    try:
        tree.read(Budget(max_depth=0, timeout_s=_STOP_CHECK_S))
    except WindowGone:
        return False
    except (NotAnswering, NoTree):
        pass
    return True


def await_change(tree: Tree, stop: threading.Event, timeout_s: float, *, last_read_at: float) -> None:
    """Return when it is time to read again. `last_read_at` is when the read that has just ended began."""
    ended_at = time.perf_counter()
    deadline = ended_at + timeout_s
    while not stop.is_set() and (left_s := deadline - time.perf_counter()) > 0:
        if tree.wait(min(left_s, _STOP_CHECK_S)):
            pause_until = min(ended_at + (ended_at - last_read_at) * _PAUSE_PER_READ_TIME, deadline)
            stop.wait(max(_BURST_S, pause_until - time.perf_counter()))
            return


def _await_rest(
    tree: Tree,
    stop: threading.Event,
    use: WindowUse,
    interval_s: float,
    *,
    last_read_at: float,
    changed_at: float,
) -> bool:
    """Return when it is time to read again, with whether the app has announced a change.

    An app draws little while it answers, so back-to-back reads would keep a menu from showing on a busy machine.
    And a read that begins before the window is at rest is not known to show it.
    """
    ended_at, at_rest = time.perf_counter(), use.at_rest
    pause_s = min((ended_at - last_read_at) * _PAUSE_PER_READ_TIME, _LONGEST_PAUSE_S)
    due_at = ended_at + max(interval_s, pause_s)
    if has_changed := use.sleep_if_idle(tree, last_read_at=last_read_at, changed_at=changed_at):
        due_at = max(ended_at + pause_s, time.perf_counter() + _BURST_S)
    while not (stop.is_set() or at_rest.is_set()) and (left_s := due_at - time.perf_counter()) > 0:
        if has_changed:
            at_rest.wait(min(left_s, _STOP_CHECK_S))
        elif has_changed := tree.wait(min(left_s, _BURST_S)):
            due_at = min(due_at, max(ended_at + pause_s, time.perf_counter() + _BURST_S))
    at_rest.clear()
    return has_changed


def tree_line(root: Node, ts: str) -> dict[str, object]:
    """A line of `uia.ndjson`."""
    return {"ts": ts, **msgspec.to_builtins(root)}


class CellReader:
    """Reads a window's trees with the cells of their tables, for as long as that is cheap."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._tables: list[tuple[str, str]] = []
        self._failures = 0

    def read(self, budget: Budget) -> Node:
        """Tables that proved too costly get only their `summary`, until the window has other tables."""
        if not self._is_worth_trying:
            root = self._noted(self._tree.read(budget))
            if not self._is_worth_trying:
                return root
        with contextlib.suppress(NotAnswering):
            timeout_s = min(budget.timeout_s, _LONGEST_READ_S)
            root = self._tree.read(replace(budget, max_rows=SCREENFUL_ROWS, timeout_s=timeout_s))
            if not root.cut and _cell_count(root) <= _MOST_CELLS:
                self._failures = 0
                return self._noted(root)
        self._failures += 1
        return self._noted(self._tree.read(budget))

    @property
    def _is_worth_trying(self) -> bool:
        return bool(self._tables) and self._failures < _MOST_TRIES

    def _noted(self, root: Node) -> Node:
        """Returns `root`. If its tables are other ones than before, their cells get a new try."""
        tables = [(table.automation_id, table.name) for table in tables_in(root)]
        if tables != self._tables:
            self._tables, self._failures = tables, 0
        return root


def _cell_count(root: Node) -> int:
    return sum(len(row.children) for table in tables_in(root) for row in table.children)
