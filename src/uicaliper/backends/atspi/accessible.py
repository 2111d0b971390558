"""One AT-SPI object of an app, and the calls that read its properties."""

from __future__ import annotations

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from uicaliper.backends.atspi.app import AtspiApp, Ref, as_ref, method, prop
from uicaliper.backends.atspi.roles import Role, State, control_type
from uicaliper.backends.dbus import BusCall
from uicaliper.model.geometry import Rect
from uicaliper.model.node import DESCRIBED_TYPES, GridSummary

# Since AT-SPI 2.20 a cache item has ten fields: the object, its app, parent, index, child count, interfaces,
# name, role, description and states. A cache in another format is ignored.
_CACHE_FIELDS = 10
_BASIC_CALLS = 5  # as many as `_basic_calls` asks for
_GTK_CLASS = re.compile(r"(Gtk|Adw)[A-Z]\w+")
_TAG = re.compile(r"<(style|head)\b.*?</\1>|</?[A-Za-z!][^<>]*>", re.DOTALL)

_SCREEN, _WINDOW = 0, 1  # ATSPI_COORD_TYPE_SCREEN and _WINDOW
_LABELLED_BY = 2  # ATSPI_RELATION_LABELLED_BY
_LINE = 3  # ATSPI_TEXT_GRANULARITY_LINE
_COMPARED_CHARS = 8  # enough to tell real text from a row of mask characters
_QT_COMBO_EDITOR = 1  # the index of a Qt combo box's text field; its list comes first
_UNPLACED = -(2**30)  # GTK gives an undrawn widget the lowest 32-bit number as its position
_ROWS = ("ListItem", "TreeItem", "DataItem")
_RANGES = ("ProgressBar", "Slider", "Spinner")
_LABELLED = ("Edit", "ComboBox", "CheckBox", "Button", "DataGrid", "List", "MenuItem", *_RANGES)


@dataclass(slots=True, eq=False)
class Accessible:
    """What has been read of one object so far. It lasts for one read."""

    ref: Ref
    parent: Accessible | None = None
    depth: int = 0
    in_page: bool = False
    """Inside a web document."""
    scrolls: bool = False
    """Inside something that scrolls, so it may be scrolled away rather than hidden."""
    is_cell: bool = False

    role: int | None = None
    """None until it has been read, and if the object no longer exists."""
    states: int = 0
    name: str = ""
    interfaces: Sequence[str] = ()
    child_count: int = 0

    rect: Rect | None = None
    rect_in_window: Rect | None = None
    """All that GTK 4 knows. `gtk4.place` makes `rect` of it."""
    is_pop_up: bool = False
    is_on_hidden_page: bool = False
    identifier: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    label: str = ""
    description: str = ""
    action: str = ""
    """The first that it offers. Read only where nothing else tells what it is."""
    text: str | None = None
    text_length: int = 0
    url: str | None = None
    summary: GridSummary | None = None

    complete: bool = False  # it has been read, and belongs in the tree
    omitted: bool = False
    """It has children that will not be read."""
    is_crowded: bool = False
    children: list[Accessible] = field(default_factory=list)
    headers: list[Accessible] = field(default_factory=list)
    rows: dict[int, list[Accessible]] = field(default_factory=dict)
    secret_rows: set[int] = field(default_factory=set)
    """Those with a title such as "Password". The titles of rows are not in the tree."""

    @property
    def kind(self) -> str:
        return control_type(self.role or 0)

    def has(self, interface: str) -> bool:
        return f"org.a11y.atspi.{interface}" in self.interfaces

    def child(self, ref: Ref, *, is_cell: bool = False) -> Accessible:
        in_page = self.in_page or self.role == Role.DOCUMENT_WEB
        # The contents of a closed menu or an inactive tab are hidden, not scrolled away, even if the menu or
        # the tab is itself inside something that scrolls.
        covers = self.kind in ("MenuItem", "ComboBox", "TabItem")
        scrolls = in_page or self.role == Role.SCROLL_PANE or (self.scrolls and not covers)
        return Accessible(ref, self, self.depth + 1, in_page, scrolls, is_cell)


