"""Give each action its control, its pictures and its effects.

Reads the output of wfth-aggregate on stdin and writes session.ndjson: one step to a line, then
two summary lines.
"""

import argparse
from pathlib import Path

from uicaliper.cli import exit_codes
from uicaliper.cli.options import ratio, whole_number
from uicaliper.model.events import as_written
from uicaliper.model.steps import WINDOW_MS, Correlation

_EXAMPLE = "wfth-aggregate < record.ndjson | wfth-correlate --uia uia.ndjson --screenshots screenshots"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"example:\n  {_EXAMPLE}"
    defaults = Correlation()
    parser.add_argument("--uia", type=Path, metavar="FILE", help="the trees that `inspect watch` wrote")
    parser.add_argument(
        "--screenshots", type=Path, metavar="DIR", help="where to look for the pictures first"
    )
    parser.add_argument("--app-log", type=Path, metavar="FILE", help="the app's own log, as NDJSON with `ts`")
    parser.add_argument(
        "--window",
        type=whole_number(0),
        default=WINDOW_MS,
        metavar="MS",
        help="how long after an action a change counts as its effect (default %(default)s)",
    )
    parser.add_argument(
        "--include-noise", action="store_true", help="keep the actions that are classed as noise"
    )
    parser.add_argument(
        "--noise-threshold",
        type=ratio,
        default=defaults.noise_threshold,
        metavar="0..1",
        help="the confidence from which an action is noise (default %(default)s)",
    )
    parser.add_argument(
        "--explain", action="store_true", help="say in `_explain` why a step got its evidence"
    )


def run(args: argparse.Namespace) -> int:
    from uicaliper.cli.console import stdin_chunks
    from uicaliper.files.ndjson import LineWriter
    from uicaliper.steps.filters import correlate_stream

    options = Correlation(
        window_ms=args.window,
        include_noise=args.include_noise,
        noise_threshold=args.noise_threshold,
        explain=args.explain,
    )
    lines = correlate_stream(
        stdin_chunks(_EXAMPLE),
        name="stdin",
        uia=args.uia,
        app_log=args.app_log,
        screenshots=args.screenshots,
        options=options,
    )
    with LineWriter() as out:
        for line in lines:
            out.write(as_written(line))
    return exit_codes.OK
