"""Which of the lenient claims the ledger may try on which things. Each test here can only leave more pixels open."""

from collections import defaultdict

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.pixels import Points, places
from uicaliper.verify.claims import glyph, smoothed, stretched
from uicaliper.verify.claims.view import SEARCH_PX, View
from uicaliper.verify.explain import inks
from uicaliper.verify.explain.elements import ImageElement, Kind, Layout
from uicaliper.verify.explain.matches import Match, Matching

# In heights of ordinary text: no stroke of a letter is longer, so only a longer line is a rule.
STROKE_UNITS = 2
# The slow claims first try this many pixels of a thing, and leave it open if most of them are far off.
_SAMPLES = 5
# Of the things that made one move, this many of the largest are tried first.
_WITNESSES = 6


def may_fit_whole(matching: Matching, match: Match) -> bool:
    """Whether the glyph claim applies, on a screen that shows no other renderer."""
    is_same = matching.tolerances.lossy or _is_plainly_the_same(matching, match)
    return is_same and not _is_a_frame(match, matching.unit)


def _is_a_frame(match: Match, unit: int) -> bool:
    """One fit for a whole frame would hide a change along it, such as dots. So its parts must be claimed singly.

    That cannot be done if it grew by more than those claims search.
    """
    mark = match.before
    is_large = mark.kind is Kind.MARK and len(mark.pieces) == 1 and mark.box.h > STROKE_UNITS * unit
    return is_large and max(abs(match.dw), abs(match.dh)) <= SEARCH_PX


def _is_plainly_the_same(matching: Matching, match: Match) -> bool:
    """Where the rest of the screen is drawn as before, a text that fits only roughly has more likely changed."""
    if match.before.kind is not Kind.MARK or max(abs(match.dw), abs(match.dh)) > SEARCH_PX:
        return True
    old, new = inks.lift(matching.before, match.before), inks.lift(matching.after, match.after)
    return match.mismatch <= glyph.UNCHANGED and inks.weight_ratio(old, new) <= glyph.UNCHANGED_WEIGHT


def outgrown(matching: Matching) -> set[ImageElement]:
    """Shapes whose two sides each moved outward within the tolerance, and together beyond it, as under a new ring."""
    old, new = ([e for e in side if e.kind is Kind.MARK] for side in (matching.removed, matching.added))
    px, found = matching.tolerances.px, set()
    others = boxes.corners(element.box for element in new)
    for element in old if new else ():
        moves = others - boxes.corners([element.box])
        is_it = (np.abs(moves) <= px).all(axis=1) & (np.abs(moves[:, 2:] - moves[:, :2]) > px).all(axis=1)
        if is_it.any():
            found |= {element, new[int(is_it.argmax())]}
    return found


def small_shapes(layout: Layout, points: Points) -> Points:
    """For each pixel, the number of the letter or small icon that it belongs to, or 0."""
    numbers = np.zeros(layout.values.size, np.int32)
    pieces = (p for e in _near(layout, points) if e.kind is Kind.MARK for p in e.pieces)
    for number, piece in enumerate(pieces, 1):
        if piece.length <= STROKE_UNITS * layout.unit:
            numbers[layout.both_sides(piece.points)] = number
    return numbers.take(points).astype(np.intp)


def smoothing_shares(layout: Layout, points: Points, *, is_other_renderer: bool) -> smoothed.Ink:
    """The bound of the smoothed claim for each pixel, by what it is part of."""
    outlines = np.zeros(layout.values.size, np.bool_)
    for element in _near(layout, points):
        if element.outline is not None:
            outlines[layout.pixels_of(element)] = True
    on_outlines = outlines.take(points)
    shares = np.full(len(points), smoothed.STRICT_SHARE, np.float32)
    shares[on_outlines | layout.in_marks.take(points)] = smoothed.SHARE
    if is_other_renderer and layout.unit >= smoothed.LARGE_TEXT_PX:
        shares[on_outlines] = smoothed.COARSE_SHARE
    return shares


def _near(layout: Layout, points: Points) -> list[ImageElement]:
    rows, columns = np.zeros(len(layout.pixels), np.bool_), np.zeros(layout.width, np.bool_)
    ys, xs = places(points, layout.width)
    rows[ys], columns[xs] = True, True
    return layout.in_line_with(rows, columns)


def far_moves(matching: Matching) -> dict[ImageElement, tuple[int, int]]:
    """For each thing that is the same pixels beyond the tolerance, in either image, how far it went."""
    px = matching.tolerances.px
    far = (m for m in matching.matches if m.before.look == m.after.look and m.reach > px)
    return {element: (match.dx, match.dy) for match in far for element in (match.before, match.after)}


def plainly_other(
    view: View, things: dict[ImageElement, Points], moves: dict[ImageElement, tuple[int, int]]
) -> set[ImageElement]:
    """The things, given with their open pixels, that are not worth a search.

    Once one thing has plainly gone far away, so have all that made the same move.
    """
    groups = defaultdict(list)
    for element in things:
        groups[moves.get(element)].append(element)
    alone = groups.pop(None, [])
    for group in groups.values():
        group.sort(key=lambda element: len(things[element]), reverse=True)
    found = _far_off(view, things, alone + [e for group in groups.values() for e in group[:_WITNESSES]])
    doubted = []
    for group in groups.values():
        if found.isdisjoint(group[:_WITNESSES]):
            doubted += group[_WITNESSES:]
        else:
            found.update(group)
    return found | _far_off(view, things, doubted)


def _far_off(view: View, things: dict[ImageElement, Points], chosen: list[ImageElement]) -> set[ImageElement]:
    """Judged by a few of each thing's open pixels."""
    large = [e for e in chosen if len(things[e]) > max(4 * _SAMPLES, e.points.size // 2)]
    if not large:
        return set()
    shares = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    samples = np.concatenate(
        [things[element][(shares * len(things[element])).astype(np.intp)] for element in large]
    )
    far_off = smoothed.is_far_off(view, samples)
    on_lines = np.repeat([element.kind is not Kind.MARK for element in large], _SAMPLES)
    doubted = np.flatnonzero(far_off & on_lines)
    far_off[doubted] = ~np.logical_or(*stretched.claim(view, samples[doubted], on_lines[doubted]))
    votes = far_off.reshape(-1, _SAMPLES).mean(axis=1)
    return {element for element, share in zip(large, votes, strict=True) if share > 0.5}
