"""Wait until a window is at rest: the one loop behind snapshots, `wait --stable` and the replay engine."""

import contextlib
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop import connect
from uicaliper.desktop.connect import open_injector
from uicaliper.desktop.rest_rule import LONGEST_BLINK_S, RestRule
from uicaliper.desktop.tree.reading import VISIBLE_ROWS, read_tree
from uicaliper.model.errors import NoTree, Unavailable
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.ports import Frames
from uicaliper.model.scene import Scene
from uicaliper.model.settings import DEFAULT_TIMEOUT_S
from uicaliper.model.window import FULL_SCALE_DPI, Window

log = logging.getLogger(__name__)

_LEAST_GAP_S = 0.02  # between grabs, or an animation would take a whole core
_LONGEST_GAP_S = 0.1  # between grabs, since not every back end hears of changes
_LEAST_TIMEOUT_S = 3 * LONGEST_BLINK_S  # to see a caret come and go, and then nothing else
_TREE_SHARE = 2 / 3  # of the time allowed, for one read of the tree
_MOST_PARTS = 8  # that the error lists of a window that keeps changing

# Clear of the window's resize border, and of the corners where desktops have actions of their own.
_CLEAR_PX = 16


class RestWatch:
    """Grabs a window's frames and gives them to `rule`, which holds all that is known about them.

    Deadlines are in `time.perf_counter()` seconds. Setting `stop` ends a wait as its deadline does.
    """

    def __init__(
        self,
        frames: Frames,
        rule: RestRule,
        stop: threading.Event | None = None,
        on_frame: Callable[[Frame], None] | None = None,
    ) -> None:
        self.rule = rule
        self._frames, self._stop, self._on_frame = frames, stop or threading.Event(), on_frame

    def wait(self, deadline: float) -> bool:
        """Whether the window came to rest by the deadline."""
        return self.follow(lambda: self.rule.is_reached, deadline)

    def wait_for_change(self, deadline: float) -> bool:
        """Whether the window changed by the deadline, if only by a bar that may prove to be the caret."""
        since = self.rule.latest.at
        return self.follow(lambda: self.rule.changed_at > since, deadline)

    def wait_for_blink(self) -> bool:
        """If the last change was a thin bar, give it the time to blink. Returns whether a caret is known."""
        self.follow(lambda: not self.rule.has_unproven_bar, self.rule.changed_at + LONGEST_BLINK_S)
        return self.rule.caret is not None

    def read_at_rest(self, read: Callable[[], Node | None], deadline: float) -> tuple[Node | None, bool]:
        """A tree that was read while the window was at rest, so that it belongs to `rule.latest`, and True.

        Past the deadline it gives the last tree that it read, and False.
        """
        rule = self.rule
        while True:
            was_at_rest, before = self.wait(deadline), rule.latest
            tree = read()
            # Reading a tree waits for a busy app, which then draws what it was busy with.
            self._grab()
            if rule.has_unproven_bar:  # it may blink, and then the tree need not be read again
                self.wait(max(deadline, rule.changed_at + LONGEST_BLINK_S))
            if was_at_rest and rule.changed_at <= before.at and rule.latest.rect == before.rect:
                return tree, True
            if time.perf_counter() >= deadline or self._stop.is_set():
                return tree, False

    def follow(self, is_done: Callable[[], bool], deadline: float) -> bool:
        """Whether the condition came to hold by the deadline."""
        while not is_done():
            now = time.perf_counter()
            if self.rule.latest.at >= deadline:
                return False
            due_at = min(deadline, now + _LONGEST_GAP_S)
            if not self.rule.is_reached:
                due_at = min(due_at, self.rule.reached_at)
            if self._stop.wait(max(min(due_at, self.rule.latest.at + _LEAST_GAP_S) - now, 0)):
                return False
            self._frames.wait(max(due_at - time.perf_counter(), 0))
            self._grab()
        return True

    def _grab(self) -> None:
        self.rule.see(frame := self._frames.grab())
        if self._on_frame:
            self._on_frame(frame)


