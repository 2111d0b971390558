"""Read the pixels of a window and its related windows from the X server, and draw them into one frame.

Only what has changed is redrawn, so a blinking caret costs a few pixels instead of the whole window.
"""

import ctypes
import functools
import logging
import mmap
import os
import socket
import struct
from typing import Any, NamedTuple

import numpy as np
from Xlib import X, error
from Xlib.ext import composite, damage, shape
from Xlib.protocol import rq

from uicaliper.backends.frame_pool import FramePool, as_pixels
from uicaliper.backends.x11.connection import Connection
from uicaliper.model.errors import Unavailable
from uicaliper.model.frame import BACKDROP, OPAQUE, Packed, Pixels
from uicaliper.model.geometry import Rect

log = logging.getLogger(__name__)

_DEPTH_WITH_ALPHA = 32
_ALL_PLANES = 0xFFFFFFFF
_SHM_ATTACH_FD = 6
_MFD_CLOEXEC = 1
_BYTES_PER_PIXEL = {15: 2, 16: 2, 24: 4, 30: 4, 32: 4}
_CHANNEL_BITS = {15: (5, 5, 5), 16: (5, 6, 5), 30: (10, 10, 10)}  # blue, green, red, from the low end
# python-xlib copies all that it has received on every read, so one large reply would cost quadratic time. An
# image is fetched in strips of this size instead.
_SOCKET_REPLY_BYTES = 1 << 18


class Layer(NamedTuple):
    """One window of a frame, and its place on the screen."""

    id: int
    rect: Rect
    frame: Rect
    """`rect` without its shadow."""
    hidden_in_part: bool
    outline: list[Rect] | None = None
    """The rectangles that a window of irregular shape fills. None for a plain rectangle."""


class Painter:
    def __init__(self, connection: Connection) -> None:
        self._root = connection.root
        self._reader = ImageReader(connection)
        self._pool = FramePool()
        self._drawn: list[Layer] | None = None
        compositor = connection.atom(f"_NET_WM_CM_S{connection.display.get_default_screen()}")
        # The screen shows a window's transparency only while a compositor runs, and so do we.
        self._honours_alpha = bool(connection.display.get_selection_owner(compositor))

    def invalidate(self, area: Rect | None = None) -> None:
        """This part of the screen has changed; by default, all of it."""
        self._pool.invalidate(area)

    def paint(self, layout: list[Layer], pixmaps: list[Any], screen: Rect) -> tuple[Pixels, Rect]:
        """The frame's pixels and their place on the screen. A window whose pixmap is None is read from the
        screen."""
        if layout != self._drawn or any(pixmap is None for pixmap in pixmaps):
            self.invalidate()
        self._drawn = None  # if a read fails half way, the next call redraws everything
        bounds = functools.reduce(Rect.union, (layer.frame for layer in layout))
        canvas, stale = self._pool.take(bounds)
        if stale:
            part = canvas[stale.moved(-bounds.x, -bounds.y).slices]
            for layer, pixmap in zip(layout, pixmaps, strict=True):
                self._draw(part, stale, layer, pixmap, screen, lowest=layer is layout[0])
        self._drawn = layout
        return as_pixels(canvas), bounds

    def close(self) -> None:
        self._reader.close()
        self._pool.clear()

    def _draw(
        self, canvas: Packed, shown: Rect, layer: Layer, pixmap: Any, screen: Rect, *, lowest: bool
    ) -> None:
        area = layer.frame.intersection(shown)
        if pixmap is None and not (area := area and area.intersection(screen)):
            raise Unavailable(
                "The window is off screen, and this X server lacks the Composite extension that "
                "could still read it. Move it onto the screen."
            )
        if area is None:
            if lowest:
                canvas.fill(BACKDROP)
            return
        if pixmap is None:
            source, depth = self._reader.read(self._root, area)
        else:
            source, depth = self._reader.read(pixmap, area.moved(-layer.rect.x, -layer.rect.y))
        blend = depth == _DEPTH_WITH_ALPHA and self._honours_alpha
        if lowest and (area != shown or blend or layer.outline is not None):
            canvas.fill(BACKDROP)
        for part in filter(None, map(area.intersection, [area] if layer.outline is None else layer.outline)):
            into, out_of = part.moved(-shown.x, -shown.y), part.moved(-area.x, -area.y)
            _put(canvas[into.slices], source[out_of.slices], blend=blend)


