"""Find a cell by its row and column: in a table of the tree, or in a spreadsheet that is only drawn."""

from collections.abc import Sequence
from itertools import pairwise

from uicaliper.desktop.tree.cells import cell_text, column_titles
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.control import Control
from uicaliper.replay.results import Point
from uicaliper.replay.target_in_tree import centre, plain
from uicaliper.steps.captions import Picture
from uicaliper.steps.sheets import column_number

_INSIDE_PX = 6  # around a cell's middle: most of this is the cell, and not a stroke of its text
_LEAST_TITLES = 3  # that count on from one another, as no ordinary table's do
_TITLES_PX = 80  # at most, from a grid's top or left edge to the far side of its titles


def rows_of(table: Node) -> list[Node]:
    return [line for line in table.children if line.row is not None]


def cell_in_table(table: Node, wanted: Control) -> Node | None:
    """A column's number counts only the columns that are not hidden. Raises `BadInput` for a tie of rows."""
    rows = rows_of(table)
    if isinstance(wanted.row, int):
        found = [line for line in rows if line.row == wanted.row - 1]
    else:
        text = plain(wanted.row or "")
        found = [line for line in rows if any(plain(cell_text(cell)) == text for cell in line.children)]
    if len(found) > 1:
        numbers = ", ".join(str((line.row or 0) + 1) for line in found)
        raise BadInput(
            f"The rows {numbers} all show {wanted.row!r}. Give another of its texts, or its number."
        )
    if not found:
        return None
    cells = found[0].children
    if isinstance(wanted.column, int):
        cells = tuple(cell for cell in cells if cell.rect or "offscreen" in cell.states) or cells
        return cells[wanted.column - 1] if wanted.column <= len(cells) else None
    title, titles = wanted.column or "", column_titles(table)
    titled = [cell for cell, own in zip(cells, titles, strict=False) if plain(own) == plain(title)]
    addressed = [cell for cell in cells if cell.name == f"{title}{wanted.row}" and cell.value is not None]
    return next(iter(titled or addressed), None)


class Sheet:
    """A spreadsheet that is only drawn: the part `grid` of a picture, with titles that count A, B, C and 1, 2, 3."""

    def __init__(self, picture: Picture, grid: Rect) -> None:
        self._picture = picture
        lines = [line for line in picture.lines(boxes.grown(grid, _TITLES_PX)) if line.is_sure]
        letters = [(line, number) for line in lines if (number := column_number(line.text))]
        self._columns = _most_in_order(
            [
                [(centre(b.box)[0], n) for b, n in letters if boxes.share_a_row(a.box, b.box)]
                for a, _ in letters
            ]
        )
        # Data may count on as well, but stands under a column's title.
        start = min(self._columns.values(), default=0)
        numbers = [
            line for line in lines if line.text.isascii() and line.text.isdecimal() and line.box.right < start
        ]
        self._rows = _most_in_order(
            [[(centre(b.box)[1], int(b.text)) for b in numbers if _is_under(a, b)] for a in numbers]
        )

    def box_of(self, row: int, column: int) -> Rect | None:
        """Both count from 1. None unless the cell is in sight, and lines part it from its neighbours."""
        x, y = self._columns.get(column), self._rows.get(row)
        face = (
            None
            if x is None or y is None
            else self._picture.surfaces.under(Rect(x, y, 1, 1).inset(-_INSIDE_PX))
        )
        if face is None:
            return None
        box = face.box
        across = [place for place in self._columns.values() if box.x <= place < box.right]
        return (
            box
            if (across, [at for at in self._rows.values() if box.y <= at < box.bottom]) == ([x], [y])
            else None
        )

    def cell_at(self, point: Point) -> tuple[int, int] | None:
        """Its row and column."""
        rows, columns = (
            sorted(titles, key=lambda number: abs(titles[number] - place))[:2]
            for titles, place in ((self._rows, point[1]), (self._columns, point[0]))
        )
        cells = ((row, column) for row in rows for column in columns)
        return next(
            (at for at in cells if (box := self.box_of(*at)) and box.inset(-2).contains(*point)), None
        )


def _is_under(one: TextLine, other: TextLine) -> bool:
    return boxes.share_a_column(one.box, other.box)


def _most_in_order(strips: Sequence[list[tuple[int, int]]]) -> dict[int, int]:
    """Of strips of places with numbers, the one that counts on furthest, as places by number. Empty if none does."""

    def steps(strip: list[tuple[int, int]]) -> list[tuple[tuple[int, int], tuple[int, int]]]:
        return [(one, other) for one, other in pairwise(sorted(strip)) if other[1] == one[1] + 1]

    best = max(map(steps, strips), key=len, default=[])
    if len(best) < _LEAST_TITLES - 1:
        return {}
    places = {number: place for pair in best for place, number in pair}
    # A lone I or 1 is easily missed, and is then placed by its neighbours.
    for number in range(1, max(places)):
        if number not in places and {number - 1, number + 1} <= places.keys():
            places[number] = (places[number - 1] + places[number + 1]) // 2
    if 1 not in places and {2, 3} <= places.keys():
        places[1] = 2 * places[2] - places[3]
    return places
