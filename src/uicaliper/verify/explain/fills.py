"""Changes among the open pixels that belong to no element of their own: mostly the colours of fills."""

from collections.abc import Sequence

import cv2
import numpy as np

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels, apart, distance, packed, unpacked
from uicaliper.verify.explain.contents import ContentChange
from uicaliper.verify.explain.elements import LINES, Kind
from uicaliper.verify.explain.matches import Matching, Recolor
from uicaliper.verify.explain.unexplained import Unexplained
from uicaliper.verify.tolerances import SOLID_RUN_PX

_STRIP_ROWS = 128
# A colour is known exactly where it is even over a square or along a line of these sizes.
_SOLID_SHAPES = [np.ones(shape, np.uint8) for shape in ((3, 3), (1, SOLID_RUN_PX), (SOLID_RUN_PX, 1))]
# The colour pairs that are told apart in one strip. The rest, as in a gradient, count with the last.
_PAIRS_PER_STRIP = 4
# A new colour does not explain this many pixels that changed by this many levels more than it did.
_LEAST_PX, _BEYOND_LEVELS = 4, 48


def fill_recolors(matching: Matching, unexplained: Unexplained, told: Sequence[Rect]) -> list[Recolor]:
    """Outside the boxes that other findings have `told` of."""
    before, after, found = matching.before, matching.after, []
    done = boxes.covered(told, before.pixels.shape)
    for top in range(0, len(done), _STRIP_ROWS):
        rows = slice(top, top + _STRIP_ROWS)
        wrong = (unexplained.masks[0][rows] | unexplained.masks[1][rows]) & ~done[rows]
        if wrong.any():
            wrong &= ~(before.edges.beside(top, rows.stop) | after.edges.beside(top, rows.stop))
            if (area := Rect(*cv2.boundingRect(wrong.view(np.uint8)))).w:
                old, new = (side.pixels[rows][area.slices] for side in (before, after))
                found += _recolors(old, new, wrong[area.slices], area.moved(0, top))
    return found


def changes_among_recolors(
    matching: Matching, unexplained: Unexplained, told: Sequence[Rect]
) -> list[ContentChange]:
    """A letter that touches a frame is taken for part of it, and would pass as part of the frame's new colour."""
    lines = [m for m in matching.matches if m.before.kind in LINES and (m.recolors or m.reach)]
    joints = (e.box for e in (*matching.removed, *matching.added) if e.kind is Kind.JOINT) if lines else ()
    spots, places = [], boxes.corners(match.before.box for match in lines)
    for box in (box for box in joints if min(box.w, box.h) > matching.unit // 2):
        near = [lines[at] for at in boxes.within_gap(places, box, 1)]
        if not near or any(match.dx or match.dy for match in near):
            continue
        explained = max((distance(r.before, r.after) for match in near for r in match.recolors), default=255)
        wrong = apart(matching.before.pixels[box.slices], matching.after.pixels[box.slices])
        left = (wrong.max(axis=2) > explained + _BEYOND_LEVELS) & unexplained.masks[0][box.slices]
        spot = Rect(*cv2.boundingRect(left.view(np.uint8))).moved(box.x, box.y)
        if np.count_nonzero(left) >= _LEAST_PX and not any(boxes.gap(spot, area) < 0 for area in told):
            spots.append(spot)
    joined = (boxes.joint(spots[at] for at in group) for group in boxes.clusters(boxes.corners(spots), 2, 2))
    return [ContentChange("detail", place, place) for place in joined]


def _is_even(before: Pixels, after: Pixels, mask: Mask) -> Mask:
    """The pixels of squares and lines that have one colour in each image."""
    old, new = packed(before), packed(after)
    across, down = mask.copy(), mask.copy()
    across[:, 1:] &= (old[:, 1:] == old[:, :-1]) & (new[:, 1:] == new[:, :-1])
    down[1:] &= (old[1:] == old[:-1]) & (new[1:] == new[:-1])
    even = np.zeros(mask.shape, np.bool_)
    for same, shape in zip((across & down, across, down), _SOLID_SHAPES, strict=True):
        even |= _opened(same, shape)
    return even


def _opened(mask: Mask, shape: np.typing.NDArray[np.uint8]) -> Mask:
    core = cv2.erode(mask.view(np.uint8), shape, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return np.logical_and(cv2.dilate(core, shape), mask) if core.any() else np.zeros_like(mask)


def _recolors(before: Pixels, after: Pixels, wrong: Mask, place: Rect) -> list[Recolor]:
    old, new, found = packed(before), packed(after), []
    even = _is_even(before, after, wrong)
    for remaining in reversed(range(_PAIRS_PER_STRIP)):
        points = np.flatnonzero(wrong)
        if not points.size:
            break
        at = np.divmod(points[:: max(len(points) // 256, 1)], wrong.shape[1])
        pairs, counts = np.unique(old[at].astype(np.uint64) << np.uint64(32) | new[at], return_counts=True)
        was, now = divmod(int(pairs[counts.argmax()]), 1 << 32)
        own = wrong & (old == was) & (new == now) if remaining else wrong
        area = int(np.count_nonzero(own))
        exact = bool(remaining) and 2 * int(np.count_nonzero(own & even)) > area
        box = Rect(*cv2.boundingRect(own.view(np.uint8))).moved(place.x, place.y)
        found.append(Recolor("fill", unpacked(was), unpacked(now), box, area, exact))
        wrong = wrong & ~own
    return found
