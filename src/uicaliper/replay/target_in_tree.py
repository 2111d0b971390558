"""Find a control in a live tree: the one that was recorded, or the one that a test names."""

import difflib
import functools
import math
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from uicaliper.desktop.tree.cells import cell_on, is_table, tables_in
from uicaliper.desktop.tree.controls import BACKGROUNDS, TEXT_FIELDS, NodePath, caption_of, dialog_of, paths
from uicaliper.desktop.tree.labels import labelled
from uicaliper.model.geometry import Rect
from uicaliper.model.node import DESCRIBED_TYPES, GRID_TYPES, Node
from uicaliper.model.steps import StepCell, StepTarget
from uicaliper.replay.results import Point
from uicaliper.replay.target_namesakes import same_control, same_table_row

TICKED = ("CheckBox", "RadioButton")
_NO_POSITIONS = (
    "The app's toolkit gives no positions for its controls, so none is found by name. Click by point."
)

_CAPTIONS = ("Text", "Image", *BACKGROUNDS)  # a field's label has the field's name, and is not what is meant
# A cell may have the name of the button in it, and a column's title that of a field elsewhere in the form.
_CELLS = ("DataItem", "HeaderItem")
# With a name or an id, these are found by it. A table's text is data, and a button's only describes it.
_FOUND_DESPITE_TEXT = (*GRID_TYPES, *TEXT_FIELDS, *DESCRIBED_TYPES)
_WITH_ARROWS = ("Spinner", "ComboBox", "SplitButton")
_MOST_CANDIDATES = 3  # that a message offers in place of a missing control
_HIDDEN_PX = 4  # a web page hides an input by shrinking it to this size or less
_ROW_TICK_PX = 12  # from the left end of an item: inside its box at a scale of 100% as at 200%
_SAME_ROLE_BONUS = 0.5  # added to the likeness of two names, which runs from 0 to 1


def has_identity(target: StepTarget | None) -> bool:
    """Whether it can be found in a tree. A pane's name will not do, being a heading that changes with the data."""
    if target is None or (target.text_rect and target.control_type not in _FOUND_DESPITE_TEXT):
        return False  # on a canvas or a bar, the text says what was meant
    return bool(target.automation_id or (target.name and target.control_type not in BACKGROUNDS))


def find_recorded(
    root: Node, target: StepTarget, near: Point | None, then: Node | None = None
) -> tuple[Node, Literal["id", "name"]] | None:
    """By automation id, else by role and name. Of equals, the one in the same dialog and row, then the nearest.

    `then` is the recorded tree, which says what the row showed. The control returned may be scrolled away,
    since otherwise a visible control of the same name would be taken for it.
    """
    found = _namesakes(root, target)
    recorded = _namesakes(then, target) if then else []
    meant = next((path for path in recorded if path[-1].rect == target.rect), None)
    if target.cell and not any(is_table(path[-1]) for path in found):  # every row may have such a button
        found = _in_row(found, target.cell, meant)
    elif meant and found:
        same = same_control(meant, recorded, found)
        found = [same] if same else []
    if not found:
        return None
    best = min(found, key=lambda path: (_distance(path[-1], near), not is_shown(path[-1])))[-1]
    return best, "id" if target.automation_id and best.automation_id == target.automation_id else "name"


def find_labelled(root: Node, text: str, kinds: Collection[str] | None = None) -> list[NodePath]:
    """The controls of these kinds that have no name, and this text as their label."""
    return [
        path
        for own, path in labelled(root)
        if plain(own) == plain(text) and (kinds is None or path[-1].control_type in kinds)
    ]


def _namesakes(root: Node, target: StepTarget) -> list[NodePath]:
    same_role = [path for path in paths(root) if path[-1].control_type == target.control_type]
    by_id = [
        path for path in same_role if target.automation_id and path[-1].automation_id == target.automation_id
    ]
    named = [path for path in by_id or same_role if target.name and path[-1].name == target.name]
    # The items of a list may all share one id, and then only the name tells them apart.
    found = named or (by_id if len(by_id) == 1 or not target.name else [])
    if not by_id:  # "OK" in the main window is not the dialog's "OK"
        found = [path for path in found if (dialog_of(path) is None) == (target.window is None)]
    found = [path for path in found if path[-1].rect]
    return [path for path in found if dialog_of(path) == target.window] or found


