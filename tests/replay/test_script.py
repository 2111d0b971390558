"""What is played and expected, from literal steps and trees."""

import numpy as np
import pytest

from tests.replay.builders import find
from uicaliper import BadInput, Node, Rect, Step
from uicaliper.model.events import to_ts
from uicaliper.model.findings import Element, Finding
from uicaliper.model.steps import StepInput, StepTarget
from uicaliper.replay.judge_picture import unlit
from uicaliper.replay.judge_tree import is_about, missed_changes
from uicaliper.replay.plan_script import lit_box, write_script
from uicaliper.replay.results import PointerLog
from uicaliper.replay.step_range import WHOLE, secrets_for
from uicaliper.replay.target_in_tree import find_recorded, same_spot
from uicaliper.steps.tree_diff import diff_trees

CLICK = {"button": "Left", "sx": 1, "sy": 1, "rx": 1, "ry": 1}


def step(at_ms, kind, field=None, noise=None, **given):
    target = field and StepTarget(source="UIA", name=field, control_type="Edit")
    return Step(seq=at_ms, ts=to_ts(at_ms), type=kind, input=StepInput(**given), target=target, noise=noise)


def secret(at_ms, field):
    return step(at_ms, "TextInput", field, text="***", masked=True)


def node(role, name, x=0, *children, id="", **more):
    box = Rect(x, 0, 50, 20)
    return Node(
        automation_id=id, name=name, control_type=role, class_name="", rect=box, children=children, **more
    )


def window(*children):
    return node("Window", "Main", 0, *children)


def test_a_password_typed_in_pieces_is_one_secret_and_a_second_try_another():
    steps = [
        secret(1000, "PIN code"), step(2000, "SpecialKey", "PIN code", key="Backspace"), secret(3000, "PIN code"),
        step(4000, "SpecialKey", key="Enter"), secret(5000, "PIN code"), secret(6000, "暗証"),
        step(7000, "SpecialKey", key="Tab"), secret(8000, "暗証"),
    ]  # fmt: skip

    lines = write_script(steps, PointerLog(), [])

    assert [(line.plays, line.secret and line.secret.removeprefix("UICALIPER_SECRET_")) for line in lines] == [
        (True, "PIN_CODE"), (False, None), (False, None), (True, None), (True, "PIN_CODE_2"), (True, "TEXT"),
        (True, None), (True, "TEXT_2"),
    ]  # fmt: skip
    assert [bool(line.unchecked) for line in lines[:3]] == [True, True, False]


@pytest.mark.parametrize(
    ("fields", "given", "typed"),
    [
        (["", ""], {"TEXT": "a", "TEXT_2": "b"}, ["a", "b"]),
        (["Key", "Key 2", "Key"], {"KEY": "a", "KEY_2": "b", "AGAIN__KEY_2": "c"}, ["a", "b", "c"]),
    ],
)
def test_each_entry_of_a_password_can_have_its_own_secret(fields, given, typed):
    steps = [
        one
        for n, name in enumerate(fields)
        for one in (secret(2000 * n, name), step(2000 * n + 1000, "SpecialKey", key="Tab"))
    ]
    lines = write_script(steps, PointerLog(), [])

    secrets = secrets_for(lines, WHOLE, {f"UICALIPER_SECRET_{name}": given[name] for name in given}, "run")

    assert [secrets[line.secret] for line in lines if line.secret] == typed


def test_a_late_answer_is_expected_without_the_light_on_the_next_button():
    def clicking(role):
        target = StepTarget(source="UIA", control_type=role, rect=Rect(110, 210, 10, 6))
        return Step(seq=2, ts=to_ts(0), type="Click", target=target)

    early, late = np.zeros((40, 40, 3), np.uint8), np.ones((40, 40, 3), np.uint8)
    box = lit_box(clicking("Button"), Rect(100, 200, 40, 40))
    expected = unlit(late, early, box)

    assert box == Rect(8, 8, 14, 10)
    assert (expected[box.slices].max(), expected[..., 0].sum()) == (0, 40 * 40 - box.area)
    assert lit_box(clicking("DataGrid"), Rect(100, 200, 40, 40)) is None


def test_noise_is_played_but_a_window_move_is_not():
    steps = [
        step(1000, "Click", noise="empty_click", **CLICK),
        step(2000, "Click", noise="window_move", **CLICK),
    ]

    assert [line.plays for line in write_script(steps, PointerLog(), [])] == [True, False]


def test_a_step_cut_short_is_checked_with_the_next_and_the_last_always_is():
    steps = [step(1000, "TextInput", text="ab", duration=0.5), step(1510, "SpecialKey", key="Tab")]

    assert [bool(line.unchecked) for line in write_script(steps, PointerLog(), [])] == [True, False]


