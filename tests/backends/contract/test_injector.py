"""The contract of the Injector port, heard by the recorder."""

import sys
import threading
from contextlib import closing

import psutil
import pytest

import uicaliper
from tests.backends.recording import actions, recording, typed, window_of
from tests.support.commands import having
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.desktop.connect import open_injector
from uicaliper.model.keys import KEY_CODES
from uicaliper.replay.engine import open_engine
from uicaliper.replay.gestures import Waypoint, straight_path


def test_clicks_keys_and_text_arrive_as_sent(desk):
    swatch = desk.open_swatch()
    x, y = swatch.centre
    with recording(swatch, keep_text=True) as lines, closing(open_injector(window_of(swatch))) as injector:
        injector.click(x, y, "Left", 2, ())
        injector.click(x, y, "Right", 1, ("Ctrl",))
        injector.scroll(x, y, "Down", ())
        for character in "aÉ@ 山😀":
            injector.type(character)
        injector.press(KEY_CODES["S"], ("Ctrl", "Shift"))
        injector.press(KEY_CODES["Home"], ())

    assert actions(lines) == ["LeftDown", "LeftUp"] * 2 + ["RightDown", "RightUp", "WheelDown"]
    assert {(line["sx"], line["sy"]) for line in having(lines, type="mouse")} == {(x, y)}
    assert typed(lines) == "aÉ@ 山😀"
    presses = [
        line for line in lines if line.get("action") in ("down", "RightDown") and not line.get("modifier")
    ]
    assert [(line.get("key"), list(line.get("modifiers", ()))) for line in (presses[0], *presses[-2:])] == [
        (None, ["Ctrl"]), ("S", ["Ctrl", "Shift"]), ("Home", [])
    ]  # fmt: skip


def test_the_keypad_s_keys_are_told_from_their_twins_with_num_lock_on_or_off(desk):
    swatch = desk.open_swatch()
    keys = [
        ("Enter", True, None), ("Enter", False, None), ("Left", True, None), ("Left", False, None),
        ("Numpad4", True, "4"), ("Add", True, "+"), ("Clear", True, None), ("NumLock", False, None),
    ] * 2  # fmt: skip
    with recording(swatch, keep_text=True) as lines, closing(open_injector(window_of(swatch))) as injector:
        for name, keypad, _ in keys:
            injector.press(KEY_CODES[name], (), keypad=keypad)

    heard = [(line["key"], "keypad" in line, line.get("char")) for line in having(lines, action="down")]
    assert [key for key in heard if key[0] != "NumLock"] == [key for key in keys if key[0] != "NumLock"]


def test_the_keypad_types_into_an_app_with_num_lock_off_and_on(desk):
    form = desk.open_form()
    form.click("name")
    with closing(open_injector(window_of(form))) as injector:
        for name in ("Numpad1", "Numpad2", "NumLock", "Numpad3", "Add", "NumLock"):
            injector.press(KEY_CODES[name], ())
        injector.press(KEY_CODES["Home"], (), keypad=True)
        injector.press(KEY_CODES["Numpad0"], ())

    form.wait_for(name="0123+")


def test_a_pin_from_the_keypad_is_masked(desk):
    swatch = desk.open_swatch()
    with recording(swatch, mask_text=True) as lines, closing(open_injector(window_of(swatch))) as injector:
        injector.press(KEY_CODES["Numpad4"], ())

    digit = [line for line in having(lines, type="key") if line.get("key") != "NumLock"]
    assert [set(line) for line in digit] == [{"ts", "type", "action", "masked"}] * 2


def test_the_keypad_s_arrows_are_masked_in_a_password_field_alone_since_they_may_spell_a_pin(desk):
    form = desk.open_form()
    with recording(form) as lines, closing(open_injector(window_of(form))) as injector:
        for field, key, count in (("name", "Home", 1), ("password", "End", 3)):
            form.click(field)
            injector.type("a")
            # Its line is written once the recorder knows the field.
            wait_until(lambda count=count: len(having(lines, action="down")) == count, "the letter")
            injector.press(KEY_CODES[key], (), keypad=True)
            wait_until(lambda count=count: len(having(lines, action="down")) > count, "the key")

    assert [line.get("key") for line in having(lines, action="down")][1:] == ["Home", None, None]


def test_a_drag_takes_its_path_and_changes_its_modifiers_on_the_way(desk):
    swatch = desk.open_swatch()
    x, y = swatch.centre
    path = [
        Waypoint(0, (x, y), ("Shift",)),
        Waypoint(0.05, (x, y + 20), ("Shift",)),
        Waypoint(0.05, (x + 20, y + 20), ("Ctrl",)),
    ]
    with recording(swatch, keep_text=True) as lines, open_engine(window_of(swatch), timeout_s=10) as engine:
        engine.drag(path, "Middle")

    dragged = [line for line in having(lines, type="mouse") if line["action"] != "Move" or "drag" in line]
    assert [(line["action"], (line["sx"], line["sy"]), tuple(line["modifiers"])) for line in dragged] == [
        ("MiddleDown", *path[0][1:3]), ("Move", *path[1][1:3]), ("Move", *path[2][1:3]), ("MiddleUp", *path[2][1:3])
    ]  # fmt: skip
    assert [(line["key"], line["action"]) for line in having(lines, type="key")] == [
        ("LShift", "down"), ("LShift", "up"), ("LCtrl", "down"), ("LCtrl", "up")
    ]  # fmt: skip


