"""Send input to one window, and watch it answer. Every wait is for a condition, with a deadline."""

import itertools
import math
import operator
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Final

from uicaliper.desktop import connect
from uicaliper.desktop.change import changed_box_outside
from uicaliper.desktop.connect import open_injector
from uicaliper.desktop.rest import RestWatch
from uicaliper.desktop.rest_rule import LONGEST_BLINK_S, RestRule, differs_by_more_than_a_bar
from uicaliper.desktop.tree.addresses import with_masked_addresses
from uicaliper.desktop.tree.reading import START_UP_S, open_tree
from uicaliper.model.actions import Button, Direction
from uicaliper.model.errors import BadInput, NoTree, Unavailable, WindowMinimised
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect, overlap
from uicaliper.model.inputs import Modifier
from uicaliper.model.node import Node
from uicaliper.model.ports import (
    SCREENFUL_ROWS,
    Budget,
    Focused,
    Frames,
    HitTest,
    Injector,
    InputRefused,
    NotAnswering,
    Tree,
    Windows,
)
from uicaliper.model.window import Window, with_dialogs
from uicaliper.replay.gestures import Waypoint
from uicaliper.replay.results import Point, WindowState

_QUIET_S = 0.12  # several display frames without a change: the app has drawn its answer
_RESTLESS_S = 1.5  # a window that never rests, such as one with a spinner, is taken as it is after this
_BRIEFLY_S = 0.3  # for what the arrival of the pointer sets off, such as a highlight
_RECHECK_S = 0.25  # between reads of an unchanged window, since a tree can change with no pixel changing
_SAME_WINDOW = 0.8  # of their areas: two boxes of one window differ by a border or a shadow at most
_ARRIVAL_S = 0.05  # for an app to hear of the pointer before it hears of the press
_POLL_S = 0.02  # between tries
_HANDOVER_S = 1.0  # when a menu or dialog closes, no window has the focus for a moment
_DOUBLE_CLICK_S, _DOUBLE_CLICK_PX = 0.55, 8  # just over what desktops allow by default


class Interrupted(Unavailable):
    """The caller asked to stop."""


@contextmanager
def open_engine(
    window: Window,
    *,
    timeout_s: float,
    stop: threading.Event | None = None,
    tree: Tree | NoTree | None = None,
    reads_cells: bool = False,
    masks_addresses: bool = False,
    tooltips: bool = True,
    identities: bool = False,
) -> Iterator["Engine"]:
    """An engine for the window, which is activated first. However the block ends, no key or button stays down.

    A `tree` that is given stays open. Without `tooltips`, its frames show what lies under them.
    """
    if not 0 < timeout_s < float("inf"):
        raise BadInput(f"The time-out is {timeout_s}. Give a number of seconds above 0.")
    with ExitStack() as parts:
        try:
            opened: Tree | NoTree = tree or parts.enter_context(closing(open_tree(window)))
        except NoTree as absence:
            opened = absence
        engine = Engine(
            window,
            windows=parts.enter_context(closing(connect.open_windows())),
            frames=parts.enter_context(closing(connect.open_frames(window, tooltips=tooltips))),
            tree=opened,
            injector=parts.enter_context(closing(open_injector(window))),
            timeout_s=timeout_s,
            stop=stop or threading.Event(),
            reads_cells=reads_cells,
            masks_addresses=masks_addresses,
            identities=identities,
        )
        engine.activate()
        yield engine


