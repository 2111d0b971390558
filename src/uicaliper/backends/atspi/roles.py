"""AT-SPI's numbers for roles and states, and UI Automation's words for them."""


class Role:
    """From `AtspiRole`. Role names are not used, because Qt names its password fields "text"."""

    ALERT = 2
    COLOR_CHOOSER = 9
    COMBO_BOX = 11
    DIALOG = 16
    FILE_CHOOSER = 19
    FILLER = 20
    FONT_CHOOSER = 22
    FRAME = 23
    LABEL = 29
    MENU = 33
    PANEL = 39
    PASSWORD = 40
    POPUP_MENU = 41
    PUSH_BUTTON = 43
    ROOT_PANE = 46
    SCROLL_PANE = 49
    TERMINAL = 60
    TOGGLE_BUTTON = 62
    TOOL_TIP = 64
    WINDOW = 69
    PARAGRAPH = 73
    HEADING = 83
    SECTION = 85
    LINK = 88
    SPREADSHEET = 92
    DOCUMENT_WEB = 95
    STATIC = 116


class State:
    """Bits of `AtspiStateType`."""

    ACTIVE = 1 << 1
    CHECKED = 1 << 4
    DEFUNCT = 1 << 6
    EDITABLE = 1 << 7
    ENABLED = 1 << 8
    EXPANDABLE = 1 << 9
    EXPANDED = 1 << 10
    FOCUSABLE = 1 << 11
    FOCUSED = 1 << 12
    MODAL = 1 << 16
    MULTI_LINE = 1 << 17
    PRESSED = 1 << 20
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25
    SINGLE_LINE = 1 << 26
    VISIBLE = 1 << 30
    MANAGES_DESCENDANTS = 1 << 31
    INDETERMINATE = 1 << 32
    REQUIRED = 1 << 33
    INVALID_ENTRY = 1 << 36
    CHECKABLE = 1 << 41
    READ_ONLY = 1 << 43


_ROLES_BY_TYPE = {
    "Button": (43, 62, 129),  # push, toggle, with a menu
    "Calendar": (5,),
    "CheckBox": (7, 130),  # check box, switch
    "ComboBox": (11,),
    "DataGrid": (55, 66),  # table, tree table
    "DataItem": (56, 90),  # cell, row
    "Document": (60, 82, 92, 93, 94, 95, 96),  # terminal, and six kinds of document
    "Edit": (12, 40, 61, 77, 79),  # date editor, password, text, edit bar, entry
    "Group": (2, 71, 72, 85, 87, 99, 101, 102, 105, 109, 110),  # alert, and the parts of a page
    "HeaderItem": (10, 47, 57, 58),  # of columns and rows
    "Hyperlink": (88,),
    "Image": (3, 26, 27),  # animation, icon, image
    "List": (31, 98, 121),  # list, list box, description list
    "ListItem": (32,),
    "Menu": (41,),
    "MenuBar": (34,),
    "MenuItem": (8, 33, 35, 45, 59),  # check, with a submenu, plain, radio, tear-off
    "ProgressBar": (42, 103),  # progress, level
    "RadioButton": (44,),
    "ScrollBar": (48,),
    "Separator": (50,),
    "Slider": (15, 51),  # dial, slider
    "Spinner": (52,),
    "StatusBar": (54,),
    "Tab": (38,),
    "TabItem": (37,),
    "Text": (1, 29, 81, 83, 116, 119, 120),  # accelerator, label, caption, heading, static, sub, superscript
    "ToolBar": (63,),
    "ToolTip": (64,),
    "Tree": (65,),
    "TreeItem": (91,),
    "Window": (9, 16, 19, 22, 23, 28, 69),  # choosers, dialog, frames, pop-up window
}
_TYPE_BY_ROLE = {role: name for name, roles in _ROLES_BY_TYPE.items() for role in roles}

_WORDS = {
    State.CHECKED: "checked",
    State.EXPANDED: "expanded",
    State.FOCUSED: "focused",
    State.INDETERMINATE: "mixed",
    State.INVALID_ENTRY: "invalid",
    State.MODAL: "modal",
    State.REQUIRED: "required",
    State.SELECTED: "selected",
}


def control_type(role: int) -> str:
    return _TYPE_BY_ROLE.get(role, "Pane")


def state_words(states: int, kind: str) -> set[str]:
    words = {word for bit, word in _WORDS.items() if states & bit}
    # Two things lack SENSITIVE though they work: GTK's tabs, and LibreOffice's sheets, which have only
    # ENABLED. Chromium gives a read-only field neither, but it takes the focus, as a disabled one does not.
    is_only_read = states & State.READ_ONLY and states & State.FOCUSABLE
    if not (states & (State.SENSITIVE | State.ENABLED) or is_only_read) and kind != "TabItem":
        words.add("disabled")
    if states & State.EXPANDABLE and not states & State.EXPANDED:
        words.add("collapsed")
    if kind in ("Edit", "Document") and (states & State.READ_ONLY or not states & State.EDITABLE):
        words.add("readonly")
    return words
