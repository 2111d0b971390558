"""The three reports, each opened with what a reader would use: Chromium, a Markdown parser, a spreadsheet library."""

import itertools
import re
import shutil
from urllib.parse import unquote

import numpy as np
import openpyxl
import pytest
from markdown_it import MarkdownIt
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from tests.steps.builders import WINDOW, click, form, key, ndjson, node, session, shot
from tests.support.commands import lines_of, run
from tests.support.twelve_steps import MOVES
from uicaliper import write_report
from uicaliper.files.recording import RecordingFolder
from uicaliper.model.notes import Heading
from uicaliper.steps.recordings import store_heading, store_note

DESCRIPTIONS = [move.description for move in MOVES]
MARKUP = [
    '=HYPERLINK("x")</title></script><img src=x onerror="window.ran=1">',
    "<r>**a** [b](c) `d` | _e_ ~~f~~ &lt; https://example.invalid {{ 7*7 }} #</r>",
]


@pytest.fixture
def show(browser, tmp_path):
    """Open a recording's report from another folder, and check that it asked for nothing and raised nothing."""
    page, trouble = browser.new_page(viewport={"width": 1400, "height": 900}), []
    report = tmp_path / "sent" / "report.html"
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on("request", lambda request: request.url == report.as_uri() or trouble.append(request.url))

    def show(folder):
        page.goto(write_report(folder, out=report).as_uri())
        return page

    yield show
    page.close()
    assert not trouble


def make(folder, *lines, trees=(), **pictures):
    (folder / "screenshots").mkdir()
    (folder / "record.ndjson").write_text(ndjson(*lines), encoding="utf-8")
    (folder / "uia.ndjson").write_text(ndjson(*trees), encoding="utf-8")
    for name, picture in pictures.items():
        picture.save(folder / "screenshots" / f"{name}.png")
    return folder


@pytest.fixture(params=MARKUP)
def marked_up(request, tmp_path):
    """A recording whose title, typed text and new control all say something that looks like markup."""
    text = request.param
    lines = session(0, "start", title=text), key(1000, "A", char=text)
    return make(tmp_path, *lines, trees=[form(0), form(1100, node("Text", text), name=text)]), text


def test_the_page_has_every_step_with_its_pictures_and_changes(show, sample):
    page = show(sample)

    expect(page.locator(".step h2")).to_have_text(DESCRIPTIONS)
    page.wait_for_function("[...document.images].every((image) => image.complete)")
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [562] * 24
    assert page.content().count("data:image/png") == 24
    expect(page.locator("#step-9")).to_contain_text("The Confirm window opened, showing “Save Minato Foods?”")
    expect(page.locator("#step-12")).to_contain_text("The Customers table went from 3 to 4 rows")


def test_like_changes_share_one_sentence(show, tmp_path):
    boxes = [node("CheckBox", name) for name in "abc"]

    page = show(make(tmp_path, key(1000, "F5"), trees=[form(0), form(1100, *boxes, title="Saved")]))

    expect(page.locator(".others li")).to_have_text(["3 checkboxes appeared: “a”, “b”, “c”"])


def test_a_page_that_was_left_is_one_sentence(show, tmp_path):
    page_one = [node(kind, name) for name in "abcd" for kind in ("Text", "Edit")]
    status = node("Text", "", automationId="status")
    trees = [form(0, *page_one, status), form(1100, status | {"name": "Sent"})]

    page = show(make(tmp_path, key(1000, "F5"), trees=trees))

    expect(page.locator(".results li")).to_have_text(["The text “Sent” appeared"])
    expect(page.locator(".others li")).to_have_text(["8 controls disappeared: “a”, “b”, “c”, “d”"])
    expect(page.locator(".others")).to_be_hidden()
    page.get_by_text("1 more detail").click()
    expect(page.locator(".others")).to_be_visible()


def test_a_large_picture_can_be_seen_at_full_size(show, tmp_path):
    lines = key(1000, "F5"), shot(1300, "after", "wide")
    page = show(make(tmp_path, *lines, wide=Image.new("RGB", (1920, 1080))))
    picture = page.locator("#after-1")

    page.locator(".stage").click()
    assert picture.bounding_box()["width"] == 1920
    assert page.evaluate("document.documentElement.scrollWidth") <= 1400
    page.keyboard.press("z")
    assert picture.bounding_box()["width"] < 1000


def test_a_slow_apps_answer_is_in_its_steps_words_and_picture(show, tmp_path):
    lines = [key(1000, "F5"), shot(1000, "before", "idle"), shot(1300, "after")]
    lines += [key(6000, "Enter"), shot(6000, "before", "answered")]
    trees = [form(0), form(4000, node("Window", "Done"))]
    pictures = {"idle": Image.new("RGB", (40, 30)), "answered": Image.new("RGB", (50, 30), "red")}

    page = show(make(tmp_path, *lines, trees=trees, **pictures))

    expect(page.locator("#step-1")).to_contain_text("The Done window opened (later)")
    expect(page.locator("#step-1")).to_contain_text("The app answered late")
    expect(page.locator("#after-1")).to_have_js_property("naturalWidth", 50)


