"""Compare two screenshots by a project's settings.

`judge_screen` is the one entry: the command, the library, MCP, the pytest fixture and replay all get their
verdicts from it. Imaging libraries are imported inside it, so that `--help` and a wrong flag stay fast.
"""

from __future__ import annotations

import contextlib
import logging
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, get_args

from msgspec.structs import replace

from uicaliper.files.image_source import Fetched, ImageSource, fetch, fetch_images
from uicaliper.files.settings import find_config, read_config
from uicaliper.model.errors import BadInput
from uicaliper.model.findings import (
    MAX_SCALE,
    MAX_TOLERANCE_PX,
    Box,
    Comparison,
    Criteria,
    Mode,
    ReplayMode,
    Sample,
    Tables,
    clipped_box,
)
from uicaliper.model.scene import Scene, Scenes
from uicaliper.model.settings import Config, Rules, Settings
from uicaliper.verify.approve_command import stamp_of
from uicaliper.verify.same_rows import plain_pass
from uicaliper.verify.snapshot_files import scene_of

if TYPE_CHECKING:
    from uicaliper.model.geometry import Rect
    from uicaliper.model.pixels import Pixels
    from uicaliper.model.text_lines import PlacesIn, TextLine
    from uicaliper.verify.trees.pair_trees import TreeFiles

log = logging.getLogger(__name__)

# The path of a settings file, None for the nearest one, or False for none.
ConfigSource: TypeAlias = str | os.PathLike[str] | Literal[False] | None


class Judged(NamedTuple):
    """A result, with what its audit picture is drawn from."""

    result: Comparison
    after: Pixels | None
    """None if the files did not have to be decoded."""
    entries: Pixels | None
    """The ledger's entry for each pixel, if any differs."""


def verify(
    before: ImageSource,
    after: ImageSource,
    *,
    mode: Mode | None = None,
    tolerance_px: int | None = None,
    scale: float | None = None,
    ignore: Iterable[Sequence[int]] = (),
    reference: ImageSource | None = None,
    samples: Mapping[str, Sequence[int]] | None = None,
    name: str | None = None,
    tables: bool = False,
    config: ConfigSource = None,
) -> Comparison:
    """Say whether `after` still looks like `before` and, if not, what changed and by how much.

    An image is a path, `git:REV:PATH`, the bytes of a file, a Pillow image or a uint8 RGB(A) array.
    `refactor`, the default, passes only when no pixel differs; `migration` also passes moves and resizes
    within `tolerance_px` (3), and the same thing rasterised differently. `ignore` lists (x, y, w, h) boxes.
    `samples` names (x, y) points or (x, y, w, h) areas whose colour must match `reference`, or
    `before` if there is none. `measurements` lists every element whenever a pixel differs; `tables` asks
    for that even when none does.

    `scale` is the pixels to a point, such as 3 or 2.625. Messages then add points, and `tolerance_px` counts
    in points. A tree file beside an image, such as `home.tree.xml` for `home.png`, names the findings.

    Settings and waivers come from the file `config`. By default that is the nearest `uicaliper.toml`, and
    `config=False` reads none. They know the screen by `name`, which defaults to the file name of `after`.
    `mode`, `tolerance_px` and `scale` win over the file, and `ignore` adds to it. The result's `mode`,
    `tolerance_px`, `ignored` and `waived` say what was applied.

    A failed check is a result; only unusable input raises, with `BadInput`.
    """
    settings = overridden(
        load_config(config), mode=mode, tolerance_px=tolerance_px, scale=scale, ignore=ignore, samples=samples
    )
    old, new = fetch(before, "before"), fetch(after, "after")
    name = name or default_name(new)
    wanted: Tables = "always" if tables else "if_different"
    return check(old, new, settings.rules_for(name), name=name, reference=reference, tables=wanted)


def check(
    before: ImageSource | Fetched,
    after: ImageSource | Fetched,
    rules: Rules,
    *,
    name: str,
    reference: ImageSource | Fetched | None = None,
    scenes: Scenes | None = None,
    tables: Tables = "if_different",
    quotes: bool = True,
) -> Comparison:
    """The result alone, which keeps no pixels in memory."""
    return judge_screen(
        before, after, rules, name=name, reference=reference, scenes=scenes, tables=tables, quotes=quotes
    ).result


