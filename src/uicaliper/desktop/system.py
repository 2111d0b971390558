"""The operating system's name for a report. It says nothing of the machine or its user."""

import platform
import sys

_FIRST_WINDOWS_11_BUILD = 22000  # it still gives 10.0 as its version


def system_name() -> str:
    if sys.platform == "win32":
        import ctypes

        found = sys.getwindowsversion()
        is_desktop_10 = (found.major, found.product_type) == (10, 1)
        edition = (" 11" if found.build >= _FIRST_WINDOWS_11_BUILD else " 10") if is_desktop_10 else ""
        name = f"Windows{edition} ({found.major}.{found.minor}.{found.build})"
        return f"Wine, as {name}" if hasattr(ctypes.WinDLL("ntdll"), "wine_get_version") else name
    try:
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    except (OSError, ValueError):
        return platform.system()
