"""A pass without decoding says exactly what decoding would have said."""

import random
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.files.profiles import DISPLAY_P3
from tests.verify.drawing import encoded
from uicaliper import BadInput
from uicaliper.files import png
from uicaliper.files.image_source import Fetched
from uicaliper.files.images import decode, decode_plain_png
from uicaliper.files.png_rows import prove_one_picture
from uicaliper.model.findings import Criteria, Waiver
from uicaliper.model.settings import Rules
from uicaliper.verify.check import judge_screen
from uicaliper.verify.difference import is_blank

PIXELS = np.random.default_rng(1).integers(1, 256, (12, 9, 3), np.uint8)


def filtered(pixels, filters):
    """The rows as the PNG specification stores them."""
    here = pixels.astype(int)
    padded = np.pad(here, ((1, 0), (1, 0), (0, 0)))
    left, up, corner = near = np.stack([padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]])
    paeth = np.choose(abs(left + up - corner - near).argmin(axis=0), near)
    stored = [(here - guess).astype(np.uint8) for guess in (0, left, up, (left + up) // 2, paeth)]
    return b"".join(bytes([kind]) + stored[kind][y].tobytes() for y, kind in enumerate(filters))


def file_of(stream, shape=PIXELS.shape, extra=b""):
    header = struct.pack(">IIBBBBB", shape[1], shape[0], 8, 2 if shape[2] == 3 else 6, 0, 0, 0)
    return b"".join(
        [
            png.SIGNATURE,
            png.chunk(b"IHDR", header),
            extra,
            png.chunk(b"IDAT", stream),
            png.chunk(b"IEND", b""),
        ]
    )


def with_chunk(kind, body):
    return file_of(zlib.compress(ROWS), extra=png.chunk(kind, body))


def exif(orientation, order=">"):
    tags = Image.Exif()
    tags.endian, tags[ExifTags.Base.Orientation] = order, orientation
    return tags.tobytes().removeprefix(b"Exif\0\0")


def xmp(orientation):
    return b"XML:com.adobe.xmp\0\0\0\0\0<tiff:Orientation>%d</tiff:Orientation>\n" % orientation


ROWS = filtered(PIXELS, [0, 1, 2, 3, 4, 4] * 2)
PLAIN = file_of(zlib.compress(ROWS))


def outcome(before, after, rules):
    try:
        judged = judge_screen(before, after, rules, name="home.png")
    except BadInput as error:
        return str(error), False
    return judged.result, judged.after is None


@pytest.fixture
def is_spared_decoding(monkeypatch):
    def compare(before, after, rules=Rules()):  # noqa: B008
        quick, is_spared = outcome(before, after, rules)
        with monkeypatch.context() as patch:
            patch.setattr(sys.modules[judge_screen.__module__], "plain_pass", lambda *_, **__: None)
            assert outcome(before, after, rules) == (quick, False)
        return is_spared

    return compare


SAME = {
    "a copy": PLAIN,
    "compressed otherwise": file_of(zlib.compress(ROWS, 0)),
    "dated": with_chunk(b"tEXt", b"date:create\0today"),
    "with a text named like a profile": with_chunk(b"tEXt", b"icc_profile\0none"),
    "with a text named like a gamma": with_chunk(b"tEXt", b"gamma\0high"),
    "tagged sRGB": with_chunk(b"sRGB", b"\0"),
    "with the gamma of sRGB": with_chunk(b"gAMA", struct.pack(">I", 45455)),
    "upright": with_chunk(b"eXIf", exif(1)),
}


@pytest.mark.parametrize("after", SAME.values(), ids=SAME)
def test_the_same_rows_pass_without_being_decoded(after, is_spared_decoding):
    waivers = [Waiver(screen=screen, reason=screen, axis="content") for screen in ("home", "*")]
    rules = Rules(Criteria("migration", 6, ((0, 0, 4, 3),), scale=2.0), waivers=tuple(waivers))

    assert is_spared_decoding(PLAIN, after)
    assert is_spared_decoding(PLAIN, after, rules)
    assert outcome(PLAIN, after, rules)[0].notes == ("The waiver 'home' is unused. Remove it.",)


STREAM = zlib.compress(ROWS)
MORE_TO_SAY = {
    "cut short": PLAIN[:-20],
    "a bad checksum of a chunk": PLAIN[:-13] + bytes([PLAIN[-13] ^ 1]) + PLAIN[-12:],
    "a bad checksum of the rows": file_of(STREAM[:-4] + bytes(4)),
    "a stream without its end": file_of(STREAM[:-9]),
    "a row too few": file_of(STREAM, (13, 9, 3)),
    "a row too many": file_of(STREAM, (11, 9, 3)),
    "an impossible window": file_of(b"\x98\x18" + STREAM[2:]),
    "half a row": file_of(zlib.compress(ROWS[:-5])),
    "an unknown filter": file_of(zlib.compress(ROWS[:-28] + b"\5" + ROWS[-27:])),
    "rows in two places": file_of(
        STREAM[50:], extra=png.chunk(b"IDAT", STREAM[:50]) + png.chunk(b"sRGB", b"\0")
    ),
    "too large": file_of(STREAM, (100_000, 100_000, 3)),
    "no pixels": file_of(STREAM, (12, 0, 3)),
    "a short chunk": with_chunk(b"pHYs", b"\0"),
    "another gamma": with_chunk(b"gAMA", struct.pack(">I", 100_000)),
    "another colour space": encoded(Image.fromarray(PIXELS), icc_profile=DISPLAY_P3),
    "once lossy": with_chunk(b"tEXt", b"uicaliper:lossy-source\0JPEG"),
    "turned": with_chunk(b"eXIf", exif(3)),
    "blank": encoded(Image.new("RGB", (9, 12), "teal")),
    "transparent": encoded(Image.fromarray(np.dstack([PIXELS, np.zeros((12, 9), np.uint8)]))),
}


@pytest.mark.parametrize("data", MORE_TO_SAY.values(), ids=MORE_TO_SAY)
def test_any_other_file_is_left_to_the_decoder_even_if_both_sides_have_it(data, is_spared_decoding):
    assert not is_spared_decoding(data, data)
    assert not is_spared_decoding(PLAIN, data)


def test_other_rows_with_the_same_checksum_are_not_taken_for_the_same():
    rows = bytearray(ROWS)
    rows[1:4] = 10, 10, 10
    old = zlib.compress(rows)
    rows[1:4] = 11, 8, 11
    new = zlib.compress(rows)

    assert old[-4:] == new[-4:]
    assert not prove_one_picture(file_of(old), file_of(new))


def test_rows_are_compared_to_the_end_of_a_long_picture():
    pixels = np.tile(PIXELS, (100, 30, 1))
    rows = filtered(pixels, [1] * len(pixels))
    old, new = (file_of(zlib.compress(rows, level), pixels.shape) for level in (0, 6))
    other = zlib.compress(rows[:-1] + bytes([rows[-1] ^ 1])) + zlib.compress(rows)[-4:]

    assert len(rows) > 3 * png.BATCH_BYTES
    assert prove_one_picture(old, new)
    assert not prove_one_picture(old, file_of(other, pixels.shape))


def test_nothing_blank_is_taken_for_a_picture_under_any_filters():
    chance, proved = random.Random(1), 0
    for _ in range(600):
        channels, top = chance.choice([3, 4]), chance.randrange(5)
        colors = [[chance.choice([0, 0, 77, 255]) for _ in range(channels)] for _ in range(3)]
        pixels = np.full((5, 4, channels), colors[0], np.uint8)
        for color in colors[1:]:
            pixels[chance.choice([top, chance.randrange(5)]), chance.randrange(4)] = color
        data = file_of(zlib.compress(filtered(pixels, chance.choices(range(5), k=5))), pixels.shape)
        if prove_one_picture(data, data, [range(top, top + 1)]):
            proved += 1
            assert not is_blank(decode(Fetched("", data)).pixels, [(0, top, 4, 1)])

    assert proved > 100


@pytest.mark.parametrize("orientation", [1, 3])
@pytest.mark.parametrize(
    ("kind", "body"), [(b"eXIf", exif), (b"eXIf", lambda turn: exif(turn, "<")), (b"iTXt", xmp)]
)
def test_metadata_keeps_a_file_from_the_fast_decoder_only_if_it_turns_it(kind, body, orientation):
    pytest.importorskip("kornia_rs")
    data = with_chunk(kind, body(orientation))

    assert (decode_plain_png("", data) is not None) == (orientation == 1)
    assert np.array_equal(decode(Fetched("", data)).pixels[..., :3], np.rot90(PIXELS, orientation - 1))
