"""The report as Markdown, with links to the recording's pictures."""

import html
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from uicaliper.files.report_file import MARKDOWN_SEAL
from uicaliper.steps.reports.content import ReportContent, StepSection

SEAL = MARKDOWN_SEAL

# Inline markup, and what GitHub would turn into a link. Markup that works only at the start of a line needs no
# escape, because every line starts with words of our own.
_ACTIVE = re.compile(r"[\\`*_\[\]#|~$@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def write(content: ReportContent, draft: Path, destination: Path) -> None:
    blocks = [f"# Test record: {_plain(content.title)}", _list([*content.facts, *content.words])]
    blocks += [f"> **Warning:** {_plain(warning)}" for warning in content.warnings]
    for section in content.sections:
        blocks += _section(section, destination.parent)
    draft.write_text(
        "\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8", errors="replace", newline="\n"
    )


def _section(section: StepSection, folder: Path) -> Iterator[str]:
    yield f"## {section.step.seq}. {_plain(section.description)}"
    yield _list(
        [
            ("Time", section.elapsed),
            *section.details,
            *section.words.items(),
            *(("Result", sentence) for _, sentence in section.results),
            *(("App log", entry) for entry in section.log),
            *(("Remark", remark) for remark in section.remarks),
        ]
    )
    if section.other_changes:
        yield f"<details><summary>{section.other_changes_title}</summary>"
        yield "\n".join(f"- {_plain(sentence)}" for _, sentence in section.other_changes)
        yield "</details>"
    if section.pair:
        sides = {"Before": section.pair.before, "After": section.pair.after}
        cells = {side: f"![{side}]({_link(shot.path, folder)})" for side, shot in sides.items() if shot}
        yield "\n".join(f"| {' | '.join(row)} |" for row in (cells, ["---"] * len(cells), cells.values()))


def _list(pairs: list[tuple[str, str]]) -> str:
    """A tester's text may have several lines, and each gets the label."""
    lines = ((label, line) for label, text in pairs for line in text.splitlines() if line.strip())
    return "\n".join(f"- **{label}:** {_plain(line)}" for label, line in lines)


def _plain(text: str) -> str:
    return html.escape(_ACTIVE.sub(r"\\\g<0>", " ".join(text.splitlines())), quote=False)


def _link(picture: Path, folder: Path) -> str:
    try:
        return quote(Path(os.path.relpath(picture.resolve(), folder.resolve())).as_posix())
    except ValueError:  # on another drive
        return picture.resolve().as_uri()
