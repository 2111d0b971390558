"""Match findings with waivers: which waiver accepts one, which it exceeds, and which to suggest for it."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from uicaliper.desktop.change import differing_box
from uicaliper.model import boxes
from uicaliper.model.findings import DELTAS, Box, Finding, Waived, Waiver, changes_of, places
from uicaliper.model.geometry import Rect
from uicaliper.model.node import WantedNames
from uicaliper.model.pixels import Pair, Pixels, packed
from uicaliper.model.text_lines import folded
from uicaliper.verify.difference import fingerprint

# Smoothed edges and thin shadows lie this far outside the box of a finding.
_FRINGE_PX = 4
# Differences that follow a finding with gaps this small most likely share its cause. They are followed
# for about the height of a row.
_NEARBY_GAP_PX, _NEARBY_LIMIT_PX = 16, 128


class WaiverMatcher:
    """For the findings of one pair. A delta within `tolerance_px` is allowed whatever a waiver states."""

    def __init__(self, pair: Pair, tolerance_px: int, baseline: Pixels) -> None:
        """`baseline` is the before image as stored. In `pair`, a caret may have been erased from it."""
        self._pair, self._tolerance_px, self._stored = pair, tolerance_px, baseline
        self._looks: dict[Box, str] = {}

    def split(
        self, findings: Sequence[Finding], waivers: Sequence[Waiver]
    ) -> tuple[list[Finding], list[Waived]]:
        """The findings that still fail, and those that waivers accept.

        Each of several like changes needs a waiver, but they need not all have the same one.
        """
        failing, waived = [], []
        for finding in findings:
            changes = changes_of(finding)
            about = [w for w in waivers if any(self._is_about(w, change) for change in changes)]
            accepting = [self._accepting(about, change) for change in changes]
            if all(accepting):
                waived += [Waived(finding, waiver) for waiver in dict.fromkeys(accepting) if waiver]
            elif about:
                change = changes[accepting.index(None)]
                waiver = next((w for w in about if self._is_about(w, change)), about[0])
                excess = self._excess(waiver, change)
                message = f"{finding.message}. This exceeds the waiver {waiver.reason!r}: {excess}"
                failing.append(replace(finding, message=message, exceeds=waiver))
            else:
                failing.append(finding)
        return failing, waived

    def suggest(self, screen: str, finding: Finding) -> Waiver:
        """A waiver that accepts this change and no other. Its reason is empty, for the user to fill in."""
        box = with_nearby_changes(self._pair, boxes.joint(_affected_areas(finding)))
        deltas = {delta: value for delta in DELTAS if (value := getattr(finding, delta))}
        return Waiver(
            screen=screen,
            axis=finding.axis,
            box=boxes.as_box(box),
            color=finding.after_hex,
            look=self._look(boxes.as_box(box)),
            baseline=self._baseline,
            **deltas,
        )

    @cached_property
    def _baseline(self) -> str:
        return fingerprint(self._stored)

    def _look(self, box: Box) -> str:
        if box not in self._looks:  # It is asked for once for each of a finding's like changes.
            self._looks[box] = fingerprint(self._pair.after[Rect(*box).slices])
        return self._looks[box]

    def _accepting(self, waivers: Sequence[Waiver], change: Finding) -> Waiver | None:
        return next((w for w in waivers if self._is_about(w, change) and not self._excess(w, change)), None)

    def _is_about(self, waiver: Waiver, finding: Finding) -> bool:
        return (
            waiver.axis == finding.axis
            and (waiver.control is None or _names_its_control(waiver.control, finding))
            and (waiver.text is None or _names_its_text(waiver.text, finding))
            and (waiver.box is None or Rect(*waiver.box).intersection(Rect(*finding.box)) is not None)
            and (waiver.baseline is None or waiver.baseline == self._baseline)
        )

    def _excess(self, waiver: Waiver, finding: Finding) -> str | None:
        """How the finding goes beyond the waiver, as a clause. None if the waiver accepts it."""
        for delta in DELTAS:
            found, bound = getattr(finding, delta) or 0, getattr(waiver, delta) or 0
            is_tolerated = abs(found) <= self._tolerance_px and finding.axis != "size"
            if not (is_tolerated or min(bound, 0) <= found <= max(bound, 0)):
                return f"{delta} is {found:+d}, and it allows {f'0 to {bound:+d}' if bound else 'none'}"
        if waiver.box and not boxes.encloses(Rect(*waiver.box), Rect(*finding.box)):
            return f"the change reaches outside its box {list(waiver.box)}"
        if finding.axis == "color" and (waiver.color or "").upper() != finding.after_hex:
            return f"it allows only {waiver.color}"
        if waiver.look and waiver.box:
            if waiver.look != self._look(waiver.box):
                return "its box no longer looks as it did when the waiver was written"
        elif finding.is_insertion:
            return f"it allows a move, and here something was also {finding.cause}"
        elif finding.axis != "color" and not any(getattr(finding, delta) for delta in DELTAS):
            return "it allows a move or a resize, and this is neither"
        return None


def with_nearby_changes(pair: Pair, start: Rect) -> Rect:
    """`start` grown over the differences next to it, such as a shadow, or a label that an icon pushed along."""
    limit = boxes.grown(start, _NEARBY_LIMIT_PX).intersection(pair.shared)
    box = start
    while limit and (near := boxes.grown(box, _NEARBY_GAP_PX).intersection(limit)):
        # What differs well inside the box cannot widen it, so only the strips around that are compared.
        core = box.inset(_FRINGE_PX).intersection(near)
        strips = [near] if core is None else boxes.frame(near, core)
        found = [
            (s, differing_box(packed(pair.before)[s.slices], packed(pair.after)[s.slices])) for s in strips
        ]
        wider = boxes.joint([box, *(boxes.grown(own.moved(s.x, s.y), _FRINGE_PX) for s, own in found if own)])
        if wider == box:
            break
        box = wider
    return box


def _names_its_control(control: str, finding: Finding) -> bool:
    element = finding.element
    return element is not None and WantedNames([control]).include(element.automation_id, element.name)


def _names_its_text(text: str, finding: Finding) -> bool:
    """Exactly, and never as one of several things: a near match or a neighbour would be waived with it."""
    own = [folded(one) for one in (finding.before_text, finding.after_text) if one]
    return folded(text) in own


def accepted_boxes(waived: Sequence[Waived]) -> list[Box]:
    """The areas that are meant to look different."""
    areas = [
        area for entry in waived if entry.finding.axis != "size" for area in _affected_areas(entry.finding)
    ]
    looks = [entry.waiver.box for entry in waived if entry.waiver.look and entry.waiver.box]
    return [*map(boxes.as_box, areas), *looks]


def _affected_areas(finding: Finding) -> list[Rect]:
    """For each change, the box around where the thing was and where it is now, with its smoothed edges."""
    if finding.axis == "size":
        return [Rect(*finding.box)]
    return [boxes.grown(old.union(new), _FRINGE_PX) for old, new in places(finding)]
