"""A recording's shots as pictures that can be read, each with its place on the screen."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.steps.captions import MayBeSecret, Picture, Point, ReadLines
from uicaliper.steps.sightings import Shot

_KEPT = 3  # a step's two, and the next one's first


class PlacedPicture(NamedTuple):
    picture: Picture
    rect: Rect
    """On the screen. A shot may have been scaled down."""

    def point(self, x: int, y: int) -> Point:
        box = self.in_picture(Rect(x, y, 1, 1))
        return box.x, box.y

    def in_picture(self, box: Rect) -> Rect:
        return _scaled(box.moved(-self.rect.x, -self.rect.y), self.picture.whole.w / self.rect.w)

    def on_screen(self, box: Rect) -> Rect:
        return _scaled(box, self.rect.w / self.picture.whole.w).moved(self.rect.x, self.rect.y)


class ShotPictures:
    def __init__(
        self, load: Callable[[str], Pixels | None], read: ReadLines, may_be_secret: MayBeSecret
    ) -> None:
        """`load` gives the RGB pixels of a shot's file, or None if it is missing."""
        self.read = read

        @functools.lru_cache(maxsize=_KEPT)
        def picture(file: str) -> Picture | None:
            pixels = load(file)
            return None if pixels is None else Picture(pixels, read, may_be_secret)

        self._picture = picture

    def at(self, shot: Shot) -> PlacedPicture | None:
        picture = self._picture(shot.file) if shot.rect.w > 0 else None
        return PlacedPicture(picture, shot.rect) if picture else None


def _scaled(box: Rect, scale: float) -> Rect:
    return Rect(*(round(n * scale) for n in (box.x, box.y, box.w, box.h)))
