"""Receive a video stream from PipeWire, through the desktop's own library.

The numbers and layouts below are those of PipeWire's SPA headers, whose ABI is stable.
"""

import atexit
import contextlib
import ctypes
import functools
import struct
import threading
import time
from collections.abc import Iterator
from ctypes import CFUNCTYPE, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from typing import Any, NamedTuple

import numpy as np

from uicaliper.backends.c_library import load_library
from uicaliper.model.errors import Unavailable
from uicaliper.model.frame import Pixels

_SIGNATURES: dict[str, tuple[Any, ...]] = {  # name: result, then arguments
    "pw_init": (None, c_void_p, c_void_p),
    "pw_thread_loop_new": (c_void_p, c_char_p, c_void_p),
    "pw_thread_loop_get_loop": (c_void_p, c_void_p),
    **{f"pw_thread_loop_{verb}": (None, c_void_p) for verb in ("start", "stop", "lock", "unlock", "destroy")},
    "pw_context_new": (c_void_p, c_void_p, c_void_p, c_size_t),
    "pw_context_connect_fd": (c_void_p, c_void_p, c_int, c_void_p, c_size_t),
    "pw_context_destroy": (None, c_void_p),
    "pw_properties_new_string": (c_void_p, c_char_p),
    "pw_stream_new": (c_void_p, c_void_p, c_char_p, c_void_p),
    "pw_stream_add_listener": (None, c_void_p, c_void_p, c_void_p, c_void_p),
    "pw_stream_connect": (c_int, c_void_p, c_int, c_uint32, c_int, c_void_p, c_uint32),
    "pw_stream_update_params": (c_int, c_void_p, c_void_p, c_uint32),
    "pw_stream_set_active": (c_int, c_void_p, c_bool),
    "pw_stream_dequeue_buffer": (c_void_p, c_void_p),
    "pw_stream_queue_buffer": (c_int, c_void_p, c_void_p),
    "pw_stream_destroy": (None, c_void_p),
}
# Without the last two, a stream whose window has closed would be joined to another source, such as a camera.
_PROPERTIES = b"media.type=Video media.category=Capture media.role=Screen node.dont-fallback=true"
_AUTOCONNECT, _MAP_BUFFERS, _DONT_RECONNECT = 1, 4, 128
_INPUT = 0
_FAILED, _UNCONNECTED, _STREAMING = -1, 0, 3  # pw_stream_state
_ON_STATE, _ON_PARAM, _ON_PROCESS, _EVENT_SLOTS = 2, 5, 8, 12  # places in pw_stream_events
_HOOK_SLOTS = 8  # room for a spa_hook

# A parameter is a POD: a size, a type, and a body that is padded to 8 bytes.
_ID, _INT, _OBJECT, _CHOICE = 3, 4, 15, 19
_RANGE = 1
_FORMAT_OBJECT, _META_OBJECT = 0x40003, 0x40005
_OFFERED_FORMATS, _AGREED_FORMAT, _WANTED_META = 3, 4, 6
_MEDIA_TYPE, _MEDIA_SUBTYPE, _VIDEO_FORMAT, _VIDEO_SIZE = 1, 2, 0x20001, 0x20003
_VIDEO, _RAW, _BGRA = 2, 1, 12
_META_TYPE, _META_SIZE = 1, 2
_CROP, _CURSOR = 2, 5
_CROP_BYTES = 16
_CURSOR_BYTES = (48 + 4 * 64 * 64, 48, 48 + 4 * 1024 * 1024)  # usual, least and most: headers, and a bitmap
_CORRUPTED = 1

_BUFFER = struct.Struct("IIPP")  # counts of metas and of datas, and where each are
_META = struct.Struct("IIP")  # type, size, data
_DATA = struct.Struct("IIqIIPP")  # type, flags, file, offset in it, size, data, chunk
_CHUNK = struct.Struct("IIii")  # offset, size, stride, flags
_BOX = struct.Struct("iiII")
_POINTER = struct.Struct("IIii")  # id, flags, x, y
_ADDRESS, _HEADER = struct.Struct("P"), struct.Struct("II")


class Picture(NamedTuple):
    pixels: Pixels
    """Blue, green, red and alpha, with the window's shadow."""
    at: float


