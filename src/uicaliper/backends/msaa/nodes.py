"""One control as a node without children, in UI Automation's words: from its window, or from an MSAA object."""

import re

from uicaliper.backends.msaa import messages
from uicaliper.backends.msaa.accessible import Accessible
from uicaliper.backends.win32_api import WS_DISABLED, api, class_of, is_multiline, style_of
from uicaliper.model.node import Node

_BS_TYPEMASK, _ES_READONLY = 0xF, 0x0800
_LONGEST_CAPTION = 10_000
_FIELDS = ("Edit", "ComboBox", "Spinner")
_CAPTIONED = ("Button", "CheckBox", "RadioButton", "Text", "Group", "Hyperlink", "StatusBar")
_MNEMONIC = re.compile(r"&(.)")

WINDOW, CLIENT, COLUMN_HEADER, ROW_HEADER, ROW, CELL = 9, 10, 25, 26, 28, 29

TYPE_OF_ROLE = {
    1: "TitleBar", 2: "MenuBar", 3: "ScrollBar", 4: "Thumb", 11: "Menu", 12: "MenuItem", 13: "ToolTip",
    15: "Document", 16: "Pane", 18: "Window", 20: "Group", 21: "Separator", 22: "ToolBar", 23: "StatusBar",
    24: "DataGrid", COLUMN_HEADER: "HeaderItem", ROW_HEADER: "HeaderItem", ROW: "DataItem", CELL: "DataItem",
    30: "Hyperlink", 33: "List", 34: "ListItem", 35: "Tree", 36: "TreeItem", 37: "TabItem", 38: "Pane",
    39: "Thumb", 40: "Image", 41: "Text", 42: "Edit", 43: "Button", 44: "CheckBox", 45: "RadioButton",
    46: "ComboBox", 47: "ComboBox", 48: "ProgressBar", 50: "Edit", 51: "Slider", 52: "Spinner",
    56: "SplitButton", 57: "Button", 58: "Button", 60: "Tab", 62: "SplitButton",
}  # fmt: skip
"""By ROLE_SYSTEM_ constant. Other roles, such as the generic client (10), say nothing about the type."""

_TYPE_OF_CLASS = {
    "button": "Button", "static": "Text", "combobox": "ComboBox", "listbox": "List", "combolbox": "List",
    "scrollbar": "ScrollBar", "syslistview32": "List", "systreeview32": "Tree", "systabcontrol32": "Tab",
    "syslink": "Hyperlink", "toolbarwindow32": "ToolBar", "msctls_statusbar32": "StatusBar",
    "msctls_progress32": "ProgressBar", "msctls_trackbar32": "Slider", "msctls_updown32": "Spinner",
    "tooltips_class32": "ToolTip", "#32768": "Menu", "sysdatetimepick32": "ComboBox",
}  # fmt: skip

_TYPE_OF_BUTTON_STYLE = {
    2: "CheckBox", 3: "CheckBox", 5: "CheckBox", 6: "CheckBox", 4: "RadioButton", 9: "RadioButton", 7: "Group",
}  # fmt: skip

_WITH_VALUE = frozenset(
    {"Edit", "ComboBox", "Slider", "Spinner", "ProgressBar", "DataItem", "Hyperlink", "Document"}
)
# An open menu or drop-down is read as a window of its own, not below its item.
LEAVES = frozenset(
    {"Edit", "ComboBox", "MenuItem", "Button", "CheckBox", "RadioButton", "ScrollBar", "Slider"}
)
# MSAA may mark these as invisible when they are only scrolled away.
ITEMS = frozenset({"ListItem", "TreeItem", "DataItem"})

FOCUSED, READ_ONLY, INVISIBLE, OFFSCREEN, PROTECTED = 0x4, 0x40, 0x8000, 0x10000, 0x20000000
UNAVAILABLE, CHECKED, MIXED = 0x1, 0x10, 0x20
_STATES = {
    CHECKED: "checked", 0x400: "collapsed", UNAVAILABLE: "disabled", 0x200: "expanded", FOCUSED: "focused",
    MIXED: "mixed", OFFSCREEN: "offscreen", READ_ONLY: "readonly", 0x2: "selected", 0x8: "pressed",
}  # fmt: skip


