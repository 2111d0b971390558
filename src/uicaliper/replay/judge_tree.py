"""Whether a step changed the live tree as it changed the recorded one."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from uicaliper.desktop.tree.cells import is_table
from uicaliper.desktop.tree.controls import TEXT_FIELDS
from uicaliper.desktop.tree.secrets import without_typed_text
from uicaliper.model.actions import MASK
from uicaliper.model.findings import Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node, WantedNames
from uicaliper.model.steps import DiffNode, PropertyChange, TreeDiff
from uicaliper.steps.tree_diff import diff_trees
from uicaliper.steps.wording import describe_changes, one_line

# These come and go with the pointer and the focus.
_FLEETING = ("Menu", "MenuItem", "ToolTip")
_IGNORED_SHARE = 0.5  # of a control: with this much in an ignored region, it is meant to vary
_TEXT_SHARE = 0.4  # of the height of a cell or a field, which its line of text takes at least


class TreeMismatch(NamedTuple):
    message: str
    control: Node | None
    """The live control that is wrong, if there is one."""
    recorded: Sequence[Node] = ()
    """The controls of the recorded tree that it may be about."""


def missed_changes(
    expected: TreeDiff, before: Node, after: Node, recorded: Node | None = None
) -> Iterator[TreeMismatch]:
    """Each recorded change that did not happen, unless the window is already in the state that it led to.

    `recorded` is that state. A change that it does not show itself came of pairing unlike controls.
    """
    missed = list(_missed(expected, before, after, recorded))
    unsound = (
        {miss.message for miss in _missed(expected, recorded, recorded, recorded)}
        if missed and recorded
        else ()
    )
    return (miss for miss in missed if miss.message not in unsound)


def _missed(expected: TreeDiff, before: Node, after: Node, recorded: Node | None) -> Iterator[TreeMismatch]:
    was_shown = [node for node in recorded.walk() if "offscreen" not in node.states] if recorded else []
    happened = diff_trees(before, after) or TreeDiff()
    shown = [node for node in after.walk() if "offscreen" not in node.states]
    for entry in expected.added:
        if not _alike(entry, shown) and not (entry.nested and _whole_is_missing(entry, expected, shown)):
            renamed = next((n for n in shown if entry.automation_id and _kind(n) == _kind(entry)), None)
            now = f"; it reads {_quoted(renamed.name)}" if renamed else ""
            yield TreeMismatch(
                _as_recorded(TreeDiff(added=(entry,))) + now, renamed, _alike(entry, was_shown)
            )
    for entry in expected.removed:
        went = any(_kind(node) == _kind(entry) and node.name == entry.name for node in happened.removed)
        if not (entry.nested or went) and (still := _alike(entry, shown)):
            yield TreeMismatch(_as_recorded(TreeDiff(removed=(entry,))), still[0])
    for change in expected.changed:
        if any(_outcome(other) == _outcome(change) for other in happened.changed):
            continue
        controls = _named(change, shown)
        if not any(_property(node, change.property) == change.new for node in controls):
            control = controls[0] if controls else recorded and _in_its_place(change, recorded, after)
            value = control and _property(control, change.property)
            now = "" if control is None or isinstance(value, bool) else f"; it is {_quoted(value)}"
            meant = [n for n in _named(change, was_shown) if _property(n, change.property) == change.new]
            yield TreeMismatch(_as_recorded(TreeDiff(changed=(change,))) + now, control, meant)


def _named(change: PropertyChange, nodes: Sequence[Node]) -> list[Node]:
    names = (change.name, change.old) if change.property == "name" else (change.name,)
    return [n for n in nodes if _kind(n) == _kind(change) and (change.automation_id or n.name in names)]


def is_left_out(
    mismatch: TreeMismatch,
    regions: Sequence[Rect],
    ignored: Collection[str],
    live: Node,
    recorded: Node | None,
) -> bool:
    """Whether its control lies in one of the regions of the screen, or is or lies in an ignored control.

    A control that the live tree lacks is judged by its place in the recorded one.
    """
    was = [(node.rect, node) for node in recorded.walk()][1:] if recorded else []
    if recorded and recorded.rect and live.rect:
        dx, dy = live.rect.x - recorded.rect.x, live.rect.y - recorded.rect.y
        was = [(rect and rect.moved(dx, dy), node) for rect, node in was]
    placed = [*was, *[(node.rect, node) for node in live.walk()][1:]]
    wanted = WantedNames(ignored)
    named = [(rect, node) for rect, node in placed if wanted.include(node.automation_id, node.name)]
    inside = {id(part) for _, node in named for part in node.walk()}
    areas = [*regions, *(rect for rect, _ in named if rect)]
    place_of = {id(node): rect for rect, node in placed}

    def is_meant_to_vary(node: Node) -> bool:
        rect = place_of.get(id(node), node.rect)
        return id(node) in inside or any(_is_covered(rect, area) for area in areas if rect)

    suspects = [mismatch.control] if mismatch.control and not mismatch.recorded else mismatch.recorded
    return bool(suspects) and all(map(is_meant_to_vary, suspects))


def _is_covered(control: Rect, area: Rect) -> bool:
    """A region drawn around a text covers little of a wide cell or a row, but most of its height."""
    part = control.intersection(area)
    if part is None:
        return False
    is_around_its_text = part.h >= _TEXT_SHARE * control.h and part.w >= _IGNORED_SHARE * area.w
    return is_around_its_text or part.area >= _IGNORED_SHARE * control.area


def unrecorded_changes(before: Node, after: Node, recorded: Node) -> Iterator[TreeMismatch]:
    """Each change of the live tree that took it away from the recorded one."""
    for single, sentence, control in _single_changes(before, after):
        if any(missed_changes(single, recorded, recorded)):
            yield TreeMismatch(f"{sentence} afterwards, but not in the recording", control)


def differences(recorded: Node, live: Node, *, values: bool = True) -> Iterator[TreeMismatch]:
    """All that sets the live tree apart, for a step that has no shot to show it.

    `values` is false if the recording left out what fields hold.
    """
    recorded, live = (without_typed_text(root, everywhere=not values) for root in (recorded, live))
    reported: set[int] = set()
    for single, sentence, control in _single_changes(recorded, live):
        is_unread = (single.added and recorded.cut) or (single.removed and live.cut)
        if not (is_unread or any(change.new == MASK for change in single.changed)):
            reported.update(map(id, control.walk() if control and single.added else [control]))
            yield TreeMismatch(f"Unlike in the recording, {sentence[0].lower()}{sentence[1:]}", control)
    # A list of changes has no entry for an unnamed control, nor for the cells of a table that changed much.
    has_cells = all(table.children for table in recorded.walk() if is_table(table))
    known = {text for text, _ in _texts(recorded, cells=True)}
    for text, control in () if recorded.cut else _texts(live, cells=has_cells):
        if text not in known and text != MASK and id(control) not in reported:
            known.add(text)
            yield TreeMismatch(f"Unlike in the recording, the window shows {_quoted(text)}", control)


def _single_changes(before: Node, after: Node) -> Iterator[tuple[TreeDiff, str, Node | None]]:
    """Each lasting change by itself, in words, and with its control."""
    happened = lasting(diff_trees(before, after)) or TreeDiff()
    singles = [TreeDiff(added=(entry,)) for entry in happened.added if not entry.nested]
    singles += [TreeDiff(removed=(entry,)) for entry in happened.removed if not entry.nested]
    singles += [TreeDiff(changed=(change,)) for change in happened.changed]
    for single in singles:
        subject = (single.added or single.removed or single.changed)[0]
        [(_, sentence)] = describe_changes(single)
        nodes = (before if single.removed else after).walk()
        alike = [n for n in nodes if _kind(n) == _kind(subject) and n.name == subject.name]
        # Of unnamed controls, the one that has the new value.
        changed = (n for n in alike for c in single.changed if _property(n, c.property) == c.new)
        yield single, sentence, next(changed, alike[0] if alike else None)


def shown_texts(root: Node) -> list[str]:
    return [text for text, _ in _texts(root, cells=True)]


def _texts(node: Node, *, cells: bool) -> Iterator[tuple[str, Node]]:
    if "offscreen" in node.states or node.control_type in _FLEETING:
        return
    yield from ((text, node) for text in (node.name, node.value) if text and text.strip())
    for child in node.children if cells or not is_table(node) else ():
        yield from _texts(child, cells=cells)


def has_values(root: Node) -> bool:
    return any(node.control_type in TEXT_FIELDS and node.value is not None for node in root.walk())


def lasting(diff: TreeDiff | None) -> TreeDiff | None:
    """Without what a passing pointer causes: menus, tooltips and selections. None if nothing is left."""
    if diff is None:
        return None
    kept = TreeDiff(
        added=tuple(_lasting_entries(diff.added)),
        removed=tuple(_lasting_entries(diff.removed)),
        changed=tuple(
            c for c in diff.changed if c.control_type not in _FLEETING and c.property != "selected"
        ),
    )
    return kept if kept != TreeDiff() else None


def without_tooltips(diff: TreeDiff | None) -> TreeDiff | None:
    if diff is None:
        return None
    added, removed = (
        tuple(_lasting_entries(entries, ("ToolTip",))) for entries in (diff.added, diff.removed)
    )
    changed = tuple(change for change in diff.changed if change.control_type != "ToolTip")
    return TreeDiff(added=added, removed=removed, changed=changed)


def _lasting_entries(
    entries: Sequence[DiffNode], fleeting: Collection[str] = _FLEETING
) -> Iterator[DiffNode]:
    is_fleeting = False
    for entry in entries:
        is_fleeting = is_fleeting if entry.nested else entry.control_type in fleeting
        if not is_fleeting:
            yield entry


def is_about(finding: Finding, control: Node, place: Rect) -> bool:
    """Whether the finding is on this live control, which is at `place`.

    The place counts as well as the name: a finding has the recorded name, and a label's name is its changed text.
    """
    element = finding.element
    return (
        finding.is_of_content
        and element is not None
        and (element.automation_id, element.control_type) == _kind(control)
        and (element.name == control.name or place.intersection(Rect(*finding.box)) is not None)
    )


def _in_its_place(change: PropertyChange, recorded: Node, live: Node) -> Node | None:
    """The live control at the recorded one's place. A label with no id and a new text is known only by that."""
    was = next((n for n in recorded.walk() if _kind(n) == _kind(change) and n.name == change.name), None)
    if change.property != "name" or not (was and was.rect and recorded.rect and live.rect):
        return None
    place = was.rect.moved(live.rect.x - recorded.rect.x, live.rect.y - recorded.rect.y)
    there = (n for n in live.walk() if _kind(n) == _kind(change) and n.rect and n.rect.intersection(place))
    return next(there, None)


