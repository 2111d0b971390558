"""Find the line that echoed typed keys, by reading whole lines.

A line that merely has the text proves nothing, since the app's own word may be the password. It is an *echo* if

1. it grew with the keys: an earlier frame has only their start in the same place, between the same neighbours;
2. the text ends at a caret that has just come there, before any other press, and nothing else before it is new; or
3. the text was added to its end at once, before any other press, and nothing was drawn at a caret elsewhere.

A field may put signs of its own between the keys, as in a phone number. Every key must be there all the same.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from uicaliper.model import boxes
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.secret_names import sounds_secret
from uicaliper.record.new_ink import Glyphs
from uicaliper.record.presses import Press
from uicaliper.record.typed_text import CARETS, MAY_BE_MASKS, comparable
from uicaliper.record.whole_lines import (
    FindInks,
    WholeLine,
    changed_lines,
    lines_at,
    lone_glyphs,
    starts_alike,
)

AT_ONCE_S = 0.5
"""Text that appears within this time of a key is an answer to that key."""
# These bound the reading for keys that are never shown.
_MOST_FRAMES = 3  # of those that may show the whole text, and again of those that may show its start
_MOST_LINES = 12  # in one frame
_NEIGHBOURS = 3  # characters on either side of the text are compared. With more, one would often be misread
_DRIFT = 8  # in heights of a line. A cell's text moves this far when it is aligned anew
_NEVER = float("inf")


class Typing(NamedTuple):
    keys: Sequence[Press]
    undrawn: Sequence[Press]
    """Earlier keys, whose text may be yet to appear."""
    later: Sequence[Press]
    """The presses that follow, but for Shift."""
    drew_at_caret: bool

    def text_at(self, at: float = _NEVER) -> str:
        return comparable("".join(key.text for key in self.keys if key.at <= at))

    def without_formatting(self, reading: str) -> str:
        typed = self.text_at()
        return "".join(sign for sign in comparable(reading) if sign.isalnum() or sign in typed)

    def has_rival(self, text: str) -> bool:
        return text in self.without_formatting("".join(key.text for key in self.undrawn))


class Echo(NamedTuple):
    frame: Frame
    lines: list[WholeLine]
    """The first is the echo. The others have the text too, and one of them may be labelled as a secret."""


class EchoFinder:
    """It remembers the lines that it has found."""

    def __init__(self, find_inks: FindInks, read: Callable[[Glyphs], str]) -> None:
        self._find_inks, self._read = find_inks, read
        self._changed: dict[tuple[float, float], list[WholeLine]] = {}
        self._at: dict[tuple[float, Rect], list[WholeLine]] = {}

    def find(self, typing: Typing, before: Frame, frames: Sequence[Frame]) -> Echo | None:
        """`before` is what the window showed at the first key, and `frames` are the later ones."""
        text = typing.text_at()
        if not text or typing.has_rival(text):
            return None
        last_at = max(key.at for key in typing.keys if comparable(key.text))
        base = next((frame for frame in reversed(frames) if frame.at <= last_at), before)
        for frame in _final_frames(typing, [frame for frame in frames if frame.at > last_at]):
            if (base.at, frame.at) not in self._changed:
                self._changed[base.at, frame.at] = changed_lines(base, frame, self._find_inks)[:_MOST_LINES]
            lines = self._changed[base.at, frame.at]
            lines = [line for line in lines if text in typing.without_formatting(self._read(line.glyphs))]
            for line in lines:
                there = self._lines_there(before, line, frame)
                if any(sounds_secret(self._read(old.glyphs)) for old in there):
                    return None  # the field's label, which may have stood inside it
                neighbours = {
                    other.glyphs.box
                    for other in self._lines_there(frame, line, frame)
                    if not other.glyphs.box.intersection(line.glyphs.box)
                }
                olds = [self._read(old.glyphs) for old in there if old.glyphs.box not in neighbours]
                earlier = [one for one in frames if one.at < frame.at]
                if self._ends_in_new_text(typing, line, frame, olds) or self._grew(
                    typing, line, frame, olds, [before, *earlier]
                ):
                    return Echo(frame, [line, *(other for other in lines if other is not line)])
        return None

    def _grew(
        self, typing: Typing, line: WholeLine, frame: Frame, olds: Sequence[str], frames: Sequence[Frame]
    ) -> bool:
        """Rule 1. The start must be seen before Enter or a click, whose answer may be drawn bit by bit too."""
        text, now = typing.text_at(), typing.without_formatting(self._read(line.glyphs))
        before, *earlier = frames
        head, _, tail = now.rpartition(text)
        until = next((p.at for p in typing.later if p.kind == "navigation" and p.text != "\t"), _NEVER)
        unchanged = {now, *map(typing.without_formatting, olds)}
        for start_frame in _start_frames(typing, [one for one in earlier if one.at <= until]):
            typed = typing.text_at(start_frame.at)[: len(text) - 1]
            starts = self._lines_there(start_frame, line, frame) or lone_glyphs(
                before, start_frame, line, frame
            )
            for start in starts:
                then = typing.without_formatting(self._read(start.glyphs))
                shown = _start_between(then, head, typed, "" if start.caret else tail)
                if not shown or then in unchanged or typing.has_rival(shown):
                    continue
                # A field that shows only the last key has a row of one sign before it, which may be read as any.
                if len(set(text[:-1])) > 1 or starts_alike(start.glyphs, line.glyphs):
                    return True
        return False

    def _ends_in_new_text(self, typing: Typing, line: WholeLine, frame: Frame, olds: Sequence[str]) -> bool:
        """Rules 2 and 3, for a single key, a completed word, and keys that a busy machine drew all at once."""
        text, reading = typing.text_at(), self._read(line.glyphs)
        now, before = typing.without_formatting(reading), [typing.without_formatting(old) for old in olds]
        if (
            any(press.at <= frame.at and press.kind != "text" for press in typing.later)
            or not (now.endswith(text) and comparable(reading).endswith(text[-1]))
            or (len(text) > 1 and MAY_BE_MASKS.issuperset(text[:-1]))
            or any(old.endswith(now + caret) for old in before for caret in ("", *CARETS))
        ):
            return False
        head = now.removesuffix(text)
        if line.caret:
            return not head or any(head in old for old in before)
        is_at_once = frame.at - typing.keys[-1].at <= AT_ONCE_S
        return (
            bool(head) and head in before and text not in CARETS and is_at_once and not typing.drew_at_caret
        )

    def _lines_there(self, other: Frame, line: WholeLine, frame: Frame) -> list[WholeLine]:
        """What another frame has in the place of this frame's line."""
        box = line.glyphs.box
        if (other.rect.w, other.rect.h) != (frame.rect.w, frame.rect.h):  # a pop-up overhangs the window
            box = box.moved(frame.rect.x - other.rect.x, frame.rect.y - other.rect.y)
        if (other.at, box) not in self._at:
            drift = _DRIFT * box.h
            area = Rect(box.x - drift, box.y, box.w + 2 * drift, box.h)
            found = [
                one
                for one in lines_at(other, area, self._find_inks)
                if boxes.share_a_row(one.glyphs.box, box)
            ]
            self._at[other.at, box] = found
        return self._at[other.at, box]


