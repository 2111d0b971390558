"""Fit a window's Markdown into a number of characters: one page of it, or the lines that hold a text."""

import re
from collections.abc import Iterator

from uicaliper.desktop.markdown.escaping import note, one_line
from uicaliper.desktop.markdown.render import Markdown
from uicaliper.model.errors import BadInput

# Room for the line that says where the text was cut, and a little text.
LEAST_MAX_CHARS = 100
# Shown on either side of a match in a very long line.
_CONTEXT_CHARS = 120
# The markup at the end or the start of a link's text.
_LINK_EDGE = r"(?:\]\([^()\s]*\))?\[?"


def page(markdown: Markdown, max_chars: int, offset: int = 0) -> str:
    """At most `max_chars` characters, notes included."""
    text = markdown.text
    if offset and offset >= len(text):
        raise BadInput(f"Offset {offset} is past the end: the text has {len(text)} characters.")
    notes = "".join(f"\n\n{line}" for line in markdown.notes)
    if len(text) - offset + len(notes) <= max_chars:
        return text[offset:] + notes

    def footer(end: int) -> str:
        return "\n\n" + note(f"Cut at {end} of {len(text)} characters. Go on with offset={end}.")

    room = max_chars - len(footer(len(text)))
    if len(notes) > room // 2:
        notes = ""  # they come with the last page
    end = min(offset + room - len(notes), len(text) - 1)
    # End on a whole line, unless that wastes half of the page.
    end = text.rfind("\n", (offset + end) // 2, end) + 1 or end
    return text[offset:end] + footer(end) + notes


def search(markdown: Markdown, wanted: str) -> Markdown:
    """The lines that hold `wanted`, in any case, each after its offset in the whole text."""
    hits = list(_hits(markdown.text, wanted))
    quoted = f'"{one_line(wanted)}"'
    count = f"{len(hits):,} line{'s hold' if len(hits) > 1 else ' holds'}" if hits else "No line holds"
    # The notes of cuts are repeated, because a match may lie in a part that was not read.
    cuts = re.findall(r"^ *(\[ Cut: .* \])$", markdown.text, re.MULTILINE)
    return Markdown("\n".join((note(f"{count} {quoted}."), *hits)), [*dict.fromkeys(cuts), *markdown.notes])


def _hits(text: str, wanted: str) -> Iterator[str]:
    # An escaping backslash may stand before any punctuation, and a link may start or end anywhere.
    pattern = _LINK_EDGE.join(re.escape(c) if c.isalnum() else r"\\?" + re.escape(c) for c in wanted)
    shown_to = 0
    for match in re.finditer(pattern, text, re.IGNORECASE):
        if match.start() >= shown_to:
            start = max(match.start() - _CONTEXT_CHARS, 0)
            start = text.rfind("\n", start, match.start()) + 1 or start
            shown_to = match.end() + len(text[match.end() : match.end() + _CONTEXT_CHARS].partition("\n")[0])
            yield f"offset {start}: {text[start:shown_to]}"
