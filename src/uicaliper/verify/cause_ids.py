"""Give each finding the id of its cause, which is the same on every screen and in every run that has that cause.

Whoever approves a cause has seen one example of it. So two findings share an id only if they tell the whole
of one change in the same words, or else have the same pixels.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.findings import DELTAS, Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pair, as_pixels, differs, packed
from uicaliper.verify.causes import AND, digest
from uicaliper.verify.difference import bounding_box, fingerprint
from uicaliper.verify.waivers import with_nearby_changes

# Up to this many like changes are looked at one by one, so that the space between them does not count.
_MOST_APART = 8


def with_cause_ids(findings: Sequence[Finding], pair: Pair) -> list[Finding]:
    """The findings of one cause get one id. The one that leads tells all of the `change`, and the others none."""
    leaders = {finding: _leader(finding, findings) for finding in findings}
    led = {}
    for leader in set(leaders.values()):
        # What follows by the leader's own numbers is no news. Whatever else goes with it is part of the cause.
        others = [f for f in findings if leaders[f] == leader != f and not _is_implied(f, findings)]
        more = sorted({other.change.lower() for other in others if other.change})
        change = leader.change and AND.join([leader.change, *more])
        led[leader] = replace(leader, change=change, cause_id=digest([_signature(leader, pair), more]))
    return [led.get(f) or replace(f, change=None, cause_id=led[leaders[f]].cause_id) for f in findings]


def _signature(finding: Finding, pair: Pair) -> object:
    exceeded = finding.exceeds and finding.exceeds.reason
    if finding.change:
        return finding.change, exceeded
    is_quoted_whole = (finding.before_text or finding.after_text) and '" and more ' not in finding.message
    if (
        finding.is_insertion and is_quoted_whole
    ):  # Its box also holds what it pushed, which is each screen's own.
        return finding.message, finding.before_text, finding.after_text, exceeded
    places = finding.boxes if 0 < len(finding.boxes) <= _MOST_APART else [finding.box]
    looks = sorted({_look(pair, Rect(*box)) for box in places})
    return finding.axis, [getattr(finding, delta) for delta in DELTAS], finding.reference_hex, looks, exceeded


def _look(pair: Pair, box: Rect) -> tuple[str, ...]:
    """Of the pixels that differ in and next to the box, whatever lies between them and wherever they are."""
    area = with_nearby_changes(pair, boxes.grown(box, 0)).intersection(pair.shared)
    sides = [side[(area or box).slices] for side in (pair.before, pair.after)]
    if area and (changed := bounding_box(mask := differs(sides[0], sides[1]))):
        part = Rect(*changed).slices
        sides = [as_pixels(packed(side)[part] * mask[part]) for side in sides]
    return tuple(map(fingerprint, sides))


def _leader(finding: Finding, findings: Sequence[Finding]) -> Finding:
    """Only a finding further up the screen, or one with a stronger claim, can lead, so there is no circle."""
    for other in findings:
        if _order(other) < _order(finding) and (_is_pushed(finding, other) or _goes_along(finding, other)):
            return _leader(other, findings)
    return finding


def _order(finding: Finding) -> tuple[bool, bool, bool, int]:
    return finding.axis == "size", finding.axis == "horizontal_x", finding.cause is None, finding.box[1]


def _is_implied(finding: Finding, findings: Sequence[Finding]) -> bool:
    return any(_order(other) < _order(finding) and _is_pushed(finding, other) for other in findings)


def _is_pushed(finding: Finding, other: Finding) -> bool:
    """Whether it moved down, or grew taller, by just the height that the other one added above its foot."""
    added = {other.dh}
    if other.axis != "horizontal_x" and other.dy:
        # Things that moved by one padding are followed by the same again. Rows push by their whole drift.
        added.add(other.dy if other.cause or finding.axis == "size" else 2 * other.dy)
    amounts = {finding.dy, finding.dh} - {None, 0}
    if finding.dx or finding.dw or len(amounts) != 1 or not amounts <= added:
        return False
    # The box of a drift also holds most of what it pushed.
    reaches_below = Rect(*finding.box).bottom >= (other.box[1] if other.step else Rect(*other.box).bottom)
    return finding.axis == "size" or (_is_plain(finding) and reaches_below)


def _goes_along(finding: Finding, other: Finding) -> bool:
    """Whether it went sideways, or changed its width, on the line of a new text, or among rows that went up or down."""
    own, its = Rect(*finding.box), Rect(*other.box)
    if not _is_plain(finding):
        return False
    if other.cause == "text":
        is_in_line = own.y < its.bottom and its.y < own.bottom
        return is_in_line and bool(finding.dx or finding.dw) and not (finding.dy or finding.dh)
    if not (other.axis in ("separator_y", "text_band") and other.dy and other.change):
        return False
    is_among = its.y <= own.y + own.h / 2 <= its.bottom and own.intersection(boxes.grown(its, 1)) is not None
    return is_among and (finding.axis == "horizontal_x" or (finding.axis == "icon_size" and not finding.dh))


def _is_plain(finding: Finding) -> bool:
    """Whether it is a move or a resize, and nothing more."""
    return (
        bool(finding.change)
        and finding.axis not in ("color", "content")
        and not (finding.cause or finding.exceeds)
    )
