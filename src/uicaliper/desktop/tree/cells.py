"""The rows of tables: which are on show, which cell a path leads to, and how a recording stores them."""

from collections.abc import Iterator

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import NodePath, paths
from uicaliper.model.node import GRID_TYPES, Node
from uicaliper.model.steps import StepCell


def is_table(node: Node) -> bool:
    return node.control_type in GRID_TYPES and node.summary is not None


def tables_in(root: Node) -> Iterator[Node]:
    return filter(is_table, root.walk())


def has_rows(root: Node) -> bool:
    return any(table.children for table in tables_in(root))


def column_titles(table: Node) -> list[str]:
    return [title.name for line in table.children if line.control_type == "Header" for title in line.children]


def cell_on(path: NodePath) -> tuple[NodePath, StepCell] | None:
    """The path to the innermost table that `path` enters by a cell, and that cell."""
    for depth in reversed(range(len(path) - 2)):
        table, row, cell = path[depth : depth + 3]
        if is_table(table) and row.row is not None:
            column = next(index for index, other in enumerate(row.children) if other is cell)
            title = "".join(column_titles(table)[column : column + 1])
            return path[: depth + 1], StepCell(
                row=row.row, column=column, title=title, name=cell.name, text=cell_text(cell), rect=cell.rect
            )
    return None


def cell_text(cell: Node) -> str:
    """Its value if it has one, since its name is then an address. GTK puts the text in a part, beside an icon."""
    if cell.value is not None:
        return cell.value
    return next((part.name for part in cell.walk() if part.name.strip()), "")


def focus_path(root: Node) -> NodePath:
    """The path to the control that has the focus; empty if none has.

    A table and its cell, or a form and its dialog, may both be marked `focused`, and then the later one has it.
    A table's current cell stays marked after the focus has left, so it is preferred only if its table is marked too.
    """
    claims = [path for path in paths(root) if "focused" in path[-1].states]
    claims = [path for path in claims if not _is_false_claim(path[-1])]
    sure = [
        path
        for path in claims
        if path[-1].control_type != "DataItem" or any(is_table(n) and "focused" in n.states for n in path)
    ]
    return (sure or claims or [()])[-1]


def _is_false_claim(node: Node) -> bool:
    """Qt marks the front tab of every tab bar as focused, and GTK 4 the item that was chosen from a closed menu."""
    if node.control_type == "TabItem":
        return "selected" not in node.states
    return node.control_type == "MenuItem" and node.rect is None


def folded(node: Node) -> Node:
    """The tree as `uia.ndjson` stores it: a table has no children, and its rows on show are in `rows_in_sight`."""
    children = tuple(map(folded, node.children))
    if not (is_table(node) and children):
        return replace(node, children=children)
    rows = tuple(row for row in children if "offscreen" not in row.states)
    return replace(node, children=(), children_omitted=True, rows_in_sight=rows)


def unfolded(root: Node) -> Node:
    """The reverse of `folded`: stored rows become children again."""
    return _unfolded(root) if any(node.rows_in_sight for node in root.walk()) else root


def _unfolded(node: Node) -> Node:
    return replace(
        node, children=tuple(map(_unfolded, node.children or node.rows_in_sight)), rows_in_sight=()
    )
