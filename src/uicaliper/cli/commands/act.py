"""Click, fill, select, scroll or press a key in a window, and print what changed."""

import argparse
import logging
import sys
from typing import TYPE_CHECKING, get_args

import msgspec

from uicaliper.cli import exit_codes, options
from uicaliper.files.limits import TOO_DEEP
from uicaliper.files.text import decode_text
from uicaliper.model.actions import ActionName
from uicaliper.model.errors import BadInput

if TYPE_CHECKING:
    from uicaliper.replay.act_steps import Step

log = logging.getLogger(__name__)

_MOST_BYTES = 1 << 20  # of steps
_FLAGS = (
    ("ref", "REF", "the control, as `read --refs` marks it, such as e12"),
    ("name", "N", "or its name, id, label or visible text"),
    ("role", "R", "settles a tie, such as Button"),
    ("near", "TEXT", "settles a tie: a text in the control's row"),
    ("text", "T", 'to type, fill or select; "File > Save" for menu; "down 5" for scroll; off for check'),
    ("key", "K", "to press, such as Enter or Ctrl+S"),
    ("to", "GOAL", "where a drag ends: a ref, a name or X,Y"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n  uicaliper act --title Orders click --ref e12\n"
        '  uicaliper act --title Orders click --name Delete --near "Order 1009"\n'
        '  uicaliper act --title Orders menu --text "File > Save"\n'
        '  uicaliper act --title "Sign in" fill --name Password --secret PASSWORD'
    )
    names = get_args(ActionName)
    parser.add_argument("action", nargs="?", choices=names, metavar="ACTION", help=", ".join(names))
    options.add_target(parser)
    for flag, metavar, text in _FLAGS:
        parser.add_argument(f"--{flag}", metavar=metavar, help=text)
    for axis in "xy":
        parser.add_argument(
            f"--{axis}", type=int, metavar="PX", help="or a point, from the window's top left corner"
        )
    parser.add_argument(
        "--secret", metavar="NAME", help="in place of --text: the variable UICALIPER_SECRET_NAME"
    )
    parser.add_argument(
        "--steps",
        action="store_true",
        help="in place of ACTION: read a JSON list of steps from standard input",
    )


def run(args: argparse.Namespace) -> int:
    from uicaliper.app.secrets import secret
    from uicaliper.desktop.tree.passwords import passwords_in_variables
    from uicaliper.desktop.windows import resolve
    from uicaliper.replay.act import act
    from uicaliper.replay.act_steps import Step, check_all
    from uicaliper.replay.results import ControlNotFound

    given = {name: value for name in Step.__struct_fields__ if (value := getattr(args, name)) is not None}
    if args.secret is not None:
        if args.text is not None or args.action not in ("type", "fill"):
            raise BadInput("--secret takes the place of --text, with type or fill.")
        given["text"] = str(secret(args.secret))
    if not (args.action or args.steps) or (args.steps and given):
        raise BadInput("Give either an ACTION with its flags, or --steps alone.")
    steps = _steps_from_stdin() if args.steps else [Step(**given)]
    check_all(steps)
    secrets = passwords_in_variables()
    try:
        print("\n".join(act(resolve(options.target_from(args), one_process=True), steps, secrets=secrets)))
    except ControlNotFound as error:
        log.error("%s", error)
        return exit_codes.CHECK_FAILED
    return exit_codes.OK


def _steps_from_stdin() -> "list[Step]":
    from uicaliper.replay.act_steps import Step

    content = sys.stdin.buffer.read(_MOST_BYTES + 1) if sys.stdin else b""
    if len(content) > _MOST_BYTES:
        raise BadInput(
            f"The steps are over the limit of {_MOST_BYTES >> 20} MiB. Give fewer, or shorter texts."
        )
    try:
        # PowerShell pipes text with a byte order mark, and writes 120.0 for 120.
        return msgspec.json.decode(decode_text(content), type=list[Step], strict=False)
    except (ValueError, RecursionError) as error:
        cause = TOO_DEEP if isinstance(error, RecursionError) else error
        raise BadInput(
            f'Bad steps: {cause}. Give a list such as [{{"action": "click", "ref": "e12"}}].'
        ) from None
