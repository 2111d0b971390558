"""Find and read `uicaliper.toml`, or `[tool.uicaliper]` in `pyproject.toml`."""

import functools
import math
import os
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec

from uicaliper.files.limits import MAX_SETTINGS_BYTES, MAX_SETTINGS_NESTING, nesting
from uicaliper.files.recording_signs import recording_file
from uicaliper.files.text import read_whole_text
from uicaliper.model.errors import BadInput
from uicaliper.model.findings import DELTAS, MAX_SCALE, MAX_TOLERANCE_PX, Axis, Box, Mode, Waiver, clipped_box
from uicaliper.model.settings import STEP_TIMEOUT_S, AppSettings, Config, Settings

T = TypeVar("T")

_OWN_NAME, _SHARED_NAME = "uicaliper.toml", "pyproject.toml"
_SETTINGS = ("mode", "tolerance", "scale", "ignore", "ignore_controls")
_TOP_KEYS = (*_SETTINGS, "screens", "waivers", "app")
_APP_KEYS = ("launch", "title", "process", "screen", "cwd", "env", "timeout")
# A dotted key that is too deep is found before parsing, since the parser's cost grows with the square of its depth.
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_TOO_DEEP_KEY = rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{MAX_SETTINGS_NESTING}}}"
# Every test of a suite asks for the settings. A file is read each time, and parsed only if its text is new.
_KEPT_FILES = 8


class _Wrong(Exception):
    """A mistake in the settings. `_read` adds the file's name to the message."""


def find_config(start: Path, *, outside_recordings: bool = False) -> Path | None:
    """The nearest settings file in `start` or above it, up to the top of its repository."""
    for folder in (start, *start.parents):
        if outside_recordings and recording_file(folder):
            continue
        own, shared = folder / _OWN_NAME, folder / _SHARED_NAME
        has_own = os.path.lexists(own)
        has_shared = shared.is_file() and _has_section(shared, _text(shared))
        # If one file won, pasting a first waiver into a new uicaliper.toml would silently drop all other settings.
        if has_own and has_shared:
            raise BadInput(
                f"Both {own} and {shared} have settings. Keep them in one; in {_SHARED_NAME}, a waiver "
                "starts with [[tool.uicaliper.waivers]]."
            )
        if has_own or has_shared:
            return own if has_own else shared
        if (folder / ".git").exists():
            break
    return None


def read_config(path: Path) -> Config:
    return _read(path)[0]


def read_app(path: Path) -> AppSettings | None:
    """The file's `[app]` table, if it has one."""
    return _read(path)[1]


def find_app(start: Path) -> AppSettings | None:
    """That of the nearest settings file. It names a program to run, so one in a recording is passed over."""
    path = find_config(start, outside_recordings=True)
    return read_app(path) if path else None


def _read(path: Path) -> tuple[Config, AppSettings | None]:
    return _settings_in(path, path.absolute().parent, _text(path))


@functools.lru_cache(_KEPT_FILES)
def _has_section(path: Path, text: str) -> bool:
    return "uicaliper" in text and _section(_parse(path, text)) is not None


@functools.lru_cache(_KEPT_FILES)
def _settings_in(path: Path, folder: Path, text: str) -> tuple[Config, AppSettings | None]:
    document = _parse(path, text)
    table = _section(document)
    if table is None and path.name == _SHARED_NAME:
        raise BadInput(f"{path} has no [tool.uicaliper] table. Add one, or name another file.")
    try:
        # In a shared file, a table [app] may be another tool's.
        ours = set(_TOP_KEYS) - ({"app"} if path.name == _SHARED_NAME else set())
        if table is not None and (stray := document.keys() & ours):
            raise _Wrong(f"{min(stray)!r} is outside [tool.uicaliper]. Write tool.uicaliper.{min(stray)}")
        top = document if table is None else table
        return _config(top), _app(top["app"], folder) if "app" in top else None
    except _Wrong as wrong:
        message = str(wrong)
        raise BadInput(f"{path}: {message}{'' if message.endswith('?') else '.'}") from None


