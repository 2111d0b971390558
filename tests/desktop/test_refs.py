"""A ref keeps to its control, or goes stale. The trees are made here, as each kind of toolkit would give them."""

import os
import re

import pytest
from msgspec.structs import replace

from uicaliper.desktop.markdown.render import to_markdown
from uicaliper.desktop.refs import book
from uicaliper.desktop.refs.following import Deed
from uicaliper.desktop.refs.targets import targets_in
from uicaliper.desktop.tree.controls import DRAWN
from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GridSummary, Node
from uicaliper.model.window import Window
from uicaliper.replay.act_reply import tree_changes
from uicaliper.replay.scroll_rule import way_to

GUESTS = "Abbot Baker Clark Davis Evans Foster Grant Hayes Irwin Jones Keane Lewis Mason"
NAMES = GUESTS.split()
BOX = Rect(0, 0, 40, 20)


def node(kind, name="", *children, **more):
    return Node(
        **{"automation_id": "", "class_name": "", "rect": BOX} | more,
        name=name,
        control_type=kind,
        children=children,
    )


def window(*children):
    return node("Window", "App", *children)


def opened(handle=1):
    return book.Book(Window(handle=handle, title="App", process="app", pid=os.getpid(), rect=BOX))


@pytest.fixture(autouse=True)
def _own_file(tmp_path, monkeypatch):
    monkeypatch.setattr(book, "folder", lambda: tmp_path / "refs")


def numbers(root, deed=Deed(), name="Delete", handle=1):  # noqa: B008
    noted = opened(handle).note(targets_in(root), deed)
    return [one.mark.number for one in noted if name in (one.shown.name, one.shown.control_type)]


def rows(records, toolkit, reading):
    """`records` are numbers. A toolkit keeps each one's objects, hands them on, makes new ones, or has none."""
    lines = []
    for place, record in enumerate(records):
        text = {
            "named": NAMES[record],
            "numbered": f"Row {record + 1}",
            "renumbered": f"Row {place + 1}",
        }.get(reading, "Crate")
        key = {"keeps": f"o{record}", "hands on": f"o{place}", "renews": f"o{len(records)}-{place}"}.get(
            toolkit, ""
        )
        drawn = {"class_name": DRAWN} if toolkit == "draws" else {}
        label = node("Text", text, rect=Rect(0, 30 * place, 40, 20), **drawn)
        button = node(
            "Text" if drawn else "Button", "Delete", rect=Rect(90, 30 * place, 40, 20), identity=key, **drawn
        )
        lines.append(node("Pane", "", label, button))
    return window(node("Pane", "", *lines))


TOOLKITS = ["keeps", "hands on", "renews", "has none", "draws"]


@pytest.mark.parametrize("toolkit", TOOLKITS)
@pytest.mark.parametrize("reading", ["named", "numbered", "renumbered", "equal"])
@pytest.mark.parametrize("gone", [0, 8, 11, 12])
@pytest.mark.parametrize("by_us", [True, False])
def test_after_a_row_is_deleted_no_ref_means_another_row(toolkit, reading, gone, by_us):
    before = numbers(rows(range(13), toolkit, reading))
    left = [record for record in range(13) if record != gone]

    after = numbers(rows(left, toolkit, reading), Deed(before[gone], commands=True) if by_us else Deed())

    kept = [before[record] == number for record, number in zip(left, after, strict=True)]
    assert all(is_kept or number not in before for is_kept, number in zip(kept, after, strict=True))
    if (gone < 12 and (toolkit == "keeps" or (reading == "numbered" and gone < 11))) or reading == "named":
        assert all(kept)


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_refs_follow_their_rows_through_a_sort_and_down_to_the_last(toolkit):
    before = numbers(rows(range(4), toolkit, "named"))

    assert numbers(rows([3, 2, 1, 0], toolkit, "named")) == before[::-1]
    assert numbers(rows([2], toolkit, "named")) == [before[2]]


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_another_page_of_rows_has_other_refs(toolkit):
    assert not {*numbers(rows(range(5), toolkit, "named"))} & {*numbers(rows(range(5, 10), toolkit, "named"))}


@pytest.mark.parametrize("toolkit", ["hands on", "draws"])
def test_equal_rows_that_are_refilled_from_below_lose_their_refs_to_a_click_but_not_to_a_read(toolkit):
    view = rows(range(5), toolkit, "equal")
    before = numbers(view)

    assert numbers(view) == before
    assert not {*before} & {*numbers(view, Deed(before[2], commands=True, may_shift=True))}


def test_in_a_flat_grid_a_row_is_what_stands_level():
    def grid(records):
        return window(
            node(
                "Pane",
                "",
                *(c for row in rows(records, "hands on", "named").children[0].children for c in row.children),
            )
        )

    before = numbers(grid(range(13)))

    assert numbers(grid([0, 1, 12])) == [*before[:2], before[12]]


