import select
import subprocess
import sys

import pytest

from tests.steps.builders import (
    aggregate,
    click,
    column,
    key,
    masked,
    mouse,
    ndjson,
    session,
    shot,
    ts,
    typing,
)
from tests.support.commands import installed, parse_lines, run
from tests.support.waiting import DEADLINE_S


def types(*lines, **timeouts):
    return column(aggregate(*lines, **timeouts), "type")


def test_a_click_has_the_time_and_place_of_its_press():
    assert aggregate(
        mouse(0, "LeftDown", 150, 100), mouse(20, "Move", 151, 100), mouse(60, "LeftUp", 151, 101)
    ) == [{"ts": ts(0), "type": "Click", "button": "Left", "sx": 150, "sy": 100, "rx": 50, "ry": 50}]


def test_screenshot_lines_break_no_click_double_click_or_text():
    first = [mouse(0, "LeftDown"), shot(0, "before", "a"), mouse(40, "LeftUp"), shot(120, "after", "b")]
    text = [key(900, "A", char="a"), shot(900, "before"), key(950, "B", char="b")]

    lines = aggregate(first, click(120), text)

    assert column(lines, "type") == ["DoubleClick", "screenshot", "screenshot", "TextInput", "screenshot"]
    assert lines[1] == first[1]
    assert lines[3]["text"] == "ab"


def test_a_slow_press_is_a_click_that_says_when_it_ended():
    (line,) = aggregate(mouse(0, "LeftDown"), mouse(2500, "LeftUp"))

    assert (line["type"], line["endTs"]) == ("Click", ts(2500))


@pytest.mark.parametrize(("travel", "kind"), [(4, "Click"), (5, "DragAndDrop")])
def test_a_drag_needs_five_pixels(travel, kind):
    assert types(mouse(0, "LeftDown", 150), mouse(900, "LeftUp", 150 + travel)) == [kind]


def test_a_drag_has_both_ends():
    (drag,) = aggregate(
        mouse(0, "LeftDown", 150, 100), mouse(50, "Move", 200, 100), mouse(90, "LeftUp", 260, 130)
    )

    assert [drag[name] for name in ("startSx", "startRy", "endSx", "endRy", "button")] == [
        150,
        50,
        260,
        80,
        "Left",
    ]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (click(499), ["DoubleClick"]),
        (click(500), ["Click", "Click"]),
        (click(100, x=190), ["Click", "Click"]),
        (click(100, button="Right"), ["Click", "RightClick"]),
        (click(100) + click(200), ["DoubleClick", "Click"]),
        ([key(80, "Enter"), *click(100)], ["Click", "SpecialKey", "Click"]),
        ([mouse(100, "LeftDown"), mouse(200, "LeftUp", x=300)], ["Click", "DragAndDrop"]),
    ],
)
def test_a_double_click_is_two_presses_close_in_time_and_place(second, expected):
    assert types(click(0), second) == expected


def test_a_press_whose_release_was_lost_is_still_a_click():
    assert types(mouse(0, "LeftDown"), click(2000), mouse(4000, "LeftDown")) == ["Click"] * 3


def test_each_notch_of_the_wheel_is_an_action():
    assert column(aggregate(mouse(0, "WheelUp"), mouse(20, "WheelDown")), "direction") == ["Up", "Down"]


def test_text_ends_at_a_pause_or_a_special_key_but_not_at_a_nudge_of_the_mouse():
    lines = aggregate(
        typing(0, "ab"), mouse(70, "Move"), typing(550, "山"), typing(1051, "c"), key(1100, "Tab")
    )

    assert [line.get("text") or line["key"] for line in lines] == ["ab山", "c", "Tab"]
    assert (lines[0]["startTs"], lines[0]["endTs"]) == (ts(0), ts(550))


