"""No picture of a native window shows a password. It runs at scale 1 and at scale 2.

Pictures that hide it are the same for two passwords, wherever their covers lie.
"""

import base64
import io
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import uicaliper
from tests.mcp.client import serving
from tests.support.waiting import wait_until
from tests.wayland.apps import TOOLKITS, press_unseen
from tests.wayland.shell import SUSPENDED

pytestmark = pytest.mark.parametrize("toolkit", TOOLKITS)
PASSWORDS = "Hg7qyEd2", "HdE7yqg2"  # of one width and with the same ends, since a cover may follow the ink


@pytest.fixture
def login(toolkit, open_shared):
    return open_shared(toolkit, script="three_logins.py")


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def assert_alike(first, second):
    """Each holds PNG files by their names."""
    for name in first:
        rows, columns = np.nonzero((pixels(first[name]) != pixels(second[name])).any(axis=2))
        assert not rows.size, (
            f"{name} differs from {columns.min()},{rows.min()} to {columns.max()},{rows.max()}"
        )


def test_snapshot_covers_a_field_that_shows_its_password(login):
    def pictures(password):
        assert login.run("act", "fill", "--name", "Password", "--text", password).returncode == 0
        assert login.run("snapshot", "login").returncode == 0
        return {"snapshot": Path(".uicaliper/login.png").read_bytes()}

    assert login.run("act", "click", "--name", "Show").returncode == 0

    assert_alike(*map(pictures, PASSWORDS))


def test_mcp_covers_it_in_the_field_a_label_and_the_title(login, tmp_path):
    def act(action, name, **more):
        mcp.call("act", hwnd=login.window.handle, action=action, name=name, **more)

    def pictures(password):
        act("fill", "Password", text=password)
        act("click", "Show")
        act("click", "Sign in")
        mcp.call("snapshot", hwnd=login.window.handle, name="login")  # first, since it waits for rest
        reply = mcp.call("capture_window", hwnd=login.window.handle)
        act("click", "Show")
        return {
            "reply": base64.b64decode(reply[1].data),
            "snapshot": Path(".uicaliper/login.png").read_bytes(),
        }

    with serving("2026-07-28", "--allow-input", passed=os.environ, cwd=tmp_path) as mcp:
        taken = list(map(pictures, PASSWORDS))

    assert_alike(*taken)


def test_mcp_gives_no_old_picture_in_which_it_was_shown(login, shell, tmp_path):
    with serving("2026-07-28", "--allow-input", passed=os.environ, cwd=tmp_path) as mcp:
        steps = [
            {"action": "fill", "name": "Password", "text": PASSWORDS[0]},
            {"action": "click", "name": "Show"},
        ]
        mcp.call("act", hwnd=login.window.handle, steps=steps)
        shell.on_window(login.title, "w.minimize()")
        wait_until(
            lambda: shell.on_window(login.title, "w.suspend_state") == SUSPENDED, "GNOME to tell the app"
        )
        press_unseen(login, "Show")

        assert "bring it to the front" in mcp.error("capture_window", hwnd=login.window.handle)


def test_a_test_s_pictures_cover_it_in_the_field_a_label_and_the_title(login, tmp_path, monkeypatch):
    def pictures(password):
        monkeypatch.setenv("UICALIPER_SECRET_LOGIN", password)
        app.fill("Password", uicaliper.secret("LOGIN"))
        app.click("Show")
        app.click("Sign in")
        app.assert_screen(kept := tmp_path / f"{PASSWORDS.index(password)}.png")
        app.click("Show")
        return {"kept": kept.read_bytes()}

    with uicaliper.App(login.window, update=True) as app:
        assert_alike(*map(pictures, PASSWORDS))
