"""The ways to read a date or a time out of two texts, in one format for both.

`03/04/05` has several readings, and none is chosen here: `rule.py` asks the clock which is meant.
"""

import collections
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# A format is a list of tokens. Y y: year, in four digits or two; E: year of the era; m N: month, as a number or a
# name; d: day; o: "st" or "th"; W: weekday; H h: hour of 24 or 12; p: AM or PM; M: minute; S: second; f: fraction;
# D T: a date or a time with no separators; Z: a zone's letters; z: its offset. Anything else stands for itself.
_FIELDS = frozenset("YyEmNdoWHhpMSfDTZz")
_DATES = [
    *(
        f" {sep} ".join(order.replace("Y", year).replace("m", month))
        for order in ("Ymd", "mdY", "dmY")
        for sep in "-/."
        for year in "Yy"
        for month in "mN"
    ),
    *(
        start + year
        for start in ("d N", "d . N", "d o N", "d o of N", "d de N", "d - N", "N d", "N d o", "N . d")
        for year in ("", " Y", " , Y", " . Y", " de Y", " y")
    ),
    *(
        "N Y",
        "Y N d",
        "D",
        "Y 年 m 月 d 日",
        "y 年 m 月 d 日",
        "令和 E 年 m 月 d 日",
        "Y 年 m 月",
        "m 月 d 日",
    ),
    "Y 년 m 월 d 일",
]
_CLOCKS = ("H : M", "H : M : S", "H : M : S . f", "H : M : S , f", "H 時 M 分", "H 時 M 分 S 秒")
_TIMES = [
    *_CLOCKS,
    *(form for clock in _CLOCKS for form in (f"h{clock[1:]} p", f"p h{clock[1:]}")),
    "h . M p",
]
# Alone, these would be ratios, decimals, plain numbers and words. Each has the fields that must come before it.
_BESIDE_ANOTHER = {
    **dict.fromkeys(("m / d", "d / m", "d . m .", "m - d", "Y", "W"), ""),
    **dict.fromkeys(("H . M . S", "H - M - S", "H . M", "T"), "Yd"),
    **dict.fromkeys(("Z", "z"), "M"),
}
_PARTS = [(tuple(form.split()), _BESIDE_ANOTHER.get(form)) for form in (*_DATES, *_TIMES, *_BESIDE_ANOTHER)]
_JOINTS = frozenset((*",.-–_@|·()T", "at", "on", "um", "à", "om"))
_MOST_JOINTS = 2
_LONGEST_STAMP = 24  # tokens

_MONTHS = """january february march april may june july august september october november december
januar februar märz april mai juni juli august september oktober november dezember
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
januari februari maart april mei juni juli augustus september oktober november december"""
_WEEKDAYS = """monday tuesday wednesday thursday friday saturday sunday
montag dienstag mittwoch donnerstag freitag samstag sonntag
lundi mardi mercredi jeudi vendredi samedi dimanche
lunes martes miércoles jueves viernes sábado domingo
lunedì martedì mercoledì giovedì venerdì sabato domenica
segunda terça quarta quinta sexta sábado domingo
maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日"""
_HALVES = {"am": 0, "pm": 12, "a.m.": 0, "p.m.": 12, "午前": 0, "午後": 12, "上午": 0, "下午": 12}
_REIWA = 2018  # the year before the era's first
_TOKEN = re.compile(
    r"午前|午後|上午|下午|令和|[月火水木金土日]曜日?|(?i:[ap]\.m\.)|[A-Za-zÀ-ÖØ-öø-ÿ]+|\.\.\.|[0-9]+|\S"
)
_ELLIPSES = ("…", "...")
_MOST_CUT_OFF = 3  # tokens that one of two texts may show more than the other, since its digits are narrower


def _names(table: str, first: int, short: Sequence[int]) -> dict[str, set[tuple[str, int]]]:
    """Each name's styles, which are a language and a length, with its number in that style."""
    found = collections.defaultdict(set)
    for language, line in enumerate(table.splitlines()):
        for number, name in enumerate(line.split(), first):
            found[name].add((f"long {language}", number))
            for length in short if name[0].isascii() else (1, 2):
                found[name[:length]].add((f"short {language}", number))
    return dict(found)


_NAMES = {"N": _names(_MONTHS, 1, (3, 4)), "W": _names(_WEEKDAYS, 0, (2, 3, 4))}


class Token(NamedTuple):
    text: str
    start: int
    end: int


