"""Find a grid's titles and rows among its children, and put each cell under its title.

The grid pattern could fetch any cell, but WPF scrolls to the cell that it is asked for, so it is only
used for the size. Each framework has its own layout:

- WPF and list views: a `Header` of `HeaderItem`s, then the rows, which may be in `Group`s.
- A WinForms DataGridView: a first row of `Header`s, and one more at the start of each row.
- A WinForms PropertyGrid: nested `TreeItem`s, each with a name and a value.
- A web page: rows of `DataItem`s, perhaps in groups. Only its ARIA role tells a title from a cell.
- Qt: no rows. A `Header` for each column, then for each row a `Header` and its visible cells.
"""

import itertools
import time
from collections.abc import Iterator
from typing import NamedTuple

from uicaliper.backends.tree_building import is_row_title
from uicaliper.backends.uia.element import Cached, Element
from uicaliper.backends.uia.nodes import clean, is_hidden, rect_of
from uicaliper.model.node import GridSummary
from uicaliper.model.secret_names import sounds_secret

_HEADERS = ("Header", "HeaderItem")
_NOT_ROWS = ("ScrollBar", "Thumb", "Separator", "Pane")
# Each cell costs a call, so a wider table is cut off here.
_MOST_COLUMNS = 256
_MOST_BEFORE_A_HEADER = 3  # two scroll bars, and the corner between them
_DEEPEST_GROUP = 8  # a faulty provider can list a group inside itself
# Counting rows, or skipping to the visible ones, costs one call a row. This limits how many are skipped.
_MOST_PASSED_ROWS = 1000


class TableRow(NamedTuple):
    """One row of the table."""

    number: int
    header: Element | None
    """The row's title, which is in none of the grid's columns."""
    cells: list[Element | None]
    """One for each column; None where the grid gave none. The open details of WPF's rows are a last column."""


class _FoundRow(NamedTuple):
    element: Element
    flat_cells: list[Element]
    """The cells, if they are children of the grid and not of a row. `element` is then the first of them."""
    header: Element | None = None


def has_titled_columns(items: Element) -> bool:
    """Whether a list or a tree is a table in all but name."""
    return (
        bool(items[Cached.IsGridPatternAvailable])
        and items[Cached.GridColumnCount] > 1
        and any(
            child.kind == "Header" for child in itertools.islice(items.children(), _MOST_BEFORE_A_HEADER + 1)
        )
    )


class UnseenTitles:
    """Tells the cells that stand under a sensitive title, where a grid leaves its hidden titles out, as Qt does."""

    def __init__(self) -> None:
        self._is_secret: dict[int, bool] = {}

    def is_secret(self, cell: Element) -> bool:
        if not cell[Cached.IsGridItemPatternAvailable] or cell[Cached.AriaRole]:  # a page's titles are cells
            return False
        if (column := cell[Cached.GridItemColumn]) not in self._is_secret:
            self._is_secret[column] = sounds_secret(clean(cell.column_title()))
        return self._is_secret[column]


def heads_its_row(cell: Element) -> bool:
    return bool(cell[Cached.AriaRole] == "rowheader")


