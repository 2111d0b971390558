"""How far long work has come. The work only counts; a front end may show the count."""

from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

watcher: ContextVar[Callable[[str, int, int], None]] = ContextVar("watcher")
"""Is given what is being done, how many parts of it are done, and how many it has."""


def counted(items: Collection[T], doing: str) -> Iterator[T]:
    """However the loop ends, the last count says that the work is over."""
    tell = watcher.get(lambda *_: None)
    try:
        for done, item in enumerate(items):
            tell(doing, done, len(items))
            yield item
    finally:
        tell(doing, len(items), len(items))
