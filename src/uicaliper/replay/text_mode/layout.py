"""Pair the lines of text in two pictures of one screen, and say from those where anything else has gone.

The font and the theme may differ, so a place means something only beside the texts around it.
"""

import collections
import math
import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.results import Point

_SHORTEST_SEED = (
    3  # signs: a shorter text may well be the only one of its kind in each picture, and yet another
)
_SHORTEST_MEASURE_PX = 30  # narrower texts say little about the size of the font
# A text in the same row says most about a height, and one in the same column about a place across.
_ALONG_IS_NEARER = 8
# How far from where it is expected a text may stand: in heights of its line, and as a share of the way to its guide.
_OFF_DOWN, _OFF_ACROSS, _OFF_BY_DISTANCE = 0.7, 3, 0.3
_ROUNDS = 3  # each round's pairs guide the next
_SAME_PLACE_PX = 1

_LIKE_DIGITS, _LIKE_LETTERS = str.maketrans("OoIl|", "00111"), str.maketrans("i|!", "lll")
_DASHES = str.maketrans("‐‑‒–—−", "------")
_PIECE = re.compile(r"(?:(?<![\w-])[-(])?[$€£¥]?-?\d+(?:[.,:/]\d+)*%?|[^\W\d_]+|[$€£¥%]")

Pair = tuple[TextLine, TextLine]


def pieces_of(text: str) -> list[str]:
    """Its numbers and its words, without what readers confuse: case, accents, punctuation and signs drawn alike."""
    pieces = []
    for word in unicodedata.normalize("NFKC", text).translate(_DASHES).split():
        is_number = re.fullmatch(r"[\W\dOoIl]*\d[\W\dOoIl]*|[OIl]", word)
        plain = word.translate(_LIKE_DIGITS) if is_number else word.casefold().translate(_LIKE_LETTERS)
        bare = "".join(c for c in unicodedata.normalize("NFD", plain) if not "\u0300" <= c <= "\u036f")
        pieces += _PIECE.findall(unicodedata.normalize("NFC", bare).replace("rn", "m"))
    return pieces


def is_number(piece: str) -> bool:
    return any(map(str.isdigit, piece))


def key_of(text: str) -> str:
    """Equal for two readings of one text. Spaces count only between numbers."""
    return "".join(f"{piece} " if is_number(piece) else piece for piece in pieces_of(text))


def drawn_as(text: str) -> str:
    """Looser than `key_of`: in a code such as `a1b0`, nothing tells a digit from the letter that is drawn like it."""
    return "".join(pieces_of(text)).translate(_LIKE_DIGITS)


def middle(box: Rect) -> tuple[float, float]:
    return box.x + box.w / 2, box.y + box.h / 2


class Guides:
    """Texts that both pictures have, each as its box in the first and in the second."""

    def __init__(
        self, pairs: Sequence[tuple[Rect, Rect]], scale: float | None = None, shift: Point = (0, 0)
    ) -> None:
        """With no pairs, everything is taken to have moved by `shift`."""
        self.pairs, self._shift = pairs, shift
        ratios = [new.w / old.w for old, new in pairs if old.w >= _SHORTEST_MEASURE_PX]
        self.scale = scale or (statistics.median(ratios) if ratios else 1.0)
        """Of the second picture's font."""

    def reversed(self) -> "Guides":
        return Guides([(new, old) for old, new in self.pairs], shift=(-self._shift[0], -self._shift[1]))

    @property
    def have_stayed(self) -> bool:
        """Whether the font and the layout are the same, so that nothing can have been pushed out of sight."""
        moved = sum(
            max(abs(old.x - new.x), abs(old.y - new.y), abs(old.w - new.w)) > _SAME_PLACE_PX
            for old, new in self.pairs
        )
        return 2 * moved < len(self.pairs) and self.scale == 1

    def place(self, box: Rect) -> Rect:
        """Where a box of the first picture is expected in the second."""
        if not self.pairs:
            return box.moved(*self._shift)
        (column, column_now), (row, row_now) = (
            self._nearest(box, across=True),
            self._nearest(box, across=False),
        )
        w, h = max(round(box.w * self.scale), 1), max(round(box.h * self.scale), 1)
        # It keeps to the guide's left edge, middle or right edge, whichever it was nearest to.
        share = min((0, 0.5, 1), key=lambda s: abs(box.x + s * box.w - column.x - s * column.w))
        x = (
            column_now.x
            + share * column_now.w
            + (box.x + share * box.w - column.x - share * column.w) * self.scale
        )
        y = middle(row_now)[1] + (middle(box)[1] - middle(row)[1]) * self.scale
        return Rect(round(x - share * w), round(y - h / 2), w, h)

    def point(self, point: Point, stretch: float = 1) -> Point:
        """Where a point of the first picture is in the second. The space beside a guide grows by `stretch`."""

        def along(at: int, start: int, length: int, start_now: int, length_now: int) -> int:
            within = min(max(at - start, 0), length)
            return round(start_now + within * length_now / length + (at - start - within) * stretch)

        (column, column_now), (row, row_now) = (
            self._nearest(Rect(*point, 1, 1), across=way) for way in (True, False)
        )
        x = along(point[0], column.x, column.w, column_now.x, column_now.w)
        return x, along(point[1], row.y, row.h, row_now.y, row_now.h)

    def miss(self, box: Rect, found: Rect) -> float:
        """How far a box of the second picture is from where this one is expected. Up to 1, it may be the same."""
        if not self.pairs:
            return 0 if boxes.gap(self.place(box), found) <= found.h else math.inf
        place, size = self.place(box), max(box.h * self.scale, found.h)
        (column, _), (row, row_now) = self._nearest(box, across=True), self._nearest(box, across=False)
        way_across, way_down = (
            abs(middle(g)[axis] - middle(box)[axis]) for axis, g in enumerate((column, row))
        )
        # What is above it may be of another layout, in which case it keeps to its row, or stays where it was.
        across = min(
            abs(x + share * place.w - found.x - share * found.w)
            for x in (place.x, row_now.x + (box.x - row.x) * self.scale, row_now.x + box.x - row.x)
            for share in (0, 0.5, 1)
        )
        return max(
            across / (_OFF_ACROSS * size + _OFF_BY_DISTANCE * way_across),
            abs(middle(place)[1] - middle(found)[1]) / (_OFF_DOWN * size + _OFF_BY_DISTANCE * way_down),
        )

    def _nearest(self, box: Rect, *, across: bool) -> tuple[Rect, Rect]:
        def distance(pair: tuple[Rect, Rect]) -> float:
            guide = pair[0]
            aside = max(guide.x - box.right, box.x - guide.right, 0)
            above = abs(middle(guide)[1] - middle(box)[1])
            return _ALONG_IS_NEARER * aside + above if across else aside + _ALONG_IS_NEARER * above

        return min(self.pairs, key=distance)


