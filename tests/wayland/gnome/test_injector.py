"""The contract of the Injector port, heard by the app itself."""

import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

import uicaliper
from tests.backends.contract.test_injector import HOLD_FOR_EVER
from tests.backends.recording import window_of
from tests.support.launching import frozen
from tests.support.waiting import wait_until
from tests.wayland.desk import GnomeDesk, Swatch
from uicaliper.desktop.connect import open_injector
from uicaliper.model.keys import KEY_CODES
from uicaliper.replay.engine import open_engine
from uicaliper.replay.gestures import Waypoint

PRESS, RELEASE, DOUBLE = "MouseButtonPress", "MouseButtonRelease", "MouseButtonDblClick"
INPUT = (PRESS, DOUBLE, "KeyPress", "Wheel")
CAPS_LOCK = 0xFFE5


@pytest.fixture
def desk(shell, spawn, tmp_path_factory):
    return GnomeDesk(shell, spawn, tmp_path_factory.mktemp("desk"), shares=True)


@pytest.fixture
def swatch(desk):
    return desk.open_swatch(box=(100, 100, 300, 200))


@pytest.fixture
def injector(swatch):
    with closing(open_injector(window_of(swatch))) as opened:
        yield opened


def keys(swatch):
    return [line for line in swatch.heard("KeyPress") if line["key"] not in ("Shift", "Control")]


def test_clicks_keys_and_text_arrive_as_sent(swatch, injector):
    injector.click(30, 40, "Left", 2, ())
    injector.click(299, 199, "Right", 1, ("Ctrl",))
    injector.scroll(30, 40, "Down", ())
    for character in "aB@ ~":
        injector.type(character)
    injector.press(KEY_CODES["S"], ("Ctrl", "Shift"))
    injector.press(KEY_CODES["Home"], ())

    wait_until(lambda: len(keys(swatch)) == 7, "the keys")
    assert [(line["event"], line["button"], line["at"], line["held"]) for line in swatch.heard(PRESS, DOUBLE)] == [
        (PRESS, "LeftButton", [30, 40], []), (DOUBLE, "LeftButton", [30, 40], []),
        (PRESS, "RightButton", [299, 199], ["Control"]),
    ]  # fmt: skip
    assert [line["by"] for line in swatch.heard("Wheel")] == [[0, -120]]
    assert "".join(line["text"] for line in keys(swatch)[:5]) == "aB@ ~"
    assert [(line["key"], line["held"]) for line in keys(swatch)[5:]] == [
        ("S", ["Control", "Shift"]),
        ("Home", []),
    ]


def test_a_character_that_the_layout_lacks_and_no_field_takes_is_an_error_that_does_not_name_it(injector):
    with pytest.raises(uicaliper.Unavailable, match="layout of this desktop lacks") as raised:
        injector.type("山")

    assert "山" not in str(raised.value)


def test_with_a_layout_of_other_letters_text_and_shortcuts_still_arrive(open_shared, shell):
    def use(sources):
        subprocess.run(
            ["gsettings", "set", "org.gnome.desktop.input-sources", "sources", sources], check=True
        )

    app = open_shared("gtk3")
    use("[('xkb', 'ru')]")
    try:
        wait_until(
            lambda: shell.run("Main.panel.statusArea.keyboard._inputSourceManager.currentSource.id") == "ru",
            "it",
        )
        for text in ("first", "Ivan и 12"):
            assert app.run("act", "fill", "--name", "Customer", "--text", text).returncode == 0
    finally:
        use("[('xkb', 'us')]")

    assert app.heard[-1] == "name=Ivan и 12"


@pytest.mark.parametrize("options", ["[]", "['caps:swapescape']"])
def test_text_arrives_in_its_own_case_under_caps_lock_which_is_left_on(options, open_shared, shell):
    def use(options):
        subprocess.run(
            ["gsettings", "set", "org.gnome.desktop.input-sources", "xkb-options", options], check=True
        )

    def switch(on):
        shell.press(CAPS_LOCK)
        wait_until(lambda: shell.has_caps_lock() == on, "Caps Lock to switch")

    use(options)
    try:
        app = open_shared("gtk3")
        switch(True)
        done = app.run("act", "type", "--name", "Customer", "--text", "McKay 7")
        was_left_on = shell.has_caps_lock()
    finally:
        if shell.has_caps_lock():
            switch(False)
        use("[]")

    assert (done.returncode, done.stderr, app.heard[-1], was_left_on) == (0, "", "name=McKay 7", True)


