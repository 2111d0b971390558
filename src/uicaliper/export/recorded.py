"""A recording's shots and trees, as the states that `App` would see."""

import functools

import cv2
import numpy as np

from uicaliper.app.shown import Shown, shown_in_pixels, shown_in_tree
from uicaliper.model.frame import Frame, Pixels
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.window import Window
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.results import Point, WindowState
from uicaliper.replay.target_by_text import LiveText
from uicaliper.replay.target_search import Search


class _NoDesk:
    """A recording does not say where its pop-ups were. So a text that only they would tell apart stays a tie."""

    def __init__(self, window: Window) -> None:
        self.window = window

    def differs(self, earlier: Frame, later: Frame) -> bool:
        return earlier is not later

    def windows_at(self, point: Point) -> tuple[None, None]:
        return None, None

    def dialogs(self) -> list[Window]:
        return []


class Look:
    """The recorded window at one moment. Without a shot it has only its tree."""

    def __init__(self, shot: ShotWithScene | None, tree: Node | None, window: Window) -> None:
        self.shot, self.tree, self.window = shot, tree, window.rect
        self._desk = _NoDesk(window)

    @functools.cached_property
    def state(self) -> WindowState:
        rgb = self.shot.pixels() if self.shot else np.zeros((1, 1, 3), np.uint8)
        place = (self.shot and self.shot.scene.rect) or self.window
        pixels = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), np.uint8)
        frame = Frame(pixels=pixels, rect=Rect(place.x, place.y, rgb.shape[1], rgb.shape[0]), at=0)
        return WindowState(frame, self.tree, self.window)

    @functools.cached_property
    def text(self) -> LiveText:
        return LiveText(self._desk)

    @functools.cached_property
    def in_tree(self) -> list[Shown]:
        return shown_in_tree(self.tree) if self.tree else []

    @functools.cached_property
    def drawn(self) -> list[Shown]:
        return shown_in_pixels(self.text.lines(self.state), self.state.frame.rect) if self.shot else []

    def without_tree(self) -> "Look":
        return Look(self.shot, None, self._desk.window)

    def search(self) -> Search:
        self.text.forget()
        return Search(self.state, self.text)

    def read(self, box: Rect) -> list[str]:
        """The texts that are drawn in this box of the screen, whatever the tree has there."""
        frame = self.state.frame.rect
        return [line.text for line in self.text.picture(self.state).lines(box.moved(-frame.x, -frame.y))]

    def on_screen(self, box: Rect) -> Rect:
        return box.moved(self.state.frame.rect.x, self.state.frame.rect.y)

    def _pixels_in(self, box: Rect) -> Pixels | None:
        """`box` is on the screen. None unless the shot has some of it."""
        frame = self.state.frame
        seen = box.intersection(frame.rect) if self.shot else None
        return frame.pixels[seen.moved(-frame.rect.x, -frame.rect.y).slices] if seen else None

    def looks_like(self, other: "Look", box: Rect) -> bool:
        mine, theirs = self._pixels_in(box), other._pixels_in(box)
        return mine is not None and theirs is not None and np.array_equal(mine, theirs)
