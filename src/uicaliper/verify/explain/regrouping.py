"""Match leftover marks that were joined into runs differently, changed size or touch a line."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import differs
from uicaliper.verify.explain.elements import LINES, ImageElement, Kind, Layout
from uicaliper.verify.explain.mark_match import FRINGE_PX
from uicaliper.verify.explain.matches import Match, Matching, by_boxes
from uicaliper.verify.explain.pairing import Compare
from uicaliper.verify.explain.separators import max_thickness
from uicaliper.verify.explain.text_runs import Cut, cuts, peel
from uicaliper.verify.tolerances import NOISE_LEVELS

# In units: a run is cut only at a gap this wide, which is between words and never inside a number.
_WORD_GAP = 0.35
# An icon this many times as tall as its label is parted from it at any gap.
_ICON_RATIO = 1.5
# How many times a run is halved: enough to part a tick box, its label and a value.
_DEPTH = 3
# Marks are taken for one run only if together they are at most this many times as tall as the tallest.
_MOST_STACKED = 8
# In units: a window taller than this holds more than a line of text.
_WINDOW_HEIGHT = 2

# In units: how far from its old place the text is looked for.
_REACH = 2
# In units: anything taller is no line of text.
_TALLEST = 3


def match_regrouped(matching: Matching, compare: Compare, place: Callable[[Rect], Rect]) -> None:
    """`place` says where in the after image to look for a box of the before image."""
    old, new = (
        [e for e in side if e.kind in (Kind.MARK, Kind.JOINT)] for side in (matching.removed, matching.added)
    )
    if not any(element.kind is Kind.MARK for element in (*old, *new)):
        return
    places = boxes.corners([*(place(mark.box) for mark in old), *(mark.box for mark in new)])
    explained: set[ImageElement] = set()
    for group in boxes.clusters(places, matching.tolerances.px, -1):
        before = [old[index] for index in group if index < len(old)]
        after = [new[index - len(old)] for index in group if index >= len(old)]
        marks = [[element for element in side if element.kind is Kind.MARK] for side in (before, after)]
        is_a_run = all(marks) and all(map(_may_be_one_run, marks))
        found = _match(matching, compare, _pieces(marks[0]), _pieces(marks[1]), _DEPTH) if is_a_run else []
        is_clean = found and all(match.reach <= matching.tolerances.px for match in found)
        if any(marks) and not is_clean and (window := _match_window(matching, compare, [*before, *after])):
            matching.matches.append(window)
            explained.update(before, after)
        elif found:
            matching.matches += found
            explained.update(*marks)
    matching.settle(explained)


def _may_be_one_run(marks: Sequence[ImageElement]) -> bool:
    """Where much text changed, its old and new places overlap in chains that reach down the whole page."""
    return boxes.joint(mark.box for mark in marks).h <= _MOST_STACKED * max(mark.box.h for mark in marks)


def _match_window(matching: Matching, compare: Compare, elements: list[ImageElement]) -> Match | None:
    """Text that touches a line takes scraps of it along, so the same window of both images is compared."""
    window = boxes.joint(element.box for element in elements)
    if window.h > _WINDOW_HEIGHT * matching.unit:
        return None
    touches = (
        layout.obscured[boxes.grown(window, 1).slices].any() for layout in (matching.before, matching.after)
    )
    if not any(touches):
        return None
    match = compare(ImageElement(Kind.MARK, window, look=0), ImageElement(Kind.MARK, window, look=1))
    return match if match and not match.recolors and match.reach <= matching.tolerances.px else None


def _pieces(marks: Sequence[ImageElement]) -> list[ImageElement]:
    return [piece for mark in marks for piece in mark.pieces]


def _match(
    matching: Matching, compare: Compare, old: Sequence[ImageElement], new: Sequence[ImageElement], depth: int
) -> list[Match]:
    """Matches that account for every piece, or none."""
    whole = compare(matching.before.run(old), matching.after.run(new))
    if whole and not _stays_in_place(whole, matching.tolerances.px):
        whole = None
    if (
        whole
        and not whole.mismatch
        and (whole.reach <= matching.tolerances.px or whole.before.look == whole.after.look)
    ):
        return [whole]
    fallback = [whole] if whole else []
    our, their = _best_cuts(old, new, matching.unit) if depth else (None, None)
    if not (our and their):
        return fallback
    left = _match(matching, compare, our.left, their.left, depth - 1)
    right = left and _match(matching, compare, our.right, their.right, depth - 1)
    if not right or (whole and all(max(abs(half.dw), abs(half.dh)) > FRINGE_PX for half in left + right)):
        return fallback  # Parts that all changed size are one icon that did.
    if whole and whole.retouched and any(half.mismatch and not (half.dx or half.dy) for half in left + right):
        return fallback  # Only the whole run shows that its renderer is the same.
    return left + right


def _stays_in_place(match: Match, px: int) -> bool:
    """Any two bars are alike once scaled. So a thing that changed size must still lie partly in its old columns."""
    old, new = match.before.box, match.after.box
    return abs(match.dw) <= px + 2 * FRINGE_PX or boxes.share_a_column(old, new)


def _best_cuts(
    old: Sequence[ImageElement], new: Sequence[ImageElement], unit: int
) -> tuple[Cut | None, Cut | None]:
    """At the widest gap that either image has."""
    ours, theirs = cuts(old), cuts(new)
    if not (ours and theirs):
        return peel(old), peel(new)
    our, their = (max(side, key=lambda cut: cut.gap) for side in (ours, theirs))
    if not any(cut.gap >= _WORD_GAP * unit or _parts_icon_from_text(cut) for cut in (our, their)):
        return None, None
    return (our, _counterpart(our, theirs)) if our.gap >= their.gap else (_counterpart(their, ours), their)


def _parts_icon_from_text(cut: Cut) -> bool:
    short, tall = sorted(
        (boxes.joint(piece.box for piece in half) for half in (cut.left, cut.right)), key=lambda box: box.h
    )
    return tall.h >= _ICON_RATIO * short.h and short.w > short.h


def _counterpart(cut: Cut, others: Sequence[Cut]) -> Cut:
    """The cut in the other image that leaves one half as wide."""
    left, right = _width(cut.left), _width(cut.right)
    return min(
        others, key=lambda other: min(abs(_width(other.left) - left), abs(_width(other.right) - right))
    )


def _width(pieces: Sequence[ImageElement]) -> int:
    return boxes.joint(piece.box for piece in pieces).w


def match_touching(matching: Matching) -> None:
    px, layouts = matching.tolerances.px, (matching.before, matching.after)
    for side in (0, 1):
        marks, others = (
            matching.leftovers(Kind.MARK)[side],
            matching.leftovers(Kind.MARK, Kind.JOINT)[1 - side],
        )
        if not (marks and others):
            continue
        own, other = layouts[side], layouts[1 - side]
        lines = boxes.corners(element.box for element in other.elements if element.kind in LINES)
        tangles, copies = boxes.corners(e.box for e in others if _touches(e.box, lines)), []
        for mark in marks:
            if _touches(mark.box, tangles) and (copy := _find(mark, own, other)):
                match = by_boxes(copy, mark) if side else by_boxes(mark, copy)
                if match.reach > px and _touches(copy.box, tangles):
                    matching.accept([match])
                    copies.append(boxes.grown(copy.box, 1))
        if copies:
            # The line is not found whole either. Any real change to it stays open in the ledger.
            broken = [e for elements in matching.leftovers(*LINES, Kind.JOINT) for e in elements]
            ends = [boxes.grown(e.box, 1) for e in matching.leftovers(Kind.JOINT)[side]]
            known = own.obscured | other.obscured | boxes.covered(copies + ends, other.pixels.shape)
            places = boxes.corners(copies)
            matching.settle(
                {e for e in (*others, *broken) if _touches(e.box, places) and known.take(e.points).all()}
            )


def _touches(box: Rect, others: boxes.Corners) -> bool:
    return bool(boxes.within_gap(others, box, 1))


def _find(mark: ImageElement, own: Layout, other: Layout) -> ImageElement | None:
    """The mark in the other image, if it is the same pixels but for the columns or rows of one line."""
    box, window = mark.box, boxes.grown(mark.box, _REACH * own.unit)
    if not own.unit // 3 <= box.h <= _TALLEST * own.unit or box.w < own.unit // 2:
        return None
    wanted = own.pixels[box.slices]
    costs = cv2.matchTemplate(other.pixels[window.slices], wanted, cv2.TM_SQDIFF)
    y, x = divmod(int(costs.argmin()), costs.shape[1])
    dx, dy = window.x + x - box.x, window.y + y - box.y
    wrong = differs(wanted, other.pixels[box.moved(dx, dy).slices], NOISE_LEVELS)
    spans = (np.flatnonzero(wrong.any(axis=axis)) for axis in (0, 1))
    if all(s.size and np.ptp(s) > max_thickness(own.unit) for s in spans):
        return None
    return ImageElement(Kind.MARK, box.moved(dx, dy), mark.look)
