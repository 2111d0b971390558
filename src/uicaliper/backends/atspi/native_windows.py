"""The windows port over AT-SPI, for native Wayland windows, which no compositor lists to a program."""

import contextlib
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self

from dbus_fast import Variant

from uicaliper.backends.atspi.accessible import as_rect, extents
from uicaliper.backends.atspi.app import ROOT_PATH, Ref, apps_by_pid, as_ref, method, open_bus, prop
from uicaliper.backends.atspi.roles import Role, State
from uicaliper.backends.dbus import BusCall, BusConnection
from uicaliper.backends.native import NATIVE_BIT, Fit, Listed
from uicaliper.backends.processes import process_name
from uicaliper.model.errors import NoTree, Unavailable, WindowGone
from uicaliper.model.geometry import Rect
from uicaliper.model.ports import NotAnswering
from uicaliper.model.window import FULL_SCALE_DPI, Monitor, Window, format_handle

_ANSWER_S = 3.0
_ANSWER_AGAIN_S = 0.1  # for an app that was silent the last time, so that a frozen one costs little
_SHELL_TOOLKIT = "clutter"  # GNOME Shell publishes its own screen as a window
_DIALOGS = (Role.DIALOG, Role.ALERT, Role.FILE_CHOOSER, Role.COLOR_CHOOSER, Role.FONT_CHOOSER)
_POP_UPS = (Role.POPUP_MENU, Role.MENU, Role.TOOL_TIP)
_BETWEEN_DIALOGS = 100  # in the toolkit's pixels; room for their frames

ABSENCE = (
    "On Wayland only an app that publishes its controls can be seen, and only while it answers. Start it with "
    "--launch, or a Qt app with QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1. `uicaliper inspect list` shows what is open."
)


class Top(NamedTuple):
    """An app's top-level object."""

    ref: Ref
    role: int
    states: int
    title: str
    box: Rect

    @property
    def is_dialog(self) -> bool:
        return self.role in _DIALOGS or bool(self.states & State.MODAL)

    @property
    def is_window(self) -> bool:
        """GTK 3's menus and Chromium's unused frames are told by having no name."""
        is_named = bool(self.title) or (self.role != Role.WINDOW and bool(self.states & State.ACTIVE))
        return self.role not in _POP_UPS and (is_named or self.role in _DIALOGS)


class _App(NamedTuple):
    pid: int
    name: str
    tops: list[Top]


# For the whole process, since a list is opened anew for each job.
_fits: dict[int, Fit] = {}
_title_bars: dict[int, int] = {}
_last_seen: dict[str, _App] = {}
_silent: set[str] = set()


def handle_of(ref: Ref) -> int:
    """The same in every process, for as long as the window lasts."""
    return NATIVE_BIT | zlib.crc32("".join(ref).encode())


def note_fit(handle: int, fit: Fit) -> None:
    _fits[handle] = fit


def note_title_bar(handle: int, bottom: int) -> None:
    """GTK draws it inside its box. `bottom` is from the top of that, in its pixels. Only a tree tells."""
    _title_bars[handle] = bottom


