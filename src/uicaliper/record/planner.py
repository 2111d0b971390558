"""Which input calls for shots, and when to take them. Time is an argument; nothing here waits."""

from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from uicaliper.files.line_parser import parse_watched_line
from uicaliper.model.capture_options import DEFAULT_DELAY_S, DEFAULT_LEVEL, LEVEL_BEFORE_AND_AFTER, LEVELS
from uicaliper.model.errors import BadInput
from uicaliper.model.events import KeyEvent, MouseEvent
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Input, KeyInput, MouseInput
from uicaliper.model.keys import KEY_CODES, MODIFIER_KEYS, VK_IME

_TYPING_PAUSE_S = 0.5  # this long without a key ends a piece of text
# The triggers of shots before and after keys. They never name the key, which may be part of a password.
_KEY_DOWN, _AFTER_KEYS = "key_down", "key_input_idle"
_ERASING_KEYS = (KEY_CODES["Backspace"], KEY_CODES["Delete"])
_NOT_ACTIONS = ("session", "screenshot", "window", "system", "summary")  # types of line that call for no shot


class Cue(msgspec.Struct, frozen=True):
    """Something that the user did, as far as shots care."""

    at: float
    kind: Literal["press", "release", "wheel", "text", "erase", "key", "repeat", "action"]
    """`press` and `release` are of a mouse button. `text` is a key that types, `erase` is Backspace or Delete,
    `key` is any other, and `repeat` is one held down. `action` is a whole action, reported after its end."""
    trigger: str = ""
    """Written on the shot's line."""


class Unrest(NamedTuple):
    """The parts of a shot that were not at rest. The fields are those of its line."""

    caret: Rect | None = None
    moving: tuple[Rect, ...] = ()
    settling: tuple[Rect, ...] = ()


class PlannedShot(msgspec.Struct, frozen=True, kw_only=True):
    """To be filled with the newest frame that is not later than `at`."""

    timing: Literal["before", "after"]
    at: float
    trigger: str
    action: int
    """Counts from 1; a before and its after share it."""
    typed: bool = False
    """The action edited text, so even a change as thin as a caret is real."""
    unrest: Unrest = Unrest()
    still_since: float | None = None
    """When the window last changed before a shot that replaces another, which may be taken much later."""


class _OpenAction(msgspec.Struct):
    """An action that still awaits its after shot."""

    kind: str
    trigger: str
    due_at: float | None


class ShotPlanner:
    """Levels: 0 no shots; 1 after each action; 2 before and after; 3 the same, to be saved even if unchanged.

    An action is a click or drag, a run of the wheel, a run of typing, or one other key.
    """

    def __init__(self, *, level: int = DEFAULT_LEVEL, delay_s: float = DEFAULT_DELAY_S) -> None:
        if level not in LEVELS or not delay_s >= 0:
            raise BadInput(f"The level must be 0 to 3 and the delay 0 or more, not {level} and {delay_s}.")
        self._level, self._delay_s = level, delay_s
        self._open: _OpenAction | None = None
        self._actions = self._buttons_held = 0

    @property
    def busy(self) -> bool:
        """Whether an action still awaits its after shot."""
        return self._open is not None

    @property
    def due_at(self) -> float | None:
        """When to call `tick`. None while idle, and while a button is held."""
        return self._open.due_at if self._open else None

    def note(self, cue: Cue) -> list[PlannedShot]:
        """The shots due now: the after shot of an action that the cue ends, then the before shot of a new one."""
        if self._level == 0:
            return []
        held = self._buttons_held
        self._buttons_held = max(0, held + (cue.kind == "press") - (cue.kind == "release"))
        shots = []
        continues = self._open is not None and (
            held > 0
            or cue.kind == "repeat"
            or (cue.kind in ("text", "wheel") and cue.kind == self._open.kind)
        )
        if not continues:
            shots = self.finish(cue.at)
            self._actions += 1
            self._open = _OpenAction(cue.kind, cue.trigger, None)
            if self._level >= LEVEL_BEFORE_AND_AFTER and cue.kind not in ("release", "action"):
                shots.append(self._shot("before", cue.at, cue.trigger))
        assert self._open is not None
        is_key = cue.kind in ("text", "erase", "key", "repeat")
        self._open.trigger = _AFTER_KEYS if is_key else cue.trigger
        wait_s = max(self._delay_s, _TYPING_PAUSE_S) if self._open.kind == "text" else self._delay_s
        self._open.due_at = None if self._buttons_held else cue.at + wait_s
        return shots

    def tick(self, now: float) -> list[PlannedShot]:
        """The after shot, once its delay has passed."""
        return self.finish(now) if self.due_at is not None and now >= self.due_at else []

    def postpone(self, until: float) -> None:
        """Make the pending after shot due then."""
        assert self._open is not None
        self._open.due_at = until

    def finish(self, now: float) -> list[PlannedShot]:
        """The pending after shot, due or not."""
        action, self._open = self._open, None
        if action is None:
            return []
        return [self._shot("after", now, action.trigger, typed=action.kind in ("text", "erase"))]

    def _shot(
        self, timing: Literal["before", "after"], at: float, trigger: str, *, typed: bool = False
    ) -> PlannedShot:
        return PlannedShot(timing=timing, at=at, trigger=trigger, action=self._actions, typed=typed)


class InputCues:
    """Turns a hook's input into cues. It remembers the key last pressed, to tell auto-repeat from a new press."""

    def __init__(self) -> None:
        self._held: int | None = None

    def cue_for(self, event: Input) -> Cue | None:
        if isinstance(event, MouseInput):
            return _mouse_cue(event.action, event.at)
        if not isinstance(event, KeyInput) or event.vk in MODIFIER_KEYS:
            return None
        repeats, self._held = self._held == event.vk, event.vk if event.down else None
        if not event.down:
            return None
        if event.char or event.dead or event.vk == VK_IME:
            return Cue(event.at, "text", _KEY_DOWN)
        return Cue(
            event.at, "repeat" if repeats else "erase" if event.vk in _ERASING_KEYS else "key", _KEY_DOWN
        )


def cue_for_line(text: str, now: datetime) -> Cue | None:
    """The cue in a line of a recording, of actions, or of anything else.

    Its `at` counts seconds from `now`: 0, or less if the line says when it happened.
    """
    if not text.strip():
        return None
    try:
        ms, line = parse_watched_line(text)
    except ValueError:
        return Cue(0.0, "action", "line")
    at = 0.0 if ms is None else min(0.0, ms / 1000 - now.timestamp())
    if isinstance(line, MouseEvent):
        return _mouse_cue(line.action, at)
    if isinstance(line, KeyEvent):
        if line.action != "down" or line.modifier:
            return None
        return Cue(at, "text" if line.char or line.masked or line.dead else "key", _KEY_DOWN)
    return None if line.type in _NOT_ACTIONS else Cue(at, "action", line.type or "line")


def _mouse_cue(action: str, at: float) -> Cue | None:
    trigger = f"mouse_{action}"
    if action.startswith("Wheel"):
        return Cue(at, "wheel", trigger)
    if action.endswith(("Down", "Up")):
        return Cue(at, "press" if action.endswith("Down") else "release", trigger)
    return None
