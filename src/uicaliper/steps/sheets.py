"""The address of a spreadsheet's cell, from the letters above the grid and the numbers before it."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from uicaliper.model.geometry import Rect
from uicaliper.steps.captions import Picture, Point

_HIGHEST_ROW_PX = 80
_LEAST_ROWS = 4  # of like cells in a column, without which nothing is read
_ALIGNED_PX = 8  # the frame around the current cell makes it this much smaller at most
_LEAST_TITLES = 3  # that count on from one another, as no ordinary table's do
_LETTERS = re.compile("[A-Z]{1,3}")


class SheetCell(NamedTuple):
    row: int
    column: int
    """Both count from 0."""

    @property
    def address(self) -> str:
        letters, rest = "", self.column + 1
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}{self.row + 1}"


class _Title(NamedTuple):
    middle: int
    """Along its strip, in pixels."""
    number: int


def column_number(letters: str) -> int | None:
    """From 1. None for a title that is not a column's letters."""
    if not _LETTERS.fullmatch(letters):
        return None
    return reduce(lambda number, sign: number * 26 + ord(sign) - ord("A") + 1, letters, 0)


def cell_at(picture: Picture, point: Point) -> SheetCell | None:
    """None unless the point is in a grid whose titles count A, B, C and 1, 2, 3."""
    face = picture.surfaces.under(Rect(*point, 1, 1).inset(-_ALIGNED_PX // 2))
    if face is None or face.box.h > _HIGHEST_ROW_PX or not face.box.inset(-1).contains(*point):
        return None
    cell = face.box
    stack = [
        other.box
        for other in picture.surfaces.all_in(Rect(point[0], 0, 1, picture.whole.h))
        if max(abs(other.box.x - cell.x), abs(other.box.right - cell.right)) <= _ALIGNED_PX
    ]
    if len(stack) < _LEAST_ROWS:
        return None
    column = _number_at(_column_titles(picture, stack[0]), cell.x, cell.right)
    row = column and _number_at(_row_titles(picture, cell), cell.y, cell.bottom)
    return SheetCell(row - 1, column - 1) if row and column else None


def _column_titles(picture: Picture, top: Rect) -> list[_Title]:
    """`top` is the column's first cell, or its title."""
    lines = picture.lines(Rect(0, top.y - top.h, picture.whole.w, 2 * top.h))
    return sorted(
        _Title(line.box.x + line.box.w // 2, number)
        for line in lines
        if line.is_sure and (number := column_number(line.text))
    )


def _row_titles(picture: Picture, cell: Rect) -> list[_Title]:
    """The leftmost numbers in the rows around the cell. Data may count on as well, but stands after them."""
    lines = picture.lines(Rect(0, cell.y - _LEAST_TITLES * cell.h, cell.x, (2 * _LEAST_TITLES + 1) * cell.h))
    numbers = [line for line in lines if line.is_sure and line.text.isascii() and line.text.isdecimal()]
    end = min((line.box.right for line in numbers), default=0)
    return sorted(
        _Title(line.box.y + line.box.h // 2, int(line.text)) for line in numbers if line.box.x < end
    )


def _number_at(titles: Sequence[_Title], start: int, end: int) -> int | None:
    """That of the one title between these places, if its neighbours bear it out."""
    if sum(after.number == before.number + 1 for before, after in pairwise(titles)) < _LEAST_TITLES - 1:
        return None
    own = [title.number for title in titles if start <= title.middle < end]
    before = [title.number + 1 for title in titles if title.middle < start][-1:]
    after = [title.number - 1 for title in titles if title.middle >= end][:1]
    if not own:  # a lone I or 1 is easily missed
        return before[0] if before and before == after else None
    return own[0] if len(own) == 1 and own in (before, after) else None
