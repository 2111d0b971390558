"""What to play of each recorded step, and what may be expected after it."""

import bisect
import collections
import itertools
import math
import operator
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import TypeVar

import msgspec

from uicaliper.desktop.tree.secrets import SECRET_PREFIX
from uicaliper.model.errors import BadInput
from uicaliper.model.events import POINTER_MOVED, to_ms
from uicaliper.model.geometry import Rect
from uicaliper.model.keys import KEY_CODES
from uicaliper.model.node import Node
from uicaliper.model.steps import Step, StepInput
from uicaliper.replay.gestures import Inputs, between
from uicaliper.replay.results import Point, PointerLog, RecordedEvents
from uicaliper.steps.tree_times import TreeReads

T = TypeVar("T")
_TIME = operator.itemgetter(0)  # of a timed value

HURRIED = "The next input followed at once, so this is checked with a later step."
DELETED = "Deleted from session.ndjson"
_AGAIN = "AGAIN__"  # in the variable for a later entry into a field, if another field has the usual name
WINDOW_MOVE = "A window move is not played."

# An after shot taken this soon after its input, because the next input came, may show the app half way.
_UNSETTLED_MS = 250
# Trees are read later and less often than shots. A tree read sooner than the first time after its input may
# show the app half way too, unless the user then waited the second time, in which a newer one would have come.
_TREE_SETTLED_MS, _TREE_CAUGHT_UP_MS = 150, 800
_PAUSE_MS = 50  # a pointer that stays this long may have opened a submenu; Tk is the quickest
# A submenu opens after the pointer has stayed for a time between these two, which depends on the toolkit.
_LEAST_STAY_MS, _LONGEST_STAY_S = 100, 0.6
_MOST_SETTLING = (
    0.5  # of a shot: if more was still being drawn, the next input came too soon to check anything
)
_AWAY_MS = 500  # a focus that is gone for longer has not just passed to a dialog
_MOST_PAUSES = 6  # each is retraced with a wait, so only the longest are kept
_TRIPLE_CLICK_MS = 600  # a click this soon after a double click began is the third of a triple click
_SHORTEST_HOLD_MS, _LONGEST_HOLD_MS = 20, 2000  # less is a script's click; more is past any long press
_CLOSED_BY_INPUT_MS = 2000  # a window that outlived the last input by more may have been ended from outside
_UNTYPABLE = ("Cc", "Cs")  # Unicode's categories for control characters and halves of surrogate pairs
_ERASERS = ("Backspace", "Delete")
_TYPED = ("TextInput", "SpecialKey")
_POINTED = ("Click", "DoubleClick", "RightClick", "WheelScroll")
_LIT_TYPES = (
    "Button", "SplitButton", "CheckBox", "RadioButton", "ComboBox", "Hyperlink", "MenuItem", "TabItem", "HeaderItem",
)  # fmt: skip
GLOW_PX = 2  # a shadow reaches a little past the bounds


class ScriptLine(msgspec.Struct, frozen=True, kw_only=True):
    """One step of the script."""

    step: Step
    ended_at: int = 0
    next_at: float = math.inf
    """When its input ended and the next began, in ms. The recording's last step has no next."""
    plays: bool = True
    """False for a window move, and for the later pieces of a secret that is typed whole."""
    secret: str | None = None
    """The environment variable that holds the text to type."""
    unchecked: str | None = None
    """Why the recorded shot and tree say nothing about how the window must look after it."""
    is_never_checked: bool = False
    """No later step can be checked in its place either."""
    closes: bool = False
    """The window closed in answer to it."""
    held_s: float = 0.0
    """How long the button was down. Drop-downs and long presses answer differently to an instant click."""
    inputs: Inputs = ()
    """The raw events that it was made of, if the recording still has them."""
    pauses: tuple[Point, ...] = ()
    """Where the pointer paused on its way here."""
    pointer_after: Point | None = None
    """Where the pointer had gone by the time of the after shot, if it had moved."""
    pointer_before: Point | None = None
    """For keys: where the pointer had gone by then, if it had moved since the step before was shot."""
    stays: tuple[tuple[Point, float], ...] = ()
    """Where the pointer stayed on its way to `pointer_after`, and for how many seconds."""
    answered_s: float | None = None
    """How long the app took to come to rest. None if the recording did not wait for that."""
    is_third_click: bool = False
    """It follows a click at once: the third click of a triple, or a drag that begins as a double click."""
    pause_s: float = 0.0
    """How long the user then waited: for the next step or, after the last, for the app."""
    watched_s: float = 0.0
    """After the last step, how long the recording went on."""
    outlasts_shot: bool = False
    """It is the last, and the tree changed after its shot, so there may be no shot of how it ended."""
    pointer_late: Point | None = None
    """Where the pointer had gone by the time of `tree_after`, if it had moved."""
    any_look: bool = False
    """The font or the theme may be another, so no picture or position need fit."""
    tree_before: Node | None = None
    tree_after: Node | None = None
    tree_lags: bool = False
    """The next input came before the recorder had read this one's effect on the tree."""


