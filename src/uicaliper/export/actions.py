"""The call of `App` that repeats a recorded step."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from uicaliper.desktop.tree.controls import BACKGROUNDS, NodePath, counterpart, hit_test, paths
from uicaliper.export import controls
from uicaliper.export.recorded import Look
from uicaliper.export.source import Call, on_control, where_of
from uicaliper.model.actions import TRIPLE
from uicaliper.model.geometry import Rect
from uicaliper.model.steps import CLICKS, StepInput, StepTarget
from uicaliper.replay.chords import chord_name
from uicaliper.replay.control import Control
from uicaliper.replay.gestures import drag_path, is_on_keypad
from uicaliper.replay.plan_script import ScriptLine, key_code
from uicaliper.replay.results import Point
from uicaliper.replay.target_in_tree import is_shown, path_to
from uicaliper.replay.target_obstacles import Reach, Risk
from uicaliper.replay.target_point import has_keys

# Wherever these are clicked, they do the same.
_ALL_ALIKE = ("Button", "CheckBox", "RadioButton", "MenuItem", "TabItem", "Hyperlink", "Text", "Image")
_ITEMS = ("ListItem", "TreeItem", "DataItem")
_ONE_LINE_PX = 40
_DIVIDER_PX = 5  # at either end of a column's title
_LONG_PRESS_S = 0.5  # toolkits take a longer press for another gesture
_STRAIGHT_PX = 6  # a hand strays this far from the line that it means


class Actions:
    """For one step. `before` is the window as the step found it."""

    def __init__(self, line: ScriptLine, before: Look, is_steady: controls.IsSteady) -> None:
        self._line, self._look, self._is_steady = line, before, is_steady
        self._given, self._target = line.step.input or StepInput(), line.step.target
        self._keys = "+".join(self._given.modifiers)

    def key(self) -> Call:
        vk, count = key_code(self._given) or 0, self._given.count or 1
        chord = chord_name(vk, self._given.modifiers, keypad=is_on_keypad(vk, self._line.inputs))
        return Call("app.press", [chord], {"times": count} if count > 1 else {})

    def typing(self, text: object) -> Call:
        """`text` is what stands for the text in the file."""
        if not (field := self.field()):
            return Call("app.type", [text])
        into = {"into": field.name, **where_of(field)} if field.name else {"into": field}
        return Call("app.type", [text], into)

    def field(self) -> Control | None:
        """The field that the text went to the end of, which is where `type` puts it."""
        path, after = self._path(), self._line.tree_after
        if not (path and after and (field := path[-1]).control_type == "Edit"):
            return None
        now = counterpart(field, after)
        if self._line.secret:
            is_appended = not field.value
        else:
            # `type` needs the tree to say that the field has the focus, and not every tree does.
            is_appended = (
                now is not None
                and now.value == (field.value or "") + (self._given.text or "")
                and has_keys(path_to(after, now))
            )
        control = controls.in_tree(self._look, path, self._is_steady, for_value=True) if is_appended else None
        # The focus is a better guide than a count, but a secret must never go astray.
        return control if control and (control.name or self._line.secret) else None

    def pointing(self, *, is_triple: bool, places_caret: bool) -> Call:
        """With `places_caret`, keys follow, so it matters where in a text the click was."""
        given, kind = self._given, self._line.step.type
        point = given.sx or 0, given.sy or 0
        if kind == "WheelScroll":
            notches = {(given.direction or "Down").lower(): given.count or 1}
            return on_control("scroll", self._area(point), **notches, keys=self._keys)
        button = given.button or ("Right" if kind == "RightClick" else "Left")
        is_triple = is_triple or given.count == TRIPLE
        return on_control(
            "click",
            self._place(point, self._target, places_caret=places_caret or kind == "DoubleClick"),
            button=button != "Left" and button,
            double=kind == "DoubleClick" and not is_triple,
            triple=is_triple,
            keys=self._keys,
            held_s=self._line.held_s >= _LONG_PRESS_S and round(self._line.held_s, 1),
        )

    def drag(self) -> Call:
        given = self._given
        start, end = (given.start_sx or 0, given.start_sy or 0), (given.end_sx or 0, given.end_sy or 0)
        route = [
            (x - start[0], y - start[1])
            for x, y in _corners([w.point for w in drag_path(given, self._line.inputs)])
        ]
        source = self._place(start, self._target, is_drag=True)
        goal = self._drop_place(source, end)
        if not goal and isinstance(source, Control) and not source.at:
            source = self._place(start, self._target, is_exact=True)
        return on_control(
            "drag",
            source,
            to=goal,
            by=not goal and (end[0] - start[0], end[1] - start[1]),
            via=route[1:-1],
            button=given.button not in (None, "Left") and given.button,
            keys=self._keys,
        )

    def hovers(self, clicked: Sequence[Point], earlier: Look | None) -> list[Call]:
        """Those that opened the submenu which holds the step's control.

        `clicked` has the clicks that led here. `earlier` is the window before the pointer set out.
        """
        look, given, target = self._look, self._given, self._target
        if not (self._line.step.type in CLICKS and target):
            return []
        point, pauses = (given.sx or 0, given.sy or 0), [look.state.on_screen(at) for at in self._line.pauses]
        if (path := self._path()) and path[-1].control_type == "MenuItem":
            opened = [
                other
                for other in paths(path[0])
                if _holds_open_menu(other, path, pauses) and not any(_is_at(other, spot) for spot in clicked)
            ]
            found = (controls.in_tree(look, other, self._is_steady) for other in opened)
            return [on_control("hover", control) for control in found if control]
        box = target.text_rect
        if not (earlier and box and target.text and clicked) or earlier.looks_like(look, box):
            return []
        if any(one.box.intersection(box) and one.text == target.text for one in earlier.drawn):
            return []
        # Its own menu begins at most a few letters before its text.
        outside = [
            spot
            for spot in pauses
            if abs(spot[0] - point[0]) > box.h and not box.inset(-box.h).contains(*spot)
            if math.dist(spot, clicked[-1]) > box.h
        ]
        rows = [
            one for spot in outside for one in earlier.drawn if one.box.inset(-_DIVIDER_PX).contains(*spot)
        ]
        control = rows and controls.by_text(earlier, rows[-1].text, rows[-1].box, self._is_steady)
        return [on_control("hover", control or self._offset(outside[-1]))] if outside else []

    def _path(self, target: StepTarget | None = None) -> NodePath:
        """To the step's control, in the tree that it was played in. In a table, to its cell."""
        root, target = self._look.tree, target or self._target
        if not (root and target and target.rect):
            return ()
        own = [
            p for p in paths(root) if (p[-1].control_type, p[-1].rect) == (target.control_type, target.rect)
        ]
        if own and target.cell and own[-1][-1].summary:
            own = [p for p in paths(root) if p[-1].rect == target.cell.rect and p[-2].row is not None] or own
        return next((path for path in own if path[-1].name == target.name), own[-1] if own else ())

    def _place(
        self,
        point: Point,
        target: StepTarget | None,
        *,
        places_caret: bool = False,
        is_drag: bool = False,
        is_exact: bool = False,
    ) -> Control | Point:
        look, path = self._look, self._path(target)
        if not path and target and target.name and target.control_type and not target.text_rect:
            return Control(target.name, target.control_type)  # the tree came too late to try it on
        is_canvas = (
            not path or path[-1].control_type in BACKGROUNDS or bool(target and target.text_kind == "caption")
        )
        if is_canvas and (drawn := self._drawn(point, target, is_exact=is_exact or places_caret)):
            return drawn
        if not (path and (control := controls.in_tree(look, path, self._is_steady))):
            return self._offset(point)
        is_plain = not is_exact and _is_anywhere(path, point, places_caret=places_caret, is_drag=is_drag)
        if is_plain:
            return control
        # The click did reach something there, whatever the tree's boxes say.
        return (
            self._at(control, point)
            if Reach(path).obstacle_at(point).risk <= Risk.PART
            else self._offset(point)
        )

    def _drawn(self, point: Point, target: StepTarget | None, *, is_exact: bool) -> Control | None:
        look = self._look
        if not look.shot:
            return None
        if cell := controls.sheet_cell(look, point):
            found = controls.finds(look, cell)
            # A sheet's handles lie on the edges of its cells.
            return cell if found and found.box.inset(2).contains(*point) else self._at(cell, point)
        if not (target and target.text and target.text_rect and self._is_steady(target.text)):
            return None
        if target.text_kind == "label":
            field = controls.by_text(look, target.text, Rect(*point, 1, 1), self._is_steady, role="Edit")
            if field:
                return field
        control = controls.by_text(look, target.text, target.text_rect, self._is_steady)
        if not control and look.tree and target.text_kind == "caption":
            control = controls.by_text(look.without_tree(), target.text, target.text_rect, self._is_steady)
            control = control and replace(control, drawn=True)
        return control and (
            control if target.text_kind == "caption" and not is_exact else self._at(control, point)
        )

    def _area(self, point: Point) -> Control | Point:
        """What the wheel turned. Not the row under the pointer, which is the first thing to move."""
        chain = hit_test(self._look.tree, *point) if self._look.tree else ()
        for end in range(len(chain), 1, -1):
            if chain[end - 1].control_type not in (*_ITEMS, "Text", "Image", "TabItem", "Tab", "Window"):
                control = controls.in_tree(self._look, chain[:end], self._is_steady)
                if control and not control.nth:
                    return control if chain[end - 1].summary else self._at(control, point)
                break
        return self._offset(point)

    def _drop_place(self, source: Control | Point, end: Point) -> Control | None:
        """Only another cell or item. Elsewhere, as for a slider or a sash, the distance is what was meant."""
        if not isinstance(source, Control) or source.at:
            return None
        if source.is_cell and (cell := controls.sheet_cell(self._look, end)):
            return cell if cell != source else None
        chain = hit_test(self._look.tree, *end) if self._look.tree else ()
        if not (chain and chain[-1].control_type in (*_ITEMS, "TabItem")):
            return None
        goal = controls.in_tree(self._look, chain, self._is_steady)
        return self._at(goal, end) if goal and goal != source else None

    def _at(self, control: Control, point: Point) -> Control:
        """With the point's place in it. A label is looked for again, since with a place it stands for itself."""
        found = controls.finds(self._look, replace(control, at=(0, 0)))
        assert found is not None
        return replace(control, at=(point[0] - found.box.x, point[1] - found.box.y))

    def _offset(self, point: Point) -> Point:
        return point[0] - self._look.window.x, point[1] - self._look.window.y


