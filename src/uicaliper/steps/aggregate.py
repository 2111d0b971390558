"""Group raw input into actions. All time-outs run on the events' own time."""

import enum
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from uicaliper.model.actions import (
    DRAG_PX,
    MASK,
    Action,
    Button,
    Click,
    Direction,
    DoubleClick,
    DragAndDrop,
    RightClick,
    SpecialKey,
    TextInput,
    Timeouts,
    WheelScroll,
)
from uicaliper.model.events import (
    CopiedLine,
    KeyEvent,
    MouseEvent,
    RecordLine,
    SystemEvent,
    WindowEvent,
    to_ts,
)
from uicaliper.model.inputs import Modifier
from uicaliper.model.keys import KEY_CODES, KEY_NAMES, MODIFIER_KEYS, MODIFIER_OF, MODIFIERS, VK_IME, key_name

# If a press has no move or release for this long, its release was lost. It is ended, since later lines wait for it.
_LOST_RELEASE_MS = 60_000

_PRESSES: dict[str, Button] = {"LeftDown": "Left", "RightDown": "Right", "MiddleDown": "Middle"}
_RELEASES: dict[str, Button] = {"LeftUp": "Left", "RightUp": "Right", "MiddleUp": "Middle"}
_WHEEL: dict[str, Direction] = {
    "WheelUp": "Up", "WheelDown": "Down", "WheelLeft": "Left", "WheelRight": "Right",
}  # fmt: skip

_SPECIAL_NAMES = "Enter Tab Escape Backspace Delete Insert PageUp PageDown End Home Left Up Right Down Apps"
_SPECIAL_KEYS = frozenset(
    KEY_CODES[name] for name in (*_SPECIAL_NAMES.split(), *(f"F{number}" for number in range(1, 25)))
)
_KEYPAD_MIDDLE = KEY_CODES["Clear"]  # its 5, with Num Lock off
_ALT_GR = KEY_CODES["RAlt"]
# After these events, a key may have been released without the recorder seeing it.
_UNSEEN_RELEASES = ("deactivated", "hook_lost")


@dataclass(slots=True)
class _Place:
    """A place in the output, reserved when an action begins. To keep time order, later lines wait for it."""

    at: int
    line: Action | CopiedLine | None = None
    open: bool = True

    def fill(self, line: Action | None) -> None:
        self.line, self.open = line, False


@dataclass(slots=True)
class _ButtonDown:
    place: _Place
    button: Button
    start: MouseEvent
    modifiers: tuple[Modifier, ...]
    last: MouseEvent
    last_at: int
    dragged: bool = False
    first_click: "_ButtonDown | None" = None


@dataclass(slots=True)
class _Burst:
    """A run of typing."""

    place: _Place
    masked: bool
    last_at: int
    characters: list[str] = field(default_factory=list)
    composing_keys: int = 0


class _Point(TypedDict):
    """The fields that clicks and turns of the wheel share."""

    ts: str
    sx: int
    sy: int
    rx: int | None
    ry: int | None
    modifiers: tuple[Modifier, ...]


