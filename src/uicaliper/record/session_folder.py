"""Fill the folder of a `session`: run `record`, and store the window's trees beside its input and shots."""

import logging
import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from msgspec.structs import replace

from uicaliper.desktop.clock import WallClock
from uicaliper.desktop.launch import LaunchedApp
from uicaliper.desktop.tree.cells import folded
from uicaliper.desktop.tree.reading import TreeRead, tree_line, watch_tree
from uicaliper.desktop.tree.secrets import without_typed_text
from uicaliper.desktop.tree.window_use import WindowUse
from uicaliper.files.ndjson import LineWriter
from uicaliper.files.notes import add_note
from uicaliper.files.recording import RecordingFolder
from uicaliper.model.capture_options import CaptureOptions
from uicaliper.model.errors import UicaliperError
from uicaliper.model.events import Event, ScreenshotEvent, SessionEvent
from uicaliper.model.node import ReadTimes
from uicaliper.model.notes import NO_HEADING, Heading, heading_line
from uicaliper.model.window import Window
from uicaliper.record.recorder import InputFilter, Recording, follow_use, masked_texts, record
from uicaliper.record.repeats import PossibleTexts, RepeatHider

log = logging.getLogger(__name__)

# For apps that do not announce their changes. With a longer time, a change could be credited to the next action.
_TREE_POLL_S = 0.25
# Recording waits for the first tree, in which the first click's control is found. But a frozen app must not
# hold up the start or the stop for longer than this.
_TREE_WAIT_S = 10.0


@contextmanager
def record_session(
    target: Window | LaunchedApp,
    folder: str | os.PathLike[str],
    *,
    capture: CaptureOptions,
    only: InputFilter = "all",
    mouse_moves: bool = True,
    mask_text: bool = False,
    keep_text: bool = False,
    overwrite: bool = False,
    heading: Heading = NO_HEADING,
    on_event: Callable[[Event], None] = lambda _: None,
) -> Iterator[Recording]:
    """Like `record`, but writes the raw files of a recording into `folder`: input, shots and trees.

    `on_event` is told of each line once it is written, on another thread. Nothing is written to the files, and
    with `overwrite` nothing is removed, until recording is live.
    """
    files = RecordingFolder(Path(folder))
    if not overwrite:
        files.check_unused()
    window = target if isinstance(target, Window) else target.window
    capture = replace(capture, folder=str(files.screenshots))
    live: Recording | None = None
    use = WindowUse()

    def masked_until(at: float) -> Sequence[PossibleTexts]:
        return masked_texts(live, at) if live else ()

    with (
        LineWriter(files.record, overwrite=overwrite) as lines,
        LineWriter(files.trees, overwrite=overwrite) as tree_lines,
        LineWriter(files.tree_reads, overwrite=overwrite) as read_lines,
        _watching_tree(
            window,
            (trees := _HeldLines(tree_lines)).write,
            (reads := _HeldLines(read_lines)).write,
            masked_until,
            use if capture.level else None,
            mask_text=mask_text,
        ),
    ):

        def write(event: Event) -> None:
            if isinstance(event, SessionEvent) and event.action == "start":
                if overwrite:
                    files.remove_results()
                if heading != NO_HEADING:
                    add_note(files.notes, heading_line(heading, event.ts))
                trees.release()
                reads.release()
            if isinstance(event, ScreenshotEvent):
                if event.timing != "before":
                    use.note_rest()
                event = replace(event, file=_portable(event.file), reuse_from=_portable(event.reuse_from))
            lines.write(event)
            on_event(event)

        with record(
            target,
            write,
            capture=capture,
            only=only,
            mouse_moves=mouse_moves,
            mask_text=mask_text,
            keep_text=keep_text,
        ) as live:
            if capture.wait_for_rest:  # otherwise changes of pixels are not followed
                follow_use(live, use.note_use)
            yield live


class _HeldLines:
    """Lines wait in memory until `release`, so that a failed start leaves the file alone. Threads may share it."""

    def __init__(self, lines: LineWriter) -> None:
        self._lines, self._lock = lines, threading.Lock()
        self._held: list[object] | None = []

    def write(self, line: object) -> None:
        with self._lock:
            if self._held is None:
                self._lines.write(line)
            else:
                self._held.append(line)

    def release(self) -> None:
        with self._lock:
            held, self._held = self._held or [], None
            self._lines.drop_old_lines()
            for line in held:
                self._lines.write(line)


def _portable(file: str | None) -> str | None:
    """The path from the session's folder, with forward slashes, so that the folder can be moved."""
    return file and "/".join(PurePath(file).parts[-2:])


@contextmanager
def _watching_tree(
    window: Window,
    write_tree: Callable[[object], None],
    write_read: Callable[[ReadTimes], None],
    masked_until: Callable[[float], Sequence[PossibleTexts]],
    use: WindowUse | None,
    *,
    mask_text: bool,
) -> Iterator[None]:
    """One thread reads the trees, and another stores them.

    A tree may repeat a secret, so it is stored only once the keys typed before it are decided. That can take
    seconds, and reading must go on meanwhile.
    """
    stop, first_stored = threading.Event(), threading.Event()
    read: queue.SimpleQueue[TreeRead | None] = queue.SimpleQueue()

    def watch() -> None:
        try:
            # With `mask_text` no cells are read, since what is typed into a table becomes their text.
            for timed in watch_tree(window, stop, interval_s=_TREE_POLL_S, cells=not mask_text, use=use):
                read.put(timed)
        except UicaliperError as error:
            log.warning("Steps will be named by the text on the screen, or by position. %s", error)
        finally:
            read.put(None)

    def store() -> None:
        clock, repeats = WallClock(), RepeatHider(even_words=mask_text)
        try:
            for began, ended, root, is_whole in iter(read.get, None):
                if root:
                    shown = without_typed_text(root, everywhere=True) if mask_text else root
                    safe = repeats.hide(shown, masked_until(ended))
                    write_tree(tree_line(folded(safe), clock.stamp(ended)))
                if (
                    is_whole
                ):  # after its tree, so that a killed recorder leaves no read that vouches for an older one
                    write_read(ReadTimes(ts=clock.stamp(ended), start_ts=clock.stamp(began)))
                first_stored.set()
        except UicaliperError as error:
            log.warning("Steps will be named by the text on the screen, or by position. %s", error)
        finally:
            stop.set()
            first_stored.set()

    threading.Thread(target=watch, name="uicaliper-tree-watch", daemon=True).start()
    (storing := threading.Thread(target=store, name="uicaliper-tree-store", daemon=True)).start()
    try:
        first_stored.wait(_TREE_WAIT_S)
        yield
    finally:
        stop.set()
        if use:
            use.note_use()
        storing.join(_TREE_WAIT_S)