def test_each_picture_is_stored_once(sample):
    page = write_report(sample).read_text(encoding="utf-8")

    assert page.count("data:image/png") == len(list(sample.glob("screenshots/*")))


def test_keys_and_buttons_move_between_steps_and_pictures(show, sample):
    page = show(sample)
    current = page.locator(".step.current")

    def visible():
        return [side for side in ("before", "after") if current.locator(f".{side} img").is_visible()]

    for pressed, step, sides in [
        ("ArrowUp", 1, ["after"]), ("ArrowDown", 2, ["after"]), ("ArrowLeft", 2, ["before"]), ("End", 12, ["after"]),
        ("k", 11, ["after"]), ("s", 11, ["before", "after"]), ("ArrowRight", 11, ["after"]),
    ]:  # fmt: skip
        page.keyboard.press(pressed)
        assert (current.get_attribute("id"), visible()) == (f"step-{step}", sides)
        expect(current.locator("h2")).to_be_in_viewport()

    page.get_by_role("link", name=DESCRIPTIONS[4]).click()
    current.get_by_role("button", name="Before").click()
    assert (current.get_attribute("id"), visible()) == ("step-5", ["before"])


@pytest.mark.parametrize("width", [1400, 360])
def test_marks_land_on_their_pixels_in_a_scaled_picture_that_a_menu_has_grown(show, tmp_path, width):
    before, after = Image.new("RGB", (200, 150), "white"), Image.new("RGB", (220, 150), "white")
    ImageDraw.Draw(after).rectangle((120, 60, 159, 79), fill="navy")
    grown = WINDOW | {"x": 60, "w": 440}
    lines = click(0, 300, 250), shot(0, "before", "a", rect=WINDOW), shot(300, "after", "b", rect=grown)
    page = show(make(tmp_path, *lines, a=before, b=after))
    page.set_viewport_size({"width": width, "height": 900})
    page.keyboard.press("s")

    def centre(side, mark, picture):
        image, box = (page.locator(f".{side} {part}").bounding_box() for part in ("img", mark))
        shown = image["width"] / picture.width
        return [
            (box[at] + box[size] / 2 - image[at]) / shown for at, size in (("x", "width"), ("y", "height"))
        ]

    assert centre("before", ".marker", before) == pytest.approx([100, 100], abs=1)
    assert centre("after", ".marker", after) == pytest.approx([120, 100], abs=1)
    assert centre("after", ".change", after) == pytest.approx([140, 70], abs=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_missing_and_broken_pictures_are_said_to_be_so_and_not_borrowed(show, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sample / "screenshots", "screenshots")
    (sample / "screenshots" / "0003_after.png").unlink()
    broken = sample / "screenshots" / "0007_after.png"
    broken.write_bytes(broken.read_bytes()[:900])

    page = show(sample)

    expect(page.locator(".step")).to_have_count(12)
    expect(page.locator(".warning")).to_contain_text("2 of the recording's pictures")


def test_a_recording_with_no_input_says_so(show, tmp_path):
    expect(show(make(tmp_path, session(0, "start"), session(10, "stop"))).locator("main")).to_contain_text(
        "no steps"
    )


def test_text_stays_text_in_html(show, marked_up):
    folder, text = marked_up

    page = show(folder)

    expect(page.locator("h1")).to_have_text(text)
    expect(page.locator("h2")).to_have_text(f"Type {text} into Customer name")
    assert page.evaluate("[document.images.length, document.scripts.length, window.ran]") == [0, 1, None]


def inline_parts(path):
    blocks = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(path.read_text(encoding="utf-8"))
    )
    for markup in (block.content.strip() for block in blocks if block.type == "html_block"):
        assert re.fullmatch(r"<details><summary>\d+ \w+ details?</summary>|</details>", markup)
    return [part for block in blocks for part in block.children or ()]


def test_markdown_has_every_step_and_links_that_work_from_where_it_is(sample, tmp_path):
    report = write_report(sample, out=tmp_path / "docs" / "test.md")

    parts = inline_parts(report)

    assert {f"{seq}. {text}" for seq, text in enumerate(DESCRIPTIONS, 1)} <= {part.content for part in parts}
    pictures = [report.parent / unquote(part.attrs["src"]) for part in parts if part.type == "image"]
    assert [picture.is_file() for picture in pictures] == [True] * 24


def test_text_stays_text_in_markdown(marked_up):
    folder, text = marked_up

    parts = inline_parts(write_report(folder, format="md"))

    assert {part.type for part in parts} == {"text", "strong_open", "strong_close"}
    assert {f"Test record: {text}", f"1. Type {text} into Customer name"} <= {part.content for part in parts}


def test_excel_has_a_row_and_two_pictures_for_each_step(sample):
    done = run("uicaliper", "report", sample, "--format", "xlsx")

    sheet = openpyxl.load_workbook(done.stdout.strip())["Steps"]
    assert [(row[0], row[2]) for row in sheet.iter_rows(min_row=2, values_only=True)] == list(
        enumerate(DESCRIPTIONS, 1)
    )
    corners = [(picture.anchor._from, picture.anchor.to) for picture in sheet._images]
    assert sorted((start.row, start.col) for start, _ in corners) == [
        (row, col) for row in range(1, 13) for col in (5, 6)
    ]
    assert all((start.row, start.col) == (end.row, end.col) for start, end in corners)


