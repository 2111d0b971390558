"""Key presses and clicks as the masking rules see them, and which presses typed a text that an app shows.

A *run* is the typing between two navigation presses, and so usually what went into one field.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple, TypeGuard

from uicaliper.model.inputs import Input, KeyInput, MouseInput
from uicaliper.model.keys import KEY_CODES, MODIFIER_KEYS, VK_IME, VK_PACKET

# Written between masked keys, these would tell which characters of a password are capitals or symbols.
CASE_KEYS = frozenset(KEY_CODES[name] for name in ("Shift", "LShift", "RShift", "RAlt", "CapsLock"))
# Space, digits and letters, the number pad and punctuation. They count as typing even if the hook could not
# work out their character, because the key's code would give it away.
_TYPING_KEYS = frozenset(
    (0x20, *range(0x30, 0x5B), *range(0x60, 0x70), *range(0xBA, 0xE3), VK_IME, VK_PACKET)
)
# These edit a field or move within a control, and leave the focus where it is.
_KEYS_THAT_KEEP_FOCUS = frozenset(
    KEY_CODES[name]
    for name in ("Backspace", "Delete", "Insert", "Left", "Right", "Up", "Down", "Home", "End")
)
# In an editor, Enter and Tab type a character instead of moving the focus.
_NAVIGATION_TEXT = {KEY_CODES["Enter"]: "\n", KEY_CODES["Tab"]: "\t"}
_CJK_PUNCTUATION = "、。，．「」ー！？\u3000"
# From the sign that a calculator or an editor shows, back to the character that was typed for it.
_AS_TYPED = str.maketrans("×÷−–“”‘’\u00a0\u2029\r", "*/--\"\"'' \n\n")


@dataclass(slots=True, eq=False)
class Press:
    """A key press or a click, and what has been decided about it."""

    at: float
    kind: Literal["text", "case", "accent", "edit", "navigation"]
    """`text` types a character. `case` (Shift and its like) and `accent` (a dead key) shape the next one.
    `edit` (Backspace, an arrow) stays in the control. `navigation` may move the focus: a click, Tab, Enter, a
    shortcut. These two are never secret."""
    text: str = ""
    """What a field would gain from it; empty if unknown."""
    point: tuple[int, int] | None = None
    """Of a click, on the screen."""
    shown: bool = False
    """The app has shown its text in clear."""
    secret: bool | None = None
    """None until it is decided."""
    in_doubt: bool = False
    """It is secret only for lack of evidence: no password field was seen. `keep_text` writes such a key."""
    unseen: bool = False
    """The tree saw neither its text nor a password field, so the screen may yet show it."""


class TextMatch(NamedTuple):
    """Presses that typed the start, or all, of the text that a field gained."""

    presses: list[Press]
    rest: str
    """The gained text that they do not account for."""
    is_whole_run: bool


class Addition(NamedTuple):
    """Text that was added to a control without the focus, and when the app told us."""

    text: str
    at: float


def reveals_text(key: KeyInput) -> bool:
    """Whether the key's line would tell a reader anything about typed text. Only such keys are ever masked."""
    is_shortcut = bool(set(key.modifiers) - {"Shift"})
    return bool(key.char) or key.dead or key.vk in CASE_KEYS or (key.vk in _TYPING_KEYS and not is_shortcut)


def is_unlocked_digit(key: KeyInput) -> bool:
    """Whether it is a key of the keypad that would have typed with Num Lock on, such as End for 1."""
    return key.keypad and not reveals_text(key) and not key.modifiers and key.vk != KEY_CODES["Enter"]


def is_press(event: Input) -> TypeGuard[KeyInput | MouseInput]:
    if isinstance(event, MouseInput):
        return event.action.endswith("Down") and event.delta is None  # `WheelDown` is no press
    return isinstance(event, KeyInput) and event.down


