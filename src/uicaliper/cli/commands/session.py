"""Record a manual test, and write its steps and a report when you press Ctrl+C.

The folder gets record.ndjson, uia.ndjson, screenshots/, session.ndjson and report.html.
SIGTERM or the window closing end the recording too. Prints the report's path.
Meanwhile, type `note TEXT` or `expect TEXT` here to add to the latest step, or use `uicaliper note`.
"""

import argparse
import logging
import os
import threading
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from uicaliper.cli import exit_codes, options, record_options
from uicaliper.cli.record_options import add_launch, launch_or_find
from uicaliper.cli.signals import stop_requests
from uicaliper.model.capture_options import LEVEL_BEFORE_AND_AFTER
from uicaliper.model.errors import BadInput, UicaliperError
from uicaliper.model.notes import default_heading
from uicaliper.model.window import Window

if TYPE_CHECKING:
    from uicaliper.desktop.launch import LaunchedApp

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  uicaliper session --process mousepad"
    options.add_target(parser)
    add_launch(parser)
    where = parser.add_argument_group("folder")
    where.add_argument("--session-dir", type=Path, metavar="DIR", help="default: ROOT/NAME")
    where.add_argument("--sessions-root", type=Path, metavar="ROOT", help="default: ./sessions")
    where.add_argument("--session-name", metavar="NAME", help="default: rec-YYYYMMDD-HHMMSS")
    where.add_argument("--overwrite", action="store_true", help="replace a recording that is already there")
    record_options.add_heading(parser, from_variables=True)
    record_options.add_input(parser)
    shots = parser.add_argument_group("screenshots")
    record_options.add_shots(shots, level=LEVEL_BEFORE_AND_AFTER, quality="high")
    shots.add_argument("--no-capture", dest="capture_level", action="store_const", const=0, help="take none")
    steps = parser.add_argument_group("steps")
    steps.add_argument(
        "--correlate-window",
        type=options.whole_number(0),
        metavar="MS",
        help="how long after an action a change counts as its effect (default: until the next action)",
    )
    steps.add_argument(
        "--no-postprocess", action="store_true", help="leave steps and report to `uicaliper report`"
    )


def run(args: argparse.Namespace) -> int:
    with stop_requests() as stop:
        from uicaliper.desktop.connect import check_can_record
        from uicaliper.files.recording import RecordingFolder, new_dated_folder
        from uicaliper.steps.recordings import write_report
        from uicaliper.steps.stored import read_steps

        if args.session_dir and (args.sessions_root or args.session_name):
            raise BadInput(
                "--session-dir names the whole folder. Leave out --sessions-root and --session-name."
            )
        root: Path = args.sessions_root or Path("sessions")
        named = args.session_dir or (root / args.session_name if args.session_name else None)
        if named and not args.overwrite:
            RecordingFolder(named).check_unused()  # before an app is started for nothing
        target = launch_or_find(args, stop)
        check_can_record(target if isinstance(target, Window) else target.window)  # before a folder is made
        files = RecordingFolder(named or new_dated_folder(root, datetime.now()))
        masked = _record(args, target, files.path, stop)
        if args.no_postprocess:
            print(files.path)
        else:
            log.info("Stopped. Writing the steps and the report.")
            read_steps(files, window_ms=args.correlate_window, masked=masked).store(files)
            print(write_report(files.path))
    return exit_codes.OK


def _record(
    args: argparse.Namespace, target: "Window | LaunchedApp", folder: Path, stop: threading.Event
) -> frozenset[str]:
    """Returns the texts that were masked."""
    from uicaliper.cli.progress import StatusLine
    from uicaliper.cli.terminal_notes import taking_notes
    from uicaliper.files.recording import RecordingFolder
    from uicaliper.record.recorder import masked_texts
    from uicaliper.record.session_folder import record_session

    status, was_live = StatusLine(), False
    try:
        with record_session(
            target,
            folder,
            capture=replace(record_options.shots_from(args, str(folder)), wait_for_rest=True),
            only=args.filter,
            mouse_moves=not args.no_mousemove,
            mask_text=args.mask_text,
            keep_text=args.keep_text,
            overwrite=args.overwrite,
            heading=default_heading(os.environ).updated(record_options.heading_from(args)),
            on_event=status.note,
        ) as recording:
            was_live = True
            log.info("Recording into %s. Press Ctrl+C to stop.", folder)
            with taking_notes(RecordingFolder(folder), status.prompt_again) as is_taking:
                status.show_until(stop, lambda: recording.ended, is_prompt=is_taking)
    except UicaliperError:
        if was_live:
            log.warning("What was recorded is intact. To read it, run: uicaliper report %s", folder)
        raise
    return frozenset[str]().union(*masked_texts(recording, float("-inf")))
