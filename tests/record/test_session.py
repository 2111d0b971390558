"""`uicaliper session` and the shell pipeline, against the sample app with real input."""

import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

import uicaliper
from tests.steps.builders import column, steps_in
from tests.steps.schemas import check_folder
from tests.support import twelve_steps
from tests.support.commands import having, installed, lines_of, run
from tests.support.form import xdotool
from tests.support.twelve_steps import (
    CUSTOMER,
    MOVES,
    PASSWORD,
    check_no_secret,
    latest_controls,
    perform,
    wait_until_live,
)
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.record.session_folder import record_session


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "受入 test"


@pytest.fixture
def begin(form, start, folder):
    def begin(*args):
        running = start("uicaliper", "session", *form.target, "--session-dir", folder, *args)
        wait_until_live(folder)
        return running

    return begin


def finish(running, folder):
    running.process.send_signal(signal.SIGINT)
    assert running.process.wait(DEADLINE_S) == 0, running.stderr
    return steps_in(lines_of(folder / "session.ndjson"))


def test_twelve_steps_give_exactly_those_steps(desk, form, begin, folder):
    running = begin()

    boxes = perform(desk, form, folder)
    steps = finish(running, folder)

    twelve_steps.check_steps(steps)
    twelve_steps.check_pictures(steps, folder, boxes)
    twelve_steps.check_effects(steps)
    check_no_secret(folder, PASSWORD, typed_openly=CUSTOMER)
    check_folder(folder)
    assert sorted(path.name for path in folder.iterdir()) == [
        "record.ndjson", "report.html", "screenshots", "session.ndjson", "uia-reads.ndjson", "uia.ndjson",
    ]  # fmt: skip
    assert "Warning" not in running.stderr
    assert not [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


def test_after_sigkill_the_report_has_every_finished_step(desk, form, begin, folder):
    running = begin()
    boxes = perform(desk, form, folder, MOVES[:5])
    running.process.kill()
    running.process.wait(DEADLINE_S)

    done = run("uicaliper", "report", folder)

    assert (done.returncode, done.stdout) == (0, f"{folder / 'report.html'}\n")
    steps = steps_in(lines_of(folder / "session.ndjson"))
    twelve_steps.check_steps(steps, MOVES[:5])
    twelve_steps.check_pictures(steps, folder, boxes)
    assert "did not stop cleanly" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_secret_typed_at_once_or_into_another_app_is_in_no_file(open_form, form, begin, folder):
    running = begin()

    xdotool("key", "--delay", 0, "Tab", "type", "--delay", 0, PASSWORD)
    form.wait_for(passwordLength=len(PASSWORD))
    form.click("name")
    form.wait_for(focus="name")
    xdotool("mousemove", *form.point("password"), "click", 1, "type", "--delay", 0, PASSWORD)
    form.wait_for(passwordLength=2 * len(PASSWORD))
    other = open_form("--title", "Other", "--at", 900, 150)
    xdotool("type", PASSWORD)
    other.wait_for(name=PASSWORD)
    steps = finish(running, folder)

    assert column(having(steps, type="TextInput"), "description") == ["Type *** into Password"] * 2
    check_no_secret(folder, PASSWORD)


def test_a_choice_from_a_drop_down_is_not_credited_to_the_control_beneath_it(form, begin, folder):
    running = begin()

    form.click("city")
    item = wait_until(lambda: latest_controls(folder).get("Osaka"), "the list to open")["rect"]
    x, y = form.point("newsletter")
    assert item["y"] <= y < item["y"] + item["h"]
    xdotool("mousemove", x, y, "click", 1)

    assert column(finish(running, folder), "description") == [
        "Click the City drop-down",
        "Click the Osaka item",
    ]


def test_mask_text_keeps_typing_out_of_the_tree_as_well(form, begin, folder):
    running = begin("--mask-text", "--no-capture")

    xdotool("type", PASSWORD)
    form.wait_for(name=PASSWORD)

    assert column(finish(running, folder), "description") == ["Type *** into Customer name"]
    check_no_secret(folder, PASSWORD)
    assert not list(folder.rglob("*.png"))


def test_a_terminal_sees_progress_and_closing_the_app_ends_the_session(form, spawn, tmp_path):
    ours, theirs = os.openpty()
    process = spawn(installed("uicaliper"), "session", *form.target, cwd=tmp_path, stderr=theirs)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        shown = b""
        while b"clicks 0" not in shown:
            shown += terminal.read(1000)
        form.click("newsletter")
        while b"clicks 1" not in shown:
            shown += terminal.read(1000)
        form.close()
        assert process.wait(DEADLINE_S) == 0

    (report,) = tmp_path.glob("sessions/rec-????????-??????/report.html")
    assert "The app was closed" in report.read_text(encoding="utf-8")


def test_a_note_is_typed_into_the_terminal_after_alt_tab(form, spawn, folder):
    ours, theirs = os.openpty()
    argv = installed("uicaliper"), "session", *form.target, "--session-dir", folder, "--tester", "QA"
    process = spawn("setsid", "--ctty", *argv, stdin=theirs, stderr=theirs)
    os.close(theirs)
    with os.fdopen(ours, "r+b", buffering=0) as terminal:

        def wait_for(words):
            shown = b""
            while words not in shown:
                assert select.select([terminal], [], [], DEADLINE_S)[0], shown
                shown += terminal.read(1000)

        wait_for(b"clicks 0")
        form.click("newsletter")
        wait_for(b"clicks 1")
        xdotool("key", "alt+Tab")
        terminal.write(f"{PASSWORD}\nexpect It is ticked\nNote: 遅い\n".encode())
        wait_for(b"Noted.")
        terminal.write(b"\x03")
        assert process.wait(DEADLINE_S) == 0

    recording = uicaliper.load_recording(folder)
    assert [(step.type, step.expected, step.note) for step in recording.steps] == [
        ("Click", "It is ticked", "遅い")
    ]
    assert (recording.tester, bool(recording.system)) == ("QA", True)
    check_no_secret(folder, PASSWORD)


PARTS = [
    "record.ndjson",
    "uia.ndjson",
    "session.ndjson",
    "notes.ndjson",
    "report.html",
    "screenshots/0001_after.png",
    "accepted/steps.json",
]


def leave(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("evidence")


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("part", PARTS)
def test_a_folder_that_holds_part_of_a_recording_is_left_alone(folder, part):
    leave(folder / part)

    done = run("uicaliper", "session", "--title", "any", "--session-dir", folder)

    assert (done.returncode, contents(folder)) == (1, {part: b"evidence"})
    assert "already holds a recording" in done.stderr


def test_overwrite_replaces_a_recording_once_live_and_keeps_a_second_recorder_out(form, start, folder):
    for part in (*PARTS, "report.xlsx"):
        leave(folder / part)
    args = "session", *form.target, "--session-dir", folder, "--overwrite"
    running = start("uicaliper", *args)
    wait_until(lambda: "Recording into" in running.stderr, "the recording to start")

    second = run("uicaliper", *args)

    assert (second.returncode, "Another recorder" in second.stderr) == (1, True)
    assert finish(running, folder) == []
    assert [name for name, content in contents(folder).items() if content.startswith(b"evidence")] == [
        "report.xlsx"
    ]


@pytest.mark.parametrize("earlier", [[], PARTS], ids=["new", "overwrite"])
def test_a_start_that_fails_harms_nothing_and_blocks_nothing(form, folder, monkeypatch, earlier):
    def refuse(*_):
        raise uicaliper.Unavailable("No hook.")

    for part in earlier:
        leave(folder / part)
    monkeypatch.setattr("uicaliper.desktop.connect.open_input", refuse)
    window, options = uicaliper.find_window(hwnd=form.hwnd), uicaliper.CaptureOptions()

    with (
        pytest.raises(uicaliper.Unavailable),
        record_session(window, folder, capture=options, overwrite=bool(earlier)),
    ):
        pass

    assert {name: held for name, held in contents(folder).items() if held} == dict.fromkeys(
        earlier, b"evidence"
    )


PIPELINE = """
wfth-record  --process customer_form --capture      > $SESSION/record.ndjson &
wfth-inspect watch --process customer_form          > $SESSION/uia.ndjson &
read
kill $(jobs -p); wait
wfth-aggregate < $SESSION/record.ndjson \\
  | wfth-correlate --uia $SESSION/uia.ndjson \\
                   --screenshots $SESSION/screenshots \\
  > $SESSION/session.ndjson
"""


def test_the_two_process_pipeline_gives_the_same_steps(desk, form, spawn, tmp_path):
    folder = tmp_path / "rec"
    folder.mkdir()
    path = f"{Path(installed('wfth-record')).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"SESSION": "rec", "PATH": path}
    shell = spawn("bash", "-o", "pipefail", "-c", PIPELINE, cwd=tmp_path, env=env, stdin=subprocess.PIPE)

    perform(desk, form, folder, MOVES[:3])
    shell.communicate(b"\n", timeout=DEADLINE_S)

    assert shell.returncode == 0
    steps = steps_in(lines_of(folder / "session.ndjson"))
    twelve_steps.check_steps(steps, MOVES[:3])
    assert all((tmp_path / step["screenshots"]["after"]).is_file() for step in steps)
    done = run("uicaliper", "report", "rec", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert (folder / "report.html").read_text(encoding="utf-8").count("data:image/png") == 3
