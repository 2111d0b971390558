"""Password boxes that do not say that they are: real WinForms ones, and their shapes in UI Automation."""

# ruff: noqa: F401, F811 (fixtures are imported)
import sys
from contextlib import closing

import pytest

import uicaliper
from tests.backends.recording import window_of
from tests.support.commands import ROOT
from tests.support.waiting import DEADLINE_S, wait_until
from tests.support.windows.controls import E_NOTIMPL, Control
from tests.windows.stand_in import app, lines, serve
from uicaliper.backends.msaa import messages
from uicaliper.desktop.markdown.read import read_text
from uicaliper.desktop.tree.controls import shows_text
from uicaliper.desktop.tree.reading import open_tree, read_tree
from uicaliper.desktop.tree.secrets import holds_secret, without_typed_text
from uicaliper.model.ports import Budget

WHOLE = Budget(max_rows=100, timeout_s=120)


def focus_on(boxes, name):
    """Returns the handle of that box."""
    boxes.order(name)
    return int(window_of(boxes).title.split()[-1])


def test_no_winforms_box_gives_its_password_to_a_tree_or_the_focus(password_boxes, backend):
    with closing(open_tree(window_of(password_boxes), backend)) as tree:
        password_boxes.order("plain")
        assert tree.follow_focus(DEADLINE_S)[-1].node.value == "plain"
        for box in ("late", "tool", "rich", "combo", "property", "grid"):
            password_boxes.order(box)

            holders, root = tree.follow_focus(DEADLINE_S), tree.read(WHOLE)

            assert holders[-1].node.is_password, box
            assert "hunter2" not in repr((holders[-1], root)), box
    assert "aoba" in repr(root)


def test_the_focus_is_unknown_where_the_app_may_draw_a_field(password_boxes, backend):
    with closing(open_tree(window_of(password_boxes), backend)) as tree:
        for place in ("drawn", "picture", "nothing"):
            password_boxes.order("plain")
            assert tree.follow_focus(DEADLINE_S)[-1].node.control_type == "Edit"
            password_boxes.order(place)

            assert tree.follow_focus(DEADLINE_S)[-1].node is None, place


def test_tk_has_its_name_recorded_and_its_password_masked(desk, spawn):
    pytest.importorskip("tkinter")
    spawn(sys.executable, ROOT / "tests/support/apps/tk_login.py")

    def titled(title):
        return wait_until(lambda: [w for w in uicaliper.list_windows() if w.title == title], title)[0]

    window, events = titled("Login"), []
    desk.activate(window.handle)
    with uicaliper.record(window, events.append, only="keyboard"):
        desk.type("Aoba Ltd", gap_ms=80)
        desk.press("Tab")
        desk.type("Zq7#vw", gap_ms=80)
        desk.press("Enter")
        titled("Welcome Aoba Ltd 6")

    presses = [event for event in events if event.action == "down"]
    assert "".join("*" if key.masked else key.char or "" for key in presses) == "Aoba Ltd******"


def test_ui_automation_asks_the_window_of_a_box_that_denies_being_a_password(password_boxes, serve, app):
    """As WinForms 6 answers: IsPassword is false, the value is empty and the text pattern has the text."""
    for name, kind in (("tool", "Edit"), ("property", "Edit"), ("grid", "Edit"), ("rich", "Document")):
        handle = focus_on(password_boxes, name)
        app.focus = Control(kind, name="hunter2", value="", text="hunter2", handle=handle, secret=True)
        window = serve(app.focus, Control("Button", name="OK"))
        with closing(open_tree(window, "uia")) as tree:
            holders, root = tree.follow_focus(DEADLINE_S), tree.read(WHOLE)

        assert (holders[-1].node.is_password, root.children[0].is_password) == (True, True), name
        assert "hunter2" not in repr((holders, root)), name


def test_a_cell_is_not_asked_for_what_its_password_editor_holds(password_boxes, serve):
    editor = Control("Edit", value="", text="hunter2", handle=focus_on(password_boxes, "grid"), secret=True)
    cell = Control("DataItem", editor, name="Code Row 0", value="hunter2", row=0, secret=True)

    window = serve(Control("DataGrid", Control("Custom", cell), rows=1, columns=1))

    assert lines(window)[-1] == "| Password: (password) |"


