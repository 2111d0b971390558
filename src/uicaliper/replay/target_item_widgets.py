"""Keep a click on an item of Qt off the widgets that lie on it. The tree has none of them, so only pixels show them."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uicaliper.desktop.refs.targets import LOOK_ALIKES
from uicaliper.desktop.tree.cells import cell_text
from uicaliper.desktop.tree.controls import NodePath
from uicaliper.desktop.tree.widget_cells import is_qt_item
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.text_lines import TextLine, folded
from uicaliper.replay.results import ControlNotFound, Point
from uicaliper.replay.target_in_tree import centre, label
from uicaliper.replay.text_match import is_reading_of

_EDGE_PX = 4  # along the edge of an item, where its focus ring is at up to 200%
_EDGE_SHARE = 1 / 12  # of its height: no more is left out above and below, where its text comes close
_OFF_CENTRE_PX = 5  # between the room before and after a centred caption, whose letters have margins
_STEP = 24  # of 255, between neighbouring pixels: an edge, which no gradient is
_LEAST_ROOM = 0.5  # heights of the item: a narrower gap may be one between the words of a caption
_MOST_ROOM_PX = 16  # a tall item's words are no further apart than a low one's
_TEXT_BEGINS = 1.0  # heights of the item from its left edge, by which its own tick, icon or text has begun
_SHORTEST_WORD = 3  # letters; fewer may be a reading of an icon


class _Gap(NamedTuple):
    """Neighbouring columns of pixels that are alike."""

    start: int
    end: int
    look: NDArray[np.int16]
    """One of them."""


def beside_widgets(
    path: NodePath, wanted: Point, frame: Frame, read: Callable[[Rect], Sequence[TextLine]]
) -> Point | None:
    """A point of the item that no widget takes, or None if none shows. `read` reads a part of the frame.

    That is on the item's own text, or else on its bare background. Raises `ControlNotFound` if widgets fill it.
    """
    item = path[-1]
    if not (is_qt_item(path) and (box := _seen_part(path, frame))):
        return None
    part, name = box.moved(-frame.rect.x, -frame.rect.y), cell_text(item).strip()
    gaps = _gaps_in(frame.rgb[part.slices].astype(np.int16))
    if _is_plain(gaps, box, wanted[0] - box.x):
        return None
    lines = [line for line in read(part) if part.contains(*centre(line.box))]
    own = _own_text(name, lines)
    texts = [line.box for line in lines if line.is_sure and line.text[1:]]  # an arrow may read as a letter
    if not (name or texts[1:]):  # it stands for its one widget
        return centre(texts[0].moved(frame.rect.x, frame.rect.y)) if texts else None
    captions = [
        line.box for line in lines if line.is_sure and _is_a_word(line.text) and not _is_of(name, line)
    ]
    is_uniform = all(_inside_ring(np.abs(gap.look - gaps[0].look)).max() < _STEP for gap in gaps)
    # Where a button looks otherwise than the background, a ring around the item is no edge of one.
    bare = [gap for gap in gaps if _is_flat(gap.look)] or [
        gap for gap in gaps if not is_uniform and _is_flat(_inside_ring(gap.look))
    ]
    if is_uniform and (middle := _centred_ink(gaps, part)):
        # A button centres its caption. Nothing shows where it ends if it is as large as the item, or is flat.
        is_icon = middle.w <= box.h and len(name) > _SHORTEST_WORD and not (own or bare)
        if is_icon or any(map(middle.intersection, captions)):
            raise _filled(item)
    if own:
        return centre((own.intersection(part) or part).moved(frame.rect.x, frame.rect.y))
    if bare:
        return box.x + (bare[0].start + bare[0].end) // 2, wanted[1]
    if captions:
        raise _filled(item)
    return None


def _filled(item: Node) -> ControlNotFound:
    return ControlNotFound(
        f"{label(item)} is covered by something with another caption, such as a button, so nothing was clicked. "
        "Name another cell of its row, or choose it with the keys. To press what covers it, give a point."
    )


def _seen_part(path: NodePath, frame: Frame) -> Rect | None:
    box, view = path[-1].rect, next((node.rect for node in reversed(path) if node.summary), None)
    for around in (view, frame.rect):
        box = box and box.intersection(around or box)
    return box if box and min(box.w, box.h) > 2 * _EDGE_PX + 1 else None


def _gaps_in(pixels: NDArray[np.int16]) -> list[_Gap]:
    """From the left. What lies between two is ink: a text, an icon, or a widget's side."""
    height, width = pixels.shape[:2]
    inner = _inside_ring(pixels)[:, _EDGE_PX:-_EDGE_PX]
    steps = np.flatnonzero(np.abs(np.diff(inner, axis=1)).max(axis=(0, 2)) >= _STEP)
    return [
        _Gap(start, end, pixels[:, (start + end) // 2])
        for start, end in pairwise([_EDGE_PX, *(steps + _EDGE_PX + 1).tolist(), width - _EDGE_PX])
        if end - start >= min(_LEAST_ROOM * height, _MOST_ROOM_PX)
    ]


def _inside_ring(rows: NDArray[np.int16]) -> NDArray[np.int16]:
    ring = min(math.ceil(_EDGE_SHARE * len(rows)), _EDGE_PX)
    return rows[ring:-ring]


def _is_flat(column: NDArray[np.int16]) -> bool:
    """Whether no horizontal edge crosses it, as those of a button do."""
    return bool(np.abs(np.diff(column, axis=0)).max() < _STEP)


def _is_plain(gaps: Sequence[_Gap], box: Rect, x: int) -> bool:
    """Whether all that it shows is at its left end, clear of the point. Most items are so, and need no reading."""
    if not gaps:
        return False
    last, earlier = gaps[-1], gaps[:-1]
    is_clear = last.start + _EDGE_PX <= x and last.end == box.w - _EDGE_PX
    return is_clear and all(gap.end <= _TEXT_BEGINS * box.h for gap in earlier)


def _own_text(name: str, lines: Sequence[TextLine]) -> Rect | None:
    """Where the name shows. The reader may join it to a caption beside it, so its words are looked at first."""
    words = (word.box for line in lines for word in line.words if _as_read(word.text) == _as_read(name) != "")
    parts = (line.box for line in lines if _is_of(name, line))
    return min([*words] or parts, key=lambda box: box.x, default=None)


def _is_of(name: str, line: TextLine) -> bool:
    """Whether it has the name, or a part of it, as when that is cut short or wraps."""
    own, text = _as_read(name), _as_read(line.text)
    is_part = own.startswith(text) or (_is_a_word(line.text) and text in own)
    return bool(own and text) and (own in text or is_part or is_reading_of(name, line))


def _centred_ink(gaps: Sequence[_Gap], part: Rect) -> Rect | None:
    """The last ink of the item, if that is in its middle."""
    if len(gaps) < 2 or gaps[-1].end < part.w - _EDGE_PX:
        return None
    start, end = gaps[-2].end, gaps[-1].start
    is_centred = abs(start - (part.w - end)) <= _OFF_CENTRE_PX
    return Rect(part.x + start, part.y, end - start, part.h) if is_centred else None


def _is_a_word(text: str) -> bool:
    """A number or a date may be the item's own value, in another format."""
    return sum(map(str.isalpha, text)) >= _SHORTEST_WORD and not any(map(str.isdigit, text))


def _as_read(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text).casefold().translate(LOOK_ALIKES)))
