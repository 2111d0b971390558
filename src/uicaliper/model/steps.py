"""Steps, which are actions with their effects: the lines of `session.ndjson`, and a whole recording's list."""

from typing import Any, Literal

import msgspec

from uicaliper.model.actions import Button, Direction
from uicaliper.model.events import CopiedLine, OtherWindow
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Modifier

AppLogEntry = dict[str, Any]
"""A line of an app's own log. Apart from `ts`, the app decides what it holds."""

StepType = Literal[
    "Click", "DoubleClick", "RightClick", "WheelScroll", "DragAndDrop", "TextInput", "SpecialKey", "Transition"
]  # fmt: skip
WINDOW_MS = 2000  # as in WinFormsTestHarness
CLICKS = ("Click", "DoubleClick", "RightClick")
TextKind = Literal["caption", "label", "choice", "tree", "shown", "beside"]
"""How a text names what was meant.

caption  it is written on it, or beside its check box or radio button
label    it stands before or above the field
choice   the drop-down whose arrow was clicked showed it
tree     it is no reading: the tree has it beside, inside or around a control that has no name
shown    the drop-down showed it, or the empty field did as a hint
beside   it is only the nearest text before the control, and helps a reader to find that
"""
Noise = Literal[
    "empty_click", "duplicate_click", "accidental_drag", "window_move",
    "window_resize", "likely_mistake", "undone_input",
]  # fmt: skip


