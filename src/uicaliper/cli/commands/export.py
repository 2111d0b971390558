"""Write a recording as a pytest file that can be read, edited and reviewed.

Each step is a line, followed by assertions for the values that it changed. The last check compares the screen.
Without --launch or a window, the test uses the [app] table of uicaliper.toml. Nothing is started or played.
"""

import argparse
import logging
import sys
from pathlib import Path

from uicaliper.cli import exit_codes, options
from uicaliper.cli.record_options import launch_command

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  uicaliper export new-customer --launch ./customers --out tests/test_new_customer.py
  uicaliper export new-customer"""
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that `uicaliper session` wrote")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="write the test there, and its picture beside it (default: stdout)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace those files even if they differ")
    options.add_target(parser)
    app = parser.add_argument_group("the app that the test starts")
    app.add_argument("--launch", metavar="PATH", help="its program")
    app.add_argument("--launch-args", metavar="ARGS", help="its arguments, quoted as in a shell")


def run(args: argparse.Namespace) -> int:
    from uicaliper.export.write import export
    from uicaliper.files.settings import find_app

    command = launch_command(args)
    window = {
        key: value for key in ("title", "process", "pid", "hwnd") if (value := getattr(args, key)) is not None
    }
    source = export(args.folder, args.out, command, window, overwrite=args.overwrite)
    if not args.out:
        sys.stdout.write(source)
    elif args.out.suffix == ".py" and not (
        args.out.stem.startswith("test_") or args.out.stem.endswith("_test")
    ):
        log.warning("pytest finds a file by itself only if its name starts with test_.")
    if not (command or window or find_app(Path.cwd())):
        log.warning(
            "The test starts the app of the [app] table in uicaliper.toml. Add one, or give --launch."
        )
    return exit_codes.OK
