"""Play a recording again, and verify the window after each step."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing

from msgspec.structs import replace

from uicaliper.desktop import connect
from uicaliper.desktop.app_watch import AppWatch
from uicaliper.desktop.launch import LaunchedApp, windows_before
from uicaliper.model.errors import UicaliperError
from uicaliper.model.findings import Mode
from uicaliper.model.settings import STEP_TIMEOUT_S, Config
from uicaliper.model.window import Window
from uicaliper.replay.engine import open_engine
from uicaliper.replay.judge_app import AppJudge
from uicaliper.replay.plan import Plan, plan_replay
from uicaliper.replay.plan_script import WINDOW_MOVE
from uicaliper.replay.results import Replay
from uicaliper.replay.secrets import TypedSecrets
from uicaliper.replay.step_loop import PlayedStep, StepLoop
from uicaliper.verify.check import ConfigSource, load_config, overridden

_NOT_CHECKED_LATER = (
    "This has no settled result of its own, and the step that would have checked it did not pass."
)


def replay(
    folder: str | os.PathLike[str],
    window: Window | LaunchedApp,
    *,
    mode: Mode | None = None,
    config: ConfigSource = None,
    timeout_s: float = STEP_TIMEOUT_S,
) -> Replay:
    """Play the recording in `folder` into the window with real input, comparing it after each step.

    The mode is `migration` unless given here or in `config` (by default the nearest `uicaliper.toml`).
    A step that looks wrong, or whose control is missing, is a failed result. Another app's window getting in
    the way raises `InputRefused`. Given what `launch` returned, it always knows how the app exited.
    """
    plan, settings = plan_replay(folder), overridden(load_config(config), mode=mode)
    steps = tuple(played.result for played in play(plan, window, settings, timeout_s=timeout_s))
    return Replay(steps=steps, unplayed=len(plan.steps) - len(steps))


def play(
    plan: Plan,
    target: Window | LaunchedApp,
    config: Config,
    *,
    timeout_s: float,
    stop: threading.Event | None = None,
) -> Iterator[PlayedStep]:
    """Yields each step as soon as its verdict is known, and ends early with one that could not be played."""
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
        users_own = (
            [w.handle for w, _ in app.at_first] if isinstance(target, Window) else windows_before(target)
        )
        judge = AppJudge(app, engine, plan.secrets.values(), plan.recorded, users_own)
        judge.start()
        with judge.watching():
            loop = StepLoop(plan, engine, judge, TypedSecrets())
            yield from with_deferred_verdicts(
                loop.steps(
                    plan.steps, lambda planned: config.rules_for(planned.name, default_mode="migration")
                )
            )


def with_deferred_verdicts(steps: Iterator[PlayedStep]) -> Iterator[PlayedStep]:
    """A step that depends on a later one is held back until that one's verdict is known."""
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
    yield from map(_unchecked, waiting)


def _unchecked(played: PlayedStep) -> PlayedStep:
    if not played.depends_on_later:
        return played
    result = played.result.comparison
    notes = (*(note for note in result.notes if note != played.planned.line.unchecked), _NOT_CHECKED_LATER)
    doubted = replace(result, verdict="inconclusive", notes=notes)
    return played._replace(result=replace(played.result, comparison=doubted))
