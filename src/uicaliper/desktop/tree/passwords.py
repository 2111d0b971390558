"""The passwords that a reader of a window knows, and how it hides them wherever the app repeats one.

They are the values of the `UICALIPER_SECRET_` variables, and what `act` has typed in this process.
`desktop/password_covers.py` hides them in pictures.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from msgspec.structs import replace

from uicaliper.desktop.tree.known_secrets import LEAST_CHARS, NAMED_BY_THE_APP, KnownSecrets, is_short_word
from uicaliper.desktop.tree.secrets import SECRET_PREFIX
from uicaliper.model.actions import MASK
from uicaliper.model.errors import BadInput
from uicaliper.model.node import Node
from uicaliper.model.secret_names import PASSWORD_WORDS
from uicaliper.model.window import Window

TYPED = "act"  # in place of a variable's name, for a password that is known since it was typed

Mask = Callable[[str], str]


@dataclass
class Typed:
    passwords: set[str] = field(default_factory=set)
    unseen: set[str] = field(default_factory=set)
    """It was typed where no tree tells, and did not appear."""

    @property
    def all(self) -> set[str]:
        return self.passwords | self.unseen


# By pid, since a password that is typed in one window may show in the next.
_typed = defaultdict[int, Typed](Typed)


def typed_into(window: Window) -> Typed:
    return _typed[window.pid]


def known_passwords() -> dict[str, str]:
    """Each with the variable that holds it, or `TYPED`. That is into any app, since a new run may remember it."""
    typed = {text: TYPED for one in list(_typed.values()) for text in list(one.passwords)}
    return typed | passwords_in_variables()


def passwords_in_variables() -> dict[str, str]:
    """An app may show a password in answer to a later command, which can know it only from these."""
    names = sorted(name for name in os.environ if name.startswith(SECRET_PREFIX))
    return {os.environ[name]: name for name in names if os.environ[name]}


def check_known(snapshot: str, hides: Collection[str]) -> None:
    """A live window with the password in clear would not match the snapshot, and the finding would quote it."""
    known = known_passwords()
    if missing := [name for name in hides if name != TYPED and not os.environ.get(name)]:
        names = " and ".join(missing)
        raise BadInput(
            f"The snapshot {snapshot!r} hides a password that the window showed. Set {names}, as when it was "
            "taken, or take it again."
        )
    if hides and not known:
        raise BadInput(
            f"The snapshot {snapshot!r} hides a password that `act` had typed. Type it again with `act`, set "
            f"{SECRET_PREFIX}PASSWORD to it, or take the snapshot again."
        )


def masked(text: str) -> str:
    return mask_of(known_passwords())(text)


def is_apps_word(node: Node, password: str) -> bool:
    """As `test` is in the caption "Run test". A mask there would hide nothing, and would give the password away."""
    return _has_caption(node, [password]) and _is_ordinary(password)


def _has_caption(node: Node, passwords: Collection[str]) -> bool:
    """Qt names a drop-down after its text, and a button that reveals a password may have that as its caption."""
    is_fixed = node.control_type in NAMED_BY_THE_APP and node.control_type != "ComboBox"
    return is_fixed and node.name.strip() not in passwords


def _is_ordinary(password: str) -> bool:
    return (is_short_word(password) and password.isalpha()) or password.casefold() in PASSWORD_WORDS


def masked_tree(root: Node) -> Node:
    passwords = known_passwords()
    mask, mask_own = mask_of(passwords), mask_of([text for text in passwords if not _is_ordinary(text)])

    def hidden(node: Node) -> Node:
        value = node.value and mask(node.value)
        if value and node.value_length:
            value = _without_cut_password(value, passwords)
        children = tuple(map(hidden, node.children))
        # The parts of a paragraph may each have a piece of it.
        whole = "".join(part.name for part in children) if node.control_type == "Text" else ""
        return replace(
            node,
            automation_id=mask_own(node.automation_id),
            name=(mask_own if _has_caption(node, passwords) else mask)(node.name),
            description=mask(node.description),
            value=value,
            url=node.url and mask(node.url),
            children=children if mask(whole) == whole else (),
        )

    return hidden(root) if passwords else root


def _without_cut_password(start: str, passwords: Collection[str]) -> str:
    """For a long text of which only the start was read."""
    pieces = [text[:n] for text in passwords for n in range(LEAST_CHARS, len(text))]
    piece = max(filter(start.endswith, pieces), key=len, default="")
    return start.removesuffix(piece) + MASK if piece else start


def mask_of(passwords: Collection[str]) -> Mask:
    """It knows each password as Markdown, JSON and `repr` spell it. A short word or number must stand alone."""
    forms = {*passwords, *(repr(text)[1:-1] for text in passwords)}
    forms |= {json.dumps(text, ensure_ascii=False)[1:-1] for text in passwords}
    anywhere = KnownSecrets(forms).out_of_text
    long_ones = sorted(
        (text for text in passwords if len(text.strip()) >= LEAST_CHARS), key=len, reverse=True
    )
    if not long_ones:
        return anywhere
    spellings = re.compile("|".join(map(_spellings, long_ones)))
    return lambda text: spellings.sub(MASK, anywhere(text))


def _spellings(password: str) -> str:
    """A pattern. Escaping puts backslashes before signs, and a label's spaces are printed as one."""
    if password.isalnum():
        return rf"(?<![^\W_]){re.escape(password)}(?![^\W_])"
    pattern = ""
    for piece in re.findall(r"\s+|\\+|.", password):
        if piece.isspace() or piece[0] == "\\":
            pattern += r"\s+" if piece.isspace() else r"\\++"
        else:
            pattern += re.escape(piece) if piece.isalnum() else rf"\\*+{re.escape(piece)}"
    return pattern
