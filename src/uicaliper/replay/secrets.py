"""Keep what a replay types from the environment out of its frames, trees and messages."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from uicaliper.desktop.tree.controls import TEXT_FIELDS, dialog_of, paths
from uicaliper.desktop.tree.known_secrets import without_secret_parameters
from uicaliper.model.actions import MASK
from uicaliper.model.frame import BACKDROP, Pixels
from uicaliper.model.geometry import Rect, overlap
from uicaliper.model.node import Node
from uicaliper.model.steps import StepTarget
from uicaliper.replay.results import WindowState
from uicaliper.replay.target_in_tree import centre, find_recorded, has_identity
from uicaliper.steps.reports.changed_areas import changed_areas

T = TypeVar("T")

_BORDER_PX = 2  # of a field, which stays uncovered so that a field that moves is still noticed
# The stored fields that can hold text from the app. Masking the others could corrupt a role or a verdict.
_FREE_TEXT = frozenset(("message", "notes", "name", "value", "url", "from", "to", "beforeText", "afterText"))
_ONE_LINE_PX = 80  # a taller field has several lines, even at 200%
_LINE_MARGIN_PX = 6  # other letters may reach higher and lower than the typed ones
_SAME_PLACE = 0.5  # a field whose box overlaps its earlier one by this much has not moved
_EDGE_LEVELS = 32  # between neighbouring pixels: less is a shade, not a stroke
_PIECE_PX = 48  # a few letters, which may stay visible while a dialog hides the rest
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]00?(?!\d)|(?<=\d[.,]\d)0(?!\d)")  # as in 25.00 and 2.50
_SAME_STROKES = 0.6  # unrelated texts share about a third of their edges


class RgbState(NamedTuple):
    """A live frame or a recorded shot in RGB, with its place on the screen, its window's place, and its tree."""

    pixels: Pixels
    rect: Rect
    window: Rect
    tree: Node | None


def in_rgb(state: WindowState) -> RgbState:
    return RgbState(state.frame.rgb, state.frame.rect, state.window, state.tree)


class _SecretField(NamedTuple):
    node: Node
    """As it was once the secret had been typed."""
    dialog: str | None
    place: Rect
    """From the corner of the tree's root."""
    lines: Rect | None
    """In a field of several lines, those that the typing changed, from the field's corner."""
    held_before: str = ""


class _Trace(NamedTuple):
    """A part of the frame that typing changed, from the window's corner, and its edges before and after."""

    box: Rect
    before: NDArray[np.bool_]
    after: NDArray[np.bool_]


class TypedSecret(NamedTuple):
    """A secret that has been typed. Where no field is known to have taken it, there are only its traces."""

    text: str
    field: _SecretField | None
    traces: Sequence[_Trace]
    looked_as_recorded: bool = False
    """Its field matched the shot right after the typing. So it is the recorded text or, behind bullets, as long."""


class TypedSecrets:
    """The secrets that a replay has typed so far, and where each went."""

    def __init__(self, earlier: Sequence[TypedSecret] = ()) -> None:
        self._earlier = earlier
        self._typing: tuple[str, StepTarget | None, WindowState] | None = None
        self._found: tuple[WindowState, TypedSecret] | None = None
        self._looked_as_recorded = False

    def before_input(self, secret: str | None, target: StepTarget | None, before: WindowState) -> None:
        """Call before each input. `secret` is what that input types, if it is one."""
        self._earlier = self.as_of(before)
        self._typing = (secret, target, before) if secret else None
        self._found, self._looked_as_recorded = None, False

    def as_of(self, state: WindowState) -> Sequence[TypedSecret]:
        """The secret of the last input is looked for in each new state, since the app may still be drawing it."""
        if not self._typing:
            return self._earlier
        if not self._found or self._found[0] is not state:
            text, target, before = self._typing
            self._found = state, find_secret(text, target, in_rgb(before), in_rgb(state))
        return [*self._earlier, self._found[1]._replace(looked_as_recorded=self._looked_as_recorded)]

    def with_last_compared(self, state: WindowState) -> "TypedSecrets | None":
        """A copy for which the field that was just typed into is not left out. None if there is no such field."""
        if not self._typing:
            return None
        *earlier, last = self.as_of(state)
        return TypedSecrets([*earlier, last._replace(looked_as_recorded=True)]) if last.field else None

    def mark_last_as_recorded(self) -> None:
        self._looked_as_recorded = True


def find_secret(text: str, recorded: StepTarget | None, before: RgbState, after: RgbState) -> TypedSecret:
    """Where the text went, from the window before and after it was typed."""
    old = _pixels_in(before, after.rect.moved(-after.window.x, -after.window.y))
    same_size = old is not None and old.shape == after.pixels.shape
    changed = (
        changed_areas(old, np.ascontiguousarray(after.pixels), tolerance=0)
        if old is not None and same_size
        else []
    )
    boxes = [box.moved(after.rect.x, after.rect.y) for box in changed]
    if after.tree and (field := _receiving_field(recorded, before.tree, after.tree, boxes)):
        return TypedSecret(text, field, ())
    traces = []
    for area in boxes if same_size else [after.rect]:
        box = (area.inset(-1).intersection(after.rect) or area).moved(-after.window.x, -after.window.y)
        now, was = _pixels_in(after, box), _pixels_in(before, box)
        assert now is not None
        traces.append(_Trace(box, _edges(np.zeros_like(now) if was is None else was), _edges(now)))
    return TypedSecret(text, None, traces)


