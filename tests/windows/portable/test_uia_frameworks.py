"""Tables, lists and hidden controls, as each framework gives them to UI Automation."""

import pytest

from tests.support.windows.controls import ELEMENT_NOT_AVAILABLE, Control, read_controls
from uicaliper.app.shown import shown_in_tree
from uicaliper.desktop.markdown.render import to_markdown
from uicaliper.desktop.tree.cells import column_titles
from uicaliper.desktop.tree.controls import shows_text
from uicaliper.desktop.tree.secrets import with_secrets_marked, without_typed_text

TITLES, ROWS = ("User", "Password", "City"), (("sato", "hunter2", "Osaka"), ("kim", "hunter3", "Seoul"))
PROTECTED = 0x20000000


def stored(root):
    """What a session may write of it."""
    return repr(without_typed_text(root, everywhere=False))


def printed(root):
    text = to_markdown(root, include_buttons=True).text
    return [line for line in text.split("\n")[1:] if line and not line.startswith("| ---")]


def qt(titles=TITLES, rows=ROWS, *, row_titles=("1", "2"), unseen=(), kind="Table", cell="DataItem"):
    """Qt: itemviews.cpp, qwindowsuiautils.cpp and qwindowsuiamainprovider.cpp of qtbase.

    Every header is a childless `Header`, every value is empty, and cells that are scrolled away are left out.
    """
    same = {"framework": "Qt", "value": ""}
    children = [Control("Header", name=t, box=(20 + 90 * n, 0, 90, 18), **same) for n, t in enumerate(titles)]
    for r, row in enumerate(rows):
        children += [
            Control("Header", name=t, box=(0, 18 + 30 * r, 20, 30), **same) for t in row_titles[r:][:1]
        ]
        children += [
            Control(cell, name=t, row=r, column=c, **same) for c, t in enumerate(row) if c not in unseen
        ]
    return Control(kind, Control("Pane"), *children, rows=len(rows), columns=len(rows[0]), **same)


def td(name, row, column, *inside, role="gridcell", **facts):
    """Chromium: ax_platform_node_win.cc. Titles are `DataItem`s too, and a cell's text is only in its name."""
    facts |= {"row": row, "column": column, "role": role, "value": "", "framework": "Chrome"}
    return Control("DataItem", *inside, name=name, **facts)


def tr(*cells):
    return Control("DataItem", *cells, role="row", name=" ".join(cell.facts["name"] for cell in cells))


def web_row(row, texts, role="gridcell"):
    return tr(*(td(text, row, column, role=role) for column, text in enumerate(texts)))


def web_table(*children, rows=3, columns=3):
    return Control("Table", *children, role="table", rows=rows, columns=columns, framework="Chrome")


def web():
    return web_table(web_row(0, TITLES, "columnheader"), web_row(1, ROWS[0]), web_row(2, ROWS[1]))


def web_groups():
    return web_table(*(Control("Group", row, role="rowgroup") for row in web().children))


def wpf_cell(text, row, column, *inside, **facts):
    """WPF: DataGridCellItemAutomationPeer.cs. A template's cell has no text, and is named after the row's object."""
    name = text or f"Item: Account {{ Password = hunter2 }}, Column Display Index: {column}"
    inside = inside or [Control("Text", name=text, framework="WPF")]
    facts |= {"row": row, "column": column, "class_name": "DataGridCell", "framework": "WPF"}
    return Control("Custom", *inside, name=name, value=text, **facts)


def header(titles=TITLES):
    return Control("Header", *(Control("HeaderItem", name=title) for title in titles))


def wpf_groups():
    """WPF: ItemsControlAutomationPeer.cs and GroupItemAutomationPeer.cs."""
    rows = [
        Control("DataItem", Control("HeaderItem"), *(wpf_cell(text, r, c) for c, text in enumerate(row)))
        for r, row in enumerate(ROWS)
    ]
    asia = Control("Group", Control("Button", name="Asia"), *(Control("Group", row) for row in rows))
    return Control("DataGrid", header(), asia, Control("Group", name="Empty"), rows=2, columns=3)


