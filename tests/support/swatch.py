"""A window of one colour, which reacts faster than any toolkit: `swatch.py TITLE X Y W H RRGGBB`.

It prints its id once shown. Each button press adds 1 to its colour, and a line on stdin sets it.
The line `grab` takes the keyboard without taking the focus, as a screen lock does. `order_of` has the others.
"""

import os
import select
import sys

from Xlib import X, Xatom, Xutil, display


def order_of(connection, window, line):
    modes, now = (X.GrabModeAsync, X.GrabModeAsync), X.CurrentTime

    def xi_grab(device):
        connection.xinput_query_version()
        window.xinput_grab_device(device, now, *modes, False, 0)

    def show_drag_icon():
        icon = connection.screen().root.create_window(20, 0, 9, 9, 0, 0, override_redirect=True)
        kind, dnd = map(connection.get_atom, ("_NET_WM_WINDOW_TYPE", "_NET_WM_WINDOW_TYPE_DND"))
        icon.change_property(kind, Xatom.ATOM, 32, [dnd])
        icon.map()

    def ungrab():
        connection.xinput_query_version()
        for device in (2, 3):
            connection.xinput_ungrab_device(device, now)
        connection.ungrab_keyboard(now)
        connection.ungrab_pointer(now)

    return {
        "grab": lambda: window.grab_keyboard(False, *modes, now),
        "grab pointer": lambda: window.grab_pointer(False, X.PointerMotionMask, *modes, X.NONE, X.NONE, now),
        "xi 2": lambda: xi_grab(2),  # the pointer, as GTK and Qt grab it
        "xi 3": lambda: xi_grab(3),  # the keyboard
        "ungrab": ungrab,
        "drag icon": show_drag_icon,
        "ungrab pointer": lambda: connection.ungrab_pointer(now),
        "pop-up": lambda: (
            connection.screen().root.create_window(0, 0, 9, 9, 0, 0, override_redirect=True).map()
        ),
    }.get(line)


def main():
    title, (x, y, w, h), colour = sys.argv[1], map(int, sys.argv[2:6]), int(sys.argv[6], 16)
    connection = display.Display()
    events = X.ButtonPressMask | X.ExposureMask
    window = connection.screen().root.create_window(
        x, y, w, h, 0, 0, background_pixel=colour, event_mask=events
    )
    window.set_wm_name(title)
    window.set_wm_class("swatch", "Swatch")
    window.set_wm_normal_hints(flags=Xutil.USPosition)
    window.map()
    while connection.next_event().type != X.Expose:
        pass
    print(window.id, flush=True)
    while True:
        shown = colour
        while connection.pending_events():
            colour += connection.next_event().type == X.ButtonPress
        if colour == shown and sys.stdin in select.select([connection, sys.stdin], [], [])[0]:
            order = os.read(0, 64).decode().strip()
            if carry_out := order_of(connection, window, order):
                carry_out()
            elif order:
                colour = int(order, 16)
            else:
                return
            window.change_attributes(background_pixel=colour)
            window.clear_area()
            connection.sync()
            print("done", flush=True)
        elif colour != shown:
            window.change_attributes(background_pixel=colour)
            window.clear_area()
            connection.flush()


if __name__ == "__main__":
    main()
