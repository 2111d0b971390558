"""What a key press typed and its Windows key code, under the layout of that moment, through libxkbcommon."""

import ctypes
import functools
import os
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from typing import Any

from Xlib import XK, X

from uicaliper.backends.c_library import load_library
from uicaliper.model.errors import Unavailable
from uicaliper.model.inputs import KeyInput, Modifier
from uicaliper.model.keys import KEY_CODES, MODIFIER_KEYS, VK_PACKET

_MODIFIER_BITS: dict[Modifier, int] = {
    "Ctrl": X.ControlMask,
    "Alt": X.Mod1Mask,
    "Shift": X.ShiftMask,
    "Win": X.Mod4Mask,
}
_SHORTCUT_BITS = X.ControlMask | X.Mod1Mask | X.Mod4Mask
_DEAD_KEYSYMS = range(0xFE50, 0xFE94)
_CASED_KEYSYMS = range(0x800)  # the old 8-bit sets up to Greek
_VK_UNKNOWN = 0xFF

ISO_LEVEL3_SHIFT = 0xFE03  # AltGr
KEYPAD = range(0xFF80, 0xFFBE)  # its keysyms
GROUP_BITS = 0x6000  # of a key event's state: which layout is on
_GROUP_SHIFT = 13
_UNICODE_KEYSYMS = 0x01000000  # plus the code point; Latin-1 characters are their own keysyms
_ISO_LEFT_TAB = 0xFE20  # Shift+Tab
_EVDEV_OFFSET = 8  # an X key code is the kernel's plus this

_NAVIGATION = ("Home", "End", "Left", "Up", "Right", "Down", "Insert", "Delete")
_NAMED = {
    "BackSpace": "Backspace", "Tab": "Tab", "Return": "Enter", "Escape": "Escape", "space": "Space",
    "Pause": "Pause", "Print": "PrintScreen", "Menu": "Apps", "KP_Enter": "Enter", "KP_Begin": "Clear",
    "Caps_Lock": "CapsLock", "Num_Lock": "NumLock", "Scroll_Lock": "ScrollLock", "Mode_switch": "RAlt",
    "Shift_L": "LShift", "Shift_R": "RShift", "Control_L": "LCtrl", "Control_R": "RCtrl",
    "Alt_L": "LAlt", "Alt_R": "RAlt", "Meta_L": "LAlt", "Meta_R": "RAlt", "Super_L": "LWin", "Super_R": "RWin",
    "Prior": "PageUp", "Next": "PageDown", "KP_Prior": "PageUp", "KP_Next": "PageDown",
    **{prefix + name: name for name in _NAVIGATION for prefix in ("", "KP_")},
    **{f"KP_{name}": name for name in ("Multiply", "Add", "Separator", "Subtract", "Decimal", "Divide")},
    **{f"KP_{digit}": f"Numpad{digit}" for digit in range(10)},
    **{f"F{number}": f"F{number}" for number in range(1, 25)},
}  # fmt: skip
VK_BY_KEYSYM: dict[int, int] = {
    **{XK.string_to_keysym(name): KEY_CODES[key] for name, key in _NAMED.items()},
    ISO_LEVEL3_SHIFT: KEY_CODES["RAlt"],
    _ISO_LEFT_TAB: KEY_CODES["Tab"],
    0xFF22: 0x1D,  # Muhenkan: VK_NONCONVERT
    0xFF23: 0x1C,  # Henkan: VK_CONVERT
    0xFF27: 0x15,  # Hiragana_Katakana: VK_KANA
    0xFF2A: 0x19,  # Zenkaku_Hankaku: VK_KANJI
}