class Pairing:
    """The lines that read the same in both pictures, and those that are left over in each."""

    def __init__(self, old: Sequence[TextLine], new: Sequence[TextLine], shift: Point = (0, 0)) -> None:
        self._shift = shift
        keys = {line: key_of(line.text) for line in (*old, *new)}
        self.old, self.new = [ln for ln in old if keys[ln]], [ln for ln in new if keys[ln]]
        self.pairs: list[Pair] = []
        counts = [collections.Counter(keys[line] for line in side) for side in (self.old, self.new)]
        only = {keys[line]: line for line in self.new}
        lone = [line for line in self.old if counts[0][keys[line]] == counts[1][keys[line]] == 1]
        seeds = [line for line in lone if len(keys[line].strip()) >= _SHORTEST_SEED]
        for line in seeds if len(seeds) > 1 else lone:
            self.pairs.append(self._take(line, only[keys[line]]))
        for _ in range(_ROUNDS):
            self.pairs += self.take_nearest(lambda one, other: keys[one] == keys[other])

    @property
    def guides(self) -> Guides:
        return Guides([(old.box, new.box) for old, new in self.pairs], shift=self._shift)

    def take_nearest(self, fit: Callable[[TextLine, TextLine], bool]) -> list[Pair]:
        """Takes out the left-over lines that `fit` each other and stand in the like place, the nearest first."""
        guides = self.guides
        misses = [(guides.miss(a.box, b.box), a, b) for a in self.old for b in self.new if fit(a, b)]
        return [
            self._take(a, b)
            for miss, a, b in sorted(misses, key=lambda entry: entry[0])
            if miss <= 1 and a in self.old and b in self.new
        ]

    def out_of_order(self) -> list[tuple[Pair, Pair]]:
        """Each two neighbours of a column or a row that have changed places."""
        found = []
        for pair in self.pairs:
            old, new = pair[0].box, pair[1].box
            below = [p for p in self.pairs if p[0].box.y >= old.bottom and is_aligned(p[0].box, old)]
            after = [p for p in self.pairs if p[0].box.x >= old.right and boxes.share_a_row(p[0].box, old)]
            if below and (next_one := min(below, key=lambda p: p[0].box.y))[1].box.bottom <= new.y:
                found += [(pair, next_one)] * is_aligned(next_one[1].box, new)
            if after and (next_one := min(after, key=lambda p: p[0].box.x))[1].box.right <= new.x:
                found += [(pair, next_one)] * boxes.share_a_row(next_one[1].box, new)
        return found

    def displaced(self) -> list[Pair]:
        """The numbers that stand elsewhere, such as in the next column, though all around them has stayed."""
        stayed = [(old.box, new.box) for old, new in self.pairs if old.box == new.box]
        moved = [pair for pair in self.pairs if not pair[0].box.intersection(pair[1].box)]
        is_numbers_only = all(is_number(piece) for old, _ in moved for piece in pieces_of(old.text))
        return moved if is_numbers_only and len(stayed) > len(moved) else []

    def _take(self, old: TextLine, new: TextLine) -> Pair:
        self.old.remove(old)
        self.new.remove(new)
        return old, new


def is_aligned(one: Rect, other: Rect) -> bool:
    """Whether two lines are of one column, to within the side bearings of their letters."""
    off = min(abs(one.x - other.x), abs(one.right - other.right), abs(middle(one)[0] - middle(other)[0]))
    return off <= max(one.h, other.h) / 4
