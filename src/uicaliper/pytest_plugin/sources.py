"""Turn what a test gives to `assert_screen` into a picture, with its masks and trees."""

import contextlib
import functools
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from uicaliper.files.image_source import Fetched, fetch
from uicaliper.files.images import as_png, decode
from uicaliper.model.errors import BadInput
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.settings import Rules
from uicaliper.model.window import Window
from uicaliper.pytest_plugin.masks import Masked, masks_in, rects_of, whole_pixels, with_masks, without
from uicaliper.pytest_plugin.pages import PageCamera, playwright_kind
from uicaliper.pytest_plugin.private_texts import Text, suspected_label
from uicaliper.pytest_plugin.secret_values import secret_values
from uicaliper.pytest_plugin.shots import (
    Camera,
    Shot,
    View,
    changed,
    covered,
    keys_of,
    stable_shot,
    tree_file,
)
from uicaliper.pytest_plugin.widgets import WidgetCamera, qt_area, qt_kind, qt_png
from uicaliper.verify.snapshot_files import scene_of, with_scene
from uicaliper.verify.trees.beside import copy_of_tree, tree_names
from uicaliper.verify.trees.playwright import PAGE_TREE_SUFFIX

if TYPE_CHECKING:
    from uicaliper.app.app import App

_LABEL = "the screenshot"


class Picture(NamedTuple):
    image: Fetched
    trees: Mapping[str, bytes]
    """The files to keep beside it, by how their names end."""
    masks: Sequence[Masked] = ()
    unmatched: list[str] = []  # noqa: RUF012 (never changed)
    """The masks that cover nothing, as a message names them."""
    notes: Sequence[str] = ()
    doubts: Sequence[str] = ()
    """What is not compared although the test has not asked for that."""
    is_snapshot: bool = False


class Unstable(Exception):
    def __init__(self, message: str, png: bytes) -> None:
        super().__init__(message)
        self.png = png


def split_masks(ignore: Any) -> tuple[list[Any], list[Any], bool]:
    """The boxes in the picture's pixels, the masks that have yet to be placed, and whether one was None."""

    def needs_placing(mask: object) -> bool:
        return bool(isinstance(mask, Mapping) or playwright_kind(mask) or qt_kind(mask))

    given = [ignore] if ignore is None or needs_placing(ignore) else list(ignore)
    present = [mask for mask in given if mask is not None]
    boxes = [_in_whole_pixels(mask) for mask in present if not needs_placing(mask)]
    return boxes, list(filter(needs_placing, present)), len(present) < len(given)


