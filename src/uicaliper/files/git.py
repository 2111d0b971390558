"""Read a file or list a folder of a git revision, and commit chosen files without touching any other."""

import contextlib
import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from uicaliper.files import git_batch
from uicaliper.files.limits import MAX_IMAGE_BYTES
from uicaliper.model.errors import BadInput, Unavailable

# What a checkout holds in a file's place when Git LFS has not fetched it.
LFS_POINTER = b"version https://git-lfs"
LFS_CAUSE = "it is a Git LFS pointer, not the image itself"
LFS_REMEDY = "Run `git lfs install` and `git lfs pull`; in CI, check out with LFS turned on."

_LINK, _SUBMODULE = "120000", "160000"  # git's modes
_MOST_LINKS = 3  # one behind another; more is most likely a loop


class _Refused(Exception):
    """Git ran and failed; the argument is what it said."""


def read_file(address: str) -> bytes:
    """The file at `git:REV:PATH`. As in git, PATH starts at the repository's top, or here with `./`."""
    name = _object_name(address)
    with contextlib.suppress(git_batch.Unanswered):
        if (content := git_batch.read(name, MAX_IMAGE_BYTES)) is not None:
            return _fetched_from_lfs(address, content)
    try:
        if int(_git(None, "cat-file", "-s", name)) > MAX_IMAGE_BYTES:
            raise _Refused(
                f"it is larger than the limit of {MAX_IMAGE_BYTES >> 30} GiB. Compare it in parts."
            )
        content = _git(None, "cat-file", "blob", name)
    except _Refused as error:
        if is_folder(address):
            raise BadInput(f"Cannot read {address}: it is a folder. Name an image file.") from error
        raise _unreadable(address, error) from error
    return _fetched_from_lfs(address, content)


def _fetched_from_lfs(address: str, content: bytes) -> bytes:
    if not content.startswith(LFS_POINTER):
        return content
    try:
        return _git(None, "cat-file", "--filters", _object_name(address))
    except _Refused as error:
        raise BadInput(f"Cannot read {address}: {LFS_CAUSE}. {LFS_REMEDY} Git said: {error}") from error


def read_if_there(address: str, most_bytes: int) -> bytes | None:
    """None if the revision has no such file."""
    with contextlib.suppress(git_batch.Unanswered):
        content = git_batch.read(_object_name(address), most_bytes)
        return content and _fetched_from_lfs(address, content)
    try:
        size = int(_git(None, "cat-file", "-s", _object_name(address)))
    except _Refused:
        return None
    if size > most_bytes:
        raise BadInput(f"Cannot read {address}: it is larger than the limit of {most_bytes >> 20} MiB.")
    return read_file(address)


def is_folder(address: str) -> bool:
    """Raises `BadInput` if there is nothing at the address."""
    try:
        return _git(None, "cat-file", "-t", _object_name(address)).strip() != b"blob"
    except _Refused as error:
        raise _unreadable(address, error) from error


def files_in(address: str, links_left: int = _MOST_LINKS) -> dict[str, str]:
    """The address of each file under a folder, by its path there. Links are followed."""
    revision, _, folder = _object_name(address).partition(":")
    try:
        listing = _git(None, "ls-tree", "-r", "-z", "--full-tree", f"{revision}:{folder}")
    except _Refused as error:
        raise _unreadable(address, error) from error
    found: dict[str, str] = {}
    for entry in os.fsdecode(listing).split("\0")[:-1]:
        facts, _, name = entry.partition("\t")
        own = f"git:{revision}:{posixpath.join(folder, name)}"
        if facts.startswith(_SUBMODULE):
            raise BadInput(f"Cannot read {own}: it is a submodule. Run the check inside it.")
        found |= _through_link(name, own, links_left) if facts.startswith(_LINK) else {name: own}
    return found


def require_repository(folder: Path) -> None:
    """Raise unless `folder`, which need not exist yet, is inside a working tree."""
    folder = folder.resolve()
    try:
        _git(
            next(path for path in (folder, *folder.parents) if path.is_dir()), "rev-parse", "--show-toplevel"
        )
    except _Refused as error:
        raise BadInput(f"Cannot commit in {folder}: {error} Choose a folder in a repository.") from error


def commit(folder: Path, names: Sequence[str], message: str) -> list[str]:
    """Commit just these files of `folder`, and return their `git:REV:PATH` addresses once HEAD holds them."""
    # On stdin, since the files of a whole run do not fit a command line.
    listed, paths = b"\0".join(map(os.fsencode, names)), ("--pathspec-from-file=-", "--pathspec-file-nul")
    try:
        # Forced, because projects often ignore *.png and the caller asked for exactly these.
        _git(folder, "add", "--force", *paths, stdin=listed)
        written = _object_ids(_git(folder, "ls-files", "--stage", "-z"), column=1)
        if _not_in_head(folder, names, written):
            _git(folder, "commit", "--only", "--message", message, *paths, stdin=listed)
        if wrong := _not_in_head(folder, names, written):
            raise _Refused(f"HEAD does not hold {wrong[0]} as written. Check the repository's hooks.")
        revision = _git(folder, "rev-parse", "--short", "HEAD").decode().strip()
        prefix = _git(folder, "rev-parse", "--show-prefix").decode(errors="replace").rstrip("\r\n")
    except _Refused as error:
        raise Unavailable(f"The evidence is in {folder}, but committing it failed: {error}") from error
    return [f"git:{revision}:{prefix}{name}" for name in names]


def _not_in_head(folder: Path, names: Sequence[str], written: dict[str, str]) -> list[str]:
    try:
        held = _object_ids(_git(folder, "ls-tree", "-z", "HEAD"), column=2)
    except _Refused:  # There is no commit yet.
        held = {}
    return [name for name in names if name not in held or held[name] != written.get(name)]


def _object_ids(listing: bytes, column: int) -> dict[str, str]:
    entries = (entry.partition("\t") for entry in os.fsdecode(listing).split("\0")[:-1])
    return {name: facts.split()[column] for facts, _, name in entries}


def _object_name(address: str) -> str:
    revision, _, path = address.removeprefix("git:").partition(":")
    if not revision or not path or revision.startswith("-"):
        raise BadInput(f"Cannot read {address}: write it as git:REV:PATH, such as git:HEAD:shots/home.png.")
    return f"{revision}:{'./' if path == '.' else path}"


def _through_link(name: str, address: str, links_left: int) -> dict[str, str]:
    """A link that leads nowhere stays as it is, so that its screen is reported and not left out."""
    revision, _, path = _object_name(address).partition(":")
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(read_file(address))))
    target = f"git:{revision}:{'./' * path.startswith(('./', '../'))}{target}"
    try:
        if not is_folder(target):
            return {name: target}
    except BadInput:
        return {name: address}
    inner = files_in(target, links_left - 1) if links_left else {}
    return {f"{name}/{below}": place for below, place in inner.items()}


def _unreadable(address: str, error: _Refused) -> BadInput:
    revision = _object_name(address).partition(":")[0]
    remedy = ""
    if "invalid object name" in str(error).lower():
        remedy = f" A clone made for CI often lacks {revision}: fetch it, or name a remote branch such as origin/main."
    return BadInput(f"Cannot read {address}: {error}{remedy}")


def _git(folder: Path | None, *arguments: str, stdin: bytes = b"") -> bytes:
    import subprocess  # slow to load, and most checks need no git

    command = ["git", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise Unavailable("Git was not found. Install it, or put it on the PATH.") from error
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
        raise _Refused(said.removeprefix("fatal: ").rstrip(".") + "." if said else "git refused.")
    return done.stdout
