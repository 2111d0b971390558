"""Run the matcher, the ledger and the explanation over a pair, and gather what they found."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.findings import (
    NOT_MEASURED,
    Account,
    ColorReading,
    Criteria,
    Finding,
    Measurements,
    Tables,
)
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pair, Pixels, distance, to_hex
from uicaliper.model.text_lines import ReadLine
from uicaliper.verify.difference import Difference, Examined, find_difference
from uicaliper.verify.explain import palette
from uicaliper.verify.explain.colors import color_finding
from uicaliper.verify.explain.consistency import consistency_notes
from uicaliper.verify.explain.elements import Layout
from uicaliper.verify.explain.explanation import Explanation, explain
from uicaliper.verify.explain.folding import fold
from uicaliper.verify.explain.lines import counterparts
from uicaliper.verify.explain.matches import Matching, Recolor, by_boxes
from uicaliper.verify.explain.matching import match_layouts
from uicaliper.verify.explain.naming import Names
from uicaliper.verify.explain.noise import quieten, without_ringing
from uicaliper.verify.explain.segmentation import find_layouts
from uicaliper.verify.explain.sizes import Aligned, align
from uicaliper.verify.explain.tables import measure
from uicaliper.verify.ledger import Entry, Ledger, is_all_noise
from uicaliper.verify.other_screen import NOT_LISTED, findings_besides_text, other_screen_finding
from uicaliper.verify.quoting import quote_findings
from uicaliper.verify.reading import Reader
from uicaliper.verify.redrawn_text import with_words_compared
from uicaliper.verify.refactor import area_of, harmless_findings
from uicaliper.verify.tolerances import Tolerances, tolerances_for

# Smoothing blends thin strokes with their background, so they never show their exact colour. They need
# only come this close to a colour of the reference.
_THIN_INK_LEVELS = 48
# Up to this many differing pixels, it is quick to test whether all are noise.
_FEW_PIXELS = 20_000
_BY_REFERENCE = "Pixels that only changed colour count as redrawn, because the reference decides on colours."


def analyse(
    pair: Pair, criteria: Criteria, difference: Difference, tables: Tables, reader: Reader
) -> Examined:
    """The findings come worst first."""
    levels = tolerances_for(pair, criteria).levels
    samples = palette.read_samples(pair, criteria.samples, levels)
    measurements = Measurements((), (), (), (), tuple(samples)) if samples else NOT_MEASURED
    wrong = [reading for reading in samples if not reading.matches]
    if not (difference.count or tables == "always" or pair.reference is not None):
        return Examined(difference, _ranked(_color_findings(wrong, [])), measurements)

    if not difference.count and _is_one_picture(pair):
        return Examined(
            difference, _ranked(_color_findings(wrong, [])), _measure_alone(pair, criteria, samples)
        )

    if tables == "never" and criteria.mode == "migration" and _is_plain_noise(pair, criteria, difference):
        entries = difference.mask.view(np.uint8) * np.uint8(Entry.NOISE)
        findings = _color_findings(wrong, [])
        return Examined(
            difference, _ranked(findings), measurements, (), _account(entries, difference), entries
        )

    aligned = align(pair.before, pair.after)
    cut = _cut(pair, aligned, criteria, difference)
    if findings := _other_screen(pair, aligned, criteria, cut):
        findings += [*_color_findings(wrong, []), *filter(None, [aligned.finding])]
        entries = difference.mask.view(np.uint8) * np.uint8(Entry.OPEN)
        account = Account(unexplained=difference.count)
        return Examined(
            difference, _ranked(findings), measurements, (NOT_LISTED,), account, entries, is_other_screen=True
        )

    explanation, ledger = _explain(pair, aligned, cut, reader.read_line)
    entries, notes = _entries(ledger, pair, aligned, difference), consistency_notes(explanation)
    fills, recolors = [], explanation.recolors
    if tables != "never" or pair.reference is not None:
        old, new = explanation.matching.before.pixels, explanation.matching.after.pixels
        fills = palette.read_fills(old, new, pair.reference, criteria.ignore, levels)
    if tables != "never":
        measurements = measure(explanation.matching, explanation.names, samples + fills)
    if pair.reference is not None and not samples:
        wrong = _not_in_reference(pair.reference, fills, recolors, levels)
    is_by_reference = pair.reference is not None and criteria.mode == "migration"
    findings = explanation.findings + _color_findings(wrong, [] if is_by_reference else recolors)
    if is_by_reference and not aligned.resampled and _accept_colors(entries, explanation, findings):
        notes.append(_BY_REFERENCE)
    if criteria.mode == "refactor" and not aligned.resampled:
        findings += harmless_findings(entries, explanation, findings)
    findings += [aligned.finding] if aligned.finding else []
    account = _account(entries, difference)
    ranked = _ranked(fold(findings))
    # Resampled letters are not those of the screenshot, and a place in a tree is not theirs.
    may_read = bool(reader.may_be_secret) and not aligned.resampled
    ranked = tuple(with_words_compared(ranked, explanation, reader if may_read else None))
    if may_read:
        ranked = tuple(quote_findings(ranked, explanation, reader))
    return Examined(difference, ranked, measurements, tuple(notes), account, entries)


def _is_one_picture(pair: Pair) -> bool:
    """Of a pair in which no differing pixel counts: whether the images are the very same, with no reference."""
    return (
        pair.reference is None and not (pair.lossy or pair.rounding) and pair.before.shape == pair.after.shape
    )


def _measure_alone(pair: Pair, criteria: Criteria, samples: Sequence[ColorReading]) -> Measurements:
    """Each element of an unchanged screen is its own match, so only one image is taken apart."""
    tolerances, pixels = tolerances_for(pair, criteria), pair.before
    (layout,) = find_layouts([pixels], tolerances.edge_levels, [Rect(*box) for box in criteria.ignore])
    matching = Matching(layout, layout, tolerances, [by_boxes(one, one) for one in layout.elements])
    fills, names = palette.read_fills(pixels, pixels, None, criteria.ignore, tolerances.levels), Names(layout)
    return measure(matching, (names, names), [*samples, *fills])


def _is_plain_noise(pair: Pair, criteria: Criteria, difference: Difference) -> bool:
    """Nothing need be matched then."""
    if pair.reference is not None or pair.before.shape != pair.after.shape or difference.count > _FEW_PIXELS:
        return False
    after = _without_ignored(Aligned(pair.before, pair.after), [Rect(*box) for box in criteria.ignore])
    return is_all_noise(pair.before, after, np.flatnonzero(difference.mask), tolerances_for(pair, criteria))


class _Cut(NamedTuple):
    """Both images on one canvas, as elements."""

    old: Layout
    new: Layout
    differing: Mask
    tolerances: Tolerances


def _cut(pair: Pair, aligned: Aligned, criteria: Criteria, difference: Difference) -> _Cut:
    tolerances, ignored = tolerances_for(pair, criteria), [Rect(*box) for box in criteria.ignore]
    mask = difference.mask
    if aligned.finding:
        if aligned.resampled:  # Resampling blurs as compression does, and moves edges by a pixel.
            tolerances = tolerances_for(replace(pair, lossy=True), criteria)
            tolerances = replace(tolerances, px=max(tolerances.px, 1))
        mask = find_difference(
            replace(pair, before=aligned.before, after=aligned.after), criteria.ignore
        ).mask
    before, after = aligned.before, quieten(aligned.before, aligned.after, mask, ignored, tolerances)
    if pair.lossy:
        before, after = without_ringing(before), without_ringing(after)
    old, new = find_layouts([before, after], tolerances.edge_levels, ignored)
    return _Cut(old, new, mask, tolerances)


def _other_screen(pair: Pair, aligned: Aligned, criteria: Criteria, cut: _Cut) -> list[Finding]:
    if criteria.in_full or aligned.resampled:  # Resampled letters run together, and are no longer words.
        return []
    differing = cut.differing[pair.shared.slices]
    if not (finding := other_screen_finding(cut.old, cut.new, cut.tolerances.px, differing)):
        return []
    return [finding, *findings_besides_text(cut.old, cut.new, differing, cut.tolerances.levels)]


def _explain(pair: Pair, aligned: Aligned, cut: _Cut, read_line: ReadLine) -> tuple[Explanation, Ledger]:
    old, new, mask, tolerances = cut
    height, width, _ = aligned.before.shape
    matching, motion = match_layouts(old, new, tolerances)
    after = new.pixels if pair.lossy else _without_ignored(aligned, old.ignored)
    ledger = Ledger(old.pixels, after, mask, tolerances)
    names = Names(old), Names(new)
    lines = counterparts(matching, motion, names)
    explanation = explain(
        matching,
        motion,
        ledger.settle(matching, motion, lines, read_line),
        names,
        lines,
        Rect(0, 0, width, height) if aligned.resampled else pair.shared,
        is_rescaled=aligned.resampled,
    )
    ledger.reopen(matching.before, [match.before for match in explanation.measured], 0)
    ledger.reopen(matching.after, [match.after for match in explanation.measured], 1)
    return explanation, ledger


def _without_ignored(aligned: Aligned, ignored: Sequence[Rect]) -> Pixels:
    after = aligned.after.copy() if ignored else aligned.after
    for rect in ignored:
        after[rect.slices] = aligned.before[rect.slices]
    return after


def _entries(ledger: Ledger, pair: Pair, aligned: Aligned, difference: Difference) -> Pixels:
    """The ledger's entries for the pixels of `difference`.

    The ledger saw two images of one size. It says nothing of a pixel that only one image has, or of any
    pixel of an image that had to be rescaled, so those are open.
    """
    if not aligned.finding:
        return ledger.entries()
    entries = difference.mask.view(np.uint8) * np.uint8(Entry.OPEN)
    if not aligned.resampled:
        entries[pair.shared.slices] = ledger.entries()[pair.shared.slices]
    return entries


def _account(entries: Pixels, difference: Difference) -> Account:
    moved, redrawn, noise = (
        int(np.count_nonzero(entries == np.uint8(entry)))
        for entry in (Entry.MOVED, Entry.REDRAWN, Entry.NOISE)
    )
    unexplained = difference.count - moved - redrawn - noise
    return Account(moved=moved, redrawn=redrawn, noise=noise, unexplained=unexplained)


def _accept_colors(entries: Pixels, explanation: Explanation, findings: Sequence[Finding]) -> bool:
    """Enter as redrawn the open pixels that changed colour and that no finding is about. False if there are none."""
    if not explanation.recolors:
        return False
    recolored = [color_finding(recolor) for recolor in explanation.recolors]
    accepted = (entries == np.uint8(Entry.OPEN)) & area_of(recolored, explanation)
    accepted &= ~area_of(findings, explanation)
    entries[accepted] = Entry.REDRAWN
    return bool(accepted.any())


def _not_in_reference(
    reference: Pixels, fills: Sequence[ColorReading], recolors: Sequence[Recolor], levels: int
) -> list[ColorReading]:
    """The main fills and the changed colours that the reference does not have."""
    wrong, read = [fill for fill in fills if not fill.matches], {fill.after_hex for fill in fills}
    for recolor in recolors:
        was, now = to_hex(recolor.before), to_hex(recolor.after)
        wanted = palette.nearest_solid(reference, recolor.after)
        if now not in read and distance(recolor.after, wanted) > (
            levels if recolor.exact else _THIN_INK_LEVELS
        ):
            box = boxes.as_box(recolor.box)
            wrong.append(ColorReading("", box, was, now, False, reference_hex=to_hex(wanted)))
    return wrong


def _color_findings(wrong: Sequence[ColorReading], recolors: Sequence[Recolor]) -> list[Finding]:
    """A change that a reading has told of is not told again."""
    read = [palette.reading_finding(reading) for reading in wrong]
    told = {(finding.before_hex, finding.after_hex) for finding in read}
    return read + [f for f in map(color_finding, recolors) if (f.before_hex, f.after_hex) not in told]


def _ranked(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=_severity, reverse=True))


def _severity(finding: Finding) -> tuple[bool, float, int, int]:
    """A change of size ranks first. The rest rank by the size of their box and by their largest delta."""
    x, y, w, h = finding.box
    furthest = max(abs(delta or 0) for delta in (finding.dx, finding.dy, finding.dw, finding.dh))
    return finding.axis == "size", (w + h) * math.log(math.e + furthest), -y, -x
