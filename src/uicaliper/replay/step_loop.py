"""Play one step after another, and put each one's result together from what the judges say."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.motion import track_of
from uicaliper.desktop.tree.secrets import without_typed_text
from uicaliper.files.shots import encode
from uicaliper.model.capture_options import ImageOptions
from uicaliper.model.errors import WindowGone, WindowMinimised
from uicaliper.model.events import to_ms
from uicaliper.model.findings import Comparison, Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.ports import InputRefused
from uicaliper.model.settings import Rules
from uicaliper.replay.actions import perform_recorded
from uicaliper.replay.clocks.in_pixels import caption_as_now
from uicaliper.replay.clocks.in_trees import line_as_now
from uicaliper.replay.clocks.log import ClockLog
from uicaliper.replay.engine import Engine
from uicaliper.replay.judge_app import AppJudge
from uicaliper.replay.judge_app_rules import Remarks, joined
from uicaliper.replay.judge_motion import LiveMotion
from uicaliper.replay.judge_passing import PassingStates
from uicaliper.replay.judge_picture import Leeway, shot_in_rgb
from uicaliper.replay.judge_repeats import KnownFaults
from uicaliper.replay.judge_step import StepJudge
from uicaliper.replay.judge_wait import LEAST_PATIENCE_S, ResultWait
from uicaliper.replay.plan import Plan, PlannedStep
from uicaliper.replay.plan_script import WINDOW_MOVE
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.results import ControlNotFound, FoundBy, StepResult, StepSnapshot, WindowState
from uicaliper.replay.secrets import TypedSecrets, covered, in_rgb, scrubbed, to_cover
from uicaliper.replay.secrets_in_pixels import RepeatedSecrets
from uicaliper.steps.tree_diff import diff_trees


class PlayedStep(NamedTuple):
    """A step's result, with what the reports and `--update` need besides."""

    result: StepResult
    planned: PlannedStep
    snapshot: StepSnapshot | None
    """None if the window was gone or minimised."""
    can_be_accepted: bool = True
    """False if it failed for something other than how the window looks, such as a missing control."""
    recorded: ShotWithScene | None = None
    """The shot that it was judged by."""
    recorded_secrets: Sequence[Rect] = ()
    """Where that shot may show a secret."""
    inherited: tuple[Finding, ...] = ()
    """What it shows that earlier steps have failed for. These are not among its own findings."""
    inherited_from: tuple[int, ...] = ()
    """The numbers of those steps."""

    @property
    def depends_on_later(self) -> bool:
        """It has no result of its own, and passes only if the next step that has one does."""
        line = self.planned.line
        is_hurried = line.unchecked not in (None, WINDOW_MOVE) and not line.is_never_checked
        return is_hurried and self.result.comparison.verdict != "fail"


