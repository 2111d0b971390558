"""What a private desktop needs, and the packages that hold it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from uicaliper.desktop.private_look import FONTS
from uicaliper.model.errors import Unavailable
from uicaliper.model.ports import Check

_FC_LIST_S = 60.0  # it takes milliseconds, unless it has to index the fonts first


class _Packages(NamedTuple):
    apt: str
    dnf: str
    pacman: str


_INSTALL = _Packages("apt-get install", "dnf install", "pacman -S")
_ACCESSIBILITY = "the accessibility bus"
_PACKAGES = {
    "Xvfb": _Packages("xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"),
    "Xephyr": _Packages("xserver-xephyr", "xorg-x11-server-Xephyr", "xorg-server-xephyr"),
    "xkbcomp": _Packages("x11-xkb-utils", "xkbcomp", "xorg-xkbcomp"),
    "openbox": _Packages("openbox", "openbox", "openbox"),
    "dbus-daemon": _Packages("dbus", "dbus-daemon", "dbus"),
    "dbus-send": _Packages("dbus", "dbus-tools", "dbus"),
    "fc-list": _Packages("fontconfig", "fontconfig", "fontconfig"),
    _ACCESSIBILITY: _Packages("at-spi2-core", "at-spi2-core", "at-spi2-core"),
    "DejaVu Sans": _Packages("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu"),
    "DejaVu Serif": _Packages("fonts-dejavu-core", "dejavu-serif-fonts", "ttf-dejavu"),
    "DejaVu Sans Mono": _Packages("fonts-dejavu-core", "dejavu-sans-mono-fonts", "ttf-dejavu"),
}


def require_linux() -> None:
    if sys.platform != "linux":
        system = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, sys.platform)
        raise Unavailable(
            f"A private desktop is an X11 desktop, and needs Linux. On {system}, run the command by itself."
        )


def require_packages(environ: Mapping[str, str], *, show: bool = False) -> None:
    programs = (
        *(["Xephyr", "xkbcomp"] if show else ["Xvfb"]),
        "openbox",
        "dbus-daemon",
        "dbus-send",
        "fc-list",
    )
    missing = [name for name in programs if not shutil.which(name, path=environ.get("PATH"))]
    data = (environ.get("XDG_DATA_DIRS") or "").split(os.pathsep)
    folders = [*filter(None, data), "/usr/local/share", "/usr/share"]
    if not any(Path(folder, "dbus-1/services/org.a11y.Bus.service").exists() for folder in folders):
        missing.append(_ACCESSIBILITY)
    missing += _missing_fonts(environ, can_ask="fc-list" not in missing)
    if missing:
        raise Unavailable(f"A private desktop needs {', '.join(missing)}. Run `{_install_command(missing)}`.")


def check_private_desktop() -> Check:
    """For `doctor`."""
    name = "private desktop"
    try:
        require_packages(os.environ)
    except Unavailable as error:
        return Check(name, False, str(error), required=False)
    show = "" if shutil.which("Xephyr") else f" For --show, run `{_install_command(['Xephyr'])}`."
    return Check(name, True, f"`uicaliper desktop -- COMMAND` has what it needs.{show}", required=False)


def _install_command(missing: list[str]) -> str:
    """With the command of this machine's package manager, or else Debian's."""
    manager = next((i for i, words in enumerate(_INSTALL) if Path("/usr/bin", words.split()[0]).exists()), 0)
    packages = " ".join(dict.fromkeys(_PACKAGES[name][manager] for name in missing))
    return f"sudo {_INSTALL[manager]} {packages}"


def _missing_fonts(environ: Mapping[str, str], *, can_ask: bool) -> list[str]:
    wanted = list(dict.fromkeys(FONTS.values()))
    if not can_ask:
        files = {path.stem for path in Path("/usr/share/fonts").rglob("DejaVu*.ttf")}
        return [family for family in wanted if family.replace(" ", "") not in files]
    asked = ["fc-list", "--format", "%{family[0]}\n"]
    listed = subprocess.run(asked, env=environ, capture_output=True, timeout=_FC_LIST_S, check=False)
    return [family for family in wanted if family.encode() not in listed.stdout.splitlines()]
