"""Read a recording for replay, and refuse it before the first step if it cannot be played to the end."""

import bisect
import collections
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.tree.cells import has_rows, unfolded
from uicaliper.files.recording import RecordingFolder
from uicaliper.model.errors import BadInput
from uicaliper.model.events import SessionEvent, to_ms
from uicaliper.model.frame import Pixels
from uicaliper.model.geometry import Rect
from uicaliper.model.scene import Scene
from uicaliper.model.steps import StepList, TreeDiff
from uicaliper.replay.files import AcceptedStep, ReplayFiles
from uicaliper.replay.judge_app_rules import (
    ENDED_FROM_OUTSIDE,
    EverShown,
    ExpectedWindows,
    ever_shown_in,
    expected_windows,
)
from uicaliper.replay.judge_motion import RecordedUnrest
from uicaliper.replay.judge_tree import has_values, lasting, without_tooltips
from uicaliper.replay.plan_script import (
    DELETED,
    ScriptLine,
    check_typable,
    with_rest_known,
    write_script,
)
from uicaliper.replay.plan_shots import LastSeen, LateAnswer, OtherLook, ShotPicker, ShotWithScene
from uicaliper.replay.results import RecordedEnd, Timeline
from uicaliper.replay.step_range import WHOLE, StepRange, secrets_for
from uicaliper.replay.varying import Varying
from uicaliper.steps.stored import own_trees, read_steps

_RECORD_AGAIN = "Record it again."
_CUT_SHORT = (
    f"The recording was cut short after this step, so the rest of the test is missing. {_RECORD_AGAIN}"
)
_ENDED_BY_ERROR = (
    f"An error ended the recording after this step, so the rest of the test may be missing. {_RECORD_AGAIN}"
)
_LOST_INPUT = (
    f"The recorder lost input next to this step, so part of the test may be missing. {_RECORD_AGAIN}"
)


class PlannedStep(NamedTuple):
    line: ScriptLine
    name: str
    """The screen's name, for the settings and the reports."""
    before: list[ShotWithScene]
    """The shots to find its control by."""
    after: list[ShotWithScene]
    """A match with any of them passes. A failure is reported against the first."""
    change: TreeDiff | None
    late_change: TreeDiff | None
    """What followed `change`, while the user waited."""
    windows: ExpectedWindows = ExpectedWindows()
    last_seen: LastSeen | None = None
    covered: tuple[Rect, ...] = ()
    """The parts of an accepted snapshot that were painted over."""
    has_values: bool = True
    """The recorded trees have what fields hold."""
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    """Why it cannot pass, however it looks."""
    other_looks: Sequence[OtherLook] = ()
    before_moving_on: OtherLook | None = None
    """The window before the pointer moved on, if that may have caused all that `after` has besides."""
    late_answer: LateAnswer | None = None
    varying: Varying = Varying()
    """What `calibrate` saw vary."""
    timeline: Timeline | None = None
    """Of the replay in which it was accepted."""

    @property
    def moving(self) -> Sequence[Rect]:
        """The parts of its shot that kept changing by themselves."""
        return self.after[0].unrest.moving if self.after else ()

    def before_pixels(self) -> list[tuple[Pixels, Rect]]:
        """Each of `before` whose place on the screen is known, with that place."""
        return [(shot.pixels(), shot.scene.rect) for shot in self.before if shot.scene.rect]


class Plan(NamedTuple):
    name: str
    files: ReplayFiles
    steps: list[PlannedStep]
    secrets: dict[str, str]
    """By environment variable."""
    closes_window: bool
    has_cells: bool
    """The recorded trees hold the rows of tables, so the live ones must too."""
    end: RecordedEnd
    recorded: EverShown
    start: SessionEvent | None = None
    recording: StepList = StepList(steps=())

    @property
    def has_tooltips(self) -> bool:
        """Whether its shots may show tooltips in unknown places, so that the live ones must be drawn too."""
        return not (self.start and self.start.waits_for_rest)


def plan_replay(folder: str | os.PathLike[str], part: StepRange = WHOLE) -> Plan:
    """With the secrets that the part types."""
    plan = read_plan(folder)
    part.check(lines := [planned.line for planned in plan.steps])
    return plan._replace(secrets=secrets_for(lines, part, os.environ, plan.name))


