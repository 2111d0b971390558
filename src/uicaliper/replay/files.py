"""What a replay reads from a recording's folder, and the snapshots that `--update` keeps there."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

import msgspec
from PIL import Image

from uicaliper.files.image_source import open_shot
from uicaliper.files.limits import MAX_ACCEPTED_BYTES, TOO_DEEP, check_tree
from uicaliper.files.recording import RecordingFolder
from uicaliper.files.text import file_chunks, read_whole_text
from uicaliper.files.whole_file import write_whole
from uicaliper.model.errors import BadInput
from uicaliper.model.events import (
    CopiedLine,
    KeyEvent,
    MouseEvent,
    ScreenshotEvent,
    SessionEvent,
    WindowEvent,
    to_ms,
)
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.steps import ShotFrame, Step, TreeDiff
from uicaliper.replay.results import PointerLog, RecordedEnd, RecordedEvents, StepSnapshot, Timeline
from uicaliper.steps.reading import read_events, read_tree_reads, read_trees
from uicaliper.steps.tree_times import TreeReads

_ACCEPTED_VERSION = 1
_RECORD_AGAIN = "Record it again with `uicaliper session`, or with `--capture-quality high`."


class AcceptedStep(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """A step's snapshot, which is expected in place of what was recorded. `ts` and `type` say which step it is."""

    ts: str
    type: str
    file: str
    rect: Rect
    tree: Node | None = None
    uia_diff: TreeDiff | None = None
    covered: tuple[Rect, ...] = ()
    windows: tuple[str, ...] | None = None
    """None in a file from before other windows were checked."""
    timeline: Timeline | None = None
    """When the steps were played, which the times in the picture are of."""


class _IndexVersion(msgspec.Struct, rename="camel"):
    schema_version: int


class _Index(_IndexVersion):
    steps: list[AcceptedStep]


