"""Render a window's tree as Markdown: each control becomes blocks of text, and no label is printed twice."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.markdown import escaping
from uicaliper.desktop.tree.addresses import find_page
from uicaliper.desktop.tree.controls import caption_of, has_own_tick, is_switch, tick_of
from uicaliper.desktop.tree.labels import label_among
from uicaliper.model import boxes
from uicaliper.model.node import GRID_TYPES, Node
from uicaliper.model.settings import DEFAULT_MAX_DEPTH

_DEEPEST_HEADING = 6  # Markdown has no more levels
_HEADED = ("Window", "TitleBar", "Header", "Group")  # their name becomes a heading
_ITEMS = ("ListItem", "TreeItem")
_FIELDS = ("Edit", "ComboBox", "Spinner", "Slider", "ProgressBar")
_TOGGLES = ("CheckBox", "RadioButton")
_SILENT = ("ScrollBar", "Separator", "Thumb", "ToolTip")
_NUMBER = re.compile(r"\d{1,9}[.)] ")
_BARE_TICK = re.compile(r"(- \[[ x-]\])( \x01\w+\x02|)")
_STATE_WORDS = {"unpressed": "not pressed", "readonly": "read-only"}
_BUTTON_STATES = ("checked", "pressed", "unpressed", "mixed", "selected", "expanded", "collapsed")
_ITEM_STATES = ("checked", "mixed", "selected", "expanded", "collapsed")
BULLET = re.compile(r"^[•◦▪■‣]\s*")


class Markdown(NamedTuple):
    text: str
    notes: list[str]
    """What was left out of the text. Kept apart, so that an excerpt can show them too."""


class _Block(NamedTuple):
    """A paragraph, a heading, a list item or a table."""

    text: str
    plain: str = ""
    """Its text without escapes, if it is only static text and so may be the label of a neighbour."""
    label: str = ""
    """A name that the block prints, and that a neighbour need not repeat."""
    is_item: bool = False
    """List items follow each other without a blank line."""
    row: str = ""
    """The static text of a line that also has buttons."""


def to_markdown(
    root: Node,
    *,
    include_buttons: bool = False,
    max_depth: int = DEFAULT_MAX_DEPTH,
    refs: Mapping[int, str] | None = None,
) -> Markdown:
    """`max_depth` counts only nodes that print something; the window is depth 0.

    `refs` are by the `id` of their nodes. A control that has one is printed even if it has no name.
    """
    renderer = _Renderer(root, include_buttons or refs is not None, max_depth, refs or {})
    text = _join(renderer.blocks(root, 0))
    text = text if refs is None else escaping.with_refs(text)
    notes = []
    if renderer.too_deep:
        notes.append(f"Cut: what lies deeper than {max_depth} levels is left out. Raise the depth to see it.")
    if root.cut == "nodes":
        notes.append("Cut: the window has too many controls to read them all; some are left out.")
    elif root.cut:
        notes.append("Cut: the window was too slow to read whole; its end is left out.")
    return Markdown(text, [escaping.note(note) for note in notes])


class _Renderer:
    def __init__(self, root: Node, include_buttons: bool, max_depth: int, refs: Mapping[int, str]) -> None:
        self._root, self._include_buttons, self._max_depth = root, include_buttons, max_depth
        self._page, self._refs = find_page(root), dict(refs)
        self._labelled: list[Node] = []  # kept, since refs go by `id`
        self.too_deep = False

    def _ref(self, node: Node | None) -> str:
        return escaping.ref(self._refs.get(id(node)))

    def _children(self, parent: Node) -> Iterator[Node]:
        """A control with no name is given its label, and a switch is printed as the check box that it stands for."""
        for index, child in enumerate(parent.children):
            if label := label_among(parent, index):
                kind = "CheckBox" if is_switch(child) else child.control_type
                self._labelled.append(named := replace(child, name=label, control_type=kind))
                if id(child) in self._refs:
                    self._refs[id(named)] = self._refs[id(child)]
                yield named
            else:
                yield child

    def blocks(self, node: Node, depth: int, in_menu: bool = False) -> list[_Block]:
        if node.control_type in _SILENT or (self._page and node is self._page.address_bar):
            return []

        def inside(levels: int) -> list[_Block]:
            """The children's blocks, this many levels deeper."""
            menu = node.control_type in ("Menu", "MenuItem") or (in_menu and node.control_type != "MenuBar")
            blocks = _without_repeated_labels(
                [b for child in self._children(node) for b in self.blocks(child, depth + levels, menu)]
            )
            return _as_row(node, blocks) if self._refs else blocks

        own = self._own(node, depth, in_menu, inside)
        if own is None:
            return inside(0) + self._omissions(node)
        if depth > self._max_depth:
            self.too_deep |= bool(own)
            return []
        return own + self._omissions(node)

    def _own(
        self, node: Node, depth: int, in_menu: bool, inside: Callable[[int], list[_Block]]
    ) -> list[_Block] | None:
        """The node with all below it, or None for a wrapper that prints nothing of its own."""
        kind = node.control_type
        if node.heading_level:
            text = " ".join(_paragraph(node, self._ref).split()).removeprefix("\\")
            return [_heading(text, depth + node.heading_level, node)] if text else None
        if kind in _HEADED and (node.name.strip() or node is self._root):
            return self._section(node, depth, inside(1))
        if kind in GRID_TYPES or (kind in ("List", "Tree") and _has_rows(node)):
            return self._table(node, depth)
        if kind in _ITEMS or (kind == "MenuItem" and in_menu):
            return _item(node, inside(1), self._ref(node))
        if kind == "Text":
            text = _paragraph(node, self._ref)
            return [_Block(text + _remarks(node), plain=_label(node))] if text else []
        if node.is_password or kind in _FIELDS or (kind == "Document" and not node.children):
            return self._field(node, inside)
        line = self._control(node)
        if line is None:
            return None
        # A control often repeats its caption in a child, which is dropped. But a tab's child is its whole page.
        rest = [block for block in inside(0) if kind == "TabItem" or not _is_caption(block, node)]
        if kind == "TabItem" and line and rest and rest[0].plain == caption_of(node) != node.name:
            rest = rest[1:]
        is_item = kind in _TOGGLES
        return [_Block(line, label=_label(node), is_item=is_item), *rest] if line else rest

    def _control(self, node: Node) -> str | None:
        """The control's own line. Empty if it is not to be printed; None if it is only a wrapper."""
        kind, ref = node.control_type, self._ref(node)
        if kind in _TOGGLES:
            return f"- {_toggle(node, node.name or (ref and node.description))}{ref}"
        if kind == "Hyperlink":
            return _link(node, ref) if node.name.strip() or ref else None
        if kind in ("Button", "SplitButton", "MenuItem"):
            return (
                _button(node, "Menu" if kind == "MenuItem" else "Button", ref)
                if self._include_buttons
                else ""
            )
        if kind == "TabItem":
            repeats_title = self._page is not None and node.name.startswith(self._page.title)
            wanted = self._include_buttons or ("selected" in node.states and not repeats_title)
            return _button(node, "Tab", ref) if wanted else ""
        if kind in ("StatusBar", "DataItem", "HeaderItem") and not node.children:
            return escaping.line_starts(escaping.one_line(node.name)) + ref
        return None

    def _section(self, node: Node, depth: int, inside: list[_Block]) -> list[_Block]:
        name = _label(node)
        if node.control_type == "TitleBar" and node.name == self._root.name:
            return inside
        # Print the name once: a first line of text gives way to the heading, and the heading to a labelled control.
        if node.control_type != "Window" and inside and name in (inside[0].plain, inside[0].label):
            if not inside[0].plain:
                return inside
            inside = inside[1:]
        elif node.control_type == "Group" and not inside:
            return []
        blocks = [_heading(escaping.one_line(node.name) or "(untitled)", depth + 1, node)]
        if node is self._root and self._page:
            address = escaping.note(f"URL: {escaping.one_line(self._page.url)}")
            blocks.append(_Block(address + self._ref(self._page.address_bar)))
        return blocks + inside

    def _field(self, node: Node, inside: Callable[[int], list[_Block]]) -> list[_Block]:
        below = [] if node.is_password else inside(0)
        ref = self._ref(node)
        if node.control_type == "Document" and not node.is_password:
            text = escaping.line_starts(escaping.inline(node.value or "")).rstrip()
            text = f"Document{ref}:\n{text}".rstrip() if ref else text
        elif below and not node.value:
            name = escaping.line_starts(escaping.one_line(_label(node))) or (ref and node.control_type)
            text = f"{name}{ref}:" if name else ""
        else:
            text = _field_text(node, ref)
            below = [block for block in below if block.is_item]  # the rest repeats the value
        return [_Block(text, label=_label(node)), *below] if text else below

    def _table(self, node: Node, depth: int) -> list[_Block]:
        header = next((child for child in node.children if child.control_type == "Header"), None)
        rows = [child for child in node.children if child.control_type == "DataItem"]
        lines = [[self._cell(cell) for cell in row.children] for row in rows]
        titles = [self._cell(cell) for cell in header.children] if header else []
        width = columns_read = max(map(len, (titles, *lines)))
        if not titles and node.summary and node.summary.columns > width:  # a spreadsheet, mostly empty
            lines = _without_empty_margin(lines)
            width = max(map(len, lines), default=0)
        blocks = [_heading(escaping.one_line(node.name), depth + 1, node)] if node.name.strip() else []
        if width:
            table = (titles, ["---"] * width, *lines)
            blocks.append(_Block("\n".join(f"| {' | '.join(c + [''] * (width - len(c)))} |" for c in table)))
        if node.summary and node.summary.columns > columns_read > 0:
            blocks.append(
                _Block(escaping.note(f"Cut: the first {columns_read} of {node.summary.columns:,} columns."))
            )
        return blocks

    def _cell(self, cell: Node) -> str:
        """Which cells are selected matters only to someone who acts on them."""
        ref = self._ref(cell)
        remarks = _remarks(cell, "selected", "expanded", "collapsed") if ref else ""
        return f"{self._cell_text(cell)}{remarks}{ref}".lstrip()

    def _cell_text(self, cell: Node) -> str:
        if cell.is_password:
            return "(password)"
        if cell.value is not None:  # the name may be only a position, such as "Price Row 0"
            return escaping.cell(escaping.inline(cell.value))
        inside = _without_repeated_labels(
            [block for child in cell.children for block in self.blocks(child, 0)]
        )
        texts = [block.text for block in inside]
        if not texts or _says_more_than_its_parts(cell):
            texts.insert(0, escaping.inline(cell.name))
        text = "\n".join(dict.fromkeys(texts))
        is_ticked = {"checkable", "checked", "mixed"} & {*cell.states}
        return escaping.cell(f"{_tick(cell)} {text}".rstrip() if is_ticked else text)

    def _omissions(self, node: Node) -> list[_Block]:
        """Notes on the parts of this control that were not read."""
        notes = []
        if node.value_length and node.value is not None:
            notes.append(f"Cut: the first {len(node.value):,} of {node.value_length:,} characters.")
        rows = [child for child in node.children if child.control_type != "Header"]
        if node.summary and node.summary.rows > len(rows):
            first = (rows[0].row or 0) if rows else 0
            shown = f"rows {first + 1:,}-{first + len(rows):,}" if rows else "none"
            left_out = node.summary.rows - len(rows)
            notes.append(f"Cut: {shown} of {node.summary.rows:,} rows; {left_out:,} are left out.")
        elif node.children_omitted and not (node.summary or self._root.cut):
            notes.append(f"Cut: some of what this {node.control_type} holds is left out.")
        return [_Block(escaping.note(note)) for note in notes]


