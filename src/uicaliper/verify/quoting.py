"""Reword findings with the text that their pixels show. Where a reading leaves a doubt, the plain words stay.

Only the message, the texts and the `cause` change, so a waiver that names no text accepts what it would unread.
"""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.findings import Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import differs
from uicaliper.model.text_lines import folded
from uicaliper.verify.controls import quoted, quoted_change
from uicaliper.verify.explain import naming
from uicaliper.verify.explain.contents import ContentChange
from uicaliper.verify.explain.explanation import Explanation
from uicaliper.verify.explain.lines import Counterparts, Line, LineIndex
from uicaliper.verify.reading import Reader, plainly_differ
from uicaliper.verify.text_places import text_places

# For one pair, the worst findings first: the lines that are read, and those whose labels are read too, so that they
# may be quoted. The first takes 40 ms a line, and the second ten times as long.
_MOST_READ, _MOST_CLEARED = 32, 10
# A message quotes this many texts. More than this many that moved are not a thing with a name.
_MOST_QUOTED = 3
# Up to this many texts may all have changed, on a screen that is otherwise as it was.
_FEW_LOST = 8
# What a change is called if it is only letters. Any other may be a thing that has come to cover a text.
_LETTERS = ("text", naming.SYMBOL, "detail", "icon")
_MOVES = ("horizontal_x", "text_band", "separator_y")
# One word with letters and digits that look alike, or with an I among small letters, is most often misread.
_MISREAD = re.compile(r"\d[lIO]|[lIO]\d|[a-z]I|[a-zA-Z][01][a-z]|\|")
# A cross, a tick or a ring before or after a label is read as one of these letters.
_ICON_AS_A_LETTER = re.compile(r"^[XVO] | [XVO]$", re.IGNORECASE)
# In a line up to this high, the dots of an ü run together, and are read as a rarer accent.
_BLURRED_ACCENTS_PX = 14
# An arrow or a bullet before or after a label.
_ICONS_AT_THE_ENDS = re.compile(r"^[^\w -~]+ | [^\w -~]+$")
# A text on another row is the same label only if this share of its characters is the same.
_LIKENESS = 0.5
# The part of a text that is still shown may be darker by this much, in the shadow of what covers the rest.
_SHADOW_LEVELS = 24


class _Edit(NamedTuple):
    """One of the texts is empty if the other came or went."""

    old: str
    new: str

    def __str__(self) -> str:
        if self.old and self.new:
            return quoted_change(self.old, self.new, whole=True)
        return quoted(self.old or self.new)


def quote_findings(findings: Sequence[Finding], explanation: Explanation, reader: Reader) -> list[Finding]:
    """`findings` come worst first."""
    quoter = Quoter(explanation, reader)
    worded = [quoter.worded(finding) for finding in findings]
    # A text that is gone here and new there has only moved, or been restyled.
    gone = {text for finding in worded if not finding.after_text for text in _lone_texts(finding)}
    come = {text for finding in worded if not finding.before_text for text in _lone_texts(finding)}
    return [
        plain if _lone_texts(finding) & gone & come else finding
        for plain, finding in zip(findings, worded, strict=True)
    ]


def _lone_texts(finding: Finding) -> set[str]:
    """Those of a finding about texts that came or went."""
    old, new = finding.before_text or "", finding.after_text or ""
    return set() if old and new else set(map(folded, (old + new).splitlines()))


