"""What works in this Wayland session, for `doctor`. It opens no dialog."""

import os

from uicaliper.backends.wayland.display import read_monitors
from uicaliper.backends.wayland.pipewire import library
from uicaliper.backends.wayland.portal import Portal
from uicaliper.model.errors import Unavailable
from uicaliper.model.ports import Check
from uicaliper.model.window import FULL_SCALE_DPI

_SHARED = "Capture and input go through the desktop portal, which asks you to share each window."
_RECORDED = "Only under XWayland, where `--launch` starts the app."
_NO_XWAYLAND = (
    "Wayland shows input to no other program, and there is no XWayland (DISPLAY is not set). "
    "Enable it, or put `uicaliper desktop --` in front of the command."
)


def check_wayland() -> list[Check]:
    try:
        sizes = [f"{m.rect.w}x{m.rect.h} at {m.dpi / FULL_SCALE_DPI:.0%}" for m in read_monitors()]
    except Unavailable as failure:
        return [Check("Wayland", False, str(failure))]
    has_x = bool(os.environ.get("DISPLAY"))
    return [
        Check("Wayland", True, f"{', '.join(sizes)}. Native windows are listed and read through AT-SPI."),
        _portal(),
        Check("Wayland recording", has_x, _RECORDED if has_x else _NO_XWAYLAND, required=False),
    ]


def _portal() -> Check:
    try:
        Portal().close()
        library()
    except Unavailable as failure:
        return Check("Wayland portal", False, str(failure), required=False)
    return Check("Wayland portal", True, _SHARED, required=False)
