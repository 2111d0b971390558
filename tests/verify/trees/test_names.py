"""A tree file names findings, keeps passwords out of them, and changes no verdict."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from tests.verify.trees import phone
from tests.verify.trees.phone import SECRET, SUFFIXES, parts, save
from uicaliper import verify
from uicaliper.files import limits
from uicaliper.files.image_source import fetch
from uicaliper.model.findings import Criteria, Element, Waiver
from uicaliper.model.settings import Rules
from uicaliper.verify import check as checking
from uicaliper.verify.check import check
from uicaliper.verify.trees import beside

MOVED = 'Button "Save" moved +24 px right'


@pytest.fixture(autouse=True)
def in_a_project(cli, monkeypatch):
    """Nothing on these screens is labelled as a secret, and looking for a label is most of a check's time."""
    monkeypatch.setattr(checking, "_may_be_secret", lambda *_: False)


def compare(after, tools=(phone.uiautomator,) * 2, **rules):
    old, new = save("old/a.png", parts(), tools[0]), save("new/a.png", after, tools[1])
    return check(old, new, Rules(**rules), name="a.png")


def messages(result):
    return [finding.message for finding in result.findings]


@pytest.mark.parametrize("tool", SUFFIXES)
def test_a_moved_button_is_named(tool):
    result = compare(parts(dx=12), (tool, tool))

    assert (messages(result), result.notes) == ([MOVED], ())
    assert (result.findings[0].element.name, result.findings[0].element.control_type) == ("Save", "Button")


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (parts(fill="#7C3AED"), 'Button "Save": fill changed from #2563EB to #7C3AED'),
        (parts(save="Send"), 'Button "Save": text changed from "Save" to "Send"'),
        (parts(save=""), 'Button "Save" was removed'),
        ([*parts(), phone.Part("button", "Help", 16, 170, 70, 32)], 'Button "Help" was added'),
    ],
)
def test_other_changes_are_named(after, message):
    [told] = messages(compare(after, (phone.xcuitest,) * 2))

    assert told.startswith(message)


@pytest.mark.parametrize("tools", [(phone.uiautomator, None), (None, phone.uiautomator)])
def test_one_tree_is_enough(tools):
    [finding] = compare(parts(dx=12), tools).findings

    assert (finding.message, finding.element) == (MOVED, Element("Save", "Button", "org.shop:id/save"))


def test_what_was_removed_is_not_named_after_what_the_other_image_has_there():
    cover = phone.Part("text", "Other", 0, 200, 200, 100)
    save("new/a.png", parts(save=""))
    Path("new/a.tree.json").write_text(phone.idb_flat([*parts(save=""), cover]))

    [finding] = verify(save("old/a.png", parts()), "new/a.png").findings

    assert finding.element is None


def test_a_stale_tree_whose_buttons_have_changed_places_names_neither():
    *rest, cancel, ok = parts()
    save("old/a.png", parts())
    Path("old/a.tree.json").write_text(
        phone.idb_flat([*rest, cancel._replace(x=ok.x), ok._replace(x=cancel.x)])
    )

    assert messages(verify("old/a.png", save("new/a.png", parts(dx=12)))) == ['"Save" moved +24 px right']


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (
            phone.roborazzi(parts(), 3),
            "does not fit its picture, so it names nothing: it is of a screen of 600x900",
        ),
        ('- button "Save"', "Save it with boxes=True"),
        ("<hierarchy>", "cannot be read, so it names nothing: its XML is damaged"),
        (None, "too large, over the limit of 16 MiB"),
    ],
    ids=["misfit", "no boxes", "cut", "huge"],
)
def test_a_useless_tree_is_a_note(content, note):
    old, new = save("old/a.png", parts()), save("new/a.png", parts(fill="#7C3AED"))
    with Path("old/a.tree.xml").open("w") as file:
        file.write(content) if content else file.truncate(limits.MAX_TREE_BYTES + 1)

    result = verify(old, new)

    assert [finding.element for finding in result.findings] == [None]
    assert [note in told and "a.tree.xml" in told for told in result.notes] == [True]


