"""The entries of open menus and lists, and which of them a name means."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from uicaliper.desktop.tree.cells import cell_text
from uicaliper.desktop.tree.controls import NodePath, dialog_of, opens_over, paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.target_in_tree import is_shown
from uicaliper.replay.text_match import is_reading_of
from uicaliper.steps.captions import is_name, is_shortcut

_ITEMS = ("MenuItem", "ListItem", "TreeItem", "DataItem", "TabItem")
_IN_POPOVERS = ("Button", "CheckBox", "RadioButton", "Hyperlink", *_ITEMS)
_MOST_LISTED = 25
_FAINT = (
    0.6  # of the contrast of the clearest entry. A disabled one has 0.25 in Tk, and a highlighted one 0.7.
)
_SHORTCUT = re.compile(r"(\t.*|\s+(?:(?:Ctrl|Strg|Alt|Shift|Umschalt|Meta|Super|Cmd)[-+])+\S+|\s{2,}\S+)$")
# As in 保存(S), where the letter cannot be underlined in the word.
_MNEMONIC = re.compile(r"\s?\([&_]?[A-Za-z0-9]\)|[&_](?=\w)")
_TICKS, _ARROWS = frozenset("✓✔√•●◆·vV/:|"), frozenset("▶►▸›>»")  # as the reader takes them


class Entry(NamedTuple):
    text: str
    box: Rect | None
    """On the screen."""
    path: NodePath = ()
    line: TextLine | None = None
    """In place of a path, for what was read from pixels."""
    is_faint: bool = False
    """It is drawn greyed out."""

    @property
    def is_disabled(self) -> bool:
        return "disabled" in self.path[-1].states if self.path else self.is_faint


Level = list[Entry]
"""The entries of one menu or list, from the top down."""


def levels_in(root: Node) -> list[Level]:
    """Those of the open menus and drop-downs. A submenu comes after its menu."""
    levels: dict[int, list[NodePath]] = {}
    for path in paths(root):
        if _is_item(path) and (holder := _holder_of(path)):
            levels.setdefault(id(holder), []).append(path)
    return [_level(level) for level in levels.values() if any(is_shown(path[-1]) for path in level)]


def items_of(view: NodePath) -> Level:
    """Those of a list, a tree or a table, in sight or not. A table's are its cells."""
    inside = ((*view[:-1], *path) for path in paths(view[-1]))
    is_tabs = view[-1].control_type == "Tab"  # a tab may hold its page
    return _level(path for path in inside if _is_item(path) and (len(path) == len(view) + 1 or not is_tabs))


def came_since(before: Node, root: Node) -> Level:
    """The buttons of a popover, which no tree calls a menu. Those of a new dialog are not among them."""

    def shown(tree: Node) -> list[NodePath]:
        return [path for path in paths(tree) if path[-1].control_type in _IN_POPOVERS and is_shown(path[-1])]

    old, new = shown(before), shown(root)
    more = Counter(path[-1].name for path in new) - Counter(path[-1].name for path in old)
    places, dialogs = {(path[-1].name, path[-1].rect) for path in old}, {None, *map(dialog_of, old)}
    return _level(
        path
        for path in new
        if more[path[-1].name] and (path[-1].name, path[-1].rect) not in places and dialog_of(path) in dialogs
    )


def drawn_level(lines: Iterable[TextLine], frame: Frame) -> Level:
    """From what was read in a menu."""
    named = [line for line in lines if (is_name(line) or line.is_sure) and not is_shortcut(line)]
    named.sort(key=lambda line: line.box.y)
    contrasts = [int(np.ptp(frame.rgb[line.box.slices], axis=(0, 1)).max()) for line in named]
    return [
        Entry(
            line.text,
            line.box.moved(frame.rect.x, frame.rect.y),
            (),
            line,
            contrast < _FAINT * max(contrasts),
        )
        for line, contrast in zip(named, contrasts, strict=True)
    ]


