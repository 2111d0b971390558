"""The UI Automation reader, against the stand-in provider. A real window supplies the handle."""

# ruff: noqa: F811 (fixtures are imported)
import math
import threading
from contextlib import closing

import comtypes
import pytest

import uicaliper
from tests.support.waiting import DEADLINE_S, wait_until
from tests.support.windows import provider
from tests.support.windows.controls import E_NOTIMPL, ELEMENT_NOT_AVAILABLE, TIMEOUT, Control
from tests.windows.stand_in import app, lines, serve  # noqa: F401
from uicaliper.backends.uia import client, element
from uicaliper.desktop.connect import open_tree
from uicaliper.desktop.markdown.read import read_text
from uicaliper.desktop.tree.reading import read_tree
from uicaliper.model.errors import NoTree
from uicaliper.model.ports import Budget, NotAnswering


def test_our_declarations_are_those_of_the_type_library():
    library = provider.type_library()
    if library is None:
        pytest.skip("Wine 8 has no type library for UI Automation")

    def methods(interface):
        bases = [base for base in reversed(interface.__mro__) if base is not comtypes.IUnknown]
        return [
            (method.name.replace("_get_", "get_").replace("_set_", "put_"), len(method.argtypes))
            for base in bases
            for method in vars(base).get("_methods_", ())
        ]

    declared = {name: found for name, found in vars(client).items() if name.startswith("IUIAutomation")}
    assert len(declared) == 9
    for name, ours in declared.items():
        theirs = getattr(library, name)
        assert ours._iid_ == theirs._iid_
        used = {
            place: method for place, method in enumerate(methods(ours)) if not method[0].startswith("Unused")
        }
        assert used == {place: methods(theirs)[place] for place in used}
    assert library.CUIAutomation8._reg_clsid_ == client.CUIAUTOMATION8


def test_our_numbers_are_those_of_the_type_library():
    library = provider.type_library()
    if not hasattr(library, "UIA_NamePropertyId"):
        pytest.skip("only Microsoft's type library has the constants")

    for wanted in (*element.Cached, *element.Content):
        assert getattr(library, f"UIA_{wanted.name}PropertyId") == wanted
    for number, name in client.CONTROL_TYPES.items():
        assert getattr(library, f"UIA_{name}ControlTypeId") == number
    assert library.UIA_TextPatternId == client.TEXT_PATTERN
    assert library.UIA_SelectionPatternId == client.SELECTION_PATTERN
    assert library.UIA_TableItemPatternId == client.TABLE_ITEM_PATTERN
    assert library.HeadingLevel_None == element.HEADING_LEVEL_NONE


def test_text_comes_from_the_name_then_the_value_then_the_text_pattern(serve, app):
    window = serve(
        Control("Text", name="By name", value="unused", text="unused"),
        Control("Text", value="By value", text="unused"),
        Control("Text", text="By text"),
        Control("Edit", name="City", value="京都", readonly=False),
        Control("Document", Control("ScrollBar"), value="", text="one\rtwo\r\nthree"),
        Control("Edit", name="Secret", value="hunter2", text="hunter2", password=True, readonly=False),
        Control("CheckBox", name="Agree", toggle=1),
        Control("RadioButton", name="Monthly", selected=True),
        Control("Slider", name="Volume", number=7.5),
        Control("Button", name="Save", enabled=False),
    )

    assert lines(window, include_buttons=True) == [
        "By name", "By value", "By text", "City: 京都", "one", "two", "three", "Secret: (password)",
        "- [x] Agree", "- [x] Monthly", "Volume: 7.5", "[ Button: Save ] (disabled)",
    ]  # fmt: skip
    assert set(app.timeouts_ms) == {"connection", "transaction"}


def test_only_a_button_without_a_name_has_its_tooltip(serve):
    window = serve(
        Control("Button", help="Print"),
        Control("Button", name="Save", help="Saves"),
        Control("Edit", help="hunter2"),
    )

    assert [node.description for node in read_tree(window).children] == ["Print", "", ""]


def test_a_node_has_its_properties_for_two_calls(serve, app):
    buttons = [
        Control("Button", id=f"b{n}", name="Go", class_name="Btn", box=(-1900, n, 80, 24)) for n in range(50)
    ]
    unnamed = Control("Button", id="4242", handle=4242, box=(math.inf, math.inf, -math.inf, -math.inf))

    root = read_tree(serve(*buttons, unnamed), Budget(timeout_s=120), backend="uia")

    first = root.children[0]
    assert (first.automation_id, first.name, first.class_name, first.states) == ("b0", "Go", "Btn", ())
    assert first.rect == uicaliper.Rect(-1900, 0, 80, 24)
    assert (len(root.children), root.children[-1].automation_id, root.children[-1].rect) == (51, "", None)
    assert app.calls <= 2 * 52  # one finds an element, and one looks for its first child


def test_a_page_says_what_is_pressed_required_and_invalid(serve):
    controls = [
        Control("Button", name="Bold", framework="Chrome", toggle=1),
        Control("Button", name="Italic", framework="Chrome", toggle=0),
        Control("Button", name="Wrap", state=0x8),
        Control("Edit", name="Mail", framework="Chrome", required=True, aria="required=true;invalid=true"),
        Control("Edit", name="City", framework="Chrome", aria="invalid=false"),
    ]

    root = read_tree(serve(*controls), Budget(timeout_s=120, identities=True), backend="uia")

    assert [node.states for node in root.children] == [
        ("checked", "pressed"),
        ("unpressed",),
        ("pressed",),
        ("invalid", "required"),
        (),
    ]
    assert len({node.identity for node in root.children}) == len(controls)


