"""Find, in the live window, the control or the field that a recorded step was meant for."""

import functools
from collections.abc import Callable, Collection
from typing import NamedTuple

from uicaliper.desktop.tree.cells import focus_path
from uicaliper.desktop.tree.controls import TEXT_FIELDS
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.node import Node
from uicaliper.model.ports import InputRefused
from uicaliper.model.steps import Step, StepInput, StepTarget, TreeDiff
from uicaliper.replay.engine import Engine
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.results import ControlNotFound, FoundBy, Point, WindowState
from uicaliper.replay.target_by_text import LiveText, RecordedText
from uicaliper.replay.target_check import BeforeShots, TargetCheck
from uicaliper.replay.target_in_frame import find_spot
from uicaliper.replay.target_in_tree import (
    centre,
    closest,
    find_labelled,
    find_recorded,
    has_identity,
    label,
    path_to,
    same_spot,
    why_unreachable,
)
from uicaliper.replay.target_point import has_keys, point_on, steady_point
from uicaliper.replay.target_restyled import RestyledTarget, hover_point, looks_otherwise

_SUBMENU_S = 0.7  # for a submenu to open under a resting pointer
_SHORT_WAIT_S = 1.0  # for what may never come: a spot that looks as recorded, or the focus
_ENABLE_WAIT_S = 3.0  # not the whole time-out, since the user may have clicked a disabled control too


class _Found(NamedTuple):
    point: Point
    by: FoundBy
    control: Node | None = None