class Table:
    """A grid's size, titles and up to `max_rows` rows, starting at the visible ones. The search stops at
    `deadline`."""

    def __init__(self, grid: Element, max_rows: int, deadline: float) -> None:
        self.summary: GridSummary | None = None
        self.caption: Element | None = None
        self.titles: list[list[Element]] = []
        """For each column, its titles from the top down."""
        self.rows: list[TableRow] = []
        self._deadline = deadline
        self._is_web = bool(grid[Cached.AriaRole])
        self._is_winforms = clean(grid[Cached.ClassName]).startswith("WindowsForms")
        self._title_rows: list[list[Element]] = []
        self._rows_above = 0  # rows of titles, which a web page counts among its rows
        self._has_flat_titles = self._has_begun = False
        if grid[Cached.IsGridPatternAvailable]:
            self.summary = GridSummary(grid[Cached.GridRowCount], grid[Cached.GridColumnCount])
        # The size that a web page gives includes its titles, and that of Qt its hidden columns.
        if max_rows or self.summary is None or self._is_web or grid[Cached.FrameworkId] == "Qt":
            self._lay_out(self._gather(grid, max_rows))

    @property
    def has_row_titles(self) -> bool:
        return any(line.header for line in self.rows)

    def _gather(self, grid: Element, max_rows: int) -> list[tuple[int, _FoundRow]]:
        """The rows to read, with their places among the grid's rows."""
        passed: list[_FoundRow] = []
        first_seen: int | None = None
        for row in self._rows(grid, 0):
            self._has_begun = True
            if first_seen is None and not row.element[Cached.IsOffscreen]:
                first_seen = len(passed)
            passed.append(row)
            has_enough = first_seen is not None and len(passed) - first_seen >= max_rows
            if (
                (self.summary and (not max_rows or (has_enough and self.summary.rows > max_rows)))
                or len(passed) >= max_rows + _MOST_PASSED_ROWS
                or time.perf_counter() > self._deadline
            ):
                break
        else:
            if self.summary is None:
                cells = _split(passed[0])[1] if passed else next(iter(self._title_rows), [])
                self.summary, self._rows_above = GridSummary(len(passed), len(cells)), 0
        if self.summary:
            self.summary = GridSummary(max(self.summary.rows - self._rows_above, 0), self.summary.columns)
        start = max(min(first_seen or 0, len(passed) - max_rows), 0)
        return list(enumerate(passed))[start : start + max_rows]

    def _rows(self, holder: Element, depth: int) -> Iterator[_FoundRow]:
        """The rows in the grid or in one of its groups. Titles are noted on the way."""
        flat: _FoundRow | None = None
        headers: list[Element] = []  # since the last cell
        may_be_titles = True
        for child in holder.children():
            if child.kind in _NOT_ROWS:
                continue
            is_cell = child[Cached.IsGridItemPatternAvailable]
            if flat and is_cell and _follows(child, flat.flat_cells[-1]):
                flat.flat_cells.append(child)
                continue
            if flat:
                yield flat
                flat = None
            if self._is_web and child.kind == "Text":
                self.caption = self.caption or child
                continue
            if self._is_winforms and child.kind == "TreeItem":
                yield from _properties(child, depth)
                continue
            inside = _children(child) if may_be_titles or child.kind in ("Header", "Group") else []
            if child.kind == "HeaderItem" or (child.kind == "Header" and not inside):
                headers.append(child)
                is_far_below = self._has_begun and len(headers) > _MOST_PASSED_ROWS
                if is_far_below or time.perf_counter() > self._deadline:
                    break
            elif _is_group(child, inside):
                yield from self._rows(child, depth + 1) if depth < _DEEPEST_GROUP else ()
            elif _are_titles(inside) and not self._heads_a_section(inside):
                self._title_rows.append(inside)
                self._rows_above += self._is_web and not self._has_begun
            elif not (depth and child.kind in ("Text", "Button") and not is_cell):  # a group's own heading
                headers, may_be_titles = self._after_titles(headers), False
                row = _FoundRow(child, [child] if is_cell else [], headers[-1] if headers else None)
                headers = []
                if is_cell:
                    flat = row
                else:
                    yield row
        self._after_titles(headers)
        if flat:
            yield flat

    def _heads_a_section(self, cells: list[Element]) -> bool:
        """Whether it is one cell across the whole table, below the titles."""
        width = self.summary.columns if self.summary else 0
        return bool(self._title_rows) and len(cells) == 1 and 1 < width <= cells[0][Cached.GridItemColumnSpan]

    def _after_titles(self, headers: list[Element]) -> list[Element]:
        """Take Qt's column titles from the headers before the first cell, where they stand side by side.
        Returns the remaining headers, which belong to rows."""
        count = self.summary.columns if self.summary else len(headers)
        tops = {rect.y for rect in map(rect_of, headers[:count]) if rect}
        if self._has_begun or self._title_rows or not 0 < count <= len(headers) or len(tops) > 1:
            return headers
        self._title_rows, self._has_flat_titles = [headers[:count]], True
        return headers[count:]

    def _lay_out(self, rows: list[tuple[int, _FoundRow]]) -> None:
        found = [(place, *_split(row)) for place, row in rows if not is_hidden(row.element)]
        details = {place: cells.pop() for place, _, cells in found if cells[1:] and _is_details(cells[-1])}
        every = [cell for _, _, cells in found for cell in cells]
        # Cells must be placed by their column number, because Qt leaves out those that are scrolled away and
        # a web page's cells can span rows and columns.
        by_number = (self._is_web or self._has_flat_titles) and all(
            cell[Cached.IsGridItemPatternAvailable] for cell in every
        )
        widest = max((cells for _, _, cells in found), key=len, default=[])
        title_rows = [_by_span(row) if by_number else _over(widest, row) for row in self._title_rows]
        used = {cell[Cached.GridItemColumn] for cell in every} if by_number else set(range(len(widest)))
        if self._is_web or not used:
            used.update(*title_rows)
        hidden = {column for row in title_rows for column, title in row.items() if is_hidden(title)}
        # If every title is hidden, it is their row that is hidden, and not the columns.
        columns = sorted(used - hidden or used)
        if self._has_flat_titles:
            columns = self._as_arranged(columns, title_rows[0])
        columns = columns[:_MOST_COLUMNS]
        if title_rows:
            self.titles = [[row[column] for row in title_rows if column in row] for column in columns]
            self.titles += [[]] if details else []
        for place, header, cells in found:
            at = {cell[Cached.GridItemColumn] if by_number else n: cell for n, cell in enumerate(cells)}
            # A virtual grid publishes only the rows near the visible ones, so a row's position does not give
            # its number.
            is_numbered = cells[0][Cached.IsGridItemPatternAvailable] and header is not cells[0]
            number = cells[0][Cached.GridItemRow] - self._rows_above if is_numbered else place
            last = [details.get(place)] if details else []
            self.rows.append(TableRow(number, header, [*(at.get(column) for column in columns), *last]))

    def _as_arranged(self, columns: list[int], titles: dict[int, Element]) -> list[int]:
        """Qt lists and counts its model's columns. Only their titles' bounds tell which are moved or hidden."""
        lefts = {column: rect.x for column, title in titles.items() if (rect := rect_of(title))}
        hidden = titles.keys() - lefts.keys()
        if not (lefts and self.summary and titles.keys() >= set(columns)):
            return columns
        self.summary = GridSummary(self.summary.rows, self.summary.columns - len(hidden))
        return sorted(set(columns) - hidden, key=lambda column: (lefts[column], column))


