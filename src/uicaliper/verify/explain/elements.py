"""The things that a screen is made of, as far as pixels can tell.

They are built from edges, where the colour steps. Steps know no theme, and no background colour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import compress

import cv2
import numpy as np
from msgspec.structs import astuple

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import STRIP_ROWS, Color, Mask, Pixels, Points, packed

_NO_POINTS = np.empty(0, np.intp)


@dataclass(frozen=True)
class Edges:
    """The pixels that differ clearly from the one `above` them, and from the one to their `left`."""

    above: Mask
    left: Mask

    def erase(self, rect: Rect) -> None:
        """Forget every step that has a pixel of `rect` on either side."""
        self.above[rect.y : rect.bottom + 1, rect.x : rect.right] = False
        self.left[rect.y : rect.bottom, rect.x : rect.right + 1] = False

    def beside(self, top: int, bottom: int) -> Mask:
        """In these rows, the pixels on either side of a step."""
        mask = self.above[top:bottom] | self.left[top:bottom]
        below = self.above[top + 1 : bottom + 1]
        mask[: len(below)] |= below
        mask[:, :-1] |= self.left[top:bottom, 1:]
        return mask


def find_edges(pixels: Pixels, levels: int) -> Edges:
    height, width, _ = pixels.shape
    above, left = np.zeros((2, height, width), np.bool_)
    flat = pixels.reshape(1, -1, 4)  # As one long row, both neighbours are a plain offset away.
    for mask, offset in ((above.reshape(-1), width), (left.reshape(-1), 1)):
        for start in range(offset, height * width, STRIP_ROWS * width):
            here = flat[:, start : start + STRIP_ROWS * width]
            steps = np.asarray(cv2.absdiff(here, flat[:, start - offset :][:, : here.shape[1]]), np.uint8)
            cv2.threshold(steps, levels, 1, cv2.THRESH_BINARY, dst=steps)
            np.not_equal(packed(steps)[0], 0, out=mask[start : start + here.shape[1]])
    left[:, 0] = False
    return Edges(above, left)


class Kind(Enum):
    """Large outlines are taken apart into lines and joints, since their sides move separately."""

    ROW_LINE = "horizontal edge"
    COLUMN_LINE = "vertical edge"
    JOINT = "corner"
    MARK = "text or icon"
    PHOTO = "picture"


LINES = (Kind.ROW_LINE, Kind.COLUMN_LINE)


@dataclass(eq=False, slots=True)
class ImageElement:
    """One thing in one image.

    A line is a single straight step between the two colours in `sides`, so its box has no thickness and a
    rule is two lines. A mark is a run of `pieces`, such as glyphs. `points` are the pixels that hold its
    steps. Elements with one `look` are pixel for pixel the same. `outline` names the large shape it is
    part of.
    """

    kind: Kind
    box: Rect
    look: int = 0
    points: Points = field(default_factory=lambda: _NO_POINTS)
    pieces: Sequence["ImageElement"] = ()
    sides: tuple[Color, ...] = ()
    outline: int | None = None
    known_pixels: Points | None = field(default=None, repr=False)
    """What `Layout.pixels_of` has worked out."""

    @property
    def length(self) -> int:
        return max(self.box.w, self.box.h)


@dataclass(eq=False)
class Layout:
    """One image and its elements. `unit` is the height of ordinary text, which stands in for the scale."""

    pixels: Pixels
    edges: Edges
    unit: int
    ignored: Sequence[Rect]
    elements: list[ImageElement] = field(default_factory=list)

    @cached_property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @cached_property
    def values(self) -> np.typing.NDArray[np.uint32]:
        """The image, flattened, to look points up in."""
        return packed(self.pixels).reshape(-1)

    def both_sides(self, points: Points) -> Points:
        """The points of some steps, with the pixels that they step from."""
        above, left = self.edges.above.take(points), self.edges.left.take(points)
        return np.concatenate([points, points.compress(above) - self.width, points.compress(left) - 1])

    def pixels_of(self, element: ImageElement, past_ends: int = 0) -> Points:
        """The pixels on both sides of its steps. A line can be followed past its ends."""
        if past_ends and element.kind in LINES:
            return self._pixels_in_box(element, past_ends)
        if element.known_pixels is None:
            has_points = element.points.size
            element.known_pixels = (
                self.both_sides(element.points) if has_points else self._pixels_in_box(element)
            )
        return element.known_pixels

    def _pixels_in_box(self, element: ImageElement, past_ends: int = 0) -> Points:
        x, y, w, h = astuple(element.box)
        if element.kind is Kind.ROW_LINE:
            x, y, w, h = x + 1 - past_ends, y - 1, w - 1 + 2 * past_ends, 2
        elif element.kind is Kind.COLUMN_LINE:
            x, y, w, h = x - 1, y + 1 - past_ends, 2, h - 1 + 2 * past_ends
        height, width, _ = self.pixels.shape
        rows = np.arange(max(y, 0) * width, min(y + h, height) * width, width)
        return (rows[:, None] + np.arange(max(x, 0), min(x + w, width))).ravel()

    def in_line_with(self, rows: Mask, columns: Mask) -> list[ImageElement]:
        """The elements that may have a pixel in one of these rows, and one in one of these columns."""
        starts, stops = (self._corners[:, :2] - 1).clip(0).T, (self._corners[:, 2:] + 1).T
        chosen = np.ones(len(self.elements), np.bool_)
        for flags, start, stop in zip((columns, rows), starts, stops, strict=True):
            counts = np.append(0, flags.cumsum())
            chosen &= counts.take(stop, mode="clip") > counts[start]
        return list(compress(self.elements, chosen.tolist()))

    @cached_property
    def _corners(self) -> boxes.Corners:
        return boxes.corners(element.box for element in self.elements)

    def run(self, pieces: Sequence[ImageElement], kind: Kind = Kind.MARK) -> ImageElement:
        """Pieces as one element."""
        box, points = pieces[0].box, pieces[0].points
        if len(pieces) > 1:
            box, points = boxes.joint([p.box for p in pieces]), np.concatenate([p.points for p in pieces])
            points.sort()
        own = self.both_sides(points)
        shape = (own - (box.y * self.width + box.x)).astype(np.int32)
        look = hash((kind, shape.tobytes(), self.values.take(own).tobytes()))
        outline = pieces[0].outline if kind is Kind.JOINT else None
        return ImageElement(kind, box, look, points, pieces, (), outline, own)

    @cached_property
    def in_marks(self) -> Mask:
        """The pixels on the steps of texts and icons."""
        mask = np.zeros(self.edges.above.shape, np.bool_)
        for element in self.elements:
            if element.kind is Kind.MARK:
                mask.reshape(-1)[self.pixels_of(element)] = True
        return mask

    @cached_property
    def obscured(self) -> Mask:
        """Where a neighbour's pixels may be hidden: on lines and their gaps, at the rim, and where ignored."""
        mask = boxes.covered(self.ignored, self.pixels.shape)
        mask[[0, -1]], mask[:, [0, -1]] = True, True
        for line in self.elements:
            if line.kind in LINES:
                x, y = (self.unit, 1) if line.kind is Kind.ROW_LINE else (1, self.unit)
                box = line.box
                mask[max(box.y - y, 0) : box.bottom + y, max(box.x - x, 0) : box.right + x] = True
        return mask


def line_pixels(pixels: Pixels, line: ImageElement, reach: int = 1) -> Pixels:
    """The pixels within `reach` on both sides of a line, as rows that run along it."""
    box = line.box
    if line.kind is Kind.ROW_LINE:
        return pixels[max(box.y - reach, 0) : box.y + reach, box.x + 1 : box.right]
    return pixels[box.y + 1 : box.bottom, max(box.x - reach, 0) : box.x + reach].swapaxes(0, 1)
