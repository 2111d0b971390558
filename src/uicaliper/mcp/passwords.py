"""Keep the passwords that the server knows, as `desktop/tree/passwords.py` lists them, out of all that leaves it.

Every text goes out through `masked_reply`. Every picture of a window is a snapshot, or is taken by `picture_of`.
"""

import contextlib
from typing import Any

import msgspec
from msgspec.structs import replace

from uicaliper.desktop.tree.passwords import known_passwords, masked
from uicaliper.model.errors import NoTree
from uicaliper.model.frame import Frame
from uicaliper.model.scene import Scene
from uicaliper.model.window import Window


def masked_reply(text: str) -> str:
    """In JSON only the strings are masked, since a PIN may equal one of its numbers."""
    if not known_passwords():
        return text
    if text.startswith(("[", "{")):
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.json.encode(masked_data(msgspec.json.decode(text))).decode()
    return masked(text)


def masked_data(data: Any) -> Any:
    """For what JSON can hold."""
    if isinstance(data, dict):
        return {key: masked_data(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(masked_data, data))
    return masked(data) if isinstance(data, str) else data


def picture_of(window: Window) -> tuple[Frame, bool]:
    """As `capture`, and whether anything in it was covered."""
    from uicaliper.desktop import connect
    from uicaliper.desktop.capture import capture
    from uicaliper.desktop.password_covers import without_passwords
    from uicaliper.desktop.tree.reading import VISIBLE_ROWS, read_tree
    from uicaliper.mcp.pictures import frame_of

    frame, tree = capture(window), None
    if not known_passwords():
        return frame, False
    with contextlib.suppress(NoTree):
        tree = read_tree(window, VISIBLE_ROWS)
    with contextlib.closing(connect.open_windows()) as windows:
        inside, title = windows.client_area(window), windows.get(window.handle).title
    scene = Scene(rect=frame.rect, tree=tree, inside=inside and inside.moved(-frame.rect.x, -frame.rect.y))
    pixels, scene = without_passwords(frame.rgb, scene, title)
    return replace(frame, pixels=frame_of(pixels).pixels), bool(scene.hides)