# The four punctuation keys that have the same Windows key code in every layout.
_PUNCTUATION = {"+": 0xBB, ",": 0xBC, "-": 0xBD, ".": 0xBE}
# The Windows key codes along each row of a US keyboard, by the kernel's number for the row's first key.
_US_ROWS = {
    2: b"1234567890\xbd\xbb",
    16: b"QWERTYUIOP\xdb\xdd",
    30: b"ASDFGHJKL\xba\xde\xc0",
    43: b"\xdcZXCVBNM\xbc\xbe\xbf",
}
_VK_BY_POSITION = {first + index: vk for first, row in _US_ROWS.items() for index, vk in enumerate(row)} | {
    86: 0xE2,  # the extra key beside the left Shift
    89: 0xE2,  # Japanese ro
    124: 0xDC,  # Japanese yen
}
# Up to `_LAST_PLAIN_SCAN`, the kernel's key numbers equal the PC scan codes. These are the keys above it.
# Extended keys report the low byte, as on Windows.
_SCAN_BY_POSITION = {
    89: 0x73, 92: 0x79, 93: 0x70, 94: 0x7B, 96: 0x1C, 97: 0x1D, 98: 0x35, 99: 0x37, 100: 0x38,
    102: 0x47, 103: 0x48, 104: 0x49, 105: 0x4B, 106: 0x4D, 107: 0x4F, 108: 0x50, 109: 0x51,
    110: 0x52, 111: 0x53, 119: 0x45, 124: 0x7D, 125: 0x5B, 126: 0x5C, 127: 0x5D,
}  # fmt: skip
_LAST_PLAIN_SCAN = 88
_SIGNATURES: dict[str, tuple[Any, ...]] = {  # name: result, then arguments
    "xcb_connect": (c_void_p, c_char_p, c_void_p),
    "xcb_disconnect": (None, c_void_p),
    "xcb_request_check": (c_void_p, c_void_p, c_uint32),
    "xcb_xkb_latch_lock_state_checked": (
        c_uint32,
        c_void_p,
        ctypes.c_uint16,
        *[ctypes.c_uint8] * 6,
        ctypes.c_uint16,
    ),
    "xkb_x11_setup_xkb_extension": (c_int, c_void_p, *[ctypes.c_uint16] * 2, c_int, *[c_void_p] * 4),
    "xkb_x11_get_core_keyboard_device_id": (c_int, c_void_p),
    "xkb_x11_keymap_new_from_device": (c_void_p, c_void_p, c_void_p, c_int, c_int),
    "xkb_context_new": (c_void_p, c_int),
    "xkb_context_set_log_level": (None, c_void_p, c_int),
    "xkb_context_unref": (None, c_void_p),
    "xkb_keymap_unref": (None, c_void_p),
    "xkb_state_new": (c_void_p, c_void_p),
    "xkb_state_unref": (None, c_void_p),
    "xkb_state_update_mask": (c_int, c_void_p, *[c_uint32] * 6),
    "xkb_state_key_get_one_sym": (c_uint32, c_void_p, c_uint32),
    "xkb_keysym_to_utf32": (c_uint32, c_uint32),
    "xkb_compose_table_new_from_locale": (c_void_p, c_void_p, c_char_p, c_int),
    "xkb_compose_table_unref": (None, c_void_p),
    "xkb_compose_state_new": (c_void_p, c_void_p, c_int),
    "xkb_compose_state_unref": (None, c_void_p),
    "xkb_compose_state_feed": (c_int, c_void_p, c_uint32),
    "xkb_compose_state_reset": (None, c_void_p),
    "xkb_compose_state_get_status": (c_int, c_void_p),
    "xkb_compose_state_get_utf8": (c_int, c_void_p, POINTER(ctypes.c_char), c_size_t),
}
_NO_DEFAULT_INCLUDES = 1  # the keymap comes from the server, not from files
_LOG_CRITICAL = 10
_CORE_KEYBOARD = 0x100
_COMPOSING, _COMPOSED, _CANCELLED = 1, 2, 3


