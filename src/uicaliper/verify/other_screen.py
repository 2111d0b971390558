"""Tell a pair that is plainly two screens: hardly any text of either image is anywhere in the other.

Such a pair fails whatever else is found. Matching it takes the longest, and yields only chance likenesses.
Text is compared as sketches of a few words each, so it is found again wherever it went, however it wraps, and in any
size, weight or colour. Nothing is read.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model import boxes
from uicaliper.model.findings import Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels, commonest, differs, to_hex
from uicaliper.verify.difference import bounding_box
from uicaliper.verify.explain import naming
from uicaliper.verify.explain.elements import LINES, ImageElement, Kind, Layout

T = TypeVar("T")
# Parts x phrases x pixels. Each part has a length of 1, so the product of two is their correlation.
Sketches = NDArray[np.float32]

NOT_LISTED = (
    "So much differs that the changes are not listed or measured one by one, and others may be among them. "
    "If that text is meant to vary, ignore its region, and the rest is explained."
)

# Each image has lost all but this share of its text, beyond what would recur by chance, and in any case all but the
# second. Another size or font of the same text kept over 45%.
_MOST_KEPT, _MOST_WITH_CHANCE = 0.15, 0.5
# Both images need the first number of phrases, and one the second, for that share to mean anything.
_FEWEST_PHRASES, _ENOUGH_PHRASES = 4, 12
# Fewer phrases than this that changed in their places are quickly explained one by one, with their words.
_MANY_PHRASES = 40
# This many phrases of each image are looked for, from all over it.
_SAMPLES = 100
# In heights of a line: a space is at least the first, and a label is at least as wide as the second. A phrase ends
# with the word that makes it as wide as the third, which two texts seldom share by chance.
_SPACE, _NARROWEST_LABEL, _PHRASE_WIDTH = 0.27, 2.5, 7
# No letter is lower than this many pixels, and no heading taller than this many units.
_LOWEST_PX, _TALLEST = 5, 4
# A sketch has about four columns a letter. The blur hides where the strokes fall on the pixel grid.
_SKETCH_ROWS, _SKETCH_COLUMNS, _BLUR_PX = 8, 60, 0.9
# Two sketches show one text if each of this many parts correlates as well as the second. Two amounts often do by
# chance. So the third is needed if both images draw their letters alike, as the same text then looks the same.
_PARTS, _SAME_TEXT, _SAME_IN_ONE_FONT = 3, 0.6, 0.9
# Whether they draw them alike is judged by this many columns of pixels from each sampled text.
_COLUMNS_A_TEXT = 60
# Two images have one layout if each has at least this many straight edges, and over this share of them in the same
# places as the other. A bar across the top of two pages is not enough.
_FEWEST_EDGES, _SAME_EDGES = 8, 0.5
# Smoothing and faint parts of letters lie this far outside the box of a text.
_FRINGE_PX = 3
# In units: a line of ordinary text, with its accents and tails, is no taller. A button is.
_TALLEST_LINE = 2
# Of the areas that differ besides the text, this many of the largest are told.
_MOST_AREAS = 4


def other_screen_finding(old: Layout, new: Layout, tolerance_px: int, differing: Mask) -> Finding | None:
    """The one finding for all the differing pixels. None unless the images are plainly two screens."""
    if not (_are_two_screens(_Text(old), _Text(new), tolerance_px) and (box := bounding_box(differing))):
        return None
    place = Rect(*box)
    message = (
        f"Nearly all the text differs, in the {naming.size(place)} box {naming.at(place)}: "
        "this is another screen, or has other data, another language or another font"
    )
    return Finding("content", box, message)


def findings_besides_text(old: Layout, new: Layout, differing: Mask, levels: int) -> list[Finding]:
    """Where one layout holds other text, what else differs by more than `levels`, such as a lost button.

    A reviewer who expects other data would approve that unseen, if it had no finding and no cause of its own.
    """
    if not _have_one_layout(old, new):
        return []
    marks = [*_text_boxes(old), *_text_boxes(new)]
    rest = differing & ~boxes.covered([boxes.grown(box, _FRINGE_PX) for box in marks], differing.shape)
    if not (whole := bounding_box(rest)):
        return []
    part = Rect(*whole)
    clear = rest[part.slices] & differs(old.pixels[part.slices], new.pixels[part.slices], levels)
    stats = cv2.connectedComponentsWithStats(clear.view(np.uint8))[2]
    spots = [Rect(x + part.x, y + part.y, w, h) for x, y, w, h, _ in stats[1:].tolist()]
    # A caption can cut its control in two. What is thinner than a letter may be an underline.
    groups = boxes.clusters(boxes.corners(spots), old.unit, old.unit)
    areas = [boxes.joint(spots[at] for at in group) for group in groups]
    areas = [area for area in areas if min(area.w, area.h) >= old.unit]
    areas.sort(key=lambda area: area.area, reverse=True)
    return [_area_finding(old, new, area) for area in areas[:_MOST_AREAS]]


def _have_one_layout(old: Layout, new: Layout) -> bool:
    ours, theirs = ({line.box for line in side.elements if line.kind in LINES} for side in (old, new))
    fewer, more = sorted((len(ours), len(theirs)))
    return fewer >= _FEWEST_EDGES and len(ours & theirs) > _SAME_EDGES * more


def _text_boxes(layout: Layout) -> Iterator[Rect]:
    """A short word cannot be told from a small icon, so only a tall mark is asked what it is."""
    names = naming.Names(layout)
    for mark in (element for element in layout.elements if element.kind is Kind.MARK):
        if mark.box.h <= _TALLEST_LINE * layout.unit or names.thing(mark)[0] == "text":
            yield mark.box


def _area_finding(old: Layout, new: Layout, area: Rect) -> Finding:
    was, now = (to_hex(commonest(side.pixels[area.slices])[0]) for side in (old, new))
    colors = f", mainly from {was} to {now}" if was != now else ""
    message = f"Area {naming.at(area)} ({naming.size(area)}) changed besides the text{colors}"
    return Finding("content", boxes.as_box(area), message)


class _Text:
    """All the text of one image."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.runs = [
            mark
            for mark in layout.elements
            if mark.kind is Kind.MARK
            and _LOWEST_PX <= mark.box.h <= _TALLEST * layout.unit
            and mark.box.w >= _NARROWEST_LABEL * mark.box.h
        ]

    @cached_property
    def phrases(self) -> list[Rect]:
        names = naming.Names(self.layout)
        return [phrase for run in self.runs if names.thing(run)[0] == "text" for phrase in _phrases(run)]

    @cached_property
    def sketches(self) -> Sketches:
        return _sketches(self.layout.pixels, self.phrases)

    @cached_property
    def columns(self) -> set[bytes]:
        """Letters that touch cannot be parted, but each still has its own columns."""
        crops = (self.layout.pixels[run.box.slices][:, :_COLUMNS_A_TEXT] for run in _sampled(self.runs))
        return {column.tobytes() for crop in crops for column in crop.swapaxes(0, 1)}


