"""Find and reach an entry of the menus or the list that are open, in the tree or else in the pixels."""

import contextlib
from collections.abc import Collection, Iterator
from functools import partial

from uicaliper.desktop.change import changed_box_outside
from uicaliper.desktop.tree.controls import counterpart, holds_focus
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput, UicaliperError, WindowGone, WindowMinimised
from uicaliper.model.geometry import Rect
from uicaliper.model.keys import KEY_CODES
from uicaliper.model.node import Node
from uicaliper.replay.actions import PRESS_S
from uicaliper.replay.engine import Engine
from uicaliper.replay.entries import (
    Entry,
    Level,
    came_since,
    drawn_level,
    entry_called,
    items_of,
    levels_in,
    listed,
    steps_to,
)
from uicaliper.replay.results import ControlNotFound, Point, WindowState
from uicaliper.replay.scroll_rule import VIEWS, Way, is_in_sight, view_of, way_to, way_within
from uicaliper.replay.scrolling import scroll_through, scroll_towards
from uicaliper.replay.target_by_text import LiveText
from uicaliper.replay.target_in_tree import centre, label, path_to
from uicaliper.replay.target_obstacles import is_in_page
from uicaliper.replay.target_point import point_to_press, steady_point
from uicaliper.steps.masked_text import repeats

_OPENS_S = 1.0  # for a submenu to open under the pointer. Windows waits 0.4 s.
_FILLS_S = 1.0  # for an open menu to gain an entry
_CLOSES_S = 0.5
_MOST_ESCAPES = 8  # more than menus nest
_SCROLL_ARROW_PX = 24  # at each end of a menu that is too long for the screen


