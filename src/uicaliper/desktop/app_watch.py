"""What an app does beyond one window: the other windows that it opens, and how its process ends."""

import contextlib
import os
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from uicaliper.desktop import keeper
from uicaliper.model.errors import WindowGone
from uicaliper.model.ports import Windows
from uicaliper.model.window import Window, with_dialogs

_MOST_PARENTS = 32  # ends the walk if reused ids form a loop
# A shell in between changes these variables, so they cannot show whose child a process is.
_SET_BY_SHELLS = ("_", "SHLVL", "PWD", "OLDPWD")


class AppWindow(NamedTuple):
    window: Window
    is_dialog: bool
    """It is a dialog of the watched window while that is on show, and so is drawn into its frames."""


class AppWatch:
    """The app is the window's process and all that it starts. For one thread at a time.

    `launcher_code` gives the exit code of the command that we started the app with, which may be a script.
    """

    def __init__(
        self, window: Window, windows: Windows, launcher_code: Callable[[], int | None] = lambda: None
    ) -> None:
        self._window, self._windows, self._launcher_code = window, windows, launcher_code
        self._earlier_pids = set(psutil.pids())
        self._own_pids = {window.pid} - {0}
        self._is_own_by_window: dict[tuple[int, int], bool] = {}
        self._process: psutil.Process | None = None
        self._exit: _ExitCode | None = None
        self._environment: set[tuple[str, str]] = set()
        self._group, self._grandparents, self._keepers = 0, set[int](), set[int]()
        with contextlib.suppress(psutil.Error, OSError):
            if window.pid:
                self._process = psutil.Process(window.pid)
                self._exit = _ExitCode(window.pid)
                if sys.platform != "win32":
                    self._group = os.getpgid(window.pid)
                    parents = self._process.parents()
                    self._grandparents = {parent.pid for parent in parents[1:]}
                    self._keepers = {parent.pid for parent in parents if parent.name() == keeper.NAME}
                    self._environment = _environment_of(self._process)
        self.at_first = self.other_windows()
        """The other windows that were open when the watch began."""

    def other_windows(self) -> list[AppWindow]:
        """The app's windows except the watched one, minimised ones too."""
        listed = self._windows.list()
        is_shown = any(w.handle == self._window.handle and not w.minimised for w in listed)
        related = with_dialogs(self._window.handle, listed) if is_shown else set()
        return [
            AppWindow(w, w.handle in related)
            for w in listed
            if w.handle != self._window.handle and (w.handle in related or self._is_own(w))
        ]

    def has_window(self) -> bool:
        """Whether the watched window still exists, shown or not."""
        try:
            self._windows.get(self._window.handle)
        except WindowGone:
            return False
        return True

    def is_running(self) -> bool:
        return self._process is not None and _is_alive(self._process)

    def new_processes(self) -> set[int]:
        """The running processes that the app has started since the watch began. One may be about to show a window."""
        found = set()
        for pid in set(psutil.pids()) - self._earlier_pids:
            with contextlib.suppress(psutil.Error):
                if self._is_own_process(pid) and _is_alive(psutil.Process(pid)):
                    found.add(pid)
        return found

    def exit_code(self) -> int | None:
        """Negative for a signal. None while it runs, and where the system does not tell."""
        if self.is_running():
            return None
        own = self._exit.read() if self._exit else None
        launcher = self._launcher_code()
        return launcher if launcher or own is None else own  # a script may exit with 0 after its app crashed

    def close(self) -> None:
        if self._exit:
            self._exit.close()

    def _is_own(self, window: Window) -> bool:
        """Asking about a process is slow, so the answer is kept for each window."""
        key = window.handle, window.pid
        if key not in self._is_own_by_window:
            self._is_own_by_window[key] = self._is_own_process(window.pid)
        return self._is_own_by_window[key]

    def _is_own_process(self, pid: int) -> bool:
        with contextlib.suppress(psutil.Error, OSError):
            if pid and any(p in self._own_pids or self._is_detached_child(p) for p in _lineage(pid)):
                self._own_pids.add(pid)
        return pid in self._own_pids

    def _is_detached_child(self, pid: int) -> bool:
        """Whether the app started this process, though it is no longer among the process's parents.

        On Linux a child that outlives its parent is adopted by another process. So a new process counts as the
        app's if it seems adopted and has inherited the app's whole environment.
        """
        if sys.platform == "win32":
            return False
        if pid in self._earlier_pids or not self._environment:
            return False
        process = psutil.Process(pid)
        parent = psutil.Process(process.ppid())
        group = os.getpgid(pid)
        is_adopted = (
            parent.pid == 1
            or parent.name() == "systemd"
            or parent.pid in self._keepers
            # A child is in its parent's process group or leads its own, unless the parent has adopted it.
            or group not in (pid, os.getpgid(parent.pid))
            or (group == self._group and parent.pid in self._grandparents)
        )
        return is_adopted and self._environment <= _environment_of(process)


