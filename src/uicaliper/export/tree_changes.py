"""What a tester would check of the difference between two recorded trees."""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from uicaliper.app.shown import Shown, has_row
from uicaliper.desktop.tree.controls import TEXT_FIELDS, NodePath, counterpart, paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.export import controls
from uicaliper.export.recorded import Look
from uicaliper.export.source import Call, on_control
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.replay.control import Control
from uicaliper.replay.results import Point
from uicaliper.replay.target_in_tree import is_shown

IsFleeting = Callable[[Rect], bool]
"""Whether what stands in this box of the screen is there by chance, as under the pointer or in a tooltip."""

_MOST_ENABLED = 2  # more controls than this follow a mode of the app, and are no result of their own
_MOST_MESSAGES = 3  # a dialog with more texts is a form, and they are its labels
_LONGEST_ID = 30  # Qt gives a whole path as the id
_LONGEST_VALUE = 200  # characters; of a longer document, the new lines are checked
_WITH_VALUE = (*TEXT_FIELDS, "Slider")
_WITH_TEXT = ("Text", "ListItem", "TreeItem", "DataItem", "Hyperlink", "StatusBar")
_WITH_CAPTION = ("Button", "CheckBox", "RadioButton", "MenuItem", "HeaderItem", "ComboBox", "TabItem")
_STATELESS = ("Text", "Pane", "Group", "Image", "DataItem", "MenuItem", "ScrollBar")


class News(NamedTuple):
    calls: Sequence[Call] = ()
    """The assertions about one control each."""
    texts: Sequence[Shown] = ()
    rows: Sequence[Sequence[Shown]] = ()


