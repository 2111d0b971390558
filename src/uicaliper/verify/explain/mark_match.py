"""Compare two marks that are not the same pixels: text, an icon or a corner."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.pixels import Mask, apart, distance, packed
from uicaliper.verify.claims import glyph
from uicaliper.verify.explain import inks
from uicaliper.verify.explain.elements import ImageElement, Kind, Layout
from uicaliper.verify.explain.matches import Match, Matching, by_boxes
from uicaliper.verify.tolerances import NOISE_LEVELS

# A renderer redraws all of a run. Where only part of one changed, even the tail of a comma counts.
_RETOUCHED = 0.08
# Once redrawn marks show that the renderer changed, the others may exceed their mismatch by this ratio.
_HEADROOM = 1.6
# If they are under this share of all marks, they are more likely a few changed numbers.
_WITNESS_SHARE = 0.15
# A mark this many times as wide as it is tall is taken for text.
_TEXT_ASPECT = 2.2
# This many witnesses of one height set the limit for that height.
_PEERS = 8
# Smoothing spreads ink by up to a pixel on each side.
FRINGE_PX = 1
# Bold is about this much heavier than regular, or more.
_BOLD_RATIO = 1.4
# The share of a run's width that must be untouched for the rest to count as retouched.
_UNTOUCHED = 0.2
# Up to this height, two digits may differ in a pixel or two: one that changes by this share of the
# contrast, in a row and a column where this share of all change goes the same way.
_SMALL_PX, _STROKE_SHARE, _ONE_WAY = 12, 0.3, 0.75
# In a JPEG, only a change of this many levels in thin ink is a change of colour.
_LOSSY_INK_LEVELS = 100
# Text is also judged by its tint as a whole, most of which stays within this distance of it.
_BLEED_PX = 2
# Past this difference in size, a shape is scaled before it is fitted: its edges would blur unequally.
_RESCALED_PX = 5

# In units: no glyph is taller than this.
_GLYPH_HEIGHT = 2
# A stem, as in I and l, is this many times as tall as it is wide.
_STEM_ASPECT = 2.5
# An l is taller than an I by between this many pixels and this share.
_ASCENT_PX, _ASCENT_SHARE = 0.5, 0.2
# The stem of an I holds about 6% more ink than that of an l; noise adds under 1%.
_STEM_RATIO = 1.03
# A comma is at most this wide. Less than this share of the ink is the fringe of a stroke.
_COMMA_PX, _FRINGE = 3, 0.2
# In text up to this height, the tail of a comma is too small for the fit. It is at least the second long,
# whereas hinting adds up to 0.65 px to a text whose round letters dip by the third.
_SMALL_TEXT_PX, _TAIL_PX, _NO_TAIL_PX = 16, 0.85, 0.2


def match_marks(matching: Matching, before: ImageElement, after: ImageElement) -> Match | None:
    """None when they are plainly different things. `poor_likenesses` decides the close cases."""
    match, tolerances = by_boxes(before, after), matching.tolerances
    if before.look == after.look:
        return match
    old, new = inks.lift(matching.before, before), inks.lift(matching.after, after)
    if max(abs(match.dw), abs(match.dh)) > tolerances.px + 2 * FRINGE_PX:
        return match if glyph.alike_when_scaled(old.ink, new.ink) else None
    # Colours are compared last, since most marks turn out to have another shape.
    recolors = partial(inks.recolors, old, new, before.box, tolerances.levels)
    if max(abs(match.dw), abs(match.dh)) > _RESCALED_PX:
        match.mismatch = glyph.fit(*glyph.at_one_size(old.ink, new.ink)).mismatch
        if match.mismatch > glyph.REHINTED:
            return None
        match.recolors = recolors()
    elif old.ink.shape == new.ink.shape and apart(old.pixels, new.pixels).max() <= NOISE_LEVELS:
        match.recolors = recolors()
    else:
        fit = glyph.fit(old.ink, new.ink)
        if fit.mismatch > glyph.REHINTED:
            resized = max(abs(match.dw), abs(match.dh)) > max(tolerances.px, 2 * FRINGE_PX)
            is_alike = resized and glyph.alike_when_scaled(old.ink, new.ink)
            return replace(match, recolors=recolors()) if is_alike else None
        if not tolerances.lossy and match.dh and has_another_tail(old, new):
            return None
        match.recolors = recolors()
        # The fit is blind to colour, so it must not vouch for the pixels of a text in another one.
        match.is_fitted = all(distance(r.before, r.after) <= inks.SMOOTHED_LEVELS for r in match.recolors)
        match.mismatch = fit.mismatch
        match.retouched = not tolerances.lossy and _partly_untouched(old, new)
        is_small = (
            not match.dh and abs(match.dw) <= FRINGE_PX and before.box.h <= _SMALL_PX and not tolerances.lossy
        )
        # Ink of another colour is heavier or lighter all over, which is no stroke.
        strength = np.abs(old.ink).max() / (np.abs(new.ink).max() or 1) if match.recolors else np.float32(1)
        if (match.retouched or is_small) and _gained_a_stroke(old.ink, new.ink * strength):
            match.retouched, match.mismatch = True, max(fit.mismatch, 2 * _RETOUCHED)
        # The fit sees through the fringe that widens a box, but the boxes bound how wrong it can be.
        match.dx, match.dy = (d + _within(f, FRINGE_PX) for d, f in ((match.dx, fit.dx), (match.dy, fit.dy)))
        match.dw, match.dh = (
            d + _within(f - d, 2 * FRINGE_PX) for d, f in ((match.dw, fit.dw), (match.dh, fit.dh))
        )
    if before.kind is Kind.JOINT:  # A corner has two backgrounds, and its lines tell its colours better.
        match.recolors = tuple(recolor for recolor in match.recolors if recolor.exact)
        return match
    # Compression smears the colour of thin ink.
    if tolerances.lossy and match.recolors and not _is_text_in_another_tint(matching, match, old, new):
        match.recolors = tuple(
            r for r in match.recolors if r.exact or distance(r.before, r.after) > _LOSSY_INK_LEVELS
        )
    if not match.recolors and old.background == new.background and inks.weight_ratio(old, new) > _BOLD_RATIO:
        return None
    return match


def _is_text_in_another_tint(matching: Matching, match: Match, old: inks.Patch, new: inks.Patch) -> bool:
    """A smaller mark than a word holds too little colour to tell from what its neighbours shed."""
    if match.before.box.w < _TEXT_ASPECT * max(match.before.box.h, matching.unit):
        return False
    old_around = matching.before.pixels[boxes.grown(match.before.box, _BLEED_PX).slices]
    new_around = matching.after.pixels[boxes.grown(match.after.box, _BLEED_PX).slices]
    return inks.is_other_tint(old, new, old_around, new_around)


def poor_likenesses(matching: Matching) -> list[Match]:
    """Those that differ by more than the rest of the screen shows its renderer to."""
    marks = [match for match in matching.matches if match.before.kind is Kind.MARK]
    redrawn = [match for match in matching.matches if match.mismatch]
    witnesses = [match for match in marks if match.mismatch and not match.retouched]
    same_renderer = len(witnesses) < max(glyph.WITNESSES, _WITNESS_SHARE * len(marks))
    if same_renderer:
        poor = [
            match for match in redrawn if match.mismatch > (_RETOUCHED if match.retouched else glyph.REDRAWN)
        ]
    else:
        poor = _worse_than_peers(redrawn, witnesses)
    if matching.tolerances.lossy or not (same_renderer or _most_text_is_untouched(marks)):
        return poor
    edits = [match for match in marks if match.before.look != match.after.look and is_edit(matching, match)]
    matching.edits += edits
    return list(dict.fromkeys(poor + edits))


def _most_text_is_untouched(marks: Sequence[Match]) -> bool:
    """Then a column of changed numbers is no sign of another renderer. Icons are the same under any."""
    text = [match for match in marks if match.before.box.w >= _TEXT_ASPECT * match.before.box.h]
    return 2 * sum(match.before.look == match.after.look for match in text) >= len(text) > 0


def _worse_than_peers(redrawn: Sequence[Match], witnesses: Sequence[Match]) -> list[Match]:
    # Kana suffer more from hinting than digits do, and must not vouch for them. Numbers share one height.
    by_height = defaultdict(list)
    for match in witnesses:
        by_height[match.before.box.h].append(match.mismatch)
    limits = {height: _limit(peers) for height, peers in by_height.items() if len(peers) >= _PEERS}
    others = [mismatch for height, peers in by_height.items() if height not in limits for mismatch in peers]
    otherwise = max([_limit(others), *limits.values()])
    return [match for match in redrawn if match.mismatch > limits.get(match.before.box.h, otherwise)]


def _limit(mismatches: list[float]) -> float:
    """From the worst of them, leaving out the few that may be real changes."""
    trusted = sorted(mismatches)[: len(mismatches) - max(len(mismatches) // 10, 1)]
    return min(max(_HEADROOM * max(trusted, default=0), glyph.RESMOOTHED), glyph.REHINTED)


def _within(value: float, limit: int) -> int:
    return max(-limit, min(round(value), limit))


def _gained_a_stroke(old: glyph.Ink, new: glyph.Ink) -> bool:
    """Whether a row and a column both gained ink or lost it. A subpixel move only hands ink along."""
    change = np.zeros(np.maximum(old.shape, new.shape), np.float32)
    change[: old.shape[0], : old.shape[1]] -= old
    change[: new.shape[0], : new.shape[1]] += new
    sizes, least = np.abs(change), _STROKE_SHARE * np.abs(old).max()
    if old.shape[1] <= len(old):  # In a single glyph, smoothing has too few pixels to add up to as much.
        return all(np.abs(change.sum(axis)).max() >= least for axis in (0, 1))
    one_way = (np.abs(change.sum(axis)) >= _ONE_WAY * sizes.sum(axis) for axis in (0, 1))
    return all((even & (sizes.max(axis) >= least)).any() for axis, even in enumerate(one_way))


def _partly_untouched(old: inks.Patch, new: inks.Patch) -> bool:
    """Whether the run starts or ends with the very same glyphs. A comma may add rows below them."""
    height, width = np.minimum(old.ink.shape, new.ink.shape).tolist()
    if width < 1.2 * height:
        return False
    span = max(round(_UNTOUCHED * width), height // 2)
    return any(
        np.array_equal(old.pixels[rows, columns], new.pixels[rows, columns])
        for rows in (np.s_[:height], np.s_[-height:])
        for columns in (np.s_[:span], np.s_[-span:])
    )


def is_edit(matching: Matching, match: Match) -> bool:
    """For two marks that are alike in shape, but not the same pixels."""
    before, after, unit = matching.before, matching.after, matching.unit
    if match.before.box.h > _GLYPH_HEIGHT * unit:
        return False
    ours, theirs = _by_look(before, match.before), _by_look(after, match.after)
    if ours and [look for look, _ in ours] == [look for look, _ in theirs]:
        return False  # The same glyphs, spaced differently.
    old, new = inks.lift(before, match.before), inks.lift(after, match.after)
    if _is_other_bitmap(old, new):
        return True
    if match.recolors or len(ours) != len(theirs):
        return False
    changed = [(one, two) for (look, one), (other, two) in zip(ours, theirs, strict=True) if look != other]
    if len(changed) == len(ours) > 1:  # The whole run was redrawn, perhaps at another size.
        return False
    patches = [(inks.lift(before, one), inks.lift(after, two)) for one, two in changed]
    if patches and all(_is_other_weight(*pair) for pair in patches):
        return True
    return any(_is_other_stem(*pair) for pair in patches)


def has_another_tail(old: inks.Patch, new: inks.Patch) -> bool:
    """Whether only one of two small texts reaches below its baseline, as when a comma became a full stop."""
    if len(old.ink) > _SMALL_TEXT_PX or old.ink.shape[1] < 2 * len(old.ink):
        return False
    (short, _), (long, is_comma) = sorted((_tail(old), _tail(new)))
    return is_comma and short <= _NO_TAIL_PX and long - short >= _TAIL_PX


def _tail(patch: inks.Patch) -> tuple[float, bool]:
    """How far its strokes reach below the baseline, and whether they are one comma, with nothing above it.

    A row with much ink is only the baseline's own fringe.
    """
    ink = patch.ink / (patch.ink.max() or 1)
    rows, half = ink.sum(axis=1), len(ink) // 2
    below = half + int(np.diff(rows, append=0)[half:].argmin()) + 1
    tail = ink[below:][rows[below:] < _FRINGE * rows.max()]
    if not (columns := np.flatnonzero(tail.max(axis=0, initial=0) > _FRINGE)).size:
        return 0, False
    is_comma = np.ptp(columns) < _COMMA_PX and ink[:half, columns].max(axis=0, initial=0).min() < _FRINGE
    return float(tail.max(axis=1).sum()), bool(is_comma)


def _by_look(layout: Layout, mark: ImageElement) -> list[tuple[int, ImageElement]]:
    pieces = sorted(mark.pieces, key=lambda piece: (piece.box.x, piece.box.y))
    return [(layout.run([piece]).look, piece) for piece in pieces]


def _is_other_bitmap(old: inks.Patch, new: inks.Patch) -> bool:
    """Unsmoothed text moves by whole pixels only, so it is the same bitmap or another text."""
    if old.ink.shape[0] != new.ink.shape[0] and old.ink.shape[1] != new.ink.shape[1]:
        return False  # Scaled, perhaps.
    if any(len(np.unique(packed(patch.pixels))) != 2 for patch in (old, new)):
        return False
    first, second = (
        packed(patch.pixels) != int.from_bytes(patch.background, "little") for patch in (old, new)
    )
    if first.shape != second.shape:
        first, second = _unstretched(first), _unstretched(second)
    return not np.array_equal(first, second)


def _unstretched(bitmap: Mask) -> Mask:
    """Without the rows and columns that repeat the one before, which are all that a wider frame adds."""
    for _ in range(2):
        bitmap = bitmap[np.append(True, (bitmap[1:] != bitmap[:-1]).any(axis=1))].T
    return bitmap


def _is_stem(patch: inks.Patch) -> bool:
    return bool(len(patch.ink) >= _STEM_ASPECT * patch.ink.shape[1])


def _is_other_weight(old: inks.Patch, new: inks.Patch) -> bool:
    """Where I and l are equally tall, they are two bars that differ in nothing else."""
    if len(old.ink) != len(new.ink) or not all(
        _is_stem(p) and (p.ink[1:-1] == p.ink[1]).all() for p in (old, new)
    ):
        return False
    return _ink_ratio(old, new) >= _STEM_RATIO


def _is_other_stem(old: inks.Patch, new: inks.Patch) -> bool:
    if not (_is_stem(old) and _is_stem(new)):
        return False
    # Measured in ink, which a move by part of a pixel leaves as it is.
    rows = (np.abs(patch.ink).sum(axis=1) for patch in (old, new))
    short, tall = sorted(float(row.sum() / (row.max() or 1)) for row in rows)
    return _ASCENT_PX <= tall - short <= _ASCENT_SHARE * tall


def _ink_ratio(old: inks.Patch, new: inks.Patch) -> float:
    light, heavy = sorted(float(np.abs(patch.ink).sum()) for patch in (old, new))
    return heavy / (light or 1)