def _is_anywhere(path: NodePath, point: Point, *, places_caret: bool, is_drag: bool) -> bool:
    """Whether pointing at the control's middle does the same as pointing there."""
    node, box = path[-1], path[-1].rect
    assert box is not None
    kind = node.control_type
    if kind in (*_ITEMS, "HeaderItem", "Text", "Image") and box.h > _ONE_LINE_PX:
        return False  # it may hold more than its tree says, such as a filter under a column's title
    if kind in _ITEMS:  # an arrow or a check box stands at its start
        has_mark = kind == "TreeItem" or path[-2].control_type == "Tree" or "checked" in node.states
        return point[0] - box.x > (2 * box.h if has_mark else box.h) or (kind == "DataItem" and not has_mark)
    if is_drag:
        return kind == "TabItem"
    if kind == "HeaderItem":
        return not places_caret and box.x + _DIVIDER_PX < point[0] < box.right - _DIVIDER_PX
    if kind == "TabItem":  # a button that closes it stands at its end
        return point[0] < box.right - box.h
    if kind == "Edit":
        return not (node.value and places_caret)
    if kind == "ComboBox":
        return not any(part.control_type == "Edit" for part in node.walk())
    return kind in _ALL_ALIKE


def _is_at(path: NodePath, point: Point) -> bool:
    return bool(path[-1].rect and path[-1].rect.contains(*point))


