"""The one or two results that a report gives for a step."""

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.steps.builders import WINDOW, key, masked, ndjson, session, shot, ts
from uicaliper import Step, write_report
from uicaliper.model.steps import DiffNode, PropertyChange, StepTarget, TreeDiff
from uicaliper.steps.reports.results import best, other_changes, results_of
from uicaliper.steps.wording import describe_changes


def control(kind, name="", nested=False):
    return DiffNode(automation_id="", name=name, control_type=kind, class_name="", nested=nested)


def holding(kind, name, *parts):
    return [control(kind, name), *(control(*part, nested=True) for part in parts)]


def change(kind, name, what, old, new):
    return PropertyChange(automation_id="", name=name, control_type=kind, property=what, old=old, new=new)


def text(old, new):
    return change("Text", new, "name", old, new)


def step(*changed, added=(), removed=(), on=None, late=None):
    target = on and StepTarget(source="UIA", control_type=on[0], name=on[1])
    diff = TreeDiff(added=tuple(added), removed=tuple(removed), changed=changed)
    return Step(seq=1, ts=ts(0), type="Click", target=target, uia_diff=diff, late_uia_diff=late)


CONFIRM = holding("Window", "Confirm", ("Text", "Delete it?"), ("Button", "OK"), ("Text", "OK"))
FRAME = holding("Window", "Letter", ("Text", "To:"), ("Edit", ""), ("Text", "Subject:"))
BUSYWORK = [
    *[change("Button", "", "disabled", False, True)] * 3,
    change("DataItem", "", "selected", True, False),
]
LOG = " ".join(f"line{n}" for n in range(40))


@pytest.mark.parametrize(
    ("done", "told"),
    [
        (step(*BUSYWORK), []),
        (step(*BUSYWORK, added=CONFIRM), ["The Confirm window opened: “Delete it?”"]),
        (step(added=FRAME), ["The Letter window opened"]),
        (
            step(change("Edit", "Name", "value", "Acme", ""), text("Total: 3", "Total: 9"),
                 change("DataGrid", "Orders", "rows", 0, 1), removed=CONFIRM),
            ["The Orders table went from 0 to 1 row", "The text changed from “Total: 3” to “Total: 9”"],
        ),
        (
            step(added=[control("MenuItem", name) for name in "abcd"]),
            ["A menu opened, with “a”, “b”, “c” and 1 more"],
        ),
        (  # Swing moves all of a window in its tree when a menu opens.
            step(added=[*FRAME, *holding("Menu", "", ("MenuItem", "Quit"))], removed=FRAME),
            ["A menu opened, with “Quit”"],
        ),
        (
            step(change("ComboBox", "Zoom", "value", "1", "2"), change("Edit", "", "value", "1", "2"),
                 removed=holding("Window", "", ("MenuItem", "2")), on=("ComboBox", "Zoom")),
            ["The Zoom drop-down changed from “1” to “2”"],
        ),
        (
            step(change("Tab", "Text", "name", "View", "Text"), text("Width 4", "Size 9"), on=("TabItem", "Text")),
            ["The Text tab is shown"],
        ),
        (
            step(*(change("DataItem", new, "name", old, new) for old, new in zip("abcd", "dcba", strict=True))),
            ["The rows changed their order"],
        ),
        (step(change("Edit", "Log", "value", LOG, f"{LOG}\ndone")), ["The Log field now ends with “done”"]),
        (
            step(text(f"{LOG} Sum: 1 each {LOG}", f"{LOG} Sum: 2 each {LOG}")),
            ["The text changed from “…Sum: 1 each…” to “…Sum: 2 each…”"],
        ),
        (
            step(text("Ready", "Saving"), late=TreeDiff(changed=(text("Saving", "Saved"),))),
            ["The text changed from “Ready” to “Saved” (later)"],
        ),
    ],
)  # fmt: skip
def test_a_step_is_told_by_what_a_tester_would_write(done, told):
    assert [result.sentence for result in best(results_of(done))] == told


def test_the_rest_is_kept_with_no_line_twice():
    done = step(*BUSYWORK, change("Edit", "", "value", "1", "2"))

    assert [line for _, line in other_changes(done, best(results_of(done)))] == [
        "The button was disabled (3 times)",
        "The cell is no longer selected",
    ]


def results_without_a_tree(folder, *lines, label="Status:"):
    """The window shows the label, and after the step at 2000 ms also a text beside it."""
    (folder / "screenshots").mkdir()
    picture, font = Image.new("RGB", (WINDOW["w"], WINDOW["h"]), "white"), ImageFont.load_default(16)
    for name, place, words in (("a", 20, label), ("b", 110, "Order saved")):
        ImageDraw.Draw(picture).text((place, 100), words, "black", font)
        picture.save(folder / "screenshots" / f"{name}.png")
    shots = shot(2000, "before", "a", rect=WINDOW), shot(2300, "after", "b", rect=WINDOW)
    start = session(0, "start", hwnd="0x1")
    (folder / "record.ndjson").write_text(ndjson(start, *lines, key(2000, "F5"), *shots), encoding="utf-8")
    report = write_report(folder, format="md").read_text(encoding="utf-8")
    return [line.removeprefix("- **Result:** ") for line in report.splitlines() if "**Result" in line]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("earlier", "label", "told"),
    [
        ([], "Status:", ["The picture now shows “Order saved”"]),
        ([], "Password:", []),
        ([masked(500)], "Status:", []),
    ],
)
def test_new_text_is_read_from_the_picture_unless_it_may_be_secret(tmp_path, earlier, label, told):
    assert results_without_a_tree(tmp_path, earlier, label=label) == told


def test_a_dialog_is_told_without_a_tree(tmp_path):
    def window(ms, action, hwnd):
        return {
            "ts": ts(ms),
            "type": "window",
            "action": action,
            "hwnd": hwnd,
            "title": "Find",
            "class": "",
            "modal": True,
        }

    lines = [key(500, "F3"), window(600, "activated", "0x2"), key(900, "F4"), window(950, "activated", "0x2")]
    lines += [window(2100, "closed", "0x2"), window(2110, "activated", "0x1")]

    assert results_without_a_tree(tmp_path, lines) == ["The Find window opened", "The Find window closed"]


def test_a_window_with_no_name_is_not_taken_for_the_app_s_own():
    closed = step(removed=holding("Window", "", ("MenuItem", "Quit"))).uia_diff

    assert [sentence for _, sentence in describe_changes(closed)] == ["A pop-up closed"]
