"""Compare the whole window with a kept picture, by the judges of a replayed step."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from uicaliper.app.base import AppBase
from uicaliper.app.screen_file import (
    ExpectedScreen,
    last_pictured,
    new_allowances,
    read_screen,
    screen_after,
    screen_png,
)
from uicaliper.desktop.change import changed_box_outside
from uicaliper.desktop.environment import differences, read_environment
from uicaliper.desktop.motion import track_of
from uicaliper.desktop.tree.addresses import with_masked_addresses
from uicaliper.desktop.tree.secrets import without_typed_text
from uicaliper.files.settings import find_config
from uicaliper.files.whole_file import write_whole
from uicaliper.model.boxes import as_box
from uicaliper.model.errors import BadInput, Unavailable
from uicaliper.model.findings import Comparison, ReplayMode
from uicaliper.model.frame import LACKS_POP_UPS
from uicaliper.model.geometry import Rect
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Rules
from uicaliper.model.steps import Step
from uicaliper.replay.clocks.log import timeline_since
from uicaliper.replay.clocks.rule import Clocks
from uicaliper.replay.judge_app_rules import EverShown, ExpectedWindows
from uicaliper.replay.judge_motion import LiveMotion, RecordedUnrest
from uicaliper.replay.judge_passing import PassingStates
from uicaliper.replay.judge_picture import Leeway
from uicaliper.replay.judge_repeats import KnownFaults
from uicaliper.replay.judge_step import StepJudge
from uicaliper.replay.judge_wait import LEAST_PATIENCE_S, ResultWait
from uicaliper.replay.plan import PlannedStep, read_plan
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.results import WindowState
from uicaliper.replay.secrets import TypedSecrets, covered, scrubbed
from uicaliper.replay.varying import Varying
from uicaliper.replay.varying_file import Calibration
from uicaliper.verify.check import load_config, overridden
from uicaliper.verify.reports.text import check_text

_UPDATE = "If the new look is right, run pytest with --uicaliper-update."
_UPDATE_RECORDING = "If the new look is right, accept it with `uicaliper replay --update`."


class ScreenCheck:
    def __init__(self, app: AppBase, picture: str | os.PathLike[str]) -> None:
        self._app, self._engine, self._path = app, app._engine, Path(picture)
        self._is_recording = self._path.is_dir()

    def run(
        self, *, mode: ReplayMode | None, tolerance_px: int | None, ignore: Iterable[Sequence[int]]
    ) -> None:
        path, may_write = self._path, self._app._is_updating and not self._is_recording
        if not path.exists():
            if may_write:
                return self._write(self._engine.look(), None)
            raise AssertionError(
                f"There is no picture {path} yet. To keep this one, run pytest with --uicaliper-update."
            )
        config = load_config(find_config(path.resolve().parent, outside_recordings=True) or False)
        config = overridden(
            config, mode=mode, tolerance_px=tolerance_px, ignore=ignore, modes=get_args(ReplayMode)
        )
        expected = self._expected()
        result, state, faults = self._compare(expected, config.rules_for(path.name, default_mode="migration"))
        if result.passed and not faults:
            return None
        if may_write:
            return self._write(state, expected)
        changes = differences(expected.allowances.environment, read_environment(self._app.window))
        lines = [*faults, *[check_text(result)] * (not result.passed), *changes, f"Expected: {path}"]
        kind = Unavailable if result.verdict == "inconclusive" and not faults else AssertionError
        raise kind("\n".join([*lines, _UPDATE_RECORDING if self._is_recording else _UPDATE]))

    def _expected(self) -> ExpectedScreen:
        if not self._is_recording:
            return read_screen(self._path)
        plan = read_plan(self._path)
        if (last := last_pictured(plan := Calibration(plan).applied_to(plan))) is None:
            raise BadInput(
                f"{self._path} has no picture of a step's result. Record it with `uicaliper session`."
            )
        return screen_after(plan, last)

    def _compare(
        self, expected: ExpectedScreen, rules: Rules
    ) -> tuple[Comparison, WindowState, Sequence[str]]:
        """The result, the state that it is about, and what is wrong with the app's other windows."""
        app, engine, allowed = self._app, self._engine, expected.allowances
        planned, before = _as_step(expected, self._path.name, engine.timeout_s), engine.look()
        ignore = (*rules.criteria.ignore, *map(as_box, allowed.varying))
        rules = replace(rules, criteria=replace(rules.criteria, ignore=ignore))
        then = allowed.timeline
        clocks = (lambda: Clocks(then, timeline_since(app._began_s))) if then else None
        leeway = Leeway(LiveMotion(), KnownFaults(), clocks)
        judge = StepJudge(planned, rules, before, TypedSecrets(app._secrets), leeway)
        passing = PassingStates(before, EverShown(), app._secret_texts)
        wait = ResultWait(
            planned, before, engine=engine, judge=judge, app=app._judge, passing=passing, leeway=leeway
        )
        moving = [track_of(box, before.frame.rect) for box in allowed.moving]
        try:
            with engine.ignoring([*(Rect(*box) for box in ignore), *moving]):
                result = judge.with_quotes(wait.result(may_close=False), wait.judged_by, wait.state)
        finally:
            engine.show_frames_to(None)
        windows = app._judge.windows(planned.windows, patience_s=LEAST_PATIENCE_S, is_last=False)
        return result, wait.state, windows.faults

    def _write(self, state: WindowState, earlier: ExpectedScreen | None) -> None:
        """What moved or varied in the earlier picture is allowed for in the new one."""
        if state.frame.lacks_pop_ups:
            raise Unavailable(LACKS_POP_UPS)
        app, kept = self._app, earlier.allowances if earlier else new_allowances()
        other = self._engine.blink(state)
        caret = other and changed_box_outside(state.frame, other.frame, ())
        hidden = app._secret_boxes(state)
        tree = state.tree and without_typed_text(with_masked_addresses(state.tree), everywhere=bool(hidden))
        allowances = replace(
            kept,
            caret=caret,
            tooltips=tuple(
                box.moved(-state.frame.rect.x, -state.frame.rect.y) for box in state.frame.tooltips
            ),
            settling=(),
            covered=tuple(hidden),
            windows=app._judge.poll(),
            timeline=timeline_since(app._began_s),
            environment=read_environment(app.window),
        )
        scene = Scene(rect=state.frame.rect, tree=scrubbed(tree, app._secret_texts))
        write_whole(self._path, screen_png(covered(state.frame.rgb, hidden), scene, allowances))
        app.updated.append(self._path)


def _as_step(expected: ExpectedScreen, name: str, timeout_s: float) -> PlannedStep:
    """A step that sends nothing, and has the picture as its result."""
    shot, allowed = expected
    unrest = RecordedUnrest(allowed.tooltips, allowed.caret, allowed.moving, allowed.settling)
    line = ScriptLine(
        step=Step(seq=1, ts="", type="Transition"),
        pointer_after=allowed.pointer,
        pause_s=timeout_s,
        tree_after=shot.scene.tree,
    )
    return PlannedStep(
        line,
        name,
        before=[],
        after=[shot._replace(unrest=unrest)],
        change=None,
        late_change=None,
        windows=ExpectedWindows(allowed.windows or (), is_known=allowed.windows is not None),
        covered=allowed.covered,
        varying=Varying(allowed.varying, allowed.varying_words),
    )
