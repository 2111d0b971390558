"""Start programs so that they can be ended with all that they start, and with nothing else.

On Linux a keeper process holds them (see `keeper.py`), and on Windows a job object. Neither goes by names or
by remembered ids, and neither changes how the calling process treats signals or its other children.
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from uicaliper.desktop import keeper
from uicaliper.desktop.tree.secrets import SECRET_PREFIX
from uicaliper.model.errors import Unavailable

DESKTOP_PIPE = "UICALIPER_DESKTOP_PIPE"
"""The variable that names a pipe which stays open for as long as a private desktop runs."""

_LAST_OUTPUT_BYTES = 8192  # enough for the lines that an error quotes
_POLL_S = 0.01
# `import cv2` adds folders of its own to these variables, and spells each as a path from its package.
_SET_BY_OPENCV = ("LD_LIBRARY_PATH", "PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")
_OPENCV_FOLDER = re.compile(r"[/\\]cv2[/\\](\.\.|qt)[/\\]")


class Process(Protocol):
    """A started program, with the members of `subprocess.Popen` that watch and end one."""

    @property
    def pid(self) -> int: ...
    @property
    def returncode(self) -> int | None: ...
    def poll(self) -> int | None: ...
    def wait(self, timeout: float | None = None) -> int: ...
    def send_signal(self, sig: int) -> None: ...
    def terminate(self) -> None: ...
    def kill(self) -> None: ...


def without_secrets(environ: Mapping[str, str]) -> dict[str, str]:
    """The passwords that a replay types are not for the programs that we start."""
    return {name: value for name, value in environ.items() if not name.startswith(SECRET_PREFIX)}


def _without_opencv(environ: Mapping[str, str]) -> dict[str, str]:
    """With OpenCV's folders, an app would load our libraries in place of its own, and a Qt app may not start."""
    kept = dict(environ)
    for name in kept.keys() & _SET_BY_OPENCV:
        if own := [
            folder for folder in kept.pop(name).split(os.pathsep) if not _OPENCV_FOLDER.search(folder)
        ]:
            kept[name] = os.pathsep.join(own)
    return kept


