"""Set what a field, a cell or a check box holds, and see that it does."""

import contextlib
import re
from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from uicaliper.desktop.tree.cells import cell_text, focus_path
from uicaliper.desktop.tree.controls import TEXT_FIELDS, counterpart, paths, tick_of
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.errors import BadInput, NoTree, WindowGone
from uicaliper.model.geometry import Rect
from uicaliper.model.inputs import Modifier
from uicaliper.model.keys import KEY_CODES
from uicaliper.model.node import Node
from uicaliper.replay.actions import PRESS_S, KeyboardTarget, type_into
from uicaliper.replay.control import Control
from uicaliper.replay.engine import Engine
from uicaliper.replay.field_dates import fill_date, is_date
from uicaliper.replay.field_lines import TALLEST_LINE_PX, has_lines, has_room_for_lines
from uicaliper.replay.field_sliders import set_slider
from uicaliper.replay.field_text import has_taken, is_drawn_as, is_end_of
from uicaliper.replay.plan_script import check_typable
from uicaliper.replay.results import ControlNotFound, WindowState
from uicaliper.replay.target_by_text import picture_of
from uicaliper.replay.target_in_tree import TICKED, centre, label, path_to
from uicaliper.replay.target_named import NamedTarget, tree_of
from uicaliper.replay.target_obstacles import is_in_page
from uicaliper.steps.masked_text import repeats
from uicaliper.steps.tree_diff import diff_trees

_FIRST_LINE_S = 2.0  # for a field to draw what was typed, or its blinking caret
_EDITOR_S = 1.0  # for a cell to open its editor
_LONGEST_QUOTE = 200
_FULL = 0.75  # of a field's width: text this wide may go on beyond its edge
_CHECKABLE = ("CheckBox", "RadioButton", "Button", "MenuItem", "ListItem", "TreeItem", "DataItem")
_TOGGLED = frozenset(("checked", "mixed", "pressed", "unpressed"))


def fill(
    engine: Engine, wanted: Control, text: str, secrets: Collection[str] = (), *, is_secret: bool = False
) -> None:
    """With `is_secret`, no message says what the field holds, and it is typed only where a field has the focus."""
    check_typable(text)
    target = NamedTarget(engine, wanted, secrets, wants_field=True, scrolls=True, prefers=sorted(TEXT_FIELDS))
    state = target.await_enabled()
    field = target.control(state)
    if field.control_type == "DataItem":
        return _fill_cell(engine, target, text, secrets, is_secret=is_secret)
    if field.control_type == "Slider":
        return set_slider(engine, target, text)
    if is_date(field):
        return fill_date(engine, target, text)
    name = str(wanted) if target.is_by_text else label(field)
    if not target.is_by_text and not _takes_text(field):
        remedy = "Use select." if field.control_type == "ComboBox" else "Name a field that can be edited."
        raise BadInput(f"{name} takes no text. {remedy}")
    first_line, lines = re.split(r"[\t\r\n]", text, maxsplit=1)[0], _has_lines(field)
    if first_line != text and (lines is False or ("\t" in text and target.is_by_text)):
        raise BadInput(f"A tab or a line break would leave {name}. Fill it without, and then press that key.")
    held = target.focus()
    safe = text if lines else first_line
    _replace_text(engine, field, safe, held, is_known=not (target.is_by_text or field.is_password))
    if safe != text:
        _check_room_for_lines(engine, name, field)
        type_into(engine, held, text[len(safe) :], must_stay=True)
    with contextlib.suppress(WindowGone):  # the last digit of a PIN may close the window
        if target.is_by_text and field.rect and not is_secret:
            _check_drawn(engine, name, field.rect, text, secrets)
        elif not (target.is_by_text or field.is_password):
            _check_value(engine, field, text, is_secret=is_secret or holds_secret(field))
    return None


def append(engine: Engine, target: KeyboardTarget, text: str, *, must_show: bool = False) -> None:
    """Type at the end of a field, or at the focus. With `must_show`, a line that ignores all of it is a failure."""
    check_typable(text)
    field = target.focus()
    if (
        field
        and field.control_type in ("Edit", "Spinner")
        and "readonly" in field.states
        and not is_date(field)
    ):
        raise BadInput(f"{label(field)} is read-only, so nothing was typed. Name a field that can be edited.")
    # A terminal need not echo, and a Tab or an Enter may be all that was meant.
    can_tell = field and field.value is not None and not holds_secret(field) and _has_lines(field) is False
    before = engine.look_briefly().tree if must_show and can_tell and text.isprintable() else None
    type_into(engine, field, text)
    if not (field and before):
        return

    def has_answered(now: WindowState) -> bool:
        """A field for a scanner takes its text away at once, and something else changes."""
        return now.tree is None or diff_trees(before, now.tree, live=True) is not None

    with contextlib.suppress(WindowGone):
        if not has_answered(engine.watch(has_answered)):
            raise ControlNotFound(
                f"{label(field)} took none of the text. It may be full, or refuse such signs."
            )


