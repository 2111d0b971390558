"""From raw events to the drags and the keypad keys that are played."""

import pytest

from uicaliper.model.events import KeyEvent, MouseEvent, to_ts
from uicaliper.model.geometry import Rect
from uicaliper.model.keys import KEY_CODES
from uicaliper.model.steps import Step, StepInput
from uicaliper.replay.gestures import drag_path, fitted, is_on_keypad, keypad_keys
from uicaliper.replay.plan_script import write_script
from uicaliper.replay.results import PointerLog

FRAME = Rect(0, 0, 400, 300)


def mouse(ms, action, x, y, *modifiers):
    return ms, MouseEvent(ts=to_ts(ms), action=action, sx=x, sy=y, modifiers=modifiers)


def key(ms, name, action="down", **more):
    return ms, KeyEvent(ts=to_ts(ms), action=action, vk=KEY_CODES[name], **more)


def corner(down=(), first=(), second=(), up=()):
    """100 px down, a rest, and 100 px to the right, with these modifiers on each line."""
    return [
        mouse(0, "LeftDown", 10, 10, *down),
        mouse(30, "Move", 10, 110, *first),
        mouse(830, "Move", 110, 110, *second),
        mouse(60_000, "LeftUp", 110, 110, *up),
    ]


def held(inputs, *modifiers):
    return ["+".join(each.modifiers) for each in drag_path(StepInput(modifiers=modifiers), inputs)]


def test_a_drag_keeps_its_corners_and_its_pauses_but_not_a_coffee_break():
    assert [each[:2] for each in drag_path(StepInput(), corner())] == [
        (0, (10, 10)), (0.03, (10, 110)), (0.8, (110, 110)), (5, (110, 110))
    ]  # fmt: skip


def test_without_moves_there_is_no_path():
    assert drag_path(StepInput(), corner()[::3]) == drag_path(StepInput(), []) == ()


@pytest.mark.parametrize(
    ("start", "end", "points"),
    [
        ((10, 10), (110, 110), [(10, 10), (10, 110), (110, 110), (110, 110)]),
        ((30, 15), (130, 115), [(30, 15), (30, 115), (130, 115), (130, 115)]),
        ((10, 10), (150, 110), [(10, 10), (30, 110), (150, 110), (150, 110)]),
        ((30, 10), (110, 110), [(30, 10), (20, 110), (110, 110), (110, 110)]),
        ((350, 10), (399, 110), [(350, 10), (350, 110), (450, 110), (450, 110), (399, 110)]),
    ],
    ids=["in place", "both moved", "end moved", "start moved", "let go outside"],
)
def test_the_path_follows_its_ends(start, end, points):
    path = fitted(drag_path(StepInput(), corner()), start, end, FRAME)

    assert [each.point for each in path] == points
    assert [each for each in path if each.is_retreat] == path[4:]


def test_modifiers_come_and_go_where_they_did():
    assert held(corner(second=["Ctrl"], up=["Ctrl"])) == ["", "", "Ctrl", "Ctrl"]
    assert held(corner(down=["Shift"], first=["Shift"]), "Shift") == ["Shift", "Shift", "", ""]


def test_a_recording_with_no_modifiers_on_its_moves_holds_them_through():
    assert held(corner(down=["Shift"], up=["Shift"]), "Shift") == ["Shift"] * 4


def test_a_modifier_that_is_tapped_while_the_pointer_rests_is_played_once_and_in_time():
    inputs = corner()
    inputs[2:2] = [key(130, "LCtrl"), key(230, "LCtrl"), key(330, "LCtrl", "up")]

    assert [(each.after_s, each.modifiers) for each in drag_path(StepInput(), inputs)[2:5]] == [
        (0.1, ("Ctrl",)), (0.2, ()), (0.5, ())
    ]  # fmt: skip


def test_the_modifiers_of_an_edited_step_win():
    assert held(corner(*[["Shift"]] * 4), "Ctrl") == ["Ctrl"] * 4


def test_keypad_keys_are_found_only_for_the_text_that_they_typed():
    inputs = [
        key(0, "1", char="1"),
        key(1, "Add", char="+"),
        key(2, "Add", "up"),
        key(3, "Numpad1", char="1"),
    ]

    assert keypad_keys("1+1", inputs) == {1: KEY_CODES["Add"], 2: KEY_CODES["Numpad1"]}
    assert keypad_keys("2+2", inputs) == {}


def test_each_step_gets_its_own_inputs():
    steps = [Step(seq=ms, ts=to_ts(ms), type="SpecialKey", input=StepInput(key="Enter")) for ms in (1, 2)]

    lines = write_script(steps, PointerLog(inputs=[key(1, "Enter"), key(2, "Enter", keypad=True)]), [])

    assert [is_on_keypad(KEY_CODES["Enter"], line.inputs) for line in lines] == [False, True]
