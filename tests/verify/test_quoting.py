"""Findings quote what the pixels say, but only what is surely so, and never a secret."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw, ImageFont

from tests.support.screens import NO_SCENES, Form, compare, messages, node
from tests.verify.drawing import AMOUNTS, LABELS, Screen, migrate, only_finding
from uicaliper import BadInput
from uicaliper.model.findings import Criteria, Waiver
from uicaliper.model.geometry import Rect
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Rules
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.verify.check import check, load_config
from uicaliper.verify.summary import summarise

CHECK = sys.modules[check.__module__]
MIGRATION = Rules(Criteria("migration"))
SAVE_MAY_MOVE = Waiver(screen="*", reason="The new grid", axis="horizontal_x", text="Save", dx=12)


def page(text, *, label="Total", at=(120, 20), size=16):
    image = Image.new("RGB", (300, 80), "white")
    pen = ImageDraw.Draw(image)
    pen.text((10, 20), label, "black", ImageFont.load_default(16))
    pen.text(at, text, "black", ImageFont.load_default(size))
    return image


def told(finding):
    return finding.message, finding.before_text, finding.after_text


def is_plain(result):
    return result.verdict == "fail" and all(
        '"' not in f.message and f.before_text is f.after_text is None for f in result.findings
    )


@pytest.fixture
def reads(monkeypatch):
    """Replaces the reader by one that gives these texts in turn."""

    def give(*texts, confidence=0.99):
        left = iter(texts)
        monkeypatch.setattr(
            CHECK, "_read_line", lambda _, box: TextLine((Word(next(left), box, confidence),), box)
        )
        monkeypatch.setattr(CHECK, "_may_be_secret", lambda *_: False)

    return give


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1,500", "1,600", ('Text changed from "1,500" to "1,600"', "1,500", "1,600")),
        ("Not saved", "saved", ('Text changed from "Not saved" to "saved"', "Not saved", "saved")),
        ("", "Overdue", ('Text "Overdue" was added', None, "Overdue")),
        ("Overdue", "", ('Text "Overdue" was removed', "Overdue", None)),
    ],
)
def test_a_text_that_changed_came_or_went_is_quoted(old, new, expected):
    assert told(only_finding(migrate(page(old), page(new)))) == expected


def test_a_button_is_named_by_its_text():
    def about(**change):
        return told(only_finding(migrate(Form().image, Form(**change).image)))

    assert about(save_dx=12) == ('"Save" moved +12 px right', "Save", "Save")
    assert about(has_save=False) == ('Control with "Save" was removed', "Save", None)


def test_a_row_is_named_by_its_texts():
    after = Screen(labels=LABELS[:1] + LABELS[2:], amounts=AMOUNTS[:1] + AMOUNTS[2:])

    row = next(finding for finding in migrate(Screen(), after).findings if finding.cause == "removed")

    assert row.message.startswith('Row with "Backup" and "36.5" was removed')
    assert (row.before_text, row.after_text) == ("Backup\n36.5", None)


@pytest.mark.parametrize("fill", ["white", "#C0C0C0"])
@pytest.mark.parametrize("cover", [(163, 10, 290, 60), (100, 33, 290, 60)], ids=["end", "lower half"])
def test_a_text_that_was_covered_is_not_quoted_as_another(cover, fill, reads):
    after = page("88888888")
    ImageDraw.Draw(after).rectangle(cover, fill)
    reads("88888888", "8888")

    result = migrate(page("88888888"), after)

    assert result.verdict == "fail"
    assert not any(finding.after_text for finding in result.findings)


def test_a_text_in_another_size_is_not_quoted_as_another():
    assert is_plain(migrate(page("Overdue"), page("Overdue", size=22)))


def test_a_list_in_another_font_is_not_quoted_as_other_rows():
    def sheet(size, pitch):
        image = Image.new("RGB", (240, 420), "white")
        for row in range(14):
            pen, font = ImageDraw.Draw(image), ImageFont.load_default(size)
            pen.text(
                (size, 10 + pitch * row),
                f"{LABELS[row % 6]} {row + 20}",
                "black",
                font,
                stroke_width=size // 20,
            )
        return image

    assert is_plain(migrate(sheet(13, 20), sheet(20, 29)))


@pytest.mark.parametrize(
    ("old", "new", "confidence"),
    [("Client", "CIient", 0.99), ("10", "lO", 0.99), ("Copy", "copy", 0.99), ("1,500", "1,600", 0.7)],
)
def test_a_doubtful_reading_keeps_the_plain_words(old, new, confidence, reads):
    reads(old, new, confidence=confidence)

    assert is_plain(migrate(page("Paid"), page("Owed")))


@pytest.mark.parametrize(
    ("old", "new", "is_quoted"),
    [
        ("Done", "X Failed", False),
        ("Find", "Q Find", False),
        ("Mūll", "Mull", False),
        ("Müll", "Mull", True),
        ("Plan A", "Plan B", True),
    ],
)
def test_an_icon_or_a_blurred_accent_is_not_quoted_as_a_letter(old, new, is_quoted, reads):
    reads(old, new)

    assert is_plain(migrate(page("Paid"), page("Owed"))) is not is_quoted


def test_a_row_that_went_is_not_also_quoted_as_part_of_the_next():
    def sheet(*names):
        image = Image.new("RGB", (360, 220), "#D9D9D9")
        pen = ImageDraw.Draw(image)
        for row, name in enumerate(names):
            pen.text((22, 27 + 40 * row), name, "black", ImageFont.load_default(16))
            pen.rectangle((200, 20 + 40 * row, 300, 48 + 40 * row), outline="black")
            pen.text((228, 27 + 40 * row), "Delete", "black", ImageFont.load_default(16))
        return image

    result = migrate(sheet("Alice", "Bob", "Carol"), sheet("Alice", "Carol", "Dave"))

    assert result.verdict == "fail"
    assert not any("Bob Carol" in message for message in messages(result))


def test_one_more_letter_is_no_larger_font():
    result = migrate(page("Export file", size=13), page("Export files", size=13))

    assert result.verdict == "fail"
    assert "font_size" not in {finding.cause for finding in result.findings}


def test_a_text_beside_a_password_label_is_never_quoted():
    assert not is_plain(migrate(page("hunter2", label="User"), page("swordfish", label="User")))
    assert is_plain(migrate(page("hunter2", label="Password"), page("swordfish", label="Password")))


def test_a_caller_can_keep_all_text_out():
    assert is_plain(check(page("1,500"), page("1,600"), MIGRATION, name="a", quotes=False))


def test_a_text_that_an_ignored_region_touches_is_not_quoted():
    assert is_plain(migrate(page("1,500 Paid"), page("7,900 Owed"), ignore=[(150, 10, 100, 40)]))


def test_a_trees_text_wins_and_a_canvas_is_read(reads):
    def in_a(kind, *names):
        trees = (
            node("Window", "", Rect(0, 0, 300, 80), children=(node(kind, name, Rect(110, 10, 150, 40)),))
            for name in names
        )
        scenes = tuple(Scene(tree=tree) for tree in trees)
        return only_finding(check(page("Paid"), page("Owed"), MIGRATION, name="a", scenes=scenes))

    reads("Read", "Seen")

    assert told(in_a("Text", "Paid", "Owed"))[1:] == ("Paid", "Owed")
    assert told(in_a("Text", "Paid", "Paid"))[1:] == (None, None)
    assert told(in_a("Pane", "Chart", "Chart")) == (
        'Pane "Chart": text changed from "Read" to "Seen"',
        "Read",
        "Seen",
    )


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("1.86", "1.86", True),
        ("1.86", "1.66", False),
        ("Hohe", "Höhe", False),
        ("Hōhe", "Höhe", True),
        ("öl", "Ol", False),
    ],
)
def test_a_reading_can_fail_a_line_that_its_pixels_would_pass(old, new, passes, reads):
    before = page("Overdue", label="", size=11)
    after = before.transform(before.size, Image.AFFINE, (1, 0, 0.3, 0, 1, 0), Image.BICUBIC)
    reads(old, new)

    assert check(before, after, MIGRATION, name="a", quotes=False).passed is passes


def test_readings_that_agree_pass_nothing(reads):
    reads(*["Paid"] * 9)

    assert is_plain(migrate(page("Paid"), page("Pain")))


def test_only_some_lines_are_read_where_everything_differs(monkeypatch):
    def sheet(word):
        image = Image.new("RGB", (200, 2000), "white")
        for row in range(60):
            ImageDraw.Draw(image).text(
                (10, 10 + 32 * row), f"{word} {row}", "black", ImageFont.load_default(16)
            )
        return image

    asked = []
    monkeypatch.setattr(CHECK, "_read_line", lambda _, box: asked.append(box))

    assert not check(
        sheet("Paid"), sheet("Overdue"), Rules(Criteria("migration", in_full=True)), name=""
    ).passed
    assert 0 < len(asked) < 60


def test_a_pair_with_no_changed_text_does_not_load_the_reader(tmp_path):
    Form().save(tmp_path / "a.png")
    Form(save_fill="#B91C1C").save(tmp_path / "b.png")
    code = (
        "import sys, uicaliper\n"
        "assert uicaliper.verify('a.png', 'a.png') and 'cv2' not in sys.modules\n"
        "assert not uicaliper.verify('a.png', 'b.png') and 'uicaliper.ocr' not in sys.modules"
    )

    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("waiver", "change", "passes"),
    [
        (SAVE_MAY_MOVE, {"save_dx": 12}, True),
        (SAVE_MAY_MOVE, {"save_dx": 13}, False),
        (SAVE_MAY_MOVE, {"save_dx": 12, "save_fill": "#B91C1C"}, False),
        (replace(SAVE_MAY_MOVE, text="Sav"), {"save_dx": 12}, False),
        (replace(SAVE_MAY_MOVE, text="Clear"), {"save_dx": 12}, False),
    ],
)
def test_a_waiver_that_names_a_text_accepts_only_that_text_within_its_bounds(waiver, change, passes):
    assert compare(Form(), Form(**change), waivers=[waiver], scenes=NO_SCENES).passed is passes
    assert compare(Form(), Form(**change), waivers=[waiver]).passed is passes


@pytest.mark.parametrize(("text", "complaint"), [("1,600", "box and look"), (" ", "text .* is empty")])
def test_a_text_is_no_bound_for_a_waiver(text, complaint, tmp_path):
    path = tmp_path / "uicaliper.toml"
    path.write_text(f'[[waivers]]\nscreen = "*"\nreason = "New"\naxis = "content"\ntext = "{text}"\n')

    with pytest.raises(BadInput, match=complaint):
        load_config(path)


def test_a_waiver_that_was_printed_without_a_reading_still_holds():
    images = page("1,500"), page("1,600")
    printed = only_finding(check(*images, MIGRATION, name="a", quotes=False)).waiver

    assert check(*images, replace(MIGRATION, waivers=(printed,)), name="a").passed


def test_one_change_of_text_is_one_cause_wherever_it_lies():
    results = [
        migrate(page("1,500", at=at), page("1,600", at=at), name=str(at)) for at in ((120, 20), (90, 50))
    ]

    assert [cause.message for cause in summarise(results).causes] == messages(results[0])


def test_quoted_text_stays_text_in_every_report(cli, reads):
    hostile = "<img src=x> `@a` \x1b[2J ]]>"
    reads("Paid", hostile)
    for folder, text in (("old", "Paid"), ("new", "Owed")):
        Path(folder).mkdir()
        page(text).save(f"{folder}/a.png")

    done = cli("verify", "old", "new", "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")

    assert "<img src=x>" in done.out
    assert "\x1b" not in done.out
    assert "&lt;img src=x&gt;" in (html := Path("r.html").read_text(encoding="utf-8"))
    assert "<img src=x>" not in html
    assert "`` Text changed" in Path("r.md").read_text(encoding="utf-8")
    assert "<img src=x>" in ElementTree.parse("r.xml").find(".//failure").get("message")


@pytest.mark.slow
def test_workers_quote_too(cli):
    for folder, text in (("old", "1,500"), ("new", "1,600")):
        Path(folder).mkdir()
        for name in "ab":
            page(text).save(f"{folder}/{name}.png")

    *results, _ = map(json.loads, cli("verify", "old", "new", "--json", "--jobs", "2").out.splitlines())

    assert [result["findings"][0]["afterText"] for result in results] == ["1,600"] * 2
