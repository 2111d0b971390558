"""Keep what a deleted step typed out of what a report says about the later steps.

A tester who finds a secret in a finished recording deletes its step, but later steps still quote the field's
value. This masks those quotes in the report; the recording's files and shots stay as they are.

Two other modules hide text at other times. `record/repeats.py` keeps typing that was masked out of the files
while they are being recorded. `replay/secrets.py` keeps values from the environment out of a replay's output.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from uicaliper.model.actions import MASK
from uicaliper.model.events import to_ms
from uicaliper.model.steps import PropertyChange, Step, StepList, StepTarget, TreeDiff
from uicaliper.model.text_edits import inserted_between
from uicaliper.steps.wording import NEW_VALUE_CLAUSE

# The fewest characters in a row that count as a repeat of the deleted text. Fewer occur in other words by chance.
_SHORTEST_MATCH_CHARS = 3


def without_deleted_text(recording: StepList, deleted: Sequence[Step]) -> StepList:
    """Mask the text wherever it is repeated, and any value of its field that has three characters of it in a row."""
    # What a remaining step typed is in the report anyway, so it is no secret and is not masked.
    still_shown = [step.input.text for step in recording.steps if step.input and step.input.text]
    for field, group in groupby(deleted, key=lambda step: _field(step.target)):
        run = list(group)
        pieces = [_entered(step) for step in run]  # a pause splits one word over several steps
        texts = {text for text in ("".join(pieces), *pieces) if text.strip() and text not in still_shown}
        if texts:
            recording = _Hider(texts, field).recording(recording, since=to_ms(run[0].ts))
    return recording


def _field(control: StepTarget | PropertyChange | None) -> str | None:
    return (control.automation_id or control.name or "") if control and control.control_type else None


def _entered(step: Step) -> str:
    """The text that the step typed, or else pasted."""
    if step.input is None or step.input.masked or step.type not in ("TextInput", "SpecialKey"):
        return ""
    changes = step.uia_diff.changed if step.uia_diff else ()
    edits = (each for each in changes if each.property == "value" and _field(each) == _field(step.target))
    return step.input.text or "".join(inserted_between(str(edit.old), str(edit.new)) for edit in edits)


class _Hider:
    def __init__(self, texts: set[str], field: str | None) -> None:
        """With no `field`, the text may have gone into any."""
        long_enough = sorted(
            (text for text in texts if len(text) >= _SHORTEST_MATCH_CHARS), key=len, reverse=True
        )
        self._whole = re.compile("|".join(map(re.escape, long_enough)) or "(?!)", re.IGNORECASE)
        self._parts = {
            text[start : start + _SHORTEST_MATCH_CHARS].casefold()
            for text in texts
            for start in range(max(1, len(text) - _SHORTEST_MATCH_CHARS + 1))
        }
        self._field = field

    def recording(self, recording: StepList, *, since: int) -> StepList:
        return replace(
            recording,
            steps=tuple(self._step(step) if to_ms(step.ts) >= since else step for step in recording.steps),
            dialogs=tuple(replace(dialog, title=self._text(dialog.title)) for dialog in recording.dialogs),
            stray_notes=tuple(
                replace(stray, note=self._text(stray.note), expected=self._text(stray.expected))
                for stray in recording.stray_notes
            ),
        )

    def _step(self, step: Step) -> Step:
        action, separator, value = step.description.partition(NEW_VALUE_CLAUSE)
        target = step.target and replace(
            step.target,
            name=self._text(step.target.name or "") or None,
            automation_id=self._text(step.target.automation_id or "") or None,
        )
        return replace(
            step,
            description=self._text(action) + separator + self._value(value, step.target),
            target=target,
            note=self._text(step.note),
            expected=self._text(step.expected),
            uia_diff=self._diff(step.uia_diff),
            late_uia_diff=self._diff(step.late_uia_diff),
            app_log=[
                {name: self._text(str(value)) for name, value in entry.items()}
                for entry in step.app_log or ()
            ],
        )

    def _text(self, text: str) -> str:
        return self._whole.sub(MASK, text)

    def _value(self, value: str, control: StepTarget | PropertyChange | None) -> str:
        has_part = self._field in (None, _field(control)) and any(
            part in value.casefold() for part in self._parts
        )
        return MASK if has_part else self._text(value)

    def _diff(self, diff: TreeDiff | None) -> TreeDiff | None:
        return diff and replace(
            diff,
            added=tuple(replace(node, name=self._text(node.name)) for node in diff.added),
            removed=tuple(replace(node, name=self._text(node.name)) for node in diff.removed),
            changed=tuple(map(self._change, diff.changed)),
        )

    def _change(self, change: PropertyChange) -> PropertyChange:
        old, new = change.old, change.new
        if isinstance(old, str) and isinstance(new, str):
            old, new = (
                self._value(text, change) if change.property == "value" else self._text(text)
                for text in (old, new)
            )
        return replace(change, name=self._text(change.name), old=old, new=new)
