"""Read a recording's folder as steps, add notes to it, and write it out as a report."""

import importlib
import logging
import os
from pathlib import Path

from msgspec.structs import replace

from uicaliper.desktop.clock import WallClock
from uicaliper.files import report_file
from uicaliper.files.notes import add_note
from uicaliper.files.recording import RecordingFolder
from uicaliper.files.whole_file import is_stream, replacing
from uicaliper.model.errors import BadInput, Unavailable
from uicaliper.model.events import SCHEMA_VERSION
from uicaliper.model.notes import NO_HEADING, WHOLE_TEST, Heading, NoteLine, StepKey, heading_line
from uicaliper.model.steps import StepList
from uicaliper.steps.notes import key_of
from uicaliper.steps.reports import DEFAULT_FORMAT, FORMATS
from uicaliper.steps.reports.deleted_text import without_deleted_text
from uicaliper.steps.stored import read_steps, shot_pictures

log = logging.getLogger(__name__)


def load_recording(folder: str | os.PathLike[str], *, include_noise: bool = False) -> StepList:
    """The steps of `session.ndjson` as they were edited, with those that it never had from the raw files.

    Writes nothing. Steps are numbered from 1, so `include_noise` may shift their numbers. A step that was
    deleted from the file stays out, and leaves a gap. Each has the tester's `note` and `expected` result.
    """
    return read_steps(RecordingFolder(Path(folder)), include_noise=include_noise).recording


def store_heading(files: RecordingFolder, heading: Heading) -> None:
    if heading != NO_HEADING:
        add_note(files.notes, heading_line(heading, WallClock().now()))


def store_note(
    files: RecordingFolder,
    note: str | None,
    expected: str | None,
    *,
    step: int | None = None,
    replaces: bool = False,
) -> str:
    """For the step with this number, the whole test if that is 0, or else the latest action. Says which."""
    now = WallClock().now()
    # While the recorder runs, the latest input may not be written yet. So the note's own time finds its step.
    key, place = _step_meant(files, step) if step is not None or files.session.is_file() else (None, "")
    line = NoteLine(
        schema_version=SCHEMA_VERSION, ts=now, step=key, note=note, expected=expected, replaces=replaces
    )
    add_note(files.notes, line)
    return place or "the latest step"


def _step_meant(files: RecordingFolder, number: int | None) -> tuple[StepKey | None, str]:
    if number == 0:
        return WHOLE_TEST, "the whole test"
    recording = read_steps(files).recording
    if number is None:
        if recording.cut_short:
            return None, ""
        step = next((step for step in reversed(recording.steps) if step.input and not step.noise), None)
        return (
            _step_meant(files, 0) if step is None else (key_of(step), f"step {step.seq}: {step.description}")
        )
    if step := next((step for step in recording.steps if step.seq == number), None):
        return key_of(step), f"step {step.seq}: {step.description}"
    last = max((step.seq for step in recording.steps), default=0)
    why = "it was deleted" if number < last else f"the last one is step {last}" if last else "it has no steps"
    raise BadInput(f"{files.path} has no step {number}: {why}. Take the number from its report.")


def write_report(
    folder: str | os.PathLike[str],
    *,
    format: str | None = None,
    out: str | os.PathLike[str] | None = None,
    include_noise: bool = False,
    overwrite: bool = False,
    tester: str | None = None,
    build: str | None = None,
    test_id: str | None = None,
) -> Path:
    """Write a recording as a document, by default `report.html` in its folder, and return the path.

    `format` is one that `uicaliper report --format` takes, such as `html`, `md` or `xlsx`. Without it, the ending
    of `out` decides. A report that nobody edited is replaced; any other file only with `overwrite`. A
    `session.ndjson` that is missing or out of date is written too. `tester`, `build` and `test_id` take the place
    of the recording's own in this document.
    """
    from uicaliper.steps.reports.content import report_content

    files = RecordingFolder(Path(folder))
    ending = Path(out or "").suffix.lower()
    format = format or next((name for name in FORMATS if ending in FORMATS[name][1]), DEFAULT_FORMAT)
    if format not in FORMATS:
        *others, last = FORMATS
        raise BadInput(f"There is no report format {format!r}. Choose {', '.join(others)} or {last}.")
    path = Path(out) if out else files.report(format)
    if files.holds(path):
        raise BadInput(f"{path} is part of the recording. Choose another name for the report.")
    found = read_steps(files, include_noise=include_noise)
    heading = {"tester": tester, "build": build, "test_id": test_id}
    recording = replace(
        without_deleted_text(found.recording, found.deleted),
        **{name: text for name, text in heading.items() if text is not None},
    )
    shots = files.shots()
    layout = importlib.import_module(f"uicaliper.steps.reports.{FORMATS[format][0]}")
    name, draw = files.path.resolve().name, getattr(layout, "draw", None)
    content = report_content(recording, shots, shot_pictures(shots), name=name, draw=draw)
    with replacing(path, private=True) as draft:
        layout.write(content, draft, path)
        if not (overwrite or is_stream(path)):
            report_file.make_way(path, draft)
        report_file.seal(draft, layout.SEAL)
    try:
        found.store(files)
    except Unavailable as error:
        log.warning("%s", error)  # a read-only recording can still be reported on
    return path
