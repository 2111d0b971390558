"""Choose the plainest description that finds a recorded control again, and no other."""

import itertools
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from uicaliper.app.shown import Shown, value_of_label
from uicaliper.desktop.tree.cells import cell_text, column_titles
from uicaliper.desktop.tree.controls import BACKGROUNDS, TEXT_FIELDS, NodePath, dialog_of, paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.export.recorded import Look
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput
from uicaliper.model.geometry import Rect
from uicaliper.replay.control import Control, cell
from uicaliper.replay.results import Point
from uicaliper.replay.target_by_text import Canvases
from uicaliper.replay.target_cells import Sheet
from uicaliper.replay.target_in_tree import is_called, is_shown
from uicaliper.replay.target_search import Found
from uicaliper.steps.captions import is_name
from uicaliper.steps.sheets import SheetCell

IsSteady = Callable[[str], bool]
"""Whether a text may be written into the test: it is no secret, and will be the same in the next run."""

_LONGEST_NAME = 70  # characters; more is a paragraph
_LONGEST_ID = 30  # Qt gives a whole path as the id
_MOST_ANCHORS = 4  # the nearest texts to try
_MOST_TWINS = 40  # to count through


def finds(look: Look, control: Control, *, wants_field: bool = False) -> Found | None:
    try:
        return look.search().find(control, wants_field=wants_field)
    except BadInput:  # a tie
        return None


def in_tree(look: Look, path: NodePath, is_steady: IsSteady, *, for_value: bool = False) -> Control | None:
    """`for_value` describes it as an assertion looks for it, and not by the very text that it shows."""
    node = path[-1]

    def is_it(control: Control) -> bool:
        found = finds(look, control, wants_field=for_value)
        if not (found and found.path):
            return False
        is_own_button = found.node.control_type == node.control_type == "Button" and (
            any(part is found.node for part in node.walk()) or any(part is found.node for part in path)
        )
        return found.node is node or (is_own_button and found.node.name == node.name)

    return next(filter(is_it, _descriptions(look, path, is_steady, for_value=for_value)), None)


def by_text(
    look: Look, text: str, box: Rect, is_steady: IsSteady, *, role: str | None = None
) -> Control | None:
    """For a text that was read in `box`. With a `role`, it is the label of the field there."""

    def is_it(control: Control) -> bool:
        found = finds(look, control)
        return bool(found and not found.path and found.box.intersection(box))

    def descriptions() -> Iterator[Control]:
        yield (plain := Control(text, role))
        names = [one for one in look.drawn if one.line and is_name(one.line) and is_steady(one.text)]
        # Read with the whole window, it may be a part of a longer text.
        yield from (Control(one.text) for one in names if not role and one.box.intersection(box))
        yield from (replace(plain, near=anchor) for anchor in _anchors(names, box, is_steady))
        twins = sum(one.text == text for one in look.drawn)
        yield from (replace(plain, nth=nth) for nth in range(1, twins + 1))

    return next(filter(is_it, descriptions()), None)


def label(look: Look, path: NodePath, is_steady: IsSteady, *, may_count: bool) -> Control | None:
    """For a label that shows a value: by its id, by the label before it or, with `may_count`, by its number."""
    node = path[-1]

    def is_it(control: Control) -> bool:
        found = finds(look, control, wants_field=True)
        return bool(found and found.path and value_of_label(found.path, control.name) is node)

    has_id = 0 < len(node.automation_id) <= _LONGEST_ID and not node.automation_id.isdecimal()
    texts = [one for one in look.in_tree if one.path[-1].control_type == "Text"]
    names = [
        *[node.automation_id] * has_id,
        *(_anchors(texts, node.rect, is_steady)[:1] if node.rect else ()),
    ]
    dialog = dialog_of(path)
    plain = (Control(name, within=holder) for name in names for holder in (None, dialog))
    counted = (Control(role="Text", within=dialog, nth=nth) for nth in range(1, _MOST_TWINS * may_count))
    return next(filter(is_it, itertools.chain(plain, counted)), None)


def by_row_number(look: Look, path: NodePath, is_steady: IsSteady) -> Control | None:
    """The cell that holds this control, by where its row stands."""
    own = next((path[:end] for end in range(len(path), 2, -1) if path[end - 2].row is not None), ())
    numbered = (cell for cell in _as_cell(own, is_steady, _holders(own)) if isinstance(cell.row, int))
    return next((cell for cell in numbered if (found := finds(look, cell)) and found.node is own[-1]), None)


def sheet_cell(look: Look, point: Point) -> Control | None:
    """The cell of a drawn spreadsheet at this point of the screen."""
    frame, grid = look.state.frame.rect, Canvases(look.state).area
    if not (look.shot and grid and grid.contains(point[0] - frame.x, point[1] - frame.y)):
        return None
    found = Sheet(look.text.picture(look.state), grid).cell_at((point[0] - frame.x, point[1] - frame.y))
    control = found and cell(SheetCell(found[0] - 1, found[1] - 1).address)
    return control if control and finds(look, control) else None


