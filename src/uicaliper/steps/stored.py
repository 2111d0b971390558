"""Work out a recording's steps from `session.ndjson` and the raw files, whichever has changed since."""

import dataclasses
import functools
import heapq
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from uicaliper import __version__
from uicaliper.desktop.environment import scale_at
from uicaliper.files.line_parser import as_action_line, with_fields
from uicaliper.files.ndjson import line_checksums
from uicaliper.files.notes import read_notes
from uicaliper.files.recording import RecordingFolder, ShotFinder, StoredLines
from uicaliper.files.text import file_chunks
from uicaliper.files.whole_file import keep_copy
from uicaliper.model.actions import ActionLine, Timeouts
from uicaliper.model.errors import BadInput, Unavailable
from uicaliper.model.events import CopiedLine, OtherWindow, ScreenshotEvent, SessionEvent, WindowEvent, to_ms
from uicaliper.model.node import Node
from uicaliper.model.pixels import Pixels
from uicaliper.model.progress import counted
from uicaliper.model.steps import (
    Correlation,
    DeletedStep,
    SessionLine,
    Step,
    StepList,
    StepsSummary,
    SystemGap,
)
from uicaliper.steps import edits
from uicaliper.steps.correlate import correlate
from uicaliper.steps.edits import Lag, session_events, steps_of
from uicaliper.steps.filters import aggregate_stream
from uicaliper.steps.notes import with_notes
from uicaliper.steps.reading import read_tree_reads, read_trees
from uicaliper.steps.targets import ShotCheck, needs_name
from uicaliper.steps.wording import describe

if TYPE_CHECKING:
    from uicaliper.steps.shot_pictures import ShotPictures

log = logging.getLogger(__name__)

_LAST_TREE_MS = 1000  # the tree watcher may write once more just after the stop line
# The tree watcher reads the window as the recorder starts, and again at each change, even of the focus. If its
# last tree is this much older than the start, it was not watching this recording.
_STALE_TREES_MS = 10_000
_LAGS: dict[Lag, str] = {
    "grown": "%s was written before the recording ended. The later steps are taken from the raw files.",
    "changed": "%s was written before record.ndjson was changed. Steps whose input differs are rebuilt.",
    "cut_off": "%s breaks off before its summary lines. The later steps are rebuilt from the raw files.",
}


@dataclass(frozen=True)
class FoundSteps:
    recording: StepList
    deleted: Sequence[Step] = ()
    update: Sequence[SessionLine] | None = None
    """What `session.ndjson` should now hold, if it is missing or out of date."""
    loses_lines: bool = False
    """The update lacks something that the file has."""
    may_have_deleted: bool = False
    """The file ends early, on a whole line. Its writer may have died, or a person may have cut the rest."""

    def store(self, files: RecordingFolder) -> None:
        if self.update is None:
            return
        if self.loses_lines:
            log.warning("The earlier steps, with any edits, are kept in %s.", keep_copy(files.session))
        files.write_session(self.update)


def read_steps(
    files: RecordingFolder,
    *,
    include_noise: bool = False,
    window_ms: int | None = None,
    masked: Collection[str] | None = None,
) -> FoundSteps:
    """`masked` has the texts that the recorder masked, if it has only just stopped. They are kept out of names."""
    found = _with_names(files, _read_steps(files, include_noise=include_noise, window_ms=window_ms), masked)
    lines, unreadable = read_notes(files.notes)
    noted = with_notes(replace(found.recording, unreadable_notes=unreadable), found.deleted, lines)
    return dataclasses.replace(found, recording=noted)


def _with_names(files: RecordingFolder, found: FoundSteps, masked: Collection[str] | None) -> FoundSteps:
    """Stored steps are named too if they never were, as those of an earlier version or of `correlate`."""
    steps = found.recording.steps
    if not any(map(needs_name, steps)):
        return found
    # Reading pictures is slow to load, and stored steps need none of it.
    from uicaliper.steps.naming import named

    has_controls = any(step.target and step.target.source == "UIA" and needs_name(step) for step in steps)
    trees = read_trees(files.trees, needed=False) if has_controls and files.trees.is_file() else ()
    try:
        new = named(steps, found.deleted, trees, shot_pictures(files.shots()), masked)
    except Unavailable as error:
        log.warning("Steps go without the text that was clicked. %s", error)
        return found
    return dataclasses.replace(
        found,
        recording=replace(found.recording, steps=tuple(new)),
        update=found.update and _with_same_order(found.update, new),
    )


