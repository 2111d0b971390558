"""Ask the app of a native Wayland window what X11 would tell: who has the focus, and what is open above."""

import contextlib
import time
from collections.abc import Callable, Sequence

from uicaliper.backends.atspi.app import AtspiApp, Ref, as_ref, method, prop
from uicaliper.backends.atspi.native_menus import (
    OpenMenu,
    is_in_drop_down,
    is_on_opener,
    lights_another,
    menus_in,
)
from uicaliper.backends.atspi.native_windows import AtspiWindows, handle_of, note_fit
from uicaliper.backends.atspi.roles import State
from uicaliper.backends.atspi.tree import AtspiTree
from uicaliper.backends.native import Above, Fit, Listed
from uicaliper.model.errors import NoTree
from uicaliper.model.node import Node
from uicaliper.model.ports import Budget, InputRefused, InTheWay
from uicaliper.model.window import Monitor, Window

_OUTLINE = Budget(max_value_chars=1, identities=True)
_ANSWER_S = 5.0
_INPUT_THREAD_S = 0.05  # Qt reads input on a thread of its own, which our question can overtake
_FIELDS = ("Edit", "Document", "Spinner", "ComboBox")
_CLICKED = ("Button", "CheckBox", "RadioButton", "Hyperlink", "MenuItem")
# They give a menu's box from the wrong corner, which puts it off by a few entries.
_MISPLACING = ("gtk", "gtk4")


class NativeApp:
    """The `NativeWindow` of `backends/native.py`."""

    def __init__(self, window: Window, monitors: Callable[[], Sequence[Monitor]]) -> None:
        self._window, self._monitors = window, monitors
        self._windows = AtspiWindows.of_process(monitors, window.pid)
        self._tree = AtspiTree(window, self._windows)
        self._outline: Node | None = None
        self._above: Above | None = None
        self._menus: Sequence[OpenMenu] = ()
        self._toolkit, self._has_had_menu = "", False

    def describe(self) -> Listed:
        return self._windows.find(self._window.handle)

    def others(self) -> Sequence[Listed]:
        with contextlib.closing(AtspiWindows(self._monitors)) as everything:
            return [one for one in everything.survey() if one.window.handle != self._window.handle]

    def note_fit(self, fit: Fit) -> None:
        note_fit(self._window.handle, fit)

    def above(self) -> Above:
        # Any of the app's dialogs may be this window's.
        dialogs = [one.rect for one in self._windows.list() if self._may_be_dialog(one)]
        if self._above is None or self._windows.has_answered():  # a frozen app opens nothing
            try:
                self._menus = list(menus_in(self._read(), dialogs))
            except NoTree:  # as of a browser that publishes nothing but its frame
                self._menus = ()
            boxes = tuple(menu.box for menu in self._menus)
            self._has_had_menu |= bool(boxes)
            self._above = Above(boxes, tuple(dialogs), bool(boxes) and self._toolkit in _MISPLACING)
        return self._above

    def may_have_changed(self) -> bool:
        has_changed = self._tree.wait(0)
        if has_changed:
            self._outline = None
        return has_changed

    def is_active(self) -> bool:
        return any(handle_of(top.ref) == self._window.handle for top in self._windows.active())

    def check_focus(self) -> None:
        listed = {one.handle: one for one in self._windows.list()}
        if not self._windows.has_answered():
            raise InputRefused(f"{self._window.title!r} is frozen or busy, so no input was sent. Try again.")
        own = listed.get(self._window.handle) or self.describe().window
        active = [listed.get(handle_of(top.ref)) for top in self._windows.active()]
        if any(one and (one is own or one.owner == own.handle) for one in active):
            if self._above is None:
                self.above()
            has_focus = not (self._has_had_menu and self._has_rival())
        else:  # GTK 3 calls no window active while a menu is open
            is_only_window = all(one is own or one.owner == own.handle for one in listed.values())
            has_focus = is_only_window and bool(self.above().menus) and not self._has_rival()
        if has_focus:
            return
        error = InTheWay(
            f"{own.title!r} is not the active window, so no input was sent. Wayland lets no program raise a window: "
            "click it, and run again."
        )
        error.what = "has the focus"
        raise error

    def use_dialog(self, x: int, y: int) -> None:
        under = [node for node in self._read(anew=True).walk() if node.rect and node.rect.contains(x, y)]
        control = next((node for node in reversed(under) if node.control_type in (*_FIELDS, *_CLICKED)), None)
        if control and ("disabled" in control.states or ("focused" in control.states and _is_field(control))):
            return
        with self._tree.connected(_ANSWER_S) as app:
            ref = control and (app.root[0], control.identity)
            if control and ref and _is_field(control):
                is_done = app.ask_one(method(ref, "Component.GrabFocus"))
            else:
                is_done = ref and app.ask_one(method(ref, "Action.DoAction", "i", 0))
        if not is_done:
            raise InputRefused(
                "Wayland does not tell where a dialog is, so that part of it cannot be clicked from its owner. "
                "Use the keyboard, or name the dialog itself as the window."
            )

    def point_in_menu(self, x: int, y: int) -> None:
        menu = self._menu_at(x, y)
        if (
            self._toolkit == "gtk"
            and (entry := menu and menu.entry_at(x, y))
            and entry.control_type == "MenuItem"
        ):
            with self._tree.connected(_ANSWER_S) as app:
                _select(app, (app.root[0], entry.identity))

    def use_menu(self, x: int, y: int) -> bool:
        menu = self._menu_at(x, y)
        if menu and (entry := menu.entry_at(x, y)):
            if "disabled" in entry.states or ("focused" in entry.states and _is_field(entry)):
                return False
            # GTK 3 stops answering if an action of its tree opens a dialog, and GTK 4's rows have no click.
            takes_enter = (self._toolkit, entry.control_type) == ("gtk", "MenuItem") or (
                entry.control_type == "ListItem" and is_in_drop_down(self._read(), entry)
            )
            with self._tree.connected(_ANSWER_S) as app:
                if (_select if takes_enter else _press)(app, (app.root[0], entry.identity)):
                    return takes_enter
        raise InputRefused(
            "On Wayland the app does not tell where its menu is, so that part of it cannot be clicked. "
            "Use the keyboard, or start the app under XWayland, as `--launch` does."
        )

    def check_menus(self, x: int, y: int) -> None:
        menu = self._menu_at(x, y)
        if self._toolkit not in _MISPLACING:
            is_safe = not (menu and lights_another(menu, x, y))
        else:
            is_safe = not menu and (not self._menus or is_on_opener(self._read(), self._menus, x, y))
        if not is_safe:
            raise InputRefused(
                "A menu is open, and on Wayland the app does not tell truly where, so that click was not sent. "
                "Use the keyboard, or close the menu with Escape."
            )

    def insert(self, character: str) -> bool:
        focused = [node for node in self._read(anew=True).walk() if "focused" in node.states]
        field = next((node for node in reversed(focused) if node.control_type in _FIELDS), None)
        if field is None or "readonly" in field.states:
            return False
        with self._tree.connected(_ANSWER_S) as app:
            return _insert(app, (app.root[0], field.identity), character)

    def catch_up(self) -> None:
        with self._tree.connected(_ANSWER_S) as app:
            app.catch_up()
            time.sleep(_INPUT_THREAD_S)
            app.catch_up()

    def close(self) -> None:
        self._tree.close()

    def _has_rival(self) -> bool:
        """Whether another app has come in front. An open menu hides that from its app, and Qt may never learn it."""
        with contextlib.closing(
            AtspiWindows(self._monitors, lambda pids: set(pids) - {self._window.pid})
        ) as rest:
            return bool(rest.list()) and rest.has_active()

    def _may_be_dialog(self, other: Window) -> bool:
        """Of a dialog, only a later one counts. They lie in a row, in the order in which they opened."""
        if other.owner is None or other.handle == self._window.handle:
            return False
        return self._window.owner is None or other.rect.x > self.describe().window.rect.x

    def _menu_at(self, x: int, y: int) -> OpenMenu | None:
        self.above()
        return next((menu for menu in reversed(self._menus) if menu.box.contains(x, y)), None)

    def _read(self, *, anew: bool = False) -> Node:
        with self._tree.connected(_ANSWER_S) as app:
            self._toolkit = app.toolkit
            app.catch_up()
        if self.may_have_changed() or anew or self._outline is None:  # the first call starts listening
            self._outline = self._tree.read(_OUTLINE)
        return self._outline