def test_equal_pixels_read_no_tree(monkeypatch):
    monkeypatch.setattr(beside, "read_tree_file", pytest.fail)

    assert compare(parts()).passed


def test_trees_are_found_in_folders_in_git_and_in_memory(cli):
    old, new = save("old/a.png", parts(), phone.idb_flat), save("new/a.png", parts(dx=12))
    for words in ("init", "add old", "-c user.name=test -c user.email=test@example.com commit -m Add"):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    in_memory = fetch(old.read_bytes(), "before")._replace(tree=Path("old/a.tree.json").read_bytes())

    assert MOVED in cli("verify", "old", "new").out
    Path("old/a.tree.json").unlink()
    assert MOVED in cli("verify", "git:HEAD:old/a.png", new).out
    assert MOVED in cli("verify", "git:HEAD:old", "new").out
    assert messages(check(in_memory, new, Rules(), name="a")) == [MOVED]


SHOWN = {
    "another value": (parts(secret="raspberry"), None),
    "unmarked by showing it": (parts(secret="raspberry", key="field", key_dy=60), None),
    "moved, with no tree before": (parts(key_dy=60), "old"),
}


@pytest.mark.parametrize("case", SHOWN)
@pytest.mark.parametrize("tool", [phone.uiautomator, phone.playwright_yaml])
def test_a_password_that_is_on_show_is_in_no_output(cli, case, tool):
    after, bare = SHOWN[case]
    for folder, screen in (("old", parts()), ("new", after)):
        save(f"{folder}/a.png", screen)
    if tool is phone.uiautomator:
        assert SECRET in cli("verify", "old", "new").out
    for folder, screen in (("old", parts()), ("new", after)):
        save(f"{folder}/a.png", screen, None if folder == bare else tool)

    done = cli("verify", "old", "new", "--json", "--markdown", "a.md", "--junit", "a.xml")

    written = done.out + done.err + Path("a.md").read_text() + Path("a.xml").read_text()
    assert (done.code, SECRET in written, "raspberry" in written) == (4, False, False)


def test_a_text_that_holds_a_labelled_password_is_not_named():
    screen = parts(title=f"Password: {SECRET}")
    old = save("old/a.png", screen, phone.idb_flat)
    new = save("new/a.png", [screen[0]._replace(y=10), *screen[1:]], phone.idb_flat)

    assert [finding.element for finding in verify(old, new).findings] == [None]


def test_a_text_that_reaches_into_an_ignored_region_is_not_named():
    masked = Criteria(ignore=((200, 32, 100, 48),))

    assert compare(parts(title="Account")).findings[0].element.name == "Profile"
    assert compare(parts(title="Account"), criteria=masked).findings[0].element is None


def waiver(**narrowing):
    return Waiver(screen="*", reason="grid", axis="horizontal_x", dx=24, **narrowing)


def test_a_waiver_for_a_control_accepts_that_control_alone_and_only_within_its_bounds():
    both = [*parts()[:3], *(part._replace(x=part.x + 12) for part in parts()[3:])]

    assert compare(parts(dx=12), waivers=(waiver(control="Save"),)).passed
    assert not compare(parts(dx=12), waivers=(waiver(control="Cancel"),)).passed
    assert not compare(both, waivers=(waiver(control="Cancel"),)).passed
    [told] = messages(compare(parts(dx=20), waivers=(waiver(control="Save"),)))
    assert told.startswith("Button \"Save\" moved +40 px right. This exceeds the waiver 'grid'")


def test_ignore_controls_hides_nothing_and_the_note_gives_the_box():
    result = compare(parts(dx=12), ignore_controls=("Save",))

    assert messages(result) == [MOVED]
    assert "add [200, 480, 164, 64] to ignore" in result.notes[0]
    assert compare(parts(dx=12), criteria=Criteria(ignore=((200, 480, 164, 64),))).passed


