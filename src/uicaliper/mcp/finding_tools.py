"""Tools on a check that has been made: list its findings, show one, and save the evidence."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any, NamedTuple

import msgspec
from mcp import types

from uicaliper.files.image_source import Images
from uicaliper.mcp.checks import CheckedScreen, FolderCheck, PairCheck
from uicaliper.mcp.pictures import crop
from uicaliper.mcp.tool import Arguments, Call, Reply, Tool, about, on_thread
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput
from uicaliper.model.findings import Comparison, Finding, places
from uicaliper.model.settings import DEFAULT_MAX_CHARS
from uicaliper.verify.causes import cause_id
from uicaliper.verify.check import check
from uicaliper.verify.reports import text

# With more findings than this, their waivers are left out: they cost an agent more to read than it would gain.
_MOST_WAIVERS = 2
_PAGE_FINDINGS = 30
_PAGE_CHARS = DEFAULT_MAX_CHARS // 2  # for the findings, and as much again for what is said around them
_CROP_MARGIN_PX = 16  # enough to show what a thing has moved against
_MOST_FILES = 6  # that a reply names

_CheckNumber = Annotated[int | None, about("Default: the latest")]


class _Entry(NamedTuple):
    """A numbered line: a finding, a cause that several screens share, or a screen that could not be checked."""

    line: str
    screens: tuple[str, ...] = ()
    finding: Finding | None = None
    """As it is on the first of the screens."""


class Findings(Arguments, frozen=True, kw_only=True):
    """List all the findings of a check, a page at a time, or show one."""

    check: _CheckNumber = None
    offset: Annotated[int, msgspec.Meta(ge=0)] = 0
    number: Annotated[int | None, about("This one's before and after crop, and its waiver")] = None
    screen: Annotated[str | None, about("Of folders: only this one")] = None


def first_reply(number: int, checked: PairCheck | FolderCheck) -> str:
    """The answer of the tool that made the check."""
    if isinstance(checked, FolderCheck):
        verdict, entries = _run_text(checked), _entries(checked, None)
        verdict += f"\n{_page(entries, 0)}" if entries else ""
    else:
        result, entries = checked.result, _entries(checked, None)
        verdict = text.check_text(result) if len(entries) <= _MOST_WAIVERS else text.verdict_text(result)
    more = f" findings lists all {len(entries)}, and with number shows the crops of one." * (len(entries) > 1)
    return f"{verdict}\n\nThis is check {number}.{more or ' findings with number 1 shows its crops.' * len(entries)}"


def _run_text(checked: FolderCheck) -> str:
    summary, results = checked.summary, [screen.result for screen in checked.screens.values()]
    waived = [f"{result.name}: {line}" for result in results for line in text.waived_lines(result)]
    differing = [result.name for result in results if result.passed and result.diff_pixels]
    remarks = [f"Passed with differing pixels: {text.names_text(differing)}"] * bool(differing)
    remarks += [*text.caveat_lines(results), *text.unused_waiver_lines(summary), *waived]
    count = _how_many_fit(remarks, _PAGE_CHARS // 2)
    cut = [f"{len(remarks) - count} more notes are left out. findings with screen tells of one screen."]
    lines = [
        f"{summary.verdict.upper()}  {text.tally(summary)}",
        *remarks[:count],
        *cut * (count < len(remarks)),
    ]
    return "\n".join(map(text.terminal_safe, lines))


def _findings(given: Findings, call: Call) -> Reply:
    number, checked = call.checks.get(given.check)
    entries = _entries(checked, given.screen)
    if given.number is not None:
        if not 1 <= given.number <= len(entries):
            raise BadInput(f"There is no finding {given.number}: they count from 1, and are {len(entries)}.")
        return _shown(entries[given.number - 1], given.number, checked, given.offset)
    if isinstance(checked, FolderCheck) and given.screen is None:
        heading = f"{checked.summary.verdict.upper()}  {text.tally(checked.summary)}"
    else:
        result = _result(checked, given.screen)
        if not entries:
            return f"Check {number}, {text.terminal_safe(result.name)}: {text.verdict_text(result)}"
        heading = text.terminal_safe(f"{result.verdict.upper()}  {result.name}")
    return f"Check {number}: {heading}\n{_page(entries, given.offset)}"


def _result(checked: PairCheck | FolderCheck, screen: str | None) -> Comparison:
    return checked.result if isinstance(checked, PairCheck) else _screen(checked, screen or "").result


def _screen(checked: FolderCheck, name: str) -> CheckedScreen:
    if found := checked.screens.get(name) or checked.screens.get(f"{name}.png"):
        return found
    raise BadInput(f"That check has no screen {name!r}. It has {text.names_text(list(checked.screens))}.")


def _entries(checked: PairCheck | FolderCheck, screen: str | None) -> list[_Entry]:
    if isinstance(checked, PairCheck) or screen is not None:
        result = _result(checked, screen)
        return [_Entry(f.message + _place(f), (result.name,), f) for f in result.findings]
    entries = []
    for cause in checked.summary.causes:
        first = next(f for f in checked.screens[cause.screens[0]].result.findings if cause_id(f) == cause.id)
        count = f"{len(cause.screens)} screens: " * (len(cause.screens) > 1)
        line = f"{cause.message} ({count}{text.names_text(cause.screens)}; cause {cause.id})"
        entries.append(_Entry(line, cause.screens, first))
    return entries + [
        _Entry(f"INCONCLUSIVE  {name}: {' '.join(one.result.notes)}")
        for name, one in checked.screens.items()
        if one.result.verdict == "inconclusive"
    ]


def _place(finding: Finding) -> str:
    return f" (box {list(finding.box)})" if any(finding.box) else ""


def _page(entries: Sequence[_Entry], offset: int) -> str:
    lines = [
        text.terminal_safe(f"{number}. {entry.line}")[:_PAGE_CHARS]
        for number, entry in enumerate(entries[offset : offset + _PAGE_FINDINGS], offset + 1)
    ]
    if not lines:
        return f"There are {len(entries)} findings, and none past offset {offset}."
    end = offset + max(_how_many_fit(lines, _PAGE_CHARS), 1)
    more = [f"{len(entries) - end} more: call findings with offset={end}."] * (end < len(entries))
    return "\n".join([*lines[: end - offset], *more])


def _how_many_fit(lines: Sequence[str], most_chars: int) -> int:
    return sum(total <= most_chars for total in itertools.accumulate(len(line) + 1 for line in lines))


def _shown(entry: _Entry, number: int, checked: PairCheck | FolderCheck, offset: int) -> Reply:
    told = text.terminal_safe(f"{number}. {entry.line}")[:_PAGE_CHARS]
    if entry.finding is None:
        return told
    if len(entry.screens) > 1:
        count = _how_many_fit(entry.screens, _PAGE_CHARS // 2)
        names = ", ".join(entry.screens[:count]) + " and more" * (count < len(entry.screens))
        told += "\n" + text.terminal_safe(f"It is on {names}. On the first: {entry.finding.message}")
    told = "\n\n".join(filter(None, (told, text.waivers_text([entry.finding]))))
    images = checked.images if isinstance(checked, PairCheck) else checked.screens[entry.screens[0]].images()
    return [
        types.TextContent(type="text", text=told),
        *(_crops(images, entry.finding, offset) if images else ()),
    ]


def _crops(images: Images, finding: Finding, offset: int) -> list[types.ContentBlock]:
    """Both are of one place, so that a move shows as one. `offset` picks among like changes, the largest first."""
    from uicaliper.verify.pair import make_pair

    areas = sorted((old.union(new) for old, new in places(finding)), key=lambda area: -area.area)
    if offset >= len(areas):
        raise BadInput(f"With number, offset picks one of that finding's places: give 0 to {len(areas) - 1}.")
    pair, area = make_pair(images), boxes.grown(areas[offset], _CROP_MARGIN_PX)
    which = f"Place {offset + 1} of {len(areas)}; offset picks another. " * (len(areas) > 1)
    return [*crop(f"{which}Before", pair.before, area), *crop("After", pair.after, area)]


class SaveEvidence(Arguments, frozen=True, kw_only=True):
    """Write a check's images and a page of its numbers, for a reviewer. Replaces no file."""

    check: _CheckNumber = None
    folder: Annotated[str, about("In the project")] = "docs/checks"
    screen: Annotated[str | None, about("For the files' names")] = None
    commit: Annotated[bool, about("Also git commit these files, and no others")] = False


