"""Which control of a new reading is which of the last one. In doubt it is none, and its old ref goes stale.

Neither of the two signs can be trusted alone. A toolkit may hand the object of a deleted row to the next row, and an
app may number its rows anew. Rows may also read the same, and pixels have no objects at all.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from uicaliper.desktop.refs.subjects import MOST_SUBJECTS

UNKNOWN = "?"

_IN_PLACE_PX = 4  # a highlight moves the ink of a text by this much
_FIELDS_OF_A_RECORD = 2  # that change together; a button such as Browse fills one
_MOST_AWAY = 5000  # marks that are kept for controls that are not in the window


class Mark(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a control is known by. Its texts are digests."""

    number: int = 0
    """Of its ref; 0 until it has one."""
    kind: str
    """Equal for namesakes."""
    identity: str = ""
    page: str = ""
    row: tuple[str, ...] = ()
    """The texts that go with it."""
    titles: tuple[tuple[str, str], ...] = ()
    """The headings and groups that it is under, each as where it stands and what it says."""
    labels: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    """For a button in no row, these two say which record its form shows."""
    branch: tuple[str, ...] = ()
    """In a tree, the items above it, outermost first. It begins with `UNKNOWN` if not all of them are known."""
    place: tuple[int, int] = (0, 0)
    """In a table, its row and the number of rows. If drawn, its corner. Otherwise its depth in the tree, and 0."""
    is_drawn: bool = False
    is_in_table: bool = False
    is_in_crowd: bool = False
    """Its siblings were not all read, so a row that reads the same may be another."""
    is_row: bool = False
    """It belongs to one of several like rows, so its identity does not tell which."""
    is_counted: bool = False
    """Only the row's own position, as in "Row 9", tells it from the others."""
    is_fleeting: bool = False
    """It is in a menu or a dialog, which may open again for something else."""
    is_secret: bool = False
    is_away: bool = False
    """It was not in the last reading, but may come back, as a tab's page does."""


class Deed(NamedTuple):
    """What was done between the two readings."""

    number: int = 0
    """Of the control that it was done to."""
    edits: bool = False
    """It put a text or a choice into a control, which changes how a row reads but not which it is."""
    commands: bool = False
    """It pressed a button, which may have removed the button's row."""
    chooses: bool = False
    """It clicked an item, a tab or a choice, and so asked for the record that a form then shows."""
    may_shift: bool = False
    """It may have scrolled or removed rows."""


def follow(old: Sequence[Mark], new: Sequence[Mark], deed: Deed) -> tuple[list[Mark], list[Mark]]:
    """The new marks, with the numbers of those that they are. Then the old ones that may still come back."""
    known, places = defaultdict[str, list[Mark]](list), defaultdict[str, list[int]](list)
    for mark in old:
        known[mark.kind].append(mark)
    for index, mark in enumerate(new):
        places[mark.kind].append(index)
    followed, away = list(new), list[Mark]()
    for kind in dict.fromkeys((*known, *places)):
        group = _Namesakes(known[kind], [new[index] for index in places[kind]], deed)
        for index, was in group.pairs.items():
            now = new[places[kind][index]]
            # A password field stays secret after "show password", and the last row of a list stays a row.
            followed[places[kind][index]] = replace(
                now,
                number=was.number,
                branch=was.branch if _is_part_of(now.branch, was.branch) else now.branch,
                # A form may be blank for a moment, between two records.
                labels=was.labels if {*now.labels} < {*was.labels} and not _is_own(deed, was) else now.labels,
                fields=was.fields if {*now.fields} < {*was.fields} and not _is_own(deed, was) else now.fields,
                is_secret=was.is_secret or now.is_secret,
                is_row=was.is_row or now.is_row,
            )
        away += (replace(mark, is_away=True) for mark in group.may_return())
    return followed, sorted(away, key=lambda mark: mark.number)[-_MOST_AWAY:]


