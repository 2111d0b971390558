"""A script that holds the window in which a private desktop is shown: `private_window.py WIDTH HEIGHT FILE`.

Closing Xephyr's own window would kill it in the middle of a recording. Closing this one only makes FILE, so that
the command can be asked to finish first. It prints its id and the size of the screen that it is on.
"""

import sys
from pathlib import Path

from Xlib import X, Xutil, display

_TITLE = "uicaliper desktop"


def _hold(width: int, height: int, closed: Path) -> None:
    server = display.Display()
    screen = server.screen()
    close, take_focus = server.get_atom("WM_DELETE_WINDOW"), server.get_atom("WM_TAKE_FOCUS")
    window = screen.root.create_window(0, 0, width, height, 0, X.CopyFromParent)
    window.set_wm_name(_TITLE)
    window.set_wm_class("uicaliper", "Uicaliper")
    window.set_wm_protocols([close, take_focus])
    sizes = {"min_width": width, "max_width": width, "min_height": height, "max_height": height}
    window.set_wm_normal_hints(flags=Xutil.PMinSize | Xutil.PMaxSize, **sizes)
    window.change_attributes(event_mask=X.SubstructureNotifyMask)
    server.sync()
    print(window.id, screen.width_in_pixels, screen.height_in_pixels, flush=True)
    inner = None
    while True:
        event = server.next_event()
        if event.type == X.MapNotify and inner is None:
            # Only now, because a tiling window manager may resize it, and Xephyr takes its size at the start.
            inner = event.window
            window.map()
        elif event.type == X.ClientMessage and inner is not None:
            protocol, time = event.data[1][:2]
            if protocol == close:
                closed.touch()
            elif protocol == take_focus:  # or Xephyr would get keys only while the pointer is over it
                inner.set_input_focus(X.RevertToParent, time, onerror=lambda *_: None)


if __name__ == "__main__":
    sys.tracebacklimit = 0  # The user is shown what goes wrong, such as a display that does not answer.
    _hold(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
