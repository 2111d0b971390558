"""The one or two results of a step that a tester would write down, out of all that changed in its tree."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import CANVASES, POP_UPS, TEXT_FIELDS
from uicaliper.model.steps import DiffNode, PropertyChange, Step, StepTarget, TreeDiff
from uicaliper.model.text_edits import shared_ends
from uicaliper.steps.wording import (
    Whole,
    capitalised,
    change_sentence,
    control_phrase,
    describe_changes,
    one_line,
    quoted_names,
    wholes_of,
)

_MOST_RESULTS = 2
MOST_QUOTED = 3  # names or texts in one sentence
_LONGEST_MESSAGE, _LONGEST_VALUE = 200, 70
_CONTEXT_WORDS = 1  # on each side of a change, which is often the label of a figure
# This many controls that come at once are a new page or panel. Their texts are its labels, and no messages.
_FEWEST_ON_A_PAGE = 6
_MOST_EDITED_CELLS = 3  # an edit and its totals; if more cells change, the table was sorted or filled anew
_MESSAGE_PARTS = frozenset(("Text", "Button", "Edit", "CheckBox", "Hyperlink", "TitleBar", *CANVASES))
_LATE = " (later)"
_ENTRIES = {"DataItem": "cell", "ListItem": "item", "TreeItem": "item"}


class Rank(IntEnum):
    """Best first. From `BY_THE_WAY` on, a result is told only if the step has no better one."""

    OPENED = auto()
    ROWS = auto()
    FIGURE = auto()
    MESSAGE = auto()
    PAGE = auto()
    OWN_VALUE = auto()
    """Of the control that was acted on."""
    CLOSED = auto()
    VALUE = auto()
    PICTURED = auto()
    TITLE = auto()
    BY_THE_WAY = auto()
    MENU_CLOSED = auto()


class Result(NamedTuple):
    rank: Rank
    kind: str
    """`added`, `removed` or `changed`."""
    sentence: str
    news: str = ""
    """The text that it tells of. An app often shows one text in two controls, and it is told once."""
    stands_for: str = ""
    """The line of the full list that it rewords, and that need not be shown as well."""


def results_of(step: Step) -> list[Result]:
    """All that is worth telling. Selection, enabled buttons and the parts of a dialog are not."""
    found = _results([diff for diff in (step.uia_diff, step.late_uia_diff) if diff], step.target)
    if not step.late_uia_diff:
        return found
    prompt = _results([step.uia_diff] if step.uia_diff else [], step.target)
    return [each if each in prompt else each._replace(sentence=each.sentence + _LATE) for each in found]


def other_changes(step: Step, told: Sequence[Result]) -> list[tuple[str, str]]:
    """The full list without what is `told`, as pairs of a kind and a sentence. Like lines are counted."""
    changes = describe_changes(step.uia_diff)
    changes += [(kind, sentence + _LATE) for kind, sentence in describe_changes(step.late_uia_diff)]
    counts = Counter(changes)
    for result in told:
        late = _LATE * result.sentence.endswith(_LATE)
        counts[
            result.kind, capitalised(result.stands_for) + late if result.stands_for else result.sentence
        ] -= 1
    return [(kind, line + f" ({count} times)" * (count > 1)) for (kind, line), count in (+counts).items()]


def _results(diffs: Sequence[TreeDiff], target: StepTarget | None) -> list[Result]:
    come, gone = _net(diffs)
    changes = _net_changes(diffs)
    is_new_page = sum(1 + len(parts) for node, parts in come if not _pops_up(node)) >= _FEWEST_ON_A_PAGE
    if target and target.control_type == "TabItem" and _tab_shown(come, changes):
        # Controls with no id are paired by their order, so those of the two pages only seem to have changed.
        changes = [c for c in changes if c.automation_id or c.control_type in ("Tab", "TabItem")]
    found = [
        *_pop_ups(come, gone),
        *_arrivals([whole for whole in come if not _pops_up(whole[0])], changes, is_new_page),
        *_cell_results(changes),
        *(result for change in changes if (result := _of_change(change, target, is_new_page))),
    ]
    if left := [node for node, _ in gone if node.name and not _pops_up(node)]:
        found.append(Result(Rank.BY_THE_WAY, "removed", f"{quoted_names(left, MOST_QUOTED)} disappeared"))
    return found


def best(results: Iterable[Result]) -> list[Result]:
    chosen: list[Result] = []
    for result in sorted(results, key=lambda result: result.rank):
        is_told = any(
            result.sentence == other.sentence or _is_in(result.news, other.news) for other in chosen
        )
        if not (is_told or (chosen and result.rank >= Rank.BY_THE_WAY)):
            chosen.append(result)
    return [result._replace(sentence=capitalised(result.sentence)) for result in chosen[:_MOST_RESULTS]]


def _is_in(news: str, told: str) -> bool:
    return bool(news.strip()) and f" {told}".endswith(f" {news}")


def _net(diffs: Sequence[TreeDiff]) -> tuple[list[Whole], list[Whole]]:
    """What came and what went, but for controls that only moved in the tree, as Swing's do when a menu opens."""
    come: list[Whole] = []
    gone: list[Whole] = []
    for diff in diffs:
        added, removed = wholes_of(diff.added), wholes_of(diff.removed)
        # One menu is like another, and so are windows with no name.
        known = {node for node, _ in added if node.name and node.control_type not in ("Menu", "MenuItem")}
        moved = known.intersection(node for node, _ in removed)
        come += (whole for whole in added if whole[0] not in moved)
        gone += (whole for whole in removed if whole[0] not in moved)
    return come, gone


