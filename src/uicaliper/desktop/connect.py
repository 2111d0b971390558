"""Pick this machine's back end for each port, and say which of them work.

To add a platform, subclass `_Platform` below, override the ports that it has, and assign it to `_platform`.
No other module imports a back end. Each is imported on first use, so that a library that one port needs
and this machine lacks does not stop the others.
"""

import importlib.util
import os
import platform
import sys
from typing import TYPE_CHECKING, cast

from uicaliper import __version__
from uicaliper.desktop.discreet import DiscreetFrames, DiscreetInjector
from uicaliper.model.errors import BadInput, NoTree, Unavailable
from uicaliper.model.ports import Check, Frames, Injector, InputHook, InputSink, Tree, Windows
from uicaliper.model.sample import Form, Variant
from uicaliper.model.settings import BACKENDS
from uicaliper.model.window import Window

if TYPE_CHECKING:
    from uicaliper.backends.win32.readers import Reader

_NO_WINDOWS = (
    f"Live windows are not supported on {sys.platform}. Commands that work on files, such as verify, are."
)
_NO_TREES = f"Accessibility trees are not supported on {sys.platform}."


def be_discreet() -> None:
    """From now on, no frame in this process shows another app's window, and no refusal of input names one."""
    _platform.is_discreet = True


def open_windows() -> Windows:
    return _platform.windows()


def open_frames(window: Window, *, tooltips: bool = True) -> Frames:
    frames = _platform.frames(window, tooltips=tooltips)
    return DiscreetFrames(frames) if _platform.is_discreet else frames


def would_ask_for_frames(window: Window) -> bool:
    """Whether `open_frames` would put a dialog of the desktop before the user."""
    return _platform.would_ask_for_frames(window)


def check_can_record(window: Window) -> None:
    """Raises `Unavailable` if this window's input cannot be heard. Call it before anything is made or asked for."""
    _platform.check_can_record(window)


def launch_variables() -> dict[str, str]:
    """With these in its environment, an app shows windows that every port can serve."""
    return _platform.launch_variables()


def open_input(window: Window, sink: InputSink) -> InputHook:
    return _platform.hook(window, sink)


def open_injector(window: Window) -> Injector:
    injector = _platform.injector(window)
    return cast("Injector", DiscreetInjector(injector)) if _platform.is_discreet else injector


def open_tree(window: Window, backend: str = "auto") -> Tree:
    if backend not in BACKENDS:
        raise BadInput(f"There is no back end {backend!r}. Choose from {', '.join(BACKENDS)}.")
    return _platform.tree(window, backend)


def read_look(window: Window) -> dict[str, str]:
    """The desktop's settings that decide how this window's app looks."""
    return _platform.look(window)


def tree_backends() -> tuple[str, ...]:
    """This system's own. Empty if it has no live windows."""
    return _platform.tree_backends


def show_sample(variant: Variant) -> None:
    """Be the window of the self-test, until it is closed."""
    _platform.show_sample(variant)


def check_machine() -> list[Check]:
    """The lines of `doctor`."""
    from uicaliper.desktop.java_bridge import check_java
    from uicaliper.desktop.opencv import check_opencv

    system = f"uicaliper {__version__}, Python {platform.python_version()} on {platform.system()}"
    fast_png = importlib.util.find_spec("isal") is not None
    png = "isal" if fast_png else "zlib, which is about three times slower. Install isal if it builds here."
    return [
        Check("package", True, system),
        check_opencv(),
        Check("fast PNG", fast_png, png, required=False),
        *_platform.checks(),
        check_java(),
    ]


class _Platform:
    """A platform with no back ends: each port raises an error that says so."""

    is_discreet = False
    tree_backends: tuple[str, ...] = ()

    def windows(self) -> Windows:
        raise Unavailable(_NO_WINDOWS)

    def frames(self, window: Window, *, tooltips: bool) -> Frames:
        raise Unavailable(_NO_WINDOWS)

    def would_ask_for_frames(self, window: Window) -> bool:
        return False

    def check_can_record(self, window: Window) -> None:
        return

    def launch_variables(self) -> dict[str, str]:
        return {}

    def hook(self, window: Window, sink: InputSink) -> InputHook:
        raise Unavailable(_NO_WINDOWS)

    def injector(self, window: Window) -> Injector:
        raise Unavailable(f"Input cannot be sent on {sys.platform}, only on Windows and Linux.")

    def tree(self, window: Window, backend: str) -> Tree:
        raise NoTree(_NO_TREES)

    def look(self, window: Window) -> dict[str, str]:
        return {}

    def show_sample(self, variant: Variant) -> None:
        raise Unavailable(_NO_WINDOWS)

    def checks(self) -> list[Check]:
        return [
            Check("desktop", False, _NO_WINDOWS),
            Check("accessibility", False, _NO_TREES, required=False),
        ]


_platform = _Platform()

