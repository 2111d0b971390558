"""Add a note or an expected result to a step of a recording, while it is recorded or afterwards.

Without --step it goes to the latest step, or to the whole test if there is none yet. Reports, replays
and exported tests show it. Afterwards, run `uicaliper report` to write the report again.
"""

import argparse
import logging
from pathlib import Path

from uicaliper.cli import exit_codes, options, record_options
from uicaliper.model.errors import BadInput
from uicaliper.model.notes import NO_HEADING

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  uicaliper note my-test "Took ten seconds"
  uicaliper note my-test --step 4 --expected "The total is 1,830"
  uicaliper note my-test --build 2.4.1"""
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that `uicaliper session` writes")
    text = record_options.valid_text
    # With nargs="?", argparse would not take it after a flag.
    parser.add_argument("text", type=text, metavar="[TEXT]", help="the note").required = False
    parser.add_argument("--expected", type=text, metavar="TEXT", help="what the step should lead to")
    parser.add_argument(
        "--step", type=options.whole_number(0), metavar="N", help="as in the report; 0 is the whole test"
    )
    parser.add_argument(
        "--replace", action="store_true", help='replace the earlier text instead of adding; "" removes it'
    )
    record_options.add_heading(parser)


def run(args: argparse.Namespace) -> int:
    from uicaliper.files.recording import RecordingFolder
    from uicaliper.steps.recordings import store_heading, store_note

    files, heading = RecordingFolder(args.folder), record_options.heading_from(args)
    texts = [text for text in (args.text, args.expected) if text is not None]
    has_note = bool(texts) if args.replace else any(text.strip() for text in texts)
    if not has_note and (heading == NO_HEADING or args.step is not None):
        raise BadInput(
            'There is nothing to add. Give TEXT or --expected, or "" with --replace to remove one.'
        )
    files.check_exists()
    if has_note:
        place = store_note(files, args.text, args.expected, step=args.step, replaces=args.replace)
        log.info("Noted for %s.", place)
    store_heading(files, heading)
    if files.report().is_file():
        log.info("To bring the report up to date, run: uicaliper report %s", args.folder)
    return exit_codes.OK
