"""What a native window's app is asked over AT-SPI. An app on X11 gives the same answers."""

from contextlib import closing

import pytest

import uicaliper
from tests.support.launching import frozen
from tests.support.waiting import wait_until
from uicaliper.backends.atspi import native_windows
from uicaliper.backends.atspi.native_app import NativeApp
from uicaliper.backends.atspi.native_windows import AtspiWindows
from uicaliper.backends.mixed_windows import MixedWindows
from uicaliper.backends.native import Above
from uicaliper.backends.x11.windows import X11Windows
from uicaliper.desktop import connect
from uicaliper.model.ports import Budget


def native_window(form):
    with closing(AtspiWindows.of_process(tuple, form.process.pid)) as windows:
        return wait_until(windows.list, "the window")[0]


def test_the_app_tells_of_its_menus_and_dialog_and_takes_any_character(form):
    with closing(NativeApp(native_window(form), tuple)) as app:
        app.check_focus()
        assert all(map(app.insert, "Ä山😀"))
        form.wait_for(name="Ä山😀")
        assert app.above() == Above()

        form.click("file")
        wait_until(lambda: app.above().menus, "the menu")
        form.click("saveItem")
        form.wait_for(active="confirm")
        [dialog] = app.above().dialogs
        assert dialog.x > app.describe().window.rect.right
        app.check_focus()


def test_a_tree_tells_how_tall_the_window_s_title_bar_is(form):
    window = uicaliper.find_window(hwnd=form.hwnd)
    with closing(connect.open_tree(window)) as tree, closing(X11Windows()) as windows:
        assert tree.read(Budget()).title_bar_px == windows.client_area(window).y - window.rect.y > 0


def test_a_window_that_is_not_active_takes_no_input_and_is_not_recorded(desk):
    window = native_window(desk.open_form())
    desk.open_swatch()

    with closing(NativeApp(window, tuple)) as app:

        def is_refused():
            try:
                app.check_focus()
            except uicaliper.InputRefused as error:
                return "not the active window" in str(error)

        wait_until(is_refused, "the app to lose the focus")
    with pytest.raises(uicaliper.Unavailable, match=r"uicaliper session --launch .*customer_form\.py"):
        connect.check_can_record(window)


def test_an_x11_window_is_listed_once_and_a_frozen_app_keeps_its_window(form, monkeypatch):
    window, x11 = native_window(form), X11Windows()
    with closing(MixedWindows(AtspiWindows(tuple, lambda pids: set(pids) - x11.pids()), x11)) as both:
        assert [one.handle for one in both.list() if one.pid == window.pid] == [form.hwnd]

    monkeypatch.setattr(native_windows, "_ANSWER_S", 0.5)
    with frozen(window.pid), closing(NativeApp(window, tuple)) as app:
        assert app.describe().window == window
        with pytest.raises(uicaliper.InputRefused, match="frozen or busy"):
            app.check_focus()
