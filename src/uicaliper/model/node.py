"""A window's accessibility tree, frozen. Its JSON form is a line of `uia.ndjson`."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from uicaliper.model.geometry import Rect

GRID_TYPES = frozenset({"DataGrid", "Table"})
# These may show nothing but an icon, and then only their tooltip says what they do.
DESCRIBED_TYPES = frozenset(
    {"Button", "SplitButton", "CheckBox", "RadioButton", "MenuItem", "TabItem", "Slider"}
)
# The `class_name` of a pane behind the controls of a window, on which the app draws text that its tree lacks.
BETWEEN_CONTROLS = "(between controls)"
# What is drawn in place of a secret.
DOTS = frozenset("•●◦○∙■▪⬤⚫")
_USUAL_TITLE_BAR_PX = 40  # a tall one, at 100%


def is_dots(text: str) -> bool:
    return bool(text) and DOTS.issuperset(text)


def on_one_line(text: str) -> str:
    """As a message shows an app's text: a plain space stands for any run of spaces and unprintable characters."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


class WantedNames:
    """The automation ids and names by which settings mean controls, typed or copied from a message."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(map(self._as_typed, names)) - {""}

    def include(self, automation_id: str, name: str) -> bool:
        return bool(self._names) and not self._names.isdisjoint(map(self._as_typed, (automation_id, name)))

    @staticmethod
    def _as_typed(name: str) -> str:
        return on_one_line(unicodedata.normalize("NFC", name))


class GridSummary(msgspec.Struct, frozen=True):
    rows: int
    columns: int


class ReadTimes(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """A line of `uia-reads.ndjson`: one whole read, which gave the last tree that `uia.ndjson` has by `ts`."""

    ts: str
    start_ts: str


class Node(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """One control. The root is the window; its open dialogs and menus are among its children.

    Hidden controls (a closed menu, another tab's page) are left out; ones scrolled away are `offscreen`.
    A table's children are an optional `Header` of `HeaderItem`s, then a `DataItem` a row, holding its cells.
    The children of a `Text` run on as one paragraph.
    """

    automation_id: str
    name: str
    """For a field, its label."""
    control_type: str
    """UI Automation's name on every platform: `Window`, `Button`, `Edit`, `CheckBox`, `DataGrid`..."""
    class_name: str
    rect: Rect | None = None
    """In screen pixels."""
    value: str | None = None
    """Never read from a password field."""
    value_length: int | None = None
    """The whole length in characters, when `value` is only the start."""
    states: tuple[str, ...] = ()
    """Sorted; from `checkable`, `checked`, `collapsed`, `disabled`, `expanded`, `focused`, `invalid`, `mixed`,
    `modal`, `offscreen`, `pressed`, `readonly`, `required`, `selected` and `unpressed`."""
    is_password: bool = False
    is_multiline: bool | None = None
    """Whether an `Edit` takes line breaks. None if the toolkit does not say."""
    seems_password: bool = False
    """A plain field that shows a password, to judge by the label beside it or the password field whose place it has."""
    description: str = ""
    """The tooltip or description of a control that has no name. Never read from a field, which may repeat its text."""
    is_window: bool = False
    """It is a window of its own although its type is not `Window`, as a message box is under AT-SPI."""
    title_bar_px: int = 0
    """Of a window: the height of the frame above its contents. 0 if the app draws its own title bar."""
    heading_level: int | None = None
    url: str | None = None
    """Where a `Hyperlink` leads, or the address of a web `Document`."""
    row: int | None = None
    """A table row's position, from 0."""
    summary: GridSummary | None = None
    """The whole size of a table or a long list, however few of its rows were read."""
    children_omitted: bool = False
    """It has children that are not here."""
    is_crowd: bool = False
    """Of its thousands of children only some were read, and the others may be in sight."""
    cut: Literal["nodes", "time"] | None = None
    """On the root: the budget that ran out before the whole window was read."""
    rows_in_sight: tuple[Node, ...] = ()
    """Only in a session's `uia.ndjson`, where a table has no children: its header and the rows on show."""
    identity: str = ""
    """The toolkit's own name for the object, which it may reuse for another row. Never in a recording."""
    children: tuple[Node, ...] = ()

    def title_area(self) -> Rect | None:
        """Where a window's title may be: on both sides of its top, since only some toolkits count the bar in."""
        reach = max(self.title_bar_px, _USUAL_TITLE_BAR_PX)
        return self.rect and Rect(self.rect.x, self.rect.y - reach, self.rect.w, 2 * reach)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in reading order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))
