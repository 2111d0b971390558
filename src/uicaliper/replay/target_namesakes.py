"""Tell which of several like controls or rows is the recorded one, by the texts around it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from uicaliper.desktop.tree.controls import NodePath
from uicaliper.model.node import Node

_ACTIONS = ("Button", "SplitButton", "ScrollBar")  # their names say what they do, not which row they are in

_Texts = tuple[str, ...]
"""What one row says, in reading order."""


def same_control(meant: NodePath, then: Sequence[NodePath], now: Sequence[NodePath]) -> NodePath | None:
    """Which of the live namesakes `now` is `meant`, one of the recorded ones. None if there is a doubt."""
    index = next(n for n, path in enumerate(then) if path[-1] is meant[-1])
    in_place = index if len(then) == len(now) else None
    if in_place is not None and len(now) == 1:
        # Of a crowd only a run is read, so the only one that is here may be another row's.
        is_partial = any(node.is_crowd for node in (*meant, *now[0]))
        return None if is_partial and _on_its_line(meant, then) != _on_its_line(now[0], now) else now[0]
    for texts_of in (_in_its_card, _on_its_line, _above_it, _containers):
        old, new = ({n: texts_of(path, group) for n, path in enumerate(group)} for group in (then, now))
        if _marks_of(old)[index] and any(new.values()):
            found = _same_row(index, old, new, has_same_count=in_place is not None)
            return None if found is None else now[found]
    return None if in_place is None else now[in_place]


def same_table_row(row: int, then: Node, now: Node) -> int | None:
    """Where the recorded table's row is in the live one. None if it is gone, or if there is a doubt."""
    old, new = (
        {line.row: _texts(line.walk(), line.row) for line in table.children if line.row is not None}
        for table in (then, now)
    )
    # As in a table that has only grown at its end. This also serves rows that are empty or alike.
    if row not in old or all(new.get(n) == texts for n, texts in old.items() if n <= row):
        return row
    counts = {table.summary and table.summary.rows for table in (then, now)}
    return _same_row(row, old, new, has_same_count=len(counts) == 1)


def _same_row(
    meant: int, old: dict[int, _Texts], new: dict[int, _Texts], *, has_same_count: bool
) -> int | None:
    """Which of the `new` rows is the `old` row `meant`. None if there is a doubt.

    Rows are known by their marks: the texts that no other old row has. The first mark is taken for the row's
    name. The others may be values, which change and can turn up in another row.
    """
    marks = _marks_of(old)
    shown = {n: {*texts, "\n".join(texts)} for n, texts in new.items()}

    def shared(was: int, now: int) -> int:
        return len(shown[now].intersection(marks[was]))

    def has_name(was: int, now: int) -> bool:
        return bool(marks[was]) and marks[was][0] in shown[now]

    def rival(now: int) -> int:
        return max((shared(was, now) for was in old if was != meant), default=0)

    most = max((shared(meant, now) for now in new), default=0)
    best = [now for now in new if shared(meant, now) == most]
    named = [now for now in new if has_name(meant, now)]
    if has_same_count and meant in best:
        have_moved = any(
            has_name(was, now) and not has_name(was, was) for was in old.keys() & new for now in new
        )
        if (meant in named and most >= rival(meant)) or not (named or have_moved):
            return meant
    is_sure = len(best) == 1 and best[0] in named and most > rival(best[0])
    return best[0] if is_sure else None


def _marks_of(rows: dict[int, _Texts]) -> dict[int, _Texts]:
    """The texts of each row that no other has. Failing those, all its texts as one, if that is its own."""
    owners: dict[str, set[int]] = {}
    for n, texts in rows.items():
        for text in (*texts, "\n".join(texts)):
            owners.setdefault(text, set()).add(n)

    def own(n: int, texts: _Texts) -> _Texts:
        return tuple(text for text in texts if text and owners[text] == {n})

    return {n: own(n, texts) or own(n, ("\n".join(texts),)) for n, texts in rows.items()}


def _in_its_card(path: NodePath, group: Sequence[NodePath]) -> _Texts:
    """The texts in the largest container without a namesake; if it has no namesakes, in the smallest with a text."""
    cards = [path[_shared_depth(path, group) + 1]] if group[1:] else reversed(path[1:-1])
    return next(filter(None, (_texts_beside(path, group, card.walk()) for card in cards)), ())


def _on_its_line(path: NodePath, group: Sequence[NodePath]) -> _Texts:
    """The texts level with it, in the container that it shares with a namesake, or else in the smallest with any."""
    panes = [path[_shared_depth(path, group)]] if group[1:] else reversed(path[:-1])
    return next(filter(None, (_texts_beside(path, group, _line_of(path[-1], pane)) for pane in panes)), ())


def _above_it(path: NodePath, group: Sequence[NodePath]) -> _Texts:
    """The texts level with the last text that comes before it in the tree."""
    pane = path[_shared_depth(path, group)]
    before = itertools.takewhile(lambda node: node is not path[-1], pane.walk())
    texts = [node for node in before if node.control_type == "Text" and node.rect]
    return _texts_beside(path, group, _line_of(texts[-1], pane)) if texts else ()


def _containers(path: NodePath, _group: Sequence[NodePath]) -> _Texts:
    """The containers around it, as one text. Where there is no other, this tells a toolbar's button from a form's."""
    return (" > ".join(f"{pane.control_type} {pane.automation_id}" for pane in path[1:-1]),)


def _line_of(control: Node, pane: Node) -> Iterator[Node]:
    box = control.rect
    assert box is not None
    leaves = (node for node in pane.walk() if not node.children)
    return (node for node in leaves if node.rect and box.y <= node.rect.y + node.rect.h // 2 < box.bottom)


def _shared_depth(path: NodePath, group: Sequence[NodePath]) -> int:
    """The depth of the innermost container that also holds a namesake. In tree order, that namesake is next to it."""
    index = next(n for n, other in enumerate(group) if other is path)
    depths = (
        sum(a is b for a, b in zip(path[:-1], other, strict=False)) - 1
        for other in group[max(index - 1, 0) : index + 2]
        if other is not path
    )
    return max(depths, default=0)


def _texts_beside(path: NodePath, group: Sequence[NodePath], nodes: Iterable[Node]) -> _Texts:
    index = next(n for n, other in enumerate(group) if other is path)
    return tuple(text for text in _texts(nodes, index) if text != path[-1].name)


def _texts(nodes: Iterable[Node], index: int) -> _Texts:
    """What the nodes say, without the row's number, which does not follow a row when it moves."""

    def said() -> Iterator[str]:
        for node in nodes:
            if node.control_type not in _ACTIONS:
                yield from (node.name.strip(), (node.value or "").strip())

    return tuple(dict.fromkeys(text for text in said() if text and text.strip("#.") != str(index + 1)))
