"""Find the open menus in the tree of a native Wayland window. Each is a surface of its own, which its picture lacks."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node

_OPENERS = ("MenuItem", "Button", "ComboBox")
_ENTRIES = (*_OPENERS, "CheckBox", "RadioButton", "Hyperlink", "ListItem", "DataItem", "Edit", "Spinner")


class OpenMenu(NamedTuple):
    """Also a drop-down list, a popover or a list of completions."""

    box: Rect
    holder: Node
    parts: Sequence[Node]

    def entries(self) -> list[Node]:
        """With those of its open submenus."""
        nodes = (node for part in self.parts for node in part.walk())
        return [node for node in nodes if node.control_type in _ENTRIES and _is_shown(node)]

    def entry_at(self, x: int, y: int) -> Node | None:
        return next((node for node in reversed(self.entries()) if _contains(node, x, y)), None)


def menus_in(root: Node, dialogs: Sequence[Rect] = ()) -> Iterator[OpenMenu]:
    """A submenu comes after its menu."""
    for holder in root.walk():
        shown = [child for child in holder.children if _is_shown(child)]
        menus = [child for child in shown if child.control_type == "Menu" and child.children]
        for menu in menus:
            if box := menu.rect or holder.rect:  # early GTK 4 gives it no place
                yield OpenMenu(box, holder, menu.children)
        if holder.control_type in _OPENERS and holder.rect:
            # What a control has opened is a child that reaches beyond it.
            parts = [child for child in shown if child not in menus and _sticks_out(child, holder.rect)]
            if boxes := [part.rect for part in parts if part.rect]:
                yield OpenMenu(reduce(Rect.union, boxes), holder, parts)
        # GTK 3 shows a field's completions in a window with no name.
        is_bare = holder.control_type == "Window" and holder is not root and not (holder.name or menus)
        if is_bare and shown and holder.rect and not any(map(holder.rect.intersection, dialogs)):
            yield OpenMenu(holder.rect, root, shown)


def is_on_opener(root: Node, menus: Sequence[OpenMenu], x: int, y: int) -> bool:
    """Whether the point is on a menu bar, or on a button that has opened one of the menus."""
    bars = (node for node in root.walk() if node.control_type == "MenuBar" and _is_shown(node))
    buttons = (menu.holder for menu in menus if menu.holder.control_type == "Button")
    return any(_contains(node, x, y) for node in (*bars, *buttons))


def is_in_drop_down(root: Node, entry: Node) -> bool:
    drop_downs = (node for node in root.walk() if node.control_type == "ComboBox")
    return any(part.identity == entry.identity for node in drop_downs for part in node.walk())


def lights_another(menu: OpenMenu, x: int, y: int) -> bool:
    """With the pointer sent to the point: whether the app shows it on another entry than the one that is there."""
    entry = menu.entry_at(x, y)
    lit = [part for part in menu.parts if {"focused", "selected"} & {*part.states}]
    return bool(entry and entry.control_type == "MenuItem" and lit and entry not in lit)


def _is_shown(node: Node) -> bool:
    return "offscreen" not in node.states


def _contains(node: Node, x: int, y: int) -> bool:
    return node.rect is not None and node.rect.contains(x, y)


def _sticks_out(child: Node, parent: Rect) -> bool:
    if child.rect is None:
        return False
    shared = child.rect.intersection(parent)
    return shared is None or 2 * shared.area <= child.rect.area
