"""Clocks and the text mode, from a recording to its replay."""

import sys
from pathlib import Path

import pytest

import uicaliper
from tests.replay.sessions import record
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.replay.clocks.rule import CLOCK_NOTE


def test_a_time_and_another_look_pass_and_a_wrong_total_fails(desk, spawn, start, tmp_path):
    pytest.importorskip("tkinter")
    opened = []

    def open_app(*words):
        for process in opened:
            process.terminate()
            process.wait(DEADLINE_S)

        def tills():
            return [window for window in uicaliper.list_windows() if window.title == "Till"]

        wait_until(lambda: not tills(), "the last one to close")
        opened.append(spawn(sys.executable, Path(__file__).with_name("tk_till.py"), *words))
        [window] = wait_until(tills, "the app")
        desk.activate(window.handle)
        return window

    window, folder = open_app(), tmp_path / "till"
    record(
        start,
        folder,
        ("--hwnd", hex(window.handle)),
        [lambda: desk.click(window.rect.x + 35, window.rect.y + 52)],
    )

    [step] = uicaliper.replay(folder, open_app("restyled"), mode="text").steps
    assert step.comparison.passed
    assert step.comparison.notes[0].startswith(CLOCK_NOTE)

    [step] = uicaliper.replay(folder, open_app("restyled", "wrong"), mode="text").steps
    [finding] = step.comparison.findings
    assert (finding.before_text[:5], finding.after_text[:5]) == ("1,830", "1,880")
