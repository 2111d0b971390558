"""Turn the objects that were read into frozen nodes, in UI Automation's terms."""

import re
import unicodedata
from collections.abc import Sequence
from functools import reduce
from itertools import groupby, pairwise, zip_longest

from msgspec.structs import replace

from uicaliper.backends.atspi import java
from uicaliper.backends.atspi.accessible import Accessible, holds_own_text, scaled
from uicaliper.backends.atspi.roles import Role, State, state_words
from uicaliper.backends.tree_building import as_secret_cell, blank_node, with_cell_bounds, with_state
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node

_QT_CLASS = re.compile(r"Q[A-Z]\w+")
# Chromium adds " - Memory usage - 22.6 MB" to a tab's name, in the user's language. It differs in every run.
_MEMORY_USAGE = re.compile(r"\s[-\u2013]\s[^-\u2013]+\s[-\u2013]\s[\d.,]+\s?[KMG][Bo]$")
# The children of these are drawn outside their bounds, so they must not be clipped to them.
_UNCLIPPED = ("MenuItem", "Menu", "ComboBox", "TabItem", "Window")
_SPACE_PX = 3  # texts this far apart are two words
_OVERLAP_PX = 2  # boxes are rounded outwards, so those of two lines may overlap
_CLINGING = re.compile(r"[(\[].|.[.,;:!?)\]]")  # padding may part a word from its punctuation

EMBEDDED = "\ufffc"
"""Stands in a text where a child object sits."""

_Part = tuple[Node, bool]
"""A node, and whether it is inline: part of a line of text rather than a block."""


