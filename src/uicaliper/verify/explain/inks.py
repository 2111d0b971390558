"""Lift a mark off its background, and tell whether its colours changed."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Color, Pixels, distance, packed, places, unpacked
from uicaliper.verify.claims.glyph import Ink
from uicaliper.verify.explain.elements import ImageElement, Layout
from uicaliper.verify.explain.matches import Recolor
from uicaliper.verify.tolerances import NOISE_LEVELS, SHADING_LEVELS

# Fewer solid blocks than this can be an accident of smoothing.
_SOLID_BLOCKS = 3
# The close strokes of a small kanji blend into patches of one grey, with fewer solid blocks than this.
_BLEND_BLOCKS = 24
# A colour is gone when the other image keeps less than this share of it; smoothing hits any colour by chance.
_TRACE = 0.25
# Two rasterisations of one shape never correlate this well, and a mere change of colour always does.
_SAME_GRID = 0.9995
# Thin ink shows no exact colour. Smoothing makes it up to this many levels darker or lighter, but turns its
# hue by less than the second.
SMOOTHED_LEVELS, _TURNED_LEVELS = 8, 3
# Renderers give text on another ground another gamma, which puts its strongest pixel off by up to this much.
_GROUND_LEVELS = 16
# Strokes that reach their full colour show it on this many pixels, in this many rows and columns.
_PLATEAU_PX, _PLATEAU_SPAN = 8, 4
# Redrawn, its weight varies with gamma and hinting up to this ratio, and its hue by this many levels.
_WEIGHT_RATIO, _HUE_LEVELS = 1.33, 24
# Ink of another colour has a peak that differs by at least this power of the ratio of its weight. Heavier
# smoothing adds weight and leaves the peak.
_PEAK_POWER = 0.4
# Coloured fringes of subpixel text cancel under this blur, to within this many levels.
_FRINGE_BLUR_PX, _FRINGE_LEVELS = 2.0, 28
# Compression washes out less than this share of thin ink's tint, and adds less than these levels to it.
_WASHED_OUT, _TINT_LEVELS = 0.85, 32
# The weights by which JPEG separates brightness, which it keeps sharp, from tint.
_BRIGHTNESS = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Patch:
    """A mark's pixels. `offsets` is each one minus the background, and `ink` that along the main `hue`."""

    pixels: Pixels
    background: Color
    offsets: NDArray[np.float32]
    hue: NDArray[np.float32]
    ink: Ink
    rim: NDArray[np.uint32]
    """The colours around it, packed."""

    @property
    def strongest(self) -> Color:
        return tuple(self.pixels[np.unravel_index(self.ink.argmax(), self.ink.shape)].tolist())

    @property
    def shows_its_color(self) -> bool:
        ys, xs = np.nonzero(self.ink >= self.ink.max() - NOISE_LEVELS)
        return len(ys) >= _PLATEAU_PX and min(len(set(ys.tolist())), len(set(xs.tolist()))) >= _PLATEAU_SPAN

    def is_blend(self, color: Color) -> bool:
        """Whether smoothing could have made this colour of its ink and its ground."""
        offset = np.subtract(color, self.background)
        along = float(offset @ self.hue)
        is_between = 0 < along < float(self.ink.max()) - SMOOTHED_LEVELS
        return is_between and bool(np.abs(offset - along * self.hue).max() <= SHADING_LEVELS)

    def is_ground(self, color: Color) -> bool:
        """On a gradient, the ground between the letters has every shade that the rim has."""
        if distance(color, self.background) <= SHADING_LEVELS:
            return True
        shades = self.rim.view(np.uint8).reshape(-1, 4).astype(np.int16)
        return bool(np.abs(shades - color).max(axis=1).min() <= 1)


