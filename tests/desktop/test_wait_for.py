"""Waiting for a window to come and a text to go, with windows, trees and readings that are made up here."""

import itertools
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from tests.support.pictures import plain_frame
from tests.support.screens import node
from uicaliper import Rect, Unavailable, Window, WindowNotFound
from uicaliper.desktop import connect, wait_for, wait_for_text, wait_until_gone
from uicaliper.desktop.markdown import from_pixels
from uicaliper.desktop.wait_for import Wanted
from uicaliper.model.errors import NoTree, WindowGone
from uicaliper.model.ports import NotAnswering
from uicaliper.model.window import Target

BOX = Rect(0, 0, 640, 480)
MAIN = Window(handle=1, title="Shop", process="shop", pid=5_000_000, rect=BOX)
DIALOG = replace(MAIN, handle=2, title="Shop: saving")


def tree(*parts, **more):
    children = tuple(node("Text", part, None) if isinstance(part, str) else part for part in parts)
    return node("Window", "Shop", BOX, children=children, **more)


def long_table(*texts):
    return node("DataGrid", "", None, children=tree(*texts).children, children_omitted=True)


def dialog(text, *states, kind="Window"):
    return node(kind, "", None, children=tree(text).children, states=states)


def page(*parts):
    return tree("Infobar", node("Document", "Shop", None, children=tree(*parts).children))


BUSY, DONE = tree("Total", "Loading"), tree("Total")


def then_for_ever(items):
    return itertools.chain(items, itertools.repeat(items[-1]))


@pytest.fixture
def world(monkeypatch):
    """Sets what each listing and each read gives; the last stays. A text in place of a tree is in the pixels."""
    now = SimpleNamespace(
        shown="", illegible=[], lines=[], frames=map(plain_frame, itertools.cycle(("white", "black")))
    )
    for module, name in ((wait_for_text, "_INTERVAL_S"), (wait_for_text, "_OVERTIME_INTERVAL_S"),
                         (wait_for_text, "START_UP_S"), (wait_until_gone, "DEFAULT_QUIET_S"),
                         (wait_for, "_LISTING_GAP_S"), (wait_for, "CLOSING_S")):  # fmt: skip
        monkeypatch.setattr(module, name, 0)
    monkeypatch.setattr(wait_for_text, "capture_unasked", lambda _: next(now.frames))
    monkeypatch.setattr(
        from_pixels, "see_image", lambda _: SimpleNamespace(as_text=lambda: now.shown, page=now)
    )

    def read(_):
        if isinstance(answer := next(now.reads), str):
            now.shown, answer = answer, NoTree("No tree.")
        if isinstance(answer, Exception):
            raise answer
        return answer

    def make(reads, listings=([MAIN],)):
        now.reads, windows = then_for_ever(reads), Mock(explain_absence=lambda: None)
        windows.list.side_effect = then_for_ever(listings)
        monkeypatch.setattr(connect, "open_windows", lambda: windows)
        monkeypatch.setattr(wait_for_text, "open_tree", lambda *_: Mock(read=read))
        return now

    return make


def wait(timeout_s=60, **wanted):
    return wait_for.wait_for(Target(title="Shop"), Wanted(**wanted), timeout_s=timeout_s)


def test_the_window_is_waited_for_and_may_follow_a_splash_screen(world):
    world([WindowGone(), DONE], [[], [], [DIALOG], [], [MAIN]])
    assert wait(text="Total").unmet is None


def test_a_time_out_says_which_of_the_two_did_not_come(world):
    world([BUSY], [[]])
    assert wait(0, gone="Loading").unmet.startswith("the window did not come. No window matches title 'Shop'")
    world([BUSY])
    assert wait(0, gone="Loading").unmet == "'Shop' is open, but the text 'Loading' did not go."
    assert wait(0, text="Saved").unmet == "'Shop' is open, but did not show 'Saved'."


