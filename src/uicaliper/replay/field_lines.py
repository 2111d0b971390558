"""Whether a field takes a line break. In one that does not, Enter may submit the form."""

import numpy as np

from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node

TALLEST_LINE_PX = 48
"""A field that does not say whether it has several lines may have them if it is taller."""

_ONE_LINE_TYPES = ("ComboBox", "Spinner")
_BORDER_PX = 5  # a field's frame and focus ring, at up to 200%
_INK = 64  # of 255, between a text and its background
_LINES_BELOW = 1.5  # heights of its ink, by which the room under a first line exceeds that over it


def has_lines(field: Node, value: str) -> bool | None:
    """None if only its look can tell. Its height cannot, since one line is tall at a large scale or in a large font."""
    if field.is_password or field.control_type in _ONE_LINE_TYPES:
        return False
    if field.is_multiline is not None:
        return field.is_multiline
    if field.control_type == "Document" or field.class_name == "textarea" or "\n" in value:
        return True
    return None if field.rect and field.rect.h > TALLEST_LINE_PX else False


def has_room_for_lines(frame: Frame, box: Rect) -> bool:
    """Whether the field's text begins at its top. A field of one line has it in the middle, however tall it is."""
    if not (inner := box.inset(_BORDER_PX).intersection(frame.rect)):
        return False
    pixels = frame.rgb[inner.moved(-frame.rect.x, -frame.rect.y).slices].astype(np.int16)
    half = pixels[:, : max(inner.w // 2, 1)]  # the other may have a scroll bar or a grip
    rows = np.flatnonzero(np.abs(half - np.median(half, axis=(0, 1))).max(axis=(1, 2)) >= _INK)
    if not rows.size:
        return False
    above, below, height = rows[0], inner.h - 1 - rows[-1], rows[-1] + 1 - rows[0]
    return bool(below - above >= _LINES_BELOW * height)
