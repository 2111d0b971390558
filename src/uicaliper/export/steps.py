"""Go through a recording's steps, and put each one's notes, action and assertions in order."""

import functools
import logging
import os
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from uicaliper.app.screen_file import last_pictured
from uicaliper.desktop.tree.controls import hit_test
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.export.actions import Actions
from uicaliper.export.recorded import Look
from uicaliper.export.source import Call, Comment, Line
from uicaliper.export.tree_changes import IsFleeting
from uicaliper.export.values import Values, scrolled_into_sight
from uicaliper.model import boxes
from uicaliper.model.actions import MASK
from uicaliper.model.events import to_ms
from uicaliper.model.geometry import Rect
from uicaliper.model.node import DOTS
from uicaliper.model.progress import counted
from uicaliper.model.steps import CLICKS, Step, StepInput
from uicaliper.model.window import Window
from uicaliper.replay.clocks.log import ClockLog
from uicaliper.replay.clocks.rule import Clocks
from uicaliper.replay.plan import Plan, PlannedStep
from uicaliper.replay.plan_script import WINDOW_MOVE, ScriptLine
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.results import Point
from uicaliper.replay.step_range import own_variable, variable_in_use
from uicaliper.steps.masked_text import repeats

log = logging.getLogger(__name__)

_STATUS_BAR_PX = 40  # at the bottom of a window, where it describes what is under the pointer
_POINTER_REACH_PX = 48  # a tooltip opens this close to the pointer
_MENU_PX = 200  # from the pointer to the far end of the menu item that it lights
_CARET_REACH_PX = 3  # a caret this close is read as a part of the text
_CAUGHT_UP_S = 0.8  # in which the recorder reads a tree that has changed again
_TEXTLESS = ("app.assert_enabled", "app.assert_gone")  # any text that a secret's typing brings may tell of it
_UNNAMED = "_TEXT"  # in the variable of a field that has no name


