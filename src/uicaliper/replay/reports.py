"""What a replay found: as text, as reports, or kept as the snapshots to expect from now on."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from uicaliper.files.whole_file import replacing
from uicaliper.model.findings import DEFAULT_TOLERANCE_PX, Comparison, Verdict
from uicaliper.model.frame import Pixels
from uicaliper.replay.judge_picture import LEFT_OUT, is_most
from uicaliper.replay.plan import Plan, PlannedStep
from uicaliper.replay.plan_script import DELETED, HURRIED
from uicaliper.replay.results import Replay, StepResult
from uicaliper.replay.secrets import covered
from uicaliper.replay.step_loop import PlayedStep
from uicaliper.verify.reports.text import terminal_safe, waived_lines, waivers_text

log = logging.getLogger(__name__)

_FOUND = {
    "id": "by id",
    "name": "by name",
    "text": "by text",
    "picture": "by its picture",
    "position": "by position only",
}
_MOST_FINDINGS = 5  # printed for one step; --json and the reports have all
_INDENT = " " * len("  1  FAIL  ")


def write_reports(
    plan: Plan,
    played: Sequence[PlayedStep],
    trouble: Exception | None,
    *,
    junit: Path | None,
    html: Path | None,
) -> None:
    """Steps that were not played are inconclusive, so that a run cut short never reads as green."""
    why = f"Not played. {trouble or 'The replay stopped at an earlier step.'}"
    mode = played[0].result.comparison.mode if played else "migration"
    unplayed = Comparison(
        name="", verdict="inconclusive", mode=mode, tolerance_px=DEFAULT_TOLERANCE_PX, notes=(why,)
    )
    results = [step.result.comparison for step in played] + [unplayed] * (len(plan.steps) - len(played))
    results = [
        replace(result, name=_title(planned)) for result, planned in zip(results, plan.steps, strict=True)
    ]
    if junit:
        from uicaliper.verify.reports.junit import write_junit

        write_junit(junit, results, suite=plan.name)
    if html:
        from uicaliper.verify.reports.html import ScreenReport, write_html

        recorded = list(_recorded_shots(plan, played))
        replayed = [step.snapshot.png if step.snapshot else None for step in played]
        screens = [ScreenReport(*parts) for parts in itertools.zip_longest(results, recorded, replayed)]
        sides = ("Recorded", "Replayed")
        title = f"Replay of {plan.name}"
        with replacing(html, private=True) as draft:
            write_html(
                draft, screens, title=title, all_pictures=True, in_order=True, sides=sides, noun="step"
            )


def _recorded_shots(plan: Plan, played: Sequence[PlayedStep]) -> Iterator[Path | Pixels | None]:
    """A shot may show a secret too. Where is known only for a step that was played, so later ones are left out."""
    after_secret = False
    for planned, step in itertools.zip_longest(plan.steps, played):
        after_secret = after_secret or planned.line.secret is not None
        shot = step.recorded if step else planned.after[0] if planned.after else None
        if shot is None or (after_secret and not (step and step.snapshot)):
            yield None
        else:
            yield (
                covered(shot.pixels(), step.recorded_secrets) if step and step.recorded_secrets else shot.path
            )


def accept(plan: Plan, played: Sequence[PlayedStep]) -> Verdict:
    """From now on, expect the snapshot of each step that failed. A pass if nothing else was wrong.

    Nothing is accepted of a run that stopped, of an app that ended wrongly, or of an incomplete recording.
    """
    faulty = [step for step in played if not (step.result.comparison.passed or step.depends_on_later)]
    broken = [
        step for step in faulty if step.result.comparison.verdict == "fail" and not step.can_be_accepted
    ]
    if broken:
        seq = broken[0].result.seq
        log.error("Nothing was updated: step %d is more than a new look. Mend the app, or record again.", seq)
        return "fail"
    if any(planned.doubts for planned in plan.steps):
        log.error("Nothing was updated, because the recording is not whole. Record the test again.")
        return "inconclusive"
    snapshots = [
        (step.planned.line.step, step.snapshot)
        for step in faulty
        if step.snapshot
        and step.result.comparison.verdict == "fail"
        and not is_most(step.snapshot.covered, step.snapshot.rect)
    ]
    if snapshots:
        plan.files.accept(snapshots)
    log.info("Accepted the new look of %d step%s.", len(snapshots), "" if len(snapshots) == 1 else "s")
    accepted = {step.seq for step, _ in snapshots}
    if left := [str(step.result.seq) for step in faulty if step.result.seq not in accepted]:
        log.error("Not accepted, since too little of it can be checked: step %s.", ", ".join(left))
    return "inconclusive" if left else "pass"


def _title(planned: PlannedStep) -> str:
    return f"{planned.line.step.seq}. {planned.line.step.description}"


def step_text(step: StepResult, previous: StepResult | None) -> str:
    result = step.comparison
    word = (
        "STOP" if step.stopped else {"pass": "pass", "fail": "FAIL", "inconclusive": " ?? "}[result.verdict]
    )
    found = f" ({_FOUND[step.found_by]})" if step.found_by in _FOUND else ""
    told = {finding.message for finding in previous.comparison.findings} if previous else set()
    details = [finding.message for finding in result.findings if finding.message not in told]
    old = len(result.findings) - len(details)
    if (hidden := len(details) - _MOST_FINDINGS) > 0:
        details[_MOST_FINDINGS:] = [f"... and {hidden} more"]
    if old:
        details.append(f"{'And' if details else 'Still'} as at step {previous and previous.seq}")
    details += waived_lines(result)
    details += [f"Note: {note}" for note in result.notes]
    head = f"{step.seq:3}  {word}  {step.description}{found}"
    return f"\n{_INDENT}".join(map(terminal_safe, [head, *details]))


def step_json(step: StepResult) -> str:
    """The verify object, with the step's own fields."""
    own = {"description": step.description, "foundBy": step.found_by, "stopped": step.stopped or None}
    fields = {"seq": step.seq, **msgspec.to_builtins(step.comparison)}
    return msgspec.json.encode(
        fields | {name: value for name, value in own.items() if value is not None}
    ).decode()


def _count_noting(replay: Replay, start: str) -> int:
    return sum(any(note.startswith(start) for note in step.comparison.notes) for step in replay.steps)


def summary_text(replay: Replay) -> str:
    failed: Sequence[StepResult] = [step for step in replay.steps if step.comparison.verdict == "fail"]
    passed = sum(step.comparison.passed for step in replay.steps)
    text = f"{replay.verdict.upper()}  {passed} of {len(replay.steps) + replay.unplayed} steps passed"
    if failed:
        text += f"; the first to fail is step {failed[0].seq}"
    if unchecked := len(replay.steps) - passed - len(failed):
        text += f"; {unchecked} inconclusive"
    if unseen := sum(HURRIED in step.comparison.notes for step in replay.steps):
        text += f"; {unseen} too hurried to be checked alone"
    if partial := _count_noting(replay, LEFT_OUT):
        text += f"; {partial} with parts left out"
    if _count_noting(replay, DELETED):
        text += "; deleted steps were not played"
    if replay.unplayed:
        text += f"; {replay.unplayed} not played"
    waivers = waivers_text(failed[0].comparison.findings[:_MOST_FINDINGS]) if failed else ""
    return "\n\n".join(
        filter(None, (text, waivers and f"{waivers}\n\nOr accept every new look with --update."))
    )