def write_script(
    steps: Sequence[Step],
    pointer: PointerLog,
    trees: Sequence[tuple[int, Node]],
    *,
    holds_ms: Mapping[int, int] | None = None,
    closed_at: int | None = None,
    stopped_at: int | None = None,
    deleted_at: Sequence[int] = (),
) -> list[ScriptLine]:
    """`holds_ms` is by the time of the press. Raises `BadInput` for a step that cannot be played.

    What was recorded after the time of a deleted step is no result of the step before it.
    """
    secrets, lines = _secret_runs(steps), []
    for index, step in enumerate(steps):
        _check_playable(step)
        previous = steps[index - 1] if index else None
        previous_at, at = to_ms(previous.ts) if previous else 0, to_ms(step.ts)
        ended_at = at + round(((step.input and step.input.duration) or 0) * 1000)
        next_at = to_ms(steps[index + 1].ts) if index + 1 < len(steps) else math.inf
        next_at = min([next_at, *(deleted for deleted in deleted_at if deleted > at)])
        is_last = next_at == math.inf
        pause_ms, held_ms = next_at - ended_at, (holds_ms or {}).get(at, 0)

        variable, first_piece, last_piece = secrets.get(index, (None, index, index))
        moves_window = step.noise == "window_move"
        unchecked = None
        if moves_window:
            unchecked = WINDOW_MOVE
        elif index < last_piece:
            unchecked = "The secret is typed whole, so this is checked with its last piece."
        elif step.input and pause_ms < _UNSETTLED_MS:
            unchecked = HURRIED

        tree_at, tree = _latest(trees, next_at) or (0, None)
        closed_soon = closed_at is not None and closed_at - ended_at <= _CLOSED_BY_INPUT_MS
        joinable = ("Click", "DoubleClick") if step.type == "DragAndDrop" else ("DoubleClick",)
        may_join = previous is not None and previous.type in joinable
        lines.append(
            ScriptLine(
                step=step,
                ended_at=ended_at,
                next_at=next_at,
                plays=step.input is not None and not moves_window and index == first_piece,
                secret=variable if index == first_piece else None,
                unchecked=unchecked,
                closes=is_last and closed_soon and not moves_window,
                held_s=min(held_ms, _LONGEST_HOLD_MS) / 1000 if held_ms >= _SHORTEST_HOLD_MS else 0.0,
                inputs=between(pointer.inputs, at, ended_at),
                pauses=tuple(spot for spot, _ in _stays(pointer, previous_at, at, _PAUSE_MS)),
                pointer_before=None if step.type not in _TYPED else _pointer_before(pointer, previous_at, at),
                pointer_after=_pointer_after(pointer, ended_at, next_at),
                is_third_click=may_join and at - previous_at < _TRIPLE_CLICK_MS,
                pause_s=max(tree_at - ended_at, 0) / 1000 if is_last else pause_ms / 1000,
                watched_s=(stopped_at - ended_at) / 1000 if is_last and stopped_at else 0.0,
                outlasts_shot=is_last and tree_at > max(pointer.after_shots, default=math.inf),
                pointer_late=pointer_between(pointer, ended_at, tree_at),
                tree_before=(_latest(trees, at) or (0, None))[1],
                tree_after=tree,
                tree_lags=tree_at - ended_at < _TREE_SETTLED_MS and pause_ms < _TREE_CAUGHT_UP_MS,
            )
        )
    return _with_unseen_end(lines)


