"""Replace texts that are known to be secret where an app repeats them: in a title, an address, a cell, a label."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote_plus

from msgspec.structs import replace

from uicaliper.model.actions import MASK
from uicaliper.model.node import Node

# A shorter secret is not replaced, because it also occurs by chance. A reader could then compare the mask
# with the same place in a shot, and learn what was typed.
LEAST_CHARS = 4
# The same for a plain word or number inside a longer text, such as `test` in `Latest tests`.
_LEAST_WORD_CHARS = 8
_PARAMETER_VALUE = re.compile(r"(?<==)[^&#\s]+")
# The names of these controls are the app's own words and not typed text, and a replay finds them by name.
NAMED_BY_THE_APP = ("Button", "CheckBox", "RadioButton", "MenuItem", "TabItem", "Edit", "ComboBox")


def is_short_word(text: str) -> bool:
    """Or a short number. An app may well have it among its own words."""
    return len(text) < _LEAST_WORD_CHARS and (text.isalpha() or text.isdecimal())


class KnownSecrets:
    """Texts that are known to be secret, to be replaced by a mask.

    With `even_words`, a short plain word or number is replaced inside longer texts too.
    """

    def __init__(self, texts: Iterable[str], *, even_words: bool = False) -> None:
        self._texts = frozenset(texts)
        distinctive = [
            text
            for text in sorted(self._texts, key=len, reverse=True)  # or a short one would split a longer one
            if len(text) >= LEAST_CHARS
            if even_words or not is_short_word(text)
        ]
        self._anywhere = re.compile("|".join(map(re.escape, distinctive))) if distinctive else None

    def out_of_text(self, text: str) -> str:
        if len(text.strip()) >= LEAST_CHARS and text.strip() in self._texts:
            return MASK
        text = self._anywhere.sub(MASK, text) if self._anywhere else text
        return without_secret_parameters(text, self._texts)

    def out_of_tree(self, node: Node) -> Node:
        if not self._texts:
            return node
        is_fixed = node.control_type in NAMED_BY_THE_APP
        name = without_secret_parameters(node.name, self._texts) if is_fixed else self.out_of_text(node.name)
        return replace(
            node,
            name=name,
            description=self.out_of_text(node.description),
            value=node.value and self.out_of_text(node.value),
            url=node.url and self.out_of_text(node.url),
            children=tuple(map(self.out_of_tree, node.children)),
        )


def without_secret_parameters(text: str, secrets: Collection[str]) -> str:
    """Mask the parameters of a web address whose value is a secret, of any length and under any name.

    A form that is sent by GET puts each of its fields there, in escaped form.
    """
    if "?" not in text and "#" not in text:
        return text
    return _PARAMETER_VALUE.sub(lambda value: MASK if unquote_plus(value[0]) in secrets else value[0], text)