def list_view(kind="Table"):
    """WinForms: ListViewGroup.ListViewGroupAccessibleObject.cs, for a grouped list view with details."""
    items = [
        Control(
            "ListItem", *(Control("Text", name=t, row=r, column=c) for c, t in enumerate(row)), name=row[0]
        )
        for r, row in enumerate(ROWS)
    ]
    return Control(kind, header(), Control("Group", *items, name="Asia"), rows=2, columns=3)


def common_list_view():
    """Win32: WindowsListViewSubItem.cs of dotnet/wpf. Where labels can be edited, each cell is an `Edit`."""
    table = list_view("List")
    table.children[1:] = table.children[1].children
    for item in table.children[1:]:
        item.children = [
            Control(
                "Edit",
                name=cell.facts["name"],
                row=cell.facts["row"],
                column=cell.facts["column"],
                unsupported=["password"],
            )
            for cell in item.children
        ]
    return table


@pytest.mark.parametrize(
    "build_table",
    [
        qt, lambda: qt(row_titles=()), lambda: qt(row_titles=(), kind="Tree", cell="TreeItem"), web, web_groups,
        wpf_groups, list_view, lambda: list_view("List"), common_list_view,
    ],
    ids=["qt", "qt-bare", "qt-tree", "web", "web-groups", "wpf-groups", "list-view", "list", "win32"],
)  # fmt: skip
def test_a_table_has_its_titles_and_rows_and_its_password_column_is_not_stored(build_table):
    root = read_controls(build_table())

    [table], [summed_up] = root.children, read_controls(build_table(), max_rows=0).children
    assert printed(root) == [f"| {' | '.join(row)} |" for row in (TITLES, *ROWS)]
    assert [row.row for row in table.children] == [None, 0, 1]
    assert (table.summary.rows, table.summary.columns) == (2, 3)
    assert (summed_up.summary, summed_up.children) == (table.summary, ())
    assert "hunter" not in stored(root)
    assert "Seoul" in stored(root)
    assert printed(with_secrets_marked(root))[1] == "| sato | (password) | Osaka |"


@pytest.mark.parametrize("unseen", [0, 2])
def test_qt_cells_keep_their_titles_when_a_column_is_scrolled_away(unseen):
    root = read_controls(qt(unseen=[unseen]))

    assert column_titles(root.children[0]) == [title for n, title in enumerate(TITLES) if n != unseen]
    assert "hunter" not in stored(root)


@pytest.mark.parametrize(("kind", "cell"), [("Table", "DataItem"), ("Tree", "TreeItem")])
def test_a_password_column_of_qt_is_hidden_though_its_titles_are(kind, cell):
    """itemviews.cpp: a hidden header is invisible, so it is no child. But each cell still gives its own."""
    view = qt(titles=(), row_titles=(), kind=kind, cell=cell)
    for child in view.children[1:]:
        child.facts["title"] = TITLES[child.facts["column"]]

    root = read_controls(view)

    assert "hunter" not in repr(root)
    assert all(shows_text(root, text) for text in ("sato", "Osaka", "kim", "Seoul"))
    assert "".join(printed(root)).count("(password)") == 2


def test_a_password_column_of_winforms_is_hidden_though_its_titles_are():
    def row(r):
        cells = (
            Control("DataItem", name=f"{TITLES[c]} Row {r}", value=text, row=r, column=c)
            for c, text in enumerate(ROWS[r])
        )
        return Control("Custom", *cells, name=f"Row {r}")

    root = read_controls(Control("DataGrid", row(0), row(1), rows=2, columns=3))

    assert "hunter" not in stored(root)
    assert all(text in stored(root) for text in ("sato", "Osaka", "kim", "Seoul"))


