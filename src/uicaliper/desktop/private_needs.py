"""What a private desktop needs, and the packages that hold it."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from uicaliper.desktop.private_look import FONTS, font_folders
from uicaliper.model.errors import Unavailable
from uicaliper.model.ports import Check


class _Packages(NamedTuple):
    apt: str
    dnf: str
    pacman: str


_INSTALL = _Packages("apt-get install", "dnf install", "pacman -S")
_ACCESSIBILITY = "the accessibility bus"
_PACKAGES = {
    "Xvfb": _Packages("xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"),
    "Xephyr": _Packages("xserver-xephyr", "xorg-x11-server-Xephyr", "xorg-server-xephyr"),
    "openbox": _Packages("openbox", "openbox", "openbox"),
    "dbus-daemon": _Packages("dbus", "dbus-daemon", "dbus"),
    "dbus-send": _Packages("dbus", "dbus-tools", "dbus"),
    _ACCESSIBILITY: _Packages("at-spi2-core", "at-spi2-core", "at-spi2-core"),
    "DejaVu Sans": _Packages("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu"),
    "DejaVu Serif": _Packages("fonts-dejavu-core", "dejavu-serif-fonts", "ttf-dejavu"),
    "DejaVu Sans Mono": _Packages("fonts-dejavu-core", "dejavu-sans-mono-fonts", "ttf-dejavu"),
}


def require_packages(environ: Mapping[str, str], *, show: bool = False) -> None:
    programs = ("Xephyr" if show else "Xvfb", "openbox", "dbus-daemon", "dbus-send")
    missing = [name for name in programs if not shutil.which(name, path=environ.get("PATH"))]
    data = (environ.get("XDG_DATA_DIRS") or "").split(os.pathsep)
    folders = [*filter(None, data), "/usr/local/share", "/usr/share"]
    if not any(Path(folder, "dbus-1/services/org.a11y.Bus.service").exists() for folder in folders):
        missing.append(_ACCESSIBILITY)
    files = {path.stem for folder in font_folders(environ) for path in Path(folder).rglob("DejaVu*.ttf")}
    missing += [family for family in dict.fromkeys(FONTS.values()) if family.replace(" ", "") not in files]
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
