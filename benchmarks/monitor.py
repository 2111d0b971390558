"""The monitor beside a 500 ms poll, in one run: `uicaliper desktop -- python -m benchmarks.monitor`.

The poll is the cheapest one we can write: mss, and one comparison of whole frames. CPU is this process's
plus the X server's, for a 1920x1080 window.

First, an idle `session` on 500 Qt controls with a blinking caret, beside a read of their tree every 250 ms.
"""

import contextlib
import queue
import random
import statistics
import subprocess
import threading
import time

import mss
import numpy as np

from benchmarks.bench import workbench
from benchmarks.cpu import cpu_s, server_pid
from benchmarks.tree import crowd
from tests.support.commands import installed
from tests.support.desk import X11Desk
from tests.support.waiting import wait_until
from uicaliper.desktop.monitor import open_monitor
from uicaliper.desktop.wait import wait_until_stable
from uicaliper.desktop.windows import find_window
from uicaliper.mcp.monitors import BufferedMonitor

POLL_S = 0.5
IDLE_S = 6
FLASHES, FLASH_S, FLASH_EVERY_S = 20, 0.1, 1.0
CHANGES = 15
SETTLE_S, SESSION_IDLE_S, TREE_POLL_IDLE_S = 3, 30, 8


@contextlib.contextmanager
def monitoring(window):
    """Yields a queue of the times at which changes were reported. All settings are the defaults."""
    heard = queue.SimpleQueue()
    monitor = BufferedMonitor(open_monitor(window), lambda _: heard.put(time.perf_counter()))
    yield heard
    monitor.stop()


@contextlib.contextmanager
def polling(window):
    heard, stop = queue.SimpleQueue(), threading.Event()

    def poll():
        with mss.MSS() as screen:
            last = None
            while not stop.wait(0 if last is None else POLL_S):
                pixels = np.frombuffer(screen.grab(screen.monitors[1]).raw, np.uint32)
                if last is not None and (pixels != last).any():
                    heard.put(time.perf_counter())
                last = pixels

    thread = threading.Thread(target=poll)
    thread.start()
    yield heard
    stop.set()
    thread.join()


def idle_share(watch, window, server):
    with watch(window):
        time.sleep(1)
        before = time.process_time() + cpu_s(server)
        time.sleep(IDLE_S)
        return (time.process_time() + cpu_s(server) - before) / IDLE_S


def drain(heard):
    return [heard.get() for _ in range(heard.qsize())]


def idle_session(folder, spawn):
    with crowd("qt", 500) as (app, window), (folder / "trees.ndjson").open("w") as trees:

        def shares(process, output, for_s):
            """Of a core: the command's, and the app's."""
            wait_until(lambda: output.exists() and output.stat().st_size, "the first line")
            time.sleep(SETTLE_S)
            began = {pid: cpu_s(pid) for pid in (process.pid, app.pid)}
            time.sleep(for_s)
            found = [(cpu_s(pid) - spent) / for_s for pid, spent in began.items()]
            process.terminate()
            process.wait()
            return found

        command, target = installed("uicaliper"), ("--hwnd", f"{window.handle:x}")
        session = spawn(
            command, "session", *target, "--session-dir", folder / "idle", stdout=subprocess.DEVNULL
        )
        ours = shares(session, folder / "idle" / "record.ndjson", SESSION_IDLE_S)
        watch = spawn(command, "inspect", "watch", *target, "--interval", 250, stdout=trees)
        poll = shares(watch, folder / "trees.ndjson", TREE_POLL_IDLE_S)
    for where, one, other in zip(("itself", "in the app"), ours, poll, strict=True):
        print(
            f"idle session on 500 controls, {where}: {one:.2%} of a core, "
            f"a read every 250 ms {other:.2%}: {one / other:.3f}x (target 0.1x)",
            flush=True,
        )


def main():
    with workbench() as (folder, spawn):
        idle_session(folder, spawn)
        swatch = X11Desk(spawn, None).open_swatch((0, 0, 1920, 1080))
        window = find_window(hwnd=swatch.hwnd)
        wait_until_stable(window)
        server = server_pid()
        ours, poll = (idle_share(watch, window, server) for watch in (monitoring, polling))
        print(f"idle CPU: {ours:.4%} of a core, poll {poll:.4%}: {ours / poll:.3f}x", flush=True)

        with monitoring(window) as by_us, polling(window) as by_poll:
            delays = []
            for colour in range(CHANGES):
                time.sleep(POLL_S + random.uniform(0, POLL_S))
                began = time.perf_counter()
                swatch.paint(colour)
                delays.append([heard.get() - began for heard in (by_us, by_poll)])
            ours, poll = map(statistics.median, zip(*delays, strict=True))
            print(f"latency: {ours * 1000:.1f} ms, poll {poll * 1000:.0f} ms: {ours / poll:.3f}x", flush=True)

            seen = [0, 0]
            for _ in range(FLASHES):
                time.sleep(random.uniform(0, FLASH_S))
                drain(by_us), drain(by_poll)
                swatch.paint(0xFFFFFF)
                time.sleep(FLASH_S)
                swatch.paint(CHANGES - 1)
                time.sleep(FLASH_EVERY_S - 1.5 * FLASH_S)
                seen = [
                    count + bool(drain(heard)) for count, heard in zip(seen, (by_us, by_poll), strict=True)
                ]
            print(f"flashes of {FLASH_S * 1000:.0f} ms seen: {seen[0]} of {FLASHES}, poll {seen[1]}")


if __name__ == "__main__":
    main()
