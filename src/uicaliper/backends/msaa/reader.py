"""The MSAA reader: a window, its child windows and their windowless parts, until a budget runs out."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain, repeat
from typing import TypeVar

from msgspec.structs import replace

from uicaliper.backends.msaa import messages
from uicaliper.backends.msaa.accessible import Accessible
from uicaliper.backends.msaa.nodes import (
    CELL,
    COLUMN_HEADER,
    INVISIBLE,
    ITEMS,
    LEAVES,
    OFFSCREEN,
    PROTECTED,
    ROW,
    ROW_HEADER,
    TYPE_OF_ROLE,
    WINDOW,
    node_of_part,
    node_of_window,
)
from uicaliper.backends.tree_building import (
    BudgetLeft,
    as_secret_cell,
    blank_node,
    is_row_title,
    with_cell_bounds,
    with_state,
)
from uicaliper.backends.win32_api import OBJID_CLIENT, OBJID_MENU, OBJID_WINDOW, api, class_of
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GridSummary, Node
from uicaliper.model.ports import Budget
from uicaliper.model.secret_names import sounds_secret

Item = TypeVar("Item")

# Besides its rows, a grid's children include a row of titles, scroll bars and an editing box. There are never
# more than this many before the rows, or after them.
_MOST_EXTRAS = 4


class MsaaReader:
    def read(self, handle: int, budget: Budget, skip: Collection[int]) -> Node:
        """Other top-level windows are never among a window's children here, so there is nothing to skip."""
        walk = _Walk(budget)
        if (root := walk.window(handle)) is None:
            raise OSError("the window has closed")
        return replace(root, cut=walk.budget_left.cut)

    def focused(self, handle: int) -> WindowControl | PartControl:
        accessible = Accessible.of_window(handle)
        return _control(handle, accessible, accessible.focused() if accessible else None)

    def announced(self, handle: int, object_id: int, child_id: int) -> WindowControl | PartControl:
        if object_id in (OBJID_CLIENT, OBJID_WINDOW) and not child_id:
            return WindowControl(handle, Accessible.of_window(handle))
        holder = Accessible.of_window(handle, object_id)
        return _control(handle, holder, holder.child(child_id)) if holder else PartControl(handle, None)


class WindowControl:
    """A focused control that is a window of its own."""

    def __init__(self, handle: int, accessible: Accessible | None) -> None:
        self.key, self._handle, self._accessible = f"{handle:x}", handle, accessible

    def describe(self, max_value_chars: int) -> Node | None:
        return node_of_window(self._handle, self._accessible, max_value_chars)


class PartControl:
    """A focused control without a window. MSAA gives it no identity, so its role and its name serve as the
    key."""

    def __init__(self, handle: int, part: Accessible | None) -> None:
        self._part = part
        self.key = f"{handle:x}/{part.role()}/{part.name()}" if part else f"{handle:x}/unknown"

    def describe(self, max_value_chars: int) -> Node | None:
        role, bits = (self._part.role(), self._part.state()) if self._part else (None, None)
        if self._part is None or role is None or bits is None:
            return None
        return node_of_part(self._part, role, bits, max_value_chars)


def _control(handle: int, whole: Accessible | None, part: Accessible | None) -> WindowControl | PartControl:
    """An edit control is judged by its window, which alone knows whether it holds a password."""
    if part is None or part.role() == WINDOW or messages.is_edit(handle):
        return WindowControl(handle, whole)
    return PartControl(handle, part)


