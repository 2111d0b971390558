"""Write a recording as a document that can be sent: HTML, Markdown or Excel.

If the recorder was killed, the steps are first rebuilt from what it had written.
Prints the report's path.
"""

import argparse
from pathlib import Path

from uicaliper.cli import exit_codes, record_options
from uicaliper.steps.reports import DEFAULT_FORMAT, FORMATS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  uicaliper report sessions/rec-20260501-090000 --format xlsx"
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder with record.ndjson")
    parser.add_argument(
        "--format", choices=FORMATS, help=f"default: by the ending of --out, else {DEFAULT_FORMAT}"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: report.FORMAT in DIR")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace that file even if it was edited, or is no report"
    )
    parser.add_argument(
        "--include-noise", action="store_true", help="keep the actions that are classed as noise"
    )
    record_options.add_heading(parser)


def run(args: argparse.Namespace) -> int:
    from uicaliper.files.whole_file import is_stream
    from uicaliper.steps.recordings import write_report

    path = write_report(
        args.folder,
        format=args.format,
        out=args.out,
        include_noise=args.include_noise,
        overwrite=args.overwrite,
        tester=args.tester,
        build=args.build,
        test_id=args.test_id,
    )
    if not is_stream(path):  # on /dev/stdout, the path would end up in the document
        print(path)
    return exit_codes.OK
