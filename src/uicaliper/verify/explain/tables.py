"""The full measurements: every separator, line of text, icon and control, moved or not."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median_low

from uicaliper.model import boxes
from uicaliper.model.findings import ColorReading, Measurements, Placement
from uicaliper.model.geometry import Rect
from uicaliper.verify.explain.elements import Kind
from uicaliper.verify.explain.matches import Match, Matching
from uicaliper.verify.explain.naming import Names
from uicaliper.verify.explain.separators import Separator

_TABLE_OF = {"text": "text", "icon": "icon", "control": "control", "picture": "control"}


def measure(matching: Matching, names: tuple[Names, Names], colors: Sequence[ColorReading]) -> Measurements:
    old_names, new_names = names
    rows: dict[str | None, list[Placement]] = defaultdict(list)
    outlines = defaultdict(list)
    for match in matching.matches:
        noun, _ = old_names.thing(match.before)
        if match.before.outline is None:
            boxed = boxes.as_box(match.before.box), boxes.as_box(match.after.box)
            rows[_TABLE_OF.get(noun)].append(Placement(*boxed, match.dx, match.dy, match.dw, match.dh))
        elif noun == "control":
            outlines[match.before.outline].append(match)
    for parts in outlines.values():
        rows["control"].append(_between(*(boxes.joint(box) for box in zip(*map(_boxes, parts), strict=True))))
    for element in matching.removed:
        if element.kind in (Kind.MARK, Kind.PHOTO):
            rows[_TABLE_OF.get(old_names.thing(element)[0])].append(
                Placement(boxes.as_box(element.box), None)
            )
    for element in matching.added:
        if element.kind in (Kind.MARK, Kind.PHOTO):
            rows[_TABLE_OF.get(new_names.thing(element)[0])].append(
                Placement(None, boxes.as_box(element.box))
            )
    tables = _separators(matching, *names), rows["text"], rows["icon"], rows["control"]
    separators, text, icons, controls = map(_top_down, tables)
    return Measurements(separators, text, icons, controls, tuple(colors))


def _boxes(match: Match) -> tuple[Rect, Rect]:
    return match.before.box, match.after.box


def _between(old: Rect, new: Rect) -> Placement:
    deltas = new.x - old.x, new.y - old.y, new.w - old.w, new.h - old.h
    return Placement(boxes.as_box(old), boxes.as_box(new), *deltas)


def _separators(matching: Matching, old_names: Names, new_names: Names) -> list[Placement]:
    """Paired through their matched lines, so that one missing rule shifts no other pair."""
    match_of = {match.before: match for match in matching.matches}
    unpaired = dict.fromkeys(new_names.separators)
    at_y = defaultdict(list)
    for separator in unpaired:
        at_y[separator.box.y].append(separator)
    gone, rows = set(matching.removed), []
    for separator in old_names.separators:
        moves = [match_of[part].dy for part in separator.parts if part in match_of]
        if gone.issuperset(separator.parts):
            partner = None
        else:
            place = separator.box.moved(0, median_low(moves or [0]))
            reach = matching.tolerances.px + 1
            near = [s for y in range(place.y - reach, place.y + reach + 1) for s in at_y[y] if s in unpaired]
            partner = _closest(place, near, reach)
        if partner:
            del unpaired[partner]
        rows.append(
            _between(separator.box, partner.box) if partner else Placement(boxes.as_box(separator.box), None)
        )
    return rows + [Placement(None, boxes.as_box(separator.box)) for separator in unpaired]


def _closest(place: Rect, separators: Iterable[Separator], reach: int) -> Separator | None:
    near = [s for s in separators if boxes.gap(s.box, place) <= reach]
    return min(near, key=lambda s: abs(s.box.y - place.y) + abs(s.box.x - place.x), default=None)


def _top_down(rows: list[Placement]) -> tuple[Placement, ...]:
    return tuple(sorted(rows, key=lambda row: (row.before or row.after or ())[1::-1]))