class _Part(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    pass


class StepInput(_Part, frozen=True, kw_only=True):
    """The action's own fields. Which are present depends on the step's type."""

    button: Button | None = None
    direction: Direction | None = None
    count: int | None = None
    """Notches of the wheel, repeats of a key that was held down, or 3 for a triple click."""
    sx: int | None = None
    sy: int | None = None
    rx: int | None = None
    ry: int | None = None
    start_sx: int | None = None
    start_sy: int | None = None
    start_rx: int | None = None
    start_ry: int | None = None
    end_sx: int | None = None
    end_sy: int | None = None
    end_rx: int | None = None
    end_ry: int | None = None
    text: str | None = None
    """What the keys typed or the input method committed; absent if that is not known."""
    masked: bool = False
    method: Literal["direct", "ime"] | None = None
    raw_key_count: int | None = None
    key: str | None = None
    vk: int | None = None
    modifiers: tuple[Modifier, ...] = ()
    duration: float | None = None
    """Seconds."""


class StepCell(_Part, frozen=True, kw_only=True):
    row: int
    column: int
    """Both count from 0, without the header."""
    title: str = ""
    """The column's title."""
    name: str = ""
    """Its text or, in a spreadsheet, its address."""
    text: str = ""
    """What it showed."""
    rect: Rect | None = None


class StepTarget(_Part, frozen=True, kw_only=True):
    source: Literal["UIA", "coordinate_only"]
    """`UIA` stands for the accessibility tree of any platform."""
    automation_id: str | None = None
    name: str | None = None
    control_type: str | None = None
    class_name: str | None = None
    rect: Rect | None = None
    """In screen pixels."""
    is_password: bool = False
    window: str | None = None
    """The title of the dialog that holds the control; absent in the main window."""
    cell: StepCell | None = None
    """If the control is a table, the cell that was meant; else the cell that holds the control."""
    fallback_reason: Literal["uia_empty", "uia_not_found"] | None = None
    """Why there is no control: no tree is known to show the window then, or it has nothing at that point."""
    text: str | None = None
    """What names it where the tree has no name for it. Empty if that was looked for, and there is none."""
    text_kind: TextKind | None = None
    text_rect: Rect | None = None
    """Where the text was read, in screen pixels."""


class Screenshots(_Part, frozen=True, kw_only=True):
    """Paths of shots. A shot that was skipped has the path of the file that shows the same."""

    before: str | None = None
    after: str | None = None
    transition: str | None = None
    """The window changed once more, with no further input, soon after the action."""


class ShotFrame(_Part, frozen=True, kw_only=True):
    """Where a shot lies on the screen."""

    rect: Rect | None = None
    """The part of the screen that the shot shows."""
    scale: float | None = None
    occluded: bool = False


class ShotFrames(_Part, frozen=True, kw_only=True):
    before: ShotFrame | None = None
    after: ShotFrame | None = None
    transition: ShotFrame | None = None


class DiffNode(_Part, frozen=True, kw_only=True):
    automation_id: str
    name: str
    control_type: str
    class_name: str
    nested: bool = False
    """It came or went as part of the nearest entry above it that is not nested."""


class PropertyChange(_Part, frozen=True, kw_only=True):
    automation_id: str
    name: str = ""
    control_type: str = ""
    property: str
    """`name`, `value`, `rows`, `columns`, or a state such as `checked`."""
    old: str | int | bool = msgspec.field(name="from")
    new: str | int | bool = msgspec.field(name="to")


class TreeDiff(_Part, frozen=True, kw_only=True):
    added: tuple[DiffNode, ...] = ()
    removed: tuple[DiffNode, ...] = ()
    changed: tuple[PropertyChange, ...] = ()
    omitted: int = 0
    """Entries left out of lists that were too long."""


class Step(_Part, frozen=True, kw_only=True):
    """One action, with its control, its shots and what it changed."""

    seq: int
    ts: str
    type: StepType
    description: str = ""
    input: StepInput | None = None
    target: StepTarget | None = None
    screenshots: Screenshots | None = None
    frames: ShotFrames | None = None
    uia_diff: TreeDiff | None = None
    late_uia_diff: TreeDiff | None = None
    app_log: list[AppLogEntry] | None = None
    noise: Noise | None = None
    confidence: float | None = None
    note: str = ""
    expected: str = ""
    """The tester's words, a line for each entry. They come from `notes.ndjson` when the recording is loaded."""
    explain: dict[str, str] | None = msgspec.field(default=None, name="_explain")


class GapInput(_Part, frozen=True, kw_only=True):
    reason: str
    duration: float | None = None


class SystemGap(_Part, frozen=True, kw_only=True, tag_field="type", tag=True):
    """Input may be missing here."""

    ts: str
    input: GapInput
    note: str


class Metrics(_Part, frozen=True, kw_only=True):
    """A `correlation` summary has the fields up to `withoutAppLog`; `coverage` has `totalActions` and the rest."""

    total_actions: int | None = None
    correlated_actions: int | None = None
    """Those that were not left out as noise. The rates, and all of `coverage`, count only these."""
    noise_actions: int | None = None
    transitions: int | None = None
    uia_match_rate: float | None = None
    screenshot_match_rate: float | None = None
    app_log_match_rate: float | None = None
    with_app_log: int | None = None
    without_app_log: int | None = None
    uia_resolved: int | None = None
    uia_fallback: int | None = None
    fallback_breakdown: dict[str, int] | None = None
    coverage_percent: float | None = None


class StepsSummary(_Part, frozen=True, kw_only=True, tag_field="type", tag="summary"):
    summary_type: Literal["correlation", "coverage"]
    metrics: Metrics


SessionLine = Step | SystemGap | StepsSummary | CopiedLine


class Correlation(msgspec.Struct, frozen=True, kw_only=True):
    """The options of `correlate`."""

    window_ms: int | None = None
    """How long after an action a change still counts as its effect, unless another action comes first.

    By default that is `WINDOW_MS` or, in a recording whose shots wait for rest, any time.
    """
    include_noise: bool = False
    noise_threshold: float = 0.7
    explain: bool = False


class DeletedStep(msgspec.Struct, frozen=True, kw_only=True):
    """A step that was recorded, and then deleted from `session.ndjson`. Its input is left out on purpose."""

    ts: str
    type: StepType
    """A `Transition` had no input."""


class StrayNote(msgspec.Struct, frozen=True):
    """What a tester said of a step that the recording no longer has."""

    ts: str
    """The step's."""
    note: str
    expected: str


class StepList(msgspec.Struct, frozen=True, kw_only=True):
    """The steps of a recording, and what is known of it as a whole."""

    steps: tuple[Step, ...]
    """Their shots are found by file name in the recording's `screenshots` folder."""
    title: str = ""
    process: str = ""
    started_ts: str | None = None
    stopped_ts: str | None = None
    stop_reason: str | None = None
    cut_short: bool = False
    """It has a start line but no stop line: the recorder was killed, or is still running."""
    keep_text: bool = False
    """It was recorded with `--keep-text`, so typing was masked only in known password fields."""
    gaps: tuple[SystemGap, ...] = ()
    noise_left_out: int = 0
    deleted: tuple[DeletedStep, ...] = ()
    """In time order. The shots and trees of later steps still show what they did."""
    dialogs: tuple[OtherWindow, ...] = ()
    """Those that took the focus, from then until they closed."""
    tester: str = ""
    build: str = ""
    test_id: str = ""
    note: str = ""
    expected: str = ""
    """These two are about the test as a whole."""
    stray_notes: tuple[StrayNote, ...] = ()
    unreadable_notes: int = 0
    """Lines of `notes.ndjson` that were skipped."""
    system: str = ""
    screens: tuple[Rect, ...] = ()
    environment: dict[str, str] = {}
    """The desktop's settings by name, such as `scale` and `theme`."""
    tool_version: str = ""
    utc_offset: int | None = None
    """Of the recorder's local time, in minutes."""
