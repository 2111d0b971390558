"""Reading real apps: native controls, a huge grid, a frozen app, and one with nothing to read."""

import gc
import threading
from contextlib import closing

import comtypes
import pytest

import uicaliper
from tests.backends.recording import window_of
from tests.support.waiting import DEADLINE_S, wait_until
from tests.support.windows.system import UNDER_WINE
from uicaliper.backends.msaa.reader import MsaaReader
from uicaliper.backends.win32.tree import Win32Tree
from uicaliper.backends.win32.windows import is_shown
from uicaliper.desktop.connect import open_tree
from uicaliper.desktop.markdown.read import read_text
from uicaliper.desktop.tree.reading import read_tree
from uicaliper.desktop.wait_for_text import wait_for_text
from uicaliper.model.errors import BadInput, NoTree
from uicaliper.model.ports import Budget, NotAnswering


def test_native_controls_are_read_and_their_passwords_are_not(desk, backend):
    window = window_of(desk.open_app("login.py"))

    text = read_text(window, include_buttons=True, backend=backend)
    root = read_tree(window, backend=backend)

    for line in (
        "User: aoba", "Password: (password)", "PIN: (password)", "Server: sales (read-only)", "- [x] Remember",
        "[ Button: Sign in ] (disabled)",
    ):  # fmt: skip
        assert line in text.split("\n")
    assert "secret" not in text + repr(root)
    assert "Hidden hint" not in text
    assert "readonly" in next(node for node in root.walk() if node.automation_id == "104").states


def test_a_window_says_how_tall_its_title_bar_is(desk, backend):
    """A title that repeats a password is covered by it, whatever the scale."""
    form = desk.open_form()
    root = read_tree(window_of(form), backend=backend)
    menu_bar = next(node for node in root.walk() if node.control_type == "MenuBar")

    assert root.title_bar_px == menu_bar.rect.y - root.rect.y > 0


def test_common_controls_through_msaa(desk):
    window = window_of(desk.open_app("common_controls.py"))

    text = read_text(window, backend="msaa")
    with uicaliper.App(window) as app:
        app.fill("Town", "Ise")

    assert text.split("\n\n")[1:4] == [
        "Town: Nara", "Due: New Year", "[ Cut: some of what this List holds is left out. ]"
    ]  # fmt: skip
    assert "Town: Ise" in read_text(window)


def test_a_huge_grid_gives_its_visible_rows_and_a_count(desk):
    form = desk.open_form("--rows", 10_000)
    window, budget = window_of(form), Budget(max_rows=12, timeout_s=30)

    def rows():
        [grid] = [node for node in read_tree(window, budget, backend="msaa").walk() if node.summary]
        assert (grid.summary.rows, grid.summary.columns) == (10_000, 3)
        return [(row.row, row.children[0].value) for row in grid.children[1:]]

    assert rows()[:1] == [(0, "Aoba Trading")]
    desk.click(*form.point("customers"))
    desk.press("Ctrl+End")
    wait_until(lambda: rows()[-1] == (9999, "Customer 9999"), "the last rows")


def test_a_frozen_app_leaves_no_thread_behind(desk, backend):
    app = desk.open_app("login.py")
    window, threads = window_of(app), threading.active_count()
    print(3600, file=app.process.stdin, flush=True)

    def is_frozen():
        try:
            read_tree(window, Budget(timeout_s=0.1), backend=backend)
        except NotAnswering as error:
            return "frozen" in str(error)

    wait_until(is_frozen, "the app to freeze")
    assert all(is_frozen() for _ in range(10))
    assert threading.active_count() <= threads + 1  # the read that the freeze may have caught under way
    assert uicaliper.capture(window).rect == window.rect


def test_an_apps_objects_are_released_only_on_the_readers_thread(desk, form, backend, monkeypatch):
    """A release is a call to the app. Left to the garbage collector, it could block the input hook."""
    threads, release = set(), comtypes.IUnknown.Release
    gc.collect()

    def note(pointer):
        threads.add(threading.current_thread().name)
        return release(pointer)

    monkeypatch.setattr(comtypes.IUnknown, "Release", note)
    with closing(open_tree(window_of(form), backend)) as tree:
        tree.read(Budget(max_rows=10))
        for control in ("customers", "name"):
            form.click(control)
            form.wait_for(focus=control)
            tree.follow_focus(DEADLINE_S)
    gc.collect()

    assert threads == {"uicaliper-tree"}


def test_a_window_without_controls_gets_a_diagnosis(desk, backend):
    with pytest.raises(NoTree, match="publishes no controls"):
        read_tree(window_of(desk.open_swatch()), backend=backend)


def test_text_that_a_window_draws_itself_is_read_from_pixels(desk):
    app = desk.open_app("painted.py", "Balance: 1,500")
    window = window_of(app)

    assert read_text(window).startswith("# Painted\n\nBalance: 1,500\n\n[ This text was read from pixels.")
    app.order("Transfer complete")
    assert wait_for_text(window, "Transfer complete") == "pixels"


def test_a_back_end_that_cannot_work_here_is_refused(desk):
    window = window_of(desk.open_app("login.py"))

    with pytest.raises(BadInput, match="only on Linux"):
        read_text(window, backend="atspi")
    if UNDER_WINE:
        with pytest.raises(NoTree, match=r"UI Automation.*--backend"):
            read_text(window, backend="swa")


def test_a_dialog_that_closes_while_it_is_read_is_left_out(desk):
    form = desk.open_form()
    form.click("save")
    form.wait_for(active="confirm")
    closed = []

    class ClosingReader(MsaaReader):
        def read(self, handle, budget, skip):
            node = super().read(handle, budget, skip)
            if node.name == "Confirm":
                form.click("cancel")
                wait_until(lambda: not is_shown(handle), "the dialog to close")
                closed.append(handle)
            return node

    with closing(Win32Tree(window_of(form), [ClosingReader])) as tree:
        names = {node.name for node in tree.read(Budget(timeout_s=DEADLINE_S)).walk()}

    assert len(closed) == 1
    assert "Customer name" in names
    assert not {"Confirm", "OK", "Cancel"} & names
