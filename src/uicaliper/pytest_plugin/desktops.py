"""The desktop that a test's app runs on: a private one for each pytest process, or the shared one in turns."""

import contextlib
import errno
import functools
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator

import pytest

from uicaliper.desktop.private import PrivateDesktop, private_desktop

_KEY = pytest.StashKey["Desktops"]()
_TURN_POLL_S = 0.05
_LOCK_NAME, _LONGEST_SOCKET_NAME = "uicaliper-keyboard", 107
_ERROR_ALREADY_EXISTS = 183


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
        while (release := try_lock()) is None:
            time.sleep(_TURN_POLL_S)
        self._has_turn = True
        try:
            yield
        finally:
            self._has_turn = False
            release()


def try_lock() -> Callable[[], object] | None:
    """Take the shared desktop, and return how to let go of it. None if it is taken.

    The lock is a name that is no file, so the system frees it however its holder ends.
    """
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateMutexW.restype = ctypes.c_void_p
        if not (handle := kernel.CreateMutexW(None, False, _LOCK_NAME)):
            raise ctypes.WinError(ctypes.get_last_error())
        is_taken = ctypes.get_last_error() == _ERROR_ALREADY_EXISTS
        release = functools.partial(kernel.CloseHandle, ctypes.c_void_p(handle))
    else:
        holder = socket.socket(socket.AF_UNIX)
        is_taken, release = False, holder.close
        try:
            holder.bind(f"\0{_LOCK_NAME}-{os.environ.get('DISPLAY', '')}"[:_LONGEST_SOCKET_NAME])
        except OSError as error:
            if not (is_taken := error.errno == errno.EADDRINUSE):
                raise
    if is_taken:
        release()
    return None if is_taken else release
