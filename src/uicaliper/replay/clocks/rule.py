"""Whether two texts differ only in dates and times that were the clock's then, and are the clock's now."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from uicaliper.model.geometry import Rect
from uicaliper.replay.clocks.formats import Fields, Stamp, Token, stamps_in, tokens_of, without_cut_ends
from uicaliper.replay.results import Timeline
from uicaliper.steps.masked_text import repeats

CLOCK_NOTE = "Taken as the same text, since it was the clock's time then and is now"

_START_UP_S = 300  # an app may have been started this long before the recording, or the replay
_JUST_STARTED_S = 30  # from the start of an app to the first step of a replay that launched it
_LAG_S = 3  # between a moment and the picture or tree that shows it
_DAY_S = 86_400
# An app may keep another zone than ours. These are the offsets in use, in minutes.
_ZONES = (*range(-720, 841, 60), -570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825)
_MOST_QUOTED = 3  # times in one note

_Span = tuple[float, float]
"""From and to, in seconds since 1970."""


class SameTime(NamedTuple):
    """A date or time, as each run wrote it."""

    old: str
    new: str
    boxes: tuple[Rect, ...] = ()
    """Where the pictures differ because of it, in the frame's pixels."""
    control: Rect | None = None
    """On the screen, if a tree has it."""
    places: tuple[tuple[int, int], tuple[int, int]] = ((0, 0), (0, 0))
    """Its first character and the one after its last, in each text."""


class Clocks:
    """Two runs side by side. What one showed between two inputs, the other must show between the same two."""

    def __init__(self, then: Timeline, now: Timeline) -> None:
        played = dict(now.inputs)
        both = [(at, played[step]) for step, at in then.inputs if step in played]
        starts = (then.started - 1000 * _START_UP_S, now.started - 1000 * _START_UP_S)
        edges = [starts, *both, (then.until, now.until)]
        self._spans = [
            ((old / 1000, old_end / 1000), (new / 1000, new_end / 1000))
            for (old, new), (old_end, new_end) in pairwise(edges)
        ]
        self._likely_zones = [(then.utc_offset, now.utc_offset), (0, 0)]

    def same(self, old: str, new: str, *, is_read: bool = False, is_clipped: bool = False) -> list[SameTime]:
        """The times in which the texts differ. Empty if they are equal, or if they differ in anything else.

        Texts that were read from pixels may differ in their spaces.
        """
        if old == new:
            return []
        was, now = tokens_of(old), tokens_of(new)
        shown = without_cut_ends(was, now, clipped=is_clipped)
        was, now = shown or (was, now)
        if len(was) != len(now):
            return []
        stamps: list[Stamp] = []
        for at, (one, other) in enumerate(zip(was, now, strict=True)):
            if one.text != other.text and not (stamps and at < stamps[-1].end):
                if not (stamp := self._stamp_over(was, now, at, is_cut=bool(shown))):
                    return []
                stamps.append(stamp)
        if not is_read and _spacing(was, stamps) != _spacing(now, stamps):
            return []
        if shown and not stamps and was:  # they differ only in what is half cut off
            stamps = [stamp] if (stamp := self._stamp_over(was, now, len(was) - 1, is_cut=True)) else []
        if shown and stamps and stamps[-1].end < len(was) - 1 and old[was[-1].end :] != new[now[-1].end :]:
            ends = sorted(
                (text[side[-1].end :].strip(" .…") for text, side in ((old, was), (new, now))), key=len
            )
            if not ends[1].startswith(ends[0]):
                return []
        found = []
        for stamp in stamps:
            runs_out = bool(shown) and stamp.end >= len(was) - 1
            a, b = (
                (side[stamp.start].start, len(text) if runs_out else side[stamp.end - 1].end)
                for text, side in ((old, was), (new, now))
            )
            found.append(SameTime(old[slice(*a)], new[slice(*b)], places=(a, b)))
        return found

    def was_the_clocks(self, text: str, *, is_cut: bool = True) -> bool:
        """Whether a recorded text holds a date or a time of the clock's, or the start of one if it `is_cut`."""
        tokens = tokens_of(text)
        return any(next(self._moments(stamp), None) for stamp in stamps_in(tokens, tokens, is_cut=is_cut))

    def _stamp_over(self, was: list[Token], now: list[Token], at: int, *, is_cut: bool) -> Stamp | None:
        """All that was the clock's must be so again. Else a right time would excuse the wrong date beside it."""
        stamps = [s for s in stamps_in(was, now, over=at, is_cut=is_cut) if next(self._moments(s), None)]
        if not stamps:
            return None
        alone = (s for s in stamps_in(was, was, over=at, is_cut=is_cut) if next(self._moments(s), None))
        most = max((len(stamp.old) for stamp in alone), default=0)
        for stamp in sorted(stamps, key=lambda stamp: stamp.start - stamp.end):
            if len(stamp.old) == most and any(
                _shows(stamp.new, span, zone) and (zone != old_zone or not stamp.other_zone)
                for span, old_zone, zone in self._moments(stamp)
            ):
                return stamp
        return None

    def _moments(self, stamp: Stamp) -> Iterator[tuple[_Span, int, int]]:
        """Wherever the old stamp was the clock's: the like span of the replay, and the zone then and now."""
        zones = self._likely_zones
        if "z" in stamp.old:
            zones = [(stamp.old["z"], stamp.new["z"])]
        elif "M" in stamp.old:  # a date alone is today's in some zone or other, even if it is a day wrong
            zones = [*zones, *((zone, zone) for zone in _ZONES)]
        whole = self._spans[0][0][0], self._spans[-1][0][1]
        for old_zone, zone in zones:
            if _shows(stamp.old, whole, old_zone):
                shown = [at for at, (then, _) in enumerate(self._spans) if _shows(stamp.old, then, old_zone)]
                for at in shown:
                    begin, end = self._spans[at][1]
                    # What may as well be from the first step is not from long before it.
                    is_near_first = at == 0 and len(shown) > 1
                    yield (max(begin, end - _JUST_STARTED_S) if is_near_first else begin, end), old_zone, zone


