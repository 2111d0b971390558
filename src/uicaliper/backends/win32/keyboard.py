"""What a key press types in the foreground app, also through dead keys and input methods."""

from __future__ import annotations

import ctypes
import threading
import unicodedata
from collections.abc import Collection
from typing import Literal

from uicaliper.backends.win32.windows import RelatedWindows, focus_in
from uicaliper.backends.win32_api import SMTO_ABORTIFHUNG, api, send_message, thread_and_pid
from uicaliper.model.inputs import KeyInput, Modifier
from uicaliper.model.keys import KEY_CODES, KEYPAD_ONLY_KEYS, MODIFIER_KEYS, VK_IME, VK_PACKET

_SIDES: dict[Modifier, tuple[int, int]] = {
    "Ctrl": (KEY_CODES["LCtrl"], KEY_CODES["RCtrl"]),
    "Alt": (KEY_CODES["LAlt"], KEY_CODES["RAlt"]),
    "Shift": (KEY_CODES["LShift"], KEY_CODES["RShift"]),
    "Win": (KEY_CODES["LWin"], KEY_CODES["RWin"]),
}
# Windows reports AltGr as a made-up left Ctrl followed by the right Alt. The made-up Ctrl has this scan code.
_ALT_GR = frozenset((KEY_CODES["LCtrl"], KEY_CODES["RAlt"]))
_MADE_UP_CTRL_SCAN = 0x21D
_CAPS_LOCK = KEY_CODES["CapsLock"]
_BUTTON_KEYS = (0x01, 0x02, 0x04)  # VK_LBUTTON, VK_RBUTTON, VK_MBUTTON
_DOWN, _TOGGLED = 0x80, 0x01
# Without this flag, ToUnicodeEx would use up the accent that the user has just typed, and the app would miss
# it.
_KEEP_KEYBOARD_STATE = 0x4
_MAPVK_VK_TO_VSC = 0
_LONGEST_TEXT = 16  # in UTF-16 units; a layout can put a short string on a key

Language = Literal["chinese", "japanese", "korean"]

# The combining mark for each dead key. Windows gives a dead key as a free-standing accent, or as an ASCII
# sign.
_COMBINING = {
    "`": "\u0300", "´": "\u0301", "'": "\u0301", "΄": "\u0301", "^": "\u0302", "~": "\u0303", "¯": "\u0304",
    "˘": "\u0306", "˙": "\u0307", "¨": "\u0308", '"': "\u0308", "°": "\u030a", "˚": "\u030a", "˝": "\u030b",
    "ˇ": "\u030c", "¸": "\u0327", "˛": "\u0328",
}  # fmt: skip
_HIGH_SURROGATES = range(0xD800, 0xDC00)

_LANGUAGES: dict[int, Language] = {0x04: "chinese", 0x11: "japanese", 0x12: "korean"}
_PRIMARY_LANGUAGE = 0x3FF  # the bits of a layout's handle that name its language
_WM_IME_CONTROL = 0x0283
_IMC_GETCONVERSIONMODE, _IMC_GETOPENSTATUS = 1, 5
_IME_CMODE_NATIVE = 1
_ANSWER_MS = 200
_ASK_EVERY_S = 0.05  # less than the time from the key that switches the input method to the next key


def _codes(*names: str) -> frozenset[int]:
    return frozenset(KEY_CODES[name] for name in names)


KEYPAD_NAVIGATION = _codes(
    "Insert", "Delete", "Home", "End", "PageUp", "PageDown", "Left", "Right", "Up", "Down"
)
KEYPAD_NUMBERS = _codes("Decimal", *(f"Numpad{digit}" for digit in range(10)))
_DIGITS = _codes(*"0123456789")
_EDITING = _codes("Backspace", "Delete", "Left", "Right", "Up", "Down", "PageUp", "PageDown")
_CONTINUES: dict[Language, frozenset[int]] = {
    "japanese": _EDITING | _codes("Space", "Tab", "F6", "F7", "F8", "F9", "F10"),
    "chinese": _EDITING,
    "korean": _codes("Backspace"),
}
"""Besides letters, the keys that an input method takes while a word is open."""
_ENDS: dict[Language, frozenset[int]] = {
    "japanese": _codes("Enter", "Escape"),
    "chinese": _DIGITS | _codes("Enter", "Escape", "Space"),
    "korean": frozenset(),  # the key that ends a syllable goes on to the app
}


