"""A step, and a tree's changes, in plain words. The result is text, with no markup of any kind."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import CANVASES, CONTAINERS, POP_UPS, TEXT_FIELDS
from uicaliper.model.actions import MASK, TRIPLE
from uicaliper.model.keys import KEY_NAMES, US_CHARACTERS
from uicaliper.model.steps import (
    DiffNode,
    PropertyChange,
    Step,
    StepCell,
    StepInput,
    StepTarget,
    StepType,
    TreeDiff,
)
from uicaliper.steps.observation import FieldEdit, committed_text

Whole = tuple[DiffNode, list[DiffNode]]
"""A control that came or went, and the parts that it holds."""

NEW_VALUE_CLAUSE = ", making it "  # in a description, this leads on to the field's whole new value

_VERBS = {"Click": "Click", "DoubleClick": "Double-click", "RightClick": "Right-click"}
_TAKE_NO_TEXT = ("Button", "CheckBox", "RadioButton", "TabItem", "MenuItem", "Hyperlink")
_PASTE_KEYS = (("V", ("Ctrl",)), ("Insert", ("Shift",)))

_NOUNS = {
    "Button": "button", "SplitButton": "button", "CheckBox": "checkbox", "RadioButton": "option",
    "Edit": "field", "Spinner": "field", "Document": "document", "ComboBox": "drop-down", "Hyperlink": "link",
    "Menu": "menu", "MenuBar": "menu bar", "MenuItem": "menu item", "List": "list", "ListItem": "item",
    "Tree": "tree", "TreeItem": "item", "TabItem": "tab", "DataGrid": "table", "Table": "table",
    "DataItem": "cell", "Header": "header", "HeaderItem": "header", "Slider": "slider", "Text": "text",
    "ScrollBar": "scroll bar", "TitleBar": "title bar", "ToolBar": "toolbar", "StatusBar": "status bar",
    "Image": "picture", "Window": "window", "Pane": "panel", "Group": "group", "Tab": "tab bar",
}  # fmt: skip
# Longer names and texts are cut, so that a sentence stays readable as a heading or in a list.
_LONGEST_NAME = 60
_LONGEST_TEXT = 200

_STATE_WORDS = {
    "checked": ("was unticked", "was ticked"),
    "mixed": ("is no longer partly ticked", "is partly ticked"),
    "selected": ("is no longer selected", "was selected"),
    "expanded": ("was collapsed", "was expanded"),
    "disabled": ("was enabled", "was disabled"),
    "readonly": ("became editable", "became read-only"),
    "pressed": ("is no longer pressed", "is pressed"),
    "invalid": ("is no longer invalid", "is invalid"),
}
_MOST_NAMES = 6  # listed in one sentence; the rest are counted
_FEWEST_GROUPED = 3  # this many controls of a kind in a row share one sentence


def describe(
    kind: StepType, given: StepInput | None, target: StepTarget | None, edit: FieldEdit | None
) -> str:
    """`edit` is how the target's value changed, if it is a field."""
    control = target if target and (target.source == "UIA" or target.text or target.cell) else None
    window = control and control.window
    if given is None:
        return "The window changes with no input"
    if control and kind in ("TextInput", "SpecialKey") and _is_blank_pane(control):
        control = None  # "into the panel" tells a reader nothing
    if control and kind == "TextInput" and control.control_type in _TAKE_NO_TEXT and given.text != " ":
        control = None  # it was an access key, or went to a field that is not in the tree
    if kind == "TextInput":
        sentence = _typing(given, control, edit)
    elif kind == "SpecialKey":
        sentence = _key(given, control, edit)
    else:
        sentence = _pointing(kind, given, control)
    return f"{sentence} in {one_line(window)}" if window else sentence


def reworded(step: Step, target: StepTarget) -> Step:
    """The step with a better target. Its description follows, unless a person has changed that."""
    action, clause, value = step.description.partition(NEW_VALUE_CLAUSE)
    # A field's new value comes ahead of the dialog's title.
    old, new = (
        describe(step.type, step.input, each and (replace(each, window=None) if clause else each), None)
        for each in (step.target, target)
    )
    return replace(
        step, target=target, description=new + clause + value if action == old else step.description
    )


