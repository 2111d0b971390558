"""Findings for patches and lines that hide in the box of another finding.

A move or a resize brings no colour of its own, and a change of colour brings no shape of its own. So a
patch that does is a second change, even where the explanation took it for a shadow or a smoothed edge.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, partial

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.findings import DELTAS, Finding, places
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import (
    Color,
    Mask,
    Pixels,
    Points,
    commonest,
    differs,
    distance,
    distinct,
    packed,
    to_hex,
    unpacked,
)
from uicaliper.verify.explain import naming
from uicaliper.verify.explain.matches import Matching, Recolor
from uicaliper.verify.tolerances import SHADING_LEVELS

# In units: how far past a thing its shadow reaches.
SHADOW = 2
# A patch this wide and high has pixels that no edge runs through.
_SOLID_PX = 3
# A line is longer than the stems of ordinary text, where subpixel smoothing makes colours of its own.
_LINE_PX = 24
# A smoothed edge is a mix of two of this many commonest colours. Gamma can put it off by this many levels.
_MIXED_COLORS, _MIX_LEVELS = 16, 32
# A patch lies on a plain ground if this share of the pixels around it has one colour. In a photo, few do.
_PLAIN_SHARE = 0.3
# On a slope, third shades take over this share of the pixels this near to a patch. Smoothed text has fewer.
_SLOPE_PX, _SLOPE_SHARE = 12, 0.05
# The commonest colours of an area are counted on about this many of its pixels.
_COUNTED_PIXELS = 20_000
# A gradient has many colours, so only this many, with the sharpest edges, are looked at.
_MOST_COLORS = 6

_Values = NDArray[np.uint32]


def find_hidden(
    matching: Matching, is_open: Mask, findings: Sequence[Finding], replaced: Sequence[Rect]
) -> tuple[list[Finding], list[Recolor]]:
    """A finding for what is new and one for what is gone, and the patches that only changed colour.

    Nothing is said of the `replaced` boxes, in which anything may be new.
    """
    images, margin = (matching.before.pixels, matching.after.pixels), SHADOW * matching.unit
    areas = {finding: [boxes.grown(a.union(b), margin) for a, b in places(finding)] for finding in findings}
    moves, colors = [f for f in findings if _is_move(f)], [f for f in findings if f.axis == "color"]
    swept = {finding: boxes.joint(areas[finding]) for finding in moves + colors}
    found: tuple[dict[Rect, Color], dict[Rect, Color]] = {}, {}
    named = {color for other in colors for color in (other.before_hex, other.after_hex)}
    known, recolors = [boxes.grown(box, margin) for box in replaced], []
    lacking = cache(partial(_lacking_in, images, is_open, matching.tolerances.levels))
    for finding, area in swept.items():
        is_color = finding.axis == "color"
        alike = colors if is_color else moves
        # New content, a new style, or a move with a change of colour may bring any colour to any place.
        told = known + [box for other in findings if other not in alike for box in areas[other]]
        # A thing may have gone out of this area with another move.
        searched = boxes.joint([area, *(swept[f] for f in moves if swept[f].intersection(area))])
        for side, color, box in _patches(images, lacking, finding, searched, named):
            is_same_shape = is_color and _is_matched(matching, side, box)
            if any(map(box.intersection, areas[finding])) and not (
                is_same_shape or any(map(box.intersection, told))
            ):
                found[side][box] = color
        for old, new in [] if is_color else _counterparts(*found, finding):
            if old in found[0] and new in found[1]:
                recolors.append(Recolor("fill", found[0].pop(old), found[1].pop(new), old, old.area))
                named |= {to_hex(recolors[-1].before), to_hex(recolors[-1].after)}
    return [_finding(own, state) for own, state in zip(found, ("gone", "new"), strict=True) if own], recolors


def _counterparts(gone: Iterable[Rect], new: Collection[Rect], move: Finding) -> list[tuple[Rect, Rect]]:
    """The patches that became one another by this move or resize, to within their smoothed edges."""
    dx, dy, dw, dh = (getattr(move, delta) or 0 for delta in ("dx", "dy", "dw", "dh"))
    expected = {old: Rect(old.x + dx, old.y + dy, old.w + dw, old.h + dh) for old in gone}
    return [
        (old, box)
        for old, there in expected.items()
        for box in new
        if boxes.encloses(there, box, _SOLID_PX) and boxes.encloses(box, there, _SOLID_PX)
    ]


def _is_move(finding: Finding) -> bool:
    has_delta = finding.axis not in ("size", "content") and any(getattr(finding, delta) for delta in DELTAS)
    return finding.is_insertion or (has_delta and finding.cause in (None, "drift"))


def _is_matched(matching: Matching, side: int, box: Rect) -> bool:
    """Whether it is a thing that was found again, such as a rule that moved by a pixel as it changed colour."""
    rects = ((match.after if side else match.before).box for match in matching.matches if match.reach)
    return any(boxes.encloses(rect, box, 1) and boxes.encloses(box, rect, 1) for rect in rects)


def _finding(colors: dict[Rect, Color], state: str) -> Finding:
    box, each = boxes.joint(colors), tuple(map(boxes.as_box, colors)) if len(colors) > 1 else ()
    first, *more = dict.fromkeys(map(to_hex, colors.values()))
    subject = f"Colour {first} and {len(more)} more are" if more else f"Colour {first} is"
    where = f"in {len(each)} places " if each else ""
    message = f"{subject} {state}, {where}in the {naming.size(box)} box {naming.at(box)}"
    return Finding("content", boxes.as_box(box), message, boxes=each)


def _patches(
    images: tuple[Pixels, Pixels],
    lacking: Callable[[Rect], list[list[int]]],
    finding: Finding,
    searched: Rect,
    named: Container[str | None],
) -> Iterator[tuple[int, Color, Rect]]:
    """The side, colour and box of each open patch whose colour the other image lacks there, after first.

    The colours that are `named` by findings are no news.
    """
    height, width, _ = images[0].shape
    dx, dy = abs(finding.dx or 0) + abs(finding.dw or 0), abs(finding.dy or 0) + abs(finding.dh or 0)
    # Nearer to the border, a move may have carried a patch into the image or out of it.
    inner = Rect(dx, dy, width - 2 * dx, height - 2 * dy)
    if not (area := searched.intersection(Rect(0, 0, width, height))):
        return
    crops = [image[area.slices] for image in images]
    for side in (1, 0):
        own, other = crops[side], crops[1 - side]
        for value in lacking(area)[side]:
            if to_hex(color := unpacked(value)) in named:
                continue
            for box in _shapes(own, other, value, in_place=finding.axis == "color"):
                placed = box.moved(area.x, area.y)
                # What reaches the end of the searched area is part of something larger.
                around = boxes.grown(placed, 1).intersection(Rect(0, 0, width, height))
                if around and boxes.encloses(inner, placed) and boxes.encloses(area, around):
                    yield side, color, placed


def _lacking_in(images: tuple[Pixels, Pixels], is_open: Mask, levels: int, area: Rect) -> list[list[int]]:
    """For each image, the colours of its open patches and lines in this area that the other has nowhere in it."""
    values = [packed(image) for image in images]
    starts = [_run_starts(side, area) for side in values]
    colors = [side.take(points) for side, points in zip(values, starts, strict=True)]
    known, found = [distinct(side) for side in colors], []
    for side in (0, 1):
        own, other = known[side], known[1 - side]
        if (unknown := own[~_is_among(own, other)]).size:
            corners = _open_corners(values[side], starts[side], is_open, area)
            corners = corners.compress(_is_among(values[side].take(corners), unknown))
            sharpest = _sharpest(values[side], corners, area)
            found.append(
                [v for v in sharpest if np.abs(_channels(other) - unpacked(v)).max(axis=1).min() > levels]
            )
        else:
            found.append([])
    return found


def _is_among(values: _Values, ascending: _Values) -> Mask:
    return np.equal(ascending.take(ascending.searchsorted(values), mode="clip"), values)


def _run_starts(image: _Values, area: Rect) -> Points:
    """The pixels that repeat neither their left nor their upper neighbour in the area.

    They are few, yet every colour is among them, and so is the top left corner of every shape.
    """
    values, width = image[area.slices], image.shape[1]
    fresh = np.ones(values.shape, np.bool_)
    np.not_equal(values[:, 1:], values[:, :-1], out=fresh[:, 1:])
    fresh[1:] &= values[1:] != values[:-1]
    points = np.flatnonzero(fresh)
    points += points // area.w * (width - area.w) + (area.y * width + area.x)
    return points


def _open_corners(image: _Values, starts: Points, is_open: Mask, area: Rect) -> Points:
    """Those at which an open patch or line of one colour begins."""
    found, width, colors = [], image.shape[1], image.take(starts)
    for h, w in ((_SOLID_PX, _SOLID_PX), (1, _LINE_PX), (_LINE_PX, 1)):
        steps = (np.arange(h)[:, None] * width + np.arange(w)).ravel()
        at = starts.compress(image.take(starts + steps[-1], mode="clip") == colors)
        at = at[(at // width + h <= area.bottom) & (at % width + w <= area.right)]
        at = at.compress(is_open.take(at + h // 2 * width + w // 2))
        found.append(at.compress((image.take(at + steps[:, None]) == image.take(at)).all(axis=0)))
    return np.concatenate(found)


def _sharpest(image: _Values, corners: Points, area: Rect) -> list[int]:
    """The colours of these corners, the one with the sharpest edge first."""
    own, beside = image.take(corners), image.take(corners - (corners % image.shape[1] > area.x))
    ranked = own[np.argsort(-np.abs(_channels(own) - _channels(beside)).max(axis=1), kind="stable")]
    return list(dict.fromkeys(ranked.tolist()))[:_MOST_COLORS]


def _shapes(own: Pixels, other: Pixels, value: int, *, in_place: bool) -> Iterator[Rect]:
    """The patches and lines of one colour on a plain ground. With `in_place`, only where `other` is plain too."""
    color, same = unpacked(value), packed(own) == value
    around = boxes.grown(Rect(*cv2.boundingRect(same.view(np.uint8))), 1)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(same[around.slices].view(np.uint8), connectivity=4)
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _SOLID_PX**2) + 1:
        box = Rect(*stats[label, :4].tolist())
        shape = labels[(near := boxes.grown(box, 1)).slices] == label
        rim = (cv2.dilate(shape.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & ~shape
        mine, theirs = (image[around.slices][near.slices] for image in (own, other))
        if not rim.any():
            continue
        ground, count = commonest(mine[rim])
        if count < _PLAIN_SHARE * np.count_nonzero(rim) or (in_place and not _is_plain(theirs, shape, rim)):
            continue
        if _has(shape, _SOLID_PX, _SOLID_PX):
            is_shape = not _is_shading(own, box.moved(around.x, around.y), color, ground)
        else:
            is_shape = _has(shape, 1, _LINE_PX) or _has(shape, _LINE_PX, 1)
            # A smoothed edge mixes its two sides. A hairline that moved may also show more or less of its ink.
            is_shape = is_shape and not _is_mix(value, mine[rim]) and (in_place or not _is_mix(value, other))
        if is_shape:
            yield box.moved(around.x, around.y)


def _is_shading(pixels: Pixels, box: Rect, color: Color, ground: Color) -> bool:
    """Whether a patch is one step of a gradient or a shadow, which have further steps close by."""
    if distance(color, ground) > SHADING_LEVELS:
        return False
    near = pixels[boxes.grown(box, _SLOPE_PX).slices]
    own, plain = (np.array(one, np.uint8) for one in (color, ground))
    steps = ~differs(near, own, 2 * SHADING_LEVELS) & differs(near, own) & differs(near, plain)
    return bool(steps.sum() > _SLOPE_SHARE * differs(near, own).sum())


def _is_plain(pixels: Pixels, shape: Mask, rim: Mask) -> bool:
    """Whether one colour covers the shape and goes on past its rim, so that the shape has no counterpart."""
    same = ~differs(pixels, pixels[shape][0])
    return bool(same[shape].all() and same[rim].mean() >= _PLAIN_SHARE)


def _has(shape: Mask, height: int, width: int) -> bool:
    box = np.ones((height, width), np.uint8)
    return bool(cv2.erode(shape.view(np.uint8), box, borderType=cv2.BORDER_CONSTANT, borderValue=0).any())


def _is_mix(value: int, pixels: Pixels) -> bool:
    """Whether a colour lies near the line between some two of the commonest colours of the pixels."""
    every = packed(pixels).reshape(-1)
    values, counts = np.unique(every[:: every.size // _COUNTED_PIXELS | 1], return_counts=True)
    palette = _channels(values[np.argsort(-counts)[:_MIXED_COLORS]]).astype(np.float64)
    color, start, span = np.array(unpacked(value)), palette[:, None], palette[None] - palette[:, None]
    share = ((color - start) * span).sum(axis=2) / np.maximum((span * span).sum(axis=2), 1)
    nearest = start + share.clip(0, 1)[..., None] * span
    return bool(np.abs(nearest - color).max(axis=2).min() <= _MIX_LEVELS)


def _channels(values: _Values) -> NDArray[np.int16]:
    return values.view(np.uint8).reshape(-1, 4).astype(np.int16)
