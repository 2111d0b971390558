"""The settings that decide how an app looks on this Windows desktop: fonts, theme and window frames."""

import ctypes
import sys
import winreg
from ctypes import c_int, c_void_p
from ctypes.wintypes import BOOL, BYTE, DWORD, LONG, LPWSTR, MAX_PATH, UINT, WCHAR
from pathlib import PureWindowsPath

from uicaliper.backends.win32_api import load, sized
from uicaliper.model.window import FULL_SCALE_DPI

assert sys.platform == "win32"

_SPI_GETNONCLIENTMETRICS, _SPI_GETHIGHCONTRAST = 0x29, 0x42
_SPI_GETFONTSMOOTHING, _SPI_GETFONTSMOOTHINGTYPE = 0x4A, 0x200A
_HCF_HIGHCONTRASTON, _FE_FONTSMOOTHINGCLEARTYPE = 1, 2
_FIRST_BUILD_OF_11 = 22000  # Windows 11 still gives its version as 10
_PERSONALIZE = r"Software\Microsoft\Windows\CurrentVersion\Themes\Personalize"

_calls = load(
    {
        "user32": {
            "SystemParametersInfoW": (BOOL, UINT, UINT, c_void_p, UINT),
            "SystemParametersInfoForDpi": (BOOL, UINT, UINT, c_void_p, UINT, UINT),
        },
        "uxtheme": {"GetCurrentThemeName": (LONG, LPWSTR, c_int, LPWSTR, c_int, LPWSTR, c_int)},
    }
)


class _Font(ctypes.Structure):
    """LOGFONTW."""

    _fields_ = (("height", LONG), ("shape", LONG * 4), ("style", BYTE * 8), ("face", WCHAR * 32))


class _Metrics(ctypes.Structure):
    """NONCLIENTMETRICSW."""

    _fields_ = (
        ("size", UINT), ("sizes", c_int * 5), ("caption", _Font), ("small_sizes", c_int * 2), ("small", _Font),
        ("menu_sizes", c_int * 2), ("menu", _Font), ("status", _Font), ("message", _Font), ("padding", c_int),
    )  # fmt: skip


class _HighContrast(ctypes.Structure):
    _fields_ = (("size", UINT), ("flags", DWORD), ("scheme", c_void_p))


def read_look() -> dict[str, str]:
    version = sys.getwindowsversion()
    found = {
        "window manager": f"Windows {11 if version.build >= _FIRST_BUILD_OF_11 else version.major}",
        "theme": _theme(),
        "font smoothing": _smoothing(),
    }
    metrics = sized(_Metrics)
    # At 100%, so that another scale is not told again as another font.
    asked = _SPI_GETNONCLIENTMETRICS, metrics.size, ctypes.byref(metrics), 0, FULL_SCALE_DPI
    if _calls["SystemParametersInfoForDpi"](*asked):
        found["default font"] = f"{metrics.message.face}, {abs(metrics.message.height)} px"
    return found


def _smoothing() -> str:
    is_on, kind = BOOL(), UINT()
    _calls["SystemParametersInfoW"](_SPI_GETFONTSMOOTHING, 0, ctypes.byref(is_on), 0)
    _calls["SystemParametersInfoW"](_SPI_GETFONTSMOOTHINGTYPE, 0, ctypes.byref(kind), 0)
    return "off" if not is_on.value else "ClearType" if kind.value == _FE_FONTSMOOTHINGCLEARTYPE else "grey"


def _theme() -> str:
    contrast, file = sized(_HighContrast), ctypes.create_unicode_buffer(MAX_PATH)
    _calls["SystemParametersInfoW"](_SPI_GETHIGHCONTRAST, contrast.size, ctypes.byref(contrast), 0)
    if contrast.flags & _HCF_HIGHCONTRASTON:
        return "high contrast"
    has_failed = _calls["GetCurrentThemeName"](file, len(file), None, 0, None, 0)
    name = "classic" if has_failed else PureWindowsPath(file.value).stem.lower()
    return f"{name}, dark" if _is_dark() else name


def _is_dark() -> bool:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _PERSONALIZE) as key:
            return not winreg.QueryValueEx(key, "AppsUseLightTheme")[0]
    except OSError:
        return False
