"""The controls of a tree that can be acted on, each with the texts that tell it from its namesakes."""

import hashlib
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from uicaliper.desktop.refs.context import Context
from uicaliper.desktop.refs.following import UNKNOWN, Mark
from uicaliper.desktop.refs.subjects import Subjects, subjects_in
from uicaliper.desktop.tree.addresses import find_page, with_masked_page_address
from uicaliper.desktop.tree.controls import (
    TEXT_FIELDS,
    NodePath,
    caption_of,
    in_step,
    is_drawn,
    is_scrolled_away,
    paths,
)
from uicaliper.desktop.tree.secrets import with_secrets_marked
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GRID_TYPES, Node
from uicaliper.model.text_lines import folded

COMMANDS = frozenset(("Button", "SplitButton", "Hyperlink", "MenuItem"))
_CONTROLS = COMMANDS | {"CheckBox", "RadioButton", "TabItem", "Edit", "ComboBox", "Spinner", "Slider"}
_ITEMS = ("ListItem", "TreeItem")
_VIEWS = ("List", "Tree", *GRID_TYPES)
_CELLS = ("DataItem", "HeaderItem")
_MOST_TEXTS, _LONGEST_TEXT = 24, 200  # of a row; its first texts are what it is known by
_TALLEST_ROW_PX = 200  # a text that begins further above a control is beside many rows
_SAME_COLUMN_PX = 4  # a highlight moves the ink of a text by this much
LOOK_ALIKES = str.maketrans("il|o", "1110")  # two readings of one text may differ in these
_DIGEST_BYTES = 8


class Target(NamedTuple):
    path: NodePath
    shown: Node
    """The control without any secret, to be printed."""
    neighbours: tuple[str, ...]
    """The texts of its row, those that no namesake has first. Empty if it has no namesake."""
    mark: Mark


def targets_in(root: Node, pop_ups: Sequence[Rect] = ()) -> list[Target]:
    """In reading order. `pop_ups` are the boxes of the open menus and dialogs, for text that was read from pixels."""
    safe = with_masked_page_address(with_secrets_marked(root))
    originals = {id(shown): node for shown, node in in_step(safe, root)}
    surroundings, groups = _Surroundings(safe, pop_ups), defaultdict[str, list[NodePath]](list)
    wanted = [path for path in paths(safe) if _is_target(path)]
    for path in wanted:
        groups[surroundings.kind_of(path)].append(path)
    found = {
        id(path[-1]): Target(tuple(originals[id(node)] for node in path), path[-1], neighbours, mark)
        for kind, group in groups.items()
        for path, (neighbours, mark) in zip(group, surroundings.marks_of(kind, group), strict=True)
    }
    return [found[id(path[-1])] for path in wanted]


def _is_target(path: NodePath) -> bool:
    node, above = path[-1], path[:-1]
    kind = node.control_type
    may_be_hidden = node.class_name == "input"  # a page shows the label in its place
    if is_drawn(node):
        return True
    if node.rect is None and not is_scrolled_away(path) and not may_be_hidden:  # GTK 4 lists hidden pages
        return False
    for outer in above:
        is_shut = outer.control_type == "ComboBox" and "expanded" not in outer.states
        is_list = is_shut and (node.rect is None or "offscreen" in node.states or _has(above, "List"))
        is_wrapper = outer.control_type == kind and kind in ("Button", "Edit")  # as GTK 4 nests them
        if is_list or is_wrapper or (outer.control_type, kind, node.name) == ("ComboBox", "Button", ""):
            return False
    if kind in _CONTROLS or node.is_password or (kind == "Document" and node.value is not None):
        return True
    # A page's lists and tables are mostly text. A row that has no control of its own gets one ref.
    if kind in _ITEMS:
        return node.class_name != "li" or node.control_type == "TreeItem" or _has(above, "ComboBox")
    if kind not in _CELLS or (kind == "DataItem" and node.row is not None and node.children):
        return False
    if node.class_name in ("td", "th"):
        return kind == "DataItem" and node is above[-1].children[0] and not _holds_control(above[-1])
    return not _holds_control(node)


def _has(nodes: Iterable[Node], kind: str) -> bool:
    return any(node.control_type == kind for node in nodes)


def _holds_control(node: Node) -> bool:
    return any(part.control_type in _CONTROLS for part in node.walk())