def find_cell(table: Node, target: StepTarget, then: Node | None) -> Node | None:
    """By its column, in the row that shows what its row did in the recorded tree `then`."""
    cell = target.cell
    assert cell is not None
    was = next((node for node in tables_in(then) if node.rect == target.rect), None) if then else None
    index = same_table_row(cell.row, was, table) if was else cell.row
    row = next((row for row in table.children if index is not None and row.row == index), None)
    return row.children[cell.column] if row and cell.column < len(row.children) else None


def why_unreachable(root: Node, target: StepTarget, near: Point | None, then: Node | None) -> str | None:
    """The message for a recorded control that is not visible. None if the tree has none of its name."""
    if find_recorded(root, target, near, then):
        return f"{label(target)} is scrolled out of sight, so nothing was clicked."
    if _namesakes(root, target):
        return (
            f"{label(target)} was not found beside the texts that it had in the recording. "
            "Those of that name may belong to other rows, so nothing was clicked."
        )
    return None


def path_to(root: Node, control: Node) -> NodePath:
    return next(path for path in paths(root) if path[-1] is control)


def is_called_so(root: Node, name: str) -> bool:
    """Whether any control has the name, visible or not."""
    return any(is_called(path[-1], name, None) and path[-1].control_type != "Window" for path in paths(root))


def why_not_shown(root: Node, name: str, role: str | None) -> str:
    """The message for a name that is not found."""
    called = [path for path in paths(root) if is_called(path[-1], name, role)]
    if called and not _has_positions(root):
        return f"{name!r} cannot be reached. {_NO_POSITIONS}"
    if any(map(may_be_hidden_input, called)):
        return (
            f"{name!r} is out of sight. If it is scrolled away, scroll it into view first. "
            "If the page hides it and shows a label instead, click that by point."
        )
    if any("offscreen" in path[-1].states for path in called):
        return f"{name!r} is scrolled out of sight. Scroll it into view first."
    return f"There is no {role or 'control'} called {name!r}. {closest(root, name, role)}"


def may_be_hidden_input(path: NodePath) -> bool:
    """Web pages hide a real checkbox in order to draw their own. Its label then takes the clicks."""
    node = path[-1]
    is_unseen = node.rect is None or "offscreen" in node.states or min(node.rect.w, node.rect.h) <= _HIDDEN_PX
    return is_unseen and node.control_type in TICKED and node.class_name == "input"


def label_around(path: NodePath) -> NodePath:
    """The path to the label that holds a hidden checkbox and stands for it. Empty if none is visible."""
    depths = range(len(path) - 1, 0, -1) if may_be_hidden_input(path) else ()
    return next((path[:n] for n in depths if path[n - 1].class_name == "label" and is_shown(path[n - 1])), ())


def best_named(found: Sequence[NodePath], name: str) -> list[NodePath]:
    """Of the controls with this name, those most likely meant. An open menu comes first, then a dialog."""

    def rank(path: NodePath) -> tuple[bool, ...]:
        in_menu = any(node.control_type in ("Menu", "MenuItem") for node in path[:-1])
        control = path[-1]
        return (
            control.control_type not in (*_CAPTIONS, *_CELLS),
            in_menu,
            dialog_of(path) is not None,
            name == control.automation_id,
            not any(map(is_table, path[:-1])),
            control.control_type in _CELLS,
        )

    top_rank = max(map(rank, found), default=None)
    return [path for path in found if rank(path) == top_rank]


def closest(root: Node, name: str, role: str | None, near: Point | None = None) -> str:
    """A sentence that names the controls most like one that is missing."""
    if not _has_positions(root):
        return _NO_POSITIONS

    def unlikeness(node: Node) -> tuple[float, float]:
        names = (
            difflib.SequenceMatcher(None, plain(name), plain(own)).ratio()
            for own in (node.name, node.automation_id)
        )
        return -(max(names) + _SAME_ROLE_BONUS * (node.control_type == role)), _distance(node, near)

    nodes = sorted((node for *_, node in _shown(root) if node.name or node.automation_id), key=unlikeness)
    return f"Closest: {_listed(nodes[:_MOST_CANDIDATES])}." if nodes else "The window shows no named control."