def _save_evidence(given: SaveEvidence, call: Call) -> str:
    from uicaliper.verify import evidence
    from uicaliper.verify.out_folder import refuse_pictures_among_screens

    number, checked = call.checks.get(given.check)
    folder = call.workspace.place(given.folder)
    # It is judged again, because a check makes no tables of measurements until they are wanted.
    if isinstance(checked, PairCheck):
        (before, after, reference), rules, name = checked.images, checked.rules, checked.result.name
        screen = given.screen or "-".join(PurePosixPath(name.removesuffix(".png")).parts)
        evidence.check_destination(folder, screen, commit=given.commit)
        result = check(before, after, rules, name=name, reference=reference, tables="always")
        saved = evidence.save_evidence(
            checked.images, rules.criteria, result, folder, screen, commit=given.commit
        )
        verdict = result.verdict
    else:
        refuse_pictures_among_screens("folder", folder, (), checked.folders)
        evidence.check_destination(folder, given.screen, commit=given.commit)
        checker, judged = dataclasses.replace(checked.checker, tables="always"), []
        for one in checked.screens.values():
            one.require_unchanged()
            judged.append((one.screen, checker.rules_for(one.screen).criteria, checker(one.screen).result))
        saved = evidence.save_folder_evidence(
            judged, folder, reference=checker.reference, prefix=given.screen, commit=given.commit
        )
        verdict = checked.summary.verdict
    names = saved.committed or [path.relative_to(call.workspace.folder).as_posix() for path in saved.files]
    more = [f"and {len(names) - _MOST_FILES} more"] * (len(names) > _MOST_FILES)
    did = "Committed" if saved.committed else "Wrote, and did not commit,"
    lines = [f"{did} the evidence of check {number} ({verdict.upper()}):", *names[:_MOST_FILES], *more]
    return "\n".join(map(text.terminal_safe, lines))


TOOLS: list[Tool[Any]] = [
    Tool("findings", Findings, on_thread(_findings), open_world=False),
    Tool("save_evidence", SaveEvidence, on_thread(_save_evidence), read_only=False, open_world=False),
]
