"""What makes apps look the same on every private desktop, whatever the user has set up for their own.

The look is that of a stock Debian: DejaVu with slight hinting and grey smoothing, and each toolkit's own theme.
"""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.sax.saxutils import escape

DPI = 96
FONTS = {
    "sans-serif": "DejaVu Sans",
    "system-ui": "DejaVu Sans",
    "serif": "DejaVu Serif",
    "monospace": "DejaVu Sans Mono",
}

USERS_VARIABLES = (
    # Toolkits pick a theme by the desktop's name.
    "XDG_CURRENT_DESKTOP", "XDG_SESSION_DESKTOP", "DESKTOP_SESSION", "GNOME_DESKTOP_SESSION_ID",
    "KDE_FULL_SESSION", "KDE_SESSION_VERSION", "XDG_CONFIG_DIRS",
    "GDK_SCALE", "GDK_DPI_SCALE", "GTK_THEME", "GTK_CSD", "GTK_OVERLAY_SCROLLING", "GTK_MODULES", "GTK3_MODULES",
    "GTK_RC_FILES", "GSK_RENDERER", "ADW_DEBUG_COLOR_SCHEME", "ADW_DEBUG_HIGH_CONTRAST", "ADW_DEBUG_ACCENT_COLOR",
    "QT_SCALE_FACTOR", "QT_SCREEN_SCALE_FACTORS", "QT_AUTO_SCREEN_SCALE_FACTOR", "QT_ENABLE_HIGHDPI_SCALING",
    "QT_SCALE_FACTOR_ROUNDING_POLICY", "QT_DEVICE_PIXEL_RATIO", "QT_USE_PHYSICAL_DPI", "QT_FONT_DPI",
    "QT_STYLE_OVERRIDE", "QT_QPA_PLATFORMTHEME", "QT_QUICK_CONTROLS_STYLE",
    "J2D_UISCALE", "SAL_FORCEDPI", "SAL_USE_VCLPLUGIN", "ELM_SCALE", "CLUTTER_SCALE", "FLTK_SCALING_FACTOR",
    "FONTCONFIG_PATH", "FONTCONFIG_SYSROOT", "FREETYPE_PROPERTIES",
    "XCURSOR_SIZE", "XCURSOR_THEME", "XAPPLRESDIR",
)  # fmt: skip

_JAVA_VARIABLES = ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS")
_JAVA_LOOK = re.compile(
    r"(?<!\S)-D(sun\.java2d\.uiScale[\w.]*|awt\.useSystemAAFontSettings|swing\.(aatext|\w+laf))=\S*\s*"
)
_SYSTEM_RULES = Path("/etc/fonts/conf.d")
# Fontconfig numbers its rules: 10 to 19 say how glyphs are drawn, and 50 and 51 load the user's and the
# machine's own. Scaling bitmaps is what gives emoji their size.
_REPLACED_RULES = re.compile(r"1\d-(?!scale-bitmap)|5[01]-(user|local)")
_GTK_SETTINGS = """[Settings]
gtk-theme-name=Adwaita
gtk-icon-theme-name=Adwaita
gtk-font-name=Sans 10
gtk-application-prefer-dark-theme=false
"""


def write_gtk_settings(config_home: Path) -> None:
    """They are GTK's own defaults, which a system's file in /etc could change."""
    for version in ("3.0", "4.0"):
        (config_home / f"gtk-{version}").mkdir(exist_ok=True)
        (config_home / f"gtk-{version}" / "settings.ini").write_text(_GTK_SETTINGS)


def fix_look(folder: Path, environ: Mapping[str, str]) -> dict[str, str | None]:
    """Write the font settings, and return the variables to set, with None for those to remove."""
    # Packages link their rules into that folder. A plain file there is somebody's own.
    rules = [path for path in _SYSTEM_RULES.glob("[0-9]*.conf") if path.is_symlink()]
    fonts = folder / "fonts.conf"
    fonts.write_text(font_settings(rules, environ), "utf-8", errors="replace")
    changes: dict[str, str | None] = dict.fromkeys(USERS_VARIABLES)
    for name in _JAVA_VARIABLES:
        if _JAVA_LOOK.search(environ.get(name, "")):
            changes[name] = _JAVA_LOOK.sub("", environ[name]).strip() or None
    # The last two stand in for ~/.gtkrc-2.0 and ~/.Xdefaults-HOST.
    return changes | {
        "FONTCONFIG_FILE": str(fonts),
        "GTK2_RC_FILES": "/dev/null",
        "XENVIRONMENT": "/dev/null",
    }


def outdate_java_fonts(environ: Mapping[str, str]) -> None:
    """Java keeps one list of default fonts for all of a user's desktops, until fontconfig's cache is newer."""
    with contextlib.suppress(OSError):
        _font_cache(environ).mkdir(parents=True, exist_ok=True)
        os.utime(_font_cache(environ))


def _font_cache(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("XDG_CACHE_HOME") or f"{environ.get('HOME') or '/dev/null'}/.cache", "fontconfig")


def font_folders(environ: Mapping[str, str]) -> list[str]:
    home = environ.get("HOME", "")
    own = [environ.get("XDG_DATA_HOME"), f"{home}/.local/share"]  # On a private desktop the first is empty.
    shared = ["/usr/share", "/usr/local/share", *(environ.get("XDG_DATA_DIRS") or "").split(":")]
    return [*dict.fromkeys(f"{top.rstrip('/')}/fonts" for top in (*shared, *own) if top), f"{home}/.fonts"]


def font_settings(system_rules: Iterable[Path], environ: Mapping[str, str]) -> str:
    """Every installed font can be named or fallen back on, but none takes the place of a default one."""
    kept = sorted((p for p in system_rules if not _REPLACED_RULES.match(p.name)), key=lambda p: p.name)
    defaults = [
        f"<alias><family>{generic}</family><prefer><family>{font}</family></prefer></alias>"
        for generic, font in FONTS.items()
    ]
    spellings = {
        "mono": "monospace",
        "sans": "sans-serif",
        "sans serif": "sans-serif",
        "system ui": "system-ui",
    }
    drawing = {
        "antialias": "<bool>true</bool>",
        "hintstyle": "<const>hintslight</const>",
        "rgba": "<const>none</const>",
        "lcdfilter": "<const>lcddefault</const>",
    }

    def included(paths: Iterable[Path]) -> list[str]:
        return [f'<include ignore_missing="yes">{escape(str(path))}</include>' for path in paths]

    lines = [
        *(f"<dir>{escape(folder)}</dir>" for folder in font_folders(environ)),
        *(
            f"<cachedir>{escape(folder)}</cachedir>"
            for folder in ("/var/cache/fontconfig", str(_font_cache(environ)))
        ),
        *(
            f'<match><test name="family"><string>{other}</string></test>'
            f'<edit name="family" mode="assign" binding="same"><string>{name}</string></edit></match>'
            for other, name in spellings.items()
        ),
        *(
            f'<match><edit name="{name}" mode="append">{value}</edit></match>'
            for name, value in drawing.items()
        ),
        # The first preference wins. The rules below 50 give an unknown font its generic name, so ours come again.
        *defaults,
        *included(path for path in kept if path.name < "50"),
        *defaults,
        *included(path for path in kept if path.name >= "50"),
    ]
    return "\n".join(['<?xml version="1.0"?>', "<fontconfig>", *lines, "</fontconfig>", ""])
