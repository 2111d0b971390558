"""Keep the portal's tokens, by which a window is shared again without a dialog. Only their owner can read them."""

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from uicaliper.model import stopping
from uicaliper.model.errors import Unavailable
from uicaliper.model.window import Window

_MOST_PER_APP = 20  # windows that are remembered
_POLL_S = 0.02


class Kept(msgspec.Struct, frozen=True):
    token: str
    handle: int
    title: str
    """A digest, since a title may be private."""


class Tokens:
    """Those of one app. A token is good for one start, so one process at a time has them."""

    def __init__(self, window: Window) -> None:
        self._window = window
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        self._path = state / "uicaliper" / "portal" / _digest(f"{window.process}\0{window.class_name}")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise Unavailable(
                f"Cannot keep the permission to share windows in {self._path.parent}: {error.strerror}. "
                "Set XDG_STATE_HOME to a folder that you can write to."
            ) from error
        try:
            while not _takes_lock(descriptor):  # its holder may be waiting for the user, for minutes
                stopping.check()
                time.sleep(_POLL_S)
            yield
        finally:
            os.close(descriptor)

    def best(self) -> Kept | None:
        """That of this very window; else of one with its title, as before a restart; else the app's latest."""
        title = _digest(self._window.title)
        ranked = sorted(
            self._read(), key=lambda kept: (kept.handle == self._window.handle, kept.title == title)
        )
        return ranked[-1] if ranked else None

    def has_own(self) -> bool:
        """Whether one is of this very window under its present title. GNOME finds a window by a like title."""
        kept = self.best()
        return kept is not None and (kept.handle, kept.title) == (
            self._window.handle,
            _digest(self._window.title),
        )

    def replace(self, old: str | None, new: str | None) -> None:
        kept = [
            one for one in self._read() if one.token not in (old, new) and one.handle != self._window.handle
        ]
        kept += [Kept(new, self._window.handle, _digest(self._window.title))] if new else []
        self._path.write_bytes(msgspec.json.encode(kept[-_MOST_PER_APP:]))

    def _read(self) -> list[Kept]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=list[Kept])
        except (OSError, msgspec.DecodeError):  # then the user is asked again
            return []


def _takes_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
