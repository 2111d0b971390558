"""A headless GNOME Shell as its user works it. This goes through the shell's own scripting, and not the portal."""

import json
import time
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper import Rect
from uicaliper.backends.dbus import BusCall, BusConnection, session_address

SUSPENDED = 2  # MetaWindowSuspendState
_SET_UP = """
globalThis.Clutter = imports.gi.Clutter;
const seat = global.stage.context.get_backend().get_default_seat();
globalThis.mouse = seat.create_virtual_device(Clutter.InputDeviceType.POINTER_DEVICE);
globalThis.keyboard = seat.create_virtual_device(Clutter.InputDeviceType.KEYBOARD_DEVICE);
globalThis.titled = (title, pid) =>
    global.display.list_all_windows().find(w => w.title === title && (!pid || w.get_pid() === pid));
[1, 0].forEach(down => keyboard.notify_keyval(0, Clutter.KEY_Shift_L, down));
mouse.notify_absolute_motion(0, 5, 400);
Main.overview.hide();
"""


class Shell:
    def __init__(self):
        self.bus = BusConnection(session_address(), time.perf_counter() + DEADLINE_S)
        wait_until(lambda: self._eval("!Main.layoutManager._startingUp") == [True, "true"], "GNOME to start")
        if not self.run("!!globalThis.mouse"):
            self.run(_SET_UP)

    def call(self, *call):
        return self.bus.call(BusCall(*call), time.perf_counter() + DEADLINE_S)

    def _eval(self, script):
        answer = self.call("org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell", "Eval", "s", [script])
        return answer and list(answer)

    def run(self, script):
        has_run, result = self._eval(script)
        assert has_run, result
        return json.loads(result) if result else None

    def on_window(self, title, script, pid=0):
        """`w` is the window."""
        found = f"titled({json.dumps(title)}, {pid})"
        wait_until(
            lambda: self.run(f"!!{found}?.get_compositor_private()?.mapped || !!{found}?.minimized"), title
        )
        return self.run(f"(w => {script})({found})")

    def scale(self):
        """Of its own coordinates: 1 if they are logical pixels."""
        return self.run("global.stage.width") // 1280

    def close(self):
        self.bus.close()

    def has_window(self, title):
        return self.run(f"!!titled({json.dumps(title)})")

    def rect(self, title, pid=0):
        return Rect(*self.on_window(title, "(r => [r.x, r.y, r.width, r.height])(w.get_frame_rect())", pid))

    def activate(self, title, pid=0):
        self.on_window(title, "Main.activateWindow(w)", pid)
        wait_until(lambda: self.on_window(title, "w.has_focus()", pid), "the focus to move")

    def point_at(self, x, y):
        self.run(f"mouse.notify_absolute_motion(0, {x}, {y})")
        wait_until(lambda: self.run("global.get_pointer()")[:2] == [x, y], "the pointer to arrive")

    def click(self, x, y):
        self.point_at(x + 1, y)
        self.point_at(x, y)
        self.run("[1, 0].forEach(down => mouse.notify_button(0, Clutter.BUTTON_PRIMARY, down))")

    def press(self, *keysyms):
        for keysym in keysyms:
            self.run(f"[1, 0].forEach(down => keyboard.notify_keyval(0, {keysym}, down))")

    def has_caps_lock(self):
        return self.run(
            "global.stage.context.get_backend().get_default_seat().get_keymap().get_caps_lock_state()"
        )

    def screen(self, path="/tmp/screen.png"):
        """RGB pixels, taken by the shell itself."""
        name = "org.gnome.Shell.Screenshot"
        assert self.call(
            name, "/org/gnome/Shell/Screenshot", name, "Screenshot", "bbs", [False, False, path]
        )[0]
        return np.asarray(Image.open(Path(path)).convert("RGB"))
