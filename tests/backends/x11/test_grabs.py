"""A grab of the target's own, as for a menu that is no window, lets input through. Another app's does not."""

from contextlib import closing

import pytest

import uicaliper
from tests.backends.recording import recording, typed, window_of
from tests.support.commands import having
from uicaliper.desktop.connect import open_injector


@pytest.mark.parametrize("orders", [["grab pointer", "grab"], ["xi 2", "xi 3"], ["grab"]], ids=" and ".join)
def test_the_target_may_grab_and_then_another_app_may_not(desk, orders):
    other, target = desk.open_swatch(title="Other"), desk.open_swatch(box=(100, 100, 200, 200))
    with recording(target, keep_text=True) as lines, closing(open_injector(window_of(target))) as injector:
        for order in orders:
            target.order(order)
        other.order("grab")  # which fails, and must not count
        injector.type("a")
        injector.click(*target.centre, "Left", 1, ())
        target.order("ungrab")
        other.order(orders[-1])
        target.order("grab")  # which fails too
        target.order("pop-up")
        with pytest.raises(uicaliper.InputRefused, match="taken the keyboard"):
            injector.type("b")

    assert typed(lines) == "a"


def test_a_menu_that_was_open_before_we_came_is_the_target_s_only_if_it_has_the_pointer_too(desk):
    other, target = desk.open_swatch(title="Other"), desk.open_swatch(box=(100, 100, 200, 200))
    target.order("grab pointer")
    target.order("grab")
    with recording(target, keep_text=True) as lines, closing(open_injector(window_of(target))) as injector:
        injector.type("a")
    assert typed(lines) == "a"

    target.order("ungrab")
    for owner, order in (
        (other, "grab"),
        (other, "grab pointer"),
        (other, "ungrab pointer"),
        (target, "pop-up"),
    ):
        owner.order(order)
        with (
            closing(open_injector(window_of(target))) as injector,
            pytest.raises(uicaliper.InputRefused, match="taken the keyboard"),
        ):
            injector.type("b")


def test_the_target_s_grab_of_the_pointer_does_not_vouch_for_an_older_one_of_the_keyboard(desk):
    other, target = desk.open_swatch(title="Other"), desk.open_swatch(box=(100, 100, 200, 200))
    other.order("grab")
    with closing(open_injector(window_of(target))) as injector:
        target.order("grab pointer")
        with pytest.raises(uicaliper.InputRefused, match="taken the keyboard"):
            injector.type("b")


def test_the_picture_of_what_is_dragged_is_no_pop_up_to_let_go_on(desk):
    target = desk.open_swatch()
    target.order("pop-up")
    target.order("drag icon")
    with closing(open_injector(window_of(target))) as injector:
        assert [bool(injector.pop_up_at(x, 4)) for x in (4, 24)] == [True, False]


def test_no_click_is_sent_while_another_app_s_pop_up_has_the_pointer(desk):
    other, target = desk.open_swatch(title="Other"), desk.open_swatch(box=(100, 100, 200, 200))
    other.order("grab pointer")
    with (
        recording(target) as lines,
        closing(open_injector(window_of(target))) as injector,
        pytest.raises(uicaliper.InputRefused, match="taken the pointer"),
    ):
        injector.click(*target.centre, "Left", 1, ())

    assert having(lines, action="LeftDown") == []
