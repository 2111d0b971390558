"""`fill` sends a line break or a tab only to a field that has several lines."""

from types import SimpleNamespace

import pytest

from tests.replay.builders import control, root, state
from tests.support.windows.controls import Control as UiaControl
from tests.support.windows.controls import read_controls
from uicaliper import BadInput, Control, Rect
from uicaliper.backends.atspi.accessible import Accessible
from uicaliper.backends.atspi.nodes import NodeBuilder
from uicaliper.backends.atspi.roles import State
from uicaliper.model.keys import KEY_CODES
from uicaliper.replay.fields import fill

TALL, LOW = Rect(10, 50, 200, 80), Rect(10, 50, 200, 36)


def filled(text, box, *, line_at=None, **facts):
    """What reached the field, with ! at the end if that was refused. The first line is drawn `line_at` its top."""
    sent, keys = [], {KEY_CODES["Enter"]: "\n", KEY_CODES["Tab"]: "\t"}

    def now(*_, **__):
        field = control("Edit", box, "".join(sent), "Note", states=("focused",), **facts)
        return state(root(field), *([] if line_at is None else [(box.moved(0, line_at), "One")]))

    engine = SimpleNamespace(
        watch=now, watch_with_cells=now, look_briefly=now, focus_history=tuple, type=sent.append,
        press=lambda key, *_: sent.append(keys.get(key, "")),
    )  # fmt: skip
    try:
        fill(engine, Control("Note"), text)
    except BadInput:
        sent.append("!")
    return "".join(sent)


@pytest.mark.parametrize("text", ["One\nTwo", "One\tTwo"])
def test_the_toolkit_says_whether_a_field_has_lines_and_not_its_height(text):
    assert filled(text, TALL, is_multiline=False) == filled(text, TALL, is_password=True) == "!"
    assert filled(text, LOW, is_multiline=True) == text


def test_where_it_does_not_say_the_place_of_the_first_line_does():
    assert filled("One\nTwo", TALL, line_at=0) == "One\nTwo"
    assert filled("One\nTwo", TALL, line_at=28) == filled("One\nTwo", TALL) == "One!"
    assert filled("One\nTwo", LOW, line_at=0) == "!"


@pytest.mark.parametrize(
    ("toolkit", "facts", "said"),
    [
        ("gtk", {"states": State.MULTI_LINE}, True),
        ("gtk", {"states": State.SINGLE_LINE}, False),
        ("qt", {}, False),
        ("chromium", {"states": State.SINGLE_LINE, "in_page": True, "attributes": {"tag": "input"}}, False),
        ("chromium", {"states": State.SINGLE_LINE, "in_page": True, "attributes": {"tag": "div"}}, None),
    ],
)
def test_what_atspi_says(toolkit, facts, said):
    assert NodeBuilder(toolkit, 1).alone(Accessible(("", "/"), role=61, **facts)).is_multiline is said


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"window": "plain", "multiline": True}, True),
        ({"window": "plain"}, False),
        ({"aria": "readonly=false;multiline=true"}, True),
        ({"class_name": "QLineEdit"}, False),
        ({"class_name": "TextBox", "framework": "WPF"}, None),
    ],
)
def test_what_ui_automation_says(facts, said):
    tree = read_controls(UiaControl("Edit", name="Note", value="", box=(10, 10, 200, 80), **facts))

    assert tree.children[0].is_multiline is said
