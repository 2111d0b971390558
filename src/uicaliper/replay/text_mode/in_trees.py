"""Compare all that two trees say: texts, values and lasting states. Where a control stands does not count."""

import difflib
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from uicaliper.desktop.tree.canvases import canvases_in
from uicaliper.desktop.tree.controls import TEXT_FIELDS, NodePath, paths
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.actions import MASK
from uicaliper.model.node import Node
from uicaliper.steps.tree_diff import pair_up

# These say how the window is laid out, or come and go with the pointer.
_OF_THE_LOOK = frozenset(("ScrollBar", "Thumb", "Separator", "TitleBar", "ToolTip"))
_STATES = ("checked", "mixed", "selected", "expanded", "disabled", "readonly")
_OPEN_LISTS = ("Menu", "MenuItem", "ComboBox")  # what is selected in these follows the pointer
_HOLD_TEXTS = frozenset(("DataGrid", "Table", "List", "Tree", "Custom"))
_SHOW_A_TEXT = frozenset(("Text", "ComboBox", "StatusBar"))
_ELLIPSIS = re.compile(r"…|\.\.\.")


class TreeDifference(NamedTuple):
    old: NodePath
    new: NodePath
    """One of the two is empty for a control that went or came."""
    what: str = ""
    """`name`, `value`, `rows`, `columns` or a state."""


class TreeComparison(NamedTuple):
    differences: list[TreeDifference]
    unseen: list[NodePath]
    """What the recording had in sight and the live tree lacks for want of room, whole or in part."""


def compare_trees(recorded: Node, live: Node, *, values: bool = True) -> TreeComparison:
    """`values` is false if the recording left out what fields hold."""
    result = TreeComparison([], [])
    lone: set[int] = set()
    for old, new in twins((recorded,), (live,)):
        if old and new:
            changed = _changes(old, new, values=values)
            result.differences.extend(TreeDifference(old, new, what) for what in changed)
            is_elided = old[-1].name != new[-1].name and _is_elided(new[-1].name, old[-1].name)
            result.unseen.extend([old] * bool(is_elided or old[-1].value_length))
            continue
        path = old or new
        if not _says_something(path[-1]) or not lone.isdisjoint(map(id, path)):
            continue  # a dialog that is missing is one fault, not one for each control in it
        lone.add(id(path[-1]))
        if _may_lack_room(path) or (live if old else recorded).cut:
            result.unseen.extend([old] if old and not _is_offscreen(old) else [])
        else:
            result.differences.append(TreeDifference(old, new))
    return result


def mute_controls(root: Node) -> list[Node]:
    """Those that may draw texts of which the tree has none: canvases, and lists or labels that publish nothing."""

    def speaks(node: Node) -> bool:
        return node.control_type not in {*_OF_THE_LOOK, "Header"} and bool(
            node.name or node.value is not None or any(map(speaks, node.children))
        )

    def is_mute(node: Node) -> bool:
        if node.control_type in _HOLD_TEXTS:  # the name of one of these is its label
            return node.value is None and not any(map(speaks, node.children))
        return node.control_type in _SHOW_A_TEXT and not speaks(node)

    shown = (path for path in paths(root) if path[-1].rect and not _is_offscreen(path))
    return [
        *canvases_in(root),
        *(path[-1] for path in shown if is_mute(path[-1]) and not holds_secret(path[-1])),
    ]


def twins(old: NodePath, new: NodePath, *, with_layout: bool = False) -> Iterator[tuple[NodePath, NodePath]]:
    """The two controls and all below them, in pairs. One that has no twin is paired with an empty path.

    Controls are paired by their order and names, and rows by their numbers. Scroll bars and the like are
    left out, unless `with_layout`.
    """
    yield old, new
    was, now = list(_below(old, with_layout)), list(_below(new, with_layout))
    partners = _partners([path[-1] for path in was], [path[-1] for path in now])
    for at, path in enumerate(was):
        other = now[partners[at]] if at in partners else ()
        yield path, other
        yield from _twin_rows(path, other) if other else ()
    taken = set(partners.values())
    yield from (((), path) for at, path in enumerate(now) if at not in taken)
    yield from _twin_rows(old, new)


def _twin_rows(old: NodePath, new: NodePath) -> Iterator[tuple[NodePath, NodePath]]:
    rows = {row.row: row for row in new[-1].children if _is_row(new[-1], row)}
    for row in (row for row in old[-1].children if _is_row(old[-1], row)):
        yield from twins((*old, row), (*new, rows[row.row])) if row.row in rows else [((*old, row), ())]


def _below(path: NodePath, with_layout: bool) -> Iterator[NodePath]:
    for child in path[-1].children:
        if (with_layout or child.control_type not in _OF_THE_LOOK) and not _is_row(path[-1], child):
            yield (*path, child)
            yield from _below((*path, child), with_layout)


