"""Which differences between a recorded shot and the live window are only things that move by themselves.

Each needs evidence beyond its shape, so that a missing rule or a spinner that never ends still fails.
"""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from uicaliper.desktop.motion import FrameChange, Part, animated_box, changed_parts, is_frame_of, parts_of
from uicaliper.model import boxes
from uicaliper.model.blobs import find_blobs
from uicaliper.model.frame import Frame, Pixels
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import apart

CARET, RESIDUE = "the caret", "what a fade left behind"
_SCROLL_BAR, _ANIMATION = "a scroll bar that fades in and out", "what keeps moving by itself"
_AHEAD = "what the app drew sooner than in the recording"
_SETTLING, _TOOLTIP = "what was still being drawn in the recording", "what a recorded tooltip covers"

# A scroll bar that lies over the content is a solid strip. A line of text is as thin, but has gaps.
_THICKEST_BAR_PX, _BAR_SLENDERNESS, _BAR_FILL = 12, 4, 0.8
_GROUND_SHARE = 0.7  # of the length of a strip: where it equals what is beside it, no bar is drawn
_FADE_SLACK = 3  # levels of colour, for the rounding of a blend
_LEAST_FRAMES = 3  # that show a change, before something is taken to keep moving
# GTK 3 keeps the corner of a shadow as it first drew it, which may have been in the middle of a fade. Such a
# residue is small and faint. It has many soft shades, where a recoloured icon has one and a letter a strong contrast.
_RESIDUE_PX, _RESIDUE_LEVELS, _RESIDUE_CONTRAST, _ONE_SHADE_SHARE = 32, 8, 80, 0.5
_MOST_RESIDUES = 400  # four corners of a hundred buttons
_REMEMBERED = 256  # changes: several seconds of an animation


class RecordedUnrest(NamedTuple):
    """What the recorder saw of a shot's parts, in the shot's pixels. The fields are those of its line."""

    tooltips: Sequence[Rect] = ()
    caret: Rect | None = None
    moving: Sequence[Rect] = ()
    settling: Sequence[Rect] = ()


class Excuse(NamedTuple):
    what: str
    box: Rect
    """In the pixels of both pictures."""


class LiveMotion:
    """What the window does by itself during one step. Give it every frame from the first that is at rest."""

    def __init__(self) -> None:
        self._latest: Frame | None = None
        self._changes: collections.deque[FrameChange] = collections.deque(maxlen=_REMEMBERED)
        # By the place on the screen of a caret or a bar: the darkest and the lightest that each pixel has been.
        self._bars: dict[Rect, tuple[Pixels, Pixels]] = {}

    def see(self, frame: Frame) -> None:
        earlier, self._latest = self._latest, frame
        if earlier is None or earlier.rect != frame.rect or not (parts := changed_parts(earlier, frame)):
            return
        self._changes.append(FrameChange(frame.at, parts))
        for part in parts:
            if part.is_caret or _is_bar(part):
                place = part.box.moved(-frame.rect.x, -frame.rect.y).slices
                looks = [earlier.rgb[place], frame.rgb[place], *self._bars.get(part.box, ())]
                self._bars[part.box] = np.minimum.reduce(looks), np.maximum.reduce(looks)

    def sees_moving(self, recorded: Sequence[Rect], live: Frame) -> bool:
        """Whether all of these parts of a shot have been seen to move on from that frame."""
        return all(self._moves_too(box.moved(live.rect.x, live.rect.y), live.at) for box in recorded)

    def excuses(
        self, recorded: Pixels, unrest: RecordedUnrest, live: Frame, scroll_bars: Sequence[Rect]
    ) -> Iterator[Excuse]:
        """`scroll_bars` are where a tree has them, in the pictures' pixels."""
        x, y = live.rect.x, live.rect.y
        yield from (Excuse(_TOOLTIP, box) for box in unrest.tooltips)
        yield from (Excuse(_SETTLING, box) for box in unrest.settling)
        if unrest.caret:
            yield Excuse(CARET, unrest.caret)
        for box in unrest.moving:
            if both := self._moves_too(box.moved(x, y), live.at):
                yield Excuse(_ANIMATION, both.moved(-x, -y))
        for box, (darkest, lightest) in self._bars.items():
            was = recorded[(place := box.moved(-x, -y)).slices].astype(np.int16)
            is_between = was.shape == darkest.shape and bool(
                (was + _FADE_SLACK >= darkest).all() and (was - _FADE_SLACK <= lightest).all()
            )
            if is_between and min(place.x, place.y) >= 0:
                yield Excuse(CARET if Part(box, 1).is_caret else _SCROLL_BAR, place)
        if scroll_bars and recorded.shape == live.rgb.shape:
            yield from _hidden_scroll_bars(recorded, live.rgb, scroll_bars)

    def _moves_too(self, recorded: Rect, since: float) -> Rect | None:
        """The box of a recorded animation, with all that it covers in the live window.

        None unless it goes on after `since`, because one that has ended shows its result.
        """
        reach, frames, shown = recorded, 0, []
        for at, parts in self._changes:
            own = [part.box for part in parts if not part.is_caret and is_frame_of(part.box, reach)]
            reach, frames = boxes.joint([reach, *own]), frames + (bool(own) and at > since)
            shown += own
        return recorded.union(animated_box(shown)) if frames >= _LEAST_FRAMES else None


