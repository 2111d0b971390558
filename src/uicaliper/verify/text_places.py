"""Tell the check for secrets where an image has text, from the elements that it was cut into.

A label that is overlooked lets a password be quoted. So whatever is not plainly one line counts as unclear.
"""

from collections.abc import Sequence

from uicaliper.model.geometry import Rect
from uicaliper.model.text_lines import Places
from uicaliper.verify.explain.elements import ImageElement, Kind
from uicaliper.verify.explain.lines import Counterparts, Line
from uicaliper.verify.explain.naming import Names

# No word is lower than this many pixels.
_LOWEST_PX = 5
# In units: a mark that is taller may be several lines that touch, or a drawing with text in it.
_TALLEST_LINE = 2


def text_places(names: Names, lines: Sequence[Counterparts], region: Rect) -> Places:
    """`names` are those of the image that is meant."""
    layout, found = names.layout, Places([], [])
    for line in (line for both in lines for line in (*both.old, *both.new) if line.names is names):
        if line.box.h >= _LOWEST_PX and line.box.intersection(region):
            (found.lines if _is_plain(line) else found.unclear).append(line.box)
    # Ignored regions and photographs are not cut into marks, and letters that touch a border become its corners.
    others = [*layout.ignored, *(e.box for e in layout.elements if _may_hold_letters(e))]
    found.unclear.extend(filter(None, map(region.intersection, others)))
    return found


def _may_hold_letters(element: ImageElement) -> bool:
    return element.kind in (Kind.PHOTO, Kind.JOINT) and element.box.h >= _LOWEST_PX


def _is_plain(line: Line) -> bool:
    is_one_row = line.box.h <= _TALLEST_LINE * line.names.layout.unit or len(line.pieces) == 1
    return is_one_row and line.is_clear
