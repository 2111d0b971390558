"""Which of several controls goes with a text: by its row, its card, its heading, and only then by distance."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from uicaliper.desktop.tree.controls import NodePath
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.replay.target_between import Between, is_titled, things_in
from uicaliper.replay.target_obstacles import is_in_page

_ROWS = ("DataItem", "ListItem", "TreeItem")
_CLEARLY_NEARER = 2  # times; of two controls that are about as near, neither is meant
_TOUCHING_PX = 2  # smaller gaps differ only by rounding


class Found(NamedTuple):
    node: Node
    path: NodePath = ()
    """Empty for what was read from pixels, whose node has only a name and a box."""

    @property
    def box(self) -> Rect:
        return self.node.rect or Rect(0, 0, 0, 0)


class Near(NamedTuple):
    found: list[Found]
    is_doubtful: bool = False
    """Even if there is only one, it may belong to something else."""


def nearest(found: Sequence[Found], anchor: Found, like: Sequence[Node]) -> Near:
    """One of another row or section is never taken. `like` has all that is of the anchor's kind."""
    own = [one for one in found if not _is_in_other_row(one.path, anchor.path)]
    depth = max((_shared_depth(one.path, anchor.path) for one in own), default=0)
    own = [one for one in own if _shared_depth(one.path, anchor.path) == depth]
    holder = anchor.path[depth - 1] if depth else None
    is_card = len(own) == 1 and holder is not None and (len(found) > 1 or holder.control_type in _ROWS)
    sections = _Sections(holder, anchor)
    own = sections.narrowed(own)
    beside = [one for one in own if boxes.share_a_row(one.box, anchor.box)]
    texts = _inside([node.rect for node in like if node.rect], holder)
    if beside:
        near = Near(_on_its_line(beside, anchor, texts))
    elif sections.is_led_by_anchor:
        near = Near(own)
    else:
        own = [one for one in own if (one.node.rect or is_card) and not _has_rival(one, anchor, texts)]
        near = Near(own) if is_card else _above_or_below(own, anchor, texts)
    is_doubtful = near.is_doubtful or any(_is_off_the_list(one, anchor) for one in near.found)
    if len(near.found) == 1 and not (is_doubtful or sections.is_led_by_anchor):
        is_under_heading = sections.is_divided and len(own) == 1
        is_doubtful = _may_be_of_another_section(
            near.found[0], anchor, found, like, is_under_heading=is_under_heading
        )
    return Near(near.found, is_doubtful)


def row_of(path: NodePath) -> NodePath:
    """The path to the row of a table, or the item of a list. Empty if it is in none."""
    ends = range(len(path), 1, -1)
    return next((path[:n] for n in ends if path[n - 1].row is not None), ())


class _Sections:
    """What stands under which heading, in the container that the controls share with the anchor."""

    def __init__(self, holder: Node | None, anchor: Found) -> None:
        self._anchor = anchor
        self._over: dict[int, list[Node]] = {}
        chain: list[Node] = []
        count = 0
        for node in holder.walk() if holder else ():
            if level := node.heading_level:
                chain, count = [*(h for h in chain if (h.heading_level or 0) < level), node], count + 1
            self._over[id(node)] = chain
        self._own = self._over.get(id(anchor.node), [])[-1:]
        self.is_divided = count > 1  # a card's only heading may come after its first texts
        self.is_led_by_anchor = self.is_divided and any(node.heading_level for node in anchor.path)

    def narrowed(self, found: Sequence[Found]) -> list[Found]:
        """Those under the anchor's heading or, failing that, under one of its subheadings."""
        if not self.is_divided:
            return list(found)

        def over(one: Found) -> list[Node]:
            return self._over.get(id(one.node), [])

        def is_on_a_headings_line(one: Found) -> bool:
            """A line may have a control or a text before its heading."""
            lines = (h.rect for h in (*self._own, *over(one)[-1:]) if h.rect)
            return any(all(boxes.share_a_row(line, b) for b in (one.box, self._anchor.box)) for line in lines)

        own = [id(heading) for heading in self._own]
        direct = [one for one in found if [*map(id, over(one)[-1:])] == own or is_on_a_headings_line(one)]
        return direct or [one for one in found if any(id(heading) in own for heading in over(one))]


