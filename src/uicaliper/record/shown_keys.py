"""The rules that decide, from frames alone, whether an app showed typed keys in clear.

A *stretch* is typing with no other press and no pause in it. It is shown as a whole or not at all, so the start of a
password is not given away by a terminal that echoed it too early, nor by a form that moved the focus by itself.

It is followed from frame to frame, since a field scrolls, a line wraps and Enter may clear the window. Each *piece*
of it must be read, character for character, in glyphs that are new. The first piece must also be where the typing
went, and no other keys may explain it. Each further piece must go on from the last, which must still be there.

Where the glyphs that are new cannot be told from the rest, `echoes` may find the first piece in whole lines.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from typing import NamedTuple

from uicaliper.model import boxes
from uicaliper.model.boxes import share_a_row
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.secret_names import sounds_secret
from uicaliper.model.text_lines import ReadLine
from uicaliper.record.echoes import AT_ONCE_S, EchoFinder, Typing
from uicaliper.record.new_ink import Gain, Glyphs, Spot, gain_between, grey_of, same_shape, starts_its_line
from uicaliper.record.presses import Press
from uicaliper.record.typed_text import (
    MAY_BE_MASKS,
    Reading,
    closes_brackets,
    comparable,
    is_distinctive,
    may_hide,
    text_before,
)
from uicaliper.record.whole_lines import FindInks

PATIENCE_S = 3.0
"""How long after its keys, or after the text before it, a slow app may draw a piece."""
# A scanner or a script may send a text and its Enter within this time, before any of it is drawn.
_BURST_S = 0.04
_BRIEFLY_S = 2.0  # a password field that shows the last character has hidden it after this long
# These bound the reading for a stretch that is never shown, and for a frame in which much has changed.
_MOST_FRAMES = 16
_MOST_SPOTS = 4
_MOST_LATER_FRAMES = 4
_START_KEYS = 5  # so many characters fit any field that takes a longer text
_COPIES = 3  # of a lone glyph, for reading it
_LEAST_LINE_PX = 10  # distances count in heights of a line, and small letters alone are lower than that
_TALLEST_MASK = 4  # in heights of a line. Taller ink is a dialog or a menu that has opened over the text
_BRACKET_HEIGHT = 0.75  # of its line, at least. A star or a dot is lower
_GLYPH_WIDTH = 0.7  # of its line's height, as a rule
_THINNEST_MASK = 3  # ink that is more times as tall as wide is a stem or a caret
_ZERO_WIDTH = 0.85  # of its height, at most. A ring that a field draws as a mask is read alike, but is round


class Typed(NamedTuple):
    """Where a run's text has been shown so far."""

    box: Rect
    """Of its last line, on the screen."""
    text: str
    at: float


@dataclass(slots=True)
class Stretch:
    keys: list[Press]
    """They are all of the kind `text`."""
    others: Sequence[Press] = ()
    """The presses around it, in order, including its own."""
    earlier: Typed | None = None
    """The stretch before it, if that was shown and no press since can have moved the focus."""
    follows_masked: bool = False
    """The stretch before it was masked, and no press since can have moved the focus."""
    shown_at: dict[Press, float] = field(default_factory=dict)
    """When earlier keys were seen on the screen."""


class Verdict(NamedTuple):
    shown: Typed | None
    open_until: float
    """Frames up to this time could change it."""


class _Start(NamedTuple):
    """Where a stretch began a field or a line, in the pixels of that frame."""

    frame: Frame
    box: Rect
    is_in_terminal: bool


class _Piece(NamedTuple):
    end: int
    """How many keys of the stretch have been shown with it."""
    frame: Frame
    typed: Typed
    starts: tuple[_Start, ...]
    is_after_new_prompt: bool = False


class _Line(NamedTuple):
    """One spot, or a few that continue each other, as read. Boxes are on the screen."""

    spots: list[Spot]
    first: Rect
    last: Rect
    reading: Reading


