"""Native windows of three toolkits, through the installed command. It runs at scale 1 and at scale 2."""

import os
import re

import numpy as np
import pytest

import uicaliper
from tests.wayland.apps import TOOLKITS, read_on_x11
from tests.wayland.user import answering
from uicaliper import Rect
from uicaliper.desktop.tree.reading import read_tree
from uicaliper.model.ports import Budget

pytestmark = pytest.mark.parametrize("toolkit", TOOLKITS)
SCALE = int(os.environ.get("SCALE", "1"))
_REF = re.compile(r"(?<=\[e)\d+")  # the numbers run on from one window to the next


def succeed(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_read_gives_the_text_that_it_gives_on_x11_and_asks_nothing(toolkit, open_orders, shell, tmp_path):
    app = open_orders(toolkit)
    shell.activate(app.title)

    text = succeed(app.run("read", "--refs"))

    assert "Total 42" in text
    assert _REF.sub("", text) == _REF.sub("", read_on_x11(toolkit, tmp_path))


def test_the_tree_lies_on_the_picture(toolkit, open_shared):
    app = open_shared(toolkit)

    frame = uicaliper.capture(app.window)

    rows, columns = np.nonzero((frame.rgb == (255, 0, 0)).all(axis=2))
    red = Rect(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1).moved(
        frame.rect.x, frame.rect.y
    )
    save = next(node for node in read_tree(app.window, Budget()).walk() if node.name == "Save")
    assert save.rect == red
    assert red.w == 120 * SCALE
    assert frame.rect == uicaliper.find_window(hwnd=app.window.handle).rect


def test_compare_passes_the_same_window_and_names_a_moved_button(toolkit, open_shared):
    app = open_shared(toolkit)
    succeed(app.run("snapshot", "orders"))
    succeed(app.run("compare", "orders"))
    app.close()

    done = open_shared(toolkit, shift=12).run("compare", "orders")

    assert done.returncode == 4, done.stderr
    assert f'Button "Save" moved +{12 * SCALE} px' in done.stdout


def test_act_fills_a_field_and_clicks(toolkit, open_shared):
    app = open_shared(toolkit)

    succeed(app.run("act", "fill", "--name", "Customer", "--text", "first"))
    succeed(app.run("act", "fill", "--name", "Customer", "--text", "Äb, Müller & 山田 @1"))
    reply = succeed(app.run("act", "click", "--name", "Save"))

    assert app.heard[-2:] == ["name=Äb, Müller & 山田 @1", "saved"]
    assert "Total 43" in reply


def test_an_app_chooses_from_a_list_and_answers_a_dialog(toolkit, open_orders, shell):
    form = open_orders(toolkit)
    shell.activate(form.title)
    with answering(form.title):
        app = uicaliper.App(form.window)
    with app:
        app.select("Kobe", "Sendai")
        app.click("Delete")
        app.click("Remove")
        form.wait_for("removed")

    assert form.heard == ["city=Sendai", "removed"]


@pytest.mark.parametrize(
    "opener",
    [("--name", "More"), ("--x", 330 * SCALE, "--y", 255 * SCALE), ("--name", "Delete")],
    ids=["menu", "list", "dialog"],
)
def test_a_menu_or_dialog_that_the_picture_lacks_gives_no_verdict(toolkit, opener, open_shared):
    app = open_shared(toolkit)
    succeed(app.run("snapshot", "orders"))
    succeed(app.run("act", "click", *opener))

    for command, name in (("compare", "orders"), ("snapshot", "open")):
        done = app.run(command, name)
        assert (done.returncode, "A menu or a dialog is open" in done.stderr) == (3, True), done.stdout


def test_with_another_window_on_top_nothing_is_typed_or_clicked(toolkit, open_shared, open_orders, shell):
    app = open_shared(toolkit)
    cover = open_orders("gtk3", title="Cover")
    place = shell.rect(app.title)
    shell.on_window("Cover", f"w.move_frame(true, {place.x}, {place.y})")
    shell.activate("Cover")

    for action in (("click", "--name", "Save"), ("type", "--text", "ab")):
        done = app.run("act", *action)
        assert done.returncode == 3
        assert "'Orders' is not the active window" in done.stderr

    assert app.heard + cover.heard == []
