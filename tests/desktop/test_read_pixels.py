"""`read` and `wait --text` where no tree says what a window shows."""

import sys

import pytest

from tests.ocr.drawing import JAPANESE, Sheet
from tests.support import launching
from tests.support.commands import run
from tests.support.form import xdotool
from tests.support.screens import node
from tests.support.waiting import wait_until
from uicaliper import Rect, list_windows
from uicaliper.desktop.pixel_text import may_be_secret, printable_lines
from uicaliper.desktop.tree.canvases import canvases_in
from uicaliper.desktop.wait_for_text import wait_for_text

SECRET = "tiger47"
FROM_PIXELS = "was read from pixels"


@pytest.fixture
def read(cli, tmp_path):
    def read(sheet, *flags):
        sheet.image.save(tmp_path / "shot.png")
        done = cli("read", "shot.png", *flags)
        assert (done.code, done.err, FROM_PIXELS in done.out) == (0, "", True)
        return done.out

    return read


def grid(rows, ruled=False):
    sheet = Sheet(460, 40 + 24 * len(rows), "white")
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            sheet.write(12 + 150 * x, 30 + 24 * y, cell)
    for x in range(4 * ruled):
        sheet.pen.line((6 + 150 * x, 10, 6 + 150 * x, 14 + 24 * len(rows)), "grey")
    return sheet


@pytest.mark.parametrize("ruled", [False, True])
def test_a_plain_grid_is_a_table_and_an_empty_cell_keeps_its_column(read, ruled):
    rows = [
        ("Item", "City", "Credit"),
        ("Bolts", "Kobe", "400"),
        ("Nuts", "", "350"),
        ("Screws", "Nara", "25"),
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * 3, *rows[1:]))
    assert table in read(grid(rows, ruled))


def test_a_form_is_read_row_by_row_and_panes_one_after_the_other(read):
    sheet = Sheet(420, 150)
    sheet.pen.rectangle((0, 0, 110, 150), "white")
    for row, text in enumerate(("Inbox", "Drafts", "Sent", "Trash", "Junk")):
        sheet.write(10, 18 + 17 * row, text)
    for row, (label, value) in enumerate((("Name:", "Ann"), ("City:", "Kobe"), ("Street:", "Harbour Road"))):
        sheet.write(130, 28 + 36 * row, label)
        sheet.field(200, 28 + 36 * row, value)

    lines = [line for line in read(sheet).splitlines() if line][1:9]

    assert lines == [
        "Inbox",
        "Drafts",
        "Sent",
        "Trash",
        "Junk",
        "Name:  Ann",
        "City:  Kobe",
        "Street:  Harbour Road",
    ]


def test_what_a_picture_says_stays_text(read):
    sheet = Sheet(height=90)
    sheet.write(10, 25, "# Not a heading")
    sheet.write(10, 70, "<b>bold</b> text")
    text = read(sheet)
    assert "\\# Not a heading" in text
    assert "\\<b>bold\\</b> text" in text


def test_text_that_cannot_be_read_is_counted_and_the_note_survives_a_search(read):
    sheet = Sheet(height=90)
    sheet.write(10, 25, "Настройки программы")
    sheet.write(10, 70, "Version 42")
    text = read(sheet, "--find", "version")
    assert "offset 12: Version 42" in text
    assert "1 place looks like text, but could not be read" in text


def beside(sheet, label="Password", font="DejaVuSans.ttf"):
    sheet.write(10, 70, label, font)
    return sheet.field(160, 70, SECRET)


def under(sheet):
    sheet.write(10, 60, "Your password")
    return sheet.field(10, 86, SECRET)


def inside(sheet):
    sheet.pen.rectangle((6, 50, 200, 94), "white", "grey")
    sheet.write(12, 66, "Password", size=11)
    return sheet.write(12, 86, SECRET, size=14)


def in_one_line(sheet, line):
    whole = sheet.write(10, 70, line)
    return Rect(whole.right - 30, whole.y, 30, whole.h)


def in_a_column(sheet):
    for row, cells in enumerate(
        (("User", "Password"), ("ann", "walrus88"), ("bob", "heron19"), ("eve", SECRET))
    ):
        sheet.write(10, 60 + 22 * row, cells[0])
        box = sheet.write(160, 60 + 22 * row, cells[1])
    return box


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw",
    [
        beside,
        lambda sheet: beside(sheet, "Neues Kennwort:"),
        lambda sheet: beside(sheet, "パスワード", JAPANESE),
        under,
        inside,
        lambda sheet: in_one_line(sheet, f"Password: {SECRET}"),
        lambda sheet: in_one_line(sheet, f"export DB_PASSWORD={SECRET}"),
        lambda sheet: in_one_line(sheet, f"Your PIN is {SECRET}"),
        in_a_column,
    ],
)
def test_what_is_labelled_as_a_password_is_left_out(read, draw):
    sheet = Sheet(height=150)
    sheet.write(10, 25, "Name")
    plain = sheet.field(160, 25, "Alice")
    secret = draw(sheet)

    text = read(sheet)

    assert ("Alice" in text, "(password)" in text, SECRET in text) == (True, True, False)
    assert (may_be_secret(sheet.pixels, secret), may_be_secret(sheet.pixels, plain)) == (True, False)
    assert not any(SECRET in line.text for line in printable_lines(sheet.pixels, secret))


def faint_beside(sheet, label, ink):
    sheet.write(10, 70, label, ink=ink)
    return sheet.field(160, 70, SECRET)


def faint_in_its_line(sheet, label, ink):
    return sheet.write(sheet.write(10, 70, f"{label}:", ink=ink).right + 5, 70, SECRET)