class Steps:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        start, first = plan.start, plan.steps[0].line
        clock = ClockLog(to_ms(start.ts if start else first.step.ts), start.utc_offset if start else None)
        clock.begin_step(plan.steps[-1].line)
        # The same texts stand in nearly every step's tree.
        self._was_the_clocks = functools.cache(Clocks(clock.recorded(), clock.recorded()).was_the_clocks)
        self._varying = {words.text for planned in plan.steps for words in planned.varying.words}
        names = filter(None, (planned.line.secret for planned in plan.steps))
        given = {name: os.environ.get(variable_in_use(name, plan.name, os.environ)) for name in names}
        self.secrets = {name: text for name, text in given.items() if text}
        """Those whose variables are set, by variable."""
        self._echoes: set[str] = set()
        self._unknown: list[str] = []
        self._has_warned = False
        rect = (start and start.rect) or (first.tree_before and first.tree_before.rect) or Rect(0, 0, 1, 1)
        self._window = Window(handle=0, title=plan.recording.title, process="", pid=0, rect=rect)

    def lines(self, screen_check: Line | None) -> Iterator[Line]:
        """`screen_check` follows the last step that has a picture."""
        steps, last = self._plan.steps, last_pictured(self._plan)
        values = Values(
            self._look(steps[0].before, steps[0], is_after=False), self._is_steady, self._may_quote_pixels
        )
        clicked: list[Point] = []
        early: Look | None = None
        for planned, following in zip(counted(steps, "steps exported"), [*steps[1:], None], strict=True):
            line, before = planned.line, self._look(planned.before, planned, is_after=False)
            yield from _notes(planned)
            if line.plays:
                actions = Actions(line, before, self._is_steady)
                yield from actions.hovers(clicked, early)
                yield from self._action(actions, planned, following)
            given = line.step.input or StepInput()
            point = (given.sx, given.sy) if given.sx is not None and given.sy is not None else None
            clicked = [*clicked[-2:], point] if point and line.step.type in CLICKS else []
            after = self._look(planned.after, planned, is_after=True)
            moved_on = planned.before_moving_on
            early = self._look(moved_on.shots, planned, is_after=True) if moved_on else None
            if line.secret:
                self._note_secret(line.secret, before, after)
            if not (line.unchecked or line.closes) and (planned.after or line.tree_after):
                fleeting = _fleeting(planned, before, early, after)
                has_values = _has_final_values(line) and not _has_open_drop_down(
                    line, following and following.line
                )
                checks = values.after(after, fleeting, origin=point, has_values=has_values)
                yield from (
                    c for c in checks if not line.secret or (isinstance(c, Call) and c.function in _TEXTLESS)
                )
                if line.step.type in ("WheelScroll", "DragAndDrop") or _turns_page(line):
                    yield from scrolled_into_sight(before, after, self._is_steady)
            if planned is last and screen_check:
                yield screen_check
        if steps[-1].line.closes:
            code = self._plan.end.exit_code
            yield Call("app.assert_closed", [], {"exit_code": code} if code else {})

    def _action(
        self, actions: Actions, planned: PlannedStep, following: PlannedStep | None
    ) -> Iterator[Call]:
        line, then = planned.line, following and following.line
        step = line.step
        if step.type == "SpecialKey":
            yield actions.key()
        elif step.type == "TextInput":
            text = (step.input and step.input.text) or ""
            yield actions.typing(Call("secret", [self._variable(line.secret)]) if line.secret else text)
        elif step.type == "DragAndDrop":
            yield actions.drag()
        elif not (
            (line.is_third_click and step.type == "Click") or self._only_gives_focus(planned, following)
        ):
            is_triple = bool(then and then.is_third_click and then.step.type == "Click")
            places_caret = bool(then and then.step.type in ("TextInput", "SpecialKey"))
            yield actions.pointing(is_triple=is_triple, places_caret=places_caret)

    def _only_gives_focus(self, planned: PlannedStep, following: PlannedStep | None) -> bool:
        """Whether it is a plain click into the field that the next step types into by name, which clicks it too."""
        step, then = planned.line.step, following and following.line
        if not (following and then and then.step.type == "TextInput" and step.type == "Click" and step.input):
            return False
        is_plain = not (step.input.modifiers or step.input.button not in (None, "Left") or planned.change)
        is_same = bool(step.target and then.step.target and step.target.rect == then.step.target.rect)
        look = self._look(following.before, following, is_after=False)
        return is_plain and is_same and Actions(then, look, self._is_steady).field() is not None

    def _look(self, shots: Sequence[ShotWithScene], planned: PlannedStep, *, is_after: bool) -> Look:
        line, given = planned.line, planned.line.step.input or StepInput()
        for screen, own in (
            ((given.sx, given.sy), (given.rx, given.ry)),
            ((given.start_sx, given.start_sy), (given.start_rx, given.start_ry)),
        ):
            if screen[0] is not None and screen[1] is not None and own[0] is not None and own[1] is not None:
                rect = self._window.rect
                self._window = replace(
                    self._window, rect=Rect(screen[0] - own[0], screen[1] - own[1], rect.w, rect.h)
                )
        return Look(
            shots[0] if shots else None, line.tree_after if is_after else line.tree_before, self._window
        )

    def _is_steady(self, text: str) -> bool:
        is_masked = MASK in text or sum(sign in DOTS for sign in text) > 1
        if is_masked or repeats(text, (*self.secrets.values(), *self._echoes)):
            return False
        return not (
            self._was_the_clocks(text, is_cut=text.endswith(("…", "...")))
            or any(words in text for words in self._varying)
        )

    def _note_secret(self, variable: str, before: Look, after: Look) -> None:
        """Whatever its typing drew may be the secret itself."""
        if variable not in self.secrets:
            self._unknown.append(self._variable(variable))
        self._echoes.update(one.text for one in after.drawn if not before.looks_like(after, one.box))

    def _may_quote_pixels(self) -> bool:
        """An app may show a secret anywhere. The recorder takes it out of trees, but cannot out of pixels."""
        if self._unknown and not self._has_warned:
            self._has_warned = True
            log.warning(
                "After masked typing, text that is only drawn gets no assertions, since it could be the secret. "
                "To get them, set %s and export again.",
                " and ".join(self._unknown),
            )
        return not self._unknown

    def _variable(self, variable: str | None) -> str:
        """Every field without a name has the same variable, so there the recording's own is written."""
        assert variable is not None
        return own_variable(variable, self._plan.name) if _UNNAMED in variable else variable


