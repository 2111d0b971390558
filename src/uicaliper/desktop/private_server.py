"""A script that puts a private desktop's X server in its first state. It imports nothing of ours, to start quickly."""

_RESOURCES = b"uicaliper.desktop: 1\n"  # While the root window has none, Xlib and Tk read ~/.Xdefaults.
_BUTTONS = (1, 2, 3)

if __name__ == "__main__":
    from Xlib import XK, X, Xatom, display

    server = display.Display()
    screen = server.screen()
    screen.root.change_property(Xatom.RESOURCE_MANAGER, Xatom.STRING, 8, _RESOURCES)
    held = int.from_bytes(bytes(server.query_keymap()), "little")
    for code in range(held.bit_length()):
        if held >> code & 1:
            server.xtest_fake_input(X.KeyRelease, code)
    state = screen.root.query_pointer().mask
    for button in _BUTTONS:
        if state & X.Button1Mask << (button - 1):
            server.xtest_fake_input(X.ButtonRelease, button)
    for lock, key in ((X.LockMask, XK.XK_Caps_Lock), (X.Mod2Mask, XK.XK_Num_Lock)):
        if state & lock:
            server.xtest_fake_input(X.KeyPress, server.keysym_to_keycode(key))
            server.xtest_fake_input(X.KeyRelease, server.keysym_to_keycode(key))
    screen.root.warp_pointer(screen.width_in_pixels // 2, screen.height_in_pixels // 2)
    server.sync()