class _WithOutput:
    """Programs write to a file with no name. A pipe would stop them when full, and end them once we have gone."""

    def __init__(self) -> None:
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115

    def last_output(self) -> str:
        """Whole lines only."""
        start = max(self._output.seek(0, os.SEEK_END) - _LAST_OUTPUT_BYTES, 0)
        self._output.seek(start)
        text = self._output.read().decode(errors="replace")
        return text.partition("\n")[2] if start else text


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    import psutil

    _CREATE_SUSPENDED = 0x4
    _PROCESS_TERMINATE, _PROCESS_SET_QUOTA = 0x1, 0x100
    _BASIC_ACCOUNTING, _EXTENDED_LIMITS = 1, 9  # of JOBOBJECTINFOCLASS
    _BREAKAWAY_OK = 0x800  # Without it, a program that asks to leave the job would fail to start.
    _KILL_ON_JOB_CLOSE = 0x2000

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
            ("io", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    class _Accounting(ctypes.Structure):
        """JOBOBJECT_BASIC_ACCOUNTING_INFORMATION"""

        _fields_ = (
            ("times", ctypes.c_int64 * 4),
            ("page_faults", wintypes.DWORD),
            ("total", wintypes.DWORD),
            ("active", wintypes.DWORD),
            ("terminated", wintypes.DWORD),
        )

    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = wintypes.HANDLE

    class Family(_WithOutput):
        """It ends with this process, however that ends, until `tie` says otherwise."""

        def __init__(self) -> None:
            super().__init__()
            self._started: list[subprocess.Popen[bytes]] = []
            self._job = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
            if not self._job:
                raise Unavailable(f"Windows gave no job object to start the app in: {ctypes.WinError()}.")
            self.tie(True)

        @property
        def ancestor_pid(self) -> int:
            return self._started[0].pid

        def start(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path | None = None) -> Process:
            # It waits until it is in the job, or its first child could slip out. In a group of its own, our
            # Ctrl+C does not reach it.
            process = subprocess.Popen(
                argv,
                env=_without_opencv(env),
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                creationflags=subprocess.CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED,
            )
            self._started.append(process)
            rights = _PROCESS_TERMINATE | _PROCESS_SET_QUOTA
            handle = wintypes.HANDLE(_kernel32.OpenProcess(rights, False, process.pid))
            _kernel32.AssignProcessToJobObject(
                self._job, handle
            )  # If refused, only the program itself is ended.
            _kernel32.CloseHandle(handle)
            psutil.Process(process.pid).resume()
            return process

        def tie(self, is_tied: bool) -> None:
            limits = _Limits(flags=_BREAKAWAY_OK | (_KILL_ON_JOB_CLOSE if is_tied else 0))
            _kernel32.SetInformationJobObject(
                self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
            )

        def close(self) -> None:
            job, self._job = self._job, wintypes.HANDLE()
            if not job:
                return
            _kernel32.TerminateJobObject(job, 1)
            for process in self._started:
                process.kill()
                process.wait()
            # Until they are gone, they hold their files and their windows.
            deadline, count = time.monotonic() + keeper.GRACE_S, _Accounting()
            asked = (job, _BASIC_ACCOUNTING, ctypes.byref(count), ctypes.sizeof(count), None)
            while (
                _kernel32.QueryInformationJobObject(*asked) and count.active and time.monotonic() < deadline
            ):
                time.sleep(_POLL_S)
            _kernel32.CloseHandle(job)
            self._output.close()

else:
    import json
    import select
    import signal
    import socket

    class Family(_WithOutput):
        """It ends with this process, however that ends, until `tie` says otherwise.

        It also ends with the private desktop that one of its programs was started on. With `in_foreground`,
        programs share our streams and our process group, as if a shell had started them in our place.
        """

        def __init__(self, *, in_foreground: bool = False) -> None:
            super().__init__()
            self._group = os.getpgrp() if in_foreground else None
            self._codes: dict[int, int] = {}
            self._answers: list[dict[str, int]] = []
            self._unread, self._has_keeper, self._is_on_desktop = b"", True, False
            self._reading = threading.Lock()
            self._socket, far_end = socket.socketpair()
            # Either way the keeper is out of our process group, which may be killed as a whole.
            options: dict[str, Any] = {"pass_fds": [far_end.fileno()]}
            if in_foreground:
                options["pass_fds"] += _inherited_descriptors()
                options |= {"process_group": 0}
            else:
                options |= {"start_new_session": True, "stdin": subprocess.DEVNULL}
                options |= {"stdout": self._output, "stderr": self._output}
            with far_end:
                script = [keeper.__file__, str(far_end.fileno()), str(os.getpid())]
                self._keeper = subprocess.Popen([sys.executable, "-I", "-S", *script], cwd="/", **options)
            if not in_foreground:
                self._send("trim_output")

        @property
        def ancestor_pid(self) -> int:
            """A process that is among the parents of all in the family, and of no other."""
            return self._keeper.pid

        def start(
            self,
            argv: Sequence[str],
            env: Mapping[str, str],
            cwd: Path | None = None,
            *,
            stdout: Path | None = None,
            needs_keeper: bool = False,
        ) -> Process:
            """Raises `OSError` as `Popen` does. With `needs_keeper`, it ends even if the keeper is killed."""
            if env.get(DESKTOP_PIPE) and not self._is_on_desktop:
                self._is_on_desktop = True
                self._send("join_desktop", pipe=_text(env[DESKTOP_PIPE]))
            answer = self._ask(
                "start",
                argv=[_text(word) for word in argv],
                env={_text(name): _text(value) for name, value in _without_opencv(env).items()},
                cwd=_text((cwd or Path()).absolute()),
                stdout=stdout and _text(stdout),
                group=self._group,
                needs_keeper=needs_keeper,
            )
            return _KeptProcess(self, answer["pid"], argv)

        def tie(self, is_tied: bool) -> None:
            self._send("tie", is_tied=is_tied)

        def host_desktop(self, pipe: Path) -> None:
            """Make the pipe for `DESKTOP_PIPE` in a new folder, which is removed when the family ends."""
            self._is_on_desktop = True
            self._ask("host_desktop", pipe=_text(pipe))

        def remove_later(self, file: Path) -> None:
            """For a file that a program removes itself, unless it is killed."""
            self._send("remove_later", file=_text(file))

        def close(self, grace_s: float = keeper.GRACE_S) -> None:
            """Ask each process to end, and kill those that are left after `grace_s`. Returns when all are gone."""
            self._send("end", grace_s=grace_s)
            while self._has_keeper:
                self._read(None)
            self._keeper.wait()
            self._socket.close()
            self._output.close()

        def _code_of(self, pid: int, timeout_s: float | None) -> int | None:
            deadline = None if timeout_s is None else time.monotonic() + timeout_s
            while pid not in self._codes:
                if not self._has_keeper:  # It was killed, so the code is lost.
                    return self._keeper.wait()
                left_s = None if deadline is None else max(deadline - time.monotonic(), 0)
                if not self._read(left_s) and left_s == 0:
                    break
            return self._codes.get(pid)

        def _ask(self, name: str, **arguments: object) -> dict[str, int]:
            self._send(name, **arguments)
            while not self._answers:
                if not self._has_keeper:
                    raise Unavailable(
                        f"The process that starts programs has ended. {self.last_output()}".strip()
                    )
                self._read(None)
            answer = self._answers.pop()
            if "errno" in answer:
                raise OSError(answer["errno"], os.strerror(answer["errno"]))
            return answer

        def _send(self, name: str, **arguments: object) -> None:
            with contextlib.suppress(OSError):
                self._socket.sendall(json.dumps([name, arguments]).encode() + b"\n", socket.MSG_NOSIGNAL)

        def _read(self, timeout_s: float | None) -> bool:
            """Whether anything came. It may return early, since another thread may take what we wait for."""
            poll = select.poll()
            with contextlib.suppress(ValueError):  # closed by such a thread
                poll.register(self._socket, select.POLLIN)
            poll.poll(1000 * min(10 * _POLL_S, 1.0 if timeout_s is None else timeout_s))
            with self._reading:
                try:
                    data = self._socket.recv(4096, socket.MSG_DONTWAIT) if poll.poll(0) else None
                except OSError:
                    data = b""
                if data is None:
                    return False
                *lines, self._unread = (self._unread + data).split(b"\n")
                for told in map(json.loads, lines):
                    if "ended" in told:
                        self._codes[told["ended"]] = told["code"]
                    else:
                        self._answers.append(told)
                self._has_keeper = bool(data)
            return True

    class _KeptProcess:
        def __init__(self, family: Family, pid: int, args: Sequence[str]) -> None:
            self._family, self.pid, self.args = family, pid, args

        @property
        def returncode(self) -> int | None:
            return self.poll()

        def poll(self) -> int | None:
            return self._family._code_of(self.pid, 0)

        def wait(self, timeout: float | None = None) -> int:
            if (code := self._family._code_of(self.pid, timeout)) is None:
                raise subprocess.TimeoutExpired(self.args, timeout or 0)
            return code

        def send_signal(self, sig: int) -> None:
            self._family._send("signal", pid=self.pid, number=sig)

        def terminate(self) -> None:
            self.send_signal(signal.SIGTERM)

        def kill(self) -> None:
            self.send_signal(signal.SIGKILL)

    def _text(value: str | Path) -> str:
        return os.fsencode(value).decode("latin-1")

    def _inherited_descriptors() -> list[int]:
        """Those beyond the three streams, such as a shell makes for `3>log` and `<(...)`."""
        found = []
        for descriptor in (int(path.name) for path in Path("/proc/self/fd").iterdir()):
            with contextlib.suppress(OSError):
                if descriptor > 2 and os.get_inheritable(descriptor):
                    found.append(descriptor)
        return found
