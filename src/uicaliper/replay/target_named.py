"""Find the target that a test or an agent names: a control, a point of the window, or the focus."""

import contextlib
import math
from collections.abc import Callable, Collection, Sequence

from uicaliper.desktop.tree.cells import focus_path
from uicaliper.desktop.tree.controls import TEXT_FIELDS, NodePath, counterpart, has_own_tick, hit_test, paths
from uicaliper.desktop.tree.widget_cells import is_blank_cell
from uicaliper.model.errors import BadInput, NoTree
from uicaliper.model.geometry import Rect
from uicaliper.model.keys import KEY_CODES
from uicaliper.model.node import Node
from uicaliper.model.ports import InputRefused
from uicaliper.replay.control import Control, Pinned, as_control
from uicaliper.replay.engine import Engine
from uicaliper.replay.results import ControlNotFound, Point, WindowState
from uicaliper.replay.scroll_rule import Way, is_in_sight, long_views, way_to, way_to_row
from uicaliper.replay.scrolling import scroll_towards
from uicaliper.replay.target_by_text import LiveText
from uicaliper.replay.target_in_tree import (
    centre,
    click_point,
    is_called_so,
    is_shown,
    label,
    label_around,
    path_to,
    plain,
    tick_point,
)
from uicaliper.replay.target_near import row_of
from uicaliper.replay.target_point import has_keys, point_on, point_to_press, steady_point
from uicaliper.replay.target_search import Found, Search, is_within

_FOCUS_WAIT_S = 1.0  # for a click to move the focus, where it is not known that it will
_CARET_WAIT_S = 2.0  # more than a whole blink
_HOLDERS = ("Pane", "Group", "ListItem", "DataItem")
_RING_PX = 4  # a focus ring lies this far outside a field


def target_of(
    engine: Engine,
    where: str | Control | Point | None,
    role: str | None = None,
    secrets: Collection[str] = (),
    *,
    scrolls: bool = False,
    presses: bool = True,
) -> "Target":
    """A point counts from the window's outer top left corner. Every target first waits for the window to rest."""
    if where is None:
        return _FocusTarget(engine)
    if isinstance(where, tuple | list):
        return _PointTarget(engine, as_point(where))
    return NamedTarget(engine, as_control(where, role=role), secrets, scrolls=scrolls, presses=presses)


def as_point(given: object) -> Point:
    match given:
        case [int(x) | float(x), int(y) | float(y)] if math.isfinite(x + y):
            return round(x), round(y)
    raise BadInput(f"{given!r} is no point. Give two numbers of pixels, as in (120, 45).")


def tree_of(engine: Engine, state: WindowState) -> Node:
    if state.tree is None:
        raise NoTree(f"{engine.no_tree} Without it, a control has no state to check.")
    return state.tree


