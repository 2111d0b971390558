"""A private X11 desktop: an X server, a window manager, the session bus and the accessibility bus."""

import contextlib
import functools
import logging
import os
import random
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from uicaliper.desktop.family import DESKTOP_PIPE, Family, Process, without_secrets
from uicaliper.desktop.keeper import remove_folder
from uicaliper.desktop.private_look import DPI, fix_look, outdate_java_fonts, write_gtk_settings
from uicaliper.desktop.private_needs import require_packages
from uicaliper.model.errors import BadInput, Unavailable

log = logging.getLogger(__name__)

DEFAULT_SCREEN = (1920, 1080)
_SCREEN_SIDES = range(64, 16385)  # 16384 squared is a gigabyte of pixels

_START_S = 60.0  # for each part; all of them take a third of a second on an idle machine
_POLL_S = 0.005
_DISPLAYS = range(200, 1000)  # clear of real screens, of ssh's from 10, and of other tools' from 99
_DISPLAY_TRIES = 5  # Two desktops rarely draw the same number, so by then the server has another trouble.
_LONGEST_FOLDER = 50  # bytes of the temporary folder's path, since that of a socket in it must stay under 108
_QUOTED_LINES = 8
_NEEDS_LINUX = "A private desktop needs Linux. On Windows and macOS, run the command by itself."

# What would lead an app to the user's own desktop, or hide its tree.
_OUTER_VARIABLES = (
    "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "AT_SPI_BUS_ADDRESS", "DBUS_STARTER_ADDRESS", "DBUS_STARTER_BUS_TYPE",
    "SESSION_MANAGER", "DESKTOP_STARTUP_ID", "XAUTHLOCALHOSTNAME", "NO_AT_BRIDGE", "GTK_A11Y",
    "GTK_IM_MODULE", "QT_IM_MODULE", "QT_IM_MODULES", "XMODIFIERS", "MOZ_ENABLE_WAYLAND",
    "ELECTRON_OZONE_PLATFORM_HINT", "SDL_VIDEODRIVER",
)  # fmt: skip
_OWN_VARIABLES = {
    "UICALIPER_DESKTOP": "1",
    "XDG_SESSION_TYPE": "x11",
    "GDK_BACKEND": "x11",
    "QT_QPA_PLATFORM": "xcb",
    "GSETTINGS_BACKEND": "memory",
    "GIO_USE_VFS": "local",
    "GTK_USE_PORTAL": "0",
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "ACCESSIBILITY_ENABLED": "1",
}
_APP_FOLDERS = ("config_home", "data_home", "state_home")
_CLOSED = "closed"  # the file that says that the person has asked to close the desktop's window
_SHOW_WINDOW = (sys.executable, "-P", str(Path(__file__).with_name("private_window.py")))
# It is a process of its own because python-xlib finds its cookie only through the environment.
_PREPARE_SERVER = (sys.executable, "-P", str(Path(__file__).with_name("private_server.py")))


class PrivateDesktop:
    def __init__(
        self,
        variables: Mapping[str, str | None],
        screen: tuple[int, int],
        folder: Path,
        parts: Sequence[Process],
    ) -> None:
        self.variables = variables
        """What a program needs in its environment to run on it. None is for a variable that must be removed."""
        self.screen = screen
        self._folder, self._parts = folder, parts

    def environment(self, base: Mapping[str, str] = os.environ) -> dict[str, str]:
        return _changed(base, self.variables)

    def is_alive(self) -> bool:
        """Whether its X server and its window manager still run."""
        return all(part.poll() is None for part in self._parts)

    def is_asked_to_close(self) -> bool:
        """Whether the close button of its window has been pressed. It goes on running."""
        return (self._folder / _CLOSED).exists()

    def reset(self) -> None:
        """Between two apps: forget their settings, and put the pointer and the keys as on a new desktop."""
        _make_app_folders(self._folder)
        try:
            subprocess.run(
                _PREPARE_SERVER, env=self.environment(), capture_output=True, timeout=_START_S, check=True
            )
        except subprocess.SubprocessError as error:
            raise Unavailable("The private desktop does not answer. Start a new one.") from error


def parse_screen(text: str) -> tuple[int, int]:
    """From `1280x900`."""
    width, _, height = text.lower().partition("x")
    if not all(side.isdecimal() and len(side) < 10 for side in (width, height)):
        raise BadInput(f"{text!r} is no screen size. Give a width and a height, such as 1280x900.")
    return _checked((int(width), int(height)))


def _checked(screen: tuple[int, int]) -> tuple[int, int]:
    if not all(side in _SCREEN_SIDES for side in screen):
        least, most = _SCREEN_SIDES[0], _SCREEN_SIDES[-1]
        raise BadInput(f"A screen cannot be {screen[0]}x{screen[1]}. Keep each side from {least} to {most}.")
    return screen


