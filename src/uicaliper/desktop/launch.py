"""Start an app and wait for its window."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Sequence

from uicaliper.desktop import connect
from uicaliper.desktop.tree_switches import with_tree_on
from uicaliper.desktop.windows import ancestor_pids, matching
from uicaliper.model.errors import BadInput, WindowNotFound
from uicaliper.model.window import Target, Window

_LAUNCH_TIMEOUT_S = 30.0
_LONGEST_SPLASH_S = 15.0  # a window without a frame that stays for longer is the app itself, such as a kiosk
_POLL_S = 0.05  # between listings of the windows
_EXIT_WAIT_S = 1.0  # an app closes its window a moment before it exits


class LaunchedApp:
    """An app that we started, and its window. It is left running unless you end its `process`."""

    def __init__(
        self, process: subprocess.Popen[bytes], window: Window, earlier: Collection[int] = ()
    ) -> None:
        self.process, self.window, self._earlier = process, window, earlier

    def exit_code(self) -> int | None:
        """None if it is still running a moment from now."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.process.wait(_EXIT_WAIT_S)
        return None


def windows_before(app: LaunchedApp) -> Collection[int]:
    """The handles of the windows that were open before it. It is no method, to keep it out of the public API."""
    return app._earlier


def launch(
    argv: Sequence[str], *, title: str | None = None, timeout_s: float = _LAUNCH_TIMEOUT_S
) -> LaunchedApp:
    """Run a command, without a shell, and return once it shows a window, with `title` in it if given.

    The app is started with what its toolkit needs to publish a tree. A splash screen is waited out.
    """
    return launch_for(argv, Target(title=title) if title else None, timeout_s=timeout_s)


def launch_for(
    argv: Sequence[str],
    target: Target | None,
    *,
    timeout_s: float = _LAUNCH_TIMEOUT_S,
    stop: threading.Event | None = None,
) -> LaunchedApp:
    """The window must be new, and match `target` or else belong to the command or one of its children."""
    stop = stop or threading.Event()
    deadline = time.monotonic() + timeout_s
    with contextlib.closing(connect.open_windows()) as windows:
        earlier = {window.handle for window in windows.list()}
        process = _start(argv)
        seen_at: dict[int, float] = {}
        found: Sequence[Window] = ()
        is_last_look = False
        while not is_last_look:
            ended, now = process.poll(), time.monotonic()
            is_last_look = now >= deadline
            new = [
                window for window in windows.list() if window.handle not in earlier and not window.minimised
            ]
            own = [w for w in new if process.pid == w.pid or process.pid in ancestor_pids(w.pid or None)]
            # A launcher that exits with 0 has handed over to a process that is not its child, so go by name.
            if target is None and ended == 0:
                own = matching(new, Target(process=_program_name(argv[0])))
            found = matching(own, target) or matching(new, target) if target else own
            splash = {window.handle: windows.is_splash(window) for window in found}
            real = [window for window in found if splash[window.handle] == "no"] or [
                window
                for window in found
                if splash[window.handle] == "maybe"
                and (now - seen_at.setdefault(window.handle, now) >= _LONGEST_SPLASH_S or is_last_look)
            ]
            if real:
                return LaunchedApp(process, next((w for w in real if w.owner is None), real[0]), earlier)
            if ended:
                raise WindowNotFound(
                    f"{argv[0]} exited with code {ended} before it showed a window. Run it by itself to see why."
                )
            if stop.wait(_POLL_S):
                raise KeyboardInterrupt
        if found:
            raise WindowNotFound(
                f"{argv[0]} showed only a splash screen in {timeout_s:g} s. Start it yourself, and name its window."
            )
        hint = windows.explain_absence() or "If another process opens its window, add --process or --title."
    raise WindowNotFound(
        f"{argv[0]} showed no window{f' with {target}' if target else ''} in {timeout_s:g} s. {hint}"
    )


def _program_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _start(argv: Sequence[str]) -> subprocess.Popen[bytes]:
    if isinstance(argv, str) or not argv:
        raise BadInput('Give the command as a list of words, such as ["mousepad", "notes.txt"].')
    # The app gets its own process group, so that our Ctrl+C does not end it. It gets none of our streams: its
    # output would mix with our data, and a pipe that it held open would keep our reader waiting.
    quiet = subprocess.DEVNULL
    words, env = with_tree_on(argv, os.environ)
    try:
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
            return subprocess.Popen(
                words, env=env, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=flags
            )
        return subprocess.Popen(
            words, env=env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise BadInput(
            f"Cannot launch {argv[0]}: {error.strerror}. Give the program's path alone, and its arguments apart."
        ) from error
