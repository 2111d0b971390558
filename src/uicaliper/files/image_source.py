"""Fetch an image from a path or `git:REV:PATH`, and tell its format and size. Imports nothing heavy."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeAlias

from uicaliper.files import git
from uicaliper.files.limits import MAX_IMAGE_BYTES, MAX_PIXELS, MAX_SHOT_BYTES, MAX_SHOT_PIXELS
from uicaliper.files.overwrites import read_head
from uicaliper.files.whole_file import read_whole
from uicaliper.model.errors import BadInput

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

ImageSource: TypeAlias = "str | os.PathLike[str] | bytes | Image | NDArray[Any]"

_FORMATS = {
    b"\x89PNG\r\n\x1a\n": "Png",
    b"\xff\xd8\xff": "Jpeg",
    b"RIFF": "WebP",
    b"BM": "Bmp",
    b"II": "Tiff",
    b"MM": "Tiff",
    b"GIF8": "Gif",
}
_MAGIC_BYTES = max(map(len, _FORMATS))
# A file larger than this has its header checked before it is read. Reading a smaller one takes less time
# than loading Pillow to check it.
_HEADER_FIRST_BYTES = 64 << 20
_IN_PARTS = "Compare it in parts."


class Fetched(NamedTuple):
    """An image not yet decoded. `label` names it in messages."""

    label: str
    content: bytes | Image | NDArray[Any]
    address: str | Path | None = None
    """Its file or `git:REV:PATH`, beside which a tree may lie."""
    tree: bytes | None = None
    """The content of a tree file, which stands in for those beside it."""


class Images(NamedTuple):
    """The images of one comparison."""

    before: Fetched
    after: Fetched
    reference: Fetched | None = None


def fetch_images(
    before: ImageSource | Fetched, after: ImageSource | Fetched, reference: ImageSource | Fetched | None
) -> Images:
    return Images(
        fetch(before, "before"),
        fetch(after, "after"),
        None if reference is None else fetch(reference, "reference"),
    )


def fetch(source: ImageSource | Fetched, role: str) -> Fetched:
    """`role` (before, after, reference) labels an image that has no file name."""
    if isinstance(source, Fetched):
        return source
    if isinstance(source, str) and source.startswith("git:"):
        return Fetched(source, git.read_file(source), source)
    if isinstance(source, str | os.PathLike):
        return Fetched(os.fspath(source), _read(Path(source)), Path(source))
    if isinstance(source, bytearray | memoryview):
        source = bytes(source)
    return Fetched(f"the {role} image", source)


def is_lfs_pointer(path: Path) -> bool:
    return read_head(path, len(git.LFS_POINTER)) == git.LFS_POINTER


def is_one_file(first: str, second: str) -> bool:
    """Whether two labels name one file, or one is a link to the other.

    Hard links, and two links to a third file, count as two files: caches and git-annex store equal files so.
    """
    if first.startswith("git:"):
        return first == second
    old, new = entries_to(Path(first)), entries_to(Path(second))
    return bool(old and new) and (old[0] in new or new[0] in old)


def entries_to(path: Path) -> list[tuple[str, int]]:
    """The folder entry at `path`, then each entry that its links lead to, as a path and an inode.

    The paths are in one case, because some file systems ignore it.
    """
    places: list[tuple[str, int]] = []
    with contextlib.suppress(OSError, ValueError):  # It is no link, or no file.
        while (
            place := (str(path.parent.resolve() / path.name).casefold(), path.lstat().st_ino)
        ) not in places:
            places.append(place)
            path = path.parent / path.readlink()
    return places


def check_size(label: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BadInput(
            f"Cannot read {label}: it is too large, {width}x{height} pixels against a limit of "
            f"{MAX_PIXELS // 10**6} megapixels. {_IN_PARTS}"
        )
    if width * height == 0:
        raise BadInput(f"Cannot read {label}: it has no pixels. Take the screenshot again.")


def open_image(label: str, file: IO[bytes]) -> Image:
    """Only the header is read.

    The format's class is called directly. `Image.open` has a lower size limit, and that is a global setting
    which belongs to the program that imports us.
    """
    name = _format_of(label, file.read(len(git.LFS_POINTER)))
    file.seek(0)
    image: Image = getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")(file)
    return image


@contextlib.contextmanager
def open_shot(path: Path) -> Iterator[Image]:
    """A recording's shot, not yet decoded. Raises `ValueError` if it is too large, and what Pillow raises."""
    with path.open("rb") as file:
        try:
            image = open_image(path.name, file)
        except BadInput:
            cause = f"{git.LFS_CAUSE} (run `git lfs pull`)" if is_lfs_pointer(path) else "it is not an image"
            raise ValueError(cause) from None
        if image.width * image.height > MAX_SHOT_PIXELS:
            raise ValueError(
                f"it is too large, {image.width}x{image.height} pixels against a limit of "
                f"{MAX_SHOT_PIXELS // 10**6} megapixels"
            )
        if os.fstat(file.fileno()).st_size > MAX_SHOT_BYTES:
            raise ValueError(f"it is too large, over the limit of {MAX_SHOT_BYTES // 10**6} MB")
        yield image


def _format_of(label: str, head: bytes) -> str:
    name = next((name for magic, name in _FORMATS.items() if head.startswith(magic)), None)
    _refuse_lfs_pointer(label, head)
    if name is None:
        cause = "it is not an image of a supported format" if head else "the file is empty"
        raise BadInput(f"Cannot read {label}: {cause}. Give a PNG, JPEG, WebP, BMP, TIFF or GIF file.")
    return name


def _refuse_lfs_pointer(label: str, head: bytes) -> None:
    if head.startswith(git.LFS_POINTER):
        raise BadInput(f"Cannot read {label}: {git.LFS_CAUSE}. {git.LFS_REMEDY}")


def _read(path: Path) -> bytes:
    def check_header(file: io.BufferedReader) -> None:
        if os.fstat(file.fileno()).st_size > _HEADER_FIRST_BYTES:
            # Damage is for the decoder to report.
            with contextlib.suppress(OSError, SyntaxError, ValueError, EOFError):
                check_size(str(path), *open_image(str(path), file).size)
            file.seek(0)
        elif not file.seekable() and len(head := file.peek()) >= _MAGIC_BYTES:
            _format_of(str(path), head)

    if os.path.isdir(path):  # noqa: PTH112 (unlike `Path.is_dir`, this never raises)
        raise BadInput(f"Cannot read {path}: it is a folder. Name an image file.")
    content = read_whole(path, MAX_IMAGE_BYTES, _IN_PARTS, check_header)
    # The decoder would refuse it too, but `compare` decodes only after it has waited for the window.
    _refuse_lfs_pointer(str(path), content)
    return content