class Keyboard:
    def __init__(self, input_method: InputMethod) -> None:
        self._input_method, self._composer = input_method, Composer()

    def press(self, at: float, vk: int, scan: int) -> KeyInput | None:
        """The input for a key press. None for AltGr's made-up Ctrl, and for the first half of a surrogate
        pair."""
        if vk == VK_PACKET:  # the scan code is then one UTF-16 unit of the text
            char = self._composer.add_unit(scan)
            return None if char is None else KeyInput(at=at, down=True, vk=vk, scan=0, char=char or None)
        if scan == _MADE_UP_CTRL_SCAN:
            return None
        # Each thread has a layout of its own, and the user can change it at any time.
        foreground = api.GetForegroundWindow()
        layout = api.GetKeyboardLayout(thread_and_pid(focus_in(foreground))[0])
        scan = (scan or api.MapVirtualKeyExW(vk, _MAPVK_VK_TO_VSC, layout)) & 0xFF
        held = held_keys()
        modifiers = _named(_without_alt_gr(held))
        if vk in MODIFIER_KEYS:
            return KeyInput(at=at, down=True, vk=vk, scan=scan, modifiers=modifiers)
        # Ctrl with Alt is AltGr too, where the layout has a character for it.
        may_type = set(_named(held)) - {"Shift"} in (set(), {"Ctrl", "Alt"})
        text, dead = _translate(vk, scan, held, layout) if may_type else ("", False)
        if self._composer.goes_to_input_method(vk, text, self._input_method.language if may_type else None):
            return KeyInput(at=at, down=True, vk=VK_IME, scan=scan)
        char = self._composer.add_key(text, dead=dead)
        if char or dead:
            modifiers = ("Shift",) if "Shift" in modifiers else ()
        return KeyInput(
            at=at, down=True, vk=vk, scan=scan, char=char or None, dead=dead and not char, modifiers=modifiers
        )

    def forget_pending_text(self) -> None:
        self._composer = Composer()


class InputMethod:
    """Polls whether the app has an input method open. Asking can block, so the hook's thread must not do it."""

    def __init__(self, related: RelatedWindows) -> None:
        self._related = related
        self.language: Language | None = None
        """None while keys reach the app as they are."""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="uicaliper-ime", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing.wait(_ASK_EVERY_S):
            foreground = api.GetForegroundWindow()
            if self._related.includes(foreground):
                self._ask(focus_in(foreground))

    def _ask(self, focus: int) -> None:
        layout = api.GetKeyboardLayout(thread_and_pid(focus)[0])
        language = _LANGUAGES.get(layout & _PRIMARY_LANGUAGE)
        if not (language and (ime := api.ImmGetDefaultIMEWnd(focus))):
            self.language = None
            return
        is_open, mode = (
            _ask_input_method(ime, _IMC_GETOPENSTATUS),
            _ask_input_method(ime, _IMC_GETCONVERSIONMODE),
        )
        if is_open is not None and mode is not None:  # if a busy app does not answer, the last answer stands
            self.language = language if is_open and mode & _IME_CMODE_NATIVE else None


