"""Give each episode the trees and the entries of the app's log that fall to it, reading both as streams."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from uicaliper.model.node import Node
from uicaliper.model.steps import AppLogEntry
from uicaliper.steps.episodes import Episode

T = TypeVar("T")

# The app may log its reaction just before our hook has stamped the input.
_LOG_LEAD_MS = 50
_NEAREST_ENTRIES = 3  # as in WinFormsTestHarness: how many log entries a step gets if none names its control
# Typing gives about one tree a key, and this many keys are enough for an input method to show its first syllable.
_EARLY_TREES = 4
_FORM_EVENTS = ("form_open", "form_close")


@dataclass(frozen=True, slots=True)
class TimedTree:
    at: int
    root: Node


@dataclass(frozen=True, slots=True)
class TreeSpan:
    """The trees around one episode. A tree is written only when it changes, so without `last` nothing changed."""

    before: TimedTree | None
    early: tuple[TimedTree, ...]
    """The first few of the trees whose changes are credited to the episode."""
    last: TimedTree | None
    upcoming: TimedTree | None
    """The first that came too late to be credited."""
    late: TimedTree | None
    """The last that came too late, yet before anything else was done."""

    @property
    def first(self) -> TimedTree | None:
        return self.early[0] if self.early else None


class TreeCursor:
    """Takes episodes in order, and credits each tree to one of them at most."""

    def __init__(self, trees: Iterable[tuple[int, Node]], *, window_ms: int) -> None:
        self._cursor = _Cursor(trees)
        self._window_ms = window_ms
        self._latest: TimedTree | None = None

    def around(self, episode: Episode) -> TreeSpan:
        # A transition is found by a periodic scan of the pixels, so the tree may have shown the change earlier.
        start = episode.at if episode.action else episode.at - self._window_ms
        for line in self._cursor.through(start):
            self._latest = TimedTree(*line)
        before, last, late = self._latest, None, None
        early: list[TimedTree] = []
        for line in self._cursor.through(episode.until):
            self._latest = last = TimedTree(*line)
            if len(early) < _EARLY_TREES:
                early.append(last)
        upcoming = self._cursor.upcoming
        for line in self._cursor.through(episode.late_until):
            self._latest = late = TimedTree(*line)
        return TreeSpan(before, tuple(early), last, TimedTree(*upcoming) if upcoming else None, late)


class LogCursor:
    """Takes episodes in order, and gives each entry of the app's log to one of them at most."""

    def __init__(self, entries: Iterable[tuple[int, AppLogEntry]]) -> None:
        self._cursor = _Cursor(entries)

    def during(self, episode: Episode) -> list[AppLogEntry]:
        until = episode.until - _LOG_LEAD_MS - 1 if episode.following else episode.until
        return [entry for at, entry in self._cursor.through(until) if at >= episode.at - _LOG_LEAD_MS]


def is_about(entry: AppLogEntry, control: Node | None) -> bool:
    name = entry.get("control")
    return bool(control and name and name in (control.automation_id, control.name))


def relevant_entries(entries: list[AppLogEntry], control: Node | None) -> list[AppLogEntry]:
    """Form events, with the entries about the control or, if there are none, the first few others."""
    others = [entry for entry in entries if entry.get("type") not in _FORM_EVENTS]
    chosen = [entry for entry in others if is_about(entry, control)] or others[:_NEAREST_ENTRIES]
    wanted = set(map(id, chosen))
    return [entry for entry in entries if id(entry) in wanted or entry.get("type") in _FORM_EVENTS]


class _Cursor(Generic[T]):
    """Reads timed lines up to a given time, and keeps the next one in view."""

    def __init__(self, lines: Iterable[tuple[int, T]]) -> None:
        self._lines = iter(lines)
        self.upcoming = next(self._lines, None)

    def through(self, until: int) -> Iterator[tuple[int, T]]:
        while self.upcoming and self.upcoming[0] <= until:
            yield self.upcoming
            self.upcoming = next(self._lines, None)
