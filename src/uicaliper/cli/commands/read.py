"""Print what a window or a screenshot says, as Markdown."""

import argparse

from uicaliper.cli import exit_codes, options
from uicaliper.model.errors import BadInput
from uicaliper.model.settings import DEFAULT_MAX_CHARS, DEFAULT_MAX_DEPTH


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n  uicaliper read --process mousepad\n  uicaliper read --title Orders --find total\n"
        "  uicaliper read screenshot.png"
    )
    parser.add_argument("image", nargs="?", metavar="IMAGE", help="a screenshot to read, instead of a window")
    options.add_target(parser)
    parser.add_argument(
        "--include-buttons", action="store_true", help="print buttons, tabs and the menu bar too"
    )
    parser.add_argument(
        "--refs", action="store_true", help="print buttons too, and after each control a ref for `act`"
    )
    parser.add_argument("--find", metavar="TEXT", help="only the lines that hold this text, in any case")
    for flag, default, text in (
        ("--max-chars", DEFAULT_MAX_CHARS, "longest output"),
        ("--offset", 0, "go on from this character of output that was cut"),
        ("--max-depth", DEFAULT_MAX_DEPTH, "levels of nested sections and lists"),
    ):
        parser.add_argument(
            flag,
            type=options.whole_number(0),
            default=default,
            metavar="N",
            help=f"{text} (default {default})",
        )
    options.add_backend(parser)


def run(args: argparse.Namespace) -> int:
    from uicaliper.desktop.markdown.read import read_text
    from uicaliper.desktop.windows import resolve

    if args.image is not None and options.has_target(args):
        raise BadInput("Give either a screenshot or a window, not both.")
    text = read_text(
        resolve(options.target_from(args)) if args.image is None else args.image,
        include_buttons=args.include_buttons,
        refs=args.refs,
        find=args.find,
        max_chars=args.max_chars,
        offset=args.offset,
        max_depth=args.max_depth,
        backend=args.backend,
    )
    print(text, end="\n" if len(text) < args.max_chars else "")
    return exit_codes.OK
