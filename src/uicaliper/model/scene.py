"""What is known about an image of a window besides its pixels."""

from __future__ import annotations

import msgspec

from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node


class Scene(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Every field is optional: a plain screenshot has an empty scene."""

    rect: Rect | None = None
    """Where the image was on the screen. Without it, the tree is in the image's own pixels."""
    tree: Node | None = None
    inside: Rect | None = None
    """The window without its frame, in the image's pixels."""
    caret: Rect | None = None
    """Where a caret was seen to blink, in the image's pixels."""
    platform: str | None = None
    """As `sys.platform`."""
    scale: float | None = None
    """Of the monitor: 1 at 96 dpi."""
    notes: tuple[str, ...] = ()
    """What a comparison with this image should mention."""
    hides: tuple[str, ...] = ()
    """The variables whose values the window showed, and that are hidden here. `act` stands for what that typed."""


Scenes = tuple[Scene, Scene]
