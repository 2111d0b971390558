"""The desktop that a test's app runs on: a private one for each pytest process, or the shared one in turns."""

import contextlib
import errno
import os
import sys
import time
from collections.abc import Iterator
from multiprocessing.connection import Listener

import pytest

from uicaliper.desktop.private import PrivateDesktop, private_desktop

_KEY = pytest.StashKey["Desktops"]()
_TURN_POLL_S = 0.05
_TAKEN = errno.EACCES if sys.platform == "win32" else errno.EADDRINUSE


class Desktops:
    """One for each pytest process, and so for each worker of pytest-xdist."""

    def __init__(self, config: pytest.Config) -> None:
        self.is_private = sys.platform == "linux" and not config.getoption("uicaliper_visible")
        self._private: PrivateDesktop | None = None
        self._parts = contextlib.ExitStack()
        self._has_turn = False
        config.add_cleanup(self._parts.close)

    @classmethod
    def of(cls, config: pytest.Config) -> "Desktops":
        if _KEY not in config.stash:
            config.stash[_KEY] = cls(config)
        return config.stash[_KEY]

    def clean_private(self, screen: tuple[int, int]) -> PrivateDesktop:
        """The private desktop, with nothing left of an earlier test."""
        if self._private and self._private.screen == screen and self._private.is_alive():
            self._private.reset()
        else:
            self._private = None
            self._parts.close()
            self._private = self._parts.enter_context(private_desktop(screen))
        return self._private

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until no other pytest process has a test on the shared desktop, which has only one keyboard."""
        if self._has_turn or sys.platform not in ("linux", "win32"):
            yield
            return
        with _lock():
            self._has_turn = True
            try:
                yield
            finally:
                self._has_turn = False


def _lock() -> Listener:
    """Only one process can hold this name. It is no file, and the system frees it however the process ends."""
    if sys.platform == "win32":
        name = rf"\\.\pipe\uicaliper-keyboard-{os.environ.get('SESSIONNAME', '')}"
    else:
        name = f"\0uicaliper-keyboard-{os.environ.get('DISPLAY', '')[:64]}"  # a name has at most 107 bytes
    while True:
        try:
            return Listener(name)
        except OSError as error:
            if error.errno != _TAKEN:
                raise
        time.sleep(_TURN_POLL_S)