def test_web_cells_keep_their_titles_under_spans_and_beside_a_plain_corner():
    th = {"role": "columnheader"}
    table = web_table(
        Control("Text", Control("Text", name="Staff")),
        tr(td("", 0, 0), td("Login", 0, 1, span=2, **th)),
        tr(td("", 1, 0), td("Password", 1, 1, **th), td("User", 1, 2, **th)),
        web_row(2, ("Sales", "hunter2", "sato")),
        tr(td("hunter3", 3, 1), td("kim", 3, 2)),
        rows=4,
    )

    root = read_controls(table)

    assert printed(root) == [
        "## Staff", "|  | Login Password | Login User |", "| Sales | hunter2 | sato |", "|  | hunter3 | kim |"
    ]  # fmt: skip
    assert "hunter" not in stored(root)


def test_a_cell_that_fails_leaves_the_others_under_their_titles():
    table = web()
    table.children[2].children[0].fails = ELEMENT_NOT_AVAILABLE

    assert printed(read_controls(table))[-1] == "|  | hunter3 | Seoul |"


def titled_rows(title):
    """Core-AAM maps a row's header to `HeaderItem`, and Chromium to `DataItem`."""
    cells = [
        (title(name, r), td(text, r, 1)) for r, (name, text) in enumerate(zip(TITLES, ROWS[0], strict=True))
    ]
    return web_table(*(tr(*row) for row in cells), columns=2)


def properties():
    """WinForms 6, asked in its own process: a property is a `TreeItem` with a name and a value."""
    entries = [
        Control("TreeItem", name=n, value=text, row=0) for n, text in zip(TITLES, ROWS[0], strict=True)
    ]
    entries[0].children = entries[1:]
    return Control("Table", entries[0], class_name="WindowsForms10.Window.8.app.0", rows=1, columns=1)


@pytest.mark.parametrize(
    "build_table",
    [
        lambda: titled_rows(lambda name, row: td(name, row, 0, role="rowheader")),
        lambda: titled_rows(lambda name, row: Control("HeaderItem", name=name, row=row, role="rowheader")),
        lambda: qt(["Value"], [[text] for text in ROWS[0]], row_titles=TITLES),
        properties,
    ],
    ids=["chromium", "core-aam", "qt", "property-grid"],
)
def test_a_row_titled_password_is_not_stored(build_table):
    root = read_controls(build_table())

    assert printed(root)[1:] == ["| User | sato |", "| Password | hunter2 |", "| City | Osaka |"]
    assert "hunter" not in stored(root)
    assert "Osaka" in stored(root)


def test_a_protected_property_is_not_asked_for_its_value():
    grid = properties()
    grid.children[0].children[0].facts |= {"name": "Key", "state": PROTECTED, "secret": True}

    assert "| Key | (password) |" in printed(read_controls(grid))


def test_what_a_cell_holds_is_read_and_a_cell_around_a_password_is_not():
    link = Control("Hyperlink", name="terms", value="https://example.org/")
    page = web_table(
        tr(
            td("sato", 0, 0, Control("Edit", name="User", value="sato", readonly=False)),
            td("See the terms", 0, 1, link),
        ),
        tr(
            td("hunter2", 1, 0, Control("Group", Control("Edit", name="Code", password=True)), secret=True),
            td("Sign in", 1, 1, Control("Button", name="Sign in")),
        ),
        rows=2,
        columns=2,
    )
    template = wpf_cell("", 0, 0, Control("Text", name="Overdue"), Control("Button", name="Edit"))
    grid = Control("DataGrid", header(["Status"]), Control("DataItem", template), rows=1, columns=1)

    root = read_controls(page, grid)

    assert printed(root)[1:] == [
        "| User: sato | See the terms<br>[terms](https://example.org/) |",
        "| Code: (password) | [ Button: Sign in ] |",
        "| Status |",
        "| Overdue<br>[ Button: Edit ] |",
    ]
    assert "hunter2" not in repr(root)
    assert "hunter2" not in repr(read_controls(page, max_depth=3))


