"""Turn any ordinary image into upright 8-bit RGBA, keeping what is known about its colours."""

import contextlib
import hashlib
import io
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from uicaliper.files import png, png_colors
from uicaliper.files.image_source import Fetched, check_size, open_image
from uicaliper.files.limits import MAX_PIXELS
from uicaliper.model.errors import BadInput

# The text chunks in which `as_png` notes how exact the original was, and which later frames it had.
_LOSSY_KEY, _DEPTH_KEY = "uicaliper:lossy-source", "uicaliper:source-depth"
_FRAMES_KEY = "uicaliper:later-frames"
UNREAD_FRAMES = "unread"
_LOSSY_FORMATS = {"JPEG": "JPEG", "MPO": "JPEG"}
_TIFF_COMPRESSIONS = dict.fromkeys(("jpeg", "tiff_jpeg"), "a TIFF with JPEG compression")
_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B")
_OPAQUE = np.uint32(0xFF000000)
# Pillow raises these when the header of a later frame is damaged.
_BAD_FRAME_ERRORS = (LookupError, TypeError, struct.error)
_STRIP_ROWS = 64  # Converting a strip at a time spares two whole copies of the image.


@dataclass(frozen=True)
class Decoded:
    """`pixels` is rows x columns x RGBA, with no colour left under alpha 0."""

    label: str
    pixels: NDArray[np.uint8]
    profile: bytes | None = None
    lossy_format: str | None = None
    sixteen_bit: bool = False
    later_frames: str | None = None
    """A digest of the frames or pages after the first, or `UNREAD_FRAMES`. None if there are none."""
    code_points: bytes | None = None
    """The cICP chunk, if no colour profile can express it, as with HDR."""
    deep_digest: str | None = None
    """If such an image has 16 bits a channel, a digest of them all. `pixels` lacks the lower 8, which are visible."""


def decode(fetched: Fetched) -> Decoded:
    label, content = fetched.label, fetched.content
    if isinstance(content, np.ndarray):
        return _from_array(label, content)
    if not isinstance(content, bytes | Image.Image):
        raise BadInput(
            f"Cannot read {label}: it is a {type(content).__name__}. "
            "Give a path, the bytes of an image file, a Pillow image or an RGB(A) array."
        )
    try:
        if isinstance(content, bytes):
            return _from_frames(label, _open(label, content), content)
        return _from_frames(label, content, b"")
    except Image.DecompressionBombError as error:  # Pillow's own, lower limit always applies to a TIFF.
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) / 10**6
        raise BadInput(
            f"Cannot read {label}: it is too large for its format, over {limit:.0f} megapixels. Save it as PNG."
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, *_BAD_FRAME_ERRORS) as error:
        raise BadInput(
            f"Cannot read {label}: the file is truncated or damaged ({error}). Save or copy it again."
        ) from error


def as_png(fetched: Fetched, decoded: Decoded) -> bytes:
    """The file itself if it is a PNG; else a PNG that is judged exactly as the original was."""
    if png.is_png(fetched.content):
        return fetched.content
    history = PngInfo()
    if decoded.lossy_format:
        history.add_text(_LOSSY_KEY, decoded.lossy_format)
    if decoded.sixteen_bit:
        history.add_text(_DEPTH_KEY, "16")
    if decoded.later_frames:
        history.add_text(_FRAMES_KEY, decoded.later_frames)
    if decoded.code_points:
        history.add(b"cICP", decoded.code_points)
    Image.fromarray(decoded.pixels).save(
        buffer := io.BytesIO(), "PNG", pnginfo=history, icc_profile=decoded.profile
    )
    return buffer.getvalue()


def decode_plain_png(label: str, data: bytes) -> NDArray[np.uint8] | None:
    """RGBA from kornia-rs, which is four times as fast as Pillow.

    None leaves the file to Pillow: it is of another kind, or damaged, or kornia-rs is not installed.
    """
    if not (png.is_png(data) and (mode := png.plain_mode(label, data))):
        return None
    width, height, *_ = png.header(data)
    np.empty((height, width, 4), np.uint8)  # Without the memory this raises, where the decoder would panic.
    try:
        import kornia_rs

        pixels = kornia_rs.io.decode_image_png_u8(data, (height, width), mode)
    except Exception:  # kornia-rs raises no narrower class.
        return None
    return np.asarray(pixels) if pixels.shape[2] == 4 else _with_alpha(np.ascontiguousarray(pixels))


