"""Which pixels differ outside the ignored regions, and what is known about them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uicaliper.model.findings import NO_DIFFERENCE, NOT_MEASURED, Account, Box, Finding, Measurements
from uicaliper.model.pixels import STRIP_ROWS, Mask, Pair, Pixels, differs, packed

try:
    from isal.isal_zlib import crc32  # The same sum, six times as fast.
except ImportError:
    from zlib import crc32


@dataclass(frozen=True)
class Difference:
    """`mask` spans both images; a pixel that only one of them has differs."""

    mask: Mask
    count: int
    box: Box | None


@dataclass(frozen=True)
class Examined:
    """What the pixels say, before trees and waivers are consulted."""

    difference: Difference
    findings: tuple[Finding, ...] = ()
    measurements: Measurements = NOT_MEASURED
    notes: tuple[str, ...] = ()
    account: Account = NO_DIFFERENCE
    entries: Pixels | None = None
    """The ledger's `Entry` for each pixel of the difference's mask. `account` counts them."""
    is_other_screen: bool = False
    """One finding then stands for changes of any kind, which were not looked at."""


def find_difference(pair: Pair, ignore: Sequence[Box]) -> Difference:
    heights, widths, _ = zip(pair.before.shape, pair.after.shape, strict=True)
    mask = np.zeros((max(heights), max(widths)), np.bool_)
    height, width = min(heights), min(widths)
    if pair.before.shape != pair.after.shape:
        for image in (pair.before, pair.after):
            mask[: image.shape[0], : image.shape[1]] = True
    for top in range(0, height, STRIP_ROWS):
        strip = np.s_[top : min(top + STRIP_ROWS, height), :width]
        mask[strip] = differs(pair.before[strip], pair.after[strip], pair.rounding)
    for x, y, w, h in ignore:
        mask[y : y + h, x : x + w] = False
    return Difference(mask, int(np.count_nonzero(mask)), bounding_box(mask))


def bounding_box(mask: Mask) -> Box | None:
    rows = np.flatnonzero(mask.any(axis=1))
    if not rows.size:
        return None
    top, bottom = int(rows[0]), int(rows[-1]) + 1
    columns = np.flatnonzero(mask[top:bottom].any(axis=0))
    return int(columns[0]), top, int(columns[-1] - columns[0]) + 1, bottom - top


def is_blank(pixels: Pixels, ignore: Sequence[Box]) -> bool:
    """Whether all that is not ignored has one colour, as a failed capture does."""
    first = None
    for top in range(0, len(pixels), STRIP_ROWS):
        strip = packed(pixels[top : top + STRIP_ROWS])
        seen = np.ones(strip.shape, np.bool_)
        for x, y, w, h in ignore:
            seen[max(y - top, 0) : max(y + h - top, 0), x : x + w] = False
        if (values := strip[seen]).size:
            first = values[0] if first is None else first
            if (values != first).any():
                return False
    return True


def fingerprint(pixels: Pixels) -> str:
    """A CRC is enough to catch accidents. Whoever could forge one could as well write a waiver or a baseline."""
    return f"{crc32(np.ascontiguousarray(pixels).reshape(-1).data, pixels.shape[1]):08x}"
