"""What a scenario is written with. Each module in `scenarios/` defines one, as `SCENARIO`."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

SCREEN = (1280, 800)  # every point of a scenario is on a screen of this size

Point = tuple[int, int]


@dataclass(frozen=True)
class Click:
    """`words` are what a right name of the control has, with `|` between alternatives."""

    x: int
    y: int
    words: str
    button: int = 1
    count: int = 1


@dataclass(frozen=True)
class Type:
    text: str


@dataclass(frozen=True)
class Press:
    keys: str  # as xdotool names them: "ctrl+a"


@dataclass(frozen=True)
class Scroll:
    x: int
    y: int
    notches: int  # down; up if negative


@dataclass(frozen=True)
class Drag:
    start: Point
    end: Point


@dataclass(frozen=True)
class Hover:
    """Rest for long enough to bring up a tooltip. It makes no step."""

    x: int
    y: int


@dataclass(frozen=True)
class Await:
    """Wait for a window with this in its title, as a person does on a slow machine. It makes no step."""

    title: str


Action = Click | Type | Press | Scroll | Drag | Hover | Await


@dataclass(frozen=True)
class Scenario:
    app: str
    toolkit: str
    packages: Sequence[str]  # Debian's
    title: str  # a part of the main window's title, which stays throughout
    # Fills the empty home folder, for the changed app if told so, and returns the command that starts the app there.
    prepare: Callable[[Path, bool], Sequence[str | Path]]
    actions: Sequence[Action]
    wine: bool = False

    @property
    def clicks(self) -> list[Click]:
        return [action for action in self.actions if isinstance(action, Click)]

    @property
    def step_count(self) -> int:
        return sum(not isinstance(action, Hover | Await) for action in self.actions)


def put(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def names() -> list[str]:
    return sorted(file.stem for file in (Path(__file__).parent / "scenarios").glob("*.py"))


def load(name: str) -> Scenario:
    return importlib.import_module(f"tests.apps.scenarios.{name}").SCENARIO