class RecordedTarget:
    """What a recorded click, scroll or drag was on. `state` is the window as it is now."""

    def __init__(
        self,
        engine: Engine,
        line: ScriptLine,
        state: WindowState,
        shots: BeforeShots,
        secrets: Collection[str] = (),
    ) -> None:
        """No message quotes one of the `secrets`."""
        self._live_text = LiveText(engine, secrets)
        self._engine, self._line, self._state, self._shots = engine, line, state, functools.cache(shots)
        self._recorded, self._offset = _recorded_point(line.step.input or StepInput())
        self._check = TargetCheck(
            engine, line.step, self._recorded, self._offset, self._shots, line.tree_before
        )
        self._is_restyled = False
        self.found_by: FoundBy = "position"
        """How `point` found it."""

    def point(self) -> Point:
        if point := self._in_another_look():
            return point
        found, self._state = self._locate(self._state)
        self.found_by, target = found.by, self._line.step.target
        if found.by == "text":
            return self._steady(found)
        if found.by == "position" and self._has_another_look():  # where the same position means nothing
            by_texts = RestyledTarget(None, self._shots()[0], None).point(self._state, self._recorded)
            found = found._replace(point=by_texts or found.point)
        if not (found.control and target):
            self._check.check_unnamed(self._state, found.point, by_picture=found.by == "picture")
        elif not self._line.is_third_click:  # a third click that came late would count as a new single one
            return self._check.point_on_named(self._state, target)
        return found.point

    def drag_end(self, start: Point) -> Point:
        line, shown = self._line, self._state.frame.rect
        given = line.step.input or StepInput()
        x, y = given.end_sx or 0, given.end_sy or 0
        if line.step.noise == "window_resize":
            return start[0] + x - (given.start_sx or 0), start[1] + y - (given.start_sy or 0)
        restyled = self._restyled(self._state, (x, y)) if self._is_restyled else None
        x, y = restyled or self._check.drag_end(self._state, start, (x, y), line.tree_after)
        # Letting go over another window would drop something into it.
        end = min(max(x, shown.x), shown.right - 1), min(max(y, shown.y), shown.bottom - 1)
        self._engine.send(lambda injector: injector.check_point(*end))
        return end

    def _has_another_look(self) -> bool:
        shots = self._shots() if self._line.any_look else ()
        return bool(shots) and looks_otherwise(shots[0][0], self._state.frame.rgb)

    def _in_another_look(self) -> Point | None:
        """For what the tree does not name, if the window may have another font or theme, and seems to."""
        state, target = self._state, self._line.step.target
        if (has_identity(target) and state.tree) or not self._has_another_look() or self._by_label(state):
            return None
        self._state = state = self._retrace(lambda now: self._restyled(now, self._recorded), state)
        if not (point := self._restyled(state, self._recorded)):
            return None
        if not (target and (target.text or target.rect)):  # it may be one icon of several
            self._check.check_unnamed(state, point, by_picture=True)
        self._is_restyled, self.found_by = True, "text" if target and target.text else "position"
        return point

    def _restyled(self, state: WindowState, recorded: Point) -> Point | None:
        own = self._line.step.target if recorded == self._recorded else None
        target = RestyledTarget(own, self._shots()[0], self._line.tree_before)
        if not (point := target.point(state, recorded)):
            return None
        try:
            pop_up = self._engine.windows_at(point)[0]
        except InputRefused:
            return point  # the click itself waits for another app's window, and then says which it is
        return target.point(state, recorded, pop_up) if pop_up else point

    def _steady(self, found: _Found) -> Point:
        """For what was found by a text. One that was read is in sight, but a control of the tree may be covered."""
        if found.control is None:
            self._check.check_read(self._state, found.point)
        if found.control is None or self._line.is_third_click:
            return found.point

        def choose(now: WindowState) -> Point:
            if not (now.tree and (again := self._by_label(now)) and again.control):
                raise ControlNotFound("The control went away before it could be clicked.")
            return point_on(self._engine, path_to(now.tree, again.control), again.point, on_parts=True)

        return steady_point(self._engine, self._state, choose)

    def _locate(self, state: WindowState) -> tuple[_Found, WindowState]:
        """By the tree if the control has a name, else by its text, else by how it looked, else by position."""
        engine, line, target = self._engine, self._line, self._line.step.target
        named = target if has_identity(target) and state.tree is not None else None
        search = self._in_tree if named else lambda now: self._by_label(now) or self._in_frame(now)
        if not named and (text := self._recorded_text(state)):
            point, state = self._by_text(text, state)
            if point:
                return _Found(point, "text"), state
        else:
            state = self._retrace(search, state)
        if not (found := search(state)):
            state = engine.watch(search, patience_s=None if named else _SHORT_WAIT_S)
            found = search(state) or self._in_frame(state, older_too=True)
        if found and _is_disabled(found):
            state = engine.watch(lambda now: not _is_disabled(search(now)), patience_s=_ENABLE_WAIT_S)
            found = search(state)
        if found:
            return found, state
        if named:  # whatever stands in its place now is another control, and must not be clicked
            raise _missing(named, state, state.on_screen(self._offset), line.tree_before)
        return _Found(state.on_screen(self._offset), "position"), state

    def _retrace(self, search: Callable[[WindowState], object], state: WindowState) -> WindowState:
        """If it is not there at once, the pointer stops where the user's did, which opens submenus."""
        for offset in () if search(state) else self._line.pauses:
            point: Point | None = state.on_screen(offset)
            if self._line.any_look and self._shots():
                point = hover_point(offset, self._line.step, self._shots()[0], self._line.tree_before, state)
            if point is None:
                continue
            self._engine.try_hover(point)
            state = self._engine.watch(search, patience_s=_SUBMENU_S if _may_have_menu(state) else 0)
            if search(state):
                break
        return state

    def _recorded_text(self, state: WindowState) -> RecordedText | None:
        """None if the step has no text that was read, or if that is meant to vary."""
        target = self._line.step.target
        if not (target and target.text and target.text_rect and self._shots()):
            return None
        text = RecordedText(self._live_text, target, self._shots()[0], self._recorded, self._offset)
        return None if any(map(text.box_in_place(state).intersection, self._engine.ignored)) else text

    def _by_text(self, text: RecordedText, state: WindowState) -> tuple[Point | None, WindowState]:
        """No point if the text cannot be read now. Raises `ControlNotFound` if it has given way to another.

        It is looked for elsewhere only once submenus had their chance, since one may cover a text like it.
        """
        engine = self._engine
        state = self._retrace(text.in_place, state)
        if not text.in_place(state):
            state = engine.watch(text.in_place, patience_s=_SHORT_WAIT_S)
        if point := text.in_place(state) or text.anywhere(state):
            return point, state
        # What a field or a document holds is data, which may differ. A click there only places the caret.
        target = self._line.step.target
        if target and target.text_kind == "caption" and engine.is_over_text(state.on_screen(self._offset)):
            return None, state
        # A picture cannot tell "Row 12" from "Row 13", so only the very same pixels will do.
        spot = self._in_frame(state)
        if spot and text.is_drawn_by(state, spot.point):
            return None, state
        raise text.missing(state)

    def _by_label(self, state: WindowState) -> _Found | None:
        """For a control with no name, if its label was and is the only one of that text."""
        target, then = self._line.step.target, self._line.tree_before
        if not (
            target and target.text and target.text_kind == "tree" and target.rect and state.tree and then
        ):
            return None
        kinds = [target.control_type or ""]
        was, now = (find_labelled(root, target.text, kinds) for root in (then, state.tree))
        if len(was) != 1 or len(now) != 1 or not (box := now[0][-1].rect):
            return None
        return _Found(same_spot(self._recorded, target.rect, box, target.control_type), "text", now[0][-1])

    def _in_tree(self, state: WindowState) -> _Found | None:
        target, near = self._line.step.target, state.on_screen(self._offset)
        match = target and state.tree and find_recorded(state.tree, target, near, self._line.tree_before)
        if not (target and match) or "offscreen" in match[0].states:
            return None
        control, by = match
        assert control.rect is not None
        point = same_spot(self._recorded, target.rect, control.rect) if target.rect else centre(control.rect)
        return _Found(point, by, control)

    def _in_frame(self, state: WindowState, *, older_too: bool = False) -> _Found | None:
        """An older shot is the last resort, since it may be from before a submenu opened, and show what lay beneath."""
        target, here, (x, y) = self._line.step.target, state.frame.rect, state.on_screen(self._offset)
        for pixels, rect in self._shots()[: None if older_too else 1]:
            box = target.rect.moved(-rect.x, -rect.y) if target and target.rect else None
            point = self._recorded[0] - rect.x, self._recorded[1] - rect.y
            if spot := find_spot(pixels, point, box, state.frame.rgb, (x - here.x, y - here.y)):
                return _Found((here.x + spot[0], here.y + spot[1]), "picture")
        return None


