"""Whether a field holds what was typed into it. Fields format their text, and that is no failure."""

import re
from decimal import Decimal

from uicaliper.model.node import DOTS
from uicaliper.model.text_lines import folded, holds

_NUMBER = re.compile(r"(\D*?)([-−]?)[^\w.,]*(\d(?:[\d.,\s']*\d)?|[.,]\d+)(\D*)")


def has_taken(value: str, typed: str, *, has_unit: bool = False) -> bool:
    """It may change the case, add signs such as those of a date's mask, and write a number in its own way.

    With `has_unit`, as in a spinner, words may stand around the number.
    """
    value, typed = (text.replace("\r\n", "\n").replace("\r", "\n").casefold() for text in (value, typed))
    if value.strip() == typed.strip():
        return True
    if not typed.strip():
        return not any(map(str.isdigit if has_unit else str.isalnum, value))
    shown, meant = _NUMBER.fullmatch(value), _NUMBER.fullmatch(typed)
    if shown and meant and not (meant[1] + meant[4]).strip() and (amounts := _amounts(meant)):
        if any(map(str.isalpha, shown[1] + shown[4])) and not has_unit:
            return False
        if others := _amounts(shown):
            return bool(amounts & others)
    signs = iter(value)
    is_in_order = all(sign in signs for sign in typed)
    return is_in_order and [*filter(str.isalnum, value)] == [*filter(str.isalnum, typed)]


def is_drawn_as(reading: str, typed: str) -> bool:
    """A field that is too short shows only one end of its text, and a password field shows none."""
    read, meant = folded(reading), folded(typed)
    if read and meant and set(read) <= {*DOTS, "*", "."}:
        return True
    return has_taken(reading, typed) or (len(read) == len(meant) and holds(read, meant))


def is_end_of(reading: str, typed: str) -> bool:
    """The letter at the field's edge may be cut through, and misread."""
    read, meant = folded(reading), folded(typed)
    size = len(read) - 1
    return 0 < size < len(meant) and (holds(read[1:], meant[-size:]) or holds(read[:-1], meant[:size]))


def _amounts(number: re.Match[str]) -> set[Decimal]:
    """What it may mean, with a point and with a comma before the decimals. Groups have three digits."""
    found = set()
    for mark, group in (".,", ",."):
        whole = rf"(?:\d*|\d{{1,3}}(?:[{group}\s']\d{{3}})+)"
        if parts := re.fullmatch(rf"({whole})(?:[{mark}](\d+))?", number[3]):
            digits = re.sub(r"\D", "", parts[1])
            found.add(Decimal(f"{'-' * bool(number[2])}{digits or 0}.{parts[2] or 0}"))
    return found