class Quoter:
    def __init__(self, explanation: Explanation, reader: Reader) -> None:
        self._reader, self._lines = reader, explanation.lines
        self._changes = {boxes.as_box(change.box): change for change in explanation.changes}
        self._inserted, self._index = explanation.inserted, LineIndex(explanation.lines)
        self._texts: dict[Line, str | None] = {}
        self._cleared: dict[Line, bool] = {}
        self._told: set[Counterparts] = set()
        texts = [both for both in self._lines if any(line.is_text for line in both.old)]
        lost = sum(not both.is_found for both in texts)
        # As in another font. A line may then be anywhere in the other image, so none is said to have come or gone.
        self._is_most_text_lost = lost > _FEW_LOST and 2 * lost > len(texts)

    def worded(self, finding: Finding) -> Finding:
        if finding.is_insertion:
            return self._insertion(finding)
        if finding.axis in _MOVES and not finding.cause and (finding.dx or finding.dy):
            return self._move(finding)
        if finding.axis == "content" and finding.cause in (None, "text"):
            return self._content(finding)
        return finding

    def _content(self, finding: Finding) -> Finding:
        changes = [self._changes[box] for box in finding.boxes or (finding.box,) if box in self._changes]
        if finding.boxes:  # The message counts them as icons, so it cannot go on with their labels.
            changes = [change for change in changes if change.noun != "icon"]
        edits: list[_Edit] = []
        for change in changes:
            if len(edits) < _MOST_QUOTED and (edit := self._edit(change)):
                edits.append(edit)
        if not edits:
            return finding
        old, new = ("\n".join(filter(None, side)) or None for side in zip(*edits, strict=True))
        if finding.boxes:
            kinds = {(bool(edit.old), bool(edit.new)) for edit in edits}
            is_plain = len(kinds) == 1 and len({change.verb for change in changes}) == 1
            is_plain = is_plain and _verb(edits[0]) == changes[0].verb
            told = [str(e) if is_plain or (e.old and e.new) else f"{e} was {_verb(e)}" for e in edits]
            more = len(finding.boxes) - len(edits)
            message = f"{finding.message}: {'; '.join(told)}" + f"; and {more} more" * bool(more)
            return replace(finding, message=message, before_text=old, after_text=new)
        (edit,), noun = edits, changes[0].noun
        if not (old and new):
            subject = f"Text {edit}" if noun in _LETTERS else f"{naming.sentence(noun)} with {edit}"
            return replace(finding, message=f"{subject} was {_verb(edit)}", before_text=old, after_text=new)
        message = f"Text changed {edit}" if noun in _LETTERS else f"{finding.message}, and its text {edit}"
        return replace(finding, message=message, cause="text", before_text=old, after_text=new)

    def _edit(self, change: ContentChange) -> _Edit | None:
        """What the whole lines that the change is part of said, and say now."""
        found = [
            both
            for both in self._index.at(filter(None, (change.before, change.after)))
            if any(is_part(line, change.before) for line in both.old)
            or any(is_part(line, change.after) for line in both.new)
            if not both.is_untouched and any(line.may_be_text for line in (*both.old, *both.new))
        ]
        if any(line.is_text for both in found for line in (*both.old, *both.new)):
            found = [both for both in found if not _is_icon(both)]
        if not 0 < len(found) <= _MOST_QUOTED or not self._told.isdisjoint(found):
            return None
        # A row that went is carried onto the one that took its place, and is then no part of that one's text.
        if any(len(_rows(side)) > 1 for both in found for side in (both.old, both.new)):
            return None
        old, new = (
            [line for both in found for line in both.old],
            [line for both in found for line in both.new],
        )
        if self._is_most_text_lost and not _start_alike(old, new):
            return None
        if old and new:
            edit = self._replacement(change, found, old, new)
        elif change.verb == ("removed" if old else "added") and all(
            line.is_text and boxes.encloses(change.box, line.box, 1) for line in old or new
        ):
            text = " ".join(self.quotable(old or new))
            edit = _Edit(*((text, "") if old else ("", text))) if text else None
        else:
            return None
        self._told.update(found if edit else ())
        return edit

    def _replacement(
        self, change: ContentChange, found: Sequence[Counterparts], old: list[Line], new: list[Line]
    ) -> _Edit | None:
        is_a_button = change.noun == "control" and change.verb == "changed" and len(old) == len(new) == 1
        if not (change.noun in _LETTERS or is_a_button):
            return None
        if any(_is_cut(one, other) or _is_cut(other, one) for b in found for one in b.old for other in b.new):
            return None
        was = " ".join(self._read_all(old))
        now = was and " ".join(self._read_all(new))
        # A lone letter may as well be an icon: a ring reads as O, and a cross as X.
        is_text = all(line.is_text for line in (*old, *new)) or all(
            len(text) > 1 or text.isdecimal() for text in (was, now)
        )
        is_in_place = 2 * abs(new[0].box.y - old[0].box.y) <= old[0].box.h
        is_changed = now and is_text and _is_another_text(was, now, is_in_place=is_in_place)
        return _Edit(was, now) if is_changed and self._are_no_secret([*old, *new]) else None

    def _move(self, finding: Finding) -> Finding:
        places = [Rect(*box) for box in finding.boxes or (finding.box,)]
        subject, _, how = finding.message.partition(" moved ")
        if subject.startswith(("Part of", "Things")):
            return finding
        inside = {
            both
            for place in places
            for both in self._index.at([place])
            if any(boxes.encloses(place, line.box, 1) and line.is_text for line in both.old)
        }
        # A frame can move around a text that stays, or that changes.
        if not all(_went(both, finding) for both in inside):
            return finding
        lines = [line for both in inside for line in both.old]
        if len(lines) > _MOST_QUOTED or not (texts := self.quotable(lines)):
            return finding
        named = _listed(texts)
        if not all(any(boxes.encloses(place, line.box, 1) for line in lines) for place in places):
            return replace(finding, message=f"{', '.join(map(quoted, texts))} and more moved {how}")
        if subject.startswith(("Panel", "Picture")):
            # It is more than its text, so a waiver that names the text does not accept it.
            return replace(finding, message=f"{subject.split()[0]} with {named} moved {how}")
        text = "\n".join(texts)
        return replace(finding, message=f"{named} moved {how}", before_text=text, after_text=text)

    def _insertion(self, finding: Finding) -> Finding:
        content = self._inserted[finding]
        if self._is_most_text_lost:
            return finding
        sides = (both.new if content.after else both.old for both in self._lines)
        lines = [line for side in sides for line in side if line.is_text and is_part(line, content.box)]
        if not (texts := self.quotable(in_reading_order(lines)[:_MOST_QUOTED])):
            return finding
        named = _listed(texts) if len(lines) == len(texts) else f"{', '.join(map(quoted, texts))} and more"
        noun, rest = finding.message.split()[0], finding.message.partition(" was ")[2]
        old, new = (None, "\n".join(texts)) if content.after else ("\n".join(texts), None)
        return replace(finding, message=f"{noun} with {named} was {rest}", before_text=old, after_text=new)

    def quotable(self, lines: Sequence[Line]) -> list[str]:
        """What each says. None of them unless all may be quoted."""
        texts = self._read_all(lines)
        return texts if texts and self._are_no_secret(lines) else []

    def _read_all(self, lines: Sequence[Line]) -> list[str]:
        if not all(map(self._is_legible, lines)) or len(self._cleared.keys() | set(lines)) > _MOST_CLEARED:
            return []
        texts = []
        for line in in_reading_order(lines):
            if line not in self._texts and len(self._texts) < _MOST_READ:
                self._texts[line] = self._read(line)
            if not (text := self._texts.get(line)):
                return []
            texts.append(text)
        return texts

    def _is_legible(self, line: Line) -> bool:
        return line.is_clear and not any(map(line.box.inset(-1).intersection, self._reader.unquoted))

    def _read(self, line: Line) -> str | None:
        reading = self._reader.read_line(line.names.layout.pixels, line.box)
        if not (reading and reading.is_sure):
            return None
        text = reading.text
        if line.box.h <= _BLURRED_ACCENTS_PX and any(map(_has_a_rare_accent, text)):
            return None
        is_misread = _MISREAD.search(text) or _ICON_AS_A_LETTER.search(text)
        return text if any(map(str.isalnum, text)) and not is_misread else None

    def _are_no_secret(self, lines: Sequence[Line]) -> bool:
        may_be_secret = self._reader.may_be_secret
        for line in lines:
            if may_be_secret and line not in self._cleared:
                places_in = partial(text_places, line.names, self._lines)
                self._cleared[line] = not may_be_secret(line.names.layout.pixels, line.box, places_in)
            if not self._cleared.get(line):
                return False
        return True