class OffscreenCopy:
    """Has the server keep a window's pixels off screen (Composite) and report changes (Damage), where it can."""

    def __init__(self, connection: Connection, window_id: int) -> None:
        self._display = connection.display
        self._window = connection.window(window_id)
        self._composite = self._display.has_extension("Composite")
        # XWayland gives a window another pixmap whenever it hands one to the compositor, and sends no event.
        self._swaps_pixmaps = connection.has("XWAYLAND")
        self._pixmap: Any = None
        self.damage_id: int | None = None
        # Another client, such as a compositor, may keep it off screen already. Its pixels are then complete
        # from the start, and no repaint will come.
        self.was_redirected = self._composite and self._name_pixmap()
        if self._composite:
            self._window.composite_redirect_window(composite.RedirectAutomatic)
        if self._display.has_extension("DAMAGE"):
            self.damage_id = self._window.damage_create(damage.DamageReportBoundingBox)
            self.reset_damage()

    def pixmap(self) -> Any:
        """The off-screen copy, or None if there is none to be had."""
        if self._swaps_pixmaps:
            self.forget_pixmap()
        if self._pixmap is None and self._composite:
            self._name_pixmap()
        return self._pixmap

    def forget_pixmap(self) -> None:
        """Needed whenever the window is shown or resized, because the server then makes a new pixmap."""
        if self._pixmap is not None:
            self._pixmap.free()
            self._pixmap = None

    def reset_damage(self) -> None:
        """Empty the damaged box. Until then, the server reports only changes outside the box that it has
        reported."""
        if self.damage_id is not None:
            self._display.damage_subtract(self.damage_id)

    def outline(self, top: Rect) -> list[Rect] | None:
        """The parts of the screen that a shaped window fills; None for a plain rectangle."""
        if not (self._display.has_extension("SHAPE") and self._window.shape_query_extents().bounding_shaped):
            return None
        parts = self._window.shape_get_rectangles(shape.SK.Bounding).rectangles
        return [Rect(top.x + part.x, top.y + part.y, part.width, part.height) for part in parts]

    def close(self) -> None:
        self.forget_pixmap()
        if self.damage_id is not None:
            self._display.damage_destroy(self.damage_id)
        if self._composite:
            self._window.composite_unredirect_window(composite.RedirectAutomatic)

    def _name_pixmap(self) -> bool:
        failure = error.CatchError()
        pixmap = self._window.composite_name_window_pixmap(onerror=failure)
        self._display.sync()
        if failure.get_error():
            self._display.display.free_resource_id(pixmap.id)
            return False
        self._pixmap = pixmap
        return True


class _ShmDetach(rq.Request):  # type: ignore[misc]
    _request = rq.Struct(rq.Card8("opcode"), rq.Opcode(2), rq.RequestLength(), rq.Card32("segment"))


class _ShmGetImage(rq.ReplyRequest):  # type: ignore[misc]
    _request = rq.Struct(
        rq.Card8("opcode"), rq.Opcode(4), rq.RequestLength(), rq.Drawable("drawable"),
        rq.Int16("x"), rq.Int16("y"), rq.Card16("width"), rq.Card16("height"),
        rq.Card32("planes"), rq.Card8("format"), rq.Pad(3), rq.Card32("segment"), rq.Card32("offset"),
    )  # fmt: skip
    _reply = rq.Struct(
        rq.ReplyCode(), rq.Card8("depth"), rq.Card16("sequence_number"), rq.ReplyLength(), rq.Pad(24)
    )