class NodeBuilder:
    def __init__(self, toolkit: str, scale: float, *, identities: bool = False) -> None:
        """`scale` is the number of screen pixels in one of the toolkit's pixels."""
        self._toolkit, self._scale, self._identities = toolkit, scale, identities

    def build(self, obj: Accessible, clip: Rect | None = None) -> Node:
        """The node with all below it. `clip` is the part of the screen that its ancestors leave visible."""
        if obj.role == Role.ROOT_PANE and self._toolkit != java.TOOLKIT:
            _correct_libreoffice(obj)
        node = self.alone(obj)
        if node.control_type in _UNCLIPPED or obj.in_page:
            clip = None
        elif clip and node.rect and not clip.intersection(node.rect):
            node = with_state(node, "offscreen")
        elif node.rect:
            clip = (clip.intersection(node.rect) if clip else None) or node.rect
        if obj.summary:
            return replace(node, children=self._rows(obj, clip))
        parts = [self._part(child, clip) if child.complete else None for child in obj.children]
        # Chromium's own text of a rich-text editor only repeats that of its children.
        is_repeat = self._toolkit == "chromium" and len(parts) > (obj.text or "").count(EMBEDDED)
        if obj.text and obj.text.strip(EMBEDDED) and node.value is None and not is_repeat:
            return self._with_children(obj, node, _interleave(obj.text, parts))
        return self._with_children(obj, node, [part for part in parts if part])

    def alone(self, obj: Accessible) -> Node:
        """The node without its children."""
        kind = self._kind(obj)
        name, value = self._name_and_value(obj, kind)
        automation_id, class_name = self._identity(obj)
        states = state_words(obj.states, kind)
        # Qt calls any button pressed during a click. Early GTK 4 does not, and has no role for a toggle button.
        is_toggle = obj.role == Role.TOGGLE_BUTTON or (kind == "Button" and self._toolkit == "gtk4")
        if is_toggle and obj.states & State.PRESSED:
            states.add("pressed")
        elif obj.role == Role.TOGGLE_BUTTON and obj.in_page and not states & {"mixed", "checked"}:
            states.add("unpressed")
        if self._is_checkable(obj):
            states.add("checkable")
        # Qt hides a dock that is behind another's tab by moving it past the screen's corner.
        is_parked = not obj.in_page and obj.rect is not None and max(obj.rect.right, obj.rect.bottom) < 0
        if obj.parent and (is_parked or not obj.states & State.SHOWING):
            states.add("offscreen")
        level = obj.attributes.get("level", "")
        cut_short = obj.text is not None and obj.text_length > len(obj.text.encode("utf-16-le")) // 2
        return Node(
            automation_id=automation_id,
            name=name.replace(EMBEDDED, ""),
            control_type=kind,
            class_name=class_name,
            rect=self._bounds(obj),
            value=value and value.replace(EMBEDDED, ""),
            value_length=obj.text_length if cut_short else None,
            states=tuple(sorted(states)),
            is_password=obj.role == Role.PASSWORD,
            is_multiline=self._is_multiline(obj) if kind == "Edit" else None,
            description="" if name else obj.description,
            heading_level=(int(level) if level.isdecimal() else 2) if obj.role == Role.HEADING else None,
            url=obj.url,
            summary=obj.summary,
            children_omitted=obj.omitted,
            is_crowd=obj.is_crowded and obj.omitted,
            identity=obj.ref[1] if self._identities else "",
        )

    def _is_multiline(self, obj: Accessible) -> bool | None:
        if obj.states & State.MULTI_LINE:
            return True
        if obj.in_page and obj.attributes.get("tag") != "input":
            return None  # a browser gives a rich-text editor one line, unless the page says otherwise
        return False if obj.states & State.SINGLE_LINE or self._toolkit in ("qt", "gtk4") else None

    def _is_checkable(self, obj: Accessible) -> bool:
        """For what has a tick or is a switch, though its type does not say so."""
        if self._toolkit != "gtk":
            return obj.is_cell and not obj.in_page and bool(obj.states & State.CHECKABLE)
        # GTK 3 never sets that state. Each of its real buttons can hold an image, and its switch cannot.
        return obj.action == "toggle" or (obj.role == Role.TOGGLE_BUTTON and not obj.has("Image"))

    def _bounds(self, obj: Accessible) -> Rect | None:
        is_page = self._toolkit == "chromium" and (obj.in_page or obj.role == Role.DOCUMENT_WEB)
        in_screen_pixels = is_page or self._toolkit == "gtk4"
        return obj.rect and scaled(obj.rect, 1 if in_screen_pixels else self._scale)

    def _kind(self, obj: Accessible) -> str:
        kind, parent = obj.kind, obj.parent
        if obj.is_pop_up or (parent is None and obj.role == Role.MENU):
            return "Menu"
        if parent is None and obj.depth == 0 and kind in ("Pane", "Group"):
            return "Window"
        if obj.is_cell and parent and parent.kind != "DataGrid" and kind != "HeaderItem":
            return f"{parent.kind}Item"
        if obj.role == Role.MENU and parent and parent.kind in ("ComboBox", "Window"):
            return "Menu"
        if obj.role == Role.FILE_CHOOSER and parent:
            return "Pane"  # GTK's file chooser is a widget inside a dialog, not a window
        if obj.role == Role.PANEL and obj.name and self._toolkit != "chromium":
            return "Group"
        editing = State.EDITABLE | State.FOCUSABLE
        if kind in ("Group", "Pane") and obj.states & editing == editing:
            return "Edit"  # a rich-text editor on a page
        return kind

    def _name_and_value(self, obj: Accessible, kind: str) -> tuple[str, str | None]:
        # GTK pads the names of menu items with spaces. But a fragment of static text keeps its spaces, which
        # are part of the sentence.
        name = obj.name if obj.role == Role.STATIC else obj.name.strip()
        if kind == "ComboBox" and not obj.in_page and self._toolkit != "chromium":
            # Toolkits name a combo box after the chosen item, so that is its value, and its label is its
            # name.
            return obj.label, obj.text or name or None
        if kind == "TabItem" and not obj.in_page and self._toolkit == "chromium":
            name = _MEMORY_USAGE.sub("", name)
        if kind == "ListItem" and obj.in_page and obj.children and self._toolkit == "gecko":
            name = ""  # Firefox's name for a list item repeats all its content, nested lists too
        if self._is_named_by_content(obj, kind):
            name = ""
        hint = obj.attributes.get("placeholder-text") or obj.attributes.get("placeholder", "")
        name = name or obj.label or hint
        if kind == "Spinner" and not (obj.text or "").strip(EMBEDDED):
            return name, obj.attributes.get("valuetext", obj.text)  # a part of a date field
        if obj.is_cell and not (obj.in_page or obj.children) and obj.text not in (None, obj.name):
            return name, obj.text
        if holds_own_text(obj) or kind in ("ComboBox", "ProgressBar", "Slider"):
            is_rich = obj.children and EMBEDDED in (obj.text or "")
            return name, None if is_rich else obj.text
        return name, None

    def _is_named_by_content(self, obj: Accessible, kind: str) -> bool:
        """Whether Chromium made up its name from its content, as it does for the cells of a layout table and
        the terms of a list. Such a name would wrongly read as a heading."""
        is_plain = kind == "Pane" or obj.role == Role.SECTION
        is_web = self._toolkit == "chromium" and obj.in_page
        return is_web and is_plain and bool(obj.children) and "explicit-name" not in obj.attributes

    def _identity(self, obj: Accessible) -> tuple[str, str]:
        """The automation id and the class name."""
        if self._toolkit != "qt":
            attributes = obj.attributes
            return attributes.get("id", obj.identifier), attributes.get("tag", "")
        # Qt's id is a dotted path of object names, with the class in place of a missing name. The items of a
        # view are not Qt objects, and only repeat the view's path.
        if obj.parent and obj.parent.identifier == obj.identifier:
            return "", ""
        last = obj.identifier.rpartition(".")[2]
        return ("", last) if _QT_CLASS.fullmatch(last) else (last, "")

    def _part(self, obj: Accessible, clip: Rect | None) -> _Part:
        node = self.build(obj, clip)
        if node.control_type not in ("Text", "Hyperlink") or not (obj.in_page or obj.role == Role.LINK):
            return node, False
        usual = "inline" if obj.role in (Role.STATIC, Role.LINK) else "block"
        display = obj.attributes.get("display", usual)
        return node, display.startswith("inline") and obj.role != Role.LABEL

    def _with_children(self, obj: Accessible, node: Node, parts: Sequence[_Part]) -> Node:
        """Attach the children, joining inline ones into paragraphs."""
        children = [child for child, _ in parts]
        if parts and all(runs_on for _, runs_on in parts):
            joined = _as_paragraph(node, children)
            is_wrapper = node.control_type in ("Group", "Pane") and not node.name
            if is_wrapper or node.control_type == "Text":
                return replace(joined, control_type="Text")
            says_it_already = joined.name.strip() == node.name and not joined.children
            if says_it_already or (not node.name and node.control_type not in ("Edit", "Document")):
                return replace(joined, name=joined.name.strip(), children=_only_paragraph(joined, parts))
        if node.control_type == "Text" and parts and not node.heading_level:
            node = replace(node, control_type="Group")  # it holds fields or blocks, so it is no paragraph
        if self._toolkit == "gtk" and obj.role in (Role.PANEL, Role.FILLER):
            return replace(node, children=_in_reading_order(children))
        return replace(
            node,
            children=tuple(_paragraphs(parts) if obj.in_page or obj.url or obj.text else children),
        )

    def _rows(self, table: Accessible, clip: Rect | None) -> tuple[Node, ...]:
        rows = [self._line("Header", "HeaderItem", table.headers, clip)] if table.headers else []
        for index, cells in table.rows.items():
            if table.kind != "DataGrid" and len(cells) == 1:
                rows += [replace(self.build(cell, clip), row=index) for cell in cells if cell.complete]
            elif any(cell.complete for cell in cells):
                row = replace(self._line("DataItem", "DataItem", cells, clip), row=index)
                is_secret = index in table.secret_rows
                rows.append(
                    replace(row, children=tuple(map(as_secret_cell, row.children))) if is_secret else row
                )
        return tuple(rows)

    def _line(self, kind: str, cell_kind: str, cells: Sequence[Accessible], clip: Rect | None) -> Node:
        gap = blank_node(cell_kind)
        nodes = tuple(
            replace(self.build(cell, clip), control_type=cell_kind) if cell.complete else gap
            for cell in cells
        )
        return with_cell_bounds(replace(blank_node(kind), children=nodes))