def _lineage(pid: int) -> Iterator[int]:
    """The process and its parents. Windows goes on naming a parent that has ended."""
    for _ in range(_MOST_PARENTS):
        yield pid
        if not (pid := psutil.Process(pid).ppid()):
            return


def _environment_of(process: psutil.Process) -> set[tuple[str, str]]:
    return {(name, value) for name, value in process.environ().items() if name not in _SET_BY_SHELLS}


def _is_alive(process: psutil.Process) -> bool:
    try:
        # The main thread becomes a zombie first. The exit code is known only once the others have ended too.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


if sys.platform == "win32":
    import _winapi

    _QUERY_LIMITED_INFORMATION = 0x1000

    class _ExitCode:
        """Windows keeps an exit code for as long as anyone holds the process open."""

        def __init__(self, pid: int) -> None:
            self._handle = _winapi.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid)

        def read(self) -> int | None:
            code = _winapi.GetExitCodeProcess(self._handle)
            return None if code == _winapi.STILL_ACTIVE else code

        def close(self) -> None:
            _winapi.CloseHandle(self._handle)

else:
    import fcntl

    _PIDFD_GET_INFO, _PIDFD_INFO_EXIT = 0xC040FF0B, 1 << 3
    _PIDFD_INFO = struct.Struct("Q52xi")  # of `struct pidfd_info`: `mask` and `exit_code`
    _STAT_EXIT_CODE = 49  # field 52 of /proc/PID/stat, counted from the one after the name

    class _ExitCode:
        """Linux shows an exit code until the parent has collected it and, from 6.15 on, to whoever holds a pidfd.

        Waiting for the process instead would take the code away from a caller whose child it is.
        """

        def __init__(self, pid: int) -> None:
            self._stat = Path(f"/proc/{pid}/stat")
            self._pidfd: int | None = None
            with contextlib.suppress(OSError, AttributeError):  # an old kernel, or a Python built on one
                self._pidfd = os.pidfd_open(pid)

        def read(self) -> int | None:
            with contextlib.suppress(OSError, IndexError):
                fields = self._stat.read_bytes().rpartition(b")")[2].split()
                if fields[0] == b"Z":
                    return os.waitstatus_to_exitcode(int(fields[_STAT_EXIT_CODE]))
            with contextlib.suppress(OSError):
                if self._pidfd is not None:
                    asked = _PIDFD_INFO.pack(_PIDFD_INFO_EXIT, 0)
                    mask, status = _PIDFD_INFO.unpack(fcntl.ioctl(self._pidfd, _PIDFD_GET_INFO, asked))
                    if mask & _PIDFD_INFO_EXIT:
                        return os.waitstatus_to_exitcode(status)
            return None

        def close(self) -> None:
            if self._pidfd is not None:
                os.close(self._pidfd)
