"""Move the pointer over a shared window. Its stream shows the pointer only while no other window has it."""

import time

from uicaliper.backends.native import NativeWindow
from uicaliper.backends.wayland.share import Share, View

_ARRIVAL_S = 1.0  # for the stream to show the pointer where it was sent
_NEWS_S = 0.05  # a few display frames, in which it usually does
_EDGE_PX = 2  # this far inside the frame, the pointer is on the window but on none of its controls

Point = tuple[int, int]


class Pointer:
    def __init__(self, window: NativeWindow, share: Share) -> None:
        self._window, self._share = window, share
        self.sent_to: Point | None = None

    def view(self) -> View:
        return self._share.view(self._window, self._share.stream.picture)

    def position(self) -> Point | None:
        """Off the window, it is known only where we have sent it."""
        view, at = self.view(), self._share.stream.pointer
        if at is None:
            return self.sent_to
        return at[0] - view.visible.x + view.place.x, at[1] - view.visible.y + view.place.y

    def move(self, x: int, y: int, *, is_dragging: bool = False) -> bool:
        """False if the pointer is not on the window there."""
        view = self.view()
        place, scale = view.place, view.fit.scale
        # The portal takes only points in the picture, so the rest of the way is a move by a distance.
        near = min(max(x, place.x), place.right - 1), min(max(y, place.y), place.bottom - 1)
        at = near[0] - place.x + view.visible.x, near[1] - place.y + view.visible.y
        self._send(at, scale)
        # A menu hides the pointer from the stream. It also keeps clicks from other apps, as a drag does.
        is_there = bool(is_dragging or self._window.above().menus) or self._await_arrival(at, scale)
        if near != (x, y):
            self._share.notify(
                self._window, "PointerMotion", "dd", (x - near[0]) / scale, (y - near[1]) / scale
            )
        self.sent_to = x, y
        return is_there

    def nudge(self) -> None:
        """The compositor handles input in order, so once this shows, all earlier input has been handed on."""
        place, at = self.view().place, self.position()
        x, y = at if at and place.inset(1).contains(*at) else (place.x + place.w // 2, place.y + 1)
        self.move(x + 1, y)
        self.move(x, y)

    def finds_window(self) -> bool:
        """Whether any of its corners, or the middle of any side, is on top."""
        edge = self.view().place.inset(_EDGE_PX)
        xs, ys = (edge.x + edge.w // 2, edge.x, edge.right), (edge.y, edge.y + edge.h // 2, edge.bottom)
        return any(self.move(x, y) for x in xs for y in ys if (x, y) != (xs[0], ys[1]))

    def _send(self, at: Point, scale: float) -> None:
        share = self._share
        share.notify(self._window, "PointerMotionAbsolute", "udd", share.node, at[0] / scale, at[1] / scale)

    def _await_arrival(self, at: Point, scale: float) -> bool:
        """A session's first move may only bring its pointer into being, and the stream may drop the news of a move."""
        share, deadline = self._share, time.perf_counter() + _ARRIVAL_S

        def has_arrived() -> bool:
            now = share.stream.pointer
            return now is not None and max(abs(now[0] - at[0]), abs(now[1] - at[1])) < scale

        while time.perf_counter() < deadline:
            with share.changed:
                share.changed.wait_for(has_arrived, _NEWS_S)
            # A window that has just come over a resting pointer shows only in a new picture.
            if share.refresh() and has_arrived():
                return True
            self._send(at, scale)
        return False
