"""A window with a native combo box, and a context menu on its background. Its title lists what was chosen."""

import ctypes

import plain_window
from plain_window import WS_CHILD, WS_VISIBLE, user32

_WM_COMMAND, _WM_RBUTTONUP = 0x0111, 0x0205
_CBS_DROPDOWNLIST, _CB_ADDSTRING, _CBN_SELENDOK = 3, 0x0143, 9
chosen = []


def fill(window):
    combo = plain_window.create(
        "ComboBox", "", WS_CHILD | WS_VISIBLE | _CBS_DROPDOWNLIST, (0, 0, 300, 200), window, 7
    )
    for text in map(ctypes.create_unicode_buffer, ("One", "Two")):
        user32.SendMessageW(combo, _CB_ADDSTRING, 0, ctypes.addressof(text))


def on_message(handle, message, word):
    if message == _WM_RBUTTONUP:
        menu = user32.CreatePopupMenu()
        user32.AppendMenuW(menu, 0, 1, "Item")
        user32.TrackPopupMenu(menu, 0, 200, 250, 0, handle, None)
    elif message == _WM_COMMAND and word >> 16 in (0, _CBN_SELENDOK):
        chosen.append("list" if word >> 16 else "menu")
        user32.SetWindowTextW(handle, " ".join(chosen))


if __name__ == "__main__":
    plain_window.run("Pop-ups", (100, 100, 300, 300), on_message=on_message, fill=fill)
