"""Tell a watcher of the tree whether its window is in use, so that it can sleep while the window is idle."""

import threading
import time

from uicaliper.model.ports import Tree

# A window is idle once a read has begun this long after its last input, drawing and change of tree. An app that
# updates its tree late has done so by then.
_IDLE_AFTER_S = 2.0
# A read of an idle window can only find a change that was neither announced nor drawn. So the pause grows with the
# time for which it has been idle, until reads take under a hundredth of the time.
_PAUSE_PER_IDLE_TIME, _PAUSE_PER_READ_TIME, _LONGEST_PAUSE_S = 3, 150, 20.0


class WindowUse:
    """For a caller who sees the window's input and pixels. Any thread may note something, and none waits.

    Until the first `note_use`, the window never counts as idle.
    """

    def __init__(self) -> None:
        self.at_rest = threading.Event()
        self._used_at = float("inf")
        self._sleeper: Tree | None = None

    def note_use(self) -> None:
        """It got input or drew something, or the watcher is to stop."""
        self._used_at = time.perf_counter()
        if sleeper := self._sleeper:
            sleeper.wake()

    def note_rest(self) -> None:
        self.at_rest.set()
        if sleeper := self._sleeper:
            sleeper.wake()

    def sleep_if_idle(self, tree: Tree, *, last_read_at: float, changed_at: float) -> bool:
        """Returns whether the app announced a change meanwhile. `last_read_at` is when the last read began."""
        self._sleeper = tree  # before the checks, so that no note can fall between them and the sleep
        try:
            quiet_s = last_read_at - max(self._used_at, changed_at)
            if quiet_s < _IDLE_AFTER_S or self.at_rest.is_set():
                return False
            read_s = time.perf_counter() - last_read_at
            return tree.wait(
                min(quiet_s * _PAUSE_PER_IDLE_TIME, read_s * _PAUSE_PER_READ_TIME, _LONGEST_PAUSE_S)
            )
        finally:
            self._sleeper = None
