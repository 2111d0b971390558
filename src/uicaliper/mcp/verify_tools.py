"""Tools that compare screenshots, or a window with its snapshot."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from uicaliper.files.image_source import Fetched, Images, fetch_images
from uicaliper.files.settings import find_config
from uicaliper.mcp.checks import CheckedScreen, FolderCheck, PairCheck, digests_of
from uicaliper.mcp.finding_tools import first_reply
from uicaliper.mcp.tool import Arguments, BoxArgument, Call, Tool, WindowArguments, about, on_thread
from uicaliper.model.errors import BadInput, Unavailable
from uicaliper.model.findings import Mode
from uicaliper.model.settings import Config, Rules
from uicaliper.verify.check import check, default_name, load_config, overridden
from uicaliper.verify.reports.text import terminal_safe
from uicaliper.verify.screen_folders import are_folders
from uicaliper.verify.snapshot_files import DEFAULT_STORE, scene_of

# A window that never comes to rest must be an error within about 10 s, one read of its tree included.
_TIMEOUT_S = 8
# This many lines of measurements fit a reply's 20,000 characters.
_MOST_MEASURED = 150

_Mode = Annotated[
    Mode | None,
    about(
        "refactor: no pixel may differ. migration: 3 px moves pass. Default: uicaliper.toml's, or refactor"
    ),
]
_Boxes = Annotated[tuple[BoxArgument, ...], about("[x, y, w, h] boxes that change by themselves")]
_Sample = Annotated[tuple[int, ...], msgspec.Meta(min_length=2, max_length=4)]


class VerifyScreenshots(Arguments, frozen=True, kw_only=True):
    """Compare two image files, or two folders: PASS, FAIL or INCONCLUSIVE, and what changed, in pixels."""

    before: Annotated[str, about("A path, or git:REV:PATH")]
    after: str
    mode: _Mode = None
    tolerance: Annotated[int | None, about("Pixels, for migration")] = None
    ignore: _Boxes = ()
    samples: Annotated[tuple[_Sample, ...], about("Compare colours at [x, y] or [x, y, w, h]")] = ()
    reference: Annotated[str | None, about("Judge colours by this image, not by before")] = None
    scale: Annotated[float | None, about("Pixels per point, e.g. 3; tolerance is then in points")] = None
    name: Annotated[str | None, about("In uicaliper.toml. Default: after's file name")] = None


class _Named(WindowArguments, frozen=True, kw_only=True):
    name: str
    ignore: _Boxes = ()


class Snapshot(_Named, frozen=True, kw_only=True):
    """Keep a window's pixels and controls under a name, before you change its code. Replaces that name."""

    measure: Annotated[bool, about("List its boxes and colours, to port it")] = False


class Compare(_Named, frozen=True, kw_only=True):
    """Check a window, even a restarted one, against its snapshot: PASS or FAIL, and which control changed."""

    mode: _Mode = None
    inside: Annotated[bool, about("Leave out the window's frame and title, as a port needs")] = False


def _verify_screenshots(given: VerifyScreenshots, call: Call) -> str:
    number = call.checks.begin()
    if not (given.before and given.after):  # As a path it would be the current folder.
        raise BadInput("before or after is empty. Name two images, or two folders.")
    settings = find_config(Path.cwd())
    config = overridden(
        load_config(settings or False),
        mode=given.mode,
        tolerance_px=given.tolerance,
        ignore=given.ignore,
        samples={",".join(map(str, place)): place for place in given.samples},
        scale=given.scale,
    )
    if are_folders(given.before, given.after):
        with _logged() as remarks:
            run = _check_folders(given, config, call)
        return "\n".join((_reply(number, run, settings, call), *remarks))
    images = fetch_images(given.before, given.after, given.reference or None)
    checked = _check_pair(images, config, given.name or default_name(images.after))
    call.workspace.note_check(filter(None, (given.before, given.reference)), passed=checked.result.passed)
    return _reply(number, checked, settings, call)


@contextlib.contextmanager
def _logged() -> Iterator[list[str]]:
    """What this thread tells the log of a folder run, such as that a pattern matches no screen."""
    lines: list[str] = []
    log, thread = logging.getLogger("uicaliper.verify.folders"), threading.get_ident()

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.INFO:
            lines.append(
                "Warning: " * (record.levelno >= logging.WARNING) + terminal_safe(record.getMessage())
            )
        return True

    log.addFilter(keep)
    try:
        yield lines
    finally:
        log.removeFilter(keep)


