"""How a step's input was made, which only the raw events tell: the path of a drag, and the keys of the keypad."""

import bisect
import itertools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from uicaliper.model.events import KeyEvent, MouseEvent
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Modifier
from uicaliper.model.keys import KEYPAD_ONLY_KEYS, MODIFIER_OF, MODIFIERS
from uicaliper.model.steps import StepInput
from uicaliper.replay.results import Point

Inputs = Sequence[tuple[int, MouseEvent | KeyEvent]]
"""Raw events in order, each with its time in ms."""

_LONGEST_PAUSE_MS = (
    5000  # whatever waits for a resting pointer, such as a folder that springs open, is quicker
)
# A drag whose path is not known is a straight line. Toolkits begin a drag only after several moves.
_STRAIGHT_MOVES, _STRAIGHT_MOVE_S = 12, 0.02
_BEFORE_DROP_S = 0.15  # as a hand does


class Waypoint(NamedTuple):
    """A moment of a drag. The button goes down at the first, and up at the last."""

    after_s: float
    """Since the one before."""
    point: Point
    modifiers: tuple[Modifier, ...] = ()
    is_retreat: bool = False
    """It is left out if the app is at the point before, as with a menu that the drag opened beyond the window,
    or a window that the drag moves or resizes."""


def between(inputs: Inputs, first_ms: int, last_ms: int) -> Inputs:
    time_of = operator.itemgetter(0)
    return inputs[
        bisect.bisect_left(inputs, first_ms, key=time_of) : bisect.bisect_right(inputs, last_ms, key=time_of)
    ]


def drag_path(given: StepInput, inputs: Inputs) -> tuple[Waypoint, ...]:
    """In the recording's screen pixels. Empty if `inputs`, which are those of the step, show no moves."""
    button = given.button or "Left"
    actions: list[str] = [event.action for _, event in inputs]
    if f"{button}Down" not in actions:
        return ()
    first = actions.index(f"{button}Down")
    last = next((n for n in range(first, len(actions)) if actions[n] == f"{button}Up"), len(actions) - 1)
    inputs = inputs[first : last + 1]
    mouse = [event for _, event in inputs if isinstance(event, MouseEvent)]
    if not any(event.action == "Move" for event in mouse):
        return ()
    # Some recorders list the modifiers on no line of the mouse, and some on all but its moves. Key lines fill
    # the gaps, but cannot do alone: those of a Shift that may have been part of a secret are never written.
    on_buttons = any(event.modifiers for event in mouse)
    on_moves = any(event.modifiers for event in mouse if event.action == "Move")
    is_edited = on_buttons and given.modifiers != mouse[0].modifiers

    path = [Waypoint(0.0, (mouse[0].sx, mouse[0].sy), given.modifiers)]
    previous_at = inputs[0][0]
    for at, event in inputs[1:]:
        point, held = path[-1].point, path[-1].modifiers
        if isinstance(event, MouseEvent):
            point = event.sx, event.sy
            held = event.modifiers if (on_moves if event.action == "Move" else on_buttons) else held
        elif changed := MODIFIER_OF.get(event.vk or 0):
            held = tuple(m for m in MODIFIERS if (event.action == "down" if m == changed else m in held))
        if isinstance(event, MouseEvent) or held != path[-1].modifiers:
            pause_s, previous_at = min(at - previous_at, _LONGEST_PAUSE_MS) / 1000, at
            path.append(Waypoint(pause_s, point, given.modifiers if is_edited else held))
    return tuple(path)


def straight_path(start: Point, end: Point, modifiers: Sequence[Modifier] = ()) -> list[Waypoint]:
    def point(move: int) -> Point:
        x, y = (a + (b - a) * move // _STRAIGHT_MOVES for a, b in zip(start, end, strict=True))
        return x, y

    moves = (*range(_STRAIGHT_MOVES + 1), _STRAIGHT_MOVES)
    return [Waypoint(_STRAIGHT_MOVE_S if move else 0.0, point(move), tuple(modifiers)) for move in moves]


def path_through(points: Sequence[Point], modifiers: Sequence[Modifier] = ()) -> list[Waypoint]:
    """Straight from each point to the next. It rests at the last, since apps choose the place of a drop on a timer."""
    legs = [straight_path(a, b, modifiers) for a, b in itertools.pairwise(points)]
    moves = [waypoint for leg in legs for waypoint in leg[1:-1]]
    return [legs[0][0], *moves, moves[-1]._replace(after_s=_BEFORE_DROP_S)]


def fitted(path: Sequence[Waypoint], start: Point, end: Point, frame: Rect) -> list[Waypoint]:
    """The path between new ends. It moves with its start, and bends evenly along its length towards its end.

    A drag that was let go outside the `frame` has its `end` on the frame's edge. It keeps its shape, and comes
    back to there at the last moment.
    """
    dx, dy = start[0] - path[0].point[0], start[1] - path[0].point[1]
    x, y = path[-1].point[0] + dx, path[-1].point[1] + dy
    on_edge = min(max(x, frame.x), frame.right - 1), min(max(y, frame.y), frame.bottom - 1)
    bend = (0, 0) if end == on_edge else (end[0] - x, end[1] - y)
    legs = (math.dist(a.point, b.point) for a, b in itertools.pairwise(path))
    lengths = list(itertools.accumulate(legs, initial=0.0))
    moved = []
    for waypoint, length in zip(path, lengths, strict=True):
        share, (x, y) = length / (lengths[-1] or 1), waypoint.point
        moved.append(
            waypoint._replace(point=(x + dx + round(bend[0] * share), y + dy + round(bend[1] * share)))
        )
    return (
        moved
        if moved[-1].point == end
        else [*moved, Waypoint(_STRAIGHT_MOVE_S, end, path[-1].modifiers, is_retreat=True)]
    )


def is_on_keypad(vk: int | None, inputs: Inputs) -> bool:
    """Whether the step with these inputs pressed the keypad's twin of the key, such as its Enter."""
    return any(key.keypad for key in _presses(inputs) if key.vk == vk)


def keypad_keys(text: str, inputs: Inputs) -> dict[int, int]:
    """The keys of the keypad that typed parts of the text, by their place in it.

    Empty if these inputs typed something else, as when the step was edited or an input method made the text.
    """
    typed = [(character, key.vk) for key in _presses(inputs) if not key.dead for character in key.char or ""]
    if "".join(character for character, _ in typed) != text:
        return {}
    return {place: vk for place, (_, vk) in enumerate(typed) if vk is not None and vk in KEYPAD_ONLY_KEYS}


def _presses(inputs: Inputs) -> list[KeyEvent]:
    return [event for _, event in inputs if isinstance(event, KeyEvent) and event.action == "down"]