def _holds_open_menu(item: NodePath, target: NodePath, pauses: Sequence[Point]) -> bool:
    """Whether the item of another menu is the one whose submenu leads to the target."""
    node = item[-1]
    if node.control_type != "MenuItem" or item[-2] is target[-2] or not is_shown(node):
        return False
    if any(part is node for part in target):
        return True
    # Windows and Swing list a submenu beside its parent, which then is the last that the pointer stayed on.
    siblings = [other for other in item[-2].children if other.rect]
    stays = [other for spot in pauses for other in siblings if other.rect and other.rect.contains(*spot)]
    marked = [other for other in siblings if {"expanded", "selected"} & set(other.states)]
    is_nested = any(part.control_type == "MenuItem" for part in target[:-1])
    return not is_nested and any(other is node for other in marked[:1] or stays[-1:])


def _corners(points: Sequence[Point]) -> list[Point]:
    """The ends of a path, and the points where it bends."""
    if len(points) < 3:
        return list(points)
    # The simplifier takes a path that ends where it began for a closed one, so it gets each half.
    far = max(range(len(points)), key=lambda at: math.dist(points[0], points[at]))
    halves = (np.array(half, np.int32) for half in (points[: far + 1], points[far:]))
    first, second = (cv2.approxPolyDP(half, _STRAIGHT_PX, False).reshape(-1, 2).tolist() for half in halves)
    is_straight_on = len(second) <= 2 and math.dist(second[0], second[-1]) <= _STRAIGHT_PX
    return [
        (int(x), int(y)) for x, y in ([*first[:-1], second[-1]] if is_straight_on else [*first, *second[1:]])
    ]
