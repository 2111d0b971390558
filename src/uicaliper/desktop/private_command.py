"""Run a command on a private desktop so that, to its caller and its terminal, we are not there."""

import contextlib
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

import psutil

from uicaliper.desktop.family import Family, Process
from uicaliper.desktop.keeper import GRACE_S
from uicaliper.desktop.private import PrivateDesktop, private_desktop
from uicaliper.model.errors import BadInput, Unavailable

_FINISH_S = 60.0  # for a command that has been told to end: a `session` still has its report to write
_POLL_S = 0.05
_WITNESS_S = 0.2  # for a signal to reach the witness too
_BY_SIGNAL = 128  # plus its number, as in a shell


def run_on_private_desktop(command: Sequence[str], screen: tuple[int, int], *, show: bool = False) -> int:
    """The command's exit code. For the main thread, since it handles signals."""
    with private_desktop(screen, show=show) as desktop:
        if sys.platform == "linux":
            return _run(command, desktop)
    raise AssertionError("There is no private desktop elsewhere.")


if sys.platform == "linux":

    def _run(command: Sequence[str], desktop: PrivateDesktop) -> int:
        family, grace_s = Family(in_foreground=True), GRACE_S
        with _caught_signals() as caught:
            try:
                relay = _Relay(family)
                process = _start(family, command, desktop)
                code, is_lost, is_closed, end_by = None, False, False, math.inf
                while code is None:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        code = process.wait(_POLL_S)
                    numbers = relay.pass_on(caught, process) if caught else set()
                    if code is None and not (is_lost or is_closed):
                        is_lost, is_closed = not desktop.is_alive(), desktop.is_asked_to_close()
                        if is_lost or is_closed:
                            _signal_all(process, signal.SIGHUP)  # as when a terminal's window is closed
                            numbers.add(signal.SIGHUP)
                    if (
                        numbers
                    ):  # A shell may end at once, and leave the work to a child that got the signal too.
                        grace_s = _FINISH_S
                    if numbers & {signal.SIGTERM, signal.SIGHUP}:
                        end_by = min(end_by, time.monotonic() + _FINISH_S)
                    if code is None and time.monotonic() > end_by:
                        process.kill()
                        code, grace_s = process.wait(), 0
            finally:
                family.close(grace_s)
        if is_lost:
            raise Unavailable("The desktop's X server or window manager ended, so the command was stopped.")
        return code if code >= 0 else _BY_SIGNAL - code

    def _start(family: Family, command: Sequence[str], desktop: PrivateDesktop) -> Process:
        try:
            return family.start(command, desktop.environment(), needs_keeper=True)
        except OSError as error:
            raise BadInput(
                f"Cannot run {command[0]}: {error.strerror}. Give a program and its arguments after `--`."
            ) from error

    @contextlib.contextmanager
    def _caught_signals() -> Iterator[list[int]]:
        caught: list[int] = []
        numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            numbers.append(signal.SIGHUP)
        previous = {
            number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers
        }
        try:
            yield caught
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    class _Relay:
        """Sees that the command gets each of our signals once. A second Ctrl+C would cut its clean-up short.

        It is in our process group, so it already has a signal that a terminal or `timeout` sent to the whole group.
        A handler is not told which kind it has. So an idle process in the group is the witness: if the signal has
        not reached that one, it was for us alone.
        """

        def __init__(self, family: Family) -> None:
            self._family = family
            self._witness = self._new_witness()

        def pass_on(self, caught: list[int], command: Process) -> set[int]:
            witnessed = None
            with contextlib.suppress(subprocess.TimeoutExpired):
                witnessed = abs(self._witness.wait(_WITNESS_S)) % _BY_SIGNAL
                self._witness = self._new_witness()
            numbers = {caught.pop() for _ in range(len(caught))}
            for number in numbers:
                if number != witnessed:
                    _signal_all(command, number)
            return numbers

        def _new_witness(self) -> Process:
            return self._family.start([sys.executable, "-I", "-S", "-c", _WITNESS], {}, needs_keeper=True)

    # It exits with the signal's number. Our caller may have had these two ignored, and SIGQUIT would dump core.
    _WITNESS = """import _signal as s, os
for number in (s.SIGINT, s.SIGQUIT): s.signal(number, lambda n, _: os._exit(128 + n))
os.closerange(0, 3)
s.pause()"""

    def _signal_all(command: Process, number: int) -> None:
        """The command, and those of its children that a signal to its process group would reach."""
        with contextlib.suppress(psutil.Error, OSError):
            if command.poll() is None:
                own, group = psutil.Process(command.pid), os.getpgid(command.pid)
                children = own.children(recursive=True)
                # Not through the keeper, which takes a moment: a script whose child ends first would go on.
                own.send_signal(number)
                for child in children:
                    with contextlib.suppress(psutil.Error, OSError):
                        if os.getpgid(child.pid) == group:
                            child.send_signal(number)