def test_hidden_wpf_controls_are_left_out_and_those_scrolled_away_are_not():
    """UIElementAutomationPeer.cs: offscreen means not visible, but for items. `Hidden` keeps the bounds."""

    def wpf(kind, name, *inside, offscreen=True, **facts):
        return Control(kind, *inside, name=name, offscreen=offscreen, framework="WPF", **facts)

    titles = Control("Header", wpf("HeaderItem", "Hidden title"), wpf("HeaderItem", "Name", offscreen=False))
    root = read_controls(
        wpf("Text", "Hidden by collapsing", box=(0, 0, 0, 0)),
        wpf("Text", "Hidden in place"),
        wpf("TabItem", "Hidden tab"),
        wpf(
            "List",
            "",
            wpf(
                "ListItem", "Scrolled", wpf("Text", "Scrolled", offscreen=False), wpf("Text", "Hidden badge")
            ),
            wpf("ListItem", "Hidden item", wpf("Text", "Hidden item")),
            wpf("ListItem", "Hidden from the start", box=(0, 0, 0, 0)),
            wpf("ListItem", "Drawn and scrolled", box=(0, 900, 80, 20)),
            offscreen=False,
        ),
        Control(
            "DataGrid",
            titles,
            wpf("DataItem", "", wpf_cell("Hidden cell", 0, 0), wpf_cell("Sato", 0, 1, offscreen=True)),
            wpf("DataItem", "", wpf_cell("Hidden row", 1, 0, wpf("Text", "Hidden row"), offscreen=True)),
            rows=2,
            columns=2,
        ),
        Control("Text", name="Below the fold", offscreen=True, framework="Chrome"),
    )

    assert not shows_text(root, "Hidden")
    assert all(
        shows_text(root, text) for text in ("Scrolled", "Drawn and scrolled", "Sato", "Below the fold")
    )


def test_every_cell_of_a_row_titled_password_is_hidden():
    root = read_controls(
        qt(["A", "B"], [["sato", "kim"], ["hunter2", "hunter3"]], row_titles=("User", "Password"))
    )
    assert "hunter" not in stored(root)
    assert "kim" in stored(root)


def xaml(kind, name="", *inside, **facts):
    return Control(kind, *inside, name=name, framework="WPF", **facts)


@pytest.mark.parametrize(
    "dump",
    [
        "[1, Account { User = sato, Password = hunter2 }]", "[sato, hunter2]", "(sato, hunter2)",
        "Account { User = sato, Password = hunter2 }", "{ User = sato, Password = hunter2 }",
        "System.Windows.Controls.TabItem Header: Content:hunter2",
    ],
)  # fmt: skip
def test_a_wpf_item_is_called_what_it_shows_and_not_after_its_object(dump):
    """ItemAutomationPeer.cs: an item with no name of its own gets `ToString()` of its data."""

    def item(kind, **facts):
        return xaml(kind, dump, xaml("Text", "sato"), **facts)

    root = read_controls(
        xaml("List", "", item("ListItem"), xaml("ListItem", dump)),
        xaml("Tab", "", item("TabItem")),
        xaml("ComboBox", "Open", item("ListItem", selected=True), selection=[dump], expansion=1),
        xaml("ComboBox", "Closed", selection=[dump], expansion=0),
    )

    listed, tabs, is_open, closed = root.children
    assert [node.name for node in (*listed.children, *tabs.children)] == ["sato", "", "sato"]
    assert (is_open.value, is_open.children_omitted) == ("sato", False)
    assert (closed.value, closed.children_omitted) == (None, True)
    assert dump not in repr(root)


@pytest.mark.parametrize("kind", ["Button", "RadioButton", "CheckBox", "MenuItem", "Text", "Group"])
def test_any_wpf_control_with_a_record_for_its_content_is_called_what_it_shows(kind):
    """ContentControl.cs: `ContentObjectToString` gives `ToString()` of whatever is no element."""
    record = "Account { User = sato, Password = hunter2 }"

    root = read_controls(xaml(kind, record, xaml("Text", "sato")), xaml(kind, record, help=record))

    assert [node.name for node in root.children] == ["sato", ""]
    assert "hunter2" not in repr(root)


