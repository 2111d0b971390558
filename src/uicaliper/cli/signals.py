"""Turn Ctrl+C and like signals into a request to stop, so that a command can finish its last line."""

import contextlib
import functools
import os
import select
import signal
import stat
import sys
import threading
import time
from collections.abc import Iterator

from uicaliper.model import stopping

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_CTRL_BREAK_EVENT = 1  # Ctrl+C is 0; the higher ones are a closed console, signing out and shutting down
_CLOSE_GRACE_S = 5.0  # all that Windows allows a process whose console has been closed

_console_listeners: list[threading.Event] = []


@contextlib.contextmanager
def stop_requests(*, writes_stdout: bool = False) -> Iterator[threading.Event]:
    """An event that is set when the user or the system asks the process to end.

    With `writes_stdout`, it is also set when the reader of stdout has gone. While the window is quiet nothing is
    written, so no broken pipe would show that.
    """
    stop = threading.Event()
    if writes_stdout:
        threading.Thread(target=_stop_with_reader, args=(stop,), name="uicaliper-reader", daemon=True).start()

    def request(*_: object) -> None:
        # The interrupted thread may hold the event's lock, so another one sets it.
        threading.Thread(target=stop.set).start()

    previous = {}
    for name in _STOP_SIGNALS:
        number = getattr(signal, name, None)
        # Under nohup, a closed terminal is meant to leave us running.
        if number is not None and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            previous[number] = signal.signal(number, request)
    _install_console_handler()
    _console_listeners.append(stop)
    told = stopping.is_wanted.set(stop.is_set)
    try:
        yield stop
    finally:
        stopping.is_wanted.reset(told)
        _console_listeners.remove(stop)
        for number, handler in previous.items():
            signal.signal(number, handler)


def _stop_with_reader(stop: threading.Event) -> None:
    if sys.platform != "win32":  # Windows cannot poll a pipe, so there only the next write tells.
        with contextlib.suppress(OSError):
            mode = os.fstat(descriptor := sys.stdout.fileno()).st_mode
            if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
                hang_up = select.poll()
                hang_up.register(descriptor, select.POLLHUP | select.POLLERR)
                hang_up.poll()
                stop.set()


@functools.cache
def _install_console_handler() -> object:
    """Needed on Windows, where a signal does not interrupt a wait, and closing the console gives Python no time.

    The handler is never removed, since that would wait for it to return. The cache keeps it alive.
    """
    handler = None
    if sys.platform == "win32":
        import ctypes

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(_on_console_event)
        ctypes.WinDLL("kernel32").SetConsoleCtrlHandler(handler, True)
    return handler


def _on_console_event(event: int) -> bool:
    """On a thread that Windows starts. Returns whether the event was dealt with."""
    listeners = list(_console_listeners)
    for stop in listeners:
        stop.set()
    if listeners and event > _CTRL_BREAK_EVENT:
        time.sleep(_CLOSE_GRACE_S)  # the process is killed when this returns; it should exit by itself first
    return bool(listeners)
