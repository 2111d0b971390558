"""What a move or a resize explains besides the thing itself, and what it must not hide."""

from collections.abc import Collection

import cv2
import numpy as np

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import differs
from uicaliper.verify.claims import moved, smoothed
from uicaliper.verify.claims.solid import has_step, out_of_range
from uicaliper.verify.claims.view import View, crop, pick
from uicaliper.verify.explain.borders import is_cut
from uicaliper.verify.explain.contents import ContentChange
from uicaliper.verify.explain.elements import LINES, ImageElement, Kind, Layout
from uicaliper.verify.explain.matches import Match, Matching
from uicaliper.verify.explain.motion import Motion
from uicaliper.verify.explain.naming import Names

# An edge is the same edge if this share of it is within these levels. The ground beside it may be a gradient.
_SAME_EDGE, _GROUND_LEVELS = 0.9, 10
# A step of this many levels is part of a shape. Those of shadows and gradients come and go with the ground.
_SHAPE_LEVELS = 32
# An outline has another shape where it lies further than this from the old one. Rounding stays within it.
_OUTLINE_PX = 2


def swept_boxes(matches: Collection[Match], names: tuple[Names, Names], px: int) -> set[Rect]:
    """Where things were and are. A side of a shape whose box changed stands for the whole shape, and an inner
    line for the strip that it passed.
    """
    found = set()
    for match in matches:
        before, after = match.before, match.after
        if before.outline is None or after.outline is None:
            found |= {before.box, after.box}
            continue
        was, now = names[0].outlines[before.outline], names[1].outlines[after.outline]
        stayed = boxes.encloses(was, now, px) and boxes.encloses(now, was, px)
        found |= {before.box.union(after.box)} if stayed else {was, now}
    return found


