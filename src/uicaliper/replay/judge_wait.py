"""Wait for one step's result: for a slow app to look as recorded, but not for one that is at rest and wrong."""

import functools
import math
import time
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from uicaliper.model.boxes import encloses, grown
from uicaliper.model.findings import Comparison
from uicaliper.model.frame import TALLEST_TOOLTIP_PX
from uicaliper.model.geometry import Rect
from uicaliper.model.settings import DEFAULT_QUIET_S
from uicaliper.replay.engine import Engine
from uicaliper.replay.judge_app import AppJudge
from uicaliper.replay.judge_app_rules import READABLE_S, Remarks, joined
from uicaliper.replay.judge_passing import PassingStates
from uicaliper.replay.judge_picture import Leeway, shot_in_rgb
from uicaliper.replay.judge_step import END_UNSEEN, StepJudge
from uicaliper.replay.plan import PlannedStep
from uicaliper.replay.plan_script import GLOW_PX, HURRIED
from uicaliper.replay.plan_shots import LastSeen, OtherLook, ShotWithScene
from uicaliper.replay.results import Point, WindowState
from uicaliper.replay.target_restyled import hover_point

# A window that looks wrong fails once it has stayed so for this long, which outlasts a blink of the caret and
# the wait for a tooltip. Where the user paused for longer the app may be slow, and gets a few times that pause.
LEAST_PATIENCE_S, _PATIENCE_PER_PAUSE = 2.0, 3
_FAILED_PATIENCE_S = 1.0  # a whole blink
_SCROLL_BAR_PX = 6 + 2 * GLOW_PX  # too thin for a text
_SLOWER_APP = 2  # times as long as in the recording
_FILM_S = 1.5  # for three frames of the slowest animation
_FADE_S = 0.3  # for a highlight to begin to fade, once the pointer has moved
_BLINK_S = 0.8  # enough to see a caret both on and off
_END_EARLY_S = (
    0.4  # a watch ends this much early, so that its last frame shows no more than the recording did
)

_STAYED_OPEN = "The window stayed open, but in the recording it closed."
_CLOSED_LATER = (
    "In the recording the window closed later on. That may have been done from outside, and was not checked."
)
_NEVER_CHECKED = (
    "The recording hurried on to its end, so nothing shows the result of this. "
    "Record it again, and pause before closing the window."
)
_END_UNKNOWN = (
    "The window changed once more, and the recording has no picture that late to say whether it did then. "
    "Record it again."
)
_LOOKED_OTHERWISE = "For a while the window showed something that no picture of the recording has."

_Compare = Callable[[WindowState], Comparison]


