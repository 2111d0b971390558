"""Find the user's own desktop on Linux, for a process that was started without its variables."""

import contextlib
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from uicaliper.model.errors import Unavailable

log = logging.getLogger(__name__)

_DISPLAY, _COOKIES, _BUS = "DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"
_WAYLAND, _PRIVATE = "WAYLAND_DISPLAY", "UICALIPER_DESKTOP"
_SERVICES = (
    "GNOME_SETUP_DISPLAY"  # Under Wayland, GNOME gives its services a second number for the same desktop.
)
# Nothing else of another process's environment is kept.
_VARIABLES = (
    _DISPLAY, _COOKIES, _BUS, "XAUTHLOCALHOSTNAME", "AT_SPI_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE",
    _WAYLAND, _PRIVATE, _SERVICES,
)  # fmt: skip
# X servers that nobody sits at, or that are a window on another. Their apps inherit a real session's variables.
_VIRTUAL_SERVERS = ("Xvfb", "Xephyr", "Xnest")
_LOCAL_DISPLAY = re.compile(r"(?:unix)?(:\d+)(?:\.\d+)?")
_REMEDY = f'Set {_DISPLAY} under "env" in the MCP client\'s configuration.'


class Program(NamedTuple):
    """A running process of this user."""

    variables: Mapping[str, str]
    command: Sequence[str] = ()

    @property
    def display(self) -> str:
        return _without_screen(self.variables.get(_DISPLAY, ""))


def join_session() -> None:
    """Add what this process's environment lacks. Raises `Unavailable` if it cannot tell which desktop is meant."""
    if sys.platform == "linux":
        found = missing_variables(os.environ, _ancestors(), lambda: programs(psutil.process_iter()))
        if found:
            os.environ.update(found)
            log.info("Using the desktop on %s.", os.environ.get(_DISPLAY) or os.environ[_WAYLAND])


def missing_variables(
    given: Mapping[str, str], ancestors: Iterable[Program], everyone: Callable[[], Iterable[Program]]
) -> dict[str, str]:
    """Those of the desktop that the nearest ancestor runs on, or else of the user's only one.

    Whatever is `given` stays, and only a desktop that agrees with it is taken.
    """
    if given.get(_DISPLAY) == "" or (_DISPLAY in given and _BUS in given):
        return {}
    display = _without_screen(given.get(_DISPLAY, ""))

    def fits(program: Program) -> bool:
        if not (program.display and is_usable(program.variables)):
            return False
        if display:
            return program.display == display
        return all(program.variables.get(name) == given[name] for name in (_COOKIES, _BUS) if name in given)

    chosen = next(filter(fits, ancestors), None)
    if not (chosen and _BUS in chosen.variables):
        table = list(everyone())
        fitting = list(filter(fits, table))
        if not (chosen or display or fitting) and (native := _without_xwayland(given, table)):
            return {name: value for name, value in native.variables.items() if name not in given}
        display = chosen.display if chosen else display or _only_display(fitting, table)
        chosen = _most_usual([program for program in fitting if program.display == display]) or chosen
    variables = chosen.variables if chosen else {}
    return {name: value for name, value in variables.items() if name not in given and name != _PRIVATE}


def _without_xwayland(given: Mapping[str, str], table: Sequence[Program]) -> Program | None:
    """A program on the user's Wayland desktop, if there is just one."""

    def socket(variables: Mapping[str, str]) -> Path:
        return Path(variables.get("XDG_RUNTIME_DIR", ""), variables.get(_WAYLAND, ""))

    def agrees(program: Program) -> bool:
        return all(program.variables.get(name) == given[name] for name in (_WAYLAND, _BUS) if name in given)

    native = [p for p in table if not p.display and agrees(p) and is_own_socket(socket(p.variables))]
    return _most_usual(native) if len({socket(p.variables) for p in native}) == 1 else None


def _only_display(fitting: Sequence[Program], table: Sequence[Program]) -> str:
    """A private desktop is some test's, and a display on another host is some ssh login's."""
    private = {program.display for program in fitting if _PRIVATE in program.variables}
    displays = {p.display for p in fitting if _LOCAL_DISPLAY.fullmatch(p.display)} - private
    displays -= {_without_screen(program.variables.get(_SERVICES, "")) for program in fitting}
    servers = (p.command for p in table if p.command and Path(p.command[0]).name in _VIRTUAL_SERVERS)
    virtual = {word for command in servers for word in command}
    best = sorted(displays - virtual or displays)
    if len(best) > 1:
        raise Unavailable(f"You have several desktops: {', '.join(best)}. {_REMEDY}")
    if not best:
        but = ", apart from private ones" * bool(private)
        raise Unavailable(f"No desktop of yours was found{but}. {_REMEDY}")
    return best[0]


def _most_usual(on_display: Sequence[Program]) -> Program | None:
    """By vote, because a sandboxed app has a bus of its own, and a leftover has that of an earlier login."""

    def session(program: Program) -> tuple[str | None, ...]:
        return program.variables.get(_COOKIES), program.variables.get(_BUS)

    votes = Counter(map(session, on_display))
    return max(on_display, key=lambda p: (_BUS in p.variables, votes[session(p)]), default=None)


def _without_screen(display: str) -> str:
    return local[1] if (local := _LOCAL_DISPLAY.fullmatch(display)) else display


if sys.platform == "linux":

    def programs(processes: Iterable[psutil.Process]) -> Iterator[Program]:
        """Those that are wholly this user's. Root could read the others too."""
        for process in processes:
            with contextlib.suppress(psutil.Error, OSError):
                if set(process.uids()) == {os.geteuid()}:
                    found = process.environ()
                    yield Program(
                        {name: found[name] for name in _VARIABLES if found.get(name)}, process.cmdline()
                    )

    def _ancestors() -> Iterator[Program]:
        """The nearest first. Nothing is read until one is asked for."""
        yield from programs(psutil.Process().parents())

    def is_usable(variables: Mapping[str, str]) -> bool:
        """Whether the desktop still runs, and is this user's. After `sudo`, a process holds another's variables."""
        user = os.geteuid()
        try:
            if _COOKIES in variables and Path(variables[_COOKIES]).stat().st_uid != user:
                return False
            local = _LOCAL_DISPLAY.fullmatch(variables[_DISPLAY])
            # Some display managers run the user's X server as root.
            return not local or _socket_of(local[1]).stat().st_uid in (user, 0)
        except OSError:
            return False

    def is_own_socket(path: Path) -> bool:
        with contextlib.suppress(OSError):
            return path.is_socket() and path.stat().st_uid == os.geteuid()
        return False

else:

    def is_own_socket(path: Path) -> bool:
        return False

    def is_usable(variables: Mapping[str, str]) -> bool:
        return False


def _socket_of(display: str) -> Path:
    return Path("/tmp/.X11-unix", display.replace(":", "X"))