Fields = dict[str, int]
"""By the letters of a format: Y, m, d, W, H, M, S and z. An hour of 12 has h and p in place of H."""


class Stamp(NamedTuple):
    """One reading of the tokens from `start` up to `end`, in each text."""

    start: int
    end: int
    old: Fields
    new: Fields
    other_zone: bool = False
    """The texts name different zones."""


def tokens_of(text: str) -> list[Token]:
    # Only full-width digits and signs are folded, one for one, so that places in the text stay as they are.
    plain = "".join(unicodedata.normalize("NFKC", c) if "！" <= c <= "～" else c for c in text)
    return [Token(found[0], *found.span()) for found in _TOKEN.finditer(plain)]


def shape_of(text: str) -> tuple[str, ...]:
    """What two texts must share if they are to differ only in dates and times."""
    return tuple(token.text for token in tokens_of(text) if not _may_vary(token.text))


def without_cut_ends(
    old: list[Token], new: list[Token], *, clipped: bool
) -> tuple[list[Token], list[Token]] | None:
    """As much as both show in full, if both are cut off by an ellipsis or are known to be `clipped`."""
    if old and new and old[-1].text in _ELLIPSES and new[-1].text in _ELLIPSES:
        old, new = old[:-1], new[:-1]
    elif not clipped:
        return None
    count = min(len(old), len(new))
    if not count or abs(len(old) - len(new)) > _MOST_CUT_OFF:
        return None
    ends = [side[-1].text for side in (old, new) if len(side) == count]
    if any(end.isalpha() or (end.isdigit() and len(end) % 2) for end in ends) or (
        len(old[count - 1].text) != len(new[count - 1].text)
    ):
        count -= 1
    return old[:count], new[:count]


def stamps_in(
    old: Sequence[Token], new: Sequence[Token], *, is_cut: bool, over: int | None = None
) -> Iterator[Stamp]:
    """Every reading, or those `over` one token. The lists are of one length. If cut, a format may break off."""
    pair = _Pair(old, new, is_cut)
    for start in range(len(old)) if over is None else range(max(0, over - _LONGEST_STAMP), over + 1):
        for stamp, stands_alone in pair.runs(Stamp(start, start, {}, {}), parts=0):
            if stamp.end > (over or 0) and stands_alone:
                yield stamp


class _Pair:
    def __init__(self, old: Sequence[Token], new: Sequence[Token], is_cut: bool) -> None:
        self._old, self._new, self._is_cut = old, new, is_cut
        self._known: dict[int, list[tuple[Stamp, str | None]]] = {}

    def runs(self, run: Stamp, parts: int, stands_alone: bool = False) -> Iterator[tuple[Stamp, bool]]:
        """Each way to carry on with a date, a time, a weekday or a zone that `run` does not have yet."""
        for start in range(run.end, min(run.end + 1 + _MOST_JOINTS * bool(parts), len(self._old))):
            for part, follows in self._parts_at(start):
                if run.old.keys().isdisjoint(part.old) and run.old.keys() >= set(follows or ""):
                    fields = run.old | part.old, run.new | part.new
                    longer = Stamp(run.start, part.end, *fields, run.other_zone or part.other_zone)
                    is_stamp = stands_alone or follows is None or {"d", "M"} <= longer.old.keys()
                    yield longer, is_stamp
                    yield from self.runs(longer, parts + 1, is_stamp)
            if not (self._old[start].text == self._new[start].text and self._old[start].text in _JOINTS):
                break

    def _parts_at(self, start: int) -> list[tuple[Stamp, str | None]]:
        if start not in self._known:
            self._known[start] = [
                (part, None if form == ("W",) and _is_long_name(self._old[start].text) else follows)
                for form, follows in _PARTS
                for part in self._read(form, Stamp(start, start, {}, {}))
                if not self._is_in_a_longer_number(form, part)
            ]
        return self._known[start]

    def _read(self, form: Sequence[str], so_far: Stamp) -> Iterator[Stamp]:
        at = so_far.end
        if not form or at == len(self._old):
            if not form or (self._is_cut and len(so_far.old) > 1) or (self._is_cut and "H" in so_far.old):
                yield so_far
            return
        old, new, letter = self._old[at].text, self._new[at].text, form[0]
        if letter == "z":
            was, now = _offset(self._old, at), _offset(self._new, at)
            if was and now and was[1] == now[1]:
                yield Stamp(so_far.start, was[1], {"z": was[0]}, {"z": now[0]})
            return
        readings = _values(letter, old, new) if letter in _FIELDS else [({}, {})] * (old == new == letter)
        for was_fields, now_fields in readings:
            fields = so_far.old | was_fields, so_far.new | now_fields
            yield from self._read(
                form[1:], Stamp(so_far.start, at + 1, *fields, letter == "Z" and old != new)
            )

    def _is_in_a_longer_number(self, form: Sequence[str], part: Stamp) -> bool:
        """Such as the `10:30` of `1:10:30`, or a date within a version or a part number."""
        separator, tokens = "".join(form[1:2]), self._old
        if separator not in (":", "/", "."):
            return False
        sides = tokens[max(part.start - 2, 0) : part.start + 1][::-1], tokens[part.end - 1 : part.end + 2]
        return any(
            len(side) == 3
            and side[1].text == separator
            and side[2].text.isdigit()
            and abs(side[2].start - side[0].start) == len(min(side, key=lambda t: t.start).text) + 1
            for side in sides
        )


