import functools

import pytest

from tests.steps import builders
from tests.steps.builders import (
    WINDOW,
    click,
    column,
    form,
    key,
    masked,
    mouse,
    ndjson,
    node,
    session,
    shot,
    steps_in,
    ts,
    typing,
)
from tests.support.commands import having, parse_lines, run

SAVE = {"x": 420, "y": 310}
BLANK = {"x": 450, "y": 200}
DIALOG = node("Window", "Confirm", (380, 280, 120, 70), node("Button", "OK", (390, 290, 100, 50)))


@pytest.fixture
def lines(tmp_path):
    return functools.partial(builders.correlate, tmp_path)


@pytest.fixture
def steps(lines):
    return lambda *events, **options: steps_in(lines(*events, **options))


def click_with_shots(ms, number, *, changed, **place):
    down, up = click(ms, **place)
    after = shot(ms + 340, "after", f"{number}_after" if changed else None)
    return [down, shot(ms, "before", f"{number}_before"), up, after]


def test_a_click_finds_its_control_by_screen_position_in_the_tree_before_it(steps):
    first, second = steps(click(1000, **SAVE), click(3000, **SAVE), trees=[form(0), form(1100, DIALOG)])

    assert first["description"] == "Click the Save button"
    assert first["target"] == {
        "source": "UIA", "automationId": "save", "name": "Save", "controlType": "Button", "className": "",
        "rect": {"x": 400, "y": 300, "w": 60, "h": 24},
    }  # fmt: skip
    assert second["description"] == "Click the OK button in Confirm"


def test_without_trees_a_click_keeps_its_position_and_is_not_noise(steps):
    (step,) = steps(click_with_shots(0, 1, changed=False))

    assert (step["target"]["source"], step["description"]) == ("coordinate_only", "Click at (50, 50)")


@pytest.mark.parametrize("stale_at", [900, 1005])
def test_keys_find_their_control_by_focus_even_when_the_tree_lags_behind_tab(steps, stale_at):
    trees = [
        form(0, focus="Save"),
        form(stale_at, focus="Save", rows=4),
        form(1080, focus="Customer name"),
        form(1300, name="abc"),
    ]

    found = steps(key(1000, "Tab"), typing(1010, "abc"), trees=trees)

    assert column(found, "description") == ["Press Tab on the Save button", "Type abc into Customer name"]


def test_a_password_typed_between_two_trees_goes_to_the_password_field(steps):
    found = steps(
        key(1000, "Tab"), masked(1010), key(1020, "Enter"), trees=[form(0), form(1300, focus="Save")]
    )

    assert column(found, "description") == [
        "Press Tab in Customer name",
        "Type *** into Secret",
        "Press Enter",
    ]


def test_keys_masked_because_the_focus_is_unknown_do_not_go_to_the_password_field(steps):
    trees = [form(0, focus="Orders"), form(1300, focus=None)]

    assert (
        column(steps(key(1000, "Tab"), masked(1010), key(1020, "Tab"), trees=trees), "description")[1]
        == "Type ***"
    )


def test_a_nameless_field_is_not_mistaken_for_another(steps):
    page, search = (
        node("Edit", "", (120, 60, 200, 20), value="a page"),
        node("Edit", "", (120, 280, 99, 20), value="x"),
    )

    (step,) = steps(key(1000, "Escape"), trees=[form(0, page, search, focus=""), form(1100, page, focus="")])

    assert step["description"] == "Press Escape in the field"


@pytest.mark.parametrize(
    ("old", "keys", "new", "description"),
    [
        ("", "tan", "TAN", "Type TAN into Customer name"),
        ("", "tanaka", "tan", "Type tanaka into Customer name"),
        ("Tan", "aka", "Tanaka", "Type aka into Customer name, making it Tanaka"),
        ("Tanaka", "Tamura", "Tamura", "Type Tamura into Customer name"),
        ("", "yamada", "山田", "Type 山田 into Customer name"),
    ],
)
def test_the_description_goes_by_the_value_of_the_field(steps, old, keys, new, description):
    (step,) = steps(typing(1000, keys), trees=[form(0, name=old), form(1400, name=new)])

    assert step["description"] == description


