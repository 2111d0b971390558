"""Whether the caller has given up. A front end tells; it is for a wait in a back end, which is handed no event."""

from collections.abc import Callable
from contextvars import ContextVar

from uicaliper.model.errors import Unavailable

is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: False)


def check() -> None:
    if is_wanted.get()():
        raise Unavailable("Interrupted before the work was done.")
