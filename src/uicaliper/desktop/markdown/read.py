"""Read a window, or a screenshot, as Markdown. Pixels are read only where no tree says what they show."""

import os
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.markdown import escaping, excerpt
from uicaliper.desktop.markdown.render import Markdown, to_markdown
from uicaliper.desktop.tree.canvases import canvases_in
from uicaliper.desktop.tree.controls import in_step
from uicaliper.desktop.tree.passwords import masked
from uicaliper.desktop.tree.reading import read_tree_to_print
from uicaliper.desktop.tree.widget_cells import has_blank_cells, widget_cells
from uicaliper.model.errors import BadInput, NoPicture, NoTree, WindowMinimised
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.ports import Budget
from uicaliper.model.settings import DEFAULT_MAX_CHARS, DEFAULT_MAX_DEPTH
from uicaliper.model.window import Window

if TYPE_CHECKING:
    from uicaliper.desktop.markdown.from_pixels import Seen

# A table shows a few screens of rows; a document comes whole, so that it can be paged.
READING = Budget(max_rows=100, max_value_chars=20_000_000)
# A search prints little, so it can afford to read more.
SEARCHING = Budget(max_rows=1000, max_nodes=20_000, max_value_chars=READING.max_value_chars)

_NO_TEXT = "No text content found in the window."
_MAY_BE_WRONG = "A character may be wrong, and the state of a check box is not read."
_WIDGETS = "The widgets in cells were read from pixels, and only in the rows that are in sight."
_OCCLUDED = "Another window may cover this one, so some of the text may be that one's."


class _Reading(NamedTuple):
    root: Node
    notes: list[str]
    """On where the text comes from."""
    pop_ups: tuple[Rect, ...] = ()


def read_text(
    window: Window | str | os.PathLike[str],
    *,
    include_buttons: bool = False,
    refs: bool = False,
    find: str | None = None,
    max_chars: int = DEFAULT_MAX_CHARS,
    offset: int = 0,
    max_depth: int = DEFAULT_MAX_DEPTH,
    backend: str = "auto",
) -> str:
    """What a window or a screenshot file says, as Markdown of at most `max_chars` characters.

    Every cut is stated in it, and so is text that was read from pixels. `find` keeps only the lines that hold that
    text. `refs` adds the buttons, and puts a ref for `act`, such as `[e12]`, after each control of a window.
    Raises `Unavailable` if the app is frozen, or `NoTree` if a `backend` is named and finds no tree.
    """
    if max_chars < excerpt.LEAST_MAX_CHARS:
        raise BadInput(f"{max_chars} characters are too few. Allow {excerpt.LEAST_MAX_CHARS} or more.")
    if offset < 0 or max_depth < 0:
        raise BadInput("The offset and the depth cannot be negative.")
    marked = None
    if isinstance(window, Window):
        reading = _read_window(window, replace(SEARCHING if find else READING, identities=refs), backend)
        root, notes, _ = reading
        if refs:
            root, marked = _with_refs(window, reading)
        if has_blank_cells(root):
            root, marked, notes = _with_cells_read(window, root, marked, notes)
    elif refs:
        raise BadInput("A screenshot cannot be acted on, so it has no refs. Name a window.")
    else:
        root, notes = _read_image(os.fspath(window))
    text, cuts = to_markdown(root, include_buttons=include_buttons, max_depth=max_depth, refs=marked)
    remarks = [*cuts, *(escaping.note(escaping.one_line(note)) for note in notes)]
    # Before it is searched or cut, which could leave a piece of a password.
    markdown = Markdown(masked(text), list(map(masked, remarks)))
    if find:
        markdown = excerpt.search(markdown, find)
    elif "\n" not in text and not cuts:  # only the window's title
        markdown = markdown._replace(text=f"{markdown.text}\n\n{_NO_TEXT}")
    return excerpt.page(markdown, max_chars, offset)


