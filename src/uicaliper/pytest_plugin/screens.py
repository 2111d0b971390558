"""Check the screens of one pytest test against their baselines."""

import functools
import hashlib
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from uicaliper.files.image_source import Fetched, fetch, is_lfs_pointer
from uicaliper.files.images import as_png, decode
from uicaliper.files.stdout import escape_controls
from uicaliper.files.whole_file import write_whole
from uicaliper.model.boxes import as_box
from uicaliper.model.errors import BadInput, UicaliperError
from uicaliper.model.findings import Box, Comparison, Mode
from uicaliper.model.geometry import Rect
from uicaliper.model.settings import STEP_TIMEOUT_S, Config, Rules
from uicaliper.pytest_plugin.failures import Failures
from uicaliper.pytest_plugin.journal import Checked, Journal
from uicaliper.pytest_plugin.masking import masked_result
from uicaliper.pytest_plugin.masks import left_out, masks_in, rects_of
from uicaliper.pytest_plugin.places import Folders, replace_trees, safe_name, stems_of
from uicaliper.pytest_plugin.secret_values import secret_values
from uicaliper.pytest_plugin.sources import Picture, Unstable, picture_of, split_masks
from uicaliper.verify.approve_command import approve_command
from uicaliper.verify.baselines import decode_for_baseline, refuse_shared_baselines
from uicaliper.verify.check import judge_screen, load_config, overridden
from uicaliper.verify.folders import unpaired, without_tables
from uicaliper.verify.reports.audit import audit_png
from uicaliper.verify.reports.text import MOST_WAIVERS, allowance_lines, verdict_text, waivers_text
from uicaliper.verify.screen_folders import images_in
from uicaliper.verify.trees.beside import trees_beside


