"""Play a recording again, and verify the window after each step."""

import os
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Literal, get_args

from msgspec.structs import replace

from uicaliper.desktop import connect
from uicaliper.desktop.app_watch import AppWatch
from uicaliper.desktop.environment import differences, read_environment, scale_at
from uicaliper.desktop.launch import LaunchedApp, windows_before
from uicaliper.model.boxes import as_box
from uicaliper.model.errors import BadInput, UicaliperError
from uicaliper.model.findings import ReplayMode
from uicaliper.model.geometry import Rect
from uicaliper.model.notes import NO_HEADING, Heading, default_heading
from uicaliper.model.settings import STEP_TIMEOUT_S, Config, Rules
from uicaliper.model.window import Window
from uicaliper.replay.accepting import accept
from uicaliper.replay.engine import open_engine
from uicaliper.replay.judge_app import AppJudge
from uicaliper.replay.plan import PlannedStep, plan_replay
from uicaliper.replay.plan_script import WINDOW_MOVE
from uicaliper.replay.results import Replay
from uicaliper.replay.secrets import TypedSecrets
from uicaliper.replay.secrets_unplayed import earlier_secrets
from uicaliper.replay.step_loop import PlayedStep, StepLoop
from uicaliper.replay.step_range import WHOLE, StepRange, check_step, steps_text
from uicaliper.replay.varying_file import Calibration
from uicaliper.verify.check import ConfigSource, load_config, overridden
from uicaliper.verify.controls import quoted

CALIBRATED = "May vary, as `calibrate` found:"
_NOT_CHECKED_LATER = (
    "This has no settled result of its own, and the step that would have checked it did not pass."
)


def replay(
    folder: str | os.PathLike[str],
    window: Window | LaunchedApp,
    *,
    mode: ReplayMode | None = None,
    config: ConfigSource = None,
    timeout_s: float = STEP_TIMEOUT_S,
    from_step: int | None = None,
    until_step: int | None = None,
    fail_fast: bool = False,
    update: bool | Iterable[int] = False,
) -> Replay:
    """Play the recording in `folder` into the window with real input, comparing it after each step.

    The mode is `migration` unless given here or in `config` (by default the nearest `uicaliper.toml`).
    A step that looks wrong, or whose control is missing, is a failed result. Another app's window getting in
    the way raises `InputRefused`. Given what `launch` returned, it always knows how the app exited.

    Steps before `from_step` are not played, so the app must be as they left it. `update` accepts the new look
    of every step that fails, or of the steps with these numbers.
    """
    settings = overridden(load_config(config), mode=mode, modes=get_args(ReplayMode))
    run = Run(folder, settings, StepRange(from_step, until_step), fails_fast=fail_fast, update=update)
    for _ in run.play(window, timeout_s=timeout_s):
        pass
    return run.finish()


