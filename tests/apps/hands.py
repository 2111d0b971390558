"""A person at the desktop, made of xdotool: the pointer travels and hovers, and no two pauses are equal."""

import math
import random
import subprocess
import time

import numpy as np
from PIL import ImageGrab

from tests.apps.scenario import SCREEN, Action, Await, Click, Drag, Hover, Point, Press, Scroll, Type

# Ranges in seconds, from which each wait is drawn.
PAUSE_S = (1.0, 2.4)  # between actions
AIM_S = (0.15, 0.7)  # over a control before the press; the longer ones bring up a tooltip
HOLD_S = (0.06, 0.13)  # a button is down
KEY_GAP_S = (0.06, 0.2)
TOOLTIP_S = (1.6, 2.2)

MOVE_GAP_S = 0.016  # a mouse reports about this often
MOVE_PX = 25  # and gets this far between two reports
WINDOW_DEADLINE_S = 90  # Java and Wine start slowly on a busy machine
DRAWN_FOR_S = 1.5  # a new window is drawn once the screen has been still for this long
STILL_SHARE = 0.003  # of the screen's pixels; a caret or a spinner changes fewer
DRAWN_DEADLINE_S = 20  # some apps never stand still


class NoWindow(Exception):
    pass


class Hands:
    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)
        self._at = (SCREEN[0] - 3, SCREEN[1] - 3)
        _xdotool("mousemove", *self._at)

    def perform(self, action: Action) -> None:
        match action:
            case Click(x, y, _, button, count):
                press = ["mousedown", button, *self._wait(HOLD_S), "mouseup", button, "sleep", 0.05]
                _xdotool(*self._travel((x, y)), *self._wait(AIM_S), *press * count)
            case Type(text):
                for character in text:
                    _xdotool("type", "--", character)
                    time.sleep(self._random.uniform(*KEY_GAP_S))
            case Press(keys):
                _xdotool("key", "--delay", 60, keys)
            case Scroll(x, y, notches):
                turn = ["click", "--repeat", abs(notches), "--delay", 80, 5 if notches > 0 else 4]
                _xdotool(*self._travel((x, y)), *self._wait(AIM_S), *turn)
            case Drag(start, end):
                grab = [*self._travel(start), *self._wait(AIM_S), "mousedown", 1, *self._wait(HOLD_S)]
                _xdotool(*grab, *self._travel(end, slowness=4), *self._wait(AIM_S), "mouseup", 1)
            case Hover(x, y):
                _xdotool(*self._travel((x, y)), *self._wait(TOOLTIP_S))
                return
            case Await(title):
                await_window(title)
                return
        time.sleep(self._random.uniform(*PAUSE_S))

    def _wait(self, span_s: tuple[float, float]) -> list[object]:
        return ["sleep", f"{self._random.uniform(*span_s):.3f}"]

    def _travel(self, goal: Point, slowness: int = 1) -> list[object]:
        """A straight line, slow at both ends."""
        start, self._at = self._at, goal
        count = max(3, round(math.dist(start, goal) / MOVE_PX)) * slowness
        words: list[object] = []
        for index in range(1, count + 1):
            share = (1 - math.cos(math.pi * index / count)) / 2
            point = (round(old + (new - old) * share) for old, new in zip(start, goal, strict=True))
            words += ["mousemove", *point, "sleep", MOVE_GAP_S]
        return words


def await_window(title: str) -> None:
    """Until it is there and has been drawn."""
    deadline = time.monotonic() + WINDOW_DEADLINE_S
    search = ["xdotool", "search", "--onlyvisible", "--name", title]
    while subprocess.run(search, capture_output=True, check=False).returncode:
        if time.monotonic() > deadline:
            raise NoWindow(f'no window titled "{title}" appeared in {WINDOW_DEADLINE_S} s')
        time.sleep(0.3)
    seen, since = _screen(), time.monotonic()
    deadline = since + DRAWN_DEADLINE_S
    while time.monotonic() < min(since + DRAWN_FOR_S, deadline):
        time.sleep(0.3)
        if np.mean((now := _screen()) != seen) > STILL_SHARE:
            seen, since = now, time.monotonic()


def _screen() -> np.ndarray:
    return np.asarray(ImageGrab.grab().convert("L"))


def _xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True)