def _inside(texts: Sequence[Rect], holder: Node | None) -> list[Rect]:
    if holder is None:
        return list(texts)
    own = {node.rect for node in holder.walk()}
    return [box for box in texts if box in own]


def _on_its_line(beside: Sequence[Found], anchor: Found, texts: Sequence[Rect]) -> list[Found]:
    """A label stands before what it names, unless the line begins with such a control, as with check boxes."""
    texts = [box for box in texts if boxes.share_a_row(box, anchor.box) and box != anchor.box]

    def unparted(side: Sequence[Found]) -> list[Found]:
        """The nearest, with those about as near that no other label parts from it."""
        tied = _closest(side, anchor)
        return [
            one
            for one in tied
            if not any(
                min(one.box.right, tied[0].box.right) <= box.x and box.right <= max(one.box.x, tied[0].box.x)
                for box in texts
            )
        ]

    after = unparted([one for one in beside if one.box.x >= anchor.box.x])
    left = [one for one in beside if one.box.x < anchor.box.x]
    if not (before := unparted(left)):
        return after
    box, gap = before[0].box, _gap(before[0].box, anchor.box)
    if after and _gap(after[0].box, anchor.box) <= _CLEARLY_NEARER * gap:
        is_clear = _CLEARLY_NEARER * _gap(after[0].box, anchor.box) < gap
        texts_lead = any(text.right <= min(one.box.x for one in left) + _TOUCHING_PX for text in texts)
        return after if is_clear or texts_lead else [*before, *after]
    return after if any(text.right <= box.x and _gap(text, box) <= gap for text in texts) else before


def _above_or_below(found: Sequence[Found], anchor: Found, texts: Sequence[Rect]) -> Near:
    """Distance alone misleads: the button that ends one section may be the nearest to the title of the next.

    So the nearest must also lie on the right side: below, if the column begins with a text, and otherwise above.
    """
    above = [one for one in found if one.box.y < anchor.box.y]
    below = [one for one in found if one.box.y >= anchor.box.y]
    closest = _closest(found, anchor)
    if not above:
        return Near(closest)
    top = min(one.box.y for one in above)
    texts_lead = any(
        box.bottom <= top + _TOUCHING_PX and boxes.share_a_column(box, anchor.box) for box in texts
    )
    expected = below if texts_lead else above
    if len(closest) == 1 and any(one is closest[0] for one in expected):
        return Near(closest)
    return Near([*_closest(above, anchor), *_closest(below, anchor)], is_doubtful=True)


def _may_be_of_another_section(
    one: Found, anchor: Found, found: Sequence[Found], like: Sequence[Node], *, is_under_heading: bool
) -> bool:
    """`found` are all that fit the description, wherever they are."""
    depth = _shared_depth(one.path, anchor.path)
    if not (depth and one.node.rect):
        taken = [anchor.box, *(other.box for other in found)]
        others = [node for node in like if node.rect and not any(map(node.rect.intersection, taken))]
        between = Between(anchor.node, one.node, others, [other.box for other in found])
        return bool(one.node.rect) and between.may_part_them(is_one_section=False)
    holder = anchor.path[depth - 1]
    if holder is anchor.node or holder.control_type in _ROWS:
        return False
    is_card = any(_is_in_like_card(other.path, one.path, depth) for other in found)
    is_card = is_card or _is_one_of_a_set(anchor.path[:depth], anchor.node)
    if not is_card and all(any(map(is_titled, path[depth:])) for path in (anchor.path, one.path[:-1])):
        return True
    # Those that are scrolled away also show what a section looks like.
    kind = one.node.control_type, one.node.name
    namesakes = [n.rect for n in holder.walk() if n.rect and (n.control_type, n.name) == kind]
    things = list(things_in(holder, anchor.path, one.path))
    between = Between(anchor.node, one.node, things, () if is_under_heading else namesakes)
    if is_card or any(node.heading_level for node in anchor.path[depth:]):
        return between.has_next_title
    # A page that has several sections in one element gives each an element of its own, with its title.
    own_branch = set(map(id, one.path[depth].walk()))
    is_element = is_in_page(anchor.path[:depth]) and own_branch.isdisjoint(map(id, between.titles))
    return between.may_part_them(is_one_section=is_under_heading or is_titled(holder) or is_element)


