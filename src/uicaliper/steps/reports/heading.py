"""What heads the report of a recording, and of its replay: who tested what, when, and on which desktop."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone

from uicaliper.model.events import to_datetime
from uicaliper.model.geometry import Rect
from uicaliper.model.steps import StepList

# Control characters, and those that turn the direction of the text that follows them.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_MINUTES_A_DAY = 24 * 60

Facts = dict[str, str]


def as_text(text: str) -> str:
    """With nothing in it that a viewer would obey or choke on. Line breaks stay, as `\\n`."""
    return _UNSEEN.sub("\ufffd", re.sub("\r\n?|[\u2028\u2029]", "\n", text))


def given(facts: Mapping[str, object]) -> Facts:
    """Those that have a value."""
    return {label: text for label, fact in facts.items() if fact and (text := as_text(str(fact)).strip())}


def desktop_facts(system: str, screens: Sequence[Rect], settings: Mapping[str, str], version: str) -> Facts:
    return given(
        {
            "System": system,
            "Screen": " + ".join(f"{screen.w}x{screen.h}" for screen in screens),
            "Scale": settings.get("scale"),
            "Theme": settings.get("theme") or settings.get("GTK theme"),
            "Tool": version and f"uicaliper {version}",
        }
    )


def recorded_date(recording: StepList, ms: int) -> str:
    """In the recorder's time zone, wherever the report is written. If that is not known, in the local one."""
    minutes = recording.utc_offset
    zone = (
        timezone(timedelta(minutes=minutes))
        if minutes is not None and abs(minutes) < _MINUTES_A_DAY
        else None
    )
    return date_text(to_datetime(ms).astimezone(zone))


def date_text(moment: datetime) -> str:
    offset = f"{moment:%z}"
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC" + f"{offset[:3]}:{offset[3:5]}" * bool(moment.utcoffset())


def duration_text(seconds: float) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    return (
        f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
    )


def tester_words(note: str, expected: str) -> Facts:
    return given({"Expected": expected, "Note": note})


def words_on_the_test(recording: StepList) -> list[tuple[str, str]]:
    """What the tester said of the whole test, and of steps that it no longer has."""
    words = list(tester_words(recording.note, recording.expected).items())
    for stray in recording.stray_notes:
        said = tester_words(stray.note, stray.expected)
        words += ((f"{label} (of a deleted step)", text) for label, text in said.items())
    return words