def _is_bar(part: Part) -> bool:
    thickness, length = sorted((part.box.w, part.box.h))
    return thickness <= _THICKEST_BAR_PX and length >= _BAR_SLENDERNESS * thickness and part.fill >= _BAR_FILL


def _hidden_scroll_bars(recorded: Pixels, live: Pixels, scroll_bars: Sequence[Rect]) -> Iterator[Excuse]:
    """Bars that only one of the pictures shows. One that both show must look the same."""
    for place in (boxes.grown(bar, 0) for bar in scroll_bars):
        for part in parts_of((recorded[place.slices] != live[place.slices]).any(axis=2)):
            box = part.box.moved(place.x, place.y)
            if _is_bar(part) and (_is_ground(recorded, box) or _is_ground(live, box)):
                yield Excuse(_SCROLL_BAR, box)


def _is_ground(pixels: Pixels, strip: Rect) -> bool:
    """Whether the middle of the strip looks like what lies along its inner side, to the left or above."""
    if strip.w > strip.h:
        pixels, strip = pixels.swapaxes(0, 1), Rect(strip.y, strip.x, strip.h, strip.w)
    rows = pixels[strip.y : strip.bottom]
    same = (rows[:, strip.x + strip.w // 2] == rows[:, max(strip.x - 1, 0)]).all(axis=1)
    return bool(same.mean() >= _GROUND_SHARE)


def drawn_sooner(
    live: Pixels,
    *,
    before: Pixels,
    recorded: Pixels,
    meanwhile: Pixels,
    later: Pixels,
    spinners: Sequence[Rect],
) -> Iterator[Excuse]:
    """The parts that already look as the recording shows them `later`, once its slower app had answered.

    `meanwhile` is the next step's first shot, and `spinners` are those that had ended by its last. Without one,
    the answer must have been missing in both. A part that still looks as `before` the step has not answered at all.
    """
    if len({pixels.shape for pixels in (live, before, recorded, meanwhile, later)}) > 1:
        return
    for box, _ in parts_of((recorded != live).any(axis=2)):
        now, first, then, second, last = (p[box.slices] for p in (live, before, recorded, meanwhile, later))
        if spinners:
            is_early = any(map(box.intersection, spinners)) or not np.array_equal(now, first)
        else:
            is_early = np.array_equal(first, then) and np.array_equal(then, second)
        if is_early and np.array_equal(now, last):
            yield Excuse(_AHEAD, box)


def residues(recorded: Pixels, live: Pixels) -> Iterator[Excuse]:
    """Traces of a fade that no eye can see."""
    if recorded.shape != live.shape:
        return
    distance = apart(recorded, live).max(axis=2)
    blobs = find_blobs(np.flatnonzero(distance), distance.shape[1])
    for left, top, right, bottom in blobs.boxes.tolist() if len(blobs.boxes) <= _MOST_RESIDUES else ():
        box = boxes.from_corners(left, top, right + 1, bottom + 1)
        if max(box.w, box.h) > _RESIDUE_PX or (levels := distance[box.slices]).max() > _RESIDUE_LEVELS:
            continue
        was, now = recorded[box.slices][levels > 0], live[box.slices][levels > 0]
        _, counts = np.unique(np.hstack([was, now]), axis=0, return_counts=True)
        if np.ptp(was, axis=0).max() <= _RESIDUE_CONTRAST and counts.max() <= max(
            1, _ONE_SHADE_SHARE * len(was)
        ):
            yield Excuse(RESIDUE, box)


def with_excused(recorded: Pixels, live: Pixels, excuses: Sequence[Excuse]) -> tuple[Pixels, list[Excuse]]:
    """The recorded picture with the live one's pixels in those boxes, and the excuses that this took."""
    shared = Rect(0, 0, min(recorded.shape[1], live.shape[1]), min(recorded.shape[0], live.shape[0]))
    pixels = recorded
    used: list[Excuse] = []
    for excuse in excuses:
        box = shared.intersection(excuse.box)
        if box and not np.array_equal(pixels[box.slices], live[box.slices]):
            pixels = pixels if used else pixels.copy()
            pixels[box.slices] = live[box.slices]
            used.append(excuse._replace(box=box))
    return pixels, used