def lift(layout: Layout, mark: ImageElement) -> Patch:
    around = packed(layout.pixels[boxes.grown(mark.box, 1).slices])
    rim = np.sort(np.concatenate([around[0], around[-1], around[:, 0], around[:, -1]]))
    background = unpacked(int(middle := rim[len(rim) // 2]))
    pixels = _without_contents(layout, mark)
    # Whole rows are subtracted, since NumPy is slow to repeat four channels.
    offsets = pixels.astype(np.float32)
    offsets.reshape(len(pixels), -1)[:] -= np.full(pixels.shape[1], middle).view(np.uint8).astype(np.float32)
    flat = offsets.reshape(-1, 4)
    hue = np.ones(len(flat), np.float32) @ flat
    if not hue.any():
        hue = np.array([1, 1, 1, 0], np.float32)
    hue /= np.linalg.norm(hue)
    return Patch(pixels, background, offsets, hue, (flat @ hue).reshape(pixels.shape[:2]), rim)


def _without_contents(layout: Layout, mark: ImageElement) -> Pixels:
    """The label inside a small button is an element of its own, so it is painted over."""
    box = mark.box
    pixels = layout.pixels[box.slices].copy()
    if len(mark.pieces) != 1:
        return pixels
    foreign = layout.edges.above[box.slices] | layout.edges.left[box.slices]
    ys, xs = places(mark.points, layout.width)
    inside = (ys < box.bottom) & (xs < box.right)
    foreign[ys[inside] - box.y, xs[inside] - box.x] = False
    x, y, w, h = cv2.boundingRect(foreign.view(np.uint8))
    if w and x and y and x + w < box.w and y + h < box.h:
        pixels[y : y + h, x : x + w] = pixels[y - 1, x - 1]
    return pixels


def recolors(old: Patch, new: Patch, box: Rect, levels: int) -> tuple[Recolor, ...]:
    """The changes of colour between two patches of one shape. That of the background is not among them."""
    same_grid = old.ink.shape == new.ink.shape and _correlation(old.ink, new.ink) > _SAME_GRID
    solid = _solid_changes(old, new, box, levels, 2 if same_grid else 3)
    allowance = distance(old.background, new.background) + levels
    if same_grid and not solid and _changed_beyond_its_ground(old, new, levels):
        return (
            Recolor("ink", old.strongest, new.strongest, box, box.w + box.h, False, ground=old.background),
        )
    if _has_another_peak(old, new, allowance) and (same_grid or _clearly_other_ink(old, new, allowance)):
        # A change of the whole ink fails even where the ledger takes its few solid pixels for smoothing.
        whole = Recolor("ink", old.strongest, new.strongest, box, box.w + box.h, exact=False)
        if not solid or any((r.before, r.after) == (whole.before, whole.after) for r in solid):
            return (*solid, whole)
    return solid or _local_hue_change(old, new, box, allowance)


def _changed_beyond_its_ground(old: Patch, new: Patch, levels: int) -> bool:
    """For one shape on two grounds. The more of a pixel the ink covers, the less of the ground shows in it."""
    grounds = np.array([old.background, new.background], np.float32)
    if not (shift := np.abs(grounds[1] - grounds[0])).any():
        return False
    at = np.unravel_index(old.ink.argmax(), old.ink.shape)
    offsets = np.array([old.offsets[at], new.offsets[at]])
    # No ink lies beyond black or white, so it covers at least this share in each channel.
    cover = np.abs(offsets) / np.where(offsets > 0, 255 - grounds, grounds).clip(1)
    change = np.abs(np.diff(offsets + grounds, axis=0)[0])
    return bool((change - (1 - cover.max(axis=0)) * shift).max() > _GROUND_LEVELS + levels)


def _has_another_peak(old: Patch, new: Patch, allowance: int) -> bool:
    change = np.subtract(new.strongest, old.strongest)
    levels, turned = np.abs(change).max(), np.abs(change - (change @ old.hue) * old.hue).max()
    return bool(levels - allowance >= SMOOTHED_LEVELS + (turned < _TURNED_LEVELS))


def _correlation(first: Ink, second: Ink) -> float:
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) or 1))


def _solid_changes(old: Patch, new: Patch, box: Rect, levels: int, side: int) -> tuple[Recolor, ...]:
    height, width = np.minimum(old.ink.shape, new.ink.shape).tolist()
    if min(height, width) < side:
        return ()
    old_values, new_values = packed(old.pixels), packed(new.pixels)
    pairs = old_values[:height, :width].astype(np.uint64) << np.uint64(32) | new_values[:height, :width]
    corner = pairs[: height - side + 1, : width - side + 1]
    solid = corner >> np.uint64(32) != corner & np.uint64(0xFFFFFFFF)
    for dy, dx in np.ndindex(side, side):
        solid &= pairs[dy:, dx:][: corner.shape[0], : corner.shape[1]] == corner
    if np.count_nonzero(solid) < _SOLID_BLOCKS:
        return ()
    found = []
    for pair, count in zip(
        *(array.tolist() for array in np.unique(corner[solid], return_counts=True)), strict=True
    ):
        was, now = divmod(pair, 1 << 32)
        before, after = unpacked(was), unpacked(now)
        if count < _SOLID_BLOCKS or distance(before, after) <= levels:
            continue
        if old.is_ground(before) or new.is_ground(after) or _shows_through(old, new, before, after):
            continue
        if count < _BLEND_BLOCKS and (old.is_blend(before) or new.is_blend(after)):
            continue
        area = np.count_nonzero(old_values == was)
        if distance(before, after) <= NOISE_LEVELS and np.count_nonzero(pairs == pair) < _TRACE * area:
            continue
        gone = np.count_nonzero(new_values == was) < _TRACE * area
        if gone or np.count_nonzero(old_values == now) < _TRACE * np.count_nonzero(new_values == now):
            found.append(Recolor("ink", before, after, box, int(area)))
    return tuple(found)


