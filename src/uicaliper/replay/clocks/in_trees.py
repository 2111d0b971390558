"""Write the live times into what was recorded of a tree, wherever both are the clock's. The two then agree."""

import collections
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from uicaliper.model.node import Node
from uicaliper.model.steps import DiffNode, PropertyChange, TreeDiff
from uicaliper.replay.clocks.formats import shape_of
from uicaliper.replay.clocks.rule import Clocks, SameTime
from uicaliper.replay.plan_script import ScriptLine

Tree = TypeVar("Tree", Node, Node | None)


def tree_as_now(recorded: Tree, live: Node | None, clocks: Clocks) -> tuple[Tree, list[SameTime]]:
    """The recorded tree with the live texts of the controls that differ only by the clock, and those times."""
    if recorded is None or live is None:
        return recorded, []
    texts: dict[int, tuple[str, str | None]] = {}
    times: list[SameTime] = []
    for old, new in _changed_twins(recorded, live, clocks):
        in_name: list[SameTime] = clocks.same(old.name, new.name)
        in_value: list[SameTime] = clocks.same(old.value or "", new.value or "")
        if in_name or in_value:
            texts[id(old)] = new.name if in_name else old.name, new.value if in_value else old.value
            times += (time._replace(control=new.rect) for time in (*in_name, *in_value))

    def rewritten(node: Node) -> Node:
        name, value = texts.get(id(node), (node.name, node.value))
        return replace(node, name=name, value=value, children=tuple(map(rewritten, node.children)))

    return rewritten(recorded) if texts else recorded, times


def diff_as_now(
    change: TreeDiff, before: Node, after: Node, clocks: Clocks, recorded: Node | None
) -> TreeDiff:
    """The recorded change, in the words of the live trees from `before` and `after` the step.

    `recorded` is the tree that it led to, as it was recorded.
    """
    shown, earlier = list(_shown(after)), list(_shown(before))

    def as_in(nodes: Sequence[Node], entry: DiffNode | PropertyChange, text: str) -> str:
        alike = [n for n in nodes if _kind(n) == _kind(entry)]
        return _as_now(text, [said for n in alike for said in (n.name, n.value) if said], clocks)

    def changed(entry: PropertyChange) -> PropertyChange:
        old = as_in(earlier, entry, entry.old) if isinstance(entry.old, str) else entry.old
        new = as_in(shown, entry, entry.new) if isinstance(entry.new, str) else entry.new
        return replace(entry, name=as_in(shown, entry, entry.name), old=old, new=new)

    def is_met(entry: PropertyChange) -> bool:
        """A change quotes only a part of a long value, which is another part if a time in it is another."""
        part = str(entry.new).strip("…")
        if not recorded or entry.property != "value" or part == entry.new:
            return False
        return any(
            _kind(old) == _kind(entry)
            and part in (old.value or "")
            and clocks.same(old.value or "", new.value or "")
            for old, new in _changed_twins(recorded, after, clocks)
        )

    return replace(
        change,
        added=tuple(replace(entry, name=as_in(shown, entry, entry.name)) for entry in change.added),
        removed=tuple(replace(entry, name=as_in(earlier, entry, entry.name)) for entry in change.removed),
        changed=tuple(changed(entry) for entry in change.changed if not is_met(entry)),
    )


def line_as_now(line: ScriptLine, live: Node | None, clocks: Clocks) -> ScriptLine:
    """So that a control is found though its name, its row or its dialog's title holds the clock's time."""
    if not (live and (target := line.step.target)):
        return line
    then, _ = tree_as_now(line.tree_before, live, clocks)
    twins = list(zip(line.tree_before.walk(), then.walk(), strict=True)) if line.tree_before and then else []
    names = [node.name for node in _shown(live)]

    def as_now(name: str, is_it: Callable[[Node], bool] = lambda _: True) -> str:
        known = [new.name for old, new in twins if old.name == name and is_it(old)]
        return known[0] if known and known[0] in names else _as_now(name, names, clocks)

    cell = target.cell
    target = replace(
        target,
        name=target.name and as_now(target.name, lambda node: node.rect == target.rect),
        window=target.window and as_now(target.window),
        cell=cell and replace(cell, name=as_now(cell.name, lambda node: node.rect == cell.rect)),
        text=as_now(target.text) if target.text and target.text_kind == "tree" else target.text,
    )
    return replace(line, step=replace(line.step, target=target), tree_before=then)


def _as_now(text: str, live: Sequence[str], clocks: Clocks) -> str:
    if text in live or not any(map(str.isalnum, text)):
        return text
    return next((other for other in live if clocks.same(text, other)), text)


def _changed_twins(recorded: Node, live: Node, clocks: Clocks) -> Iterator[tuple[Node, Node]]:
    """Controls of one kind whose texts have one shape, taken in order, where their texts differ."""
    sides = [[node for node in _shown(root) if node.name or node.value] for root in (recorded, live)]
    if [_texts(node) for node in sides[0]] == [_texts(node) for node in sides[1]]:
        return
    groups: dict[Hashable, tuple[list[Node], list[Node]]] = collections.defaultdict(lambda: ([], []))
    for side, nodes in enumerate(sides):
        for node in nodes:
            groups[_kind(node), *map(_shape, _texts(node))][side].append(node)
    for old, new in groups.values():
        pairs = zip(old, new, strict=True) if len(old) == len(new) else _with_gaps(old, new, clocks)
        yield from (pair for pair in pairs if _texts(pair[0]) != _texts(pair[1]))


def _with_gaps(old: list[Node], new: list[Node], clocks: Clocks) -> Iterator[tuple[Node, Node]]:
    """For lists of different lengths, as when more rows are in sight."""
    free = list(new)
    for node in old:
        if not any(map(clocks.was_the_clocks, _texts(node))):
            continue
        for at, other in enumerate(free):
            if all(a == b or clocks.same(a, b) for a, b in zip(_texts(node), _texts(other), strict=True)):
                yield node, free.pop(at)
                break


def _shape(text: str) -> Hashable:
    """How much of a text is left before an ellipsis depends on its digits."""
    return "…" if text.endswith(("…", "...")) else shape_of(text)


def _shown(node: Node) -> Iterator[Node]:
    if "offscreen" not in node.states:
        yield node
        for child in node.children:
            yield from _shown(child)


def _texts(node: Node) -> tuple[str, str]:
    return node.name, node.value or ""


def _kind(control: Node | DiffNode | PropertyChange) -> tuple[str, str]:
    return control.automation_id, control.control_type