def _are_two_screens(old: _Text, new: _Text, tolerance_px: int) -> bool:
    """The quickest tests come first. Most pairs take only one."""
    ways = (old, new), (new, old)
    if any(_is_untouched(*way) for way in ways):
        return False
    fewer, more = sorted((len(old.phrases), len(new.phrases)))
    if fewer < _FEWEST_PHRASES or more < _ENOUGH_PHRASES:
        return False
    if fewer < _MANY_PHRASES and all(_is_laid_out_alike(*way) for way in ways):
        return False
    return not any(_is_kept(*way, tolerance_px) for way in ways)


def _is_untouched(own: _Text, other: _Text) -> bool:
    """Whether more of one image's text is in the other than chance explains, as the very same pixels."""
    ours, theirs = (Counter(run.look for run in side.runs) for side in (own, other))
    whole = sum(run.box.w for run in own.runs) or 1
    found = sum(run.box.w for run in own.runs if run.look in theirs)
    repeated = sum(run.box.w for run in own.runs if ours[run.look] > 1)
    return _is_beyond_chance(found / whole, repeated / whole)


def _is_beyond_chance(found: float, repeated: float) -> bool:
    """Of an image's text, the share that is `repeated` within it is as likely to be on a like screen too."""
    return found > min(_MOST_KEPT + repeated, _MOST_WITH_CHANCE)


