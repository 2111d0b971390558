"""The criteria and the result of a comparison of two screenshots. The result's JSON form is versioned."""

from __future__ import annotations

from typing import Literal

import msgspec

from uicaliper.model.geometry import Rect

SCHEMA_VERSION = 1
# Toolkits round layout differently, by up to one point on a 3x screen.
DEFAULT_TOLERANCE_PX = 3
# The search for small moves grows with the square of this, and no layout check needs more.
MAX_TOLERANCE_PX = 100
# Pixels to a point. The densest phones have 4, and a zoomed page a few more.
MAX_SCALE = 10

Mode = Literal["refactor", "migration"]
# Only a replay has trees and a clock to go with its pictures, which checking texts alone needs.
ReplayMode = Literal["refactor", "migration", "text"]
Verdict = Literal["pass", "fail", "inconclusive"]
# When a comparison lists its measurements, which takes time and changes no finding.
Tables = Literal["never", "if_different", "always"]
Axis = Literal["separator_y", "horizontal_x", "text_band", "icon_size", "color", "content", "size"]
FindingCause = Literal[
    "text", "font_size", "font_weight", "slant", "wrap", "radius", "border", "shadow", "drift", "inserted", "removed"
]  # fmt: skip
# x, y, width and height, in image pixels.
Box = tuple[int, int, int, int]

DELTAS = ("dx", "dy", "dw", "dh")
_AXIS_WORDS = {
    "separator_y": "rules or blocks",
    "horizontal_x": "a sideways move",
    "text_band": "lines of text",
    "icon_size": "a resize",
    "color": "a colour",
    "size": "the image's size",
}


