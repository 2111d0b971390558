"""Which steps of a recording a run plays or accepts, and which secrets it needs for that."""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uicaliper.desktop.tree.secrets import SECRET_PREFIX, check_secret
from uicaliper.model.errors import BadInput
from uicaliper.replay.plan_script import WINDOW_MOVE, ScriptLine, check_typable

_MOST_STEPS = 100_000  # in a list such as 5-7, which is spelled out before the recording is read


class StepRange(NamedTuple):
    """The numbers of the first and the last step to play. None is the recording's own."""

    first: int | None = None
    last: int | None = None

    def has(self, line: ScriptLine) -> bool:
        return not self.skips(line) and (self.last is None or line.step.seq <= self.last)

    def skips(self, line: ScriptLine) -> bool:
        """Whether it comes before the range, so that the app is taken to have been through it."""
        return self.first is not None and line.step.seq < self.first

    def check(self, lines: Sequence[ScriptLine]) -> None:
        for number, purpose in ((self.first, "start from"), (self.last, "stop after")):
            if number is not None:
                check_step(number, lines, purpose)
        if self.first and self.last and self.first > self.last:
            raise BadInput(f"A run from step {self.first} cannot stop after step {self.last}. Swap the two.")
        if self != WHOLE and all(line.unchecked == WINDOW_MOVE for line in filter(self.has, lines)):
            raise BadInput("The chosen steps only move the window, which is not played. Choose others.")


WHOLE = StepRange()


def check_step(number: int, lines: Sequence[ScriptLine], purpose: str) -> None:
    if isinstance(number, bool) or number not in (line.step.seq for line in lines):
        raise BadInput(
            f"There is no step {number!r} to {purpose}: the recording has "
            f"{steps_text([line.step.seq for line in lines])}. `uicaliper report --include-noise` shows them."
        )


def parse_steps(text: str) -> list[int]:
    """From a list such as `3,5-7`."""
    numbers: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,9})(?:\s*-\s*(\d{1,9}))?\s*", part, re.ASCII)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
        if not 0 <= last - first < _MOST_STEPS:
            raise BadInput(f"{text!r} is no list of steps. Give numbers and rising ranges, such as 3,5-7.")
        numbers.update(range(first, last + 1))
    return sorted(numbers)


def steps_text(numbers: Sequence[int]) -> str:
    """As `step 3` or `steps 3, 5-7`, for numbers in rising order."""
    known = set(numbers)
    starts, ends = ([n for n in numbers if n + side not in known] for side in (-1, 1))
    runs = (f"{start}" if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
    return f"step{'s' * (len(numbers) != 1)} {', '.join(runs)}"


def own_variable(variable: str, recording: str) -> str:
    """The name that gives this secret to one recording only, since fields of the same name share `variable`."""
    words = re.findall("[A-Z0-9]+", recording.upper())
    if not (words and recording.isascii()):  # a shell takes no other letters, so a checksum stands for them
        words.append(f"{zlib.crc32(unicodedata.normalize('NFC', recording).encode(errors='replace')):08X}")
    return f"{SECRET_PREFIX}{'_'.join(words)}__{variable.removeprefix(SECRET_PREFIX)}"


def variable_in_use(variable: str, recording: str, given: Mapping[str, str]) -> str:
    """The recording's own if that is set, even to nothing: another recording's secret must not be typed."""
    own = own_variable(variable, recording)
    return own if own in given else variable


def secrets_for(
    lines: Sequence[ScriptLine], part: StepRange, given: Mapping[str, str], recording: str
) -> dict[str, str]:
    """By variable: those that the part types, and those of earlier steps that are given, to keep them hidden."""
    secrets, missing = {}, []
    for line in lines:
        if not (line.secret and (part.has(line) or part.skips(line))):
            continue
        name = variable_in_use(line.secret, recording, given)
        if text := given.get(name):
            check_secret(name, text)
            try:
                check_typable(text)
            except BadInput:
                raise BadInput(
                    f"{name} holds a character that no key types. Set it to the text alone."
                ) from None
            secrets[line.secret] = text
        elif part.has(line):
            # One name for each, since scripts take the names from this message.
            missing.append(f"{name} for step {line.step.seq} ({line.step.description})")
    if missing:
        raise BadInput(
            f"Masked text is not in the recording. Set the environment variable {', and '.join(missing)}."
        )
    return secrets
