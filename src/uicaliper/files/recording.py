"""The files of one recording, wherever its folder has been moved."""

import contextlib
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from uicaliper.files.line_parser import parse_session_line
from uicaliper.files.ndjson import parsed_batches
from uicaliper.files.recording_signs import recording_file
from uicaliper.files.text import file_chunks
from uicaliper.files.whole_file import PRIVATE_FOLDER, cannot_write, make_folder, replacing
from uicaliper.model.errors import BadInput
from uicaliper.model.events import as_written
from uicaliper.model.steps import SessionLine

log = logging.getLogger(__name__)

_SHOT = re.compile(r"(transition_\d+|\d+_(before|after(_\d+)?|manual|periodic))\.(png|jpg)")

_EXTENSIONS = (".png", ".jpg", ".jpeg")
_REMEMBERED = 16  # shots whose place is cached; a few steps in a row name a shot, and then none does again


class StoredLines(NamedTuple):
    """What `session.ndjson` holds."""

    lines: list[SessionLine]
    broken: list[int]
    """The numbers of the lines that cannot be read."""
    torn: bool
    """Only the last line is broken, as when writing or copying was interrupted."""


class ShotFinder:
    """Finds the file of a shot: by its name in `folder` first, then at the path that its line gives.

    `home` is the recording's folder, and paths inside it are given relative to it. If it has shots of its own,
    no other place is tried, because a file of the same name elsewhere would belong to another recording.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None, *, home: Path | None = None, by_number: bool = True
    ) -> None:
        self._folder = None if folder is None else Path(folder)
        self._home, self._by_number = home, by_number
        self._self_contained = bool(home and self._folder and next(self._folder.glob("*"), None))
        self._is_in_another = bool(home and recording_file(Path()))  # The current folder's shots are its own.
        self._warned = False
        self.locate = lru_cache(_REMEMBERED)(self._locate)

    def find(self, file: str) -> Path | None:
        own = _with_slashes(file)
        places = [self._folder and self._folder / own.name]
        if not self._self_contained:
            places += [self._home and self._home / own, None if self._is_in_another else Path(own)]
        # Unlike `Path.is_file`, this does not raise for a name that the system refuses.
        return next((place for place in places if place and os.path.isfile(place)), None)  # noqa: PTH113

    def numbered(self, number: int, timing: str) -> str | None:
        if self._folder is None or not self._by_number:
            return None
        names = (self._folder / f"{number:04}_{timing}{extension}" for extension in _EXTENSIONS)
        return next((self._as_stored(path) for path in names if path.is_file()), None)

    def _locate(self, file: str) -> str:
        if found := self.find(file):
            return self._as_stored(found)
        if not self._warned:
            self._warned = True
            log.warning(
                "The picture %s is missing, and others may be. Their steps keep the recorded paths.", file
            )
        return str(_with_slashes(file))

    def _as_stored(self, path: Path) -> str:
        if self._home and path.is_relative_to(self._home):
            return path.relative_to(self._home).as_posix()
        return path.as_posix()


@dataclass(frozen=True)
class RecordingFolder:
    path: Path

    @property
    def record(self) -> Path:
        return self.path / "record.ndjson"

    @property
    def trees(self) -> Path:
        return self.path / "uia.ndjson"

    @property
    def tree_reads(self) -> Path:
        return self.path / "uia-reads.ndjson"

    @property
    def screenshots(self) -> Path:
        return self.path / "screenshots"

    @property
    def session(self) -> Path:
        return self.path / "session.ndjson"

    @property
    def notes(self) -> Path:
        return self.path / "notes.ndjson"

    @property
    def accepted(self) -> Path:
        return self.path / "accepted"

    def report(self, format: str = "html") -> Path:
        return self.path / f"report.{format}"

    def shots(self, *, by_number: bool = True) -> ShotFinder:
        return ShotFinder(self.screenshots, home=self.path, by_number=by_number)

    def holds(self, path: Path) -> bool:
        """Whether `path` is one of the recording's own files, or in one of its own folders, by whatever link."""
        real = Path(os.path.realpath(path))
        files = self.record, self.trees, self.tree_reads, self.session, self.notes
        folders = self.screenshots, self.accepted
        return any(real == Path(os.path.realpath(file)) for file in files) or any(
            real.is_relative_to(os.path.realpath(folder)) for folder in folders
        )

    def check_exists(self) -> None:
        if not (self.record.is_file() or self.session.is_file()):
            fault = "has no record.ndjson" if self.path.is_dir() else "is not a folder"
            raise BadInput(f"{self.path} {fault}. Give the folder that `uicaliper session` wrote.")

    def check_unused(self) -> None:
        try:
            files = (self.record, self.trees, self.tree_reads, self.session, self.notes, self.report())
            used = next(
                (
                    file
                    for file in (*files, *self._shots_and_accepted_steps())
                    if file.is_file() and file.stat().st_size
                ),
                None,
            )
        except OSError as error:
            raise cannot_write(self.path, error) from error
        if used:
            raise BadInput(
                f"{self.path} already holds a recording, or a part of one: {used.relative_to(self.path)}. "
                "Choose another folder, or replace it with --overwrite."
            )

    def remove_results(self) -> None:
        """Remove an earlier recording's steps, notes, shots and reports. An edited report stays, unless it is HTML."""
        from uicaliper.files.report_file import is_untouched  # its hashlib would add 4 MB to each filter

        try:
            documents = [path for path in self.path.glob("report.*") if path.stem == "report"]
            untouched = [path for path in documents if path.is_file() and is_untouched(path)]
            for path in (
                self.session,
                self.notes,
                self.report(),
                *untouched,
                *self._shots_and_accepted_steps(),
            ):
                path.unlink(missing_ok=True)
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def _shots_and_accepted_steps(self) -> list[Path]:
        shots = [path for path in sorted(self.screenshots.glob("*")) if _SHOT.fullmatch(path.name)]
        return [*shots, *self.accepted.glob("steps.json"), *self.accepted.glob("step-*.png")]

    def read_session(self) -> StoredLines:
        lines: list[SessionLine] = []
        whole_before: dict[int, int] = {}  # for each broken line's number, how many good lines came before it

        def parse(line: str) -> None:
            lines.append(parse_session_line(line))

        def skip(number: int) -> None:
            whole_before[number] = len(lines)

        if self.session.is_file():
            chunks = file_chunks(self.session)
            for _ in parsed_batches(chunks, parse, name=str(self.session), needed=False, on_skip=skip):
                pass
        return StoredLines(lines, list(whole_before), torn=list(whole_before.values()) == [len(lines)])

    def write_session(self, lines: Iterable[SessionLine]) -> None:
        with replacing(self.session, private=True) as draft, draft.open("wb") as file:
            file.writelines(msgspec.json.encode(as_written(line)) + b"\n" for line in lines)


def new_dated_folder(root: Path, now: datetime) -> Path:
    """Make `rec-YYYYMMDD-HHMMSS`, with a number added if that is taken."""
    name = f"rec-{now:%Y%m%d-%H%M%S}"
    folder, number = root / name, 1
    try:
        make_folder(root, private=True)
        while True:
            with contextlib.suppress(FileExistsError):
                folder.mkdir(PRIVATE_FOLDER)
                return folder
            number += 1
            folder = root / f"{name}-{number}"
    except OSError as error:
        raise cannot_write(folder, error) from error


def _with_slashes(file: str) -> PurePosixPath:
    path = file.replace("\\", "/")
    # Merely looking at //host/share makes Windows connect to that host, so such a path keeps only its name.
    return PurePosixPath(path.rpartition("/")[2] if path.startswith("//") else path)
