"""`--mode text` passes another font and theme, and fails another text, number or state."""

import numpy as np
import pytest
from PIL import Image

from tests.ocr.drawing import NARROW, SANS, Sheet
from tests.replay.builders import node, window
from tests.replay.test_clocks import CLOCKS
from uicaliper import Frame
from uicaliper.model.findings import Criteria
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GridSummary
from uicaliper.model.settings import Rules
from uicaliper.model.steps import Step, StepTarget
from uicaliper.replay.results import WindowState
from uicaliper.replay.secrets import RgbState
from uicaliper.replay.target_restyled import RestyledTarget, hover_point
from uicaliper.replay.text_mode.compare import compare_texts
from uicaliper.replay.text_mode.layout import key_of
from uicaliper.replay.text_reading import read_again

TEXT = Rules(Criteria("text"))
SIZE = Rect(0, 0, 330, 220)


def judged(old, new, rules=TEXT, **more):
    blank = np.zeros((SIZE.h, SIZE.w, 3), np.uint8)
    sides = (
        RgbState(side, SIZE, SIZE, None)
        if isinstance(side, np.ndarray)
        else RgbState(blank, SIZE, SIZE, side)
        for side in (old, new)
    )
    return compare_texts(*sides, rules, CLOCKS, name="step", **more)


def form(*, k=1, net="100", total="120", rows=("a", "b", "c"), count=9, ticked=True, stamp="09:58", more=()):
    """`k` scales it."""

    def at(kind, name, y, *children, **rest):
        return node(kind, name, (5, k * y, k * 80, k * 10), *children, **rest)

    lines = [
        at("DataItem", "", 60 + 10 * n, at("DataItem", text, 60 + 10 * n), row=n)
        for n, text in enumerate(rows)
    ]
    return window(
        at("Text", "Net", 0), at("Text", net, 10), at("Text", "Total", 20), at("Text", total, 30),
        at("Edit", "", 40, value=stamp),
        at("CheckBox", "Paid", 50, states=("checked",) * ticked),
        at("DataGrid", "Items", 60, *lines, summary=GridSummary(count, 1)),
        at("ScrollBar", "", 60, value=str(k)),
        *more,
    )  # fmt: skip


def test_a_tree_may_be_laid_out_otherwise_and_show_fewer_rows():
    result = judged(form(), form(k=2, rows=("a", "b"), stamp="22:41"))
    assert result.passed
    assert "“09:58”, now “22:41”" in result.notes[0]
    assert result.notes[1].endswith("out of sight on one side: “c”.")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"total": "121"}, "from “120” to “121”"),
        ({"net": "120", "total": "100"}, "from “100” to “120”"),
        ({"rows": ("b", "a", "c")}, "from “a” to “b”"),
        ({"count": 8}, "8 rows"),
        ({"ticked": False}, "Paid"),
        ({"stamp": "23:41"}, "“23:41”"),
        ({"more": [node("Text", "Could not save", (0, 0, 9, 9))]}, "Could not save"),
    ],
)
def test_another_text_or_state_in_the_tree_fails(change, told):
    result = judged(form(), form(k=2, **change))
    assert result.verdict == "fail"
    assert told in result.findings[0].message


def test_what_is_ignored_stays_so_wherever_it_has_moved():
    assert judged(form(), form(k=3, total="9"), Rules(Criteria("text", ignore=((5, 30, 80, 10),)))).passed
    assert not judged(form(), form(k=3, net="9"), Rules(Criteria("text", ignore=((5, 30, 240, 30),)))).passed
    assert judged(form(), form(rows=("x",)), Rules(Criteria("text"), ignore_controls=("Items",))).passed


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("Quarterly re…", "Quarterly report", True),
        ("/home/…/a.txt", "/home/ann/a.txt", True),
        ("Two\nlines", "Two lines", True),
        ("Hello ***", "Hello ann", True),
        ("Saving…", "Saving", False),
        ("Saving…", "Saved", False),
        ("Loading…", "Loading failed", False),
        ("Total 12…", "Total 13", False),
    ],
)
def test_only_wrapping_eliding_and_masks_are_allowed_for(old, new, is_same):
    assert judged(form(total=old), form(total=new)).passed == is_same


