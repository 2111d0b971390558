"""Find a cell by its row and column: in a table of the tree, or in a spreadsheet that is only drawn."""

from collections.abc import Sequence
from itertools import pairwise

from uicaliper.desktop.tree.cells import column_titles
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.control import Control, column_number
from uicaliper.replay.target_in_tree import centre, plain
from uicaliper.steps.captions import Picture
from uicaliper.steps.sheets import SheetCell, cell_at

_INSIDE_PX = 4  # around a point, to tell the cell from a stroke of its text
_TITLES_PX = 80  # at most, from a grid's top or left edge to the far side of its titles


def rows_of(table: Node) -> list[Node]:
    return [line for line in table.children if line.row is not None]


def cell_text(cell: Node) -> str:
    """Its value if it has one, since its name is then an address. GTK puts the text in a part."""
    if cell.value is not None:
        return cell.value
    return next((part.name for part in cell.walk() if part.name.strip()), "")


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


def cell_in_pixels(picture: Picture, grid: Rect, wanted: Control) -> Rect | None:
    """The cell's box, if the picture's part `grid` has titles that count A, B, C and 1, 2, 3."""
    column = wanted.column if isinstance(wanted.column, int) else column_number(wanted.column or "")
    if not (column and isinstance(wanted.row, int)):
        return None
    lines = [line for line in picture.lines(boxes.grown(grid, _TITLES_PX)) if line.is_sure]
    letters = [(line, number) for line in lines if (number := column_number(line.text))]
    numbers = [(line, int(line.text)) for line in lines if line.text.isascii() and line.text.isdecimal()]
    across = _most_in_order(
        [[(centre(b.box)[0], n) for b, n in letters if boxes.share_a_row(a.box, b.box)] for a, _ in letters]
    )
    first_column = min((place for place, _ in across), default=0)
    numbers = [(line, number) for line, number in numbers if line.box.right < first_column]
    down = _most_in_order(
        [[(centre(b.box)[1], n) for b, n in numbers if _is_under(a, b)] for a, _ in numbers]
    )
    x, y = _place_of(column, across), _place_of(wanted.row, down)
    if x is None or y is None or cell_at(picture, (x, y)) != SheetCell(wanted.row - 1, column - 1):
        return None
    face = picture.surfaces.under(Rect(x, y, 1, 1).inset(-_INSIDE_PX))
    return face and face.box


def _is_under(one: TextLine, other: TextLine) -> bool:
    return one.box.x < other.box.right and other.box.x < one.box.right


def _most_in_order(strips: Sequence[list[tuple[int, int]]]) -> list[tuple[int, int]]:
    """Each strip has places with numbers. The titles are the strip in which most numbers count on."""
    return max(
        map(sorted, strips), key=lambda strip: sum(b[1] == a[1] + 1 for a, b in pairwise(strip)), default=[]
    )


def _place_of(number: int, titles: Sequence[tuple[int, int]]) -> int | None:
    """A title that was not read, as a lone I or 1 may not be, is placed by its neighbours."""
    places = {own: place for place, own in titles}
    if number in places:
        return places[number]
    if number - 1 in places and number + 1 in places:
        return (places[number - 1] + places[number + 1]) // 2
    if number + 1 in places and number + 2 in places:
        return 2 * places[number + 1] - places[number + 2]
    return None
