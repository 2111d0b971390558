"""Native menus and combo lists belong to their window, for the injector and for the recorder."""

from contextlib import closing

from tests.backends.recording import actions, recording, window_of
from tests.support.commands import having
from tests.support.waiting import wait_until
from uicaliper.desktop.connect import open_injector
from uicaliper.model.keys import KEY_CODES


def test_a_combo_list_and_a_menu_take_keys_and_clicks(desk, spawn):
    from tests.support.windows.desk import PlainApp

    app = PlainApp(spawn, "pop_ups.py")
    desk.activate(app.hwnd)
    with recording(app, keep_text=True) as lines, closing(open_injector(window_of(app))) as injector:
        injector.click(250, 135, "Left", 1, ())
        row = wait_until(lambda: injector.pop_up_at(250, 160), "the list")
        injector.press(KEY_CODES["Down"], ())
        injector.click(row.x + 10, row.y + 5, "Left", 1, ())
        wait_until(lambda: window_of(app).title == "list", "the choice")
        injector.click(150, 300, "Right", 1, ())
        wait_until(lambda: injector.pop_up_at(215, 260), "the menu")
        injector.press(KEY_CODES["Down"], ())
        injector.click(215, 260, "Left", 1, ())
        wait_until(lambda: window_of(app).title == "list menu", "the command")

    assert actions(lines)[::2] == ["LeftDown", "LeftDown", "RightDown", "LeftDown"]
    assert [line["key"] for line in having(lines, action="down")] == ["Down", "Down"]
