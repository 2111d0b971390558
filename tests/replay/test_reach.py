"""Where a click may go, by the boxes of a tree, and what a replay makes of that."""

import contextlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tests.replay.builders import find, node, window
from uicaliper.desktop.tree.controls import hit_test
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GridSummary, Node
from uicaliper.model.ports import InputRefused
from uicaliper.model.steps import Step, StepCell, StepTarget
from uicaliper.replay.actions import type_text
from uicaliper.replay.results import ControlNotFound, WindowState
from uicaliper.replay.target_check import TargetCheck
from uicaliper.replay.target_in_tree import (
    centre,
    find_recorded,
    path_to,
    same_spot,
    why_not_shown,
)
from uicaliper.replay.target_point import has_keys, point_on, steady_point
from uicaliper.replay.target_recorded import RecordedField

SCREEN = Rect(0, 0, 600, 400)


def state_of(root, grey=0):
    return WindowState(Frame(pixels=np.full((400, 600, 4), grey, np.uint8), rect=SCREEN, at=0), root, SCREEN)


def engine_of(root, *, pop_up=None, child=None, screen=SCREEN, over_text=False):
    def windows_at(point):
        if not screen.contains(*point):
            raise InputRefused("off the screen")
        return tuple(box if box and box.contains(*point) else None for box in (pop_up, child))

    typed = []
    return SimpleNamespace(
        timeout_s=0, windows_at=windows_at, try_hover=id, outwait_double_click=id, lights_up=lambda *_: False,
        look_briefly=lambda: state_of(root), watch=lambda *_, **__: state_of(root), focus_history=tuple,
        modal_dialog=lambda: None, controls_at=lambda _: (), ignored=(), is_over_text=lambda _: over_text,
        typed=typed, type=typed.append,
    )  # fmt: skip


def click_point(root, name, **desktop):
    control = find(root, name)
    return point_on(engine_of(root, **desktop), path_to(root, control), centre(control.rect))


def table(*rows, top=30):
    """As Qt gives one: with no scroll bars and no row numbers, of which it has 20 px."""
    header = node("Header", "", (20, 0, 300, 20), node("HeaderItem", "Title", (20, 0, 300, 20)))
    lines = (
        node("DataItem", "", box := (-150, top + n * 30, 299, 30), node("DataItem", name, box), row=n)
        for n, name in enumerate(rows)
    )
    return node("DataGrid", "Orders", (0, 0, 200, 100), header, *lines, summary=GridSummary(len(rows), 1))


@pytest.mark.parametrize(
    "box", [(120, 190, 60, 50), (120, 60, 60, 50), (190, 120, 60, 50), (50, 120, 60, 50)]
)
def test_a_control_cut_on_any_side_by_an_outer_pane_is_clicked_where_it_shows(box):
    inner = node("Pane", "", (0, 0, 500, 300), node("Button", "Open", box))
    outer = node("Pane", "", (100, 100, 100, 100), inner)

    assert outer.rect.intersection(Rect(*box)).contains(*click_point(window(outer), "Open"))


def test_a_cell_is_clicked_clear_of_the_headers_and_of_a_scroll_bar_that_the_tree_lacks():
    root = window(table("a", "b", "c", "d", top=-4))

    assert Rect(20, 20, 129, 6).contains(*click_point(root, "a"))
    with pytest.raises(ControlNotFound, match="scrolled out of sight"):
        click_point(root, "d")


def test_a_title_is_clicked_over_its_column_when_the_table_is_scrolled_sideways():
    assert Rect(20, 0, 129, 20).contains(*click_point(window(table("a")), "Title"))


def test_a_later_sibling_covers_and_a_child_window_has_the_last_word():
    back, front = node("Button", "Back", (10, 10, 50, 20)), node("Button", "Front", (0, 0, 99, 50))

    assert not front.rect.contains(
        *click_point(window(node("Button", "Wide", (10, 10, 110, 20)), front), "Wide")
    )
    with pytest.raises(ControlNotFound, match='covered by Button "Front"'):
        click_point(window(back, front), "Back")
    assert click_point(window(back, front), "Back", child=back.rect) == centre(back.rect)
    with pytest.raises(ControlNotFound, match='covered by Button "Front"'):
        click_point(window(front, back), "Back", child=front.rect)