def test_msaa_gives_the_titles_of_rows_and_no_hidden_text(password_boxes):
    root = read_tree(window_of(password_boxes), WHOLE, backend="msaa")

    stored = without_typed_text(root, everywhere=False)
    shown = [
        text for text in ("Town", "Nara", "row-secret", "Hidden", "Scrolled") if shows_text(stored, text)
    ]
    assert shown == ["Town", "Nara", "Scrolled"]


def test_a_list_view_whose_first_column_is_of_passwords(password_boxes):
    text = read_text(window_of(password_boxes), backend="msaa")

    assert ("hunter" in text, text.count("- (password)"), "- lee" in text) == (False, 2, True)


def test_a_cell_is_asked_for_the_title_that_its_grid_hides(serve):
    texts = {"User": "aoba", "Password": "hunter2"}
    cells = (Control("DataItem", name=texts[t], title=t, row=0, column=c) for c, t in enumerate(texts))

    assert lines(serve(Control("Table", *cells, rows=1, columns=2)))[-1] == "| aoba | (password) |"


def test_the_text_box_that_shows_a_password_of_wpf_is_known_when_it_has_the_focus(serve, app):
    def box(**facts):
        return Control("Edit", box=(100, 10, 100, 23), readonly=False, framework="WPF", **facts)

    label = Control("Text", name="Code", box=(10, 13, 80, 18))
    app.focus = box(value="", password=True)
    with closing(open_tree(serve(label, app.focus), "uia")) as tree:
        tree.follow_focus(DEADLINE_S)
        app.focus = box(value="hunter2")
        serve(label, app.focus)

        assert holds_secret(tree.follow_focus(DEADLINE_S)[-1].node)


def test_a_box_that_turns_secret_while_it_is_read_gives_nothing(password_boxes, serve, app, monkeypatch):
    handle, text_of = focus_on(password_boxes, "plain"), messages.text_of

    def turn_secret_first(asked, max_chars):
        if asked == handle:
            password_boxes.order("late")
        return text_of(asked, max_chars)

    monkeypatch.setattr(messages, "text_of", turn_secret_first)
    root = read_tree(window_of(password_boxes), WHOLE, backend="msaa")
    assert "hunter2" not in repr(root)

    answers = iter(["plain", "password"])
    monkeypatch.setattr(messages, "text_box_kind", lambda _: next(answers))
    assert lines(serve(Control("Edit", value="hunter2", handle=handle))) == ["Password: (password)"]


def test_doubt_hides_a_box_unless_its_window_says_that_it_is_plain(password_boxes, serve):
    mute = {"unsupported": ["password"], "readonly": False}
    window = serve(
        Control("Edit", name="Code", value="hunter2", secret=True, **mute),
        Control("Edit", name="City", value="Kobe", handle=focus_on(password_boxes, "plain"), **mute),
        Control("Edit", name="Withheld", value="", text="hunter2", readonly=False),
        Control("ComboBox", Control("Edit", password=True), name="Key", value="hunter2", secret=True),
        Control("Pane", name="hunter2", handle=focus_on(password_boxes, "drawn")),
        Control("Document", value="A letter", **mute),
    )

    assert lines(window) == [
        "Code: (password)", "City: Kobe", "Withheld: (empty)", "Key: (password)", "A letter"
    ]  # fmt: skip
    assert "hunter2" not in repr(read_tree(window, WHOLE, backend="uia"))


def test_the_focus_is_unknown_on_a_control_that_may_take_a_password(serve, app):
    button = Control("Button", name="Go", runtime_id=(1,))
    unknown = (
        Control("Edit", value="x", readonly=False, unsupported=["password"]),
        Control("Edit", value="x", readonly=False, class_name="xterm-helper-textarea"),
        Control("Document", value="https://example.org/", readonly=True, framework="Chrome"),
        Control("Image"),
        Control("DataGrid"),
        Control("Custom", runtime_id=(1,)),
        Control("Edit", runtime_id=(1,), fails=E_NOTIMPL),
    )
    with closing(open_tree(serve(button), "uia")) as tree:
        for control in unknown:
            app.focus = button
            known = tree.follow_focus(DEADLINE_S)[-1]
            app.focus = control

            now = tree.follow_focus(DEADLINE_S)[-1]

            assert (known.node.name, now.node) == ("Go", None), control.facts
            assert now.key != known.key
        app.focus = Control("Text", class_name="TermControl", text="$ ")
        assert tree.follow_focus(DEADLINE_S)[-1].is_terminal
