"""A window's stream never passes off an old picture as the present one."""

from contextlib import closing

import numpy as np
import pytest

import uicaliper
from tests.backends.recording import window_of
from tests.support.pictures import centre_colour
from tests.support.waiting import wait_until
from tests.wayland.apps import TOOLKITS, press_unseen
from tests.wayland.desk import GnomeDesk
from tests.wayland.shell import SUSPENDED
from uicaliper.desktop import connect


@pytest.fixture
def desk(shell, spawn, tmp_path_factory):
    return GnomeDesk(shell, spawn, tmp_path_factory.mktemp("desk"), shares=True)


def test_the_last_of_a_burst_of_changes_is_what_is_at_rest(desk):
    swatch = desk.open_swatch(colour=0)
    with closing(connect.open_frames(window_of(swatch))) as frames:
        for last in range(20, 420, 20):
            for colour in range(last - 19, last + 1):
                swatch.paint(colour)
            frame = frames.grab()
            while frames.wait(0.3):
                frame = frames.grab()
            assert centre_colour(frame.rgb) == last


def test_a_window_partly_off_screen_comes_out_whole(desk):
    swatch = desk.open_swatch(colour=0x336699)
    whole = uicaliper.capture(window_of(swatch))
    desk.move(swatch.hwnd, -200, 100)

    assert np.array_equal(uicaliper.capture(window_of(swatch)).pixels, whole.pixels)


@pytest.mark.parametrize("toolkit", TOOLKITS)
@pytest.mark.parametrize("hiding", ["covered", "minimised"])
def test_a_change_in_a_hidden_window_never_passes(toolkit, hiding, open_shared, open_orders, shell):
    app = open_shared(toolkit)
    assert app.run("snapshot", "orders").returncode == 0
    if hiding == "minimised":
        shell.on_window("Orders", "w.minimize()")
    else:
        open_orders("gtk3", title="Cover")
        shell.on_window("Cover", "w.maximize(3)")
        shell.activate("Cover")
    wait_until(lambda: shell.on_window("Orders", "w.suspend_state") == SUSPENDED, "GNOME to tell the app")
    press_unseen(app, "Save")
    app.wait_for("saved")

    hidden = [
        app.run(*command) for command in (("compare", "orders"), ("capture", "--once"), ("wait", "--stable"))
    ]
    shell.activate("Orders")
    shown = app.run("compare", "orders")

    assert [(done.returncode, "bring it to the front" in done.stderr) for done in hidden] == [(3, True)] * 3
    assert (shown.returncode, '"42" to "43"' in shown.stdout) == (4, True), shown.stdout + shown.stderr


def test_a_window_that_is_in_sight_but_not_active_is_pictured(open_shared, open_orders, shell):
    app = open_shared("qt")
    open_orders("gtk3", title="Terminal")
    shell.on_window("Terminal", "w.move_frame(true, 0, 40)")
    shell.activate("Terminal")
    assert app.run("snapshot", "orders").returncode == 0

    for command in (("compare", "orders"), ("capture", "--once"), ("wait", "--stable")):
        shell.point_at(5, 700)
        done = app.run(*command)
        assert (done.returncode, done.stderr) == (0, "")


def test_a_run_of_shots_says_when_they_may_be_old(open_shared, shell, start):
    shots = start("uicaliper", "capture", *open_shared("gtk3").target, "--interval", 100)
    assert "mayBeStale" not in shots.wait_for(1)[0]

    shell.on_window("Orders", "w.minimize()")

    shots.wait_for(3, mayBeStale=True)
    assert shots.stderr.count("keep it in sight") == 1


def test_monitor_tells_of_a_change_and_of_the_end(desk, start):
    swatch = desk.open_swatch()
    monitor = start("uicaliper", "monitor", *swatch.target, "--interval", 0)
    wait_until(lambda: "Watching" in monitor.stderr, "it to watch")

    swatch.paint(0x0000FF)
    assert monitor.wait_for(1)[0]["changeRatio"] > 0.5
    swatch.close()

    assert monitor.process.wait(30) == 0, monitor.stderr