def test_a_drag_takes_its_path_and_changes_its_modifiers_on_the_way(swatch):
    path = [
        Waypoint(0, (50, 50), ("Shift",)),
        Waypoint(0.05, (50, 70), ("Shift",)),
        Waypoint(0.05, (350, 70), ("Ctrl",)),
    ]
    with open_engine(window_of(swatch), timeout_s=10) as engine:
        engine.drag(path, "Middle")

    wait_until(lambda: swatch.heard(RELEASE), "the release")
    assert [(line["at"], line["held"]) for line in swatch.heard(PRESS, RELEASE)] == [
        ([50, 50], ["Shift"]), ([350, 70], ["Control"])
    ]  # fmt: skip
    assert [50, 70] in [line["at"] for line in swatch.heard("MouseMove")]


def assert_refused(injector, match):
    for send in (lambda: injector.type("a"), lambda: injector.click(50, 50, "Left", 1, ())):
        with pytest.raises(uicaliper.Unavailable, match=match):
            send()


def test_nothing_is_sent_while_another_window_has_the_focus(desk, swatch, injector):
    other = desk.open_swatch(box=(100, 100, 400, 300), title="Other")

    assert_refused(injector, "not the active window")
    assert other.heard(*INPUT) + swatch.heard(*INPUT) == []


def test_nothing_is_clicked_under_a_window_that_stays_on_top(desk, shell, swatch, injector):
    other = desk.open_swatch(box=(100, 100, 150, 100), title="Other")
    shell.on_window("Other", "w.make_above()")
    desk.activate(swatch.hwnd)

    with pytest.raises(uicaliper.InputRefused, match="Another window is at the point"):
        injector.click(50, 50, "Left", 1, ())
    injector.click(250, 150, "Left", 1, ())

    assert [line["at"] for line in wait_until(lambda: swatch.heard(PRESS), "the click")] == [[250, 150]]
    assert other.heard(*INPUT) == []


def test_nothing_is_clicked_outside_the_window_or_off_the_screen(desk, swatch, injector):
    desk.move(swatch.hwnd, 1100, 100)

    for point, message in (((400, 50), "outside the window"), ((250, 50), "off the screen")):
        with pytest.raises(uicaliper.InputRefused, match=message):
            injector.click(*point, "Left", 1, ())

    assert swatch.heard(*INPUT) == []


def test_nothing_is_sent_to_the_overview_or_to_a_frozen_app(shell, swatch, injector):
    injector.check_focus()
    with frozen(swatch.process.pid):
        assert_refused(injector, "frozen or busy")
    shell.run("Main.overview.show()")
    try:
        wait_until(
            lambda: swatch.order("title Swatch") or not _has_focus(injector), "the app to lose the focus"
        )
        assert_refused(injector, "not the active window")
    finally:
        shell.run("Main.overview.hide()")


def _has_focus(injector):
    try:
        injector.check_focus()
    except uicaliper.InputRefused:
        return False
    return True


@pytest.mark.parametrize("toolkit", ["qt", "gtk3", "gtk4"])
def test_a_window_that_comes_over_an_open_menu_gets_nothing(toolkit, open_shared, spawn, shell):
    app = open_shared(toolkit)
    assert app.run("act", "click", "--name", "More").returncode == 0
    cover = Swatch(spawn, Path("cover.json"), "Cover", (0, 0, 1200, 700), 0xFF0000)
    shell.on_window("Cover", "w.make_above()")
    shell.activate("Cover")

    with closing(open_injector(app.window)) as injector:
        for send in (lambda: injector.type("z"), lambda: injector.click(100, 260, "Left", 1, ())) * 2:
            with suppress(uicaliper.InputRefused):
                send()
    app.close()  # a menu that is still open would take the user's key
    wait_until(lambda: not shell.has_window(app.title), "the app to go")
    shell.press(ord("a"))

    assert [line.get("text") for line in wait_until(lambda: cover.heard(*INPUT), "the user's key")] == ["a"]


def test_the_desktop_s_own_shortcuts_are_not_pressed(injector):
    for key, modifiers in (("Tab", ("Alt",)), ("L", ("Win",)), ("Delete", ("Ctrl", "Alt"))):
        with pytest.raises(uicaliper.InputRefused, match="keeps"):
            injector.press(KEY_CODES[key], modifiers)


def test_what_a_killed_process_left_down_is_released(swatch, spawn):
    killed = spawn(sys.executable, "-c", HOLD_FOR_EVER, swatch.hwnd, 50, 50)
    wait_until(lambda: swatch.heard(PRESS), "the press")
    killed.kill()
    wait_until(lambda: swatch.heard(RELEASE), "the release")

    with uicaliper.App(window_of(swatch)) as app:
        app.type("a")

    assert [(line["text"], line["held"]) for line in wait_until(lambda: keys(swatch), "the key")] == [
        ("a", [])
    ]
