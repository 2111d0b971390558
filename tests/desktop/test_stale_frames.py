"""A back end that cannot tell whether its picture is the present one, as on Wayland."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

import uicaliper
from uicaliper import Rect, Window
from uicaliper.desktop import connect
from uicaliper.desktop.capture import capture_unasked
from uicaliper.desktop.monitor import open_monitor
from uicaliper.desktop.wait import wait_until_stable
from uicaliper.model.frame import Frame

WINDOW = Window(handle=1, title="Orders", process="orders", pid=1, rect=Rect(0, 0, 40, 30))


@pytest.fixture
def sight(monkeypatch):
    def grab():
        return Frame(pixels=np.zeros((30, 40, 4), np.uint8), rect=WINDOW.rect, at=0, may_be_stale=True)

    def is_in_sight():
        sight.looks += 1
        return sight.is_clear

    sight = SimpleNamespace(is_clear=False, looks=0)
    port = SimpleNamespace(grab=grab, wait=lambda _: True, is_in_sight=is_in_sight, close=lambda: None)
    monkeypatch.setattr(connect, "open_frames", lambda _: port)
    monkeypatch.setattr(connect, "open_injector", lambda _: port)
    return sight


@pytest.mark.parametrize("use", [uicaliper.capture, lambda window: wait_until_stable(window, quiet_s=0)])
def test_a_window_out_of_sight_has_no_picture_and_is_not_known_to_rest(sight, use):
    with pytest.raises(uicaliper.Unavailable, match="bring it to the front"):
        use(WINDOW)

    sight.is_clear = True
    assert use(WINDOW)


def test_only_the_first_of_many_frames_takes_the_pointer(sight):
    sight.is_clear = True
    with uicaliper.WindowCapture(WINDOW) as source:
        assert [source.grab().may_be_stale for _ in range(3)] == [False, True, True]

    assert sight.looks == 1


def test_reading_and_monitoring_leave_the_pointer_alone(sight, caplog):
    with pytest.raises(uicaliper.Unavailable, match="bring it to the front"):
        capture_unasked(WINDOW)
    with closing(open_monitor(WINDOW)) as monitor:
        assert monitor.next_event(0) is None

    assert (sight.looks, caplog.text.count("keep it in sight")) == (0, 1)
