"""The ports: the interfaces that back ends implement, and the values that they exchange.

Each port is picked on its own, so one that is missing leaves the others working. Times are
`time.perf_counter()` seconds. A lost display raises `Unavailable` from any call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, runtime_checkable

import msgspec

from uicaliper.model.actions import Button, Direction
from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Modifier
from uicaliper.model.node import Node

if TYPE_CHECKING:
    from uicaliper.model.frame import Frame
    from uicaliper.model.inputs import Input
    from uicaliper.model.window import Monitor, Window


InputSink = Callable[["Input | Exception"], None]
"""Called on the hook's thread, so it must return at once."""

# The depth limit of a tree. No real window nests deeper, and recursion to it stays within Python's stack.
DEEPEST = 120
# More rows of a table or a list than any screen shows.
SCREENFUL_ROWS = 100


class Windows(Protocol):
    """The desktop's top-level windows. For one thread at a time."""

    def list(self) -> Sequence[Window]:
        """Application windows, minimised ones too, front to back."""

    def get(self, handle: int) -> Window:
        """Raises `WindowGone`."""

    def client_area(self, window: Window) -> Rect | None:
        """On the screen, without the window's frame and shadow. None if it has closed."""

    def monitors(self) -> Sequence[Monitor]: ...

    def is_splash(self, window: Window) -> Literal["yes", "maybe", "no"]:
        """Whether it is a splash screen. Few say so, and the others look like any window without a frame."""

    def explain_absence(self) -> str | None:
        """Why a window that the user can see may be missing from the list on this desktop."""

    def close(self) -> None: ...


@runtime_checkable
class InnerBounds(Protocol):
    """Optional for `Windows`: where an app's menus are, for a toolkit that does not know that itself."""

    def pop_ups(self, pid: int) -> Sequence[Rect]:
        """The open menus, drop-down lists and tooltips of a process."""


class Frames(Protocol):
    """The pixels of one window. For one thread at a time, except `wake`."""

    def wait(self, timeout_s: float | None) -> bool:
        """Block until the window may have changed since the last grab. False on time-out or `wake`."""

    def grab(self) -> Frame:
        """Raises `WindowMinimised` or `WindowGone` rather than return an empty frame."""

    def wake(self) -> None:
        """End the current or the next `wait`, from any thread."""

    def close(self) -> None: ...


class InputHook(Protocol):
    """Reports the input that goes to one window, its menus and its dialogs. It is live once constructed.

    It calls its sink in order, on a thread of its own. If a press was reported, so is its release. The last
    thing reported is the window's own `closed`, or the error that ended the hook.
    """

    def drain(self) -> None:
        """Return once all input made before this call has reached the sink."""

    def close(self) -> None: ...


class Check(msgspec.Struct, frozen=True):
    """One line of `doctor`. `detail` says what was found or, when not `ok`, the cause and the remedy."""

    name: str
    ok: bool
    detail: str
    required: bool = True
    """False where the product still works without it, only less well."""


class NotAnswering(Unavailable):
    """The app is frozen or busy, and let a deadline pass."""


class Budget(msgspec.Struct, frozen=True, kw_only=True):
    """How much one read may cost. What does not fit is marked on the nodes, and is not an error."""

    max_nodes: int = 10_000
    timeout_s: float = 5.0
    max_depth: int = DEEPEST
    """The root is depth 0."""
    max_rows: int = 0
    """Rows to read of each table, from its first visible row if not all fit. At 0 it has only a `summary`."""
    max_value_chars: int = 10_000
    identities: bool = False
    """Whether nodes get their `identity`, which differs in every run."""

    @property
    def max_list_rows(self) -> int:
        """The row limit for lists and trees, whose items are read even when tables get only a `summary`."""
        return max(self.max_rows, SCREENFUL_ROWS)


class Shown(msgspec.Struct, frozen=True, kw_only=True):
    """Text that appeared in a visible control other than the focused one."""

    key: str
    node: Node
    pieces: tuple[str, ...]
    """Each insertion separately, in order."""


class Focused(msgspec.Struct, frozen=True, kw_only=True):
    """A control that has or had the keyboard focus."""

    key: str
    """Identifies the control for as long as it exists."""
    node: Node | None
    """Without children. None if the control is unknown, as when it vanished before it could be read. The
    caller must then assume that it was a password field."""
    inserted: str | None = None
    """The text inserted since the last call, in order, and never a password's. None if the back end is not
    told of insertions; `node.value` must then be up to date."""
    is_terminal: bool = False
    """A terminal does not mark its password prompts. The only sign of one is that keys are not echoed."""
    shown_elsewhere: tuple[Shown, ...] = ()
    """Text that other controls gained since the last call. For example, a spreadsheet that draws its own
    cells repeats the typed keys in its formula bar."""


