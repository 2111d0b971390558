"""The lines of `record.ndjson`: one schema for the recorder that writes them and for everything that reads them.

`ts` is UTC with milliseconds. Fields left at their default are not written. Some fields and values are here only
because other recorders write them or leave them out; `files/line_parser.py` converts their lines into these types.
"""

from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec

from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Modifier, MouseAction
from uicaliper.model.window import Monitor

SCHEMA_VERSION = 1
AFTER_CLOSE_S = 2.0  # how long a recorder goes on watching an app whose window has closed

# The triggers of an after shot that replaces an earlier one. The second says that the pointer may have caused all
# that is new in it, as when a submenu opens.
AT_REST, POINTER_MOVED = "at_rest", "pointer_moved"

Timing = Literal["before", "after", "transition", "once", "interval"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class _Line(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel", tag_field="type"):
    ts: str


class OtherWindow(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """A window that the app had beside the recorded one. When its title changes, it gets a new entry."""

    ts: str
    """When it was first seen, which may be as late as the next input."""
    title: str
    closed_ts: str | None = None
    was_open: bool = False
    """It was there before the recording began, and was not followed any further."""
    is_dialog: bool = False
    """It belongs to the recorded window, and is drawn into its shots."""


class LastShot(msgspec.Struct, frozen=True, kw_only=True):
    """The window as the user left it, which may be long after the last action's shot."""

    ts: str
    file: str
    """Its name in the folder of shots."""
    rect: Rect


class SessionEvent(_Line, frozen=True, kw_only=True, tag="session"):
    action: Literal["start", "stop", "pause", "resume"]
    schema_version: int | None = None
    tool_version: str | None = None
    process: str | None = None
    pid: int | None = None
    hwnd: str | None = None
    title: str | None = None
    rect: Rect | None = None
    cmdline: str | None = None
    monitors: list[Monitor] | None = None
    keep_text: bool = False
    waits_for_rest: bool = False
    """An action's last after shot is the window at rest before the next input, however late that is."""
    environment: dict[str, str] | None = None
    """What decides how any app looks on this desktop, such as its scale and theme."""
    system: str | None = None
    """The operating system and its version."""
    utc_offset: int | None = None
    """Of the recorder's local time, in minutes."""
    reason: str | None = None
    """Our recorder stops for `user_interrupt`, `target_exited` or `error`."""
    duration: float | None = None
    exit_code: int | None = None
    still_running: bool = False
    """The app outlived its window."""
    other_windows: list[OtherWindow] | None = None
    """None if the recorder did not watch for other windows."""
    last_shot: LastShot | None = None
    record_lines: int | None = None
    """Only on the start line of `session.ndjson`: how many lines of `record.ndjson` its steps were made from."""
    record_checksum: int | None = None
    """The checksum of those lines."""


class MouseEvent(_Line, frozen=True, kw_only=True, tag="mouse"):
    action: MouseAction
    sx: int
    sy: int
    rx: int | None = None
    ry: int | None = None
    drag: bool = False
    delta: int | None = None
    modifiers: tuple[Modifier, ...] = ()
    dpi: int | None = None
    monitor: int | None = None
    paused: bool = False
    """Another recorder was paused when this input came, so it makes no action."""


class KeyEvent(_Line, frozen=True, kw_only=True, tag="key"):
    """A masked line holds nothing but its time and direction."""

    action: Literal["down", "up"]
    vk: int | None = None
    key: str | None = None
    scan: int | None = None
    char: str | None = None
    dead: bool = False
    ime: bool = False
    keypad: bool = False
    """The key is on the keypad, whose Enter and arrows have the same `vk` as their twins."""
    modifier: bool = False
    modifiers: tuple[Modifier, ...] = ()
    masked: bool = False
    paused: bool = False


class WindowEvent(_Line, frozen=True, kw_only=True, tag="window"):
    action: Literal["activated", "deactivated", "closed"]
    hwnd: str
    title: str
    class_name: str = msgspec.field(name="class")
    modal: bool


class ScreenshotEvent(_Line, frozen=True, kw_only=True, tag="screenshot"):
    """A saved shot has `file`. A skipped one has `reuse_from`, or the `reason` why no file shows the same."""

    timing: Timing
    file: str | None = None
    w: int | None = None
    h: int | None = None
    size: int | None = None
    skipped: bool = False
    reuse_from: str | None = None
    reason: str | None = None
    diff: float | None = None
    trigger: str | None = None
    rect: Rect | None = None
    scale: float | None = None
    occluded: bool = False
    may_be_stale: bool = False
    frame_ts: str | None = None
    still_ts: str | None = None
    """Since when the window had looked so, but for a caret. Only an after shot that replaces another has it."""
    pop_ups: tuple[Rect, ...] = ()
    """The menus and dialogs in it, on the screen, from back to front."""
    tooltips: tuple[Rect, ...] = ()
    """Parts of the shot, on the screen. Only an after shot that waited for rest has the next three."""
    caret: Rect | None = None
    """Where one was seen to blink."""
    moving: tuple[Rect, ...] = ()
    """What kept changing with no input, as a spinner does."""
    settling: tuple[Rect, ...] = ()
    """What had only just changed, and may have been half way through a fade."""


class SystemEvent(_Line, frozen=True, kw_only=True, tag="system"):
    action: Literal[
        "hook_lost", "hook_recovered", "queue_pressure", "queue_overflow", "app_hung", "app_responsive"
    ]
    hook_type: str | None = None
    gap: int | float | None = None
    """Seconds. A whole number stays one when `correlate` copies it."""


Event = SessionEvent | MouseEvent | KeyEvent | WindowEvent | ScreenshotEvent | SystemEvent


class CopiedLine(msgspec.Struct, frozen=True, kw_only=True):
    """A line that the filters pass on. Writing `event` would lose its unknown fields, so `json` is written."""

    type: str
    ts: str | None
    json: msgspec.Raw
    event: SessionEvent | WindowEvent | ScreenshotEvent | SystemEvent | None
    """The line without the fields that do not fit the schema. None if that leaves no event that we know."""
    fault: str | None
    """What does not fit the schema, if steps or replay would use it."""


RecordLine = MouseEvent | KeyEvent | CopiedLine
"""A line of `record.ndjson` as it is read: input is used up in making actions, and the rest is passed on."""


def as_written(line: object) -> object:
    """The value to encode for any line of a recording's files."""
    return line.json if isinstance(line, CopiedLine) else line


def to_ms(ts: str) -> int:
    """Any ISO 8601 time; one without an offset counts as UTC. Raises `ValueError`."""
    moment = datetime.fromisoformat(ts)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    if not _EPOCH.year <= moment.year < datetime.max.year:
        raise ValueError(f"the year {moment.year} is out of range")
    return round(moment.timestamp() * 1000)


def to_datetime(ms: int) -> datetime:
    return _EPOCH + ms * _MILLISECOND


def to_ts(ms: int) -> str:
    """As `2026-05-01T09:00:00.120Z`."""
    return to_datetime(ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")
