"""Pick the command, parse its arguments, and turn its errors into messages and exit codes.

Only the chosen command's module is imported, so no command pays for another's libraries.
"""

import argparse
import contextlib
import gc
import importlib
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from uicaliper import __version__
from uicaliper.cli import commands, console, exit_codes
from uicaliper.model import progress
from uicaliper.model.errors import OUT_OF_MEMORY, BadInput, UicaliperError

log = logging.getLogger(__name__)

_PLAIN_COLUMNS = 100  # where the output is not a terminal
_CHECKS = ("verify", "merge", "compare", "replay")  # the commands that write reports of a check
_COMMON_FLAGS = {"--debug": "diagnostics and tracebacks", "--quiet": "errors only"}


class _Formatter(argparse.RawDescriptionHelpFormatter):
    """It finds its own width. To do that, argparse would import shutil and its compressors on every run."""

    def __init__(self, prog: str) -> None:
        try:
            columns = os.get_terminal_size().columns or _PLAIN_COLUMNS
        except OSError:
            columns = _PLAIN_COLUMNS
        super().__init__(prog, width=columns - 2)


class _Parser(argparse.ArgumentParser):
    """Raises instead of exiting with 2, and takes the flags common to all commands at any depth."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("formatter_class", _Formatter)
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)
        common = self.add_argument_group("messages")
        for flag, text in _COMMON_FLAGS.items():
            common.add_argument(flag, action="store_true", default=argparse.SUPPRESS, help=text)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        # The value of --launch-args often begins with a dash, and argparse would take it for a flag of ours.
        words = list(sys.argv[1:] if args is None else args)
        index = next((i for i, word in enumerate(words[:-1]) if word in ("--launch-args", "--")), None)
        if index is not None and words[index] != "--":
            words[index : index + 2] = ["=".join(words[index : index + 2])]
        return super().parse_known_args(words, namespace)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See `{self.prog} --help`.")


def _load(name: str) -> ModuleType | None:
    path = f"{commands.__name__}.{name}"
    try:
        return importlib.import_module(path) if name.isalpha() else None
    except ModuleNotFoundError as error:
        if error.name != path:
            raise
        return None


def _full_parser() -> argparse.ArgumentParser:
    import pkgutil

    parser = _Parser(
        prog="uicaliper",
        description="See a desktop UI in numbers and text: record it, read it, and verify what moved.",
        epilog="example:\n  uicaliper verify before.png after.png",
    )
    parser.add_argument("--version", action="version", version=f"uicaliper {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        if command := _load(found.name):
            summary = (command.__doc__ or "").partition("\n")[0]
            _configure(choices.add_parser(found.name, help=summary.replace("%", "%%")), command)
    return parser


def _configure(parser: argparse.ArgumentParser, command: ModuleType) -> argparse.ArgumentParser:
    parser.description = command.__doc__
    parser.set_defaults(run=command.run)
    command.configure(parser)
    return parser


def _parse(argv: Sequence[str], prog: str | None) -> argparse.Namespace:
    defaults = argparse.Namespace(debug=False, quiet=False)
    words, name = list(argv), next((word for word in argv if word not in _COMMON_FLAGS), "")
    if command := _load(name):
        words.remove(name)
        parser = _configure(_Parser(prog=prog or f"uicaliper {name}"), command)
    else:  # Help, or a mistake. If a check is named after the mistake, its old results must still go.
        parser, name = _full_parser(), next((word for word in argv if word in _CHECKS), "")
    if name in _CHECKS:
        return _parse_check(parser, name, words, defaults)
    return parser.parse_args(words, defaults)


def _parse_check(
    parser: argparse.ArgumentParser, command: str, words: Sequence[str], defaults: argparse.Namespace
) -> argparse.Namespace:
    """An earlier run's results are withdrawn here, even if the command line is wrong."""
    from uicaliper.cli.check_output import withdraw_earlier_results

    try:
        args = parser.parse_args(words, defaults)
    except BadInput:
        lenient = _Parser(add_help=False)
        for flag in ("--junit", "--markdown", "--html", "--out"):
            lenient.add_argument(flag, type=Path, nargs="?")
        outputs, others = lenient.parse_known_args(words)
        outputs.files = [word.rpartition("=")[2] for word in others] + others  # Any of them may be an input.
        withdraw_earlier_results(command, outputs)
        raise
    withdraw_earlier_results(command, args)
    return args


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Imports make many objects but no garbage. Scanning those, now and at exit, takes a tenth of a quick run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _without_blas_threads() -> None:
    """NumPy and OpenCV each load an OpenBLAS, which starts a thread a core. Those spin, and we never need them.

    `putenv` reaches the libraries and leaves `os.environ` as it is, from which apps get their environment.
    """
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.putenv("OPENBLAS_NUM_THREADS", "1")


def main(argv: Sequence[str] | None = None, *, prog: str | None = None) -> int:
    if sys.stdout is None:  # started with it closed
        sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
    _without_blas_threads()
    console.use_utf8()
    with console.escaping_controls():
        return _run(argv, prog)


def _run(argv: Sequence[str] | None, prog: str | None) -> int:
    console.show_log(debug=False, quiet=False)
    debug = False
    try:
        with _no_garbage_collection():
            args = _parse(sys.argv[1:] if argv is None else argv, prog)
        debug = args.debug
        console.show_log(debug=debug, quiet=args.quiet)
        progress.watcher.set(_show_count)
        code: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # A check must catch this itself and return its verdict, or `| head` would make it pass.
        console.abandon_stdout()
        return exit_codes.OK
    except KeyboardInterrupt:
        log.error("Interrupted before the work was done.")
        return exit_codes.COULD_NOT_RUN
    except (UicaliperError, OSError) as error:
        from uicaliper.desktop.tree.passwords import masked

        log.error("%s", masked(str(error)), exc_info=debug)  # it may quote a window's title
        return exit_codes.for_error(error)
    except MemoryError:
        log.error("%s", OUT_OF_MEMORY, exc_info=debug)
        return exit_codes.COULD_NOT_RUN
    except Exception as error:
        log.error("Unexpected %r. Run again with --debug and report the traceback.", error, exc_info=debug)
        return exit_codes.COULD_NOT_RUN
    return code


def _show_count(doing: str, done: int, total: int) -> None:
    from uicaliper.cli.progress import show_count

    show_count(doing, done, total)


def _as_wfth(name: str) -> int:
    return main([name, *sys.argv[1:]], prog=f"wfth-{name}")


def wfth_aggregate() -> int:
    return _as_wfth("aggregate")


def wfth_capture() -> int:
    return _as_wfth("capture")


def wfth_correlate() -> int:
    return _as_wfth("correlate")


def wfth_inspect() -> int:
    return _as_wfth("inspect")


def wfth_record() -> int:
    return _as_wfth("record")