def test_where_a_page_has_no_hit_test_an_earlier_button_may_be_in_front():
    sticky, row = node("Button", "Delete all", (0, 0, 300, 40)), node("Button", "Open", (10, 10, 50, 20))

    def page(*controls):
        return window(node("Document", "Shop", (0, 0, 600, 400), *controls))

    with pytest.raises(ControlNotFound, match='covered by Button "Delete all"'):
        click_point(page(sticky, row), "Open")
    assert click_point(page(sticky, node("Window", "Order", (0, 0, 200, 200), row)), "Open") == centre(
        row.rect
    )


def test_a_button_inside_a_row_is_not_pressed_for_the_row():
    drop = node("Button", "Drop", (80, 0, 60, 20))

    assert not drop.rect.contains(*click_point(window(node("ListItem", "Tea", (0, 0, 200, 20), drop)), "Tea"))


def test_a_row_that_its_button_fills_is_not_clicked_but_a_drop_down_is():
    box = (0, 0, 200, 20)

    assert click_point(window(node("ComboBox", "City", box, node("Button", "Open", box))), "City") == (
        100,
        10,
    )
    with pytest.raises(ControlNotFound, match='covered by Button "Drop"'):
        click_point(window(node("ListItem", "Tea", box, node("Button", "Drop", box))), "Tea")


def test_a_window_whose_controls_have_no_boxes_says_so():
    root = window(Node(automation_id="", name="Save", control_type="Button", class_name=""))

    assert "gives no positions" in why_not_shown(root, "Save", None)


def test_the_apps_own_pop_up_covers_what_is_not_in_it():
    menu = node("Menu", "", (0, 20, 200, 100), node("MenuItem", "Quit", (0, 20, 200, 20)))
    bar = node("MenuBar", "", (0, 0, 600, 20), node("MenuItem", "File", (0, 0, 40, 20), menu))
    root = window(bar, node("Button", "Save", (10, 50, 80, 20)))

    assert click_point(root, "Quit", pop_up=menu.rect) == (100, 30)
    with pytest.raises(ControlNotFound, match="covered by a menu"):
        click_point(root, "Save", pop_up=menu.rect)


def test_odd_boxes_refuse_nothing():
    rows = node("List", "", (0, 0, 600, 400), node("ListItem", "Closed", (0, 0, 600, 400)))
    outside = node("Pane", "", (300, 300, 9, 9), node("Button", "Save", (10, 10, 80, 20)))

    assert click_point(window(outside, node("ComboBox", "City", (400, 0, 80, 20), rows)), "Save") == (50, 20)


def test_a_row_of_a_closed_drop_down_is_not_clicked():
    rows = node("List", "", (0, 0, 600, 400), node("ListItem", "Osaka", (0, 0, 600, 20)))

    with pytest.raises(ControlNotFound, match="drop-down that is closed"):
        click_point(window(node("ComboBox", "City", (400, 90, 80, 20), rows)), "Osaka")


def test_a_message_box_that_overhangs_its_window_is_not_cut_off():
    box = node("Group", "Sure?", (500, 100, 300, 100), node("Button", "Yes", (700, 160, 80, 20)))

    assert click_point(window(box), "Yes", pop_up=box.rect, screen=Rect(0, 0, 900, 400)) == (740, 170)


def test_a_control_half_off_the_screen_is_clicked_on_it():
    root = window(node("Button", "Save", (80, 10, 100, 20)))

    assert click_point(root, "Save", screen=Rect(0, 0, 100, 400))[0] < 100


def test_a_control_that_never_rests_is_not_clicked():
    places = iter(range(100))
    with pytest.raises(ControlNotFound, match="keeps moving"):
        steady_point(engine_of(None), state_of(None), lambda _: (next(places), 0))


def test_a_click_is_recorded_on_what_shows_and_not_on_what_is_cut_off_beneath():
    pane = node("Pane", "", (0, 0, 200, 100), node("Button", "Open", (0, 90, 100, 40)))

    assert hit_test(window(pane, node("Button", "Delete", (0, 100, 200, 40))), 50, 110)[-1].name == "Delete"


def test_a_namesake_is_not_taken_for_a_control_that_is_scrolled_away():
    meant = node("Button", "Drop", (0, 100, 50, 20), states=("offscreen",))
    root = window(node("Button", "Drop", (0, 70, 50, 20)), meant)

    assert (
        find_recorded(root, StepTarget(source="UIA", name="Drop", control_type="Button"), (9, 110))[0]
        is meant
    )


def test_a_click_keeps_off_or_on_the_arrows_of_a_control_that_shrank():
    wide, narrow = Rect(0, 0, 200, 20), Rect(0, 0, 80, 20)

    assert [same_spot((x, 5), wide, narrow, "Spinner")[0] for x in (70, 190)] == [30, 70]


