"""Tools that tell when a window changes, comes to rest or shows a text."""

import itertools
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from uicaliper.desktop import wait
from uicaliper.desktop.monitor import open_monitor
from uicaliper.desktop.wait_for import Wanted, wait_for
from uicaliper.mcp.tool import (
    Arguments,
    Call,
    Reply,
    Tool,
    WindowArguments,
    about,
    as_json,
    in_tool_words,
    on_thread,
)
from uicaliper.model.change_event import DEFAULT_INTERVAL_S, DEFAULT_SENSITIVITY, ChangeEvent
from uicaliper.model.errors import BadInput, Unavailable, WindowGone
from uicaliper.model.settings import DEFAULT_MAX_CHARS, DEFAULT_TIMEOUT_S

_ENVELOPE_CHARS = 100  # of a reply, around its events
# A frozen app must be an error within 10 s, and the read that is under way after this long may take 5 s more.
_FROZEN_S = 4.0
_LONGEST_MS = 3_600_000  # an hour

_Sensitivity = Annotated[
    str, about("Any (even one letter), High (1% of the window), Medium (5%) or Low (15%)")
]
_Milliseconds = Annotated[int, msgspec.Meta(ge=0, le=_LONGEST_MS)]
_DEFAULT_TIMEOUT_MS = round(DEFAULT_TIMEOUT_S * 1000)


class StartMonitor(WindowArguments, frozen=True, kw_only=True):
    """Start watching a window's picture. Returns a sessionId: get its events with wait_for_change, and
    end it with stop_monitor.
    """

    sensitivity: _Sensitivity = DEFAULT_SENSITIVITY
    interval_ms: Annotated[_Milliseconds, about("Least time between events")] = round(
        DEFAULT_INTERVAL_S * 1000
    )


async def _monitor(arguments: StartMonitor, call: Call) -> Reply:
    return await call.monitors.start(
        lambda: open_monitor(
            call.window(arguments), sensitivity=arguments.sensitivity, interval_s=arguments.interval_ms / 1000
        ),
        call.push,
    )


class WaitForChange(WindowArguments, frozen=True, kw_only=True):
    """Wait for a monitor's events since the last call (sessionId), or for a window's next change. An event
    has eventTag, changedBox [x, y, w, h] and changedGridIndices (row * 16 + column).
    """

    session_id: str | None = None
    timeout_ms: _Milliseconds = _DEFAULT_TIMEOUT_MS
    sensitivity: Annotated[str, about("As for monitor; only without sessionId")] = "Any"


async def _wait_for_change(arguments: WaitForChange, call: Call) -> Reply:
    timeout_s = arguments.timeout_ms / 1000
    if not arguments.session_id:
        event = await call.on_thread(
            lambda: wait.wait_for_change(
                call.window(arguments), timeout_s=timeout_s, sensitivity=arguments.sensitivity, stop=call.over
            )
        )
        return as_json({"changed": event is not None, "events": [event] if event else []})
    monitor = call.monitors.get(arguments.session_id)
    await call.monitors.await_events(monitor, timeout_s)
    ended = monitor.ended
    events, dropped = monitor.take(how_many_fit(monitor.peek()))
    if ended and not events:
        if monitor.failure:
            raise Unavailable(f"The monitor has failed: {monitor.failure} Start a new one.")
        raise WindowGone("The monitor has ended: it was stopped, or its window closed. Start a new one.")
    extras = {"dropped": dropped, "more": len(monitor.peek())}
    return as_json({"changed": bool(events), "events": events} | {k: n for k, n in extras.items() if n})


def how_many_fit(events: Sequence[ChangeEvent]) -> int:
    """How many of the first events one reply holds."""
    totals = itertools.accumulate(len(as_json(event)) + 1 for event in events)
    return sum(total <= DEFAULT_MAX_CHARS - _ENVELOPE_CHARS for total in totals)


class StopMonitor(Arguments, frozen=True, kw_only=True):
    """End a monitor, and free all that it held."""

    session_id: str


async def _stop_monitor(arguments: StopMonitor, call: Call) -> Reply:
    stopped = await call.monitors.stop(arguments.session_id)
    return f"{'Stopped monitor' if stopped else 'Session not found:'} {arguments.session_id}"


class WaitFor(WindowArguments, frozen=True, kw_only=True):
    """Wait until a window is open, then for each condition given. Returns whether that held."""

    text: Annotated[str | None, about("It shows this, in the same case")] = None
    gone: Annotated[str | None, about("It no longer shows this")] = None
    stable: Annotated[bool, about("Its picture is at rest")] = False
    timeout_ms: _Milliseconds = _DEFAULT_TIMEOUT_MS


def _wait_for(given: WaitFor, call: Call) -> Reply:
    wanted = Wanted(text=given.text, gone=given.gone, stable=given.stable, frozen_s=_FROZEN_S)
    if given.hwnd not in (None, "") and given.text is None and given.gone is None and not given.stable:
        raise BadInput("Say what to wait for: give gone, text, or stable: true.")
    unmet, notes, _ = wait_for(
        call.target(given), wanted, timeout_s=given.timeout_ms / 1000, admit=call.admit, stop=call.over
    )
    told = {"reason": unmet and f"Timed out after {given.timeout_ms} ms: {unmet}", "note": " ".join(notes)}
    return as_json({"held": not unmet} | {key: in_tool_words(text) for key, text in told.items() if text})


TOOLS: list[Tool[Any]] = [
    Tool("monitor", StartMonitor, _monitor),
    Tool("wait_for_change", WaitForChange, _wait_for_change),
    Tool("stop_monitor", StopMonitor, _stop_monitor, open_world=False),
    Tool("wait_for", WaitFor, on_thread(_wait_for)),
]
