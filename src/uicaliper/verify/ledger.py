"""Decide whether a difference is harmless: every differing pixel starts open, and only a claim closes it.

Each pixel has an entry for each image, since what is there before and what is there after both need a reason.
`settle` is the whole rule. The matcher only proposes where a thing went, and the claims check it against the
pixels. A reading of text closes nothing, and may open a line again. Two claims trust the matcher instead, so a
fault there can make a check pass: `_close_redrawn` takes its measure of how well two texts fit, and
`_close_covered` its places of lines.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import IntEnum
from functools import partial
from itertools import compress

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.blobs import find_blobs
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels, Points, places
from uicaliper.model.text_lines import ReadLine
from uicaliper.verify import eligibility, small_text
from uicaliper.verify.claims import (
    foreign,
    glyph,
    hinted,
    letters,
    moved,
    noise,
    photo,
    smoothed,
    solid,
    stretched,
)
from uicaliper.verify.claims.view import SEARCH_PX, View
from uicaliper.verify.explain.elements import LINES, ImageElement, Kind, Layout
from uicaliper.verify.explain.lines import Counterparts
from uicaliper.verify.explain.matches import Match, Matching
from uicaliper.verify.explain.motion import Motion
from uicaliper.verify.explain.unexplained import Unexplained
from uicaliper.verify.small_text import Redrawn
from uicaliper.verify.tolerances import Tolerances

# Tests of whole areas take this many rows at a time, to bound their memory.
_STRIP_ROWS = 256
# Each area has a fixed cost, so one is parted only where that leaves out this many columns.
_LEAST_GAP_PX = 256
# The slow claims skip the open pixels that lie on no edge if there are more than this many, as in a recoloured fill.
_FEW_PIXELS = 4096


class Entry(IntEnum):
    """The reasons ascend by how much they excuse."""

    SAME = 0
    NOISE = 1
    MOVED = 2
    REDRAWN = 3
    OPEN = 4


_OPEN = np.uint8(Entry.OPEN)  # NumPy would widen a whole array to compare it with an enum.


class Ledger:
    """Side 0 is the before image, and side 1 the after image."""

    def __init__(self, before: Pixels, after: Pixels, differing: Mask, tolerances: Tolerances) -> None:
        self._views = View(before, after, tolerances), View(after, before, tolerances)
        self._tolerances, self._differing = tolerances, differing
        self._entries = np.empty((2, *differing.shape), np.uint8)
        np.multiply(differing, _OPEN, out=self._entries)
        self._is_other_renderer = False
        self._on_edges = np.zeros(self._entries.shape, np.bool_)
        # The colour of these needs no check, mostly because the other image has the very same pixel.
        self._unchecked = np.zeros(self._entries.shape, np.bool_)

    def settle(
        self, matching: Matching, motion: Motion, lines: list[Counterparts], read_line: ReadLine
    ) -> Unexplained:
        """Apply every claim, the strictest first.

        Then open again what has a colour that no claim may excuse, and the small text that was edited after all.
        """
        sides = (0, matching.before, matching.removed), (1, matching.after, matching.added)
        near = [match for match in matching.matches if match.reach <= self._tolerances.px]
        redrawn = self._close_copies(matching, near)
        self._close_noise_and_ground((matching.before, matching.after))
        texts = [match for match in near if match.before.kind is Kind.MARK and match.is_fitted]
        self._is_other_renderer = sum(not match.retouched for match in texts) >= glyph.WITNESSES
        for match in redrawn:
            self._close_redrawn(matching, match)
        for side, layout, leftovers in sides:
            self._close_touching(side, layout, leftovers)
        outgrown, moves = eligibility.outgrown(matching), eligibility.far_moves(matching)
        for side, layout, leftovers in sides:
            self._close_by_search(side, layout, leftovers, outgrown, moves)
        carried = {
            e for side, layout, leftovers in sides for e in self._follow(side, layout, leftovers, motion)
        }
        for side, layout, leftovers in sides:
            self._close_covered(side, layout, leftovers, matching, motion)
        self._close_line_ends([match for match in near if match.before.kind in LINES and match.reach])
        small = small_text.redrawn_lines(matching, lines) if self._tolerances.px else []
        self._close_rehinted(matching, lines, small)
        closed = np.flatnonzero(self._differing & (self.entries() != _OPEN))
        for side, layout, _ in sides:
            self._check_colors(side, layout, closed.compress(~self._unchecked[side].take(closed)))
        passing = [line for line in small if self._is_closed(line)]
        edited = small_text.edited(passing, read_line, is_other_renderer=self._is_other_renderer)
        self._open_edited(matching, list(edited))
        return Unexplained((self._entries[0] == _OPEN, self._entries[1] == _OPEN), carried)

    def reopen(self, layout: Layout, elements: Iterable[ImageElement], side: int) -> None:
        """For a change that is past the tolerance only when measured whole, as when both ends of a thing moved."""
        for element in elements:
            points = layout.pixels_of(element)
            self._enter(side, points.compress(self._differing.take(points)), Entry.OPEN)

    def entries(self) -> Pixels:
        """For each pixel, the entry of the image that needed the greater excuse."""
        return np.asarray(np.maximum(*self._entries))

    def _close_copies(self, matching: Matching, matches: list[Match]) -> list[Match]:
        """Returns the things that are not the same pixels at their new place."""
        changed = [match for match in matches if match.reach or match.before.look != match.after.look]
        redrawn = {match for match in changed if match.before.kind is Kind.PHOTO}
        # A table has thousands of parts and few different moves, so those of one move are checked together.
        lines, marks = defaultdict(list), defaultdict(list)
        for match in changed:
            if match.before.kind in LINES:  # A line may have grown, so each pixel may go with either end.
                for end in {(match.dx, match.dy), (match.dx + match.dw, match.dy + match.dh)}:
                    lines[*end, match.before.kind is Kind.COLUMN_LINE].append(match)
            elif match not in redrawn:
                marks[match.dx, match.dy].append(match)
        for (dx, dy, upright), group in lines.items():
            for side, view, parts in self._ends(matching, group, dx, dy):
                points = np.concatenate(parts)
                self._close_exactly(side, points.compress(moved.is_copy_along(view, points, upright=upright)))
        for (dx, dy), group in marks.items():
            for side, view, parts in self._ends(matching, group, dx, dy):
                points, sizes = np.concatenate(parts), np.array([len(part) for part in parts])
                is_copy = np.logical_and.reduceat(moved.is_copy(view, points), sizes.cumsum() - sizes)
                self._close_exactly(side, points.compress(is_copy.repeat(sizes)))
                redrawn.update(compress(group, ~is_copy))
        return [match for match in changed if match in redrawn]

    def _close_noise_and_ground(self, layouts: tuple[Layout, Layout]) -> None:
        still_open = self.entries() == _OPEN
        for inner, outer in _areas(still_open, noise.margin(self._tolerances) + self._tolerances.px):
            own, images = inner.moved(-outer.x, -outer.y).slices, self._views[0].crops(outer)
            is_noise = noise.claim(*images, self._tolerances)[own]
            for side in (0, 1):
                entries = self._entries[side][inner.slices]
                left = entries == _OPEN
                np.copyto(entries, np.uint8(Entry.NOISE), where=left & is_noise)
                if (left := left & ~is_noise).any():
                    on_edges = moved.on_edges(images[side], self._tolerances)[own]
                    on_edges |= layouts[side].edges.beside(inner.y, inner.bottom)[:, inner.slices[1]]
                    left &= (
                        ~on_edges
                        & moved.has_its_ground(images[side], images[1 - side], self._tolerances)[own]
                    )
                    np.copyto(entries, np.uint8(Entry.MOVED), where=left)
                    self._on_edges[side][inner.slices] = on_edges

    def _close_redrawn(self, matching: Matching, match: Match) -> None:
        if match.before.kind is Kind.PHOTO:
            box = match.before.box.union(match.after.box.moved(-match.dx, -match.dy))
            if photo.claim(*replace(self._views[0], dx=match.dx, dy=match.dy).crops(box)):
                entry = Entry.MOVED if match.before.look == match.after.look else Entry.REDRAWN
                for side, area in enumerate((box, box.moved(match.dx, match.dy))):
                    around = boxes.grown(area, 1).slices
                    entries = self._entries[side][around]
                    entries[entries == _OPEN] = entry
                    self._unchecked[side][around] |= photo.is_textured(self._views[side].own[around])
            return
        is_fitted = (match.is_fitted or match.mismatch) and match.mismatch <= glyph.REHINTED
        if not (is_fitted and (self._is_other_renderer or eligibility.may_fit_whole(matching, match))):
            return
        for side, (layout, mark) in enumerate(
            ((matching.before, match.before), (matching.after, match.after))
        ):
            self._close(side, layout.pixels_of(mark), Entry.REDRAWN)
            blends = glyph.flat_blends(
                self._views[side].own[mark.box.slices], self._on_edges[side][mark.box.slices]
            )
            entries = self._entries[side][mark.box.slices]
            entries[blends & (entries == _OPEN)] = Entry.REDRAWN
            self._unchecked[side][mark.box.slices] |= blends

    def _close_rehinted(self, matching: Matching, lines: list[Counterparts], small: list[Redrawn]) -> None:
        left = [line for line in small if not self._is_closed(line)]
        if not (left and small_text.is_most_text_redrawn(lines)):
            return
        fits = partial(small_text.is_rehinted, matching=matching, is_other_renderer=self._is_other_renderer)
        # This screen's own bound takes a fit of every line, so it waits for a line that is within the widest one.
        left = [line for line in left if fits(line, share=hinted.SHARE)]
        share = small_text.allowed_share(small) if left else 0
        for line in left:
            if line.misfit.share <= share:
                for side, own in enumerate((line.old, line.new)):
                    area = boxes.grown(own.box, 1).slices
                    entries = self._entries[side][area]
                    entries[entries == _OPEN] = Entry.REDRAWN
                    self._unchecked[side][area] = True

    def _is_closed(self, line: Redrawn) -> bool:
        sides = zip(self._entries, (line.old, line.new), strict=True)
        return not any((entries[boxes.grown(own.box, 1).slices] == _OPEN).any() for entries, own in sides)

    def _open_edited(self, matching: Matching, lines: list[Redrawn]) -> None:
        """Their marks lose their matches, so that the findings are about texts that changed."""
        old = [mark for line in lines for mark in line.old.marks]
        new = [mark for line in lines for mark in line.new.marks]
        marks = {*old, *new}
        matching.reject([m for m in matching.matches if m.before in marks or m.after in marks])
        self.reopen(matching.before, old, 0)
        self.reopen(matching.after, new, 1)

    def _close_touching(self, side: int, layout: Layout, leftovers: list[ImageElement]) -> None:
        """Shapes that came to touch another, and so were not found again as things of their own."""
        for mark in leftovers:
            is_one_shape = mark.kind is Kind.MARK and len(mark.pieces) == 1
            if not (is_one_shape and self._open(side, layout.pixels_of(mark)).size):
                continue
            if found := moved.lands(self._views[side], mark.box):
                source, intact, blended = found
                self._close(side, source, Entry.MOVED)
                for either in (0, 1):
                    self._close_exactly(either, intact)
                    self._close(either, blended, Entry.REDRAWN)

    def _close_by_search(
        self,
        side: int,
        layout: Layout,
        leftovers: list[ImageElement],
        outgrown: set[ImageElement],
        moves: dict[ImageElement, tuple[int, int]],
    ) -> None:
        """The claims that need no proposal. They are slow, so what is plainly another thing is left open."""
        view, wanted = self._views[side], self._entries[side] == _OPEN
        if not (rows := wanted.any(axis=1)).any():
            return
        # Leftovers may be runs that were joined anew.
        elements = dict.fromkeys([*layout.in_line_with(rows, wanted.any(axis=0)), *leftovers])
        wanted &= self._on_edges[side]
        things = {e: points for e in elements if (points := self._open(side, layout.pixels_of(e))).size}
        others = eligibility.plainly_other(view, things, moves) | (outgrown & things.keys())
        for element in others:
            wanted.reshape(-1)[things[element]] = False
        points = np.flatnonzero(wanted)
        texts = [e for e in things if e.kind is Kind.MARK and e not in others]
        self._close_around(side, view, layout, points, texts)
        flat = (self._entries[side] == _OPEN) & ~self._on_edges[side]
        if 0 < np.count_nonzero(flat) <= _FEW_PIXELS:
            points = np.flatnonzero(flat)
            self._close(side, points[smoothed.claim(view, points)], Entry.REDRAWN)

    def _close_around(
        self, side: int, view: View, layout: Layout, points: Points, texts: list[ImageElement]
    ) -> None:
        for text in texts:
            if self._open(side, layout.pixels_of(text)).size:
                own, others = letters.claim(view, text.box)
                self._close(side, own, Entry.REDRAWN)
                self._close(1 - side, others, Entry.REDRAWN)
        if not (points := self._open(side, points)).size:
            return
        shapes = eligibility.small_shapes(layout, points)
        is_small = shapes > 0
        self._close(
            side,
            points[is_small][smoothed.claim_whole(view, points[is_small], shapes[is_small])],
            Entry.REDRAWN,
        )
        points = points[~is_small]
        same, spread = stretched.claim(view, points, ~layout.in_marks.take(points))
        self._close(side, points[same], Entry.MOVED)
        self._close(side, points[spread], Entry.REDRAWN)
        points = self._open(side, points)
        shares = eligibility.smoothing_shares(layout, points, is_other_renderer=self._is_other_renderer)
        self._close(side, points[smoothed.claim(view, points, shares)], Entry.REDRAWN)

    def _close_covered(
        self, side: int, layout: Layout, leftovers: list[ImageElement], matching: Matching, motion: Motion
    ) -> None:
        """Lines that moved with their neighbours, and so went under another line that came towards them."""
        sign, px = 1 - 2 * side, self._tolerances.px
        lines = [
            m for m in matching.matches if m.before.kind in LINES and 0 < max(abs(m.dx), abs(m.dy)) <= px
        ]
        moves = [(m.before.box, m.after.box)[::sign] for m in lines] if leftovers else []
        swept = boxes.corners(old.union(new) for old, new in moves)
        for line in leftovers if lines else ():
            if line.kind not in LINES or not (points := self._open(side, layout.pixels_of(line))).size:
                continue
            shifts = [shift for shift in motion.shifts(line.box) if max(map(abs, shift)) <= px]
            near = boxes.within_gap(swept, line.box, 2 * px)
            covers = [moves[at] for at in near if lines[at].before.kind is line.kind]
            if any(
                moved.goes_under((line.box, line.box.moved(sign * dx, sign * dy)), cover, px)
                for dx, dy in shifts
                for cover in covers
            ):
                self._close_exactly(side, points)

    def _close_line_ends(self, lines: list[Match]) -> None:
        """Where a moved line meets or leaves another, the junction takes a new shape in the old colours."""
        old, new = boxes.corners(m.before.box for m in lines), boxes.corners(m.after.box for m in lines)
        ends = moved.swept_ends(self._views[0], old, new)
        for side, view in enumerate(self._views) if lines else ():
            points = self._open(side, ends)
            self._close(side, points[moved.keeps_its_color(view, points)], Entry.MOVED)

    def _follow(
        self, side: int, layout: Layout, leftovers: list[ImageElement], motion: Motion
    ) -> set[ImageElement]:
        """Look for the leftovers where their neighbours went. Returns those found further than the tolerance."""
        carried, sign = set(), 1 - 2 * side
        for element in leftovers if motion.has_moves else ():
            points = layout.pixels_of(element)
            for dx, dy in filter(any, motion.shifts(element.box)):
                if not self._open(side, points).size:
                    break
                view, reach = replace(self._views[side], dx=sign * dx, dy=sign * dy), max(abs(dx), abs(dy))
                if reach > self._tolerances.px:
                    if moved.went_along(view, points):
                        carried.add(element)
                        break
                    continue
                self._close(side, moved.over_the_border(view, points), Entry.MOVED)
                if reach > SEARCH_PX:
                    self._close_around(side, view, layout, points, [element] * (element.kind is Kind.MARK))
        return carried

    def _check_colors(self, side: int, layout: Layout, points: Points) -> None:
        view, entries = self._views[side], self._entries[side]
        on_edges, is_redrawn = self._on_edges[side].take(points), entries.take(points) == int(Entry.REDRAWN)
        # The strokes of a redrawn letter are thin ink, which has no exact colour.
        kept = ~(is_redrawn & on_edges & layout.in_marks.take(points)) if is_redrawn.any() else np.s_[:]
        for inner, outer, wanted in self._around(solid.suspects(view, points[kept], on_edges[kept])):
            own = inner.moved(-outer.x, -outer.y).slices
            fills, rules = (found[own] for found in solid.find(*view.crops(outer), wanted, self._tolerances))
            entries[inner.slices][fills] = Entry.OPEN
            ys, xs = places(np.flatnonzero(rules & ~fills), inner.w)
            self._check_rules(side, layout, view.points(ys + inner.y, xs + inner.x))
        for _, outer, wanted in self._around(foreign.suspects(view, points[is_redrawn])):
            entries[outer.slices][wanted & foreign.find(*view.crops(outer), self._tolerances)] = Entry.OPEN

    def _check_rules(self, side: int, layout: Layout, points: Points) -> None:
        """A rule whose colour is gone passes only as a hairline that holds the same ink."""
        if points.size:
            _, spread = stretched.claim(self._views[side], points, np.ones(len(points), np.bool_))
            rules = find_blobs(points[~spread], layout.width)
            is_long = (rules.boxes[:, 2:] - rules.boxes[:, :2]).max(
                axis=1
            ) >= eligibility.STROKE_UNITS * layout.unit
            self._enter(side, rules.points[is_long[rules.labels]], Entry.OPEN)

    def _around(self, points: Points) -> Iterator[tuple[Rect, Rect, Mask]]:
        """Boxes that cover the points, each also with a margin, and the points as a mask of that larger box."""
        if points.size:
            mask = np.zeros_like(self._differing)
            mask.reshape(-1)[points] = True
            for inner, outer in _areas(mask, solid.MARGIN_PX + self._tolerances.px):
                wanted = np.zeros((outer.h, outer.w), np.bool_)
                wanted[inner.moved(-outer.x, -outer.y).slices] = mask[inner.slices]
                yield inner, outer, wanted

    def _ends(
        self, matching: Matching, matches: list[Match], dx: int, dy: int
    ) -> Iterator[tuple[int, View, list[Points]]]:
        """For each image: the side, the view along the move, and the pixels of each thing."""
        for side, layout in enumerate((matching.before, matching.after)):
            sign = 1 - 2 * side
            view = replace(self._views[side], dx=sign * dx, dy=sign * dy)
            yield side, view, [layout.pixels_of(m.after if side else m.before, view.reach) for m in matches]

    def _open(self, side: int, points: Points) -> Points:
        return points.compress(self._entries[side].take(points) == _OPEN)

    def _close(self, side: int, points: Points, entry: Entry) -> None:
        self._enter(side, self._open(side, points), entry)

    def _close_exactly(self, side: int, points: Points) -> None:
        self._close(side, points, Entry.MOVED)
        self._unchecked[side].reshape(-1)[points] = True

    def _enter(self, side: int, points: Points, entry: Entry) -> None:
        self._entries[side].reshape(-1)[points] = int(entry)


def is_all_noise(before: Pixels, after: Pixels, points: Points, tolerances: Tolerances) -> bool:
    """Whether `settle` would close all these pixels as noise, whatever the matcher proposed. False if in doubt."""
    if tolerances.lossy:
        return False
    old, new = (image.reshape(-1, 1, 4)[points] for image in (before, after))
    if not noise.claim(old, new, tolerances).all():
        return False
    views = View(before, after, tolerances), View(after, before, tolerances)
    on_edges = np.zeros(len(points), np.bool_)
    return not any(solid.suspects(view, points, on_edges).size for view in views)


def _areas(mask: Mask, margin: int) -> Iterator[tuple[Rect, Rect]]:
    """Boxes that cover the set pixels, each also with a margin around it."""
    canvas = Rect(0, 0, mask.shape[1], mask.shape[0])
    for start, stop in _stretches(mask.any(axis=1), 2 * margin):
        for top in range(start, stop, _STRIP_ROWS):
            strip = mask[top : min(top + _STRIP_ROWS, stop)]
            for left, right in _stretches(strip.any(axis=0), max(2 * margin, _LEAST_GAP_PX)):
                rows = np.flatnonzero(strip[:, left:right].any(axis=1))
                inner = boxes.from_corners(left, top + int(rows[0]), right, top + int(rows[-1]) + 1)
                if outer := boxes.grown(inner, margin).intersection(canvas):
                    yield inner, outer


def _stretches(flags: Mask | np.bool_, gap: int) -> Iterator[tuple[int, int]]:
    """The first index, and one past the last, of each group of flags with steps of at most `gap`."""
    at = np.flatnonzero(flags)
    is_last = np.diff(at, append=at[-1:] + gap + 1) > gap
    return zip(at[np.roll(is_last, 1)].tolist(), (at[is_last] + 1).tolist(), strict=True)