class Aggregator:
    """Takes events in time order. Other lines are passed on in their place, and only a session line ends an action."""

    def __init__(self, timeouts: Timeouts, *, as_designed: bool = False) -> None:
        """`as_designed` drops what the format of `wfth-aggregate` has no action for: the middle button, and Clear."""
        self._timeouts, self._as_designed = timeouts, as_designed
        self._places: deque[_Place] = deque()
        self._keyboard = _KeyReader()
        self._presses: dict[Button, _ButtonDown] = {}
        self._click: _ButtonDown | None = None  # released, but a second press may yet make it a double click
        self._burst: _Burst | None = None

    def add(self, events: Iterable[tuple[int, RecordLine]]) -> list[tuple[int, Action | CopiedLine]]:
        """The lines that these events complete."""
        for at, event in events:
            self._expire(at)
            if isinstance(event, MouseEvent):
                self._on_mouse(at, event)
            elif isinstance(event, KeyEvent):
                self._on_key(at, event)
            else:
                self._on_other(at, event)
        return self._completed()

    def finish(self) -> list[tuple[int, Action | CopiedLine]]:
        self._end_all()
        return self._completed()

    def _completed(self) -> list[tuple[int, Action | CopiedLine]]:
        lines = []
        while self._places and not self._places[0].open:
            place = self._places.popleft()
            if place.line is not None:
                lines.append((place.at, place.line))
        return lines

    def _reserve(self, at: int) -> _Place:
        self._places.append(place := _Place(at))
        return place

    def _expire(self, now: int) -> None:
        if self._burst and now - self._burst.last_at > self._timeouts.text_ms:
            self._end_burst()
        if self._click and now - self._click.place.at >= self._timeouts.double_click_ms:
            self._end_click()
        if self._presses:
            for press in list(self._presses.values()):
                if now - press.last_at > _LOST_RELEASE_MS:
                    self._end_press(press, released=False)

    def _end_all(self) -> None:
        self._end_burst()
        self._end_click()
        for press in list(self._presses.values()):
            self._end_press(press, released=False)

    def _on_other(self, at: int, line: CopiedLine) -> None:
        if line.type == "session":
            self._end_all()
            self._keyboard.forget()
        elif isinstance(line.event, WindowEvent | SystemEvent) and line.event.action in _UNSEEN_RELEASES:
            self._keyboard.forget()
        self._places.append(_Place(at, line, open=False))

    def _on_mouse(self, at: int, mouse: MouseEvent) -> None:
        if mouse.paused or (self._as_designed and mouse.action == "MiddleDown"):
            return
        if mouse.action == "Move":
            for press in self._presses.values():
                _follow(press, at, mouse)
        elif button := _PRESSES.get(mouse.action):
            self._start_press(at, mouse, button)
        elif (button := _RELEASES.get(mouse.action)) and button in self._presses:
            _follow(self._presses[button], at, mouse)
            self._end_press(self._presses[button], released=True)
        elif direction := _WHEEL.get(mouse.action):
            self._end_burst()
            self._end_click()
            modifiers = mouse.modifiers or self._keyboard.held
            self._reserve(at).fill(WheelScroll(direction=direction, **_point(at, mouse, modifiers)))

    def _start_press(self, at: int, mouse: MouseEvent, button: Button) -> None:
        self._end_burst()
        if button in self._presses:
            self._end_press(self._presses[button], released=False)
        press = _ButtonDown(
            self._reserve(at), button, mouse, mouse.modifiers or self._keyboard.held, mouse, at
        )
        first = self._click
        if (
            first
            and (button, press.modifiers) == (first.button, first.modifiers)
            and _is_near(first.start, mouse)
        ):
            press.first_click, self._click = first, None
        self._end_click()
        self._presses[button] = press

    def _end_press(self, press: _ButtonDown, *, released: bool) -> None:
        del self._presses[press.button]
        first = press.first_click
        if press.dragged:
            if first:
                self._fill_click(first, Click)
            press.place.fill(_drag(press))
        elif first:
            first.last_at = press.last_at
            self._fill_click(first, DoubleClick)
            press.place.fill(None)
        elif press.button == "Right":
            self._fill_click(press, RightClick)
        elif released:
            self._click = press
        else:
            self._fill_click(press, Click)

    def _end_click(self) -> None:
        if self._click:
            self._fill_click(self._click, Click)
            self._click = None

    def _fill_click(self, press: _ButtonDown, kind: type[Click | DoubleClick | RightClick]) -> None:
        long = kind is DoubleClick or press.last_at - press.place.at >= self._timeouts.click_ms
        point = _point(press.place.at, press.start, press.modifiers)
        press.place.fill(kind(button=press.button, end_ts=to_ts(press.last_at) if long else None, **point))

    def _on_key(self, at: int, key: KeyEvent) -> None:
        self._keyboard.follow(key)
        if key.action != "down" or key.paused:
            return
        meaning = self._keyboard.meaning(key)
        if meaning is _Meaning.NOTHING and key.vk == _KEYPAD_MIDDLE and not self._as_designed:
            meaning = _Meaning.SPECIAL
        if meaning is _Meaning.NOTHING:
            return
        self._end_click()
        if meaning is _Meaning.SPECIAL:
            self._end_burst()
            modifiers = key.modifiers or self._keyboard.held
            special = SpecialKey(ts=to_ts(at), key=_name_of(key), vk=_code_of(key), modifiers=modifiers)
            self._reserve(at).fill(special)
            return
        if self._burst is None or self._burst.masked != key.masked:
            self._end_burst()
            self._burst = _Burst(self._reserve(at), key.masked, at)
        self._burst.last_at = at
        if meaning is _Meaning.COMPOSING:
            self._burst.composing_keys += 1
        elif key.char and not key.dead:
            self._burst.characters.append(key.char)

    def _end_burst(self) -> None:
        if self._burst:
            self._burst.place.fill(_text(self._burst))
            self._burst = None


