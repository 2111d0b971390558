"""What GNOME Shell's own tree tells of the screen. It has a box for each window and pop-up, but not whose they are."""

from collections.abc import Sequence
from typing import NamedTuple

from uicaliper.backends.atspi.accessible import as_rect, extents
from uicaliper.backends.atspi.app import ROOT_PATH, AtspiApp, Ref, apps_by_pid, as_ref, method, prop
from uicaliper.backends.atspi.roles import State
from uicaliper.backends.dbus import BusConnection
from uicaliper.backends.processes import process_name
from uicaliper.model.geometry import Rect

_WINDOWS, _WINDOW = "Window group", "Wayland window"  # these names are never translated


class Stage(NamedTuple):
    boxes: Sequence[Rect]
    """Of the native windows and pop-ups that are on show, with their shadows, from back to front."""
    is_grabbed: bool
    """Whether a pop-up takes all input, as a menu does."""


class _Actor(NamedTuple):
    ref: Ref
    name: str
    box: Rect | None
    has_children: bool


def read_stage(bus: BusConnection, app: AtspiApp) -> Stage | None:
    """None on another desktop, and where the shell's tree has another shape. `app` only carries the calls."""
    shells = [
        name for pid, name in apps_by_pid(bus, app.deadline).items() if process_name(pid) == "gnome-shell"
    ]
    stages = _shown_in(app, [(name, ROOT_PATH) for name in shells])
    layers = _shown_in(app, [stage.ref for stage in stages])
    groups = [part.ref for part in _shown_in(app, [layer.ref for layer in layers]) if part.name == _WINDOWS]
    boxes = [window.box for window in _shown_in(app, groups) if window.name == _WINDOW and window.box]
    # The shell holds a grab by an empty layer.
    return Stage(boxes, any(not (layer.box or layer.has_children) for layer in layers)) if boxes else None


def _shown_in(app: AtspiApp, parents: Sequence[Ref]) -> list[_Actor]:
    lists = app.ask([method(parent, "Accessible.GetChildren") for parent in parents])
    refs = [ref for children in lists for child in children or () if (ref := as_ref(child))]
    questions = (
        (
            method(ref, "Accessible.GetState"),
            prop(ref, "Accessible.Name"),
            extents(ref),
            prop(ref, "Accessible.ChildCount"),
        )
        for ref in refs
    )
    answers = iter(app.ask([call for calls in questions for call in calls]))
    return [
        _Actor(ref, name or "", as_rect(box), bool(count))
        for ref, states, name, box, count in zip(refs, *[answers] * 4, strict=True)
        if states and states[0] & State.SHOWING
    ]
