"""Record a test of the sample app, replay it against a faulty build, and review the screens of another."""

import argparse
import os
import shlex
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

from tutorial import FORM, PAUSE_S, wait_for_recording

import uicaliper

PASSWORD = "not in any file"
FAILED = 4  # the exit code for a difference


def command(*words):
    words = [str(word) for word in words]
    print("\n$ uicaliper", shlex.join(words))
    return [sys.executable, "-m", "uicaliper", *words]


def must_fail(*words):
    """Prints the findings, and leaves out the advice on accepting them."""
    with_our_python = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    environment = os.environ | {"PATH": with_our_python, "UICALIPER_SECRET_PASSWORD": PASSWORD}
    done = subprocess.run(
        command(*words, "--quiet"), env=environment, stdout=subprocess.PIPE, text=True, check=False
    )
    print(done.stdout.partition("\n\n")[0], "...", sep="\n")
    if done.returncode != FAILED:
        sys.exit("The mistake was not found. `uicaliper doctor` may say why.")


def add_customer(app):
    yield app.click("Customer name")
    yield app.type("Minato Foods")
    yield app.press("Tab")
    yield app.type(PASSWORD)
    yield app.click("Save")
    yield app.click("OK")


def record(folder):
    with uicaliper.App.launch(FORM) as app:
        session = subprocess.Popen(
            command("session", "--pid", app.window.pid, "--session-dir", folder, "--quiet"),
            stdout=subprocess.DEVNULL,
        )
        try:
            wait_for_recording(folder)
            for _ in add_customer(app):
                time.sleep(PAUSE_S)
        finally:
            session.terminate()
            session.wait()
    for step in uicaliper.load_recording(folder).steps:
        print(f"{step.seq:3}  {step.description}")


def take_screens(store, *mistakes):
    with uicaliper.App.launch([*FORM, *(f"--variant={mistake}" for mistake in mistakes)]) as app:
        uicaliper.snapshot("empty", app.window, store=store)
        app.type("Minato Foods", into="Customer name")
        uicaliper.snapshot("filled-in", app.window, store=store)
        app.click("Save")
        app.click("OK")
        app.assert_row("Minato Foods")
        uicaliper.snapshot("saved", app.window, store=store)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path("demo-output", f"{datetime.now():%Y%m%d-%H%M%S}")
    )
    folder = parser.parse_args().folder
    sys.stdout.reconfigure(line_buffering=True)  # also into a log, each part shows as it begins
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)  # keeps the commands short

    print("\n1. Record a manual test. A script stands in for the tester, and its password is never stored.")
    record(Path("recording"))

    print("\n2. Replay it against a build whose Save button has slipped. It should fail, and say why.")
    faulty = ("--launch", os.path.relpath(FORM[1]), "--launch-args", "--variant moved-12")
    must_fail("replay", "recording", *faulty, "--html", "replay.html")

    print("\n3. Review a change: a larger icon on every screen, and a wrong total that hides on one of them.")
    take_screens("before")
    take_screens("after", "large-icon", "wrong-total")
    must_fail("verify", "before", "after", "--mode", "migration", "--html", "review.html")

    print("\nEach planted mistake was found. Open these in a browser:")
    print(f"  The test, with pictures:  {Path('recording/report.html').resolve()}")
    print(f"  The replay:               {Path('replay.html').resolve()}")
    print(f"  The review page:          {Path('review.html').resolve()}")


if __name__ == "__main__":
    main()