def describe_changes(diff: TreeDiff | None) -> list[tuple[str, str]]:
    """Pairs of `added`, `removed` or `changed`, and a sentence."""
    if diff is None:
        return []
    sentences = [("added", sentence) for sentence in _added_or_removed(diff.added, added=True)]
    sentences += [("removed", sentence) for sentence in _added_or_removed(diff.removed, added=False)]
    sentences += [("changed", change_sentence(change)) for change in diff.changed]
    if diff.omitted:
        sentences.append(("changed", f"{diff.omitted:,} more changes are not listed"))
    return [(kind, capitalised(sentence)) for kind, sentence in sentences]


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def one_line(text: str, longest: int = _LONGEST_NAME) -> str:
    line = text.replace("\r\n", "\n").replace("\n", "↵").replace("\t", " ")
    return line if len(line) <= longest else line[: longest - 1] + "…"


def _is_blank_pane(control: StepTarget) -> bool:
    return control.control_type in CANVASES and not (control.text or _label_of(control))


def _field(control: StepTarget) -> str:
    if control.text and (control.text_kind == "label" or control.control_type in TEXT_FIELDS):
        return _quoted(control.text)
    return (control.control_type in TEXT_FIELDS and _label_of(control)) or control_phrase(control)


def _pointing(kind: StepType, given: StepInput, control: StepTarget | None) -> str:
    at = _point(given.rx, given.ry, given.sx, given.sy)
    verb = "Triple-click" if given.count == TRIPLE else _VERBS.get(kind)
    if given.button == "Middle" and kind == "Click":
        verb = "Middle-click"
    has_button = kind != "RightClick" and verb != "Middle-click" and given.button in ("Middle", "Right")
    means = [f"the {given.button} button".lower()] * has_button
    means += [f"{'+'.join(given.modifiers)} held"] * bool(given.modifiers)
    if kind == "DragAndDrop":
        start = _point(given.start_rx, given.start_ry, given.start_sx, given.start_sy)
        end = _drag_end(given)
        sentence = f"Drag {control_phrase(control)}" if control else "Drag"
        sentence += f" from {start} to {end}"
    elif kind == "WheelScroll":
        sentence = f"Scroll {(given.direction or '').lower()}"
        sentence += f" {given.count} notches" if given.count and given.count > 1 else ""
        sentence += f" over {control_phrase(control)}" if control else ""
        sentence += f" at {at}" * (control is None or _is_blank_pane(control))
    elif control is None:
        sentence = f"{verb} at {at}"
    else:
        sentence = f"{verb} {control_phrase(control)}"
        # The name alone does not say which cell, or which of several nameless controls.
        is_vague = control.control_type in CONTAINERS - {"Image"} or not _label_of(control)
        is_placed = control.cell or (control.text and control.text_kind != "beside")
        sentence += f" at {at}" * (is_vague and not is_placed)
    return f"{sentence} with {' and '.join(means)}" if means else sentence


def _point(rx: int | None, ry: int | None, sx: int | None, sy: int | None) -> str:
    return f"screen position ({sx}, {sy})" if rx is None or ry is None else f"({rx}, {ry})"


def _drag_end(given: StepInput) -> str:
    """Counted from where the window was at the start, since a drag may take the window along."""

    def along(start_r: int | None, start_s: int | None, end_s: int | None) -> int | None:
        return None if start_r is None or start_s is None or end_s is None else start_r + end_s - start_s

    x, y = (
        along(given.start_rx, given.start_sx, given.end_sx),
        along(given.start_ry, given.start_sy, given.end_sy),
    )
    return _point(x, y, given.end_sx, given.end_sy)


