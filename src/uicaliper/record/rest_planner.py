"""When `session` takes its after shots: once the window is at rest, and again if the app answers later than that."""

import collections
import itertools
import math

from msgspec.structs import replace

from uicaliper.desktop.motion import FrameChange, Part, animated_box, is_frame_of, trails
from uicaliper.model.boxes import encloses
from uicaliper.model.capture_options import DEFAULT_DELAY_S, DEFAULT_LEVEL
from uicaliper.model.events import AT_REST, POINTER_MOVED
from uicaliper.model.geometry import Rect
from uicaliper.record.planner import Cue, PlannedShot, ShotPlanner, Unrest

_STILL_S = 0.15  # several frames of a fade, and less than the time for which a fading caret stays on or off
_LONGEST_WAIT_S = 1.2  # past the delay; a window with a spinner never comes to rest
_HIGHLIGHT_S = 0.6  # after the pointer has come or gone, for a highlight to fade in or out
_POINTER_EFFECT_S = 1.0  # after it has stopped, for a submenu or a tooltip to open
_HIGHLIGHT_FILL = 0.5  # of its box: a highlight changes the ground, and a new text only its glyphs
_TALLEST_HIGHLIGHT_PX = 100  # two rows at twice the usual scale: the one that was left, and the next
_POINTER_SLACK_PX = 4  # a hand trembles this much, and a control answers this far outside its highlight
# A window that gets the focus back from a dialog was away for no time. One that the user comes back to, by a click,
# is still drawn as inactive in the frame from before that click.
_AWAY_S, _REDRAWN_S = 0.5, 0.3
_REMEMBERED = 512  # changes and moves: several seconds of the busiest window


