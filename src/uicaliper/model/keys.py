"""Windows virtual-key codes, which recordings use on every platform: their names, and what they type."""

import string

from uicaliper.model.inputs import Modifier

VK_IME = 0xE5  # the input method took the key
VK_PACKET = 0xE7  # a character that was injected, with no key behind it

KEY_NAMES: dict[int, str] = {
    0x08: "Backspace", 0x09: "Tab", 0x0C: "Clear", 0x0D: "Enter", 0x13: "Pause", 0x14: "CapsLock",
    0x10: "Shift", 0x11: "Ctrl", 0x12: "Alt", 0x1B: "Escape", 0x20: "Space",
    0x21: "PageUp", 0x22: "PageDown", 0x23: "End", 0x24: "Home",
    0x25: "Left", 0x26: "Up", 0x27: "Right", 0x28: "Down",
    0x2C: "PrintScreen", 0x2D: "Insert", 0x2E: "Delete", 0x5B: "LWin", 0x5C: "RWin", 0x5D: "Apps",
    0x6A: "Multiply", 0x6B: "Add", 0x6C: "Separator", 0x6D: "Subtract", 0x6E: "Decimal", 0x6F: "Divide",
    0x90: "NumLock", 0x91: "ScrollLock",
    0xA0: "LShift", 0xA1: "RShift", 0xA2: "LCtrl", 0xA3: "RCtrl", 0xA4: "LAlt", 0xA5: "RAlt",
    **{ord(character): character for character in string.digits + string.ascii_uppercase},
    **{0x60 + digit: f"Numpad{digit}" for digit in range(10)},
    **{0x6F + number: f"F{number}" for number in range(1, 25)},
}  # fmt: skip
KEY_CODES: dict[str, int] = {name: vk for vk, name in KEY_NAMES.items()}

MODIFIER_KEYS = frozenset(
    KEY_CODES[name]
    for name in (
        "Shift", "LShift", "RShift", "Ctrl", "LCtrl", "RCtrl", "Alt", "LAlt", "RAlt",
        "LWin", "RWin", "CapsLock", "NumLock",
    )
)  # fmt: skip

MODIFIERS: tuple[Modifier, ...] = ("Ctrl", "Alt", "Shift", "Win")
MODIFIER_OF: dict[int, Modifier] = {
    KEY_CODES[side + modifier]: modifier
    for modifier in MODIFIERS
    for side in ("", "L", "R")
    if side + modifier in KEY_CODES
}

KEYPAD_ONLY_KEYS = frozenset((KEY_CODES["Clear"], *range(KEY_CODES["Numpad0"], KEY_CODES["Divide"] + 1)))
"""The keypad's digits and operators, and its 5 with Num Lock off. Its other keys share a code with a twin."""

US_CHARACTERS: dict[int, str] = {
    **{ord(letter): letter.lower() + letter for letter in string.ascii_uppercase},
    **{ord(digit): digit + shifted for digit, shifted in zip(string.digits, ")!@#$%^&*(", strict=True)},
    **{0x60 + digit: str(digit) * 2 for digit in range(10)},
    0x20: "  ", 0x6A: "**", 0x6B: "++", 0x6D: "--", 0x6E: "..", 0x6F: "//",
    0xBA: ";:", 0xBB: "=+", 0xBC: ",<", 0xBD: "-_", 0xBE: ".>", 0xBF: "/?", 0xC0: "`~",
    0xDB: "[{", 0xDC: "\\|", 0xDD: "]}", 0xDE: "'\"",
}  # fmt: skip
"""By virtual-key code: the character without Shift, then with it."""


def key_name(vk: int) -> str:
    return KEY_NAMES.get(vk) or f"VK_0x{vk:02X}"