def shot_pictures(shots: ShotFinder) -> "ShotPictures":
    from uicaliper.desktop.pixel_text import may_be_secret
    from uicaliper.ocr.read import read_lines
    from uicaliper.steps.reports.pictures import read_pixels
    from uicaliper.steps.shot_pictures import ShotPictures

    def shot(file: str) -> Pixels | None:
        path = shots.find(file)
        return read_pixels(path, is_quiet=True) if path else None  # the report says which are missing

    return ShotPictures(shot, read_lines, may_be_secret)


def _with_same_order(lines: Sequence[SessionLine], steps: Sequence[Step]) -> list[SessionLine]:
    new = iter(steps)
    return [next(new) if isinstance(line, Step) else line for line in lines]


def _read_steps(files: RecordingFolder, *, include_noise: bool, window_ms: int | None) -> FoundSteps:
    files.check_exists()
    stored = files.read_session()
    if not files.record.is_file():
        if not stored.lines:
            raise BadInput(
                f"{files.session} has no usable line, and there is no record.ndjson to rebuild it."
            )
        return _without_raw_files(files, stored)
    raw = _RawFiles(files, window_ms)
    if stored.lines and raw.is_source_of(stored.lines):
        return _merged(files, stored, raw, include_noise=include_noise)
    if stored.lines:
        log.warning("%s is of another recording than record.ndjson, so it is not used.", files.session)
        raw.forget(stored.lines)
    elif stored.broken and not stored.torn:
        raise _damaged(files, stored)
    elif files.session.is_file():
        log.warning("%s has no whole line, so the steps are rebuilt from the raw files.", files.session)
    lines = raw.rebuild(include_noise)
    recording = _step_list(
        lines, raw.events, edits.Merged(steps_of(lines), [], edits.noise_left_out(lines) or 0)
    )
    return FoundSteps(
        recording,
        update=None if include_noise else lines,
        loses_lines=bool(stored.lines),
        may_have_deleted=files.session.is_file() and not (stored.lines or stored.torn),
    )


def own_trees(
    trees: Iterable[tuple[int, Node]], *, began_at: int, earlier_ended_at: int = 0
) -> Iterator[tuple[int, Node]]:
    """The trees from the last one before the recording began. None at all if they are an earlier recording's."""
    rest, before = iter(trees), None
    for timed in rest:
        if timed[0] >= began_at:
            yield from filter(None, (before, timed))
            yield from rest
            return
        before = timed
    if before and before[0] > max(began_at - _STALE_TREES_MS, earlier_ended_at + _LAST_TREE_MS):
        yield before
    elif before:
        log.warning("uia.ndjson is of an earlier recording, so it is not used.")


