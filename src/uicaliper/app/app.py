"""The actions of `App`. Each is sent by the engine that replays recordings."""

import contextlib
import logging
from collections.abc import Sequence
from typing import Self, Unpack

from uicaliper.app.base import step
from uicaliper.app.checks import Checks
from uicaliper.desktop.launch import launch
from uicaliper.model.actions import Button
from uicaliper.model.node import Node
from uicaliper.model.settings import STEP_TIMEOUT_S
from uicaliper.replay import actions
from uicaliper.replay.control import Control, Where
from uicaliper.replay.results import Point
from uicaliper.replay.target_named import NamedTarget, target_of

log = logging.getLogger(__name__)


class App(Checks):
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
        control: str | Control | Point,
        *,
        button: Button = "Left",
        double: bool = False,
        **where: Unpack[Where],
    ) -> None:
        """Click a control once it is enabled, or a point counted from the window's outer top left corner."""
        target = target_of(self._engine, self._place(control, **where), secrets=self._typed)
        actions.click(self._engine, target, button, 2 if double else 1)
        _tell_if_by_text(target)

    @step
    def type(self, text: str, *, into: str | Control | None = None, **where: Unpack[Where]) -> None:
        """Type any text where the focus is, or at the end of the field `into`."""
        target = target_of(self._engine, self._place(into, **where), secrets=self._typed)
        with self._typing(text):
            actions.type_text(self._engine, target, text)
        _tell_if_by_text(target)

    @step
    def press(self, *keys: str) -> None:
        """Such as `press("Tab", "Ctrl+S")`."""
        actions.press_chords(self._engine, keys)


def _tell_if_by_text(target: object) -> None:
    if isinstance(target, NamedTarget) and target.is_by_text:
        log.info("Found %s by text.", target.wanted)