def test_a_reading_keeps_every_digit_and_sign_of_a_number():
    assert key_of("Tota l: 1O5") == key_of("Total 105")
    assert (
        len({key_of(text) for text in ("1.50", "1,50", "150", "-1.50", "1.5", "1.50%", "$1.50", "(1.50)")})
        == 8
    )


PARTS = [
    (name, str(7 * n + 12)) for n, name in enumerate(["Bolt", "Screw", "Washer", "Hinge", "Spring", "Gasket"])
]
REMARK = "Goods leave the store on the first working day"


def invoice(*, dark=False, total="1,830.00", parts=PARTS, status="", label="Total"):
    """The dark one has a larger font, so its remark wraps and its list shows fewer rows."""
    font, size, pitch = (NARROW, 17, 24) if dark else (SANS, 12, 16)
    sheet = Sheet(SIZE.w, SIZE.h, "#303030" if dark else "#F0F0F0")
    style = {"font": font, "size": size, "ink": "#E8E8E8" if dark else "black"}
    sheet.write(10, 20, label, **style)
    sheet.write(120, 20, total, **style)
    sheet.write(230, 20, status, **style)
    for n, line in enumerate((REMARK[:28], REMARK[29:]) if dark else (REMARK,)):
        sheet.write(10, 20 + pitch * (n + 1), line, **style)
    top = 30 + 2 * pitch
    sheet.pen.rectangle((5, top, 320, 184), "#181818" if dark else "white", "#808080")
    for n, (name, count) in enumerate(parts[: 4 if dark else 6]):
        sheet.write(12, top + pitch * (n + 1), name, **style)
        sheet.write(8 * pitch, top + pitch * (n + 1), count, **style)
    sheet.write(10, 208, "Ready", **style)
    return sheet.pixels


@pytest.mark.slow
def test_pixels_may_wrap_otherwise_and_show_fewer_rows():
    result = judged(invoice(), invoice(dark=True))
    assert result.passed
    assert "out of sight on one side: “Spring”" in result.notes[0]
    assert judged(invoice(dark=True), invoice()).passed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"total": "1,880.00"}, "The text “1,830.00” now reads “1,880.00”"),
        ({"total": ""}, "The text “1,830.00” is no longer shown"),
        ({"status": "Overdue"}, "The text “Overdue” is new"),
        ({"parts": [PARTS[0], ("Screw", ""), *PARTS[2:]]}, "The text “19” is no longer shown"),
        ({"parts": [PARTS[1], PARTS[0], *PARTS[2:]]}, "The text “Bolt” now reads “Screw”"),
        ({"parts": [PARTS[0], *PARTS[2:]]}, "“Screw”"),
        ({"parts": PARTS[:2]}, "The text “Washer” is no longer shown"),
    ],
)
def test_another_text_in_the_pixels_fails(change, told):
    assert told in "\n".join(f.message for f in judged(invoice(), invoice(dark=True, **change)).findings)


@pytest.mark.slow
def test_a_table_that_publishes_no_cells_is_read():
    tree = window(node("Text", "Total", (5, 5, 99, 18)), node("DataGrid", "Parts", (5, 62, 315, 122)))
    old, new = (RgbState(invoice(parts=[("Bolt", count)]), SIZE, SIZE, tree) for count in ("12", "13"))
    [finding] = compare_texts(old, new, TEXT, None, name="step").findings
    assert (finding.before_text, finding.after_text) == ("12", "13")