class BasicProperties:
    """Reads role, states, name, interfaces and child count: from the app's bulk cache, else call by call.

    The app builds the cache's answer from its live objects. Each read makes a new instance, so none is stale.
    """

    def __init__(self, app: AtspiApp) -> None:
        self._app = app
        self.asked_for_cache = False
        self._cached: dict[Ref, tuple[int, Sequence[int], str, Sequence[str], int]] = {}
        self._children: dict[Ref, dict[int, Ref]] = defaultdict(dict)
        self._contested: set[Ref] = set()

    def load_cache(self) -> None:
        self.asked_for_cache = True
        call = BusCall(self._app.root[0], "/org/a11y/atspi/cache", "org.a11y.atspi.Cache", "GetItems")
        for item in self._app.ask_one(call) or ():
            if len(item) != _CACHE_FIELDS:
                return
            ref, _, parent, index, child_count, interfaces, name, role, _, states = item
            # An object that manages its own descendants is cached with no child count, so it must be asked.
            if child_count >= 0:
                self._cached[ref] = (role, states, name, interfaces, child_count)
            # GTK 4 gives a hidden widget the index of a visible one, and then the parent must be asked.
            if self._children[parent].setdefault(index, ref) != ref:
                self._contested.add(parent)

    def fill(self, objects: Sequence[Accessible]) -> None:
        missing = [obj for obj in objects if obj.ref not in self._cached]
        answers = self._app.ask([call for obj in missing for call in _basic_calls(obj.ref)])
        asked = {obj.ref: answers[n * _BASIC_CALLS : (n + 1) * _BASIC_CALLS] for n, obj in enumerate(missing)}
        for obj in objects:
            role, states, name, interfaces, child_count = self._cached.get(obj.ref) or asked[obj.ref]
            if role is None or not states or states[0] & State.DEFUNCT:
                continue
            obj.role, obj.states = role, states[0] | states[1] << 32
            obj.name, obj.interfaces = name or "", interfaces or ()
            obj.child_count = child_count or 0
            if role == Role.PASSWORD or obj.ref in self._app.passwords:
                self._app.passwords.add(obj.ref)
                obj.role = Role.PASSWORD
            if self._app.toolkit == "gtk4":
                _correct_gtk4(obj)

    def cached_children(self, obj: Accessible) -> list[Ref] | None:
        """The children, or None unless the cache holds all of them. It is often incomplete."""
        known = self._children.get(obj.ref, {})
        if obj.ref in self._contested or known.keys() != set(range(obj.child_count)):
            return None
        return [known[index] for index in range(obj.child_count)]


def fill_other_properties(app: AtspiApp, objects: Sequence[Accessible], max_chars: int) -> None:
    """Read what no cache holds: bounds, id, text, label and URL. A password's text is never kept.

    It takes two rounds of calls, because some answers lead to another call, as a text's length does to the
    text.
    """
    asked = [(obj, topic, call) for obj in objects for topic, call in _questions(app, obj)]
    follow_ups = []
    for (obj, topic, _), answer in zip(asked, app.ask([call for *_, call in asked]), strict=True):
        if answer is not None and (call := _store_answer(obj, topic, answer, max_chars)):
            follow_ups.append((obj, topic, call))
        # A web page can give a password input any role, so the role alone does not show it.
        if obj.attributes.get("text-input-type") == "password":
            _mark_password(app, obj)
    follow_ups = [
        follow_up
        for follow_up in follow_ups
        if follow_up[1] in ("relations", "rect_in_window") or not _hides_text(app, follow_up[0])
    ]
    for (obj, topic, _), answer in zip(follow_ups, app.ask([c for *_, c in follow_ups]), strict=True):
        if topic == "length":
            obj.text = answer
        elif topic == "relations":
            obj.label = _unless_class_name(answer or "") or obj.label
        elif topic == "rect_in_window":
            obj.is_on_hidden_page = answer is False and not _holds_its_corner(app, obj)
        elif topic == "editor":
            # Qt names a combo box after the text in its field, so the name would leak the password.
            if answer == Role.PASSWORD:
                obj.role, obj.name = Role.PASSWORD, ""
        else:
            obj.text = _chosen_option(app, as_ref(answer))


def may_hide_text(app: AtspiApp, obj: Accessible) -> bool:
    """Whether it may be a GTK 4 entry that draws dots. Such an entry has a plain role and gives its real text."""
    return app.toolkit == "gtk4" and holds_own_text(obj) and not obj.states & State.MULTI_LINE


def holds_own_text(obj: Accessible) -> bool:
    """Whether its text is its value, rather than made up of its children's."""
    return obj.kind in ("Edit", "Spinner") or obj.role == Role.TERMINAL or _is_typed_combo(obj)


