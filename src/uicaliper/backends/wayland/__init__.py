"""Wayland: a window's pixels and input through the desktop portal. The windows themselves are listed by AT-SPI."""
