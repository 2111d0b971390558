"""Put the lines of a window in reading order: pane by pane, then row by row, and a plain grid as a table."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from uicaliper.model import boxes
from uicaliper.model.boxes import share_a_row
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import TextLine

Row = list[TextLine]

_EDGE_LEVELS = 8  # between the two sides of a pane's edge
# In heights of a line.
_PANE_HEIGHT = 6  # a shorter upright edge belongs to a control
_NEW_PARAGRAPH = 1.0  # the gap between rows
_ROW_PITCH = 4.5  # the rows of a table are no further apart
_COLUMN_GAP = 2  # between the columns of a table that has no lines
_ALIGNED = 0.5  # how far the sides or the middles of a column's cells may differ

_FEWEST_ROWS = 3
_MOSTLY = 0.7  # of a table's cells are filled, and of a column's are aligned; the rest are blanks and titles
_UNEVEN = 0.25  # by this share, the distance between two rows may differ from the usual one
_MOST_MISFITS = 3  # rows in a run that spoil a table, before the search for its end stops
_LONG_TABLE = 50  # rows; a screen holds about as many


class Paragraph(NamedTuple):
    rows: list[Row]

    @property
    def text(self) -> str:
        return "\n".join(map(text_of, self.rows))


class Table(NamedTuple):
    titles: list[str]
    """Empty if the first row is like the others."""
    cells: list[list[str]]
    lines: list[list[Row]]
    """Those of each cell, and before them those of the titles."""


def arrange(lines: Sequence[TextLine], pixels: Pixels) -> list[Paragraph | Table]:
    if not lines:
        return []
    walls = _walls(pixels, round(_PANE_HEIGHT * median(line.box.h for line in lines)))
    return [block for pane in _panes(list(lines), walls) for block in _blocks(rows_of(pane), walls)]


def rows_of(lines: Sequence[TextLine]) -> list[Row]:
    """From the top down, and each from left to right."""
    rows: list[Row] = []
    for line in sorted(lines, key=_middle):
        if rows and share_a_row(line.box, rows[-1][0].box):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.box.x) for row in rows]


def text_of(row: Row) -> str:
    """Two spaces stand for a gap between labels."""
    return "  ".join(line.text for line in row)


def _middle(line: TextLine) -> float:
    return line.box.y + line.box.h / 2


def _walls(pixels: Pixels, least_height: int) -> list[Rect]:
    """The long upright edges, longest first."""
    steps = np.asarray(cv2.absdiff(pixels[:, 1:], pixels[:, :-1]) if pixels.shape[1] > 1 else pixels[:, :0])
    edges = np.asarray(steps.max(axis=2, initial=0) > _EDGE_LEVELS)
    xs, ys = np.nonzero(np.diff(edges.T, prepend=False, append=False))
    runs = zip(xs[::2].tolist(), ys[::2].tolist(), ys[1::2].tolist(), strict=True)
    walls = (Rect(x + 1, top, 0, bottom - top) for x, top, bottom in runs if bottom - top >= least_height)
    return sorted(walls, key=lambda wall: -wall.h)


def _panes(lines: list[TextLine], walls: Sequence[Rect]) -> Iterator[list[TextLine]]:
    """A wall parts two panes, unless the rows go on across it as a table's do."""
    for index, wall in enumerate(walls):
        beside = [line for line in lines if wall.y <= _middle(line) < wall.bottom]
        left = [line for line in beside if line.box.x + line.box.w / 2 < wall.x]
        right = [line for line in beside if line.box.x + line.box.w / 2 >= wall.x]
        if left and right and not _go_on_across(rows_of(left), rows_of(right)):
            above = [line for line in lines if _middle(line) < wall.y]
            below = [line for line in lines if _middle(line) >= wall.bottom]
            for part in filter(None, (above, left, right, below)):
                yield from _panes(part, walls[index + 1 :])
            return
    yield lines