def extents(ref: Ref) -> BusCall:
    return method(ref, "Component.GetExtents", "u", _SCREEN)


def extents_in_window(ref: Ref) -> BusCall:
    return method(ref, "Component.GetExtents", "u", _WINDOW)


def object_at(ref: Ref, x: int, y: int) -> BusCall:
    return method(ref, "Component.GetAccessibleAtPoint", "iiu", x, y, _SCREEN)


def as_rect(answer: Sequence[int] | None) -> Rect | None:
    return Rect(*answer) if answer and answer[2] > 0 and answer[3] > 0 and answer[0] > _UNPLACED else None


def scaled(rect: Rect, scale: float) -> Rect:
    return rect if scale == 1 else Rect(*(round(n * scale) for n in (rect.x, rect.y, rect.w, rect.h)))


def _correct_gtk4(obj: Accessible) -> None:
    """Early GTK 4 never sets SHOWING, so its windows would read as empty. It also uses class names as names."""
    if obj.states & State.VISIBLE:
        obj.states |= State.SHOWING
    obj.name = _unless_class_name(obj.name)


def _unless_class_name(name: str) -> str:
    return "" if _GTK_CLASS.fullmatch(name) else name


def _basic_calls(ref: Ref) -> list[BusCall]:
    return [
        method(ref, "Accessible.GetRole"),
        method(ref, "Accessible.GetState"),
        prop(ref, "Accessible.Name"),
        method(ref, "Accessible.GetInterfaces"),
        prop(ref, "Accessible.ChildCount"),
    ]


def _holds_its_corner(app: AtspiApp, obj: Accessible) -> bool:
    """Later GTK 4, such as 4.18, tests a point against the widget's place and not its size. Only this point passes."""
    assert obj.rect_in_window is not None
    corner = obj.rect_in_window.x, obj.rect_in_window.y
    return bool(app.ask_one(method(obj.ref, "Component.Contains", "iiu", *corner, _WINDOW)))


def _hides_text(app: AtspiApp, obj: Accessible) -> bool:
    if obj.role != Role.PASSWORD and may_hide_text(app, obj) and not _draws_its_text(app, obj):
        _mark_password(app, obj)
    return obj.role == Role.PASSWORD


def _draws_its_text(app: AtspiApp, obj: Accessible) -> bool:
    """Whether a GTK 4 entry shows its text rather than dots.

    GetText gives the real text, but GetStringAtOffset gives the line as it is drawn, so the two are compared.
    The line is read before and after the text, since a key may arrive in between.
    """
    line = method(obj.ref, "Text.GetStringAtOffset", "iu", 0, _LINE)
    start = method(obj.ref, "Text.GetText", "ii", 0, _COMPARED_CHARS)
    before, text, after = app.ask([line, start, line])
    return text is not None and any(drawn and _has_in_order(drawn[0], text) for drawn in (before, after))


def _has_in_order(drawn: str, text: str) -> bool:
    """Whether `drawn` contains `text` with gaps. An input method draws its unfinished word amid the text."""
    rest = iter(drawn)
    return all(char in rest for char in text)


def _mark_password(app: AtspiApp, obj: Accessible) -> None:
    app.passwords.add(obj.ref)
    obj.role, obj.text, obj.text_length = Role.PASSWORD, None, 0