class RecordedField:
    """The field that a recorded text went into. The text goes there again even if the order of Tab has changed."""

    def __init__(self, engine: Engine, step: Step, state: WindowState, *, is_secret: bool) -> None:
        self._engine, self._step, self._state, self._is_secret = engine, step, state, is_secret
        self.found_by: FoundBy = "focus"
        """How `focus` found it."""

    def focus(self) -> Node | None:
        """Only for a secret is a field returned, since an app may move on by itself while plain text is typed."""
        target, change = self._step.target, None if self._is_secret else self._step.uia_diff
        if target and self._state.tree and _is_known_field(target, change):
            self.found_by = self._move_focus(target, self._state)
        return self._field_for_secret(target) if self._is_secret else None

    def _move_focus(self, target: StepTarget, state: WindowState) -> FoundBy:
        engine = self._engine

        def is_focused(now: WindowState) -> bool:
            found = _find_field(now, target)
            return bool(now.tree and found and has_keys(path_to(now.tree, found[0])))

        def point_on_field(now: WindowState) -> Point:
            if not (now.tree and (found := _find_field(now, target)) and found[0].rect):
                raise ControlNotFound(f"{label(target)} went away, so nothing was typed.")
            return point_on(engine, path_to(now.tree, found[0]), centre(found[0].rect))

        if not _find_field(state, target):
            state = engine.watch(lambda now: _find_field(now, target))
        if _find_field(state, target) and not is_focused(state):
            state = engine.watch(is_focused, patience_s=_SHORT_WAIT_S)
        if (found := _find_field(state, target)) is None:
            raise _missing(target, state, None)
        field, by = found
        if self._is_secret and target.is_password and not holds_secret(field):
            raise ControlNotFound(
                f"{label(target)} is no longer a password field, so the secret was not typed."
            )
        if not is_focused(state):
            engine.click(steady_point(engine, state, point_on_field))
            state = engine.watch(is_focused, patience_s=_SHORT_WAIT_S)
            if not is_focused(state) and (self._is_secret or _focus_holder(state)):
                what = "the secret" if self._is_secret else "the text"
                raise ControlNotFound(f"{label(target)} does not take the focus, so {what} was not typed.")
        return by

    def _field_for_secret(self, target: StepTarget | None) -> Node | None:
        """The field that has the focus. Raises `ControlNotFound` if that is surely not the recorded one."""

        def is_wrong(now: WindowState) -> bool:
            if not (target and now.tree):
                return False
            holder = _focus_holder(now)
            if holder and holds_secret(holder):
                return not has_keys(focus_path(now.tree))
            if target.is_password:
                return True
            meant = target.control_type in TEXT_FIELDS and _find_field(now, target)
            return bool(meant and holder and not has_keys(path_to(now.tree, meant[0])))

        state = self._engine.watch(lambda now: not is_wrong(now), patience_s=_SHORT_WAIT_S)
        if target and is_wrong(state):
            raise ControlNotFound(f"{label(target)} does not have the focus, so the secret was not typed.")
        holder = _focus_holder(state)
        return holder if holder and holder.control_type == "Edit" else None


