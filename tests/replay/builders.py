"""Literal trees and drawn window states, for the tests that need no desktop."""

from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw

from uicaliper import Frame, Node, Rect
from uicaliper.replay.control import as_control
from uicaliper.replay.results import WindowState
from uicaliper.replay.target_by_text import LiveText
from uicaliper.replay.target_search import Search

WINDOW = Rect(0, 0, 300, 200)
TOP, MIDDLE, BOTTOM = (Rect(10, y, 200, 24) for y in (10, 60, 170))


def node(kind, name, box, *children, **more):
    more.setdefault("automation_id", "")
    return Node(name=name, control_type=kind, class_name="", rect=Rect(*box), children=children, **more)


def window(*children):
    return node("Window", "App", (0, 0, 600, 400), *children)


def control(role, rect, value=None, name="", *children, **more):
    return Node(
        automation_id="",
        name=name,
        control_type=role,
        class_name="",
        rect=rect,
        value=value,
        children=children,
        **more,
    )


def root(*children):
    return control("Window", WINDOW, None, "Main", *children)


def state(tree, *texts):
    """`texts` are pairs of a box and what is written in it."""
    image = Image.new("RGBA", (WINDOW.w, WINDOW.h), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((230, 10, 290, 40), "black")
    for box, text in texts:
        draw.text((box.x + 6, box.y + 6), text, "black")
    return WindowState(Frame(pixels=np.array(image), rect=WINDOW, at=0), tree, WINDOW)


def find(tree, name="", **where):
    """The control that a test would get for this description, or None."""
    control = as_control(name, **where)
    desk = SimpleNamespace(window=SimpleNamespace(title="App"), differs=lambda *_: True, dialogs=list)
    found = Search(state(tree), LiveText(desk)).find(control)
    return found and found.node