def test_a_tree_from_the_middle_of_the_typing_is_not_believed(steps):
    (step,) = steps(typing(1000, "tanaka"), trees=[form(0), form(1060, name="TA")])

    assert step["description"] == "Type tanaka into Customer name"


def test_a_correction_and_a_paste_say_what_the_field_then_holds(steps):
    trees = [
        form(0),
        form(1200, name="Tam"),
        form(2100, name="Ta"),
        form(3100, name="Tan"),
        form(5100, name="北山"),
    ]
    events = typing(1000, "Tam"), key(2000, "Backspace"), typing(3000, "n")

    found = steps(
        *events, key(4000, "A", modifiers=["Ctrl"]), key(5000, "V", modifiers=["Ctrl"]), trees=trees
    )

    assert column(found, "description")[1:] == [
        "Press Backspace in Customer name, making it Ta",
        "Type n into Customer name, making it Tan",
        "Press Ctrl+A",
        "Paste 北山 into Customer name",
    ]


@pytest.mark.parametrize("flag", [{}, {"ime": True}])
def test_composing_with_an_input_method_is_one_step_and_the_second_enter_another(steps, flag):
    composing = [line | flag for line in (*typing(1000, "kensaku"), *typing(2500, " "), key(3500, "Enter"))]

    typed, submit = steps(composing, key(4500, "Enter"), trees=[form(0), form(3550, name="検索")])

    assert (typed["ts"], typed["description"]) == (ts(1000), "Type 検索 into Customer name")
    assert (typed["input"]["text"], typed["input"]["method"], typed["input"]["rawKeyCount"]) == (
        "検索",
        "ime",
        9,
    )
    assert submit["input"]["key"] == "Enter"


@pytest.mark.parametrize("text", ["abc", "山田"])
def test_enter_straight_after_plain_typing_stays_a_step(steps, text):
    found = steps(typing(1000, text), key(1110, "Enter"), trees=[form(0), form(1200, name=text)])

    assert column(found, "type") == ["TextInput", "SpecialKey"]


def test_an_input_method_that_shows_each_stage_in_the_field_is_one_step_too(steps):
    keys = [*typing(1000, "kensaku"), *typing(2500, " "), key(3500, "Enter"), key(4500, "Enter")]
    trees = [form(0), form(1400, name="けんさく"), form(2600, name="検索")]

    typed, submit = steps(keys, trees=trees)

    assert (typed["description"], typed["input"]["text"]) == ("Type 検索 into Customer name", "検索")
    assert submit["ts"] == ts(4500)


def test_enter_after_pinyin_stays_a_step(steps):
    found = steps(typing(1000, "nihao "), key(2500, "Enter"), trees=[form(0), form(1400, name="你好")])

    assert column(found, "description") == ["Type 你好 into Customer name", "Press Enter in Customer name"]


@pytest.mark.parametrize(
    ("focus", "descriptions"),
    [
        ("Customer name", ["Type 検索 into Customer name"]),
        ("Secret", ["Type *** into Secret", "Press Enter in Secret"]),
    ],
)
def test_keys_masked_during_a_composition_give_what_an_open_field_gained(steps, focus, descriptions):
    trees = [form(0, focus=focus), form(2100, focus=focus, name="検索")]

    assert column(steps(masked(1000), key(2000, "Enter"), trees=trees), "description") == descriptions


def test_hurried_keys_are_not_given_the_text_of_those_before_them(steps):
    keys = [*typing(1000, "tax"), key(1150, "Backspace"), *typing(1200, "n ")]

    found = steps(keys, trees=[form(0), form(1300, name="tan ")])

    assert found[-1]["description"] == "Type “n ” into Customer name"


@pytest.mark.parametrize(
    ("states", "second"), [([], "the Save button"), (["collapsed"], "the Cut menu item")]
)
def test_a_hurried_click_after_a_choice_does_not_hit_the_closed_menu(steps, states, second):
    chosen = node("MenuItem", "All\tCtrl+A", (400, 260, 80, 30), states=states)
    menu = node("Menu", "", (400, 260, 80, 70), chosen, node("MenuItem", "Cut", (400, 290, 80, 40)))

    found = steps(click(1000, 420, 270), click(1060, **SAVE), trees=[form(0, menu), form(1200)])

    assert column(found, "description") == ["Click the All menu item", f"Click {second}"]


