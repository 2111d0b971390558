"""The layout of a PNG file: check its chunks, read what Pillow skips, and add text. Imports nothing heavy."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, NamedTuple, TypeGuard

from uicaliper.files import limits
from uicaliper.files.image_source import check_size
from uicaliper.model.errors import BadInput

if TYPE_CHECKING:
    import zlib
else:
    try:
        from isal import isal_zlib as zlib
    except ImportError:
        import zlib

SIGNATURE = b"\x89PNG\r\n\x1a\n"
TEXT_WITHIN_BYTES = 256  # Enough of a file to hold the key, and a short text, that `with_text` put there.

_HEADER_BYTES = 33  # The signature and the IHDR chunk.
_END_BYTES = 12  # The IEND chunk.
# By colour type. A palette image, type 3, has one sample a pixel.
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_PLAIN_MODES = {2: "rgb", 6: "rgba"}
# These chunks neither rotate an image nor make part of it transparent.
_PLAIN_CHUNKS = frozenset(b"IHDR IDAT IEND sRGB gAMA cHRM iCCP cICP pHYs sBIT bKGD tIME iDOT".split())
# Nor does text, except under the keywords that can hold an EXIF or XMP rotation.
_TEXT_CHUNKS, _METADATA_KEYWORDS = (b"tEXt", b"zTXt", b"iTXt"), (b"exif", b"Raw profile", b"XML:", b"xmp")
# EXIF by its byte order, and in it what may be the tag of orientation, unless its one number is 1: upright.
_EXIF_TURNS = {
    b"MM\0*": rb"\x01\x12(?!\0\x03\0\0\0\x01\0\x01)",
    b"II*\0": rb"\x12\x01(?!\x03\0\x01\0\0\0\x01\0)",
}
_XMP_START = b"XML:com.adobe.xmp\0\0"  # The keyword, and "not compressed".
_XMP_TURNS = rb'tiff:Orientation(="|>)[02-9]'
_KEYWORD_BYTES = 80  # The longest that the format allows, with the zero that ends it.
# Between an iTXt chunk's keyword and its text: not compressed, no method, no language, no translated keyword.
_ITXT_FIELDS = bytes(5)
_ANY_ITXT_FIELDS = rb"[\0\1]\0[^\0]*\0[^\0]*\0"
BATCH_BYTES = 1 << 18  # Small enough to stay in the processor's cache.
INFLATE_ERRORS = zlib.error, EOFError

_Chunks = list[tuple[bytes, memoryview]]


class Header(NamedTuple):
    """The IHDR chunk. `depth` is the bits of one channel."""

    width: int
    height: int
    depth: int
    color_type: int
    compression: int
    filter: int
    interlace: int


def is_png(content: object) -> TypeGuard[bytes]:
    return isinstance(content, bytes) and content.startswith(SIGNATURE)


def chunks(label: str, data: bytes) -> _Chunks:
    """The kind and body of each chunk. Raises if the file is cut short, damaged or over the size limit."""
    view, at = memoryview(data), len(SIGNATURE)
    found: _Chunks = []
    while not found or found[-1][0] != b"IEND":
        end = at + 8 + int.from_bytes(view[at : at + 4])
        if end + 4 > len(data):
            raise BadInput(f"Cannot read {label}: the file is truncated. Save or copy it again.")
        kind, body = data[at + 4 : at + 8], view[at + 8 : end]
        if zlib.crc32(view[at + 4 : end]) != int.from_bytes(view[end : end + 4]):
            raise BadInput(f"Cannot read {label}: the file is damaged (bad checksum). Save or copy it again.")
        if not found and (kind != b"IHDR" or len(body) != 13):
            raise BadInput(f"Cannot read {label}: the file is damaged (no header). Save or copy it again.")
        if kind == b"IHDR":
            check_size(label, int.from_bytes(body[:4]), int.from_bytes(body[4:8]))
        found.append((kind, body))
        at = end + 4
    return found


def chunk(kind: bytes, body: bytes) -> bytes:
    """A chunk as it stands in a file, with its length and checksum."""
    checksum = zlib.crc32(body, zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)))


def header(data: bytes) -> Header:
    """Of a file that `chunks` has accepted."""
    return Header(*struct.unpack_from(">IIBBBBB", data, len(SIGNATURE) + 8))


def pixel_data(label: str, data: bytes) -> bytes:
    """The rows, still filtered and compressed."""
    return b"".join(body for kind, body in chunks(label, data) if kind == b"IDAT")


def code_points(file: IO[bytes]) -> bytes | None:
    """The cICP chunk, which Pillow skips. As in a viewer, one that follows the pixels does not count."""
    file.seek(len(SIGNATURE))
    while len(head := file.read(8)) == 8 and head[4:] != b"IDAT":
        if head[4:] == b"cICP":
            return file.read(4)
        file.seek(int.from_bytes(head[:4]) + 4, os.SEEK_CUR)
    return None


def plain_mode(label: str, data: bytes) -> str | None:
    """`rgb` or `rgba` if the file's rows, 8 bits deep and not interlaced, are the whole image. Else None."""
    is_plain = all(_is_plain(kind, body) for kind, body in chunks(label, data))
    _, _, depth, color_type, *methods = header(data)
    return _PLAIN_MODES.get(color_type) if is_plain and depth == 8 and not any(methods) else None