def trimmings(matching: Matching, failing: Collection[Match]) -> set[ImageElement]:
    """The leftover corners, blends and shadow steps of lines that have a finding."""
    unit, lined = matching.unit, [match for match in failing if match.before.kind in LINES]
    found: set[ImageElement] = set()
    sides = (matching.removed, [m.before for m in lined]), (matching.added, [m.after for m in lined])
    for leftovers, lines in sides:
        if not (leftovers and lines):
            continue
        places = boxes.corners(element.box for element in (*leftovers, *lines))
        for first, second in boxes.close_pairs(places, unit // 3, unit // 3):
            ones, others = np.minimum(first, second), np.maximum(first, second) - len(leftovers)
            is_mixed = (ones < len(leftovers)) & (others >= 0)
            for one, other in zip(ones[is_mixed].tolist(), others[is_mixed].tolist(), strict=True):
                if _trims(leftovers[one], lines[other], unit):
                    found.add(leftovers[one])
    return found


def _trims(element: ImageElement, line: ImageElement, unit: int) -> bool:
    if element.kind in LINES:  # It runs along the line, and does not merely end on it.
        return element.kind is line.kind or element.length <= 2 * unit
    is_sliver = min(element.box.w, element.box.h) <= unit // 4 and element.length <= 2 * unit
    return element.kind is Kind.JOINT or is_sliver


def carried_edges(matching: Matching, motion: Motion, failing: Collection[Match]) -> set[ImageElement]:
    """The leftover edges of shapes that moved or grew, if they are still there and only fell into other lines."""
    found = set()
    sides = (
        (1, matching.removed, matching.before, matching.after, {match.before.outline for match in failing}),
        (-1, matching.added, matching.after, matching.before, {match.after.outline for match in failing}),
    )
    for sign, leftovers, own, other, outlines in sides:
        for edge in leftovers:
            if edge.outline is None or edge.outline not in outlines or edge.kind not in LINES:
                continue
            area, likely = boxes.grown(edge.box, 2), motion.carried(edge.box)
            shifts = {(likely.x - edge.box.x, likely.y - edge.box.y)}
            # The side of a panel that grew stayed at one end, and went along at the other.
            shifts |= {
                (dx, dy)
                for dx, dy in motion.shifts(edge.box)
                if not (dy if edge.kind is Kind.ROW_LINE else dx) and (dx or dy)
            }
            shifts |= {(0, 0) for dx, dy in shifts if not (dy if edge.kind is Kind.ROW_LINE else dx)}
            here = crop(own.pixels, area)
            views = (crop(other.pixels, area.moved(sign * dx, sign * dy)) for dx, dy in shifts)
            absent = np.all([out_of_range(here, there, 1, _GROUND_LEVELS) for there in views], axis=0)
            if 1 - absent[1:-1, 1:-1].any(axis=int(edge.kind is Kind.COLUMN_LINE)).mean() >= _SAME_EDGE:
                found.add(edge)
    return found


def changes_on_the_way(
    matching: Matching,
    motion: Motion,
    names: tuple[Names, Names],
    failing: Collection[Match],
    leftovers: Collection[ImageElement],
) -> list[ContentChange]:
    """Of the `leftovers` that count as moved with the `failing` matches, those that are not the same there."""
    twins = {(m.before.outline, m.after.outline) for m in failing}
    found: list[tuple[str, Rect]] = []
    sides = (
        (matching.removed, matching.before, matching.after),
        (matching.added, matching.after, matching.before),
    )
    for side, (elements, own, other) in enumerate(() if matching.tolerances.lossy else sides):
        sign = 1 - 2 * side
        for element in (element for element in elements if element in leftovers):
            shifts = [shift for shift in motion.shifts(element.box) if any(shift)]
            corners = _corner_moves(element, side, twins, names) if element.kind is Kind.JOINT else []
            views = [
                View(own.pixels, other.pixels, matching.tolerances, sign * dx, sign * dy)
                for dx, dy in dict.fromkeys(corners + shifts)
            ]
            if element.kind is Kind.MARK:
                views = [view for view in views if moved.went_along(view, own.pixels_of(element))]
                is_same = (_is_same_mark(view, own, element) for view in views)
            else:
                views = views if corners else []
                is_same = (_is_same_corner(view, element) for view in views)
            if views and not any(is_same):
                box = element.box.moved(views[0].dx, views[0].dy) if side else element.box
                is_text = element.kind is Kind.MARK and names[side].thing(element)[0] == "text"
                if box.intersection(matching.canvas):
                    found.append(("text" if is_text else "detail", box))
    groups = boxes.clusters(boxes.corners(box for _, box in found), 1, 1)
    places = [(found[group[0]][0], boxes.joint(found[at][1] for at in group)) for group in groups]
    return [ContentChange(noun, box, box) for noun, box in places]


def _corner_moves(
    joint: ImageElement, side: int, twins: set[tuple[int | None, int | None]], names: tuple[Names, Names]
) -> list[tuple[int, int]]:
    """How far each corner of its shape went, the nearest first. Nothing if the shape split or joined another."""
    own = [pair for pair in twins if pair[side] == joint.outline]
    if len(own) != 1 or sum(pair[1 - side] == own[0][1 - side] for pair in twins) != 1:
        return []
    was, now = own[0]
    if was is None or now is None:
        return []
    old, new = names[0].outlines[was], names[1].outlines[now]
    shape = new if side else old
    across = [new.x - old.x, new.right - old.right][:: 1 if 2 * (joint.box.x - shape.x) < shape.w else -1]
    down = [new.y - old.y, new.bottom - old.bottom][:: 1 if 2 * (joint.box.y - shape.y) < shape.h else -1]
    # Inside a large shape, the rules that meet have moves of their own.
    is_inner = boxes.encloses(shape, joint.box, -names[side].layout.unit)
    return [] if is_inner else [(dx, dy) for dx in across for dy in down]


def _is_same_mark(view: View, layout: Layout, mark: ImageElement) -> bool:
    """Each of its pixels is at the view's offset, or was smoothed differently, or may be hidden there."""
    height, width, _ = view.own.shape
    if is_cut(mark.box.moved(view.dx, view.dy), Rect(0, 0, width, height)):
        return True
    points = layout.pixels_of(mark)
    ys, xs = view.places(points)
    wrong = differs(pick(view.own, ys, xs), pick(view.other, ys + view.dy, xs + view.dx), _SHAPE_LEVELS)
    points = points[wrong & ~layout.obscured.take(points)]
    return not points.size or bool(
        smoothed.claim(
            view, points, smoothed.COARSE_SHARE if layout.unit >= smoothed.LARGE_TEXT_PX else smoothed.SHARE
        ).all()
    )


def _is_same_corner(view: View, joint: ImageElement) -> bool:
    """Only the places of its steps are compared, since the shape or its ground may have another colour."""
    height, width, _ = view.own.shape
    canvas, margin = Rect(0, 0, width, height), _OUTLINE_PX + 1
    if is_cut(joint.box, canvas) or is_cut(joint.box.moved(view.dx, view.dy), canvas):
        return True
    x, y, w, h = joint.box.x, joint.box.y, joint.box.w, joint.box.h
    here, there = view.crops(Rect(x - margin, y - margin, w + 2 * margin, h + 2 * margin))
    window = np.ones((2 * _OUTLINE_PX + 1,) * 2, np.uint8)
    near = cv2.dilate(has_step(there, view.tolerances.edge_levels).view(np.uint8), window)
    return not (has_step(here, _SHAPE_LEVELS) & (near == 0))[margin:-margin, margin:-margin].any()
