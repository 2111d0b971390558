"""Keep a window's pixels and tree under a name, without its secrets, and later check the live window against them."""

import contextlib
import difflib
import io
import logging
import os
import sys
import threading
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PIL import Image

from uicaliper.desktop import connect
from uicaliper.desktop.capture import capture, cropped, current
from uicaliper.desktop.password_covers import without_passwords
from uicaliper.desktop.rest import Restless, WindowAtRest, pointer_aside, settle
from uicaliper.desktop.tree.addresses import with_masked_page_address
from uicaliper.desktop.tree.controls import paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.desktop.tree.passwords import check_known, known_passwords, masked
from uicaliper.desktop.tree.reading import VISIBLE_ROWS, read_tree
from uicaliper.desktop.tree.secret_fields import SecretPlaces
from uicaliper.desktop.tree.secrets import holds_secret, without_secret_cells
from uicaliper.files.image_source import Fetched, fetch
from uicaliper.files.images import decode
from uicaliper.files.whole_file import write_whole
from uicaliper.model import boxes
from uicaliper.model.errors import BadInput, NoTree, Unavailable
from uicaliper.model.findings import Comparison, Mode
from uicaliper.model.frame import LACKS_POP_UPS
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.pixels import Pixels
from uicaliper.model.scene import Scene
from uicaliper.model.settings import DEFAULT_TIMEOUT_S, Rules
from uicaliper.model.window import Window
from uicaliper.verify.baselines import decode_for_baseline
from uicaliper.verify.check import ConfigSource, check, load_config, overridden
from uicaliper.verify.controls import paired_controls, quoted
from uicaliper.verify.inside import without_frames
from uicaliper.verify.judge import ignored_boxes
from uicaliper.verify.snapshot_files import DEFAULT_STORE, scene_of, snapshot_names, snapshot_path, with_scene

log = logging.getLogger(__name__)

_Folder = str | os.PathLike[str]

# A field that may show a password is covered with this grey. Its border stays, so it can still be measured.
_BORDER_PX, _COVER_GREY = 2, 128


def snapshot(
    name: str,
    window: Window,
    *,
    store: _Folder = DEFAULT_STORE,
    ignore: Iterable[Sequence[int]] = (),
    config: ConfigSource = None,
    timeout_s: float = DEFAULT_TIMEOUT_S,
) -> Path:
    """Wait until the window is at rest, and keep it as `store/name.png`, in place of any earlier one.

    The (x, y, w, h) boxes of `ignore`, and those in the settings, may keep changing. `config` names the
    settings file, as for `verify`. A pointer on the window is moved aside
    meanwhile. Raises `Unavailable` if the window is blank, or still changing after `timeout_s`.
    """
    path = snapshot_path(Path(store), name)
    rules = overridden(load_config(config), ignore=ignore).rules_for(name)
    save_snapshot(path, take_snapshot(window, rules, timeout_s=timeout_s))
    return path


def compare(
    name: str,
    window: Window,
    *,
    store: _Folder = DEFAULT_STORE,
    mode: Mode | None = None,
    tolerance_px: int | None = None,
    ignore: Iterable[Sequence[int]] = (),
    inside: bool = False,
    config: ConfigSource = None,
    timeout_s: float = DEFAULT_TIMEOUT_S,
) -> Comparison:
    """Check the window against its snapshot, as `verify` does, naming the controls that changed.

    It may be another run of the app, elsewhere on the screen. Arguments win over the settings file.
    `inside` leaves out the window's frame, with its title.
    """
    settings = overridden(load_config(config), mode=mode, tolerance_px=tolerance_px, ignore=ignore)
    rules = settings.rules_for(name)
    before, after = read_snapshot(Path(store), name), take_snapshot(window, rules, timeout_s=timeout_s)
    if inside:
        before, after = without_frames(before, after)
    return check(before, after, rules, name=name)


def read_snapshot(store: Path, name: str) -> Fetched:
    path = snapshot_path(store, name)
    if not path.exists():
        near = difflib.get_close_matches(name, snapshot_names(store), n=1)
        hint = f"Did you mean {near[0]!r}?" if near else "Take one with `snapshot` before the change."
        raise BadInput(f"There is no snapshot {name!r} in {store.absolute()}. {hint}")
    image = fetch(path, "before")
    return covered_as_now(name, image)


def covered_as_now(name: str, image: Fetched) -> Fetched:
    """A snapshot may show what a live one has covered: a password that was not known, or an unmarked field."""
    check_known(name, (scene := scene_of(image)).hides)
    marked = replace(scene, tree=scene.tree and SecretPlaces().mark(scene.tree))
    shows_a_field = marked.tree is not None and any(map(_shows_secret, marked.tree.walk()))
    if not (shows_a_field or known_passwords()):
        return image
    pixels = decode(image).pixels
    pixels, safe = without_passwords(*(fit_to_store(pixels, marked) if shows_a_field else (pixels, scene)))
    return image if safe == scene else image._replace(content=_as_file(pixels, safe))


