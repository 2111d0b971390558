"""The report as an Excel sheet: a row a step, with its pictures and room for the tester's verdict."""

import io
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import xlsxwriter  # type: ignore[import-untyped]
from numpy.typing import NDArray

from uicaliper.files.report_file import ZIP_SEAL
from uicaliper.files.shots import png_of
from uicaliper.steps.reports.content import ReportContent, StepSection
from uicaliper.steps.reports.pictures import MarkedPicture

SEAL = ZIP_SEAL

_PICTURE_W_PX, _PICTURE_H_PX = 440, 400  # Excel's tallest row is 545 px
_MARGIN_PX = 6
_LINE_PX = 20
_TALLEST_ROW_PX = 545
_CHARS_A_LINE = 36  # roughly, in a column of text; a row's height is estimated from it
_COLUMNS = {
    "No.": 44, "Time": 60, "Step": 240, "Control": 170, "Expected": 200, "What changed": 260,
    "Before": _PICTURE_W_PX + 2 * _MARGIN_PX, "After": _PICTURE_W_PX + 2 * _MARGIN_PX, "Verdict": 80, "Notes": 200,
}  # fmt: skip
_PAGE_HEADER_FACTS = ("Test id", "Tester", "Build", "Date")
_LONGEST_PAGE_HEADER = 120  # Excel allows 255 characters, and each & is written twice
# As in templates/theme.css.
_INK, _RULE, _POINTER, _CONTROL, _CHANGE = "#1b2230", "#d9dee7", "#e11d48", "#2563eb", "#d97706"
_POINTER_RADIUS_PX = 10
_FURTHEST_PX = 1 << 20  # A drag may end anywhere, and OpenCV draws only within 32 bits.
_STAYS_TEXT = {"quote_prefix": True}  # also when somebody edits a cell that starts with =


def write(content: ReportContent, draft: Path, destination: Path) -> None:
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Steps")
        _write_steps(book, sheet, content)
        _write_facts(book, book.add_worksheet("Recording"), content)
        if any(section.other_changes for section in content.sections):
            _write_other_changes(book, book.add_worksheet("Details"), content)
    draft.write_bytes(packed.getbuffer())


def _write_steps(book: Any, sheet: Any, content: ReportContent) -> None:
    has_expected = any("Expected" in section.words for section in content.sections)
    widths = {name: width for name, width in _COLUMNS.items() if name != "Expected" or has_expected}
    columns = {name: index for index, name in enumerate(widths)}
    _write_titles(book, sheet, widths)
    look = {"align": "left", "valign": "top", "text_wrap": True, "border": 1, "border_color": _RULE}
    cell, text = book.add_format(look), book.add_format(look | _STAYS_TEXT)
    for row, section in enumerate(content.sections, start=1):
        sheet.write_row(row, 0, [section.step.seq] + [None] * (len(columns) - 1), cell)
        _write_section(sheet, row, columns, section, text)
    if content.sections:
        verdicts = {"validate": "list", "source": ["Pass", "Fail", "Blocked"], "show_error": False}
        sheet.data_validation(1, columns["Verdict"], len(content.sections), columns["Verdict"], verdicts)
    facts = " ".join(f"{label}: {fact}  " for label, fact in content.facts if label in _PAGE_HEADER_FACTS)
    sheet.set_header(
        "&L" + facts.replace("\n", " ")[:_LONGEST_PAGE_HEADER].replace("&", "&&").replace("[", "(")
    )
    sheet.set_footer("&R&P / &N")
    sheet.set_landscape()