def _typing(given: StepInput, control: StepTarget | None, edit: FieldEdit | None) -> str:
    text = MASK if given.masked else committed_text(given.text, edit)
    if text == " " and control and control.control_type not in TEXT_FIELDS and control.text_kind != "label":
        return f"Press Space on {control_phrase(control)}"
    if text is None:
        words = "text with the input method"
    else:
        words = _shown(text) if text.strip() else _count(len(text), "space")
    return f"Type {words}" + (f" into {_field(control)}" if control else "") + _result(edit, text)


def _key(given: StepInput, control: StepTarget | None, edit: FieldEdit | None) -> str:
    if control and edit and edit.inserted and (given.key, given.modifiers) in _PASTE_KEYS:
        pasted = edit.inserted
        return f"Paste {_shown(pasted)} into {_field(control)}{_result(edit, pasted)}"
    key = given.key or ""
    if given.vk not in KEY_NAMES and key.startswith("VK_") and given.vk in US_CHARACTERS:
        key = US_CHARACTERS[given.vk][0]
    sentence = "Press " + "+".join((*given.modifiers, key)) + (f" {given.count} times" if given.count else "")
    if control is None or (set(given.modifiers) - {"Shift"} and not edit):
        return sentence  # a shortcut goes to the window, wherever the focus is
    if control.control_type in TEXT_FIELDS:
        return f"{sentence} in {_field(control)}{_result(edit, None)}"
    return f"{sentence} on {control_phrase(control)}"


def _shown(text: str) -> str:
    """In quotes only where a space at either end would go unseen."""
    line = one_line(text, _LONGEST_TEXT)
    return line if line == line.strip() else f"“{line}”"


def _result(edit: FieldEdit | None, entered: str | None) -> str:
    if edit is None or edit.new == entered or not edit.new.strip() or (entered or "").startswith(edit.new):
        return ""
    if entered and edit.inserted and entered != edit.inserted and entered.startswith(edit.inserted):
        return ""  # the tree lags behind the last keys
    return NEW_VALUE_CLAUSE + _shown(edit.new) if one_line(edit.new) == edit.new else ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def control_phrase(control: StepTarget | DiffNode | PropertyChange) -> str:
    """Such as `the Save button`."""
    noun, label = _NOUNS.get(control.control_type or "", "control"), _label_of(control)
    if isinstance(control, StepTarget) and control.cell and control.control_type in (None, *CANVASES):
        return f"spreadsheet cell {control.cell.name}" + f" ({_quoted(control.text or '')})" * bool(
            control.text
        )
    if isinstance(control, StepTarget) and control.text:
        return _text_phrase(control, _quoted(control.text), noun)
    if noun == "text" and control.name:
        return f"the text “{label}”"
    if control.control_type == "Tab" and isinstance(control, StepTarget):
        label = ""  # toolkits name it after the tab that was in front
    phrase = _with_noun(label, noun)
    if not (isinstance(control, StepTarget) and (cell := control.cell)):
        return phrase
    return f"{_cell_phrase(cell)} of {phrase}" if noun == "table" else f"{phrase} in row {cell.row + 1}"


def _with_noun(label: str, noun: str) -> str:
    """An app may have named the control "Notes field" already."""
    says_it = f" {label}".casefold().rstrip('"').endswith(f" {noun}") and label.casefold().strip('"') != noun
    return f"the {label}" if says_it else f"the {label} {noun}" if label else f"the {noun}"


def _text_phrase(control: StepTarget, text: str, noun: str) -> str:
    if control.text_kind == "choice":
        return f"the arrow beside {text}"
    is_unlisted = control.control_type in (None, "Text", *CONTAINERS)
    if control.text_kind == "beside":
        thing = "field" if control.control_type is None else "control" if is_unlisted else noun
        return f"the {thing} to the right of {text}"
    if control.text_kind == "shown":
        return f"the {noun} that shows {text}"
    is_own_label = control.text_kind == "tree" and control.control_type not in (*CANVASES, "Text")
    if is_unlisted and not is_own_label:
        return _with_noun(text, "field") if control.text_kind == "label" else text
    return _with_noun(text, noun)


def _quoted(text: str) -> str:
    return '"' + one_line(" ".join(text.split()).rstrip(":： ")) + '"'


