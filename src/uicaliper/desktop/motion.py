"""Which parts of a window change from frame to frame, and which of them keep changing. Boxes are on the screen."""

import collections
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uicaliper.desktop.caret import has_caret_size
from uicaliper.desktop.change import box_around
from uicaliper.model import boxes
from uicaliper.model.blobs import find_blobs
from uicaliper.model.frame import BACKDROP, Frame, Pixels
from uicaliper.model.geometry import Rect

# Changes in neighbouring squares of this size are one part: the digits of a clock, the arc of a spinner.
_SQUARE_PX = 8
_MOST_PARTS = 32  # more at once is a new screen, and counts as one part

# The frames of an animation are at most this far apart. A spinner made of text has about four a second, and a busy
# machine drops some. A clock's seconds are slower.
_ANIMATION_GAP_S = 0.75
_MISSED_FRAMES = 3  # an animation that is silent for longer than this many of its own frames has ended
_LEAST_SILENCE_S = 0.35  # that ends one, however fast it was
_LEAST_CHANGES = 3  # two may be a text that is erased and then drawn
_LEAST_MOVING_S = 0.6  # toolkits end a fade or a slide within half a second
_NEAR_PX = 16  # how far a spinner's dot or a progress bar's block goes from one frame to the next
_TOUCHES_PX = 2  # from an animation to a further dot of its spinner
_TRACK_SLENDERNESS = 4  # width over height, from which an animation is taken for a progress bar
_MOST_STRAYS, _FRAMES_PER_STRAY = (
    2,
    3,
)  # a label beside a spinner is set once or twice, among many more frames
_WOBBLE_PX = 4  # by which one frame of a spinner may reach past the others
_GROWTH = 3  # a part this many times as large as an animation is no frame of it, but what was drawn around it
_LONGEST_TRAIL_S = 3.0  # the slowest progress bars cross their track in this time


class Part(NamedTuple):
    box: Rect
    fill: float
    """The share of the box that changed: nearly all for a highlight or a bar, and less for text."""

    @property
    def is_caret(self) -> bool:
        return has_caret_size(self.box.w, self.box.h)


class FrameChange(NamedTuple):
    at: float
    parts: Sequence[Part]


def parts_of(differs: NDArray[np.bool_]) -> list[Part]:
    """A mask's pixels as a few tight boxes, from the top down."""
    if not (whole := box_around(differs)):
        return []
    mask = differs[whole.slices]
    squares = mask
    for axis, length in enumerate(mask.shape):
        squares = np.logical_or.reduceat(squares, np.arange(0, length, _SQUARE_PX), axis=axis)
    corners = find_blobs(np.flatnonzero(squares), squares.shape[1]).boxes
    if len(corners) > _MOST_PARTS:
        return [Part(whole, float(mask.mean()))]
    parts = []
    for left, top, right, bottom in (corners * _SQUARE_PX).tolist():
        loose = boxes.from_corners(left, top, right + _SQUARE_PX, bottom + _SQUARE_PX)
        box = (box_around(mask[loose.slices]) or loose).moved(left, top)
        parts.append(Part(box.moved(whole.x, whole.y), float(mask[box.slices].mean())))
    return parts


def changed_parts(earlier: Frame, later: Frame) -> list[Part]:
    """What differs, apart from tooltips. If the frames show different parts of the screen, all of it does."""
    old, new = (without_tooltip_overhang(frame.rgb, frame.rect, frame.tooltips) for frame in (earlier, later))
    if old != new:
        return [Part(new, 1.0)]
    was, now = (frame.packed[new.moved(-frame.rect.x, -frame.rect.y).slices] for frame in (earlier, later))
    differs = was != now
    for tooltip in filter(None, map(new.intersection, (*earlier.tooltips, *later.tooltips))):
        differs[tooltip.moved(-new.x, -new.y).slices] = False
    return [part._replace(box=part.box.moved(new.x, new.y)) for part in parts_of(differs)]


