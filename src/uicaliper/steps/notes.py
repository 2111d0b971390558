"""Put a tester's notes on their steps. They go by time and never by number, since numbers shift."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

from msgspec.structs import replace

from uicaliper.model.events import to_ms
from uicaliper.model.notes import NO_HEADING, WHOLE_TEST, HeadingLine, NoteLine, NotesLine, StepKey
from uicaliper.model.steps import Step, StepList, StrayNote


def key_of(step: Step) -> StepKey:
    return StepKey(ts=step.ts, type=step.type, key=step.input.key if step.input else None)


def with_notes(recording: StepList, deleted: Sequence[Step], lines: Sequence[NotesLine]) -> StepList:
    """The note of a `deleted` step becomes a stray one. It never moves to the step before."""
    timeline = sorted([*recording.steps, *deleted], key=_time)
    said: defaultdict[StepKey, list[NoteLine]] = defaultdict(list)
    for line in lines:
        if isinstance(line, NoteLine):
            step = step_of(line, timeline)
            said[key_of(step) if step else line.step or WHOLE_TEST].append(line)
    steps = []
    for step in recording.steps:
        note, expected = _texts(said.pop(key_of(step), ()), step.note, step.expected)
        steps.append(replace(step, note=note, expected=expected))
    note, expected = _texts(said.pop(WHOLE_TEST, ()))
    stray = (StrayNote(key.ts, *_texts(left)) for key, left in said.items() if key.ts)
    headings = (line for line in lines if isinstance(line, HeadingLine))
    heading = reduce(lambda earlier, line: earlier.updated(line), headings, NO_HEADING)
    return replace(
        recording,
        steps=tuple(steps),
        tester=heading.tester or "",
        build=heading.build or "",
        test_id=heading.test_id or "",
        note=note,
        expected=expected,
        stray_notes=tuple(each for each in stray if each.note or each.expected),
    )


def step_of(line: NoteLine, timeline: Sequence[Step]) -> Step | None:
    """`timeline` is in time order. Noise is passed over, so the answer is the same with it and without."""
    if key := line.step:
        if not key.ts:
            return None
        at = to_ms(key.ts)
        then = timeline[bisect_left(timeline, at, key=_time) : bisect_right(timeline, at, key=_time)]
        return max(then, key=lambda step: replace(key_of(step), ts=key.ts) == key, default=None)
    earlier = (timeline[at] for at in reversed(range(bisect_right(timeline, to_ms(line.ts), key=_time))))
    return next((step for step in earlier if step.input and not step.noise), None)


def _time(step: Step) -> int:
    return to_ms(step.ts)


def _texts(lines: Iterable[NoteLine], note: str = "", expected: str = "") -> tuple[str, str]:
    def joined(earlier: str, text: str | None, replaces: bool) -> str:
        if text is None:
            return earlier
        return "\n".join(filter(None, ("" if replaces else earlier, text.strip())))

    for line in lines:
        note, expected = (
            joined(note, line.note, line.replaces),
            joined(expected, line.expected, line.replaces),
        )
    return note, expected
