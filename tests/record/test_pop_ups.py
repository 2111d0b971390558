"""Telling a tooltip, and a pop-up that is not yet drawn, from a menu."""

from types import SimpleNamespace

import numpy as np
import pytest

from uicaliper import Frame, Rect
from uicaliper.model.inputs import MouseInput
from uicaliper.record.pop_ups import MarkedFrames

WINDOW, BELOW, BESIDE = Rect(0, 0, 300, 300), Rect(40, 70, 80, 24), Rect(70, 40, 80, 48)


def frame(at, pop_up=None, *, is_drawn=True):
    pixels = np.full((WINDOW.h, WINDOW.w, 4), 255, np.uint8)
    if pop_up and is_drawn:
        pixels[pop_up.slices] = 0
    return Frame(pixels=pixels, rect=WINDOW, at=at, pop_ups=(pop_up,) if pop_up else ())


def marked(action, *frames):
    """The frames, after this input at second 1."""
    source = MarkedFrames(SimpleNamespace(grab=iter(frames).__next__, wait=None, wake=None, close=None))
    source.note(MouseInput(at=1, action=action, sx=50, sy=50, rx=50, ry=50))
    return [source.grab() for _ in frames]


@pytest.mark.parametrize(
    ("action", "at", "box", "is_tooltip"),
    [
        ("Move", 1.5, BELOW, True),
        ("LeftUp", 2.5, BELOW, True),
        ("LeftUp", 1.8, BELOW, True),
        ("LeftUp", 1.8, Rect(40, 70, 80, 48), False),
        ("Move", 1.5, BESIDE, False),
        ("Move", 1.5, Rect(40, 70, 80, 200), False),
        ("Move", 1.5, BELOW.moved(150, 0), False),
    ],
)
def test_a_tooltip_opens_by_itself_under_a_resting_pointer(action, at, box, is_tooltip):
    frames = marked(action, frame(0), frame(at, box), frame(9, box), frame(10))

    assert [shown.tooltips for shown in frames] == [(), (box,) * is_tooltip, (box,) * is_tooltip, ()]


def test_a_frame_is_occluded_until_its_menu_is_drawn():
    blank = [frame(at, BELOW, is_drawn=False) for at in (1.1, 1.2)]

    frames = marked("LeftUp", frame(0), *blank, frame(1.3, BELOW), frame(1.4, BELOW))

    assert [shown.occluded for shown in frames] == [False, True, True, False, False]
