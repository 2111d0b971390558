"""Keep masked typing out of the texts in which an app repeats it: a title, an address, a cell, a label.

`MaskedTyping` works out from the keys what was typed. `KnownSecrets` replaces such texts by a mask, and
`RepeatHider` chooses which of them to replace in each tree of a session.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.tree.known_secrets import LEAST_CHARS, KnownSecrets
from uicaliper.model.actions import MASK
from uicaliper.model.events import Event, SessionEvent, WindowEvent
from uicaliper.model.inputs import KeyInput, MouseInput
from uicaliper.model.keys import MODIFIER_KEYS, key_name
from uicaliper.model.node import Node

_EDITING_KEYS = ("Backspace", "Delete", "Left", "Right", "Home", "End")
# Enough for every place of the caret after one click into a long passphrase. More clicks keep the likeliest.
_MOST_GUESSES = 64

PossibleTexts = frozenset[str]
"""What one stretch of masked typing may have left in its field. After a click, the caret's place is unknown,
so there are several."""


class MaskedTyping:
    """Applies masked keys, and the corrections among them, to a model of the field that took them."""

    def __init__(self) -> None:
        self.texts: list[PossibleTexts] = []
        self._guesses: list[_FieldText] = []
        self._is_typing = False  # the last of `texts` may still change

    def add(self, press: KeyInput | MouseInput, *, masked: bool) -> None:
        if isinstance(press, MouseInput):  # the click went to another field, or to any place in this one
            texts = dict.fromkeys(map("".join, self._guesses))
            inside = [
                _FieldText(text[:n], text[n:]) for text in texts for n in reversed(range(len(text) + 1))
            ]
            self._guesses, self._is_typing = [_FieldText(), *inside][:_MOST_GUESSES] if texts else [], False
        elif press.vk in MODIFIER_KEYS:
            return
        elif masked:
            self._update(
                [
                    _FieldText(left + (press.char or ""), right)
                    for left, right in self._guesses or [_FieldText()]
                ]
            )
        elif self._guesses and (key := key_name(press.vk)) in _EDITING_KEYS:
            self._update([guess.after(key, by_word="Ctrl" in press.modifiers) for guess in self._guesses])
        else:  # any other key ends the stretch
            self._guesses, self._is_typing = [], False

    def _update(self, guesses: "list[_FieldText]") -> None:
        if self._is_typing:
            self.texts.pop()
        self.texts.append(frozenset(filter(None, map("".join, guesses))))
        self._guesses, self._is_typing = guesses, True


class _FieldText(NamedTuple):
    """The text on either side of the caret."""

    left: str = ""
    right: str = ""

    def after(self, key: str, *, by_word: bool) -> "_FieldText":
        """The field after an editing key. A password field treats all of its text as one word."""
        left, right = self
        back, on = (len(left), len(right)) if by_word or key in ("Home", "End") else (1, 1)
        split = max(len(left) - back, 0)
        match key:
            case "Backspace":
                return _FieldText(left[:split], right)
            case "Delete":
                return _FieldText(left, right[on:])
            case "Left" | "Home":
                return _FieldText(left[:split], left[split:] + right)
        return _FieldText(left + right[:on], right[on:])


def with_hidden_titles(event: Event, masked: Callable[[], Sequence[PossibleTexts]]) -> Event:
    """The event without masked typing in the titles of its windows. `masked` is called only if it has titles."""

    def hidden(title: str) -> str:
        return KnownSecrets(frozenset[str]().union(*masked())).out_of_text(title)

    if isinstance(event, WindowEvent):
        return replace(event, title=hidden(event.title))
    if isinstance(event, SessionEvent) and event.other_windows:
        return replace(event, other_windows=[replace(w, title=hidden(w.title)) for w in event.other_windows])
    return event


class RepeatHider:
    """Takes one window's trees in order, each with the masked typing that began before it was read.

    A text that the window showed before it was typed, as when the password is the user's name, is left alone:
    a mask in its place would tell a reader what the password is.
    """

    def __init__(self, *, even_words: bool = False) -> None:
        self._even_words = even_words
        self._last_tree: Node | None = None
        self._finished: set[str] = set()  # the texts of all stretches of typing but the latest
        self._latest = -1  # the index of the latest stretch, which may still grow
        self._latest_texts: set[str] = set()  # its texts, as of the last tree
        self._shown_before_latest = ""

    def hide(self, root: Node, masked: Sequence[PossibleTexts]) -> Node:
        while self._latest < len(masked) - 1:
            self._finished |= self._latest_to_hide(masked)
            nodes = self._last_tree.walk() if self._last_tree else ()
            self._shown_before_latest = "\n".join(f"{node.name}\n{node.value or ''}" for node in nodes)
            self._latest += 1
        earlier, texts = self._latest_texts, self._latest_to_hide(masked)
        self._latest_texts = texts
        # The focused field may publish the secret itself, and lags a key or two behind during typing.
        # So its value is also hidden if it is the start of a text that has changed since the last tree.
        starts = {text[:n] for text in texts - earlier for n in range(1, len(text))}
        root = _without_focused_value(root, texts | starts) if texts else root
        self._last_tree = KnownSecrets(self._finished | texts, even_words=self._even_words).out_of_tree(root)
        return self._last_tree

    def _latest_to_hide(self, masked: Sequence[PossibleTexts]) -> set[str]:
        texts = masked[self._latest] if self._latest >= 0 else ()
        return {text for text in texts if len(text) < LEAST_CHARS or text not in self._shown_before_latest}


def _without_focused_value(node: Node, values: Collection[str]) -> Node:
    if "focused" in node.states and node.value in values:
        return replace(node, value=MASK)
    return replace(node, children=tuple(_without_focused_value(child, values) for child in node.children))
