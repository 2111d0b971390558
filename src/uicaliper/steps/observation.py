"""An episode together with what the trees and the app's log say about it."""

from dataclasses import dataclass
from functools import cached_property

from uicaliper.desktop.tree.controls import TEXT_FIELDS, counterpart
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.actions import MASK, Action, SpecialKey, TextInput
from uicaliper.model.node import Node
from uicaliper.model.steps import AppLogEntry, TreeDiff
from uicaliper.model.text_edits import inserted_between
from uicaliper.steps.cursors import TreeSpan, is_about
from uicaliper.steps.episodes import Episode
from uicaliper.steps.targets import FoundTarget
from uicaliper.steps.tree_diff import diff_trees
from uicaliper.steps.tree_times import TreeReads

# Keys that no tree has shown after this long are taken to have changed nothing.
_CATCH_UP_MS = 500


@dataclass(frozen=True, slots=True)
class FieldEdit:
    """A text field's value before and after an action."""

    old: str
    new: str

    @property
    def inserted(self) -> str:
        return inserted_between(self.old, self.new)

    def explains(self, typed: str) -> bool:
        """Whether the keys, taken as they are, account for the new value."""
        return typed in self.new and self.inserted in typed


@dataclass
class Observation:
    """Everything that one step is made from."""

    episode: Episode
    span: TreeSpan
    target: FoundTarget
    entries: list[AppLogEntry]
    behind: bool = False
    """The tree before the action is older than the previous keys, so `edit` may hold their effect too."""
    was_read: bool = True
    """False if no whole read of the tree came between this action and the next."""

    @cached_property
    def in_password_field(self) -> bool:
        control = self.target.control
        if control is None:
            return False
        flagged = any(entry.get("masked") and is_about(entry, control) for entry in self.entries)
        return holds_secret(control) or (flagged and control.control_type == "Edit")

    @cached_property
    def secret(self) -> bool:
        action = self.episode.action
        return self.in_password_field or (isinstance(action, TextInput) and action.masked)

    @cached_property
    def diff(self) -> TreeDiff | None:
        before, after = self.span.before, self.span.last
        return diff_trees(before.root, after.root, values=not self.secret) if before and after else None

    @property
    def late_diff(self) -> TreeDiff | None:
        before, after = self.span.last or self.span.before, self.span.late
        return diff_trees(before.root, after.root, values=not self.secret) if before and after else None

    @cached_property
    def edit(self) -> FieldEdit | None:
        if self.secret:
            return None
        return _field_edit(self.target.control, self.span, typed_until=self.episode.ended_at)

    @property
    def own_edit(self) -> FieldEdit | None:
        """The edit, unless keys before this action may have made part of it."""
        action, edit = self.episode.action, self.edit
        if edit and self.behind:
            typed = action.text if isinstance(action, TextInput) else ""
            # Keys that an input method took have no text of their own, so the field's value is all there is.
            return edit if typed is None or (typed and edit.explains(typed)) else None
        return edit

    @property
    def shot_changed(self) -> bool | None:
        """None if there is no shot to tell."""
        before, after = self.episode.before, self.episode.after
        if self.episode.transition:
            return True
        if after is None:
            return None
        return after.file != before.file if before else not after.reused

    @property
    def may_have_had_effect(self) -> bool:
        """A busy app may not have taken the input yet, and only a later read shows that it has."""
        return bool(self.diff or self.late_diff or self.entries or self.shot_changed) or not self.was_read


def _field_edit(field: Node | None, span: TreeSpan, *, typed_until: int) -> FieldEdit | None:
    """None unless a tree from after the last key shows another value."""
    if not field or field.control_type not in TEXT_FIELDS or not span.before or not span.last:
        return None
    old, new = counterpart(field, span.before.root), counterpart(field, span.last.root)
    if old is None or new is None or span.last.at < typed_until or old.value_length or new.value_length:
        return None
    edit = FieldEdit(old.value or "", new.value or "")
    return edit if edit.old != edit.new else None


def edits_text(action: Action | None) -> bool:
    erases = isinstance(action, SpecialKey) and action.key in ("Backspace", "Delete")
    return erases or (isinstance(action, TextInput) and not action.masked)


def is_behind(span: TreeSpan, at: int, edited_at: int | None, reads: TreeReads) -> bool:
    """Whether the tree before an action at `at` is older than keys typed just before that."""
    if span.before is None or edited_at is None:
        return False
    if reads and reads.last_within(edited_at, at) is None:
        return True
    return span.before.at < edited_at and at - edited_at < _CATCH_UP_MS


def committed_text(typed: str | None, edit: FieldEdit | None) -> str | None:
    """What the field gained, where an input method, auto-correction or an input mask made it differ from the keys."""
    if edit is None or not edit.inserted or (typed and edit.explains(typed)):
        return typed
    # The keys are believed over a tree that lags behind the last of them, or in which part of an address is masked.
    return typed if typed and (typed.startswith(edit.inserted) or MASK in edit.inserted) else edit.inserted