class _RawFiles:
    """`record.ndjson`, `uia.ndjson` and the shots, from which the steps can be rebuilt."""

    def __init__(self, files: RecordingFolder, window_ms: int | None) -> None:
        self._files, self._window_ms = files, window_ms
        chunks = list(file_chunks(files.record))  # read once: the recorder may still be writing
        self._actions = list(self._aggregate(chunks))
        self._checksums = line_checksums(chunks)
        self._shots, self._earlier_ended_at = files.shots(), 0
        self.events = session_events([line for _, line in self._actions], "start", "stop")
        self.rebuild = functools.cache(self._rebuild)

    def is_source_of(self, stored: Sequence[SessionLine]) -> bool:
        starts = [session_events(lines, "start") for lines in (stored, self.events)]
        if all(starts):
            return to_ms(starts[0][0].ts) in {to_ms(start.ts) for start in starts[1]}
        times = {to_ms(step.ts) for step in steps_of(stored)}
        times |= {to_ms(event.ts) for event in session_events(stored, "start", "stop")}
        return not times or any(at in times for at, _ in self._actions)

    def lag_of(self, stored: StoredLines) -> Lag | None:
        start = next(iter(session_events(stored.lines, "start")), None)
        stops = {to_ms(stop.ts) for stop in session_events(stored.lines, "stop")}
        has_end = bool(stops) or any(isinstance(line, StepsSummary) for line in stored.lines)
        if stored.torn and not has_end:
            return "cut_off"
        # We write a file with this count whole or not at all, so if it is short, a person shortened it.
        if start and (count := start.record_lines) is not None:
            if not 0 < count <= len(self._checksums) or self._checksums[count - 1] != start.record_checksum:
                return "changed"
            return "grown" if count < len(self._checksums) else None
        if not has_end:
            return "cut_off" if start else None
        inputs = [at for at, line in self._actions if not isinstance(line, CopiedLine | ScreenshotEvent)]
        ends = [*inputs[-1:], *(to_ms(event.ts) for event in self.events)]
        return None if stops and max(ends, default=0) <= max(stops) else "grown"

    def forget(self, earlier: Sequence[SessionLine]) -> None:
        """Ignore the trees and shots that were left in the folder by the earlier recording with these lines."""
        self._shots = self._files.shots(by_number=False)
        times = [event.ts for event in session_events(earlier, "start", "stop")]
        self._earlier_ended_at = max(map(to_ms, times + [step.ts for step in steps_of(earlier)]), default=0)

    @functools.cached_property
    def _shot_check(self) -> ShotCheck:
        from uicaliper.steps.shot_check import PixelCheck

        return PixelCheck(shot_pictures(self._shots))

    def _trees(self) -> Iterable[tuple[int, Node]]:
        if not (self._files.trees.is_file() and self._actions):
            return ()
        trees = read_trees(self._files.trees, needed=False)
        return own_trees(trees, began_at=self._actions[0][0], earlier_ended_at=self._earlier_ended_at)

    def _rebuild(self, include_noise: bool) -> list[SessionLine]:
        began_at = self._actions[0][0] if self._actions else 0
        lines = list(
            correlate(
                counted(self._actions, "events turned into steps"),
                trees=self._trees(),
                app_log=None,
                files=self._shots,
                options=Correlation(window_ms=self._window_ms, include_noise=include_noise),
                tool_version=__version__,
                reads=read_tree_reads(self._files.tree_reads, began_at=began_at),
                shots=self._shot_check,
            )
        )
        return self.stamped(lines)

    def stamped(self, lines: Sequence[SessionLine], stored: Sequence[SessionLine] = ()) -> list[SessionLine]:
        """Note on the start line what the steps were made from. It keeps the fields of the `stored` start line."""
        start, stored_start = _start_line(lines), _start_line(stored)
        if start is None:
            return list(lines)
        origin = {"recordLines": len(self._checksums), "recordChecksum": self._checksums[-1]}
        new_start = with_fields(with_fields(start, stored_start or {}), origin)
        return [new_start if line is start else line for line in lines]

    def _aggregate(self, chunks: Iterable[bytes]) -> Iterator[tuple[int, ActionLine]]:
        for batch in aggregate_stream(chunks, name=str(self._files.record), timeouts=Timeouts()):
            for at, line in batch:
                try:
                    yield at, as_action_line(line) if isinstance(line, CopiedLine) else line
                except ValueError as error:
                    log.warning("Skipped a line of %s: %s.", self._files.record, error)


def _merged(
    files: RecordingFolder, stored: StoredLines, raw: _RawFiles, *, include_noise: bool
) -> FoundSteps:
    lines, lag = stored.lines, raw.lag_of(stored)
    own, left_out = steps_of(lines), edits.noise_left_out(lines) or 0
    if not (lag or edits.may_lack_steps(lines) or (include_noise and left_out)):
        return FoundSteps(_step_list(lines, raw.events, edits.Merged(own, [], left_out)))
    with_noise = include_noise or any(step.noise for step in own)
    merged = edits.merge(lines, steps_of(raw.rebuild(True)), lag=lag, include_noise=include_noise)
    if merged.deleted and stored.broken and not stored.torn:
        raise _damaged(files, stored)
    if lag is None or (lag == "grown" and merged.steps == own and not _gained_events(lines, raw.events)):
        return FoundSteps(_step_list(lines, raw.events, merged), merged.deleted)
    log.warning(_LAGS[lag], files.session)
    # The rebuilt summary counts the deleted steps too. That is how the next read can tell that some were deleted.
    update = raw.stamped(_with_steps(raw.rebuild(with_noise), merged.steps), lines)
    return FoundSteps(
        _step_list(update, raw.events, merged),
        merged.deleted,
        update=None if include_noise else update,
        loses_lines=bool(stored.broken) or merged.steps[: len(own)] != own,
        may_have_deleted=lag == "cut_off" and not stored.torn and len(merged.steps) > len(own),
    )


