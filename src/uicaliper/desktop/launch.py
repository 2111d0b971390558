"""Start an app, wait for its window, and end it with its children."""

import contextlib
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Self

from uicaliper.desktop import connect
from uicaliper.desktop.family import Family, Process, without_secrets
from uicaliper.desktop.tree.addresses import masked_address
from uicaliper.desktop.tree_switches import with_tree_on
from uicaliper.desktop.windows import ancestor_pids, matching, without_value
from uicaliper.files.stdout import escape_controls
from uicaliper.model.actions import MASK
from uicaliper.model.errors import BadInput, WindowNotFound
from uicaliper.model.ports import Windows
from uicaliper.model.secret_names import sounds_secret
from uicaliper.model.window import Target, Window

_LAUNCH_TIMEOUT_S = 30.0
_LONGEST_SPLASH_S = 15.0  # a window without a frame that stays for longer is the app itself, such as a kiosk
_POLL_S = 0.05  # between listings of the windows
_EXIT_WAIT_S = 1.0  # an app closes its window a moment before it exits
_QUOTED_LINES, _QUOTED_LETTERS = 10, 300  # of the output of an app that did not start
_CREDENTIAL = re.compile(r"SECRET|TOKEN|_(KEY|PASS|PWD)$", re.I)  # in the name of a variable
_SHORTEST_SECRET = 4  # a shorter value, such as `1` or `on`, would be found all over that output


class LaunchedApp:
    """An app that we started, and its window.

    It is left running, also after this process has ended, unless you call `close`. In a `with` block it is
    closed at the end, and also if this process is killed.
    """

    def __init__(
        self,
        family: Family,
        process: Process,
        window: Window,
        earlier: Collection[int],
        said: Callable[[], str],
    ) -> None:
        self.process, self.window = process, window
        self._family, self._earlier, self._said = family, earlier, said

    def __enter__(self) -> Self:
        self._family.tie(True)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the app and all that it has started, and return when they are gone. Unsaved work is lost.

        If the command handed over to an instance that was already running, that one stays.
        """
        self._family.close()

    def exit_code(self) -> int | None:
        """None if it is still running a moment from now."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.process.wait(_EXIT_WAIT_S)
        return None


def windows_before(app: LaunchedApp) -> Collection[int]:
    """The handles of the windows that were open before it. It is no method, to keep it out of the public API."""
    return app._earlier


def last_output(app: LaunchedApp) -> str:
    """As `quoted_output` gives it. Only until the app is closed."""
    return app._said()


def leave_running(app: LaunchedApp) -> None:
    """Take back `__enter__`, so that the app outlives this process."""
    app._family.tie(False)


def launch(
    argv: Sequence[str],
    *,
    title: str | None = None,
    timeout_s: float = _LAUNCH_TIMEOUT_S,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
) -> LaunchedApp:
    """Run a command, without a shell, and return once it shows a window, with `title` in it if given.

    The app is started with what its toolkit needs to publish a tree, and on Wayland under XWayland. A splash
    screen is waited out. `env` is added to this process's environment, from which the `UICALIPER_SECRET_`
    variables are left out. A relative path to the program counts from `cwd`. If no window comes, all that was
    started is ended.
    """
    return launch_for(argv, Target(title=title) if title else None, timeout_s=timeout_s, cwd=cwd, env=env)


def launch_for(
    argv: Sequence[str],
    target: Target | None,
    *,
    timeout_s: float = _LAUNCH_TIMEOUT_S,
    stop: threading.Event | None = None,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
) -> LaunchedApp:
    """The window must be new, and match `target` or else belong to the command or one of its children."""
    if isinstance(argv, str) or not argv:
        raise BadInput('Give the command as a list of words, such as ["mousepad", "notes.txt"].')
    words, folder = [str(word) for word in argv], None if cwd is None else Path(cwd).absolute()
    added = {name: str(value) for name, value in (env or {}).items()}
    deadline = time.monotonic() + timeout_s
    with contextlib.closing(connect.open_windows()) as windows, contextlib.ExitStack() as on_failure:
        earlier = {window.handle for window in windows.list()}
        family = on_failure.enter_context(contextlib.closing(Family()))
        process = _start(family, words, folder, added)
        watch = _WindowWatch(windows, earlier, family, words[0], target)

        def said() -> str:
            return quoted_output(family.last_output(), words, {**os.environ, **added}, folder)

        is_last_look = False
        while not is_last_look:
            ended, is_last_look = process.poll(), time.monotonic() >= deadline
            if window := watch.look(has_handed_over=ended == 0, is_last_look=is_last_look):
                family.tie(False)
                on_failure.pop_all()
                return LaunchedApp(family, process, window, earlier, said)
            if ended:
                raise WindowNotFound(
                    f"{words[0]} exited with code {ended} before it showed a window."
                    + (said() or " Run it by itself to see why.")
                )
            if (stop or threading.Event()).wait(_POLL_S):
                raise KeyboardInterrupt
        if watch.sees_splash:
            raise WindowNotFound(
                f"{words[0]} showed only a splash screen in {timeout_s:g} s. Start it yourself, and name its window."
            )
        hint = (
            windows.explain_absence()
            or "If another process opens its window, name that by its title or process."
        )
        raise WindowNotFound(
            f"{words[0]} showed no window{f' with {target}' if target else ''} in {timeout_s:g} s. {hint}"
            + said()
        )


