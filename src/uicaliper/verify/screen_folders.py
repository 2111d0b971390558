"""Pair the images of two folders by their relative paths. A folder is on the disk or in a git revision."""

import contextlib
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from uicaliper.files import git
from uicaliper.files.limits import MAX_IMAGE_BYTES
from uicaliper.model.errors import BadInput
from uicaliper.model.findings import Criteria
from uicaliper.model.settings import IMAGE_EXTENSIONS
from uicaliper.verify.trees.beside import is_tree_name

# The first bytes of an image file, whatever its name. A text that starts with "BM" or "II" does not match.
_SIGNATURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II[*+]\0|MM\0[*+]"
    rb"|....ftyp(avi[fs]|hei[cx]|m[is]f1)",
    re.DOTALL,
)
_SIGNATURE_BYTES = 12

# A path, or `git:REV:PATH`.
Place = Path | str
_P = TypeVar("_P", bound=Place, covariant=True)


class Screen(NamedTuple, Generic[_P]):
    """A named image and its baseline. A side that lacks the screen is None."""

    name: str
    before: _P | None
    after: _P | None
    twin: str | None = None
    """If the screen has only one side: the name of an unpaired screen on the other that differs only in case."""
    criteria: Criteria | None = None
    """For a screen that failed under pytest: how its test judged it."""


def place_of(source: str) -> Place:
    return source if source.startswith("git:") else Path(source)


def are_folders(before: str, after: str) -> bool:
    """Whether the two name folders and not images. One that is absent is taken to be as the other is."""
    places = place_of(before), place_of(after)
    kinds = [git.is_folder(p) if isinstance(p, str) else p.is_dir() for p in places]
    files = [p for p, is_folder in zip(places, kinds, strict=True) if not is_folder]
    return any(kinds) and not any(isinstance(p, str) or p.is_file() for p in files)


def pair_screens(old: Mapping[str, _P], new: Mapping[str, _P]) -> list[Screen[_P]]:
    """Sorted by name, the same on every system."""
    gone, added = (
        {name.casefold(): name for name in sorted(a.keys() - b)} for a, b in ((old, new), (new, old))
    )
    twins = {
        one[key]: other[key] for one, other in ((gone, added), (added, gone)) for key in one.keys() & other
    }
    return [Screen(name, old.get(name), new.get(name), twins.get(name)) for name in sorted(old.keys() | new)]


def require_two_folders(before: Place, after: Place) -> None:
    if before.samefile(after) if isinstance(before, Path) and isinstance(after, Path) else before == after:
        raise BadInput(
            f"{before} and {after} are one folder, so nothing would be checked. "
            "Name the folder of baselines, then that of the new screenshots."
        )


def images_at(folder: Place, *, but: Place) -> Mapping[str, Place]:
    """As `images_in`, also for a folder in git."""
    if isinstance(folder, Path):
        return images_in(folder, but=but if isinstance(but, Path) else folder)
    return {
        screen_name(name): address
        for name, address in git.files_in(folder).items()
        if "/." not in f"/{name}" and _is_image_in_git(name, address)
    }


def images_in(folder: Path, *, but: Path) -> dict[str, Path]:
    """By screen name. The folder `but`, and hidden files and folders, are left out; links are followed."""
    found: dict[str, Path] = {}
    waiting = [(folder, frozenset((folder.resolve(), but.resolve())))]
    while waiting:
        here, entered = waiting.pop()
        try:
            entries = [entry for entry in here.iterdir() if not entry.name.startswith(".")]
        except OSError as error:
            raise BadInput(f"Cannot read the folder {here}: {error.strerror}. Check the path.") from error
        for entry in entries:
            if entry.is_dir():
                if (real := entry.resolve()) not in entered:
                    waiting.append((entry, entered | {real}))
            elif _is_image(entry) and found.setdefault(_name(entry, folder), entry) != entry:
                raise BadInput(f"Two files are both named {entry}, spelt in two ways. Rename one.")
    return found


def screen_name(relative_path: str) -> str:
    text = os.fsencode(relative_path).decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", text)  # macOS stores が as two characters.


def is_searched(path: Path, folder: Path) -> bool:
    """Whether an image written under `path` would be taken for a screen of `folder`."""
    path, folder = (Path(os.path.realpath(place)) for place in (path, folder))
    return path.is_relative_to(folder) and not any(p.startswith(".") for p in path.relative_to(folder).parts)


def file_digest(path: Place | None) -> str:
    """Empty for a file that is absent or unreadable, which its own check reports."""
    import hashlib  # slow to load, and only shards need it

    if path is None:
        return ""
    try:
        if isinstance(path, str):
            return hashlib.sha256(git.read_file(path)).hexdigest()
        with path.open("rb") as file:
            is_refused = os.fstat(file.fileno()).st_size > MAX_IMAGE_BYTES
            return "" if is_refused else hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, BadInput):
        return ""


def _is_image(path: Path) -> bool:
    if path.suffix.lower() in IMAGE_EXTENSIONS:
        return True
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return False
        with path.open("rb") as file:
            return bool(_SIGNATURE.match(file.read(_SIGNATURE_BYTES)))
    except OSError:
        return False


def _is_image_in_git(name: str, address: str) -> bool:
    if name.lower().endswith(IMAGE_EXTENSIONS):
        return True
    with contextlib.suppress(BadInput):
        return not is_tree_name(name) and bool(_SIGNATURE.match(git.read_file(address)))
    return False


def _name(path: Path, folder: Path) -> str:
    return screen_name(path.relative_to(folder).as_posix())
