"""Turn one element into a node without children, and tell a hidden element from one that is scrolled away."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator

from uicaliper.backends.uia.element import HEADING_LEVEL_NONE, Cached, Content, Element
from uicaliper.backends.win32_api import well_formed
from uicaliper.model.geometry import Rect
from uicaliper.model.node import DESCRIBED_TYPES, Node

_FIELDS = ("Edit", "Document", "ComboBox", "Spinner", "Slider", "ProgressBar")
_WITH_TEXT = ("Edit", "Document", "Text")
_BROWSERS = ("Chrome", "Gecko", "InternetExplorer", "MicrosoftEdge")
_HEADING_LEVELS = range(1, 10)

_TOGGLE_STATES = {1: "checked", 2: "mixed"}
_EXPAND_STATES = {0: "collapsed", 1: "expanded", 2: "expanded"}
_PRESSED_STATES = {0: "unpressed", 1: "pressed"}
_ARIA_INVALID = re.compile(r"(?:^|;)invalid=(?!false)")
_QT_FIELDS = {"QLineEdit": False, "QTextEdit": True, "QPlainTextEdit": True}
_STATE_SYSTEM_PRESSED, _STATE_SYSTEM_PROTECTED = 0x8, 0x20000000  # of OleAcc.h
# The text pattern cannot tell its length, so a long text is read up to this in order to count it.
_COUNTED_CHARS = 1_000_000
# The value pattern may cut a long text at 4,096 characters. With every CRLF turned into one character, that
# is at least this many, so a shorter value is whole.
_WHOLE_VALUE_CHARS = 2048
_BOXES = ("Edit", "ComboBox", "Spinner")
_WRAPPERS = ("Pane", "Custom")
_MOST_IN_A_WRAPPER = 4  # the edit control, a hint, and buttons that clear or reveal it
# In these frameworks every cell has the value pattern, but its text is only in its name.
_FRAMEWORKS_WITH_CELL_TEXT_IN_NAME = ("Qt", *_BROWSERS)
# XAML names a control after the object behind it, through ToString, whatever its template shows.
_XAML = ("WPF", "XAML")
# What ToString gives by default. A real text may look the same, as "John.Smith" does.
_TYPE_NAME = re.compile(r"[^\W\d]\w*(\.\w+)+([+`].*)?", re.S)
# What it gives for an object that tells its contents, which may include a password.
_OBJECT_DUMP = re.compile(
    r"""\{\ \w+\ =\                                   # a record, also inside another object
    | ^(?=.*[^\W\d])(\[(?=.*,\ ).*\]|\((?=.*,\ ).*\))$  # a dictionary's entry or a tuple, but no range of numbers
    | ^System\.Windows\.Controls\.                     # a control
    | ^\w+(\.\w+)+\ (Header|Items\.Count):""",
    re.S | re.X,
)
_TOGGLES = ("CheckBox", "RadioButton")
_CAPTIONED = (*_TOGGLES, "Button", "MenuItem")  # these have no name if their content is a panel

_ROWS = ("ListItem", "TreeItem", "DataItem")
_ITEMS = (*_ROWS, "Group", "HeaderItem", "TabItem", "MenuItem")
# How far to search an item for a part that is shown. The first part nearly always tells.
_MOST_PARTS, _DEEPEST_PART = 20, 3
_MOST_CHOICES = 100  # that are searched for the selected one, at one call each


def describe(element: Element, max_value_chars: int, *, is_cell: bool = False) -> Node:
    """The element's node. Where there is any sign of a password, its text is left out."""
    kind, name, is_password = _kind(element), name_of(element), _says_password(element)
    value = url = None
    is_value_unknown = False
    # An app may not tell UI Automation that a box holds a password, so the control's Win32 window is asked too.
    may_be_box = kind in (*_BOXES, *_WRAPPERS, "Document")
    box_kind = element.text_box_kind() if may_be_box and not is_password else None
    if is_password:
        pass
    elif box_kind == "password" or (kind in _BOXES and box_kind == "wrapper"):
        # A window without a label is named after its text, so the name would leak the password.
        name, is_password = "", True
    elif kind in _BOXES and (may_be_password(element) or _wraps_a_password(element)):
        name, is_password = "" if element[Cached.NativeWindowHandle] else name, True
    elif (
        kind in _WRAPPERS
        and name
        and element[Cached.NativeWindowHandle]
        and (box_kind or _wraps_a_password(element))
    ):
        name = ""
    elif _leads_to_its_value(element, is_cell) or (
        kind == "Document" and element[Cached.FrameworkId] in _BROWSERS
    ):
        url = _value(element) or None
    elif is_cell:
        name, value = _cell_text(element, name)
    elif kind == "ComboBox":
        value = _value(element) or _choice(element)
        is_value_unknown = value is None
    elif kind in _FIELDS or (kind == "Text" and not name):
        value = _field_text(element, max_value_chars, is_surely_plain=box_kind == "plain")
    # A grid reuses one box for all its cells, so it may have become a password box while we read it.
    if box_kind == "plain" and element.text_box_kind() != "plain":
        name, value, is_password = "", None, True
    level = (element[Cached.HeadingLevel] or 0) - HEADING_LEVEL_NONE
    return Node(
        automation_id=_automation_id(element),
        name=name,
        control_type=kind,
        class_name=clean(element[Cached.ClassName]),
        rect=rect_of(element),
        value=value and value[:max_value_chars],
        value_length=len(value) if value and len(value) > max_value_chars else None,
        states=_states(element, kind),
        is_password=is_password,
        is_multiline=_is_multiline(element, is_box=box_kind == "plain") if kind == "Edit" else None,
        description=_tooltip(element) if kind in DESCRIBED_TYPES and not name else "",
        heading_level=level if level in _HEADING_LEVELS else None,
        url=url,
        children_omitted=is_value_unknown,
    )


def _is_multiline(element: Element, *, is_box: bool) -> bool | None:
    """UI Automation has no property for it, and a text box of XAML does not tell."""
    if is_box:
        return element.is_multiline_box()
    if "multiline=true" in clean(element[Cached.AriaProperties]).split(";"):
        return True
    return _QT_FIELDS.get(clean(element[Cached.ClassName]))


def _kind(element: Element) -> str:
    if _is_date_picker(element):
        return "ComboBox"
    # Qt calls its fields texts where Windows' touch keyboard is turned off. Its labels have no value.
    is_qt_field = element[Cached.FrameworkId] == "Qt" and element[Cached.IsValuePatternAvailable]
    return "Edit" if element.kind == "Text" and is_qt_field else element.kind


def _is_date_picker(element: Element) -> bool:
    """UI Automation has no type for that of Win32, and no pattern that gives its date. MSAA may have it."""
    has_old_value = element[Cached.IsLegacyIAccessiblePatternAvailable]
    return bool(has_old_value) and "DateTimePick" in clean(element[Cached.ClassName])


def _leads_to_its_value(element: Element, is_cell: bool) -> bool:
    """Whether it is a link whose value is an address. In WinForms a cell can be a link, and its value is its text."""
    is_winforms_cell = is_cell and element[Cached.FrameworkId] == "WinForm"
    return element.kind == "Hyperlink" and not (
        is_winforms_cell or element[Cached.IsGridItemPatternAvailable]
    )


def name_of(element: Element) -> str:
    """A control of XAML that is named after its object, or has only a panel for a caption, takes what it shows."""
    name = clean(element[Cached.Name])
    if element[Cached.FrameworkId] not in _XAML or _draws_its_name(element):
        return name
    is_dump = _is_object_dump(name, element)
    if not (is_dump or _TYPE_NAME.fullmatch(name) or (not name and element.kind in _CAPTIONED)):
        return name
    # What a field or a list holds is not its name.
    shown = list(_texts_in(element, _DEEPEST_PART)) if element.kind in (*_CAPTIONED, *_ITEMS, "Text") else []
    if name in shown:
        return name
    return " ".join(shown if element.kind in _CAPTIONED else shown[:1]) or ("" if is_dump else name)


def is_xaml_toggle(element: Element) -> bool:
    """Its content can be anything, such as the field of a choice "Other"."""
    return element.kind in _TOGGLES and element[Cached.FrameworkId] in _XAML


def _draws_its_name(element: Element) -> bool:
    return element.kind in ("Window", "TitleBar") or clean(element[Cached.ClassName]).endswith("TextBlock")


def _texts_in(control: Element, levels: int) -> Iterator[str]:
    """What its template shows, without the glyphs of icon fonts."""
    for part in itertools.islice(control.children(), _MOST_PARTS) if levels else ():
        if part.kind not in ("Text", "CheckBox", *_WRAPPERS) or is_hidden(part):
            continue
        text = "" if part.kind in _WRAPPERS else clean(part[Cached.Name])
        if not text or (_is_object_dump(text, part) and not _draws_its_name(part)):
            yield from _texts_in(part, levels - 1)
        elif any(char.isprintable() for char in text.strip()):
            yield text


def _tooltip(element: Element) -> str:
    text = clean(element[Cached.HelpText])
    return "" if _is_object_dump(text, element) else text


def _is_object_dump(text: str, element: Element) -> bool:
    return element[Cached.FrameworkId] in _XAML and bool(_OBJECT_DUMP.search(text))


def _choice(drop_down: Element) -> str | None:
    """What a drop-down with no value shows: one of XAML that takes no text, or a date picker.

    None if that cannot be known.
    """
    if _is_date_picker(drop_down):
        return clean(drop_down.content(Content.LegacyIAccessibleValue)) or None
    if not drop_down[Cached.IsSelectionPatternAvailable]:
        return ""
    chosen = clean(drop_down.selected_name())
    is_dump = _is_object_dump(chosen, drop_down)
    if not (is_dump or _TYPE_NAME.fullmatch(chosen)):
        return chosen
    # The items are there only while the list is open or, in older versions of WPF, once it has been.
    items = itertools.islice(drop_down.children(), _MOST_CHOICES)
    shown = next((name_of(item) for item in items if item[Cached.SelectionItemIsSelected]), "")
    return shown or (None if is_dump else chosen)


def inner_edits(drop_down: Element) -> Iterator[Element]:
    return (
        part for part in itertools.islice(drop_down.children(), _MOST_IN_A_WRAPPER) if _kind(part) == "Edit"
    )


def may_be_password(element: Element) -> bool:
    """Whether it is a text box for which neither the app nor its window says if it holds a password."""
    return (
        element.kind == "Edit"
        and not element[Cached.IsGridItemPatternAvailable]  # a list view's cells, which only show text
        and not element.answers(Cached.IsPassword)
        and element.text_box_kind() not in ("plain", "password")
    )


def _says_password(element: Element) -> bool:
    """A password's row in a WinForms PropertyGrid says so only in its MSAA state."""
    protected = (element[Cached.LegacyIAccessibleState] or 0) & _STATE_SYSTEM_PROTECTED
    return bool(element[Cached.IsPassword] or protected)


def _wraps_a_password(element: Element) -> bool:
    """A third-party text box wraps an edit control, and gives that control's text as its own."""
    return any(map(_says_password, itertools.islice(element.children(), _MOST_IN_A_WRAPPER)))


def _field_text(element: Element, max_chars: int, *, is_surely_plain: bool) -> str | None:
    value = _value(element)
    if element.kind not in _WITH_TEXT or not element[Cached.IsTextPatternAvailable]:
        return value
    # A password box that does not declare itself gives an empty value, but may still give the password
    # through the text pattern. So the text of a box with an empty value is read only if its window says that
    # it is plain.
    is_withheld = element.kind == "Edit" and value == "" and not is_surely_plain
    if is_withheld or (value and len(value) < _WHOLE_VALUE_CHARS):
        return value
    text = clean(element.text(max(max_chars + 1, _COUNTED_CHARS)))
    if "rich" in clean(element[Cached.ClassName]).lower():
        text = text.removesuffix("\n")  # a rich text ends with a paragraph mark, even if it is empty
    return max(value or "", text, key=len)


def rect_of(element: Element) -> Rect | None:
    """WPF's empty rectangle is made of infinities."""
    box = element[Cached.BoundingRectangle]
    rect = Rect(*map(round, box)) if box and all(map(math.isfinite, box)) else None
    return rect if rect and rect.w > 0 and rect.h > 0 else None


def _automation_id(element: Element) -> str:
    """A WinForms control without a name has its handle as its id. That differs in every run, so it is dropped."""
    found = clean(element[Cached.AutomationId])
    return "" if found == str(element[Cached.NativeWindowHandle]) else found


def _value(element: Element) -> str | None:
    if element[Cached.IsValuePatternAvailable]:
        return clean(element.content(Content.ValueValue))
    if element[Cached.IsRangeValuePatternAvailable]:
        return f"{element.content(Content.RangeValueValue) or 0:.15g}"
    return None


def _cell_text(element: Element, name: str) -> tuple[str, str | None]:
    """Its name and value. An old grid names its cell "Price Row 0", and may give that as its value too."""
    value, framework = _value(element), element[Cached.FrameworkId]
    if framework in _FRAMEWORKS_WITH_CELL_TEXT_IN_NAME:
        return name, value or None
    if framework == "WPF" and element[Cached.ClassName] == "DataGridCell":
        if value and _is_object_dump(value, element) and value not in _texts_in(element, _DEEPEST_PART):
            value = ""
        # A cell without text is named after the whole object behind its row, which may list a password.
        return name if name == value else "", value
    if value in (None, name) and element[Cached.IsLegacyIAccessiblePatternAvailable]:
        return name, clean(element.content(Content.LegacyIAccessibleValue)) or value
    return name, value


def _states(element: Element, kind: str) -> tuple[str, ...]:
    """A pattern's property has a meaningless default where the pattern is missing, so the pattern is checked
    too."""
    selected = "checked" if kind == "RadioButton" else "selected"
    states = [
        not element[Cached.IsEnabled] and "disabled",
        element[Cached.HasKeyboardFocus] and "focused",
        element[Cached.IsOffscreen] and "offscreen",
        element[Cached.SelectionItemIsSelected] and selected,
        kind in _FIELDS
        and element[Cached.IsValuePatternAvailable]
        and element[Cached.ValueIsReadOnly]
        and "readonly",
        element[Cached.IsTogglePatternAvailable] and _TOGGLE_STATES.get(element[Cached.ToggleToggleState]),
        element[Cached.IsExpandCollapsePatternAvailable]
        and _EXPAND_STATES.get(element[Cached.ExpandCollapseExpandCollapseState]),
        element[Cached.IsRequiredForForm] and "required",
        # IsDataValidForForm would not do: it is false for every control that does not set it.
        _ARIA_INVALID.search(clean(element[Cached.AriaProperties])) and "invalid",
    ]
    if kind == "Button" and not element[Cached.IsTogglePatternAvailable]:
        states.append((element[Cached.LegacyIAccessibleState] or 0) & _STATE_SYSTEM_PRESSED and "pressed")
    elif kind == "Button" and element[Cached.FrameworkId] in _BROWSERS:
        states.append(_PRESSED_STATES.get(element[Cached.ToggleToggleState]))
    return tuple(sorted({state for state in states if state}))


def clean(text: object) -> str:
    """Text from an app, with Unix line ends and safe to encode. A rich edit control ends lines with a bare CR."""
    if not isinstance(text, str):
        return ""
    return well_formed(text).replace("\r\n", "\n").replace("\r", "\n")


def is_hidden(element: Element) -> bool:
    """Whether the element is hidden, rather than shown or scrolled away.

    For apps that target .NET Framework 4.7.2 or older, WPF keeps hidden elements in the control view and only
    marks them offscreen. It marks nothing else so, except the items of lists, menus and grids that are
    scrolled away.
    """
    if not (element[Cached.IsOffscreen] and element[Cached.FrameworkId] == "WPF"):
        return False
    if not _is_item(element):
        return True
    # An item's children are marked offscreen only if they are hidden, so they tell the two cases apart.
    parts = itertools.islice(_parts(element, _DEEPEST_PART), _MOST_PARTS)
    first = next(parts, None)
    if first is None:
        # A row that was collapsed from the start has no parts and no size. A cell of a column that is scrolled
        # away may have neither too, but is not hidden.
        return not (
            (element.kind in _ROWS and rect_of(element)) or element[Cached.IsGridItemPatternAvailable]
        )
    return all(part[Cached.IsOffscreen] for part in itertools.chain([first], parts))


def _is_item(element: Element) -> bool:
    return element.kind in _ITEMS or bool(element[Cached.IsGridItemPatternAvailable])


def _parts(item: Element, levels: int) -> Iterator[Element]:
    """The item's descendants, except the resize grips of a row's header, which are hidden in most grids."""
    for child in itertools.islice(item.children(), _MOST_PARTS) if levels else ():
        if _is_item(child):
            yield from _parts(child, levels - 1)
        elif child.kind != "Thumb":
            yield child
