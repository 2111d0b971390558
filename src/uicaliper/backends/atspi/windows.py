"""Match an app's top-level objects to the target and its related windows.

AT-SPI has no window ids, so on X11 they are matched by title and bounds.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uicaliper.backends.atspi.accessible import Accessible, BasicProperties, as_rect, extents, scaled
from uicaliper.backends.atspi.app import AtspiApp, Ref, as_ref, method
from uicaliper.backends.atspi.native_windows import handle_of
from uicaliper.backends.atspi.roles import Role, State
from uicaliper.backends.native import is_native
from uicaliper.model.geometry import Rect, overlap
from uicaliper.model.window import Window, with_dialogs

# Toolkits give bounds in their own pixels and do not tell the scale, so each usual scale is tried.
_WHOLE_SCALES = (1, 2, 3)
_SCALES = (*_WHOLE_SCALES, 1.25, 1.5, 1.75, 2.25, 2.5)
# Because of frames and shadows, the toolkit's bounds for a window differ from the desktop's. They still
# overlap by at least this share.
_LEAST_OVERLAP = 0.5
_LEAST_INSIDE = 0.98  # allows for rounding


class TopLevels(NamedTuple):
    window: Accessible
    above: list[Accessible]
    """Its dialogs, then its open menus and drop-downs."""
    scale: float
    windows: dict[Ref, Window]
    """The desktop's window for each of those objects that has one."""


def find_toplevels(
    app: AtspiApp, window: Window, listed: Sequence[Window], shown: Iterable[Ref]
) -> TopLevels | None:
    """`listed` is the desktop's windows, front to back; `shown` may hold menus that the app does not list.

    Nothing below the top level is visited.
    """
    refs = app.ask_one(method(app.root, "Accessible.GetChildren")) or ()
    tops = [Accessible(ref) for answer in refs if (ref := as_ref(answer))]
    unlisted = [Accessible(ref) for ref in dict.fromkeys(shown) if all(ref != top.ref for top in tops)]
    BasicProperties(app).fill([*tops, *unlisted])
    tops += [menu for menu in unlisted if menu.role == Role.POPUP_MENU]
    for top, answer in zip(tops, app.ask([extents(top.ref) for top in tops]), strict=True):
        top.rect = as_rect(answer)
    siblings = [other for other in listed if other.pid == window.pid and other.handle != window.handle]
    position = next((n for n, other in enumerate(listed) if other.handle == window.handle), 0)
    in_front = [other for other in siblings if other in listed[:position]]
    behind = [other for other in siblings if other not in in_front]
    windows, alive = [*in_front, window, *behind], [top for top in tops if top.role is not None]
    matches = (
        _match_native(windows, alive) if is_native(window.handle) else _match(windows, alive, app.toolkit)
    )
    if window.handle not in matches:
        return None
    own, scale = matches[window.handle]
    related = with_dialogs(window.handle, siblings)
    above = [
        matches[other.handle][0] for other in reversed(siblings) if other.handle in related & matches.keys()
    ]
    # AT-SPI gives a pop-up no owner, so it is taken to belong to the app's frontmost window.
    if all(other.handle in related or other.minimised for other in in_front):
        taken = [top for top, _ in matches.values()]
        above += [top for top in tops if top not in taken and _is_open_popup(top)]
    # A minimised Chromium marks nothing as showing. Treating its controls as scrolled away keeps them in the
    # tree.
    return TopLevels(
        Accessible(own.ref, scrolls=not own.states & State.SHOWING),
        [Accessible(top.ref) for top in above],
        scale,
        {matches[other.handle][0].ref: other for other in (window, *siblings) if other.handle in matches},
    )


def still_open(app: AtspiApp, tops: Sequence[Accessible]) -> list[Accessible]:
    """Ask again about top-level objects that were read, and keep those that have not closed since."""
    again = [Accessible(top.ref) for top in tops]
    BasicProperties(app).fill(again)
    # Only a lost state counts, because a minimised window's dialogs were not showing to begin with.
    return [
        top
        for top, now in zip(tops, again, strict=True)
        if not top.states & ~now.states & (State.SHOWING | State.VISIBLE)
    ]


def _match(
    windows: Sequence[Window], tops: Sequence[Accessible], toolkit: str
) -> dict[int, tuple[Accessible, float]]:
    """Pair windows with objects, best fit first. Of two with one title and place, the active one is in front."""
    pairs = []
    for order, window in enumerate(windows):
        for top in tops:
            overlap, scale = _best_fit(window.rect, top.rect, toolkit)
            titled = bool(window.title) and top.name.startswith(window.title)
            if (titled or overlap >= _LEAST_OVERLAP) and (top.states & State.VISIBLE or window.minimised):
                rank = (overlap + titled + (top.name == window.title), -order, top.states & State.ACTIVE)
                pairs.append((rank, window.handle, top, scale if overlap >= _LEAST_OVERLAP else 1))
    matches: dict[int, tuple[Accessible, float]] = {}
    for _, handle, top, scale in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if handle not in matches and all(top is not taken for taken, _ in matches.values()):
            matches[handle] = (top, scale)
    return matches


def _match_native(
    windows: Sequence[Window], tops: Sequence[Accessible]
) -> dict[int, tuple[Accessible, float]]:
    """A native window's handle was made from its object. Its scale is the listing's to tell."""
    handles = {window.handle for window in windows}
    return {handle: (top, 1) for top in tops if (handle := handle_of(top.ref)) in handles}


def _best_fit(outer: Rect, claimed: Rect | None, toolkit: str) -> tuple[float, float]:
    """The overlap as a share of the larger rectangle, at the scale where that is highest, and that scale."""
    fits: list[tuple[float, float]] = [(0, 1)]
    for scale in _WHOLE_SCALES if toolkit == "gtk" else _SCALES:
        if claimed and (shared := outer.intersection(rect := scaled(claimed, scale))):
            # Qt's bounds always lie inside the window's frame. A scale that makes them stick out is wrong,
            # even though it may overlap a small window better than the right scale does.
            spills = toolkit == "qt" and scale != 1 and shared.area < rect.area * _LEAST_INSIDE
            fits.append((0 if spills else overlap(outer, rect), scale))
    return max(fits, key=lambda fit: fit[0])


def _is_open_popup(top: Accessible) -> bool:
    return bool(top.states & State.SHOWING) and top.rect is not None and top.role not in (None, Role.TOOL_TIP)
