"""The portal's dialog, its token, and what the user is told when either goes wrong."""

import json
import os
import signal
import stat
from operator import itemgetter
from pathlib import Path

import pytest

from tests.mcp.client import serving
from tests.support.commands import run
from tests.support.waiting import DEADLINE_S, wait_until
from tests.wayland.apps import window_of_process
from tests.wayland.user import DIALOG, answering

STORE = "org.freedesktop.impl.portal.PermissionStore"


def error_of(done):
    """It is one sentence."""
    assert done.returncode == 3, done.stdout + done.stderr
    [error] = [line for line in done.stderr.splitlines() if not line.startswith("Warning: ")]
    assert ". " not in error
    return error


def capture(app):
    return app.run("capture", "--once")


def token_files():
    return list(Path(os.environ["XDG_STATE_HOME"], "uicaliper", "portal").iterdir())


def test_the_user_is_asked_once_and_only_they_can_read_the_token(open_orders):
    app = open_orders("gtk4")
    with answering("Orders"):
        assert capture(app).returncode == 0

    again = capture(app)

    assert (again.returncode, again.stderr) == (0, "")
    [file] = token_files()
    assert (stat.S_IMODE(file.stat().st_mode), stat.S_IMODE(file.parent.stat().st_mode)) == (0o600, 0o700)
    assert "Orders" not in file.read_text()


def test_an_installed_app_is_shared_again_after_its_restart(spawn, tmp_path):
    def edit():
        process = spawn("gnome-text-editor", "--standalone", tmp_path / "notes.txt")
        window_of_process(process)
        assert run("uicaliper", "wait", "--title", "notes.txt", "--text", "Dear all").returncode == 0
        return process, window_of_process(process)

    (tmp_path / "notes.txt").write_text("Dear all\n")
    process, window = edit()
    with answering(window.title):
        assert run("uicaliper", "capture", "--pid", process.pid, "--once").returncode == 0
    process.kill()
    process.wait()

    done = run("uicaliper", "capture", "--pid", edit()[0].pid, "--once")

    assert (done.returncode, done.stderr) == (0, "")


def test_a_refusal(open_orders):
    app = open_orders("gtk4")
    with answering(None):
        assert "Sharing 'Orders' was refused, so run again" in error_of(capture(app))


@pytest.mark.parametrize(
    "command", [("capture", "--once"), ("monitor",), ("snapshot", "orders")], ids=itemgetter(0)
)
def test_ctrl_c_ends_the_command_and_its_dialog(command, open_orders, shell, start):
    asking = start("uicaliper", *command, *open_orders("gtk4").target)
    wait_until(lambda: "the desktop is asking" in asking.stderr and shell.has_window(DIALOG), "the dialog")

    asking.process.send_signal(signal.SIGINT)

    assert (asking.process.wait(DEADLINE_S), "Interrupted" in asking.stderr) == (3, True)
    wait_until(lambda: not shell.has_window(DIALOG), "the dialog to close")


def test_a_cancelled_mcp_call_closes_its_dialog(open_orders, shell):
    app = open_orders("gtk4")
    with serving(passed=os.environ) as mcp:
        call = mcp.start("capture_window", hwnd=app.window.handle)
        wait_until(lambda: shell.has_window(DIALOG), "the dialog")

        call.cancel()

        wait_until(lambda: not shell.has_window(DIALOG), "the dialog to close")


def test_a_revoked_token(open_shared, shell):
    app = open_shared("gtk4")
    [kept] = json.loads(token_files()[0].read_text())
    shell.call(STORE, "/" + STORE.replace(".", "/"), STORE, "Delete", "ss", ["remote-desktop", kept["token"]])

    with answering(None):
        assert "has been revoked, and sharing it anew was refused, so run again" in error_of(capture(app))
    with answering("Orders"):
        assert capture(app).returncode == 0


def test_another_window_of_the_same_size_is_not_taken_for_the_named_one(open_orders, tmp_path):
    app, _ = open_orders("gtk4"), open_orders("gtk4", title="Invoices")

    with answering("Invoices"):
        assert "The window that was shared is not 'Orders'" in error_of(capture(app))
    with answering("Invoices", remembers=False):
        assert "Another window has the size of 'Orders'" in error_of(capture(app))
    assert not list(tmp_path.rglob("*.png"))
    with answering("Orders"):
        assert capture(app).returncode == 0


def test_twins_are_refused(open_orders):
    app, _ = open_orders("gtk4"), open_orders("gtk4", shift=12)

    with answering("Orders"):
        assert "Two windows called 'Orders' have one size" in error_of(capture(app))


def test_a_window_shared_without_input_is_compared_and_asked_for_again_to_act(open_orders, shell):
    app = open_orders("gtk4")
    with answering("Orders", allows_input=False):
        assert app.run("snapshot", "orders").returncode == 0
    shell.activate("Orders")

    assert "turn on Allow Remote Interaction" in error_of(app.run("act", "click", "--name", "Save"))
    with answering("Orders"):
        assert app.run("act", "click", "--name", "Save").returncode == 0
    assert app.heard == ["saved"]


def test_stopping_the_sharing_ends_a_monitor_with_the_reason(open_shared, shell, start):
    monitor = start("uicaliper", "monitor", *open_shared("gtk4").target)
    wait_until(lambda: "Watching" in monitor.stderr, "it to watch")

    shell.run("Main.panel.statusArea.screenSharing._stopSharing()")

    assert monitor.process.wait(30) == 3
    assert "The sharing of 'Orders' was stopped" in monitor.stderr


@pytest.mark.parametrize("command", ["session", "record"])
def test_recording_asks_nothing_and_gives_the_command_that_works(command, open_orders, tmp_path):
    done = open_orders("gtk4").run(command)

    assert done.returncode == 3
    assert (
        "run: uicaliper desktop -- uicaliper session --launch /usr/bin/python3 --launch-args '/"
        in done.stderr
    )
    assert not list(tmp_path.iterdir())


def test_doctor_says_what_works():
    done = run("uicaliper", "doctor")

    assert done.returncode == 0
    rows = {" ".join(line[8:26].split()): line.split()[0] for line in done.stdout.splitlines()}
    assert (rows["Wayland"], rows["Wayland portal"], rows["Wayland recording"]) == ("ok", "ok", "limited")
