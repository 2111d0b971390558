"""Tell when a recorded window is used: it gets input, or draws more than a caret's blink."""

from collections.abc import Callable, Sequence

from uicaliper.desktop.motion import Part
from uicaliper.model.geometry import Rect


class Activity:
    def __init__(self) -> None:
        self.on_use: Callable[[], None] = lambda: None
        """Called on the hook's thread and on the camera's, so it must return at once."""
        self._bars: list[Rect] = []

    def note_change(self, parts: Sequence[Part]) -> None:
        """A step of a progress bar has a caret's shape too, but is in a new place."""
        bars = [part.box for part in parts if part.is_caret]
        if len(bars) < len(parts) or bars != self._bars:
            self.on_use()
        self._bars = bars
