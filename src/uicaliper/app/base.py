"""What the actions and the assertions of `App` share: the engine, the typed secrets, and how a failure is told."""

import contextlib
import functools
import itertools
import os
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar, Unpack

from msgspec.structs import replace

from uicaliper.app.secrets import secrets_in
from uicaliper.desktop import connect
from uicaliper.desktop.app_watch import AppWatch
from uicaliper.desktop.launch import LaunchedApp, last_output, windows_before
from uicaliper.files.shots import encode
from uicaliper.files.stdout import escape_controls
from uicaliper.files.whole_file import write_whole
from uicaliper.model.capture_options import ImageOptions
from uicaliper.model.errors import BadInput, NoTree, UicaliperError, WindowGone
from uicaliper.model.geometry import Rect
from uicaliper.model.settings import STEP_TIMEOUT_S
from uicaliper.model.window import Window
from uicaliper.replay.control import Control, Where, as_control
from uicaliper.replay.engine import open_engine
from uicaliper.replay.judge_app import AppJudge
from uicaliper.replay.judge_app_rules import EverShown
from uicaliper.replay.results import Point, WindowState
from uicaliper.replay.secrets import TypedSecret, covered, find_secret, in_rgb, scrubbed_text, to_cover
from uicaliper.replay.secrets_in_pixels import repeats_in
from uicaliper.replay.target_named import NamedTarget

_LAST_ANSWER_S = 0.3  # for an app to act on the last input of a test
_NO_TREE = NoTree("The tree was turned off with tree=False.")

P = ParamSpec("P")
T = TypeVar("T")
A = TypeVar("A", bound="AppBase")


def step(method: Callable[Concatenate[A, P], T]) -> Callable[Concatenate[A, P], T]:
    """For each public method. A failure gets a picture, and loses our frames, which may hold a secret."""

    @functools.wraps(method)
    def told(app: A, /, *args: P.args, **kwargs: P.kwargs) -> T:
        __tracebackhide__ = True
        if app._is_in_step:
            return method(app, *args, **kwargs)
        app._is_in_step = True
        try:
            return method(app, *args, **kwargs)
        except (UicaliperError, AssertionError) as error:
            failure = type(error)(app._told(error))
        finally:
            app._is_in_step = False
        raise failure

    return told


