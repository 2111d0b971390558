"""`App.dialog`: work inside one dialog, from its opening to its closing."""

import contextlib
from collections.abc import Iterator

from uicaliper.app.base import AppBase, step
from uicaliper.app.shown import Expected
from uicaliper.desktop.tree.controls import paths
from uicaliper.model.errors import BadInput, UicaliperError, WindowGone, WindowMinimised
from uicaliper.model.window import Window
from uicaliper.replay.engine import open_engine
from uicaliper.replay.results import ControlNotFound, WindowState
from uicaliper.replay.target_in_tree import is_shown, plain

_Dialog = Window | str
"""One that is drawn inside the window, as on a web page, is known only by its title."""


class Dialogs(AppBase):
    @contextlib.contextmanager
    def dialog(self, title: Expected) -> Iterator[None]:
        """Wait for the dialog, look for controls only within it, and at the end wait for it to close.

        It may also be another window of the app, which the main one does not own.
        """
        __tracebackhide__ = True
        found, outer = self._await_dialog(title), (self._scope, self._engine, self.window)
        with contextlib.ExitStack() as parts:
            try:
                if isinstance(found, Window) and found.handle not in [
                    d.handle for d in self._engine.dialogs()
                ]:
                    opening = open_engine(found, timeout_s=self._engine.timeout_s, reads_cells=True)
                    self._scope, self._engine, self.window = None, parts.enter_context(opening), found
                else:
                    self._scope = _title_of(found)
                yield
                self._await_closing(found)
            finally:
                is_apart = self._engine is not outer[1]
                self._scope, self._engine, self.window = outer
        if is_apart:
            with contextlib.suppress(UicaliperError):  # the next call says what is wrong with the main window
                self._engine.activate()

    @step
    def _await_dialog(self, title: Expected) -> _Dialog:
        if not (title.strip() if isinstance(title, str) else hasattr(title, "search")):
            raise BadInput(f"{title!r} is no dialog's title. Give a text or a compiled pattern.")

        def fits(dialog: _Dialog) -> bool:
            own = _title_of(dialog)
            return plain(own) == plain(title) if isinstance(title, str) else bool(title.search(own))

        state = self._engine.watch(lambda now: any(map(fits, self._dialogs(now))))
        dialogs = self._dialogs(state)
        if found := next(filter(fits, dialogs), None):
            return found
        others = ", ".join(dict.fromkeys(repr(_title_of(dialog)) for dialog in dialogs))
        raise ControlNotFound(
            f"No dialog {getattr(title, 'pattern', title)!r} opened within {self._engine.timeout_s:g} s. "
            + (f"The app shows {others}." if others else "The app shows none.")
        )

    @step
    def _await_closing(self, dialog: _Dialog) -> None:
        def is_open(now: WindowState) -> bool:
            if isinstance(dialog, str):
                return dialog in self._dialogs(now)
            shown = [self.window, *self._dialogs(now)]
            return any(isinstance(other, Window) and other.handle == dialog.handle for other in shown)

        # Answering a dialog may end the app, and a window may be hidden in place of being closed.
        with contextlib.suppress(WindowGone, WindowMinimised):
            if is_open(self._engine.watch(lambda now: not is_open(now))):
                raise AssertionError(
                    f"The dialog {_title_of(dialog)!r} was still open {self._engine.timeout_s:g} s after the end "
                    "of its block. Close it in the block."
                )

    def _dialogs(self, state: WindowState) -> list[_Dialog]:
        """Front to back, and then those that only the tree has."""
        others = [window for window, _ in self._watch.other_windows() if not window.minimised]
        windows = [window for window in others if window.handle != self.window.handle]
        inner = [
            node.name
            for *_, node in (paths(state.tree) if state.tree else ())
            if (node.control_type == "Window" or node.is_window) and node.name and is_shown(node)
        ]
        return [*windows, *inner]


def _title_of(dialog: _Dialog) -> str:
    return dialog if isinstance(dialog, str) else dialog.title
