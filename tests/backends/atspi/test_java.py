"""What Java's bridge gets wrong. The boxes are those that it gives for SwingSet2."""

from types import SimpleNamespace

import pytest

from uicaliper import Rect
from uicaliper.backends.atspi import java
from uicaliper.backends.atspi.accessible import Accessible
from uicaliper.backends.atspi.roles import Role

MENU_ITEM, INNER_WINDOW = 35, 28


def child(parent, path, role, rect=None, name=""):
    parent.children.append(obj := Accessible(("app", path), parent, role=role, rect=rect, name=name))
    return obj


def mend(objects, answers=()):
    java.mend(SimpleNamespace(ask=lambda calls: list(answers)[: len(calls)]), objects)


@pytest.mark.parametrize(
    ("within_menu", "expected"),
    [((1, 60, 121, 19), Rect(395, 204, 121, 19)), ((395, 204, 121, 19), Rect(395, 185, 121, 19))],
)
def test_an_entry_is_placed_in_its_menu_unless_the_bridge_knows_no_such_place(within_menu, expected):
    holder = Accessible(("app", "/holder"), role=Role.PANEL, rect=Rect(394, 144, 123, 176))
    menu = child(holder, "/menu", Role.POPUP_MENU, Rect(394, 120, 123, 176))
    steel = child(menu, "/steel", MENU_ITEM, Rect(395, 185, 121, 19))

    mend([holder, menu, steel], [(0, 0, 123, 176), within_menu])

    assert (menu.rect, steel.rect) == (holder.rect, expected)


def test_titles_that_are_all_the_last_one_are_dropped_and_the_front_window_comes_last():
    desk = Accessible(("app", "/desk"), role=Role.PANEL)
    front, table, back = (
        child(desk, f"/{n}", role) for n, role in enumerate((INNER_WINDOW, 55, INNER_WINDOW))
    )
    table.headers = [Accessible(("app", f"/title{n}"), name="Favorite Food") for n in range(3)]

    mend([desk, front, table, back])

    assert ([title.name for title in table.headers], desk.children) == ([""] * 3, [back, table, front])
