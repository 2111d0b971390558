"""The standard streams: data on stdout, all else on stderr, both UTF-8 whatever the code page."""

import contextlib
import io
import logging
import os
import sys
from collections.abc import Iterator
from typing import IO, Any, AnyStr

from uicaliper.files.stdout import RawStdout, escape_controls
from uicaliper.model.errors import BadInput

_PREFIXES = {logging.DEBUG: "[DEBUG] ", logging.WARNING: "Warning: ", logging.ERROR: "Error: "}


def show_log(*, debug: bool, quiet: bool) -> None:
    """Send the package's log to stderr: errors always, warnings and progress unless quiet."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Prefixed())
    log = logging.getLogger("uicaliper")
    log.handlers = [handler]
    log.propagate = False
    log.setLevel(logging.DEBUG if debug else logging.ERROR if quiet else logging.INFO)


class _Prefixed(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _PREFIXES.get(record.levelno, "") + super().format(record)


class _Escaping:
    """Wraps a stream, and escapes the control characters in what is written to it or to its `buffer`."""

    def __init__(self, stream: IO[Any]) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.stream, name)
        return _Escaping(value) if name == "buffer" else value

    def write(self, text: AnyStr) -> int:
        self.stream.write(escape_controls(text))
        return len(text)


@contextlib.contextmanager
def escaping_controls() -> Iterator[None]:
    """File names and apps' text end up in every kind of output, and a terminal would obey their escapes."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = (stream and _Escaping(stream) for stream in streams)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams


def draw_line(text: str, *, stay: bool = False) -> None:
    """On stderr. Unless told to `stay`, the cursor goes back to the start, so a warning is not glued to the line."""
    stream = sys.stderr.stream if isinstance(sys.stderr, _Escaping) else sys.stderr
    stream.write(f"\r{escape_controls(text)}" + "\r" * (not stay))
    stream.flush()


def use_utf8() -> None:
    if sys.platform == "win32" and not sys.stdout.isatty() and sys.stdout is sys.__stdout__:
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(RawStdout()), encoding="utf-8")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def abandon_stdout() -> None:
    """Stop Python from failing again, at exit, on output that can no longer be written."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def stdin_chunks(example: str) -> Iterator[bytes]:
    from uicaliper.files.text import chunks_of

    if sys.stdin is None or sys.stdin.isatty():
        raise BadInput(f"This command reads its input from stdin, as in: {example}")
    return chunks_of(sys.stdin.fileno())
