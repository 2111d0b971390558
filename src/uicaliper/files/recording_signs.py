"""Tell a recording's folder from any other. Every pytest run asks, so this imports nothing heavy."""

import os
import re
from pathlib import Path

_LISTS = ("record.ndjson", "session.ndjson")
_SETS = (_LISTS, ("uia.ndjson",), ("record.ndjson", "screenshots"))
_OUR_LINE = re.compile(rb'"action"\s*:\s*"start"')
_HEAD_BYTES = 4096  # more than a start line's first fields


def recording_file(folder: Path) -> Path | None:
    """The file that makes `folder` a recording, even a damaged one. Another program's file of that name does not."""
    for path in (folder / name for name in _LISTS):
        # Unlike `Path.is_file`, this does not raise for a folder that may not be entered.
        if os.path.isfile(path) and (_has_our_files(folder) or _starts_as_ours(path)):  # noqa: PTH113
            return path
    return None


def _has_our_files(folder: Path) -> bool:
    """Other programs have a session.ndjson and screenshots too."""
    return any(all(os.path.lexists(folder / name) for name in names) for names in _SETS)


def _starts_as_ours(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).replace(b"\0", b"")  # PowerShell redirects into UTF-16
    except OSError:
        return False
    return b'"session"' in head and _OUR_LINE.search(head) is not None