def entry_called(level: Level, name: str) -> Entry | None:
    """The closest spelling wins. Raises `BadInput` for a tie."""
    tests: Sequence[Callable[[Entry], bool]] = (
        lambda entry: _spaced(entry.text) == _spaced(name),
        lambda entry: _bare(entry.text) == _bare(name),
        lambda entry: _bare(entry.text).rstrip(".") == _bare(name).rstrip(".") != "",
        lambda entry: bool(entry.path) and entry.path[-1].automation_id == name != "",
        lambda entry: (
            entry.line is not None and any(is_reading_of(_bare(name), t) for t in _trimmed(entry.line))
        ),
    )
    for test in tests:
        found = list({entry.box or id(entry): entry for entry in level if test(entry)}.values())
        if len(found) > 1:
            raise BadInput(f"Several entries are called {name!r}. Click the one that you mean, with nth.")
        if found:
            return found[0]
    return None


def is_called(text: str, name: str) -> bool:
    return entry_called([Entry(text, None)], name) is not None


def steps_to(level: Level, entry: Entry) -> int | None:
    """Presses of Down, or of Up if negative, from the current entry to this one. None if they do not lead there."""
    usable = [other.path[-1] for other in level if other.path and not other.is_disabled]
    own = next((place for place, node in enumerate(usable) if node is entry.path[-1]), None)
    current = (
        n for state in ("focused", "selected") for n, node in enumerate(usable) if state in node.states
    )
    start = next(current, None)
    return None if own is None or start is None else own - start


def listed(texts: Sequence[str], wanted: str) -> str:
    """In their own order. Of many, only those most like what was wanted."""
    texts = list(dict.fromkeys(_SHORTCUT.sub("", text) for text in texts if text.strip()))
    alike = set(difflib.get_close_matches(wanted, texts, _MOST_LISTED, cutoff=0))
    more = f" and {len(texts) - len(alike)} more" * (len(texts) > len(alike))
    return ", ".join(repr(text) for text in texts if text in alike) + more


def _is_item(path: NodePath) -> bool:
    """Swing's lists hold labels. A table's row is no item, but its cells are."""
    node = path[-1]
    if node.control_type == "DataItem" and node.row is not None:
        return not node.children
    return node.control_type in _ITEMS or (node.control_type == "Text" and path[-2].control_type == "List")


def _holder_of(path: NodePath) -> Node | None:
    """The open menu or drop-down that the item is in. Some drop-downs list their rows while they are closed."""
    if any(node.control_type == "ComboBox" and "expanded" not in node.states for node in path[:-1]) and any(
        node.control_type == "List" for node in path
    ):
        return None
    for depth in reversed(range(len(path) - 1)):
        if opens_over(path[depth], path[depth + 1]):
            return path[depth + 1] if path[depth + 1].control_type in ("Menu", "List") else path[depth]
    return None


def _level(items: Iterable[NodePath]) -> Level:
    return [Entry(_text_of(path), path[-1].rect, path) for path in items]


def _text_of(path: NodePath) -> str:
    node = path[-1]
    return cell_text(node) if node.control_type == "DataItem" else node.name or label_of(path)


def _spaced(text: str) -> str:
    return " ".join(text.replace("…", "...").split())


def _bare(text: str) -> str:
    """Without its shortcut, its mnemonic and its case."""
    return _spaced(_MNEMONIC.sub("", _SHORTCUT.sub("", text.strip()))).casefold()


def _trimmed(line: TextLine) -> list[TextLine]:
    """The line, and what is left of it without a tick before it, and an arrow or a shortcut after it."""
    words = line.words
    start = int(len(words) > 1 and words[0].text in _TICKS)
    last = TextLine(words[-1:], words[-1].box)
    end = len(words) - (len(words) > start + 1 and (last.text in _ARROWS or is_shortcut(last)))
    return [line, TextLine(words[start:end], boxes.joint(word.box for word in words[start:end]))]
