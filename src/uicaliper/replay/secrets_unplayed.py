"""Keep a secret hidden that a step before the run's first one typed, and that the window may still show."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.model.findings import NOT_MEASURED, Finding
from uicaliper.replay.judge_picture import shot_in_rgb
from uicaliper.replay.plan import Plan, PlannedStep
from uicaliper.replay.secrets import TypedSecret, find_recorded_secret
from uicaliper.replay.step_loop import PlayedStep
from uicaliper.replay.step_range import StepRange, steps_text

_UNKNOWN = "\0"  # stands for a text that was not given: no window shows it
_QUOTES = re.compile('["“].*["”]', re.DOTALL)  # from the first to the last, since a text may hold one


class EarlierSecrets(NamedTuple):
    """What the steps before a run typed. Where too little is known to hide just that, more is withheld."""

    typed: Sequence[TypedSecret] = ()
    unknown: Sequence[str] = ()
    """The variables that were not given. Any text in the window could be one of theirs."""
    unplaced: Sequence[int] = ()
    """The steps whose secret could be anywhere in a picture."""

    @property
    def risk(self) -> str:
        return f"the window may show the masked text of {steps_text(self.unplaced)}"

    @property
    def remedy(self) -> str:
        """Empty if nothing is withheld."""
        if self.unknown:
            return f"Set {' and '.join(self.unknown)}, so that only that text is hidden."
        return (
            f"Play from step {self.unplaced[0]}, so that it is seen where the text goes."
            if self.unplaced
            else ""
        )

    def hidden_in(self, played: PlayedStep) -> PlayedStep:
        if not self.unplaced:
            return played
        result = played.result.comparison
        if self.unknown:
            result = replace(
                result,
                findings=tuple(_wordless(found, played.result.stopped) for found in result.findings),
                waived=tuple(replace(one, finding=_wordless(one.finding, False)) for one in result.waived),
                measurements=NOT_MEASURED,
                notes=tuple(_QUOTES.sub("…", note) for note in result.notes),
            )
        if not result.passed:
            what = "Texts and pictures" if self.unknown else "Pictures"
            result = replace(
                result, notes=(*result.notes, f"{what} are withheld, since {self.risk}. {self.remedy}")
            )
        return played._replace(result=replace(played.result, comparison=result), snapshot=None)


def recorded_secret(planned: PlannedStep, text: str | None) -> TypedSecret:
    """Where a step's secret went in the recording. `text` is None if it is not given."""
    line = planned.line
    shots = [shot_in_rgb(shot) for shot in (*planned.before[:1], *planned.after[:1])]
    return find_recorded_secret(
        text or _UNKNOWN, line.step.target, (line.tree_before, line.tree_after), shots
    )


def earlier_secrets(plan: Plan, part: StepRange) -> EarlierSecrets:
    typed, unknown, unplaced = [], [], []
    for planned in plan.steps:
        line = planned.line
        if not (line.secret and part.skips(line)):
            continue
        typed.append(recorded_secret(planned, plan.secrets.get(line.secret)))
        if line.secret not in plan.secrets:
            unknown.append(line.secret)
        if line.secret not in plan.secrets or not typed[-1].field:
            unplaced.append(line.step.seq)
    return EarlierSecrets(typed, unknown, unplaced)


def _wordless(finding: Finding, stopped: bool) -> Finding:
    x, y, w, h = finding.box
    message = (
        "The step could not be played" if stopped else f"Something at {x},{y} ({w}x{h}) is not as recorded"
    )
    return Finding(finding.axis, finding.box, message, cause=finding.cause, boxes=finding.boxes)
