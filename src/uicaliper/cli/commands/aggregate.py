"""Group a recording's raw events into clicks, drags, text and keys.

Reads record.ndjson on stdin and writes one action to a line. Session, window, system and
screenshot lines are passed on in their place.
"""

import argparse
import sys

import msgspec

from uicaliper.cli import exit_codes
from uicaliper.cli.options import whole_number
from uicaliper.model.actions import Timeouts
from uicaliper.model.events import as_written

_EXAMPLE = "wfth-aggregate < record.ndjson"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"example:\n  {_EXAMPLE}"
    defaults = Timeouts()
    for flag, default, text in (
        ("--text-timeout", defaults.text_ms, "a longer pause ends a burst of typing"),
        ("--click-timeout", defaults.click_ms, "a press held this long is a click that also has `endTs`"),
        ("--dblclick-timeout", defaults.double_click_ms, "a second press sooner than this is a double click"),
    ):
        parser.add_argument(
            flag, type=whole_number(0), default=default, metavar="MS", help=f"{text} (default {default})"
        )


def run(args: argparse.Namespace) -> int:
    from uicaliper.cli.console import stdin_chunks
    from uicaliper.steps.filters import aggregate_stream

    timeouts = Timeouts(
        text_ms=args.text_timeout, click_ms=args.click_timeout, double_click_ms=args.dblclick_timeout
    )
    encoder = msgspec.json.Encoder()
    for batch in aggregate_stream(stdin_chunks(_EXAMPLE), name="stdin", timeouts=timeouts, as_designed=True):
        sys.stdout.buffer.write(encoder.encode_lines([as_written(line) for _, line in batch]))
        sys.stdout.buffer.flush()
    return exit_codes.OK
