"""Keep the input and the changes of focus that concern the target. For the hook's thread.

Windows calls a hook before it delivers the input, so the window under the pointer now is the one that gets
it.
"""

from __future__ import annotations

import ctypes
import time

from msgspec.structs import replace

from uicaliper.backends.win32.keyboard import (
    Keyboard,
    held_modifiers,
    is_any_button_down,
    is_down,
    is_on_keypad,
)
from uicaliper.backends.win32.windows import RelatedWindows, describe, frame_of, top_level_of
from uicaliper.backends.win32_api import (
    WS_MINIMIZE,
    WS_VISIBLE,
    KeyboardHookData,
    MouseHookData,
    api,
    style_of,
    thread_and_pid,
)
from uicaliper.model.inputs import KeyInput, MouseAction, MouseInput, WindowInput
from uicaliper.model.keys import VK_PACKET
from uicaliper.model.ports import InputSink
from uicaliper.model.window import Window

_WM_MOUSEMOVE = 0x0200
_PRESSES: dict[int, tuple[MouseAction, MouseAction]] = {
    0x0201: ("LeftDown", "LeftUp"),
    0x0204: ("RightDown", "RightUp"),
    0x0207: ("MiddleDown", "MiddleUp"),
}
"""By the message of the press. The message of the release is the next number."""
_WHEELS: dict[int, tuple[MouseAction, MouseAction]] = {
    0x020A: ("WheelUp", "WheelDown"),
    0x020E: ("WheelRight", "WheelLeft"),
}
_RELEASES = (0x0101, 0x0105)  # WM_KEYUP, WM_SYSKEYUP
_LLKHF_EXTENDED = 0x01


class InputFilter:
    """Turns the calls of the low-level hooks into the inputs that went to the target."""

    def __init__(
        self,
        target: Window,
        related: RelatedWindows,
        keyboard: Keyboard,
        activation: ActivationTracker,
        sink: InputSink,
    ) -> None:
        self._related, self._keyboard, self._activation, self._sink = related, keyboard, activation, sink
        self._origin, self._pointer = target.rect, (0, 0)
        self._buttons: dict[int, bool] = {}  # held buttons, and whether each press went to the target
        self._keys: dict[tuple[int, int], KeyInput] = {}  # held keys whose press went to the target

    def mouse(self, at: float, message: int, address: int) -> None:
        data = MouseHookData.from_address(address)
        self._pointer = data.point.x, data.point.y
        if message - 1 in _PRESSES:
            self._release_button(at, message - 1)
            return
        if self._buttons:  # a drag stays with the window that it began in
            ours = any(self._buttons.values())
        else:
            ours = self._related.includes(top_level_of(api.WindowFromPoint(data.point)))
        if message in _PRESSES:
            self._buttons[message] = ours
            self._keyboard.forget_pending_text()
            self._activation.update(at)
        if not ours:
            return
        if message == _WM_MOUSEMOVE:
            self._report(at, "Move")
        elif message in _PRESSES:
            self._report(at, _PRESSES[message][0])
        elif message in _WHEELS:
            delta = ctypes.c_short(data.data >> 16).value
            self._report(at, _WHEELS[message][delta < 0], delta)

    def key(self, at: float, message: int, address: int) -> None:
        data = KeyboardHookData.from_address(address)
        if message in _RELEASES:
            self._release_key(at, (data.vk, data.scan))
        elif not self._related.includes(self._activation.update(at)):
            self._keyboard.forget_pending_text()
        elif press := self._keyboard.press(at, data.vk, data.scan):
            press = replace(press, keypad=is_on_keypad(press.vk, extended=bool(data.flags & _LLKHF_EXTENDED)))
            self._keys[data.vk, data.scan] = press
            self._sink(press)

    def release_what_is_up(self) -> None:
        """Report the release of whatever is no longer down. For after a gap, in which releases may have been
        missed."""
        at = time.perf_counter()
        # Windows gives the state of the physical buttons, which may be swapped, so all must be up.
        if not is_any_button_down():
            for message in list(self._buttons):
                self._release_button(at, message)
        for vk, scan in list(self._keys):
            if vk == VK_PACKET or not is_down(vk):
                self._release_key(at, (vk, scan))

    def release_all(self) -> None:
        """Report the release of everything. For when the window closes while a key or a button is down."""
        at = time.perf_counter()
        for message in list(self._buttons):
            self._release_button(at, message)
        for key in list(self._keys):
            self._release_key(at, key)

    def _release_button(self, at: float, press_message: int) -> None:
        if self._buttons.pop(press_message, False):
            self._report(at, _PRESSES[press_message][1])

    def _release_key(self, at: float, key: tuple[int, int]) -> None:
        if press := self._keys.pop(key, None):
            self._sink(replace(press, at=at, down=False, char=None, dead=False, modifiers=held_modifiers()))

    def _report(self, at: float, action: MouseAction, delta: int | None = None) -> None:
        style = style_of(self._related.handle)
        if style & (WS_VISIBLE | WS_MINIMIZE) == WS_VISIBLE:
            self._origin = frame_of(self._related.handle, style)
        x, y = self._pointer
        self._sink(
            MouseInput(
                at=at,
                action=action,
                sx=x,
                sy=y,
                rx=x - self._origin.x,
                ry=y - self._origin.y,
                drag=action == "Move" and bool(self._buttons),
                delta=delta,
                modifiers=() if action == "Move" and not self._buttons else held_modifiers(),
            )
        )


class ActivationTracker:
    """Reports when the target or one of its dialogs is activated or deactivated, and when it closes."""

    def __init__(self, target: Window, related: RelatedWindows, sink: InputSink) -> None:
        self._target, self._related, self._sink = target, related, sink
        self._dialogs: dict[int, Window] = {}
        self._were_shown: set[int] = set()
        self._foreground: int = api.GetForegroundWindow()
        self._active = self._describe(self._foreground)

    def update(self, at: float | None = None) -> int:
        """Report what has changed, and return the foreground window. `at` is the time of the input being
        handled."""
        at = at or time.perf_counter()
        foreground: int = api.GetForegroundWindow()
        for handle in [handle for handle in self._dialogs if self._has_gone(handle)]:
            if self._active and self._active.handle == handle:
                self._active = None
            self._were_shown.discard(handle)
            self._sink(WindowInput(at=at, action="closed", window=self._dialogs.pop(handle)))
        if foreground and foreground != self._foreground:  # there is none while the foreground is changing
            self._foreground = foreground
            old, self._active = self._active, self._describe(foreground)
            if old and not self._related.closed:
                self._sink(WindowInput(at=at, action="deactivated", window=old))
            if self._active:
                self._sink(WindowInput(at=at, action="activated", window=self._active))
        return foreground

    def report_target_closed(self) -> None:
        self._sink(WindowInput(at=time.perf_counter(), action="closed", window=self._target))

    def _describe(self, top: int) -> Window | None:
        window = describe(top) if self._related.includes(top) else None
        if window and top == self._target.handle:
            self._target = window
        elif window:
            self._dialogs[top] = window
        return window

    def _has_gone(self, dialog: int) -> bool:
        """Whether a dialog has closed. Toolkits often only hide one, so that counts too.

        But a dialog is also hidden just before it is first shown, and while its owner is minimised.
        """
        if style_of(dialog) & WS_VISIBLE:
            self._were_shown.add(dialog)
            return False
        if not thread_and_pid(dialog)[0]:
            return True
        return dialog in self._were_shown and not style_of(self._target.handle) & WS_MINIMIZE