class _Value(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Immutable; in JSON, camelCase and without the fields that do not apply."""


class Sample(_Value, frozen=True):
    """A point, or an area to average, whose colour is read in every image."""

    name: str
    box: Box


class Criteria(_Value, frozen=True):
    """How a pair is judged."""

    mode: ReplayMode = "refactor"
    tolerance_px: int = DEFAULT_TOLERANCE_PX
    ignore: tuple[Box, ...] = ()
    samples: tuple[Sample, ...] = ()
    scale: float = 1.0
    """Pixels to a point."""
    in_full: bool = False
    """Whether every change gets its finding even if the images are plainly two screens."""

    @property
    def tolerance(self) -> int:
        """In points, as it was given."""
        return round(self.tolerance_px / self.scale)

    @property
    def allowed_px(self) -> int:
        """The tolerance that applies: a refactor has none."""
        return self.tolerance_px if self.mode == "migration" else 0


class Element(_Value, frozen=True):
    """A control, as the accessibility tree knows it."""

    name: str
    control_type: str
    automation_id: str


class Waiver(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """Accepts the findings of one axis that lie inside `box` and keep to every bound that it states."""

    screen: str
    """A screen's name, in which `*` and `?` are wildcards."""
    reason: str = ""
    axis: str
    box: tuple[int, int, int, int] | None = None
    control: str | None = None
    """The automation id or the name of the control that the finding must be about."""
    text: str | None = None
    """The whole text that the finding must be about, before or after. It narrows a waiver, and bounds nothing."""
    dx: int | None = None
    """Like the other deltas, it allows anything from 0 to this. One that is left out allows nothing."""
    dy: int | None = None
    dw: int | None = None
    dh: int | None = None
    color: str | None = None
    """The new colour, as #RRGGBB."""
    look: str | None = None
    """The fingerprint of `box` in the after image, so that nothing else can change there unseen."""
    baseline: str | None = None
    """The fingerprint of the before image. A new baseline already holds the change, so the waiver lapses."""

    def __str__(self) -> str:
        return f"{self.screen}, {_AXIS_WORDS.get(self.axis, self.axis)}: {self.reason}"


class Finding(_Value, frozen=True):
    """One cause of a failure.

    `box` is in the before image, or in the after image for something added. Deltas are after minus
    before; for things that moved together, the largest. `step` is the drift per row.
    """

    axis: Axis
    box: Box
    message: str
    dx: int | None = None
    dy: int | None = None
    dw: int | None = None
    dh: int | None = None
    step: float | None = None
    before_hex: str | None = None
    after_hex: str | None = None
    reference_hex: str | None = None
    cause: FindingCause | None = None
    boxes: tuple[Box, ...] = ()
    """Of each of several like changes that this one stands for. `box` then lies around them all."""
    element: Element | None = None
    waiver: Waiver | None = None
    """The waiver that would accept it, once given a reason."""
    exceeds: Waiver | None = None
    """The waiver that applies to it, but allows less."""
    before_text: str | None = None
    """From the tree, or else read from the pixels. Several texts are on a line each."""
    after_text: str | None = None
    change: str | None = None
    """What changed, without where or how often, if that is all there is to tell."""
    cause_id: str | None = None
    """The same for each finding of one cause, on any screen and in any run."""

    @property
    def is_insertion(self) -> bool:
        """Whether a row or a block came or went. The deltas are then those of what it pushed along."""
        return self.cause in ("inserted", "removed")

    @property
    def is_of_content(self) -> bool:
        """Whether something was added, removed or changed, which no bound on a move can describe."""
        return self.axis == "content" or self.is_insertion


class Waived(_Value, frozen=True):
    """A finding that fails nothing, because it is intended."""

    finding: Finding
    waiver: Waiver


class Placement(_Value, frozen=True):
    """Where one element is in each image. One that was added or removed has one box and no deltas."""

    before: Box | None
    after: Box | None
    dx: int | None = None
    dy: int | None = None
    dw: int | None = None
    dh: int | None = None


class ColorReading(_Value, frozen=True):
    """The colour of one fill or sample in each image."""

    name: str
    box: Box
    before_hex: str
    after_hex: str
    matches: bool
    sampled: bool = False
    reference_hex: str | None = None


class Measurements(_Value, frozen=True):
    """Everything measured, within the tolerance or not, from the top of the screen down."""

    separators: tuple[Placement, ...]
    text_bands: tuple[Placement, ...]
    icons: tuple[Placement, ...]
    controls: tuple[Placement, ...]
    colors: tuple[ColorReading, ...]


NOT_MEASURED = Measurements((), (), (), (), ())


class Account(msgspec.Struct, frozen=True, kw_only=True):
    """The differing pixels, counted by the reason that was found for each. They add up to `diff_pixels`."""

    moved: int = 0
    """Moved or stretched within the tolerance."""
    redrawn: int = 0
    """The same thing, rasterised differently."""
    noise: int = 0
    unexplained: int = 0
    """A pass has none, unless a waiver has accepted them."""


NO_DIFFERENCE = Account()


class Comparison(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """The result for one pair. `findings` holds only what fails the check, worst first."""

    schema_version: int = SCHEMA_VERSION
    name: str
    verdict: Verdict
    mode: ReplayMode
    tolerance_px: int
    """The one that applied: 0 for a refactor."""
    scale: float = 1.0
    """Pixels to a point. Only messages give points; every number here is in pixels."""
    ignored: tuple[Box, ...] = ()
    diff_pixels: int = 0
    """Outside the ignored boxes. A migration can pass with many."""
    diff_box: Box | None = None
    """Around those pixels; None if there are none."""
    account: Account | None = NO_DIFFERENCE
    """None for a stored result of a version that kept no account."""
    findings: tuple[Finding, ...] = ()
    waived: tuple[Waived, ...] = ()
    measurements: Measurements = NOT_MEASURED
    notes: tuple[str, ...] = ()
    """What is worth knowing but fails nothing, and why a verdict is `inconclusive`."""
    stamp: str = ""
    """Unless the screen passed unaided: a digest of its name and after image, for `approve --reviewed`."""

    @property
    def passed(self) -> bool:
        """False for `inconclusive` too."""
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        """So that `assert verify(a, b)` cannot pass by accident."""
        return self.passed


def changes_of(finding: Finding) -> list[Finding]:
    """One for each of its boxes. Each keeps the message about them all."""
    return [msgspec.structs.replace(finding, box=box, boxes=()) for box in finding.boxes] or [finding]


def places(finding: Finding) -> list[tuple[Rect, Rect]]:
    """Where to mark each of a finding's changes, in the before image and in the after image."""
    rects = [Rect(*box) for box in finding.boxes or (finding.box,)]
    return [(old, _after_box(finding, old)) for old in rects]


def _after_box(finding: Finding, old: Rect) -> Rect:
    if finding.axis == "size" or finding.is_insertion:
        return old
    dx, dy, dw, dh = (delta or 0 for delta in (finding.dx, finding.dy, finding.dw, finding.dh))
    new = Rect(old.x + dx, old.y + dy, max(old.w + dw, 1), max(old.h + dh, 1))
    return old.union(new) if finding.step else new  # A drift starts where it did, and ends further on.


def clipped_box(x: int, y: int, w: int, h: int) -> Box | None:
    """Without the part that lies left of or above the image, as a margin around a control can. None if that is all."""
    box = max(x, 0), max(y, 0), w + min(x, 0), h + min(y, 0)
    return box if min(box[2:]) > 0 else None
