"""Replace baselines: plan what `approve` does, and refuse an unfit image or a change to another screen."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from uicaliper.files.git import LFS_CAUSE, LFS_REMEDY
from uicaliper.files.image_source import Fetched, entries_to, fetch, is_lfs_pointer
from uicaliper.files.images import Decoded, decode
from uicaliper.files.whole_file import write_whole
from uicaliper.model.errors import BadInput
from uicaliper.model.progress import counted
from uicaliper.model.settings import Config
from uicaliper.verify.choosing import Choice
from uicaliper.verify.difference import is_blank
from uicaliper.verify.failure_folder import criteria_of, of_latest_run, unmarked
from uicaliper.verify.folders import ScreenChecker, check_screens
from uicaliper.verify.reports.text import names_text
from uicaliper.verify.screen_folders import Screen, images_in, pair_screens, require_two_folders
from uicaliper.verify.trees.beside import copy_of_tree, tree_names

log = logging.getLogger(__name__)

_Verb = Literal["Replaced", "Added", "Renamed", "Deleted"]


class Approval(NamedTuple):
    action: _Verb
    name: str
    baseline: Path
    image: Path | None
    former: Path | None = None
    """When only the case of a screen's name has changed: the baseline under its old name."""


def plan_approvals(
    before: Path,
    after: Path,
    choice: Choice,
    config: Config,
    *,
    delete: bool = False,
    name: str | None = None,
) -> list[Approval]:
    """What approving would do. Raises, before anything is written, if a chosen image is unfit.

    A screen that passes keeps its baseline. Otherwise moves within the tolerance would add up unseen.
    `name` is that of the screen, if `after` is a file.
    """
    screens = {screen.name: screen for screen in _screens(before, after, name)}
    # The user has presumably seen a screen that they name in full, but maybe not one that a wildcard finds.
    # So only the former can be approved from an earlier pytest run, or over a Git LFS pointer.
    named = set(screens) if after.is_file() else choice.in_full(screens)
    wanted = [screens[name] for name in sorted(choice.to_check(screens))]
    latest = of_latest_run(after, [s.after for s in screens.values() if s.after]) if after.is_dir() else None
    left_out = []
    if latest is not None:
        # pytest's failure folder lacks the screens that passed, so an absent screen counts only if it is named.
        left_out = [s.name for s in wanted if s.after and s.name not in named and s.after not in latest]
        wanted = [s for s in wanted if s.name in named or s.after in latest]
    wanted = [s._replace(criteria=criteria_of(s.after)) if s.after else s for s in wanted]
    checked = check_screens(wanted, ScreenChecker(config))
    results = [one.result for _, one in zip(counted(wanted, "screens checked"), checked, strict=True)]
    chosen, with_other_changes = choice.among(results, screens)
    # Where each baseline is or would be. For two files, that is `before` itself.
    places = {s.name: s.before or before / (s.after or after).relative_to(after) for s in screens.values()}
    plan, kept = [], []
    for result in counted([result for result in results if result.name in chosen], "screens prepared"):
        name, baseline, image, twin, _ = screens[result.name]
        if image is None and baseline and delete:
            plan.append(Approval("Deleted", name, baseline, None))
        elif image is None:  # The screenshot has more likely failed than the screen been removed.
            kept.append(name)
        elif not result.passed or result.waived:
            decode_for_baseline(fetch(image, "after"))
            former = screens[twin].before if twin and delete else None
            if name not in named and (old := baseline or former) and is_lfs_pointer(old):
                raise BadInput(f"Cannot tell whether {old} has changed: {LFS_CAUSE}. {LFS_REMEDY}")
            action: _Verb = "Replaced" if baseline else "Renamed" if former else "Added"
            plan.append(Approval(action, name, places[name], image, former))
            for waiver in dict.fromkeys(entry.waiver for entry in result.waived if not entry.waiver.baseline):
                log.warning("The waiver %r would accept the same change to %s again.", waiver.reason, name)
    # On a file system that ignores case, deleting the old name would delete the new baseline.
    renamed = {approval.former for approval in plan}
    plan = [approval for approval in plan if approval.image or approval.baseline not in renamed]
    _refuse_names_alike(plan, screens.values())
    refuse_shared_baselines(
        {places[name]: screen.after for name, screen in screens.items()},
        written=[path for a in plan if a.image for path in (a.former, a.baseline) if path],
        removed={path for a in plan if (path := a.former if a.image else a.baseline)},
    )
    if left_out:
        why = (
            f"Left out, as not from the latest pytest run: {_few(left_out)}. "
            "Run the tests again, or name each in full."
        )
        if not plan:
            raise BadInput(why)
        log.warning("%s", why)
    if with_other_changes:
        log.warning(
            "Left failing, with other changes than the given causes: %s.", names_text(with_other_changes)
        )
    if kept:
        log.warning(
            "Kept, with no after image: %s. If a screen is gone, name it and give --delete.", _few(kept)
        )
    return plan


