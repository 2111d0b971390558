"""Decide which failed steps of a run may be accepted, and keep their snapshots to expect from now on."""

import logging
from collections.abc import Collection, Sequence

from uicaliper.replay.calibration import keep_through_update
from uicaliper.replay.judge_picture import is_most
from uicaliper.replay.plan import Plan
from uicaliper.replay.results import Update
from uicaliper.replay.step_loop import PlayedStep
from uicaliper.replay.step_range import steps_text

log = logging.getLogger(__name__)


def accept(plan: Plan, played: Sequence[PlayedStep], chosen: Collection[int]) -> Update:
    """Accept each chosen step that failed, and the later ones that only show the same faults again.

    Nothing is accepted of an incomplete recording, or if the run stopped or the app ended wrongly before the
    chosen steps were through.
    """
    faulty = [step for step in played if not (step.result.comparison.passed or step.depends_on_later)]
    failed = [step for step in faulty if step.result.comparison.verdict == "fail"]
    for step in failed:
        if not step.can_be_accepted and step.result.seq <= max(chosen, default=0):
            log.error(
                "Nothing was updated: step %d is more than a new look. Mend the app, or record again.",
                step.result.seq,
            )
            return Update("fail")
    if any(planned.doubts for planned in plan.steps):
        log.error("Nothing was updated, because the recording is not whole. Record the test again.")
        return Update("inconclusive")

    accepted: list[int] = []
    snapshots = []
    for step in played:
        seq, result, snapshot = step.result.seq, step.result.comparison, step.snapshot
        is_new_look = result.verdict == "fail" and seq in chosen
        # Left as it is, such a step would fail as soon as the earlier one passes.
        repeats = result.passed and step.inherited_from and set(step.inherited_from) <= {*accepted}
        is_named = result.passed and step.inherited_from and seq in chosen
        can_be_kept = snapshot and step.can_be_accepted and not is_most(snapshot.covered, snapshot.rect)
        if snapshot and can_be_kept and (is_new_look or repeats or is_named):
            accepted.append(seq)
            snapshots.append((step.planned.line.step, snapshot))
    if snapshots:
        keep_through_update(plan, [step for step in played if step.result.seq in accepted])
        plan.files.accept(snapshots)
        log.info("Accepted the new look of %s.", steps_text(accepted))
    else:
        log.info("No step had a new look to accept.")

    others = [step.result.seq for step in failed if step.result.seq not in chosen]
    unchecked = [step.result.seq for step in faulty if step.result.seq not in (*accepted, *others)]
    if unchecked:
        log.error("Not accepted, since too little of it can be checked: %s.", steps_text(unchecked))
    if others:
        log.error("Not chosen, and still failing: %s.", steps_text(others))
    return Update("fail" if others else "inconclusive" if unchecked else "pass", tuple(accepted))
