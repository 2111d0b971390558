"""Decide which lines that were read from pixels may be a secret. The names are those of `tree/secrets.py`.

Pixels do not say what is a field, so a label such as "Password" hides what stands where its field or its cells would.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.boxes import share_a_row
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.secret_names import labels_a_secret, sounds_secret
from uicaliper.model.text_lines import TextLine, Word

_LABEL_END = re.compile("[:：=]")
_MORE_THAN_A_WORD = re.compile(r"(?=.{3}).*(\d|[a-z][A-Z]|[@#$%^&*_+])|\w[!?]\w")
_LABEL_REACH = 2  # in words, as in `Your password is hunter2`
# In heights of a line.
FIELD_GAP = 3.5  # a field under its label, or a table's next row, is no further down
_FIELD_INDENT = 1.5  # and the field's text starts this near to the label's
_SAME_FIELD = 2  # a passphrase may be read as several lines, which are no further apart
_BORDER_GAP = 2  # a border that a label interrupts goes on within this
_FIELD_FOOT = 4  # and a field's lower border is this near to its text, even one of small letters only
TITLE_WORDS = 2  # a column's title is no longer
_EDGE_LEVELS = 12  # by which the border of a field or a button differs from its inside
_SLACK_PX = 2  # between two readings of one line
_CENTRED_PX = 4  # by which the two margins of a button's caption may differ


def without_secrets(
    lines: Sequence[TextLine], pixels: Pixels, faint: Sequence[TextLine], mark: str = ""
) -> list[TextLine]:
    """`mark` takes the place of each secret. With no mark, a line that is only a secret is left out.

    The `faint` lines serve only as labels and titles. A stray one must not pass for the value after a label.
    """
    secret = {
        box
        for label in lines
        if sounds_secret(label.text)
        for box in _labelled_by(label, lines, pixels, lines)
    }
    for label in (label for label in faint if sounds_secret(label.text)):
        # It may have been misread among the other lines too, in pieces or as one line with its value.
        others = [line for line in lines if not boxes.encloses(label.box, line.box, _SLACK_PX)]
        secret.update(_labelled_by(label, others, pixels, [*others, *faint]))
        if labels_a_secret(label.text):
            touching = (line.box for line in others if line.box.intersection(label.box))
            secret.update(box for box in touching if box.right > label.box.right + label.box.h)
    kept = []
    for line in lines:
        words = [Word(mark, line.box, 1.0)] if line.box in secret else _up_to_secret(line, mark)
        if words := [word for word in words if word.text]:
            kept.append(TextLine(tuple(words), line.box))
    return kept


def may_end_a_label(text: str) -> bool:
    """A border after the colon may be read as one more character."""
    return bool(_LABEL_END.search(text[-2:]))


def _labelled_by(
    label: TextLine, lines: Sequence[TextLine], pixels: Pixels, titles: Sequence[TextLine]
) -> list[Rect]:
    """The other lines that this one, which has a sensitive word, makes secret."""
    start = _end_of_label(label.text)
    if start and label.text[start:]:
        return list(_run_after(label, lines))
    if not (start or labels_a_secret(label.text)):
        return []
    cells = list(_cells_under(label, titles))
    return [*cells, *_field_under(label, lines, pixels), *_field_beside(label, lines, pixels, cells)]


def _up_to_secret(line: TextLine, mark: str) -> list[Word]:
    start = _end_of_label(line.text)
    if not (start and line.text[start:]):
        return list(line.words)
    *whole, last = line.text[:start].split(" ")
    return [
        *line.words[: len(whole)],
        replace(line.words[len(whole)], text=last),
        Word(mark, line.words[-1].box, 1.0),
    ]


def _end_of_label(text: str) -> int:
    """Where the secret starts in a line such as `Password: hunter2` or `PIN 1234`; 0 in any other.

    With no colon, it must be more than a word, since `Password expired` is a message.
    """
    marked = (mark.end() for mark in _LABEL_END.finditer(text))
    unmarked = (
        word.start() - 1
        for word in re.finditer(r"(?<= )\S+", text)
        if _MORE_THAN_A_WORD.search(word[0]) and not sounds_secret(word[0])
    )
    ends = [
        *(end for end in marked if sounds_secret(text[:end])),
        *(end for end in unmarked if sounds_secret(" ".join(text[:end].split()[-_LABEL_REACH:]))),
    ]
    return min(ends, default=0)


def _to_the_right(line: TextLine, lines: Sequence[TextLine]) -> list[TextLine]:
    beside = (other for other in lines if other.box.x > line.box.x and share_a_row(line.box, other.box))
    return sorted(beside, key=lambda other: other.box.x)


def _run_after(first: TextLine, lines: Sequence[TextLine]) -> Iterator[Rect]:
    right = first.box.right
    for line in _to_the_right(first, lines):
        if line.box.x - right > _SAME_FIELD * first.box.h:
            return
        yield line.box
        right = line.box.right


def _field_beside(
    label: TextLine, lines: Sequence[TextLine], pixels: Pixels, cells: Sequence[Rect]
) -> list[Rect]:
    beside = _to_the_right(label, lines)
    # A required field's star, or an icon that was read as a letter, may stand between.
    marks = next((n for n, line in enumerate(beside) if len(line.text) > 1), len(beside))
    if marks == len(beside):
        return [line.box for line in beside[:1]]
    value = beside[marks]
    if not _end_of_label(label.text):
        is_next_title = len(cells) > 1 and not _is_parted(
            _ground(pixels, label.box), _ground(pixels, value.box)
        )
        if is_next_title or (
            len(label.words) > 1 and _is_centred(pixels, value.box)
        ):  # as after "Reset password"
            return []
    return [*(line.box for line in beside[: marks + 1]), *_run_after(value, lines)]


def _field_under(label: TextLine, lines: Sequence[TextLine], pixels: Pixels) -> list[Rect]:
    """It has a border above it, or else the label is a small one inside the field or in its border."""
    box = label.box
    if len(label.words) > 1 and not _end_of_label(label.text) and _is_centred(pixels, box):
        return []
    below = (
        line
        for line in lines
        if 0 <= line.box.y - box.bottom <= FIELD_GAP * box.h
        and abs(line.box.x - box.x) <= _FIELD_INDENT * box.h
    )
    value = min(below, key=lambda line: line.box.y, default=None)
    if value is None or value.text.endswith((":", "：")) or _is_centred(pixels, value.box):
        return []
    between = pixels[box.bottom + 1 : value.box.y - 1, value.box.x + value.box.w // 2]
    has_border = _is_parted(between, _ground(pixels, value.box))
    is_inside = (
        not _end_of_label(label.text)
        and value.box.y - box.bottom <= max(box.h, value.box.h)
        and not _to_the_right(label, lines)
    )
    is_its_value = has_border or is_inside or _is_in_the_border(box, value.box, pixels)
    return [value.box, *_run_after(value, lines)] if is_its_value else []


def _is_in_the_border(label: Rect, value: Rect, pixels: Pixels) -> bool:
    """A line runs on after the label, and another one under the value. A group of controls closes further down."""
    ground = _ground(pixels, value)
    # A required field's star may come first.
    for start in (label.right + label.h, label.right + (1 + _BORDER_GAP) * label.h):
        after = pixels[label.y : label.bottom, start : start + label.h]
        if _has_a_rule(after, ground):
            under = pixels[value.bottom + 1 : value.bottom + _FIELD_FOOT * value.h, value.x : value.right]
            return _has_a_rule(under, ground)
    return False


def _has_a_rule(part: Pixels, ground: Pixels) -> bool:
    """Whether one of its rows has another colour than the ground from end to end."""
    is_other = np.abs(part.astype(np.int16) - ground).max(axis=2) > _EDGE_LEVELS
    return bool(is_other.size and is_other.all(axis=1).any())


def _cells_under(title: TextLine, lines: Sequence[TextLine]) -> Iterator[Rect]:
    """The first column is skipped, because such a word there is the label of the cell after it."""
    titles = [line for line in lines if share_a_row(title.box, line.box)]
    if (
        len(title.words) > TITLE_WORDS
        or _end_of_label(title.text)
        or title.box.x == min(t.box.x for t in titles)
    ):
        return

    def distance(one: Rect, other: Rect) -> int:
        return max(one.x - other.right, other.x - one.right)

    bottom = title.box.bottom
    for line in sorted(
        (line for line in lines if line.box.y >= title.box.bottom), key=lambda line: line.box.y
    ):
        if line.box.y - bottom > FIELD_GAP * title.box.h:
            return
        bottom = max(bottom, line.box.bottom)
        if distance(title.box, line.box) <= max(0, min(distance(other.box, line.box) for other in titles)):
            yield line.box


def _ground(pixels: Pixels, box: Rect) -> Pixels:
    return np.asarray(np.median(pixels[boxes.grown(box, 2).slices], axis=(0, 1)), np.uint8)


def _is_parted(colours: Pixels, ground: Pixels) -> bool:
    """Whether any of the colours is clearly another one."""
    return bool(np.abs(colours.astype(np.int16) - ground).max(initial=0) > _EDGE_LEVELS)


def _is_centred(pixels: Pixels, box: Rect) -> bool:
    """As a button's caption is between its sides, and a field's text is not."""
    row = pixels[box.y + box.h // 2].astype(np.int16)
    left, right = row[: max(box.x - 1, 0)][::-1], row[box.right + 1 :]
    if not (len(left) and len(right)):
        return False
    before, after = (
        int((np.abs(side - side[0]).max(axis=1) > _EDGE_LEVELS).argmax()) for side in (left, right)
    )
    return min(before, after) > _CENTRED_PX >= abs(before - after)