class _WindowWatch:
    """Picks the app's window from those that have opened since it was started."""

    def __init__(
        self, windows: Windows, earlier: Collection[int], family: Family, program: str, target: Target | None
    ) -> None:
        self._windows, self._earlier, self._ancestor, self._target = (
            windows,
            earlier,
            family.ancestor_pid,
            target,
        )
        self._program = Target(process=program.replace("\\", "/").rpartition("/")[2])
        self._seen_at: dict[int, float] = {}
        self.sees_splash = False

    def look(self, *, has_handed_over: bool, is_last_look: bool) -> Window | None:
        now, target = time.monotonic(), self._target
        new = [w for w in self._windows.list() if w.handle not in self._earlier and not w.minimised]
        own = [w for w in new if w.pid and self._ancestor in {w.pid, *ancestor_pids(w.pid)}]
        # A launcher that exits with 0 may have handed over to a process that is not its child, so go by name.
        if target is None and has_handed_over:
            own = own or matching(new, self._program)
        found = matching(own, target) or matching(new, target) if target else own
        splash = {window.handle: self._windows.is_splash(window) for window in found}
        real = [window for window in found if splash[window.handle] == "no"] or [
            window
            for window in found
            if splash[window.handle] == "maybe"
            and (now - self._seen_at.setdefault(window.handle, now) >= _LONGEST_SPLASH_S or is_last_look)
        ]
        self.sees_splash = bool(found)
        return next((window for window in real if window.owner is None), real[0]) if real else None


def quoted_output(output: str, argv: Sequence[str], env: Mapping[str, str], folder: Path | None) -> str:
    """The last lines, as the end of a message. An app may print what it was given, so that is masked.

    It is each argument that a recording would mask, each variable whose name sounds secret, and a password in a URL.
    """
    hidden = [value for name, value in env.items() if sounds_secret(name) or _CREDENTIAL.search(name)]
    for word in argv[1:]:
        if (shown := without_value(word, str(folder or ""))) != word:
            hidden.append(word[len(shown) - len(MASK) :])
    for value in sorted(hidden, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            output = output.replace(value, MASK)
    lines = [
        masked_address(line)
        for line in output.splitlines()
        if line.strip() and not line.startswith("Picked up JAVA_")
    ]
    quoted = "".join(f"\n  {escape_controls(line[:_QUOTED_LETTERS])}" for line in lines[-_QUOTED_LINES:])
    return quoted and f" Its last output was:{quoted}"


def _start(family: Family, argv: Sequence[str], folder: Path | None, added: Mapping[str, str]) -> Process:
    program = argv[0]
    if folder:
        if not folder.is_dir():
            raise BadInput(f"Cannot launch {program} in {folder}: there is no such folder.")
        # Windows looks for a program in the working folder too, but in ours.
        if Path(program).name != program or (sys.platform == "win32" and (folder / program).is_file()):
            program = str(folder / program)
    words, env = with_tree_on(
        [program, *argv[1:]], without_secrets(os.environ) | connect.launch_variables() | dict(added)
    )
    if any("\0" in text for text in (*words, *env, *env.values())) or any(
        "=" in n[1:] or not n for n in added
    ):
        raise BadInput(
            f"Cannot launch {argv[0]}: a word or a variable holds a NUL, or a variable's name a `=`."
        )
    try:
        return family.start(words, env, folder)
    except OSError as error:
        raise BadInput(_why_not_started(argv[0], folder, error)) from error


def _why_not_started(program: str, folder: Path | None, error: OSError) -> str:
    if program.startswith("~"):
        return f"Cannot launch {program}: no shell is there to expand the ~. Give the whole path."
    if (Path(folder or ".") / program).is_file():
        return (
            f"Cannot launch {program}, although there is such a file. Write it as ./{Path(program).name} and make it "
            "executable, or put its interpreter first."
        )
    return (
        f"Cannot launch {program}: {error.strerror}. Give the program's path alone, and its arguments apart."
    )
