"""The flags that start an app, say which input to record and which shots to take, and head a report."""

import argparse
import shlex
import sys
import threading
from typing import TYPE_CHECKING

from uicaliper.cli import options
from uicaliper.model.capture_options import (
    DEFAULT_DELAY_S,
    LEVELS,
    QUALITIES,
    CaptureOptions,
    ImageOptions,
    Quality,
)
from uicaliper.model.errors import BadInput
from uicaliper.model.notes import BUILD_VARIABLE, TESTER_VARIABLE, Heading
from uicaliper.model.window import Window

if TYPE_CHECKING:
    from uicaliper.desktop.launch import LaunchedApp


LEVEL_HELP = (
    "0 none; 1 after each action; 2 before and after; 3 both, even if unchanged (default %(default)s)"
)
QUALITY_HELP = "half-size JPEG, 75%% PNG, full-size PNG, uncompressed PNG (default %(default)s)"


def add_input(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    group.add_argument(
        "--filter", choices=("mouse", "keyboard", "all"), default="all", help="what to record (default all)"
    )
    group.add_argument("--no-mousemove", action="store_true", help="leave out pointer moves, except in drags")
    text = group.add_mutually_exclusive_group()
    text.add_argument("--mask-text", action="store_true", help="hide all typed text, as in a password field")
    text.add_argument(
        "--keep-text",
        action="store_true",
        help="keep all typed text but that of a known password field, even where it might be a secret",
    )


def add_shots(group: argparse._ArgumentGroup, *, level: int, quality: Quality) -> None:
    group.add_argument("--capture-level", type=int, choices=LEVELS, default=level, help=LEVEL_HELP)
    group.add_argument(
        "--capture-quality", type=str.lower, choices=QUALITIES, default=quality, help=QUALITY_HELP
    )
    group.add_argument(
        "--capture-delay",
        type=options.whole_number(0),
        default=round(DEFAULT_DELAY_S * 1000),
        metavar="MS",
        help="wait this long before an after shot (default %(default)s)",
    )
    add_threshold(group)


def add_threshold(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--diff-threshold",
        type=options.percent_as_ratio,
        metavar="PCT",
        help="save only if this share of a thumbnail changed (default: over 2%%, or any real change)",
    )


def shots_from(args: argparse.Namespace, folder: str) -> CaptureOptions:
    return CaptureOptions(
        folder=folder,
        level=args.capture_level,
        delay_s=args.capture_delay / 1000,
        threshold=args.diff_threshold,
        image=ImageOptions(quality=args.capture_quality),
    )


def add_heading(parser: argparse.ArgumentParser, *, from_variables: bool = False) -> None:
    group = parser.add_argument_group("heading of the report")
    for flag, metavar, meaning, variable in (
        ("--tester", "NAME", "who runs the test", TESTER_VARIABLE),
        ("--build", "TEXT", "the version of the app", BUILD_VARIABLE),
        ("--test-id", "ID", "the test case, as your test plan names it", None),
    ):
        default = f" (default: ${variable})" if variable and from_variables else ""
        group.add_argument(flag, type=valid_text, metavar=metavar, help=meaning + default)


def heading_from(args: argparse.Namespace) -> Heading:
    return Heading(tester=args.tester, build=args.build, test_id=args.test_id)


def valid_text(word: str) -> str:
    """An argument may hold bytes that are no text."""
    return word.encode(errors="replace").decode()


def add_launch(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("or start the app")
    group.add_argument("--launch", metavar="PATH", help="run this, and wait 30 s for its window")
    group.add_argument("--launch-args", metavar="ARGS", help="its arguments, quoted as in a shell")


def launch_or_find(
    args: argparse.Namespace, stop: threading.Event, *, one_process: bool = False
) -> "Window | LaunchedApp":
    from uicaliper.desktop.launch import launch_for
    from uicaliper.desktop.windows import resolve

    if not (command := launch_command(args)):
        return resolve(options.target_from(args), one_process=one_process)
    return launch_for(command, options.target_from(args) if options.has_target(args) else None, stop=stop)


def launch_command(args: argparse.Namespace) -> list[str]:
    """Empty without --launch."""
    if args.launch is None:
        if args.launch_args is not None:
            raise BadInput("--launch-args needs --launch.")
        return []
    if args.hwnd is not None or args.pid is not None:
        raise BadInput(
            "An app that is yet to start has no --hwnd or --pid. Use --process or --title with --launch."
        )
    return [args.launch, *_words(args.launch_args or "")]


def _words(text: str) -> list[str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":  # where a backslash is part of a path, and an apostrophe is a letter
        words.escape, words.quotes = "", '"'
    try:
        return list(words)
    except ValueError as error:
        raise BadInput(f"--launch-args cannot be split into words: {error}. Check its quotes.") from error
