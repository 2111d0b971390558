"""How far a command has come: one line of a terminal, or now and then a line of a log."""

import contextlib
import logging
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from uicaliper.cli import console
from uicaliper.model.events import Event, KeyEvent, MouseEvent, ScreenshotEvent

log = logging.getLogger(__name__)

T = TypeVar("T")

_BAR_CELLS = 24  # With its counts, the bar then fits a narrow terminal.
_REDRAW_S = 0.25  # Often enough that the seconds count up evenly.
_LOG_S = 30  # Where stderr is no terminal: a build server takes a long silence for a hang.
_MOST_DRAWN = 1000


def with_progress(results: Iterable[T], total: int, passed: Callable[[T], bool]) -> Iterator[T]:
    """Show a bar while a result is awaited. It is erased before each is yielded, so the caller can print."""
    bar, failing = _Bar(), 0
    try:
        bar.show(0, total)
        for done, result in enumerate(results, 1):
            bar.erase()
            yield result
            failing += not passed(result)
            bar.show(done, total, f", {failing} not passed" if failing else "")
    finally:
        bar.erase()


class _Bar:
    def __init__(self) -> None:
        self._line, self._logged_at = _Line(), time.monotonic()

    def show(self, done: int, total: int, words: str = "") -> None:
        cells = "#" * (_BAR_CELLS * done // max(total, 1))  # A shard can have no screens.
        text = f"[{cells:.<{_BAR_CELLS}}] {done}/{total}{words}"
        if self._line.is_shown:
            self._line.draw(text)
        elif time.monotonic() - self._logged_at >= _LOG_S:
            self._logged_at = time.monotonic()
            log.info("%s", text)

    def erase(self) -> None:
        self._line.draw("")


_bars: dict[str, _Bar] = {}


def show_count(doing: str, done: int, total: int) -> None:
    """A watcher for `model/progress.py`."""
    if done == total:
        if bar := _bars.pop(doing, None):
            bar.erase()
        return
    if doing not in _bars:
        _bars[doing] = _Bar()
    # Events come by the thousand a second, and a terminal is slow to draw.
    if done % (total // _MOST_DRAWN + 1) == 0:
        _bars[doing].show(done, total, f" {doing}")


class StatusLine:
    """The running time of a recording, and counts of what it has recorded."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter(clicks=0, keys=0, pictures=0)
        self._prompted_at: tuple[int, int] | None = None

    def prompt_again(self) -> None:
        self._prompted_at = None

    def note(self, event: Event) -> None:
        self._counts["clicks"] += isinstance(event, MouseEvent) and event.action in ("LeftDown", "RightDown")
        self._counts["keys"] += isinstance(event, KeyEvent) and event.action == "down" and not event.modifier
        self._counts["pictures"] += isinstance(event, ScreenshotEvent) and event.file is not None

    def show_until(
        self, stop: threading.Event, ended: Callable[[], bool], *, is_prompt: bool = False
    ) -> None:
        """A prompt leaves the cursor at its end. It changes only with input to the app, to spare what is typed."""
        line, started = _Line(), time.monotonic()
        while not (ended() or stop.wait(_REDRAW_S)):
            inputs = self._counts["clicks"], self._counts["keys"]
            if is_prompt and inputs == self._prompted_at:
                continue
            self._prompted_at = inputs
            minutes, seconds = divmod(int(time.monotonic() - started), 60)
            counts = "  ".join(f"{name} {count}" for name, count in self._counts.items())
            line.draw(f"REC {minutes}:{seconds:02}  {counts}" + " > " * is_prompt, is_prompt=is_prompt)
        line.draw("")


class _Line:
    """Each text replaces the one before. `--quiet` hides it."""

    def __init__(self) -> None:
        is_wanted = log.isEnabledFor(logging.INFO)
        self.is_shown, self._width = is_wanted and sys.stderr.isatty(), 0

    def draw(self, text: str, *, is_prompt: bool = False) -> None:
        if self.is_shown:
            text = text[: shutil.get_terminal_size().columns - 1]
            with contextlib.suppress(OSError):  # A closed terminal must not end a recording or a check.
                console.draw_line(text.ljust(max(self._width, 1)), stay=is_prompt)
            self._width = len(text)
