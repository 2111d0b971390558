"""Notes that a tester types into the terminal of `session`.

The terminal stays in its ordinary mode, so there is nothing to restore however the recorder ends.
"""

import contextlib
import logging
import os
import re
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator

import psutil

from uicaliper.files.recording import RecordingFolder
from uicaliper.model.errors import UicaliperError
from uicaliper.steps.recordings import store_note

log = logging.getLogger(__name__)

HOW = "To add to the latest step, type `note TEXT` or `expect TEXT` here, and press Enter."
# Without its first word, a line may be a password that was meant for the app, or the next of some pasted commands.
_ENTRY = re.compile(r"\s*(?:(note)|expect|expected)(?:\s*[:：]\s*|\s+)(\S.*)", re.IGNORECASE | re.DOTALL)
_LONGEST_LINE_BYTES = 1 << 16  # more than a terminal lets anybody type
_POLL_S = 0.1
_WINDOWS_SHELLS = frozenset(("cmd.exe", "powershell.exe", "pwsh.exe", "bash.exe", "nu.exe"))


@contextlib.contextmanager
def taking_notes(files: RecordingFolder, after_line: Callable[[], None]) -> Iterator[bool]:
    """Yields whether they are taken. They are not if the terminal is anybody else's, or nobody could be told how."""
    if not (log.isEnabledFor(logging.INFO) and _owns_terminal()):
        yield False
        return
    log.info(HOW)
    done = threading.Event()

    def take() -> None:
        for line in _typed_lines(done):
            _store(files, line)
            after_line()

    (reader := threading.Thread(target=take, name="uicaliper-notes", daemon=True)).start()
    try:
        yield True
    finally:
        done.set()
        reader.join(2 * _POLL_S)  # on Windows its read cannot be interrupted


def _store(files: RecordingFolder, line: str) -> None:
    if not (entry := _ENTRY.fullmatch(line)):
        if line.strip():
            log.warning("That line was not kept. %s", HOW)
        return
    is_note, text = entry[1] is not None, entry[2].strip()
    try:
        store_note(files, text if is_note else None, None if is_note else text)
    except UicaliperError as error:
        log.warning("That line was not kept. %s", error)
    else:
        log.info("Noted." if is_note else "Noted as the expected result.")


def _is_wrapper(process: psutil.Process) -> bool:
    """Whether it was given our own arguments to run, as `uv run` and `uicaliper desktop --` are."""
    return process.cmdline()[1 - len(sys.argv) :] == sys.argv[1:]


def _owns_terminal() -> bool:
    """Whether a person started this very command in it. A script that did so may want to read it itself."""
    try:
        return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty() and _was_typed()
    except (OSError, ValueError, psutil.Error):
        return False


if sys.platform == "win32":

    def _was_typed() -> bool:
        caller = next((parent for parent in psutil.Process().parents() if not _is_wrapper(parent)), None)
        return caller is not None and caller.name().lower() in _WINDOWS_SHELLS

    def _typed_lines(done: threading.Event) -> Iterator[str]:
        # Not through sys.stdin, whose lock this thread would still hold when Python exits.
        with contextlib.suppress(OSError), open(0, "rb", buffering=0, closefd=False) as console:
            while not done.wait(_POLL_S):
                if line := console.read(_LONGEST_LINE_BYTES):  # Ctrl+Z gives none
                    yield line.decode(errors="replace")

else:

    def _was_typed() -> bool:
        """A shell gives each typed command a group of its own. What a script starts is in the script's."""
        return _is_in_foreground() and _is_wrapper(psutil.Process(os.getpgrp()))

    def _is_in_foreground() -> bool:
        return os.tcgetpgrp(0) == os.getpgrp()

    def _typed_lines(done: threading.Event) -> Iterator[str]:
        # If the job is put in the background during a read, that fails instead of stopping the recorder.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTIN})
        with contextlib.suppress(OSError):  # the terminal was closed, or lost
            while not done.is_set():
                # A line is read at once, since Ctrl+C makes the terminal drop what is still unread.
                if not select.select([0], [], [], _POLL_S)[0]:
                    continue
                if _is_in_foreground() and (line := os.read(0, _LONGEST_LINE_BYTES)):
                    yield line.decode(sys.stdin.encoding, errors="replace")
                else:  # the line is the shell's, or it was Ctrl+D
                    done.wait(_POLL_S)
