"""Replay one recording as a test, with the verdict and the words of `uicaliper replay`."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

import pytest

from uicaliper.files.settings import read_config
from uicaliper.files.stdout import escape_controls
from uicaliper.model.errors import UicaliperError
from uicaliper.model.settings import Config
from uicaliper.pytest_plugin.apps import LaunchApp
from uicaliper.pytest_plugin.places import REPLAY_REPORT
from uicaliper.replay.play_recording import Run
from uicaliper.replay.reports import opening_lines, step_text, summary_text, write_reports
from uicaliper.replay.step_range import steps_text


def replay_as_test(folder: Path, launch_app: LaunchApp) -> None:
    """Anything but a pass fails the test, a replay that could not be checked too."""
    __tracebackhide__ = True
    lines: list[str] = []
    try:
        passed = _replay(folder, launch_app, lines)
    except UicaliperError as error:
        passed = False
        lines.insert(0, escape_controls(str(error)))
    if not passed:
        pytest.fail("\n".join(lines), pytrace=False)


def _replay(folder: Path, launch_app: LaunchApp, lines: list[str]) -> bool:
    """Adds what to say of a failure to `lines`, with the verdict first, since pytest's summary shows one line."""
    settings = launch_app.settings_file
    run = Run(folder, read_config(settings) if settings else Config(), update=launch_app.updating)
    target = launch_app.start(screen=_screen_of(run))
    previous, passed = None, False
    try:
        steps = run.play(target, timeout_s=launch_app.settings.timeout_s)
        lines += opening_lines(run)
        for step in steps:
            lines.append(text := step_text(step.result, previous))
            print(f"{step.result.duration_s:5.1f} s", text.partition("\n")[0])
            previous = step.result
        with _errors_into(lines):
            outcome = run.finish()
        if outcome.update and outcome.update.steps:
            launch_app.on_update(f"{folder / 'accepted'} ({steps_text(outcome.update.steps)})")
        verdict, _, advice = summary_text(run).partition("\n")
        if not outcome.update:
            print(verdict)
        lines[:] = [verdict, *lines, advice.replace("with --update.", "with --uicaliper-update.")]
        passed = outcome.passed
    except UicaliperError as error:
        run.trouble = error
        stopped_at = run.chosen[min(len(run.played), len(run.chosen) - 1)].line.step
        raise type(error)(f"Stopped at step {stopped_at.seq}. {error}") from error
    finally:
        if not passed and (run.played or run.trouble):
            write_reports(run, junit=None, html=(report := launch_app.results.folder / REPLAY_REPORT))
            lines.append(escape_controls(f"Report: {report}"))
    return passed


def _screen_of(run: Run) -> str | None:
    """The size of the monitor that showed most of the window."""
    start = run.plan.start
    if not (start and start.monitors):
        return None
    screen = max(
        (monitor.rect for monitor in start.monitors),
        key=lambda rect: part.area if start.rect and (part := rect.intersection(start.rect)) else 0,
    )
    return f"{screen.w}x{screen.h}"


@contextlib.contextmanager
def _errors_into(lines: list[str]) -> Iterator[None]:
    """Why an update was refused is only logged."""
    handler, log = logging.Handler(logging.ERROR), logging.getLogger("uicaliper")
    handler.emit = lambda record: lines.append(record.getMessage())  # type: ignore[method-assign]
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
