"""The injector on Wayland: send input through the portal.

The compositor gives it to whichever window is on top. So each call first makes sure that the target is active, and a
click also that the pointer is on it.
"""

import contextlib
import functools
import logging
import time
from collections.abc import Iterator, Sequence
from typing import Any

from uicaliper.backends.native import XWAYLAND_REMEDY, Above, NativeWindow
from uicaliper.backends.wayland.display import read_keymap
from uicaliper.backends.wayland.keyboard import (
    CAPS_LOCK,
    Key,
    Layout,
    key_for_character,
    key_for_vk,
    layouts_in,
)
from uicaliper.backends.wayland.pointer import Pointer
from uicaliper.backends.wayland.share import Share, acquire
from uicaliper.model.actions import Button, Direction
from uicaliper.model.errors import UicaliperError, Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Modifier
from uicaliper.model.keys import KEY_CODES, key_name
from uicaliper.model.ports import InputRefused, refusal

log = logging.getLogger(__name__)

_BUTTONS = {"Left": 0x110, "Right": 0x111, "Middle": 0x112}  # the kernel's numbers
_WHEEL = {"Up": (0, -1), "Down": (0, 1), "Left": (1, -1), "Right": (1, 1)}  # the axis, and the notches
_FOCUS_S = 1.0  # for the focus to come back from the portal's dialog
_LOCK_S = 2.0  # for the compositor to tell that Caps Lock has been switched
_POLL_S = 0.02
_UNSEEN_ANSWER_S = 0.5  # for input to reach the app, where nothing shows that it has
# GNOME's own shortcuts, apart from those with the Windows key. No program can ask for them.
_SHELL_KEYS = {
    frozenset({"Alt"}): {"Tab", "Escape", "Space", "F1", "F2", "F6", "F7", "F8", "VK_0xC0"},
    frozenset({"Ctrl", "Alt"}): {
        "Tab", "Escape", "Delete", "Left", "Right", "Up", "Down", "T", "D", *(f"F{n}" for n in range(1, 13))
    },
}  # fmt: skip

_Press = tuple[str, int]  # the portal's name for the event, and the key or button


