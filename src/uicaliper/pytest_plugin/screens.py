"""Check the screens of one pytest test against their baselines."""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

import pytest
from msgspec.structs import replace

from uicaliper.files.image_source import Fetched, ImageSource, fetch, is_lfs_pointer
from uicaliper.files.images import as_png, decode
from uicaliper.files.stdout import escape_controls
from uicaliper.files.whole_file import write_whole
from uicaliper.model.errors import BadInput
from uicaliper.model.findings import Comparison, Mode
from uicaliper.model.settings import Config, Rules
from uicaliper.model.window import Window
from uicaliper.pytest_plugin.failures import Failures
from uicaliper.pytest_plugin.places import safe_name, stem_of
from uicaliper.verify.baselines import decode_for_baseline, refuse_shared_baselines
from uicaliper.verify.check import check, load_config, overridden
from uicaliper.verify.reports.text import allowance_lines, check_text
from uicaliper.verify.screen_folders import images_in
from uicaliper.verify.snapshot_files import scene_of, with_scene

if TYPE_CHECKING:
    from uicaliper.app.app import App


class AssertScreen:
    """Each test has files of its own, so tests that run at once never write the same one."""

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
        self._baselines = config.rootpath / config.getini("uicaliper_baselines")
        self._failures = Failures.of(config)
        self._config = load_config(start=config.rootpath)
        self._stem = stem_of(self._test)
        self._labels: list[str] = []

    def __call__(
        self,
        screen: "ImageSource | Window | App",
        name: str | None = None,
        *,
        mode: Mode | None = None,
        tolerance_px: int | None = None,
        ignore: Iterable[Sequence[int]] = (),
    ) -> None:
        """`name` tells apart the screens of one test; without it they are numbered."""
        __tracebackhide__ = True
        self._failures.note_screen_test()
        file = self._file_for(name)
        config = overridden(self._config, mode=mode, tolerance_px=tolerance_px, ignore=ignore)
        rules = config.rules_for(file)
        image, baseline = _image_of(screen, rules), self._baselines / file
        result = self._check(baseline, image, rules, file)
        failure = self._failures.stored.folder / file
        if result and not (self._updating and result.waived):
            # What the arguments alone allow can be read in the test itself.
            if rules != Config(overrides=config.overrides).rules_for(file):
                for line in allowance_lines(result):
                    self._on_allowance(file, line)
            return
        if self._updating:
            if baseline.exists() and _has_links(self._baselines):
                others = images_in(self._baselines, but=self._failures.stored.folder)
                refuse_shared_baselines(dict.fromkeys(others.values()), written=[baseline])
            write_whole(baseline, as_png(image, decode_for_baseline(image)))
            self._on_update(baseline)
        else:
            self._failures.add(self._test, file, as_png(image, decode(image)))
            told = "There is no baseline yet." if result is None else escape_controls(check_text(result))
            raise AssertionError(
                f"{told}\n\nBaseline: {baseline}\nThis run: {failure}\n"
                "To make this run's screen the baseline, run pytest with --uicaliper-update."
            )

    def _check(self, baseline: Path, image: Fetched, rules: Rules, file: str) -> Comparison | None:
        if not baseline.exists():
            return None
        try:
            return check(baseline, image, rules, name=file)
        except BadInput:
            # An update replaces a damaged baseline. If the new image is the damaged one, the update refuses it.
            if self._updating and not is_lfs_pointer(baseline):
                return None
            raise

    def _file_for(self, name: str | None) -> str:
        label = safe_name(str(name)) if name not in (None, "") else str(len(self._labels) + 1)
        if label in self._labels:
            raise BadInput(f"This test already has a screen named {name or label!r}. Give each its own name.")
        self._labels.append(label)
        return f"{self._stem}.png" if label == "1" else f"{self._stem}+{label}.png"


@functools.cache
def _has_links(folder: Path) -> bool:
    """Most projects have no links, and need no search of all baselines each time that one is written."""
    return any(path.is_symlink() for path in folder.rglob("*"))


def _image_of(screen: "ImageSource | Window | App", rules: Rules) -> Fetched:
    # By its attribute, so that a suite of image files need not load what operates an app.
    if not isinstance(window := getattr(screen, "window", screen), Window):
        return fetch(cast("ImageSource", screen), "after")
    from uicaliper.verify.snapshots import take_snapshot

    snapshot = take_snapshot(window, rules)
    return snapshot if window is screen else _without_secrets(snapshot, cast("App", screen))


def _without_secrets(snapshot: Fetched, app: "App") -> Fetched:
    """A snapshot covers only password fields, but an `App` knows where else it has typed a secret."""
    if not app._secret_texts:
        return snapshot
    from uicaliper.replay.secrets import covered, scrubbed

    pixels = covered(decode(snapshot).pixels, app._secret_boxes(app._engine.look()))
    image, scene = Fetched(snapshot.label, pixels), scene_of(snapshot)
    scene = replace(scene, tree=scrubbed(scene.tree, app._secret_texts))
    return Fetched(snapshot.label, with_scene(as_png(image, decode(image)), scene))