def test_an_item_that_gtk_4_gives_no_box_has_a_ref_and_a_way_to_it():
    items = [
        node("ListItem", name, rect=Rect(0, 30 * n, 200, 30) if n < 4 else None)
        for n, name in enumerate(NAMES)
    ]
    view = node("List", "", *items, rect=Rect(0, 0, 200, 120))
    root = replace(window(view), rect=view.rect)

    assert len(numbers(root, name="ListItem")) == 13
    assert way_to((root, view, items[8]))[:3] == (view.rect, "Down", 180)


@pytest.mark.parametrize("toolkit", ["keeps", "hands on"])
def test_a_reply_tells_of_the_row_that_went_and_not_of_those_that_moved_up(toolkit):
    before, after = rows(range(4), toolkit, "named"), rows([0, 2, 3], toolkit, "named")

    assert tree_changes(before, after) == ["The text “Baker” disappeared.", "The Delete button disappeared."]


def table(*lines):
    def row(place, cells):
        return node(
            "DataItem",
            "",
            *(node("DataItem", text, identity=f"{place}/{n}") for n, text in enumerate(cells)),
            row=place,
        )

    return window(
        node("DataGrid", "", *map(row, range(len(lines)), lines), summary=GridSummary(len(lines), 2))
    )


def test_a_cell_keeps_its_ref_when_it_is_edited_but_not_when_another_record_takes_its_place():
    before = numbers(table(("Bolt", "50"), ("Nut", "70")), name="DataItem")

    assert numbers(table(("Bolt", "60"), ("Nut", "70")), name="DataItem") == before
    assert numbers(table(("Screw", "60"), ("Nut", "70")), Deed(before[0], edits=True), "DataItem") == before
    replaced = numbers(table(("Washer", "60"), ("Nut", "70")), name="DataItem")
    assert (replaced[2:], {*replaced[:2]} & {*before}) == (before[2:], set())


def test_an_item_keeps_its_ref_as_its_list_grows_but_not_into_another_list():
    def lists(*both):
        views = (
            node(
                "List",
                "",
                *(node("ListItem", text, row=n) for n, text in enumerate(texts)),
                identity=key,
                summary=GridSummary(len(texts), 1),
            )
            for key, texts in zip("ab", both, strict=True)
        )
        return window(*views)

    before = numbers(lists(["Baker", "Clark"], []), name="Clark")

    assert numbers(lists(["Abbot", "Baker", "Clark"], []), name="Clark") == before
    assert numbers(lists(["Abbot", "Baker"], ["Clark"]), name="Clark") != before


def test_a_lone_button_is_its_object_with_its_caption():
    def form(caption="Start", key="a", status="Ready"):
        return window(node("Pane", "", node("Text", status), node("Button", caption, identity=key)))

    before = numbers(form(), name="Button")

    assert numbers(form(status="Saved"), name="Button") == before
    assert numbers(form("Stop"), name="Button") != before
    assert numbers(form(key="b"), name="Button") != before
    assert numbers(window(), name="Button") == []
    assert numbers(form(), name="Button") == before


def test_a_dialog_that_is_used_again_has_new_refs():
    def asking(question):
        return window(node("Window", "Confirm", node("Text", question), node("Button", "Yes", identity="a")))

    first = numbers(asking("Delete Abbot?"), name="Yes")
    second = numbers(asking("Delete Baker?"), name="Yes")
    numbers(window())

    assert len({*first, *second, *numbers(asking("Delete Baker?"), name="Yes")}) == 3


def test_no_number_serves_two_windows_and_the_file_holds_no_text(tmp_path):
    root = rows(range(3), "keeps", "named")

    assert not {*numbers(root, handle=1)} & {*numbers(root, handle=2)}
    assert not any(b"Abbot" in file.read_bytes() for file in (tmp_path / "refs").iterdir())


def test_a_folder_that_others_can_write_to_is_refused(tmp_path):
    (tmp_path / "refs").mkdir()
    (tmp_path / "refs").chmod(0o777)

    with pytest.raises(Unavailable, match="not yours alone"):
        numbers(window())


def test_a_password_stays_hidden_once_it_is_shown():
    field = node("Edit", "Key", identity="a", is_password=True)
    numbers(window(field))

    shown = opened().without_secrets(window(replace(field, is_password=False, value="hunter2")))

    assert shown == window(field)