def faint_title(sheet, label, ink):
    sheet.write(10, 20, "User", ink=ink)
    sheet.write(160, 20, label, ink=ink)
    for y in (42, 64, 86):
        sheet.write(10, y, "ann")
        box = sheet.write(160, y, SECRET)
    return box


@pytest.mark.parametrize("label", ["Password", "Animal"])
@pytest.mark.parametrize(
    ("draw", "ink"), [(faint_beside, "#ECECEC"), (faint_in_its_line, "#CCCCCC"), (faint_title, "#ECECEC")]
)
def test_a_label_that_is_too_faint_to_print_still_hides_its_password(read, draw, ink, label):
    sheet = Sheet(height=100, paper="white")
    box, is_secret = draw(sheet, label, ink), label == "Password"

    assert (SECRET not in read(sheet), may_be_secret(sheet.pixels, box)) == (is_secret, is_secret)
    assert bool(printable_lines(sheet.pixels, box)) != is_secret


def test_the_controls_around_an_empty_password_field_are_no_secrets(read):
    sheet = Sheet(height=170)
    sheet.write(10, 25, "Password")
    sheet.field(160, 25, "")
    sheet.write(10, 55, "City")
    sheet.field(160, 55, "Kobe")
    sheet.button(10, 105, "Reset password", 130)
    sheet.button(160, 105, "Cancel")
    sheet.write(10, 150, "Password expired after 30 days")
    text = read(sheet)
    assert "Password expired after 30 days" in text
    assert "City  Kobe" in text
    assert "Reset password  Cancel" in text


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["absent.png"], "absent.png"),
        (["notes.txt"], "notes.txt"),
        (["notes.txt", "--title", "x"], "not both"),
    ],
)
def test_a_bad_screenshot_is_named(cli, tmp_path, words, complaint):
    (tmp_path / "notes.txt").write_text("Some text")
    done = cli("read", *words)
    assert (done.code, done.out, complaint in done.err) == (1, "", True)


def test_only_blank_parts_of_a_tree_are_canvases():
    whole = Rect(0, 0, 600, 400)
    chart = node("Pane", "Chart", Rect(0, 100, 300, 200))
    controls = (
        node("Pane", "", whole),  # laid over the page
        node("Button", "Save", Rect(10, 10, 80, 30)),
        node("Image", "A photograph", Rect(300, 100, 300, 200)),
        node("Pane", "", Rect(100, 10, 16, 16)),
        node("Pane", "", Rect(0, 300, 300, 100), states=("offscreen",)),
        node(
            "Group", "", Rect(0, 90, 300, 310), children=(chart, node("Text", "Sales", Rect(0, 310, 80, 20)))
        ),
    )
    empty = node("Window", "App", whole, children=(node("TitleBar", "App", None), node("Pane", "", whole)))

    assert canvases_in(node("Window", "App", whole, children=controls)) == [chart]
    assert canvases_in(empty) == [empty]


TK_FORM = f"""
import tkinter as tk
root = tk.Tk()
root.title("Sign in")
for row, (label, value) in enumerate([("User name", "Alice"), ("Password", "{SECRET}")]):
    tk.Label(text=label).grid(row=row, column=0, sticky="w")
    field = tk.Entry()
    field.insert(0, value)
    field.grid(row=row, column=1)
status = tk.Label(text="Not saved yet")
status.grid(columnspan=2, pady=20)
root.bind("<F2>", lambda _: status.config(text="Stored 1,500 rows"))
root.mainloop()
"""


def test_a_tk_form_is_read_and_waited_for(desk, spawn, start):
    pytest.importorskip("tkinter")
    spawn(sys.executable, "-c", TK_FORM)
    [window] = wait_until(lambda: [w for w in list_windows() if w.title == "Sign in"], "the app")
    desk.activate(window.handle)
    assert wait_for_text(window, "Not saved yet") == "pixels"

    done = run("uicaliper", "read", "--title", "Sign in")

    assert done.stdout.startswith("# Sign in\n\nUser name  Alice\n")
    assert ("Password  (password)" in done.stdout, FROM_PIXELS in done.stdout) == (True, True)
    assert [wait_for_text(window, text, timeout_s=0) for text in (SECRET, "Stored")] == [None, None]
    waiting = spawn(sys.executable, "-m", "uicaliper", "wait", "--title", "Sign in", "--text", "1,500 rows")
    xdotool("key", "F2")
    assert waiting.wait() == 0
    foreign = run("uicaliper", "wait", "--title", "Sign in", "--text", "Сохранено", "--timeout", 0)
    assert (foreign.returncode, "only Latin, Japanese and Chinese" in foreign.stderr) == (3, True)


def test_a_canvas_is_read_in_its_place_among_the_controls(desktop, tmp_path):
    page = tmp_path / "chart.html"
    page.write_text(
        "<title>Sales</title><p>Before the chart</p><canvas id=c width=400 height=90></canvas><p>After the chart</p>"
        "<script>const pen = c.getContext('2d'); pen.font = '15px sans-serif';"
        "pen.fillText('Revenue 4,200', 20, 40)</script>"
    )
    with launching.chromium(page, tmp_path / "profile", title="Sales") as (process, window):
        assert wait_for_text(window, "After the chart") == "tree"
        assert wait_for_text(window, "Revenue 4,200") == "pixels"
        text = run("uicaliper", "read", "--pid", process.pid).stdout

    places = [text.index(part) for part in ("Before the", "# Read from pixels", "Revenue 4,200", "After the")]
    assert places == sorted(places)
    assert text.count("Before the chart") == 1
