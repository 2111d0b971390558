"""What a tester would check of the rows that came, went, changed or were sorted."""

import collections
from collections.abc import Callable, Iterator, Sequence

from uicaliper.app.shown import Shown, has_row
from uicaliper.desktop.tree.controls import TEXT_FIELDS, NodePath
from uicaliper.export import controls
from uicaliper.export.recorded import Look
from uicaliper.export.source import Call, on_control
from uicaliper.model import boxes
from uicaliper.model.node import Node

_MOST_REMOVED = 2  # rows; more went by a filter or a scroll
_IN_CELLS = ("Text", "ListItem", "TreeItem", "DataItem", "Hyperlink", *TEXT_FIELDS)
_IN_PLAIN_ITEMS = ("ListItem", "Text", "Pane", "Group", "Image")


class TableChanges:
    def __init__(
        self, old: Look, new: Look, is_steady: controls.IsSteady, is_fit: Callable[[Shown], bool]
    ) -> None:
        self._new, self._is_steady, self._is_fit = new, is_steady, is_fit
        self._before, self._now = rows_of(old), rows_of(new)

    def new_rows(self) -> list[list[Shown]]:
        """Of a row that was edited, only its first text and the new ones."""
        left, rows = collections.Counter(map(texts_of, self._before)), []
        for row in self._now:
            left[texts_of(row)] -= 1
            if left[texts_of(row)] >= 0:
                continue
            cells = list(filter(self._is_fit, row))
            was = {one.box.x: one.text for old in self._before if old[0].box == row[0].box for one in old}
            edited = [one for one in cells if was.get(one.box.x) != one.text]
            if edited and 2 * len(edited) < len(cells):
                known = [one for one in cells if one not in edited][:1]
                cells = [one for one in cells if one in edited or one in known]
                # Other cells may lie between those that a row is checked by, so a twin would pass for the edit.
                if any(one not in cells and one.text in texts_of(edited) for one in row):
                    cells = list(filter(self._is_fit, row))
            if cells and has_row(self._new.in_tree, texts_of(cells)):
                rows.append(cells)
        return rows

    def removed(self, table: Node, count: int) -> Iterator[Call]:
        """For the earlier `table`, which has lost so many rows. Their count alone does not say which."""
        shown = {one.text for one in self._new.in_tree}
        own = [row for row in self._before if any(node is table for node in row[0].path)]
        kept = set(map(texts_of, self._now))
        gone = [row for row in own if texts_of(row) not in kept]
        for row in gone if len(gone) == count <= _MOST_REMOVED else ():
            marks = (one.text for one in row if one.text not in shown and self._is_steady(one.text))
            if mark := next(marks, None):
                yield Call("app.assert_gone", [mark])

    def sorting(self) -> Iterator[Call]:
        """If the same rows stand in another order, the first that differs."""
        if sorted(map(texts_of, self._before)) == sorted(map(texts_of, self._now)):
            pairs = zip(self._before, self._now, strict=True)
            first = next(
                filter(self._is_fit, (new[0] for old, new in pairs if texts_of(old) != texts_of(new))), None
            )
            if first and (cell := controls.by_row_number(self._new, first.path, self._is_steady)):
                yield on_control("assert_text", cell, first.text)


def rows_of(look: Look) -> list[list[Shown]]:
    """The texts of each row of a table, and of each item of a list that is made of texts."""
    rows: dict[int, dict[int, Shown]] = collections.defaultdict(dict)
    for one in look.in_tree:
        if (row := row_around(one.path)) and one.path[-1].control_type in _IN_CELLS:
            cells = rows[id(row)]
            if not any(
                other.text == one.text and other.box.intersection(one.box) for other in cells.values()
            ):
                cells.setdefault(one.box.x, one)
    return [sorted(cells.values(), key=lambda one: one.box.x) for cells in rows.values()]


def row_around(path: NodePath) -> Node | None:
    """A list's item counts only if it holds nothing but texts, and these stand side by side."""
    for node in path[-2::-1]:
        if node.row is not None:
            return node
        if node.control_type == "ListItem":
            texts = [part.rect for part in node.walk() if part.control_type == "Text" and part.rect]
            is_plain = all(part.control_type in _IN_PLAIN_ITEMS for part in node.walk())
            return node if is_plain and all(boxes.share_a_row(texts[0], box) for box in texts) else None
    return None


def texts_of(row: Sequence[Shown]) -> tuple[str, ...]:
    return tuple(one.text for one in row)