def _text(path: Path) -> str:
    return read_whole_text(path, MAX_SETTINGS_BYTES, "Keep a settings file for each folder of screens.")


def _parse(path: Path, text: str) -> dict[str, Any]:
    import tomllib

    try:
        document = None if re.search(_TOO_DEEP_KEY, text) else tomllib.loads(text)
    except RecursionError:
        document = None
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.{_lookalike_hint(text, str(error))}") from error
    if document is None or nesting(document) > MAX_SETTINGS_NESTING:
        raise BadInput(
            f"{path} is nested deeper than the limit of {MAX_SETTINGS_NESTING} levels. "
            "Check its brackets and dotted keys."
        )
    return document


def _lookalike_hint(text: str, complaint: str) -> str:
    """Text pasted from a web page or typed with an input method has characters that only look like TOML's."""
    if not (place := re.search(r"line (\d+), column (\d+)", complaint)):
        return ""
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if found.isascii() or found.isalpha():
        return ""
    name = unicodedata.name(found, "character").lower()
    return f" The {name} (U+{ord(found):04X}) stands there. Delete it, or type the plain character instead."


def _section(document: dict[str, Any]) -> Any:
    tools = document.get("tool")
    return tools.get("uicaliper") if isinstance(tools, dict) else None


def _config(table: object) -> Config:
    top = _table(table, "at the top", _TOP_KEYS)
    screens = _typed(top.get("screens", {}), dict[str, Any], "screens", 'tables such as [screens."home.png"]')
    waivers = _typed(top.get("waivers", []), list[Any], "waivers", "tables that each start with [[waivers]]")
    return Config(
        defaults=_settings(top, "at the top"),
        screens=tuple(
            (name, _settings(_table(given, where := f"in screen {name!r}", _SETTINGS), where))
            for name, given in screens.items()
        ),
        waivers=tuple(_waiver(given, f"in waiver {number}") for number, given in enumerate(waivers, 1)),
    )


def _app(given: object, folder: Path) -> AppSettings:
    table = _table(given, "in [app]", _APP_KEYS)
    texts = {key: table[key] for key in ("title", "process", "screen", "cwd") if key in table}
    for key, text in texts.items():
        if not _typed(text, str, f"{key} in [app]", "text in quotes").strip():
            raise _Wrong(f"{key} in [app] is empty. Give it a text, or leave it out")
    if not re.fullmatch("[0-9]+x[0-9]+", texts.get("screen", "1x1")):
        raise _Wrong(f'screen in [app] is {texts["screen"]!r}. Give a width and a height, as in "1280x900"')
    # A command or a variable may hold a password, so neither is quoted.
    launch, env = table.get("launch", []), table.get("env", {})
    is_words = isinstance(launch, list) and all(isinstance(word, str) for word in launch)
    if "launch" in table and not (is_words and launch and launch[0]):
        raise _Wrong(
            "launch in [app] must be a list of words, since no shell runs it. "
            'Give the program and each argument in quotes of its own, as in ["mousepad", "notes.txt"]'
        )
    if not (isinstance(env, dict) and all(isinstance(value, str) for value in env.values())):
        raise _Wrong('env in [app] must be a table of texts. Write it as in env = { LANG = "C.UTF-8" }')
    timeout = table.get("timeout", STEP_TIMEOUT_S)
    if type(timeout) not in (int, float) or not 0 < timeout < math.inf:
        raise _Wrong(f"timeout in [app] is {_shown(timeout)}. Give a number of seconds above 0")
    return AppSettings(folder=str(folder), launch=tuple(launch), env=env, timeout_s=timeout, **texts)