def _is_caption(block: _Block, control: Node) -> bool:
    caption = block.plain or (block.label if block.text.startswith("#") else "")
    is_twin = block.text.startswith("[ Button: ") and block.label == _label(control)  # GTK 4 nests them
    return is_twin or (bool(caption) and caption in control.name)


def _says_more_than_its_parts(cell: Node) -> bool:
    """On Windows, a web page's cell has its links and fields as children, and its text only in its name."""
    parts = [part for child in cell.children for part in child.walk()]
    text_inside = " ".join(f"{part.name} {part.value or ''}" for part in parts)
    is_safe = not any(part.is_password for part in parts)  # the name of a cell around one may quote it
    return is_safe and any(word not in text_inside for word in re.findall(r"\w+", cell.name))


def _has_rows(node: Node) -> bool:
    return any(child.control_type == "DataItem" and child.children for child in node.children)


def _without_empty_margin(lines: list[list[str]]) -> list[list[str]]:
    filled = [(row, column) for row, line in enumerate(lines) for column, cell in enumerate(line) if cell]
    height, width = (max((place[axis] + 1 for place in filled), default=0) for axis in (0, 1))
    return [line[:width] for line in lines[:height]]


def _heading(text: str, level: int, node: Node) -> _Block:
    text = re.sub(r"(?<= )#+$", r"\\\g<0>", text)  # a closing run of hashes would be dropped
    return _Block(f"{'#' * min(level, _DEEPEST_HEADING)} {text}", label=_label(node))