def _net_changes(diffs: Sequence[TreeDiff]) -> list[PropertyChange]:
    """A late change takes the place of the one that it goes on from: "Saving" is no result once it is "Saved"."""
    changes = list(diffs[0].changed) if diffs else []
    for late in (change for diff in diffs[1:] for change in diff.changed):
        start = late.automation_id, late.control_type, late.property, late.old
        earlier = next(
            (c for c in changes if (c.automation_id, c.control_type, c.property, c.new) == start), None
        )
        if earlier and earlier.old != late.new:
            changes[changes.index(earlier)] = replace(late, old=earlier.old)
        else:
            changes.append(late)
    return changes


def _pops_up(node: DiffNode) -> bool:
    return node.control_type in (*POP_UPS, "MenuItem", "ToolTip")


def _is_menu(whole: Whole) -> bool:
    """GTK lists the entries of an open menu under its title, or in a window with no name."""
    node, parts = whole
    is_bare = node.control_type == "Window" and not node.name and bool(parts)
    kinds = {part.control_type for part in parts}
    return node.control_type in ("Menu", "MenuItem") or (is_bare and bool(kinds & {"Menu", "MenuItem"}))


def _pop_ups(come: Sequence[Whole], gone: Sequence[Whole]) -> Iterator[Result]:
    for wholes, is_new in ((come, True), (gone, False)):
        if menus := list(filter(_is_menu, wholes)):
            entries = [
                each for node, parts in menus for each in (node, *parts) if each.control_type != "Menu"
            ]
            items = [entry for entry in entries if entry.control_type == "MenuItem"]
            names = quoted_names(items or entries[menus[0][0].control_type == "Window" :], MOST_QUOTED)
            if is_new:
                yield Result(Rank.OPENED, "added", "a menu opened" + f", with {names}" * bool(names))
            else:
                yield Result(Rank.MENU_CLOSED, "removed", "a menu closed")
        for node, parts in (whole for whole in wholes if whole[0].control_type == "Window"):
            if _is_menu((node, parts)):
                continue
            window = control_phrase(node) if node.name else "a window"
            if is_new:
                yield Result(Rank.OPENED, "added", f"{window} opened{_message_in(node, parts)}")
            else:
                yield Result(Rank.CLOSED if node.name else Rank.BY_THE_WAY, "removed", f"{window} closed")


