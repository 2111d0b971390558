#!/usr/bin/env python3
"""Do by script what the manual asks a reader to do by hand, so that it needs no screen and no mouse."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

import uicaliper

FORM = [sys.executable, str(Path(__file__).resolve().with_name("customer_form.py"))]
PAUSE_S = 1.0  # after each action, as a person would, so that each step gets a picture of its own
DEADLINE_S = 60  # longer than `session --launch` waits for a window
POLL_S = 0.05


def open_form(variant):
    close_form()
    terminal = active_window()
    window = uicaliper.launch(FORM + (["--variant", variant] if variant else [])).window
    wait_until(lambda: is_readable(window), "The app publishes no controls. `uicaliper doctor` may say why.")
    # The focus changes how the title bar looks, so it must be in the same place for the snapshot and the check.
    if terminal:
        subprocess.run(["xdotool", "windowactivate", "--sync", terminal], capture_output=True, check=False)


def active_window():
    """Its id, or None on an empty desktop."""
    handle = subprocess.run(
        ["xdotool", "getactivewindow"], capture_output=True, text=True, check=False
    ).stdout.strip()
    return handle if handle in {str(window.handle) for window in uicaliper.list_windows()} else None


def is_readable(window):
    """Qt publishes its controls a moment after it shows the window."""
    try:
        return "Total credit" in uicaliper.read_text(window)
    except uicaliper.NoTree:
        return False


def close_form():
    """End each copy of the app that `open_form` started on this desktop."""
    for pid in form_pids():
        psutil.Process(pid).terminate()
    wait_until(lambda: not form_pids(), "The sample app did not close.")


def form_pids():
    pids = set()
    for window in uicaliper.list_windows():
        with contextlib.suppress(psutil.Error):
            if window.pid and FORM[1] in psutil.Process(window.pid).cmdline():
                pids.add(window.pid)
    return pids


def add_customer(folder):
    """Add a customer in the sample app's window that is being recorded into `folder`."""
    with uicaliper.App(uicaliper.find_window(pid=wait_for_recording(folder)["pid"])) as app:
        for act, argument, result in (
            (app.click, "Customer name", "Customer name"),
            (app.type, "Acme", "Acme"),
            (app.click, "Save", "Save Acme?"),
            (app.click, "OK", "Total credit: 1,500"),
        ):
            act(argument)
            wait_for_text(folder / "uia.ndjson", result)
            time.sleep(PAUSE_S)
        app.press("Ctrl+Q")


def uppercase(folder):
    """Do the tutorial's manual test in Mousepad, and then stop the recorder as Ctrl+C would."""
    mousepad = psutil.Process(wait_for_recording(folder)["pid"])
    os.environ.update(mousepad.environ())  # it is on a private desktop, and we are not
    with uicaliper.App(uicaliper.find_window(pid=mousepad.pid)) as app:
        for act, argument in (
            (app.type, "hello, world"),
            (app.press, "Ctrl+A"),
            (app.click, "Edit"),
            (app.click, "Convert"),
            (app.click, "To Uppercase"),
        ):
            act(argument)
            time.sleep(PAUSE_S)
    wait_for_text(folder / "uia.ndjson", "HELLO, WORLD")
    next(parent for parent in mousepad.parents() if "session" in parent.cmdline()).send_signal(signal.SIGINT)


def wait_for_recording(folder):
    """Return the start line, once the recorder is live and has read the app's controls."""
    for name in ("record.ndjson", "uia.ndjson"):
        wait_for_text(folder / name, "\n")
    return json.loads((folder / "record.ndjson").read_bytes().partition(b"\n")[0])


def wait_for_text(path, text):
    wait_until(
        lambda: path.exists() and text.encode() in path.read_bytes(),
        f"The recorder did not write {text!r} to {path}. `uicaliper doctor` may say why.",
    )


def wait_until(condition, complaint):
    deadline = time.monotonic() + DEADLINE_S
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(complaint)
        time.sleep(POLL_S)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    opening = commands.add_parser("open", help="start or restart the app, and wait for its window")
    opening.add_argument("--variant", help="a build with one mistake; see customer_form.py --help")
    opening.set_defaults(run=lambda args: open_form(args.variant))
    commands.add_parser("close", help="close the app").set_defaults(run=lambda _: close_form())
    adding = commands.add_parser("add-customer", help="wait for a recording to start, then click and type")
    adding.add_argument("folder", type=Path, help="the recording's --session-dir")
    adding.set_defaults(run=lambda args: add_customer(args.folder))
    converting = commands.add_parser("uppercase", help="the same for the tutorial's test of Mousepad")
    converting.add_argument("folder", type=Path, help="the recording's --session-dir")
    converting.set_defaults(run=lambda args: uppercase(args.folder))
    args = parser.parse_args()
    try:
        args.run(args)
    except uicaliper.UicaliperError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
