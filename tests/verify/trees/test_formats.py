"""Each format is read, laid over its picture, and copied without its passwords. Bad files are refused."""

import json

import numpy as np
import pytest

from tests.verify.trees import phone
from tests.verify.trees.phone import SECRET, SUFFIXES, draw, parts
from uicaliper.files import limits
from uicaliper.model.geometry import Rect
from uicaliper.verify.trees import loading, playwright
from uicaliper.verify.trees.beside import copy_of_tree, tree_names
from uicaliper.verify.trees.fitting import fit
from uicaliper.verify.trees.parsing import parse_tree, without_secrets
from uicaliper.verify.trees.playwright import page_tree

every_tool = pytest.mark.parametrize("tool", SUFFIXES)


def fitted(text, image):
    return fit(
        parse_tree(text if isinstance(text, bytes) else text.encode()), np.array(image.convert("RGBA")), 1
    )


def controls(result):
    assert result.misfit == ""
    shown = (node for node in result.root.walk() if "offscreen" not in node.states)
    return [(n.control_type, n.name, n.rect) for n in shown if n.name and n.control_type != "Pane"]


def expected(screen, scale):
    kinds = {"text": "Text", "field": "Edit", "password": "Edit", "button": "Button"}
    return [(kinds[p.kind], p.name, Rect(*(n * scale for n in (p.x, p.y, p.w, p.h)))) for p in screen]


@every_tool
@pytest.mark.parametrize("scale", [1, 3])
def test_every_control_is_placed_in_the_pictures_pixels(tool, scale):
    result = fitted(tool(parts(), scale), draw(parts(), scale))

    assert controls(result) == expected(parts(), scale)
    assert Rect(16 * scale, 100 * scale, 168 * scale, 30 * scale) in result.private
    assert result.doubted == set()


@every_tool
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_as_windows_saves_it_is_the_same_tree(tool, encoding):
    text = tool(parts(save="保存 é"))

    assert parse_tree(f"{text}\n".replace("\n", "\r\n").encode(encoding)) == parse_tree(text.encode())


def test_what_a_shell_printed_around_the_xml_is_left_out():
    text = phone.uiautomator(parts())
    printed = f"* daemon started successfully\n{text}UI hierchary dumped to: /dev/tty\n"

    assert parse_tree(printed.encode()) == parse_tree(text.encode())


@every_tool
def test_a_copy_is_the_same_tree_without_the_password(tool):
    original = tool(parts()).encode()

    copy = without_secrets(original)

    assert SECRET.encode() in original
    assert SECRET.encode() not in copy
    assert SECRET not in repr(parse_tree(original))
    assert parse_tree(copy).controls == parse_tree(original).controls


def test_a_tree_with_only_dots_is_copied_as_it_is_and_an_unreadable_one_not_at_all(tmp_path):
    text = phone.uiautomator(parts(secret="••••")).encode()
    (whole := tmp_path / "a.tree.xml").write_bytes(text)
    (cut := tmp_path / "b.tree.xml").write_bytes(text[:-20])

    assert [copy_of_tree(path) for path in (whole, cut, tmp_path / "c.tree.xml")] == [text, None, None]


def test_a_page_keeps_no_value_in_the_names_that_a_browser_makes_from_it():
    snapshot = """
- row "Key s3c" [box=10,31,210,23]:
  - cell "Key" [box=10,31,29,23]
  - cell "s3c" [box=41,31,179,23]:
    - textbox [box=42,32,177,21]:
      - /placeholder: Key
      - text: s3c
- checkbox "Use hunter2" [checked] [box=4,59,13,13]
- textbox [box=108,57,177,21]: hunter2
- textbox [box=8,90,484,18]:
  - paragraph [box=8,90,484,18]: private
- link "Reset" [box=8,120,40,18]:
  - /url: /reset?token=abc
- iframe [box=8,184,304,154]:
  - textbox "Framed" [box=8,8,27,21]: inner
"""
    kept = page_tree(snapshot, size=(400, 600), scale=2).decode()

    assert [word for word in ("s3c", "hunter2", "private", "token", "inner") if word in kept] == []
    assert all(f'"{word}"' in kept for word in ("Key", "Reset"))
    assert parse_tree(kept.encode()).controls[-1].children[0].rect == Rect(1600, 19200, 2700, 2100)
    for entry in ("- textbox:\n  - paragraph: inner", "- iframe [box=0,0,9,9]:\n  - textbox: inner"):
        assert b"inner" not in without_secrets(entry.encode())


def test_a_kept_page_lies_where_its_origin_says():
    scrolled = [part._replace(y=part.y - 70) for part in parts()]
    kept = page_tree(json.loads(phone.playwright_json(scrolled)), size=(400, 600), scale=2, origin=(0, -70))

    assert controls(fitted(kept, draw(parts()))) == expected(parts(), 2)


def test_the_scroll_of_a_whole_page_is_found_from_the_pixels():
    scrolled = [part._replace(y=part.y - 70) for part in parts()]

    found = controls(fitted(phone.playwright_yaml(scrolled), draw(parts())))

    assert [
        (name, abs(rect.y - own.y) <= 2)
        for (_, name, rect), (*_, own) in zip(found, expected(parts(), 2), strict=True)
    ] == [(part.name, True) for part in parts()]


