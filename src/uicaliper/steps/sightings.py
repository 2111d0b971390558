"""Pair trees with the shots that show the window as it was while they were read."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from uicaliper.model.actions import ActionLine, TextInput
from uicaliper.model.events import ScreenshotEvent, to_ms
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.steps.cursors import TimedTree
from uicaliper.steps.episodes import Episode
from uicaliper.steps.tree_times import TreeReads

# Trees are large, and a screen from further back than this has seldom stayed as it was.
_MOST_KEPT = 12


class Shot(NamedTuple):
    file: str
    rect: Rect
    """On the screen."""


class Sighting(NamedTuple):
    root: Node
    shot: Shot


class Evidence(NamedTuple):
    """What is known of the window just before an input."""

    is_current: bool | None = None
    """Whether the last tree shows the window as the before shot does. None if the recording has no read times."""
    earlier: tuple[Sighting, ...] = ()
    """Latest first. Where such a shot looks like the before shot, its tree still holds."""
    follows_typing: bool = False
    """The input before was typing, and the last tree was read after it. So that still has the focus right."""


class Sightings:
    """Pass a recording's lines through `noting`, and ask about its episodes in order."""

    def __init__(self, reads: TreeReads) -> None:
        self._reads = reads
        self._shots: deque[tuple[int, Shot]] = deque()
        self._seen: deque[Sighting] = deque(maxlen=_MOST_KEPT)
        self._input_ended_at = self._pressed_at = 0
        self._last_before: Shot | None = None

    def noting(self, lines: Iterable[tuple[int, ActionLine]]) -> Iterator[tuple[int, ActionLine]]:
        for at, line in lines:
            shot = line if self._reads and isinstance(line, ScreenshotEvent) else None
            if shot and shot.rect and (file := shot.file or shot.reuse_from):
                since = shot.still_ts or shot.frame_ts
                self._shots.append((to_ms(since) if since else at, Shot(file, shot.rect)))
            yield at, line

    def before(self, episode: Episode, tree: TimedTree | None) -> Evidence:
        if not self._reads or episode.action is None:
            return Evidence()
        shot = before_shot(episode)
        if shot is None:  # then only the times tell, and typing seldom moves a control
            is_current = self._read_of(tree, self._pressed_at, episode.at) is not None
        else:
            shown = self._shown_during(self._read_of(tree, self._input_ended_at, episode.at), shot)
            if tree and shown and Sighting(tree.root, shown) not in self._seen:
                self._seen.appendleft(Sighting(tree.root, shown))
            is_current = shown == shot
        has_typed = self._input_ended_at > self._pressed_at
        follows_typing = has_typed and self._read_of(tree, self._input_ended_at, episode.at) is not None
        while self._shots and self._shots[0][0] < episode.at:
            self._shots.popleft()
        self._input_ended_at, self._last_before = episode.ended_at, shot
        if not isinstance(episode.action, TextInput):
            self._pressed_at = episode.ended_at
        return Evidence(is_current, tuple(self._seen), follows_typing)

    def _read_of(self, tree: TimedTree | None, since: int, until: int) -> int | None:
        """When the last read between these times began, if it gave this tree."""
        ended = self._reads.last_within(since, until)
        return self._reads.start_of(ended) if tree and ended is not None and tree.at <= ended else None

    def _shown_during(self, began: int | None, before: Shot) -> Shot | None:
        """The shot that was on show when a read began, which no input has come between."""
        if began is None:
            return None
        if not self._input_ended_at:  # nothing has been done yet, and there is no earlier shot
            return before
        taken = [shot for at, shot in sorted(self._shots, key=lambda both: both[0]) if at <= began]
        if taken:
            return taken[-1]
        return before if before == self._last_before else None  # the last input changed nothing


def before_shot(episode: Episode) -> Shot | None:
    """None also if another window may show in it."""
    shot = episode.before
    return Shot(shot.file, shot.frame.rect) if shot and shot.frame.rect and not shot.frame.occluded else None
