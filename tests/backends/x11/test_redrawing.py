"""Frames are redrawn only where the server reports damage, in memory that is reused."""

import random
from contextlib import closing

import numpy as np
from Xlib.display import Display

import uicaliper
from tests.backends.recording import window_of
from tests.support.waiting import wait_until
from uicaliper.backends.x11 import frames as x11_frames
from uicaliper.desktop.connect import open_frames


def test_every_frame_is_exact_and_stays_so_whichever_others_are_held(desk):
    swatch = desk.open_swatch()
    chance, held = random.Random(1), []
    with (
        closing(Display()) as display,
        uicaliper.WindowCapture(window_of(swatch)) as source,
    ):
        window = display.create_resource_object("window", swatch.hwnd)
        pen = window.create_gc()
        for _ in range(200):
            for _ in range(chance.randrange(3)):
                pen.change(foreground=chance.getrandbits(24))
                # Few places, so that one is often drawn on twice running.
                window.fill_rectangle(pen, chance.choice((5, 200)), chance.choice((5, 150)), 30, 20)
            display.sync()
            frame = source.grab()
            held = [
                *chance.sample(held, min(len(held), chance.randrange(5))),
                (frame.rgb[20:], desk.screen(frame.rect)[20:]),
            ]
            del frame

            assert all(np.array_equal(ours, screen) for ours, screen in held)


def test_a_window_that_is_moved_about_is_followed(desk):
    swatch = desk.open_swatch()
    with uicaliper.WindowCapture(window_of(swatch)) as source:
        for x, y in ((100, 500), (1200, 30), (1190, 40)):
            desk.move(swatch.hwnd, x, y)
            wait_until(lambda x=x: abs(source.grab().rect.x - x) < 5, "the move")
            frame = source.grab()

            assert np.array_equal(frame.rgb[30:], desk.screen(frame.rect)[30:])


def test_a_dialog_that_closes_during_a_grab_does_not_make_its_window_count_as_minimised(desk, monkeypatch):
    window = uicaliper.find_window(hwnd=desk.open_swatch(box=(100, 100, 200, 200)).hwnd)
    is_hidden, asked = x11_frames.is_hidden, []

    def about_a_closed_window_twice(connection, handle):
        asked.append(handle)
        if len(asked) <= 2:
            connection.display.create_resource_object("window", 0x7FFFFF).get_geometry()
        return is_hidden(connection, handle)

    with closing(open_frames(window)) as frames:
        frames.grab()
        monkeypatch.setattr(x11_frames, "is_hidden", about_a_closed_window_twice)
        frames._stale = True

        assert frames.grab().rect == window.rect
