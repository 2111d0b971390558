"""`near` and labels reach the control that is meant, or none. The boxes are those that the toolkits published."""

import contextlib
import re

import pytest
from msgspec.structs import replace

from tests.replay.builders import find, node, state, window
from uicaliper.desktop.markdown.render import to_markdown
from uicaliper.desktop.tree.widget_cells import widget_cells
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GridSummary
from uicaliper.replay.results import Ambiguous


def page(*lines, level=3):
    """A line is a heading if it begins with #, a button if it is "Remove", and else a paragraph."""
    parts, y = [], 10
    for line in lines:
        if line == "Remove":
            parts.append(node("Button", line, (18, y, 66, 22)))
        else:
            marks = line.count("#")
            own = level + marks - 1 if marks and level else None
            parts.append(node("Text", line.lstrip("#"), (18, y, 500, 20), heading_level=own))
        y += 40
    return window(node("Pane", "", (0, 0, 600, 400), node("Document", "People", (0, 0, 600, 400), *parts)))


def line_of(found):
    return found and (found.rect.y - 10) // 40


PEOPLE = ("#Ann", "Admin", "Seen today", "Remove", "#Cid", "Guest", "Never seen", "Remove")


@pytest.mark.parametrize("near", [0, 1, 2, 4, 5, 6])
def test_a_control_belongs_to_the_heading_above_it(near):
    assert line_of(find(page(*PEOPLE), "Remove", near=PEOPLE[near].lstrip("#"))) == (3 if near < 4 else 7)


def test_a_section_without_the_control_does_not_borrow_one():
    assert find(page(*PEOPLE[:-1]), "Remove", near="Cid") is None
    assert find(page("#Ann", "Admin", *PEOPLE[4:]), "Remove", near="Ann") is None


def test_a_subheading_stays_in_its_section():
    tree = page("#Ann", "##Laptop", "Remove", "#Cid", "Remove", "##Phone", "Remove")

    assert [line_of(find(tree, "Remove", near=name)) for name in ("Ann", "Cid", "Phone")] == [2, 4, 6]


@pytest.mark.parametrize(
    ("lines", "near", "listed"),
    [
        (PEOPLE, "Cid", [3, 7]),
        (PEOPLE[:-1], "Cid", [3]),
        (("Ann", "Bob", "Guest", "Remove", "Cid", "Guest", "Remove"), "Ann", [3]),
        (("Remove", "Ann", "Admin", "Seen today", "Remove", "Cid"), "Seen today", [0, 4]),
    ],
)
def test_without_headings_a_control_that_may_be_of_another_section_is_only_listed(lines, near, listed):
    with pytest.raises(Ambiguous) as tie:
        find(page(*lines, level=None), "Remove", near=near)

    assert [line_of(one.node) for one in tie.value.found] == listed


def form(text, x=0):
    """Lines are parted by |, and the things on one by commas. [Name] is a button, and _ a field."""
    kinds = {"[": "Button", "_": "Edit"}
    return [
        node(kinds.get(word[0], "Text"), word.strip("[]_"), (x + 100 * column, 10 + 40 * row, 90, 24))
        for row, line in enumerate(text.split("|"))
        for column, word in enumerate(line.split(","))
        if word
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Ann|Bob|[Delete]",
        "Ann|[Edit]|Bob|[Delete]",
        "Ann|Nothing here.|Bob|[Delete]",
        "Ann|Name:,_|Bob|Name:,_|[Delete]",
        "Ann|_|Bob|_|[Delete]",
        "Ann|[Restore]|Bob|[Delete]|Cid|[Restore]|Dan|[Delete]",
        "Ann|Bob|[Delete]|Cid|[Delete]|Dan|Guest|[Delete]",
        "Order 1|Order 2|[Delete]|Order 3|Order 4|[Delete]",
        "Ann,Bob|[Edit],[Delete]",
        "Ann,Bob,,,Cid|[Edit],[Delete],,,[Delete]",
        "Ann,[Edit],Bob,[Delete]",
    ],
)
def test_a_plain_title_does_not_reach_into_the_next_section(text):
    with pytest.raises(Ambiguous, match="not clear"):
        find(window(*form(text)), "Delete", near=re.split("[|,]", text)[0])


@pytest.mark.parametrize(
    "text",
    [
        "Ann|[Delete]|Bob",
        "Ann|[Edit]|[Delete]|Bob|[Edit]",
        "Ann|This cannot be undone.|12.50|Role: admin|[Delete]",
        "Ann|Name,_|File,_,[Browse]|Role:,Admin|[Delete]",
        "Ann|Name|_|City|_|[Delete]",
        "Ann|Admin|[Delete]|Bob|Guest|[Delete]",
        "Ann,,,Bob|Admin,,,Guest|[Delete],,,[Delete]",
        "Ann,Admin|,[Delete]|Bob,Guest|,[Delete]",
        "Ann,Admin,[Edit],[Delete]",
        "Ann,[Edit],Admin,[Delete]|Bob,[Edit],Guest,[Delete]",
    ],
)
def test_a_plain_title_reaches_past_the_texts_of_its_own_section(text):
    parts = form(text)

    assert find(window(*parts), "Delete", near="Ann") is next(one for one in parts if one.name == "Delete")


def test_a_namesake_that_is_scrolled_away_shows_how_many_texts_a_section_has():
    *parts, away = form("Ann|Admin|[Delete]|Bob|Guest|[Delete]")

    assert find(window(*parts, replace(away, states=("offscreen",))), "Delete", near="Ann") is parts[2]