def without_tooltip_overhang(rgb: Pixels, rect: Rect, tooltips: Sequence[Rect]) -> Rect:
    """The part of the screen that a frame at `rect` would show if it had not grown to hold these tooltips."""
    if not tooltips:
        return rect
    tips = [tip.moved(-rect.x, -rect.y) for tip in tooltips]
    drawn = box_around((rgb != BACKDROP & 0xFF).any(axis=2) & ~boxes.covered(tips, rgb.shape))
    if drawn is None:
        return rect
    # A window's own border may have the backdrop's grey, so only a side that a tooltip reaches is cut.
    reach = boxes.joint(tips)
    return boxes.from_corners(
        drawn.x if reach.x <= 0 else 0,
        drawn.y if reach.y <= 0 else 0,
        drawn.right if reach.right >= rect.w else rect.w,
        drawn.bottom if reach.bottom >= rect.h else rect.h,
    ).moved(rect.x, rect.y)


@dataclass
class Trail:
    """A run of changes in one place."""

    box: Rect
    first_at: float
    last_at: float
    parts: list[Rect]
    changes: int = 1

    def keeps_moving(self, at: float) -> bool:
        lasted_s = self.last_at - self.first_at
        if self.changes < _LEAST_CHANGES or lasted_s < _LEAST_MOVING_S:
            return False
        return at - self.last_at <= max(_LEAST_SILENCE_S, _MISSED_FRAMES * lasted_s / (self.changes - 1))


def _goes_on_from(part: Rect, animation: Rect) -> bool:
    """Whether a change can be another frame of what has moved in that box."""
    fits = part.w <= _GROWTH * animation.w + _NEAR_PX and part.h <= _GROWTH * animation.h + _NEAR_PX
    return fits and boxes.gap(part, animation) <= _NEAR_PX


def trails(newest_first: Iterable[FrameChange], at: float) -> list[Trail]:
    """The runs of changes that were still going on at that time. Carets are left out."""
    found: list[Trail] = []
    for change in newest_first:
        if change.at < at - _LONGEST_TRAIL_S:
            break
        for part in change.parts if change.at <= at else ():
            if part.is_caret:
                continue
            unbroken = (trail for trail in found if trail.first_at - change.at <= _ANIMATION_GAP_S)
            if trail := next((trail for trail in unbroken if _goes_on_from(part.box, trail.box)), None):
                trail.changes += trail.first_at != change.at
                trail.box, trail.first_at = trail.box.union(part.box), change.at
                trail.parts.append(part.box)
            elif at - change.at <= _ANIMATION_GAP_S:
                found.append(Trail(part.box, change.at, change.at, [part.box]))
    return found


def animated_box(parts: Sequence[Rect]) -> Rect:
    """Around the frames of an animation, without what changed beside it only once or twice, such as its label."""
    usual_rows = collections.Counter((part.y, part.h) for part in parts).most_common(1)[0][0]
    in_track = [part for part in parts if (part.y, part.h) == usual_rows]
    track = boxes.joint(in_track)
    if len(in_track) > len(parts) / 2 and len({part.x for part in in_track}) > len(in_track) / 2:
        return track  # the block of a progress bar is somewhere else in each frame
    strays = min(_MOST_STRAYS, len(parts) // _FRAMES_PER_STRAY)
    sides = np.sort(boxes.corners(parts), axis=0)
    core = boxes.from_corners(*sides[strays, :2].tolist(), *sides[-1 - strays, 2:].tolist())
    return boxes.joint([core, *(part for part in parts if boxes.encloses(core, part, _WOBBLE_PX))])


def track_of(animation: Rect, frame: Rect) -> Rect:
    """Where it may go on. The block of a progress bar may be anywhere in its rows."""
    is_flat = animation.w >= _TRACK_SLENDERNESS * animation.h
    return Rect(0, animation.y, frame.w, animation.h) if is_flat else animation


def is_frame_of(change: Rect, animation: Rect) -> bool:
    """Whether a change belongs to a known animation. One that is much larger is of what lies around it."""
    if (change.y, change.h) == (animation.y, animation.h):
        return animation.w >= _TRACK_SLENDERNESS * animation.h or boxes.gap(change, animation) <= _NEAR_PX
    return boxes.gap(change, animation) <= _TOUCHES_PX and boxes.encloses(animation, change, _NEAR_PX)
