"""Read an app's objects: all those below some windows, within a budget, or those at a point of a web page."""

import time
from collections.abc import Sequence
from typing import Literal

from uicaliper.backends.atspi.accessible import (
    Accessible,
    BasicProperties,
    fill_other_properties,
    holds_own_text,
    object_at,
)
from uicaliper.backends.atspi.app import AtspiApp, Ref, as_ref, method, prop
from uicaliper.backends.atspi.crowds import children_at, is_crowded, places_to_read
from uicaliper.backends.atspi.nodes import EMBEDDED
from uicaliper.backends.atspi.roles import Role, State
from uicaliper.backends.atspi.tables import is_table, list_cells
from uicaliper.model.ports import DEEPEST, Budget

# How many objects are read together. They are taken from the front of the queue, so what a budget cuts off is
# the end of the window.
_BATCH = 256
# A browser's cache holds every page whole, and sending 70,000 objects blocks the browser for seconds. So we
# load it only after meeting this many objects, and not if one of them has a huge number of children.
_BROWSERS = ("chromium", "gecko")
_LEAST_FOR_CACHE = 300
_HUGE_CHILD_COUNT = 2000

# Chromium answers a hit test at once with a guess, and meanwhile asks the page for the exact answer. No event
# says when that has arrived, so we ask again until the answer stops changing.
_ASK_AGAIN_S = 0.03
_MOST_ASKS = 6
_PLAIN = ("Group", "Pane", "Text", "Image")
# These tags have a click action but are no buttons: they pass the click on, or listen for the whole page.
_NO_BUTTONS = ("label", "body", "html")


class Walk:
    """One read of the objects below some top-level windows, many objects at a time."""

    def __init__(self, app: AtspiApp, budget: Budget) -> None:
        self._app, self._budget = app, budget
        self._basics = BasicProperties(app)
        self._seen: set[Ref] = set()
        self._met_huge_parent = self._skipped_children = False
        self._places: dict[Accessible, tuple[Ref, int]] = {}  # of the children that have no ref yet
        self.read: list[Accessible] = []

    def run(self, tops: Sequence[Accessible]) -> Literal["nodes", "time"] | None:
        """Fill in `tops` and what is below them. Returns the budget that ran out, if one did."""
        waiting = list(tops)
        try:
            while waiting:
                room = min(_BATCH, self._budget.max_nodes - len(self.read))
                if room <= 0:
                    return self._give_up(waiting, "nodes")
                waiting[:room] = self._read(waiting[:room], len(waiting))
        except TimeoutError:
            return self._give_up(waiting, "time")
        return "nodes" if self._skipped_children else None

    @staticmethod
    def _give_up(waiting: Sequence[Accessible], reason: Literal["nodes", "time"]) -> Literal["nodes", "time"]:
        for obj in waiting:
            if obj.parent:
                obj.parent.omitted = True
        return reason

    def _read(self, batch: Sequence[Accessible], waiting: int) -> list[Accessible]:
        """Read one batch of objects. Returns their children, in order."""
        if not self._basics.asked_for_cache and self._should_load_cache(waiting):
            self._basics.load_cache()
        self._look_up([obj for obj in batch if obj in self._places])
        # Skip objects that were already met: an open menu is listed both under its bar and as a window, and a
        # merged cell at every position that it covers.
        fresh = []
        for obj in batch:
            if obj.ref not in self._seen:
                self._seen.add(obj.ref)
                fresh.append(obj)
        self._basics.fill(fresh)
        shown = [obj for obj in fresh if _is_shown(obj)]
        fill_other_properties(self._app, shown, self._budget.max_value_chars)
        shown = [obj for obj in shown if not _is_unplaced(obj)]
        self._met_huge_parent |= any(obj.child_count > _HUGE_CHILD_COUNT for obj in shown)
        below = self._list_children(shown)
        for obj in shown:
            obj.complete = True
        self.read += shown
        return below

    def _look_up(self, children: Sequence[Accessible]) -> None:
        """One that has gone keeps its parent's ref, and so is skipped."""
        refs = children_at(self._app, [self._places.pop(child) for child in children])
        for child, ref in zip(children, refs, strict=True):
            child.ref = ref or child.ref

    def _should_load_cache(self, waiting: int) -> bool:
        if self._app.toolkit not in _BROWSERS:
            return True
        return len(self._seen) + waiting > _LEAST_FOR_CACHE and not self._met_huge_parent

    def _list_children(self, parents: Sequence[Accessible]) -> list[Accessible]:
        below: dict[Accessible, list[Accessible]] = {}
        unlisted = []
        for parent in parents:
            at_limit = parent.depth >= min(self._budget.max_depth, DEEPEST)
            if is_table(parent):
                below[parent] = list_cells(self._app, parent, 0 if at_limit else self._rows_allowed(parent))
            elif parent.child_count <= 0 or _is_leaf(parent):
                continue
            elif at_limit or (
                parent.states & State.MANAGES_DESCENDANTS and parent.child_count > _HUGE_CHILD_COUNT
            ):
                parent.omitted = True
            elif (refs := self._basics.cached_children(parent)) is not None:
                parent.children = [parent.child(ref) for ref in refs]
            elif is_crowded(self._app, parent):
                self._list_crowd(parent)
            else:
                unlisted.append(parent)
        answers = self._app.ask([method(parent.ref, "Accessible.GetChildren") for parent in unlisted])
        for parent, answer in zip(unlisted, answers, strict=True):
            parent.children = [parent.child(ref) for child in answer or () if (ref := as_ref(child))]
        return [child for parent in parents for child in below.get(parent, parent.children)]

    def _list_crowd(self, parent: Accessible) -> None:
        places = places_to_read(self._app, parent, self._budget)
        parent.children = [parent.child(parent.ref) for _ in places]
        for child, index in zip(parent.children, places, strict=True):
            self._places[child] = parent.ref, index
        parent.is_crowded, parent.omitted = True, len(places) < parent.child_count
        self._skipped_children |= parent.omitted

    def _rows_allowed(self, table: Accessible) -> int:
        return self._budget.max_rows if table.kind == "DataGrid" else self._budget.max_list_rows


