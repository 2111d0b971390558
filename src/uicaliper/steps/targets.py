"""Which control an action was meant for: clicks by their position, keys by the focus."""

from dataclasses import dataclass
from itertools import dropwhile, islice, pairwise

from msgspec.structs import replace

from uicaliper.desktop.tree.cells import cell_on, focus_path
from uicaliper.desktop.tree.controls import (
    CANVASES,
    TEXT_FIELDS,
    NodePath,
    counterpart,
    dialog_of,
    hit_test,
    opens_over,
    paths,
)
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.actions import Click, DragAndDrop, PointAction, SpecialKey, TextInput, WheelScroll
from uicaliper.model.node import Node
from uicaliper.model.steps import CLICKS, Step, StepCell, StepTarget
from uicaliper.steps.cursors import TimedTree, TreeSpan
from uicaliper.steps.episodes import Episode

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


class TargetFinder:
    """Takes episodes in order, because a click or a Tab outdates what a tree says about the focus."""

    def __init__(self) -> None:
        self._focus_moved_at = 0
        self._clicked_field: NodePath = ()
        self._tabbed_from: NodePath = ()
        self._stale_pop_up_tree: TimedTree | None = None
        """A tree that still shows a menu or list which a click has since closed."""

    def find(self, episode: Episode, span: TreeSpan) -> FoundTarget:
        """For a cell, the control is its table: a cell is named after its data, which may differ on replay."""
        target = self._find(episode, span)
        if not (found := cell_on(target.path)):
            return target
        table, cell = found
        if isinstance(episode.action, WheelScroll):
            return FoundTarget(table, target.how)
        is_data = target.path[-1].control_type in ("DataItem", *_NO_TAB_STOPS)
        return FoundTarget(table if is_data else target.path, target.how, cell)

    def _find(self, episode: Episode, span: TreeSpan) -> FoundTarget:
        action = episode.action
        if action is None:
            return FoundTarget((), "there was no input")
        if isinstance(action, TextInput):
            return self._of_typing(episode.at, action, span)
        if isinstance(action, SpecialKey):
            target = self._by_focus(span)
            if action.key in _FOCUS_KEYS or "Alt" in action.modifiers:
                self._note_move(
                    episode.at, tabbed_from=target.path if (action.key, action.modifiers) == _TAB else ()
                )
            return target
        tree, later = span.before, span.last or span.upcoming
        if tree and tree is self._stale_pop_up_tree:
            tree = TimedTree(tree.at, _without_pop_ups(tree.root))
        target = _by_position(action, tree)
        if isinstance(action, Click) and later and _closed_by_click(target.path, later.root):
            self._stale_pop_up_tree = span.before
        if not isinstance(action, WheelScroll):
            on_field = target.control is not None and target.control.control_type in TEXT_FIELDS
            self._note_move(episode.at, clicked_field=target.path if on_field else ())
        return target

    def _note_move(self, at: int, *, clicked_field: NodePath = (), tabbed_from: NodePath = ()) -> None:
        self._focus_moved_at, self._clicked_field, self._tabbed_from = at, clicked_field, tabbed_from

    def _fresh_focus(self, span: TreeSpan) -> NodePath:
        return _focused(span.before) if span.before and span.before.at > self._focus_moved_at else ()

    def _of_typing(self, at: int, typing: TextInput, span: TreeSpan) -> FoundTarget:
        hurried = at - self._focus_moved_at < _TREE_LAG_MS
        if (hurried or not self._fresh_focus(span)) and not self._clicked_field:
            if typing.masked and (field := _password_after(self._tabbed_from)):
                return FoundTarget(field, "it is the password field that Tab leads to")
            if not typing.masked and (field := _receiver(typing.text or "", span)):
                return FoundTarget(field, "it is the only field that gained the text")
            if during := _focused(span.first):
                return FoundTarget(during, "it had the focus during the typing")
        if hurried and self._clicked_field:
            return FoundTarget(self._clicked_field, "it is the field that was clicked last")
        return self._by_focus(span)

    def _by_focus(self, span: TreeSpan) -> FoundTarget:
        if fresh := self._fresh_focus(span):
            return FoundTarget(fresh, "it had the focus")
        if self._clicked_field:
            return FoundTarget(self._clicked_field, "it is the field that was clicked last")
        # If the next tree, or the lack of one, shows the same focus, the click or Tab did not move it.
        focus, later = _focused(span.before), span.first or span.upcoming
        if focus and (later is None or _same_control(focus, _focused(later), later.root)):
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
        return step.type in (*CLICKS, "TextInput") and bool(step.screenshots and step.screenshots.before)
    is_named_picture = target.control_type == "Image" and bool(target.name)
    return (target.control_type in CANVASES and not is_named_picture) or not (
        target.name or target.automation_id
    )


def _by_position(action: PointAction | DragAndDrop, tree: TimedTree | None) -> FoundTarget:
    x, y = (action.start_sx, action.start_sy) if isinstance(action, DragAndDrop) else (action.sx, action.sy)
    if tree is None:
        return FoundTarget((), "no tree had been read yet")
    path = hit_test(tree.root, x, y)
    if len(path) < 2:
        return FoundTarget((tree.root,), f"the tree has no control at {x},{y}")
    return FoundTarget(path, f"it lies under {x},{y}")


def _focused(tree: TimedTree | None) -> NodePath:
    return focus_path(tree.root) if tree else ()


def _same_control(earlier: NodePath, later: NodePath, later_root: Node) -> bool:
    return bool(later) and counterpart(earlier[-1], later_root) is later[-1]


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
    found = [path for path in fields if _gained(text, path[-1], later.root)]
    return found[0] if len(found) == 1 else ()


def _gained(text: str, field: Node, later_root: Node) -> bool:
    later = counterpart(field, later_root)
    return later is not None and (later.value or "").count(text) > (field.value or "").count(text)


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
