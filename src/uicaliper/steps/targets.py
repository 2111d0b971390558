"""Which control an action was meant for: clicks by their position, keys by the focus."""

from dataclasses import dataclass
from itertools import dropwhile, islice, pairwise
from typing import Protocol

from msgspec.structs import replace

from uicaliper.desktop.tree.cells import cell_on, focus_path
from uicaliper.desktop.tree.controls import (
    BACKGROUNDS,
    CANVASES,
    CONTAINERS,
    TEXT_FIELDS,
    NodePath,
    counterpart,
    dialog_of,
    hit_test,
    opens_over,
    paths,
)
from uicaliper.desktop.tree.labels import label_of
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.actions import Click, DragAndDrop, SpecialKey, TextInput, WheelScroll
from uicaliper.model.boxes import encloses
from uicaliper.model.geometry import Rect, overlap
from uicaliper.model.node import Node
from uicaliper.model.steps import CLICKS, Step, StepCell, StepTarget
from uicaliper.steps.cursors import TimedTree, TreeSpan
from uicaliper.steps.episodes import Episode
from uicaliper.steps.sightings import Evidence, Shot, before_shot
from uicaliper.steps.tree_times import TreeReads

_POP_UP_SLACK_PX = 16  # by which a toolkit's box for an item may overhang its menu
_POP_UP_SHARE = 0.3  # of a pop-up, which its content fills at least, however wide its shadow
_FOCUS_KEYS = ("Tab", "Enter", "Escape")  # these may move the focus
_TAB = ("Tab", ())
_NO_TAB_STOPS = ("Text", "Image", "Pane", "Group")
# A tree is stamped when its read ends, so one that follows a Tab this closely may still show the old focus.
_TREE_LAG_MS = 200
_CHOICES = ("MenuItem", "ListItem")  # a click on one of these closes its pop-up


@dataclass(frozen=True, slots=True)
class FoundTarget:
    """The control that an action was meant for, and `how` that is known."""

    path: NodePath
    """Empty if nothing is known; the root alone for a point in the window but on no control."""
    how: str
    cell: StepCell | None = None

    @property
    def control(self) -> Node | None:
        return self.path[-1] if len(self.path) > 1 else None

    @property
    def label(self) -> str:
        """What a person calls the control. A drop-down's own field and arrow go by the drop-down's name."""
        if self.control is None:
            return ""
        owners = (node.name for node in self.path[-3:-1] if node.control_type == "ComboBox")
        # Early GTK 4 names a button by both its own label and its child's, as "7 7".
        once = (node.name for node in self.control.walk() if self.control.name == f"{node.name} {node.name}")
        return next(once, self.control.name) or next(owners, "")


class ShotCheck(Protocol):
    """Holds a tree against the pixels. Points are on the screen."""

    def shows(self, shot: Shot, path: NodePath, point: tuple[int, int]) -> bool | None:
        """Whether the text at the point is the control's. None if the shot does not tell."""

    def alike(self, one: Shot, other: Shot, control: Rect, point: tuple[int, int]) -> bool:
        """Whether both show the same at the control, give or take a highlight."""


