"""A step names a control only from a tree that is known to match its before shot."""

import json

import pytest

from tests.replay.builders import node as live
from tests.replay.builders import window
from tests.steps.builders import WINDOW, aggregate, click, key, ndjson, node, session, shot, ts
from tests.steps.drawn import BLUE, GREY, Drawing
from uicaliper import Node, Rect
from uicaliper.desktop.tree.cells import focus_path
from uicaliper.desktop.tree.controls import hit_test, paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.files.line_parser import parse_tree
from uicaliper.files.recording import ShotFinder
from uicaliper.model.events import to_ms
from uicaliper.model.steps import Correlation, Step, StepInput, StepTarget
from uicaliper.steps.correlate import correlate
from uicaliper.steps.naming import named
from uicaliper.steps.reading import read_actions
from uicaliper.steps.sheets import cell_at
from uicaliper.steps.shot_check import PixelCheck
from uicaliper.steps.shot_pictures import ShotPictures
from uicaliper.steps.tree_times import TreeReads
from uicaliper.steps.wording import describe


def control(kind, name, x, y, w, h, *children, **more):
    """Placed in the picture."""
    box = WINDOW["x"] + x, WINDOW["y"] + y, w, h
    return node(kind, name, box, *children, **more) | {"automationId": ""}


def tree(ms, *controls):
    return {"ts": ts(ms), **node("Window", "App", WINDOW.values(), *controls)}


def main(*, lit=False):
    drawing = Drawing().text("Format", 10, 12).box(10, 30, 30, 30, BLUE if lit else GREY, GREY)
    return drawing.box(19, 39, 12, 12, "black", "black")


def with_menu():
    return main().box(5, 24, 120, 60).text("Cells", 14, 44).text("Rows", 14, 68)


FORMAT, CUT = control("MenuItem", "Format", 5, 2, 60, 20), control("Button", "Cut", 10, 30, 30, 30)
ON_FORMAT, ON_CUT, ON_NOTHING = (20, 12), (24, 44), (300, 200)


def menu(*names, top=32):
    items = (control("MenuItem", name, 6, top + 24 * n, 118, 24) for n, name in enumerate(names))
    return control("Menu", "", 5, 24, 120, 60, *items)


def steps_of(moves, trees, reads, later_shots=()):
    """Each move is a point or a key, the drawing before it and that after it. They come 3 s apart, from 3 s on."""
    drawings = list({id(drawing): drawing for _, *both in moves for drawing in both}.values())
    lines = [session(0, "start"), *later_shots]
    for n, (given, before, after) in enumerate(moves, 1):
        at = 3000 * n
        is_key = isinstance(given, str)
        lines += [key(at, given)] if is_key else click(at, WINDOW["x"] + given[0], WINDOW["y"] + given[1])
        lines.append(shot(at, "before", str(drawings.index(before)), rect=WINDOW, frameTs=ts(at - 200)))
        lines.append(shot(at + 400, "after", str(drawings.index(after)), rect=WINDOW, frameTs=ts(at + 400)))
    actions = ndjson(aggregate(sorted(lines, key=lambda line: line["ts"]))).encode()

    def read(pixels, region):
        for drawing in drawings:
            if (lines := drawing.read(pixels, region, if_absent=None)) is not None:
                return lines
        return []

    pictures = ShotPictures(lambda file: drawings[int(file[-5])].pixels, read, lambda *_: False)
    timed = [parse_tree(json.dumps(line)) for line in trees]
    found = correlate(
        [line for batch in read_actions([actions], name="test") for line in batch],
        trees=timed,
        app_log=None,
        files=ShotFinder(None),
        options=Correlation(include_noise=True),
        tool_version="",
        reads=TreeReads((to_ms(ts(began)), to_ms(ts(ended))) for began, ended in reads),
        shots=PixelCheck(pictures),
    )
    return named([line for line in found if isinstance(line, Step)], [], timed, pictures, masked=())


