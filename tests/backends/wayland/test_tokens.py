import signal
import stat

import pytest

from uicaliper import Rect, Unavailable, Window
from uicaliper.backends.wayland.tokens import Tokens
from uicaliper.cli.signals import stop_requests


@pytest.fixture(autouse=True)
def _state(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


def tokens(handle, title, process="orders"):
    return Tokens(Window(handle=handle, title=title, process=process, pid=1, rect=Rect(0, 0, 1, 1)))


def keep(own, token, old=None):
    with own.locked():
        own.replace(old, token)


def test_a_window_gets_its_own_token_then_its_namesake_s_then_the_app_s_latest():
    for handle, title in ((1, "Orders"), (2, "Invoices"), (3, "Stock")):
        keep(tokens(handle, title), f"of {title}")

    assert tokens(1, "Invoices").best().token == "of Orders"
    assert tokens(9, "Invoices").best().token == "of Invoices"
    assert tokens(9, "New").best().token == "of Stock"
    assert tokens(1, "Orders", "mail").best() is None


def test_a_token_may_not_find_its_window_under_another_title():
    keep(tokens(1, "Orders"), "of Orders")

    assert [tokens(*window).has_own() for window in ((1, "Orders"), (1, "Invoices"), (2, "Orders"))] == [
        True,
        False,
        False,
    ]


def test_only_the_owner_can_read_them_and_no_title_is_kept(tmp_path):
    keep(tokens(1, "Salaries"), "secret")

    [file] = (tmp_path / "uicaliper" / "portal").iterdir()
    assert (stat.S_IMODE(file.stat().st_mode), stat.S_IMODE(file.parent.stat().st_mode)) == (0o600, 0o700)
    assert "Salaries" not in file.read_text()


def test_a_spent_or_damaged_token_is_gone(tmp_path):
    keep(own := tokens(1, "Orders"), "first")
    keep(tokens(2, "Orders"), None, old="first")
    assert own.best() is None

    next((tmp_path / "uicaliper" / "portal").iterdir()).write_text('[{"tok')
    assert own.best() is None


def test_ctrl_c_ends_the_wait_for_another_command_s_dialog():
    with tokens(1, "Orders").locked(), stop_requests():
        signal.raise_signal(signal.SIGINT)

        with pytest.raises(Unavailable, match="Interrupted"):
            keep(tokens(2, "Invoices"), "of Invoices")
