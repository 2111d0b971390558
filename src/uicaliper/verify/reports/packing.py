"""Fit a screen's two pictures into a given number of bytes, without ever inventing a difference.

Where the files do not fit as they are, the after picture is stored as a layer over the before picture. The layer
is transparent in the tiles where the two agree, so those are the same on both sides however they were compressed.
"""

import base64
import io
import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from uicaliper.files.png import is_png
from uicaliper.files.shots import png_of
from uicaliper.model.pixels import Color, Mask, Pixels, packed
from uicaliper.verify.reports.ground import is_opaque, on_ground
from uicaliper.verify.reports.marks import changed

# What is true to the pixel: everything, what differs, or only which pixels differ.
Exact = Literal["all", "changes", "places"]

_MOST_WEBP_PX = 16383  # a side
# A layer holds whole tiles of this side, so that its edges run through pixels that did not change.
_TILE_PX = 16
# Lossless WebP is hardly ever smaller than this share of a PNG, so a hopeless attempt can be skipped.
_BEST_SHARE = 0.25
# A picture whose PNG takes more bytes a pixel has photographs or gradients, on which lossless WebP is five times as
# slow. A sample of so many rows in so many then tells its size to within about a tenth, and spares a vain attempt.
_DENSE_BYTES_A_PIXEL, _SAMPLE_ROWS, _SAMPLE_PITCH = 0.12, 8, 64
# A layer is mostly empty, and WebP takes ten times as long as PNG to find that out. So a PNG is kept if it takes no
# more than this share of the room.
_PNG_LAYER_SHARE = 0.25
# Exact layers may take this share of the room. The rest keeps the picture under them legible.
_LAYERS_SHARE = 0.7
_MASK_SHARE = 0.2  # of the room, for where two lossy pictures truly differ
# The divisor of the size and the quality, in the order in which lossy copies are tried.
_LOSSY_STEPS = ((1, 75), (1, 35), (2, 60), (3, 50), (4, 40), (8, 40), (16, 40), (32, 40))


class Source(NamedTuple):
    """A decoded image, with a PNG file of it."""

    pixels: Pixels
    png: bytes


class Picture(NamedTuple):
    """A PNG or WebP file, and the pixels of the original that it spans."""

    data: bytes
    w: int
    h: int

    @property
    def url(self) -> str:
        kind = "png" if is_png(self.data) else "webp"
        return f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


class Side(NamedTuple):
    w: int
    h: int
    layers: list[Picture]
    """From the bottom up."""


class Packed(NamedTuple):
    before: Side | None
    after: Side | None
    exact: Exact = "all"
    is_layered: bool = False
    """Whether the after side lies over the lowest layer of the before side."""
    mask: Picture | None = None
    """Where the originals differ, if the pictures no longer tell."""

    @property
    def files(self) -> list[Picture]:
        layers = [layer for side in (self.before, self.after) if side for layer in side.layers]
        return [*layers, self.mask] if self.mask else layers

    @property
    def size(self) -> int:
        return _size(self.files)


def pack(before: Source | None, after: Source | None, ground: Color, room: int) -> Packed:
    old, new = (_side(source, _as_it_is(source)) if source else None for source in (before, after))
    if (whole := Packed(old, new)).size <= room:
        return whole
    if before and after:
        return _layered(before, after, ground, room)
    (only,) = filter(None, (before, after))
    exact = _exact_within(only, ground, room)
    side = _side(only, exact or lossy([on_ground(only.pixels, ground)], room)[0])
    return Packed(side if before else None, side if after else None, "all" if exact else "places")


def lossless(image: Image.Image) -> Picture:
    file = io.BytesIO()
    if max(image.size) > _MOST_WEBP_PX:
        image.save(file, "PNG")
    else:
        image.save(file, "WEBP", lossless=True, method=1, quality=20)
    return Picture(file.getvalue(), *image.size)


