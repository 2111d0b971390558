"""Moved: a whole thing is the same pixels at another place, and what it uncovers is the ground around it."""

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels, Points, as_pixels, commonest, differs, packed
from uicaliper.verify.claims.solid import has_step, out_of_range
from uicaliper.verify.claims.view import View, around, offsets, pick
from uicaliper.verify.tolerances import NOISE_LEVELS, SHADING_LEVELS, SHADOW_LEVELS, Tolerances

# A thing that came to touch another is found by this share of its ink. The rest blends with the other's.
_INTACT_SHARE = 0.8
_PROBES = 48  # An offset is tried on this many pixels before it is tried on all.
# Where a moved thing ends or meets another, up to this share of it differs.
_ALONG_SHARE = 0.97
_SAMPLE_STEP = 8  # One pixel in this many is tried first.


def is_copy(view: View, points: Points) -> Mask:
    """Whether each pixel is at exactly the view's offset."""
    ys, xs = view.places(points)
    theirs = around(view.other, ys, xs, np.array(view.dy), np.array(view.dx))
    return ~differs(as_pixels(packed(view.own).take(points)), theirs, view.tolerances.levels)


def is_copy_along(view: View, points: Points, *, upright: bool) -> Mask:
    """For the pixels of a line: each with its two neighbours on it, so that a new gap or bump is no copy."""
    ys, xs = view.places(points)
    steps = np.array([0, -1, 1]) * np.array([[upright], [not upright]])
    theirs = around(view.other, ys + view.dy, xs + view.dx, *steps)
    return np.asarray(~differs(around(view.own, ys, xs, *steps), theirs, view.tolerances.levels).any(axis=0))


def on_edges(pixels: Pixels, tolerances: Tolerances) -> Mask:
    return has_step(pixels, tolerances.edge_levels + SHADOW_LEVELS)


def has_its_ground(own: Pixels, other: Pixels, tolerances: Tolerances) -> Mask:
    """Whether each pixel's colour is within reach. That is all that a pixel needs if it lies on no edge."""
    levels = tolerances.edge_levels if tolerances.lossy else SHADING_LEVELS + tolerances.levels
    return ~out_of_range(own, other, max(tolerances.px, 1), levels)


def over_the_border(view: View, points: Points) -> Points:
    """The pixels of a thing that the image's border cuts, before or after the view's move, if the rest is a copy."""
    ys, xs = view.places(points)
    height, width, _ = view.own.shape
    cut = _is_cut(view, points)
    is_at_border = cut.any() or min(ys.min(), xs.min(), height - 1 - ys.max(), width - 1 - xs.max()) == 0
    return points if is_at_border and not cut.all() and is_copy(view, points[~cut]).all() else points[:0]


def goes_under(line: tuple[Rect, Rect], cover: tuple[Rect, ...], slack_px: int) -> bool:
    """Whether two parallel lines, each given before and after its move, both moved until they met or crossed."""
    is_row = line[0].h == 0
    (start, end), (other_start, other_end) = (
        [box.y if is_row else box.x for box in thing] for thing in (line, cover)
    )
    approach = (end - start) * (other_end - other_start) < 0 and start != other_start
    meet = (start - other_start) * (end - other_end) <= 0
    return approach and meet and boxes.encloses(cover[0].union(cover[1]), line[1], slack_px)


def swept_ends(view: View, old: boxes.Corners, new: boxes.Corners) -> Points:
    """The pixels that the two ends of each line pass over as it moves."""
    starts = (np.minimum(old, new) - 1).reshape(-1, 2)
    sizes = (np.abs(new - old) + 2).reshape(-1, 2)
    areas = sizes.prod(axis=1)
    along = np.arange(areas.sum()) - np.repeat(areas.cumsum() - areas, areas)
    ys, xs = np.divmod(along, sizes[:, 0].repeat(areas))
    return view.points(ys + starts[:, 1].repeat(areas), xs + starts[:, 0].repeat(areas))


def keeps_its_color(view: View, points: Points) -> Mask:
    ys, xs = view.places(points)
    near = around(view.other, ys, xs, *offsets(view.reach).T)
    levels = view.tolerances.edge_levels + SHADOW_LEVELS
    return np.asarray(~differs(pick(view.own, ys, xs)[None], near, levels).all(axis=0))


def went_along(view: View, points: Points) -> bool:
    """Whether most of a thing lies at the view's offset. That names a move, and closes no pixel."""
    # Most guesses are wrong, which a part of the pixels is enough to prove.
    some = points[::_SAMPLE_STEP]
    if np.count_nonzero(~(is_copy(view, some) | _is_cut(view, some))) > (1 - _ALONG_SHARE) * len(points):
        return False
    seen = points[~_is_cut(view, points)]
    return not seen.size or bool(is_copy(view, seen).mean() >= _ALONG_SHARE)


def _is_cut(view: View, points: Points) -> Mask:
    ys, xs = view.places(points)
    height, width, _ = view.own.shape
    ys, xs = ys + view.dy, xs + view.dx
    return np.asarray((ys < 0) | (ys >= height) | (xs < 0) | (xs >= width))


def lands(view: View, box: Rect) -> tuple[Points, Points, Points] | None:
    """Find the one shape in `box` in the other image, where it touches or covers another thing.

    Returns its pixels in this image, those where it lies intact, and those where it blends with the other thing.
    """
    height, width, _ = view.own.shape
    if not boxes.encloses(Rect(1, 1, width - 2, height - 2), boxes.grown(box, view.reach)):
        return None
    paper, _ = commonest(view.own[boxes.grown(box, 1).slices][[0, -1]])
    ys, xs = np.nonzero(differs(view.own[box.slices], np.array([[paper]], np.uint8), NOISE_LEVELS))
    ys, xs = ys + box.y, xs + box.x
    ink, levels = pick(view.own, ys, xs), NOISE_LEVELS + view.tolerances.levels
    # A shape that moved leaves at least its own length behind. Else it is still there.
    left = np.count_nonzero(differs(ink, pick(view.other, ys, xs), levels))
    if left < max(box.w, box.h) / 2 or not view.reach:
        return None
    steps, probes = offsets(view.reach)[1:], np.s_[:: len(ys) // _PROBES + 1]
    tried = pick(view.other, ys[probes] + steps[:, :1], xs[probes] + steps[:, 1:])
    for dy, dx in steps[differs(ink[probes][None], tried, levels).mean(axis=1) < 0.5].tolist():
        there = pick(view.other, ys + dy, xs + dx)
        intact = ~differs(ink, there, levels)
        # It must also paint about as much as it left, or it has only vanished beside something of its colour.
        painted = np.count_nonzero(intact & differs(pick(view.own, ys + dy, xs + dx), there, levels))
        # It may be other than it was only where it lies on something else.
        on_paper = ~differs(pick(view.own, ys + dy, xs + dx), np.array([paper], np.uint8), levels)
        is_whole = intact.mean() >= _INTACT_SHARE and not (on_paper & ~intact).any()
        if is_whole and left / 2 <= painted <= 2 * left:
            landed = view.points(ys + dy, xs + dx)
            return view.points(ys, xs), landed[intact], landed[~intact]
    return None
