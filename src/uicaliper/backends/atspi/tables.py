"""Find the cells of a table that are worth reading: its headers, and the rows that are scrolled into view."""

from bisect import bisect_left

from uicaliper.backends.atspi.accessible import Accessible, as_rect, extents, object_at
from uicaliper.backends.atspi.app import AtspiApp, Ref, as_ref, method, prop
from uicaliper.backends.atspi.roles import State
from uicaliper.model.node import GridSummary
from uicaliper.model.secret_names import labels_a_secret

# A spreadsheet claims 16,384 columns. No page of text has room for more than this many.
_MOST_COLUMNS = 64
# To find a table's first visible cell, we hit-test points this far apart, from its top down past its header.
_PROBE_STEP_PX = 8
_PROBES = 12


def is_table(obj: Accessible) -> bool:
    """Qt's lists and trees count too, because their Table interface is the only way to read just some items."""
    return obj.has("Table") and obj.kind in ("DataGrid", "List", "Tree")


def list_cells(app: AtspiApp, table: Accessible, max_rows: int) -> list[Accessible]:
    """Give `table` its summary, headers and rows. Returns the cells, which are still to be read."""
    rows, columns = (
        max(count or 0, 0)
        for count in app.ask([prop(table.ref, "Table.NRows"), prop(table.ref, "Table.NColumns")])
    )
    shown_columns = range(min(columns, _MOST_COLUMNS))
    if max_rows and columns > _MOST_COLUMNS and (corner := _last_visible_cell(app, table)):
        # A spreadsheet creates each cell when it is asked for, slowly, and nearly all are empty. So only the
        # visible cells are read.
        max_rows = min(max_rows, max(corner[0] + 1 - _row_at_top(app, table), 1))
        shown_columns = shown_columns[: corner[1] + 1]
    headers = _refs(app, table, "Table.GetColumnHeader", [(column,) for column in shown_columns])
    # A web page counts its row of headers as row 0.
    skipped = int(
        table.in_page and any(headers) and headers[-1] == _cell_ref(app, table, 0, len(headers) - 1)
    )
    table.summary = GridSummary(rows - skipped, columns)
    table.omitted = table.summary.rows > max_rows or columns > _MOST_COLUMNS or not max_rows
    if not max_rows or not columns:
        return []
    first = skipped
    if table.summary.rows > max_rows:
        first = max(skipped, min(_first_visible_row(app, table, rows), rows - max_rows))
    shown_rows = range(first, min(rows, first + max_rows))
    cells = iter(
        _refs(app, table, "Table.GetAccessibleAt", [(r, c) for r in shown_rows for c in shown_columns])
    )
    if app.toolkit == "qt" and table.kind == "DataGrid":
        titles = app.ask([method(table.ref, "Table.GetRowDescription", "i", row) for row in shown_rows])
        table.secret_rows = {
            r for r, text in zip(shown_rows, titles, strict=True) if labels_a_secret(text or "")
        }
    if any(headers):
        table.headers = [_cell_object(table, ref) for ref in headers]
    for row in shown_rows:
        table.rows[row - skipped] = [_cell_object(table, next(cells)) for _ in shown_columns]
    return [cell for line in (table.headers, *table.rows.values()) for cell in line if cell.ref != table.ref]


def _cell_object(table: Accessible, ref: Ref | None) -> Accessible:
    """A gap in the grid gets a placeholder that is never read, so that the columns stay aligned."""
    return table.child(ref or table.ref, is_cell=True)


def _refs(app: AtspiApp, table: Accessible, name: str, places: list[tuple[int, ...]]) -> list[Ref | None]:
    return [as_ref(a) for a in app.ask([method(table.ref, name, "i" * len(p), *p) for p in places])]


def _cell_ref(app: AtspiApp, table: Accessible, row: int, column: int) -> Ref | None:
    return _refs(app, table, "Table.GetAccessibleAt", [(row, column)])[0]


def _first_visible_row(app: AtspiApp, table: Accessible, rows: int) -> int:
    if table.states & State.MANAGES_DESCENDANTS and not table.in_page:
        return _row_at_top(app, table)
    page = table
    while page.parent and page.in_page:
        page = page.parent
    top = page.rect.y if page.rect else 0

    def is_below_top(row: int) -> bool:
        cell = _cell_ref(app, table, row, 0)
        rect = as_rect(app.ask_one(extents(cell))) if cell else None
        return rect is None or rect.bottom > top

    return bisect_left(range(rows), True, key=is_below_top)


def _row_at_top(app: AtspiApp, table: Accessible) -> int:
    """The first visible row. Widgets give no bounds for cells that are scrolled away, so it takes a hit test."""
    if table.rect is None:
        return 0
    points = [
        (x, table.rect.y + step * _PROBE_STEP_PX)
        for step in range(_PROBES)
        for x in (table.rect.x + _PROBE_STEP_PX, table.rect.x + table.rect.w // 2)
    ]
    indexes = _indexes_at(app, table, points)
    found = app.ask([method(table.ref, "Table.GetRowAtIndex", "i", index) for index in indexes])
    return min((row for row in found if row is not None and row >= 0), default=0)


def _last_visible_cell(app: AtspiApp, table: Accessible) -> tuple[int, int] | None:
    """The row and the column of the cell at the table's bottom right corner."""
    if table.rect is None or table.in_page or not table.states & State.MANAGES_DESCENDANTS:
        return None
    corner = (table.rect.right - _PROBE_STEP_PX, table.rect.bottom - _PROBE_STEP_PX)
    for index in _indexes_at(app, table, [corner]):
        row, column = app.ask(
            [method(table.ref, f"Table.Get{axis}AtIndex", "i", index) for axis in ("Row", "Column")]
        )
        if row is not None and column is not None and min(row, column) >= 0:
            return row, column
    return None


def _indexes_at(app: AtspiApp, table: Accessible, points: list[tuple[int, int]]) -> list[int]:
    hits = app.ask([object_at(table.ref, x, y) for x, y in points])
    cells = [ref for hit in hits if (ref := as_ref(hit)) and ref != table.ref]
    indexes = app.ask([method(cell, "Accessible.GetIndexInParent") for cell in cells])
    return [index for index in indexes if index and index > 0]
