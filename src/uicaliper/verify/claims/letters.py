"""Letters: a line of text is the same ink, once each letter has slid sideways by itself."""

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Points, commonest
from uicaliper.verify.claims.view import View, crop

Ink = NDArray[np.float32]

# What may be left, as a share of the ink's contrast. The tail of a comma at 9 px leaves more.
_SHARE = 0.16
_LOCAL_SHARE = 0.4
# A column with this share of the full ink belongs to a letter. Neighbouring letters part or close by at most this.
_INKED_SHARE, _KERNING_PX = 0.3, 2
_BLUR_PX = 0.8  # hides where a stroke falls on the pixel grid
# Letters slide in steps of this fraction of a pixel.
_STEPS_PER_PX = 4
# Changing the slide costs as much as this many wrong pixels, and in a column with ink this many more for each.
_GAP_COST, _INK_COST = 0.15, 0.3


def claim(view: View, box: Rect) -> tuple[Points, Points]:
    """The predicted pixels around the line of text in `box`: those of its own image, and those of the other.

    Letters that run into each other cannot be parted, so one direction has to serve for both images.
    """
    margin = view.reach + 2
    area = Rect(box.x - margin, box.y - 2, box.w + 2 * margin, box.h + 4)
    own = crop(view.own, area)
    other = crop(view.other, Rect(area.x + view.dx, area.y + view.dy - margin, area.w, area.h + 2 * margin))
    paper = np.array(commonest(np.concatenate([own[1], own[-2]]))[0], np.float32)
    offsets = (own - paper)[2:-2, margin:-margin].reshape(-1, 4)
    strongest = offsets[np.abs(offsets).sum(axis=1).argmax()]
    hue = strongest / max(float(strongest @ strongest), 1)
    ink, others = (own - paper) @ hue, (other - paper) @ hue
    target, dy = _level_with(ink, others, view.reach)
    slides = _slides(ink, target, view.reach)
    predicted = _blurred(_slid(ink, slides))
    # Sliding by half a pixel softens a stroke, which the renderer need not have done.
    sharp = _blurred(target)
    soft = cv2.filter2D(sharp, -1, np.array([[0.25, 0.5, 0.25]], np.float32))
    left = np.maximum(predicted - np.maximum(sharp, soft), np.minimum(sharp, soft) - predicted)
    # Faint ink beside strong ink, such as the ticks of a slider, is held to its own contrast.
    peak, nearby = _blurred(ink).max(), cv2.dilate(np.maximum(predicted, sharp), np.ones((5, 5), np.uint8))
    wrong = left > np.minimum(_SHARE * peak, _LOCAL_SHARE * nearby + _SHARE * peak / 4)
    wrong[:, _torn_columns(ink, slides)] = True
    ys, xs = np.nonzero(cv2.dilate(wrong.view(np.uint8), np.ones((5, 2 * margin - 1), np.uint8)) == 0)
    ys, xs = ys + area.y, xs + area.x
    return view.points(ys, xs), view.points(ys + view.dy + dy, xs + view.dx)


def _blurred(ink: Ink) -> Ink:
    return np.asarray(cv2.GaussianBlur(ink, (5, 5), _BLUR_PX), np.float32)


def _level_with(ink: Ink, others: Ink, reach: int) -> tuple[Ink, int]:
    """The rows of `others` that hold the same line, and how far down they lie.

    Sliding sideways keeps the ink of every row, so the sums of the rows tell.
    """
    steps = np.arange(-reach * _STEPS_PER_PX, reach * _STEPS_PER_PX + 1)
    tops = (len(others) - len(ink)) / 2 + steps / _STEPS_PER_PX
    rows, sums = np.arange(len(ink)), others.sum(axis=1)
    costs = np.square(np.interp(tops[:, None] + rows, np.arange(len(others)), sums) - ink.sum(axis=1))
    top, share = divmod(float(tops[costs.sum(axis=1).argmin()]), 1)
    target = (1 - share) * others[int(top) + rows] + share * others[int(top) + rows + 1]
    return target, round(top + share - (len(others) - len(ink)) / 2)


def _slides(ink: Ink, target: Ink, reach: int) -> NDArray[np.float64]:
    """The cheapest slide of each column, by dynamic programming. It changes most easily between letters."""
    width = ink.shape[1]
    slides = (
        np.array(sorted(range(-reach * _STEPS_PER_PX, reach * _STEPS_PER_PX + 1), key=abs)) / _STEPS_PER_PX
    )
    costs = np.empty((width, len(slides)), np.float32)
    # Each fraction of a pixel is drawn once, so that every slide is a plain view of one.
    wide = cv2.copyMakeBorder(target, 0, 0, reach, reach + 1, cv2.BORDER_REPLICATE)
    shares = [step / _STEPS_PER_PX for step in range(_STEPS_PER_PX)]
    phases = [cv2.blur((1 - share) * wide[:, :-1] + share * wide[:, 1:], (1, 2)) for share in shares]
    soft = cv2.blur(ink, (1, 2))
    for index, slide in enumerate(slides.tolist()):
        start, phase = divmod(round((slide + reach) * _STEPS_PER_PX), _STEPS_PER_PX)
        misses = phases[phase][:, start : start + width] - soft
        costs[:, index] = np.einsum("yx,yx->x", misses, misses)
    amounts = np.abs(ink).sum(axis=0)
    costs *= (4 * amounts).clip(max=1)[:, None]  # A gap may close, so a column without ink fits anywhere.
    changes = _GAP_COST + _INK_COST * np.minimum(amounts[:-1], amounts[1:])
    for column, previous, change in zip(costs[1:], costs, changes, strict=False):
        least = previous[previous.argmin()]  # On so few values, `min` takes longer.
        np.add(column, np.minimum(previous, least + change), out=column)
    chosen = np.empty(width, np.intp)
    chosen[-1] = best = int(costs[-1].argmin())
    for x, cheapest in zip(range(width - 2, -1, -1), costs[-2::-1].argmin(axis=1).tolist(), strict=True):
        if costs[x, cheapest] + changes[x] < costs[x, best]:
            best = cheapest
        chosen[x] = best
    return np.asarray(slides[chosen])


def _torn_columns(ink: Ink, slides: NDArray[np.float64]) -> Points:
    """Where the slides do more than kerning does: they close a space, or turn a shape around."""
    inked = np.flatnonzero(ink.max(axis=0) > _INKED_SHARE)
    changes = np.diff(slides[inked])
    # Two changes in a row, both the same way, squeeze or stretch one letter.
    in_a_row = np.abs(changes + np.append(changes[1:], 0)) if changes.size else changes
    return np.asarray(inked[:-1][np.maximum(np.abs(changes), in_a_row) > _KERNING_PX])


def _slid(ink: Ink, slides: NDArray[np.float64]) -> Ink:
    """Each column hands all its ink on, so a letter can be neither used twice nor left out."""
    width = ink.shape[1]
    columns, shares = np.divmod(np.arange(width) + slides, 1)
    targets = (columns.astype(np.intp) + np.arange(2)[:, None, None]).clip(0, width - 1)
    amounts = ink * np.stack([1 - shares, shares])[:, None]
    moved = np.bincount((targets + width * np.arange(len(ink))[:, None]).ravel(), amounts.ravel(), ink.size)
    return moved.astype(np.float32).reshape(ink.shape)