class TreeChanges:
    def __init__(self, old: Look, new: Look, is_steady: controls.IsSteady, is_fleeting: IsFleeting) -> None:
        assert old.tree is not None
        assert new.tree is not None
        self._old, self._new, self._old_root, self._root = old, new, old.tree, new.tree
        self._is_steady, self._is_fleeting = is_steady, is_fleeting
        self._paths = [path for path in paths(new.tree) if is_shown(path[-1]) and not _is_in(path, "ToolTip")]
        self._fresh = [one for one in new_among(new.in_tree, old.in_tree) if self._is_fit(one)]
        self._kept = {id(path[-1]): was for path in self._paths if (was := self._earlier(path[-1]))}

    def values(self) -> News:
        fields, lines = self._fields()
        rows, in_rows = self._rows()
        texts = [*lines, *(one for one in self._texts() if id(one) not in in_rows)]
        labels = [call for one in texts if one.path for call in self._by_id(one)]
        return News(
            [*self._title(), *self._states(), *fields, *labels, *self._sorting()],
            [*texts, *(row[0] for row in rows if len(row) == 1)],
            [row for row in rows if len(row) > 1],
        )

    def openings(self, origin: Point | None) -> News:
        """The dialogs that closed, what new ones say, and the items of the menu that opened at `origin`.

        A submenu beside that one only opened under the passing pointer.
        """
        places = {(one.text, one.box) for one in self._old.in_tree}
        menus: dict[int, list[Shown]] = collections.defaultdict(list)
        for one in self._new.in_tree:
            if one.path[-1].control_type == "MenuItem" and (one.text, one.box) not in places:
                holders = (n for n in one.path[-2::-1] if n.control_type in ("Menu", "MenuItem", "MenuBar"))
                if (holder := next(holders, self._root)).control_type != "MenuBar":
                    menus[id(holder)].append(one)
        start = Rect(*origin, 1, 1) if origin else None
        items = min(
            menus.values(),
            key=lambda menu: boxes.gap(boxes.joint(item.box for item in menu), start) if start else 0,
            default=[],
        )
        said = []
        for title in (one for one in self._fresh if len(one.path) == 2 and _is_dialog(one.path[-1])):
            texts = [one for one in self._texts() if one.path[1] is title.path[-1]]
            said += [title, *(texts if len(texts) <= _MOST_MESSAGES else ())]
        closed = [
            Call("app.assert_gone", [dialog.name])
            for dialog in filter(_is_dialog, self._old_root.children)
            if self._is_steady(dialog.name)
            and not any(node.name == dialog.name for node in self._root.walk())
        ]
        return News(closed, [*said, *(item for item in items if self._is_steady(item.text))])

    def captions(self) -> list[Shown]:
        """New texts that are no values. One of them still shows that the app has answered."""
        kinds = ("Text", "Button", "CheckBox")
        return [
            one
            for one in self._fresh
            if one.path[-1].control_type in kinds and not _is_in(one.path, "MenuItem")
        ]

    def _by_id(self, one: Shown) -> Iterator[Call]:
        """For a text whose control has an id, so that a failure can say what it reads instead."""
        node = one.path[-1]
        if (
            node.control_type == "Text"
            and 0 < len(node.automation_id) <= _LONGEST_ID
            and node.name == one.text
        ):
            control = controls.in_tree(self._new, one.path, self._is_steady, for_value=True)
            if control == Control(node.automation_id) and not _is_dialog(one.path[1]):
                yield on_control("assert_text", control, one.text)

    def _title(self) -> Iterator[Call]:
        if (title := self._root.name) not in ("", self._old_root.name) and self._is_steady(title):
            yield Call("app.assert_title", [title])

    def _states(self) -> Iterator[Call]:
        switched = []
        for path in self._paths:
            if not (was := self._kept.get(id(node := path[-1]))):
                continue
            came, went = set(node.states) - set(was.states), set(was.states) - set(node.states)
            if "checked" in came:
                yield from self._about(path, "assert_checked")
            # Of buttons that exclude each other, the one that is now on says it all.
            elif "checked" in went and (node.control_type == "CheckBox" or not self._has_successor(path)):
                yield from self._about(path, "assert_checked", False)
            if node.control_type == "TabItem" and "selected" in came:
                yield from self._about(path, "assert_selected", for_value=False)
            if node.summary and was.summary and node.summary.rows != was.summary.rows:
                yield from self._about(path, "assert_row_count", node.summary.rows, for_value=False)
            if "disabled" in came | went:
                switched.append(path)
        for path in switched if len(switched) <= _MOST_ENABLED else ():
            yield from self._about(path, "assert_enabled", *[False] * ("disabled" in path[-1].states))

    def _fields(self) -> tuple[list[Call], list[Shown]]:
        """Those that changed, and then those that came with a value. Of what cannot be checked whole, its new lines."""
        calls, lines = [], []
        known = {
            (node.control_type, node.name, node.value) for node in self._old_root.walk() if is_shown(node)
        }
        fields = [p for p in self._paths if p[-1].control_type in _WITH_VALUE and p[-1].value is not None]
        for path in sorted(fields, key=lambda path: id(path[-1]) not in self._kept):
            node, was = path[-1], self._kept.get(id(path[-1]))
            value, earlier = node.value or "", (was and was.value) or ""
            has_own_field = (
                any(part.control_type == "Edit" for part in node.children) and node.control_type == "ComboBox"
            )
            is_repeat = path[-2].control_type == "Spinner" or _is_in(path, "DataItem")
            has_moved = not was and (node.control_type, node.name, value) in known
            if (
                value == earlier
                or has_moved
                or has_own_field
                or is_repeat
                or holds_secret(node)
                or self._is_fleeting(_box(node))
            ):
                continue
            is_whole = len(value) <= _LONGEST_VALUE and not node.value_length and self._is_steady(value)
            control = is_whole and controls.in_tree(self._new, path, self._is_steady, for_value=True)
            if control and (was or not control.nth):
                calls.append(on_control("assert_text", control, value))
            elif was or not is_whole or node.control_type == "Edit":
                whole = value.splitlines()[: -1 if node.value_length else None]
                fresh = (line for line in whole if line.strip() and line not in earlier.splitlines())
                lines += [Shown(line, _box(node)) for line in fresh if self._is_steady(line)]
        return calls, lines

    def _rows(self) -> tuple[list[list[Shown]], set[int]]:
        """The new rows of tables and lists, and the `id` of every text that is in some row."""
        before, now = _tree_rows(self._old), _tree_rows(self._new)
        left = collections.Counter(map(_texts, before))
        rows = []
        for row in now:
            left[_texts(row)] -= 1
            if left[_texts(row)] >= 0:
                continue
            cells = list(filter(self._is_fit, row))
            was = next((_texts(old) for old in before if old[0].box == row[0].box), ())
            edited = [one for one in cells if one.text not in was]
            if edited and 2 * len(edited) < len(cells):  # its first texts say which row it is
                known = [one for one in cells if one not in edited][:1]
                cells = [one for one in cells if one in edited or one in known]
            if cells and has_row(self._new.in_tree, _texts(cells)):
                rows.append(cells)
        return rows, {id(one) for one in self._new.in_tree if _row_of(one.path)}

    def _sorting(self) -> Iterator[Call]:
        """If the same rows stand in another order, the first that differs."""
        before, now = _tree_rows(self._old), _tree_rows(self._new)
        if sorted(map(_texts, before)) == sorted(map(_texts, now)):
            moved = (new[0] for old, new in zip(before, now, strict=True) if _texts(old) != _texts(new))
            first = next(filter(self._is_fit, moved), None)
            if first and (cell := controls.by_row_number(self._new, first.path, self._is_steady)):
                yield on_control("assert_text", cell, first.text)

    def _texts(self) -> list[Shown]:
        """Without captions and labels, which say what a control is and not what it holds."""
        labels = {label_of(path) for path in self._paths if path[-1].control_type in _WITH_VALUE}
        labels |= {p[-1].name for p in self._paths if p[-1].control_type in (*_WITH_VALUE, *_WITH_CAPTION)}
        return [
            one
            for one in self._fresh
            if one.path[-1].control_type in _WITH_TEXT and "\n" not in one.text.strip()
            if not _is_in(one.path[:-1], *_WITH_CAPTION[:-1], "Menu") and one.text not in labels
            if not one.text.rstrip().endswith((":", "："))
        ]

    def _earlier(self, node: Node) -> Node | None:
        """How a control that may have a value or a state was, if it was in sight."""
        was = None if node.control_type in _STATELESS else counterpart(node, self._old_root)
        return (
            was
            if was and is_shown(was) and (was.name == node.name or node.control_type in _WITH_VALUE)
            else None
        )

    def _has_successor(self, path: NodePath) -> bool:
        return path[-1].control_type == "RadioButton" or any(
            "checked" in other.states and (was := self._kept.get(id(other))) and "checked" not in was.states
            for other in path[-2].children
        )

    def _is_fit(self, one: Shown) -> bool:
        return self._is_steady(one.text) and not (_is_in(one.path, "ToolTip") or self._is_fleeting(one.box))

    def _about(self, path: NodePath, method: str, *args: object, for_value: bool = True) -> Iterator[Call]:
        if control := controls.in_tree(self._new, path, self._is_steady, for_value=for_value):
            yield on_control(method, control, *args)


