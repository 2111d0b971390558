"""The picture by which a person audits a pass: the after image, faded, and each differing pixel by its claim."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from uicaliper.files.image_source import ImageSource
from uicaliper.model.errors import UicaliperError
from uicaliper.model.findings import Comparison, Criteria
from uicaliper.model.settings import Rules
from uicaliper.verify.check import Judged, judge_screen
from uicaliper.verify.reports.ground import ground_for, on_ground
from uicaliper.verify.reports.text import account_parts

# By the field of the account. They differ in lightness as well as in hue, so that they stay apart for
# every kind of colour blindness.
_COLORS = {"moved": "#4D8DFF", "redrawn": "#FFB000", "noise": "#000000", "unexplained": "#C8175D"}
# The after image is drawn in this many greys, from this level up to white. Few greys make a small file.
_GREYS, _DARKEST = 8, 199


class Key(NamedTuple):
    """One line of the legend."""

    color: str
    words: str


def legend(result: Comparison) -> list[Key]:
    return [Key(_COLORS[field], words) for field, words in account_parts(result).items()]


def audit_png(judged: Judged) -> bytes | None:
    """Without a legend. None unless the pair passed with differing pixels."""
    result, after, entries = judged
    if not (result.passed and result.diff_pixels) or after is None or entries is None:
        return None
    from uicaliper.verify.ledger import Entry  # Not loaded for equal pixels, since it needs OpenCV.

    height, width = entries.shape
    grey = Image.new("L", (width, height), "white")
    grey.paste(on_ground(after, ground_for(after)).convert("L"))
    indexes = np.where(entries, entries + np.uint8(_GREYS), np.asarray(grey) // np.uint8(256 // _GREYS))
    colors = [bytes([round(level)] * 3) for level in np.linspace(_DARKEST, 255, _GREYS)]
    fields = {Entry.MOVED: "moved", Entry.REDRAWN: "redrawn", Entry.NOISE: "noise"}
    colors += [bytes.fromhex(_COLORS[fields.get(entry, "unexplained")][1:]) for entry in Entry]
    picture = Image.fromarray(indexes)
    picture.putpalette(b"".join(colors))
    picture.save(png := io.BytesIO(), "PNG", compress_level=3)
    return png.getvalue()


def audit_png_again(result: Comparison, before: ImageSource, after: ImageSource) -> bytes | None:
    """For a stored result. None unless these images give the same account, and so the picture is true of it."""
    if not (result.passed and result.diff_pixels and result.account):
        return None
    rules = Rules(Criteria(result.mode, result.tolerance_px, result.ignored))
    try:
        again = judge_screen(before, after, rules, name=result.name, tables="never")
    except UicaliperError:
        return None
    return audit_png(again._replace(result=result)) if again.result.account == result.account else None