class Tree(Protocol):
    """The tree of one window with its dialogs and menus. For one thread at a time, except `wake`.

    No other window's controls are visited. `read` and `follow_focus` return or raise by their deadline,
    leaving no thread behind: `NotAnswering`, `NoTree` with the remedy, or `WindowGone`.
    """

    def read(self, budget: Budget) -> Node:
        """The tree as it is now. Nothing is cached between reads."""

    def wait(self, timeout_s: float | None) -> bool:
        """Block until the tree may have changed since it was last read. False on time-out or `wake`.

        A back end that gets no change events simply times out, so callers also read at intervals.
        """

    def follow_focus(self, timeout_s: float) -> Sequence[Focused]:
        """The control that had the focus at the last call, then each control that took it, in order.

        The last one has it now. Empty if no control is known to have had it. Each call asks the app itself,
        so a frozen app raises instead of getting a stale answer. What a failed call missed comes with the
        next.
        """

    def wake(self) -> None:
        """End the current or the next `wait`, from any thread."""

    def close(self) -> None: ...


@runtime_checkable
class HitTest(Protocol):
    """An optional part of a `Tree`, for apps that can say which control would take a click."""

    def controls_at(self, x: int, y: int, timeout_s: float) -> Sequence[Node]:
        """The control at the point, then its ancestors, all without children. Empty if the app cannot say."""


class InputRefused(Unavailable):
    """Another window has the focus or covers the point, or a key is held down, so nothing was sent."""


class Injector(Protocol):
    """Sends real input to one window, its menus and its dialogs, in screen pixels. For one thread at a time.

    Each call that clicks or types first checks where its input would go. It raises `InputRefused` rather than
    send it to another window, or mix it with a modifier or a button that somebody holds. A button is named as
    the app receives it, even if the desktop swaps left and right.

    Only a drag leaves anything pressed. If the process is killed then, the next injector releases it.
    """

    def activate(self) -> None:
        """Ask for the window to be restored, raised and focused. `check_focus` tells when it has been."""

    def check_focus(self) -> None: ...

    def check_point(self, x: int, y: int) -> None: ...

    def pop_up_at(self, x: int, y: int) -> Rect | None:
        """The box of the target's menu, dialog or tooltip that would take a click at this point, if any."""

    def child_at(self, x: int, y: int) -> Rect | None:
        """The box of the child window at this point. None where controls are not windows of their own."""

    def has_text_cursor(self) -> bool:
        """Whether the pointer is drawn as the I-beam that apps show over text that takes a caret."""

    def pointer(self) -> tuple[int, int] | None:
        """The pointer's position. None while somebody holds a button."""

    def move(self, x: int, y: int) -> None: ...

    def click(self, x: int, y: int, button: Button, times: int, modifiers: Sequence[Modifier]) -> None: ...

    def scroll(self, x: int, y: int, direction: Direction, modifiers: Sequence[Modifier]) -> None:
        """One notch."""

    def hold(self, x: int, y: int, button: Button, modifiers: Sequence[Modifier]) -> None:
        """Begin a drag."""

    def hold_modifiers(self, modifiers: Sequence[Modifier]) -> None:
        """During a drag, press and release modifiers so that just these are down."""

    def release(self) -> None:
        """Let go of whatever is down, the button first."""

    def press(self, vk: int, modifiers: Sequence[Modifier], *, keypad: bool = False) -> None:
        """`keypad` picks the keypad's twin of a key such as Enter, whether Num Lock is on or off."""

    def type(self, character: str) -> None:
        """Any printable character, whatever the keyboard layout."""

    def await_app(self) -> None:
        """Block until the app has read the input sent so far, where the platform can tell."""

    def close(self) -> None:
        """Also lets go of whatever is down."""


class SightTest(Protocol):
    """A part of the `Injector` of any back end that marks frames `may_be_stale`."""

    def is_in_sight(self) -> bool:
        """Whether some of the window is seen to be on the screen. It may move the pointer to the window's edge."""


def held_down(what: str) -> InputRefused:
    """The error for a modifier or a button that somebody is holding."""
    return InputRefused(
        f"{what} is held down, which would change the input, so no more was sent. "
        "Let go of it, or press it once if it is stuck, and run again."
    )


class InTheWay(InputRefused):
    what = ""
    """What the other window does."""


def refusal(what: str, culprit: str | None) -> InputRefused:
    """The error for another window that is in the way. `culprit` is its title, and `what` says what it does."""
    who = f"The window {culprit!r}" if culprit else "Another window"
    error = InTheWay(f"{who} {what}, so no more input was sent. Close or move it, and run again.")
    error.what = what
    return error