def recorded(root, target, point, *, grey=99, **desktop):
    """The live window is black, so it looks as recorded if `grey` is 0."""
    shot = np.full((400, 600, 3), grey, np.uint8), SCREEN
    step = Step(seq=1, ts="", type="Click", description="", target=target)
    return TargetCheck(engine_of(root, **desktop), step, point, point, lambda: [shot])


def test_a_cell_is_followed_to_where_it_has_been_scrolled():
    cell = StepCell(row=1, column=0, title="", name="b", rect=Rect(-150, 60, 299, 30))
    target = StepTarget(
        source="UIA", name="Orders", control_type="DataGrid", rect=Rect(0, 0, 200, 100), cell=cell
    )
    root = window(table("a", "b", "c", top=0))

    assert recorded(root, target, (50, 70)).point_on_named(state_of(root), target) == (50, 40)


def test_a_click_by_position_is_refused_on_a_named_control_unless_it_looks_as_recorded():
    root, target = (
        window(node("Button", "Delete", (0, 0, 80, 20))),
        StepTarget(source="UIA", control_type="Pane"),
    )

    recorded(root, target, (9, 9), grey=0).check_unnamed(state_of(root), (9, 9), by_picture=False)
    with pytest.raises(ControlNotFound, match='Button "Delete" is in its place'):
        recorded(root, target, (9, 9)).check_unnamed(state_of(root), (9, 9), by_picture=False)


def test_without_a_tree_a_click_by_position_is_refused_on_a_dialog_that_is_new():
    dialog = Rect(0, 0, 200, 100)

    recorded(None, None, (9, 9), grey=0, pop_up=dialog).check_unnamed(
        state_of(None), (9, 9), by_picture=False
    )
    with pytest.raises(ControlNotFound, match="under a dialog or menu"):
        recorded(None, None, (9, 9), pop_up=dialog).check_unnamed(state_of(None), (9, 9), by_picture=False)


def button_pixels(caption, *, face=230, ink=0, size=0.5, ring=False):
    pixels = np.full((400, 600, 4), 200, np.uint8)
    cv2.rectangle(pixels, (20, 20), (320, 54), (face,) * 4, cv2.FILLED)
    cv2.rectangle(pixels, (20, 20), (320, 54), (90,) * 4, 3 if ring else 1)
    cv2.putText(pixels, caption, (140, 42), cv2.FONT_HERSHEY_SIMPLEX, size, (ink,) * 4, 1, cv2.LINE_AA)
    return pixels


@pytest.mark.parametrize("point", [(155, 37), (40, 30)])
def test_without_a_tree_a_click_is_refused_on_another_caption_but_not_on_another_style(point):
    def is_clicked(pixels, **desktop):
        state, engine = (
            WindowState(Frame(pixels=pixels, rect=SCREEN, at=0), None, SCREEN),
            engine_of(None, **desktop),
        )
        engine.watch = lambda *_, **__: state
        step, shot = Step(seq=1, ts="", type="Click"), (button_pixels("Save")[..., :3], SCREEN)
        with contextlib.suppress(ControlNotFound):
            TargetCheck(engine, step, point, point, lambda: [shot]).check_unnamed(
                state, point, by_picture=False
            )
            return True
        return False

    styles = [{}, {"face": 245}, {"face": 30, "ink": 255}, {"ring": True}, {"size": 0.6}]
    assert [is_clicked(button_pixels("Save", **style)) for style in styles] == [True] * 5
    assert [is_clicked(button_pixels(caption)) for caption in ("Delete all", "Quit")] == [False] * 2
    assert is_clicked(button_pixels("Another value"), over_text=True)


def test_a_field_behind_a_modal_dialog_does_not_have_the_keys():
    field = node("Edit", "Name", (0, 0, 80, 20), states=("focused",))
    dialog = node("Window", "Sure?", (100, 100, 200, 100), states=("modal",))

    assert [has_keys((root, field)) for root in (window(field), window(field, dialog))] == [True, False]


@pytest.mark.parametrize("is_password", [True, False])
def test_the_secret_of_an_unnamed_password_field_goes_into_no_plain_one(is_password):
    engine = engine_of(window(node("Edit", "", (0, 0, 80, 20), states=("focused",), is_password=is_password)))
    step = Step(
        seq=1, ts="", type="TextInput", target=StepTarget(source="UIA", control_type="Edit", is_password=True)
    )

    with contextlib.suppress(ControlNotFound):
        type_text(engine, RecordedField(engine, step, engine.watch(), is_secret=True), "hunter2")

    assert "".join(engine.typed) == "hunter2" * is_password