class PortalInjector:
    def __init__(self, window: NativeWindow) -> None:
        """`window` is closed with it. The window is shared on first use."""
        self._window = window
        self._acquired: Share | None = None
        self._down: list[_Press] = []
        self._last_above = Above()  # as of the last wait for the app
        self._held_at: tuple[int, int] | None = None
        self._has_unread_input = self._caps_was_on = self._has_warned_of_caps = False
        self._may_have_moved_focus = True  # the user may have, a moment ago

    def activate(self) -> None:
        """Only the user can, so they are told."""
        self._share()
        deadline = time.perf_counter() + _FOCUS_S
        while time.perf_counter() < deadline:
            with contextlib.suppress(InputRefused):
                self._window.check_focus()
                return
            time.sleep(_POLL_S)
        log.warning("Click %r to make it the active window.", self._window.describe().window.title)

    def check_focus(self) -> None:
        self._share()
        if self._may_have_moved_focus and not self._down:  # the app may not know yet
            self._window.check_focus()  # so that not even the pointer is moved for a window that is behind
            self.await_app()
        self._window.check_focus()

    def check_point(self, x: int, y: int) -> None:
        self.check_focus()
        above = self._window.above()
        if any(box.contains(x, y) for box in above.dialogs) or self._is_in_misplaced_menu(x, y):
            return
        if above.dialogs:
            raise InputRefused(
                "A dialog of the app is open, and Wayland does not tell what it covers, so no more input was sent. "
                "Close it, and run again."
            )
        if not any(box.contains(x, y) for box in (self._pointer.view().place, *above.menus)):
            raise InputRefused(f"The point {x},{y} is outside the window, so no more input was sent.")

    def is_in_sight(self) -> bool:
        return self._share(for_input=False).grant.takes_input and self._pointer.finds_window()

    def pop_up_at(self, x: int, y: int) -> Rect | None:
        above = self._window.above()
        return next((box for box in reversed((*above.dialogs, *above.menus)) if box.contains(x, y)), None)

    def child_at(self, x: int, y: int) -> Rect | None:
        return None

    def has_text_cursor(self) -> bool:
        return False

    def pointer(self) -> tuple[int, int] | None:
        """Also None if it may not be moved."""
        is_free = self._share(for_input=False).grant.takes_input and not self._down
        return self._pointer.position() if is_free else None

    def move(self, x: int, y: int) -> None:
        if not self._down and self._is_in_misplaced_menu(x, y):
            self._window.point_in_menu(x, y)
        elif self._down or not self._is_in_dialog(x, y):
            self._pointer.move(x, y, is_dragging=bool(self._down))

    def click(self, x: int, y: int, button: Button, times: int, modifiers: Sequence[Modifier]) -> None:
        self.check_focus()
        if (button, times) == ("Left", 1) and not modifiers and self._clicks_by_tree(x, y):
            return
        self._go_to(x, y)
        self._window.check_menus(x, y)
        with self._holding(modifiers):
            for _ in range(times):
                self._tap(("PointerButton", _BUTTONS[button]))

    def scroll(self, x: int, y: int, direction: Direction, modifiers: Sequence[Modifier]) -> None:
        self._go_to(x, y)
        with self._holding(modifiers):
            self._notify("PointerAxisDiscrete", "ui", *_WHEEL[direction])

    def hold(self, x: int, y: int, button: Button, modifiers: Sequence[Modifier]) -> None:
        self.check_focus()
        if button == "Left" and not modifiers and self._clicks_by_tree(x, y):  # a click that takes its time
            return
        self._go_to(x, y)
        self._window.check_menus(x, y)
        self._held_at = x, y
        for press in (*self._presses_of(modifiers), ("PointerButton", _BUTTONS[button])):
            self._push(press)

    def hold_modifiers(self, modifiers: Sequence[Modifier]) -> None:
        self.check_focus()
        wanted = self._presses_of(modifiers)
        for press in [press for press in self._down if press[0] != "PointerButton" and press not in wanted]:
            self._lift(press)
        for press in wanted:
            if press not in self._down:
                self._push(press)

    def release(self) -> None:
        start, self._held_at = self._held_at, None
        try:
            if start and start != self._pointer.sent_to and self._has_misplaced_menu():
                self._pointer.move(*start, is_dragging=True)
                raise InputRefused(
                    "On Wayland the app does not tell where its menu is, so a drag cannot choose from it. "
                    "Click the entry."
                )
        finally:
            for press in sorted(self._down, key=lambda press: press[0] != "PointerButton"):
                self._lift(press)

    def press(self, vk: int, modifiers: Sequence[Modifier], *, keypad: bool = False) -> None:
        name = key_name(vk)
        if name in ("LWin", "RWin", "PrintScreen") or name in _SHELL_KEYS.get(
            frozenset(modifiers) - {"Shift"}, ()
        ):
            raise _kept_by_desktop("+".join((*modifiers, name)))
        key = key_for_vk(self._layouts, vk, keypad=keypad)
        self.check_focus()
        with self._holding(modifiers):
            self._tap(_press_of(key))

    def type(self, character: str) -> None:
        key = key_for_character(self._layouts, character)
        self.check_focus()
        if key:
            self._turn_caps_lock_off()
            self._tap(_press_of(key))
            self._may_have_moved_focus = False  # waiting after each character would make typing very slow
            return
        if self._has_unread_input:
            self.await_app()
        if not self._window.insert(character):
            # The character is not named, since it may be part of a password.
            raise Unavailable(
                "The text has a character that a keyboard layout of this desktop lacks, and what has the focus takes "
                f"it in no other way, so the rest was not typed. Put the focus in a text field, or {XWAYLAND_REMEDY}."
            )

    def await_app(self) -> None:
        has_sent, self._has_unread_input, self._may_have_moved_focus = self._has_unread_input, False, False
        if self._window.above() == Above():
            self._pointer.nudge()
        else:  # the stream shows no pointer then, and in a menu a move could choose another entry
            self._await_answer(_UNSEEN_ANSWER_S if has_sent else 0)
            self._share().refresh()
        self._window.catch_up()
        self._last_above = self._window.above()

    def close(self) -> None:
        try:
            with contextlib.suppress(Unavailable):
                self.release()
            with contextlib.suppress(UicaliperError):
                if self._caps_was_on and self._share().portal.has_caps_lock() is False:
                    self._switch_caps_lock(on=True)
            # Input that is still on its way is lost when the session ends.
            with contextlib.suppress(UicaliperError):
                if self._has_unread_input:
                    self.await_app()
        finally:
            if self._acquired:
                self._acquired.release()
                self._acquired = None
            self._window.close()

    @functools.cached_property
    def _pointer(self) -> Pointer:
        return Pointer(self._window, self._share())

    @functools.cached_property
    def _layouts(self) -> list[Layout]:
        if (keymap := read_keymap()) is None:  # a desktop with no keyboard gets one with the first key
            self.check_focus()
            self._tap(_press_of(key_for_vk((), KEY_CODES["Shift"], keypad=False)))
            self.await_app()
            keymap = read_keymap()
        return layouts_in(keymap) if keymap else []

    def _share(self, *, for_input: bool = True) -> Share:
        share = self._acquired = self._acquired or acquire(self._window)
        if for_input and not share.grant.takes_input:
            share.forget()
            raise Unavailable(
                "The window was shared without input, so run again and turn on Allow Remote Interaction."
            )
        return share

    def _turn_caps_lock_off(self) -> None:
        """The compositor presses a symbol's key as if it were off. Each key asks, since the user may press it."""
        is_on = self._share().portal.has_caps_lock()
        if is_on is None and not self._has_warned_of_caps:
            self._has_warned_of_caps = True
            log.warning(
                "This desktop does not tell whether Caps Lock is on. If it is, letters arrive in the other case."
            )
        if is_on:
            if not self._switch_caps_lock(on=False):
                raise Unavailable(
                    "Caps Lock is on and stays on, so the rest was not typed. Turn it off, and run again."
                )
            self._caps_was_on = True

    def _switch_caps_lock(self, *, on: bool) -> bool:
        """Whether that was seen to work."""
        self._tap(_press_of(CAPS_LOCK))
        deadline = time.perf_counter() + _LOCK_S
        while self._share().portal.has_caps_lock() != on:
            if time.perf_counter() >= deadline:
                return False
            time.sleep(_POLL_S)
        return True

    def _await_answer(self, timeout_s: float) -> None:
        """Wait until what is open above the window has changed, as it does when input closes a menu."""
        deadline = time.perf_counter() + timeout_s
        while self._window.above() == self._last_above and time.perf_counter() < deadline:
            time.sleep(_POLL_S)

    def _is_in_dialog(self, x: int, y: int) -> bool:
        return any(box.contains(x, y) for box in self._window.above().dialogs)

    def _has_misplaced_menu(self) -> bool:
        with contextlib.suppress(UicaliperError):  # a drag may close its window
            return self._window.above().misplaces_menus
        return False

    def _is_in_misplaced_menu(self, x: int, y: int) -> bool:
        above = self._window.above()
        return above.misplaces_menus and any(box.contains(x, y) for box in above.menus)

    def _clicks_by_tree(self, x: int, y: int) -> bool:
        """False if the point has a true place, to which the pointer can go."""
        if self._is_in_misplaced_menu(x, y):
            if self._window.use_menu(x, y):
                self._tap(_press_of(key_for_vk((), KEY_CODES["Enter"], keypad=False)))
        elif self._is_in_dialog(x, y):
            self._window.use_dialog(x, y)
        else:
            return False
        return True

    def _go_to(self, x: int, y: int) -> None:
        self.check_point(x, y)
        if self._is_in_dialog(x, y):
            raise InputRefused(
                "Wayland does not tell where a dialog is, so it takes only plain clicks from its owner. "
                "Use the keyboard, or name the dialog itself as the window."
            )
        if not self._pointer.move(x, y):
            raise refusal(f"is at the point {x},{y}, or that is off the screen", None)
        self._window.check_focus()

    @contextlib.contextmanager
    def _holding(self, modifiers: Sequence[Modifier]) -> Iterator[None]:
        presses = self._presses_of(modifiers)
        try:
            for press in presses:
                self._push(press)
            yield
        finally:
            for press in reversed([press for press in presses if press in self._down]):
                self._lift(press)

    def _presses_of(self, modifiers: Sequence[Modifier]) -> list[_Press]:
        if "Win" in modifiers:
            raise _kept_by_desktop("the Windows key")
        return [_press_of(key_for_vk((), KEY_CODES[name], keypad=False)) for name in modifiers]

    def _tap(self, press: _Press) -> None:
        self._push(press)
        self._lift(press)

    def _push(self, press: _Press) -> None:
        self._down.append(press)
        self._notify(press[0], "iu", press[1], 1)

    def _lift(self, press: _Press) -> None:
        self._down.remove(press)
        self._notify(press[0], "iu", press[1], 0)
        self._has_unread_input = self._may_have_moved_focus = True

    def _notify(self, event: str, signature: str, *values: Any) -> None:
        self._share().notify(self._window, event, signature, *values)


def _press_of(key: Key) -> _Press:
    return "KeyboardKeysym" if key.is_symbol else "KeyboardKeycode", key.number


def _kept_by_desktop(keys: str) -> InputRefused:
    return InputRefused(f"The desktop keeps {keys} for itself, so it was not pressed. Use the app's menu.")