class NamedTarget:
    """The control that a description means: in the tree or, where that has nothing, in the pixels.

    Pixels show no role, so there a role can only ask for the field that the text labels.
    """

    def __init__(
        self,
        engine: Engine,
        wanted: Control,
        secrets: Collection[str] = (),
        *,
        wants_field: bool = False,
        scrolls: bool = False,
        presses: bool = True,
        by_value: bool = False,
        prefers: Sequence[str] = (),
    ) -> None:
        """No error quotes one of the `secrets` from the pixels. With `wants_field`, a label stands for its field.

        With `scrolls` it is scrolled into view before it is used, if the tree has its place. With `by_value`, a
        drop-down also goes by what it shows. `prefers` has the roles that settle a tie, as of a row with the check
        box in it. Without `presses`, as for the wheel, its point may be on a widget that lies on it.
        """
        self._engine, self.wanted, self._wants_field = engine, wanted, wants_field
        # `nth` counts what is in sight, so after scrolling it would mean another control.
        self._scrolls, self._by_value = scrolls and not _is_counted(wanted), by_value
        self._text, self._prefers, self._presses = LiveText(engine, secrets), prefers, presses
        self.is_by_text = False
        """Whether the last match was read from pixels."""

    def match(self, state: WindowState, *, out_of_sight: bool = False) -> Node | None:
        """With `out_of_sight` it may be scrolled away. Raises `BadInput` for a tie."""
        found = self._find(state, out_of_sight=out_of_sight)
        return found and found.node

    def path(self, state: WindowState) -> NodePath | None:
        """Also to what is scrolled away. Empty for what was read from pixels, and None if it is not found."""
        found = None if _is_counted(self.wanted) else self._find(state)
        found = found or self._find(state, out_of_sight=True)
        return None if found is None else found.path and (label_around(found.path) or found.path)

    def way(self, state: WindowState, *, wholly: bool = True) -> Way | None:
        """How to scroll to it. None if it is in sight, as `is_in_sight` means it, or if its place is not known."""
        if state.tree is None:
            return None
        if path := self.path(state):
            return None if is_in_sight(path, wholly=wholly) else way_to(path)
        if self.wanted.near and path is None:  # what is only drawn in a row comes into sight with the row
            anchor = Search(state, self._text, out_of_sight=True).anchor(self.wanted)
            row = row_of(anchor.path) if anchor else ()
            if anchor and row and any(map(is_blank_cell, row[-1].walk())) and not is_in_sight(anchor.path):
                return way_to(anchor.path)
        if not isinstance(self.wanted.row, int):
            return None
        within = self.wanted.within and Search(state, self._text).scope(as_control(self.wanted.within))
        if self.wanted.within and not within:
            return None
        tables = long_views(state.tree, within.box if within else None)
        return way_to_row(tables[0], self.wanted.row - 1) if len(tables) == 1 else None

    def scroll_near(self, state: WindowState) -> WindowState:
        return scroll_towards(self._engine, state, self.way)

    def _find(self, state: WindowState, *, out_of_sight: bool = False) -> Found | None:
        search = Search(state, self._text, out_of_sight=out_of_sight)
        found = self._showing(state) if self._by_value and not isinstance(self.wanted, Pinned) else None
        try:
            found = found or search.find(self.wanted, wants_field=self._wants_field)
        except BadInput:
            roles = () if self.wanted.role or state.tree is None else self._prefers
            fitting = [one for role in roles if (one := search.find(as_control(self.wanted, role=role)))]
            if len(fitting) != 1:
                raise
            found = fitting[0]
        self.is_by_text = found is not None and not found.path
        return found and self._sole_part(found)

    def _sole_part(self, found: Found) -> Found:
        """A row, a cell or a pane may have the name, and stand for the one field in it."""
        if not (self._prefers and found.path and found.node.control_type in _HOLDERS):
            return found
        parts = [
            (*found.path[:-1], *path)
            for path in paths(found.node)
            if path[-1].rect
            and [node.control_type in self._prefers for node in path[1:]]
            == [False] * (len(path) - 2) + [True]
        ]
        return Found(parts[0][-1], parts[0]) if len(parts) == 1 else found

    def _showing(self, state: WindowState) -> Found | None:
        """The one drop-down that shows the name, if no control is called so."""
        root, wanted = state.tree, self.wanted
        if root is None or wanted.near or wanted.nth or not wanted.name or is_called_so(root, wanted.name):
            return None
        scope = Search(state, self._text).scope(as_control(wanted.within)) if wanted.within else None
        showing = [
            Found(path[-1], path)
            for path in paths(root)
            if path[-1].control_type == "ComboBox"
            and is_shown(path[-1])
            and any(plain(node.value or "") == plain(wanted.name) for node in path[-1].walk())
            and (is_within(path, scope) if scope else not wanted.within)
        ]
        if len(showing) > 1:
            raise BadInput(f"Several drop-downs show {wanted.name!r}. Say which with role and near or nth.")
        return showing[0] if showing else None

    def control(self, state: WindowState) -> Node:
        """Raises `ControlNotFound`, saying why or what is closest."""
        if found := self.match(state):
            return found
        raise ControlNotFound(Search(state, self._text).why_missing(self.wanted))

    def point(self, spot_in: Callable[[Rect], Point] | None = None) -> Point:
        """`spot_in` says where in its box it is best clicked."""
        return self._point_from(self.await_enabled(), spot_in)

    def focus(self) -> Node | None:
        """Put the caret at the end of the field, and be sure that it is there, since the text may be a password."""
        self._wants_field = True
        state = self.await_enabled()
        field = self.control(state)
        if self.is_by_text:
            self._focus_by_pixels(state, field)
            return None
        if field.control_type not in TEXT_FIELDS:
            raise BadInput(f"{label(field)} takes no text. Name a field, or click first and then type.")
        if not has_keys(path_to(tree_of(self._engine, state), field)):
            wanted = self.wanted if self.wanted.nth else as_control(self.wanted, role=field.control_type)
            has_arrows = field.control_type in ("Spinner", "ComboBox")
            same_field = self if self._prefers else NamedTarget(self._engine, wanted, wants_field=True)
            self._engine.click(same_field._point_from(state, _text_part if has_arrows else None))
            _await_focus(self._engine, field, same_field.match)
        self._engine.press(
            KEY_CODES["End"], ("Ctrl",) if field.is_multiline or "\n" in (field.value or "") else ()
        )
        return field

    def _focus_by_pixels(self, state: WindowState, field: Node) -> None:
        """With no tree, only a caret or a ring that the click brings shows that the field has the focus."""
        engine = self._engine
        if field.control_type != "Edit":
            raise BadInput(
                f"No field is seen beside or under {self.wanted}. Click it by point, and then type."
            )
        point = self._point_from(state)
        state = engine.look_briefly()
        box = self.control(state).rect
        assert box is not None

        def looks(now: WindowState) -> bytes:
            frame = now.frame.rect
            seen = box.inset(-_RING_PX).intersection(frame)
            return now.frame.packed[seen.moved(-frame.x, -frame.y).slices].tobytes() if seen else b""

        engine.click(point)
        if looks(engine.watch(lambda now: looks(now) != looks(state), patience_s=_CARET_WAIT_S)) == looks(
            state
        ):
            raise ControlNotFound(
                f"The field {self.wanted} shows no sign of the focus after a click, so nothing was typed. "
                "If it has the focus, type without naming it."
            )
        engine.press(KEY_CODES["End"])

    def await_enabled(self) -> WindowState:
        def is_enabled(now: WindowState) -> bool:
            return (found := self.match(now)) is not None and "disabled" not in found.states

        def is_away(now: WindowState) -> bool:
            return self._scrolls and self.way(now, wholly=False) is not None

        state = self._engine.watch_with_cells(lambda now: is_enabled(now) or is_away(now))
        if is_away(state) and not is_enabled(state := self.scroll_near(state)):
            state = self._engine.watch(is_enabled)
        self._enabled(state)
        return state

    def _enabled(self, state: WindowState) -> Node:
        control = self.control(state)
        if "disabled" in control.states:
            raise ControlNotFound(f"{label(control)} stayed disabled for {self._engine.timeout_s:g} s.")
        return control

    def _point_from(self, state: WindowState, spot_in: Callable[[Rect], Point] | None = None) -> Point:
        def choose(now: WindowState) -> Point:
            control, at = self._enabled(now), self.wanted.at
            spot = (control.rect.x + at[0], control.rect.y + at[1]) if at and control.rect else None
            if self.is_by_text:
                return spot or click_point(control)
            path = path_to(tree_of(self._engine, now), control)
            if spot and control.rect and not control.rect.contains(*spot):
                return spot  # beside it, as a tree's arrow is
            if spot:
                return point_on(self._engine, path, spot, exactly=True, on_parts=True)
            if spot_in and control.rect:
                with contextlib.suppress(ControlNotFound):
                    return point_on(self._engine, path, spot_in(control.rect), exactly=True)
            if "CheckBox" in self._prefers and has_own_tick(control):
                return point_on(self._engine, path, tick_point(control), exactly=True)
            middle = click_point((label_around(path) or path)[-1])
            if self._presses:
                return point_to_press(self._engine, now, path, middle)
            return point_on(self._engine, path, middle)

        return steady_point(self._engine, state, choose)


