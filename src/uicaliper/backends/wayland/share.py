"""A window that the user has shared: one portal session, which the frames and the injector of a process both use."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from uicaliper.backends.native import XWAYLAND_REMEDY, Fit, NativeWindow
from uicaliper.backends.wayland.picture import doubt_about, fit_to, visible_part
from uicaliper.backends.wayland.pipewire import Picture, VideoStream, library
from uicaliper.backends.wayland.portal import Grant, Portal, Unanswered
from uicaliper.backends.wayland.tokens import Tokens
from uicaliper.model.errors import Unavailable
from uicaliper.model.geometry import Rect
from uicaliper.model.window import Window

log = logging.getLogger(__name__)

_DIALOG_S = 120.0  # for the user to answer
_PICTURE_S = 10.0  # for the compositor to send a picture that was asked for
_ASK_AGAIN_S = 1.0
_RESIZE_S = 2.0  # for the picture and the app's own account of its size to agree
_POLL_S = 0.02

_shares: dict[int, "Share"] = {}
_opening = threading.RLock()


class _WrongWindow(Unavailable):
    pass


class View(NamedTuple):
    """A picture, and how it lies in the window's own pixels."""

    picture: Picture
    visible: Rect
    """Of the picture."""
    place: Rect
    """Where that part is."""
    fit: Fit


def would_ask(window: Window) -> bool:
    """Whether sharing it is likely to need the dialog."""
    return window.handle not in _shares and not Tokens(window).has_own()


def acquire(window: NativeWindow) -> "Share":
    """Call `release` on it when done."""
    described = window.describe().window
    with _opening:
        share = _shares.get(described.handle)
        if share is None or share.has_ended():
            share = _shares[described.handle] = _open(window, described)
        share.users += 1
        return share


def _open(window: NativeWindow, described: Window) -> "Share":
    portal, tokens = Portal(), Tokens(described)  # a desktop without one is told before anything is stored
    try:
        library()
        with tokens.locked():
            why = f"{described.title!r} is a Wayland window"
            if kept := tokens.best():
                if kept.handle == described.handle and not tokens.has_own():
                    why = "GNOME knows a shared window by its title, which has changed"
                with contextlib.suppress(_WrongWindow):
                    return Share(portal, window, described, tokens, kept.token, why)
                # The desktop found no window for the token, or another of the app's. So the user is asked anew.
                portal.close()
                portal = Portal()
            return Share(portal, window, described, tokens, None, why)
    except BaseException:
        portal.close()
        raise


