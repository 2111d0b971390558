"""Compare the texts that were read from two pictures of one screen, whatever the font and the theme of each."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import SURE, TextLine
from uicaliper.replay.text_mode.layers import as_recorded, parted
from uicaliper.replay.text_mode.layout import Guides, Pairing, drawn_as, is_number, key_of, middle, pieces_of
from uicaliper.replay.text_mode.room import has_no_room, ink_near, is_at_wall, is_cut_across
from uicaliper.steps.captions import is_name

_WRAPS_WITHIN = 3  # heights of a line: a word that wraps otherwise lands no further up or down
_SHORTEST_WRAPPED = 3  # pieces; a shorter line is a label or a cell, whose words stay in their row
_BESIDE_POP_UP = 1.5  # heights of a line: a space, and half a letter that was not read
_LEAST_SCROLLED = 3  # lines that moved in one step
_HALF_SHOWN = 0.8  # of its expected height: a flatter line has lost its top or its foot
_LEAST_LIKENESS = 0.6  # two readings that share less are not of one text

Outcome = Literal["differs", "doubtful", "unread", "no room"]
"""`doubtful` is a number that may differ, and `unread` are words that may."""

ReadAgain = Callable[[Pixels, Rect], list[str]]
"""Other readings of what is in a box."""


class Reading(NamedTuple):
    pixels: Pixels
    lines: Sequence[TextLine]
    pop_ups: Sequence[Rect] = ()
    """The menus and dialogs that lie over the lines, and whose own text is not among them."""
    icons: Sequence[Rect] = ()
    """What is read in these, unless on a pop-up, is no text."""
    corner: tuple[int, int] = (0, 0)
    """Of the part that was read, which is all there is to go by if the pictures share no text."""


class TextDifference(NamedTuple):
    outcome: Outcome
    old: TextLine | None
    new: TextLine | None
    place: Rect
    """In the recorded picture: where the text was or, if it is new, where it would have been."""


def compare_readings(
    old: Reading, new: Reading, read_again: ReadAgain, layers: Sequence[Rect] = ()
) -> list[TextDifference]:
    """All that is not plainly the same, from the top down.

    `layers` are the live menus and dialogs whose text is among the lines, from back to front.
    """
    found = []
    for layer in reversed(layers):
        shown, beneath = parted(new.lines, layer)
        if then := as_recorded(layer, shown, old.lines):
            was_shown, was_beneath = parted(old.lines, then)
            found += _compare(old._replace(lines=was_shown), new._replace(lines=shown), read_again)
            old = old._replace(lines=was_beneath, pop_ups=[*old.pop_ups, then])
            new = new._replace(lines=beneath, pop_ups=[*new.pop_ups, layer])
        elif said := [line for line in shown if is_name(line)]:  # the recording has no such menu or dialog
            found += (TextDifference("differs", None, line, line.box) for line in said)
            new = new._replace(lines=beneath, pop_ups=[*new.pop_ups, layer])
    found += _compare(_without_icons(old), _without_icons(new), read_again)
    return sorted(found, key=lambda difference: (difference.place.y, difference.place.x))


def misses_the_result(
    before: Sequence[TextLine], after: Sequence[TextLine], differences: Sequence[TextDifference]
) -> bool:
    """Whether most of the texts that the recorded step brought were not compared, as if a dialog had not opened."""
    moved = [was for was, now in Pairing(before, after).pairs if not was.box.intersection(now.box)]
    if len(moved) >= _LEAST_SCROLLED:  # what scrolling or zooming brings into sight depends on the font
        return False
    earlier = [key_of(line.text) for line in before]

    def is_brought(line: TextLine) -> bool:
        key = key_of(
            line.text
        )  # a line that a pop-up cuts is a part of what it was, give or take half a letter
        return is_name(line) and not any(
            key == known or (len(key) > 4 and key[1:-1] in known) for known in earlier
        )

    brought = set(filter(is_brought, after))
    unseen = brought.intersection(d.old for d in differences if d.outcome != "differs" and not d.new)
    return 2 * len(unseen) > len(brought)


def _without_icons(reading: Reading) -> Reading:
    return reading._replace(
        lines=[ln for ln in reading.lines if not any(map(ln.box.intersection, reading.icons))]
    )


def _compare(old: Reading, new: Reading, read_again: ReadAgain) -> list[TextDifference]:
    shift = new.corner[0] - old.corner[0], new.corner[1] - old.corner[1]
    pairing = Pairing(old.lines, new.lines, shift)
    guides = pairing.guides
    found = [
        TextDifference("differs", first[0], second[1], first[0].box)
        for first, second in pairing.out_of_order()
    ]
    for was, now in pairing.displaced() if not found else ():
        found += [
            TextDifference("differs", was, None, was.box),
            TextDifference("differs", None, now, now.box),
        ]
    _take_rewrapped(pairing, guides)
    back = guides.reversed()
    is_cut_otherwise = list(old.pop_ups) != list(new.pop_ups)
    if is_cut_otherwise:
        cut = _take_beside_pop_ups(pairing.old, old.pop_ups, new.pop_ups, guides)
        found += (TextDifference("no room", line, None, line.box) for line in cut)
        _take_beside_pop_ups(pairing.new, new.pop_ups, old.pop_ups, back)
    if not guides.have_stayed:
        _take_titles(pairing)
    # Like texts first, so that a line is not taken for its neighbour's new text.
    for was, now in pairing.take_nearest(_are_alike) + pairing.take_nearest(lambda *_: True):
        if outcome := _outcome(was, now, old.pixels, new.pixels, guides, read_again):
            found.append(TextDifference(outcome, was, now, was.box))
    for line in (
        [] if guides.have_stayed else list(pairing.old)
    ):  # it only moved further than the texts around it
        if same := next((other for other in pairing.new if key_of(other.text) == key_of(line.text)), None):
            pairing.old.remove(line)
            pairing.new.remove(same)
    gone = _absent(pairing.old, old.pixels, new.pixels, guides, read_again)
    come = _absent(pairing.new, new.pixels, old.pixels, back, read_again)
    absent = [
        *(TextDifference(outcome, line, None, line.box) for outcome, line in gone),
        *(TextDifference(outcome, None, line, back.place(line.box)) for outcome, line in come),
    ]
    # Too little may show beside a dialog to tell what is missing. It is all compared once the dialog has gone.
    is_beneath = is_cut_otherwise and old.pop_ups and new.pop_ups and not guides.have_stayed
    found += (difference._replace(outcome="no room") if is_beneath else difference for difference in absent)
    return found


def _take_beside_pop_ups(
    lines: list[TextLine], own: Sequence[Rect], others: Sequence[Rect], guides: Guides
) -> list[TextLine]:
    """Takes out the lines that a pop-up may cut or hide, in their own picture or in the other."""

    def is_beside(box: Rect, pop_ups: Sequence[Rect]) -> bool:
        return any(boxes.gap(box, pop_up) <= _BESIDE_POP_UP * box.h for pop_up in pop_ups)

    cut = [line for line in lines if is_beside(line.box, own) or is_beside(guides.place(line.box), others)]
    lines[:] = [line for line in lines if line not in cut]
    return cut


def _take_titles(pairing: Pairing) -> None:
    """Takes out the lone letters that both have, such as the titles of a sheet that has scrolled by other rows."""
    letters = {other.text: other for other in pairing.new if other.text.isalpha() and len(other.text) == 1}
    for line in [line for line in pairing.old if line.text in letters]:
        if same := letters.pop(line.text, None):
            pairing.old.remove(line)
            pairing.new.remove(same)


def _take_rewrapped(pairing: Pairing, guides: Guides) -> None:
    """Takes out each group of left-over lines that says the same in both pictures, and is only broken otherwise."""
    groups: list[tuple[list[TextLine], list[TextLine]]] = []
    for line in pairing.old:
        near = [other for other in pairing.new if _may_share_words(line, other, guides)]
        joined = [group for group in groups if any(other in group[1] for other in near)]
        was, now = ([ln for group in joined for ln in group[side]] for side in (0, 1))
        groups = [group for group in groups if group not in joined]
        groups.append(([*was, line], list(dict.fromkeys([*now, *near]))))
    for was, now in groups:
        sides = _in_reading_order(was), _in_reading_order(now)
        keys = [[key_of(line.text) for line in side] for side in sides]
        for a, a_end, b, b_end in _equal_runs(*keys):
            pairing.old = [line for line in pairing.old if line not in sides[0][a:a_end]]
            pairing.new = [line for line in pairing.new if line not in sides[1][b:b_end]]


def _equal_runs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Runs of lines that are equal once joined, of which one at least has several lines."""
    taken: set[int] = set()
    a = 0
    while a < len(old):
        step = 1
        for b in (b for b in range(len(new)) if b not in taken):
            a_end, b_end, one, other = a + 1, b + 1, old[a], new[b]
            while one != other:
                if other.startswith(one) and a_end < len(old):
                    one, a_end = one + old[a_end], a_end + 1
                elif one.startswith(other) and b_end < len(new):
                    other, b_end = other + new[b_end], b_end + 1
                else:
                    break
            if one == other and a_end - a + b_end - b > 2:
                yield a, a_end, b, b_end
                taken.update(range(b, b_end))
                step = a_end - a
                break
        a += step


