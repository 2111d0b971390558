"""The values that the parts of a replay pass to each other, and the results that it returns."""

import bisect
from collections.abc import Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

import msgspec

from uicaliper.model.errors import BadInput, UicaliperError
from uicaliper.model.events import KeyEvent, LastShot, MouseEvent, OtherWindow, ScreenshotEvent, SessionEvent
from uicaliper.model.findings import Comparison, Verdict
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.steps import TreeDiff

Point = tuple[int, int]
FoundBy = Literal["id", "name", "text", "picture", "position", "focus"]


class ControlNotFound(UicaliperError, AssertionError):
    """The window has no such control. Test runners count it as a failure of the test."""


class Ambiguous(BadInput):
    """Several controls fit a description."""

    def __init__(
        self, message: str, subject: str = "", found: Sequence[tuple[Node, tuple[Node, ...]]] = ()
    ) -> None:
        """`subject` is the start of the message. `found` has each with its path, which is empty if it is drawn."""
        super().__init__(message)
        self.subject, self.found = subject, found


class MayBeUnread(Ambiguous):
    """One control fits a description, but the one that is meant may be among those that were not read."""


class WindowState(NamedTuple):
    """A window's frame, and the tree that was read with it."""

    frame: Frame
    tree: Node | None
    """None if the app publishes none."""
    window: Rect
    """The window's outer bounds on the screen. The frame is larger if a menu or a dialog overhangs them."""

    def on_screen(self, offset: Point) -> Point:
        """The point at this distance from the window's top left corner."""
        return self.window.x + offset[0], self.window.y + offset[1]


class PointerLog(NamedTuple):
    """Where the user's pointer went, from the window's corner, and when the after shots were taken, in ms."""

    moves: Sequence[tuple[int, Point]] = ()
    after_shots: Sequence[int] = ()
    inputs: Sequence[tuple[int, MouseEvent | KeyEvent]] = ()
    """The raw events, which tell how each step's input was made."""


class RecordedEnd(NamedTuple):
    """What a recording's stop line says of the app."""

    exit_code: int | None = None
    still_running: bool = False
    other_windows: list[OtherWindow] | None = None
    """None in a recording that did not watch for them."""
    last_shot: LastShot | None = None


class RecordedEvents(NamedTuple):
    """What a replay needs of a recording's events, and its steps do not hold. Times are in ms."""

    pointer: PointerLog
    holds_ms: dict[int, int]
    """How long each press of a button lasted, by the time of the press."""
    focus: list[tuple[int, str | None]]
    """When the app's window or dialog with this title took the focus. The title is None if the focus left the app."""
    end: RecordedEnd
    start: SessionEvent | None
    shots: list[tuple[int, ScreenshotEvent]]

    @property
    def waits_for_rest(self) -> bool:
        return self.start is not None and self.start.waits_for_rest

    def after_lines(self, since: int, until: float) -> list[tuple[int, ScreenshotEvent]]:
        """Those of the after shots that show the window between these times."""
        first, end = (bisect.bisect_right(self.shots, at, key=itemgetter(0)) for at in (since, until))
        return [
            (at, s) for at, s in self.shots[first:end] if s.timing == "after" and (s.file or s.reuse_from)
        ]


class Timeline(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """When one run of the steps happened: the recording, or a replay. Times are in ms since 1970."""

    started: int
    inputs: tuple[tuple[int, int], ...]
    """For each step, in order: when it was recorded, which identifies it, and when it began in this run."""
    until: int
    utc_offset: int
    """Of local time, in minutes."""


class StepSnapshot(NamedTuple):
    """The window after a replayed step, and how the step changed its tree."""

    png: bytes
    rect: Rect
    tree: Node | None
    change: TreeDiff | None
    covered: tuple[Rect, ...] = ()
    """The parts of the PNG that were painted over, since they may show a secret."""
    windows: tuple[str, ...] = ()
    """The titles of the app's other windows."""
    timeline: Timeline | None = None


class StepResult(msgspec.Struct, frozen=True, kw_only=True):
    """How the window compared with the recording after one step."""

    seq: int
    description: str
    comparison: Comparison
    found_by: FoundBy | None = None
    """How its control was found; `focus` for a key, which goes wherever the focus is."""
    stopped: bool = False
    """It could not be played, and the replay ended here."""
    duration_s: float = 0.0


class Update(msgspec.Struct, frozen=True):
    """What came of accepting new looks."""

    verdict: Verdict
    """A pass if nothing was wrong but what is now accepted."""
    steps: tuple[int, ...] = ()
    """The numbers of the steps that were accepted."""


class Replay(msgspec.Struct, frozen=True, kw_only=True):
    """The result of a replay. It is true only if every chosen step was played, and passed or was accepted."""

    steps: tuple[StepResult, ...]
    unplayed: int = 0
    """How many of the chosen steps were left when it stopped."""
    not_chosen: int = 0
    """How many steps lie before `from_step` and after `until_step`. Unless it is 0, the run was partial."""
    environment_changes: tuple[str, ...] = ()
    """How the scale, fonts, theme and window manager differ from the recording's."""
    update: Update | None = None

    @property
    def verdict(self) -> Verdict:
        if self.update:
            return self.update.verdict
        verdicts = {step.comparison.verdict for step in self.steps}
        if "fail" in verdicts:
            return "fail"
        return "pass" if verdicts == {"pass"} and not self.unplayed else "inconclusive"

    @property
    def passed(self) -> bool:
        """False for `inconclusive` too."""
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.passed
