"""Start the apps of one pytest test, and end them with it."""

import contextlib
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pytest

from uicaliper.app.app import App
from uicaliper.app.base import last_picture, unnoticed_crash
from uicaliper.desktop.launch import LaunchedApp, launch_for
from uicaliper.desktop.private import DEFAULT_SCREEN, parse_screen
from uicaliper.desktop.windows import resolve
from uicaliper.files.settings import read_app
from uicaliper.model.errors import BadInput, UicaliperError
from uicaliper.model.settings import DEFAULT_TIMEOUT_S, AppSettings
from uicaliper.model.window import Target, Window
from uicaliper.pytest_plugin.desktops import Desktops
from uicaliper.pytest_plugin.places import Results, app_settings_file

_Path = str | os.PathLike[str]


class LaunchApp:
    """What the `launch_app` fixture gives to a test."""

    def __init__(
        self, test: pytest.Item, monkeypatch: pytest.MonkeyPatch, on_update: Callable[[object], None]
    ) -> None:
        """The test's own `monkeypatch` sets the desktop's variables, so that all are restored in the right order."""
        config = test.config
        self.settings_file = app_settings_file(test.path.parent, config)
        self.settings = (self.settings_file and read_app(self.settings_file)) or AppSettings()
        self.updating, self.on_update = bool(config.getoption("uicaliper_update")), on_update
        self.results = Results(test)
        self._desktops, self._monkeypatch = Desktops.of(config), monkeypatch
        self._screen: tuple[int, int] | None = None
        self._apps: list[App] = []
        self._parts = contextlib.ExitStack()
        self._parts.callback(self.results.close)

    def __call__(
        self,
        argv: Sequence[_Path] | None = None,
        *,
        title: str | None = None,
        process: str | None = None,
        pid: int | None = None,
        hwnd: int | None = None,
        screen: str | None = None,
        cwd: _Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout_s: float | None = None,
        tree: bool = True,
    ) -> App:
        """What is not given comes from `[app]`. With no command, it takes a running window and leaves it running."""
        __tracebackhide__ = True
        is_named = title or process or pid is not None or hwnd is not None
        target = Target(title=title, process=process, pid=pid, hwnd=hwnd) if is_named else None
        timeout_s = self.settings.timeout_s if timeout_s is None else timeout_s
        try:
            started = self.start(argv, target, screen=screen, cwd=cwd, env=env, timeout_s=timeout_s)
        except UicaliperError as error:
            # pytest would print the arguments of the frames below, and one of them is the whole environment.
            raise error.with_traceback(None) from None
        app = App(started, timeout_s=timeout_s, pictures=self.results.folder, update=self.updating, tree=tree)
        if isinstance(started, LaunchedApp):
            app._parts.callback(started.close)  # so that a test can close its app, and launch it again
        self._parts.callback(lambda: list(map(self.on_update, app.updated)))
        self._apps.append(app)
        return self._parts.enter_context(app)

    def start(
        self,
        argv: Sequence[_Path] | None = None,
        target: Target | None = None,
        *,
        screen: str | None = None,
        cwd: _Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout_s: float | None = None,
    ) -> LaunchedApp | Window:
        settings = self.settings
        is_another = (
            isinstance(argv, list | tuple)
            and settings.launch
            and [*map(str, argv[:1])] != [settings.launch[0]]
        )
        if target is None and not is_another and (settings.title or settings.process):
            target = Target(title=settings.title, process=settings.process)
        is_running = target is not None and (target.pid is not None or target.hwnd is not None)
        if argv is None and (is_running or not settings.launch):
            return self._attach(target)
        if is_running:
            raise BadInput("An app that is yet to start has no pid or hwnd. Give its title or process.")
        if isinstance(argv, str | os.PathLike) or (argv is not None and not argv):
            raise BadInput('Give the command as a list of words, such as ["mousepad", "notes.txt"].')
        home = Path(settings.folder or ".").absolute()
        program, *words = (str(word) for word in argv or settings.launch)
        folder = home / (settings.cwd if cwd is None else cwd)
        self._enter_desktop(screen)
        launched = launch_for(
            [_located(program, (home, folder)), *words],
            target,
            timeout_s=max(DEFAULT_TIMEOUT_S, timeout_s or settings.timeout_s),
            cwd=folder,
            env={**settings.env, **(env or {})},
        )
        return self._parts.enter_context(launched)

    def crashes(self) -> str:
        return "\n".join(filter(None, map(unnoticed_crash, self._apps)))

    def pictures(self) -> str:
        return "\n".join(line for app in self._apps for line in last_picture(app))

    def close(self) -> None:
        self._parts.close()

    def _attach(self, target: Target | None) -> Window:
        if target is None:
            raise BadInput(
                'No app is named. Give the command in [app] of uicaliper.toml, as in launch = ["./customers"], '
                'or in the test, as in launch_app(["./customers"]).'
            )
        if self._screen is None:
            self._parts.enter_context(self._desktops.turn())
        return resolve(target, one_process=True)

    def _enter_desktop(self, screen: str | None) -> None:
        named = screen or (None if self._screen else self.settings.screen)
        size = parse_screen(named) if named else self._screen or DEFAULT_SCREEN
        if not self._desktops.is_private:
            self._parts.enter_context(self._desktops.turn())
        elif self._screen is None:
            for name, value in self._desktops.clean_private(size).variables.items():
                if value is None:
                    self._monkeypatch.delenv(name, raising=False)
                else:
                    self._monkeypatch.setenv(name, value)
            self._screen = size
        elif size != self._screen:
            width, height = self._screen
            raise BadInput(
                f"The apps of a test share one screen, which is already {width}x{height}. "
                f"Leave out screen={screen!r}, or give it to the first app."
            )


def _located(program: str, folders: Sequence[Path]) -> str:
    """Windows would look for a relative path in our current folder, and not in the app's."""
    if Path(program).name == program and shutil.which(program):
        return program
    return next(filter(None, (shutil.which(str(folder / program)) for folder in folders)), program)
