"""What the walk needs of an element. It has no COM in it, so that the walk can be tested on any system."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from typing import Any, Protocol

from uicaliper.backends.win32_api import TextBoxKind

HEADING_LEVEL_NONE = 80050  # the levels 1 to 9 follow


class Cached(enum.IntEnum):
    """Fetched with every element, in the call that finds it. `UIA_<name>PropertyId`."""

    RuntimeId = 30000
    BoundingRectangle = 30001
    ControlType = 30003
    Name = 30005
    HasKeyboardFocus = 30008
    IsEnabled = 30010
    AutomationId = 30011
    ClassName = 30012
    HelpText = 30013
    IsPassword = 30019
    NativeWindowHandle = 30020
    IsOffscreen = 30022
    FrameworkId = 30024
    IsRequiredForForm = 30025
    IsExpandCollapsePatternAvailable = 30028
    IsGridItemPatternAvailable = 30029
    IsGridPatternAvailable = 30030
    IsRangeValuePatternAvailable = 30033
    IsSelectionPatternAvailable = 30037
    IsTextPatternAvailable = 30040
    IsTogglePatternAvailable = 30041
    IsValuePatternAvailable = 30043
    ValueIsReadOnly = 30046
    GridRowCount = 30062
    GridColumnCount = 30063
    GridItemRow = 30064
    GridItemColumn = 30065
    GridItemColumnSpan = 30067
    ExpandCollapseExpandCollapseState = 30070
    SelectionItemIsSelected = 30079
    ToggleToggleState = 30086
    IsLegacyIAccessiblePatternAvailable = 30090
    LegacyIAccessibleState = 30096
    AriaRole = 30101
    AriaProperties = 30102
    HeadingLevel = 30173


class Content(enum.IntEnum):
    """Fetched separately, and only once the element is known not to be a password field."""

    ValueValue = 30045
    RangeValueValue = 30047
    LegacyIAccessibleValue = 30093


class Element(Protocol):
    """A failure is an `OSError`, and a time-out a `TimeoutError`."""

    @property
    def identity(self) -> str: ...

    @property
    def kind(self) -> str:
        """The name of its control type."""

    def __getitem__(self, wanted: Cached) -> Any:
        """A property as it was when the element was found. This makes no call to the app."""

    def answers(self, wanted: Cached) -> bool:
        """Whether the app itself supplied this boolean. UI Automation reports False for an app that does not."""

    def text_box_kind(self) -> TextBoxKind | None:
        """What kind of text box its own window is now. None if it has no window, or that is no text box."""

    def is_multiline_box(self) -> bool:
        """For one whose own window is a text box."""

    def content(self, wanted: Content) -> Any: ...

    def text(self, max_chars: int) -> str:
        """From the text pattern."""

    def selected_name(self) -> str:
        """That of the first item in its selection; empty if there is none."""

    def column_title(self) -> str:
        """That of a cell, even if the grid does not show it; empty if there is none."""

    def children(self) -> Iterator[Element]:
        """Those in the control view."""
