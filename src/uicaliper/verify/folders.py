"""Check a folder of screens against a folder of baselines."""

import contextlib
import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from uicaliper.files.image_source import Fetched, ImageSource, fetch, fetch_images
from uicaliper.model.errors import BadInput, UicaliperError
from uicaliper.model.findings import NOT_MEASURED, Comparison, Criteria, Finding, Verdict
from uicaliper.model.settings import Config, Rules, Settings, matches
from uicaliper.verify.approve_command import stamp_of
from uicaliper.verify.causes import MISSING, NEW
from uicaliper.verify.check import judge_screen, tables_for
from uicaliper.verify.failure_folder import criteria_of, holds_only_failures, of_latest_run
from uicaliper.verify.out_folder import save_pictures
from uicaliper.verify.screen_folders import (
    Place,
    Screen,
    file_digest,
    images_at,
    pair_screens,
    place_of,
    require_two_folders,
)
from uicaliper.verify.shards import run_digest, share_of
from uicaliper.verify.summary import Shard, Summary, summarise, used_waivers
from uicaliper.verify.workers import in_order, usable_cores

log = logging.getLogger(__name__)


class Checked(NamedTuple):
    result: Comparison
    audit: bytes | None = None
    """The audit picture of a pass, if the checker was asked for it."""


@dataclass(frozen=True)
class ScreenChecker:
    """Checks one screen. Trouble with its files becomes a result, never an error. It is pickled for the workers."""

    config: Config
    reference: str | None = None
    tables: bool | Literal["always"] = False
    """Whether the results keep their measurements. `always` measures even a screen with equal pixels."""
    pictures: Path | None = None
    """Where a screen gets a folder of pictures, unless it passes with equal pixels."""
    shard: Shard | None = None
    audits: bool = False

    def __call__(self, screen: Screen[Place]) -> Checked:
        if not (screen.before and screen.after):
            criteria = self.rules_for(screen).criteria
            return Checked(unpaired(screen.name, screen.after, criteria, screen.twin, screen.before))
        try:
            return self._compare(screen.name, screen.before, screen.after, self.rules_for(screen))
        except UicaliperError as error:
            return self._inconclusive(screen, str(error))
        except MemoryError:
            return self.crashed(screen)
        except Exception as error:
            log.debug("Checking %s failed.", screen.name, exc_info=True)
            note = f"Unexpected {error!r}. Verify this pair alone with --debug, and report the traceback."
            return self._inconclusive(screen, note)

    def crashed(self, screen: Screen[Place]) -> Checked:
        note = "The check ended early, most likely for lack of memory. Compare the screen in parts."
        return self._inconclusive(screen, note)

    def rules_for(self, screen: Screen[Place]) -> Rules:
        """What a test asked for wins over the settings file, as it did in the test, and a flag wins over both."""
        config = self.config
        if own := screen.criteria:
            layer = Settings(mode=own.mode, tolerance=own.tolerance, scale=own.scale, ignore=own.ignore)
            config = replace(config, screens=(*config.screens, ("*", layer)))
        return config.rules_for(screen.name)

    def _compare(self, name: str, before: Place, after: Place, rules: Rules) -> Checked:
        images = fetch_images(before, after, self.reference)
        is_shown = self.pictures is not None or self.tables == "always"
        tables = tables_for(rules, printed=bool(self.tables), with_pictures=is_shown)
        judged = judge_screen(
            images.before, images.after, rules, name=name, reference=images.reference, tables=tables
        )
        result = judged.result
        audit = None
        if self.audits or self.pictures is not None:
            from uicaliper.verify.reports.audit import audit_png

            audit = audit_png(judged)
        del judged  # Its pixels would stay in memory while the pictures are drawn.
        if self.pictures is not None and (audit or not result.passed):
            save_pictures(None if result.passed else images, result, audit, self.pictures, name, self.shard)
        return Checked(result if self.tables else without_tables(result), audit if self.audits else None)

    def _inconclusive(self, screen: Screen[Place], note: str) -> Checked:
        # The note may quote a path that is not valid Unicode, which JSON cannot hold.
        notes = (note.encode(errors="backslashreplace").decode(),)
        result = _unmeasured(screen.name, "inconclusive", self.rules_for(screen).criteria)
        return Checked(replace(result, notes=notes))