def _select(app: AtspiApp, entry: Ref) -> bool:
    """Light it up, as the pointer would. That also opens its submenu."""

    def is_selected() -> bool:
        states = app.ask_one(method(entry, "Accessible.GetState"))
        return bool(states and states[0] & State.SELECTED)

    if is_selected():
        return True
    parent, index = app.ask([prop(entry, "Accessible.Parent"), method(entry, "Accessible.GetIndexInParent")])
    if (holder := as_ref(parent)) and index is not None:
        app.ask_one(method(holder, "Selection.SelectChild", "i", index))
    return is_selected()


def _press(app: AtspiApp, button: Ref) -> bool:
    """GTK 4 gives a widget that has no click of its own whatever actions the app has attached to it."""
    is_click = app.ask_one(method(button, "Action.GetName", "i", 0)) in ("click", "toggle")
    return is_click and bool(app.ask_one(method(button, "Action.DoAction", "i", 0)))


def _is_field(control: Node) -> bool:
    return control.control_type in _FIELDS and control.control_type != "ComboBox"


def _insert(app: AtspiApp, field: Ref, character: str) -> bool:
    def state() -> list[int]:
        return app.ask([prop(field, "Text.CharacterCount"), prop(field, "Text.CaretOffset")])

    if (selected := app.ask_one(method(field, "Text.GetSelection", "i", 0))) and selected[0] != selected[1]:
        start, end = sorted(selected)
        app.ask_one(method(field, "EditableText.DeleteText", "ii", start, end))
        app.ask_one(method(field, "Text.SetCaretOffset", "i", start))
    length, caret = state()
    if length is None or caret is None:
        return False
    # With too large a length, Qt pads the text with whatever lies in its memory.
    size = len(character.encode("utf-16-le")) // 2 if app.toolkit == "qt" else len(character.encode())
    app.ask_one(method(field, "EditableText.InsertText", "isi", caret, character, size))
    gained = (state()[0] or 0) - length
    if gained > 0:
        app.ask_one(method(field, "Text.SetCaretOffset", "i", caret + gained))
    return gained > 0
