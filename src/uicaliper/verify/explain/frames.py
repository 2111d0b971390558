"""Find cards, buttons and rules whose corner radius, border or shadow changed."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels, differs, distance, to_hex
from uicaliper.verify.explain import sections
from uicaliper.verify.explain.elements import LINES, ImageElement, Kind, Layout, line_pixels
from uicaliper.verify.explain.matches import Matching
from uicaliper.verify.explain.motion import Motion
from uicaliper.verify.explain.naming import Names
from uicaliper.verify.explain.sections import Section
from uicaliper.verify.explain.style_changes import StyleChange
from uicaliper.verify.tolerances import SHADING_LEVELS

# In units: a shape is at least the first across, and a border or shadow reaches no further than the second.
_SMALLEST, _REACH = 1.5, 2
# In units: a colour that stays this far is the fill, and no part of the border.
_FLAT = 0.5
# A radius is measured to within this many pixels, and roughly to within the second.
_RADIUS_PX, _ROUGH_PX = 0.5, 2
# A border surely is one, and not the ringing of a resampled edge, from these levels and this share of the contrast.
_SURE_LEVELS, _SURE_SHARE = 16, 0.09
# A thicker border holds at least this many times as much colour.
_THICKER = 1.3
# A shadow has changed when its sum of levels, over all sides, differs by this much and by this ratio.
_SHADOW_LEVELS, _SHADOW_RATIO = 24, 1.3
# A dotted line shows its colour on between these shares of its length, in at least this many dots.
_DOTTED_SHARE, _DOTS = (0.25, 0.85), 4
# Where a side is cut, from its middle. They are uneven so that evenly spaced rules do not meet most of them.
_CUTS = (-0.95, -0.6, 0, 0.25, 0.8)
# The sides are top, bottom, left and right. Each corner joins one of the first two to one of the last two.
_CORNERS = ((0, 2), (0, 3), (1, 2), (1, 3))


@dataclass(eq=False)
class _Shape:
    layout: Layout
    box: Rect

    def section(self, side: int) -> Section | None:
        pixels, box, unit = self.layout.pixels, self.box, self.layout.unit
        if side >= 2:
            pixels, box = pixels.swapaxes(0, 1), Rect(box.y, box.x, box.h, box.w)
        if side % 2:
            pixels, box = pixels[::-1], Rect(box.x, len(pixels) - box.bottom, box.w, box.h)
        if box.y <= 0 or box.x < 0 or box.right > pixels.shape[1]:
            return None
        # Five cuts outvote a label or a rule that comes near. Only the middle of a round side is straight.
        middle, straight = box.x + box.w // 2, max((box.w - box.h) // 2, box.w // 4)
        steps = np.ptp(pixels[box.y - 1 : box.y + 2, [middle, middle - straight, middle + straight]], axis=0)
        if steps[1:].max(axis=1).min() < 0.9 * steps[0].max():
            straight = max((box.w - box.h) // 2, 0)
        columns = [middle + round(share * straight) for share in _CUTS]
        top = max(box.y - _REACH * unit, 0)
        across = np.sort(pixels[top : box.y + _REACH * unit, columns], axis=1)[:, 2].astype(np.float32)
        return sections.read_section(across, box.y - top, max(round(_FLAT * unit), 4))

    @cached_property
    def sides(self) -> dict[int, Section]:
        return {side: section for side in range(4) if (section := self.section(side))}

    def inset(self, depth: str) -> Rect:
        """The box at the "edge", at the "inner" end of the border, or at the "start" of the shadow."""
        top, bottom, left, right = (getattr(self.sides.get(side), depth, 0) for side in range(4))
        box = self.box
        return boxes.from_corners(box.x + left, box.y + top, box.right - right, box.bottom - bottom)

    def corner(self, row: int, column: int) -> Pixels:
        box = self.inset("edge")
        size = max(min(box.w, box.h) // 2, 1)
        return self.layout.pixels[box.slices][:: 1 - 2 * row, :: 5 - 2 * column][:size, :size]

    def rough_radius(self, row: int, column: int) -> float:
        return sections.rough_radius(self.corner(row, column), self.sides[row])

    def radius(self, row: int, column: int) -> float | None:
        rough = self.rough_radius(row, column)
        return sections.exact_radius(self.corner(row, column), self.sides[row], self.sides[column], rough)


def frame_changes(matching: Matching, names: tuple[Names, Names]) -> list[StyleChange]:
    same = {e for m in matching.matches if m.before.look == m.after.look for e in (m.before, m.after)}
    motion, unit = Motion(matching.matches), matching.unit
    old, new = (_changed_boxes(own, same) for own in names)
    places, free = boxes.corners(new), set(new)
    dotted = list(_dotted(matching, names))
    found = dotted.copy()
    # A cut across a dotted border tells nothing, since it may hit a dot or a gap.
    old = [box for box in old if not any(_is_at(box, change.before, unit) for change in dotted)]
    for box in old:
        there = motion.carried(box)
        apart = np.abs(places - boxes.corners([there])).max(axis=1)
        if new and apart.min() <= _REACH * unit:
            free.discard(there := new[int(apart.argmin())])
            found += _compare(matching, names[0], motion, box, there)
        else:
            found += _unframed(matching, names[0], box, there)
    for box in new:
        if box in free and not any(_is_at(box, change.before, unit) for change in dotted):
            moved = motion.carried(box)
            found += _unframed(matching, names[0], box.moved(box.x - moved.x, box.y - moved.y), box)
    framed = [change.before for change in found if change.cause == "border"]
    return found + list(_doubled(matching, names, same, framed))


def _changed_boxes(names: Names, same: set[ImageElement]) -> list[Rect]:
    changed = [element for element in names.layout.elements if element not in same]
    found = [names.outlines[element.outline] for element in changed if element.outline is not None]
    found += [piece.box for element in changed if element.kind is Kind.MARK for piece in element.pieces]
    unit = names.layout.unit
    found = [box for box in dict.fromkeys(found) if min(box.w, box.h) >= _SMALLEST * unit]
    # The inside of a thick border is a shape of its own, but the cuts from outside cover it.
    places = boxes.corners(found)
    inner = set()
    for first, second in boxes.close_pairs(places, -1, -1):
        near = np.abs(places[first] - places[second]).max(axis=1) <= _FLAT * unit
        for one, other in zip(first[near].tolist(), second[near].tolist(), strict=True):
            inner.add(min(found[one], found[other], key=lambda box: box.area))
    return [box for box in found if box not in inner]


def _unframed(matching: Matching, names: Names, before: Rect, after: Rect) -> Iterator[StyleChange]:
    """A shape in the colour of its ground shows only by its border, so the other image has no element for it."""
    if not any(boxes.encloses(before, match.before.box) for match in matching.matches):
        return  # With nothing left inside, the whole thing came or went.
    old, new = _Shape(matching.before, before), _Shape(matching.after, after)
    if len(old.sides) < 4 or len(new.sides) < 4:
        return
    pairs = [(old.sides[side], new.sides[side]) for side in range(4)]
    is_flat = any(all(section.contrast <= SHADING_LEVELS for section in s.sides.values()) for s in (old, new))
    if is_flat and _has_the_same_fill(pairs) and (border := _border(pairs)):
        areas = (*_rim(old, "edge"), *_rim(new, "edge"))
        yield StyleChange("border", border[0], names.outline_noun(before), before, after, areas)


def _has_the_same_fill(pairs: Sequence[tuple[Section, Section]]) -> bool:
    """A border shows only against its fill, so otherwise it may be the fill that changed."""
    return all(np.abs(one.fill - other.fill).max() <= SHADING_LEVELS for one, other in pairs)


def _compare(
    matching: Matching, names: Names, motion: Motion, before: Rect, after: Rect
) -> Iterator[StyleChange]:
    old, new, px = _Shape(matching.before, before), _Shape(matching.after, after), matching.tolerances.px
    if _has_the_same_rim(old, new):
        return
    if len(old.sides) < 3 or len(shared := old.sides.keys() & new.sides.keys()) < 3:
        return
    pairs = [(old.sides[side], new.sides[side]) for side in sorted(shared)]
    noun = names.outline_noun(before)
    was, now = old.inset("edge"), new.inset("edge")

    def stayed(depth: str) -> bool:
        box, other = old.inset(depth), new.inset(depth)
        return any(_is_at(place, other, px + 1) for place in (box, motion.carried(box)))

    if radius := _radius(old, new, px):
        yield StyleChange("radius", radius[0], noun, was, now, radius[1], not matching.tolerances.lossy)
    if not _has_the_same_fill(pairs):
        return
    # A border grows inwards or outwards. A shape whose inside grew as well was scaled.
    is_scaled = min(now.w - was.w, now.h - was.h) > px or max(now.w - was.w, now.h - was.h) < -px
    keeps_its_inside = abs(new.inset("inner").w - old.inset("inner").w) <= 1 and stayed("inner")
    if (keeps_its_inside if is_scaled else stayed("edge")) and (border := _border(pairs)):
        areas = (*_rim(old, "edge"), *_rim(new, "edge"))
        is_sure = border[1] and not matching.tolerances.lossy
        yield StyleChange("border", border[0], noun, was, now, areas, is_sure)
    if stayed("edge") and (shadow := _shadow(pairs)):
        yield StyleChange("shadow", shadow, noun, was, now, (*_rim(old, "start"), *_rim(new, "start")))


def _has_the_same_rim(old: _Shape, new: _Shape) -> bool:
    was, now = (shape.layout.pixels[boxes.grown(shape.box, 2).slices] for shape in (old, new))
    deep = 2 + old.layout.unit // 2
    strips = np.s_[:deep], np.s_[-deep:], np.s_[:, :deep], np.s_[:, -deep:]
    return all(np.array_equal(was[strip], now[strip]) for strip in strips)


def _is_at(box: Rect, other: Rect, px: int) -> bool:
    return boxes.encloses(box, other, px) and boxes.encloses(other, box, px)


def _radius(old: _Shape, new: _Shape, px: int) -> tuple[str, tuple[Rect, ...]] | None:
    """The wording and the corners."""
    found, areas = [], []
    # A ring around a shape adds its thickness to the radius.
    was_box, box = old.inset("edge"), new.inset("edge")
    limit = max(px, 1) + _RADIUS_PX + min(abs(box.w - was_box.w), abs(box.h - was_box.h)) / 2
    for row, column in _CORNERS:
        if not all(side in shape.sides for shape in (old, new) for side in (row, column)):
            continue
        if abs(old.rough_radius(row, column) - new.rough_radius(row, column)) <= max(limit - _ROUGH_PX, 0):
            continue
        was, now = old.radius(row, column), new.radius(row, column)
        if was is None or now is None or abs(now - was) <= limit:
            continue
        if min(len(old.corner(row, column)) - was, len(new.corner(row, column)) - now) <= 1 and (
            abs(now - was) <= limit + abs(len(old.corner(row, column)) - len(new.corner(row, column)))
        ):
            continue  # A round end follows the size of its shape.
        found.append((was, now))
        for shape in (old, new):
            areas += _arc(shape, row, column, max(was, now), "start")
    if not found:
        return None
    was, now = (median(radii) for radii in zip(*found, strict=True))
    if any(abs(one - was) > 2 or abs(other - now) > 2 for one, other in found):
        return "the corner radii of {} changed", tuple(areas)
    which = (
        "corner radius"
        if len(found) > 2
        else "radius of a corner"
        if len(found) == 1
        else "radius of two corners"
    )
    return f"the {which} of {{}} changed from about {int(was + 0.25)} to {int(now + 0.25)} px", tuple(areas)


def _arc(shape: _Shape, row: int, column: int, largest: float, depth: str) -> list[Rect]:
    """Boxes over a corner that leave out what lies inside its arc."""
    box, outer, inner = shape.inset("edge"), shape.inset(depth), shape.inset("inner")
    thick = max(inner.x - box.x, inner.y - box.y, 0) + 2
    out = max(box.x - outer.x, box.y - outer.y, outer.bottom - box.bottom, 0) + 1
    # A shadow follows the corner, and blurs it along both sides.
    long = math.ceil(largest) + 2 * out
    sizes = [(long, out + 1), (out + 1, long)]
    for first, second in pairwise(np.linspace(0, math.pi / 2, 7).tolist()):
        w = math.ceil(largest * (1 - math.sin(first))) + thick + out
        h = math.ceil(largest * (1 - math.cos(second))) + thick + out
        sizes.append((w, h))
    found = []
    for w, h in sizes:
        x = box.x - out if column == 2 else box.right + out - w
        found.append(boxes.grown(Rect(x, box.bottom + out - h if row else box.y - out, w, h), 0))
    return found


def _rim(shape: _Shape, depth: str) -> list[Rect]:
    """Boxes from `depth` to the fill, all round."""
    outer, inner = boxes.grown(shape.inset(depth), 2), boxes.grown(shape.inset("inner"), -1)
    found = [
        boxes.from_corners(outer.x, outer.y, outer.right, inner.y),
        boxes.from_corners(outer.x, inner.bottom, outer.right, outer.bottom),
        boxes.from_corners(outer.x, outer.y, inner.x, outer.bottom),
        boxes.from_corners(inner.right, outer.y, outer.right, outer.bottom),
    ]
    for row, column in _CORNERS:
        if row in shape.sides:
            found += _arc(shape, row, column, shape.rough_radius(row, column) + _ROUGH_PX, depth)
    return [box for box in found if box.w > 0 and box.h > 0]


def _border(pairs: Sequence[tuple[Section, Section]]) -> tuple[str, bool] | None:
    """The wording, and whether it fails regardless. Every side must tell the same."""
    old, new = zip(*pairs, strict=True)
    if any(np.abs(one.ground - other.ground).max() > SHADING_LEVELS for one, other in pairs):
        return None
    for bare, framed, verb in ((old, new, "gained"), (new, old, "lost")):
        if all(s.is_sharp and not s.border for s in bare) and all(
            s.border and s.strokes == 1 for s in framed
        ):
            if any(
                np.abs(s.outside - np.array(f.border)).max() <= SHADING_LEVELS
                for s, f in zip(bare, framed, strict=True)
            ):
                return None  # It is there, but as dark as the shadow beside it.
            clearest = max(framed, key=lambda section: section.strength)
            is_sure = all(s.strength >= max(_SURE_LEVELS, _SURE_SHARE * s.contrast) for s in framed)
            color = to_hex(clearest.border or ())
            return f"{{}} {verb} a border, {_thickness(framed)} px thick and about {color}", is_sure
    was, now = (max(side, key=lambda section: section.strength).border for side in (old, new))
    if not (was and now and all(section.border for section in (*old, *new))):
        return None
    color = f", and from {to_hex(was)} to {to_hex(now)}" if distance(was, now) > SHADING_LEVELS else ""
    strokes = [{section.strokes for section in side} for side in (old, new)]
    if strokes in ([{1}, {2}], [{2}, {1}]):
        styles = "single to double" if strokes[0] == {1} else "double to single"
        return f"the border of {{}} changed from {styles}{color}", False
    if strokes == [{1}, {1}] and all(_is_thicker(a, b) or _is_thicker(b, a) for a, b in pairs):
        return (
            f"the border of {{}} changed from {_thickness(old)} to {_thickness(new)} px thick{color}",
            False,
        )
    return None


def _is_thicker(one: Section, other: Section) -> bool:
    """A border that is shared between two rows of pixels is wider too, but holds no more colour."""
    more_color = one.thickness * one.strength >= _THICKER * other.thickness * other.strength
    return one.thickness - other.thickness >= 0.75 and more_color


def _thickness(sides: Sequence[Section]) -> int:
    return max(round(median(section.thickness for section in sides)), 1)


def _shadow(pairs: Sequence[tuple[Section, Section]]) -> str | None:
    if sum(abs(one.shadow - other.shadow) > SHADING_LEVELS for one, other in pairs) < 2:
        return None
    was, now = (sum(section.shadow for section in side) for side in zip(*pairs, strict=True))
    faint, strong = sorted((was, now))
    if strong - faint < _SHADOW_LEVELS or strong < _SHADOW_RATIO * faint:
        return None
    if faint <= SHADING_LEVELS:
        return "{} gained a shadow" if now > was else "{} lost its shadow"
    return f"the shadow of {{}} became {'stronger' if now > was else 'fainter'}"


def _dotted(matching: Matching, names: tuple[Names, Names]) -> Iterator[StyleChange]:
    """Lines that have no match, where the other image shows their colour in even dots or dashes."""
    for own, other, leftovers, styles in (
        (names[0], matching.after, matching.removed, "solid to dotted or dashed"),
        (names[1], matching.before, matching.added, "dotted or dashed to solid"),
    ):
        found, unit = defaultdict(list), matching.unit
        for line in leftovers:
            if line.kind in LINES and line.outline is not None and _is_dotted(line, other):
                found[line.outline].append(line.box)
        for outline, lines in found.items():
            box = boxes.joint(lines)
            if min(box.w, box.h) > unit and boxes.encloses(box, own.outlines[outline], _REACH * unit):
                box = own.outlines[outline]
            is_rule = min(box.w, box.h) <= unit // 2
            noun = ("separator" if box.w > box.h else "line") if is_rule else own.outline_noun(box)
            # Its corners are dotted too.
            areas = [boxes.grown(line, 2) for line in lines]
            areas += [
                boxes.grown(e.box, 2)
                for e in leftovers
                if e.kind is Kind.JOINT and boxes.encloses(box, e.box, 2)
            ]
            wording = f"{'' if is_rule else 'the border of '}{{}} changed from {styles}"
            yield StyleChange("border", wording, noun, box, box, tuple(areas), not matching.tolerances.lossy)


def _is_dotted(line: ImageElement, other: Layout) -> bool:
    for row, color in zip(line_pixels(other.pixels, line), line.sides, strict=False):
        apart = np.abs(row.astype(np.int16) - color).max(axis=1)
        is_dot = apart < distance(*line.sides) / 2
        starts = np.flatnonzero(is_dot[1:] & ~is_dot[:-1])
        if len(starts) >= _DOTS and _DOTTED_SHARE[0] <= is_dot.mean() <= _DOTTED_SHARE[1]:
            periods = np.diff(starts)
            period = np.median(periods)
            if np.mean(np.abs(periods - period) <= 1) >= 0.8 and len(starts) * period >= 0.8 * len(row):
                return True
    return False


def _doubled(
    matching: Matching, names: tuple[Names, Names], same: set[ImageElement], framed: list[Rect]
) -> Iterator[StyleChange]:
    """Rules that have a second stroke of their colour close by in one image only. The `framed` are told already."""
    seen = framed.copy()
    for own in names:
        for rule in own.separators:
            if same.issuperset(rule.parts) or any(
                boxes.gap(rule.box, box) <= matching.unit // 2 for box in seen
            ):
                continue
            # The cut starts a little above the rule, where its second stroke may be.
            reach = max(matching.unit // 3, 3)
            box = Rect(rule.box.x, rule.box.y - reach, rule.box.w, rule.box.h + 2 * reach)
            was, now = (_strokes(layout, box) for layout in (matching.before, matching.after))
            if {len(was), len(now)} == {1, 2} and all(
                distance(c, was[0]) <= SHADING_LEVELS for c in was + now
            ):
                seen.append(rule.box)
                wording = f"{{}} changed from {'single to double' if len(now) == 2 else 'double to single'}"
                yield StyleChange("border", wording, "separator", rule.box, rule.box, (boxes.grown(box, 1),))


def _strokes(layout: Layout, box: Rect) -> list[tuple[int, ...]]:
    """The colours of the rules that cross the whole box, if it has one ground."""
    rows = layout.pixels[boxes.grown(box, 0).slices][:, 2:-2]
    if not rows.size or differs(rows, rows[:, :1]).mean() > 0.05:
        return []
    colors = [tuple(color) for color in rows[:, rows.shape[1] // 2].tolist()]
    return [color for above, color in pairwise(colors) if above == colors[0] != color]