class TargetFinder:
    """Takes episodes in order, because a click or a Tab outdates what a tree says about the focus."""

    def __init__(self, reads: TreeReads, shots: ShotCheck | None) -> None:
        self._reads, self._shots = reads, shots
        self._focus_moved_at = 0
        self._clicked_field: NodePath = ()
        self._tabbed_from: NodePath = ()
        self._stale_pop_up_tree: TimedTree | None = None
        """A tree that still shows a menu or list which a click has since closed."""

    def find(self, episode: Episode, span: TreeSpan, known: Evidence) -> FoundTarget:
        """For a cell, the control is its table: a cell is named after its data, which may differ on replay."""
        target = self._find(episode, span, known)
        if not (found := cell_on(target.path)):
            return target
        table, cell = found
        if isinstance(episode.action, WheelScroll):
            return FoundTarget(table, target.how)
        is_data = target.path[-1].control_type in ("DataItem", *_NO_TAB_STOPS)
        return FoundTarget(table if is_data else target.path, target.how, cell)

    def _find(self, episode: Episode, span: TreeSpan, known: Evidence) -> FoundTarget:
        action = episode.action
        if action is None:
            return FoundTarget((), "there was no input")
        if isinstance(action, TextInput):
            return self._of_typing(episode, action, span, known)
        if isinstance(action, SpecialKey):
            # A shortcut goes to the window, and its step does not name the control.
            is_shortcut = bool(set(action.modifiers) - {"Shift"})
            target = self._by_focus(span, Evidence() if is_shortcut else known, until=episode.at)
            if action.key in _FOCUS_KEYS or "Alt" in action.modifiers:
                self._note_move(
                    episode.at, tabbed_from=target.path if (action.key, action.modifiers) == _TAB else ()
                )
            return target
        tree, later = span.before, span.last or span.upcoming
        if tree and tree is self._stale_pop_up_tree:
            tree = TimedTree(tree.at, _without_pop_ups(tree.root))
        point = (
            (action.start_sx, action.start_sy) if isinstance(action, DragAndDrop) else (action.sx, action.sy)
        )
        target = self._confirmed(
            _by_position(point, tree.root if tree else None), point, before_shot(episode), span, known
        )
        if episode.before and _lies_under_pop_up(target.path, point, episode.before.pop_ups):
            target = FoundTarget((), "the tree lacks the pop-up that was there")
        if isinstance(action, Click) and later and _closed_by_click(target.path, later.root):
            self._stale_pop_up_tree = span.before
        if not isinstance(action, WheelScroll):
            on_field = target.control is not None and target.control.control_type in TEXT_FIELDS
            self._note_move(episode.at, clicked_field=target.path if on_field else ())
        return target

    def _confirmed(
        self, hit: FoundTarget, point: tuple[int, int], shot: Shot | None, span: TreeSpan, known: Evidence
    ) -> FoundTarget:
        """`hit` is from the last tree, which may be out of date or have wrong boxes. No control is better than that."""
        check, is_trusted = self._shots, known.is_current is not False
        if not (check and shot):
            return hit if is_trusted else FoundTarget((), "no tree was read after the input before it")
        is_shown = check.shows(shot, hit.path, point)
        if is_shown or (is_trusted and is_shown is None):
            return hit
        for root, then in known.earlier:
            other = _by_position(point, root)
            box = other.control and other.control.rect
            if (
                box
                and check.alike(then, shot, box, point)
                and check.shows(shot, other.path, point) is not False
                and not _is_mistaken_for(other, hit)
            ):
                return FoundTarget(other.path, f"{other.how} in a tree of a shot that looks the same there")
        # A slow read ends after the click, but may have been answered before it.
        if (later := span.first or span.upcoming) and check.shows(
            shot, (other := _by_position(point, later.root)).path, point
        ):
            return FoundTarget(other.path, f"{other.how} in the next tree, and the shot shows its text")
        return FoundTarget((), "no tree is known to match the before shot")

    def _note_move(self, at: int, *, clicked_field: NodePath = (), tabbed_from: NodePath = ()) -> None:
        self._focus_moved_at, self._clicked_field, self._tabbed_from = at, clicked_field, tabbed_from

    def _fresh_focus(self, span: TreeSpan, known: Evidence) -> NodePath:
        has_changed = span.before and span.before.at > self._focus_moved_at
        is_known = known.is_current is not False or known.follows_typing
        return _focused(span.before) if has_changed and is_known else ()

    def _was_read_since_move(self, until: int) -> bool:
        return not self._reads or self._reads.last_within(self._focus_moved_at, until) is not None

    def _of_typing(self, episode: Episode, typing: TextInput, span: TreeSpan, known: Evidence) -> FoundTarget:
        hurried = episode.at - self._focus_moved_at < _TREE_LAG_MS
        if (hurried or not self._fresh_focus(span, known)) and not self._clicked_field:
            if typing.masked and (field := _password_after(self._tabbed_from)):
                return FoundTarget(field, "it is the password field that Tab leads to")
            # A spreadsheet's formula bar repeats what is typed into its grid, which keeps the focus.
            was, later = _focused(span.before), span.last or span.upcoming
            has_stayed = (
                later
                and was
                and was[-1].control_type in CANVASES
                and _same_control(was, _focused(later), later.root)
            )
            if not (typing.masked or has_stayed) and (field := _receiver(typing.text or "", span)):
                return FoundTarget(field, "it is the only field that gained the text")
            first = next((tree for tree in span.early if self._was_read_since_move(tree.at)), None)
            if during := _focused(first):
                return FoundTarget(during, "it had the focus during the typing")
        if hurried and self._clicked_field:
            return FoundTarget(self._clicked_field, "it is the field that was clicked last")
        return self._by_focus(span, known, until=episode.until)

    def _by_focus(self, span: TreeSpan, known: Evidence, *, until: int) -> FoundTarget:
        """`until` is how long the focus surely stayed where it was."""
        if fresh := self._fresh_focus(span, known):
            return FoundTarget(fresh, "it had the focus")
        if self._clicked_field:
            return FoundTarget(self._clicked_field, "it is the field that was clicked last")
        # If the next tree, or the lack of one, shows the same focus, the click or Tab did not move it.
        focus, later = _focused(span.before), span.first or span.upcoming
        has_stayed = known.is_current or later is None or _same_control(focus, _focused(later), later.root)
        if focus and has_stayed and self._was_read_since_move(until):
            return FoundTarget(focus, "it had the focus")
        return FoundTarget((), "no tree shows where the focus was")