def lossy(images: Sequence[Image.Image], room: int) -> list[Picture]:
    """The best copies that fit together, or else the smallest. All lose alike, so that none looks changed."""
    least = -(-max(max(image.size) for image in images) // _MOST_WEBP_PX)
    for divisor, quality in [step for step in _LOSSY_STEPS if step[0] >= least] or [(least, 40)]:
        pictures = []
        for image in images:
            small = image.reduce(divisor)
            small.save(file := io.BytesIO(), "WEBP", quality=quality, method=1)
            pictures.append(Picture(file.getvalue(), small.width * divisor, small.height * divisor))
        if _size(pictures) <= room:
            break
    return pictures


def _any_in_tiles(mask: Mask, side: int) -> Mask:
    for axis in (1, 0) if side > 1 else ():
        mask = np.logical_or.reduceat(mask, range(0, mask.shape[axis], side), axis)
    return mask


def _layered(before: Source, after: Source, ground: Color, room: int) -> Packed:
    tiles = _any_in_tiles(changed(after.pixels, before.pixels), _TILE_PX)
    if (over := _exact_layer(after, ground, tiles, room)) is not None:
        if base := _exact_within(before, ground, room - _size(over)):
            return Packed(_side(before, base), _side(after, *over), "all", True)
        left = int(_LAYERS_SHARE * room) - _size(over)
        old_tiles = _any_in_tiles(changed(before.pixels, after.pixels), _TILE_PX)
        if (under := _exact_layer(before, ground, old_tiles, left)) is not None:
            (base,) = lossy([on_ground(before.pixels, ground)], room - _size(over, under))
            return Packed(_side(before, base, *under), _side(after, *over), "changes", True)
    mask = _mask(before.pixels, after.pixels, int(_MASK_SHARE * room))
    images = on_ground(before.pixels, ground), Image.fromarray(_layer(after.pixels, ground, tiles))
    base, layer = lossy(images, room - len(mask.data))
    return Packed(_side(before, base), _side(after, layer), "places", True, mask)


def _mask(old: Pixels, new: Pixels, room: int) -> Picture:
    """White where the pixels differ. If that does not fit, where any pixel of a small square does."""
    differing = np.ones((max(len(old), len(new)), max(old.shape[1], new.shape[1])), np.bool_)
    differing[: len(new), : new.shape[1]] = changed(new, old)
    for side in (1, 2, 4, 8, _TILE_PX):
        image = Image.fromarray(_any_in_tiles(differing, side))
        image.save(file := io.BytesIO(), "PNG")
        if file.tell() <= room:
            break
    return Picture(file.getvalue(), image.width * side, image.height * side)


def _layer(pixels: Pixels, ground: Color, tiles: Mask) -> Pixels:
    """As large as the picture under it, so that a browser scales both alike."""
    layer, width = np.zeros(pixels.shape, np.uint8), pixels.shape[1]
    for row in np.flatnonzero(tiles.any(axis=1)).tolist():
        band = np.s_[row * _TILE_PX : (row + 1) * _TILE_PX]
        flat = pixels[band]
        if not is_opaque(flat):
            flat = np.asarray(on_ground(flat, ground).convert("RGBA"))
        np.copyto(packed(layer[band]), packed(flat), where=tiles[row].repeat(_TILE_PX)[:width])
    return layer


def _exact_layer(source: Source, ground: Color, tiles: Mask, room: int) -> list[Picture] | None:
    """Empty if nothing differs, and None if it does not fit."""
    if not tiles.any():
        return []
    if _BEST_SHARE * tiles.mean() * len(source.png) > room:
        return None
    layer = _layer(source.pixels, ground, tiles)
    if len(png := png_of(layer)) <= _PNG_LAYER_SHARE * room:
        return [Picture(png, layer.shape[1], len(layer))]
    picture = _lossless_within(Image.fromarray(layer), len(png), room)
    return [picture] if picture else None


def _exact_within(source: Source, ground: Color, room: int) -> Picture | None:
    if len(source.png) <= room:
        return _as_it_is(source)
    if _BEST_SHARE * len(source.png) > room:
        return None
    return _lossless_within(on_ground(source.pixels, ground), len(source.png), room)


def _lossless_within(image: Image.Image, png_bytes: int, room: int) -> Picture | None:
    is_dense = png_bytes > _DENSE_BYTES_A_PIXEL * image.width * image.height
    if is_dense and png_bytes > room:
        rows = np.arange(image.height) % _SAMPLE_PITCH < _SAMPLE_ROWS
        if len(lossless(Image.fromarray(np.asarray(image)[rows])).data) > rows.mean() * room:
            return None
    picture = lossless(image)
    return picture if len(picture.data) <= room else None


def _as_it_is(source: Source) -> Picture:
    return Picture(source.png, source.pixels.shape[1], len(source.pixels))


def _side(source: Source, *layers: Picture) -> Side:
    return Side(source.pixels.shape[1], len(source.pixels), list(layers))


def _size(*layers: list[Picture]) -> int:
    return sum(len(layer.data) for layer in itertools.chain(*layers))