@pytest.mark.parametrize(
    ("later_trees", "later_reads", "description"),
    [
        ([tree(4500, FORMAT, CUT, menu("Cells", "Rows"))], [(4000, 4500)], "Click the Cells menu item"),
        ([], [], 'Click "Cells"'),  # no read has ended since the menu opened
        ([], [(3100, 3200)], 'Click "Cells"'),  # the app answered before it opened the menu
        ([tree(6500, FORMAT, CUT, menu("Cells", "Rows"))], [(4000, 6500)], "Click the Cells menu item"),
        (
            [tree(4500, FORMAT, CUT, menu("Cells", "Rows", top=8))],
            [(4000, 4500)],
            'Click "Cells"',
        ),  # wrong boxes
    ],
)
def test_a_click_in_a_menu_is_never_named_after_another_control(later_trees, later_reads, description):
    plain, opened = main(), with_menu()
    moves = [(ON_FORMAT, plain, opened), (ON_CUT, opened, plain)]

    steps = steps_of(moves, [tree(100, FORMAT, CUT), *later_trees], [(0, 100), *later_reads])

    assert [step.description for step in steps] == ["Click the Format menu item", description]


@pytest.mark.parametrize(
    ("now", "description"),
    [
        (main(lit=True).text("Saved", 250, 280), "Click the Cut button"),
        (main().box(5, 24, 200, 200, GREY), "Click at (24, 44)"),
        (main().box(10, 30, 30, 30, GREY, GREY).arrow(25, 45), "Click at (24, 44)"),
    ],
)
def test_an_old_tree_names_an_icon_only_while_that_looks_the_same(now, description):
    moves = [(ON_FORMAT, main(), now), (ON_CUT, now, now)]

    assert steps_of(moves, [tree(100, FORMAT, CUT)], [(0, 100)])[1].description == description


@pytest.mark.parametrize(
    ("still_at", "description"), [(4000, "Click the Cut button"), (5000, "Click at (24, 44)")]
)
def test_an_icon_of_a_slow_screen_is_named_by_a_read_from_while_it_stood_still(still_at, description):
    waiting, answered, lit = Drawing(), main(), main(lit=True)
    moves = [("Enter", waiting, waiting), (ON_CUT, lit, answered)]
    slow = shot(5700, "after", "2", rect=WINDOW, frameTs=ts(5700), stillTs=ts(still_at), trigger="at_rest")

    steps = steps_of(moves, [tree(100), tree(4600, FORMAT, CUT)], [(0, 100), (4500, 4600)], [slow])

    assert steps[1].description == description


@pytest.mark.parametrize(("reads", "noise"), [([(3500, 3600)], "empty_click"), ([(2900, 3600)], None)])
def test_a_click_is_empty_only_if_a_later_read_shows_that_it_did_nothing(reads, noise):
    plain, pane = main(), control("Pane", "", 0, 100, 400, 200)

    (step,) = steps_of([(ON_NOTHING, plain, plain)], [tree(100, pane)], [(0, 100), *reads])

    assert step.noise == noise


@pytest.mark.parametrize(
    ("reads", "description"), [([(4000, 4100)], "Press Enter on the Cut button"), ([], "Press Enter")]
)
def test_a_key_gets_a_control_only_if_a_tree_was_read_since_the_focus_moved(reads, description):
    plain, trees = main(), [tree(100, FORMAT, CUT | {"states": ["focused"]})]

    steps = steps_of([(ON_FORMAT, plain, plain), ("Enter", plain, plain)], trees, [(0, 100), *reads])

    assert steps[1].description == description


@pytest.mark.parametrize(("text", "is_taken"), [("bob", True), ("bob|", False)])
def test_a_text_that_is_read_with_its_caret_names_nothing_beside_it(text, is_taken):
    picture = Drawing().text(text, 20, 60).picture()

    assert bool(picture.text_before((150, 60), Rect(100, 50, 100, 20))) == is_taken


def boxless(kind, *children, name="", **more):
    return Node(automation_id="", name=name, control_type=kind, class_name="", children=children, **more)