def _item(node: Node, inside: list[_Block], ref: str) -> list[_Block]:
    """One list item. A bullet that the app drew is replaced by ours, and a number that it drew is kept."""
    name = "(password)" if node.is_password else escaping.one_line(node.name)
    text_inside = " ".join(
        " ".join(block.plain or block.row for block in inside if block.plain or block.row).split()
    )
    if name and (not inside or node.name.strip() not in text_inside):
        inside = [
            _Block(escaping.line_starts(name)),
            *(b for b in inside if not b.plain or b.plain not in node.name),
        ]
    elif inside and not BULLET.sub("", inside[0].text):
        inside = inside[1:]
    if not inside:
        return [_Block(f"- {_unnamed(node)}{ref}", is_item=True)] if ref else []
    # In a to-do list, an unnamed checkbox and the text after it make one line.
    if len(inside) > 1 and (tick := _BARE_TICK.fullmatch(inside[0].text)) and inside[1].plain:
        inside = [inside[0]._replace(text=f"{tick[1]} {inside[1].text.lstrip()}{tick[2]}"), *inside[2:]]
    first, *rest = "\n".join(block.text for block in inside).split("\n")
    # What is said of the item comes before the buttons in its row.
    words, button, buttons = first.partition(" [ Button: ") if inside[0].row else (first, "", "")
    tick_box, states = (f"{_tick(node)} ", _ITEM_STATES[2:]) if has_own_tick(node) else ("", _ITEM_STATES)
    first = tick_box + BULLET.sub("", words) + _remarks(node, *states) + ref + button + buttons
    if BULLET.match(inside[0].text) and not first.startswith("["):
        first = escaping.line_starts(first)
    if number := _NUMBER.match(first):
        return [_Block(f"\n{' ' * number.end()}".join((first, *rest)), is_item=True)]
    lead = first if inside[0].is_item and len(inside) == 1 else f"- {first}"
    return [_Block("\n  ".join((lead, *rest)), is_item=True)]


