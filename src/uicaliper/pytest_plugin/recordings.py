"""Collect a recording's folder as one test, which replays it into the app of the settings."""

import os
import types
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from uicaliper.files.recording_signs import recording_file
from uicaliper.files.stdout import escape_controls
from uicaliper.model.errors import BadInput
from uicaliper.pytest_plugin.guard import NEVER_RUN, code_in
from uicaliper.pytest_plugin.places import app_settings_file

if TYPE_CHECKING:
    from uicaliper.pytest_plugin.apps import LaunchApp


class Recording(pytest.Directory):
    """Stands in for pytest's own collector of a folder, so no file in it is looked at as a test."""

    def collect(self) -> Iterator[pytest.Collector]:
        if code := code_in(self.path):
            self._warn(
                f"{code} is not collected, because {self.path} is a recording. {NEVER_RUN}. "
                "If you wrote the file, move it out of there."
            )
        try:
            settings = app_settings_file(self.path, self.config)
        except BadInput as error:
            raise self.CollectError(escape_controls(str(error))) from None
        if settings:
            for folder in sorted(Path(place) for place, _, _ in os.walk(self.path)):  # one may lie in another
                if file := recording_file(folder):
                    yield Steps.from_parent(self, path=file)
        elif self.session.isinitpath(self.path):
            self._warn(
                f"The recording {self.path} is not collected, because no uicaliper.toml outside it has an [app] "
                'table. Add one, with a line such as launch = ["./customers"].'
            )

    def _warn(self, text: str) -> None:
        warnings.warn_explicit(escape_controls(text), pytest.PytestCollectionWarning, "uicaliper", 0)


class Steps(pytest.Module):
    """A module to pytest, so that fixtures of every scope work. It is never imported."""

    def _getobj(self) -> types.ModuleType:
        return types.ModuleType(self.name)

    def collect(self) -> Iterator[pytest.Item]:
        folder = self.path.parent

        def replay(launch_app: "LaunchApp") -> None:
            from uicaliper.pytest_plugin.replaying import replay_as_test

            __tracebackhide__ = True
            replay_as_test(folder, launch_app)

        # In a test's id, pytest takes a bracket for the start of parameters, and two colons for a class.
        name = escape_controls(folder.name).replace("[", "(").replace("]", ")").replace("::", "_")
        yield Replay.from_parent(self, name=name, callobj=replay)


class Replay(pytest.Function):
    """A function to pytest, so that the project's autouse fixtures set it up and tear it down."""

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, 0, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo)
