"""Cover the known passwords where a picture of a window shows them, and lose as little else as can be.

A cover depends only on the picture and its tree, so equal windows get equal covers. It bears a checksum of all else
that is known of what it hides, so that a comparison of pixels still fails if that has changed.
"""

import bisect
import difflib
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from uicaliper.desktop.tree.canvases import canvases_in
from uicaliper.desktop.tree.controls import CONTAINERS, TEXT_FIELDS
from uicaliper.desktop.tree.known_secrets import LEAST_CHARS
from uicaliper.desktop.tree.passwords import (
    TYPED,
    is_apps_word,
    known_passwords,
    mask_of,
    masked,
    masked_tree,
)
from uicaliper.desktop.tree.secrets import SECRET_PREFIX
from uicaliper.model import boxes
from uicaliper.model.actions import MASK
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.pixels import Pixels
from uicaliper.model.scene import Scene
from uicaliper.model.secret_names import sounds_secret
from uicaliper.model.text_lines import TextLine, folded

COVERED = (
    "Where the window shows a known password, it is covered in grey. The look of that text is not compared."
)

_GREY = 128
_MARK_CELLS, _MARK_CELL_PX = (
    4,
    6,
)  # the checksum's squares fit on a short word, and each is wider than a tolerated move
_BORDER_PX = 2  # of a field, which stays so that it can still be measured
_MARGIN_PX = 3  # around words that were read, for their smoothing
_LEAST_LIKENESS = 0.75  # one misread character in four
_LEAST_MISREAD_CHARS = 6  # a shorter password is that like many a text by chance
_LEAST_PLAIN_PIECE = 10  # fewer letters or digits of a password may be an ordinary word or number
_PLAIN = re.compile(r"\W*([^\W\d]*|[\d\W]*)\W*")  # a word or a number, with any signs around it
_DRAWN_ALIKE = str.maketrans("I1|0", "lllO")
# The name of one of these may be drawn anywhere in it, or nowhere.
_HOLDERS = CONTAINERS | TEXT_FIELDS
_DRAWN_STATES = frozenset(("checked", "mixed", "pressed", "selected", "expanded", "disabled"))


class _Cover(NamedTuple):
    box: Rect
    text: str
    """What it hides, with the password masked."""
    password: str
    state: str = ""
    """What else the control draws there, such as a tick."""
    is_piece: bool = False
    """It hides only a part of the password."""


def without_passwords(pixels: Pixels, scene: Scene, title: str = "") -> tuple[Pixels, Scene]:
    """`title` is the window's, for one that has no tree."""
    if not (passwords := known_passwords()):
        return pixels, scene
    whole = Rect(0, 0, pixels.shape[1], pixels.shape[0])
    covers = [cover for text in passwords for cover in _covers(pixels, scene, title, text)]
    pixels = pixels.copy()
    # One secret in place of another is a change. What `act` typed may later be given as the usual variable.
    facts = defaultdict[Rect, set[str]](set)
    for cover in covers:
        variable = passwords[cover.password].removeprefix(SECRET_PREFIX)
        facts[cover.box].add(f"{'PASSWORD' if variable == TYPED else variable}\n{cover.state}\n{cover.text}")
    for place in sorted(facts, key=lambda box: (-box.w * box.h, box.y, box.x)):  # or one would hide another's
        if box := place.intersection(whole):
            _paint(pixels[box.slices][..., :3], "\n".join(sorted(facts[place])))
    hides = {*scene.hides, *(passwords[cover.password] for cover in covers)}
    notes = dict.fromkeys(
        [*(note if note == COVERED else masked(note) for note in scene.notes), *[COVERED] * bool(covers)]
    )
    tree = scene.tree and masked_tree(scene.tree)
    return pixels, replace(scene, tree=tree, notes=tuple(notes), hides=tuple(sorted(hides)))


def _covers(pixels: Pixels, scene: Scene, title: str, password: str) -> Iterator[_Cover]:
    """Where the tree does not say which control draws it, the pixels are read."""
    whole, root, mask = Rect(0, 0, pixels.shape[1], pixels.shape[0]), scene.tree, mask_of([password])

    corner = scene.rect or whole

    def place(node: Node) -> Rect | None:
        return node.rect and node.rect.moved(-corner.x, -corner.y).intersection(whole)

    def has_it(text: str | None) -> bool:
        return bool(text and mask(text) != text)

    def has_own(node: Node) -> bool:
        return has_it(node.name) and not is_apps_word(node, password)

    bar = Rect(0, 0, whole.w, scene.inside.y) if scene.inside and scene.inside.y > 0 else None
    title = root.name if root and has_it(root.name) else title
    known = [_Cover(bar, masked(title), password)] if bar and has_it(title) else []
    blank = (whole if node is root else place(node) for node in canvases_in(root)) if root else [whole]
    unclear = list(filter(None, blank))
    for node in root.walk() if root else ():
        if not (box := place(node)) or "offscreen" in node.states:
            continue
        if node.summary and any(sounds_secret(part.name) for part in node.walk()):
            unclear.append(box)  # the tree lacks the text of its secret cells
        elif has_it(node.value):
            known += _field_covers(_without_caret(pixels, scene.caret), node, box, password)
        elif node.value_length:
            unclear.append(box)  # it may show more than was read of it
        elif not has_own(node) or (node is root and bar):
            continue
        elif (node.control_type == "Window" or node.is_window) and not (node is root and scene.inside):
            around = (node.title_area() or box).moved(-corner.x, -corner.y)
            known.append(_Cover(around, masked(node.name), password))
        elif node.control_type in _HOLDERS:
            unclear.append(box)
        elif not any(place(part) and has_it(part.name) for child in node.children for part in child.walk()):
            known.append(_Cover(_ink_in(pixels, box), masked(node.name), password, _state_of(node)))
    yield from known
    if unclear and len(password) >= LEAST_CHARS:
        for cover in _read_covers(_without_caret(pixels, scene.caret), unclear, password):
            if not any(boxes.encloses(other.box, cover.box, _MARGIN_PX) for other in known):
                yield cover


