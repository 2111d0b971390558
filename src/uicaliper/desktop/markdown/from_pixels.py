"""Read a screenshot, a window or its canvases from pixels, as controls that can be rendered like a tree's."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from uicaliper.desktop.pixel_text import printable
from uicaliper.desktop.tree.canvases import covers_in, with_contents
from uicaliper.desktop.tree.controls import DRAWN
from uicaliper.model import boxes
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import TextLine, folded
from uicaliper.ocr import layout
from uicaliper.ocr.read import Page, read_page

_TITLE_BAR_LINES = 2  # in heights of its text: the title lies this near to the top of the frame
_FEWEST_CHARACTERS = 2  # in some sure line of a canvas; a drawing alone may yield a stray letter
_PICTURES_REMEMBERED = (
    6  # the canvases of a window: an action begins with what the last one, or a read, has seen
)
_SECRET = "(password)"
CANVAS_HEADING = "Read from pixels"


class Seen(NamedTuple):
    """What some pixels show. Secrets are still in it."""

    pixels: Pixels
    page: Page

    def as_controls(self, corner: Rect | None = None) -> list[Node]:
        """Given where the pixels lie on the screen, each line is a node of its own, with its box."""
        lines = printable(self.page.lines, self.pixels, mark=_SECRET)
        blocks = layout.arrange(lines, self.pixels)
        if corner:
            return [_placed(block, corner) for block in blocks]
        return [_table(b) if isinstance(b, layout.Table) else control("Text", b.text) for b in blocks]

    def as_text(self) -> str:
        """Row by row, for a search."""
        rows = layout.rows_of(printable(self.page.lines, self.pixels))
        return "\n".join(map(layout.text_of, rows))


def see_image(pixels: Pixels) -> Seen:
    return Seen(pixels, read_page(pixels))


def see_window(frame: Frame, title: str) -> Seen:
    """Without the title bar, whose text is known, and whose buttons read as letters."""
    page = _page_of(frame.rgb)
    top, *_ = layout.rows_of(page.lines) or [[]]
    if any(_is_title(line, title) for line in top):
        page = page._replace(
            lines=[
                line
                for line in page.lines
                if line not in top or not (_is_title(line, title) or len(line.text) == 1)
            ]
        )
    return Seen(frame.rgb, page)


def see_canvas(frame: Frame, root: Node, canvas: Node) -> Seen | None:
    """None if it shows no text."""
    place = canvas.rect.intersection(frame.rect) if canvas.rect else None
    if place is None:
        return None
    pixels = frame.rgb[place.moved(-frame.rect.x, -frame.rect.y).slices]
    covers = [cover.moved(-place.x, -place.y) for cover in covers_in(root, canvas)]
    page = _page_of(pixels)
    lines = [line for line in page.lines if _is_clear(line.box, covers)]
    if not any(
        line.is_sure and (len(line.text) >= _FEWEST_CHARACTERS or line.text.isdigit()) for line in lines
    ):
        return None
    return Seen(pixels, Page(lines, [box for box in page.illegible if _is_clear(box, covers)]))


def window_as_controls(frame: Frame, title: str, *, placed: bool) -> tuple[Node, list[Seen]]:
    """For a window with no tree. `placed` is for refs: see `Seen.as_controls`."""
    seen = see_window(frame, title)
    return control("Window", title, seen.as_controls(frame.rect if placed else None)), [seen]


def with_canvases_read(
    frame: Frame, root: Node, canvases: Sequence[Node], *, placed: bool
) -> tuple[Node, list[Seen]]:
    """The tree, with the text of each canvas below that."""
    seen = [(canvas, shown) for canvas in canvases if (shown := see_canvas(frame, root, canvas))]

    def group(canvas: Node, shown: Seen) -> list[Node]:
        corner = canvas.rect.intersection(frame.rect) if placed and canvas.rect else None
        return [control("Group", CANVAS_HEADING, shown.as_controls(corner))]

    contents = {id(canvas): group(canvas, shown) for canvas, shown in seen}
    return with_contents(root, contents), [shown for _, shown in seen]


def texts_in_cells(frame: Frame, cells: Mapping[int, Rect]) -> dict[int, list[str]]:
    """The sure lines in each of these boxes of the screen, from left to right. All of their rows is read, since a
    label there may show that a cell holds a secret."""
    rows = replace(boxes.joint(cells.values()), x=frame.rect.x, w=frame.rect.w)
    pixels = frame.rgb[rows.moved(-frame.rect.x, -frame.rect.y).slices]
    lines = printable(_page_of(pixels).lines, pixels, mark=_SECRET)
    placed = [(line.box.moved(rows.x, rows.y), line.text) for line in lines if line.is_sure]
    placed.sort(key=lambda both: both[0].x)
    return {
        key: [text for box, text in placed if cell.contains(box.x + box.w // 2, box.y + box.h // 2)]
        for key, cell in cells.items()
    }


def control(kind: str, name: str = "", children: Iterable[Node] = ()) -> Node:
    return Node(automation_id="", name=name, control_type=kind, class_name="", children=tuple(children))


def _page_of(pixels: Pixels) -> Page:
    return _read_once(pixels.shape, pixels.tobytes())


@functools.lru_cache(_PICTURES_REMEMBERED)
def _read_once(shape: tuple[int, ...], pixels: bytes) -> Page:
    return read_page(np.frombuffer(pixels, np.uint8).reshape(shape))


def _is_title(line: TextLine, title: str) -> bool:
    return (
        line.box.y <= _TITLE_BAR_LINES * line.box.h
        and len(line.text) > 1
        and folded(line.text) in folded(title)
    )


def _is_clear(box: Rect, covers: Sequence[Rect]) -> bool:
    return not any(map(box.intersection, covers))


def _placed(block: layout.Table | layout.Paragraph, corner: Rect) -> Node:
    def text(rows: Sequence[layout.Row], gap: str) -> Node:
        parts = [
            part
            for row in rows
            for line in row
            for part in (control("Text", "\n" if line is row[0] else gap), _line(line, corner))
        ][1:]
        return control("Text", "".join(part.name for part in parts), parts)

    if isinstance(block, layout.Paragraph):
        return text(block.rows, "  ")

    def cells(kind: str, row: Sequence[layout.Row]) -> Iterable[Node]:
        return (control(kind, children=[text([cell], " ")]) for cell in row)

    titles, *rows = block.lines if block.titles else [[], *block.lines]
    header = control("Header", children=cells("HeaderItem", titles))
    return control(
        "Table", children=[header, *(control("DataItem", children=cells("DataItem", r)) for r in rows)]
    )


def _line(line: TextLine, corner: Rect) -> Node:
    node = control("Text", line.text)
    is_secret = line.text == _SECRET  # its field goes by the label
    return node if is_secret else replace(node, class_name=DRAWN, rect=line.box.moved(corner.x, corner.y))


def _table(table: layout.Table) -> Node:
    header = [control("Header", children=(control("HeaderItem", title) for title in table.titles))]
    rows = [control("DataItem", children=(control("DataItem", cell) for cell in row)) for row in table.cells]
    return control("Table", children=[*header, *rows])