def _as_row(parent: Node, blocks: list[_Block]) -> list[_Block]:
    """A text with its buttons beside it makes one line, so that a search for the text finds their refs."""
    said = " ".join(block.plain for block in blocks if block.plain)
    places = [child.rect for child in parent.children if child.rect]
    is_row = (
        len(blocks) > 1
        and blocks[0].plain
        and blocks[-1].text.startswith("[ Button: ")
        and all(b.text.startswith("[ Button: ") or (b.plain and "\n" not in b.text) for b in blocks)
        and all(boxes.share_a_row(places[0], place) for place in places)
    )
    return [_Block(" ".join(block.text.strip() for block in blocks), row=said)] if is_row else blocks


def _without_repeated_labels(blocks: Sequence[_Block]) -> list[_Block]:
    """Drop the text that only labels its neighbour, which prints that label itself."""
    edge = _Block("")
    padded = [edge, *blocks, edge]
    return [
        block
        for before, block, after in zip(padded, blocks, padded[2:], strict=False)
        if not block.plain
        or not (block.plain == after.label or (before.is_item and block.plain == before.label))
    ]


def _join(blocks: Sequence[_Block]) -> str:
    parts = [block.text for block in blocks[:1]]
    for before, block in pairwise(blocks):
        parts += ("\n" if before.is_item and block.is_item else "\n\n", block.text)
    return "".join(parts)


