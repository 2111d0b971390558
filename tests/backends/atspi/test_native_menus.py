"""Which menus a native Wayland window's tree shows as open, and which entry a point means."""

from msgspec.structs import replace

from uicaliper import Rect
from uicaliper.backends.atspi.native_menus import is_on_opener, lights_another, menus_in
from uicaliper.backends.tree_building import blank_node


def node(kind, name, box, *children, states=()):
    return replace(blank_node(kind), name=name, rect=Rect(*box), children=children, states=states)


def window(*children):
    return node("Window", "Orders", (0, 0, 300, 200), *children)


TABLE = node("MenuItem", "Table", (100, 20, 80, 20))
EXPORT = node("MenuItem", "Export", (0, 20, 100, 20), TABLE, states=("selected",))
FILE = node("MenuItem", "File", (0, 0, 40, 20), EXPORT, node("MenuItem", "Erase", (0, 40, 100, 20)))
OPEN = window(node("MenuBar", "", (0, 0, 300, 20), FILE))


def test_a_submenu_comes_after_its_menu_and_each_has_its_entries():
    menu, submenu = menus_in(OPEN)

    assert (menu.entry_at(5, 45).name, submenu.entry_at(105, 25).name) == ("Erase", "Table")
    assert [is_on_opener(OPEN, [menu, submenu], 200, y) for y in (10, 100)] == [True, False]


def test_a_pointer_that_lights_another_entry_is_noticed():
    menu = next(menus_in(OPEN))

    assert [lights_another(menu, 5, y) for y in (25, 45)] == [False, True]


def test_a_window_with_no_name_is_a_pop_up_unless_it_is_a_dialog():
    root = window(node("Window", "", box := (400, 0, 100, 60), node("List", "", box)))

    assert [menu.box for menu in menus_in(root)] == [Rect(*box)]
    assert not list(menus_in(root, [Rect(*box)]))
