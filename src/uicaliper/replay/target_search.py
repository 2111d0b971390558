"""Find the control that a description means, in one state of a window. It never guesses between two."""

from collections.abc import Sequence

from uicaliper.desktop.tree.cells import is_table
from uicaliper.desktop.tree.controls import BACKGROUNDS, TEXT_FIELDS, NodePath, is_scrolled_away, paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.desktop.tree.widget_cells import widget_cells
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput
from uicaliper.model.node import Node
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.replay.control import Control, Pinned, as_control
from uicaliper.replay.results import Ambiguous, MayBeUnread, WindowState
from uicaliper.replay.target_by_text import Canvases, LiveText, drawn_node, on_screen
from uicaliper.replay.target_cells import Sheet, cell_in_table, rows_of
from uicaliper.replay.target_in_tree import (
    best_named,
    centre,
    closest,
    is_called,
    is_called_so,
    is_shown,
    label,
    label_around,
    path_to,
    plain,
    why_not_shown,
)
from uicaliper.replay.target_near import Found as Found
from uicaliper.replay.target_near import nearest, row_of
from uicaliper.steps.sheets import column_number

_LABELS = ("Text", *BACKGROUNDS)
_FRONTS = ("Window", "Menu", "MenuBar")
_MOST_LISTED = 5