def _values(letter: str, old: str, new: str) -> list[tuple[Fields, Fields]]:
    """What the two tokens may say as this field, if they are written alike."""
    if letter in _NAMES:
        name = "m" if letter == "N" else letter
        was, now = (_NAMES[letter].get(word.casefold(), ()) for word in (old, new))
        numbers = {(a, b) for style, a in was for other, b in now if style == other}
        return [({name: a}, {name: b}) for a, b in numbers if _case_of(old) == _case_of(new)]
    if letter == "p":
        halves = _HALVES.get(old.lower(), -1), _HALVES.get(new.lower(), -1)
        is_alike = min(halves) >= 0 and (len(old), _case_of(old)) == (len(new), _case_of(new))
        return [({"p": halves[0]}, {"p": halves[1]})] * is_alike
    if letter == "o":
        return [({}, {})] * ({old, new} <= {"st", "nd", "rd", "th"})
    if letter == "Z":
        return [({"Z": 0}, {"Z": 0})] * (_is_zone(old) and _is_zone(new))
    if not (old + new).isascii() or not (old + new).isdigit():
        return []
    if letter == "f":  # some formats drop its closing zeros
        return [({}, {})] * (abs(len(old) - len(new)) <= 2)
    is_padded_once = len(old) != len(new) and max(old, new, key=len).startswith("0")
    one, other = _number(letter, old), _number(letter, new)
    return [(one, other)] if one and other and one.keys() == other.keys() and not is_padded_once else []


def _number(letter: str, digits: str) -> Fields | None:
    if letter == "D" and len(digits) in (8, 12, 14):
        time = _number("T", digits[8:]) or {}
        return {"Y": int(digits[:4]), "m": int(digits[4:6]), "d": int(digits[6:8]), **time}
    if letter == "T" and len(digits) in (4, 6):
        return {
            name: int(digits[at : at + 2]) for name, at in zip("HMS", range(0, len(digits), 2), strict=False)
        }
    lengths = {"Y": (4,), "y": (2,), "D": (), "T": ()}.get(letter, (1, 2))
    if len(digits) not in lengths:
        return None
    number = int(digits)
    if letter in "YyE":
        return {"Y": number + {"Y": 0, "y": 2000, "E": _REIWA}[letter]}
    return {letter: number} if number <= {"m": 12, "d": 31, "H": 23, "h": 12}.get(letter, 59) else None


def _offset(tokens: Sequence[Token], at: int) -> tuple[int, int] | None:
    """The minutes of `+09:00`, `-0500` or `+09`, and the token after it."""
    for count in (4, 2):
        written = "".join(token.text for token in tokens[at : at + count])
        if at + count <= len(tokens) and (found := re.fullmatch(r"([-+])(\d\d):?(\d\d)?", written)):
            return (60 * int(found[2]) + int(found[3] or 0)) * (1 if found[1] == "+" else -1), at + count
    return None


def _is_zone(word: str) -> bool:
    return re.fullmatch(r"Z|UTC|MSK|[A-Z]{2,4}T|ME[S]?Z", word) is not None


def _is_long_name(word: str) -> bool:
    return any(style.startswith("long") for style, _ in _NAMES["W"].get(word.casefold(), ()))


def _case_of(word: str) -> tuple[bool, bool]:
    return word.isupper(), word.islower()


def _may_vary(token: str) -> bool:
    word = token.casefold()
    is_name = word in _NAMES["N"] or word in _NAMES["W"] or word in _HALVES
    return token.isdigit() or is_name or _is_zone(token) or token in ("st", "nd", "rd", "th", "+", "-")