def _is_in_like_card(other: NodePath, path: NodePath, depth: int) -> bool:
    """Whether a namesake lies outside the container at this depth, in one of the same kind that has a text."""
    fork = _shared_depth(other, path)
    return (
        fork < min(depth, len(other) - 1)
        and other[fork].control_type == path[fork].control_type
        and any(node.name and node.control_type not in ("Button", "Pane") for node in other[fork].walk())
    )


def _is_one_of_a_set(path: NodePath, title: Node) -> bool:
    """Whether the container begins with this text, as a sibling does with its own, and each has one button once."""

    def is_titled_alike(other: Node) -> bool:
        first = other.children[0] if other.children else other
        return (other.control_type, other.class_name, first.control_type) == kind

    def lone_buttons(card: Node) -> set[str]:
        names = Counter(node.name for node in card.walk() if node.control_type == "Button" and node.name)
        return set(names) if set(names.values()) == {1} else set()

    card = path[-1]
    if len(path) < 2 or card.children[0] is not title:
        return False
    kind, own = (card.control_type, card.class_name, title.control_type), lone_buttons(card)
    others = (other for other in path[-2].children if other is not card and is_titled_alike(other))
    return any(own & lone_buttons(other) for other in others)


def _closest(found: Sequence[Found], anchor: Found) -> list[Found]:
    """The nearest first, and then those that are not clearly farther."""
    ordered = sorted(found, key=lambda one: boxes.gap(one.box, anchor.box))
    return [
        one
        for one in ordered
        if _gap(one.box, anchor.box) <= _CLEARLY_NEARER * _gap(ordered[0].box, anchor.box)
    ]


def _gap(one: Rect, other: Rect) -> int:
    return max(boxes.gap(one, other), _TOUCHING_PX)


def _has_rival(one: Found, anchor: Found, texts: Sequence[Rect]) -> bool:
    """Whether something like the anchor stands in the anchor's column, and in this control's row."""
    return any(
        boxes.share_a_column(box, anchor.box)
        and boxes.share_a_row(box, one.box)
        and not box.intersection(one.box)
        for box in texts
    )


def _is_off_the_list(one: Found, anchor: Found) -> bool:
    """A button beside a list acts on what is selected, and not on the row that it happens to be near."""
    if not (row := row_of(anchor.path)) or _shared_depth(one.path, row) == len(row):
        return False
    return not (row[-2].rect and row[-2].rect.intersection(one.box))


def _shared_depth(one: NodePath, other: NodePath) -> int:
    return sum(a is b for a, b in zip(one, other, strict=False))


def _is_in_other_row(path: NodePath, anchor: NodePath) -> bool:
    """Whether the two part at sibling rows or cards. The cells of one row have no `row` of their own."""
    depth = _shared_depth(path, anchor)
    if not depth or depth >= min(len(path), len(anchor)):
        return False
    one, other = path[depth], anchor[depth]
    if one.control_type != other.control_type or path[depth - 1].row is not None:
        return False
    if one.control_type in _ROWS:
        return True
    # Cards are alike in what they hold, so the control's own card has its own text in the anchor's place.
    return bool(one.children and other.children) and any(
        node.control_type == anchor[-1].control_type
        and node.rect
        and one.rect
        and other.rect
        and anchor[-1].rect
        and (node.rect.x - one.rect.x, node.rect.y - one.rect.y)
        == (anchor[-1].rect.x - other.rect.x, anchor[-1].rect.y - other.rect.y)
        and one.rect.x == other.rect.x
        for node in one.walk()
        if node is not path[-1]
    )