class Run:
    """One replay. Making it checks the recording and the choices, so bad input is refused before an app starts."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        config: Config,
        part: StepRange = WHOLE,
        *,
        fails_fast: bool = False,
        update: bool | Iterable[int] = False,
        heading: Heading = NO_HEADING,
    ) -> None:
        plan = plan_replay(folder, part)
        self.plan, self.part, self.fails_fast = Calibration(plan).applied_to(plan), part, fails_fast
        self._config, self._earlier = config, earlier_secrets(self.plan, part)
        self.chosen = [planned for planned in self.plan.steps if part.has(planned.line)]
        self._to_accept = None if update is False else self._checked_for_update(update)
        self.played: list[PlayedStep] = []
        self.trouble: UicaliperError | None = None
        """The error that ended it early, for the reports."""
        self.heading = default_heading(os.environ).updated(heading)
        self.program = ""
        self.screens: list[Rect] = []
        self.environment: dict[str, str] = {}
        self.environment_changes: tuple[str, ...] = ()
        self.began, self.duration_s = datetime.now().astimezone(), 0.0

    def _checked_for_update(self, update: Literal[True] | Iterable[int]) -> list[int]:
        if self.fails_fast:
            raise BadInput("An update cannot end at the first failure. Name the step to stop after instead.")
        if self._earlier.remedy:
            raise BadInput(f"No picture can be accepted, since {self._earlier.risk}. {self._earlier.remedy}")
        chosen = [planned.line.step.seq for planned in self.chosen]
        numbers = chosen if update is True else list(update)
        for number in numbers:
            check_step(number, [planned.line for planned in self.plan.steps], "accept")
            if number not in chosen:
                raise BadInput(
                    f"Step {number} cannot be accepted, since only {steps_text(chosen)} would be played."
                )
        return numbers

    def play(
        self, target: Window | LaunchedApp, *, timeout_s: float, stop: threading.Event | None = None
    ) -> Iterator[PlayedStep]:
        """Reads the environment at once. Then yields each step as soon as its verdict is known."""
        window = target if isinstance(target, Window) else target.window
        self.program, self.environment = window.process, read_environment(window)
        if start := self.plan.start:
            recorded = scale_at(start.rect, start.monitors or ()) | (start.environment or {})
            self.environment_changes = differences(recorded, self.environment)
        return self._kept(self._play(target, timeout_s, stop))

    def outcome(self) -> Replay:
        return Replay(
            steps=tuple(step.result for step in self.played),
            unplayed=len(self.chosen) - len(self.played),
            not_chosen=len(self.plan.steps) - len(self.chosen),
            environment_changes=self.environment_changes,
        )

    def finish(self) -> Replay:
        """The outcome, once the new looks have been accepted if that was asked for."""
        if self._to_accept is None:
            return self.outcome()
        return replace(self.outcome(), update=accept(self.plan, self.played, self._to_accept))

    def _kept(self, steps: Generator[PlayedStep]) -> Iterator[PlayedStep]:
        began = time.perf_counter()
        try:
            with closing(steps):
                for step in map(self._earlier.hidden_in, map(_with_calibration_told, steps)):
                    self.played.append(step)
                    yield step
                    if self.fails_fast and step.result.comparison.verdict == "fail":
                        return
        finally:
            self.duration_s = time.perf_counter() - began

    def _play(
        self, target: Window | LaunchedApp, timeout_s: float, stop: threading.Event | None
    ) -> Generator[PlayedStep]:
        """Ends early with a step that could not be played."""
        plan = self.plan
        window, exit_code = (
            (target, lambda: None) if isinstance(target, Window) else (target.window, target.exit_code)
        )
        with (
            open_engine(
                window,
                timeout_s=timeout_s,
                stop=stop,
                reads_cells=plan.has_cells,
                masks_addresses=True,
                tooltips=plan.has_tooltips,
            ) as engine,
            closing(connect.open_windows()) as windows,
            closing(AppWatch(window, windows, exit_code)) as app,
        ):
            self.screens = [monitor.rect for monitor in windows.monitors()]
            users_own = (
                [w.handle for w, _ in app.at_first] if isinstance(target, Window) else windows_before(target)
            )
            judge = AppJudge(app, engine, plan.secrets.values(), plan.recorded, users_own)
            judge.start()
            with judge.watching():
                loop = StepLoop(plan, engine, judge, TypedSecrets(self._earlier.typed))
                steps = _timed(loop.steps(self.chosen, self._rules_for))
                yield from with_deferred_verdicts(steps, self._unchecked_end())

    def _rules_for(self, planned: PlannedStep) -> Rules:
        rules = self._config.rules_for(planned.name, default_mode="migration")
        regions, line = planned.varying.regions, planned.line
        if rules.criteria.mode == "text" and planned.after and not line.tree_lags:
            # A region would excuse its control's whole text, and in this mode no pixels check the rest of that.
            regions = planned.varying.regions_without_words(line.tree_after, planned.after[0].scene.rect)
        ignore = (*rules.criteria.ignore, *map(as_box, regions))
        return replace(rules, criteria=replace(rules.criteria, ignore=ignore))

    def _unchecked_end(self) -> str:
        """Why steps at the end of the run may be left without the later step that checks them."""
        last = self.chosen[-1].line.step.seq
        checked = (
            p.line.step.seq for p in self.plan.steps if p.line.step.seq > last and not p.line.unchecked
        )
        if (seq := next(checked, None)) is None:
            return _NOT_CHECKED_LATER
        return f"This has no settled result of its own. To check it, play until step {seq}."


def _with_calibration_told(played: PlayedStep) -> PlayedStep:
    varying, result, tree = played.planned.varying, played.result.comparison, played.planned.line.tree_after
    words = [w for w in varying.words if tree and any(w.is_in(node, tree) for node in tree.walk())]
    told = [*dict.fromkeys(quoted(one.text) for one in words)]
    if count := len(varying.regions):
        told.append(f"{count} region{'s' * (count > 1)} of the picture")
    if not told or played.result.stopped:
        return played
    note = f"{CALIBRATED} {', '.join(told)}."
    return played._replace(
        result=replace(played.result, comparison=replace(result, notes=(*result.notes, note)))
    )


def _timed(steps: Iterator[PlayedStep]) -> Iterator[PlayedStep]:
    began = time.perf_counter()
    for played in steps:
        yield played._replace(result=replace(played.result, duration_s=time.perf_counter() - began))
        began = time.perf_counter()


def with_deferred_verdicts(
    steps: Iterator[PlayedStep], at_end: str = _NOT_CHECKED_LATER
) -> Iterator[PlayedStep]:
    """A step that depends on a later one is held back until that one's verdict is known.

    `at_end` is the note for those that are still held when the steps run out.
    """
    waiting: list[PlayedStep] = []
    try:
        for played in steps:
            is_move = played.planned.line.unchecked == WINDOW_MOVE and not played.result.stopped
            if played.depends_on_later or (is_move and waiting):
                waiting.append(played)
                continue
            yield from waiting if played.result.comparison.passed else map(_unchecked, waiting)
            waiting = []
            yield played
    except UicaliperError:
        yield from map(_unchecked, waiting)
        raise
    yield from (_unchecked(played, at_end) for played in waiting)


def _unchecked(played: PlayedStep, why: str = _NOT_CHECKED_LATER) -> PlayedStep:
    if not played.depends_on_later:
        return played
    result = played.result.comparison
    notes = (*(note for note in result.notes if note != played.planned.line.unchecked), why)
    doubted = replace(result, verdict="inconclusive", notes=notes)
    return played._replace(result=replace(played.result, comparison=doubted))