def test_a_record_is_no_title_label_or_cell_text_unless_it_is_drawn():
    record, code = "Account { User = sato, Password = hunter2 }", "new { Size = 2 }"
    row = xaml("DataItem", "", xaml("HeaderItem", record, xaml("Text", "first")))
    row.children.append(wpf_cell(record, 0, 0, xaml("Text", "sato")))
    titles = xaml("Header", "", xaml("HeaderItem", record, xaml("Text", "User")))

    root = read_controls(
        xaml("DataGrid", "", titles, row, rows=1, columns=1),
        xaml("Edit", record, value="Kobe", readonly=False),
        xaml("Text", code, class_name="TextBlock"),
    )

    assert printed(root)[:2] == ["|  | User |", "| first | sato |"]
    assert root.children[-1].name == code
    assert "hunter2" not in repr(root)


@pytest.mark.parametrize("name", ["Shop.Form+Row", "myapp.models.Customer", "販売管理.顧客", "John.Smith"])
def test_what_may_be_a_types_name_gives_way_only_to_another_text(name):
    other = xaml("ListItem", name, xaml("Text", "sato"), selected=True)
    same = xaml("ListItem", name, xaml("Text", "New"), xaml("Text", name))

    items, drop_down = read_controls(
        xaml("List", "", other, same, xaml("ListItem", name)),
        xaml("ComboBox", "", xaml("ListItem", name, *other.children, selected=True), selection=[name]),
    ).children

    assert [item.name for item in items.children] == ["sato", name, name]
    assert drop_down.value == "sato"


def test_wpf_controls_with_a_panel_for_a_caption_have_its_texts_and_its_fields():
    icon, field = xaml("Text", "\ue74e"), xaml("Edit", "Reason", value="Moved", readonly=False)

    root = read_controls(
        xaml(
            "CheckBox", "", xaml("Text", "I accept"), xaml("Custom", "", xaml("Text", "the terms")), toggle=1
        ),
        xaml("RadioButton", "", xaml("Image"), xaml("Text", "Other"), field, selected=True),
        xaml("Button", "", icon, xaml("Text", "Save"), xaml("Text", "Busy", offscreen=True)),
    )

    assert printed(root)[:3] == ["- [x] I accept the terms", "- [x] Other", "Reason: Moved"]
    assert root.children[-1].name == "Save"


@pytest.mark.parametrize(
    "choice",
    ["Osaka", "St.Louis, MO", "readme.txt", "John.Smith", "Newtonsoft.Json", "(none)", "[0, 10]", ""],
)
@pytest.mark.parametrize(
    "facts", [{"framework": "WPF"}, {"framework": "XAML", "value": ""}], ids=["wpf", "winui"]
)
def test_a_drop_down_with_no_value_shows_its_selection(choice, facts):
    [drop_down] = read_controls(Control("ComboBox", selection=[choice] * bool(choice), **facts)).children

    assert (drop_down.value, drop_down.children_omitted) == (choice, False)


def test_a_drop_down_that_takes_text_has_its_field_and_prints_it_once():
    field = xaml("Edit", "City", value="Nara", readonly=False)
    root = read_controls(xaml("ComboBox", "City", field, xaml("ListItem", "Kobe"), value="Nara", expansion=0))

    assert printed(root) == ["City: Nara"]
    assert [(part.control_type, part.value) for part in root.children[0].children] == [("Edit", "Nara")]


def test_the_words_around_a_link_are_kept():
    """TextBlockAutomationPeer.cs: its only children are its links."""
    text = xaml("Text", "Read the terms first.", xaml("Hyperlink", "terms", value="https://example.org/"))

    assert printed(read_controls(text)) == ["Read the [terms](https://example.org/) first."]


