"""The flags that `replay` and `calibrate` share, and how both get from those to a playing recording."""

import argparse
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

from uicaliper.cli import options
from uicaliper.cli.record_options import add_launch, launch_or_find
from uicaliper.cli.signals import stop_requests
from uicaliper.model.errors import UicaliperError
from uicaliper.model.findings import DEFAULT_TOLERANCE_PX, ReplayMode
from uicaliper.model.settings import STEP_TIMEOUT_S, Config
from uicaliper.verify.check import load_config, overridden

if TYPE_CHECKING:
    from uicaliper.replay.play_recording import Run
    from uicaliper.replay.step_loop import PlayedStep


def add_recording(parser: argparse.ArgumentParser) -> argparse.Action:
    """The folder, which is returned, and the app to play it into."""
    folder = parser.add_argument("folder", metavar="DIR", help="a folder that `uicaliper session` wrote")
    options.add_target(parser)
    add_launch(parser)
    return folder


def add_checks(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    checks = parser.add_argument_group("checks")
    checks.add_argument(
        "--mode",
        choices=get_args(ReplayMode),
        help="migration (default): small moves pass; refactor: no pixel may differ; "
        "text: only texts and states count",
    )
    checks.add_argument(
        "--tolerance",
        type=options.whole_number(0),
        metavar="PX",
        help=f"for migration (default {DEFAULT_TOLERANCE_PX})",
    )
    checks.add_argument(
        "--config", metavar="FILE", help="ignored regions and waivers (default: the nearest uicaliper.toml)"
    )
    checks.add_argument(
        "--timeout",
        type=options.seconds,
        default=STEP_TIMEOUT_S,
        metavar="SECONDS",
        help="for each control and each result (default %(default)g)",
    )
    return checks


def config_from(args: argparse.Namespace) -> Config:
    return overridden(
        load_config(args.config), mode=args.mode, tolerance_px=args.tolerance, modes=get_args(ReplayMode)
    )


@contextlib.contextmanager
def playing(args: argparse.Namespace, run: "Run") -> Iterator[Iterator["PlayedStep"]]:
    """Starts or finds the app, and closes one that it started. An error on the way says at which step it came."""
    from uicaliper.desktop.launch import LaunchedApp, leave_running

    with stop_requests() as stop, contextlib.ExitStack() as launched:
        target = launch_or_find(args, stop, one_process=True)
        if isinstance(target, LaunchedApp):
            launched.enter_context(target)
        try:
            yield run.play(target, timeout_s=args.timeout, stop=stop)
        except UicaliperError as error:
            run.trouble = error
            stopped_at = run.chosen[min(len(run.played), len(run.chosen) - 1)].line.step
            raise type(error)(f"Stopped at step {stopped_at.seq}. {error}") from error
        finally:
            if isinstance(target, LaunchedApp) and not stop.is_set() and _wants_a_look(args, run):
                leave_running(target)
                launched.pop_all()


def _wants_a_look(args: argparse.Namespace, run: "Run") -> bool:
    """Whether the run was told to stop where it did, so that the app can be looked at."""
    has_failed = run.trouble is not None or any(s.result.comparison.verdict == "fail" for s in run.played)
    return getattr(args, "until", None) is not None or (run.fails_fast and has_failed)