def _message_in(window: DiffNode, parts: Sequence[DiffNode]) -> str:
    """What a message box or a question says. The texts of a larger dialog are only its labels."""
    captions = {window.name, *(part.name for part in parts if part.control_type in ("Button", "CheckBox"))}
    texts = dict.fromkeys(p.name for p in parts if p.control_type == "Text" and p.name not in captions)
    is_form = sum(text.rstrip().endswith((":", "：")) for text in texts) > 1
    if (
        is_form
        or not 0 < len(texts) <= MOST_QUOTED
        or any(part.control_type not in _MESSAGE_PARTS for part in parts)
    ):
        return ""
    return f": “{one_line(' '.join(' '.join(texts).split()), _LONGEST_MESSAGE)}”"


def _arrivals(
    come: Sequence[Whole], changes: Sequence[PropertyChange], is_new_page: bool
) -> Iterator[Result]:
    nodes = [node for node, _ in come if node.name.strip()]
    entries = [node for node in nodes if node.control_type in _ENTRIES]
    texts = [node for node in nodes if node.control_type in ("Text", "StatusBar")]
    if tab := _tab_shown(come, changes):
        yield Result(Rank.PAGE, "changed", f"the {one_line(tab)} tab is shown", tab)
    elif entries and 2 * len(entries) > len(nodes):
        if not any(change.property == "rows" for change in changes):
            noun = "table" if entries[0].control_type == "DataItem" else "list"
            yield Result(Rank.ROWS, "added", f"{quoted_names(entries, MOST_QUOTED)} appeared in the {noun}")
    elif is_new_page and nodes:
        words = [node for node in texts if len(node.name.strip()) > 1] or nodes
        yield Result(Rank.PAGE, "added", f"the window now shows {quoted_names(words, MOST_QUOTED)}")
    elif texts:
        text = " ".join(" ".join(node.name for node in texts).split())
        yield Result(
            _text_rank(text), "added", f"the text “{one_line(text, _LONGEST_MESSAGE)}” appeared", text
        )
    elif nodes:
        names = control_phrase(nodes[0]) if len(nodes) == 1 else quoted_names(nodes, MOST_QUOTED)
        yield Result(Rank.VALUE, "added", f"{names} appeared")


def _tab_shown(come: Sequence[Whole], changes: Sequence[PropertyChange]) -> str:
    """Toolkits select the tab, name the bar after it, or list only the one in front."""
    for change in changes:
        what, old, new = (change.control_type, change.property), str(change.old), str(change.new)
        if what == ("TabItem", "selected") and change.new:
            return change.name
        if what == ("Tab", "name") and old not in new and new not in old:  # else it got or lost a star
            return new
    tabs = [node.name for node, _ in come if node.control_type == "TabItem"]
    return tabs[0] if len(tabs) == 1 else ""


def _text_rank(text: str) -> Rank:
    return Rank.FIGURE if re.search(r"\d", text) else Rank.MESSAGE


def _cell_results(changes: Sequence[PropertyChange]) -> Iterator[Result]:
    cells = [c for c in changes if c.control_type in _ENTRIES and c.property in ("name", "value")]
    if not cells or any(change.property == "rows" for change in changes):
        return
    if len(cells) > _MOST_EDITED_CELLS:
        is_sorted = Counter(cell.old for cell in cells) == Counter(cell.new for cell in cells)
        sentence = "the rows changed their order" if is_sorted else f"{len(cells)} cells changed"
        yield Result(Rank.ROWS if is_sorted else Rank.BY_THE_WAY, "changed", sentence)
        return
    # While a cell is edited, its text may pass from its name to its value and back.
    handed_over = {cell.new for cell in cells if not cell.old} & {cell.old for cell in cells if not cell.new}
    for cell in cells:
        is_handed_over = not (cell.old and cell.new) and (cell.old or cell.new) in handed_over
        if cell.new or not is_handed_over:
            sentence = change_sentence(replace(cell, name="", property="value"))
            yield Result(
                Rank.BY_THE_WAY if is_handed_over else Rank.FIGURE,
                "changed",
                sentence,
                str(cell.new),
                change_sentence(cell),
            )