def save_snapshot(path: Path, image: Fetched) -> None:
    try:
        decode_for_baseline(image)
    except BadInput:
        raise Unavailable("The window is blank, so it was not kept. Wait until it is drawn.") from None
    assert isinstance(image.content, bytes)
    write_whole(path, image.content)


def take_snapshot(
    window: Window,
    rules: Rules,
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    keep_pointer: bool = False,
    stop: threading.Event | None = None,
    region: Rect | None = None,
    must_rest: bool = True,
) -> Fetched:
    """The window at rest, or `region` of it, as the bytes of a snapshot file."""
    ignore = partial(_ignored_parts, rules) if rules.criteria.ignore or rules.ignore_controls else None
    with contextlib.nullcontext() if keep_pointer else pointer_aside(window):
        try:
            frame, scene = settle(window, timeout_s=timeout_s, ignore=ignore, stop=stop)
        except Restless as restless:
            if must_rest:
                raise
            frame, scene = _in_motion(window, str(restless))
    if frame.lacks_pop_ups:
        raise Unavailable(LACKS_POP_UPS)
    frame = current(window, frame)
    if region:
        whole, frame = frame.rect, cropped(frame, region)
        caret = scene.caret and scene.caret.moved(whole.x, whole.y).intersection(frame.rect)
        scene = replace(scene, rect=frame.rect, caret=caret and caret.moved(-frame.rect.x, -frame.rect.y))
    with contextlib.closing(connect.open_windows()) as windows:
        inside = (area := windows.client_area(window)) and area.intersection(frame.rect)
    scene = replace(scene, inside=inside and inside.moved(-frame.rect.x, -frame.rect.y))
    if frame.occluded:
        note = "Another window may show in the picture. Bring the app to the front."
        scene = replace(scene, notes=(*scene.notes, note))
    if scene.tree and scene.tree.cut:
        note = "The window was too large or too slow to read whole, so some findings may name no control."
        scene = replace(scene, notes=(*scene.notes, note))
    pixels, scene = without_passwords(*fit_to_store(frame.rgb, scene), window.title)
    return Fetched(f"the window {masked(window.title)!r}", _as_file(pixels, scene))


def _as_file(pixels: Pixels, scene: Scene) -> bytes:
    Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
    return with_scene(png.getvalue(), scene)


def _in_motion(window: Window, note: str) -> WindowAtRest:
    """The tree is still read, because it tells which fields to cover."""
    tree = None
    with contextlib.suppress(NoTree):
        tree = read_tree(window, VISIBLE_ROWS)
    frame = capture(window)
    return WindowAtRest(frame, Scene(rect=frame.rect, tree=tree, platform=sys.platform, notes=(note,)))


def fit_to_store(pixels: Pixels, scene: Scene) -> tuple[Pixels, Scene]:
    """Remove what may be secret from the pixels and the tree.

    The tree is also moved into the image's own pixels, so that the file does not depend on the window's place.
    """
    if scene.tree is None:
        return pixels, replace(scene, rect=None)
    x, y = (scene.rect.x, scene.rect.y) if scene.rect else (0, 0)
    pixels, notes = pixels.copy(), list(scene.notes)
    for path in paths(scene.tree):
        if _shows_secret(node := path[-1]) and node.rect:
            inside = node.rect.moved(-x, -y).inset(_BORDER_PX)
            pixels[boxes.grown(inside, 0).slices][..., :3] = _COVER_GREY
            name = quoted(node.name or label_of(path) or node.automation_id)
            notes.append(f"The field {name} may show a password, so its inside is covered and not compared.")
    tree = _stored(with_masked_page_address(scene.tree), x, y)
    return pixels, replace(scene, rect=None, tree=tree, notes=tuple(notes))


def _shows_secret(node: Node) -> bool:
    return holds_secret(node) and not node.is_password and bool(node.value)


def _ignored_parts(rules: Rules, tree: Node | None, rect: Rect) -> list[Rect]:
    """The parts of the window that the rules ignore, and that may therefore keep changing."""
    sides = paired_controls((Scene(rect=rect, tree=tree), Scene()))
    return [Rect(*box) for box in ignored_boxes(rules, sides)]


def _stored(node: Node, x: int, y: int) -> Node:
    # A link's address is dropped: it can hold a token, and it is not drawn.
    node = replace(node, rect=node.rect and node.rect.moved(-x, -y), url=None)
    if holds_secret(node):
        return replace(node, value=None, value_length=None, children=())
    shown = (child for child in without_secret_cells(node).children if "offscreen" not in child.states)
    return replace(node, children=tuple(_stored(child, x, y) for child in shown))
