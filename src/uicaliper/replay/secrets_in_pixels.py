"""Find where a window repeats a typed secret in text that no tree has, so that stored pictures can cover it."""

from collections.abc import Collection

import numpy as np

from uicaliper.desktop.motion import changed_parts
from uicaliper.model import boxes
from uicaliper.model.frame import Pixels
from uicaliper.model.geometry import Rect
from uicaliper.replay.results import WindowState
from uicaliper.replay.target_by_text import Canvases
from uicaliper.steps.masked_text import repeats

_MARGIN_PX = 3  # around a line's ink, for its smoothing and a letter that was half read


class RepeatedSecrets:
    """Takes each step in turn. Only what a step changed is read, since a repeat is drawn after the typing."""

    def __init__(self) -> None:
        self._found: list[tuple[Rect, Pixels]] = []

    def boxes(self, before: WindowState, after: WindowState, secrets: Collection[str]) -> list[Rect]:
        """In the pixels of `after`."""
        frame, canvases = after.frame, Canvases(after)
        parts = changed_parts(before.frame, frame) if secrets and canvases.area else []
        changed = (
            boxes.joint(part.box for part in parts).moved(-frame.rect.x, -frame.rect.y) if parts else None
        )
        self._found = [
            (box, look) for box, look in self._found if np.array_equal(frame.rgb[box.slices], look)
        ]
        if changed:
            self._found += [
                (box, frame.rgb[box.slices].copy()) for box in repeats_in(after, secrets, changed)
            ]
        return [box for box, _ in self._found]


def repeats_in(state: WindowState, secrets: Collection[str], part: Rect | None = None) -> list[Rect]:
    """The boxes in the frame, or in a part of it, where drawn text is like a secret."""
    canvases = Canvases(state)
    region = canvases.area and canvases.area.intersection(part or canvases.area)
    if not (secrets and region):
        return []
    from uicaliper.ocr.read import read_lines

    lines = (line for line in read_lines(state.frame.rgb, region) if repeats(line.text, secrets))
    return [boxes.grown(line.box, _MARGIN_PX) for line in lines if canvases.hold(line)]
