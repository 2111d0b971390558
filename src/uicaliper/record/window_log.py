"""Note the other windows that a recorded app opens, so that a replay can tell them from an error box."""

import contextlib
import logging
import threading
import time

from msgspec.structs import replace

from uicaliper.desktop.app_watch import AppWatch
from uicaliper.desktop.clock import WallClock
from uicaliper.desktop.tree.addresses import masked_address
from uicaliper.model.errors import UicaliperError
from uicaliper.model.events import AFTER_CLOSE_S, OtherWindow
from uicaliper.model.settings import STEP_TIMEOUT_S

_LIST_INTERVAL_S = 0.25  # after input
_AFTER_CLOSE_INTERVAL_S = 0.1  # shorter, because the end of the recording waits for it

# It names no title, since that may repeat a secret.
_NOT_RECORDED = (
    "The app has opened another main window. Input to it is not recorded, unless it is a dialog of this one. "
    "To record there, start a recording of that window."
)

log = logging.getLogger(__name__)


class WindowLog:
    """Lists the app's windows on a thread of its own, which has `app` to itself until `finish`.

    Listing is costly, so it is done only after input. It goes on for as long as a replay waits for a step's
    result, because a window that was missed here would fail a replay that sees it.
    """

    def __init__(self, app: AppWatch, clock: WallClock) -> None:
        self._app, self._clock = app, clock
        self._earlier = {window.handle for window, _ in app.at_first}
        ts = clock.stamp(time.perf_counter())
        self._seen = [
            OtherWindow(ts=ts, title=masked_address(window.title), was_open=True, is_dialog=is_dialog)
            for window, is_dialog in app.at_first
        ]
        self._open: dict[tuple[int, str, bool], int] = {}  # by handle, title and kind, the place in `_seen`
        self._activity, self._done = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="uicaliper-windows", daemon=True)
        self._thread.start()

    def note_activity(self) -> None:
        """There was input, or the focus moved. Returns at once."""
        self._activity.set()

    def finish(self, *, closed: bool) -> list[OtherWindow] | None:
        """All windows seen, or None if the desktop was lost.

        If the recorded window has `closed`, this waits a moment, since the app may be about to open the next.
        """
        self._done.set()
        self._activity.set()
        self._thread.join()
        deadline = time.perf_counter() + AFTER_CLOSE_S
        try:
            self._list_windows()
            while closed and time.perf_counter() < deadline:
                if not (self._app.is_running() or self._app.new_processes()):
                    break
                time.sleep(_AFTER_CLOSE_INTERVAL_S)
                self._list_windows()
        except UicaliperError:
            return None
        return self._seen

    def _run(self) -> None:
        with contextlib.suppress(UicaliperError):  # a lost desktop is reported by the hook
            while self._activity.wait() and not self._done.is_set():
                self._activity.clear()
                until = time.perf_counter() + STEP_TIMEOUT_S
                while time.perf_counter() < until and not self._activity.is_set():
                    self._list_windows()
                    if self._done.wait(_LIST_INTERVAL_S):
                        return

    def _list_windows(self) -> None:
        shown = [
            (window.handle, masked_address(window.title), is_dialog)
            for window, is_dialog in self._app.other_windows()
            if not (window.minimised or window.handle in self._earlier)
        ]
        ts = self._clock.stamp(time.perf_counter())
        for key in self._open.keys() - set(shown):
            place = self._open.pop(key)
            self._seen[place] = replace(self._seen[place], closed_ts=ts)
        for key in shown:
            if key not in self._open:
                if not (key[2] or self._done.is_set() or any(map(_is_new_main_window, self._seen))):
                    log.warning(_NOT_RECORDED)
                self._open[key] = len(self._seen)
                self._seen.append(OtherWindow(ts=ts, title=key[1], is_dialog=key[2]))


def _is_new_main_window(window: OtherWindow) -> bool:
    return not (window.is_dialog or window.was_open)