def test_the_field_inside_a_drop_down_goes_by_its_name(steps):
    box = (120, 280, 200, 20)
    search = node("ComboBox", "Search for:", box, node("Edit", "", box, states=["focused"]))

    (step,) = steps(typing(1000, "tea"), trees=[form(0, search, focus=None)])

    assert (step["description"], step["target"]["name"]) == ("Type tea into Search for", "")


def test_a_slow_apps_answer_is_kept_apart_and_once(steps):
    trees = [form(0), form(4000, DIALOG), form(6100)]

    slow, closing = steps(click(1000, **SAVE), click(6000, **SAVE), trees=trees)

    assert ("uiaDiff" in slow, column(slow["lateUiaDiff"]["added"], "name")) == (False, ["Confirm", "OK"])
    assert ("lateUiaDiff" in closing, list(closing["uiaDiff"])) == (False, ["removed"])


@pytest.mark.parametrize("control", ["secret", "txtPassword"])
def test_a_password_that_the_app_logs_at_a_later_step_is_masked(steps, control):
    log = [{"ts": ts(1050), "control": name, "new": "hunter2"} for name in (control, "customername")]

    (step,) = steps(click(1000, **SAVE), trees=[form(0)], app_log=log)

    assert column(step["appLog"], "new") == ["***", "hunter2"]


def test_text_that_another_recorder_kept_for_a_password_field_is_masked(lines):
    field = node("Edit", "パスワード", (120, 280, 200, 20))
    trees = [form(0, field, focus=None), form(2400, field | {"value": "hunter2"}, focus=None)]
    entry = {"ts": ts(2100), "type": "prop", "control": "パスワード", "old": "", "new": "hunter2"}

    found = lines(click(1000, 150, 290), typing(2000, "hunter2"), trees=trees, app_log=[entry], explain=True)

    typed = steps_in(found)[1]
    assert (typed["input"], typed["target"]["isPassword"]) == ({"text": "***", "masked": True}, True)
    assert "hunter2" not in ndjson(found)


def test_one_change_is_credited_to_one_action(steps):
    trees = [form(0), form(1700, rows=4), form(1900, rows=5), form(4000, rows=6)]

    found = steps(key(1000, "F5"), key(1600, "F6"), key(5000, "F7"), trees=trees)

    change = {"automationId": "orders", "name": "Orders", "controlType": "DataGrid", "property": "rows"}
    assert column(found, "uiaDiff") == [None, {"changed": [change | {"from": 3, "to": 5}]}, None]


def test_the_window_for_effects_opens_at_the_release_of_a_slow_press(steps):
    (step,) = steps(
        mouse(1000, "LeftDown", **SAVE), mouse(4000, "LeftUp", **SAVE), trees=[form(0), form(4100, DIALOG)]
    )

    assert [(added["name"], added.get("nested")) for added in step["uiaDiff"]["added"]] == [
        ("Confirm", None),
        ("OK", True),
    ]


def test_an_item_put_at_the_top_of_a_list_is_one_addition(steps):
    def listing(*names):
        return node("List", "Fruit", None, *(node("ListItem", name, automationId="") for name in names))

    (step,) = steps(key(1000, "F5"), trees=[form(0, listing("b", "c")), form(1100, listing("a", "b", "c"))])

    assert step["uiaDiff"] == {
        "added": [{"automationId": "", "name": "a", "controlType": "ListItem", "className": ""}]
    }


def test_a_change_deep_in_a_long_document_is_quoted_with_its_surroundings(steps):
    trees = [form(0, name="a" * 5000 + "b" * 5000), form(1100, name="a" * 5000 + "X" + "b" * 5000)]

    (step,) = steps(typing(1000, "X"), trees=trees)

    assert step["uiaDiff"]["changed"][0]["to"] == f"…{'a' * 40}X{'b' * 40}…"


