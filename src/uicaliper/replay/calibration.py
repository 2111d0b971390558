"""Tell what merely varied in a replay into the unchanged app from what did not, and keep it through updates."""

import io
import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from uicaliper.model import boxes
from uicaliper.model.findings import Finding, places
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.replay.plan import Plan
from uicaliper.replay.results import StepSnapshot
from uicaliper.replay.step_loop import PlayedStep
from uicaliper.replay.step_range import steps_text
from uicaliper.replay.varying import Varying
from uicaliper.replay.varying_file import Calibration
from uicaliper.replay.varying_search import (
    VariedWords,
    carried_region,
    carried_words,
    differing_areas,
    varied_texts,
    varied_words,
    whole_thing,
)
from uicaliper.verify.controls import quoted

log = logging.getLogger(__name__)

_MOST_AREA = 1 / 3  # of the window: if more varies, a pass would say little
_MOST_CONTENT = 0.5  # of the window's edges, since a window of text is mostly blank
_EDGES = 50, 100  # the thresholds of Canny's detector, at which text and borders count and gradients do not
_PICTURES = ("Image", "ProgressBar")  # controls that vary as a whole
_NO_WORDS = "The pixels"
_CARET_PX = 2  # an upright bar this thin is left to replay, which knows carets
_NEAR_PX = 2  # a finding's box may end this far short of its pixels


class Varied(NamedTuple):
    """What calibration makes of one step."""

    varying: Varying = Varying()
    """With what was stored already. Empty if nothing new varied."""
    told: Sequence[str] = ()
    refusals: Sequence[str] = ()
    """What differed and is no mere variation."""

    @property
    def has_pictures(self) -> bool:
        """Whether something other than words varied."""
        return any(line.startswith(_NO_WORDS) for line in self.told)


def what_varied(played: PlayedStep, secrets: Collection[str]) -> Varied:
    result, planned, snapshot = played.result.comparison, played.planned, played.snapshot
    if not (findings := (*result.findings, *played.inherited)):
        return Varied()
    resized = [finding for finding in findings if finding.axis == "size"]
    if resized or not (snapshot and played.can_be_accepted):
        return Varied(refusals=[finding.message for finding in resized or findings])
    whole = Rect(0, 0, snapshot.rect.w, snapshot.rect.h)
    placed = [finding for finding in findings if Rect(*finding.box) != whole]
    spots = [boxes.grown(box, _NEAR_PX) for finding in placed for both in places(finding) for box in both]

    words = _varied_words(played, snapshot, findings, spots, secrets)
    found = Varying(planned.varying.regions, [*planned.varying.words, *(varied.words for varied in words)])
    told = [
        f"{quoted(v.words.text)}, now {quoted(v.now)}, in the tree ({v.control.control_type})" for v in words
    ]
    # A window's title is a small part of it.
    explained = [_in_picture(v.words.control, snapshot) for v in words if not v.control.children]
    refusals: list[str] = []
    if played.recorded and (spots or explained):
        found, more, refusals, boxed = _with_regions(
            played, snapshot, found, spots + explained, may_quote=not (secrets or words)
        )
        told, explained = told + more, explained + boxed

    def is_explained(finding: Finding) -> bool:
        if finding not in placed:  # it is about the app, or about a control that is not there under its name
            return any(_quotes(finding, varied) for varied in words)
        return all(
            any(map(boxes.grown(old.union(new), _NEAR_PX).intersection, explained))
            for old, new in places(finding)
        )

    unexplained = [finding.message for finding in result.findings if not is_explained(finding)]
    return Varied(found, told, list(dict.fromkeys((*refusals, *unexplained))))


def _varied_words(
    played: PlayedStep,
    snapshot: StepSnapshot,
    findings: Sequence[Finding],
    spots: Sequence[Rect],
    secrets: Collection[str],
) -> list[VariedWords]:
    """Only those that failed the step, and not such as the clock's, which replay excuses more narrowly."""
    if not ((recorded := played.planned.line.tree_after) and snapshot.tree):
        return []
    live = played.planned.varying.as_recorded(snapshot.tree, recorded)
    return [
        varied
        for varied in varied_words(recorded, live)
        if any(map(_in_picture(varied.words.control, snapshot).intersection, spots))
        or any(_quotes(finding, varied) for finding in findings)
        if "*" not in varied.words.text + varied.now  # the mask
        and not any(secret in varied.words.text or secret in varied.now for secret in secrets)
    ]


def _quotes(finding: Finding, varied: VariedWords) -> bool:
    return re.search(rf"(?<!\w){re.escape(varied.words.text)}(?!\w)", finding.message) is not None


def _in_picture(place: Rect, snapshot: StepSnapshot) -> Rect:
    """`place` is from the corner of the tree's root."""
    corner = (snapshot.tree and snapshot.tree.rect) or snapshot.rect
    return place.moved(corner.x - snapshot.rect.x, corner.y - snapshot.rect.y)


