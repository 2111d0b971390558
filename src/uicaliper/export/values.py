"""The assertions for what a step changed: values, ticks, messages, rows, menus and dialogs."""

import itertools
from collections.abc import Callable, Sequence

from uicaliper.app.shown import Shown, has_row, rows_in
from uicaliper.desktop.tree.controls import TEXT_FIELDS, paths
from uicaliper.export import controls
from uicaliper.export.recorded import Look
from uicaliper.export.source import Call, Comment, Line, fits_a_line, on_control
from uicaliper.export.tree_changes import IsFleeting, News, TreeChanges, marks_of, new_among
from uicaliper.model.geometry import Rect
from uicaliper.model.text_lines import holds
from uicaliper.replay.control import Control
from uicaliper.replay.results import Point
from uicaliper.replay.target_in_tree import centre
from uicaliper.steps.captions import is_name

UNCHECKED = "and are not checked."

_MOST_LINES = 25  # for one step: a screenful of new rows. More would bury the steps.
_MOST_RESTORED = 3  # texts that may come back by a change, as with Undo
_MOST_HELD = 4  # drawn fields and cells that get a line each: an entry, and what follows from it
_LEAST_TABLE_ROWS, _ALIGNED_PX = 3, 3
_SURE_ENOUGH = 0.9  # a text that is read less surely may be read otherwise next time
_LONGEST_SCRAP = 2  # small letters, which are the end of a word that something covers
_LISTS = ("app.assert_row", "app.assert_shows")


class Values:
    """Takes the checked steps in turn. `look` is the window at first."""

    def __init__(
        self, look: Look, is_steady: controls.IsSteady, may_quote_pixels: Callable[[], bool]
    ) -> None:
        self._last_look = self._tree_look = self._pixel_look = look
        self._is_steady, self._may_quote_pixels = is_steady, may_quote_pixels
        self._seen: set[object] = set()

    def after(
        self, look: Look, is_fleeting: IsFleeting, *, origin: Point | None, has_values: bool
    ) -> list[Line]:
        """For all that changed since the last call. `origin` is where the step pointed, which is where a menu opens.

        Without `has_values` the values in the look's tree are not final, and are left for the next step.
        """
        found = [self._openings(look, is_fleeting, origin)]
        found += [self._in_tree(look, is_fleeting)] if has_values else []
        if look.shot and any(drawn := self._drawn(look, is_fleeting)) and self._may_quote_pixels():
            found.append(drawn)
        calls = [call for news in found for call in news.calls]
        calls = [call for at, call in enumerate(calls) if call not in calls[:at]]
        told = {arg for call in calls for arg in call.args[1:] if isinstance(arg, str)}
        calls += _packed([one for news in found for one in news.texts if one.path or one.text not in told])
        calls += [Call("app.assert_row", [one.text for one in row]) for news in found for row in news.rows]
        if len(calls) <= _MOST_LINES:
            return list(calls)
        more = sum(len(call.args) if call.function in _LISTS else 1 for call in calls[_MOST_LINES:])
        return [*calls[:_MOST_LINES], Comment(f"{more} more texts are new here, {UNCHECKED}")]

    def _openings(self, look: Look, is_fleeting: IsFleeting, origin: Point | None) -> News:
        """Even a tree that was read too soon for values is right about what has opened."""
        old, self._last_look = self._last_look, look
        if not (old.tree and look.tree):
            return News()
        return TreeChanges(old, look, self._is_steady, is_fleeting).openings(origin)

    def _in_tree(self, look: Look, is_fleeting: IsFleeting) -> News:
        old, self._tree_look = self._tree_look, look
        if not (old.tree and look.tree):
            return News()
        self._seen.update(marks_of(old))
        changes = TreeChanges(old, look, self._is_steady, is_fleeting)
        news = changes.values(self._seen)
        return news if any(news) or any(changes.openings(None)) else News(texts=changes.captions()[:1])

    def _drawn(self, new: Look, is_fleeting: IsFleeting) -> News:
        old, self._pixel_look = self._pixel_look, new
        if not old.shot or _looks_the_same(old, new):
            return News()
        self._seen.update((one.text, one.box) for one in old.drawn)

        def is_fit(one: Shown) -> bool:
            if one.line is None or one.line.may_have_caret:
                return False
            is_clear = is_name(one.line) and one.line.confidence >= _SURE_ENOUGH
            is_scrap = len(one.text) <= _LONGEST_SCRAP and one.text.islower()
            return is_clear and not is_scrap and self._is_steady(one.text) and not is_fleeting(one.box)

        was, now = ([one for one in look.drawn if not old.looks_like(new, one.box)] for look in (old, new))
        now = [one for one in now if not any(_is_cut_off(one, whole, old, new) for whole in was)]
        # A choice from a list is no new text, but it is new in its field.
        placed = [one for one in filter(is_fit, now) if (one.text, one.box) not in self._seen]
        fresh = list(filter(is_fit, new_among(now, was)))
        if not (fresh or placed):
            return News()
        quotable = new.text.picture(new.state).quotable([one.line for one in filter(is_fit, now) if one.line])
        fresh = [one for one in fresh if one.line in quotable]
        rows = rows_in([one for one in now if one.line in quotable])
        rows = [row for row in rows if len(row) > 1 and any(one in fresh for one in row)]
        rows = [row for row in _of_a_table(rows) if has_row(new.drawn, [one.text for one in row])]
        news = self._without_uncovered(
            News([], [one for one in fresh if not any(one in row for row in rows)], rows)
        )
        placed = [one for one in placed if one.line in quotable and not any(one in row for row in rows)]
        named = list(dict.fromkeys([*news.texts, *placed]))
        holders = (
            [(one, _holder_of(new, one, self._is_steady)) for one in named]
            if len(named) <= _MOST_HELD
            else []
        )
        news = news._replace(
            calls=[on_control("assert_text", held, one.text) for one, held in holders if held]
        )
        return (
            news if any(news) else News(texts=fresh[:1])
        )  # one text is enough to know that a cover has gone

    def _without_uncovered(self, news: News) -> News:
        """Many drawn texts that stand where they stood before did not change. A menu or a dialog had hidden them."""

        def was_there(one: Shown) -> bool:
            return (one.text, one.box) in self._seen

        if sum(map(was_there, itertools.chain(news.texts, *news.rows))) <= _MOST_RESTORED:
            return news
        return news._replace(
            texts=[one for one in news.texts if not was_there(one)],
            rows=[row for row in news.rows if not all(map(was_there, row))],
        )