class _Namesakes:
    def __init__(self, known: Sequence[Mark], new: Sequence[Mark], deed: Deed) -> None:
        self._known, self._new, self._deed = known, new, deed
        self._old = old = [mark for mark in known if not mark.is_away]
        self._old_texts, self._new_texts = (
            Counter(t for mark in side for t in mark.row) for side in (old, new)
        )
        self._old_rows, self._new_rows = (Counter(mark.row for mark in side) for side in (old, new))
        self._old_identities = {mark.identity for mark in old}
        # When "Row 1" to "Row 13" become "Row 1" to "Row 12", any of them may have gone.
        self._is_renumbered = (
            bool(old and new)
            and _size(new) < _size(old)
            and all(mark.is_counted for mark in new)
            and deed.number != old[-1].number
        )
        self.pairs: dict[int, Mark] = {}
        """By the index of a new mark, the old one."""
        self._taken: set[int] = set()
        for rule in (
            self._alone,
            self._by_text,
            self._by_context,
            self._by_identity,
            self._by_order,
            self._returned,
        ):
            for index, mark in rule():
                is_free = index not in self.pairs and mark.number not in self._taken
                is_twin = _may_be_unread_twin(mark, new[index])
                is_in_place = _is_on_same_branch(mark, new[index]) and self._keeps_titles(mark, new[index])
                if is_free and is_in_place and not is_twin:
                    self.pairs[index] = mark
                    self._taken.add(mark.number)

    def may_return(self) -> Iterator[Mark]:
        for mark in self._known:
            is_lost = mark.is_row and (
                self._is_renumbered
                or (not mark.is_away and (self._old_rows[mark.row] > 1 or mark.number == self._deed.number))
            )
            if not (mark.number in self._taken or mark.is_fleeting or is_lost):
                yield mark

    def _keeps_titles(self, was: Mark, now: Mark) -> bool:
        """Under another title it is another record's. A title that only comes or goes is a message."""
        is_lone = not (was.is_row or now.is_row)
        if is_lone:
            # A heading may repeat a field as it is filled, and Next stays the button that was just pressed.
            if not was.is_away and (self._deed.edits or self._deed.number == was.number):
                return True
            old = dict(was.titles)
            is_other_record = _replaced(was.labels, now.labels) or (
                _replaced(was.fields, now.fields) >= _FIELDS_OF_A_RECORD
            )
            return all(old.get(place, text) == text for place, text in now.titles) and (
                _is_own(self._deed, was) or not is_other_record
            )
        before, after = ({text for _, text in mark.titles} for mark in (was, now))
        before -= {*was.row[1:]}  # a card's price may be a heading
        return before <= after or after <= before or (self._deed.edits and self._deed.number == was.number)

    def _alone(self) -> Iterator[tuple[int, Mark]]:
        """A control that is in no row is its object or, if it has none, what stands in its place."""
        lone = [mark for mark in self._known if not mark.is_row]
        for index, now in enumerate(self._new):
            same = [was for was in lone if not now.is_row and _is_same_lone(was, now)]
            # One object has a mark for each record that it has served.
            same = [was for was in same if self._keeps_titles(was, now)]
            same = [was for was in same if not was.is_away] or same
            if len(same) == 1:
                yield index, same[0]

    def _by_text(self) -> Iterator[tuple[int, Mark]]:
        """A row is what it says: all of it, or the first text that no other row has."""
        if self._is_renumbered:
            return
        by_row = {mark.row: index for index, mark in enumerate(self._new)}
        by_text = {text: index for index, mark in enumerate(self._new) for text in mark.row}
        for position, was in enumerate(self._old):
            own = [text for text in was.row if self._old_texts[text] == 1]
            # A drawn row with no text of its own may be one whose name could not be read.
            is_told = bool(own if was.is_drawn else was.row)
            if is_told and self._old_rows[was.row] == self._new_rows[was.row] == 1:
                index = by_row[was.row]
            elif own and self._new_texts[own[0]] == 1 and self._is_edited(position, own, by_text[own[0]]):
                index = by_text[own[0]]
            else:
                continue
            now = self._new[index]
            is_handed_on = now.is_counted and now.identity in self._old_identities
            is_own_object = now.identity == was.identity or (now.page == was.page and not is_handed_on)
            if (was.is_row or now.is_row) and is_own_object:
                yield index, was

    def _by_context(self) -> Iterator[tuple[int, Mark]]:
        """Rows that read the same, such as two files of one name, but stand under different branches or titles."""

        def key(mark: Mark) -> tuple[tuple[str, ...], ...]:
            return mark.row, mark.branch, tuple(text for _, text in mark.titles), (mark.page,)

        old, new = (Counter(map(key, side)) for side in (self._old, self._new))
        by_key = {key(mark): mark for mark in self._old}
        for index, now in enumerate(self._new):
            is_told = now.row and (now.branch or now.titles) and not self._is_renumbered
            is_twin = max(self._old_rows[now.row], self._new_rows[now.row]) > 1
            if is_told and is_twin and now.is_row and old[key(now)] == new[key(now)] == 1:
                yield index, by_key[key(now)]

    def _is_edited(self, position: int, own: Sequence[str], index: int) -> bool:
        """Whether a row that still has its first text is the same row, with other values."""
        was, now = self._old[position], self._new[index]
        if self._has_taken_over(was, now):
            return False
        if _only_grew_or_shrank(was, now):
            return True
        in_place = (position, len(self._old)) == (index, len(self._new))
        is_same = now.identity == was.identity and (in_place or bool(now.identity))
        # With one row, nothing tells its name from a caption that every row has.
        return is_same and len(self._old) > 1 and 2 * sum(text in now.row for text in own) >= len(own)

    def _has_taken_over(self, was: Mark, now: Mark) -> bool:
        """Whether it now shows what only another row did."""
        return any(self._old_texts[t] == self._new_texts[t] == 1 and t not in was.row for t in now.row)

    def _by_identity(self) -> Iterator[tuple[int, Mark]]:
        """Objects that are handed on come and go at the end. If one did so before that, each has kept its row."""
        old, new = ([mark.identity for mark in side] for side in (self._old, self._new))
        fewer, more = sorted((old, new), key=len)
        rest = iter(more)
        if not all((*old, *new)) or fewer == more[: len(fewer)] or not all(each in rest for each in fewer):
            return
        by_identity = {mark.identity: mark for mark in self._old}
        for index, now in enumerate(self._new):
            was = by_identity.get(now.identity)
            if was and (_only_grew_or_shrank(was, now) or (was.is_counted and now.is_counted)):
                yield index, was

    def _by_order(self) -> Iterator[tuple[int, Mark]]:
        """For rows that read the same, and one that was edited, as long as no row is seen to have moved."""
        old, new, deed = self._old, self._new, self._deed
        if len(old) != len(new) or not all(map(_is_in_place, old, new)):
            return
        changed = [index for index in range(len(new)) if old[index].row != new[index].row]
        if any(mark is not old[index] for index, mark in self.pairs.items()):
            return
        unexplained = [index for index in changed if index not in self.pairs]
        if unexplained:
            # Where equal rows move up, the one that differs comes in at the end.
            is_twin = self._old_rows[old[unexplained[0]].row] > 1 and unexplained[0] < len(new) - 1
            is_new_text = not self._has_taken_over(old[unexplained[0]], new[unexplained[0]])
            if unexplained[1:] or not (deed.edits or (is_twin and is_new_text)):
                return
        # In a view that is refilled from below, a deleted row leaves no sign among equal ones.
        pressed = {mark.row for mark in old if deed.commands and mark.number == deed.number and not changed}
        for index, was in enumerate(old):
            is_unseen_shift = (was.row and was.row in pressed) or (deed.may_shift and not was.identity)
            if was.is_row and not is_unseen_shift:
                yield index, was

    def _returned(self) -> Iterator[tuple[int, Mark]]:
        """A row that was out of the tree, or out of the picture."""
        away = [mark for mark in self._known if mark.is_away and mark.is_row and mark.row]
        rows = Counter(mark.row for mark in away)
        by_row = {mark.row: mark for mark in away}
        for index, now in enumerate(self._new):
            was = by_row.get(now.row)
            if was and rows[now.row] == self._new_rows[now.row] == 1 and not self._is_renumbered:
                is_same = _is_in_column(was, now) if now.is_drawn else was.identity == now.identity != ""
                if is_same or (now.is_in_table and (was.place, was.page) == (now.place, now.page)):
                    yield index, was