def _read_window(window: Window, budget: Budget, backend: str) -> _Reading:
    try:
        root = read_tree_to_print(window, budget, backend=backend)
    except NoTree as absence:
        if backend != "auto":
            raise
        return _read_whole(window, str(absence), placed=budget.identities)
    canvases = canvases_in(root)
    try:
        if canvases and canvases[0] is root:
            return _read_whole(window, "The app's accessibility tree is empty.", placed=budget.identities)
        if canvases:
            return _read_canvases(window, root, canvases, placed=budget.identities)
    except NoPicture as absence:  # then the tree is all that there is
        return _Reading(root, [] if isinstance(absence, WindowMinimised) else [str(absence)])
    return _Reading(root, [])


def _read_whole(window: Window, reason: str, *, placed: bool) -> _Reading:
    from uicaliper.desktop.capture import capture_unasked
    from uicaliper.desktop.markdown.from_pixels import window_as_controls

    frame = capture_unasked(window)
    root, seen = window_as_controls(frame, window.title, placed=placed)
    notes = [*_notes("This text", seen), *[_OCCLUDED] * frame.occluded, reason]
    return _Reading(replace(root, rect=window.rect), notes, frame.pop_ups)


def _read_canvases(window: Window, root: Node, canvases: list[Node], *, placed: bool) -> _Reading:
    from uicaliper.desktop.capture import capture_unasked
    from uicaliper.desktop.markdown.from_pixels import CANVAS_HEADING, with_canvases_read

    frame = capture_unasked(window)
    root, seen = with_canvases_read(frame, root, canvases, placed=placed)
    notes = [*_notes(f'The text under "{CANVAS_HEADING}"', seen), *[_OCCLUDED] * frame.occluded]
    return _Reading(root, notes if seen else [], frame.pop_ups)


def _with_refs(window: Window, reading: _Reading) -> tuple[Node, dict[int, str]]:
    """The tree to print, and the refs by the `id` of their nodes."""
    from uicaliper.desktop.refs.book import Book, ref_of
    from uicaliper.desktop.refs.targets import targets_in

    book = Book(window)
    root = book.without_secrets(reading.root)
    return root, {id(one.path[-1]): ref_of(one.mark) for one in book.note(targets_in(root, reading.pop_ups))}


def _with_cells_read(
    window: Window, root: Node, refs: dict[int, str] | None, notes: list[str]
) -> tuple[Node, dict[int, str] | None, list[str]]:
    """Only for printing: a ref must not depend on a text that is read only while its row is in sight."""
    from uicaliper.desktop.capture import capture_unasked

    try:
        frame = capture_unasked(window)
    except NoPicture:
        return root, refs, notes
    if frame.occluded or not (cells := widget_cells(root, frame)):
        return root, refs, notes
    from uicaliper.desktop.markdown.from_pixels import texts_in_cells

    texts = {cell: lines for cell, lines in texts_in_cells(frame, cells).items() if lines}

    def filled(node: Node) -> Node:
        name = "  ".join(texts.get(id(node), [node.name]))
        return replace(node, name=name, children=tuple(map(filled, node.children)))

    printed = filled(root)
    # A click on a cell that holds several widgets would reach whichever is in its middle.
    kept = refs and {
        id(new): refs[id(old)]
        for old, new in in_step(root, printed)
        if id(old) in refs and not texts.get(id(old), [])[1:]
    }
    return printed, kept, [*notes, *[_WIDGETS] * bool(texts)]


def _read_image(path: str) -> tuple[Node, list[str]]:
    from uicaliper.desktop.markdown.from_pixels import control, see_image
    from uicaliper.files.image_source import fetch
    from uicaliper.files.images import decode

    seen = see_image(decode(fetch(path, "image")).pixels)
    return control("Window", os.path.basename(path), seen.as_controls()), _notes("This text", [seen])  # noqa: PTH119


def _notes(what: str, parts: "list[Seen]") -> list[str]:
    notes = [f"{what} was read from pixels. {_MAY_BE_WRONG}"]
    if count := sum(len(part.page.illegible) for part in parts):
        places = "1 place looks" if count == 1 else f"{count} places look"
        notes.append(
            f"{places} like text, but could not be read. Only Latin, Japanese and Chinese script can be."
        )
    return notes