def test_grids_old_and_new_become_tables(serve):
    def old_cell(name, value):
        return Control("Custom", name=name, value=name, legacy=value)

    old = Control(
        "Table",
        Control("ScrollBar"),
        Control(
            "Custom", *(Control("Header", name=name) for name in ("Corner", "Item", "Price")), name="Top Row"
        ),
        Control(
            "Custom",
            Control("Header", name="Row 0"),
            old_cell("Item Row 0", "Tea"),
            old_cell("Price Row 0", "120"),
            name="Row 0",
        ),
    )
    flat = Control(
        "DataGrid",
        Control("Header", Control("HeaderItem", name="A"), Control("HeaderItem", name="B")),
        *(Control("DataItem", name=f"{r}{'ab'[c]}", row=r, column=c) for r in range(2) for c in range(2)),
        rows=2,
        columns=2,
    )
    window = serve(old, flat)

    assert lines(window) == [
        "| Item | Price |", "| --- | --- |", "| Tea | 120 |",
        "| A | B |", "| --- | --- |", "| 0a | 0b |", "| 1a | 1b |",
    ]  # fmt: skip
    summed_up = read_tree(window, backend="uia").children
    assert [(grid.summary.rows, grid.summary.columns, grid.children) for grid in summed_up] == [
        (1, 2, ()),
        (2, 2, ()),
    ]


def test_a_huge_grid_gives_its_visible_rows_and_a_count(serve, app):
    rows = [
        Control("DataItem", Control("Text", name=f"r{n}"), offscreen=not 30 <= n < 50) for n in range(10_000)
    ]
    window = serve(Control("DataGrid", *rows, rows=10_000, columns=1))

    text = lines(window)

    assert text[2] == "| r30 |"
    assert text[-1] == "[ Cut: rows 31-130 of 10,000 rows; 9,900 are left out. ]"
    assert app.calls < 600  # five for each row that is read, and one for each that is passed


def test_a_web_page_has_its_address_headings_links_and_deep_text(serve):
    deep = Control("Text", name="At the bottom")
    for _ in range(30):
        deep = Control("Group", deep)
    link = Control("Hyperlink", name="Docs", value="https://example.org/docs")
    heading = Control("Text", name="News", heading=80052)
    page = Control(
        "Document", heading, link, deep, value="https://example.org/", text="unused", framework="Chrome"
    )

    assert lines(serve(page)) == [
        "[ URL: https://example.org/ ]", "### News", "[Docs](https://example.org/docs)", "At the bottom"
    ]  # fmt: skip


def test_budgets_loops_and_vanishing_controls_cut_only_their_part(serve):
    loop = Control("Group", name="Loop")
    loop.children.append(loop)
    gone = Control("Edit", value="x", fails=ELEMENT_NOT_AVAILABLE)
    window = serve(
        loop, gone, Control("Edit", value="0123456789"), *(Control("Text", name="t") for _ in range(20))
    )

    whole = read_tree(window, Budget(max_value_chars=4), backend="uia")
    few = read_tree(window, Budget(max_nodes=10), backend="uia")

    assert (len(whole.children), whole.cut, whole.children_omitted) == (22, None, True)
    assert (whole.children[1].value, whole.children[1].value_length) == ("0123", 10)
    assert few.cut == "nodes"
    assert len(list(few.walk())) <= 10


def test_msaa_takes_over_when_it_fails_unless_it_was_chosen(serve):
    window = serve(fails=E_NOTIMPL)

    assert "User: aoba" in read_text(window)
    with (
        pytest.raises(NoTree, match=r"0x80004001.*--backend"),
        closing(open_tree(window, "flaui")) as tree,
    ):
        tree.read(Budget())


def test_a_time_out_or_a_call_that_hangs_is_a_frozen_app(serve, app):
    with pytest.raises(NotAnswering):
        read_tree(serve(fails=TIMEOUT))
    window, thaw = serve(Control("Text", name="Back")), threading.Event()
    app.on_call = lambda: thaw.wait(DEADLINE_S)
    with closing(open_tree(window, "uia")) as tree:
        app.calls = 0
        for _ in range(5):
            with pytest.raises(NotAnswering, match="frozen"):
                tree.read(Budget(timeout_s=0.1))
        wait_until(lambda: app.calls, "the first read to reach the provider")
        assert app.calls == 1
        thaw.set()

        assert tree.read(Budget()).children[0].name == "Back"


def test_the_focus_is_followed_without_reading_a_password(serve, app):
    name = Control("Edit", name="User", value="a", readonly=False)
    secret = Control("Edit", value="hunter2", password=True)
    with closing(open_tree(serve(name, secret), "uia")) as tree:
        app.focus = name
        tree.follow_focus(DEADLINE_S)
        name.facts["value"], app.focus = "aoba", secret

        holders = tree.follow_focus(DEADLINE_S)

    assert [(visit.node.value, visit.node.is_password) for visit in holders] == [
        ("aoba", False),
        (None, True),
    ]
    assert holders[0].key != holders[1].key