class AssertScreen:
    """Each test has files of its own, so only the repeats of one test can write the same file."""

    def __init__(
        self,
        request: pytest.FixtureRequest,
        on_update: Callable[[Path], None],
        on_allowance: Callable[[str, str], None],
    ) -> None:
        """`on_allowance` gets a screen that passed, and one thing that the settings file allowed it."""
        self._on_update, self._on_allowance = on_update, on_allowance
        self._test, config = request.node, request.config
        self._updating = bool(config.getoption("uicaliper_update"))
        self._folders, self._failures, self._journal = (
            Folders(config),
            Failures.of(config),
            Journal.of(config),
        )
        if self._journal:
            self._journal.follow(self._test)
        self._config = load_config(start=config.rootpath)
        self._labels: list[str] = []

    def __call__(
        self,
        screen: Any,
        name: str | None = None,
        *,
        mode: Mode | None = None,
        tolerance_px: int | None = None,
        scale: float | None = None,
        ignore: Iterable[Any] = (),
        full_page: bool = False,
        timeout_s: float = STEP_TIMEOUT_S,
    ) -> None:
        """`name` tells apart the screens of one test; without it they are numbered."""
        __tracebackhide__ = True
        self._failures.note_screen_test()
        file = self._file_for(name)
        boxes, masks, is_missing_one = split_masks(ignore)
        config = overridden(self._config, mode=mode, tolerance_px=tolerance_px, ignore=boxes, scale=scale)
        rules, baseline = config.rules_for(file), self._baseline(file)
        try:
            picture = picture_of(screen, masks, rules, baseline, full_page=full_page, timeout_s=timeout_s)
        except Unstable as error:
            self._note(_inconclusive(file, rules, str(error)), after=error.png)
            raise AssertionError(str(error)) from None
        except UicaliperError as error:
            # pytest would print the arguments of the frames below, and they can hold a field's value.
            raise error.with_traceback(None) from None
        unmatched = [
            "None, which bounding_box() gives for a hidden control,"
        ] * is_missing_one + picture.unmatched
        doubts = [*(f"The mask {mask} covers nothing in the picture." for mask in unmatched), *picture.doubts]
        for doubt in doubts:
            warnings.warn(f"{file}: {doubt}", pytest.PytestWarning, stacklevel=2)
        result, audit = self._judge(file, baseline, picture, rules)
        result = replace(result, notes=(*result.notes, *doubts))
        if self._updating and (not result.passed or result.waived or self._gains(result, baseline, picture)):
            self._accept(result, baseline, picture)
        elif not result.passed:
            raise AssertionError(self._reject(result, baseline, picture, rules))
        else:
            self._note_pass(result, picture, audit)
            # What the arguments alone allow can be read in the test itself.
            if rules != Config(overrides=config.overrides).rules_for(file):
                for line in allowance_lines(result):
                    self._on_allowance(file, line)

    def _baseline(self, file: str) -> Fetched | None:
        path = self._folders.baselines / file
        try:
            return fetch(path, "before") if path.exists() else None
        except BadInput:
            if self._updating and not is_lfs_pointer(path):
                return None
            raise

    def _judge(
        self, file: str, baseline: Fetched | None, picture: Picture, rules: Rules
    ) -> tuple[Comparison, bytes | None]:
        """The result, and its audit picture if a report will show it."""
        try:
            if baseline:
                masked, notes = _masked_parts(baseline, picture, rules)
                rules = replace(
                    rules, criteria=replace(rules.criteria, ignore=(*rules.criteria.ignore, *masked))
                )
                if picture.is_snapshot and not self._updating:  # an update replaces one that shows a password
                    from uicaliper.verify.snapshots import covered_as_now

                    baseline = covered_as_now(file, baseline)
                judged = judge_screen(baseline, picture.image, rules, name=file, tables="never")
                result = replace(judged.result, notes=(*judged.result.notes, *picture.notes))
                if not result.passed:
                    result = replace(result, notes=(*result.notes, *notes))
                return result, audit_png(judged) if self._journal and self._journal.keeps_pictures else None
        except BadInput:
            # An update replaces a damaged baseline. If the new image is the damaged one, the update refuses it.
            if not self._updating:
                raise
        return unpaired(file, picture.image, rules.criteria), None

    def _gains(self, result: Comparison, baseline: Fetched | None, picture: Picture) -> bool:
        """Whether the same pixels now come with a tree or masks that the baseline lacks."""
        if result.diff_pixels or not baseline:
            return False
        gains_tree = picture.trees and not trees_beside(self._folders.baselines / result.name)
        return bool(gains_tree or (rects_of(picture.masks) and not masks_in(baseline)))

    def _accept(self, result: Comparison, baseline: Fetched | None, picture: Picture) -> None:
        folders = self._folders
        path, png = folders.baselines / result.name, as_png(picture.image, decode_for_baseline(picture.image))
        if path.exists() and _has_links(folders.baselines):
            others = images_in(folders.baselines, but=folders.failures)
            refuse_shared_baselines(dict.fromkeys(others.values()), written=[path])
        write_whole(path, png)
        replace_trees(path, picture.trees)
        self._on_update(path)
        self._note(result, before=_content(baseline), after=png, is_accepted=True)

    def _reject(self, result: Comparison, baseline: Fetched | None, picture: Picture, rules: Rules) -> str:
        """Keeps the picture, and returns what to say."""
        folders, file, png = self._folders, result.name, as_png(picture.image, decode(picture.image))
        criteria = replace(rules.criteria, ignore=result.ignored or rules.criteria.ignore)
        self._failures.add(self._test, file, png, criteria, picture.trees)
        self._note(result, before=_content(baseline), after=png)
        command = approve_command(folders.approve_arguments(), [result], screens=[file])
        parts = [
            verdict_text(result) if baseline else "There is no baseline yet.",
            f"Baseline: {folders.baselines / file}\nThis run: {folders.failures / file}",
            f"If this is intended, make it the baseline:\n\n  {command}\n\n"
            "Or run pytest with --uicaliper-update, which accepts every screen that fails."
            if result.findings
            else "",
            waivers_text(result.findings[:MOST_WAIVERS], is_second=True),
        ]
        return escape_controls("\n\n".join(filter(None, parts)))

    def _note_pass(self, result: Comparison, picture: Picture, audit: bytes | None) -> None:
        if not (journal := self._journal):
            return
        before = after = str(self._folders.baselines / result.name)
        if journal.keeps_pictures and (result.diff_pixels or result.ignored):
            after = journal.keep(as_png(picture.image, decode(picture.image))) or before
        journal.add(Checked(self._test.nodeid, _fit_to_report(result), before, after, journal.keep(audit)))

    def _note(
        self, result: Comparison, *, before: bytes = b"", after: bytes = b"", is_accepted: bool = False
    ) -> None:
        """Both pictures are copied, since a repeat or an update can replace their files before the run ends."""
        if journal := self._journal:
            old, new = (hashlib.sha256(content).hexdigest() for content in (before, after))
            pictures = journal.keep(before), journal.keep(after), None
            journal.add(
                Checked(self._test.nodeid, _fit_to_report(result), *pictures, (old, new), is_accepted)
            )

    def _file_for(self, name: str | None) -> str:
        label = safe_name(str(name)) if name not in (None, "") else str(len(self._labels) + 1)
        if label in self._labels:
            raise BadInput(f"This test already has a screen named {name or label!r}. Give each its own name.")
        self._labels.append(label)
        files = [f"{stem}.png" if label == "1" else f"{stem}+{label}.png" for stem in stems_of(self._test)]
        return next((file for file in files if (self._folders.baselines / file).exists()), files[0])


def _masked_parts(baseline: Fetched, picture: Picture, rules: Rules) -> tuple[list[Box], list[str]]:
    if not rects_of(picture.masks):
        return [], []
    fixed = [Rect(*box) for box in rules.criteria.ignore]
    before, after = decode(baseline).pixels, decode(picture.image).pixels
    rects, notes = left_out(before, masks_in(baseline), after, picture.masks, fixed)
    return [*map(as_box, rects)], notes


def _inconclusive(file: str, rules: Rules, note: str) -> Comparison:
    mode, allowed_px = rules.criteria.mode, rules.criteria.allowed_px
    return Comparison(name=file, verdict="inconclusive", mode=mode, tolerance_px=allowed_px, notes=(note,))


def _fit_to_report(result: Comparison) -> Comparison:
    """Here, since a variable that a fixture has set is gone by the end of the run."""
    return masked_result(without_tables(result), secret_values())


def _content(image: Fetched | None) -> bytes:
    return image.content if image and isinstance(image.content, bytes) else b""


@functools.cache
def _has_links(folder: Path) -> bool:
    """Most projects have no links, and need no search of all baselines each time that one is written."""
    return any(path.is_symlink() for path in folder.rglob("*"))
