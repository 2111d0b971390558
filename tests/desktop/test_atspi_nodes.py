"""What the AT-SPI reader makes of objects as Chromium, Qt and GTK 3 published them."""

import pytest

from uicaliper.backends.atspi.accessible import Accessible
from uicaliper.backends.atspi.nodes import NodeBuilder
from uicaliper.backends.atspi.roles import Role, State
from uicaliper.model.geometry import Rect


@pytest.mark.parametrize(
    ("texts", "joined"),
    [
        ({"README": (18, 775, 68), "5 KB": (93, 775, 35)}, "README 5 KB"),
        ({"Top": (18, 850, 25), "Bottom": (18, 868, 49)}, "Top\nBottom"),
        ({"un": (78, 814, 16), "believ": (93, 814, 41)}, "unbeliev"),
        ({"code": (18, 814, 30), ", and": (54, 814, 41)}, "code, and"),
        ({"日本": (900, 814, 30), "語": (18, 832, 15)}, "日本語"),
    ],
)
def test_texts_that_stand_apart_on_a_page_are_not_joined(texts, joined):
    parent = Accessible(("", "/"), role=Role.SECTION, in_page=True, depth=1)
    parent.children = [
        Accessible(
            ("", text), parent, in_page=True, role=Role.STATIC, name=text, rect=Rect(*box, 18), complete=True
        )
        for text, box in texts.items()
    ]

    built = NodeBuilder("chromium", 1).build(parent)

    assert built.name == joined
    assert [part.name for part in built.children if part.name.strip()] == [*texts] * (
        joined != "".join(texts)
    )


def test_the_first_line_of_a_rich_text_editor_is_not_doubled():
    editor = Accessible(("", "/"), role=79, in_page=True, depth=1, text="one\ufffc")
    editor.children = [
        Accessible(("", "/1"), editor, in_page=True, role=Role.STATIC, name="one", complete=True),
        Accessible(("", "/2"), editor, in_page=True, role=Role.PARAGRAPH, name="two", complete=True),
    ]

    assert [part.name for part in NodeBuilder("chromium", 1).build(editor).children] == ["one", "two"]


@pytest.mark.parametrize(
    ("toolkit", "fields", "is_checkable"),
    [
        ("qt", {"is_cell": True, "states": State.CHECKABLE}, True),
        ("qt", {"is_cell": True}, False),
        ("gtk", {"is_cell": True, "action": "toggle"}, True),
        ("gtk", {"role": Role.TOGGLE_BUTTON}, True),
        ("gtk", {"role": Role.TOGGLE_BUTTON, "interfaces": ["org.a11y.atspi.Image"]}, False),
    ],
)
def test_what_can_be_checked_says_so_while_it_is_not(toolkit, fields, is_checkable):
    built = NodeBuilder(toolkit, 1).alone(Accessible(("", "/"), **fields))

    assert ("checkable" in built.states) == is_checkable
