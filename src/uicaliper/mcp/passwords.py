"""Keep the passwords that `act` has typed out of all that leaves the server.

Every text goes out through `masked_reply`, and every picture of a window is taken by `snapshot_of` or `picture_of`.
"""

import contextlib
import io
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace
from PIL import Image

from uicaliper.files.image_source import Fetched
from uicaliper.model.errors import NoTree
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.settings import Rules
from uicaliper.model.window import Window
from uicaliper.replay.act_secrets import mask_of, typed_into, typed_passwords
from uicaliper.verify.snapshot_files import scene_of, with_scene

COVERED = "Where the window shows a password that was typed, it is covered in grey and not compared."
# Some toolkits include the title bar in a window's box and some do not, so both sides of its top are covered.
_TITLE_BAR_PX = 40

_Mask = Callable[[str], str]


def masked_reply(text: str) -> str:
    """In JSON only the strings are masked, since a PIN may equal one of its numbers."""
    if not typed_passwords():
        return text
    if text.startswith(("[", "{")):
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.json.encode(masked_data(msgspec.json.decode(text))).decode()
    return _mask()(text)


def masked_data(data: Any) -> Any:
    """For what JSON can hold."""
    if isinstance(data, dict):
        return {key: masked_data(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(masked_data, data))
    return _mask()(data) if isinstance(data, str) else data


def snapshot_of(window: Window, rules: Rules, **options: Any) -> Fetched:
    """As `take_snapshot`."""
    from uicaliper.verify.snapshots import take_snapshot

    return covered_snapshot(take_snapshot(window, rules, **options), window)


def covered_snapshot(image: Fetched, window: Window) -> Fetched:
    from uicaliper.files.images import decode
    from uicaliper.mcp.pictures import frame_of

    if not typed_passwords():
        return image
    scene, mask = scene_of(image), _mask()
    frame, is_covered = _covered(frame_of(decode(image).pixels), scene.tree, scene.inside, window)
    tree = scene.tree and _masked_tree(scene.tree, mask)
    scene = replace(scene, tree=tree, notes=(*map(mask, scene.notes), *[COVERED] * is_covered))
    Image.fromarray(frame.rgb).save(png := io.BytesIO(), "PNG")
    return Fetched(mask(image.label), with_scene(png.getvalue(), scene))


def picture_of(window: Window) -> tuple[Frame, bool]:
    """As `capture`, and whether anything in it was covered."""
    from uicaliper.desktop import connect
    from uicaliper.desktop.capture import capture
    from uicaliper.desktop.tree.reading import VISIBLE_ROWS, read_tree

    frame, tree = capture(window), None
    if not typed_passwords():
        return frame, False
    with contextlib.suppress(NoTree):
        tree = read_tree(window, VISIBLE_ROWS)
    with contextlib.closing(connect.open_windows()) as windows:
        return _covered(frame, tree, windows.client_area(window), windows.get(window.handle))


def _covered(frame: Frame, tree: Node | None, inside: Rect | None, window: Window) -> tuple[Frame, bool]:
    """`inside` is the window without its frame. It and the tree count as the frame's `rect` does."""
    from uicaliper.replay.results import WindowState
    from uicaliper.replay.secrets import covered
    from uicaliper.replay.secrets_in_pixels import repeats_in

    mask, whole = _mask(), frame.rect
    bar = Rect(whole.x, whole.y, whole.w, inside.y - whole.y) if inside and inside.y > whole.y else None
    places = [bar] if bar and mask(window.title) != window.title else []
    for node in tree.walk() if tree else ():
        texts = node.name, node.value or ""
        if not node.rect or "offscreen" in node.states or tuple(map(mask, texts)) == texts:
            continue
        if node.control_type == "Window":
            around = Rect(node.rect.x, node.rect.y - _TITLE_BAR_PX, node.rect.w, 2 * _TITLE_BAR_PX)
            places.append(bar if bar and node is tree else around)
        else:
            places.append(node.rect)
    boxes = [part.moved(-whole.x, -whole.y) for place in places if (part := place.intersection(whole))]
    # A reading need only be like a password, so those of other apps are not looked for.
    boxes += repeats_in(WindowState(frame, tree, whole), {*typed_into(window).passwords})
    return replace(frame, pixels=covered(frame.pixels, boxes)), bool(boxes)


def _masked_tree(node: Node, mask: _Mask) -> Node:
    return replace(
        node,
        automation_id=mask(node.automation_id),
        name=mask(node.name),
        description=mask(node.description),
        value=node.value and mask(node.value),
        children=tuple(_masked_tree(child, mask) for child in node.children),
    )


def _mask() -> _Mask:
    return mask_of(typed_passwords())