class Search:
    """With `out_of_sight` it also finds what the tree has, but is scrolled away."""

    def __init__(self, state: WindowState, text: LiveText, *, out_of_sight: bool = False) -> None:
        self._state, self._text, self._out_of_sight = state, text, out_of_sight

    def find(self, control: Control, *, wants_field: bool = False) -> Found | None:
        """With `wants_field`, a label stands for its field. Raises `BadInput` for a tie."""
        try:
            found = self._find(control, wants_field=wants_field)
        except Ambiguous as tie:
            if len(tie.found) != 1 or not self._may_have_unread_namesake(control, Found(*tie.found[0])):
                raise
            found = Found(*tie.found[0])
        if found and self._may_have_unread_namesake(control, found):
            subject = f"The window has too many controls to read them all, so another may be {control}"
            remedy = "Give drawn=True to find it in the pixels, a part of the window as within, or a point."
            raise MayBeUnread(f"{subject}. {remedy}", subject, [found])
        return found

    def _may_have_unread_namesake(self, control: Control, found: Found) -> bool:
        """A crowd is read in the order that its children were made, so even one in sight may be missing."""
        if isinstance(control, Pinned) or control.is_cell or not found.path:
            return False
        scope = self.scope(as_control(control.within)) if control.within else None
        # A menu or a dialog comes before what lies behind it.
        fronts = [node for node in found.path if node.control_type in _FRONTS or node.is_window]
        searched = [
            *(fronts or found.path[:1])[-1:],
            *([scope.node] if scope and scope.node.children else []),
        ]
        return all(any(node.is_crowd for node in part.walk()) for part in searched)

    def _find(self, control: Control, *, wants_field: bool = False) -> Found | None:
        if isinstance(control, Pinned):
            return self._pinned(control, wants_field=wants_field)
        if control.drawn and self._state.tree:
            return self._without_tree().find(control, wants_field=wants_field)
        scope = self.scope(as_control(control.within)) if control.within else None
        anchor = self.anchor(control) if control.near else None
        if (control.within and not scope) or (control.near and not anchor):
            return None
        if control.is_cell:
            return self._cell(control, scope)
        wants_field = wants_field or (control.role or "").casefold() in map(str.casefold, TEXT_FIELDS)
        found = self._in_tree(control, scope, anchor, wants_field=wants_field)
        # A namesake in the tree, such as a toolbar's, must not stand in for the widget in the anchor's row.
        is_widget = anchor and control.name and self._may_hold_widget(row_of(anchor.path), found)
        if is_widget and (drawn := self._in_pixels(control, scope, anchor, wants_field=wants_field)):
            return drawn
        if found:
            return self._one_of([Found(path[-1], path) for path in found], control, anchor)
        if not self.may_be_drawn(control):
            return None
        return self._in_pixels(control, scope, anchor, wants_field=wants_field)

    def _may_hold_widget(self, row: NodePath, found: Sequence[NodePath]) -> bool:
        if not row:
            return False
        own = set(map(id, row[-1].walk()))
        return own.isdisjoint(id(path[-1]) for path in found) and not own.isdisjoint(
            widget_cells(row[0], self._state.frame)
        )

    def may_be_drawn(self, control: Control) -> bool:
        """A control that is scrolled away or has another role must not be stood in for by a text on a canvas."""
        root = self._state.tree
        return bool(control.name) and not (root and is_called_so(root, control.name))

    def why_missing(self, control: Control) -> str:
        """The message for a control that `find` does not find. It names the closest."""
        root, why = self._state.tree, self._why_missing(control)
        is_partial = root and root.cut and not control.drawn
        return (
            f"{why} Only part of the window could be read, and it may be in the rest." if is_partial else why
        )

    def _why_missing(self, control: Control) -> str:
        root, name = self._state.tree, control.name
        if isinstance(control, Pinned):
            is_there = control.locate(self._state) is not None
            return (
                f"The control of {control} could not be brought into sight." if is_there else control.missing
            )
        if control.drawn and root:
            return f"The window shows no text {name!r}. {self._text.closest(self._state._replace(tree=None), name)}"
        if control.within and not self.scope(scope := as_control(control.within)):
            return self._why_missing(scope)
        if control.near and not self.anchor(control):
            near = as_control(control.near)
            return self._why_missing(near if near.within else as_control(near, within=control.within))
        if (
            root
            and not self._out_of_sight
            and Search(self._state, self._text, out_of_sight=True)._find(control)
        ):
            if not control.is_cell and not (control.near or control.within or control.nth):
                return why_not_shown(root, name, control.role)
            return f"{_capital(str(control))} is scrolled out of sight. Scroll it into view first."
        if control.is_cell:
            return f"{_capital(str(control))} was not found. {self._tables_text()}"
        if control.near or control.within or control.nth or not name:
            why = (
                f"{_capital(str(control))} was not found. {closest(root, name, control.role) if root else ''}"
            )
        else:
            why = why_not_shown(root, name, control.role) if root else ""
        if self.may_be_drawn(control) and Canvases(self._state).area:
            why = why or f"The window has no tree, and shows no text {name!r}."
            why = f"{why.strip()} {self._text.closest(self._state, name)}"
        return why.strip()

    def scope(self, control: Control) -> Found | None:
        """What `within` means. A dialog comes first, then what holds other controls, and then a caption."""
        holders = [
            path
            for path in self._paths()
            if (path[-1].children or path[-1].control_type == "Group")
            and control == Control(control.name)
            and is_called(path[-1], control.name, None)
            and path[-1].control_type not in ("Text", "Button", "CheckBox", "RadioButton")
        ]
        dialogs = [path for path in holders if path[-1].control_type == "Window" or path[-1].is_window]
        if holders := dialogs or holders:
            return self._one_of([Found(path[-1], path) for path in _outermost(holders)], control, None)
        for title, box in self._text.dialogs():
            if plain(title) == plain(control.name):
                return Found(drawn_node(title, "Window", box))
        return self._find(control)

    def _pinned(self, control: Pinned, *, wants_field: bool) -> Found | None:
        if (target := control.locate(self._state)) is None:
            return None
        node = target.path[-1]
        if not target.mark.is_drawn:
            is_usable = self._out_of_sight or is_shown(node) or label_around(target.path)
            return Found(node, target.path) if is_usable else None
        box, frame = Found(node).box, self._state.frame.rect
        if wants_field:  # the text is the field's label, or what the field holds
            picture, part = self._text.picture(self._state), box.moved(-frame.x, -frame.y)
            around = picture.field_around(part)
            if (
                field := around[0]
                if around
                else picture.field_of(TextLine((Word(node.name, part, 1.0),), part))
            ):
                return Found(drawn_node(node.name, "Edit", field.moved(frame.x, frame.y)))
        return Found(drawn_node(node.name, "Text", box))

    def _without_tree(self) -> "Search":
        return Search(self._state._replace(tree=None), self._text)

    def anchor(self, control: Control) -> Found | None:
        near = as_control(control.near or "")
        return self._find(near if near.within else as_control(near, within=control.within))

    def _paths(self) -> list[NodePath]:
        root = self._state.tree
        return [
            path
            for path in (paths(root) if root else ())
            if is_shown(path[-1]) or label_around(path) or (self._out_of_sight and is_scrolled_away(path))
        ]

    def _in_tree(
        self, control: Control, scope: Found | None, anchor: Found | None, *, wants_field: bool
    ) -> list[NodePath]:
        """The best matches, in reading order."""
        role = (control.role or "").casefold()
        pool = [
            path
            for path in self._paths()
            if role in ("", path[-1].control_type.casefold())
            and is_within(path, scope)
            and not (anchor and any(node is anchor.node for node in path[-1].walk()))
        ]
        if not control.name:
            return _innermost(pool)
        called = _innermost([path for path in pool if is_called(path[-1], control.name, None)])
        named = best_named(called, control.name)
        is_label = (
            named and named[0][-1].control_type in _LABELS and named[0][-1].automation_id != control.name
        )
        if named and not (is_label and wants_field):
            return named
        # A control that has a name of its own goes by its label only if it is a field.
        fields = (
            path
            for path in pool
            if path[-1].control_type in TEXT_FIELDS or not (path[-1].name or path[-1].control_type in _LABELS)
        )
        labelled = [path for path in fields if plain(label_of(path)) == plain(control.name)]
        typed = [path for path in labelled if path[-1].control_type in TEXT_FIELDS]
        return _outermost((typed or labelled) if wants_field else labelled) or named

    def _in_pixels(
        self, control: Control, scope: Found | None, anchor: Found | None, *, wants_field: bool
    ) -> Found | None:
        state, frame = self._state, self._state.frame.rect
        if anchor and anchor.path and not is_shown(anchor.node):
            return None  # its box may be level with something else

        def narrowed(lines: Sequence[TextLine]) -> list[TextLine]:
            inside = [line for line in lines if not scope or scope.box.contains(*on_screen(state, line.box))]
            if not (anchor or control.nth):
                return inside
            places = [
                Found(drawn_node(line.text, "Text", line.box.moved(frame.x, frame.y))) for line in inside
            ]
            chosen = self._one_of(sorted(places, key=lambda p: (centre(p.box)[1], p.box.x)), control, anchor)
            return [line for line, place in zip(inside, places, strict=True) if place is chosen]

        if (line := self._text.find(state, control.name, narrowed)) is None:
            return None
        is_label = wants_field or (line.text.endswith((":", "：")) and not control.at)
        field = self._text.picture(state).field_of(line) if is_label else None
        return Found(
            drawn_node(control.name, "Edit" if field else "Text", (field or line.box).moved(frame.x, frame.y))
        )

    def _cell(self, control: Control, scope: Found | None) -> Found | None:
        root, frame = self._state.tree, self._state.frame.rect
        tables = [path[-1] for path in self._paths() if _holds_rows(path[-1])]
        cells = [
            cell
            for table in tables
            if root and (not scope or table is scope.node or is_within(path_to(root, table), scope))
            if (cell := cell_in_table(table, control))
        ]
        if len(cells) > 1:
            raise BadInput(f"Several tables have {control}. Name one with within=.")
        if root and cells:
            return (
                Found(cells[0], path_to(root, cells[0])) if is_shown(cells[0]) or self._out_of_sight else None
            )
        grid = Canvases(self._state).area
        column = control.column if isinstance(control.column, int) else column_number(control.column or "")
        if not (grid and column and isinstance(control.row, int)):
            return None
        box = Sheet(self._text.picture(self._state), grid).box_of(control.row, column)
        return Found(drawn_node("", "DataItem", box.moved(frame.x, frame.y))) if box else None

    def _tables_text(self) -> str:
        told = [
            f"{label(table)} has {table.summary.rows} rows"
            + "".join(
                f", and the columns {', '.join(repr(title.name) for title in line.children if title.name)}"
                for line in table.children
                if line.control_type == "Header"
            )
            + "."
            for *_, table in self._paths()
            if table.summary and _holds_rows(table)
        ]
        return " ".join(told) or "The window shows no table, and no spreadsheet with that cell in sight."

    def _one_of(self, found: Sequence[Found], control: Control, anchor: Found | None) -> Found | None:
        found = list({one.node.rect or id(one): one for one in reversed(found)}.values())[::-1]
        if control.nth:
            return found[control.nth - 1] if control.nth <= len(found) else None
        found, is_doubtful = nearest(found, anchor, self._like(anchor)) if anchor else (found, False)
        if len(found) > 1 or is_doubtful:
            window = self._state.window
            listed = ", ".join(
                f"{label(one.node)}{f' [{one.node.automation_id}]' * bool(one.node.automation_id and one.node.name)}"
                f" at {centre(one.box)[0] - window.x},{centre(one.box)[1] - window.y}"
                for one in found[:_MOST_LISTED]
            )
            more = f" and {len(found) - _MOST_LISTED} more" * (len(found) > _MOST_LISTED)
            which = f"are called {control.name!r}" if control.name else f"fit {control}"
            subject = f"Several controls {which}" if found[1:] else f"It is not clear that this is {control}"
            remedy = (
                "Say which with role, near, within or nth."
                if found[1:]
                else "It may belong to another text. If you mean it, give a nearer text, within or nth."
            )
            raise Ambiguous(f"{subject}: {listed}{more}. {remedy}", subject, found)
        return found[0] if found else None

    def _like(self, anchor: Found) -> list[Node]:
        """All that is of the anchor's kind."""
        if anchor.path:
            kind = anchor.node.control_type
            return [node for *_, node in self._paths() if node.control_type == kind]
        frame = self._state.frame.rect
        return [
            drawn_node(line.text, "Text", line.box.moved(frame.x, frame.y))
            for line in self._text.lines(self._state)
        ]


def _holds_rows(node: Node) -> bool:
    return is_table(node) or bool(rows_of(node))


def is_within(path: NodePath, scope: Found | None) -> bool:
    """By the tree or, for a frame that is only drawn around its controls, by place."""
    if scope is None:
        return True
    if scope.node.children:
        return any(node is scope.node for node in path[:-1])
    return path[-1] is not scope.node and bool(path[-1].rect and boxes.encloses(scope.box, path[-1].rect))


def _innermost(found: Sequence[NodePath]) -> list[NodePath]:
    """GTK 4 puts a button in a button of the same name."""
    around = {id(node) for path in found for node in path[:-1] if node.control_type == path[-1].control_type}
    return [path for path in found if id(path[-1]) not in around or path[-1].control_type != "Button"]


def _outermost(found: Sequence[NodePath]) -> list[NodePath]:
    own = {id(path[-1]) for path in found}
    return [path for path in found if own.isdisjoint(map(id, path[:-1]))]


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
