"""Which call and which assertions a step gets, from literal trees."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from tests.replay.builders import node, window
from tests.steps.drawn import Drawing
from uicaliper import Rect, Step, Window
from uicaliper.export.actions import Actions
from uicaliper.export.recorded import Look
from uicaliper.export.source import lines_of
from uicaliper.export.values import Values, scrolled_into_sight
from uicaliper.model.events import MouseEvent
from uicaliper.model.node import GridSummary
from uicaliper.model.steps import StepInput, StepTarget
from uicaliper.replay.plan_script import ScriptLine

WINDOW = Window(handle=1, title="App", process="app", pid=1, rect=Rect(0, 0, 600, 400))


def text_of(lines):
    return ["".join(map(str.strip, lines_of(line))) for line in lines]


def actions(tree, control, kind="Click", point=None, line=None, **given):
    x, y = point or (control.rect.x + control.rect.w // 2, control.rect.y + control.rect.h // 2)
    target = StepTarget(source="UIA", name=control.name, control_type=control.control_type, rect=control.rect)
    step = Step(seq=1, ts="", type=kind, input=StepInput(sx=x, sy=y, **given), target=target)
    return Actions(
        ScriptLine(step=step, tree_before=tree, **line or {}), Look(None, tree, WINDOW), lambda _: True
    )


def click(tree, control, **more):
    return text_of([actions(tree, control, **more).pointing(is_triple=False, places_caret=False)])[0]


def assertions(before, after, is_steady=lambda _: True):
    values = Values(Look(None, before, WINDOW), is_steady, lambda: True)
    return text_of(values.after(Look(None, after, WINDOW), lambda _: False, origin=(20, 10), has_values=True))


def table(*rows):
    titles = [
        node("HeaderItem", name, (100 * at, 100, 100, 20)) for at, name in enumerate(("Item", "Qty", "Price"))
    ]
    lines = [
        node(
            "DataItem", "", (0, y := 120 + 20 * number, 300, 20),
            *(node("DataItem", text, (100 * at, y, 100, 20)) for at, text in enumerate(row)), row=number,
        )
        for number, row in enumerate(rows)
    ]  # fmt: skip
    header = node("Header", "", (0, 100, 300, 20), *titles)
    return node("DataGrid", "Stock", (0, 100, 300, 200), header, *lines, summary=GridSummary(len(rows), 3))


def drawn(drawing):
    look = Look(
        SimpleNamespace(pixels=lambda: drawing.pixels, scene=SimpleNamespace(rect=None)), None, WINDOW
    )
    look.text.lines, look.text.picture = lambda *_: drawing.lines, lambda _: drawing.picture()
    return look


@pytest.mark.parametrize(
    ("text", "is_asserted"), [("bob", True), ("| bob |", True), ("bob|", False), ("|bob", False)]
)
def test_a_caret_that_is_read_as_a_bar_is_not_asserted(text, is_asserted):
    values = Values(drawn(Drawing()), lambda _: True, lambda: True)

    lines = values.after(drawn(Drawing().text(text, 50, 50)), lambda _: False, origin=None, has_values=False)

    assert text_of(lines) == [f'app.assert_shows("{text}")'] * is_asserted


def test_a_control_gets_the_plainest_description_that_finds_only_it():
    rows = [
        (node("Text", name, (10, y, 80, 20)), node("Button", "Delete", (100, y, 60, 20)))
        for name, y in (("Tea", 10), ("Rice", 40))
    ]
    ok, save = node("Button", "OK", (310, 250, 60, 20)), node("Button", "Save", (200, 10, 60, 20))
    dialog = node("Window", "Confirm", (300, 200, 200, 100), ok)
    tree = window(*rows[0], *rows[1], save, node("Button", "OK", (200, 40, 60, 20)), dialog)

    assert click(tree, save) == 'app.click("Save")'
    assert click(tree, ok) == 'app.click("OK", within="Confirm")'
    assert click(tree, rows[1][1]) == 'app.click("Delete", role="Button", near="Rice")'


def test_a_cell_whose_text_others_share_goes_by_its_row_and_column():
    grid = table(("Tea", "2", "9"), ("Rice", "2", "5"))

    assert click(window(grid), grid.children[2].children[1]) == 'app.click(cell("Rice", "Qty"))'


def test_the_place_is_kept_only_where_it_matters():
    spinner = node("Spinner", "Copies", (10, 10, 100, 24))

    assert click(window(tall := node("HeaderItem", "Name", (0, 0, 90, 48))), tall).endswith("at=(45, 24))")
    assert click(window(spinner), spinner, point=(104, 14)) == 'app.click("Copies", at=(94, 4))'
    assert click(window(spinner), spinner, modifiers=("Ctrl",), button="Middle").startswith(
        'app.click("Copies", button="Middle", keys="Ctrl"'
    )


def test_a_submenu_that_opened_under_the_pointer_gets_a_hover():
    pdf = node("MenuItem", "As PDF", (110, 40, 100, 20))
    export = node("MenuItem", "Export", (10, 40, 100, 20), pdf)
    tree = window(node("MenuBar", "", (0, 0, 600, 20), node("MenuItem", "File", (10, 0, 40, 20), export)))

    assert text_of(actions(tree, pdf).hovers([(20, 10)], None)) == ['app.hover("Export")']
    assert actions(tree, pdf).hovers([(20, 10), (50, 50)], None) == []


def test_a_drag_keeps_its_bends():
    canvas = node("Pane", "Sketch", (0, 0, 600, 400))

    def drag(*points):
        names = ["LeftDown", *["Move"] * (len(points) - 2), "LeftUp"]
        events = [(at, MouseEvent(ts="", action=names[at], sx=x, sy=y)) for at, (x, y) in enumerate(points)]
        (x, y), (end_x, end_y) = points[0], points[-1]
        given = {"start_sx": x, "start_sy": y, "end_sx": end_x, "end_sy": end_y}
        return text_of(
            [actions(window(canvas), canvas, "DragAndDrop", line={"inputs": events}, **given).drag()]
        )[0]

    assert drag((10, 10), (50, 12), (110, 10)) == 'app.drag("Sketch", by=(100, 0), at=(10, 10))'
    assert "by=(100, 100), via=[(100, 0)]" in drag((10, 10), (60, 10), (110, 10), (110, 60), (110, 110))
    assert "by=(0, 0), via=[(100, 0), (100, 100)]" in drag((10, 10), (110, 10), (110, 110), (10, 10))


def test_text_is_typed_into_a_field_by_name_only_if_it_went_to_the_end():
    field = node("Edit", "Name", (10, 10, 100, 24), value="Ltd")

    def typing(value, states=("focused",)):
        line = {"tree_after": window(replace(field, value=value, states=states))}
        return text_of([actions(window(field), field, "TextInput", line=line, text="Acme").typing("Acme")])

    assert typing("LtdAcme") == ['app.type("Acme", into="Name")']
    assert typing("AcmeLtd") == typing("LtdAcme", states=()) == ['app.type("Acme")']


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"value": "1"}, {"value": "2"}, 'app.assert_text("Copies", "2")'),
        ({}, {"states": ("checked",)}, 'app.assert_checked("Copies")'),
        ({"states": ("checked",)}, {}, 'app.assert_checked("Copies", False)'),
        ({}, {"states": ("disabled",)}, 'app.assert_enabled("Copies", False)'),
    ],
)
def test_a_changed_value_or_state_is_asserted(before, after, expected):
    kind = "Edit" if "value" in before else "CheckBox"
    old, new = (window(node(kind, "Copies", (10, 10, 80, 20), **fields)) for fields in (before, after))

    assert assertions(old, new) == [expected]


def test_a_label_goes_by_its_id_if_it_has_one():
    def total(text, **more):
        return window(node("Text", text, (10, 10, 80, 20), **more))

    assert assertions(total("1,000"), total("1,500")) == ['app.assert_shows("1,500")']
    assert assertions(total("1,000", automation_id="total"), total("1,500", automation_id="total")) == [
        'app.assert_text("total", "1,500")'
    ]


def test_rows_that_came_changed_or_were_sorted_are_asserted():
    tea, rice = ("Tea", "2", "9"), ("Rice", "3", "5")

    def after(*rows):
        return assertions(window(table(tea, rice)), window(table(*rows)))

    assert after(tea, rice, ("Salt", "1", "4")) == [
        'app.assert_row_count("Stock", 3)',
        'app.assert_row("Salt", "1", "4")',
    ]
    assert after(tea, ("Rice", "3", "6")) == ['app.assert_row("Rice", "6")']
    assert after(rice, tea) == ['app.assert_text(cell(1, "Item"), "Rice")']


def test_secrets_and_what_varies_are_not_asserted():
    def form(password, stamp):
        field = node("Edit", "Password", (10, 10, 80, 20), value=password)
        return window(field, node("Text", stamp, (10, 40, 80, 20)))

    assert assertions(form("", "never"), form("hunter2", "10:41"), lambda text: text != "10:41") == []


def test_a_dialog_that_opens_and_closes_is_waited_for():
    dialog = node("Window", "Confirm", (100, 100, 200, 100), node("Text", "Save it?", (110, 130, 80, 20)))

    assert assertions(window(), window(dialog)) == ['app.assert_shows("Confirm", "Save it?")']
    assert assertions(window(dialog), window()) == ['app.assert_gone("Confirm")']


def test_a_scroll_asserts_the_lines_of_a_document_that_it_showed(monkeypatch):
    tree = window(
        node("Edit", "Orders", (0, 0, 300, 40), value="Order 1: 3\nOrder 2: 6\nOrder 3: 9\nOrder 4: 12")
    )
    old, new = Look("a shot", tree, WINDOW), Look("a shot", tree, WINDOW)
    readings = {old: ["Order 1: 3", "Order 2: 6"], new: ["2 Order 2: 6", "3 Order 3:9"]}
    monkeypatch.setattr(Look, "read", lambda look, _: readings[look])
    monkeypatch.setattr(Look, "looks_like", lambda *_: False)

    assert text_of(scrolled_into_sight(old, new, lambda _: True)) == ['app.assert_shows("Order 3: 9")']


def balances(first, second, problem="Name is required"):
    rows = (("Checking:", first), ("Savings:", second), ("", problem))
    texts = (
        node("Text", text, (100 * at, 30 * y, 90, 20))
        for y, row in enumerate(rows)
        for at, text in enumerate(row)
    )
    return window(*texts)


def test_labels_are_asserted_in_their_places_even_if_they_swap():
    assert assertions(balances("1.00", "2.00"), balances("2.00", "1.00")) == [
        'app.assert_text("Checking", "2.00")',
        'app.assert_text("Savings", "1.00")',
    ]


def test_a_message_that_goes_is_asserted_and_one_that_only_passes_is_not():
    assert assertions(balances("1", "2"), balances("1", "2", "")) == ['app.assert_gone("Name is required")']
    assert assertions(balances("1", "2"), balances("1", "2", "Checking…")) == []


def test_an_edited_cell_is_asserted_though_its_text_was_on_show_and_so_is_the_row_that_went():
    rice = ("Rice", "3", "5")

    assert assertions(window(table(("Tea", "5", "0"), rice)), window(table(("Tea", "5", "5"), rice))) == [
        'app.assert_row("Tea", "5", "5")'
    ]
    assert assertions(window(table(("Tea", "5", "0"), rice)), window(table(rice))) == [
        'app.assert_row_count("Stock", 1)',
        'app.assert_gone("Tea")',
    ]


def test_a_tick_in_a_cell_and_a_progress_bar_are_values():
    def form(states, percent):
        grid = table(("Tea", "", "9"))
        header, row = grid.children
        row = replace(
            row, children=(row.children[0], replace(row.children[1], states=states), row.children[2])
        )
        return window(
            replace(grid, children=(header, row)), node("ProgressBar", "Sent", (0, 0, 90, 9), value=percent)
        )

    assert assertions(form((), "0"), form(("checked",), "75")) == [
        'app.assert_checked(cell("Tea", "Qty"))',
        'app.assert_text("Sent", "75")',
    ]