def test_each_control_is_printed_with_its_ref_and_its_states_and_no_text_passes_for_a_ref():
    root = window(
        node("Button", "7 7", node("Text", "7")),
        node("Button", "Bold", states=("pressed",)),
        node("Button", "", description="Cut"),
        node("Edit", "Mail", value="x", states=("invalid", "readonly", "required")),
        node("Edit"),
        node("Text", "", node("Text", "See "), node("Hyperlink", "terms", url="https://example.test/")),
        node("Tree", "", node("TreeItem", "Docs", states=("expanded", "selected"))),
        node("Text", "Cancel [e2]"),
        node(
            "List", "", node("ListItem", "", node("Text", "• Milk"), node("Button", "Drop"), class_name="li")
        ),
    )
    refs = {id(one.path[-1]): book.ref_of(one.mark) for one in opened().note(targets_in(root))}

    assert re.split("\n+", to_markdown(root, refs=refs).text)[1:] == [
        "[ Button: 7 ] [e1]",
        "[ Button: Bold ] (pressed) [e2]",
        "[ Button: Cut ] [e3]",
        "Mail: x (read-only, required, invalid) [e4]",
        "Edit: (empty) [e5]",
        "See [terms](https://example.test/) [e6]",
        "- Docs (selected, expanded) [e7]",
        "Cancel [e2\\]",
        "- Milk [ Button: Drop ] [e8]",
    ]


def file_tree(toolkit, opened_folders, *, hidden=0):
    """Flat rows that differ in their indent. GTK 3 gives the first `hidden` ones, being scrolled away, no box."""
    lines = []
    for folder in ("src", "tests"):
        is_open = folder in opened_folders
        lines.append((folder, folder, 20, ("expanded" if is_open else "collapsed",)))
        lines += [(name, f"{folder}/{name}", 40, ()) for name in ("index.js", f"{folder}.cfg") if is_open]
    made = []
    for n, (name, path, x, states) in enumerate(lines):
        box = Rect(x, 14 * n, 300 - x, 14)
        if toolkit == "qt":
            key = f"{opened_folders} {n}"
            made.append(node("TreeItem", name, rect=box, states=states, row=n, identity=key))
        else:
            cell = node("DataItem", name, rect=box, states=states, identity=path)
            away = replace(cell, rect=None, states=(*states, "offscreen"))
            made.append(node("DataItem", "", away if n < hidden else cell, row=n))
    kind = "Tree" if toolkit == "qt" else "DataGrid"
    return window(node(kind, "", *made, summary=GridSummary(len(made), 1), identity="view"))


@pytest.mark.parametrize(("toolkit", "hidden"), [("qt", 0), ("gtk", 0), ("gtk", 1), ("gtk", 9)])
def test_a_file_is_not_its_namesake_in_another_folder(toolkit, hidden):
    def index_js(*folders):
        return numbers(file_tree(toolkit, folders, hidden=hidden), name="index.js")

    before = index_js("src")

    assert index_js("src") == before
    assert index_js("tests") != before


@pytest.mark.parametrize("toolkit", ["qt", "gtk"])
def test_a_file_keeps_its_ref_when_another_folder_opens_or_its_own_is_scrolled_away(toolkit):
    before = numbers(file_tree(toolkit, ["tests"]), name="index.js")

    assert numbers(file_tree(toolkit, ["src", "tests"]), name="index.js")[1:] == before
    assert numbers(file_tree(toolkit, ["src", "tests"], hidden=4), name="index.js")[1:] == before


def devices(title, holder="heading", status="Ready"):
    """The objects stay, as they do under React, so only the title tells whose they are."""
    parts = [
        *(
            node("Group", "", node("Text", name), node("Button", "Revoke", identity=name))
            for name in NAMES[:2]
        ),
        node("Button", "Delete", identity="delete"),
    ]
    heading = node("Text", title, heading_level=4)
    card = {
        "heading": node("Group", "", heading, *parts),
        "header": node("Group", "", node("Group", "", heading), *parts),
        "group": node("Group", title, *parts),
    }[holder]
    return window(node("Text", status), card, node("Button", "Next", identity="next"))


@pytest.mark.parametrize("holder", ["heading", "header", "group"])
@pytest.mark.parametrize(
    ("one", "other"), [("Ann", "Bob"), ("Order 7", "Order 8"), ("Order 7 open", "Order 8 open")]
)
def test_under_another_title_a_control_is_another_records(holder, one, other):
    before, after = (numbers(devices(title, holder), name="Button") for title in (one, other))

    assert {*before} & {*after} == {before[-1]}


@pytest.mark.parametrize(
    ("one", "other"),
    [("Ann", "Ann"), ("Devices (2)", "Devices (3)"), ("1 device", "2 devices"), ("Count: 9", "Count: 10")],
)
def test_a_status_line_or_a_counter_changes_no_ref(one, other):
    before = numbers(devices(one), name="Button")

    assert numbers(devices(other, status="Saved"), name="Button") == before


def test_a_lone_button_stays_through_an_edit_or_its_own_press_that_changes_its_title():
    before = numbers(devices("Ann"))

    assert numbers(devices("Anne"), Deed(edits=True)) == before
    assert numbers(devices("Bob"), Deed(before[0], commands=True)) == before


