"""What an input hook reports. Every `at` is in `time.perf_counter()` seconds, and never later than the input."""

from typing import Literal

import msgspec

from uicaliper.model.window import Window

MouseAction = Literal[
    "LeftDown", "LeftUp", "RightDown", "RightUp", "MiddleDown", "MiddleUp",
    "Move", "WheelUp", "WheelDown", "WheelLeft", "WheelRight",
]  # fmt: skip
Modifier = Literal["Ctrl", "Alt", "Shift", "Win"]

WHEEL_NOTCH = 120  # Windows' unit for one click of the wheel


class MouseInput(msgspec.Struct, frozen=True, kw_only=True):
    at: float
    action: MouseAction
    sx: int
    """`sx` and `sy` are in screen pixels."""
    sy: int
    rx: int
    """`rx` and `ry` count from the target's outer top left corner at that moment."""
    ry: int
    drag: bool = False
    """A move with a button held."""
    delta: int | None = None
    """Wheel distance: positive for up and right."""
    modifiers: tuple[Modifier, ...] = ()


class KeyInput(msgspec.Struct, frozen=True, kw_only=True):
    at: float
    down: bool
    vk: int
    """The Windows virtual-key code, on every platform."""
    scan: int
    char: str | None = None
    """The printable text that the press typed. None for releases, shortcuts and control keys."""
    dead: bool = False
    """The press typed nothing yet, but shapes the next character."""
    keypad: bool = False
    modifiers: tuple[Modifier, ...] = ()
    """Held at the time. AltGr is neither Ctrl nor Alt."""


class WindowInput(msgspec.Struct, frozen=True, kw_only=True):
    """The target or one of its dialogs gained or lost the focus, or closed."""

    at: float
    action: Literal["activated", "deactivated", "closed"]
    window: Window


class InputGap(msgspec.Struct, frozen=True, kw_only=True):
    """The system removed the hook; it is back, and `gap_s` seconds of input before `at` may be missing."""

    at: float
    hook: Literal["mouse", "keyboard"]
    gap_s: float


Input = MouseInput | KeyInput | WindowInput | InputGap
