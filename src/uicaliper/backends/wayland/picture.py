"""Make a frame of the picture in a window's stream, and tell whether that is the window which was named."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from uicaliper.backends.native import XWAYLAND_REMEDY, Above, Fit, Listed, fit_of
from uicaliper.model.frame import BACKDROP, OPAQUE, Frame, Pixels
from uicaliper.model.geometry import Rect

_LEAST_ALPHA = (
    192  # of 255: GTK's outline and shadow together are fainter, and most see-through windows are not
)


def visible_part(pixels: Pixels) -> Rect | None:
    """The picture without its shadow. None if nothing is drawn."""
    solid = pixels[:, :, 3] >= _LEAST_ALPHA
    rows, columns = np.flatnonzero(solid.any(axis=1)), np.flatnonzero(solid.any(axis=0))
    if not rows.size:
        return None
    return Rect(int(columns[0]), int(rows[0]), int(columns[-1] - columns[0]) + 1, int(rows[-1] - rows[0]) + 1)


def fit_to(window: Listed, pixels: Pixels, visible: Rect) -> Fit | None:
    return fit_of(window.box, Rect(0, 0, pixels.shape[1], pixels.shape[0]), visible, window.scale)


def doubt_about(
    named: Listed, others: Sequence[Listed], pixels: Pixels, visible: Rect, picked_title: str | None
) -> str | None:
    """Why the picture may be of another window, and the remedy. The desktop may not tell `picked_title`."""
    title = named.window.title
    if picked_title == title and not fit_to(named, pixels, visible) and _is_cut_off(named, pixels):
        return f"Only as much of {title!r} is shared as fits the monitor, so make it smaller, or {XWAYLAND_REMEDY}."
    if picked_title not in (None, title) or not fit_to(named, pixels, visible):
        return f"The window that was shared is not {title!r}, so run again and pick that one."
    alike = [one.window for one in others if fit_to(one, pixels, visible)]
    if any(one.title == title for one in alike):
        return f"Two windows called {title!r} have one size, so close or resize one to show which is shared."
    if alike and picked_title is None:
        return (
            f"Another window has the size of {title!r}, so run again and let the selection be remembered, "
            "which shows which is shared."
        )
    return None


def _is_cut_off(window: Listed, pixels: Pixels) -> bool:
    box = Fit(window.scale).content(window.box)
    return bool(box.w > pixels.shape[1] or box.h > pixels.shape[0])


def frame_of(pixels: Pixels, visible: Rect, place: Rect, above: Above, at: float) -> Frame:
    """`place` is where the visible part lies. What is open above it is missing from the stream, and is drawn grey."""
    missing = (*above.dialogs, *above.menus)
    whole = reduce(Rect.union, missing, place)
    packed = np.full((whole.h, whole.w), BACKDROP, np.uint32)
    # A rounded corner's alpha is premultiplied, so it comes out on black whatever lies behind it.
    packed[place.moved(-whole.x, -whole.y).slices] = pixels.view(np.uint32)[:, :, 0][visible.slices] | OPAQUE
    for box in missing:
        packed[box.moved(-whole.x, -whole.y).slices] = BACKDROP
    return Frame(
        pixels=packed.view(np.uint8).reshape(whole.h, whole.w, 4),
        rect=whole,
        at=at,
        pop_ups=missing,
        lacks_pop_ups=bool(missing),
    )