def _start_line(lines: Sequence[SessionLine]) -> CopiedLine | None:
    copied = (line for line in lines if isinstance(line, CopiedLine))
    return next((line for line in copied if session_events([line], "start")), None)


def _gained_events(stored: Sequence[SessionLine], events: Sequence[SessionEvent]) -> bool:
    return len(events) > len(session_events(stored, "start", "stop"))


def _without_raw_files(files: RecordingFolder, stored: StoredLines) -> FoundSteps:
    lines = stored.lines
    if stored.broken and not stored.torn and edits.may_lack_steps(lines):
        raise _damaged(files, stored)
    merged = edits.Merged(steps_of(lines), [], edits.noise_left_out(lines) or 0)
    return FoundSteps(_step_list(lines, session_events(lines, "start", "stop"), merged))


def _damaged(files: RecordingFolder, stored: StoredLines) -> BadInput:
    return BadInput(
        f"Cannot read line {stored.broken[0]} of {files.session}, and a step is missing. Mend the line, or "
        "delete it to leave its step out. Without the file, all steps are rebuilt from record.ndjson."
    )


def _with_steps(lines: Sequence[SessionLine], steps: Sequence[Step]) -> list[SessionLine]:
    def time_of(line: Step | SystemGap | CopiedLine) -> int:
        return to_ms(line.ts) if line.ts else 0

    other_lines = [line for line in lines if isinstance(line, SystemGap | CopiedLine)]
    summaries = [line for line in lines if isinstance(line, StepsSummary)]
    return [*heapq.merge(other_lines, steps, key=time_of), *summaries]


def _dialogs(
    lines: Sequence[SessionLine], start: SessionEvent | None, stop: SessionEvent | None
) -> tuple[OtherWindow, ...]:
    """From the window lines, whose times are exact. The stop line's may be as late as the next input."""
    if not (start and start.hwnd):
        return ()
    there_before = {window.title for window in (stop and stop.other_windows) or () if window.was_open}
    closed: list[OtherWindow] = []
    shown: dict[str, OtherWindow] = {}
    for event in (line.event for line in lines if isinstance(line, CopiedLine)):
        if not isinstance(event, WindowEvent) or event.hwnd == start.hwnd:
            continue
        if event.action == "activated" and event.hwnd not in shown:
            shown[event.hwnd] = OtherWindow(
                ts=event.ts, title=event.title, was_open=event.title in there_before
            )
        elif event.action == "closed" and event.hwnd in shown:
            closed.append(replace(shown.pop(event.hwnd), closed_ts=event.ts))
            there_before.discard(closed[-1].title)
    return (*closed, *shown.values())


def _step_list(
    lines: Sequence[SessionLine], events: Sequence[SessionEvent], merged: edits.Merged
) -> StepList:
    """`events` are the starts and stops as the recorder wrote them."""
    starts = (event for event in (*session_events(lines, "start"), *events) if event.action == "start")
    start = next(starts, None)
    stop = events[-1] if events and events[-1].action == "stop" else None
    monitors = (start and start.monitors) or []
    return StepList(
        steps=tuple(
            replace(step, description=step.description or describe(step.type, step.input, step.target, None))
            for step in merged.steps
        ),
        title=(start and start.title) or "",
        process=(start and start.process) or "",
        started_ts=start.ts if start else None,
        stopped_ts=stop.ts if stop else None,
        stop_reason=stop.reason if stop else None,
        cut_short=bool(start and not stop),
        keep_text=any(event.keep_text for event in (start, *events) if event),
        gaps=tuple(line for line in lines if isinstance(line, SystemGap)),
        noise_left_out=merged.noise_left_out,
        deleted=tuple(DeletedStep(ts=step.ts, type=step.type) for step in merged.deleted),
        dialogs=_dialogs(lines, start, stop),
        system=(start and start.system) or "",
        screens=tuple(monitor.rect for monitor in monitors),
        environment=scale_at(start.rect, monitors) | (start.environment or {}) if start else {},
        tool_version=(start and start.tool_version) or "",
        utc_offset=start.utc_offset if start else None,
    )