def find_recorded_secret(
    text: str, recorded: StepTarget | None, trees: tuple[Node | None, Node | None], shots: Sequence[RgbState]
) -> TypedSecret:
    """Where a secret went in the recording, from the trees and any shots before and after its step."""
    if len(shots) == len(trees):
        before, after = (shot._replace(tree=tree) for shot, tree in zip(shots, trees, strict=True))
        return find_secret(text, recorded, before, after)
    old, new = trees
    return TypedSecret(text, _receiving_field(recorded, old, new, ()) if new else None, ())


def _receiving_field(
    recorded: StepTarget | None, old: Node | None, new: Node, changed: Sequence[Rect]
) -> _SecretField | None:
    """The recorded password field, else the field that had the focus, else a password field that changed."""
    candidates: list[tuple[Node, Node]] = []
    if (
        recorded
        and recorded.is_password
        and has_identity(recorded)
        and (found := find_recorded(new, recorded, None))
    ):
        candidates.append((found[0], new))
    for root in filter(None, (old, new)):
        candidates += [(node, root) for node in _fields(root) if "focused" in node.states][-1:]
    candidates += [
        (node, new)
        for node in _fields(new)
        if node.is_password and node.rect and any(map(node.rect.intersection, changed))
    ]
    for node, root in candidates:
        path = next((path for path in paths(root) if path[-1] is node), (root,))
        field = _SecretField(node, dialog_of(path), _place(node, root), None)
        if not ((now := _find_again(field, new)) and now.rect):
            continue
        typed = [part for box in changed if (part := box.intersection(now.rect))]
        lines = None
        if typed and now.rect.h > _ONE_LINE_PX:
            top, bottom = min(part.y for part in typed), max(part.bottom for part in typed)
            lines = Rect(0, top - now.rect.y, now.rect.w, bottom - top).inset(-_LINE_MARGIN_PX)
        if typed or now.is_password:  # a field that claims the focus but did not change did not get the keys
            earlier = old and _find_again(field, old)
            return field._replace(node=now, lines=lines, held_before=(earlier and earlier.value) or "")
    return None


def fields_to_leave_out(
    typed_secrets: Sequence[TypedSecret], live: RgbState, recorded: RgbState
) -> Iterator[tuple[Node, list[Rect]]]:
    """Each field that holds just a secret now and differs from the recorded one, with its boxes in the frame."""
    for secret in typed_secrets:
        field = secret.field
        if not (field and live.tree and (node := _find_again(field, live.tree))):
            continue
        is_unveiled = field.node.is_password and not node.is_password
        may_differ = is_unveiled or not secret.looked_as_recorded
        if may_differ and _holds(node, secret) and not _holds_more(node, secret, typed_secrets):
            twin = recorded.tree and _find_again(field, recorded.tree)
            both = [(node, live), *([(twin, recorded)] if twin else [])]
            boxes = list(
                dict.fromkeys(filter(None, (_inside(one, state, field.lines) for one, state in both)))
            )
            if not all(np.array_equal(live.pixels[box.slices], recorded.pixels[box.slices]) for box in boxes):
                yield node, boxes


def to_cover(typed_secrets: Sequence[TypedSecret], state: RgbState) -> list[Rect]:
    """The boxes of the pixels that may show a secret. Bullets count too, since they give away its length."""
    boxes: list[Rect | None] = []
    for secret in typed_secrets:
        node = secret.field and state.tree and _find_again(secret.field, state.tree)
        if node and (node.value is None or _holds(node, secret)):
            boxes.append(_inside(node, state, None))
        shown = (trace.box for trace in secret.traces if _is_shown(trace, state))
        boxes += (_in_frame(box.moved(state.window.x, state.window.y), state) for box in shown)
        for node in state.tree.walk() if state.tree else ():
            if (
                node.rect
                and "offscreen" not in node.states
                and secret.text in f"{node.name}\n{node.value or ''}"
            ):
                if node.control_type == "Window" and (bar := node.title_area()):
                    boxes.append(_in_frame(bar, state))
                else:
                    is_field = node.control_type in TEXT_FIELDS
                    boxes.append(_inside(node, state, None) if is_field else _in_frame(node.rect, state))
    return list(dict.fromkeys(filter(None, boxes)))


def _fields(root: Node) -> list[Node]:
    return [
        n for n in root.walk() if n.control_type in TEXT_FIELDS and n.rect and "offscreen" not in n.states
    ]


def _place(node: Node, root: Node) -> Rect:
    rect = node.rect or Rect(0, 0, 0, 0)
    return rect.moved(-root.rect.x, -root.rect.y) if root.rect else rect


