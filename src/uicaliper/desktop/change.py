"""Whether, where and by how much one frame differs from another."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from uicaliper.desktop.caret import is_caret
from uicaliper.model.change_event import GRID_CELLS, GRID_SIDE
from uicaliper.model.errors import BadInput
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect

DEFAULT_THRESHOLD = 0.02  # of the thumbnail: a change this large is kept whatever its shape

Thumbnail = NDArray[np.float32]

_THUMBNAIL_SIZE = (64, 48)
_LUMA_OF_BGR = np.array([0.114, 0.587, 0.299], np.float32)
_LUMA_TOLERANCE = 10  # of 255: a thumbnail pixel that moves by no more than this has not changed

TRANSITION_RATIO = 0.30  # of the thumbnail: more than a menu or a row of data changes
_SAMPLED_ROWS = 96  # two for each row of the thumbnail are enough to see how large a change is
# A change blurs into the thumbnail pixels around it: about two each way, of 48 rows.
_BLUR_SHARE = 5 / 48


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """How one frame differs from an earlier one."""

    changed: bool
    ratio: float
    """The share, from 0 to 1, of a 64x48 grey thumbnail that differs. Small edits round to 0."""
    box: Rect | None
    """Around every differing pixel, in the newer frame. None if there is none."""


def detect_change(before: Frame, after: Frame, *, threshold: float | None = None) -> Change:
    """Any differing pixel is a change, unless it is a blinking caret.

    A `threshold` from 0 to 1 makes the thumbnail ratio the only rule instead.
    """
    return Baseline(before).compare(Baseline(after), threshold=threshold)


class Baseline:
    """A frame that others are compared with, which keeps its thumbnail."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    @functools.cached_property
    def thumbnail(self) -> Thumbnail:
        return _thumbnail(self.frame)

    def compare(self, newer: "Baseline", *, threshold: float | None = None, typed: bool = False) -> Change:
        """`typed` says that text was edited in between, so that a thin bar is an `l` or a `|`, not a caret."""
        check_threshold(threshold)
        box = changed_box(self.frame, newer.frame)
        if box is None:
            return Change(changed=False, ratio=0.0, box=None)
        ratio = _changed_ratio(self.thumbnail, newer.thumbnail)
        if threshold is not None:
            changed = ratio > 0 and ratio >= threshold
        else:
            changed = ratio > DEFAULT_THRESHOLD or typed or not is_caret_only(self.frame, newer.frame, box)
        return Change(changed=changed, ratio=ratio, box=box)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise BadInput(f"A threshold is a ratio from 0 to 1, not {threshold}. For 2% give 0.02.")


def changed_box(before: Frame, after: Frame) -> Rect | None:
    """The box around all differing pixels: the whole newer frame if the sizes differ."""
    return None if before is after else differing_box(before.packed, after.packed)


def changed_box_outside(before: Frame, after: Frame, ignored: Sequence[Rect]) -> Rect | None:
    if not ignored or before.packed.shape != after.packed.shape:
        return changed_box(before, after)
    return box_around(differing_pixels(before, after, ignored))


def differing_pixels(before: Frame, after: Frame, ignored: Sequence[Rect] = ()) -> NDArray[np.bool_]:
    """For frames of one size. The `ignored` boxes may reach past their edges."""
    differs: NDArray[np.bool_] = before.packed != after.packed
    for part in filter(None, map(Rect(0, 0, after.rect.w, after.rect.h).intersection, ignored)):
        differs[part.slices] = False
    return differs


def differing_box(before: NDArray[np.uint32], after: NDArray[np.uint32]) -> Rect | None:
    height, width = after.shape
    if before.shape != after.shape:
        return Rect(0, 0, width, height)
    return box_around(before != after)


def box_around(differs: NDArray[np.bool_]) -> Rect | None:
    rows = np.flatnonzero(differs.any(axis=1))
    if not rows.size:
        return None
    columns = np.flatnonzero(differs[rows[0] : rows[-1] + 1].any(axis=0))
    return Rect(int(columns[0]), int(rows[0]), int(columns[-1] - columns[0]) + 1, int(rows[-1] - rows[0]) + 1)


def is_caret_only(before: Frame, after: Frame, box: Rect) -> bool:
    """Whether the frames' `changed_box` holds nothing but a bar that is shaped like a caret."""
    same_size = before.packed.shape == after.packed.shape
    return same_size and is_caret(before.packed[box.slices], after.packed[box.slices])


