"""From two images of one size to the causes of their difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.blobs import find_blobs
from uicaliper.model.findings import Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import distance
from uicaliper.verify.claims.glyph import REDRAWN
from uicaliper.verify.explain.borders import clip_lines, cut_off
from uicaliper.verify.explain.colors import color_causes, color_finding
from uicaliper.verify.explain.contents import ContentChange, content_findings, find_changes
from uicaliper.verify.explain.elements import ImageElement, Kind
from uicaliper.verify.explain.fills import fill_recolors
from uicaliper.verify.explain.hidden import SHADOW, find_hidden
from uicaliper.verify.explain.insertions import find_insertions
from uicaliper.verify.explain.lines import Counterparts
from uicaliper.verify.explain.matches import Match, Matching, Recolor
from uicaliper.verify.explain.motion import Motion
from uicaliper.verify.explain.moves import displacement, move_findings
from uicaliper.verify.explain.naming import Names
from uicaliper.verify.explain.resizes import EmptyFrame, find_resizes, resize_findings, stretched_frames
from uicaliper.verify.explain.styles import find_restyles
from uicaliper.verify.explain.sweeps import (
    carried_edges,
    changes_on_the_way,
    swept_boxes,
    trimmings,
)
from uicaliper.verify.explain.unexplained import Unexplained
from uicaliper.verify.tolerances import Tolerances

# In units: when something up to this tall is replaced, its new colours are no news.
_SMALL = 5


@dataclass(frozen=True)
class Explanation:
    """Colours are kept apart from the other `findings`, since a reference may yet accept them."""

    matching: Matching
    names: tuple[Names, Names]
    findings: list[Finding]
    recolors: list[Recolor]
    measured: list[Match]
    """What fails by a measurement of the whole thing, although each of its pixels may have a harmless reason."""
    lines: list[Counterparts]
    changes: list[ContentChange]
    """What the findings of content tell of."""
    inserted: dict[Finding, ContentChange]
    """For the finding of each row or block that came or went, its texts and icons."""
    redrawn: dict[Finding, list[tuple[Rect, Rect]]]
    """For each finding that explains marks which are no longer the same pixels: where each was, and is."""


def explain(
    matching: Matching,
    motion: Motion,
    unexplained: Unexplained,
    names: tuple[Names, Names],
    lines: list[Counterparts],
    canvas: Rect,
    *,
    is_rescaled: bool,
) -> Explanation:
    """Give every open pixel a finding. `canvas` is the part that both images have; things may be pushed out of it."""
    px = matching.tolerances.px
    restyles = find_restyles(matching, names, unexplained)
    restyled = [match for restyle in restyles for match in restyle.matches]
    matching.drop(restyled)
    matching.settle({element for restyle in restyles for element in restyle.leftovers})
    clip_lines(matching, canvas)
    frames = list(stretched_frames(matching))  # The smaller frame may have no open pixel.
    measured = restyled + _keep_what_is_open(matching, unexplained)
    layout = _layout_causes(matching, motion, unexplained, names, frames, canvas)
    measured += layout.resized
    accounted = layout.leftovers | _wholly_carried(matching, unexplained.carried, layout.leftovers)
    removed, added = ([e for e in side if e not in accounted] for side in (matching.removed, matching.added))
    changes = find_changes(removed, added, names, motion)
    failing = layout.matches | {match for match in matching.matches if match.recolors}
    changes += changes_on_the_way(matching, motion, names, failing, accounted - layout.inserted)
    findings = [restyle.finding for restyle in restyles] + layout.findings + content_findings(changes)

    replaced = [box for change in changes for box in (change.before, change.after) if box]
    small = [box for box in replaced if box.h <= _SMALL * matching.unit]
    recolors = [r for match in matching.matches for r in match.recolors if not _is_within(r.box, small)]
    margin, swept = SHADOW * matching.unit, swept_boxes(layout.matches, names, px)
    restyled_areas = [area for restyle in restyles for area in restyle.areas]
    others = replaced + [element.box for element in accounted if findings]
    told = [boxes.grown(box, margin) for box in (*swept, *layout.bands, *others)] + restyled_areas
    whole = matching.canvas  # The finding about the size tells of what only one image has.
    told += [Rect(canvas.w, 0, whole.w - canvas.w, whole.h), Rect(0, canvas.h, whole.w, whole.h - canvas.h)]
    furthest = [
        max((abs(m.dy if down else m.dx) for m in layout.matches), default=0) for down in (False, True)
    ]
    fills = fill_recolors(matching, unexplained, told)
    recolors += [fill for fill in fills if not _is_swept(fill, matching.tolerances, *furthest)]
    told += [boxes.grown(recolor.box, margin) for recolor in recolors + fills]
    untold = _untold(matching, unexplained, told)
    findings += content_findings(untold)
    matching.matches += restyled  # The measurements list them too.
    colors = color_causes(recolors, margin)
    if not is_rescaled:
        listed = [*findings, *map(color_finding, colors)]
        is_open = unexplained.masks[0] | unexplained.masks[1]
        hidden, repainted = find_hidden(matching, is_open, listed, replaced + layout.bands)
        findings += hidden
        colors = color_causes(recolors + repainted, margin) if repainted else colors
    redrawn = layout.redrawn | {restyle.finding: list(restyle.redrawn) for restyle in restyles}
    return Explanation(
        matching, names, findings, colors, measured, lines, changes + untold, layout.contents, redrawn
    )


class _LayoutCauses(NamedTuple):
    """The findings about place and size, with the matches, leftovers and inserted bands that they tell of."""

    findings: list[Finding]
    matches: set[Match]
    resized: set[Match]
    leftovers: set[ImageElement]
    bands: list[Rect]
    inserted: set[ImageElement]
    """The leftovers that came or went with a band."""
    contents: dict[Finding, ContentChange]
    redrawn: dict[Finding, list[tuple[Rect, Rect]]]


def _layout_causes(
    matching: Matching,
    motion: Motion,
    unexplained: Unexplained,
    names: tuple[Names, Names],
    frames: list[tuple[EmptyFrame, EmptyFrame]],
    canvas: Rect,
) -> _LayoutCauses:
    px = matching.tolerances.px
    harmless = {
        m
        for m in matching.matches
        if m.reach > px and not (m.recolors or unexplained.touches_match(matching, m))
    }
    resizes = [
        resize
        for resize in find_resizes(matching, names, frames, canvas)
        if resize.leftovers
        or any(_grew_both_ways(m, px) or (m.reach > px and m not in harmless) for m in resize.matches)
    ]
    resized = {match for resize in resizes for match in resize.matches}
    # A rule that lands on the next one's place changes no pixel, but it moved with the rest all the same.
    shifts = {(m.dx, m.dy) for m in matching.matches if m not in harmless and max(map(abs, m.shift)) > px}
    matching.drop([m for m in harmless - resized if (m.dx, m.dy) not in shifts])
    moving = matching.matches
    far = [m for m in moving if m.before.kind is not Kind.JOINT and max(map(abs, displacement(m, px))) > px]
    leftovers = cut_off(matching, motion, canvas, {(m.dx, m.dy) for m in far})
    leftovers |= carried_edges(matching, motion, {*far, *resized})
    leftovers |= {element for resize in resizes for element in resize.leftovers}

    insertions = find_insertions(matching, names, leftovers | unexplained.carried) if far else []
    resizes = [r for r in resizes if not any(i.has_stretched(r.before, r.after, px) for i in insertions)]
    in_resizes = {match for resize in resizes for match in resize.matches}
    pushed = {match for insertion in insertions for match in insertion.pushed}
    failing = {*far, *resized}
    loose = [m for m in moving if m not in in_resizes]
    grown = resize_findings(resizes)
    findings = [insertion.finding for insertion in insertions] + [finding for finding, _ in grown]
    findings += move_findings(loose, names[0], px, pushed) if far else []
    inserted = {element for insertion in insertions for element in insertion.leftovers}
    leftovers |= inserted | trimmings(matching, failing | {match for match in moving if match.recolors})
    bands = [insertion.band for insertion in insertions]
    contents = {
        i.finding: ContentChange("row", *((None, i.content) if i.height > 0 else (i.content, None)))
        for i in insertions
    }
    redrawn = {finding: [(r.before, r.after) for r in group if r.is_of_a_mark] for finding, group in grown}
    return _LayoutCauses(
        findings, failing if findings else set(), resized, leftovers, bands, inserted, contents, redrawn
    )


def _wholly_carried(
    matching: Matching, carried: set[ImageElement], told: set[ImageElement]
) -> set[ImageElement]:
    """Not those that lie on a larger mark which the other image has left over. It changed, and was not removed."""
    old, new = matching.leftovers(Kind.MARK)
    parts: set[ImageElement] = set()
    for own, other in ((old, new), (new, old)) if carried else ():
        rest = boxes.corners(e.box for e in other if e not in carried and e not in told)
        areas = (rest[:, 2:] - rest[:, :2]).prod(axis=1)
        for mark in filter(carried.__contains__, own):
            box = mark.box
            overlap = (rest[:, :2] < (box.right, box.bottom)) & (rest[:, 2:] > (box.x, box.y))
            if (overlap.all(axis=1) & (areas > box.area)).any():
                parts.add(mark)
    return carried - parts


def _keep_what_is_open(matching: Matching, unexplained: Unexplained) -> list[Match]:
    """Forget the leftovers and the colours that the ledger found harmless. Returns what fails regardless."""
    edited = {match.before for match in matching.edits} | {match.after for match in matching.edits}
    matching.removed, matching.added = (
        [element for element in elements if element in edited or unexplained.touches(matching, side, element)]
        for side, elements in enumerate((matching.removed, matching.added))
    )
    measured = [match for match in matching.edits if match.before in matching.removed]
    for match in matching.matches:
        if match.recolors and not unexplained.touches_match(matching, match):
            # Thin ink never shows its colour, so only the comparison of the whole text can tell that it changed.
            match.recolors = tuple(
                r for r in match.recolors if not r.exact and match.reach <= matching.tolerances.px
            )
            measured += [match] if match.recolors else []
    return measured


def _grew_both_ways(match: Match, px: int) -> bool:
    """Growth shared between both ends can stay within reach at each, and still be too much."""
    ends = match.dx, match.dy, match.dx + match.dw, match.dy + match.dh
    return (
        match.before.kind is not Kind.JOINT
        and match.mismatch <= REDRAWN
        and max(map(abs, ends)) <= px < match.reach
    )


def _untold(matching: Matching, unexplained: Unexplained, told: Sequence[Rect]) -> list[ContentChange]:
    """The open pixels that no finding is about, which are told in the plainest words."""
    left = unexplained.masks[0] | unexplained.masks[1]
    for box in told:
        left[boxes.grown(box, 0).slices] = False
    if not left.any():
        return []
    spots = find_blobs(np.flatnonzero(left), matching.before.width).boxes + np.array((0, 0, 1, 1))
    groups = boxes.clusters(spots, matching.unit, matching.unit)
    places = (boxes.joint(boxes.from_corners(*spots[index].tolist()) for index in group) for group in groups)
    return [ContentChange("detail", box, box) for box in places]


def _is_swept(fill: Recolor, tolerances: Tolerances, dx: int, dy: int) -> bool:
    """Whether a strip is no thicker than a move, and so was uncovered by an edge too faint to be an element."""
    is_faint = distance(fill.before, fill.after) <= tolerances.edge_levels + tolerances.levels
    return is_faint and (fill.box.h <= dy or fill.box.w <= dx)


def _is_within(box: Rect, others: Sequence[Rect]) -> bool:
    return any(boxes.encloses(other, box, 2) for other in others)