def _final_frames(typing: Typing, frames: Sequence[Frame]) -> Iterator[Frame]:
    """The last before the next press comes first. None is taken once keys may have gone to another field."""
    next_at = typing.later[0].at if typing.later else _NEVER
    moved_at = next((press.at for press in typing.later if press.kind != "text"), _NEVER)
    until = next((p.at for p in typing.later if p.kind == "text" and p.at >= moved_at), _NEVER)
    quiet = [frame for frame in frames if frame.at <= next_at]
    late = [frame for frame in frames if next_at < frame.at <= until]
    yield from list(dict.fromkeys([*quiet[-1:], *quiet[:1], *late[:1], *quiet[1:]]))[:_MOST_FRAMES]


def _start_frames(typing: Typing, frames: Sequence[Frame]) -> list[Frame]:
    """What the window showed at each key, the last first, and then what a slow app drew after them."""
    at_keys = [frame for key in typing.keys for frame in [f for f in frames if f.at <= key.at][-1:]]
    late = [frame for frame in frames if frame.at > typing.keys[-1].at]
    return list(dict.fromkeys([*reversed(at_keys), *reversed(late)]))[:_MOST_FRAMES]


def _start_between(reading: str, head: str, typed: str, tail: str) -> str:
    """The start of `typed` that the reading has between these two, or nothing."""
    for start in (typed[:length] for length in range(len(typed), 0, -1)):
        wanted = ("\n" + head)[-_NEIGHBOURS:] + start + (tail + "\n")[:_NEIGHBOURS]
        if wanted in f"\n{reading}\n":
            return start
    return ""
