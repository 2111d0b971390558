"""When a recorded window was last in use: the time of its last input, or of its last change of pixels."""

from collections.abc import Sequence

from uicaliper.desktop.motion import Part
from uicaliper.model.geometry import Rect


class Activity:
    """The hook's thread and the camera's each write a time of their own, so neither waits for a lock."""

    def __init__(self, at: float) -> None:
        self._input_at = self._drawn_at = at
        self._bars: list[Rect] = []

    @property
    def last_at(self) -> float:
        return max(self._input_at, self._drawn_at)

    def note_input(self, at: float) -> None:
        self._input_at = at

    def note_change(self, at: float, parts: Sequence[Part]) -> None:
        """A blink does not count. A step of a progress bar has a caret's shape too, but is in a new place."""
        bars = [part.box for part in parts if part.is_caret]
        if len(bars) < len(parts) or bars != self._bars:
            self._drawn_at = at
        self._bars = bars
