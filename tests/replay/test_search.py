"""A description finds its control, and never the one of another row."""

import pytest

from tests.export.test_steps import table
from tests.replay.builders import find, node, window
from uicaliper import BadInput, Control, cell


def rows(*, without=None, kind=None):
    """Three names, each with a button beside it, and in a row of that `kind` if one is given."""
    found = []
    for at, name in enumerate(("Invoice 8", "Invoice 9", "Invoice 10")):
        parts = [node("Text", name, (10, 30 * at, 90, 20))]
        parts += [node("Button", "Delete", (200, 30 * at, 60, 20))] * (name != without)
        found += [node(kind, "", (0, 30 * at, 300, 30), *parts)] if kind else parts
    return window(*found)


@pytest.mark.parametrize("kind", [None, "ListItem", "Group"])
def test_near_takes_the_control_of_that_row_or_none(kind):
    assert find(rows(kind=kind), "Delete", near="Invoice 9").rect.y == 30
    assert find(rows(without="Invoice 9", kind=kind), "Delete", near="Invoice 9") is None
    assert find(rows(without="Invoice 10", kind=kind), "Delete", near="Invoice 10") is None


def test_near_stays_in_its_card_though_the_button_of_the_card_above_is_closer():
    def card(name, y):
        title, button = node("Text", name, (10, y, 90, 20)), node("Button", "Buy", (10, y + 100, 60, 20))
        return node("Group", "", (0, y, 300, 125), title, button)

    assert find(window(card("Tea", 0), card("Rice", 125)), "Buy", near="Rice").rect.y == 225


def test_a_tie_lists_the_controls_and_nth_settles_it():
    with pytest.raises(BadInput, match=r'Button "Delete" at 230,10, .* near, within or nth'):
        find(rows(), "Delete")
    assert find(rows(), "Delete", nth=3).rect.y == 60
    assert find(rows(), "Delete", nth=4) is None


def test_within_goes_by_the_tree_or_by_a_drawn_frame():
    city, other = node("Edit", "City", (20, 30, 90, 20)), node("Edit", "City", (20, 130, 90, 20))
    tree = window(
        node("Group", "Billing", (0, 0, 300, 90), city), node("Group", "Shipping", (0, 100, 300, 90)), other
    )

    assert find(tree, "City", within="Billing") is city
    assert find(tree, "City", within="Shipping") is other
    assert find(tree, "City", within="Office") is None


def test_a_name_is_not_trusted_where_its_namesake_may_be_among_the_unread_of_a_crowd():
    crowd = node("Pane", "Jobs", (0, 0, 300, 100), node("Text", "Job 1", (10, 70, 90, 20)), is_crowd=True)
    delete_all, ok = node("Button", "Delete", (0, 110, 300, 20)), node("Button", "OK", (10, 160, 60, 20))
    menu = node("MenuBar", "", (0, 140, 300, 20), node("MenuItem", "File", (0, 140, 40, 20)))
    footer, dialog = (
        node("Group", "All", (0, 105, 300, 30), delete_all),
        node("Window", "Sure?", (0, 150, 99, 40), ok),
    )
    tree = window(crowd, footer, menu, dialog)

    for where in ({}, {"near": "Job 1"}, {"nth": 1}):
        with pytest.raises(BadInput, match=r"too many controls .* drawn=True"):
            find(tree, "Delete", **where)
    assert find(tree, "Delete", within="All") is delete_all
    assert find(tree, "OK") is ok
    assert find(tree, "File") is menu.children[0]


def test_a_field_is_found_by_its_label_even_if_it_has_a_name():
    field = node("Edit", "txt1", (100, 10, 90, 20))

    assert find(window(node("Text", "Title:", (10, 10, 60, 20)), field), "Title", role="Edit") is field


def test_a_cell_by_numbers_or_by_texts():
    tree = window(table(("Tea", "2", "9"), ("Rice", "2", "5")))

    assert find(tree, cell(2, 3)).name == find(tree, cell("Rice", "Price", within="Stock")).name == "5"
    assert find(tree, cell(3, 1)) is find(tree, cell("Salt", "Price")) is find(tree, cell(1, "Tax")) is None
    with pytest.raises(BadInput, match="The rows 1, 2 all show '2'"):
        find(tree, cell("2", "Price"))


@pytest.mark.parametrize(
    ("describe", "message"),
    [(lambda: cell(0, 1), "counts from 1"), (lambda: cell("Tea"), "no address"), (Control, "neither a name")],
)
def test_a_wrong_description_says_what_is_wrong(describe, message):
    with pytest.raises(BadInput, match=message):
        describe()


def test_within_prefers_a_dialog_to_a_tab_of_its_name():
    ok = node("Button", "OK", (310, 250, 60, 20))
    tab = node("TabItem", "Settings", (0, 0, 80, 20), node("Button", "OK", (10, 50, 60, 20)))

    assert (
        find(window(tab, node("Window", "Settings", (300, 200, 200, 100), ok)), "OK", within="Settings") is ok
    )


def test_a_label_with_its_value_beside_it_does_not_name_the_field_below():
    label, field = node("Text", "Discount:", (10, 10, 60, 20)), node("Edit", "", (10, 34, 200, 20))

    assert find(window(label, field), "Discount", role="Edit") is field
    assert find(window(label, node("Text", "none", (80, 10, 60, 20)), field), "Discount", role="Edit") is None


def test_near_tells_whose_control_stands_between_two_names():
    def line(*things):
        return window(*(node(kind, name, (x, 0, 40, 20)) for kind, name, x in things))

    ticks = line(("CheckBox", "", 0), ("Text", "Ann", 42), ("CheckBox", "", 120), ("Text", "Bob", 162))
    assert [find(ticks, role="CheckBox", near=name).rect.x for name in ("Ann", "Bob")] == [0, 120]
    buttons = line(("Text", "Ann", 0), ("Button", "Remove", 46), ("Text", "Bob", 92))
    assert (find(buttons, "Remove", near="Ann").rect.x, find(buttons, "Remove", near="Bob")) == (46, None)