def with_rest_known(
    line: ScriptLine, events: RecordedEvents, trees: Sequence[tuple[int, Node]], reads: TreeReads
) -> ScriptLine:
    """For a recording whose after shots waited for rest, and that says when its trees were read."""
    shots = events.after_lines(line.ended_at, line.next_at)
    shot_at, shot = shots[-1] if shots else (line.ended_at + _TREE_SETTLED_MS, None)
    rest_at = max(line.ended_at, to_ms(shot.frame_ts) if shot and shot.frame_ts else shot_at)
    is_current = reads.tree_at(trees, line.next_at, still_since=rest_at) is not None
    # No shot is taken while the user is in another window, but the tree is still read.
    focus = [(at, title) for at, title in events.focus if shot_at - _AWAY_MS < at <= line.next_at]
    left_at = next(
        (
            at
            for (at, title), (until, _) in itertools.pairwise([*focus, (line.next_at, None)])
            if title is None and until - at > _AWAY_MS
        ),
        math.inf,
    )
    is_half_drawn = (
        shot is not None
        and shot.rect is not None
        and shot.trigger != POINTER_MOVED
        and sum(box.area for box in shot.settling) > _MOST_SETTLING * shot.rect.area
    )
    return msgspec.structs.replace(
        line,
        unchecked=line.unchecked or (HURRIED if is_half_drawn and line.next_at != math.inf else None),
        answered_s=(rest_at - line.ended_at) / 1000,
        tree_lags=line.tree_lags or (bool(reads) and not is_current),
        outlasts_shot=(_latest(trees, line.next_at) or (0, None))[0] > max(left_at, shot_at),
        stays=tuple(
            (spot, min(stay_ms / 1000, _LONGEST_STAY_S))
            for spot, stay_ms in _stays(events.pointer, line.ended_at + 1, shot_at, _LEAST_STAY_MS)
            if len(shots) > 1
        ),
    )


def _latest(timed: Sequence[tuple[int, T]], until: float) -> tuple[int, T] | None:
    count = bisect.bisect_right(timed, until, key=_TIME)
    return timed[count - 1] if count else None


def _pointer_after(pointer: PointerLog, ended_at: int, next_at: float) -> Point | None:
    """Where it went between the end of a step and the last after shot before the next. None if it stayed."""
    shots = bisect.bisect_right(pointer.after_shots, next_at)
    return pointer_between(pointer, ended_at, pointer.after_shots[shots - 1]) if shots else None


def _pointer_before(pointer: PointerLog, previous_at: int, at: int) -> Point | None:
    shots = bisect.bisect_right(pointer.after_shots, at)
    return pointer_between(pointer, max(previous_at, pointer.after_shots[shots - 1] - 1 if shots else 0), at)


def pointer_at(pointer: PointerLog, at: float) -> Point | None:
    return (_latest(pointer.moves, at) or (0, None))[1]


def pointer_between(pointer: PointerLog, since: int, until: float) -> Point | None:
    """Where it went between these times. None if it stayed."""
    first = bisect.bisect_right(pointer.moves, since, key=_TIME)
    end = bisect.bisect_left(pointer.moves, until, key=_TIME)
    spots = [spot for _, spot in pointer.moves[first:end]]
    # A button's release is logged as a position too. It is no move, and a needless one could light a control up.
    start = pointer.moves[first - 1][1] if first else None
    return spots[-1] if any(spot != start for spot in spots) else None


def _stays(pointer: PointerLog, start: int, end: int, least_ms: int) -> list[tuple[Point, int]]:
    """Where the pointer paused longest between these times, in their order, and for how long."""
    first = bisect.bisect_left(pointer.moves, start, key=_TIME)
    moves = pointer.moves[first : bisect.bisect_right(pointer.moves, end, key=_TIME)]
    stays = [(until - since, since, spot) for (since, spot), (until, _) in itertools.pairwise(moves)]
    longest = sorted(stay for stay in stays if stay[0] >= least_ms)[-_MOST_PAUSES:]
    return [(spot, stay_ms) for stay_ms, _, spot in sorted(longest, key=lambda stay: stay[1])]


