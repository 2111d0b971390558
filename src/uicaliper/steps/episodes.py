"""Cut a recording into episodes: one action, with the shots and other lines that fall to it."""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from uicaliper.model.actions import (
    DRAG_PX,
    TRIPLE,
    Action,
    ActionLine,
    Click,
    DoubleClick,
    SpecialKey,
    WheelScroll,
)
from uicaliper.model.events import CopiedLine, ScreenshotEvent, SessionEvent, to_ms
from uicaliper.model.geometry import Rect
from uicaliper.model.steps import WINDOW_MS, ShotFrame

# Notches of the wheel this close together are one turn of it.
_WHEEL_RUN_MS = 500
_WHEEL_RUN_PX = 20
_KEY_REPEAT_MS = 100  # keyboards repeat about every 35 ms
_THIRD_CLICK_MS = 350  # after the second release; desktops allow 400 ms or more from press to press
# A recorder may stamp a before shot slightly ahead of its press.
_EARLY_BEFORE_MS = 100
# An episode stays open this long past its time for effects: a slow app may still answer, and with a long
# --capture-delay the after shot comes late.
_LATE_AFTER_MS = 10_000
_NEVER = sys.maxsize


@dataclass(frozen=True, slots=True)
class RecordedShot:
    at: int
    file: str
    frame: ShotFrame
    reused: bool = False
    """The line was skipped, and `file` is an earlier shot that shows the same."""
    pop_ups: tuple[Rect, ...] = ()


@dataclass(slots=True)
class Episode:
    at: int
    ended_at: int
    action: Action | None
    """None for a transition with no input."""
    count: int = 1
    """Notches of the wheel, repeats of a held key, or the clicks of a triple click."""
    until: int = 0
    """The last moment at which a change is credited to this episode."""
    late_until: int = 0
    """Changes after `until` and up to here may be a slow app's answer, since nothing else was done."""
    following: Action | None = None
    """The next action, if it came soon enough to cut this one's time for effects short."""
    before: RecordedShot | None = None
    after: RecordedShot | None = None
    transition: RecordedShot | None = None
    any_shot_lines: bool = False
    """Whether the stream has had screenshot lines so far."""
    other_lines: list[tuple[int, CopiedLine]] = field(default_factory=list)
    """Other lines that fell within the episode."""


def episodes(
    lines: Iterable[tuple[int, ActionLine]], *, window_ms: int | None
) -> Iterator[Episode | tuple[int, CopiedLine]]:
    """Episodes, and the other lines that fell between them, in time order."""
    cutter = _Cutter(window_ms)
    for at, line in lines:
        if isinstance(line, ScreenshotEvent):
            yield from cutter.on_shot(at, line)
        elif isinstance(line, CopiedLine):
            yield from cutter.on_other(at, line)
        else:
            yield from cutter.on_action(at, line)
    yield from cutter.close()


