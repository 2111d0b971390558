"""A project's settings, the rules that they give for one screen, and the defaults of waits and of reading."""

from __future__ import annotations

import fnmatch
import unicodedata
from collections.abc import Container, Iterable
from functools import cached_property
from typing import Generic, TypeVar

import msgspec

from uicaliper.model.errors import BadInput
from uicaliper.model.findings import (
    DEFAULT_TOLERANCE_PX,
    MAX_TOLERANCE_PX,
    Box,
    Criteria,
    Mode,
    ReplayMode,
    Sample,
    Waiver,
)

T = TypeVar("T")

# Formats that cannot be read are listed too. Such a screen is then inconclusive; if it were left out, the
# run would pass without it.
IMAGE_EXTENSIONS = (
    ".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".webp", ".bmp", ".tif", ".tiff", ".gif",
    ".avif", ".heic", ".heif", ".jxl", ".jxr", ".jp2", ".j2k", ".qoi", ".tga", ".pcx", ".dib", ".dds", ".exr",
    ".hdr", ".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".xwd", ".xpm", ".ico", ".icns", ".psd", ".svg", ".svgz",
    ".emf", ".wmf",
)  # fmt: skip
_PLAIN_SIGNS = str.maketrans("\\\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "/  ")

BACKENDS = ("auto", "atspi", "uia", "msaa", "flaui", "swa")
"""What `--backend` takes. `flaui` and `swa` are older names for UI Automation; on Linux they mean `auto`."""

# Of a window as Markdown: its length, and its levels of nested sections and lists.
DEFAULT_MAX_CHARS, DEFAULT_MAX_DEPTH = 20_000, 10

DEFAULT_TIMEOUT_S = 30.0
# A window is at rest once it stays the same this long, which is longer than the pauses within an animation.
DEFAULT_QUIET_S = 0.5
STEP_TIMEOUT_S = 10.0  # for a control to appear, or the window to look as it should


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """One layer of settings. None leaves the choice to the layers below; what is ignored adds up."""

    mode: ReplayMode | None = None
    tolerance: int | None = None
    """In points, which are pixels unless there is a scale."""
    scale: float | None = None
    ignore: tuple[Box, ...] = ()
    ignore_controls: tuple[str, ...] = ()
    """Automation ids or names."""
    samples: tuple[Sample, ...] = ()


class Rules(msgspec.Struct, frozen=True):
    """How one screen is judged."""

    criteria: Criteria = Criteria()
    ignore_controls: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()

    def unused_waiver_notes(self, name: str, used: Container[Waiver | None]) -> list[str]:
        """Only for the waivers that name this screen. One with wildcards may be used by another."""
        return [
            f"The waiver {waiver.reason!r} is unused. Remove it."
            for waiver in self.waivers
            if waiver not in used and waiver.screen in (name, name.removesuffix(".png"), f"{name}.png")
        ]


class _ByPattern(Generic[T]):
    """Most patterns are plain names. Looking those up keeps a run from costing its screens times its waivers."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries = list(entries)
        self._places: dict[str | None, list[int]] = {}
        for place, (pattern, _) in enumerate(self._entries):
            name = None if "*" in pattern or "?" in pattern else _as_typed(pattern)
            self._places.setdefault(name, []).append(place)

    def matching(self, screen: str) -> list[T]:
        """In the order in which they were given."""
        places = sorted(place for name in (None, *_names_of(screen)) for place in self._places.get(name, ()))
        entries = (self._entries[place] for place in places)
        return [value for pattern, value in entries if matches(pattern, screen)]


class Config(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """Later layers win: the defaults, each matching screen pattern in order, then the caller's own."""

    defaults: Settings = Settings()
    screens: tuple[tuple[str, Settings], ...] = ()
    overrides: Settings = Settings()
    waivers: tuple[Waiver, ...] = ()

    def rules_for(self, screen: str, *, default_mode: Mode = "refactor") -> Rules:
        layers = [self.defaults, *self._screens.matching(screen), self.overrides]
        modes = [layer.mode for layer in layers if layer.mode]
        tolerances = [layer.tolerance for layer in layers if layer.tolerance is not None]
        tolerance = tolerances[-1] if tolerances else DEFAULT_TOLERANCE_PX
        scale = next((layer.scale for layer in reversed(layers) if layer.scale), 1.0)
        # To the nearest pixel, as a layout is: at a scale of 2.625, a move of 3 points is mostly one of 8 px.
        if (tolerance_px := int(tolerance * scale + 0.5)) > MAX_TOLERANCE_PX:
            raise BadInput(
                f"A tolerance of {tolerance} points at scale {scale:g} is {tolerance_px} px, and the most is "
                f"{MAX_TOLERANCE_PX}. Give at most {int(MAX_TOLERANCE_PX / scale)}."
            )
        criteria = Criteria(
            modes[-1] if modes else default_mode,
            tolerance_px,
            tuple(box for layer in layers for box in layer.ignore),
            tuple(sample for layer in layers for sample in layer.samples),
            scale,
        )
        return Rules(
            criteria,
            tuple(control for layer in layers for control in layer.ignore_controls),
            tuple(self._waivers.matching(screen)),
        )

    def unused_waivers(self, used: Iterable[Waiver]) -> tuple[Waiver, ...]:
        taken = set(used)
        return tuple(waiver for waiver in self.waivers if waiver not in taken)

    @cached_property
    def _screens(self) -> _ByPattern[Settings]:
        return _ByPattern(self.screens)

    @cached_property
    def _waivers(self) -> _ByPattern[Waiver]:
        return _ByPattern((waiver.screen, waiver) for waiver in self.waivers)


class AppSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The `[app]` table: how pytest starts the app under test, or which running window it uses."""

    folder: str | None = None
    """That of the settings file, from which relative paths count."""
    launch: tuple[str, ...] = ()
    title: str | None = None
    process: str | None = None
    screen: str | None = None
    cwd: str = "."
    env: dict[str, str] = {}
    timeout_s: float = STEP_TIMEOUT_S


def matches(pattern: str, screen: str) -> bool:
    """`*` and `?` are wildcards. Brackets are literal, since test ids are full of them. `.png` may be left out."""
    pattern = _as_typed(pattern).replace("[", "[[]")
    return any(fnmatch.fnmatchcase(name, pattern) for name in _names_of(screen))


def _names_of(screen: str) -> tuple[str, ...]:
    screen = _as_typed(screen)
    stem = screen.removesuffix(".png")
    return (
        (screen,) if screen.lower().endswith(IMAGE_EXTENSIONS) and stem == screen else (stem, f"{stem}.png")
    )


def _as_typed(name: str) -> str:
    """Windows users write a path with backslashes, and macOS puts a no-break space into the names of screenshots."""
    return unicodedata.normalize("NFC", name).translate(_PLAIN_SIGNS)
