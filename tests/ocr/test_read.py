"""Reading lines from drawn pictures, with the real models."""

import functools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.ocr.drawing import JAPANESE, MONO, NARROW, SANS, Sheet
from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.text_lines import TextLine, Word, holds
from uicaliper.ocr import layout, networks, read
from uicaliper.ocr.read import can_read, read_line, read_lines, read_page


def texts(sheet, region=None):
    return [line.text for line in read_lines(sheet.pixels, region)]


@pytest.mark.parametrize(
    ("paper", "ink"), [("white", "black"), ("#202124", "#E8EAED"), ("#00A000", "#FF4040")]
)
@pytest.mark.parametrize(
    ("text", "font"),
    [
        ("Total: 1,500.00", SANS),
        ("2024-03-15 10:42:07", NARROW),
        ("Größe ändern", SANS),
        ("git commit --amend", MONO),
        ("ダウンロードを保存", JAPANESE),
    ],
)
def test_english_german_and_japanese_need_no_setting(text, font, paper, ink):
    sheet = Sheet(paper=paper)
    box = sheet.write(20, 30, text, font, ink=ink)

    line = read_line(sheet.pixels, box)

    assert (line.text, line.is_sure) == (text, True)


@pytest.mark.parametrize("ink", ["black", "white"])
def test_text_on_a_transparent_ground_is_read(ink):
    sheet = Sheet(paper=(0, 0, 0, 0), mode="RGBA")
    sheet.write(20, 30, "Order 4711", ink=ink)
    assert texts(sheet) == ["Order 4711"]


def test_the_titles_of_a_menu_bar_are_apart_and_their_underlines_are_no_letters():
    sheet, x = Sheet(), 10
    for title in ("File", "Themes", "Look & Feel", "Tools"):
        box = sheet.write(x, 30, title)
        sheet.pen.line((x, 31, x + 7, 31), "black")
        x = box.right + 13
    assert texts(sheet) == ["File", "Themes", "Look & Feel", "Tools"]


def test_borders_carets_and_check_boxes_are_no_letters():
    sheet = Sheet(height=100)
    sheet.write(8, 25, "Name")
    typed = sheet.field(52, 25, "Alice")
    sheet.pen.line((typed.right + 1, 12, typed.right + 1, 28), "black")
    sheet.pen.rectangle((8, 49, 20, 61), "white", "#707070")
    sheet.write(26, 60, "Send newsletter")
    sheet.pen.ellipse((180, 49, 192, 61), "white", "#404040")
    sheet.write(198, 60, "Weekly")
    assert sorted(texts(sheet)) == ["Alice", "Name", "Send newsletter", "Weekly"]


def test_underscores_and_short_first_words_stay():
    sheet = Sheet(height=100)
    for row, text in enumerate(("snake_case_name", "A Bug's Life", "a + b = 12")):
        sheet.write(10, 25 + 25 * row, text)
    assert [text.replace(" ", "") for text in texts(sheet)] == ["snake_case_name", "ABug'sLife", "a+b=12"]


def test_each_word_has_its_box_and_a_region_gives_whole_lines():
    sheet = Sheet(height=200)
    sheet.write(10, 30, "Not this one")
    drawn = sheet.write(10, 150, "Save all changes")
    last = Sheet().write(0, 30, "changes").w

    [line] = read_lines(sheet.pixels, Rect(drawn.x + 5, drawn.y + 5, 1, 1))

    assert [word.text for word in line.words] == ["Save", "all", "changes"]
    assert line.words[-1].box.x == pytest.approx(drawn.right - last, abs=2)
    assert (line.box.y, line.box.bottom) == pytest.approx((drawn.y, drawn.bottom), abs=1)


@pytest.mark.slow
def test_text_is_found_across_the_tiles_of_a_large_picture():
    sheet = Sheet(1500, 700)
    sheet.pen.line((0, 0, 1500, 700), "#E0E0E0")  # so that no row or column is blank
    sheet.write(590, 645, "Across both seams")
    sheet.write(1300, 60, "Far away")
    assert texts(sheet) == ["Far away", "Across both seams"]


@pytest.mark.parametrize(
    ("text", "font"),
    [
        *(
            (word, SANS)
            for word in ("Сохранить", "Отмена", "Окно", "Нет", "Товар", "Вы уверены, что хотите выйти?")
        ),
        ("Тема", SANS),
        ("Αποθήκευση", SANS),
        ("Όνομα", SANS),
        ("שמור קובץ", SANS),
        ("مساعدة", SANS),
        ("파일을 삭제하시겠습니까", JAPANESE),
    ],
)
def test_a_script_that_the_model_lacks_is_not_guessed_at(text, font):
    sheet = Sheet()
    box = sheet.write(20, 30, text, font, size=14)

    page = read_page(sheet.pixels)

    assert (read_line(sheet.pixels, box), page.lines, can_read(text)) == (None, [], False)