def test_placeholders_are_not_data():
    new_row = [
        xaml(
            "Custom",
            f"Item: {{NewItemPlaceholder}}, Column Display Index: {n}",
            row=0,
            column=n,
            class_name="DataGridCell",
        )
        for n in range(2)
    ]
    empty = [
        Control("DataItem", name="Note Row 0", value=text, row=0, column=n)
        for n, text in enumerate(("(null)", "(なし)"))
    ]
    root = read_controls(
        xaml("DataGrid", "", xaml("DataItem", "{NewItemPlaceholder}", *new_row), rows=1, columns=2),
        Control(
            "DataGrid",
            Control("Custom", *empty),
            rows=1,
            columns=2,
            class_name="WindowsForms10.Window.8.app.0",
        ),
        Control("Document", text="\r", class_name="RICHEDIT50W"),
        xaml("Document", text="Dear Sato\r\n", class_name="RichTextBox"),
        Control("Document", text="Dear Kim\r\n", class_name="Edit"),
    )

    assert printed(root)[:4] == ["|  |  |"] * 4
    assert [node.value for node in root.children[2:]] == ["", "Dear Sato", "Dear Kim\n"]


def test_what_a_collapsed_branch_holds_is_not_shown():
    def branch(name, expansion):
        return Control("TreeItem", Control("TreeItem", name=f"In {name}"), name=name, expansion=expansion)

    root = read_controls(Control("Tree", branch("closed", 0), branch("open", 1)))

    assert (shows_text(root, "In closed"), shows_text(root, "In open")) == (False, True)


def test_a_date_picker_and_a_qt_field_that_is_called_a_text_have_their_values():
    root = read_controls(
        Control("Pane", name="Due", class_name="SysDateTimePick32", legacy="2020-01-02"),
        Control("Text", name="User", value="sato", readonly=False, framework="Qt"),
        Control("Text", name="Code", value="●●●", password=True, readonly=False, framework="Qt"),
    )

    assert printed(root) == ["Due: 2020-01-02", "User: sato", "Code: (password)"]


def winforms_grid(titles, *cells):
    """WinForms: a cell has the type of its column (DataGridViewLinkCell's accessible object), and text as a value."""
    row = (
        Control(kind, name=f"{title} Row 0", value=text, row=0, column=n, framework="WinForm")
        for n, (title, (kind, text)) in enumerate(zip(titles, cells, strict=True))
    )
    facts = {"rows": 1, "columns": len(titles), "class_name": "WindowsForms10.Window.8.app.0"}
    return Control("DataGrid", header(titles), Control("Custom", *row), name="DataGridView", **facts)


def test_a_winforms_link_cell_has_its_text_and_the_grid_no_default_name():
    grid = winforms_grid(["User", "Site"], ("DataItem", "sato"), ("Hyperlink", "Open invoice"))

    assert printed(read_controls(grid)) == ["| User | Site |", "| sato | Open invoice |"]
    assert read_controls(grid, max_rows=0).children[0].name == ""


@pytest.mark.parametrize("kind", ["Hyperlink", "Button", "Image", "Group", "ListItem"])
def test_no_control_in_a_secret_cell_keeps_the_secret_as_its_name(kind):
    def cell(row):
        return td("hunter2", row, 1, Control(kind, name="hunter2", value="https://example.org/?hunter2"))

    titles = web_row(0, TITLES[:2], "columnheader")
    root = read_controls(
        web_table(titles, tr(td("sato", 1, 0), cell(1)), tr(td("kim", 2, 0), cell(2)), columns=2),
        web_table(tr(td("Password", 0, 0), cell(0)), rows=1, columns=2),
        winforms_grid(["PIN"], (kind, "hunter2")),
    )

    assert "hunter2" not in stored(root) + repr(with_secrets_marked(root))
    assert printed(with_secrets_marked(root))[1:3] == ["| sato | (password) |", "| kim | (password) |"]


