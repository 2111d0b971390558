"""Recording and launching apps that we did not write."""

import subprocess

import numpy as np
import psutil

import uicaliper
from tests.support.commands import having, installed
from tests.support.form import xdotool
from tests.support.pictures import shot_pixels
from tests.support.waiting import DEADLINE_S, wait_until


def window_titled(part):
    return wait_until(lambda: [w for w in uicaliper.list_windows() if part in w.title], f"a window {part!r}")[
        0
    ]


def test_mousepad_is_recorded_with_its_menu_and_dialog(desk, spawn, start, tmp_path):
    spawn("mousepad", stderr=subprocess.DEVNULL)
    window = window_titled("Mousepad")
    desk.activate(window.handle)
    recorder = start("wfth-record", "--process", "MOUSE", "--capture", "--capture-level", 2)
    recorder.wait_for(action="start")

    steps = [
        lambda: desk.type("Hello"),
        lambda: desk.click(window.rect.x + 20, window.rect.y + 32),  # the File menu
        lambda: desk.press("Escape"),
        lambda: desk.press("Ctrl+Q"),  # asks whether to save
    ]
    for count, step in enumerate(steps, 1):
        step()
        recorder.wait_for(count, timing="after")
    recorder.wait_for(action="activated", modal=True)
    desk.press("Alt+D")  # Don't Save

    assert recorder.process.wait(DEADLINE_S) == 0
    lines = recorder.lines()
    assert (lines[0]["process"], lines[0]["schemaVersion"], lines[-1]["reason"]) == (
        "mousepad",
        1,
        "target_exited",
    )
    assert [line["key"] for line in having(lines, action="down") if "modifier" not in line] == [
        *"HELLO",
        "Escape",
        "Q",
        "D",
    ]
    befores, afters = (
        [shot_pixels(tmp_path, line) for line in having(lines, timing=t)] for t in ("before", "after")
    )
    assert len(befores) == len(afters) == 5
    assert not np.array_equal(befores[0], afters[0])
    assert not np.array_equal(befores[1], afters[1])


def test_another_main_window_of_the_same_process_is_not_the_target(desk, spawn, start):
    spawn("mousepad", stderr=subprocess.DEVNULL)
    first = window_titled("Untitled 1")
    desk.activate(first.handle)
    desk.press("Ctrl+Shift+N")
    second = window_titled("Untitled 2")
    recorder = start("wfth-record", "--title", "Untitled 1", "--filter", "keyboard")
    recorder.wait_for(action="start")

    for window, keys in ((second, ["Home"]), (first, ["End"])):
        desk.activate(window.handle)
        desk.press(*keys)

    desk.press("Ctrl+Shift+N")
    wait_until(lambda: "another main window" in recorder.stderr, "the warning")

    assert first.pid == second.pid
    keys = [line["key"] for line in having(recorder.stop(), action="down") if not line.get("modifier")]
    assert keys == ["End", "N"]


def test_a_launched_app_is_recorded_and_left_running(desk, start):
    recorder = start("wfth-record", "--launch", "xterm", "--launch-args", "-T 'two words' -e cat")
    [line] = recorder.wait_for(action="start")
    app = psutil.Process(line["pid"])
    try:
        recorder.stop()

        assert (line["title"], line["process"]) == ("two words", "xterm")
        assert app.is_running()
    finally:
        app.kill()


def test_a_launched_app_that_exits_gives_its_exit_code(desk, start):
    recorder = start("wfth-record", "--launch", "sh", "--launch-args", "-c 'xterm -e cat; exit 7'")
    [line] = recorder.wait_for(action="start")

    psutil.Process(line["pid"]).terminate()

    assert recorder.process.wait(DEADLINE_S) == 0
    assert recorder.lines()[-1]["exitCode"] == 7


def test_the_terminal_that_runs_the_command_never_matches_by_accident(desk, spawn, tmp_path):
    command = f"read x; {installed('wfth-capture')} --title invoice --once 2>err; echo $? >code; read x"
    spawn("xterm", "-T", "editing invoice", "-e", "sh", "-c", command, cwd=tmp_path)
    desk.activate(window_titled("invoice").handle)
    xdotool("key", "Return")

    assert (
        wait_until(lambda: (tmp_path / "code").exists() and (tmp_path / "code").read_text(), "it to end")
        == "2\n"
    )
    assert "the window that runs this command" in (tmp_path / "err").read_text()