class _Surroundings:
    def __init__(self, root: Node, pop_ups: Sequence[Rect]) -> None:
        self._root, self._pop_ups = root, pop_ups
        self._address = page.url if (page := find_page(root)) else ""
        self._context, self._subjects = Context(root), subjects_in(root)
        self._texts: dict[int, list[tuple[Node, str]]] = {}
        self._tops: dict[int, list[tuple[int, int]]] = {}
        self._asked: dict[int, list[str]] = {}

    def kind_of(self, path: NodePath) -> str:
        """What a control keeps for life. With another caption, or under another question, it is another control."""
        node = path[-1]
        if is_drawn(node):
            layer = self._layer_of(node)
            asked = [line.name for line in self._drawn if layer and self._layer_of(line) == layer]
            size = f"{layer.w}x{layer.h}" if layer else ""
            return _digest(_as_read(node.name), size, *map(_as_read, filter(_is_question, asked)))
        asked = self._asked_in(dialog) if (dialog := _dialog_of(path)) else []
        if node.control_type == "DataItem" and node.row is None and len(path) > 2:
            column = next(n for n, cell in enumerate(path[-2].children) if cell is node)
            return _digest("cell", *_name_of(path[-3]), str(column), *asked)
        if node.control_type in _ITEMS:  # its caption is its data, as a cell's is
            branches = [outer.name for outer in path[:-1] if outer.control_type == "TreeItem"]
            view = next((outer for outer in path[-2::-1] if outer.control_type in _VIEWS), path[-2])
            return _digest("item", *_name_of(view), *branches, *asked)
        # A field may be named after a hint or after what it holds, and its identity says more.
        is_field = node.control_type in TEXT_FIELDS and node.identity and node.name == node.value
        caption = "" if is_field else caption_of(node) or node.description
        return _digest(node.control_type, caption, *asked)

    def marks_of(self, kind: str, group: Sequence[NodePath]) -> Iterator[tuple[tuple[str, ...], Mark]]:
        """For namesakes: the neighbours and the mark of each."""
        held = Counter(id(node) for path in group for node in path[:-1])
        numbers = [_table_place(path) for path in group]
        ordinals = [(place[0] if place else index) + 1 for index, place in enumerate(numbers)]
        rows = [
            _without_ordinal(self._row_of(path, held, len(group)), ordinal)
            for path, ordinal in zip(group, ordinals, strict=True)
        ]
        counts = Counter(text for row in rows for text in row)
        chains = Counter(map(_chain_of, group))
        for path, row, number, ordinal in zip(group, rows, numbers, ordinals, strict=True):
            node, own = path[-1], [text for text in row if counts[text] == 1]
            if is_drawn(node):
                assert node.rect is not None
                corner = self._layer_of(node) or self._root.rect or node.rect
                place = node.rect.x - corner.x, node.rect.y - corner.y
                is_row = _has(path, "DataItem") or sum(_in_one_column(node, p[-1]) for p in group) > 1
            else:
                place = number or (len(path), 0)
                is_row = bool(number) or chains[_chain_of(path)] > 1 or _item_around(path) is not None
            subjects = Subjects() if is_row else self._subjects.get(id(node), Subjects())
            mark = Mark(
                kind=kind,
                # Qt makes a new object for a column's title whenever it is asked.
                identity="" if node.control_type == "HeaderItem" else node.identity,
                page=_digest(self._address),
                row=tuple(_digest(_as_read(text) if is_drawn(node) else text) for text in row),
                titles=tuple((at, _digest(text)) for at, text in self._context.titles_over(path)),
                labels=tuple(map(_digest, subjects.labels)),
                fields=tuple(map(_digest, subjects.fields)),
                branch=tuple(UNKNOWN if t is None else _digest(t) for t in self._context.branch_of(path)),
                place=place,
                is_drawn=is_drawn(node),
                is_in_table=number is not None,
                is_in_crowd=any(outer.is_crowd for outer in path),
                is_row=is_row,
                is_counted=bool(own) and all(str(ordinal) in re.findall(r"\d+", text) for text in own),
                is_fleeting=bool(
                    self._layer_of(node) if is_drawn(node) else _dialog_of(path) or _has(path, "Menu")
                ),
                is_secret=node.is_password,
            )
            yield tuple(sorted(row, key=lambda text: counts[text] > 1)) if group[1:] else (), mark

    def _row_of(self, path: NodePath, held: Counter[int], namesakes: int) -> list[str]:
        """It goes by the tree where it can, since boxes come and go with scrolling."""
        node = path[-1]
        if is_drawn(node):
            layer = self._layer_of(node)
            level = (n for n in self._drawn if _are_level(n, node) and self._layer_of(n) == layer)
            said = [(line, line.name) for line in sorted(level, key=lambda n: n.rect.x if n.rect else 0)]
        elif item := _item_around(path):
            said = self._said_in(item)
        else:
            said = self._said_around(path, held, namesakes)
        is_data = node.control_type in ("DataItem", *_ITEMS)
        own = set(map(id, node.walk()))  # what a field holds does not say which field it is
        texts = (text for part, text in said if is_data or (text != node.name and id(part) not in own))
        return list(dict.fromkeys(islice(texts, _MOST_TEXTS)))

    def _said_around(self, path: NodePath, held: Counter[int], namesakes: int) -> list[tuple[Node, str]]:
        """In the largest card that holds no namesake. In a flat grid, level with it, or else just before it."""
        node = path[-1]
        if namesakes == 1:
            cards = (self._said_in(card) for card in path[-2:0:-1])
            return next((said for said in cards if any(text != node.name for _, text in said)), [])
        depth = next(depth for depth, card in enumerate(path) if held[id(card)] <= 1)
        said = self._said_in(path[depth])
        own = set(map(id, node.walk()))
        if any(text != node.name and id(part) not in own for part, text in said):
            return said
        level = self._level_with(node, path[depth - 1])
        if any(text != node.name and id(part) not in own for part, text in level):
            return level
        siblings = path[depth - 1].children
        index = next(n for n, sibling in enumerate(siblings) if sibling is path[depth])
        before = siblings[index - 1] if index else None
        is_heading = before is not None and not (held[id(before)] or _holds_control(before))
        return self._said_in(before) if before and is_heading else []

    def _level_with(self, node: Node, pane: Node) -> list[tuple[Node, str]]:
        """The pane's texts are sorted once, since a grid may have thousands of rows."""
        said, box = self._said_in(pane), node.rect
        if id(pane) not in self._tops:
            self._tops[id(pane)] = sorted((part.rect.y, n) for n, (part, _) in enumerate(said) if part.rect)
        tops = self._tops[id(pane)]
        near = tops[bisect(tops, (box.y - _TALLEST_ROW_PX,)) : bisect(tops, (box.bottom,))] if box else []
        return [said[n] for n in sorted(n for _, n in near) if _are_level(said[n][0], node)]

    def _asked_in(self, dialog: Node) -> list[str]:
        if id(dialog) not in self._asked:
            self._asked[id(dialog)] = [dialog.name, *(t for _, t in self._said_in(dialog) if _is_question(t))]
        return self._asked[id(dialog)]

    def _said_in(self, card: Node) -> list[tuple[Node, str]]:
        """Not what a button says, which tells what it does, nor the items below a tree's item."""
        if id(card) not in self._texts:
            is_mute = card.control_type in ("Button", "SplitButton", "ScrollBar", "ToolTip") or is_drawn(card)
            own = (
                []
                if is_mute
                else [(card, text.strip()[:_LONGEST_TEXT]) for text in (card.name, card.value or "")]
            )
            parts = [] if is_mute else [part for part in card.children if part.control_type != "TreeItem"]
            said = [both for both in own if both[1]]
            self._texts[id(card)] = said + [both for part in parts for both in self._said_in(part)]
        return self._texts[id(card)]

    @cached_property
    def _drawn(self) -> list[Node]:
        return list(filter(is_drawn, self._root.walk()))

    def _layer_of(self, line: Node) -> Rect | None:
        box = line.rect
        over = (
            p for p in reversed(self._pop_ups) if box and p.contains(box.x + box.w // 2, box.y + box.h // 2)
        )
        return next(over, None)


def _item_around(path: NodePath) -> Node | None:
    """The row of a table, or the item of a list."""
    return next(
        (node for node in reversed(path) if node.row is not None or node.control_type in _ITEMS), None
    )


def _without_ordinal(row: list[str], ordinal: int) -> list[str]:
    """A row's bare number does not follow the row when that moves."""
    return [text for text in row if text.strip("#.") != str(ordinal)] or row


def _chain_of(path: NodePath) -> tuple[int | str, ...]:
    """Equal for the namesakes in like rows. The type of a page's wrapper varies with what it holds."""
    return (
        len(path),
        *(node.class_name for node in path),
        *(n.control_type for n in path if n.control_type in _VIEWS),
    )


def _name_of(view: Node) -> tuple[str, ...]:
    """Its name may count its rows. A row that is moved to another list is another control."""
    return (view.identity,) if view.identity else (view.automation_id, view.name)


def _table_place(path: NodePath) -> tuple[int, int] | None:
    """The row from 0, and how many the table has."""
    for table, row in zip(path[-2::-1], path[::-1], strict=False):
        if table.summary and row.row is not None:
            return row.row, table.summary.rows
    return None


def _dialog_of(path: NodePath) -> Node | None:
    return next((node for node in path[-2:0:-1] if node.control_type == "Window" or node.is_window), None)


def _is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def _are_level(one: Node, other: Node) -> bool:
    return bool(one.rect and other.rect and boxes.share_a_row(one.rect, other.rect))


def _in_one_column(one: Node, other: Node) -> bool:
    return bool(one.rect and other.rect and abs(one.rect.x - other.rect.x) <= _SAME_COLUMN_PX)


def _as_read(text: str) -> str:
    return folded(text).casefold().translate(LOOK_ALIKES).rstrip(":.") or text


def _digest(*texts: str) -> str:
    """Marks are stored, and must not hold what a window says."""
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=_DIGEST_BYTES).hexdigest()