@pytest.mark.parametrize(
    "lines",
    [
        [key(10, "S", modifiers=["Ctrl"])],
        [key(0, "LCtrl", modifier=True), key(10, "S"), key(20, "LCtrl", "up"), key(30, "S", "up")],
        [key(0, "Ctrl", modifier=True), key(10, "S", char="\x13")],
        [key(0, "RCtrl", modifier=True), key(10, "S", char="s")],
    ],
)
def test_a_shortcut_is_a_special_key_with_modifiers(lines):
    assert aggregate(lines) == [
        {"ts": ts(10), "type": "SpecialKey", "key": "S", "vk": 83, "modifiers": ["Ctrl"]}
    ]


def test_shift_altgr_and_dead_keys_make_text():
    shifted = [key(0, "LShift"), key(10, "A", char="A"), key(20, "LShift", "up")]
    alt_gr = [
        key(30, "LCtrl"),
        key(30, "RAlt"),
        key(40, "Q", char="@"),
        key(50, "LCtrl", "up"),
        key(50, "RAlt", "up"),
    ]

    assert column(
        aggregate(shifted, alt_gr, key(60, "acute", dead=True), key(70, "A", char="á")), "text"
    ) == ["A@á"]


def test_a_modifier_released_in_another_window_does_not_stick():
    left = {"ts": ts(10), "type": "window", "action": "deactivated"}

    assert types(key(0, "LAlt"), left, typing(3000, "a")) == ["window", "TextInput"]


def test_a_shift_whose_release_was_masked_does_not_stick():
    lines = aggregate(key(0, "LShift"), key(10, "Tab", modifiers=["Shift"]), masked(900), click(2000))

    assert column(lines, "modifiers") == [["Shift"], None, None]


def test_masked_keys_give_three_stars_whatever_their_number():
    lines = aggregate(typing(0, "id"), [masked(100 + ms) for ms in range(9)], key(200, "Enter"))

    assert column(lines, "text") == ["id", "***", None]
    assert column(lines, "masked") == [None, True, None]


def test_keys_that_an_input_method_took_are_text_not_yet_known():
    (line,) = aggregate(key(0, "K", ime=True), key(50, "A", ime=True), key(90, "Enter", ime=True))

    assert (line["text"], line["method"], line["rawKeyCount"]) == (None, "ime", 3)


def test_for_a_session_the_middle_button_and_the_keypad_s_middle_key_make_actions():
    drag = [mouse(2000, "MiddleDown"), mouse(2050, "Move", 200), mouse(2100, "MiddleUp", 200)]
    clicks = [click(ms, button="Middle") for ms in (0, 1000, 1100)]

    lines = aggregate(*clicks, click(1900), drag, key(3000, "Clear"), as_designed=False)

    assert [(line["type"], line.get("button") or line["key"]) for line in lines] == [
        ("Click", "Middle"), ("DoubleClick", "Middle"), ("Click", "Left"), ("DragAndDrop", "Middle"),
        ("SpecialKey", "Clear"),
    ]  # fmt: skip


def test_paused_input_idle_moves_and_the_middle_button_are_dropped():
    paused = [line | {"paused": True} for line in click(0) + typing(100, "a")]

    assert types(paused, mouse(200, "Move"), click(300, button="Middle"), key(400, "LShift")) == []


def test_the_flags_set_the_time_outs_and_unknown_lines_pass_with_a_warning():
    later = {"type": "marker", "key": 7}
    text = ndjson(typing(0, "a"), typing(800, "b"), later, click(2000), click(2200))

    done = run("wfth-aggregate", "--text-timeout", 900, "--dblclick-timeout", 100, input=text)

    assert column(parse_lines(done.stdout), "type") == ["TextInput", "marker", "Click", "Click"]
    assert done.stderr.startswith("Warning: ")
    assert "'marker'" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="select takes no pipes there")
def test_both_filters_answer_before_their_input_ends(spawn):
    first = spawn(installed("wfth-aggregate"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    second = spawn(installed("wfth-correlate"), stdin=first.stdout, stdout=subprocess.PIPE, bufsize=0)

    first.stdin.write(ndjson(session(0, "start"), click(100), key(900, "Enter")).encode())

    for expected in (b'"session"', b'"Click"'):
        assert select.select([second.stdout], [], [], DEADLINE_S)[0]
        assert expected in second.stdout.readline()