def _with_unseen_end(lines: list[ScriptLine]) -> list[ScriptLine]:
    """A closed window shows nothing, so steps that hurry straight into the closing are never seen."""
    seen = max((index for index, line in enumerate(lines) if not (line.unchecked or line.closes)), default=-1)
    return [
        msgspec.structs.replace(line, is_never_checked=True)
        if index > seen and line.unchecked and line.plays
        else line
        for index, line in enumerate(lines)
    ]


def key_code(given: StepInput) -> int | None:
    name = given.key or ""
    coded = re.fullmatch(r"VK_0x([0-9A-Fa-f]{2})", name)
    vk = KEY_CODES.get(name) or given.vk or (int(coded[1], 16) if coded else None)
    return vk if vk and 0 < vk < 0xFF else None


def _check_playable(step: Step) -> None:
    given, lacks = step.input or StepInput(), None
    point = given.sx, given.sy, given.rx, given.ry
    drag = given.start_sx, given.start_sy, given.start_rx, given.start_ry, given.end_sx, given.end_sy
    if (step.type in _POINTED and None in point) or (step.type == "DragAndDrop" and None in drag):
        lacks = "its position"
    elif step.type == "TextInput" and given.text is None:
        lacks = "the text that the input method committed"
    elif step.type == "SpecialKey" and key_code(given) is None:
        lacks = "a key that can be pressed"
    if lacks:
        raise BadInput(f"Step {step.seq} ({step.description}) lacks {lacks}. Record it again.")


def _secret_runs(steps: Sequence[Step]) -> dict[int, tuple[str, int, int]]:
    """By step index: the variable, and the first and last step of the run that typed it.

    Pauses and corrections split one password over several steps. Their lengths are masked, so it is typed whole.
    """
    runs: list[list[int]] = []
    for index, step in enumerate(steps):
        given = step.input or StepInput()
        follows = bool(runs) and runs[-1][-1] == index - 1
        same_field = follows and _label_of(step) in (None, _label_of(steps[runs[-1][0]]))
        if same_field and (given.masked or (given.key in _ERASERS and not given.modifiers)):
            runs[-1].append(index)
        elif given.masked:
            runs.append([index])
    uses: collections.Counter[str] = collections.Counter()
    found: dict[int, tuple[str, int, int]] = {}
    fields = [_field_of(steps[run[0]]) or "TEXT" for run in runs]
    for run, field in zip(runs, fields, strict=True):
        uses[field] += 1
        name = f"{field}_{uses[field]}" if uses[field] > 1 else field
        # A second entry into "Password" must not be given the secret of a field "Password 2".
        variable = SECRET_PREFIX + (_AGAIN if name != field and name in fields else "") + name
        found |= dict.fromkeys(run, (variable, run[0], run[-1]))
    return found


def _label_of(step: Step) -> tuple[str | None, str | None] | None:
    return (
        (step.target.automation_id, step.target.name) if step.target and step.target.source == "UIA" else None
    )


def _field_of(step: Step) -> str:
    names = _label_of(step) or ()
    words = (re.sub(r"[^A-Z0-9]+", "_", (name or "").upper()).strip("_") for name in names)
    return next(filter(None, words), "")


def lit_box(following: Step, frame: Rect) -> Rect | None:
    """The control that the pointer highlights before the following click, in the frame's pixels."""
    target = following.target
    is_click = following.type in ("Click", "DoubleClick", "RightClick")
    if not (is_click and target and target.rect and target.control_type in _LIT_TYPES):
        return None
    box = target.rect.inset(-GLOW_PX).intersection(frame)
    return box and box.moved(-frame.x, -frame.y)


def check_typable(text: str) -> None:
    """Raises `BadInput` for a text that no keys can type. The message never quotes the text, which may be a secret."""
    if any(unicodedata.category(c) in _UNTYPABLE and c not in "\r\n\t" for c in text):
        raise BadInput(
            "The text holds a control character, which no key types. Press such keys by name instead."
        )
