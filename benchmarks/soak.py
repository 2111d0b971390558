"""`session` and two monitors on an animated window: `uicaliper desktop -- python -m benchmarks.soak --minutes 30`."""

import argparse
import contextlib
import threading
import time

import psutil
from Xlib.display import Display

from benchmarks.bench import workbench
from tests.support.commands import Running, having, parse_lines
from tests.support.form import Form, xdotool
from tests.support.waiting import wait_until

FRAME_S = 1 / 30
WORD = "soak"


def animate(hwnd, stop):
    """Paint over the form's table, as a video in it would."""
    with contextlib.closing(Display()) as display:
        window, turn = display.create_resource_object("window", hwnd), 0
        pen = window.create_gc()
        while not stop.wait(FRAME_S):
            turn += 1
            pen.change(foreground=turn * 0x030507 & 0xFFFFFF)
            window.fill_rectangle(pen, 20 + turn % 300, 260, 200, 90)
            display.flush()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    with workbench() as (folder, spawn):

        def start(name, *args):
            (folder / name).mkdir()
            return Running(spawn, folder / name, "uicaliper", *args, *form.target)

        form, stop = Form(spawn, folder / "form.json"), threading.Event()
        threading.Thread(target=animate, args=(form.hwnd, stop), daemon=True).start()
        running = {
            "session": start("session", "session", "--session-dir", "."),
            "monitor Any": start("any", "monitor", "--sensitivity", "Any"),
            "monitor Medium": start("medium", "monitor"),
        }
        log = folder / "session" / "record.ndjson"
        wait_until(lambda: log.exists() and log.stat().st_size, "the recording to start")
        started, rounds = time.monotonic(), 0
        for tenth in range(1, 11):
            while time.monotonic() - started < minutes * 6 * tenth:
                form.click("name")
                xdotool("sleep", 0.4, "type", WORD)
                xdotool("sleep", 0.6, "key", "ctrl+n", "sleep", 0.4)
                rounds += 1
            processes = {name: psutil.Process(job.process.pid) for name, job in running.items()}
            held = (
                f"{name} {p.memory_info().rss / 1e6:.0f} MB, {p.num_fds()} fds"
                for name, p in processes.items()
            )
            print(f"{(time.monotonic() - started) / 60:4.1f} min:", "; ".join(held), flush=True)
        stop.set()
        for job in running.values():
            job.process.terminate()
        codes = [job.process.wait() for job in running.values()]
        lines = parse_lines(log.read_text(encoding="utf-8"))
        keys = [line for line in having(lines, type="key", action="down") if not line.get("modifier")]
        clicks = having(lines, action="LeftDown")
        print(f"clicks {len(clicks)} of {rounds}; keys {len(keys)} of {rounds * (len(WORD) + 1)}")
        print(f"masked in a plain field: {len(having(keys, masked=True))}; exit codes {codes}")


if __name__ == "__main__":
    main()