def test_nothing_is_sent_while_another_window_has_the_focus_or_the_point(desk):
    target = desk.open_swatch(box=(100, 100, 300, 200), title="Target")
    other = desk.open_swatch(box=(600, 100, 300, 200), title="Other")
    with recording(other) as lines, closing(open_injector(window_of(target))) as injector:
        for send in (lambda: injector.type("a"), lambda: injector.click(*target.centre, "Left", 1, ())):
            with pytest.raises(uicaliper.InputRefused, match="'Other' has the focus"):
                send()
        desk.activate(target.hwnd)
        with pytest.raises(uicaliper.InputRefused, match="'Other' is at the point"):
            injector.click(*other.centre, "Left", 1, ())

    assert having(lines, type="key") + having(lines, type="mouse") == []


def drag_for_ever(engine, swatch):
    while True:
        engine.drag(
            straight_path(swatch.centre, (swatch.centre[0] + 50, swatch.centre[1]), ("Shift",)), "Left"
        )


def test_an_interrupted_drag_leaves_nothing_down(desk):
    swatch, stop = desk.open_swatch(), threading.Event()
    with recording(swatch, keep_text=True) as lines:
        watcher = threading.Thread(
            target=lambda: wait_until(lambda: "LeftDown" in actions(lines), "the press") and stop.set()
        )
        watcher.start()
        with (
            pytest.raises(uicaliper.Unavailable, match="Interrupted"),
            open_engine(window_of(swatch), timeout_s=10, stop=stop) as engine,
        ):
            drag_for_ever(engine, swatch)
        watcher.join()

    assert actions(lines)[-1] == "LeftUp"
    assert having(lines, type="key")[-1]["action"] == "up"


def test_activating_restores_a_minimised_window(desk):
    swatch = desk.open_swatch()
    desk.minimise(swatch.hwnd)
    wait_until(lambda: window_of(swatch).minimised, "it to be minimised")

    with uicaliper.App(window_of(swatch)):
        assert not window_of(swatch).minimised


def test_a_key_or_button_that_somebody_holds_stops_the_input_and_stays_down(desk):
    swatch = desk.open_swatch()
    window = window_of(swatch)
    with recording(swatch, keep_text=True) as lines, closing(open_injector(window)) as user:
        for modifiers, held in ((("Ctrl",), "Ctrl"), ((), "A mouse button")):
            user.hold(*swatch.centre, "Left", modifiers)
            wait_until(lambda: user.pointer() is None, "the button to be down")
            with closing(open_injector(window)) as injector:
                for send in (
                    lambda: injector.type("a"),
                    lambda: injector.click(*swatch.centre, "Right", 1, ()),
                ):
                    with pytest.raises(uicaliper.InputRefused, match=f"{held} is held down"):
                        send()
            assert user.pointer() is None
            user.release()
            wait_until(user.pointer, "the button to be up")

    assert (actions(lines), typed(lines)) == (["LeftDown", "LeftUp"] * 2, "")


HOLD_FOR_EVER = """
import sys, threading, uicaliper
from uicaliper.desktop.connect import open_injector
hwnd, x, y = map(int, sys.argv[1:])
injector = open_injector(uicaliper.find_window(hwnd=hwnd))
injector.hold(x, y, "Left", ("Shift",))
injector.move(x + 40, y)
threading.Event().wait()
"""


def test_what_a_killed_process_left_down_is_released_where_it_was_pressed(desk, spawn):
    swatch = desk.open_swatch()
    x, y = swatch.centre
    with recording(swatch, keep_text=True) as lines:
        killed = spawn(sys.executable, "-c", HOLD_FOR_EVER, swatch.hwnd, x, y)
        with closing(open_injector(window_of(swatch))) as watcher:
            wait_until(lambda: "LeftDown" in actions(lines) and watcher.pointer() is None, "the press")
        for process in (*psutil.Process(killed.pid).children(), killed):  # a venv's Python may be a launcher
            process.kill()
            process.wait(DEADLINE_S)
        with uicaliper.App(window_of(swatch)) as app:
            app.type("a")

    assert [(line["sx"], line["sy"]) for line in having(lines, action="LeftUp")] == [(x, y)]
    assert [(line["char"], line.get("modifiers")) for line in lines if "char" in line] == [("a", None)]
