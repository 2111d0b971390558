"""Mark the plain fields that show a password, where only the rest of the window tells.

A label may stand beside a field without being its name. And WPF cannot reveal a password box, so for "show password" an
app puts a plain text box in its place.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import NodePath, paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.desktop.tree.secrets import holds_secret, is_action, labels_a_secret_field
from uicaliper.model.errors import UicaliperError
from uicaliper.model.geometry import Rect, overlap
from uicaliper.model.node import Node
from uicaliper.model.ports import Budget, Focused, HitTest, Tree
from uicaliper.model.secret_names import sounds_secret

_SAME_PLACE = 0.5  # of two boxes, by `overlap`; the plain one may leave room for a button
_SAME_PAGE = 0.5  # more than this share of a page's texts stays when a password is shown or a message appears
_MOST_PLACES = 32  # that are remembered; a password field that scrolls has ever new ones
_COUNT = re.compile(r"\d+")  # the seconds or the tries that are left change on one page
# A form fits in this, and the recorder's questions are not held up for long in a window that is far larger.
_NODES_AROUND_THE_FOCUS = 1000


class _Place(NamedTuple):
    """What a field is known by, once another control stands for it."""

    box: Rect
    """From the corner of its window or dialog."""
    label: str
    texts: frozenset[str]
    """Those of its window or dialog, which tell it from the next page of a wizard."""
    lead: str
    """The last of them before the field, however far away. A wizard's pages may share all others."""
    tabs: frozenset[str]
    """Those that are selected."""

    def is_taken_by(self, other: "_Place") -> bool:
        is_same_field = other.label == self.label if other.label else self._is_on_the_page_of(other)
        return is_same_field and overlap(self.box, other.box) >= _SAME_PLACE

    def _is_on_the_page_of(self, other: "_Place") -> bool:
        # A message that only comes or goes before the field replaces no text.
        is_asked_anew = self.lead not in {"", *other.texts} and other.lead not in {"", *self.texts}
        has_its_texts = not self.texts or len(self.texts & other.texts) > _SAME_PAGE * len(self.texts)
        return has_its_texts and self.tabs == other.tabs and (sounds_secret(other.lead) or not is_asked_anew)


class SecretPlaces:
    """Takes one window's trees in order."""

    def __init__(self) -> None:
        self.known: dict[_Place, None] = {}

    def mark(self, root: Node) -> Node:
        """With `seems_password` set."""
        has_label = has_password = False
        for node in root.walk():
            has_label = has_label or (node.control_type == "Text" and labels_a_secret_field(node.name))
            has_password = has_password or node.is_password
        if not (has_label or has_password or self.known):
            return root
        fields = list(_fields(root))
        hiding = [_place_of(path) for path in fields if path[-1].is_password]
        self.known = dict.fromkeys(list(self.known | dict.fromkeys(hiding))[-_MOST_PLACES:])
        found = {
            id(path[-1]) for path in fields if not holds_secret(path[-1]) and self._is_secret(path, has_label)
        }

        def marked(node: Node) -> Node:
            return replace(node, seems_password=id(node) in found, children=tuple(map(marked, node.children)))

        return marked(root) if found else root

    def _is_secret(self, path: NodePath, has_label: bool) -> bool:
        if has_label and not path[-1].name and labels_a_secret_field(label_of(path)):
            return True
        box = _box_of(path)
        near = [place for place in self.known if overlap(place.box, box) >= _SAME_PLACE]
        return any(place.is_taken_by(_place_of(path)) for place in near)


class TreeWithSecretFields:
    """A `Tree` whose trees and focused controls have `seems_password` set."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._places = tree, SecretPlaces()
        # The last focused field, and whether it hid its text.
        self._asked_about: tuple[str, bool] | None = None
        self._seems_password = False
        self.wait, self.wake, self.close = tree.wait, tree.wake, tree.close
        if isinstance(tree, HitTest):
            self.controls_at = tree.controls_at

    def read(self, budget: Budget) -> Node:
        return self._places.mark(self._tree.read(budget))

    def follow_focus(self, timeout_s: float) -> Sequence[Focused]:
        return [self._marked(focused, timeout_s) for focused in self._tree.follow_focus(timeout_s)]

    def _marked(self, focused: Focused, timeout_s: float) -> Focused:
        """The window is read once for each visit of the focus to a field that its own name does not explain."""
        node = focused.node
        if not (node and node.control_type == "Edit" and node.rect):
            return focused
        if self._asked_about != (focused.key, node.is_password):
            is_unclear = not node.name or node.is_password or self._places.known
            budget = Budget(max_nodes=_NODES_AROUND_THE_FOCUS, timeout_s=timeout_s)
            try:
                fields = _fields(self.read(budget)) if is_unclear else ()
            except UicaliperError:  # it is asked about again, and meanwhile it may be a password field
                return focused if holds_secret(node) else replace(focused, node=None)
            self._seems_password = any(
                path[-1].rect == node.rect and holds_secret(path[-1]) for path in fields
            )
            self._asked_about = focused.key, node.is_password
        if node.is_password or not self._seems_password:
            return focused
        return replace(focused, node=replace(node, seems_password=True))


def _fields(root: Node) -> Iterator[NodePath]:
    for path in paths(root):
        if path[-1].control_type == "Edit" and path[-1].rect and "offscreen" not in path[-1].states:
            yield path


def _window_of(path: NodePath) -> Node:
    return next((node for node in reversed(path) if node.control_type == "Window"), path[0])


def _box_of(path: NodePath) -> Rect:
    box, corner = path[-1].rect, _window_of(path).rect
    assert box is not None
    return box.moved(-corner.x, -corner.y) if corner else box


def _place_of(path: NodePath) -> _Place:
    texts: list[str] = []
    lead, tabs = "", set[str]()
    for node in _window_of(path).walk():
        if node is path[-1]:
            lead = next((text for text in reversed(texts) if text and not is_action(text)), "")
        elif node.control_type == "Text":
            texts.append(_COUNT.sub("", node.name))
        elif node.control_type == "TabItem" and "selected" in node.states:
            tabs.add(_COUNT.sub("", node.name))
    label = path[-1].name or label_of(path)
    return _Place(_box_of(path), label, frozenset(texts), lead, frozenset(tabs))
