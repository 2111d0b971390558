"""The file in which calibration keeps what varies after each step."""

import zlib
from pathlib import Path
from typing import Annotated, get_args

import msgspec
from msgspec.structs import replace

from uicaliper.files.limits import MAX_SETTINGS_BYTES, MAX_SHOT_PIXELS, TOO_DEEP
from uicaliper.files.text import read_whole_text
from uicaliper.files.whole_file import write_whole
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput
from uicaliper.model.events import to_ms
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.replay.plan import Plan, PlannedStep
from uicaliper.replay.varying import Kind, Varying, VaryingWords

FILE_NAME = "varying.json"
_VERSION = 1
_MOST_BYTES = 16 * MAX_SETTINGS_BYTES
_MOST_REGIONS = 200  # of one picture; a window with more is no test
_REMEDY = "Remove it, and run `uicaliper calibrate` again."

_Start = Annotated[int, msgspec.Meta(ge=0, le=MAX_SHOT_PIXELS)]
_Length = Annotated[int, msgspec.Meta(ge=1, le=MAX_SHOT_PIXELS)]


class VaryingStep(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`ts` and `type` say which step it is."""

    ts: str
    type: str
    regions: dict[str, list[tuple[_Start, _Start, _Length, _Length]]] = {}
    """By the checksum of the picture that they were measured in, so that they never lie on another."""
    words: tuple[VaryingWords, ...] = ()


class _Version(msgspec.Struct, rename="camel"):
    schema_version: int


class _File(_Version):
    steps: list[VaryingStep]


class Calibration:
    """What is stored for a recording. Raises `BadInput` if that is damaged."""

    def __init__(self, plan: Plan) -> None:
        self._path = plan.files.in_accepted(FILE_NAME)
        self._steps = self._read() if self._path.is_file() else {}

    def _read(self) -> dict[tuple[int, str], VaryingStep]:
        text = read_whole_text(self._path, _MOST_BYTES, _REMEDY)
        try:
            if (version := msgspec.json.decode(text, type=_Version, strict=False).schema_version) != _VERSION:
                raise BadInput(f"{self._path} has version {version}. Upgrade uicaliper to read it.")
            steps = msgspec.json.decode(text, type=_File, strict=False).steps
            if any(len(regions) > _MOST_REGIONS for step in steps for regions in step.regions.values()):
                raise ValueError(f"a step has more than {_MOST_REGIONS} regions")
            return {(to_ms(step.ts), step.type): step for step in steps}
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            cause = TOO_DEEP if isinstance(error, RecursionError) else error
            raise BadInput(f"{self._path} is damaged ({cause}). {_REMEDY}") from error

    def applied_to(self, plan: Plan) -> Plan:
        steps, before = [], Varying()
        for planned in plan.steps:
            stored = self._stored(planned)
            regions = (
                stored.regions.get(_checksum(planned.after[0].pixels()), [])
                if stored.regions and planned.after
                else []
            )
            now = Varying([Rect(*box) for box in regions], stored.words, before.words)
            steps.append(planned._replace(varying=now))
            before = before if planned.line.unchecked else now
        return plan._replace(steps=steps)

    def add(self, planned: PlannedStep, found: Varying, picture: Pixels | None = None) -> None:
        """The regions replace those of `picture`, which is the one that the step expects unless it is given."""
        stored = self._stored(planned)
        regions = dict(stored.regions)
        if found.regions:
            key = _checksum(planned.after[0].pixels() if picture is None else picture)
            regions[key] = [boxes.as_box(region) for region in found.regions[:_MOST_REGIONS]]
        # Of two entries for one word, the one that allows more has seen more.
        by_kind = sorted((*stored.words, *found.words), key=lambda words: get_args(Kind).index(words.kind))
        words = {(one.control, one.field, one.at, one.text): one for one in by_kind}
        self._steps[to_ms(stored.ts), stored.type] = replace(
            stored, regions=regions, words=tuple(words.values())
        )

    def write(self) -> Path:
        content = _File(_VERSION, [self._steps[key] for key in sorted(self._steps)])
        write_whole(self._path, msgspec.json.encode(content) + b"\n", private=True)
        return self._path

    def _stored(self, planned: PlannedStep) -> VaryingStep:
        step = planned.line.step
        return self._steps.get((to_ms(step.ts), step.type), VaryingStep(ts=step.ts, type=step.type))


def _checksum(pixels: Pixels) -> str:
    """Of the pixels and not the file, which a tool may compress anew."""
    return f"{zlib.crc32(pixels.tobytes()):08x}"
