"""Whether the title of another section stands between a text and a control.

Only pages mark their headings. Elsewhere a title is a label like any other, so a label on the way counts as one unless
it reads as something else, or the control's namesakes show that a section has so many labels.
"""

import math
import re
from collections.abc import Iterator, Sequence
from statistics import median_low

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import BACKGROUNDS, NodePath
from uicaliper.desktop.tree.labels import takes_label
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node

_COMMANDS = ("Button", "SplitButton")
_LONGEST_TITLE = 60  # characters; more is a sentence
_NO_TITLE = re.compile(r"[.!?。！？]$|: +\S")  # a sentence, or a value after its label
_NUMBERED = re.compile(r"(.+[ #-])(?:\d+|[A-Z])")  # as "Section A" and "Order 17" are
_MOST_SECTIONS = 8  # that are compared; a list may have hundreds
_FARTHEST_LABEL = 1  # heights of a field, above it


class Between:
    """`things` are the texts and controls around the anchor, and `namesakes` the boxes of the control's."""

    def __init__(
        self, anchor: Node, control: Node, things: Sequence[Node], namesakes: Sequence[Rect]
    ) -> None:
        self._anchor, self._things = anchor, [node for node in things if node.rect]
        self._from, self._to = _box(anchor), _box(control)
        self._others = [box for box in namesakes if box != self._to]
        self._is_level = boxes.share_a_row(self._from, self._to)
        self._way = self._on_the_line() if self._is_level else self._over(self._to, self._from, self._from)
        self.titles = list(filter(self._may_be_title, self._way))

    @property
    def has_next_title(self) -> bool:
        """Whether one is numbered as the anchor is."""
        own = _NUMBERED.fullmatch(self._anchor.name.strip(" :"))
        found = (_NUMBERED.fullmatch(node.name.strip(" :")) for node in self._way if self._is_text(node))
        return bool(own) and any(own and other and other[1] == own[1] for other in found)

    def may_part_them(self, *, is_one_section: bool) -> bool:
        """With `is_one_section`, a heading or a frame holds both, so a label alone is no cause for doubt."""
        is_stacked = [boxes.share_a_column(box, self._to) for box in self._others]
        if self._is_level:  # a table's row has many texts, and other rows show that it is one
            return not any(is_stacked) and (self.has_next_title or self._has_title_after_button())
        if self.has_next_title or self._has_title_after_button():
            return True
        if self._has_nearer_title() and not (all(is_stacked) and (is_stacked or is_one_section)):
            return True
        if not any(map(self._is_text, self._way)):
            return False
        nearest = sorted(self._others, key=lambda box: boxes.gap(box, self._to))[:_MOST_SECTIONS]
        leads = [self._lead_of(box) for box in nearest]
        if not leads:
            return bool(self.titles) and not is_one_section
        # A namesake's lead has its own title too, where the way lacks the anchor.
        texts = sum(map(self._is_text, self._way))
        most_texts = max(sum(map(self._is_text, lead)) for lead in leads)
        usual_titles = median_low(sum(map(self._may_be_title, lead)) for lead in leads)
        return texts >= most_texts or len(self.titles) >= max(usual_titles, 1)

    def _has_title_after_button(self) -> bool:
        """A section ends with its buttons. One beside a field or a text only serves that."""
        if not self.titles:
            return False
        last = next(n for n, node in enumerate(self._way) if node is self.titles[-1])
        return any(
            node.control_type in _COMMANDS
            and any(map(str.isalpha, node.name))
            and (self._is_level or not any(map(takes_label, self._level_with(node))))
            for node in self._way[:last]
        )

    def _has_nearer_title(self) -> bool:
        """Sections may stand side by side."""
        own = _gap_across(self._from, self._to)
        return any(
            self._may_be_title(node) and _gap_across(_box(node), self._to) < own
            for node in self._level_with(self._anchor)
        )

    def _on_the_line(self) -> list[Node]:
        start, end = sorted((self._from.x, self._to.x))
        found = (node for node in self._level_with(self._anchor) if start < _box(node).x < end)
        return sorted(found, key=lambda node: abs(_box(node).x - self._from.x))

    def _lead_of(self, namesake: Rect) -> list[Node]:
        """What stands between it and the namesake before it."""
        every = [self._to, *self._others]
        is_in_grid = any(box != namesake and boxes.share_a_row(box, namesake) for box in every)
        earlier = [
            box
            for box in every
            if self._depth(box) < self._depth(namesake) and not boxes.share_a_row(box, namesake)
        ]
        column = self._from.moved((namesake.x - self._to.x) * is_in_grid, 0)
        return self._over(namesake, max(earlier, key=self._depth, default=None), column)

    def _over(self, end: Rect, start: Rect | None, column: Rect) -> list[Node]:
        """The texts in the column of the anchor or the control, and all controls, on the lines between the two."""
        first, last = self._depth(start) if start else -math.inf, self._depth(end)
        found = [
            node
            for node in self._things
            if first < self._depth(box := _box(node)) < last
            and not any(line and boxes.share_a_row(box, line) for line in (start, end))
            and (boxes.share_a_column(box, column) or boxes.share_a_column(box, end))
        ]
        return sorted(found, key=lambda node: self._depth(_box(node)))

    def _depth(self, box: Rect) -> int:
        """It grows from the anchor towards the control, also if that is above."""
        return box.y if self._to.y >= self._from.y else -box.y

    def _level_with(self, one: Node) -> Iterator[Node]:
        return (node for node in self._things if node is not one and boxes.share_a_row(_box(node), _box(one)))

    def _is_text(self, node: Node) -> bool:
        return node.control_type in ("Text", "Group", self._anchor.control_type)

    def _may_be_title(self, node: Node) -> bool:
        text = node.name.strip()
        if not (self._is_text(node) and any(map(str.isalpha, text))) or not _reads_like_title(text):
            return False
        if node.control_type == "Group" or self._is_level:
            return True
        box = _box(node)
        after = [other for other in self._level_with(node) if _box(other).x > box.x]
        is_label = any(map(takes_label, after)) or (bool(after) and text.endswith((":", "：")))
        # Over a field it may be either. It is a label in a section whose own title is over none.
        return not (is_label or (self._is_over_field(box) and not self._is_over_field(self._from)))

    def _is_over_field(self, box: Rect) -> bool:
        below = [
            n for n in self._things if _box(n).y >= box.bottom - 1 and boxes.share_a_column(_box(n), box)
        ]
        first = min(below, key=lambda node: _box(node).y, default=None)
        if first is None or first.control_type in ("CheckBox", "RadioButton") or not takes_label(first):
            return False
        return _box(first).y - box.bottom <= _FARTHEST_LABEL * _box(first).h


def things_in(holder: Node, anchor: NodePath, control: NodePath) -> Iterator[Node]:
    """Its texts and controls, without their parts. A group with a title stands for that, by its top edge."""
    for node in holder.children:
        holds_anchor, holds_control = (any(node is one for one in path) for path in (anchor, control))
        if holds_anchor and (node is anchor[-1] or is_titled(node)):
            continue  # all of it is of the anchor's section
        if is_titled(node) and node.rect:
            yield replace(node, rect=replace(node.rect, h=1))
        if node.control_type in BACKGROUNDS or holds_anchor or holds_control:
            yield from things_in(node, anchor, control)
        elif node.control_type not in ("Window", "Menu", "ScrollBar"):
            yield node


def is_titled(node: Node) -> bool:
    return node.control_type == "Group" and bool(node.name and node.children)


def _reads_like_title(text: str) -> bool:
    return len(text) <= _LONGEST_TITLE and not _NO_TITLE.search(text)


def _gap_across(one: Rect, other: Rect) -> int:
    return max(one.x - other.right, other.x - one.right, 0)


def _box(node: Node) -> Rect:
    return node.rect or Rect(0, 0, 0, 0)