def set_checked(engine: Engine, wanted: Control, checked: bool, secrets: Collection[str] = ()) -> None:
    """It is clicked only if it must be. One with three states may take two clicks."""
    target = NamedTarget(engine, wanted, secrets, wants_field=True, scrolls=True, prefers=TICKED)
    state = engine.watch(lambda now: target.match(now) or target.match(now, out_of_sight=True))
    control = target.match(state) or target.match(state, out_of_sight=True) or target.control(state)
    if target.is_by_text:
        raise NoTree(f"{wanted} is only drawn, so whether it is checked is not known. Use click.")
    is_page_button = control.control_type == "Button" and is_in_page(path_to(tree_of(engine, state), control))
    if (control.control_type not in _CHECKABLE or is_page_button) and _TOGGLED.isdisjoint(control.states):
        raise BadInput(
            f"{label(control)} does not say whether it is checked. Name a check box, or use click."
        )
    goal, now = "checked" if checked else "not checked", _tick_of(control)
    if now == "checked" and not checked and control.control_type == "RadioButton":
        raise BadInput(f"{label(control)} is a radio button. Check another of its group instead.")
    passed = []
    while now != goal:
        if now in passed:
            raise ControlNotFound(f"{label(control)} was clicked, but is {now}.")
        passed.append(now)
        point = target.point()
        control = target.control(engine.look_briefly())
        engine.click(point, held_s=PRESS_S)
        try:
            for state in engine.states():
                # What is done may leave its list, and an entry closes its menu.
                same = counterpart(control, tree_of(engine, state))
                if (now := _tick_of(same) if same and same.name == control.name else goal) != passed[-1]:
                    break
        except WindowGone:
            return


def _tick_of(control: Node) -> str:
    """A cell has its tick in a part."""
    parts = control.walk() if control.control_type == "DataItem" else [control]
    return tick_of({state for node in parts for state in node.states})


def _takes_text(field: Node) -> bool:
    if field.control_type == "ComboBox":
        return field.class_name == "input" or any(
            node.control_type == "Edit" and "readonly" not in node.states for node in field.walk()
        )
    return field.control_type in TEXT_FIELDS and "readonly" not in field.states


def _has_lines(field: Node) -> bool | None:
    return has_lines(field, _value_of(field))


def _check_room_for_lines(engine: Engine, name: str, field: Node) -> None:
    """Once it holds the first line."""

    def has_room(now: WindowState) -> bool:
        return field.rect is not None and has_room_for_lines(now.frame, field.rect)

    if not has_room(engine.watch(has_room, patience_s=_FIRST_LINE_S)):
        raise BadInput(
            f"{name} seems to have one line, which a tab or a line break would leave, so only the text before that "
            "was typed. If it does take more, add the rest with type."
        )


def _value_of(field: Node) -> str:
    """A drop-down or a spinner may have it in a part, and a rich text in its paragraphs."""
    if inner := next((node for node in field.children if node.control_type == "Edit"), None):
        return _value_of(inner)
    if field.value is not None:
        return field.value
    return "\n".join(node.name for *_, node in paths(field) if node.control_type == "Text")


def _replace_text(engine: Engine, field: Node, text: str, held: Node | None, *, is_known: bool) -> None:
    """Ctrl+A would not do: in Tk and Motif it goes to the start of the line."""
    if _value_of(field) or not is_known:
        # A field that looks tall enough for lines may have only one, as at scale 2. Qt's then ignores Ctrl here.
        reaches: list[tuple[Modifier, ...]] = [()] if _has_lines(field) is False else [(), ("Ctrl",)]
        for held_keys in reaches:
            engine.press(KEY_CODES["End"], held_keys)
        for held_keys in reaches:
            engine.press(KEY_CODES["Home"], (*held_keys, "Shift"))
        if not text:
            engine.press(KEY_CODES["Backspace"])
    type_into(engine, held, text, must_stay=True)


def _check_value(engine: Engine, field: Node, text: str, *, is_secret: bool) -> None:
    def value_in(now: WindowState) -> str | None:
        root = tree_of(engine, now)
        # It may have moved as it grew, or have been named after a hint that is gone.
        alike = [node for node in focus_path(root) if node.control_type == field.control_type]
        same = counterpart(field, root) or next(reversed(alike), None)
        if same and same.is_password:
            return None  # GTK 4 shows that an entry hides its text only once it has some
        if same and same.value_length and text.startswith(same.value or ""):
            return text  # only its start is read
        return _value_of(same) if same else None

    def is_right(now: WindowState) -> bool:
        value = value_in(now)
        return value is None or has_taken(value, text, has_unit=field.control_type == "Spinner")

    def is_completed(now: WindowState) -> bool:
        return bool(text) and (value_in(now) or "").casefold().startswith(text.casefold())

    state = engine.watch(lambda now: is_right(now) or is_completed(now))
    if not is_right(state) and is_completed(state):
        engine.press(KEY_CODES["Delete"])  # the rest of a suggestion is selected
        state = engine.watch(is_right)
    if is_right(state):
        return
    if is_secret:
        raise ControlNotFound(f"{label(field)} does not hold the secret that was typed into it.")
    raise ControlNotFound(_mismatch(label(field), value_in(state) or "", text))


