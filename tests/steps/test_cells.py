"""Steps in tables: their cells, what is stored of them, and when they are not read."""

import msgspec
import numpy as np
import pytest

from tests.replay.builders import find
from tests.steps.builders import WINDOW, as_json, click, column, correlate, node, steps_in, ts
from uicaliper.desktop.tree.cells import focus_path, folded, has_rows
from uicaliper.desktop.tree.reading import CellReader
from uicaliper.desktop.tree.secrets import without_typed_text
from uicaliper.model.node import Node
from uicaliper.model.ports import Budget
from uicaliper.model.scene import Scene
from uicaliper.steps.tree_diff import diff_trees
from uicaliper.steps.wording import describe_changes
from uicaliper.verify.controls import paired_controls
from uicaliper.verify.snapshots import fit_to_store


def control(kind, name, box=None, *children, **more):
    return node(kind, name, box, *children, automationId="", className="", **more)


def window(*rows, titles=("Item", "Price"), name="Orders"):
    """Cells are 100x20, the first at 100,100. Each is a text, or more fields for its node."""

    def cell(given, x, y):
        fields = {"name": given} if isinstance(given, str) else given
        return control("DataItem", "", (100 + 100 * x, 100 + 20 * y, 100, 20)) | fields

    lines = [
        control(
            "DataItem", "", (100, 100 + 20 * y, 200, 20), *(cell(c, x, y) for x, c in enumerate(row)), row=y
        )
        for y, row in enumerate(rows)
    ]
    header = [control("Header", "", None, *(control("HeaderItem", title) for title in titles))] * bool(titles)
    table = control(
        "DataGrid", name, (100, 80, 300, 200), *header, *lines, summary={"rows": len(rows), "columns": 2}
    )
    return msgspec.convert(control("Window", "Shop", WINDOW.values(), table), Node)


@pytest.mark.parametrize(
    ("root", "place", "target"),
    [
        (window(["Tea", "4"], ["Rice", "18"]), '"18" in row 2, column Price of the Orders table', "DataGrid"),
        (
            window(["Tea", "4"], ["Rice", "18"], titles=()),
            '"18" in row 2, column 2 of the Orders table',
            "DataGrid",
        ),
        (window(["A1", "B1"], ["A2", "B2"], titles=()), "cell B2 of the Orders table", "DataGrid"),
        (
            window(["Tea", "4"], ["Rice", {"children": [control("Button", "Remove", (210, 122, 60, 16))]}]),
            "the Remove button in row 2",
            "Button",
        ),
    ],
)
def test_a_click_in_a_table_names_its_cell(tmp_path, root, place, target):
    line = {"ts": ts(0), **as_json(folded(root))}

    (step,) = steps_in(correlate(tmp_path, click(1000, 230, 130), trees=[line]))

    assert (step["description"], step["target"]["controlType"]) == (f"Click {place}", target)
    assert (step["target"]["cell"]["row"], step["target"]["cell"]["column"]) == (1, 1)
    assert "children" not in line["children"][0]


@pytest.mark.parametrize(
    ("third", "expected"),
    [
        (click(260), ["Triple-click"]),
        (click(700), ["Double-click", "Click"]),
        (click(260, x=190), ["Double-click", "Click"]),
    ],
)
def test_three_quick_clicks_in_one_place_are_one_step(tmp_path, third, expected):
    steps = steps_in(correlate(tmp_path, click(0), click(130), third))

    assert [description.split()[0] for description in column(steps, "description")] == expected


def test_an_edit_of_a_cell_is_a_change_but_a_sort_or_a_new_row_is_not_many():
    def changes(old, new):
        return [sentence for _, sentence in describe_changes(diff_trees(window(*old), window(*new)))]

    rows = [[f"Item {number}", str(number)] for number in range(6)]

    assert changes([["Tea", "4"]], [["Tea", "5"]]) == ["The cell changed from “4” to “5”"]
    assert changes(rows, rows[::-1]) == []
    assert changes(rows, rows[1:]) == ["The Orders table went from 6 to 5 rows"]


@pytest.mark.parametrize(
    "make",
    [
        lambda text: window(["minato", text], titles=("User", "Password")),
        lambda text: window(["Password", {"name": "B1", "value": text}], titles=()),
        lambda text: window(["PIN", {"name": text, "children": [control("Edit", "PIN", isPassword=True)]}]),
    ],
    ids=["under its title", "after its label", "around its field"],
)
def test_a_password_in_a_cell_is_neither_stored_nor_quoted(make):
    root = make("zq7xjv9kw")

    recorded = without_typed_text(root, everywhere=False)
    _, snapshot = fit_to_store(np.zeros((400, 600, 3), np.uint8), Scene(tree=root))
    named, _ = paired_controls((Scene(tree=root), Scene()))

    assert has_rows(recorded)
    assert "zq7" not in repr([recorded, snapshot, [c.text for c in named], diff_trees(make("old"), root)])


def test_a_name_means_a_control_before_a_cell():
    root = window(["Tea", {"name": "Drop", "children": [control("Button", "Drop", (210, 102, 60, 16))]}])
    field = msgspec.convert(control("Edit", "Tea", (100, 60, 80, 16)), Node)

    assert find(root, "Drop").control_type == "Button"
    assert find(root, "Tea").control_type == "DataItem"
    assert find(msgspec.structs.replace(root, children=(*root.children, field)), "Tea") == field


def test_a_current_cell_has_the_focus_only_if_nothing_else_has():
    root = window([{"name": "Tea", "states": ["focused"]}, "4"])
    field = msgspec.convert(control("Edit", "PIN", states=["focused"]), Node)

    assert focus_path(root)[-1].name == "Tea"
    assert focus_path(msgspec.structs.replace(root, children=(field, *root.children)))[-1] == field


class Shop:
    """A tree port whose reads with cells run out of time while it is `slow`."""

    def __init__(self, root):
        self.root, self.slow, self.reads_with_cells = root, False, 0

    def read(self, budget):
        if not budget.max_rows:
            return folded(self.root)
        self.reads_with_cells += 1
        return msgspec.structs.replace(self.root, cut="time" if self.slow else None)


def test_a_costly_table_is_only_summed_up_until_the_window_has_another():
    shop = Shop(window(*[["x"] * 20] * 100))
    reader = CellReader(shop)

    assert not any(has_rows(reader.read(Budget())) for _ in range(10))
    assert shop.reads_with_cells == 3
    shop.root = window(["Tea", "4"], name="Basket")
    assert has_rows(reader.read(Budget()))


def test_one_slow_moment_does_not_end_the_reading_of_cells():
    shop = Shop(window(["Tea", "4"]))
    reader = CellReader(shop)

    for slow in [True, False] * 4:
        shop.slow = slow
        root = reader.read(Budget())
        assert (has_rows(root), root.cut) == (not shop.slow, None)