def _find_again(field: _SecretField, root: Node) -> Node | None:
    """That one control in another tree. One with neither id nor name is known by its place or its size."""
    was = field.node

    def is_it(node: Node) -> bool:
        place = _place(node, root)
        if overlap(place, field.place) >= _SAME_PLACE:
            # A drop-down is renamed with its text.
            return node.name == was.name or node.control_type == "ComboBox"
        if was.automation_id or was.name:
            return node.name == was.name
        same_size = (place.w, place.h) == (field.place.w, field.place.h)
        return same_size and (node.name, node.is_password) == ("", was.is_password)

    alike = [
        node
        for path in paths(root)
        if ((node := path[-1]).automation_id, node.control_type) == (was.automation_id, was.control_type)
        if node.rect and "offscreen" not in node.states and dialog_of(path) == field.dialog and is_it(node)
    ]
    return min(
        alike, key=lambda node: math.dist(centre(_place(node, root)), centre(field.place)), default=None
    )


def _holds(node: Node, secret: TypedSecret) -> bool:
    """Whether the field still holds the secret. It may have cut it short, or added spaces and capitals."""
    assert secret.field is not None
    if node.is_password or (node.value == secret.field.node.value and node.value != ""):
        return True
    value, text = _letters(node.value or ""), _letters(secret.text)
    return bool(value and text) and (text in value or text.startswith(value))


def _holds_more(node: Node, secret: TypedSecret, typed_secrets: Sequence[TypedSecret]) -> bool:
    """Whether the secret's line has letters or digits that were neither typed into the field nor there before."""
    assert secret.field is not None
    value, field = node.value or "", secret.field
    if value == MASK:
        return False
    lines = [line for line in value.splitlines() if field.lines and _letters(secret.text) in _letters(line)]
    typed = [e for e in typed_secrets if e.field and e.field.place.intersection(field.place)] or [secret]
    known = Counter(_letters(field.held_before + "".join(e.text for e in typed)))
    return not all(Counter(_letters(_ZERO_DECIMALS.sub("", line))) <= known for line in lines or [value])


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _inside(field: Node, state: RgbState, lines: Rect | None) -> Rect | None:
    assert field.rect is not None
    inside = field.rect.inset(_BORDER_PX)
    box = inside.intersection(lines.moved(field.rect.x, field.rect.y)) if lines else inside
    return box and _in_frame(box, state)


def _in_frame(on_screen: Rect, state: RgbState) -> Rect | None:
    box = on_screen.intersection(state.rect)
    return box and box.moved(-state.rect.x, -state.rect.y)


def _pixels_in(state: RgbState, box: Rect) -> Pixels | None:
    """`box` is from the window's corner. None unless the pixels cover all of it."""
    inside = _in_frame(box.moved(state.window.x, state.window.y), state)
    return np.ascontiguousarray(state.pixels[inside.slices]) if inside and inside.area == box.area else None


def _edges(pixels: Pixels) -> NDArray[np.bool_]:
    """Where the colour changes sharply. Text keeps its edges when it is selected or its field loses the focus."""
    steps: NDArray[np.int16] = np.abs(np.diff(pixels.astype(np.int16), axis=1)).max(axis=2)
    return steps >= _EDGE_LEVELS


def _is_shown(trace: _Trace, state: RgbState) -> bool:
    """Whether any piece of what the typing drew is still there."""
    if (pixels := _pixels_in(state, trace.box)) is None:
        return True  # the window has shrunk across it, and part of it may be left
    typed, now = trace.after & ~trace.before, _edges(pixels) & ~trace.before
    pieces = (np.s_[:, x : x + _PIECE_PX] for x in range(0, typed.shape[1], _PIECE_PX))
    return any(
        typed[piece].any() and (typed & now)[piece].sum() >= _SAME_STROKES * (typed | now)[piece].sum()
        for piece in pieces
    )


def covered(pixels: Pixels, boxes: Sequence[Rect]) -> Pixels:
    """A copy, with three channels or four, in which the boxes are grey."""
    copy = pixels.copy()
    for box in boxes:
        copy[box.slices][..., :3] = BACKDROP & 0xFF
    return copy


def scrubbed_text(text: str, secrets: Collection[str]) -> str:
    """With every occurrence of each secret masked, however short the secret is.

    The recorder's `Secrets` would hide less. It spares short texts and plain words, which also occur by chance:
    its shots stay uncovered, so a mask there would give the secret away. It also spares the names of buttons,
    by which a replay finds them. Here the pixels are covered too, and controls are found in the unmasked tree.
    """
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return without_secret_parameters(text, secrets)


def scrubbed(value: T, secrets: Collection[str]) -> T:
    """A struct with every secret in its texts replaced, as where a label repeats what was typed."""

    def scrub(part: Any, is_text: bool) -> Any:
        if isinstance(part, dict):
            return {key: scrub(inner, key in _FREE_TEXT) for key, inner in part.items()}
        if isinstance(part, list | tuple):
            return [scrub(inner, is_text) for inner in part]
        return scrubbed_text(part, secrets) if is_text and isinstance(part, str) else part

    if not secrets or value is None:
        return value
    return msgspec.convert(scrub(msgspec.to_builtins(value), False), type(value))