def _write_titles(book: Any, sheet: Any, widths: dict[str, int]) -> None:
    style = book.add_format({"bold": True, "font_color": "white", "bg_color": _INK, "valign": "vcenter"})
    for column, (name, width) in enumerate(widths.items()):
        sheet.set_column_pixels(column, column, width)
        sheet.write_string(0, column, name, style)
    sheet.set_row_pixels(0, _LINE_PX + _MARGIN_PX)
    sheet.freeze_panes(1, 0)
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _write_section(sheet: Any, row: int, columns: dict[str, int], section: StepSection, style: Any) -> None:
    texts = {
        "Time": [section.elapsed],
        "Step": [section.description],
        "Control": [f"{label}: {detail}" for label, detail in section.details],
        "Expected": section.words.get("Expected", "").splitlines(),
        "What changed": [sentence for _, sentence in section.results]
        + [f"Log: {entry}" for entry in section.log],
        "Notes": section.words.get("Note", "").splitlines() + section.remarks,
    }
    for name, lines in texts.items():
        if lines:
            _write_text(sheet, row, columns[name], "\n".join(lines), style)
    height = _LINE_PX * max(sum(len(line) // _CHARS_A_LINE + 1 for line in lines) for lines in texts.values())
    if pair := section.pair:
        scale = min(1, _PICTURE_W_PX / pair.w, _PICTURE_H_PX / pair.h)
        height = max(height, round(pair.h * scale))
        for name, picture in (("Before", pair.before), ("After", pair.after)):
            if picture and picture.drawn:
                placing = {
                    "image_data": io.BytesIO(picture.drawn),
                    "description": f"{name} step {section.step.seq}",
                    "x_scale": scale, "y_scale": scale, "x_offset": _MARGIN_PX, "y_offset": _MARGIN_PX,
                    "object_position": 1,  # follows its cell when rows are sorted or hidden
                }  # fmt: skip
                sheet.insert_image(row, columns[name], f"{name}.png", placing)
    sheet.set_row_pixels(row, min(_TALLEST_ROW_PX, height + 2 * _MARGIN_PX))


def _write_facts(book: Any, sheet: Any, content: ReportContent) -> None:
    look = {"valign": "top", "text_wrap": True}
    bold, plain = book.add_format(look | {"bold": True}), book.add_format(look | _STAYS_TEXT)
    sheet.set_column_pixels(0, 0, 200)
    sheet.set_column_pixels(1, 1, 640)
    sheet.fit_to_pages(1, 0)
    rows = [
        ("Window", content.title),
        *content.facts,
        *content.words,
        *(("Warning", warning) for warning in content.warnings),
    ]
    for row, (label, text) in enumerate(rows):
        sheet.write_string(row, 0, label, bold)
        _write_text(sheet, row, 1, text, plain)


def _write_other_changes(book: Any, sheet: Any, content: ReportContent) -> None:
    _write_titles(book, sheet, {"No.": _COLUMNS["No."], "What else changed": 800})
    number, text = book.add_format({"align": "left"}), book.add_format(_STAYS_TEXT)
    rows = [(section.step.seq, line) for section in content.sections for _, line in section.other_changes]
    for row, (seq, line) in enumerate(rows, start=1):
        sheet.write_number(row, 0, seq, number)
        _write_text(sheet, row, 1, line, text)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """As a string cell, which is never a formula or a link whatever it starts with."""
    if text.startswith("<r>"):
        text = " " + text  # XlsxWriter would take it for ready-made XML
    if text:
        sheet.write_string(row, column, text, style)


def draw(picture: MarkedPicture, pixels: NDArray[np.uint8]) -> bytes:
    """A PNG file with the marks in it, so that they stay in place when somebody enlarges or copies the picture."""
    image = pixels.copy()
    # A large picture is scaled down in the sheet, so its marks are drawn thicker to stay visible.
    zoom = max(1, round(image.shape[1] / _PICTURE_W_PX))
    width = 2 * zoom
    boxes = [(box, _CHANGE) for box in picture.changes]
    for box, colour in boxes + ([(picture.control, _CONTROL)] if picture.control else []):
        for out in range(1, width + 1):  # One thick line would have round corners, and reach into the box.
            cv2.rectangle(
                image, (box.x - out, box.y - out), (box.right + out, box.bottom + out), _rgb(colour)
            )
    points = [(round(x), round(y)) for x, y in np.clip(picture.points, -_FURTHEST_PX, _FURTHEST_PX)]
    for start, end in pairwise(points):
        cv2.line(image, start, end, _rgb(_POINTER), width, cv2.LINE_AA)
    for point in points:
        cv2.circle(image, point, _POINTER_RADIUS_PX * zoom, _rgb(_POINTER), width, cv2.LINE_AA)
    return png_of(image)


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))
