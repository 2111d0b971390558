"""Write calls and comments as Python, in the layout that ruff and Black keep. Any text stays text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from uicaliper.model.text_lines import is_wide
from uicaliper.replay.control import Control

WIDTH = 88  # the default of both formatters
INDENT = " " * 4
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Call(NamedTuple):
    function: str
    args: Sequence[object] = ()
    keywords: Mapping[str, object] = {}


class Code(NamedTuple):
    """An expression of our own, which holds no recorded text."""

    text: str


class Comment(NamedTuple):
    text: str


Line = Call | Comment


def on_control(method: str, control: Control | tuple[int, int], *args: object, **keywords: object) -> Call:
    """The control's name comes first and the rest of it last, as a person would write it."""
    keywords = {key: value for key, value in keywords.items() if value}
    if isinstance(control, Control) and control.name:
        return Call(f"app.{method}", (control.name, *args), keywords | where_of(control))
    return Call(f"app.{method}", (control, *args), keywords)


def where_of(control: Control) -> dict[str, object]:
    given = {key: getattr(control, key) for key in ("role", "near", "within", "nth", "at", "drawn")}
    return {key: value for key, value in given.items() if value is not None}


def names_used(part: object) -> Iterator[str]:
    """Of the functions in it, for the imports."""
    if isinstance(part := _as_call(part), Call):
        yield part.function
        for inner in (*part.args, *part.keywords.values()):
            yield from names_used(inner)


def fits_a_line(call: Call) -> bool:
    return _width(INDENT + _flat(call)) <= WIDTH


def lines_of(line: Line, start: str = "") -> list[str]:
    """As a statement of a function's body. `start` stands before a call."""
    if isinstance(line, Call):
        return _laid_out(line, INDENT, start, "")
    parts = (_printable(part) for part in line.text.splitlines())
    return [f"{INDENT}# {piece}" for part in parts for piece in _wrapped(part, WIDTH - len(INDENT) - 2)]


def docstring(text: str) -> str:
    inside = "".join('\\"' if sign == '"' else _escaped(sign) for sign in " ".join(text.split()))
    lines = _wrapped(inside, WIDTH - 6, may_break_words=False)
    return '"""' + "\n".join(lines) + "\n" * (len(lines) > 1) + '"""'


def literal(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + "".join(f"\\{sign}" if sign == quote else _escaped(sign) for sign in text) + quote


def as_call(control: Control) -> Call:
    if not control.is_cell:
        return Call("Control", [control.name] * bool(control.name), where_of(control))
    return Call(
        "cell", [control.address] if control.address else [control.row, control.column], where_of(control)
    )


def _as_call(part: object) -> object:
    return as_call(part) if isinstance(part, Control) else part


def _parts(part: object) -> tuple[str, list[tuple[str, object]], str] | None:
    """What opens it, what it holds with the text before each, and what closes it. None for a plain value."""
    if isinstance(part, Call):
        named = [(f"{key}=", value) for key, value in part.keywords.items()]
        return f"{part.function}(", [*(("", arg) for arg in part.args), *named], ")"
    if isinstance(part, list):
        return "[", [("", item) for item in part], "]"
    return None


def _flat(part: object) -> str:
    if parts := _parts(part := _as_call(part)):
        return parts[0] + ", ".join(before + _flat(inner) for before, inner in parts[1]) + parts[2]
    if isinstance(part, Code):
        return part.text
    return literal(part) if isinstance(part, str) else repr(part)


def _laid_out(part: object, indent: str, start: str, end: str) -> list[str]:
    whole = f"{indent}{start}{_flat(part := _as_call(part))}{end}"
    if _width(whole) <= WIDTH:
        return [whole]
    if parts := _parts(part):
        inside = indent + INDENT + _flat(part)[len(parts[0]) : -len(parts[2])]
        if isinstance(part, Call) and _width(inside) <= WIDTH:
            return [f"{indent}{start}{parts[0]}", inside, f"{indent}{parts[2]}{end}"]
        inner = (line for before, item in parts[1] for line in _laid_out(item, indent + INDENT, before, ","))
        return [f"{indent}{start}{parts[0]}", *inner, f"{indent}{parts[2]}{end}"]
    if not isinstance(part, str):
        return [whole]
    pieces = [literal(piece) for piece in _pieces(part, WIDTH - len(indent + start) - 1)]
    return [
        f"{indent}{start * (at == 0)}{piece}{end * (at == len(pieces) - 1)}"
        for at, piece in enumerate(pieces)
    ]


def _pieces(text: str, width: int) -> Iterator[str]:
    """Cut after a line break or, where that is too far, after a space."""
    piece = ""
    for word in re.findall(r"[^ \n]{0,20}[ \n]|[^ \n]{1,20}", text):
        if piece and (piece.endswith("\n") or _width(literal(piece + word)) > width):
            yield piece
            piece = ""
        piece += word
    yield piece


def _escaped(sign: str) -> str:
    """What is invisible, or would turn the line around, is spelled out."""
    if sign in _ESCAPES:
        return _ESCAPES[sign]
    return sign if sign.isprintable() else sign.encode("unicode_escape").decode()


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else _escaped(sign) for sign in " ".join(text.split()))


def _wrapped(text: str, width: int, *, may_break_words: bool = True) -> list[str]:
    narrowed = width * len(text) // max(_width(text), 1)
    return textwrap.wrap(text, max(narrowed, 1), break_long_words=may_break_words, break_on_hyphens=False)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(sign) else 1 + is_wide(sign) for sign in text)
