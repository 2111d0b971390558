"""The desktop's settings that decide how a native window looks."""

import os
from collections.abc import Mapping

from uicaliper.backends.wayland.portal import read_settings

_GNOME = "org.gnome.desktop.interface"
_AS_ON_X11 = {"gtk-theme": "Net/ThemeName", "icon-theme": "Net/IconThemeName", "font-name": "Gtk/FontName"}
_SMOOTHING = ("font-antialiasing", "font-hinting")


def read_look() -> tuple[dict[str, str], Mapping[str, str]]:
    """The desktop's own part of the look, and what GTK takes from it, by the names in XSETTINGS."""
    settings = read_settings(_GNOME)
    found = {"window manager": f"Wayland ({os.environ.get('XDG_CURRENT_DESKTOP', 'unknown')})"}
    if smoothing := ", ".join(settings[name] for name in _SMOOTHING if name in settings):
        found["font smoothing"] = smoothing
    return found, {name: settings[key] for key, name in _AS_ON_X11.items() if key in settings}
