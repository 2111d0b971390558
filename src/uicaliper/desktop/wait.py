"""Block until a window changes or comes to rest. A time-out is a result, not an error.

Setting `stop` ends a wait early, as a time-out does.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import closing

from uicaliper.desktop import connect
from uicaliper.desktop.capture import current
from uicaliper.desktop.monitor import CLOSING_S, ChangeMonitor, open_monitor
from uicaliper.desktop.rest import RestWatch
from uicaliper.desktop.rest_rule import RestRule
from uicaliper.desktop.windows import find_window
from uicaliper.model.change_event import ChangeEvent, threshold_of
from uicaliper.model.errors import WindowMinimised
from uicaliper.model.settings import DEFAULT_QUIET_S, DEFAULT_TIMEOUT_S
from uicaliper.model.window import Window

_STOP_CHECK_S = 0.25  # a wait for a change notices `stop` within this


def wait_for_change(
    window: Window,
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    sensitivity: str = "Any",
    stop: threading.Event | None = None,
) -> ChangeEvent | None:
    """The first change after this call. Minimising, restoring and closing are changes too."""
    with closing(open_monitor(window, sensitivity=sensitivity, interval_s=0)) as monitor:
        return first_event(monitor, timeout_s, stop)


def first_event(
    monitor: ChangeMonitor, timeout_s: float, stop: threading.Event | None = None
) -> ChangeEvent | None:
    """The next event of a monitor that is already open. None on time-out."""
    return next(filter(None, map(monitor.next_event, _slices(timeout_s, stop))), None)


def wait_until_stable(
    window: Window,
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    quiet_s: float = DEFAULT_QUIET_S,
    sensitivity: str = "Any",
    stop: threading.Event | None = None,
) -> bool:
    """Whether the window stayed the same for `quiet_s`, a blinking caret aside.

    Raises `WindowGone` or `WindowMinimised`, since a window that cannot be seen is not known to be at rest.
    """
    threshold = threshold_of(sensitivity)
    with closing(connect.open_frames(window)) as frames:
        try:
            rule = RestRule(frames.grab(), quiet_s, threshold=threshold)
            watch, deadline = RestWatch(frames, rule, stop), rule.latest.at + timeout_s
            # The time may run out on a bar that is only the caret. Then the window was at rest in time.
            is_at_rest = watch.wait(deadline) or (
                watch.wait_for_blink() and rule.is_reached and rule.reached_at <= deadline
            )
            if is_at_rest:
                current(window, rule.latest)
            return is_at_rest
        except WindowMinimised:
            frames.wait(CLOSING_S)
            find_window(hwnd=window.handle)  # raises if the window was hidden only because it was closing
            raise


def _slices(timeout_s: float, stop: threading.Event | None) -> Iterator[float]:
    """The time-out, cut into short waits between which `stop` is checked."""
    deadline = time.perf_counter() + timeout_s
    while (left_s := deadline - time.perf_counter()) > 0 and not (stop and stop.is_set()):
        yield min(left_s, _STOP_CHECK_S)
