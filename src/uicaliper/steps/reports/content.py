"""What a report says about a recording, as plain text and pictures."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from uicaliper.desktop.tree.controls import CANVASES
from uicaliper.files.recording import ShotFinder
from uicaliper.model.errors import Unavailable
from uicaliper.model.events import to_ms
from uicaliper.model.progress import counted
from uicaliper.model.steps import AppLogEntry, Step, StepList
from uicaliper.steps.reports.heading import (
    as_text,
    desktop_facts,
    duration_text,
    given,
    recorded_date,
    tester_words,
    words_on_the_test,
)
from uicaliper.steps.reports.pictured import NewTexts, dialog_results
from uicaliper.steps.reports.pictures import Draw, PicturePair, PicturePairer
from uicaliper.steps.reports.results import Rank, Result, best, other_changes, results_of
from uicaliper.steps.shot_pictures import ShotPictures
from uicaliper.steps.sightings import Shot

log = logging.getLogger(__name__)

_ENDINGS = {"target_exited": "The app was closed", "error": "An error stopped the recorder"}
# In all, for text in pictures. A step can take a second, and somebody who has pressed Ctrl+C is waiting.
_READING_S = 6.0


@dataclass(frozen=True)
class StepSection:
    """What a report says about one step."""

    step: Step
    description: str
    elapsed: str
    details: list[tuple[str, str]]
    words: dict[str, str]
    """The tester's `Expected` and `Note`, where there are any. They may have several lines."""
    results: list[tuple[str, str]]
    """The one or two that matter, as pairs of `added`, `removed` or `changed`, and a sentence."""
    other_changes: list[tuple[str, str]]
    log: list[str]
    remarks: list[str]
    pair: PicturePair | None

    @property
    def other_changes_title(self) -> str:
        count = len(self.other_changes)
        return f"{count} {'more' if self.results else 'minor'} detail{'s' * (count > 1)}"


@dataclass(frozen=True)
class ReportContent:
    title: str
    facts: list[tuple[str, str]]
    words: list[tuple[str, str]]
    """The tester's, on the test as a whole."""
    warnings: list[str]
    sections: list[StepSection]


def report_content(
    recording: StepList, shots: ShotFinder, pictures: ShotPictures, *, name: str, draw: Draw | None = None
) -> ReportContent:
    """`name` is that of the recording's folder. It is the title if neither the window's nor the program's is known."""
    stamps = [recording.started_ts, *(step.ts for step in recording.steps), recording.stopped_ts]
    times = [to_ms(ts) for ts in stamps if ts]
    start = min(times, default=0)
    pairer, finder = PicturePairer(shots, draw), _ResultFinder(recording, pictures)
    sections = []
    for step, following in zip_longest(
        counted(recording.steps, "steps put into the report"), recording.steps[1:]
    ):
        pair = pairer.pair(step, following)
        sections.append(_section(step, pair, finder.results(step, following, pair), start))
    facts = {
        "Test id": recording.test_id,
        "Tester": recording.tester,
        "Program": recording.process,
        "Build": recording.build,
        "Date": times and recorded_date(recording, start),
        "Duration": times and duration_text((max(times) - start) / 1000),
        "Steps": str(len(sections)),
        "Left out as noise": recording.noise_left_out,
        "Ending": _ENDINGS.get(str(recording.stop_reason)),
        **desktop_facts(recording.system, recording.screens, recording.environment, recording.tool_version),
        "Recording": name,
    }
    return ReportContent(
        as_text(recording.title or recording.process or name),
        list(given(facts).items()),
        words_on_the_test(recording),
        list(map(as_text, _warnings(recording, start, len(pairer.missing)))),
        sections,
    )


def _warnings(recording: StepList, start: int, missing_pictures: int) -> Iterator[str]:
    yield from (f"{_clock(to_ms(gap.ts) - start)} {gap.note}" for gap in recording.gaps)
    if recording.cut_short:
        yield "The recorder did not stop cleanly. These are the steps that it had written by then."
    if count := len(recording.deleted):
        yield (
            f"{count} of the recorded steps {'was' if count == 1 else 'were'} deleted from session.ndjson. "
            "The pictures of later steps may still show what was entered."
        )
    if recording.keep_text:
        yield (
            "Recorded with --keep-text: only typing into a known password field was masked, "
            "so the steps may hold a secret."
        )
    if missing_pictures:
        yield f"{missing_pictures} of the recording's pictures could not be found or read."
    if recording.unreadable_notes:
        yield f"{recording.unreadable_notes} of the lines of notes.ndjson could not be read."


