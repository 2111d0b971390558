"""A step's before and after pictures, aligned, with the places to mark. All places are in the pictures' pixels."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from uicaliper.files.recording import ShotFinder
from uicaliper.files.shot_pixels import shot_pixels
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GRID_TYPES
from uicaliper.model.steps import Screenshots, ShotFrame, ShotFrames, Step
from uicaliper.steps.reports.changed_areas import changed_areas

log = logging.getLogger(__name__)

Point = tuple[float, float]

_CACHED_PICTURES = 3  # a step's own two, and the last one of the step before it
_JPEG_NOISE = 32  # levels by which JPEG at quality 70 disturbs the pixels around a change


@dataclass(frozen=True)
class MarkedPicture:
    path: Path
    place: Rect
    """Within the area that the pair shares."""
    frame: ShotFrame
    points: tuple[Point, ...] = ()
    """The click, or the start and end of the drag, from the picture's own top left corner."""
    control: Rect | None = None
    changes: tuple[Rect, ...] = ()
    drawn: bytes | None = None
    """What the format's `draw` made of it."""


Draw = Callable[[MarkedPicture, NDArray[np.uint8]], bytes]


@dataclass(frozen=True)
class PicturePair:
    """An area of `w` by `h` that holds both pictures with the window at one place, even if a menu made one larger."""

    w: int
    h: int
    before: MarkedPicture | None
    after: MarkedPicture | None
    late: bool = False
    """The after picture is the next step's before."""


class PicturePairer:
    """Takes steps in order: where a step has no before shot, the last picture stands in."""

    def __init__(self, shots: ShotFinder, draw: Draw | None = None) -> None:
        self._shots, self._draw = shots, draw
        self._latest: MarkedPicture | None = None
        self._pixels = lru_cache(maxsize=_CACHED_PICTURES)(read_pixels)
        self.missing: set[str] = set()

    def pair(self, step: Step, following: Step | None) -> PicturePair | None:
        files, frames = step.screenshots or Screenshots(), step.frames or ShotFrames()
        late = self._late_picture(step, following)
        after = (
            late or self._open(files.transition, frames.transition) or self._open(files.after, frames.after)
        )
        before = self._open(files.before, frames.before) if files.before else after and self._latest
        self._latest = after
        if before and after:
            before, after = _aligned(before, after)
            after = replace(after, changes=self._changes(before, after))
        places = [picture.place for picture in (before, after) if picture]
        if not places:
            return None
        return PicturePair(
            max(place.right for place in places),
            max(place.bottom for place in places),
            before and self._marked(before, step, _control(step, before)),
            after and self._marked(after, step, None),
            late=late is not None,
        )

    def _marked(self, picture: MarkedPicture, step: Step, control: Rect | None) -> MarkedPicture:
        """It is drawn now, while its pixels are at hand: decoding takes longer than drawing and encoding."""
        picture = replace(picture, points=_points(step, picture), control=control)
        if self._draw and (pixels := self._pixels(picture.path)) is not None:
            return replace(picture, drawn=self._draw(picture, pixels))
        return picture

    def _late_picture(self, step: Step, following: Step | None) -> MarkedPicture | None:
        """The next step's before shot, if the tree shows that this step's after shot came before the app answered."""
        own, later = step.screenshots, following.screenshots if following else None
        if not (own and following and later) or later.before in (own.after, own.transition):
            return None
        missed = step.late_uia_diff or (step.uia_diff and own.after == own.before and not own.transition)
        return self._open(later.before, (following.frames or ShotFrames()).before) if missed else None

    def _open(self, file: str | None, frame: ShotFrame | None) -> MarkedPicture | None:
        if file is None or file in self.missing:
            return None
        path = self._shots.find(file)
        pixels = self._pixels(path) if path else None
        if path is None or pixels is None:
            self.missing.add(file)
            return None
        return MarkedPicture(path, Rect(0, 0, pixels.shape[1], pixels.shape[0]), frame or ShotFrame())

    def _changes(self, before: MarkedPicture, after: MarkedPicture) -> tuple[Rect, ...]:
        old, new = self._pixels(before.path), self._pixels(after.path)
        shared = before.place.intersection(after.place)
        if before.path == after.path or old is None or new is None or shared is None:
            return ()
        in_old, in_new = (shared.moved(-picture.place.x, -picture.place.y) for picture in (before, after))
        lossy = after.path.suffix.lower() in (".jpg", ".jpeg")
        boxes = changed_areas(old[in_old.slices], new[in_new.slices], tolerance=_JPEG_NOISE * lossy)
        return tuple(box.moved(in_new.x, in_new.y) for box in boxes)


def read_pixels(path: Path, *, is_quiet: bool = False) -> NDArray[np.uint8] | None:
    try:
        return shot_pixels(path)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        if not is_quiet:
            log.warning("Left out the picture %s: %s.", path, error)
        return None


def _scale(picture: MarkedPicture) -> float:
    rect = picture.frame.rect
    return picture.place.w / rect.w if rect and rect.w > 0 else picture.frame.scale or 1.0


def _aligned(before: MarkedPicture, after: MarkedPicture) -> tuple[MarkedPicture, MarkedPicture]:
    old, new = before.frame.rect, after.frame.rect
    # The same size at another place means that the window was moved, so the pictures already line up.
    if not old or not new or (old.w, old.h) == (new.w, new.h) or not old.intersection(new):
        return before, after
    dx, dy = (round(offset * _scale(after)) for offset in (new.x - old.x, new.y - old.y))
    return (
        replace(before, place=before.place.moved(max(0, -dx), max(0, -dy))),
        replace(after, place=after.place.moved(max(0, dx), max(0, dy))),
    )


def _points(step: Step, picture: MarkedPicture) -> tuple[Point, ...]:
    given, rect = step.input, picture.frame.rect
    if given is None:
        return ()
    if rect:
        origin = rect.x, rect.y
        places = (given.sx, given.sy), (given.start_sx, given.start_sy), (given.end_sx, given.end_sy)
    else:
        origin = 0, 0
        places = (given.rx, given.ry), (given.start_rx, given.start_ry), (given.end_rx, given.end_ry)
    scale = _scale(picture)
    known = [
        ((x - origin[0]) * scale, (y - origin[1]) * scale)
        for x, y in places
        if x is not None and y is not None
    ]
    starts_inside = known and 0 <= known[0][0] < picture.place.w and 0 <= known[0][1] < picture.place.h
    return tuple(known) if starts_inside else ()


def _control(step: Step, picture: MarkedPicture) -> Rect | None:
    target, rect = step.target, picture.frame.rect
    box = target and (target.cell.rect if target.cell and target.control_type in GRID_TYPES else target.rect)
    if not box or not rect or not (shown := box.intersection(rect)):
        return None
    sides = shown.x - rect.x, shown.y - rect.y, shown.w, shown.h
    return Rect(*(round(side * _scale(picture)) for side in sides))