def require_all_rows(label: str, data: bytes) -> None:
    """Raise if rows are missing, which Pillow would fill with black. It reports other damage itself."""
    packed = pixel_data(label, data)
    width, height, depth, color_type, *_ = header(data)
    row_bytes = 1 + (width * depth * CHANNELS.get(color_type, 1) + 7) // 8
    # Interlacing only adds filter bytes and padding, so an interlaced file has at least this many too.
    missing = row_bytes * height
    with suppress(*INFLATE_ERRORS):
        for batch in inflate(packed):
            if (missing := missing - len(batch)) <= 0:
                return
        raise BadInput(f"Cannot read {label}: its pixel data is truncated. Save or copy it again.")


def with_text(png: bytes, text: bytes) -> bytes:
    """With a tEXt chunk right after the header, where it is found without reading the whole file.

    `text` starts with its key.
    """
    return png[:_HEADER_BYTES] + chunk(b"tEXt", text) + png[_HEADER_BYTES:]


def split_text(data: bytes, key: bytes) -> tuple[bytes, bytes]:
    """Undo `with_text`: what follows the key, and the file without the chunk. Any other file is left whole."""
    if not data.startswith(b"tEXt" + key, _HEADER_BYTES + 4):
        return b"", data
    start = _HEADER_BYTES + 8
    end = start + int.from_bytes(data[_HEADER_BYTES : _HEADER_BYTES + 4])
    return data[start + len(key) : end], data[:_HEADER_BYTES] + data[end + 4 :]


def with_utf8_text(png: bytes, keyword: bytes, text: bytes) -> bytes:
    """With an iTXt chunk at the end."""
    return png[:-_END_BYTES] + chunk(b"iTXt", keyword + _ITXT_FIELDS + text) + png[-_END_BYTES:]


def utf8_text(label: str, data: bytes, keyword: bytes) -> memoryview | None:
    """What `with_utf8_text` put under the keyword, in whichever kind of text chunk another tool has left it.

    A plain one is not copied, as it can be very long.
    """
    prefix = keyword + b"\0"
    for kind, body in chunks(label, data) if prefix in data else ():
        if kind in _TEXT_CHUNKS and body[: len(prefix)] == prefix:
            try:
                return _as_utf8(kind, body[len(prefix) :])
            except (ValueError, *INFLATE_ERRORS) as error:
                cause = error if isinstance(error, limits.Refused) else "it is damaged"
                raise BadInput(
                    f"Cannot read the text chunk {keyword.decode()!r} of {label}: {cause}. Take the picture again."
                ) from error
    return None


def _as_utf8(kind: bytes, rest: memoryview) -> memoryview:
    """`rest` is what follows a text chunk's keyword."""
    if kind == b"iTXt":
        if not (fields := re.match(_ANY_ITXT_FIELDS, rest)):
            raise ValueError
        text = rest[fields.end() :]
        return _inflated_text(text) if rest[0] else text
    text = _inflated_text(rest[1:]) if kind == b"zTXt" else rest
    # These two kinds are meant to hold Latin-1, but a tool may have copied our UTF-8 into one.
    try:
        str(text, "utf-8")
    except UnicodeDecodeError:
        return memoryview(str(text, "latin-1").encode())
    return text


def _inflated_text(packed: memoryview) -> memoryview:
    text = bytearray()
    for batch in inflate(bytes(packed)):
        text += batch
        if len(text) > limits.MAX_LINE_CHARS:
            raise limits.Refused(limits.TOO_LONG)
    return memoryview(text)


def _is_plain(kind: bytes, body: memoryview) -> bool:
    # Apple's systems put these two into every screenshot.
    if kind == b"eXIf":
        turns = _EXIF_TURNS.get(bytes(body[:4]))
        return turns is not None and not re.search(turns, body)
    if kind == b"iTXt" and body[: len(_XMP_START)] == _XMP_START:
        return not re.search(_XMP_TURNS, body)
    if kind in _TEXT_CHUNKS:
        return not bytes(body[:_KEYWORD_BYTES]).startswith(_METADATA_KEYWORDS)
    return kind in _PLAIN_CHUNKS


def inflate(packed: bytes) -> Iterator[bytes]:
    """A batch at a time, so that memory stays small. Raises `EOFError` if the stream has no end."""
    stream = zlib.decompressobj()
    for at in range(0, len(packed), BATCH_BYTES):
        piece = packed[at : at + BATCH_BYTES]
        while not stream.eof and (batch := stream.decompress(piece, BATCH_BYTES)):
            piece = stream.unconsumed_tail
            yield batch
    if not stream.eof:
        raise EOFError