def later_frames(fetched: Fetched) -> Iterator[Image.Image | None]:
    """The frames or pages after the first, of a file that `decode` has read. None stands for those past the limit."""
    if isinstance(fetched.content, bytes):
        image, pixel_count = _open(fetched.label, fetched.content), 0
        for number in range(1, getattr(image, "n_frames", 1)):
            image.seek(number)
            if (pixel_count := pixel_count + image.width * image.height) > MAX_PIXELS:
                yield None
                return
            yield image.copy()


def _open(label: str, data: bytes) -> Image.Image:
    if png.is_png(data):
        png.chunks(label, data)  # Pillow overlooks a bad checksum and a missing end.
    return open_image(label, io.BytesIO(data))


def _from_frames(label: str, image: Image.Image, data: bytes) -> Decoded:
    code_points = _code_points(image, data)
    first = _from_image(label, image, data)
    if code_points and png_colors.can_convert(code_points):
        first = replace(first, profile=png_colors.profile_of_code_points(code_points))
    elif code_points:
        is_deep = data and first.sixteen_bit
        deep_digest = hashlib.sha256(png.pixel_data(label, data)).hexdigest() if is_deep else None
        first = replace(first, profile=None, code_points=code_points, deep_digest=deep_digest)
    # A camera's JPEG carries previews, which no viewer shows.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return replace(first, later_frames=image.info.get(_FRAMES_KEY))
    # Seeking in the caller's own image would undo whatever was drawn on it.
    return replace(first, later_frames=_digest_later_frames(label, image, data) if data else UNREAD_FRAMES)


def _code_points(image: Image.Image, data: bytes) -> bytes | None:
    if image.format != "PNG":
        return None
    if data:
        return png.code_points(io.BytesIO(data))
    # A Pillow image from the caller does not keep the chunk, but it may still hold its stream or name its file.
    with contextlib.suppress(OSError, ValueError):  # It is closed.
        if stream := getattr(image, "fp", None) or getattr(image, "_fp", None):  # `_fp` once it is loaded
            position = stream.tell()
            found = png.code_points(stream)
            stream.seek(position)
            return found
    with contextlib.suppress(OSError), Path(os.fsdecode(getattr(image, "filename", ""))).open("rb") as file:
        return png.code_points(file)
    return None


def _profile(image: Image.Image) -> bytes | None:
    # Pillow puts a PNG's texts among these, under whatever keywords they have.
    info = {key: value for key, value in image.info.items() if not isinstance(value, str)}
    embedded: bytes | None = info.get("icc_profile")
    if not embedded:
        return png_colors.profile_of_gamma(info)
    if image.mode in _GREY_MODES:
        return png_colors.profile_of_grey(embedded)
    return embedded if image.mode in ("RGB", "RGBA", "P") else None


def _digest_later_frames(label: str, image: Image.Image, data: bytes) -> str:
    digest, pixel_count = hashlib.sha256(), 0
    for number in range(1, getattr(image, "n_frames", 1)):
        image.seek(number)
        # A small file can hold thousands of large frames. Past the limit the file's bytes are digested
        # instead, so that only an identical file matches.
        if (pixel_count := pixel_count + image.width * image.height) > MAX_PIXELS:
            return hashlib.sha256(data).hexdigest()
        frame = _from_image(label, image, b"")
        digest.update(repr((frame.pixels.shape, frame.profile)).encode())
        digest.update(frame.pixels.data)
    return digest.hexdigest()


