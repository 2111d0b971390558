"""Ask the app of a native Wayland window what X11 would tell: who has the focus, and what is open above."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from uicaliper.backends.atspi.app import AtspiApp, Ref, method, prop
from uicaliper.backends.atspi.native_windows import AtspiWindows, handle_of, note_fit
from uicaliper.backends.atspi.tree import AtspiTree
from uicaliper.backends.native import Above, Fit, Listed
from uicaliper.model.errors import NoTree
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.ports import Budget, InputRefused, InTheWay
from uicaliper.model.window import Monitor, Window

_OUTLINE = Budget(max_value_chars=1, identities=True)
_ANSWER_S = 5.0
_FIELDS = ("Edit", "Document", "Spinner", "ComboBox")
_CLICKED = ("Button", "CheckBox", "RadioButton", "Hyperlink", "MenuItem")


class NativeApp:
    """The `NativeWindow` of `backends/native.py`."""

    def __init__(self, window: Window, monitors: Callable[[], Sequence[Monitor]]) -> None:
        self._window, self._monitors = window, monitors
        self._windows = AtspiWindows.of_process(monitors, window.pid)
        self._tree = AtspiTree(window, self._windows)
        self._outline: Node | None = None
        self._above: Above | None = None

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
                self._above = Above(tuple(menus_in(self._read())), tuple(dialogs))
            except NoTree:  # as of a browser that publishes nothing but its frame
                self._above = Above((), tuple(dialogs))
        return self._above

    def may_have_changed(self) -> bool:
        has_changed = self._tree.wait(0)
        if has_changed:
            self._outline = None
        return has_changed

    def check_focus(self) -> None:
        listed = {one.handle: one for one in self._windows.list()}
        if not self._windows.has_answered():
            raise InputRefused(f"{self._window.title!r} is frozen or busy, so no input was sent. Try again.")
        own = listed.get(self._window.handle) or self.describe().window
        active = [listed.get(handle_of(top.ref)) for top in self._windows.active()]
        if any(one and (one is own or one.owner == own.handle) for one in active):
            return
        # GTK 3 calls no window active while a menu is open. An open menu takes all input, whatever has come
        # in front of it.
        is_only_window = all(one is own or one.owner == own.handle for one in listed.values())
        if is_only_window and self.above().menus:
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

    def insert(self, character: str) -> bool:
        focused = [node for node in self._read(anew=True).walk() if "focused" in node.states]
        field = next((node for node in reversed(focused) if node.control_type in _FIELDS), None)
        if field is None or "readonly" in field.states:
            return False
        with self._tree.connected(_ANSWER_S) as app:
            return _insert(app, (app.root[0], field.identity), character)

    def catch_up(self) -> None:
        # The app may read the first question and the compositor's events in one turn, and answer first.
        with self._tree.connected(_ANSWER_S) as app:
            app.catch_up()
            app.catch_up()

    def close(self) -> None:
        self._tree.close()

    def _may_be_dialog(self, other: Window) -> bool:
        """Of a dialog, only a later one counts. They lie in a row, in the order in which they opened."""
        if other.owner is None or other.handle == self._window.handle:
            return False
        return self._window.owner is None or other.rect.x > self.describe().window.rect.x

    def _read(self, *, anew: bool = False) -> Node:
        with self._tree.connected(_ANSWER_S) as app:
            app.catch_up()
        if self.may_have_changed() or anew or self._outline is None:  # the first call starts listening
            self._outline = self._tree.read(_OUTLINE)
        return self._outline


def menus_in(root: Node) -> Iterator[Rect]:
    """The boxes of the open menus, drop-down lists and popovers, each of which is a surface of its own."""
    for holder in root.walk():
        shown = [child for child in holder.children if "offscreen" not in child.states]
        menus = [child for child in shown if child.control_type == "Menu" and child.children]
        yield from (
            box for menu in menus if (box := menu.rect or holder.rect)
        )  # early GTK 4 gives it no place
        if holder.control_type in ("MenuItem", "Button", "ComboBox") and holder.rect:
            # What a control has opened is a child that reaches beyond it.
            boxes = [child.rect for child in shown if child.rect and child not in menus]
            if opened := [box for box in boxes if _sticks_out(box, holder.rect)]:
                yield reduce(Rect.union, opened)


def _sticks_out(child: Rect, parent: Rect) -> bool:
    shared = child.intersection(parent)
    return shared is None or 2 * shared.area <= child.area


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