class _Meaning(enum.Enum):
    TEXT = enum.auto()
    COMPOSING = enum.auto()
    """An input method took the key."""
    SPECIAL = enum.auto()
    NOTHING = enum.auto()


class _KeyReader:
    """Follows the modifier keys, for recorders that do not list them on each line."""

    def __init__(self) -> None:
        self._down: set[int] = set()
        self.held: tuple[Modifier, ...] = ()

    def follow(self, key: KeyEvent) -> None:
        if key.masked or key.modifiers:
            # This recorder lists the modifiers on each line. It may also mask the release of Shift inside a
            # password, after which Shift would seem to be held for ever.
            self.forget()
        elif key.vk in MODIFIER_OF:
            (self._down.add if key.action == "down" else self._down.discard)(key.vk)
            names = {MODIFIER_OF[vk] for vk in self._down}
            self.held = tuple(modifier for modifier in MODIFIERS if modifier in names)

    def forget(self) -> None:
        """Take all modifier keys as released, for when the recorder may have missed a release."""
        self._down.clear()
        self.held = ()

    def meaning(self, key: KeyEvent) -> _Meaning:
        if key.masked or key.dead:
            return _Meaning.TEXT
        if key.ime or key.vk == VK_IME:
            return _Meaning.COMPOSING
        modifiers = key.modifiers or self.held
        shortcut = bool(modifiers) and modifiers != ("Shift",)
        if key.char and key.char[0] >= " " and key.char != "\x7f":
            # Windows reports AltGr as Ctrl and Alt together.
            alt_gr = shortcut and (_ALT_GR in self._down or {"Ctrl", "Alt"} <= set(modifiers))
            if alt_gr or not shortcut:
                return _Meaning.TEXT
        vk = _code_of(key)
        if vk is None or vk in MODIFIER_KEYS:
            return _Meaning.NOTHING
        return _Meaning.SPECIAL if shortcut or vk in _SPECIAL_KEYS else _Meaning.NOTHING


def _is_near(first: MouseEvent, second: MouseEvent) -> bool:
    return math.hypot(second.sx - first.sx, second.sy - first.sy) < DRAG_PX


def _follow(press: _ButtonDown, at: int, mouse: MouseEvent) -> None:
    press.last, press.last_at = mouse, at
    press.dragged = press.dragged or not _is_near(press.start, mouse)


def _point(at: int, mouse: MouseEvent, modifiers: tuple[Modifier, ...]) -> _Point:
    return {
        "ts": to_ts(at), "sx": mouse.sx, "sy": mouse.sy, "rx": mouse.rx, "ry": mouse.ry, "modifiers": modifiers,
    }  # fmt: skip


def _drag(press: _ButtonDown) -> DragAndDrop:
    start, end = press.start, press.last
    return DragAndDrop(
        ts=to_ts(press.place.at), end_ts=to_ts(press.last_at), button=press.button, modifiers=press.modifiers,
        start_sx=start.sx, start_sy=start.sy, start_rx=start.rx, start_ry=start.ry,
        end_sx=end.sx, end_sy=end.sy, end_rx=end.rx, end_ry=end.ry,
    )  # fmt: skip


def _text(burst: _Burst) -> TextInput | None:
    start, end = to_ts(burst.place.at), to_ts(burst.last_at)
    if burst.masked:
        return TextInput(ts=start, text=MASK, start_ts=start, end_ts=end, masked=True)
    if keys := burst.composing_keys:
        return TextInput(ts=start, text=None, start_ts=start, end_ts=end, method="ime", raw_key_count=keys)
    text = "".join(burst.characters)
    return TextInput(ts=start, text=text, start_ts=start, end_ts=end) if text else None


def _code_of(key: KeyEvent) -> int | None:
    return KEY_CODES.get(key.key or "") if key.vk is None else key.vk


def _name_of(key: KeyEvent) -> str:
    vk = _code_of(key) or 0
    return KEY_NAMES.get(vk) or key.key or key_name(vk)