def judge_screen(
    before: ImageSource | Fetched,
    after: ImageSource | Fetched,
    rules: Rules,
    *,
    name: str,
    reference: ImageSource | Fetched | None = None,
    scenes: Scenes | None = None,
    tables: Tables = "if_different",
    quotes: bool = True,
) -> Judged:
    """Judge one screen by its rules. Without `scenes`, an image that is a snapshot brings its own,
    and the tree files beside any other name its findings.

    With `quotes=False`, no text that was read from pixels gets into the result, and no finding has `before_text`
    or `after_text`. It is for a screen that may show a secret. A waiver that names a text then accepts nothing.
    """
    images = fetch_images(before, after, reference)
    # Read first, so that an oversized scene is refused before the decoder makes several copies of it.
    may_use_files = quotes and not scenes
    scenes = scenes or (scene_of(images.before), scene_of(images.after))
    if scenes == (Scene(), Scene()) and (passed := plain_pass(images, rules, name=name, tables=tables)):
        return Judged(passed, None, None)

    from uicaliper.verify.difference import fingerprint
    from uicaliper.verify.judge import check_pair
    from uicaliper.verify.pair import make_pair
    from uicaliper.verify.reading import Reader
    from uicaliper.verify.trees.beside import trees_of

    def read_trees() -> TreeFiles:
        return (trees_of(images.before), trees_of(images.after)) if may_use_files else ((), ())

    def frames_agree(old: ImageSource, new: ImageSource) -> bool:
        # What is ignored or waived was chosen for the first frame, so it excuses nothing in a later one.
        plain = Rules(Criteria("migration", rules.criteria.tolerance_px))
        return check(old, new, plain, name=name, tables="never", quotes=False).passed

    pair = make_pair(images, frames_agree if rules.criteria.mode == "migration" else None)
    reader = Reader(_read_line, _may_be_secret if quotes else None)
    result, entries = check_pair(pair, scenes, rules, reader, read_trees, name=name, tables=tables)
    if result.waived or not result.passed:
        result = replace(result, stamp=stamp_of(name, fingerprint(pair.after)))
    return Judged(result, pair.after, entries)


def _read_line(pixels: Pixels, box: Rect) -> TextLine | None:
    from uicaliper.ocr.read import read_line

    return read_line(pixels, box)


def _may_be_secret(pixels: Pixels, box: Rect, places_in: PlacesIn | None) -> bool:
    from uicaliper.desktop.pixel_text import may_be_secret

    return may_be_secret(pixels, box, places_in)


def default_name(after: Fetched) -> str:
    """The screen's name if the caller gives none: the after image's file name."""
    label = after.label
    return PurePath(label.split(":", 2)[-1] if label.startswith("git:") else label).name


def tables_for(rules: Rules, *, printed: bool, with_pictures: bool = False) -> Tables:
    """When a command needs the measurements. `printed` means that its output lists them.

    They take most of the time of a refactor that passes, and tell nothing there. So it gets them only
    in a run that also writes pictures.
    """
    if not printed:
        return "never"
    return "always" if with_pictures or rules.criteria.mode == "migration" else "if_different"


def load_config(path: ConfigSource = None, *, start: Path | None = None) -> Config:
    """From `path`, or else from the nearest file at or above `start`, the current folder by default."""
    if path is None:
        path = find_config(start or Path.cwd()) or False
        if path:  # The user did not name this file, yet it can change the verdict.
            log.info("Using the settings in %s", path)
    return Config() if path is False else read_config(Path(path))


def overridden(
    config: Config,
    *,
    mode: ReplayMode | None = None,
    modes: Sequence[str] = get_args(Mode),
    tolerance_px: int | None = None,
    scale: float | None = None,
    ignore: Iterable[Sequence[int]] = (),
    samples: Mapping[str, Sequence[int]] | None = None,
) -> Config:
    """`config` with a caller's flags or arguments laid over it. Raises `BadInput` for a wrong one."""
    if mode not in (None, *modes):
        raise BadInput(f"Unknown mode {mode!r}. Use {', '.join(modes[:-1])} or {modes[-1]}.")
    if tolerance_px is not None and tolerance_px not in range(MAX_TOLERANCE_PX + 1):
        raise BadInput(f"The tolerance is {tolerance_px!r}. Give whole pixels from 0 to {MAX_TOLERANCE_PX}.")
    if scale is not None and not (isinstance(scale, Real) and 1 <= scale <= MAX_SCALE):
        raise BadInput(f"The scale is {scale!r}. Give the pixels to a point, from 1 to {MAX_SCALE}.")
    own = Settings(
        mode=mode,
        tolerance=None if tolerance_px is None else int(tolerance_px),
        scale=None if scale is None else float(scale),
        samples=tuple(
            Sample(name, _box((*place, 1, 1) if len(place) == 2 else place, f"sample {name!r}"))
            for name, place in (samples or {}).items()
        ),
        ignore=tuple(_box(box, "ignored region") for box in ignore),
    )
    return replace(config, overrides=own)


def _box(numbers: Sequence[int], what: str) -> Box:
    with contextlib.suppress(TypeError):  # They are not four whole numbers.
        if box := clipped_box(*map(operator.index, numbers)):
            return box
    raise BadInput(
        f"The {what} is {numbers!r}. Give whole pixels x, y, w, h: a box that covers part of the image."
    )