def _whole_is_missing(part: DiffNode, expected: TreeDiff, shown: list[Node]) -> bool:
    """A dialog that did not open is one fault, not one for each control in it."""
    earlier = expected.added[: next(index for index, entry in enumerate(expected.added) if entry is part)]
    whole = next((entry for entry in reversed(earlier) if not entry.nested), None)
    return whole is not None and not _alike(whole, shown)


def _kind(control: Node | DiffNode | PropertyChange) -> tuple[str, str]:
    return control.automation_id, control.control_type


def _alike(entry: DiffNode, nodes: list[Node]) -> list[Node]:
    # Toolkits name a menu after the program's file, which a new build may rename.
    return [
        n for n in nodes if _kind(n) == _kind(entry) and (n.name == entry.name or n.control_type == "Menu")
    ]


def _outcome(change: PropertyChange) -> tuple[object, ...]:
    return *_kind(change), change.name, change.property, change.new


def _property(node: Node, name: str) -> str | int | bool | None:
    if name in ("rows", "columns"):
        return getattr(node.summary, name, None)
    return {"name": node.name, "value": node.value or ""}.get(name, name in node.states)


def _as_recorded(diff: TreeDiff) -> str:
    [(_, sentence)] = describe_changes(diff)
    return f"In the recording {sentence[0].lower()}{sentence[1:]}, but not now"


def _quoted(value: object) -> str:
    return f"“{one_line(value)}”" if isinstance(value, str) else str(value)
