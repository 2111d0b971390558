"""The assertions on a live window: each can pass, and each can fail."""

import re
import sys

import numpy as np
import pytest
from PIL import Image

import uicaliper
from tests.support.commands import ROOT
from uicaliper import cell


def test_each_assertion_says_what_is_there_instead(form, tmp_path, monkeypatch):
    monkeypatch.setenv("UICALIPER_SECRET_NAME", "zq7\\xjv9kw")
    with uicaliper.App(uicaliper.find_window(hwnd=form.hwnd), timeout_s=0.2, pictures=tmp_path) as app:
        app.type("hunter", into="Password")  # so that the focus has to move
        app.type(f"{uicaliper.secret('NAME')}\t", into="Customer name")
        first = app.find(cell(1, 1)).name
        checks = [
            (app.assert_text, ("total", re.compile("1,000$")), ("total", "1,000"), "'Total credit: 1,000'"),
            (app.assert_text, (cell(1, 1), first), ("Customer name", ""), "'***'"),
            (app.assert_checked, ("Send newsletter", False), ("Send newsletter",), "not checked"),
            (app.assert_enabled, ("Save",), ("Save", False), "enabled"),
            (app.assert_row_count, ("Customers", 3), ("Customers", 4), "3 rows"),
            (app.assert_shows, ("Total credit: 1,000",), ("Total credit: 1",), "'Total credit: 1,000'"),
            (app.assert_row, (first,), (first, "Atlantis"), repr(first)),
            (app.assert_gone, ("Confirm",), ("Save",), "there"),
            (app.assert_title, ("Customers",), ("Orders",), "'Customers'"),
        ]
        for check, right, wrong, actual in checks:
            check(*right)
            with pytest.raises(
                AssertionError, match=f"Expected: .*\n  Actual: {re.escape(actual)}"
            ) as failure:
                check(*wrong)
            assert "zq7" not in str(failure.value)
        with pytest.raises(AssertionError, match=r"Nearest controls: .*\nPicture: .*failure-10\.png"):
            app.assert_checked("Send newsletter")
        field, corner = app.find("Customer name").rect, app.window.rect

    inside = np.asarray(Image.open(tmp_path / "failure.png"))[
        field.inset(3).moved(-corner.x, -corner.y).slices
    ]
    assert np.ptp(inside) == 0


def test_a_kept_screen_passes_until_the_window_changes_and_a_crash_is_no_closing(desktop, tmp_path):
    picture = tmp_path / "form.png"
    with uicaliper.launch([sys.executable, str(ROOT / "examples/customer_form.py")]) as launched:
        with uicaliper.App(launched, update=True) as app:
            app.assert_screen(picture)
        assert app.updated == [picture]
        with uicaliper.App(launched, timeout_s=1, pictures=tmp_path) as app:
            app.assert_screen(picture)
            app.type("Acme")
            with pytest.raises(AssertionError, match=r"(?s)Customer name.*Acme.*--uicaliper-update"):
                app.assert_screen(picture)
            launched.process.kill()
            with pytest.raises(AssertionError, match="was ended by SIGKILL"):
                app.assert_closed()