def _check_pair(images: Images, config: Config, name: str) -> PairCheck:
    rules = config.rules_for(name)
    result = check(images.before, images.after, rules, name=name, reference=images.reference, tables="never")
    return PairCheck(images, rules, result)


def _check_folders(given: VerifyScreenshots, config: Config, call: Call) -> FolderCheck:
    from uicaliper.verify.folders import FolderRun, ScreenChecker, check_screens

    if given.name:
        raise BadInput("name is for one screen. In folders, a screen's name is its path.")
    reference = given.reference or None
    run, checker = (
        FolderRun(given.before, given.after, config, None, reference),
        ScreenChecker(config, reference),
    )
    digests, screens = list(map(digests_of, run.screens)), {}
    for screen, digest, (result, _) in zip(
        run.screens, digests, check_screens(run.screens, checker), strict=True
    ):
        if call.over.is_set():
            raise Unavailable("The check was cancelled.")
        screens[screen.name] = CheckedScreen(screen, digest, result)
        call.workspace.note_check([screen.before or Path(given.before, screen.name)], passed=result.passed)
    summary = run.summary([screen.result for screen in screens.values()])
    call.workspace.note_check(filter(None, [reference]), passed=summary.verdict == "pass")
    return FolderCheck([place for place in run.folders if isinstance(place, Path)], checker, screens, summary)


def _snapshot(given: Snapshot, call: Call) -> str:
    from uicaliper.verify.snapshots import save_snapshot, take_snapshot

    path = call.workspace.snapshot_file(given.name)
    rules = overridden(load_config(), ignore=given.ignore).rules_for(given.name)
    image = take_snapshot(call.window(given), rules, timeout_s=_TIMEOUT_S, stop=call.over)
    replaces = os.path.lexists(path)
    # What the caller ignores is left out of these rules, or ignoring everything would get past them.
    plain = load_config().rules_for(given.name)
    if (
        replaces
        and call.workspace.has_failed_against(path)
        and not check(path, image, plain, name=given.name)
    ):
        raise BadInput(
            f"The last check against the snapshot {given.name!r} failed, and replacing it would hide that. "
            "Fix the findings. If the user wants the new look, keep it under another name, or have them run "
            "`uicaliper snapshot`."
        )
    save_snapshot(path, image)
    scene = scene_of(image)
    holds = (
        "its pixels and controls" if scene.tree else "its pixels only, as the app has no accessibility tree"
    )
    earlier = ["It replaces the earlier snapshot."] * replaces
    return "\n".join(
        [
            f"Kept {image.label} as {path}: {holds}.",
            *earlier,
            *scene.notes,
            *(_measured(image) if given.measure else ()),
        ]
    )


def _measured(image: Fetched) -> list[str]:
    from uicaliper.files.images import decode
    from uicaliper.verify.survey import survey

    pixels = decode(image).pixels
    lines = survey(
        pixels, scene_of(image), check(pixels, pixels, Rules(), name="", tables="always").measurements
    )
    return (
        lines
        if len(lines) <= _MOST_MEASURED
        else [*lines[:_MOST_MEASURED], f"... and {len(lines) - _MOST_MEASURED} more"]
    )


def _compare(given: Compare, call: Call) -> str:
    from uicaliper.verify.inside import without_frames
    from uicaliper.verify.snapshots import read_snapshot, take_snapshot

    number, settings = call.checks.begin(), find_config(Path.cwd())
    config = overridden(load_config(settings or False), mode=given.mode, ignore=given.ignore)
    before = read_snapshot(Path(DEFAULT_STORE), given.name)
    after = take_snapshot(
        call.window(given), config.rules_for(given.name), timeout_s=_TIMEOUT_S, stop=call.over
    )
    if given.inside:
        before, after = without_frames(before, after)
    checked = _check_pair(Images(before, after), config, given.name)
    call.workspace.note_check([before.label], passed=checked.result.passed)
    return _reply(number, checked, settings, call)


def _reply(number: int, checked: PairCheck | FolderCheck, settings: Path | None, call: Call) -> str:
    """It names the settings file, which the commands do in their log. An agent never sees the server's log."""
    call.checks.finish(number, checked)
    text = first_reply(number, checked)
    return f"{text}\n\nUsing the settings in {settings}" if settings else text


TOOLS: list[Tool[Any]] = [
    Tool("verify_screenshots", VerifyScreenshots, on_thread(_verify_screenshots), open_world=False),
    Tool("snapshot", Snapshot, on_thread(_snapshot), read_only=False, destructive=True),
    Tool("compare", Compare, on_thread(_compare)),
]