class Share:
    def __init__(
        self,
        portal: Portal,
        window: NativeWindow,
        described: Window,
        tokens: Tokens,
        token: str | None,
        why: str,
    ) -> None:
        """It takes over `portal` if it succeeds. `why` the user is asked, if there is no token."""
        self.portal, self._title = portal, described.title
        self.users, self.changed = 0, threading.Condition()
        self._window, self._tokens, self._refreshing = described, tokens, threading.Lock()
        self.confirmed: Picture | None = None
        """The last picture that was asked for, and so cannot have been stale."""
        with contextlib.ExitStack() as on_failure:
            self.grant = self._start(token, why)
            if self.grant.node is None:
                tokens.replace(token, None)
                raise _WrongWindow(f"No window was shared, so run again and pick {described.title!r}.")
            self.node = self.grant.node
            self.stream = VideoStream(self.portal.open_pipewire(), self.node, self.changed)
            on_failure.callback(self.stream.close)
            if doubt := self._doubt(window):
                raise _WrongWindow(doubt)
            tokens.replace(token, self.grant.token)
            on_failure.pop_all()

    def has_ended(self) -> bool:
        return self.stream.has_ended or self.portal.has_ended()

    def ended(self, window: NativeWindow) -> Unavailable:
        """Raises `WindowGone` if that is why."""
        deadline = time.perf_counter() + _ASK_AGAIN_S  # the app tells of it a moment after the compositor
        while window.describe() and time.perf_counter() < deadline:
            time.sleep(_POLL_S)
        return Unavailable(
            f"The sharing of {self._window.title!r} was stopped, so run again to share it anew."
        )

    def notify(self, window: NativeWindow, event: str, signature: str, *values: object) -> None:
        """Send input, as `Portal.notify` does."""
        if not self.portal.notify(event, signature, *values):
            raise self.ended(window)

    def refresh(self) -> Picture | None:
        """The window as it is now. None if the stream has ended.

        The compositor drops frames that come too fast, and may drop the last. Pausing the stream makes it send one.
        """
        stream = self.stream
        with self._refreshing:
            deadline = time.perf_counter() + _PICTURE_S
            while not stream.has_ended:
                if time.perf_counter() >= deadline:
                    raise Unavailable(
                        f"The desktop sends no picture of {self._window.title!r}, so bring it to the front, "
                        f"or {XWAYLAND_REMEDY}."
                    )
                if self._await(lambda: stream.is_flowing):
                    stream.set_flowing(False)
                    self._await(lambda: not stream.is_flowing)
                old = stream.picture
                stream.set_flowing(True)
                if self._await(lambda old=old: stream.picture is not old):  # type: ignore[misc]
                    self.confirmed = stream.picture
                    return stream.picture
        return None

    def view(self, window: NativeWindow, picture: Picture | None = None) -> View:
        """Of that picture if it fits the window as it is now, and else of a new one."""
        deadline = time.perf_counter() + _RESIZE_S
        while (picture := picture or self.refresh()) and not self.has_ended():
            listed, visible = window.describe(), visible_part(picture.pixels)
            if visible and (fit := fit_to(listed, picture.pixels, visible)):
                window.note_fit(fit)
                self._title = listed.window.title
                return View(picture, visible, fit.frame(listed.box), fit)
            if time.perf_counter() >= deadline:
                raise Unavailable(
                    f"The picture of {listed.window.title!r} does not have the window's size, so make sure that it "
                    f"is shown and no larger than the monitor, or {XWAYLAND_REMEDY}."
                )
            picture = None
        raise self.ended(window)

    def forget(self) -> None:
        """Have the user asked again the next time."""
        with self._tokens.locked():
            self._tokens.replace(self.grant.token, None)

    def release(self) -> None:
        """Without a token for its present title it lasts as long as the process, or the next use would ask again."""
        can_restart = self.grant.token and self._title == self._window.title
        with _opening:
            self.users -= 1
            if not self.users and (can_restart or self.has_ended()):
                if _shares.get(self._window.handle) is self:
                    del _shares[self._window.handle]
                self.stream.close()
                self.portal.close()

    def _start(self, token: str | None, why: str) -> Grant:
        title = self._window.title
        how = f"turn on Allow Remote Interaction, pick {title!r} and press Share"
        why = f"The permission to share {title!r} has been revoked" if token else why
        try:
            grant = self.portal.start(
                token, _DIALOG_S, lambda: log.warning("%s, so the desktop is asking: %s.", why, how)
            )
        except Unanswered:
            raise Unavailable(
                f"{why}, and nobody answered the desktop's dialog, so run again, {how}."
            ) from None
        if grant is None:
            self._tokens.replace(token, None)
            refused = f"{why}, and sharing it anew was refused" if token else f"Sharing {title!r} was refused"
            raise Unavailable(f"{refused}, so run again, {how}.")
        return grant

    def _doubt(self, window: NativeWindow) -> str | None:
        title = self.portal.remembered_title(self.grant.token) if self.grant.token else None
        deadline = time.perf_counter() + _RESIZE_S
        while picture := self.refresh():
            visible = visible_part(picture.pixels) or Rect(0, 0, 0, 0)
            named = window.describe()
            if title == self._window.title:  # it may have changed its title since
                title = named.window.title
            doubt = doubt_about(named, window.others(), picture.pixels, visible, title)
            if not doubt or fit_to(named, picture.pixels, visible) or time.perf_counter() >= deadline:
                return doubt
        raise self.ended(window)

    def _await(self, holds: Callable[[], bool]) -> bool:
        with self.changed:
            self.changed.wait_for(lambda: holds() or self.stream.has_ended, _ASK_AGAIN_S)
            return holds()
