"""The rules of fill, menu, select and scroll_into_view, with literal trees and drawn pictures."""

import numpy as np
import pytest

from uicaliper.desktop.tree.controls import paths
from uicaliper.model.errors import BadInput
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GridSummary, Node
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.replay.entries import Entry, came_since, drawn_level, entry_called, levels_in, steps_to
from uicaliper.replay.field_text import has_taken
from uicaliper.replay.scroll_rule import is_in_sight, shift_between, way_to, way_to_row, wheel_points


def node(kind, name="", box=(0, 0, 400, 300), *children, **more):
    rect = box and Rect(*box)
    return Node(
        automation_id="", name=name, control_type=kind, class_name="", rect=rect, children=children, **more
    )


def window(*children):
    return node("Window", "Main", (0, 0, 800, 600), *children)


def path(root, name):
    return next(path for path in paths(root) if path[-1].name == name)


def scroller(box, *children):
    return node("Pane", "", box, *children, node("ScrollBar", "", (box[0] + box[2] - 9, box[1], 9, box[3])))


@pytest.mark.parametrize(
    ("typed", "value", "is_taken"),
    [
        ("acme", "ACME", True),
        ("a\nb", "a\r\nb", True),
        ("1500", "$1,500.00", True),
        ("1500", "1.500,00 €", True),
        ("20240131", "2024-01-31", True),
        ("5551234567", "(555) 123-4567", True),
        ("", "__/__/__", True),
        ("abcd", "abc", False),
        ("new", "oldnew", False),
        ("15", "1.5", False),
        ("15", "0.15", False),
        ("1.5", "15", False),
        ("-5", "5", False),
        ("5", "-5", False),
        ("5", "5 old", False),
        ("a-b", "ab", False),
        ("", "old", False),
    ],
)
def test_a_field_may_format_its_text_but_not_change_it(typed, value, is_taken):
    assert has_taken(value, typed) == is_taken


def test_a_spinner_may_add_its_unit_but_not_clamp():
    assert has_taken("12.0 px", "12", has_unit=True)
    assert not has_taken("99 px", "120", has_unit=True)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Save", "&Save\tCtrl+S"),
        ("Save As...", "Save _As…"),
        ("save as", "Save _As…"),
        ("New tab", "New tab Ctrl+T"),
        ("開く…", "開く(O)..."),
        ("Print", "Print"),
        ("Print…", "Print..."),
        ("Sav", None),
    ],
)
def test_dots_mnemonics_and_shortcuts_do_not_count(name, meant):
    texts = ["&Save\tCtrl+S", "Save _As…", "New tab Ctrl+T", "開く(O)...", "Print", "Print..."]
    found = entry_called([Entry(text, None) for text in texts], name)

    assert (found and found.text) == meant


def test_two_equal_entries_are_no_choice():
    with pytest.raises(BadInput, match="Several"):
        entry_called([Entry("Ann", Rect(0, y, 9, 9)) for y in (0, 20)], "Ann")


def test_only_what_is_open_has_entries():
    export = node("MenuItem", "Export", (0, 40, 90, 20), node("MenuItem", "PDF", (90, 40, 90, 20)))
    root = window(
        node("MenuBar", "", (0, 0, 800, 20), node("MenuItem", "File", (0, 0, 40, 20), export)),
        node("ComboBox", "City", (0, 99, 90, 20), node("List", "", (0, 0, 9, 9), node("ListItem", "Kobe"))),
        node("List", "Files", (0, 200, 90, 90), node("ListItem", "PDF")),
    )

    assert [[entry.text for entry in level] for level in levels_in(root)] == [["Export"], ["PDF"]]


def test_a_popover_is_what_came_and_neither_what_moved_nor_a_dialog():
    before = window(node("Button", "Save", (0, 0, 9, 9)))
    after = window(
        node("Button", "Save", (20, 0, 9, 9)),
        node("Pane", "", (0, 30, 90, 90), node("Button", "About", (0, 30, 9, 9))),
        node("Window", "Delete?", (0, 200, 90, 90), node("Button", "OK")),
    )

    assert [entry.text for entry in came_since(before, after)] == ["About"]


def test_a_drawn_entry_that_is_greyed_out_is_disabled():
    pixels, lines = np.full((40, 60, 4), 0xD9, np.uint8), []
    for y, text, ink in ((0, "Edit", 0x00), (20, "Delete", 0xA3)):
        pixels[y + 2 : y + 10, 5:8] = ink
        lines.append(TextLine((Word(text, box := Rect(0, y, 50, 12), 1.0),), box))

    level = drawn_level(lines, Frame(pixels=pixels, rect=Rect(0, 0, 60, 40), at=0))

    assert [entry.is_disabled for entry in level] == [False, True]


def test_the_arrow_keys_skip_disabled_entries():
    states = [("selected",), ("disabled",), ()]
    items = [node("MenuItem", name, states=own) for name, own in zip("abc", states, strict=True)]
    [level] = levels_in(window(node("Menu", "", (0, 0, 400, 300), *items)))

    assert [steps_to(level, entry) for entry in level] == [0, None, 1]


def test_the_wheel_turns_beside_whatever_it_would_change():
    size = node("ComboBox", "Size", (100, 500, 250, 20), states=("offscreen",))
    root = window(
        scroller((0, 0, 400, 300), size, node("Button", "Send", (0, 900, 80, 20), states=("offscreen",)))
    )

    way = way_to(path(root, "Send"))
    points, stay_clear = wheel_points(way)

    assert not is_in_sight(path(root, "Send"))
    assert (way.direction, way.distance_px, stay_clear) == ("Down", 760, True)
    assert not any(100 <= x < 350 for x, _ in points)


def test_a_list_that_is_out_of_sight_is_scrolled_to_before_its_row():
    row = node("ListItem", "Kobe", (0, -900, 90, 20), states=("offscreen",))
    root = window(scroller((0, 0, 400, 300), node("List", "", (0, 500, 90, 90), row, states=("offscreen",))))

    assert way_to(path(root, "Kobe"))[:2] == (Rect(0, 0, 400, 300), "Down")


def test_nothing_is_scrolled_for_a_control_that_is_only_hidden():
    assert way_to(path(window(node("Button", "Go", (-900, 0, 9, 9), states=("offscreen",))), "Go")) is None


@pytest.mark.parametrize(("row", "direction"), [(3, "Up"), (52, None), (900, "Down"), (1000, None)])
def test_the_way_to_a_row_that_was_not_read(row, direction):
    rows = [node("DataItem", "", (0, 20 * n, 400, 20), row=50 + n) for n in range(10)]
    root = window(node("DataGrid", "Orders", (0, 0, 400, 200), *rows, summary=GridSummary(1000, 1)))

    way = way_to_row(path(root, "Orders"), row)

    assert (way and way.direction) == direction


def test_a_scroll_is_told_from_a_scroll_bar_that_fades():
    page = np.random.default_rng(1).integers(0, 2, (300, 200), np.uint32)
    faded = page[:100].copy()
    faded[:, -10:] = 7

    assert (shift_between(page[:100], page[37:137]), shift_between(page[:100], faded)) == (37, 0)