def _has_positions(root: Node) -> bool:
    """False where there are controls but none has a box."""
    return not root.children or any(
        path[-1].rect for path in paths(root) if path[-1].control_type != "Window"
    )


def label(control: Node | StepTarget) -> str:
    """Such as `Button "Save"`."""
    name = " ".join((control.name or "").split())
    if not (name or control.automation_id):
        return f"The unnamed {control.control_type}"
    return f'{control.control_type} "{name}"' if name else f"{control.control_type} [{control.automation_id}]"


def described(control: Node) -> str:
    """Its `label`, for the middle of a sentence."""
    return label(control) if control.name or control.automation_id else f"an unnamed {control.control_type}"


def centre(rect: Rect) -> Point:
    return rect.x + rect.w // 2, rect.y + rect.h // 2


def click_point(node: Node) -> Point:
    """The centre, or a checkbox's left end: its bounds may run far past its caption, where it ignores clicks."""
    assert node.rect is not None
    return tick_point(node) if node.control_type in TICKED else centre(node.rect)


def tick_point(node: Node) -> Point:
    """Where its box is. That of a row is no wider for a taller row."""
    assert node.rect is not None
    x, y = centre(node.rect)
    inside = node.rect.h // 2 if node.control_type in TICKED else min(node.rect.h * 2 // 3, _ROW_TICK_PX)
    return min(x, node.rect.x + inside), y


def same_spot(point: Point, recorded: Rect, live: Rect, kind: str | None = None) -> Point:
    """The same distance from the control's corner; in proportion, if the control no longer reaches that far."""
    dx, dy = point[0] - recorded.x, point[1] - recorded.y
    if not recorded.contains(*point):
        return centre(live)
    if kind in _WITH_ARROWS and live.w != recorded.w:
        # Its arrows stay at the right edge, and are about as wide as it is high.
        from_right = recorded.w - dx
        dx = (
            max(live.w - from_right, 0) if from_right <= recorded.h else min(dx, max(live.w - live.h, 0) // 2)
        )
    return (
        live.x + (dx if dx < live.w else dx * live.w // recorded.w),
        live.y + (dy if dy < live.h else dy * live.h // recorded.h),
    )


def _shown(root: Node) -> Iterator[NodePath]:
    return (path for path in paths(root) if is_shown(path[-1]) or label_around(path))


def is_shown(node: Node) -> bool:
    return node.rect is not None and "offscreen" not in node.states


def is_called(node: Node, name: str, role: str | None) -> bool:
    """GTK 4 says a button's caption twice in its name. A WinForms cell has its text only in its value."""
    own, wanted = plain(node.name), plain(name)
    return (role or node.control_type).casefold() == node.control_type.casefold() and (
        name == node.automation_id
        or wanted == own != ""
        or wanted == plain(caption_of(node)) != ""
        or (node.control_type == "DataItem" and wanted == plain(node.value or "") != "")
        or (node.control_type == "Button" and own == f"{wanted} {wanted}")
    )


def _in_row(found: Sequence[NodePath], cell: StepCell, meant: NodePath | None) -> list[NodePath]:
    """Those in the recorded row, and also those outside any table, whose row cannot be told."""
    was = cell_on(meant) if meant else None

    @functools.cache
    def row_in(table: Node) -> int | None:
        return same_table_row(cell.row, was[0][-1], table) if was else cell.row

    return [path for path in found if not (now := cell_on(path)) or now[1].row == row_in(now[0][-1])]


def _distance(node: Node, near: Point | None) -> float:
    return math.dist(centre(node.rect), near) if near and node.rect else 0.0


def plain(name: str) -> str:
    """Without a label's colon, or the shortcut that follows a tab in a menu item."""
    name = unicodedata.normalize("NFC", name)  # macOS stores an accent apart from its letter
    return " ".join(name.partition("\t")[0].split()).rstrip(":： ").casefold()


def _listed(nodes: Sequence[Node]) -> str:
    return ", ".join(
        label(node) + (f" [{node.automation_id}]" if node.name and node.automation_id else "")
        for node in nodes
    )
