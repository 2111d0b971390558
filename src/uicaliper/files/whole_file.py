"""Read a file whole, up to a limit, and write a file so that it is either whole or as it was."""

import contextlib
import errno
import io
import itertools
import logging
import os
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from uicaliper.files.stdout import escape_controls
from uicaliper.model.errors import BadInput, Unavailable

log = logging.getLogger(__name__)

_PIECE_BYTES = 1 << 20
_PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
_DESCRIPTOR_FOLDERS = ("/proc/*/fd", "/dev/fd")  # Linux's, and that of macOS, whose entries are not links
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_whole(
    path: Path,
    most_bytes: int,
    remedy: str,
    check_first: Callable[[io.BufferedReader], None] = lambda _: None,
) -> bytes:
    """`remedy` is for a file over the limit. `check_first` may refuse the file before it is held in memory."""
    too_large = f"Cannot read {path}: it is too large, over the limit of {most_bytes >> 20:,} MiB. {remedy}"
    try:
        with path.open("rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > most_bytes:
                raise BadInput(too_large)
            check_first(file)
            pieces = [file.read(size)]
            while piece := file.read(_PIECE_BYTES):  # a pipe states no size
                if (size := size + len(piece)) > most_bytes:
                    raise BadInput(too_large)
                pieces.append(piece)
    except OSError as error:
        raise cannot_read(path, error) from error
    return b"".join(pieces)


def write_whole(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as draft:
        draft.write_bytes(content)


@contextlib.contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """An empty file to write to, which becomes `path` if the block ends well.

    If `path` is a symbolic link, the file that it points to is replaced. An existing file keeps its mode. With
    `private`, a new file and the folders made for it are for their owner only. A device or pipe may lead to a
    terminal, so text is written to it with its control characters escaped.
    """
    try:
        if is_stream(path):
            import tempfile  # slow to load, and seldom needed

            with tempfile.TemporaryDirectory() as folder:
                (draft := Path(folder, "draft")).touch()
                yield draft
                content = draft.read_bytes()
                with contextlib.suppress(UnicodeDecodeError):  # A picture or a workbook stays as it is.
                    content = escape_controls(content.decode()).encode()
                with path.open("ab") as stream:  # appended, so that `>> log` keeps its earlier lines
                    stream.write(content)
            return
        target = Path(os.path.realpath(path))
        make_folder(target.parent, private=private)
        old = target.stat() if target.exists() else None
        # The draft is not named after the target, whose name may already have the greatest length allowed.
        draft = target.with_name(f".{os.urandom(8).hex()}.part")
        draft.touch(_PRIVATE_FILE if private or old else 0o666, exist_ok=False)
        try:
            yield draft
            if old:
                _copy_access(old, draft)
            draft.replace(target)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(path, error) from error


def keep_copy(path: Path) -> Path:
    """Copy `a.txt` to `a.earlier-1.txt`, or the next such name that is free, for its owner only."""
    import shutil  # slow to load, and seldom needed

    with replacing(copy := _earlier_name(path), private=True) as draft:
        shutil.copyfile(path, draft)
    return copy


def set_aside(path: Path) -> None:
    """If there is a file at `path`, rename it as `keep_copy` would name its copy, and say so."""
    if os.path.isfile(path):  # noqa: PTH113 (unlike `Path.is_file`, this never raises)
        try:
            kept = path.rename(_earlier_name(path))
        except OSError as error:
            raise cannot_write(path, error) from error
        log.warning("%s was edited, or is not from this version of uicaliper. It is kept as %s.", path, kept)


def _earlier_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor: written into, never replaced."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    if not stat.S_ISREG(mode):
        return not stat.S_ISDIR(mode)
    # /dev/stdout leads to a plain file when the shell redirects into one.
    while not any(map(path.parent.resolve().match, _DESCRIPTOR_FOLDERS)):
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def make_folder(path: Path, *, private: bool = False) -> None:
    """Make the folder and those above it. One that is there keeps its mode."""
    if not path.parent.exists() and path.parent != path:
        make_folder(path.parent, private=private)
    path.mkdir(PRIVATE_FOLDER if private else 0o777, exist_ok=True)


def open_private(path: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for `open`: a file that it creates is for its owner only."""
    return os.open(path, flags, _PRIVATE_FILE)


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if sys.platform == "win32":  # there, a file inherits the access rules of its folder
        return
    with contextlib.suppress(OSError):
        os.chown(draft, -1, old.st_gid)
        os.chown(draft, old.st_uid, -1)
    mode = stat.S_IMODE(old.st_mode)
    if draft.stat().st_gid != old.st_gid:  # The new group must get no more access than everyone had.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with contextlib.suppress(PermissionError):  # FAT and some shares have no modes
        draft.chmod(mode)


def cannot_read(path: str | os.PathLike[str], error: OSError) -> BadInput:
    return BadInput(f"Cannot read {os.fspath(path)}: {error.strerror or error}. Check the path.")


def cannot_write(path: str | os.PathLike[str], error: OSError) -> Unavailable:
    remedy = (
        "Free some space or choose another disk; what was written before is intact."
        if error.errno in _NO_ROOM
        else "Choose a place that you can write to."
    )
    return Unavailable(f"Cannot write {os.fspath(path)}: {error.strerror or error}. {remedy}")