class AppBase:
    def __init__(
        self,
        window: Window | LaunchedApp,
        *,
        timeout_s: float = STEP_TIMEOUT_S,
        pictures: str | os.PathLike[str] | None = None,
        update: bool = False,
        tree: bool = True,
    ) -> None:
        """A failure's picture is kept in the folder `pictures`, by default a temporary one.

        With `update`, `assert_screen` replaces a picture that does not match, and adds its path to `updated`.
        Without `tree`, everything is found in the pixels, even if the app publishes its controls.
        """
        self.window = window if isinstance(window, Window) else window.window
        self.updated: list[Path] = []
        self._pictures, self._is_updating = Path(pictures) if pictures else None, update
        self._typed: set[str] = set()  # any of it may be a password, so no error quotes it from the pixels
        self._secrets: list[TypedSecret] = []
        self._secret_texts: set[str] = set()
        self._scope: str | None = None  # the dialog that controls are looked for in
        self._is_in_step = False
        self._began_s = time.time()
        self._launched = None if isinstance(window, Window) else window
        self._has_seen_end = self._has_picture = False
        with contextlib.ExitStack() as parts:
            # If it is never closed, the engine still ends before Python takes its sockets away.
            engine_parts = contextlib.ExitStack()
            parts.callback(weakref.finalize(self, engine_parts.close))
            self._engine = engine_parts.enter_context(
                open_engine(
                    self.window, timeout_s=timeout_s, reads_cells=True, tree=None if tree else _NO_TREE
                )
            )
            windows = parts.enter_context(contextlib.closing(connect.open_windows()))
            exit_code = (lambda: None) if isinstance(window, Window) else window.exit_code
            self._watch = parts.enter_context(contextlib.closing(AppWatch(self.window, windows, exit_code)))
            earlier = [w.handle for w, _ in self._watch.at_first]
            if not isinstance(window, Window):
                earlier += windows_before(window)
            self._judge = AppJudge(self._watch, self._engine, self._secret_texts, EverShown(), earlier)
            self._parts = parts.pop_all()

    def close(self) -> None:
        """Let go of the window, and end the app if `launch` started it."""
        self._has_seen_end = True
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _control(self, control: str | Control, **where: Unpack[Where]) -> Control:
        wanted = as_control(control, **where)
        return wanted if wanted.within else as_control(wanted, within=self._scope)

    def _named(
        self, control: str | Control, *, wants_field: bool = False, **where: Unpack[Where]
    ) -> NamedTarget:
        return NamedTarget(
            self._engine, self._control(control, **where), self._typed, wants_field=wants_field
        )

    def _place(self, control: str | Control | Point | None, **where: Unpack[Where]) -> Control | Point | None:
        """What `target_of` takes."""
        if isinstance(control, str | Control):
            return self._control(control, **where)
        if any(value is not None for value in where.values()):
            raise BadInput(f"{', '.join(where)} needs a control's name, or a Control.")
        return control

    @contextlib.contextmanager
    def _typing(self, text: str) -> Iterator[None]:
        """Around all typing. For a secret it notes where the text went, so that pictures can cover that."""
        if not isinstance(text, str):
            raise BadInput(
                f"Only text can be typed, and this is {type(text).__name__}. Convert it with str()."
            )
        self._typed.update(text.split())
        if not (secrets := secrets_in(text)):
            yield
            return
        self._secret_texts.update(secrets)
        engine, before = self._engine, list[WindowState]()
        try:
            with engine.before_typing(lambda: before.append(engine.look())):
                yield
        finally:
            with contextlib.suppress(UicaliperError):
                for state in before:
                    self._secrets += (
                        find_secret(one, None, in_rgb(state), in_rgb(engine.look())) for one in secrets
                    )

    def _secret_boxes(self, state: WindowState) -> list[Rect]:
        """The parts of the frame that may show a secret."""
        return [*to_cover(self._secrets, in_rgb(state)), *repeats_in(state, self._secret_texts)]

    def _png_of(self, state: WindowState, hidden: list[Rect]) -> bytes:
        frame = replace(state.frame, pixels=covered(state.frame.pixels, hidden))
        return encode(frame, ImageOptions(quality="high")).data

    def _told(self, error: Exception) -> str:
        lines = [str(error)]
        if isinstance(error, WindowGone):
            self._has_seen_end = True
            lines = [
                f"The window {self.window.title!r} has closed.{self._judge.cause_of_closing()}{self._last_words()}"
            ]
        elif not isinstance(error, BadInput) or lines[0].startswith("Several"):
            lines += self._picture_line()
        return self._printable("\n".join(lines))

    def _last_words(self) -> str:
        return last_output(self._launched) if self._launched else ""

    def _printable(self, text: str) -> str:
        """A message may have a secret as `repr` spells it."""
        forms = {form for secret in self._secret_texts for form in (str(secret), str.__repr__(secret)[1:-1])}
        return escape_controls(scrubbed_text(text, forms))

    def _picture_line(self) -> list[str]:
        with contextlib.suppress(UicaliperError):  # the failure itself matters more than its picture
            return [f"Picture: {self._keep_picture(self._engine.look_briefly())}"]
        return []

    def _keep_picture(self, state: WindowState) -> Path:
        self._pictures = self._pictures or Path(tempfile.mkdtemp(prefix="uicaliper-"))
        names = (self._pictures / f"failure{f'-{n}' * (n > 1)}.png" for n in itertools.count(1))
        path = next(path for path in names if not path.exists())
        write_whole(path, self._png_of(state, self._secret_boxes(state)), private=True)
        self._has_picture = True
        return path


def unnoticed_crash(app: AppBase) -> str:
    """At the end of a test, where no later call would see that the last action has ended the app. Else empty."""
    if app._has_seen_end:
        return ""
    with contextlib.suppress(UicaliperError):
        try:
            app._engine.watch(lambda _: False, patience_s=_LAST_ANSWER_S)
        except WindowGone:
            if cause := app._judge.cause_of_closing():
                return app._printable(
                    f"The window {app.window.title!r} closed before the test's end.{cause} If it is meant to, "
                    f"end the test with app.assert_closed(exit_code=...).{app._last_words()}"
                )
    return ""


def last_picture(app: AppBase) -> list[str]:
    """For a test that failed by an assertion of its own: a line that names a picture of the window."""
    return [] if app._has_seen_end or app._has_picture else app._picture_line()