class _Walk:
    """For one read. Child windows are asked by messages, and their windowless parts through MSAA."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.budget_left = BudgetLeft(budget, time.perf_counter)
        self._password_editors: list[Rect] = []
        """Where a password box lies over a cell of a grid."""

    def window(self, handle: int, depth: int = 0, clip: Rect | None = None) -> Node | None:
        accessible = Accessible.of_window(handle)
        node = node_of_window(handle, accessible, self._budget.max_value_chars)
        if node is None or (depth and node.rect is None):
            return None
        if self._budget.identities:  # a windowless part has none
            node = replace(node, identity=f"{handle:x}")
        if clip and node.rect and not node.rect.intersection(clip):
            node = with_state(node, "offscreen")
        if node.control_type == "ComboBox" and not node.is_password:
            # Its edit control shows that it takes text. The label is the drop-down's alone.
            edits = filter(messages.is_edit, messages.child_windows(handle))
            node = self._add_children(node, depth, edits, lambda edit: self.window(edit, depth + 1))
            return replace(node, children=tuple(replace(edit, name="") for edit in node.children))
        if node.is_password or node.control_type in LEAVES:
            return node
        if not depth and api.GetMenu(handle) and (menu := Accessible.of_window(handle, OBJID_MENU)):
            node = self._add_children(node, depth, [menu], lambda bar: self._part(bar, depth + 1))
        inside = messages.child_windows(handle)
        # Of a list view, only the first column is read. The others come as one text or as parts with no
        # titles, so a password's column could not be told.
        is_list_view = messages.base_class(node.class_name) == "syslistview32"
        if node.control_type == "List" and "sysheader32" in map(messages.base_class, map(class_of, inside)):
            node = replace(node, children_omitted=True)
        if node.control_type == "DataGrid":
            self._password_editors += filter(None, map(messages.rect_of, messages.password_boxes_in(handle)))
        # A plain container's MSAA children are just its child windows again.
        if accessible and not (inside and node.control_type in ("Pane", "Window", "Group")):
            node = self._add_parts(node, accessible, depth, lambda: messages.scrolled_share(handle))
        if is_list_view:
            node = _without_sub_items(node, is_secret=sounds_secret(messages.first_title_of(handle)))
        elif (
            node.control_type == "Tab" and inside
        ):  # WinForms lists the page, which is read as a window below
            node = replace(node, children=tuple(tab for tab in node.children if tab.control_type != "Pane"))
        if node.control_type == "DataGrid":
            return node
        return self._add_children(node, depth, inside, lambda child: self.window(child, depth + 1, node.rect))

    def _part(self, part: Accessible, depth: int) -> Node | None:
        role = part.role()
        if role is None or role == WINDOW:  # child windows are read by `window`
            return None
        bits = part.state()
        if bits is None or (bits & INVISIBLE and not (bits & OFFSCREEN and TYPE_OF_ROLE.get(role) in ITEMS)):
            return None
        node = node_of_part(part, role, bits, self._budget.max_value_chars)
        is_leaf = node.is_password or node.control_type in LEAVES or role == CELL
        return node if is_leaf else self._add_parts(node, part, depth, lambda: 0.0)

    def _add_parts(self, node: Node, holder: Accessible, depth: int, scrolled: Callable[[], float]) -> Node:
        count = holder.child_count()
        if node.control_type == "DataGrid":
            return self._table(node, _Table(holder, count), depth, scrolled)
        first, limit = 0, self._budget.max_list_rows
        if node.control_type in ("List", "Tree") and count > limit:
            first = _first_to_read(count, limit, scrolled)
            node, count = replace(node, summary=GridSummary(count, 1), children_omitted=True), limit

        def read(numbered: tuple[int, Accessible]) -> Node | None:
            child = self._part(numbered[1], depth + 1)
            return replace(child, row=numbered[0]) if child and node.summary else child

        return self._add_children(node, depth, enumerate(holder.children(first, first + count), first), read)

    def _table(self, node: Node, table: _Table, depth: int, scrolled: Callable[[], float]) -> Node:
        count = min(table.rows, self._budget.max_rows)
        node = replace(
            node, summary=GridSummary(table.rows, table.columns), children_omitted=count < table.rows
        )
        if not (self._budget.max_rows and self.budget_left.reaches_cells(depth)):
            return replace(node, children_omitted=True)

        is_winforms = node.class_name.startswith("WindowsForms")

        def line(kind: str, row: Accessible, number: int | None) -> Node:
            blank = blank_node(kind, row=number)
            first = table.first_role if kind == "DataItem" else COLUMN_HEADER
            roles = chain([first], repeat(CELL if kind == "DataItem" else first))
            cells = zip(table.cells(row), roles, strict=False)
            return with_cell_bounds(
                self._add_children(blank, depth + 1, cells, lambda cell: self._cell(*cell, is_winforms))
            )

        if table.header:
            node = self._add_children(node, depth, [table.header], lambda row: line("Header", row, None))
        first = _first_to_read(table.rows, count, scrolled)
        rows = enumerate(table.data_rows(first, count), first)
        return self._add_children(node, depth, rows, lambda row: line("DataItem", row[1], row[0]))

    def _cell(self, cell: Accessible, role: int, is_winforms: bool) -> Node | None:
        bits = cell.state()
        if bits is None:  # a blank cell keeps its place, or the columns would shift
            return blank_node(TYPE_OF_ROLE[role])
        place = cell.rect() if self._password_editors else None
        if place and any(
            place.contains(box.x + box.w // 2, box.y + box.h // 2) for box in self._password_editors
        ):
            return replace(node_of_part(cell, role, bits | PROTECTED, 0), name="")
        node = node_of_part(cell, role, bits, self._budget.max_value_chars)
        # WinForms names a cell after its place. Elsewhere, a cell with an empty value has its text in its name.
        return node if is_winforms else replace(node, value=node.value or None)

    def _add_children(
        self, node: Node, depth: int, items: Iterable[Item], read: Callable[[Item], Node | None]
    ) -> Node:
        """The node with a child added for each item, as far as the budget goes."""
        children, omitted = list(node.children), node.children_omitted
        for item in items:
            if depth >= self.budget_left.max_depth or not self.budget_left.allows_more():
                omitted = True
                break
            self.budget_left.nodes_left -= 1
            if child := read(item):
                children.append(child)
            else:
                self.budget_left.nodes_left += 1
        return replace(node, children=tuple(children), children_omitted=omitted)


class _Table:
    """Finds a grid's row of titles and its data rows among its MSAA children."""

    def __init__(self, table: Accessible, child_count: int) -> None:
        self._table = table
        self.header: Accessible | None = None
        self.columns = self._first_cell = 0
        self.first_role = CELL
        """The role of the first of a row's `cells`."""
        self._start = self._stop = 0
        for index in range(min(child_count, _MOST_EXTRAS + 1)):
            row = self._row_at(index)
            if row is None:
                continue
            count = row.child_count()
            # The corner above the row headers can have either role, so the second cell decides.
            roles = [cell.role() for cell in row.children(0, min(count, 2))]
            if self.header is None and roles[-1:] == [COLUMN_HEADER]:
                self.header, self.columns = row, count
                continue
            if roles[:1] == [ROW_HEADER]:
                if any(is_row_title(header.name(), row.name()) for header in row.children(0, 1)):
                    self.first_role = ROW_HEADER
                else:
                    self._first_cell = 1
            self.columns, self._start = count - self._first_cell, index
            ends = range(child_count, max(index, child_count - _MOST_EXTRAS - 1), -1)
            self._stop = next((end for end in ends if end == index + 1 or self._row_at(end - 1)), index + 1)
            break

    @property
    def rows(self) -> int:
        return self._stop - self._start

    def data_rows(self, first: int, count: int) -> Iterator[Accessible]:
        return self._table.children(self._start + first, self._start + first + count)

    def cells(self, row: Accessible) -> Iterator[Accessible]:
        return row.children(self._first_cell, self._first_cell + self.columns)

    def _row_at(self, index: int) -> Accessible | None:
        return next((child for child in self._table.children(index, index + 1) if child.role() == ROW), None)


def _without_sub_items(node: Node, *, is_secret: bool) -> Node:
    """A list view, or one of its groups. It is marked as cut if an item had more than its own name.

    `is_secret` says that the first column, which names the items, has a sensitive title.
    """
    bare = as_secret_cell if is_secret else partial(replace, children=())
    items = [child for child in node.children if child.control_type == "ListItem"]
    is_cut = any(part.name != item.name for item in items for part in item.children)
    children = (
        bare(child) if child.control_type == "ListItem" else _without_sub_items(child, is_secret=is_secret)
        for child in node.children
    )
    return replace(node, children=tuple(children), children_omitted=node.children_omitted or is_cut)


def _first_to_read(rows: int, wanted: int, scrolled_share: Callable[[], float]) -> int:
    """The row to start at, so that `wanted` rows include the visible ones."""
    return 0 if wanted >= rows else min(int(scrolled_share() * rows), rows - wanted)
