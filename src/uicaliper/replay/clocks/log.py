"""Note when each step is played, so that a time on the screen can be set against the recorded one."""

import math
import time
from datetime import UTC, datetime, timedelta

from uicaliper.model.events import to_ms
from uicaliper.replay.clocks.rule import Clocks
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.results import Timeline


class ClockLog:
    """For one replay. A recording that does not say its `utc_offset` is taken to be from this machine's zone."""

    def __init__(self, recording_began_at: int, utc_offset: int | None) -> None:
        self._recorded_start, self._recorded_until = recording_began_at, recording_began_at
        self._recorded_offset = _utc_offset(recording_began_at) if utc_offset is None else utc_offset
        self._started = _now()
        self._inputs: list[tuple[int, int]] = []

    def begin_step(self, line: ScriptLine) -> None:
        """Call before the step's control is looked for."""
        self._inputs.append((to_ms(line.step.ts), _now()))
        last_seen = line.ended_at + 1000 * max(line.pause_s, line.watched_s)
        self._recorded_until = round(last_seen if line.next_at == math.inf else line.next_at)

    def timeline(self) -> Timeline:
        """Of this replay so far."""
        now = _now()
        return Timeline(
            started=self._started, inputs=tuple(self._inputs), until=now, utc_offset=_utc_offset(now)
        )

    def clocks(self, accepted: Timeline | None = None) -> Clocks:
        """As of now. An accepted step shows the times of the replay in which it was `accepted`."""
        return Clocks(accepted or self.recorded(), self.timeline())

    def recorded(self) -> Timeline:
        """Of the recording, up to the end of the step that was begun last."""
        return Timeline(
            started=self._recorded_start,
            inputs=tuple((at, at) for at, _ in self._inputs),
            until=self._recorded_until,
            utc_offset=self._recorded_offset,
        )


def timeline_since(started_s: float) -> Timeline:
    """Of a run that has no recorded steps, from this `time.time()` until now."""
    now = _now()
    return Timeline(started=round(1000 * started_s), inputs=(), until=now, utc_offset=_utc_offset(now))


def _now() -> int:
    return round(1000 * time.time())


def _utc_offset(at: int) -> int:
    offset = datetime.fromtimestamp(at / 1000, UTC).astimezone().utcoffset() or timedelta()
    return offset // timedelta(minutes=1)