class Engine:
    """For one thread. Setting `stop` ends whatever it is doing with `Interrupted`. Points are on the screen."""

    def __init__(
        self,
        window: Window,
        *,
        windows: Windows,
        frames: Frames,
        tree: Tree | NoTree | None,
        injector: Injector,
        timeout_s: float,
        stop: threading.Event,
        reads_cells: bool = False,
        masks_addresses: bool = False,
        identities: bool = False,
    ) -> None:
        """`tree` may be the error that says why there is none.

        `reads_cells` adds the rows of tables to each tree, which is slow for a large table. `masks_addresses`
        masks the addresses in each tree as the recorder does, so that the two can be compared. `identities` is
        as in `Budget`.
        """
        self.window: Final = window
        self.timeout_s: Final = timeout_s
        self._windows, self._frames, self._injector, self._stop = windows, frames, injector, stop
        self._tree = None if isinstance(tree, NoTree) else tree
        self._no_tree = tree if isinstance(tree, NoTree) else None
        self._reads_cells, self._masks_addresses = reads_cells, masks_addresses
        self._identities = identities
        self._tree_due_at = time.perf_counter() + START_UP_S
        self._last_click: tuple[Point, float] | None = None
        self._ignored: Sequence[Rect] = ()
        self._on_frame: Callable[[Frame], None] | None = None
        self._before_typing: Callable[[], None] | None = None

    @property
    def no_tree(self) -> NoTree | None:
        """Why there is no tree, once that is known."""
        return self._no_tree

    @property
    def ignored(self) -> Sequence[Rect]:
        return self._ignored

    @contextmanager
    def ignoring(self, boxes: Sequence[Rect]) -> Iterator[None]:
        """Within the block, the window is at rest whatever these parts of its frame do."""
        outer, self._ignored = self._ignored, boxes
        try:
            yield
        finally:
            self._ignored = outer

    def show_frames_to(self, on_frame: Callable[[Frame], None] | None) -> None:
        """From now on it gets every frame that is grabbed, also those between two states."""
        self._on_frame = on_frame

    # Sending input

    def activate(self) -> None:
        self._injector.activate()

        def ready(injector: Injector) -> None:
            injector.check_focus()
            self._frames.grab()

        self.send(ready, patience_s=self.timeout_s)

    def send(self, act: Callable[[Injector], None], *, patience_s: float = _HANDOVER_S) -> None:
        """Raises `InputRefused`, having sent nothing, if another window stays in the way."""
        deadline = time.perf_counter() + patience_s
        while True:
            self._check_stop()
            try:
                act(self._injector)
            except (InputRefused, WindowMinimised):
                if time.perf_counter() >= deadline:
                    raise
                self.pause(_POLL_S)
            else:
                return

    def check_focus(self) -> None:
        self.send(lambda injector: injector.check_focus())

    def park_pointer(self) -> Point | None:
        """Put it on the window's top edge, where it lights no control. Returns where it was."""
        was, outer = self._injector.pointer(), self._outer_rect()
        self.try_hover((outer.x + outer.w // 2, outer.y + 1))
        return was

    def try_hover(self, point: Point) -> bool:
        """Move the pointer there, or do nothing and return False if the input is refused, as over another app's window.

        An action that must fail when it is refused goes through `send` instead.
        """
        with suppress(InputRefused):
            self._injector.check_point(*point)
            self._injector.move(*point)
            return True
        return False

    def hover(self, point: Point) -> None:
        """It arrives from beside the point, since apps show a tooltip or open a submenu only after a move."""
        self.send(lambda injector: injector.check_point(*point))
        self._arrive((point[0] + 1, point[1]))
        self._injector.move(*point)

    def outwait_double_click(self, point: Point) -> None:
        """Wait until a click here cannot be taken for the second of a double click."""
        if self._last_click and math.dist(point, self._last_click[0]) <= _DOUBLE_CLICK_PX:
            self.pause(max(0.0, self._last_click[1] + _DOUBLE_CLICK_S - time.perf_counter()))

    def click(
        self,
        point: Point,
        button: Button = "Left",
        times: int = 1,
        modifiers: Sequence[Modifier] = (),
        *,
        joins: bool = False,
        held_s: float = 0.0,
    ) -> None:
        """Unless it `joins` the last click, it waits until the two cannot be taken for a double click."""
        if not joins:
            self.outwait_double_click(point)
            self._arrive(point)
        if held_s and times == 1:
            with self._holding(point, button, modifiers):
                self.pause(held_s)
        else:
            self.send(lambda injector: injector.click(*point, button, times, modifiers))
        self._last_click = point, time.perf_counter()

    def _arrive(self, point: Point) -> None:
        """As a hand does. A press that comes with the pointer reaches some apps out of order, or as a drag."""
        if self._injector.pointer() != point and self.try_hover(point):
            self.pause(_ARRIVAL_S)

    def scroll(self, point: Point, direction: Direction, modifiers: Sequence[Modifier] = ()) -> None:
        """One notch."""
        self.send(lambda injector: injector.scroll(*point, direction, modifiers))

    def drag(self, path: Sequence[Waypoint], button: Button, *, joins: bool = False) -> None:
        """Time that is lost on the way is not made up, since an app skips moves that come in a rush."""
        start, outer = path[0], self._outer_rect()
        if not joins:
            self.outwait_double_click(start.point)
            self._arrive(start.point)
        with self._holding(start.point, button, start.modifiers):
            sent_at = time.perf_counter()
            try:
                for previous, waypoint in itertools.pairwise(path):
                    self.pause(max(0.0, sent_at + waypoint.after_s - time.perf_counter()))
                    sent_at = time.perf_counter()
                    if waypoint.is_retreat and (
                        self._injector.pop_up_at(*previous.point) or self._outer_rect() != outer
                    ):
                        break  # an overhanging menu, or a frame that follows, takes the release where it was made
                    if waypoint.modifiers != previous.modifiers:
                        self.send(operator.methodcaller("hold_modifiers", waypoint.modifiers))
                    if waypoint.point != previous.point:
                        self._injector.move(*waypoint.point)
            except (Interrupted, InputRefused, KeyboardInterrupt):
                # The path may lead over another app, which must get no drop.
                self._injector.move(*start.point)
                raise

    @contextmanager
    def _holding(self, point: Point, button: Button, modifiers: Sequence[Modifier]) -> Iterator[None]:
        try:
            self.send(lambda injector: injector.hold(*point, button, modifiers))
            yield
        finally:
            self._injector.release()

    def press(self, vk: int, modifiers: Sequence[Modifier] = (), *, keypad: bool = False) -> None:
        self.send(lambda injector: injector.press(vk, modifiers, keypad=keypad))

    @contextmanager
    def before_typing(self, notice: Callable[[], None]) -> Iterator[None]:
        """Within the block it is called ahead of the first character, by when the field has been given the focus."""
        self._before_typing = notice
        try:
            yield
        finally:
            self._before_typing = None

    def type(self, character: str) -> None:
        if notice := self._before_typing:
            self._before_typing = None
            notice()
        self.send(lambda injector: injector.type(character))

    def pause(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise Interrupted("Interrupted before the work was done.")

    # Watching the window

    def look(self) -> WindowState:
        """The window once it has come to rest, or as it is if it keeps changing."""
        watch, began = self._rest_watch(), time.perf_counter()
        tree, _ = watch.read_at_rest(partial(self._read_tree, began + self.timeout_s), began + _RESTLESS_S)
        self._check_stop()
        return WindowState(watch.rule.latest, tree, self._outer_rect())

    def look_briefly(self) -> WindowState:
        """It does not wait long for rest, and reads the tree last, so that the tree is as fresh as can be."""
        frame = self._frame_soon()
        return WindowState(frame, self._read_tree(time.perf_counter() + self.timeout_s), self._outer_rect())

    def states(self, *, patience_s: float | None = None, more_s: float = 0.0) -> Iterator[WindowState]:
        """Look again and again, at least once: until the time-out, or until nothing has changed for `patience_s`.

        `more_s` is added to the time-out.
        """
        deadline = time.perf_counter() + self.timeout_s + more_s
        patience_s = self.timeout_s if patience_s is None else patience_s
        state, changed_at = self.look(), time.perf_counter()
        yield state
        while (left_s := min(deadline, changed_at + patience_s) - time.perf_counter()) > 0:
            self._frames.wait(min(left_s, _RECHECK_S))
            earlier, state = state, self.look()
            if self.differs(earlier.frame, state.frame):
                changed_at = time.perf_counter()
            yield state

    def watch(
        self, holds: Callable[[WindowState], object], *, patience_s: float | None = None
    ) -> WindowState:
        """The first of `states` for which the condition holds, or else the last."""
        for state in self.states(patience_s=patience_s):
            if holds(state):
                break
        return state

    def watch_with_cells(self, holds: Callable[[WindowState], object]) -> WindowState:
        """A condition that does not hold at once may be about a table, so from then on cells are read too."""
        if holds(state := self.look()):
            return state
        self._reads_cells = True
        return self.watch(holds)

    def blink(self, state: WindowState) -> WindowState | None:
        """The state once a thin bar has come or gone and nothing has followed. None if that does not happen.

        The window was really at rest in both states, so either may be judged without proof that the bar is
        the caret. The tree is not read again, since that can outlast the time for which a caret is off.
        """
        watch, other = self._rest_watch(state.frame), None
        if watch.wait_for_change(time.perf_counter() + LONGEST_BLINK_S) and watch.rule.has_unproven_bar:
            other = state._replace(frame=watch.rule.latest)
            watch.wait(other.frame.at + _RESTLESS_S)
        self._check_stop()
        return None if self.differs(state.frame, watch.rule.latest) else other

    def film(self, until: Callable[[], bool], longest_s: float) -> None:
        """Only grab frames, for whoever they are shown to. No tree is read, so few are missed."""
        self._rest_watch().follow(until, time.perf_counter() + longest_s)
        self._check_stop()

    def changed_box(self, earlier: WindowState, later: WindowState) -> Rect | None:
        """Around the pixels that differ. A thin bar is watched, and left out if it blinks."""
        watch = self._rest_watch(earlier.frame)
        watch.rule.see(later.frame)
        is_caret = watch.wait_for_blink()
        self._check_stop()
        box = changed_box_outside(earlier.frame, later.frame, self._ignored)
        return None if is_caret and box == watch.rule.caret else box

    def differs(self, earlier: Frame, later: Frame) -> bool:
        """By more than a thin bar and the ignored parts."""
        return differs_by_more_than_a_bar(earlier, later, self._ignored)

    # Asking what is at a point, and where the focus is

    def windows_at(self, point: Point) -> tuple[Rect | None, Rect | None]:
        """The boxes of the related window and of the child window there. Raises `InputRefused` over another app."""
        self._injector.check_point(*point)
        return self._injector.pop_up_at(*point), self._injector.child_at(*point)

    def has_menu(self, state: WindowState) -> bool:
        """Whether a pop-up is open that is no dialog."""
        return bool(self._unlisted(state))

    def menus(self, state: WindowState) -> list[Rect]:
        """The boxes of the open menus and drop-down lists, from back to front."""
        return [box for box in self._unlisted(state) if box not in state.frame.tooltips]

    def _unlisted(self, state: WindowState) -> list[Rect]:
        listed = [other.rect for other in self._windows.list()]
        return [
            box for box in state.frame.pop_ups if all(overlap(box, rect) <= _SAME_WINDOW for rect in listed)
        ]

    def modal_dialog(self) -> Window | None:
        """The dialog that blocks input to the window, if there is one."""
        return next((d for d in self.dialogs() if d.modal and d.owner == self.window.handle), None)

    def dialogs(self) -> list[Window]:
        """The window's open dialogs, and theirs, front to back."""
        listed = self._windows.list()
        related = with_dialogs(self.window.handle, listed) - {self.window.handle}
        return [other for other in listed if other.handle in related and not other.minimised]

    def title(self) -> str:
        """As it is now."""
        return self._windows.get(self.window.handle).title

    def controls_at(self, point: Point) -> Sequence[Node]:
        """As the app itself sees it, innermost first. Empty if it cannot say."""
        return self._tree.controls_at(*point, self.timeout_s) if isinstance(self._tree, HitTest) else ()

    def focus_history(self) -> Sequence[Focused]:
        """The controls that had the focus since the last call. The last has it now."""
        return self._tree.follow_focus(self.timeout_s) if self._tree else ()

    def lights_up(self, box: Rect, point: Point) -> bool:
        """Whether the pixels in the box change when the pointer comes to the point."""
        self.park_pointer()
        unlit = self._frame_soon()
        self.try_hover(point)
        lit = self._frame_soon()
        shown = box.intersection(lit.rect)
        if shown is None or lit.rect != unlit.rect:
            return False
        part = shown.moved(-lit.rect.x, -lit.rect.y).slices
        return bool((lit.packed[part] != unlit.packed[part]).any())

    def is_over_text(self, point: Point) -> bool:
        """Whether the app shows an I-beam when the pointer comes to the point."""
        self.try_hover(point)
        self._frame_soon()
        return self._injector.has_text_cursor()

    def _check_stop(self) -> None:
        self.pause(0)

    def _outer_rect(self) -> Rect:
        return self._windows.get(self.window.handle).rect

    def _frame_soon(self) -> Frame:
        watch = self._rest_watch()
        watch.wait(time.perf_counter() + _BRIEFLY_S)
        self._check_stop()
        return watch.rule.latest

    def _rest_watch(self, first: Frame | None = None) -> RestWatch:
        if first is None:
            first = self._frames.grab()
            if self._on_frame:
                self._on_frame(first)
        rule = RestRule(first, _QUIET_S, ignored=self._ignored)
        return RestWatch(self._frames, rule, self._stop, self._on_frame)

    def _read_tree(self, deadline: float) -> Node | None:
        """A busy app is asked again until the deadline, and one with no tree for as long as a start may take."""
        while self._tree is not None:
            try:
                rows = SCREENFUL_ROWS if self._reads_cells else 0
                root = self._tree.read(Budget(max_rows=rows, identities=self._identities))
                self._tree.wait(0)  # starts listening: Qt's context menus are known only by their events
                return with_masked_addresses(root) if self._masks_addresses else root
            except NotAnswering:
                if time.perf_counter() >= deadline:
                    raise
            except NoTree as absence:
                if time.perf_counter() >= self._tree_due_at:
                    self._no_tree = absence
                    break
            self.pause(_POLL_S)
        return None
