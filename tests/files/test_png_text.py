"""Our text chunks are still read after another tool has written the file again."""

import io
import zlib

import pytest
from PIL import Image

from uicaliper.files import limits, png
from uicaliper.model.errors import BadInput

TEXT = '{"name":"Café"}'
PACKED = zlib.compress(TEXT.encode())


def text_in(kind, body):
    Image.new("RGB", (2, 2)).save(file := io.BytesIO(), "PNG")
    data = file.getvalue()
    return png.utf8_text("a.png", data[:-12] + png.chunk(kind, body) + data[-12:], b"uicaliper")


@pytest.mark.parametrize(
    ("kind", "rest"),
    [
        (b"iTXt", b"\1\0\0\0" + PACKED),
        (b"iTXt", b"\0\0en\0Tree\0" + TEXT.encode()),
        (b"zTXt", b"\0" + PACKED),
        (b"tEXt", TEXT.encode()),
        (b"tEXt", TEXT.encode("latin-1")),
    ],
    ids=["compressed", "with a language", "zTXt", "tEXt in UTF-8", "tEXt in Latin-1"],
)
def test_every_kind_of_text_chunk_is_read(kind, rest):
    assert text_in(kind, b"uicaliper\0" + rest) == TEXT.encode()
    assert text_in(kind, b"not uicaliper\0" + rest) is None


@pytest.mark.parametrize(
    "rest", [b"", b"\1\0\0\0" + PACKED[:-6], b"\1\0\0\0plain"], ids=["empty", "cut", "not zlib"]
)
def test_a_damaged_one_is_an_error(rest):
    with pytest.raises(BadInput, match=r"of a\.png: it is damaged"):
        text_in(b"iTXt", b"uicaliper\0" + rest)


def test_one_that_inflates_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARS", len(TEXT) - 1)
    with pytest.raises(BadInput, match="longer than the limit"):
        text_in(b"zTXt", b"uicaliper\0\0" + PACKED)