class _Cutter:
    def __init__(self, window_ms: int | None) -> None:
        self._window_ms, self._is_window_chosen = (
            WINDOW_MS if window_ms is None else window_ms,
            window_ms is not None,
        )
        self._open: Episode | None = None
        self._latest: RecordedShot | None = None
        self._unclaimed_before: RecordedShot | None = None
        self._any_shot_lines = False
        self._waits_for_rest = False  # all that follows an action is then its effect, up to the next

    def close(self, at: int | None = None, following: Action | None = None) -> Iterator[Episode]:
        if episode := self._open:
            self._open = None
            episode.until = episode.ended_at + self._window_ms
            if at is not None and at <= episode.until:
                episode.until, episode.following = at, following
            if self._waits_for_rest and episode.action and not self._is_window_chosen:
                episode.until = _NEVER if at is None else at
            limit = episode.until + _LATE_AFTER_MS
            episode.late_until = limit if at is None else min(at, limit)
            episode.any_shot_lines = self._any_shot_lines
            yield episode

    def on_action(self, at: int, action: Action) -> Iterator[Episode]:
        if self._open and (
            _continues_wheel_run(self._open, at, action) or _repeats_key(self._open, at, action)
        ):
            self._open.count += 1
            self._open.ended_at = at
        elif self._open and _is_third_click(self._open, at, action):
            self._open.count, self._open.ended_at = TRIPLE, at
        else:
            yield from self.close(at, action)
            end_ts = None if isinstance(action, SpecialKey) else action.end_ts
            self._open = Episode(at, max(at, to_ms(end_ts)) if end_ts else at, action)
        if (early := self._unclaimed_before) and at - early.at <= _EARLY_BEFORE_MS:
            self._open.before = self._open.before or early
        self._unclaimed_before = None

    def on_other(self, at: int, line: CopiedLine) -> Iterator[Episode | tuple[int, CopiedLine]]:
        over = self._open and at > self._open.ended_at + self._window_ms + _LATE_AFTER_MS
        if self._waits_for_rest and self._open and self._open.action:
            if line.type == "session":  # the last tree is read after the stop line
                yield from self.close()
        elif over or line.type == "session":
            # The tree watcher stamps its last tree just after the stop line. So a session line does not cut the
            # time for effects short, or the last action would lose that tree.
            last = self._open.ended_at + self._window_ms if self._open else at
            yield from self.close(max(at, last))
        if isinstance(line.event, SessionEvent) and line.event.action == "start":
            self._waits_for_rest = line.event.waits_for_rest
        if self._open:
            self._open.other_lines.append((at, line))
        else:
            yield at, line

    def on_shot(self, at: int, line: ScreenshotEvent) -> Iterator[Episode]:
        self._any_shot_lines = True
        previous, shot = self._latest, self._shot_of(at, line)
        if shot is None:
            return
        self._latest = shot
        acting = self._open if self._open and self._open.action else None
        if line.timing == "before":
            if acting and (at <= acting.ended_at or not (acting.before or acting.after)):
                acting.before = acting.before or shot
            else:
                self._unclaimed_before = shot
        elif line.timing == "transition":
            if acting and at <= acting.ended_at + self._window_ms:
                acting.transition = shot
            else:
                yield from self.close(at - self._window_ms)
                self._open = Episode(at, at, None, before=previous, after=shot)
        elif acting and line.timing == "after":
            # After an unclaimed before shot, this one belongs to input that made no action.
            if self._unclaimed_before is None:
                keeps = shot.reused and acting.after and not self._waits_for_rest
                acting.after = acting.after if keeps else shot
        elif acting and acting.after is None and acting.ended_at < at <= acting.ended_at + self._window_ms:
            acting.after = shot  # from a capture at intervals

    def _shot_of(self, at: int, line: ScreenshotEvent) -> RecordedShot | None:
        frame = ShotFrame(rect=line.rect, scale=line.scale, occluded=line.occluded)
        if line.file and not line.skipped:
            return RecordedShot(at, line.file, frame, pop_ups=line.pop_ups)
        latest = self._latest
        file = line.reuse_from or (latest.file if latest and line.reason is None else None)
        if file and latest and latest.file == file:
            frame = ShotFrame(
                rect=line.rect or latest.frame.rect,
                scale=line.scale or latest.frame.scale,
                occluded=line.occluded,
            )
        return RecordedShot(at, file, frame, reused=True, pop_ups=line.pop_ups) if file else None


def _continues_wheel_run(episode: Episode, at: int, action: Action) -> bool:
    first = episode.action
    return (
        isinstance(first, WheelScroll)
        and isinstance(action, WheelScroll)
        and (first.direction, first.modifiers) == (action.direction, action.modifiers)
        and at - episode.ended_at <= _WHEEL_RUN_MS
        and max(abs(action.sx - first.sx), abs(action.sy - first.sy)) <= _WHEEL_RUN_PX
    )


def _is_third_click(episode: Episode, at: int, action: Action) -> bool:
    first = episode.action
    return (
        isinstance(first, DoubleClick)
        and isinstance(action, Click)
        and episode.count != TRIPLE
        and (first.button, first.modifiers) == (action.button, action.modifiers)
        and at - episode.ended_at <= _THIRD_CLICK_MS
        and math.dist((first.sx, first.sy), (action.sx, action.sy)) < DRAG_PX
    )


def _repeats_key(episode: Episode, at: int, action: Action) -> bool:
    """Whether this is the auto-repeat of a key that is held down.

    Actions do not say when a key was released. But the recorder takes one pair of shots for a held key, so a repeat
    comes after the before shot and ahead of any after shot.
    """
    first = episode.action
    return (
        isinstance(first, SpecialKey)
        and isinstance(action, SpecialKey)
        and (first.key, first.modifiers) == (action.key, action.modifiers)
        and at - episode.ended_at <= _KEY_REPEAT_MS
        and episode.before is not None
        and episode.after is None
    )
