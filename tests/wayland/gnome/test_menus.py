"""The entry that is named is the one that is chosen, wherever the compositor has put its menu."""

import pytest

import uicaliper
from tests.wayland.apps import TOOLKITS


@pytest.fixture
def open_menus(open_shared, shell):
    """In the screen's corner, where no menu has room at the place that its app asks for."""

    def start(toolkit):
        form = open_shared(toolkit, script="three_menus.py")
        size, screen = shell.rect(form.title), shell.run("[global.stage.width, global.stage.height]")
        shell.on_window(form.title, f"w.move_frame(true, {screen[0] - size.w}, {screen[1] - size.h})")
        return form

    return start


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_a_menu_bar_a_context_menu_and_a_drop_down_give_what_was_named(toolkit, open_menus):
    form = open_menus(toolkit)

    with uicaliper.App(form.window) as app:
        app.menu("File", "Archive")
        app.menu("File", "Export", "Table")
        app.click("Order", button="Right")
        app.menu("Export", "Picture")
        app.click("Order", button="Right")
        app.click("Print")
        app.select("Desk 1", "Desk 6")

    assert form.heard == ["Archive", "Table", "Picture", "Print", "Desk 6"]


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_a_context_menu_gives_no_verdict(toolkit, open_menus):
    form = open_menus(toolkit)
    assert form.run("act", "right_click", "--name", "Order").returncode == 0

    done = form.run("snapshot", "open")

    assert (done.returncode, "A menu or a dialog is open" in done.stderr) == (3, True), done.stdout


def complaints(form):
    return form.errors.read_text().count("Could not find accessible")


def test_qt_is_not_made_to_complain_while_no_menu_is_open(open_menus):
    form = open_menus("qt")

    for command in (
        ("snapshot", "closed"),
        ("act", "click", "--name", "File"),
        ("act", "click", "--name", "Print"),
    ):
        assert form.run(*command).returncode == 0

    assert (form.heard, complaints(form)) == (["Print"], 0)


@pytest.mark.parametrize(
    "opener", [("right_click", "--name", "Order"), ("type", "--name", "PIN", "--text", "\n")]
)
def test_the_search_in_qt_ends_at_the_pop_up_that_is_open(opener, open_menus):
    form = open_menus("qt")
    assert form.run("act", *opener).returncode == 0

    form.run("capture", "--once")

    assert complaints(form) < 16


def test_qt_s_context_menu_is_found_after_many_objects_have_come_and_gone(open_menus):
    form = open_menus("qt")
    for action in ("double_click", "right_click"):
        assert form.run("act", action, "--name", "Order").returncode == 0

    done = form.run("snapshot", "open")

    assert (done.returncode, "A menu or a dialog is open" in done.stderr) == (3, True), done.stdout
    assert (form.run("act", "click", "--name", "Print").returncode, form.heard) == (0, ["Print"])


def test_a_popover_that_is_no_menu_gives_no_verdict_and_takes_a_click(open_menus):
    form = open_menus("gtk4")
    assert form.run("act", "click", "--name", "PIN").returncode == 0
    assert form.run("act", "press", "--key", "Enter").returncode == 0

    assert form.run("snapshot", "open").returncode == 3
    assert (form.run("act", "click", "--name", "Undo").returncode, form.heard) == (0, ["Undo"])


def test_no_click_goes_where_a_misplaced_menu_may_be(open_menus):
    form = open_menus("gtk3")
    assert form.run("act", "click", "--name", "File").returncode == 0

    done = form.run("act", "click", "--x", 280, "--y", 120)

    assert (done.returncode, "A menu is open" in done.stderr, form.heard) == (3, True, [])


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_a_password_with_letters_that_the_layout_lacks_is_filled_in_and_never_shown(
    toolkit, open_menus, monkeypatch
):
    form = open_menus(toolkit)
    monkeypatch.setenv("UICALIPER_SECRET_PIN", "hü山nter2")

    done = form.run("act", "fill", "--name", "PIN", "--secret", "PIN")

    assert (done.returncode, form.heard[-1]) == (0, "hü山nter2"), done.stderr
    assert "nter2" not in done.stdout + done.stderr + form.run("read").stdout
