"""Which keys and buttons to press so that apps get what is meant, whatever the layout and the button map."""

import collections
import contextlib
import functools
from collections.abc import Callable, Iterator

from Xlib import X, error
from Xlib.ext import xinput
from Xlib.protocol import rq

from uicaliper.backends.x11.connection import Connection
from uicaliper.backends.x11.keyboard import (
    GROUP_BITS,
    ISO_LEVEL3_SHIFT,
    KEYPAD,
    VK_BY_KEYSYM,
    Keymap,
    keysym_of,
    text_of,
    vk_of_printable,
)
from uicaliper.model.errors import Unavailable
from uicaliper.model.keys import KEY_CODES, key_name

_ALTGR, _NUM_LOCK = X.Mod5Mask, X.Mod2Mask
# A key of the keypad is used only if it is asked for, because some apps treat it differently from its twin.
_KEYSYM_BY_VK = {vk: keysym for keysym, vk in sorted(VK_BY_KEYSYM.items(), key=lambda p: p[0] not in KEYPAD)}
_KEYPAD_KEYSYM_BY_VK = {vk: keysym for keysym, vk in VK_BY_KEYSYM.items() if keysym in KEYPAD}

_XTEST_POINTER = "Virtual core XTEST pointer"


class KeyFinder:
    """Finds the keys for a character or a Windows key code. One that the layout lacks is lent a spare key.

    `await_app` returns once the app has read all keys sent so far.
    """

    def __init__(self, connection: Connection, await_app: Callable[[], None]) -> None:
        self._display, self._await_app = connection.display, await_app
        self._keymap = Keymap()
        info = self._display.display.info
        self._codes = range(info.min_keycode, info.max_keycode + 1)
        self._lent: collections.OrderedDict[int, int] = collections.OrderedDict()  # keysym: key, oldest first
        self._unread: set[int] = set()  # lent keys whose press the app may not have read yet
        self._keysyms = functools.cache(self._read_keysyms)

    def reload(self) -> None:
        self._keymap.reload()
        self._keysyms.cache_clear()

    def for_vk(self, vk: int, state: int) -> int:
        plain = self._keysyms(state & GROUP_BITS)
        if vk in _KEYSYM_BY_VK:
            named = (code for keysym, code in plain.items() if VK_BY_KEYSYM.get(keysym) == vk)
            return plain.get(_KEYSYM_BY_VK[vk]) or next(named, 0) or self._lend(_KEYSYM_BY_VK[vk])
        for keysym, code in plain.items():
            if keysym not in VK_BY_KEYSYM and vk_of_printable(code, text_of(keysym)) == vk:
                return code
        raise Unavailable(f"This keyboard layout has no key {key_name(vk)}. Use the layout of the recording.")

    @contextlib.contextmanager
    def on_keypad(self, vk: int, state: int) -> Iterator[int]:
        """The keypad's key, with Num Lock switched for the block if the key would otherwise mean something else."""
        keysym, state = _KEYPAD_KEYSYM_BY_VK.get(vk), state & (GROUP_BITS | X.ShiftMask | _NUM_LOCK)
        if keysym is None:
            yield self.for_vk(vk, state)
        elif code := self._keysyms(state).get(keysym):
            yield code
        elif code := self._keysyms(state ^ _NUM_LOCK).get(keysym):
            self._keymap.lock(_NUM_LOCK, ~state)
            try:
                yield code
            finally:
                self._keymap.lock(_NUM_LOCK, state)
        else:
            yield self._lend(keysym)

    def for_character(self, character: str, state: int) -> list[int]:
        """The keys to hold, in order. Caps Lock must be off."""
        for level in (0, X.ShiftMask, _ALTGR, _ALTGR | X.ShiftMask):
            keysyms = self._keysyms(state & GROUP_BITS | level)
            code = next((c for k, c in keysyms.items() if k not in KEYPAD and text_of(k) == character), None)
            altgr = self._keysyms(state & GROUP_BITS).get(ISO_LEVEL3_SHIFT) if level & _ALTGR else 0
            if code and altgr is not None:
                shift = self.for_vk(KEY_CODES["LShift"], state) if level & X.ShiftMask else 0
                return [key for key in (shift, altgr, code) if key]
        return [self._lend(keysym_of(character))]

    def close(self) -> None:
        try:
            if self._unread:
                self._await_app()
            for code in self._lent.values():
                self._display.change_keyboard_mapping(code, [(X.NoSymbol,)])
            self._display.sync()
        finally:
            self._keymap.close()

    def _read_keysyms(self, state: int) -> dict[int, int]:
        """For each keysym in this modifier state, the lowest key code that gives it."""
        ours = set(self._lent.values())
        return {
            k: code
            for code in reversed(self._codes)
            if code not in ours and (k := self._keymap.keysym(code, state))
        }

    def _lend(self, keysym: int) -> int:
        """Map a keysym to a spare key, and return that key.

        An app looks up a key's meaning only when it handles the press. So a key is not remapped again until
        the app is known to have read it, or the app would get the wrong character.
        """
        if keysym not in self._lent:
            code = self._spare_key()
            if code in self._unread:
                self._await_app()
                self._unread.clear()
            # The keysym is given twice, or the server would fill in the other case of a letter.
            self._display.change_keyboard_mapping(code, [(keysym, keysym)])
            self._lent[keysym] = code
        self._lent.move_to_end(keysym)
        self._unread.add(self._lent[keysym])
        return self._lent[keysym]

    def _spare_key(self) -> int:
        rows = self._display.get_keyboard_mapping(self._codes.start, len(self._codes))
        # Key code 8 stands for "no key" in some toolkits.
        if free := [code for code, row in zip(self._codes, rows, strict=True) if code > 8 and not any(row)]:
            return free[-1]
        if not self._lent:
            raise Unavailable(
                "The keyboard map has no spare key to type this character with. Reset it with setxkbmap."
            )
        return self._lent.popitem(last=False)[1]


