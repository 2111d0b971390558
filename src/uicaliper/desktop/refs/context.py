"""What a control stands under: the headings of a page, the titles of groups, and the branches of a tree."""

import re
from collections import Counter

from uicaliper.desktop.tree.cells import cell_text
from uicaliper.desktop.tree.controls import NodePath, is_drawn
from uicaliper.model.node import Node

# As in "Inbox (3)", "3 items", "Count: 3", "3" and "12:30". The number of "Order 7" says which, and stays.
_COUNT = re.compile(
    r"\s*[(\[]\d{1,3}(?:\s*(?:/|of)\s*\d+)?[)\]]|(?<![\w#-])(?<!\w )\d[\d.,]* [a-z]+|(?<=: )\d{1,3}(?:[.,]\d+)?\b"
    r"|^\d{1,3}$|\d+(?::\d\d)+|\d+ ?%"
)
_NAVIGATION = ("MenuItem", "MenuBar")  # these serve every record, as tabs do
_WRAPPERS = ("Group", "Pane")
_TEXTS = (*_WRAPPERS, "Text", "Image", "Hyperlink")
_LEAST_INDENT_PX = 4

_Title = tuple[str, str]
"""Where it stands, and what it says."""
_Branch = tuple[str | None, ...]


class Context:
    def __init__(self, root: Node) -> None:
        self._headings: dict[int, tuple[tuple[int, _Title], ...]] = {}
        self._branches: dict[int, dict[int, _Branch]] = {}
        self._note_headings(root, ())

    def titles_over(self, path: NodePath) -> list[_Title]:
        """Outermost first, and without the numbers that only count something."""
        if path[-1].control_type == "TabItem" or any(
            node.class_name == "nav" or node.control_type in _NAVIGATION for node in path
        ):
            return []
        titles = [title for _, title in self._headings.get(id(path[-1]), ())]
        titles += (
            (f"group {depth}", node.name)
            for depth, node in enumerate(path[:-1])
            if node.control_type == "Group" and node.name and not is_drawn(path[-1])
        )
        outer_items = [node for node in path if node.control_type == "ListItem"][:-1]
        titles += ((f"item {depth}", _first_text(item)) for depth, item in enumerate(outer_items))
        return [(place, uncounted(text)) for place, text in titles]

    def branch_of(self, path: NodePath) -> _Branch:
        """The items above it, for a tree whose rows are published as a flat list. None stands for unknown ones."""
        for view, row in zip(path[-2::-1], path[::-1], strict=False):
            if row.row is not None or row.control_type == "TreeItem":
                if id(view) not in self._branches:
                    self._branches[id(view)] = _branches_in(view)
                return self._branches[id(view)].get(id(row), ())
        return ()

    def _note_headings(self, parent: Node, chain: tuple[tuple[int, _Title], ...]) -> None:
        """A heading holds until the next of its level, or to the end of its container."""
        headings = [_heading_of(child) for child in parent.children]
        peers, passed = Counter(h.heading_level for h in headings if h), Counter[int]()
        for child, heading in zip(parent.children, headings, strict=True):
            if heading and (level := heading.heading_level):
                passed[level] += 1
                title = f"h{level} {passed[level]}/{peers[level]}", heading.name or _first_text(heading)
                chain = (*(outer for outer in chain if outer[0] < level), (level, title))
            own = () if child.control_type == "Window" else chain  # a dialog has headings of its own
            self._headings[id(child)] = own
            if child.children:
                self._note_headings(child, own)


def _heading_of(node: Node) -> Node | None:
    """The node itself, or the heading of a wrapper that is only the head of what follows it."""
    if node.heading_level or node.control_type not in _WRAPPERS:
        return node if node.heading_level else None
    if node.class_name != "header" and not all(part.control_type in _TEXTS for part in node.walk()):
        return None
    return next((part for part in node.walk() if part.heading_level), None)


def uncounted(text: str) -> str:
    return _COUNT.sub("", text).strip()


def _first_text(node: Node) -> str:
    leaves = (part for part in node.walk() if not part.children)
    return next((part.name for part in leaves if any(map(str.isalnum, part.name))), "")


def _branches_in(view: Node) -> dict[int, _Branch]:
    """By the `id` of each row. Only its indent shows how deep a row is, and GTK 3 gives none out of sight."""
    rows = [row for row in view.children if row.row is not None or row.control_type == "TreeItem"]
    lines = [row.children if row.control_type == "DataItem" and row.children else (row,) for row in rows]
    arrows = (
        n for line in lines for n, cell in enumerate(line) if {"expanded", "collapsed"} & {*cell.states}
    )
    if (column := next(arrows, 0 if view.control_type == "Tree" else None)) is None:
        return {}
    heads = [line[min(column, len(line) - 1)] for line in lines]
    names = Counter(uncounted(cell_text(head)) for head in heads)  # the folders 01 and 02 count nothing
    found: dict[int, _Branch] = {}
    above: list[tuple[int, str]] = []  # the open branches, each after its indent
    # A row before the first that was read, or one without a box, may be a branch that is open.
    is_cut = bool(rows and rows[0].row)
    for row, head in zip(rows, heads, strict=True):
        is_open = "expanded" in head.states
        if head.rect is None:
            found[id(row)] = (None,) if is_cut or above else ()
            is_cut, above = is_cut or is_open or bool(above), []
            continue
        above = [branch for branch in above if branch[0] + _LEAST_INDENT_PX <= head.rect.x]
        found[id(row)] = (*(None,) * is_cut, *(text for _, text in above))
        if is_open:
            above.append(
                (head.rect.x, bare if names[bare := uncounted(cell_text(head))] == 1 else cell_text(head))
            )
    return found
