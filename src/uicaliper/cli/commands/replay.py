"""Play a recording again with real input, and verify the window after each step.

A step that looks wrong is reported and the run goes on; a control that cannot be found stops it.
Exits with 0 if every step passed, 4 if one failed, and 3 if one could not be checked.
Masked text is read from environment variables, which the error message names.
"""

import argparse
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from uicaliper.cli import check_options, exit_codes, options
from uicaliper.cli.check_output import show
from uicaliper.cli.record_options import add_launch, launch_or_find
from uicaliper.cli.signals import stop_requests
from uicaliper.model.errors import UicaliperError
from uicaliper.model.findings import DEFAULT_TOLERANCE_PX, Mode
from uicaliper.model.settings import STEP_TIMEOUT_S

if TYPE_CHECKING:
    from uicaliper.replay.step_loop import PlayedStep

log = logging.getLogger(__name__)

# The recording's own files, which no output may overwrite. A report in the same folder may be replaced.
_RECORDING_SUFFIXES = (".ndjson", ".json", ".png", ".jpg")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  uicaliper replay tests/new-customer --launch ./customers --html replay.html
  UICALIPER_SECRET_PASSWORD=... uicaliper replay tests/sign-in --title "Sign in" --junit replay.xml"""
    parser.add_argument("folder", metavar="DIR", help="a folder that `uicaliper session` wrote")
    options.add_target(parser)
    add_launch(parser)
    checks = parser.add_argument_group("checks")
    checks.add_argument(
        "--mode",
        choices=get_args(Mode),
        help="migration (default): small moves pass; refactor: no pixel may differ",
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
        type=float,
        default=STEP_TIMEOUT_S,
        metavar="SECONDS",
        help="for each control and each result (default %(default)g)",
    )
    checks.add_argument(
        "--update", action="store_true", help="accept the new look of every step that differs"
    )
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print each step's verify object, with its seq")
    output.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML, a test a step")
    output.add_argument("--html", type=Path, metavar="FILE", help="write recorded and replayed side by side")
    check_options.add_overwrite(output)


def run(args: argparse.Namespace) -> int:
    from uicaliper.replay.plan import plan_replay
    from uicaliper.replay.play_recording import play
    from uicaliper.replay.reports import accept, step_json, step_text, summary_text, write_reports
    from uicaliper.replay.results import Replay
    from uicaliper.verify.check import load_config, overridden

    plan = plan_replay(args.folder)
    config = overridden(load_config(args.config), mode=args.mode, tolerance_px=args.tolerance)
    recorded = (path for path in Path(args.folder).rglob("*") if path.suffix.lower() in _RECORDING_SUFFIXES)
    check_options.protect_inputs(args, recorded)
    for name in plan.secrets:
        del os.environ[name]  # or a launched app would inherit it
    played: list[PlayedStep] = []
    trouble = None
    with stop_requests() as stop:
        target = launch_or_find(args, stop, one_process=True)
        try:
            for step in play(plan, target, config, timeout_s=args.timeout, stop=stop):
                show(
                    step_json(step.result)
                    if args.json
                    else step_text(step.result, played[-1].result if played else None)
                )
                played.append(step)
        except UicaliperError as error:
            trouble = error
    outcome = Replay(steps=tuple(step.result for step in played), unplayed=len(plan.steps) - len(played))
    write_reports(plan, played, trouble, junit=args.junit, html=args.html)
    if trouble:
        stopped_at = plan.steps[min(len(played), len(plan.steps) - 1)].line.step
        raise type(trouble)(f"Stopped at step {stopped_at.seq}. {trouble}") from trouble
    if args.update:
        return exit_codes.for_verdict(accept(plan, played))
    if not args.json:
        show(summary_text(outcome))
    return exit_codes.for_verdict(outcome.verdict)
