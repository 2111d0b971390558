"""Keep the frames that typing may show in, and wait until `shown_keys` can judge the keys that no tree saw.

The hook and the camera only append. Text is read on the writer's thread, so it delays no shot but its saving, and
the model is loaded only once a key is asked about.
"""

import bisect
import collections
import logging
import threading
import time
from typing import TYPE_CHECKING

from uicaliper.model.frame import Frame
from uicaliper.record.presses import Press

if TYPE_CHECKING:
    from uicaliper.record.shown_keys import Typed

log = logging.getLogger(__name__)

_PAUSE_S = 2.5  # ends a stretch. A shorter one would leave slow typists' letters to be judged one by one
_MOST_KEYS = 80  # so does a space after this many keys, since lines and shots wait in memory meanwhile
_HOOK_LAG_S = 2.0  # frames are kept this long for keys that are yet to be reported, as the camera does
_FRAME_BYTES = 256 << 20  # beyond this, frames are thinned out
_MEMORY_S = 30.0  # presses are remembered this long, since they may be drawn late
_CHECK_S = 0.1  # how often the writer looks for the end of a stretch, or for new frames
_SETTLE_S = 0.1  # after the last key, before the first attempt to read it


class ScreenWatcher:
    def __init__(self) -> None:
        # The hook appends to these two without a lock, because it must never wait.
        self._noted: collections.deque[Press] = collections.deque()
        self._unasked: collections.deque[Press] = collections.deque()
        self._frames: list[Frame] = []
        self._lock = threading.Lock()  # held while `_frames` is changed or copied
        self._input_ended, self._frames_ended = threading.Event(), threading.Event()
        # Only the writer's thread uses the rest.
        self._presses: list[Press] = []
        self._shown_at: dict[Press, float] = {}
        self._last_key: Press | None = None  # of the last stretch that was judged
        self._last_shown: Typed | None = None
        self._has_failed = False

    @property
    def is_watching(self) -> bool:
        return bool(self._frames)

    def note(self, press: Press) -> None:
        """On the hook's thread. Returns at once."""
        self._noted.append(press)
        if press.kind not in ("edit", "navigation"):
            self._unasked.append(press)

    def add(self, frame: Frame) -> None:
        """On the camera's thread."""
        if frame.occluded:  # the text of another window says nothing about this one
            return
        waiting = [press.at for press in self._unasked.copy()]
        needed_from = min([frame.at - _HOOK_LAG_S, *waiting[:1]])
        with self._lock:
            frames = self._frames
            frames.append(frame)
            del frames[: max(bisect.bisect(frames, needed_from, key=lambda f: f.at) - 1, 0)]
            while len(frames) > 2 and sum(kept.pixels.nbytes for kept in frames) > _FRAME_BYTES:
                del frames[_least_needed(frames, waiting)]

    def end_input(self) -> None:
        self._input_ended.set()

    def end_frames(self) -> None:
        self._frames_ended.set()

    def has_shown(self, press: Press) -> bool:
        """On the writer's thread, for each key in order, once the tree has had its say. Waits for the answer."""
        try:
            self._catch_up()
            if not press.unseen or self._has_failed or not self.is_watching:
                return False
            key = press if press.kind == "text" else self._key_shaped_by(press)
            if key and not self._is_judged(key):
                self._judge(self._stretch_from(key))
            return key in self._shown_at
        except Exception as failure:
            self._has_failed = True
            log.warning(
                "Typing that no tree shows is masked from now on, since it cannot be read: %s", failure
            )
            return False
        finally:
            while self._unasked and self._unasked.popleft() is not press:
                pass
            self._forget_before(press.at - _MEMORY_S)

    def _is_judged(self, key: Press) -> bool:
        last = self._last_key
        return last is not None and last in self._presses[self._presses.index(key) :]

    def _key_shaped_by(self, press: Press) -> Press | None:
        """Shift and an accent are as secret as the character that follows them."""
        following = self._next_after(press)
        return following if following and following.kind == "text" else None

    def _stretch_from(self, key: Press) -> list[Press]:
        keys = [key]
        while (following := self._next_after(keys[-1])) and following.kind == "text":
            if len(keys) >= _MOST_KEYS and (following.text == " " or len(keys) >= 2 * _MOST_KEYS):
                break
            keys.append(following)
        return keys

    def _next_after(self, press: Press) -> Press | None:
        """Waits for the next press that is no Shift or accent. None after a pause, or at the end."""
        while True:
            is_over = self._input_ended.is_set() or time.perf_counter() > press.at + _PAUSE_S
            self._catch_up()
            later = self._presses[self._presses.index(press) + 1 :]
            if following := next((p for p in later if p.kind not in ("case", "accent")), None):
                return following if following.at <= press.at + _PAUSE_S else None
            if is_over:
                return None
            self._input_ended.wait(_CHECK_S)

    def _judge(self, keys: list[Press]) -> None:
        # Imported here, so that a recording that needs no reading starts without them.
        from uicaliper.desktop.pixel_text import may_be_secret
        from uicaliper.ocr.read import inks_in, read_line
        from uicaliper.record.shown_keys import Stretch, StretchReader

        earlier = self._presses[: self._presses.index(keys[0])]
        previous = next((p for p in reversed(earlier) if p.kind in ("text", "navigation")), None)
        is_same_run = previous is not None and previous is self._last_key
        stretch = Stretch(
            keys,
            self._presses,
            earlier=self._last_shown if is_same_run else None,
            follows_masked=is_same_run and self._last_shown is None,
            shown_at=self._shown_at,
        )
        self._last_key, self._last_shown = keys[-1], None
        reader = StretchReader(stretch, read_line, inks_in, may_be_secret)
        self._frames_ended.wait(keys[-1].at + _SETTLE_S - time.perf_counter())
        verdict, newest = None, None
        while True:
            is_last, now = self._frames_ended.is_set(), time.perf_counter()
            with self._lock:
                frames = self._frames.copy()
            self._catch_up()
            if not (start := bisect.bisect(frames, keys[0].at, key=lambda frame: frame.at)):
                return
            if verdict is None or frames[-1] is not newest:
                verdict, newest = reader.judge(frames[start - 1], frames[start:]), frames[-1]
            if is_last or now > verdict.open_until:
                break
            self._frames_ended.wait(_CHECK_S)
        if verdict.shown:
            self._last_shown = verdict.shown
            self._shown_at.update(dict.fromkeys(keys, verdict.shown.at))

    def _catch_up(self) -> None:
        while self._noted:
            self._presses.append(self._noted.popleft())

    def _forget_before(self, at: float) -> None:
        while self._presses and self._presses[0].at < at:
            self._shown_at.pop(self._presses.pop(0), None)


def _least_needed(frames: list[Frame], key_times: list[float]) -> int:
    """The index of the frame whose loss leaves the shortest gap. Those that a key was typed on go last."""

    def need(index: int) -> tuple[bool, float]:
        start, end = frames[index].at, frames[index + 1].at
        return bisect.bisect(key_times, start) < bisect.bisect(key_times, end), end - frames[index - 1].at

    return min(range(1, len(frames) - 1), key=need)
