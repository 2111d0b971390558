"""The contract of the Windows port."""

import pytest

import uicaliper
from tests.backends.recording import window_of
from tests.support.commands import having, parse_lines, run
from tests.support.waiting import wait_until
from uicaliper.desktop.environment import read_environment


def test_a_window_is_listed_with_its_title_process_and_frame(desk):
    form = desk.open_form("--title", "顧客 – Customers")

    window = uicaliper.find_window(title="顧客")

    assert (window.handle, window.title, window.pid) == (form.hwnd, "顧客 – Customers", form.process.pid)
    assert window.process
    assert not window.process.endswith(".exe")
    assert window.rect.contains(*form.point("save"))
    assert (window.owner, window.minimised) == (None, False)


def test_windows_are_listed_front_to_back(desk):
    first, second = desk.open_swatch(), desk.open_swatch()

    def order():
        return [window.handle for window in uicaliper.list_windows() if window.title == "Swatch"]

    wait_until(lambda: order() == [second.hwnd, first.hwnd], "the newer window to be in front")
    desk.activate(first.hwnd)
    wait_until(lambda: order() == [first.hwnd, second.hwnd], "the activated window to be in front")


def test_a_dialog_names_its_owner_and_never_stands_in_for_it(desk):
    form = desk.open_form()
    form.click("save")
    form.wait_for(active="confirm")

    assert uicaliper.find_window(title="Confirm").owner == form.hwnd
    assert uicaliper.find_window(pid=form.process.pid).handle == form.hwnd


def test_a_minimised_window_is_listed_as_such(desk):
    swatch = desk.open_swatch()
    desk.minimise(swatch.hwnd)

    wait_until(lambda: uicaliper.find_window(title="Swatch").minimised, "it to be listed as minimised")


def test_a_closed_window_is_not_found(desk):
    swatch = desk.open_swatch()
    swatch.close()
    wait_until(lambda: swatch.hwnd not in [window.handle for window in uicaliper.list_windows()], "it to go")

    with pytest.raises(uicaliper.WindowNotFound, match="inspect list"):
        window_of(swatch)


def test_inspect_list_prints_a_handle_that_names_the_window(desk, tmp_path):
    swatch = desk.open_swatch()

    [line] = having(parse_lines(run("wfth-inspect", "list").stdout), title="Swatch")

    assert line["hwnd"] == f"0x{swatch.hwnd:08X}"
    assert line["pid"] == swatch.process.pid
    assert run("wfth-capture", "--hwnd", line["hwnd"], "--once", cwd=tmp_path).returncode == 0


def test_of_several_matches_the_front_one_is_used_and_the_others_are_named(desk, tmp_path):
    behind = desk.open_swatch(box=(100, 100, 200, 100))
    desk.open_swatch(box=(600, 100, 400, 100))

    done = run("wfth-capture", "--title", "swatch", "--once", cwd=tmp_path)

    assert parse_lines(done.stdout)[0]["rect"]["w"] >= 400
    assert done.stderr.startswith("Warning: ")
    assert f"0x{behind.hwnd:08X}" in done.stderr


def test_two_runs_of_an_app_have_one_environment(desk):
    one, other = (read_environment(window_of(desk.open_swatch())) for _ in range(2))

    assert one == other
    assert {"scale", "window manager", "default font", "font smoothing"} <= one.keys()