def _find_field(state: WindowState, target: StepTarget) -> tuple[Node, FoundBy] | None:
    """Of several of one name, the one nearest to where the steps before have put the focus."""
    holder = _focus_holder(state)
    near = centre(holder.rect) if holder and holder.rect else None
    return find_recorded(state.tree, target, near) if state.tree else None


def _focus_holder(state: WindowState) -> Node | None:
    return next(reversed(focus_path(state.tree)), None) if state.tree else None


def _recorded_point(given: StepInput) -> tuple[Point, Point]:
    """On the screen, and from the window's corner."""
    numbers = (given.sx, given.sy, given.rx, given.ry)
    if given.sx is None:
        numbers = (given.start_sx, given.start_sy, given.start_rx, given.start_ry)
    sx, sy, rx, ry = (number or 0 for number in numbers)
    return (sx, sy), (rx, ry)


def _is_known_field(target: StepTarget, change: TreeDiff | None) -> bool:
    """Whether the step surely typed into this field: it is a password field, or its value changed.

    A recorder that lagged may have named the field that had the focus earlier. Moving the focus back there
    could put a secret on show.
    """
    gained = any(
        (entry.property, entry.automation_id, entry.name) == ("value", target.automation_id, target.name)
        for entry in (change.changed if change else ())
    )
    return target.control_type in TEXT_FIELDS and has_identity(target) and (target.is_password or gained)


def _is_disabled(found: _Found | None) -> bool:
    return found is not None and found.control is not None and "disabled" in found.control.states


def _may_have_menu(state: WindowState) -> bool:
    return state.tree is None or any(
        node.control_type in ("Menu", "MenuItem") and node.children for node in state.tree.walk()
    )


def _missing(
    target: StepTarget, state: WindowState, near: Point | None, then: Node | None = None
) -> ControlNotFound:
    if state.tree and (why := why_unreachable(state.tree, target, near, then)):
        return ControlNotFound(why)
    hint = (
        closest(state.tree, target.name or target.automation_id or "", target.control_type, near)
        if state.tree
        else ""
    )
    return ControlNotFound(f"{label(target)} was not found. {hint}".strip())
