"""Read the edge of a shape from the outside in: its shadow, its border and the radius of its corners."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from uicaliper.model.pixels import Color, Pixels, as_pixels, differs, packed
from uicaliper.verify.tolerances import SHADING_LEVELS

Colors = NDArray[np.float32]

# A border is at least this many levels from every blend of the colours on its two sides.
_BORDER_LEVELS = 8
# Two pixels have the same blend if they differ by less than this share of their distance from either side.
_SAME_BLEND = 0.25
# The edge is the first step that is at least this share of the largest. The gentler ones before it are a shadow.
_EDGE_SHARE = 0.5
# A round corner cuts off this share of the square of its radius.
_CUT_OFF = 1 - math.pi / 4
# The radius that the area suggests is refined within this many pixels, in these steps.
_REFINED_PX, _STEP_PX = 4, 0.5
# A corner is a quarter circle if that predicts its pixels to within this share of the edge's contrast, as
# a root mean square along the arc.
_FITS = 0.16


@dataclass(frozen=True)
class Section:
    """`colors` runs from the ground to the fill. Depths count inwards from the side of the box that was given."""

    colors: Colors
    start: int
    """The depth of the first colour."""
    edge: int
    """The depth of the shape's first pixel."""
    shadow: float
    """By how many levels the pixels outside differ from the ground, in all."""
    border: Color | None
    thickness: float
    strength: float
    """By how many levels the border stands out."""
    strokes: int
    is_sharp: bool

    @property
    def ground(self) -> Colors:
        return np.asarray(self.colors[0])

    @property
    def fill(self) -> Colors:
        return np.asarray(self.colors[-1])

    @property
    def inner(self) -> int:
        """The depth at which the fill begins."""
        return self.start + len(self.colors) - 1

    @property
    def outside(self) -> Colors:
        """The colour just outside the edge."""
        return np.asarray(self.colors[self.edge - self.start - 1])

    @property
    def contrast(self) -> float:
        return float(np.abs(self.colors - self.ground).max())

    def at(self, depths: NDArray[np.float64]) -> NDArray[np.float64]:
        known = self.start + 0.5 + np.arange(len(self.colors))
        return np.stack([np.interp(depths, known, channel) for channel in self.colors.T], axis=-1)


def read_section(across: Colors, side: int, flat_px: int) -> Section | None:
    """`across` holds the colours along a cut, whose box begins at index `side`. None if no fill follows the edge."""
    steps = np.abs(np.diff(across, axis=0)).max(axis=1).tolist()
    first = max(side - 1, 0)
    brightness = across[:, :3].sum(axis=1).tolist()
    # A shadow fades outwards. Where it gets darker again, the shadow of the next thing begins.
    while first and brightness[first - 1] >= brightness[first]:
        if steps[first - 1] > SHADING_LEVELS + min(steps[first], SHADING_LEVELS):
            break
        first -= 1
    while first < side - 1 and not steps[first]:
        first += 1
    last = side
    while True:
        if last + flat_px > len(steps):
            return None
        if max(steps[last : last + flat_px]) <= 1:
            break
        last += 1
    if last <= first:
        return None
    colors, own = across[first : last + 1], steps[first:last]
    edge = next(at for at, step in enumerate(own) if step >= _EDGE_SHARE * max(own)) + 1
    # The pixel next to the edge may hold some of the shape.
    shadow = float((colors[0] - colors[: edge - 1])[:, :3].max(axis=1, initial=0).sum())
    outside, band, fill = colors[edge - 1], colors[edge:], colors[-1]
    span = fill - outside
    shares = ((band - outside) @ span / (span @ span or 1)).clip(0, 1)
    foreign = np.abs(band - outside - shares[:, None] * span).max(axis=1)
    apart = np.minimum(np.abs(band - outside).max(axis=1), np.abs(band - fill).max(axis=1))
    if foreign.max() < _BORDER_LEVELS:
        # Smoothing blends one pixel. Two of the same blend are a border in that colour.
        lesser, change = (
            np.minimum(apart[1:], apart[:-1]),
            np.abs(np.diff(band, axis=0)).max(axis=1, initial=0),
        )
        is_repeated = (lesser >= _BORDER_LEVELS) & (change <= _SAME_BLEND * lesser)
        foreign = apart if is_repeated.any() else np.zeros_like(apart)
    strength = float(foreign.max())
    border = tuple(band[foreign.argmax()].astype(int).tolist()) if strength else None
    strokes = np.count_nonzero(np.diff(foreign > strength / 2, prepend=False, append=False)) // 2
    is_sharp = bool(apart.max() <= max(np.abs(span).max() / 4, SHADING_LEVELS))
    thickness = float(foreign.sum() / (strength or 1))
    start = first - side
    return Section(colors, start, start + edge, shadow, border, thickness, strength, int(strokes), is_sharp)


