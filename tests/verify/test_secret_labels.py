"""A changed password is not quoted, however its label is drawn. The comparison's own elements find that label."""

from functools import partial

import numpy as np
import pytest
from PIL import Image

from tests.ocr.drawing import JAPANESE, MONO, Sheet
from tests.verify.drawing import migrate
from uicaliper.ocr import networks

OLD, NEW = "walrus88", "heron2419"


def beside(sheet, label, value):
    sheet.write(10, 100, label)
    sheet.write(200, 100, value)


def underlined(sheet, label, value):
    box = sheet.write(10, 100, f"Type your {label}")
    sheet.pen.line((box.x, 101, box.right, 101), "black")
    sheet.write(200, 100, value)


def on_a_photograph(sheet, label, value):
    grain = np.random.default_rng(1).integers(205, 256, (64, 160, 3), np.uint8)
    sheet.image.paste(Image.fromarray(grain), (0, 64))
    beside(sheet, label, value)


def under_a_sentence(sheet, label, value):
    sheet.write(10, 70, f"Please enter your current {label} before making changes here:")
    sheet.pen.rectangle((6, 80, 200, 108), "white", "grey")
    sheet.write(14, 100, value)


def in_the_border(sheet, label, value, bottom=76):
    sheet.pen.rectangle((6, 20, 240, bottom), "white", "grey")
    sheet.pen.rectangle((14, 10, 100, 30), "white")
    sheet.write(18, 24, label, size=12)
    sheet.write(18, 54, value)


def in_a_column(sheet, label, value):
    for row, cells in enumerate(
        (("User", label), ("ann", "one"), ("bob", "two"), ("eve", "six"), ("kim", value))
    ):
        sheet.write(10, 20 + 24 * row, cells[0])
        sheet.write(200, 20 + 24 * row, cells[1])


def is_quoted(draw, label, **options):
    before, after = Sheet(460, 130), Sheet(460, 130)
    draw(before, label, OLD)
    draw(after, label, NEW)
    result = migrate(before.image, after.image, **options)
    assert not result.passed
    return any(finding.before_text or finding.after_text for finding in result.findings)


@pytest.mark.parametrize(
    "draw", [beside, underlined, on_a_photograph, under_a_sentence, in_the_border, in_a_column]
)
def test_only_a_sensitive_label_keeps_a_value_from_being_quoted(draw):
    assert (is_quoted(draw, "password"), is_quoted(draw, "nickname")) == (False, True)


def test_the_title_of_a_group_does_not_hide_its_first_line():
    assert is_quoted(partial(in_the_border, bottom=126), "Password")


def test_the_shortest_labels_are_not_taken_for_icons():
    def in_japanese(sheet, label, value):
        sheet.write(10, 100, label, JAPANESE)
        sheet.write(200, 100, value)

    assert not is_quoted(beside, "PIN")
    assert not is_quoted(in_japanese, "暗証")


def test_a_label_whose_words_stand_apart_is_read_whole():
    def spaced(sheet, label, value):
        sheet.write(10, 100, label, MONO, 24)
        sheet.write(260, 100, value)

    assert not is_quoted(spaced, "Mot de passe :")


def test_a_label_that_touches_the_borders_of_its_cell_counts():
    def cramped(sheet, label, value):
        box = sheet.write(30, 100, label, size=24)
        sheet.pen.line((0, box.y - 1, 460, box.y - 1), "black")
        sheet.write(140, 100, value, size=16)

    assert not is_quoted(cramped, "PIN")


def test_a_label_in_an_ignored_region_counts():
    assert not is_quoted(beside, "Password", ignore=[(0, 80, 100, 40)])


def test_plain_labels_need_no_detector(monkeypatch):
    monkeypatch.delattr(networks, "detect")
    assert is_quoted(in_a_column, "Building")
