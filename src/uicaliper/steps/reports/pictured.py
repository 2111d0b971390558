"""Results of a step that no tree tells of: a dialog that the recorder saw, and new text in its picture."""

import itertools
from collections.abc import Iterator, Sequence

from uicaliper.desktop.tree.addresses import masked_address
from uicaliper.model.events import OtherWindow, to_ms
from uicaliper.model.geometry import Rect
from uicaliper.model.text_lines import TextLine, folded
from uicaliper.steps.captions import is_name, is_shortcut
from uicaliper.steps.reports.results import MOST_QUOTED, Rank, Result
from uicaliper.steps.shot_pictures import PlacedPicture
from uicaliper.steps.wording import one_line, quoted_list

_LARGEST_CHANGE_PX = 120_000  # a menu or a message. More is a new page, which no three texts would sum up.
# Reading is slow, so only the first lines of the first areas are read.
_MOST_AREAS, _TOP_PX = 4, 64
_LEAST_TEXT_PX = 5  # a lower change is a rule, or the edge of a highlight


def dialog_results(dialogs: Sequence[OtherWindow], since: int, until: float) -> Iterator[Result]:
    for dialog in dialogs:
        # One with no title is mostly a menu, whose entries say more.
        window, opened, closed = (
            (f"the {one_line(dialog.title)} window", Rank.OPENED, Rank.CLOSED)
            if dialog.title.strip()
            else ("a pop-up", Rank.BY_THE_WAY, Rank.MENU_CLOSED)
        )
        if not dialog.was_open and since <= to_ms(dialog.ts) < until:
            yield Result(opened, "added", f"{window} opened")
        if dialog.closed_ts and since <= to_ms(dialog.closed_ts) < until:
            yield Result(closed, "removed", f"{window} closed")


class NewTexts:
    """Takes steps in order, since what a closing menu uncovers is not new."""

    def __init__(self) -> None:
        self._seen: list[tuple[str, Rect]] = []

    def results(self, before: PlacedPicture, after: PlacedPicture, areas: Sequence[Rect]) -> list[Result]:
        """`areas` are those that changed, in the after picture."""
        areas = [area for area in areas if area.h >= _LEAST_TEXT_PX]
        if not areas or sum(area.area for area in areas) > _LARGEST_CHANGE_PX:
            return []
        tops = (Rect(area.x, area.y, area.w, min(area.h, _TOP_PX)) for area in areas[:_MOST_AREAS])
        new = itertools.islice(
            (line for top in tops for line in self._new_in(top, before, after)), MOST_QUOTED
        )
        texts = [one_line(masked_address(line.text)) for line in after.picture.quotable(list(new))]
        sentence = f"the picture now shows {quoted_list(texts, MOST_QUOTED)}"
        return [Result(Rank.PICTURED, "added", sentence)] if texts else []

    def _new_in(self, area: Rect, before: PlacedPicture, after: PlacedPicture) -> list[TextLine]:
        lines = [line for line in after.picture.lines(area) if is_name(line) and not is_shortcut(line)]
        # A lone character may be a caret.
        lines = [line for line in lines if len(line.text) > 1 and not self._was_seen(line, after)]
        earlier = before.picture.lines(before.in_picture(after.on_screen(area))) if lines else ()
        self._seen += ((folded(line.text), before.on_screen(line.box)) for line in earlier)
        there_before = {folded(line.text) for line in earlier}
        return [line for line in lines if folded(line.text) not in there_before]

    def _was_seen(self, line: TextLine, picture: PlacedPicture) -> bool:
        text, box = folded(line.text), picture.on_screen(line.box)
        return any(seen == text and place.intersection(box) for seen, place in self._seen)
