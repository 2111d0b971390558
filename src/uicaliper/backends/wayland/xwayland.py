"""Send an app through XWayland, where its input can be recorded, its menus are pictured and nobody is asked."""

import os
import shlex
from pathlib import Path

import psutil

from uicaliper.backends.wayland.display import is_wayland
from uicaliper.model.errors import Unavailable
from uicaliper.model.window import Window

# Where a toolkit takes a list, one that was built for Wayland alone still starts.
_FOR_X11 = {
    "GDK_BACKEND": "x11,wayland",
    "QT_QPA_PLATFORM": "xcb;wayland",
    "SDL_VIDEODRIVER": "x11",
    "MOZ_ENABLE_WAYLAND": "0",
    "ELECTRON_OZONE_PLATFORM_HINT": "x11",
    "XDG_SESSION_TYPE": "x11",  # Chromium goes by this
}


def variables() -> dict[str, str]:
    """Empty unless this is a Wayland session that has XWayland."""
    return dict(_FOR_X11) if is_wayland() and os.environ.get("DISPLAY") else {}


def cannot_record(window: Window) -> Unavailable:
    private = "" if variables() else "uicaliper desktop -- "
    return Unavailable(
        f"{window.title!r} is a Wayland window, whose input no other program can see. Quit the app, and run: "
        f"{private}uicaliper session {_launch_options(window)}"
    )


def _launch_options(window: Window) -> str:
    """The program and its files. Any other word could be a password."""
    try:
        process = psutil.Process(window.pid)
        (program, *words), folder = process.cmdline(), Path(process.cwd())
        files = [str(folder / word) for word in words if word and (folder / word).exists()]
        if not Path(program).exists():  # Chromium rewrites its line into one word
            program = program.partition(" ")[0]
    except (psutil.Error, OSError, ValueError):
        program, files = window.process, []
    return shlex.join(["--launch", program, *(("--launch-args", shlex.join(files)) if files else ())])
