"""What a tester says about a recording: the lines of `notes.ndjson`. Lines are only ever added to it."""

from collections.abc import Mapping
from typing import Self

import msgspec

from uicaliper.model.events import SCHEMA_VERSION

TESTER_VARIABLE, BUILD_VARIABLE = "UICALIPER_TESTER", "UICALIPER_BUILD"


class Heading(msgspec.Struct, frozen=True, kw_only=True):
    """Who tested what. None is a value that was not given, and an empty one takes an earlier value back."""

    tester: str | None = None
    build: str | None = None
    test_id: str | None = None

    def updated(self, later: "Heading | HeadingLine") -> Self:
        given = {name: getattr(later, name) for name in self.__struct_fields__}
        return msgspec.structs.replace(self, **{n: text for n, text in given.items() if text is not None})


NO_HEADING = Heading()


def default_heading(variables: Mapping[str, str]) -> Heading:
    """Never the login name or the host's: a report is sent to others, and those are half of a sign-in."""
    tester, build = (
        variables.get(name, "").encode(errors="replace").decode() or None
        for name in (TESTER_VARIABLE, BUILD_VARIABLE)
    )
    return Heading(tester=tester, build=build)


class _Line(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel", tag_field="type"):
    schema_version: int
    ts: str
    """When it was written."""


class HeadingLine(_Line, frozen=True, kw_only=True, tag="heading"):
    """Each value replaces the one of an earlier line."""

    tester: str | None = None
    build: str | None = None
    test_id: str | None = None


class StepKey(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a step is known by, whatever its number. A script can press two keys in one millisecond."""

    ts: str | None = None
    """Absent for the test as a whole."""
    type: str = ""
    key: str | None = None


WHOLE_TEST = StepKey()


class NoteLine(_Line, frozen=True, kw_only=True, tag="note"):
    step: StepKey | None = None
    """Without it, the last action that began by `ts`. Before the first one, the test as a whole."""
    note: str | None = None
    expected: str | None = None
    replaces: bool = False
    """The texts that it has replace the step's earlier ones. Otherwise they are added."""


NotesLine = HeadingLine | NoteLine


def heading_line(heading: Heading, ts: str) -> HeadingLine:
    return HeadingLine(schema_version=SCHEMA_VERSION, ts=ts, **msgspec.structs.asdict(heading))
