"""The actions of `App`. Each is sent by the engine that replays recordings."""

import contextlib
import logging
from collections.abc import Sequence
from typing import Self, Unpack

from uicaliper.app.base import step
from uicaliper.app.checks import Checks
from uicaliper.app.dialogs import Dialogs
from uicaliper.app.secrets import secrets_in
from uicaliper.desktop.launch import launch
from uicaliper.model.actions import Button, Direction
from uicaliper.model.errors import BadInput
from uicaliper.model.node import Node
from uicaliper.model.settings import STEP_TIMEOUT_S
from uicaliper.replay import actions, fields, menus
from uicaliper.replay.chords import parse_held
from uicaliper.replay.control import Control, Where
from uicaliper.replay.results import Point
from uicaliper.replay.scroll_search import scroll_into_view
from uicaliper.replay.target_named import NamedTarget, Target, as_point, target_of

log = logging.getLogger(__name__)

Place = str | Control | Point


class App(Checks, Dialogs):
    """A window that is activated and then given real input. Use it in a `with` block, on one thread.

    A control is named by its automation id, its name or its label, and the keywords of `Control` settle a
    tie. Where the window has no tree, or on a blank canvas, it is found by the text that it shows.
    Every call waits, up to `timeout_s`, for its control and for the window to come to rest. Input is
    never sent to another window: if one has the focus or covers the point, `InputRefused` is raised.
    Nor to another control: if no part of the named one can be reached, `ControlNotFound` says why.
    """

    @classmethod
    def launch(
        cls, argv: Sequence[str], *, title: str | None = None, timeout_s: float = STEP_TIMEOUT_S
    ) -> Self:
        """Start an app, as `uicaliper.launch` does. Closing ends it."""
        with contextlib.ExitStack() as parts:
            app = cls(parts.enter_context(launch(argv, title=title)), timeout_s=timeout_s)
            parts.push(app._parts)
            app._parts = parts.pop_all()
        return app

    @step
    def find(self, control: str | Control, **where: Unpack[Where]) -> Node:
        """Raises `ControlNotFound`, naming the closest. What is found by text has only a name and a box."""
        target = self._named(control, **where)
        return target.control(self._engine.watch(target.match))

    @step
    def click(
        self,
        control: Place,
        *,
        button: Button = "Left",
        double: bool = False,
        triple: bool = False,
        keys: str = "",
        held_s: float = 0.0,
        **where: Unpack[Where],
    ) -> None:
        """Click a control once it is enabled, or a point counted from the window's outer top left corner.

        `keys`, such as "Ctrl+Shift", are held meanwhile. The button is down for `held_s`, or as long as a person's.
        """
        if not (isinstance(held_s, int | float) and 0 <= held_s < float("inf")):
            raise BadInput(f"held_s is {held_s!r}. Give a number of seconds.")
        times, held = 3 if triple else 2 if double else 1, parse_held(keys)
        target = self._target(control, **where)
        actions.click(self._engine, target, button, times, held, held_s=held_s or actions.PRESS_S)
        _tell_if_by_text(target)

    @step
    def hover(self, control: Place, **where: Unpack[Where]) -> None:
        """Move the pointer onto a control, and leave it there."""
        actions.hover(self._engine, self._target(control, presses=False, **where))

    @step
    def scroll(
        self,
        control: Place,
        *,
        down: int = 0,
        up: int = 0,
        left: int = 0,
        right: int = 0,
        keys: str = "",
        **where: Unpack[Where],
    ) -> None:
        """Turn the wheel over a control by so many notches."""
        turns: dict[Direction, int] = {"Down": down, "Up": up, "Left": left, "Right": right}
        for direction, notches in turns.items():
            _check_count(direction.lower(), notches, least=0)
        if not any(turns.values()):
            raise BadInput("Say how far to scroll, as in down=3.")
        held, target = parse_held(keys), self._target(control, presses=False, **where)
        for direction, notches in turns.items():
            if notches:
                actions.scroll(self._engine, target, direction, notches, held)

    @step
    def drag(
        self,
        control: Place,
        *,
        to: Place | None = None,
        by: Point | None = None,
        via: Sequence[Point] = (),
        button: Button = "Left",
        keys: str = "",
        **where: Unpack[Where],
    ) -> None:
        """Drag a control `to` another or a point, or `by` (dx, dy). The points of `via` count from the start."""
        if (to is None) == (by is None):
            raise BadInput("Say where the drag ends, with either to= or by=.")
        goal = as_point(by) if to is None else self._target(to, presses=False)
        stops = [as_point(point) for point in via]
        actions.drag(self._engine, self._target(control, **where), goal, stops, button, parse_held(keys))

    @step
    def type(self, text: str, *, into: str | Control | None = None, **where: Unpack[Where]) -> None:
        """Type any text where the focus is, or at the end of the field `into`."""
        target = self._target(into, **where)
        with self._typing(text):
            fields.append(self._engine, target, text)
        _tell_if_by_text(target)

    @step
    def fill(self, field: str | Control, text: str, **where: Unpack[Where]) -> None:
        """Replace the text of a field or a cell, and check that it holds the new one."""
        wanted, is_secret = self._control(field, **where), isinstance(text, str) and bool(secrets_in(text))
        with self._typing(text):
            fields.fill(self._engine, wanted, text, self._typed, is_secret=is_secret)

    @step
    def select(self, drop_down: str | Control, choice: str, **where: Unpack[Where]) -> None:
        """Choose in a drop-down or a list. A drop-down without a name or a label goes by what it shows."""
        _check_names([choice])
        menus.select(self._engine, self._control(drop_down, **where), choice, self._typed)

    @step
    def check(self, control: str | Control, checked: bool = True, **where: Unpack[Where]) -> None:
        """Click a check box, a radio button or a toggle button, unless it is as wanted already."""
        fields.set_checked(self._engine, self._control(control, **where), checked, self._typed)

    @step
    def uncheck(self, control: str | Control, **where: Unpack[Where]) -> None:
        self.check(control, False, **where)

    @step
    def menu(self, first: str | Control, /, *then: str) -> None:
        """Such as `menu("File", "Export", "As PDF…")`. It may begin at a button, or in a menu that is open."""
        _check_names(then)
        menus.choose_from_menu(self._engine, [first, *then], self._control(first), self._typed)

    @step
    def scroll_into_view(
        self, control: str | Control, *, over: Place | None = None, **where: Unpack[Where]
    ) -> None:
        """Turn the wheel until the control is in sight. `over` names the view to search, if there are several."""
        wanted = self._control(control, **where)
        point = None if over is None else self._target(over).point()
        scroll_into_view(self._engine, wanted, point, self._typed)

    @step
    def press(self, *keys: str, times: int = 1) -> None:
        """Such as `press("Tab", "Ctrl+S")`. Each is pressed so many `times`."""
        _check_count("times", times, least=1)
        actions.press_chords(self._engine, keys, times)

    def _target(self, control: Place | None, *, presses: bool = True, **where: Unpack[Where]) -> Target:
        place = self._place(control, **where)
        return target_of(self._engine, place, secrets=self._typed, scrolls=True, presses=presses)


def _check_names(names: Sequence[object]) -> None:
    for name in names:
        if not isinstance(name, str):
            raise BadInput(f"{name!r} names no entry. Give the text that it shows.")


def _check_count(name: str, count: object, *, least: int) -> None:
    if not isinstance(count, int) or count < least:
        raise BadInput(f"{name} is {count!r}. Give a whole number, {least} or more.")


def _tell_if_by_text(target: object) -> None:
    if isinstance(target, NamedTarget) and target.is_by_text:
        log.info("Found %s by text.", target.wanted)
