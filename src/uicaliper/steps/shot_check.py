"""Hold the control that a tree has at a point against what the shot shows there."""

import difflib
from collections.abc import Iterable

from uicaliper.desktop.tree.cells import cell_on
from uicaliper.desktop.tree.controls import NodePath
from uicaliper.desktop.tree.labels import label_of
from uicaliper.model import boxes
from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.text_lines import TextLine, folded
from uicaliper.steps.captions import Picture, Point, is_name, is_shortcut
from uicaliper.steps.shot_pictures import ShotPictures
from uicaliper.steps.sightings import Shot
from uicaliper.steps.surfaces import INK_LEVELS, edges

# These show their name.
_ENTRIES = ("MenuItem", "ListItem", "TreeItem", "TabItem", "HeaderItem", "Text", "DataItem")
# These may have a name for screen readers and show something else, such as "abc" for Spelling.
_BUTTONS = ("Button", "SplitButton", "CheckBox", "RadioButton", "Hyperlink")
_LABELLED = ("Edit", "ComboBox", "Spinner", "Slider")
_FARTHEST_LABEL_PX = 600  # a switch stands at the other end of its row
_LOOK_ALIKES = str.maketrans("i1|0", "lllo")
_LEAST_LETTERS = 2  # an icon often reads as one
_MISREADING = 0.75  # the likeness of two texts above which one may be a poor reading of the other
_ROW_PX = 24  # of a tall control, this much above and below the point is read

# What is compared of two shots: this far from the point, and not further than this around the control.
_REACH_PX, _MARGIN_PX = (160, 40), (100, 12)
_RIM_PX = 3  # on both sides of a control's edge, where a highlight or a focus ring is drawn
# The share of strokes that both shots have. A highlight leaves nearly all, and another text or icon under half.
_LEAST_SHARED = 0.8


class PixelCheck:
    def __init__(self, pictures: ShotPictures) -> None:
        self._pictures = pictures

    def shows(self, shot: Shot, path: NodePath, point: Point) -> bool | None:
        """Whether the text at the point is the control's. None if the shot does not tell."""
        control = path[-1] if len(path) > 1 else None
        if not (control and control.rect and control.control_type in (*_ENTRIES, *_BUTTONS, *_LABELLED)):
            return None
        if not (placed := self._pictures.at(shot)):
            return None
        seen = placed.picture, path, placed.in_picture(control.rect), placed.point(*point)
        try:
            has_text = None if control.control_type in _LABELLED else _has_own_text(*seen)
            return _is_after_label(*seen) or None if has_text is None else has_text
        except Unavailable:  # naming says why
            return None

    def alike(self, one: Shot, other: Shot, control: Rect, point: Point) -> bool:
        """Whether both show the same at the control, give or take a highlight."""
        near = _around(Rect(*point, 1, 1), _REACH_PX)
        area = near.intersection(_around(control, _MARGIN_PX))
        area = area and area.intersection(one.rect)
        area = area and area.intersection(other.rect)
        placed = [self._pictures.at(shot) for shot in (one, other)] if area else []
        if not (area and all(placed) and area.contains(*point)):
            return False
        old, new = (edges(p.picture.pixels[p.in_picture(area).slices], INK_LEVELS) for p in placed if p)
        if old.shape != new.shape or old.shape != (area.h, area.w):
            return False
        box = control.moved(-area.x, -area.y)
        inside, with_rim = (
            boxes.covered(
                [part] if (part := box.inset(by).intersection(Rect(0, 0, area.w, area.h))) else [], old.shape
            )
            for by in (_RIM_PX, -_RIM_PX)
        )
        # The control and its surroundings count apart, or the many strokes around it would hide another icon.
        return all(
            (old & new & part).sum() >= _LEAST_SHARED * ((old | new) & part).sum()
            for part in (inside, ~with_rim)
        )


def _has_own_text(picture: Picture, path: NodePath, box: Rect, point: Point) -> bool | None:
    control, (x, y) = path[-1], point
    own = _texts(control.walk())
    near = box.inset(_RIM_PX).intersection(Rect(box.x, y - _ROW_PX, box.w, 2 * _ROW_PX))
    row = picture.lines(near) if own and near else []
    lines = [line for line in row if _is_on(line.box, box)]
    line = min(lines, key=lambda line: boxes.gap(line.box, Rect(x, y, 1, 1)), default=None)
    if line is None:
        return None
    is_inside = boxes.encloses(box, line.box, _RIM_PX)
    if is_inside and _is_reading(line, own):
        return True
    # A cell may show its value in another form.
    if cell_on(path) or not _is_word(line) or any(_is_reading(other, own) for other in lines):
        return None
    if _plain(line.text) in _texts(path[0].walk()):
        return False  # it is another control's
    is_like = any(_is_like(_plain(other.text), text) for other in lines for text in own)
    return None if is_like or (is_inside and control.control_type in _BUTTONS) else False


def _is_after_label(picture: Picture, path: NodePath, box: Rect, point: Point) -> bool:
    """Whether the control's label stands before it, and nothing that is larger than the control covers the point."""
    if path[-1].control_type not in (*_LABELLED, "CheckBox"):
        return False
    label, face = path[-1].name or label_of(path), picture.surfaces.under(Rect(*point, 1, 1).inset(-_RIM_PX))
    if not (label and face and boxes.encloses(box, face.box, _RIM_PX)):
        return False
    row = picture.lines(Rect(box.x - _FARTHEST_LABEL_PX, box.y + box.h // 2, _FARTHEST_LABEL_PX, 1))
    before = [line for line in row if line.box.right <= box.x + _RIM_PX and is_name(line)]
    line = max(before, key=lambda line: line.box.right, default=None)
    return line is not None and _plain(line.text) == _plain(label)


def _around(box: Rect, by: tuple[int, int]) -> Rect:
    return Rect(box.x - by[0], box.y - by[1], box.w + 2 * by[0], box.h + 2 * by[1])


def _is_on(text: Rect, control: Rect) -> bool:
    """A neighbour's text may reach a little into a control's box."""
    shared = text.intersection(control)
    return shared is not None and 2 * shared.w >= min(text.w, control.w)


def _plain(text: str) -> str:
    letters = "".join(filter(str.isalnum, folded(text))).casefold().translate(_LOOK_ALIKES)
    return letters or folded(text)


def _texts(nodes: Iterable[Node]) -> set[str]:
    """A menu item's shortcut follows a tab, and each line of a text is read apart."""
    whole = (text for node in nodes for text in (node.name, node.value) if text)
    return {_plain(part) for text in whole for part in (text, *text.replace("\t", "\n").splitlines())} - {""}


def _is_reading(line: TextLine, texts: set[str]) -> bool:
    """An icon or a tick may read as a first word of one sign, and a long text is cut off with dots."""
    words = [word.text for word in line.words]
    readings = {_plain(line.text), _plain("".join(words[len(words[0]) == 1 :]))}
    is_cut = line.text.endswith(("...", "…")) and _is_word(line)
    return bool(readings & texts) or (is_cut and any(text.startswith(_plain(line.text)) for text in texts))


def _is_word(line: TextLine) -> bool:
    return is_name(line) and sum(map(str.isalnum, line.text)) >= _LEAST_LETTERS and not is_shortcut(line)


def _is_like(reading: str, text: str) -> bool:
    return (
        reading in text
        or text in reading
        or difflib.SequenceMatcher(None, reading, text).ratio() >= _MISREADING
    )