def test_buttons_that_act_on_a_password_keep_their_captions():
    def button(caption, row, column, *more):
        return td(caption, row, column, *more, Control("Button", name=caption))

    field = Control("Edit", name="Code", password=True)
    root = read_controls(
        web_table(web_row(0, TITLES[:2], "columnheader"), tr(td("sato", 1, 0), button("Show", 1, 1))),
        web_table(tr(button("Reset password", 0, 0), button("Suspend", 0, 1))),
        web_table(tr(td("Password", 0, 0), button("Sign in", 0, 1, field))),
    )

    kept = [node.name for node in with_secrets_marked(root).walk() if node.control_type == "Button"]
    assert kept == ["Show", "Reset password", "Suspend", "Sign in"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_list_view_with_no_grid_pattern_hides_its_password_column(order):
    texts = [ROWS[0][n] for n in order]
    item = Control("ListItem", *(Control("Text", name=text) for text in texts), name=texts[0])

    root = read_controls(Control("List", item, header([TITLES[n] for n in order])))

    assert "hunter2" not in stored(root) + repr(with_secrets_marked(root))
    assert shows_text(with_secrets_marked(root), "sato") == (order[0] == 0)
    assert printed(with_secrets_marked(root))[-1].startswith("[ Cut:")


def test_the_details_of_a_wpf_row_stand_under_no_title():
    def row(r, **facts):
        details = xaml(
            "Custom", "", xaml("Text", f"Note {r}"), class_name="DataGridDetailsPresenter", **facts
        )
        return xaml("DataItem", "", *(wpf_cell(text, r, c) for c, text in enumerate(ROWS[r])), details)

    root = read_controls(xaml("DataGrid", "", header(), row(0), row(1, offscreen=True), rows=2, columns=3))

    assert printed(with_secrets_marked(root)) == [
        "| User | Password | City |  |", "| sato | (password) | Osaka | Note 0 |", "| kim | (password) | Seoul |  |"
    ]  # fmt: skip


def test_the_heading_of_a_section_of_a_web_table_is_a_row():
    def section(name, row):
        heading = tr(td(name, row, 0, role="columnheader", span=2))
        return Control("Group", heading, web_row(row + 1, ("Any", "1")), role="rowgroup")

    titles = web_row(0, ("Name", "Qty"), "columnheader")
    table = web_table(titles, section("Fruit", 1), section("Greens", 3), rows=5, columns=2)

    assert printed(read_controls(table)) == [
        "| Name | Qty |", "| Fruit |  |", "| Any | 1 |", "| Greens |  |", "| Any | 1 |"
    ]  # fmt: skip


def test_qt_columns_are_read_as_they_are_arranged():
    """Qt 6.12 on Linux: a hidden column's title has no width, and a moved one keeps its place among the children."""
    table = qt(unseen=[1])
    for title, box in zip(
        table.children[1:], [(110, 0, 90, 18), (200, 0, 0, 18), (20, 0, 90, 18)], strict=False
    ):
        title.facts["box"] = box

    assert printed(read_controls(table)) == ["| City | User |", "| Osaka | sato |", "| Seoul | kim |"]
    assert read_controls(table, max_rows=0).children[0].summary.columns == 2
    assert printed(read_controls(qt(unseen=[2])))[-1] == "[ Cut: the first 2 of 3 columns. ]"


def test_the_name_that_winforms_takes_from_a_hidden_label_is_not_shown():
    """Control.ControlAccessibleObject.cs: `PreviousLabel` stops at a label whether or not it is visible."""

    def one(kind, name, *inside):
        return Control(
            kind, *inside, name=name, box=(0, 0, 90, 20), class_name="WindowsForms10.Window.8.app.0"
        )

    borrowers = (one(kind, "Saved") for kind in ("Edit", "Pane", "ToolBar", "List", "DataGrid"))
    root = read_controls(*borrowers, one("Tab", "Saved", one("Pane", "Front", one("Group", "Address"))))

    assert [shows_text(root, text) for text in ("Saved", "Front", "Address")] == [False, True, True]
    assert [shown.text for shown in shown_in_tree(root)] == ["Front", "Address"]
