"""Keep the input that went to the target, going by the stacking and the focus of that moment."""

import contextlib
import logging
from collections.abc import Callable, Iterator

import msgspec
from Xlib import X, error

from uicaliper.backends.x11.connection import Connection
from uicaliper.backends.x11.grabs import Grabs
from uicaliper.backends.x11.key_finder import mapped
from uicaliper.backends.x11.keyboard import Keyboard, modifiers_of
from uicaliper.backends.x11.record_stream import (
    ControlEvent,
    DeviceEvent,
    FocusEvent,
    GrabRequest,
    LayoutRequest,
    RemapRequest,
    StreamItem,
)
from uicaliper.backends.x11.stack import Toplevel, WindowStack
from uicaliper.backends.x11.windows import describe
from uicaliper.model.inputs import WHEEL_NOTCH, Input, KeyInput, MouseAction, MouseInput, WindowInput
from uicaliper.model.window import Window

log = logging.getLogger(__name__)

_BUTTONS: dict[int, tuple[MouseAction, MouseAction]] = {
    1: ("LeftDown", "LeftUp"),
    2: ("MiddleDown", "MiddleUp"),
    3: ("RightDown", "RightUp"),
}
_WHEEL: dict[int, tuple[MouseAction, int]] = {
    4: ("WheelUp", WHEEL_NOTCH),
    5: ("WheelDown", -WHEEL_NOTCH),
    6: ("WheelLeft", -WHEEL_NOTCH),
    7: ("WheelRight", WHEEL_NOTCH),
}

# Stand-ins for the client that holds a keyboard grab. A grab that no client had just requested is the window
# manager's, set off by one of its hotkeys.
_BY_HOTKEY = -1
_UNKNOWN = -2  # a grab from before the recording


class InputFilter:
    """Turns the RECORD stream into the inputs that went to the target. For the hook's thread."""

    def __init__(
        self, connection: Connection, target: Window, keyboard: Keyboard, to_local: Callable[[int], float]
    ) -> None:
        self._connection, self._target = connection, target
        self._keyboard, self._to_local = keyboard, to_local
        self._stack = WindowStack(connection, target, X.FocusChangeMask)
        self._focus = _KeyboardFocus(connection, self._stack)
        self._origin = target.rect
        self._buttons: dict[int, bool] = {}  # held buttons, and whether each press went to the target
        self._button_map: list[int] = connection.display.get_pointer_mapping()
        self._keys: dict[int, KeyInput] = {}  # held keys whose press went to the target
        self._keys_down: set[int] = set()  # all held keys
        self._dialogs: dict[int, Window] = {}  # by toplevel, while shown
        self._changed_ms: int | None = None
        self._active = self._active_window()

    @property
    def closed(self) -> bool:
        return self._stack.closed

    def translate(self, item: StreamItem) -> Iterator[Input]:
        match item:
            case DeviceEvent():
                yield from self.focus_changes()
                found = self._key(item) if item.type in (X.KeyPress, X.KeyRelease) else self._mouse(item)
                if found is not None:
                    yield found
            case FocusEvent():
                self._focus.changed(
                    gained=item.gained, window_id=item.window_id, mode=item.mode, detail=item.detail
                )
                self._keyboard.focus_moved()
                self._changed_ms = item.time_ms
            case ControlEvent(event) if event.type == X.MappingNotify:
                if event.request == X.MappingKeyboard:
                    self._keyboard.mapping_changed()
                elif event.request == X.MappingPointer:
                    self._button_map = self._connection.display.get_pointer_mapping()
            case ControlEvent():
                yield from self._restack(item)
            case GrabRequest():
                self._focus.grab_requested(item.client)
            case RemapRequest():
                self._keyboard.keys_remapped(item.first, item.keysyms)
            case LayoutRequest():
                self._keyboard.layout_replaced()

    def focus_changes(self) -> Iterator[WindowInput]:
        """Report a change of the active window. One move of the focus is many events, so call this after them
        all."""
        if self._changed_ms is None:
            return
        at, self._changed_ms = self._to_local(self._changed_ms), None
        old, new = self._active, self._active_window()
        if (old and old.handle) != (new and new.handle):
            self._active = new
            if old:
                yield WindowInput(at=at, action="deactivated", window=old)
            if new:
                yield WindowInput(at=at, action="activated", window=new)

    def _active_window(self) -> Window | None:
        top = self._focus.top
        if top is None:
            return None
        with contextlib.suppress(error.XError):
            window = describe(self._connection, top.client)
            if window.handle == self._target.handle:
                self._target = window
            else:
                self._dialogs[top.id] = window
            return window
        return self._target if top.client == self._target.handle else self._dialogs.get(top.id)

    def _restack(self, notice: ControlEvent) -> Iterator[WindowInput]:
        event = notice.event
        self._stack.apply(event)
        closed = self._target if self.closed else None
        if closed:
            # A server that shuts down destroys all windows first. This call then raises, so that we report a
            # lost display and not a closed app.
            self._connection.display.sync()
        # A dialog that is unmapped along with the target was only minimised with it, and has not closed.
        if event.type == X.UnmapNotify and self._stack.target:
            closed = self._dialogs.pop(event.window.id, None)
        if closed:
            if self._active and self._active.handle == closed.handle:
                self._active = None
            yield WindowInput(at=self._to_local(notice.time_ms), action="closed", window=closed)

    def _key(self, event: DeviceEvent) -> KeyInput | None:
        at = self._to_local(event.time_ms)
        if event.type == X.KeyRelease:
            self._keys_down.discard(event.detail)
            press = self._keys.pop(event.detail, None)
            return press and msgspec.structs.replace(
                press, at=at, down=False, char=None, dead=False, modifiers=modifiers_of(event.state)
            )
        self._keys_down.add(event.detail)
        if not self._focus.takes_key(event.x, event.y):
            return None
        self._keys[event.detail] = self._keyboard.press(event.detail, event.state, at)
        return self._keys[event.detail]

    def _mouse(self, event: DeviceEvent) -> MouseInput | None:
        action: MouseAction
        delta = None
        # RECORD reports a button after its device's map is applied, but before the pointer's map is.
        event = event._replace(detail=mapped(event.detail, self._button_map))
        if event.type == X.MotionNotify:
            action, ours = "Move", self._takes_pointer(event, outside_menu=False)
        elif event.type == X.ButtonPress and event.detail in _WHEEL:
            (action, delta), ours = _WHEEL[event.detail], self._takes_pointer(event, outside_menu=False)
        elif event.detail not in _BUTTONS:
            return None
        elif event.type == X.ButtonPress:
            action, ours = _BUTTONS[event.detail][0], self._takes_pointer(event, outside_menu=True)
            self._buttons[event.detail] = ours
        else:
            action, ours = _BUTTONS[event.detail][1], self._buttons.pop(event.detail, False)
        if not ours:
            return None
        if target := self._stack.target:
            self._origin = target.frame
        is_idle = action == "Move" and not self._buttons
        return MouseInput(
            at=self._to_local(event.time_ms),
            action=action,
            sx=event.x,
            sy=event.y,
            rx=event.x - self._origin.x,
            ry=event.y - self._origin.y,
            drag=action == "Move" and bool(self._buttons),
            delta=delta,
            modifiers=() if is_idle else modifiers_of(event.state or self._state_by_keys()),
        )

    def _state_by_keys(self) -> int:
        """The modifier state, worked out from the held keys. RECORD gives a click no state while the window
        manager is still holding back the click before it."""
        rows = self._connection.display.get_modifier_mapping() if self._keys_down else ()
        return sum(1 << bit for bit, keys in enumerate(rows) if not self._keys_down.isdisjoint(keys))

    def _takes_pointer(self, event: DeviceEvent, *, outside_menu: bool) -> bool:
        """Whether the event goes to the target. `outside_menu` also counts a click elsewhere that closes its
        menu."""
        if self._buttons:  # a drag stays with the window that it began in
            return any(self._buttons.values())
        top = self._stack.at(event.x, event.y)
        return (top is not None and top.ours) or (outside_menu and self._focus.held_by_our_menu)


