"""How `scripts/test-apps` judges names, since the figures of the manual rest on it."""

import pytest

from tests.apps.naming import judge_names
from tests.apps.scenario import Click


def step(description, x=10, **target):
    return {
        "seq": 1,
        "type": "Click",
        "description": description,
        "input": {"sx": x, "sy": 20},
        "target": target,
    }


@pytest.mark.parametrize(
    ("words", "line", "verdict"),
    [
        ("Save", step("Click the Save button", name="Save"), "right"),
        ("Box|DOWN_BOX", step('Click "down_box"', text="down_box"), "right"),
        ("Save", step("Click the Cut button", name="Cut"), "wrong"),
        ("OK", step("Click the Bookmarks menu", name="Bookmarks"), "wrong"),
        ("Open", step("Click the Cancel button in Open", name="Cancel", window="Open"), "wrong"),
        ("Save", step("Click at (10, 20)"), "absent"),
        ("Ada", step("Click row 2, column 1 of the People table", name="People"), "absent"),
        ("Save", step("Click the Save button", x=11, name="Save"), "absent"),
    ],
)
def test_a_name_is_right_wrong_or_absent(words, line, verdict):
    assert [name.verdict for name in judge_names([Click(10, 20, words)], [line])] == [verdict]


def test_one_step_does_not_name_two_clicks():
    names = judge_names([Click(10, 20, "Save")] * 2, [step("Click the Save button", name="Save")])
    assert [name.verdict for name in names] == ["right", "absent"]