def _is_laid_out_alike(own: _Text, other: _Text) -> bool:
    """Whether most texts have one in their row of the other image that starts, ends or is centred where they are."""
    apart = boxes.corners(run.box for run in _sampled(own.runs))[:, None] - boxes.corners(
        run.box for run in other.runs
    )
    left, top, right, bottom = np.moveaxis(apart, 2, 0)
    across = np.abs([left, right, (left + right) / 2]).min(axis=0)
    is_there = np.maximum(across, np.abs(top + bottom) / 2) <= own.layout.unit
    return bool(is_there.any(axis=1).mean() > 0.5)


def _is_kept(own: _Text, other: _Text, tolerance_px: int) -> bool:
    """Whether more of one image's text is in the other than chance explains, in any style."""
    samples = _sampled(own.phrases)
    sketches = _sketches(own.layout.pixels, samples)
    is_one_font = 2 * len(own.columns & other.columns) > len(own.columns)
    least = _SAME_IN_ONE_FONT if is_one_font else _SAME_TEXT
    ours, theirs = (
        _are_alike(sketches @ side.sketches.transpose(0, 2, 1), least).sum(axis=1) for side in (own, other)
    )
    if _is_beyond_chance(float((theirs > 0).mean()), float((ours > 1).mean())):
        return True
    # Another renderer may part the words elsewhere. So that no pair which could pass is stopped here, each phrase
    # is also looked for in the pixels around its own place.
    places = [_best_place(own.layout, box, other.layout, tolerance_px + 1) for box in samples]
    in_place = _are_alike((sketches * _sketches(other.layout.pixels, places)).sum(axis=2), _SAME_TEXT)
    return bool(in_place.mean() > _MOST_KEPT)


def _are_alike(correlations: NDArray[np.float32], least: float) -> Mask:
    """The first axis holds the parts. Dark on light is the opposite of light on dark."""
    return np.asarray((correlations.min(axis=0) >= least) | (correlations.max(axis=0) <= -least))


def _best_place(own: Layout, box: Rect, other: Layout, reach: int) -> Rect:
    around = boxes.grown(box, reach)
    fits = np.abs(
        cv2.matchTemplate(other.pixels[around.slices], own.pixels[box.slices], cv2.TM_CCOEFF_NORMED)
    )
    y, x = divmod(int(fits.argmax()), fits.shape[1])
    return Rect(around.x + x, around.y + y, box.w, box.h)


def _sampled(things: Sequence[T]) -> list[T]:
    count = min(len(things), _SAMPLES)
    return [things[number * len(things) // count] for number in range(count)]


def _phrases(run: ImageElement) -> Iterator[Rect]:
    """One from each word on, since a line may wrap at any. A short label is a phrase by itself."""
    words, width = _words(run), _PHRASE_WIDTH * run.box.h
    if run.box.w < width:
        yield run.box
    for first, word in enumerate(words):
        last = next((at for at in range(first, len(words)) if words[at].right - word.x >= width), None)
        if last is not None:
            yield boxes.joint(words[first : last + 1])


def _words(run: ImageElement) -> list[Rect]:
    words: list[list[Rect]] = []
    right = -run.box.h
    for box in sorted((piece.box for piece in run.pieces), key=lambda box: box.x):
        if box.x - right >= _SPACE * run.box.h:
            words.append([])
        words[-1].append(box)
        right = max(right, box.right)
    return list(map(boxes.joint, words))


def _sketches(pixels: Pixels, phrases: Sequence[Rect]) -> Sketches:
    small = np.array([_sketch(pixels[box.slices]) for box in phrases], np.float32)
    soft = cv2.GaussianBlur(small.reshape(-1, _SKETCH_COLUMNS), (5, 1), _BLUR_PX).reshape(small.shape)
    parts = np.stack(np.split(np.asarray(soft, np.float32), _PARTS, axis=2))
    parts -= parts.mean(axis=3, keepdims=True)  # All text has its ink in the same rows.
    flat = parts.reshape(_PARTS, len(phrases), -1)
    return np.asarray(flat / np.linalg.norm(flat, axis=2, keepdims=True).clip(1), np.float32)


def _sketch(crop: Pixels) -> Pixels:
    """In the channel that shows the most. On a transparent ground, that may be alpha."""
    channel = cv2.extractChannel(crop, int(cv2.meanStdDev(crop)[1].argmax()))
    return np.asarray(cv2.resize(channel, (_SKETCH_COLUMNS, _SKETCH_ROWS), interpolation=cv2.INTER_AREA))