def objects_at(app: AtspiApp, page: Accessible, x: int, y: int) -> list[Accessible]:
    """The object at a point of a page, then its ancestors up to the page. One with a click handler is a
    button.

    On a page, the order of the tree says nothing about what is on top, so the browser must be asked. Qt and
    GTK are not asked, because they answer with the first child whose box holds the point, covered or not.
    """
    chain: list[Accessible] = []
    ref = _hit(app, page.ref, x, y)
    while ref and len(chain) < DEEPEST:
        chain.append(page.child(ref))
        ref = None if ref == page.ref else as_ref(app.ask_one(prop(ref, "Accessible.Parent")))
    BasicProperties(app).fill(chain)
    chain = [obj for obj in chain if obj.role is not None]
    fill_other_properties(app, chain, 1)
    plain = [each for each in chain if each.kind in _PLAIN and each.attributes.get("tag") not in _NO_BUTTONS]
    actions = app.ask([method(obj.ref, "Action.GetName", "i", 0) for obj in plain])
    for obj, action in zip(plain, actions, strict=True):
        if action == "click":
            obj.role = Role.PUSH_BUTTON
    return chain


def _is_leaf(obj: Accessible) -> bool:
    if obj.kind == "ComboBox" and obj.in_page and obj.text and not obj.states & State.EXPANDED:
        return True  # Firefox marks the options of a closed drop-down as showing
    is_rich = EMBEDDED in (obj.text or "")
    return obj.role == Role.PASSWORD or (holds_own_text(obj) and obj.in_page and not is_rich)


def _is_shown(obj: Accessible) -> bool:
    if obj.role is None:
        return False
    if obj.parent is None or obj.is_cell or obj.states & State.SHOWING:
        return True
    return obj.scrolls and bool(obj.states & State.VISIBLE) and obj.kind != "ScrollBar"


def _is_unplaced(obj: Accessible) -> bool:
    """Whether a widget is not drawn at all. One that is only scrolled away is not showing either, but has
    bounds."""
    exempt = obj.parent is None or obj.is_cell or obj.in_page
    return not (exempt or obj.states & State.SHOWING or obj.rect)


def _hit(app: AtspiApp, page: Ref, x: int, y: int) -> Ref | None:
    """Ask until two answers in a row agree, not counting the first, which is only a guess."""
    answers = []
    for _ in range(_MOST_ASKS):
        answers.append(as_ref(app.ask_one(object_at(page, x, y))))
        if len(answers) > 2 and answers[-1] == answers[-2]:
            break
        time.sleep(_ASK_AGAIN_S)
    return answers[-1]
