"""What a comparison may ask of the text reader, and how far it believes two readings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels
from uicaliper.model.text_lines import PlacesIn, ReadLine, folded

# The reader takes each of these for the first of its group, and is sure of it. Many fonts draw them alike.
_LOOK_ALIKES = (
    "lI1|!i", "O0o〇", "-‐‑‒–—―−ー一_", "'‘’`´", '"“”„', "·•・", "x×X",
    "ロ口□", "カ力", "エ工", "タ夕", "ニ二", "ヘへ",
)  # fmt: skip
_PLAIN = {ord(char): group[0] for group in _LOOK_ALIKES for char in group}
_SMALL_KANA = str.maketrans("ぁぃぅぇぉっゃゅょァィゥェォッャュョ", "あいうえおつやゆよアイウエオツヤユヨ")
# These differ from their capitals only in size.
_SMALL_CAPITALS = str.maketrans("cpsuvwz", "CPSUVWZ")


class Reader(NamedTuple):
    """Each function loads the model when it is first called."""

    read_line: ReadLine
    may_be_secret: Callable[[Pixels, Rect, PlacesIn | None], bool] | None
    """None if nothing may be quoted."""
    unquoted: Sequence[Rect] = ()
    """The places, in either image, whose text is not to be quoted."""


def plainly_differ(one: str, other: str) -> bool:
    """Whether two readings differ in more than the reader is known to confuse."""
    return _shapes(one) != _shapes(other)


def _shapes(text: str) -> str:
    plain = folded(text).translate(_SMALL_KANA).translate(_SMALL_CAPITALS).translate(_PLAIN)
    return plain.replace("rn", "m")
