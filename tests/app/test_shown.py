"""An assertion holds for the whole text, and not for one that only contains it."""

import re

import pytest

from tests.replay.builders import node, window
from uicaliper import BadInput, Rect, secret
from uicaliper.app.shown import has_row, shown_in_pixels, shown_in_tree, shows
from uicaliper.model.text_lines import TextLine, Word


def drawn(*texts):
    lines = [TextLine((Word(text, Rect(x, y, 40, 12), 1),), Rect(x, y, 40, 12)) for text, x, y in texts]
    return shown_in_pixels(lines, Rect(0, 0, 600, 400))


@pytest.mark.parametrize(
    ("expected", "holds"),
    [("Not saved", True), ("saved", False), ("1830", False), ("11830", True), (re.compile(r"^\d+$"), True)],
)
def test_only_a_whole_text_or_a_pattern_counts(expected, holds):
    tree = window(
        node("Text", "Not  saved", (0, 0, 90, 20)), node("Edit", "Sum", (0, 30, 90, 40), value="a\n11830")
    )

    assert shows(shown_in_tree(tree), expected) is holds
    assert shows(drawn(("Not", 0, 0), ("saved", 300, 0)), expected) is (expected == "saved")
    assert shows(drawn(("Notsaved", 0, 0), ("11830", 0, 30)), expected) is holds


def test_what_is_hidden_or_secret_is_not_shown():
    away = node("Text", "Total", (0, 900, 90, 20), states=("offscreen",))

    assert shown_in_tree(window(away, node("Edit", "Password", (0, 0, 90, 20), value="hunter2"))) == []


def test_a_row_has_its_texts_in_order_and_none_of_the_next_row():
    behind = ("Shelf", -60, 8)  # it is level with both rows
    shown = drawn(behind, ("Tea", 0, 2), ("2", 100, 3), ("9", 200, 2), ("Rice", 0, 14), ("5", 200, 14))

    assert has_row(shown, ["Tea", "9"])
    assert has_row(shown, ["Rice", "5"])
    assert not any(has_row(shown, texts) for texts in (["9", "Tea"], ["Tea", "5"], ["2", "2"]))


def test_a_secret_is_not_printed_and_a_missing_one_is_named(monkeypatch):
    monkeypatch.setenv("UICALIPER_SECRET_TEXT", "hunter2")
    monkeypatch.setenv("UICALIPER_SECRET_SHOP__TEXT", "")

    assert (secret("BANK__TEXT"), repr(secret("UICALIPER_SECRET_TEXT"))) == ("hunter2", "'***'")
    with pytest.raises(BadInput, match="UICALIPER_SECRET_SHOP__TEXT is not set"):
        secret("SHOP__TEXT")
