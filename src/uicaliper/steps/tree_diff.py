"""What came, went and changed between two trees of one window. Position and focus do not count."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from uicaliper.desktop.tree.cells import is_table
from uicaliper.desktop.tree.controls import POP_UPS
from uicaliper.desktop.tree.secrets import holds_secret, without_secret_cells
from uicaliper.model.node import Node
from uicaliper.model.steps import DiffNode, PropertyChange, TreeDiff
from uicaliper.model.text_edits import shared_ends

T = TypeVar("T")

_STATES = ("checked", "mixed", "selected", "expanded", "disabled", "readonly")
_LIVE_STATES = (*_STATES, "pressed", "invalid")
# A control of these types is identified by its name. If the name differs, one went and another came.
_KNOWN_BY_NAME = frozenset(("Window", "Menu", "MenuItem", "ListItem", "TreeItem", "TabItem"))
# A new page can change thousands of controls, and a document's value can be long. These keep a step's line short.
_MOST_ENTRIES = 200
_LONGEST_VALUE = 500
_CONTEXT_CHARS = 40  # kept on each side of the change in a longer value
_MOST_CELL_CHANGES = 8  # an edit, and the totals that follow from it


def diff_trees(before: Node, after: Node, *, values: bool = True, live: bool = False) -> TreeDiff | None:
    """None if they are the same. With `values` false, the contents of fields are left out.

    `live` is for a diff that is only told. It knows more states, and like rows by their texts. A recording's diff
    is compared with a replay's, so it must stay as earlier versions made it.
    """
    added: list[DiffNode] = []
    removed: list[DiffNode] = []
    changed: list[PropertyChange] = []
    waiting = [(before, after)]
    while waiting:
        old, new = waiting.pop()
        if old == new:
            continue
        changed += _changes(old, new, values=values, states=_LIVE_STATES if live else _STATES)
        if is_table(new):
            changed += _cell_changes(without_secret_cells(old), without_secret_cells(new)) if values else ()
            continue
        pairs, gone, come = _match_rows(old, new) if live else _match(_shown(old), _shown(new))
        removed += (entry for node in gone for entry in _entries(node))
        added += (entry for node in come for entry in _entries(node))
        waiting += reversed(pairs)
    if not (added or removed or changed):
        return None
    return TreeDiff(
        added=tuple(added[:_MOST_ENTRIES]),
        removed=tuple(removed[:_MOST_ENTRIES]),
        changed=tuple(changed[:_MOST_ENTRIES]),
        omitted=sum(max(0, len(entries) - _MOST_ENTRIES) for entries in (added, removed, changed)),
    )


def pair_up(
    items: Sequence[T], candidates: Sequence[T], identities: Iterable[Callable[[T], Hashable]]
) -> dict[int, int]:
    """By an item's index, that of its partner: the first free candidate with the same identity.

    The identities are tried in turn on what is still unpaired, so the strictest goes first.
    """
    partners: dict[int, int] = {}
    for identity in identities:
        taken = set(partners.values())
        free: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, candidate in enumerate(candidates):
            if index not in taken:
                free[identity(candidate)].append(index)
        for index, item in enumerate(items):
            if index not in partners and (alike := free.get(identity(item))):
                partners[index] = alike.popleft()
    return partners


def _cell_changes(old: Node, new: Node) -> list[PropertyChange]:
    """Edits only. When rows come, go or are sorted, every cell would seem to change."""
    if old.summary != new.summary:
        return []
    rows = {row.row: row for row in _shown(old) if row.row is not None}
    changes = [
        change
        for row in _shown(new)
        if row.row in rows
        for was, now in zip(rows[row.row].children, row.children, strict=False)
        if was != now
        for change in _edits_of_cell(was, now)
    ]
    return changes if len(changes) <= _MOST_CELL_CHANGES else []


def _edits_of_cell(was: Node, now: Node) -> list[PropertyChange]:
    """The changes of the controls in the cell or, if there are none, of the cell itself.

    A web page names a cell after the field or text in it, so listing both would give each edit twice.
    """
    parts = list(zip(was.walk(), now.walk(), strict=False))
    for among in (parts[1:], parts[:1]):
        alike = (pair for pair in among if _despite_renaming(pair[0]) == _despite_renaming(pair[1]))
        found = (change for pair in alike for change in _changes(*pair, values=True))
        if changes := [change for change in found if change.property != "selected"]:
            return changes
    return []


def _shown(parent: Node) -> list[Node]:
    return [child for child in parent.children if "offscreen" not in child.states]


def _exactly(node: Node) -> Hashable:
    return node.automation_id, node.control_type, node.name


def _despite_renaming(node: Node) -> Hashable:
    by_name = not node.automation_id and node.control_type in _KNOWN_BY_NAME
    return node.automation_id, node.control_type, node.name if by_name else None


_BY_LOOKS = (_exactly, _despite_renaming)


def _match(
    old: Sequence[Node], new: Sequence[Node], identities: Iterable[Callable[[Node], Hashable]] = _BY_LOOKS
) -> tuple[list[tuple[Node, Node]], list[Node], list[Node]]:
    """Siblings that are the same control, those that went, and those that came."""
    partners = pair_up(new, old, identities)
    taken = set(partners.values())
    return (
        [(old[partners[index]], new[index]) for index in sorted(partners)],
        [node for index, node in enumerate(old) if index not in taken],
        [node for index, node in enumerate(new) if index not in partners],
    )


def _match_rows(old: Node, new: Node) -> tuple[list[tuple[Node, Node]], list[Node], list[Node]]:
    """As `_match`, for the children of these. When a row goes or scrolls away, the others have only moved."""

    def content(row: Node) -> Hashable:
        """Not its wrappers, which some toolkits leave out while it is scrolled away."""
        return _exactly(row), *dict.fromkeys(part.name for part in row.walk() if part.name)

    partners = pair_up(new.children, old.children, [lambda row: (row.identity, content(row)), content])
    taken = set(partners.values())
    pairs, gone, come = _match(
        _shown(replace(old, children=tuple(n for at, n in enumerate(old.children) if at not in taken))),
        _shown(replace(new, children=tuple(n for at, n in enumerate(new.children) if at not in partners))),
        # After scrolling, another run of a crowd is read, and none of its texts has changed.
        (attrgetter("identity"),) if old.is_crowd or new.is_crowd else _BY_LOOKS,
    )
    kept = [(old.children[was], new.children[now]) for now, was in partners.items()]
    for was, now in kept:
        match "offscreen" in was.states, "offscreen" in now.states:
            case False, False:
                pairs.append((was, now))
            case False, True:
                gone.append(was)
            case True, False:
                come.append(now)
    order = {id(node): at for side in (old, new) for at, node in enumerate(side.children)}
    pairs.sort(key=lambda pair: order[id(pair[1])])
    return pairs, sorted(gone, key=lambda n: order[id(n)]), sorted(come, key=lambda n: order[id(n)])


def _entries(top: Node) -> Iterator[DiffNode]:
    """The control and what it holds, without the wrappers that have no name to be known by."""
    waiting = [(top, False)]
    while waiting:
        node, nested = waiting.pop()
        listed = bool(node.name or node.automation_id) or (
            node.control_type in (*POP_UPS, "ToolTip") and not nested
        )
        if listed:
            yield DiffNode(
                automation_id=node.automation_id,
                name=node.name,
                control_type=node.control_type,
                class_name=node.class_name,
                nested=nested,
            )
        waiting += [(child, nested or listed) for child in reversed(_shown(node))]


def _changes(
    old: Node, new: Node, *, values: bool, states: Sequence[str] = _STATES
) -> Iterator[PropertyChange]:
    pairs: dict[str, tuple[str | int | bool, str | int | bool]] = {"name": (old.name, new.name)}
    if values and old.value != new.value and not (holds_secret(old) or holds_secret(new)):
        pairs["value"] = _around_the_change(old.value or "", new.value or "")
    if old.summary and new.summary:
        pairs["rows"] = old.summary.rows, new.summary.rows
        pairs["columns"] = old.summary.columns, new.summary.columns
    pairs |= {state: (state in old.states, state in new.states) for state in states}
    for name, (was, now) in pairs.items():
        if was != now:
            yield PropertyChange(
                automation_id=new.automation_id,
                name=new.name,
                control_type=new.control_type,
                property=name,
                old=was,
                new=now,
            )


def _around_the_change(old: str, new: str) -> tuple[str, str]:
    if max(len(old), len(new)) <= _LONGEST_VALUE:
        return old, new
    head, tail = shared_ends(old, new)
    start = max(0, head - _CONTEXT_CHARS)

    def excerpt(text: str) -> str:
        end = min(len(text) - tail + _CONTEXT_CHARS, start + _LONGEST_VALUE)
        return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))

    return excerpt(old), excerpt(new)
