"""What calibration found to vary after a step, and how a replay takes that for what was recorded."""

import collections
import difflib
import functools
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, TypeVar

import cv2
import msgspec
import numpy as np
from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.pixels import Pixels
from uicaliper.replay.plan_script import ScriptLine

Tree = TypeVar("Tree", Node, Node | None)
Kind = Literal["number", "word", "words"]
Field = Literal["name", "value"]
FIELDS: tuple[Field, ...] = ("name", "value")

_WIDE = "\u2e80-\ud7ff"  # scripts that put no space between a number and the words around it
# A number with its separators is one word, and every other sign is a word by itself.
_WORD = re.compile(rf"(?:[^\W{_WIDE}]|(?<=\d)[.,:](?=\d))+|\S")
_NUMBER = re.compile(r"\d[\d.,:]*")
_MOST_PUSH = 4  # line heights, which is about five digits
# Text that moves by a part of a pixel is drawn anew. Blurred this much, it differs by less than these levels,
# and text of another colour by more.
_BLUR_PX, _REDRAWN_LEVELS = 3, 32


class VaryingWords(msgspec.Struct, frozen=True, kw_only=True):
    """A part of one recorded control's text. Any other of its `kind` may stand in its place."""

    control: Rect
    """From the corner of the tree's root."""
    field: Field
    at: Annotated[int, msgspec.Meta(ge=0)]
    """The index of its first character."""
    text: Annotated[str, msgspec.Meta(min_length=1)]
    kind: Kind

    def is_in(self, node: Node, root: Node) -> bool:
        text = getattr(node, self.field) or ""
        return text.startswith(self.text, self.at) and place_of(node, root) == self.control


class Varying(NamedTuple):
    """For one step. Without calibration it is empty, and changes nothing."""

    regions: Sequence[Rect] = ()
    """In the pixels of the step's picture. They are among the ignored regions of its rules."""
    words: Sequence[VaryingWords] = ()
    words_before: Sequence[VaryingWords] = ()
    """Those of the step before, which hold for the tree that this one was played in."""

    def as_recorded(self, live: Tree, recorded: Node | None) -> Tree:
        """The live tree with the recorded words in place of those that vary. The rest is still to be compared."""
        if live is None or recorded is None or not self.words:
            return live
        changes = {id(new): texts for _, new, texts in _matches(self.words, recorded, live)}
        return _with_texts(live, changes)

    def regions_without_words(self, recorded: Node | None, frame: Rect | None) -> list[Rect]:
        """Those that no varying words of the tree stand for. `frame` is the picture's place on the screen."""
        if not (recorded and frame):
            return list(self.regions)
        controls = [
            node.rect.moved(-frame.x, -frame.y)
            for node in recorded.walk()
            if node.rect and not node.children and any(words.is_in(node, recorded) for words in self.words)
        ]
        return [region for region in self.regions if not any(map(region.intersection, controls))]

    def line_as_now(self, line: ScriptLine, live: Node | None) -> ScriptLine:
        """So that a control is found though a word of its name, its row or its dialog's title is another."""
        recorded, target = line.tree_before, line.step.target
        if not (self.words_before and recorded and live and target):
            return line
        pairs = [(old, new) for old, new, _ in _matches(self.words_before, recorded, live)]

        def as_now(name: str | None, rect: Rect | None = None) -> str | None:
            return next(
                (new.name for old, new in pairs if old.name == name and rect in (None, old.rect)), name
            )

        cell = target.cell
        target = replace(
            target,
            name=as_now(target.name, target.rect),
            window=as_now(target.window),
            cell=cell and replace(cell, name=as_now(cell.name, cell.rect) or ""),
            text=as_now(target.text) if target.text_kind == "tree" else target.text,
        )
        changes = {id(old): {"name": new.name, "value": new.value} for old, new in pairs}
        return replace(
            line, step=replace(line.step, target=target), tree_before=_with_texts(recorded, changes)
        )

    def pushed(
        self, recorded: Pixels, live: Pixels, trees: tuple[Node | None, Node | None], frame: Rect
    ) -> list[Rect]:
        """Where two RGB pictures differ only because a wider or narrower word moved its neighbours aside.

        `trees` are the recorded one and the live one, with or without `as_recorded`. `frame` is the live
        picture's place on the screen.
        """
        if not self.regions or recorded.shape != live.shape:
            return []
        old, new = trees
        controls = [
            place_of(was, old).moved(new.rect.x, new.rect.y).union(now.rect).moved(-frame.x, -frame.y)
            for was, now, texts in (_matches(self.words, old, new) if old and new else ())
            if old
            and new
            and new.rect
            and now.rect
            and all(getattr(was, f) == text for f, text in texts.items())
        ]
        return list(_pushed(recorded, live, self.regions, controls))


def words_of(text: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(text))


def kind_of(*texts: str) -> Kind:
    """The narrowest that they all are."""
    if all(map(_NUMBER.fullmatch, texts)):
        return "number"
    return "word" if all(map(_WORD.fullmatch, texts)) else "words"


def place_of(node: Node, root: Node) -> Rect:
    rect, corner = node.rect or Rect(0, 0, 0, 0), root.rect or Rect(0, 0, 0, 0)
    return rect.moved(-corner.x, -corner.y)


