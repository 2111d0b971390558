"""The injector on Windows: SendInput, with each click or key as one batch that no other input can interrupt."""

import contextlib
import ctypes
import os
import struct
import tempfile
import time
from collections.abc import Sequence
from ctypes.wintypes import DWORD, POINT
from pathlib import Path
from typing import BinaryIO

from uicaliper.backends.win32.keyboard import (
    KEYPAD_NAVIGATION,
    KEYPAD_NUMBERS,
    held_keys,
    is_any_button_down,
    is_locked,
    is_on_keypad,
)
from uicaliper.backends.win32.windows import (
    RelatedWindows,
    check_elevation,
    frame_of,
    gone,
    title_of,
    top_level_of,
)
from uicaliper.backends.win32_api import (
    INPUT,
    KEYBDINPUT,
    MOUSEINPUT,
    WS_MINIMIZE,
    CursorInfo,
    DeviceUnion,
    api,
    bounds_of,
    physical_pixels,
    style_of,
)
from uicaliper.model.actions import Button, Direction
from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import WHEEL_NOTCH, Modifier
from uicaliper.model.keys import KEY_CODES, key_name
from uicaliper.model.ports import InputRefused, held_down, refusal
from uicaliper.model.window import Window

_INPUT_MOUSE, _INPUT_KEYBOARD = 0, 1
_MOVE, _WHEEL, _HWHEEL, _VIRTUAL_DESK, _ABSOLUTE = 0x0001, 0x0800, 0x1000, 0x4000, 0x8000
_BUTTON_DOWN = {"Left": 0x0002, "Right": 0x0008, "Middle": 0x0020}  # the next bit is its release
_SWAPPED: dict[Button, Button] = {"Left": "Right", "Right": "Left"}
_WHEELS = {"Up": (_WHEEL, 1), "Down": (_WHEEL, -1), "Left": (_HWHEEL, -1), "Right": (_HWHEEL, 1)}
_EXTENDED_KEY, _KEY_UP, _UNICODE = 0x1, 0x2, 0x4
# Without the extended flag, these keys would arrive as their counterparts on the number pad or on the left.
_EXTENDED_VKS = frozenset((*range(0x21, 0x29), 0x2C, 0x2D, 0x2E, 0x5B, 0x5C, 0x5D, 0x6F, 0x90, 0xA3, 0xA5))
_SM_SWAPBUTTON, _SM_VIRTUAL_SCREEN = 23, (76, 77, 78, 79)
_NUM_LOCK = KEY_CODES["NumLock"]
_SW_RESTORE = 9
_IDC_IBEAM = 32513
# Windows 11's Notepad repeats and drops characters that come less than 20 ms apart.
_BETWEEN_KEYS_S = 0.025

_Stroke = tuple[INPUT, INPUT]  # down, up


