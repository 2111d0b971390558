"""The lock by which pytest's workers take turns on a shared desktop."""

import os
import sys

import pytest

from uicaliper.pytest_plugin.desktops import try_lock


@pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="no live windows")
def test_only_one_holds_the_keyboard_at_a_time(monkeypatch):
    monkeypatch.setenv("DISPLAY", f"of test {os.getpid()}")
    release = try_lock()
    assert try_lock() is None

    release()

    try_lock()()