def approve(approval: Approval) -> None:
    """Carry out one approval. If that fails, the baseline is as it was, never half written."""
    if approval.image is None:
        approval.baseline.unlink(missing_ok=True)  # Under a linked folder, it may be gone already.
    else:
        write_whole(approval.former or approval.baseline, unmarked(approval.image.read_bytes()))
    if approval.former:
        approval.baseline.parent.mkdir(parents=True, exist_ok=True)
        approval.former.rename(approval.baseline)
        _carry_trees(None, approval.former)
    _carry_trees(approval.image, approval.baseline)


def decode_for_baseline(image: Fetched) -> Decoded:
    """Raises `BadInput` if the image is unreadable or blank, since no later check could rely on it."""
    decoded = decode(image)
    if is_blank(decoded.pixels, ()):
        raise BadInput(f"Cannot keep {image.label} as a baseline: it is blank. Take the screenshot again.")
    return decoded


def refuse_shared_baselines(
    images: Mapping[Path, Path | None], *, written: Collection[Path], removed: Collection[Path] = ()
) -> None:
    """Raise if, through a link, another screen would lose its baseline or get one that is not its own image.

    `images` has every screen's baseline, also one yet to be written, with its new image if that is known.
    """
    staying = [baseline for baseline in images if baseline not in removed]
    sharing = defaultdict(list)
    for baseline in staying if written else ():
        sharing[os.path.realpath(baseline)].append(baseline)
    for baseline in written:
        for other in sharing[os.path.realpath(baseline)]:
            if other != baseline and not _are_alike(images.get(baseline), images[other]):
                raise _shared(baseline, other)
    gone = {entry: baseline for baseline in removed for entry in entries_to(baseline)[:1]}
    for other in staying if gone else ():
        for entry in gone.keys() & entries_to(other):
            # On macOS, a baseline whose name changes only in case is found here under both of its names.
            if str(other).casefold() != str(gone[entry]).casefold():
                raise _shared(gone[entry], other)


def _carry_trees(image: Path | None, baseline: Path) -> None:
    """The tree of the old baseline would give wrong names to what is in the new one."""
    for source, tree in zip(tree_names(str(image)), map(Path, tree_names(str(baseline))), strict=True):
        if content := copy_of_tree(source) if image else None:
            write_whole(tree, content)
        elif os.path.lexists(tree):
            tree.unlink()
            log.info("Removed %s, which described the old baseline.", tree)


def _refuse_names_alike(plan: Sequence[Approval], screens: Iterable[Screen[Path]]) -> None:
    """Names that differ only in case are one file on Windows and macOS, so one baseline would replace the other."""
    renamed = {approval.former for approval in plan}
    known = {s.name.casefold(): s for s in screens if s.before and s.before not in renamed}
    names = {key: screen.name for key, screen in known.items()}
    for approval in (approval for approval in plan if approval.action in ("Added", "Renamed")):
        key = approval.name.casefold()
        if (other := names.setdefault(key, approval.name)) != approval.name:
            is_gone = key in known and not known[key].after
            remedy = "If the screen was renamed, give --delete." if is_gone else "Rename one of them."
            raise BadInput(
                f"{approval.name} and {other} differ only in case, so on Windows and macOS their baselines "
                f"would be one file. {remedy}"
            )


def _few(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else names[0]


def _screens(before: Path, after: Path, name: str | None) -> list[Screen[Path]]:
    if str(before).startswith("git:"):  # `verify` reads such an address, but here it would name a new file.
        raise BadInput(f"Cannot write to {before}. Give the baseline's path in the working tree.")
    if after.is_file() and before.is_dir():
        raise BadInput(f"{before} is a folder and {after} is not. Give two files, or two folders and a name.")
    if after.is_file():
        return [Screen(name or after.name, before if before.exists() else None, after)]
    if name:
        raise BadInput("--name is for one screen. In folders, a screen's name is its path.")
    new = images_in(after, but=before)
    if not new:
        raise BadInput(f"There are no images in {after}. Check the path.")
    if before.exists():
        require_two_folders(before, after)
        return pair_screens(images_in(before, but=after), new)
    return [Screen(name, None, path) for name, path in sorted(new.items())]


def _are_alike(first: Path | None, second: Path | None) -> bool:
    return bool(first and second and unmarked(first.read_bytes()) == unmarked(second.read_bytes()))


def _shared(baseline: Path, other: Path) -> BadInput:
    return BadInput(
        f"{baseline} and {other} share a baseline through a link, so changing one would change the other. "
        "Replace the link with a copy."
    )
