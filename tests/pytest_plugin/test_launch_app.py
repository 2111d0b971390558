"""The fixture that launches an app, in a pytest of its own with no display."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.inner_pytest import PYTEST, pytest_environment
from tests.support.waiting import DEADLINE_S, wait_until

# The child has no window and a session of its own, so the end of the display does not end it.
SETTINGS = """
[app]
launch = ["sh", "-c", "env > app.env; setsid sleep 600 & exec xterm -T Subject -e cat"]
title = "Subject"
screen = "640x480"
env = { GREETING = "hello" }
"""
CONFTEST = """
import os, pathlib, pytest

@pytest.fixture
def app(launch_app):
    app = launch_app()
    pathlib.Path(f"display{os.environ['DISPLAY']}").touch()
    return app
"""
IN_ONE_WORKER = """
import os, pathlib, subprocess, pytest, uicaliper

pytestmark = pytest.mark.xdist_group("first")
seen = []

def state():
    pointer = subprocess.check_output(["xdotool", "getmouselocation"]).split()[:2]
    return os.environ["DISPLAY"], pointer, sorted(pathlib.Path(os.environ["XDG_CONFIG_HOME"]).iterdir())

def test_leaves_traces_and_crashes(app, assert_screen):
    seen.append(state())
    pathlib.Path(os.environ["XDG_CONFIG_HOME"], "saved.ini").touch()
    subprocess.run(["xdotool", "mousemove", "7", "7"], check=True)
    assert subprocess.check_output(["xdotool", "getdisplaygeometry"]) == b"640 480\\n"
    assert_screen(app)
    os.kill(app.window.pid, 9)

def test_has_no_display():
    assert "DISPLAY" not in os.environ

def test_starts_clean(app):
    assert [state()] == seen
    assert len(uicaliper.list_windows()) == 1
"""
KILLED = """
import os, pathlib, signal

def test_killed(app):
    if not os.path.exists("killed"):
        pathlib.Path("killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def start_pytest(desktop, tmp_path, spawn):
    """Afterwards, checks that the run left no process, display or temporary file."""
    (tmp_path / "uicaliper.toml").write_text(SETTINGS)
    (tmp_path / "conftest.py").write_text(CONFTEST)

    def ours():
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                found += [process] * (process.environ().get("TMPDIR") == temporary)
        return found

    with tempfile.TemporaryDirectory() as temporary:  # short enough for a socket's path
        env = {name: value for name, value in pytest_environment().items() if name != "DISPLAY"}
        env |= {"TMPDIR": temporary, "UICALIPER_SECRET_PIN": "hunter2"}
        options = {"cwd": tmp_path, "env": env, "stdout": subprocess.PIPE, "text": True}
        yield lambda *flags: spawn(
            *PYTEST, f"--basetemp={tmp_path / 'base'}", *flags, start_new_session=True, **options
        )
        wait_until(lambda: not ours(), "every process to end")
        assert os.listdir(temporary) == []  # noqa: PTH208
    numbers = [path.name.partition(":")[2] for path in tmp_path.glob("display:*")]
    assert numbers
    assert not any(
        Path(name).exists() for n in numbers for name in (f"/tmp/.X{n}-lock", f"/tmp/.X11-unix/X{n}")
    )


def test_workers_have_desktops_of_their_own_which_end_even_if_they_are_killed(start_pytest, tmp_path):
    (tmp_path / "test_first.py").write_text(IN_ONE_WORKER)
    (tmp_path / "test_killed.py").write_text(KILLED)

    run = start_pytest("-n", "2", "--dist=loadgroup", "--uicaliper-update")
    printed, _ = run.communicate(timeout=3 * DEADLINE_S)

    assert "crashed while running 'test_killed.py::test_killed'" in printed
    assert re.findall(r"test_first.py::(\w+)", printed) == ["test_leaves_traces_and_crashes"], printed
    assert "closed before the test's end. The app " in printed
    assert (tmp_path / "baselines/test_first/test_leaves_traces_and_crashes.png").exists()
    assert len(list(tmp_path.glob("display:*"))) >= 2
    given = (tmp_path / "app.env").read_text()
    assert "GREETING=hello" in given
    assert "hunter2" not in given


def test_ctrl_c_ends_the_app_and_the_desktop(start_pytest, tmp_path):
    (tmp_path / "test_long.py").write_text("import signal\ndef test_long(app): signal.pause()")
    run = start_pytest()
    wait_until(lambda: list(tmp_path.glob("display:*")), "the app to start")

    os.killpg(run.pid, signal.SIGINT)

    run.communicate(timeout=DEADLINE_S)
    assert run.returncode == pytest.ExitCode.INTERRUPTED
