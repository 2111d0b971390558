"""One sitting at a private desktop: start the app in a new home folder, then rehearse, record, or play again.

    uicaliper desktop -- python -m tests.apps.sitting NAME FOLDER rehearse|record|replay|export [--changed] [--busy]

The exit code is that of uicaliper, or 125 if the app did not start. The desktop ends all that is left running.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import ImageGrab

from tests.apps import wine
from tests.apps.hands import WINDOW_DEADLINE_S, Hands, NoWindow, await_window
from tests.apps.scenario import Scenario, load

NOT_SET_UP = 125  # none of uicaliper's own codes
CHECK_FAILED = 4  # uicaliper's exit code
LOOK_S = 2  # a person looks at the window before the first action and after the last


def start_app(scenario: Scenario, folder: Path, changed: bool) -> None:
    # Apps show the paths of their files, so the new home is where the last one was.
    home = folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    if scenario.wine:
        wine.use_new_prefix(folder / "wine", home)
    command = scenario.prepare(home, changed)
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_HOME")}
    environment |= {"HOME": str(home), "LC_ALL": "C.UTF-8", "LANGUAGE": "", "GSETTINGS_BACKEND": "keyfile"}
    if scenario.wine:
        command, environment = wine.app_command(command), dict(os.environ)
    with (folder / "app.log").open("w") as log:
        subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
    await_window(scenario.title)


def start_uicaliper(scenario: Scenario, *arguments: str) -> subprocess.Popen[bytes]:
    program = wine.UICALIPER if scenario.wine else ["uicaliper"]
    return start_piped([*program, *arguments, "--title", scenario.title])


def start_piped(command: list[str]) -> subprocess.Popen[bytes]:
    """Its output is a pipe, since Python under Wine cannot inherit a file."""
    copier = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    with copier.stdin as pipe:
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe)


def run_exported(scenario: Scenario) -> int:
    """As a pytest file, which takes the running app. A failed test gives uicaliper's code for a failed check."""
    test = Path("test_exported.py")
    if not test.exists() and (
        code := start_uicaliper(scenario, "export", "recording", "--out", str(test)).wait()
    ):
        return code
    python = wine.UICALIPER[0] if scenario.wine else sys.executable
    code = start_piped(
        [python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", str(test)]
    ).wait()
    return CHECK_FAILED if code == pytest.ExitCode.TESTS_FAILED else code and NOT_SET_UP


def rehearse(scenario: Scenario, hands: Hands, pictures: Path) -> int:
    shutil.rmtree(pictures, ignore_errors=True)
    pictures.mkdir()
    ImageGrab.grab().save(pictures / "00.png")
    for number, action in enumerate(scenario.actions, 1):
        hands.perform(action)
        ImageGrab.grab().save(pictures / f"{number:02}.png")
    return 0


def record(scenario: Scenario, hands: Hands, busy: bool) -> int:
    recorder = start_uicaliper(scenario, "session", "--session-dir", "recording")
    events, deadline = Path("recording/record.ndjson"), time.monotonic() + WINDOW_DEADLINE_S
    while not (events.exists() and events.stat().st_size):
        if recorder.poll() is not None or time.monotonic() > deadline:
            print("The recording did not start.")
            return recorder.returncode or 1
        time.sleep(0.1)
    cores = len(os.sched_getaffinity(0)) if busy else 0
    loads = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(cores)]
    time.sleep(LOOK_S)
    for action in scenario.actions:
        hands.perform(action)
    time.sleep(LOOK_S)
    for load_process in loads:
        load_process.kill()
    recorder.send_signal(signal.SIGINT)
    return recorder.wait()


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("task", choices=["rehearse", "record", "replay", "export"])
    parser.add_argument("--changed", action="store_true")
    parser.add_argument("--busy", action="store_true")
    parser.add_argument("--html", metavar="FILE", help="where a replay writes its report")
    args = parser.parse_args()
    scenario, hands = load(args.name), Hands(seed=args.name)
    os.chdir(args.folder)
    # A shell starts its background jobs with Ctrl+C ignored, and the recorder would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        start_app(scenario, args.folder, args.changed)
        if args.task == "rehearse":
            return rehearse(scenario, hands, Path("rehearsal-changed" if args.changed else "rehearsal"))
        if args.task == "record":
            return record(scenario, hands, args.busy)
        if args.task == "export":
            return run_exported(scenario)
        return start_uicaliper(
            scenario, "replay", "recording", *["--html", args.html] * bool(args.html)
        ).wait()
    except (NoWindow, OSError, subprocess.CalledProcessError) as error:
        print(error)
        return NOT_SET_UP


if __name__ == "__main__":
    sys.exit(main())