class ImageReader:
    """Fetches a drawable's pixels: through shared memory (MIT-SHM) from a local server, else over the socket."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._wire = connection.display.display
        extension = connection.display.query_extension("MIT-SHM")
        # The memory is passed as a file descriptor, which needs a Unix socket. Unlike a segment id, a
        # descriptor cannot be mistaken for memory on another machine.
        local = self._wire.socket.family == socket.AF_UNIX
        self._opcode: int | None = extension.major_opcode if extension and local else None
        self._segment = 0
        self._memory: mmap.mmap | None = None
        self._reserve(mmap.PAGESIZE)

    @property
    def shares_memory(self) -> bool:
        return self._opcode is not None

    def read(self, drawable: Any, area: Rect) -> tuple[Packed, int]:
        """0xAARRGGBB pixels, valid until the next call, and their depth. Only at 32 does AA mean anything."""
        self._reserve(area.area * 4)
        data: bytes | mmap.mmap
        if self._memory is not None:
            depth, data = self._read_shared(drawable, area), self._memory
        else:
            depth, data = self._read_socket(drawable, area)
        return _unpack(data, area, depth), depth

    def close(self) -> None:
        self._opcode = self._memory = None

    def _read_shared(self, drawable: Any, area: Rect) -> int:
        reply = _ShmGetImage(
            display=self._wire, opcode=self._opcode, drawable=drawable, segment=self._segment, offset=0,
            x=area.x, y=area.y, width=area.w, height=area.h, planes=_ALL_PLANES, format=X.ZPixmap,
        )  # fmt: skip
        return int(reply.depth)

    def _read_socket(self, drawable: Any, area: Rect) -> tuple[int, bytes]:
        rows = max(1, _SOCKET_REPLY_BYTES // (area.w * 4))
        with self._connection.server_grabbed():  # or the strips could show different moments
            strips = [
                drawable.get_image(area.x, y, area.w, min(rows, area.bottom - y), X.ZPixmap, _ALL_PLANES)
                for y in range(area.y, area.bottom, rows)
            ]
        return strips[0].depth, b"".join(strip.data for strip in strips)

    def _reserve(self, size: int) -> None:
        if self._opcode is None or (self._memory is not None and len(self._memory) >= size):
            return
        if self._memory is not None:
            _ShmDetach(display=self._wire, opcode=self._opcode, segment=self._segment)
        try:
            self._memory = self._attach(size)
            probe = self._connection.root.create_pixmap(1, 1, self._connection.display.screen().root_depth)
            self._read_shared(probe, Rect(0, 0, 1, 1))
            probe.free()
        except (OSError, error.XError) as cause:
            log.debug("No shared memory with the X server (%s); reading over the socket", cause)
            self._opcode = self._memory = None

    def _attach(self, size: int) -> mmap.mmap:
        # Python builds made for old systems, such as conda's, lack `os.memfd_create`.
        create = getattr(ctypes.CDLL(None), "memfd_create", None)
        if (fd := create(b"uicaliper-frame", _MFD_CLOEXEC) if create else -1) < 0:
            raise OSError("memfd_create failed")
        try:
            os.ftruncate(fd, size)
            memory = mmap.mmap(fd, size)
            self._segment = self._wire.allocate_resource_id()
            # python-xlib cannot send descriptors, so we write this request to its socket ourselves. We then
            # advance its request counter, or it would match later replies to the wrong requests.
            self._connection.display.sync()
            request = struct.pack("=BBHIB3x", self._opcode, _SHM_ATTACH_FD, 3, self._segment, False)
            socket.send_fds(self._wire.socket, [request], [fd])
            self._wire.request_serial = (self._wire.request_serial + 1) % 0x10000
        finally:
            os.close(fd)
        return memory


def _put(canvas: Packed, source: Packed, *, blend: bool) -> None:
    """Put `source` over `canvas`, both of one size. `blend` honours its premultiplied alpha."""
    see_through = source < OPAQUE if blend else None
    if see_through is None or not see_through.any():
        np.bitwise_or(source, OPAQUE, out=canvas)
        return
    over = source[see_through].view(np.uint8).reshape(-1, 4).astype(np.uint16)
    under = canvas[see_through].view(np.uint8).reshape(-1, 4)
    mixed = np.minimum(over + (under * (255 - over[:, 3:]) + 127) // 255, 255).astype(np.uint8)
    np.copyto(canvas, source)
    canvas[see_through] = mixed.view(np.uint32)[:, 0] | OPAQUE


def _unpack(data: bytes | mmap.mmap, area: Rect, depth: int) -> Packed:
    if depth not in _BYTES_PER_PIXEL:
        raise Unavailable(f"A {depth}-bit X screen cannot be captured. Run the X server with a depth of 24.")
    if _BYTES_PER_PIXEL[depth] == 4:
        raw = np.frombuffer(data, np.uint32, area.area).reshape(area.h, area.w)
    else:
        stride = area.w + area.w % 2  # rows are padded to four bytes
        raw = (
            np.frombuffer(data, np.uint16, stride * area.h)
            .reshape(area.h, stride)[:, : area.w]
            .astype(np.uint32)
        )
    if depth not in _CHANNEL_BITS:
        return raw
    packed = np.zeros_like(raw)
    for channel, bits in enumerate(_CHANNEL_BITS[depth]):
        largest = (1 << bits) - 1
        packed |= ((raw & largest) * 255 + largest // 2) // largest << (8 * channel)
        raw = raw >> np.uint32(bits)
    return packed