def test_excel_has_each_shot_whole_with_its_marks(sample):
    pointer, control, change = (0xE1, 0x1D, 0x48), (0x25, 0x63, 0xEB), (0xD9, 0x77, 0x06)
    sheet = openpyxl.load_workbook(write_report(sample, format="xlsx"))["Steps"]

    for picture, side, box in zip(sheet._images, ("before", "after"), (control, change), strict=False):
        marked, shot = (
            np.asarray(Image.open(file).convert("RGB"))
            for file in (picture.ref, sample / f"screenshots/0001_{side}.png")
        )
        drawn = (marked != shot).any(axis=2)
        assert {pointer, box} <= set(map(tuple, marked[drawn].tolist()))
        assert drawn.mean() < 0.02
        assert tuple(marked[141, 133 + 10]) == pointer  # The click was at 133,141.


def test_text_stays_text_in_excel(marked_up):
    folder, text = marked_up

    book = openpyxl.load_workbook(write_report(folder, format="xlsx"))

    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert book["Recording"]["B1"].value.strip() == text
    assert book["Steps"]["C2"].value == f"Type {text} into Customer name"


def as_read(show, folder, format, **heading):
    """The texts that a reader of the report sees, each on its own."""
    if format == "html":
        page = show(folder)
        assert page.evaluate("[document.scripts.length, window.ran]") == [1, None]
        return page.locator("dt, dd, .others li").all_text_contents()
    report = write_report(folder, format=format, **heading)
    if format == "md":
        parts = inline_parts(report)
        assert {part.type for part in parts} <= {"text", "strong_open", "strong_close", "image"}
        return [text for part in parts if (text := part.content.strip().removesuffix(":"))]
    cells = [cell for sheet in openpyxl.load_workbook(report) for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    return [str(cell.value).strip() for cell in cells if cell.value]


@pytest.mark.parametrize("format", ["html", "md", "xlsx"])
def test_the_heading_and_the_notes_are_text_and_no_row_is_empty(show, tmp_path, format):
    monitor = {"index": 0, "primary": True, "rect": {"x": 0, "y": 0, "w": 1920, "h": 1080}, "dpi": 144}
    desktop = {"system": "Windows 11", "monitors": [monitor], "environment": {"theme": "dark"}}
    start = session(0, "start", utcOffset=-210, toolVersion="0.1.0", **desktop)
    trees = [form(0), form(1100, node("Button", "x", states=["disabled"])), form(2100, node("Button", "x"))]
    files = RecordingFolder(
        make(tmp_path, start, key(1000, "F5"), key(2000, "F6"), session(75_000, "stop"), trees=trees)
    )
    store_heading(files, Heading(tester=MARKUP[0], test_id="a\x1b[2J\u202eb", build=" "))
    store_note(files, MARKUP[1], "=1+1", step=1)
    store_note(files, "@all", None, step=0)

    texts = as_read(show, tmp_path, format)

    rows = dict(itertools.pairwise(texts))
    assert [rows[label] for label in ("Tester", "Test id", "Duration", "System", "Screen", "Scale", "Theme")] == [
        MARKUP[0], "a\ufffd[2J\ufffdb", "1 min 15 s", "Windows 11", "1920x1080", "150%", "dark",
    ]  # fmt: skip
    assert rows["Date"].endswith("UTC-03:30")
    assert {MARKUP[1], "=1+1", "@all", "The x button was enabled"} <= set(texts)
    assert not {"Build", "Program"} & set(texts)


def test_a_heading_given_to_the_report_is_for_that_document_alone(show, sample):
    store_heading(RecordingFolder(sample), Heading(tester="QA", build="1"))

    once, again = as_read(show, sample, "md", tester="", build="2"), as_read(show, sample, "md")

    assert ("Tester" in once, once[once.index("Build") + 1]) == (False, "2")
    assert again[again.index("Build") + 1] == "1"


def test_the_note_of_a_deleted_step_is_shown_without_what_that_step_typed(show, sample):
    store_note(files := RecordingFolder(sample), "Minato Foods was too long", None, step=3)
    files.session.write_text(ndjson([line for line in lines_of(files.session) if line.get("seq") != 3]))

    rows = dict(itertools.pairwise(as_read(show, sample, "md")))

    assert rows["Note (of a deleted step)"] == "*** was too long"


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["absent"], 1, "is not a folder"),
        (["screenshots"], 1, "has no record.ndjson"),
        ([".", "--out", "record.ndjson"], 1, "part of the recording"),
        ([".", "--out", "record.ndjson/report.html"], 3, "Cannot write"),
    ],
)
def test_a_wrong_path_is_an_error_that_changes_nothing(sample, args, code, message):
    def contents():
        return {path: path.read_bytes() for path in sample.rglob("*") if path.is_file()}

    before = contents()

    done = run("uicaliper", "report", *args, cwd=sample)

    assert (done.returncode, contents()) == (code, before)
    assert message in done.stderr
