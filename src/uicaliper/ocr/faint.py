"""Find the lines that are too faint for the detector, or that count as background beside a dark word."""

import cv2
import numpy as np

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.ocr.ink import Ink

# In levels of grey from the background.
_TRACE, _FAINTEST = 3, 9  # the smoothed edge of a letter, and its stroke; a person can hardly see less
_FAINT = 160  # from here on, text is read as any other, even beside black text
_GROUND_PX = 15  # letters fill less than half of a square this wide, so its median is their background
_HEIGHTS_PX = 6, 40  # of a line
_REACH_PX = 3, 11  # down and across: the dots and the words of one line are this near
_LEAST_FILL = 0.25  # of its box, by a wide shape; the frame of a field has less
_WIDEST = 12  # in heights of a shape: letters that touch are no wider, unlike a rule
_NARROWEST_LINE = 1.3  # in its heights: PIN is wider, and most icons are not


def faint_inks(pixels: Pixels) -> list[Ink]:
    """Each is as strong as black text would be. Some are no text."""
    if not pixels.size:
        return []
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[..., :3]), cv2.COLOR_RGB2GRAY)
    levels = cv2.absdiff(grey, cv2.medianBlur(grey, _GROUND_PX))
    count, shapes, stats, _ = cv2.connectedComponentsWithStats((levels > _TRACE).view(np.uint8))
    _, _, width, height, area = stats.T
    is_faint = np.bincount(shapes[levels >= _FAINT], minlength=count) == 0
    is_frame = (width > 2 * height) & ((area < _LEAST_FILL * width * height) | (width > _WIDEST * height))
    is_letter = is_faint & ~is_frame & (height <= _HEIGHTS_PX[1])
    is_letter[0] = False
    letters = is_letter[shapes]
    near = cv2.dilate(letters.view(np.uint8), np.ones(_REACH_PX, np.uint8))
    inks = []
    for x, y, w, h in cv2.connectedComponentsWithStats(near)[2][1:, :4].tolist():
        box = Rect(x, y, w, h)
        own = (levels[box.slices] * letters[box.slices]).astype(np.float32)
        if h < _HEIGHTS_PX[0] or (strongest := own.max()) < _FAINTEST:
            continue
        ink = Ink(box, own / strongest).between(0, w)
        if ink and _HEIGHTS_PX[0] <= ink.box.h <= _HEIGHTS_PX[1] and ink.box.w >= _NARROWEST_LINE * ink.box.h:
            inks.append(ink)
    return inks