def _is_own(deed: Deed, was: Mark) -> bool:
    """Whether the form shows what the deed asked for."""
    return not was.is_away and (deed.edits or deed.chooses or deed.number == was.number)


def _replaced(old: Sequence[str], new: Sequence[str]) -> int:
    """How many texts gave way to others. One that only comes or goes is a message."""
    if len(new) == MOST_SUBJECTS:  # the first may only have been pushed out
        old = old[next((n for n, text in enumerate(old) if text in new), 0) :]
    return min(len({*old} - {*new}), len({*new} - {*old}))


def _size(marks: Sequence[Mark]) -> int:
    """Only some of a long table's rows are read."""
    return marks[0].place[1] if marks[0].is_in_table else len(marks)


def _may_be_unread_twin(was: Mark, now: Mark) -> bool:
    return (was.is_in_crowd or now.is_in_crowd) and was.identity != now.identity


def _is_on_same_branch(was: Mark, now: Mark) -> bool:
    """Where a branch is not wholly known, the row must be the same object or in the same place."""
    same_object, same_place = was.identity == now.identity != "", was.place == now.place
    if UNKNOWN in (*was.branch, *now.branch):
        fits = _is_part_of(was.branch, now.branch) or _is_part_of(now.branch, was.branch)
        return fits and (same_object or same_place)
    # In the middle of a long branch, no row shows that the table is a tree.
    is_unseen = not (was.branch and now.branch) and now.is_in_table and same_object and same_place
    return was.branch == now.branch or is_unseen


def _is_part_of(known: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return known[:1] == (UNKNOWN,) and whole[::-1][: len(known) - 1] == known[:0:-1]


def _only_grew_or_shrank(was: Mark, now: Mark) -> bool:
    return {*was.row} <= {*now.row} or {*now.row} <= {*was.row}


def _is_same_lone(was: Mark, now: Mark) -> bool:
    if now.is_drawn:
        return _is_in_column(was, now) and (
            was.row == now.row or (_is_in_place(was, now) and not was.is_away)
        )
    return was.identity == now.identity and (bool(now.identity) or was.place == now.place)


def _is_in_column(was: Mark, now: Mark) -> bool:
    return abs(was.place[0] - now.place[0]) <= _IN_PLACE_PX


def _is_in_place(was: Mark, now: Mark) -> bool:
    if now.is_drawn:
        return _is_in_column(was, now) and abs(was.place[1] - now.place[1]) <= _IN_PLACE_PX
    has_own_object = bool(now.identity) and not now.is_in_table  # wrappers come and go around it
    return was.identity == now.identity and (has_own_object or was.place == now.place)