def rough_radius(corner: Pixels, top: Section) -> float:
    """From the area that it cuts off. `corner` is a square whose first pixel is at the meeting of both edges."""
    inside = top.colors[top.edge - top.start :][:2]
    if has_shadow := top.shadow > SHADING_LEVELS:  # The ground has many shades, but the shape has one.
        color = inside[0] if top.border else top.fill
        limit = max(np.abs(corner[0, 0] - color).max() / 2, SHADING_LEVELS)
    else:
        color, limit = top.ground, np.abs(inside - top.ground).max() / 2

    def is_outside(pixels: Pixels) -> NDArray[np.bool_]:
        if has_shadow:
            return differs(pixels, color.astype(np.uint8), math.floor(limit))
        return ~differs(pixels, color.astype(np.uint8), math.ceil(limit) - 1)

    # A circle crosses the diagonal at 0.3 of its radius, which bounds how much has to be looked at.
    size = 4 * (
        int(np.logical_and.accumulate(is_outside(np.ascontiguousarray(corner.diagonal().T))).sum()) + 1
    )
    outside = is_outside(as_pixels(packed(corner)[:size, :size].copy()))
    reached = np.logical_and.accumulate(outside, axis=0) & np.logical_and.accumulate(outside, axis=1)
    return math.sqrt(np.count_nonzero(reached) / _CUT_OFF)


def exact_radius(corner: Pixels, top: Section, left: Section, rough: float) -> float | None:
    """The radius for which the two straight edges, bent round, give the corner's pixels. None if none does."""
    radii = np.arange(max(round(rough) - _REFINED_PX, 0), min(rough + _REFINED_PX, len(corner) + 1), _STEP_PX)
    if not radii.size:
        return None
    size = min(int(radii[-1]) + 2, len(corner))
    ys, xs = np.mgrid[:size, :size].reshape(2, -1) + 0.5
    thickness = max(top.inner - top.edge, left.inner - left.edge)
    # Only pixels near some of the arcs are asked, since what lies further in is the shape's content.
    near = (_depth(xs, ys, radii[-1]) < thickness + 2) & (_depth(xs, ys, radii[0]) > -2)
    xs, ys = xs[near], ys[near]
    depths = _depth(xs, ys, radii[:, None])
    share = (xs / (xs + ys))[:, None]
    predicted = share * top.at(depths + top.edge) + (1 - share) * left.at(depths + left.edge)
    errors = np.square(predicted - corner[:size, :size].reshape(-1, 4)[near]).max(axis=2).sum(axis=1)
    best = int(errors.argmin())
    error = math.sqrt(errors[best] / (4 * size))
    return float(radii[best]) if error <= _FITS * max(top.contrast, left.contrast) else None


def _depth(
    xs: NDArray[np.float64], ys: NDArray[np.float64], radius: NDArray[np.float64]
) -> NDArray[np.float64]:
    """How far each point lies inside a top left corner of this radius."""
    on_arc = radius - np.hypot(radius - xs, radius - ys)
    return np.where((xs < radius) & (ys < radius), on_arc, np.minimum(xs, ys))