def _shows_through(old: Patch, new: Patch, before: Color, after: Color) -> bool:
    """Translucent ink changes a little with its ground, as when it moves over a gradient."""
    change, ground = np.subtract(after, before), np.subtract(new.background, old.background)
    return bool((change * ground >= 0).all() and (2 * np.abs(change) <= np.abs(ground)).all())


def weight_ratio(old: Patch, new: Patch) -> float:
    """How many times more ink the heavier patch holds for its size; 1 or more."""
    weights = sorted(float(np.abs(patch.ink).sum()) for patch in (old, new))
    if old.ink.shape != new.ink.shape:
        dense = sorted(float(np.abs(patch.ink).mean()) for patch in (old, new))
        return min(weights[1] / (weights[0] or 1), dense[1] / (dense[0] or 1))
    return weights[1] / (weights[0] or 1)


def _clearly_other_ink(old: Patch, new: Patch, allowance: int) -> bool:
    turned = float(np.abs(old.hue - new.hue).max() * old.ink.max())
    if turned > _HUE_LEVELS + allowance:
        return True
    peak = np.log(max(float(new.ink.max()), 1) / max(float(old.ink.max()), 1))
    mass = np.log(max(float(new.ink.sum()), 1) / max(float(old.ink.sum()), 1))
    if weight_ratio(old, new) > _WEIGHT_RATIO and peak * mass >= _PEAK_POWER * mass**2:
        return True
    # Sharper smoothing raises the peak too, but it keeps the amount of ink.
    return bool(mass * peak >= _PEAK_POWER * peak**2 and old.shows_its_color and new.shows_its_color)


def is_other_tint(old: Patch, new: Patch, old_around: Pixels, new_around: Pixels) -> bool:
    """Whether ink changed colour in a way that compression cannot cause. `around` holds what bled out of it."""
    was, now = _total_tint(old, old_around), _total_tint(new, new_around)
    change = np.abs(now - was).max()
    inked_px = max(np.abs(patch.ink).sum() / (np.abs(patch.ink).max() or 1) for patch in (old, new))
    return bool(change > _TINT_LEVELS * inked_px and change > _WASHED_OUT * np.abs([was, now]).max())


def _total_tint(patch: Patch, around: Pixels) -> NDArray[np.float64]:
    """Red, green and blue, less their brightness."""
    total = np.subtract(around, patch.background, dtype=np.float64).sum(axis=(0, 1))[:3]
    return np.asarray(total - total @ _BRIGHTNESS)


def _is_grey(patch: Patch) -> bool:
    """Whether its channels go together so closely that no part of it has a hue of its own."""
    red, green, blue, alpha = cv2.split(patch.offsets)
    turned = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF))
    return turned <= _FRINGE_LEVELS / 2 and not alpha.any()


def _local_hue_change(old: Patch, new: Patch, box: Rect, allowance: int) -> tuple[Recolor, ...]:
    """One word of a sentence, or one part of an icon, in another hue."""
    if _is_grey(old) and _is_grey(new):
        return ()
    offsets = cv2.resize(new.offsets, old.ink.shape[::-1], interpolation=cv2.INTER_LINEAR)
    change = (offsets - old.offsets).reshape(-1, 4)
    change = change @ (np.eye(4, dtype=np.float32) - np.outer(old.hue, old.hue))
    blurred = cv2.GaussianBlur(change.reshape(old.offsets.shape), (9, 9), _FRINGE_BLUR_PX, borderType=0)
    strength = np.abs(blurred)
    if strength.max() <= _FRINGE_LEVELS + allowance:
        return ()
    own = old.offsets.reshape(-1, 4) - np.outer(old.ink, old.hue)
    # A mark of several hues shows some of this wherever its parts sit a little differently.
    if strength.max() <= _FRINGE_LEVELS + allowance + _TRACE * np.abs(own).max():
        return ()
    y, x, _ = np.unravel_index(strength.argmax(), strength.shape)
    spot = boxes.grown(Rect(int(x), int(y), 1, 1), 2).slices
    at = np.unravel_index(np.abs(old.ink[spot]).argmax(), old.ink[spot].shape)
    after = (offsets[spot][at] + new.background).round().clip(0, 255).astype(int)
    was, now = tuple(old.pixels[spot][at].tolist()), tuple(after.tolist())
    # Where the same colours only lie a little differently, it is the shape that changed.
    if distance(was, now) <= SMOOTHED_LEVELS + allowance:
        return ()
    return (Recolor("ink", was, now, box, box.h, exact=False),)
