"""Checks as one HTML file that needs no network: failures first, with their findings on the pictures."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from uicaliper.files.html import PLAIN_BYTES_A_PIXEL, write_page
from uicaliper.files.image_source import ImageSource, fetch
from uicaliper.files.images import decode
from uicaliper.files.png import is_png
from uicaliper.files.whole_file import replacing
from uicaliper.model.errors import UicaliperError
from uicaliper.model.findings import Comparison, Finding
from uicaliper.model.geometry import Rect
from uicaliper.verify.reports.audit import audit_png_again, legend
from uicaliper.verify.reports.pictures import marked_places
from uicaliper.verify.reports.text import (
    difference_text,
    regions_text,
    tally,
    unused_waiver_lines,
    waiver_tables,
)
from uicaliper.verify.summary import Summary, summarise

_ORDER = ("fail", "inconclusive", "pass")


class ScreenReport(NamedTuple):
    """A result and its images, which are read one at a time as the page is written."""

    result: Comparison
    before: "ImageSource | None"
    after: "ImageSource | None"
    audit: bytes | None = None
    """The audit picture, if the check drew it. Otherwise the images are judged again for it."""
    words: Sequence[tuple[str, str]] = ()
    """What a tester said of it, each text after its label."""


class _Picture(NamedTuple):
    url: str
    w: int
    h: int


class _Mark(NamedTuple):
    """A finding as it is drawn on the pictures. `reason` is that of its waiver, if it is waived."""

    number: int
    message: str
    figure: str
    places: list[tuple[Rect, Rect]]
    reason: str | None


def write_html(
    path: Path,
    screens: Sequence[ScreenReport],
    summary: Summary | None = None,
    *,
    title: str = "Visual check",
    all_pictures: bool = False,
    in_order: bool = False,
    sides: tuple[str, str] = ("Before", "After"),
    noun: str = "screen",
    facts: Mapping[str, str] | None = None,
    words: Sequence[tuple[str, str]] = (),
    remarks: Sequence[str] = (),
) -> None:
    """A screen that passed with equal pixels is only listed, unless `all_pictures`. `sides` are the captions.

    A page that is `in_order` opens at its first failure or, without one, at the first inconclusive result.
    """
    summary = summary or summarise([screen.result for screen in screens])
    ranked = screens if in_order else sorted(screens, key=_rank)
    shown = [screen for screen in ranked if all_pictures or _has_pictures(screen.result)]
    listed = [screen for screen in ranked if not (all_pictures or _has_pictures(screen.result))]
    worst = min(shown, key=lambda screen: _ORDER.index(screen.result.verdict), default=None)
    with replacing(path) as draft:
        write_page(
            "uicaliper.verify.reports",
            "checks.html",
            draft,
            title=title,
            summary=summary,
            noun=noun,
            tally=tally(summary, noun),
            facts=facts or ({"Before": summary.before, "After": summary.after} if summary.before else {}),
            warnings=[*remarks, *unused_waiver_lines(summary)],
            words=words,
            opens_at=worst if in_order and worst and not worst.result.passed else None,
            shown=shown,
            listed=listed,
            sides=sides,
            anchors={
                screen.result.name: f"screen-{number}" for number, screen in enumerate(shown + listed, 1)
            },
            picture=_picture,
            audit=_audit,
            legend=legend,
            marks=_marks,
            difference_text=difference_text,
            regions_text=regions_text,
            waiver_tables=waiver_tables,
        )


def _has_pictures(result: Comparison) -> bool:
    return not result.passed or bool(result.waived or result.diff_pixels)


def _rank(screen: ScreenReport) -> tuple[int, bool]:
    return _ORDER.index(screen.result.verdict), not screen.result.waived


def _audit(screen: ScreenReport) -> str | None:
    result, before, after, png, _ = screen
    if not png and before is not None and after is not None:
        png = audit_png_again(result, before, after)
    return _url(png) if png else None


def _url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _picture(source: "ImageSource | None") -> _Picture | None:
    if source is None:
        return None
    try:
        image = fetch(source, "report")
        decoded, data = decode(image), image.content
    except UicaliperError:
        return None
    height, width, _ = decoded.pixels.shape
    if not (is_png(data) and len(data) <= PLAIN_BYTES_A_PIXEL * width * height):
        packed = io.BytesIO()
        Image.fromarray(decoded.pixels).save(packed, "PNG", compress_level=3, icc_profile=decoded.profile)
        data = packed.getvalue()
    return _Picture(_url(data), width, height)


def _marks(result: Comparison) -> list[_Mark]:
    told = [*((f, None) for f in result.findings), *((w.finding, w.waiver.reason) for w in result.waived)]
    return [
        _Mark(number, finding.message, _figure(finding), marked_places(finding), reason)
        for number, (finding, reason) in enumerate(told, 1)
    ]


def _figure(finding: Finding) -> str:
    """The numbers of a finding, short enough to stand on the picture."""
    if finding.after_hex:
        return f"{finding.before_hex} → {finding.after_hex}"
    names = ("dw", "dh") if finding.dw or finding.dh else ("dx", "dy")
    return ", ".join(f"{name} {value:+d}" for name in names if (value := getattr(finding, name)))
