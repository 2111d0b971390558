"""Play a recording again with real input, and verify the window after each step.

A step that looks wrong is reported and the run goes on; a control that cannot be found stops it.
Exits with 0 if every chosen step passed, 4 if one failed, and 3 if one could not be checked.
Masked text is read from environment variables, which the error message names.
"""

import argparse
import logging
from pathlib import Path

from uicaliper.cli import check_options, exit_codes, options, record_options, replay_options
from uicaliper.cli.check_output import show
from uicaliper.model.errors import BadInput

log = logging.getLogger(__name__)

# The recording's own files, which no output may overwrite. A report in the same folder may be replaced.
_RECORDING_SUFFIXES = (".ndjson", ".json", ".png", ".jpg")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  uicaliper replay tests/new-customer --launch ./customers --html replay.html
  uicaliper replay tests/new-customer --title Customers --until 4
  uicaliper replay tests/new-customer --launch ./customers --update 3,5-7
  UICALIPER_SECRET_PASSWORD=... uicaliper replay tests/sign-in --title "Sign in" --junit replay.xml"""
    replay_options.add_recording(parser).required = False  # a bare --update before it takes it
    steps = parser.add_argument_group("steps")
    steps.add_argument(
        "--from",
        dest="first",
        type=options.whole_number(1),
        metavar="N",
        help="start with step N, in an app that is as the step before left it",
    )
    steps.add_argument(
        "--until", type=options.whole_number(1), metavar="N", help="stop after step N, and leave the app so"
    )
    steps.add_argument("--fail-fast", action="store_true", help="stop after the first step that fails")
    checks = replay_options.add_checks(parser)
    checks.add_argument(
        "--update",
        nargs="?",
        const=True,
        default=False,
        metavar="STEPS",
        help="accept the new look of every step that differs, or only of these, such as 3,5-7",
    )
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print each step's verify object, with its seq")
    output.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML, a test a step")
    output.add_argument("--html", type=Path, metavar="FILE", help="write recorded and replayed side by side")
    check_options.add_overwrite(output)
    record_options.add_heading(parser, from_variables=True)


def run(args: argparse.Namespace) -> int:
    from uicaliper.replay.play_recording import Run
    from uicaliper.replay.reports import opening_lines, step_json, step_text, summary_text, write_reports
    from uicaliper.replay.step_range import StepRange

    folder, update = _folder_and_update(args)
    config = replay_options.config_from(args)
    replay = Run(
        folder,
        config,
        StepRange(args.first, args.until),
        fails_fast=args.fail_fast,
        update=update,
        heading=record_options.heading_from(args),
    )
    recorded = (path for path in Path(folder).rglob("*") if path.suffix.lower() in _RECORDING_SUFFIXES)
    check_options.protect_inputs(args, recorded)
    previous = None
    try:
        with replay_options.playing(args, replay) as steps:
            for line in opening_lines(replay):
                log.warning("%s", line) if args.json else show(line)
            for step in steps:
                show(step_json(step.result, replay) if args.json else step_text(step.result, previous))
                previous = step.result
    finally:
        if replay.played or replay.trouble:
            write_reports(replay, junit=args.junit, html=args.html)
    if not (args.json or update):
        show(summary_text(replay))
    return exit_codes.for_verdict(replay.finish().verdict)


def _folder_and_update(args: argparse.Namespace) -> tuple[str, bool | list[int]]:
    """argparse gives a bare --update the word that follows it, even if that is the folder."""
    from uicaliper.replay.step_range import parse_steps

    if args.folder is not None:
        return args.folder, parse_steps(args.update) if isinstance(args.update, str) else args.update
    if isinstance(args.update, str):
        return args.update, True
    raise BadInput("the following arguments are required: DIR. See `uicaliper replay --help`.")