def _may_share_words(old: TextLine, new: TextLine, guides: Guides) -> bool:
    place, size = guides.place(old.box), new.box.h
    may_wrap = max(len(old.words), len(new.words)) >= _SHORTEST_WRAPPED
    down = abs(middle(place)[1] - middle(new.box)[1])
    across = max(place.x - new.box.right, new.box.x - place.right)
    return down <= size * (_WRAPS_WITHIN if may_wrap else 1) and across <= _WRAPS_WITHIN * size


def _in_reading_order(lines: Sequence[TextLine]) -> list[TextLine]:
    def row_of(line: TextLine) -> int:
        return min(other.box.y for other in lines if boxes.share_a_row(other.box, line.box))

    return sorted(lines, key=lambda line: (row_of(line), line.box.x))


def _are_alike(old: TextLine, new: TextLine) -> bool:
    one, other = sorted((key_of(old.text).strip(), key_of(new.text).strip()), key=len)
    return (len(one) > 2 and one[:-1] in other) or difflib.SequenceMatcher(
        None, one, other
    ).ratio() >= _LEAST_LIKENESS


def _outcome(
    was: TextLine, now: TextLine, old: Pixels, new: Pixels, guides: Guides, read_again: ReadAgain
) -> Outcome | None:
    """For two lines in the like place that do not read the same. None if that was the reader's slip."""
    readings = [
        {drawn_as(text) for text in (line.text, *read_again(pixels, line.box))}
        for line, pixels in ((was, old), (now, new))
    ]
    if readings[0] & readings[1]:
        return None
    if not guides.have_stayed:
        heights = was.box.h * guides.scale, now.box.h
        flatter, pixels = (was, old) if heights[0] < heights[1] else (now, new)
        if min(heights) < _HALF_SHOWN * max(heights) and is_cut_across(pixels, flatter.box):
            return "no room"
        if outcome := _clipped(was, now, old, new) or _clipped(now, was, new, old):
            return outcome
    numbers = [list(filter(is_number, pieces_of(line.text))) for line in (was, now)]
    if (
        _is_sure_of_the_change(was, now)
        and _is_sure_of_the_change(now, was)
        and (is_name(was) or is_name(now) or all(numbers))
    ):
        return "differs"
    return "unread" if numbers[0] == numbers[1] else "doubtful"