class Keyboard:
    """Turns key presses into inputs. It must get presses and layout changes in the order that the server saw
    them."""

    def __init__(self) -> None:
        self._keymap = Keymap()
        # To type a character that no key has, tools such as xdotool map it to a spare key for an instant. The
        # mapping is undone before we could ask the server about it, so we take it from the tool's request.
        self._lent: dict[int, Sequence[int]] = {}
        self._expects_notice = False

    def keys_remapped(self, first: int, keysyms: Sequence[Sequence[int]]) -> None:
        """A client asked for these keys, from `first` on, to have these keysyms."""
        for keycode in range(first, first + len(keysyms)):
            self._lent.pop(keycode, None)
        self._expects_notice = len(keysyms) == 1 and len(set(keysyms[0]) - {X.NoSymbol}) <= 2
        if self._expects_notice:
            self._lent[first] = [keysym for keysym in keysyms[0] if keysym] or [X.NoSymbol]

    def layout_replaced(self) -> None:
        self._lent.clear()
        self._expects_notice = False

    def mapping_changed(self) -> None:
        if not self._expects_notice:
            self._keymap.reload()

    def focus_moved(self) -> None:
        self._keymap.forget_sequence()

    def press(self, keycode: int, state: int, at: float) -> KeyInput:
        self._expects_notice = False
        lent = self._lent.get(keycode)
        keysym = _lent_keysym(lent, state) if lent else self._keymap.keysym(keycode, state)
        vk = VK_BY_KEYSYM.get(keysym) or (VK_PACKET if lent else self._vk_by_key(keycode, state))
        text: str | None = ""
        if vk not in MODIFIER_KEYS and not state & _SHORTCUT_BITS:
            text = self._keymap.type(keysym)
        own_text = text_of(keysym)
        # A key that only continues a compose sequence counts as dead. A control key that cancels one does
        # not.
        dead = keysym in _DEAD_KEYSYMS and not text if text is not None else not _is_control(own_text)
        return KeyInput(
            at=at,
            down=True,
            vk=vk,
            scan=0 if vk == VK_PACKET else _scan_of(keycode),
            char=text if text and not _is_control(text) else None,
            dead=dead,
            keypad=keysym in KEYPAD,
            modifiers=modifiers_of(state),
        )

    def close(self) -> None:
        self._keymap.close()

    def _vk_by_key(self, keycode: int, state: int) -> int:
        unshifted = self._keymap.keysym(keycode, state & GROUP_BITS)
        vk = VK_BY_KEYSYM.get(unshifted) or vk_of_printable(keycode, text_of(unshifted))
        return vk or (VK_PACKET if text_of(unshifted) else _VK_UNKNOWN)