def _remarks(node: Node, *words: str) -> str:
    """Such as ` (disabled)`: whichever of `words`, and of those that hold for any control, the node is."""
    states = {*node.states} - ({"checked"} if "pressed" in node.states else set())
    held = [
        _STATE_WORDS.get(word, word) for word in (*words, "required", "invalid", "disabled") if word in states
    ]
    return f" ({', '.join(held)})" if held else ""


def _label(node: Node) -> str:
    return node.name.strip().rstrip(":：").rstrip()


def _paragraph(node: Node, ref_of: Callable[[Node], str]) -> str:
    if not node.children:
        return escaping.line_starts(escaping.inline(node.name or node.value or "")).rstrip().lstrip("\n")
    text = ""
    for part in node.children:
        if part.control_type == "Hyperlink":
            text = f"{text[:-1]}\\!" if text.endswith("!") else text  # `![` would start an image
            text += _link(part, ref_of(part))
        elif part.children:
            text += _paragraph(part, ref_of)
        else:
            # A part that continues a line needs no escape at its start. A stand-in letter before it prevents one.
            lead = "" if not text or text.endswith("\n") else "x"
            text += escaping.line_starts(
                lead + escaping.brackets_and_backticks(escaping.inline(part.name))
            ).removeprefix(lead)
            text += ref_of(part)
    return text.strip()


def _link(node: Node, ref: str) -> str:
    name = node.name or " ".join(below.name for below in node.walk() if not below.children)
    name = name if name.strip() else ref and _unnamed(node)
    return escaping.link(name, node.url or node.value) + ref if name else ""


def _field_text(node: Node, ref: str) -> str:
    name = escaping.line_starts(escaping.one_line(_label(node)))
    if node.control_type in ("Slider", "ProgressBar") and node.value:
        name = name or node.control_type  # a bare number would mean nothing
    # A drop-down that takes no text is read-only to some toolkits, though it can be chosen from.
    remarks = _remarks(node, "readonly") if node.control_type == "Edit" and (name or ref) else _remarks(node)
    remarks = (_remarks(node, "expanded") if node.control_type == "ComboBox" else remarks) + ref
    if node.is_password:
        return f"{name or 'Password'}: (password){remarks}"
    value = escaping.line_starts(escaping.inline(node.value or "")).rstrip()
    if ref and (not name or node.name == node.value):
        name = node.control_type
    elif not name or node.name == node.value:
        return value + remarks if value else ""
    if "\n" in value:
        return f"{name}{remarks}:\n{value}"
    return f"{name}: {escaping.inline(node.value or '').strip() or '(empty)'}{remarks}"


def _tick(node: Node) -> str:
    return {"mixed": "[-]", "checked": "[x]"}.get(tick_of(node.states), "[ ]")


def _toggle(node: Node, name: str) -> str:
    return f"{_tick(node)} {escaping.one_line(name)}".rstrip() + _remarks(node)


def _button(node: Node, kind: str, ref: str) -> str:
    name = escaping.one_line(caption_of(node)) or (ref and _unnamed(node))
    return f"[ {kind}: {name} ]{_remarks(node, *_BUTTON_STATES)}{ref}" if name else ""


def _unnamed(node: Node) -> str:
    """What stands for a control's name where it has none."""
    inside = (part.name for part in node.walk() if part.name.strip())
    return escaping.one_line(node.description or next(inside, "") or node.automation_id) or "(unnamed)"
