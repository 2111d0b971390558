"""Run a command on a private X11 desktop, and exit with its code. For Linux.

The desktop has a window manager, the session and accessibility buses, and fixed DPI and fonts. It goes when the
command ends, with all that was started on it.
"""

import argparse

from uicaliper.model.errors import BadInput


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--screen WxH] [--show] -- COMMAND..."
    parser.epilog = """examples:
  uicaliper desktop -- uicaliper replay tests/new-customer --launch ./customers
  uicaliper desktop --show -- uicaliper session --launch ./customers"""
    parser.add_argument("--screen", metavar="WxH", help="its size in pixels (default 1920x1080)")
    parser.add_argument("--show", action="store_true", help="in a window, to record in it or to watch")
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="COMMAND", help="a program and its arguments"
    )


def run(args: argparse.Namespace) -> int:
    from uicaliper.desktop.private import DEFAULT_SCREEN, parse_screen
    from uicaliper.desktop.private_command import run_on_private_desktop

    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    screen = DEFAULT_SCREEN if args.screen is None else parse_screen(args.screen)
    if not command:
        raise BadInput("Give the command to run, as in: uicaliper desktop -- pytest tests")
    return run_on_private_desktop(command, screen, show=args.show)