def _in_whole_pixels(box: Any) -> Any:
    """What is no box is returned as it is, for `overridden` to refuse."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if all(isinstance(number, numbers.Real) for number in box) and min(box[2:]) > 0:
            if max(box) <= 1 and min(box[2:]) < 1:
                raise BadInput(
                    f"The ignored region {box!r} is under a pixel. Give pixels, not shares of the size."
                )
            rect = whole_pixels(*box)
            return rect.x, rect.y, rect.w, rect.h
    return box


def picture_of(
    screen: Any,
    masks: Sequence[Any],
    rules: Rules,
    baseline: Fetched | None,
    *,
    full_page: bool,
    timeout_s: float,
) -> Picture:
    if playwright_kind(screen):
        return _at_rest(PageCamera(screen, masks, full_page=full_page), masks, rules, baseline, timeout_s)
    if full_page:
        raise BadInput("full_page is for a Playwright page. Leave it out.")
    if (kind := qt_kind(screen)) == "QWidget":
        return _at_rest(WidgetCamera(screen, masks), masks, rules, baseline, timeout_s)
    for mask in masks:
        if not (isinstance(mask, Mapping) or qt_kind(mask) in ("QRect", "QRectF")):
            raise BadInput(
                f"Cannot tell where {_named(mask)} is in a picture that is already taken. "
                "Give assert_screen the page, the locator or the widget itself."
            )
    if kind in ("QPixmap", "QImage"):
        return _with_boxes(
            Picture(Fetched(_LABEL, qt_png(screen)), {}), masks, View(screen.devicePixelRatio())
        )
    # By its attribute, so that a suite of image files need not load what operates an app.
    if isinstance(window := getattr(screen, "window", screen), Window):
        from uicaliper.verify.snapshots import take_snapshot

        moving = [_in_whole_pixels(qt_area(mask)) for mask in masks]
        rules = replace(rules, criteria=replace(rules.criteria, ignore=(*rules.criteria.ignore, *moving)))
        snapshot = take_snapshot(window, rules)
        snapshot = snapshot if window is screen else _without_secrets(snapshot, screen)
        picture = Picture(snapshot, {}, is_snapshot=True)
    else:
        picture = Picture(image := fetch(screen, "after"), dict(_trees_beside(image)))
    return _with_boxes(picture, masks, View(rules.criteria.scale))


def _at_rest(
    camera: Camera, masks: Sequence[Any], rules: Rules, baseline: Fetched | None, timeout_s: float
) -> Picture:
    fixed = [Rect(*box) for box in rules.criteria.ignore]

    @functools.cache
    def expected() -> tuple[Pixels, list[Rect]] | None:
        with contextlib.suppress(BadInput):  # The check itself says what is wrong with the baseline.
            return (decode(baseline).pixels, rects_of(masks_in(baseline))) if baseline else None
        return None

    def is_expected(shot: Shot) -> bool:
        pixels, masked = expected() or (None, ())
        return pixels is not None and not changed(
            pixels, shot.pixels, [*fixed, *masked, *rects_of(shot.masks)]
        )

    shot, moving = stable_shot(camera, fixed, is_expected, timeout_s)
    unmatched = [_named(mask) for mask, placed in zip(masks, shot.masks, strict=True) if not placed.rects]
    contents = camera.read(secret_values())
    suspects = [text for text in contents.texts if suspected_label(text) and text not in contents.secret]
    asked = [*fixed, *rects_of(shot.masks)]
    controls = [placed for mask, placed in zip(masks, shot.masks, strict=True) if _is_control(mask)]
    shot = covered(shot, [*contents.secret, *suspects], controls)
    if moving:
        x, y, w, h = moving
        raise Unstable(
            f"The screen was still changing after {timeout_s:g} s, in the {w}x{h} box at {x},{y}, so it was not "
            f"checked. Wait until that has ended, raise timeout_s, or give its control or {moving} in ignore.",
            shot.png,
        )
    tree = tree_file(shot, contents.tree)
    image = Fetched(_LABEL, with_masks(shot.png, shot.masks), tree=tree)

    def unasked(texts: Iterable[Text]) -> Iterator[tuple[Text, str]]:
        for text in texts:
            if parts := without(shot.view.rects(text.areas, shot.pixels), asked):
                yield text, f"{parts[0].x},{parts[0].y}"

    places = "; ".join(dict.fromkeys(place for _, place in unasked(contents.secret)))
    notes = [f"Text that holds a secret is covered, and not compared, at {places}."] * bool(places)
    doubts = [
        f"The text of the field {suspected_label(text)!r} at {place} may be a password, so it is covered and not "
        "compared. Assert its value in the test, and give the field in ignore."
        for text, place in unasked(suspects)
    ]
    return Picture(image, {PAGE_TREE_SUFFIX: tree} if tree else {}, shot.masks, unmatched, notes, doubts)


def _is_control(mask: Any) -> bool:
    return bool(playwright_kind(mask)) or qt_kind(mask) == "QWidget"


def _with_boxes(picture: Picture, boxes: Sequence[Any], view: View) -> Picture:
    """A box that was measured from a control follows it from run to run, as the control itself would."""
    if not boxes:
        return picture
    decoded = decode(picture.image)
    placed = [view.rects([qt_area(box)], decoded.pixels) for box in boxes]
    masks = list(map(Masked, keys_of([""] * len(boxes)), placed))
    image = picture.image._replace(content=with_masks(as_png(picture.image, decoded), masks))
    unmatched = [_named(box) for box, rects in zip(boxes, placed, strict=True) if not rects]
    return picture._replace(image=image, masks=masks, unmatched=unmatched)


def _trees_beside(image: Fetched) -> Iterable[tuple[str, bytes]]:
    for ending, name in (
        zip(tree_names(".png"), tree_names(str(image.address)), strict=True) if image.address else ()
    ):
        if (tree := copy_of_tree(name)) is not None:
            yield ending, tree


def _named(mask: Any) -> str:
    if qt_kind(mask) == "QWidget":
        return f"{type(mask).__name__} {mask.objectName()!r}"
    return repr(mask).partition(" selector=")[2].removesuffix(">") or repr(mask)


def _without_secrets(snapshot: Fetched, app: "App") -> Fetched:
    """A snapshot covers only password fields, but an `App` knows where else it has typed a secret."""
    if not app._secret_texts:
        return snapshot
    from uicaliper.replay import secrets

    pixels = secrets.covered(decode(snapshot).pixels, app._secret_boxes(app._engine.look()))
    image, scene = Fetched(snapshot.label, pixels), scene_of(snapshot)
    scene = replace(scene, tree=secrets.scrubbed(scene.tree, app._secret_texts))
    return Fetched(snapshot.label, with_scene(as_png(image, decode(image)), scene))