def _with_regions(
    played: PlayedStep, snapshot: StepSnapshot, found: Varying, spots: Sequence[Rect], *, may_quote: bool
) -> tuple[Varying, list[str], list[str], list[Rect]]:
    """`found` with the regions that varied at these spots; what to tell; refusals; and all boxes that are explained."""
    from uicaliper.desktop.pixel_text import may_be_secret
    from uicaliper.ocr.read import read_lines

    assert played.recorded is not None
    old, new = played.recorded.pixels(), _pixels(snapshot)
    if old.shape != new.shape:
        return found, [], ["The window has another size"], []
    # Ignored regions, the fields of secrets and what was stored before.
    known = [
        *(Rect(*box) for box in played.result.comparison.ignored),
        *snapshot.covered,
        *played.recorded_secrets,
    ]

    def areas_outside(left_out: Sequence[Rect]) -> list[Rect]:
        return [a for a in differing_areas(old, new, [*known, *left_out]) if any(map(a.intersection, spots))]

    areas = areas_outside([])
    if boxes.covered(areas, old.shape).mean() > _MOST_AREA:
        return found, [], ["Much of the window differs"], areas
    texts, fixed = varied_texts(old, new, areas, read_lines)
    regions, told, refusals = [*found.regions, *(text.region for text in texts)], [], []
    for text in texts:
        is_quoted = may_quote and not any(may_be_secret(pixels, text.region) for pixels in (old, new))
        words = f"{quoted(text.was)}, now {quoted(text.now)}," if is_quoted else "The text"
        told.append(f"{words} at {_place(text.region)}")
    trees = played.planned.line.tree_after, snapshot.tree
    pushed = found._replace(regions=regions).pushed(old, new, trees, snapshot.rect)
    for area in areas_outside([*regions, *pushed]):
        if area.w <= _CARET_PX < area.h:
            continue
        region = _picture_around(area, snapshot) or whole_thing(old, area)
        if any(region.intersection(box.inset(1)) for box in fixed):
            refusals.append(f"Text at {_place(area)} came, went, moved or changed its look")
        elif not any(boxes.encloses(other, area) for other in regions):
            regions.append(region)
            told.append(f"{_NO_WORDS} at {_place(region)}")
    left_out, edges = boxes.covered(regions, old.shape), cv2.Canny(old, *_EDGES) > 0
    if left_out.mean() > _MOST_AREA or (edges & left_out).sum() > _MOST_CONTENT * edges.sum():
        refusals.append("Most of what the window shows differs")
    whole = Rect(0, 0, old.shape[1], old.shape[0])
    inside = list(dict.fromkeys(filter(None, map(whole.intersection, regions))))
    outermost = [
        box for box in inside if not any(box != other and boxes.encloses(other, box) for other in inside)
    ]
    return found._replace(regions=outermost), told, refusals, [*regions, *pushed]


def _picture_around(area: Rect, snapshot: StepSnapshot) -> Rect | None:
    nodes = snapshot.tree.walk() if snapshot.tree else ()
    pictures = (
        node.rect.moved(-snapshot.rect.x, -snapshot.rect.y)
        for node in nodes
        if node.rect
        and node.control_type in _PICTURES
        and not node.children
        and "offscreen" not in node.states
    )
    return min((box for box in pictures if boxes.encloses(box, area)), key=lambda box: box.area, default=None)


def store(plan: Plan, steps: Sequence[tuple[PlayedStep, Varied]]) -> Path:
    calibration = Calibration(plan)
    for played, varied in steps:
        calibration.add(played.planned, varied.varying)
    return calibration.write()


def keep_through_update(plan: Plan, accepted: Sequence[PlayedStep]) -> None:
    """What varied in a step's old picture and tree varies in the accepted ones too, wherever it is in those."""
    from uicaliper.ocr.read import read_lines

    calibration, lost = Calibration(plan), []
    steps = [step for step in accepted if step.planned.varying.regions or step.planned.varying.words]
    for step in steps:
        planned, snapshot = step.planned, step.snapshot
        assert snapshot is not None
        new, recorded, varying = _pixels(snapshot), planned.line.tree_after, planned.varying
        old = planned.after[0].pixels() if planned.after else new
        findings = (*step.result.comparison.findings, *step.inherited)
        changes = [box for finding in findings for both in places(finding) for box in both]
        regions = [carried_region(region, old, new, changes, read_lines) for region in varying.regions]
        words = (
            list(carried_words(varying.words, recorded, snapshot.tree)) if recorded and snapshot.tree else []
        )
        calibration.add(planned, Varying(list(filter(None, regions)), words), new)
        if None in regions:
            lost.append(step.result.seq)
    if steps:
        calibration.write()
    if lost:
        log.warning("What varies cannot be found in the new look of %s. Calibrate again.", steps_text(lost))


def _pixels(snapshot: StepSnapshot) -> Pixels:
    with Image.open(io.BytesIO(snapshot.png)) as image:
        return np.asarray(image.convert("RGB"))


def _place(box: Rect) -> str:
    return f"{box.x},{box.y} ({box.w}x{box.h})"
