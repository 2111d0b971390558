"""What two PNG files prove without being decoded. Imports nothing heavy.

Each row of a PNG is stored as its difference from the pixels to the left and above, by a filter that its first byte
names. Inflating the rows is quick. Undoing the filters takes a decoder, and far longer to load one.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import groupby

from uicaliper.files import png
from uicaliper.model.errors import BadInput

_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)
_CHECKSUM_BYTES = 4  # The compressed rows end in a checksum of the inflated ones.
_USUAL_WINDOW = (
    b"\x78"  # They begin with the size of their window, which isal does not enforce as decoders do.
)
# Chunks that say nothing of pixels or colours, or say sRGB, with the lengths that they may have.
_SILENT_CHUNKS = {
    b"sRGB": (1,),
    b"pHYs": (9,),
    b"sBIT": (3, 4),
    b"bKGD": (6,),
    b"tIME": (7,),
    b"iDOT": (28,),
}
# As the PNG specification has encoders write sRGB.
_SRGB_CHUNKS = {
    b"gAMA": struct.pack(">I", 45455),
    b"cHRM": struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000),
}
_OUR_KEYS = b"uicaliper"  # Such a text may say that the image was lossy or had more frames.
_LONGEST_TEXT_BYTES = 4096


def prove_one_picture(old: bytes, new: bytes, unseen_rows: Sequence[range] = ()) -> bool:
    """True only if both are sound 8-bit sRGB files with the same pixels, of more than one colour outside these rows.

    False proves nothing, and leaves it to the decoder to compare the files or to say what is wrong with them.
    """
    try:
        streams = [_compressed_rows(data) for data in ((old,) if old == new else (old, new))]
        if not all(stream.startswith(_USUAL_WINDOW) for stream in streams):
            return False
        if png.header(old) != png.header(new):
            return False
        if streams[0][-_CHECKSUM_BYTES:] != streams[-1][-_CHECKSUM_BYTES:]:
            return False
        return _are_equal_and_varied(streams, png.header(old), unseen_rows)
    except (BadInput, ValueError, *png.INFLATE_ERRORS):
        return False


def _compressed_rows(data: bytes) -> bytes:
    """Empty unless they are all that the file has to say."""
    if not (png.is_png(data) and png.plain_mode("", data)):
        return b""
    _, *chunks, _ = png.chunks("", data)
    is_one_run = [kind for kind, _ in groupby(kind for kind, _ in chunks)].count(b"IDAT") == 1
    if not (is_one_run and all(_is_silent(kind, body) for kind, body in chunks if kind != b"IDAT")):
        return b""
    return b"".join(body for kind, body in chunks if kind == b"IDAT")


def _is_silent(kind: bytes, body: memoryview) -> bool:
    if kind == b"tEXt":
        return len(body) <= _LONGEST_TEXT_BYTES and body[: len(_OUR_KEYS)] != _OUR_KEYS
    # A plain file's EXIF turns nothing.
    return (
        kind == b"eXIf" or len(body) in _SILENT_CHUNKS.get(kind, ()) or bytes(body) == _SRGB_CHUNKS.get(kind)
    )


def _are_equal_and_varied(streams: Sequence[bytes], header: png.Header, unseen_rows: Sequence[range]) -> bool:
    """In a picture of one colour, every filter gives all the pixels of a row but the first the same bytes.

    So a row that is stored otherwise shows two colours in itself or in the row above. Colours under alpha 0 do not
    count, which is why the row must also begin with a visible pixel.
    """
    channels = png.CHANNELS[header.color_type]
    row_bytes = 1 + header.width * channels
    is_varied, top, alpha = False, 0, 0
    for strip, *others in zip(*(_strips(stream, row_bytes) for stream in streams), strict=True):
        count, rest = divmod(len(strip), row_bytes)
        if rest or top + count > header.height or max(strip[::row_bytes]) > _PAETH:
            return False
        if any(other != strip for other in others):
            return False
        for y in range(top, top + count) if not is_varied else ():
            row = strip[(y - top) * row_bytes : (y - top + 1) * row_bytes]
            alpha = _first_alpha(row, alpha) if channels == 4 else 255
            is_uneven = row[1 + channels : -channels] != row[1 + 2 * channels :]
            if is_uneven and alpha and not any(y in rows or y - 1 in rows for rows in unseen_rows):
                is_varied = True
                break
        top += count
    return is_varied and top == header.height


def _first_alpha(row: bytes, above: int) -> int:
    """The first pixel has nothing to its left, so the one above is all that a filter can use."""
    predicted = {_NONE: 0, _SUB: 0, _UP: above, _AVERAGE: above // 2, _PAETH: above}[row[0]]
    return (row[4] + predicted) % 256


def _strips(stream: bytes, row_bytes: int) -> Iterator[bytes]:
    """The same number of rows each time, however the stream was compressed, and then what is left."""
    size, pending = row_bytes * max(1, png.BATCH_BYTES // row_bytes), bytearray()
    for batch in png.inflate(stream):
        pending += batch
        while len(pending) >= size:
            yield bytes(memoryview(pending)[:size])
            del pending[:size]
    if pending:
        yield bytes(pending)
