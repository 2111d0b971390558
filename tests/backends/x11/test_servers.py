"""X servers that lack something, and desktops that cannot be reached."""

import os
import struct
import subprocess
import sys

import pytest
from Xlib.xauth import Xauthority

import uicaliper
from tests.backends.recording import window_of
from tests.support.commands import ROOT, having, installed, parse_lines, run
from tests.support.pictures import centre_colour, shot_pixels
from tests.support.swatch_server import SwatchServer
from tests.support.waiting import DEADLINE_S
from uicaliper.desktop.private import private_desktop

ESSENTIALS = "outer_frame or cover or menus or resizing or waiting_ends"


def without(*names, **added):
    return {name: value for name, value in os.environ.items() if name not in names} | added


@pytest.mark.parametrize("extension", ["Composite", "MIT-SHM", "DAMAGE"])
def test_the_frames_contract_holds_without_an_extension(desktop, extension):
    contract = "tests/backends/contract/test_frames.py"
    suite = f'"$0" -m pytest -q -p no:cacheprovider {contract} -k "{ESSENTIALS}" && "$1" doctor'
    with private_desktop(server_options=["-extension", extension]) as lacking:
        done = subprocess.run(
            ["sh", "-c", suite, sys.executable, installed("uicaliper")],
            env=lacking.environment(),
            cwd=ROOT,
            capture_output=True,
            text=True,
            check=False,
        )

    assert done.returncode == 0, done.stdout + done.stderr
    assert f"No {extension}:" in done.stdout


@pytest.mark.parametrize("depth", [16, 24, 30])
def test_any_true_colour_depth_works_with_no_window_manager(desktop, spawn, tmp_path, depth):
    cyan = {16: 0x07FF, 24: 0x00FFFF, 30: 0x000FFFFF}[depth]
    server = SwatchServer(spawn, cyan, depth=depth)

    done = run("wfth-capture", "--title", "Swatch", "--once", env=server.env, cwd=tmp_path)

    assert centre_colour(shot_pixels(tmp_path, parse_lines(done.stdout)[0])) == 0x00FFFF


def test_with_no_window_manager_keys_follow_the_pointer(desktop, spawn, start):
    server = SwatchServer(spawn, 0)
    recorder = start("wfth-record", "--title", "Swatch", "--keep-text", env=server.env)
    recorder.wait_for(action="start")

    for x, text in ((100, "ours"), (700, "secret")):
        subprocess.run(["xdotool", "mousemove", str(x), "100", "type", text], env=server.env, check=True)

    assert "".join(line.get("char", "") for line in recorder.stop()) == "ours"


def test_a_server_that_dies_leaves_a_readable_recording(desktop, spawn, start):
    server = SwatchServer(spawn, 0)
    recorder = start("wfth-record", "--title", "Swatch", "--capture", env=server.env)
    recorder.wait_for(action="start")

    server.process.terminate()

    assert recorder.process.wait(DEADLINE_S) == 3
    assert recorder.lines()[-1]["reason"] == "error"
    assert "Error: The X server closed the connection" in recorder.stderr
    assert "Traceback" not in recorder.stderr


def test_a_server_without_record_says_so_and_writes_no_start_line(desktop, spawn):
    server = SwatchServer(spawn, 0, "-extension", "RECORD")

    done = run("wfth-record", "--title", "Swatch", env=server.env)

    assert (done.returncode, done.stdout) == (3, "")
    assert "+extension RECORD" in done.stderr


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({}, "DISPLAY is not set"),
        ({"WAYLAND_DISPLAY": "wayland-0"}, "WAYLAND_DISPLAY names no running compositor"),
    ],
)
@pytest.mark.parametrize("command", [("wfth-capture", "--once"), ("wfth-record",)])
def test_no_display_is_one_sentence_with_the_cause(command, variables, cause):
    done = run(
        *command, "--title", "x", env=without("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", **variables)
    )

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert cause in done.stderr
    assert "`uicaliper desktop --`" in done.stderr


def test_a_wildcard_cookie_is_used_and_an_empty_file_keeps_stdout_clean(desk, tmp_path):
    desk.open_swatch()
    [(_, _, *fields)] = Xauthority().entries
    cookie = tmp_path / "cookie"
    cookie.write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(part)) + part for part in (b"", *fields)))

    allowed = run("wfth-inspect", "list", env=without(XAUTHORITY=str(cookie)))
    cookie.write_bytes(b"")
    refused = run("wfth-inspect", "list", env=without(XAUTHORITY=str(cookie)))

    assert having(parse_lines(allowed.stdout), title="Swatch")
    assert (refused.returncode, refused.stdout) == (3, "")
    assert "XAUTHORITY" in refused.stderr


def test_doctor_passes_on_a_desktop_and_names_the_remedy_without_one(desktop):
    healthy, headless = (
        run("uicaliper", "doctor", "--json"),
        run("uicaliper", "doctor", env=without("DISPLAY")),
    )

    assert healthy.returncode == 0
    assert having(parse_lines(healthy.stdout), name="input recording", ok=True)
    assert headless.returncode == 3
    assert "put `uicaliper desktop --` in front" in headless.stdout


def test_one_process_can_use_two_servers_that_number_their_extensions_differently(desk, spawn, monkeypatch):
    here = desk.open_swatch(colour=0xFF0000)
    with uicaliper.WindowCapture(window_of(here)) as source:
        other = SwatchServer(spawn, 0x0000FF, "-extension", "MIT-SHM", "-extension", "XTEST")
        monkeypatch.setenv("DISPLAY", other.env["DISPLAY"])
        there = uicaliper.capture(uicaliper.find_window(title="Swatch"))
        here.paint(0x00FF00)

        assert [centre_colour(frame.rgb) for frame in (there, source.grab())] == [0x0000FF, 0x00FF00]
