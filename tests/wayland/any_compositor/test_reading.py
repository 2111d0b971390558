"""What needs no portal: listing and reading native windows, and recording under XWayland."""

import os
import re
import shlex
import signal
import subprocess
from contextlib import closing

import pytest

import uicaliper
from tests.support.commands import parse_lines, run
from tests.support.desk import Swatch
from tests.support.launching import frozen
from tests.support.pictures import centre_colour
from tests.support.waiting import wait_until
from tests.wayland.apps import NATIVE, ON_X11, TOOLKITS, orders_command, press_unseen, read_on_x11
from uicaliper.desktop import connect
from uicaliper.desktop.tree.reading import read_tree
from uicaliper.model.ports import Budget


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_read_gives_the_text_that_it_gives_on_x11(toolkit, open_orders, tmp_path):
    done = open_orders(toolkit).run("read", "--refs")

    assert "Total 42" in done.stdout, done.stderr
    assert re.sub(r"\[e\d+", "", done.stdout) == re.sub(r"\[e\d+", "", read_on_x11(toolkit, tmp_path))


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_wait_and_inspect_follow_the_tree(toolkit, open_orders, start):
    app = open_orders(toolkit)
    watch = start("wfth-inspect", "watch", *app.target)
    waiting = start("uicaliper", "wait", *app.target, "--text", "Total 43", "--timeout", 30)
    watch.wait_for(1)

    press_unseen(app, "Save")

    assert waiting.process.wait(30) == 0, waiting.stderr
    wait_until(lambda: "Total 43" in str(watch.lines()[1:]), "the changed tree")


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_native_and_xwayland_windows_are_listed_once_each(toolkit, open_orders):
    native = open_orders(toolkit, title="Native")
    on_x11 = open_orders(toolkit, title="On X11", variables=ON_X11)
    assert on_x11.run("wait", "--text", "Total 42").returncode == 0

    listed = parse_lines(run("uicaliper", "inspect", "list").stdout)

    assert sorted((line["title"], line["pid"]) for line in listed) == [
        ("Native", native.process.pid), ("On X11", on_x11.process.pid)
    ]  # fmt: skip
    assert uicaliper.capture(on_x11.window).rect.w >= 400


def test_a_frozen_app_hides_no_other(open_orders):
    stuck, app = open_orders("gtk3", title="Stuck"), open_orders("gtk4")

    with frozen(stuck.process.pid):
        assert "Total 42" in app.run("read").stdout
        assert "only while it answers" in stuck.run("read").stderr


def test_without_a_portal_capture_says_so_in_one_sentence(open_orders):
    done = open_orders("gtk4").run("capture", "--once", cwd=os.environ["HOME"])

    assert done.returncode == 3
    assert done.stderr.startswith("Error: This desktop has no portal that shares a window")
    assert ". " not in done.stderr
    assert re.search(r"limited +Wayland portal", run("uicaliper", "doctor").stdout)


def test_recording_a_native_window_gives_the_command_that_works(open_orders, tmp_path):
    done = open_orders("gtk4").run("session", cwd=tmp_path)

    assert done.returncode == 3
    assert "run: uicaliper session --launch /usr/bin/python3 --launch-args '/" in done.stderr


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_a_recording_made_under_xwayland_replays(toolkit, start, tmp_path):
    def launch(shift=0):
        program, *words = orders_command(toolkit, tmp_path / "heard.txt", shift)
        return "--launch", program, "--launch-args", shlex.join(words)

    def heard():
        return (tmp_path / "heard.txt").read_text().splitlines()

    env = os.environ | NATIVE
    session = start("uicaliper", "session", *launch(), "--session-dir", "recorded", env=env)
    wait_until(lambda: "Recording into" in session.stderr or session.process.poll(), "the recording")
    window = uicaliper.find_window(title="Orders")
    for name, line in (("Customer", None), ("Save", "saved")):
        box = next(node for node in read_tree(window, Budget()).walk() if node.name == name).rect
        subprocess.run(["xdotool", "mousemove", f"{box.x + 30}", f"{box.y + 15}", "click", "1"], check=True)
        if line is None:
            subprocess.run(["xdotool", "type", "Aoba"], check=True)
        wait_until(lambda line=line: (line or "name=Aoba") in heard(), "the app to take it")
        assert run("uicaliper", "wait", "--pid", window.pid, "--stable").returncode == 0
    session.process.terminate()
    assert session.process.wait(60) == 0, session.stderr
    os.kill(window.pid, signal.SIGTERM)
    wait_until(lambda: not uicaliper.list_windows(), "the app to end")

    same, moved = (
        run("uicaliper", "replay", "recorded", *launch(shift), env=env, cwd=tmp_path) for shift in (0, 12)
    )

    assert same.returncode == 0, same.stdout + same.stderr
    assert heard().count("saved") >= 2
    assert (moved.returncode, 'Button "Save" moved +12 px' in moved.stdout) == (4, True), moved.stdout


def test_each_frame_under_xwayland_shows_the_latest_drawing(spawn):
    swatch = Swatch(spawn, "Swatch", (100, 100, 200, 100), 0)
    with closing(connect.open_frames(uicaliper.find_window(hwnd=swatch.hwnd))) as frames:
        for colour in range(1, 40):
            swatch.paint(colour)
            frames.grab()
            frames.wait(0.05)  # the time in which XWayland hands its buffer to the compositor

            assert centre_colour(frames.grab().rgb) == colour


def test_the_self_test_records_its_own_window_under_xwayland():
    done = run("uicaliper", "doctor", "--self-test", cwd=os.environ["HOME"])

    assert re.search(r"ok +recording", done.stdout), done.stdout