def _only_paragraph(joined: Node, parts: Sequence[_Part]) -> tuple[Node, ...]:
    return tuple(_paragraphs(parts)) if joined.children else ()


def _in_reading_order(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """Sort into lines, left to right. GTK lists a grid's children in the reverse of the order they were added
    in."""
    placed = [(node.rect, node) for node in nodes if node.rect]
    keyed = []
    line, line_bottom = 0, None
    for rect, node in sorted(placed, key=lambda item: item[0].y):
        if line_bottom is None or rect.y >= line_bottom:
            line, line_bottom = line + 1, rect.bottom
        line_bottom = min(line_bottom, rect.bottom)
        keyed.append(((line, rect.x), node))
    keyed.sort(key=lambda item: item[0])
    return (*(node for _, node in keyed), *(node for node in nodes if not node.rect))


def _correct_libreoffice(pane: Accessible) -> None:
    """Mend two faults below `pane`, the root of LibreOffice's own controls, which fills a GTK widget."""
    own, holder = pane.rect, pane.parent and pane.parent.rect
    if not (own and holder):
        return
    # LibreOffice lists a second menu bar, which is never drawn and would seem to cover the toolbar.
    pane.children = [child for child in pane.children if child.kind != "MenuBar" or child.rect]
    # Just after it starts, LibreOffice reports its controls too high by the height of GTK's menu bar.
    if (own.w, own.h) == (holder.w, holder.h) and own != holder:
        _move(pane, holder.x - own.x, holder.y - own.y)


def _move(obj: Accessible, dx: int, dy: int) -> None:
    was = obj.rect
    obj.rect = was and was.moved(dx, dy)
    for line in (obj.children, obj.headers, *obj.rows.values()):
        for part in line:
            # The GTK widgets that LibreOffice embeds already have the right position. They show that by
            # fitting their parent better after its move than before.
            if part.is_cell or _shared(part.rect, was) >= _shared(part.rect, obj.rect):
                _move(part, dx, dy)


def _shared(one: Rect | None, other: Rect | None) -> int:
    return both.area if one and other and (both := one.intersection(other)) else 0


def _interleave(text: str, children: Sequence[_Part | None]) -> list[_Part]:
    """A container's own text with its children in their places. None is a child that is hidden."""
    parts: list[_Part] = []
    for run, child in zip_longest(text.split(EMBEDDED), children):
        if run:
            parts.append((_text(run), True))
        if child:
            parts.append(child)
    return parts


def _paragraphs(parts: Sequence[_Part]) -> list[Node]:
    """Join each run of inline parts into one `Text`."""
    nodes: list[Node] = []
    for runs_on, group in groupby(parts, key=lambda part: part[1]):
        stretch = [node for node, _ in group]
        if not runs_on or len(stretch) == 1:
            nodes += stretch
        else:
            rects = [node.rect for node in stretch if node.rect]
            states = ("offscreen",) if all("offscreen" in node.states for node in stretch) else ()
            joint = replace(_text(""), rect=reduce(Rect.union, rects) if rects else None, states=states)
            nodes.append(_as_paragraph(joint, stretch))
    return [node for node in nodes if node.control_type != "Text" or node.name.strip()]


def _as_paragraph(node: Node, parts: Sequence[Node]) -> Node:
    """`node` named by the text of its parts. They stay as children if one is more than text, or stands apart."""
    plain = all(part.control_type == "Text" and not (part.children or part.automation_id) for part in parts)
    spaced = list(parts[:1])
    for before, part in pairwise(parts):
        spaced += [_text(gap), part] if (gap := _gap_between(before, part)) else [part]
    children = () if plain and len(spaced) == len(parts) else tuple(spaced)
    return replace(node, name="".join(part.name for part in spaced), children=children)


def _gap_between(before: Node, after: Node) -> str:
    """What the layout puts between two texts. Chromium leaves out a flex box and its spans, but for their text."""
    ends = before.name[-1:] + after.name[:1]
    if not (before.rect and after.rect) or len(ends.strip()) < 2 or _CLINGING.match(ends):
        return ""
    if after.rect.y >= before.rect.bottom - _OVERLAP_PX:
        may_wrap = ends[0] in "-/" or any(unicodedata.east_asian_width(end) in "WF" for end in ends)
        return "" if may_wrap else "\n"
    return " " if boxes.gap(before.rect, after.rect) >= _SPACE_PX else ""


def _text(text: str) -> Node:
    return replace(blank_node("Text"), name=text)