def _thumbnail(frame: Frame) -> Thumbnail:
    height, width, _ = frame.pixels.shape
    # Called RGBX so that Pillow reads it in place; resizing does not care which channel is which.
    image = Image.frombuffer("RGBX", (width, height), frame.pixels.data, "raw", "RGBX", 0, 1)  # type: ignore[arg-type]
    small = image.resize(_THUMBNAIL_SIZE, Image.Resampling.BILINEAR, reducing_gap=3.0)
    luma: Thumbnail = (np.asarray(small)[:, :, :3] * _LUMA_OF_BGR).sum(axis=2)
    return luma


def _changed_ratio(before: Thumbnail, after: Thumbnail) -> float:
    return float(np.mean(np.abs(after - before) > _LUMA_TOLERANCE))


class TransitionDetector:
    """Compares with the last frame that it reported or was reset to, so that slow change adds up."""

    def __init__(self, first: Frame, *, threshold: float = TRANSITION_RATIO) -> None:
        check_threshold(threshold)
        self._threshold = threshold
        self._baseline = Baseline(first)

    def check(self, frame: Frame) -> float | None:
        """The changed ratio if this frame is a transition, else None."""
        step = max(1, len(frame.packed) // _SAMPLED_ROWS) | 1  # odd, so as not to sample only grid lines
        rows = frame.packed[::step]
        box, (height, width) = differing_box(self._baseline.frame.packed[::step], rows), rows.shape
        if box is None or (box.w / width + _BLUR_SHARE) * (box.h / height + _BLUR_SHARE) <= self._threshold:
            return None  # too small for a transition; leaving here saves the cost of a thumbnail
        newer = Baseline(frame)
        ratio = _changed_ratio(self._baseline.thumbnail, newer.thumbnail)
        if ratio <= self._threshold:
            return None
        self._baseline = newer
        return ratio

    def reset(self, frame: Frame) -> None:
        """Start again from a frame whose change has another cause, such as a click."""
        self._baseline = Baseline(frame)


class GridChange(NamedTuple):
    cells: tuple[int, ...]
    """Row * 16 + column, ascending."""
    box: Rect

    @property
    def ratio(self) -> float:
        return len(self.cells) / GRID_CELLS


def whole_grid(width: int, height: int) -> GridChange:
    return GridChange(tuple(range(GRID_CELLS)), Rect(0, 0, width, height))


def grid_change(before: Frame, after: Frame) -> GridChange | None:
    """None if nothing differs but a caret. Frames of two sizes are laid on one another as on the screen."""
    if before.packed.shape != after.packed.shape:
        return _overhang_change(before, after)
    box = changed_box(before, after)
    if box is None or is_caret_only(before, after, box):
        return None
    height, width = after.packed.shape
    return GridChange(_cells(before.packed[box.slices] != after.packed[box.slices], box, width, height), box)


def _overhang_change(before: Frame, after: Frame) -> GridChange | None:
    """A menu that overhangs the window makes the frame grow. What only one frame covers counts as changed."""
    whole = before.rect.union(after.rect)

    def part(of: Rect, area: Rect) -> tuple[slice, slice]:
        return area.moved(-of.x, -of.y).slices

    differs = np.zeros((whole.h, whole.w), bool)
    differs[part(whole, before.rect)] = differs[part(whole, after.rect)] = True
    if both := before.rect.intersection(after.rect):
        differs[part(whole, both)] = (
            before.packed[part(before.rect, both)] != after.packed[part(after.rect, both)]
        )
    return changed_cells(differs)


def changed_cells(differs: NDArray[np.bool_]) -> GridChange | None:
    """The cells that hold a differing pixel. None if there is none."""
    box, (height, width) = box_around(differs), differs.shape
    return GridChange(_cells(differs[box.slices], box, width, height), box) if box else None


def _cells(differs: NDArray[np.bool_], box: Rect, width: int, height: int) -> tuple[int, ...]:
    """`differs` is the part `box` of a frame of that width and height."""
    rows, row_starts = np.unique(np.arange(box.y, box.bottom) * GRID_SIDE // height, return_index=True)
    columns, column_starts = np.unique(np.arange(box.x, box.right) * GRID_SIDE // width, return_index=True)
    bands = np.stack([band.any(axis=0) for band in np.split(differs, row_starts[1:])])
    changed = np.logical_or.reduceat(bands, column_starts, axis=1)
    return tuple((rows[:, None] * GRID_SIDE + columns)[changed].tolist())
