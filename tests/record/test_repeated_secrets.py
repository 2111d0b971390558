"""Masked typing stays out of the places where an app repeats it."""

import threading

import pytest
from msgspec.structs import replace

from tests.support.waiting import DEADLINE_S
from uicaliper.desktop.tree.known_secrets import KnownSecrets
from uicaliper.model.inputs import KeyInput, MouseInput
from uicaliper.model.keys import KEY_CODES
from uicaliper.model.node import Node
from uicaliper.record.masking import Masker
from uicaliper.record.repeats import MaskedTyping, RepeatHider
from uicaliper.replay.act import _passwords_in, _pieces


def window(*controls):
    def node(kind, name, **more):
        return Node(automation_id="", name=name, control_type=kind, class_name="", **more)

    return node("Window", "Vault", children=tuple(node(*control) for control in controls))


def names(root):
    return [node.name for node in root.children]


@pytest.mark.parametrize(
    ("text", "secret", "stored"),
    [
        ("app/in?u=aoba&b=a+1%23&n=2 - Chromium", "a 1#", "app/in?u=aoba&b=***&n=2 - Chromium"),
        ("Wrong key: zq7marker.", "zq7marker", "Wrong key: ***."),
        ("4711", "4711", "***"),
        ("Latest tests", "test", "Latest tests"),
        ("Hi zq1aaa", "zq1aaa", "Hi ***"),
        ("12", "12", "12"),
    ],
)
def test_repeats(text, secret, stored):
    assert KnownSecrets([secret]).out_of_text(text) == stored


def test_a_cell_that_takes_over_masked_typing_loses_it_for_good():
    hider = RepeatHider()
    hider.hide(window(), [])
    hider.hide(window(), [{"hun"}])
    saved = window(("DataItem", "hunter2"), ("Button", "hunter2"))

    assert names(hider.hide(saved, [{"hunter2"}])) == ["***", "hunter2"]
    assert names(hider.hide(saved, [{"hunter2"}, {"other"}]))[0] == "***"


def test_a_password_that_is_also_the_name_on_show_is_not_given_away_by_a_mask():
    hider, form = RepeatHider(), window(("Text", "admin"))
    hider.hide(form, [])

    assert names(hider.hide(form, [{"admin"}])) == ["admin"]


def test_a_tree_waits_for_the_decisions_on_the_keys_before_it():
    masker, heard = Masker(None), []
    names = ["A", "X", "Backspace", "B", "Tab", "C"]
    keys = [
        KeyInput(at=at, down=True, vk=KEY_CODES[name], scan=0, char=name if len(name) == 1 else None)
        for at, name in enumerate(names)
    ]
    for key in keys:
        masker.note(key)
    reader = threading.Thread(target=lambda: heard.extend(masker.masked_texts(decided_until=10)))
    reader.start()

    for key in keys:
        if key.char:
            masker.key_line(key, "")
    reader.join(DEADLINE_S)

    assert heard == [{"AB"}, {"C"}]


@pytest.mark.parametrize(
    "keys",
    [
        "s e r e t Left Left Left c",
        "e c r e t x Backspace Home s",
        "s x e c r e Home Right Delete End t",
        "o o p s Ctrl+Backspace s e c r e t",
        "s e t click c r e",
        "o l d click s e c r e t",
    ],
)
def test_masked_typing_is_known_after_its_corrections(keys):
    typing = MaskedTyping()
    for word in keys.split():
        *modifiers, name = word.split("+")
        char = name if len(name) == 1 else None
        press = (
            MouseInput(at=0, action="LeftDown", sx=0, sy=0, rx=0, ry=0)
            if name == "click"
            else KeyInput(
                at=0,
                down=True,
                vk=KEY_CODES[name.capitalize()],
                scan=0,
                char=char,
                modifiers=tuple(modifiers),
            )
        )
        typing.add(press, masked=bool(char))

    assert "secret" in typing.texts[-1]


def test_a_hidden_field_does_not_give_the_first_keys_away():
    field = Node(
        automation_id="", name="", control_type="Edit", class_name="", value="zq", states=("focused",)
    )

    hider = RepeatHider()
    assert hider.hide(field, [{"zq7"}]).value == "***"
    assert hider.hide(field, [{"zq7"}]).value == "zq"  # with no new masked key, this is other typing


def test_what_act_typed_is_a_password_unless_a_plain_field_shows_it():
    def form(user):
        fields = window(("Edit", "User"), ("Edit", "Password")).children
        return replace(window(), children=(replace(fields[0], value=user), fields[1]))

    assert _passwords_in(_pieces("aoba\thunter2\n"), form(""), form("aoba")) == {"hunter2"}
    assert _passwords_in(_pieces("hunter2"), window(), window()) == set()