class Keymap:
    """The server's keyboard layouts, and the dead-key sequence being typed."""

    def __init__(self) -> None:
        self._c = c = _library()
        self._state = self._compose = None
        self._xcb = c.xcb_connect(None, None)
        self._context = c.xkb_context_new(_NO_DEFAULT_INCLUDES)
        c.xkb_context_set_log_level(self._context, _LOG_CRITICAL)
        if c.xkb_x11_setup_xkb_extension(self._xcb, 1, 0, 0, None, None, None, None):
            self.reload()
        if not self._state:
            self.close()
            raise Unavailable("The X server gives no keyboard layout. Enable its XKEYBOARD extension.")
        locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "")
        for name in (locale if "utf" in locale.lower() else "", "en_US.UTF-8"):
            if name and (table := c.xkb_compose_table_new_from_locale(self._context, name.encode(), 0)):
                self._compose = c.xkb_compose_state_new(table, 0)
                c.xkb_compose_table_unref(table)
                break

    @property
    def composes(self) -> bool:
        return self._compose is not None

    def reload(self) -> None:
        c = self._c
        device = c.xkb_x11_get_core_keyboard_device_id(self._xcb)
        if keymap := c.xkb_x11_keymap_new_from_device(self._context, self._xcb, device, 0):
            c.xkb_state_unref(self._state)
            self._state = c.xkb_state_new(keymap)
            c.xkb_keymap_unref(keymap)

    def keysym(self, keycode: int, state: int) -> int:
        """`state` is the field of an X key event."""
        self._c.xkb_state_update_mask(
            self._state, state & 0xFF, 0, 0, 0, 0, (state & GROUP_BITS) >> _GROUP_SHIFT
        )
        return int(self._c.xkb_state_key_get_one_sym(self._state, keycode))

    def lock(self, bits: int, state: int) -> None:
        """Lock or unlock these modifiers, as they are in `state`. The app sees no key, as it would for Num Lock."""
        request = self._c.xcb_xkb_latch_lock_state_checked(
            self._xcb, _CORE_KEYBOARD, bits, bits & state, 0, 0, 0, 0, 0
        )
        self._c.xcb_request_check(self._xcb, request)  # returns once the server has done it

    def type(self, keysym: int) -> str | None:
        """The text that pressing it gives, or None if it only began, continued or broke off a sequence."""
        c = self._c
        if self._compose is None or not c.xkb_compose_state_feed(self._compose, keysym):
            return text_of(keysym)
        status = c.xkb_compose_state_get_status(self._compose)
        if status in (_COMPOSING, _CANCELLED):
            return None
        if status != _COMPOSED:
            return text_of(keysym)
        text = ctypes.create_string_buffer(256)
        c.xkb_compose_state_get_utf8(self._compose, text, len(text))
        return text.value.decode(errors="replace")

    def forget_sequence(self) -> None:
        if self._compose is not None:
            self._c.xkb_compose_state_reset(self._compose)

    def close(self) -> None:
        self._c.xkb_compose_state_unref(self._compose)
        self._c.xkb_state_unref(self._state)
        self._c.xkb_context_unref(self._context)
        self._c.xcb_disconnect(self._xcb)


def modifiers_of(state: int) -> tuple[Modifier, ...]:
    return tuple(name for name, bit in _MODIFIER_BITS.items() if state & bit)


def text_of(keysym: int) -> str:
    code = _library().xkb_keysym_to_utf32(keysym)
    return chr(code) if code else ""


def keysym_of(character: str) -> int:
    point = ord(character)
    return point if point < 0x100 else _UNICODE_KEYSYMS + point


def vk_of_printable(keycode: int, unshifted: str) -> int | None:
    """The Windows key code of a key that types. A Latin letter gives its own code.

    Any other key goes by its place on a US keyboard, so that Ctrl+C is still Ctrl+C in a Russian layout.
    """
    if unshifted.isascii() and unshifted.isalnum():
        return ord(unshifted.upper())
    position = _VK_BY_POSITION.get(keycode - _EVDEV_OFFSET)
    if position is not None and chr(position) in "0123456789":
        return position  # French has punctuation on the digit keys, which keep the digits' codes
    return _PUNCTUATION.get(unshifted, position)


def _is_control(text: str) -> bool:
    return any(character < " " or character == "\x7f" for character in text)


def _lent_keysym(keysyms: Sequence[int], state: int) -> int:
    shifted = bool(state & X.ShiftMask)
    if len(keysyms) > 1:
        return keysyms[shifted]
    # If a key is given a single letter of the old 8-bit sets, the server puts both its cases on that key.
    text = text_of(keysyms[0])
    cased = text.upper() if shifted != bool(state & X.LockMask) else text.lower()
    if keysyms[0] in _CASED_KEYSYMS and cased != text and len(cased) == 1:
        return keysym_of(cased)
    return keysyms[0]


def _scan_of(keycode: int) -> int:
    position = keycode - _EVDEV_OFFSET
    return position if position <= _LAST_PLAIN_SCAN else _SCAN_BY_POSITION.get(position, 0)


@functools.cache
def _library() -> ctypes.CDLL:
    missing = "Keys cannot be read without libxkbcommon-x11. Install it (Debian: libxkbcommon-x11-0)."
    # This also loads libxkbcommon, libxcb and libxcb-xkb.
    return load_library("libxkbcommon-x11.so.0", _SIGNATURES, missing)
