"""No key is sent that the compositor could drop."""

import pytest

from uicaliper.backends.wayland.keyboard import Key, key_for_character, key_for_vk, layouts_in
from uicaliper.model.keys import KEY_CODES

KEYMAP = """xkb_keymap {
    xkb_keycodes { <S> = 39; <Z> = 52; <Y> = 29; <ONE> = 10; };
    xkb_types { type "TWO_LEVEL" { modifiers = Shift; map[Shift] = 2; }; type "ALPHABETIC" { modifiers = Shift;
        map[Shift] = 2; }; };
    xkb_compat { };
    xkb_symbols { key <S> { %s }; key <Z> { %s }; key <Y> { %s }; key <ONE> { [1, exclam] }; };
};"""
GERMAN = layouts_in((KEYMAP % ("[s, S], [s, S]", "[y, Y], [z, Z]", "[z, Z], [y, Y]")).encode())
RUSSIAN = layouts_in((KEYMAP % ("[Cyrillic_yeru, Cyrillic_YERU], [s, S]", "[z, Z]", "[y, Y]")).encode())


@pytest.mark.parametrize(
    ("layouts", "character", "is_sent"),
    [
        (GERMAN, "Z", True),
        (GERMAN, "ü", False),
        (RUSSIAN, "!", True),
        (RUSSIAN, "s", False),
        (RUSSIAN, "ы", False),
        ([], "a", False),
    ],
)
def test_a_character_is_a_key_only_if_every_layout_has_it(layouts, character, is_sent):
    assert key_for_character(layouts, character) == (Key(ord(character), is_symbol=True) if is_sent else None)


def test_a_shortcut_goes_by_its_letter_or_else_by_its_place_in_a_latin_layout():
    assert key_for_vk(GERMAN, KEY_CODES["Z"], keypad=False) == Key(ord("z"), is_symbol=True)
    assert key_for_vk(RUSSIAN, KEY_CODES["S"], keypad=False) == Key(31)
    assert key_for_vk(RUSSIAN, KEY_CODES["F12"], keypad=False) == Key(88)
