"""Which control of an earlier tree each control of a later one is, also where its text is now another."""

import collections
from collections.abc import Hashable, Sequence

from uicaliper.model.node import Node
from uicaliper.steps.tree_diff import pair_up

# These are what their names say, so under another name it is another one.
_KNOWN_BY_NAME = ("Window", "Menu", "MenuItem", "ListItem", "TreeItem", "TabItem")


def earlier_selves(old: Node, new: Node) -> dict[int, Node]:
    """By the `id` of each control of `new` that `old` has too."""
    found, waiting = {}, [(old, new)]
    while waiting:
        was, now = waiting.pop()
        found[id(now)] = was
        before, after = _by_kind(was.children), _by_kind(now.children)
        waiting += (pair for kind, nodes in after.items() for pair in _paired(before.get(kind, []), nodes))
    return found


def _by_kind(siblings: Sequence[Node]) -> dict[tuple[object, ...], list[Node]]:
    kinds: dict[tuple[object, ...], list[Node]] = collections.defaultdict(list)
    for node in siblings:
        name = node.name if node.control_type in _KNOWN_BY_NAME else None
        kinds[node.control_type, node.automation_id, node.row, name].append(node)
    return kinds


def _paired(old: Sequence[Node], new: Sequence[Node]) -> list[tuple[Node, Node]]:
    """As many as before go by their order, so that two labels which swap their texts have both changed."""
    if len(old) == len(new):
        return list(zip(old, new, strict=True))
    partners = pair_up(new, old, (_name_and_place, _name, _corner))
    return [(old[was], new[now]) for now, was in partners.items()]


def _name_and_place(node: Node) -> Hashable:
    return node.name, node.rect


def _name(node: Node) -> Hashable:
    return node.name or id(node)


def _corner(node: Node) -> Hashable:
    return (node.rect.x, node.rect.y) if node.rect else id(node)