def _questions(app: AtspiApp, obj: Accessible) -> Iterator[tuple[str, BusCall]]:
    """The first round of calls for an object, each with the topic under which its answer is stored."""
    ref, kind = obj.ref, obj.kind
    if obj.has("Component") and app.toolkit == "gtk4":
        yield "rect_in_window", extents_in_window(ref)
    elif obj.has("Component"):
        yield "rect", extents(ref)
    if obj.role == Role.STATIC and obj.name:
        return
    is_web = obj.in_page or app.toolkit == "chromium"
    if is_web or kind == "Edit" or obj.role == Role.HEADING:
        yield "attributes", method(ref, "Accessible.GetAttributes")
    if not is_web and not obj.is_cell:
        yield "identifier", prop(ref, "Accessible.AccessibleId")
    if _has_text_to_read(app, obj):
        yield "length", prop(ref, "Text.CharacterCount")
    elif kind in _RANGES and obj.has("Value"):
        yield "number", prop(ref, "Value.CurrentValue")
    elif kind == "ComboBox" and obj.in_page and obj.child_count:
        yield "options", method(ref, "Accessible.GetChildAtIndex", "i", 0)
    if kind == "ComboBox" and app.toolkit == "qt" and obj.child_count > _QT_COMBO_EDITOR:
        yield "editor", method(ref, "Accessible.GetChildAtIndex", "i", _QT_COMBO_EDITOR)
    if not is_web and kind in _LABELLED and (not obj.name or kind == "ComboBox"):
        yield "relations", method(ref, "Accessible.GetRelationSet")
    # GTK 3 puts a tool's tooltip on the panel around it.
    is_tool = kind == "Pane" and obj.parent is not None and obj.parent.kind == "ToolBar"
    if not obj.name and not obj.is_cell and (kind in DESCRIBED_TYPES or is_tool):
        is_name = app.toolkit == "gtk4" and kind == "Button"
        yield "label" if is_name else "description", prop(ref, "Accessible.Description")
    is_mute_cell = obj.is_cell and not (obj.name or obj.child_count or obj.has("Text") or obj.has("Image"))
    if app.toolkit == "gtk" and is_mute_cell and obj.has("Action"):
        yield "action", method(ref, "Action.GetName", "i", 0)
    if obj.role == Role.LINK:
        yield "url", method(ref, "Hyperlink.GetURI", "i", 0)
    elif obj.role == Role.DOCUMENT_WEB:
        yield "document", method(ref, "Document.GetAttributes")


def _has_text_to_read(app: AtspiApp, obj: Accessible) -> bool:
    if obj.role == Role.PASSWORD or not obj.has("Text"):
        return False
    if holds_own_text(obj):
        return True
    # Reading the text would only repeat things: a label's text is its name, and Chromium gives a container's
    # text again in its children.
    names_itself = obj.name and not obj.in_page and obj.role != Role.PARAGRAPH
    # A cell is read even if it has a name, because a spreadsheet names its cells by their address.
    return app.toolkit != "chromium" and (obj.is_cell or not names_itself)


def _is_typed_combo(obj: Accessible) -> bool:
    return obj.role == Role.COMBO_BOX and bool(obj.states & State.EDITABLE) and obj.has("Text")


def _store_answer(obj: Accessible, topic: str, answer: Any, max_chars: int) -> BusCall | None:
    """Store an answer on the object. Returns the follow-up call that it needs, if any."""
    match topic:
        case "rect":
            obj.rect = as_rect(answer)
        case "rect_in_window":
            obj.rect_in_window = box = as_rect(answer)
            # A stack's hidden page keeps its states and its last box, and so does a row that a list view has
            # scrolled away, where another row now lies. Only this call tells that it is not drawn.
            if box and obj.parent and (obj.kind in _ROWS or not obj.parent.has("Component")):
                middle = box.x + box.w // 2, box.y + box.h // 2
                return method(obj.ref, "Component.Contains", "iiu", *middle, _WINDOW)
        case "label":
            obj.label = _unless_class_name(answer)
        case "description":  # Qt and Swing give a tooltip with its markup
            obj.description = " ".join(html.unescape(_TAG.sub(" ", _unless_class_name(answer))).split())
        case "attributes":
            obj.attributes = answer
        case "action":
            obj.action = answer
        case "identifier":
            obj.identifier = answer
        case "number":
            obj.text = _number(answer)
        case "url":
            obj.url = answer or None
        case "document":
            obj.url = answer.get("URI") or answer.get("DocURL")  # Chromium's word, and Firefox's
        case "length":
            obj.text, obj.text_length = "", answer
            return method(obj.ref, "Text.GetText", "ii", 0, min(answer, max_chars)) if answer else None
        case "relations":
            labels = [ref for relation, refs in answer if relation == _LABELLED_BY for ref in refs]
            if labels and obj.kind == "MenuItem":  # in GTK 4 neither the item nor its label has a name
                return method(labels[0], "Text.GetText", "ii", 0, -1)
            return prop(labels[0], "Accessible.Name") if labels else None
        case "editor" if editor := as_ref(answer):
            return method(editor, "Accessible.GetRole")
        case "options" if menu := as_ref(answer):
            return method(menu, "Selection.GetSelectedChild", "i", 0)
    return None


def _number(value: float) -> str:
    """Round to six digits, which hides the error of a browser's 32-bit floats. Large numbers keep two
    decimals."""
    return f"{value:.{max(6, len(f'{value:.0f}') + 2)}g}"


def _chosen_option(app: AtspiApp, option: Ref | None) -> str | None:
    return app.ask_one(prop(option, "Accessible.Name")) if option else None