def test_a_namesake_in_a_tool_bar_does_not_make_one_card_of_all_sections():
    bar = node("ToolBar", "", (400, 0, 99, 9), node("Button", "Delete", (400, 0, 99, 9)))

    with pytest.raises(Ambiguous, match="not clear"):
        find(window(bar, node("Pane", "", (0, 9, 600, 300), *form("Ann|Bob|[Delete]"))), "Delete", near="Ann")


@pytest.mark.parametrize("near", ["Home", "Ann"])
def test_a_group_does_not_borrow_from_the_one_beside_it(near):
    home = node("Group", "Home", (0, 0, 200, 99), *form("Ann"))
    work = node("Group", "Work", (200, 0, 200, 99), *form("[Delete]|Bob|Admin|[Leave]", x=200))

    with pytest.raises(Ambiguous, match="not clear"):
        find(window(home, work), "Delete", near=near)
    assert find(window(home, work), "Leave", near="Bob")


@pytest.mark.parametrize(
    ("own", "is_found"),
    [
        ("Team|Most popular|[Buy]|[Try]", True),
        ("Team|Firm|[Try]", False),
        ("Team|[Buy]|Firm|[Buy]|[Try]", False),
    ],
)
def test_a_card_among_its_like_holds_a_button_that_the_others_lack(own, is_found):
    basic = node("Pane", "", (0, 0, 200, 300), *form("Basic|[Buy]"))
    tree = window(basic, node("Pane", "", (200, 0, 200, 300), *form(own, x=200)))

    with contextlib.nullcontext() if is_found else pytest.raises(Ambiguous, match="not clear"):
        assert find(tree, "Try", near="Team")


def test_the_only_card_of_a_page_holds_its_button():
    card = node("Group", "", (0, 0, 200, 200), *form("Ann|Admin|[Delete]"))

    assert find(window(node("Document", "", (0, 0, 600, 400), card)), "Delete", near="Ann")


@pytest.mark.parametrize(
    "things",
    [
        [("CheckBox", "", 0), ("Text", "Ann", 46), ("CheckBox", "", 92), ("Text", "Bob", 138)],
        [("Text", "Ann", 0), ("CheckBox", "", 200), ("CheckBox", "", 250)],
    ],
)
def test_a_near_tie_on_one_line_is_an_ambiguity(things):
    with pytest.raises(Ambiguous):
        find(
            window(*(node(kind, name, (x, 0, 40, 20)) for kind, name, x in things)),
            role="CheckBox",
            near="Ann",
        )


def qt_table(*others):
    def row(n):
        cells = (node("DataItem", text, (x, 30 * n, 99, 29)) for x, text in ((0, f"Item {n}"), (100, "")))
        return node("DataItem", "", (0, 30 * n, 199, 29), *cells, row=n)

    table = node("DataGrid", "", (0, 0, 200, 60), row(0), row(1), summary=GridSummary(2, 2))
    return window(node("Pane", "", (0, 0, 300, 200), replace(table, class_name="QTableWidget"), *others))


def test_a_button_beside_a_list_is_not_that_of_a_row():
    with pytest.raises(Ambiguous, match="not clear"):
        find(qt_table(node("Button", "Delete", (210, 30, 60, 20))), "Delete", near="Item 1")


def test_only_a_blank_qt_cell_with_something_drawn_in_it_is_read_from_pixels():
    tree = qt_table()
    frame = state(tree, (Rect(110, 32, 80, 24), "Delete")).frame

    assert list(widget_cells(tree, frame).values()) == [Rect(100, 30, 99, 29)]
    assert not widget_cells(window(replace(tree.children[0].children[0], class_name="")), frame)


SWITCHES = [("Button", ("checkable",)), ("CheckBox", ()), ("Button", ("unpressed",))]  # GTK 3, GTK 4, a page


@pytest.mark.parametrize(("kind", "states"), SWITCHES)
@pytest.mark.parametrize("hint", ["Search", ""])
def test_a_label_is_its_switchs_and_not_that_of_the_field_below(kind, states, hint):
    wifi, radio = (node(kind, "", (x, 0, 50, 34), states=states) for x in (25, 125))
    row = node("Text", "Wifi", (0, 0, 25, 34)), wifi, node("Text", "Radio", (80, 0, 45, 34)), radio
    tree = window(node("Pane", "", (0, 0, 500, 34), *row), node("Edit", hint, (0, 34, 500, 34), value=""))

    assert (find(tree, "Wifi", role=kind), find(tree, "Radio", role=kind)) == (wifi, radio)
    assert find(tree, "Wifi", role="Edit") is None
    assert "- [ ] Wifi\n- [ ] Radio" in to_markdown(tree).text


def test_a_field_with_a_name_does_not_go_by_the_text_above_it():
    tree = window(node("Text", "Wifi", (0, 0, 25, 34)), node("Edit", "Search", (0, 34, 500, 34), value=""))

    assert find(tree, "Wifi", role="Edit") is None


@pytest.mark.parametrize("states", [(), ("offscreen",)])
def test_a_field_with_no_name_is_printed_with_the_label_before_it(states):
    label = node("Text", "Free from ", (18, 903, 68, 18), states=states)
    field = node("Edit", "", (85, 902, 178, 22), value="75.00", states=states)
    far = node("Edit", "", (300, 990, 178, 22), value="80.00", states=states)

    assert to_markdown(window(label, field)).text == "# App\n\nFree from: 75.00"
    assert to_markdown(window(label, far)).text == "# App\n\nFree from\n\n80.00"


def test_an_item_that_can_be_checked_is_printed_with_its_box():
    states = ("checkable",), ("checkable", "checked", "selected"), ()
    items = (node("ListItem", f"Task {n}", (0, 14 * n, 99, 14), states=own) for n, own in enumerate(states))

    assert to_markdown(window(*items)).text == "# App\n\n- [ ] Task 0\n- [x] Task 1 (selected)\n- Task 2"