def node_of_window(handle: int, accessible: Accessible | None, max_value_chars: int) -> Node | None:
    """None if it has closed. MSAA often gives a WinForms or Wine control no useful role, so its class is used
    too."""
    class_name, style = class_of(handle), style_of(handle)
    window = messages.text_box_kind(handle)
    is_edit, state = window in ("plain", "password"), accessible.state() if accessible else None
    kind, bits = "Edit" if is_edit else _type_of(accessible, class_name, style), state or 0
    # A WinForms password box does not set the PROTECTED state, so its window is asked too. An edit whose
    # state cannot be read counts as a password box.
    is_password = (
        bool(bits & PROTECTED)
        or window == "password"
        or (window == "wrapper" and kind in _FIELDS)
        or (kind == "Edit" and not is_edit and state is None)
    )
    name, value, length = "", None, 0
    # A third-party text box gives its text, or that of the edit control in it, as its name.
    if not (is_password or (window and kind == "Pane")):
        name = accessible.name() if accessible else ""
        if is_edit or messages.base_class(class_name) in ("combobox", "sysdatetimepick32"):
            value, length = messages.text_of(handle, max_value_chars)
        elif kind in _WITH_VALUE and accessible:
            value, length = _cut(accessible.value(), max_value_chars)
        if value and (name == value or (length > len(value) and name.startswith(value))):
            name = ""  # MSAA names a control without a label after its text
        if kind in _CAPTIONED and not name:
            name = _MNEMONIC.sub(r"\1", messages.text_of(handle, _LONGEST_CAPTION)[0])
        # A grid reuses one box for all its cells, so it may have become a password box while we read it.
        if is_edit and messages.hides_its_text(handle):
            name, value, length, is_password = "", None, 0, True
    bits |= UNAVAILABLE if style & WS_DISABLED else 0
    bits |= READ_ONLY if is_edit and style & _ES_READONLY else 0
    if kind in ("CheckBox", "RadioButton") and class_name.lower() == "button":
        bits |= {1: CHECKED, 2: MIXED}.get(messages.check_of(handle), 0)
    node = Node(
        automation_id=messages.automation_id_of(handle, class_name),
        name=name,
        control_type=kind,
        class_name=class_name,
        rect=messages.rect_of(handle),
        value=value,
        value_length=length if length > len(value or "") else None,
        states=_states_of(bits, kind),
        is_password=is_password,
        is_multiline=is_multiline(handle) if is_edit else None,
    )
    return node if api.IsWindow(handle) else None


def node_of_part(part: Accessible, role: int, bits: int, max_value_chars: int) -> Node:
    """The node of a control that has no window of its own. `bits` is its MSAA state."""
    kind, is_password = TYPE_OF_ROLE.get(role, "Pane"), bool(bits & PROTECTED)
    has_value = kind in _WITH_VALUE and not is_password
    value, length = _cut(part.value() if has_value else None, max_value_chars)
    is_address = kind in ("Hyperlink", "Document") and "://" in (value or "")
    # A cell that is scrolled away has no bounds, and only its value is of use.
    unseen_cell = kind == "DataItem" and bits & OFFSCREEN and bool(value)
    # A tool bar has a generic client object for each control in it. That object is named after the control's
    # text, even if the text is a password, so its name is not read.
    is_stand_in = role == CLIENT
    return Node(
        automation_id="",
        name="" if unseen_cell or is_stand_in else part.name(),
        control_type=kind,
        class_name="",
        rect=None if unseen_cell else part.rect(),
        value=None if is_address else value,
        value_length=length if length > len(value or "") and not is_address else None,
        url=value if is_address else None,
        states=_states_of(bits, kind),
        is_password=is_password,
    )


def _type_of(accessible: Accessible | None, class_name: str, style: int) -> str:
    kind = TYPE_OF_ROLE.get((accessible and accessible.role()) or 0)
    kind = kind or _TYPE_OF_CLASS.get(messages.base_class(class_name), "Pane")
    if kind == "Button" and messages.base_class(class_name) == "button":
        return _TYPE_OF_BUTTON_STYLE.get(style & _BS_TYPEMASK, kind)
    return kind


def _cut(value: str | None, max_chars: int) -> tuple[str | None, int]:
    return (None, 0) if value is None else (value[:max_chars], len(value))


def _states_of(bits: int, control_type: str) -> tuple[str, ...]:
    if control_type not in _WITH_VALUE:  # every label claims to be read-only
        bits &= ~READ_ONLY
    return tuple(word for bit, word in _STATES.items() if bits & bit)