def _of_change(change: PropertyChange, target: StepTarget | None, is_new_page: bool) -> Result | None:
    is_own = target is not None and _is_target(change, target)
    rank = _rank_of(change, is_own, is_new_page)
    if rank is None:
        return None
    listed = change_sentence(change)
    if (
        is_own
        and target
        and target.text
        and not change.name
        and target.text_kind in ("caption", "label", "tree")
    ):
        change = replace(change, name=f'"{target.text.rstrip(":： ")}"')
    sentence, is_whole = _short_sentence(change)
    if change.property == "value" and not (is_own or change.name or change.automation_id):
        sentence = "a" + sentence.removeprefix("the")
    elif (change.property, change.control_type) == ("checked", "Button"):
        sentence = f"{control_phrase(change)} is now {'on' if change.new else 'off'}"
    return Result(
        rank, "changed", sentence, change.new if isinstance(change.new, str) else "", listed * is_whole
    )


def _short_sentence(change: PropertyChange) -> tuple[str, bool]:
    """Of long texts, it gives only the words that differ. Also says whether it has the texts whole."""
    old, new = change.old, change.new
    if not (isinstance(old, str) and isinstance(new, str)) or max(len(old), len(new)) <= _LONGEST_VALUE:
        return change_sentence(change), True
    was, now = old.split(), new.split()
    head, tail = shared_ends(was, now)

    def excerpt(words: list[str]) -> str:
        start, end = max(0, head - _CONTEXT_WORDS), len(words) - max(0, tail - _CONTEXT_WORDS)
        return one_line(
            "…" * (start > 0) + " ".join(words[start:end]) + "…" * (end < len(words)), _LONGEST_VALUE
        )

    if head == len(was) < len(now) and was and change.property == "value":
        return (
            f"{control_phrase(change)} now ends with “{one_line(' '.join(now[head:]), _LONGEST_VALUE)}”",
            False,
        )
    return change_sentence(
        change if was == now else replace(change, old=excerpt(was), new=excerpt(now))
    ), False


def _is_target(change: PropertyChange, target: StepTarget) -> bool:
    name = change.old if change.property == "name" else change.name
    own = target.control_type, target.automation_id or "", target.name or ""
    return (change.control_type, change.automation_id, name) == own


def _rank_of(change: PropertyChange, is_own: bool, is_new_page: bool) -> Rank | None:
    kind, is_known = change.control_type, bool(change.name or change.automation_id)
    if change.property in ("rows", "columns"):
        return Rank.ROWS
    if change.property in ("checked", "mixed"):  # Swing ticks the title of an open menu
        if kind == "MenuItem" or not is_known:
            return None
        return Rank.OWN_VALUE if is_own else Rank.VALUE if change.new else Rank.BY_THE_WAY
    if change.property == "expanded":
        return Rank.OWN_VALUE if kind == "TreeItem" else None
    if change.property not in ("name", "value") or kind in (*_ENTRIES, "ScrollBar", "Tab", "ToolTip"):
        return None
    if change.property == "value":
        if is_own:
            return Rank.OWN_VALUE
        if not change.new:
            return Rank.BY_THE_WAY
        is_figure = is_known and kind in TEXT_FIELDS and not is_new_page
        return Rank.FIGURE if is_figure and _text_rank(str(change.new)) == Rank.FIGURE else Rank.VALUE
    if kind in ("Window", "TitleBar"):
        return Rank.TITLE
    # On a new page, a label may only have taken the place of another.
    old, new = str(change.old), str(change.new)
    is_another = is_new_page and old and not (change.automation_id or set(old.split()) & set(new.split()))
    if is_another or not new.strip():
        return Rank.BY_THE_WAY
    return _text_rank(new) if kind in ("Text", "StatusBar") else Rank.VALUE