def test_shots_are_linked_by_their_lines_and_skipped_ones_lead_to_the_same_picture(steps):
    first = [
        key(0, "F5"),
        shot(0, "before", "7_before", rect=WINDOW, scale=0.75),
        shot(300, "after", "7_after"),
    ]
    second = [
        key(1000, "F6"),
        shot(1000, "before"),
        shot(1300, "after", reuseFrom="screenshots\\3_after.png"),
    ]
    third = [
        key(2000, "F7"),
        shot(2000, "before", reason="minimised"),
        shot(2300, "after", reason="minimised"),
    ]

    found = steps(first, second, third)

    assert column(found, "screenshots") == [
        {"before": "screenshots/7_before.png", "after": "screenshots/7_after.png"},
        {"before": "screenshots/7_after.png", "after": "screenshots/3_after.png"},
        None,
    ]
    assert found[0]["frames"] == {"before": {"rect": WINDOW, "scale": 0.75}}


def test_the_shots_of_input_that_makes_no_action_go_to_no_step(steps):
    (step,) = steps(
        click_with_shots(0, 1, changed=True), click_with_shots(1000, 2, changed=True, button="Middle")
    )

    assert step["screenshots"]["after"] == "screenshots/1_after.png"


def test_a_turn_of_the_wheel_is_one_step(steps):
    notches = [mouse(ms, "WheelDown", 150, 200) for ms in (1000, 1050, 1100, 3000)]

    assert column(steps(notches, trees=[form(0)]), "description") == [
        "Scroll down 3 notches over the Orders table",
        "Scroll down over the Orders table",
    ]


def test_a_key_held_down_is_one_step_but_two_quick_presses_are_two(steps):
    held = [key(0, "Down"), shot(0, "before", "a"), key(35, "Down"), key(70, "Down"), shot(140, "after", "b")]

    assert column(steps(held, key(140, "Down")), "description") == ["Press Down 3 times", "Press Down"]


def test_a_transition_is_its_own_step_unless_an_action_has_just_caused_it(steps):
    transitions = [shot(1900, "transition", "soon"), shot(9000, "transition", "late")]

    clicked, alone = steps(
        click_with_shots(1000, 1, changed=True), transitions, trees=[form(0), form(8700, title="Done")]
    )

    assert (clicked["screenshots"]["transition"], clicked.get("uiaDiff")) == ("screenshots/soon.png", None)
    assert (alone["seq"], alone["type"], alone["ts"]) == (2, "Transition", ts(9000))
    assert alone["screenshots"] == {"before": "screenshots/soon.png", "after": "screenshots/late.png"}
    assert alone["uiaDiff"]["changed"][0]["to"] == "Done"


def test_each_app_log_entry_goes_to_one_step_and_the_targets_own_come_first(steps):
    def entry(ms, kind, control=None):
        return {"ts": ts(ms), "type": kind, "control": control}

    log = [entry(500, "event", "save"), entry(960, "event", "save"), entry(1010, "prop", "total")]
    log += [entry(1020, "form_open"), *(entry(1970 + ms, "custom") for ms in range(5))]

    found = steps(click(1000, **SAVE), key(2000, "F5"), key(9000, "F6"), trees=[form(0)], app_log=log)

    assert column(found, "appLog") == [[log[1], log[3]], log[4:7], []]


def drag(start, end):
    return [
        mouse(1000, "LeftDown", *start),
        mouse(1100, "Move", start[0] + 30, start[1]),
        mouse(1200, "LeftUp", *end),
    ]


@pytest.mark.parametrize(
    ("events", "trees", "noise"),
    [
        (click_with_shots(1000, 1, changed=False, **BLANK), [form(0)], "empty_click"),
        (click_with_shots(1000, 1, changed=True, **BLANK), [form(0)], None),
        (click_with_shots(1000, 1, changed=False, **BLANK), [form(0), form(1100, focus=None)], None),
        (click_with_shots(1000, 1, changed=False), [form(0)], None),
        (click(1000, **BLANK), [form(0)], None),
        (click(700, 405, 310) + click(1000, 450, 310), [form(0)], "duplicate_click"),
        (click(700, 405, 310) + click(1000, 450, 310), [form(0), form(1100, rows=4)], None),
        (drag((450, 200), (452, 200)), [form(0)], "accidental_drag"),
        (drag((420, 310), (422, 310)), [form(0)], None),
        (drag((200, 60), (300, 90)), [form(0, node("TitleBar", "Bar", (100, 50, 400, 20)))], "window_move"),
        (
            [mouse(1000, "LeftDown", 200, 60), mouse(1200, "LeftUp", 300, 90, rx=100, ry=10)],
            None,
            "window_move",
        ),
        (drag((150, 200), (250, 220)), [form(0)], None),
    ],
)
def test_noise_needs_evidence(steps, events, trees, noise):
    with_noise = steps(events, trees=trees, include_noise=True)

    assert with_noise[-1].get("noise") == noise
    assert len(steps(events, trees=trees)) == len(with_noise) - bool(noise)


