"""Join the results of `verify --shard I/N --json` into those of the whole run.

Exits as `verify` would have, or with 3 if a shard is missing or was cut short.
"""

import argparse
import contextlib
import logging
from collections.abc import Mapping
from pathlib import Path

from uicaliper.cli import check_options, check_output
from uicaliper.files import git_batch
from uicaliper.model.errors import BadInput
from uicaliper.verify.screen_folders import Place, images_at, place_of

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  uicaliper merge shard-*.ndjson --junit junit.xml --html report.html"
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="what each shard printed")
    check_options.add_reports(parser)
    group = parser.add_argument_group("pictures for --html")
    for side in ("before", "after"):
        group.add_argument(f"--{side}", metavar="DIR", help="if it is not where the shards had it")


@git_batch.sharing_one_git()
def run(args: argparse.Namespace) -> int:
    from uicaliper.verify.shards import merge

    results, summary = merge(args.files)
    before, after = place_of(args.before or summary.before), place_of(args.after or summary.after)
    old, new = (_images(before, after), _images(after, before)) if args.html else ({}, {})
    check_options.protect_inputs(args, [*args.files, *old.values(), *new.values()])
    for result in results if args.json else ():
        check_output.show(result)
    return check_output.finish_run(args, results, summary, lambda name: (old.get(name), new.get(name), None))


def _images(folder: Place, other: Place) -> Mapping[str, Place]:
    with contextlib.suppress(BadInput):
        return images_at(folder, but=other)
    log.warning("There is no folder %s, so the report lacks its pictures. See --before and --after.", folder)
    return {}