def read_plan(folder: str | os.PathLike[str]) -> Plan:
    """Without secrets, for what only looks at a recording."""
    found, files = read_steps(RecordingFolder(Path(folder)), include_noise=True), ReplayFiles(Path(folder))
    recording = found.recording
    if found.may_have_deleted:
        raise BadInput(
            f"session.ndjson in {os.fspath(folder)} ends before the recording does. To play every step, delete "
            "the file. To leave steps out, run `uicaliper report` on the folder and delete only their lines."
        )
    if not any(step.input for step in recording.steps):
        raise BadInput(
            f"{os.fspath(folder)} holds no action to play. Record a test with `uicaliper session`."
        )
    began_at = to_ms(recording.started_ts or recording.steps[0].ts)
    events, trees = (
        files.events(),
        [(at, unfolded(root)) for at, root in own_trees(files.trees(), began_at=began_at)],
    )
    has_closed = recording.stop_reason == "target_exited" and events.end.exit_code not in ENDED_FROM_OUTSIDE
    ended_at = to_ms(recording.stopped_ts) if recording.stopped_ts else None
    closed_at, stopped_at = (ended_at, None) if has_closed else (None, ended_at)
    lines = write_script(
        recording.steps,
        events.pointer,
        trees,
        holds_ms=events.holds_ms,
        closed_at=closed_at,
        stopped_at=stopped_at,
        deleted_at=[to_ms(step.ts) for step in recording.deleted],
    )
    if events.waits_for_rest:
        reads = files.tree_reads(began_at)
        lines = [with_rest_known(line, events, trees, reads) for line in lines]
    closes_window = has_closed and lines[-1].next_at == math.inf
    accepted, name = files.accepted(), Path(folder).resolve().name
    shots = ShotPicker(files, events, has_trees=bool(trees), ended_at=ended_at)
    windows = expected_windows(lines, events.end.other_windows, events.focus)
    values = not any(line.secret for line in lines) or any(has_values(root) for _, root in trees)
    steps = []
    for index, line in enumerate(lines):
        following = next(
            (then for then in lines[index + 1 : index + 2] if to_ms(then.step.ts) == line.next_at), None
        )
        after, last_seen, other_looks, before_moving_on = shots.after(line, following)
        # Once the pointer has moved on, the tree may have a submenu that it opened on its way.
        change = lasting(line.step.uia_diff) if line.pointer_late else without_tooltips(line.step.uia_diff)
        late_change = lasting(line.step.late_uia_diff)
        if late_change and closes_window and line is lines[-1]:  # an app that is ending removes its controls
            late_change = lasting(replace(late_change, removed=()))
        before = shots.of(line.step, "before") + (shots.of(lines[index - 1].step, "after") if index else [])
        planned = PlannedStep(
            line,
            f"{name}/step-{line.step.seq:03}",
            before,
            after,
            None if line.tree_lags else change,
            late_change,
            windows[index],
            last_seen,
            has_values=values,
            other_looks=other_looks,
            before_moving_on=before_moving_on,
            late_answer=shots.late_answer(line, following),
        )
        new = accepted.get((to_ms(line.step.ts), line.step.type))
        steps.append(_as_accepted(planned, *new) if new else planned)
        check_typable((line.step.input and line.step.input.text) or "")
    has_cells = any(has_rows(root) for _, root in trees)
    accepted_steps = [accepted_step for accepted_step, _ in accepted.values()]
    recorded = ever_shown_in(
        events.end.other_windows,
        [title for _, title in events.focus if title is not None]
        + [t for accepted_step in accepted_steps for t in accepted_step.windows or ()],
        [root for _, root in trees]
        + [accepted_step.tree for accepted_step in accepted_steps if accepted_step.tree],
    )
    steps = _with_gaps_told(steps, recording)
    return Plan(
        name, files, steps, {}, closes_window, has_cells, events.end, recorded, events.start, recording
    )


def _as_accepted(planned: PlannedStep, accepted_step: AcceptedStep, path: Path) -> PlannedStep:
    # What moved in the recording is excused only where it is seen to move again.
    unrest = RecordedUnrest(moving=planned.moving)
    after = [ShotWithScene(path, Scene(rect=accepted_step.rect, tree=accepted_step.tree), unrest=unrest)]
    line = replace(planned.line, unchecked=None, is_never_checked=False, closes=False)
    return planned._replace(
        line=replace(line, tree_after=accepted_step.tree, outlasts_shot=False),
        after=after,
        change=accepted_step.uia_diff,
        late_change=None,
        windows=planned.windows
        if accepted_step.windows is None
        else ExpectedWindows(accepted_step.windows, accepted_step.windows),
        last_seen=LastSeen(after, planned.last_seen.seen_s)
        if planned.last_seen and planned.last_seen.is_final
        else None,
        covered=accepted_step.covered,
        other_looks=(),
        before_moving_on=None,
        late_answer=None,
        timeline=accepted_step.timeline,
    )


def _with_gaps_told(steps: list[PlannedStep], recording: StepList) -> list[PlannedStep]:
    """Report each deleted step and each loss of input with the step after it or, at the end, with the last one."""
    times, last = [to_ms(planned.line.step.ts) for planned in steps], len(steps) - 1
    notes: list[list[str]] = [[] for _ in steps]
    doubts: list[list[str]] = [[] for _ in steps]
    places = collections.Counter(bisect.bisect_left(times, to_ms(step.ts)) for step in recording.deleted)
    for place, count in places.items():
        which = f"{count} step{'s' * (count > 1)} {'after' if place > last else 'before'} this one"
        notes[min(place, last)].append(f"{DELETED}, so neither played nor checked: {which}.")
    for gap in recording.gaps:
        doubts[min(bisect.bisect_left(times, to_ms(gap.ts)), last)] = [_LOST_INPUT]
    if recording.cut_short or recording.stop_reason == "error":
        doubts[last].append(_CUT_SHORT if recording.cut_short else _ENDED_BY_ERROR)
        if not steps[last].after:  # nor can its tree be trusted to show the result
            steps[last] = steps[last]._replace(line=replace(steps[last].line, tree_after=None))
    return [
        planned._replace(notes=tuple(said), doubts=tuple(doubted))
        for planned, said, doubted in zip(steps, notes, doubts, strict=True)
    ]