def press_of(event: Input) -> Press | None:
    """None for input that neither types, edits nor can move the focus."""
    if not is_press(event):
        return None
    if isinstance(event, MouseInput):
        return Press(event.at, "navigation", point=(event.sx, event.sy), secret=False)
    if event.vk in CASE_KEYS:
        return Press(event.at, "case")
    if reveals_text(event):
        return Press(event.at, "accent" if event.dead else "text", event.char or "")
    if event.vk in MODIFIER_KEYS:
        return None
    if event.vk in _KEYS_THAT_KEEP_FOCUS:
        return Press(event.at, "edit", secret=False)
    return Press(event.at, "navigation", _NAVIGATION_TEXT.get(event.vk, ""), secret=False)


def prefix_matches(gained: str, presses: Sequence[Press]) -> Iterator[TextMatch]:
    """A match for each run whose keys, of those not yet shown, start as `gained` does. Earliest first.

    A match never skips the first keys of a run: a few letters inside a password could fit by chance.
    """
    waiting = [press for press in presses if press.kind in ("text", "navigation") and not press.shown]
    for start in range(len(waiting)):
        if start and waiting[start - 1].kind != "navigation":
            continue
        rest, end = _comparable(gained), start
        while end < len(waiting) and waiting[end].text and rest.startswith(_comparable(waiting[end].text)):
            rest = rest[len(_comparable(waiting[end].text)) :]
            end += 1
        if end > start:
            yield TextMatch(
                waiting[start:end], rest, end == len(waiting) or waiting[end].kind == "navigation"
            )


def loose_match(gained: str, presses: Sequence[Press]) -> TextMatch | None:
    """The earliest whole run whose characters all occur in `gained`, in order, with anything between them.

    A field that formats or completes its text adds characters of its own: `5551` becomes `(555) 1`.
    """
    if len(set(gained)) < 2:
        return None  # one character, however often, may be what the field draws in place of a secret
    for run in _undecided_runs(presses):
        rest = iter(_comparable(gained))
        if all(press.text and _comparable(press.text) in rest for press in run):
            return TextMatch(run, "", is_whole_run=True)
    return None


def is_converted(key: str, gained: str) -> bool:
    """Whether a field shows this key in another form, given text that it gained and that no run matches.

    It does if an input method composed the text, or if the text has the key's character among others.
    Any other text may be what the app draws in place of a secret, such as a row of `X`.
    """
    composed = any(not char.isascii() and (char.isalnum() or char in _CJK_PUNCTUATION) for char in gained)
    return composed or (bool(key) and _comparable(key) in _comparable(gained) and len(set(gained)) > 1)


def take_repeated_runs(presses: Sequence[Press], additions: list[Addition]) -> Iterator[Press]:
    """The keys that a control without the focus has repeated. Removes the additions up to the last one used.

    Such a control gains unrelated text too, so a run counts only if consecutive additions spell all of it.
    """
    for run in _undecided_runs(presses):
        for start in range(len(additions)):
            if count := _additions_that_spell(run, additions[start:]):
                del additions[: start + count]
                yield from run
                break


def _additions_that_spell(run: Sequence[Press], additions: Sequence[Addition]) -> int:
    """How many of the first additions make up the run's text, or 0. Text from before the run cannot."""
    if additions[0].at < run[0].at or not all(press.text for press in run):
        return 0
    rest = _comparable("".join(press.text for press in run))
    for count, addition in enumerate(additions, 1):
        if not rest.startswith(_comparable(addition.text)):
            break
        if not (rest := rest.removeprefix(_comparable(addition.text))):
            return count
    return 0


def _undecided_runs(presses: Sequence[Press]) -> list[list[Press]]:
    waiting = [p for p in presses if p.kind == "navigation" or (p.kind == "text" and p.secret is None)]
    return [list(group) for kind, group in groupby(waiting, lambda p: p.kind) if kind == "text"]


def _comparable(text: str) -> str:
    """A field may change the case of what is typed, or show it with other signs."""
    return text.casefold().replace("\r\n", "\n").translate(_AS_TYPED)