def _settings(table: dict[str, Any], where: str) -> Settings:
    tolerance = table.get("tolerance")
    if tolerance is not None and (type(tolerance) is not int or not 0 <= tolerance <= MAX_TOLERANCE_PX):
        raise _Wrong(
            f"tolerance {where} is {_shown(tolerance)}. Give whole pixels from 0 to {MAX_TOLERANCE_PX}"
        )
    scale = table.get("scale")
    if scale is not None and (type(scale) not in (int, float) or not 1 <= scale <= MAX_SCALE):
        raise _Wrong(f"scale {where} is {_shown(scale)}. Give the pixels to a point, from 1 to {MAX_SCALE}")
    if "mode" in table:
        _require_one_of(table["mode"], get_args(Mode), f"mode {table['mode']!r} {where}")
    boxes = _typed(table.get("ignore", []), list[list[int]], f"ignore {where}", "[[x, y, w, h], ...]")
    controls = table.get("ignore_controls", [])
    return Settings(
        mode=table.get("mode"),
        tolerance=tolerance,
        scale=scale,
        ignore=tuple(_box(box, f"ignore {where}") for box in boxes),
        ignore_controls=_typed(controls, tuple[str, ...], f"ignore_controls {where}", "a list of names"),
    )


def _waiver(given: object, where: str) -> Waiver:
    table = _table(given, where, Waiver.__struct_fields__)
    for key in ("screen", "reason", "axis"):
        if not _typed(table.get(key, ""), str, f"{key} {where}", "text").strip():
            remedy = (
                "Say why the change is intended" if key == "reason" else "A failure prints a whole waiver"
            )
            raise _Wrong(f"there is no {key} {where}. {remedy}")
    _require_one_of(table["axis"], get_args(Axis), f"axis {table['axis']!r} {where}")
    try:
        waiver = msgspec.convert(table, Waiver)
    except msgspec.ValidationError as error:
        raise _Wrong(f"a value {where} is wrong: {str(error).replace('$.', '')}") from None
    if waiver.control == "":
        raise _Wrong(f"control {where} is empty. Give an automation id or a name, or leave it out")
    if waiver.text is not None and not waiver.text.strip():
        raise _Wrong(f"text {where} is empty. Give a text that a failure quotes, or leave it out")
    if waiver.color is not None and not re.fullmatch("#[0-9A-Fa-f]{6}", waiver.color):
        raise _Wrong(f"color {where} is {waiver.color!r}. Give #RRGGBB")
    has_delta = any(getattr(waiver, delta) is not None for delta in DELTAS)
    is_bounded = {"color": waiver.color, "content": waiver.look}.get(waiver.axis, has_delta or waiver.look)
    if not is_bounded or (waiver.look and not waiver.box):
        bound = {"color": "color", "content": "box and look"}.get(waiver.axis, "dx, dy, dw or dh")
        raise _Wrong(f"there is no bound {where}. Give {'box' if is_bounded else bound}, as a failure prints")
    return msgspec.structs.replace(waiver, box=waiver.box and _box(waiver.box, f"box {where}"))


def _shown(value: object) -> str:
    """For what should have been a number. In quotes, it looks like one."""
    return f"the text {value!r}, since it has quotes" if isinstance(value, str) else repr(value)


def _box(numbers: Collection[int], what: str) -> Box:
    if len(numbers) == 4 and (box := clipped_box(*numbers)):
        return box
    raise _Wrong(f"{what} has {list(numbers)}. Give [x, y, w, h]: a box that covers part of the image")


def _table(given: object, where: str, keys: Collection[str]) -> dict[str, Any]:
    table = _typed(given, dict[str, Any], f"the entry {where}", "a table")
    for key in table:
        _require_one_of(key, keys, f"key {key!r} {where}")
    return table


def _require_one_of(word: object, choices: Collection[str], what: str) -> None:
    if word not in choices:
        import difflib

        near = difflib.get_close_matches(str(word).lower(), choices, n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(choices)}"
        raise _Wrong(f"unknown {what}. {hint}")


def _typed(value: object, kind: type[T], what: str, form: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise _Wrong(f"{what} is {value!r}. Give {form}") from None
