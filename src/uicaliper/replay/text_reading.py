"""Read the pictures whose texts are compared, each only once, and read again what came out badly."""

import functools

import numpy as np

from uicaliper.desktop.caret import without_carets
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import TextLine

_PICTURES_REMEMBERED = 12  # the canvases of a step's recorded shots, and of its last live states
_READINGS_REMEMBERED = 32  # most are of a few rows only
_BAND_MARGIN_PX = 32  # the reader looks this far above and below a line
_LONGEST_LINE = 30  # heights of a line, to each side of an area: about forty letters
_FRINGE_PX = 2  # smoothing reaches this far past the ink
_BROKEN_PX = 6  # two labels stand further apart than the parts of one line
_UPRIGHT = 1.4  # height over width, which no two signs side by side reach
_CARET_PX, _CARET_LEVELS = 2, 64  # the widest caret, and the faintest that spoils a reading
_ZOOMS = (2, 3)  # at which a text is read again
_MARGIN = 0.3  # of a line's height, around where it is expected


def lines_in(pixels: Pixels, box: Rect) -> list[TextLine]:
    """All that can be read in a part of a picture. The last few pictures are read only once."""
    part = without_carets(pixels[box.slices])
    return [line.moved(box.x, box.y) for line in _mended(part.shape, part.tobytes())]


def lines_across(pixels: Pixels, area: Rect, *, flattened: bool = False) -> list[TextLine]:
    """The lines that come near the area, read whole. If `flattened`, each column's own background is taken away.

    That makes one line again of a text that is partly under a selection.
    """
    reach = _FRINGE_PX if flattened else _BAND_MARGIN_PX
    top = max(area.y - reach, 0)
    left = max(area.x - _LONGEST_LINE * area.h, 0)
    band = pixels[top : area.bottom + reach, left : area.right + _LONGEST_LINE * area.h]
    if flattened:
        paper = np.median(band[[0, 1, -2, -1]], axis=0)
        ink = np.abs(band - paper).max(axis=2, keepdims=True).astype(np.uint8)
        band = np.pad(np.repeat(255 - ink, 3, axis=2), ((area.h,) * 2, (0, 0), (0, 0)), constant_values=255)
        top -= area.h
    around = Rect(max(area.x - left - 2 * area.h, 0), area.y - top, area.w + 4 * area.h, area.h)
    return [line.moved(left, top) for line in _read(band.shape, band.tobytes(), around)]


@functools.lru_cache(_PICTURES_REMEMBERED)
def _mended(shape: tuple[int, ...], pixels: bytes) -> list[TextLine]:
    """Without digits of several rows that were taken for one line, and with broken lines made whole."""
    picture = np.frombuffer(pixels, np.uint8).reshape(shape)
    lines = [ln for ln in _read(shape, pixels) if not (len(ln.text) > 1 and ln.box.h > _UPRIGHT * ln.box.w)]
    groups = boxes.clusters(boxes.corners(line.box for line in lines), _BROKEN_PX, -_FRINGE_PX)
    for joint in [boxes.joint(lines[at].box for at in group) for group in groups if len(group) > 1]:
        whole = [ln for ln in lines_across(picture, joint, flattened=True) if ln.box.intersection(joint)]
        if len(whole) == 1 and whole[0].is_sure and boxes.encloses(whole[0].box, joint, _BROKEN_PX):
            lines = [
                line for line in lines if not boxes.encloses(whole[0].box, line.box, _FRINGE_PX * 2)
            ] + whole
    return lines


def is_labelled_secret(pixels: Pixels, box: Rect) -> bool:
    """As `pixel_text.may_be_secret`, but from one reading of the whole picture, however many boxes are asked about."""
    cleared = _cleared(pixels.shape, pixels.tobytes())
    touched = [is_clear for place, is_clear in cleared if place.intersection(box)]
    return not (touched and all(touched))  # what was not read this time cannot be cleared


@functools.lru_cache(2)
def _cleared(shape: tuple[int, ...], pixels: bytes) -> list[tuple[Rect, bool]]:
    from uicaliper.desktop.pixel_text import printable

    lines = _read(shape, pixels)
    picture = np.frombuffer(pixels, np.uint8).reshape(shape)
    kept = {word for line in printable(lines, picture) for word in line.words}
    return [(word.box, word in kept) for line in lines for word in line.words]


@functools.lru_cache(_READINGS_REMEMBERED)
def _read(shape: tuple[int, ...], pixels: bytes, region: Rect | None = None) -> list[TextLine]:
    from uicaliper.ocr.read import read_lines

    return read_lines(np.frombuffer(pixels, np.uint8).reshape(shape), region)


def read_again(pixels: Pixels, box: Rect) -> list[str]:
    """Alone, enlarged and with no caret, which mends most slips, and finds a lone digit that was overlooked."""
    import cv2

    from uicaliper.ocr.read import read_line

    texts = []
    for margin, zoom in zip((1, round(_MARGIN * box.h)), _ZOOMS, strict=True):
        crop = _without_caret(pixels, boxes.grown(box, margin))
        if crop.size:
            large = np.asarray(
                cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), np.uint8
            )
            line = read_line(large, Rect(1, 1, large.shape[1] - 2, large.shape[0] - 2))
            texts += [line.text] if line else []
    return texts


def _without_caret(pixels: Pixels, box: Rect) -> Pixels:
    """The pixels of the box, without a thin bar that is longer than any stroke. One that touches a 2 makes it a 4."""
    crop = pixels[box.slices].copy()
    if not crop.size:
        return crop
    paper = np.median(crop, axis=(0, 1))
    inked = np.abs(crop - paper).max(axis=2) > _CARET_LEVELS
    lengths = inked.sum(axis=0)
    bar = lengths == lengths.max()
    rest = np.flatnonzero(inked[:, ~bar].any(axis=1))
    if bar.sum() <= _CARET_PX and rest.size and lengths.max() > rest[-1] - rest[0] + _FRINGE_PX:
        crop[:, bar] = paper
    return crop