def _field_covers(pixels: Pixels, field: Node, box: Rect, password: str) -> list[_Cover]:
    """A text of many lines loses only those words, if each of them can be read. Else it is covered whole."""
    value = field.value or ""
    if "\n" in value.strip() and len(password) >= LEAST_CHARS:
        words = list(_read_covers(pixels, [box], password))
        if sum(not word.is_piece for word in words) >= mask_of([password])(value).count(MASK):
            return words
    # A field's caret blinks, so its ink has no steady bounds.
    return [_Cover(box.inset(_BORDER_PX), masked(value), password, _state_of(field))]


def _state_of(node: Node) -> str:
    """With the length of a text of which only the start is known."""
    return f"{sorted(_DRAWN_STATES.intersection(node.states))} {node.value_length}"


def _ink_in(pixels: Pixels, box: Rect) -> Rect:
    """Around all that differs from the ground. A label's own box may change while nothing is seen to."""
    part = pixels[box.slices]
    rows, columns = np.nonzero((part != np.median(part, axis=(0, 1))).any(axis=2))
    if not rows.size:
        return Rect(box.x, box.y, 0, 0)
    ink = boxes.from_corners(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
    return ink.moved(box.x, box.y)


def _without_caret(pixels: Pixels, caret: Rect | None) -> Pixels:
    if caret:
        pixels = pixels.copy()
        pixels[caret.slices] = np.median(pixels[boxes.grown(caret, _MARGIN_PX).slices], axis=(0, 1))
    return pixels


def _read_covers(pixels: Pixels, places: Sequence[Rect], password: str) -> Iterator[_Cover]:
    from uicaliper.ocr.read import read_lines

    for line in read_lines(pixels, boxes.joint(places)):
        if any(map(line.box.intersection, places)):
            yield from _words_like(line, password)


def _words_like(line: TextLine, password: str) -> Iterator[_Cover]:
    """Spaces are not read reliably, so the line is searched without them."""
    texts, wanted = [folded(word.text) for word in line.words], folded(password)
    owners = [n for n, text in enumerate(texts) for _ in text]
    whole, mask = "".join(texts).removesuffix("..."), mask_of([wanted])
    starts = {at: _likeness(whole, at, wanted) for at in range(1 - len(wanted), len(whole))}
    while (best := max(starts, key=starts.__getitem__, default=None)) is not None and starts[best]:
        start, end = max(best, 0), min(best + len(wanted), len(whole))
        first, last = owners[start], owners[end - 1]
        before, after = whole[owners.index(first) : start], whole[end : bisect.bisect(owners, last)]
        if MASK in mask(before + wanted + after):  # a short word must stand alone
            box = boxes.joint(word.box for word in line.words[first : last + 1])
            box = boxes.grown(replace(box, y=line.box.y, h=line.box.h), _MARGIN_PX)
            text, digits = masked(before + MASK + after), _other_digits(whole[start:end], wanted)
            yield _Cover(box, text, password, digits, is_piece=end - start < len(wanted))
        starts = {at: likeness for at, likeness in starts.items() if abs(at - best) >= len(wanted)}


def _other_digits(reading: str, password: str) -> str:
    """Those that the password lacks there. They may be no misreading, but an order's number that is like it."""
    shapes = _shapes(reading)
    edits = difflib.SequenceMatcher(None, _shapes(password), shapes).get_opcodes()
    other = "".join(shapes[start:end] for kind, _, _, start, end in edits if kind != "equal")
    return "".join(char for char in other if char.isdigit() or char in "lO")


def _likeness(line: str, at: int, password: str) -> float:
    """0 if another text starts there. Words and numbers are often nearly equal, as `Password:` is to `Password1`."""
    reading = line[max(at, 0) : at + len(password)]
    if _shapes(reading) == _shapes(password[max(-at, 0) :][: len(reading)]):
        # The rest of it may be scrolled away, elided, or on another line.
        least = _LEAST_PLAIN_PIECE if _PLAIN.fullmatch(reading) else LEAST_CHARS
        return len(reading) / len(password) if len(reading) >= min(least, len(password)) else 0
    shares_a_sign = any(not char.isalpha() for char in set(reading) & set(password))
    if len(password) < _LEAST_MISREAD_CHARS or _PLAIN.fullmatch(password) or not shares_a_sign:
        return 0
    likeness = difflib.SequenceMatcher(None, _shapes(reading), _shapes(password)).ratio()
    return likeness if likeness >= _LEAST_LIKENESS else 0


def _shapes(text: str) -> str:
    return text.translate(_DRAWN_ALIKE)


def _paint(part: Pixels, text: str) -> None:
    """The checksum is a row of colours. A pattern of dots could pass for the same text, drawn differently."""
    checksum = hashlib.sha256(text.encode(errors="replace")).digest()
    colours = np.frombuffer(checksum, np.uint8, 3 * _MARK_CELLS).reshape(-1, 3)
    row = colours.repeat(_MARK_CELL_PX, 0)[: part.shape[1]]
    part[:] = _GREY
    part[:_MARK_CELL_PX, : len(row)] = row
