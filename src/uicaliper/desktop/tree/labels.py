"""What a person calls a control that has no name: a text inside it or beside it, its tooltip, or its parent's name."""

from collections.abc import Collection, Iterator, Sequence

from uicaliper.desktop.tree.controls import BACKGROUNDS, TEXT_FIELDS, NodePath, paths
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node

_TICKED = ("CheckBox", "RadioButton")
_LABELLED = (*TEXT_FIELDS, *_TICKED, "Slider")
_CAPTIONED = ("Button", "SplitButton", "MenuItem", "ListItem", "TreeItem", "TabItem", "Hyperlink", *_TICKED)
_BESIDE_A_FIELD = (
    "Button",
    "CheckBox",
    "Hyperlink",
    "ToolBar",
    "ScrollBar",
    "ProgressBar",
    "List",
    "ListItem",
)
_PARTS = ("Text", "Image", "Pane", "Group")
# In heights of the label. Labels that are set flush left may end far from their fields.
_FARTHEST_BEFORE, _FARTHEST_AFTER, _FARTHEST_ABOVE = 12, 1, 1
_COLONS = (":", "：")
_OVERHANG_PX = 4  # of a caption over its control
_LONGEST_LABEL = 60  # characters; more is a sentence


def label_of(path: NodePath) -> str:
    """Empty if nothing surely belongs to the control. What a field holds is never its label."""
    control = path[-1]
    if control.control_type in _PARTS:
        owner = next((node for node in path[-2:0:-1] if node.control_type not in _PARTS), None)
        # A tab holds its whole page, which is no part of its caption.
        is_inside = (
            owner and owner.rect and control.rect and boxes.encloses(owner.rect, control.rect, _OVERHANG_PX)
        )
        return _sole_caption(owner) if owner and is_inside and owner.control_type in _CAPTIONED else ""
    inside = _sole_caption(control) if control.control_type in _CAPTIONED else ""
    beside = _beside(path) if control.control_type in _LABELLED and not inside else ""
    return inside or beside or _tooltip(path) or _parents_name(path)


def labelled(root: Node) -> Iterator[tuple[str, NodePath]]:
    """Each visible control that has a label in place of a name, after that label."""
    for path in paths(root):
        control = path[-1]
        is_nameless = not control.name and control.control_type not in _PARTS
        if is_nameless and _box(control) and (label := label_of(path)):
            yield label, path


def _box(node: Node) -> Rect | None:
    return None if "offscreen" in node.states else node.rect


def _sole_caption(control: Node) -> str:
    if control.name:
        return control.name
    inner = list(control.walk())
    names = {node.name for node in inner if node.name.strip()}
    holds_data = any(node.control_type in TEXT_FIELDS for node in inner)
    return names.pop() if len(names) == 1 and not holds_data else ""


def _tooltip(path: NodePath) -> str:
    """Its own, or that of the panel which holds nothing else."""
    for depth in range(len(path) - 1, 0, -1):
        if path[depth].description or len(path[depth - 1].children) > 1:
            return path[depth].description
    return ""


def _beside(path: NodePath) -> str:
    """The nearest thing before it or above it, or after a check box, if that is a text."""
    control, box = path[-1], _box(path[-1])
    if box is None:
        return ""
    pane = next((node for node in path[-2::-1] if node.control_type in ("Window", "Menu")), path[0])
    own = {id(node) for node in (*path, *control.walk())}
    others = [
        (place, node) for node in _things_in(pane, own) if id(node) not in own and (place := _box(node))
    ]
    level = [(place, node) for place, node in others if box.y <= place.y + place.h // 2 < box.bottom]
    over = [(place, node) for place, node in others if place.x < box.right and box.x < place.right]
    sides = [
        ([(place, node) for place, node in level if place.x < box.x], _FARTHEST_BEFORE),
        ([(place, node) for place, node in over if place.y + place.h // 2 < box.y], _FARTHEST_ABOVE),
    ]
    if control.control_type in _TICKED:
        sides[1] = sides[0]
        sides[0] = [(place, node) for place, node in level if place.x > box.x], _FARTHEST_AFTER
    for side, farthest in sides:
        if side:
            place, node = min(side, key=lambda thing: boxes.gap(thing[0], box))
            is_label = node.control_type == "Text" and _reads_like_a_label(node.name)
            is_in_line = (place, node) in level or abs(place.x - box.x) <= place.h
            is_taken = (place, node) not in level and _has_value_after(place, node, others)
            if (
                is_label
                and is_in_line
                and not is_taken
                and boxes.gap(place, box) <= farthest * min(place.h, box.h)
            ):
                return node.name
    return ""


def _has_value_after(box: Rect, label: Node, things: Sequence[tuple[Rect, Node]]) -> bool:
    """As in "Discount: none", which is no label of the field under it."""
    after = [
        (place, node) for place, node in things if place.x >= box.right and boxes.share_a_row(place, box)
    ]
    if not (after and label.name.rstrip().endswith(_COLONS)):
        return False
    _, nearest = min(after, key=lambda thing: thing[0].x)
    return nearest.control_type == "Text" and not nearest.name.rstrip().endswith(_COLONS)


def _reads_like_a_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and any(map(str.isalpha, text))


def _things_in(pane: Node, around: Collection[int]) -> Iterator[Node]:
    """The controls, without their own parts, and without what lies in a dialog or a menu above them.

    A list's texts are data, so only the controls with an id in `around` are looked into, apart from panes.
    """
    for child in pane.children:
        if child.control_type in ("Window", "Menu"):
            continue
        if child.control_type in BACKGROUNDS or id(child) in around:
            yield from _things_in(child, around)
        elif child.control_type != "Text" or child.name.strip():
            yield child


def _parents_name(path: NodePath) -> str:
    """A parent names only its one control of a kind, and only if that is its main one or all that it holds."""
    kind = path[-1].control_type
    parent = next((node for node in path[-2:0:-1] if node.name), None)
    if parent is None or parent.control_type not in ("Group", "Pane", "ListItem", "Button", *TEXT_FIELDS):
        return ""
    held = [node.control_type for *_, node in paths(parent) if node.control_type not in _PARTS]
    # A dock's or a page's title says nothing about one field among its many controls.
    is_only_field = kind in TEXT_FIELDS and sum(other in TEXT_FIELDS for other in held) == 1
    is_main = held == [kind] or (is_only_field and set(held) <= {kind, *_BESIDE_A_FIELD})
    return parent.name if is_main else ""