def test_cyrillic_that_looks_latin_is_told_by_the_text_around_it():
    def form(*labels):
        sheet = Sheet(height=150)
        return sheet, [sheet.write(10, 25 + 25 * row, label) for row, label in enumerate(labels)]

    russian, [number, *_] = form("Номер", "Имя клиента", "Удалить", "Настройки", "1500")
    english, [home, *_] = form("Home", "Customer", "Delete", "Settings", "1500")

    assert (read_line(russian.pixels, number), texts(russian, number), texts(russian)) == (None, [], ["1500"])
    assert len(read_page(russian.pixels).illegible) == 4
    assert read_line(english.pixels, home).text == "Home"


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (40, 40), (90, 200)])
def test_pictures_without_text_give_none(shape):
    noise = np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (noise, np.zeros_like(noise)):
        assert read_lines(pixels) == []
        assert read_line(pixels, Rect(0, 0, shape[1], shape[0])) is None
        assert (read_line(pixels, Rect(500, 500, 9, 9)), read_lines(pixels, Rect(500, 500, 9, 9))) == (
            None,
            [],
        )


def test_threads_do_not_get_each_others_text():
    def read(number):
        sheet = Sheet()
        box = sheet.write(10, 30, f"Invoice {number}")
        return read_line(sheet.pixels, box).text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(20, 32))) == [f"Invoice {number}" for number in range(20, 32)]


@pytest.mark.parametrize(
    ("reading", "wanted", "is_held"),
    [
        ("Total:  1,500", "Total: 1,500", True),
        ("$1, 299.99", "$1,299.99", True),
        ("lnstall now", "Install", True),
        ("Saved the\nfile", "the file", True),
        ("合計：1，500 円", "合計: 1,500円", True),
        ("Total: 1,600", "1,500", False),
        ("1  500", "1500", False),
        ("Row 12", "1 2", False),
        ("saved", "Saved", False),
        ("a.b", "a*b", False),
    ],
)
def test_a_reading_holds_a_text_only_if_every_letter_and_digit_agrees(reading, wanted, is_held):
    assert holds(reading, wanted) == is_held


def test_a_missing_model_gets_the_remedy():
    with pytest.raises(Unavailable, match="pip install"):
        networks.model_path("absent.onnx")


@pytest.mark.slow
def test_the_models_package_and_its_runtime_are_never_imported(tmp_path):
    sheet = Sheet()
    sheet.write(10, 30, "Hello there")
    sheet.image.save(tmp_path / "shot.png")
    script = "import sys, uicaliper; print(uicaliper.read_text(sys.argv[1]), *sys.modules)"

    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "shot.png"], text=True)

    assert "Hello there" in printed
    assert {"rapidocr", "onnxruntime", "requests"}.isdisjoint(printed.split())


def test_a_page_of_more_lines_than_are_remembered_reads_each_once(monkeypatch):
    sheet = Sheet(height=100)
    for row, text in enumerate(("Invoice 17", "Delivery 52", "Refund 93")):
        sheet.write(10, 20 + 30 * row, text)
    asked, recognise = [], networks.recognise
    monkeypatch.setattr(read, "_read_once", functools.lru_cache(1)(read._read_once.__wrapped__))
    monkeypatch.setattr(networks, "recognise", lambda picture: asked.append(1) or recognise(picture))

    assert len(read.read_lines(sheet.pixels)) == len(asked) == 3


def test_a_long_table_ends_at_its_last_row_after_few_tries(monkeypatch):
    def line(x, y):
        return TextLine((Word("cell", Rect(x, y, 30, 10), 1.0),), Rect(x, y, 30, 10))

    tries, is_table = [], layout._is_table
    monkeypatch.setattr(layout, "_is_table", lambda rows: tries.append(1) or is_table(rows))
    lines = [*(line(x, 20 * row) for row in range(333) for x in (0, 100)), line(0, 7000), line(100, 7000)]

    table, rest = layout.arrange(lines, np.zeros((1, 1, 3), np.uint8))

    assert (len(table.cells), len(rest.rows)) == (333, 1)
    assert len(tries) < 111