def _has_a_rare_accent(char: str) -> bool:
    """Whether it is a Latin letter with an accent that Latin-1 lacks."""
    return char > "ÿ" and unicodedata.normalize("NFD", char)[0].isascii()


def _is_another_text(old: str, new: str, *, is_in_place: bool) -> bool:
    """Whether two readings of lines that took each other's place show that the one became the other."""
    was, now = (folded(_ICONS_AT_THE_ENDS.sub("", text)) for text in (old, new))
    short, long = sorted((old, new), key=len)
    # A word that ends early was more likely cut off than changed.
    is_cut = any(
        (seam := whole[len(part) - 1 : len(part) + 1]).isalpha() and seam.isascii() and whole.startswith(part)
        for part, whole in ((short, long), (short[::-1], long[::-1]))
    )
    # The reader leaves out an icon before a label, unless it takes it for a letter.
    is_an_icon = long[0].isalpha() and long[1:] == f" {short}"
    is_its_heir = is_in_place or difflib.SequenceMatcher(None, was, now).ratio() >= _LIKENESS
    return plainly_differ(was, now) and is_its_heir and not (is_cut or is_an_icon)


def _verb(edit: _Edit) -> str:
    return "changed" if edit.old and edit.new else "removed" if edit.old else "added"


def is_part(line: Line, box: Rect | None) -> bool:
    """Whether most of the line lies in the box, or most of the box in the line."""
    shared = box and line.box.intersection(box)
    return bool(box and shared and 2 * shared.area >= min(box.area, line.box.area))