def test_the_threshold_decides_what_is_noise(steps):
    blank = click_with_shots(1000, 1, changed=False, **BLANK)
    undone = typing(1000, "a"), key(2000, "Z", modifiers=["Ctrl"])

    assert column(steps(blank, trees=[form(0)], noise_threshold=0.81), "noise") == [None]
    assert column(steps(*undone, noise_threshold=0.5, include_noise=True), "noise") == ["undone_input", None]


def test_session_lines_stay_flat_gaps_are_marked_and_summaries_come_last(lines):
    lost = {"ts": ts(4000), "type": "system", "action": "hook_lost", "gap": 1.5}
    events = (
        click_with_shots(1000, 1, changed=False, **BLANK),
        click_with_shots(3000, 2, changed=True, **SAVE),
        lost,
    )

    found = lines(session(0, "start"), *events, session(9000, "stop"), trees=[form(0)], explain=True)

    assert column(found, "type") == ["session", "Click", "SystemGap", "session", "summary", "summary"]
    assert (found[0]["schemaVersion"], found[1]["seq"], found[2]["input"]["duration"]) == (1, 1, 1.5)
    assert found[1]["_explain"]["screenshotMatch"] == "before line at +0 ms, after line at +340 ms"
    counts = {"totalActions": 2, "correlatedActions": 1, "noiseActions": 1, "screenshotMatchRate": 1}
    assert counts.items() <= found[4]["metrics"].items()
    assert found[5]["metrics"]["coveragePercent"] == 100


def test_with_no_screenshot_lines_pictures_are_matched_by_number(tmp_path):
    (tmp_path / "0002_after.jpg").touch()
    actions = ndjson(builders.aggregate(key(0, "F5"), key(1000, "F6")))

    done = run("wfth-correlate", "--screenshots", ".", input=actions, cwd=tmp_path)

    assert column(having(parse_lines(done.stdout), type="SpecialKey"), "screenshots") == [
        None,
        {"after": "0002_after.jpg"},
    ]


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["--uia", "absent.ndjson"], 1, "Cannot read absent.ndjson"),
        (["--app-log", "absent.ndjson"], 1, "Cannot read absent.ndjson"),
        (["--noise-threshold", "70"], 1, "from 0 to 1"),
        (["--screenshots", "absent"], 0, "Warning: There is no folder absent"),
    ],
)
def test_a_missing_file_is_an_error_and_a_missing_folder_a_warning(tmp_path, args, code, message):
    done = run("wfth-correlate", *args, input=ndjson(builders.aggregate(click(0))), cwd=tmp_path)

    assert (done.returncode, bool(done.stdout)) == (code, code == 0)
    assert message in done.stderr


def test_raw_events_are_refused_with_the_remedy():
    done = run("wfth-correlate", input=ndjson(session(0, "start"), click(100)))

    assert done.returncode == 1
    assert "Pass it through wfth-aggregate first" in done.stderr


@pytest.mark.parametrize(("has_menu", "name"), [(True, "Paste"), (False, None)])
def test_a_control_under_a_menu_that_the_tree_lacks_is_not_taken(steps, has_menu, name):
    down, up = click(1000, **SAVE)
    before = shot(1000, "before", "1_before", popUps=[{"x": 300, "y": 200, "w": 300, "h": 200}])
    menu = [node("Menu", "Edit", (300, 200, 300, 200), node("MenuItem", "Paste", (300, 300, 300, 24)))]

    [step] = steps(down, before, up, trees=[form(0, *menu * has_menu)], include_noise=True)

    assert step["target"].get("name") == name
