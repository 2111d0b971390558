"""The visible controls of two images, placed in image pixels, each paired with its twin in the other image."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from uicaliper.desktop.tree.secrets import holds_secret, without_secret_cells
from uicaliper.model.findings import Element
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node, on_one_line
from uicaliper.model.scene import Scene, Scenes
from uicaliper.model.text_edits import shared_ends

# These only hold other controls, so their name says nothing about what changed inside.
_HOLDERS = ("Window", "Pane", "Document")
# A caption or an icon inside one of these is known by the control's name.
_WHOLES = ("Button", "CheckBox", "RadioButton", "Hyperlink", "HeaderItem")
_CAPTIONS = ("Text", "Image")
# Old apps leave many controls unnamed. For these, the type and the place still say which is meant.
_TELLING_TYPES = ("Edit", "Document", "ComboBox", "Button", "CheckBox", "DataGrid", "Table", "List", "Tree")
_LONGEST_QUOTE = 60  # Characters, so that a message with two quotes stays readable.
# A long word is quoted from this far before its first changed character.
_LEAD_IN_CHARS = 20


@dataclass(eq=False)
class PlacedControl:
    """A node with its place in the image. `twin` is the same control in the other image."""

    node: Node
    rect: Rect
    parent: PlacedControl | None
    twin: PlacedControl | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        """What it shows, as far as the tree tells."""
        if holds_secret(self.node):
            return ""
        return self.node.name if self.node.value is None else self.node.value

    @property
    def element(self) -> Element:
        return Element(self.node.name, self.node.control_type, self.node.automation_id)

    @property
    def is_named(self) -> bool:
        return bool(self.node.name or self.node.automation_id)

    @property
    def is_known(self) -> bool:
        """Whether a message can refer to it: by its name, its id, or its type and place."""
        return self.is_named or self.node.control_type in _TELLING_TYPES

    @property
    def is_holder(self) -> bool:
        return self.parent is None or (self.node.control_type in _HOLDERS and bool(self.node.children))

    def ancestors(self) -> Iterator[PlacedControl]:
        control = self.parent
        while control:
            yield control
            control = control.parent

    def __str__(self) -> str:
        node, rect = self.node, self.rect
        which = quoted(node.name or node.automation_id) if self.is_named else f"at {rect.x},{rect.y}"
        return f"{node.control_type} {which}"


# The controls of the before image and of the after image, each in reading order.
Sides = tuple[list[PlacedControl], list[PlacedControl]]


def paired_controls(scenes: Scenes) -> Sides:
    """Twins are found by the surest identity first, and the controls left over by ever weaker ones."""
    before, after = map(placed_controls, scenes)
    if before and after:
        before[0].twin, after[0].twin = after[0], before[0]
    identities: tuple[Callable[[PlacedControl], Hashable], ...] = (
        lambda c: (c.node.automation_id, c.node.name, c.text, c.rect),
        lambda c: c.is_named and (c.node.automation_id, c.node.name),
        lambda c: c.node.automation_id,
        lambda c: c.rect,
        # A label with another text has another width, and keeps only its left end or its right end.
        lambda c: (c.rect.x, c.rect.y),
        lambda c: (c.rect.right, c.rect.y),
        lambda c: not c.is_named,
    )
    for identity in identities:
        _pair(before, after, identity)
    return before, after


def quoted(text: str) -> str:
    """An app's text for a message: in quotes, on one line, and cut if it is long."""
    text = on_one_line(text)
    return f'"{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"}"'


def quoted_change(old: str, new: str, *, whole: bool = False) -> str:
    """With `whole`, the words that both share are left out only if a text is too long to be quoted."""
    if not whole or max(len(old), len(new)) > _LONGEST_QUOTE:
        old, new = changed_words(old, new)
    return f"from {quoted(old)} to {quoted(new)}"


def changed_words(old: str, new: str) -> tuple[str, str]:
    """Both texts, without the whole words that they share at the start and at the end."""
    old, new = (re.sub(r"\s", " ", text) for text in (old, new))  # a line break ends a word too
    head, tail = shared_ends(old, new)
    start = max(old.rfind(" ", 0, head) + 1, head - _LEAD_IN_CHARS)
    rest = old[len(old) - tail :]
    kept = len(rest) - rest.find(" ") if " " in rest else 0
    lead = "…" if start and old[start - 1] != " " else ""
    words = lead + old[start : len(old) - kept], lead + new[start : len(new) - kept]
    return words if all(word.strip() for word in words) or not (old and new) else (old, new)


def _pair(
    before: Sequence[PlacedControl],
    after: Sequence[PlacedControl],
    identity: Callable[[PlacedControl], Hashable],
) -> None:
    """Controls of one type and identity pair up in reading order. A false identity matches nothing."""
    free = defaultdict(list)
    for control in reversed(before):
        if not control.twin and (key := identity(control)):
            free[control.node.control_type, key].append(control)
    for control in after:
        if not control.twin and (alike := free.get((control.node.control_type, identity(control)))):
            twin = alike.pop()
            control.twin, twin.twin = twin, control


def placed_controls(scene: Scene) -> list[PlacedControl]:
    """Those that are on show, in reading order and not yet paired."""
    found: list[PlacedControl] = []
    x, y = (scene.rect.x, scene.rect.y) if scene.rect else (0, 0)
    waiting: list[tuple[Node, PlacedControl | None]] = [(scene.tree, None)] if scene.tree else []
    while waiting:
        node, parent = waiting.pop()
        is_caption = node.control_type in _CAPTIONS and parent and parent.node.control_type in _WHOLES
        if "offscreen" in node.states or (is_caption and parent and parent.is_named):
            continue
        if node.rect and node.rect.area > 0:
            found.append(parent := PlacedControl(node, node.rect.moved(-x, -y), parent))
        if not holds_secret(node):
            waiting += [(child, parent) for child in reversed(without_secret_cells(node).children)]
    return found