@contextlib.contextmanager
def private_desktop(
    screen: tuple[int, int] = DEFAULT_SCREEN, *, show: bool = False, server_options: Sequence[str] = ()
) -> Iterator[PrivateDesktop]:
    """Run a desktop for the length of the block. This process's own environment is left as it is.

    When the block or this process ends, in whatever way, the desktop goes with all its files, and so does each
    app that `launch` started on it. With `show`, it is in a window on the present display.
    """
    if sys.platform == "linux":
        _checked(screen)
        require_packages(os.environ, show=show)
        top = Path(tempfile.gettempdir()).absolute()
        top = top if len(os.fsencode(top)) <= _LONGEST_FOLDER and _is_plain(top) else Path("/tmp")
        folder = top / f"uicaliper-desktop-{os.urandom(6).hex()}"
        with contextlib.ExitStack() as parts:
            family = parts.enter_context(contextlib.closing(Family()))
            family.host_desktop(folder / "running")
            parts.callback(remove_folder, folder)  # in case the keeper has been killed
            outdate_java_fonts(os.environ)
            parts.callback(outdate_java_fonts, dict(os.environ))  # so that the user gets their own back
            parts.callback(family.close)
            yield _Starter(family, folder).start(screen, show, server_options)
    else:
        raise Unavailable(_NEEDS_LINUX)


def _make_app_folders(folder: Path) -> None:
    for name in _APP_FOLDERS:
        remove_folder(folder / name)
        (folder / name).mkdir(0o700, exist_ok=True)
    write_gtk_settings(folder / "config_home")


def _is_plain(path: Path) -> bool:
    """Whether it can stand as it is in a D-Bus address, and in a command for Openbox."""
    return str(path).isascii() and all(letter.isalnum() or letter in "-_/." for letter in str(path))


def _changed(base: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in {**base, **changes}.items() if value is not None}