def new_among(now: Sequence[Shown], before: Sequence[Shown]) -> list[Shown]:
    """A text that only moved is not new. Of equal texts, those that stayed in place are the old ones."""
    places = {(one.text, one.box) for one in before}
    left = collections.Counter(one.text for one in before)
    left.subtract(one.text for one in now if (one.text, one.box) in places)
    fresh = []
    for one in now:
        if (one.text, one.box) not in places:
            left[one.text] -= 1
            fresh += [one] * (left[one.text] < 0)
    return fresh


def _tree_rows(look: Look) -> list[list[Shown]]:
    """The texts of each row of a table, and of each item of a list that is made of texts."""
    rows: dict[int, dict[int, Shown]] = collections.defaultdict(dict)
    for one in look.in_tree:
        if (row := _row_of(one.path)) and one.path[-1].control_type in (*_WITH_TEXT, *TEXT_FIELDS):
            cells = rows[id(row)]
            if not any(
                other.text == one.text and other.box.intersection(one.box) for other in cells.values()
            ):
                cells.setdefault(one.box.x, one)
    return [sorted(cells.values(), key=lambda one: one.box.x) for cells in rows.values()]


def _row_of(path: NodePath) -> Node | None:
    """A list's item counts only if its texts stand side by side."""
    for node in path[-2::-1]:
        if node.row is not None:
            return node
        if node.control_type == "ListItem":
            texts = [part.rect for part in node.walk() if part.control_type == "Text" and part.rect]
            is_line = all(boxes.share_a_row(texts[0], box) for box in texts)
            return (
                node
                if is_line
                and all(p.control_type in ("ListItem", "Text", "Pane", "Group", "Image") for p in node.walk())
                else None
            )
    return None


def _texts(row: Sequence[Shown]) -> tuple[str, ...]:
    return tuple(one.text for one in row)


def _box(node: Node) -> Rect:
    assert node.rect is not None
    return node.rect


def _is_dialog(node: Node) -> bool:
    return bool(node.name) and (node.control_type == "Window" or node.is_window)


def _is_in(path: NodePath, *kinds: str) -> bool:
    return any(node.control_type in kinds for node in path)