def clock_notes(times: Iterable[SameTime], secrets: Collection[str]) -> tuple[str, ...]:
    """The sentence that says what was treated as the same, if anything was. It quotes nothing but the times."""
    pairs = list(dict.fromkeys((time.old, time.new) for time in times))
    told = [
        f"“{old}”, now “{new}”" for old, new in pairs if not (repeats(old, secrets) or repeats(new, secrets))
    ]
    listed = told[:_MOST_QUOTED]
    if more := len(pairs) - len(listed):
        listed.append(f"{more} more" if listed else f"{more} not quoted")
    return (f"{CLOCK_NOTE}: {'; '.join(listed)}.",) if pairs else ()


def _shows(fields: Fields, span: _Span, zone: int) -> bool:
    """Whether a clock in this zone showed these fields at some time in the span."""
    hour = fields["h"] % 12 + fields.get("p", 0) if "h" in fields else fields.get("H")
    length = 1 if "S" in fields else 60 if "M" in fields else _DAY_S if hour is None else 3600
    # A clock without seconds may be redrawn only once a minute.
    first, last = span[0] + 60 * zone - (60 if length == 60 else _LAG_S), span[1] + 60 * zone + _LAG_S
    since_midnight = 3600 * (hour or 0) + 60 * fields.get("M", 0) + fields.get("S", 0)
    halves = (0, _DAY_S // 2) if "h" in fields and "p" not in fields else (0,)  # AM or PM was cut off
    for days in range(int(first // _DAY_S), int(last // _DAY_S) + 1):
        day = date(1970, 1, 1) + timedelta(days)
        true = {"Y": day.year, "m": day.month, "d": day.day, "W": day.weekday()}
        if all(fields.get(name, value) == value for name, value in true.items()) and any(
            first - length < days * _DAY_S + since_midnight + half <= last for half in halves
        ):
            return True
    return False


def _spacing(tokens: list[Token], stamps: list[Stamp]) -> list[bool]:
    """Where the spaces are, but for those at and in a stamp, which may pad a number."""
    return [
        after.start > before.end
        for at, (before, after) in enumerate(pairwise(tokens), 1)
        if not any(stamp.start <= at < stamp.end for stamp in stamps)
    ]
