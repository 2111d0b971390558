"""Read both sides of what was drawn anew, in another font, size or wrapping, since its words may have changed too.

Such a finding explains all the pixels of its text, yet only says how the text looks. It keeps its `change`, by
which one example stands for many screens, only if the words are seen to be the same.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from uicaliper.model.findings import Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.text_lines import folded
from uicaliper.verify.controls import quoted_change
from uicaliper.verify.explain.explanation import Explanation
from uicaliper.verify.explain.lines import Line, LineIndex
from uicaliper.verify.quoting import Quoter, in_reading_order, is_part
from uicaliper.verify.reading import Reader, plainly_differ

# For one pair. A line takes 40 ms to read, and a screen with more restyled text than this needs a look anyway.
_MOST_READ = 64


def with_words_compared(
    findings: Sequence[Finding], explanation: Explanation, reader: Reader | None
) -> list[Finding]:
    """Without a `reader`, no words are known to be the same."""
    if not explanation.redrawn:
        return list(findings)
    compared, left, index = [], _MOST_READ, LineIndex(explanation.lines)
    for finding in findings:
        sides = [_lines_in(index, old, new) for old, new in explanation.redrawn.get(finding, ())]
        count = sum(len(old) + len(new) for old, new in sides)
        if reader and count <= left:
            left -= count
            compared.append(_compared(finding, sides, explanation, reader))
        else:
            compared.append(replace(finding, change=None) if sides else finding)
    return compared


def _compared(
    finding: Finding, sides: Sequence[tuple[list[Line], list[Line]]], explanation: Explanation, reader: Reader
) -> Finding:
    other = next(((old, new) for old, new in sides if not _read_alike(old, new, reader)), None)
    if other is None:
        return finding
    quoter = Quoter(explanation, reader)
    was, now = (" ".join(quoter.quotable(lines)) for lines in other)
    if not (was and now and plainly_differ(was, now)):
        return replace(finding, change=None)
    message = f"{finding.message}; its text changed {quoted_change(was, now)}"
    return replace(finding, change=None, message=message, before_text=was, after_text=now)


def _lines_in(index: LineIndex, old: Rect, new: Rect) -> tuple[list[Line], list[Line]]:
    near = index.at([old, new])
    return (
        [line for both in near for line in both.old if is_part(line, old)],
        [line for both in near for line in both.new if is_part(line, new)],
    )


def _read_alike(old: Sequence[Line], new: Sequence[Line], reader: Reader) -> bool:
    """Never for an icon, which may read as one letter, or for a script that cannot be read."""
    was = _words(old, reader)
    return len(was) > 1 and was == _words(new, reader)


def _words(lines: Sequence[Line], reader: Reader) -> str:
    readings = [reader.read_line(line.names.layout.pixels, line.box) for line in in_reading_order(lines)]
    return "".join(folded(reading.text) for reading in readings if reading) if all(readings) else ""