def button_for(connection: Connection, meant: int) -> int:
    """The button to press so that apps get `meant`. A press goes through its device's map (`xinput`), and
    then through the pointer's (`xmodmap`)."""
    pointer = connection.display.get_pointer_mapping()
    device = _device_map(connection) or list(range(1, len(pointer) + 1))
    for button, passed_on in enumerate(device, start=1):
        if mapped(passed_on, pointer) == meant:
            return button
    raise Unavailable(
        f"Mouse button {meant} is turned off on this desktop. "
        "Turn it on with `xmodmap -e 'pointer = default'` or `xinput set-button-map`."
    )


def mapped(button: int, mapping: list[int]) -> int:
    """Apply a button map. Buttons count from 1, and 0 means that the button is turned off."""
    return mapping[button - 1] if 0 < button <= len(mapping) else button


class _GetDeviceButtonMapping(rq.ReplyRequest):  # type: ignore[misc]
    """From version 1 of the X Input extension, which python-xlib leaves out."""

    _request = rq.Struct(
        rq.Card8("opcode"), rq.Opcode(28), rq.RequestLength(), rq.Card8("device"), rq.Pad(3)
    )  # fmt: skip
    _reply = rq.Struct(
        rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength(),
        rq.LengthOf("map", 1), rq.Pad(23), rq.List("map", rq.Card8Obj),
    )  # fmt: skip


def _device_map(connection: Connection) -> list[int]:
    display = connection.display
    if display.has_extension(xinput.extname):
        opcode = display.display.get_extension_major(xinput.extname)
        with contextlib.suppress(error.XError):
            for device in display.xinput_query_device(xinput.AllDevices).devices:
                if device.name == _XTEST_POINTER:
                    return list(
                        _GetDeviceButtonMapping(display.display, opcode=opcode, device=device.deviceid).map
                    )
    return []
