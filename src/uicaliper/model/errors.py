"""Every error we raise on purpose. Each message names the cause and what to do next."""

OUT_OF_MEMORY = "There is not enough memory for this input. Free some, or give the input in smaller parts."


class UicaliperError(Exception):
    """Base of all our errors. A failed check is a result, not an error."""


class BadInput(UicaliperError):
    """An argument is wrong, or an input file is missing or unreadable."""


class WindowNotFound(UicaliperError):
    """No window matches the target."""


class AmbiguousWindow(WindowNotFound):
    """Windows of several processes match, and guessing would not be safe."""


class WindowGone(WindowNotFound):
    """The window has closed."""


class Unavailable(UicaliperError):
    """The work cannot be done here or now: no display, a missing library, a frozen app, a full disk."""


class NoPicture(Unavailable):
    """The window's own pixels cannot be had just now. Its tree may still be read."""


class WindowMinimised(NoPicture):
    """The window is minimised or on another desktop, so it has no pixels."""


class NoTree(Unavailable):
    """The app publishes no accessibility tree."""
