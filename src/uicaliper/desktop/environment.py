"""What decides how an app looks on this desktop, and how that differs from another desktop."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing

from uicaliper.desktop import connect
from uicaliper.model.errors import UicaliperError
from uicaliper.model.geometry import Rect
from uicaliper.model.window import FULL_SCALE_DPI, Monitor, Window

log = logging.getLogger(__name__)

_LONGEST_VALUE = 80  # of a setting as it is told; a recording may come from a stranger
_REMEDIES = {("window manager", "none"): " To get one, put `uicaliper desktop --` in front of the command."}


def read_environment(window: Window) -> dict[str, str]:
    """The settings by the words that tell of them. One that cannot be read is left out, and stops nothing."""
    found: dict[str, str] = {}
    try:
        with closing(connect.open_windows()) as windows:
            found |= scale_at(window.rect, windows.monitors())
        found |= connect.read_look(window)
    except (UicaliperError, OSError) as error:
        log.debug("The desktop's settings cannot be read: %s", error)
    # A variable may hold bytes that are no text.
    return {name: value.encode(errors="replace").decode() for name, value in found.items()}


def scale_at(rect: Rect | None, monitors: Sequence[Monitor]) -> dict[str, str]:
    """That of the monitor which holds most of `rect`, as an entry of an environment."""

    def share(monitor: Monitor) -> tuple[int, bool]:
        part = rect and rect.intersection(monitor.rect)
        return part.area if part else 0, monitor.primary

    return {"scale": f"{max(monitors, key=share).dpi / FULL_SCALE_DPI:.0%}"} if monitors else {}


def differences(recorded: Mapping[str, str], live: Mapping[str, str]) -> tuple[str, ...]:
    """A sentence for each. A setting that only one side knows is no difference."""
    return tuple(
        f"The {name} was {recorded[name][:_LONGEST_VALUE]}, and is now {value[:_LONGEST_VALUE]}."
        + _REMEDIES.get((name, value), "")
        for name, value in live.items()
        if _comparable(recorded.get(name, value)) != _comparable(value)
    )


def _comparable(value: str) -> str:
    """Fontconfig's subpixel orders "unknown" and "none" both give grey smoothing."""
    return value.casefold().replace("rgba 5", "rgba 0")