def test_the_shot_of_a_locator_starts_at_its_box():
    text = '- button "Save" [box=100,240,70,32]'

    assert controls(fitted(text, draw(parts()).crop((200, 480, 340, 544)))) == [
        ("Button", "Save", Rect(0, 0, 140, 64))
    ]


@pytest.mark.parametrize(("angle", "save"), [(90, Rect(480, 60, 64, 140)), (270, Rect(56, 200, 64, 140))])
def test_a_simulator_may_save_its_screen_on_its_side(angle, save):
    assert controls(fitted(phone.idb_flat(parts()), draw(parts()).rotate(angle, expand=True)))[-1][2] == save


@every_tool
def test_the_tree_of_another_screen_or_device_does_not_fit(tool):
    other = [part._replace(y=(part.y + 143) % 250) for part in parts()[:3]]
    other += [part._replace(y=190) for part in parts()[3:]]

    assert fitted(tool(other), draw(parts())).misfit
    assert fitted(tool(parts()), draw(parts()).resize((300, 200))).misfit


def test_what_lies_under_a_dialog_is_doubted():
    text = (
        phone.playwright_yaml(parts())
        + '\n- dialog [box=90,230,100,60]:\n  - button "OK" [box=100,240,70,32]'
    )

    assert fitted(text, draw(parts())).doubted == {(Rect(200, 480, 140, 64), "Save")}


_BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
BAD = {
    "empty": ("\n", "it is empty"),
    "adb's error": ("ERROR: could not get idle state.", "no tree of uiautomator"),
    "other JSON": ('{"value": 1}', "no tree of uiautomator"),
    "cut XML": (f'<hierarchy>\n<node text="{SECRET}', "damaged or cut short at line 2"),
    "cut JSON": (f'[{{"role": "{SECRET}', "damaged or cut short"),
    "edited JSON": ('[\n{"role": "é"},\n{"role": "a",}\n]', "damaged or cut short at line 3"),
    "fenced": ("```yaml\n- button\n```", "starts with a code fence"),
    "cut YAML": (f'- button\n- textbox: "{SECRET}', "YAML is damaged"),
    "odd line": (f"- textbox {SECRET}", "no control of Playwright's"),
    "odd field": (f'[{{"role": "button", "box": {{"x": "{SECRET}", "y": 0, "width": 1, "height": 1}}}}]', "wrong kind"),
    "entities": (f'<!DOCTYPE h [<!ENTITY e0 "a">{_BOMB}]><hierarchy><node text="&e10;"/></hierarchy>', "damaged"),
    "aliases": ("- a: &a [b, b]\n- c: [*a, *a]", "alias"),
    "deep XML": ("<hierarchy>" + "<node>" * 5000 + "</node>" * 5000 + "</hierarchy>", limits.TOO_DEEP),
    "deep JSON": ("[" * 100_000, limits.TOO_DEEP),
    "deep YAML": ("- " * 100_000, limits.TOO_DEEP),
    "many": ("<hierarchy>" + "<a/>" * 300_000 + "</hierarchy>", limits.TOO_MANY_CONTROLS),
    "later": ('{"schemaVersion": 2, "picture": {}, "page": []}', "later version"),
}  # fmt: skip


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_refused_with_its_cause_and_is_not_quoted(case):
    text, cause = BAD[case]

    with pytest.raises(ValueError, match=cause) as refusal:
        parse_tree(text.encode())

    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("text", ["- cell\n" * 21, json.dumps([{"role": "row", "children": ["a"] * 10}])])
def test_a_page_past_the_limit_is_refused_before_it_is_copied(monkeypatch, text):
    monkeypatch.setattr(limits, "MAX_CONTROLS", 10)
    monkeypatch.setattr(loading, "_MOST_YAML_ENTRIES", 20)
    monkeypatch.delattr("yaml.load")
    monkeypatch.delattr(playwright, "_item")

    with pytest.raises(ValueError, match=limits.TOO_MANY_CONTROLS):
        parse_tree(text.encode())


def test_a_tree_is_named_after_its_image_without_the_extension():
    assert tree_names("git:v1.2:a.b/home.PNG")[::3] == [
        "git:v1.2:a.b/home.tree.xml",
        "git:v1.2:a.b/home.uitree.json",
    ]
    assert tree_names("shots/home.v2")[0] == "shots/home.v2.tree.xml"


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_a_page_of_two_controls_is_not_taken_for_a_scrolled_one_at_another_scale(scale):
    screen = [phone.Part("text", "Account", 8, 8, 184, 37), phone.Part("button", "Save", 8, 66, 46, 21)]

    assert controls(fitted(phone.playwright_yaml(screen), draw(screen, scale))) == expected(screen, scale)


def test_one_text_is_too_little_to_find_a_pages_scale_by():
    assert fitted('- heading "Other" [box=16,16,120,24]', draw(parts())).misfit
