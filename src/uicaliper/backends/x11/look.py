"""The settings that decide how an app looks on this X11 desktop: fonts, theme and window manager."""

import configparser
import contextlib
import re
import struct
import subprocess
from collections.abc import Mapping
from pathlib import Path

import psutil
from Xlib import error

from uicaliper.backends.x11.connection import Connection, lost_display_as_error

_UNSET = "not set"
_MM_PER_INCH = 25.4
_FC_MATCH_S = 2.0  # it takes milliseconds, unless it has to index the fonts first
_INTEGER, _STRING = 0, 1  # types of the XSETTINGS protocol; the third is a colour
_SMOOTHING = ("Antialias", "Hinting", "HintStyle", "RGBA")
# The app's variables that count for its toolkit, each with the value that is the same as leaving it out.
_GTK_VARIABLES = {"GDK_DPI_SCALE": "1"}
_QT_VARIABLES = {
    "QT_SCALE_FACTOR": "1",
    "QT_SCREEN_SCALE_FACTORS": _UNSET,
    "QT_FONT_DPI": _UNSET,
    "QT_STYLE_OVERRIDE": _UNSET,
    "QT_QPA_PLATFORMTHEME": _UNSET,
}
_JAVA_PROPERTIES = {
    "sun.java2d.uiScale": "1",
    "swing.defaultlaf": _UNSET,
    "awt.useSystemAAFontSettings": _UNSET,
}
_FONTCONFIG_VARIABLES = ("FONTCONFIG_FILE", "FONTCONFIG_PATH", "HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


def read_look(pid: int) -> dict[str, str]:
    """What cannot be known is left out, such as the settings of another user's process."""
    with lost_display_as_error(), contextlib.closing(Connection()) as connection:
        resources, settings = _resources(connection), _xsettings(connection)
        found = _window_manager(connection)
        screen = connection.display.screen()
    if "Xft.dpi" not in resources and screen.height_in_mms:  # Tk and Qt 5 then size their fonts by this
        found["screen DPI"] = str(round(screen.height_in_pixels * _MM_PER_INCH / screen.height_in_mms))
    smoothing = {
        name.lower(): value
        for name in _SMOOTHING
        if (value := settings.get(f"Xft/{name}") or resources.get(f"Xft.{name.lower()}"))
    }
    found["font smoothing"] = ", ".join(f"{name} {value}" for name, value in smoothing.items()) or _UNSET
    return found | look_of_app(pid, settings)


def look_of_app(pid: int, settings: Mapping[str, str]) -> dict[str, str]:
    """The part that needs no X server. `settings` are the desktop's, by their names in XSETTINGS."""
    with contextlib.suppress(psutil.Error, OSError):
        return _of_app(pid, settings) if pid else {}
    return {}


def _of_app(pid: int, settings: Mapping[str, str]) -> dict[str, str]:
    """Only what the app's own toolkit reads, so that a Qt setting is no difference for a GTK app."""
    process = psutil.Process(pid)
    variables, libraries = process.environ(), Path(f"/proc/{pid}/maps").read_text(errors="replace")
    found = _default_font(variables)
    if gtk := re.search(r"/libgtk-([34])\.so", libraries):
        found |= _gtk(gtk[1], variables, settings) | _given(_GTK_VARIABLES, variables)
    if re.search(r"/libQt\d?Gui", libraries):
        found |= _given(_QT_VARIABLES, variables)
    if "/libjvm.so" in libraries:
        words = [
            variables.get("JAVA_TOOL_OPTIONS", ""),
            *process.cmdline(),
            variables.get("_JAVA_OPTIONS", ""),
        ]
        properties = dict(re.findall(r"-D([\w.]+)=(\S+)", " ".join(words)))
        found |= _given(_JAVA_PROPERTIES, properties) | _given({"GDK_SCALE": "1"}, variables)
    return found


def _given(defaults: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    return {name: values.get(name) or default for name, default in defaults.items()}


def _gtk(version: str, variables: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """In GTK's own order: the app's variables, the desktop's settings, the user's file, the system's file."""
    home = variables.get("XDG_CONFIG_HOME") or f"{variables.get('HOME', '')}/.config"
    files = configparser.ConfigParser(strict=False, interpolation=None)
    with contextlib.suppress(configparser.Error, UnicodeError):
        files.read([f"{top}/gtk-{version}.0/settings.ini" for top in ("/etc", "/etc/xdg", home)], "utf-8")

    def chosen(setting: str, key: str, default: str) -> str:
        return settings.get(setting) or files.get("Settings", key, fallback=default)

    theme = chosen("Net/ThemeName", "gtk-theme-name", "Adwaita")
    if chosen("", "gtk-application-prefer-dark-theme", "").lower() in ("1", "true"):
        theme += ":dark"
    return {
        "GTK theme": variables.get("GTK_THEME") or theme,
        "GTK icon theme": chosen("Net/IconThemeName", "gtk-icon-theme-name", "Adwaita"),
        "GTK font": chosen("Gtk/FontName", "gtk-font-name", "Sans 10"),
        "GDK_SCALE": variables.get("GDK_SCALE") or settings.get("Gdk/WindowScalingFactor", "1"),
    }


def _default_font(variables: Mapping[str, str]) -> dict[str, str]:
    """The font that fontconfig gives the app for `sans-serif`, and how it has that drawn."""
    form = "%{family[0]}\nantialias %{antialias:-True}, hintstyle %{hintstyle:-3}, rgba %{rgba:-0}"
    try:
        done = subprocess.run(
            ["fc-match", "--format", form, "sans-serif"],
            env={name: variables[name] for name in _FONTCONFIG_VARIABLES if name in variables},
            capture_output=True,
            timeout=_FC_MATCH_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return {}
    family, _, rendering = done.stdout.decode(errors="replace").partition("\n")
    return {"default font": family, "font rendering": rendering} if family else {}


def window_manager_name(connection: Connection) -> str | None:
    with contextlib.suppress(error.XError):  # one that has ended leaves the id of its window behind
        for window in connection.numbers(connection.root.id, "_NET_SUPPORTING_WM_CHECK")[:1]:
            return _bytes(connection, window, "_NET_WM_NAME").decode(errors="replace") or "unnamed"
    return None


def _window_manager(connection: Connection) -> dict[str, str]:
    root, name = connection.root.id, window_manager_name(connection) or "none"
    found = {"window manager": name, "compositing": "on" if _owner(connection, "_NET_WM_CM") else "off"}
    if name == "Openbox" and (theme := _bytes(connection, root, "_OB_THEME")):
        found["window manager's theme"] = Path(theme.decode(errors="replace")).name
    return found


def _resources(connection: Connection) -> dict[str, str]:
    text = _bytes(connection, connection.root.id, "RESOURCE_MANAGER").decode(errors="replace")
    return dict(re.findall(r"^(Xft\.\w+):[ \t]*(\S+)", text, re.MULTILINE))


def _xsettings(connection: Connection) -> dict[str, str]:
    with contextlib.suppress(error.XError):
        if owner := _owner(connection, "_XSETTINGS"):
            return parse_xsettings(_bytes(connection, owner, "_XSETTINGS_SETTINGS"))
    return {}


def parse_xsettings(data: bytes) -> dict[str, str]:
    """The numbers and texts, as far as the data is whole."""
    order, found, at = ">" if data[:1] == b"\1" else "<", {}, 12  # after the order, a serial and a count

    def take(form: str) -> tuple[int | bytes, ...]:
        nonlocal at
        values = struct.unpack_from(order + form, data, at)
        at += -(-struct.calcsize(order + form) // 4) * 4  # each part is padded to four bytes
        return values

    def text(length: int | bytes) -> str:
        return bytes(take(f"{int(length)}s")[0]).decode(errors="replace")

    with contextlib.suppress(struct.error):
        while at < len(data):
            kind, length = take("BxH")
            name, _serial = text(length), take("I")
            if kind == _INTEGER:
                found[name] = str(int(take("i")[0]))
            elif kind == _STRING:
                found[name] = text(take("I")[0])
            else:
                take("4H")
    return found


def _owner(connection: Connection, selection: str) -> int:
    """The window that owns this screen's selection, or 0."""
    display = connection.display
    owner = display.get_selection_owner(connection.atom(f"{selection}_S{display.get_default_screen()}"))
    return int(getattr(owner, "id", 0))


def _bytes(connection: Connection, window: int, name: str) -> bytes:
    found = connection.read(window, name)
    return bytes(found.value) if found and found.format == 8 else b""
