"""What the tree of a native Wayland window needs beyond that of an X11 one."""

import itertools
from collections.abc import Iterator, Sequence
from functools import reduce

from uicaliper.backends.atspi import gtk4
from uicaliper.backends.atspi.accessible import Accessible
from uicaliper.backends.atspi.app import AtspiApp, method
from uicaliper.backends.atspi.native_windows import handle_of, note_title_bar
from uicaliper.backends.atspi.roles import Role, State
from uicaliper.backends.native import Fit, Listed
from uicaliper.model.geometry import Rect

_POP_UP_LAYER = 5  # ATSPI_LAYER_POPUP
_WINDOW_BUTTONS = 4  # minimise, maximise, close and the window's menu


def below(top: Accessible) -> Iterator[Accessible]:
    """It and all that was read under it."""
    waiting = [top]
    while waiting:
        yield (obj := waiting.pop())
        waiting += itertools.chain(obj.children, obj.headers, *obj.rows.values())


def place(toolkit: str, tops: Sequence[Accessible], windows: Sequence[Listed]) -> float:
    """Put a window, its dialogs and then its menus on the made-up screen. Returns the window's scale."""
    listed = {one.window.handle: one for one in windows}
    scale = own.scale if (own := listed.get(handle_of(tops[0].ref))) else 1
    dx = dy = 0
    for top in tops:
        # A menu goes with the last window. Qt believes in a place that it has asked for.
        if window := listed.get(handle_of(top.ref)):
            dx, dy = (window.box.x - top.rect.x, window.box.y - top.rect.y) if top.rect else (0, 0)
            if toolkit in ("gtk", "gtk4"):
                _take_out_title_bar(top)
            if toolkit == "gtk4":
                gtk4.place(top, Fit(scale).content(window.box), (), scale)
        for obj in below(top) if toolkit == "gtk" else ():
            if obj.role == Role.MENU:
                _place_entries(obj)
        for obj in below(top) if dx or dy else ():
            obj.rect = obj.rect and obj.rect.moved(dx, dy)
    return scale


def mark_popovers(app: AtspiApp, read: Sequence[Accessible]) -> None:
    """GTK 4 lists one among the parts of any widget, with the role of a panel. Only its layer tells."""
    panels = [obj for obj in read if obj.role == Role.MENU or obj.kind in ("Pane", "Group", "Window")]
    layers = app.ask([method(obj.ref, "Component.GetLayer") for obj in panels])
    for obj, layer in zip(panels, layers, strict=True):
        obj.is_pop_up = layer == _POP_UP_LAYER


def _place_entries(menu: Accessible) -> None:
    """GTK 3's places are wrong and its entries are chosen through the tree, so each only needs a box of its own."""
    shown = [entry.rect for entry in menu.children if entry.rect and entry.states & State.SHOWING]
    if not (shown and (box := menu.rect) and menu.parent):
        return
    if menu.parent.kind in ("ComboBox", "Window"):
        menu.rect = reduce(Rect.union, shown, box)  # so that nothing has to be scrolled to
        return
    # Here the box is that of the entry which opens it, and which it may seem to cover.
    x, y = (box.x, box.bottom) if menu.parent.kind == "MenuBar" else (box.right, box.y)
    for entry in menu.children:
        entry.rect = entry.rect and entry.rect.moved(x - shown[0].x, y - shown[0].y)


def _take_out_title_bar(top: Accessible) -> None:
    """It then belongs to the frame, as on X11."""
    bar = next((child for child in top.children if _is_plain_title_bar(child, top.name)), None)
    top.children = [child for child in top.children if child is not bar]
    own, outer = bar and (bar.rect_in_window or bar.rect), top.rect_in_window or top.rect
    note_title_bar(handle_of(top.ref), own.bottom - outer.y if own and outer else 0)


def _is_plain_title_bar(bar: Accessible, title: str) -> bool:
    """GTK draws one where X11's window manager would. One that holds the app's own controls stays in the tree."""
    parts = [
        obj for obj in below(bar) if obj.complete and obj.kind not in ("Pane", "Group", "Image", "Separator")
    ]
    # The window's own buttons take no focus in GTK 3, and are a group in GTK 4.
    buttons = [
        obj
        for obj in parts
        if obj.kind == "Button"
        and (
            not obj.states & State.FOCUSABLE
            or (obj.parent and obj.parent is not bar and obj.parent.kind == "Group")
        )
    ]
    others = [(obj.kind, obj.name) for obj in parts if obj not in buttons]
    return 0 < len(buttons) <= _WINDOW_BUTTONS and others == [("Text", title)]