class VideoStream:
    """Its members change on PipeWire's thread, which then notifies `changed`."""

    def __init__(self, remote_fd: int, node: int, changed: threading.Condition) -> None:
        """It takes over `remote_fd`."""
        self.picture: Picture | None = None
        self.pointer: tuple[int, int] | None = None
        """In the picture. None while it is hidden, or on another window or a menu."""
        self.has_ended = False
        self._changed, self._state, self._size = changed, _UNCONNECTED, (0, 0)
        self._is_open, self._using = True, threading.RLock()
        self._pw = pw = library()
        self._loop = pw.pw_thread_loop_new(b"uicaliper", None)
        self._context = pw.pw_context_new(pw.pw_thread_loop_get_loop(self._loop), None, 0)
        if not (core := self._context and pw.pw_context_connect_fd(self._context, remote_fd, None, 0)):
            raise Unavailable("PipeWire, which carries a window's pixels, does not answer. Log in again.")
        self._stream = pw.pw_stream_new(core, b"uicaliper", pw.pw_properties_new_string(_PROPERTIES))
        self._callbacks = {
            _ON_STATE: CFUNCTYPE(None, c_void_p, c_int, c_int, c_char_p)(self._on_state),
            _ON_PARAM: CFUNCTYPE(None, c_void_p, c_uint32, c_void_p)(self._on_param),
            _ON_PROCESS: CFUNCTYPE(None, c_void_p)(self._on_process),
        }
        self._events, self._hook = (c_void_p * _EVENT_SLOTS)(), (c_void_p * _HOOK_SLOTS)()
        for slot, callback in self._callbacks.items():
            self._events[slot] = ctypes.cast(callback, c_void_p).value
        pw.pw_stream_add_listener(self._stream, self._hook, self._events, None)
        # A format that names no modifier comes in shared memory, and not in the graphics card's.
        wanted = {_MEDIA_TYPE: _id(_VIDEO), _MEDIA_SUBTYPE: _id(_RAW), _VIDEO_FORMAT: _id(_BGRA)}
        flags = _AUTOCONNECT | _MAP_BUFFERS | _DONT_RECONNECT
        offer = _listed(_object(_FORMAT_OBJECT, _OFFERED_FORMATS, wanted))
        pw.pw_stream_connect(self._stream, _INPUT, node, flags, *offer)
        pw.pw_thread_loop_start(self._loop)
        atexit.register(self.close)  # a callback into an interpreter that has ended would crash

    @property
    def is_flowing(self) -> bool:
        return self._state == _STREAMING

    def set_flowing(self, on: bool) -> None:
        with self._using, self._locked() as is_open:
            if is_open:
                self._pw.pw_stream_set_active(self._stream, on)

    def close(self) -> None:
        with self._using:
            if self._is_open:
                self._is_open = False
                atexit.unregister(self.close)
                self._pw.pw_thread_loop_stop(self._loop)
                self._pw.pw_stream_destroy(self._stream)
                self._pw.pw_context_destroy(self._context)
                self._pw.pw_thread_loop_destroy(self._loop)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[bool]:
        if not self._is_open:
            yield False
            return
        self._pw.pw_thread_loop_lock(self._loop)
        try:
            yield True
        finally:
            self._pw.pw_thread_loop_unlock(self._loop)

    def _on_state(self, _data: int, _old: int, state: int, _error: bytes | None) -> None:
        with self._changed:
            self._state = state
            self.has_ended |= state in (_FAILED, _UNCONNECTED)
            self._changed.notify_all()

    def _on_param(self, _data: int, kind: int, param: int | None) -> None:
        if kind != _AGREED_FORMAT or not param:
            return
        self._size = video_size(ctypes.string_at(param, _HEADER.size + _read(_HEADER, param)[0]))
        cursor_bytes = _pod(_CHOICE, struct.pack("4I3i", _RANGE, 0, 4, _INT, *_CURSOR_BYTES))
        metas = {_CROP: _pod(_INT, struct.pack("i", _CROP_BYTES)), _CURSOR: cursor_bytes}
        wanted = (
            _object(_META_OBJECT, _WANTED_META, {_META_TYPE: _id(m), _META_SIZE: n}) for m, n in metas.items()
        )
        self._pw.pw_stream_update_params(self._stream, *_listed(*wanted))

    def _on_process(self, _data: int) -> None:
        while buffer := self._pw.pw_stream_dequeue_buffer(self._stream):
            try:
                self._take(_read(_ADDRESS, buffer)[0])
            finally:
                self._pw.pw_stream_queue_buffer(self._stream, buffer)

    def _take(self, buffer: int) -> None:
        count, _, first_meta, first_data = _read(_BUFFER, buffer)
        metas = {
            kind: at for kind, _, at in (_read(_META, first_meta + n * _META.size) for n in range(count))
        }
        *_, data, chunk = _read(_DATA, first_data)
        offset, size, stride, flags = _read(_CHUNK, chunk)
        picture = self.picture
        if data and size and not flags & _CORRUPTED:  # otherwise only the pointer has moved
            width, height = self._size
            x, y, w, h = _read(_BOX, metas[_CROP]) if _CROP in metas else (0, 0, width, height)
            memory = (ctypes.c_uint8 * (height * stride)).from_address(data + offset)
            whole = np.frombuffer(memory, np.uint8).reshape(height, stride // 4, 4)[:, :width]
            picture = Picture(whole[y : y + h, x : x + w].copy(), time.perf_counter())
        is_shown, _, *pointer = _read(_POINTER, metas[_CURSOR]) if _CURSOR in metas else (0, 0)
        with self._changed:
            self.picture, self.pointer = picture, (pointer[0], pointer[1]) if is_shown else None
            self._changed.notify_all()


@functools.cache
def library() -> ctypes.CDLL:
    missing = "A Wayland window's pixels come through PipeWire, so install pipewire."
    pw = load_library("libpipewire-0.3.so.0", _SIGNATURES, missing)
    pw.pw_init(None, None)
    return pw


def video_size(format_pod: bytes) -> tuple[int, int]:
    """Width and height, from a format."""
    at = 2 * _HEADER.size  # past the POD's header, and the object's
    while True:
        key, _, size, kind = struct.unpack_from("4I", format_pod, at)
        at += 2 * _HEADER.size
        if key == _VIDEO_SIZE:  # a choice that has been made still has its headers
            width, height = _HEADER.unpack_from(format_pod, at + 2 * _HEADER.size * (kind == _CHOICE))
            return width, height
        at += size + -size % 8


def _read(layout: struct.Struct, address: int) -> tuple[Any, ...]:
    return layout.unpack(ctypes.string_at(address, layout.size))


def _pod(kind: int, body: bytes) -> bytes:
    return _HEADER.pack(len(body), kind) + body + bytes(-len(body) % 8)


def _id(number: int) -> bytes:
    return _pod(_ID, struct.pack("I", number))


def _object(kind: int, purpose: int, properties: dict[int, bytes]) -> bytes:
    entries = b"".join(_HEADER.pack(key, 0) + value for key, value in properties.items())
    return _pod(_OBJECT, _HEADER.pack(kind, purpose) + entries)


def _listed(*pods: bytes) -> tuple[Any, int]:
    return (c_char_p * len(pods))(*pods), len(pods)
