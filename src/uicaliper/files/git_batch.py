"""Read many files through one `git cat-file --batch`. Starting git takes longer than checking an unchanged screen."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_BLOB = re.compile(rb"[0-9a-f]+ blob (\d+)\n")


class Unanswered(Exception):
    """A git of its own must read this file, or say why it cannot."""


class _Batch:
    """Git is started at the first question."""

    def __init__(self) -> None:
        self._git: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, name: bytes, most_bytes: int) -> bytes | None:
        with self._lock, contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)  # Part of an answer may be left in the pipe.
            content = self._ask(name, most_bytes)
            on_failure.pop_all()
            return content

    def _ask(self, name: bytes, most_bytes: int) -> bytes | None:
        from subprocess import DEVNULL, PIPE, Popen

        self._git = self._git or Popen(
            ["git", "cat-file", "--batch"], stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        questions, answers = self._git.stdin, self._git.stdout
        assert questions
        assert answers
        questions.write(name + b"\n")
        questions.flush()
        if (head := answers.readline()) == name + b" missing\n":
            return None
        if not (blob := _BLOB.fullmatch(head)) or int(blob[1]) > most_bytes:
            raise Unanswered
        content = answers.read(int(blob[1]))
        if answers.read(1) != b"\n":
            raise Unanswered
        return content

    def close(self) -> None:
        git, self._git = self._git, None
        if git:
            with contextlib.suppress(OSError), git:
                git.kill()


# By process id, since a forked worker must not use its parent's pipes.
_batches: dict[int, _Batch] = {}


@contextlib.contextmanager
def sharing_one_git() -> Iterator[None]:
    """The process must stay in its current folder meanwhile."""
    _batches[os.getpid()] = _Batch()
    try:
        yield
    finally:
        _batches.pop(os.getpid()).close()


def read(name: str, most_bytes: int) -> bytes | None:
    """The content of `REV:PATH`, or None if there is no such thing."""
    if (batch := _batches.get(os.getpid())) is None or "\n" in name or "\r" in name:
        raise Unanswered
    try:
        return batch.read(os.fsencode(name), most_bytes)
    except OSError as error:
        raise Unanswered from error
