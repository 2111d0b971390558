"""Flags and value types that several commands share."""

import argparse
import contextlib
import sys
from collections.abc import Callable

from uicaliper.model.change_event import SENSITIVITIES
from uicaliper.model.errors import BadInput
from uicaliper.model.settings import BACKENDS
from uicaliper.model.window import Target


def add_target(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("target window")
    group.add_argument("--process", metavar="NAME", help="part of the program's name, in any case")
    group.add_argument("--title", metavar="TEXT", help="part of the window's title")
    group.add_argument("--pid", type=whole_number(1), metavar="N", help="process id")
    group.add_argument(
        "--hwnd", type=_handle, metavar="HEX", help="window handle, as `inspect list` prints it"
    )


def has_target(args: argparse.Namespace) -> bool:
    return bool(args.process or args.title) or args.pid is not None or args.hwnd is not None


def target_from(args: argparse.Namespace) -> Target:
    if not has_target(args):
        raise BadInput(
            "Name a window with --process, --title, --pid or --hwnd. `uicaliper inspect list` shows them."
        )
    return Target(process=args.process, title=args.title, pid=args.pid, hwnd=args.hwnd)


def whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return parse


def seconds(text: str) -> float:
    return _number_up_to(sys.float_info.max, text, f"{text!r} is not a number of seconds, 0 or more")


def ratio(text: str) -> float:
    return _number_up_to(1, text, f"{text!r} is not a number from 0 to 1")


def percent_as_ratio(text: str) -> float:
    return _number_up_to(100, text.removesuffix("%"), f"{text!r} is not a percentage from 0 to 100") / 100


def _number_up_to(most: float, text: str, complaint: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (number := float(text)) <= most:
            return number
    raise argparse.ArgumentTypeError(complaint)


def _handle(text: str) -> int:
    try:
        handle = int(text, 16)
    except ValueError:
        handle = -1
    if handle < 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a hexadecimal handle such as 0x00A00003")
    return handle


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        type=str.casefold,
        choices=BACKENDS,
        default="auto",
        help="where the tree comes from; flaui and swa mean uia, or auto on Linux (default auto)",
    )


def add_sensitivity(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--sensitivity",
        type=str.capitalize,
        choices=SENSITIVITIES,
        default=default,
        help=f"any real change, or 1%%, 5%% or 15%% of a 16x16 grid (default {default})",
    )