def _descriptions(look: Look, path: NodePath, is_steady: IsSteady, *, for_value: bool) -> Iterator[Control]:
    """From the plainest to the most fragile."""
    node, kind = path[-1], path[-1].control_type
    shows_its_name = kind in ("Text", "DataItem") or node.name == node.value
    names = [] if for_value and shows_its_name else [_spoken(node.name, kind)]
    if kind in TEXT_FIELDS or not (node.name or kind in BACKGROUNDS):
        names.append(label_of(path).strip().rstrip(":： "))
    # Windows gives a control without an id its handle, which is another in each run.
    names.append(node.automation_id * (not node.automation_id.isdecimal()))
    names = [name for name in names if name.strip() and len(name) <= _LONGEST_NAME and is_steady(name)]
    holders = [name for name in _holders(path) if is_steady(name)]
    for name in names:
        # A namesake elsewhere would be taken for it while its menu or dialog is still opening.
        twins = [other for other in _rivals(path) if is_called(other[-1], name, None)]
        same_kind = [other for other in twins if other[-1].control_type == kind]
        if not twins:
            yield Control(name)
        if not same_kind:
            yield Control(name, kind)
        for holder in holders:
            yield from (Control(name, within=holder), Control(name, kind, within=holder))
    yield from _as_cell(path, is_steady, holders)
    bases = [Control(name, kind) for name in names] or [Control(role=kind)] * (kind not in BACKGROUNDS)
    texts = [
        one for one in look.in_tree if one.path[-1].control_type in ("Text", "DataItem", "ListItem", "Button")
    ]
    for base in bases:
        if kind != "Text" or base.name:
            yield from (base, *(replace(base, within=holder) for holder in holders))
        for anchor in _anchors(texts, node.rect, is_steady) if node.rect else ():
            yield replace(base, near=anchor)
    if bases and (kind != "Text" or names):
        yield from (replace(bases[0], within=dialog_of(path), nth=nth) for nth in range(1, _MOST_TWINS))


def _as_cell(path: NodePath, is_steady: IsSteady, holders: list[str]) -> Iterator[Control]:
    """A row goes by its first text, which follows it when the table is sorted or grows."""
    if len(path) < 3 or (row := path[-2]).row is None:
        return
    own, table = path[-1], path[-3]
    index = next(at for at, other in enumerate(row.children) if other is own)
    title = "".join(column_titles(table)[index : index + 1])
    column = title or 1 + sum(bool(other.rect) for other in row.children[:index])
    marks = [
        text
        for other in row.children
        if other.rect and other is not own and is_steady(text := cell_text(other))
    ]
    rows: list[str | int] = [*filter(str.strip, marks[:2]), row.row + 1]
    for which in rows:
        yield from (Control(row=which, column=column, within=holder) for holder in (None, *holders))


def _rivals(path: NodePath) -> Iterator[NodePath]:
    """The controls in sight that are neither a part of this one, nor a caption."""
    own = {id(node) for node in (*path, *path[-1].walk())}
    for other in paths(path[0]):
        node = other[-1]
        if (
            id(node) not in own
            and is_shown(node)
            and node.control_type not in ("Text", "Image", *BACKGROUNDS)
        ):
            yield other


def _holders(path: NodePath) -> list[str]:
    """Its dialog first, and then the named things around it, from the inside out."""
    around = [node.name or node.automation_id for node in path[-2:0:-1] if node.row is None]
    names = dict.fromkeys(filter(None, (dialog_of(path), *around)))
    return [name for name in names if len(name) <= _LONGEST_NAME and not name.isdecimal()]


def _anchors(texts: list[Shown], box: Rect, is_steady: IsSteady) -> list[str]:
    """The texts in its row, those before it first. A number is a value, and may be another tomorrow."""
    level = [
        one
        for one in texts
        if boxes.share_a_row(one.box, box) and not one.box.intersection(box)
        if any(map(str.isalpha, one.text)) and len(one.text) <= _LONGEST_NAME and is_steady(one.text)
    ]
    level.sort(key=lambda one: (one.box.x > box.x, boxes.gap(one.box, box)))
    kinds = ((one.text, one.path[-1].control_type if one.path else "") for one in level[:_MOST_ANCHORS])
    return [_spoken(text, kind).rstrip(":： ") or text for text, kind in kinds]


def _spoken(name: str, kind: str) -> str:
    """Without a menu item's shortcut or a label's colon. GTK 4 says a button's caption twice."""
    name = " ".join(name.partition("\t")[0].split())
    half = name[: len(name) // 2]
    return half if kind == "Button" and name == f"{half} {half}" else name.rstrip(":： ") or name
