"""Read `notes.ndjson` and add to it. The recorder and any number of `uicaliper note` may do so at once."""

import os
from pathlib import Path

import msgspec

from uicaliper.files.ndjson import parsed_batches
from uicaliper.files.stdout import escape_controls
from uicaliper.files.text import file_chunks
from uicaliper.files.whole_file import cannot_write, open_private
from uicaliper.model.errors import BadInput
from uicaliper.model.events import SCHEMA_VERSION, to_ms
from uicaliper.model.notes import NoteLine, NotesLine

_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def read_notes(path: Path) -> tuple[list[NotesLine], int]:
    """The lines, and how many more could not be read. Each of those gets a warning."""
    if not path.is_file():
        return [], 0
    skipped: list[int] = []
    batches = parsed_batches(file_chunks(path), _parse, name=str(path), needed=False, on_skip=skipped.append)
    return [line for batch in batches for line in batch], len(skipped)


def _parse(text: str) -> NotesLine:
    # As for steps: joined files have a byte order mark at each seam, and some tools write 1.0 for 1.
    line: NotesLine = msgspec.json.decode(text.lstrip("\ufeff"), type=NotesLine, strict=False)
    if line.schema_version > SCHEMA_VERSION:
        raise ValueError(f"it has schema version {line.schema_version}, so update uicaliper to read it")
    to_ms(line.ts)
    if isinstance(line, NoteLine) and line.step and line.step.ts is not None:
        to_ms(line.step.ts)
    return line


def add_note(path: Path, line: NotesLine) -> None:
    """In one write at the end of the file, so that it is not mixed with another writer's line."""
    if path.is_symlink():  # a recording may come from a stranger
        raise BadInput(f"{path} is a link, so nothing is written to it. Replace it with a plain file.")
    content = escape_controls(msgspec.json.encode(line)) + b"\n"
    try:
        with open(path, "a+b", buffering=0, opener=open_private) as file:
            if size := file.seek(0, os.SEEK_END):
                file.seek(0)
                if file.read(2) in _UTF_16_MARKS:
                    raise BadInput(f"Cannot add to {path}: it was saved as UTF-16. Save it as UTF-8.")
                file.seek(size - 1)
                content = b"\n" * (file.read(1) != b"\n") + content  # an editor may leave the last line open
            while content:
                content = content[file.write(content) :]
    except OSError as error:
        raise cannot_write(path, error) from error