def _is_row(parent: Node, child: Node) -> bool:
    """Of a table or a list that says how many rows it has, and lists only some."""
    return parent.summary is not None and child.row is not None


def _partners(old: Sequence[Node], new: Sequence[Node]) -> dict[int, int]:
    """First what kept its name and its order, then what only moved, then what stands in the place of another."""
    keys = [[_identity(node) for node in side] for side in (old, new)]
    blocks = difflib.SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes()
    partners = {a + n: b + n for tag, a, end, b, _ in blocks if tag == "equal" for n in range(end - a)}

    def pair(these: range, those: range, *, by_name: bool) -> None:
        taken = set(partners.values())
        left = [at for at in these if at not in partners]
        right = [at for at in those if at not in taken]
        if by_name:  # cells that changed places are changed cells
            left = [at for at in left if old[at].control_type != "DataItem"]
        identity = _identity if by_name else _kind
        found = pair_up([old[at] for at in left], [new[at] for at in right], [identity])
        partners.update({left[a]: right[b] for a, b in found.items()})

    pair(range(len(old)), range(len(new)), by_name=True)
    for _, a, a_end, b, b_end in blocks:
        pair(range(a, a_end), range(b, b_end), by_name=False)
    return _in_order(partners, old, new)


def _in_order(partners: dict[int, int], old: Sequence[Node], new: Sequence[Node]) -> dict[int, int]:
    """Texts, cells and entries that are as many as they were are taken in turn, since their order is their meaning."""
    for kind in ("Text", "DataItem", "ListItem", "TreeItem"):
        was, now = ([at for at, n in enumerate(side) if _kind(n) == ("", kind)] for side in (old, new))
        if len(was) == len(now) and (kind != "Text" or _only_numbers_moved(was, now, old, new)):
            partners |= dict(zip(was, now, strict=True))
    return partners


def _only_numbers_moved(was: list[int], now: list[int], old: Sequence[Node], new: Sequence[Node]) -> bool:
    """Toolkits reorder whole panes as they are raised, but that moves their words too."""
    names = ((old[a].name, new[b].name) for a, b in zip(was, now, strict=True))
    return all(one == other or (re.search(r"\d", one) and re.search(r"\d", other)) for one, other in names)


def _kind(node: Node) -> Hashable:
    return node.automation_id, node.control_type


def _identity(node: Node) -> Hashable:
    # Toolkits name a menu after the program's file, which a new build may rename.
    return _kind(node), "" if node.control_type == "Menu" else node.name


def _changes(old: NodePath, new: NodePath, *, values: bool) -> Iterator[str]:
    was, now = old[-1], new[-1]
    if was.control_type != "Menu" and not _is_same(was.name, now.name):
        yield "name"
    is_known = not (holds_secret(was) or holds_secret(now)) and (
        values or was.control_type not in TEXT_FIELDS
    )
    if is_known and not _is_same(was.value or "", now.value or ""):
        yield "value"
    if was.summary and now.summary:
        yield from (
            size for size in ("rows", "columns") if getattr(was.summary, size) != getattr(now.summary, size)
        )
    for state in _STATES:
        is_fleeting = state == "selected" and any(node.control_type in _OPEN_LISTS for node in old)
        if (state in was.states) != (state in now.states) and not is_fleeting:
            yield state


def _is_same(old: str, new: str) -> bool:
    """Line breaks follow the font, and a mask stands for any text."""
    old, new = " ".join(old.split()), " ".join(new.split())
    return old == new or any(
        _is_elided(one, other)
        or (MASK in one and re.fullmatch(".*".join(map(re.escape, one.split(MASK))), other))
        for one, other in ((old, new), (new, old))
    )


def _is_elided(short: str, long: str) -> bool:
    """Whether the one is the other with more left out. Dots after a whole word, as in `Saving…`, are meant."""
    head, *tails = _ELLIPSIS.split(short, maxsplit=1)
    if not (head and tails and long.startswith(head) and long.endswith(tails[0])):
        return False
    return bool(tails[0]) or long[len(head) : len(head) + 1].isalnum()


def _says_something(node: Node) -> bool:
    is_ticked = node.control_type in ("CheckBox", "RadioButton")
    has_text = bool(node.name.strip() or (node.value or "").strip()) and node.control_type != "Image"
    return has_text or is_ticked or node.row is not None


def _is_offscreen(path: NodePath) -> bool:
    return any("offscreen" in node.states for node in path)


def _may_lack_room(path: NodePath) -> bool:
    """Rows and columns scroll out of sight, and a tool bar hides its last buttons."""
    parent, node = path[-2:]
    is_in_table = _is_row(parent, node) or (
        node.control_type in ("DataItem", "HeaderItem")
        and len(path) > 3
        and any(above.summary for above in path[-3:-1])
    )
    return is_in_table or _is_offscreen(path) or any(above.control_type == "ToolBar" for above in path[:-1])
