"""See a desktop UI in numbers and text. These names are the whole public API.

Each loads on first use, so importing the package costs nothing and needs no display.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from uicaliper.app.app import App
    from uicaliper.app.secrets import secret
    from uicaliper.desktop.capture import WindowCapture, capture
    from uicaliper.desktop.change import Change, TransitionDetector, detect_change
    from uicaliper.desktop.launch import LaunchedApp, launch
    from uicaliper.desktop.markdown.read import read_text
    from uicaliper.desktop.windows import find_window, list_windows
    from uicaliper.files.shots import Shot, ShotFolder
    from uicaliper.model.capture_options import CaptureOptions, ImageOptions
    from uicaliper.model.errors import (
        AmbiguousWindow,
        BadInput,
        NoTree,
        UicaliperError,
        Unavailable,
        WindowGone,
        WindowMinimised,
        WindowNotFound,
    )
    from uicaliper.model.findings import Comparison, Element, Finding
    from uicaliper.model.frame import Frame
    from uicaliper.model.geometry import Rect
    from uicaliper.model.node import Node
    from uicaliper.model.ports import InputRefused
    from uicaliper.model.steps import Step, StepList
    from uicaliper.model.window import Window
    from uicaliper.record.planner import Cue, PlannedShot, ShotPlanner
    from uicaliper.record.recorder import Recording, record
    from uicaliper.replay.control import Control, cell
    from uicaliper.replay.play_recording import replay
    from uicaliper.replay.results import ControlNotFound, Replay, StepResult, Update
    from uicaliper.steps.recordings import load_recording, write_report
    from uicaliper.verify.check import verify
    from uicaliper.verify.snapshots import compare, snapshot

_HOMES = {
    "app.app": ["App"],
    "app.secrets": ["secret"],
    "desktop.capture": ["WindowCapture", "capture"],
    "desktop.change": ["Change", "TransitionDetector", "detect_change"],
    "desktop.launch": ["LaunchedApp", "launch"],
    "desktop.markdown.read": ["read_text"],
    "desktop.windows": ["find_window", "list_windows"],
    "files.shots": ["Shot", "ShotFolder"],
    "model.capture_options": ["CaptureOptions", "ImageOptions"],
    "model.errors": [
        "AmbiguousWindow",
        "BadInput",
        "NoTree",
        "UicaliperError",
        "Unavailable",
        "WindowGone",
        "WindowMinimised",
        "WindowNotFound",
    ],
    "model.findings": ["Comparison", "Element", "Finding"],
    "model.frame": ["Frame"],
    "model.geometry": ["Rect"],
    "model.node": ["Node"],
    "model.ports": ["InputRefused"],
    "model.steps": ["Step", "StepList"],
    "model.window": ["Window"],
    "record.planner": ["Cue", "PlannedShot", "ShotPlanner"],
    "record.recorder": ["Recording", "record"],
    "replay.control": ["Control", "cell"],
    "replay.play_recording": ["replay"],
    "replay.results": ["ControlNotFound", "Replay", "StepResult", "Update"],
    "steps.recordings": ["load_recording", "write_report"],
    "verify.check": ["verify"],
    "verify.snapshots": ["compare", "snapshot"],
}
__all__ = [
    "AmbiguousWindow", "App", "BadInput", "CaptureOptions", "Change", "Comparison", "Control", "ControlNotFound",
    "Cue", "Element", "Finding", "Frame", "ImageOptions", "InputRefused", "LaunchedApp", "NoTree", "Node",
    "PlannedShot", "Recording", "Rect", "Replay", "Shot", "ShotFolder", "ShotPlanner", "Step", "StepList",
    "StepResult", "TransitionDetector", "UicaliperError", "Unavailable", "Update", "Window", "WindowCapture",
    "WindowGone", "WindowMinimised", "WindowNotFound", "capture", "cell", "compare", "detect_change", "find_window",
    "launch", "list_windows", "load_recording", "read_text", "record", "replay", "secret", "snapshot", "verify",
    "write_report",
]  # fmt: skip

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

    class _Package(ModuleType):
        """`verify`, `record` and `replay` name both a public function and the package that holds its code.

        Importing a package sets it as an attribute here, which would hide the function.
        So import from those three with `from uicaliper.verify import check`, not with `import`.
        """

        def __setattr__(self, name: str, value: object) -> None:
            if not (name in __all__ and isinstance(value, ModuleType)):
                super().__setattr__(name, value)

    sys.modules[__name__].__class__ = _Package
