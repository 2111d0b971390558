"""Prepare an image for the detector, and turn its answer into the cores of lines: a band along the middle of each."""

from collections import defaultdict
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.ocr.ink import background_of

Detect = Callable[[Pixels], NDArray[np.float32]]

# The detector misses lone digits that are smaller than this, in pixels. Its time grows with the square of the zoom.
_BEST_GLYPH_HEIGHT, _ZOOM_RANGE = 14, (0.5, 1.5)
_GLYPH_HEIGHTS = (6, 80)  # from small letters at 1x to a heading at 3x
_SIDE_STEP = 32  # the detector takes multiples of this
# It needs about 300 bytes a pixel, so it gets a tile at a time. Tiles overlap by more than a line's height.
_TILE, _OVERLAP = 960, 48
_BLANK_KEPT = 24  # pixels on each side of a blank stretch; enough to keep apart what it parts
_IN_CORE, _THINNEST_CORE = 0.3, 3  # the probability, and the pixels
_WORD_GAP = 3  # in heights of a core: the detector sometimes parts a line at a space, which is no wider
_SAME_BACKGROUND = 12  # levels
_SAME_SIZE = 2.5  # a short word has a thicker core than a long one of the same size, up to this many times


def cores_in(pixels: Pixels, detect: Detect) -> list[Rect]:
    picture = _opaque(pixels)
    rows, columns = _worth_keeping(picture), _worth_keeping(picture.swapaxes(0, 1))
    compact = np.ascontiguousarray(picture[rows][:, columns])
    zoom = _zoom_for(compact)
    size = max(round(len(columns) * zoom), 1), max(round(len(rows) * zoom), 1)
    scaled = cv2.resize(compact, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
    in_core = _detected(np.asarray(scaled, np.uint8), detect) > _IN_CORE

    def stretch(places: NDArray[np.intp], start: int, length: int) -> tuple[int, int]:
        """Back in the picture's own pixels."""
        first, last = places.take(
            [round(start / zoom), round((start + length) / zoom) - 1], mode="clip"
        ).tolist()
        return first, last + 1

    cores = []
    for x, y, w, h in cv2.connectedComponentsWithStats(in_core.view(np.uint8))[2][1:, :4].tolist():
        if min(w, h) >= _THINNEST_CORE:
            (left, right), (top, bottom) = stretch(columns, x, w), stretch(rows, y, h)
            cores.append(boxes.from_corners(left, top, right, bottom))
    return _joined(picture, cores)


def _worth_keeping(picture: Pixels) -> NDArray[np.intp]:
    """The rows that are near to one that differs from its neighbour. Much of a screen is not, and takes as long."""
    changes = np.asarray((picture[1:] != picture[:-1]).any(axis=(1, 2)))
    near = np.convolve(np.r_[True, changes], np.ones(2 * _BLANK_KEPT + 1))[_BLANK_KEPT:-_BLANK_KEPT]
    return np.flatnonzero(near)


def _opaque(pixels: Pixels) -> Pixels:
    """On grey, against which both black and white artwork shows."""
    if pixels.shape[2] == 3 or pixels[..., 3].min() == 255:
        return np.ascontiguousarray(pixels[..., :3])
    alpha = pixels[..., 3:] / np.float32(255)
    return np.asarray(pixels[..., :3] * alpha + 128 * (1 - alpha), np.uint8)


def _zoom_for(picture: Pixels) -> float:
    edges = cv2.Canny(picture, 100, 200)
    _, _, width, height, _ = cv2.connectedComponentsWithStats(edges)[2][1:].T
    heights = height[(height >= _GLYPH_HEIGHTS[0]) & (height <= _GLYPH_HEIGHTS[1]) & (width <= 2 * height)]
    usual = float(np.median(heights)) if heights.size else _GLYPH_HEIGHTS[0]
    return float(np.clip(_BEST_GLYPH_HEIGHT / usual, *_ZOOM_RANGE))


def _detected(picture: Pixels, detect: Detect) -> NDArray[np.float32]:
    found = np.zeros((len(picture), picture.shape[1]), np.float32)
    for top in range(0, found.shape[0], _TILE):
        for left in range(0, found.shape[1], _TILE):
            own = Rect(left, top, _TILE, _TILE)
            around = boxes.grown(own, _OVERLAP)
            tile = picture[around.slices]
            if (tile == tile[0, 0]).all():
                continue
            height, width, _ = tile.shape
            padded = np.pad(tile, ((0, -height % _SIDE_STEP), (0, -width % _SIDE_STEP), (0, 0)), "edge")
            found[own.slices] = detect(padded)[:height, :width][own.moved(-around.x, -around.y).slices]
    return found


def _joined(picture: Pixels, cores: list[Rect]) -> list[Rect]:
    """Neighbours on one background are read together, since a lone sign or letter is read far worse."""
    lines: list[Rect] = []
    through = defaultdict[int, set[int]](set)  # the lines that have ever covered each row of pixels
    for core in sorted(cores, key=lambda core: core.x):
        for index in sorted({index for y in range(core.y, core.bottom) for index in through[y]}):
            line = lines[index]
            shared = min(line.bottom, core.bottom) - max(line.y, core.y)
            if (
                2 * shared >= min(line.h, core.h)
                and max(line.h, core.h) <= _SAME_SIZE * min(line.h, core.h)
                and core.x - line.right <= _WORD_GAP * min(line.h, core.h)
                and np.abs(background_of(picture, line) - background_of(picture, core)).max()
                <= _SAME_BACKGROUND
            ):
                longer = max(line, core, key=lambda rect: rect.w)
                lines[index] = Rect(line.x, longer.y, max(line.right, core.right) - line.x, longer.h)
                break
        else:
            index = len(lines)
            lines.append(core)
        for y in range(core.y, core.bottom):
            through[y].add(index)
    return lines