def _go_on_across(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """A table's last columns may be nearly empty, but a pane's rows meet those of its neighbour only by chance."""
    fewer, more = sorted((left, right), key=len)

    def is_level(row: Row, other: Row) -> bool:
        return abs(_middle(row[0]) - _middle(other[0])) <= _ALIGNED / 2 * row[0].box.h

    level = sum(any(is_level(row, other) for other in more) for row in fewer)
    return level >= _MOSTLY * len(fewer) and level >= min(_FEWEST_ROWS, len(more))


def _blocks(rows: Sequence[Row], walls: Sequence[Rect]) -> Iterator[Paragraph | Table]:
    start, paragraph = 0, list[Row]()
    while start < len(rows):
        end = _end_of_table(rows, start)
        if end and not _has_clear_columns(rows[start:end], walls):
            end = None
        box = boxes.joint(line.box for line in rows[start])
        if paragraph and (end or box.y - paragraph[-1][0].box.bottom > _NEW_PARAGRAPH * box.h):
            yield Paragraph(paragraph)
            paragraph = []
        if end:
            yield _table(rows[start:end])
        else:
            paragraph.append(rows[start])
        start = end or start + 1
    if paragraph:
        yield Paragraph(paragraph)


def _end_of_table(rows: Sequence[Row], start: int) -> int | None:
    """One past the last row of the table that starts there, if one does."""
    if len(rows[start]) < 2:
        return None
    best, end = None, start + _FEWEST_ROWS
    while end <= len(rows):
        if len(rows[end - 1]) > 1 and _is_table(rows[start:end]):
            best = end
            # Each try looks at all rows so far, so a long table is first tried at twice its length.
            while best - start >= _LONG_TABLE and (longer := _longer_table(rows, start, best)):
                best = end = longer
        elif end - (best or start + _FEWEST_ROWS) >= _MOST_MISFITS:
            break
        end += 1
    return best


def _longer_table(rows: Sequence[Row], start: int, end: int) -> int | None:
    """A later end that a table has, from twice as far down to the very next row."""
    step = min(end - start, len(rows) - end)
    while step and not (len(rows[end + step - 1]) > 1 and _is_table(rows[start : end + step])):
        step //= 2
    return end + step if step else None


def _is_table(rows: Sequence[Row]) -> bool:
    height = median(line.box.h for row in rows for line in row)
    middles = [median(map(_middle, row)) for row in rows]
    under_titles, *pitches = (b - a for a, b in pairwise(middles))
    usual = median(pitches)
    if max(under_titles, usual) > _ROW_PITCH * height or any(
        abs(p - usual) > _UNEVEN * usual + 1 for p in pitches
    ):
        return False
    grid = _grid(rows)
    columns = [
        [cell[0].box.union(cell[-1].box) for cell in column if cell] for column in zip(*grid, strict=True)
    ]
    # The first and the last row must be as full as the others, or the menu bar above would be taken for titles.
    filled = [sum(map(bool, row)) for row in grid]
    is_form = all(row[0].text.endswith((":", "：")) for row in rows)
    return (
        len(columns) >= max(2, median(map(len, rows)))
        and sum(filled) >= _MOSTLY * len(rows) * len(columns)
        and filled[0] >= _MOSTLY * max(len(columns), len(rows[0]))
        and filled[-1] >= _MOSTLY * len(rows[-1])
        and all(_is_aligned(column, _ALIGNED * height) for column in columns)
        and not is_form
    )


def _has_clear_columns(rows: Sequence[Row], walls: Sequence[Rect]) -> bool:
    """Lines in a font of fixed width line up by chance, wherever they have two spaces."""
    box = boxes.joint(line.box for row in rows for line in row)
    if any(box.x < wall.x < box.right and wall.y < box.y + box.h / 2 < wall.bottom for wall in walls):
        return True
    return median((b.box.x - a.box.right) / a.box.h for row in rows for a, b in pairwise(row)) >= _COLUMN_GAP


def _is_aligned(cells: Sequence[Rect], slack: float) -> bool:
    def agree(places: Sequence[float]) -> bool:
        usual = median(places)
        return sum(abs(place - usual) <= slack for place in places) >= min(
            _MOSTLY * len(places), len(places) - 1
        )

    return any(agree([cell.x + share * cell.w for cell in cells]) for share in (0, 0.5, 1))


def _grid(rows: Sequence[Row]) -> list[list[Row]]:
    """Each row's lines, by column. The cells set the columns, since titles are often aligned otherwise."""
    spans = _spans([line.box for row in rows[1:] for line in row])

    def distance(span: tuple[int, int], box: Rect) -> int:
        return max(span[0] - box.right, box.x - span[1])

    # A title with no cells under it, as over a column of pictures, has a column of its own.
    nearest = {min(rows[0], key=lambda title: distance(span, title.box)) for span in spans}
    lone = (title.box for title in rows[0] if title not in nearest)
    spans = sorted(
        [*spans, *((box.x, box.right) for box in lone if all(distance(s, box) > 0 for s in spans))]
    )
    grid: list[list[Row]] = [[[] for _ in spans] for _ in rows]
    for row, cells in zip(rows, grid, strict=True):
        for line in row:
            cells[min(range(len(spans)), key=lambda n: distance(spans[n], line.box))].append(line)
    return grid


def _spans(cells: Sequence[Rect]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for cell in sorted(cells, key=lambda cell: cell.x):
        if spans and cell.x <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], cell.right)
        else:
            spans.append((cell.x, cell.right))
    return spans


def _table(rows: Sequence[Row]) -> Table:
    """The first row holds titles if no cell of it is a number or a date, or recurs below."""
    grid = _grid(rows)
    cells = [[" ".join(line.text for line in cell) for cell in row] for row in grid]
    has_titles = not any(
        title in below or sum(map(str.isdigit, title)) > sum(map(str.isalpha, title))
        for title, *below in zip(*cells, strict=True)
        if title
    )
    return Table(cells[0], cells[1:], grid) if has_titles else Table([], cells, grid)
