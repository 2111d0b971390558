"""Headless GNOME as the back-end contract sees it. Points are on the made-up screen of the app that was opened last."""

import json
import os
import sys
from contextlib import closing

import uicaliper
from tests.support.commands import ROOT
from tests.support.form import Form
from tests.support.ordered_app import OrderedApp
from tests.support.waiting import wait_until
from tests.wayland.apps import NATIVE, window_of_process
from tests.wayland.user import answering
from uicaliper import Rect
from uicaliper.desktop import connect

_KEYSYMS = {"\t": 0xFF09}


class Swatch(OrderedApp):
    def __init__(self, spawn, log, title, box, colour):
        script, self._log = ROOT / "tests/support/apps/native_swatch.py", log
        with log.open("w") as errors:
            words = (sys.executable, script, title, *box[2:], f"{colour:06x}")
            super().__init__(spawn, *words, env=os.environ | NATIVE, stderr=errors)
        self.hwnd = window_of_process(self.process).handle
        self.target, self.centre = ("--hwnd", f"{self.hwnd:x}"), (box[2] // 2, box[3] // 2)

    def heard(self, *events):
        lines = (json.loads(line) for line in self._log.read_text().split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if not events or line["event"] in events]


class NativeForm(Form):
    def __init__(self, desk, spawn, report, *args):
        super().__init__(spawn, report, "--at", 0, 0, *args, env=os.environ | NATIVE)
        self._desk, self.hwnd = desk, window_of_process(self.process).handle
        self.target = ("--hwnd", f"{self.hwnd:x}")

    def box(self, control):
        box = Rect(*super().box(control))
        if control in ("confirm", "ok"):  # Qt believes that its dialog is in the middle of the form
            believed = super().box("confirm")
            with closing(connect.open_windows()) as windows:
                listed = windows.client_area(uicaliper.find_window(title="Confirm"))
            box = box.moved(listed.x - believed[0], listed.y - believed[1])
        return box.x, box.y, box.w, box.h

    def click(self, control):
        self._desk.click(*self.point(control))


class GnomeDesk:
    def __init__(self, shell, spawn, folder, *, shares):
        """With `shares`, the user shares each window as it opens."""
        self.cannot = {}
        self._shell, self._spawn, self._folder, self._shares = shell, spawn, folder, shares
        self._opened, self._form = [], None

    def open_form(self, *args):
        form = NativeForm(self, self._spawn, self._new_file(), *args)
        self._form = form
        self._take_in(form)
        form.wait_for(active="mainForm")
        return form

    def open_swatch(self, box=(900, 200, 300, 200), colour=0xFF0000, title="Swatch"):
        """The dialog lists only titles, so it gets its own after it has been shared."""
        swatch = Swatch(self._spawn, self._new_file(), f"{title}{len(self._opened)}", box, colour)
        self._take_in(swatch)
        swatch.order(f"title {title}")
        corner = self._corner(self._form) if self._form else (0, 0)
        self._on(swatch.hwnd, f"w.move_frame(true, {corner[0] + box[0]}, {corner[1] + box[1]})")
        return swatch

    def screen(self, rect):
        return self._shell.screen()[rect.moved(*self._corner(self._form or self._opened[-1])).slices]

    def activate(self, hwnd):
        window = uicaliper.find_window(hwnd=hwnd)
        self._shell.activate(window.title, window.pid)
        wait_until(lambda: uicaliper.list_windows()[0].handle == hwnd, "the app to know")

    def minimise(self, hwnd):
        self._on(hwnd, "w.minimize()")

    def move(self, hwnd, x, y):
        self._on(hwnd, f"w.move_frame(true, {x}, {y})")

    def resize(self, hwnd, w, h):
        self._on(hwnd, f"w.move_resize_frame(true, 100, 100, {w}, {h})")

    def point_at(self, x, y):
        self._shell.point_at(5, 400)  # the contract only asks for it to be out of the way

    def click(self, x, y):
        dx, dy = self._corner(self._form)
        self._shell.click(x + dx, y + dy)

    def type(self, text, gap_ms=0):
        self._shell.press(*(_KEYSYMS.get(character, ord(character)) for character in text))

    def _new_file(self):
        return self._folder / f"{len(self._opened)}.json"

    def _take_in(self, app):
        self._opened.append(app)
        self.activate(app.hwnd)
        if self._shares:
            window = uicaliper.find_window(hwnd=app.hwnd)
            with answering(window.title):
                uicaliper.capture(window)
            self._shell.point_at(5, 400)
            self.activate(app.hwnd)

    def _on(self, hwnd, script):
        window = uicaliper.find_window(hwnd=hwnd)
        return self._shell.on_window(window.title, script, window.pid)

    def _corner(self, app):
        """Where the app's 0,0 is. Qt's frame is as thick below its content as beside it."""
        window = uicaliper.find_window(hwnd=app.hwnd)
        with closing(connect.open_windows()) as windows:
            frame, content = self._shell.rect(window.title, window.pid), windows.client_area(window)
        border = (frame.w - content.w) // 2
        return frame.x + border, frame.bottom - border - content.h