class StretchReader:
    """Judges one stretch, again whenever there are more frames. It remembers what it has read."""

    def __init__(
        self,
        stretch: Stretch,
        read_line: ReadLine,
        find_inks: FindInks,
        may_be_secret: Callable[[Pixels, Rect], bool],
    ) -> None:
        self._stretch, self._read_line, self._may_be_secret = stretch, read_line, may_be_secret
        self._keys = stretch.keys
        self._text = "".join(comparable(key.text) for key in self._keys)
        self._offsets = [0, *accumulate(len(comparable(key.text)) for key in self._keys)]
        self._first_drawn: Frame | None = None
        self._at_caret: list[Rect] = []  # the first ink that these keys drew at a caret, on the screen
        self._gains: dict[tuple[float, float], Gain] = {}
        self._readings: dict[tuple[tuple[int, ...], bytes], str] = {}
        self._is_labelled: dict[_Start, bool] = {}
        self._echoes = EchoFinder(find_inks, self._reading)

    def judge(self, before: Frame, frames: Sequence[Frame]) -> Verdict:
        """`before` is what the window showed at the first key, and `frames` are all later ones so far."""
        earlier = self._stretch.earlier
        if not all(key.text for key in self._keys):
            return Verdict(None, before.at)
        previous = [
            press for press in self._stretch.others if press.at < self._keys[0].at and press.kind != "case"
        ]
        if self._stretch.follows_masked and previous and previous[-1].kind == "edit":
            return Verdict(None, before.at)  # it corrects what may be a secret
        if not self._text:  # spaces cannot be read, but these went where the text before them is shown
            return Verdict(earlier, before.at)
        self._first_drawn, self._at_caret = frames[0] if frames else None, []
        deadline = max([self._keys[-1].at, *self._stretch.shown_at.values()]) + PATIENCE_S
        for frame in _spread([frame for frame in frames if frame.at <= deadline], _MOST_FRAMES):
            drawn = self._drawn_at_caret(before, frame)
            if any(map(self._is_mask, drawn)):
                return Verdict(None, before.at)
            # A terminal's cursor also follows its output.
            in_fields = [
                spot.new.box.moved(frame.rect.x, frame.rect.y) for spot in drawn if not spot.has_block
            ]
            self._at_caret = self._at_caret or in_fields
            if first := self._first_piece(before, frame):
                piece = self._follow(first, frames)
                if self._is_whole(piece):
                    return self._confirm(piece, before, frames)
                deadline = max(deadline, piece.frame.at + PATIENCE_S)
        for first in self._echoed_pieces(before, [frame for frame in frames if frame.at <= deadline]):
            if self._is_whole(piece := self._follow(first, frames)):
                return self._confirm(piece, before, frames)
        return Verdict(None, deadline)

    def _echoed_pieces(self, before: Frame, frames: Sequence[Frame]) -> Iterator[_Piece]:
        """All of the stretch in one line, or else its start, since a long text outgrows its field."""
        if not frames:
            return
        others = self._stretch.others
        later = [p for p in others if p.at >= self._keys[-1].at and p not in self._keys and p.kind != "case"]
        undrawn = [key for key in self._keys_to_draw(before, frames[0]) if key not in (*self._keys, *later)]
        for end in sorted({len(self._keys), min(len(self._keys), _START_KEYS)}, reverse=True):
            typing = Typing(self._keys[:end], undrawn, [*self._keys[end:], *later], bool(self._at_caret))
            if echo := self._echoes.find(typing, before, frames):
                frame, text = echo.frame, self._text[: self._offsets[end]]
                starts = tuple(
                    _Start(frame, line.glyphs.box, is_in_terminal)
                    for line in echo.lines
                    for is_in_terminal in {False, line.has_block}
                )
                box = echo.lines[0].glyphs.box.moved(frame.rect.x, frame.rect.y)
                yield _Piece(end, frame, Typed(box, text, frame.at), starts)

    def _is_whole(self, piece: _Piece) -> bool:
        return self._offsets[piece.end] == len(self._text) and not piece.is_after_new_prompt

    def _follow(self, piece: _Piece, frames: Sequence[Frame]) -> _Piece:
        """As far as it goes. Long steps come first, to save reading."""
        origins = [piece]
        while not self._is_whole(piece):
            until = max(piece.frame.at, self._keys[-1].at) + PATIENCE_S
            later = [frame for frame in frames if piece.frame.at < frame.at <= until]
            typing = sum(frame.at <= self._keys[-1].at for frame in later) + 1
            steps = [typing >> halvings for halvings in range(typing.bit_length())]
            tries = [later[step - 1] for step in steps if step <= len(later)]
            tries += _spread([frame for frame in later if frame not in tries], _MOST_FRAMES)
            # A few signs alone may be illegible, so they are also tried along with the piece before them.
            found = (self._next_piece(origin, frame) for origin in origins for frame in tries)
            if not (further := next((one for one in found if one and one.end > piece.end), None)):
                return self._with_closing_brackets(piece, later)
            piece, origins = further, [further, piece]
        return piece

    def _with_closing_brackets(self, piece: _Piece, later: Sequence[Frame]) -> _Piece:
        """An editor highlights the bracket that closes one, which makes it illegible. It must still be drawn."""
        cut, box = self._offsets[piece.end], piece.typed.box
        if not closes_brackets(self._text[:cut], self._text[cut:]):
            return piece
        for frame in [frame for frame in later if frame.at > self._keys[-1].at][:_MOST_LATER_FRAMES]:
            for spot in self._gain(piece.frame, frame).spots:
                new = spot.new.box.moved(frame.rect.x, frame.rect.y)
                is_next = share_a_row(box, new) and _goes_on(box, new) and new.right > box.right
                if is_next and new.h >= _BRACKET_HEIGHT * box.h and not spot.new.count_dots():
                    typed = Typed(box.union(new), piece.typed.text + self._text[cut:], frame.at)
                    return piece._replace(end=len(self._keys), frame=frame, typed=typed)
        return piece

    def _first_piece(self, before: Frame, frame: Frame) -> _Piece | None:
        earlier = self._stretch.earlier
        gain = self._gain(before, frame)
        for line in self._lines(gain, frame, earlier):
            goes_on = earlier is not None and _goes_on(earlier.box.moved(0, gain.scrolled_px), line.first)
            is_on_the_line = goes_on and earlier is not None and share_a_row(earlier.box, line.first)
            if self._at_caret and not any(share_a_row(box, line.first) for box in self._at_caret):
                continue
            if any(spot.old and sounds_secret(self._reading(spot.old)) for spot in line.spots):
                continue  # the field's label stood inside it
            typed_before = earlier.text if earlier and is_on_the_line else ""
            for end, text in self._candidates(0, frame):
                is_placed = text_before(text, line.reading, typed_before) is not None and (
                    is_on_the_line or self._is_where_typing_went(line, frame, 0)
                )
                # In a burst, a prompt or a dialog is drawn along with the first keys. The others must bear it out.
                is_after_prompt = (
                    frame.at < self._keys[-1].at
                    and line.spots[-1].caret_after
                    and line.reading.new.endswith(text)
                )
                if (is_placed or is_after_prompt) and not self._has_rival(text, 0, before, frame):
                    starts = _starts(line, frame)[is_on_the_line:]
                    if not is_placed:
                        start = _starts(line, frame)[-1]
                        starts = (start._replace(box=_end_of(start.box, len(text) / len(line.reading.new))),)
                    typed = Typed(line.last, typed_before + text, frame.at)
                    return _Piece(end, frame, typed, starts, is_after_new_prompt=not is_placed)
        return None

    def _next_piece(self, last: _Piece, frame: Frame) -> _Piece | None:
        gain = self._gain(last.frame, frame)
        typed_next = self._typed_next()
        box = last.typed.box.moved(0, gain.scrolled_px)
        for line in self._lines(gain, frame, last.typed):
            goes_on = _goes_on(box, line.first)
            is_on_the_line = goes_on and share_a_row(box, line.first)
            starts = last.starts + _starts(line, frame)[is_on_the_line:]
            for end, text in self._candidates(last.end, frame):
                ahead = text_before(
                    text,
                    line.reading,
                    last.typed.text if goes_on else "",
                    may_misread=is_on_the_line,
                    typed_after=typed_next if end == len(self._keys) else "",
                )
                if ahead is None or (not is_on_the_line and MAY_BE_MASKS.issuperset(text)):
                    continue
                if goes_on:
                    covers_last = (
                        is_on_the_line and box.x < line.first.right and line.first.x < box.right - box.h / 2
                    )
                    if covers_last and not ahead.endswith(last.typed.text[-1]):
                        continue  # as in a field that shows only the last character
                    whole = (
                        box.union(line.last) if share_a_row(box, line.last) and not covers_last else line.last
                    )
                    if starts and share_a_row(box, line.last) and not starts[-1].is_in_terminal:
                        # Its label is looked for along with the whole text, which reads better than one letter.
                        starts = (
                            *starts[:-1],
                            _Start(frame, whole.moved(-frame.rect.x, -frame.rect.y), False),
                        )
                    return _Piece(end, frame, Typed(whole, last.typed.text + text, frame.at), starts)
                if (  # the form has moved the focus by itself
                    is_distinctive(text)
                    and is_distinctive(last.typed.text)
                    and not last.is_after_new_prompt
                    and self._is_where_typing_went(line, frame, last.end)
                    and not self._has_rival(text, last.end, last.frame, frame)
                ):
                    return _Piece(end, frame, Typed(line.last, text, frame.at), starts)
        return None

    def _typed_next(self) -> str:
        """The keys that follow with no other press between, where a long stretch was cut off."""
        later = (p for p in self._stretch.others if p.at >= self._keys[-1].at and p not in self._keys)
        keys = takewhile(lambda press: press.kind not in ("edit", "navigation"), later)
        return comparable("".join(key.text for key in keys))

    def _candidates(self, start: int, frame: Frame) -> Iterator[tuple[int, str]]:
        """The pieces that the frame could show, longest first."""
        for end in range(sum(key.at <= frame.at for key in self._keys), start, -1):
            if text := self._text[self._offsets[start] : self._offsets[end]]:
                yield end, text

    def _is_where_typing_went(self, line: _Line, frame: Frame, start: int) -> bool:
        """Otherwise it may be the app's own word, which happens to be the password."""
        spot, has_caret = line.spots[0], line.spots[-1].caret_after
        if spot.scrolled_in:
            return False
        is_at_once = frame.at - self._keys[start].at <= AT_ONCE_S
        since = [press for press in self._stretch.others if self._keys[-1].at <= press.at <= frame.at]
        ending = next((press for press in since if press.kind == "navigation"), None)
        if ending and ending.text != "\t":
            # Enter may make an app print anything, even at the cursor. Slower keys would have been seen before it.
            is_burst = ending.at - self._keys[start].at <= _BURST_S
            return is_at_once and ((is_burst and spot.caret_before) or (spot.is_alone and has_caret))
        is_timely = is_at_once or frame is self._first_drawn  # an app that was frozen could be no quicker
        if spot.old:  # a selection was replaced, or else a list or a label shows another word
            return (
                (is_timely or spot.is_alone)
                if has_caret
                else (is_timely and spot.is_alone and spot.was_selected)
            )
        return is_timely or spot.caret_before or has_caret

    def _keys_to_draw(self, before: Frame, frame: Frame) -> list[Press]:
        """All keys whose text may have appeared between the two frames."""
        shown_at = self._stretch.shown_at
        keys: list[Press] = []
        for key in (press for press in self._stretch.others if press.kind == "text" and press.at <= frame.at):
            if shown_at.get(key, frame.at) <= before.at:
                keys.clear()  # an app handles keys in order
            elif key in shown_at or key.at + PATIENCE_S > before.at:
                keys.append(key)
        return keys

    def _has_rival(self, text: str, start: int, before: Frame, frame: Frame) -> bool:
        """Whether other keys could have typed it, as in a burst of a name and a password that is part of it."""
        keys = [key for key in self._keys_to_draw(before, frame) if key not in self._keys[:start]]
        all_typed = "".join(comparable(key.text) for key in keys)
        return all_typed.find(text) != all_typed.rfind(text)

    def _drawn_at_caret(self, before: Frame, frame: Frame) -> list[Spot]:
        """Nothing, if other keys may have drawn it."""
        if any(key not in self._keys for key in self._keys_to_draw(before, frame)):
            return []
        spots = [spot for spot in self._gain(before, frame).spots if spot.caret_before or spot.caret_after]
        return spots[:_MOST_SPOTS]

    def _is_mask(self, spot: Spot) -> bool:
        """Whether it is a row of one sign, which the typed text does not start with."""
        if len(set(self._text[:2])) < 2 or MAY_BE_MASKS.issuperset(self._text[:2]):
            return False
        text = self._read(spot.new)
        return len(text) > 1 and len(set(text)) == 1 and text[0] != self._text[0]

    def _confirm(self, piece: _Piece, before: Frame, frames: Sequence[Frame]) -> Verdict:
        """The whole text was read. These are the reasons to mask it all the same."""
        masked, open_until, box = Verdict(None, before.at), before.at, piece.typed.box
        height = max(box.h, _LEAST_LINE_PX)
        ahead_of_last = piece.typed.text[:-1]
        if not is_distinctive(piece.typed.text) or MAY_BE_MASKS.issuperset(ahead_of_last):
            is_zero = {key.text for key in self._keys} == {"0"} and box.w < _ZERO_WIDTH * box.h * len(
                self._text
            )
            if self._stretch.follows_masked or (MAY_BE_MASKS.issuperset(piece.typed.text) and not is_zero):
                return masked
            open_until = piece.frame.at + _BRIEFLY_S
            # A caret or a selection that comes over the last glyph may be illegible too.
            last = _end_of(box, min(_GLYPH_WIDTH * box.h / box.w, 1))
            altered = [
                f for f in frames if piece.frame.at < f.at <= open_until and not _kept(last, piece.frame, f)
            ]
            for new in self._drawn_in(box, piece, altered, open_until):
                is_mask_shaped = new.box.h <= min(_TALLEST_MASK * height, _THINNEST_MASK * new.box.w)
                if is_mask_shaped and may_hide(self._read(new), ahead_of_last):
                    return masked
        if self._may_be_ahead_of_prompt(piece):
            open_until = piece.frame.at + PATIENCE_S
            around = Rect(piece.frame.rect.x, box.y, piece.frame.rect.w, 3 * height)
            if any(
                sounds_secret(self._reading(new)) for new in self._drawn_in(around, piece, frames, open_until)
            ):
                return masked
        return (
            masked if any(map(self._is_labelled_secret, piece.starts)) else Verdict(piece.typed, open_until)
        )

    def _is_labelled_secret(self, start: _Start) -> bool:
        """A terminal's only label is its prompt, before the text or else on the line above. The rest is output."""
        if start not in self._is_labelled:
            pixels, box = start.frame.rgb, start.box
            if start.is_in_terminal:
                lines_above = starts_its_line(grey_of(start.frame, start.frame.rect), box)
                height = max(box.h, _LEAST_LINE_PX)
                top = max(box.bottom - round(height * (1.2 + 1.6 * lines_above)), 0)
                box = Rect(box.x, box.y - top, min(box.w, height), box.h)  # a command may name a password
                pixels = pixels[top : top + box.bottom + height // 3, : box.right]
            self._is_labelled[start] = self._may_be_secret(pixels, box)
        return self._is_labelled[start]

    def _may_be_ahead_of_prompt(self, piece: _Piece) -> bool:
        """A terminal echoes a password that is typed before the command asks for it, on a line with no prompt."""
        moves = [p for p in self._stretch.others if p.kind == "navigation" and p.at <= self._keys[0].at]
        if not (moves and moves[-1].text == "\n" and piece.starts):
            return False
        frame, start, _ = piece.starts[0]
        return starts_its_line(grey_of(frame, frame.rect), start)

    def _drawn_in(self, box: Rect, piece: _Piece, frames: Sequence[Frame], until: float) -> Iterator[Glyphs]:
        """The ink that came there after the piece."""
        later = [frame for frame in frames if piece.frame.at < frame.at <= until]
        for frame in _spread(later, _MOST_LATER_FRAMES):
            gain = self._gain(piece.frame, frame)
            there = box.moved(-frame.rect.x, gain.scrolled_px - frame.rect.y)
            yield from (spot.new for spot in gain.spots if spot.new.box.intersection(there))

    def _gain(self, before: Frame, frame: Frame) -> Gain:
        """In the pixels of `frame`."""
        if (before.at, frame.at) not in self._gains:
            self._gains[before.at, frame.at] = gain_between(
                grey_of(before, frame.rect), grey_of(frame, frame.rect)
            )
        return self._gains[before.at, frame.at]

    def _lines(self, gain: Gain, frame: Frame, near: Typed | None) -> Iterator[_Line]:
        """The likeliest spots, each with those that go on from it and then without."""
        corner = frame.rect.x, frame.rect.y

        def unlikeliness(spot: Spot) -> tuple[bool, bool, bool, bool]:
            goes_on = near and _goes_on(near.box.moved(0, gain.scrolled_px), spot.new.box.moved(*corner))
            return not goes_on, not spot.caret_before, not spot.caret_after, spot.old is not None

        for first in sorted(gain.spots, key=unlikeliness)[:_MOST_SPOTS]:
            chain: list[_Line] = []
            spots: list[Spot] = []
            spot: Spot | None = first
            while spot and len(chain) < _MOST_SPOTS:
                spots, box, new = [*spots, spot], spot.new.box, self._read(spot.new)
                if not new:
                    break
                reading = Reading(
                    "".join(self._read(one.new) for one in spots),
                    "".join(self._read(one.old) for one in spots if one.old),
                    is_without_caret=spot.caret_after,
                    is_cut_off=spot.is_under_caret or any(one.old for one in spots),
                )
                line = _Line(spots, first.new.box.moved(*corner), box.moved(*corner), reading)
                chain.append(line)
                if new[-1] not in self._text:
                    break  # no typed text ends here, so none goes on from here
                spot = next((s for s in gain.spots if s not in line.spots and _wraps(box, s.new.box)), None)
            yield from reversed(chain)

    def _read(self, glyphs: Glyphs) -> str:
        return comparable(self._reading(glyphs))

    def _reading(self, glyphs: Glyphs) -> str:
        look = glyphs.strength.shape, glyphs.strength.tobytes()
        if look not in self._readings:
            dots, rest = glyphs.after_dots()
            self._readings[look] = "." * dots + (self._read_afresh(rest) if rest else "")
        return self._readings[look]

    def _read_afresh(self, glyphs: Glyphs) -> str:
        if line := self._read_line(*glyphs.picture()):
            return line.text
        # The reader passes over a lone glyph, which may be an icon. Here it has a key to agree with.
        is_lone = glyphs.box.w <= 1.5 * max(glyphs.box.h, _LEAST_LINE_PX)
        row = self._read_line(*glyphs.picture(_COPIES)) if is_lone else None
        text = comparable(row.text) if row else ""
        once = text[: len(text) // _COPIES]
        return once if text == once * _COPIES else ""


def _goes_on(last: Rect, box: Rect) -> bool:
    """Whether the box continues the text in `last`, on its line or on the next."""
    reach = 2 * max(last.h, box.h, _LEAST_LINE_PX)
    if share_a_row(last, box):
        return box.x - last.right <= reach and last.x - box.right <= reach
    return _wraps(last, box)


def _wraps(last: Rect, box: Rect) -> bool:
    gap = box.y - last.bottom
    return 0 <= gap <= 1.5 * max(last.h, box.h, _LEAST_LINE_PX) and box.x < last.x + last.h


def _starts(line: _Line, frame: Frame) -> tuple[_Start, ...]:
    is_in_terminal = any(spot.has_block for spot in line.spots)
    return tuple(_Start(frame, spot.new.box, is_in_terminal) for spot in line.spots)


def _end_of(box: Rect, share: float) -> Rect:
    return boxes.from_corners(box.right - max(round(box.w * share), 1), box.y, box.right, box.bottom)


def _kept(box: Rect, frame: Frame, later: Frame) -> bool:
    """Whether the later frame has the same glyphs in that part of the screen, in any colour."""
    inside = box.moved(-frame.rect.x, -frame.rect.y).slices
    return same_shape(grey_of(frame, frame.rect)[inside], grey_of(later, frame.rect)[inside])


def _spread(frames: Sequence[Frame], most: int) -> list[Frame]:
    """Half of them are the first ones, since an answer mostly comes soon. The others reach to the last."""
    head, tail = list(frames[: most // 2]), frames[most // 2 :]
    step = max(-(-len(tail) // (most - most // 2)), 1)
    return head + list(tail[::-1][::step][::-1])