def step_target(target: FoundTarget, *, pointed: bool, secret: bool) -> StepTarget | None:
    control = target.control
    if control is None:
        if not pointed:
            return None
        return StepTarget(
            source="coordinate_only", fallback_reason="uia_not_found" if target.path else "uia_empty"
        )
    return StepTarget(
        source="UIA",
        automation_id=control.automation_id,
        name=control.name,
        control_type=control.control_type,
        class_name=control.class_name,
        rect=control.rect,
        is_password=secret,
        window=dialog_of(target.path),
        cell=target.cell,
    )


def needs_name(step: Step) -> bool:
    """Whether the tree does not say what the step was meant for, and no other name has been looked for."""
    target = step.target
    if step.noise or step.input is None or (target and (target.text is not None or target.cell)):
        return False
    if target is None or target.source != "UIA":
        return step.type != "SpecialKey" and bool(step.screenshots and step.screenshots.before)
    is_named_picture = target.control_type == "Image" and bool(target.name)
    is_inside = target.control_type in CONTAINERS and step.type in CLICKS
    return not is_named_picture and (is_inside or target.control_type in CANVASES or not target.name)


def _by_position(point: tuple[int, int], root: Node | None) -> FoundTarget:
    x, y = point
    if root is None:
        return FoundTarget((), "no tree had been read yet")
    path = hit_test(root, x, y)
    if len(path) < 2:
        return FoundTarget((root,), f"the tree has no control at {x},{y}")
    return FoundTarget(path, f"it lies under {x},{y}")


def _is_mistaken_for(one: FoundTarget, last: FoundTarget) -> bool:
    """A control without a name gets its label from the last tree, in which another may stand in its place."""
    mine, other = one.control, last.control
    if (
        not (mine and other)
        or mine.name
        or (mine.rect, mine.control_type) != (other.rect, other.control_type)
    ):
        return False
    return label_of(one.path) != label_of(last.path)


def _focused(tree: TimedTree | None) -> NodePath:
    """Qt marks the blank pane inside a text box as focused too."""
    path = focus_path(tree.root) if tree else ()
    is_inside = len(path) > 2 and path[-1].control_type in BACKGROUNDS and path[-2].control_type == "Edit"
    return path[:-1] if is_inside else path


def _same_control(earlier: NodePath, later: NodePath, later_root: Node) -> bool:
    return bool(earlier and later) and counterpart(earlier[-1], later_root) is later[-1]


def _password_after(left: NodePath) -> NodePath:
    """The next control in reading order that takes the focus, if that is a password field."""
    if len(left) < 2:
        return ()
    onward = islice(dropwhile(lambda path: path[-1] is not left[-1], paths(left[0])), 1, None)
    stop = next((path for path in onward if path[-1].control_type not in _NO_TAB_STOPS), ())
    return stop if stop and holds_secret(stop[-1]) else ()


def _receiver(text: str, span: TreeSpan) -> NodePath:
    later = span.last or span.upcoming
    if span.before is None or later is None:
        return ()
    fields = (path for path in paths(span.before.root) if path[-1].control_type in TEXT_FIELDS)
    found = [
        path for path in fields if "readonly" not in path[-1].states and _gained(text, path[-1], later.root)
    ]
    return found[0] if len(found) == 1 else ()


def _gained(text: str, field: Node, later_root: Node) -> bool:
    later = counterpart(field, later_root)
    return later is not None and (later.value or "").count(text) > (field.value or "").count(text)


def _lies_under_pop_up(path: NodePath, point: tuple[int, int], pop_ups: tuple[Rect, ...]) -> bool:
    """Whether a menu or a list was at the point, and the path has neither it nor one of its items."""
    top = next((box for box in reversed(pop_ups) if box.contains(*point)), None)
    if not (top and path):
        return False
    return not any(
        node.control_type in _CHOICES or overlap(node.rect, top) >= _POP_UP_SHARE
        for node in path
        if node.rect and encloses(top, node.rect, _POP_UP_SLACK_PX)
    )


def _closed_by_click(path: NodePath, later_root: Node) -> bool:
    """Whether the path ends in a pop-up's entry that opens nothing further, and is gone from a later tree."""
    if not any(opens_over(parent, child) for parent, child in pairwise(path)):
        return False
    entry = path[-1]
    if entry.control_type not in _CHOICES or {"collapsed", "expanded"} & set(entry.states):
        return False
    later = counterpart(entry, later_root)
    return later is None or later.name != entry.name or "offscreen" in later.states


def _without_pop_ups(node: Node) -> Node:
    kept = (child for child in node.children if not opens_over(node, child))
    return replace(node, children=tuple(map(_without_pop_ups, kept)))
