"""Which keys the compositor's layouts have. It drops a symbol that the current layout lacks, and says nothing."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_uint32, c_void_p
from typing import Any, NamedTuple

from uicaliper.backends.c_library import load_library
from uicaliper.model.errors import Unavailable
from uicaliper.model.keys import KEY_CODES, US_CHARACTERS, key_name

_SIGNATURES: dict[str, tuple[Any, ...]] = {  # name: result, then arguments
    "xkb_context_new": (c_void_p, c_int),
    "xkb_context_unref": (None, c_void_p),
    "xkb_keymap_new_from_string": (c_void_p, c_void_p, c_char_p, c_int, c_int),
    "xkb_keymap_unref": (None, c_void_p),
    "xkb_keymap_num_layouts": (c_uint32, c_void_p),
    "xkb_keymap_key_get_syms_by_level": (c_int, c_void_p, *[c_uint32] * 3, POINTER(POINTER(c_uint32))),
    "xkb_keysym_to_utf32": (c_uint32, c_uint32),
}
_NO_DEFAULT_INCLUDES, _TEXT_FORMAT = 1, 1
_XKB_OFFSET = 8  # an XKB key code is the kernel's plus this
_LEVELS = 3  # plain, Shift and AltGr; GNOME presses no more than one modifier for a symbol
# The kernel's numbers for the keys that type: the main block, the space bar, and the extra keys of some countries.
_TYPING_KEYS = (*range(2, 14), *range(16, 28), *range(30, 42), *range(43, 54), 57, 86, 89, 124)

_FUNCTION_KEYS = (*range(59, 69), 87, 88, *range(183, 195))
_KERNEL_KEYS = {
    "Escape": 1, "Backspace": 14, "Tab": 15, "Enter": 28, "Space": 57, "CapsLock": 58, "NumLock": 69,
    "ScrollLock": 70, "Pause": 119, "Apps": 127, "Home": 102, "Up": 103, "PageUp": 104, "Left": 105, "Right": 106,
    "End": 107, "Down": 108, "PageDown": 109, "Insert": 110, "Delete": 111, "Clear": 76,
    "Shift": 42, "LShift": 42, "RShift": 54, "Ctrl": 29, "LCtrl": 29, "RCtrl": 97, "Alt": 56, "LAlt": 56, "RAlt": 100,
    "Multiply": 55, "Subtract": 74, "Add": 78, "Divide": 98, "Separator": 121,
    **{f"F{number}": key for number, key in enumerate(_FUNCTION_KEYS, start=1)},
}  # fmt: skip
_KEYPAD_ENTER = 96


class Key(NamedTuple):
    """By its place, as the kernel numbers keys, or by its symbol, for which the compositor finds the place."""

    number: int
    is_symbol: bool = False


CAPS_LOCK = Key(0xFFE5, is_symbol=True)  # many people give the key in its usual place another job


class Symbol(NamedTuple):
    keysym: int
    key: int
    level: int


Layout = dict[str, Symbol]
"""By character."""


def key_for_character(layouts: Sequence[Layout], character: str) -> Key | None:
    """None unless every layout has it, since only the window with the focus is told which layout is on."""
    symbols = {symbol.keysym if (symbol := layout.get(character)) else None for layout in layouts}
    keysym = symbols.pop() if len(symbols) == 1 else None
    return Key(keysym, is_symbol=True) if keysym else None


def key_for_vk(layouts: Sequence[Layout], vk: int, *, keypad: bool) -> Key:
    """The keypad's digits and arrows are sent as their twins, which Num Lock does not change."""
    name = key_name(vk)
    if name in _KERNEL_KEYS:
        return Key(_KEYPAD_ENTER if keypad and vk == KEY_CODES["Enter"] else _KERNEL_KEYS[name])
    character = US_CHARACTERS.get(vk, " ")[0]
    if vk in US_CHARACTERS and (key := key_for_character(layouts, character)):
        return key
    # Under a layout with other letters, apps take a shortcut by the key's place in a Latin one.
    for layout in layouts if vk in US_CHARACTERS else ():
        if (symbol := layout.get(character)) and symbol.level == 0:
            return Key(symbol.key)
    raise Unavailable(f"This keyboard layout has no key {name}. Use the layout of the recording.")


def layouts_in(keymap_text: bytes) -> list[Layout]:
    xkb = _library()
    context = xkb.xkb_context_new(_NO_DEFAULT_INCLUDES)
    keymap = xkb.xkb_keymap_new_from_string(context, keymap_text, _TEXT_FORMAT, 0)
    layouts: list[Layout] = [{} for _ in range(xkb.xkb_keymap_num_layouts(keymap) if keymap else 0)]
    found = POINTER(c_uint32)()
    for index, layout in enumerate(layouts):
        for level in range(_LEVELS):
            for key in _TYPING_KEYS:
                count = xkb.xkb_keymap_key_get_syms_by_level(
                    keymap, key + _XKB_OFFSET, index, level, ctypes.byref(found)
                )
                if count == 1 and (code_point := xkb.xkb_keysym_to_utf32(found[0])):
                    layout.setdefault(chr(code_point), Symbol(found[0], key, level))
    xkb.xkb_keymap_unref(keymap)
    xkb.xkb_context_unref(context)
    return layouts


@functools.cache
def _library() -> ctypes.CDLL:
    missing = "Typing needs libxkbcommon. Install it (Debian: libxkbcommon0)."
    return load_library("libxkbcommon.so.0", _SIGNATURES, missing)