class ReplayFiles:
    """A recording may come from a stranger, so no file name in it is allowed to lead outside its folder."""

    def __init__(self, folder: Path) -> None:
        self._files = RecordingFolder(folder)
        self._accepted = self._files.accepted
        self._index = self._accepted / "steps.json"

    def events(self) -> RecordedEvents:
        moves, pressed_at = [], 0
        holds_ms: dict[int, int] = {}
        lines: list[tuple[int, CopiedLine]] = []
        inputs: list[tuple[int, MouseEvent | KeyEvent]] = []
        if self._files.record.is_file():
            for batch in read_events(file_chunks(self._files.record), name=str(self._files.record)):
                inputs += [(at, line) for at, line in batch if not isinstance(line, CopiedLine)]
                for at, line in batch:
                    if isinstance(line, MouseEvent) and line.rx is not None and line.ry is not None:
                        moves.append((at, (line.rx, line.ry)))
                        if line.action in ("LeftDown", "RightDown", "MiddleDown"):
                            pressed_at = at
                        elif line.action in ("LeftUp", "RightUp", "MiddleUp"):
                            holds_ms.setdefault(pressed_at, at - pressed_at)
                    elif isinstance(line, CopiedLine):
                        lines.append((at, line))
        else:
            stored = (line for line in self._files.read_session().lines if isinstance(line, CopiedLine))
            lines = [(0, line) for line in stored if line.type == "session"]
        events = [(at, line.event) for at, line in lines]
        shots = [(at, shot) for at, shot in events if isinstance(shot, ScreenshotEvent)]
        starts = (line for _, line in events if isinstance(line, SessionEvent) and line.action == "start")
        focus = [
            (at, event.title if event.action == "activated" else None)
            for at, event in events
            if isinstance(event, WindowEvent) and event.action != "closed"
        ]
        pointer, end = (
            PointerLog(moves, [at for at, shot in shots if shot.timing == "after"], inputs),
            self._end(line for _, line in lines),
        )
        return RecordedEvents(pointer, holds_ms, focus, end, next(starts, None), shots)

    def _end(self, lines: Iterable[CopiedLine]) -> RecordedEnd:
        for line in lines:
            if not (isinstance(stop := line.event, SessionEvent) and stop.action == "stop"):
                continue
            try:
                if line.fault:
                    raise ValueError(line.fault)
                for window in stop.other_windows or ():
                    to_ms(window.ts), to_ms(window.closed_ts or window.ts)
                if stop.last_shot:
                    to_ms(stop.last_shot.ts)
            except ValueError as error:
                raise BadInput(
                    f"The stop line of {self._files.path} is damaged ({error}). Restore it, or record again."
                ) from error
            return RecordedEnd(
                exit_code=stop.exit_code,
                still_running=stop.still_running,
                other_windows=stop.other_windows,
                last_shot=stop.last_shot,
            )
        return RecordedEnd()

    def trees(self) -> list[tuple[int, Node]]:
        return list(read_trees(self._files.trees, needed=False)) if self._files.trees.is_file() else []

    def tree_reads(self, began_at: int) -> TreeReads:
        return read_tree_reads(self._files.tree_reads, began_at=began_at)

    def shot(self, file: str, frame: ShotFrame | None) -> Path:
        """Raises `BadInput` unless it is there, at full size and lossless."""
        path = self._inside(self._files.screenshots, file)
        kind, width = _format_and_width(path, "Restore it, or record again.")
        scale = (
            width / frame.rect.w if frame and frame.rect and frame.rect.w else (frame and frame.scale) or 1
        )
        if kind == "JPEG" or scale != 1:
            faults = ["JPEG"] * (kind == "JPEG") + [f"scaled to {scale:.0%}"] * (scale != 1)
            raise BadInput(
                f"The shots of {self._files.path} are {' and '.join(faults)}, so a window cannot be compared "
                f"with them pixel by pixel. {_RECORD_AGAIN}"
            )
        return path

    def accepted(self) -> dict[tuple[int, str], tuple[AcceptedStep, Path]]:
        """By the time in ms and the type of their step, since a tool that saves the file may spell a time anew."""
        if not self._index.is_file():
            return {}
        remedy = "Restore it, or remove its folder."
        text = read_whole_text(self._index, MAX_ACCEPTED_BYTES, remedy)
        try:
            if (
                version := msgspec.json.decode(text, type=_IndexVersion, strict=False).schema_version
            ) != _ACCEPTED_VERSION:
                raise BadInput(f"{self._index} has version {version}. Upgrade uicaliper to read it.")
            entries = msgspec.json.decode(text, type=_Index, strict=False).steps
            for entry in entries:
                check_tree(entry.tree)
            keyed = {(to_ms(entry.ts), entry.type): entry for entry in entries}
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            cause = TOO_DEEP if isinstance(error, RecursionError) else error
            raise BadInput(f"{self._index} is damaged ({cause}). {remedy}") from error
        found = {key: (entry, self._inside(self._accepted, entry.file)) for key, entry in keyed.items()}
        for _, path in found.values():
            _format_and_width(path, f"Restore it, or remove the folder {self._accepted}.")
        return found

    def accept(self, snapshots: Sequence[tuple[Step, StepSnapshot]]) -> None:
        """The recording itself stays as it is; removing the folder `accepted` undoes this."""
        entries = {key: entry for key, (entry, _) in self.accepted().items()}
        for step, snapshot in snapshots:
            # Deleting a step renumbers the later ones, so this number's file may be another step's.
            taken = {entry.file for key, entry in entries.items() if key != (to_ms(step.ts), step.type)}
            names = (f"step-{step.seq:03}{f'-{n}' if n > 1 else ''}.png" for n in itertools.count(1))
            name = next(name for name in names if name not in taken)
            write_whole(self.in_accepted(name), snapshot.png, private=True)
            entries[to_ms(step.ts), step.type] = AcceptedStep(
                ts=step.ts,
                type=step.type,
                file=name,
                rect=snapshot.rect,
                tree=snapshot.tree,
                uia_diff=snapshot.change,
                covered=snapshot.covered,
                windows=snapshot.windows,
                timeline=snapshot.timeline,
            )
        index = _Index(_ACCEPTED_VERSION, [entries[key] for key in sorted(entries)])
        write_whole(self.in_accepted(self._index.name), msgspec.json.encode(index) + b"\n", private=True)

    def in_accepted(self, name: str) -> Path:
        """The place for a file of the folder `accepted`, whether it is there or not."""
        return self._inside(self._accepted, name, must_exist=False)

    def _inside(self, folder: Path, file: str, *, must_exist: bool = True) -> Path:
        path = folder / PureWindowsPath(file.replace("\0", "")).name  # a Windows path splits at / and at \
        if not path.resolve().is_relative_to(self._files.path.resolve()):
            raise BadInput(
                f"{path} leads out of the recording's folder, so it is not used. Put the file itself there."
            )
        if must_exist and not path.is_file():
            raise BadInput(f"The picture {path} is missing. Restore it, or record again.")
        return path


def _format_and_width(path: Path, remedy: str) -> tuple[str, int]:
    """Raises `BadInput` for a picture that would fail to decode in the middle of a replay."""
    try:
        with open_shot(path) as image:
            if image.format not in ("PNG", "JPEG"):
                raise ValueError("it is neither PNG nor JPEG")
            found = image.format, image.width
            image.verify()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise BadInput(f"The picture {path} cannot be read ({error}). {remedy}") from error
    return found