@pytest.mark.parametrize(
    "reads",
    [
        [DONE],
        [BUSY, NotAnswering(), NoTree(), DONE],
        [tree("Loading", long_table("a")), tree(long_table("a"))],
        [tree("Total", dialog("Sure?", "modal"))],  # a toolkit's dialog hides nothing
        [tree(DONE)],  # nor does a window that only wraps the content
        [page(dialog("Loading", "modal")), page(dialog("Saved", "modal"))],
        [page("Loading"), page(dialog("Sure?", "modal")), page("Total")],
        ["Shop\nTotal"],
        ["Shop\nLoading", "Shop"],
    ],
)
def test_a_text_is_gone_once_it_is_known_to_be(world, reads):
    world(reads)
    assert wait(gone="Loading").unmet is None


def test_a_text_that_flickers_is_not_gone(world):
    now = world([DONE, BUSY, DONE, BUSY, DONE, DONE, BUSY, DONE])
    assert wait(gone="Loading").unmet is None
    assert next(now.reads) is BUSY


@pytest.mark.parametrize(
    ("reads", "said"),
    [
        ([BUSY, NotAnswering("frozen")], "frozen"),
        ([BUSY, "Shop\nTotal"], "withdrawn"),
        ([BUSY, tree("Total", cut="time")], "Only part"),
        ([tree(long_table("a"))], "Only part"),
        ([tree(long_table("Loading")), tree(long_table("a"))], "Only part"),
        ([tree(node("Edit", "Log", None, value="Start", value_length=99))], "Only part"),
        ([page("Loading"), tree(dialog("Sure?"))], "behind it"),  # Chromium during confirm()
        ([page("Loading"), tree(replace(dialog("Sure?"), name="Shop"))], "behind it"),
        ([page("Loading"), page("Header", dialog("Sure?", "modal"))], "behind it"),
        ([page(dialog("Copy", kind="Menu"))], "behind it"),
        ([page("Loading"), page(dialog("Loading", "modal")), page(dialog("Saved", "modal"))], "behind it"),
        ([tree()], "may not be drawn yet"),
        (["Shop"], "may not be drawn yet"),
        (["Shop\nStill Loadinq..."], "misread"),
    ],
)
def test_a_text_that_was_merely_not_found_is_not_gone(world, reads, said):
    world(reads)
    with pytest.raises(Unavailable, match=said):
        wait(0.1, gone="Loading")


def test_pixels_that_cannot_be_read_prove_nothing(world):
    now = world(["Shop\nTotal"])
    with pytest.raises(Unavailable, match="script"):
        wait(0, gone="Загрузка")
    now.lines, now.illegible = [SimpleNamespace(text="Shop", box=Rect(300, 5, 32, 8))], [Rect(590, 5, 42, 8)]
    assert wait(gone="Loading").unmet is None, "those are the title bar's buttons"
    now.illegible = [Rect(20, 40, 42, 8)]
    with pytest.raises(Unavailable, match="cannot be read"):
        wait(0, gone="Loading")
    now.frames = itertools.repeat(replace(plain_frame(), occluded=True))
    with pytest.raises(Unavailable, match="covers"):
        wait(0, gone="Loading")


def test_a_text_under_a_dialog_of_an_app_with_no_tree_is_not_gone(world):
    now = world(["Shop\nLoading", "Shop\nSure?"])
    now.frames = (replace(frame, pop_ups=(frame.rect.inset(4),)) for frame in now.frames)
    with pytest.raises(Unavailable, match="may cover"):
        wait(0.1, gone="Loading")


def test_a_text_on_a_canvas_is_not_gone(world):
    world([tree("Total", node("Pane", "", Rect(0, 0, 300, 200)))]).shown = "Loading"
    assert "did not go" in wait(0, gone="Loading").unmet


def test_a_closed_dialog_takes_its_text_along_but_a_closed_app_may_have_crashed(world):
    world([BUSY, WindowGone(), DONE], [[DIALOG, MAIN], [MAIN]])
    assert wait(gone="Loading")[:2] == (None, ("'Shop: saving' closed, so the wait went on in 'Shop'.",))
    world([BUSY, WindowGone(), DONE], [[MAIN], [replace(MAIN, handle=3, pid=5_000_001)]])
    with pytest.raises(WindowNotFound, match="may have crashed"):
        wait(gone="Loading")