def test_the_pointer_is_put_where_it_rested_and_where_the_shot_had_it():
    pointer = PointerLog(
        [(1170, (5, 5)), (1200, (6, 6)), (1400, (7, 7)), (1970, (8, 8)), (2000, (1, 1))], [1300, 2300]
    )

    first, second = write_script([step(1000, "Click", **CLICK), step(2000, "Click", **CLICK)], pointer, [])

    assert (first.pointer_after, second.pauses, second.pointer_after) == ((6, 6), ((6, 6), (7, 7)), None)


def test_text_that_was_never_known_is_refused():
    with pytest.raises(BadInput, match="input method"):
        write_script([step(1000, "TextInput", method="ime")], PointerLog(), [])


def test_a_control_is_found_by_id_then_by_role_and_name():
    target = StepTarget(source="UIA", automation_id="save", name="Save", control_type="Button")
    renamed, same_name = node("Button", "Store", id="save"), node("Button", "Save", 100)

    assert find_recorded(window(same_name, renamed), target, None) == (renamed, "id")
    assert find_recorded(window(same_name), target, None) == (same_name, "name")
    assert find_recorded(window(node("Text", "Save")), target, None) is None


def test_of_equal_controls_the_nearest_in_the_same_dialog_is_taken():
    target = StepTarget(source="UIA", name="OK", control_type="Button", window="Confirm")
    main, near, far = (node("Button", "OK", x) for x in (100, 120, 400))

    assert find_recorded(window(main, node("Window", "Confirm", 0, far, near)), target, (110, 5))[0] is near
    assert find_recorded(window(main), target, (110, 5)) is None


def test_a_name_that_two_controls_have_is_refused():
    with pytest.raises(BadInput, match="Several controls"):
        find(window(node("Button", "Add"), node("Button", "Add", 100)), "Add")


def test_a_click_keeps_its_place_in_a_control_that_moved_or_shrank():
    assert same_spot((110, 15), Rect(100, 10, 80, 20), Rect(140, 10, 80, 20)) == (150, 15)
    assert same_spot((170, 15), Rect(100, 10, 80, 20), Rect(100, 10, 40, 20)) == (135, 15)


def test_a_change_that_did_not_happen_is_told_once_with_what_is_there():
    before = window(node("Text", "1,000", id="total"))
    recorded = window(node("Text", "1,500", id="total"), node("Window", "Done", 0, node("Button", "OK")))
    expected = diff_trees(before, recorded)

    misses = [
        miss.message for miss in missed_changes(expected, before, window(node("Text", "1,600", id="total")))
    ]

    assert list(missed_changes(expected, before, recorded)) == []
    assert len(misses) == 2
    assert "Done" in misses[0]
    assert misses[1].endswith("from “1,000” to “1,500”, but not now; it is “1,600”")


def test_a_tree_that_was_read_while_typing_went_on_is_not_expected():
    steps = [
        step(1000, "TextInput", text="abcd", duration=0.2), step(1500, "SpecialKey", key="Backspace"),
        step(2000, "SpecialKey", key="Tab"), step(4000, "SpecialKey", key="Tab"),
    ]  # fmt: skip

    lines = write_script(steps, PointerLog(), [(at, window()) for at in (1150, 1800, 2020)])

    assert [line.tree_lags for line in lines] == [True, False, False, False]


def test_a_button_is_held_as_long_as_it_was():
    steps = [step(1000, "Click", **CLICK), step(2000, "Click", **CLICK), step(3000, "Click", **CLICK)]

    lines = write_script(steps, PointerLog(), [], holds_ms={1000: 80, 2000: 3, 3000: 60_000})

    assert [line.held_s for line in lines] == [0.08, 0, 2]


@pytest.mark.parametrize(("closed_at", "closes"), [(2100, True), (9000, False), (None, False)])
def test_steps_that_hurry_into_the_closing_are_never_checked(closed_at, closes):
    steps = [step(at, "SpecialKey", key="Enter") for at in (900, 1000, 1950, 2000)]

    lines = write_script(steps, PointerLog(), [], closed_at=closed_at)

    assert [line.closes for line in lines] == [False, False, False, closes]
    assert [line.is_never_checked for line in lines] == [False, False, closes, False]


def test_a_menu_item_is_named_without_its_shortcut():
    item = node("MenuItem", "Undo\tCtrl+Z")

    assert find(window(item), "Undo") is item


def test_a_label_is_the_same_control_under_its_recorded_text():
    finding = Finding("content", (5, 5, 20, 10), "", element=Element("1,500", "Text", ""))
    label, other = node("Text", "1,600"), node("Text", "Due", 100)

    assert (is_about(finding, label, label.rect), is_about(finding, other, other.rect)) == (True, False)


def test_releasing_a_button_is_no_move_of_the_pointer():
    pointer = PointerLog([(1000, (1, 1)), (1060, (1, 1))], [1360])

    assert write_script([step(1000, "Click", **CLICK)], pointer, [])[0].pointer_after is None