class AtspiWindows:
    """Only the active window is known to be in front, and none is known to be minimised."""

    def __init__(
        self,
        monitors: Callable[[], Sequence[Monitor]],
        pick: Callable[[Collection[int]], Collection[int]] = lambda pids: pids,
    ) -> None:
        """`pick` chooses the processes whose windows are listed."""
        self._read_monitors, self._pick = monitors, pick
        self._monitors: Sequence[Monitor] | None = None
        self._bus: BusConnection | None = None
        self._answered: dict[str, _App] = {}
        self._asked: set[str] = set()

    @classmethod
    def of_process(cls, monitors: Callable[[], Sequence[Monitor]], pid: int) -> Self:
        return cls(monitors, {pid}.intersection)

    def list(self) -> Sequence[Window]:
        return [one.window for one in self.survey()]

    def survey(self) -> Sequence[Listed]:
        """An app that does not answer keeps the windows that it last had."""
        found = [pair for app in self._apps() for pair in self._windows_of(app)]
        return [listed for listed, top in sorted(found, key=lambda pair: not pair[1].states & State.ACTIVE)]

    def find(self, handle: int) -> Listed:
        if found := next((one for one in self.survey() if one.window.handle == handle), None):
            return found
        if self._asked - _last_seen.keys():
            raise NotAnswering(
                f"No app that answers has the window {format_handle(handle)}, and one is frozen or busy. "
                "Try again when it responds."
            )
        raise WindowGone(
            f"There is no window {format_handle(handle)}. See what is open with `uicaliper inspect list`."
        )

    def get(self, handle: int) -> Window:
        return self.find(handle).window

    def active(self) -> Sequence[Top]:
        """By the last listing: the objects that said that they have the focus."""
        return [top for app in self._answered.values() for top in app.tops if top.states & State.ACTIVE]

    def has_active(self) -> bool:
        return bool(self.active())

    def has_answered(self) -> bool:
        """Whether the last listing came from all its apps themselves."""
        return self._asked <= self._answered.keys()

    def client_area(self, window: Window) -> Rect | None:
        with contextlib.suppress(WindowGone):
            now, box, scale = self.find(window.handle)
            bar = _title_bars.get(window.handle, 0)
            return Fit(scale).content(Rect(box.x, box.y + bar, box.w, box.h - bar)).intersection(now.rect)
        return None

    def monitors(self) -> Sequence[Monitor]:
        if self._monitors is None:
            self._monitors = self._read_monitors()
        return self._monitors

    def is_splash(self, window: Window) -> Literal["yes", "maybe", "no"]:
        return "no"

    def explain_absence(self) -> str | None:
        return ABSENCE

    def close(self) -> None:
        if self._bus:
            self._bus.close()
            self._bus = None

    def _windows_of(self, app: _App) -> Iterator[tuple[Listed, Top]]:
        # Which monitor a window is on is unknown until it has been pictured.
        likely = Fit(max((monitor.dpi / FULL_SCALE_DPI for monitor in self.monitors()), default=1))
        tops = [top for top in app.tops if top.is_window]
        # Nor does AT-SPI say whose a dialog is, so it goes to the app's first window.
        main = next((top for top in tops if not top.is_dialog), None)
        right = main.box.w if main else 0
        for top in tops:
            owner = handle_of(main.ref) if main and top.is_dialog else None
            box = Rect(right + _BETWEEN_DIALOGS if owner else 0, 0, top.box.w, top.box.h)
            right = box.right if owner else right
            fit = _fits.get(handle := handle_of(top.ref), likely)
            window = Window(
                handle=handle,
                title=top.title,
                process=process_name(app.pid) or app.name,
                pid=app.pid,
                rect=fit.frame(box),
                class_name=app.name,
                owner=owner,
                # Qt's message boxes do not say that they are modal.
                modal=bool(top.states & State.MODAL) or top.role == Role.ALERT,
            )
            yield Listed(window, box, fit.scale), top

    def _apps(self) -> Sequence[_App]:
        try:
            self._bus = self._bus or open_bus(time.perf_counter() + _ANSWER_S)
            names = apps_by_pid(self._bus, time.perf_counter() + _ANSWER_S)
            for gone in (_last_seen.keys() | _silent) - set(names.values()):
                _last_seen.pop(gone, None)
                _silent.discard(gone)
            wanted = {names[pid]: pid for pid in self._pick(names)}
            self._asked, self._answered = set(wanted), self._read_apps(self._bus, wanted)
        except (NoTree, OSError) as error:
            self.close()
            cause = str(error) if isinstance(error, NoTree) else "It does not answer. Log in again."
            raise Unavailable(f"On Wayland, windows are listed by the accessibility bus. {cause}") from error
        _last_seen.update(self._answered)
        return [app for name in wanted if (app := _last_seen.get(name))]

    def _read_apps(self, bus: BusConnection, pids: dict[str, int]) -> dict[str, _App]:
        roots = _ask(bus, {name: _about_app((name, ROOT_PATH)) for name in pids})
        refs = {
            name: [ref for child in children or () if (ref := as_ref(child))] * (toolkit != _SHELL_TOOLKIT)
            for name, (toolkit, _, children) in roots.items()
        }
        calls = {name: [call for ref in own for call in _about_top(ref)] for name, own in refs.items()}
        apps = {}
        for name, answers in _ask(bus, calls).items():
            each = zip(refs[name], *[iter(answers)] * 4, strict=True)
            tops = [
                Top(ref, role, states[0], title or "", box)
                for ref, role, states, title, answer in each
                if states and states[0] & (State.SHOWING | State.VISIBLE) and (box := as_rect(answer))
            ]
            apps[name] = _App(pids[name], roots[name][1] or "", tops)
        return apps


def _about_app(root: Ref) -> list[BusCall]:
    return [
        prop(root, "Application.ToolkitName"),
        prop(root, "Accessible.Name"),
        method(root, "Accessible.GetChildren"),
    ]


def _about_top(ref: Ref) -> list[BusCall]:
    role, states = method(ref, "Accessible.GetRole"), method(ref, "Accessible.GetState")
    return [role, states, prop(ref, "Accessible.Name"), extents(ref)]


def _ask(bus: BusConnection, calls: dict[str, list[BusCall]]) -> dict[str, list[Any]]:
    """Ask all apps at once, so that a frozen one holds up no other. It is left out of the result."""
    numbers = {name: [bus.send(call) for call in own] for name, own in calls.items()}
    began, results = time.perf_counter(), dict[int, Any]()
    with contextlib.suppress(TimeoutError):
        while awaited := {name for name, own in numbers.items() if not results.keys() >= set(own)}:
            results |= bus.answers(began + (_ANSWER_AGAIN_S if awaited <= _silent else _ANSWER_S))
    _silent.difference_update(calls)
    _silent.update(awaited)
    return {
        name: [results[n].value if isinstance(results[n], Variant) else results[n] for n in own]
        for name, own in numbers.items()
        if name not in awaited
    }
