"""What a person calls a control that has no name: a text inside it or beside it, its tooltip, or its parent's name."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import BACKGROUNDS, TEXT_FIELDS, NodePath, is_switch, paths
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
_AROUND = 4  # siblings on each side of a control, which show whose a label is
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
    beside = _beside(path) if takes_label(control) and not inside else ""
    return inside or beside or _tooltip(path) or _parents_name(path)


def takes_label(control: Node) -> bool:
    return control.control_type in _LABELLED or is_switch(control)


def label_among(parent: Node, index: int) -> str:
    """The label of a child that has no name, if that is the text right before it. This is fast enough for all."""
    control, before = parent.children[index], parent.children[index - 1]
    if control.name or not (index and takes_label(control) and before.control_type == "Text"):
        return ""
    around = replace(parent, children=parent.children[max(index - _AROUND, 0) : index + _AROUND + 1])
    is_plain = not (before.heading_level or before.children)
    return before.name if is_plain and _beside((around, control)) == before.name else ""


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
    control, box = path[-1], path[-1].rect
    if box is None:
        return ""
    # What is scrolled away may have a box among the controls of another pane.
    is_away = "offscreen" in control.states
    panes = (node for node in path[-2::-1] if is_away or node.control_type in ("Window", "Menu"))
    own = {id(node) for node in (*path, *control.walk())}
    others = [
        (place, node)
        for node in _things_in(next(panes, path[0]), own)
        if id(node) not in own and (place := node.rect if is_away else _box(node))
    ]
    level = [(place, node) for place, node in others if box.y <= place.y + place.h // 2 < box.bottom]
    over = [(place, node) for place, node in others if boxes.share_a_column(place, box)]
    sides = [
        ([(place, node) for place, node in level if place.x < box.x], _FARTHEST_BEFORE),
        ([(place, node) for place, node in over if place.y + place.h // 2 < box.y], _FARTHEST_ABOVE),
    ]
    if control.control_type in _TICKED or is_switch(control):
        after = [(place, node) for place, node in level if place.x > box.x]
        sides = [(after, _FARTHEST_AFTER), sides[0]]
        # A line that begins with a text and ends with such a control has its labels first.
        first, *_, last = (node for _, node in sorted([(box, control)] * 2 + level, key=lambda t: t[0].x))
        if first.control_type == "Text" and (is_switch(control) or _is_bare(last)):
            sides.reverse()
    for side, farthest in sides:
        if side:
            place, node = min(side, key=lambda thing: boxes.gap(thing[0], box))
            is_label = node.control_type == "Text" and _reads_like_a_label(node.name)
            is_in_line = (place, node) in level or abs(place.x - box.x) <= place.h
            is_taken = (place, node) not in level and not _is_for_the_line_below(place, node, control, others)
            if (
                is_label
                and is_in_line
                and not is_taken
                and boxes.gap(place, box) <= farthest * min(place.h, box.h)
            ):
                return node.name
    return ""


def _is_for_the_line_below(box: Rect, label: Node, field: Node, things: Sequence[tuple[Rect, Node]]) -> bool:
    """Not if its own line has what it names, as "Discount: none" has. Nor if the field has another name."""
    has_colon = label.name.rstrip().endswith(_COLONS)
    if field.name not in ("", field.value, label.name) and not has_colon:
        return False
    after = [
        (place, node)
        for place, node in things
        if place.x >= box.right - _OVERHANG_PX and box.y <= place.y + place.h // 2 < box.bottom
    ]
    if not after:
        return True
    _, nearest = min(after, key=lambda thing: thing[0].x)
    if nearest.control_type == "Text":
        return not has_colon or nearest.name.rstrip().endswith(_COLONS)
    return not (_is_bare(nearest) or (takes_label(nearest) and nearest.name == label.name))


def _is_bare(control: Node) -> bool:
    """Whether it needs a label."""
    return takes_label(control) and not control.name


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