def hostile_tree(chance, screen):
    """The tree of this screen, of a stale or a shuffled one, or of one that is all passwords; whole or damaged."""
    screen = chance.choice(
        [
            screen,
            parts(),
            parts(
                dx=chance.randint(-9, 9), title="Profile,", save=chance.choice(["", "Cancel", '"<b>\u202e'])
            ),
            [part._replace(kind="password") for part in screen],
            [part._replace(x=chance.randint(-50, 200), w=chance.choice([1, 70, 10**6])) for part in screen],
        ]
    )
    text = chance.choice(list(SUFFIXES))(screen).replace('focused="false"', 'focused="true"')
    if chance.random() < 0.2:
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(["", "9e999", "-", "null", "]"]) + text[at + 1 :]
    return text.encode()


def decided(result):
    findings = (*result.findings, *(entry.finding for entry in result.waived))
    measured = [(f.axis, f.box, f.boxes, f.dx, f.dy, f.dw, f.dh, f.waiver) for f in findings]
    return result.verdict, result.diff_pixels, result.account, result.ignored, len(result.waived), measured


CASES = [
    (parts(dx=12), Rules(waivers=(waiver(text="Save"),)), "pass"),
    (parts(dx=12), Rules(waivers=(waiver(text="Cancel"),), ignore_controls=("Save", "Cancel")), "fail"),
    (parts(dx=1, key_dy=1), Rules(Criteria("migration")), "pass"),
    (parts(secret=f"{SECRET}|"), Rules(), "fail"),
    (parts(title="Profile.", fill="#2563EC"), Rules(Criteria("migration")), "fail"),
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(CASES)))
def test_no_tree_changes_what_is_decided(seed):
    chance, (after, rules, verdict) = random.Random(seed), CASES[seed]
    old, new = fetch(phone.draw(parts()), "before"), fetch(phone.draw(after), "after")
    without = check(old, new, rules, name="a")
    assert without.verdict == verdict

    for _ in range(8):
        trees = hostile_tree(chance, parts()), hostile_tree(chance, after)
        result = check(old._replace(tree=trees[0]), new._replace(tree=trees[1]), rules, name="a")
        assert decided(result) == decided(without), trees


def test_a_cause_has_the_same_id_with_and_without_trees():
    after = parts(save="Send", title="Account")
    without = [finding.cause_id for finding in compare(after, (None, None)).findings]

    assert [finding.cause_id for finding in compare(after).findings] == without


PAGE = """<body style="margin: 0; height: 500px; font: 14px sans-serif"><h1>Account</h1><p>Your details</p>
<table><tr><td>Key<td><input type=password value={secret}></table>
<p><button>Cancel</button> <button style="margin-left: {dx}px">Save</button></p><p>Orders</p><p>Invoices</p>"""


@pytest.mark.parametrize(
    ("scale", "form", "full_page"), [(1, "json", False), (2, "yaml", True), (3, "json", True)]
)
def test_a_real_playwright_tree_names_a_moved_button(browser, cli, scale, form, full_page):
    page = browser.new_page(viewport={"width": 300, "height": 200}, device_scale_factor=scale)
    for name, dx in (("old", 0), ("new", 12)):
        page.set_content(PAGE.format(secret=SECRET, dx=dx))
        page.evaluate("scrollTo(0, 45)")
        page.screenshot(path=f"{name}.png", full_page=full_page)
        tree = (
            page.aria_snapshot(boxes=True)
            if form == "yaml"
            else json.dumps(page.aria_snapshot_json(boxes=True))
        )
        Path(f"{name}.tree.{form}").write_text(tree)
    page.close()

    [result] = cli("verify", "old.png", "new.png", "--scale", scale, "--json").lines

    assert [finding["message"] for finding in result["findings"]] == [
        f'Button "Save" moved +{12 * scale} px right' + " (+12 pt)" * (scale > 1)
    ]