SAVE, ROW = live("Button", "Save", (0, 0, 80, 24)), live("ListItem", "Star", (0, 0, 753, 20))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (live("ComboBox", "", (300, 300, 80, 24), boxless("List", ROW)), "Save"),
        (live("ComboBox", "", (0, 300, 80, 24), live("List", "", (0, 0, 753, 99), ROW)), "Star"),
        (live("Group", "", (0, 0, 300, 99), live("Button", "Yes", (0, 0, 99, 30)), is_window=True), "Yes"),
    ],
)
def test_a_closed_list_takes_no_click_and_a_message_box_does(other, expected):
    assert hit_test(window(SAVE, other), 10, 10)[-1].name == expected


def test_a_table_that_is_larger_than_its_pane_takes_the_click():
    pane = live("Pane", "", (0, 0, 200, 100), live("DataGrid", "Orders", (0, 0, 200, 900)))

    assert hit_test(window(pane), 10, 10)[-1].name == "Orders"


@pytest.mark.parametrize("kind", ["TabItem", "MenuItem"])
def test_a_front_tab_and_an_item_of_a_closed_menu_do_not_take_the_focus_from_a_field(kind):
    field = live("Edit", "Table", (0, 0, 80, 24), states=("focused",))

    assert focus_path(window(field, boxless(kind, name="Fields", states=("focused",))))[-1] is field


ICON = live("Button", "", (0, 0, 24, 24))


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        (live("Button", "", (0, 0, 24, 24), description="Print"), "Print"),
        (live("Pane", "", (0, 0, 24, 24), ICON, description="Print"), "Print"),
        (live("Pane", "", (0, 0, 99, 24), SAVE, ICON, description="Tools"), ""),
        (live("TabItem", "Orders", (0, 0, 60, 20), live("Pane", "", (0, 20, 300, 200))), ""),
    ],
)
def test_a_tooltip_names_only_its_own_control_and_a_tab_does_not_name_its_page(top, expected):
    assert label_of(list(paths(window(top)))[-1]) == expected


def sheet(letters, first_row):
    drawing = Drawing()
    for column, letter in enumerate(letters):
        drawing.text(letter, 60 + 60 * column, 30) if letter != " " else None
        for row in range(8):
            drawing.box(30 + 60 * column, 40 + 20 * row, 61, 21)
    for row in range(8):
        drawing.text(str(first_row + row), 8, 50 + 20 * row).text(str(row + 5), 40, 50 + 20 * row)
    return drawing.picture()


@pytest.mark.parametrize(
    ("letters", "first_row", "address"),
    [("ABCDE", 1, "C2"), (["Y", "Z", "AA", "AB"], 41, "AA42"), ("GH JK", 1, "I2"), ("XQZPN", 1, None)],
)
def test_a_cell_of_a_sheet_is_named_by_titles_that_count_on(letters, first_row, address):
    cell = cell_at(sheet(letters, first_row), (180, 70))

    assert (cell and cell.address) == address


def target(kind, name="", **more):
    return StepTarget(source="UIA", control_type=kind, name=name, rect=Rect(0, 0, 9, 9), **more)


TAB, AT = target("TabItem", "Alpha"), {"rx": 5, "ry": 6}


@pytest.mark.parametrize(
    ("kind", "given", "meant", "description"),
    [
        ("Click", {"button": "Middle"}, TAB, "Middle-click the Alpha tab"),
        ("DoubleClick", {"button": "Middle", "modifiers": ("Ctrl",)}, TAB,
         "Double-click the Alpha tab with the middle button and Ctrl held"),
        ("RightClick", {"button": "Right"}, TAB, "Right-click the Alpha tab"),
        ("Click", {}, target("Edit", "Notes field"), "Click the Notes field"),
        ("Click", {}, target("Edit", "Airfield"), "Click the Airfield field"),
        ("Click", AT, target("Tab", "Filters"), "Click the tab bar at (5, 6)"),
        ("TextInput", {"text": "Total"}, target("Pane"), "Type Total"),
        ("TextInput", {"text": "+1"}, target("MenuItem", "Advanced"), "Type +1"),
    ],
)  # fmt: skip
def test_wording(kind, given, meant, description):
    assert describe(kind, StepInput(**given), meant, None) == description