def _notes(planned: PlannedStep) -> Iterator[Comment]:
    step: Step = planned.line.step
    if step.note:
        yield Comment(step.note if step.note[:1].isupper() else f"Note: {step.note}")
    if step.expected:
        yield Comment(f"Expected: {step.expected}")
    if planned.line.unchecked == WINDOW_MOVE:
        yield Comment("The window was moved here, which the test does not need.")
    for doubt in planned.doubts:
        log.warning("Step %d: %s", step.seq, doubt)
        yield Comment(doubt)


def _turns_page(line: ScriptLine) -> bool:
    return line.step.input is not None and line.step.input.key in ("PageUp", "PageDown", "Home", "End")


def _has_final_values(line: ScriptLine) -> bool:
    """A tree also counts as stale if only the pointer has lit something since. A click's answer is then in it.

    Typing and dragging change a value many times, so there an earlier read may have caught it half way.
    """
    has_answered = line.tree_after is not line.tree_before and line.pause_s >= _CAUGHT_UP_S
    return not line.tree_lags or (has_answered and line.step.type in (*CLICKS, "SpecialKey"))


def _has_open_drop_down(line: ScriptLine, following: ScriptLine | None) -> bool:
    """Its value then follows the pointer in some toolkits."""
    if not (following and line.tree_after):
        return False
    is_clicked = line.step.type in CLICKS and bool(
        line.step.target and line.step.target.control_type == "ComboBox"
    )
    return is_clicked or any(
        n.control_type == "ComboBox" and "expanded" in n.states for n in line.tree_after.walk()
    )


def _fleeting(planned: PlannedStep, before: Look, early: Look | None, after: Look) -> IsFleeting:
    """`early` is the window before the pointer moved on, if that changed anything."""
    unrest = after.shot.unrest if after.shot else None
    restless = [*planned.varying.regions, *planned.covered]
    restless += [*unrest.tooltips, *unrest.moving, *unrest.settling] if unrest else []
    restless = [after.on_screen(box) for box in restless]
    # The app was still at work. Or it is a password's strength, which tells of that password and of no other.
    if after.tree and (planned.late_answer or any(map(holds_secret, after.tree.walk()))):
        restless += [
            node.rect for node in after.tree.walk() if node.control_type == "ProgressBar" and node.rect
        ]
    caret = unrest and unrest.caret and after.on_screen(unrest.caret).inset(-_CARET_REACH_PX)
    offset = planned.line.pointer_after or planned.line.pointer_late
    pointer = Rect(*after.state.on_screen(offset), 1, 1) if offset else None
    # Then it is on a menu that the step opened, and all that came later may be a submenu.
    is_on_news = bool(pointer and early and not before.looks_like(early, pointer.inset(-_CARET_REACH_PX)))

    under = hit_test(after.tree, pointer.x, pointer.y) if pointer and after.tree else ()
    may_have_tip = any(node.control_type in ("MenuItem", "ToolBar") for node in under)
    bottom = ((after.tree and after.tree.rect) or after.window).bottom

    def is_fleeting(box: Rect) -> bool:
        if any(map(box.intersection, restless)):
            return True
        is_late = bool(pointer and early and not early.looks_like(after, box))
        if bottom - _STATUS_BAR_PX <= box.y < bottom and (is_late or (may_have_tip and not early)):
            return True
        if not any(one.box == box for one in after.drawn):  # a tree has the same text, lit or not
            return False
        if caret and box.intersection(caret):
            return True
        if pointer is None:
            return False
        # The row under the pointer is lit, and may be read otherwise when it is not.
        is_lit = boxes.share_a_row(box.inset(-box.h // 2), pointer) and boxes.gap(box, pointer) <= _MENU_PX
        return is_lit or (is_late and (is_on_news or boxes.gap(box, pointer) <= _POINTER_REACH_PX))

    return is_fleeting
