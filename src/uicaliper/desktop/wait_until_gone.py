"""Block until a window is known not to show a text. Not to have found the text is not enough."""

import difflib
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.rest_rule import differs_by_more_than_a_bar
from uicaliper.desktop.tree.canvases import canvases_in
from uicaliper.desktop.tree.controls import shows_text
from uicaliper.desktop.tree.widget_cells import has_blank_cells, widget_cells
from uicaliper.desktop.tree.withheld import why_withheld, withholding
from uicaliper.desktop.wait_for_text import Read, Source, reads, uncovered
from uicaliper.model import boxes
from uicaliper.model.errors import NoPicture, Unavailable
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.settings import DEFAULT_QUIET_S, DEFAULT_TIMEOUT_S
from uicaliper.model.text_lines import folded, holds
from uicaliper.model.window import Window

if TYPE_CHECKING:
    from uicaliper.desktop.markdown.from_pixels import Seen

# A text in pixels that is this like the wanted one may be it, misread: one character in five may differ.
_MISREAD_LIKENESS = 0.8


class _Look(NamedTuple):
    is_shown: bool = False
    doubt: str = ""
    """Why the text may be there although it was not found."""
    source: Source = "tree"


def wait_until_gone(
    window: Window,
    text: str,
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    frozen_s: float | None = None,
    backend: str = "auto",
    stop: threading.Event | None = None,
) -> Source | None:
    """What told that `text` is absent. None if it still shows when the time runs out, or once `stop` is set.

    It must stay away for a moment, since an app may empty a view to fill it again. Raises `WindowGone`,
    `NotAnswering` as `wait_for_text` does, or `Unavailable` if at the end nobody can tell.
    """
    stop = stop or threading.Event()
    deadline, search = time.perf_counter() + timeout_s, _Search(window, text)
    absent_since = None
    with closing(reads(window, deadline, frozen_s, backend, stop)) as each:
        for read in each:
            is_shown, doubt, source = search.look(read)
            if stop.is_set():
                break
            if not (is_shown or doubt):
                if absent_since is None:
                    absent_since = time.perf_counter()
                elif read.began >= absent_since + DEFAULT_QUIET_S:
                    return source
                continue
            absent_since = None
            if read.began >= deadline:
                if is_shown:
                    break
                raise Unavailable(f"Cannot tell whether {text!r} is gone from {window.title!r}. {doubt}")
    return None


