"""What the back ends agree on for a native Wayland window, which AT-SPI lists and the portal pictures.

Wayland tells nobody where a window is. So its "screen" is made up: the box that its toolkit gives it starts at 0,0,
and its dialogs lie in a row to its right. The picture is fitted to that box.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from uicaliper.model.geometry import Rect
from uicaliper.model.window import Window

NATIVE_BIT = 1 << 31  # in a handle; X's ids have 29 bits
XWAYLAND_REMEDY = "start the app under XWayland, as `--launch` does"

_USUAL_SCALES = (1, 2, 3, 1.25, 1.5, 1.75)
# In the toolkit's pixels: the most that Qt draws around the box that it gives.
_WIDEST_BORDER, _TALLEST_TITLE_BAR = 6, 64
_ROUNDING_PX = 1  # at a scale that is not whole


def is_native(handle: int) -> bool:
    return bool(handle & NATIVE_BIT)


class Fit(NamedTuple):
    """How a window's visible frame lies around the toolkit's box, in pixels of the picture.

    A margin is negative where the box includes the shadow.
    """

    scale: float
    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0

    def content(self, box: Rect) -> Rect:
        return Rect(*(round(n * self.scale) for n in (box.x, box.y, box.w, box.h)))

    def frame(self, box: Rect) -> Rect:
        inner = self.content(box)
        w, h = inner.w + self.left + self.right, inner.h + self.top + self.bottom
        return Rect(inner.x - self.left, inner.y - self.top, w, h)


def fit_of(box: Rect, picture: Rect, visible: Rect, likely_scale: float) -> Fit | None:
    """None if the picture cannot be of a window with this box. `visible` is the part of it that is no shadow."""
    for scale in (likely_scale, *_USUAL_SCALES):
        content, slack = Fit(scale).content(box), _ROUNDING_PX * (scale != int(scale))
        if max(abs(picture.w - content.w), abs(picture.h - content.h)) <= slack:  # GTK 3 counts its shadow in
            return Fit(scale, -visible.x, -visible.y, visible.right - content.w, visible.bottom - content.h)
        spare_x, spare_y = visible.w - content.w, visible.h - content.h
        side = spare_x // 2
        bottom = min(side, spare_y // 2)
        if -slack <= side <= _WIDEST_BORDER * scale and -slack <= spare_y <= _TALLEST_TITLE_BAR * scale:
            return Fit(scale, side, spare_y - bottom, spare_x - side, bottom)
    return None


class Listed(NamedTuple):
    window: Window
    box: Rect
    """As its toolkit gives it, in the toolkit's pixels."""
    scale: float


class Above(NamedTuple):
    """What is open over a window, and missing from its picture."""

    menus: tuple[Rect, ...] = ()
    dialogs: tuple[Rect, ...] = ()
    misplaces_menus: bool = False
    """The menus' boxes agree with the tree, but not with the screen."""


class NativeWindow(Protocol):
    """What only the app can tell of its window, or do. For one thread at a time. Raises `WindowGone`."""

    def describe(self) -> Listed: ...

    def others(self) -> Sequence[Listed]:
        """All other native windows."""

    def note_fit(self, fit: Fit) -> None:
        """From now on this process lists the window with its true frame and scale."""

    def above(self) -> Above: ...

    def may_have_changed(self) -> bool:
        """Since the last `above`. It does not block."""

    def is_active(self) -> bool:
        """By the last `above` or `describe`."""

    def check_focus(self) -> None:
        """Raises `InputRefused` unless keys would go to the window, its menu or its dialog."""

    def use_dialog(self, x: int, y: int) -> None:
        """Do what a click does to the control at this point of a dialog, whose true place nobody tells."""

    def point_in_menu(self, x: int, y: int) -> None:
        """Do what the pointer does to the entry at this point of a misplaced menu."""

    def use_menu(self, x: int, y: int) -> bool:
        """Do what a click does there. True if the entry has only been selected, and Enter must follow."""

    def check_menus(self, x: int, y: int) -> None:
        """With the pointer there: raises `InputRefused` if a click might choose an entry that is not meant."""

    def insert(self, character: str) -> bool:
        """Put it into the focused field, as a key would. False if there is none that takes it."""

    def catch_up(self) -> None:
        """Return once the app has handled what the compositor has sent to it."""

    def close(self) -> None: ...
