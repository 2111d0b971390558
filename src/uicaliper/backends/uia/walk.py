"""Read an element and the control view below it, until a budget runs out."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from msgspec.structs import replace

from uicaliper.backends.tree_building import BudgetLeft, as_secret_cell, blank_node, with_cell_bounds
from uicaliper.backends.uia.element import Cached, Element
from uicaliper.backends.uia.nodes import describe, inner_edits, is_hidden, is_xaml_toggle, name_of, rect_of
from uicaliper.backends.uia.tables import Table, TableRow, UnseenTitles, has_titled_columns, heads_its_row
from uicaliper.model.node import GRID_TYPES, Node
from uicaliper.model.ports import Budget

Item = TypeVar("Item")

# The children of these only repeat what the control itself says, so they are not read.
_LEAVES = ("Edit", "CheckBox", "RadioButton", "Image", "ScrollBar", "Separator", "Slider", "Thumb")
_WHOLE_CELLS = (*_LEAVES, "ComboBox")
_MOST_PASSED_ITEMS = 1000  # the most items skipped to reach the visible ones, at one call each
_SHARE_FOR_PASSING = 0.3  # of the time left, for finding a table's rows; the rest is for their cells


def read_element(element: Element, budget: Budget, skip: Collection[int]) -> Node:
    """`skip` has the handles of windows to leave out."""
    walk = _Walk(budget, skip)
    root = walk.node(element)
    return replace(root, cut=walk.budget_left.cut)


class _Walk:
    def __init__(self, budget: Budget, skip: Collection[int]) -> None:
        self._budget, self._skip = budget, skip
        self.budget_left = BudgetLeft(budget, time.perf_counter)
        self._seen: set[tuple[int, ...]] = set()

    def node(self, element: Element, depth: int = 0) -> Node:
        node = describe(element, self._budget.max_value_chars)
        if self._budget.identities:
            node = replace(node, identity=element.identity)
        kind = node.control_type
        if is_xaml_toggle(element) and not node.is_password:
            node = self._add_children(
                node, depth, element.children(), lambda part: self._child(part, depth + 1)
            )
            return replace(
                node, children=tuple(part for part in node.children if not _is_caption(part, node))
            )
        if node.is_password or kind in _LEAVES or (kind == "Document" and node.value is not None):
            return node
        if kind == "ComboBox" and "expanded" not in node.states:
            return self._add_children(
                node, depth, inner_edits(element), lambda edit: self._inner_edit(edit, depth + 1)
            )
        if kind == "MenuItem" and "expanded" not in node.states:
            return node
        if kind in GRID_TYPES:
            return self._table(node, element, depth)
        if kind in ("List", "Tree") and has_titled_columns(element):
            return self._table(replace(node, control_type="DataGrid"), element, depth)
        children: Iterable[Element] = element.children()
        if kind in ("List", "Tree") and depth < self.budget_left.max_depth:
            children, node = self._visible_items(node, element)
        if kind == "TreeItem" and "collapsed" in node.states:
            children = itertools.takewhile(lambda child: child.kind != "TreeItem", children)
        has_columns = kind in ("List", "Tree") and (element[Cached.GridColumnCount] or 0) > 1
        unseen = UnseenTitles() if has_columns and element[Cached.IsGridPatternAvailable] else None

        def read(child: Element) -> Node | None:
            found = self._child(child, depth + 1)
            return as_secret_cell(found) if found and unseen and unseen.is_secret(child) else found

        node = self._add_children(node, depth, children, read)
        return _as_paragraph(node) if kind == "Text" else node

    def _inner_edit(self, edit: Element, depth: int) -> Node | None:
        """It shows that its drop-down takes text. The label is the drop-down's alone."""
        node = self._child(edit, depth)
        return node and replace(node, name="")

    def _child(self, element: Element, depth: int) -> Node | None:
        if element[Cached.NativeWindowHandle] in self._skip or is_hidden(element):
            return None
        # A faulty provider can list an ancestor as a child.
        if identity := tuple(element[Cached.RuntimeId] or ()):
            if identity in self._seen:
                return None
            self._seen.add(identity)
        return self.node(element, depth)

    def _visible_items(self, node: Node, element: Element) -> tuple[list[Element], Node]:
        wanted = self._budget.max_list_rows
        items: list[Element] = []
        first_seen: int | None = None
        for item in itertools.islice(element.children(), wanted + _MOST_PASSED_ITEMS):
            if first_seen is None and not item[Cached.IsOffscreen] and item.kind != "ScrollBar":
                first_seen = len(items)
            items.append(item)
            if (
                first_seen is not None and len(items) > first_seen + wanted
            ) or not self.budget_left.allows_more():
                break
        start = max(min(first_seen or 0, len(items) - wanted), 0)
        return items[start : start + wanted], replace(node, children_omitted=len(items) > wanted)

    def _table(self, node: Node, grid: Element, depth: int) -> Node:
        max_rows = self._budget.max_rows if self.budget_left.reaches_cells(depth) else 0
        table = Table(grid, max_rows, time.perf_counter() + self.budget_left.left_s * _SHARE_FOR_PASSING)
        is_whole = bool(max_rows) and table.summary is not None and len(table.rows) >= table.summary.rows
        node = replace(node, summary=table.summary, children_omitted=not is_whole)
        if table.caption and not node.name:
            node = replace(node, name=self._title([table.caption], depth).name)
        has_row_titles, unseen = table.has_row_titles, None if table.titles else UnseenTitles()

        def line(kind: str, number: int | None, cells: list[Item], read: Callable[[Item], Node]) -> Node:
            return with_cell_bounds(self._add_children(blank_node(kind, row=number), depth + 1, cells, read))

        def header(titles: list[list[Element]]) -> Node:
            corner: list[list[Element]] = [[]] if has_row_titles else []
            return line("Header", None, corner + titles, lambda over: self._title(over, depth + 2))

        def row(found: TableRow) -> Node:
            read = line(
                "DataItem", found.number, found.cells, lambda cell: self._cell(cell, depth + 2, unseen)
            )
            return (
                replace(read, children=(_row_title(found.header), *read.children)) if has_row_titles else read
            )

        node = self._add_children(node, depth, [table.titles] if table.titles and max_rows else [], header)
        return self._add_children(node, depth, table.rows, row)

    def _title(self, over: list[Element], depth: int) -> Node:
        """One header node for all the titles that stand over a column."""
        titles = [self._cell(title, depth) for title in over] or [blank_node("HeaderItem")]
        words = [
            name_of(element) or " ".join(part.name for part in title.walk() if part.name)
            for title, element in zip(titles, over, strict=False)
        ]
        name = " ".join(dict.fromkeys(filter(None, words)))
        return replace(titles[-1], control_type="HeaderItem", name=name, value=None)

    def _cell(self, cell: Element | None, depth: int, unseen: UnseenTitles | None = None) -> Node:
        """A cell that cannot be read becomes a blank one, or the later cells would shift under the wrong
        titles."""
        try:
            node = self._cell_with_children(cell, depth) if cell else blank_node("DataItem")
            return as_secret_cell(node) if cell and unseen and unseen.is_secret(cell) else node
        except TimeoutError:
            raise
        except OSError:
            return replace(blank_node("DataItem"), children_omitted=True)

    def _cell_with_children(self, cell: Element, depth: int) -> Node:
        kind = "HeaderItem" if heads_its_row(cell) else "DataItem"
        # In a PropertyGrid, a property's tree items are rows of their own and not parts of the cell.
        parts = (part for part in cell.children() if part.kind not in ("Thumb", "TreeItem"))
        inside = self._add_children(
            blank_node(kind),
            depth,
            () if cell.kind in _WHOLE_CELLS else parts,
            lambda part: self._child(part, depth + 1),
        )
        # A cell repeats the text of the field in it. So its text is kept only if all its children were read,
        # and none is a password field.
        if any(part.is_password for part in inside.walk()) or inside.children_omitted:
            node = replace(describe(cell, 0), name="", value=None, value_length=None)
        else:
            node = describe(cell, self._budget.max_value_chars, is_cell=True)
        children = (
            () if node.is_password else tuple(part for part in inside.children if not _repeats(part, node))
        )
        if node.control_type == "Button" and not (children or node.is_password):
            # In WinForms the cell is itself the button. Its value is the caption, and its name a position.
            caption = node.name if node.value is None else node.value
            children = (replace(node, name=caption, value=None),)
            node = replace(node, name="", value=None)
        if not (node.name or node.value) and all(part.control_type == "Button" for part in children):
            node = replace(node, name=" ".join(part.name for part in children))  # as on a web page
        return replace(
            node,
            control_type=kind,
            value=(node.value or None) if children else node.value,
            children=children,
            children_omitted=inside.children_omitted,
            identity=cell.identity if self._budget.identities else "",
        )

    def _add_children(
        self, node: Node, depth: int, items: Iterable[Item], read: Callable[[Item], Node | None]
    ) -> Node:
        """The node with a child added for each item, as far as the budget goes and the items last."""
        children, omitted = list(node.children), node.children_omitted
        try:
            for item in items:
                if depth >= self.budget_left.max_depth or not self.budget_left.allows_more():
                    omitted = True
                    break
                self.budget_left.nodes_left -= 1
                try:
                    children += filter(None, [read(item)])
                except TimeoutError:
                    raise
                except OSError:  # it vanished while it was being read
                    omitted = True
        except OSError as failure:
            # Siblings are reached through each other, so one that vanishes cuts off the rest. A failure at
            # the root's first child means instead that UI Automation does not work here.
            if isinstance(failure, TimeoutError) or not (depth or children):
                raise
            omitted = True
        return replace(node, children=tuple(children), children_omitted=omitted)