def scrolled_into_sight(old: Look, new: Look, is_steady: controls.IsSteady) -> list[Call]:
    """The lines of a document that a scroll has shown. Its tree has them all, and only its pixels say which."""
    lines = []
    for path in paths(new.tree) if new.tree and old.shot and new.shot else ():
        node = path[-1]
        own = [one for one in new.in_tree if one.path[-1] is node and "\n" not in one.text.strip()]
        if (
            node.control_type in TEXT_FIELDS
            and node.rect
            and len(own) > 1
            and not old.looks_like(new, node.rect)
        ):
            was, now = (look.read(node.rect) for look in (old, new))
            seen = (one for one in own if any(holds(text, one.text) for text in now))
            lines += [
                one for one in seen if is_steady(one.text) and not any(holds(text, one.text) for text in was)
            ]
    return _packed(lines)[:_MOST_LINES]


def _of_a_table(rows: Sequence[list[Shown]]) -> list[list[Shown]]:
    """Texts of two panes may stand side by side by chance. In a table, several rows share their columns."""

    def is_aligned(one: Sequence[Shown], other: Sequence[Shown]) -> bool:
        ends = (min(abs(a.box.x - b.box.x), abs(a.box.right - b.box.right)) for a in one for b in other)
        return sum(end <= _ALIGNED_PX for end in ends) >= max(2, len(one) - 1)

    return [row for row in rows if sum(is_aligned(row, other) for other in rows) >= _LEAST_TABLE_ROWS]


def _is_cut_off(part: Shown, whole: Shown, old: Look, new: Look) -> bool:
    """Whether it is what a dialog has left in sight of a longer text. The letter at the cut may be another."""
    is_shorter = bool(part.box.intersection(whole.box)) and part.box.w + part.box.h < whole.box.w
    inner = Rect(part.box.x + part.box.h, part.box.y, part.box.w - 2 * part.box.h, part.box.h)
    return is_shorter and old.looks_like(new, inner)


def _holder_of(look: Look, one: Shown, is_steady: controls.IsSteady) -> Control | None:
    """The spreadsheet's cell, or the labelled field, that shows this drawn text and no other."""
    control = controls.sheet_cell(look, centre(one.box))
    if not control and one.line and (field := look.text.picture(look.state).field_around(one.line.box)):
        name = field[1].text.rstrip(":： ")
        control = Control(name) if name and is_steady(name) else None
    found = controls.finds(look, control, wants_field=True) if control else None
    return (
        control
        if found and [one] == [it for it in look.drawn if found.box.contains(*centre(it.box))]
        else None
    )


def _packed(shown: Sequence[Shown]) -> list[Call]:
    """As many texts to a line as fit, so that the line that fails has the text in it."""
    calls: list[Call] = []
    for text in dict.fromkeys(" ".join(one.text.split()) for one in shown):
        longer = calls and Call("app.assert_shows", [*calls[-1].args, text])
        if longer and fits_a_line(longer):
            calls[-1] = longer
        else:
            calls.append(Call("app.assert_shows", [text]))
    return calls


def _looks_the_same(old: Look, new: Look) -> bool:
    return old.state.frame.rect == new.state.frame.rect and old.looks_like(new, new.state.frame.rect)
