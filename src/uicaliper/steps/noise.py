"""Recognise actions that were probably no part of the test. Missing evidence never makes an action noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from uicaliper.desktop.tree.controls import BACKGROUNDS
from uicaliper.model.actions import DRAG_PX, Click, DragAndDrop, SpecialKey
from uicaliper.model.geometry import Rect
from uicaliper.model.steps import Noise
from uicaliper.steps.observation import Observation

# The first four values come from WinFormsTestHarness. The other kinds are less sure signs, so their values are
# below the default threshold.
_CONFIDENCE: dict[Noise, float] = {
    "window_move": 0.95, "duplicate_click": 0.9, "accidental_drag": 0.85, "empty_click": 0.8,
    "window_resize": 0.6, "undone_input": 0.5, "likely_mistake": 0.4,
}  # fmt: skip
_DUPLICATE_MS = 500  # as in WinFormsTestHarness
_EDGE_PX = 8  # the width of a window's resize border
_TITLE_BAR_PX = 80  # the tallest that one gets, at 200%


@dataclass(frozen=True, slots=True)
class NoiseMatch:
    noise: Noise
    reason: str

    @property
    def confidence(self) -> float:
        return _CONFIDENCE[self.noise]


def classify(seen: Observation, previous: Observation | None) -> NoiseMatch | None:
    return max(_matches(seen, previous), key=lambda match: match.confidence, default=None)


def _matches(seen: Observation, previous: Observation | None) -> Iterator[NoiseMatch]:
    action, following = seen.episode.action, seen.episode.following
    if isinstance(action, Click) and not seen.may_have_had_effect:
        if _on_background(seen, action) and seen.shot_changed is False and seen.span.last is None:
            yield NoiseMatch("empty_click", "it hit no control, and neither the tree nor the picture changed")
        if previous and _repeats(seen, action, previous):
            yield NoiseMatch("duplicate_click", "it repeats the click just before it, and nothing changed")
    if isinstance(action, DragAndDrop):
        yield from _drag_matches(seen, action)
    if action and isinstance(following, SpecialKey):
        if (following.key, following.modifiers) == ("Z", ("Ctrl",)):
            yield NoiseMatch("undone_input", "Ctrl+Z follows it")
        if following.key == "Escape":
            yield NoiseMatch("likely_mistake", "Escape follows it")


def _on_background(seen: Observation, click: Click) -> bool:
    if not seen.target.path:
        return False
    hit = seen.target.path[-1]
    known_inside = hit.rect is not None and hit.rect.contains(click.sx, click.sy) and not hit.children_omitted
    return known_inside and hit.control_type in BACKGROUNDS


def _repeats(seen: Observation, click: Click, previous: Observation) -> bool:
    earlier, control = previous.episode.action, seen.target.control
    if not isinstance(earlier, Click) or seen.episode.at - previous.episode.at > _DUPLICATE_MS:
        return False
    same_button = (
        control is not None and control.control_type == "Button" and control == previous.target.control
    )
    same_point = math.dist((earlier.sx, earlier.sy), (click.sx, click.sy)) < DRAG_PX
    return (earlier.button, earlier.modifiers) == (click.button, click.modifiers) and (
        same_point or same_button
    )


def _drag_matches(seen: Observation, drag: DragAndDrop) -> Iterator[NoiseMatch]:
    travel = drag.end_sx - drag.start_sx, drag.end_sy - drag.start_sy
    if math.hypot(*travel) < DRAG_PX:
        # A drag that wandered off and came back still clicks whatever it began on.
        on_control = seen.target.control is not None and seen.target.control.control_type not in BACKGROUNDS
        if not (seen.may_have_had_effect or on_control):
            yield NoiseMatch(
                "accidental_drag", f"it ended within {DRAG_PX} px of its start, and nothing changed"
            )
        return
    before, after = (shot.frame.rect if shot else None for shot in (seen.episode.before, seen.episode.after))
    if before and after and _was_resized(drag, before, after):
        yield NoiseMatch("window_resize", "it began at the window's edge, and the window's size changed")
    elif any(node.control_type == "TitleBar" for node in seen.target.path):
        yield NoiseMatch("window_move", "it began on the title bar")
    elif (before and after and after == before.moved(*travel)) or _window_followed(drag):
        yield NoiseMatch("window_move", "the window moved with the pointer")


def _was_resized(drag: DragAndDrop, before: Rect, after: Rect) -> bool:
    if (before.w, before.h) == (after.w, after.h):
        return False
    x, y = drag.start_sx, drag.start_sy
    return min(x - before.x, before.right - x, y - before.y, before.bottom - y) <= _EDGE_PX


def _window_followed(drag: DragAndDrop) -> bool:
    """Whether the pointer moved on the screen, yet stayed at the same point near the top of the window."""
    if drag.start_rx is None or drag.start_ry is None or drag.end_rx is None or drag.end_ry is None:
        return False
    stayed = math.dist((drag.start_rx, drag.start_ry), (drag.end_rx, drag.end_ry)) < DRAG_PX
    return stayed and drag.start_ry <= _TITLE_BAR_PX
