"""Draw the self-test's form in an X11 window. Pillow draws the letters, since a server may have no fonts."""

import os
from typing import Any

from PIL import Image, ImageDraw, ImageFont
from Xlib import X, Xatom, Xutil

from uicaliper.backends.x11.connection import Connection
from uicaliper.backends.x11.windows import on_screen
from uicaliper.model.geometry import Rect
from uicaliper.model.sample import FONT_PX, PARTS, PLACE, Form, Part, stripes, title_with

_GROUP_BIT = 1 << 13  # of an event's state: the second keyboard layout is on
_PRINTABLE = range(0x20, 0x7F)  # these keysyms are their characters' codes
_PADDING_PX = 8
_WHITE, _BLACK, _GREY = (255, 255, 255), (0, 0, 0), (230, 230, 230)


class SampleWindow:
    def __init__(self, form: Form) -> None:
        self._form, self._connection = form, Connection()
        self._screen, atom = self._connection.display.screen(), self._connection.atom
        self._font = ImageFont.load_default(FONT_PX)
        # The picture is the window's background, so the server repaints it without asking.
        self._picture = self._screen.root.create_pixmap(PLACE.w, PLACE.h, self._screen.root_depth)
        self._pen = self._picture.create_gc()
        self._window = window = self._screen.root.create_window(
            *(PLACE.x, PLACE.y, PLACE.w, PLACE.h, 0, X.CopyFromParent),
            event_mask=X.KeyPressMask | X.ButtonPressMask | X.StructureNotifyMask,
        )
        window.set_wm_class("uicaliper", "Uicaliper")
        window.set_wm_hints(flags=Xutil.InputHint, input=1)
        window.set_wm_protocols([atom("_NET_WM_PING")])
        # A fixed size also keeps a tiling window manager from stretching it.
        window.set_wm_normal_hints(
            flags=Xutil.USPosition | Xutil.PMinSize | Xutil.PMaxSize,
            min_width=PLACE.w, max_width=PLACE.w, min_height=PLACE.h, max_height=PLACE.h,
        )  # fmt: skip
        window.change_property(atom("_NET_WM_PID"), Xatom.CARDINAL, 32, [os.getpid()])
        self._connection.display.sync()

    def run(self) -> None:
        """Until the process is ended."""
        self._draw()
        self._window.map()
        while True:
            self._handle(self._connection.display.next_event())

    def _handle(self, event: Any) -> None:
        display = self._connection.display
        if event.type == X.ButtonPress:
            self._form.click(event.event_x, event.event_y)
            self._draw()
        elif event.type == X.KeyPress:
            column = bool(event.state & X.ShiftMask) + 2 * bool(event.state & _GROUP_BIT)
            if (keysym := display.keycode_to_keysym(event.detail, column)) in _PRINTABLE:
                self._form.type(chr(keysym))
                self._draw()
        elif event.type == X.MappingNotify:
            display.refresh_keyboard_mapping(event)
        elif event.type == X.ClientMessage:  # a ping
            event.window = self._screen.root
            self._screen.root.send_event(event, X.SubstructureNotifyMask | X.SubstructureRedirectMask)
        elif event.type in (X.ConfigureNotify, X.MapNotify):
            self._form.place = on_screen(self._connection, self._window.id)

    def _draw(self) -> None:
        self._fill(Rect(0, 0, PLACE.w, PLACE.h), _GREY)
        for box, rgb in stripes(self._form.variant):
            self._fill(box, rgb)
        for part in PARTS:
            if part.kind != "label":
                self._fill(part.box, _BLACK)
                self._fill(part.box.inset(1), _GREY if part.kind == "button" else _WHITE)
            self._write(part)
        self._window.change_attributes(background_pixmap=self._picture)
        self._window.clear_area()
        self._window.set_wm_name(title_with(self._form.status))

    def _fill(self, box: Rect, rgb: tuple[int, int, int]) -> None:
        self._use(rgb)
        self._picture.fill_rectangle(self._pen, box.x, box.y, box.w, box.h)

    def _write(self, part: Part) -> None:
        """Point by point, which works at any colour depth."""
        box, ink = part.box, Image.new("1", (part.box.w, part.box.h))
        ImageDraw.Draw(ink).text((_PADDING_PX, _PADDING_PX), self._form.shown(part), 1, self._font)
        lit = [n for n, level in enumerate(ink.convert("L").tobytes()) if level]
        self._use(_BLACK)
        self._picture.poly_point(
            self._pen, X.CoordModeOrigin, [(box.x + n % box.w, box.y + n // box.w) for n in lit]
        )

    def _use(self, rgb: tuple[int, int, int]) -> None:
        colour = self._screen.default_colormap.alloc_color(*(level * 0x101 for level in rgb))
        self._pen.change(foreground=colour.pixel)