class _KeyboardFocus:
    """Follows where keys go: to the focused window, unless a client has grabbed the keyboard."""

    def __init__(self, connection: Connection, stack: WindowStack) -> None:
        self._root, self._stack = connection.root.id, stack
        self._asked_for_grab = _BY_HOTKEY
        self._grab: int | None = None
        self._grab_is_ours = False
        self._is_ours = self._follows_pointer = False
        self.top: Toplevel | None = None
        """The focused toplevel, if it is the target or one of its own."""
        focus = connection.display.get_input_focus().focus
        self._enter(self._root if focus == X.PointerRoot else getattr(focus, "id", X.NONE))
        with contextlib.closing(Connection()) as own, contextlib.closing(Grabs(own, stack)) as grabs:
            if not grabs.is_keyboard_free():
                self._grab, self._grab_is_ours = _UNKNOWN, not grabs.another_app_has_keyboard()
        if self._grab and not self._grab_is_ours:
            log.warning(
                "A program holds the keyboard, as a screen lock does. Keys are left out until it lets go."
            )

    @property
    def held_by_our_menu(self) -> bool:
        return self._is_ours and self._grab is not None and self._grab_is_ours

    def takes_key(self, x: int, y: int) -> bool:
        """Whether a key pressed now, with the pointer here, goes to the target."""
        self._asked_for_grab = _BY_HOTKEY
        if self._grab is not None and not self._grab_is_ours:
            return False  # a screen lock or a password prompt
        if self._follows_pointer:
            top = self._stack.at(x, y)
            return top is not None and top.ours
        return self._is_ours

    def grab_requested(self, client: int) -> None:
        self._asked_for_grab = client

    def changed(self, *, gained: bool, window_id: int, mode: int, detail: int) -> None:
        if mode == X.NotifyGrab or (mode == X.NotifyWhileGrabbed and self._grab is None):
            if self._grab != self._asked_for_grab:
                self._grab = self._asked_for_grab
                self._grab_is_ours = self._grab != _BY_HOTKEY and self._stack.is_same_app(self._grab)
        elif mode in (X.NotifyNormal, X.NotifyUngrab):
            self._grab = None
        if mode in (X.NotifyGrab, X.NotifyUngrab) or detail == X.NotifyPointer:
            return
        if not gained:
            if detail != X.NotifyInferior or window_id == self._root:
                self._enter(X.NONE)
        elif window_id != self._root:
            self._enter(window_id)
        elif detail in (X.NotifyPointerRoot, X.NotifyInferior, X.NotifyNonlinear):
            self._enter(self._root)

    def _enter(self, window_id: int) -> None:
        self._follows_pointer = window_id == self._root
        self.top, self._is_ours = None, False
        if window_id in (X.NONE, self._root):
            return
        try:
            top = self._stack.holding(window_id)
        except error.XError:  # a dialog that has closed since
            self._is_ours = self._stack.is_same_app(window_id)
            return
        if top is not None and top.ours:
            self.top, self._is_ours = top, True