def _from_image(label: str, image: Image.Image, data: bytes) -> Decoded:
    check_size(label, *image.size)
    lossy_format = _LOSSY_FORMATS.get(image.format or "", image.info.get(_LOSSY_KEY))
    if image.format == "WEBP" and _is_lossy_webp(data):
        lossy_format = "lossy WebP"
    elif image.format == "TIFF":
        lossy_format = _TIFF_COMPRESSIONS.get(image.info.get("compression", ""))
    png_depth = png.header(data).depth if png.is_png(data) else 8
    was_deep = png_depth == 16 or _DEPTH_KEY in image.info
    profile = _profile(image)
    if (pixels := decode_plain_png(label, data)) is not None:
        if image.mode == "RGBA":
            for top in range(0, image.height, _STRIP_ROWS):
                _clear_hidden(pixels[top : top + _STRIP_ROWS])
        return Decoded(label, pixels, profile, lossy_format, was_deep)
    if png.is_png(data):
        png.require_all_rows(label, data)
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "F":
        raise BadInput(f"Cannot read {label}: floating-point pixels have no fixed range. Save it as PNG.")
    deep_grey = image.mode.startswith("I")
    pixels = _deep_grey_rgba(image) if deep_grey else _rgba(image)
    return Decoded(label, pixels, profile, lossy_format, deep_grey or was_deep)


def _is_lossy_webp(data: bytes) -> bool:
    at = 12
    while at < len(data) and data[at : at + 4] not in (b"VP8 ", b"VP8L"):
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        at += 8 + size + size % 2
    return data[at : at + 4] == b"VP8 "


def _rgba(image: Image.Image) -> NDArray[np.uint8]:
    pixels = np.empty((image.height, image.width, 4), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        rows = pixels[top : top + _STRIP_ROWS]
        strip = image.crop((0, top, image.width, top + len(rows)))
        if image.mode == "RGB" and not image.has_transparency_data:
            # Pillow stores RGB with four bytes a pixel, so only the alpha has to be set.
            padded = np.frombuffer(strip.tobytes("raw", "RGBX"), "<u4")
            np.bitwise_or(padded, _OPAQUE, out=rows.view("<u4").reshape(-1))
            continue
        raw = (strip if strip.mode == "RGBA" else strip.convert("RGBA")).tobytes()
        rows[:] = np.frombuffer(raw, np.uint8).reshape(rows.shape)
        _clear_hidden(rows)
    return pixels


def _deep_grey_rgba(image: Image.Image) -> NDArray[np.uint8]:
    """Pillow's own conversion clips 16-bit grey to white instead of scaling it."""
    levels = np.asarray(image)
    pixels = np.full((*levels.shape, 4), 255, np.uint8)
    pixels[..., :3] = (levels.clip(0, 0xFFFF) >> 8)[..., None]
    if (key := image.info.get("transparency")) is not None:
        pixels[levels == key] = 0
    return pixels


def _from_array(label: str, array: NDArray[Any]) -> Decoded:
    if array.ndim == 2:
        array = array[..., None]
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] not in (1, 3, 4):
        raise BadInput(
            f"Cannot read {label}: it is a {array.dtype} array of shape {array.shape}. "
            "Give uint8 rows x columns x RGB or RGBA."
        )
    height, width, channels = array.shape
    check_size(label, width, height)
    if channels == 4:
        pixels = np.array(array, order="C")
        _clear_hidden(pixels)
        return Decoded(label, pixels)
    return Decoded(label, _rgba(Image.fromarray(array[..., 0] if channels == 1 else array)))


def _clear_hidden(pixels: NDArray[np.uint8]) -> None:
    """Zero the colour of fully transparent pixels, so that it cannot count as a difference."""
    packed = pixels.view("<u4")
    if packed.min() < 1 << 24:
        packed[packed < 1 << 24] = 0


def _with_alpha(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """RGB as opaque RGBA, three times as fast as Pillow does it, and without loading OpenCV.

    Four bytes are read at each pixel. The fourth belongs to the next pixel, and is overwritten by alpha.
    The last pixel has no next one, so it is copied apart.
    """
    height, width, _ = rgb.shape
    rgba = np.empty((height, width, 4), np.uint8)
    overlapping = np.ndarray(height * width - 1, "<u4", rgb, strides=(3,))
    np.bitwise_or(overlapping, _OPAQUE, out=rgba.view("<u4").reshape(-1)[:-1])
    rgba[-1, -1] = *rgb[-1, -1], 255
    return rgba
