"""The search for a context menu, in an app that answers as Qt does."""

import pytest

from uicaliper import Rect
from uicaliper.backends.atspi.accessible import Accessible
from uicaliper.backends.atspi.gnome_shell import Stage
from uicaliper.backends.atspi.qt_menus import unlisted_menus
from uicaliper.backends.atspi.roles import Role, State

WINDOW, SHADOWED, POP_UP = Rect(0, 0, 300, 200), Rect(479, 286, 322, 260), Rect(689, 436, 120, 154)
GRABBED = Stage([SHADOWED, POP_UP], is_grabbed=True)


def ref(number):
    return ":1.1", f"/org/a11y/atspi/accessible/{(1 << 31) + number}"


class Qt:
    root = ref(0)

    def __init__(self, pop_ups):
        """They are roles, by their numbers."""
        self._roles, self.complaints = {ref(number)[1]: role for number, role in pop_ups.items()}, 0

    def ask(self, calls):
        self.complaints += sum(call.path not in self._roles for call in calls)
        others = {"GetState": [State.SHOWING, 0], "GetExtents": (20, 30, POP_UP.w, POP_UP.h)}
        return [(role := self._roles.get(call.path)) and others.get(call.member, role) for call in calls]

    def menus(self, stage, scale=1):
        return unlisted_menus(self, [Accessible(ref(number)) for number in range(10)], WINDOW, scale, stage)


def test_nothing_is_tried_while_the_window_is_on_top():
    app = Qt({})

    assert (app.menus(Stage([POP_UP, SHADOWED], is_grabbed=False)), app.complaints) == ([], 0)


@pytest.mark.parametrize("stage", [None, Stage([SHADOWED, POP_UP], is_grabbed=False)])
def test_without_a_sure_sign_a_recent_menu_is_found(stage):
    assert Qt({60: Role.POPUP_MENU}).menus(stage) == [ref(60)]


def test_a_pop_up_is_searched_for_across_a_wide_gap():
    assert Qt({3000: Role.POPUP_MENU}).menus(GRABBED) == [ref(3000)]


@pytest.mark.parametrize(("role", "menus"), [(Role.POPUP_MENU, [ref(15)]), (Role.PANEL, [])])
@pytest.mark.parametrize("scale", [1, 2])
def test_the_search_ends_at_the_pop_up_whatever_it_is(role, menus, scale):
    app, stage = Qt({15: role}), GRABBED._replace(boxes=[Rect(0, 0, POP_UP.w * scale, POP_UP.h * scale)])

    assert (app.menus(stage, scale), app.complaints) == (menus, 5)