class Composer:
    """Works out the text of keys that depend on earlier ones: dead keys, surrogate pairs and input methods."""

    def __init__(self) -> None:
        self._accent = ""
        self._high_surrogate = b""
        self._word_is_open = False

    def add_unit(self, unit: int) -> str | None:
        """The text of an injected UTF-16 unit, empty if it is not printable. None until its pair is whole."""
        data = (unit & 0xFFFF).to_bytes(2, "little")
        if unit in _HIGH_SURROGATES:
            self._high_surrogate = data
            return None
        data, self._high_surrogate = self._high_surrogate + data, b""
        return _printable(data.decode("utf-16-le", "replace"))

    def add_key(self, text: str, *, dead: bool) -> str:
        """The printable text that a key gives after those before it. `text` is what the layout says of it."""
        if not text:
            return ""
        accent, self._accent = self._accent, text if dead and not self._accent else ""
        if not accent:
            return "" if dead else _printable(text)
        mark = _COMBINING.get(accent, "")
        # Once the app has handled the dead key, Windows itself gives the combined text.
        if not dead and (text.startswith(accent) or (mark and mark in unicodedata.normalize("NFD", text))):
            return _printable(text)
        if text == " " or not _printable(text):
            return accent if text == " " else ""
        combined = unicodedata.normalize("NFC", text + mark)
        return combined if mark and len(combined) == 1 and not dead else accent + text

    def goes_to_input_method(self, vk: int, text: str, language: Language | None) -> bool:
        """Whether an open input method takes the key. A hook sees keys before it does, so this is inferred."""
        was_open, self._word_is_open = self._word_is_open, False
        if language is None:
            return False
        if was_open and vk in _ENDS[language]:
            return True
        starts = text.isalpha() or (language == "japanese" and bool(_printable(text).strip()))
        self._word_is_open = starts or (was_open and vk in _CONTINUES[language])
        return self._word_is_open


def is_on_keypad(vk: int, *, extended: bool) -> bool:
    """Of two keys with one code, the keypad has the extended Enter, and the arrows that are not extended."""
    return vk in KEYPAD_ONLY_KEYS or (vk == KEY_CODES["Enter"] if extended else vk in KEYPAD_NAVIGATION)


def is_locked(vk: int) -> bool:
    return bool(api.GetKeyState(vk) & _TOGGLED)


def is_down(vk: int) -> bool:
    """Inside a hook this is wrong for the key being reported, because Windows updates its state afterwards."""
    return bool(api.GetAsyncKeyState(vk) < 0)


def is_any_button_down() -> bool:
    return any(map(is_down, _BUTTON_KEYS))


def held_keys() -> set[int]:
    return {vk for sides in _SIDES.values() for vk in sides if is_down(vk)}


def held_modifiers() -> tuple[Modifier, ...]:
    return _named(_without_alt_gr(held_keys()))


def _without_alt_gr(held: set[int]) -> set[int]:
    return held - _ALT_GR if held >= _ALT_GR else held


def _named(held: Collection[int]) -> tuple[Modifier, ...]:
    return tuple(name for name, (left, right) in _SIDES.items() if left in held or right in held)


def _translate(vk: int, scan: int, held: set[int], layout: int) -> tuple[str, bool]:
    """The key's text, and whether it is a dead key, whose text is then its accent."""
    state = (ctypes.c_ubyte * 256)()
    for key in (*held, *(KEY_CODES[name] for name in _named(held))):
        state[key] = _DOWN
    state[_CAPS_LOCK] = _TOGGLED * is_locked(_CAPS_LOCK)
    state[KEY_CODES["NumLock"]] = _TOGGLED * (vk in KEYPAD_NUMBERS)  # Wine's digits need it, unlike Windows'
    units = (ctypes.c_uint16 * _LONGEST_TEXT)()
    count = api.ToUnicodeEx(vk, scan, state, units, len(units), _KEEP_KEYBOARD_STATE, layout)
    return bytes(units)[: 2 * (1 if count < 0 else count)].decode("utf-16-le", "replace"), count < 0


def _printable(text: str) -> str:
    return "".join(char for char in text if unicodedata.category(char) != "Cc")


def _ask_input_method(ime: int, question: int) -> int | None:
    return send_message(ime, _WM_IME_CONTROL, question, flags=SMTO_ABORTIFHUNG, timeout_ms=_ANSWER_MS)