class StepLoop:
    """Plays each step in turn, and puts its result together from what the judges say."""

    def __init__(self, plan: Plan, engine: Engine, app: AppJudge, secrets: TypedSecrets) -> None:
        self._plan, self._engine, self._app, self._secrets = plan, engine, app, secrets
        self._known, self._repeated = KnownFaults(), RepeatedSecrets()
        start = plan.start
        began_at = to_ms(start.ts if start else plan.steps[0].line.step.ts)
        self._clocks = ClockLog(began_at, start.utc_offset if start else None)
        self._is_minimised = False
        engine.park_pointer()
        self._state = engine.look()

    def steps(
        self, chosen: Iterable[PlannedStep], rules_for: Callable[[PlannedStep], Rules]
    ) -> Iterator[PlayedStep]:
        """`chosen` are steps of the plan that follow each other, and need not be its first or its last."""
        for planned in chosen:
            rules = rules_for(planned)
            self._clocks.begin_step(planned.line)
            self._engine.show_frames_to(None)
            moving = [track_of(box, self._state.frame.rect) for box in planned.moving]
            with self._engine.ignoring([*(Rect(*box) for box in rules.criteria.ignore), *moving]):
                played = self._step(planned, rules)
            yield played
            if played.result.stopped:
                return

    def _step(self, planned: PlannedStep, rules: Rules) -> PlayedStep:
        plan, app, line, before = self._plan, self._app, planned.line, self._state
        leeway = Leeway(LiveMotion(), self._known, lambda: self._clocks.clocks(planned.timeline))
        judge = StepJudge(planned, rules, before, self._secrets, leeway)
        passing = PassingStates(before, plan.recorded, plan.secrets.values(), self._engine.ignored)
        wait = ResultWait(
            planned,
            before,
            engine=self._engine,
            judge=judge,
            app=app,
            passing=passing,
            leeway=leeway,
        )
        is_last = planned is plan.steps[-1]
        found_by: FoundBy | None = None
        is_shown, was_played, newer = True, False, None
        try:
            if is_last:
                app.begin_last_step()
            found_by, was_played = self._send(planned, rules, before), True
            result = wait.result(may_close=is_last and plan.closes_window)
            if not plan.secrets:
                result = judge.with_quotes(result, wait.judged_by, wait.state)
            if result.passed and planned.after and not (line.unchecked or planned.covered):
                self._compare_secret(planned, rules, before, wait.state, leeway)
            windows = wait.other_windows(is_last=is_last)
            if line.unchecked and windows.faults:
                result = judge.without_shots("fail")
            result = _with_remarks(windows, result, before)
            stopped = bool(windows.faults) and not is_last and self._is_blocked()
            if windows.faults and not stopped:  # a window that stays open is one fault
                result = judge.own_faults(result, judge.pictures(wait.judged_by, wait.state))
        except ControlNotFound as missing:
            result, stopped, newer = (
                judge.without_shots("fail", fault=str(missing)),
                True,
                self._engine.look(),
            )
        except InputRefused:
            windows = app.windows(planned.windows._replace(required=()), patience_s=0)
            if not windows.faults:  # the window in the way is another app's, which is no fault of this one
                raise
            result, stopped = _with_remarks(windows, judge.without_shots("fail"), before), True
        except (WindowGone, WindowMinimised) as absence:
            result = self._judge_absence(planned, judge, absence, was_played=was_played)
            is_shown, stopped = False, result.verdict == "fail"
        self._state = newer or wait.state
        self._known.add(line.step.seq, result.findings, judge.pictures(wait.judged_by, wait.state))
        repeats = judge.repeats_in(result)

        gone = app.gone_windows()
        result = _with_remarks(
            joined(Remarks(doubts=planned.doubts, notes=planned.notes), gone), result, before
        )
        result = replace(result, notes=(*result.notes, *wait.passing_notes()))
        step = StepResult(
            seq=line.step.seq,
            description=line.step.description,
            comparison=scrubbed(result, plan.secrets.values()),
            found_by=found_by,
            stopped=stopped,
        )
        secrets, recorded = self._secrets.as_of(self._state), wait.judged_by
        repeated = self._repeated.boxes(before, self._state, [secret.text for secret in secrets])
        return PlayedStep(
            step,
            planned,
            self._snapshot(before, self._state, repeated) if is_shown else None,
            can_be_accepted=not (stopped or line.closes or gone.faults),
            recorded=recorded,
            recorded_secrets=[*to_cover(secrets, shot_in_rgb(recorded)), *repeated]
            if secrets and recorded
            else (),
            inherited=tuple(fault.finding for fault in repeats),
            inherited_from=tuple(dict.fromkeys(fault.seq for fault in repeats)),
        )

    def _send(self, planned: PlannedStep, rules: Rules, before: WindowState) -> FoundBy | None:
        line = planned.line
        if self._is_minimised:
            self._engine.activate()
            self._is_minimised = False
        if not line.plays:
            return None
        secret = self._plan.secrets[line.secret] if line.secret else None
        self._secrets.before_input(secret, line.step.target, before)
        if line.pointer_before and not self._engine.try_hover(before.on_screen(line.pointer_before)):
            self._engine.park_pointer()
        line = planned.varying.line_as_now(line_as_now(line, before.tree, self._clocks.clocks()), before.tree)
        line = caption_as_now(line, before, self._clocks.clocks())
        line = replace(line, any_look=rules.criteria.mode == "text")
        return perform_recorded(self._engine, line, before, planned.before_pixels, self._plan.secrets)

    def _compare_secret(
        self, planned: PlannedStep, rules: Rules, before: WindowState, after: WindowState, leeway: Leeway
    ) -> None:
        """If the secret just typed looks as recorded, later steps need not leave its field out."""
        if secrets := self._secrets.with_last_compared(after):
            judge = StepJudge(planned, rules, before, secrets, leeway._replace(known=KnownFaults()))
            if judge.by_shots(planned.after, after).passed or (
                (other := self._engine.blink(after)) and judge.by_shots(planned.after, other).passed
            ):
                self._secrets.mark_last_as_recorded()

    def _is_blocked(self) -> bool:
        """Whether another window has the focus, so that the next step cannot be played."""
        try:
            self._engine.check_focus()
        except InputRefused:
            return True
        return False

    def _judge_absence(
        self, planned: PlannedStep, judge: StepJudge, absence: Exception, *, was_played: bool
    ) -> Comparison:
        """For a step during which the window closed or was minimised."""
        app, before = self._app, self._state
        if was_played and planned is self._plan.steps[-1] and self._plan.closes_window:
            end = app.end(planned.windows, self._plan.end)
            notes = () if end.faults else ("The window closed, as recorded.",)
            return _with_remarks(end, judge.without_shots("pass", *notes), before)
        # A step that minimised the recorded window has a before shot and no after shot.
        if isinstance(absence, WindowMinimised) and was_played and not planned.after and planned.before:
            self._is_minimised = True
            windows = app.windows(planned.windows, patience_s=LEAST_PATIENCE_S)
            if not (cause := app.cause_of_closing()):
                passed = judge.without_shots("pass", "The window was minimised, as recorded.")
                return _with_remarks(windows, passed, before)
        else:
            cause = app.cause_of_closing()
        went = "closed" if isinstance(absence, WindowGone) or cause else "was minimised or hidden"
        return judge.without_shots(
            "fail", fault=f"The window {went}, which it did not in the recording.{cause}"
        )

    def _snapshot(self, before: WindowState, after: WindowState, repeated: Sequence[Rect]) -> StepSnapshot:
        """The window as it may be stored: with nothing of a secret in its pixels or its tree."""
        secrets, texts = self._secrets.as_of(after), self._plan.secrets.values()
        in_plain_field = any(not (secret.field and secret.field.node.is_password) for secret in secrets)
        old, new = (
            root and scrubbed(without_typed_text(root, everywhere=in_plain_field), texts)
            for root in (before.tree, after.tree)
        )
        boxes = [*to_cover(secrets, in_rgb(after)), *repeated]
        frame = replace(after.frame, pixels=covered(after.frame.pixels, boxes)) if boxes else after.frame
        return StepSnapshot(
            png=encode(frame, ImageOptions(quality="high")).data,
            rect=frame.rect,
            tree=new,
            change=diff_trees(old, new) if old and new else None,
            covered=tuple(boxes),
            windows=self._app.shown,
            timeline=self._clocks.timeline(),
        )


def _with_remarks(remarks: Remarks, result: Comparison, state: WindowState) -> Comparison:
    """The result with what was found about the app or the recording as a whole."""
    whole = (0, 0, state.frame.rect.w, state.frame.rect.h)
    findings = (*(Finding("content", whole, fault) for fault in remarks.faults), *result.findings)
    return replace(
        result,
        verdict="fail" if findings else "inconclusive" if remarks.doubts else result.verdict,
        findings=findings,
        notes=(*remarks.notes, *result.notes, *remarks.doubts),
    )
