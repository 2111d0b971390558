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
from uicaliper.desktop.tree.controls import CANVASES, TEXT_FIELDS, paths
from uicaliper.model.errors import BadInput
from uicaliper.model.node import DOTS, Node
from uicaliper.model.secret_names import (
    PASSWORD_WORDS,
    is_only_about_a_secret,
    labels_a_secret,
    names_a_secret,
    sounds_secret,
)

SECRET_PREFIX = "UICALIPER_SECRET_"  # of the variables that hold what a replay types for masked text

# A link or a button in a secret cell may have the secret as its caption, and even the same one in every row.
# So a caption is kept only if it has one of these verbs, and no other words than `_OBJECTS`.
_VERBS = frozenset((
    "show", "hide", "reveal", "view", "copy", "reset", "change", "edit", "set", "generate", "update", "clear",
    "delete", "remove", "forgot", "forgotten", "anzeigen", "kopieren", "ändern", "zurücksetzen", "afficher",
    "copier", "modifier", "réinitialiser", "mostrar", "copiar", "cambiar", "restablecer", "tonen", "kopiëren",
    "wijzigen", "показать", "копировать", "изменить", "сбросить", "表示", "コピー", "変更", "リセット", "显示",
    "复制", "修改", "重置", "표시", "복사", "변경", "재설정",
))  # fmt: skip
_OBJECTS = frozenset((*PASSWORD_WORDS, "pin", "new", "your", "my", "the", "to", "clipboard"))
_ITEMS = ("ListItem", "TreeItem")


def check_secret(variable: str, text: str) -> None:
    """A shell that reads a file with Windows line ends leaves this in the value, where it would be typed as Enter."""
    __tracebackhide__ = True  # pytest would print the text
    if text.endswith("\r"):
        raise BadInput(
            f"{variable} ends with a carriage return. Save the file that sets it with Unix line ends (LF)."
        )


def holds_secret(node: Node) -> bool:
    """Whether the control is flagged as a password field, or is a text field that seems to be one.

    The flag is not enough: "show password" removes it, and trees recorded by other tools never have it.
    """
    if node.is_password or node.seems_password:
        return True
    if node.control_type != "Edit":
        return False
    # A page may hide a plain field, and draw a dot for each of its characters in its label.
    has_dots = bool(node.value) and sum(char in DOTS for char in node.name) == len(node.value or "")
    return has_dots or sounds_secret(f"{node.name} {node.automation_id}")


def labels_a_secret_field(text: str) -> bool:
    """For a text that merely stands beside a field, which may be a heading such as "Reset your password"."""
    return (
        labels_a_secret(text)
        and names_a_secret(text)
        and not (is_action(text) or is_only_about_a_secret(text))
    )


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


def _with_secret_cells(table: Node, hide: Callable[[Node, bool], Node]) -> Node:
    """Apply `hide` to each cell that may hold a secret. A table can draw dots in a cell and still publish its text.

    A cell is secret if its column's title, the cell before it or its row's title is a word such as "Password".
    So is a cell that contains a secret field, because a browser names the cell after the field's text.
    """
    if table.control_type in ("List", "Tree"):
        table = _without_secret_items(table)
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
    # An old grid names a cell after its place, as in "Password Row 0", even if it shows no titles.
    rows = [row.children for row in table.children if row.control_type == "DataItem"]
    for column, cells in enumerate(zip(*rows, strict=False)):
        named = [cell for cell in cells if cell.name and cell.value]
        if named and all(map(_is_named_after_a_secret, named)):
            columns.add(column)
            first = None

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
        # Captions are no secret in a form that is laid out as a table, after a button such as "Reset password",
        # or in a further row of titles.
        captioned = around | {n + 1 for n, cell in enumerate(row.children) if _is_clicked(cell)}
        captioned |= {n for n, cell in enumerate(row.children) if cell.control_type == "HeaderItem"}
        captioned -= set() if row is first else columns
        cells = (hide(cell, n in captioned) if n in secret else cell for n, cell in enumerate(row.children))
        # A row's own name and value may repeat the text of its cells.
        return replace(row, name="", value=None, children=tuple(cells)) if secret else row

    return replace(table, children=tuple(map(hidden, table.children)))


def _without_secret_items(view: Node) -> Node:
    """For a list with column titles that was not read as a table. An item is named after its first column, and
    which of its parts is in which column is not known."""
    if any(child.control_type == "DataItem" for child in view.children):
        return view
    heads = (child for child in view.children if child.control_type not in _ITEMS)
    titles = [part.name for head in heads for part in head.walk() if part.control_type == "HeaderItem"]
    if not any(map(sounds_secret, titles)):
        return view

    def hidden(node: Node) -> Node:
        if node.control_type not in _ITEMS:
            return replace(node, children=tuple(map(hidden, node.children)))
        name = "" if sounds_secret(titles[0]) else node.name
        items = tuple(hidden(part) for part in node.children if part.control_type in _ITEMS)
        return replace(node, name=name, value=None, value_length=None, children=items)

    safe = hidden(view)
    return replace(safe, children_omitted=view.children_omitted or safe != view)


def _is_named_after_a_secret(cell: Node) -> bool:
    return cell.value != cell.name and sounds_secret(cell.name)


def _is_clicked(cell: Node) -> bool:
    """Whether all that it says is the caption of a button or a link, such as "Reset password"."""
    is_control = (
        part.control_type in ("Button", "Hyperlink") and part.name == cell.name for part in cell.walk()
    )
    return is_action(cell.name) and any(is_control)


def is_action(caption: str) -> bool:
    words = set(re.findall(r"\w+", caption.casefold()))
    return bool(words & _VERBS) and words <= _VERBS | _OBJECTS


def _marked(cell: Node, keeps_captions: bool) -> Node:
    """Empty the cell, and flag it if it lost text. One that still has a control is printed as that control instead."""
    emptied = _emptied(cell, keeps_captions)
    has_control = any(
        part.control_type in ("CheckBox", "RadioButton")
        or (part.control_type not in ("DataItem", "Text", *CANVASES) and part.name == was.name)
        for was, part in zip(cell.walk(), emptied.walk(), strict=True)
    )
    return replace(emptied, is_password=cell.is_password or (emptied != cell and not has_control))


def _emptied(node: Node, keeps_captions: bool) -> Node:
    """Without any text. A field keeps its name, which is only a label, and a button such as "Reset" its caption."""
    is_control = node.control_type not in ("DataItem", "Text")
    is_label = keeps_captions or node.control_type in TEXT_FIELDS or is_action(node.name)
    return replace(
        node,
        name=node.name if is_control and is_label else "",
        description="",
        value=None,
        value_length=None,
        url=node.url if keeps_captions else None,
        children=tuple(_emptied(child, keeps_captions) for child in node.children),
    )


class SecretFields:
    """Takes one window's trees in order, and keeps a password field secret after "show password" removes its flag."""

    def __init__(self) -> None:
        self._known: set[Hashable] = set()

    def hide(self, node: Node) -> Node:
        # The place alone may be that of another page's field. `seems_password` says whether it is.
        identity = node.name or (node.automation_id and (node.automation_id, node.rect))
        if node.is_password and identity:
            self._known.add(identity)
        if node.control_type == "Edit" and identity in self._known:
            return replace(node, is_password=True, value=None, value_length=None, children=())
        return replace(node, children=tuple(map(self.hide, node.children)))