class OpenMenus:
    def __init__(self, engine: Engine, secrets: Collection[str] = ()) -> None:
        self._engine, self._secrets, self._text = engine, secrets, LiveText(engine, secrets)
        self.title = "The open menu"
        self.since: WindowState | None = None
        """The window before it opened."""
        self.seen: dict[str, None] = {}
        """The texts of the last level, also those that have scrolled by."""
        self._passed: list[Entry] = []

    def levels(self, state: WindowState) -> list[Level]:
        if state.tree and (levels := levels_in(state.tree)):
            return levels
        before = self.since
        if state.tree and before and before.tree and (level := came_since(before.tree, state.tree)):
            return [level]
        frame, picture = state.frame.rect, self._text.picture(state)
        if pop_ups := self._engine.menus(state):
            parts = [box.moved(-frame.x, -frame.y) for box in pop_ups]
            drawn = [
                [
                    line
                    for line in picture.lines(part)
                    if part.contains(*centre(line.box))
                    and not any(front.contains(*centre(line.box)) for front in parts[place + 1 :])
                ]
                for place, part in enumerate(parts)
            ]
            return [level for lines in drawn if (level := drawn_level(lines, state.frame))]
        return self._drawn_in_window(state)

    def find(self, state: WindowState, name: str) -> Entry | None:
        """In the innermost of the menus that the path has not been through yet."""
        levels = self._ahead(state)
        for entry in levels[-1] if levels else ():
            if not entry.line or self._may_quote(state, entry):
                self.seen[entry.text] = None
        return next(filter(None, (entry_called(level, name) for level in reversed(levels))), None)

    def await_level(self, failure: str) -> None:
        if not self._ahead(self._engine.watch(self._ahead)):
            raise ControlNotFound(f"{failure}.")

    def descend(self, name: str) -> None:
        """The pointer opens most submenus, and a click would close one again that is open."""
        point, entry = self._reach(name)
        self._passed.append(entry)
        self._engine.hover(point)
        if not self._ahead(self._engine.watch(self._ahead, patience_s=_OPENS_S)):
            self._engine.click(point, held_s=PRESS_S)
            self.await_level(f"{name!r} has no submenu")
        self.title, self.seen = f"The menu {name!r}", {}

    def click(self, name: str) -> Entry:
        if entry := self._enter_by_keys(name):
            return entry
        point, entry = self._reach(name)
        self._passed.append(entry)
        self._engine.click(point, held_s=PRESS_S)
        return entry

    def check_chosen(self, name: str) -> None:
        """The path must end at a command. That may well close the window."""
        with contextlib.suppress(WindowGone, WindowMinimised):
            state = self._engine.look()
            if not (self._engine.menus(state) or (state.tree and levels_in(state.tree))):
                return
            levels = self.levels(state)
            ahead = self._ahead(state)
            if ahead and (len(ahead) < len(levels) or not self._passed):
                self.seen = {}
                self.find(state, name)
                raise ControlNotFound(
                    f"{name!r} is a menu. Add one of its entries: {listed([*self.seen], name)}."
                )
            # A disabled entry may not look it, but most menus stay open after a click on one.
            if self._passed and (last := self._passed[-1]).line and last.box:
                point = centre(last.box)

                def has_closed(now: WindowState) -> bool:
                    return not any(box.contains(*point) for box in self._engine.menus(now))

                if not has_closed(self._engine.watch(has_closed, patience_s=_OPENS_S)):
                    raise ControlNotFound(
                        f"The menu stayed open after a click on {name!r}, which may be disabled."
                    )

    @contextlib.contextmanager
    def closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (ControlNotFound, BadInput):
            with contextlib.suppress(UicaliperError):
                self._close()
            raise

    def _close(self) -> None:
        """An Escape too many would close a dialog, so each is pressed only while something is still open."""
        engine, state = self._engine, self._engine.look()
        for _ in range(_MOST_ESCAPES):
            if not (was := self._openness(state)):
                return
            engine.press(KEY_CODES["Escape"])
            for state in engine.states(patience_s=_CLOSES_S):
                if self._openness(state) != was:
                    break
            else:
                return

    def _openness(self, state: WindowState) -> int:
        """A menu bar keeps the keys after its menu has closed."""
        bars = (node for node in state.tree.walk() if node.control_type == "MenuBar") if state.tree else ()
        return len(self.levels(state)) + any(map(holds_focus, bars))

    def _ahead(self, state: WindowState) -> list[Level]:
        def is_passed(entry: Entry) -> bool:
            return any(
                entry.box
                and old.box
                and (entry.line or entry.text == old.text)
                and entry.box.contains(*centre(old.box))
                for old in self._passed
            )

        return [level for level in self.levels(state) if not any(map(is_passed, level))]

    def _enter_by_keys(self, name: str) -> Entry | None:
        """For a page's drop-down that must scroll. Its tree keeps the boxes that the entries had unscrolled."""

        def steps(now: WindowState) -> int | None:
            entry = self.find(now, name)
            return None if entry is None or not entry.path else steps_to(self._ahead(now)[-1], entry)

        engine, state = self._engine, self._engine.look_briefly()
        entry = self.find(state, name)
        if not (entry and is_in_page(entry.path) and engine.menus(state)) or (count := steps(state)) is None:
            return None
        view = engine.menus(state)[-1]
        if all(other.box and view.contains(*centre(other.box)) for other in self._ahead(state)[-1]):
            return None
        for _ in range(abs(count)):
            engine.press(KEY_CODES["Down" if count > 0 else "Up"])
        if steps(engine.watch(lambda now: steps(now) == 0)) != 0:
            raise ControlNotFound(f"The arrow keys did not lead to the entry {name!r}.")
        engine.press(KEY_CODES["Enter"])
        return entry

    def _reach(self, name: str) -> tuple[Point, Entry]:
        engine = self._engine

        def usable(now: WindowState) -> Entry | None:
            entry = self.find(now, name)
            return None if entry is None or entry.is_disabled else entry

        def required(now: WindowState) -> Entry:
            if (entry := self.find(now, name)) is None:
                has = f"It has {listed([*self.seen], name)}." if self.seen else "It is empty."
                raise ControlNotFound(f"{self.title} has no entry {name!r}. {has}")
            if entry.is_disabled:
                raise ControlNotFound(f"The entry {name!r} is disabled.")
            return entry

        state = engine.watch(usable, patience_s=_FILLS_S)
        if not self.find(state, name) and (view := self._unread_view(state)):
            # What is only drawn may be a menu of Tk's, which takes a turn of the wheel for a click.
            level = self._ahead(state)[-1]
            is_drawn = not level[0].path
            read_px = boxes.joint([entry.box for entry in level if entry.box] or [view]).h
            way, has_it = Way(view, "Up", max(view.h, read_px)), partial(self.find, name=name)
            state = scroll_through(engine, state, way, has_it, by_keys=is_drawn)
        required(state)
        state = scroll_towards(engine, state, lambda now: self._way_to(now, self.find(now, name)))
        chosen, opened = [required(state)], tuple(engine.menus(state))

        def choose(now: WindowState) -> Point:
            # Under the pointer a drawn entry is lit up, and may read otherwise.
            is_in_place = chosen[0].line and {*opened} <= {*now.frame.pop_ups}
            chosen[0] = entry = chosen[0] if is_in_place else required(now)
            if entry.box is None:
                raise ControlNotFound(f"The entry {name!r} could not be scrolled into view.")
            view = self._pop_up_of(now, entry)
            part = (
                view and entry.box.intersection(view)
            ) or entry.box  # Qt's rows may be wider than their list
            return point_to_press(engine, now, entry.path, centre(part)) if entry.path else centre(part)

        return steady_point(engine, state, choose), chosen[0]

    def _unread_view(self, state: WindowState) -> Rect | None:
        """The box of the last level, if it may have more entries than it gives."""
        if not (levels := self._ahead(state)):
            return None
        entry = next((entry for entry in levels[-1] if entry.box), levels[-1][0])
        if not entry.path:
            return self._pop_up_of(state, entry) or boxes.joint(e.box for e in levels[-1] if e.box)
        views = (entry.path[:depth] for depth in range(len(entry.path) - 1, 1, -1))
        view = next((view for view in views if view[-1].control_type in VIEWS), None)
        # Swing and Windows leave out the rows that are scrolled away, and do not say how many there are.
        is_whole = view is None or (view[-1].summary and not view[-1].children_omitted)
        return None if is_whole or view is None else view_of(view)

    def _way_to(self, state: WindowState, entry: Entry | None) -> Way | None:
        if entry is None or not entry.path:
            return None
        view = self._pop_up_of(state, entry)
        if not (view and entry.box):
            return None if is_in_sight(entry.path) else way_to(entry.path)
        # An arrow lies over the end of a menu beyond which there is more.
        others = [other.rect for other in entry.path[-2].children if other.rect]
        y = centre(entry.box)[1]
        top = view.y + min(_SCROLL_ARROW_PX, view.h // 4) * any(box.y < view.y for box in others)
        bottom = view.bottom - min(_SCROLL_ARROW_PX, view.h // 4) * any(
            b.bottom > view.bottom for b in others
        )
        return None if top <= y < bottom else way_within(view, Rect(view.x, y, view.w, 1))

    def _pop_up_of(self, state: WindowState, entry: Entry) -> Rect | None:
        box = entry.box
        over = [p for p in self._engine.menus(state) if box and p.x <= box.x + min(box.w, p.w) // 2 < p.right]
        return over[-1] if over else None

    def _drawn_in_window(self, state: WindowState) -> list[Level]:
        """A toolkit that has no tree may draw a menu inside its window. Then it is the lines that have come."""
        before, frame = self.since, state.frame.rect
        if (
            state.tree
            or not before
            or before.frame.rect != frame
            or before.frame.pop_ups != state.frame.pop_ups
        ):
            return []
        if (area := changed_box_outside(before.frame, state.frame, ())) is None:
            return []
        old = LiveText(self._engine).picture(before).lines(area)
        new = [
            line
            for line in self._text.picture(state).lines(area)
            if not any(line.text == other.text and line.box.intersection(other.box) for other in old)
        ]
        columns: list[Level] = []
        for entry in sorted(drawn_level(new, state.frame), key=lambda entry: entry.box.x if entry.box else 0):
            last = columns[-1][0].box if columns else None
            if last and entry.box and entry.box.x < last.right:
                columns[-1].append(entry)
            else:
                columns.append([entry])
        return [column for column in columns if len(column) > 1]

    def _may_quote(self, state: WindowState, entry: Entry) -> bool:
        if entry.text in self.seen:
            return True
        return entry.line is not None and entry.line.is_sure and not repeats(entry.text, self._secrets)


class OpenList(OpenMenus):
    """One that is always open."""

    def __init__(self, engine: Engine, control: Node) -> None:
        super().__init__(engine)
        self._control, self.title = control, label(control)

    def levels(self, state: WindowState) -> list[Level]:
        view = state.tree and counterpart(self._control, state.tree)
        self._control = view or self._control
        return [items_of(path_to(state.tree, view))] if state.tree and view else []

    def _ahead(self, state: WindowState) -> list[Level]:
        return [level for level in self.levels(state) if level]
