"""What all tree readers share: keeping to a budget, and making nodes that the app does not describe."""

from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from uicaliper.model.node import Node
from uicaliper.model.ports import DEEPEST, Budget

_TABLE_LEVELS = 2  # its rows, and their cells


class BudgetLeft:
    """What is left of a budget while one tree is read, a control at a time. `clock` gives seconds."""

    def __init__(self, budget: Budget, clock: Callable[[], float]) -> None:
        self._clock, self._deadline = clock, clock() + budget.timeout_s
        self.max_depth = min(budget.max_depth, DEEPEST)
        self.nodes_left = budget.max_nodes - 1  # the root is always read
        self.cut: Literal["nodes", "time"] | None = None
        """What has run out, for `Node.cut`."""

    @property
    def left_s(self) -> float:
        return self._deadline - self._clock()

    def allows_more(self) -> bool:
        """Whether another control may be read. If not, `cut` says why."""
        if self.nodes_left <= 0:
            self.cut = self.cut or "nodes"
        elif self.left_s < 0:
            self.cut = "time"
        return self.cut is None

    def reaches_cells(self, table_depth: int) -> bool:
        """Whether the depth limit leaves room for the cells of a table at this depth."""
        return table_depth + _TABLE_LEVELS <= self.max_depth


def blank_node(control_type: str, *, row: int | None = None) -> Node:
    """A node that the app did not describe, such as a row around cells or a gap between them."""
    return Node(automation_id="", name="", control_type=control_type, class_name="", row=row)


def with_cell_bounds(row: Node) -> Node:
    """A table's row with the bounds of its visible cells, or marked `offscreen` if none is visible."""
    seen = [cell.rect for cell in row.children if cell.rect and "offscreen" not in cell.states]
    return replace(row, rect=seen[0].union(seen[-1])) if seen else replace(row, states=("offscreen",))


def is_row_title(header: str, row_name: str) -> bool:
    """Whether a row's header is a real title. A number is not, nor a copy of the row's name, such as "Row 3"."""
    return bool(header.strip()) and not header.strip().isdigit() and header != row_name


def as_secret_cell(cell: Node) -> Node:
    """For a cell whose sensitive title will not be in the tree, so that no later reader could tell."""
    is_empty = not (cell.name or cell.value or cell.children)
    blank = replace(cell, name="", description="", value=None, value_length=None, url=None, children=())
    return cell if is_empty else replace(blank, is_password=True)


def with_state(node: Node, state: str) -> Node:
    return replace(node, states=tuple(sorted({*node.states, state})))