class Restless(Unavailable):
    """The window kept changing until the time ran out."""


class WindowAtRest(NamedTuple):
    frame: Frame
    scene: Scene


def settle(
    window: Window,
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    ignore: Callable[[Node | None, Rect], Sequence[Rect]] | None = None,
    stop: threading.Event | None = None,
) -> WindowAtRest:
    """The window once nothing but a caret has changed for a whole blink. Raises `Restless` after `timeout_s`.

    The frame has the caret off. `ignore` is given the tree and the frame's place on the screen, and returns
    the parts of the frame that may keep changing.
    """
    read = _tree_reader(window, timeout_s)
    with closing(connect.open_frames(window)) as frames:
        ignored = ignore(read(), frames.grab().rect) if ignore else ()
        rule = RestRule(frames.grab(), LONGEST_BLINK_S, ignored=ignored)
        watch, deadline = RestWatch(frames, rule, stop), rule.latest.at + max(timeout_s, _LEAST_TIMEOUT_S)
        tree, is_at_rest = watch.read_at_rest(read, deadline) if watch.wait(deadline) else (None, False)
    if not is_at_rest:
        raise Restless(f"The window {window.title!r} kept changing{_where(rule.changing_parts)}")
    rect = rule.latest.rect
    return WindowAtRest(
        rule.frame, Scene(rect=rect, tree=tree, caret=rule.caret, platform=sys.platform, scale=_scale(rect))
    )


def _where(parts: Sequence[Rect]) -> str:
    if not parts:
        return ". Wait for longer."
    listed = " and ".join(f"{part.x},{part.y},{part.w},{part.h}" for part in parts[:_MOST_PARTS])
    more = f" and {len(parts) - _MOST_PARTS} more places" if len(parts) > _MOST_PARTS else ""
    return f" around {listed}{more}. Wait for longer, or ignore what is meant to move."


def _tree_reader(window: Window, timeout_s: float) -> Callable[[], Node | None]:
    # An app that has just started, on a busy machine, may need longer than one read usually gets.
    budget = replace(VISIBLE_ROWS, timeout_s=max(VISIBLE_ROWS.timeout_s, round(timeout_s * _TREE_SHARE)))
    has_none = False

    def read() -> Node | None:
        nonlocal has_none
        try:
            return None if has_none else read_tree(window, budget)
        except NoTree:
            has_none = True  # Finding that out takes a while, so it is done once.
            return None

    return read


def _scale(rect: Rect) -> float:
    """Of the monitor that shows the most of the box."""
    with closing(connect.open_windows()) as windows:
        shares = [(part.area, m.dpi) for m in windows.monitors() if (part := m.rect.intersection(rect))]
    return max(shares)[1] / FULL_SCALE_DPI if shares else 1.0


@contextlib.contextmanager
def pointer_aside(window: Window) -> Iterator[None]:
    """Keep the pointer off the window, where it would light a control. It goes back unless somebody has moved it."""
    try:
        injector = open_injector(window)
    except Unavailable as error:
        log.debug("The pointer stays where it is: %s", error)
        yield
        return
    with contextlib.closing(injector):
        with contextlib.closing(connect.open_windows()) as windows:
            rect, screens = windows.get(window.handle).rect, [monitor.rect for monitor in windows.monitors()]
        home = injector.pointer()
        if home is None or not rect.contains(*home):
            yield
            return
        injector.move(*(aside := _place_aside(rect, screens)))
        try:
            yield
        finally:
            if injector.pointer() == aside:
                injector.move(*home)


def _place_aside(rect: Rect, screens: Sequence[Rect]) -> tuple[int, int]:
    """Beside the window; or on its title bar, if it fills the screen."""
    x, y = rect.x + rect.w // 2, rect.y + rect.h // 2
    beside = [(rect.right + _CLEAR_PX, y), (rect.x - _CLEAR_PX, y), (x, rect.y - _CLEAR_PX)]
    on_screen = (place for place in beside if any(screen.contains(*place) for screen in screens))
    return next(on_screen, (x, max(rect.y, 0) + _CLEAR_PX // 2))
