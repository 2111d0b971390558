"""Findings for what was added, removed or replaced."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from uicaliper.model import boxes
from uicaliper.model.findings import Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Color, packed, to_hex, unpacked
from uicaliper.verify.explain import inks, naming
from uicaliper.verify.explain.elements import ImageElement, Kind, Layout
from uicaliper.verify.explain.motion import Motion
from uicaliper.verify.explain.naming import Names
from uicaliper.verify.explain.separators import max_thickness
from uicaliper.verify.explain.text_runs import peel
from uicaliper.verify.tolerances import SHADING_LEVELS

# Past this many findings, those of one sort are told as one, such as every label of a translated screen.
_FEW = 3
# Changes are alike when their sizes are within this many pixels.
_SAME_SIZE_PX = 2
# In units: a run up to this wide, such as a word or an amount, is reported whole.
_SHORT_RUN = 7
# A change is named after the texts or icons in it only if they cover this share of it.
_BULK = 0.15
# When unlike things go together, the finding is named after the first of these among them.
_NOUN_ORDER = ("picture", "panel", "control", "text", "icon", naming.SYMBOL, "pattern", "separator", "line")

# Icons are laid over each other as sketches of this size, in which a stroke may be a little off.
_SKETCH_PX = 16
# Past this ratio of their sizes, one box may hold more than the icon.
_SAME_THING = 1.5
# A colour is an icon's main one if it covers this share of its ink. A shaded picture has none.
_MAIN_SHARE = 0.2


@dataclass(frozen=True)
class ContentChange:
    """Leftover elements in one place. `before` and `after` are their joint boxes, where there are any."""

    noun: str
    before: Rect | None
    after: Rect | None
    remark: str = ""

    @property
    def box(self) -> Rect:
        box = self.before or self.after
        assert box is not None
        return box

    @property
    def verb(self) -> str:
        return "changed" if self.before and self.after else "removed" if self.before else "added"


def find_changes(
    removed: Sequence[ImageElement], added: Sequence[ImageElement], names: tuple[Names, Names], motion: Motion
) -> list[ContentChange]:
    unit = names[0].layout.unit
    removed = [_narrowed(element, names[0].layout, names[1].layout) for element in removed]
    added = [_narrowed(element, names[1].layout, names[0].layout) for element in added]
    # A mark with the very same start and width in both images has stayed, whatever its neighbours did.
    starts = {(e.box.x, e.box.y, e.box.w) for e in added if e.kind is Kind.MARK}
    places = [e.box if (e.box.x, e.box.y, e.box.w) in starts else motion.carried(e.box) for e in removed]
    places += [element.box for element in added]
    groups = boxes.clusters(boxes.corners(places), unit, max(unit // 3, 2))
    # The label of a missing button is not near its border, but it is inside it.
    spans = [boxes.joint(places[index] for index in group) for group in groups]
    changes = []
    for merged in boxes.clusters(boxes.corners(spans), -1, -1):
        members = [index for number in merged for index in groups[number]]
        old = [removed[index] for index in members if index < len(removed)]
        new = [added[index - len(removed)] for index in members if index >= len(removed)]
        changes.append(_change(*_with_other_side(old, new, names, motion), names))
    return changes


def _with_other_side(
    old: list[ImageElement], new: list[ImageElement], names: tuple[Names, Names], motion: Motion
) -> tuple[list[ImageElement], list[ImageElement]]:
    """A text has only changed if the other image has text in its place, although that text has no open pixel."""
    if old and new:
        return old, new
    own, other = names if old else names[::-1]
    box, unit = boxes.joint(element.box for element in old or new), own.layout.unit
    shifts = np.array(motion.shifts(box))
    # Where the rows around it moved, another row has taken its place.
    if np.abs(shifts[:, 1]).max() > unit // 2 or any(e.kind is not Kind.MARK for e in old or new):
        return old, new
    if "text" not in own.count(old or new) and not any(map(own.may_be_a_letter, old or new)):
        return old, new
    there = [
        mark
        for mark in other.marks_at(box)
        if 2 * _shared_area(mark.box, box) >= min(mark.box.area, box.area)
        and mark.box.h <= 2 * max(box.h, unit)
        and (mark.look, mark.box) not in {(e.look, e.box) for e in own.marks_at(mark.box)}
    ]
    return old or there, new or there


def _shared_area(one: Rect, other: Rect) -> int:
    shared = one.intersection(other)
    return shared.area if shared else 0


def _narrowed(element: ImageElement, own: Layout, other: Layout) -> ImageElement:
    """Of a long run, only the pieces that are no longer there."""
    if element.box.w <= _SHORT_RUN * own.unit:
        return element
    sides = ((piece, own.both_sides(piece.points)) for piece in element.pieces)
    gone = [piece for piece, points in sides if (own.values[points] != other.values[points]).any()]
    return own.run(gone) if 0 < len(gone) < len(element.pieces) else element


def _change(old: list[ImageElement], new: list[ImageElement], names: tuple[Names, Names]) -> ContentChange:
    before, after = (boxes.joint(element.box for element in side) if side else None for side in (old, new))
    nouns = [{own.thing(element)[0] for element in side} for own, side in zip(names, (old, new), strict=True)]
    box = before or after
    assert box is not None
    if any("separator" in side for side in nouns) and box.h <= 2 * max_thickness(names[0].layout.unit):
        # A rule that goes leaves the edge between the rows on its two sides.
        was, now = (b if "separator" in n else None for b, n in zip((before, after), nouns, strict=True))
        return ContentChange("separator", was, now)
    elements, own = (old, names[0]) if old else (new, names[1])
    wholes = [thing for thing in map(own.thing, elements) if boxes.encloses(box, thing[1], own.layout.unit)]
    noun = next((noun for noun in _NOUN_ORDER if any(noun == found for found, _ in wholes)), None)
    if noun in ("text", "icon") and sum(whole.area for _, whole in set(wholes)) < _BULK * box.area:
        noun = "area"
    if (
        noun == "control"
        and old
        and new
        and all(e.outline is None and not peel(e.pieces or [e]) for e in old)
    ):
        noun = "area"  # Only its size suggests a control, and it may as well be a drawing.
    is_edge = all(element.kind is not Kind.MARK for element in elements)
    noun = noun or ("edge" if is_edge else "detail")
    if noun == "edge":  # A lone edge has more often moved out of reach, or met another, than come or gone.
        return ContentChange(noun, box, after or box)
    sides = [(own, e) for own, side in zip(names, (old, new), strict=True) for e in side]
    if noun == "icon" and all(own.may_be_a_letter(element) for own, element in sides):
        noun = "text" if "text" in nouns[0] | nouns[1] else naming.SYMBOL
    if nouns[0] == nouns[1] == {"icon"} and noun == "icon" and before and after:
        return ContentChange(
            noun, before, after, _icon_difference(names[0].layout, before, names[1].layout, after)
        )
    return ContentChange(noun, before, after)


def content_findings(changes: Sequence[ContentChange]) -> list[Finding]:
    """Like changes are one finding. While there are many findings, less alike ones are told together too."""
    groups: list[list[ContentChange]] = []
    kinds: dict[tuple[str, str, str], list[list[ContentChange]]] = defaultdict(list)
    for change in changes:
        # Two texts of one size may still read quite differently.
        others = () if change.noun == "text" else kinds[change.noun, change.verb, change.remark]
        like = next((group for group in others if _are_one_size(group[0].box, change.box)), None)
        if like is None:
            groups.append(like := [])
            kinds[change.noun, change.verb, change.remark].append(like)
        like.append(change)
    for by_noun in (True, False):
        sorts = defaultdict(list)
        for group in groups:
            sorts[group[0].verb, group[0].noun if by_noun else group[0].noun == "separator"].append(group)
        for several in sorted(sorts.values(), key=len, reverse=True):
            if len(groups) > _FEW or (by_noun and sum(map(len, several)) > _FEW):
                joined = set(map(id, several))
                groups = [group for group in groups if id(group) not in joined]
                groups.append([change for group in several for change in group])
    return list(map(_finding, groups))


def _are_one_size(one: Rect, other: Rect) -> bool:
    return max(abs(one.w - other.w), abs(one.h - other.h)) <= _SAME_SIZE_PX


def _finding(group: list[ContentChange]) -> Finding:
    first, nouns = group[0], Counter(change.noun for change in group)
    places = sorted((change.box for change in group), key=lambda box: (box.y, box.x))
    box, is_changed = boxes.joint(places), first.verb == "changed"
    if len(group) > 1:
        done = first.verb if is_changed else f"were {first.verb}"
        things = naming.listing(nouns).replace("lines of text", "texts").replace("line of text", "text")
        message = f"{things} {done}, in the {naming.size(box)} box {naming.at(box)}"
    else:
        place = f"{naming.at(box)} ({naming.size(box)})"
        if first.noun == "separator":
            place = f"at y={box.y} (x={box.x} to {box.right})"
        message = f"{first.noun} {place} {first.verb if is_changed else f'was {first.verb}'}"
    if first.remark and all(change.remark == first.remark for change in group):
        message += f": {first.remark}"
    return Finding(
        "separator_y" if first.noun == "separator" else "content",
        boxes.as_box(box),
        naming.sentence(message),
        cause="text" if is_changed and set(nouns) == {"text"} else None,
        boxes=tuple(map(boxes.as_box, places)) if len(group) > 1 else (),
    )


def _icon_difference(before: Layout, old_box: Rect, after: Layout, new_box: Rect) -> str:
    sizes = (old_box.w, new_box.w), (old_box.h, new_box.h)
    if any(not min(pair) or max(pair) > _SAME_THING * min(pair) for pair in sizes):
        return ""
    old = inks.lift(before, ImageElement(Kind.MARK, old_box))
    new = inks.lift(after, ImageElement(Kind.MARK, new_box))
    first, second = (
        cv2.resize(np.abs(patch.offsets).max(axis=2), (_SKETCH_PX, _SKETCH_PX), interpolation=cv2.INTER_AREA)
        for patch in (old, new)
    )
    first, second = first / (first.max() or 1), second / (second.max() or 1)
    shared = float(np.minimum(first, second).sum() / (np.maximum(first, second).sum() or 1))
    # Rounded down, since what changed is never all the same.
    remark = f"the shapes are about {min(int(shared * 20) * 5, 95)}% alike"
    was, now = _main_color(old), _main_color(new)
    if not (was and now):
        return remark
    if was == now:
        return f"{remark}, and both are mainly {to_hex(was)}"
    return f"{remark}, and the main colour went from {to_hex(was)} to {to_hex(now)}"


def _main_color(patch: inks.Patch) -> Color | None:
    strength = np.abs(patch.offsets).max(axis=2)
    colors, counts = np.unique(packed(patch.pixels)[strength > SHADING_LEVELS], return_counts=True)
    if not counts.size or counts.max() < _MAIN_SHARE * counts.sum():
        return None
    return unpacked(int(colors[counts.argmax()]))