def _is_sure_of_the_change(line: TextLine, other: TextLine) -> bool:
    kept = {key_of(word.text) for word in other.words}
    return all(word.confidence >= SURE for word in line.words if key_of(word.text) not in {*kept, ""})


def _clipped(short: TextLine, long: TextLine, pixels: Pixels, long_pixels: Pixels) -> Outcome | None:
    """If the one is an end of the other, up to a wall or an ellipsis. Its last sign may be half a letter."""
    part, whole = (drawn_as(line.text) for line in (short, long))
    for right in (True, False):
        has_dots = (short.text.endswith if right else short.text.startswith)(("…", ".."))
        one, other = (part, whole) if right else (part[::-1], whole[::-1])
        shown = one if other.startswith(one) else one[:-1]
        if not (shown and len(one) < len(other) and other.startswith(shown)):
            continue
        if not (has_dots or is_at_wall(pixels, short.box, right=right)):
            continue
        # An amount stands at the wall of its cell anyway, so one that lost a digit would look clipped.
        last = pieces_of(long.text)[-1 if right else 0]
        is_in_amount = is_number(last) and ":" not in last and len(other) - len(one) < len(last)
        if has_dots or not is_in_amount:
            return "no room"
        if len(pieces_of(long.text)) > 1:
            return "doubtful" if is_at_wall(long_pixels, long.box, right=right) else "no room"
    return None


def _absent(
    lines: Sequence[TextLine], having: Pixels, lacking: Pixels, guides: Guides, read_again: ReadAgain
) -> Iterator[tuple[Outcome, TextLine]]:
    """For the lines that only one picture has. Those nearest to a shared text go first, as the rest follow them."""
    no_room: list[Rect] = []

    def way(line: TextLine) -> int:
        return min((boxes.gap(line.box, guide) for guide, _ in guides.pairs), default=0)

    known = [box for _, box in guides.pairs]
    inks = {line: ink_near(lacking, guides.place(line.box), known) for line in sorted(lines, key=way)}
    again = {line: read_again(lacking, ink) if ink else [] for line, ink in inks.items()}
    waiting = [line for line in inks if drawn_as(line.text) not in map(drawn_as, again[line])]
    for line in list(waiting):
        # Another number where one is expected is never put down to a lack of room.
        ink, texts = inks[line], [line.text, *again[line]]
        is_other_number = again[line] and all(key_of(text).strip().isdigit() for text in texts)
        if ink and is_other_number and not is_cut_across(lacking, ink):
            waiting.remove(line)
            yield "doubtful", line
    settled = -1
    while settled < len(no_room):  # a cell may follow one that is further from any shared text
        settled = len(no_room)
        for line in list(waiting):
            if has_no_room(line.box, having, lacking, guides, no_room):
                no_room.append(line.box)
                waiting.remove(line)
                yield "no room", line
    for line in waiting:
        has_number = any(map(is_number, pieces_of(line.text)))
        if (ink := inks[line]) is None:
            yield "differs" if line.is_sure and (is_name(line) or has_number) else "unread", line
        elif not (again[line] or guides.have_stayed) and is_cut_across(lacking, ink):
            yield "no room", line
        else:
            yield "doubtful" if has_number and line.is_sure else "unread", line