def _check_drawn(engine: Engine, name: str, box: Rect, text: str, secrets: Collection[str]) -> None:
    """Only a sure reading of something else is a failure. The caret may spoil one, so it waits for its blink."""

    def wrong_reading(now: WindowState) -> str | None:
        part, picture = box.moved(-now.frame.rect.x, -now.frame.rect.y), picture_of(now.frame.rgb)
        lines = [
            line
            for line in picture.lines(part.inset(2))
            if part.contains(*centre(line.box)) or line.box.x >= part.x
        ]
        reading = " ".join(line.text for line in lines)
        if not lines:
            face = picture.surfaces.under(part.inset(2))
            return "" if text.strip() and face and not picture.surfaces.holes(face) else None
        is_full = (
            sum(line.box.w for line in lines) >= _FULL * part.w
            or len(lines) * lines[0].box.h * 2 > part.h > TALLEST_LINE_PX
        )
        if (
            is_drawn_as(reading, text)
            or (is_full and is_end_of(reading, text))
            or not all(ln.is_sure for ln in lines)
        ):
            return None
        may_quote = len(picture.quotable(lines)) == len(lines) and not repeats(
            reading, {*secrets} - {*text.split()}
        )
        return reading if may_quote else "***"

    if (reading := wrong_reading(engine.watch(lambda now: wrong_reading(now) is None))) is not None:
        raise ControlNotFound(_mismatch(name, reading, text))


def _fill_cell(
    engine: Engine, target: NamedTarget, text: str, secrets: Collection[str], *, is_secret: bool
) -> None:
    name = str(target.wanted)[:1].upper() + str(target.wanted)[1:]
    if {"\t", "\n", "\r"} & {*text}:
        raise BadInput("A tab or a line break would leave the cell. Fill each cell on its own.")
    point = target.point()
    before = engine.look_briefly()
    cell = target.control(before)
    assert cell.rect is not None
    is_in_sheet = target.is_by_text or (
        cell.value is not None and cell.name.isalnum() and cell.name.isupper()
    )
    if is_in_sheet and is_secret:
        raise BadInput(
            "A secret is typed only into a field, and a spreadsheet's cell is none. Use click and type."
        )
    engine.click(point, held_s=PRESS_S)
    if is_in_sheet:  # there, typing replaces the cell
        engine.look()
        type_into(engine, None, text)
        engine.press(KEY_CODES["Enter" if text else "Delete"])
    else:
        editor = _open_editor(engine, name, point)
        _replace_text(engine, replace(editor, rect=None), text, editor, is_known=False)
        engine.press(KEY_CODES["Enter"])
    if is_in_sheet and text.startswith("="):
        return  # it shows the formula's result
    if target.is_by_text:
        _check_drawn(engine, name, cell.rect, text, secrets)
        return

    def cells(now: WindowState) -> list[Node]:
        return [
            node
            for node in tree_of(engine, now).walk()
            if node.control_type == "DataItem" and node.row is None
        ]

    def in_place(now: WindowState) -> str:
        return next((cell_text(node) for node in cells(now) if node.rect == cell.rect), "")

    def count(now: WindowState) -> int:
        return sum(has_taken(cell_text(node), text) for node in cells(now))

    def is_right(now: WindowState) -> bool:
        """A sorted table may have moved the row."""
        return has_taken(in_place(now), text) or count(now) > count(before)

    if not is_right(state := engine.watch(is_right)):
        raise ControlNotFound(
            _mismatch(name, in_place(state), text) if not is_secret else f"{name} did not take the secret."
        )


def _open_editor(engine: Engine, name: str, point: tuple[int, int]) -> Node:
    """A click opens it in some tables, F2 in most, and a second click in GTK's."""

    def editor_in(now: WindowState) -> Node | None:
        # A table's children are its cells, so its editor may be known only by having the focus.
        holders = [*focus_path(tree_of(engine, now)), *(each.node for each in engine.focus_history()[-1:])]
        fields = [node for node in holders if node and node.control_type in TEXT_FIELDS]
        box = fields[-1].rect if fields else None
        is_over_cell = (
            box is not None and box.y <= point[1] < box.bottom and box.x <= point[0] < box.right + box.h
        )
        return fields[-1] if is_over_cell and fields[-1].control_type != "Document" else None

    editor = editor_in(engine.look())
    for begin in (partial(engine.press, KEY_CODES["F2"]), partial(engine.click, point, held_s=PRESS_S)):
        if editor is None:
            begin()
            editor = editor_in(engine.watch(editor_in, patience_s=_EDITOR_S))
    if editor is None:
        raise ControlNotFound(f"{name} opened no editor, on F2 or on a second click, so nothing was typed.")
    return editor


def _mismatch(name: str, value: str, text: str) -> str:
    shown, typed = (
        repr(each[:_LONGEST_QUOTE] + "…" * (len(each) > _LONGEST_QUOTE)) for each in (value, text)
    )
    return f"{name} holds {shown} after {typed} was typed into it."
