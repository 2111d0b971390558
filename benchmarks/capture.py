"""Capture and recording beside mss and Pillow, in one run: `uicaliper desktop -- python -m benchmarks.capture`.

CPU is that of the measured process plus the X server's, for a 1920x1080 window.
"""

import contextlib
import functools
import io
import json
import statistics
import subprocess
import sys
import time

import mss
import psutil
from PIL import Image
from Xlib import X
from Xlib.display import Display

import uicaliper
from benchmarks.bench import workbench
from benchmarks.cpu import cpu_s, server_pid
from tests.support.commands import having, installed
from tests.support.desk import X11Desk
from tests.support.form import Form, xdotool
from tests.support.pictures import centre_colour, shot_pixels
from tests.support.waiting import wait_until
from uicaliper.files.shots import encode

WIDTH, HEIGHT = 1920, 1080
ROUNDS = 15
IDLE_ROUNDS, IDLE_S = 3, 5.0
WARM_UP_S = 4.0  # past start-up, and until the recorder has allocated its two seconds of frames
POLL = "from PIL import ImageGrab\nimport time\nprint(flush=True)\nwhile True:\n ImageGrab.grab()\n time.sleep(0.5)"


def compare(name, ours, theirs, redraw, repeats, target):
    """Ours reads only what has been redrawn, so `redraw` runs before each call, outside the measurement."""
    server, costs = server_pid(), {ours: [], theirs: []}
    for _ in range(ROUNDS):
        for work, spent in costs.items():
            total = 0.0
            for _ in range(repeats):
                redraw()
                started = cpu_s(server) + time.process_time()
                work()
                total += time.process_time() + cpu_s(server) - started
            spent.append(total / repeats * 1000)
    show(name, costs[ours], costs[theirs], "ms", target)


def show(name, ours, theirs, unit, target):
    ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
    medians = f"{statistics.median(ours):.2f} / {statistics.median(theirs):.2f} {unit}"
    print(f"{name:52}{ratio:6.3f}x  ({medians}; target {target}x)", flush=True)


def grabs(window):
    area = {"left": 0, "top": 0, "width": WIDTH, "height": HEIGHT}
    high = uicaliper.ImageOptions(quality="high")
    with (
        uicaliper.WindowCapture(window) as source,
        mss.MSS() as peer,
        contextlib.closing(Display()) as display,
    ):
        assert source.grab().rgb.tobytes() == peer.grab(area).rgb

        top = display.create_resource_object("window", window.handle)
        while (parent := top.query_tree().parent) != display.screen().root:
            top = parent
        pen = top.create_gc(subwindow_mode=X.IncludeInferiors, graphics_exposures=False)

        def copy_onto_itself(w, h):
            top.copy_area(pen, top, 0, 0, w, h, 0, 0)
            display.sync()
            display.sync()  # by now the server has also put it on the screen

        def peer_png():
            shot = peer.grab(area)
            Image.frombytes("RGB", shot.size, shot.raw, "raw", "BGRX").save(io.BytesIO(), "PNG")

        for name, size in (("a line redrawn", (600, 20)), ("all redrawn", (WIDTH, HEIGHT))):
            redraw = functools.partial(copy_onto_itself, *size)
            compare(f"grab / mss, {name}", source.grab, lambda: peer.grab(area), redraw, 20, 1.0)
        compare("grab + PNG / mss + Pillow", lambda: encode(source.grab(), high), peer_png, redraw, 2, 0.25)


def idle(name, window, spawn, folder):
    server = server_pid()

    def percent(*argv):
        process = spawn(*argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=folder)
        process.stdout.readline()
        time.sleep(WARM_UP_S)
        started = cpu_s(process.pid) + cpu_s(server)
        time.sleep(IDLE_S)
        spent = cpu_s(process.pid) + cpu_s(server) - started
        process.terminate()
        process.wait()
        return spent / IDLE_S * 100

    record = (installed("wfth-record"), "--hwnd", f"{window.handle:x}", "--capture", "--capture-level", 2)
    rounds = [(percent(*record), percent(sys.executable, "-c", POLL)) for _ in range(IDLE_ROUNDS)]
    show(name, *zip(*rounds, strict=True), "% of a core", 0.1)


def before_shots(desk, spawn, folder):
    """The peer is the obvious way: grab as soon as the press is heard."""
    swatch = desk.open_swatch(colour=0)
    window, on_press = uicaliper.find_window(hwnd=swatch.hwnd), []
    x, y = swatch.centre
    with mss.MSS() as peer:

        def on_event(event):
            if getattr(event, "action", None) == "LeftDown":
                red, green, blue = peer.grab({"left": x, "top": y, "width": 1, "height": 1}).pixel(0, 0)
                on_press.append(red << 16 | green << 8 | blue)

        flags = ("--capture", "--capture-level", 2, "--capture-quality", "high", "--quiet")
        recorder = spawn(installed("wfth-record"), *swatch.target, *flags, stdout=subprocess.PIPE, cwd=folder)
        recorder.stdout.readline()
        with uicaliper.record(window, on_event, only="mouse"):
            desk.click(x, y, times=100, gap_ms=200)
    recorder.terminate()
    log = [json.loads(line) for line in recorder.stdout]
    ours = [centre_colour(shot_pixels(folder, line)) for line in having(log, timing="before")]
    for name, colours in (("ours", ours), ("mss on hearing the press", on_press)):
        print(f"true before shots, {name}: {sum(colour == n for n, colour in enumerate(colours))} of 100")


def long_run(window):
    me = psutil.Process()
    with uicaliper.WindowCapture(window) as source:
        for count in range(1, 5001):
            source.grab()
            if count in (100, 5000):
                print(f"after {count} grabs: {me.memory_info().rss / 1e6:.1f} MB, {me.num_fds()} descriptors")


def main():
    with workbench() as (folder, spawn):
        form = Form(spawn, folder / "form.json")
        xdotool("windowmove", form.hwnd, 0, 0)
        frame, (_, _, client_w, client_h) = uicaliper.find_window(hwnd=form.hwnd).rect, client_box(form)
        xdotool("windowsize", form.hwnd, WIDTH - frame.w + client_w, HEIGHT - frame.h + client_h)
        full = uicaliper.Rect(0, 0, WIDTH, HEIGHT)
        window = wait_until(
            lambda: (w := uicaliper.find_window(hwnd=form.hwnd)).rect == full and w, "full size"
        )
        wait_until(lambda: form.box("customers")[2] > WIDTH * 0.9, "the form to fill it")
        idle("idle recorder, caret blinking / 500 ms ImageGrab poll", window, spawn, folder)
        form.click("newsletter")
        form.wait_for(newsletter=True)
        idle("idle recorder / 500 ms ImageGrab poll", window, spawn, folder)
        grabs(window)
        long_run(window)
        before_shots(X11Desk(spawn, None), spawn, folder)


def client_box(form):
    shell = dict(line.split("=") for line in xdotool("getwindowgeometry", "--shell", form.hwnd).splitlines())
    return [int(shell[name]) for name in ("X", "Y", "WIDTH", "HEIGHT")]


if __name__ == "__main__":
    main()