if sys.platform == "linux":

    class _Starter:
        def __init__(self, family: Family, folder: Path) -> None:
            self._family, self._folder = family, folder
            self._variables: dict[str, str | None] = {**dict.fromkeys(_OUTER_VARIABLES), **_OWN_VARIABLES}
            (folder / "runtime_dir").mkdir(0o700)
            _make_app_folders(folder)
            self._variables |= {
                f"XDG_{name.upper()}": str(folder / name) for name in ("runtime_dir", *_APP_FOLDERS)
            }
            self._variables |= fix_look(folder, os.environ)
            self._variables |= {
                DESKTOP_PIPE: str(folder / "running"),
                "XAUTHORITY": str(folder / "xauthority"),
                "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/runtime_dir/bus",
            }

        def start(self, screen: tuple[int, int], show: bool, server_options: Sequence[str]) -> PrivateDesktop:
            if show and not os.environ.get("DISPLAY"):
                raise Unavailable(
                    "There is no display to show the desktop on (DISPLAY is not set). Leave out --show."
                )
            server = self._start_server(screen, show, server_options)
            # Openbox runs this command once it manages windows. Its properties appear earlier. A home of its
            # own keeps the user's themes from it.
            managing = self._folder / "managing"
            manager = self._run(
                ["openbox", "--sm-disable", "--startup", f"/bin/sh -c ': > {managing}'"],
                self._environment() | {"HOME": str(self._folder)},
            )
            if show:
                self._copy_keyboard()
            resources = self._run(_PREPARE_SERVER)
            self._start_buses()
            self._expect("The desktop's resources", resources, lambda: resources.poll() == 0)
            self._expect("Openbox", manager, managing.exists)
            return PrivateDesktop(self._variables, screen, self._folder, [server, manager])

        def _start_server(self, screen: tuple[int, int], show: bool, options: Sequence[str]) -> Process:
            size, cookies = "{}x{}x24".format(*screen), self._folder / "xauthority"
            if show:
                program = ["Xephyr", "-parent", self._open_window(screen), "-screen", size, "-no-host-grab"]
            else:
                program = ["Xvfb", "-screen", "0", size]
            common = [
                "-displayfd",
                "1",
                "-noreset",
                "-nolisten",
                "tcp",
                "-dpi",
                str(DPI),
                "-auth",
                str(cookies),
            ]
            # A server exits if its number is taken, so desktops that start together cannot collide.
            for number in _free_displays()[:_DISPLAY_TRIES]:
                cookies.write_bytes(_cookie(number))
                told = self._folder / f"display-{number}"
                argv = [program[0], f":{number}", *program[1:], *common, *options]
                server = self._run(argv, dict(os.environ), told)  # Xephyr is a window on the outer display.
                if self._wait(program[0], server, functools.partial(_has_line, told)):
                    self._family.remove_later(_socket_of(number))
                    self._variables["DISPLAY"] = f":{number}"
                    return server
            raise self._failure(f"{program[0]} did not start")

        def _open_window(self, screen: tuple[int, int]) -> str:
            told = self._folder / "window"
            argv = [*_SHOW_WINDOW, *map(str, screen), str(self._folder / _CLOSED)]
            self._expect(
                "The desktop's window", self._run(argv, dict(os.environ), told), lambda: _has_line(told)
            )
            window, width, height = told.read_text().split()[-3:]
            if screen[0] > int(width) or screen[1] >= int(height):  # It also needs room for a title bar.
                log.warning(
                    "A desktop of %dx%d does not fit on this screen of %sx%s. Give a smaller --screen, "
                    "and the same one when you replay.",
                    *(*screen, width, height),
                )
            return window

        def _copy_keyboard(self) -> None:
            """Xephyr copies the outer layout only in part: AltGr and further layouts would be missing."""
            layout = str(self._folder / "layout.xkb")
            outer, inner = dict(os.environ), self._environment()
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                read = self._run(["xkbcomp", outer["DISPLAY"], layout], outer).wait(_START_S)
                if read == 0 and self._run(["xkbcomp", layout, inner["DISPLAY"]], inner).wait(_START_S) == 0:
                    return
            log.warning("xkbcomp could not copy the keyboard layout, so AltGr may not work on the desktop.")

        def _start_buses(self) -> None:
            told, address = self._folder / "bus-address", self._variables["DBUS_SESSION_BUS_ADDRESS"]
            argv = ["dbus-daemon", "--session", "--nofork", "--print-address=1", f"--address={address}"]
            self._expect("The session bus", self._run(argv, stdout=told), lambda: _has_line(told))
            # The session bus starts the accessibility bus when asked for it, and that starts its registry.
            launcher = ("--session", "--dest=org.a11y.Bus", "/org/a11y/bus")
            bus = self._call(*launcher, "org.a11y.Bus.GetAddress")
            switch = ("string:org.a11y.Status", "string:IsEnabled", "variant:boolean:true")
            self._call(*launcher, "org.freedesktop.DBus.Properties.Set", *switch)
            registry = ("--dest=org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
            self._call(f"--bus={bus}", *registry, "org.a11y.atspi.Accessible.GetChildren")

        def _call(self, *words: str) -> str:
            reply = self._folder / "reply"
            process = self._run(["dbus-send", "--print-reply=literal", *words], stdout=reply)
            self._expect("The accessibility bus", process, lambda: process.poll() == 0)
            return reply.read_text().strip()

        def _environment(self) -> dict[str, str]:
            return _changed(os.environ, self._variables)

        def _run(
            self, argv: Sequence[str], env: Mapping[str, str] | None = None, stdout: Path | None = None
        ) -> Process:
            kept = without_secrets(env or self._environment())
            return self._family.start(argv, kept, self._folder, stdout=stdout, needs_keeper=True)

        def _wait(self, part: str, process: Process, is_ready: Callable[[], bool]) -> bool:
            """False if the process ends first."""
            deadline = time.monotonic() + _START_S
            while not is_ready():
                if time.monotonic() > deadline:
                    raise self._failure(f"{part} was not ready after {_START_S:g} s")
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_S)
                    return is_ready()
            return True

        def _expect(self, part: str, process: Process, is_ready: Callable[[], bool]) -> None:
            if not self._wait(part, process, is_ready):
                raise self._failure(f"{part} did not start")

        def _failure(self, what: str) -> Unavailable:
            lines = self._family.last_output().strip().splitlines()[-_QUOTED_LINES:]
            said = "".join(f"\n  {line}" for line in lines)
            return Unavailable(
                f"{what}, so there is no private desktop.{' The last output was:' * bool(said)}{said}"
            )


def _free_displays() -> list[int]:
    free = [n for n in _DISPLAYS if not (_socket_of(n).exists() or Path(f"/tmp/.X{n}-lock").exists())]
    random.SystemRandom().shuffle(free)  # Test runners seed the shared generator alike in each worker.
    return free


def _socket_of(display: int) -> Path:
    return Path(f"/tmp/.X11-unix/X{display}")


def _cookie(display: int) -> bytes:
    """An entry of an Xauthority file for this host (family 256), since python-xlib matches no wildcard."""
    fields = (socket.gethostname().encode(), b"%d" % display, b"MIT-MAGIC-COOKIE-1", os.urandom(16))
    return struct.pack(">H", 256) + b"".join(struct.pack(">H", len(field)) + field for field in fields)


def _has_line(file: Path) -> bool:
    return file.read_bytes().endswith(b"\n")