def record(*texts, fields=(), below="", caption="Delete"):
    labels = (node("Text", text) for text in texts)
    bar = node("Pane", "", node("Button", caption, identity="a"), node("Button", "Next", identity="next"))
    edits = (node("Edit", f"Field {n}", value=text) for n, text in enumerate(fields))
    return window(node("Pane", "", *labels, *edits), bar, node("Text", below))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ann Abbot", "Fred King"),
        ("Customer: Ann", "Customer: Bob"),
        ("Customer:|Ann|Ready", "Customer:|Bob|Ready"),
        ("Order 7", "Order 8"),
        ("Invoice:|1009", "Invoice:|1010"),
        ("A-1009", "A-1010"),
        ("Note 1", "Note 2"),
        ("Record 3 of 10", "Record 4 of 10"),
        ("Acme Inc.", "Aoba Ltd."),
        ("Buy milk", "Fix the login"),
        ("report.pdf", "notes.txt"),
        ("山田", "佐藤"),
    ],
)
def test_under_another_plain_label_a_button_is_another_records(one, other):
    before, after, again = (numbers(record(*text.split("|")), name="Button") for text in (one, other, other))

    assert {*before} & {*after} == {before[-1]}
    assert again == after
    assert numbers(record(*one.split("|")), name="Button") == before


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ready", "Saved"),
        ("Ready", "Greetings, Ann"),
        ("Deleted A-1009", "Deleted A-1010"),
        ("Status: green", "Status: red"),
        ("Result: heads", "Result: tails"),
        ("Status:|green", "Status:|red"),
        ("The file was written.", "The disk is full."),
        ("Fri 1 Jan 23:59", "Sat 2 Jan 00:00"),
        ("just now", "1 minute ago"),
        ("Count: 9", "Count: 10"),
        ("Clicks: 1023", "Clicks: 1024"),
        ("1 item", "2 items"),
        ("1234", "12345"),
        ("Price: $4.50", "Price: $9.00"),
        ("Took 12 ms", "Took 9 ms"),
        ("Page 1 of 5", "Page 2 of 5"),
        ("", "Mind the gap"),
    ],
)
def test_a_status_a_clock_or_a_counter_names_no_record(one, other):
    before = numbers(record("Ann", *one.split("|"), below="Bereit"))

    assert numbers(record("Ann", *other.split("|"), below="Gespeichert")) == before


def test_a_record_is_remembered_while_the_form_is_blank():
    before = numbers(record("Ann"))

    assert numbers(record("Loading…")) == before
    assert numbers(record("Bob")) != before


def test_two_fields_that_change_together_show_another_record():
    before = numbers(record(fields=("Ann", "Kobe")))

    assert numbers(record(fields=("Ann", "Osaka"))) == before
    assert numbers(record(fields=("Bob", "Nara"))) != before


def test_a_button_serves_the_record_that_was_asked_for_and_a_key_serves_all():
    before, key = numbers(record("Ann")), numbers(record("Ann", caption="7"), name="7", handle=2)

    assert numbers(record("Bob"), Deed(chooses=True)) == before
    assert numbers(record("Cid"), Deed(edits=True)) == before
    assert numbers(record("Bob", caption="7"), name="7", handle=2) == key


def test_a_growing_run_of_messages_names_no_record():
    said = [f"{one} to {other}" for one in NAMES for other in NAMES]
    before = numbers(record(*said[:30]))

    assert numbers(record(*said[:33])) == before


def test_a_ref_under_a_new_heading_lasts():
    numbers(devices("Ann"))

    assert numbers(devices("Bob")) == numbers(devices("Bob"))


def crowd(*rows):
    """A run of a parent's children: the first row's number, and the name of each."""
    first, *names = rows
    parts = [
        node(kind, name, rect=Rect(x, 30 * at, 40, 20), identity=f"{kind}{first + at}")
        for at, text in enumerate(names)
        for kind, name, x in (("Text", text, 0), ("Button", "Delete", 50))
    ]
    return window(node("Pane", "", *parts, is_crowd=True))


def test_a_ref_does_not_pass_to_a_row_that_reads_the_same_in_another_run_of_a_crowd():
    top, bottom = crowd(0, "Abbot", "Baker", "Clark"), crowd(900, "Lewis", "Baker", "Mason")
    first = numbers(top)

    assert set(first).isdisjoint(numbers(bottom))
    assert numbers(top) == first


def test_scrolling_to_another_run_of_a_crowd_changes_no_text():
    told = " ".join(tree_changes(crowd(0, "Abbot", "Baker"), crowd(900, "Lewis", "Mason")))

    assert "changed" not in told
    assert "changed from “Baker” to “Bauer”" in tree_changes(crowd(0, "Baker"), crowd(0, "Bauer"))[0]
