"""A click on an item of Qt goes beside the widgets on it, which only the pixels show."""

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw

from tests.replay.builders import node, window
from tests.replay.test_reach import engine_of
from uicaliper import ControlNotFound, Frame, Rect
from uicaliper.model.node import GridSummary
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.replay import target_point
from uicaliper.replay.control import Control
from uicaliper.replay.results import WindowState
from uicaliper.replay.target_named import NamedTarget


@pytest.fixture
def point_in(monkeypatch):
    """Each thing is a text, its left and right ends, and whether it is a button. The reader is told the texts."""

    def point(*things, name="Ann", ring=False, toolkit="QListWidget", **options):
        image, lines = Image.new("RGBA", (600, 400), "white"), []
        draw = ImageDraw.Draw(image)
        if ring:
            draw.rectangle((0, 0, 299, 27), outline="navy")
        for text, left, right, is_button in things:
            if is_button:
                draw.rectangle((left, 3, right - 1, 24), "gainsboro", "gray")
            at, anchor = (((left + right) // 2, 14), "mm") if is_button is not False else ((left, 14), "lm")
            draw.text(at, text, "black", anchor=anchor)
            x, y, end, bottom = map(int, draw.textbbox(at, text, anchor=anchor))
            box = Rect(x, y, end - x, bottom - y)
            lines += [TextLine((Word(text, box, 1.0),), box)] * (text != "#")

        class Picture:
            def lines(self, _):
                point.readings += 1
                return lines

        monkeypatch.setattr(target_point, "picture_of", lambda _: Picture())
        item = node("ListItem", name, (0, 0, 300, 28), row=0, automation_id="item")
        view = replace(
            node("List", "", (-4, -4, 308, 99), item, summary=GridSummary(1, 1)), class_name=toolkit
        )
        root = window(view)
        now = WindowState(Frame(pixels=np.array(image), rect=root.rect, at=0), root, root.rect)
        engine = engine_of(root)
        engine.look_briefly = engine.watch_with_cells = lambda *_: now
        return NamedTarget(engine, Control("item"), **options).point()[0]

    point.readings = 0
    return point


OWN, OTHER = ("Ann", 3, 0, False), ("Someone", 3, 0, False)


@pytest.mark.parametrize("ring", [False, True])
@pytest.mark.parametrize(
    ("things", "free"),
    [
        ([OWN, ("Delete", 110, 190, True)], range(110)),
        ([OWN, ("Delete", 40, 300, True)], range(40)),
        ([OWN, ("#", 138, 162, True)], range(138)),
        ([OTHER, ("Edit", 100, 198, True), ("Delete", 202, 300, True)], range(100)),
        ([("Delete", 0, 200, True)], range(200, 300)),
    ],
)
def test_the_point_is_on_no_button(point_in, things, free, ring):
    assert point_in(*things, ring=ring) in free


@pytest.mark.parametrize(
    "things",
    [
        [("Delete", 0, 300, True)],
        [("#", 0, 300, True)],
        [("Edit", 0, 148, True), ("Delete", 152, 300, True)],
        [("Annabel", 3, 0, False), ("Delete", 0, 300, None)],  # a flat one, through which the name shows
    ],
)
def test_an_item_that_buttons_fill_is_not_clicked_but_takes_the_pointer(point_in, things):
    with pytest.raises(ControlNotFound, match="covered by something"):
        point_in(*things, name="Annabel")

    assert point_in(*things, name="Annabel", presses=False) == 150


@pytest.mark.parametrize("ring", [False, True])
@pytest.mark.parametrize(
    ("name", "shown"), [("Osaka", "Osaka"), ("1234.5", "1,234.50"), ("7", "#"), ("", "Delete")]
)
def test_a_centred_text_of_its_own_is_no_button(point_in, name, shown, ring):
    assert point_in((shown, 0, 300, None), name=name, ring=ring) in range(300)


def test_a_plain_item_and_one_of_another_toolkit_are_not_read(point_in):
    assert point_in(OWN) == point_in(OWN, ring=True) == point_in(("Delete", 0, 300, True), toolkit="") == 150
    assert point_in.readings == 0