def twins(recorded: Node, live: Node) -> Iterator[tuple[Node, Node]]:
    """Controls of one kind pair up in order. Where some came or went, those with equal texts keep the count."""
    kinds: dict[tuple[str, str], tuple[list[Node], list[Node]]] = collections.defaultdict(lambda: ([], []))
    for side, root in enumerate((recorded, live)):
        for node in root.walk():
            if "offscreen" not in node.states:
                kinds[node.control_type, node.automation_id][side].append(node)
    for old, new in kinds.values():
        if len(old) == len(new):
            yield from zip(old, new, strict=True)
            continue
        was, now = ([(node.name, node.value) for node in side] for side in (old, new))
        for _, a, a_end, b, b_end in difflib.SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
            if a_end - a == b_end - b:
                yield from zip(old[a:a_end], new[b:b_end], strict=True)


def counterparts(varying: Sequence[VaryingWords], old: str, new: str) -> list[tuple[VaryingWords, int, int]]:
    """For each that `new` has something of its kind for, where that begins and ends. They come in order."""
    was, now = words_of(old), words_of(new)
    ordered, found = sorted(varying, key=lambda words: words.at), []
    grown = len(now) - len(was)  # only the first that may be several words takes this up
    if grown and not any(words.kind == "words" for words in ordered):
        return []
    shift, reached = 0, 0
    for words in ordered:
        own = [n for n, word in enumerate(was) if words.at <= word.start() < words.at + len(words.text)]
        if not own or words.at < reached:
            continue
        first, reached = own[0] + shift, words.at + len(words.text)
        shift = grown if words.kind == "words" else shift
        if 0 <= first <= (last := own[-1] + shift) < len(now):
            start, end = now[first].start(), now[last].end()
            if words.kind in (kind_of(new[start:end]), "words") or (words.kind, first) == ("word", last):
                found.append((words, start, end))
    return found


def _matches(
    varying: Sequence[VaryingWords], recorded: Node, live: Node
) -> Iterator[tuple[Node, Node, dict[str, str | None]]]:
    """Each control with words that vary, its live twin, and that one's texts with the recorded words in them."""
    for old, new in twins(recorded, live):
        if own := [words for words in varying if words.is_in(old, recorded)]:
            texts = {}
            for field in FIELDS:
                text, these = getattr(new, field), [words for words in own if words.field == field]
                for words, start, end in counterparts(these, getattr(old, field) or "", text or "")[::-1]:
                    text = text[:start] + words.text + text[end:]
                texts[str(field)] = text
            yield old, new, texts


def _with_texts(node: Node, changes: dict[int, dict[str, str | None]]) -> Node:
    children = tuple(_with_texts(child, changes) for child in node.children)
    return replace(node, children=children, **changes.get(id(node), {}))


def _pushed(old: Pixels, new: Pixels, regions: Sequence[Rect], controls: Sequence[Rect]) -> Iterator[Rect]:
    """In `controls` the tree has the same text, so there it need not be drawn exactly as before."""
    free = boxes.covered(regions, old.shape)
    differs = (old != new).any(axis=2) & ~free
    line_px = min(region.h for region in regions)
    joined = cv2.dilate(differs.astype(np.uint8), np.ones((1, line_px | 1), np.uint8))
    joined[free] = 0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    on_blank: list[tuple[Rect, Rect, bool]] = []
    shifts: dict[Rect, list[int]] = collections.defaultdict(list)
    for label in range(1, count):
        loose = Rect(*stats[label, :4].tolist())
        rows = np.s_[loose.y : loose.bottom]
        ys, xs = np.nonzero(differs[rows] & (labels[rows] == label))
        if not (len(xs) and (beside := [region for region in regions if boxes.share_a_row(region, loose)])):
            continue
        area = Rect(int(xs.min()), loose.y, int(np.ptp(xs)) + 1, loose.h)
        nearest = min(beside, key=functools.partial(boxes.gap, area))
        is_in_tree = any(boxes.encloses(control, area, _BLUR_PX) for control in controls)
        if (old[area.slices] == old[area.slices][:, :1]).all():  # nothing was there that could move
            on_blank.append((area, nearest, is_in_tree))
            continue
        was, now, is_free, levels = old[rows], new[rows], free[rows], 0
        if is_in_tree:
            size = (2 * _BLUR_PX + 1, 1)
            was, now = (np.asarray(cv2.blur(side, size), np.uint8) for side in (was, now))
            is_free = cv2.dilate(is_free.astype(np.uint8), np.ones(size[::-1], np.uint8)).astype(bool)
            levels = _REDRAWN_LEVELS
        reach = _MOST_PUSH * nearest.h
        for shift in sorted(range(-reach, reach + 1), key=abs):
            if _has_moved(was, now, is_free, (ys, xs), shift, levels):
                shifts[nearest].append(abs(shift))
                yield area
                break
    # The end of a word that has outgrown its region, as the tree shows, or as its neighbours do by making way.
    for area, region, is_in_tree in on_blank:
        way = max(shifts[region], default=0)
        if boxes.encloses(region.inset(-way), area) or (is_in_tree and boxes.gap(region, area) <= _BLUR_PX):
            yield area


def _has_moved(
    old: Pixels, new: Pixels, free: np.ndarray, points: tuple[np.ndarray, np.ndarray], shift: int, levels: int
) -> bool:
    """Whether each point went that far aside, and what is there now came from that far. A word may grow there."""
    (ys, xs), last = points, old.shape[1] - 1
    goal, source = (xs + shift).clip(0, last), (xs - shift).clip(0, last)
    went = cv2.absdiff(old[ys, xs], new[ys, goal]).max(axis=1) <= levels
    came = cv2.absdiff(new[ys, xs], old[ys, source]).max(axis=1) <= levels
    return bool((free[ys, xs] | (went & (came | free[ys, source]))).all())
