"""Mend what Java's bridge, java-atk-wrapper, gets wrong.

It adds a control's bounds to the place of its *accessible* parent, which is not always what holds it: a menu's entries
count from the menu's title, a drop-down's list from the drop-down, and a dialog from its owner.
"""

from collections.abc import Sequence

from uicaliper.backends.atspi.accessible import Accessible, as_rect
from uicaliper.backends.atspi.app import AtspiApp, method
from uicaliper.backends.atspi.roles import Role

TOOLKIT = "j2se-access-bridge"
_PARENT = 2  # ATSPI_COORD_TYPE_PARENT
_BORDER_PX = 4  # of a scroll pane, at most


def mend(app: AtspiApp, objects: Sequence[Accessible]) -> None:
    """`objects` are all that were read, each after its parent."""
    _place_menus(app, objects)
    _place_drop_downs(app, objects)
    for obj in objects:
        # All titles of a table are one label, which has the text that it drew last.
        if len(obj.headers) > 1 and len({title.name for title in obj.headers}) == 1:
            for title in obj.headers:
                title.name, title.text = "", None
        # Inner windows are listed front to back, and in our trees what comes later lies on top.
        inner = [child for child in obj.children if child.kind == "Window"]
        obj.children = [inner.pop() if child.kind == "Window" else child for child in obj.children]


def _place_menus(app: AtspiApp, objects: Sequence[Accessible]) -> None:
    parts = [obj for obj in objects if obj.parent and Role.POPUP_MENU in (obj.role, obj.parent.role)]
    answers = app.ask([method(obj.ref, "Component.GetExtents", "u", _PARENT) for obj in parts])
    for obj, answer in zip(parts, answers, strict=True):
        own, outer = as_rect(answer), obj.parent and obj.parent.rect
        # An older bridge knows no such coordinates, and answers with others.
        if own and outer and outer.intersection(box := own.moved(outer.x, outer.y)) == box:
            obj.rect = box
    for obj in objects:
        if obj.parent and obj.parent.role == Role.MENU:
            obj.rect = None  # met under the title and not in the menu. No box is better than a wrong one.


def _place_drop_downs(app: AtspiApp, objects: Sequence[Accessible]) -> None:
    """A drop-down's menu and its scroll pane claim the place of the drop-down. What the pane holds knows better."""
    for pane in objects:
        menu = pane.parent
        if pane.role != Role.SCROLL_PANE or not (menu and menu.role == Role.POPUP_MENU and pane.children):
            continue
        view = pane.children[0]
        own = as_rect(app.ask_one(method(view.ref, "Component.GetExtents", "u", _PARENT)))
        if own and view.rect and pane.rect and menu.rect and max(own.x, own.y) <= _BORDER_PX:
            dx, dy = view.rect.x - own.x - pane.rect.x, view.rect.y - own.y - pane.rect.y
            pane.rect, menu.rect = pane.rect.moved(dx, dy), menu.rect.moved(dx, dy)