class Win32Injector:
    def __init__(self, window: Window) -> None:
        check_elevation(window)
        self._window, self._related = window, RelatedWindows(window)
        self._drag: tuple[INPUT, INPUT] | None = None  # the move back to its start, and the release
        self._modifiers: Sequence[Modifier] = ()
        self._undo_file: BinaryIO | None = None
        self._next_key_at = 0.0
        self._release_leftovers()

    def activate(self) -> None:
        self._check_open()
        handle = self._window.handle
        if style_of(handle) & WS_MINIMIZE:
            api.ShowWindowAsync(handle, _SW_RESTORE)
        if not self._related.includes(api.GetForegroundWindow()):
            self._send([_mouse(_MOVE)])  # only the process that made the last input may change the foreground
            api.SetForegroundWindow(api.GetLastActivePopup(handle) or handle)

    def check_focus(self) -> None:
        self._check_open()
        top = api.GetForegroundWindow()
        if not self._related.includes(top):
            raise refusal("has the focus", title_of(top) if top else None)

    @physical_pixels()
    def check_point(self, x: int, y: int) -> None:
        self._check_open()
        top = top_level_of(api.WindowFromPoint(POINT(x, y)))
        if not self._related.includes(top):
            raise refusal(f"is at the point {x},{y}", title_of(top) if top else None)

    @physical_pixels()
    def pop_up_at(self, x: int, y: int) -> Rect | None:
        top = top_level_of(api.WindowFromPoint(POINT(x, y)))
        return frame_of(top) if top != self._window.handle and self._related.includes(top) else None

    @physical_pixels()
    def child_at(self, x: int, y: int) -> Rect | None:
        child = api.WindowFromPoint(POINT(x, y))
        return bounds_of(child) if child != top_level_of(child) else None

    def has_text_cursor(self) -> bool:
        """Windows gives every process the same handle for a standard cursor."""
        info = CursorInfo(size=ctypes.sizeof(CursorInfo))
        return bool(api.GetCursorInfo(info) and info.cursor == api.LoadCursorW(0, _IDC_IBEAM))

    @physical_pixels()
    def pointer(self) -> tuple[int, int] | None:
        return None if is_any_button_down() else _pointer()

    @physical_pixels()
    def move(self, x: int, y: int) -> None:
        self._send([_move_to(x, y)])
        if _pointer() != (x, y):
            api.SetCursorPos(x, y)

    def click(self, x: int, y: int, button: Button, times: int, modifiers: Sequence[Modifier]) -> None:
        self._move_pointer_checked(x, y)
        self._send(_with_modifiers(modifiers, [*_button(button)] * times))

    def scroll(self, x: int, y: int, direction: Direction, modifiers: Sequence[Modifier]) -> None:
        self._move_pointer_checked(x, y)
        flag, sign = _WHEELS[direction]
        self._send(_with_modifiers(modifiers, [_mouse(flag, sign * WHEEL_NOTCH)]))

    def hold(self, x: int, y: int, button: Button, modifiers: Sequence[Modifier]) -> None:
        self._move_pointer_checked(x, y)
        press, release = _button(button)
        self._drag, self._modifiers = (_move_to(x, y), release), modifiers
        self._save_undo(modifiers)
        self._send([*(down for down, _ in _modifier_keys(modifiers)), press])

    def hold_modifiers(self, modifiers: Sequence[Modifier]) -> None:
        self.check_focus()
        gone = [name for name in self._modifiers if name not in modifiers]
        new = [name for name in modifiers if name not in self._modifiers]
        self._save_undo([*self._modifiers, *new])
        self._send([*_key_releases(gone), *(down for down, _ in _modifier_keys(new))])
        self._modifiers = modifiers

    def release(self) -> None:
        releases = [self._drag[1], *_key_releases(self._modifiers)] if self._drag else []
        self._drag, self._modifiers = None, ()
        if releases:
            self._send(releases)
        if undo_file := self._undo_file:
            self._undo_file = None
            with contextlib.suppress(OSError):
                with undo_file:
                    undo_file.truncate(0)
                _undo_path().unlink()

    def press(self, vk: int, modifiers: Sequence[Modifier], *, keypad: bool = False) -> None:
        self._ready_for_key()
        # Num Lock is switched for the key if no keyboard could make it otherwise. Windows would then hide Shift
        # from an arrow, and Wine would type no digit.
        if is_locked(_NUM_LOCK):
            switches = keypad and vk in KEYPAD_NAVIGATION and "Shift" in modifiers
        else:
            switches = vk in KEYPAD_NUMBERS
        switch = _key(_NUM_LOCK) if switches else ()
        self._send([*switch, *_with_modifiers(modifiers, _key(vk, keypad=keypad)), *switch])

    def type(self, character: str) -> None:
        if character == " ":  # buttons and checkboxes answer to the key, not to the character
            self.press(KEY_CODES["Space"], ())
            return
        self._ready_for_key()
        units = [unit for (unit,) in struct.iter_unpack("<H", character.encode("utf-16-le"))]
        self._send([_keyboard(0, unit, _UNICODE | up) for unit in units for up in (0, _KEY_UP)])

    def await_app(self) -> None:
        """Does nothing. A message sent to the app overtakes its input, so the answer would prove nothing."""

    def close(self) -> None:
        self.release()

    def _check_open(self) -> None:
        if self._related.closed:
            raise gone(self._window)

    def _save_undo(self, modifiers: Sequence[Modifier]) -> None:
        with contextlib.suppress(OSError):  # the file matters only if we are killed during the drag
            self._undo_file = self._undo_file or _undo_path().open("wb", buffering=0)
            self._undo_file.seek(0)
            self._undo_file.write(b"".join(map(bytes, [*(self._drag or ()), *_key_releases(modifiers)])))

    def _ready_for_key(self) -> None:
        time.sleep(max(0.0, self._next_key_at - time.perf_counter()))
        self.check_focus()
        self._check_nothing_held()
        self._next_key_at = time.perf_counter() + _BETWEEN_KEYS_S

    def _check_nothing_held(self) -> None:
        if _held():
            self._release_leftovers()
            if held := _held():
                raise held_down(held)

    @physical_pixels()
    def _release_leftovers(self) -> None:
        """Release what a killed injector left pressed. The pointer first goes back to where the drag began,
        so that nothing is dropped wherever it is now."""
        try:
            saved = _undo_path().read_bytes()
            _undo_path().unlink()  # fails while the writer lives and has the file open
        except OSError:
            return
        inputs = (INPUT * (len(saved) // ctypes.sizeof(INPUT))).from_buffer_copy(saved)
        # If no button is down, a real click has ended the drag. A second release could open a menu, so only
        # the keys are released.
        is_dragging = self.pointer() is None
        if releases := [each for each in inputs if is_dragging or each.type == _INPUT_KEYBOARD]:
            self._send(releases)

    @physical_pixels()
    def _move_pointer_checked(self, x: int, y: int) -> None:
        self.check_focus()
        self.check_point(x, y)
        self._check_nothing_held()
        self.move(x, y)
        if _pointer() != (x, y):
            raise InputRefused(f"The pointer would not go to {x},{y}. Move the whole window onto the screen.")
        self.check_point(x, y)

    def _send(self, inputs: Sequence[INPUT]) -> None:
        batch = (INPUT * len(inputs))(*inputs)
        if api.SendInput(len(inputs), batch, ctypes.sizeof(INPUT)) != len(inputs):
            raise Unavailable(
                "Windows refused the input. Unlock the screen, and keep a remote session connected."
            )


def _undo_path() -> Path:
    """The file with the input that undoes a `hold`. There is one for each session, as each has its own
    devices."""
    api.ProcessIdToSessionId(os.getpid(), session := DWORD())
    return Path(tempfile.gettempdir(), f"uicaliper-left-down-{session.value}")


def _held() -> str | None:
    if keys := held_keys():
        return key_name(min(keys))[1:]  # without the L or R of its side
    return "A mouse button" if is_any_button_down() else None


def _move_to(x: int, y: int) -> INPUT:
    left, top, width, height = map(api.GetSystemMetrics, _SM_VIRTUAL_SCREEN)
    # SendInput counts in 65536ths of all the monitors together. The pixel's centre is safe from rounding.
    place = (((x - left) * 2 + 1) * 0x8000 // width, ((y - top) * 2 + 1) * 0x8000 // height)
    return _mouse(_MOVE | _ABSOLUTE | _VIRTUAL_DESK, 0, *place)


def _pointer() -> tuple[int, int]:
    api.GetCursorPos(point := POINT())
    return point.x, point.y


def _mouse(flags: int, data: int = 0, x: int = 0, y: int = 0) -> INPUT:
    return INPUT(_INPUT_MOUSE, DeviceUnion(mouse=MOUSEINPUT(x, y, data, flags)))


def _keyboard(vk: int, scan: int, flags: int) -> INPUT:
    return INPUT(_INPUT_KEYBOARD, DeviceUnion(key=KEYBDINPUT(vk, scan, flags)))


def _button(button: Button) -> _Stroke:
    """SendInput means the physical button, which a left-handed setting swaps."""
    flag = _BUTTON_DOWN[_SWAPPED.get(button, button) if api.GetSystemMetrics(_SM_SWAPBUTTON) else button]
    return _mouse(flag), _mouse(flag << 1)


def _key(vk: int, *, keypad: bool = False) -> _Stroke:
    extended = vk in _EXTENDED_VKS
    if keypad and not is_on_keypad(vk, extended=extended):
        extended = not extended
    scan, flags = api.MapVirtualKeyExW(vk, 0, api.GetKeyboardLayout(0)), _EXTENDED_KEY * extended
    return _keyboard(vk, scan, flags), _keyboard(vk, scan, flags | _KEY_UP)


def _modifier_keys(modifiers: Sequence[Modifier]) -> list[_Stroke]:
    return [_key(KEY_CODES[f"L{name}"]) for name in modifiers]


def _key_releases(modifiers: Sequence[Modifier]) -> list[INPUT]:
    return [up for _, up in reversed(_modifier_keys(modifiers))]


def _with_modifiers(modifiers: Sequence[Modifier], inputs: Sequence[INPUT]) -> list[INPUT]:
    return [*(down for down, _ in _modifier_keys(modifiers)), *inputs, *_key_releases(modifiers)]
