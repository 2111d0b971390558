"""Tell an untouched report, which may be replaced, from a file that holds somebody's work.

A report ends with a seal: a checksum of everything before it, written as a comment that viewers do not show.
"""

import hashlib
import logging
import os
import re
import zipfile
from pathlib import Path

from uicaliper.files.whole_file import keep_copy
from uicaliper.model.errors import BadInput

log = logging.getLogger(__name__)

# The forms of a seal. `%s` stands for the checksum, and `_SEAL` must match each of them.
HTML_SEAL = b"\n<!-- uicaliper-report %s -->\n"
MARKDOWN_SEAL = b"\n[//]: # (uicaliper-report %s)\n"
ZIP_SEAL = b"\nuicaliper-report %s"  # the archive's comment
_SEAL = re.compile(rb"\n[^\n]{0,9}uicaliper-report ([0-9a-f]{32})(?: -->|\))?\s*\Z")
_SEAL_BYTES = 100  # room for the longest seal
_PAGE_START = re.compile(rb'<!doctype html>.*content="uicaliper">.* test record</title>', re.DOTALL)
_PAGE_START_BYTES = 4096
_WORKBOOK_DATES = "docProps/core.xml"  # holds the time of writing, so it differs between like workbooks


def seal(draft: Path, form: bytes) -> None:
    """Append the seal. A form that `is_untouched` could not read back is refused: its reports would count as edited."""
    sample = form % _checksum(b"")
    if not _SEAL.fullmatch(sample) or len(sample) > _SEAL_BYTES:
        raise ValueError(f"The seal {form!r} could not be read back. Make `_SEAL` in {__name__} match it.")
    if form == ZIP_SEAL:  # An archive without a comment ends with two bytes that give the comment's size.
        with draft.open("r+b") as archive:
            archive.seek(-2, os.SEEK_END)
            archive.write(len(sample).to_bytes(2, "little"))
    mark = form % _checksum(_content(draft))
    with draft.open("ab") as file:
        file.write(mark)


def is_untouched(path: Path) -> bool:
    """Whether it is a report that nobody has edited."""
    found = _seal_of(path)
    return found is not None and found[1] == _checksum(_content(path).removesuffix(found[0]))


def make_way(path: Path, draft: Path) -> None:
    """Raises `BadInput` if anything would be lost by putting the draft, not yet sealed, in place of `path`."""
    if not path.is_file() or not path.stat().st_size or is_untouched(path):
        return
    if _seal_of(path) is None:
        if _says_the_same(path, draft):
            return
        with path.open("rb") as file:
            is_page = _PAGE_START.match(file.read(_PAGE_START_BYTES))
        # Every recording of version 0.1.0 has an HTML report, with no seal to show whether it was edited.
        if is_page:
            log.info("The earlier report is kept as %s.", keep_copy(path))
            return
    raise BadInput(
        f"{path} has been edited, or is no report that this version wrote, so it is left as it is. "
        "Choose another name with --out, or replace it with --overwrite."
    )


def _seal_of(path: Path) -> re.Match[bytes] | None:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _SEAL_BYTES))
        return _SEAL.search(file.read().replace(b"\r\n", b"\n"))


def _content(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")  # git changes line ends, and that is no edit


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:32].encode()


def _says_the_same(path: Path, draft: Path) -> bool:
    if not zipfile.is_zipfile(draft):
        return path.stat().st_size <= 2 * draft.stat().st_size and _content(path) == _content(draft)
    try:
        return _workbook_parts(path) == _workbook_parts(draft)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def _workbook_parts(path: Path) -> dict[str, int]:
    with zipfile.ZipFile(path) as book:
        return {part.filename: part.CRC for part in book.infolist() if part.filename != _WORKBOOK_DATES}
