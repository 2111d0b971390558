"""A folder of numbered screenshots, and a frame as the bytes of one."""

import contextlib
import io
import os
import re
import struct
import tempfile
import threading
import uuid
import weakref
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from PIL import Image

from uicaliper.files.png import SIGNATURE, chunk
from uicaliper.files.whole_file import cannot_write, make_folder, open_private
from uicaliper.model.capture_options import DEFAULT_FOLDER, ImageOptions
from uicaliper.model.errors import BadInput
from uicaliper.model.frame import Frame, Pixels

try:
    from isal.isal_zlib import compress as _deflate
except ImportError:  # no wheel for this processor
    from zlib import compress as _deflate

_NUMBERED = re.compile(r"(?:transition_(\d+)|(\d+)_.+)\.(?:png|jpe?g)", re.IGNORECASE)
_FASTEST = 1  # the level of compression
_COLOR_TYPES = {3: 2, 4: 6}  # PNG's, by the number of channels
_ROUNDING_ERROR = 1e-6


class Shot(msgspec.Struct, frozen=True, kw_only=True):
    """A saved frame."""

    path: Path
    number: int
    width: int
    height: int
    size: int
    """Of the file, in bytes."""
    scale: float
    """Saved pixels per screen pixel."""


class Encoded(NamedTuple):
    data: bytes
    width: int
    height: int
    scale: float


class ShotFolder:
    """Numbers continue after the files already there. A file appears whole or not at all, and none is replaced.

    The files, and a folder made for them, are for their owner only. Threads may share one,
    and processes may share a folder.
    """

    def __init__(
        self, folder: str | os.PathLike[str] = DEFAULT_FOLDER, image: ImageOptions | None = None
    ) -> None:
        self._folder, self._image = Path(folder), image or ImageOptions()
        self._lock = threading.Lock()
        self._last: tuple[weakref.ref[object], Encoded] | None = None
        try:
            make_folder(self._folder, private=True)
            tempfile.TemporaryFile(dir=self._folder).close()  # fail now, not at the first click
            found = [match for path in self._folder.iterdir() if (match := _NUMBERED.fullmatch(path.name))]
        except OSError as error:
            raise cannot_write(f"to the folder {self._folder}", error) from error
        self._highest = max((int(match[1] or match[2]) for match in found), default=0)

    def save(self, frame: Frame, label: str = "manual", *, number: int | None = None) -> Shot:
        """Write `0001_<label>.png`, or `transition_0001.png`. Give `number` to pair it with an earlier shot."""
        if not re.fullmatch(r"[\w-]+", label):
            raise BadInput(
                f"A shot's label is part of its file name, so {label!r} cannot be one. Use a word."
            )
        encoded = self._encode(frame)
        draft = self._folder / f".{uuid.uuid4().hex}.part"
        try:
            with open(draft, "xb", opener=open_private) as file:
                file.write(encoded.data)
            number = number or self._next_number()
            while not _publish(draft, path := self._path(label, number)):
                number = self._next_number()
        except OSError as error:
            raise cannot_write(f"a screenshot to {self._folder}", error) from error
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
        return Shot(
            path=path,
            number=number,
            width=encoded.width,
            height=encoded.height,
            size=len(encoded.data),
            scale=encoded.scale,
        )

    def _encode(self, frame: Frame) -> Encoded:
        """The last result is kept, because fast clicks at level 3 save one frame many times."""
        last = self._last
        if last is None or last[0]() is not frame.pixels:
            last = self._last = weakref.ref(frame.pixels), encode(frame, self._image)
        return last[1]

    def _next_number(self) -> int:
        with self._lock:
            self._highest += 1
            return self._highest

    def _path(self, label: str, number: int) -> Path:
        stem = f"transition_{number:04}" if label == "transition" else f"{number:04}_{label}"
        return self._folder / f"{stem}.{self._image.extension}"


def _publish(draft: Path, path: Path) -> bool:
    """Give the draft its name, unless that is taken."""
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:  # FAT and some network drives have no links
        if path.exists():
            return False
        draft.rename(path)
    return True


def encode(frame: Frame, options: ImageOptions) -> Encoded:
    height, width, _ = frame.pixels.shape
    scale = options.scale_for(width)
    # Sizes are rounded down, but a maximum width must come out exactly, and `width * scale` may fall just short.
    size = (max(1, int(width * scale + _ROUNDING_ERROR)), max(1, int(height * scale + _ROUNDING_ERROR)))
    rgb = frame.rgb
    if scale < 1 or options.extension == "jpg":
        image = Image.frombytes("RGB", (width, height), frame.pixels.data, "raw", "BGRX")
        image = image.resize(size, Image.Resampling.HAMMING)  # keeps text crisper than bilinear, as cheaply
        if options.extension == "jpg":
            image.save(jpeg := io.BytesIO(), "JPEG", quality=options.jpeg_quality)
            return Encoded(jpeg.getvalue(), *size, scale)
        rgb = np.asarray(image)
    return Encoded(png_of(rgb, compressed=options.quality != "full"), *size, scale)


def png_of(pixels: Pixels, *, compressed: bool = True) -> bytes:
    """Of RGB or RGBA. The rows are not filtered: a flat UI compresses as well, in a tenth of Pillow's time."""
    height, width, channels = pixels.shape
    rows = np.empty((height, 1 + width * channels), np.uint8)
    rows[:, 0] = 0  # each row's filter: none
    if pixels.flags.c_contiguous:
        rows[:, 1:] = pixels.reshape(height, -1)
    else:
        for channel in range(channels):  # several times faster than one copy of them all
            rows[:, 1 + channel :: channels] = pixels[:, :, channel]
    body = _deflate(rows.data, _FASTEST) if compressed else zlib.compress(rows.data, 0)
    header = struct.pack(">IIBBBBB", width, height, 8, _COLOR_TYPES[channels], 0, 0, 0)  # 8 bits a channel
    return b"".join((SIGNATURE, chunk(b"IHDR", header), chunk(b"IDAT", body), chunk(b"IEND", b"")))