def _start_alike(old: Sequence[Line], new: Sequence[Line]) -> bool:
    if not len(old) == len(new) == 1:
        return False
    was, now = old[0].box, new[0].box
    return max(abs(now.x - was.x), abs(now.y - was.y)) <= 1


def _is_icon(both: Counterparts) -> bool:
    return not any(line.is_text for line in (*both.old, *both.new))


def _is_cut(part: Line, whole: Line) -> bool:
    """Whether one line is the same pixels as an end of the other, and stops in the middle of a letter."""
    small, large = part.box, whole.box
    if small.w > large.w or small.h > large.h or small.area == large.area:
        return False
    shown = part.names.layout.pixels[small.slices]
    for x in {large.x, large.right - small.w}:
        for y in range(large.y, large.bottom - small.h + 1):
            there = Rect(x, y, small.w, small.h)
            if not differs(shown, whole.names.layout.pixels[there.slices], _SHADOW_LEVELS).any():
                return any(
                    piece.box.intersection(there) and not boxes.encloses(there, piece.box)
                    for piece in whole.pieces
                )
    return False


def _went(both: Counterparts, move: Finding) -> bool:
    """Whether the text is still there, and went the way of the move."""
    if not (both.new and both.is_found):
        return False
    old, new = (boxes.joint(line.box for line in side) for side in (both.old, both.new))
    along = (new.x - old.x) * (move.dx or 0) + (new.y - old.y) * (move.dy or 0)
    return along > 0


def in_reading_order(lines: Iterable[Line]) -> list[Line]:
    return [line for row in _rows(lines) for line in sorted(row, key=lambda line: line.box.x)]


def _rows(lines: Iterable[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.box.y):
        if not rows or line.box.y + line.box.h / 2 > rows[-1][0].box.bottom:
            rows.append([])
        rows[-1].append(line)
    return rows


def _listed(texts: Sequence[str]) -> str:
    *first, last = map(quoted, texts)
    return f"{', '.join(first)} and {last}" if first else last