class RestPlanner(ShotPlanner):
    """An action's first after shot waits for rest. If the app then answers, `again` gives a shot that replaces it.

    A highlight that follows the pointer is no answer, nor is a caret or a tooltip.
    """

    def __init__(self, *, level: int = DEFAULT_LEVEL, delay_s: float = DEFAULT_DELAY_S) -> None:
        super().__init__(level=level, delay_s=delay_s)
        self._changes: collections.deque[FrameChange] = collections.deque(maxlen=_REMEMBERED)
        self._moves: collections.deque[tuple[float, int, int]] = collections.deque(maxlen=_REMEMBERED)
        self._answers: collections.deque[tuple[float, Rect]] = collections.deque(maxlen=_REMEMBERED)
        self._highlights: collections.deque[tuple[float, Rect]] = collections.deque(maxlen=_REMEMBERED)
        self._input_at = -math.inf
        self._last: PlannedShot | None = None  # the latest action's latest after shot
        self._has_moved = False
        self._left_at: float | None = None
        self._drawn_active_at = -math.inf

    @property
    def follows_action(self) -> bool:
        return self._last is not None

    def see(self, change: FrameChange) -> None:
        self._changes.append(change)
        for part in change.parts:
            if self._is_highlight(part, change.at):
                self._highlights.append((change.at, part.box))
            elif not part.is_caret:
                self._answers.append((change.at, part.box))

    def note(self, cue: Cue) -> list[PlannedShot]:
        shots = [*self.again(cue.at), *super().note(cue)]
        self._input_at, self._last, self._has_moved, self._left_at = cue.at, None, False, None
        return shots

    def note_pointer(self, at: float, x: int, y: int) -> list[PlannedShot]:
        """When it moves on, the answer so far is shot, free of all that the pointer may light up or open."""
        if self._moves and self._moves[-1][1:] == (x, y):
            return []
        moved_at = self._moves[-1][0] if self._moves else -math.inf
        shots = self.again(at) if not self._has_moved or at - moved_at > _POINTER_EFFECT_S else []
        self._moves.append((at, x, y))
        self._has_moved = True
        return shots

    def note_leaving(self, at: float) -> list[PlannedShot]:
        """The window is about to look different for a reason that is no part of the test."""
        shots = self.again(at)
        self._left_at = at if self._left_at is None else self._left_at
        return shots

    def note_return(self, at: float) -> None:
        if self._left_at is not None and at - self._left_at >= _AWAY_S:
            self._drawn_active_at = at + _REDRAWN_S
        self._left_at = None

    def tick(self, now: float) -> list[PlannedShot]:
        still_at = (self._changes[-1].at if self._changes else -math.inf) + _STILL_S
        is_due = self.due_at is not None and now >= self.due_at
        if is_due and now < still_at and now < self._input_at + self._delay_s + _LONGEST_WAIT_S:
            self.postpone(still_at)
        return super().tick(now)

    def finish(self, now: float) -> list[PlannedShot]:
        return [self._keep(shot) for shot in super().finish(now)]

    def again(self, at: float) -> list[PlannedShot]:
        """A new after shot, if the last one is out of date by this time."""
        last = self._last
        if last is None or at <= last.at or self._left_at is not None or at < self._drawn_active_at:
            return []
        unrest = self._unrest(at)
        answers = [
            when
            for when, box in self._answers
            if last.at < when <= at and not self._is_in_highlight(when, box)
            if not any(is_frame_of(box, moving) for moving in last.unrest.moving)
        ]
        # What was changing may have ended since, and is then a result like any other.
        goes_on = all(any(is_frame_of(now, was) for now in unrest.moving) for was in last.unrest.moving)
        is_outdated = bool(last.unrest.settling) or not goes_on
        if not (answers or is_outdated):
            return []
        by_pointer = not is_outdated and all(
            self._has_travelled(when - _POINTER_EFFECT_S, when) for when in answers
        )
        trigger = POINTER_MOVED if by_pointer else AT_REST
        changed_at = (when for when, _ in (*self._answers, *self._highlights) if when <= at)
        still_since = max(changed_at, default=None)
        self._last = replace(
            last, at=at, trigger=trigger, typed=False, unrest=unrest, still_since=still_since
        )
        return [self._last]

    def _keep(self, shot: PlannedShot) -> PlannedShot:
        self._last = replace(shot, unrest=self._unrest(shot.at))
        return self._last

    def _unrest(self, at: float) -> Unrest:
        until = [change for change in reversed(self._changes) if change.at <= at]
        since_input = list(itertools.takewhile(lambda change: change.at > self._input_at, until))
        bars = collections.Counter(part.box for change in until for part in change.parts if part.is_caret)
        blinked = (part.box for change in since_input for part in change.parts if bars[part.box] > 1)
        found, pointer = trails(since_input, at), self._pointer_during(at, at)
        return Unrest(
            caret=next(blinked, None),
            moving=tuple(animated_box(trail.parts) for trail in found if trail.keeps_moving(at)),
            settling=tuple(
                trail.box
                for trail in found
                if not trail.keeps_moving(at) and at < trail.last_at + _STILL_S
                # One change is whole, unless it is the first step of a highlight's fade.
                if trail.changes > 1 or _may_be_lit(trail.box, pointer)
            ),
        )

    def _is_highlight(self, part: Part, at: float) -> bool:
        since = at - _HIGHLIGHT_S
        return (
            part.fill >= _HIGHLIGHT_FILL
            and _may_be_lit(part.box, self._pointer_during(since, at))
            and self._has_travelled(since, at)
        )

    def _has_travelled(self, since: float, until: float) -> bool:
        """Since the input. The way to the control that was clicked does not count."""
        since = max(since, self._input_at)
        path = self._pointer_during(since, until)
        # Where it was before its first move is not known, and a script or a tablet takes it there in one jump.
        has_arrived = bool(path) and self._moves[0][0] > since
        return has_arrived or any(math.dist(path[0], point) > _POINTER_SLACK_PX for point in path)

    def _is_in_highlight(self, at: float, box: Rect) -> bool:
        """Some frames of a fade change only the edges of its letters."""
        return any(abs(at - when) <= _HIGHLIGHT_S and encloses(lit, box) for when, lit in self._highlights)

    def _pointer_during(self, since: float, until: float) -> list[tuple[int, int]]:
        """Where it was at `since`, and wherever it went until `until`."""
        path = []
        for at, x, y in reversed(self._moves):
            if at <= until:
                path.append((x, y))
            if at <= since:
                break
        return path


def _may_be_lit(box: Rect, path: list[tuple[int, int]]) -> bool:
    around = box.inset(-_POINTER_SLACK_PX)
    return box.h <= _TALLEST_HIGHLIGHT_PX and any(around.contains(*point) for point in path)