def _split(row: _FoundRow) -> tuple[Element | None, list[Element]]:
    """The row's header, if that is a real title, and its cells."""
    # A row can have the grid item pattern too, and so pass for a cell. It is then the only cell of its row.
    is_flat = len(row.flat_cells) > 1 or row.header is row.element
    inside = row.flat_cells if is_flat else _children(row.element)
    beside = [one for one in inside if one.kind in _HEADERS and not one[Cached.IsGridItemPatternAvailable]]
    cells = [cell for cell in inside if cell not in beside] or [row.element]
    header = row.header or next(iter(beside), None)
    row_name = "" if row.header else clean(row.element[Cached.Name])
    return header if header and is_row_title(clean(header[Cached.Name]), row_name) else None, cells


def _properties(entry: Element, depth: int) -> Iterator[_FoundRow]:
    """A row for this entry of a PropertyGrid, and for each entry nested in it."""
    yield _FoundRow(entry, [entry], entry)
    for child in entry.children() if depth < _DEEPEST_GROUP else ():
        if child.kind == "TreeItem":
            yield from _properties(child, depth + 1)


def _follows(cell: Element, before: Element) -> bool:
    row, column = Cached.GridItemRow, Cached.GridItemColumn
    return bool(cell[row] == before[row] and cell[column] != before[column])


def _is_group(element: Element, inside: list[Element]) -> bool:
    """Whether it is a group of rows. A row can be a `Group` too, but then it holds cells."""

    def is_row(child: Element) -> bool:
        is_cell = child[Cached.IsGridItemPatternAvailable]
        return child.kind in ("ListItem", "TreeItem", "Group") or (child.kind == "DataItem" and not is_cell)

    return element.kind == "Group" and (
        element[Cached.AriaRole] == "rowgroup" or not inside or any(map(is_row, inside))
    )


def _are_titles(cells: list[Element]) -> bool:
    """Whether a row holds the column titles. On a web page, a plain cell may head the corner or the check
    boxes."""
    on_a_page = sum(cell[Cached.AriaRole] == "columnheader" for cell in cells)
    if on_a_page:
        return 2 * on_a_page > len(cells) or bool(cells[-1][Cached.AriaRole] == "columnheader")
    return bool(cells) and all(cell.kind in _HEADERS and not heads_its_row(cell) for cell in cells)


def _by_span(titles: list[Element]) -> dict[int, Element]:
    """The titles, by the number of each column that they stand over."""
    if not all(title[Cached.IsGridItemPatternAvailable] for title in titles):
        return dict(enumerate(titles))
    return {
        title[Cached.GridItemColumn] + offset: title
        for title in titles
        for offset in range(min(title[Cached.GridItemColumnSpan] or 1, _MOST_COLUMNS))
    }


def _over(cells: list[Element], titles: list[Element]) -> dict[int, Element]:
    """The titles, by the index of the cell below each. A corner or a hidden column can add a title with no
    cell."""
    if not cells or len(titles) == len(cells):
        return dict(enumerate(titles))
    spans = [(rect, title) for title in titles if (rect := rect_of(title))]
    above = {
        place: title
        for place, cell in enumerate(map(rect_of, cells))
        for rect, title in spans
        if cell and rect.x <= cell.x + cell.w // 2 < rect.right
    }
    return dict(enumerate(titles[-len(cells) :])) | above


def _children(row: Element) -> list[Element]:
    inside = itertools.islice(row.children(), _MOST_COLUMNS)
    return [
        cell for cell in inside if cell.kind not in ("Thumb", "Separator") and not _is_closed_details(cell)
    ]


def _is_closed_details(part: Element) -> bool:
    return _is_details(part) and (is_hidden(part) or next(part.children(), None) is None)


def _is_details(part: Element) -> bool:
    """Each row of a WPF grid ends with a place for its details, which lies under its cells."""
    return bool(part[Cached.ClassName] == "DataGridDetailsPresenter")