class _Search:
    """Remembers where the text was last seen: a gap elsewhere cannot hide that it went from there."""

    def __init__(self, window: Window, text: str) -> None:
        self._window, self._text = window, text
        self._had_tree = self._seen_outside_gaps = False
        self._only_in_dialog: bool | None = None
        """Whether the tree has had the text only in a dialog that withholds the rest. None until it is seen."""
        self._seen_at: list[Rect] | None = None
        """Where pixels last showed it, outside menus and dialogs. None unless they have."""
        self._illegible_when_seen: int | None = None
        """None unless the text has been read from pixels."""
        self._last: tuple[Frame, list[Rect], _Look] | None = None

    def look(self, read: Read) -> _Look:
        if read.root:
            self._had_tree = True
            return self._in_tree(read.root)
        if read.no_tree is None:
            return _Look(doubt="The app does not answer. Try again when it does.")
        if self._had_tree:
            return _Look(doubt="The app has withdrawn its accessibility tree. Wait for longer.")
        look = self._in_pixels(None)
        return look if read.is_final else look._replace(doubt="The app has no accessibility tree yet.")

    def _in_tree(self, root: Node) -> _Look:
        if shows_text(root, self._text):
            self._seen_outside_gaps = not any(shows_text(gap, self._text) for gap in _gaps(root))
            dialog = withholding(root)
            self._only_in_dialog = self._only_in_dialog is not False and bool(
                dialog and shows_text(dialog, self._text)
            )
            return _Look(is_shown=True)
        if (dialog := withholding(root)) and not self._only_in_dialog:
            return _Look(doubt=why_withheld(dialog))
        if root.cut or any(gap is root or not self._seen_outside_gaps for gap in _gaps(root)):
            return _Look(
                doubt="Only part of the window can be searched; `uicaliper read` says what is cut. "
                "Wait for a text that comes instead."
            )
        canvases = canvases_in(root)
        if canvases and canvases[0] is root:
            return self._in_pixels(None)
        places = [c.rect for c in canvases if c.rect] + self._widgets_in(root)
        look = self._in_pixels(places) if places else _Look()
        return _Look(look.is_shown, "" if self._seen_outside_gaps else look.doubt)

    def _widgets_in(self, root: Node) -> list[Rect]:
        """One box around the cells that hold a widget, if there are any."""
        if not has_blank_cells(root):
            return []
        try:
            cells = widget_cells(root, uncovered(self._window))
        except NoPicture:  # most blank cells are empty
            return []
        return [boxes.joint(cells.values())] if cells else []

    def _in_pixels(self, places: list[Rect] | None) -> _Look:
        """`places` are on the screen. None is the whole window."""
        from uicaliper.desktop.markdown.from_pixels import see_image

        try:
            frame = uncovered(self._window)
        except NoPicture as error:
            return _Look(doubt=str(error))
        inside = [part for place in places or [frame.rect] if (part := place.intersection(frame.rect))]
        if not self._last or self._last[1] != inside or differs_by_more_than_a_bar(self._last[0], frame, ()):
            parts = [see_image(frame.rgb[part.moved(-frame.rect.x, -frame.rect.y).slices]) for part in inside]
            look = self._judged(parts, is_whole=places is None)
            if look.is_shown:
                self._seen_at = _places_of(self._text, parts, inside, frame.pop_ups)
            elif any(
                box.intersection(pop_up)
                for box in (inside if self._seen_at is None else self._seen_at)
                for pop_up in frame.pop_ups
            ):
                look = _Look(doubt="One of its menus or dialogs may cover the text. Close that first.")
            self._last = frame, inside, look
        return self._last[2]

    def _judged(self, parts: "list[Seen]", *, is_whole: bool) -> _Look:
        from uicaliper.ocr.read import can_read

        texts = [part.as_text() for part in parts]
        illegible = sum(
            len(_below_title(p, self._window.title) if is_whole else p.page.illegible) for p in parts
        )
        if any(holds(text, self._text) for text in texts):
            self._illegible_when_seen = illegible
            return _Look(is_shown=True)
        rows = [row for text in texts for row in text.splitlines()]
        was_seen = self._illegible_when_seen is not None
        doubt = ""
        if rows and not can_read(self._text):
            doubt = "From pixels, only Latin, Japanese and Chinese script can be read."
        elif illegible > (self._illegible_when_seen or 0):
            doubt = (
                "Some of its pixels look like text, but cannot be read. Wait for a text that comes instead."
            )
        elif not was_seen and any(_resembles(row, self._text) for row in rows):
            doubt = "A text in its pixels is much like it, and may be misread. Wait for a text that comes instead."
        elif is_whole and len(rows) <= 1 and not (was_seen or self._seen_outside_gaps):  # One is the title.
            doubt = "It shows no text, so it may not be drawn yet. Wait for longer."
        return _Look(doubt=doubt, source="pixels")


def _places_of(text: str, parts: "list[Seen]", places: list[Rect], pop_ups: Sequence[Rect]) -> list[Rect]:
    """On the screen, and outside the pop-ups. A text that runs over several lines may be anywhere."""
    found = [
        line.box.moved(place.x, place.y)
        for part, place in zip(parts, places, strict=True)
        for line in part.page.lines
        if holds(line.text, text)
    ]
    return [box for box in found or places if not any(boxes.encloses(pop_up, box) for pop_up in pop_ups)]


def _gaps(root: Node) -> Iterator[Node]:
    """The controls of which only a part was read."""
    for node in root.walk():
        if node.children_omitted:
            yield node
        elif node.value and (node.value_length or 0) > len(node.value):
            yield replace(node, children=())


def _below_title(window: "Seen", title: str) -> list[Rect]:
    """The illegible places, but for the buttons of the title bar, which look like a word."""
    lines = window.page.lines
    top = [line for line in lines if line.box.y < lines[0].box.bottom]
    bar_ends = max((line.box.bottom for line in top if _resembles(line.text, title)), default=0)
    return [box for box in window.page.illegible if box.y >= bar_ends]


def _resembles(row: str, wanted: str) -> bool:
    row, wanted = folded(row), folded(wanted)
    pieces = {row[start : start + len(wanted)] for start in range(len(row))}
    return bool(difflib.get_close_matches(wanted, pieces, n=1, cutoff=_MISREAD_LIKENESS))