class FolderRun:
    """The screens of two folders, or one shard of them."""

    def __init__(
        self,
        before: str,
        after: str,
        config: Config,
        shard: Shard | None = None,
        reference: str | None = None,
    ) -> None:
        self.folders = old, new = place_of(before), place_of(after)
        self._config = config
        screens = pair_screens(images_at(old, but=new), images_at(new, but=old))
        if not screens:
            raise BadInput(f"There are no images in {before} or {after}. Check the paths.")
        if not reference:
            require_two_folders(old, new)
        for pattern, _ in config.screens:  # A mistyped pattern would leave its screen to laxer settings.
            if not any(matches(pattern, screen.name) for screen in screens):
                log.warning("No screen matches %r, so its settings are not used.", pattern)
        if isinstance(new, Path) and (failures := _failures_alone(screens, new)):
            log.info("%s holds the screens that failed under pytest, so only those are checked.", after)
            screens, self._config = failures, replace(config, waivers=())  # Other screens may use them.
        # The reference is read here even without shards, so that a bad one is one error and not one a screen.
        colors = fetch(reference, "reference").content if reference else b""
        assert isinstance(colors, bytes)
        self._shard = shard and replace(shard, run=_digest(screens, colors, config))
        self.screens = share_of(screens, shard) if shard else screens
        self.files = [file for screen in screens for file in (screen.before, screen.after) if file]
        """The files of the whole run, not only of this shard."""

    def summary(self, results: Sequence[Comparison], approve: Sequence[str] = ()) -> Summary:
        used = [waiver for result in results for waiver in used_waivers(result)]
        # Nobody knows yet whether a screen that could not be compared needs its waivers.
        unchecked = {result.name for result in results if result.verdict == "inconclusive"}
        unchecked |= {screen.name for screen in self.screens if not screen.after}
        used += [w for w in self._config.waivers if {w.screen, f"{w.screen}.png"} & unchecked]
        return summarise(
            results,
            before=_printable(self.folders[0]),
            after=_printable(self.folders[1]),
            unused_waivers=self._config.unused_waivers(used),
            shard=self._shard,
            approve=approve,
        )


def check_screens(
    screens: Sequence[Screen[Place]], checker: ScreenChecker, jobs: int | None = None
) -> Iterator[Checked]:
    """The results in order, each as soon as it is known. A screen's pixels are freed when its check ends."""
    return in_order(checker, screens, jobs or usable_cores(), checker.crashed)


def unpaired(
    name: str,
    after: "ImageSource | Fetched | None",
    criteria: Criteria,
    twin: str | None = None,
    before: Place | None = None,
) -> Comparison:
    """The result for a screen that is new or, with no `after`, missing. That one's stamp is of `before`."""
    message, pixels = MISSING if after is None else NEW, ""
    if twin:
        message += f"; the name {twin} in the other folder differs only in case"
    if (image := before if after is None else after) is not None:
        from uicaliper.files.images import decode
        from uicaliper.verify.difference import fingerprint

        with contextlib.suppress(UicaliperError, MemoryError):  # `approve` says why it cannot be a baseline.
            pixels = fingerprint(decode(fetch(image, "after")).pixels)
    finding = Finding("content", (0, 0, 0, 0), message)
    return replace(_unmeasured(name, "fail", criteria), findings=(finding,), stamp=stamp_of(name, pixels))


def _unmeasured(name: str, verdict: Verdict, criteria: Criteria) -> Comparison:
    return Comparison(
        name=name, verdict=verdict, mode=criteria.mode, tolerance_px=criteria.allowed_px, scale=criteria.scale
    )


def without_tables(result: Comparison) -> Comparison:
    """Keeps only the samples of its measurements, so that the results of a long run take little memory."""
    sampled = tuple(color for color in result.measurements.colors if color.sampled)
    return replace(result, measurements=replace(NOT_MEASURED, colors=sampled))


def _failures_alone(screens: Sequence[Screen[Place]], folder: Path) -> list[Screen[Place]]:
    """If the folder is pytest's, the screens of its latest run. The others are not missing: they passed."""
    images = {screen: screen.after for screen in screens if isinstance(screen.after, Path)}
    if not holds_only_failures(folder, images.values()):
        return []
    if not (latest := of_latest_run(folder, list(images.values()))):
        raise BadInput(
            f"No screen failed in the latest pytest run, so {folder} has nothing to check. Run the tests again."
        )
    return [
        screen._replace(criteria=criteria_of(image)) for screen, image in images.items() if image in latest
    ]


def _digest(screens: Sequence[Screen[Place]], reference: bytes, config: Config) -> str:
    files = [(screen.name, file_digest(screen.before), file_digest(screen.after)) for screen in screens]
    return run_digest([*files, [hashlib.sha256(reference).hexdigest()]], config)


def _printable(folder: Place) -> str:
    return (
        (folder if isinstance(folder, str) else folder.as_posix()).encode(errors="backslashreplace").decode()
    )
