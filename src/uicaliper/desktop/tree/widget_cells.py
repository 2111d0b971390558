"""Find the cells in which Qt draws a widget, such as a button. It publishes them as empty."""

import re
from collections.abc import Iterator

from uicaliper.desktop.tree.controls import NodePath, paths
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node

_QT_CLASS = re.compile(r"Q[A-Z]\w+")
_ITEMS = ("DataItem", "ListItem", "TreeItem")
_EDGE_PX = 4  # of a cell, where its grid lines and its focus ring are
_LEAST_CONTRAST = 48  # of 255, between neighbouring pixels; no gradient is so steep


def is_qt_item(path: NodePath) -> bool:
    """Whether it is a cell or an item on which a widget may lie. Those of a drop-down have none."""
    is_item = path[-1].control_type in _ITEMS and not any(node.control_type == "ComboBox" for node in path)
    return is_item and not path[-1].children and _is_qt(path[0])


def is_blank_cell(node: Node) -> bool:
    is_cell = node.control_type in _ITEMS
    return is_cell and not (node.name or node.value or node.children or "checkable" in node.states)


def has_blank_cells(root: Node) -> bool:
    """Whether `widget_cells` may find any, which takes a picture of the window."""
    return any(_blank_cells(root))


def widget_cells(root: Node, frame: Frame) -> dict[int, Rect]:
    """By their `id`, the visible boxes of the blank cells in which something is drawn."""
    found = {}
    for cell, box in _blank_cells(root):
        seen = box.intersection(frame.rect)
        if seen and min(seen.w, seen.h) > 2 * _EDGE_PX + 1 and not any(map(seen.intersection, frame.pop_ups)):
            green = frame.rgb[seen.inset(_EDGE_PX).moved(-frame.rect.x, -frame.rect.y).slices][..., 1].astype(
                int
            )
            if abs(green[:, 1:] - green[:, :-1]).max() >= _LEAST_CONTRAST:
                found[id(cell)] = seen
    return found


def _is_qt(root: Node) -> bool:
    return any(_QT_CLASS.fullmatch(node.class_name) for node in root.walk())


def _blank_cells(root: Node) -> Iterator[tuple[Node, Rect]]:
    """Each with the part of it that its view shows."""
    if not _is_qt(root):
        return
    for *above, cell in paths(root):
        if is_blank_cell(cell) and cell.rect and "offscreen" not in cell.states:
            view = next((node.rect for node in reversed(above) if node.summary), None)
            if view and (box := cell.rect.intersection(view)):
                yield cell, box
