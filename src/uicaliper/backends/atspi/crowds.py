"""Choose which children to read of a parent that has thousands, in the toolkits where that is slow.

To give one child, Qt builds the list of them all, and it does so again to name a field. GTK 4 counts its way to each.
No call avoids that, so listing all children takes time by the square of their number, and blocks the app meanwhile.
"""

from bisect import bisect_left
from collections.abc import Sequence

from uicaliper.backends.atspi.accessible import Accessible, as_rect, extents_in_window
from uicaliper.backends.atspi.app import AtspiApp, Ref, as_ref, method
from uicaliper.model.ports import Budget

_SLOW_TOOLKITS = ("qt", "gtk4")
# More children than this are asked for one by one, so that a read which runs out of time keeps those that it got.
_MOST_IN_ONE_CALL = 1000
# Reading this many takes about half of a read's time. Of more, only a run is read, as of a long list.
_MOST_READ_WHOLE = 2500
_CONTROLS_PER_ROW = 8  # of that run, for each row that the budget allows a list


def is_crowded(app: AtspiApp, parent: Accessible) -> bool:
    return app.toolkit in _SLOW_TOOLKITS and not parent.in_page and parent.child_count > _MOST_IN_ONE_CALL


def places_to_read(app: AtspiApp, parent: Accessible, budget: Budget) -> range:
    """The indexes of all its children, or of a run from the first that is scrolled into view."""
    count, most = parent.child_count, budget.max_list_rows * _CONTROLS_PER_ROW
    if count <= max(most, _MOST_READ_WHOLE):
        return range(count)
    first = min(_first_in_view(app, parent), count - most)
    return range(first, first + most)


def children_at(app: AtspiApp, places: Sequence[tuple[Ref, int]]) -> list[Ref | None]:
    calls = [method(parent, "Accessible.GetChildAtIndex", "i", index) for parent, index in places]
    return [as_ref(answer) for answer in app.ask(calls)]


def _first_in_view(app: AtspiApp, parent: Accessible) -> int:
    """Assumes that children are listed from top to bottom or, in a strip, from left to right."""
    whole = as_rect(app.ask_one(extents_in_window(parent.ref)))
    if whole is None or min(whole.x, whole.y) >= 0:
        return 0

    def is_reached(index: int) -> bool:
        (child,) = children_at(app, [(parent.ref, index)])
        rect = as_rect(app.ask_one(extents_in_window(child))) if child else None
        return rect is None or (rect.bottom if whole.y < 0 else rect.right) > 0

    return bisect_left(range(parent.child_count), True, key=is_reached)