@pytest.mark.slow
@pytest.mark.parametrize(("last", "verdict"), [("Print 2 copies", "pass"), ("Print 3 copies", "fail")])
def test_a_menu_may_cut_the_text_beneath_otherwise(last, verdict):
    def with_menu(dark, box, *entries):
        sheet = Sheet(SIZE.w, SIZE.h)
        sheet.image.paste(Image.fromarray(invoice(dark=dark)))
        sheet.pen.rectangle((box.x, box.y, box.right, box.bottom), "#D0D0D0", "#707070")
        for n, entry in enumerate(entries, 1):
            sheet.write(box.x + 8, box.y + n * box.h // 3, entry, size=box.h // 4)
        return sheet.pixels

    menu = Rect(38, 100, 162, 66)
    old = with_menu(False, Rect(30, 76, 118, 48), "Rename", "Print 2 copies")
    assert judged(old, with_menu(True, menu, "Rename", last), pop_ups=[menu]).verdict == verdict
    assert judged(invoice(), with_menu(True, menu, "Rename", last), pop_ups=[menu]).verdict == "fail"
    assert not judged(old, invoice(dark=True), before=invoice).passed


@pytest.mark.slow
def test_a_step_whose_result_is_out_of_sight_is_inconclusive():
    assert (
        judged(invoice(), invoice(dark=True), before=lambda: invoice(parts=PARTS[:4])).verdict
        == "inconclusive"
    )
    assert judged(invoice(), invoice(dark=True), before=lambda: invoice(total="0.00")).passed


@pytest.mark.slow
def test_a_caret_that_touches_a_digit_is_not_read():
    sheet = Sheet(paper="white")
    box = sheet.write(10, 30, "12")
    sheet.pen.rectangle((box.right - 2, 17, box.right - 1, 33), "black")
    assert "12" in read_again(sheet.pixels, Rect(10, 17, box.w, 17))


@pytest.mark.slow
def test_a_secret_that_was_read_is_not_quoted():
    old = invoice(label="Password:", total="hunter22")
    for result in (
        judged(old, invoice(label="Password:", total="hunter23")),
        judged(invoice(), invoice(total="hunter23"), secrets=["hunter23"]),
    ):
        assert result.verdict == "fail"
        assert "hunter" not in repr(result)


@pytest.mark.slow
def test_pictures_without_text_are_inconclusive():
    assert (
        judged(Sheet(SIZE.w, SIZE.h).pixels, Sheet(SIZE.w, SIZE.h, "black").pixels).verdict == "inconclusive"
    )


def live(pixels, tree=None):
    return WindowState(
        Frame(pixels=np.dstack([pixels[..., ::-1], pixels[..., 0]]), rect=SIZE, at=0), tree, SIZE
    )


def test_an_unnamed_control_is_found_by_its_place_in_the_tree():
    pixels = np.zeros((SIZE.h, SIZE.w, 3), np.uint8)
    target = RestyledTarget(
        StepTarget(source="UIA", control_type="Edit", rect=Rect(5, 40, 80, 10)), (pixels, SIZE), form()
    )
    assert Rect(5, 120, 240, 30).contains(*target.point(live(pixels, form(k=3)), (20, 45)))


def test_the_pointer_rests_on_the_recorded_menu_entry():
    def menu(k):
        return window(
            *(node("MenuItem", name, (0, k * y, k * 50, k * 10)) for name, y in (("Cut", 0), ("More", 10)))
        )

    old, new = np.zeros((SIZE.h, SIZE.w, 3), np.uint8), np.full((SIZE.h, SIZE.w, 3), 99, np.uint8)
    step = Step(seq=1, ts="", type="Click")
    assert hover_point((9, 15), step, (old, SIZE), menu(1), live(new, menu(2))) == (50, 30)
    assert hover_point((9, 15), step, (old, SIZE), menu(1), live(old, menu(1))) == (9, 15)


def test_a_tree_that_lags_is_not_compared():
    assert judged(form(), form(total="9"), tree_lags=True).passed


@pytest.mark.slow
def test_a_caption_is_found_though_a_larger_font_clips_it():
    def bar(size):
        sheet = Sheet(SIZE.w, SIZE.h)
        sheet.write(10, 30, "Lines of context", size=size)
        box = sheet.write(12 * size, 30, "Ignore space change", size=size)
        sheet.pen.rectangle((310, 0, SIZE.w, SIZE.h), "#808080")
        return sheet.pixels, box

    (old, caption), (new, now) = bar(12), bar(15)
    target = StepTarget(
        source="coordinate_only", text="Ignore space change", text_kind="caption", text_rect=caption
    )
    x, y = RestyledTarget(target, (old, SIZE), None).point(live(new), (caption.right - 4, 26))
    assert now.contains(x, y)
    assert x < 310


@pytest.mark.slow
def test_a_blank_spot_is_found_by_the_texts_around_it():
    target = RestyledTarget(None, (invoice(), SIZE), None)
    x, y = target.point(live(invoice(dark=True)), (146, 106))  # after the count in the third row
    assert 208 < x < 222
    assert 136 < y < 152
