"""The names by which a test or an agent presses keys, such as `Ctrl+S`."""

import difflib
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from uicaliper.model.errors import BadInput
from uicaliper.model.inputs import Modifier
from uicaliper.model.keys import KEY_CODES, KEYPAD_ONLY_KEYS, MODIFIERS, US_CHARACTERS, key_name

_KEYPAD = "Keypad"
_MODIFIERS: dict[str, Modifier] = {name.lower(): name for name in MODIFIERS} | {
    "control": "Ctrl", "super": "Win",
}  # fmt: skip
# By what a US keyboard has on them. The key with = and + is "Plus", as menus call it.
_PUNCTUATION = {vk: signs[0] for vk, signs in US_CHARACTERS.items() if vk >= 0xBA} | {0xBB: "Plus"}
_KEYS = {name.lower(): vk for name, vk in KEY_CODES.items()} | {
    "return": KEY_CODES["Enter"], "esc": KEY_CODES["Escape"], "del": KEY_CODES["Delete"],
    "=": 0xBB, "+": 0xBB, "minus": 0xBD, **{name.lower(): vk for vk, name in _PUNCTUATION.items()},
}  # fmt: skip
_LEFT_OF = {KEY_CODES[name]: KEY_CODES[f"L{name}"] for name in ("Ctrl", "Alt", "Shift")}


class Chord(NamedTuple):
    vk: int
    modifiers: tuple[Modifier, ...] = ()
    keypad: bool = False
    """It is the keypad's twin of the key."""


def chord_name(vk: int, modifiers: Collection[Modifier] = (), keypad: bool = False) -> str:
    """The inverse of `parse_chord`. A Ctrl, Alt or Shift of no side comes back as the left one."""
    key = _PUNCTUATION.get(vk) or key_name(vk)
    held = (name for name in MODIFIERS if name in modifiers)
    return "+".join((*held, _KEYPAD * (keypad and vk not in KEYPAD_ONLY_KEYS) + key))


def parse_chord(chord: str) -> Chord:
    """Raises `BadInput`, with the closest name."""
    if not isinstance(chord, str):
        raise BadInput(f"{chord!r} names no key. Give a text such as 'Ctrl+S'.")
    *held, key = (part.strip().lower() for part in re.split(r"\+(?=.)", chord.strip()))
    modifiers, name = _modifiers(held, chord), key.removeprefix(_KEYPAD.lower())
    coded = re.fullmatch("vk_0x([0-9a-f]{2})", name)
    vk = int(coded[1], 16) if coded else _KEYS.get(name, 0)
    if not 0 < vk < 0xFF:
        near = difflib.get_close_matches(key, _KEYS, 1)
        hint = (
            f"Did you mean {near[0]!r}?"
            if near
            else "Use a name such as Enter, F5, Down or Ctrl+S; type text."
        )
        raise BadInput(f"There is no key {key!r}. {hint}")
    return Chord(_LEFT_OF.get(vk, vk), modifiers, keypad=name != key)


def parse_held(keys: str) -> tuple[Modifier, ...]:
    """The modifiers that are held during a click, such as `Ctrl+Shift`."""
    if not isinstance(keys, str):
        raise BadInput(f"keys is {keys!r}. Give a text such as 'Ctrl+Shift'.")
    return _modifiers((part.strip().lower() for part in keys.split("+")), keys) if keys.strip() else ()


def _modifiers(names: Iterable[str], whole: str) -> tuple[Modifier, ...]:
    held: dict[Modifier, None] = {}
    for name in names:
        if name not in _MODIFIERS:
            raise BadInput(f"{name!r} in {whole!r} is no modifier. Use Ctrl, Alt, Shift or Win.")
        held[_MODIFIERS[name]] = None
    return tuple(held)
