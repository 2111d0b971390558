"""The steps of `act` are checked whole, before a window is even looked for."""

import io
import json

import pytest
from msgspec.structs import replace

from uicaliper.model.node import Node
from uicaliper.replay.act_reply import tree_changes
from uicaliper.replay.act_steps import Step
from uicaliper.replay.target_in_tree import is_called

CLICK = {"action": "click", "name": "Save"}


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ({"action": "click"}, "needs ref, name, or x and y"),
        ({"action": "click", "ref": "Save"}, "is no ref"),
        ({"action": "click", "ref": "e1", "name": "Save"}, "only one of"),
        ({"action": "click", "x": 1}, "both x and y"),
        ({"action": "click", "name": "Key", "text": "hunter2"}, "takes no text"),
        ({"action": "fill", "name": "Key"}, "needs text"),
        ({"action": "fill", "name": "Key", "text": "hunter2\x07"}, "control character"),
        ({"action": "press", "key": "Entr"}, "Did you mean 'enter'"),
        ({"action": "press", "key": "Shift+Alt+Tab"}, "belongs to the desktop"),
        ({"action": "press", "key": "Meta+KeyD"}, "belongs to the desktop"),
        ({"action": "press", "key": "Ctrl+Alt+F2"}, "belongs to the desktop"),
        ({"action": "check", "name": "Gift", "text": "maybe"}, "on or off"),
        ({"action": "scroll", "text": "down 1000"}, "up to 100 notches"),
        ({"action": "drag", "name": "Card"}, "needs to"),
    ],
)
def test_a_wrong_last_step_stops_the_first(cli, monkeypatch, step, complaint):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps([CLICK, step]).encode())))

    done = cli("act", "--title", "None such", "--steps")

    assert (done.code, done.out) == (1, "")
    assert all(part in done.err for part in ("Step 2: ", complaint, "No step was done."))
    assert "hunter2" not in done.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_steps_are_read_as_powershell_pipes_them(cli, monkeypatch, encoding):
    steps = json.dumps([{"action": "click", "x": 120.0, "y": 40.0}, {"action": "press", "key": "Entr"}])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(steps.encode(encoding))))

    assert "Step 2: There is no key" in cli("act", "--title", "None such", "--steps").err


def test_a_secret_comes_from_a_variable_whose_name_is_checked(cli):
    missing = cli("act", "--title", "None such", "fill", "--name", "Key", "--secret", "NOT_SET")
    mistaken = cli("act", "--title", "None such", "fill", "--name", "Key", "--secret", "hunter2")

    assert (missing.code, mistaken.code) == (1, 1)
    assert "UICALIPER_SECRET_NOT_SET is not set" in missing.err
    assert "hunter2" not in mistaken.err


def test_a_menu_path_may_be_in_the_name_the_text_or_both():
    path = ["File", "Export", "Next >"]

    assert Step("menu", text="File > Export > Next >").menu_path == path
    assert Step("menu", name="File>Export", text="Next >").menu_path == path


def test_a_cell_goes_by_the_text_that_read_prints():
    cell = Node(automation_id="", name="Name Row 0", control_type="DataItem", class_name="", value="Sato")

    assert is_called(cell, "Sato", None)
    assert not is_called(replace(cell, control_type="Edit"), "Sato", None)


def test_all_that_a_dialog_disables_shares_a_sentence():
    def window(count, *states):
        button = Node(automation_id="", name="", control_type="Button", class_name="", states=states)
        buttons = tuple(replace(button, name=f"B{number}") for number in range(count))
        return Node(automation_id="", name="Book", control_type="Window", class_name="", children=buttons)

    assert tree_changes(window(29), window(29, "disabled")) == [
        "29 controls were disabled: “B0”, “B1”, “B2”, “B3” and 25 more."
    ]
    assert tree_changes(window(1, "disabled"), window(1)) == ["The B0 button was enabled."]