# Each class is inside its `if` so that mypy checks a back end only for the platform that it runs on.
if sys.platform == "linux":
    from uicaliper.backends.native import is_native
    from uicaliper.backends.wayland.display import is_wayland, read_monitors

    if TYPE_CHECKING:
        from uicaliper.backends.atspi.native_app import NativeApp
        from uicaliper.backends.x11.windows import X11Windows

    class _Linux(_Platform):
        """X11, with AT-SPI for trees. On Wayland, AT-SPI also lists the native windows, and the portal serves them.

        The session is looked up at each call, since a private desktop changes it within a process.
        """

        tree_backends = ("atspi",)

        def windows(self) -> Windows:
            if not is_wayland():
                return self._x11_windows()
            from uicaliper.backends.atspi.native_windows import AtspiWindows
            from uicaliper.backends.mixed_windows import MixedWindows

            if not os.environ.get("DISPLAY"):
                return AtspiWindows(read_monitors)
            x11 = self._x11_windows()
            return MixedWindows(AtspiWindows(read_monitors, lambda pids: set(pids) - x11.pids()), x11)

        def frames(self, window: Window, *, tooltips: bool) -> Frames:
            if is_native(window.handle):
                from uicaliper.backends.wayland.frames import PortalFrames

                return PortalFrames(self._native(window))
            from uicaliper.backends.x11.frames import X11Frames

            return X11Frames(window, tooltips=tooltips)

        def would_ask_for_frames(self, window: Window) -> bool:
            if not is_native(window.handle):
                return False
            from uicaliper.backends.wayland.share import would_ask

            return would_ask(window)

        def check_can_record(self, window: Window) -> None:
            if is_native(window.handle):
                from uicaliper.backends.wayland.xwayland import cannot_record

                raise cannot_record(window)

        def launch_variables(self) -> dict[str, str]:
            from uicaliper.backends.wayland.xwayland import variables

            return variables()

        def hook(self, window: Window, sink: InputSink) -> InputHook:
            from uicaliper.backends.x11.hook import X11Hook

            return X11Hook(window, sink)

        def injector(self, window: Window) -> Injector:
            if is_native(window.handle):
                from uicaliper.backends.wayland.injector import PortalInjector

                return PortalInjector(self._native(window))
            from uicaliper.backends.x11.injector import X11Injector

            return X11Injector(window)

        def tree(self, window: Window, backend: str) -> Tree:
            if backend in ("uia", "msaa"):
                raise BadInput(
                    f"The {backend} back end exists only on Windows. Leave it out, or choose atspi."
                )
            from uicaliper.backends.atspi.native_windows import AtspiWindows
            from uicaliper.backends.atspi.tree import AtspiTree

            if is_native(window.handle):
                return AtspiTree(window, AtspiWindows.of_process(read_monitors, window.pid))
            return AtspiTree(window, self._x11_windows())

        def look(self, window: Window) -> dict[str, str]:
            from uicaliper.backends.x11.look import look_of_app, read_look

            if not is_native(window.handle):
                return read_look(window.pid)
            from uicaliper.backends.wayland import look

            found, settings = look.read_look()
            return found | look_of_app(window.pid, settings)

        def show_sample(self, variant: Variant) -> None:
            from uicaliper.backends.atspi.sample import publish
            from uicaliper.backends.x11.sample import SampleWindow

            window = SampleWindow(form := Form(variant))
            publish(form)  # on Wayland, a tree whose process has no X11 window yet is that of a native one
            window.run()

        def checks(self) -> list[Check]:
            from uicaliper.backends.atspi.checks import check_atspi
            from uicaliper.backends.wayland.checks import check_wayland
            from uicaliper.backends.x11.checks import check_x11
            from uicaliper.desktop.private_needs import check_private_desktop

            wayland = check_wayland() if is_wayland() else []
            x11 = check_x11() if os.environ.get("DISPLAY") or not wayland else []
            return [*wayland, *x11, *check_atspi(), check_private_desktop()]

        def _x11_windows(self) -> "X11Windows":
            from uicaliper.backends.x11.windows import X11Windows

            return X11Windows()

        def _native(self, window: Window) -> "NativeApp":
            from uicaliper.backends.atspi.native_app import NativeApp

            return NativeApp(window, read_monitors)

    _platform = _Linux()

elif sys.platform == "win32":

    class _Win32(_Platform):
        """Win32, with UI Automation for trees. With `auto`, MSAA takes over where that is missing or fails."""

        tree_backends = ("uia", "msaa")

        def windows(self) -> Windows:
            from uicaliper.backends.win32.windows import Win32Windows

            return Win32Windows()

        def frames(self, window: Window, *, tooltips: bool) -> Frames:
            from uicaliper.backends.win32.frames import Win32Frames

            return Win32Frames(window, tooltips=tooltips)

        def hook(self, window: Window, sink: InputSink) -> InputHook:
            from uicaliper.backends.win32.hook import Win32Hook

            return Win32Hook(window, sink)

        def injector(self, window: Window) -> Injector:
            from uicaliper.backends.win32.injector import Win32Injector

            return Win32Injector(window)

        def tree(self, window: Window, backend: str) -> Tree:
            if backend == "atspi":
                raise BadInput(
                    "The atspi back end exists only on Linux. Leave it out, or choose uia or msaa."
                )
            from uicaliper.backends.win32.tree import Win32Tree

            choices = {"auto": (self._uia, self._msaa), "msaa": (self._msaa,)}
            return Win32Tree(window, choices.get(backend, (self._uia,)))

        def look(self, window: Window) -> dict[str, str]:
            from uicaliper.backends.win32.look import read_look

            return read_look()

        def show_sample(self, variant: Variant) -> None:
            from uicaliper.backends.win32.sample import show_sample

            show_sample(variant)

        def checks(self) -> list[Check]:
            from uicaliper.backends.win32.checks import check_readers, check_win32

            return [*check_win32(), *check_readers(self._uia, self._msaa)]

        # These two run on the tree's own thread, because importing comtypes starts COM on the importing thread.
        def _uia(self) -> "Reader":
            from uicaliper.backends.msaa.messages import text_box_kind
            from uicaliper.backends.uia.reader import UiaReader

            return UiaReader(text_box_kind)

        def _msaa(self) -> "Reader":
            from uicaliper.backends.msaa.reader import MsaaReader

            return MsaaReader()

    _platform = _Win32()
