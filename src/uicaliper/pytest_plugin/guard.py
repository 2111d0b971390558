"""Keep pytest from running or obeying anything in a recording's folder, which may come from a stranger.

pytest reads its own settings file, and imports what that names with `-p`, before it loads any plugin. All
that comes later is stopped here. Every pytest run imports this file.
"""

import os
import types
from pathlib import Path
from typing import Any

import pytest

from uicaliper.files.recording_signs import recording_file

NEVER_RUN = "Nothing in a recording's folder is ever run or obeyed"
_CODE_SUFFIXES = (".py", ".pyw", ".pyc", ".so", ".pyd")


def recording_around(path: Path, config: pytest.Config) -> Path | None:
    """The outermost recording that is or holds `path`.

    Folders above both pytest's root and the current folder do not count, or a stray `record.ndjson` in a home
    folder would stop every project under it. Nor does the top of the repository that pytest is run in.
    """
    here = config.invocation_params.dir
    above = set(config.rootpath.parents) & set(here.parents)
    above |= {folder for folder in (here, *here.parents) if (folder / ".git").is_dir()}
    folders = (folder for folder in reversed((path, *path.parents)) if folder not in above)
    return next(filter(recording_file, folders), None)


def code_in(folder: Path) -> Path | None:
    files = (Path(place, name) for place, _, names in os.walk(folder) for name in sorted(names))
    return next((file for file in files if file.suffix.lower() in _CODE_SUFFIXES), None)


def protect(config: pytest.Config) -> None:
    """Call it before the first `conftest.py` is loaded."""
    here = config.invocation_params.dir
    settings = config.inipath
    if settings and (recording := recording_around(settings, config)) and _sets_pytest_up(settings):
        raise _refusal(
            f"pytest took its settings from {settings}",
            recording,
            "Delete that file, or name the folder above the recording.",
        )
    # `python -m pytest` and the workers of pytest-xdist import from the current folder first.
    if (recording := recording_around(here, config)) and (code := code_in(recording)):
        raise _refusal(f"Python could import {code}", recording, "Run pytest from a folder outside it.")
    if recording := recording_around(config.rootpath, config):
        _move_root(config, here if here in recording.parents else recording.parent)
    _skip_conftests(config)


def refuse_named_files(config: pytest.Config) -> None:
    for word in config.args:
        path = Path(os.path.normpath(config.invocation_params.dir / word.partition("::")[0]))
        recording = recording_around(path, config)
        if recording and path not in (recording, recording_file(recording)):
            raise _refusal(
                f"{path} is not collected", recording, "Move a test out of it, or name the recording itself."
            )


class BeforePytest8:
    """An older pytest has no collectors of folders, so a recording can only be left out."""

    def pytest_ignore_collect(self, path: os.PathLike[str], config: pytest.Config) -> bool | None:
        if not (recording := recording_around(Path(path), config)):
            return None
        from uicaliper.pytest_plugin.places import app_settings_file

        if app_settings_file(recording, config):
            raise pytest.UsageError(f"The recording {recording} needs pytest 8 or later. Upgrade pytest.")
        return True


def _refusal(fault: str, recording: Path, remedy: str) -> pytest.UsageError:
    return pytest.UsageError(
        f"{fault}, which is inside the recording {recording}. {NEVER_RUN}. {remedy} "
        "If that folder is your project, move the recording's files into a folder of their own."
    )


def _sets_pytest_up(path: Path) -> bool:
    """pytest also reports a `pyproject.toml` that has nothing for it."""
    if path.name != "pyproject.toml":
        return True
    import tomllib

    return "pytest" in tomllib.loads(path.read_text(encoding="utf-8")).get("tool", {})


def _move_root(config: pytest.Config, root: Path) -> None:
    """In a recording, the root would hide the project's `conftest.py`, and have its cache read from there."""
    config._rootpath, config._inipath = root, None
    config.known_args_namespace.confcutdir = str(root)


def _skip_conftests(config: pytest.Config) -> None:
    """No hook is asked about a `conftest.py`, but every one passes through this method."""
    load = config.pluginmanager._importconftest

    def load_unless_recorded(path: Path, *args: Any, **options: Any) -> types.ModuleType:
        if recording_around(path.parent, config):
            return types.ModuleType("conftest")
        return load(path, *args, **options)

    config.pluginmanager._importconftest = load_unless_recorded  # type: ignore[method-assign,assignment]
