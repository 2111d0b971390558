"""Decide which fields and cells of a tree hold a secret, and take their text out.

Back ends do not read the value of a field that the toolkit flags as a password. But many secrets have no flag,
so `holds_secret` (for fields) and `_with_secret_cells` (for tables) also go by names. A whole tree is cleaned by:

- `without_typed_text`, for recordings. `SecretFields` comes first, to remember a field across "show password".
- `with_secrets_marked`, for text that a person or an agent reads.
"""

import re
from collections.abc import Callable, Hashable

from msgspec.structs import replace

from uicaliper.desktop.tree.cells import column_titles
from uicaliper.desktop.tree.controls import TEXT_FIELDS, paths
from uicaliper.model.node import DOTS, Node

SECRET_PREFIX = "UICALIPER_SECRET_"  # of the variables that hold what a replay types for masked text

_PASSWORD_WORDS = (
    "password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "mot de passe", "contraseña",
    "wachtwoord", "пароль", "パスワード", "パスフレーズ", "暗証", "密码", "密碼", "비밀번호",
)  # fmt: skip
# These must stand alone, because they also occur inside harmless words. "PIN" must be in capitals, because
# "pin" as often means the pin of a connector.
_SHORT_WORDS = re.compile(r"(?<![A-Z])(PIN|CVV|CVC)(?![A-Za-z])|(?<![a-z])pwd(?![a-z])|Pwd(?![a-z])")
# A cell with more words than this is a sentence about passwords, and not the label of the next cell.
_LABEL_WORDS = 5


def holds_secret(node: Node) -> bool:
    """Whether the control is flagged as a password field, or is a text field that seems to be one.

    The flag is not enough: "show password" removes it, and trees recorded by other tools never have it.
    """
    if node.is_password or node.control_type != "Edit":
        return node.is_password
    # A page may hide a plain field, and draw a dot for each of its characters in its label.
    has_dots = bool(node.value) and sum(char in DOTS for char in node.name) == len(node.value or "")
    return has_dots or sounds_secret(f"{node.name} {node.automation_id}")


def is_secret_name(name: str, root: Node | None) -> bool:
    """Whether a control that an app's log calls `name` is secret. The name decides if the tree lacks the control."""
    controls = (path[-1] for path in paths(root)) if root else ()
    named = [control for control in controls if name in (control.automation_id, control.name)]
    return any(map(holds_secret, named)) if named else sounds_secret(name)


def without_typed_text(node: Node, *, everywhere: bool) -> Node:
    """The tree without the values of its secret fields or, if `everywhere`, of any field."""
    node = without_secret_cells(node)
    children = tuple(without_typed_text(child, everywhere=everywhere) for child in node.children)
    if holds_secret(node) or (everywhere and node.control_type in TEXT_FIELDS):
        # An editor may repeat its text in its children. Those of a page or a drop-down are other controls.
        kept = () if node.control_type == "Edit" else children
        return replace(node, value=None, value_length=None, url=None, children=kept)
    return replace(node, children=children)


def with_secrets_marked(node: Node) -> Node:
    """The tree without its secrets. Their fields and cells get `is_password`, or a reader would think them empty."""
    if holds_secret(node):
        return replace(node, is_password=True, value=None, value_length=None, url=None, children=())
    node = _with_secret_cells(node, _marked)
    return replace(node, children=tuple(map(with_secrets_marked, node.children)))


def without_secret_cells(table: Node) -> Node:
    """For one table; any other control is returned as it is."""
    return _with_secret_cells(table, _emptied)


def _with_secret_cells(table: Node, hide: Callable[[Node], Node]) -> Node:
    """Apply `hide` to each cell that may hold a secret. A table can draw dots in a cell and still publish its text.

    A cell is secret if its column's title, the cell before it or its row's title is a word such as "Password".
    So is a cell that contains a secret field, because a browser names the cell after the field's text.
    """
    if table.summary is None or not table.children:  # not by control type: lists and trees have columns too
        return table
    titles = column_titles(table)
    columns = {column for column, title in enumerate(titles) if sounds_secret(title)}
    # A page may write its column titles as a first row of plain cells. The first column is skipped, because
    # such a word there is the label of the cell after it.
    first = None if titles else table.children[0]
    for column, cell in enumerate(first.children if first else ()):
        if column and len(cell.name.split()) == 1 and sounds_secret(cell.name):
            columns.add(column)

    def hidden(row: Node) -> Node:
        if row.control_type != "DataItem":
            return row
        after = {n + 1 for n, cell in enumerate(row.children) if labels_a_secret(cell.value or cell.name)}
        around = {n for n, cell in enumerate(row.children) if any(map(holds_secret, cell.walk()))}
        if row is first and columns:  # the cell after a column's title is only the next title
            after -= {column + 1 for column in columns}
        secret = after | around | (set() if row is first else columns)
        if 1 in after and row.children[0].control_type == "HeaderItem":  # the title of the whole row
            secret.update(range(1, len(row.children)))
        cells = (hide(cell) if n in secret else cell for n, cell in enumerate(row.children))
        # A row's own name and value may repeat the text of its cells.
        return replace(row, name="", value=None, children=tuple(cells)) if secret else row

    return replace(table, children=tuple(map(hidden, table.children)))


def sounds_secret(name: str) -> bool:
    return any(word in name.casefold() for word in _PASSWORD_WORDS) or bool(_SHORT_WORDS.search(name))


def labels_a_secret(text: str) -> bool:
    return sounds_secret(text) and len(text.split()) <= _LABEL_WORDS


def _marked(cell: Node) -> Node:
    """Empty the cell, and flag it if it lost text. One with a control in it is printed as that control instead."""
    has_control = any(part.control_type not in ("DataItem", "Text") for part in cell.walk())
    emptied = _emptied(cell)
    return replace(emptied, is_password=cell.is_password or (emptied != cell and not has_control))


def _emptied(node: Node) -> Node:
    """Without any text. A field or a button keeps its name, which is only a label."""
    name = "" if node.control_type in ("DataItem", "Text") else node.name
    return replace(
        node,
        name=name,
        description="",
        value=None,
        value_length=None,
        children=tuple(map(_emptied, node.children)),
    )


class SecretFields:
    """Takes one window's trees in order, and keeps a password field secret after "show password" removes its flag."""

    def __init__(self) -> None:
        self._known: set[Hashable] = set()

    def hide(self, node: Node) -> Node:
        identity = node.name or (node.automation_id, node.rect)
        if node.is_password:
            self._known.add(identity)
        if node.control_type == "Edit" and identity in self._known:
            return replace(node, is_password=True, value=None, value_length=None, children=())
        return replace(node, children=tuple(map(self.hide, node.children)))