def _cell_phrase(cell: StepCell) -> str:
    if re.fullmatch(f"[A-Z]{{1,3}}{cell.row + 1}", cell.name) and not cell.title:
        return f"cell {cell.name}"
    place = f"row {cell.row + 1}, column {one_line(cell.title) or cell.column + 1}"
    return f"{_quoted(cell.text)} in {place}" if cell.text.strip() else place


def _label_of(control: StepTarget | DiffNode | PropertyChange) -> str:
    name = control.name or control.automation_id or ""
    if control.control_type == "MenuItem":
        name = name.strip().partition("\t")[0]  # its shortcut follows a tab
    return one_line(" ".join(name.split()).rstrip(":： "))


def wholes_of(nodes: Sequence[DiffNode]) -> list[Whole]:
    wholes: list[Whole] = []
    for node in nodes:
        if node.nested and wholes:
            wholes[-1][1].append(node)
        else:
            wholes.append((node, []))
    return wholes


def _added_or_removed(nodes: Sequence[DiffNode], *, added: bool) -> Iterator[str]:
    wholes = wholes_of(nodes)
    plain = [whole for whole in wholes if whole[0].control_type not in POP_UPS]
    if not added and len(plain) > _MOST_NAMES and len({node.control_type for node, _ in plain}) > 1:
        # Many controls of several kinds went, as when a page is left. They share one sentence, so that they do
        # not crowd out what appeared.
        yield _together("control", "disappeared", [node for node, _ in plain])
        wholes = [whole for whole in wholes if whole[0].control_type in POP_UPS]
    for kind, run in groupby(wholes, key=lambda whole: whole[0].control_type):
        alike = list(run)
        verb = (("closed", "opened") if kind in POP_UPS else ("disappeared", "appeared"))[added]
        if len(alike) >= _FEWEST_GROUPED:
            yield _together(_NOUNS.get(kind, "control"), verb, [node for node, _ in alike])
            continue
        for node, parts in alike:
            # Toolkits name a menu after the program, or not at all.
            subject = "a menu" if kind == "Menu" else control_phrase(node)
            if kind == "Window" and not _label_of(node):  # "the window" would be the app's own
                subject = "a pop-up"
            names = quoted_names(parts) if added else ""
            yield f"{subject} {verb}" + f", showing {names}" * bool(names)


def _together(noun: str, verb: str, nodes: Sequence[DiffNode]) -> str:
    names = quoted_names(nodes)
    return f"{len(nodes)} {noun}{'es' if noun.endswith('x') else 's'} {verb}" + f": {names}" * bool(names)


def quoted_names(nodes: Sequence[DiffNode], most: int = _MOST_NAMES) -> str:
    return quoted_list((_label_of(node) for node in nodes if node.name), most)


def quoted_list(texts: Iterable[str], most: int) -> str:
    names = [f"“{text}”" for text in dict.fromkeys(texts)]
    more = len(names) - most
    return ", ".join(names[:most]) + f" and {more} more" * (more > 0)


def change_sentence(change: PropertyChange) -> str:
    subject = control_phrase(change)
    old, new = (f"“{one_line(str(value), _LONGEST_TEXT)}”" for value in (change.old, change.new))
    if change.property in _STATE_WORDS:
        return f"{subject} {_STATE_WORDS[change.property][bool(change.new)]}"
    if change.property in ("rows", "columns"):
        return f"{subject} went from {change.old} to {change.new} {change.property[: -1 if change.new == 1 else None]}"
    if change.property == "name" and change.control_type == "Text" and not (change.old and change.new):
        return f"the text {new} appeared" if change.new else f"the text {old} disappeared"
    if change.property == "name":
        noun = (
            "window's title" if change.control_type == "Window" else _NOUNS.get(change.control_type, "name")
        )
        return f"the {noun} changed from {old} to {new}"
    if change.new == "":
        return f"{subject} was cleared"
    return f"{subject} now reads {new}" if change.old == "" else f"{subject} changed from {old} to {new}"
