"""Judge a decoded pair by its rules: erase carets, compare pixels, name the controls and apply waivers."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.findings import (
    Box,
    Comparison,
    Criteria,
    Finding,
    ReplayMode,
    Tables,
    Waived,
    Waiver,
    places,
)
from uicaliper.model.geometry import Rect
from uicaliper.model.node import WantedNames
from uicaliper.model.pixels import Mask, Pair, Pixels
from uicaliper.model.scene import Scenes
from uicaliper.model.settings import Rules
from uicaliper.verify.carets import without_carets
from uicaliper.verify.cause_ids import with_cause_ids
from uicaliper.verify.controls import PlacedControl, Sides, paired_controls
from uicaliper.verify.naming import edit_finding, find_edits, name_findings, told_by_trees
from uicaliper.verify.points import with_points
from uicaliper.verify.reading import Reader
from uicaliper.verify.trees.pair_trees import PairTrees, TreeFiles
from uicaliper.verify.verdict import decide, examine
from uicaliper.verify.waivers import WaiverMatcher, accepted_boxes

if TYPE_CHECKING:
    from uicaliper.verify.trees.naming import Named

# These controls draw the text that the tree gives. The name of any other can be a label that is not drawn.
_DRAW_THEIR_TEXT = ("Text", "Edit", "DataItem", "ListItem")

# An app can be scaled while the monitor's scale stays the same. Its width and height then grow by nearly
# one factor, and by at least the smallest usual step: 125%, or a little less since the title bar stays.
_LEAST_SCALE, _SAME_FACTOR = 1.2, 0.06


def check_pair(
    pair: Pair,
    scenes: Scenes,
    rules: Rules,
    reader: Reader,
    read_trees: Callable[[], TreeFiles],
    *,
    name: str,
    tables: Tables,
) -> tuple[Comparison, Pixels | None]:
    """The result, and the ledger's entries that its account counts.

    A scene's tree was read with its pixels, and takes part in the verdict. A tree file only words the findings.
    """
    sides, baseline = paired_controls(scenes), pair.before
    pair = without_carets(pair, scenes, sides)
    # Waivers are about single findings, and between them may accept even another screen.
    in_full = rules.criteria.in_full or bool(rules.waivers)
    criteria = replace(rules.criteria, ignore=ignored_boxes(rules, sides), in_full=in_full)
    unquoted = [*(Rect(*box) for box in criteria.ignore), *told_by_trees(sides)]
    reader = reader._replace(unquoted=unquoted)
    files = PairTrees(read_trees, pair, criteria.scale, reader)
    examined = examine(pair, criteria, tables, files.guarded(reader))
    notes = list(dict.fromkeys(note for scene in scenes for note in scene.notes))
    if left_out := dict.fromkeys(str(control) for control in ignored_controls(rules.ignore_controls, sides)):
        notes.append(f"Left out by ignore_controls: {', '.join(left_out)}.")

    waived: list[Waived] = []
    if examined.findings and (finding := _display_finding(pair, scenes, criteria.mode)):
        failing = with_cause_ids([finding], pair)
    else:
        findings = name_findings(examined.findings, sides)
        if examined.difference.count:
            findings += _overlooked_texts(examined.difference.mask, criteria, sides, findings)
        if not reader.may_be_secret:
            findings = [replace(finding, before_text=None, after_text=None) for finding in findings]
        matcher = WaiverMatcher(pair, criteria.allowed_px, baseline)
        if any(sides) or not findings:
            failing, waived = matcher.split(findings, rules.waivers)
            failing = with_cause_ids(failing, pair)
        else:
            # A waiver's `text` must be matched with the reading that there would be without the tree files.
            is_needed = files.withheld_a_text and any(waiver.text for waiver in rules.waivers)
            plain = examine(pair, criteria, tables, reader).findings if is_needed else findings
            forms = zip(plain, findings, files.named(findings), strict=True)
            failing, waived = _split_and_name(pair, matcher, rules.waivers, forms)
            notes += files.notes(rules.ignore_controls)
        if not examined.is_other_screen:
            failing = [replace(finding, waiver=matcher.suggest(name, finding)) for finding in failing]
        if failing:
            more = _platform_note(scenes), _frame_note(scenes, failing, criteria.mode), _focus_note(sides)
            notes += [f"{note}." for note in more if note]
        used = {entry.waiver for entry in waived} | {finding.exceeds for finding in failing}
        notes += rules.unused_waiver_notes(name, used)
    verdict, doubts = decide(pair, criteria, examined, failing, accepted_boxes(waived))
    result = Comparison(
        name=name,
        verdict=verdict,
        mode=criteria.mode,
        tolerance_px=criteria.allowed_px,
        scale=criteria.scale,
        ignored=criteria.ignore,
        diff_pixels=examined.difference.count,
        diff_box=examined.difference.box,
        account=examined.account,
        findings=tuple(_with_points(finding, criteria.scale) for finding in failing),
        waived=tuple(replace(one, finding=_with_points(one.finding, criteria.scale)) for one in waived),
        measurements=examined.measurements,
        notes=(*pair.notes, *examined.notes, *doubts, *notes),
    )
    return result, examined.entries


def _split_and_name(
    pair: Pair,
    matcher: WaiverMatcher,
    waivers: Sequence[Waiver],
    findings: Iterable[tuple[Finding, Finding, "Named"]],
) -> tuple[list[Finding], list[Waived]]:
    """Each finding is given as it is without tree files, as it may be quoted, and as they name it.

    Waivers and cause ids go by the pixels. Only a waiver's `control` sees the name of the one control concerned.
    """
    quotable, failing, waived = [], [], []
    for plain, own, (shown, is_of_one) in findings:
        left, accepted = matcher.split(
            [replace(plain, element=shown.element if is_of_one else None)], waivers
        )
        waived += [Waived(shown, entry.waiver) for entry in accepted]
        for finding in left:
            excess = finding.message.removeprefix(plain.message)
            quotable.append(replace(own, message=own.message + excess, exceeds=finding.exceeds))
            failing.append(replace(shown, message=shown.message + excess, exceeds=finding.exceeds))
    known = zip(failing, with_cause_ids(quotable, pair), strict=True)
    return [replace(finding, change=own.change, cause_id=own.cause_id) for finding, own in known], waived


def _with_points(finding: Finding, scale: float) -> Finding:
    change = finding.change and with_points(finding.change, scale)
    return replace(finding, message=with_points(finding.message, scale), change=change)


def ignored_boxes(rules: Rules, sides: Sides) -> tuple[Box, ...]:
    """The ignored regions, and the places of the ignored controls in either image."""
    controls = ignored_controls(rules.ignore_controls, sides)
    return *rules.criteria.ignore, *(boxes.as_box(boxes.grown(control.rect, 0)) for control in controls)


def ignored_controls(ids_or_names: Sequence[str], sides: Sides) -> list[PlacedControl]:
    names = WantedNames(ids_or_names)
    # The window itself never matches: its title is often the name of its main control too.
    return [
        c for side in sides for c in side if c.parent and names.include(c.node.automation_id, c.node.name)
    ]


def _overlooked_texts(
    differs: Mask, criteria: Criteria, sides: Sides, findings: Sequence[Finding]
) -> list[Finding]:
    """Findings for texts that changed in the tree and in their pixels, but that no finding covers yet.

    By pixels alone, a comma in place of a full stop can pass as the same text drawn differently.
    """
    told = [old for finding in findings if finding.is_of_content for old, _ in places(finding)]
    edits = [
        edit
        for edit in find_edits(sides)
        if edit.kind == "text"
        and edit.control.node.control_type in _DRAW_THEIR_TEXT
        and not any(edit.rect.intersection(box) for box in told)
        # Text in an ignored region is meant to change, even if its control extends beyond the region.
        and not any(edit.rect.intersection(Rect(*box)) for box in criteria.ignore)
    ]
    return [
        edit_finding(edit, edit.rect) for edit in edits if differs[boxes.grown(edit.rect, 0).slices].any()
    ]


def _frame_note(scenes: Scenes, failing: Sequence[Finding], mode: ReplayMode) -> str | None:
    old, new = (scene.inside for scene in scenes)
    if not (old and new and mode == "migration"):
        return None
    boxes_of = [places(finding)[0] for finding in failing]
    outside = [
        n for n, (was, now) in enumerate(boxes_of, 1) if not (old.intersection(was) and new.intersection(now))
    ]
    if not outside:
        return None
    remedy = "`compare` with `inside` leaves it out"
    numbers = ", ".join(map(str, outside))
    return f"The window's frame, which the app does not draw, holds finding {numbers}. {remedy}"


def _focus_note(sides: Sides) -> str | None:
    old, new = map(_focused, sides)
    if not all(sides) or ((old.twin if old else None) is new and (old is None) == (new is None)):
        return None
    return f"The keyboard focus was on {old or 'nothing'}, and is now on {new or 'nothing'}"


def _focused(controls: Sequence[PlacedControl]) -> PlacedControl | None:
    return next((c for c in reversed(controls) if "focused" in c.node.states and c.is_known), None)


def _platform_note(scenes: Scenes) -> str | None:
    old, new = (scene.platform for scene in scenes)
    return f"The snapshot was taken on {old}, and this is {new}" if old and new and old != new else None


def _display_finding(pair: Pair, scenes: Scenes, mode: ReplayMode) -> Finding | None:
    """If the images come from unlike displays, one finding that says so in place of all the others.

    Another platform counts only in a refactor, since a migration may be a move to that platform.
    """
    if not all(scene.scale for scene in scenes):
        return None
    (height, width, _), (new_height, new_width, _) = pair.before.shape, pair.after.shape
    across, down = new_width / width, new_height / height
    old, new = scenes
    if old.scale != new.scale:
        cause = f"The snapshot was taken at display scale {old.scale:g}, and this is at {new.scale:g}"
    elif max(across, 1 / across) >= _LEAST_SCALE and abs(down / across - 1) <= _SAME_FACTOR:
        cause = f"The whole window is about {across:.2g} times as large, as at another display scale"
    elif mode == "refactor" and (note := _platform_note(scenes)):
        cause = note
    else:
        return None
    box, remedy = (0, 0, width, height), "Compare on a like machine, or keep a snapshot for each"
    if pair.before.shape == pair.after.shape:
        return Finding("content", box, f"{cause}. {remedy}")
    message = f"{cause}: {width}x{height} became {new_width}x{new_height}. {remedy}"
    return Finding("size", box, message, dw=new_width - width, dh=new_height - height)