def _as_paragraph(text: Node) -> Node:
    """A text has all its words in its name, but only its links as children. The words between become parts too.

    A WPF label repeats its name in a child, perhaps with the mark of its access key. That child is dropped.
    """
    if [(part.control_type, part.name.replace("_", "", 1)) for part in text.children] == [
        ("Text", text.name)
    ]:
        return replace(text, children=())
    if not any(part.name and part.name in text.name for part in text.children):
        return text
    parts, rest = [], text.name
    for part in text.children:
        before, found, after = rest.partition(part.name) if part.name else ("", "", "")
        if found:
            parts += [replace(blank_node("Text"), name=before)] * bool(before)
            rest = after
        parts.append(part)
    return replace(text, children=(*parts, *[replace(blank_node("Text"), name=rest)] * bool(rest)))


def _row_title(header: Element | None) -> Node:
    title = blank_node("HeaderItem")
    # In a PropertyGrid one element is both the title and the cell. The title gets no bounds, so that a click
    # there finds the cell.
    rect = rect_of(header) if header and not header[Cached.IsGridItemPatternAvailable] else None
    return replace(title, name=name_of(header), rect=rect) if header else title


def _is_caption(part: Node, toggle: Node) -> bool:
    """A caption may have the mark of its access key."""
    is_in_name = part.name in toggle.name or part.name.replace("_", "", 1) in toggle.name
    return not part.children and (
        part.control_type == "Image" or (part.control_type == "Text" and is_in_name)
    )


def _repeats(part: Node, cell: Node) -> bool:
    return part.control_type == "Text" and not part.children and part.name in (cell.name, cell.value)
