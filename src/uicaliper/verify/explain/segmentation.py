"""Cut two images into elements, by the same rules and at the same scale.

Photographs are found first, since their countless edges are not layout.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.blobs import Blobs, find_blobs
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels, Points, differs, packed, places, runs_of, unpacked
from uicaliper.verify.explain.elements import Edges, ImageElement, Kind, Layout, find_edges
from uicaliper.verify.explain.text_runs import group_into_runs
from uicaliper.verify.tolerances import SHADOW_LEVELS

# The heights that ordinary text has from 1x to 4x, and the height assumed on a screen without any.
_UNIT_RANGE, _DEFAULT_UNIT = (8, 64), 12
# In units: a shape this large with a straight side this long is an outline. Smaller ones stay whole as icons.
_OUTLINE_SIZE, _OUTLINE_SIDE = 6, 3
# In pixels: a leftover of an outline that is this thin is the end of a rule or a crossing, not a glyph.
_JOINT_THICKNESS = 4
# One point in this many shows most shapes to be clear, which spares looking at their other points.
_SAMPLE_STEP = 16
# A row of pixels crosses a corner once, or twice if it has a thick border, and text more often.
_STROKES_PER_ROW = 2.2

_CELL = 8
# The smallest photograph, in cells a side. Text never fills such a square: its lines have flat gaps.
_MIN_CELLS = 4
# A cell is restless when this many pixels of each row differ both from the left and from above.
_RESTLESS_PIXELS = 3
# Dithered gradients are restless too, but only a photograph has edges in this share of its cells.
_WITH_EDGES = 0.4
# A region that fills less of its box is a backdrop with panels on it, and is cut into rectangles.
_RECTANGULAR = 0.7
# A row or column at the rim belongs to the photograph if this share of it varies.
_RIM_VARIES = 0.3


@dataclass(frozen=True)
class _Straights:
    """Runs of one unbroken step: each starts at a point and takes `lengths` strides."""

    kind: Kind
    starts: Points
    lengths: Points
    stride: int

    def where(self, keep: NDArray[np.bool_]) -> "_Straights":
        return _Straights(self.kind, self.starts[keep], self.lengths[keep], self.stride)

    def points(self) -> Points:
        along = np.arange(self.lengths.sum()) - np.repeat(self.lengths.cumsum() - self.lengths, self.lengths)
        points: Points = np.repeat(self.starts, self.lengths) + along * self.stride
        return points


def find_layouts(images: Sequence[Pixels], edge_levels: int, ignored: Sequence[Rect]) -> list[Layout]:
    found = []
    for pixels in images:
        edges = find_edges(pixels, edge_levels)
        photos = find_photos(pixels, edges)
        for rect in (*photos, *ignored):
            edges.erase(rect)
        found.append(
            (pixels, edges, photos, find_blobs(np.flatnonzero(edges.above | edges.left), pixels.shape[1]))
        )
    unit = _text_height(np.concatenate([shapes.boxes for *_, shapes in found]))
    layouts = []
    while found:  # Popped, so that each image's points are freed as soon as they are sorted into elements.
        pixels, edges, photos, shapes = found.pop(0)
        layout = Layout(pixels, edges, unit, ignored)
        layout.elements = [
            ImageElement(Kind.PHOTO, rect, hash(pixels[rect.slices].tobytes())) for rect in photos
        ]
        layout.elements += _take_apart(layout, shapes, edge_levels)
        layouts.append(layout)
    return layouts


def _text_height(shapes: boxes.Corners) -> int:
    heights = shapes[:, 3] - shapes[:, 1]
    heights = heights[(heights >= _UNIT_RANGE[0] - 2) & (heights <= _UNIT_RANGE[1])]
    if not heights.size:
        return _DEFAULT_UNIT
    # Above the median, which lower-case letters and parts of kanji pull down.
    return max(int(np.sort(heights)[len(heights) * 2 // 3]), _UNIT_RANGE[0])


def _take_apart(layout: Layout, shapes: Blobs, edge_levels: int) -> list[ImageElement]:
    unit = layout.unit
    # Most shapes are letters, which stay whole.
    is_large = (shapes.boxes[:, 2:] - shapes.boxes[:, :2]).max(axis=1) >= _OUTLINE_SIZE * unit
    large, numbers = shapes.where(is_large), np.flatnonzero(is_large)
    straights = [runs.where(runs.lengths >= unit) for runs in _straights(layout.edges, large.points)]
    is_outline = np.zeros(len(large.boxes), np.bool_)
    for runs in straights:
        is_outline[large.label_at(runs.starts[runs.lengths >= _OUTLINE_SIDE * unit])] = True
    straights = [runs.where(is_outline[large.label_at(runs.starts)]) for runs in straights]

    is_straight = np.zeros(layout.values.size, np.bool_)
    elements: list[ImageElement] = []
    for runs in straights:
        is_straight[runs.points()] = True
        elements += _lines(layout, runs, numbers[large.label_at(runs.starts)].tolist())

    rest = find_blobs(large.points.compress(~is_straight.take(large.points)), layout.width)
    parts = _pieces(layout, rest, edge_levels)
    glyphs = [piece for piece in _pieces(layout, shapes.where(~is_large), edge_levels) if piece]
    starts = np.array([piece.points[0] if piece else 0 for piece in parts], np.intp)
    outlines, is_joint = shapes.label_at(starts).tolist(), _joints(rest, straights, layout.width).tolist()
    for piece, outline, joint in zip(parts, outlines, is_joint, strict=True):
        if piece and joint:
            piece.outline = outline
            elements.append(layout.run([piece], Kind.JOINT))
        elif piece:
            glyphs.append(piece)
    glyphs.sort(key=lambda piece: piece.points.item(0))
    walls = boxes.corners(line.box for line in elements if line.kind is Kind.COLUMN_LINE)
    return elements + [layout.run(pieces) for pieces in group_into_runs(glyphs, unit, walls)]


def _pieces(layout: Layout, blobs: Blobs, edge_levels: int) -> list[ImageElement | None]:
    """A mark for each blob. A faint one gets none, and its steps are erased."""
    is_faint = _faint(layout, blobs, edge_levels)
    for mask in (layout.edges.above, layout.edges.left) if is_faint.any() else ():
        mask.reshape(-1)[blobs.where(is_faint).points] = False
    corners, sizes = blobs.boxes[:, :2].T, (blobs.boxes[:, 2:] - blobs.boxes[:, :2]).clip(1).T
    rects, kind = map(Rect, *corners.tolist(), *sizes.tolist()), Kind.MARK
    described = zip(rects, blobs.split(), is_faint.tolist(), strict=True)
    return [None if faint else ImageElement(kind, box, 0, points) for box, points, faint in described]


def _faint(layout: Layout, blobs: Blobs, edge_levels: int) -> NDArray[np.bool_]:
    """The blobs that are only the steep part of a shadow. They are left to the check of fills."""
    clear = np.zeros(len(blobs.boxes), np.bool_)

    def look_at(chosen: slice | Points) -> None:
        points, labels = blobs.points[chosen], blobs.labels[chosen]
        here = layout.values[points].view(np.uint8).reshape(-1, 4)
        for offset in (1, layout.width):
            there = layout.values.take(points - offset, mode="clip").view(np.uint8).reshape(-1, 4)
            clear[labels[differs(here, there, edge_levels + SHADOW_LEVELS)]] = True

    look_at(np.s_[::_SAMPLE_STEP])
    if not clear.all():
        look_at(np.flatnonzero(~clear.take(blobs.labels)))
    return ~clear


def _straights(edges: Edges, points: Points) -> list[_Straights]:
    """A step is straight while neither of its sides changes along it, which is never so for long in text."""
    height, width = edges.above.shape
    above, left = edges.above.reshape(-1), edges.left.reshape(-1)
    rows, columns = points.compress(~left.take(points)), points.compress(~above.take(points))
    rows = rows.compress(~left.take(rows - width))
    ys, xs = places(columns.compress(~above.take(columns - 1)), width)
    row_starts, row_lengths = _consecutive(rows + rows // width)  # A spare place keeps rows from joining.
    column_starts, column_lengths = _consecutive(np.sort(xs * (height + 1) + ys))
    xs, ys = places(column_starts, height + 1)
    return [
        _Straights(Kind.ROW_LINE, row_starts - row_starts // (width + 1), row_lengths, 1),
        _Straights(Kind.COLUMN_LINE, ys * width + xs, column_lengths, width),
    ]


def _consecutive(numbers: Points) -> tuple[Points, Points]:
    firsts = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
    return numbers[firsts], np.diff(firsts, append=len(numbers))


def _lines(layout: Layout, runs: _Straights, outlines: list[int]) -> Iterator[ImageElement]:
    """The box of each takes in the pixel before the run, which is a corner and so not straight."""
    kind, values = runs.kind, packed(layout.pixels)
    across, along = places(runs.starts, layout.width)
    if kind is Kind.COLUMN_LINE:
        across, along, values = along, across, values.T
    starts = (along - 1).clip(0)
    described = zip(across.tolist(), starts.tolist(), (along + runs.lengths).tolist(), outlines, strict=True)
    for at, start, stop, outline in described:
        box = Rect(start, at, stop - start, 0) if kind is Kind.ROW_LINE else Rect(at, start, 0, stop - start)
        own = values[at - 1 : at + 1, start + 1 : stop]
        sides = tuple(map(unpacked, own[:, (stop - start - 1) // 2].tolist()))
        yield ImageElement(kind, box, hash((kind, own.tobytes())), sides=sides, outline=outline)


def _joints(blobs: Blobs, straights: Sequence[_Straights], width: int) -> NDArray[np.bool_]:
    """The blobs that end a rule or turn a corner. A glyph that merely touches a line is not one."""
    count = len(blobs.boxes)
    ends = np.zeros((2, count + 1), np.bool_)  # The spare column takes label -1.
    turns_back = np.zeros(count + 1, np.bool_)
    for met, runs in zip(ends, straights, strict=True):
        # A faint corner starts one pixel aside.
        sideways = np.array([[0], [1], [-1]]) * (width // runs.stride)
        for end in (runs.starts - runs.stride, runs.starts + runs.lengths * runs.stride):
            beyond = (end + sideways).ravel()
            labels = blobs.label_at(beyond)
            met[labels] = True
            # Lines that end here side by side, far apart, are the two sides of a pill.
            across = beyond // width if runs.kind is Kind.ROW_LINE else beyond % width
            low, high = np.full(count + 1, across.max(initial=0)), np.zeros(count + 1, np.intp)
            np.minimum.at(low, labels, across)
            np.maximum.at(high, labels, across)
            turns_back |= high - low > 2 * _JOINT_THICKNESS
    thin = (blobs.boxes[:, 2:] - blobs.boxes[:, :2]).min(axis=1) <= _JOINT_THICKNESS
    strokes = np.bincount(blobs.labels[np.diff(blobs.points, prepend=-2) != 1], minlength=count)
    plain = strokes <= _STROKES_PER_ROW * (blobs.boxes[:, 3] - blobs.boxes[:, 1] + 1)
    turns = (ends[0] & ends[1] | turns_back)[:count]
    is_joint: NDArray[np.bool_] = (turns & plain) | ((ends[0] | ends[1])[:count] & thin)
    return is_joint


def find_photos(pixels: Pixels, edges: Edges) -> list[Rect]:
    rows, columns = pixels.shape[0] // _CELL, pixels.shape[1] // _CELL
    if min(rows, columns) < _MIN_CELLS:
        return []
    restless = _restless_cells(pixels[: rows * _CELL, : columns * _CELL])
    square = np.ones((_MIN_CELLS - 1,) * 2, np.uint8)
    cells = cv2.morphologyEx(restless.view(np.uint8), cv2.MORPH_OPEN, square, borderValue=0)
    if not cells.any():
        return []
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cells, connectivity=4)
    found = []
    for label in range(1, count):
        x, y, w, h, area = stats[label].tolist()
        rect, own = Rect(x * _CELL, y * _CELL, w * _CELL, h * _CELL), labels[y : y + h, x : x + w] == label
        with_edges = (edges.above[rect.slices] & edges.left[rect.slices]).reshape(h, _CELL, w, _CELL)
        if min(w, h) < _MIN_CELLS or np.asarray(with_edges.any(axis=(1, 3)))[own].mean() < _WITH_EDGES:
            continue
        if area >= _RECTANGULAR * w * h:
            found.append(_fitted(pixels, rect))
        else:
            found += [part.moved(rect.x, rect.y) for part in _rectangles(own)]
    return found


def _restless_cells(pixels: Pixels) -> Mask:
    values = packed(pixels)
    restless = np.ones((len(values) // _CELL, values.shape[1] // _CELL), np.bool_)
    for row in range(1, _CELL, 2):  # Every other row is enough to meet the gap between two lines of text.
        candidates = np.flatnonzero(restless.any(axis=1))
        here, above = values[candidates * _CELL + row], values[candidates * _CELL + row - 1]
        varies = here != above
        varies[:, 1:] &= here[:, 1:] != here[:, :-1]
        varies[:, 0] = False
        # The eight pixels of a cell's row are counted as the bits of one number.
        restless[candidates] &= np.bitwise_count(varies.view(np.uint64)) >= _RESTLESS_PIXELS
    return restless


def _fitted(pixels: Pixels, rect: Rect) -> Rect:
    """From the grid of cells to the photograph's own pixels."""
    outer = boxes.grown(rect, _CELL)
    inner = rect.moved(-outer.x, -outer.y).slices
    values = packed(pixels[outer.slices])
    band, column = values[inner[0]], values[:, inner[1]]
    xs = np.flatnonzero((band[1:] != band[:-1]).mean(axis=0) > _RIM_VARIES)
    ys = np.flatnonzero((column[:, 1:] != column[:, :-1]).mean(axis=1) > _RIM_VARIES)
    if not (xs.size and ys.size):
        return rect
    return boxes.from_corners(int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1).moved(
        outer.x, outer.y
    )


def _rectangles(cells: Mask) -> list[Rect]:
    """Cover the cells with rectangles, each a run of columns for as many rows as it stays the same."""
    found, tops = [], dict[tuple[int, int], int]()
    for y, row in enumerate([*cells, np.zeros_like(cells[0])]):
        runs = dict.fromkeys(runs_of(row), y)
        for (left, right), top in tops.items():
            if (left, right) in runs:
                runs[left, right] = top
            else:
                found.append(boxes.from_corners(*(_CELL * side for side in (left, top, right, y))))
        tops = runs
    return found
