"""A process that starts programs for its owner, and ends them with all that they started. For Linux.

It is a subreaper, so what daemonises or outlives its parent stays below it, and nothing else is ever there. It
outlives an owner that is killed. `family.py` is the owner's side. This file is the process's script, run with
`python -I -S`, so it may import only the standard library.

Each request and each answer is a line of JSON on a socket. Paths, words and variables are their bytes as Latin-1.
"""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

NAME = "uicaliper-keep"  # as `ps` shows it; Linux has room for 15 letters
GRACE_S = 3.0  # from being asked to end until being killed
_GIVE_UP_S = 10.0  # after the grace: a process may be another user's, or stuck in the kernel
_POLL_S = 0.01
_TICK_S = 1.0  # between looks at what sends no event
_MOST_OUTPUT_BYTES = 1 << 20  # only the last lines are ever read, so a longer file is emptied
_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_SET_CHILD_SUBREAPER = 1, 15, 36

if sys.platform == "linux":
    import fcntl

    class _Keeper:
        def __init__(self, owner: socket.socket, owner_pid: int) -> None:
            import ctypes

            self._prctl = ctypes.CDLL(None).prctl
            self._prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            self._prctl(_PR_SET_NAME, NAME.encode(), 0, 0, 0)
            self._owner, self._owner_pid = owner, owner_pid
            self._started: dict[int, subprocess.Popen[bytes]] = {}
            self._is_tied, self._is_ending, self._grace_s = True, False, GRACE_S
            self._trims_output = False
            self._desktop: list[int] = []  # a pipe that closes when the desktop that we are on ends
            self._own_desktop: tuple[Path, int] | None = None  # such a pipe that we hold open for others
            self._leftovers: list[tuple[Path, int | None]] = []

        def serve(self) -> None:
            signals, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
            signal.set_wakeup_fd(wake)
            signal.signal(signal.SIGCHLD, lambda *_: None)
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, which programs inherit
                    signal.signal(number, self._on_stop_signal)
            has_owner, unread = True, b""
            while not self._is_ending:
                has_children = self._reap()
                if not has_owner and (self._is_tied or not has_children):
                    return
                owner = [self._owner.fileno()] if has_owner else []
                ready = _readable([signals, *self._desktop, *owner], _TICK_S)
                if ready.intersection(self._desktop):
                    return
                if signals in ready:
                    os.read(signals, 4096)
                if ready.intersection(owner):
                    data = b""
                    with contextlib.suppress(ConnectionError):
                        data = self._owner.recv(1 << 16)
                    has_owner = bool(data)
                    *lines, unread = (unread + data).split(b"\n")
                    for line in lines:
                        name, arguments = json.loads(line)
                        getattr(self, f"do_{name}")(**arguments)
                elif os.getppid() != self._owner_pid:  # A fork of the owner may hold the socket open.
                    has_owner = False
                if self._trims_output and os.fstat(2).st_size > _MOST_OUTPUT_BYTES:
                    os.ftruncate(2, 0)
                    os.lseek(2, 0, os.SEEK_SET)

        def do_start(
            self,
            argv: list[str],
            env: dict[str, str],
            cwd: str,
            stdout: str | None,
            group: int | None,
            needs_keeper: bool,
        ) -> None:
            def die_with_keeper() -> None:
                self._prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)

            try:
                with _path(stdout).open("wb") if stdout else contextlib.nullcontext() as output:
                    process = subprocess.Popen(
                        [_bytes(word) for word in argv],
                        env={_bytes(name): _bytes(value) for name, value in env.items()},
                        cwd=_bytes(cwd),
                        stdout=output,
                        close_fds=False,  # We were given only those that are meant for it.
                        start_new_session=group is None,
                        process_group=group,
                        preexec_fn=die_with_keeper if needs_keeper else None,  # noqa: PLW1509 (no threads)
                    )
            except OSError as error:
                self._tell(errno=error.errno)
            else:
                self._started[process.pid] = process
                self._tell(pid=process.pid)

        def do_signal(self, pid: int, number: int) -> None:
            if pid in self._started:  # Until we reap it, no other process can have that id.
                with contextlib.suppress(OSError):
                    os.kill(pid, number)

        def do_tie(self, is_tied: bool) -> None:
            self._is_tied = is_tied

        def do_trim_output(self) -> None:
            self._trims_output = True

        def do_join_desktop(self, pipe: str) -> None:
            with contextlib.suppress(OSError):
                self._desktop = [os.open(_path(pipe), os.O_RDONLY | os.O_NONBLOCK)]
                fcntl.flock(self._desktop[0], fcntl.LOCK_SH)  # The desktop waits until we have ended.

        def do_host_desktop(self, pipe: str) -> None:
            """Makes the pipe and its folder. Were the owner to make the folder, it could die before telling us."""
            path = _path(pipe)
            try:
                path.parent.mkdir(0o700)
                self._leftovers.append((path.parent, None))
                os.mkfifo(path)
                self._own_desktop = path, os.open(path, os.O_RDWR)
            except OSError as error:
                self._tell(errno=error.errno)
            else:
                self._tell()

        def do_remove_later(self, file: str) -> None:
            with contextlib.suppress(OSError):
                self._leftovers.append((_path(file), _path(file).stat().st_mtime_ns))

        def do_end(self, grace_s: float) -> None:
            self._is_ending, self._grace_s = True, grace_s

        def end(self) -> None:
            if self._own_desktop:
                _dismiss_guests(*self._own_desktop)
            self._end_descendants()
            for path, made_at in self._leftovers:
                with contextlib.suppress(OSError):
                    if made_at is None:
                        remove_folder(path)
                    elif path.stat().st_mtime_ns == made_at:  # or else the name is another's by now
                        path.unlink()

        def _end_descendants(self) -> None:
            kill_at, asked = time.monotonic() + self._grace_s, set()
            while self._reap() and (now := time.monotonic()) < kill_at + _GIVE_UP_S:
                for pid, name in reversed(_descendants()):
                    with contextlib.suppress(OSError):
                        if pid not in asked:
                            asked.add(pid)
                            os.kill(pid, signal.SIGTERM)
                            os.kill(pid, signal.SIGCONT)
                        elif now >= kill_at and name != NAME:  # Another keeper has a folder to remove.
                            os.kill(pid, signal.SIGKILL)
                time.sleep(_POLL_S)

        def _on_stop_signal(self, *_: object) -> None:
            if not self._is_tied and not self._is_ending:
                os._exit(0)  # The app may hold somebody's unsaved work.
            self._is_ending = True

        def _reap(self) -> bool:
            """Whether any child is left."""
            try:
                while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    if process := self._started.pop(ended[0], None):
                        process.returncode = os.waitstatus_to_exitcode(ended[1])
                        self._tell(ended=process.pid, code=process.returncode)
            except ChildProcessError:
                return False
            return True

        def _tell(self, **answer: Any) -> None:
            with contextlib.suppress(OSError):
                self._owner.sendall(json.dumps(answer).encode() + b"\n")

    def _dismiss_guests(pipe: Path, held_open: int) -> None:
        """Let the keepers of the apps on a desktop end them first, or an app could write its folder anew."""
        os.close(held_open)
        deadline = time.monotonic() + GRACE_S + _GIVE_UP_S
        with contextlib.suppress(OSError):
            lock = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
            while time.monotonic() < deadline:
                with contextlib.suppress(BlockingIOError):
                    return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                time.sleep(_POLL_S)
        return None

    def _readable(descriptors: list[int], timeout_s: float) -> set[int]:
        poll = select.poll()
        for descriptor in descriptors:
            poll.register(descriptor, select.POLLIN)
        return {descriptor for descriptor, _ in poll.poll(timeout_s * 1000)}

    def _main() -> None:
        owner = socket.socket(fileno=int(sys.argv[1]))
        owner.set_inheritable(False)
        keeper = _Keeper(owner, int(sys.argv[2]))
        try:
            keeper.serve()
        finally:
            keeper.end()


def remove_folder(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):  # What is left lies in folders that an app made read-only.
        for path in (Path(parent, name) for name in names):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _descendants() -> list[tuple[int, str]]:
    """The id and the name of each, parents first."""
    children: dict[int, list[tuple[int, str]]] = {}
    for pid, name, parent in _processes():
        children.setdefault(parent, []).append((pid, name))
    found = children.pop(os.getpid(), [])
    for pid, _ in found:
        found.extend(children.pop(pid, ()))
    return found


def _processes() -> Iterator[tuple[int, str, int]]:
    for folder in Path("/proc").iterdir():
        if folder.name.isdigit():
            with contextlib.suppress(OSError, IndexError):
                start, _, fields = (folder / "stat").read_text("latin-1").rpartition(")")
                yield int(folder.name), start.partition("(")[2], int(fields.split()[1])


def _bytes(text: str) -> bytes:
    return text.encode("latin-1")


def _path(text: str) -> Path:
    return Path(os.fsdecode(_bytes(text)))


if sys.platform == "linux" and __name__ == "__main__":
    _main()