class _ResultFinder:
    """Takes steps in order. The pictures are asked only where the tree has little to say."""

    def __init__(self, recording: StepList, pictures: ShotPictures) -> None:
        self._dialogs, self._pictures, self._texts = recording.dialogs, pictures, NewTexts()
        # From then on the app may show what was masked or deleted, in any place and form. So nothing more is read.
        hidden = [step.ts for step in recording.steps if step.input and step.input.masked]
        hidden += (step.ts for step in recording.deleted if step.type in ("TextInput", "SpecialKey"))
        self._reads_until = min(map(to_ms, hidden), default=math.inf)
        self._left_s = _READING_S

    def results(self, step: Step, following: Step | None, pair: PicturePair | None) -> list[Result]:
        found, until = results_of(step), to_ms(following.ts) if following else math.inf
        if not (step.uia_diff or step.late_uia_diff):
            found += dialog_results(self._dialogs, to_ms(step.ts), until)
        is_drawn = not step.target or step.target.control_type in (None, *CANVASES)
        # The step already says what was typed, and a caret beside that reads as a letter.
        is_told = step.type == "TextInput" or any(result.rank < Rank.PICTURED for result in found)
        if pair and is_drawn and not is_told and to_ms(step.ts) < self._reads_until and self._left_s > 0:
            began = time.perf_counter()
            try:
                found += self._read(pair)
            except Unavailable as error:
                log.warning("Results go without the text in the pictures. %s", error)
                self._left_s = 0
            self._left_s -= time.perf_counter() - began
        return best(found)

    def _read(self, pair: PicturePair) -> list[Result]:
        if not (pair.before and pair.after and pair.after.changes):
            return []
        before, after = (
            self._pictures.at(Shot(str(shot.path), rect)) if (rect := shot.frame.rect) else None
            for shot in (pair.before, pair.after)
        )
        # Where another window may show in a shot, its text is not the app's.
        if not (before and after) or pair.before.frame.occluded or pair.after.frame.occluded:
            return []
        return self._texts.results(before, after, pair.after.changes)


def _section(step: Step, pair: PicturePair | None, results: list[Result], start: int) -> StepSection:
    return StepSection(
        step=step,
        description=as_text(step.description),
        elapsed=_clock(to_ms(step.ts) - start),
        details=_details(step),
        words=tester_words(step.note, step.expected),
        results=[(result.kind, as_text(result.sentence)) for result in results],
        other_changes=[(kind, as_text(sentence)) for kind, sentence in other_changes(step, results)],
        log=[as_text(_log_line(entry)) for entry in step.app_log or ()],
        remarks=list(_remarks(step, pair)),
        pair=pair,
    )


def _clock(ms: int) -> str:
    minutes, seconds = divmod(max(0, ms) // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _details(step: Step) -> list[tuple[str, str]]:
    details: dict[str, str | None] = {}
    if target := step.target:
        details = {"Name": target.name, "Type": target.control_type, "Id": target.automation_id}
    if step.input and step.input.rx is not None:
        details["Position"] = f"{step.input.rx}, {step.input.ry}"
    if step.input and step.input.text and step.input.text not in step.description:
        details["Keys"] = step.input.text
    return list(given(details).items())


def _log_line(entry: AppLogEntry) -> str:
    return " ".join(f"{name}={value}" for name, value in entry.items() if name != "ts")


def _remarks(step: Step, pair: PicturePair | None) -> Iterator[str]:
    if step.input and step.input.masked:
        yield "The text was masked and is not in this report."
    if step.noise:
        yield f"Classed as noise: {step.noise.replace('_', ' ')}."
    if pair and pair.late:
        yield "The app answered late, so the after picture is from just before the next step."
    if pair and any(picture and picture.frame.occluded for picture in (pair.before, pair.after)):
        yield "Another window may show in the picture."