class _PointTarget:
    def __init__(self, engine: Engine, offset: Point) -> None:
        self._engine, self._offset = engine, offset

    def point(self) -> Point:
        return self._point_from(self._engine.look())

    def focus(self) -> Node | None:
        """Click, and return the field at the point once it has the focus. None if the tree shows no field there."""
        engine, state = self._engine, self._engine.look()
        engine.click(point := self._point_from(state))
        if state.tree is None:
            engine.look()
            return None
        under = hit_test(state.tree, *point)[-1:]
        if under and under[0].control_type == "Edit":
            _await_focus(engine, under[0], lambda now: counterpart(under[0], tree_of(engine, now)))
            return under[0]
        was = focus_path(state.tree)[-1:]

        def is_in_old_field(now: WindowState) -> bool:
            holder = focus_path(root := tree_of(engine, now))[-1:]
            if not (was and holder and holder[0].control_type == "Edit" and holder[0].rect):
                return False
            return counterpart(was[0], root) is holder[0] and not holder[0].rect.contains(*point)

        if is_in_old_field(engine.watch(lambda now: not is_in_old_field(now), patience_s=_FOCUS_WAIT_S)):
            raise ControlNotFound(
                f"The click left the focus where it was, on {label(was[0])}, so nothing was typed. "
                "Name the field, or leave the point out to type at the focus."
            )
        return None

    def _point_from(self, state: WindowState) -> Point:
        """A point outside the window is allowed only where one of its menus or dialogs lies."""
        point, window = state.on_screen(self._offset), state.window
        if not window.contains(*point):
            try:
                self._engine.send(lambda injector: injector.check_point(*point))
            except InputRefused as refusal:
                x, y = self._offset
                raise InputRefused(
                    f"The point {x},{y} lies outside the window, which is {window.w}x{window.h}, so nothing was "
                    "clicked. Count from the window's outer top left corner, not the screen's."
                ) from refusal
        return point


class _FocusTarget:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def point(self) -> Point:
        raise BadInput("Name a control, or give a point.")

    def focus(self) -> Node | None:
        self._engine.look()
        return None


Target = NamedTarget | _PointTarget | _FocusTarget


def _is_counted(control: str | Control | None) -> bool:
    return isinstance(control, Control) and bool(
        control.nth or _is_counted(control.near) or _is_counted(control.within)
    )


def _text_part(box: Rect) -> Point:
    """The arrows of a spinner may take up more than half of it."""
    return box.x + min(box.w // 4, box.h), centre(box)[1]


def _await_focus(engine: Engine, field: Node, find: Callable[[WindowState], Node | None]) -> None:
    def is_focused(now: WindowState) -> bool:
        found = find(now)
        return found is not None and has_keys(path_to(tree_of(engine, now), found))

    if not is_focused(engine.watch(is_focused)):
        raise ControlNotFound(f"{label(field)} did not take the focus, so nothing was typed.")