class ResultWait:
    """For one step. It takes states from the engine and gives them to the judges, which never call back."""

    def __init__(
        self,
        planned: PlannedStep,
        before: WindowState,
        *,
        engine: Engine,
        judge: StepJudge,
        app: AppJudge,
        passing: PassingStates,
        leeway: Leeway,
    ) -> None:
        self._planned, self._engine = planned, engine
        self._judge, self._app, self._passing, self._leeway = judge, app, passing, leeway
        self._played_at = 0.0
        line = planned.line
        self._answered_s = line.pause_s if line.answered_s is None else line.answered_s
        self._patience_s = max(LEAST_PATIENCE_S, _PATIENCE_PER_PAUSE * max(line.pause_s, self._answered_s))
        if leeway.known:  # the run has failed, so a false alarm costs less than it did, and every wait more
            self._patience_s = max(_FAILED_PATIENCE_S, _PATIENCE_PER_PAUSE * self._answered_s)
        self.state = before
        """The one that the verdict is about."""
        self.judged_by: ShotWithScene | None = planned.after[0] if planned.after else None

    def result(self, *, may_close: bool) -> Comparison:
        """Call as soon as the input has been sent. With `may_close`, the recorded window closed after this step."""
        planned, line, judge = self._planned, self._planned.line, self._judge
        self._played_at = time.perf_counter()
        if (
            (look := planned.before_moving_on)
            and not line.unchecked
            and (result := self._await_unmoved(look)) is not None
        ):
            return result
        if line.pointer_after:
            state = self._engine.look()
            for offset, stay_s in line.stays:  # which may open a submenu
                self._hover(offset, state)
                self._engine.pause(stay_s)
            self._hover(line.pointer_after, state)
        if line.unchecked:
            self.state = self._engine.look()
            if line.is_never_checked:
                return judge.without_shots("inconclusive", _NEVER_CHECKED)
            return judge.without_shots("pass", line.unchecked)
        if may_close:  # the engine raises `WindowGone` when it does
            closed_s = planned.last_seen.seen_s if planned.last_seen else 0
            self._watch(lambda _: False, None if line.closes else self._patience_s + closed_s)
            if line.closes:
                return judge.without_shots("fail", fault=_STAYED_OPEN)
        if not planned.after and line.pointer_late:
            self._hover(line.pointer_late, self.state)
        if judge.reads_texts:  # reading takes seconds, so it is not begun on a window that is still answering
            self._watch(lambda _: False, max(DEFAULT_QUIET_S, line.answered_s or 0))
        result = self._await_result()
        if may_close:
            return replace(result, notes=(_CLOSED_LATER, *result.notes))
        return self._await_late_answer(result) if result.passed else result

    def other_windows(self, *, is_last: bool) -> Remarks:
        """Whether the app has opened the windows that it did in the recording, and no others."""
        line, listed = self._planned.line, Remarks()
        if line.unchecked == HURRIED:  # the next input might dismiss a box that is only just opening
            self._engine.pause(max(0.0, self._played_at + line.pause_s - time.perf_counter()))
        elif not line.unchecked:
            listed = self._app.windows(self._planned.windows, patience_s=self._patience_s, is_last=is_last)
        new = self._app.new_windows(patience_s=LEAST_PATIENCE_S, is_hurried=bool(line.unchecked))
        if new.faults:
            self.state = self._engine.look()
        return joined(listed, new)

    def passing_notes(self) -> list[str]:
        """On what the window showed on the way that the recording never had."""
        stood, shots = self._passing.stood, self._planned.after
        # The recorded app's own way to a slow result was not kept.
        if self._judge.reads_texts or (self._planned.line.answered_s or 0) >= READABLE_S:
            stood = None
        if stood and shots and not self._judge.by_shots(shots, stood).passed:
            return [_LOOKED_OTHERWISE]
        return self._passing.notes()

    def _await_unmoved(self, look: OtherLook) -> Comparison | None:
        """A pass if the window looks as before the pointer moved on, and stays so for as long as the user waited.

        None if the after shot must decide. In a menu, not to follow the pointer is safer: a submenu that has been open
        for long closes on a click.
        """
        line = self._planned.line
        if look.pointer and line.step.input and look.pointer != (line.step.input.rx, line.step.input.ry):
            self._hover(look.pointer, self._engine.look())
        by_look = functools.partial(self._judge.by_shots, look.shots)
        self.state, result = self._best_state(by_look, LEAST_PATIENCE_S)
        if result.findings and not self._judge.may_pass_by(look.shots, result):
            # The pointer changed nothing where the faults are, so following it would only add to them.
            result = self._await_match(by_look, max(_FADE_S, self._patience_s - LEAST_PATIENCE_S))
            if result.findings and not self._judge.may_pass_by(look.shots, result):
                self.judged_by = look.shots[0]
                return result
        if not (result.passed and self._engine.has_menu(self.state)):
            return None
        # A tree would show that an answer is still missing. Without one, a slower app must be given the time.
        slowness = 1 if self.state.tree else _SLOWER_APP
        self._watch_as_long_as(slowness * (line.answered_s or 0) + _END_EARLY_S + _FADE_S)
        state, result = self._best_state(functools.partial(self._judge.judge, shots=look.shots), _FADE_S)
        if not result.passed:
            return None
        self.state, self.judged_by = state, look.shots[0]
        return replace(result, notes=(*result.notes, *look.notes))

    def _await_result(self) -> Comparison:
        """The after shot or, failing that, how the recorded window looked with the pointer elsewhere."""
        result = self._await_match(self._judge.judge, self._patience_s)
        if result.findings and (followed := self._await_tree_under_pointer()):
            return followed
        failed, pointer = self.state, None
        for look in self._planned.other_looks:
            # The look from before the pointer moved on would also excuse an answer that never came.
            is_allowed = look is not self._planned.before_moving_on or self._is_at_pointer(
                result, look, failed
            )
            if not (is_allowed and self._judge.may_pass_by(look.shots, result)):
                continue
            pointer = pointer or self._engine.park_pointer()
            self._hover(look.pointer, failed)
            state, other = self._best_state(functools.partial(self._judge.judge, shots=look.shots), _BLINK_S)
            if other.passed:
                self.state, self.judged_by = state, look.shots[0]
                return replace(other, notes=(*other.notes, *look.notes))
        if pointer:
            self._engine.try_hover(pointer)
        return result

    def _await_tree_under_pointer(self) -> Comparison | None:
        """A pass if only the tree was wrong, and follows the pointer as an open drop-down does on Windows."""
        planned, judge = self._planned, self._judge
        if judge.reads_texts or not (planned.line.pointer_late and self.state.tree and planned.after):
            return None
        if not (pictured := judge.by_shots(planned.after, self.state)).passed:
            return None
        self._hover(planned.line.pointer_late, self.state)
        state, result = self._best_state(functools.partial(judge.with_change, pictured), _BLINK_S)
        if not result.passed:
            return None
        self.state = state
        return result

    def _await_match(self, compare: _Compare, patience_s: float) -> Comparison:
        engine = self._engine
        self.state, result = self._best_state(compare, patience_s)
        if not (result.passed or self._app.poll()):
            engine.check_focus()  # a window that has lost the focus looks different, which is not the app's fault
        if not result.findings:
            return result
        # How long a pointer rests decides whether a control lights up or a tooltip shows, so try without it.
        first, was = (self.state, result), engine.park_pointer()
        tries = [first, parked := self._best_state(compare, _FADE_S, first)]
        if parked[1].findings and (clear := _without_tooltips(first[0], parked[0])):
            tries.append((clear, compare(clear)))
        if (
            tries[-1][1].findings
            and was
            and engine.try_hover(was)
            and engine.differs(first[0].frame, parked[0].frame)
        ):
            # Back on its control, the pointer lights it for a while before the tooltip opens again.
            tries.insert(1, self._best_state(compare, _FADE_S, first))
        self.state, result = best = min(tries, key=lambda both: len(both[1].findings))
        if result.findings and best is parked:
            engine.park_pointer()
        return result

    def _best_state(
        self, compare: _Compare, patience_s: float, *known: tuple[WindowState, Comparison]
    ) -> tuple[WindowState, Comparison]:
        """Watch until the window shows no fault, or stays as it is. Of caret on and off, return the better."""
        engine, motion = self._engine, self._leeway.motion
        moves = self._planned.moving
        seen = list(known)  # the last one or two, which differ only by a thin bar
        # Only the run's first fault is waited out while it keeps changing, as a spinner does.
        is_brief = self._leeway.known or patience_s < LEAST_PATIENCE_S
        give_up_at = time.perf_counter() + patience_s + _FAILED_PATIENCE_S if is_brief else math.inf
        wrong: tuple[bytes, float] = b"", 0.0  # how the faults look, and since when
        for state in self._states(patience_s):
            if seen and (engine.differs(seen[-1][0].frame, state.frame) or seen[-1][0].tree != state.tree):
                seen = []
            if not any(np.array_equal(old.frame.packed, state.frame.packed) for old, _ in seen):
                motion.see(state.frame)
                engine.show_frames_to(motion.see)  # what changes from now on does so by itself
                if moves:
                    engine.film(functools.partial(motion.sees_moving, moves, state.frame), _FILM_S)
                seen = [*seen[-1:], (state, compare(state))]
                may_blink = len(seen) == 1 and not known
                if may_blink and seen[0][1].findings and (other := engine.blink(state)):
                    seen.append((other, compare(other)))
            if not (findings := seen[-1][1].findings):
                break
            # A clock keeps the window changing, which is no reason to wait for what is wrong elsewhere.
            look = b"".join(state.frame.packed[grown(Rect(*f.box), 0).slices].tobytes() for f in findings)
            wrong = wrong if look == wrong[0] else (look, state.frame.at)
            if state.frame.at - wrong[1] > patience_s or state.frame.at > give_up_at:
                break
        return min(reversed(seen), key=lambda both: len(both[1].findings))

    def _await_late_answer(self, passed: Comparison) -> Comparison:
        """Wait for what came late in the recording. If no later step shows the window, also watch for what did not."""
        planned, line, judge, then = self._planned, self._planned.line, self._judge, self.state
        result = passed
        if planned.late_change and planned.after and then.tree:
            if line.pointer_late:  # a status bar may describe the control under the pointer
                self._engine.park_pointer()
                self._hover(line.pointer_late, then)
            self._watch(lambda now: judge.judge_late(passed, then, now).passed, self._patience_s)
            result = judge.judge_late(passed, then, self.state)
        if not (result.passed and (last := planned.last_seen)):
            return result

        def has_come(now: WindowState) -> bool:
            return not last.is_final and self._may_be_highlight(judge.by_shots(last.shots, now), now)

        self._watch_as_long_as(last.seen_s, unless=has_come)
        if not planned.after:
            return self._await_match(judge.judge, _BLINK_S)
        # Another window of the app would have the focus, and then this one would look different.
        if not self._app.poll():
            result = self._await_last_seen(last, result)
        if result.passed and line.next_at == math.inf:
            self._watch_as_long_as(line.watched_s)
            if not planned.late_change:
                return judge.judge_late(result, then, self.state)
        return result

    def _await_last_seen(self, last: LastSeen, passed: Comparison) -> Comparison:
        """The step has `passed` by its own shot. Does the window also end up as the recorded one did?"""
        by_own_shot = functools.partial(self._judge.by_shots, self._planned.after)
        if not last.shots:
            if self.state.tree:
                return passed
            result = self._await_match(by_own_shot, _BLINK_S)
            unknown = replace(passed, verdict="inconclusive", notes=(*passed.notes, _END_UNKNOWN))
            return result if result.passed else unknown

        def by_last_shot(state: WindowState) -> Comparison:
            result = self._judge.by_shots(last.shots, state)
            if result.verdict != "fail" or not (last.pointer or last.is_loose):
                return result
            # The user had begun the next input, so the last shot may show its effect and not a late answer.
            is_highlight = self._may_be_highlight(result, state)
            if (is_highlight or state.tree is not None or last.is_loose) and by_own_shot(state).passed:
                return passed
            return passed if is_highlight and END_UNSEEN in passed.notes else result

        result = by_last_shot(self.state)
        if result.verdict == "fail":
            if last.pointer:
                self._hover(last.pointer, self.state)
            more_s = (_PATIENCE_PER_PAUSE - 1) * last.seen_s  # the user's own pause has been waited out
            result = self._await_match(by_last_shot, max(LEAST_PATIENCE_S, more_s))
        if result is not passed:
            self.judged_by = last.shots[0]
        return result

    def _watch_as_long_as(
        self, recorded_s: float, unless: Callable[[WindowState], bool] = lambda _: False
    ) -> None:
        """Until as long after the input as the recording went on."""
        end = self._played_at + recorded_s - _END_EARLY_S
        if (left_s := end - time.perf_counter()) > 0 and not unless(self.state):
            self._watch(lambda now: now.frame.at >= end or unless(now), left_s)

    def _watch(self, holds: Callable[[WindowState], bool], patience_s: float | None) -> None:
        for state in self._states(patience_s):
            if holds(state):
                break
        self.state = state

    def _states(self, patience_s: float | None) -> Iterator[WindowState]:
        """The engine's, noting which dialogs each frame shows and which texts come and go."""
        for state in self._engine.states(patience_s=patience_s, more_s=self._planned.line.answered_s or 0):
            self._app.poll_with_frame()
            self._passing.see(state)
            yield state

    def _hover(self, offset: Point | None, state: WindowState) -> None:
        """A pointer that had left the window lit nothing in it."""
        point, line = offset and state.on_screen(offset), self._planned.line
        if offset and self._judge.reads_texts and self._planned.after:
            shot = shot_in_rgb(self._planned.after[0])
            state = self._engine.watch(lambda _: False, patience_s=_FADE_S)  # for the menu to open
            if not (
                point := hover_point(offset, line.step, (shot.pixels, shot.rect), line.tree_after, state)
            ):
                return
        if not (point and self._engine.try_hover(point)):
            self._engine.park_pointer()

    def _is_at_pointer(self, result: Comparison, look: OtherLook, state: WindowState) -> bool:
        """Whether each finding lies where the recorded pointer had been, or is as thin as a scroll bar that it woke."""
        line, frame = self._planned.line, state.frame.rect
        offsets = (look.pointer, line.pointer_after, *(offset for offset, _ in line.stays))
        points = [state.on_screen(offset) for offset in offsets if offset]
        places = (Rect(*f.box).moved(frame.x, frame.y).inset(-GLOW_PX) for f in result.findings)
        return all(
            min(place.w, place.h) <= _SCROLL_BAR_PX or any(place.contains(*point) for point in points)
            for place in places
        )

    def _may_be_highlight(self, result: Comparison, state: WindowState) -> bool:
        """Whether each finding is a change of colour, or lies where the pointer clicked or went next."""
        given, last, frame = self._planned.line.step.input, self._planned.last_seen, state.frame.rect
        clicked = (given.rx, given.ry) if given and given.rx is not None and given.ry is not None else None
        points = [state.on_screen(offset) for offset in (clicked, last.pointer if last else None) if offset]
        return all(
            finding.axis == "color"
            or any(Rect(*finding.box).moved(frame.x, frame.y).inset(-GLOW_PX).contains(*p) for p in points)
            for finding in result.findings
        )


def _without_tooltips(lit: WindowState, parked: WindowState) -> WindowState | None:
    """The window under the pointer, with what the tooltips that went with the pointer had covered. None if none did."""
    gone = [box for box in lit.frame.pop_ups if box not in parked.frame.pop_ups]
    whole = parked.frame.rect
    if not gone or any(box.h > TALLEST_TOOLTIP_PX for box in gone) or not encloses(lit.frame.rect, whole):
        return None
    pixels = lit.frame.pixels[whole.moved(-lit.frame.rect.x, -lit.frame.rect.y).slices].copy()
    for box in filter(None, map(whole.intersection, gone)):
        place = box.moved(-whole.x, -whole.y).slices
        pixels[place] = parked.frame.pixels[place]
    return parked._replace(frame=replace(parked.frame, pixels=pixels))
