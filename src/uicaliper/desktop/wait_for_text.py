"""Block until a window shows a text: in its tree or, where the tree says nothing, in its pixels."""

import logging
import math
import threading
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.capture import capture_unasked
from uicaliper.desktop.discreet import Covered
from uicaliper.desktop.markdown.read import SEARCHING
from uicaliper.desktop.rest_rule import differs_by_more_than_a_bar
from uicaliper.desktop.tree.canvases import canvases_in
from uicaliper.desktop.tree.controls import shows_text
from uicaliper.desktop.tree.reading import START_UP_S, await_change, open_tree
from uicaliper.desktop.tree.secrets import with_secrets_marked
from uicaliper.model.errors import NoPicture, NoTree
from uicaliper.model.frame import LACKS_POP_UPS, Frame
from uicaliper.model.node import Node
from uicaliper.model.ports import NotAnswering, Tree
from uicaliper.model.settings import DEFAULT_TIMEOUT_S
from uicaliper.model.text_lines import holds
from uicaliper.model.window import Window

if TYPE_CHECKING:
    from uicaliper.desktop.markdown.from_pixels import Seen

log = logging.getLogger(__name__)

Source = Literal["tree", "pixels"]

_INTERVAL_S = 0.5  # between reads, for changes that the app does not announce
_OVERTIME_INTERVAL_S = 0.1  # between the last reads, once the time has run out


class Read(NamedTuple):
    """With neither `root` nor `no_tree`, the app did not answer."""

    began: float
    root: Node | None = None
    no_tree: NoTree | None = None
    is_final: bool = False
    """There is no more reason to expect a tree."""


def wait_for_text(
    window: Window,
    text: str,
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    frozen_s: float | None = None,
    backend: str = "auto",
    stop: threading.Event | None = None,
    on_gap: Callable[[str], None] = log.warning,
) -> Source | None:
    """Where `text` came to show, in the same case. None on time-out, or once `stop` is set.

    Passwords never match. Raises `WindowGone`, `NotAnswering` if the app is silent at the end or for `frozen_s`, or
    another `Unavailable` if there is no tree and the pixels cannot tell. `on_gap` hears what was not searched.
    """
    stop = stop or threading.Event()
    deadline, pixels = time.perf_counter() + timeout_s, _PixelSearch(window, text)
    with closing(reads(window, deadline, frozen_s, backend, stop)) as each:
        for began, root, no_tree, is_final in each:
            if root and shows_text(root, text):
                return "tree"
            if no_tree and backend == "auto" and pixels.shows_anywhere(no_tree, must_tell=is_final):
                return "pixels"
            if root and pixels.shows_on_canvases(root):
                return "pixels"
            # Reading pixels takes a while, so the last look is one that begins after the time has run out.
            if stop.is_set() or (began if pixels.was_used else time.perf_counter()) >= deadline:
                _tell_of_gaps(root, pixels, on_gap)
                break
    return None


def reads(
    window: Window, deadline: float, frozen_s: float | None, backend: str, stop: threading.Event
) -> Generator[Read, None, None]:
    """The tree without its secrets, whenever it may have changed. It goes on past the deadline."""
    started_at = answered_at = time.perf_counter()
    tree = None
    with ExitStack() as opened:
        while True:
            read = Read(began := time.perf_counter())
            # Even the shortest wait gets the time for one whole read.
            budget = replace(SEARCHING, timeout_s=min(SEARCHING.timeout_s, max(deadline - began, START_UP_S)))
            try:
                tree = tree or opened.enter_context(closing(open_tree(window, backend)))
                read = Read(began, with_secrets_marked(tree.read(budget)))
                answered_at = time.perf_counter()
            except NotAnswering:
                if time.perf_counter() >= min(deadline, answered_at + (frozen_s or math.inf)):
                    raise
            except NoTree as absence:
                # A browser that had a tree has none between two pages, and a new app has none yet.
                patience_s = START_UP_S if answered_at == started_at else math.inf
                is_final = time.perf_counter() >= min(deadline, answered_at + patience_s)
                if is_final and backend != "auto":
                    raise
                read = Read(began, None, absence, is_final)
            yield read
            left_s = deadline - time.perf_counter()
            pause_s = min(left_s, _INTERVAL_S) if left_s > 0 else _OVERTIME_INTERVAL_S
            _pause(tree if read.root else None, stop, pause_s, began)


class _PixelSearch:
    """Reads again only when the picture has changed."""

    def __init__(self, window: Window, text: str) -> None:
        self._window, self._text = window, text
        self._searched: Frame | None = None
        self.has_illegible = False

    @property
    def was_used(self) -> bool:
        return self._searched is not None

    def shows_anywhere(self, absence: NoTree, *, must_tell: bool) -> bool:
        from uicaliper.desktop.markdown.from_pixels import see_image
        from uicaliper.ocr.read import can_read

        try:
            if not can_read(self._text):
                raise NoTree(f"{absence} From pixels, only Latin, Japanese and Chinese script can be read.")
            frame = self._new_frame()
        except (NoTree, NoPicture):
            if must_tell:
                raise
            return False
        return frame is not None and self._is_in([see_image(frame.rgb)])

    def shows_on_canvases(self, root: Node) -> bool:
        if not (canvases := canvases_in(root)):
            return False
        from uicaliper.desktop.markdown.from_pixels import see_canvas

        try:
            frame = self._new_frame()
        except NoPicture:
            return False
        return frame is not None and self._is_in(
            [seen for canvas in canvases if (seen := see_canvas(frame, root, canvas))]
        )

    def _new_frame(self) -> Frame | None:
        frame = uncovered(self._window)
        if self._searched and not differs_by_more_than_a_bar(self._searched, frame, ()):
            return None
        self._searched = frame
        return frame

    def _is_in(self, parts: "list[Seen]") -> bool:
        self.has_illegible = any(part.page.illegible for part in parts)
        return any(holds(part.as_text(), self._text) for part in parts)


def uncovered(window: Window) -> Frame:
    if (frame := capture_unasked(window)).occluded:
        raise Covered(f"Another window covers {window.title!r}, so its text cannot be read. Raise it.")
    if frame.lacks_pop_ups:
        raise NoPicture(LACKS_POP_UPS)
    return frame


def _pause(tree: Tree | None, stop: threading.Event, pause_s: float, last_read_at: float) -> None:
    if tree:
        await_change(tree, stop, pause_s, last_read_at=last_read_at)
    else:
        stop.wait(max(pause_s, 0))


def _tell_of_gaps(root: Node | None, pixels: _PixelSearch, tell: Callable[[str], None]) -> None:
    if root and (root.cut or any(node.children_omitted for node in root.walk())):
        tell("Only part of the window could be searched. `uicaliper read` says what is cut.")
    elif pixels.has_illegible:
        tell("Some of the window's pixels could not be read. `uicaliper read` shows what could.")
